"""A table has many names. Whichever of them a script uses, a reader that changes is rebuilt."""

from contextlib import suppress

import pytest

from .engines import BuildError
from .scripts import SCALE, open_engine, script_changes, seeded, shown

CHANGES = 2500 * SCALE  # most name a table that is not there, and do not run
SETUP = {
    "duckdb": "ATTACH ':memory:' AS db; CREATE SCHEMA s; CREATE SCHEMA db.s",
    "postgres": "CREATE SCHEMA s; CREATE TEMP TABLE unused ()",
}
PLACES = {
    "duckdb": ["temp.main", "memory.main", "memory.s", "db.main", "db.s"],
    "postgres": ["pg_temp", "public", "s"],
}
QUALIFIERS = {
    "duckdb": [
        "",
        "",
        "main.",
        "s.",
        "db.",
        "memory.",
        "temp.",
        "db.main.",
        "db.s.",
        "memory.main.",
    ],
    "postgres": ["", "", "public.", "s.", "pg_temp."],
}
PATHS = {
    "duckdb": [
        "USE memory.main",
        "USE db",
        "USE s",
        "USE db.s",
        "USE db.main",
        "SET search_path = 's,main'",
    ],
    "postgres": ["RESET search_path", "SET search_path = s", "SET search_path = s, public"],
}
# Where the session is before the script, which its files do not say.
STARTS = {"duckdb": ["USE memory.main", "USE db.main"], "postgres": ["RESET search_path"]}
CREATIONS = ["CREATE TABLE {}o AS SELECT 1 AS a"] * 3 + ["CREATE TEMP TABLE {}o AS SELECT 1 AS a"]
WRITES = [
    "INSERT INTO {}o SELECT 2",
    "UPDATE {}o SET a = 2",
    "CREATE TABLE {}o AS SELECT 2 AS a",
    "CREATE OR REPLACE TABLE {}o AS SELECT 2 AS a",
]


def scripts(dialect, rng):
    """Two lists of statements that end with a reader of `o`, and differ in a value or a name."""

    def named(statement):
        return statement.format(rng.choice(QUALIFIERS[dialect]))

    reader = "CREATE TEMP TABLE reader AS SELECT a FROM {}o"
    forms = [rng.choice(CREATIONS), *rng.sample(WRITES, rng.choice((0, 1, 1, 2))), reader]
    old = [named(form) for form in forms]
    new = old.copy()
    place = rng.randrange(len(old))
    renamed = forms[place] == reader or rng.random() < 0.2
    new[place] = named(forms[place]) if renamed else old[place].replace("1", "3").replace("2", "3")
    for _ in range(rng.choice((0, 0, 1, 1, 2))):
        place, path = rng.randrange(len(old)), rng.choice(PATHS[dialect])
        old.insert(place, path)
        new.insert(place, path)
    return old, new


def rows_read(engine, start, statements):
    engine.run(start)
    engine.run("; ".join(f"DROP TABLE IF EXISTS {place}.o" for place in PLACES[engine.dialect]))
    engine.run("DROP TABLE IF EXISTS reader")
    engine.run("; ".join(statements))
    return engine.read("reader").content()


@pytest.mark.parametrize("dialect", SETUP)
def test_a_reader_that_changes_is_rebuilt(dialect, program):
    rng = seeded(dialect)
    changed = []
    with open_engine(dialect, SETUP[dialect]) as engine:
        for _ in range(CHANGES):
            old, new = scripts(dialect, rng)
            start = rng.choice(STARTS[dialect])
            with suppress(BuildError):
                if rows_read(engine, start, old) != rows_read(engine, start, new):
                    changed.append((old, new))
    print(f"{dialect}: {len(changed)} readers differed")

    def is_rebuilt(old, new):
        claims = (program.diff(each).get("reader") for each in script_changes(dialect, old, new))
        return all(claim and claim.rebuild for claim in claims)

    skipped = [shown(*sides) for sides in changed if not is_rebuilt(*sides)]
    assert not skipped, "\n".join(skipped)
    assert len(changed) > CHANGES / 50
