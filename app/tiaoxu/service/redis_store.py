"""The cache that workers and replicas share. Whatever goes wrong with Redis is a miss."""

import logging
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import redis

from tiaoxu.service.protocol import READ_ONLY, UNREACHABLE
from tiaoxu.service.redis_client import ERRORS, connect

_PREFIX = b"tiaoxu:"
_PROBE_SECONDS = 1.0
_log = logging.getLogger(__name__)


class RedisStore:
    """A `Store` in Redis."""

    def __init__(self, url: str, timeout: float, expiry: int) -> None:
        self._url = url
        self._timeout = timeout
        self._expiry = expiry
        self._client: Any = None
        self._failing = threading.Lock()
        self._is_probing = False
        self.problem: str | None = None
        try:
            self._connect()
        except ERRORS as error:
            self._give_up(error)

    def _connect(self) -> None:
        self._client = connect(self._url, self._timeout)
        self._read([b"probe"])
        self._write({b"probe": b""})

    def get(self, keys: Sequence[bytes]) -> Sequence[bytes | None]:
        if self.problem != UNREACHABLE:
            try:
                return self._read(keys)
            except ERRORS as error:
                self._give_up(error)
        return [None] * len(keys)

    def put(self, entries: Mapping[bytes, bytes]) -> None:
        if self.problem != UNREACHABLE:
            try:
                self._write(entries)
            except ERRORS as error:
                self._give_up(error)

    def _read(self, keys: Sequence[bytes]) -> list[bytes | None]:
        client = self._client
        # A cluster keeps keys on several servers, and each is asked for its own.
        get = client.mget_nonatomic if isinstance(client, redis.RedisCluster) else client.mget
        return list(get([_PREFIX + key for key in keys]))

    def _write(self, entries: Mapping[bytes, bytes]) -> None:
        commands = self._client.pipeline(transaction=False)
        for key, value in entries.items():
            commands.set(_PREFIX + key, value, ex=self._expiry)
        # One that is full or read-only refuses writes, and still serves hits.
        replies = commands.execute(raise_on_error=False)
        barred = redis.ReadOnlyError | redis.exceptions.NoPermissionError
        problem = READ_ONLY if any(isinstance(each, barred) for each in replies) else None
        if problem and problem != self.problem:
            _log.warning("Redis is read-only, so nothing new is cached.")
        self.problem = problem

    def _give_up(self, error: Exception) -> None:
        """No request waits for Redis again until a probe, off their path, has found it well."""
        with self._failing:
            self.problem = UNREACHABLE
            if not self._is_probing:
                self._is_probing = True
                # An error's own message may hold the URL.
                _log.warning("Redis failed (%s); translating without it.", type(error).__name__)
                threading.Thread(target=self._probe, daemon=True).start()

    def _probe(self) -> None:
        while True:
            time.sleep(_PROBE_SECONDS)
            with suppress(*ERRORS):
                self._connect()
            with self._failing:
                if self.problem != UNREACHABLE:
                    self._is_probing = False
                    _log.info("Redis is back.")
                    return
