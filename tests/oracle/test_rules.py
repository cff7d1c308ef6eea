"""The engine agrees with each rule's example, and refutes what each guard keeps unproved."""

import re

import pytest

from .data import Dataset
from .program import ROOT, Program, default_program
from .project import Change, Definition, Project
from .suites import open_suite

PAGE = (ROOT / "docs" / "rewrites.md").read_text()
TABLES = re.findall(r"^CREATE TABLE .*(?=;)", PAGE, re.MULTILINE)
EXAMPLES = re.findall(r"### `(\w+)`\n\n```sql\n(.*)\n(.*)\n", PAGE)
TABLES.append("CREATE TABLE w (x TEXT COLLATE NOCASE, y TEXT, f DOUBLE, l INT[], n INT UNIQUE)")
ROWS = """
    INSERT INTO t VALUES (1, 1, 2, 'ab', {x: 1}), (2, 1, 2, 'b', {x: 2}), (3, 2, NULL, NULL, NULL),
        (4, NULL, 1, '', {x: NULL}), (5, 10, 2, 'A', {x: 5}), (6, 8, 1, 'a', {x: 6}),
        (7, 5, 9, 'a', {x: 7}), (8, 1, 1, 'c', {x: 8});
    INSERT INTO u VALUES (1, 1), (1, NULL), (2, -1), (NULL, 3), (8, 2), (8, 2);
    INSERT INTO w VALUES ('a', '1', 1, [1], NULL), ('A', '01', 1, [2], NULL)
"""

# Each pair differs, and would be taken for one without that guard.
NEAR_MISSES = {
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
    "null_when_blank": (
        "SELECT v FROM t LEFT JOIN (SELECT k, coalesce(c, 0) AS v FROM u) AS u ON k = a",
        "SELECT coalesce(c, 0) AS v FROM t LEFT JOIN u ON k = a",
    ),
    "optional_nulls": (
        "SELECT count(id) AS v FROM u LEFT JOIN t ON k = a",
        "SELECT count(*) AS v FROM u LEFT JOIN t ON k = a",
    ),
    "total_row": ("SELECT max(a) AS v FROM t WHERE FALSE", "SELECT a AS v FROM t WHERE FALSE"),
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
    "branch_types": (
        "SELECT a::TEXT AS v FROM (SELECT a FROM t UNION ALL SELECT f FROM w)",
        "SELECT a::TEXT AS v FROM t UNION ALL SELECT f::TEXT FROM w",
    ),
}


@pytest.fixture(scope="module")
def engine():
    with open_suite("duckdb") as suite:
        opened = suite.laboratory.warehouse(0, Dataset((), ("SELECT 1",))).engine
        opened.run(";".join([*TABLES, ROWS]))
        yield opened


def is_skipped(program, before, after):
    old, new = (
        Project("duckdb", tuple(TABLES), (Definition("q", f"CREATE TABLE q AS {query}"),))
        for query in (before, after)
    )
    return not program.diff(Change(old, new))["q"].rebuild


def contents(engine, *queries):
    return [engine.read(f"({query}) AS result").content() for query in queries]


@pytest.mark.parametrize(("before", "after"), [pytest.param(*pair, id=n) for n, *pair in EXAMPLES])
def test_the_example_is_true(engine, before, after):
    one, other = contents(engine, before, after)
    assert one == other


@pytest.mark.parametrize("guard", NEAR_MISSES)
def test_lifting_a_guard_is_caught(engine, guard, tmp_path):
    one, other = contents(engine, *NEAR_MISSES[guard])
    assert one != other
    assert not is_skipped(Program(default_program(), tmp_path), *NEAR_MISSES[guard])
    weakened = Program(default_program().with_name("lineage-switched"), tmp_path).without(guard)
    assert is_skipped(weakened, *NEAR_MISSES[guard])


def test_each_rule_has_an_example_and_each_guard_a_near_miss():
    assert len(EXAMPLES) == PAGE.count("\n### ") > 0
    # That one is PostgreSQL's alone, and the idioms catch it.
    assert set(re.findall(r"Guard: `(\w+)`", PAGE)) - set(NEAR_MISSES) == {"partial_rows"}
