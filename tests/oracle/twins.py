"""Compares every pair among many small queries, by running only those that share a fingerprint.

An edit tries one pair. Here a few steps are chained in many orders, and any two chains that the
program could take for one another are held against each other, however far apart they are.
"""

import subprocess
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from random import Random
from typing import Any

from .data import Dataset, Shape, random_dataset
from .engines import BuildError, Engine, EngineCrashError, Table
from .generator.pipelines import Pipeline, related_pipelines
from .project import Change
from .suites import Suite

HELPER = "lineage-fingerprints"  # built beside the program
RUN = "that share a fingerprint, and were run"
QUERIES_A_ROUND = 600
MOST_ROWS = 40
# Few values, so that there are repeats to merge and rows to match.
SHAPES = (
    Shape(rows=9, nulls=0.12, numbers=range(4)),
    Shape(rows=6, nulls=0.2, numbers=range(1, 8)),
)

# The form, the hash of the rows, and the hashes of some columns.
Fingerprint = tuple[str, ...]
Member = tuple[Pipeline, tuple[str, ...]]  # with the names of those columns


@dataclass
class Round:
    datasets: list[Dataset]
    counts: Counter[str] = field(default_factory=Counter)
    suspects: list[Change] = field(default_factory=list)


def fingerprints(helper: Path, pipelines: list[Pipeline]) -> dict[Fingerprint, list[Member]]:
    scripts = "".join("".join(each.project.files().values()) + "\0" for each in pipelines)
    command = [str(helper), pipelines[0].dialect]
    done = subprocess.run(command, input=scripts, stdout=subprocess.PIPE, text=True, check=True)
    groups: dict[Fingerprint, list[Member]] = defaultdict(list)
    for pipeline, line in zip(pipelines, done.stdout.splitlines(), strict=True):
        if "endless" in line:
            raise RuntimeError(f"the rules come to no end: {pipeline.query}")
        # A step that reads an opaque one has no named columns.
        for form in dict.fromkeys(each for each in line.split() if each.count(",") == 2):
            rows, k, v = form.split(",")
            groups[rows,].append((pipeline, ()))
            groups[rows, "k", k].append((pipeline, ("k",)))
            groups[rows, "v", v].append((pipeline, ("v",)))
            groups[rows, k, v].append((pipeline, ("k", "v")))
    return groups


def _read(engine: Engine, pipeline: Pipeline, tables: dict[str, Table | None]) -> Table | None:
    """None if it fails, or if it goes on from a step with many rows, which would be slow."""
    if pipeline.query not in tables:
        tables[pipeline.query] = None
        if len(pipeline.steps) > 1:
            before = _read(engine, replace(pipeline, steps=pipeline.steps[:-1]), tables)
            if not before or len(before.rows) > MOST_ROWS:
                return None
        with suppress(BuildError):
            table = engine.read(f"({pipeline.query}) AS result")
            # ClickHouse may call them `b.k` and `b.v`.
            tables[pipeline.query] = replace(table, names=("k", "v"))
    return tables[pipeline.query]


def _differing(
    engine: Engine, groups: list[list[Member]], tables: dict[str, Table | None]
) -> Iterator[tuple[Pipeline, Pipeline]]:
    """At most one pair of each group."""
    for members in groups:
        first: tuple[Pipeline, Any] | None = None
        for pipeline, names in members:
            if table := _read(engine, pipeline, tables):
                first = first or (pipeline, table.content(names))
                if table.content(names) != first[1]:
                    yield first[0], pipeline
                    break


def play(suite: Suite, helper: Path, seed: int) -> Round:
    """One set of steps. The suspects are pairs that differ, shortest first."""
    dialect = suite.name.partition("-")[0]
    rng = Random(f"twins {dialect} {seed}")
    played = Round([random_dataset(dialect, shape, rng) for shape in SHAPES])
    pipelines = related_pipelines(dialect, played.datasets[0], QUERIES_A_ROUND, rng)
    groups = [
        members
        for members in fingerprints(helper, pipelines).values()
        if len({pipeline.query for pipeline, _ in members}) > 1
    ]
    pairs: set[tuple[Pipeline, Pipeline]] = set()
    tables: dict[str, Table | None] = {}
    try:
        for dataset in played.datasets:
            tables = {}
            pairs.update(_differing(suite.laboratory.warehouse(0, dataset).engine, groups, tables))
    except EngineCrashError:
        played.counts["rounds cut short by an internal error of the engine"] += 1
    played.counts["queries"] += len({pipeline.query for pipeline in pipelines})
    shared = {pipeline.query for members in groups for pipeline, _ in members}
    played.counts[RUN] += sum(bool(tables.get(q)) for q in shared)
    changes = (Change(old.project, new.project, ("a twin",)) for old, new in pairs)
    played.suspects = sorted(changes, key=lambda change: (len(str(change)), str(change)))
    return played
