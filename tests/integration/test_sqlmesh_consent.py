"""Who may have SQLMesh run a project's code. A stand-in for Python notes that it was started."""

import pytest
from repositories import commit, git

MACRO = "from sqlmesh import macro\n@macro()\ndef everything(e):\n    return e.locals['q']\n"
PROJECT = {
    "config.yaml": "model_defaults: {dialect: duckdb}",
    "macros/own.py": MACRO,
    "models/a.sql": "MODEL (name s.a); SELECT 1 AS id, 2 AS n",
    "models/b.sql": "MODEL (name s.b); SELECT id FROM s.a JOIN @everything() USING (id)",
    "models/c.sql": "MODEL (name s.c); SELECT id FROM s.b",
}
ON = {"lineage.yaml": "exact: true"}
EDIT = {"models/a.sql": "MODEL (name s.a); SELECT 1 AS id, 3 AS n"}


@pytest.fixture
def started(tmp_path, monkeypatch):
    python = tmp_path / "python"
    python.write_text(f"#!/bin/sh\ntouch {tmp_path}/started\necho no SQLMesh here >&2\nexit 1")
    python.chmod(0o700)
    monkeypatch.setenv("LINEAGE_PYTHON", str(python))
    return (tmp_path / "started").exists


@pytest.fixture
def branch(make_repository, write_project):
    def make(on_main, on_branch):
        folder = make_repository(PROJECT | on_main)
        git(folder, "switch", "-c", "work")
        commit(write_project(EDIT | on_branch, folder.name))
        return folder

    return make


def test_the_report_names_the_cost_and_the_remedy(lineage, branch, started):
    folder = branch({}, {})
    assert lineage.json("diff", cwd=folder)["summary"]["opaque_cost"] == 2
    for form in ("text", "markdown", "github"):
        report = lineage("diff", "--format", form, cwd=folder).stdout
        assert "Opaque models cost up to 2 of these rebuilds" in report
        assert "--exact" in report
    assert not started()


def test_an_edit_to_an_opaque_model_costs_its_readers(lineage, branch):
    edited = {"models/b.sql": PROJECT["models/b.sql"].replace("SELECT id", "SELECT id, n")}
    assert lineage.json("diff", cwd=branch({}, PROJECT | edited))["summary"]["opaque_cost"] == 1


@pytest.mark.parametrize("on_main", [{}, {"lineage.yaml": "exact: false"}])
@pytest.mark.parametrize("hidden", [False, True])
def test_a_branch_cannot_switch_it_on(lineage, branch, started, on_main, hidden):
    folder = branch(on_main, ON)
    if hidden:
        (folder / ".gitignore").write_text("lineage.yaml")
        git(folder, "rm", "--cached", "lineage.yaml")
        commit(folder)
    for command in ("diff", "plan", "check", "backtest"):
        lineage(command, cwd=folder)
    assert not started()


def test_nor_by_starting_from_a_commit_that_had_it_on(lineage, branch, started):
    folder = branch(ON, {})
    git(folder, "switch", "main")
    git(folder, "rm", "lineage.yaml")
    commit(folder)
    git(folder, "switch", "work")
    lineage("diff", cwd=folder)
    assert not started()


def test_nor_can_a_folder(lineage, write_project, started):
    lineage("diff", write_project(PROJECT | ON, "old"), write_project(PROJECT | ON | EDIT, "new"))
    assert not started()


def test_the_flag_can_forbid_it(lineage, branch, started):
    lineage("diff", "--no-exact", "--exact", cwd=branch(ON, {}))
    assert not started()


def test_without_sqlmesh_the_key_warns_and_the_flag_fails(lineage, branch, started):
    folder = branch(ON, {})
    report = lineage.json("diff", cwd=folder)
    assert started()
    assert report["summary"]["rebuild"] == 3
    assert "not-rendered" in [each["code"] for each in report["diagnostics"]]
    assert "no SQLMesh here" in lineage("diff", "--exact", cwd=folder, status=2).stderr
