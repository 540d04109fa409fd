"""A text as a flat run of events: what is translated, and the markup that is copied around it."""

import re
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property

from tiaoxu.text.tokens import HAN_CHARACTER


class Kind(Enum):
    """How a stretch of text is treated."""

    TEXT = auto()
    BREAK = auto()  # copied in place, and ends a passage
    ANCHOR = auto()  # copied in place, inside a sentence
    OBJECT = auto()  # copied, and moves like a name
    MESSAGE = auto()  # an ICU plural or select, which moves like a name and has branches
    OPEN = auto()  # an inline tag that will enclose the translation of what it encloses
    CLOSE = auto()


@dataclass(slots=True)
class Event:
    """A stretch of the text, by its offsets."""

    kind: Kind
    start: int
    end: int
    text: str = ""  # for text that is not spelt as in the source
    branches: tuple[tuple[int, int], ...] = ()


MESSAGE_START = r"\{\s*+\w++\s*+,\s*+(?:plural|selectordinal|select)\s*+,"
_SELECTOR = re.compile(r"\s*+(?:offset:\s*+\d++\s*+)?(?:=-?[\d.]++|[\w-]++)\s*+\{")
_BREAKS = r"\t\n\v\f\r\x1c-\x1e\x85\u2028\u2029"
_TARGET = rf"\((?:[^()\s]|\([^()\s]{{0,200}}+\)){{1,2000}}+(?: \"[^\"{_BREAKS}]{{0,200}}+\")?\)"
_PLAIN = re.compile(
    rf"(?P<message>{MESSAGE_START})|(?P<layout>[{_BREAKS}]+)|(?P<code>`[^`{_BREAKS}]{{1,200}}+`)"
    rf"|(?P<link>!?\[(?P<label>[^\[\]{_BREAKS}]{{1,500}}+)\](?:{_TARGET}|\[[A-Za-z0-9_-]{{1,64}}+\]))"
    r"|(?P<tag><(?P<slash>/?)(?P<index>\d{1,3})>)"  # as react-i18next numbers its components
)
_CONTENT = re.compile(r"\w")


class Messages:
    """Reads ICU messages out of one text."""

    def __init__(self, text: str) -> None:
        self._text = text

    @cached_property
    def _closers(self) -> dict[int, int]:
        opened = []
        closers = {}
        for brace in re.finditer("[{}]", self._text):
            if brace[0] == "{":
                opened.append(brace.start())
            elif opened:
                closers[opened.pop()] = brace.start()
        return closers

    def read(self, head: re.Match[str]) -> Event | None:
        """The message that begins with a match of `MESSAGE_START`, if it is well formed."""
        end = self._closers.get(head.start())
        position = head.end()
        branches = []
        while end and (selector := _SELECTOR.match(self._text, position, end)):
            position = self._closers[selector.end() - 1] + 1
            branches.append((selector.end(), position - 1))
        if end is None or not branches or self._text[position:end].strip():
            return None
        return Event(Kind.MESSAGE, head.start(), end + 1, branches=tuple(branches))


def _link_events(link: re.Match[str]) -> list[Event]:
    """A Markdown link's brackets enclose the translation of its label."""
    start, end = link.span("label")
    if not HAN_CHARACTER.search(link["label"]):
        return [Event(Kind.OBJECT, *link.span())] if link[0].endswith(")") else []
    opening = Event(Kind.OPEN, link.start(), start)
    return [opening, Event(Kind.TEXT, start, end), Event(Kind.CLOSE, end, link.end())]


def _tag_event(tag: re.Match[str], opened: list[tuple[str, Event]]) -> Event:
    """A numbered tag stays where it is, unless it closes the last one that was opened."""
    event = Event(Kind.ANCHOR, *tag.span())
    if not tag["slash"]:
        opened.append((tag["index"], event))
    elif opened and opened[-1][0] == tag["index"]:
        opening = opened.pop()[1]
        if _CONTENT.search(tag.string, opening.end, event.start):
            opening.kind = Kind.OPEN
            event.kind = Kind.CLOSE
    return event


def plain_events(text: str, max_depth: int) -> list[Event]:
    """The events of a text that is not HTML: lines, ICU messages, links and numbered tags."""
    events = []
    messages = Messages(text)
    opened: list[tuple[str, Event]] = []
    done = 0
    position = 0
    while found := _PLAIN.search(text, position):
        position = found.end()
        new = []
        if found["layout"]:
            new = [Event(Kind.BREAK, *found.span())]
            opened.clear()
        elif found["link"]:
            new = _link_events(found)
        elif found["tag"]:
            new = [_tag_event(found, opened)]
            if len(opened) > max_depth:
                opened.clear()
        elif found["message"] and (message := messages.read(found)):
            new = [message]
        if new:
            events += [Event(Kind.TEXT, done, new[0].start), *new]
            done = position = new[-1].end
    return [*events, Event(Kind.TEXT, done, len(text))]
