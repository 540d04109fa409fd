"""XLIFF 1.2 and 2: which units to fill in, and which to trust."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tiaoxu.explain.review import Review
from tiaoxu.formats import rows
from tiaoxu.formats.editing import xml
from tiaoxu.formats.editing.units import (
    Edit,
    Entry,
    FormatError,
    Found,
    Unit,
    note_on,
    spacing_before,
)
from tiaoxu.formats.editing.xml import Element, parse_xml
from tiaoxu.formats.rows import Row
from tiaoxu.formats.xliff_inline import Content, plain_text
from tiaoxu.text.language_codes import is_english
from tiaoxu.text.markup.events import Plural, Segment
from tiaoxu.text.markup.keys import ROOT, Key

_UNITS = ("trans-unit", "unit")
_UNSTARTED = ("new", "needs-translation", "initial")
_APPROVED = ("final", "signed-off", "reviewed")


class _Scope(NamedTuple):
    """A file, a group or a unit, with what it inherits."""

    element: Element
    key: Key
    languages: tuple[str | None, str | None]  # the source's and the target's
    translates: bool
    keeps_spaces: bool


class _Pair(NamedTuple):
    """A unit of XLIFF 1.2, or a segment of either version."""

    source: Element
    target: Element | None
    holder: Element  # of the `state`

    @property
    def state(self) -> str:
        return self.holder.attributes.get("state", "")

    def is_empty(self) -> bool:
        """Tools start a target as a copy of its source."""
        if self.target is None or not (self.target.text.strip() or self.target.child()):
            return True
        if self.state in _UNSTARTED:
            return self.target.text == self.source.text
        return self.state == "" and not plain_text(self.target).strip()


def _scopes(parent: _Scope) -> Iterator[_Scope]:
    """Each one inside another, before those inside it."""
    for place, element in enumerate(parent.element.children("file", "body", "group", *_UNITS)):
        attributes = element.attributes
        name = attributes.get("id") or attributes.get("original") or attributes.get("resname")
        languages = attributes.get("source-language"), attributes.get("target-language")
        scope = _Scope(
            element=element,
            key=parent.key if element.name == "body" else parent.key.child(name or place),
            languages=languages if any(languages) else parent.languages,
            translates=attributes.get("translate", "yes" if parent.translates else "no") != "no",
            keeps_spaces=parent.keeps_spaces or attributes.get("xml:space") == "preserve",
        )
        if element.name != "body":
            yield scope
        yield from _scopes(scope)


def _root(text: str) -> _Scope:
    root = parse_xml(text)
    if root.name != "xliff" or root.child("file") is None:
        raise FormatError(
            "it is not a valid XLIFF file: it has no <xliff> root with a <file> in it"
        )
    languages = root.attributes.get("srcLang"), root.attributes.get("trgLang")
    return _Scope(root, ROOT, languages, translates=True, keeps_spaces=False)


def _segments(element: Element) -> Iterator[Element]:
    for child in element.children():
        yield from [child] if child.attributes.get("mtype") == "seg" else _segments(child)


def _pairs(unit: Element) -> list[_Pair]:
    if unit.name == "unit":
        parts = [
            (each.child("source"), each.child("target"), each) for each in unit.children("segment")
        ]
        return [_Pair(source, target, holder) for source, target, holder in parts if source]
    source, target = unit.child("seg-source") or unit.child("source"), unit.child("target")
    if source is None:
        return []
    marked = {each.attributes.get("mid"): each for each in _segments(target)} if target else {}
    pairs = [
        _Pair(each, marked[each.attributes.get("mid")], target or unit)
        for each in _segments(source)
        if each.attributes.get("mid") in marked
    ]
    return pairs or [_Pair(source, target, target or unit)]


def _is_approved(unit: Element, pair: _Pair) -> bool:
    return unit.attributes.get("approved") == "yes" or pair.state in _APPROVED


def _is_trusted(unit: Element, pair: _Pair) -> bool:
    if pair.is_empty() or _is_approved(unit, pair):
        return not pair.is_empty()
    is_suggestion = pair.holder.attributes.get("state-qualifier") == "mt-suggestion"
    waits = pair.state in _UNSTARTED or pair.state.startswith("needs-")
    return not waits and (pair.state == "translated" or not is_suggestion)


def read_xliff(text: str) -> Iterator[Row]:
    """Its pairs."""
    found = []
    for unit, key, languages, translates, _ in _scopes(_root(text)):
        for pair in _pairs(unit) if translates and unit.name in _UNITS else ():
            cells = [plain_text(pair.source), plain_text(pair.target) if pair.target else ""]
            doubt = "" if _is_trusted(unit, pair) else rows.UNREVIEWED
            foreign = any(map(rows.is_foreign, languages))
            found.append(Row(f"unit {key.name}", cells, rows.OTHER_LANGUAGE if foreign else doubt))
    return rows.chinese_first(found)


def _after(text: str, sibling: Element, markup: str) -> Edit:
    return Edit(sibling.end, sibling.end, spacing_before(text, sibling.start) + markup)


def _target(text: str, pair: _Pair, content: str, marks: dict[str, str]) -> Edit:
    if pair.target:
        return xml.with_content(text, pair.target, content, marks)
    tag = f"{pair.source.prefix}target"
    attributes = "".join(f' {name}="{value}"' for name, value in marks.items())
    return _after(text, pair.source, f"<{tag}{attributes}>{content}</{tag}>")


def _filled_1(
    text: str, unit: Element, filled: list[tuple[_Pair, str]], done: Sequence[Review]
) -> Iterator[Edit]:
    origin = "tm" if all(each.remembered for each in done) else "mt"
    marks = {"state": "needs-review-translation", "state-qualifier": f"{origin}-suggestion"}
    is_whole = filled[0][0].source.name != "mrk"
    if not is_whole:
        yield xml.with_attributes(text, filled[0][0].holder, marks)
    yield from (_target(text, *each, marks if is_whole else {}) for each in filled)
    *_, last = unit.children("source", "seg-source", "target")
    tag = f"{unit.prefix}note"
    yield _after(text, last, f'<{tag} from="tiaoxu">{xml.escape(note_on(done))}</{tag}>')


def _filled_2(
    text: str, unit: Element, filled: list[tuple[_Pair, str]], done: Sequence[Review]
) -> Iterator[Edit]:
    """Here a target that is still "initial" awaits review, and notes come before the text."""
    prefix = unit.prefix
    note = f'<{prefix}note category="tiaoxu">{xml.escape(note_on(done))}</{prefix}note>'
    first = next(unit.children("notes", "originalData", "segment", "ignorable"))
    if first.name == "notes" and (earlier := list(first.children("note"))):
        yield _after(text, earlier[-1], note)
    else:
        spacing = spacing_before(text, first.start)
        yield Edit(first.start, first.start, f"<{prefix}notes>{note}</{prefix}notes>{spacing}")
    for pair, content in filled:
        yield xml.with_attributes(text, pair.holder, {"state": "initial"})
        yield _target(text, pair, content, {})


def _plural(scope: _Scope) -> Plural | None:
    """gettext's forms are units named `id[0]` and `id[1]`."""
    return {"[0]": Plural.ONE, "[1]": Plural.OTHER}.get(str(scope.key.name)[-3:])


def _unit(text: str, scope: _Scope) -> Iterator[Found]:
    unit = scope.element
    pairs = _pairs(unit)
    english = "".join(each.target.text for each in pairs if each.target and not each.is_empty())
    closed = not scope.translates or any(_is_approved(unit, each) for each in pairs)
    source = "".join("".join(each.source.text for each in pairs).split())
    # An empty target that someone has approved counts as a translation.
    yield Entry(scope.key, unit.start, unit.end, english or " " * closed, source)
    empty = [
        pair
        for pair in pairs
        if scope.translates
        and pair.source.content
        and pair.is_empty()
        and not _is_approved(unit, pair)
    ]
    contents = [Content(text, pair.source, scope.keeps_spaces) for pair in empty]

    def write(done: Sequence[Review]) -> Iterator[Edit]:
        spelt = [
            content.spell(each.translation) for content, each in zip(contents, done, strict=True)
        ]
        filled = list(zip(empty, spelt, strict=True))
        return (_filled_2 if unit.name == "unit" else _filled_1)(text, unit, filled, done)

    if empty:
        segments = [Segment(each.inline.text, "message", _plural(scope)) for each in contents]
        yield Unit(scope.key, segments, write)


def parse_xliff(text: str) -> Iterator[Found]:
    """Each unit with no translation gets one, with a state that asks for review. A file inside it
    that is for another language is left alone."""
    root = _root(text)
    scopes = list(_scopes(root))
    ours = [each for each in scopes if is_english(each.languages[1] or "en")]
    if not ours:
        rows.require_english(scopes[0].languages[1])
    yield from xml.declaring_utf8(text)
    if root.languages[0] and not root.languages[1]:  # XLIFF 2 requires it once there are targets
        yield xml.with_attributes(text, root.element, {"trgLang": "en"})
    for scope in ours:
        element = scope.element
        if element.name in _UNITS:
            yield from _unit(text, scope)
            continue
        yield Entry(scope.key, element.start, element.end)
        if "source-language" in element.attributes and element.content and not scope.languages[1]:
            yield xml.with_attributes(text, element, {"target-language": "en"})
