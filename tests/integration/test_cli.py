"""The command line as a script sees it: exit statuses, streams, terminals and hostile text."""

import json
import os
import pty
import re
import subprocess

import pytest

USERS = "CREATE TABLE users AS SELECT id, email FROM raw.users;\n"
MAIL = "CREATE TABLE mail AS SELECT email FROM users;\n"
EDITS = {
    "nothing": USERS + MAIL,
    "added column": USERS.replace("email", "email, phone") + MAIL,
    "rewritten column": USERS.replace("email", "lower(email) AS email") + MAIL,
    "removed column": USERS.replace(", email", "") + MAIL,
}


@pytest.fixture
def sides(write_project):
    def write(new, old=USERS + MAIL):
        return write_project({"a.sql": old}, "old"), write_project({"a.sql": new}, "new")

    return write


@pytest.mark.parametrize(
    ("edit", "tripped"),
    [
        ("nothing", set()),
        ("added column", {"rebuild"}),
        ("rewritten column", {"rebuild", "breaking"}),
        ("removed column", {"rebuild", "breaking", "broken"}),
    ],
)
def test_gates(lineage, sides, edit, tripped):
    old, new = sides(EDITS[edit])
    report = lineage("diff", old, new).stdout
    for gate in ("broken", "breaking", "opaque", "rebuild"):
        done = lineage("diff", old, new, "--fail-on", gate, status=int(gate in tripped))
        assert done.stdout == report
    lineage("diff", old, new, "--fail-on=opaque,rebuild", status=int(bool(tripped)))


def test_the_opaque_gate_trips_only_on_a_model_that_the_change_reaches(lineage, write_project):
    odd = {"odd.sql": "CREATE TABLE odd AS SELECT email ?! FROM users WHERE"}
    old = write_project({"a.sql": USERS} | odd, "old")
    new = write_project({"a.sql": EDITS["added column"]} | odd, "new")
    lineage("diff", old, new, "--fail-on", "opaque", status=1)
    lineage("diff", old, old, "--fail-on", "opaque")


@pytest.mark.parametrize(
    "arguments",
    [
        "",
        "diff missing also-missing",
        "diff a.sql",
        "diff a.sql a.sql a.sql",
        "diff a.sql a.sql --base main",
        "diff a.sql a.sql --format",
        "diff a.sql a.sql --jobs many",
        "explain",
        "explain nobody --format json",
        "explain users.nothing",
        "check missing --format json",
        "check --var novalue",
        "parse",
        "parse missing.sql",
        "snapshot",
        "snapshot -o missing/saved.json",
    ],
)
def test_bad_usage_and_unreadable_input_exit_with_2(lineage, write_project, arguments):
    done = lineage(*arguments.split(), cwd=write_project({"a.sql": USERS}), status=2)
    assert done.stdout == ""
    assert done.stderr


def test_flags_stand_anywhere(lineage, sides):
    old, new = sides(EDITS["rewritten column"])
    expected = lineage("diff", old, new, "--format", "json").stdout
    assert lineage("--format", "json", "diff", old, "-j1", new).stdout == expected
    assert lineage("diff", "--format=json", "--", old, new).stdout == expected
    assert lineage("diff", old, "-p", new, "--format=json").stdout == expected


def test_every_example_in_the_help_is_accepted(lineage, tmp_path):
    commands = re.findall(r"^  ([a-z]+)  ", lineage("--help").stdout, re.MULTILINE)
    assert {"diff", "explain", "check", "parse", "snapshot"} <= set(commands)
    for command in commands:
        examples = lineage(command, "--help").stdout.split("Examples:\n")[1]
        for example in examples.splitlines():
            done = lineage(*example.split()[1:], cwd=tmp_path, status=None, input="")
            assert "--help" not in done.stderr, example


def test_parse_reads_standard_input_and_goes_on_after_a_bad_file(lineage, write_project):
    folder = write_project({"good.sql": "SELECT 1; SELECT 2", "bad.sql": "SELECT (1"})
    files = ["bad.sql", "-", "good.sql"]
    report = lineage.json("parse", *files, cwd=folder, input="SELECT 3", status=1)
    assert [(file["ok"], file["statements"]) for file in report["files"]] == [
        (False, 1),
        (True, 1),
        (True, 2),
    ]
    assert [error["file"] for error in report["diagnostics"]] == ["bad.sql"]


def test_a_snapshot_stands_for_its_project(lineage, sides, tmp_path):
    old, new = sides(EDITS["rewritten column"])
    saved = tmp_path / "saved.json"
    lineage("snapshot", old, "-o", saved)
    assert lineage("snapshot", old, "-o", "-").stdout == saved.read_text()
    assert lineage.models("diff", saved, new) == lineage.models("diff", old, new)


def test_a_failed_write_is_an_error(lineage, sides):
    old, new = sides(EDITS["rewritten column"])
    reader, writer = os.pipe()
    os.close(reader)
    full = os.open("/dev/full", os.O_WRONLY)
    for descriptor, cause in ((writer, "Broken pipe"), (full, "No space left")):
        assert cause in lineage("diff", old, new, stdout=descriptor, status=2).stderr
        os.close(descriptor)


@pytest.mark.parametrize(
    ("flags", "no_color", "colored"),
    [
        ([], "", True),
        ([], "1", False),
        (["--color=never"], "", False),
        (["--color=always"], "1", True),
    ],
)
def test_colour_on_a_terminal(lineage, sides, flags, no_color, colored):
    screen, terminal = pty.openpty()
    environment = os.environ | {"TERM": "xterm", "NO_COLOR": no_color}
    lineage("diff", *sides(EDITS["added column"]), *flags, stdout=terminal, env=environment)
    assert (b"\x1b[" in os.read(screen, 4096)) == colored
    os.close(screen)
    os.close(terminal)


def test_control_characters_never_reach_the_terminal(lineage, sides):
    name = "a\x1b[2J\x07\x9b\u202e\nb"
    model = f'CREATE TABLE "{name}" AS SELECT {{}} AS "{name}" FROM raw.t;\n'
    old, new = sides(model.format("x") + f'SELECT "{name}" FROM FROM', model.format("y"))
    runs = [["diff", old, new], ["check", new], ["explain", name, "-p", new]]
    for arguments in [*runs, ["parse", new / "a.sql", "--tree"], [name]]:
        for format_name in ("text", "json"):
            done = lineage(*arguments, "--all", "--format", format_name, status=None)
            assert "[2J" in done.stdout + done.stderr
            assert not re.search("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]", done.stdout + done.stderr)
    assert name in lineage.models("diff", old, new)


def test_json_is_utf8_even_if_a_path_is_not(lineage, tmp_path):
    path = os.fsencode(tmp_path) + b"/caf\xe9.sql"
    with open(path, "w") as file:  # noqa: PTH123
        file.write("SELECT 1")
    done = subprocess.run([lineage.path, "parse", "--format=json", path], capture_output=True)
    assert json.loads(done.stdout.decode())["files"][0]["file"].endswith("caf\ufffd.sql")


def test_a_huge_diff_is_folded_unless_all_is_asked_for(lineage, sides):
    columns = [f"c{i}" for i in range(200)]
    readers = "".join(f"CREATE TABLE m{i} AS SELECT c{i % 200} FROM wide;\n" for i in range(5000))

    def project(added):
        items = ", ".join(f"{c} + {added * (i % 2)} AS {c}" for i, c in enumerate(columns))
        return f"CREATE TABLE wide AS SELECT {items} FROM raw.t;\n{readers}"

    old, new = sides(project(2), project(1))
    folded = lineage("diff", old, new).stdout
    assert folded.startswith("rebuild 2501, skip 2500, where a table-level tool rebuilds 5001\n")
    assert len(folded.splitlines()) < 200
    assert len(set(re.findall(r"\bm\d+\b", lineage("diff", old, new, "--all").stdout))) == 5000


@pytest.mark.parametrize(
    ("query", "depth"),
    [("SELECT x FROM m{0}", 50_000), ("SELECT x + y AS x, x - y AS y FROM m{0}", 200)],
    ids=["a long chain", "paths that double at each hop"],
)
def test_explain_grows_with_the_graph(lineage, write_project, query, depth):
    models = [f"CREATE TABLE m{i + 1} AS {query.format(i)};" for i in range(depth)]
    folder = write_project({"a.sql": "\n".join(["CREATE TABLE m0 (x INT, y INT);", *models])})
    for arguments, far_end in (
        ([f"m{depth}.x"], "m0.x"),
        (["m0.x", "--downstream"], f"m{depth}.x"),
    ):
        text = lineage("explain", *arguments, "-p", folder).stdout
        assert f"─ {far_end} " in text
        assert len(text) < 1000 * depth


@pytest.mark.parametrize(
    ("example", "rebuilt", "skipped"),
    [
        ("dbt", {"orders", "revenue"}, {"customers", "regulars"}),
        ("shop", {"customers", "mailing_list"}, {"daily_revenue", "monthly_revenue"}),
        ("bigquery", {"sales_by_user_type", "heavy_user_share"}, {"product_revenue"}),
    ],
)
def test_examples(lineage, repository, example, rebuilt, skipped):
    folder = repository / "examples" / example
    models = lineage.models("diff", folder / "before", folder / "after")
    verdicts = {name.split(".")[-1]: model["rebuild"] for name, model in models.items()}
    assert verdicts == dict.fromkeys(rebuilt, True) | dict.fromkeys(skipped, False)
