"""The corrections as the event loop uses them: saved, removed, listed and kept up to date."""

import asyncio
import logging
import os
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import platformdirs

from tiaoxu.service.corrections.database import Database, DatabaseError
from tiaoxu.service.corrections.ledger import Ledger
from tiaoxu.service.corrections.records import Correction, Kind
from tiaoxu.service.settings import Refusal, Settings

_POLL_SECONDS = 0.25
_SILENT_SECONDS = 10  # after which a database that neither answers nor fails counts as gone
_WRITERS = 4
_log = logging.getLogger(__name__)


def database_url(settings: Settings) -> str | None:
    """A service that nobody may write to makes no file."""
    if settings.database:
        return settings.database
    path = platformdirs.user_data_path("tiaoxu") / "corrections.db"
    return f"sqlite:///{quote(str(path))}" if settings.editor_keys or os.path.exists(path) else None


class SharedCorrections:
    """Translating never waits for the database. While it is away, the last known ones apply."""

    def __init__(self, url: str) -> None:
        """Raises `DatabaseError`, since a start without them would give wrong translations."""
        self._database = Database(url)
        self._ledger = Ledger(self._database)
        self._ledger.catch_up()
        self._answered: float | None = time.monotonic()  # when it last did, unless it has failed
        self._reader = ThreadPoolExecutor(1)  # which alone uses the ledger
        self._writers = ThreadPoolExecutor(_WRITERS)
        _log.info("%s corrections are in %s.", f"{len(self._ledger):,}", self._database.name)

    @property
    def changes(self) -> Sequence[bytes]:
        """For the workers. It grows in place."""
        return self._ledger.changes

    def is_available(self) -> bool:
        """Whether the database has answered of late."""
        return self._answered is not None and time.monotonic() - self._answered < _SILENT_SECONDS

    def _catch_up(self) -> None:
        try:
            self._ledger.catch_up()
        except DatabaseError as error:
            if self._answered is not None:
                _log.warning("The last known corrections go on applying. %s", error)
            self._answered = None
        else:
            self._answered = time.monotonic()

    async def read[Value](self, use: Callable[[Ledger], Value]) -> Value:
        """What a function makes of the ledger, once that has what any server has written."""

        def caught_up() -> Value:
            self._catch_up()
            return use(self._ledger)

        return await asyncio.get_running_loop().run_in_executor(self._reader, caught_up)

    async def _refresh(self) -> None:
        await self.read(lambda _: None)

    async def keep_following(self) -> None:
        """Until cancelled."""
        try:
            while True:
                await asyncio.sleep(_POLL_SECONDS)
                await self._refresh()
        finally:
            self._database.close()

    async def _write[Value](self, work: Callable[[], Value]) -> Value:
        try:
            done = await asyncio.get_running_loop().run_in_executor(self._writers, work)
        except DatabaseError as error:
            _log.warning("A correction was not written. %s", error)
            raise Refusal(503, "the corrections' database cannot be written; try again") from error
        await self._refresh()  # so that the editor's very next request has it
        return done

    async def add(self, kind: Kind, chinese: str, english: str) -> Correction:
        """One that has been checked."""
        return await self._write(lambda: self._database.add(kind, chinese, english))

    async def remove(self, number: int) -> Correction | None:
        """What it was, if it was there."""
        return await self._write(lambda: self._database.remove(number))
