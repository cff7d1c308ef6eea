"""Reads disguises.txt, and gathers the files of one side of a dbt project."""

import json
import re
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from string import Template
from typing import Any

import yaml  # type: ignore[import-untyped]

PACKAGE = "packages/kit/"
_MARKS = re.compile(r"\[-(.*?)-\]|\{\+(.*?)\+\}", re.DOTALL)


def _merged(known: Any, more: Any) -> Any:
    if isinstance(known, dict) and isinstance(more, dict):
        return known | {key: _merged(known.get(key), value) for key, value in more.items()}
    return known + more if isinstance(known, list) and isinstance(more, list) else more


@dataclass
class Side:
    """Each file's text, or its data if it is YAML."""

    files: dict[str, Any] = field(default_factory=dict)

    def add(self, path: str, content: Any) -> None:
        self.files[path] = _merged(self.files.get(path), content)

    def texts(self) -> dict[str, str]:
        return {
            path: content if isinstance(content, str) else yaml.safe_dump(content, width=1000)
            for path, content in sorted(self.files.items())
        }


def _filled(data: Any, holes: dict[str, str]) -> Any:
    if isinstance(data, dict):
        return {_filled(key, holes): _filled(value, holes) for key, value in data.items()}
    if isinstance(data, list):
        return [_filled(item, holes) for item in data]
    if data == "$text" and re.fullmatch(r"[1-9]\d*|0", holes["text"]):
        return int(holes["text"])
    return Template(data).substitute(holes) if isinstance(data, str) else data


@dataclass(frozen=True)
class Disguise:
    kind: str
    name: str
    body: str

    def put_on(self, side: Side, edited: bool, holes: dict[str, str]) -> str:
        """Adds its files, and returns what stands in the model."""
        holes = holes | {key.upper(): json.dumps(value) for key, value in holes.items()}
        holes["int"] = holes.get("INT", "")
        body = _MARKS.sub(lambda mark: mark[2 if edited else 1] or "", self.body)
        jinja, *files = re.split(r"^>>> ", body, flags=re.MULTILINE)
        for file in files:
            path, _, text = file.partition("\n")
            path = re.sub("^home/", "kit/" if holes["home"] == "kit" else "", path)
            path = _filled(re.sub("^kit/", PACKAGE, path), holes)
            side.add(path, _filled(text if path.endswith(".sql") else yaml.safe_load(text), holes))
        return Template(jinja.strip()).substitute(holes)


@cache
def disguises() -> list[Disguise]:
    text = Path(__file__).with_name("disguises.txt").read_text()
    entries = re.findall(r"^=== (\w+): (.*)\n((?:(?!===).*\n)*)", text, flags=re.MULTILINE)
    return [Disguise(*entry) for entry in entries]
