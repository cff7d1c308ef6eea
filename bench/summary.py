"""The large changes, their memory and their growth, beside `cat` and another build of `lineage`."""

import subprocess
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from bench.generate import generate
from bench.measure import Command, Timing, floor_of, peak_megabytes, progress, timings
from bench.projects import MANIFESTS, SOURCE_KINDS, Pair, Project, write_pairs
from bench.scenarios import scenarios

TITLES = (
    "Project",
    "Models",
    "Change",
    "ms",
    "Times `cat`",
    "Times as fast",
    "CPU ms",
    "Peak MB",
    "On one thread",
    "Growth",
)
CHANGES = ("column", "wide", "reformatted")
GROWN_CHANGES = ("column", "reformatted")


def usual_pairs(folder: Path, project: Project) -> Iterator[Pair]:
    changes = scenarios(project[1])
    for kind in SOURCE_KINDS:
        yield from write_pairs(folder, project, kind, {n: changes[n] for n in CHANGES})
    yield from write_pairs(folder, project, MANIFESTS, {"column": changes["column"]})


def grown_pairs(folder: Path, project: Project) -> Iterator[Pair]:
    changes = scenarios(project[1])
    return write_pairs(folder, project, "SQLMesh", {n: changes[n] for n in GROWN_CHANGES})


def succeeds(command: Command) -> bool:
    return subprocess.run(command, capture_output=True, check=False).returncode == 0


class Summary:
    def __init__(self, own: Path, other: Path, seed: int) -> None:
        self.programs = [own, other]
        self.seed = seed
        self.earlier: dict[tuple[str, str], list[Timing]] = {}  # at the size before

    def row(self, count: int, pair: Pair, rounds: int) -> list[str]:
        kind, change, old, new = pair
        progress(f"{count} models: {kind}, {change}")
        commands: list[Command] = [[program, "diff", old, new] for program in self.programs]
        if kind == "dbt source" and not succeeds(commands[1]):  # 0.1 cannot read it
            commands.pop()
        megabytes = [peak_megabytes(command) for command in commands]  # which warms the cache too
        cat, *builds = timings([floor_of(old, new), *commands], rounds)
        smaller = self.earlier.setdefault((kind, change), builds)

        def both(cell: Callable[[int], str]) -> str:
            return f"{cell(0)} ({cell(1)})" if len(builds) > 1 else cell(0)

        return [
            kind,
            f"{count:,}",
            change,
            both(lambda i: f"{builds[i].seconds * 1000:,.0f}"),
            both(lambda i: f"{builds[i].seconds / cat.seconds:.2f}"),
            f"{builds[1].seconds / builds[0].seconds:.2f}" if len(builds) > 1 else "",
            both(lambda i: f"{builds[i].processor * 1000:,.0f}"),
            both(lambda i: f"{megabytes[i]:,.0f}"),
            both(lambda i: f"{builds[i].share_on_one_thread:.0%}"),
            both(lambda i: f"{builds[i].seconds / smaller[i].seconds:.1f}")
            if smaller is not builds
            else "",
        ]

    def print(self, count: int, rounds: int) -> None:
        """At `count` models, and with a third of the rounds at ten times as many."""
        print(f"In brackets: {self.programs[1]}\n")
        print(f"| {' | '.join(TITLES)} |\n|---|--:|---|{'--:|' * (len(TITLES) - 3)}")
        sizes = ((count, usual_pairs, rounds), (count * 10, grown_pairs, max(1, rounds // 3)))
        for size, pairs, turns in sizes:
            progress(f"{size} models: generating")
            with tempfile.TemporaryDirectory() as folder:
                for pair in pairs(Path(folder), generate(size, self.seed)):
                    print(f"| {' | '.join(self.row(size, pair, turns))} |", flush=True)
