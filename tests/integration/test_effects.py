"""What passes outside queries is the same from a folder, a snapshot and a commit."""

import re
from pathlib import Path

import pytest
from repositories import commit

CORPUS = Path(__file__).parents[1] / "corpus" / "effects"
CASE = re.compile(r"^=== ([^|\n]*)\|?(.*)\n((?s:.*?))^~~~\n((?s:.*?))^---$", re.MULTILINE)


def files_of(text):
    parts = re.split(r"(?m)^>>> (\S+)", text)[1:]
    return {
        name if "." in name else f"{name}.sql": content
        for name, content in zip(parts[::2], parts[1::2], strict=True)
    }


def verdicts(lineage, *arguments, **options):
    models = lineage.models("diff", *arguments, **options)
    return {name for name, model in models.items() if model["rebuild"]}


@pytest.mark.parametrize("topic", sorted(path.stem for path in CORPUS.iterdir()))
def test_a_snapshot_stands_for_its_folder(lineage, write_project, tmp_path, topic):
    cases = CASE.findall((CORPUS / f"{topic}.txt").read_text())
    assert cases
    for number, (title, settings, before, edits) in enumerate(cases):
        if "sqlmesh" in settings:
            continue
        after, flags, snapshot = before, settings.split(), tmp_path / f"{number}.json"
        for old_text, new_text in (line.split(" =>") for line in edits.splitlines()):
            after = after.replace(old_text, new_text.strip(), 1)
        old, new = (
            write_project(files_of(text), f"{number}{side}")
            for side, text in (("a", before), ("b", after))
        )
        lineage("snapshot", old, "-o", snapshot, *flags)
        assert verdicts(lineage, snapshot, old, *flags) == set(), title
        assert verdicts(lineage, snapshot, new, *flags) == verdicts(lineage, old, new, *flags), (
            title
        )


@pytest.mark.usefixtures("own_git_settings")
def test_data_files_are_compared_with_the_base(make_repository, lineage):
    read = "SELECT * FROM read_csv('{}')".format
    work = make_repository(
        {
            "sql/edited.sql": read("../data/edited.csv"),
            "sql/added.sql": read("../more/*.csv"),
            "sql/removed.sql": read(".hidden/gone.csv"),
            "sql/same.sql": read("../data/same.csv"),
            "sql/ignored.sql": read("../exports/today.csv"),
            "sql/.hidden/gone.csv": "1",
            "data/edited.csv": "1",
            "data/same.csv": "1",
            "more/first.csv": "1",
            ".gitignore": "exports/",
        }
    )
    assert verdicts(lineage, "-p", "sql", cwd=work) == set()
    (work / "exports").mkdir()
    for path in ("data/edited.csv", "more/second.csv", "exports/today.csv"):
        (work / path).write_text("2")
    (work / "sql/.hidden/gone.csv").unlink()
    assert verdicts(lineage, "-p", "sql", cwd=work) == {"edited", "added", "removed"}
    commit(work)
    assert verdicts(lineage, "-p", "sql", "--base", "HEAD", cwd=work) == set()
