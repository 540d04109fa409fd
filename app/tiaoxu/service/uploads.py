"""An uploaded file's way through the service. The workers get only its texts."""

import asyncio
import re
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path, PureWindowsPath

from starlette.requests import Request

from tiaoxu.errors import TiaoxuError
from tiaoxu.formats import registry
from tiaoxu.formats.translating import File, FileTranslation, TooLong
from tiaoxu.service.downloads import Downloads
from tiaoxu.service.protocol import Task
from tiaoxu.service.schemas import FileRequest
from tiaoxu.service.service import Service
from tiaoxu.service.settings import Refusal, over_limit

_SWEEP_SECONDS = 60
_LONGEST_STEM = 100


def _safe_name(sent: str) -> Path:
    """It will be in a URL, in a header and in messages."""
    name = PureWindowsPath(sent)  # which takes either kind of slash
    stem, suffix = (re.sub(r"[^\w.-]+", "_", each) for each in (name.stem, name.suffix))
    return Path((stem[:_LONGEST_STEM].strip(".") or "file") + suffix[:_LONGEST_STEM])


class Uploads:
    """A parsed file takes much more memory than its bytes, so only a few are open at once."""

    def __init__(self, service: Service) -> None:
        self._service = service
        self.downloads = Downloads(service.settings)
        self._open = asyncio.Semaphore(service.settings.workers)
        self._waiting = 0
        self._thread = ThreadPoolExecutor(1)

    async def _off_loop[Value](self, work: Callable[[], Value]) -> Value:
        try:
            return await asyncio.get_running_loop().run_in_executor(self._thread, work)
        except TiaoxuError as error:
            raise Refusal(400, str(error)) from error

    async def translate(self, request: Request, asked: FileRequest) -> str:
        """Returns the translation's name among the downloads."""
        settings = self._service.settings
        if self._waiting >= settings.max_waiting:
            raise over_limit(settings, "max_waiting", "waiting requests; try again", 429)
        self._waiting += 1
        try:
            async with self._open:
                return await self._translate(request, asked)
        finally:
            self._waiting -= 1

    async def _translate(self, request: Request, asked: FileRequest) -> str:
        settings = self._service.settings
        path = _safe_name(asked.file.name)
        kind = registry.FORMATS.get(path.suffix.lower(), registry.Format())
        read = partial(
            FileTranslation,
            File(path, asked.file.content),
            kind,
            max_unpacked_bytes=settings.max_unpacked_bytes,
            max_characters=settings.max_characters,
        )
        try:
            file = await self._off_loop(read)
        except TooLong:
            raise over_limit(settings, "max_characters", "characters") from None
        task = Task(asked.options(), explain=False, texts=file.segments, review=kind.has_notes)
        pieces = await self._service.perform(request, task, lambda pieces, _: pieces)
        content = await self._off_loop(partial(file.content, pieces))
        name = f"{path.stem}_en{path.suffix}"
        return await self._off_loop(partial(self.downloads.put, name, content))

    async def keep_sweeping(self) -> None:
        """So that a user's file leaves the disk even if no other comes."""
        while True:
            await self._off_loop(self.downloads.sweep)
            await asyncio.sleep(min(_SWEEP_SECONDS, self._service.settings.download_seconds))
