"""Times `lineage diff` on generated projects, beside `cat` and, with --peers, other tools."""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from bench import peers
from bench.generate import generate
from bench.measure import Command, answer, floor_of, peak_megabytes, progress, seconds
from bench.projects import MANIFESTS, write_pairs, write_sqlmesh
from bench.scenarios import scenarios
from bench.summary import Summary

Row = dict[str, Any]

SIZES = [200, 1000, 10_000, 100_000]
# SQLMesh takes minutes from 1,000 models on, so there it gets one scenario, and above that none.
EVERY_SCENARIO_UP_TO = 200
PEERS_AT = 1000
DBT_SCENARIOS = ("column", "wide", "reformatted")


def measure_diff(build: Path, old: Path, new: Path, rounds: int) -> Row:
    diff: Command = [build / "lineage", "diff", old, new]
    own, cat = seconds([diff, floor_of(old, new)], rounds)
    stages = answer([build / "bench" / "lineage-bench", "stages", old, new])
    return {"seconds": own, "floor": cat, "megabytes": peak_megabytes(diff), **stages}


def measure_size(options: argparse.Namespace, count: int, folder: Path, results: Row) -> None:
    progress(f"{count} models: generating")
    project = generate(count, options.seed)
    models = project[1]
    changes = {n: e for n, e in scenarios(models).items() if n in (options.scenarios or [n])}
    rounds = options.rounds if count <= 10_000 else min(options.rounds, 5)
    of_dbt = {n: e for n, e in changes.items() if n in DBT_SCENARIOS and count <= options.dbt_up_to}
    rows = {}
    for kind, own in (("SQLMesh", changes), ("dbt source", of_dbt), (MANIFESTS, of_dbt)):
        for _, name, old, new in write_pairs(folder, project, kind, own) if own else ():
            progress(f"{count} models: {kind}, {name}")
            row = {"kind": kind, "models": count, "scenario": name}
            rows[kind, name] = row | measure_diff(options.build, old, new, rounds)
    results["diffs"] += rows.values()

    if options.peers and count <= PEERS_AT:
        progress(f"{count} models: SQLMesh")
        few = {n: e for n, e in changes.items() if n == "column" or count <= EVERY_SCENARIO_UP_TO}
        for name, peer in peers.run_sqlmesh(options.build / "peers", folder, project, few).items():
            rows["SQLMesh", name] |= {f"sqlmesh_{key}": value for key, value in peer.items()}
    if options.peers and count == PEERS_AT:
        progress(f"{count} models: parsers and lineage libraries")
        old = folder / "SQLMesh" / "old"
        traces: Command = [options.build / "lineage", "unused", "-p", old, "--jobs", "1"]
        results["libraries"] = {
            "lineage parse": answer([options.build / "bench" / "lineage-bench", "parse", old]),
            "lineage unused, with all lineage": seconds([traces], rounds)[0],
            **peers.run_parsers(options.build / "peers", folder, models),
        }


def measure_explain(options: argparse.Namespace, folder: Path) -> Row:
    sources, models = generate(100, options.seed)
    write_sqlmesh(folder, sources, models)
    explain: Command = [options.build / "lineage", "explain", models[-1].full_name, "-p", folder]
    own, empty = seconds([explain, ["/bin/true"]], 200)
    return {"seconds": own, "empty": empty}


def report(results: Row) -> None:
    titles = "Project,Models,Scenario,ms,cat ms,Ratio,MB,Load/compare/print ms,Rebuilt,Table-level"
    titles += ",SQLMesh rebuilds,SQLMesh s"
    print(f"| {titles.replace(',', ' | ')} |\n|{'---|' * len(titles.split(','))}")
    for row in results["diffs"]:
        cells = [row["kind"], f"{row['models']:,}", row["scenario"]]
        cells += [f"{row['seconds'] * 1000:.0f}", f"{row['floor'] * 1000:.0f}"]
        cells += [f"{row['seconds'] / row['floor']:.2f}", f"{row['megabytes']:.0f}"]
        cells += ["/".join(f"{row[stage] * 1000:.0f}" for stage in ("load", "compare", "print"))]
        cells += [row["rebuild"], row["table_level"], row.get("sqlmesh_rebuild", "")]
        cells += [f"{row['sqlmesh_seconds']:.1f}" if "sqlmesh_seconds" in row else ""]
        print(f"| {' | '.join(map(str, cells))} |")
    own, empty = results["explain"]["seconds"], results["explain"]["empty"]
    print(f"\nexplain on 100 models: {own * 1000:.1f} ms, {own / empty:.1f} times an empty process")
    for name, taken in results.get("libraries", {}).items():
        print(f"{name}, {PEERS_AT:,} models on one thread: {taken * 1000:,.1f} ms")
    print(results.get("versions", ""))


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", help=f"default: {SIZES}")
    parser.add_argument("--scenarios", nargs="+", metavar="NAME", help="only these")
    parser.add_argument("--dbt-up-to", type=int, default=10_000, metavar="SIZE")
    parser.add_argument("--peers", action="store_true", help="install and run other tools too")
    parser.add_argument("--plot", type=Path, metavar="PNG")
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--build", type=Path, default=Path("build"), help="holds the programs")
    parser.add_argument(
        "--against",
        type=Path,
        metavar="PROGRAM",
        help="print a short table beside another build, at the first size and ten times that",
    )
    options = parser.parse_args()
    if options.against:
        summary = Summary(options.build / "lineage", options.against, options.seed)
        summary.print(options.sizes[0] if options.sizes else 10_000, options.rounds)
        return

    results: Row = {"diffs": []}
    with tempfile.TemporaryDirectory() as folder:
        results["explain"] = measure_explain(options, Path(folder))
    for count in options.sizes or SIZES:
        with tempfile.TemporaryDirectory() as folder:
            measure_size(options, count, Path(folder), results)
    if options.peers:
        results["versions"] = peers.versions(options.build / "peers")
    saved = options.build / "bench.json"
    saved.write_text(json.dumps(results, indent=1))
    report(results)
    if options.plot:
        python = peers.python_with(options.build / "peers", "parsers")
        subprocess.run([python, peers.HERE / "plot.py", saved, options.plot], check=True)


if __name__ == "__main__":
    main()
