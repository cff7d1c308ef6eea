"""A quick seeded run of each suite, and checks of the oracle itself."""

from dataclasses import replace
from itertools import islice, takewhile
from random import Random

import pytest

from .__main__ import main
from .data import SPARSE, USUAL, random_dataset, varied_dataset
from .generator import Refactoring, idiom_names
from .judge import WRONG, Judge, Kind
from .labels import OTHER_COLUMNS, fault_of_label
from .program import Claim, default_shared
from .project import Change, Definition, Project
from .suites import Trial, open_suite
from .tally import Tally
from .witnesses import seek_witnesses


def assert_no_wrong_claim(suite, trials, program):
    tally = Tally()
    for trial in trials:
        tally.add(trial)
        for finding in trial.verdict.of(*WRONG):
            change, _ = suite.shrunk(trial, finding.kind, program)
            pytest.fail(f"{finding} with --suite {suite.name} --seed {trial.seed}\n{change}")
    assert tally.differing and tally.skipped.total() and tally.clean_claims
    return tally


@pytest.mark.parametrize(
    ("name", "changes"), [("duckdb", 400), ("postgres", 400), ("duckdb-layers", 300)]
)
def test_random_changes(name, changes, program):
    with open_suite(name, witnesses=5) as suite:
        tally = assert_no_wrong_claim(suite, islice(suite.trials(program), changes), program)
    assert tally.precision() > 0.7


def test_three_harmless_edits_at_once(program):
    tally = Tally()
    with open_suite("duckdb", refactoring=Refactoring(edits=3, in_one_model=True)) as suite:
        for trial in islice(suite.trials(program), 60):
            assert len(trial.change.edits) == 3
            tally.add(trial)
    assert not tally.wrong
    assert tally.refactorings_skipped() > 0.9


def test_rearranged_steps(program):
    with open_suite("duckdb-steps") as suite:
        assert_no_wrong_claim(suite, islice(suite.trials(program), 80), program)


@pytest.mark.parametrize("dialect", ["duckdb", "postgres"])
def test_every_variant_of_every_idiom(dialect, program):
    names = idiom_names(dialect)
    with open_suite(f"{dialect}-idioms") as suite:
        trials = takewhile(lambda trial: trial.seed < len(names), suite.trials(program))
        assert_no_wrong_claim(suite, trials, program)
    assert set(names) <= set(suite.constructs)


@pytest.mark.skipif(not default_shared().is_dir(), reason="the shared corpus is missing")
def test_mutations_of_benchmark_queries(program):
    with open_suite("tpc") as suite:
        assert_no_wrong_claim(suite, islice(suite.trials(program, first_seed=101), 40), program)


@pytest.fixture(scope="module")
def suite():
    with open_suite("duckdb") as opened:
        yield opened


class Pretender:
    """Stands in for the program, with the same answer to every change."""

    def __init__(self, **claims):
        self.claims = claims

    def diff(self, change):
        return self.claims


def trial_of(suite, program, old, new):
    """`old` and `new` map models to queries. `new` has only those that differ."""
    datasets = [random_dataset("duckdb", shape, Random(1)) for shape in (USUAL, SPARSE)]

    def project(models):
        definitions = (Definition(n, f"CREATE TABLE {n} AS {sql}") for n, sql in models.items())
        declarations = tuple(table.declaration for table in datasets[0].tables)
        return Project("duckdb", declarations, tuple(definitions))

    change = Change(project(old), project(old | new))
    verdict = Judge(suite.laboratory, change.old, datasets).verdict(change, program)
    return Trial(0, change, verdict, datasets)


REBUILT = Claim(rebuild=True)
PARENT = "SELECT id, age FROM raw.users"
DRAWING = "SELECT id, random() AS age FROM raw.users"


def clean(*names):
    return replace(REBUILT, rows_clean=True, columns=tuple((name, "clean") for name in names))


@pytest.mark.parametrize(
    ("old", "new", "claims", "expected"),
    [
        (PARENT, "SELECT id, age + 1 AS age FROM raw.users", {"p": clean("id"), "c": REBUILT}, []),
        (PARENT, "SELECT id, age + 1 AS age FROM raw.users", {"p": REBUILT}, ["c WRONG_SKIP"]),
        (PARENT, "SELECT id, age::BIGINT AS age FROM raw.users", {"p": REBUILT}, ["c WRONG_SKIP"]),
        (PARENT, "SELECT id FROM raw.users", {"p": REBUILT}, ["c WRONG_SKIP"]),
        (PARENT, "SELECT age, id FROM raw.users", {}, ["p WRONG_SKIP"]),
        (PARENT, "SELECT age, id FROM raw.users", {"p": REBUILT, "c": REBUILT}, ["c MISS"]),
        (PARENT, f"{PARENT} WHERE id > 2", {"p": clean(), "c": REBUILT}, ["p WRONG_CLEAN"]),
        (PARENT, "SELECT id, [age] AS age FROM raw.users", {"p": REBUILT}, ["c UNBOUND_TYPES"]),
        # Each column holds the same values as before, but they are paired differently.
        (
            "FROM (VALUES (1, 1), (2, 2)) t(id, age)",
            "FROM (VALUES (1, 2), (2, 1)) t(id, age)",
            {"p": clean("id", "age")},
            ["p WRONG_CLEAN"],
        ),
        (DRAWING, f"{DRAWING} WHERE TRUE", {}, []),
        (DRAWING, f"{DRAWING} WHERE TRUE", {"p": REBUILT}, ["c WRONG_SKIP"]),
        (DRAWING, f"{DRAWING} WHERE id > 2", {"c": REBUILT}, ["p WRONG_SKIP"]),
        (f"{PARENT} LIMIT 1", f"{PARENT} LIMIT 1 OFFSET 1", {"c": REBUILT}, ["p OPEN_CHOICE"]),
    ],
)
def test_the_judge(suite, old, new, claims, expected):
    models = {"p": old, "c": "SELECT age + 1 AS next FROM p"}
    verdict = trial_of(suite, Pretender(**claims), models, {"p": new}).verdict
    assert [f"{each.model} {each.kind.name}" for each in verdict.findings.values()] == expected


@pytest.mark.parametrize(
    ("condition", "needless"), [("id < 12 OR id IS NULL", False), ("id = id OR id IS NULL", True)]
)
def test_a_rebuild_is_needless_only_without_a_witness(suite, condition, needless):
    trial = trial_of(
        suite, Pretender(p=REBUILT), {"p": PARENT}, {"p": f"{PARENT} WHERE {condition}"}
    )
    assert trial.verdict.of(Kind.MISS)
    datasets = (varied_dataset("duckdb", Random(seed)) for seed in range(20))
    seek_witnesses(suite.laboratory, {trial.change: trial.verdict}, datasets)
    assert bool(trial.verdict.of(Kind.MISS)) == needless
    assert trial.verdict.differing == (set() if needless else {"p"})


@pytest.mark.parametrize(
    ("old", "new", "fault"),
    [
        ("* FROM raw.events", "id, user_id, score, kind, info FROM raw.events", OTHER_COLUMNS),
        (
            "id + 1 AS x FROM raw.events",
            "x FROM (SELECT *, id + 1 AS x FROM raw.events)",
            OTHER_COLUMNS,
        ),
        ("id + id AS x FROM raw.events", "2 * id AS x FROM raw.events", None),
    ],
)
def test_an_edit_is_not_harmless_if_other_columns_show_it(suite, program, old, new, fault):
    trial = trial_of(suite, Pretender(p=REBUILT), {"p": f"SELECT {old}"}, {"p": f"SELECT {new}"})
    sides = (replace(side, declarations=()) for side in (trial.change.old, trial.change.new))
    found = fault_of_label(suite.laboratory, program, Change(*sides), trial.verdict, trial.datasets)
    assert found == fault


@pytest.mark.parametrize("command", ["run --changes 0", "twins --rounds 0"])
def test_a_run_that_checks_nothing_fails(command, monkeypatch, capsys):
    monkeypatch.setattr("sys.argv", ["oracle", *command.split()])
    assert main() == 1
    assert "nothing was checked" in capsys.readouterr().err


def test_a_failure_shrinks(suite):
    query = "SELECT name, age + {} AS x, id FROM raw.users WHERE id > 0 AND flag ORDER BY name"
    old = {"other": "SELECT 1 AS one", "p": query.format(1), "c": "SELECT id FROM p"}
    trial = trial_of(suite, Pretender(), old, {"p": query.format(2)})
    change, _ = suite.shrunk(trial, Kind.WRONG_SKIP, Pretender())
    assert str(change).splitlines()[1:] == [
        "CREATE TABLE p AS SELECT 1 AS x;",
        "-- becomes",
        "CREATE TABLE p AS SELECT 2 AS x;",
    ]
