"""Markdown as events: CommonMark with GitHub's extensions, its HTML, and YAML front matter."""

import html
import re
from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

lazy import pyromark

from tiaoxu.text.folding import narrow
from tiaoxu.text.markers import find_marker
from tiaoxu.text.markup.events import Event, Kind, Nested, Segment, replacement
from tiaoxu.text.markup.html import HtmlReader, entity_event
from tiaoxu.text.markup.yaml import YamlError, read_nodes, spell_scalar
from tiaoxu.text.tokens import HAN_CHARACTER
from tiaoxu.util.offsets import character_offsets

_EXTENSIONS = "TABLES FOOTNOTES STRIKETHROUGH TASKLISTS MATH GFM"
# The parser's own option would also take a rule and a heading, further down, for front matter.
_FRONT_MATTER = re.compile(
    r"(?s)\ufeff?(?P<fence>---|\+\+\+)[ \t\r]*+\n(?=[^\r\n])"
    r"(?P<data>.*?\n)(?P=fence)[ \t\r]*+(?:\n|\Z)"
)
_ENCLOSING = ("Emphasis", "Strong", "Strikethrough", "Link")
_OBJECTS = ("Code", "InlineMath", "DisplayMath", "FootnoteReference")
_SPECIAL = re.compile(r"[\\`*_~<|]|&(?=#?\w++;)|\A[-+#>](?=#*+ )")
_TITLE = re.compile(
    r"""\s(?P<quote>["'])(?P<title>(?:\\.|[^"'\\\n]){1,500}+)(?P=quote)(?=\)|\s*$)""", re.M
)
# Front matter that names an address or a template, not text.
_NOT_TEXT = re.compile(r"(?i)(?:\w*_)?(?:slug|(?:perma)?link|url|path|id|layout|alias(?:es)?|from)")
# A line that has to stay one: a site generator's container, or one that is no sentence's middle.
_DIRECTIVE = re.compile(r":::|!!!|\?\?\?|\{%|\[(?i:toc)\]")
_LINE_END = re.compile(r"[。！？!?：:；;…][”’）)*_~]*+\s*+\Z")
# At the start of a line, English's spacing would make these a list, a heading or a definition.
_LOOKS_LIKE_BLOCK = re.compile(r"[-+－＋](?!\d)|＞|[#＃]++|[\[【](?=[^\]】\n]{1,200}+[\]】][:：])")
_BLOCK_MARK = re.compile(r"^(\d*)(?=[-+>#\[.)])")


class _Found(NamedTuple):
    """One of the parser's events, with offsets in characters."""

    kind: str
    name: str  # of the element that it starts or ends
    content: Any
    start: int
    end: int


def escape(text: str) -> str:
    """So that none of it is read as markup."""
    return _SPECIAL.sub(r"\\\g<0>", text)


def _variant(value: Any) -> tuple[str, Any]:
    return (value, None) if isinstance(value, str) else next(iter(value.items()))


def _parse(source: str, first: int) -> list[_Found]:
    options = pyromark.Options(
        sum(pyromark.Options[f"ENABLE_{name}"] for name in _EXTENSIONS.split())
    )
    body = "\n" * first + source[first:]
    offsets = character_offsets(body.encode())
    found = []
    for event, place in pyromark.events_with_range(body, options=options):
        kind, content = _variant(event)
        name, content = _variant(content) if kind in ("Start", "End") else ("", content)
        end = offsets[place["end"]]
        if name in ("Link", "Image") and source.startswith("][]", end - 1):
            end += 2  # the parser leaves out the empty brackets of [label][]
        found.append(_Found(kind, name, content, offsets[place["start"]], end))
    return found


def _titles(source: str, start: int, end: int) -> Iterator[Nested]:
    """Those of links, in markup that lies between two offsets."""
    for found in _TITLE.finditer(source, start, end):
        if HAN_CHARACTER.search(found["title"]):
            quotes = re.compile(rf"(?<!\\){found['quote']}")
            spell = partial(quotes.sub, r"\\\g<0>")
            yield Nested(*found.span("title"), Segment(found["title"]), spell)


def _front_matter(text: str, offset: int) -> list[Nested]:
    """Its values. What is not YAML is left as it is."""
    try:
        nodes = [node for node in read_nodes(text) if HAN_CHARACTER.search(node.text or "")]
    except YamlError:
        return []
    return [
        Nested(
            offset + node.value_start,
            offset + node.end,
            Segment(node.text or ""),
            partial(spell_scalar, text, node),
        )
        for node in nodes
        if not _NOT_TEXT.fullmatch(str(node.key).rpartition(".")[2].partition("[")[0])
    ]


class _Reader:
    """Goes through the parser's events. What lies between them is the blocks' own markup."""

    def __init__(self, source: str, max_depth: int) -> None:
        self._source = source
        self._html = HtmlReader(source, max_depth)
        self._done = 0
        if (front := _FRONT_MATTER.match(source)) and re.search("[:=]", front["data"]):
            values = (
                _front_matter(front["data"], front.start("data")) if front["fence"] == "---" else []
            )
            self._html.add(self._up_to(Kind.BREAK, front.end(), values))
        self._found = _parse(source, self._done)
        self._line_start = 0  # of its text, after the marks of any quotation or list
        self._opens_line = False
        self._links: list[_Found] = []

    def events(self) -> list[Event]:
        place = 0
        while place < len(self._found):
            place = self._take(place) + 1
        self._break(len(self._source))
        return self._html.finish()

    def _up_to(self, kind: Kind, end: int, nested: list[Nested] | None = None) -> Event:
        event = Event(kind, self._done, max(end, self._done), nested=nested or ())
        self._done = event.end
        return event

    def _break(self, end: int) -> None:
        """A link's definition makes no event, so its title is looked for here."""
        titles = list(_titles(self._source, self._done, end))
        self._html.add(self._up_to(Kind.BREAK, end, titles))

    def _end_of(self, place: int) -> int:
        start = self._found[place]
        while (self._found[place].kind, *self._found[place][3:]) != ("End", start.start, start.end):
            place += 1
        return place

    def _take(self, place: int) -> int:
        """Read one event, or one whole element. Returns the place of the last that it read."""
        found = self._found[place]
        if found.kind == "Text":
            self._text(found)
        elif found.kind in _OBJECTS:
            self._reach(found.start)
            self._html.add(self._up_to(Kind.OBJECT, found.end))
        elif found.kind in ("SoftBreak", "HardBreak"):
            self._line_break(place)
        elif found.kind == "InlineHtml":
            self._reach(found.start)
            self._scan(found.end)
        elif found.name in (*_ENCLOSING, "Image"):
            return self._inline_start(place) if found.kind == "Start" else self._inline_end(place)
        elif found.name in ("CodeBlock", "HtmlBlock"):
            return self._whole_block(place)
        else:
            self._break(self._done if found.kind == "End" else found.start)
            after_hashes = found.name == "Heading" and self._source[found.start] == "#"
            self._opens_line = found.name != "TableCell" and not after_hashes
            self._line_start = -1
        return place

    def _reach(self, start: int) -> None:
        """Pass the markup before some inline content."""
        if start > self._done:
            self._break(start)
        if self._line_start < 0:
            self._line_start = start
        self._opens_line &= start == self._line_start

    def _scan(self, end: int) -> None:
        self._html.scan(self._done, end)
        self._done = end

    def _whole_block(self, place: int) -> int:
        block = self._found[place]
        last = self._end_of(place)
        self._break(block.start)
        if block.name == "HtmlBlock":
            self._html_block(self._found[place + 1 : last])
        self._html.add(self._up_to(Kind.BREAK, block.end))
        return last

    def _html_block(self, lines: list[_Found]) -> None:
        """In one piece, since a tag may span lines; but a quotation's marks are not HTML."""
        for line, following in zip(lines, [*lines[1:], None], strict=True):
            if following is None or self._source[line.end : following.start].strip():
                # Without its line end, which must not be taken for a wrapped sentence's.
                self._scan(line.start + len(self._source[line.start : line.end].rstrip("\r\n")))
                self._break(following.start if following else line.end)

    def _text(self, found: _Found) -> None:
        escaped = found.start > self._done and self._source[found.start - 1] == "\\"
        self._reach(found.start - escaped)
        if escaped:
            self._html.add(self._up_to(Kind.OBJECT, found.start + 1))
        elif self._source[found.start : found.end] != found.content and found.end > self._done:
            self._html.add(entity_event(self._done, found.end, found.content))
            self._done = found.end
        elif self._opens_line:
            self._guard_line_start()
        self._html.add(self._up_to(Kind.TEXT, found.end))

    def _line(self, start: int) -> str:
        end = self._source.find("\n", start)
        return self._source[start : end if end >= 0 else None]

    def _guard_line_start(self) -> None:
        """Keep a paragraph that starts with 一、 or 1、 from becoming a list."""
        line = self._line(self._done)
        if marker := find_marker(line):
            mark, length = marker.literal or "", marker.end
        elif found := _LOOKS_LIKE_BLOCK.match(line):
            mark, length = narrow(found[0]).replace("【", "["), found.end()
        else:
            return
        guarded = _BLOCK_MARK.sub(r"\1\\", mark)
        rest = line[length:]
        if guarded != mark and HAN_CHARACTER.search(html.unescape(line)):
            spaced = guarded + " " * (mark != "[" and bool(rest[:1].strip()))
            end = self._done + length
            self._html.add(self._up_to(Kind.BREAK, end, [replacement(self._done, end, spaced)]))

    def _line_break(self, place: int) -> None:
        found, following = self._found[place : place + 2]
        end = found.end if following.kind == "End" else following.start
        end -= end > found.end and self._source[end - 1] == "\\"
        lines = self._source[self._line_start : found.start], self._line(end)
        wrapped = found.kind == "SoftBreak" and not _LINE_END.search(lines[0][-8:])
        wrapped &= all(HAN_CHARACTER.search(line) and not _DIRECTIVE.match(line) for line in lines)
        wrapped &= not find_marker(lines[1])
        inside = Kind.ANCHOR if self._html.in_inline_element else Kind.BREAK
        event = self._up_to(Kind.TEXT if wrapped else inside, end)
        event.text = " " * wrapped
        self._html.add(event)
        self._line_start = end
        self._opens_line = event.kind is Kind.BREAK

    def _inline_start(self, place: int) -> int:
        found = self._found[place]
        self._reach(found.start)
        is_link = found.name in ("Link", "Image")
        last = self._end_of(place) if is_link else place
        label = self._found[place + 1 : last]
        start = found.start + 1 + (found.name == "Image")
        end = max((each.end for each in label), default=start)
        is_chinese = bool(HAN_CHARACTER.search(self._source, start, end))
        if is_link and found.content["link_type"] in ("Autolink", "Email"):
            is_chinese = False
        if is_link and (found.name == "Image" or not is_chinese):
            nested = list(_titles(self._source, end, found.end))
            if is_chinese:
                text = Nested(start, end, Segment(self._source[start:end], "markdown"))
                nested = [text, *self._after_label(found, start, end)]
            self._html.add(self._up_to(Kind.OBJECT, found.end, nested))
            return last
        inner = self._found[place + 1].start
        inner -= self._source[inner - 1] == "\\"
        self._links += [found] * is_link
        self._html.open(found.name, self._up_to(Kind.ANCHOR, inner))
        return place

    def _after_label(self, link: _Found, start: int, end: int) -> list[Nested]:
        """A reference that its label alone named must now be named after it."""
        if link.content["link_type"] in ("Shortcut", "Collapsed"):
            return [replacement(end, link.end, f"][{self._source[start:end]}]")]
        return list(_titles(self._source, end, link.end))

    def _inline_end(self, place: int) -> int:
        found = self._found[place]
        nested = []
        if found.name == "Link":
            link = self._links.pop()
            nested = self._after_label(link, link.start + 1, self._done)
        self._html.close(found.name, self._up_to(Kind.ANCHOR, found.end, nested))
        return place


def markdown_events(source: str, max_depth: int) -> list[Event]:
    """Of a document, or a part of one."""
    return _Reader(source, max_depth).events()
