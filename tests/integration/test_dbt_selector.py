"""The selector that `diff --format dbt` prints."""

from manifests import BASE, READ_ID, X_CHANGED, ci, incremental, model, project


def test_keeps_views_below_a_rebuilt_table(compare):
    readers = {
        "v": model(READ_ID, "view"),
        "vv": model("select id from {{ ref('v') }}", "view"),
        "t": model(READ_ID),
        "tv": model("select id from {{ ref('t') }}", "view"),
    }
    diff = compare(project(BASE | readers), ci(X_CHANGED | readers))
    assert diff.selector() == [f"fqn:shop.{name},resource_type:model" for name in ("a", "v", "vv")]


def test_tells_a_model_from_a_folder_of_its_name(compare):
    folder = {"a/other": model("select 1 as id")}
    diff = compare(project(BASE | folder), ci(X_CHANGED | folder))
    assert diff.selector() == ["fqn:shop.a,resource_type:model,path:models/a.sql"]


def test_has_no_character_that_a_shell_or_dbt_acts_on(compare):
    added = {"my models/b": model("select 1 as id"), "c;$(d),e+": model("select 1 as id")}
    diff = compare(project(BASE), ci(BASE | added))
    assert diff.selector() == ["fqn:b,resource_type:model", "fqn:c???d??e?,resource_type:model"]


def test_the_report_names_what_needs_a_full_refresh(compare, lineage):
    readers = {"xs": incremental("select x from {{ ref('a') }}"), "ids": incremental(READ_ID)}
    diff = compare(project(BASE | readers), ci(X_CHANGED | readers))
    assert [name for name, entry in diff.models.items() if entry.get("full_refresh")] == ["xs"]
    assert "--full-refresh" in lineage("diff", *diff.sides).stdout
