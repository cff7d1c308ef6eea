"""Queries that share a fingerprint must give the same table."""

import pytest

from .program import default_program
from .suites import open_suite
from .twins import HELPER, RUN, play


@pytest.mark.parametrize(("dialect", "rounds"), [("duckdb", 6), ("postgres", 30)])
def test_twins_agree(dialect, rounds):
    with open_suite(dialect) as suite:
        played = [play(suite, default_program().with_name(HELPER), seed) for seed in range(rounds)]
    assert [str(change) for each in played for change in each.suspects] == []
    assert sum(each.counts[RUN] for each in played) > 100


def test_one_fingerprint_for_all_is_noticed(tmp_path):
    helper = tmp_path / HELPER
    helper.write_text("#!/bin/sh\ntr -cd '\\0' | tr '\\0' '\\n' | sed 's/.*/rows,k,v/'\n")
    helper.chmod(0o755)
    with open_suite("postgres") as suite:
        assert play(suite, helper, 0).suspects
