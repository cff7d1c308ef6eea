"""A formatter has run over a whole project. Past 1,000 such models less is worked out for each."""

MODELS = {
    "orders": "SELECT id, amount * 2 AS doubled FROM raw WHERE amount > 0",
    "blank": "SELECT id, NULL AS nothing, {'low': id} AS bounds FROM raw",
    "copy_of_blank": "SELECT * FROM blank",
    "everything": "SELECT 1 AS one, * EXCLUDE (secret) FROM undeclared",
    "totals": "SELECT sum(doubled) AS total FROM orders",
} | {f"a_filler_{i}": "SELECT id FROM raw" for i in range(1000)}


def script(models, spacing=" "):
    tables = (f"CREATE TABLE {name} AS {query};\n" for name, query in models.items())
    return "CREATE TABLE raw (id INT, amount INT);\n" + "".join(tables).replace(" ", spacing)


def verdicts(lineage, write_project, before, after, name=""):
    old = write_project({"all.sql": script(before)}, f"old{name}")
    new = write_project({"all.sql": script(after, "\n  ")}, f"new{name}")
    return lineage.models("diff", old, new)


def test_each_model_is_reported_as_in_a_small_project(lineage, write_project):
    few = {name: query for name, query in MODELS.items() if "filler" not in name}
    small = verdicts(lineage, write_project, few, few, "_small")
    large = verdicts(lineage, write_project, MODELS, MODELS)

    assert not any(verdict["rebuild"] for verdict in large.values())
    assert [large[name]["columns"] for name in few] == [small[name]["columns"] for name in few]


def test_a_refactor_is_still_seen_through_its_reformatted_parent(lineage, write_project):
    inlined = "SELECT sum(amount * 2) AS total FROM raw WHERE amount > {}"
    same = verdicts(lineage, write_project, MODELS, MODELS | {"totals": inlined.format(0)})
    other = verdicts(lineage, write_project, MODELS, MODELS | {"totals": inlined.format(1)}, "_2")

    assert not same["totals"]["rebuild"]
    assert [name for name, verdict in other.items() if verdict["rebuild"]] == ["totals"]
