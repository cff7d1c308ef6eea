"""The benchmarks run and count rightly. Nothing here is timed."""

import json
import re
import subprocess
import sys

import pytest


@pytest.fixture
def programs(lineage, tmp_path):
    """A build folder of its own, so that a real run's results are not overwritten."""
    built = lineage.path.parent / "bench"
    if not (built / "lineage-bench").exists():
        pytest.skip("lineage-bench is built by ./dev test")
    folder = tmp_path / "build"
    folder.mkdir()
    (folder / "bench").symlink_to(built)
    (folder / "lineage").symlink_to(lineage.path)
    return folder


def test_each_scenario_rebuilds_what_it_should(programs, repository):
    options = ["--sizes", "200", "--rounds", "1", "--build", programs]
    subprocess.run([sys.executable, "-B", "-m", "bench", *options], cwd=repository, check=True)
    rows = json.loads((programs / "bench.json").read_text())["diffs"]
    counts = {(r["kind"], r["scenario"]): (r["rebuild"], r["table_level"]) for r in rows}
    assert counts["SQLMesh", "no change"] == (0, 0)
    assert counts["SQLMesh", "reformatted"] == (0, 200)
    rebuilt, descendants = counts["SQLMesh", "column"]
    assert 0 < rebuilt < descendants
    assert counts["SQLMesh", "filter"] == (descendants, descendants)
    assert counts["SQLMesh", "wide"][1] > 150
    for scenario in ("column", "wide", "reformatted"):
        expected = counts["SQLMesh", scenario]
        assert counts["dbt source", scenario] == counts["dbt manifests", scenario] == expected


def test_the_table_beside_another_build_has_both_figures(programs, repository):
    options = ["--sizes", "20", "--rounds", "1", "--build", programs]
    command = [sys.executable, "-B", "-m", "bench", *options, "--against", programs / "lineage"]
    table = subprocess.run(command, cwd=repository, check=True, capture_output=True, text=True)
    rows = [line.split(" | ") for line in table.stdout.splitlines()[4:]]
    assert [row[1] for row in rows] == ["20"] * 7 + ["200"] * 2
    assert all(re.fullmatch(r"[\d,]+ \([\d,]+\)", row[3]) for row in rows)
