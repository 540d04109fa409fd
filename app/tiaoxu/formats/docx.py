"""Word documents. A paragraph is translated whole, and each style goes with the words it was on."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cache
from itertools import groupby
from typing import NamedTuple

from tiaoxu.formats.editing import xml
from tiaoxu.formats.editing.inline import Inline
from tiaoxu.formats.editing.units import FormatError, Found, has_chinese, unit_at
from tiaoxu.formats.editing.xml import Element, parse_xml
from tiaoxu.text.markup.events import Segment
from tiaoxu.text.markup.keys import ROOT

PARTS = re.compile(r"word/(?:document|header|footer|footnotes|endnotes|comments)\d*\.xml")
_CONTAINERS = "hyperlink ins moveTo smartTag fldSimple sdt sdtContent customXml".split()
_PROPERTIES = ("pPr", "rPr", "sdtPr", "sdtEndPr", "smartTagPr", "customXmlPr")
_RECOMPUTED = ("proofErr", "lastRenderedPageBreak")  # Word works these out again
_OBJECTS = ("drawing", "pict", "object", "sym", "oMath", "noBreakHyphen", "ruby")
_BREAKS = ("tab", "ptab", "br", "cr", "oMathPara", "footnoteRef", "endnoteRef", "annotationRef")
_DEEPEST_FIELD = 32
_STYLE_COPIES = 20
_RANGE_MARK = re.compile(r"(?P<kind>bookmark|commentRange|perm)(?P<half>Start|End)")
# Word cuts runs at each change of script, for the sake of these. They do not show in English.
_INVISIBLE = re.compile(
    r'<\w+:(?:lang|noProof|szCs|bCs|iCs)\b[^>]*>| \w+:(?:hint|eastAsia\w*|cs\w*)="[^"]*"'
)
_EMPTY_STYLE = re.compile(r"<\w+:rFonts\s*/>|</?\w+:rPr\s*/?>")


class _Atom(NamedTuple):
    """Text in one style, or a piece of markup."""

    role: str  # text, open, close, object, break, anchor, or a part of a field
    markup: str  # of a text, its style
    text: str = ""
    name: str = ""  # that both halves of a pair have


def _look(style: str) -> str:
    return _EMPTY_STYLE.sub("", _INVISIBLE.sub("", style))


def _paragraphs(element: Element, tag: str) -> Iterator[Element]:
    """Each before those inside it, which are in its text boxes."""
    for child in element.children():
        if child.tag == tag:
            yield child
        if child.content:
            yield from _paragraphs(child, tag)


def _without_empty_ranges(atoms: list[_Atom]) -> tuple[str, list[_Atom]]:
    """Word leaves an empty bookmark at the last edit, even in a word. It goes to the front."""
    front = ""
    kept: list[_Atom] = []
    for atom in atoms:
        if atom.role == "close" and kept and (kept[-1].role, kept[-1].name) == ("open", atom.name):
            front += kept.pop().markup + atom.markup
        else:
            kept.append(atom)
    return front, kept


class _Part:
    def __init__(self, text: str) -> None:
        self._text = text
        self.root = parse_xml(text, skipped=(*_PROPERTIES, "tcPr", "trPr", "tblPr", "sectPr"))
        self._prefix = self.root.prefix
        self._look = cache(_look)
        self._room = _STYLE_COPIES * len(text)

    def _copying(self, style: str, times: int) -> None:
        """Each piece of a run gets its own copy of a style, which must not multiply a file."""
        self._room -= len(style) * times
        if self._room < 0:
            raise FormatError(f"its styles would make it over {_STYLE_COPIES} times as large")

    def _whole(self, element: Element) -> str:
        return self._text[element.start : element.end]

    def _run(self, run: Element) -> Iterator[_Atom]:
        properties = run.child("rPr")
        style = self._whole(properties) if properties else ""
        self._copying(style, len(run.content))
        for child in run.children():
            alone = f"<{run.tag}>{style}{self._whole(child)}</{run.tag}>"
            field = child.attributes.get(f"{self._prefix}fldCharType")
            if child.name == "t":
                yield from [_Atom("text", style, child.text)] * bool(child.text)
            elif field or child.name == "instrText":
                yield _Atom("field", alone, name=field or "code")
            elif child.name not in (*_PROPERTIES, *_RECOMPUTED):
                role = "break" if child.name in _BREAKS else "anchor"
                yield _Atom("object" if child.name in _OBJECTS else role, alone)

    def _atoms(self, element: Element) -> Iterator[_Atom]:
        if element.tag == f"{self._prefix}r":
            yield from self._run(element)
            return
        mark = _RANGE_MARK.fullmatch(element.name)
        inside = [each for each in element.children() if each.name not in _PROPERTIES]
        if mark:
            name = mark["kind"] + element.attributes.get(f"{self._prefix}id", "")
            yield _Atom(
                "open" if mark["half"] == "Start" else "close", self._whole(element), name=name
            )
        elif element.name in _CONTAINERS and inside and has_chinese(element.text):
            name = str(element.start)
            yield _Atom("open", self._text[element.start : inside[0].start], name=name)
            for child in inside:
                yield from self._atoms(child)
            yield _Atom("close", self._text[inside[-1].end : element.end], name=name)
        elif element.name not in _RECOMPUTED:
            shows = element.name in _OBJECTS or (element.name in _CONTAINERS and element.text)
            role = "break" if element.name in _BREAKS else "anchor"
            yield _Atom("object" if shows else role, self._whole(element))

    def _as_run(self, atom: _Atom) -> str:
        if atom.role != "text":
            return atom.markup
        return self._opening(atom.markup) + xml.escape(atom.text) + self._closing

    def _opening(self, style: str) -> str:
        return f'<{self._prefix}r>{style}<{self._prefix}t xml:space="preserve">'

    @property
    def _closing(self) -> str:
        return f"</{self._prefix}t></{self._prefix}r>"

    def _with_fields(self, atoms: list[_Atom]) -> list[_Atom]:
        """A field, such as a page number, is one object; or a pair, if it shows Chinese."""
        result: list[_Atom] = []
        begun: list[int] = []
        for atom in atoms:
            result.append(atom)
            if atom.name == "begin" and len(begun) == _DEEPEST_FIELD:
                raise FormatError(f"it passes the limit of {_DEEPEST_FIELD} nested fields")
            if atom.name == "begin":
                begun.append(len(result) - 1)
            elif atom.name == "end" and begun:
                field = result[begun[-1] :]
                del result[begun.pop() :]
                if not any(has_chinese(each.text) for each in field):
                    result.append(_Atom("object", "".join(map(self._as_run, field))))
                    continue
                shown = next(place for place, each in enumerate(field) if each.role != "field")
                code = "".join(each.markup for each in field[:shown])
                name = f"field {len(result)}"
                result += [
                    _Atom("open", code, name=name),
                    *field[shown:-1],
                    _Atom("close", atom.markup, name=name),
                ]
        return result

    def _inline(self, atoms: list[_Atom], usual: str) -> Inline:
        """All markup is written as if from inside a run of the usual style."""
        inline = Inline()
        numbers: dict[str, int] = {}
        enter, leave = self._opening(usual), self._closing
        for look, group in groupby(
            atoms, lambda atom: atom.role == "text" and self._look(atom.markup)
        ):
            run = list(group)
            text = "".join(atom.text for atom in run)
            if look == self._look(usual):
                inline.add_text(text, xml.escape)
            elif look is not False:
                number = inline.open(leave + self._opening(run[0].markup))
                inline.add_text(text, xml.escape)
                inline.close(leave + enter, number)
            for role, markup, _, name in run if look is False else ():
                markup = leave + markup + enter
                if role == "object":
                    inline.add_object(markup)
                elif role == "break":
                    inline.add_break(markup)
                elif role == "open":
                    numbers[name] = inline.open(markup)
                else:  # what closes nothing stays in place, against the word before it
                    inline.close(markup, numbers.pop(name, None))
        return inline

    def unit(self, number: int, children: list[Element]) -> Iterator[Found]:
        """For a stretch of a paragraph's children."""
        atoms = self._with_fields([atom for child in children for atom in self._atoms(child)])
        if not any(has_chinese(atom.text) for atom in atoms):
            return
        lengths = Counter[str]()
        for atom in atoms:
            lengths[self._look(atom.markup) if atom.role == "text" else ""] += len(atom.text)
        usual = lengths.most_common(1)[0][0]
        style = next(
            atom.markup
            for atom in atoms
            if atom.role == "text" and self._look(atom.markup) == usual
        )
        enter, leave = self._opening(style), self._closing
        front, atoms = _without_empty_ranges(atoms)
        self._copying(style, len(atoms))
        inline = self._inline(atoms, style)

        def spell(english: str) -> str:
            runs = enter + inline.restore(english, xml.escape) + leave
            return front + runs.replace(enter + leave, "")

        key = ROOT.child(f"paragraph {number}")
        yield unit_at(
            key, children[0].start, children[-1].end, Segment(inline.text, "message"), spell
        )


def parse_docx(text: str) -> Iterator[Found]:
    """One of the `PARTS` of the archive."""
    if not has_chinese(text) and "&#" not in text:
        return
    part = _Part(text)
    tag = f"{part.root.prefix}p"

    def stays(child: Element) -> bool:
        holds_paragraph = text.find(f"</{tag}>", child.start, child.end) >= 0
        return child.name == "pPr" or holds_paragraph

    for number, paragraph in enumerate(_paragraphs(part.root, tag), 1):
        if has_chinese(paragraph.text):
            for in_place, children in groupby(paragraph.children(), stays):
                yield from () if in_place else part.unit(number, list(children))
