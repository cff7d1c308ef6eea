"""What the packages give, tried outside the checkout. `./dev installs` prepares for this."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

ROOT = Path(__file__).resolve().parents[2]
DIST = os.environ.get("LINEAGE_DIST")
SHARE = Path("/usr/share")

pytestmark = pytest.mark.skipif(not DIST, reason="run by ./dev installs")

PROGRAM = r"""
#include <lineage.h>
#include <stdio.h>

int main(void) {
    LineageResult *result = lineage_diff_sql("CREATE TABLE t AS SELECT 1 AS a",
                                             "CREATE TABLE t AS SELECT 2 AS a", NULL);
    puts(lineage_result_verdict(result, 0)->category);
    lineage_result_free(result);
}
"""

# Prints what zsh offers for a line. Its completion works only at a terminal.
ZSH = r"""
zmodload zsh/zpty
zpty shell zsh -f
zpty -w shell 'autoload compinit; compinit -uD; unsetopt listambiguous; PS1=READY$((1+1))'
zpty -r shell ignored '*READY2'
zpty -w shell "$1"$'\t\C-u''echo DONE$((1+1))'
zpty -r shell shown '*DONE2*'
print -r -- $shown
"""


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples" / "shop", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    for name in ("LINEAGE", "PYTHONPATH"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HOME", str(tmp_path))


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=120, **options)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def assert_compares(program):
    expected = run(ROOT / "build" / "lineage", "diff", "before", "after")
    assert "shop.mailing_list" in expected
    assert run(program, "diff", "before", "after") == expected


def assert_links(libraries):
    Path("program.c").write_text(PROGRAM)
    environment = os.environ | {"PKG_CONFIG_PATH": str(libraries / "pkgconfig")}
    flags = run("pkg-config", "--cflags", "--libs", "lineage", env=environment).split()
    run("cc", "program.c", *flags, "-o", "program")
    assert run("./program", env={"LD_LIBRARY_PATH": str(libraries)}) == "BREAKING\n"


def listed(pattern, *arguments):
    return set(re.findall(pattern, run("/usr/bin/lineage", *arguments, "--help"), re.MULTILINE))


def commands():
    return listed(r"^  (?!lineage)([a-z]+)  ")


def flags(command):
    return listed(r"^  (?:-\w,|   ) (--[a-z-]+)", command)


@pytest.fixture
def wheel():
    (found,) = Path(DIST).glob("lineage_sql-*-py3-none-manylinux_*.whl")
    return found


def test_the_wheel(tmp_path, wheel):
    run(sys.executable, "-m", "venv", "--without-pip", "venv")
    python = tmp_path / "venv/bin/python"
    pip = [sys.executable, "-m", "pip", "--disable-pip-version-check", "--python", python]
    subprocess.run([*pip, "install", "--quiet", "--no-index", wheel], check=True)
    program = tmp_path / "venv/bin/lineage"
    assert_compares(program)
    needed = re.findall(r"NEEDED.*\[(\w+)", run("readelf", "--dynamic", program))
    assert {"libc"} <= set(needed) <= {"libc", "libm", "libpthread", "ld"}
    script = "import lineage; print(lineage.program(), *lineage.diff('before', 'after').rebuild)"
    found, *rebuilt = run(python, "-c", script).split()
    assert found == str(program.resolve())
    assert "shop.mailing_list" in rebuilt
    assert list(tmp_path.glob("venv/lib/*/site-packages/lineage/py.typed"))
    assert len(list(tmp_path.glob("venv/lib/*/site-packages/*/licenses/*.txt"))) == 6


def test_uvx(wheel):
    uvx = ["uvx", "--quiet", "--no-index", "--python", sys.executable, "--from", wheel]
    assert "shop.mailing_list" in run(*uvx, "lineage", "diff", "before", "after")


def test_the_workflow_that_init_writes(tmp_path, wheel):
    """Its steps run as they are written, after a push that edits the example."""
    shutil.copytree("before", "repository")
    settings = os.environ | {
        "PACKAGE": str(wheel),
        "PIPX_BIN_DIR": str(tmp_path / "bin"),
        "PATH": f"{tmp_path}/bin:{os.environ['PATH']}",
        "RUNNER_TEMP": str(tmp_path),
        **{f"GITHUB_{name}": str(tmp_path / name) for name in ("EVENT_PATH", "OUTPUT")},
        "GITHUB_STEP_SUMMARY": str(tmp_path / "summary"),
    }

    def shell(script, more=()):
        command = ["bash", "-ec", script]
        subprocess.run(command, cwd="repository", env=settings | dict(more), check=True)

    commit = "git add -A; git -c user.name=a -c user.email=a@example.invalid commit -m a"
    shell(f"git init; lineage init --workflow github; {commit}; cp -r ../after/. .; {commit}")
    before = run("git", "-C", "repository", "rev-parse", "HEAD^").strip()
    Path("EVENT_PATH").write_text(json.dumps({"before": before}))
    workflow = yaml.safe_load(Path("repository/.github/workflows/lineage.yml").read_text())
    for step in workflow["jobs"]["lineage"]["steps"][1:]:
        shell(step["run"], step.get("env", {}))
    assert "shop.mailing_list" in Path("summary").read_text()


def test_the_action_installs_a_wheel(tmp_path, wheel):
    action = yaml.safe_load((ROOT / "integrations/action/action.yml").read_text())
    (step,) = [step for step in action["runs"]["steps"] if step["name"] == "Install the wheel"]
    settings = {"WHEEL": str(wheel), "RUNNER_TEMP": str(tmp_path)}
    subprocess.run(["bash", "-ec", step["run"]], env=os.environ | settings, check=True)
    assert_compares(tmp_path / "lineage-wheel/bin/lineage")


def test_the_deb():
    assert_compares("/usr/bin/lineage")
    assert_links(Path(run("pkg-config", "--variable=libdir", "lineage").strip()))


def test_cmake_install(tmp_path):
    run("cmake", "--install", ROOT / "build", "--prefix", tmp_path / "prefix")
    assert_compares("prefix/bin/lineage")
    (library,) = tmp_path.glob("prefix/**/liblineage.so")
    assert_links(library.parent)
    header = re.sub(r"//.*", "", Path("prefix/include/lineage.h").read_text())
    exported = run("nm", "--dynamic", "--defined-only", "--format=just-symbols", library).split()
    assert set(exported) == set(re.findall(r"\b(lineage_\w+)\(", header))


def test_the_man_page_has_every_command_and_flag():
    run("dpkg-deb", "--extract", *Path(DIST).glob("*.deb"), "deb")
    source = run("gzip", "-dc", "deb/usr/share/man/man1/lineage.1.gz")
    page = run("groff", "-man", "-ww", "-Tascii", "-P-cbou", input=source)
    assert {"diff", "check"} <= commands()
    for command in commands():
        assert f"lineage {command}" in page
        assert flags(command) <= set(re.findall(r"--[a-z-]+", page))


def bash(line):
    script = f"""source {SHARE}/bash-completion/completions/lineage
        COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
        _lineage lineage "${{@: -1}}" "${{@: -2:1}}"; echo "${{COMPREPLY[@]}}" """
    return run("bash", "-c", script, "bash", *line.split(" "))


def fish(line):
    return run("fish", "-c", "complete -C $argv[1]", line)


def zsh(line):
    return run("zsh", "-f", "-c", ZSH, "zsh", line, env=os.environ | {"TERM": "vt100"})


@pytest.mark.parametrize("shell", [bash, fish, zsh])
def test_completions(shell):
    def offered(line):
        return set(re.findall(r"[\w-]+", re.sub(r"\x1b\[[\d;?]*\w", " ", shell(line))))

    assert commands() <= offered("lineage ")
    assert {"--base", "--jobs"} <= flags("diff") <= offered("lineage diff --")
    assert "--base" not in offered("lineage check --")
    assert {"text", "json", "dbt"} <= offered("lineage diff --format ")
    assert {"duckdb", "tsql"} <= offered("lineage check --dialect ")
    assert {"broken", "rebuild"} <= offered("lineage diff --fail-on ")


@pytest.mark.parametrize(("tool", "remedy"), [("cc", "gcc"), ("re2c", "re2c"), ("lemon", "lemon")])
def test_a_missing_tool_is_named_with_its_remedy(tmp_path, tool, remedy):
    tools = tmp_path / "tools"
    tools.mkdir()
    for name in {"cc", "as", "ld", "ninja", "re2c", "lemon"} - {tool}:
        (tools / name).symlink_to(shutil.which(name))
    command = [shutil.which("cmake"), "-S", ROOT, "-B", "build", "-G", "Ninja"]
    command += ["-DCMAKE_IGNORE_PATH=/usr/bin;/bin;/usr/local/bin"]
    done = subprocess.run(command, capture_output=True, text=True, env={"PATH": str(tools)})
    assert done.returncode != 0
    assert f"apt-get install {remedy}" in " ".join(done.stderr.split())
