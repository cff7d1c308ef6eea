"""Fixtures for tests that run the built program, which $LINEAGE names (default build/lineage)."""

import json
import os
import subprocess
from pathlib import Path

import pytest
from repositories import commit, git

ROOT = Path(__file__).resolve().parents[2]

os.environ.update(
    DO_NOT_TRACK="1",
    DBT_SEND_ANONYMOUS_USAGE_STATS="false",
    SQLMESH__DISABLE_ANONYMIZED_ANALYTICS="true",
    # SQLMesh reads this on import. Its forked workers can crash while collecting garbage.
    MAX_FORK_WORKERS="1",
)


class Program:
    def __init__(self, path):
        self.path = path

    def __call__(self, *arguments, status=0, **options):
        """Runs the program and checks its exit status, unless that is None.

        `options` are those of subprocess.run, such as cwd, env and input.
        """
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "timeout": 120} | options
        done = subprocess.run([self.path, *map(str, arguments)], encoding="utf-8", **options)
        assert status in (None, done.returncode), f"{done.stdout}\n{done.stderr}"
        return done

    def json(self, *arguments, **options):
        return json.loads(self(*arguments, "--format", "json", **options).stdout)

    def models(self, *arguments, **options):
        """The models that `diff` or `check` lists, by name."""
        return {model["name"]: model for model in self.json(*arguments, **options)["models"]}


@pytest.fixture(scope="session")
def lineage():
    path = Path(os.environ.get("LINEAGE", ROOT / "build" / "lineage")).resolve()
    assert path.is_file(), f"{path} is missing: run ./dev build"
    return Program(path)


@pytest.fixture(scope="module")
def package(lineage, tmp_path_factory):
    """Lets this process and its children use the checkout's Python package, and SQLMesh."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LINEAGE", str(lineage.path))
        patch.setenv("PYTHONPATH", str(ROOT / "integrations" / "python"))
        patch.setenv("SQLMESH_HOME", str(tmp_path_factory.mktemp("home")))
        yield


@pytest.fixture(scope="session")
def repository():
    return ROOT


@pytest.fixture(scope="session")
def shared():
    """The folder of public corpora and cases, which is no part of the repository."""
    path = Path(os.environ.get("LINEAGE_SHARED", ROOT.parent / "shared")).resolve()
    if not path.is_dir():
        pytest.skip(f"{path} is missing")
    return path


@pytest.fixture
def write_project(tmp_path):
    """Writes {path: text or bytes} into a folder below tmp_path, and returns that folder."""

    def write(files, name="project"):
        folder = tmp_path / name
        folder.mkdir(parents=True, exist_ok=True)
        for path, content in files.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_bytes(content.encode() if isinstance(content, str) else content)
        return folder

    return write


@pytest.fixture
def own_git_settings(monkeypatch, tmp_path):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path))


@pytest.fixture
def make_repository(write_project, own_git_settings):
    def make(files, name="repository", branch="main"):
        folder = write_project(files, name)
        git(folder, "init", "-b", branch)
        commit(folder)
        return folder

    return make


@pytest.fixture
def compare(lineage, write_project, tmp_path):
    """Compares two projects, each given as its files."""

    class Comparison:
        def __init__(self, old, new):
            self.sides = write_project(old, "old"), write_project(new, "new")
            self.report = lineage.json("diff", *self.sides)
            self.models = {entry["name"]: entry for entry in self.report["models"]}
            self.rebuilt = {name for name, entry in self.models.items() if entry["rebuild"]}
            # Whatever the loader notes for the comparison must survive in a snapshot.
            lineage("snapshot", self.sides[0], "-o", tmp_path / "old.json")
            assert lineage.models("diff", tmp_path / "old.json", self.sides[1]) == self.models

        def selector(self):
            return lineage("diff", *self.sides, "--format", "dbt").stdout.split()

    return Comparison
