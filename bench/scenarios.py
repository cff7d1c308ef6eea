"""Changes to a generated project, each as the new SQL of the models that it edits."""

import random
import re

from bench.generate import Table, descendant_counts

KEYWORDS = re.compile(r"\b[A-Z]{2,}\b")


def rewrite_column(sql: str) -> str:
    return sql.replace(", 0) AS", ", -1) AS", 1)


def reformat(sql: str) -> str:
    return KEYWORDS.sub(lambda word: word[0].lower(), sql.replace(",\n    ", "\n  , "))


def scenarios(models: list[Table]) -> dict[str, dict[str, str]]:
    counts = descendant_counts(models)
    ranked = sorted((m for m in models if m.name in counts), key=lambda model: counts[model.name])
    usual, hub = ranked[len(ranked) // 2], ranked[-1]
    editable = [model for model in models if rewrite_column(model.sql) != model.sql]
    some = random.Random(2).sample(editable, len(models) // 20)
    staging = [model for model in editable if model.schema == "stg"]
    half = random.Random(3).sample(staging, len(staging) // 2)
    return {
        "no change": {},
        "column": {usual.name: rewrite_column(usual.sql)},
        "filter": {usual.name: usual.sql.replace("id > 0", "id > 10")},
        "hub column": {hub.name: rewrite_column(hub.sql)},
        "5% edited": {model.name: rewrite_column(model.sql) for model in some},
        "wide": {model.name: rewrite_column(model.sql) for model in half},
        "reformatted": {model.name: reformat(model.sql) for model in models},
    }
