"""Sources in a dbt manifest, and its catalog."""

import pytest
from manifests import (
    BASE,
    EVENTS,
    SOURCE,
    WIDENED,
    ci,
    model,
    project,
)


@pytest.mark.parametrize("moved", [{"identifier": "events_2"}, {"schema": "raw_2"}])
def test_one_that_is_pointed_elsewhere_changed(compare, moved):
    assert compare(project(BASE), ci(BASE, source=moved)).rebuilt == {"a"}


def test_one_that_follows_the_target_did_not(compare):
    assert (
        compare(
            project(BASE, source={"schema": "prod_raw"}), ci(BASE, source={"schema": "ci_raw"})
        ).models
        == {}
    )


def test_a_catalog_on_one_side_is_no_change(compare):
    nodes = {"a": model(f"select * from {EVENTS}")}
    assert compare(project(nodes, catalog={SOURCE: ["id", "x"]}), ci(nodes)).models == {}


@pytest.mark.parametrize("new_catalog", [None, {SOURCE: ["id", "t", "x", "y"]}])
def test_a_stale_catalog_breaks_nothing(compare, new_catalog):
    old = project(BASE, catalog={SOURCE: ["id", "t", "x", "y"]})
    diff = compare(old, ci(WIDENED, catalog=new_catalog, catalog_day="2025-01-01"))
    assert (diff.models["a"]["status"], diff.models["a"]["category"]) == (
        "resolved",
        "NON_BREAKING",
    )


def test_a_new_column_widens_a_star(compare):
    nodes = {"all": model(f"select * from {EVENTS}"), "ids": model(f"select id from {EVENTS}")}
    assert compare(
        project(nodes, catalog={SOURCE: ["id"]}), ci(nodes, catalog={SOURCE: ["id", "x"]})
    ).rebuilt == {"all"}
