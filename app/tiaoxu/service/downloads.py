"""Translated files, until they expire: on disk, and in Redis for replicas that share no disk."""

import hashlib
import logging
import os
import re
import secrets
import time
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from tiaoxu.service.settings import Refusal, Settings, over_limit
from tiaoxu.util.folders import cache_folder, staged
lazy from tiaoxu.service import redis_client

_PREFIX = "tiaoxu:file:"
_SUFFIX = ".download"  # nothing else in the folder is ever deleted
_NAME = re.compile(r"[0-9a-f]{32}\.")
_REDIS_SECONDS = 2.0
_log = logging.getLogger(__name__)


def _key(name: str) -> str:
    """No path is built from what a client sent, and a listing of the folder gives no URL away."""
    return hashlib.sha256(ascii(name).encode()).hexdigest()


class Downloads:
    """Its methods block, so call them off the event loop."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._folder = settings.download_dir or cache_folder() / "downloads"

    def _redis(self) -> Any:
        """Files are few, so each has a connection of its own."""
        return closing(redis_client.connect(self._settings.redis_url or "", _REDIS_SECONDS))

    def _path(self, name: str) -> Path:
        return self._folder / (_key(name) + _SUFFIX)

    def _has_expired(self, status: os.stat_result) -> bool:
        return time.time() - status.st_mtime >= self._settings.download_seconds

    def sweep(self, wanted: int = 0) -> None:
        """Delete what has expired, and then the oldest until `wanted` more bytes fit."""
        files = []
        for path in self._folder.glob(f"*{_SUFFIX}"):
            with suppress(FileNotFoundError):  # another replica may be sweeping too
                files.append((path.stat(), path))
        room = self._settings.max_download_bytes - wanted
        for status, path in sorted(files, key=lambda each: -each[0].st_mtime_ns):
            room -= max(status.st_size, status.st_blksize)
            if room < 0 or self._has_expired(status):
                with suppress(OSError):
                    path.unlink()

    def put(self, filename: str, content: bytes) -> str:
        """Returns the name that it can be had by, which cannot be guessed."""
        if len(content) > self._settings.max_download_bytes:
            raise over_limit(self._settings, "max_download_bytes", "bytes of translated files")
        name = f"{secrets.token_hex(16)}.{filename}"
        is_shared = self._share(name, content)
        try:
            self._folder.mkdir(0o700, parents=True, exist_ok=True)
            self.sweep(len(content))
            with staged(self._path(name)) as draft:
                draft.touch(0o600)
                draft.write_bytes(content)
        except OSError as error:
            _log.warning("A translated file cannot be stored on disk (%s).", error.strerror)
            if not is_shared:
                raise Refusal(503, "the file cannot be stored; see TIAOXU_DOWNLOAD_DIR") from error
        return name

    def _share(self, name: str, content: bytes) -> bool:
        if not self._settings.redis_url:
            return False
        try:
            with self._redis() as client:
                client.set(_PREFIX + _key(name), content, ex=self._settings.download_seconds)
        except redis_client.ERRORS as error:
            _log.warning("Redis failed (%s); only this disk has the file.", type(error).__name__)
            return False
        return True

    def get(self, name: str) -> bytes:
        """A file that any replica has stored."""
        path = self._path(name)
        with suppress(OSError):
            if not self._has_expired(path.stat()):
                return path.read_bytes()
        content: bytes | None = None
        try:
            if self._settings.redis_url and _NAME.match(name):
                with self._redis() as client:
                    content = client.get(_PREFIX + _key(name))
        except redis_client.ERRORS as error:
            raise Refusal(503, "the store of files cannot be reached; try again") from error
        if content is None:
            raise Refusal(404, "there is no such file, or it has expired; translate it again")
        return content
