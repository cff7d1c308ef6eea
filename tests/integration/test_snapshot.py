"""`lineage snapshot`, and snapshots in the place of projects."""

import json
import re
import resource
import signal

import manifests

OLD = {
    "a.sql": "CREATE TABLE a AS\nSELECT id, x FROM raw.events",
    "b.sql": "CREATE VIEW b AS\nSELECT\n  x\nFROM a",
}
NEW = OLD | {"a.sql": "CREATE TABLE a AS\nSELECT id,\n  x + 1 AS x FROM raw.events"}


def test_gives_the_same_verdicts_and_positions(lineage, write_project, tmp_path):
    old, new = write_project(OLD, "old"), write_project(NEW, "new")
    for folder in old, new:
        lineage("snapshot", folder, "-o", folder.with_suffix(".json"))
    direct = lineage.json("diff", old, new)
    assert [model["name"] for model in direct["models"]] == ["a", "b"]
    assert lineage.json("diff", tmp_path / "old.json", tmp_path / "new.json") == direct
    assert lineage.models("diff", tmp_path / "old.json", old) == {}


def test_a_failed_write_leaves_the_earlier_file(lineage, write_project, tmp_path):
    def limit_file_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    saved = write_project({"prod.json": "earlier"}, "out") / "prod.json"
    done = lineage(
        "snapshot", write_project(OLD), "-o", saved, status=2, preexec_fn=limit_file_size
    )
    assert "cannot write" in done.stderr
    assert [(path.name, path.read_text()) for path in saved.parent.iterdir()] == [
        ("prod.json", "earlier")
    ]


def test_writes_through_a_link_and_keeps_the_mode(lineage, write_project, tmp_path):
    saved = write_project({"prod.json": ""}, "out") / "prod.json"
    saved.chmod(0o600)
    (tmp_path / "link.json").symlink_to(saved)
    lineage("snapshot", write_project(OLD), "-o", tmp_path / "link.json")
    assert (json.loads(saved.read_text())["format_version"], saved.stat().st_mode & 0o777) == (
        1,
        0o600,
    )


def test_a_newer_version_is_refused(lineage, tmp_path):
    (tmp_path / "s.json").write_text('{"format": "lineage-snapshot", "format_version": 2}')
    assert "newer than this lineage" in lineage("check", tmp_path / "s.json", status=2).stderr


def test_version_1_still_resolves(lineage, repository):
    models = lineage.models("check", repository / "tests" / "fixtures" / "snapshot-v1.json")
    assert models["main.orders"]["columns"] == ["id", "paid", "valid_from"]


def test_a_setting_has_the_bytes_that_the_first_release_wrote(lineage, write_project, tmp_path):
    deep = "[" * 200 + "1,2" + "]" * 200
    text = '\b\t\n\v\f\r\x1f\x7f"\\t/\x85\u2028\xe9\udcff'
    setting = {"z": [{"b": 1.5, "a": True}, {"\t": text}], "deep": json.loads(deep)}
    project = write_project(manifests.project({"a": manifests.model("select 1", own=setting)}))
    lineage("snapshot", project, "-o", tmp_path / "a.json")
    stored = json.loads((tmp_path / "a.json").read_text())
    (model,) = (model for model in stored["models"] if model["name"].endswith("a"))
    (value,) = (each["value"] for each in model["properties"] if each["key"] == "own")
    assert value == (
        f'{{"deep":{deep},"z":[{{"a":true,"b":1.5}},'
        r'{"\u0009":"\u0008\u0009\n\u000b\u000c\u000d\u001f\u007f\"\\t/'
        '\x85\u2028\xe9\\udcff"}]}'
    )


def test_the_documented_example(lineage, repository, tmp_path):
    page = (repository / "docs" / "snapshots.md").read_text()
    (tmp_path / "s.json").write_text(re.search(r"```json\n(.*?)```", page, re.DOTALL)[1])
    assert lineage.models("check", tmp_path / "s.json")["shop.orders"]["columns"] == ["id", "day"]
