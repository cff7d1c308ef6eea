"""The manual: its commands run, its output is current, and its links lead somewhere."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import manifests
import pytest
from repositories import commit, git

ROOT = Path(__file__).resolve().parents[2]
PAGES = {
    str(path.relative_to(ROOT)): path.read_text()
    for path in [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")]
}
OUTPUT = re.compile(r"(```console\n\$ lineage (.*)\n)(?s:.*?)```")


def commands_of(page):
    """But for the synopses, which have words such as MODEL, and what needs SQLMesh itself."""
    lines = "".join(re.findall(r"```sh\n(.*?)```", PAGES[page], re.DOTALL)).splitlines()
    found = [re.search(r"(?:^|\$\()(lineage [^#)]*)", line) for line in lines]
    return [each[1] for each in found if each and not re.search(r"[A-Z]{3}|--exact", each[1])]


@pytest.fixture
def project(page, lineage, tmp_path, own_git_settings):
    """An example under git, with two commits, an edit, and the files that pages name."""
    is_sqlmesh = re.search("sqlmesh|adopt|plan", page)
    example = ROOT / "examples" / ("shop" if is_sqlmesh else "dbt")
    folder = tmp_path / "project"
    for side, name in ("before", "."), ("before", "warehouse"), ("before", "old"), ("after", "new"):
        shutil.copytree(example / side, folder / name)
    files = {
        "query.sql": "SELECT a:b FROM t",
        "orders.sql": "CREATE TABLE orders (order_id INT, customer_id INT)",
        "target/run_results.json": json.dumps(
            {
                "results": [
                    {"unique_id": "model.shop.orders", "status": "success", "execution_time": 60}
                ]
            }
        ),
        "prod/manifest.json": manifests.project({"a": manifests.model("select 1")})[
            "manifest.json"
        ],
    }
    for path, text in files.items():
        (folder / path).parent.mkdir(exist_ok=True)
        (folder / path).write_text(text)
    for name in ("old", "new"):
        lineage("snapshot", name, "-o", f"{name}.json", cwd=folder)
    git(folder, "init", "-b", "main")
    for side in ("after", "before"):
        commit(folder)
        shutil.copytree(example / side, folder, dirs_exist_ok=True)
    git(folder, "branch", "release")
    return folder


@pytest.mark.parametrize("page", [page for page in PAGES if commands_of(page)])
def test_the_commands_run(lineage, project, page):
    settings = os.environ | {"PATH": f"{lineage.path.parent}:{os.environ['PATH']}"}
    for command in commands_of(page):
        shell = ["bash", "-o", "pipefail", "-c", command]
        done = subprocess.run(shell, cwd=project, env=settings, capture_output=True, text=True)
        assert done.returncode == 0, f"{command}\n{done.stderr}"


@pytest.mark.parametrize("page", [page for page in PAGES if OUTPUT.search(PAGES[page])])
def test_the_output_is_what_the_program_prints(lineage, page):
    """With LINEAGE_REFRESH=1 the pages are rewritten, as the text cases are."""

    def rerun(block):
        return f"{block[1]}{lineage(*block[2].split(), cwd=ROOT).stdout}```"

    current = OUTPUT.sub(rerun, PAGES[page])
    if os.environ.get("LINEAGE_REFRESH"):
        (ROOT / page).write_text(current)
    assert (ROOT / page).read_text() == current


def anchors_of(path):
    headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_lead_somewhere():
    broken = []
    for page, text in PAGES.items():
        prose = re.sub(r"```.*?```", "", text, flags=re.DOTALL)
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", prose):
            target = (ROOT / page).parent / path if path else ROOT / page
            if not target.exists() or (anchor and anchor not in anchors_of(target)):
                broken.append(f"{page}: {path}#{anchor}")
    assert not broken
