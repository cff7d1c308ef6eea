"""Holds our cross-database macros against those of each dbt adapter that is installed.

The program renders each call as a model. Jinja renders it with the adapter's macro files, its own
Column class and its default behavior flags, so no connection is opened.
"""

import datetime
import functools
import importlib
import itertools
import json
import os
import re
import subprocess
from importlib.util import find_spec
from pathlib import Path
from random import Random
from types import SimpleNamespace as Object

import jinja2.sandbox
import pytest
from dbt.include import global_project

PROGRAM = os.environ.get("LINEAGE", Path(__file__).parents[2] / "build" / "lineage")
ADAPTERS = "duckdb postgres redshift snowflake bigquery spark databricks trino athena clickhouse"
ADAPTERS += " fabric sqlserver"

PARTS = "year quarter month week day hour minute second millisecond microsecond".split()
PARTS += [*map(str.upper, PARTS), "Week", "nanosecond", "days", "isoweek", " day", "'day'"]
TYPES = ["T", "string", "numeric(28,6)", "geography", "GEOMETRY", "Variant", "json", "JSON", "map"]
TYPES += ["array<int64>", "ARRAY<struct<a int>>", "array", "struct<a int>", "STRUCT", "map<a,b>"]
TYPES += ["Nullable(Int32)", " array<x>", "Enum('a')", "structure", "range<date>", "interval"]
FIELDS = ["F", "a + b", "'it'", "'[1]'", "''a''", '"a"', " 'a' ", "'it''s'", "null", "NULL", ""]
FIELDS += [3, 1.5, None, True, [], [1, 2], ["'a'", "b"], [[1], [2]], {}, {"a": "b'"}, [{"a": 1}]]
DELIMITERS = ["D", "','", "', '", "'|'", "'_|_'", "'.'", "''", r"'\^$.|?*+()[]{}-'", "''''"]
ORDERS = [None, "", "order by O", "ORDER BY O DESC", "order by O asc", "O", "order by O desc, P"]
ORDERS += ["order by O desc nulls last", "order by description", " order by\nO", "order by f(O,P)"]
LISTS = [[], ["A"], ["A", "B"], ["A", "'b'", "3"], "AB"]
NAMES = [None, "", "Custom", " custom ", " Functions"]
NODES = [None] + [
    {"name": "n", "version": version, "database": database, "config": {}}
    for version, database in [(None, "Db"), (2, "galaxy"), ("1.5", " Galaxy"), (0, None)]
]

# The macros of a row are called with every combination of its arguments. Those that ask the
# warehouse, such as date_spine, are left out: here their result is a symbol.
CALLS = [
    ("current_timestamp current_timestamp_backcompat current_timestamp_in_utc_backcompat",),
    ("snapshot_get_time except intersect array_construct",),
    ("type_bigint type_boolean type_float type_int type_numeric type_string type_timestamp",),
    ("any_value bool_or cast_bool_to_text hash length listagg", ["A", "a = b", 3]),
    ("escape_single_quotes string_literal", ["A", "it's", "a\\'b", 'a"b', "a\nb", " a ", 3, None]),
    ("array_append array_concat equals position right", ["A", "a + b"], ["B", "'b'", 0, -2]),
    ("array_construct concat get_quoted_csv", LISTS),
    ("array_construct", LISTS, ["T", "integer", "String", "json", "JSON"]),
    ("cast safe_cast", FIELDS, TYPES),
    ("date", [2024, 987, "2024"], [2, 12, "02"], [3, 28]),
    ("date_trunc", PARTS, ["A"]),
    ("dateadd", PARTS, ["N", 1, -3, "a + b"], ["A", "'2020-01-01'"]),
    ("datediff", ["A", "a + b"], ["B", "'2020-01-01'"], PARTS),
    ("last_day default_last_day", ["A"], PARTS),
    ("generate_series get_powers_of_two", [5, 1, 2, 3, 4, 1024, 1025, 2.5, 0, -1, 10**9]),
    ("listagg", ["M", "distinct M"], DELIMITERS, ORDERS, [None, 2, 0, "L"]),
    ("replace", ["A"], ["B", "'.'"], ["C", "''"]),
    ("split_part", ["S"], DELIMITERS, [1, 2, 0, -1, -3, "N", "2", "-1"]),
    ("generate_schema_name generate_schema_name_for_env", NAMES, NODES),
    ("generate_alias_name generate_database_name", NAMES, NODES),
]
# Others are built on these, and so follow a project that overrides one.
OVERRIDDEN = """dateadd datediff date_trunc current_timestamp current_timestamp_backcompat cast hash
    safe_cast type_string type_timestamp type_int string_literal escape_single_quotes concat length
    array_concat array_construct split_part replace position""".split()
# Where ours pastes an argument on which dbt fails, with dbt's error.
LENIENT = re.compile("cannot be interpreted as an integer|has no attribute 'strip'")
ANYTHING = object()

TOKEN = re.compile(r"""--[^\n]*|('(?:[^'\\]|\\.|'')*'|"[^"]*"|\w+|::|\|\||->|[<>!]=|<>|\S)""")
MACRO = re.compile(r"{%-?\s*macro\s+(\w+)\s*(\(.*?{%-?\s*endmacro\s*-?%})", re.DOTALL)


class ReturnedError(Exception):
    """How a macro is left early."""


def leave(value):
    raise ReturnedError(value)


def refuse(message):
    raise ValueError(message)


class Flag(int):
    no_warn = property(bool)


class Dbt:
    """Just enough of dbt's context for its macros."""

    def __init__(self, adapter):
        plugin = importlib.import_module(f"dbt.adapters.{adapter}").Plugin
        parents = [importlib.import_module(f"dbt.adapters.{p}").Plugin for p in plugin.dependencies]
        folders = [global_project.PACKAGE_PATH, *(p.include_path for p in [*parents, plugin])]
        text = "".join(f.read_text() for path in folders for f in sorted(Path(path).rglob("*.sql")))
        self.sources = dict(MACRO.findall(re.sub(r"{#.*?#}", "", text, flags=re.DOTALL)))
        self.prefixes, self.overridden = [adapter, *plugin.dependencies, "default"], None
        self.macros = {name: functools.partial(self.call, name) for name in self.sources}
        self.compiled = {}
        own = object.__new__(plugin.adapter)
        flags = {flag["name"]: Flag(flag["default"]) for flag in own._behavior_flags}
        column = own.Column
        if flags.get("dbt_sqlserver_use_native_string_types"):
            column = importlib.import_module(column.__module__).SQLServerColumnNative
        self.jinja = jinja2.sandbox.SandboxedEnvironment(
            extensions=["jinja2.ext.do", "jinja2.ext.loopcontrols"]
        )
        self.jinja.filters["as_bool"] = lambda value: value
        self.jinja.globals.update(
            self.macros | {"return": leave},
            dbt=self.macros,
            dbt_utils=self.macros,  # SQL Server's last_day calls what has since moved to dbt
            execute=True,
            dbt_version="1.11.0",
            model={"config": {}},
            target={"type": adapter, "name": "dev", "schema": "Sc", "database": "Db"},
            var=lambda _, default=None: default,
            tojson=json.dumps,
            api=Object(Column=column),
            modules=Object(datetime=datetime, re=re),
            exceptions=Object(raise_compiler_error=refuse, warn=lambda _: ""),
            adapter=Object(
                dispatch=self.dispatch,
                quote=own.quote,
                type=lambda: adapter,
                behavior=Object(**{"enable_truthy_nulls_equals_macro": Flag(0)} | flags),
                has_dbr_capability=lambda _: True,
                build_catalog_relation=lambda _: (
                    Object(catalog_name="Db") if adapter == "databricks" else None
                ),
            ),
        )

    def call(self, name, /, *arguments, **keywords):
        if name not in self.compiled:
            template = self.jinja.from_string(f"{{% macro it{self.sources[name]}")
            self.compiled[name] = template.module.it
        try:
            return self.compiled[name](*arguments, **keywords)
        except ReturnedError as result:
            return result.args[0]

    def dispatch(self, name, macro_namespace=None):
        if name == self.overridden:
            return lambda *arguments: f"own({', '.join(map(str, arguments))})"
        names = (f"{prefix}__{name}" for prefix in self.prefixes)
        return next(self.macros[each] for each in names if each in self.macros)

    def parameters(self, name):
        return re.findall(r"[(,]\s*(\w+)", self.sources[name].partition("%}")[0])


def render_here(folder, adapter, models, overridden):
    """The text of each model, or None where it fails."""
    output = {"type": adapter, "schema": "Sc", "database": "Db"}
    own = (
        f"{{% macro default__{overridden}() %}}own({{{{ varargs | join(', ') }}}}){{% endmacro %}}"
    )
    files = {f"models/m{number}.sql": text for number, text in enumerate(models)} | {
        "dbt_project.yml": "{name: shop, profile: shop}",
        "profiles.yml": json.dumps({"shop": {"outputs": {"dev": output}}}),
        "macros/own.sql": own,
    }
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)
    command = [PROGRAM, "render", "-p", folder, "--target", "dev", "--format", "json"]
    report = json.loads(subprocess.run(command, capture_output=True, check=False).stdout)
    texts = {model["name"]: model["statements"][0]["sql"] for model in report["models"]}
    return [None if texts[f"m{n}"] == text else texts[f"m{n}"] for n, text in enumerate(models)]


def tokens(text):
    return None if text is None else [token for token in TOKEN.findall(text) if token]


@pytest.mark.parametrize("adapter", [a for a in ADAPTERS.split() if find_spec(f"dbt.adapters.{a}")])
def test_each_call_gives_the_adapters_tokens(adapter, tmp_path):
    dbt, rng = Dbt(adapter), Random(0)
    calls = [
        (name, list(itertools.product(*choices)))
        for names, *choices in CALLS
        for name in names.split()
    ]
    differences, rendered = [], 0
    for dbt.overridden in [None, *OVERRIDDEN]:
        models, expected = [], []
        for name, all_arguments in calls:
            some = rng.sample(all_arguments, min(len(all_arguments), 5))
            for arguments in some if dbt.overridden else all_arguments:
                keys = [f"{key}=" * (len(models) % 2) for key in dbt.parameters(name)]
                given = (f"{key}{value!r}" for key, value in zip(keys, arguments, strict=False))
                models.append(f"{{{{ dbt.{name}({', '.join(given)}) }}}}")
                try:
                    expected.append(str(dbt.call(name, *arguments)))
                except Exception as error:
                    expected.append(ANYTHING if LENIENT.search(str(error)) else None)
        texts = render_here(tmp_path / str(dbt.overridden), adapter, models, dbt.overridden)
        for model, ours, theirs in zip(models, texts, expected, strict=True):
            rendered += isinstance(theirs, str)
            if theirs is not ANYTHING and tokens(ours) != tokens(theirs):
                differences.append((model, dbt.overridden, ours, theirs))
    assert not differences[:5], f"{len(differences)} calls differ"
    assert rendered > 4000
