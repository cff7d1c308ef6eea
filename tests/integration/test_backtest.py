"""`lineage backtest`, in repositories that the tests make."""

import json
import os
import pty
import shutil
import subprocess
from collections import Counter

import pytest
from repositories import commit, git

PLAIN = {
    "sql/users.sql": "SELECT id, email FROM raw.users",
    "sql/mail.sql": "SELECT email FROM users",
    "sql/ids.sql": "SELECT id FROM users",
    "sql/count.sql": "SELECT count(*) AS n FROM ids",
}
LOWER = {"sql/users.sql": "SELECT id, lower(email) AS email FROM raw.users"}
UPPER = {"sql/users.sql": "SELECT id, upper(email) AS email FROM raw.users"}
DBT = {
    "sql/dbt_project.yml": "name: shop\nprofile: shop\nmacro-paths: [../macros]\nvars: {least: 1}",
    "sql/profiles.yml": "shop: {outputs: {dev: {type: duckdb}}}",
    "macros/tidy.sql": "{% macro tidy(x) %}trim({{ x }}){% endmacro %}",
    "sql/models/users.sql": "SELECT id, {{ tidy('email') }} AS email FROM raw.users",
    "sql/models/mail.sql": "SELECT email FROM {{ ref('users') }}",
    "sql/models/ids.sql": "SELECT id FROM {{ ref('users') }} WHERE id > {{ var('least') }}",
}
SQLMESH = {
    "sql/config.yaml": "model_defaults: {dialect: duckdb}",
    "sql/macros/m.sql": "",
    "sql/models/users.sql": "MODEL (name db.users, kind FULL); SELECT id, email FROM raw.users",
    "sql/models/mail.sql": "MODEL (name db.mail, kind FULL); SELECT email FROM db.users",
    "sql/models/ids.sql": "MODEL (name db.ids, kind FULL); SELECT id FROM db.users",
}


@pytest.fixture
def history(make_repository):
    """A repository with a commit for each dict of files. None removes a file."""

    def make(first, *edits):
        folder = make_repository(first)
        for files in edits:
            for path, text in files.items():
                (folder / path).parent.mkdir(parents=True, exist_ok=True)
                (folder / path).unlink() if text is None else (folder / path).write_text(text)
            commit(folder)
        return folder

    return make


@pytest.fixture
def backtest(lineage):
    return lambda folder, *flags: lineage.json("backtest", "-p", "sql", *flags, cwd=folder)


def figures(summary):
    keys = ("table_level", "rebuild", "added", "reached", "not_understood", "saved")
    return tuple(summary[key] for key in keys)


def test_commits_are_totalled_with_new_models_apart(history, backtest):
    folder = history(PLAIN, LOWER, {"README": "no part"}, {"sql/new.sql": "SELECT 1 AS one"})
    (folder / "sql/users.sql").write_text("SELECT 1 AS uncommitted")
    document = backtest(folder)
    assert [figures(each["summary"]) for each in document["commits"]] == [
        (1, 1, 1, 0, 0, 0),
        (4, 2, 0, 2, 0, 2),
    ]
    assert figures(document["summary"]) == (5, 3, 1, 2, 0, 2)
    assert document["commits"][0]["commit"] == git(folder, "rev-parse", "HEAD").decode().strip()
    assert len(backtest(folder, "--commits", "1")["commits"]) == 1
    assert git(folder, "status", "--short") == b" M sql/users.sql\n"


def test_a_merge_is_one_change(history, backtest):
    folder = history(PLAIN)
    git(folder, "switch", "-c", "feature")
    for files in (LOWER, UPPER):
        (folder / "sql/users.sql").write_text(files["sql/users.sql"])
        commit(folder)
    git(folder, "switch", "main")
    git(folder, "merge", "--no-ff", "feature")
    assert [each["summary"]["rebuild"] for each in backtest(folder)["commits"]] == [2]


def edits_of(first):
    """Edits that each file in turn goes through and back, more than one thread's stretch."""
    swaps = [
        ("email FROM raw", "trim(email) AS email FROM raw"),
        ("trim({{", "ltrim({{"),
        ("least: 1", "least: 2"),
        ("SELECT id FROM", "SELECT id + 1 AS id FROM"),
        ("duckdb}", "postgres}"),
        ("SELECT email", "SELECT email, 1 AS more"),
    ]
    there = [{p: t.replace(a, b)} for a, b in swaps for p, t in first.items() if a in t]
    there += [{path: None} for path in first if path.endswith("mail.sql")]
    back = [{path: first[path] for path in edit} for edit in there]
    return [edit for pair in zip(there, back, strict=True) for edit in pair] * 3


@pytest.mark.parametrize("first", [PLAIN, DBT, SQLMESH], ids=["plain", "dbt", "sqlmesh"])
def test_each_commit_is_judged_as_diff_judges_it(first, history, backtest, lineage, tmp_path):
    edits = edits_of(first)
    folder = history(first, *edits)
    document = backtest(folder, "--jobs", "2")
    assert document == backtest(folder, "--jobs", "1")
    assert len(document["commits"]) == len(edits) > 16
    sums = Counter()
    for each in document["commits"]:
        git(folder, "checkout", each["commit"])
        summary = lineage.json("diff", "-p", "sql", "--base", "HEAD^", cwd=folder)["summary"]
        assert summary.items() <= each["summary"].items()
        sums.update(summary)
    assert sums["rebuild"] and sums.items() <= document["summary"].items()


def causes(document, key="causes"):
    return [(each["kind"], each["name"], each["rebuild"]) for each in document[key]]


def test_what_is_not_understood_is_ranked_with_its_remedy(history, backtest):
    files = PLAIN | {
        "sql/dark.sql": "SELECT id FROM users WHERE this is not SQL",
        "sql/below_dark.sql": "SELECT id FROM dark",
        "sql/cleaned.sql": "SELECT id, scrub(email) AS email FROM users",
        "sql/below_cleaned.sql": "SELECT id FROM cleaned",
    }
    folder = history(files, LOWER, UPPER)
    document = backtest(folder)
    assert figures(document["summary"]) == (16, 12, 0, 6, 6, 4)
    assert causes(document) == [("model", "dark", 4), ("function", "scrub", 2)]
    assert causes(document, "edits") == [("model", "users", 6)]
    assert "lineage.yaml" in document["causes"][1]["remedy"]
    # The remedy shows at once, without a commit.
    (folder / "sql/lineage.yaml").write_text("functions: {scrub: scalar}")
    assert causes(backtest(folder)) == [("model", "dark", 4)]


def test_macros_and_variables_are_causes(history, backtest):
    macro = {"macros/tidy.sql": DBT["macros/tidy.sql"].replace("trim", "lower")}
    variable = {"sql/dbt_project.yml": DBT["sql/dbt_project.yml"].replace("t: 1", "t: 2")}
    document = backtest(history(DBT, macro, variable))
    assert causes(document, "edits") == [("macro", "tidy", 2), ("variable", "least", 1)]


def test_a_commit_that_cannot_be_read_is_named(history, backtest, lineage):
    project = "sql/dbt_project.yml"
    edit = {"sql/models/mail.sql": "SELECT 1 AS email"}
    folder = history(DBT, {project: "name: ["}, {project: DBT[project]}, edit)
    document = backtest(folder)
    assert [each["error"] is None for each in document["commits"]] == [True, False, False]
    assert "dbt_project.yml:" in document["commits"][2]["error"]
    assert (document["summary"]["unreadable"], document["summary"]["rebuild"]) == (2, 1)
    assert document["commits"][2]["commit"][:8] in lineage("backtest", cwd=folder).stdout


def test_a_profile_that_is_not_in_git_serves(history, backtest):
    folder = history(DBT | {".gitignore": "profiles.yml"}, {"sql/models/mail.sql": "SELECT 1 AS x"})
    assert backtest(folder)["summary"]["rebuild"] == 1


@pytest.mark.parametrize("first", [DBT, SQLMESH], ids=["dbt", "sqlmesh"])
def test_a_seed_that_the_repository_lacks_is_known_by_its_id(first, history, backtest):
    seed = {"sql/seeds/big.csv": "id\n1\n"}
    if first is SQLMESH:
        seed["sql/models/big.sql"] = "MODEL (name db.big, kind SEED (path '../seeds/big.csv'));"
    folder = history(first | seed, {"sql/README": "more"}, {"sql/seeds/big.csv": "id\n2\n"})
    for revision in ("HEAD", "HEAD^"):
        blob = git(folder, "rev-parse", f"{revision}:sql/seeds/big.csv").decode().strip()
        (folder / ".git/objects" / blob[:2] / blob[2:]).unlink()
    assert [each["summary"]["rebuild"] for each in backtest(folder)["commits"]] == [1, 0]


RESULTS = {
    "results": [
        {"unique_id": f"model.shop.{name}", "status": "success", "execution_time": seconds}
        for name, seconds in {"users": 60, "mail": 30, "ids": 600}.items()
    ]
}


@pytest.mark.parametrize(
    ("content", "unit"),
    [
        (json.dumps(RESULTS), "minutes"),
        ("model,USD\nusers,1\nMAIL,0.5\nids,10\n", "USD"),
        ("\ufeffusers, 1\r\nmail,.5\r\n\r\nids,1e1", ""),
    ],
)
def test_costs(history, backtest, tmp_path, content, unit):
    macro = {"macros/tidy.sql": DBT["macros/tidy.sql"].replace("trim", "lower")}
    (tmp_path / "costs").write_text(content, newline="")
    document = backtest(history(DBT, macro), "--costs", tmp_path / "costs")
    assert (document["unit"], document["diagnostics"]) == (unit, [])
    assert figures(document["summary"]["cost"]) == (11.5, 1.5, 0, 1.5, 0, 10)


@pytest.mark.parametrize(
    ("content", "status", "message"),
    [
        ("model,cost\nusers,1\nmail,cheap", 2, "costs:3:6: error: a cost is a number"),
        ("users\nmail", 2, "has two columns"),
        ('{"results": []}', 2, "has no model that was built"),
        ("model,cost\nusers,1", 0, "3 of the 4 rebuilds are of models that"),
    ],
)
def test_bad_costs(history, lineage, tmp_path, content, status, message):
    (tmp_path / "costs").write_text(content)
    command = ["backtest", "-p", "sql", "--costs", tmp_path / "costs"]
    assert message in lineage(*command, cwd=history(PLAIN, LOWER), status=status).stderr


def test_too_little_history(history, lineage, write_project, tmp_path):
    assert "--columns" in lineage("backtest", cwd=write_project(PLAIN), status=2).stderr
    folder = history(PLAIN, LOWER, UPPER)
    for depth, status in ((1, 2), (2, 0)):
        git(tmp_path, "clone", f"--depth={depth}", folder.as_uri(), "clone")
        assert "--unshallow" in lineage("backtest", cwd=tmp_path / "clone", status=status).stderr
        shutil.rmtree(tmp_path / "clone")


def test_each_column_is_rewritten(lineage, write_project):
    files = {
        "users.sql": "SELECT u.id, lower(email) AS email FROM raw.users u",
        "ids.sql": "SELECT id FROM users",
        "copy.sql": "SELECT * FROM ids",
    }
    folder = write_project(files)
    tried = lineage.json("backtest", "--columns", cwd=folder)["columns"]
    assert {(e["model"], e["column"]): figures(e["summary"])[:2] for e in tried} == {
        ("users", "id"): (3, 3),
        ("users", "email"): (3, 1),
        ("ids", "id"): (2, 2),
        ("copy", "id"): (1, 1),
    }
    text = lineage("backtest", "--columns", "--sample=2", cwd=folder).stdout
    assert text.startswith("2 of 4 columns rewritten, one at a time")


def test_a_terminal_gets_a_progress_bar(history, lineage):
    folder = history(PLAIN, LOWER, UPPER)
    assert lineage("backtest", cwd=folder).stderr == ""
    ours, theirs = pty.openpty()
    environment = os.environ | {"TERM": "xterm"}
    lineage("backtest", cwd=folder, stdout=subprocess.DEVNULL, stderr=theirs, env=environment)
    assert b"] 1 of 2 commits\r\x1b[K" in os.read(ours, 1000)
    os.close(ours)
    os.close(theirs)
