"""Scripts that write a few tables many times over. Each that ends up different is rebuilt."""

import re
from contextlib import suppress

import pytest

from .engines import BuildError
from .scripts import SCALE, open_engine, script_changes, seeded, shown

SCRIPTS = 150 * SCALE
EDITS = 6
TABLES = ("p", "q", "r", "s")
SOURCE = "CREATE TABLE raw.t AS SELECT * FROM (VALUES (1, 2), (2, 1), (3, 3), (4, 1)) v(a, b)"
# {x} is the table that is written, {y} another, {c} and {d} are columns, and {n} is a number.
BOTH = [
    "CREATE TABLE {x} AS SELECT a, b + {n} AS b FROM raw.t",
    "CREATE TABLE {x} AS SELECT * FROM {y}",
    "CREATE TABLE {x} AS SELECT {c} AS a, {n} AS b FROM {y}",
    "CREATE TABLE IF NOT EXISTS {x} AS SELECT a, b FROM {y} WHERE {c} > {n}",
    "CREATE TABLE {x} (a INT, b INT DEFAULT {n})",
    "CREATE VIEW {x} AS SELECT * FROM {y}",
    "CREATE OR REPLACE VIEW {x} AS SELECT a, {c} + {n} AS b FROM {y}",
    "INSERT INTO {x} SELECT * FROM {y}",
    "INSERT INTO {x} SELECT {c}, {n} FROM {x}",
    "INSERT INTO {x} ({c}) SELECT {d} FROM {y}",
    "INSERT INTO {x} VALUES ({n}, 2)",
    "UPDATE {x} SET {c} = {d} + {n}",
    "UPDATE {x} SET {c} = {n} WHERE {d} > 2",
    "UPDATE {x} SET {c} = (SELECT max({d}) FROM {y})",
    "DELETE FROM {x} WHERE {c} = {n}",
    "DELETE FROM {x} USING {y} WHERE {x}.{c} = {y}.{d} + {n}",
    "TRUNCATE {x}",
    "DROP TABLE {x}",
    "DROP VIEW {x}",
    "ALTER TABLE {x} RENAME TO {y}",
    "ALTER TABLE {x} ADD COLUMN c INT DEFAULT {n}",
    "ALTER TABLE {x} ALTER COLUMN {c} SET DEFAULT {n}",
    "ALTER TABLE {x} ALTER COLUMN {c} TYPE BIGINT",
    "ALTER TABLE {x} RENAME COLUMN {c} TO e; ALTER TABLE {x} ADD COLUMN {c} INT DEFAULT {n}",
    "ALTER TABLE {x} DROP COLUMN c",
    "ALTER VIEW {x} RENAME TO {y}",
    "CREATE TABLE {x} (a INT PRIMARY KEY, b INT)",
    "CREATE UNIQUE INDEX index_{x} ON {x} ({c})",
    "INSERT INTO {x} VALUES ({n}, 9) ON CONFLICT DO NOTHING",
    "INSERT INTO {x} VALUES ({n}, 8) ON CONFLICT (a) DO UPDATE SET b = excluded.b",
    "CREATE TABLE {x} AS SELECT a, f({c}) AS b FROM raw.t",
    "CREATE VIEW {x} AS SELECT a, f({c}) AS b FROM raw.t",
    "UPDATE {x} SET {c} = f({d})",
    "MERGE INTO {x} USING (SELECT DISTINCT {c} AS k FROM {y}) u ON a = k"
    " WHEN MATCHED THEN UPDATE SET b = {n} WHEN NOT MATCHED THEN INSERT VALUES (k, 0)",
]
STATEMENTS = {
    "duckdb": [
        *BOTH,
        "CREATE OR REPLACE MACRO f(v) AS v + {n}",
        "CREATE OR REPLACE MACRO f(v) AS v + (SELECT max({c}) FROM {y})",
        "CREATE OR REPLACE TABLE {x} AS SELECT a, {c} + {n} AS b FROM {y}",
        "CREATE OR REPLACE TABLE {x} AS SELECT {c} + {n} AS a, b FROM {x}",
        "INSERT INTO {x} BY NAME SELECT {d} AS {c} FROM {y}",
    ],
    "postgres": [
        *BOTH,
        "CREATE OR REPLACE FUNCTION f(v INT) RETURNS INT LANGUAGE sql AS 'SELECT v + {n}'",
        "CREATE OR REPLACE FUNCTION f(v INT) RETURNS INT LANGUAGE sql"
        " AS 'SELECT v + max({c}) FROM {y}'",
        "CREATE TABLE {x} () INHERITS ({y})",
        "CREATE TABLE {x} (LIKE {y} INCLUDING ALL)",
        "DROP TABLE {x} CASCADE",
        "CREATE MATERIALIZED VIEW {x} AS SELECT a, b FROM {y}",
        "REFRESH MATERIALIZED VIEW {x}",
        "WITH gone AS (DELETE FROM {y} WHERE {c} = {n} RETURNING a, b) INSERT INTO {x} TABLE gone",
    ],
}


def statement(form, rng):
    x, y = rng.sample(TABLES, 2)
    return form.format(x=x, y=y, c=rng.choice("ab"), d=rng.choice("ab"), n=rng.randint(1, 3))


def reset(engine):
    engine.clear("work", "raw")
    engine.run(SOURCE)
    engine.use("work")


def grown(engine, rng):
    """Statements that run, each with its form."""
    reset(engine)
    script, length = [], rng.randint(3, 10)
    while len(script) < length:
        form = rng.choice(STATEMENTS[engine.dialect] if script else BOTH[:1])
        text = statement(form, rng)
        with suppress(BuildError):
            engine.run(text)
            script.append((form, text))
    return script


def edited(script, rng):
    """With one statement varied, moved or left out."""
    texts = [text for _, text in script]
    place = rng.randrange(len(texts))
    taken = texts.pop(place)
    kind = rng.random()
    if kind < 0.4:
        texts.insert(place, statement(script[place][0], rng))
    elif kind < 0.8:
        texts.insert(rng.randrange(len(texts) + 1), taken)
    return texts


def tables_after(engine, statements):
    reset(engine)
    engine.run("; ".join(statements))
    tables = {}
    for name in TABLES:
        with suppress(BuildError):
            tables[name] = engine.read(name).content()
    return tables


def is_model(name, statements):
    """A table that is only declared is a source, and one that inherits is part of its parent."""
    text = "; ".join(statements)
    written = rf"(INTO|UPDATE|DELETE FROM|ALTER TABLE|RENAME TO) {name}\b|\b{name} (AS|\(LIKE)"
    return re.search(written, text) and f"{name} () INHERITS" not in text


def changed_models(engine, before, statements):
    try:
        after = tables_after(engine, statements)
    except BuildError:
        return []
    both = [name for name in after if name in before and is_model(name, statements)]
    return [name for name in both if after[name] != before[name]]


def is_dirty(claim):
    """A table that several files declare is a source, and so is never rebuilt."""
    return claim and (claim.rebuild or not claim.rows_clean)


@pytest.mark.parametrize("dialect", STATEMENTS)
def test_a_table_that_changes_is_rebuilt(dialect, program):
    rng = seeded(dialect)
    skipped, differing = [], 0
    with open_engine(dialect, SOURCE) as engine:
        for _ in range(SCRIPTS):
            script = grown(engine, rng)
            old = [text for _, text in script]
            before = tables_after(engine, old)
            for new in (edited(script, rng) for _ in range(EDITS)):
                if changed := changed_models(engine, before, new):
                    for claims in map(program.diff, script_changes(dialect, old, new)):
                        missed = (name for name in changed if not is_dirty(claims.get(name)))
                        skipped += [f"-- {name}\n{shown(old, new)}" for name in missed]
                    differing += len(changed)
    print(f"{dialect}: {differing} tables differed")
    assert not skipped, "\n".join(skipped)
    assert differing > SCRIPTS / 2
