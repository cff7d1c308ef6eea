"""For each guard of switches.h, a change that the engine shows and that is skipped without it."""

import re

import pytest

from .data import Dataset
from .examples import ROWS, TABLES
from .program import ROOT, Claim, Program, default_program
from .project import Change, Definition, Project
from .suites import open_suite

HEADER = (ROOT / "src" / "lineage" / "switches.h").read_text()
GUARDS = re.findall(r"\bX\((\w+)\)", HEADER.partition("#ifdef")[0])

# The model q, before and after: its query, or a script that ends with it. «a|b» is a, and then b.
# The tables t, u and w are declared, and o and pairs are not.
FINGERPRINTS = {
    "filter": "SELECT id FROM t«| WHERE a > 1»",
    "join_condition": "SELECT id FROM t JOIN u ON k «=|<» a",
    "join_kind": "SELECT id FROM t «SEMI|ANTI» JOIN u ON k < a",
    "self_join": "SELECT x.a AS v, «x|y».b AS z FROM t AS x, t AS y",
    "null_extension": "SELECT «x|y».a AS v FROM t AS x LEFT JOIN t AS y ON x.a < y.b",
    "group_keys": "SELECT count(*) AS n FROM t GROUP BY «a|b»",
    "aggregation": "SELECT v FROM (SELECT 7 AS v«|, max(a) AS m» FROM t)",
    "outer_aggregate": "SELECT v FROM (SELECT 7 AS v«|, (SELECT max(t.a)) AS m» FROM t)",
    "rollup_nulls": "SELECT count(*) AS n FROM t GROUP BY «ROLLUP (a)|a»",
    "window_rows": """SELECT «n|count(*) OVER ()» AS v
        FROM (SELECT a, count(*) OVER () AS n FROM t) WHERE a > 1""",
    "window_keys": "SELECT count(*) OVER (PARTITION BY «a|b») AS n FROM t",
    "distinct": "SELECT a FROM (SELECT DISTINCT a«|, b» FROM t)",
    "limit_keys": "SELECT max(id) AS v FROM (SELECT id FROM t ORDER BY id«| DESC» LIMIT 2)",
    "sorted_choice": """SELECT DISTINCT ON (k) k, c
        FROM (SELECT «1 AS k, 1 AS c UNION ALL SELECT 1, 2|1 AS k, 2 AS c UNION ALL SELECT 1, 1»)
        ORDER BY k""",
    "input_order": "SELECT list(id) AS v FROM (SELECT id FROM t ORDER BY id«| DESC»)",
    "subquery_rows": "SELECT EXISTS (SELECT 1 FROM u WHERE k > «1|9») AS v",
    "outer_reference": """SELECT
        (SELECT count(*) FROM t AS y WHERE «x.a > y.b|y.a > x.b») AS v FROM t AS x""",
    "lateral_aggregate": """SELECT v FROM t LEFT JOIN LATERAL
        (SELECT 7 AS v, «max(c)|count(*)» AS m FROM u WHERE k = a) ON TRUE""",
    "buried_aggregate": """SELECT id FROM t, LATERAL
        (SELECT DISTINCT m FROM (SELECT «max(c)|count(*)» AS m FROM u WHERE k = a))""",
    "set_returning": "SELECT a FROM (SELECT a«|, unnest([1, 2]) AS v» FROM t)",
    "pivot_keys": """SELECT x FROM (SELECT «a|b» AS v, s FROM t)
        PIVOT (count(*) FOR s IN ('a' AS x))""",
    "names_as_data": "SELECT p::TEXT AS v FROM (SELECT a AS «x|y» FROM t) AS p",
    "feedback": """WITH RECURSIVE ring (n, x, y, z) AS (SELECT 0, 1, 2, «3|4» UNION ALL
        SELECT n + 1, y, z, x FROM ring WHERE n < 3) SELECT x FROM ring""",
    "generator_calls": """CREATE TABLE p AS SELECT random() AS x, random() AS y FROM t;
        CREATE TABLE q AS SELECT x = «x|y» AS v FROM p""",
    "generator_salt": """CREATE TABLE p AS SELECT random() AS x, «a|b» AS y FROM t;
        CREATE TABLE q AS SELECT x FROM p""",
    "literal_tag": "SELECT a::TINYINT + «1|one» AS v FROM (SELECT a, 1 AS one FROM t)",
    "literal_key": """SELECT 'x' AS v FROM u GROUP BY k«|, v»
        UNION ALL SELECT CAST('a' AS VARCHAR)""",
    "open_candidates": "SELECT (SELECT «y|p.y» FROM o) AS v FROM (SELECT 1 AS y) AS p",
    "declared_type": "CREATE TABLE q (v «INT|BIGINT»); INSERT INTO q SELECT a FROM t",
    "column_order": "SELECT «a, b|b, a» FROM t",
    "opaque_parents": """CREATE TABLE p AS SELECT «a|b» AS v FROM t;
        CREATE TABLE q AS SELECT v FROM query_table(['p'])""",
    "sighted_column": "SELECT (SELECT z FROM o) AS v FROM (SELECT «1|2» AS z)",
    "tied_rows": """CREATE TABLE p AS SELECT id, id * 0 AS k FROM t ORDER BY id«| DESC»;
        CREATE TABLE q AS SELECT list(id) AS v FROM (SELECT * FROM p ORDER BY k)""",
    "grouped_alias": """SELECT n FROM (SELECT k % 2 AS y, count(*) AS n FROM u, pairs
        GROUP BY k, «y|k % 2»)""",
    "wider_cast": "SELECT id FROM t WHERE «(a / 4)::INT|a / 4» = b",
    "wildcards": "SELECT id FROM t WHERE s «LIKE|=» 'a%'",
    "whole_range": "SELECT id FROM t WHERE «a / 4 > 2::INT OR a / 4 = 2::INT|a / 4 > 1::BIGINT»",
    "null_safe": "SELECT «k IS NOT DISTINCT FROM c|k = c OR (k IS NULL AND c IS NULL)» AS v FROM u",
    "empty_count": """SELECT «(SELECT count(*) FROM u WHERE k = a)|n» AS v
        FROM t LEFT JOIN (SELECT k AS j, count(*) AS n FROM u GROUP BY k) ON j = a""",
    "narrower_limit": "SELECT a FROM (SELECT a FROM t ORDER BY id LIMIT 5)«| LIMIT 2»",
    "joined_repeats": """SELECT sum(c) AS v, max(m) AS m FROM u JOIN
        («SELECT a, max(b) AS m FROM t GROUP BY a|SELECT a, b AS m FROM t») ON k = a""",
    "repeated_keys": "SELECT b AS k, b AS v FROM t GROUP BY CUBE (1, «b|1»)",
    "key_spelling": "SELECT «a = b|b = a» AS v FROM t GROUP BY ROLLUP (a, b, a = b)",
    "merged_sides": """WITH l AS (FROM w WHERE y = '1'), r AS (FROM w WHERE y = '01')
        SELECT x FROM «l FULL JOIN r|r FULL JOIN l» USING (x)""",
    "partial_rows": """SELECT «NOT p IS NULL|p IS NOT NULL» AS v FROM (SELECT k, c FROM u) AS p""",
}
RULES = {
    "default_frame": (
        "SELECT count(*) OVER (ORDER BY b ROWS UNBOUNDED PRECEDING) AS v FROM t",
        "SELECT count(*) OVER (ORDER BY b) AS v FROM t",
    ),
    "skipped_nulls": (
        "SELECT len(list(a) FILTER (WHERE b > 1)) AS v FROM t",
        "SELECT len(list(CASE WHEN b > 1 THEN a END)) AS v FROM t",
    ),
    "common_type": (
        "SELECT y IN ('1', 2) AS v FROM w",
        "SELECT y = '1' OR y = 2 AS v FROM w",
    ),
    "cast_type": ("SELECT a::BIGINT AS v FROM t", "SELECT a AS v FROM t"),
    "numeric_operands": ("SELECT l + [9] AS v FROM w", "SELECT [9] + l AS v FROM w"),
    "null_as_false": ("SELECT a = 1 OR NULL AS v FROM t", "SELECT a = 1 AS v FROM t"),
    "third_value": ("SELECT id FROM t WHERE a > 1 OR a <= 1", "SELECT id FROM t"),
    "narrower_range": ("SELECT id FROM t WHERE a > 5 AND a > 1", "SELECT id FROM t WHERE a > 1"),
    "every_branch": (
        "SELECT id FROM t LEFT JOIN u ON k = a WHERE c > 0 OR b > 0",
        "SELECT id FROM t JOIN u ON k = a WHERE c > 0 OR b > 0",
    ),
    "null_in_match": (
        "SELECT id FROM t LEFT JOIN u ON k = a WHERE c IS NULL",
        "SELECT id FROM t ANTI JOIN u ON k = a",
    ),
    "choice_type": (
        "SELECT CASE WHEN FALSE THEN a::BIGINT WHEN b > 1 THEN a END AS v FROM t",
        "SELECT CASE WHEN b > 1 THEN a END AS v FROM t",
    ),
    "null_in_list": (
        "SELECT id FROM t WHERE a NOT IN (SELECT k FROM u)",
        "SELECT id FROM t ANTI JOIN u ON k = a",
    ),
    "scalar_row": (
        "SELECT CASE WHEN x.k < 0 THEN (SELECT c FROM u WHERE k = x.k) END AS v FROM u AS x",
        "SELECT CASE WHEN x.k < 0 THEN u.c END AS v FROM u AS x LEFT JOIN u ON u.k = x.k",
    ),
    "positive_count": (
        "SELECT a FROM t GROUP BY a HAVING count(b) > 0",
        "SELECT a FROM t GROUP BY a",
    ),
    "tested_value": (
        "SELECT CASE WHEN a IS NOT NULL THEN b ELSE id END AS v FROM t",
        "SELECT coalesce(b, id) AS v FROM t",
    ),
    "later_choices": ("SELECT coalesce(a, b) AS v FROM t", "SELECT a AS v FROM t"),
    "sum_type": ("SELECT a + 0::BIGINT AS v FROM t", "SELECT a AS v FROM t"),
    "truth_as_value": ("SELECT (a > 1) IS TRUE AS v FROM t", "SELECT a > 1 AS v FROM t"),
    "null_with_itself": ("SELECT id FROM t", "SELECT id FROM t WHERE a = a"),
    "counted_nulls": ("SELECT count(b) AS n FROM t", "SELECT count(*) AS n FROM t"),
    "deciding_key": (
        "SELECT count(*) OVER (PARTITION BY a) AS n FROM t",
        "SELECT count(*) OVER (PARTITION BY a, b) AS n FROM t",
    ),
    "empty_subquery": ("SELECT EXISTS (SELECT 1 FROM u) AS v FROM t", "SELECT false AS v FROM t"),
    "outer_filter": (
        "SELECT n FROM (SELECT count(*) AS n FROM t GROUP BY a)",
        "SELECT n FROM (SELECT count(*) AS n FROM t GROUP BY a) WHERE n > 1",
    ),
    "own_side": (
        "SELECT id, c FROM t FULL JOIN (SELECT * FROM u WHERE c > 0) AS u ON k = a",
        "SELECT id, c FROM t FULL JOIN u ON k = a AND c > 0",
    ),
    "null_rejection": (
        "SELECT id FROM t LEFT JOIN u ON k = a WHERE (c > 0) IS NOT TRUE",
        "SELECT id FROM t JOIN u ON k = a WHERE (c > 0) IS NOT TRUE",
    ),
    "strict_calls": (
        "SELECT id FROM t LEFT JOIN u ON k = a WHERE coalesce(c, b) > 0",
        "SELECT id FROM t JOIN u ON k = a WHERE coalesce(c, b) > 0",
    ),
    "null_when_extended": (
        "SELECT v FROM t LEFT JOIN (SELECT k, coalesce(c, 0) AS v FROM u) AS u ON k = a",
        "SELECT coalesce(c, 0) AS v FROM t LEFT JOIN u ON k = a",
    ),
    "optional_nulls": (
        "SELECT count(id) AS v FROM u LEFT JOIN t ON k = a",
        "SELECT count(*) AS v FROM u LEFT JOIN t ON k = a",
    ),
    "aggregate_row": ("SELECT max(a) AS v FROM t WHERE FALSE", "SELECT a AS v FROM t WHERE FALSE"),
    "whole_groups": (
        "SELECT count(*) AS v FROM w WHERE md5(x) = md5('a') GROUP BY x",
        "SELECT count(*) AS v FROM w GROUP BY x HAVING md5(x) = md5('a')",
    ),
    "equal_types": (
        "SELECT md5(p.x) AS v FROM w AS p JOIN (SELECT min(x) AS x FROM w) AS o ON p.x = o.x",
        "SELECT md5(o.x) AS v FROM w AS p JOIN (SELECT min(x) AS x FROM w) AS o ON p.x = o.x",
    ),
    "picked_values": (
        "SELECT DISTINCT md5(x) AS v FROM (SELECT DISTINCT x FROM w)",
        "SELECT DISTINCT md5(x) AS v FROM w",
    ),
    "filtering_join": ("SELECT DISTINCT a FROM t SEMI JOIN u ON k = a", "SELECT DISTINCT a FROM t"),
    "key_types": (
        "SELECT id FROM t LEFT JOIN (SELECT DISTINCT y FROM w) AS w ON y = a",
        "SELECT id FROM t",
    ),
    "whole_key": (
        "SELECT id FROM t LEFT JOIN (SELECT DISTINCT k, c FROM u) AS u ON k = a",
        "SELECT id FROM t",
    ),
    "null_keys": ("SELECT DISTINCT n FROM w", "SELECT n FROM w"),
    "same_row": ("SELECT x.a FROM t AS x JOIN t AS y ON x.a = y.a", "SELECT a FROM t WHERE a = a"),
    "distinct_key": ("SELECT DISTINCT a FROM t", "SELECT a FROM t"),
    "partial_distinct": (
        "SELECT sum(v) AS v FROM (SELECT sum(DISTINCT c) AS v FROM u GROUP BY k)",
        "SELECT sum(c) AS v FROM u",
    ),
    "key_names": (
        "SELECT x AS v FROM (SELECT a AS x, a AS y FROM t) GROUP BY ROLLUP (x, y)",
        "SELECT y AS v FROM (SELECT a AS x, a AS y FROM t) GROUP BY ROLLUP (x, y)",
    ),
    "same_lookup": (
        "SELECT count(*) AS n FROM w JOIN t ON id = ascii(x) - 96 GROUP BY x",
        "SELECT n FROM (SELECT x, count(*) AS n FROM w GROUP BY x) JOIN t ON id = ascii(x) - 96",
    ),
    "own_group": (
        "SELECT id FROM t, u WHERE a IN (SELECT k FROM u)",
        "SELECT id FROM t, u WHERE a = k",
    ),
    "single_row": ("SELECT id FROM t LIMIT 1", "SELECT id FROM t"),
    "wider_limit": (
        "SELECT id FROM (SELECT * FROM t ORDER BY id LIMIT 3) WHERE a > 1 ORDER BY id LIMIT 3",
        "SELECT id FROM t WHERE a > 1 ORDER BY id LIMIT 3",
    ),
    "branch_types": (
        "SELECT a::TEXT AS v FROM (SELECT a FROM t UNION ALL SELECT f FROM w)",
        "SELECT a::TEXT AS v FROM t UNION ALL SELECT f::TEXT FROM w",
    ),
}
PAIRS = RULES | {
    guard: tuple(re.sub(r"«(.*?)\|(.*?)»", side, text) for side in (r"\1", r"\2"))
    for guard, text in FINGERPRINTS.items()
}
IN_POSTGRES = {"scalar_row", "literal_key", "null_safe", "partial_rows"}
SOURCES = {
    "duckdb": (
        TABLES,
        f"{ROWS}; CREATE TABLE o AS SELECT 6 AS y; CREATE TABLE pairs AS FROM range(2) AS r (y)",
    ),
    "postgres": (
        ["CREATE TABLE u (k INT, c INT)"],
        "INSERT INTO u VALUES (1, 1), (1, NULL), (NULL, NULL)",
    ),
}


@pytest.fixture(scope="module")
def engines():
    with open_suite("duckdb") as duckdb, open_suite("postgres") as postgres:
        opened = {}
        for suite in (duckdb, postgres):
            engine = suite.laboratory.warehouse(0, Dataset((), ("SELECT 1",))).engine
            tables, rows = SOURCES[suite.name]
            engine.run(";".join([*tables, rows]))
            opened[suite.name] = engine
        yield opened


def project(dialect, text):
    script = text if text.startswith("CREATE") else f"CREATE TABLE q AS {text}"
    return Project(dialect, tuple(SOURCES[dialect][0]), (Definition("q", script),))


def built(engine, project):
    engine.use("before")
    engine.clear("after")
    engine.use("after", "before")
    engine.run(project.by_name["q"].sql)
    return engine.read("q").content()


def is_skipped(program, change):
    return not program.diff(change).get("q", Claim()).rebuild


@pytest.mark.parametrize("guard", PAIRS)
def test_lifting_a_guard_is_caught(engines, guard, tmp_path):
    dialect = "postgres" if guard in IN_POSTGRES else "duckdb"
    change = Change(*(project(dialect, text) for text in PAIRS[guard]))
    assert built(engines[dialect], change.old) != built(engines[dialect], change.new)
    assert not is_skipped(Program(default_program(), tmp_path), change)
    switched = Program(default_program().with_name("lineage-switched"), tmp_path)
    assert is_skipped(switched.without(guard), change)


def test_each_guard_has_a_pair():
    assert sorted(GUARDS) == sorted([*FINGERPRINTS, *RULES])
