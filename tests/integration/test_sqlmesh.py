"""The SQLMesh loader, held against SQLMesh itself on a project with every macro and kind."""

import json
import os

import duckdb
import pytest

CONFIG = """
gateways:
  local:
    connection: {type: duckdb}
    variables: {region: north}
model_defaults: {dialect: duckdb, start: 2024-01-01}
model_naming: {infer_names: true}
ignore_patterns: ["models/drafts/**"]
variables:
  region: nowhere
  schema: raw
  least: 2
  minus: -5
  ratio: 0.50
  flag: true
  quote: it's
  column: amount
  ids: [1, 3]
  one: [7]
  names: [amount, qty]
"""

EXTERNAL = """
- name: raw.t
  columns: {id: int, amount: int, qty: int, status: text, ds: date, updated_at: timestamp}
- name: '"memory"."raw"."u"'
  columns: {qty: int, id: int, extra: int, amount: int}
"""

SOURCES = """
CREATE SCHEMA raw;
CREATE TABLE raw.t AS FROM (VALUES
    (1, 10, 3, 'new', DATE '2024-01-01', TIMESTAMP '2024-01-01'),
    (2, NULL, 0, 'old', DATE '2024-01-02', TIMESTAMP '2024-01-02'),
    (3, 7, NULL, 'new', DATE '2024-01-03', TIMESTAMP '2024-01-03')
) AS t(id, amount, qty, status, ds, updated_at);
CREATE TABLE raw.u AS SELECT 2 AS qty, 1 AS id, 4 AS extra, 5 AS amount;
"""

# Each of these must give the same rows as SQLMesh's rendering of it.
MACROS = {
    "variables": "SELECT @least AS a, 1 -@minus AS b, @RATIO AS c, @flag AS d, @quote AS e,"
    " @region AS g, @gateway AS h, @default_catalog AS i, '@least' AS j",
    "list": "SELECT id, @one AS one FROM raw.t WHERE id IN @ids",
    "var": "SELECT @VAR('least', 9) AS a, @VAR('absent', 9) AS b, @VAR('absent', NULL) AS c,"
    " @VAR('ids') AS d, @BLUEPRINT_VAR('absent', 'x') AS e",
    "templates": 'SELECT @{column}, id AS p_@least, qty AS q_@{region}_z, 1 AS "r @{quote}",'
    " @'s_@{least}_@region@@x @absent' AS s FROM @{schema}.t",
    "schema": "SELECT id FROM @schema.t",
    "def": "@DEF(next, v -> v + 1); @DEF(area, (w, h) -> @next(@w) * h); @DEF(s, amount + qty);"
    " @DEF(least, 100); SELECT @next(2) * 3 AS a, @area(id, qty) AS b, @s * 2 AS c,"
    " @s::TEXT AS d, @least AS e FROM raw.t",
    "eval": "@DEF(s, 1 + 2); SELECT @EVAL(@s * 3) AS a, @EVAL(7 / 2) AS b, @EVAL(7 % 4) AS c,"
    " @EVAL(1 < 2 AND NOT 2 <= 1) AS d, @EVAL(-@minus + 0.5) AS e",
    "if": "SELECT @IF(@least > 1, id, qty) AS a, @IF(FALSE, amount), @IF(@region = 'North', 1, 2)"
    " AS b, @IF(@region IN ('north', 'x'), 1, 2) AS c, @IF(NULL = 1, 1, 2) AS d,"
    " @IF(@VAR('absent', NULL) IS NULL, 1, 2) AS e, @IF('', 1, 2) AS f, @IF('1' = 1, 1, 2) AS g,"
    " @IF(north = 'north', 1, 2) AS h, @IF(north = north, 1, 2) AS i, @IF(@flag, qty AS j),"
    " @IF('a' < 'b' OR FALSE, 1, 2) AS k, @IF(1 NOT IN (2), 1, 2) AS l FROM raw.t",
    "if_nested": "SELECT @IF(TRUE, @IF(FALSE, 1), 2) AS a, @IF(FALSE, 1, @IF(TRUE, 3, 4)) AS b",
    "each": "SELECT @EACH([amount, qty], c -> SUM(c) AS total_@c),"
    " @EACH(1, 2, n -> n * 2 AS n_@{n}), @EACH(['new', 'old'], s -> COUNT(status = s) AS s_@s),"
    " @EACH(@names, c -> MAX(@{c}) AS @{c}_max), @EACH([(1, a), (2, b)], (v, n) -> v AS n)"
    " FROM raw.t",
    "each_nested": "SELECT @EACH([amount, qty], c -> @SAFE_DIV(@c, 2) AS half_@c),"
    " @EACH([1, 2], n -> @IF(@n > 1, 'big', 'small') AS size_@n),"
    " @EACH([id], c -> t.c AS own) FROM raw.t AS t",
    "filter": "SELECT [@FILTER([1, 2, 3], n -> n > 1)] AS a,"
    " @EACH(@FILTER(@names, c -> c <> 'qty'), c -> @{c}) FROM raw.t",
    "reduce": "SELECT @REDUCE([id, amount, qty], (a, b) -> a - b) * 2 AS a,"
    " @REDUCE(@EACH(@ids, n -> id = n), (a, b) -> a OR b) AS b FROM raw.t",
    "sql": "SELECT @SQL('@column + @least') AS a FROM raw.t",
    "clauses_on": "@WITH(TRUE) c AS (SELECT * FROM raw.t) SELECT status, COUNT(u.id) AS n FROM c"
    " LEFT @JOIN(TRUE) raw.u AS u ON u.id = c.id @WHERE(TRUE) c.id < 3 @GROUP_BY(TRUE) status"
    " @HAVING(TRUE) COUNT(*) > 0 @ORDER_BY(TRUE) status @LIMIT(TRUE) 1",
    "clauses_off": "@WITH(FALSE) c AS (SELECT 1) SELECT COUNT(*) AS n FROM raw.t"
    " LEFT @JOIN(FALSE) raw.u AS u ON u.id = t.id @WHERE(FALSE) id < 3 @GROUP_BY(FALSE) status"
    " @HAVING(FALSE) COUNT(*) > 5 @ORDER_BY(FALSE) 1 @LIMIT(FALSE) 0",
    "and_or": "SELECT id, @AND(id = 1 OR id = 2, NULL, qty > 0) AS a, @OR(NULL) AS b,"
    " NOT @OR(id = 1, id = 2) AS c FROM raw.t",
    "surrogate": "SELECT @GENERATE_SURROGATE_KEY(id, amount) AS a,"
    " @GENERATE_SURROGATE_KEY(id, hash_function := 'SHA256') AS b FROM raw.t",
    "safe": "SELECT @SAFE_ADD(amount, qty) AS a, @SAFE_SUB(amount, qty + 1) AS b,"
    " @SAFE_DIV(amount + 1, qty) AS c, 100 / @SAFE_DIV(amount, qty) AS d FROM raw.t",
    "pivot": "SELECT @PIVOT(status, ['new', 'old']), @PIVOT(id, [1, 2], agg := 'MAX', cmp := '>',"
    " prefix := 'over_', then_value := amount) FROM raw.t",
    "deduplicate": "WITH d AS (@DEDUPLICATE(raw.t, [status], ['id desc'])) SELECT id FROM d",
    "date_spine": "SELECT date_week FROM (@DATE_SPINE('week', '2024-01-01', '2024-01-20')) AS d",
    "haversine": "SELECT @HAVERSINE_DISTANCE(id, qty, amount + 1, 4, 'km') AS a FROM raw.t",
    "jinja": "JINJA_QUERY_BEGIN; {# note #} SELECT {{ var('column') }}, '{{ gateway() }}' AS g,"
    " {{ var('absent', 4) }} + @EVAL(1) AS n FROM {{ var('schema') }}.t; JINJA_END;",
}

QUERY = "SELECT id, amount, ds, updated_at FROM raw.t"

# For these only names, parents and columns are compared.
OTHERS = {
    "star": "MODEL (); SELECT @STAR(raw.t, x, exclude := [qty, absent], prefix := 'p_'),"
    " @STAR(raw.u) FROM raw.t AS x, raw.u",
    "union": "MODEL (); @UNION('distinct', raw.t, raw.u)",
    "union_if": "MODEL (); @UNION(@least > 1, 'all', raw.u, raw.t)",
    "template": "MODEL (); SELECT @RESOLVE_TEMPLATE('s3://@{table_name}') AS place",
    "stage": "MODEL (); SELECT @IF(@runtime_stage = 'loading', 1, id) AS id FROM raw.t",
    "full": f"MODEL (kind FULL, columns (ds DATE, id INT)); {QUERY}",
    "view": f"MODEL (kind VIEW (materialized TRUE), depends_on (raw.u)); {QUERY}",
    "embedded": f"MODEL (kind EMBEDDED); {QUERY}",
    "reader": "MODEL (); SELECT * FROM s.embedded JOIN memory.s.seed USING (id)",
    "seed": "MODEL (kind SEED (path '$root/seeds/a.csv', csv_settings (delimiter = ';')));",
    "time_range": "MODEL (kind INCREMENTAL_BY_TIME_RANGE (time_column ds, lookback 1));"
    f" {QUERY} WHERE ds BETWEEN @start_date AND @end_date",
    "unique_key": "MODEL (kind INCREMENTAL_BY_UNIQUE_KEY (unique_key id,"
    " merge_filter source.id > 0,"
    f" when_matched (WHEN MATCHED THEN UPDATE SET target.amount = source.amount))); {QUERY}",
    "partition": f"MODEL (kind INCREMENTAL_BY_PARTITION, partitioned_by ds); {QUERY}",
    "unmanaged": f"MODEL (kind INCREMENTAL_UNMANAGED); {QUERY}",
    "scd_time": f"MODEL (kind SCD_TYPE_2 (unique_key id)); {QUERY}",
    "scd_column": "MODEL (kind SCD_TYPE_2_BY_COLUMN (unique_key id, columns *,"
    f" valid_to_name until)); {QUERY}",
    "history": "MODEL (); SELECT * FROM s.scd_column",
    "managed": f"MODEL (kind MANAGED); {QUERY}",
    "itself": "MODEL (kind INCREMENTAL_BY_TIME_RANGE (time_column ds), columns (ds DATE, n INT));"
    " SELECT ds, (SELECT MAX(n) FROM s.itself) AS n FROM raw.t",
    "blueprint": "MODEL (name s.@{x}_copy, blueprints ((x := a, c := id), (x := b, c := qty)));"
    " SELECT @c AS @{x} FROM raw.t",
    "disabled": "MODEL (enabled @IF(@gateway = 'local', FALSE, TRUE)); SELECT 1 AS a",
    "unaliased": "MODEL (); SELECT id::TEXT, CAST(t.qty AS TEXT), (ds), 'a', id + 1 FROM raw.t",
    "headerless": "SELECT 1 AS a",
}

PYTHON_MODEL = """
from sqlmesh import model

@model("s.python", columns={"id": "int", "score": "double"})
def execute(context, **kwargs):
    return context.fetchdf(f"SELECT id, 1.0 AS score FROM {context.resolve_table('s.full')}")
"""

CRONS = [
    *("@hourly", "@daily", "@weekly", "@monthly", "@yearly", "*/5 * * * *", "*/20 * * * *"),
    *("0,30 * * * *", "5 */6 * * *", "0 3 * * 1-5", "0 0 15 * *", "0 0 1 */3 *", "0 0 1 1 *"),
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    files = {
        "config.yaml": CONFIG,
        "external_models.yaml": EXTERNAL,
        "seeds/a.csv": 'ID;Name\n1;"a;b"\n',
        "models/python.py": PYTHON_MODEL,
        "models/drafts/deep/broken.sql": "SELECT FROM WHERE",
    }
    for name, sql in MACROS.items():
        files[f"models/macro/{name}.sql"] = f"MODEL (name m.{name}_); {sql}"
    for name, sql in OTHERS.items():
        files[f"models/s/{name}.sql"] = sql
    for i, cron in enumerate(CRONS):
        files[f"models/cron/c{i}.sql"] = (
            f"MODEL (kind INCREMENTAL_UNMANAGED, cron '{cron}'); {QUERY}"
        )
    root = tmp_path_factory.mktemp("sqlmesh")
    for path, text in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(text)
    return root


@pytest.fixture(scope="module")
def theirs(folder):
    """SQLMesh's models, by the last two parts of their names."""
    os.environ["SQLMESH_HOME"] = str(folder / "no-home")
    from sqlmesh import Context

    models = Context(paths=folder).models
    return {short(name): model for name, model in models.items() if not model.kind.is_external}


@pytest.fixture(scope="module")
def rendered(lineage, folder, tmp_path_factory):
    """Our rendered models, by name."""
    path = tmp_path_factory.mktemp("snapshot") / "snapshot.json"
    lineage("snapshot", folder, "-o", path)
    snapshot = json.loads(path.read_text())
    for model in snapshot["models"]:
        for part in model.get("statements", []):
            part["text"] = text_of(snapshot, part["text"])
        for part in model.get("properties", []):
            part["value"] = text_of(snapshot, part["value"])
    return {model["name"]: model for model in snapshot["models"]}


def text_of(snapshot, text):
    if isinstance(text, str):
        return text
    index, start, end = text
    return snapshot["texts"][index]["text"].encode()[start:end].decode()


def short(name):
    return ".".join(name.replace('"', "").split(".")[-2:])


def test_names_and_columns_agree(lineage, folder, theirs):
    ours = lineage.models("check", folder)
    assert {name: [c.lower() for c in model["columns"]] for name, model in ours.items()} == {
        name: list(model.columns_to_types) for name, model in theirs.items()
    }
    assert [name for name, model in ours.items() if model["status"] != "resolved"] == ["s.python"]


def test_dependencies_agree(lineage, folder, theirs):
    for name, model in theirs.items():
        explained = lineage.json("explain", name, "-p", folder)
        inputs = [explained["rows"], *explained["columns"]]
        parents = {short(edge["model"]) for output in inputs for edge in output["inputs"]}
        assert parents - {name} == set(map(short, model.depends_on)), name


@pytest.mark.parametrize("name", MACROS)
def test_macros_give_the_same_rows(theirs, rendered, name):
    (statement,) = rendered[f"m.{name}_"]["statements"]
    with duckdb.connect() as engine:
        engine.execute(SOURCES)
        ours = engine.sql(statement["text"])
        expected = engine.sql(theirs[f"m.{name}_"].render_query().sql("duckdb"))
        assert ours.columns == expected.columns
        assert sorted(map(repr, ours.fetchall())) == sorted(map(repr, expected.fetchall()))


def test_interval_units_agree(theirs, rendered):
    for i, cron in enumerate(CRONS):
        properties = {each["key"]: each["value"] for each in rendered[f"cron.c{i}"]["properties"]}
        assert properties["interval_unit"] == theirs[f"cron.c{i}"].interval_unit.value, cron
