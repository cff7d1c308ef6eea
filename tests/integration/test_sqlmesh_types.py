"""SQLMesh casts a table to the types that it infers, if it can infer them all."""

import os
from random import Random

import duckdb
import pytest

CONFIG = """
gateways: {local: {connection: {type: duckdb, database: db.duckdb}}}
model_defaults: {dialect: duckdb, start: 2024-01-01}
"""
COLUMNS = {
    "i": "int",
    "b": "bigint",
    "n": "smallint",
    "d": "decimal(10, 2)",
    "f": "double",
    "s": "text",
    "ds": "date",
}
EXTERNAL = f"- name: raw.t\n  columns: {COLUMNS}\n"
SOURCES = f"""
CREATE SCHEMA raw;
CREATE TABLE raw.t ({", ".join(map(" ".join, COLUMNS.items()))});
INSERT INTO raw.t VALUES (1, 2, 3, 1.25, 0.5, 'a', '2024-01-01'), (4, 5, 6, 7.77, 1.5, 'b', NULL);
CREATE TABLE raw.undeclared AS SELECT 1 AS k;
"""
CASES = 120 * int(os.environ.get("ORACLE_SCALE", "1"))
LEAVES = [*"ibndf", "2", "1.5", "3000000000", "length(s)", "year(ds)", "(SELECT max(d) FROM raw.t)"]
FORMS = [
    *("({} + {})", "({} * {})", "({} / 3)", "({} // 2)", "(- {})", "coalesce({}, {})"),
    *("greatest({}, {})", "nullif({}, 0)", "abs({})", "round({}, 1)", "floor({})", "ceil({})"),
    *("CASE WHEN {} > 2 THEN {} END", "if(i > 1, {}, {})", "CAST({} AS INT)", "sign({})"),
    *("CAST({} AS DECIMAL(14, 1))", "nullif({}, {})", "exp({} % 2)"),
]
ITEMS = [
    *("[i] || [2]", "day(ds)", "date_part('year', ds)", "current_date"),
    *["{}"] * 8,
    *("sum({}) OVER ()", "max({}) OVER ()", "avg({}) OVER ()", "lag({}) OVER (ORDER BY i)"),
    *(
        "{} > 2",
        "{} IS NULL",
        "s || {}",
        "[{}]",
        "NULL",
        "upper(s)",
        "left(s, 1)",
        "{} IN (1, 2)",
        "replace(s, 'a', 'b')",
    ),
    *("ds + INTERVAL 1 DAY", "date_trunc('month', ds)", "row_number() OVER (ORDER BY i)"),
]
QUERIES = [
    *["SELECT {x} AS x, {y} AS y FROM raw.t"] * 4,
    "SELECT {x} AS x FROM raw.t",
    "SELECT {x} AS x, {y} AS y FROM raw.t, raw.undeclared",
    "SELECT {x} AS x, {y} AS y FROM raw.t WHERE NOT EXISTS (FROM raw.undeclared WHERE FALSE)",
    "WITH c AS (SELECT {x} AS x, {y} AS y FROM raw.t) SELECT * FROM c",
    "WITH c AS (SELECT {x} AS x, {y} AS y FROM raw.t) SELECT x FROM c",
    "SELECT 0 AS x UNION ALL SELECT {x} FROM raw.t",
    "WITH c AS (SELECT 0 AS x UNION ALL SELECT {x} FROM raw.t) SELECT * FROM c",
    "SELECT {x} AS x FROM raw.t LEFT JOIN (SELECT DISTINCT b AS i FROM raw.t) u USING (i)",
    "SELECT {x} AS x, rowid AS y FROM raw.t",
]
READERS = [
    "SELECT x FROM {}",
    "SELECT x, 1 AS one FROM {}",
    "SELECT x FROM {} UNION ALL SELECT NULL",
]


def project(write_project, name, models):
    files = {f"models/{model}.sql": sql for model, sql in models.items()}
    return write_project(files | {"config.yaml": CONFIG, "external_models.yaml": EXTERNAL}, name)


def test_a_column_of_unknown_type_changes_the_one_beside_it(
    lineage, package, write_project, monkeypatch
):
    from sqlmesh import Context

    def side(name, more):
        models = {
            "p": f"MODEL (name s.p, kind FULL); SELECT i, d * d AS area{more} FROM raw.t",
            "areas": "MODEL (name s.areas); SELECT min(area)::TEXT AS least FROM s.p",
            "ids": "MODEL (name s.ids); SELECT i FROM s.p",
        }
        folder = project(write_project, name, models)
        monkeypatch.chdir(folder)
        with duckdb.connect("db.duckdb") as connection:
            connection.execute(SOURCES)
        context = Context(paths=folder)
        context.plan(auto_apply=True, no_prompts=True)
        return folder, context.fetchdf("FROM s.areas").least[0]

    old, rounded = side("old", "")
    new, exact = side("new", ", date_trunc('month', ds) AS month")
    assert (rounded, exact) == ("1.56", "1.5625")
    models = lineage.models("diff", old, new)
    assert {name for name in models if models[name]["rebuild"]} == {"s.p", "s.areas"}
    assert "area may get another type" in lineage("diff", old, new).stdout


def number(rng, depth=2):
    if not depth or rng.random() < 0.3:
        return rng.choice(LEAVES)
    return rng.choice(FORMS).format(number(rng, depth - 1), number(rng, depth - 1))


def random_pair(rng):
    """A parent and its reader, before and after a change that leaves the SQL of `x` alone."""
    choices = {
        "x": lambda: rng.choice(ITEMS).format(number(rng)),
        "y": lambda: rng.choice(ITEMS).format(number(rng)),
        "query": lambda: rng.choice(QUERIES),
        "kind": lambda: rng.choice(("FULL", "FULL", "VIEW")),
        "reader": lambda: rng.choice(READERS),
        "reader kind": lambda: rng.choice(("FULL", "VIEW")),
    }
    old = {key: choose() for key, choose in choices.items()}
    edited = rng.choice(("y", "y", "query", "kind"))
    return old, old | {edited: choices[edited]()}


def models_of(cases):
    models = {}
    for n, case in enumerate(cases):
        query, reader = case["query"].format(**case), case["reader"].format(f"s.p{n}")
        models[f"p{n}"] = f"MODEL (name s.p{n}, kind {case['kind']}); {query}"
        models[f"r{n}"] = f"MODEL (name s.r{n}, kind {case['reader kind']}); {reader}"
    return models


def readers_built(folder):
    """The type and the values of `x` in each reader, cast as the test above shows."""
    from sqlmesh import Context

    models = {model.view_name: model for model in Context(paths=folder).models.values()}
    connection = duckdb.connect()
    connection.execute(f"ATTACH ':memory:' AS db; USE db; CREATE SCHEMA s; {SOURCES}")

    def build(model):
        query = model.render_query().sql("duckdb")
        if model.kind.is_full and model.annotated:
            types = model.columns_to_types.items()
            casts = ", ".join(f"{name}::{kind.sql('duckdb')} AS {name}" for name, kind in types)
            query = f"SELECT {casts} FROM ({query})"
        connection.execute(
            f"CREATE {'TABLE' if model.kind.is_full else 'VIEW'} {model.name} AS {query}"
        )

    built = {}
    for n in range(CASES):
        try:
            build(models[f"p{n}"])
            build(models[f"r{n}"])
            rows = connection.sql(f"SELECT x FROM s.r{n} ORDER BY x")
            built[n] = rows.types, rows.fetchall()
        except duckdb.Error:
            continue
    return built


@pytest.mark.filterwarnings("ignore")
def test_a_reader_whose_type_changes_is_rebuilt(
    lineage, package, write_project, monkeypatch, tmp_path
):
    monkeypatch.chdir(tmp_path)
    rng = Random(os.environ.get("ORACLE_SEED", "0"))
    pairs = [random_pair(rng) for _ in range(CASES)]
    old, new = (
        project(write_project, name, models_of(cases))
        for name, cases in zip(("old", "new"), zip(*pairs, strict=True), strict=True)
    )
    before, after = readers_built(old), readers_built(new)
    claims = lineage.models("diff", old, new)
    rebuilt = {n for n in range(CASES) if claims.get(f"s.r{n}", {}).get("rebuild")}
    both = before.keys() & after.keys()
    differing = {n for n in both if before[n] != after[n]}
    same = both - differing
    print(f"{len(differing)} differed; {len(same - rebuilt)} of {len(same)} others were skipped")
    wrong = [f"{pairs[n]}\n{before[n]} became {after[n]}" for n in differing - rebuilt]
    assert not wrong, "\n".join(wrong)
    assert len(differing) > CASES / 100
    assert len(same - rebuilt) > len(same) / 2
