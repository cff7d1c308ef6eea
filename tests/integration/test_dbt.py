"""Each way in which a dbt manifest can mislead: the project before and after, and the verdict."""

import json

import pytest
from manifests import (
    BASE,
    READ_ID,
    WIDENED,
    X_CHANGED,
    ci,
    incremental,
    model,
    project,
    snapshot,
    with_fields,
)

NOTHING = ["tag:lineage_nothing_to_build"]


def when_incremental(sql):
    return f"{READ_ID} {{% if is_incremental() %}} {sql} {{% endif %}}"


def macro(name, body):
    return {name: f"{{% macro {name}() %}}{body}{{% endmacro %}}"}


UNEDITED = {
    "a table": model(READ_ID),
    "a name in a string": model("select id, '{{ ref('a') }}' as origin from {{ ref('a') }}"),
    "a name in a comment": model("-- built in {{ target.schema }}\n" + READ_ID),
    "a qualified column": model("select {{ ref('a') }}.id from {{ ref('a') }}"),
    "a name written out": model('select id from "db"."prod"."a"'),
    "a plain branch": incremental(when_incremental("where t > (select max(t) from {{ this }})")),
    "a branch with a macro": incremental(when_incremental("where {{ recent() }}")),
    "a branch inside a macro": incremental(READ_ID + " {{ fresh() }}"),
    "a hook": model(READ_ID, post_hook="delete from {{ this }} where id < 0"),
    "a snapshot": snapshot(READ_ID, strategy="check", unique_key="id", check_cols="all"),
}
MACROS = (
    macro("recent", "t > 0")
    | macro("positive", "x > 0")
    | macro("fresh", "{% if is_incremental() %}where t > 0{% endif %}")
    | macro("positive_if_built", "{% if is_incremental() %}where x > 0{% endif %}")
)


@pytest.mark.parametrize("deferred", [(), ("a",)])
@pytest.mark.parametrize("name", UNEDITED)
def test_another_target_is_no_change(compare, name, deferred):
    nodes = BASE | {"b": UNEDITED[name]}
    diff = compare(
        project(nodes, built=True, macros=MACROS), ci(nodes, macros=MACROS, deferred=deferred)
    )
    assert diff.models == {}
    assert diff.selector() == NOTHING


# Each reads `x` of its parent, or may, although the compiled SQL of a full refresh does not say so.
READERS_OF_X = {
    "a hidden branch": incremental(when_incremental("where x > 0")),
    "a macro in a hidden branch": incremental(when_incremental("where {{ positive() }}")),
    "a branch inside a macro": incremental(READ_ID + " {{ positive_if_built() }}"),
    "a wider condition": incremental(
        READ_ID + "{% if is_incremental() and 1 %} where x > 0{% endif %}"
    ),
    "a table named only in a hidden branch": incremental(
        "select 1 as id {% if is_incremental() %}where {{ recent() }} "
        "in (select x from prod.a){% endif %}"
    ),
    "a depends_on comment": model("-- depends_on: {{ ref('a') }}\nselect 1 as id"),
    "a hook": model(READ_ID, post_hook="delete from {{ this }} using {{ ref('a') }} where x > 0"),
    "a Python model": with_fields(
        model("def model(dbt, _): return dbt.ref('a')"), language="python"
    ),
}


@pytest.mark.parametrize("name", READERS_OF_X)
def test_what_the_compiled_sql_does_not_show_is_read(compare, name):
    reader = {"b": READERS_OF_X[name], "plain": model(READ_ID)}
    diff = compare(
        project(BASE | reader, macros=MACROS), project(X_CHANGED | reader, macros=MACROS)
    )
    assert diff.rebuilt == {"a", "b"}


def test_a_place_from_the_environment_is_a_target_but_one_from_a_variable_is_not(compare):
    def side(schema, written):
        node = model("select 1 as id", schema=schema)
        return project({"a": with_fields(node, unrendered_config={"schema": written})})

    assert compare(*(side(name, "{{ env_var('S') }}") for name in "pq")).models == {}
    assert compare(*(side(name, "{{ var('s') }}") for name in "pq")).rebuilt == {"a"}


def test_compiled_sql_that_does_not_follow_from_its_template_counts(compare):
    def side(sql):
        return project(BASE | {"b": with_fields(UNEDITED["a plain branch"], compiled_code=sql)})

    assert compare(side("select 1 as id"), side("select 2 as id")).rebuilt == {"b"}


def test_a_recovered_branch_reads_only_what_it_names(compare):
    reader = {"b": incremental(when_incremental("where t > 0"))}
    assert compare(project(BASE | reader, built=True), ci(X_CHANGED | reader)).rebuilt == {"a"}


@pytest.mark.parametrize(
    "key",
    [
        incremental("select id, x from {{ ref('a') }}", unique_key="x"),
        incremental("select id, x from {{ ref('a') }}", unique_key=["id", "x"]),
        incremental(
            "select id, x from {{ ref('a') }}", incremental_predicates=["DBT_INTERNAL_DEST.x > 0"]
        ),
        incremental(
            "select id, x from {{ ref('a') }}",
            incremental_strategy="insert_overwrite",
            partition_by={"field": "x"},
        ),
        incremental(
            "select id, x from {{ ref('a') }}", incremental_strategy="microbatch", event_time="x"
        ),
        model("select id, x from {{ ref('a') }}", "my_own_materialization"),
        snapshot(
            "select id, x from {{ ref('a') }}",
            strategy="timestamp",
            unique_key="id",
            updated_at="x",
        ),
        snapshot(
            "select id, x from {{ ref('a') }}", strategy="check", unique_key="id", check_cols="all"
        ),
    ],
)
def test_columns_that_the_config_names_decide_rows(compare, key):
    readers = {"b": key, "c": model("select id from {{ ref('b') }}")}
    assert compare(project(BASE | readers), ci(X_CHANGED | readers)).rebuilt == {"a", "b", "c"}


def test_microbatch_reads_its_parents_event_time(compare):
    def side(base):
        batches = incremental(
            "select id, t from {{ ref('a') }}", incremental_strategy="microbatch", event_time="t"
        )
        return project({"a": model(base["a"]["raw"], event_time="x"), "b": batches})

    assert compare(side(BASE), side(X_CHANGED)).rebuilt == {"a", "b"}


def test_render_lifts_the_filter_of_a_batch(compare):
    def side(**fields):
        batches = incremental(READ_ID, incremental_strategy="microbatch", event_time="id")
        parent = model(BASE["a"]["raw"], event_time="t")
        return project({"a": parent, "b": with_fields(batches, **fields)})

    assert compare(side(), side(raw_code="select id from {{ ref('a').render() }}")).rebuilt == {"b"}


def test_a_hook_starts_to_run_when_its_model_is_stored(compare):
    def side(kind):
        b = model(READ_ID, kind, post_hook="delete from {{ this }} where id = 1")
        return project(BASE | {"b": b, "c": model("select id from {{ ref('b') }}")})

    assert compare(side("ephemeral"), side("table")).rebuilt == {"b", "c"}


# Old and new `b`, whose compiled SQL is the same.
EDITS = {
    "a hidden branch": [incremental(when_incremental(f"where t > {n}")) for n in (1, 2)],
    "an argument in a hidden branch": [
        incremental(when_incremental(f"where t > {{{{ {n} }}}}")) for n in (1, 2)
    ],
    "a value set for a hidden branch": [
        incremental(f"{{% set n = {n} %}}" + when_incremental("where t > {{ n }}")) for n in (1, 2)
    ],
    "a hook": [
        model(READ_ID, **{"post-hook": [{"sql": f"delete from {{{{ this }}}} where id = {n}"}]})
        for n in (1, 2)
    ],
    "a statement after a grant": [
        model(READ_ID, post_hook=f"grant all on b to c; update b set id = {n}") for n in (1, 2)
    ],
    "a tag that a hook reads": [
        model(
            READ_ID,
            tags=[tag],
            post_hook="{% if 'pii' in model.tags %}truncate {{ this }}{% endif %}",
        )
        for tag in ("open", "pii")
    ],
    "a column's meta that a hook reads": [
        with_fields(
            model(
                READ_ID, post_hook="delete from {{ this }} where {{ model.columns.id.meta.pii }}"
            ),
            columns={"id": {"meta": {"pii": pii}}},
        )
        for pii in (False, True)
    ],
    "the file of an external model": [
        model(READ_ID, "external", location=file) for file in ("b.parquet", "b.csv")
    ],
    "a table that becomes a file": [model(READ_ID, kind) for kind in ("table", "external")],
    "sql_header": [model(READ_ID, sql_header=f"create temp macro one() as {n};") for n in (1, 2)],
    "a setting that lineage does not know": [model(READ_ID, row_filter=n) for n in (1, 2)],
    "the columns that a merge updates": [
        incremental(READ_ID, merge_update_columns=[c]) for c in "xy"
    ],
    "a contract's type": [
        with_fields(
            model(READ_ID, contract={"enforced": True}), columns={"id": {"data_type": type_}}
        )
        for type_ in ("int", "text")
    ],
}


@pytest.mark.parametrize("name", EDITS)
def test_edits_outside_the_compiled_sql_count(compare, name):
    child = {"c": model("select id from {{ ref('b') }}")}
    old, new = (project(BASE | {"b": b} | child) for b in EDITS[name])
    assert compare(old, new).rebuilt == {"b", "c"}


@pytest.mark.parametrize(
    "user",
    [
        incremental(when_incremental("where {{ outer() }}")),
        incremental(READ_ID + "{{ maybe() }}"),
        model(READ_ID, post_hook="{{ outer() }}"),
    ],
)
def test_macros_that_were_not_rendered_count(compare, user):
    def side(body):
        macros = macro("inner", body) | macro("outer", "{{ inner() }}")
        macros |= macro("maybe", "{% if is_incremental() %} where {{ outer() }}{% endif %}")
        return project(BASE | {"b": user}, macros=macros)

    assert compare(side("t > 1"), side("t > 2")).rebuilt == {"b"}


@pytest.mark.parametrize(
    "user",
    [
        incremental(when_incremental("where t > {{ var('n') }}")),
        model(READ_ID, post_hook="delete from {{ this }} where id < {{ var('n') }}"),
    ],
)
class TestVariablesThatWereNotRendered:
    def folder(self, user, n):
        return project(
            BASE | {"b": user}, files={"dbt_project.yml": f"vars:\n  n: {n}\nname: shop\n"}
        )

    def test_are_in_doubt_between_bare_manifests(self, compare, user):
        diff = compare(project(BASE | {"b": user}), project(BASE | {"b": user}))
        assert diff.rebuilt == {"b"}
        assert "reads the variable n" in diff.models["b"]["reasons"][0]["message"]
        assert [note["code"] for note in diff.report["diagnostics"]] == ["unknown-variables"]

    def test_count_when_the_project_file_changes_them(self, compare, user):
        assert compare(self.folder(user, 1), self.folder(user, 2)).rebuilt == {"b"}

    def test_are_clean_when_it_does_not(self, compare, user):
        assert compare(self.folder(user, 1), self.folder(user, 1)).models == {}


def test_a_variable_in_a_branch_that_both_sides_show(compare):
    def side(n):
        b = incremental(when_incremental("where t > {{ var('n') }}"))
        return project(BASE | {"b": b}, built=True, variables={"n": n})

    assert compare(side(1), side(1)).models == {}
    assert compare(side(1), side(2)).rebuilt == {"b"}


def star(skipped):
    loop = f"{{% for c in adapter.get_columns_in_relation(ref('a')) if c.name != '{skipped}' %}}"
    return {"b": model("select 1 as one" + loop + ", {{ c.name }}{% endfor %} from {{ ref('a') }}")}


def test_a_column_list_from_the_warehouse_will_grow_with_its_parent(compare):
    stale = {"variables": {"columns": [{"name": name} for name in ("id", "t", "x", "y")]}}
    assert compare(
        project(BASE | star("t"), **stale), ci(WIDENED | star("t"), **stale)
    ).rebuilt == {"a", "b"}


def test_an_edit_shows_although_the_warehouse_was_empty(compare):
    assert compare(project(BASE | star("t")), ci(BASE | star("x"))).rebuilt == {"b"}


@pytest.mark.parametrize(
    ("read", "field"),
    [
        ("model.description", lambda text: {"description": text}),
        ("model.columns.id.mask", lambda text: {"columns": {"id": {"name": "id", "mask": text}}}),
    ],
)
def test_a_template_reads_the_documentation_in_its_manifest(compare, read, field):
    def side(text):
        reader = model(f"select '{{{{ {read} }}}}' as id")
        return project({"b": with_fields(reader, compiled_code=None, **field(text))})

    reasons = compare(side("one"), side("two")).models["b"]["reasons"]
    assert "from `'one'` to `'two'`" in reasons[0]["message"]


def test_a_grant_changes_no_data(compare):
    old, new = (
        project(BASE | {"b": model(READ_ID, post_hook=f"grant select on {{{{ this }}}} to {r}")})
        for r in "pq"
    )
    diff = compare(old, new)
    assert (diff.rebuilt, diff.models["b"]["category"]) == (set(), "METADATA")


def test_a_hook_that_writes_to_another_model(compare):
    def side(n):
        writer = model("select 1 as id", post_hook=f"update prod.a set id = {n}")
        return project(BASE | {"writer": writer, "b": model(READ_ID)})

    assert compare(side(1), side(2)).rebuilt == {"a", "b", "writer"}


@pytest.mark.parametrize(
    ("when", "sql", "rebuilt"),
    [
        ("start", "set timezone = '{}'", {"a", "other"}),
        ("start", "grant usage on schema s to {}", set()),
        ("end", "update prod.a set x = '{}'", {"a"}),
        ("end", "insert into audit.log values ('{}')", set()),
    ],
)
def test_run_hooks(compare, when, sql, rebuilt):
    def side(word):
        hook = {f"operation.shop.shop-on-run-{when}-0": {"raw_code": sql.format(word)}}
        return project(BASE | {"other": model("select 1 as id")}, other_nodes=hook)

    assert compare(side("p"), side("q")).rebuilt == rebuilt


def test_a_naming_macro_counts_for_a_target_that_neither_manifest_is_of(compare):
    def side(schema):
        body = f"{{{{ '{schema}' if target.name == 'live' else target.schema }}}}"
        naming = f"{{% macro generate_schema_name(custom, node) %}}{body}{{% endmacro %}}"
        return project(BASE, macros={"generate_schema_name": naming})

    assert compare(side("p"), side("q")).rebuilt == {"a"}


@pytest.mark.parametrize("name", ["materialization_table_default", "duckdb__create_table_as"])
def test_overrides_of_dbts_own_macros_count(compare, name):
    assert compare(
        project(BASE, macros=macro(name, "1")), project(BASE, macros=macro(name, "2"))
    ).rebuilt == {"a"}


def test_a_changed_function_rebuilds_its_callers(compare):
    def side(body, schema):
        function = model(body) | {"type": "function"}
        return project(
            BASE
            | {"f": function, "b": model("select {{ ref('f') }}(id) as n from {{ ref('a') }}")},
            schema=schema,
        )

    assert compare(side("n + 1", "prod"), side("n + 1", "ci")).models == {}
    diff = compare(side("n + 1", "prod"), side("n + 2", "ci"))
    assert diff.selector() == [
        "fqn:shop.f,resource_type:function",
        "fqn:shop.b,resource_type:model",
    ]


def test_lineage_leads_through_ephemeral_models(compare):
    def side(x):
        return project(
            BASE
            | {
                "inner": model(f"select id, {x} as x from {{{{ ref('a') }}}}", "ephemeral"),
                "outer": model(
                    "with c as (select * from {{ ref('inner') }}) select * from c", "ephemeral"
                ),
                "ids": model("select id from {{ ref('outer') }}"),
                "xs": model("with c as (select x from {{ ref('outer') }}) select x from c"),
                "id_view": model("select id from {{ ref('outer') }}", "view"),
            }
        )

    diff = compare(side("x"), side("x + 1"))
    assert (diff.models["ids"]["change"], diff.models["ids"]["rebuild"]) == ("indirect", False)
    assert sorted(diff.selector()) == [
        "fqn:shop.id_view,resource_type:model",
        "fqn:shop.xs,resource_type:model",
    ]


def test_moving_latest_version_repoints_readers(compare):
    def side(latest):
        versions = {f"a.v{n}": model(f"select {n} as id", alias=f"a_v{n}") for n in (1, 2)}
        reader = model(f"select id from {{{{ ref('a.v{latest}') }}}}")
        return project(versions | {"b": with_fields(reader, raw_code=READ_ID)})

    assert compare(side(1), side(2)).rebuilt == {"b"}


def test_a_new_alias_builds_the_table_and_its_views(compare):
    readers = {"v": model(READ_ID, "view"), "t": model(READ_ID)}
    diff = compare(project(BASE | readers), ci({"a": model(BASE["a"]["raw"], alias="z")} | readers))
    assert diff.selector() == ["fqn:shop.a,resource_type:model", "fqn:shop.v,resource_type:model"]


def test_a_snapshot_has_the_columns_that_dbt_adds(lineage, write_project):
    history = snapshot(
        READ_ID,
        unique_key="id",
        hard_deletes="new_record",
        snapshot_meta_column_names={"dbt_valid_to": "until"},
    )
    checked = lineage.models("check", write_project(project(BASE | {"s": history})))
    assert checked["s"]["columns"] == [
        "id",
        "dbt_scd_id",
        "dbt_updated_at",
        "dbt_valid_from",
        "until",
        "dbt_is_deleted",
    ]


def test_a_model_that_was_only_parsed_is_rendered_here(compare):
    def side(sql):
        return project(BASE | {"b": with_fields(model(sql), compiled_code=None)})

    assert compare(side(READ_ID), project(BASE | {"b": model(READ_ID)})).models == {}
    assert compare(side(READ_ID), side(READ_ID + " where x > 0")).rebuilt == {"b"}
    assert compare(*(side(READ_ID + " where x > {{ var('n') }}") for _ in "ab")).rebuilt == {"b"}


class TestTheEnvironment:
    def side(self, value, sql="select id, '{{ env_var('SALT') }}' as salt from {{ ref('a') }}"):
        compiled = f"""select id, '{value}' as salt from "db"."prod"."a\""""
        b = with_fields(model(sql), compiled_code=compiled)
        return project(BASE | {"b": b, "ids": model("select id from {{ ref('b') }}")})

    def test_another_value_changes_its_column(self, compare):
        assert compare(self.side("pepper"), self.side("pepper")).models == {}
        assert compare(self.side("pepper"), self.side("nutmeg")).rebuilt == {"b"}

    @pytest.mark.parametrize(
        "sql",
        [
            "select id, '{{ env_var('SALT') }}' as salt from {{ ref('a') }}",
            "select id, '{{ env_var('SALT') | lower }}' as salt from {{ ref('a') }}",
            "select {{ adapter.unheard_of(env_var('SALT')) }} from {{ ref('a') }}",
            "select id, '{{ var('from_the_environment') }}' as salt from {{ ref('a') }}",
        ],
    )
    def test_no_value_is_shown(self, compare, lineage, sql):
        diff = compare(self.side("pepper", sql), self.side("nutmeg", sql))
        assert "b" in diff.rebuilt
        shown = json.dumps(diff.report) + lineage("snapshot", diff.sides[1], "-o", "-").stdout
        assert "pepper" not in shown
        assert "nutmeg" not in shown


def test_tests_and_exposures_are_reported_if_they_read_the_change(compare):
    def on_a(name, **fields):
        return {"name": name, "depends_on": {"nodes": ["model.shop.a"]}} | fields

    tests = {
        f"test.shop.{name}": on_a(
            name, test_metadata={"name": "unique", "kwargs": {"column_name": column}}
        )
        for name, column in [("unique_a_x", "x"), ("unique_a_y", "y")]
    }
    readers = {"other_nodes": tests, "exposures": {"exposure.shop.board": on_a("weekly_board")}}
    report = json.dumps(compare(project(BASE, **readers), ci(X_CHANGED, **readers)).models["a"])
    assert ("unique_a_x" in report, "unique_a_y" in report, "weekly_board" in report) == (
        True,
        False,
        True,
    )


class TestBadInput:
    def test_a_manifest_that_is_cut_short(self, lineage, write_project):
        folder = write_project({"manifest.json": project(BASE)["manifest.json"][:-20]})
        assert "the file ends too early" in lineage("check", folder, status=2).stderr

    def test_a_bad_catalog_is_passed_over(self, lineage, write_project):
        report = lineage.json("check", write_project(project(BASE) | {"catalog.json": "{oops"}))
        assert [entry["severity"] for entry in report["diagnostics"]] == ["warning"]
        assert report["models"][0]["status"] == "resolved"

    @pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
    def test_a_manifest_that_was_saved_again(self, compare, encoding):
        old = project(BASE)
        text = json.dumps(json.loads(old["manifest.json"]), sort_keys=True, indent=2)
        assert compare(old, {"manifest.json": text.encode(encoding)}).models == {}
