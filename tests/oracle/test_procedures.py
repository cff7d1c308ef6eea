"""Random PL/pgSQL that fills and changes a few tables. What is called clean comes out the same."""

from collections import Counter

from .project import Change, Definition, Project
from .scripts import SCALE, open_engine, seeded

PROCEDURES = 20 * SCALE
EDITS = 5
ROWS = "VALUES (1, 2, 3), (2, 1, 1), (3, 3, 2), (4, 1, 0)"
SOURCE = f"CREATE TABLE raw.t AS SELECT * FROM ({ROWS}) v(k, a, b)"
TABLES = ("feed", "p", "q", "r", "of_p", "of_q")
AROUND = [
    "CREATE TABLE feed AS SELECT k, a + {n} AS a, b + {m} AS b FROM raw.t",
    "CREATE TABLE p AS SELECT k, a, b + {n} AS b FROM raw.t",
    "CREATE TABLE q (k INT, a INT DEFAULT {n}, b INT)",
    "CREATE TABLE r (k INT, a INT, b INT, g INT GENERATED ALWAYS AS ({c} + {n}) STORED)",
    "CREATE FUNCTION above(least_ INT) RETURNS TABLE (k INT, a INT, b INT) LANGUAGE sql"
    " AS 'SELECT f.k, f.{c} + least_, f.b FROM feed f WHERE f.{d} > {n}'",
]
READERS = [
    "CREATE TABLE of_p AS SELECT {c} FROM p",
    "CREATE TABLE of_q AS SELECT count(*) AS n, max({c}) AS most FROM q",
]
# {x} is the table that is written, {y} another, {c} and {d} are columns, {v} and {w} variables.
# Every UPDATE gives a row one value, so that no result is left to the engine's choice.
SIMPLE = [
    "INSERT INTO {x} (k, a, b) SELECT k, {c}, {d} + {n} FROM {y} WHERE k < 4",
    "INSERT INTO {x} (k, {c}) VALUES ({n}, {v})",
    "INSERT INTO {x} (k, a, b) SELECT k, a, b FROM above({v})",
    "UPDATE {x} SET {c} = {d} + {n}",
    "UPDATE {x} SET {c} = {v} WHERE {d} > {n}",
    "UPDATE {x} SET a = b, b = a WHERE k = {n}",
    "UPDATE {x} t SET {c} = f.{d} FROM feed f WHERE f.k = t.k AND f.{c} > {n}",
    "UPDATE {x} t SET ({c}, k) = (SELECT max(o.{d}), count(*) FROM {y} o WHERE o.k <= t.k)",
    "DELETE FROM {x} WHERE {c} = {v}",
    "DELETE FROM {x} t USING {y} o WHERE o.k = t.k AND o.{c} > {n} + 1",
    "TRUNCATE {x}",
    "MERGE INTO {x} t USING feed f ON f.k = t.k WHEN MATCHED THEN UPDATE SET {c} = f.{d}"
    " WHEN NOT MATCHED THEN INSERT (k, {d}) VALUES (f.k, {v})",
    "{v} := {w} + {n}",
    "{v} := (SELECT max({c}) FROM {y})",
    "SELECT min({c}), count(*) INTO u, v FROM {y} WHERE {d} >= {n}",
    "GET DIAGNOSTICS {v} = ROW_COUNT",
    "IF {v} > {n} + 2 THEN RETURN; END IF",
]
BLOCKS = [
    "IF {v} > {n} THEN",
    "IF EXISTS (SELECT 1 FROM {y} WHERE {c} > {n} + 2) THEN",
    "IF FOUND THEN",
    "FOR i IN 0..{n} LOOP",
    "FOR w IN SELECT {c} FROM feed ORDER BY k LOOP",
]
CALLS = ["CALL fill({n})", "CALL fill({n}); CALL fill({m})"]
CHOICES = {"x": "pqr", "y": ["feed", *"pqr"], "c": "ab", "d": "ab", "v": "uvw", "w": "uvw"}
CHOICES |= {"n": "012", "m": "012"}


def drawn(template, rng):
    return template, {key: rng.choice(values) for key, values in CHOICES.items()}


def grown(rng, depth=0):
    """Lines of a body. The head and the end of a block are lines of their own."""
    lines = []
    for _ in range(rng.randint(1, 2) if depth else rng.randint(2, 6)):
        if depth < 2 and rng.random() < 0.25:
            head = rng.choice(BLOCKS)
            lines += [drawn(head, rng), *grown(rng, depth + 1)]
            if head.startswith("IF") and rng.random() < 0.5:
                lines += [("ELSE", {}), *grown(rng, depth + 1)]
            lines.append(("END IF;" if head.startswith("IF") else "END LOOP;", {}))
        else:
            lines.append(drawn(rng.choice(SIMPLE) + ";", rng))
    return lines


def edited(parts, rng):
    """A value is drawn again, or a statement of the body is moved or removed."""
    parts = [list(part) for part in parts]
    body = parts[1]
    movable = [place for place, (text, values) in enumerate(body) if values and text.endswith(";")]
    if rng.random() < 0.3:
        taken = body.pop(rng.choice(movable))
        if rng.random() < 0.8:
            body.insert(rng.randrange(len(body) + 1), taken)
        return parts
    part = rng.choice([parts[0], parts[0], body, body, parts[2]])
    place = rng.randrange(len(part))
    text, values = part[place]
    if keys := [key for key in values if f"{{{key}}}" in text]:
        key = rng.choice(keys)
        others = [value for value in CHOICES[key] if value != values[key]]
        part[place] = text, values | {key: rng.choice(others)}
    return parts


def statements(parts, as_block):
    around, body, (call, *readers) = ([t.format(**v) for t, v in part] for part in parts)
    code = "u INT := 1; v INT := 2; BEGIN\n" + "\n".join(body) + "\nEND $$"
    if as_block:
        return [*around, f"DO $$ DECLARE w INT := 0; {code}", *readers]
    routine = f"CREATE PROCEDURE fill(w INT) LANGUAGE plpgsql AS $$ DECLARE {code}"
    return [*around, routine, call, *readers]


def tables_after(engine, texts):
    engine.clear("work")
    engine.use("work")
    engine.run("; ".join(texts))
    return {name: engine.read(name) for name in TABLES}


def project(texts):
    files = (Definition(f"{place:02}", text) for place, text in enumerate(texts))
    return Project("postgres", (), tuple(files))


def is_wrong(claim, before, after):
    if claim and claim.status == "broken":
        return True
    if not claim or (not claim.rebuild and claim.rows_clean):
        return before.content() != after.content()
    clean = [name for name, status in claim.columns if status == "clean"]
    return claim.rows_clean and before.content(clean) != after.content(clean)


def test_what_is_called_clean_is_the_same(program):
    rng = seeded("procedures")
    wrong, counts = [], Counter()
    with open_engine("postgres", SOURCE) as engine:
        for _ in range(PROCEDURES):
            parts = [[drawn(text, rng) for text in AROUND], grown(rng)]
            parts.append([drawn(text, rng) for text in (rng.choice(CALLS), *READERS)])
            as_block = rng.random() < 0.3
            old = statements(parts, as_block)
            before = tables_after(engine, old)
            for new in (statements(edited(parts, rng), as_block) for _ in range(EDITS)):
                after = tables_after(engine, new)
                claims = program.diff(Change(project(old), project(new)))
                counts["changes"] += 1
                for name in TABLES:
                    claim = claims.get(name)
                    counts["differed"] += before[name].content() != after[name].content()
                    counts["skipped"] += bool(claim and not claim.rebuild)
                    counts["rebuilt with clean rows"] += bool(
                        claim and claim.rebuild and claim.rows_clean
                    )
                    if is_wrong(claim, before[name], after[name]):
                        shown = [
                            a if a == b else f"{a}\n-- becomes\n{b}"
                            for a, b in zip(old, new, strict=True)
                        ]
                        wrong.append(f"-- {name}: {claim}\n" + ";\n".join(shown))
    print(dict(counts))
    assert not wrong, "\n\n".join(sorted(wrong, key=len)[:3])
    assert counts["differed"] > PROCEDURES and counts["skipped"] > PROCEDURES / 4
