"""`lineage init` on each kind of repository."""

import os
import subprocess

import pytest
import yaml
from repositories import commit, git

DBT = {
    "dbt_project.yml": "name: shop\nprofile: shop",
    "models/a.sql": "select 1 as x",
    "models/b.sql": "select x from {{ ref('a') }}",
}
PROFILE = "shop: {outputs: {dev: {type: redshift}}}"


@pytest.fixture(autouse=True)
def own_home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("DBT_PROFILES_DIR", raising=False)


@pytest.mark.parametrize(
    ("files", "flags", "dialect"),
    [
        (DBT | {"profiles.yml": PROFILE}, [], None),
        (DBT, ["--dialect=trino"], "trino"),
        (DBT | {".sqlfluff": "[sqlfluff]\ndialect = bigquery"}, [], "bigquery"),
        (DBT | {"requirements.txt": "dbt-core\ndbt-snowflake==1.9"}, [], "snowflake"),
        ({"a.sql": "select 1 as x"}, [], None),
        ({"a.sql": "create table [a b] as select top 1 [x y] from t with (nolock)"}, [], "tsql"),
        ({"config.yaml": "{}", "models/a.sql": "MODEL (name s.a); select 1 as x"}, [], None),
    ],
)
def test_it_writes_what_the_project_needs(lineage, make_repository, files, flags, dialect):
    folder = make_repository(files)
    answer = lineage.json("init", *flags, cwd=folder)
    assert answer["written"] == (["lineage.yaml"] if dialect else [])
    assert answer["summary"]["resolved"] == answer["summary"]["models"] > 0
    if dialect:
        assert yaml.safe_load((folder / "lineage.yaml").read_text())["dialect"] == dialect
    assert "rebuild 0" in lineage("diff", cwd=folder).stdout


def test_a_profile_in_the_home_folder_is_not_there_in_ci(lineage, make_repository, write_project):
    write_project({"profiles.yml": PROFILE}, ".dbt")
    folder = make_repository(DBT)
    lineage("init", cwd=folder)
    assert "dialect: redshift" in (folder / "lineage.yaml").read_text()


def test_it_does_not_guess_between_warehouses(lineage, make_repository):
    folder = make_repository(DBT | {"requirements.txt": "dbt-duckdb\ndbt-snowflake"})
    assert "lineage init --dialect NAME" in lineage("init", cwd=folder, status=2).stderr
    assert not git(folder, "status", "--porcelain")


def test_plain_sql_in_a_subfolder_gets_its_root_marked(lineage, make_repository):
    folder = make_repository({"sql/a.sql": "select 1 as x"})
    assert lineage.json("init", "sql", cwd=folder)["written"] == ["sql/lineage.yaml"]


def test_it_overwrites_nothing(lineage, make_repository):
    mine = {"lineage.yaml": "dialect: postgres # mine", ".github/workflows/lineage.yml": "# mine"}
    folder = make_repository(DBT | mine)
    said = lineage("init", "--dialect=trino", "--workflow=github", cwd=folder).stdout
    assert said.count("Kept") == 2
    assert not git(folder, "status", "--porcelain")


def test_it_ends_with_what_is_understood_and_what_would_raise_that(lineage, make_repository):
    more = {
        "profiles.yml": PROFILE,
        "packages.yml": "packages: [{package: dbt-labs/dbt_utils, version: 1.3.0}]",
        "models/c.sql": "select {{ dbt_utils.star(ref('a')) }} from {{ ref('a') }}",
    }
    _, _, end = lineage("init", cwd=make_repository(DBT | more)).stdout.rpartition("\n\n")
    assert end.startswith("2 of 3 models resolved (66%)")
    assert "dbt deps" in end


@pytest.mark.parametrize("host", ["github", "gitlab"])
def test_it_offers_the_workflow_of_the_host(lineage, make_repository, host):
    folder = make_repository({"a.sql": "select 1 as x"})
    git(folder, "remote", "add", "origin", f"https://me:hush@{host}.example.invalid/a/b")
    said = lineage("init", cwd=folder).stdout
    assert f"--workflow {host}" in said
    assert "hush" not in said
    assert not git(folder, "status", "--porcelain")


def test_the_gitlab_job_fails_for_a_broken_model(lineage, make_repository):
    files = {f"our dbt/{path}": text for path, text in DBT.items()}
    folder = make_repository(files | {".gitlab-ci.yml": "{}"})
    said = lineage("init", "--dialect=duckdb", "--workflow=gitlab", cwd=folder).stdout
    assert "include: .gitlab/lineage.yml" in said
    job = yaml.safe_load((folder / ".gitlab/lineage.yml").read_text())["lineage"]
    commit(folder)
    (folder / "our dbt/models/a.sql").write_text("select 1 as y")
    settings = job["variables"] | {
        "CI_MERGE_REQUEST_DIFF_BASE_SHA": "HEAD",
        "PATH": f"{lineage.path.parent}:{os.environ['PATH']}",
    }
    done = subprocess.run(["sh", "-ec", "\n".join(job["script"])], cwd=folder, env=settings)
    assert done.returncode == 1
    assert "Broken (1)" in (folder / job["artifacts"]["paths"][0]).read_text()


def test_a_name_that_the_host_would_expand_gets_no_workflow(lineage, make_repository):
    folder = make_repository({"${{ secrets.KEY }}/a.sql": "select 1 as x"})
    done = lineage("init", "${{ secrets.KEY }}", "--workflow=github", cwd=folder, status=2)
    assert "cannot name the folder" in done.stderr
    assert not (folder / ".github").exists()
