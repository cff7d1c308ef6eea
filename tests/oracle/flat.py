"""A warehouse for engines that have no search path, and on which a statement is dear.

All models live in one schema, under their own names. One is built only when it is asked for, and
only once for the same text over the same inputs.
"""

from collections.abc import Collection, Hashable

from .data import Dataset
from .engines import BuildError, Engine, Table
from .judge import Laboratory
from .project import Change, Definition, Project
from .warehouse import Outcome, Result, Warehouse

SCHEMA = "models"


class Schema:
    """What one engine holds now, and what it has answered."""

    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self.results: dict[Hashable, Result] = {}
        self._held: dict[str, tuple[str, Hashable]] = {}  # the kind and the identity of each
        engine.clear(SCHEMA)
        engine.use(SCHEMA)

    def holds(self, definition: Definition, recipe: Hashable) -> bool:
        return recipe in self.results and self._held.get(definition.name) == (
            definition.kind,
            self.identity(definition, recipe),
        )

    def build(self, definition: Definition, recipe: Hashable) -> None:
        """Over the parents that it holds."""
        name, kind = definition.name, definition.kind
        if name in self._held:
            self.engine.drop(self._held.pop(name)[0], name)
        try:
            self.engine.create(definition)
            if recipe not in self.results:
                self.results[recipe] = self.engine.read(name)
        except BuildError as error:
            self.results[recipe] = error
            self.engine.drop(kind, name)
        else:
            self._held[name] = kind, self.identity(definition, recipe)

    def identity(self, definition: Definition, recipe: Hashable) -> Hashable:
        """All that its readers can see: a table's content, or how a view is made."""
        return self.results.get(recipe, recipe) if definition.kind == "TABLE" else recipe


class FlatWarehouse(Warehouse):
    def __init__(self, schema: Schema, dataset: Dataset) -> None:
        self._schema = schema
        super().__init__(schema.engine, dataset)

    def _load(self) -> None:
        self._sources = {each.name: self.engine.source(each) for each in self.dataset.tables}

    def _parents(self, project: Project, definition: Definition) -> list[Definition]:
        known = self._sources | project.by_name
        return [known[word] for word in sorted(definition.words) if word in known]

    def _recipe(self, project: Project, definition: Definition) -> Hashable:
        inputs = []
        for parent in self._parents(project, definition):
            if isinstance(self.result(project, parent.name), BuildError):
                return None
            inputs.append(self._schema.identity(parent, self._recipe(project, parent)))
        return definition, *inputs

    def _provide(self, project: Project, definition: Definition) -> None:
        """Leaves it in the engine, with all that reading it needs."""
        recipe = self._recipe(project, definition)
        held = self._schema.holds(definition, recipe)
        if not held or definition.kind == "VIEW":
            for parent in self._parents(project, definition):
                self._provide(project, parent)
        if not held:
            self._schema.build(definition, recipe)

    def result(self, project: Project, name: str) -> Result:
        """Of a model or a source."""
        definition = project.by_name.get(name) or self._sources[name]
        recipe = self._recipe(project, definition)
        if recipe is None:
            return BuildError("a parent failed")
        if recipe not in self._schema.results:
            self._provide(project, definition)
        return self._schema.results[recipe]

    def add_project(self, project: Project) -> "FlatWarehouse":
        self.old = {name: self.result(project, name) for name in project.by_name}
        return self

    def compare(
        self, change: Change, rebuilt: Collection[str], wanted: Collection[str]
    ) -> dict[str, Outcome]:
        judged = change.affected | set(rebuilt)
        names = [name for name in change.new.above(judged & set(wanted)).by_name if name in judged]
        befores = {name: self.result(change.old, name) for name in names}
        return {
            name: Outcome(before, self.result(change.new, name))
            for name, before in befores.items()
            if isinstance(before, Table)
        }


class FlatLaboratory(Laboratory):
    """Its warehouses share one engine, and stay valid side by side."""

    frugal = True

    def __init__(self, engine: Engine) -> None:
        self.schema = Schema(engine)

    def warehouse(self, place: int, dataset: Dataset) -> FlatWarehouse:
        return FlatWarehouse(self.schema, dataset)

    def close(self) -> None:
        self.schema.engine.close()
