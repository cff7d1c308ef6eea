"""Builds one side of a dbt project with dbt-duckdb, in this process."""

import os
import shutil
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any
from unittest import mock

import duckdb
from dbt.cli.main import dbtRunner

from ..data import Dataset
from ..engines import BuildError, DuckDB, Row
from ..warehouse import Result

QUIET = {"DO_NOT_TRACK": "1", "DBT_SEND_ANONYMOUS_USAGE_STATS": "false"}


class _Database(DuckDB):
    def __init__(self, path: Path) -> None:
        self._path = path
        super().__init__()

    def _connect(self) -> Any:
        return duckdb.connect(str(self._path), config={"threads": 1})

    def rows(self, sql: str) -> list[Row]:
        return self._execute(sql)


class Build:
    """Runs dbt in `folder`, on a database that starts with just the sources."""

    def __init__(
        self, folder: Path, database: Path, arguments: Sequence[str], environment: dict[str, str]
    ) -> None:
        self._folder, self._database = folder, database
        self._arguments, self._environment = arguments, environment | QUIET
        self.target = folder.with_name(f"{folder.name}-target")
        shutil.rmtree(self.target, ignore_errors=True)
        with closing(_Database(database)) as own:  # dbt keeps the file open
            query = "SELECT schema_name FROM duckdb_schemas() WHERE NOT internal"
            for (schema,) in own.rows(query):
                own.run(f"DROP SCHEMA {schema} CASCADE")

    def run(self, sql: str, *command: str) -> dict[str, Result]:
        """Runs the SQL and then dbt. Returns the table of each model or seed that it tried."""
        with closing(_Database(self._database)) as database:
            database.run(sql)
        places = ["--project-dir", self._folder, "--profiles-dir", self._folder]
        places += ["--target-path", self.target, "--log-path", self.target]
        flags = ["--log-level=none", "--log-level-file=none"]
        with mock.patch.dict(os.environ, self._environment):
            done = dbtRunner().invoke([*command, *self._arguments, *map(str, places), *flags])
        if done.exception:
            raise done.exception
        results: dict[str, Result] = {}
        with closing(_Database(self._database)) as database:
            for each in done.result:
                try:
                    if each.status != "success":
                        raise BuildError(" ".join(str(each.message or "a parent failed").split()))
                    results[each.node.name] = database.read(each.node.relation_name)
                except BuildError as error:
                    results[each.node.name] = error
        return results


def sources_script(dataset: Dataset) -> str:
    return f"CREATE SCHEMA raw; {dataset.script()}"


def more_rows(dataset: Dataset) -> str:
    inserts = (f"INSERT INTO {t.name} VALUES ({'), ('.join(t.rows)})" for t in dataset.tables)
    return ";".join(inserts)
