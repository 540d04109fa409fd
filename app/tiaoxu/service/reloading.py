"""Which pool serves new requests. A reload starts another, and retires the old once it is idle."""

import asyncio
import logging
from collections.abc import Sequence
from typing import Literal
from weakref import WeakSet

from tiaoxu.errors import ModelError
from tiaoxu.service.fork_server import fork_server
from tiaoxu.service.metrics import Metrics
from tiaoxu.service.pool import Pool
from tiaoxu.service.settings import Settings

_RETRY_SECONDS = 5.0  # between loads, while nothing can be served
_POLL_SECONDS = 0.05
_log = logging.getLogger(__name__)


class Pools:
    """The current one, and any that are still finishing their requests."""

    def __init__(self, settings: Settings, metrics: Metrics, corrections: Sequence[bytes]) -> None:
        self._settings = settings
        self._metrics = metrics
        self._corrections = corrections
        self.current: Pool | None = None
        self.reload: Literal["none", "loading", "ok", "failed"] = "none"
        self._alive: WeakSet[Pool] = WeakSet()
        self._wanted = asyncio.Event()

    def ask_for_reload(self) -> None:
        """If one is under way, another follows it."""
        self._wanted.set()

    def delay(self) -> float:
        """The longest of any pool's, since all share the same cores."""
        return max((pool.delay() for pool in self._alive), default=0)

    async def serving(self) -> Pool:
        """The current pool, once there is one."""
        while self.current is None or self.current.is_lost:
            await asyncio.sleep(_POLL_SECONDS)
        return self.current

    async def _live(self, loaded: asyncio.Future[ModelError | None]) -> None:
        """One pool's whole life."""
        try:
            async with fork_server(self._settings) as forker, asyncio.TaskGroup() as tasks:
                pool = Pool(forker, self._settings, self._metrics, self._corrections)
                running = tasks.create_task(pool.run())
                while not (pool.workers or running.done()):
                    await asyncio.sleep(_POLL_SECONDS)
                if running.done():
                    loaded.set_result(ModelError("no worker could be started"))
                    return
                self.current = pool
                self._alive.add(pool)
                self._metrics.model.info({name: pool.model[name] for name in ("name", "checksum")})
                loaded.set_result(None)
                await self._until_retired(pool, running)
                running.cancel()
        except ModelError as error:
            loaded.set_result(error)

    async def _until_retired(self, pool: Pool, running: asyncio.Task[None]) -> None:
        while not running.done() and (self.current is pool or pool.requests):
            await asyncio.sleep(_POLL_SECONDS)
            if pool.orphaned and self.current is pool and self.reload != "loading":
                self._wanted.set()
        if self.current is pool and self.reload != "loading":
            self._wanted.set()

    async def run(self) -> None:
        """Until cancelled. Raises `ModelError` only if the first model cannot be loaded."""
        async with asyncio.TaskGroup() as lives:

            def load() -> asyncio.Future[ModelError | None]:
                loaded = asyncio.get_running_loop().create_future()
                lives.create_task(self._live(loaded))
                return loaded

            if (first := await load()) is None:
                _log.info("Ready.")
            while first is None:
                await self._wanted.wait()
                self._wanted.clear()
                self.reload = "loading"
                await self._conclude(await load())
        raise first

    async def _conclude(self, error: ModelError | None) -> None:
        self.reload = "failed" if error else "ok"
        self._metrics.reloads.labels(self.reload).inc()
        if error is None:
            _log.info("Reloaded the model.")
            return
        _log.error("The model was not reloaded, so any old one goes on serving. %s", error)
        if self.current and self.current.orphaned:
            await asyncio.sleep(_RETRY_SECONDS)
            self._wanted.set()
