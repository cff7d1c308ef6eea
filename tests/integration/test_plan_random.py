"""For random changes, the old warehouse and the script give what the new project builds."""

import os
from dataclasses import replace
from random import Random

import pytest
from oracle.data import USUAL, random_dataset
from oracle.engines import BuildError
from oracle.generator import generate_change, generate_project
from oracle.warehouse import Warehouse

pytest_plugins = ["rollouts"]

PROJECTS = int(os.environ.get("LINEAGE_PLAN_PROJECTS", "3"))
STRATEGIES = ("swap", "truncate", "drop", "merge")


def build(site, project, schema):
    site.engine.use("raw")
    site.engine.clear(schema)
    site.engine.use(schema, "raw")
    site.run(";\n".join(f"{each.sql};\n{each.load}" for each in project.definitions))
    return contents(site, project)


def contents(site, project):
    """Of the models that come out the same at each build."""
    random = project.below(project.drawing)
    models = [each.name for each in project.definitions if each.is_model]
    tables = {name: site.engine.read(name) for name in models if name not in random}
    # A row type goes by a number, which each build gives anew.
    return {
        name: replace(table, types=tuple("row" if t.isdigit() else t for t in table.types))
        for name, table in tables.items()
    }


def assert_same(site, project, expected, built):
    """A skipped table keeps its order of rows, by which a bare LIMIT below it may choose."""
    excused = set()
    for name, table in contents(site, project).items():
        if table.content() != expected[name].content():
            assert name in excused, f"{name}: {table} is not {expected[name]}"
        elif table != expected[name] and name not in built:
            excused |= project.below([name])


def changes(site):
    for seed in range(PROJECTS):
        rng = Random(f"plan {site.dialect} {seed}")
        site.engine.clear("live", "fresh")
        warehouse = Warehouse(site.engine, random_dataset(site.dialect, USUAL, rng))
        generated = generate_project(warehouse, rng)
        for strategy in STRATEGIES * 2:
            yield generate_change(generated, rng), strategy


def test_the_script_gives_what_the_new_project_builds(site):
    compared = 0
    for change, strategy in changes(site):
        sources = [
            {each for each in side.definitions if each.load} for side in (change.old, change.new)
        ]
        if sources[0] != sources[1]:
            continue  # loading a source is no step
        try:
            expected = build(site, change.new, "fresh")
        except BuildError:
            continue
        original = build(site, change.old, "live")
        sides = site.project(change.old.files()), site.project(change.new.files())
        diff = site.lineage.json("diff", *sides, "--dialect", site.dialect)
        built = {model["name"] for model in diff["models"] if model["rebuild"]}
        if diff["summary"]["broken"]:
            continue  # the engine is more lenient, and the plan is refused
        arguments = *sides, "--strategy", strategy, "--keep-old"
        try:
            site.roll_out(*arguments)
            assert_same(site, change.new, expected, built)
            site.run(site.script(*arguments, form="rollback"))
            assert_same(site, change.old, original, built)
        except (BuildError, AssertionError) as error:
            stopped, found, _ = str(error).rpartition(": rows would be lost")
            if found and stopped.split()[-1] in change.old.below(change.old.drawing):
                continue  # rows that were drawn at random cannot be put back
            pytest.fail(f"{strategy} {sides}: {error}\n{change}")
        compared += 1
    print(f"{compared} changes compared")
    assert compared >= PROJECTS * 3
