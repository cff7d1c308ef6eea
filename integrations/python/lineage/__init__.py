"""Which tables of a SQL project a change affects, in which columns, and why.

Each function runs the `lineage` program and returns its answer as typed values. A project is a
path: a dbt or SQLMesh folder, a dbt manifest, plain SQL or a snapshot.
"""

from lineage._commands import check, diff, diff_git, explain, snapshot
from lineage._program import LineageError, program
from lineage._results import (
    Check,
    CheckedModel,
    ColumnChange,
    ColumnLineage,
    Diagnostic,
    Diff,
    Explanation,
    Input,
    Reason,
    Verdict,
)

__all__ = [
    "Check",
    "CheckedModel",
    "ColumnChange",
    "ColumnLineage",
    "Diagnostic",
    "Diff",
    "Explanation",
    "Input",
    "LineageError",
    "Reason",
    "Verdict",
    "check",
    "diff",
    "diff_git",
    "explain",
    "program",
    "snapshot",
]
