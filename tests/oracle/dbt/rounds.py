"""A round is one dbt project that holds many independent changes, since dbt is slow to start."""

import difflib
import json
import pickle
import shutil
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random
from typing import TypeVar

from ..data import USUAL, Dataset, random_dataset
from ..engines import BuildError, DuckDB, EngineCrashError, Table
from ..generator import generate_change, generate_project
from ..generator.layers import generate_layers
from ..judge import WRONG, Finding, Judge, Laboratory
from ..program import Claim, Program
from ..project import Change
from ..warehouse import Outcome, Result, Warehouse
from .builds import Build, more_rows, sources_script
from .disguises import PACKAGE, Side
from .writer import SEED, Writer, within_dbt

WAYS = {
    "source with source": ("old", "new"),
    "manifest with source": ("old.json", "new"),
    "manifest with manifest": ("old.json", "new.json"),
}
CHANGES_A_PROJECT = 4
SECRET = "hush-hush"  # as disguises.txt sets it

T = TypeVar("T")
Tables = dict[str, Result]


def _writers(seed: int, laboratory: Laboratory, dataset: Dataset) -> Iterator[Writer]:
    """Never ends. Each has an edit, and its edited queries build as plain SQL."""
    rng, number = Random(f"dbt {seed}"), 0
    while True:
        try:
            warehouse = laboratory.warehouse(0, dataset)
            generated = rng.choice((generate_project, generate_layers))(warehouse, rng)
            tables = {n: t for n, t in warehouse.old.items() if isinstance(t, Table)}
            tables[SEED] = warehouse.engine.read(f"raw.{SEED}")
            for _ in range(CHANGES_A_PROJECT):
                change = generate_change(generated, rng)
                change = within_dbt(
                    change if rng.random() < 0.7 else Change(change.old, change.old)
                )
                outcomes = warehouse.compare(change, (), change.edited).values()
                if any(isinstance(each.after, BuildError) for each in outcomes):
                    continue
                # What an edit cannot reach would only cost time.
                names = list(change.old.by_name)
                near = change.affected | change.edited or names[: len(names) // 2 + 1]
                near = {*change.old.above(near).by_name, *change.new.above(near).by_name}
                near = {*change.old.above(near).by_name, *change.new.above(near).by_name}
                change = replace(change, old=change.old.above(near), new=change.new.above(near))
                writer = Writer(f"c{number}", change, tables, rng)
                if writer.change.edited:
                    number += 1
                    yield writer
        except EngineCrashError:
            continue


class _Built(Warehouse):
    """What dbt built. `old` has the plain project, by which the judge tells an open choice."""

    def __init__(self, plain: Warehouse, outcomes: dict[str, Outcome]) -> None:
        vars(self).update(vars(plain))
        self._outcomes = outcomes

    def compare(self, *_: object) -> dict[str, Outcome]:
        return self._outcomes


class _Judge(Judge):
    runs: list[_Built]

    def _each_warehouse(self) -> Iterator[Warehouse]:
        return iter(self.runs)


class _Answer(Program):
    """What the program has said of the whole round."""

    def __init__(self, claims: dict[str, Claim]) -> None:
        self._claims = claims

    def diff(self, change: Change) -> dict[str, Claim]:
        return self._claims


def _own(writer: Writer, by_name: dict[str, T]) -> dict[str, T]:
    prefix = f"{writer.folder}_"
    return {n.removeprefix(prefix): v for n, v in by_name.items() if n.startswith(prefix)}


@dataclass(frozen=True)
class Case:
    """A finding, and the change that it is about."""

    finding: Finding
    writer: Writer

    def __str__(self) -> str:
        old, new = (side.texts() for side in self.writer.sides)
        lines = [f"-- {', '.join(self.writer.change.edits)}"]
        for path in sorted({*old, *new}):
            marked = difflib.ndiff(old.get(path, "").splitlines(), new.get(path, "").splitlines())
            lines += [f">>> {path}", *(line for line in marked if not line.startswith("?"))]
        finding = self.finding
        return "\n".join([*lines, f"-- {self.writer.folder}_{finding.model}: {finding.detail}"])


class Round:
    """Writes and builds both sides in `scratch`. The seed and the size decide everything."""

    def __init__(self, seed: int, size: int, scratch: Path) -> None:
        rng = Random(f"round {seed}")
        self.scratch = scratch
        self._datasets = [random_dataset("duckdb", USUAL, rng) for _ in range(2)]
        with closing(Laboratory(DuckDB)) as laboratory:
            stream = _writers(seed, laboratory, self._datasets[0])
            self.writers = [next(stream) for _ in range(size)]
        self._target = rng.choice(("dev", "prod"))
        self._flags = ["--target", self._target] if rng.random() < 0.3 else []
        self._local = rng.random() < 0.5
        self._sees_environment = rng.random() < 0.5
        sides = [self._gathered(place) for place in range(2)]
        self._environment, self._vars = (
            sides[0].files.pop(key, {}) | sides[1].files.pop(key, {})
            for key in ("environment", "vars")
        )
        self._runs = list(zip(*map(self._build, ("old", "new"), sides), strict=True))

    @classmethod
    def kept_in(cls, folder: Path, seed: int, size: int) -> "Round":
        """Builds it unless an earlier run has, since dbt takes most of the time."""
        record = folder.resolve() / f"{seed}-{size}" / "round.pickle"
        if not record.exists():
            record.parent.mkdir(parents=True, exist_ok=True)
            record.write_bytes(pickle.dumps(cls(seed, size, record.parent)))
        built: Round = pickle.loads(record.read_bytes())
        return built

    def _gathered(self, place: int) -> Side:
        side = Side()
        database = str(self.scratch / "shop.duckdb")
        output = {"type": "duckdb", "path": database, "config_options": {"threads": 1}}
        outputs = {name: output | {"schema": name} for name in ("dev", "prod")}
        side.add("profiles.yml", {"shop": {"target": "dev", "outputs": outputs}})
        side.add("dbt_project.yml", {"name": "shop", "profile": "shop"})
        side.add(f"{PACKAGE}dbt_project.yml", {"name": "kit"})
        if self._local:
            side.add("packages.yml", {"packages": [{"local": PACKAGE}]})
        tables = [{"name": table.name.removeprefix("raw.")} for table in self._datasets[0].tables]
        side.add("models/sources.yml", {"sources": [{"name": "raw", "tables": tables}]})
        for writer in self.writers:
            for path, content in writer.sides[place].files.items():
                side.add(path, content)
        return side

    def _build(self, name: str, side: Side) -> list[Tables]:
        """The tables after a first run, and after a second on more rows."""
        folder = self.scratch / name
        shutil.rmtree(folder, ignore_errors=True)
        for path, text in side.texts().items():
            file = folder / (path if self._local else path.replace(PACKAGE, "dbt_packages/kit/"))
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(text)
        if self._local:  # as `dbt deps` does
            (folder / "dbt_packages").mkdir()
            (folder / "dbt_packages/kit").symlink_to(folder / PACKAGE)
        arguments = ["--target", self._target, "--vars", json.dumps(self._vars)]
        build = Build(folder, self.scratch / "shop.duckdb", arguments, self._environment)
        first = build.run(sources_script(self._datasets[0]), "build")
        shutil.copy(build.target / "manifest.json", self.scratch / f"{name}.json")
        again = [f"*.{writer.folder}.*" for writer in self.writers if writer.accumulates]
        return [first, build.run(more_rows(self._datasets[1]), "run", "--select", "none", *again)]

    def claims(self, program: Program, old: str, new: str) -> dict[str, Claim]:
        environment = self._environment if self._sees_environment else {}
        claims = program.claims(self.scratch / old, self.scratch / new, self._flags, environment)
        assert SECRET not in repr(claims), "a report shows the value of an environment variable"
        return claims

    def judged(self, claims: dict[str, Claim], counts: Counter[str]) -> list[Case]:
        cases = []
        with closing(Laboratory(DuckDB)) as laboratory:
            for writer in self.writers:
                change = writer.change
                plain = laboratory.warehouse(0, self._datasets[0]).add_project(change.old)
                judge = _Judge(laboratory, change.old, self._datasets)
                judge.runs = [_Built(plain, _outcomes(writer, *run)) for run in self._runs]
                verdict = judge.verdict(change, _Answer(_own(writer, claims)))
                if not verdict or not judge.runs[0].compare():
                    counts["set aside, as dbt did not build them"] += 1
                    continue
                counts["changes"] += 1
                counts["models that differed"] += len(verdict.differing)
                counts["skips"] += len(verdict.skipped)
                counts["rebuilt with clean claims"] += verdict.clean_claims
                counts["wrong claims"] += len(verdict.of(*WRONG))
                counts.update(each.kind.value for each in verdict.findings.values())
                cases += [Case(finding, writer) for finding in verdict.findings.values()]
        return cases


def _outcomes(writer: Writer, old: Tables, new: Tables) -> dict[str, Outcome]:
    """Parents first."""
    old, new = _own(writer, old), _own(writer, new)
    return {
        name: Outcome(before, new[name])
        for name in writer.change.new.by_name
        if name in new and isinstance(before := old.get(name), Table)
    }
