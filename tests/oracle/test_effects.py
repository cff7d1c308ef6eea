"""Scripts that pass values on outside their queries. Each table that ends up different is rebuilt.

The statements are dealt out to files, which run in the order of their names in one session.
"""

import re
from contextlib import closing, suppress
from itertools import groupby

import pytest

from .engines import BuildError, DuckDB
from .project import Change, Definition, Project
from .scripts import SCALE, open_engine, seeded

SCRIPTS = 50 * SCALE
EDITS = 8
TABLES = ("p", "q", "r", "s", "u", "w")
SOURCE = "CREATE TABLE raw.t AS SELECT * FROM (VALUES (1), (2), (3)) v(a)"
FIRST = "CREATE TABLE {x} AS SELECT a + {n} AS a FROM raw.t WHERE a <= {m}"
# {x} is the table that is written, {y} another, {n} and {m} are numbers, and {k} tells two apart.
# A script draws from the first list, and from one or two of the others.
PLAIN = [
    FIRST,
    "CREATE TABLE {x} AS SELECT a FROM {y}",
    "CREATE VIEW {x} AS SELECT a FROM {y}",
    "INSERT INTO {x} VALUES ({n})",
    "UPDATE {x} SET a = a + {n}",
    "DELETE FROM {x} WHERE a = {n}",
]
BOTH = [
    [
        "CREATE SEQUENCE ids{k} START {n}",
        "CREATE TABLE {x} AS SELECT nextval('ids{k}') AS a FROM {y}",
        "INSERT INTO {x} SELECT nextval('ids{k}') FROM raw.t WHERE a <= {n}",
        "SELECT nextval('ids{k}') FROM {y}",
    ],
    [
        "CREATE TABLE {x} AS SELECT count(*) AS a FROM information_schema.columns"
        " WHERE table_schema = 'work'",
        "CREATE TABLE {x} AS SELECT count(*) AS a FROM information_schema.columns"
        " WHERE table_name = '{y}'",
        "ALTER TABLE {x} ADD COLUMN c{n} INT",
    ],
]
KINDS = {
    "duckdb": [
        *BOTH,
        [
            "COPY {y} TO '{folder}/{k}.csv' (HEADER)",
            "COPY (SELECT a + {n} AS a FROM {y}) TO '{folder}/{k}.csv' (HEADER)",
            "CREATE TABLE {x} AS FROM '{folder}/{k}.csv'",
            "CREATE TABLE {x} AS FROM read_csv('{folder}/*.csv')",
            "COPY {x} FROM '{folder}/{k}.csv' (HEADER)",
        ],
        [
            "SET VARIABLE v{k} = {n}",
            "SET VARIABLE v{k} = (SELECT max(a) FROM {y})",
            "RESET VARIABLE v{k}",
            "CREATE TABLE {x} AS SELECT getvariable('v{k}')::INT AS a",
            "UPDATE {x} SET a = getvariable('v{k}')",
        ],
        [
            "SET integer_division = {n} > 1",
            "RESET integer_division",
            "CREATE TABLE {x} AS SELECT a / 2 AS a FROM {y}",
        ],
        [
            "CREATE OR REPLACE MACRO f{k}(v) AS v + {n}",
            "CREATE OR REPLACE MACRO f{k}(v) AS v + (SELECT count(*) FROM {y})",
            "CREATE TABLE {x} AS SELECT f{k}(a) AS a FROM raw.t",
        ],
    ],
    "postgres": [
        *BOTH,
        [
            "SET timezone = {n}",
            "RESET timezone",
            "SELECT set_config('timezone', (SELECT count(*) FROM {y})::text, false)",
            "CREATE TABLE {x} AS SELECT extract(hour FROM to_timestamp(a))::int AS a FROM raw.t",
        ],
        [
            "CREATE OR REPLACE FUNCTION f{k}() RETURNS trigger LANGUAGE plpgsql"
            " AS $$ BEGIN INSERT INTO {y} VALUES ({n}); RETURN NULL; END $$;"
            " CREATE TRIGGER fired AFTER INSERT OR UPDATE ON {x} EXECUTE FUNCTION f{k}()",
            "DROP TRIGGER fired ON {x}",
            "CREATE RULE also AS ON DELETE TO {x} DO ALSO INSERT INTO {y} VALUES ({n})",
        ],
        [
            "DO $$ BEGIN EXECUTE format('UPDATE %I SET a = a + %s', '{x}', {n}); END $$",
            "DO $$ BEGIN EXECUTE 'INSERT INTO {x} SELECT a FROM ' || lower('{y}'); END $$",
            "CREATE OR REPLACE PROCEDURE bump(name text) LANGUAGE plpgsql"
            " AS $$ BEGIN EXECUTE 'UPDATE ' || name || ' SET a = a * {n}'; END $$",
            "CALL bump('{x}')",
        ],
    ],
}
SESSION = {
    "duckdb": "RESET integer_division; RESET VARIABLE v1; RESET VARIABLE v2",
    "postgres": "RESET timezone",
}


class Bench:
    def __init__(self, engine, folder, rng):
        self.engine, self.folder, self.rng = engine, folder, rng

    def statement(self, form):
        x, y = self.rng.sample(TABLES, 2)
        n, m, k = self.rng.randint(1, 3), self.rng.randint(1, 3), self.rng.choice("1112")
        return form.format(x=x, y=y, n=n, m=m, k=k, folder=self.folder)

    def reset(self):
        self.engine.clear("work", "raw")
        self.engine.run(f"{SOURCE}; {SESSION[self.engine.dialect]}")
        self.engine.use("work")
        for file in self.folder.iterdir():
            file.unlink()

    def grown(self):
        """Statements that run, each with the number of its file and its form."""
        self.reset()
        kinds = self.rng.sample(KINDS[self.engine.dialect], self.rng.choice((1, 1, 2)))
        forms = PLAIN + [form for kind in kinds for form in kind] * 2
        script, length, file = [], self.rng.randint(4, 10), 0
        for _ in range(20 * length):
            form = self.rng.choice(forms) if len(script) > 1 else FIRST
            text = self.statement(form)
            with suppress(BuildError):
                self.engine.run(text)
                file += self.rng.random() < 0.6
                script.append((file, form, text))
            if len(script) == length:
                break
        return script

    def edited(self, script):
        """With one statement varied, moved or left out."""
        script, place, kind = script.copy(), self.rng.randrange(len(script)), self.rng.random()
        file, form, text = script.pop(place)
        if kind < 0.4:
            script.insert(place, (file, form, self.statement(form)))
        elif kind < 0.8:
            place = self.rng.randrange(len(script) + 1)
            script.insert(place, (script[min(place, len(script) - 1)][0], form, text))
        return script

    def tables_after(self, script):
        """A view is left out: what it shows turns on the session that reads it."""
        self.reset()
        text = "; ".join(text for _, _, text in script)
        self.engine.run(text)
        names = re.findall(r"CREATE TABLE (\w) AS", text)
        return {name: self.engine.read(name).content() for name in names}

    def project(self, script):
        files = groupby(script, key=lambda statement: statement[0])
        definitions = (
            Definition(f"{file:02}", ";\n".join(text for _, _, text in own)) for file, own in files
        )
        return Project(self.engine.dialect, (), tuple(definitions))


def shown(script):
    return "".join(f"{file:02}: {text};\n" for file, _, text in script)


@pytest.mark.parametrize("dialect", KINDS)
def test_a_table_that_changes_is_rebuilt(dialect, program, tmp_path):
    (tmp_path / "data").mkdir()
    skipped, differing = [], 0
    is_local = dialect == "duckdb"
    with closing(DuckDB(tmp_path / "data")) if is_local else open_engine(dialect, SOURCE) as engine:
        bench = Bench(engine, tmp_path / "data", seeded(dialect))
        for old in (bench.grown() for _ in range(SCRIPTS)):
            before, old_project = bench.tables_after(old), bench.project(old)
            for new in (bench.edited(old) for _ in range(EDITS)):
                after = {}
                with suppress(BuildError):
                    after = bench.tables_after(new)
                if changed := [
                    name for name in after if before.get(name, after[name]) != after[name]
                ]:
                    claims = program.diff(Change(old_project, bench.project(new)))
                    missed = [
                        name for name in changed if not (name in claims and claims[name].rebuild)
                    ]
                    skipped += [
                        f"-- {name}\n{shown(old)}-- becomes\n{shown(new)}" for name in missed
                    ]
                    differing += len(changed)
    print(f"{dialect}: {differing} tables differed")
    assert not skipped, "\n".join(sorted(skipped, key=len))
    assert differing > SCRIPTS / 2
