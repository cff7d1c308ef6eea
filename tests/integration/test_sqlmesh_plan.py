"""Plans applied by the real SQLMesh on DuckDB, with categories from lineage.

After each plan, every table must hold what the models' SQL gives when run from scratch.
"""

import io
import shutil
import subprocess
import sys
from collections import Counter

import duckdb
import pytest

pytestmark = pytest.mark.usefixtures("package")

CONFIG = """
gateways: {local: {connection: {type: duckdb, database: db.duckdb}}}
model_defaults: {dialect: duckdb, start: 2024-01-01}
"""
SOURCE = """
CREATE SCHEMA raw;
CREATE TABLE raw.users AS FROM (VALUES
    (1, 'A@x', 'ann', '1', true, 'n', DATE '2024-01-01'),
    (2, 'B@x', 'bob', '2', false, 'n', DATE '2024-01-02'),
    (3, 'C@x', 'cy', '3', true, 's', DATE '2024-01-02')
) AS t(id, email, username, phone, active, region, ds)
"""
EXTERNAL = """
- name: raw.users
  columns: {id: int, email: text, username: text, phone: text, active: boolean, region: text,
            ds: date}
"""
FULL, VIEW = "kind FULL", "kind VIEW"
DAILY = "kind INCREMENTAL_BY_TIME_RANGE (time_column ds)"
RANGE = "ds BETWEEN @start_ds AND @end_ds"

# Parents first.
USERS = {
    "users": (FULL, "SELECT id, email, username FROM raw.users WHERE active"),
    "a": (FULL, "SELECT id, email FROM s.users"),
    "b": (FULL, "SELECT id FROM s.users"),
    "c": (FULL, "SELECT id FROM s.a"),
}
LOWER_EMAIL = ("users", "email,", "lower(email) AS email,")


class Project:
    def __init__(self, folder, models):
        from sqlmesh import Context

        self.folder, self.models, self.now = folder, dict(models), "2024-01-04"
        for name in ("models", "macros"):
            (folder / name).mkdir()
        (folder / "config.yaml").write_text(CONFIG.replace("db.duckdb", str(folder / "db.duckdb")))
        (folder / "external_models.yaml").write_text(EXTERNAL)
        with duckdb.connect(folder / "db.duckdb") as engine:
            engine.execute(SOURCE)
        self.write()
        self.context = Context(paths=folder)
        self.apply()

    def write(self, *edits):
        for name, old, new in edits:
            assert old in "".join(self.models[name])
            self.models[name] = tuple(part.replace(old, new) for part in self.models[name])
        for name, (header, body) in self.models.items():
            path = self.folder / "models" / f"{name}.sql"
            path.write_text(f"MODEL (name s.{name}, {header});\n{body}")

    def builder(self, *edits, environment="prod", **options):
        self.write(*edits)
        # SQLMesh's cache goes by the time of a file's last change.
        shutil.rmtree(self.folder / ".cache" / "model_definition", ignore_errors=True)
        self.context.load()
        return self.context.plan_builder(
            environment, execution_time=self.now, skip_tests=True, **options
        )

    def apply(self, *edits, **options):
        """Returns the models that got a new table."""
        plan = self.builder(*edits, **options).build()
        self.context.apply(plan)
        return rebuilt(plan)

    def run(self, now, insert):
        self.context.engine_adapter.execute(f"INSERT INTO raw.users VALUES {insert}")
        self.now = now
        assert self.context.run(execution_time=now, skip_janitor=True).is_success

    def stale(self):
        """The models whose table differs from a full rebuild, made without SQLMesh."""
        engine = self.context.engine_adapter.cursor
        engine.execute("CREATE SCHEMA IF NOT EXISTS fresh")
        found = set()
        for name, (_, body) in self.models.items():
            sql = body.replace(" s.", " fresh.").replace("@this_model", f"fresh.{name}")
            sql = sql.replace("@start_ds", "'2024-01-01'").replace("@end_ds", "'2099-01-01'")
            engine.execute(f"CREATE OR REPLACE TABLE fresh.{name} AS {sql}")
            ours, fresh = (
                (Counter(engine.execute(f"FROM {schema}.{name}").fetchall()), engine.description)
                for schema in ("s", "fresh")
            )
            found |= {name} if ours != fresh else set()
        return found


def rebuilt(plan):
    pairs = plan.context_diff.modified_snapshots.values()
    moved = (new for new, old in pairs if new.version != old.version and not new.is_external)
    return {new.model.view_name for new in moved}


def categories(plan):
    return {
        each.model.view_name: each.change_category and each.change_category.name
        for each in plan.new_snapshots
    }


@pytest.fixture
def said():
    """Installs the hook, and gives a function that returns what SQLMesh has printed since."""
    from rich.console import Console
    from sqlmesh.core.console import TerminalConsole, get_console, set_console

    from lineage.sqlmesh import plan

    earlier, output = get_console(), io.StringIO()
    set_console(TerminalConsole(console=Console(file=output, width=500)))
    assert plan.install()

    def read():
        text = output.getvalue()
        output.seek(0)
        output.truncate()
        return text

    yield read
    plan.uninstall()
    set_console(earlier)


@pytest.fixture
def start(tmp_path, said):
    projects = []

    def start(models):
        projects.append(Project(tmp_path, models))
        return projects[-1]

    yield start
    for project in projects:
        project.context.close()


def test_only_readers_of_a_change_are_rebuilt(start):
    project = start(USERS)
    for edit, expected in [
        (("users", "username FROM", "phone FROM"), {"users"}),
        (LOWER_EMAIL, {"users", "a"}),
        (("users", "WHERE active", "WHERE id > 1"), {"users", "a", "b", "c"}),
        (("users", "raw.users", "(SELECT * FROM raw.users) AS renamed"), set()),
    ]:
        assert project.apply(edit) == expected
        assert project.stale() == set()
    assert not project.builder().build().has_changes
    project.run("2024-01-06", "(4, 'D@x', 'di', '4', true, 's', '2024-01-05')")
    assert project.stale() == set()


def test_wrong_skips_of_sqlmesh_are_gone(start, said):
    from lineage.sqlmesh import plan

    keyed = "kind INCREMENTAL_BY_UNIQUE_KEY (unique_key id)"
    stage = "SELECT @IF(@runtime_stage = 'loading', 0, 1) AS n"
    project = start(
        USERS
        | {
            "a_mail": (FULL, "SELECT email FROM s.a"),
            "regions": (FULL, "SELECT DISTINCT region FROM raw.users"),
            "groups": (FULL, "SELECT region, count(*) AS n FROM raw.users GROUP BY ALL"),
            "cleaned": (FULL, "SELECT id FROM raw.users"),
            "keyed": (keyed, "SELECT id, phone FROM raw.users"),
            "stamped": (f"{FULL}, stamp 'one'", "SELECT id FROM raw.users"),
            "daily": (DAILY, "SELECT id, ds FROM raw.users WHERE ds >= @start_ds"),
            "staged": (FULL, stage),
        }
        | {
            f"{name}_count": (FULL, f"SELECT count(*) AS n FROM s.{name}")
            for name in ("regions", "groups", "cleaned", "keyed", "stamped")
        }
    )
    edits = [
        LOWER_EMAIL,
        ("a", "email FROM", "email, 1 AS one FROM"),
        ("regions", "region", "region, active"),
        ("groups", "AS n", "AS n, active"),
        ("cleaned", "raw.users", "raw.users; DELETE FROM @this_model WHERE id = 1"),
        ("keyed", "unique_key id", "unique_key phone"),
        ("stamped", "one", "two"),
        ("daily", "@start_ds", "@end_ds"),
        ("staged", "0, 1", "0, 2"),
    ]
    plan.uninstall()
    stock = rebuilt(project.builder(*edits).build())
    plan.install()
    said()
    ours = project.apply()
    assert ours == set(project.models) - {"b", "c"}
    # SQLMesh skips groups_count in some loads of this project and not in others.
    assert ours - stock - {"groups_count"} == {"a_mail", "daily", "staged"} | {
        f"{name}_count" for name in ("regions", "cleaned", "keyed", "stamped")
    }
    assert stock - ours == {"b"}
    summary = said()
    assert "  skip     s.b\n" in summary
    assert "  rebuild  s.a_mail: " in summary
    # These two cannot be run without SQLMesh.
    del project.models["daily"], project.models["staged"]
    assert project.stale() == set()
    assert project.context.engine_adapter.fetchall("FROM s.staged") == [(2,)]
    assert project.context.engine_adapter.fetchall("FROM s.daily") == []


def test_a_view_survives_a_revert_and_the_janitor(start, monkeypatch):
    project = start(
        {
            "users": (FULL, "SELECT id, email, ds FROM raw.users"),
            "v": (VIEW, "SELECT id, ds FROM s.users"),
            "daily": (DAILY, f"SELECT id, ds FROM s.v WHERE {RANGE}"),
        }
    )
    assert project.apply(LOWER_EMAIL, environment="dev") == {"users", "v"}
    assert project.apply() == {"users", "v"}
    project.apply(("users", "lower(email) AS email,", "email,"))
    project.context.invalidate_environment("dev")
    monkeypatch.setattr(sys, "stdin", io.StringIO("y\n"))
    assert project.context.run_janitor(ignore_ttl=True)
    project.run("2024-01-06", "(4, 'D@x', 'di', '4', true, 's', '2024-01-05')")
    assert project.stale() == set()


def test_a_parent_from_an_earlier_plan_counts(start, said):
    from lineage.sqlmesh import plan

    project = start(USERS)
    project.apply(LOWER_EMAIL, environment="dev")
    edits = [("b", "SELECT id", "SELECT users.id"), ("c", "SELECT id", "SELECT id, email")]
    assert project.apply(*edits, ("a", "SELECT id", "SELECT users.id")) == {"users", "a", "c"}
    assert project.stale() == set()

    # A skip that a plan without the hook has stored can only be pointed out.
    plan.uninstall()
    project.apply(
        ("a", "email FROM", "email, 1 AS one FROM"),
        ("users", "lower", "upper"),
        environment="other",
    )
    plan.install()
    project.builder().build()
    assert "use --restate-model: s.c\n" in said()


def test_the_users_choices_stand(start):
    from sqlmesh.core.config import CategorizerConfig
    from sqlmesh.core.snapshot import SnapshotChangeCategory

    project = start(USERS)
    builder = project.builder(LOWER_EMAIL)
    first = categories(builder.build())
    users = next(each for each in builder.build().new_snapshots if each.model.name == "s.users")
    builder.set_choice(users, SnapshotChangeCategory.BREAKING)
    assert rebuilt(builder.build()) == {"users", "a", "b", "c"}
    builder.set_choice(users, SnapshotChangeCategory.NON_BREAKING)
    assert rebuilt(builder.build()) == {"users"}

    builder = project.builder()
    assert categories(builder.build()) == first
    assert categories(builder.set_effective_from(None).build()) == first
    asking = project.builder(categorizer_config=CategorizerConfig.all_off()).build()
    assert categories(asking)["users"] is None


def test_history_and_chance(start, said):
    project = start(
        {
            "daily": (DAILY, f"SELECT id, email, ds FROM raw.users WHERE {RANGE}"),
            "ids": (FULL, "SELECT id FROM s.daily"),
            "drawn": (FULL, "SELECT id, random() AS lot FROM raw.users"),
            "lots": (FULL, "SELECT lot FROM s.drawn"),
        }
    )
    assert project.apply(("daily", "SELECT id,", "SELECT -id AS id,"), forward_only=True) == set()
    edits = [("daily", "email,", "email, phone,"), ("drawn", "id,", "id, phone,")]
    assert project.apply(*edits) == {"daily", "ids", "drawn", "lots"}
    assert "forward-only changes, so no reader is skipped: s.daily" in said()
    assert project.stale() <= {"drawn", "lots"}
    assert (
        project.context.engine_adapter.fetchall("FROM s.lots ANTI JOIN s.drawn USING (lot)") == []
    )


def test_seeds_are_compared_by_column(start, tmp_path):
    (tmp_path / "a.csv").write_text("id,price\n1,5\n")
    project = start(
        {
            "seed": ("kind SEED (path '../a.csv')", ""),
            "ids": (FULL, "SELECT id FROM s.seed"),
            "prices": (FULL, "SELECT price FROM s.seed"),
            "n": (FULL, "SELECT count(*) AS n FROM s.seed"),
        }
    )
    (tmp_path / "a.csv").write_text("id,price\n1,6\n")
    assert rebuilt(project.builder().build()) == {"seed", "prices"}
    (tmp_path / "a.csv").write_text("id,price\n1,5\n1,5\n")
    assert rebuilt(project.builder().build()) == {"seed", "ids", "prices", "n"}


def test_another_dialect_with_every_sort_of_model(start, tmp_path, monkeypatch):
    monkeypatch.setitem(
        globals(), "CONFIG", CONFIG.replace("dialect: duckdb", "dialect: snowflake")
    )
    keyed = "kind INCREMENTAL_BY_UNIQUE_KEY (unique_key id)"
    project = start(
        {
            "users": (FULL, "SELECT id, email, ds FROM raw.users"),
            "pasted": ("kind EMBEDDED", "SELECT id, email FROM s.users"),
            "keyed": (keyed, "SELECT id FROM s.pasted"),
            "mails": (FULL, "JINJA_QUERY_BEGIN; SELECT {{ 'email' }} FROM s.pasted; JINJA_END;"),
            "daily": (DAILY, f"SELECT id, ds FROM s.users WHERE {RANGE}"),
        }
    )
    (tmp_path / "models" / "added.sql").write_text("MODEL (name s.added); SELECT id FROM s.keyed")
    (tmp_path / "external_models.yaml").write_text(EXTERNAL.replace("phone: text", "phone: int"))
    found = rebuilt(project.builder(LOWER_EMAIL).build())
    assert {name.lower() for name in found} == {"users", "pasted", "mails"}


def test_any_trouble_leaves_the_plan_to_sqlmesh(start, said, monkeypatch):
    import sqlmesh

    from lineage.sqlmesh import plan

    project = start(USERS)
    with monkeypatch.context() as patch:
        patch.setenv("LINEAGE", "/nowhere/[b]")
        assert rebuilt(project.builder(LOWER_EMAIL).build()) == set(USERS)
        assert "own categories stand: cannot run /nowhere/[b]" in said()
    plan.uninstall()
    monkeypatch.setattr(sqlmesh, "__version__", "1.0.0")
    assert not plan.install()
    assert "and this is 1.0.0" in said()
    assert rebuilt(project.builder().build()) == set(USERS)
    assert plan.install(any_version=True)
    assert rebuilt(project.builder().build()) == {"users", "a"}


def test_an_edit_to_before_all_names_the_tables_that_it_outdates(start, said):
    project = start(USERS)
    config = project.folder / "config.yaml"
    config.write_text(config.read_text() + "before_all: ['DELETE FROM raw.users WHERE id = 1']")
    project.context.close()
    project.context = type(project.context)(paths=project.folder)
    said()
    assert rebuilt(project.builder().build()) == set()
    assert "would now differ; use --restate-model: s.users, s.a, s.b, s.c" in said()


def test_a_kept_table_cannot_dodge_its_audits(start, said):
    def audited(audit, header=""):
        body = f"SELECT id FROM s.users;\nAUDIT (name holds{header});\n{audit}"
        return (f"{FULL}, audits (holds)", body)

    joined = "SELECT * FROM @this_model JOIN s.users AS u USING (id) WHERE u.{} IS NULL".format
    project = start(
        {
            "users": USERS["users"],
            "own_rows": (f"{FULL}, audits (not_null(columns := id))", "SELECT id FROM s.users"),
            "clean_column": audited(joined("username")),
            "dirty_column": audited(joined("email")),
            "not_blocking": audited(joined("email"), ", blocking false"),
            "source": audited("SELECT 1 FROM raw.users WHERE id IS NULL"),
            "clock": audited("SELECT 1 WHERE now() < '2000-01-01'"),
            "edited": audited("SELECT * FROM @this_model WHERE id < 0"),
            "below": (FULL, "SELECT id FROM s.dirty_column"),
        }
    )
    expected = {"users", "dirty_column", "source", "clock", "edited"}
    assert project.apply(LOWER_EMAIL, ("edited", "id < 0", "id < 1")) == expected
    assert "s.dirty_column is rebuilt so that holds runs" in said()


GUARDED = """
from sqlmesh import macro

def note(what):
    with open({trace!r}, "a") as trace:
        trace.write(what)

@macro()
def asks(evaluator):
    if evaluator.runtime_stage != "loading":
        note("asks ")
    return "SELECT 1"

@macro()
def is_told(evaluator, stage):
    if stage.name != "loading":
        note("is_told ")
    return "SELECT 1"

@macro()
def unguarded(evaluator):
    note("unguarded ")
    return "SELECT 1 WHERE FALSE"
"""


def test_building_a_plan_does_nothing_that_a_run_would(start, tmp_path):
    project = start(USERS)
    trace = tmp_path / "trace"
    (tmp_path / "macros" / "guarded.py").write_text(GUARDED.format(trace=str(trace)))
    (tmp_path / "config.yaml").write_text(
        (tmp_path / "config.yaml").read_text() + "after_all: ['@unguarded()']"
    )
    project.context.close()
    project.context = type(project.context)(paths=tmp_path)
    project.apply(
        ("users", "active", "active; @asks(); @is_told(@runtime_stage)"),
        ("b", FULL, f"{FULL}, audits (holds)"),
        ("b", "s.users", "s.users; AUDIT (name holds); SELECT * FROM (@unguarded())"),
    )
    assert set(trace.read_text().split()) == {"asks", "is_told", "unguarded"}
    trace.write_text("")
    assert "users" in rebuilt(project.builder(LOWER_EMAIL).build())
    assert trace.read_text() == ""


def test_one_line_steers_the_command(start):
    project = start(USERS)
    project.context.close()
    project.write(LOWER_EMAIL)
    (project.folder / "macros" / "use_lineage.py").write_text("import lineage.sqlmesh.hook\n")
    command = [sys.executable, "-c", "from sqlmesh.cli.main import cli; cli()"]
    command += ["plan", "--auto-apply", "--no-prompts", "--execution-time", project.now]
    done = subprocess.run(command, cwd=project.folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "lineage skips 2 and rebuilds 0 more than SQLMesh would" in done.stdout
    with duckdb.connect(project.folder / "db.duckdb") as engine:
        assert engine.sql("SELECT min(email) FROM s.a").fetchall() == [("a@x",)]
        tables = engine.sql(
            "SELECT table_name FROM duckdb_tables() WHERE schema_name = 'sqlmesh__s'"
        )
        built = Counter(name.split("__")[1] for (name,) in tables.fetchall())
    assert built == {"users": 2, "a": 2, "b": 1, "c": 1}
