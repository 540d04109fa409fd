"""`tiaoxu serve`: the listening socket, the pool's life, and draining."""

import asyncio
import gc
import logging
import signal
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import uvicorn
from uvicorn.protocols.http.h11_impl import H11Protocol

from tiaoxu.errors import TiaoxuError
from tiaoxu.service import logs
from tiaoxu.service.middleware import error_response, header_refusal
from tiaoxu.service.routes import create_app
from tiaoxu.service.service import Service
from tiaoxu.service.settings import Refusal, Settings
from tiaoxu.service.uploads import Uploads

_LINGER_SECONDS = 1.0
_log = logging.getLogger(__name__)


def _protocol(settings: Settings) -> type[H11Protocol]:
    class Protocol(H11Protocol):
        """Refuses what never reaches a route in the same form as what does."""

        refused = False

        def send_400_response(self, msg: str) -> None:
            too_large = len(self.conn.trailing_data[0]) > settings.max_header_bytes
            malformed = Refusal(400, "this is not valid HTTP; percent-encode the URL")
            body = bytes(error_response(header_refusal(settings) if too_large else malformed).body)
            self.transport.write(
                b"HTTP/1.1 400 Bad Request\r\ncontent-type: application/json\r\n"
                b"connection: close\r\ncontent-length: %d\r\n\r\n%b" % (len(body), body)
            )
            # Closing while the client is still sending would lose the reply in a reset.
            self.refused = True
            self.loop.call_later(_LINGER_SECONDS, self.transport.close)

        def data_received(self, data: bytes) -> None:
            if not self.refused:
                super().data_received(data)

    return Protocol


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield  # `_run` handles them, to drain first and then exit with status 0


async def _run(service: Service, listener: socket.socket) -> None:
    settings = service.settings
    loop = asyncio.get_running_loop()
    uploads = Uploads(service)
    config = uvicorn.Config(
        create_app(service, uploads),
        http=_protocol(settings),
        ws="none",
        proxy_headers=False,  # nothing reads the client's address
        lifespan="off",
        log_config=None,
        log_level="warning",
        access_log=False,  # it would print query strings
        server_header=False,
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
    workers = asyncio.create_task(service.pool.run())
    workers.add_done_callback(stop)
    sweeping = asyncio.create_task(uploads.keep_sweeping())
    await server.serve([listener])
    sweeping.cancel()
    workers.cancel()
    with suppress(asyncio.CancelledError):
        await workers


def serve(settings: Settings) -> None:
    """Run until a signal has drained the service."""
    logs.configure()
    service = Service(settings)
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        listener = socket.create_server((settings.host, settings.port), family=family, backlog=2048)
    except OSError as error:
        raise TiaoxuError(
            f"cannot listen on {settings.host}:{settings.port}: {error.strerror}"
        ) from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # accepted sockets inherit it
    _log.info("Listening on http://%s:%d; loading the model.", *listener.getsockname()[:2])
    asyncio.run(_run(service, listener))
