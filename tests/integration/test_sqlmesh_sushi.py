"""Edits to SQLMesh's sushi example: what stock SQLMesh keeps is rebuilt only if it would differ.

The corpus has the example's SQL. Its Python is made up here.
"""

import shutil
from collections import Counter

import pytest

pytestmark = pytest.mark.usefixtures("package")

CONFIG = """
import os
from sqlmesh.core.config import Config, DuckDBConnectionConfig, GatewayConfig, ModelDefaultsConfig

connection = DuckDBConnectionConfig(database=os.environ["SUSHI_DATABASE"], concurrent_tasks=1)
config = Config(
    gateways={"local": GatewayConfig(connection=connection)},
    model_defaults=ModelDefaultsConfig(dialect="duckdb", start="2024-01-01"),
    variables={"spare": 1},
    before_all=[
        "CREATE SCHEMA IF NOT EXISTS raw",
        "CREATE OR REPLACE VIEW raw.demographics AS SELECT 1 AS customer_id, '00000' AS zip",
    ],
)
"""
MACROS = """
from sqlmesh import macro

@macro()
def add_one(evaluator, number: int):
    return 1 + number

@macro()
def multiply(evaluator, left, right):
    return left * right

@macro()
def sql_literal(evaluator, value, *others):
    return value

@macro()
def waiter_names_threshold(evaluator):
    return 100

@macro()
def assert_has_columns(evaluator, table, columns):
    if evaluator.runtime_stage == "creating":
        assert evaluator.columns_to_types(table)
"""
MATERIALIZATIONS = """
from sqlmesh import CustomMaterialization

class Replace(CustomMaterialization):
    NAME = "custom_full"

    def insert(self, table_name, query_or_df, model, is_first_insert, render_kwargs, **kwargs):
        self.adapter.replace_query(table_name, query_or_df)

class Likewise(Replace, CustomMaterialization):  # SQLMesh looks at direct subclasses
    NAME = "custom_full_with_custom_kind"
"""
SIGNALS = "from sqlmesh import signal\n@signal()\ndef test_signal(batch, arg):\n    return True\n"
WAITERS = """
from sqlglot import exp
from sqlmesh import model

@model("sushi.waiters", is_sql=True, kind="EMBEDDED")
def waiters(evaluator):
    columns = ", ".join(["waiter_id", "event_date"]).split(", ")
    return exp.select(*columns).from_("sushi.orders").distinct()
"""
GENERATED = """
from sqlmesh import model

@model("sushi.{name}", kind="FULL", owner="ann", columns={types})
def execute(context, **kwargs):
    # Six rows over two days.
    return context.fetchdf("SELECT {values} FROM range(1, 7) AS t(n)")
"""
DAY = "event_date date DATE '2024-01-01' + (n % 2)::INT"
TABLES = {
    "items": ["id int n", "name text 'roll'", "price double n * 1.5", DAY],
    "orders": ["id int n", "customer_id int n % 3 + 1", "waiter_id int n // 3 + 1", DAY]
    + [f"{name} int n" for name in ("start_ts", "end_ts")],
    "order_items": ["id int n", "order_id int n", "item_id int n", "quantity int n % 4 + 1", DAY],
    "raw_marketing": [
        "customer_id int n",
        "status text IF(n < 3, 'active', 'inactive')",
        "updated_at timestamp TIMESTAMP '2023-01-01'",
    ],
}
PYTHON = {
    "config.py": CONFIG,
    "macros/own.py": MACROS,
    "materializations/own.py": MATERIALIZATIONS,
    "signals/own.py": SIGNALS,
    "models/waiters.py": WAITERS,
}
for name, lines in TABLES.items():
    columns = [line.split(" ", 2) for line in lines]
    PYTHON[f"models/{name}.py"] = GENERATED.format(
        name=name,
        types={column: kind for column, kind, _ in columns},
        values=", ".join(f"{value} AS {column}" for column, _, value in columns),
    )

REVENUE = "models/waiter_revenue_by_day.sql"
CUSTOMERS = "models/customers.sql"
JINJA = "models/waiter_as_customer_by_day.sql"

# Each is one plan, of (file, old text, new text). Edits that share one reach different models.
EDITS = {
    "nothing that counts": [
        (REVENUE, "FROM sushi.orders AS o", "-- all of them\nfrom sushi.orders o"),
        (REVENUE, "threshold := 0", "threshold := 1"),
        (JINJA, "SELECT", "-- a note\nSELECT"),
        (JINJA, "arg := 1", "arg := 2"),
        (CUSTOMERS, "owner jen", "owner bo"),
        ("models/orders.py", "Six rows", "Some rows"),
        ("models/orders.py", 'owner="ann"', 'owner="bo"'),
        ("models/items.py", 'kind="FULL"', "kind='FULL'"),
        ("macros/own.py", "def add_one", "# a note\ndef add_one"),
        ("macros/own.py", "return 100", "return 101"),
        ("macros/own.py", "import macro", "import macro\n@macro()\ndef spare(e):\n    return 1"),
        ("config.py", '{"spare": 1}', '{"spare": 2}, snapshot_ttl="in 2 weeks"'),
        ("config.py", "before_all=[", 'after_all=["CREATE TABLE raw.log (x INT)"], before_all=['),
    ],
    "a new column, also under DISTINCT": [
        (REVENUE, "  o.event_date::DATE AS", "  1 AS one,\n  o.event_date::DATE AS"),
        (CUSTOMERS, "  d.zip", "  d.zip,\n  o.id"),
    ],
    "a new column in a history, and a macro": [
        ("models/marketing.sql", "  status::", "  1 AS one,\n  status::"),
        ("macros/own.py", "left * right", "left + right"),
    ],
    "an expression, a blueprint and a seed": [
        (REVENUE, "i.price)", "i.price * 2)"),
        ("models/blueprint.sql", ":= 'inactive'", ":= 'gone'"),
        ("seeds/waiter_names.csv", "Ryan", "Bryan"),
    ],
    "a Python model and a Jinja macro": [
        ("models/items.py", "1.5", "2.5"),
        ("macros/macros.sql", "{{ y }}", "{{ y }} + 1"),
    ],
    "a filter": [(CUSTOMERS, "o.customer_id > 0", "o.customer_id > 1")],
}


class Sushi:
    def __init__(self, original, scratch, patch):
        self.scratch, self.patch = scratch, patch
        self.folder = shutil.copytree(original, scratch / "old")
        for path, text in PYTHON.items():
            (self.folder / path).parent.mkdir(exist_ok=True)
            (self.folder / path).write_text(text)
        self.tables = self.build(self.folder)

    def edited(self, edits, folder):
        shutil.copytree(self.folder, folder)
        for path, old, new in edits:
            text = (folder / path).read_text()
            assert old in text
            (folder / path).write_text(text.replace(old, new, 1))
        return folder

    def plan(self, folder, home):
        from sqlmesh import Context

        self.patch.setenv("SUSHI_DATABASE", str(home / "db.duckdb"))
        context = Context(paths=folder)
        return context, context.plan_builder(execution_time="2024-01-03", skip_tests=True).build()

    def build(self, folder):
        """Every table's rows, as a new database gets them."""
        context, plan = self.plan(folder, self.scratch if folder == self.folder else folder.parent)
        context.apply(plan)
        names = (each.name for each in context.models.values() if not each.kind.is_symbolic)
        tables = {name: Counter(context.engine_adapter.fetchall(f"FROM {name}")) for name in names}
        context.close()
        return tables

    def kept_by_sqlmesh(self, folder):
        context, plan = self.plan(folder, self.scratch)
        context.close()
        changed = plan.context_diff.modified_snapshots.values()
        moved = {new.node.name for new, old in changed if new.version != old.version}
        return set(self.tables) - moved


@pytest.fixture(scope="module")
def sushi(package, shared, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        yield Sushi(shared / "corpus/sqlmesh/sushi", tmp_path_factory.mktemp("sushi"), patch)


def test_the_example_has_data(sushi):
    assert len(sushi.tables) == 16
    assert all(sushi.tables.values())


@pytest.mark.parametrize("name", EDITS)
def test_nothing_is_rebuilt_in_vain_that_sqlmesh_keeps(lineage, sushi, name, tmp_path):
    new = sushi.edited(EDITS[name], tmp_path / "new")
    verdicts = lineage.models("diff", sushi.folder, new)
    rebuilt = {model for model, verdict in verdicts.items() if verdict["rebuild"]}
    assert bool(rebuilt) == (name != "nothing that counts")
    beyond = rebuilt & sushi.kept_by_sqlmesh(new)
    tables = sushi.build(new) if beyond else {}
    assert not [verdicts[model] for model in beyond if tables[model] == sushi.tables[model]]
