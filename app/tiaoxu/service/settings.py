"""What an operator can set. Each field is also the environment variable `TIAOXU_<NAME>`."""

import os
from pathlib import Path
from typing import Annotated

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    NonNegativeFloat,
    PositiveFloat,
    PositiveInt,
)
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict
lazy import loky

from tiaoxu.model.manifest import MAX_BEAM
from tiaoxu.util.files import DEFAULT_ENCODING
lazy from tiaoxu.service.redis_client import check_url


def _split(value: object) -> object:
    return value.replace(",", " ").split() if isinstance(value, str) else value


def _split_paths(value: object) -> object:
    return [*filter(None, value.split(os.pathsep))] if isinstance(value, str) else value


CommaList = Annotated[list[str], NoDecode, BeforeValidator(_split)]


class Settings(BaseSettings):
    """See docs/operations.md, and docs/api.md for the limits."""

    model_config = SettingsConfigDict(env_prefix="TIAOXU_", env_ignore_empty=True, extra="ignore")

    model: Path | None = None
    no_cache: bool = False
    cache_megabytes: PositiveInt = 32  # for each worker, when there is no Redis
    redis_url: Annotated[str, AfterValidator(lambda url: check_url(url))] | None = Field(
        None, repr=False
    )
    redis_timeout: PositiveFloat = 0.1
    cache_seconds: PositiveInt = 7 * 24 * 3600

    host: str = "127.0.0.1"
    port: int = Field(8000, ge=0, le=65535)
    workers: PositiveInt = Field(default_factory=lambda: min(loky.cpu_count(), 8))  # by the cgroup
    glossary: Path | None = None
    tm: Annotated[list[Path], NoDecode, BeforeValidator(_split_paths)] = []
    encoding: str = DEFAULT_ENCODING
    database: str | None = Field(None, repr=False)  # of corrections
    api_keys: CommaList = Field([], repr=False)
    editor_keys: CommaList = Field([], repr=False)
    cors_origins: CommaList = []
    drain_seconds: NonNegativeFloat = 0  # how long to go on accepting requests after SIGTERM

    header_seconds: PositiveFloat = 10
    body_seconds: PositiveFloat = 30  # to send a request's, or to take in a reply's
    keep_alive_seconds: PositiveInt = 5
    max_connections: PositiveInt = 1000

    download_dir: Path | None = None
    download_seconds: PositiveInt = 1800
    public_url: str | None = Field(None, pattern="^https?://")  # where clients reach the service

    max_body_bytes: PositiveInt = 2 * 1024 * 1024
    max_header_bytes: PositiveInt = 1024 * 1024
    max_characters: PositiveInt = 100_000
    max_items: PositiveInt = 1000
    max_alternatives: int = Field(100, ge=0)
    max_beam: PositiveInt = MAX_BEAM
    max_parses: PositiveInt = 100
    max_glossary_entries: int = Field(5000, ge=0)
    max_explained_characters: PositiveInt = 200_000  # characters times (alternatives + 1)
    max_reply_characters: PositiveInt = 10_000_000  # of English, with every alternative
    max_unpacked_bytes: PositiveInt = 16 * 1024 * 1024
    max_download_bytes: PositiveInt = 256 * 1024 * 1024  # of all the files that are kept
    max_depth: int = Field(256, ge=1, le=256)
    max_waiting: PositiveInt = 256
    deadline_seconds: PositiveFloat = 120


class Refusal(Exception):
    """A request that gets an error status, and `{"error": message}`."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


def over_limit(settings: Settings, limit: str, what: str, status: int = 400) -> Refusal:
    """The refusal that names a limit, its value and its variable."""
    value = getattr(settings, limit)
    return Refusal(
        status, f"the request passes the limit of {value:,} {what} (TIAOXU_{limit.upper()})"
    )


def reply_too_long(settings: Settings) -> Refusal:
    """A worker foresees it, or else the server finds it out."""
    return over_limit(
        settings, "max_reply_characters", "characters of reply, with its alternatives"
    )
