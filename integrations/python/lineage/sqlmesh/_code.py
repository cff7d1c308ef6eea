"""The code and the variables behind a model's macros."""

import ast
import hashlib
import re
import sys
from pathlib import Path
from typing import Any

from sqlmesh.core import dialect as sqlmesh_dialect

# From where a commit is laid out to the working tree, since code may hold its own path.
MOVED_FOLDERS: dict[str, str] = {}


def moved_back(text: str) -> str:
    for folder, home in MOVED_FOLDERS.items():
        text = text.replace(folder, home)
    return text


def digest(*parts: object) -> str:
    return hashlib.sha256(moved_back(repr(parts)).encode()).hexdigest()[:32]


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


def _imported_packages(owner: Any, code: str) -> set[str]:
    """Those that the code uses and SQLMesh keeps no code of, but for its own and Python's."""
    words = words_of(code)
    imports = {
        entry.payload.split()[1].partition(".")[0]
        for name, entry in owner.python_env.items()
        if entry.is_import and name.lower() in words
    }
    return imports - {*sys.stdlib_module_names, "sqlglot", "sqlmesh"}


def _hands_on_first_parameter(source: str) -> bool:
    function: Any = ast.parse(source).body[0]
    if not isinstance(function, ast.FunctionDef):
        return True
    first = [*function.args.posonlyargs, *function.args.args, function.args.vararg][0]
    nodes = list(ast.walk(function))
    asked = {id(node.value) for node in nodes if isinstance(node, ast.Attribute)}
    names = (node for node in nodes if isinstance(node, ast.Name) and id(node) not in asked)
    return any(first and node.id == first.arg for node in names)


def package_may_get_evaluator(owner: Any, text: str, code: str) -> bool:
    """Whether code that cannot be read may learn all about a run, when `text` is rendered."""
    called = words_of(text) | {name.lower() for name in re.findall(r"@(\w+)", code)}
    return bool(_imported_packages(owner, code)) and any(
        entry.is_import or _hands_on_first_parameter(entry.payload)
        for name, entry in owner.python_env.items()
        if name.lower() in called and not entry.is_value
    )


def local_packages_digest(owner: Any, code: str) -> str | None:
    """Of the packages that the code uses and that lie beside the project, not installed."""
    files = []
    for name in sorted(_imported_packages(owner, code)):
        module = sys.modules.get(name)
        for place in getattr(module, "__path__", None) or [getattr(module, "__file__", None)]:
            if place and not {"site-packages", "dist-packages"} & set(Path(place).parts):
                files += sorted(Path(place).rglob("*.py")) or [Path(place)]
    return digest([path.read_bytes() for path in files if path.is_file()]) if files else None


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
