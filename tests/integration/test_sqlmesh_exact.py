"""What SQLMesh renders, by `--exact` and as snapshots. The cases share one project."""

import json
import os
import re
import sys

import pytest
import test_sqlmesh
from repositories import commit, git

pytestmark = pytest.mark.usefixtures("package")

CONFIG = """
gateways: {local: {connection: {type: duckdb}}}
model_defaults: {dialect: duckdb, start: 2024-01-01}
variables: {token: hunter2}
before_all:
  - CREATE OR REPLACE MACRO tax(x) AS x * «2|3»
  - DELETE FROM raw.log WHERE id = «1|2»
  - SET s3_secret_access_key = 'hunter2'
"""

MACROS = """
import os
from sqlmesh import macro

print("noise")

@macro()
def from_environment(evaluator):
    return repr(os.environ["SHOP_TOKEN"])

@macro()
def cleaned(evaluator, column):
    return f"«LOWER|UPPER»({column})"

@macro()
def doubled(evaluator, column):
    return column * 2

@macro()
def by_date(evaluator):
    return "email" if evaluator.locals["start_ds"] == "2024-03-01" else "id"

@macro()
def by_stage(evaluator):
    return "«id|id + 1»" if evaluator.runtime_stage == "evaluating" else "0"

@macro()
def from_warehouse(evaluator):
    if evaluator.runtime_stage == "loading":
        return "1"
    return evaluator.engine_adapter.fetchone("SELECT «1|2»")[0]
"""

PYTHON = """
from sqlmesh import model

def factor():
    return «2|3»

@model("s.python_edited", columns={"id": "int"})
def edited(context, **kwargs):
    return context.fetchdf(f"SELECT {factor()} AS id")

@model("s.python_reader", columns={"id": "int"})
def reader(context, token=None, **kwargs):
    return context.fetchdf(f"SELECT id FROM {context.resolve_table('s.users')}")

@model("s.python_same", columns={"id": "int"})
def same(context, **kwargs):
    # «a|another» comment
    return context.fetchdf("SELECT 1 AS id")
"""

DAILY = "kind INCREMENTAL_BY_TIME_RANGE (time_column ds)"
JINJA = "JINJA_QUERY_BEGIN; {} JINJA_END;".format

# Name: header, body, whether it is rebuilt. «old|new» marks an edit.
CASES = {
    "users": ("", "SELECT id, @cleaned(email) AS email, ds FROM raw.t", True),
    "reads_clean": ("", "SELECT @doubled(id) AS id FROM s.users", False),
    "reads_dirty": ("", "SELECT email FROM s.users", True),
    "inlined": ("", "SELECT «@doubled(id)|id * 2» AS id FROM raw.t", False),
    "loop": (
        "",
        JINJA("SELECT {% for c in ['id', 'ds'] %}{{ c }},{% endfor %} FROM s.users"),
        False,
    ),
    "bound": (DAILY, "SELECT id, ds FROM raw.t WHERE ds >= «@start_ds|@end_ds»", True),
    "typed": (DAILY, "SELECT «@start_ds|@start_date» AS day, ds FROM raw.t", True),
    "jinja_bound": (DAILY, JINJA("SELECT ds FROM raw.t WHERE ds > '{{ «start|end»_ds }}'"), True),
    "dates": (DAILY, "SELECT ds FROM s.users WHERE @AND(ds >= @start_date, ds <= @end_ds)", False),
    "defined": (DAILY, "@DEF(low, @start_ds); SELECT ds FROM s.users WHERE ds >= @low", False),
    "jinja_dates": (DAILY, JINJA("SELECT ds FROM s.users WHERE ds > '{{ start_ds }}'"), False),
    "stage": ("", "SELECT @IF(@runtime_stage = 'loading', 0, «1|2») AS n", True),
    "stage_in_code": ("", "SELECT @by_stage() AS n FROM raw.t", True),
    "stages_swapped": ("", "SELECT @IF(@runtime_stage = 'creating', «1, 2|2, 1») AS n", True),
    "one_day": (DAILY, "SELECT @IF(@start_ds = '2024-03-01', «1|2», 0) AS n, ds FROM raw.t", True),
    "one_day_reads": (DAILY, "SELECT @by_date() AS n, ds FROM s.users", True),
    "one_day_defined": (
        DAILY,
        "@DEF(d, @end_ds); SELECT @IF(@d = '2024-03-01', email, '') AS n, ds FROM s.users",
        True,
    ),
    "one_day_jinja": (
        DAILY,
        JINJA("SELECT ds {% if start_ds == '2024-03-01' %}, email {% endif %} FROM s.users"),
        True,
    ),
    "warehouse": ("", "SELECT @from_warehouse() AS n", True),
    "keyed": ("kind INCREMENTAL_BY_UNIQUE_KEY (unique_key email)", "FROM s.users", True),
    "below_key": ("", "SELECT id FROM s.keyed", True),
    "hooked": ("kind FULL", "SELECT id FROM raw.t; DELETE FROM @this_model WHERE id = «1|2»", True),
    "below_hook": ("", "SELECT id FROM s.hooked", True),
    "writer": ("kind FULL", "SELECT 1 AS n; DELETE FROM s.written WHERE id = «1|2»", True),
    "written": ("kind FULL", "SELECT id FROM raw.t", True),
    "calls_function": ("", "SELECT tax(id) AS n FROM raw.t", True),
    "reads_log": ("", "SELECT id FROM raw.log", True),
    "from_environment": ("", "SELECT @from_environment() AS n, id FROM s.users", False),
    "owned": ("owner «a|b»", "SELECT id FROM raw.t", False),
    "reads_file": ("", "SELECT id FROM read_csv('data/*.csv')", True),
    "reads_other_file": (
        "",
        "SELECT id FROM read_json('data/same.json') JOIN s.reads_clean USING (id)",
        False,
    ),
    "seed": ("kind SEED (path '../a.csv')", "", True),
    "seed_clean": ("", "SELECT id FROM s.seed", False),
    "seed_dirty": ("", "SELECT price FROM s.seed", True),
}

FILES = {
    "config.yaml": CONFIG,
    "external_models.yaml": "- {name: raw.t, columns: {id: int, email: text, ds: date}}",
    "macros/own.py": MACROS,
    "lineage.yaml": "exact: true",
    "models/code.py": PYTHON,
    "data/edited.csv": "id\n«1|2»\n",
    "data/same.json": '{"id": 1}',
    "a.csv": "id,price\n1,«0.1|0.100000000001»\n",
} | {
    f"models/{name}.sql": f"MODEL (name s.{name}, {header});\n\n{body}"
    for name, (header, body, _) in CASES.items()
}


def save_exact(folder):
    from lineage.sqlmesh._project import snapshot_project

    path = folder.with_suffix(".json")
    path.write_text(json.dumps(snapshot_project([folder], None, None)))
    return path


def write_side(folder, choice):
    for path, text in FILES.items():
        (folder / path).parent.mkdir(exist_ok=True)
        (folder / path).write_text(re.sub(r"«(.*?)\|(.*?)»", choice, text))
    return folder


@pytest.fixture(scope="module")
def cache(package, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        folder = tmp_path_factory.mktemp("cache")
        patch.setenv("XDG_CACHE_HOME", str(folder))
        patch.setenv("LINEAGE_PYTHON", sys.executable)
        patch.setenv("SHOP_TOKEN", "correct-horse")
        patch.delenv("PYTHONPATH")  # the program brings its own Python along
        yield folder


@pytest.fixture(scope="module")
def sides(cache, tmp_path_factory):
    return [save_exact(write_side(tmp_path_factory.mktemp("side"), n)) for n in (r"\1", r"\2")]


@pytest.fixture(scope="module")
def checkout(lineage, cache, tmp_path_factory):
    """A repository whose branch has the edits, and what a bare `lineage diff` says there."""
    folder = write_side(tmp_path_factory.mktemp("repository"), r"\1")
    git(folder, "init", "-b", "main")
    commit(folder)
    git(folder, "switch", "-c", "edits")
    commit(write_side(folder, r"\2"))
    environment = dict(os.environ)
    return folder, lineage.models("diff", cwd=folder, env=environment), environment


@pytest.fixture(scope="module", params=["snapshots", "git"])
def verdicts(request, lineage, sides, checkout):
    return checkout[1] if request.param == "git" else lineage.models("diff", *sides)


@pytest.mark.parametrize("name", CASES)
def test_verdict(verdicts, name):
    assert verdicts[f"s.{name}"]["rebuild"] == CASES[name][2]


def test_python_models_follow_their_code_and_parents(verdicts):
    assert verdicts["s.python_edited"]["rebuild"]
    assert verdicts["s.python_reader"]["rebuild"]
    assert not verdicts["s.python_same"]["rebuild"]


def test_only_what_cannot_be_rendered_is_opaque(lineage, sides):
    models = lineage.models("check", sides[1])
    assert {name for name, model in models.items() if model["status"] != "resolved"} == {
        name for name in models if re.match(r"s\.(python|one_day|warehouse|stage_in_code)", name)
    }


def test_reasons_point_at_the_query(verdicts):
    reason = verdicts["s.users"]["reasons"][0]
    assert (reason["file"], reason["line"]) == ("models/users.sql", 3)


def test_secrets_stay_out(sides, checkout, cache):
    saved = [*sides, *cache.rglob("*.json")]
    assert len(saved) == 4
    assert not [path for path in saved if re.search("hunter2|correct-horse", path.read_text())]


def test_rendering_leaves_nothing_in_the_repository(checkout):
    assert git(checkout[0], "status", "--porcelain", "--ignored") == b""


def test_a_commit_is_rendered_once_for_each_environment(lineage, checkout, tmp_path):
    folder, first, environment = checkout
    python = tmp_path / "python"
    script = "import sys; sys.modules['sqlglot'] = None"  # so that SQLMesh cannot be imported
    python.write_text(
        f'#!/bin/sh\ncode=$2; shift 2; exec {sys.executable} -c "{script}\n$code" "$@"'
    )
    python.chmod(0o700)
    environment = environment | {"LINEAGE_PYTHON": str(python)}
    assert lineage.models("diff", "--exact", cwd=folder, env=environment) == first
    environment["SHOP_TOKEN"] = "another-horse"
    assert "sqlglot" in lineage("diff", "--exact", cwd=folder, env=environment, status=2).stderr


def test_every_kind_compares_equal_with_its_folder(lineage, write_project):
    files = {
        f"models/s/{name}.sql": sql.replace("MODEL ()", "MODEL (kind VIEW)")
        for name, sql in test_sqlmesh.OTHERS.items()
    }
    files["config.yaml"] = test_sqlmesh.CONFIG
    files["external_models.yaml"] = test_sqlmesh.EXTERNAL
    files["seeds/a.csv"] = "ID;Name\n1;a\n"
    folder = write_project(files)
    found = lineage.models("diff", folder, save_exact(folder))
    assert {name for name, model in found.items() if model["rebuild"]} == {
        # The folder's loader leaves these macros as symbols.
        *("s.star", "s.union", "s.union_if", "s.template", "s.stage")
    }


def test_a_project_that_does_not_load_keeps_the_earlier_file(write_project, monkeypatch, capsys):
    from lineage.sqlmesh.__main__ import main

    folder = write_project({"config.yaml": test_sqlmesh.CONFIG, "out": "earlier"})
    write_project({"models/a.sql": "MODEL (name s.a); SELECT @absent() AS a"})
    monkeypatch.setattr(sys, "argv", ["", "snapshot", str(folder), "-o", str(folder / "out")])
    assert main() == 2
    assert "absent" in capsys.readouterr().err
    assert (folder / "out").read_text() == "earlier"
