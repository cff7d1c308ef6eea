"""Over the shared statements: a token that an output depends on is in a fingerprint, and spacing,
comments and the case of keywords are in none.

sqlglot finds the tokens and decides which of them an output is sure to depend on.
"""

import json
import logging
import random
import re

import pytest
import sqlglot
from sqlglot import exp
from sqlglot.tokens import TokenType

DIALECTS = "bigquery clickhouse databricks duckdb mysql postgres redshift snowflake trino tsql"
NAMED_BY_TEXT = ("clickhouse", "databricks", "mysql", "snowflake")
EDITS_A_STATEMENT = 4
OPERATORS = {"+": "-", "-": "+", "/": "%", "<=": "<", ">=": ">", "<>": "=", "!=": "=", "||": "+"}
OPERATORS |= {"AND": "OR", "OR": "AND", "DESC": "ASC"}
KEYWORDS = {"SELECT", "FROM", "WHERE", "JOIN", "ON", "HAVING", "UNION", "CASE", "WHEN", "THEN"}

logging.getLogger("sqlglot").setLevel(logging.ERROR)


def queries(shared, dialect):
    for line in (shared / f"corpus/statements/{dialect}.jsonl").read_text().splitlines():
        sql = json.loads(line)["sql"]
        try:
            tree = sqlglot.parse_one(sql, dialect=dialect)
        except Exception:  # sqlglot raises several kinds, and we only want what it can read
            continue
        if (
            isinstance(tree, exp.Query)
            and not tree.find(exp.Into)
            and not re.search(r"\|>|\*`", sql)
        ):
            yield sql, tree, sqlglot.tokenize(sql, dialect=dialect)


def may_have_one_row(query, tree):
    """A scalar aggregate, or a query over constants: `drop_needless_order` may apply."""
    ctes = {cte.alias.lower() for cte in tree.find_all(exp.CTE)}
    constant = all(table.name.lower() in ctes for table in tree.find_all(exp.Table))
    return constant or (not query.args.get("group") and query.find(exp.AggFunc) is not None)


def decides_output(node, tree):
    """False wherever the token may be dead: in a column or a CTE that nothing need read, in an
    order or a window that nothing need use, or in what count() and EXISTS ignore."""
    tables = [table.name.lower() for table in tree.find_all(exp.Table)]
    while node.parent:
        parent = node.parent
        inner = parent is not tree and not (parent.parent is tree and isinstance(tree, exp.Union))
        if isinstance(parent, exp.Select) and inner and node.arg_key in ("expressions", "qualify"):
            return False
        if isinstance(parent, exp.CTE) and (tables.count(parent.alias.lower()) == 0):
            return False
        sorts = node.arg_key in ("order", "limit") and isinstance(parent, exp.Query)
        if sorts and may_have_one_row(parent, tree):
            return False
        if node.arg_key in ("windows", "order") and isinstance(parent, exp.Query):
            return node.arg_key == "order" and parent is tree
        if isinstance(
            parent, exp.Count | exp.Values | exp.Struct | exp.Pivot | exp.Lambda | exp.Columns
        ):
            return False
        if isinstance(node, exp.Literal) and isinstance(parent, exp.Is):
            return False
        if isinstance(parent, exp.Func) and parent.sql().upper().startswith("STACK("):
            return False
        if isinstance(parent, exp.With) and not isinstance(node.this, exp.Query):
            return False
        node = parent
    return True


def edits(sql, tree, tokens):
    leaves = [n for n in tree.find_all(exp.Literal, exp.Identifier) if "start" in n.meta]
    live = {leaf.meta["start"]: leaf for leaf in leaves if decides_output(leaf, tree)}
    for before, token in zip([None, *tokens], tokens, strict=False):
        leaf, text = live.get(token.start), sql[token.start : token.end + 1]
        if isinstance(leaf, exp.Literal) and token.token_type == TokenType.NUMBER:
            yield token, "7" + text if text[0].isdigit() and text[1:2].lower() != "x" else "7"
        elif isinstance(leaf, exp.Literal) and text.endswith("'") and not text.endswith("'''"):
            yield token, text[:-1] + "7'"
        elif leaf and isinstance(leaf.parent, exp.Column) and leaf.arg_key == "this":
            yield token, "another_column"
        elif text.upper() in OPERATORS and before and before.start in live:
            yield token, OPERATORS[text.upper()]


def in_select_lists(tokens):
    """The offsets of the tokens between a SELECT and its FROM."""
    lists, depth = [], 0
    for token in tokens:
        depth += (token.text == "(") - (token.text == ")")
        if lists and (depth < lists[-1] or (depth == lists[-1] and token.text.upper() == "FROM")):
            lists.pop()
        if lists:
            yield token.start
        if token.token_type == TokenType.SELECT:
            lists.append(depth)


def reformatted(sql, tokens, spared):
    """Other spacing between the tokens that have some, with comments, and other keyword case."""
    pieces, end = [], 0
    for before, token in zip([None, *tokens], tokens, strict=False):
        if token.start < end:  # sqlglot makes several tokens of 5D
            continue
        gap, text = sql[end : token.start], sql[token.start : token.end + 1]
        keyword = text.upper() in KEYWORDS and not (
            before and before.text in (".", ":", "AS", "as")
        )
        if token.start not in spared:
            gap = "\n /* note */\t" if gap.isspace() else gap
            text = text.swapcase() if keyword else text
        pieces += [gap, text]
        end = token.end + 1
    return "".join(pieces) + sql[end:]


def is_tied_to_the_edits(verdict):
    """All share one project, and so its catalog, its sequences and its files."""
    messages = " ".join(reason["message"] for reason in verdict["reasons"])
    return any(part in messages for part in (" shows ", "the sequence ", "the file "))


@pytest.mark.parametrize("dialect", DIALECTS.split())
def test_meaning_is_in_the_fingerprints_and_formatting_is_not(
    dialect, lineage, shared, write_project
):
    rng = random.Random(1)
    old, new = {}, {}
    for number, (sql, tree, tokens) in enumerate(queries(shared, dialect)):
        candidates = list(edits(sql, tree, tokens))
        chosen = rng.sample(candidates, min(EDITS_A_STATEMENT, len(candidates)))
        for index, (token, text) in enumerate(chosen):
            old[f"edit_{number}_{index}.sql"] = sql
            new[f"edit_{number}_{index}.sql"] = sql[: token.start] + text + sql[token.end + 1 :]
        old[f"format_{number}.sql"] = sql
        # Where a column is named after its text, spacing included, that text is no formatting.
        spared = set(in_select_lists(tokens)) if dialect in NAMED_BY_TEXT else set()
        new[f"format_{number}.sql"] = reformatted(sql, tokens, spared)
    before, after = write_project(old, "old"), write_project(new, "new")
    resolved = lineage.models("check", before, "--dialect", dialect, status=None)
    verdicts = lineage.models("diff", before, after, "--dialect", dialect)

    judged = [n for n, m in resolved.items() if m["status"] == "resolved" and n in verdicts]
    assert len(judged) > 200
    wrong = [n for n in judged if n.startswith("edit_") and not verdicts[n]["rebuild"]]
    wrong += [
        n
        for n in judged
        if n.startswith("format_")
        and verdicts[n]["category"] != "METADATA"
        and not is_tied_to_the_edits(verdicts[n])
    ]
    assert [(old[f"{name}.sql"], new[f"{name}.sql"]) for name in wrong] == []
