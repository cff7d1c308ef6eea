"""Keeps the values of environment variables out of what SQLMesh rendered.

SQLMesh does not tell where a value came from. So a variable's value is taken to come from the
variable wherever it stands, unless the project's files spell it too.
"""

import hashlib
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

_SOURCES = (".sql", ".py", ".yaml", ".yml", ".toml")
# A value as long as this is in no text by chance, even inside a word.
_TELLING = 8
# These hold the snapshot format's own words.
_FIXED = frozenset(
    {"format", "kind", "dialect", "storage", "language", "role", "effect", "columns_rule"}
    | {"severity", "code", "digest", "content", "type", "file"}
)
_NUMBER, _WORD = 1, 2  # as in src/base/symbol.h
_DIGITS = "0123456789abcdefghijklmnopqrstuv"


def project_files(root: Path) -> Iterator[Path]:
    """All but what is in hidden folders and Python's environments."""
    for folder, below, names in os.walk(root):
        is_environment = "pyvenv.cfg" in names or "conda-meta" in below
        below[:] = [] if is_environment else [name for name in below if name[0] != "."]
        yield from (path for name in names if (path := Path(folder, name)).is_file())


def map_texts(json: Any, change: Any) -> Any:
    """A copy of a part of a snapshot, with `change` applied to all that the project may decide."""
    if isinstance(json, dict):
        return {k: each if k in _FIXED else map_texts(each, change) for k, each in json.items()}
    if isinstance(json, list):
        return [map_texts(each, change) for each in json]
    return change(json) if isinstance(json, str) else json


def _pattern(value: str) -> str:
    text = re.escape(value)
    return text if len(value) >= _TELLING else rf"(?<![^\W_]){text}(?![^\W_])"


def _symbol(name: str, text: str) -> str:
    digest = hashlib.sha256(f"{name}={text}".encode(errors="replace")).digest()
    halves = (int.from_bytes(half, "little") for half in (digest[:8], digest[8:16]))
    code = "".join(_DIGITS[half >> shift & 31] for half in halves for shift in range(0, 65, 5))
    is_number = re.fullmatch(r"-?\d+(\.\d+)?", text)
    traits = _NUMBER if is_number else _WORD if re.fullmatch(r"\w+", text) else 0
    label = re.sub(r"\W", "_", f"env_{name}", flags=re.ASCII)[:64]
    return f"«{label}·{traits}{code}»"


class Redactor:
    """Puts a symbol in place of each value. Another value gives another symbol."""

    def __init__(self, values: Mapping[str, str]) -> None:
        """`values` leads from each spelling to the name of its variable."""
        self.spellings = sorted(values, key=lambda value: (-len(value), value))
        self.names = [values[value] for value in self.spellings]
        groups = "|".join(f"({_pattern(value)})" for value in self.spellings)
        self.pattern = re.compile(groups or "(?!)", re.IGNORECASE)
        self.lower = [value.lower() for value in self.spellings]

    def _replace(self, text: str, replacement: Any) -> str:
        lower = text.lower()
        if not any(value in lower for value in self.lower):
            return text
        return self.pattern.sub(
            lambda found: replacement(self.names[(found.lastindex or 1) - 1], found[0]), text
        )

    def in_snapshot(self, json: Any) -> Any:
        return map_texts(json, lambda text: self._replace(text, _symbol))

    def in_message(self, text: str) -> str:
        return self._replace(text, lambda name, _: f"«env_{name}»")


class Environment:
    """The process's variables, as far as they concern the project in `roots`."""

    def __init__(self, roots: Sequence[Path]) -> None:
        self.roots = [root.absolute() for root in roots]
        self.personal: dict[str, str] = {}  # what ~/.sqlmesh/config.yaml sets for a while

    @cached_property
    def _written(self) -> str:
        paths = (path for root in self.roots for path in project_files(root))
        texts = (path.read_bytes() for path in paths if path.suffix.lower() in _SOURCES)
        return b"\n".join(texts).decode(errors="replace").lower()

    @cached_property
    def _words(self) -> set[str]:
        files = (path for root in self.roots if (path := root / ".env").is_file())
        dotenv = b"\n".join(path.read_bytes() for path in files).decode(errors="replace")
        return set(re.findall(r"\w+", f"{self._written}\n{dotenv.lower()}"))

    def is_named(self, name: str) -> bool:
        return name.lower() in self._words or name.upper().startswith("SQLMESH__")

    def _is_written(self, value: str) -> bool:
        lower = value.lower()
        return lower in self._written and bool(re.search(_pattern(lower), self._written))

    def hidden_values(self) -> dict[str, str]:
        """From each way in which a value may show to the name of its variable."""
        found: dict[str, str] = {}
        variables = {**os.environ, **self.personal}
        for name in sorted(variables, key=lambda name: (not self.is_named(name), name)):
            value = variables[name].strip()
            if self.is_named(name):
                parts = {value, *(part.strip() for part in value.split(","))}
            else:  # code may compute the name, or a package may read it
                is_folder = os.path.isdir(value)  # noqa: PTH112 - Path raises for a long value
                parts = {value} if len(value) >= _TELLING and not is_folder else set()
            for part in parts:
                if re.search(r"\w", part) and not self._is_written(part):
                    escaped = part.replace("\\", "\\\\").replace("'", "\\'").replace("\n", "\\n")
                    for spelling in (part, part.replace("'", "''"), escaped):
                        found.setdefault(spelling, name)
        return found

    def redactor(self) -> Redactor:
        return Redactor(self.hidden_values())
