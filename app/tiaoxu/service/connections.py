"""What uvicorn lacks: time limits on a slow client, and a cap on connections and what they hold."""

import asyncio
from dataclasses import dataclass, field
from http import HTTPStatus
from typing import Any

import h11
from uvicorn.protocols.http.h11_impl import H11Protocol

from tiaoxu.service.metrics import Metrics
from tiaoxu.service.middleware import error_response, header_refusal
from tiaoxu.service.settings import Refusal, Settings, over_limit

_LINGER_SECONDS = 1.0
_MOST_UNFINISHED_BYTES = 64 * 1024 * 1024  # of all the requests that are still arriving
_SMALL_BYTES = 64 * 1024  # an unfinished request of this size is not worth dropping for its memory


@dataclass
class Connections:
    """What all of them share."""

    settings: Settings
    metrics: Metrics
    most: int
    count: int = 0
    # Those that are idle or still sending, the oldest first, with the bytes that each has sent.
    unfinished: dict[Connection, int] = field(default_factory=dict)
    unfinished_bytes: int = 0


class Connection(H11Protocol):
    """Refuses what never reaches a route in the same form as what does."""

    def __init__(self, shared: Connections, **others: Any) -> None:
        super().__init__(**others)
        self._shared = shared
        self._is_open = True
        self._awaited: object = None  # h11's state of the client, while it has something to send
        self._reading: asyncio.TimerHandle | None = None
        self._writing: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        shared = self._shared
        shared.count += 1
        self._follow(0)
        # The one that has waited longest makes room, so idle sockets cannot lock anyone out.
        if shared.count > shared.most:
            full = over_limit(shared.settings, "max_connections", "connections; try again", 429)
            next(iter(shared.unfinished))._drop("full", full)

    def connection_lost(self, exc: Exception | None) -> None:
        self._leave()
        if self._writing:
            self._writing.cancel()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        if not self._is_open:
            return
        super().data_received(data)
        self._follow(len(data))
        shared = self._shared
        if shared.unfinished_bytes > max(
            _MOST_UNFINISHED_BYTES, 2 * shared.settings.max_body_bytes
        ):
            large = (each for each, size in shared.unfinished.items() if size > _SMALL_BYTES)
            if oldest := next(large, None):
                oldest._drop("memory", Refusal(429, "too much is arriving at once; try again"))

    def on_response_complete(self) -> None:
        super().on_response_complete()
        self._follow(0)

    def pause_writing(self) -> None:
        super().pause_writing()
        self._writing = self.loop.call_later(
            self._shared.settings.body_seconds, self._drop, "reply"
        )

    def resume_writing(self) -> None:
        super().resume_writing()
        if self._writing:
            self._writing.cancel()

    def send_400_response(self, msg: str) -> None:
        settings = self._shared.settings
        too_large = len(self.conn.trailing_data[0]) > settings.max_header_bytes
        malformed = Refusal(400, "this is not valid HTTP; percent-encode the URL")
        self._drop("malformed", header_refusal(settings) if too_large else malformed, linger=True)

    def _stop_waiting(self) -> None:
        self._shared.unfinished_bytes -= self._shared.unfinished.pop(self, 0)
        self._awaited = None
        if self._reading:
            self._reading.cancel()

    def _leave(self) -> None:
        self._shared.count -= self._is_open
        self._is_open = False
        self._stop_waiting()

    def _follow(self, received: int) -> None:
        """Headers have one time limit and a body another, which no trickle of bytes renews."""
        shared = self._shared
        state = self.conn.their_state
        if not self._is_open or state not in (h11.IDLE, h11.SEND_BODY):
            self._stop_waiting()
            return
        if state is h11.IDLE and self._awaited is h11.SEND_BODY:
            self._stop_waiting()  # the last request was refused before it had all come
        is_first_byte = received and not shared.unfinished.get(self)
        shared.unfinished[self] = shared.unfinished.get(self, 0) + received
        shared.unfinished_bytes += received
        if state is not self._awaited or is_first_byte:
            self._awaited = state
            self._start_clock("header" if state is h11.IDLE else "body")

    def _start_clock(self, part: str) -> None:
        if self._reading:
            self._reading.cancel()
        seconds = getattr(self._shared.settings, f"{part}_seconds")
        late = Refusal(
            408, f"the request's {part} took over {seconds:g} s (TIAOXU_{part.upper()}_SECONDS)"
        )
        if self.timeout_keep_alive_task is None:  # which times the pause between two requests
            self._reading = self.loop.call_later(seconds, self._drop, part, late)

    def _drop(self, reason: str, refusal: Refusal | None = None, linger: bool = False) -> None:
        self._shared.metrics.dropped_connections.labels(reason).inc()
        # An idle client would take a refusal for the reply to its next request.
        is_asking = linger or self._shared.unfinished.get(self) or self.cycle is None
        can_reply = self.conn.our_state in (h11.IDLE, h11.SEND_RESPONSE)
        self._leave()
        if not (refusal and is_asking and can_reply):
            self.transport.abort()
            return
        response = error_response(refusal)
        head = [f"HTTP/1.1 {refusal.status} {HTTPStatus(refusal.status).phrase}".encode()]
        head += [b": ".join(each) for each in (*response.raw_headers, (b"connection", b"close"))]
        self.transport.write(b"\r\n".join([*head, b"", bytes(response.body)]))
        if self.cycle and not self.cycle.response_complete:
            self.cycle.disconnected = True
        # Closing while the client is still sending would lose the reply in a reset.
        self.loop.call_later(_LINGER_SECONDS * linger, self.transport.abort)
