"""A decoding process. It does one task at a time, and exits when the server's socket closes."""

import json
import logging
import os
import pickle
import signal
import socket
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from tiaoxu.errors import CancelledError, RequestError, TiaoxuError
from tiaoxu.service.protocol import (
    LENGTH,
    Failed,
    Finished,
    HandedBack,
    NewGlossary,
    Ready,
    Task,
    frame,
)
from tiaoxu.service.settings import Settings
from tiaoxu.text.glossary import Glossary
from tiaoxu.text.markup.events import Segment
from tiaoxu.translation import Piece

# The server imports this module too, and should not pay for Numba.
lazy from tiaoxu.engine.cache import MemoryStore, Store
lazy from tiaoxu.engine.model import LoadedModel
lazy from tiaoxu.job import Batch, Job, warm_up
lazy from tiaoxu.service.redis_store import RedisStore
lazy from tiaoxu.util.cancellation import Cancellation

_NICENESS = 5  # busy workers must leave the server the CPU to answer probes and refusals
_log = logging.getLogger(__name__)


@cache
def load_model(folder: Path | None) -> LoadedModel:
    """Compiled and ready. The fork server calls this first, so each worker finds it done."""
    model = LoadedModel(folder)
    warm_up(model)
    return model


def _store(settings: Settings) -> Store | None:
    if settings.no_cache:
        return None
    if settings.redis_url:
        return RedisStore(settings.redis_url, settings.redis_timeout, settings.cache_seconds)
    return MemoryStore(settings.cache_megabytes * 1_000_000)


def _describe(model: LoadedModel) -> dict[str, object]:
    manifest = model.bundle.manifest
    decoders = {name: list(decoder.weights) for name, decoder in manifest.decoders.items()}
    return {
        "name": manifest.name,
        "checksum": model.bundle.checksum,
        "decoders": decoders,
        "network": manifest.network is not None,
    }


def _explained(job: Job, batch: Batch) -> list[tuple[int, Piece[str]]]:
    """Each sentence as JSON already, since writing a long text's would stall the server."""
    return [
        (number, Piece(text, others, details and json.dumps(details, ensure_ascii=False)))
        for number, (text, others, details, _) in job.explain_batch(batch)
    ]


@dataclass(kw_only=True)
class _Worker:
    server: socket.socket
    model: LoadedModel
    store: Store | None
    cancellation: Cancellation
    max_depth: int
    glossary: Glossary | None = None  # the operator's, as the server last sent it

    def _keep_last_batch(self, job: Job, texts: Sequence[str | Segment]) -> Batch:
        """The others are handed back as they are read, for any worker to take."""
        batches = job.batches(texts)
        batch = next(batches)
        for following in batches:
            self.cancellation.check()
            self.server.sendall(frame(HandedBack(pickle.dumps(batch))))
            batch = following
        return batch

    def _perform(self, task: Task) -> Finished:
        job = Job.create(
            self.model,
            task.options,
            glossary=self.glossary,
            store=self.store,
            cancellation=self.cancellation,
            max_depth=self.max_depth,
            reviewing=task.review,
        )
        if task.texts is None:
            batch = pickle.loads(task.batch)
        else:
            batch = self._keep_last_batch(job, task.texts)
        return Finished(
            pieces=_explained(job, batch) if task.explain else job.translate_batch(batch),
            signature=job.signature if task.explain else "",
            counts={str(name): count for name, count in job.executor.counts.items()},
            cache_available=self.store is None or self.store.available,
        )

    def answer(self, task: Task) -> Finished | Failed:
        try:
            return self._perform(task)
        except RequestError as error:
            return Failed(400, str(error))
        except CancelledError:
            return Failed(504, "the request was cancelled")
        except ConnectionError:
            raise
        except Exception:
            _log.exception("A task failed.")
            return Failed(500, "the translation failed; the service's log says where")


def run(server: socket.socket, cancelled: Any, settings: Settings) -> None:
    """A worker's whole life. `cancelled` is a byte that the server sets to stop its search."""
    # A signal to the whole process group must leave the workers to finish what is being drained.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    os.nice(_NICENESS)
    with server, server.makefile("rb") as incoming, suppress(ConnectionError):
        try:
            model = load_model(settings.model)
        except TiaoxuError as error:
            server.sendall(frame(Failed(500, str(error))))
            return
        worker = _Worker(
            server=server,
            model=model,
            store=_store(settings),
            cancellation=Cancellation(cancelled),
            max_depth=settings.max_depth,
        )
        server.sendall(frame(Ready(_describe(model))))
        while header := incoming.read(LENGTH.size):
            message = pickle.loads(incoming.read(*LENGTH.unpack(header)))
            if isinstance(message, NewGlossary):
                worker.glossary = pickle.loads(message.pickled)
            else:
                server.sendall(frame(worker.answer(message)))
