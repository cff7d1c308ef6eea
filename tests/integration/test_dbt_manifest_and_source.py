"""Production's manifest, alone, against a branch's source: what the manifest does not hold."""

import json
import os

import pytest
from manifests import incremental, model, project

PROFILE = "shop: {outputs: {prod: {type: duckdb, path: db.duckdb, schema: prod}}}"
SOURCES = "sources: [{name: raw, tables: [{name: events}]}]"
READ_EVENTS = "select id from {{ source('raw', 'events') }}"


@pytest.fixture
def compare(lineage, write_project):
    def report(nodes, settings=None, files=None, environment=None, **options):
        """The source has the manifest's own models and macros, with `settings` in its project."""
        source = {
            "dbt_project.yml": json.dumps({"name": "shop", "profile": "shop"} | (settings or {})),
            "profiles.yml": PROFILE,
            "models/sources.yml": SOURCES,
            "macros/all.sql": "".join(options.get("macros", {}).values()),
        }
        for name, node in nodes.items():
            kind = node["config"]["materialized"]
            source[f"models/{name}.sql"] = f"{{{{ config(materialized='{kind}') }}}}{node['raw']}"
        options["source"] = {"source_name": "raw"} | options.get("source", {})
        old = write_project(project(nodes, **options), "old")
        new = write_project(source | (files or {}), "new")
        return lineage.models("diff", old, new, env=os.environ | (environment or {}))

    return report


def rebuilt(report):
    return {name for name, entry in report.items() if entry["rebuild"]}


@pytest.mark.parametrize(
    ("value", "environment", "expected"),
    [
        ("{{ env_var('V', 'one') }}", {}, set()),
        ("{{ env_var('V', 'two') }}", {}, {"a"}),
        ("{{ env_var('V') }}", {}, set()),
        ("{{ env_var('V') }}", {"V": "one"}, set()),
        ("{{ env_var('V') }}", {"V": "two"}, {"a"}),
        ("{% if env_var('V', '') %}two{% else %}one{% endif %}", {}, {"a"}),
        ("{{ 'two' if target.name == 'prod' else 'one' }}", {}, {"a"}),
    ],
)
def test_a_variable_that_is_a_template(compare, value, environment, expected):
    nodes = {"a": model("select '{{ var('v') }}' as x")}
    report = compare(nodes, {"vars": {"v": value}}, None, environment, variables={"v": "one"})
    assert rebuilt(report) == expected


@pytest.mark.parametrize(("value", "expected"), [("one", set()), ("two", {"a"})])
def test_a_variable_in_the_schema_of_a_source(compare, value, expected):
    schema = "{{ target.name }}_{{ var('v') }}"
    report = compare(
        {"a": model(READ_EVENTS)},
        {"vars": {"v": value}},
        {"models/sources.yml": SOURCES.replace("tables", f'schema: "{schema}", tables')},
        source={"schema": "prod_one", "unrendered_schema": schema, "unrendered_database": None},
    )
    assert rebuilt(report) == expected


def test_the_order_of_dispatch_in_a_form_that_was_not_compiled(compare):
    raw = "select 1 where {{ adapter.dispatch('f', 'kit')() if is_incremental() else 'true' }}"
    macros = {
        f"macro.{package}.default__f": f"{{% macro default__f() %}}{body}{{% endmacro %}}"
        for package, body in (("shop", "true"), ("kit", "false"))
    }
    old = json.loads(project({"a": incremental(raw)})["manifest.json"])
    old["macros"] = {key: {"macro_sql": sql} for key, sql in macros.items()}
    files = {
        "../old/manifest.json": json.dumps(old),
        "macros/f.sql": macros["macro.shop.default__f"],
        "dbt_packages/kit/dbt_project.yml": "name: kit",
        "dbt_packages/kit/macros/f.sql": macros["macro.kit.default__f"],
    }
    order = {"dispatch": [{"macro_namespace": "kit", "search_order": ["kit"]}]}
    assert rebuilt(compare({"a": incremental(raw)}, order, files)) == {"a"}


SECRET = "{{ env_var('SECRET') }}"


@pytest.mark.parametrize(
    ("config", "written"),
    [
        ({"alias": "t_hush"}, {"alias": f"t_{SECRET}"}),
        ({"tags": ["daily", "hush"]}, {"tags": ["daily", SECRET]}),
        ({"meta": {"owner": "hush"}}, {"meta": {"owner": SECRET}}),
    ],
)
def test_a_setting_that_the_source_takes_from_the_environment_is_not_shown(
    compare, config, written
):
    nodes = {"a": model("select 1 as id", **config), "b": model("select id from {{ ref('a') }}")}
    properties = json.dumps({"models": [{"name": "a", "config": written}]})
    report = compare(nodes, files={"models/a.yml": properties})
    assert "a" in report
    assert "hush" not in str(report)


def test_nor_is_the_name_of_a_source(compare):
    sources = SOURCES.replace("name: events", f'name: events, identifier: "{SECRET}"')
    report = compare(
        {"a": model(READ_EVENTS)},
        files={"models/sources.yml": sources},
        source={"identifier": "hush"},
    )
    assert rebuilt(report) == {"a"}
    assert "hush" not in str(report)


@pytest.mark.parametrize(
    "value",
    [
        "{{ env_var('V', 'a' if var('v') else 'b') }}",
        "{% if var('v') %}{{ env_var('V', 'a') }}{% else %}b{% endif %}",
        "{{ target.schema | replace('o', var('v') | string) }}",
        "{% if var('v') %}{{ target.schema }}{% else %}b{% endif %}",
    ],
)
def test_a_variable_that_chooses_a_symbol_is_not_shown_by_a_match(compare, value):
    nodes = {"a": model(f"select '{value}' as x")}
    assert rebuilt(compare(nodes, {"vars": {"v": True}}, variables={"v": False})) == {"a"}


def test_a_variable_beside_a_symbol_is_shown(compare):
    nodes = {"a": model("select '{{ var('v') }}' as x, '{{ env_var('V', 'a') }}' as y")}
    assert not rebuilt(compare(nodes, {"vars": {"v": "one"}}, variables={"v": "one"}))
