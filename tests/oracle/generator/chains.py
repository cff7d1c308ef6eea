"""Projects in one dialect's own constructs, from the templates in `dialects/`.

A model is a step over an earlier one. Its holes are filled from the columns that the engine says
that one has, so a name that the engine made up is read like any other. See dialects/common.txt.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import combinations, product
from random import Random

from ..data import Dataset, SourceTable
from ..engines import Table
from ..project import Change, Definition, Project
from .templates import HOLE, Entry, Template, parse_template, read_entries

STEPS = 4
READERS = 2
# How often a model is picked, and how many variants of it are made each time. Any two of those, or
# one and the model, make a change, so more variants give more changes for each statement.
EDITS = (3, 4)
EDITS_ON_TRINO = (2, 9)
ATTEMPTS = 12
MOST_ROWS = 120

_NUMBER = r"(u?int|bigint|smallint|tinyint|decimal|double|float)"
_PAIR = r"(struct|row|tuple)\W(?=.*\ba\b)(?=.*\bb\b)"
# The holes that take a column, and the types that fit.
_KINDS = {
    "int": _NUMBER,
    "text": r"(var)?char|string|\w*text",
    "date": r"date",
    "struct": _PAIR,
    "structs": rf"array\W{_PAIR}",
    "ints": rf"array\W{_NUMBER}",
    "map": r"map",
    "json": r"json|variant",
    "any": r"",
}

Result = Callable[[Project, str], object]  # what a model of a project comes out as


class UnfilledError(Exception):
    """There is no column for a hole."""


@dataclass(frozen=True)
class Filled:
    """A template with its choices made, and what is in its holes."""

    template: Template
    picks: tuple[int, ...]
    fills: tuple[tuple[str, "Fill"], ...]


Fill = str | Filled | tuple[Filled, ...]  # a column, a piece of SQL, or a select list


def _text(fill: Fill) -> str:
    if isinstance(fill, tuple):
        return ", ".join(map(_text, fill))
    if isinstance(fill, str):
        return fill
    fills = dict(fill.fills)
    text = fill.template.text(list(fill.picks))
    return HOLE.sub(lambda hole: _text(fills.get(hole[1], hole[0])), text)


@cache
def sections(dialect: str) -> dict[str, list[Entry]]:
    """The dialect's own entries count twice."""
    common, own = (read_entries(f"dialects/{file}.txt", dialect) for file in ("common", dialect))
    return {name: common.get(name, []) + 2 * own.get(name, []) for name in common | own}


def idioms(dialect: str) -> list[Entry]:
    return read_entries(f"dialects/{dialect}.txt", dialect)["idioms"]


def sources(dialect: str, rng: Random) -> Dataset:
    """A few rows with nulls and duplicates."""

    def value(template: Template) -> str:
        text = template.text([rng.randrange(len(each.options)) for each in template.choices])
        return HOLE.sub(lambda hole: rng.choice(("NULL", *"0112233")[hole[1] == "digit" :]), text)

    tables = []
    for name, count in (("facts", 8), ("lookup", 4)):
        columns = read_entries(f"dialects/{dialect}.txt", dialect)[name]
        declared = ", ".join(f"{each.name} {each.templates[0].text([])}" for each in columns)
        rows = [", ".join(value(each.templates[1]) for each in columns) for _ in range(count)]
        tables.append(SourceTable(name, declared, (*rows, rows[0])))
    return Dataset(tuple(tables))


@dataclass
class Writer:
    """Fills and varies templates over the two tables that a model may read."""

    dialect: str
    rng: Random
    parent: Table
    other: Table

    def _quoted(self, name: str) -> str:
        quote = '"' if self.dialect == "trino" else "`"
        return quote + name.replace(quote, 2 * quote) + quote

    def _columns(self, table: Table, kind: str) -> list[str]:
        return [
            name if name.isidentifier() else self._quoted(name)
            for name, written in zip(table.spellings, table.types, strict=True)
            if re.match(_KINDS[kind], written.lower().replace("nullable(", ""))
        ]

    def _fill(self, hole: str, taken: list[Fill]) -> Fill:
        kind = hole.rstrip("0123456789")
        if kind == "columns":
            return tuple(map(self._item, self._columns(self.parent, "any")))
        if kind in sections(self.dialect):
            return self.filled(self.rng.choice(sections(self.dialect)[kind]).templates[0])
        if kind in _KINDS:
            columns = self._columns(self.parent, kind)
        else:
            ours = self._columns(self.parent, "int")
            columns = [c for c in self._columns(self.other, "int") if kind == "theirs" or c in ours]
        if not columns:
            raise UnfilledError(hole)
        return self.rng.choice([column for column in columns if column not in taken] or columns)

    def _item(self, column: str) -> Filled:
        """The column, or a new value of its kind under its name."""
        kind = next(kind for kind in _KINDS if column in self._columns(self.parent, kind))
        if f"new_{kind}" in sections(self.dialect) and self.rng.random() < 0.3:
            with suppress(UnfilledError):
                return self.filled(parse_template(f"$new_{kind} AS $any"), any=column)
        return self.filled(parse_template("$any"), any=column)

    def filled(self, template: Template, picks: tuple[int, ...] = (), /, **settled: Fill) -> Filled:
        picks = picks or tuple(self.rng.randrange(len(each.options)) for each in template.choices)
        fills: dict[str, Fill] = {}
        for hole in HOLE.findall(template.text(list(picks))):
            if hole not in (*fills, "in", "other"):
                fills[hole] = settled.get(hole) or self._fill(hole, [*fills.values()])
        return Filled(template, picks, tuple(fills.items()))

    def varied(self, fill: Filled) -> Filled:
        """With one choice or one hole changed, at any depth."""
        rng, fills = self.rng, dict(fill.fills)
        sizes = [len(each.options) for each in fill.template.choices]
        weights = [2] * len(sizes) + [_weight(each) for each in fills.values()]
        if not weights:
            return fill
        (place,) = rng.choices(range(len(weights)), weights)
        picks = list(fill.picks)
        if place < len(sizes):
            picks[place] = (picks[place] + rng.randrange(1, sizes[place])) % sizes[place]
        else:
            hole, old = fill.fills[place - len(sizes)]
            fills[hole] = self._refilled(hole, old)
        return self.filled(fill.template, tuple(picks), **fills)

    def _refilled(self, hole: str, old: Fill) -> Fill:
        if isinstance(old, tuple):
            return self._rearranged(old)
        if self.rng.random() < (0.7 if isinstance(old, str) else 0.3):
            return self._fill(hole, [old])
        if isinstance(old, Filled):
            return self.varied(old)
        return self.rng.choice((old.swapcase(), self._quoted(old)))

    def _rearranged(self, old: tuple[Filled, ...]) -> tuple[Filled, ...]:
        rng, items = self.rng, list(old)
        place = rng.randrange(len(items))
        edit = rng.choices(("vary", "replace", "add", "drop", "move"), (3, 8, 4, 1, 2))[0]
        item = items[place] if edit == "add" else items.pop(place)
        if edit == "vary":
            items.insert(place, self.varied(item))
        elif edit == "replace" and isinstance(column := dict(item.fills).get("any"), str):
            known = column in self._columns(self.parent, "any")
            drawn = (self._item(column) for _ in range(ATTEMPTS if known else 0))
            items.insert(place, next((each for each in drawn if each != item), item))
        elif edit != "drop":
            added = self.filled(parse_template("$extra")) if edit == "add" else item
            items.insert(rng.randint(0, len(items)), added)
        return tuple(items)


def _weight(fill: Fill) -> int:
    """About how many ways there are to vary it."""
    if isinstance(fill, Filled):
        return 1 + len(fill.picks) + sum(_weight(each) for _, each in fill.fills)
    return 1 if isinstance(fill, str) else 3 * len(fill)


@dataclass(frozen=True)
class Model:
    construct: str
    step: Filled
    parent: str
    other: str
    kind: str  # TABLE or VIEW
    inlines: str = ""  # it repeats its parent's query, as a CTE or as a subquery


@dataclass(frozen=True)
class Chain:
    dialect: str
    declarations: tuple[str, ...]
    models: dict[str, Model]

    def _query(self, name: str) -> str:
        model = self.models[name]
        text = _text(model.step).replace("$other", model.other)
        if not model.inlines or model.parent not in self.models:
            return text.replace("$in", model.parent)
        inner, alias = self._query(model.parent), f"{model.parent}_again"
        if model.inlines == "CTE" and not text.startswith("WITH"):
            return f"WITH {alias} AS ({inner}) {text.replace('$in', alias)}"
        text = re.sub(r"\$in(?![.]| [a-z]| AS )", f"$in {alias}", text).replace("$in.", f"{alias}.")
        return text.replace("$in", f"({inner})")

    @cached_property
    def project(self) -> Project:
        definitions = (
            Definition(name, f"CREATE {model.kind} {name} AS {self._query(name)}")
            for name, model in self.models.items()
        )
        return Project(self.dialect, self.declarations, tuple(definitions))

    def having(self, name: str, model: Model) -> "Chain":
        return replace(self, models=self.models | {name: model})


class Chains:
    """Grows one project, and changes to it, out of models that the engine builds."""

    def __init__(self, dialect: str, dataset: Dataset, result: Result, rng: Random) -> None:
        declared = dataset.tables if rng.random() < 0.7 else ()
        self.chain = Chain(dialect, tuple(table.declaration for table in declared), {})
        self._sources = [table.name for table in dataset.tables]
        self._result = result
        self._rng = rng
        for number in range(1, STEPS + 1):
            self._grow(f"m{number}", "first" if number == 1 else "steps")
        for number in range(1, READERS + 1):
            self._grow(f"r{number}", "readers")

    def _writer(self, parent: str, other: str) -> Writer:
        ours, theirs = (self._result(self.chain.project, name) for name in (parent, other))
        assert isinstance(ours, Table) and isinstance(theirs, Table)
        return Writer(self.chain.dialect, self._rng, ours, theirs)

    def _grow(self, name: str, section: str) -> None:
        rng = self._rng
        steps = [each for each in self.chain.models if each.startswith("m")] or self._sources[:1]
        for _ in range(ATTEMPTS):
            entry = rng.choice(sections(self.chain.dialect)[section])
            parent = rng.choice(steps[1:] or steps if section == "readers" else steps[:1] + steps)
            other = rng.choice([*steps, *self._sources])
            with suppress(UnfilledError):
                step = self._writer(parent, other).filled(entry.templates[0])
                kind = rng.choice(("TABLE", "TABLE", "VIEW"))
                inlines = rng.choices(("", "CTE", "subquery"), (10, 1, 1))[0]
                model = Model(entry.name, step, parent, other, kind, inlines)
                grown = self.chain.having(name, model)
                table = self._result(grown.project, name)
                if isinstance(table, Table) and 0 < len(table.rows) <= MOST_ROWS:
                    self.chain = grown
                    return

    def _edited(self, model: Model) -> Model:
        edit = self._rng.choices(("vary", "inline", "store"), (12, 2, 1))[0]
        if edit == "inline":
            return replace(model, inlines=self._rng.choice(("", "CTE", "subquery")))
        if edit == "store":
            return replace(model, kind="VIEW" if model.kind == "TABLE" else "TABLE")
        with suppress(UnfilledError):
            return replace(model, step=self._writer(model.parent, model.other).varied(model.step))
        return model

    def changes(self) -> Iterator[Change]:
        """Those to the last models come first, since they leave the earlier ones standing."""
        names = [name for name in self.chain.models if name.startswith("m")]
        times, variants = EDITS_ON_TRINO if self.chain.dialect == "trino" else EDITS
        picked = self._rng.choices(names[:1] + names, k=times) if names else []
        for name in sorted(picked, reverse=True):
            model, projects = self.chain.models[name], [self.chain.project]
            for _ in range(3 * variants):
                project = self.chain.having(name, self._edited(model)).project
                if len(projects) > variants or project in projects:
                    continue
                if isinstance(self._result(project, name), Table):
                    for old in projects:
                        yield Change(old, project, (model.construct,))
                    projects.append(project)


def idiom_changes(dialect: str, idiom: Entry, dataset: Dataset, result: Result) -> Iterator[Change]:
    """Between any two of its variants that are one choice apart, with and without declarations."""
    template = idiom.templates[0]
    variants = {}
    for picks in product(*(range(len(each.options)) for each in template.choices)):
        queries = template.text(list(picks)).split(" ;; ")
        definitions = []
        for number, query in enumerate(queries, start=1):
            kind = "VIEW" if query.startswith("VIEW ") else "TABLE"
            sql = f"CREATE {kind} m{number} AS {query.removeprefix('VIEW ')}"
            definitions.append(Definition(f"m{number}", sql))
        project = Project(dialect, (), tuple(definitions))
        if isinstance(result(project, definitions[-1].name), Table):
            variants[picks] = project
    for declarations in (tuple(table.declaration for table in dataset.tables), ()):
        sides = {picks: replace(old, declarations=declarations) for picks, old in variants.items()}
        for project in sides.values():  # which shows whether it is called broken
            last = project.definitions[-1]
            blank = Definition(last.name, f"CREATE TABLE {last.name} AS SELECT 0 AS blank")
            old = replace(project, definitions=(*project.definitions[:-1], blank))
            yield Change(old, project, (idiom.name,))
        for first, second in combinations(sides, 2):
            if sum(ours != theirs for ours, theirs in zip(first, second, strict=True)) == 1:
                yield Change(sides[first], sides[second], (idiom.name,))
                yield Change(sides[second], sides[first], (idiom.name,))
