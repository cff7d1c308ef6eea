"""Each way of adopting a table, on DuckDB and PostgreSQL, loses and repeats no row."""

import json
import re

import pytest
from oracle.engines import BuildError

pytest_plugins = ["rollouts"]

# The table has days 0 to 6, the last only in part and without its extra column. The source has
# lost the days before 5.
WAREHOUSE = """
CREATE SCHEMA raw; CREATE SCHEMA s; CREATE SCHEMA legacy;
CREATE TABLE raw.events AS
SELECT CAST(n AS INT) AS id, DATE '2024-01-01' + CAST((n - n % 2) / 2 AS INT) AS day
FROM generate_series(0, 19) AS numbers (n);
CREATE TABLE {table} AS
SELECT id, day, CASE WHEN id < 12 THEN 1 END AS extra FROM raw.events WHERE id < 13;
DELETE FROM raw.events WHERE id < 10;
"""
SCHEMA = "CREATE TABLE t (id INT, day DATE, extra INT)"
BY_TIME = "INCREMENTAL_BY_TIME_RANGE (time_column day, batch_size 2)"
BY_KEY = "INCREMENTAL_BY_UNIQUE_KEY (unique_key id)"
NOW = "--execution-time", "2024-01-11"


def prepare(site, table, kind, method, not_before):
    site.run(WAREHOUSE.format(table=table))
    model = f"""MODEL (name s.events, start '2024-01-01', kind {kind});
        SELECT id::BIGINT AS id, 'new' AS note, day::DATE AS day
        FROM raw.events WHERE day BETWEEN @start_date AND @end_date"""
    project = site.sqlmesh(model, files={"schema.txt": SCHEMA})
    arguments = (
        "adopt",
        "events",
        "-p",
        project,
        "--table",
        table,
        "--schema",
        project / "schema.txt",
    )
    return project, (*arguments, "--method", method, "--not-before", not_before, *NOW)


def ids(site, table):
    return sorted(each for (each,) in site.rows(f"(SELECT id FROM {table}) AS t"))


@pytest.mark.parametrize(
    ("method", "table", "kind"),
    [
        ("union", "s.events", BY_TIME),
        ("union", "legacy.events", BY_TIME),
        ("replace", "s.events", BY_KEY),
        ("replace", "s.older", BY_TIME),
        ("replace", "legacy.events", BY_TIME),
        ("move", "legacy.events", BY_TIME),
        ("move", "legacy.events", BY_KEY),
    ],
)
def test_no_row_is_lost_or_repeated(site, method, table, kind):
    project, arguments = prepare(site, table, kind, method, "2024-01-07 09:30")
    files = {path: path.read_bytes() for path in project.rglob("*.*")}
    site.run(site.lineage(*arguments, "--format", "sql").stdout)
    result = table if method == "move" else "s.events"
    assert ids(site, result) == list(range(20))
    assert {path: path.read_bytes() for path in project.rglob("*.*")} == files

    # The printed files make a project whose next run goes on from there.
    for file in site.lineage.json(*arguments)["files"]:
        assert (project / file["path"]).exists() == file["replaces"]
        (project / file["path"]).parent.mkdir(exist_ok=True)
        (project / file["path"]).write_text(file["text"])
    assert {each["status"] for each in site.lineage.models("check", project).values()} == {
        "resolved"
    }
    if kind == BY_TIME:
        site.run("INSERT INTO raw.events VALUES (20, '2024-01-11')")
        writer = "s.events_staging" if method == "union" else result
        site.roll_out(project, "--restate", writer, "--execution-time", "2024-01-12")
        assert ids(site, result) == list(range(21))


@pytest.mark.parametrize("method", ["union", "replace", "move"])
def test_a_cut_over_that_would_lose_rows_stops_the_script(site, method):
    _, arguments = prepare(site, "s.events", BY_TIME, method, "2024-01-02")
    with pytest.raises(BuildError, match="rows would be lost"):
        site.run(site.lineage(*arguments, "--format", "sql").stdout)
    assert ids(site, "s.events") == list(range(13))


@pytest.mark.parametrize("method", ["union", "replace", "move"])
@pytest.mark.parametrize(
    "difference",
    [
        "UPDATE s.events SET id = 99 WHERE id = 12",
        "UPDATE s.events SET extra = 5 WHERE id = 12",
        "INSERT INTO s.events SELECT * FROM s.events WHERE id = 12",
        "ALTER TABLE s.events ADD COLUMN unlisted TEXT; UPDATE s.events SET unlisted = 'x'",
    ],
)
def test_what_only_the_table_has_after_the_cut_over_takes_leave(site, method, difference):
    _, arguments = prepare(site, "s.events", BY_TIME, method, "2024-01-07")
    site.run(difference)
    before = site.rows("s.events")
    with pytest.raises(BuildError, match="rows would be lost"):
        site.run(site.output(*arguments, "--format", "sql"))
    assert (site.rows("s.events"), site.names("s")) == (before, {"events"})
    script = site.output(*arguments, "--format", "sql", "--allow-destructive")
    assert "values of s.events that the model does not give will be lost" in script
    site.run(script)
    assert ids(site, "s.events") == list(range(20))


def test_a_union_hides_no_later_row_and_replaces_no_staging_table(site):
    _, arguments = prepare(site, "s.events", BY_TIME, "union", "2024-01-07")
    script = site.output(*arguments, "--format", "sql")
    site.run("CREATE TABLE s.events_staging AS SELECT 1 AS mine")
    with pytest.raises(BuildError, match=r"events_staging.* exists"):
        site.run(script)
    site.run("DROP TABLE s.events_staging; INSERT INTO s.events VALUES (50, '2024-03-01', NULL)")
    with pytest.raises(BuildError, match="rows would be lost"):
        site.run(script)


def adoption(site, columns, query, method):
    kind = "INCREMENTAL_BY_TIME_RANGE (time_column seen)"
    model = f"MODEL (name s.t, start '2024-01-02', kind {kind}); {query}"
    project = site.sqlmesh(model, files={"t.txt": f"CREATE TABLE s.t ({columns})"})
    site.run(f"CREATE SCHEMA s; CREATE TABLE s.t ({columns})")
    table = "--table", "s.t", "--schema", project / "t.txt"
    return site.output(
        "adopt", "t", "-p", project, *table, "--method", method, *NOW, "--format=sql"
    )


def test_a_union_shows_each_row_once_to_readers_in_any_time_zone(site):
    query = "SELECT id, seen FROM clicks WHERE seen BETWEEN @start_dt AND @end_dt"
    script = adoption(site, "id INT, seen TIMESTAMPTZ", query, "union")
    site.run("""INSERT INTO s.t VALUES (1, '2024-01-01 22:00:00+00'), (2, '2024-01-02 02:00:00+00');
        CREATE TABLE clicks AS SELECT * FROM s.t; SET TimeZone = 'Asia/Tokyo'""")
    site.run(script)
    for zone in "Asia/Tokyo", "America/Denver":
        site.run(f"SET TimeZone = '{zone}'")
        assert ids(site, "s.t") == [1, 2]


@pytest.mark.parametrize(
    ("method", "value", "stored", "loaded"),
    [("replace", "price", "1", "2.125"), ("union", "price::INT AS price", "1.5", "2")],
)
def test_no_value_is_rounded_unseen(site, method, value, stored, loaded):
    script = adoption(
        site, "price DECIMAL(4, 2), seen DATE", f"SELECT {value}, seen FROM sales", method
    )
    site.run(f"""INSERT INTO s.t VALUES ({stored}, '2024-01-01');
        CREATE TABLE sales AS SELECT {loaded} AS price, DATE '2024-01-03' AS seen""")
    with pytest.raises(BuildError, match="change"):
        site.run(script)


def test_a_merge_filter_repeats_no_key(site):
    kind = "INCREMENTAL_BY_UNIQUE_KEY (unique_key id, merge_filter target.day > DATE '2024-01-08')"
    _, arguments = prepare(site, "s.events", kind, "replace", "2024-01-07")
    with pytest.raises(BuildError, match="a key would be there twice"):
        site.run(site.output(*arguments, "--format", "sql"))


def test_a_model_that_is_not_incremental_takes_over_no_table(duck):
    _, arguments = prepare(duck, "s.events", "FULL", "replace", "2024-01-07")
    with pytest.raises(duck.RefusedError, match="a run would replace the table's rows"):
        duck.output(*arguments)


def test_postgres_views_of_the_table_come_to_read_the_union(postgres):
    _, arguments = prepare(postgres, "s.events", BY_TIME, "union", "2024-01-07")
    postgres.run("CREATE VIEW s.outside AS SELECT id FROM s.events")
    postgres.run(postgres.lineage(*arguments, "--format", "sql").stdout)
    assert ids(postgres, "s.outside") == list(range(20))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("t.sql", "CREATE TABLE other (x INT); CREATE TABLE s.t (id INTEGER, name TEXT NOT NULL)"),
        ("t.csv", "column_name,data_type\nid,integer\nname,character varying\n"),
        ("t.yaml", "id: INT\nname: TEXT"),
        (
            "t.yaml",
            "- {name: s.u, columns: {x: INT}}\n- {name: s.t, columns: {id: INT, name: TEXT}}",
        ),
        ("t.json", json.dumps([{"name": "id", "type": "INT"}, {"name": "name", "type": "STRING"}])),
    ],
)
def test_forms_of_the_schema_file(lineage, write_project, name, text):
    project = write_project({"t.sql": "SELECT 1::BIGINT AS id, 'x'::VARCHAR AS name"})
    schema = write_project({name: text}, "schemas") / name
    found = lineage.json("adopt", "t", "-p", project, "--table", "s.t", "--schema", schema)
    assert [(each["name"], each["status"]) for each in found["columns"]] == [
        ("id", "widen"),
        ("name", "same"),
    ]


def test_postgres_lets_those_read_who_could(postgres):
    for method, table in ("union", "s.events"), ("union", "legacy.a"), ("replace", "legacy.b"):
        postgres.run("DROP SCHEMA IF EXISTS raw, s, legacy CASCADE")
        _, arguments = prepare(postgres, table, BY_TIME, method, "2024-01-07")
        postgres.run(f"""GRANT USAGE ON SCHEMA s TO PUBLIC; GRANT USAGE ON SCHEMA legacy TO lead;
            GRANT SELECT ON {table} TO lead {", analysts" * table.startswith("legacy")};
            ALTER DEFAULT PRIVILEGES IN SCHEMA s GRANT SELECT ON TABLES TO interns""")
        script = postgres.output(*arguments, "--format", "sql")
        postgres.run(f"ALTER TABLE {table} ENABLE ROW LEVEL SECURITY")
        with pytest.raises(BuildError, match="has row security"):
            postgres.run(script)
        postgres.run(f"ALTER TABLE {table} DISABLE ROW LEVEL SECURITY")
        postgres.run(script)
        assert len(postgres.reads("lead", "s.events")) == 20
        for name in postgres.names("s"):
            assert [postgres.reads(who, f"s.{name}") for who in ("interns", "analysts")] == [
                None
            ] * 2


@pytest.mark.parametrize(("method", "table"), [("replace", "s.events"), ("move", "legacy.events")])
def test_the_steps_hand_the_table_to_sqlmesh(duck, tmp_path, method, table):
    from sqlmesh import Context

    project, arguments = prepare(duck, table, BY_TIME, method, "2024-01-07")
    connection = {"type": "duckdb", "database": str(tmp_path / "warehouse.duckdb")}
    config = {
        "model_defaults": {"dialect": "duckdb", "start": "2024-01-01"},
        "gateways": {"a": {"connection": connection}},
    }
    (project / "config.yaml").write_text(json.dumps(config))
    (project / "models" / "other.sql").write_text("MODEL (name s.other); SELECT 1 AS x")
    context = Context(paths=project)
    context.plan(
        select_models=["s.other"], auto_apply=True, no_prompts=True, execution_time="2024-01-05"
    )
    database = context.engine_adapter.cursor
    database.execute(WAREHOUSE.replace("CREATE SCHEMA s;", "").format(table=table))
    with pytest.raises(Exception, match="SQLMesh manages this database"):
        database.execute(duck.output(*arguments, "--format", "sql"))
    database.execute("ROLLBACK")

    adoption = duck.lineage.json(*arguments)
    for file in adoption["files"]:
        (project / file["path"]).write_text(file["text"])
    context.load()
    physical = None
    for command in re.findall("`(.*?)`", " ".join(adoption["steps"])):
        match command.split():
            case ["sqlmesh", "plan", "--skip-backfill"]:
                context.plan(
                    skip_backfill=True, auto_apply=True, no_prompts=True, execution_time=NOW[1]
                )
            case ["sqlmesh", "table_name", name, "--prod"]:
                physical = context.table_name(name, prod=True)
            case ["sqlmesh", "run"]:
                context.run(execution_time=NOW[1])
            case _:
                database.execute(command.replace("THAT_TABLE", physical or ""))
    assert context.engine_adapter.fetchall(f"SELECT id FROM {table} ORDER BY id") == [
        (each,) for each in range(20)
    ]
    assert context.engine_adapter.fetchone(f"SELECT count(extra) FROM {table}_historical") == (12,)
    context.close()
