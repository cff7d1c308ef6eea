"""Seeds in a dbt manifest, with their files or without."""

from manifests import model, project, seed


def side(csv, checksum="sha256", at_hand=False, **config):
    nodes = {
        "s": seed(csv, checksum, **config),
        "ids": model("select id from {{ ref('s') }}"),
        "xs": model("select x from {{ ref('s') }}"),
    }
    return project(nodes, files={"seeds/s.csv": csv} if at_hand else None)


def test_a_checksum_covers_all_columns(compare):
    assert compare(side("id,x\n1,2"), side("id,x\n1,3")).rebuilt == {"s", "ids", "xs"}


def test_files_are_compared_by_column(compare):
    diff = compare(side("id,x\n1,2", at_hand=True), side("id,x\n1,3", at_hand=True))
    assert diff.rebuilt == {"s", "xs"}


def test_a_file_on_one_side_is_no_change(compare):
    assert compare(side("id,x\n1,2"), side("id,x\n1,2", at_hand=True)).models == {}


def test_column_types_count(compare):
    assert "xs" in compare(side("id,x\n1,2"), side("id,x\n1,2", column_types={"x": "text"})).rebuilt


def test_a_large_one_without_its_file_is_unknown(compare):
    assert compare(side("id,x\n1,2", "path"), side("id,x\n1,2", "path", True)).rebuilt == {
        "s",
        "ids",
        "xs",
    }


def test_a_large_one_is_the_same_in_the_same_manifest(compare):
    old = side("id,x\n1,2", "path")
    assert compare(old, old).models == {}


def test_a_large_one_is_read(compare):
    old = side("id,x\n1,2", "path", True)
    assert compare(old, old).models == {}
    assert "xs" in compare(old, side("id,x\n1,3", "path", True)).rebuilt
