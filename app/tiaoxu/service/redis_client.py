"""A client of Redis or Valkey, alone or as a cluster."""

from typing import Any
from urllib.parse import parse_qsl, urlsplit

import redis
from redis.backoff import NoBackoff
from redis.exceptions import RedisClusterException
from redis.retry import Retry

# A cluster's errors have no base in common with the rest.
ERRORS = (redis.RedisError, RedisClusterException, OSError)


def _own_scheme(url: str) -> str:
    return "redis" + url.removeprefix("valkey") if url.startswith("valkey") else url


def _is_well_formed(url: str) -> bool:
    """An @ after the host means that a character in the password has cut the URL short."""
    try:
        parts = urlsplit(url)
        redis.ConnectionPool.from_url(url)
    except ValueError:
        return False
    return "@" not in parts.path + parts.fragment + parts.query.partition("=")[0]


def _has_usable_options(url: str) -> bool:
    try:
        redis.ConnectionPool.from_url(url).make_connection()
    except TypeError, ValueError, redis.RedisError:
        return False
    return "decode_responses" not in dict(parse_qsl(urlsplit(url).query))


def check_url(url: str) -> str:
    """Raises `ValueError` if no client could use it. No message quotes it: it holds a password."""
    own = _own_scheme(url)
    if not _is_well_formed(own):
        raise ValueError(
            "expected redis://:password@host:6379/0, or rediss://, valkey:// or unix://; "
            "in a password, write / as %2F, ? as %3F and # as %23"
        )
    if not _has_usable_options(own):
        raise ValueError(
            "it has an option after ? that the client does not take; "
            "for TLS use rediss://, and for a timeout TIAOXU_REDIS_TIMEOUT"
        )
    return url


def connect(url: str, timeout: float) -> Any:
    """A client that never waits longer than `timeout` for one reply. Raises one of `ERRORS`."""
    url = _own_scheme(url)
    options: dict[str, Any] = {"socket_timeout": timeout, "socket_connect_timeout": timeout}
    client: Any = redis.Redis.from_url(url, retry=Retry(NoBackoff(), 0), **options)
    try:
        is_cluster = client.info("cluster").get("cluster_enabled")
    except redis.exceptions.NoPermissionError:  # a user who may only get and set
        is_cluster = False
    if not is_cluster:
        return client
    client.close()
    return redis.RedisCluster.from_url(url, retry=Retry(NoBackoff(), 0), **options)
