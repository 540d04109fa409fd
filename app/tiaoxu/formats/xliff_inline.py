"""The content of an XLIFF source or target, with the inline elements of versions 1.2 and 2."""

import re

from tiaoxu.formats.editing import xml
from tiaoxu.formats.editing.inline import Inline
from tiaoxu.formats.editing.xml import Element
from tiaoxu.text.spans import POSITIONAL

_ENCLOSING = ("g", "pc", "mrk")
_STARTS = ("bpt", "bx", "sc", "sm")
_ENDS = ("ept", "ex", "ec", "em")
_HOLDS_CODE = ("bpt", "ept", "it")  # their text is the original file's markup
_ANGULAR_TAG = re.compile(r"(START|CLOSE)_(\w+?)(?:_\d+)?")
_WRAPPING = re.compile(r"(?<=\S)[ \t]*+\n[ \t]++(?=\S)")


def plain_text(element: Element) -> str:
    """Without its markup."""
    return "".join(
        part if isinstance(part, str) else "" if part.name in _HOLDS_CODE else plain_text(part)
        for part in element.content
    )


def _half_of_pair(element: Element) -> tuple[bool, str] | None:
    """Whether an empty element starts a pair or ends one, and the name that both halves have."""
    attributes = element.attributes
    if element.name in (*_STARTS, *_ENDS):
        name = attributes.get("rid") or attributes.get("startRef") or attributes.get("id", "")
        return element.name in _STARTS, name
    if element.name == "x" and (tag := _ANGULAR_TAG.fullmatch(attributes.get("id", ""))):
        return tag[1] == "START", tag[2]
    return None


def _is_kept(element: Element) -> bool:
    attributes = element.attributes
    return attributes.get("translate") == "no" or attributes.get("mtype") == "protected"


class Content:
    """What is translated, and how its English is written."""

    def __init__(self, text: str, source: Element, keeps_spaces: bool) -> None:
        self._text = text
        self._source = source
        self._keeps_spaces = keeps_spaces or source.attributes.get("xml:space") == "preserve"
        self._started: dict[str, list[int]] = {}
        self.inline = Inline()
        self._read(source)

    def _read(self, element: Element) -> None:
        kept_from = None  # XLIFF 2 marks a stretch that is not translated by two empty elements
        for part in xml.joined(element.content):
            if kept_from:
                marker = kept_from.attributes.get("id")
                if isinstance(part, Element) and _half_of_pair(part) == (False, marker):
                    self.inline.add_object(self._text[kept_from.start : part.end])
                    kept_from = None
            elif isinstance(part, str):
                self.inline.add_text(
                    part if self._keeps_spaces else _WRAPPING.sub(" ", part), xml.escape
                )
            elif part.name == "sm" and _is_kept(part):
                kept_from = part
            else:
                self._read_markup(part)
        if kept_from:
            self.inline.add_object(self._text[kept_from.start : element.inner_end])

    def _read_markup(self, element: Element) -> None:
        whole = self._text[element.start : element.end]
        stays = element.attributes.get("canReorder", "yes") != "yes"
        if element.name in _ENCLOSING and element.content and not _is_kept(element):
            number = self.inline.open(self._text[element.start : element.inner_start])
            self._read(element)
            self.inline.close(
                self._text[element.inner_end : element.end], None if stays else number
            )
        elif half := _half_of_pair(element):
            starts, name = half
            started = self._started.setdefault(name, [])
            if starts:
                started.append(self.inline.open(whole))
            else:
                self.inline.close(whole, started.pop() if started and not stays else None)
        elif element.name in ("it", xml.COMMENT):
            self.inline.open(whole)
        else:
            shown = " ".join([element.text, *element.attributes.values()])
            self.inline.add_object(whole, keeps_order=stays or bool(POSITIONAL.search(shown)))

    def spell(self, english: str) -> str:
        """The content of a target."""
        return xml.like_content(self._text, self._source, self.inline.restore(english, xml.escape))
