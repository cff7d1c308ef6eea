"""`lineage diff` against the merge base, in repositories that the tests make."""

import shutil

import manifests
import pytest
from repositories import commit, git

PROJECT = {
    "sql/users.sql": "SELECT id, email FROM raw.users\n",
    "sql/marts/mail.sql": "SELECT email FROM users\n",
    "sql/marts/ids.sql": "SELECT id, 'two\nlines' AS note FROM users\n",
}
EDITED = "SELECT id, lower(email) AS email FROM raw.users\n"

pytestmark = pytest.mark.usefixtures("own_git_settings")


@pytest.fixture
def work(make_repository):
    """A repository on a branch that has committed an edit to users.email."""
    folder = make_repository(PROJECT)
    git(folder, "switch", "-c", "feature")
    (folder / "sql/users.sql").write_text(EDITED)
    commit(folder)
    return folder


@pytest.fixture
def rebuilt(lineage):
    def ask(folder, *arguments):
        models = lineage.models("diff", *arguments, cwd=folder)
        return {name for name, model in models.items() if model["rebuild"]}

    return ask


def test_later_work_on_main_is_not_part_of_the_change(work, rebuilt):
    git(work, "switch", "main")
    (work / "sql/marts/ids.sql").write_text("SELECT 1 AS id")
    commit(work)
    git(work, "switch", "feature")
    assert rebuilt(work) == rebuilt(work / "sql") == rebuilt(work, "-p", "sql") == {"users", "mail"}
    assert rebuilt(work, "-p", "sql/users.sql") == {"users"}
    assert rebuilt(work, "--base", "HEAD") == set()


def test_a_subfolder_finds_the_root_of_its_project(work, rebuilt):
    (work / "sql/lineage.yaml").write_text("version: 1")
    assert rebuilt(work / "sql/marts") == {"users", "mail"}


@pytest.mark.parametrize("folder", ["staging", "marts"])
def test_a_part_of_a_project_without_a_mark_is_refused(make_repository, lineage, rebuilt, folder):
    work = make_repository(
        {
            "staging/users.sql": "SELECT id, email FROM raw.users",
            "marts/mail.sql": "SELECT email FROM users",
            "tools/sizes.sql": "SELECT id, users FROM raw.sizes",
        }
    )
    (work / "staging/users.sql").write_text(EDITED)
    assert "the table users with ../" in lineage("diff", cwd=work / folder, status=2).stderr
    assert rebuilt(work / "tools") == set()
    assert rebuilt(work) == {"users", "mail"}
    (work / folder / "lineage.yaml").write_text("")
    assert rebuilt(work / folder) <= {"users"}


def test_the_only_dbt_project_of_a_repository_is_found(make_repository, lineage, rebuilt):
    files = {
        "jobs/setup.sql": "SELECT 1",
        "data/shop/dbt_project.yml": "name: shop",
        "data/shop/lineage.yaml": "dialect: duckdb",
        "data/shop/models/a.sql": "SELECT 1 AS id",
        "data/shop/integration_tests/dbt_project.yml": "name: trial",
    }
    folder = make_repository(files)
    (folder / "data/shop/models/a.sql").write_text("SELECT 2 AS id")
    assert rebuilt(folder) == {"a"}
    (folder / "data/dbt").mkdir()
    (folder / "data/dbt/dbt_project.yml").write_text("name: other")
    commit(folder)
    assert "holds a dbt project in data/" in lineage("diff", cwd=folder, status=2).stderr


def test_uncommitted_files_count(make_repository, lineage):
    folder = make_repository(PROJECT, branch="master")
    (folder / "sql/new.sql").write_text("SELECT 1 AS a")
    (folder / "sql/marts/mail.sql").unlink()
    changes = {name: model["change"] for name, model in lineage.models("diff", cwd=folder).items()}
    assert changes == {"new": "added", "mail": "removed"}


@pytest.mark.parametrize("flag", ["--assume-unchanged", "--skip-worktree"])
def test_an_edit_that_git_is_told_to_overlook(make_repository, rebuilt, flag):
    folder = make_repository(PROJECT)
    git(folder, "update-index", flag, "sql/users.sql")
    (folder / "sql/users.sql").write_text(EDITED)
    assert rebuilt(folder) == {"users", "mail"}


def test_a_detached_checkout_without_local_branches(work, tmp_path, rebuilt):
    git(tmp_path, "clone", work, "ci")
    ci = tmp_path / "ci"
    git(ci, "switch", "--detach")
    git(ci, "branch", "-D", "feature")
    git(ci, "remote", "set-head", "origin", "--delete")
    assert rebuilt(ci) == rebuilt(ci, "--base", "main") == {"users", "mail"}


def test_the_remote_says_which_branch_is_the_main_one(make_repository, tmp_path, rebuilt):
    git(tmp_path, "clone", make_repository(PROJECT, branch="production"), "clone")
    (tmp_path / "clone/sql/users.sql").write_text(EDITED)
    assert rebuilt(tmp_path / "clone") == {"users", "mail"}


@pytest.mark.parametrize("branches", ["--single-branch", "--no-single-branch"])
def test_a_shallow_clone_is_told_how_to_fetch(work, tmp_path, lineage, rebuilt, branches):
    git(tmp_path, "clone", "--depth=1", branches, work.as_uri(), "ci")
    ci = tmp_path / "ci"
    error = lineage("diff", "--base", "main", cwd=ci, status=2).stderr
    assert "shallow" in error
    git(ci, *error.split("`git ")[1].split("`")[0].split())
    assert rebuilt(ci, "--base", "main") == {"users", "mail"}


def test_a_revision_is_never_an_option(work, lineage):
    error = lineage("diff", "--base=--output=written", cwd=work, status=2).stderr
    assert "no branch or commit called --output=written" in error
    assert not (work / "written").exists()


def test_outside_a_repository(write_project, lineage):
    assert "lineage diff OLD NEW" in lineage("diff", cwd=write_project(PROJECT), status=2).stderr


def test_a_project_that_the_base_lacks_is_all_new(work, lineage):
    shutil.copytree(work / "sql", work / "fresh")
    for path in "fresh", "fresh/users.sql":
        models = lineage.models("diff", "-p", path, cwd=work)
        assert {model["change"] for model in models.values()} == {"added"}


def test_a_checkout_with_crlf(make_repository, tmp_path, lineage):
    git(tmp_path, "clone", "-c", "core.autocrlf=true", make_repository(PROJECT), "windows")
    assert b"two\r\nlines" in (tmp_path / "windows/sql/marts/ids.sql").read_bytes()
    assert lineage.models("diff", cwd=tmp_path / "windows") == {}


def test_ignored_output_is_no_part_of_the_project(work, write_project, lineage):
    output = {"target/users.sql": "SELECT 1", "target/extra.sql": "FROM users", "x.sql": "oops"}
    write_project({".gitignore": "target/\n/x.sql", **output}, work.name)
    answer = lineage.json("diff", cwd=work)
    assert {model["name"] for model in answer["models"]} == {"users", "mail", "ids"}
    assert answer["diagnostics"] == []


def test_an_ignored_model_between_two_others_still_links_them(make_repository, rebuilt):
    between = {".gitignore": "made/", "made/b.sql": "FROM users", "c.sql": "SELECT email FROM b"}
    folder = make_repository(PROJECT | between)
    (folder / "sql/users.sql").write_text(EDITED)
    assert rebuilt(folder) == {"users", "mail", "b", "c"}


def test_links_are_followed_as_the_base_had_them(make_repository, rebuilt):
    folder = make_repository(PROJECT)
    (folder / "linked").mkdir()
    (folder / "linked/marts").symlink_to("../sql/marts")
    (folder / "linked/users.sql").symlink_to("../sql/users.sql")
    commit(folder)
    assert rebuilt(folder / "linked") == set()
    (folder / "sql/users.sql").write_text(EDITED)
    assert rebuilt(folder / "linked") == {"users", "mail"}


def test_a_loop_of_links_at_the_base(make_repository, lineage):
    folder = make_repository(PROJECT)
    (folder / "sql/marts/up").symlink_to("..")
    commit(folder)
    (folder / "sql/marts/up").unlink()
    assert "form a loop" in lineage("diff", cwd=folder, status=2).stderr


def test_a_submodule_is_read_at_its_own_commit(make_repository, rebuilt):
    folder = make_repository({"report.sql": "SELECT email FROM mail"})
    git(folder, "submodule", "add", make_repository(PROJECT, "library"), "library")
    commit(folder)
    assert rebuilt(folder) == set()
    (folder / "library/sql/users.sql").write_text(EDITED)
    commit(folder / "library")
    assert rebuilt(folder) == {"users", "mail", "report"}


@pytest.fixture
def with_submodule(make_repository):
    folder = make_repository({"report.sql": "SELECT email FROM mail"})
    git(folder, "submodule", "add", make_repository(PROJECT, "library"), "library")
    commit(folder)
    git(folder, "checkout", "-b", "change")
    (folder / "library/sql/users.sql").write_text(EDITED)
    commit(folder / "library")
    commit(folder)
    return folder


def test_a_submodule_that_is_not_checked_out_is_read_from_git(with_submodule, rebuilt):
    git(with_submodule, "submodule", "deinit", "library")
    assert rebuilt(with_submodule) == {"users", "mail", "report"}


def test_a_submodule_that_was_never_fetched_is_refused(with_submodule, lineage, tmp_path):
    git(tmp_path, "clone", with_submodule, "clone")
    clone = tmp_path / "clone"
    for command in (["diff", "--base", "main"], ["snapshot", ".", "-o", "-"]):
        error = lineage(*command, cwd=clone, status=2).stderr
        assert "library is not checked out" in error
        assert "git submodule update" in error
    (clone / "lineage.yaml").write_text("ignore: [library/]")
    assert lineage.models("diff", "--base", "main", cwd=clone) == {}


def test_a_submodule_that_lags_behind_its_branch_is_refused(with_submodule, lineage):
    git(with_submodule / "library", "checkout", "HEAD~")
    assert "library is not checked out at" in lineage("diff", cwd=with_submodule, status=2).stderr


def test_a_submodule_beside_the_models_counts_only_if_it_moves(make_repository, lineage, tmp_path):
    files = {"config.yaml": "model_defaults: {}", "models/a.sql": "MODEL (name s.a); SELECT 1 AS n"}
    folder = make_repository(files)
    git(folder, "submodule", "add", make_repository({"theme.css": ""}, "theme"), "theme")
    commit(folder)
    git(tmp_path, "clone", folder, "clone")
    assert lineage.models("diff", cwd=tmp_path / "clone") == {}
    git(tmp_path / "clone", "update-index", "--cacheinfo", f"160000,{'1' * 40},theme")
    assert "theme is not checked out" in lineage("diff", cwd=tmp_path / "clone", status=2).stderr


@pytest.mark.parametrize("rules", [["w/sql"], ["--no-cone", "users.sql"]])
def test_files_outside_a_sparse_checkout_are_read_from_git(
    make_repository, lineage, rebuilt, rules
):
    files = {f"w/{path}": text for path, text in PROJECT.items()}
    files |= {"w/marts/report.sql": "SELECT email FROM mail", "w/lineage.yaml": "dialect: postgres"}
    folder = make_repository(files)
    git(folder, "sparse-checkout", "set", *rules)
    assert rebuilt(folder / "w") == set()
    (folder / "w/sql/users.sql").write_text(EDITED)
    assert rebuilt(folder / "w") == {"users", "mail", "report"}
    assert "report" in lineage.models("check", folder / "w")


def test_a_file_that_is_gone_behind_the_back_of_git_is_refused(make_repository, lineage):
    folder = make_repository(PROJECT)
    git(folder, "update-index", "--skip-worktree", "sql/users.sql")
    (folder / "sql/users.sql").unlink()
    assert "users.sql is not on disk" in lineage("diff", cwd=folder, status=2).stderr


def test_more_changed_files_than_a_pipe_holds(make_repository, write_project, rebuilt):
    def files(sql):
        return {f"m{i}.sql": f"{sql} {i} AS a -- {'x' * 100}" for i in range(6000)}

    folder = make_repository(files("SELECT"))
    write_project(files("select") | {"m7.sql": "SELECT 0 AS a"}, folder.name)
    assert rebuilt(folder) == {"m7"}


def test_a_manifest_that_is_not_in_git(make_repository, lineage):
    manifest = (
        '{"metadata": {"dbt_schema_version": "https://schemas.getdbt.com/dbt/manifest/v12.json"}}'
    )
    files = {".gitignore": "target/", "target/manifest.json": manifest}
    error = lineage("diff", cwd=make_repository(files), status=2).stderr
    assert "is not in git" in error


@pytest.mark.parametrize("named", [".", "target", "target/manifest.json"])
def test_the_base_of_a_compiled_dbt_project_is_its_source(make_repository, lineage, named):
    files = {
        "dbt_project.yml": "name: shop",
        ".gitignore": "target/",
        "models/a.sql": "select 1 as n",
    }
    folder = make_repository(files)
    (folder / "models/a.sql").write_text("select 2 as n")
    (folder / "target").mkdir()
    compiled = manifests.project({"a": manifests.model("select 2 as n", "view")})
    (folder / "target/manifest.json").write_text(compiled["manifest.json"])
    reasons = lineage.models("diff", "-p", named, cwd=folder)["a"]["reasons"]
    assert [reason["message"] for reason in reasons] == ["n changed from `1` to `2`"]
