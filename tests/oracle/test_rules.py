"""The engine agrees with each rule's example."""

import re

import pytest

from .data import Dataset
from .examples import PAGE, ROWS, TABLES
from .suites import open_suite

EXAMPLES = re.findall(r"### `(\w+)`\n\n```sql\n(.*)\n(.*)\n", PAGE)


@pytest.fixture(scope="module")
def engine():
    with open_suite("duckdb") as suite:
        opened = suite.laboratory.warehouse(0, Dataset((), ("SELECT 1",))).engine
        opened.run(";".join([*TABLES, ROWS]))
        yield opened


@pytest.mark.parametrize(("before", "after"), [pytest.param(*pair, id=n) for n, *pair in EXAMPLES])
def test_the_example_is_true(engine, before, after):
    one, other = (engine.read(f"({query}) AS result").content() for query in (before, after))
    assert one == other


def test_each_rule_has_an_example():
    assert len(EXAMPLES) == PAGE.count("\n### ") > 0
