"""Large and awkward projects go through check, explain and diff. See docs/limits.md."""

import resource

import pytest

MEMORY = 2 << 30


def listed(template, count, separator=", ", start=0):
    return separator.join(
        template.format(i=i, before=i - 1, after=i + 1) for i in range(start, start + count)
    )


def chained(first, step, count, last="SELECT a FROM c{}"):
    steps = listed(f"c{{i}} AS ({step})", count, start=1)
    return f"WITH c0 AS ({first}), {steps} {last.format(count)}"


# Each query has a column `a` that depends on the number written as EDIT.
ROOT = "SELECT x + EDIT AS a, k FROM raw.t"
PAIR = "FROM c{before} l JOIN c{before} r"
SHAPES = {
    "sum": lambda: f"SELECT EDIT + {listed('c{i}', 5000, ' + ')} AS a FROM raw.t",
    "conjunction": lambda: f"{ROOT} WHERE {listed('c{i} = {i}', 5000, ' AND ')}",
    "disjunction": lambda: f"{ROOT} WHERE {listed('c{i} = {i}', 5000, ' OR ')}",
    "case": lambda: f"SELECT CASE {listed('WHEN c{i} THEN {i}', 5000, ' ')} ELSE EDIT END a FROM t",
    "union all": lambda: ROOT + listed(" UNION ALL SELECT x, {i} FROM raw.t{i}", 5000, ""),
    "union": lambda: ROOT + listed(" UNION SELECT x, {i} FROM raw.t{i}", 5000, ""),
    "union by name": lambda: (
        ROOT + listed(" UNION ALL BY NAME SELECT x AS a, {i} AS k FROM raw.t{i}", 5000, "")
    ),
    "union of stars": lambda: (
        "SELECT EDIT AS a, * FROM t" + listed(" UNION ALL SELECT 0, * FROM t{i}", 5000, "")
    ),
    "in": lambda: f"SELECT x IN (EDIT, {listed('{i}', 200_000, start=10)}) AS a FROM raw.t",
    "values": lambda: f"SELECT a FROM (VALUES (EDIT, 0), {listed('({i}, 1)', 100_000)}) v(a, b)",
    "grouping": lambda: f"SELECT sum(EDIT) a, {listed('c{i}', 20_000)} FROM raw.t GROUP BY ALL",
    "windows": lambda: (
        f"SELECT EDIT a, {listed('sum(c{i}) OVER (ORDER BY k) s{i}', 5000)} FROM raw.t"
    ),
    "subqueries": lambda: f"SELECT EDIT a, {listed('(SELECT max(x) FROM u{i}) s{i}', 3000)} FROM t",
    "doubling": lambda: chained(ROOT, f"SELECT l.a + r.a AS a, l.k {PAIR} ON l.k = r.k", 80),
    "doubling one star": lambda: chained(
        "SELECT EDIT AS a, * FROM raw.t", f"SELECT l.* {PAIR} USING (k)", 80
    ),
    "doubling stars": lambda: chained(
        "SELECT * FROM raw.t", f"SELECT * {PAIR} USING (k)", 80, "SELECT k + EDIT AS a, * FROM c{}"
    ),
    "doubling unions": lambda: chained(
        ROOT, "SELECT * FROM c{before} UNION ALL SELECT * FROM c{before}", 80
    ),
    "doubling filtered stars": lambda: chained(
        "SELECT EDIT AS a, * FROM raw.t",
        "SELECT * FROM c{before} WHERE p{i} > q{i} UNION ALL SELECT * FROM c{before} WHERE r{i}",
        80,
    ),
    "ctes": lambda: chained(ROOT, "SELECT a + 1 AS a, k FROM c{before} WHERE k > {i}", 5000),
    "starred ctes": lambda: chained(
        "SELECT EDIT AS a, * FROM raw.t", "SELECT * FROM c{before} WHERE k{i} > 0", 5000
    ),
    "joins": lambda: (
        "SELECT t0.x + EDIT AS a FROM t0"
        + listed(" JOIN t{i} ON t{i}.k = t{before}.k", 10_000, "", start=1)
    ),
    "outer joins": lambda: (
        f"SELECT EDIT AS a, {listed('t{i}.x AS x{i}', 3000)} FROM t0"
        + listed(" LEFT JOIN t{i} USING (k)", 3000, "", start=1)
    ),
    "filtered outer joins": lambda: (
        "SELECT t0.x + EDIT AS a FROM t0"
        + listed(" LEFT JOIN t{i} ON t{i}.k = t0.k", 2000, "", start=1)
        + f" WHERE {listed('t0.y <> {i}', 20_000, ' AND ')}"
    ),
}


@pytest.fixture
def bounded(lineage):
    """Runs a command for its JSON, with a cap on its memory."""

    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY))

    return lambda *arguments, **options: lineage.json(
        *arguments, "--jobs", 2, preexec_fn=cap, **options
    )


@pytest.fixture
def analyse(bounded, write_project):
    """Checks that all resolves and that `traced` has inputs. Returns who is rebuilt by EDIT."""

    def run(sql, traced):
        old, new = (write_project({"m.sql": sql.replace("EDIT", n)}, n) for n in "12")
        checked = bounded("check", new)
        assert {model["status"] for model in checked["models"]} == {"resolved"}, checked[
            "diagnostics"
        ]
        assert bounded("explain", traced, "-p", new)["columns"]
        return {model["name"]: model["rebuild"] for model in bounded("diff", old, new)["models"]}

    return run


@pytest.mark.parametrize("shape", SHAPES)
def test_a_large_query_resolves(analyse, shape):
    sql = f"CREATE TABLE big AS {SHAPES[shape]()}; CREATE TABLE child AS SELECT a FROM big"
    assert analyse(sql, "big") == {"big": True, "child": True}


@pytest.mark.parametrize(("value", "rebuilt"), [("x{i} + EDIT", True), ("x{i}", False)])
def test_20000_columns(analyse, value, rebuilt):
    sql = f"""
        CREATE TABLE raw.t ({listed("x{i} INT", 20_000)});
        CREATE TABLE wide AS SELECT EDIT AS a, {listed(value + " AS c{i}", 20_000)} FROM raw.t;
        CREATE TABLE named AS SELECT {listed("c{i}", 20_000)} FROM wide;
        CREATE TABLE starred AS SELECT * EXCLUDE (a) FROM wide;
        CREATE TABLE summed AS SELECT {listed("c{i}", 20_000, " + ")} AS total FROM wide"""
    readers = dict.fromkeys(["named", "starred", "summed"], rebuilt)
    assert analyse(sql, "named") == {"wide": True} | readers


@pytest.mark.parametrize(("items", "rebuilt"), [("a, k", 50_000), ("*", 50_000), ("k", 1)])
def test_a_chain_of_50000_models(analyse, items, rebuilt):
    links = listed(f"CREATE TABLE m{{i}} AS SELECT {items} FROM m{{before}}", 49_999, ";\n", 1)
    verdicts = analyse(f"CREATE TABLE m0 AS SELECT EDIT AS a, * FROM raw.t;\n{links}", "m49999")
    assert (len(verdicts), sum(verdicts.values())) == (50_000, rebuilt)


def test_20000_models_that_may_read_any_other(bounded, write_project):
    readers = listed("CREATE TABLE m{i} AS FROM query_table(getvariable('t'))", 20_000, ";\n")
    old, new = (write_project({"m.sql": readers, "a.sql": f"SELECT {n} AS a"}, n) for n in "12")
    assert sum(model["rebuild"] for model in bounded("diff", old, new)["models"]) == 20_001


def rebuilt_beside(bounded, write_project, script):
    """The verdicts when one model is edited beside 5,000 scripts."""
    files = {f"{i}.sql": script.format(i=i, before=i - 1) for i in range(5000)}
    old, new = (write_project(files | {"a.sql": f"SELECT {n} AS a"}, n) for n in "12")
    return [model for model in bounded("diff", old, new)["models"] if model["rebuild"]]


def test_5000_scripts_that_share_a_session_and_pass_on_files(bounded, write_project):
    script = """
        ATTACH 'lake.db' AS lake; SET TimeZone = 'UTC'; SET VARIABLE day = {i}; CALL tidy({i});
        CREATE TABLE lake.m{i} AS SELECT nextval('ids'), getvariable('day') FROM '{before}.csv';
        COPY lake.m{i} TO '{i}.csv';"""
    assert [model["name"] for model in rebuilt_beside(bounded, write_project, script)] == ["a"]


def test_past_a_limit_on_what_passes_between_models_all_are_rebuilt(bounded, write_project):
    script = "CREATE TABLE m{i} AS FROM read_csv('{before}/*'); COPY m{i} TO '{i}'"
    models = rebuilt_beside(bounded, write_project, script)
    assert len(models) == 5001
    assert "too much passes outside queries" in models[-1]["reasons"][0]["message"]


def test_the_first_of_many_joins_still_decides_rows(analyse):
    joins = listed(" JOIN t{i} ON t{i}.k = t{before}.k", 200, "", start=2)
    sql = f"""
        CREATE TABLE joined AS SELECT t201.x FROM t0 JOIN t1 ON t1.k = t0.k + EDIT {joins};
        CREATE TABLE valued AS SELECT t0.x + EDIT AS a, t201.x FROM t0 JOIN t1 ON TRUE {joins};
        CREATE TABLE of_joined AS SELECT x FROM joined;
        CREATE TABLE of_valued AS SELECT x FROM valued"""
    rebuilt = dict.fromkeys(["joined", "valued", "of_joined"], True)
    assert analyse(sql, "joined") == rebuilt | {"of_valued": False}


def test_a_long_chain_of_functions(analyse):
    links = listed("CREATE MACRO f{i}(x) AS f{before}(x) + f{before}(x);", 2000, "\n", 1)
    sql = f"CREATE MACRO f0(x) AS x + EDIT; {links} CREATE TABLE m AS SELECT f2000(x) a FROM raw.t"
    assert analyse(sql, "m") == {"m": True}


TOO_LARGE = {
    # Over an open table, each of these may read all the names before it.
    "aliases": lambda: f"SELECT EDIT a, a c0, {listed('c{before} + 1 c{i}', 5000, start=1)} FROM t",
    # It would have 2^80 columns.
    "doubling columns": lambda: chained(ROOT, f"SELECT * {PAIR} USING (k)", 80),
}


@pytest.mark.parametrize("shape", TOO_LARGE)
def test_a_query_past_the_budget_is_opaque_and_is_not_skipped(bounded, write_project, shape):
    sql = f"CREATE TABLE big AS {TOO_LARGE[shape]()}; CREATE TABLE child AS SELECT a FROM big"
    old, new = (write_project({"m.sql": sql.replace("EDIT", n)}, n) for n in "12")
    diff = bounded("diff", old, new)
    assert [(model["status"], model["rebuild"]) for model in diff["models"]] == [
        ("opaque", True),
        ("resolved", True),
    ]
    assert "too-large" in {diagnostic["code"] for diagnostic in diff["diagnostics"]}
