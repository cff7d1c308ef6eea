"""The GitHub Action: runs `lineage diff`, then annotates, summarises and comments.

It needs only the standard library, and starts no shell. Its exit status is that of the diff.
"""

import hashlib
import http.client
import itertools
import json
import os
import secrets
import shlex
import subprocess
import sys
import tempfile
import urllib.error
import urllib.request
from pathlib import Path
from typing import Any

PAGE_SIZE = 100
TROUBLE = 2
NO_VERDICT = "### lineage: no verdict\n\nThe comparison failed. The job's log says why.\n"
# In these, whoever wrote the code could as well have written the workflow. The others, such as
# pull_request_target, may hold secrets while a stranger's code is checked out.
EVENTS_THAT_MAY_RUN_CODE = ("pull_request", "push", "merge_group", "workflow_dispatch", "schedule")


class Trouble(Exception):
    """There can be no verdict. The message says what to do."""


def setting(name: str) -> str:
    return os.environ.get(f"INPUT_{name}", "").strip()


def annotate(level: str, message: str) -> None:
    encoded = message.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")
    print(f"::{level} title=lineage::{encoded}")


def log(text: str) -> None:
    """Prints text from the repository, in which the runner must see no workflow command."""
    if text:
        token = secrets.token_hex(16)
        print(f"::stop-commands::{token}\n{text.rstrip()}\n::{token}::")


def append(variable: str, text: str) -> None:
    with Path(os.environ[variable]).open("a", encoding="utf-8") as file:
        file.write(text)


def run(*command: str) -> subprocess.CompletedProcess[str]:
    environment = {name: value for name, value in os.environ.items() if name != "INPUT_TOKEN"}
    try:
        return subprocess.run(
            command, capture_output=True, encoding="utf-8", errors="replace", env=environment
        )
    except OSError as error:
        raise Trouble(f"cannot run {command[0]}: {error.strerror}") from error


# ---- What to compare with


class Checkout:
    def __init__(self, project: str) -> None:
        path = Path(project)
        self.folder = str(path if path.is_dir() else path.parent)
        commit = self.ask("cat-file", "commit", "HEAD")
        if not commit:
            raise Trouble(f"{project} is not in a git checkout: run actions/checkout first")
        # The object names its parents even where a shallow clone lacks them.
        headers = [line.split() for line in commit.partition("\n\n")[0].split("\n")]
        self.parents = [words[1] for words in headers if words[:1] == ["parent"]]
        self.head = self.commit("HEAD")
        self.shallow = self.ask("rev-parse", "--is-shallow-repository") == "true"

    def ask(self, *arguments: str) -> str:
        """What git answers, or nothing if it fails."""
        done = run("git", "-C", self.folder, *arguments)
        return "" if done.returncode else done.stdout.strip()

    def commit(self, name: str) -> str:
        return self.ask("rev-parse", "--verify", "-q", "--end-of-options", f"{name}^{{commit}}")

    def fetch(self, flags: list[str], *names: str) -> None:
        done = run("git", "-C", self.folder, "fetch", "--no-tags", *flags, "--", "origin", *names)
        if done.returncode:
            log(done.stderr)
            raise Trouble("cannot fetch the base: give actions/checkout `fetch-depth: 0`")

    def first_parent(self) -> str:
        if self.shallow and not self.commit("HEAD^"):
            self.fetch(["--depth=2"], self.head)
        return self.parents[0]

    def with_history(self, base: str) -> str:
        """Part of a history may hold a common ancestor that is not the nearest, so it gets all."""
        if self.shallow:
            self.fetch(["--unshallow"], self.head)
        found = self.commit(f"refs/remotes/origin/{base}") or self.commit(base)
        if not found:
            self.fetch([], base.removeprefix("origin/"))
        return found or self.commit("FETCH_HEAD")


def find_base(checkout: Checkout, event: dict[str, Any]) -> str:
    pull = event.get("pull_request")
    on_target = os.environ.get("GITHUB_EVENT_NAME") == "pull_request_target"
    if on_target and checkout.head == os.environ.get("GITHUB_SHA"):
        raise Trouble(
            "the base branch is checked out: give actions/checkout the pull request's ref"
        )
    if setting("BASE"):
        return checkout.with_history(setting("BASE"))
    if pull and checkout.parents[1:] == [pull["head"]["sha"]]:
        # GitHub's trial merge. Its first parent may be newer than the base that the event names.
        return checkout.first_parent()
    if pull:
        return checkout.with_history(pull["base"]["sha"])
    if "merge_group" in event:
        return checkout.with_history(event["merge_group"]["base_sha"])
    if event.get("before", "").strip("0") and not event.get("forced"):
        return checkout.with_history(event["before"])
    branch = event.get("repository", {}).get("default_branch")
    if not branch:
        raise Trouble("this event names nothing to compare with: set the input `base`")
    return checkout.with_history(branch)


# ---- The diff


def exact_flags() -> list[str]:
    wish = setting("EXACT").lower()
    if wish not in ("", "true", "false"):
        raise Trouble("the input `exact` is neither true nor false")
    event = os.environ.get("GITHUB_EVENT_NAME")
    if event not in EVENTS_THAT_MAY_RUN_CODE:
        if wish == "true":
            annotate("notice", f"`exact` is ignored: on {event}, no code of the project is run")
        return ["--no-exact"]
    return {"": [], "true": ["--exact"], "false": ["--no-exact"]}[wish]


def find_program() -> str:
    """Where the action's earlier steps have put it, or else the one of the same wheel."""
    if setting("WHEEL"):
        return str(Path(os.environ["RUNNER_TEMP"]) / "lineage-wheel" / "bin" / "lineage")
    if __package__:
        return str(Path(sys.argv[0]).with_name("lineage"))
    return str(Path(__file__).resolve().parents[2] / "build" / "lineage")


def diff_command(event: dict[str, Any]) -> list[str]:
    program = setting("PROGRAM") or find_program()
    roots = [line.strip() for line in setting("PROJECT").splitlines() if line.strip()] or ["."]
    try:
        command = [program, "diff", *shlex.split(setting("ARGUMENTS"))]
    except ValueError as error:
        raise Trouble(f"cannot read the input `arguments`: {error}") from error
    command += [f"--project={root}" for root in roots] + exact_flags()
    if setting("FAIL_ON"):
        command.append(f"--fail-on={setting('FAIL_ON').replace(' ', '')}")
    if setting("OLD"):
        return [*command, str(Path(setting("OLD")).absolute())]
    return [*command, f"--base={find_base(Checkout(roots[0]), event)}"]


def render(command: list[str], form: str) -> subprocess.CompletedProcess[str]:
    done = run(*command, f"--format={form}")
    if done.returncode not in (0, 1):
        log(done.stderr)
        raise Trouble(done.stderr.partition("\n")[0] or f"lineage ended with {done.returncode}")
    return done


def write_outputs(document: str, selector: str) -> bool:
    """Returns whether there is anything to tell of."""
    path = Path(tempfile.mkdtemp(dir=os.environ["RUNNER_TEMP"])) / "lineage.json"
    path.write_text(document, encoding="utf-8")
    diff = json.loads(document)
    outputs = {name: diff["summary"][name] for name in ("rebuild", "skip", "broken")} | {
        "json": path,
        "selector": selector.strip(),
        "full-refresh": json.dumps(any(model["full_refresh"] for model in diff["models"])),
    }
    append("GITHUB_OUTPUT", "".join(f"{name}={value}\n" for name, value in outputs.items()))
    errors = any(each["severity"] == "error" for each in diff["diagnostics"])
    return bool(diff["models"] or diff.get("tests")) or errors


# ---- The comment


def call(method: str, path: str, body: str | None = None) -> Any:
    request = urllib.request.Request(
        os.environ["GITHUB_API_URL"].rstrip("/") + path,
        method=method,
        data=None if body is None else json.dumps({"body": body}).encode(),
        headers={"Accept": "application/vnd.github+json", "Content-Type": "application/json"},
    )
    request.add_unredirected_header("Authorization", f"Bearer {setting('TOKEN')}")
    with urllib.request.urlopen(request, timeout=30) as response:
        return json.load(response)


def own_login() -> str:
    if setting("COMMENT_AUTHOR"):
        return setting("COMMENT_AUTHOR")
    try:
        return str(call("GET", "/user")["login"])
    except urllib.error.HTTPError as error:
        if error.code != 403:
            raise
        return "github-actions[bot]"  # a workflow's own token may not ask who it is


def find_comment(comments: str, marker: str) -> int | None:
    """Anyone can write the marker, so the author must match too."""
    login = own_login().lower()
    for page in itertools.count(1):
        found = call("GET", f"{comments}?per_page={PAGE_SIZE}&page={page}")
        for comment in found:
            author = (comment.get("user") or {}).get("login", "")
            if author.lower() == login and (comment.get("body") or "").startswith(marker):
                return int(comment["id"])
        if len(found) < PAGE_SIZE:
            break
    return None


def update_comment(number: int, markdown: str, create: bool) -> None:
    # Each project of a repository has a comment of its own.
    key = hashlib.sha256(os.fsencode(setting("PROJECT") or ".")).hexdigest()[:16]
    marker = f"<!-- lineage {key} -->"
    issues = f"/repos/{os.environ['GITHUB_REPOSITORY']}/issues"
    comments = f"{issues}/{number}/comments"
    existing = find_comment(comments, marker)
    if existing:
        call("PATCH", f"{issues}/comments/{existing}", f"{marker}\n{markdown}")
    elif create:
        call("POST", comments, f"{marker}\n{markdown}")


def try_to_comment(event: dict[str, Any], markdown: str, create: bool) -> None:
    """The gate does not depend on the comment, which a fork's token cannot write."""
    if "pull_request" not in event or setting("COMMENT").lower() == "false":
        return
    if not os.environ.get("GITHUB_API_URL") or not setting("TOKEN"):
        annotate("notice", "no comment: there is no token, or GITHUB_API_URL is not set")
        return
    try:
        update_comment(int(event["pull_request"]["number"]), markdown, create)
    except (OSError, ValueError, http.client.HTTPException) as error:
        if isinstance(error, urllib.error.HTTPError) and error.code in (403, 404):
            annotate(
                "notice",
                "no comment: the token lacks `pull-requests: write`, as it does for a fork. "
                "The report is in the job summary",
            )
        else:
            annotate("warning", f"the comment is not up to date: {error}")


def main() -> int:
    event = json.loads(Path(os.environ["GITHUB_EVENT_PATH"]).read_bytes())
    try:
        command = diff_command(event)
        annotations = render(command, "github")
        markdown = render(command, "markdown").stdout
        worth_a_comment = write_outputs(*(render(command, form).stdout for form in ("json", "dbt")))
        print(annotations.stdout, end="")
        log(annotations.stderr)
        status = annotations.returncode
    except Trouble as trouble:
        annotate("error", str(trouble))
        # An earlier comment must not go on vouching for a commit that was not compared.
        markdown, worth_a_comment, status = NO_VERDICT, False, TROUBLE
    append("GITHUB_STEP_SUMMARY", markdown)
    try_to_comment(event, markdown, worth_a_comment)
    return status


if __name__ == "__main__":
    sys.exit(main())
