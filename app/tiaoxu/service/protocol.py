"""What the server and a worker say to each other, over a socket that only they hold."""

import asyncio
import pickle
import struct
from collections.abc import Iterator, Sequence
from typing import Any, BinaryIO, NamedTuple

from tiaoxu.options import Options
from tiaoxu.text.markup.events import Segment
from tiaoxu.translation import Piece

LENGTH = struct.Struct("<Q")
# What may be wrong with Redis.
UNREACHABLE = "unreachable"
READ_ONLY = "read-only"


class Task(NamedTuple):
    """Either a request's texts, or one batch of it that a worker has handed back."""

    options: Options
    explain: bool
    texts: Sequence[str | Segment] | None = None
    batch: bytes = b""
    review: bool = False
    brief: bool = False  # it is sure to take a small part of a second
    large: bool = False  # it may take long, or much memory


class NewGlossary(NamedTuple):
    """The operator's terms, for all later tasks."""

    pickled: bytes


class NewCorrections(NamedTuple):
    """The next of the numbered lists of changes to the team's corrections."""

    number: int
    pickled: bytes


class Ready(NamedTuple):
    """The fork server's first message, with what `/health` says of the model."""

    model: dict[str, Any]


class Started(NamedTuple):
    """A worker's first message."""

    pid: int
    cache_problem: str | None


class HandedBack(NamedTuple):
    """A batch for any worker to translate. The worker that read the texts keeps the last one,
    if that is brief."""

    batch: bytes
    brief: bool


class NeedsRoom(NamedTuple):
    """A task was stopped, and is to be sent again as a large one."""


class Bloated(NamedTuple):
    """A worker could not give its memory back, and asks to be replaced once it is idle."""


class Finished(NamedTuple):
    """One batch's pieces, each after the number of its text."""

    pieces: Sequence[tuple[int, Piece[Any]]]
    signature: str  # of an explanation
    counts: dict[str, int]  # by each `Count`'s value, which is much quicker to pickle
    cache_problem: str | None


class Failed(NamedTuple):
    """The status and message that a request gets, or why the model cannot be loaded."""

    status: int
    message: str


type Answer = HandedBack | Finished | Failed | NeedsRoom | Bloated


def frame(message: object) -> bytes:
    """A message as bytes, after its length."""
    body = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    return LENGTH.pack(len(body)) + body


async def receive(reader: asyncio.StreamReader) -> Any:
    """The next message. Raises `EOFError` once the other side is gone."""
    (size,) = LENGTH.unpack(await reader.readexactly(LENGTH.size))
    return pickle.loads(await reader.readexactly(size))


def messages(stream: BinaryIO) -> Iterator[Any]:
    """Each in turn, until the other side is gone."""
    while header := stream.read(LENGTH.size):
        yield pickle.loads(stream.read(*LENGTH.unpack(header)))
