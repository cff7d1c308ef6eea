"""Random warehouses, with rows, objects and grants from outside the project, in several time zones.

After any script, finished or stopped, nothing from outside is lost and nobody can read more. Where
nothing is in its way the script must finish, with the rows that the new project gives.
$LINEAGE_PLAN_SEEDS, as FIRST:END, chooses other seeds.
"""

import os
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from random import Random

from oracle.engines import BuildError

pytest_plugins = ["rollouts"]

SEEDS = range(*map(int, os.environ.get("LINEAGE_PLAN_SEEDS", "0:20").split(":")))
ZONES = "UTC", "Asia/Tokyo", "America/Los_Angeles", "Asia/Kathmandu", "Pacific/Kiritimati"
NOW = "--execution-time", "2024-01-05"
READERS = "analysts", "interns", "lead"
SOURCE = """
CREATE TABLE raw.events AS
SELECT CAST(n AS INT) AS id, TIMESTAMPTZ '2024-01-01 00:30:00+00' + n * INTERVAL '7 hours' AS seen,
    CAST(n * 10 AS INT) AS amount
FROM generate_series(0, 13) AS numbers (n);
"""

# ---- Projects

COLUMNS = "(id INT PRIMARY KEY, seen TIMESTAMPTZ, amount INT)"
# Each shape, and whether the project makes all of its rows ("made"), may or may not ("either"), or
# only adds to them ("added").
PLAIN = {
    "CREATE TABLE {t} AS {q}": "made",
    "CREATE TABLE {t} AS {q}; CREATE INDEX {n}_own ON {t} (id)": "made",
    "CREATE VIEW {t} AS {q}": "view",
    f"DROP TABLE IF EXISTS {{t}}; CREATE TABLE {{t}} {COLUMNS}; INSERT INTO {{t}} {{q}}": "made",
    f"CREATE TABLE {{t}} {COLUMNS}; INSERT INTO {{t}} {{q}}": "either",
    "CREATE TABLE IF NOT EXISTS {t} AS {q}": "either",
    f"CREATE TABLE IF NOT EXISTS {{t}} {COLUMNS}; INSERT INTO {{t}} {{q}}": "added",
    f"CREATE TABLE {{t}} {COLUMNS}; INSERT INTO {{t}} {{q}} "
    "AND id NOT IN (SELECT id FROM {t})": "added",
    f"CREATE TABLE {{t}} {COLUMNS}; UPDATE {{t}} SET amount = {{v}}": "added",
}
SQLMESH = {
    "kind FULL": "made",
    "kind VIEW": "view",
    "kind INCREMENTAL_BY_TIME_RANGE (time_column seen)": "either",
    "kind INCREMENTAL_BY_TIME_RANGE (time_column seen, batch_size 1), grain id": "either",
    "kind INCREMENTAL_BY_TIME_RANGE (time_column seen, forward_only true)": "added",
    "kind INCREMENTAL_BY_UNIQUE_KEY (unique_key id, batch_size 2)": "either",
}
BOUNDS = "@start_tstz AND @end_tstz", "@start_dt AND @end_dt", "@start_ds AND @end_ts"


@dataclass
class Model:
    name: str
    parent: str
    shape: str
    rows: str
    bounds: str
    grants: list[set[str]]  # on each side
    step: int = 0  # that the new side adds to its amount
    gone: int = -1  # the id that the new side leaves out
    is_new: bool = False

    @property
    def table(self):
        return f"s.{self.name}"

    def text(self, side):
        value = f"amount + {1 + side * self.step}"
        gone = self.gone if side else -1
        query = f"SELECT id, seen, {value} AS amount FROM {self.parent} WHERE id <> {gone}"
        grants = sorted(self.grants[side])
        if self.shape in PLAIN:
            sql = self.shape.format(t=self.table, n=self.name, q=query, v=value)
            return sql + "".join(f"; GRANT SELECT ON {self.table} TO {who}" for who in grants)
        query += f" AND seen BETWEEN {self.bounds}" * ("INCREMENTAL" in self.shape)
        hooks = "".join(f"; GRANT SELECT ON @this_model TO {who}" for who in grants)
        return f"MODEL (name {self.table}, start '2024-01-01', {self.shape}); {query}{hooks}"


def random_models(rng, shapes, with_grants):
    models = []
    for name in "abcd"[: rng.randint(2, 4)]:
        shape = rng.choice(list(shapes))
        parent = rng.choice(["raw.events", *(model.table for model in models)])
        old = {who for who in READERS if with_grants and rng.random() < 0.3}
        new = {who for who in sorted(old) if rng.random() < 0.7}
        model = Model(name, parent, shape, shapes[shape], rng.choice(BOUNDS), [old, new])
        if not models or rng.random() < 0.5:
            model.step, model.gone = rng.choice([(1, -1), (0, rng.randrange(14)), (2, 3)])
        models.append(model)
    models[-1].is_new = rng.random() < 0.25
    return models


# ---- What others did to the warehouse

# Any of these may stop a script. A row has an id of 100 or more.
ROWS = [
    "INSERT INTO {t} (id, seen, amount) VALUES (100, '2024-01-02 23:30:00+00', 0)",
    "INSERT INTO {t} (id, seen, amount) VALUES (101, '2023-12-31 23:30:00+00', 0)",
    "INSERT INTO {t} (id, seen, amount) VALUES (102, '2024-01-05 00:00:00+00', 0)",
    "INSERT INTO {t} (id, seen, amount) VALUES (103, NULL, 0)",
]
COLUMN = "ALTER TABLE {t} ADD COLUMN remark TEXT; UPDATE {t} SET remark = 'by hand'"
PARTS = [
    "CREATE INDEX {n}_outside ON {t} (amount)",
    "COMMENT ON COLUMN {t}.amount IS 'by hand'",
    "ALTER TABLE {t} ALTER amount SET DEFAULT 7",
]
# PostgreSQL moves all of these, so they must not stop it.
POSTGRES_PARTS = [
    "ALTER TABLE {t} ADD CONSTRAINT {n}_sane CHECK (amount >= 0)",
    "CREATE TRIGGER logs AFTER UPDATE ON {t} EXECUTE FUNCTION raw.nothing()",
    "ALTER TABLE {t} ENABLE ROW LEVEL SECURITY; CREATE POLICY few ON {t} USING (id < 5)",
    "ALTER TABLE {t} REPLICA IDENTITY FULL; CREATE PUBLICATION {n}_feed FOR TABLE {t}",
    "CREATE VIEW s.{n}_seen AS SELECT id, amount FROM {t}",
    "CREATE MATERIALIZED VIEW s.{n}_board AS SELECT id, amount FROM {t}",
    "ALTER TABLE {t} OWNER TO keeper",
]
ACCESS = [
    "GRANT SELECT ON {t} TO {who}",
    "GRANT SELECT (id) ON {t} TO {who}",
    "REVOKE ALL ON {t} FROM {who} CASCADE",
    "GRANT SELECT ON {t} TO keeper WITH GRANT OPTION; "
    "SET ROLE keeper; GRANT SELECT (seen) ON {t} TO {who}; RESET ROLE",
    "ALTER DEFAULT PRIVILEGES IN SCHEMA s GRANT SELECT ON TABLES TO {who}",
]


@dataclass
class Meddling:
    statements: list[str] = field(default_factory=list)
    may_stop: bool = False

    def add(self, site, form, model, may_stop, who=""):
        sql = form.format(t=model.table, n=model.name, who=who)
        with suppress(BuildError):  # DuckDB cannot alter a table that has an index
            site.run(f"BEGIN; {sql}; COMMIT")
            self.statements.append(sql)
            self.may_stop |= may_stop


def meddle(site, rng, models):
    done = Meddling()
    is_postgres = site.dialect == "postgres"
    harmless = rng.random() < 0.5
    for model in models:
        if model.is_new:
            if not harmless and rng.random() < 0.5:
                taken = "CREATE TABLE {t} AS SELECT 104 AS id, 'by hand' AS remark"
                done.add(site, taken, model, True)
            continue
        if model.rows in ("either", "added") and not harmless and rng.random() < 0.4:
            done.add(site, rng.choice(ROWS), model, True)
        if model.rows != "view" and not harmless and rng.random() < 0.15:
            done.add(site, COLUMN, model, True)
        parts = PARTS + POSTGRES_PARTS if is_postgres else [] if harmless else PARTS
        for form in parts if model.rows != "view" else []:
            if rng.random() < 0.2:
                done.add(site, form, model, not is_postgres)
        for _ in range(rng.randrange(4) * is_postgres):
            done.add(site, rng.choice(ACCESS), model, False, rng.choice(READERS))
    if not harmless and rng.random() < 0.4:
        done.add(site, "DELETE FROM raw.events WHERE id < 2", models[0], True)
    return done


# ---- The judge


def contents(site, table, columns="id, amount"):
    return site.rows(f"(SELECT {columns} FROM {table}) AS q")


def remarks(site, table):
    has_them = "remark" in site.engine.read(table).names
    return {row for row in contents(site, table, "id, remark") if row[1]} if has_them else set()


def rights(site):
    """Who may read which column of which relation."""
    if site.dialect != "postgres":
        return set()
    return set(
        site.rows(f"""(SELECT relname::text, attname::text, who
        FROM pg_class c JOIN pg_attribute ON attrelid = c.oid, unnest(ARRAY{list(READERS)}) who
        WHERE relnamespace = 's'::regnamespace AND relkind IN ('r', 'v', 'm') AND attnum > 0
            AND has_column_privilege(who, c.oid, attnum, 'SELECT')) AS q""")
    )


def build(site, models, side):
    site.run("DROP SCHEMA IF EXISTS s CASCADE; CREATE SCHEMA s")
    if site.dialect == "postgres":
        site.run(f"""GRANT USAGE ON SCHEMA s TO PUBLIC;
            DROP PUBLICATION IF EXISTS {", ".join(f"{name}_feed" for name in "abcd")}""")
    texts = [model.text(side) for model in models if side or not model.is_new]
    if models[0].shape in PLAIN:
        site.run(";".join(texts))
        return site.project({f"{place}.sql": text for place, text in enumerate(texts)})
    project = site.sqlmesh(*texts)
    site.deploy(project, *NOW)
    return project


def random_flags(rng, is_plain):
    flags = rng.choice([[], [], *(["--strategy", name] for name in ("truncate", "drop", "merge"))])
    flags += rng.choice([[], [], ["--keep-old"]])
    ranges = [
        ["--start", "2024-01-03"],
        ["--forward-only", "--effective-from", "2024-01-02"],
        ["--restate", "raw.events", "--start", "2024-01-02", "--end", "2024-01-03"],
    ]
    partial = rng.choice(ranges) if not is_plain and rng.random() < 0.3 else []
    return [*flags, *partial, *NOW], bool(partial) or "merge" in flags


def try_seed(site, seed, tally):
    rng = Random(f"warehouse {site.dialect} {seed}")
    is_plain = rng.random() < 0.55
    models = random_models(rng, PLAIN if is_plain else SQLMESH, site.dialect == "postgres")
    site.run("SET TimeZone = 'UTC'; DROP TABLE IF EXISTS raw.events CASCADE;" + SOURCE)
    new = build(site, models, 1)
    expected = {model.name: contents(site, model.table) for model in models}
    site.run(f"SET TimeZone = '{rng.choice(ZONES)}'")
    old = build(site, models, 0)
    done = meddle(site, rng, models)
    flags, is_partial = random_flags(rng, is_plain)
    texts = [model.text(side) for side in (0, 1) for model in models]
    story = "\n".join([f"seed {seed}: {flags}", *texts, *done.statements])

    tables = [model for model in models if model.name in site.names("s") and model.rows != "view"]
    tables += [m for m in models if m.is_new and m.rows == "view" and m.name in site.names("s")]
    ids = {model.name: set(contents(site, model.table, "id")) for model in tables}
    notes = {model.name: remarks(site, model.table) for model in tables}
    parts, could_read = site.parts(), rights(site)
    site.run(f"SET TimeZone = '{rng.choice(ZONES)}'")
    try:
        site.roll_out(old, new, *flags)
        outcome = "finished"
    except site.RefusedError as error:
        assert "only part of its history" in str(error), f"{error}\n{story}"
        outcome = "refused"
    except BuildError as error:
        assert done.may_stop, f"{error}\n{story}"
        outcome = "stopped"
    tally[outcome] += 1
    tally["finished despite meddling"] += outcome == "finished" and bool(done.statements)

    filtered = {(model.gone,) for model in models}
    for model in tables:
        lost = ids[model.name] - set(contents(site, model.table, "id"))
        if model.is_new or model.rows != "made":
            assert lost <= filtered, f"{model.table} lost {lost}\n{story}"
        assert notes[model.name] <= remarks(site, model.table), f"{model.table}\n{story}"

    revoked = {(m.name, who) for m in models for who in m.grants[0] - m.grants[1] if not m.is_new}
    for relation, part in parts - site.parts():
        is_revoked = any(name == relation and f" {who}=" in part for name, who in revoked)
        assert is_revoked, f"{relation} lost {part}\n{story}"
    born = {model.name for model in models if model.is_new}
    gained = {right for right in rights(site) - could_read if right[0] not in born}
    assert not gained, f"{gained}\n{story}"

    if outcome != "finished":
        return
    for name, who in revoked:
        assert not any(r == name and p.startswith(f"grant {who}=") for r, p in site.parts()), story
    for name in site.names("s") | {relation for relation, _ in site.parts()}:
        assert "lineage" not in name, f"{name} is left\n{story}"
        if name.endswith(("_seen", "_board")):
            site.run(f"REFRESH MATERIALIZED VIEW s.{name}" * name.endswith("_board"))
            assert contents(site, f"s.{name}") == contents(site, f"s.{name[0]}"), story
    fresh = {"raw.events"} if not (done.may_stop or is_partial) else set()
    for model in models:
        if model.parent in fresh and model.rows != "added":
            fresh.add(model.table)
            tally["models compared"] += 1
            assert contents(site, model.table) == expected[model.name], f"{model.table}\n{story}"


def test_nothing_is_lost_and_nobody_can_read_more(site):
    site.run("CREATE SCHEMA raw")
    if site.dialect == "postgres":
        site.run("""GRANT USAGE ON SCHEMA raw TO PUBLIC;
            CREATE FUNCTION raw.nothing() RETURNS trigger LANGUAGE plpgsql
            AS 'BEGIN RETURN NULL; END'""")
    tally = Counter()
    for seed in SEEDS:
        try_seed(site, seed, tally)
    print(f"rolled out on {site.dialect}: {dict(tally)}")
    assert tally["finished"] >= len(SEEDS) / 2
    assert tally["stopped"] and tally["models compared"] and tally["finished despite meddling"]
