"""Counts what a run found, and prints it as Markdown."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from .generator import construct_names, edit_names
from .judge import WRONG, Kind
from .suites import Suite, Trial

REFACTOR = "a harmless edit was not proved harmless"
UNSEEN = "an edit to the meaning showed in no model on any data set"
ABSORBED = "a parent did change, but the change did not show in this model"
BESIDE = "the model's own edit did not show, though another did"


def cause_of_miss(trial: Trial, model: str) -> str:
    change = trial.change
    if change.harmless:
        return REFACTOR
    if not trial.verdict.differing:
        return UNSEEN
    return ABSORBED if model in change.new.below(trial.verdict.differing) else BESIDE


class Group(NamedTuple):
    harmless: bool  # every edit
    declared: bool  # every source


@dataclass
class Tally:
    changes: int = 0
    differing: int = 0
    clean_claims: int = 0
    refactorings: Counter[bool] = field(default_factory=Counter)  # by whether none was missed
    skipped: Counter[Group] = field(default_factory=Counter)
    missed: Counter[Group] = field(default_factory=Counter)
    findings: Counter[Kind] = field(default_factory=Counter)
    witnessed: Counter[int] = field(default_factory=Counter)  # by the data sets that it took
    causes: Counter[str] = field(default_factory=Counter)
    edits: Counter[str] = field(default_factory=Counter)
    misses_by_edit: Counter[str] = field(default_factory=Counter)  # where it was the only edit

    def add(self, trial: Trial) -> None:
        change, verdict = trial.change, trial.verdict
        misses = verdict.of(Kind.MISS)
        self.changes += 1
        self.differing += len(verdict.differing)
        self.clean_claims += verdict.clean_claims
        group = Group(
            change.harmless, len(change.new.declarations) == len(trial.datasets[0].tables)
        )
        self.skipped[group] += len(verdict.skipped)
        self.missed[group] += len(misses)
        if change.harmless and (verdict.skipped or misses):
            self.refactorings[not misses] += 1
        self.findings.update(finding.kind for finding in verdict.findings.values())
        self.causes.update(cause_of_miss(trial, miss.model) for miss in misses)
        self.witnessed.update(verdict.witnessed)
        self.edits.update(change.edits)
        if len(change.edits) == 1:
            self.misses_by_edit[change.edits[0]] += len(misses)

    @property
    def wrong(self) -> int:
        return sum(self.findings[kind] for kind in WRONG)

    def precision(self, among: Callable[[Group], bool] = lambda _: True) -> float:
        """Of the affected models that came out the same, the share that was skipped."""
        groups = list(filter(among, self.skipped))
        skipped, missed = (sum(counts[g] for g in groups) for counts in (self.skipped, self.missed))
        return skipped / max(skipped + missed, 1)

    def refactorings_skipped(self) -> float:
        """Of the harmless changes, the share that rebuilt no model needlessly."""
        return self.refactorings[True] / max(self.refactorings.total(), 1)

    def _with_fewer_witnesses(self, most: int) -> tuple[str, str]:
        late = sum(count for tried, count in self.witnessed.items() if tried > most)
        missed = self.missed.total() + late
        share = self.skipped.total() / max(self.skipped.total() + missed, 1)
        return f"precision with --witnesses {most}", f"{share:.1%} ({missed} rebuilds)"

    def markdown(self, suite: Suite, usage: bool) -> str:
        summary: list[tuple[object, ...]] = [
            ("changes", self.changes),
            ("affected models that came out different", self.differing),
            ("affected models that came out the same and were skipped", self.skipped.total()),
            ("rebuilt models whose clean rows and columns were checked", self.clean_claims),
            *((kind.value, self.findings[kind]) for kind in Kind),
            ("precision", f"{self.precision():.1%}"),
            (
                "precision when every edit is harmless",
                f"{self.precision(lambda g: g.harmless):.1%}",
            ),
            (
                "harmless changes without a needless rebuild",
                f"{self.refactorings_skipped():.1%} of {self.refactorings.total()}",
            ),
            (
                "precision when every source is declared",
                f"{self.precision(lambda g: g.declared):.1%}",
            ),
            *(self._with_fewer_witnesses(most) for most in (0, 10) if most < suite.witnesses),
            *suite.set_aside.items(),
        ]
        if suite.laboratory.frugal:  # most of what was rebuilt was never run
            unmeasured = ("precision", "harmless", Kind.MISS.value)
            summary = [row for row in summary if not str(row[0]).startswith(unmeasured)]
        tables = [_table((suite.name, ""), summary)]
        if not suite.laboratory.frugal:
            causes = self.causes.most_common()
            tables.append(_table(("cause of a needless rebuild", "models"), causes))
        if usage:
            generated = suite.name in ("duckdb", "postgres")
            edits = sorted(edit_names() if generated else self.edits)
            constructs = sorted(
                {*suite.constructs, *(construct_names(suite.name) if generated else ())}
            )
            rows = [(edit, self.edits[edit], self.misses_by_edit[edit]) for edit in edits]
            tables.append(_table(("edit", "uses", "needless rebuilds when alone"), rows))
            tables.append(
                _table(("construct", "uses"), [(c, suite.constructs[c]) for c in constructs])
            )
        return "\n\n".join(tables)


def _table(header: tuple[str, ...], rows: Iterable[tuple[object, ...]]) -> str:
    lines = [header, ("---",) * len(header), *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)
