"""tests/layers.py passes on the sources, and notices each kind of fault."""

import runpy
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
LAYERS = runpy.run_path(str(ROOT / "tests" / "layers.py"))
SOUND = {
    "src/sql/parse.c": "Node *sql_parse(void) {\n}\n",
    "src/diff/diff.h": "",
    "src/diff/diff.c": "void diff_all(void) {\n    give_reasons(sql_parse());\n}\n",
    "src/diff/reasons.c": "void give_reasons(Node *tree) {\n    // diff_all() calls it\n}\n",
}
FAULTS = {
    "includes src/diff/diff.h": ("src/sql/scan.c", '#include "diff/diff.h"\n'),
    "calls diff_all": ("src/sql/scan.c", "void sql_scan(void) {\n    diff_all();\n}\n"),
    "calls sql_parse": ("src/report/dot.c", "void write_dot(void) {\n    sql_parse();\n}\n"),
    "in a circle": ("src/diff/reasons.c", "void give_reasons(void) {\n    diff_all();\n}\n"),
    "in no folder": ("src/other/new.c", ""),
}


def test_the_sources_keep_to_the_architecture():
    sources = LAYERS["read_sources"](ROOT)
    assert len(sources) > 300
    assert list(LAYERS["faults"](sources)) == []


@pytest.mark.parametrize("words", FAULTS)
def test_a_fault_is_noticed(words):
    assert list(LAYERS["faults"](SOUND)) == []
    [fault] = LAYERS["faults"](SOUND | dict([FAULTS[words]]))
    assert words in fault
