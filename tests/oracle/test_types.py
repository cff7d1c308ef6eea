"""Inferred types, and refusals for them, held against the engines. See docs/internals/oracle.md."""

import json
import re
import subprocess
from collections import Counter
from dataclasses import replace
from functools import cache
from itertools import cycle, islice, product

import pytest

from . import tpc
from .data import Dataset
from .engines import BuildError, Table
from .program import ROOT, default_program, default_shared
from .project import Definition, Project
from .scripts import SCALE, seeded
from .suites import Suite, open_suite

COLUMNS = {
    "bo": "BOOLEAN",
    "i2": "SMALLINT",
    "i4": "INT",
    "i8": "BIGINT",
    "de": "DECIMAL(7, 2)",
    "nu": "NUMERIC",
    "f4": "REAL",
    "f8": "DOUBLE PRECISION",
    "tx": "TEXT",
    "vc": "VARCHAR(9)",
    "ch": "CHAR(3)",
    "da": "DATE",
    "ts": "TIMESTAMP",
    "tz": "TIMESTAMPTZ",
    "iv": "INTERVAL",
    "uu": "UUID",
    "ar": "INT[]",
}
OWN_COLUMNS = {
    "duckdb": {"i1": "TINYINT", "hu": "HUGEINT", "wi": "DECIMAL(38, 10)", "js": "JSON"},
    "postgres": {"js": "JSONB"},
}
CONSTANTS = ["1", "300", "-1.50", "1e3", "'1'", "NULL", "TRUE", "DATE '2020-01-01'"]
LARGE = "3000000000"  # for operators alone: a function may make a list that long
COMPUTED = ["CASE WHEN bo THEN '1' ELSE '2' END", "(SELECT '1')", "CAST(NULL AS TEXT)"]
OF_TWO = [
    *(f"({{0}}) {symbol} ({{1}})" for symbol in ("=", "<", "+", "-", "*", "/", "%", "||", "LIKE")),
    *(f"{name}({{0}}, {{1}})" for name in ("coalesce", "greatest", "nullif", "mod", "power")),
    "({0}) IS DISTINCT FROM ({1})",
    "({0}) IN ({1}, {1})",
    "({0}) IN (SELECT {1} FROM t)",
    "({0}) BETWEEN ({1}) AND ({1})",
    "CASE WHEN bo THEN {0} ELSE {1} END",
    "CASE WHEN 1 = 1 THEN {0} ELSE {1} END",
    "CASE {0} WHEN {1} THEN 1 END",
    "lag({0}, 1, {1}) OVER ()",
    "ARRAY[{0}, {1}]",
    "(SELECT {0} FROM t UNION ALL SELECT {1} FROM t)",
    "(SELECT 1 FROM (SELECT {0} AS k FROM t) a JOIN (SELECT {1} AS k FROM t) b USING (k))",
]
OF_ONE = [
    "-({0})",
    "NOT ({0})",
    "({0}) AND bo",
    "({0}) IS TRUE",
    "({0}) NOT ILIKE 'a%'",
    "CASE WHEN {0} THEN 1 END",
    "(SELECT 1 FROM t WHERE {0})",
    "(SELECT w > da FROM (SELECT {0} AS w, da FROM t) s)",
    "(SELECT b FROM (SELECT {0} AS w, w + 1 AS b FROM t) s)",
    "(WITH unread AS (SELECT ({0}) + i4 FROM t) SELECT 1)",
    "(WITH a AS (SELECT ({0}) + i4 FROM t), b AS (SELECT * FROM a) SELECT 1 FROM b)",
    *(f"extract({part} FROM {{0}})" for part in ("year", "second", "epoch")),
    *(f"percentile_{kind}(0.5) WITHIN GROUP (ORDER BY {{0}})" for kind in ("cont", "disc")),
    *(f"CAST({{0}} AS {kind})" for kind in COLUMNS.values()),
]
# Each function is called in all of these ways, of which the engine has a few.
ARGUMENTS = [
    "({0})",
    "({0}) OVER ()",
    "({0}, {0})",
    "({0}, 1)",
    "({0}, 'a')",
    "('day', {0})",
    "({0}, 1, 2)",
    "({0}, 'a', 'b')",
    "(bo, {0}, {0})",
]


def said_of(project, folder):
    """What `lineage diff` says of each model when it is new."""
    nothing = Definition("nothing", "CREATE TABLE nothing AS SELECT 1")
    Project(project.dialect, (), (nothing,)).write(folder / "old")
    sql = [*project.declarations, *(definition.sql for definition in project.definitions)]
    (folder / "new.sql").write_text(";\n".join(sql))
    command = [default_program(), "diff", folder / "old", folder / "new.sql", "--format", "json"]
    done = subprocess.run([*command, "--dialect", project.dialect], capture_output=True, check=True)
    return {model["name"].lower(): model for model in json.loads(done.stdout)["models"]}


class Comparison:
    """The types of models' columns, as they are inferred and as the engine has them."""

    def __init__(self):
        self.wrong, self.unknown, self.counts = [], [], Counter()
        self._spelled = cache(lambda engine, kind: engine.read(f"(SELECT NULL::{kind}) q").types[0])

    def add(self, engine, sql, model, table):
        if model["status"] == "broken":
            self.wrong.append(f"{sql}: {model['reasons']}")
        claimed = [column.get("type") for column in model["columns"]]
        if len(claimed) != len(table.types):  # some have no name
            by_name = {engine.fold(each["name"]): each.get("type") for each in model["columns"]}
            claimed = [by_name.get(name) for name in table.names]
        for name, claim, kind in zip(table.names, claimed, table.types, strict=True):
            self.counts["known" if claim else "unknown"] += 1
            if not claim:
                self.unknown.append(f"{sql}: {name} is {kind}")
            elif self._spelled(engine, claim) != kind:
                self.wrong.append(f"{sql}: {name} is {kind}, not {claim}")

    def conclude(self, title, share_known):
        known, unknown = self.counts["known"], self.counts["unknown"]
        print(f"\n{title}: {dict(self.counts)}, {known / (known + unknown):.1%} known")
        assert self.wrong == []
        assert known >= share_known * (known + unknown), self.unknown[:10]


def compare_queries(suite, sources, queries, folder):
    """Each as a model over the sources, which are empty."""
    engine = suite.laboratory.warehouse(0, Dataset((), sources)).engine
    models = (Definition(f"m{i}", f"CREATE TABLE m{i} AS {sql}") for i, sql in enumerate(queries))
    said = said_of(Project(suite.name, sources, tuple(models)), folder)
    comparison = Comparison()
    for i, sql in enumerate(queries):
        model = said[f"m{i}"]
        try:
            table = engine.read(f"({sql}) q")
        except BuildError:
            comparison.counts["broken" if model["status"] == "broken" else "refused unseen"] += 1
        else:
            comparison.add(engine, sql, model, table)
    return comparison


@pytest.fixture(scope="module", params=["duckdb", "postgres"])
def suite(request):
    with open_suite(request.param) as opened:
        yield opened


@pytest.mark.parametrize("family", ["tpcds", "tpch"])
def test_tpc_queries(suite, family, tmp_path):
    if not (default_shared() / "corpus" / family).exists():
        pytest.skip("the corpus is not here")
    queries = [each for each in tpc.read_benchmarks(default_shared()) if family in each.name]
    schema = {name: columns for each in queries for name, columns in each.schema.items()}
    sources = tuple(
        f"CREATE TABLE {name} ({', '.join(map(' '.join, columns))})".replace("double", "float8")
        for name, columns in schema.items()
    )
    comparison = compare_queries(suite, sources, [each.sql for each in queries], tmp_path)
    comparison.conclude(f"{family} on {suite.name}", 0.95)
    assert comparison.counts["known"] > 3 * len(queries)


def test_generated_projects(suite, tmp_path):
    comparison = Comparison()
    first_seed = seeded(suite.name).randrange(10**6)
    for style in ("", "-layers", "-idioms", "-steps"):
        subjects = Suite(suite.name + style, suite.laboratory).subjects(first_seed)
        for subject in islice((each for each in subjects if each.changes), 3 * SCALE):
            dataset = subject.judge.datasets[0]
            sources = tuple(table.declaration for table in dataset.tables)
            project = replace(subject.changes[0].old, declarations=sources)
            said = said_of(project, tmp_path)
            warehouse = suite.laboratory.warehouse(0, dataset).add_project(project)
            for definition in project.definitions:
                table = warehouse.old[definition.name]
                if definition.is_model and isinstance(table, Table):
                    comparison.add(warehouse.engine, definition.sql, said[definition.name], table)
    comparison.conclude(f"generated projects on {suite.name}", 0.95)


def matrix(dialect):
    """Operators, and each function in the table of meanings, over each type."""
    values = [*COLUMNS, *OWN_COLUMNS[dialect], *CONSTANTS, *COMPUTED]
    rows = re.findall(r'\{"(.*?)"', (ROOT / "grammar/functions/meanings.c").read_text())
    functions = " ".join(rows).split()
    calls = [name + arguments for name, arguments in product(functions, ARGUMENTS)]
    return [
        *(form.format(*pair) for form in OF_TWO for pair in product([*values, LARGE], repeat=2)),
        *(form.format(value) for form in OF_ONE + calls for value in values),
        *(f"{name}(){over}" for name in functions for over in ("", " OVER ()")),
    ]


def test_operators_and_functions(suite, tmp_path):
    expressions = matrix(suite.name)
    expressions = seeded(suite.name).sample(expressions, min(1500 * SCALE, len(expressions)))
    columns = ", ".join(map(" ".join, (COLUMNS | OWN_COLUMNS[suite.name]).items()))
    # PostgreSQL shows the type that a view has under a limit, and else the one that a table has.
    ends = cycle(["", "LIMIT 0"])
    queries = [f"SELECT {expression} AS v FROM t {next(ends)}" for expression in expressions]
    comparison = compare_queries(suite, (f"CREATE TABLE t ({columns})",), queries, tmp_path)
    comparison.conclude(f"operators and functions on {suite.name}", 0.7)
    assert comparison.counts["broken"] > len(expressions) / 5
