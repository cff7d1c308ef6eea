"""The GitHub Action against a stand-in for the API on loopback, and the recipes of its page."""

import json
import os
import re
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import pytest
import yaml
from repositories import commit, git

ROOT = Path(__file__).resolve().parents[2]
ACTION = yaml.safe_load((ROOT / "integrations/action/action.yml").read_text())
RECIPES = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs/pull-requests.md").read_text(), re.DOTALL)

BOT = "github-actions[bot]"
PROJECT = {
    "sql/users.sql": "SELECT id, email FROM raw.users",
    "sql/mail.sql": "SELECT email FROM users",
    "sql/ids.sql": "SELECT id FROM users",
}
REWRITE = "SELECT id, lower(email) AS email FROM raw.users"
BREAK = "SELECT id FROM raw.users"


class Api(BaseHTTPRequestHandler):
    """The comments of pull request 7 in a/b, as GitHub's REST API serves them."""

    def answer(self):
        server, url = self.server, urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.headers["Authorization"] != "Bearer secret":
            return 401, {}
        if url.path == "/user":
            return (403, {}) if server.login == BOT else (200, {"login": server.login})
        if self.command == "GET" and url.path == "/repos/a/b/issues/7/comments":
            query = {name: int(value) for name, value in parse_qsl(url.query)}
            size = min(query.get("per_page", 30), 100)
            return 200, server.comments[(query.get("page", 1) - 1) * size :][:size]
        if server.refusal:
            return server.refusal, {}
        if self.command == "POST" and url.path == "/repos/a/b/issues/7/comments":
            return 201, add_comment(server, server.login, json.loads(body)["body"])
        if self.command == "PATCH" and url.path.startswith("/repos/a/b/issues/comments/"):
            server.comments[int(url.path.split("/")[-1]) - 1].update(json.loads(body))
            return 200, {}
        return 404, {}

    def do_GET(self):
        status, answer = self.answer()
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())

    do_POST = do_PATCH = do_GET

    def log_message(self, *_):
        pass


def add_comment(server, login, body):
    server.comments.append({"id": len(server.comments) + 1, "user": {"login": login}, "body": body})
    return server.comments[-1]


@pytest.fixture
def api():
    with HTTPServer(("127.0.0.1", 0), Api) as server:
        server.comments, server.login, server.refusal = [], BOT, None
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def sha(folder, name):
    return git(folder, "rev-parse", name).decode().strip()


class Pull:
    """A pull request whose base has moved on since it was opened, and a runner for it."""

    def __init__(self, origin, api, program):
        self.origin, self.api, self.program = origin, api, program
        self.temp = origin.parent
        self.work = self.temp / "work"
        self.opened_at = sha(origin, "main")
        git(origin, "branch", "feature")
        (origin / "sql/later.sql").write_text("SELECT 1 AS a")
        commit(origin)

    def push(self, users, ref="merge"):
        """Commits to the branch, and checks one commit out as actions/checkout does."""
        git(self.origin, "switch", "feature")
        (self.origin / "sql/users.sql").write_text(users)
        commit(self.origin)
        git(self.origin, "switch", "-C", "merge", "main")
        git(self.origin, "merge", "--no-ff", "feature")
        shutil.rmtree(self.work, ignore_errors=True)
        git(self.temp, "init", "work")
        git(self.work, "remote", "add", "origin", self.origin.as_uri())
        git(self.work, "fetch", "--depth=1", "origin", sha(self.origin, ref))
        git(self.work, "checkout", "FETCH_HEAD")

    def run(self, status=0, event=None, variables=(), **inputs):
        """Runs the action's last step as it is written, and returns the log."""
        ends = {"base": {"sha": self.opened_at}, "head": {"sha": sha(self.origin, "feature")}}
        event = event or {"pull_request": {"number": 7} | ends}
        files = {"EVENT_PATH": json.dumps(event), "STEP_SUMMARY": "", "OUTPUT": ""}
        for name, content in files.items():
            (self.temp / name).write_text(content)
        values = {name: about["default"] for name, about in ACTION["inputs"].items()}
        values |= {"token": "secret", "program": str(self.program), "project": "sql"}
        values |= {name.replace("_", "-"): value for name, value in inputs.items()}
        step = ACTION["runs"]["steps"][-1]
        environment = {
            "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
            "RUNNER_TEMP": str(self.temp),
            "GITHUB_ACTION_PATH": str(ROOT / "integrations/action"),
            "GITHUB_API_URL": f"http://127.0.0.1:{self.api.server_port}",
            "GITHUB_REPOSITORY": "a/b",
            **{f"GITHUB_{name}": str(self.temp / name) for name in files},
            **{
                name: values[re.fullmatch(r"\${{ inputs\.(\S+) }}", value)[1]]
                for name, value in step["env"].items()
            },
            **dict(variables),
        }
        done = subprocess.run(
            ["bash", "-ec", step["run"]], cwd=self.work, env=environment, capture_output=True
        )
        assert (done.returncode, done.stderr) == (status, b""), done.stdout
        self.summary = (self.temp / "STEP_SUMMARY").read_text()
        self.outputs = dict(re.findall(r"([\w-]+)=(.*)", (self.temp / "OUTPUT").read_text()))
        return done.stdout.decode()


@pytest.fixture
def pull(make_repository, api, lineage):
    return Pull(make_repository(PROJECT), api, lineage.path)


@pytest.mark.parametrize("ref", ["merge", "feature"])
def test_a_shallow_checkout_gets_a_comment_a_summary_and_outputs(pull, api, ref):
    pull.push(REWRITE, ref)
    log = pull.run()
    assert "::notice file=sql/users.sql,line=1," in log
    assert pull.summary.startswith("### lineage: rebuild 2, skip 1,")
    assert "later" not in pull.summary
    assert [comment["body"].partition("\n")[2] for comment in api.comments] == [pull.summary]
    assert pull.outputs.keys() == ACTION["outputs"].keys()
    assert json.loads(Path(pull.outputs.pop("json")).read_text())["summary"]["rebuild"] == 2
    assert [pull.outputs[name] for name in ("rebuild", "skip", "broken")] == ["2", "1", "0"]


def test_a_dbt_repository_needs_no_set_up(make_repository, api, lineage):
    files = {
        "dbt_project.yml": "name: shop\nprofile: shop\nmodel-paths: [sql]",
        "profiles.yml": "shop: {outputs: {dev: {type: duckdb}}}",
        "packages.yml": "packages: [{package: dbt-labs/dbt_utils, version: 1.3.0}]",
        "sql/users.sql": PROJECT["sql/users.sql"],
        "sql/mail.sql": "{{ config(materialized='incremental') }}"
        "SELECT email FROM {{ ref('users') }}",
        "sql/ids.sql": "{{ config(materialized='table') }} SELECT id FROM {{ ref('users') }}",
    }
    pull = Pull(make_repository(files), api, lineage.path)
    pull.push(REWRITE)
    pull.run(project=".")
    assert pull.summary.startswith("### lineage: rebuild 2, skip 1,")
    selected = [each.partition(",")[0] for each in pull.outputs["selector"].split()]
    assert selected == ["fqn:shop.users", "fqn:shop.mail"]
    assert pull.outputs["full-refresh"] == "true"
    pull.push(BREAK)
    pull.run(status=1, project=".")


@pytest.mark.parametrize("login", [BOT, "a-machine-user"])
def test_only_its_own_comment_is_updated(pull, api, login):
    api.login = login
    pull.push(REWRITE)
    pull.run()
    ours = api.comments.pop()["body"]
    for _ in range(100):
        add_comment(api, "someone", ours)
        add_comment(api, login, f"another job quotes {ours}")
    others = json.dumps(api.comments)
    add_comment(api, login, ours)

    pull.push(BREAK)
    assert "::error file=sql/mail.sql,line=1,col=8," in pull.run(status=1)
    assert "Broken (1)" in api.comments.pop()["body"]
    assert json.dumps(api.comments) == others


def test_each_project_has_its_own_comment(pull, api):
    pull.push(REWRITE)
    for project in ("sql", ".", "sql"):
        pull.run(project=project)
    assert len(api.comments) == 2


@pytest.mark.parametrize(("refusal", "level"), [(403, "notice"), (500, "warning")])
def test_the_gate_does_not_depend_on_the_comment(pull, api, refusal, level):
    api.refusal = refusal
    pull.push(BREAK)
    assert pull.run(fail_on="").splitlines()[-1].startswith(f"::{level} title=lineage::")
    pull.run(status=1)
    assert "Broken (1)" in pull.summary
    assert not api.comments


def test_without_an_address_or_when_told_it_does_not_comment(pull, api):
    pull.push(REWRITE)
    assert "GITHUB_API_URL is not set" in pull.run(variables={"GITHUB_API_URL": ""})
    pull.run(comment="false")
    assert not api.comments


def test_no_change_or_a_failure_replaces_a_verdict_but_starts_no_comment(pull, api):
    pull.push(REWRITE)
    pull.run(base="HEAD")
    assert not api.comments
    pull.run()
    assert "unknown dialect" in pull.run(status=2, arguments="--dialect nonesuch")
    assert "no verdict" in api.comments[0]["body"]
    pull.push(PROJECT["sql/users.sql"])
    pull.run()
    assert "no changes" in api.comments[0]["body"]


def test_a_push_a_branch_and_a_saved_project_as_the_base(pull, api, write_project):
    pull.push(REWRITE, "feature")
    for options in (
        {"event": {"before": pull.opened_at}},
        {"event": {"before": "0" * 40, "repository": {"default_branch": "main"}}},
        {"event": {"merge_group": {"base_sha": pull.opened_at}}},
        {"base": "origin/main", "comment": "false"},
        {"old": str(write_project(PROJECT) / "sql"), "comment": "false"},
    ):
        pull.run(**options)
        assert pull.outputs["rebuild"] == "2"
    assert not api.comments


def test_the_wrong_checkout_is_no_verdict(pull):
    pull.push(REWRITE, "main")
    variables = {"GITHUB_EVENT_NAME": "pull_request_target", "GITHUB_SHA": sha(pull.work, "HEAD")}
    assert "the base branch is checked out" in pull.run(status=2, variables=variables)


def test_text_reaches_neither_a_shell_nor_the_runner(pull, api):
    assert not any("${{" in step["run"] for step in ACTION["runs"]["steps"])
    name = "$(touch ran);`touch ran`\n::add-mask::x"
    pull.push(f'SELECT id, email, 1 AS "{name}" FROM raw.users')
    (pull.work / "json.py").write_text("open('ran', 'w')")
    log = pull.run(arguments="--var 'x=$(touch ran)'")
    assert "(touch ran)" in api.comments[0]["body"]
    for base in (name, "--upload-pack=touch ran"):
        log += pull.run(status=2, base=base)
    assert not list(pull.temp.rglob("ran"))
    obeyed = re.sub(r"::stop-commands::(\w+)\n.*?\n::\1::\n", "", log, flags=re.DOTALL)
    assert {line.split()[0] for line in obeyed.splitlines()} == {"::notice", "::error"}


@pytest.fixture
def actionlint(tmp_path):
    if found := shutil.which("actionlint"):
        return found
    if not shutil.which("micromamba"):
        pytest.skip("neither actionlint nor micromamba, which would install it, is here")
    prefix = tmp_path / "tools"
    command = ["micromamba", "create", "-qy", "-p", prefix, "-c", "conda-forge", "actionlint"]
    subprocess.run(command, check=True, capture_output=True)
    return prefix / "bin" / "actionlint"


def test_actionlint(actionlint, make_repository, lineage):
    """It reads only workflows, so it gets those of the docs, and the action's steps as one."""
    inputs = {name: {"type": "string"} for name in ACTION["inputs"]}
    outputs = {name: about["value"] for name, about in ACTION["outputs"].items()}
    job = {"runs-on": "ubuntu-latest", "outputs": outputs, "steps": ACTION["runs"]["steps"]}
    workflows = [yaml.dump({"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"steps": job}})]
    workflows += [
        re.sub(r"OWNER/lineage/integrations/action@\S+", "./action", recipe)
        for recipe in RECIPES
        if "jobs:" in recipe
    ]
    assert len(workflows) > 1
    workflows.append((ROOT / ".github/workflows/release.yml").read_text())
    files = {f".github/workflows/{i}.yml": workflow for i, workflow in enumerate(workflows)}
    dbt = {"dbt_project.yml": "name: shop", "packages.yml": "packages: []"}
    folder = make_repository(files | dbt | {"action/action.yml": yaml.dump(ACTION)})
    lineage("init", "--dialect=duckdb", "--workflow=github", cwd=folder)
    assert "dbt deps" in (folder / ".github/workflows/lineage.yml").read_text()
    done = subprocess.run([actionlint], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


# ---- Other hosts


@pytest.fixture
def installed(lineage, monkeypatch):
    monkeypatch.setenv("PATH", f"{lineage.path.parent}:{os.environ['PATH']}")


@pytest.mark.parametrize("hook", yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text()))
def test_a_hook_refuses_a_commit_that_breaks_a_model(hook, make_repository, installed):
    folder = make_repository(PROJECT)
    script = folder / ".git/hooks/pre-commit"
    script.write_text(f"#!/bin/sh\nexec {hook['entry']} -p sql\n")
    script.chmod(0o755)
    (folder / "sql/users.sql").write_text(REWRITE)
    commit(folder)
    (folder / "sql/users.sql").write_text(BREAK)
    with pytest.raises(subprocess.CalledProcessError) as refusal:
        commit(folder)
    assert b"users has no column email" in refusal.value.stderr
