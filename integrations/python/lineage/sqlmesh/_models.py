"""One SQLMesh model as an entry of a snapshot."""

import re
from dataclasses import dataclass, field
from typing import Any

from sqlglot import exp
from sqlglot.optimizer.normalize_identifiers import normalize_identifiers
from sqlmesh.core import dialect as sqlmesh_dialect

from lineage._program import Json
from lineage.sqlmesh._code import code_digest, digest, jinja_code, reached_code, written_text
from lineage.sqlmesh._properties import entry, header_properties, plain_sql, storage_of
from lineage.sqlmesh._rendering import (
    UnrenderableError,
    finished_sql,
    render_query,
    render_statement,
)

# Statements that set up a table without touching its rows.
LEAVES_ROWS = re.compile(
    r"\s*(grant|revoke|comment|analyze|create (unique )?(index|schema)|drop index)\b", re.IGNORECASE
)
ROW_COUNT = "number of rows"

_REMEDIES = {
    "run-time": "paste time variables into the SQL, and let the SQL compare them",
    "stage": "ask for @runtime_stage in an @IF, and leave it out of the Python",
    "unrendered": "let its macros render without a connection",
}


@dataclass(frozen=True)
class Hook:
    """A statement that runs around a model or a run. Its `tree` is None if it is not rendered."""

    text: str
    tree: Any = None
    # Of whatever else decides what it does, or when.
    context: str = ""

    def statement(self, role: str) -> Json:
        same_if = digest(self.text, self.context) if self.context else "tokens"
        return {"role": role, "text": self.text, "digest": same_if}


@dataclass
class Described:
    model: Any
    json: Json
    hooks: list[Hook] = field(default_factory=list)


def dialect_name(dialect: str | None) -> str:
    return (dialect or "duckdb").partition(",")[0].strip()


def table_keys(fqn: str) -> Json:
    table = exp.to_table(fqn)
    return {"catalog": table.catalog or None, "schema": table.db or None, "name": table.name}


def declared_column(model: Any, name: str, column_type: Any) -> Json:
    key = normalize_identifiers(exp.to_identifier(name, quoted=True), dialect=model.dialect)
    return {"name": name, "key": key.name, "type": plain_sql(column_type, model.dialect).lower()}


def _add_columns(model: Any, json: Json) -> None:
    added = model.managed_columns
    declared = model.columns_to_types if model.is_seed else model.columns_to_types_
    json["added_columns"] = [declared_column(model, *column) for column in added.items()]
    json["columns"] = [
        declared_column(model, name, column_type)
        for name, column_type in (declared or {}).items()
        if name not in added
    ]
    if not declared or model.kind.is_embedded:
        json["columns_rule"] = "partial"
    else:
        json["columns_rule"] = "by_position" if model.kind.is_view else "by_name"


def _add_cells(model: Any, json: Json) -> None:
    hashes = model.column_hashes
    everything = digest(sorted(hashes.items()))
    for column in json["columns"]:
        column["content"] = hashes.get(column["name"], everything)
    # SQLMesh's state keeps no count, but no count changes without the cells.
    json["properties"].append(entry(ROW_COUNT, everything))


def _make_opaque(model: Any, json: Json, text: str) -> None:
    """The statements show every model that the code names, and the property covers the rest."""
    jinja = "" if model.is_python else jinja_code(model)
    code = "\n".join(filter(None, [reached_code(model, text), jinja]))
    json["statements"] += [{"text": each} for each in (text, code) if each]
    json["properties"].append(entry("code", code_digest(model, text)))
    json["dependencies"] = [{"table": table_keys(name)} for name in sorted(model.depends_on)]


def _add_query(model: Any, json: Json) -> None:
    try:
        query, *branches = render_query(model)
    except UnrenderableError as error:
        json["opaque"] = {
            "severity": "note",
            "code": error.code,
            "message": str(error),
            "hint": _REMEDIES[error.code],
        }
        _make_opaque(model, json, written_text(model.query, model.dialect))
        return
    json["statements"].append({"text": query})
    for branch in branches:
        json["statements"].append({"role": "branch", "text": branch})
        json["properties"].append(entry("run-time condition", digest(query, branch)))
    # SQLMesh adds the tables of the query to those that the header declares.
    named = sqlmesh_dialect.find_tables(
        model.render_query(needs_optimization=False) or exp.select(),
        default_catalog=model.default_catalog,
        dialect=model.dialect,
    )
    json["dependencies"] = [
        {"table": table_keys(name)} for name in sorted(model.depends_on - named)
    ]


def _hooks_of(model: Any, statement: Any) -> list[Hook]:
    try:
        forms = render_statement(model, statement)
    except UnrenderableError:
        text = written_text(statement, model.dialect)
        code = "\n".join(filter(None, [text, reached_code(model, text), jinja_code(model)]))
        return [Hook(code, context=code_digest(model, text))]
    return [
        Hook(finished_sql(tree, model.dialect), tree, f"stage {stage}" if len(forms) > 1 else "")
        for stage, form in enumerate(forms)
        for tree in form
    ]


def _add_hooks(described: Described, role: str, statements: list[Any]) -> None:
    for statement in statements:
        if isinstance(statement, sqlmesh_dialect.MacroDef):
            continue
        for hook in _hooks_of(described.model, statement):
            if hook.tree is not None and LEAVES_ROWS.match(hook.text):
                key = "pre_statement" if role == "before" else "post_statement"
                text = f"{hook.text} {hook.context}".strip()
                described.json["properties"].append(entry(key, text, "layout"))
            else:
                described.json["statements"].append(hook.statement(role))
                described.hooks.append(hook)


def describe(model: Any) -> Described:
    table = exp.to_table(model.name, dialect=model.dialect)
    parts = [part.name for part in table.parts]
    if table.catalog and exp.to_table(model.fqn).catalog == model.default_catalog:
        parts = parts[1:]
    json: Json = {
        "name": ".".join(parts),
        "table": table_keys(model.fqn),
        "relation": model.name,
        "storage": storage_of(model),
        "dialect": dialect_name(model.dialect),
        "statements": [],
        "properties": [] if model.kind.is_external else header_properties(model),
    }
    described = Described(model, json)
    _add_columns(model, json)
    if model.kind.is_external:
        return described
    _add_hooks(described, "before", model.pre_statements)
    if model.is_seed:
        json["language"] = "seed"
        _add_cells(model, json)
    elif model.is_python:
        json["language"] = "python"
        _make_opaque(model, json, model.entrypoint)
    else:
        _add_query(model, json)
    _add_hooks(described, "after", model.post_statements)
    return described
