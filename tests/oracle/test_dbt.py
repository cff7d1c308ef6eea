"""A quick seeded round of changes built by dbt, and proof that it notices a wrong answer."""

import shutil
from collections import Counter

import pytest

from .dbt.rounds import WAYS, Round
from .judge import WRONG
from .program import Program, default_program


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    return Round(seed=0, size=16, scratch=tmp_path_factory.mktemp("dbt"))


def wrong_claims(built, old, new, counts):
    claims = built.claims(Program(default_program(), built.scratch), old, new)
    return [case for case in built.judged(claims, counts) if case.finding.kind in WRONG]


@pytest.mark.parametrize("way", WAYS)
def test_no_claim_is_wrong(built, way):
    counts = Counter()
    wrong = wrong_claims(built, *WAYS[way], counts)
    assert not wrong, str(wrong[0])
    assert counts["changes"] >= 12
    assert counts["models that differed"] and counts["skips"]


@pytest.mark.parametrize("in_models", [True, False])
def test_a_program_that_overlooks_some_files_is_caught(built, in_models):
    """It is shown the new side with the models' SQL, or all the rest, as it was."""
    old, blind = built.scratch / "old", built.scratch / f"blind {in_models}"
    shutil.copytree(built.scratch / "new", blind, symlinks=True)
    for file in old.rglob("*"):
        path = file.relative_to(old)
        is_model = "models" in path.parts and path.suffix == ".sql"
        if file.is_file() and is_model == in_models:
            shutil.copy(file, blind / path)
    assert wrong_claims(built, "old", blind.name, Counter())
