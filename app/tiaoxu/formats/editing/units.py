"""What a format's reader finds in a file's text."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from tiaoxu.errors import InputError
from tiaoxu.explain.review import Review
from tiaoxu.text.markup.events import Plural, Segment
from tiaoxu.text.markup.keys import Key
from tiaoxu.text.tokens import HAN

_CHINESE = re.compile(f"[{HAN}\u3001\u3002\u300a-\u3011，；：！？（）]")
_PLURAL_NAME = re.compile(r"(?:\A|[_.-])(?:(?P<one>one)|other|plural)\Z")


class FormatError(InputError):
    """What is wrong with a file's content. Whoever knows the file's name adds it."""


class Edit(NamedTuple):
    """New text for a stretch of the file. Given by itself, it is made if any unit is translated."""

    start: int
    end: int
    text: str


class Unit(NamedTuple):
    """Something to translate: one text, or the plural forms or segments of one entry."""

    key: Key
    segments: Sequence[Segment]
    write: Callable[[Sequence[Review]], Iterable[Edit]]  # given each segment's translation


class Entry(NamedTuple):
    """All that the file has under a key, by which it is matched with another file."""

    key: Key
    start: int
    end: int
    value: str | None = None  # its text, or its target; a group of entries has none
    source: str | None = None  # in a file that holds two languages
    comma: str = ""  # what separates it from the next


type Found = Unit | Entry | Edit
type Parser = Callable[[str], Iterator[Found]]


def has_chinese(text: str) -> bool:
    """Characters, or punctuation."""
    return bool(_CHINESE.search(text))


def _plural_named(name: object, text: str) -> Plural | None:
    """The form that a key such as `files_one` asks for. `step_one` has no count, and asks none."""
    found = _PLURAL_NAME.search(str(name))
    if found and found["one"]:
        return Plural.ONE if "{" in text or "%" in text else None
    return Plural.OTHER if found and not text.startswith(("其他", "其它")) else None


def unit_at(key: Key, start: int, end: int, segment: Segment, spell: Callable[[str], str]) -> Unit:
    """The usual unit, whose English takes the place of its Chinese."""
    return Unit(key, [segment], lambda done: [Edit(start, end, spell(done[0].translation))])


def string_at(
    key: Key, start: int, end: int, text: str, spell: Callable[[str], str]
) -> Iterator[Unit]:
    """A string of a locale file, if it needs translating."""
    if has_chinese(text):
        yield unit_at(
            key, start, end, Segment(text, "message", _plural_named(key.name, text)), spell
        )


def note_on(reviews: Sequence[Review]) -> str:
    """For a format that has notes of its own."""
    origin = "memory" if all(review.remembered for review in reviews) else "machine"
    confidence = min(review.confidence for review in reviews)
    checks = dict.fromkeys(check["message"] for review in reviews for check in review.checks)
    return " ".join([f"Tiaoxu: {origin}, confidence {confidence:.2f}.", *checks])


def edited(text: str, edits: Iterable[Edit]) -> str:
    """Edits must not overlap. Those at one place are made in the order given."""
    pieces = []
    done = 0
    for start, end, new in sorted(edits, key=lambda edit: edit[:2]):
        assert start >= done
        pieces += [text[done:start], new]
        done = end
    return "".join(pieces) + text[done:]


def line_at(text: str, offset: int) -> str:
    """For a message. It counts from the start, so it is too slow for every unit."""
    return f"line {text.count('\n', 0, offset) + 1}"


def spacing_before(text: str, offset: int) -> str:
    """The line end and indentation before something that starts its line, or else nothing."""
    start = offset
    while start and text[start - 1] in " \t":
        start -= 1
    if start and text[start - 1] != "\n":
        return ""
    return ("\r\n" if text[start - 2 : start] == "\r\n" else "\n") + text[start:offset]
