"""`accept` in lineage.yaml opens a gate, and changes no verdict."""

import pytest

OLD = {
    "orders.sql": "SELECT id, total, tax FROM raw.orders",
    "revenue.sql": "SELECT sum(total) AS revenue FROM orders",
    "ids.sql": "SELECT id FROM orders",
}
ROUNDED = {"orders.sql": "SELECT id, round(total) AS total, tax FROM raw.orders"}
BOTH = {"orders.sql": "SELECT id, round(total) AS total, round(tax) AS tax FROM raw.orders"}
FILTERED = {"orders.sql": OLD["orders.sql"] + " WHERE total > 0"}
REMOVED = {"orders.sql": "SELECT id, tax FROM raw.orders"}
READER = {"revenue.sql": "SELECT avg(total) AS revenue FROM orders"}


@pytest.fixture
def sides(write_project):
    def write(edits, accept, before=None):
        old = OLD | ({"lineage.yaml": f"accept: {before}"} if before else {})
        new = OLD | edits | {"lineage.yaml": f"accept: {accept}"}
        return write_project(old, "old"), write_project(new, "new")

    return write


@pytest.mark.parametrize(
    ("edits", "accept", "gate", "status"),
    [
        (ROUNDED, "{}", "breaking", 1),
        (ROUNDED, "{orders: why}", "breaking", 0),
        (ROUNDED, "{ORDERS.total: why}", "breaking", 0),
        (ROUNDED, "{orders: why}", "rebuild", 1),
        (ROUNDED, "{revenue: why}", "breaking", 1),
        (BOTH, "{orders.total: why}", "breaking", 1),
        (FILTERED, "{orders.id: a, orders.total: b, orders.tax: c}", "breaking", 1),
        (ROUNDED | READER, "{orders: why}", "breaking", 1),
        (REMOVED, "{orders.total: why}", "broken", 1),
        (REMOVED, "{orders.total: why, revenue: it goes next week}", "broken,breaking", 0),
    ],
)
def test_gates(lineage, sides, edits, accept, gate, status):
    lineage("diff", *sides(edits, accept), f"--fail-on={gate}", status=status)


@pytest.mark.parametrize(("before", "status"), [("{orders: why}", 1), ("{orders: last year}", 0)])
def test_an_entry_serves_the_change_that_writes_it(lineage, sides, before, status):
    lineage("diff", *sides(ROUNDED, "{orders: why}", before), "--fail-on=breaking", status=status)


def test_the_report_still_shows_the_change(lineage, sides):
    plain = lineage.json("diff", *sides(ROUNDED, "{}"))
    pair = sides(ROUNDED, "{orders.total: Whole dollars}")
    assert lineage.json("diff", *pair) == plain | {
        "accepted": [{"name": name, "reason": "Whole dollars"} for name in ("orders", "revenue")]
    }
    for form in ("text", "markdown"):
        assert "Whole dollars" in lineage("diff", *pair, f"--format={form}").stdout


def test_mistakes_are_named(lineage, sides):
    assert "did you mean orders?" in lineage("diff", *sides(ROUNDED, "{order: why}")).stderr
    error = lineage("diff", *sides(ROUNDED, "{orders: }"), status=2).stderr
    assert "lineage.yaml:1:10" in error
    assert "expected the reason" in error
