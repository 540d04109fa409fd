"""The cache that workers and replicas share. Whatever goes wrong with Redis is a miss."""

import logging
import threading
import time
from collections.abc import Mapping, Sequence
from typing import Any

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

_PREFIX = b"tiaoxu:"
_PROBE_SECONDS = 1.0
_log = logging.getLogger(__name__)


def connect(url: str, timeout: float) -> Any:
    """A client that never waits longer than `timeout`, and never tries twice."""
    return redis.Redis.from_url(
        url, socket_timeout=timeout, socket_connect_timeout=timeout, retry=Retry(NoBackoff(), 0)
    )


class RedisStore:
    """A `Store` in Redis."""

    def __init__(self, url: str, timeout: float, expiry: int) -> None:
        self._client = connect(url, timeout)
        self._expiry = expiry
        self.available = True

    def get(self, keys: Sequence[bytes]) -> Sequence[bytes | None]:
        if self.available:
            try:
                return list(self._client.mget([_PREFIX + key for key in keys]))
            except (redis.RedisError, OSError) as error:
                self._give_up(error)
        return [None] * len(keys)

    def put(self, entries: Mapping[bytes, bytes]) -> None:
        if self.available:
            try:
                self._write(entries)
            except (redis.RedisError, OSError) as error:
                self._give_up(error)

    def _write(self, entries: Mapping[bytes, bytes]) -> None:
        commands = self._client.pipeline(transaction=False)
        for key, value in entries.items():
            commands.set(_PREFIX + key, value, ex=self._expiry)
        commands.execute(raise_on_error=False)  # a full Redis refuses writes and still serves hits

    def _give_up(self, error: Exception) -> None:
        """No request waits for Redis again until a probe, off their path, has found it well."""
        self.available = False
        _log.warning("Redis failed (%s); translating without it.", type(error).__name__)
        threading.Thread(target=self._probe, daemon=True).start()

    def _probe(self) -> None:
        while not self.available:
            time.sleep(_PROBE_SECONDS)
            try:
                self._client.get(_PREFIX + b"probe")
                self._write({b"probe": b""})
            except redis.RedisError, OSError:
                continue
            self.available = True
        _log.info("Redis is back.")
