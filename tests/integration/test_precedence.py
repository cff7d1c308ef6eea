"""Operators group as they do in DuckDB and PostgreSQL.

Each pair of operators is written without parentheses. Our tree, written out with all of them, must
parse in the engine's own parser to the same thing as the bare text. Only a tree that is marked as
disputed need not, and `./dev duckdb2` holds the same marks against the other release of DuckDB.
"""

import itertools
import json
import re
from random import Random

import duckdb
import pglast
import pytest
from trees import is_refused, parse_each, read_tree

INFIX = ["+", "-", "*", "/", "%", "^", "||", "&", "|", "<<", ">>", "=", "<", "<>", "~", "->", "->>"]
INFIX += ["@>", "and", "or", "like", "not ilike", "is distinct from", "at time zone"]
PREFIX = ["-", "+", "~", "@", "not"]
POSTFIX = ["is null", "is not true", "::int", "in (1, 2)", "not in (1, 2)", "collate x", "[1]"]
POSTFIX += ["between 1 and 2", "= any (y)"]
OWN_INFIX = {
    "duckdb": ["**", "//", "glob", "==", "!~", "~~", "~~~", "^@", "&&", "<->", "similar to", "in"],
    "postgres": ["#", "?", "#>>"],
}
OWN_POSTFIX = {"duckdb": ["!"], "postgres": []}


def expressions(dialect):
    infix, postfixes = INFIX + OWN_INFIX[dialect], POSTFIX + OWN_POSTFIX[dialect]
    for first, second in itertools.product(infix, infix):
        yield f"a {first} b {second} c"
    for prefix, operator in itertools.product(PREFIX, infix):
        yield f"{prefix} a {operator} b"
        yield f"a {operator} {prefix} b + c"
    for postfix, operator in itertools.product(postfixes, infix):
        yield f"a {operator} b {postfix}"
        yield f"a {postfix} {operator} b"
    for prefix, postfix in itertools.product(PREFIX, postfixes):
        yield f"{prefix} a {postfix}"
    for first, second in itertools.permutations(postfixes, 2):
        yield f"a {first} {second}"
    rng = Random(0)
    for _ in range(1500):
        first, second, third = rng.choices(infix, k=3)
        prefix, postfix = rng.choice(PREFIX + [""] * 20), rng.choice(postfixes + [""] * 20)
        yield f"a {first} {prefix} b {second} c {postfix} {third} d"


def spell_syntax(word, parts):
    if word in PREFIX:
        return f"{word} {parts[0]}"
    if word.endswith("in"):
        return f"{parts[0]} {word} ({', '.join(parts[1:])})"
    return f"{parts[0]} {word} {' and '.join(parts[1:])}"


def spell(node):
    """The expression with parentheses around every operation."""
    parts = [spell(child) for child in node.children]
    match node.kind:
        case "op" if node.name == "in":
            return f"in {parts[0]}"
        case "op":
            return f"{node.name} ({parts[0]})"
        case "chain":
            return "(" * (len(parts) - 1) + parts[0] + "".join(f" {part})" for part in parts[1:])
        case "and" | "or":
            return "(" + f" {node.kind} ".join(parts) + ")"
        case "syntax":
            return f"({spell_syntax(node.name, parts)})"
        case "cast":
            return f"({parts[0]}::{parts[1]})"
        case "index":
            return f"({parts[0]}[{parts[1]}])"
        case "type" if parts:
            return f"{parts[0]}[{parts[1]}]"
    return node.name


def duckdb_tree(sql):
    tree = duckdb.execute("select json_serialize_sql(?)", [sql]).fetchone()[0]
    return None if json.loads(tree)["error"] else re.sub(r'"query_location\w*":\d+', "", tree)


def postgres_tree(sql):
    try:
        return re.sub(r',?"\w*(location|_start|_end)":-?\d+', "", pglast.parser.parse_sql_json(sql))
    except pglast.parser.ParseError:
        return None


@pytest.mark.parametrize(
    ("dialect", "engine_tree"), [("duckdb", duckdb_tree), ("postgres", postgres_tree)]
)
def test_operators_group_as_in_the_engine(lineage, tmp_path, dialect, engine_tree):
    trees = {f"select {text}": engine_tree(f"select {text}") for text in expressions(dialect)}
    valid = [sql for sql, tree in trees.items() if tree]
    assert len(valid) > 1200
    wrong, disputed = [], 0
    for sql, answer in zip(valid, parse_each(lineage, tmp_path, dialect, valid), strict=True):
        assert not is_refused(answer), sql
        item = read_tree(answer[0]).children[0].children[0].children[0]
        grouped = f"select {spell(item.children[0])}"
        if "disputed" in answer[0]:
            disputed += 1
        elif engine_tree(grouped) != trees[sql]:
            wrong.append((sql, grouped))
    assert wrong == []
    assert disputed < len(valid) / 2
