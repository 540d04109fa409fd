"""What a running service holds, and how it answers a request that needs a worker."""

import asyncio
import pickle
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

from starlette.requests import Request

from tiaoxu.formats.glossary_files import GlossaryFile
from tiaoxu.service.corrections.ledger import Ledger
from tiaoxu.service.corrections.shared import SharedCorrections, database_url
from tiaoxu.service.costs import classified
from tiaoxu.service.metrics import Metrics
from tiaoxu.service.pool import PoolLost
from tiaoxu.service.protocol import READ_ONLY, Task
from tiaoxu.service.reloading import Pools
from tiaoxu.service.settings import Refusal, Settings, over_limit
from tiaoxu.translation import Piece

CLIENT_GONE = 499  # nginx's code; only logs and metrics see it
_BEHIND = 0.25  # of the deadline; those who wait behind such a delay would soon miss it
_SMALL = 20_000  # characters of a reply that the event loop may put together itself


class Service:
    """Its settings, its workers, the operator's glossary and the team's corrections."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.metrics = metrics = Metrics()
        url = database_url(settings)
        self.corrections = shared = SharedCorrections(url) if url else None
        self.pools = pools = Pools(settings, metrics, shared.changes if shared else ())
        self.draining = False
        self._requests = 0
        # The server follows the file, so that all workers agree on the last good glossary.
        self._file = (
            GlossaryFile(settings.glossary, settings.encoding) if settings.glossary else None
        )
        self._glossary = b""  # pickled
        self._reading_glossary = asyncio.Lock()
        self._assembling = ThreadPoolExecutor(1)  # so that large replies are built one at a time
        metrics.queue_depth.set_function(lambda: len(pools.current.queues) if pools.current else 0)
        metrics.workers.set_function(lambda: len(pools.current.workers) if pools.current else 0)
        metrics.database_available.set_function(lambda: not shared or shared.is_available())
        metrics.cache_available.set_function(
            lambda: not (pools.current and pools.current.cache_problem)
        )

    async def _follow_glossary(self) -> None:
        if self._file is None:
            return
        async with self._reading_glossary:
            if not self._glossary or self._file.changed():
                terms = await asyncio.to_thread(self._file.current)
                self._glossary = await asyncio.to_thread(pickle.dumps, terms)

    def _cache_health(self) -> dict[str, str | bool]:
        settings = self.settings
        kind = "off" if settings.no_cache else "redis" if settings.redis_url else "memory"
        problem = self.pools.current and self.pools.current.cache_problem
        state: dict[str, str | bool] = {"kind": kind, "available": kind != "off" and not problem}
        return (state | {"problem": problem}) if problem == READ_ONLY else state

    def _database_health(self) -> str:
        if self.corrections is None:
            return "none"
        return "ok" if self.corrections.is_available() else "unreachable"

    async def read_corrections[Value](self, use: Callable[[Ledger], Value]) -> Value | None:
        """What a function makes of the corrections, if the service has a database."""
        if self.corrections is None:
            return None
        return await self.within_deadline(self.corrections.read(use))

    async def health(self) -> dict[str, Any]:
        """The body of `/health`."""
        await self._follow_glossary()
        pool = self.pools.current
        status = "loading" if pool is None else "ok" if pool.workers else "no workers"
        return {
            "status": "draining" if self.draining else status,
            "model": pool and pool.model,
            "reload": self.pools.reload,
            "workers": {
                "wanted": self.settings.workers,
                "running": len(pool.workers) if pool else 0,
                "busy": pool.busy() if pool else 0,
                "requests": self._requests,
            },
            "cache": self._cache_health(),
            "glossary": "none" if not self._file else "broken" if self._file.problem else "ok",
            "corrections": self._database_health(),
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

    async def _in_some_pool(self, task: Task) -> tuple[list[list[Piece[Any]]], str]:
        await self._follow_glossary()
        while True:
            pool = await self.pools.serving()
            pool.glossary = self._glossary
            with suppress(PoolLost):
                return await pool.perform(classified(task))

    async def perform[Value](
        self, request: Request, task: Task, finish: Callable[[list[list[Piece[Any]]], str], Value]
    ) -> Value:
        """Run a task for as long as its client waits, then `finish` its pieces and signature."""
        if self._requests >= self.settings.max_waiting:
            raise over_limit(self.settings, "max_waiting", "waiting requests; try again", 429)
        if self.pools.delay() > _BEHIND * self.settings.deadline_seconds:
            raise Refusal(429, "the service is too far behind to meet the deadline; try again")
        self._requests += 1
        work = asyncio.create_task(self._in_some_pool(task), eager_start=True)
        hang_up = asyncio.ensure_future(request.receive())  # the body is read: only that can come
        try:
            await asyncio.wait((work, hang_up), return_when=asyncio.FIRST_COMPLETED)
            if not work.done():
                raise Refusal(CLIENT_GONE, "the client hung up")
            pieces, signature = work.result()
            size = sum(len(piece.text) + 1 for each in pieces for piece in each)
            if size * (1 + task.options.alternatives) < _SMALL:
                return finish(pieces, signature)
            return await asyncio.get_running_loop().run_in_executor(
                self._assembling, finish, pieces, signature
            )
        finally:
            self._requests -= 1
            work.cancel()
            hang_up.cancel()


def service_of(request: Request) -> Service:
    """The one that a request has come to."""
    service: Service = request.app.state.service
    return service
