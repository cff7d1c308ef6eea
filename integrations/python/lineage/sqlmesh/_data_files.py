"""The data files that a model's SQL or code may read, since a snapshot has no files around it."""

import hashlib
import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path

from lineage._program import Json
from lineage.sqlmesh._environment import project_files
from lineage.sqlmesh._properties import entry

_DATA = r"\.(?:csv|tsv|parquet|json|jsonl|ndjson|xlsx|avro|orc|arrow|sqlite|txt|xml|ya?ml|toml|pkl)"
_ENDS_AS_DATA = re.compile(rf"{_DATA}(?:\.(?:gz|zst|bz2))?$", re.IGNORECASE)
_STRING = re.compile(r"""(?<=['"`])[^'"`\n]{1,1024}(?=['"`])""")
_PLACEHOLDER = re.compile(r"\{[^}]*\}|%s|^(?=\.)")


class DataFiles:
    """A file is taken by its own name, wherever it lies in the project."""

    def __init__(self, roots: Sequence[Path]) -> None:
        self.files = [
            (path.relative_to(root).as_posix(), path)
            for root in roots
            for path in project_files(root)
            if _ENDS_AS_DATA.search(path.name)
        ]
        self.files.sort()
        self.digest_of = cache(self._digest_of)

    def _digest_of(self, pattern: str) -> str | None:
        found = [(name, path) for name, path in self.files if fnmatchcase(path.name, pattern)]
        digest = hashlib.sha256()
        for name, path in found:
            digest.update(f"{name}\0{path.stat().st_size}\0".encode())
            with path.open("rb") as file:
                while block := file.read(1 << 20):
                    digest.update(block)
        return digest.hexdigest()[:32] if found else None

    def add_to(self, json: Json) -> None:
        strings = (text for each in json["statements"] for text in _STRING.findall(each["text"]))
        for path in sorted({text for text in strings if "://" not in text}):
            pattern = _PLACEHOLDER.sub("*", re.split(r"[/\\]", path)[-1])
            is_path = _ENDS_AS_DATA.search(pattern) or path.endswith("/*")
            if is_path and (digest := self.digest_of(pattern)):
                json["properties"].append(entry(f"the file {path}", digest))
