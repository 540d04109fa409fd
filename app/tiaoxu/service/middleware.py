"""Around every request: its id, the limit on its headers, its log line and its metrics."""

import logging
import re
import time
import uuid

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from tiaoxu.service.metrics import Metrics
from tiaoxu.service.settings import Refusal, Settings, over_limit

_GIVEN_ID = re.compile("[0-9A-Fa-f-]{16,64}")  # what proxies send; anything else could be text
_METHODS = ("GET", "POST", "DELETE", "HEAD", "OPTIONS")
_log = logging.getLogger(__name__)


def error_response(refusal: Refusal) -> JSONResponse:
    """A refusal as the reply that the client gets."""
    headers = {"Retry-After": "1"} if refusal.status in (429, 503) else None
    return JSONResponse({"error": str(refusal)}, refusal.status, headers)


def header_refusal(settings: Settings) -> Refusal:
    """For a request whose line and headers are too long."""
    return over_limit(settings, "max_header_bytes", "bytes of request line and headers")


class Observed:
    """The outermost middleware, which also turns an unexpected error into a 500."""

    def __init__(self, app: ASGIApp, settings: Settings, metrics: Metrics) -> None:
        self._app = app
        self._settings = settings
        self._metrics = metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        given = Headers(scope=scope).get("x-request-id", "")
        request_id = given if _GIVEN_ID.fullmatch(given) else uuid.uuid4().hex
        started = time.perf_counter()
        status = 0

        async def send_with_id(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                added = (
                    (b"x-request-id", request_id.encode()),
                    (b"x-content-type-options", b"nosniff"),
                )
                message["headers"] = [*message["headers"], *added]
            await send(message)

        size = len(scope["raw_path"]) + len(scope["query_string"])
        size += sum(len(name) + len(value) for name, value in scope["headers"])
        too_large = size > self._settings.max_header_bytes
        app = error_response(header_refusal(self._settings)) if too_large else self._app
        try:
            await app(scope, receive, send_with_id)
        except Exception:
            _log.exception("A request failed.", extra={"fields": {"request_id": request_id}})
            if not status:
                refusal = Refusal(
                    500, f"internal error; the service's log has request {request_id}"
                )
                await error_response(refusal)(scope, receive, send_with_id)
        # The route's pattern, never the path or query as sent.
        route = getattr(scope.get("route"), "path", "other")
        seconds = time.perf_counter() - started
        self._metrics.requests.labels(route, status).inc()
        self._metrics.latency.labels(route).observe(seconds)
        fields = {
            "request_id": request_id,
            "method": scope["method"] if scope["method"] in _METHODS else "other",
            "route": route,
            "status": status,
            "milliseconds": round(1000 * seconds, 2),
        }
        _log.info("Answered.", extra={"fields": fields})
        return None
