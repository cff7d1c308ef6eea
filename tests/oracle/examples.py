"""The tables that the examples of docs/rewrites.md read, with rows."""

import re

from .program import ROOT

PAGE = (ROOT / "docs" / "rewrites.md").read_text()
TABLES = re.findall(r"^CREATE TABLE .*(?=;)", PAGE, re.MULTILINE)
TABLES.append("CREATE TABLE w (x TEXT COLLATE NOCASE, y TEXT, f DOUBLE, l INT[], n INT UNIQUE)")
ROWS = """
    INSERT INTO t VALUES (1, 1, 2, 'ab', {x: 1}), (2, 1, 2, 'b', {x: 2}), (3, 2, NULL, NULL, NULL),
        (4, NULL, 1, '', {x: NULL}), (5, 10, 2, 'A', {x: 5}), (6, 8, 1, 'a', {x: 6}),
        (7, 5, 9, 'a', {x: 7}), (8, 1, 1, 'c', {x: 8});
    INSERT INTO u VALUES (1, 1), (1, NULL), (2, -1), (NULL, 3), (8, 2), (8, 2);
    INSERT INTO w VALUES ('a', '1', 1, [1], NULL), ('A', '01', 1, [2], NULL)
"""
