"""The process that loads a model and forks each worker, so that all of them share its memory.

`multiprocessing` has only one fork server for a program's whole life, and a reload needs another.
"""

import asyncio
import gc
import multiprocessing
import os
import signal
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any

from tiaoxu.errors import ModelError, TiaoxuError
from tiaoxu.service import logs
from tiaoxu.service.protocol import Failed, Ready, frame, receive
from tiaoxu.service.settings import Settings

# The server imports this module too, and should not pay for Numba.
lazy from tiaoxu.engine.model import LoadedModel
lazy from tiaoxu.formats.memory_files import read_memory
lazy from tiaoxu.service.worker import run
lazy from tiaoxu.warming import open_model, start_warming, warm_up_from_cache

LANES = 2  # of a worker
_NICENESS = 10  # busy workers must leave the server the CPU to answer probes and refusals


class ForkServerLost(Exception):
    """It has died, so no more workers can be started from it."""


def _describe(model: LoadedModel) -> dict[str, Any]:
    manifest = model.bundle.manifest
    decoders = {name: list(decoder.weights) for name, decoder in manifest.decoders.items()}
    return {
        "name": manifest.name,
        "checksum": model.bundle.checksum,
        "decoders": decoders,
        "network": manifest.network is not None,
    }


def _main(server: socket.socket, flags: Any, settings: Settings) -> None:
    # A signal to the whole process group must leave the workers to finish what is being drained.
    # With SIGCHLD ignored, a worker that ends leaves no zombie.
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGCHLD):
        signal.signal(number, signal.SIG_IGN)
    os.nice(_NICENESS)  # here, so that a reload does not take the CPU from the old workers
    logs.configure()
    try:
        remembered = read_memory(settings.tm, settings.encoding)
        model = open_model(settings.model and settings.model.resolve())
        is_warm = start_warming(model)
    except TiaoxuError as error:
        server.sendall(frame(Failed(500, str(error))))
        return
    work = run  # imported now, so that the workers share those pages too
    gc.freeze()  # the collector would otherwise write to every shared page
    server.sendall(frame(Ready(_describe(model))))
    while (request := socket.recv_fds(server, 4, LANES))[0]:
        first = LANES * int.from_bytes(request[0])
        sockets = [socket.socket(fileno=each) for each in request[1]]
        # Until it is, each worker loads the other systems' kernels for itself.
        is_warm = is_warm or warm_up_from_cache(model)
        if os.fork() == 0:
            try:
                server.close()
                own = memoryview(flags).cast("B")[first : first + LANES]
                work(
                    model,
                    remembered,
                    settings,
                    [(each, own[lane : lane + 1]) for lane, each in enumerate(sockets)],
                )
            finally:
                os._exit(1)
        for each in sockets:
            each.close()


@dataclass
class ForkServer:
    """The server's side of one."""

    model: dict[str, Any]  # as `/health` describes it
    flags: Any  # shared memory: for each lane of each worker, a byte that its search polls
    _control: socket.socket

    def fork(self, number: int) -> list[socket.socket]:
        """Start a worker, and return its lanes' sockets."""
        ours, theirs = zip(*(socket.socketpair() for _ in range(LANES)), strict=True)
        try:
            socket.send_fds(self._control, [number.to_bytes(4)], [each.fileno() for each in theirs])
        except OSError as error:
            raise ForkServerLost from error
        finally:
            for each in theirs:
                each.close()
        return list(ours)


@asynccontextmanager
async def fork_server(settings: Settings) -> AsyncIterator[ForkServer]:
    """With the model and the memories as they are now. Raises `ModelError` if one is bad."""
    context = multiprocessing.get_context("spawn")  # never fork the running server
    flags = context.RawArray("B", LANES * settings.workers)
    ours, theirs = socket.socketpair()
    process = context.Process(target=_main, args=(theirs, flags, settings))
    with theirs:
        process.start()
    reader, writer = await asyncio.open_connection(sock=ours)
    try:
        try:
            greeting = await receive(reader)
        except (OSError, EOFError) as error:
            raise ModelError(
                "the process that was loading the model died; is memory short?"
            ) from error
        if isinstance(greeting, Failed):
            raise ModelError(greeting.message)
        yield ForkServer(greeting.model, flags, ours)
    finally:
        writer.close()
        process.kill()
        await asyncio.to_thread(process.join)
