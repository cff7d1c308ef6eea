"""The code and the variables behind a model's macros."""

import hashlib
import re
import sys
from typing import Any

from sqlmesh.core import dialect as sqlmesh_dialect


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]


def words_of(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.lower()))


def is_jinja(expression: Any) -> bool:
    return isinstance(expression, sqlmesh_dialect.Jinja)


def written_text(expression: Any, dialect: str) -> str:
    """A statement with its macros not rendered."""
    if is_jinja(expression):
        return str(expression.name)
    return str(expression.sql(dialect=dialect, comments=False))


def reached_code(owner: Any, text: str) -> str:
    """The Python that `text` reaches by name. `owner` is a model or a project's statements."""
    left = {name: entry.payload for name, entry in owner.python_env.items() if not entry.is_value}
    reached: list[str] = []
    words = words_of(text)
    while names := sorted(name for name in left if name.lower() in words):
        reached += [left.pop(name) for name in names]
        words = words_of("\n".join(reached))
    return "\n".join(reached)


def imports_packages(owner: Any, code: str) -> bool:
    """Whether the code uses a package that SQLMesh keeps no code of, and that may do anything."""
    words = words_of(code)
    imports = (
        entry.payload.split()[1].partition(".")[0]
        for name, entry in owner.python_env.items()
        if entry.is_import and name.lower() in words
    )
    return any(name not in {*sys.stdlib_module_names, "sqlglot", "sqlmesh"} for name in imports)


def jinja_code(owner: Any) -> str:
    return "\n".join(owner.jinja_macros.data_hash_values) if owner.jinja_macros else ""


def code_digest(owner: Any, text: str) -> str:
    """Covers all that can decide what `text` renders to. It reveals no variable's value."""
    values = sorted(
        (name, entry.payload) for name, entry in owner.python_env.items() if entry.is_value
    )
    definitions = [each.sql() for each in getattr(owner, "macro_definitions", [])]
    code = reached_code(owner, "\n".join([text, *definitions, jinja_code(owner), repr(values)]))
    jinja_globals = owner.jinja_macros.global_objs if owner.jinja_macros else {}
    return digest(text, code, values, definitions, jinja_code(owner), jinja_globals)
