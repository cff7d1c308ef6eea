"""Finds edits that are called harmless and are not, by running them.

The generator knows the columns of every source, and the program only those that are declared. To
write out a star, or to drop a qualifier, is harmless for the columns that a source happens to have.
So an edit loses its label if the engine shows a difference once an undeclared source has others.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from random import Random

from .data import Dataset, SourceTable
from .engines import Table
from .judge import Kind, Laboratory, Verdict
from .program import Claim, Program
from .project import Change, Project
from .warehouse import Outcome

OTHER_COLUMNS = "called harmless, but differs if an undeclared source has other columns or types"
OTHER_READER = "called harmless, but a model that was not edited came out different"
OTHER_ORDER = "called harmless, but a new ORDER BY moved its rows"

_UNFORESEEN = "unforeseen"
_BARE_NAME = re.compile(r"(?<![.\w'])(?!(?:\w_)?[tmc]\d)([a-z]\w*)\b(?![.(])")


def _text(project: Project, names: set[str]) -> str:
    return " ".join(each.sql for each in project.definitions if each.name in names)


def _names(table: SourceTable) -> list[str]:
    return re.findall(r"(?:^|, )(\w+) (?![^(]*\))", table.columns)


def _renamed(table: SourceTable, names: dict[str, str]) -> SourceTable:
    return replace(table, columns=re.sub(r"\w+", lambda m: names.get(m[0], m[0]), table.columns))


def _with_column(table: SourceTable, name: str, kind: str) -> SourceTable:
    if name in _names(table):
        return table
    rows = (f"{row}, '{number}'" for number, row in enumerate(table.rows))
    return SourceTable(table.name, f'{table.columns}, "{name}" {kind} PRIMARY KEY', tuple(rows))


def _other_columns(tables: list[SourceTable], names: list[str]) -> Iterator[list[SourceTable]]:
    """One table's columns change places, or it gains, loses, retypes or alone has a name."""
    for table in tables:
        first, second, *_ = _names(table)
        yield [_renamed(table, {first: second, second: first})]
    for name in (_UNFORESEEN, *names):
        lacking = [_renamed(table, {name: _UNFORESEEN}) for table in tables]
        for table, without in zip(tables, lacking, strict=True):
            yield [without]
            wider = re.sub(rf"\b{name} INT\b(?!\[)", f"{name} BIGINT", table.columns)
            yield [replace(table, columns=wider)]
            for kind in ("INT", "TEXT"):
                yield [_with_column(table, name, kind)]
                yield [*lacking, _with_column(table, name, kind)]


def _other_datasets(change: Change, dataset: Dataset) -> Iterator[Dataset]:
    old, new = (_text(side, set(side.by_name)) for side in (change.old, change.new))
    edited = _text(change.new, change.edited) + _text(change.old, change.edited)
    names = sorted(set(_BARE_NAME.findall(edited)), key=lambda n: (old.count(n) == new.count(n), n))
    declared = change.old.declarations
    tables = [
        each for each in dataset.tables if each.declaration not in declared and each.name in old
    ]
    seen = {dataset.tables}
    for others in _other_columns(tables, names):
        chosen = tuple({table.name: table for table in (*dataset.tables, *others)}.values())
        if chosen not in seen:
            seen.add(chosen)
            yield replace(dataset, tables=chosen)


def _may_differ(program: Program, change: Change, dataset: Dataset, missed: set[str]) -> bool:
    """Asking is much cheaper than building, so it chooses what is worth a build."""
    declarations = tuple(table.declaration for table in dataset.tables)
    old, new = (replace(side, declarations=declarations) for side in (change.old, change.new))
    claims = program.diff(Change(old, new))
    return any(claims.get(name, Claim()).rebuild for name in missed)


def _was_sorted_anew(change: Change, name: str, outcome: Outcome) -> bool:
    """Also where the ORDER BY stands in a subquery, whose order the engine keeps."""
    old, new = (_text(side, {name}).lower().count("order") for side in (change.old, change.new))
    return old != new and isinstance(outcome.after, Table) and outcome.after != outcome.before


def fault_of_label(
    laboratory: Laboratory,
    program: Program,
    change: Change,
    verdict: Verdict,
    datasets: Sequence[Dataset],
) -> str | None:
    """Why the change is not harmless after all."""
    if verdict.differing - change.edited:  # as when a filter moves into a parent with other readers
        return OTHER_READER
    missed = {miss.model for miss in verdict.of(Kind.MISS)} - change.old.below(change.old.drawing)
    if not missed:
        return None
    needed = change.edited | set(change.new.above(missed).by_name)
    change = replace(change, old=change.old.above(needed), new=change.new.above(needed))

    def outcomes(dataset: Dataset) -> dict[str, Outcome]:
        warehouse = laboratory.warehouse(-1, dataset).add_project(change.old)
        found = warehouse.compare(change, verdict.rebuilt, missed)
        return {name: outcome for name, outcome in found.items() if name in missed}

    if "toggle the outermost ORDER BY" in change.edits:
        for dataset in datasets:
            found = outcomes(dataset.shuffled(Random(0)))
            if any(_was_sorted_anew(change, *each) for each in found.items()):
                return OTHER_ORDER
    for dataset in _other_datasets(change, datasets[0]):
        if _may_differ(program, change, dataset, missed) and not all(
            outcome.same for outcome in outcomes(dataset).values()
        ):
            return OTHER_COLUMNS
    return None
