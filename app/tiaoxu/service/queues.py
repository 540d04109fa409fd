"""Requests that wait for a worker, and whose turn it is."""

import asyncio
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from tiaoxu.service.protocol import HandedBack, Task
from tiaoxu.service.settings import Refusal
from tiaoxu.translation import Piece

READING = 1 << 30  # the number of the reading task, whose batch comes after all that it hands back
_MOST_HELD_BYTES = 64 * 1024 * 1024  # of waiting batches; past it, no more long texts are read


class Turn(NamedTuple):
    """One task of a request."""

    request: Request
    number: int
    task: Task
    tried: bool = False  # its worker has died once
    is_first: bool = True  # it has not been sent before


@dataclass(eq=False)
class Request:
    """Its texts are read by one worker, and their batches are translated by any."""

    task: Task
    done: asyncio.Future[None]
    arrived: float
    waiting: deque[Turn] = field(default_factory=deque)
    outstanding: int = 1
    handed_back: int = 0
    results: dict[int, Sequence[tuple[int, Piece[Any]]]] = field(default_factory=dict)
    characters: int = 0  # of the reply so far
    signature: str = ""
    is_costly: bool = False  # some task of it is not brief

    def fail(self, refusal: Refusal) -> None:
        """Unless it has ended already."""
        if not self.done.done():
            self.done.set_exception(refusal)


class Queues:
    """New brief requests, and all the others in turn. Neither kind can starve the other."""

    def __init__(self) -> None:
        self._new: deque[Turn] = deque()
        self._others: dict[Request, None] = {}  # in the order of their turns
        self._new_is_next = True
        self._held_bytes = 0

    def __len__(self) -> int:
        return len(self._new) + sum(len(request.waiting) for request in self._others)

    def add(self, turn: Turn) -> None:
        """A task that is sent again keeps its place at the front."""
        if turn.request.done.done():
            return
        turn.request.is_costly |= not turn.task.brief
        is_new = turn.number == READING and turn.task.brief
        queue = self._new if is_new else turn.request.waiting
        (queue.append if turn.is_first else queue.appendleft)(turn)
        self._held_bytes += len(turn.task.batch)
        if not is_new:
            self._others.setdefault(turn.request)

    def add_batch(self, request: Request, number: int, handed: HandedBack) -> None:
        """Reading that is tried again hands the same batches back, and those are passed over."""
        if number == request.handed_back:
            # The terms and sentences are in the batch's tokens by now.
            options = request.task.options.model_copy(update={"glossary": None, "memory": None})
            task = request.task._replace(
                options=options,
                texts=None,
                batch=handed.batch,
                brief=handed.brief,
                large=not handed.brief,
            )
            request.handed_back += 1
            request.outstanding += 1
            self.add(Turn(request, number, task))

    def _take_other(self, only_brief: bool, has_room: bool) -> Turn | None:
        for request in self._others:
            turn = request.waiting[0]
            is_unread = turn.number == READING and turn.is_first
            must_wait = is_unread and self._held_bytes > _MOST_HELD_BYTES
            fits = (turn.task.brief or not only_brief) and (has_room or not turn.task.large)
            if fits and not must_wait:
                del self._others[request]
                request.waiting.popleft()
                self._held_bytes -= len(turn.task.batch)
                if request.waiting:
                    self._others[request] = None
                return turn
        return None

    def take(self, only_brief: bool, has_room: bool) -> Turn | None:
        """The next task that a lane may do. `has_room` is for a large one."""
        self._new_is_next = not self._new_is_next
        if self._new and self._new_is_next:
            return self._new.popleft()
        other = self._take_other(only_brief, has_room)
        return other or (self._new.popleft() if self._new else None)

    def drop(self, request: Request) -> None:
        """All of a request's tasks."""
        self._new = deque(turn for turn in self._new if turn.request is not request)
        self._others.pop(request, None)
        self._held_bytes -= sum(len(turn.task.batch) for turn in request.waiting)
        request.waiting.clear()
