"""The benchmarks run and count rightly. Nothing here is timed."""

import json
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
    assert counts["sqlmesh", "no change"] == (0, 0)
    assert counts["sqlmesh", "reformatted"] == counts["dbt", "reformatted"] == (0, 200)
    rebuilt, descendants = counts["sqlmesh", "column"]
    assert 0 < rebuilt < descendants
    assert counts["dbt", "column"] == (rebuilt, descendants)
    assert counts["sqlmesh", "filter"] == (descendants, descendants)
