"""A model's header as snapshot properties: the keys and effects of src/project/sqlmesh/header.c."""

import re
from collections.abc import Iterator
from enum import Enum
from typing import Any

from sqlglot import Dialect, exp

from lineage._program import Json
from lineage.sqlmesh._code import code_digest
from lineage.sqlmesh._rendering import TIME_VARIABLE

_STORAGE = {
    "VIEW": "view",
    "FULL": "table",
    "SEED": "table",
    "MANAGED": "table",
    "EMBEDDED": "inline",
    "EXTERNAL": "source",
    "INCREMENTAL_BY_TIME_RANGE": "incremental",
    "INCREMENTAL_BY_UNIQUE_KEY": "incremental",
    "INCREMENTAL_BY_PARTITION": "incremental",
}

# A setting that is not listed, such as a new one of SQLMesh's, may change anything.
_EFFECTS = {
    key: effect
    for effect, keys in {
        "metadata": "allow_partials auto_restatement_cron auto_restatement_intervals "
        "batch_concurrency batch_size cron cron_tz description disable_restatement forward_only "
        "grains on_additive_change on_destructive_change owner project tags virtual_properties",
        "layout": "clustered_by partition_by_time_column partitioned_by "
        "physical_properties physical_schema_mapping storage_format table_format "
        "virtual_environment_mode",
        "key": "columns merge_filter time_column unique_key updated_at_name",
        "merge": "when_matched",
    }.items()
    for key in keys.split()
}

# Values that mean the same as leaving the setting out.
_DEFAULTS = {
    "allow_partials": "false",
    "cron": "@daily",
    "lookback": "0",
    "materialized": "false",
    "on_additive_change": "allow",
    "on_destructive_change": "error",
    "optimize_query": "true",
    "partition_by_time_column": "true",
    "virtual_environment_mode": "full",
}

_MODEL_SETTINGS = (
    "allow_partials clustered_by cron cron_tz description end gateway grains optimize_query owner "
    "physical_version project stamp start storage_format table_format tags virtual_environment_mode"
)
# These show in the dialect, the columns or a seed's cells.
_KIND_SETTINGS_ELSEWHERE = ("name", "dialect", "time_data_type", "path", "csv_settings")
_MAPS = ("physical_properties", "session_properties", "virtual_properties")
# Some settings of a table delete or merge its rows, or change how its values compare.
_SHAPES_ROWS = re.compile("ttl|expir|collat|primary|unique|aggregate|engine|timezone")
# From the first quote or macro on, case may matter.
_LEADING_WORDS = re.compile(r"^[^'\"`\[$@:]*")
_OTHER_MACRO = re.compile(rf"@(?!{TIME_VARIABLE}\b)", re.IGNORECASE)


def entry(key: str, value: str, effect: str = "rows") -> Json:
    return {"key": key, "value": value, "effect": effect}


def storage_of(model: Any) -> str:
    if getattr(model.kind, "materialized", False):
        return "table"
    return _STORAGE.get(model.kind.name.value, "history")


def is_built_up(model: Any) -> bool:
    return storage_of(model) in ("incremental", "history")


def plain_sql(expression: Any, dialect: str) -> str:
    """SQL as a header would have it: without needless quotes, and in lower case."""
    engine = Dialect.get_or_raise(dialect)
    expression = expression.copy()
    for identifier in expression.find_all(exp.Identifier):
        name = re.sub(r"^__merge_(source|target)__$", r"\1", identifier.name, flags=re.IGNORECASE)
        bare = engine.normalize_identifier(exp.Identifier(this=name.lower(), quoted=False))
        is_bare = bare.name == name and re.fullmatch(r"[A-Za-z_]\w*", name)
        if name != identifier.name or is_bare:
            identifier.set("this", name.lower())
            identifier.set("quoted", False)
        elif not identifier.quoted and "@" not in name:
            engine.normalize_identifier(identifier).set("quoted", True)
    sql = expression.sql(dialect=dialect, comments=False)
    if isinstance(expression, exp.Whens) and sql.startswith("("):
        sql = sql[1:-1]
    return _LEADING_WORDS.sub(lambda words: words[0].lower(), sql)


def _text(value: Any, dialect: str) -> str:
    if isinstance(value, list):
        return ", ".join(_text(item, dialect) for item in value)
    if isinstance(value, Enum):
        return str(value.value).lower()
    if isinstance(value, bool):
        return str(value).lower()
    return plain_sql(value, dialect) if hasattr(value, "walk") else str(value)


def _settings(model: Any) -> dict[str, Any]:
    settings = {key: getattr(model, key) for key in _MODEL_SETTINGS.split()}
    settings["partitioned_by"] = model.partitioned_by_
    settings["physical_schema_mapping"] = model.physical_schema_override
    settings["interval_unit"] = model.interval_unit if is_built_up(model) else model.interval_unit_
    for key in type(model.kind).model_fields:
        if key not in _KIND_SETTINGS_ELSEWHERE:
            settings[key.rstrip("_")] = getattr(model.kind, key)
    if model.time_column:
        settings["time_column"] = model.time_column.column
        settings["time_column_format"] = model.time_column.format
    if "," in model.dialect:
        settings["dialect options"] = model.dialect
    return settings


def _merges_rows(model: Any) -> bool:
    """ClickHouse's engines other than the plain MergeTree replace or add up rows."""
    engine = (model.storage_format or "mergetree").lower()
    plain = ("mergetree", "mergetree()", "replicatedmergetree")
    return model.dialect.startswith("clickhouse") and engine not in plain


def _effect(model: Any, key: str, text: str) -> str:
    effect = _EFFECTS.get(key, "rows")
    overwrites = model.kind.is_incremental_by_partition or getattr(
        model.kind, "insert_overwrite", False
    )
    if key == "partitioned_by" and overwrites:
        return "key"
    if effect == "merge" and re.search(r"\b(delete|insert)\b", text, re.IGNORECASE):
        return "key"
    if key in ("start", "end", "interval_unit"):
        return "rows" if is_built_up(model) else "metadata"
    if key == "batch_size" and storage_of(model) == "history":
        return "rows"
    return "rows" if effect == "layout" and _merges_rows(model) else effect


def _with_macros(model: Any, found: Json) -> Iterator[Json]:
    """Some settings are rendered only during a run, and may then name any column."""
    yield found
    if found["effect"] != "metadata" and _OTHER_MACRO.search(found["value"]):
        effect = "layout" if found["effect"] == "layout" else "rows"
        yield entry(f"code of {found['key']}", code_digest(model, found["value"]), effect)
        if found["effect"] in ("key", "merge"):
            yield entry("columns that decide the rows", "*", "key")


def _map_entries(model: Any, key: str) -> Iterator[Json]:
    for name, value in sorted(getattr(model, key).items()):
        text = _text(value, model.dialect)
        effect = _effect(model, key, text)
        shapes_rows = effect == "layout" and _SHAPES_ROWS.search(name.lower())
        yield entry(key, f"{name} = {text}", "rows" if shapes_rows else effect)
        if shapes_rows and re.search("[(+@]", text):
            yield entry("row expiry", text, "key")


def _audit_entries(model: Any) -> Iterator[Json]:
    for name, arguments in model.audits:
        listed = (f"{key} := {_text(value, model.dialect)}" for key, value in arguments.items())
        yield entry("audits", f"{name}({', '.join(listed)})", "metadata")
        named = [arguments[key] for key in ("column", "columns") if key in arguments]
        for argument in named if name not in model.audit_definitions else []:
            for column in argument.find_all(exp.Column):
                if "@" not in argument.sql():
                    yield entry("audited column", plain_sql(column.this, model.dialect), "check")


def header_properties(model: Any) -> list[Json]:
    kind = re.sub("^SCD_TYPE_2$", "SCD_TYPE_2_BY_TIME", model.kind.name.value)
    # These give their query's rows and no others, wherever they keep them.
    found = [entry("kind", kind, "layout" if kind in ("VIEW", "FULL", "EMBEDDED") else "rows")]
    settings = _settings(model) | dict.fromkeys(_MAPS)
    for key, value in sorted(settings.items()):
        text = "" if value is None else _text(value, model.dialect)
        if key in _MAPS:
            found += _map_entries(model, key)
        elif text and text != _DEFAULTS.get(key):
            found.append(entry(key, text, _effect(model, key, text)))
    found = [each for written in found for each in _with_macros(model, written)]
    if _merges_rows(model) or "CUSTOM" in kind:
        found.append(entry("columns that decide the rows", "*", "key"))
    return [*found, *_audit_entries(model)]
