"""The workers that serve one loaded model. Everything here runs on the event loop."""

import asyncio
import logging
import os
import signal
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from tiaoxu.service.fork_server import LANES, ForkServer, ForkServerLost
from tiaoxu.service.metrics import Metrics
from tiaoxu.service.protocol import (
    Answer,
    Bloated,
    Failed,
    Finished,
    HandedBack,
    NeedsRoom,
    NewCorrections,
    NewGlossary,
    Task,
    frame,
    receive,
)
from tiaoxu.service.queues import READING, Queues, Request, Turn
from tiaoxu.service.settings import Refusal, Settings, reply_too_long
from tiaoxu.translation import Piece

_GRACE_SECONDS = 2.0  # a worker that has not stopped this long after a cancellation is stuck
_RESTART_PAUSE_SECONDS = 1.0
_RETRY_PAUSE_SECONDS = 0.3
_log = logging.getLogger(__name__)


class PoolLost(Exception):
    """It has no worker left, and can start none."""


@dataclass(eq=False)
class _Lane:
    reader: asyncio.StreamReader
    writer: asyncio.StreamWriter
    flag: int  # its place among the fork server's
    turn: Turn | None = None
    batches: int = 0  # that its turn has handed back
    glossary: bytes = b""  # as it was last sent
    corrections: int = 0  # how many lists of changes it has been sent


@dataclass(eq=False)
class _Worker:
    lanes: list[_Lane] = field(default_factory=list)
    pid: int = 0
    is_retiring: bool = False

    @property
    def is_busy(self) -> bool:
        return any(lane.turn for lane in self.lanes)

    def kill(self) -> None:
        if self.pid:
            with suppress(ProcessLookupError):
                os.kill(self.pid, signal.SIGKILL)
        self.pid = 0


class Pool:
    """A request is served by one pool from start to end, and so by one model."""

    def __init__(
        self, forker: ForkServer, settings: Settings, metrics: Metrics, corrections: Sequence[bytes]
    ) -> None:
        self.model = forker.model
        self._forker = forker
        self._settings = settings
        self._metrics = metrics
        self._corrections = corrections  # which grows
        self.queues = Queues()
        self.requests: set[Request] = set()
        self.workers: list[_Worker] = []
        self.cache_problem: str | None = None
        self.glossary = b""  # pickled
        self.orphaned = False  # its fork server has died
        self.is_lost = False  # and its last worker too

    def busy(self) -> int:
        """How many of its workers are."""
        return sum(one.is_busy for one in self.workers)

    def delay(self) -> float:
        """How long the oldest ordinary request has been here. A costly one says little of that."""
        now = asyncio.get_running_loop().time()
        return max((now - each.arrived for each in self.requests if not each.is_costly), default=0)

    async def run(self) -> None:
        """Keep the workers running, until cancelled or until none can be."""
        try:
            await asyncio.gather(*map(self._keep_one, range(self._settings.workers)))
        finally:
            self.is_lost = True
            for request in self.requests:
                if not request.done.done():
                    request.done.set_exception(PoolLost())

    async def _keep_one(self, number: int) -> None:
        while True:
            one = _Worker()
            try:
                await self._start(one, number)
                await self._serve(one)
            except ForkServerLost:
                self.orphaned = True
                return
            except (OSError, EOFError) as error:
                _log.warning("A worker could not start (%s).", type(error).__name__)
                await asyncio.sleep(_RESTART_PAUSE_SECONDS)
            finally:
                one.kill()
                for lane in one.lanes:
                    lane.writer.close()

    async def _start(self, one: _Worker, number: int) -> None:
        for flag, own in enumerate(self._forker.fork(number), LANES * number):
            one.lanes.append(_Lane(*await asyncio.open_connection(sock=own), flag))
        one.pid, self.cache_problem = await receive(one.lanes[0].reader)
        for lane in one.lanes:
            self._send_corrections(lane)
            await lane.writer.drain()  # so that no request waits behind them

    def _send_corrections(self, lane: _Lane) -> None:
        for pickled in self._corrections[lane.corrections :]:
            lane.writer.write(frame(NewCorrections(lane.corrections, pickled)))
            lane.corrections += 1

    async def _serve(self, one: _Worker) -> None:
        self.workers.append(one)
        try:
            self._dispatch()
            async with asyncio.TaskGroup() as listening:
                for lane in one.lanes:
                    listening.create_task(self._listen(one, lane))
        except* OSError, EOFError:
            if one.is_busy or not one.is_retiring:
                _log.warning("A worker died; replacing it.")
                self._metrics.worker_restarts.inc()
        finally:
            self.workers.remove(one)
        for turn in filter(None, (lane.turn for lane in one.lanes)):
            if turn.tried:
                turn.request.fail(Refusal(503, "two workers died on this request; try again"))
            # Workers often die together, and the next must not be one that is still dying.
            asyncio.get_running_loop().call_later(_RETRY_PAUSE_SECONDS, self._try_again, turn)
        self._dispatch()

    def _try_again(self, turn: Turn) -> None:
        self.queues.add(turn._replace(tried=True, is_first=False))
        self._dispatch()

    async def _listen(self, one: _Worker, lane: _Lane) -> None:
        while True:
            self._take(one, lane, await receive(lane.reader))  # no name keeps a large one alive
            if one.is_retiring and not one.is_busy:
                one.kill()
            self._dispatch()

    def _take(self, one: _Worker, lane: _Lane, message: Answer) -> None:
        if isinstance(message, Bloated):
            one.is_retiring = True
            return
        turn = lane.turn
        assert turn is not None
        if isinstance(message, HandedBack):
            self.queues.add_batch(turn.request, lane.batches, message)
            lane.batches += 1
            return
        lane.turn = None
        if isinstance(message, Failed):
            turn.request.fail(Refusal(*message))
        elif isinstance(message, NeedsRoom):
            again = turn.task._replace(large=True, brief=False)
            self.queues.add(turn._replace(task=again, is_first=False))
        else:
            self._finish(turn.request, turn.number, message)

    def _finish(self, request: Request, number: int, finished: Finished) -> None:
        self._metrics.add(finished.counts)
        self.cache_problem = finished.cache_problem
        request.results[number] = finished.pieces
        if number == READING:  # no other task has the request's own terms
            request.signature = finished.signature
        request.outstanding -= 1
        copies = request.task.options.alternatives + 1
        request.characters += copies * sum(len(piece.text) for _, piece in finished.pieces)
        if request.characters > self._settings.max_reply_characters:
            request.fail(reply_too_long(self._settings))
        if not request.outstanding and not request.done.done():
            request.done.set_result(None)

    def _has_room(self) -> bool:
        """Only every other worker may be on a large task, which bounds their memory in all, and
        leaves the rest for ordinary requests."""
        turns = (one.lanes[0].turn for one in self.workers)
        return 2 * sum(turn.task.large for turn in turns if turn) < self._settings.workers

    def _dispatch(self) -> None:
        for one in self.workers:
            if one.lanes[0].turn is None and not one.is_retiring:
                self._send(
                    one.lanes[0], self.queues.take(only_brief=False, has_room=self._has_room())
                )
        for one in self.workers:
            first, second = one.lanes
            if second.turn is None and first.turn and not first.turn.task.brief:
                self._send(second, self.queues.take(only_brief=True, has_room=False))

    def _send(self, lane: _Lane, turn: Turn | None) -> None:
        if turn is None:
            return
        lane.turn = turn
        lane.batches = 0
        self._forker.flags[lane.flag] = 0  # its last task may have been cancelled
        if lane.glossary is not self.glossary:
            lane.glossary = self.glossary
            lane.writer.write(frame(NewGlossary(self.glossary)))
        self._send_corrections(lane)
        lane.writer.write(frame(turn.task))
        if turn.number == READING and turn.is_first:
            waited = asyncio.get_running_loop().time() - turn.request.arrived
            self._metrics.queue_wait.observe(waited)

    def _abandon(self, request: Request) -> None:
        self.queues.drop(request)
        for one in self.workers:
            for lane in one.lanes:
                if lane.turn and lane.turn.request is request:
                    self._forker.flags[lane.flag] = 1
                    asyncio.get_running_loop().call_later(
                        _GRACE_SECONDS, _kill_if_on, one, lane, lane.turn
                    )
        self._dispatch()

    async def perform(self, task: Task) -> tuple[list[list[Piece[Any]]], str]:
        """The pieces of each text, and the signature. Cancelling this stops the search."""
        loop = asyncio.get_running_loop()
        request = Request(task, loop.create_future(), loop.time())
        self.requests.add(request)
        self.queues.add(Turn(request, READING, task))
        try:
            self._dispatch()
            await request.done
        finally:
            self.requests.remove(request)
            if request.outstanding:
                self._abandon(request)
        pieces: list[list[Piece[Any]]] = [[] for _ in task.texts or ()]
        for number in sorted(request.results):
            for text, piece in request.results[number]:
                pieces[text].append(piece)
        return pieces, request.signature


def _kill_if_on(one: _Worker, lane: _Lane, turn: Turn) -> None:
    if lane.turn is turn:
        one.kill()
