"""Spellings that are taken for one expression must be one for the engine, whatever the types."""

from contextlib import suppress
from itertools import product

import pytest

from .data import Dataset
from .engines import BuildError
from .project import Change, Definition, Project
from .suites import open_suite

BOTH = [
    ("NOT x = y", "x <> y"),
    ("NOT x < y", "x >= y"),
    ("NOT x > y", "x <= y"),
    ("NOT (x, 1) <= (y, 0)", "(x, 1) > (y, 0)"),
    ("NOT x IN (x, y)", "x NOT IN (x, y)"),
    ("NOT x BETWEEN y AND y", "x NOT BETWEEN y AND y"),
    ("NOT x IS DISTINCT FROM y", "x IS NOT DISTINCT FROM y"),
    ("NOT (x = y OR x = x)", "x <> y AND x <> x"),
    ("NOT x LIKE 'a%'", "x NOT LIKE 'a%'"),
    ("NOT x IS TRUE", "x IS NOT TRUE"),
    ("x BETWEEN 1 AND 2", "x >= 1 AND x <= 2"),
    ("x BETWEEN '1' AND '2'", "x >= '1' AND x <= '2'"),
    ("x BETWEEN 'a' AND 'b'", "x >= 'a' AND x <= 'b'"),
    ("x BETWEEN '2020-01-01' AND '2020-01-02'", "x >= '2020-01-01' AND x <= '2020-01-02'"),
    (
        "x BETWEEN DATE '2020-01-01' AND DATE '2020-01-02'",
        "x >= '2020-01-01'::DATE AND x <= '2020-01-02'::DATE",
    ),
    ("x IN (1, 300)", "x = 1 OR x = 300"),
    ("x NOT IN (1, 2)", "x <> 1 AND x <> 2"),
    ("x IN ('0.1', '1')", "x = '0.1' OR x = '1'"),
    ("x IN ('a ', 'A')", "x = 'a ' OR x = 'A'"),
    ("x IN ('2020-01-02', '2020-01-01')", "x = '2020-01-02' OR x = '2020-01-01'"),
    (
        "x IN (DATE '2020-01-02', DATE '2020-01-01')",
        "x = DATE '2020-01-02' OR x = DATE '2020-01-01'",
    ),
    ("CASE x WHEN 1 THEN y END", "CASE WHEN x = 1 THEN y ELSE NULL END"),
    (
        "CASE x WHEN 'a' THEN 'b' WHEN '1' THEN y END",
        "CASE WHEN x = 'a' THEN 'b' WHEN x = '1' THEN y END",
    ),
    (
        "CASE WHEN x = y THEN 'a' ELSE CASE WHEN x < y THEN 'bc' END END",
        "CASE WHEN x = y THEN 'a' WHEN x < y THEN 'bc' END",
    ),
    (
        "CASE WHEN x = y THEN 1 ELSE CASE WHEN x < y THEN 300 ELSE 0 END END",
        "CASE WHEN x = y THEN 1 WHEN x < y THEN 300 ELSE 0 END",
    ),
    ("substring(x FROM 0 FOR 2)", "substring(x, 0, 2)"),
    ("substring(x FROM -1)", "substring(x, -1)"),
    ("lag(x, 1) OVER (ORDER BY x, y)", "lag(x) OVER (ORDER BY x, y)"),
    *(
        (f"{call} OVER (ORDER BY x, y {frame})", f"{call} OVER (ORDER BY x, y {other})")
        for call in ("count(x)", "last_value(x)")
        for frame, other in (
            ("RANGE BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW", ""),
            ("ROWS BETWEEN 1 PRECEDING AND CURRENT ROW", "ROWS 1 PRECEDING"),
        )
    ),
    *(
        (f"{name}(x) FILTER (WHERE x <= y) OVER ()", f"{name}(CASE WHEN x <= y THEN x END) OVER ()")
        for name in ("sum", "avg", "count")
    ),
    ("count(*) FILTER (WHERE x < y) OVER ()", "count(CASE WHEN x < y THEN 1 END) OVER ()"),
    ("ceiling(x)", "ceil(x)"),
    ("pow(x, 2)", "power(x, 2)"),
    ("date_trunc('MONTH', x)", "date_trunc('month', x)"),
    ("date_part('DAY', x)", "date_part('day', x)"),
]
SPELLINGS = {
    "postgres": BOTH,
    "duckdb": [
        *BOTH,
        ("NOT x IS NULL", "x IS NOT NULL"),
        ("year(x)", "extract(YEAR FROM x)"),
        ("second(x)", "date_part('second', x)"),
        ("week(x)", "date_part('week', x)"),
        ("extract(WEEK FROM x)", "date_part('week', x)"),
        ("extract(SECOND FROM x)", "date_part('second', x)"),
        ("ifnull(x, y)", "coalesce(x, y)"),
        ("if(x IS NULL, NULL, y)", "CASE WHEN x IS NULL THEN NULL ELSE y END"),
        ("CASE WHEN x IS NULL THEN 0 ELSE x END", "coalesce(x, 0)"),
        ("CASE WHEN x IS NULL THEN '1' ELSE x END", "coalesce(x, '1')"),
        ("CASE WHEN x IS NOT NULL THEN x ELSE y END", "coalesce(x, y)"),
        ("struct_extract(x, 'a')", "(x).a"),
        ("x['a']", "(x).a"),
        ("x['A']", "x.A"),
        ("substr(x, -1, 2)", "substring(x, -1, 2)"),
        ("x + INTERVAL '3 weeks'", "x + INTERVAL 3 WEEK"),
        ("x + INTERVAL '25' HOUR", "x + INTERVAL '25 HOURS'"),
    ],
}
# Each is null where x and y are, so it may move into a table that a join blanks.
STRICT_IN_BOTH = [
    *(f"x {symbol} 1" for symbol in "+-*/%=<>"),
    *(f"{name}(x)" for name in ("abs", "ceil", "floor", "round", "sign", "sqrt", "ln", "exp")),
    *(f"{name}(x)" for name in ("upper", "lower", "length", "trim", "reverse", "md5")),
    "cardinality(x)",
    *(f"{name}(x, 2)" for name in ("nullif", "substr", "left", "right", "power", "mod")),
    *(f"{name}(x, 'a')" for name in ("ltrim", "rtrim")),
    *(f"{name}(x, y)" for name in ("coalesce", "greatest", "least")),
    *(f"{name}('day', x)" for name in ("date_trunc", "date_part")),
    "extract(DAY FROM x)",
    "replace(x, 'a', 'b')",
    "x NOT LIKE 'a'",
    "x NOT IN (1, 2.5)",
    "x NOT BETWEEN 1 AND 2.5",
    "NOT (x AND y)",
    "CAST(x AS TEXT)",
    "CASE WHEN x IS NOT NULL THEN 1 END",
    "CASE WHEN y IS NULL THEN x END",
]
STRICT = {
    "postgres": STRICT_IN_BOTH,
    "duckdb": [
        *STRICT_IN_BOTH,
        *(f"{name}(x)" for name in ("len", "list_sum", "year", "month", "day")),
    ],
}
COLUMNS = [
    ("SMALLINT", "(1), (2), (3)"),
    ("REAL", "(0.1), (1), (CAST('NaN' AS REAL))"),
    ("DECIMAL(6, 2)", "(0.1), (1), (2.01)"),
    ("TEXT", "('1'), ('01'), ('10')"),
    ("TEXT", "('a'), ('a '), ('B')"),
    ("CHAR(3)", "('a'), ('A'), ('1')"),
    ("BOOLEAN", "(TRUE), (FALSE)"),
    ("DATE", "('2020-01-01'), ('2020-02-03')"),
    ("TIMESTAMP", "('2020-01-01'), ('2020-01-02 10:00')"),
    ("INT[]", "(ARRAY[1, NULL]), (ARRAY[1, 2])"),
]
OWN_COLUMNS = {
    "postgres": [],
    "duckdb": [
        ("TEXT COLLATE NOCASE", "('a'), ('A'), ('B')"),
        ("ENUM('b', 'a', '1')", "('a'), ('b'), ('1')"),
        ("JSON", """('{"a": 1, "A": 2}'), ('[1]'), ('1')"""),
        ("MAP(TEXT, INT)", "(MAP {'a': 1, 'A': 2}), (MAP {'b': 1})"),
        ("STRUCT(a INT, b INT)", "({a: 1, b: NULL}), ({a: 1, b: 2})"),
    ],
}


def project(dialect, spellings):
    models = (
        Definition(f"m{i}", f"CREATE TABLE m{i} AS SELECT {spelling} AS v FROM t")
        for i, spelling in enumerate(spellings)
    )
    return Project(dialect, (), tuple(models))


@pytest.mark.parametrize("dialect", SPELLINGS)
def test_they_are_skipped(dialect, program):
    old, new = (project(dialect, side) for side in zip(*SPELLINGS[dialect], strict=True))
    claims = program.diff(Change(old, new))
    assert len(claims) == len(SPELLINGS[dialect])
    assert [old.by_name[name].sql for name, claim in claims.items() if claim.rebuild] == []


@pytest.mark.parametrize("dialect", SPELLINGS)
def test_the_engine_agrees(dialect):
    columns = COLUMNS + OWN_COLUMNS[dialect]
    compared, differing = set(), []
    with open_suite(dialect) as suite:
        engine = suite.laboratory.warehouse(0, Dataset((), ("SELECT 1",))).engine
        for i, (kind, values) in enumerate(columns):
            engine.run(f"CREATE TABLE c{i} (v {kind}); INSERT INTO c{i} VALUES {values}, (NULL)")
        for (i, j), pair in product(product(range(len(columns)), repeat=2), SPELLINGS[dialect]):
            if i != j and "y" not in pair[0]:
                continue
            table = f"(SELECT a.v AS x, b.v AS y FROM c{i} a, c{j} b) t"
            with suppress(BuildError):
                one, other = (engine.read(f"(SELECT x, y, {e} AS v FROM {table}) q") for e in pair)
                compared.add(pair)
                if one.content() != other.content():
                    differing.append((columns[i][0], columns[j][0], *pair))
    assert differing == []
    assert compared == set(SPELLINGS[dialect])


def moved_into_a_join(dialect, inside, declares):
    def query(expression):
        table = f"(SELECT k, x, y, {expression} AS v FROM u) b ON a.k = b.k"
        return f"SELECT {'b.v' if inside else expression} AS w FROM t a LEFT JOIN {table}"

    models = (
        Definition(f"m{i}", f"CREATE TABLE m{i} AS {query(e)}")
        for i, e in enumerate(STRICT[dialect])
    )
    sources = ("t (k INT)", "u (k INT, x INT, y INT)")
    declared = tuple(f"CREATE TABLE {source}" for source in sources if declares)
    return Project(dialect, declared, tuple(models))


@pytest.mark.parametrize("declares", [False, True])
@pytest.mark.parametrize("dialect", SPELLINGS)
def test_strict_expressions_move_across_a_join(dialect, declares, program):
    old, new = (moved_into_a_join(dialect, inside, declares) for inside in (False, True))
    claims = program.diff(Change(old, new))
    assert len(claims) == len(STRICT[dialect])
    assert [old.by_name[name].sql for name, claim in claims.items() if claim.rebuild] == []


@pytest.mark.parametrize("dialect", SPELLINGS)
def test_the_engine_makes_them_null(dialect):
    results = {}
    with open_suite(dialect) as suite:
        engine = suite.laboratory.warehouse(0, Dataset((), ("SELECT 1",))).engine
        for i, (kind, _) in enumerate(COLUMNS + OWN_COLUMNS[dialect]):
            engine.run(f"CREATE TABLE n{i} (x {kind}, y {kind})")
            engine.run(f"INSERT INTO n{i} VALUES (NULL, NULL)")
            for expression in STRICT[dialect]:
                with suppress(BuildError):
                    rows = engine.read(f"(SELECT 1 FROM n{i} WHERE ({expression}) IS NULL) q").rows
                    results.setdefault(expression, set()).add(len(rows))
    assert results == {expression: {1} for expression in STRICT[dialect]}
