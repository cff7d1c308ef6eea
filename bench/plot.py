"""Draws a run's results: plot.py RESULTS.json PICTURE.png"""

import json
import sys
from pathlib import Path

import matplotlib.pyplot as plt


def main() -> None:
    results = json.loads(Path(sys.argv[1]).read_text())
    rows = [row for row in results["diffs"] if row["kind"] == "SQLMesh"]
    figure, axes = plt.subplots(figsize=(7, 4.2), dpi=100, layout="constrained")
    lines = [
        (f"lineage: {name}", name, "seconds") for name in ("column", "hub column", "reformatted")
    ]
    lines += [
        ("cat of both folders", "column", "floor"),
        ("SQLMesh: column", "column", "sqlmesh_seconds"),
    ]
    for (label, scenario, key), marker in zip(lines, "osv.D", strict=True):
        points = [(r["models"], r[key]) for r in rows if r["scenario"] == scenario and key in r]
        if points:
            style = "--" if key == "floor" else "-"
            axes.loglog(*zip(*points, strict=True), style, marker=marker, label=label)
    axes.set(xlabel="models", ylabel="seconds", title="Time to compare two SQLMesh projects")
    axes.grid(alpha=0.3)
    axes.legend(frameon=False)
    figure.savefig(sys.argv[2])


if __name__ == "__main__":
    main()
