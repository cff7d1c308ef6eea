"""Manifests of public dbt projects."""

import json
import shutil

import pytest

PROJECTS = [
    "fivetran_stripe",
    "fivetran_stripe/old",
    "jaffle_elementary",
    "jaffle_snapshot",
    "jaffle_snowflake",
    "jaffle_spark",
    "recce_jaffle",
    "recce_jaffle/old",
    "wmcsrp",
]


@pytest.fixture(scope="module")
def corpus(shared):
    return shared / "corpus" / "dbt"


def test_nearly_all_models_resolve(lineage, corpus):
    statuses = [
        entry["status"]
        for name in PROJECTS
        for entry in lineage.models("check", corpus / name, status=None).values()
        if entry["language"] == "sql"
    ]
    assert statuses.count("resolved") / len(statuses) >= 0.97


@pytest.mark.parametrize("name", PROJECTS)
def test_a_copy_and_a_snapshot_are_no_change(lineage, corpus, tmp_path, name):
    shutil.copytree(
        corpus / name,
        tmp_path / "copy",
        ignore=shutil.ignore_patterns("old"),
        copy_function=shutil.copyfile,
    )
    lineage("snapshot", corpus / name, "-o", tmp_path / "snapshot.json")
    assert lineage.models("diff", corpus / name, tmp_path / "copy") == {}
    assert lineage.models("diff", tmp_path / "snapshot.json", corpus / name) == {}


@pytest.mark.parametrize(
    "name", ["fivetran_stripe", "fivetran_stripe/old", "recce_jaffle", "recce_jaffle/old", "wmcsrp"]
)
def test_columns_match_a_current_catalog(lineage, corpus, name):
    found = lineage.models("check", corpus / name, status=None)
    built = json.loads((corpus / name / "catalog.json").read_text())["nodes"]
    expected = {
        id_.split(".", 2)[2]: [
            column.lower()
            for column in sorted(entry["columns"], key=lambda c: entry["columns"][c]["index"])
        ]
        for id_, entry in built.items()
        if id_.startswith("model.")
    }
    if name == "wmcsrp":  # these two were built before a column was taken out of their SQL
        for model in "stg__participation_survey_data", "participation_survey_data":
            expected[model].remove("dill_dv")
    # Fivetran's models have this one column in the form that they take if their source is missing.
    assert {
        model: [c.lower() for c in found[model]["columns"] if c != "_dbt_source_relation"]
        for model in expected
    } == {
        model: [c for c in columns if c != "_dbt_source_relation"]
        for model, columns in expected.items()
    }


@pytest.mark.parametrize("name", ["fivetran_stripe", "recce_jaffle"])
def test_snapshots_give_the_same_diff(lineage, corpus, tmp_path, name):
    sides = {tmp_path / "old.json": corpus / name / "old", tmp_path / "new.json": corpus / name}
    for saved, folder in sides.items():
        lineage("snapshot", folder, "-o", saved)
    direct, saved = (
        {name: entry["rebuild"] for name, entry in lineage.models("diff", *pair).items()}
        for pair in (sides.values(), sides)
    )
    assert direct
    assert saved == direct
