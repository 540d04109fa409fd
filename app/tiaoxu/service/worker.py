"""A decoding process. It does one task at a time, and exits when the server's socket closes."""

import logging
import os
import pickle
import signal
import socket
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from tiaoxu.errors import CancelledError, RequestError
from tiaoxu.service.messages import (
    LENGTH,
    Failed,
    Finished,
    HandedBack,
    NewGlossary,
    Ready,
    Task,
    frame,
)
from tiaoxu.service.settings import WorkerSettings

if TYPE_CHECKING:  # the server imports this module too, and should not pay for Numba
    from tiaoxu.translator import Translator

SETTINGS_VARIABLE = "TIAOXU_WORKER_SETTINGS"
_NICENESS = 5  # busy workers must leave the server the CPU to answer probes and refusals
_log = logging.getLogger(__name__)


class Loaded:
    """Set in the fork server, and inherited by each worker."""

    translator: "Translator"
    problem = ""


def load(settings: WorkerSettings) -> None:
    from tiaoxu.cache import MemoryStore
    from tiaoxu.service.redis_store import RedisStore
    from tiaoxu.translator import Translator

    Loaded.translator = translator = Translator(settings.model, cache=False)
    translator.warm_up()
    if settings.no_cache:
        return
    translator.store = MemoryStore(settings.cache_megabytes * 1_000_000)
    if settings.redis_url:
        translator.store = RedisStore(
            settings.redis_url, settings.redis_timeout, settings.cache_seconds
        )


def _describe(translator: "Translator") -> dict[str, object]:
    manifest = translator.bundle.manifest
    decoders = {name: list(decoder.weights) for name, decoder in manifest.decoders.items()}
    return {"name": manifest.name, "checksum": translator.bundle.checksum, "decoders": decoders}


def _perform(task: Task, server: socket.socket, cancelled: Any, max_depth: int) -> Finished:
    from tiaoxu.search.engine import Cancellation

    translator = Loaded.translator
    job = translator.prepare(task.options, Cancellation(cancelled), max_depth)
    batch = None if task.texts is not None else pickle.loads(task.batch)
    for following in job.batches(task.texts) if task.texts is not None else ():
        if cancelled[0]:
            raise CancelledError
        if batch is not None:
            server.sendall(frame(HandedBack(pickle.dumps(batch))))
        batch = following
    pieces = job.work(batch or [], task.explain)
    available = getattr(translator.store, "available", True)
    return Finished(pieces, job.search.signature, job.search.counts, available)


def _answer(task: Task, server: socket.socket, cancelled: Any, max_depth: int) -> Finished | Failed:
    try:
        return _perform(task, server, cancelled, max_depth)
    except RequestError as error:
        return Failed(400, str(error))
    except CancelledError:
        return Failed(504, "the request was cancelled")
    except ConnectionError:
        raise
    except Exception:
        _log.exception("A task failed.")
        return Failed(500, "the translation failed; the service's log says where")


def run(server: socket.socket, cancelled: Any, max_depth: int) -> None:
    # A signal to the whole process group must leave the workers to finish what is being drained.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    os.nice(_NICENESS)
    with server, server.makefile("rb") as incoming, suppress(ConnectionError):
        if Loaded.problem:
            server.sendall(frame(Failed(500, Loaded.problem)))
            return
        server.sendall(frame(Ready(_describe(Loaded.translator))))
        while header := incoming.read(LENGTH.size):
            message = pickle.loads(incoming.read(*LENGTH.unpack(header)))
            if isinstance(message, NewGlossary):
                Loaded.translator.glossary = pickle.loads(message.pickled)
            else:
                server.sendall(frame(_answer(message, server, cancelled, max_depth)))
