"""A text as a flat run of events: what is translated, and the markup that is copied around it."""

import re
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property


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
_PLAIN = re.compile(rf"(?P<message>{MESSAGE_START})|[\t\n\v\f\r\x1c-\x1e\x85\u2028\u2029]+")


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


def plain_events(text: str) -> list[Event]:
    """The events of a text that is not HTML: its lines, and any ICU messages."""
    events = []
    messages = Messages(text)
    done = 0
    position = 0
    while found := _PLAIN.search(text, position):
        position = found.end()
        event = messages.read(found) if found["message"] else Event(Kind.BREAK, *found.span())
        if event:
            events += [Event(Kind.TEXT, done, event.start), event]
            done = position = event.end
    return [*events, Event(Kind.TEXT, done, len(text))]
