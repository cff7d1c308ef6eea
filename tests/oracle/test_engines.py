"""Whole changes on the warehouses' engines. `./dev engines` installs them, and names them here."""

import os
from itertools import islice, takewhile

import pytest

from .generator.chains import idioms
from .judge import Kind
from .program import Claim
from .scripts import SCALE
from .suites import OWN_CONSTRUCTS, Suite, open_suite
from .tally import Tally

NAMED = os.environ.get("ORACLE_ENGINES", "").split()
SEED = int(os.environ.get("ORACLE_SEED", "0"))
CHANGES = 150 * SCALE


@pytest.fixture(scope="module", params=NAMED or OWN_CONSTRUCTS)
def suite(request):
    if not NAMED:
        pytest.skip("run ./dev engines")
    with open_suite(request.param) as opened:
        yield opened


def assert_no_fault(suite, trials, program):
    tally = Tally()
    for trial in trials:
        tally.add(trial)
        for finding in trial.verdict.of(*suite.faults):
            change, _ = suite.shrunk(trial, finding.kind, program)
            pytest.fail(f"{finding} with --suite {suite.name} --seed {trial.seed}\n{change}")
    print(tally.markdown(suite, usage=False))
    assert tally.differing and tally.skipped.total() and tally.clean_claims


def test_random_changes(suite, program):
    assert_no_fault(suite, islice(suite.trials(program, SEED), CHANGES), program)


@pytest.mark.skipif(SCALE == 1, reason="it takes a minute or more, so set ORACLE_SCALE")
def test_every_variant_of_every_idiom(suite, program):
    variants = Suite(f"{suite.name}-idioms", suite.laboratory)
    names = {idiom.name for idiom in idioms(suite.name)}
    trials = list(takewhile(lambda trial: trial.seed < len(names), variants.trials(program)))
    assert_no_fault(variants, trials, program)
    assert {trial.change.edits[0] for trial in trials} == names


class Pretender:
    """Stands in for the program, with one claim about every model."""

    def __init__(self, claim):
        self.claim = claim

    def diff(self, change):
        return dict.fromkeys(change.affected, self.claim)


@pytest.mark.parametrize(
    ("claim", "fault"),
    [
        (Claim(), Kind.WRONG_SKIP),
        (Claim(rebuild=True, rows_clean=True, columns=(("*", "clean"),)), Kind.WRONG_CLEAN),
        (Claim(rebuild=True, status="broken"), Kind.FALSE_ALARM),
    ],
)
def test_a_false_claim_is_caught(suite, claim, fault):
    subject = next(suite.subjects())
    verdicts = (subject.judge.verdict(change, Pretender(claim)) for change in subject.changes)
    assert any(verdict and verdict.of(fault) for verdict in verdicts)
    assert fault in suite.faults
