"""Corrections in SQLite or PostgreSQL. Every method blocks, so none is for the event loop.

Each write first raises one counter, the *revision*. That row's lock makes writers commit in the
counter's order, so a reader that asks for everything after some revision can miss nothing. Ids from
a sequence would not promise that.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

import sqlalchemy as sql
from sqlalchemy.exc import ArgumentError, DBAPIError, SQLAlchemyError

from tiaoxu.errors import TiaoxuError
from tiaoxu.service.corrections.records import Correction, Kind

SCHEMA = 1
_SECONDS = 5  # that a lock or an unanswered connection is waited for
_CREATION_ATTEMPTS = 3
_DRIVERS = {
    **dict.fromkeys(("sqlite", "sqlite+pysqlite"), "sqlite"),
    **dict.fromkeys(("postgres", "postgresql", "postgresql+psycopg"), "postgresql+psycopg"),
}
_POSTGRESQL_DEFAULTS = {
    "connect_timeout": str(_SECONDS),
    "tcp_user_timeout": str(1000 * _SECONDS),
    "keepalives_idle": str(_SECONDS),
    "client_encoding": "utf8",
}

_TABLES = sql.MetaData()
_STATE = sql.Table(
    "tiaoxu_state",
    _TABLES,
    sql.Column("id", sql.Integer, primary_key=True, autoincrement=False),  # so it has one row
    sql.Column("schema_version", sql.Integer, nullable=False),
    sql.Column("revision", sql.BigInteger, nullable=False),
)
_CORRECTIONS = sql.Table(
    "tiaoxu_corrections",
    _TABLES,
    sql.Column("id", sql.BigInteger, primary_key=True, autoincrement=False),  # its first revision
    sql.Column("kind", sql.Text, nullable=False),
    # A removed one leaves its row with no text, so that other servers learn of it.
    sql.Column("chinese", sql.Text),
    sql.Column("english", sql.Text),
    sql.Column("created", sql.DateTime, nullable=False),  # in UTC
    sql.Column("revision", sql.BigInteger, nullable=False, index=True),
)
_FIELDS = [_CORRECTIONS.c[name] for name in Correction._fields]


class DatabaseError(TiaoxuError):
    """The database cannot be used. The message holds no password and no correction."""


class News(NamedTuple):
    """What has changed, up to some revision."""

    revision: int
    added: list[Correction]  # the oldest first
    removed: list[int]


def _parse(text: str) -> sql.URL:
    examples = "write it as sqlite:///corrections.db or postgresql://user:password@host/name"
    try:
        url = sql.make_url(text)
    except ArgumentError, ValueError:
        raise DatabaseError(f"TIAOXU_DATABASE: it is no URL; {examples}") from None
    if url.drivername not in _DRIVERS:
        raise DatabaseError(f"TIAOXU_DATABASE: it must be SQLite or PostgreSQL; {examples}")
    if "@" in (url.host or "") + (url.database or "") and url.password:
        raise DatabaseError("TIAOXU_DATABASE: write an @ in its password as %40")
    url = url.set(drivername=_DRIVERS[url.drivername])
    if url.drivername != "sqlite":
        return url.set(query={**_POSTGRESQL_DEFAULTS, **url.query})
    if not url.database or url.database == ":memory:":
        raise DatabaseError(f"TIAOXU_DATABASE: it must name a file; {examples}")
    return url.set(database=os.path.expanduser(url.database))  # no shell does that in a URL


def _make_file(path: Path) -> None:
    """For the service's user alone, since it will hold the team's text."""
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch(0o600)


def _correction(row: Any) -> Correction:
    *rest, created = row
    return Correction._make([*rest, created.replace(tzinfo=UTC)])


class Database:
    """One database, whose tables are made if it lacks them."""

    def __init__(self, url: str) -> None:
        parsed = _parse(url)
        self.name = parsed.set(query={}).render_as_string(hide_password=True)
        if parsed.drivername == "sqlite":
            try:
                _make_file(Path(parsed.database or ""))
            except OSError as error:
                raise self._error(error.strerror) from error
        self._engine = sql.create_engine(parsed, pool_pre_ping=True, hide_parameters=True)
        # Servers that start together all try to make the tables, and only one can.
        for _ in range(_CREATION_ATTEMPTS - 1):
            with suppress(DatabaseError):
                return self._create()
        self._create()

    def _error(self, cause: object) -> DatabaseError:
        return DatabaseError(f"cannot use the database {self.name}: {cause}")

    @contextmanager
    def _transaction(self) -> Iterator[sql.Connection]:
        try:
            with self._engine.begin() as connection:
                yield connection
        except SQLAlchemyError as error:
            cause = error.orig if isinstance(error, DBAPIError) else type(error).__name__
            raise self._error(str(cause).partition("\n")[0]) from None  # later lines quote rows

    def _create(self) -> None:
        with self._transaction() as connection:
            has_state = sql.inspect(connection).has_table(_STATE.name)
            if not (has_state and connection.scalar(sql.select(_STATE.c.id))):
                _TABLES.create_all(connection)
                connection.execute(_STATE.insert().values(id=1, schema_version=SCHEMA, revision=0))

    def _revision(self, connection: sql.Connection, statement: sql.Executable) -> int:
        """Another server may have upgraded the schema at any time."""
        schema, revision = connection.execute(statement).one()
        if schema != SCHEMA:
            raise self._error(
                f"its schema is {schema}, and this release has {SCHEMA}; upgrade Tiaoxu"
            )
        return int(revision)

    def _next_revision(self, connection: sql.Connection) -> int:
        raised = _STATE.update().values(revision=_STATE.c.revision + 1)
        return self._revision(
            connection, raised.returning(_STATE.c.schema_version, _STATE.c.revision)
        )

    def add(self, kind: Kind, chinese: str, english: str) -> Correction:
        """It is on disk when this returns."""
        created = datetime.now(UTC).replace(microsecond=0)
        with self._transaction() as connection:
            correction = Correction(
                self._next_revision(connection), kind, chinese, english, created
            )
            row = correction._replace(created=created.replace(tzinfo=None))._asdict()
            connection.execute(_CORRECTIONS.insert().values(**row, revision=correction.id))
        return correction

    def remove(self, number: int) -> Correction | None:
        """What it was, if it was there."""
        is_it = (_CORRECTIONS.c.id == number) & _CORRECTIONS.c.chinese.is_not(None)
        with self._transaction() as connection:
            revision = self._next_revision(connection)
            row = connection.execute(sql.select(*_FIELDS).where(is_it)).first()
            emptied = _CORRECTIONS.update().values(chinese=None, english=None, revision=revision)
            connection.execute(emptied.where(is_it))
        return _correction(row) if row else None

    def news(self, since: int) -> News:
        """All changes after a revision, and perhaps a few that come after the one it names."""
        state = sql.select(_STATE.c.schema_version, _STATE.c.revision)
        changed = sql.select(*_FIELDS).where(_CORRECTIONS.c.revision > since)
        with self._transaction() as connection:
            revision = self._revision(connection, state)
            rows = connection.execute(changed).all() if revision > since else []
        added = sorted(_correction(row) for row in rows if row.chinese is not None)
        return News(revision, added, [row.id for row in rows if row.chinese is None])

    def close(self) -> None:
        """Its connections."""
        self._engine.dispose()
