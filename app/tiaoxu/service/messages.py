"""What the server and a worker say to each other, over a socket that only they hold."""

import pickle
import struct
from collections import Counter
from typing import NamedTuple

from tiaoxu.assembly import Piece
from tiaoxu.options import Options

LENGTH = struct.Struct("<Q")


class Task(NamedTuple):
    """Either a request's texts, or one batch of it that a worker has handed back."""

    options: Options
    explain: bool
    texts: list[str] | None = None
    batch: bytes = b""


class NewGlossary(NamedTuple):
    pickled: bytes


class Ready(NamedTuple):
    model: dict[str, object]


class HandedBack(NamedTuple):
    """A batch for any worker to translate. The worker that read the texts keeps the last one."""

    batch: bytes


class Finished(NamedTuple):
    pieces: list[tuple[int, Piece]]
    signature: str
    counts: Counter[str]
    cache_available: bool


class Failed(NamedTuple):
    status: int
    message: str


def frame(message: object) -> bytes:
    body = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    return LENGTH.pack(len(body)) + body
