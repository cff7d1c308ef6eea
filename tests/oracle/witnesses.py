"""Tells a needless rebuild from a change that the first data sets did not show.

A witness is a data set on which a model does differ. A rebuild that has one was needed.
"""

from collections.abc import Iterable, Mapping

from .data import Dataset
from .judge import Kind, Laboratory, Verdict, differs
from .project import Change


def _missed(verdict: Verdict) -> set[str]:
    return {finding.model for finding in verdict.of(Kind.MISS)}


def seek_witnesses(
    laboratory: Laboratory, verdicts: Mapping[Change, Verdict], datasets: Iterable[Dataset]
) -> None:
    """Takes back each miss that has a witness. The changes are all to one project."""
    for tried, dataset in enumerate(datasets, start=1):
        doubted = {change: verdict for change, verdict in verdicts.items() if _missed(verdict)}
        if not doubted:
            return
        needed: set[str] = set()
        for change, verdict in doubted.items():
            needed |= change.edited | set(change.new.above(_missed(verdict)).by_name)
        old = next(iter(doubted)).old.above(needed)
        warehouse = laboratory.warehouse(-1, dataset).add_project(old)
        for change, verdict in doubted.items():
            missed = _missed(verdict)
            for name, outcome in warehouse.compare(change, verdict.rebuilt, missed).items():
                if name in missed and differs(change, name, outcome, rebuilt=True):
                    del verdict.findings[Kind.MISS, name]
                    verdict.differing.add(name)
                    verdict.witnessed.append(tried)
