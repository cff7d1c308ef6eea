"""Chains of models over structs and arrays, run on GoogleSQL's reference implementation.

It needs `pip install zetasql`, which takes half a minute to start and so is left out of CI.
"""

import json
from collections import Counter

import pytest

from .project import Change, Definition, Project
from .scripts import SCALE, seeded

api = pytest.importorskip("zetasql.api")
types = pytest.importorskip("zetasql.types")
ServerError = pytest.importorskip("zetasql.core.exceptions").ServerError

CHAINS = 20 * SCALE
EDITS = 5
PAIR = "STRUCT<a INT64, b INT64>"
DECLARATION = f"CREATE TABLE raw (k INT64, s {PAIR}, items ARRAY<{PAIR}>, tags ARRAY<INT64>)"
ROWS = f"""SELECT * FROM UNNEST(
  ARRAY<STRUCT<k INT64, s {PAIR}, items ARRAY<{PAIR}>, tags ARRAY<INT64>>>[
    (1, (1, 2), [(1, 3), (2, 0)], [1, 2]), (2, (3, 1), [(0, 1)], []), (2, (0, NULL), [], [3]),
    (3, NULL, [(2, 2), (NULL, 1), (2, 2)], [0, 0, 2])])"""
IN_ORDER = "WITH OFFSET o ORDER BY o"
# Each takes and gives k, s, items and tags. {f} and {g} are fields, and {n} is a number.
STEPS = [
    "SELECT * FROM {t} WHERE s.{f} >= {n} OR k = 1",
    "SELECT * REPLACE (k + {n} AS k) FROM {t}",
    "SELECT * REPLACE (STRUCT(s.{f} AS a, s.{g} + {n} AS b) AS s) FROM {t}",
    "SELECT k, STRUCT(s.{f}, k + {n} AS c) AS s, items, tags FROM {t}",
    f"SELECT * REPLACE ({PAIR}(s.{{f}}, {{n}}) AS s) FROM {{t}}",
    f"SELECT * REPLACE (CAST(STRUCT(s.{{f}}, k AS c) AS {PAIR}) AS s) FROM {{t}}",
    "SELECT * REPLACE ((SELECT AS STRUCT s.* REPLACE (k + {n} AS {f})) AS s) FROM {t}",
    "SELECT * REPLACE (IF(k > {n}, s, STRUCT(s.b, s.a)) AS s) FROM {t}",
    "SELECT * REPLACE (items[SAFE_OFFSET({n})] AS s) FROM {t}",
    "SELECT k, s, ARRAY(SELECT AS STRUCT i.* REPLACE (i.{g} + {n} AS {f})"
    f" FROM UNNEST(items) i {IN_ORDER}) AS items, tags FROM {{t}}",
    "SELECT * REPLACE (ARRAY(SELECT AS STRUCT * REPLACE (k + {n} AS {f}) FROM UNNEST(items)"
    " ORDER BY 1, 2) AS items) FROM {t}",
    "SELECT * REPLACE (ARRAY(SELECT i FROM UNNEST(items) i WITH OFFSET o WHERE {f} > {n}"
    " ORDER BY o) AS items) FROM {t}",
    "SELECT * REPLACE ([s, STRUCT(k AS a, {n} AS b)] AS items) FROM {t}",
    "SELECT * REPLACE (ARRAY_CONCAT(items, [STRUCT(s.{f} AS b, {n} AS a)]) AS items) FROM {t}",
    f"SELECT * REPLACE (ARRAY(SELECT IFNULL({{f}}, 0) FROM UNNEST(items) {IN_ORDER}) AS tags)"
    " FROM {t}",
    "SELECT t.k, i AS s, t.items, t.tags FROM {t} t, t.items i WHERE i.{f} >= {n}",
    "SELECT {f} AS k, s, items, tags FROM {t} t LEFT JOIN UNNEST(t.items) ON {g} > {n}",
    "SELECT k, s, items, tags FROM {t} t, UNNEST(t.tags) AS k WHERE k >= {n}",
    "SELECT k + o AS k, s, items, tags FROM {t}, UNNEST(tags) WITH OFFSET o WHERE o <= {n}",
    "SELECT k, STRUCT(max(s.{f}) AS a, count(*) AS b) AS s, ARRAY_AGG(s ORDER BY"
    " TO_JSON_STRING(s)) AS items, [{n}] AS tags FROM {t} GROUP BY k",
    "SELECT * FROM {t} UNION ALL SELECT k + {n}, STRUCT(s.{f}, s.{g} AS c), items, tags FROM {t}",
    "SELECT * FROM {t} WHERE true QUALIFY rank() OVER (PARTITION BY k ORDER BY s.{f}) <= {n} + 1",
    "SELECT * FROM {t} WHERE EXISTS (SELECT 1 FROM UNNEST(items) WHERE {f} = {n}) OR k = 1",
    "SELECT * FROM {t} WHERE {n} NOT IN UNNEST(tags)",
    "SELECT AS VALUE t FROM {t} t WHERE t.k > {n} - 1",
    "SELECT t.* EXCEPT (s), u.s FROM {t} t JOIN {t} u USING (k) WHERE u.s.{f} > {n} - 1",
    "FROM {t} |> SET k = s.{f} + {n} |> WHERE k IS NOT NULL",
]
READERS = [
    "SELECT s.{f} FROM {t}",
    "SELECT s.* FROM {t}",
    "SELECT s.* EXCEPT ({f}), k FROM {t}",
    "SELECT i.* FROM {t}, UNNEST(items) i",
    "SELECT {f} FROM {t}, UNNEST(items)",
    "SELECT * EXCEPT (s, items, tags, {f}) FROM {t}, UNNEST(items)",
    "SELECT s.{f}, count(*) AS n FROM {t} GROUP BY {f}",
    "SELECT tags, count(*) AS n FROM {t} t, UNNEST(t.tags) AS tags GROUP BY tags",
    "SELECT k, ARRAY_LENGTH(items) AS n FROM {t}",
    "SELECT (SELECT sum({f}) FROM UNNEST(items)) AS total, k FROM {t}",
    "SELECT items[SAFE_OFFSET({n})].{f} FROM {t}",
    "SELECT TO_JSON_STRING(s) AS text, k FROM {t}",
    "SELECT count(*) AS n FROM {t} table",
]
CHOICES = {"f": "ab", "g": "ab", "n": "012"}
PARENTS = {"m0": "raw", "m1": "m0", "m2": "m1", "r0": "m2", "r1": "m2", "r2": "m1", "r3": "m0"}


class Reference:
    def __init__(self):
        language = types.LanguageOptions.maximum_features()
        functions = types.ZetaSQLBuiltinFunctionOptions(language_options=language)
        self.catalog = api.CatalogBuilder("none").with_builtin_functions(functions).build()
        self.options = types.AnalyzerOptions(language_options=language)

    def tables(self, queries):
        """Each model's rows, as lists of names and values. None if the engine refuses any."""
        models = ", ".join(f"{name} AS ({query})" for name, query in queries.items())
        rows = (f"SELECT '{name}', TO_JSON_STRING(whole) FROM {name} whole" for name in queries)
        sql = f"WITH raw AS ({ROWS}), {models} {' UNION ALL '.join(rows)}"
        builder = api.PreparedQuery.builder().set_sql(sql).set_catalog(self.catalog)
        tables = {name: [] for name in queries}
        try:
            with builder.set_analyzer_options(self.options).prepare() as query:
                for name, row in (row.cell for row in query.execute().content.table_data.row):
                    pairs = json.loads(row.string_value, object_pairs_hook=list)
                    tables[name.string_value].append(pairs)
        except ServerError:
            return None
        return tables


def drawn(name, rng):
    template = rng.choice(STEPS if name.startswith("m") else READERS)
    return template, {key: rng.choice(values) for key, values in CHOICES.items()}


def edited(chain, rng):
    name = rng.choice(["m0", "m0", "m1", "m1", "m2", "r0"])
    template, values = chain[name]
    keys = [key for key in values if f"{{{key}}}" in template]
    if not keys or rng.random() < 0.25:
        return chain | {name: drawn(name, rng)}
    key = rng.choice(keys)
    other = rng.choice([value for value in CHOICES[key] if value != values[key]])
    return chain | {name: (template, values | {key: other})}


def queries_of(chain):
    return {name: text.format(t=PARENTS[name], **values) for name, (text, values) in chain.items()}


def project(queries, declared):
    models = (Definition(name, f"CREATE VIEW {name} AS {sql}") for name, sql in queries.items())
    return Project("bigquery", (DECLARATION,) if declared else (), tuple(models))


def content(rows, names=None):
    kept = ([pair for pair in row if names is None or pair[0] in names] for row in rows)
    return Counter(str(row if names is None else sorted(row, key=str)) for row in kept)


def is_wrong(claim, before, after):
    if claim and claim.status == "broken":
        return True
    if not claim or not claim.rebuild:
        return content(before) != content(after)
    clean = [name for name, status in claim.columns if status == "clean"]
    return claim.rows_clean and content(before, clean) != content(after, clean)


def test_what_is_called_clean_is_the_same(program):
    rng, engine = seeded("bigquery"), Reference()
    wrong, counts = [], Counter()
    while counts["changes"] < CHAINS * EDITS:
        chain = {name: drawn(name, rng) for name in PARENTS}
        old, declared = queries_of(chain), rng.random() < 0.5
        before = engine.tables(old)
        for new in (queries_of(edited(chain, rng)) for _ in range(EDITS if before else 0)):
            if not (after := engine.tables(new)):
                continue
            claims = program.diff(Change(project(old, declared), project(new, declared)))
            counts["changes"] += 1
            for name in PARENTS:
                claim = claims.get(name)
                counts["differed"] += content(before[name]) != content(after[name])
                counts["skipped"] += bool(claim and not claim.rebuild)
                counts["opaque"] += bool(claim and claim.status == "opaque")
                if is_wrong(claim, before[name], after[name]):
                    lines = [f"{m}: {old[m]}" for m in PARENTS if m == name or m.startswith("m")]
                    lines += [f"{m} becomes {new[m]}" for m in PARENTS if old[m] != new[m]]
                    wrong.append(f"-- {name}, declared: {declared}, {claim}\n" + "\n".join(lines))
    print(dict(counts))
    assert not wrong, f"{len(wrong)} wrong claims\n" + "\n\n".join(wrong[:8])
    assert counts["differed"] > CHAINS and counts["skipped"] > CHAINS
