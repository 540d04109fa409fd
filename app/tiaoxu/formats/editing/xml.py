"""XML's elements by their offsets. A serialiser would respell the entities, quotes and spacing."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from itertools import groupby
from xml.parsers import expat
from xml.sax import saxutils

from tiaoxu.formats.editing.units import Edit, FormatError
from tiaoxu.text.markup.events import MAX_DEPTH
from tiaoxu.util.offsets import character_offsets

COMMENT = "!"  # the name of a comment or a processing instruction
ENTITY = "&"  # and of an entity that the file defines, which is never expanded
_START_TAG = re.compile(r"""(?:[^>"']++|"[^"]*+"|'[^']*+')*+>""")
_ATTRIBUTE = re.compile(r"""(?P<name>[^\s=]++)\s*+=\s*+(?P<value>"[^"]*+"|'[^']*+')""")
_DECLARED = re.compile(r"""<\?xml[^>]*?encoding\s*=\s*["'](?!(?i:utf-8)["'])([\w.-]+)""")
_ONLY_CDATA = re.compile(r"(?s)\s*+<!\[CDATA\[(?:(?!\]\]>).)*+\]\]>\s*+")
_FORBIDDEN = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f]")  # a glossary could bring these in


@dataclass(slots=True)
class Element:
    """Its content lies between `inner_start` and `inner_end`."""

    tag: str  # with any prefix
    attributes: dict[str, str]
    start: int
    inner_start: int
    inner_end: int
    end: int
    content: list[Element | str] = field(default_factory=list)

    @property
    def name(self) -> str:
        """Without its prefix."""
        return self.tag.rpartition(":")[2]

    @property
    def prefix(self) -> str:
        """With its colon, if it has one."""
        return self.tag.removesuffix(self.name)

    @property
    def text(self) -> str:
        """All the text inside it."""
        return "".join([each if isinstance(each, str) else each.text for each in self.content])

    def children(self, *names: str) -> Iterator[Element]:
        """Those with one of some names, or all."""
        for each in self.content:
            if isinstance(each, Element) and (not names or each.name in names):
                yield each

    def child(self, *names: str) -> Element | None:
        """The first with one of some names."""
        return next(self.children(*names), None)


def parse_xml(text: str, skipped: Collection[str] = ()) -> Element:
    """The root element. To save time, those with a `skipped` name get no content."""
    encoded = text.encode()
    offsets = character_offsets(encoded)
    parser = expat.ParserCreate("utf-8")
    opened = [Element("", {}, 0, 0, 0, 0)]
    skipping = 0  # how deep it is in a skipped element

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal skipping
        if skipping:
            skipping += 1
            return
        if len(opened) > MAX_DEPTH:
            raise FormatError(f"it passes the limit of {MAX_DEPTH} nested elements")
        first = offsets[parser.CurrentByteIndex]
        last = _START_TAG.match(text, first).end()  # type: ignore[union-attr]
        element = Element(tag, attributes, first, last, last, last)
        opened[-1].content.append(element)
        opened.append(element)
        skipping = int(element.name in skipped)

    def end(_: str) -> None:
        nonlocal skipping
        skipping = max(skipping - 1, 0)
        if skipping:
            return
        element = opened.pop()
        if text[element.inner_start - 2] != "/":
            element.inner_end = offsets[parser.CurrentByteIndex]
            element.end = text.index(">", element.inner_end) + 1

    def other(markup: str) -> None:
        if len(opened) > 1 and markup.startswith(("&", "<!--", "<?")):
            first = offsets[parser.CurrentByteIndex]
            last = first + len(markup)
            name = ENTITY if markup[0] == "&" else COMMENT
            opened[-1].content.append(Element(name, {}, first, last, last, last))

    def characters(data: str) -> None:
        opened[-1].content.append(data)

    parser.StartElementHandler = start
    parser.EndElementHandler = end
    parser.CharacterDataHandler = characters
    parser.DefaultHandler = other  # which also stops entities from being expanded
    try:
        parser.Parse(encoded, True)
    except expat.ExpatError as error:
        raise FormatError(f"it is not well-formed XML: {error}") from error
    return next(opened[0].children())


def escape(text: str) -> str:
    """For an element's content."""
    return saxutils.escape(_FORBIDDEN.sub(" ", text))


def like_content(text: str, element: Element, content: str) -> str:
    """Escaped content as a CDATA section, if that is how an element holds its own."""
    if _ONLY_CDATA.fullmatch(text, element.inner_start, element.inner_end):
        return f"<![CDATA[{saxutils.unescape(content).replace(']]>', ']]]]><![CDATA[>')}]]>"
    return content


def joined(content: list[Element | str]) -> list[Element | str]:
    """With each stretch of text in one piece. The parser cuts it at lines and entities."""
    parts: list[Element | str] = []
    for is_text, run in groupby(content, lambda each: isinstance(each, str)):
        stretch = list(run)
        parts += ["".join(map(str, stretch))] if is_text else stretch
    return parts


def start_tag(text: str, element: Element, changes: dict[str, str]) -> str:
    """An element's own, with some attributes set. That of an empty element is opened up."""
    written = text[element.start : element.inner_start]
    missing = dict(changes)

    def change(found: re.Match[str]) -> str:
        value = missing.pop(found["name"], None)
        return found[0] if value is None else f'{found["name"]}="{value}"'

    written = _ATTRIBUTE.sub(change, written).removesuffix(">").removesuffix("/").rstrip()
    return written + "".join(f' {name}="{value}"' for name, value in missing.items()) + ">"


def with_attributes(text: str, element: Element, changes: dict[str, str]) -> Edit:
    """For an element that has content."""
    return Edit(element.start, element.inner_start, start_tag(text, element, changes))


def with_content(text: str, element: Element, content: str, changes: dict[str, str]) -> Edit:
    """Replaces all that an element holds."""
    whole = f"{start_tag(text, element, changes)}{content}</{element.tag}>"
    return Edit(element.start, element.end, whole)


def declaring_utf8(text: str) -> Iterator[Edit]:
    """Corrects a declaration of any other encoding."""
    if found := _DECLARED.match(text):
        yield Edit(*found.span(1), "UTF-8")
