"""`tiaoxu serve`: the listening socket, the pool's life, and draining."""

import asyncio
import gc
import logging
import resource
import signal
import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial

import uvicorn

from tiaoxu.errors import TiaoxuError
from tiaoxu.service import languages, logs, memory
from tiaoxu.service.connections import Connection, Connections
from tiaoxu.service.routes import create_app
from tiaoxu.service.service import Service
from tiaoxu.service.settings import Settings
from tiaoxu.service.uploads import Uploads

_BACKLOG = 2048
_OTHER_FILES = 256
_SWITCH_SECONDS = 0.001  # how long a thread that builds a reply may keep the event loop waiting
_log = logging.getLogger(__name__)


def _most_connections(settings: Settings) -> int:
    """Within the files that the process may have open."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = settings.max_connections + _BACKLOG + _OTHER_FILES
    if soft < wanted:
        soft = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
        resource.setrlimit(resource.RLIMIT_NOFILE, (soft, hard))
    return min(settings.max_connections, max(soft - _OTHER_FILES, soft // 2))


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield  # `_run` handles them, to drain first and then exit with status 0


async def _run(service: Service, listener: socket.socket) -> None:
    settings = service.settings
    loop = asyncio.get_running_loop()
    connections = Connections(settings, service.metrics, _most_connections(settings))
    uploads = Uploads(service)
    config = uvicorn.Config(
        create_app(service, uploads),
        http=partial(Connection, connections),  # type: ignore[arg-type]
        ws="none",
        proxy_headers=False,  # nothing reads the client's address
        lifespan="off",
        log_config=None,
        log_level="warning",
        access_log=False,  # it would print query strings
        server_header=False,
        timeout_keep_alive=settings.keep_alive_seconds,
        backlog=_BACKLOG,
        h11_max_incomplete_event_size=settings.max_header_bytes,
        timeout_graceful_shutdown=int(settings.deadline_seconds) + 5,
    )
    server = _Server(config)
    gc.freeze()  # a full collection would walk every imported module, and stall the loop

    def stop(*_: object) -> None:
        server.should_exit = True

    def drain() -> None:
        server.force_exit = service.draining  # a second signal does not wait
        service.draining = True
        _log.info("Draining.")
        loop.call_later(0 if server.force_exit else settings.drain_seconds, stop)

    for number in (signal.SIGINT, signal.SIGTERM):
        loop.add_signal_handler(number, drain)
    loop.add_signal_handler(signal.SIGHUP, service.pools.ask_for_reload)
    workers = asyncio.create_task(service.pools.run())
    workers.add_done_callback(stop)
    loop.run_in_executor(None, languages.detect, "dictionary")  # so no request waits for it to load
    chores = [uploads.keep_sweeping(), memory.keep_trimming()]
    if service.corrections:
        chores.append(service.corrections.keep_following())
    running = [*map(asyncio.create_task, chores)]
    await server.serve([listener])
    for chore in running:
        chore.cancel()
    workers.cancel()
    with suppress(asyncio.CancelledError):
        await workers


def listen(settings: Settings) -> socket.socket:
    """`::` means every address, of IPv4 too."""
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        listener = socket.create_server(
            (settings.host, settings.port), family=family, dualstack_ipv6=settings.host == "::"
        )
    except OSError as error:
        raise TiaoxuError(
            f"cannot listen on {settings.host}:{settings.port}: {error.strerror}"
        ) from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # accepted sockets inherit it
    return listener


def serve(settings: Settings) -> None:
    """Run until a signal has drained the service."""
    signal.signal(signal.SIGHUP, signal.SIG_IGN)  # the model is about to be loaded anyway
    memory.free_large_blocks_at_once()
    sys.setswitchinterval(_SWITCH_SECONDS)
    logs.configure()
    service = Service(settings)
    listener = listen(settings)
    _log.info("Listening on http://%s:%d; loading the model.", *listener.getsockname()[:2])
    asyncio.run(_run(service, listener))
