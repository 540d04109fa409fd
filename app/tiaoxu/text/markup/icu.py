"""ICU's `plural` and `select` messages: the syntax is kept, and each branch is translated."""

import re
from collections.abc import Iterator
from functools import cached_property

from tiaoxu.text.markup.events import Event, Kind, Nested, Plural, Segment, Syntax
from tiaoxu.text.tokens import HAN, HAN_CHARACTER

MESSAGE_START = r"\{\s*+\w++\s*+,\s*+(?P<type>plural|selectordinal|select)\s*+,"
# Apostrophes make braces literal, as in '{'. Authors who quote a '{name}' seldom mean that.
QUOTED = rf"'[{{}}#](?:[^'{HAN}]|''){{0,200}}+'"
_BRACE = re.compile(rf"''|{QUOTED}|[{{}}]")
_SELECTOR = re.compile(r"\s*+(?:offset:\s*+\d++\s*+)?(?P<name>=-?[\d.]++|[\w-]++)\s*+\{")
_LAST_APOSTROPHE = re.compile(rf"''|{QUOTED}|(?P<alone>'\Z)")
_PLURAL = re.compile(r",\s*+plural\s*+,")
_SINGULAR = frozenset({"one", "=1"})


def _branch(english: str) -> str:
    """An apostrophe at its end, as in "the users'", would quote the closing brace."""
    return _LAST_APOSTROPHE.sub(lambda found: "''" if found["alone"] else found[0], english)


def _singular_branch(english: str) -> str:
    return f"one {{{_branch(english)}}} "


class Messages:
    """Reads ICU messages out of one text."""

    def __init__(self, text: str, syntax: Syntax) -> None:
        self._text = text
        self._syntax = syntax

    @cached_property
    def _closers(self) -> dict[int, int]:
        opened = []
        closers = {}
        for brace in _BRACE.finditer(self._text):
            if brace[0] == "{":
                opened.append(brace.start())
            elif brace[0] == "}" and opened:
                closers[opened.pop()] = brace.start()
        return closers

    def read(self, head: re.Match[str]) -> Event | None:
        """The message that begins with a match of `MESSAGE_START`, if it is well formed."""
        end = self._closers.get(head.start())
        position = head.end()
        selectors = []
        while end and (selector := _SELECTOR.match(self._text, position, end)):
            position = self._closers[selector.end() - 1] + 1
            selectors.append(selector)
        if end is None or not selectors or self._text[position:end].strip():
            return None
        branches = self._branches(selectors, counts=head["type"] == "plural")
        return Event(Kind.MESSAGE, head.start(), end + 1, nested=list(branches))

    def _branches(self, selectors: list[re.Match[str]], counts: bool) -> Iterator[Nested]:
        """Chinese needs no `one` branch. Where there is none, it is made from the `other`."""
        lacks_singular = counts and _SINGULAR.isdisjoint(each["name"] for each in selectors)
        for selector in selectors:
            start = selector.end()
            end = self._closers[start - 1]
            text = self._text[start:end]
            # With another plural inside it, each level would double the text.
            is_simple = HAN_CHARACTER.search(text) and not _PLURAL.search(text)
            if lacks_singular and selector["name"] == "other" and is_simple:
                place = selector.start("name")
                singular = Segment(text, self._syntax, Plural.ONE)
                yield Nested(place, place, singular, _singular_branch)
            plural = Plural.ONE if selector["name"] in _SINGULAR else Plural.OTHER
            yield Nested(
                start, end, Segment(text, self._syntax, plural if counts else None), _branch
            )
