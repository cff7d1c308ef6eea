"""The small interface to an engine, and DuckDB and PostgreSQL behind it."""

import math
import re
import threading
import time
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import duckdb
import psycopg

from .data import Dataset, SourceTable
from .postgres import Server
from .project import Definition

MOST_ROWS = 4000
SECONDS_A_STATEMENT = 5
HOST = "127.0.0.1"
JAVA_OPTIONS = (
    "-XX:ActiveProcessorCount=1",
    "-XX:+UseSerialGC",
    "-XX:TieredStopAtLevel=1",  # the code that is generated for a query runs only once
    "-XX:ReservedCodeCacheSize=256m",
    "-Duser.timezone=UTC",
)
_PLAIN_TYPES = re.compile(r"[a-z]*int(eger|[248])?|varchar|text|boolean|date")

Row = tuple[Any, ...]


class BuildError(Exception):
    """A statement failed. `about_names` tells a missing or ambiguous name from any other cause."""

    def __init__(self, message: str, about_names: bool = False) -> None:
        super().__init__(message.partition("\n")[0])
        self.about_names = about_names


class EngineCrashError(Exception):
    """The engine met a fault of its own, and its data is lost."""


@dataclass(frozen=True)
class Table:
    spellings: tuple[str, ...]
    names: tuple[str, ...]  # as the engine compares them
    types: tuple[str, ...]
    rows: tuple[Row, ...]  # in the order in which they are stored

    def content(self, names: Sequence[str] | None = None) -> tuple[Any, ...] | None:
        """What the promise compares: names, types and the multiset of rows. None if one is gone."""
        if names is None:
            return self.names, self.types, Counter(self.rows)
        if not set(names) <= set(self.names):
            return None
        places = [self.names.index(name) for name in names]
        rows = Counter(tuple(row[place] for place in places) for row in self.rows)
        return [self.types[place] for place in places], rows


def _comparable(value: Any, plain: bool) -> Any:
    """A float loses the digits that the order of a sum may move; nested values become text."""
    if plain or value is None:
        return value
    return f"{value:.9g}" if isinstance(value, float) else repr(value)


def select_all(table: str) -> str:
    return f"SELECT * FROM {table} LIMIT {MOST_ROWS + 1}"


def check_storable(names: Sequence[str]) -> None:
    """For an engine whose tables are only imitated."""
    if len({name.lower() for name in names}) < len(names):
        raise BuildError("two columns have one name")


class Engine(ABC):
    """One database. Unqualified names are created in the first schema of its search path."""

    dialect: str

    @abstractmethod
    def run(self, sql: str) -> None:
        """Runs statements, or raises BuildError."""

    @abstractmethod
    def _select(self, table: str) -> tuple[list[tuple[str, str]], list[Row]]:
        """The columns' names and types, and the rows, or enough to show that they are too many."""

    @abstractmethod
    def close(self) -> None: ...

    def fold(self, name: str) -> str:
        """The key by which this engine compares the names of stored columns."""
        return name

    def read(self, name: str) -> Table:
        columns, rows = self._select(name)
        if len(rows) > MOST_ROWS:
            raise BuildError("too many rows to compare")
        types = tuple(kind for _, kind in columns)
        plain = [bool(_PLAIN_TYPES.fullmatch(kind)) for kind in types]
        if not all(plain):
            rows = [tuple(map(_comparable, row, plain)) for row in rows]
        spellings = tuple(name for name, _ in columns)
        return Table(spellings, tuple(map(self.fold, spellings)), types, tuple(rows))

    def source(self, table: SourceTable) -> Definition:
        """What makes and fills it."""
        return Definition(table.name, Dataset((table,)).script())

    def create(self, definition: Definition) -> None:
        self.run(definition.sql)

    def drop(self, kind: str, name: str) -> None:
        self.run(f"DROP {kind} IF EXISTS {name}")

    def clear(self, *schemas: str) -> None:
        self.run(";".join(f"DROP SCHEMA IF EXISTS {s} CASCADE; CREATE SCHEMA {s}" for s in schemas))

    @abstractmethod
    def use(self, *schemas: str) -> None:
        """Sets the search path."""


class DuckDB(Engine):
    dialect = "duckdb"
    _NAME_ERRORS = re.compile(
        r"Referenced (column|table)|does not have a column named|Ambiguous reference"
        r"|Table with name|list not found in|does not exist on \w+ side"
    )

    def __init__(self, folder: Path | None = None) -> None:
        """It may read and write files in `folder` alone."""
        self._folder = folder
        self._connection = self._connect()
        self._deadline = math.inf
        self._closed = threading.Event()
        threading.Thread(target=self._watch, daemon=True).start()

    def _watch(self) -> None:
        while not self._closed.wait(1):
            if time.monotonic() > self._deadline:
                self._connection.interrupt()

    def _connect(self) -> Any:
        limits = {"threads": 1, "memory_limit": "500MB", "temp_directory": ""}
        connection = duckdb.connect(config=limits | {"autoinstall_known_extensions": False})
        if self._folder:
            connection.execute(f"SET allowed_directories = ['{self._folder}']")
        return connection.execute("SET enable_external_access = false")

    def _execute(self, sql: str) -> list[Row]:
        self._deadline = time.monotonic() + SECONDS_A_STATEMENT
        try:
            return list(self._connection.execute(sql).fetchall())
        except (duckdb.InternalException, duckdb.FatalException) as error:
            self._connection = self._connect()
            raise EngineCrashError(str(error)) from error
        except (duckdb.Error, OverflowError) as error:
            raise BuildError(str(error), bool(self._NAME_ERRORS.search(str(error)))) from error
        finally:
            self._deadline = math.inf

    def run(self, sql: str) -> None:
        self._execute(sql)

    def _select(self, table: str) -> tuple[list[tuple[str, str]], list[Row]]:
        rows = self._execute(select_all(table))
        return [(each[0], str(each[1]).lower()) for each in self._connection.description], rows

    def fold(self, name: str) -> str:
        return name.lower()

    def use(self, *schemas: str) -> None:
        self._connection.execute(f"SET search_path = '{','.join(schemas)}'")

    def close(self) -> None:
        self._closed.set()
        self._connection.close()


class Postgres(Engine):
    dialect = "postgres"
    _NAME_ERRORS = (
        psycopg.errors.UndefinedColumn,
        psycopg.errors.UndefinedTable,
        psycopg.errors.AmbiguousColumn,
    )

    def __init__(self, server: Server) -> None:
        self._connection = server.connect(server.new_database())
        self.run(f"SET statement_timeout = '{SECONDS_A_STATEMENT}s'")

    def _execute(self, sql: str) -> psycopg.Cursor[Row]:
        try:
            return self._connection.execute(sql)
        except psycopg.Error as error:
            if self._connection.broken:
                raise
            raise BuildError(str(error), isinstance(error, self._NAME_ERRORS)) from error

    def run(self, sql: str) -> None:
        self._execute(sql)

    def _select(self, table: str) -> tuple[list[tuple[str, str]], list[Row]]:
        cursor = self._execute(select_all(table))
        columns = [(each.name, each.type_display) for each in cursor.description or []]
        named = [(name, "boolean" if kind == "bool" else kind) for name, kind in columns]
        try:
            return named, cursor.fetchall()
        except psycopg.DataError as error:  # a value that Python cannot hold, such as a far date
            raise BuildError(str(error)) from error

    def use(self, *schemas: str) -> None:
        self.run(f"SET search_path = {', '.join(schemas)}")

    def close(self) -> None:
        self._connection.close()
