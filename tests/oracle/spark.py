"""Spark in local mode, for the databricks dialect. It needs `pyspark` and Java.

A table is a temporary view of the rows that its query gave, since writing files would be slow.
"""

import importlib
import json
import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from .data import SourceTable
from .engines import HOST, JAVA_OPTIONS, MOST_ROWS, BuildError, Engine, Row, check_storable
from .project import Definition

SETTINGS = {
    "spark.master": "local[1]",
    "spark.driver.host": HOST,
    "spark.driver.bindAddress": HOST,
    "spark.driver.memory": "2g",
    "spark.driver.extraJavaOptions": " ".join(JAVA_OPTIONS),
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.log.level": "OFF",
    # The tables are tiny, so spreading the work or compiling it would only cost time.
    "spark.sql.shuffle.partitions": "1",
    "spark.sql.adaptive.enabled": "false",
    "spark.sql.codegen.wholeStage": "false",
    "spark.sql.codegen.factoryMode": "NO_CODEGEN",
    "spark.sql.autoBroadcastJoinThreshold": "-1",
    "spark.shuffle.compress": "false",
    "spark.broadcast.compress": "false",
    "spark.sql.ui.explainMode": "simple",
    "spark.sql.ui.retainedExecutions": "1",
}
_NAME_ERRORS = re.compile(r"UNRESOLVED_(COLUMN|FIELD|USING)|AMBIGUOUS|FIELD_NOT_FOUND")


@contextmanager
def _refusals() -> Iterator[None]:
    errors = importlib.import_module("pyspark.errors").PySparkException
    try:
        yield
    except (errors, importlib.import_module("py4j.protocol").Py4JJavaError) as error:
        message = str(error).strip()
        raise BuildError(message, bool(_NAME_ERRORS.search(message))) from None


class Spark(Engine):
    """It talks to Java's own objects, which saves a round of pickling for each result."""

    dialect = "databricks"

    def __init__(self) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="lineage-spark-")
        os.environ["SPARK_LOCAL_IP"] = HOST
        own = dict.fromkeys(("spark.local.dir", "spark.sql.warehouse.dir"), self._folder.name)
        builder = importlib.import_module("pyspark.sql").SparkSession.builder
        self._session = builder.config(map=SETTINGS | own).getOrCreate()
        self._java = self._session._jsparkSession
        self._made: dict[str, tuple[Any, Any]] = {}  # the schema and the rows of each

    def run(self, sql: str) -> None:
        with _refusals():
            self._java.sql(sql)

    def source(self, table: SourceTable) -> Definition:
        rows = ", ".join(f"struct({row})" for row in table.rows)
        query = f"SELECT inline(CAST(array({rows}) AS ARRAY<STRUCT<{table.columns}>>))"
        return Definition(table.name, f"CREATE TABLE {table.name} AS {query}")

    def create(self, definition: Definition) -> None:
        with _refusals():
            frame = self._java.sql(definition.query)
            check_storable(list(frame.columns()))
            schema, rows = self._made[definition.name] = frame.schema(), frame.collectAsList()
            if definition.kind == "TABLE":
                frame = self._java.createDataFrame(rows, schema.asNullable())
            frame.createOrReplaceTempView(definition.name)

    def drop(self, kind: str, name: str) -> None:
        """The next one of that name replaces it."""

    def _select(self, table: str) -> tuple[list[tuple[str, str]], list[Row]]:
        schema, rows = self._made[table]
        columns = [(field.name(), field.dataType().catalogString()) for field in schema.fields()]
        with _refusals():
            count = min(rows.size(), MOST_ROWS + 1)
            texts = [rows.get(place).json() for place in range(count)]
        pairs = (json.loads(text, object_pairs_hook=list) for text in texts)
        return columns, [tuple(value for _, value in row) for row in pairs]

    def fold(self, name: str) -> str:
        return name.lower()

    def clear(self, *schemas: str) -> None:
        """Temporary views are in no schema."""

    def use(self, *schemas: str) -> None:
        """Likewise."""

    def close(self) -> None:
        self._session.stop()
        self._folder.cleanup()
