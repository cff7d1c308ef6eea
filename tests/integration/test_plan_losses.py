"""A script loses no row or column that the project cannot put back, and rolls out all the rest."""

import pytest
from oracle.engines import BuildError

pytest_plugins = ["rollouts"]

SOURCE = """
CREATE SCHEMA raw;
CREATE TABLE raw.events AS
SELECT CAST(n AS INT) AS id, DATE '2024-01-01' + CAST(n AS INT) AS day, 5 AS amount
FROM generate_series(0, 5) AS numbers (n);
"""
NOW = "--execution-time", "2024-01-07"
ALL = [0, 1, 2, 3, 4, 5]
LOST = "would be lost|would lose"

# In these, STEP is 1 on the old side and 2 on the new. A bar starts another file.
TABLE = "t (id INT PRIMARY KEY, amount INT)"
QUERY = "SELECT id, amount + STEP AS amount FROM raw.events"
FILL = f"INSERT INTO t {QUERY}"


@pytest.fixture(autouse=True)
def source(request):
    request.getfixturevalue("site" if "site" in request.fixturenames else "duck").run(SOURCE)


def sides(site, sql):
    return [
        site.project(
            {
                f"{place}.sql": part
                for place, part in enumerate(sql.replace("STEP", step).split("|"))
            }
        )
        for step in "12"
    ]


def build(site, sql):
    site.run(sql.replace("STEP", "1").replace("|", ";"))
    return sides(site, sql)


def column(site, name, table="t"):
    return sorted(value for (value,) in site.rows(f"(SELECT {name} FROM {table}) AS q"))


@pytest.mark.parametrize(
    "sql",
    [
        f"CREATE TABLE t AS {QUERY}",
        f"CREATE TABLE t AS {QUERY} WHERE 1 = 1 AND 9 > id AND id BETWEEN 0 AND 9",
        f"CREATE TABLE t AS {QUERY} | UPDATE t SET id = id",
        f"DROP TABLE IF EXISTS t; CREATE TABLE {TABLE}; {FILL}",
        f"CREATE TABLE IF NOT EXISTS {TABLE}; TRUNCATE t; {FILL}",
        f"CREATE TABLE IF NOT EXISTS {TABLE} | DELETE FROM t; {FILL}",
    ],
)
def test_a_table_that_each_run_makes_anew_follows_its_source(site, sql):
    arguments = build(site, sql)
    site.run("DELETE FROM raw.events WHERE id > 1")
    site.roll_out(*arguments)
    assert site.rows("t") == [(0, 7), (1, 7)]


@pytest.mark.parametrize(
    "sql",
    [
        f"CREATE TABLE {TABLE}; {FILL}",
        f"CREATE TABLE {TABLE} | {FILL}",
        f"CREATE TABLE IF NOT EXISTS t AS {QUERY}",
        f"CREATE TABLE t AS {QUERY} LIMIT 0 | {FILL}",
        f"DROP TABLE IF EXISTS t; CREATE TABLE {TABLE} | {FILL}",
    ],
)
@pytest.mark.parametrize("strategy", ["swap", "truncate", "drop"])
def test_a_table_that_others_may_load_is_replaced_only_if_they_have_not(site, sql, strategy):
    arguments = *build(site, sql), "--strategy", strategy
    site.run("INSERT INTO t VALUES (99, 0)")
    with pytest.raises(BuildError, match=r"t: rows would be lost.*--allow-destructive-model t"):
        site.roll_out(*arguments)
    assert column(site, "id") == [*ALL, 99]
    site.run("DELETE FROM t WHERE id = 99; INSERT INTO raw.events VALUES (6, NULL, 5)")
    for _ in range(2):
        site.roll_out(*arguments)
    assert column(site, "amount") == [7] * 7


@pytest.mark.parametrize(
    "sql",
    [
        f"CREATE TABLE t AS {QUERY} WHERE 1 = 0",
        f"CREATE TABLE t AS {QUERY} WHERE id > 0 AND (1 > 2)",
        f"DROP TABLE IF EXISTS t; CREATE TABLE {TABLE}; INSERT INTO t VALUES (0, STEP)",
    ],
)
def test_a_table_that_the_project_only_starts_keeps_its_rows(site, sql):
    arguments = build(site, sql)
    site.run("INSERT INTO t VALUES (99, 0)")
    with pytest.raises(BuildError, match=LOST):
        site.roll_out(*arguments)
    assert 99 in column(site, "id")


def test_an_archive_of_rows_that_the_project_purges_is_kept(site):
    arguments = build(site, f"CREATE TABLE t AS {QUERY} | DELETE FROM raw.events WHERE id < 2")
    with pytest.raises(BuildError, match="rows would be lost"):
        site.roll_out(*arguments)
    assert column(site, "id") == ALL


GATHERED = [
    f"CREATE TABLE IF NOT EXISTS {TABLE}; {FILL}",
    f"CREATE TABLE {TABLE} | {FILL} WHERE id NOT IN (SELECT id FROM t)",
    f"CREATE TABLE {TABLE}; {FILL} ON CONFLICT DO NOTHING",
    f"CREATE TABLE {TABLE} | DELETE FROM t WHERE id < 6; {FILL}",
    f"""CREATE TABLE {TABLE} | MERGE INTO t USING ({QUERY}) AS s ON t.id = s.id
        WHEN NOT MATCHED THEN INSERT VALUES (s.id, s.amount)""",
]
FOREIGN = [
    f"CREATE TABLE {TABLE}; UPDATE t SET amount = STEP",
    f"CREATE TABLE {TABLE} | DELETE FROM t WHERE amount < STEP",
    f"DROP TABLE IF EXISTS t; CREATE TABLE {TABLE}; ALTER TABLE t ALTER amount SET DEFAULT STEP",
]


@pytest.mark.parametrize("sql", GATHERED + FOREIGN)
def test_history_is_kept_while_the_rest_rolls_out(site, sql):
    arguments = build(site, f"{sql} | CREATE TABLE other AS SELECT STEP AS x")
    site.run("INSERT INTO t VALUES (99, 9)")
    before = site.rows("t")
    site.roll_out(*arguments)
    site.roll_out(*arguments, "--strategy", "drop", "--allow-destructive-model", "other")
    assert (site.rows("t"), site.rows("other")) == (before, [(2,)])
    with pytest.raises(site.RefusedError, match="t would lose"):
        site.roll_out(arguments[0], site.plain("SELECT 1"), "--drop-removed")
    script = site.script(*arguments, "--allow-destructive-model", "t")
    site.run(script)
    if sql in GATHERED:
        assert "take care: it would lose rows" in script
        assert column(site, "amount") == [7] * 6
    else:
        assert site.rows("t") == before


@pytest.mark.parametrize("new", [f"CREATE TABLE t AS {QUERY}", f"CREATE VIEW t AS {QUERY}"])
@pytest.mark.parametrize("old", [GATHERED[0], FOREIGN[0], FILL, f"CREATE TABLE {TABLE}"])
def test_history_is_not_built_over(site, old, new):
    with pytest.raises(site.RefusedError, match=LOST):
        site.script(sides(site, old)[0], sides(site, new)[1])


def test_a_statement_that_writes_another_table_is_not_run_again(site):
    parent = "CREATE TABLE p (id INT PRIMARY KEY); DELETE FROM p WHERE id > 3"
    child = "DROP TABLE IF EXISTS t; CREATE TABLE t (id INT REFERENCES p ON DELETE CASCADE, x INT)"
    with pytest.raises(site.RefusedError, match="may write another table: DELETE FROM p"):
        site.script(*sides(site, f"{parent} | {child}; {FILL}"))


@pytest.mark.parametrize("new", ["TABLE", "VIEW"])
@pytest.mark.parametrize(
    "occupant",
    [
        "CREATE TABLE t AS SELECT 99 AS id, 7 AS amount",
        "CREATE TABLE t (remark TEXT)",
        "CREATE VIEW t AS SELECT 99 AS id, 7 AS amount",
    ],
)
def test_a_new_model_replaces_nothing_that_has_its_name(site, occupant, new):
    arguments = site.plain("SELECT 1"), sides(site, f"CREATE {new} t AS {QUERY}")[1]
    site.run(occupant)
    before = site.engine.read("t")
    with pytest.raises(BuildError):
        site.roll_out(*arguments)
    assert site.engine.read("t") == before
    if new in occupant:
        site.roll_out(*arguments, "--allow-destructive")
        site.roll_out(*arguments)  # its own work is no loss
        assert column(site, "amount") == [7] * 6


def test_a_new_function_replaces_none_that_has_its_name(site):
    form = "MACRO f() AS {}" if site.dialect == "duckdb" else "FUNCTION f() RETURNS int RETURN {}"
    arguments = site.plain("SELECT 1"), site.plain(f"CREATE {form.format(2)}")
    site.run(f"CREATE {form.format(1)}")
    with pytest.raises(BuildError, match="function f that the old project did not make"):
        site.roll_out(*arguments)
    assert site.rows("(SELECT f()) AS q") == [(1,)]
    site.roll_out(*arguments, "--allow-destructive")
    site.roll_out(*arguments)
    assert site.rows("(SELECT f()) AS q") == [(2,)]


def test_a_table_that_stands_in_for_a_view_is_kept(site):
    arguments = sides(site, f"CREATE VIEW t AS {QUERY}")
    site.run("CREATE TABLE t AS SELECT 99 AS id, 7 AS amount")
    with pytest.raises(BuildError):
        site.roll_out(*arguments)
    assert column(site, "id") == [99]


@pytest.mark.parametrize("strategy", ["swap", "truncate", "drop"])
@pytest.mark.parametrize("columns", ["id, amount", "*"])
def test_a_column_that_was_added_by_hand_is_kept(site, strategy, columns):
    sql = f"CREATE TABLE t AS SELECT {columns} FROM raw.events WHERE id > STEP"
    arguments = *build(site, sql), "--strategy", strategy
    site.run("ALTER TABLE t ADD COLUMN remark TEXT; UPDATE t SET remark = 'checked'")
    with pytest.raises(BuildError, match=r"column that the model lacks.*remark"):
        site.roll_out(*arguments)
    site.run("ALTER TABLE t DROP COLUMN remark")
    site.roll_out(*arguments)
    assert column(site, "id") == [3, 4, 5]


def test_a_removed_model_is_not_dropped_if_a_new_one_may_be_its_table(site):
    site.run("CREATE SCHEMA s")
    site.engine.use("s")
    old, _ = build(site, f"CREATE TABLE t AS {QUERY}")
    site.roll_out(old, sides(site, f"CREATE TABLE s.t AS {QUERY}")[0], "--drop-removed")
    assert column(site, "id", "s.t") == ALL


# ---- Incremental models

BY_TIME = "INCREMENTAL_BY_TIME_RANGE (time_column day, batch_size 4)"
BY_KEY = "INCREMENTAL_BY_UNIQUE_KEY (unique_key id)"


def incremental(site, amount="amount", where="TRUE", kind=BY_TIME, start="start '2024-01-01',"):
    return site.sqlmesh(f"""MODEL (name s.t, {start} kind {kind});
        SELECT id, day, {amount} AS amount FROM raw.events
        WHERE day BETWEEN @start_date AND @end_date AND {where}""")


CHANGES = {
    "value": ({"amount": "amount + 1"}, ()),
    "filter": ({"where": "id <> 4"}, ()),
    "truncate": ({"where": "id <> 4"}, ("--strategy", "truncate")),
    "drop": ({"amount": "amount + 1"}, ("--strategy", "drop")),
    "range": ({"where": "id <> 4"}, ("--start", "2024-01-02")),
    "forward": ({"amount": "amount + 1"}, ("--forward-only", "--effective-from", "2024-01-02")),
    "restate": ({}, ("--restate", "t")),
    "start": ({"start": "start '2024-01-03',"}, ()),
    "full": ({"kind": "FULL"}, ()),
    "view": ({"kind": "VIEW"}, ()),
}


@pytest.mark.parametrize("change", CHANGES)
def test_rows_that_the_source_has_lost_stop_a_backfill(site, change):
    edit, flags = CHANGES[change]
    old = incremental(site)
    arguments = old, incremental(site, **edit), *flags, *NOW
    site.deploy(old, *NOW)
    site.run("""DELETE FROM raw.events WHERE id = 1;
        INSERT INTO raw.events VALUES (7, '2024-01-03', 5), (8, '2024-01-03', 5)""")
    with pytest.raises(BuildError, match=r"s.t: rows would be lost"):
        site.roll_out(*arguments)
    assert column(site, "id", "s.t") == ALL
    site.run("INSERT INTO raw.events VALUES (1, '2024-01-02', 5)")
    site.roll_out(*arguments)
    assert site.rows("s.t") != [] and column(site, "id", "s.t") != ALL


@pytest.mark.parametrize(
    ("kind", "loss"),
    [
        (BY_TIME, "UPDATE raw.events SET id = 77 WHERE id = 1"),
        (BY_TIME, "INSERT INTO s.t VALUES (99, '2023-12-31', 0)"),
        (BY_TIME, "INSERT INTO s.t VALUES (99, '2024-01-07', 0)"),
        (BY_TIME, "INSERT INTO s.t VALUES (99, NULL, 0)"),
        (BY_KEY, "UPDATE raw.events SET id = 77 WHERE id = 1"),
    ],
)
def test_a_backfill_keeps_rows_that_it_would_not_load(site, kind, loss):
    old = incremental(site, kind=kind)
    arguments = old, incremental(site, "amount + 1", kind=kind), *NOW
    site.deploy(old, *NOW)
    site.run(loss)
    with pytest.raises(BuildError, match="rows would be lost"):
        site.roll_out(*arguments)
    site.roll_out(*arguments, "--allow-destructive-model", "s.t")
    assert column(site, "amount", "s.t") == [6] * 6


def test_a_grain_lets_a_source_correct_its_rows(site):
    old, new = (
        incremental(site, where=where, start="start '2024-01-01', grain id,")
        for where in ("TRUE", "id > 3")
    )
    site.deploy(old, *NOW)
    site.run("UPDATE raw.events SET amount = 0")
    site.roll_out(old, new, *NOW)
    assert column(site, "amount", "s.t") == [0, 0]


def test_a_state_that_is_gone_is_not_overwritten(site):
    old, new = (
        site.sqlmesh(f"""MODEL (name s.t, start '2024-01-01',
            kind INCREMENTAL_BY_TIME_RANGE (time_column day, batch_size 1));
            SELECT @start_date AS day, sum(amount) + {step} AS stock FROM raw.events""")
        for step in "12"
    )
    site.deploy(old, *NOW)
    site.run("UPDATE raw.events SET amount = 0")
    with pytest.raises(BuildError, match="rows would be lost"):
        site.roll_out(old, new, *NOW)


def test_a_parent_that_filters_more_is_no_loss(site):
    child = f"MODEL (name s.t, start '2024-01-01', kind {BY_TIME}); SELECT id, day FROM s.parent"
    old, new = (
        site.sqlmesh(f"MODEL (name s.parent); SELECT id, day FROM raw.events {where}", child)
        for where in ("", "WHERE id > 3")
    )
    site.deploy(old, *NOW)
    for _ in range(2):
        site.roll_out(old, new, *NOW)
    assert column(site, "id", "s.t") == [4, 5]


def test_rows_that_only_a_replaced_parent_still_has_are_no_proof(site):
    child = f"MODEL (name s.t, start '2024-01-01', kind {BY_TIME}); SELECT id, day FROM s.v"
    parent = "MODEL (name s.parent, kind FULL); SELECT id, day FROM raw.events WHERE id <> {}"
    old, new = (
        site.sqlmesh(parent.format(gone), "MODEL (name s.v); SELECT * FROM s.parent", child)
        for gone in (-1, 4)
    )
    site.deploy(old, *NOW)
    site.roll_out(old, new, *NOW)
    assert site.names("s") == {"parent", "v", "t"}
    site.run("DELETE FROM raw.events WHERE id = 0")
    with pytest.raises(BuildError, match=r"s\.t: rows would be lost"):
        site.roll_out(new, old, *NOW)
    assert column(site, "id", "s.t") == [0, 1, 2, 3, 5]


def test_a_star_may_leave_out_a_column(duck):
    old = "CREATE TABLE t AS SELECT * FROM raw.events"
    duck.run(old)
    duck.roll_out(duck.plain(old), duck.plain(old.replace("*", "* EXCLUDE (day)")))
    assert duck.engine.read("t").names == ("id", "amount")


def test_a_range_keeps_the_values_of_a_column_that_the_model_lacks(site):
    project = incremental(site)
    site.deploy(project, *NOW)
    site.run("ALTER TABLE s.t ADD COLUMN remark TEXT; UPDATE s.t SET remark = 'x' WHERE id = 1")
    site.roll_out(project, "--restate", "t", "--start", "2024-01-03", *NOW)
    with pytest.raises(BuildError, match=r"column that the model lacks.*remark"):
        site.roll_out(project, "--restate", "t", "--start", "2024-01-02", *NOW)


@pytest.mark.parametrize("zone", ["Asia/Tokyo", "America/Denver"])
@pytest.mark.parametrize("bounds", ["@start_tstz AND @end_tstz", "@start_ds AND @end_ts"])
def test_a_range_is_the_same_in_any_time_zone(site, zone, bounds):
    old, new = (
        site.sqlmesh(f"""MODEL (name s.t, start '2024-01-01',
            kind INCREMENTAL_BY_TIME_RANGE (time_column seen, batch_size 1));
            SELECT id, seen, {step} AS step FROM clicks WHERE seen BETWEEN {bounds}""")
        for step in "12"
    )
    site.run(f"""SET TimeZone = '{zone}'; CREATE TABLE clicks (id INT, seen TIMESTAMPTZ);
        INSERT INTO clicks VALUES (1, '2024-01-01 01:00:00+00'), (2, '2024-01-05 23:00:00+00'),
            (3, '2024-01-06 01:00:00+00'), (4, '2024-01-06 23:00:00+00')""")
    site.deploy(old, *NOW)
    site.roll_out(old, new, "--start", "2024-01-06", *NOW)
    assert site.rows("(SELECT id, step FROM s.t) AS q") == [(1, 1), (2, 1), (3, 2), (4, 2)]
    assert site.rows("(SELECT current_setting('TimeZone')) AS q") == [(zone,)]


def test_a_kept_column_rounds_no_value(site):
    old = incremental(site, "amount::DECIMAL(6, 1)")
    forward = "--forward-only", "--effective-from", "2024-01-05", *NOW
    site.deploy(old, *NOW)
    with pytest.raises(BuildError, match="type in the table changes the values"):
        site.roll_out(old, incremental(site, "amount * 1.001"), *forward)
    site.run("ALTER TABLE s.t ALTER amount TYPE DECIMAL(12, 4); UPDATE s.t SET amount = 1.2345")
    with pytest.raises(BuildError, match=r"values of .amount. would change"):
        site.roll_out(old, incremental(site, "amount::DECIMAL(8, 2)"), *forward)


def test_a_model_without_a_start_gets_no_script_for_its_last_day(site):
    arguments = incremental(site, start=""), incremental(site, "amount + 1", start=""), *NOW
    with pytest.raises(site.RefusedError, match="it has no start"):
        site.script(*arguments)
    assert "2024-01-03 to 2024-01-06" in site.script(*arguments, "--start", "2024-01-03")


def test_a_preview_does_not_read_the_real_parent_through_a_string(duck):
    old, new = (
        duck.plain(
            f"CREATE TABLE p AS {QUERY}; CREATE TABLE c AS FROM query_table('p')".replace(
                "STEP", step
            )
        )
        for step in "12"
    )
    assert "query_table('p')" in duck.script(old, new)
    with pytest.raises(duck.RefusedError, match="query_table takes p in a string"):
        duck.script(old, new, "--preview")


def test_a_preview_runs_no_hook_that_changes_another_table(site):
    old, new = (
        site.sqlmesh(f"""MODEL (name s.t, kind FULL); {QUERY.replace("STEP", step)};
            DELETE FROM @this_model WHERE id > 0; DELETE FROM raw.events WHERE id = 5""")
        for step in "12"
    )
    site.run(f"CREATE SCHEMA s; CREATE TABLE s.t AS {QUERY.replace('STEP', '1')}")
    site.roll_out(old, new, "--preview")
    assert (site.rows("s.t__preview"), column(site, "id", "raw.events")) == ([(0, 7)], ALL)
