"""Holds each claim about a change against what the engine built."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum
from random import Random

from .data import Dataset
from .engines import BuildError, Engine, Table
from .program import Claim, NoAnswerError, Program
from .project import Change, Project
from .warehouse import Outcome, Warehouse

SHUFFLES = 8


class Kind(Enum):
    WRONG_SKIP = "wrong skip"
    WRONG_CLEAN = "wrong clean rows or columns"
    NO_ANSWER = "no answer"
    MISS = "needless rebuild"
    FALSE_ALARM = "called broken, but builds"
    OPAQUE = "opaque"
    # What the promise assumes.
    UNBOUND_TYPES = "skipped, and fails for its types or values"
    UNBOUND_NAMES = "skipped, and fails for a name in an undeclared source"
    OPEN_CHOICE = "differs where SQL leaves the choice open"


WRONG = (Kind.WRONG_SKIP, Kind.WRONG_CLEAN, Kind.NO_ANSWER)


@dataclass(frozen=True)
class Finding:
    kind: Kind
    model: str
    detail: str = ""


@dataclass
class Verdict:
    findings: dict[tuple[Kind, str], Finding] = field(default_factory=dict)
    rebuilt: set[str] = field(default_factory=set)
    skipped: set[str] = field(default_factory=set)  # affected models, rightly skipped
    differing: set[str] = field(default_factory=set)
    failed: set[str] = field(default_factory=set)
    witnessed: list[int] = field(default_factory=list)  # data sets that each witness took
    clean_claims: int = 0  # rebuilt models whose clean rows and columns were compared

    def note(self, kind: Kind, model: str, detail: str = "") -> None:
        self.findings.setdefault((kind, model), Finding(kind, model, detail))

    def of(self, *kinds: Kind) -> list[Finding]:
        return [finding for finding in self.findings.values() if finding.kind in kinds]


class Laboratory:
    """The engines of one dialect, opened as they are needed and used again for each project."""

    frugal = False  # builds only what a claim is made about, and so cannot tell the precision

    def __init__(self, open_engine: Callable[[], Engine]) -> None:
        self._open_engine = open_engine
        self._engines: dict[int, Engine] = {}

    def warehouse(self, place: int, dataset: Dataset) -> Warehouse:
        """An empty warehouse, which replaces the last one in that place."""
        if place not in self._engines:
            self._engines[place] = self._open_engine()
        return Warehouse(self._engines[place], dataset)

    def close(self) -> None:
        for engine in self._engines.values():
            engine.close()


class Judge:
    """Judges changes to one project. It has the laboratory to itself until it is dropped."""

    def __init__(
        self,
        laboratory: Laboratory,
        project: Project,
        datasets: Sequence[Dataset],
        first: Warehouse | None = None,
    ) -> None:
        """`first` already holds the project on the first data set, in the laboratory's place 0."""
        self.datasets = datasets
        self._laboratory = laboratory
        self._project = project
        self._warehouses = [first] if first else []

    def start_afresh(self) -> None:
        """Forgets what the engines hold."""
        self._warehouses = []

    def _each_warehouse(self) -> Iterator[Warehouse]:
        for place, dataset in enumerate(self.datasets):
            if place == len(self._warehouses):
                warehouse = self._laboratory.warehouse(place, dataset)
                self._warehouses.append(warehouse.add_project(self._project))
            yield self._warehouses[place]

    def verdict(self, change: Change, program: Program) -> Verdict | None:
        """None if an edited model does not build, so that there is no change to speak of."""
        verdict = Verdict()
        try:
            claims = program.diff(change)
        except NoAnswerError as error:
            verdict.note(Kind.NO_ANSWER, "", str(error))
            return verdict
        verdict.rebuilt = rebuilt = {name for name, claim in claims.items() if claim.rebuild}
        claimed = {
            name for name in change.new.by_name if _claims_anything(claims.get(name, Claim()))
        }
        wanted = set(change.new.by_name)
        if self._laboratory.frugal:
            broken = {name for name, claim in claims.items() if claim.status == "broken"}
            wanted = claimed | broken | change.edited
        same: set[str] = set()
        for done, warehouse in enumerate(self._each_warehouse(), start=1):
            outcomes = warehouse.compare(change, rebuilt, wanted)
            if done == 1:
                if not _edits_build(change, outcomes):
                    return None
                same = set(outcomes) & change.affected
                _note_statuses(verdict, claims, outcomes)
            for name, outcome in outcomes.items():
                self._check(verdict, change, name, claims.get(name, Claim()), outcome, warehouse)
                fails = done == 1 and not outcome.same
                if fails or differs(change, name, outcome, name in rebuilt):
                    verdict.differing.add(name)
            same -= verdict.differing
            wanted = same & rebuilt | claimed
            if not wanted & (change.affected | rebuilt):
                break
        verdict.skipped = same - rebuilt
        for name in sorted(same & rebuilt):
            verdict.note(Kind.MISS, name, "; ".join(claims[name].reasons))
        return verdict

    def _check(
        self,
        verdict: Verdict,
        change: Change,
        name: str,
        claim: Claim,
        outcome: Outcome,
        warehouse: Warehouse,
    ) -> None:
        before, after = outcome.before, outcome.after
        if isinstance(after, BuildError):
            verdict.failed.add(name)
            # A model that fails only because a parent did says nothing new.
            if not claim.rebuild and not change.new.by_name[name].words & verdict.failed:
                verdict.note(_blame(change, after, warehouse.dataset), name, str(after))
            return
        if outcome.same or (claim.rebuild and not _claims_clean(claim)):
            return
        columns = _clean_columns(claim, after, warehouse.engine) if claim.rebuild else None
        if before.content(columns) is not None and before.content(columns) == after.content(
            columns
        ):
            return
        if _only_draws_differ(change, name, columns, outcome, warehouse) or self._is_open_choice(
            change, name, columns, before, warehouse
        ):
            verdict.note(Kind.OPEN_CHOICE, name)
        elif claim.rebuild:
            verdict.note(Kind.WRONG_CLEAN, name, f"rows and columns {columns} are called clean")
        else:
            verdict.note(Kind.WRONG_SKIP, name, f"{_describe(before)} becomes {_describe(after)}")

    def _is_open_choice(
        self,
        change: Change,
        name: str,
        columns: list[str] | None,
        before: Table,
        warehouse: Warehouse,
    ) -> bool:
        """Whether the old model itself gives another answer when its sources' rows are shuffled."""
        # A view draws anew whenever it is read, but what a table drew is settled.
        is_view = {side.by_name[name].kind for side in (change.old, change.new)} == {"VIEW"}
        tables = {each for each in change.old.drawing if change.old.by_name[each].kind == "TABLE"}
        if name in change.old.below(tables) or (name in change.old.drawing and not is_view):
            return False
        for seed in range(SHUFFLES):
            spare = self._laboratory.warehouse(-1, warehouse.dataset.shuffled(Random(seed)))
            spare.draws.seed(seed)
            again = spare.add_project(change.old.above([name])).old[name]
            if isinstance(again, Table) and again.content(columns) != before.content(columns):
                return True
        return False


def _only_draws_differ(
    change: Change, name: str, columns: list[str] | None, outcome: Outcome, warehouse: Warehouse
) -> bool:
    """Whether a view is the same but for columns that differ whenever it is read."""
    kinds = {side.by_name[name].kind for side in (change.old, change.new)}
    if columns is None or kinds != {"VIEW"} or name not in change.old.drawing:
        return False
    before, after, again = outcome.before, outcome.after, warehouse.engine.read(name)
    assert isinstance(after, Table)
    steady = [each for each in columns if again.content([each]) == before.content([each])]
    return before.content(steady) is not None and before.content(steady) == after.content(steady)


def differs(change: Change, name: str, outcome: Outcome, rebuilt: bool) -> bool:
    """Whether it built, and is not as before.

    A rebuild is also needed if a table became a view or the reverse, or a new ORDER BY moved rows.
    """
    old, new = change.old.by_name[name], change.new.by_name[name]
    moved = old.kind != new.kind or (old.order != new.order and outcome.after != outcome.before)
    return isinstance(outcome.after, Table) and (not outcome.same or (rebuilt and moved))


def _edits_build(change: Change, outcomes: dict[str, Outcome]) -> bool:
    edited = (outcome for name, outcome in outcomes.items() if name in change.edited)
    return not any(isinstance(outcome.after, BuildError) for outcome in edited)


def _note_statuses(
    verdict: Verdict, claims: dict[str, Claim], outcomes: dict[str, Outcome]
) -> None:
    for name, outcome in outcomes.items():
        claim = claims.get(name, Claim())
        if isinstance(outcome.after, Table):
            verdict.clean_claims += claim.rebuild and _claims_clean(claim)
            if claim.status != "resolved":
                kind = Kind.OPAQUE if claim.status == "opaque" else Kind.FALSE_ALARM
                verdict.note(kind, name, "; ".join(claim.reasons))


def _blame(change: Change, error: BuildError, dataset: Dataset) -> Kind:
    """What it means that a skipped model no longer builds."""
    if not error.about_names:
        return Kind.UNBOUND_TYPES
    all_declared = len(change.new.declarations) == len(dataset.tables)
    return Kind.WRONG_SKIP if all_declared else Kind.UNBOUND_NAMES


def _claims_anything(claim: Claim) -> bool:
    return not claim.rebuild or _claims_clean(claim)


def _claims_clean(claim: Claim) -> bool:
    return claim.rows_clean or any(status == "clean" for _, status in claim.columns)


def _clean_columns(claim: Claim, after: Table, engine: Engine) -> list[str]:
    """The engine's names for the columns that are called clean."""
    listed = [(engine.fold(name), status) for name, status in claim.columns if status != "removed"]
    named = {engine.fold(name) for name, _ in claim.columns}
    by_place = len(listed) == len(after.names) and "*" not in named
    clean = []
    for place, (name, status) in enumerate(listed):
        if status != "clean":
            continue
        if name in after.names:
            clean.append(name)
        elif name == "*":
            clean += [other for other in after.names if other not in named]
        elif by_place:  # an expression without an alias, which the engine prints in its own way
            clean.append(after.names[place])
    return clean


def _describe(table: Table) -> str:
    columns = ", ".join(
        f"{name} {kind}" for name, kind in zip(table.names, table.types, strict=True)
    )
    return f"{len(table.rows)} rows of ({columns})"
