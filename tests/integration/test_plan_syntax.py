"""Scripts that no test runs: those for Snowflake and BigQuery must parse, and dbt gets none."""

import re

import manifests
import pytest
import sqlglot

MODELS = {
    "set_up": "kind FULL, physical_properties (change_tracking = true, comment = 'c'), "
    "grants ('select' = ['r'])",
    "full": "kind FULL, grain id, audits (not_null(columns := (id)))",
    "view": "kind VIEW",
    "stored": "kind VIEW (materialized true)",
    "daily": "start '2024-01-01', clustered_by id, kind INCREMENTAL_BY_TIME_RANGE (time_column d)",
    "keyed": "start '2024-01-01', kind INCREMENTAL_BY_UNIQUE_KEY (unique_key id)",
}
QUERY = "SELECT id, CAST(d AS DATE) AS d, {} FROM raw.t\nWHERE d < @execution_date"
FLAGS = [
    *(f"--strategy {strategy}" for strategy in ("swap", "truncate", "drop", "merge")),
    "--keep-old --format rollback",
    "--forward-only --effective-from 2024-01-03 --allow-destructive --keep-old",
    "--forward-only --preview",
]


@pytest.mark.parametrize("dialect", ["snowflake", "bigquery"])
def test_scripts_parse(lineage, write_project, dialect):
    def project(name, columns, seed):
        files = {
            f"models/{model}.sql": f"MODEL (name s.m_{model}, {header}); {QUERY.format(columns)}"
            for model, header in MODELS.items()
        }
        files["models/seed.sql"] = "MODEL (name s.seed, kind SEED (path 'seed.csv'));"
        files["models/seed.csv"] = f"a,b\n{seed},it's\n"
        return write_project(
            files | {"config.yaml": f"model_defaults: {{dialect: {dialect}}}"}, name
        )

    old = project("old", "x + 1 AS x", 1)
    same = project("same", "x + 2 AS x", 2)
    other = project("other", "x::TEXT AS y", 2)
    commands = [("plan", old, new, *flags.split()) for new in (same, other) for flags in FLAGS]
    commands.append(
        (
            "plan",
            write_project(
                {
                    "config.yaml": f"model_defaults: {{dialect: {dialect}}}",
                    "models/a.sql": "MODEL (name s.m_full); SELECT 1 AS x",
                },
                "first",
            ),
            other,
        )
    )
    schema = write_project({"t.yaml": "{id: INT, d: DATE}"}, "schemas") / "t.yaml"
    adopt = "adopt", "m_daily", "-p", other, "--table", "s.m_daily", "--schema", schema
    commands += [(*adopt, "--method", method) for method in ("union", "replace", "move")]
    for command in commands:
        script = lineage("--format", "sql", *command, "--execution-time", "2024-01-05").stdout
        (parsed,) = lineage.json("parse", "-", "--dialect", dialect, input=script)["files"]
        assert parsed["ok"]
        assert parsed["statements"] > 3
        assert sqlglot.parse(script, dialect)
        assert dialect != "bigquery" or "::" not in script


@pytest.mark.parametrize(
    ("config", "action"), [({}, "rebuild"), ({"full_refresh": False}, "alter")]
)
def test_dbt_gets_steps_but_no_script(lineage, write_project, config, action):
    sides = [
        write_project(
            manifests.project({"a": manifests.incremental(f"select {v} as v", **config)}), v
        )
        for v in "12"
    ]
    (step,) = lineage.json("plan", *sides)["steps"]
    assert step["action"] == action
    assert step["warnings"]
    refused = lineage("plan", *sides, "--format", "sql", status=1)
    assert not refused.stdout
    assert "--format dbt" in refused.stderr


def script_for(lineage, write_project, dialect, old, new, *flags):
    def side(name, query):
        model = f"MODEL (name s.t, kind FULL); SELECT {query} FROM raw.t"
        config = f"model_defaults: {{dialect: {dialect}}}"
        return write_project({"models/t.sql": model, "config.yaml": config}, name)

    return lineage("plan", side("old", old), side("new", new), "--format", "sql", *flags).stdout


@pytest.mark.parametrize(
    ("written", "spelled"),
    [
        ("(a + b)::INT", "CAST((a + b) AS INT)"),
        ("-a::TEXT::DOUBLE", "-CAST(CAST(a AS STRING) AS FLOAT64)"),
        ("SUM(a) OVER ()::DECIMAL(10, 2)", "CAST(SUM(a) OVER () AS DECIMAL)"),
        ("CASE WHEN a THEN '::' END::VARCHAR", "CAST(CASE WHEN a THEN '::' END AS STRING)"),
        ("(a::ARRAY<TEXT>)[0]", "(CAST(a AS ARRAY<STRING>))[0]"),
        ("CAST(a AS TEXT)", "CAST(a AS STRING)"),
    ],
)
def test_bigquery_gets_casts_that_it_reads(lineage, write_project, written, spelled):
    script = script_for(lineage, write_project, "bigquery", "1 AS x", f"{written} AS x")
    assert f"SELECT {spelled} AS x FROM" in script


@pytest.mark.parametrize(
    "flags", [(), ("--strategy", "drop"), ("--allow-destructive",), ("--preview",)]
)
@pytest.mark.parametrize(
    ("dialect", "look"), [("snowflake", "GET_DDL"), ("bigquery", "ROW_ACCESS")]
)
def test_policies_are_looked_for_before_rows_are_exposed(
    lineage, write_project, dialect, look, flags
):
    script = script_for(lineage, write_project, dialect, "a", "a, b", *flags)
    assert 0 < script.find(look) < script.find("CREATE OR REPLACE TABLE")


@pytest.mark.parametrize("dialect", ["snowflake", "bigquery"])
def test_with_the_same_columns_the_table_itself_stays(lineage, write_project, dialect):
    script = script_for(lineage, write_project, dialect, "a + 1 AS a", "a + 2 AS a")
    assert "TEMPORARY TABLE" in script
    assert not re.search("SWAP|RENAME|REPLACE TABLE", script)


def test_a_rollback_goes_by_the_order_and_the_text_of_the_old_side(lineage, write_project):
    def side(name, **views):
        files = {f"models/{v}.sql": f"MODEL (name s.{v}); {sql}" for v, sql in views.items()}
        files["models/e.sql"] = "MODEL (name s.e, kind EMBEDDED); SELECT 7 AS y"
        return write_project(files | {"config.yaml": "model_defaults: {dialect: postgres}"}, name)

    old = side("old", a="SELECT x FROM s.b", b="SELECT 1 AS x", c="select y from s.a, s.e")
    new = side("new", a="SELECT 2 AS x", b="SELECT x FROM s.a", c="SELECT y FROM s.a, s.e")
    script = lineage("plan", old, new, "--keep-old", "--format", "rollback").stdout
    assert re.findall(r"Restore s\.(\w)", script) == ["b", "a", "c"]
    assert "select y from s.a, (\nSELECT 7 AS y\n) AS e" in script
