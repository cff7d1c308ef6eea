"""ClickHouse in this process, for the twins. It needs `pip install chdb`, which CI leaves out."""

import importlib
import json

from .engines import SECONDS_A_STATEMENT, BuildError, Engine, Row


class ClickHouse(Engine):
    dialect = "clickhouse"

    def __init__(self) -> None:
        self._session = importlib.import_module("chdb.session").Session()
        self.run(f"SET max_threads = 1, max_execution_time = {SECONDS_A_STATEMENT}")
        self.run("SET max_memory_usage = 1000000000")

    def _execute(self, sql: str) -> bytes:
        try:
            return bytes(self._session.query(sql, "JSONCompact").bytes())
        except RuntimeError as error:
            raise BuildError(str(error)) from error

    def run(self, sql: str) -> None:
        for statement in sql.split(";"):
            self._execute(statement)

    def _select(self, sql: str) -> tuple[list[tuple[str, str]], list[Row]]:
        result = json.loads(self._execute(sql))
        columns = [(each["name"], each["type"]) for each in result["meta"]]
        return columns, [tuple(row) for row in result["data"]]

    def clear(self, *schemas: str) -> None:
        self.run(
            ";".join(f"DROP DATABASE IF EXISTS {s} SYNC; CREATE DATABASE {s}" for s in schemas)
        )

    def use(self, *schemas: str) -> None:
        """It has no search path, so only the first counts."""
        self.run(f"CREATE DATABASE IF NOT EXISTS {schemas[0]}; USE {schemas[0]}")

    def close(self) -> None:
        self._session.close()
