"""Writes a generated project as SQLMesh files, as dbt source or as a dbt manifest."""

import functools
import hashlib
import json
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from bench.generate import Table

CONFIG = """gateways:
  local:
    connection:
      type: duckdb
model_defaults:
  dialect: duckdb
disable_anonymized_analytics: true
"""
DBT_FILES = {
    "dbt_project.yml": "name: shop\nprofile: shop\nvars: {digits: 2}\n",
    "profiles.yml": "shop: {target: prod, outputs: {prod: {type: duckdb, schema: main}}}\n",
    "macros/numbers.sql": """
{% macro ratio(part, whole) -%}
ROUND({{ part }} / NULLIF({{ whole }}, 0), {{ var('digits') }})
{%- endmacro %}

{% macro money(amount) -%}
CAST({{ amount }} AS DECIMAL(18, 2))
{%- endmacro %}
""",
}
MACRO_CALLS = (
    (re.compile(r"(?i)ROUND\((\S+) / NULLIF\((\S+), 0\), 2\)"), r"{{ ratio('\1', '\2') }}"),
    (re.compile(r"(?i)CAST\((\S+) AS DECIMAL\(18, 2\)\)"), r"{{ money('\1') }}"),
)
DESCRIBED_COLUMNS = 4


@functools.cache
def layer_folder(project: Path, domain: str, schema: str) -> Path:
    folder = project / "models" / domain / schema
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def model_path(folder: Path, model: Table) -> Path:
    return layer_folder(folder, model.name.split("_")[0], model.schema) / f"{model.name}.sql"


def all_columns(table: Table) -> list[str]:
    return ["id", "ref_id", *table.columns]


def write_sqlmesh_model(folder: Path, model: Table, sql: str) -> None:
    header = f"""MODEL (
  name {model.full_name},
  kind {"VIEW" if model.schema == "stg" else "FULL"},
  owner analytics,
  grain id
);
"""
    model_path(folder, model).write_text(f"{header}\n{sql}\n")


def write_sqlmesh(folder: Path, sources: list[Table], models: list[Table]) -> None:
    for model in models:
        write_sqlmesh_model(folder, model, model.sql)
    (folder / "config.yaml").write_text(CONFIG)
    with (folder / "external_models.yaml").open("w") as file:
        for source in sources:
            file.write(f"- name: {source.full_name}\n  columns:\n")
            file.writelines(f"    {column}: INT\n" for column in all_columns(source))


def dbt_id(table: Table) -> str:
    return f"model.shop.{table.name}" if table.sql else f"source.shop.raw.{table.name}"


def with_refs(table: Table, sql: str) -> str:
    raw = sql
    for parent in table.parents:
        call = f"ref('{parent.name}')" if parent.sql else f"source('raw', '{parent.name}')"
        raw = raw.replace(f"{parent.full_name} ", f"{{{{ {call} }}}} ")
        raw = raw.replace(f"{parent.full_name}\n", f"{{{{ {call} }}}}\n")
    return raw


def write_dbt_model(folder: Path, model: Table, sql: str) -> None:
    sql = with_refs(model, sql)
    for pattern, call in MACRO_CALLS:
        sql = pattern.sub(call, sql)
    config = "{{ config(materialized='table') }}\n" if model.schema == "mart" else ""
    model_path(folder, model).write_text(f"{config}{sql}\n")


def dbt_properties(model: Table) -> str:
    """Its key is tested, and its first columns are described."""
    text = f"  - name: {model.name}\n    description: One row for each id.\n    columns:\n"
    text += "      - name: id\n        data_tests: [unique, not_null]\n"
    for column in model.columns[:DESCRIBED_COLUMNS]:
        text += f"      - name: {column}\n        description: The {column} of it.\n"
    return text


def write_dbt_source(folder: Path, sources: list[Table], models: list[Table]) -> None:
    properties: dict[Path, list[str]] = {}
    for model in models:
        write_dbt_model(folder, model, model.sql)
        properties.setdefault(model_path(folder, model).parent, []).append(dbt_properties(model))
    for place, entries in properties.items():
        (place / "models.yml").write_text(f"models:\n{''.join(entries)}")
    tables = "".join(f"      - name: {source.name}\n" for source in sources)
    (folder / "models" / "sources.yml").write_text(
        f"sources:\n  - name: raw\n    tables:\n{tables}"
    )
    (folder / "macros").mkdir(exist_ok=True)
    for path, text in DBT_FILES.items():
        (folder / path).write_text(text)


def dbt_node(table: Table, sql: str) -> dict[str, Any]:
    raw = with_refs(table, sql)
    described = {
        column: {"name": column, "description": f"The {column} of it.", "meta": {}, "tags": []}
        for column in all_columns(table)
    }
    node: dict[str, Any] = {
        "unique_id": dbt_id(table),
        "resource_type": "model" if table.sql else "source",
        "package_name": "shop",
        "name": table.name,
        "database": None,
        "schema": table.schema,
        "relation_name": table.full_name,
        "fqn": ["shop", table.schema, table.name],
        "original_file_path": f"models/{table.schema}/{table.name}.sql",
        "columns": described,
    }
    if not table.sql:
        return node | {"source_name": "raw", "identifier": table.name}
    return node | {
        "alias": table.name,
        "language": "sql",
        "checksum": {"name": "sha256", "checksum": hashlib.sha256(raw.encode()).hexdigest()},
        "config": {"enabled": True, "materialized": "view" if table.schema == "stg" else "table"},
        "depends_on": {"macros": [], "nodes": sorted({dbt_id(p) for p in table.parents})},
        "raw_code": raw,
        "compiled_code": sql,
    }


def write_dbt(
    folder: Path, sources: list[Table], models: list[Table], edits: dict[str, str]
) -> None:
    metadata = {
        "dbt_schema_version": "https://schemas.getdbt.com/dbt/manifest/v12.json",
        "adapter_type": "duckdb",
        "project_name": "shop",
    }
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "manifest.json").open("w") as file:
        file.write(f'{{"metadata": {json.dumps(metadata)}')
        for key, tables in (("nodes", models), ("sources", sources)):
            file.write(f', "{key}": {{')
            for number, table in enumerate(tables):
                node = json.dumps(dbt_node(table, edits.get(table.name, table.sql)))
                file.write(f'{", " if number else ""}"{dbt_id(table)}": {node}')
            file.write("}")
        file.write(', "macros": {}}')


SOURCE_KINDS = {
    "SQLMesh": (write_sqlmesh, write_sqlmesh_model),
    "dbt source": (write_dbt_source, write_dbt_model),
}
MANIFESTS = "dbt manifests"

Project = tuple[list[Table], list[Table]]  # sources and models
Pair = tuple[str, str, Path, Path]  # the kind of project, the change, and the two sides


def write_pairs(
    folder: Path, project: Project, kind: str, changes: dict[str, dict[str, str]]
) -> Iterator[Pair]:
    """Each change in turn, which lasts until the next is asked for."""
    old, new = folder / kind / "old", folder / kind / "new"
    if kind == MANIFESTS:
        write_dbt(old, *project, {})
        for name, edits in changes.items():
            write_dbt(new, *project, edits)
            yield kind, name, old, new
        return
    write_project, write_model = SOURCE_KINDS[kind]
    write_project(old, *project)
    subprocess.run(["cp", "-R", old, new], check=True)
    earlier: dict[str, str] = {}
    for name, edits in changes.items():
        for model in project[1]:
            if model.name in earlier or model.name in edits:
                write_model(new, model, edits.get(model.name, model.sql))
        earlier = edits
        yield kind, name, old, new
