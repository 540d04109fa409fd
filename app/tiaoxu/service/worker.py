"""A decoding process. It exits when the server's sockets close.

It has two *lanes*, each a thread that does one task at a time. The first takes any task. The second
takes only brief ones, while the first is on one that is not, so no search can keep them waiting.
"""

import gc
import json
import logging
import os
import pickle
import select
import socket
import sys
import threading
from collections.abc import Sequence
from dataclasses import dataclass, field

from tiaoxu.engine.cache import MemoryStore, Store
from tiaoxu.engine.model import LoadedModel
from tiaoxu.errors import CancelledError, RequestError
from tiaoxu.job import Batch, Job
from tiaoxu.service import costs, memory
from tiaoxu.service.corrections.applied import Applied
from tiaoxu.service.protocol import (
    Bloated,
    Failed,
    Finished,
    HandedBack,
    NeedsRoom,
    NewCorrections,
    NewGlossary,
    Started,
    Task,
    frame,
    messages,
)
from tiaoxu.service.redis_store import RedisStore
from tiaoxu.service.settings import Refusal, Settings, reply_too_long
from tiaoxu.text.glossary import Glossary
from tiaoxu.text.memory import Memory
from tiaoxu.translation import Piece
from tiaoxu.util.cancellation import Cancellation

_MOST_OWN_MEGABYTES = 100  # besides its cache and the corrections
_IDLE_MILLISECONDS = 500
_SWITCH_SECONDS = 0.0002  # a lane waits this long for the other's Python, after each kernel
_log = logging.getLogger(__name__)


def _store(settings: Settings) -> Store | None:
    if settings.no_cache:
        return None
    if settings.redis_url:
        return RedisStore(settings.redis_url, settings.redis_timeout, settings.cache_seconds)
    return MemoryStore(settings.cache_megabytes * 1_000_000)


def _explained(job: Job, batch: Batch) -> list[tuple[int, Piece[bytes]]]:
    """Each sentence as JSON already, since writing a long text's would stall the server."""
    pieces = job.explain_batch(batch)
    if not costs.is_brief(job, batch):
        memory.trim()  # of its searches, before the JSON takes as much again
    return [
        (number, Piece(text, others, details and json.dumps(details, ensure_ascii=False).encode()))
        for number, (text, others, details, _) in pieces
    ]


@dataclass(kw_only=True)
class _Worker:
    """What its lanes share."""

    model: LoadedModel
    remembered: Memory  # the operator's
    settings: Settings
    store: Store | None
    corrections: Applied = field(default_factory=Applied)

    def cache_problem(self) -> str | None:
        return self.store.problem if isinstance(self.store, RedisStore) else None

    def is_bloated(self) -> bool:
        """A few survivors can pin much of Python's heap."""
        needed = self.settings.cache_megabytes + self.corrections.megabytes
        return memory.own_megabytes() > _MOST_OWN_MEGABYTES + needed

    def give_back_memory(self) -> None:
        gc.collect()
        self.model.bundle.searchers.give_back()
        memory.trim()


class _TooLarge(Exception):
    """The task needs much memory, and was not sent as a large one."""


class _Watch(Cancellation):
    may_grow = False

    def before_growing(self, hypotheses: int) -> None:
        if hypotheses > costs.LARGE_SEARCH and not self.may_grow:
            raise _TooLarge


@dataclass
class _Lane:
    worker: _Worker
    server: socket.socket
    cancellation: _Watch
    glossary: Glossary = field(
        default_factory=Glossary
    )  # the operator's, as the server last sent it

    def _hand_back(self, job: Job, batch: Batch) -> None:
        self.cancellation.check()
        brief = costs.is_brief(job, batch)
        self.server.sendall(frame(HandedBack(pickle.dumps(batch), brief)))

    def _read(self, job: Job, task: Task) -> Batch:
        """Batches are handed back as they are read, for any worker to take. Returns the last."""
        settings = self.worker.settings
        size = 0
        kept: Batch = []
        for batch in job.batches(task.texts or ()):
            size += sum(costs.reply_size(part, task) for _, part in batch)
            if size > settings.max_reply_characters:
                raise reply_too_long(settings)
            if kept:
                self._hand_back(job, kept)
            kept = batch
        if task.large or costs.is_brief(job, kept):
            return kept
        self._hand_back(job, kept)
        return []

    def _perform(self, task: Task) -> Finished:
        worker = self.worker
        self.cancellation.may_grow = task.large
        job = Job.create(
            worker.model,
            task.options,
            glossaries=[worker.corrections.terms, self.glossary],
            memories=[worker.corrections.sentences, worker.remembered],
            store=worker.store,
            cancellation=self.cancellation,
            max_depth=worker.settings.max_depth,
            reviewing=task.review,
        )
        batch = pickle.loads(task.batch) if task.texts is None else self._read(job, task)
        return Finished(
            pieces=_explained(job, batch) if task.explain else job.translate_batch(batch),
            signature=job.signature if task.explain else "",
            counts={str(name): count for name, count in job.executor.counts.items()},
            cache_problem=worker.cache_problem(),
        )

    def _answer(self, task: Task) -> Finished | Failed | NeedsRoom:
        try:
            return self._perform(task)
        except (RequestError, Refusal) as error:
            return Failed(400, str(error))
        except _TooLarge:
            return NeedsRoom()
        except CancelledError:
            return Failed(504, "the request was cancelled")
        except ConnectionError:
            raise
        except Exception:
            _log.exception("A task failed.")
            return Failed(500, "the translation failed; the service's log says where")

    def _stays_idle(self) -> bool:
        waiting = select.poll()
        waiting.register(self.server, select.POLLIN)
        return not waiting.poll(_IDLE_MILLISECONDS)

    def serve(self) -> None:
        """However a lane ends, the worker ends with it, and is replaced."""
        try:
            for message in messages(self.server.makefile("rb")):
                if isinstance(message, NewGlossary):
                    self.glossary = pickle.loads(message.pickled)
                    continue
                if isinstance(message, NewCorrections):
                    self.worker.corrections.take(message)
                    continue
                self.server.sendall(frame(self._answer(message)))
                if message.large or self._stays_idle():
                    self.worker.give_back_memory()
                if message.large and self.worker.is_bloated():
                    self.server.sendall(frame(Bloated()))
        finally:
            os._exit(0)


def run(
    model: LoadedModel,
    remembered: Memory,
    settings: Settings,
    lanes: Sequence[tuple[socket.socket, memoryview]],
) -> None:
    """A worker's whole life. Each lane has a socket, and a byte that the server sets to stop it."""
    memory.free_large_blocks_at_once()
    sys.setswitchinterval(_SWITCH_SECONDS)
    worker = _Worker(model=model, remembered=remembered, settings=settings, store=_store(settings))
    first, second = (_Lane(worker, server, _Watch(byte)) for server, byte in lanes)
    first.server.sendall(frame(Started(os.getpid(), worker.cache_problem())))
    threading.Thread(target=second.serve, daemon=True).start()
    first.serve()
