"""HTML as events. Markup is only located, never rewritten: it is copied from the source."""

import html
import re
from typing import NamedTuple

from tiaoxu.errors import LimitError
from tiaoxu.text.events import MESSAGE_START, Event, Kind, Messages
from tiaoxu.text.spans import ANCHOR, OBJECT
from tiaoxu.text.tidying import tidy
from tiaoxu.text.tokens import HAN, HAN_CHARACTER

MAX_DEPTH = 256

_BLOCKS = frozenset(
    "address article aside base blockquote body button caption col colgroup dd details dialog div "
    "dl dt fieldset figcaption figure footer form h1 h2 h3 h4 h5 h6 head header hgroup hr html "
    "iframe legend li link main menu meta nav noscript ol optgroup option p pre script section "
    "select style summary table tbody td template textarea tfoot th thead title tr ul".split()
)
_VOID = frozenset("area base br col embed hr img input link meta param source track wbr".split())
_KEPT = frozenset("code kbd math pre samp script style svg textarea var".split())
_RAW_TEXT = {name: re.compile(f"(?i)</{name}[\\s/>]") for name in ("script", "style", "textarea")}
# An element whose end tag may be left out, and the start tags that then end it.
_ENDED_BY = {"p": _BLOCKS - {"button", "script", "select", "textarea"}, "li": {"li"}, "tr": {"tr"}}
_ENDED_BY |= dict.fromkeys(("td", "th"), frozenset({"td", "th", "tr"}))
_ENDED_BY |= dict.fromkeys(("dt", "dd"), frozenset({"dt", "dd"})) | {"option": {"option"}}

# As in a browser, an unfinished comment, tag or value runs to the end, so nothing is scanned twice.
_VALUE = r"""=\s*+(?:"[^"]*+"?|'[^']*+'?)"""
_MARKUP = re.compile(
    rf"<(?P<slash>/?)(?P<name>[A-Za-z][^\s/>]*+)(?P<attributes>(?:{_VALUE}|[^>])*+)>?"
    r"|(?P<comment><!--(?s:-?>|.*?(?:-->|\Z))|<!\[CDATA\[(?s:.*?)(?:\]\]>|\Z)|<[!?][^>]*+>?)"
    r"|(?P<entity>&(?:[A-Za-z][A-Za-z0-9]{1,31}|#[0-9]{1,7}|#[xX][0-9A-Fa-f]{1,6});|&nbsp)"
    rf"|(?P<message>{MESSAGE_START})|(?P<layout>[\t\n\f\r]\s*+)|[{OBJECT}{ANCHOR}]"
)
_ATTRIBUTE = re.compile(r"""([^\s=/]++)(?:\s*+=\s*+("[^"]*+"?|'[^']*+'?|\S*+))?""")
_AFTER_LATIN = re.compile("(?<=[A-Za-z0-9])")
# A line that was wrapped in the middle of a Chinese sentence.
_WRAPPED = re.compile(
    rf"(?<=[{HAN}，、])[^\S ]\s*+(?=[^<])|(?<=[A-Za-z0-9])[^\S ]\s*+(?=[{HAN}])"
    rf"|(?<=[{HAN}，、] )[^\S ]\s*+(?=[{HAN}])"
)


class _Element(NamedTuple):
    name: str
    event: int
    kept: bool


def _opts_out(attributes: str) -> bool:
    for name, quoted in _ATTRIBUTE.findall(attributes):
        value = quoted.strip("\"'").lower().split()
        if (name.lower(), value) == ("translate", ["no"]):
            return True
        if name.lower() == "class" and "notranslate" in value:
            return True
    return False


def _closes_itself(attributes: str) -> bool:
    """The last slash of `<a href=/docs/>` is part of the address."""
    if not attributes.endswith("/"):
        return False
    values = [value for _, value in _ATTRIBUTE.findall(attributes)]
    return not (values and values[-1].endswith("/") and attributes.endswith(values[-1]))


class _Reader:
    def __init__(self, source: str, max_depth: int) -> None:
        self.source = source
        self._max_depth = max_depth
        self.events: list[Event] = []
        self._open: list[_Element] = []
        self._last_block = self._last_content = -1  # places in `events`

    def add(self, event: Event) -> None:
        if event.kind is Kind.BREAK:
            self._last_block = len(self.events)
        elif (
            event.kind is not Kind.ANCHOR
            and tidy(self.source[event.start : event.end]).text.strip()
        ):
            self._last_content = len(self.events)
        self.events.append(event)

    def close(self, end: int, tagged: bool) -> None:
        """Close the innermost element; if `tagged`, the last event is its end tag."""
        element = self._open.pop()
        first, last = self.events[element.event], self.events[-1]
        if element.kept or (tagged and self._is_exponent(element.name, first.start, end)):
            block = self._last_block >= element.event
            del self.events[element.event :]
            self.add(Event(Kind.BREAK if block else Kind.OBJECT, first.start, end))
        elif tagged and self._last_block > element.event:
            first.kind = last.kind = Kind.BREAK
        elif tagged and self._last_content > element.event:
            first.kind = Kind.OPEN
            last.kind = Kind.CLOSE

    def _is_exponent(self, name: str, start: int, end: int) -> bool:
        """Whether an element belongs to the word before it, as in `m<sup>2</sup>`."""
        attached = name in ("sup", "sub") and _AFTER_LATIN.match(self.source, start)
        return bool(attached) and not HAN_CHARACTER.search(self.source, start, end)

    def close_from(self, depth: int, end: int) -> None:
        while len(self._open) > depth:
            self.close(end, tagged=False)

    def end_tag(self, name: str, start: int, end: int) -> None:
        depths = [depth for depth, element in enumerate(self._open) if element.name == name]
        if depths:
            self.close_from(depths[-1] + 1, start)
        self.add(Event(Kind.BREAK if name in _BLOCKS else Kind.ANCHOR, start, end))
        if depths:
            self.close(end, tagged=True)

    def start_tag(self, name: str, attributes: str, start: int, end: int) -> None:
        while self._open and name in _ENDED_BY.get(self._open[-1].name, ()):
            self.close(start, tagged=False)
        empty = name in _VOID or (_closes_itself(attributes) and name not in _RAW_TEXT)
        inline = Kind.OBJECT if empty and name not in ("br", "wbr") else Kind.ANCHOR
        if not empty:
            if len(self._open) == self._max_depth:
                raise LimitError(
                    f"the HTML passes the depth limit of {self._max_depth} nested elements"
                )
            self._open.append(
                _Element(name, len(self.events), name in _KEPT or _opts_out(attributes))
            )
        self.add(Event(Kind.BREAK if name in _BLOCKS else inline, start, end))


def _other_event(found: re.Match[str]) -> Event:
    if found["layout"] and _WRAPPED.match(found.string, found.start()):
        return Event(Kind.TEXT, *found.span(), " ")
    if not found["entity"]:
        return Event(Kind.ANCHOR if found.lastgroup else Kind.OBJECT, *found.span())
    meaning = html.unescape(found[0])
    if HAN_CHARACTER.match(meaning) or not tidy(meaning).text:
        return Event(Kind.TEXT, *found.span(), meaning)
    return Event(
        Kind.ANCHOR if meaning.isspace() or meaning in "“”‘’" else Kind.OBJECT, *found.span()
    )


def html_events(source: str, max_depth: int) -> list[Event]:
    """The events of an HTML text, with each pair of inline tags matched."""
    reader = _Reader(source, max_depth)
    messages = Messages(source)
    done = 0
    position = 0
    while found := _MARKUP.search(source, position):
        position = found.end()
        name = (found["name"] or "").lower()
        message = messages.read(found) if found["message"] else None
        if found["message"] and not message:
            continue
        reader.add(Event(Kind.TEXT, done, found.start()))
        done = position = message.end if message else position
        if not name:
            reader.add(message or _other_event(found))
        elif found["slash"]:
            reader.end_tag(name, *found.span())
        else:
            reader.start_tag(name, found["attributes"], *found.span())
            if name in _RAW_TEXT:
                closer = _RAW_TEXT[name].search(source, position)
                position = closer.start() if closer else len(source)
    reader.add(Event(Kind.TEXT, done, len(source)))
    reader.close_from(0, len(source))
    return reader.events
