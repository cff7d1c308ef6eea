"""Builds the old project once on one data set, and then any number of changes to it.

The old models live in the schema `before`. A change is built in `after`, which comes first on the
search path, so only those models are built again whose text or inputs differ.
"""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from random import Random

from .data import Dataset
from .engines import BuildError, Engine, Table
from .project import Change, Definition, Project

Result = Table | BuildError
_NO_ROWS = Table((), (), (), ())


@dataclass(frozen=True)
class Outcome:
    """One model on both sides."""

    before: Table
    after: Result

    @property
    def same(self) -> bool:
        after = self.after
        if not isinstance(after, Table) or after.spellings != self.before.spellings:
            return False
        return after == self.before or after.content() == self.before.content()


class Warehouse:
    def __init__(self, engine: Engine, dataset: Dataset) -> None:
        self.engine = engine
        self.dataset = dataset
        self.old: dict[str, Result] = {}
        self.draws = Random(0)  # seeds the engine's random()
        self._load()

    def _load(self) -> None:
        engine = self.engine
        engine.use("pg_catalog" if engine.dialect == "postgres" else "main")
        engine.clear("spare", "after", "before", "raw")
        engine.use("raw")
        engine.run(self.dataset.script())
        engine.use("before", "raw")

    def add(self, definition: Definition) -> Result:
        """Builds one more definition of the old project."""
        result = self.old[definition.name] = self._build(definition, "before")
        return result

    def add_project(self, project: Project) -> "Warehouse":
        for definition in project.definitions:
            self.add(definition)
        return self

    def discard(self, definition: Definition) -> None:
        del self.old[definition.name]
        self._drop(definition, "before")

    def _drop(self, definition: Definition, schema: str) -> None:
        self.engine.run(f"DROP {definition.kind} IF EXISTS {schema}.{definition.name}")

    def _build(self, definition: Definition, schema: str) -> Result:
        """Creates it in `schema`, which must be first on the search path."""
        try:
            seed = f"SELECT setseed({self.draws.random()});" if "random" in definition.words else ""
            self.engine.run(f"{seed}{definition.sql};\n{definition.load}")
            return self.engine.read(definition.name) if definition.has_rows else _NO_ROWS
        except BuildError as error:
            self._drop(definition, schema)
            return error

    def compare(
        self, change: Change, rebuilt: Collection[str], wanted: Collection[str]
    ) -> dict[str, Outcome]:
        """The outcome of each affected or rebuilt model that the old project has and could build.

        Only those are built that are `wanted`, or that one which is wanted reads.
        As in production, a model that draws random values draws anew only if it is in `rebuilt`.
        """
        results = dict(self.old)
        hidden = [old for old in change.old.definitions if old.name not in change.new.by_name]
        moved = {old.name for old in hidden}  # these may look different to their readers
        for old in hidden:
            self._hide(old)
        self.engine.use("after", "before", "raw")
        needed = change.new.above(wanted).definitions
        for new in needed:
            draws = new.name in change.new.drawing
            if not (
                new.name in change.edited or new.words & moved or (draws and new.name in rebuilt)
            ):
                continue
            old_result = self.old.get(new.name)
            if isinstance(old_result, BuildError):
                old_result = None
            result = results[new.name] = self._build(new, "after")
            if isinstance(result, BuildError) and old_result:
                hidden.append(change.old.by_name[new.name])
                self._hide(hidden[-1])
            elif old_result and draws and new.has_rows and new.name not in rebuilt:
                results[new.name] = result = self._keep_draws(change, new, bool(hidden))
            if result != old_result or new.kind != "TABLE":
                moved.add(new.name)
        self.engine.use("before", "raw")
        self.engine.clear("after")
        for old in hidden:
            self._hide(old, undo=True)
        judged = change.affected | set(rebuilt)
        return {
            new.name: Outcome(before, results[new.name])
            for new in needed
            if new.is_model and new.name in judged
            if isinstance(before := self.old.get(new.name), Table)
        }

    def _hide(self, old: Definition, undo: bool = False) -> None:
        """Keeps readers from finding the old table of a model that is gone or failed."""
        if old.has_rows and isinstance(self.old[old.name], Table):
            names = (f"hidden_{old.name}", old.name) if undo else (old.name, f"hidden_{old.name}")
            self.engine.run(f"ALTER {old.kind} before.{names[0]} RENAME TO {names[1]}")

    def _keep_draws(self, change: Change, new: Definition, tables_hidden: bool) -> Result:
        """A skipped model keeps its old draws, unless repeated builds show that it did change."""
        old = change.old.by_name[new.name]
        kept = self.old[new.name]
        for rounds in () if tables_hidden else (2, 30):
            befores = self._repeat(old, rounds, "before")
            afters = self._repeat(new, rounds, "after", "before")
            if not befores or not afters or _could_be_alike(befores, afters):
                break
        else:
            kept = kept if tables_hidden else afters[0]
        self.engine.use("after", "before", "raw")
        if new.kind == "TABLE" and kept is self.old[new.name]:
            self._drop(new, "after")
        return kept

    def _repeat(self, definition: Definition, rounds: int, *schemas: str) -> list[Table]:
        self.engine.use("spare", *schemas, "raw")
        results = []
        for _ in range(rounds):
            results.append(self._build(definition, "spare"))
            self._drop(definition, "spare")
        return [result for result in results if isinstance(result, Table)]


def _could_be_alike(befores: list[Table], afters: list[Table]) -> bool:
    """False if a column always holds the same on one side, and never holds that on the other."""
    if (befores[0].names, befores[0].types) != (afters[0].names, afters[0].types):
        return False
    for place in range(len(befores[0].names)):
        old, new = (
            {frozenset(Counter(row[place] for row in table.rows).items()) for table in tables}
            for tables in (befores, afters)
        )
        if min(len(old), len(new)) == 1 and old.isdisjoint(new):
            return False
    return True
