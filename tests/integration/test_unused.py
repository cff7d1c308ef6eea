"""`lineage unused`: a reader's SQL beside the columns of `t` that it leaves unread."""

import pytest

TABLE = "SELECT id, kind, amount FROM raw.t"


@pytest.fixture
def unread(lineage, write_project):
    def ask(files, *flags):
        document = lineage.json("unused", "-p", write_project(files), *flags)
        columns = [f"{each['model']}.{each['column']}" for each in document["columns"]]
        return " ".join(columns + [each["name"] for each in document["models"]])

    return ask


@pytest.mark.parametrize(
    ("reader", "expected"),
    [
        ("SELECT id FROM t", "t.kind t.amount"),
        ("SELECT id FROM t WHERE kind = 1", "t.amount"),
        ("SELECT count(*) AS n FROM t", "t.kind t.amount"),
        ("WITH c AS (SELECT * FROM t) SELECT amount FROM c", "t.id t.kind"),
        ("WITH c AS (SELECT id, kind FROM t) SELECT id FROM c", "t.amount"),
        ("SELECT * FROM t", ""),
        ("SELECT t AS whole FROM t", ""),
        ("SELECT id FROM (SELECT DISTINCT * FROM t)", ""),
        ("SELECT id FROM (SELECT * FROM t UNION ALL SELECT 1, 2, 3)", ""),
        ("SELECT b FROM t AS x(a, b)", ""),
        ("SELECT #2 AS b FROM t", ""),
        ("SELECT id FROM t NATURAL JOIN raw.other", ""),
        ("SELECT id FROM t WHERE this is not SQL", ""),
        ("SELECT id FROM query_table('t' || '')", ""),
    ],
)
def test_what_a_reader_leaves(unread, reader, expected):
    assert unread({"t.sql": TABLE, "reader.sql": reader}) == expected


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        ("SELECT DISTINCT id, kind FROM raw.t", ""),
        ("SELECT id, 1 AS kind FROM raw.t UNION SELECT id, 2 FROM raw.u", ""),
        ("SELECT id, 1 AS kind FROM raw.t UNION ALL SELECT id, 2 FROM raw.u", "t.kind"),
        ("SELECT id, kind, sum(amount) AS total FROM raw.t GROUP BY ALL", "t.total"),
        ("SELECT 1 AS id, count(*) AS n, max(x) AS most FROM raw.t", "t.most"),
        ("SELECT id, unnest(tags) AS tag FROM raw.t", ""),
        ("SELECT a + 1 AS next, next * 2 AS id FROM raw.t", ""),
        ("SELECT id, kind FROM raw.t ORDER BY 2 LIMIT 3", ""),
        ("SELECT id, kind FROM raw.t JOIN raw.u USING (kind) WHERE kind > 1", "t.kind"),
    ],
)
def test_what_its_own_model_needs(unread, table, expected):
    assert unread({"t.sql": table, "reader.sql": "SELECT id FROM t"}) == expected


DBT = {
    "dbt_project.yml": "name: shop",
    "lineage.yaml": "dialect: duckdb",
    "models/t.sql": "{{ config(materialized='incremental', unique_key='key') }}"
    "SELECT id, key, tested, measured, spare FROM raw.t",
    "models/shown.sql": "SELECT id FROM {{ ref('t') }}",
    "models/forgotten.sql": "SELECT id FROM {{ ref('t') }}",
    "models/pasted.sql": "{{ config(materialized='ephemeral') }} SELECT 1 AS one",
    "models/all.yml": """
        models: [{name: t, columns: [{name: tested, data_tests: [not_null]}]}]
        exposures: [{name: board, depends_on: ["ref('shown')"]}]
        semantic_models: [{name: s, model: "ref('t')", measures: [{name: m, expr: measured}]}]
    """,
}


def test_keys_tests_metrics_and_exposures_are_readers(unread):
    assert unread(DBT) == "t.spare pasted"
    assert unread(DBT, "--leaves") == "t.spare forgotten pasted"


def test_the_text(lineage, write_project):
    assert lineage("unused", cwd=write_project(DBT)).stdout.splitlines() == [
        "nothing reads 1 of 8 columns, and 1 model",
        "",
        "Models (1)",
        "  pasted  models/pasted.sql:1",
        "",
        "Columns (1, in 1 model)",
        "  t  models/t.sql:1",
        "    spare",
        "",
        "2 models that no other reads are taken as used; see --leaves",
    ]
