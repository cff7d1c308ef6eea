"""Builds random projects, model by model, keeping the models that the engine can run."""

import re
from collections import Counter
from dataclasses import dataclass, field
from itertools import count
from random import Random

from ..data import SQL_TYPES, source_columns
from ..engines import Table
from ..project import Project
from ..warehouse import Warehouse
from .queries import QueryBuilder, Relation, scope_of
from .templates import Entry, read_entries
from .tree import Column, Field, Item, Model, Node, Query, Select, Text, clone, quoted

MODELS = 7
ATTEMPTS = 60
MOST_ROWS = 200

_KINDS = {
    r"(tiny|small|big|huge)?int(eger|[248])?|numeric": "int",
    r"varchar|text": "text",
    r"boolean": "bool",
    r"date": "date",
    r"(integer|int4)\[\]": "list",
    r"struct\(a \w*int\w*, b varchar\)": "struct",
}
# The one source whose declaration an edit may change.
_ITEMS = "CREATE TABLE items (id «INT|BIGINT», «qty INT, name TEXT|name TEXT, qty INT»«|, age INT»)"
_ITEMS_LOAD = "INSERT INTO items (id, qty, name) SELECT id, qty, status FROM raw.orders"


@dataclass
class Generated:
    """A project with the trees that it was printed from."""

    builder: QueryBuilder
    declarations: tuple[str, ...]
    models: list[Model] = field(default_factory=list)
    relations: list[Relation] = field(default_factory=list)  # sources, then models
    used: Counter[str] = field(default_factory=Counter)  # constructs, by name
    project: Project = field(init=False)

    def printed(self, models: list[Model]) -> Project:
        definitions = tuple(model.definition() for model in models)
        return Project(self.builder.dialect, self.declarations, definitions)

    def visible_to(self, model: Model) -> list[Relation]:
        """What `model` may read without making a cycle."""
        names = [each.name for each in self.models]
        later = names[names.index(model.name) :] if model.name in names else names
        return [relation for relation in self.relations if relation.name not in later]


def construct_names(dialect: str) -> set[str]:
    """Every template that `dialect` can run."""
    files = (read_entries(file, dialect) for file in ("expressions.txt", "idioms.txt"))
    return {entry.name for sections in files for entries in sections.values() for entry in entries}


def _idioms(dialect: str) -> list[Entry]:
    return [entry for entries in read_entries("idioms.txt", dialect).values() for entry in entries]


def idiom_names(dialect: str) -> list[str]:
    return [entry.name for entry in _idioms(dialect)]


def has_harmless_variant(dialect: str, number: int) -> bool:
    idioms = _idioms(dialect)
    templates = idioms[number % len(idioms)].templates
    return any(choice.harmless for template in templates for choice in template.choices)


def only_sources(warehouse: Warehouse, rng: Random) -> Generated:
    builder = QueryBuilder(warehouse.engine.dialect, rng, count(1))
    share, label = rng.choices([(1, "all"), (0, "no"), (0.5, "some")], [5, 4, 1])[0]
    tables = [table for table in warehouse.dataset.tables if rng.random() < share]
    generated = Generated(builder, tuple(table.declaration for table in tables))
    generated.used[f"{label} sources declared"] += 1
    for name, columns in source_columns(builder.dialect).items():
        generated.relations.append(Relation(name, tuple(columns)))
    builder.relations = list(generated.relations)
    return generated


def generate_idiom(warehouse: Warehouse, rng: Random, number: int) -> Generated:
    """As generate_project, but with only one of the idioms, and a reader for each last column."""
    generated = only_sources(warehouse, rng)
    idioms = _idioms(generated.builder.dialect)
    _add_idiom(generated, warehouse, idioms[number % len(idioms)])
    last = generated.relations[-1]
    for name, _ in last.columns[:4] if len(last.columns) > 1 else ():
        reader = Model(
            generated.builder.fresh("m"), Text(f"SELECT {quoted(name)} FROM {last.name}")
        )
        try_models(generated, warehouse, [reader], lenient=True)
    generated.project = generated.printed(generated.models)
    return generated


def generate_project(warehouse: Warehouse, rng: Random) -> Generated:
    """A project over the sources of data.py. It is left built in `warehouse`, which is empty."""
    generated = only_sources(warehouse, rng)
    builder = generated.builder
    if builder.chance(0.15, "source with a changing declaration"):
        items = Model("items", builder.instance(_ITEMS, {}), load=Text(_ITEMS_LOAD))
        try_models(generated, warehouse, [items], lenient=True)
    for _ in range(ATTEMPTS):
        if len(generated.models) >= MODELS:
            break
        builder.used.clear()
        builder.relations = list(generated.relations)
        builder.subqueries_left = 1
        if builder.chance(0.22):
            _add_idiom(generated, warehouse, rng.choice(_idioms(builder.dialect)))
        elif generated.models and builder.chance(0.25, "reader of a few columns"):
            try_models(generated, warehouse, [_reader(builder)], lenient=False)
        else:
            try_models(generated, warehouse, [random_model(builder)], lenient=False)
    generated.project = generated.printed(generated.models)
    return generated


def random_model(builder: QueryBuilder) -> Model:
    query = builder.query(builder.rng.choice((0, 1, 1, 2)))
    model = Model(builder.fresh("m"), query)
    if not query.order and builder.chance(0.06, "outermost ORDER BY"):
        builder.order(query)
    if builder.chance(0.25, "view"):
        model.kind = "VIEW"
    elif builder.chance(0.05, "CREATE TABLE and INSERT"):
        model.declared = [_declared(builder, name, kind) for name, kind in query.columns()]
    elif builder.chance(0.04):
        model.after = _statements_after(builder, model.name, query)
    elif isinstance(query, Select) and builder.chance(0.04, "expression without an alias"):
        query.items.append(Item(builder.item(query).value, "", "other"))
    return model


def _declared(builder: QueryBuilder, name: str, kind: str) -> Node:
    sql_type = "«INT|BIGINT»" if kind == "int" else SQL_TYPES.get(kind, "TEXT")
    return builder.instance(f"$name {sql_type}", {"name": Text(quoted(name))})


def _statements_after(builder: QueryBuilder, name: str, query: Query) -> list[Node]:
    scope = tuple(Field("", column, kind) for column, kind in query.columns())
    targets = [each.name for each in scope if each.kind == "int"]
    if not targets:
        return []
    builder.subqueries_left = 0
    given: dict[str, Node] = {
        "self": Text(name),
        "target": Text(quoted(builder.rng.choice(targets))),
    }
    return [builder.form("statement", scope, given=given)]


def _reader(builder: QueryBuilder) -> Model:
    """A model that only passes on a column or two: the likeliest to be skipped."""
    relation = builder.relations[-1]
    source = builder.source_of(Text(relation.name), list(relation.columns))
    select = Select(source, scope_of(list(source.fields)))
    for each in builder.rng.sample(
        select.inputs, min(len(select.inputs), builder.rng.randint(1, 2))
    ):
        select.items.append(builder.passed(select, each))
    return Model(builder.fresh("m"), select)


def _add_idiom(generated: Generated, warehouse: Warehouse, entry: Entry) -> None:
    builder = generated.builder
    builder.used.append(entry.name)
    for _ in range(20):
        holes = _idiom_holes(builder, entry)
        if holes is None:
            continue
        names = [builder.fresh("m") for _ in entry.templates]
        models = []
        for place, template in enumerate(entry.templates):
            own = {"self": names[place], "parent": names[place - 1], "first": names[0]}
            filled = {hole: clone(node) for hole, node in holes.items()}
            filled |= {hole: Text(name) for hole, name in own.items()}
            models.append(Model(names[place], builder.instance(template, filled, "idiom")))
        if try_models(generated, warehouse, models, lenient=True):
            return


def _idiom_holes(builder: QueryBuilder, entry: Entry) -> dict[str, Node] | None:
    """Tables for $a and $b, and their columns. None if they have too few of some kind."""
    holes: dict[str, Node] = {}
    wanted = sorted({hole for template in entry.templates for hole in template.holes})
    for letter in "ab":
        relation = builder.rng.choice(builder.relations)
        holes[letter] = Text(relation.name)
        scope = tuple(Field("", name, kind) for name, kind in relation.columns)
        unused = builder.rng.sample(scope, len(scope))
        for hole in wanted:
            if found := re.fullmatch(rf"{letter}_([a-z]+)\d", hole):
                chosen = next((each for each in unused if each.kind == found[1]), None)
                if not chosen:
                    return None
                unused.remove(chosen)
                holes[hole] = Column(chosen, False, scope)
    return holes


def try_models(
    generated: Generated, warehouse: Warehouse, models: list[Model], lenient: bool
) -> bool:
    """Adds all of `models`, or none."""
    definitions = [model.definition() for model in models]
    relations = []
    for built, definition in enumerate(definitions, start=1):
        table = warehouse.add(definition)
        if not isinstance(table, Table) or (
            definition.has_rows and not _is_telling(table, lenient or generated.builder.chance(0.1))
        ):
            for earlier in reversed(definitions[:built]):
                warehouse.discard(earlier)
            return False
        if definition.has_rows:
            columns = tuple(zip(table.names, map(_kind, table.types), strict=True))
            weight = (2 + len(generated.models)) * min(len(table.rows) / 6, 1)
            weight /= 1 if any(kind == "int" for _, kind in columns) else 10
            relations.append(Relation(definition.name, columns, weight))
    generated.models += models
    generated.relations += relations
    generated.used.update(generated.builder.used)
    generated.builder.used.clear()
    return True


def _is_telling(table: Table, lenient: bool) -> bool:
    """Whether an edit would be likely to show in the table: it has rows, and they vary."""
    if not 0 < len(table.rows) <= MOST_ROWS:
        return False
    varied = sum(len(set(column)) > 1 for column in zip(*table.rows, strict=True))
    return lenient or (len(table.rows) >= 4 and varied >= 0.7 * len(table.names))


def _kind(engine_type: str) -> str:
    return next((k for pattern, k in _KINDS.items() if re.fullmatch(pattern, engine_type)), "other")
