"""Streams of projects with changes to them. A suite's name and a seed decide everything in one."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import count
from random import Random

from . import tpc
from .clickhouse import ClickHouse
from .data import SPARSE, USUAL, Dataset, random_dataset, varied_dataset
from .engines import DuckDB, Engine, EngineCrashError, Postgres, Table
from .flat import FlatLaboratory
from .generator import (
    Refactoring,
    generate_change,
    generate_idiom,
    generate_project,
    generate_refactoring,
    variants,
)
from .generator.chains import Chains, idiom_changes, idioms, sources
from .generator.layers import generate_layers
from .generator.pipelines import generate_pipeline, rearranged
from .generator.projects import has_harmless_variant
from .judge import WRONG, Judge, Kind, Laboratory, Verdict
from .labels import fault_of_label
from .mysql import MySQL, running_mysql
from .postgres import running_postgres
from .program import Program, default_shared
from .project import Change, Project
from .shrink import shrink
from .spark import Spark
from .trino import Trino, running_trino
from .witnesses import seek_witnesses

# The dialects whose projects are written in their own constructs.
OWN_CONSTRUCTS = ("clickhouse", "databricks", "mysql", "trino")
OWN_SUITES = tuple(f"{dialect}{style}" for dialect in OWN_CONSTRUCTS for style in ("", "-idioms"))
SUITES = (
    "duckdb",
    "postgres",
    "duckdb-layers",
    "postgres-layers",
    "duckdb-idioms",
    "postgres-idioms",
    "duckdb-steps",
    "postgres-steps",
    "tpc",
    *OWN_SUITES,
)
CHANGES_A_PROJECT = 20


@dataclass(frozen=True)
class Subject:
    """One project, and the changes to try on it."""

    seed: int
    judge: Judge
    changes: Iterable[Change]


@dataclass(frozen=True)
class Trial:
    seed: int
    change: Change
    verdict: Verdict
    datasets: Sequence[Dataset]


def _without_repeats(changes: Iterable[Change]) -> Iterator[Change]:
    seen = set()
    for change in changes:
        if change not in seen:
            seen.add(change)
            yield change


@dataclass
class Suite:
    name: str
    laboratory: Laboratory
    witnesses: int = 0  # further data sets on which to try a miss, which only precision needs
    refactoring: Refactoring | None = None  # if only harmless changes are wanted
    constructs: Counter[str] = field(default_factory=Counter)  # in the projects so far
    set_aside: Counter[str] = field(default_factory=Counter)  # what gave no trial, by cause

    @property
    def faults(self) -> tuple[Kind, ...]:
        """The findings that fail a run."""
        return (*WRONG, Kind.FALSE_ALARM) if self.name in OWN_SUITES else WRONG

    def subjects(self, first_seed: int = 0) -> Iterator[Subject]:
        """Never ends. Each takes the laboratory over from the one before."""
        prepare = self._benchmark if self.name == "tpc" else self._generated
        prepare = self._chained if self.name in OWN_SUITES else prepare
        for seed in count(first_seed):
            try:
                if subject := prepare(seed, Random(f"{self.name} {seed}")):
                    yield subject
            except EngineCrashError:
                self._note_crash()

    def judged(self, subject: Subject, program: Program) -> list[Trial]:
        """All at once, which leaves the laboratory free while the caller looks at them."""
        trials = []
        try:
            for change in _without_repeats(subject.changes):
                if self.refactoring and not change.harmless:
                    continue
                if verdict := subject.judge.verdict(change, program):
                    trials.append(Trial(subject.seed, change, verdict, subject.judge.datasets))
                else:
                    self.set_aside["edits that the engine refused"] += 1
            verdicts = {trial.change: trial.verdict for trial in trials}
            seek_witnesses(self.laboratory, verdicts, self._further_datasets(subject.seed))
            trials = [
                self._relabelled(trial, program) if self.refactoring else trial for trial in trials
            ]
        except EngineCrashError:
            self._note_crash()
            subject.judge.start_afresh()
        return trials

    def trials(self, program: Program, first_seed: int = 0) -> Iterator[Trial]:
        for subject in self.subjects(first_seed):
            yield from self.judged(subject, program)

    def _relabelled(self, trial: Trial, program: Program) -> Trial:
        fault = fault_of_label(
            self.laboratory, program, trial.change, trial.verdict, trial.datasets
        )
        if not fault:
            return trial
        self.set_aside[fault] += 1
        return replace(trial, change=replace(trial.change, harmless=False))

    def _further_datasets(self, seed: int) -> Iterator[Dataset]:
        rng = Random(f"witnesses {seed}")
        for _ in range(0 if self.name in ("tpc", *OWN_SUITES) else self.witnesses):
            yield varied_dataset(self.name.partition("-")[0], rng)

    def _note_crash(self) -> None:
        self.set_aside["projects cut short by an internal error of the engine"] += 1

    def _generated(self, seed: int, rng: Random) -> Subject | None:
        dialect, _, style = self.name.partition("-")
        if self.refactoring and style == "idioms" and not has_harmless_variant(dialect, seed):
            return None
        datasets = [random_dataset(dialect, shape, rng) for shape in (USUAL, SPARSE)]
        datasets.append(varied_dataset(dialect, rng))
        warehouse = self.laboratory.warehouse(0, datasets[0])
        if style == "steps":
            pipeline = generate_pipeline(warehouse, rng)
            if not pipeline:
                return None
            self.constructs.update(step.entry.name for step in pipeline.steps)
            changes = [rearranged(pipeline, rng) for _ in range(CHANGES_A_PROJECT)]
            judge = Judge(self.laboratory, pipeline.project, datasets, warehouse)
            return Subject(seed, judge, [change for change in changes if change.edited])
        if style == "idioms":
            generated = generate_idiom(warehouse, rng, seed)
            changes = list(variants(generated))
        else:
            generated = (generate_layers if style == "layers" else generate_project)(warehouse, rng)
            made = (
                generate_refactoring(generated, self.refactoring, rng)
                if self.refactoring
                else generate_change(generated, rng)
                for _ in range(CHANGES_A_PROJECT)
            )
            changes = list(filter(None, made))
        self.constructs += generated.used
        return Subject(
            seed, Judge(self.laboratory, generated.project, datasets, warehouse), changes
        )

    def _chained(self, seed: int, rng: Random) -> Subject:
        assert isinstance(self.laboratory, FlatLaboratory)
        self.laboratory.schema.results.clear()
        dialect, _, style = self.name.partition("-")
        rounds, place = divmod(seed, len(idioms(dialect)))
        dataset = sources(dialect, Random(1 + rounds) if style else rng)
        warehouse = self.laboratory.warehouse(0, dataset)
        judge = Judge(self.laboratory, Project(dialect, (), ()), [dataset], warehouse)
        if style:
            idiom = idioms(dialect)[place]
            self.constructs[idiom.name] += 1
            return Subject(seed, judge, idiom_changes(dialect, idiom, dataset, warehouse.result))
        chains = Chains(dialect, dataset, warehouse.result, rng)
        self.constructs.update(model.construct for model in chains.chain.models.values())
        return Subject(seed, judge, chains.changes())

    @cached_property
    def _benchmarks(self) -> list[tpc.Benchmark]:
        return tpc.read_benchmarks(default_shared())

    def _benchmark(self, seed: int, rng: Random) -> Subject | None:
        benchmark = self._benchmarks[seed % len(self._benchmarks)]
        found = tpc.benchmark_project(benchmark, self.laboratory, rng)
        if not found:
            self.set_aside["queries for which no data with rows was found"] += 1
            return None
        self.constructs[benchmark.name] += 1
        changes = [tpc.mutated(found[0], rng) for _ in range(2 * CHANGES_A_PROJECT)]
        return Subject(seed, Judge(self.laboratory, *found), changes)

    def shrunk(self, trial: Trial, kind: Kind, program: Program) -> tuple[Change, Verdict]:
        """The smallest change found that still has a finding of this kind."""
        verdicts = {trial.change: trial.verdict}

        def still_fails(change: Change, datasets: Sequence[Dataset]) -> bool:
            verdict = self._judge_alone(change, datasets, program)
            if not verdict or not verdict.of(kind):
                return False
            verdicts[change] = verdict
            return True

        # Cutting into a query soon makes it the same by accident, so a miss keeps them whole.
        deep = kind is not Kind.MISS and not self.laboratory.frugal
        alone = ([dataset] for dataset in trial.datasets if deep)
        datasets = next((one for one in alone if still_fails(trial.change, one)), trial.datasets)
        change = shrink(trial.change, partial(still_fails, datasets=datasets), deep)
        return change, verdicts[change]

    def _judge_alone(
        self, change: Change, datasets: Sequence[Dataset], program: Program
    ) -> Verdict | None:
        """None unless the old project builds."""
        try:
            first = self.laboratory.warehouse(0, datasets[0]).add_project(change.old)
            if all(isinstance(result, Table) for result in first.old.values()):
                return Judge(self.laboratory, change.old, datasets, first).verdict(change, program)
        except EngineCrashError:
            pass
        return None


def _start(dialect: str, stack: ExitStack) -> Callable[[], Engine]:
    """Starts its server, if it has one. The result opens an engine."""
    if dialect == "postgres":
        return partial(Postgres, stack.enter_context(running_postgres()))
    if dialect == "mysql":
        return partial(MySQL, stack.enter_context(running_mysql()))
    if dialect == "trino":
        return partial(Trino, stack.enter_context(running_trino()))
    engines: dict[str, Callable[[], Engine]]
    engines = {"clickhouse": ClickHouse, "databricks": Spark}
    return engines.get(dialect, DuckDB)


@contextmanager
def open_suite(
    name: str, witnesses: int = 0, refactoring: Refactoring | None = None
) -> Iterator[Suite]:
    with ExitStack() as stack:
        open_engine = _start(name.partition("-")[0], stack)
        flat = name in OWN_SUITES
        laboratory = FlatLaboratory(open_engine()) if flat else Laboratory(open_engine)
        yield Suite(name, stack.enter_context(closing(laboratory)), witnesses, refactoring)
