"""Seeded random projects, and changes to them.

    warehouse = Warehouse(DuckDB(), random_dataset("duckdb", USUAL, rng))
    generated = generate_project(warehouse, rng)
    change = generate_change(generated, rng)  # change.old, change.new

The old project is known to build and to have rows. The new one may fail to build.
"""

from .changes import Refactoring, edit_names, generate_change, generate_refactoring, variants
from .projects import Generated, construct_names, generate_idiom, generate_project, idiom_names

__all__ = [
    "Generated",
    "Refactoring",
    "construct_names",
    "edit_names",
    "generate_change",
    "generate_idiom",
    "generate_project",
    "generate_refactoring",
    "idiom_names",
    "variants",
]
