"""Runs the scripts of `lineage plan` on DuckDB and PostgreSQL."""

import re
import subprocess
import threading
from itertools import pairwise

import pytest
from oracle.engines import BuildError
from oracle.postgres import find_programs

pytest_plugins = ["rollouts"]

SOURCE = """
CREATE SCHEMA raw;
CREATE TABLE raw.events AS
SELECT CAST(n AS INT) AS id, DATE '2024-01-01' + CAST(n AS INT) AS day,
    CAST(n * 10 AS INT) AS amount
FROM generate_series(0, 9) AS numbers (n);
"""
NOW = "--execution-time", "2024-01-11"


def daily(columns, settings="", kind=""):
    return f"""
    MODEL (name s.daily, start '2024-01-01', {settings}
           kind INCREMENTAL_BY_TIME_RANGE (time_column day, batch_size 4, {kind}));
    SELECT id, day, {columns} FROM raw.events WHERE day BETWEEN @start_date AND @end_date"""


def amounts(site, table="s.daily"):
    return [amount for _, amount in site.rows(f"(SELECT id, amount FROM {table}) AS t")]


def database(postgres):
    return postgres.rows("(SELECT current_database()::text) AS t")[0][0]


@pytest.fixture(autouse=True)
def source(request):
    name = next(name for name in ("site", "postgres") if name in request.fixturenames)
    request.getfixturevalue(name).run(SOURCE)


@pytest.mark.parametrize("fault", ["load", "audit"])
def test_a_failed_swap_leaves_the_table_and_can_be_run_again(site, fault):
    header = "MODEL (name s.t, kind FULL, audits (not_null(columns := (amount))));"
    old = site.sqlmesh(f"{header} SELECT id, amount FROM raw.events")
    new = site.sqlmesh(f"{header} SELECT id, CAST(x AS INT) AS amount FROM raw.texts")
    site.deploy(old)
    before = site.rows("s.t")
    bad = "'bad'" if fault == "load" else "NULL"
    site.run(f"CREATE TABLE raw.texts AS SELECT 1 AS id, '5' AS x UNION ALL SELECT 2, {bad}")
    with pytest.raises(BuildError, match="bad" if fault == "load" else "audit not_null failed"):
        site.roll_out(old, new)
    assert site.rows("s.t") == before
    site.run("UPDATE raw.texts SET x = '6' WHERE id = 2")
    site.roll_out(old, new)
    assert site.rows("s.t") == [(1, 5), (2, 6)]
    assert site.names("s") == {"t"}


def test_a_client_that_goes_on_after_an_error_loses_no_table(site):
    old = "CREATE TABLE t AS SELECT id FROM raw.events"
    site.run(old)
    script = site.script(site.plain(old), site.plain(old.replace("id", "no_such_column")))
    failures = 0
    for statement in re.findall(r"(?:\$\$.*?\$\$|.)*?;\n", script, re.DOTALL):
        try:
            site.engine.run(statement)
        except BuildError:
            failures += 1
    assert failures
    assert len(site.rows("t")) == 10


# Arguments with which each audit passes, and with which it fails.
AUDITS = [
    ("unique_values", "columns := (id, amount)", "columns := (id, one)"),
    ("unique_combination_of_columns", "columns := (id, one)", "columns := (one)"),
    ("accepted_values", "column := one, is_in := (1, 2)", "column := id, is_in := (1, 2)"),
    ("accepted_range", "column := id, max_v := 9", "column := id, max_v := 9, inclusive := false"),
    ("number_of_rows", "threshold := 9", "threshold := 10"),
    ("forall", "criteria := (id >= 0, one = 1)", "criteria := (id >= 0, one = id)"),
    ("not_constant", "column := id", "column := id, condition := id = 3"),
    ("not_constant", "column := one, blocking := false", "column := one"),
]


def test_built_in_audits_pass_and_fail(site):
    def model(audits):
        query = "SELECT id, amount, 1 AS one FROM raw.events"
        return site.sqlmesh(f"MODEL (name s.t, kind FULL, audits ({audits})); {query}")

    site.deploy(model(", ".join(f"{name}({passing})" for name, passing, _ in AUDITS)))
    for name, _, failing in AUDITS:
        with pytest.raises(BuildError, match=f"audit {name} failed"):
            site.deploy(model(f"{name}({failing})"))


def test_the_rollback_restores_the_old_rows_even_after_a_second_run(site):
    view = "MODEL (name s.v); SELECT * FROM s.daily"
    old = site.sqlmesh(daily("amount"), view)
    new = site.sqlmesh(daily("amount / 2.0 AS amount, 1 AS extra"), view)
    site.deploy(old, *NOW)
    before = site.rows("s.v")
    site.run("UPDATE raw.events SET amount = 8")
    for _ in range(2):
        site.roll_out(old, new, "--keep-old", *NOW)
    assert site.engine.read("s.v").names == ("id", "day", "amount", "extra")
    site.run(site.script(old, new, "--keep-old", *NOW, form="rollback"))
    assert site.rows("s.v") == before
    assert site.names("s") == {"daily", "v"}


def test_a_skipped_table_keeps_its_rows_and_is_dry_run(site):
    models = "CREATE TABLE a AS SELECT id, {} AS amount FROM raw.events;"
    models += "CREATE TABLE b AS SELECT id FROM (SELECT id, amount * 2 AS unread FROM a) AS t;"
    site.run(models.format("amount"))
    site.run("DELETE FROM raw.events WHERE id > 0")
    old = site.plain(models.format("amount"))
    site.roll_out(old, site.plain(models.format("amount + 1")))
    assert (len(site.rows("a")), len(site.rows("b"))) == (1, 10)
    with pytest.raises(BuildError, match=r"\*"):
        site.roll_out(old, site.plain(models.format("ARRAY[amount]")))
    with pytest.raises(site.RefusedError, match=r"cannot compute boolean \* integer"):
        site.roll_out(old, site.plain(models.format("amount > 1")))


@pytest.mark.parametrize(("strategy", "rows"), [("merge", 10), ("truncate", 9), ("drop", 9)])
def test_only_merge_keeps_rows_that_are_gone(site, strategy, rows):
    model = (
        "MODEL (name s.t, kind FULL, grain id); SELECT id, amount + {} AS amount FROM raw.events"
    )
    old, new = site.sqlmesh(model.format(1)), site.sqlmesh(model.format(2))
    site.deploy(old)
    site.run("DELETE FROM raw.events WHERE id = 9")
    assert f"by {strategy}" in site.script(old, new, "--strategy", strategy)
    site.roll_out(old, new, "--strategy", strategy)
    assert amounts(site, "s.t") == [*range(2, 92, 10), 91][:rows]
    assert site.names("s") == {"t"}


def test_forward_only_alters_the_table_and_loads_from_the_effective_date(site):
    view = "MODEL (name s.v); SELECT * FROM s.daily"
    old = site.sqlmesh(daily("amount::INT AS amount, 1 AS gone"), view)
    new = site.sqlmesh(daily("id + 1 AS added, 'x'::TEXT AS typed, 1::BIGINT AS amount"), view)
    site.deploy(old, *NOW)
    arguments = old, new, "--forward-only", "--effective-from", "2024-01-09", *NOW
    site.roll_out(*arguments, "--preview", "--start", "2024-01-10")
    assert amounts(site, "s.v__preview") == [*range(0, 90, 10), 1]
    assert amounts(site) == [*range(0, 100, 10)]
    site.roll_out(*arguments, "--allow-destructive")
    table = site.engine.read("s.v")
    assert table.names == ("id", "day", "amount", "added", "typed")
    assert table.types[2] in ("bigint", "int8")
    assert [row[2:] for row in site.rows("s.v")[7:9]] == [(70, None, None), (1, 9, "x")]


def test_a_restatement_replaces_its_range_in_the_readers_of_the_column(site):
    reader = "MODEL (name s.{0}, kind FULL); SELECT sum({0}) AS total FROM s.daily"
    project = site.sqlmesh(daily("amount"), reader.format("amount"), reader.format("id"))
    site.deploy(project, *NOW)
    site.run("UPDATE raw.events SET amount = 0; UPDATE s.id SET total = -1")
    site.roll_out(
        project, "--restate", "daily.amount", "--start", "2024-01-03", "--end", "2024-01-09", *NOW
    )
    assert amounts(site) == [0, 10, 0, 0, 0, 0, 0, 0, 0, 90]
    assert [
        int(site.rows(f"(SELECT total::INT FROM s.{t}) AS t")[0][0]) for t in ("amount", "id")
    ] == [100, -1]


def test_embedded_models_hooks_seeds_keys_and_a_model_that_reads_itself(site):
    project = site.sqlmesh(
        "MODEL (name s.small, kind EMBEDDED); SELECT * FROM raw.events WHERE id < 4 -- comment",
        "MODEL (name s.smaller, kind EMBEDDED); SELECT s.small.id, day FROM s.small WHERE id < 3",
        """MODEL (name s.hooked, kind FULL); SELECT smaller.id FROM s.smaller;
           @IF(@runtime_stage = 'evaluating', DELETE FROM @this_model WHERE id = 0);
           UPDATE s.hooked SET id = -hooked.id;
           @IF(@runtime_stage = 'creating', CREATE INDEX by_id ON @this_model (id));""",
        "MODEL (name s.seed, kind SEED (path 'seed.csv'));",
        """MODEL (name s.keyed, start '2024-01-01', kind INCREMENTAL_BY_UNIQUE_KEY (
             unique_key k, batch_size 1, when_matched (
               WHEN MATCHED THEN UPDATE SET target.total = target.total + source.total)));
           SELECT id % 2 AS k, amount AS total FROM raw.events WHERE day = @start_date""",
        """MODEL (name s.running, start '2024-01-01', columns (day DATE, total INT),
             kind INCREMENTAL_BY_TIME_RANGE (time_column day, batch_size 1));
           SELECT day, amount + coalesce((SELECT max(total) FROM s.running), 0) AS total
           FROM raw.events WHERE day = @start_date""",
        files={"models/seed.csv": "n,name,ok,x\n1,it's,true,1.5\n2,,false,\n"},
    )
    for _ in range(2):
        site.deploy(project, *NOW)
    assert site.rows("s.hooked") == [(-1,), (-2,)]
    site.run("DROP INDEX s.by_id")
    assert site.rows("(SELECT n, name, ok, x::TEXT FROM s.seed) AS t") == [
        (1, "it's", True, "1.5"),
        (2, None, False, None),
    ]
    assert site.rows("s.keyed") == [(0, 200), (1, 250)]
    assert max(total for _, total in site.rows("s.running")) == 450
    assert site.names("s") == {"hooked", "seed", "keyed", "running"}


def test_a_table_that_is_altered_or_computes_its_columns(site):
    stored = "STORED" if site.dialect == "postgres" else "VIRTUAL"
    models = f"""CREATE TABLE a AS SELECT X AS x; ALTER TABLE a ADD COLUMN y INT DEFAULT 5;
        CREATE TABLE b (x INT PRIMARY KEY, twice INT GENERATED ALWAYS AS (x * 2) {stored});
        INSERT INTO b (x) SELECT x + y FROM a; CREATE INDEX by_x ON b (x);"""
    old, new = (models.replace("SELECT X", f"SELECT {number}") for number in "12")
    site.run(old)
    for _ in range(2):
        site.roll_out(site.plain(old), site.plain(new))
    assert site.rows("b") == [(7, 14)]


def test_odd_names_stay_names(site):
    name = '"a ""b"".c\'$$ %s {x}\nDROP TABLE raw.events; --"'
    long = "é" * 31
    models = f"""CREATE TABLE {name} AS SELECT id + X AS "the\rid" FROM raw.events;
        CREATE TABLE {long} AS WITH {long} AS (FROM_ALL) SELECT * FROM {long};
        CREATE VIEW "Select" AS SELECT * FROM {long};""".replace(
        "FROM_ALL", f"SELECT * FROM {name}"
    )
    old, new = (models.replace("X", number) for number in "12")
    site.run(old)
    site.roll_out(site.plain(old), site.plain(new), "--keep-old")
    assert min(site.rows('"Select"')) == (2,)
    assert len(site.rows("raw.events")) == 10


def test_removed_models_are_dropped_only_when_asked(site):
    kept = "CREATE SCHEMA s; CREATE TABLE s.a AS SELECT 1 AS x;"
    old = f"{kept} CREATE TABLE s.b AS SELECT x FROM s.a; CREATE VIEW s.c AS SELECT x FROM s.b;"
    site.run(old)
    site.roll_out(site.plain(old), site.plain(kept))
    assert site.names("s") == {"a", "b", "c"}
    site.roll_out(site.plain(old), site.plain(kept), "--drop-removed")
    assert site.names("s") == {"a"}


def test_postgres_keeps_grants_and_views_that_the_project_does_not_know(postgres):
    models = """CREATE SCHEMA s; CREATE TABLE s.t AS SELECT id, {} AS amount FROM raw.events;
        CREATE INDEX by_id ON s.t (id);
        CREATE MATERIALIZED VIEW s.m AS SELECT id FROM s.t;
        CREATE VIEW s.on_m AS SELECT * FROM s.m;"""
    old, new = models.format("amount"), models.format("amount::BIGINT + 1")
    postgres.run(f"""{old} CREATE ROLE reader;
        CREATE VIEW s.outside WITH (security_barrier) AS SELECT * FROM s.t;
        CREATE VIEW s.further AS SELECT max(amount) AS most FROM s.outside;
        GRANT USAGE ON SCHEMA s TO reader; GRANT SELECT (id) ON s.t TO reader;
        GRANT SELECT ON s.further, s.on_m TO reader""")
    postgres.roll_out(postgres.plain(old), postgres.plain(new))
    assert postgres.names("s") == {"t", "on_m", "outside", "further"}
    options = "(SELECT reloptions[1] FROM pg_class WHERE relname = 'outside') AS t"
    assert postgres.rows(options) == [("security_barrier=true",)]
    postgres.run("SET ROLE reader")
    assert postgres.rows("s.further") == [(91,)]
    assert postgres.rows("s.on_m") == postgres.rows("(SELECT id FROM s.t) AS t")
    with pytest.raises(BuildError, match="permission denied"):
        postgres.rows("s.t")


def test_psql_runs_a_script(postgres, server):
    old = "CREATE TABLE t AS SELECT id FROM raw.events; CREATE VIEW v AS SELECT * FROM t;"
    postgres.run(old)
    new = old.replace("id FROM raw.events", "id::TEXT, 1 AS one FROM raw.events WHERE id = 3")
    script = postgres.script(postgres.plain(old), postgres.plain(new))
    psql = find_programs() / "psql", "-X", "-v", "ON_ERROR_STOP=1", server.url(database(postgres))
    subprocess.run(psql, input=script, text=True, check=True, capture_output=True)
    assert postgres.rows("v") == [("3", 1)]
    assert postgres.names("public") == {"t", "v"}


def test_postgres_readers_never_see_an_empty_table(postgres, server):
    models = """CREATE TABLE t AS SELECT id, {} AS version FROM raw.events, pg_sleep(0.1);
        CREATE VIEW v AS SELECT * FROM t;"""
    postgres.run(models.format(0))
    sides = [postgres.plain(models.format(version)) for version in range(4)]
    own = database(postgres)
    seen, done = set(), threading.Event()

    def read(name):
        with server.connect(own) as connection:
            for _ in iter(done.is_set, True):
                try:
                    seen.add(
                        connection.execute(f"SELECT count(*), min(version) FROM {name}").fetchone()
                    )
                except Exception as error:
                    seen.add((str(error), None))

    readers = [threading.Thread(target=read, args=name) for name in "tv"]
    for reader in readers:
        reader.start()
    try:
        for old, new in pairwise(sides):
            postgres.roll_out(old, new)
    finally:
        done.set()
        for reader in readers:
            reader.join()
    assert {count for count, _ in seen} == {10}
    assert len(seen) >= 3
