"""What the commands print, against the JSON Schemas in schemas/."""

import json
from pathlib import Path

import jsonschema
import manifests
import pytest
import referencing
import yaml
from repositories import commit

ROOT = Path(__file__).resolve().parents[2]
SCHEMAS = {path.name: json.loads(path.read_text()) for path in (ROOT / "schemas").glob("*.json")}

OLD = """
    CREATE TABLE src (id INT, a INT, b INT);
    CREATE FUNCTION twice(x) AS x * 2;
    CREATE TABLE m AS SELECT id, a, b, {'x': a} AS s FROM src;
    CREATE TABLE gone AS SELECT 1 AS one;
    CREATE VIEW ids AS SELECT id FROM m;
    CREATE TABLE reader AS SELECT b FROM m;
    CREATE TABLE roles AS SELECT m.s.x, sum(m.a) AS total, rank() OVER (ORDER BY m.id) AS place,
        CASE WHEN m.id > 1 THEN 1 END AS big, o.* FROM m JOIN o ON o.id = m.id WHERE m.a > 0
        GROUP BY ALL ORDER BY 2 LIMIT 3;
    CREATE TABLE dark AS SELECT * FROM query_table('m' || '');
"""
NEW = OLD.replace("id, a, b, {", "id, a + 1 AS a, 1 AS c, {").replace("gone", "fresh")


def closed(schema):
    """The schema, refusing keys that it does not describe, so that none goes undocumented."""
    if isinstance(schema, list):
        return [closed(each) for each in schema]
    if not isinstance(schema, dict):
        return schema
    is_object = "properties" in schema and "type" in schema and "required" in schema
    more = {"additionalProperties": False} if is_object else {}
    return {key: closed(value) for key, value in schema.items()} | more


def validator(name, adapt=closed):
    schemas = {file: adapt(schema) for file, schema in SCHEMAS.items()}
    registry = referencing.Registry().with_contents(schemas.items())
    return jsonschema.Draft202012Validator(schemas[f"{name}.schema.json"], registry=registry)


def with_added_fields(value):
    if isinstance(value, dict):
        return {key: with_added_fields(each) for key, each in value.items()} | {"later": 1}
    return [with_added_fields(each) for each in value] if isinstance(value, list) else value


def check(name, document):
    validator(name).validate(document)
    validator(name, adapt=dict).validate(with_added_fields(document))
    assert not validator(name).is_valid(document | {"format_version": 2})


@pytest.fixture(params=["plain", "sqlmesh", "dbt", "manifest"])
def sides(request, write_project):
    if request.param == "sqlmesh":
        return ROOT / "examples/shop/before", ROOT / "examples/shop/after"
    if request.param == "dbt":
        return ROOT / "examples/dbt/before", ROOT / "examples/dbt/after"
    if request.param == "plain":
        return write_project({"a.sql": OLD}, "old"), write_project({"a.sql": NEW}, "new")

    def side(value):
        nodes = {
            "a": manifests.incremental(f"select id, {value} as v from {{{{ ref('s') }}}}"),
            "b": manifests.model("select v from {{ ref('a') }}", "ephemeral"),
            "s": manifests.seed("id\n1\n"),
        }
        return write_project(manifests.project(nodes), f"side{value}")

    return side(1), side(2)


@pytest.mark.parametrize("name", SCHEMAS)
def test_a_schema_is_one(name):
    jsonschema.Draft202012Validator.check_schema(SCHEMAS[name])


def test_diff(lineage, sides):
    check("diff", lineage.json("diff", *sides))


def test_render(lineage, sides):
    check("render", lineage.json("render", "-p", sides[1]))


def test_unused(lineage, sides):
    check("unused", lineage.json("unused", "--leaves", "-p", sides[1]))


@pytest.mark.parametrize("flags", [[], ["--columns"], ["--costs=costs.csv"]])
def test_backtest(lineage, make_repository, flags):
    folder = make_repository({"a.sql": OLD, "costs.csv": "m,1.5"})
    (folder / "a.sql").write_text(NEW)
    commit(folder)
    check("backtest", lineage.json("backtest", *flags, cwd=folder))


def test_check_and_explain(lineage, sides):
    document = lineage.json("check", sides[1], status=None)
    check("check", document)
    for model in document["models"]:
        for target in [model["name"], *(f"{model['name']}.{of}" for of in model["columns"][:1])]:
            for flags in ([], ["--downstream"]):
                check("explain", lineage.json("explain", target, "-p", sides[1], *flags))


@pytest.mark.parametrize("flags", [[], ["--keep-old"], ["--drop-removed"], ["--forward-only"]])
def test_plan(lineage, sides, flags):
    check("plan", lineage.json("plan", *sides, *flags, status=None))


def daily(columns):
    kind = "INCREMENTAL_BY_TIME_RANGE (time_column day)"
    header = f"MODEL (name db.a, kind {kind}, start '2025-01-01');"
    query = f"SELECT day::DATE, {columns} FROM raw.t WHERE day BETWEEN @start_ds AND @end_ds"
    return {"models/a.sql": f"{header}\n{query}"}


def test_a_plan_with_batches_or_alterations(lineage, write_project):
    sides = write_project(daily("a::INT"), "old"), write_project(daily("a::INT, b::INT"), "new")
    command = ["plan", *sides, "--execution-time=2025-01-05"]
    restated, altered = (
        lineage.json(*command, "--restate=db.a"),
        lineage.json(*command, "--forward-only"),
    )
    assert restated["steps"][0]["range"]["batches"] and altered["steps"][0]["alterations"]
    check("plan", restated)
    check("plan", altered)


@pytest.mark.parametrize("method", ["union", "replace", "move"])
@pytest.mark.parametrize("columns", ["day DATE, a INT, b INT", "day DATE, a TEXT, c INT"])
def test_adopt(lineage, write_project, tmp_path, method, columns):
    project, table = write_project(daily("a::INT, b::INT")), tmp_path / "table.sql"
    table.write_text(f"CREATE TABLE old.a ({columns})")
    flags = ["--table=old.a", "--schema", table, "--method", method, "--execution-time=2025-01-05"]
    check("adopt", lineage.json("adopt", "db.a", "-p", project, *flags, status=None))


def test_parse(lineage):
    for flags in ([], ["--tree"]):
        check("parse", lineage.json("parse", "-", *flags, input="SELECT 1; SELECT (", status=1))


def test_snapshot(lineage, sides, tmp_path):
    saved = tmp_path / "saved.json"
    check("snapshot-saved", lineage.json("snapshot", sides[1], "-o", saved))
    check("snapshot", json.loads(saved.read_text()))


def test_the_first_snapshot():
    check("snapshot", json.loads((ROOT / "tests/fixtures/snapshot-v1.json").read_text()))


def test_public_projects(lineage, shared):
    for project in (shared / "corpus/sqlmesh/sushi", shared / "corpus/dbt/jaffle_snapshot"):
        check("check", lineage.json("check", project, status=None))
        check("snapshot", lineage.json("snapshot", project, "-o", "-"))


SETTINGS = SCHEMAS["lineage-yaml.schema.json"]["properties"]


@pytest.mark.parametrize(
    "text",
    [
        "",
        "version: 1\ndefault_catalog: a\ndefault_schema: b\nignore: [scratch/]",
        "ignore: scratch/",
        "ignore:\nfunctions:",
        *(f"dialect: {name}" for name in SETTINGS["dialect"]["enum"]),
        *(f"functions: {{f: {k}}}" for k in SETTINGS["functions"]["additionalProperties"]["enum"]),
        "version: 2",
        "dialect: cobol",
        "dialect:",
        "dialekt: duckdb",
        "ignore: ['!a']",
        "functions: {f: pure}",
        "functions: [f]",
    ],
)
def test_the_program_and_the_schema_agree_on_lineage_yaml(lineage, write_project, text):
    project = write_project({"lineage.yaml": text, "a.sql": "SELECT 1 AS a"})
    valid = validator("lineage-yaml").is_valid(yaml.safe_load(text))
    lineage("check", project, status=0 if valid else 2)
