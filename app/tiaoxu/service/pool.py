"""The worker processes, and the two queues that share them between small and large requests."""

import asyncio
import logging
import multiprocessing
import os
import pickle
import socket
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from tiaoxu.errors import ModelError
from tiaoxu.service import worker
from tiaoxu.service.metrics import Metrics
from tiaoxu.service.protocol import LENGTH, Failed, HandedBack, NewGlossary, Task, frame
from tiaoxu.service.settings import Refusal, Settings, over_limit
from tiaoxu.translation import Piece

_GRACE_SECONDS = 2.0  # a worker that has not stopped this long after a cancellation is stuck
_RESTART_PAUSE_SECONDS = 1.0
_OWN_BATCH = 1 << 30  # the reading worker's batch comes after all that it handed back
_log = logging.getLogger(__name__)


@dataclass(eq=False)
class _Request:
    task: Task
    done: asyncio.Future[None]
    arrived: float
    outstanding: int = 1
    handed_back: int = 0
    results: dict[int, Sequence[tuple[int, Piece[Any]]]] = field(default_factory=dict)
    signature: str = ""

    def fail(self, status: int, message: str) -> None:
        if not self.done.done():
            self.done.set_exception(Refusal(status, message))


class _Queued(NamedTuple):
    request: _Request
    number: int
    task: Task


@dataclass(eq=False)
class _Worker:
    process: Any
    cancelled: Any  # a byte of shared memory that the search polls
    reader: asyncio.StreamReader
    writer: asyncio.StreamWriter
    busy_with: _Queued | None = None
    glossary: bytes = b""

    async def receive(self) -> Any:
        (size,) = LENGTH.unpack(await self.reader.readexactly(LENGTH.size))
        return pickle.loads(await self.reader.readexactly(size))


class Pool:
    """Everything here runs on the event loop."""

    def __init__(self, settings: Settings, metrics: Metrics) -> None:
        self._settings = settings
        self._metrics = metrics
        # New requests and the batches of large ones take turns, so neither starves the other.
        self._queues: deque[deque[_Queued]] = deque([deque(), deque()])
        self._new, self._batches = self._queues
        self.workers: list[_Worker] = []
        self.requests = 0
        self.model: dict[str, object] | None = None
        self.cache_available = True
        self.glossary = b""  # pickled
        self._context = multiprocessing.get_context("forkserver")
        metrics.queue_depth.set_function(lambda: len(self._new) + len(self._batches))
        metrics.workers.set_function(lambda: len(self.workers))

    async def run(self) -> None:
        """Keep the workers running until cancelled. Raises if the model cannot be loaded."""
        os.environ["TIAOXU_MODEL"] = str(self._settings.model or "")  # for `preload`
        self._context.set_forkserver_preload(["__main__", "tiaoxu.cli", "tiaoxu.service.preload"])
        await asyncio.gather(*(self._keep_one() for _ in range(self._settings.workers)))

    async def _start_worker(self) -> _Worker:
        ours, theirs = socket.socketpair()
        cancelled = self._context.RawArray("B", 1)
        arguments = theirs, cancelled, self._settings
        process = self._context.Process(target=worker.run, args=arguments)
        with theirs:
            await asyncio.to_thread(process.start)
        return _Worker(process, cancelled, *await asyncio.open_connection(sock=ours))

    async def _keep_one(self) -> None:
        while True:
            try:
                await self._serve(await self._start_worker())
            except (OSError, EOFError) as error:
                if self.model is None:
                    raise ModelError(f"the first worker could not start: {error!r}") from error
                _log.warning("A worker could not start (%s).", type(error).__name__)
                await asyncio.sleep(_RESTART_PAUSE_SECONDS)
            self._metrics.worker_restarts.inc()

    async def _serve(self, one: _Worker) -> None:
        try:
            greeting = await one.receive()
            if isinstance(greeting, Failed):
                raise (ModelError if self.model is None else OSError)(greeting.message)
            if self.model is None:
                _log.info("Ready.")
            self.model = greeting.model
            self.workers.append(one)
            await self._listen(one)
        finally:
            one.writer.close()
            one.process.kill()

    async def _listen(self, one: _Worker) -> None:
        try:
            while True:
                self._dispatch()
                self._take(one, await one.receive())
        except OSError, EOFError:
            _log.warning("A worker died; replacing it.")
        finally:
            self.workers.remove(one)
            if one.busy_with:
                one.busy_with.request.fail(503, "the worker for this request died; try again")

    def _take(self, one: _Worker, message: Any) -> None:
        assert one.busy_with is not None
        request, number, task = one.busy_with
        if isinstance(message, HandedBack):
            if not request.done.done():
                # The terms are in the batch's tokens by now.
                options = task.options.model_copy(update={"glossary": None})
                batch = task._replace(options=options, texts=None, batch=message.batch)
                self._batches.append(_Queued(request, request.handed_back, batch))
                request.handed_back += 1
                request.outstanding += 1
            return
        one.busy_with = None
        if isinstance(message, Failed):
            request.fail(*message)
            return
        self._metrics.add(message.counts)
        self.cache_available = message.cache_available
        request.results[number] = message.pieces
        request.signature = message.signature
        request.outstanding -= 1
        if not request.outstanding and not request.done.done():
            request.done.set_result(None)

    def _dispatch(self) -> None:
        for one in self.workers:
            while one.busy_with is None and any(self._queues):
                self._queues.rotate()
                queued = (self._queues[0] or self._queues[1]).popleft()
                if not queued.request.done.done():
                    self._send(one, queued)

    def _send(self, one: _Worker, queued: _Queued) -> None:
        one.busy_with = queued
        one.cancelled[0] = 0
        if one.glossary is not self.glossary:
            one.glossary = self.glossary
            one.writer.write(frame(NewGlossary(self.glossary)))
        one.writer.write(frame(queued.task))
        if queued.number == _OWN_BATCH:
            waited = asyncio.get_running_loop().time() - queued.request.arrived
            self._metrics.queue_wait.observe(waited)

    def _abandon(self, request: _Request) -> None:
        for queue in self._queues:
            kept = [queued for queued in queue if queued.request is not request]
            queue.clear()
            queue.extend(kept)
        for one in self.workers:
            if one.busy_with and one.busy_with.request is request:
                one.cancelled[0] = 1
                asyncio.get_running_loop().call_later(
                    _GRACE_SECONDS, _kill_if_on, one, one.busy_with
                )

    async def perform(self, task: Task) -> tuple[list[list[Piece[Any]]], str]:
        """The pieces of each text, and the signature. Cancelling this stops the search."""
        if self.model is None:
            raise Refusal(503, "the model is still loading; try again")
        if self.requests >= self._settings.max_waiting:
            raise over_limit(self._settings, "max_waiting", "waiting requests; try again", 429)
        loop = asyncio.get_running_loop()
        request = _Request(task, loop.create_future(), loop.time())
        self._new.append(_Queued(request, _OWN_BATCH, task))
        self.requests += 1
        try:
            self._dispatch()
            await request.done
        finally:
            self.requests -= 1
            if request.outstanding:
                self._abandon(request)
        pieces: list[list[Piece[Any]]] = [[] for _ in task.texts or ()]
        for number in sorted(request.results):
            for text, piece in request.results[number]:
                pieces[text].append(piece)
        return pieces, request.signature


def _kill_if_on(one: _Worker, queued: _Queued) -> None:
    if one.busy_with is queued:
        one.process.kill()
