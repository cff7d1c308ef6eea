"""Deletes all that `lineage unused` lists from generated projects, and builds them again.

UNUSED_PROJECTS sets how many are tried.
"""

import json
import os
import subprocess
from collections import Counter, defaultdict
from dataclasses import replace
from random import Random

import sqlglot
from sqlglot import exp

from .data import USUAL, random_dataset
from .engines import BuildError, DuckDB
from .generator import generate_project
from .program import default_program
from .warehouse import Warehouse


def delete_items(select, places):
    select.set("expressions", [e for i, e in enumerate(select.expressions) if i not in places])
    for clause in filter(None, (select.args.get("group"), select.args.get("order"))):
        for key in clause.expressions:
            number = key.this if isinstance(key, exp.Ordered) else key
            if number.is_int:
                number.set(
                    "this", str(int(number.this) - sum(p < int(number.this) for p in places))
                )


def without(definition, columns, ways):
    """The definition before and after: from its select list if they are there, else by EXCLUDE."""
    head, _, query = definition.sql.partition(" AS\n")
    if not query:
        head, _, query = definition.sql.partition(" AS ")
    try:
        tree = sqlglot.parse_one(query, "duckdb")
    except sqlglot.errors.SqlglotError:
        tree = None
    if isinstance(tree, exp.Select) and not any(
        e.find(exp.Star, exp.Columns) for e in tree.selects
    ):
        before = tree.sql("duckdb")
        places = [i for i, e in enumerate(tree.selects) if e.output_name.lower() in columns]
        if len(places) == len(columns):
            delete_items(tree, places)
            ways["deleted"] += len(columns)
            return f"{head} AS {before}", f"{head} AS {tree.sql('duckdb')}"
    ways["excluded"] += len(columns)
    names = ", ".join(f'"{column}"' for column in columns)
    return definition.sql, f"{head} AS SELECT * EXCLUDE ({names}) FROM (\n{query}\n)"


def test_deleting_what_is_unused_changes_nothing_else(tmp_path):
    engine = DuckDB()
    ways = Counter()
    for seed in range(int(os.environ.get("UNUSED_PROJECTS", "25"))):
        rng = Random(f"unused {seed}")
        dataset = random_dataset("duckdb", USUAL, rng)
        project = generate_project(Warehouse(engine, dataset), rng).project
        project.write(tmp_path)
        command = [default_program(), "unused", "-p", tmp_path, "--format", "json"]
        listed = defaultdict(list)
        for each in json.loads(subprocess.check_output(command))["columns"]:
            name = each["model"].lower()
            if f" {name} (" not in project.by_name[name].sql.partition(" AS")[0]:  # a column list
                listed[name].append(each["column"].lower())
        pairs = [
            [replace(d, sql=sql) for sql in without(d, listed[d.name], ways)]
            if listed[d.name]
            else [d, d]
            for d in project.definitions
        ]
        before, after = (
            Warehouse(engine, dataset).add_project(replace(project, definitions=side)).old
            for side in zip(*pairs, strict=True)
        )
        for old, new in pairs:
            if isinstance(before[old.name], BuildError):
                continue
            failure = f"seed {seed}: {dict(listed)}\n{new.sql}"
            assert not isinstance(after[old.name], BuildError), f"{after[old.name]}\n{failure}"
            kept = [name for name in before[old.name].names if name not in listed[old.name]]
            assert list(after[old.name].names) == kept, failure
            if old.name not in project.below(project.drawing):
                assert after[old.name].content(kept) == before[old.name].content(kept), failure
    engine.close()
    assert ways["deleted"] > 20 and ways["excluded"], ways
    print(ways)
