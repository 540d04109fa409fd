"""What the server and a worker say to each other, over a socket that only they hold."""

import pickle
import struct
from collections.abc import Sequence
from typing import Any, NamedTuple

from tiaoxu.options import Options
from tiaoxu.text.markup.events import Segment
from tiaoxu.translation import Piece

LENGTH = struct.Struct("<Q")


class Task(NamedTuple):
    """Either a request's texts, or one batch of it that a worker has handed back."""

    options: Options
    explain: bool
    texts: Sequence[str | Segment] | None = None
    batch: bytes = b""
    review: bool = False


class NewGlossary(NamedTuple):
    """The operator's terms, for all later tasks."""

    pickled: bytes


class Ready(NamedTuple):
    """A worker's first message, with what `/health` says of the model."""

    model: dict[str, object]


class HandedBack(NamedTuple):
    """A batch for any worker to translate. The worker that read the texts keeps the last one."""

    batch: bytes


class Finished(NamedTuple):
    """One batch's pieces, each after the number of its text."""

    pieces: Sequence[tuple[int, Piece[Any]]]
    signature: str  # of an explanation
    counts: dict[str, int]  # by each `Count`'s value, which is much quicker to pickle
    cache_available: bool


class Failed(NamedTuple):
    """The status and message that a request gets, or why the model cannot be loaded."""

    status: int
    message: str


def frame(message: object) -> bytes:
    """A message as bytes, after its length."""
    body = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    return LENGTH.pack(len(body)) + body
