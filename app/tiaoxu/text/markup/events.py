"""A text as a flat run of events: what is translated, and the markup that is copied around it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import Literal, NamedTuple

from tiaoxu.options import TextFormat

MAX_DEPTH = 256

# A "message" is a string of a locale file: plain text, in which a pair of tags is markup too.
type Syntax = TextFormat | Literal["message"]


class Plural(Enum):
    """The forms that English has of a text with a count in it."""

    ONE = auto()
    OTHER = auto()


class Segment(NamedTuple):
    """A text to translate, and how to read it."""

    text: str
    syntax: Syntax = "text"
    plural: Plural | None = None


class Nested(NamedTuple):
    """A stretch inside markup that is translated by itself, such as an image's `alt`."""

    start: int
    end: int
    segment: Segment
    spell: Callable[[str], str] = str  # its English, as the markup must have it


def replacement(start: int, end: int, text: str) -> Nested:
    """A stretch of markup that English needs changed, such as a page's `lang`."""
    return Nested(start, end, Segment(""), lambda _: text)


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
    nested: Sequence[Nested] = ()
