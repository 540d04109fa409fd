"""What a running service holds, and how it answers a request that needs a worker."""

import asyncio
import pickle
from collections.abc import Awaitable, Callable
from typing import Any

from starlette.requests import Request

from tiaoxu.formats.glossary_files import GlossaryFile
from tiaoxu.service.metrics import Metrics
from tiaoxu.service.pool import Pool
from tiaoxu.service.protocol import Task
from tiaoxu.service.settings import Refusal, Settings
from tiaoxu.text.glossary import Glossary
from tiaoxu.translation import Piece

CLIENT_GONE = 499  # nginx's code; only logs and metrics see it
_SMALL = 2000  # pieces and alternatives that the event loop may put together itself


class Service:
    """Its settings, its pool of workers and the operator's glossary."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.metrics = Metrics()
        self.pool = Pool(settings, self.metrics)
        self.draining = False
        # The server follows the file, so that all workers agree on the last good glossary.
        self._file = (
            GlossaryFile(settings.glossary, settings.encoding) if settings.glossary else None
        )
        self._sent: Glossary | None = None
        self._reading_glossary = asyncio.Lock()

    async def _follow_glossary(self) -> None:
        if self._file is None:
            return
        async with self._reading_glossary:
            if self._sent is None or self._file.changed():
                self._sent = await asyncio.to_thread(self._file.current)
                self.pool.glossary = await asyncio.to_thread(pickle.dumps, self._sent)

    async def health(self) -> dict[str, Any]:
        """The body of `/health`."""
        await self._follow_glossary()
        pool = self.pool
        settings = self.settings
        status = "loading" if pool.model is None else "ok" if pool.workers else "no workers"
        cache = "off" if settings.no_cache else "redis" if settings.redis_url else "memory"
        return {
            "status": "draining" if self.draining else status,
            "model": pool.model,
            "workers": {
                "wanted": settings.workers,
                "running": len(pool.workers),
                "busy": sum(one.busy_with is not None for one in pool.workers),
                "requests": pool.requests,
            },
            "cache": {"kind": cache, "available": pool.cache_available and cache != "off"},
            "glossary": "none" if not self._file else "broken" if self._file.problem else "ok",
        }

    async def within_deadline[Value](self, answer: Awaitable[Value]) -> Value:
        """Wait for an answer, or refuse with a 504 and cancel it."""
        seconds = self.settings.deadline_seconds
        try:
            async with asyncio.timeout(seconds):
                return await answer
        except TimeoutError as error:
            self.metrics.timeouts.inc()
            raise Refusal(
                504,
                f"the request passed the deadline of {seconds:g} s (TIAOXU_DEADLINE_SECONDS); "
                "send less text or a smaller beam",
            ) from error

    async def perform[Value](
        self, request: Request, task: Task, finish: Callable[[list[list[Piece[Any]]], str], Value]
    ) -> Value:
        """Run a task for as long as its client waits, then `finish` its pieces and signature."""
        await self._follow_glossary()
        work = asyncio.create_task(self.pool.perform(task), eager_start=True)
        hang_up = asyncio.ensure_future(request.receive())  # the body is read: only that can come
        try:
            await asyncio.wait((work, hang_up), return_when=asyncio.FIRST_COMPLETED)
            if not work.done():
                raise Refusal(CLIENT_GONE, "the client hung up")
        finally:
            work.cancel()
            hang_up.cancel()
        pieces, signature = work.result()
        if sum(map(len, pieces)) * (1 + task.options.alternatives) ** 2 < _SMALL:
            return finish(pieces, signature)
        return await asyncio.to_thread(finish, pieces, signature)
