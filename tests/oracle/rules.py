"""Shows that the oracle can fail: disables each soundness rule, and looks for a wrong claim."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

from .judge import Kind
from .program import ROOT, NoAnswerError, Program
from .project import Change
from .suites import Suite, Trial

WRONG_CLAIMS = (Kind.WRONG_SKIP, Kind.WRONG_CLEAN)


@dataclass(frozen=True)
class Catch:
    rule: str
    changes: int  # how many it took
    trial: Trial


def rule_names() -> list[str]:
    header = (ROOT / "src" / "lineage" / "switches.h").read_text()
    return re.findall(r"^\s+X\((\w+)\)", header, re.MULTILINE)


def catches(
    suite: Suite, program: Program, rules: list[str], most_changes: int, first_seed: int = 0
) -> Iterator[Catch]:
    """For each rule, the first change that is judged rightly with it and wrongly without."""
    left = {rule: program.without(rule) for rule in rules}
    tried = 0
    for subject in suite.subjects(first_seed):
        if not left or tried >= most_changes:
            return
        for change in subject.changes:
            tried += 1
            one = replace(subject, changes=[change])
            for rule in _rules_that_matter(change, program, left):
                wrong = [t for t in suite.judged(one, left[rule]) if t.verdict.of(*WRONG_CLAIMS)]
                if wrong and not any(
                    t.verdict.of(*WRONG_CLAIMS) for t in suite.judged(one, program)
                ):
                    del left[rule]
                    yield Catch(rule, tried, wrong[0])


def _rules_that_matter(change: Change, program: Program, left: dict[str, Program]) -> list[str]:
    """Those without which the answer is another. Asking is much cheaper than building."""
    with suppress(NoAnswerError):
        answer = program.diff(change)
        return [rule for rule, weakened in left.items() if weakened.diff(change) != answer]
    return []
