"""ClickHouse in this process. It needs `chdb`."""

import importlib
import json
import re

from .engines import SECONDS_A_STATEMENT, BuildError, Engine, Row, select_all

_NAME_ERRORS = re.compile(r"UNKNOWN_(IDENTIFIER|TABLE)|AMBIGUOUS_")


class ClickHouse(Engine):
    dialect = "clickhouse"

    def __init__(self) -> None:
        self._session = importlib.import_module("chdb.session").Session()
        self.run(f"SET max_threads = 1, max_execution_time = {SECONDS_A_STATEMENT}")
        self.run("SET max_memory_usage = 1000000000, default_table_engine = 'Memory'")

    def _execute(self, sql: str) -> bytes:
        try:
            return bytes(self._session.query(sql, "JSONCompact").bytes())
        except RuntimeError as error:
            raise BuildError(str(error), bool(_NAME_ERRORS.search(str(error)))) from error

    def run(self, sql: str) -> None:
        for statement in sql.split(";"):
            self._execute(statement)

    def _select(self, table: str) -> tuple[list[tuple[str, str]], list[Row]]:
        result = json.loads(self._execute(select_all(table)))
        columns = [(each["name"], each["type"]) for each in result["meta"]]
        return columns, [tuple(row) for row in result["data"]]

    def drop(self, kind: str, name: str) -> None:
        self.run(f"DROP {kind} IF EXISTS {name} SYNC")

    def clear(self, *schemas: str) -> None:
        self.run(
            ";".join(f"DROP DATABASE IF EXISTS {s} SYNC; CREATE DATABASE {s}" for s in schemas)
        )

    def use(self, *schemas: str) -> None:
        """It has no search path, so only the first counts."""
        self.run(f"CREATE DATABASE IF NOT EXISTS {schemas[0]}; USE {schemas[0]}")

    def close(self) -> None:
        self._session.close()
