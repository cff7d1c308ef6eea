"""Scripts whose statements depend on one another, judged by running them on DuckDB."""

from collections import Counter

import duckdb
import pytest

SOURCE = "CREATE TABLE s (id INT, n INT); INSERT INTO s VALUES (1, 10), (2, 20), (3, NULL);"

# Each case is a project in which <<old|new>> marks the edit, and the tables that must be skipped.
# Files are separated by a line of dashes, and run in order.
CASES = {
    "update": (
        """CREATE TABLE t AS FROM s; UPDATE t SET n = <<1|2>>;
        CREATE TABLE r AS SELECT n FROM t; CREATE TABLE other AS FROM s""",
        "other",
    ),
    "update reads a changed parent": (
        """CREATE TABLE p AS SELECT id, n + <<1|2>> AS m FROM s; CREATE TABLE t AS FROM s;
        UPDATE t SET n = p.m FROM p WHERE p.id = t.id; CREATE TABLE ids AS SELECT id FROM p""",
        "ids",
    ),
    "update copies a changed column": (
        """CREATE TABLE t AS SELECT id, n + <<1|2>> AS n FROM s; UPDATE t SET id = n;
        CREATE TABLE r AS SELECT id FROM t""",
        "",
    ),
    "update moves past a reader": (
        """CREATE TABLE t AS FROM s; <<UPDATE t SET n = 0;|>> CREATE TABLE r AS FROM t;
        <<|UPDATE t SET n = 0>>""",
        "",
    ),
    "update moves past the reader of a view": (
        """CREATE TABLE t AS FROM s; CREATE VIEW v AS FROM t; <<UPDATE t SET n = 0;|>>
        CREATE TABLE r AS FROM v; <<|UPDATE t SET n = 0>>""",
        "",
    ),
    "update and insert swap": (
        """CREATE TABLE t AS FROM s; <<UPDATE t SET n = 0;|>> INSERT INTO t FROM s;
        <<|UPDATE t SET n = 0>>""",
        "",
    ),
    "update in another file": (
        "CREATE TABLE t AS FROM s\n---\nDELETE FROM t WHERE id = <<1|2>>\n---\n"
        "CREATE TABLE r AS SELECT count(*), min(id) FROM t; CREATE TABLE other AS FROM s",
        "other",
    ),
    "a source is changed": (
        "CREATE TABLE d (id INT); <<|ALTER TABLE d ADD COLUMN n INT;>> CREATE TABLE r AS FROM d",
        "",
    ),
    "a reader sees the first of two definitions": (
        """CREATE TABLE t AS SELECT <<1|2>> AS a; CREATE TABLE r AS FROM t;
        CREATE OR REPLACE TABLE t AS SELECT 3 AS b""",
        "",
    ),
    "dropped and made again": (
        """CREATE TABLE t AS SELECT 1 AS a; DROP TABLE t; CREATE TABLE t AS SELECT <<1|2>> AS b;
        CREATE TABLE r AS SELECT b FROM t""",
        "",
    ),
    "a drop is added before the create": (
        "<<|DROP TABLE IF EXISTS t;>> CREATE TABLE t AS FROM s",
        "t",
    ),
    "rename": (
        """CREATE TABLE draft AS SELECT n + <<1|2>> AS n FROM s; ALTER TABLE draft RENAME TO t;
        CREATE TABLE r AS FROM t""",
        "",
    ),
    "renamed column": (
        """CREATE TABLE t AS SELECT id, n + <<1|2>> AS n FROM s; ALTER TABLE t RENAME n TO m;
        CREATE TABLE r AS SELECT m FROM t""",
        "",
    ),
    "temporary tables of one name": (
        "CREATE TEMP TABLE w AS SELECT <<1|2>> AS a; CREATE TABLE x AS FROM w\n---\n"
        "CREATE OR REPLACE TEMP TABLE w AS SELECT 5 AS b; CREATE TABLE y AS SELECT b FROM w",
        "y",
    ),
    "a setting": (
        """SET default_null_order = '<<nulls_last|nulls_first>>';
        CREATE TABLE t AS SELECT id FROM s ORDER BY n LIMIT 1""",
        "",
    ),
    "a setting in a file of its own": (
        "SET integer_division = <<true|false>>\n---\nCREATE TABLE t AS SELECT id / 2 AS h FROM s",
        "",
    ),
    "a setting moves": (
        """<<SET default_null_order = 'nulls_first';|>>
        CREATE TABLE t AS SELECT id FROM s ORDER BY n LIMIT 1;
        <<|SET default_null_order = 'nulls_first'>>""",
        "",
    ),
    "a setting that stays costs no precision": (
        """SET threads = 1; CREATE TABLE t AS SELECT id, n + <<1|2>> AS n FROM s;
        CREATE TABLE ids AS SELECT id FROM t""",
        "ids",
    ),
    "a variable": (
        "CREATE TABLE p AS SELECT <<1|2>> AS a\n---\nSET VARIABLE v = (SELECT a FROM p)\n---\n"
        "CREATE TABLE t AS SELECT getvariable('v') AS v",
        "",
    ),
    "use": (
        "CREATE SCHEMA m; USE m; CREATE TABLE t AS SELECT <<1|2>> AS a; USE main\n---\n"
        "CREATE TABLE r AS FROM m.t",
        "",
    ),
    "use hides a table of the same name": (
        "CREATE TABLE t AS SELECT 0 AS a\n---\nCREATE SCHEMA m; USE m;"
        "CREATE TABLE t AS SELECT <<1|2>> AS a; CREATE TABLE r AS FROM t; USE main",
        "t",
    ),
    "inserted columns": (
        """CREATE TABLE t (a INT, b INT); INSERT INTO t SELECT id, n + <<1|2>> FROM s;
        CREATE TABLE ra AS SELECT a FROM t; CREATE TABLE rb AS SELECT b FROM t""",
        "ra",
    ),
    "inserted values": (
        "CREATE TABLE t (a INT); INSERT INTO t VALUES (<<1|2>>); CREATE TABLE r AS FROM t",
        "",
    ),
    "a default": (
        """CREATE TABLE t (a INT, b INT DEFAULT <<1|2>>); INSERT INTO t (a) SELECT id FROM s;
        CREATE TABLE r AS SELECT b FROM t""",
        "",
    ),
    "a generated column": (
        """CREATE TABLE t (a INT, b INT AS (a + 1)); INSERT INTO t SELECT id + <<1|2>> FROM s;
        CREATE TABLE r AS SELECT b FROM t""",
        "",
    ),
    "a key drops rows": (
        """CREATE TABLE t (a INT PRIMARY KEY, b INT); INSERT INTO t VALUES (1, 0);
        INSERT OR IGNORE INTO t SELECT id + <<0|5>>, 7 FROM s; CREATE TABLE r AS SELECT b FROM t""",
        "",
    ),
    "a macro": (
        """CREATE MACRO f(x) AS x + <<1|2>>; CREATE TABLE t AS SELECT f(n) AS n FROM s;
        CREATE TABLE other AS FROM s""",
        "other",
    ),
    "a macro in an update": (
        "CREATE MACRO f(x) AS x + <<1|2>>; CREATE TABLE t AS FROM s; UPDATE t SET n = f(n)",
        "",
    ),
    "a macro reads a model": (
        """CREATE TABLE p AS SELECT <<1|2>> AS a; CREATE MACRO m() AS TABLE FROM p;
        CREATE TABLE t AS FROM m()""",
        "",
    ),
    "a macro is defined again": (
        """CREATE MACRO f() AS 1; <<CREATE TABLE t AS SELECT f() AS a;|>>
        CREATE OR REPLACE MACRO f() AS 2; <<|CREATE TABLE t AS SELECT f() AS a>>""",
        "",
    ),
    "a type": (
        "CREATE TYPE cents AS DECIMAL(9, <<1|2>>)\n---\n"
        "CREATE TABLE t AS SELECT (id / 3)::cents AS c FROM s; CREATE TABLE other AS FROM s",
        "other",
    ),
    "a sequence": (
        "CREATE SEQUENCE q START <<1|2>>; CREATE TABLE t AS SELECT nextval('q') AS id",
        "",
    ),
    "a seed for random": (
        "SELECT setseed(<<0.1|0.2>>); CREATE TABLE t AS SELECT random() AS r",
        "",
    ),
    "comments and indexes": (
        """CREATE TABLE t AS FROM s; CREATE TABLE r AS FROM t;
        <<|COMMENT ON TABLE r IS 'x'; CREATE INDEX i ON t (id)>>""",
        "r",
    ),
}


def scripts(text, side):
    start, *rest = text.split("<<")
    for piece in rest:
        edit, after = piece.split(">>")
        start += edit.split("|")[side] + after
    return [SOURCE, *start.split("\n---\n")]


def execute(files):
    with duckdb.connect(config={"threads": 1}) as database:
        for sql in files:
            database.execute(sql)
        names = database.sql(
            "SELECT schema_name, table_name FROM duckdb_tables() WHERE NOT temporary"
        )
        tables = {}
        for schema, name in names.fetchall():
            table = database.sql(f"FROM {schema}.{name}")
            tables[f"{schema}.{name}"] = (table.columns, Counter(table.fetchall()))
        return tables


@pytest.mark.parametrize("name", CASES)
def test_what_differs_is_rebuilt(lineage, write_project, name):
    text, skipped = CASES[name]
    sides = [scripts(text, side) for side in (0, 1)]
    old, new = map(execute, sides)
    differing = {table.split(".")[1] for table in new if old.get(table) != new[table]}
    assert differing or skipped
    folders = [
        write_project({f"f{i}.sql": sql for i, sql in enumerate(files)}, folder)
        for files, folder in zip(sides, ("old", "new"), strict=True)
    ]
    models = lineage.json("diff", *folders)["models"]
    rebuilt = Counter(model["name"] for model in models if model["rebuild"])
    assert differing <= set(rebuilt)
    assert all(rebuilt[table] == (table in differing) for table in skipped.split())
    assert [model["name"] for model in models if model["status"] == "broken"] == []
