"""HTML as events, with each pair of inline tags matched."""

import html
import re
from html.entities import html5
from itertools import groupby
from typing import NamedTuple

from tiaoxu.errors import LimitError
from tiaoxu.text.markup import tags
from tiaoxu.text.markup.events import Event, Kind
from tiaoxu.text.markup.icu import MESSAGE_START, Messages
from tiaoxu.text.markup.tags import BLOCKS
from tiaoxu.text.spans import ANCHOR, OBJECT
from tiaoxu.text.tidying import tidy
from tiaoxu.text.tokens import HAN, HAN_CHARACTER

_VOID = frozenset("area base br col embed hr img input link meta param source track wbr".split())
_KEPT = frozenset("code kbd math pre samp script style svg textarea var".split())
_RAW_TEXT = {name: re.compile(f"(?i)</{name}[\\s/>]") for name in ("script", "style", "textarea")}
# Each element whose end tag may be left out, and the start tags that then end it.
_ROW_GROUPS = {"tbody", "tfoot", "thead"}
_ENDED_BY = {
    "p": BLOCKS - {"button", "script", "select", "textarea"},
    "li": {"li"},
    "head": {"body"},
    "optgroup": {"optgroup"},
    "option": {"option", "optgroup"},
    "tr": {"tr", *_ROW_GROUPS},
    **dict.fromkeys(("dt", "dd"), frozenset({"dt", "dd"})),
    **dict.fromkeys(("rt", "rp"), frozenset({"rt", "rp"})),
    **dict.fromkeys(("td", "th"), frozenset({"td", "th", "tr", *_ROW_GROUPS})),
    **dict.fromkeys(("caption", "colgroup"), frozenset({"colgroup", "tr", *_ROW_GROUPS})),
    **dict.fromkeys(_ROW_GROUPS, frozenset(_ROW_GROUPS)),
}

# The standard lets a few old entities, such as &copy, go without their semicolon.
_UNENDED = "|".join(sorted((name for name in html5 if name[-1] != ";"), key=len, reverse=True))
_ENTITY = (
    r"&(?:[A-Za-z][A-Za-z0-9]{1,31};|#[0-9]{1,7};?|#[xX][0-9A-Fa-f]{1,6};?"
    rf"|nbsp|(?:{_UNENDED})(?![A-Za-z=]))"
)
# As in a browser, an unfinished comment, tag or value runs to the end, so nothing is scanned twice.
_VALUE = r"""=\s*+(?:"[^"]*+"?|'[^']*+'?)"""
_MARKUP = re.compile(
    rf"<(?P<slash>/?)(?P<name>[A-Za-z][^\s/>]*+)(?P<attributes>(?:{_VALUE}|[^>])*+)>?"
    r"|(?P<comment><!--(?s:-?>|.*?(?:-->|\Z))|<!\[CDATA\[(?s:.*?)(?:\]\]>|\Z)|<[!?][^>]*+>?)"
    rf"|(?P<entity>{_ENTITY})"
    rf"|(?P<message>{MESSAGE_START})|(?P<layout>[\t\n\f\r]\s*+)|[{OBJECT}{ANCHOR}]"
)
_AFTER_LATIN = re.compile("(?<=[A-Za-z0-9])")
# A line that was wrapped in the middle of a Chinese sentence.
_WRAPPED = re.compile(
    rf"(?<=[{HAN}，、])[^\S ]\s*+(?=[^<])|(?<=[A-Za-z0-9])[^\S ]\s*+(?=[{HAN}])"
    rf"|(?<=[{HAN}，、] )[^\S ]\s*+(?=[{HAN}])"
)


class _Element(NamedTuple):
    name: str
    event: int
    kept: bool  # its content is not translated


def entity_event(start: int, end: int, meaning: str) -> Event:
    """An entity is copied, unless it spells Chinese."""
    if HAN_CHARACTER.match(meaning) or not tidy(meaning).text:
        return Event(Kind.TEXT, start, end, meaning)
    return Event(Kind.ANCHOR if meaning.isspace() or meaning in "“”‘’" else Kind.OBJECT, start, end)


def _other_event(found: re.Match[str]) -> Event:
    if found["layout"] and _WRAPPED.match(found.string, found.start()):
        return Event(Kind.TEXT, *found.span(), " ")
    if found["entity"]:
        return entity_event(*found.span(), html.unescape(found[0]))
    return Event(Kind.ANCHOR if found.lastgroup else Kind.OBJECT, *found.span())


def _as_one(kind: Kind, events: list[Event], end: int) -> Event:
    nested = [each for event in events for each in event.nested]
    return Event(kind, events[0].start, end, nested=nested)


class HtmlReader:
    """Collects the events of a source. Markdown's reader adds its own among them."""

    def __init__(self, source: str, max_depth: int) -> None:
        self._source = source
        self._max_depth = max_depth
        self._messages = Messages(source, "html")
        self._events: list[Event] = []
        self._kept: list[bool] = []  # for each event
        self._open: list[_Element] = []
        self._last_block = self._last_content = -1  # places in `_events`

    @property
    def _keeping(self) -> bool:
        return bool(self._open) and self._open[-1].kept

    @property
    def in_inline_element(self) -> bool:
        """Whether the innermost open element lies within a sentence."""
        return bool(self._open) and self._open[-1].event > self._last_block

    def add(self, event: Event) -> None:
        """The next event, which is no tag."""
        if self._keeping and event.kind is Kind.MESSAGE:
            event.nested = ()
        if event.kind is Kind.BREAK:
            self._last_block = len(self._events)
        elif (
            event.kind is not Kind.ANCHOR
            and tidy(self._source[event.start : event.end]).text.strip()
        ):
            self._last_content = len(self._events)
        self._events.append(event)
        self._kept.append(self._keeping)

    def open(self, name: str, tag: Event, kept: bool | None = None) -> None:
        """Start an element. Unless it says whether it is `kept`, it does as its parent does."""
        if len(self._open) == self._max_depth:
            raise LimitError(
                f"the markup passes the depth limit of {self._max_depth} nested elements"
            )
        kept = self._keeping if kept is None else kept
        self._open.append(_Element(name, len(self._events), kept))
        self.add(tag)

    def close(self, name: str, tag: Event) -> None:
        """End the innermost element of a name, and any that are still open inside it."""
        depths = [depth for depth, element in enumerate(self._open) if element.name == name]
        if depths:
            self._close_from(depths[-1] + 1, tag.start)
        self.add(tag)
        if depths:
            self._close_innermost(tag.end, tagged=True)

    def finish(self) -> list[Event]:
        """All the events. What is kept around an element that asks to be translated is copied."""
        self._close_from(0, len(self._source))
        events = []
        for kept, pairs in groupby(zip(self._kept, self._events, strict=True), lambda p: p[0]):
            run = [event for _, event in pairs]
            events += [_as_one(Kind.BREAK, run, run[-1].end)] if kept else run
        return events

    def _close_from(self, depth: int, end: int) -> None:
        while len(self._open) > depth:
            self._close_innermost(end, tagged=False)

    def _close_innermost(self, end: int, tagged: bool) -> None:
        """If `tagged`, the last event is its end tag."""
        name, place, kept = self._open.pop()
        first, last = self._events[place], self._events[-1]
        if kept and not all(self._kept[place:]):
            self._last_block = len(self._events) - 1
        elif kept or (tagged and self._is_exponent(name, first.start, end)):
            kind = Kind.BREAK if self._last_block >= place else Kind.OBJECT
            whole = _as_one(kind, self._events[place:], end)
            del self._events[place:], self._kept[place:]
            self.add(whole)
        elif tagged and self._last_block > place:
            first.kind = last.kind = Kind.BREAK
        elif tagged and self._last_content > place:
            first.kind = Kind.OPEN
            last.kind = Kind.CLOSE

    def _is_exponent(self, name: str, start: int, end: int) -> bool:
        """Whether an element belongs to the word before it, as in `m<sup>2</sup>`."""
        attached = name in ("sup", "sub") and _AFTER_LATIN.match(self._source, start)
        return bool(attached) and not HAN_CHARACTER.search(self._source, start, end)

    def _start_tag(self, name: str, tag: re.Match[str]) -> None:
        while self._open and name in _ENDED_BY.get(self._open[-1].name, ()):
            self._close_innermost(tag.start(), tagged=False)
        empty = name in _VOID or (tags.closes_itself(tag["attributes"]) and name not in _RAW_TEXT)
        inline = Kind.OBJECT if empty and name not in ("br", "wbr") else Kind.ANCHOR
        event = Event(Kind.BREAK if name in BLOCKS else inline, *tag.span())
        asks = tags.translates(tags.read_attributes(tag["attributes"]))
        translated = not self._keeping if asks is None else asks
        if translated:
            attributes = tags.visible_attributes(name, self._source, *tag.span("attributes"))
            event.nested = list(attributes)
        if empty:
            self.add(event)
        else:
            is_code = name in _RAW_TEXT or (name in _KEPT and not asks)
            self.open(name, event, kept=is_code or not translated)

    def scan(self, start: int, end: int) -> None:
        """Read the HTML between two offsets."""
        done = position = start
        while found := _MARKUP.search(self._source, position, end):
            position = found.end()
            name = (found["name"] or "").lower()
            message = self._messages.read(found) if found["message"] else None
            if found["message"] and not (message and message.end <= end):
                continue
            self.add(Event(Kind.TEXT, done, found.start()))
            done = position = message.end if message else position
            if not name:
                self.add(message or _other_event(found))
            elif found["slash"]:
                self.close(
                    name, Event(Kind.BREAK if name in BLOCKS else Kind.ANCHOR, *found.span())
                )
            else:
                self._start_tag(name, found)
                if name in _RAW_TEXT:
                    closer = _RAW_TEXT[name].search(self._source, position, end)
                    position = closer.start() if closer else end
        self.add(Event(Kind.TEXT, done, end))


def html_events(source: str, max_depth: int) -> list[Event]:
    """Of a page, or a part of one."""
    reader = HtmlReader(source, max_depth)
    reader.scan(0, len(source))
    return reader.finish()
