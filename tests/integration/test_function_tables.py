"""The tables in grammar/functions/ against the catalogs of DuckDB and PostgreSQL."""

import re
from collections import Counter, defaultdict
from pathlib import Path

import duckdb
import pytest
from oracle.postgres import running_postgres

FOLDER = Path(__file__).resolve().parents[2] / "grammar" / "functions"
GROUP = re.compile(r'\{([A-Z_| ]+),\s*((?:"[^"]*"\s*)+)(?:,\s*\.columns = "([^"]*)")?')
VARIES = {"GENERATOR", "CLOCK", "NAMES_TABLES"}


def groups(file):
    """Each group's traits, names and columns."""
    return [
        (set(traits.split(" | ")), "".join(re.findall('"(.*?)"', names)).split(" "), columns)
        for traits, names, columns in GROUP.findall(file.read_text())
    ]


def traits_of(dialect):
    files = (FOLDER / "common.c", FOLDER / f"{dialect}.c")
    return {name: traits for file in files for traits, names, _ in groups(file) for name in names}


def columns_of(dialect):
    listed = groups(FOLDER / f"{dialect}.c")
    return {name: columns.split() for _, names, columns in listed for name in names if columns}


@pytest.mark.parametrize(
    "file",
    sorted(set(FOLDER.glob("*.c")) - {FOLDER / "words.c", FOLDER / "meanings.c"}),
    ids=lambda f: f.stem,
)
def test_a_table_names_each_function_once_in_lower_case(file):
    names = Counter(name for _, listed, _ in groups(file) for name in listed)
    assert len(names) > 50
    assert [name for name in names if not re.fullmatch(r"[a-z][a-z0-9_$]*", name)] == []
    assert [name for name, count in names.items() if count > 1] == []


@pytest.fixture(scope="module")
def duckdb_catalog():
    query = """
        SELECT lower(function_name), function_type, stability, macro_definition
        FROM duckdb_functions()
        WHERE function_type IN ('scalar', 'aggregate', 'macro')
          AND regexp_full_match(function_name, '[a-zA-Z]\\w*')
          AND NOT regexp_matches(function_name, '^(icu_collate|pg|has|inet)_')
    """
    return duckdb.connect().execute(query).fetchall()


def test_duckdb_has_no_function_that_is_missing_or_of_another_kind(duckdb_catalog):
    table = traits_of("duckdb")
    allowed = {
        "scalar": {"SCALAR"},
        "aggregate": {"AGGREGATE", "WINDOW"},
        "macro": {"SCALAR", "AGGREGATE", "ROWS"},
    }
    assert [n for n, kind, _, _ in duckdb_catalog if not table.get(n, set()) & allowed[kind]] == []


def test_duckdb_functions_that_vary_are_marked(duckdb_catalog):
    table = traits_of("duckdb")
    varying = {n for n, _, stability, _ in duckdb_catalog if stability not in (None, "CONSISTENT")}
    # error() is volatile only so that it is not folded away.
    assert {name for name in varying if not table[name] & VARIES} == {"error"}


def test_duckdb_macros_are_of_the_kind_of_what_they_call(duckdb_catalog):
    table = traits_of("duckdb")
    for name, kind, _, body in duckdb_catalog:
        if kind != "macro":
            continue
        called = [table.get(callee, set()) for callee in re.findall(r'(\w+)"?\(', body.lower())]
        inherited = {trait for traits in called if "SCALAR" not in traits for trait in traits}
        inherited |= {trait for traits in called for trait in traits & {"GENERATOR", "CLOCK"}}
        if "SELECT" in body:
            assert "NAMES_TABLES" in table[name], name
        else:
            assert inherited <= table[name], name
            assert ("SCALAR" in table[name]) != bool(inherited & {"AGGREGATE", "ROWS"}), name


@pytest.mark.parametrize(
    "call", ["range(1)", "generate_series(1)", "json_each('1')", "json_tree('1')"]
)
def test_duckdb_table_functions_have_the_listed_columns(call):
    columns = duckdb.connect().sql(f"SELECT * FROM {call}").columns
    assert columns_of("duckdb")[call.partition("(")[0]] == columns


@pytest.fixture(scope="module")
def postgres_catalog():
    query = """
        SELECT proname, prokind::text, proretset, provolatile::text, pronargs,
               ARRAY(SELECT name FROM unnest(proargnames, proargmodes) AS a(name, mode)
                     WHERE mode IN ('o', 't'))
        FROM pg_proc WHERE pronamespace = 'pg_catalog'::regnamespace
    """
    with running_postgres() as server, server.connect() as connection:
        return connection.execute(query).fetchall()


def test_postgres_functions_are_of_the_kind_that_its_catalog_says(postgres_catalog):
    table = traits_of("postgres")
    kinds = defaultdict(set)
    for name, kind, returns_rows, *_ in postgres_catalog:
        kinds[name].add(
            {"a": "AGGREGATE", "w": "WINDOW"}.get(kind, "ROWS" * returns_rows or "SCALAR")
        )
    for name, expected in kinds.items():
        if name in table or expected & {"AGGREGATE", "WINDOW"}:
            assert table[name] & {"SCALAR", "AGGREGATE", "WINDOW", "ROWS"} == expected, name


def test_postgres_functions_that_vary_are_marked(postgres_catalog):
    table = traits_of("postgres")
    unmarked = {
        name
        for name, _, _, volatility, arguments, _ in postgres_catalog
        if volatility == "v" or (volatility == "s" and arguments == 0)
        if name in table and not table[name] & VARIES
    }
    # With no arguments, these give an empty document.
    assert unmarked == {
        f"{j}_build_{what}" for j in ("json", "jsonb") for what in ("array", "object")
    }


def test_postgres_table_functions_have_the_listed_columns(postgres_catalog):
    listed = columns_of("postgres")
    assert {row[0]: row[-1] for row in postgres_catalog if row[0] in listed} == listed
