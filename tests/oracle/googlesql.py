"""GoogleSQL's reference implementation, for the bigquery dialect. It needs `zetasql`.

It stores nothing, so a model is a CTE in front of the query that reads it.
"""

import importlib
import json
import re
from typing import Any

from .data import SourceTable
from .engines import MOST_ROWS, BuildError, Engine, Row, check_storable
from .project import Definition

_NAME_ERRORS = re.compile(r"Unrecognized name|is ambiguous|not found|does not exist")


def _type_text(written: Any) -> str:
    kind = written.type_kind.name.removeprefix("TYPE_")
    if kind == "ARRAY":
        return f"ARRAY<{_type_text(written.array_type.element_type)}>"
    if kind == "STRUCT":
        fields = (f"{f.field_name} {_type_text(f.field_type)}" for f in written.struct_type.field)
        return f"STRUCT<{', '.join(fields)}>"
    return str(kind)


class GoogleSQL(Engine):
    dialect = "bigquery"

    def __init__(self) -> None:
        self._api = importlib.import_module("zetasql.api")
        self._refusal = importlib.import_module("zetasql.core.exceptions").ServerError
        types = importlib.import_module("zetasql.types")
        language = types.LanguageOptions.maximum_features()
        functions = types.ZetaSQLBuiltinFunctionOptions(language_options=language)
        self._catalog = self._api.CatalogBuilder("none").with_builtin_functions(functions).build()
        self._options = types.AnalyzerOptions(language_options=language)
        self._models: dict[str, Definition] = {}

    def run(self, sql: str) -> None:
        raise BuildError("it runs only queries")

    def source(self, table: SourceTable) -> Definition:
        rows = f"ARRAY<STRUCT<{table.columns}>>[({'), ('.join(table.rows)})]"
        return Definition(table.name, f"CREATE TABLE {table.name} AS SELECT * FROM UNNEST({rows})")

    def create(self, definition: Definition) -> None:
        self._models[definition.name] = definition

    def drop(self, kind: str, name: str) -> None:
        self._models.pop(name, None)

    def _ctes(self, name: str) -> dict[str, str]:
        """Of the model and its ancestors, parents first."""
        model = self._models[name]
        ctes: dict[str, str] = {}
        for parent in sorted(model.words & set(self._models)):
            ctes |= self._ctes(parent)
        return ctes | {name: f"{name} AS ({model.query})"}

    def _select(self, table: str) -> tuple[list[tuple[str, str]], list[Row]]:
        whole = f"SELECT whole, TO_JSON_STRING(whole) FROM {table} whole LIMIT {MOST_ROWS + 1}"
        sql = f"WITH {', '.join(self._ctes(table).values())} {whole}"
        builder = self._api.PreparedQuery.builder().set_sql(sql).set_catalog(self._catalog)
        try:
            with builder.set_analyzer_options(self._options).prepare() as query:
                row_type, rows = query.columns[0].type, query.execute().content.table_data.row
        except self._refusal as error:
            raise BuildError(str(error), bool(_NAME_ERRORS.search(str(error)))) from error
        fields = row_type.struct_type.field if row_type.struct_type else []
        if not fields or not all(field.field_name for field in fields):
            raise BuildError("a column has no name")
        check_storable([field.field_name for field in fields])
        pairs = (json.loads(row.cell[1].string_value, object_pairs_hook=list) for row in rows)
        columns = [(field.field_name, _type_text(field.field_type)) for field in fields]
        return columns, [tuple(value for _, value in row or []) for row in pairs]

    def fold(self, name: str) -> str:
        return name.lower()

    def clear(self, *schemas: str) -> None:
        self._models = {}

    def use(self, *schemas: str) -> None:
        """It has no schemas."""

    def close(self) -> None:
        """It holds nothing."""
