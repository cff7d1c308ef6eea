"""A project on disk, loaded by SQLMesh, as a snapshot."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from sqlmesh import Context

from lineage._commands import project_flags
from lineage._program import Json, LineageError, program, run_json
from lineage.sqlmesh._code import digest
from lineage.sqlmesh._data_files import DataFiles
from lineage.sqlmesh._document import build_document
from lineage.sqlmesh._models import ROW_COUNT, describe
from lineage.sqlmesh._properties import entry

_CONNECTION = "connection"
_DESTINATION = ("host", "port", "account", "project", "server_hostname", "database", "catalog")
_QUERY_START = re.compile(rb"^[ \t]*(select|with|from|jinja_query_begin)\b", re.I | re.MULTILINE)


def _read_statically(paths: Sequence[Path], gateway: str | None) -> Json:
    """The program's own snapshot, or nothing if it cannot read the project.

    Connections and seeds are known by digests. Taking the program's, where it has them, lets this
    snapshot be compared with a project folder.
    """
    program()
    try:
        return run_json(["snapshot", *project_flags(paths, gateway=gateway), "--output=-"])
    except LineageError:
        return {}


def _properties(json: Json, pattern: str) -> list[Json]:
    return [
        entry(each["key"], each["value"], each["effect"])
        for each in json.get("properties", [])
        if re.fullmatch(pattern, each["key"]) and isinstance(each["value"], str)
    ]


def _add_connection(context: Any, model: Any, json: Json, static: Json) -> None:
    connection = context.config.get_connection(model.gateway or context.selected_gateway)
    destination = digest([getattr(connection, key, None) for key in _DESTINATION])
    own = entry(_CONNECTION, f"{connection.type_} {destination}")
    json["properties"] += _properties(static, _CONNECTION) or [own]


def _refine_seed(model: Any, json: Json, static: Json) -> None:
    json["properties"] = [each for each in json["properties"] if each["key"] != ROW_COUNT]
    if static.get("language") == "seed" and not static.get("opaque"):
        json["columns"] = [column | {"at": None} for column in static["columns"]]
        json["properties"] += _properties(static, rf"{ROW_COUNT}|csv_settings\..*")
    else:
        # SQLMesh's hashes round numbers to ten digits.
        json["properties"].append(entry("content", digest(model.seed.content)))


class _Texts:
    """Leads reports from a rendered query to where the query starts in its file."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.entries: list[Json] = []
        self.files: dict[Path, int] = {}

    def _add(self, text: Json) -> list[int]:
        self.entries.append(text)
        return [len(self.entries) - 1, 0, len(text["text"].encode())]

    def place(self, model: Any, json: Json) -> None:
        path = model._path
        if not path or not path.is_file() or model.kind.is_external:
            return
        json["file"] = Path(os.path.relpath(path, self.root)).as_posix()
        if path not in self.files:
            text = path.read_bytes().decode(errors="replace")
            self.files[path] = self._add({"path": json["file"], "text": text})[0]
        origin = self.files[path]
        written = self.entries[origin]["text"].encode()
        json["at"] = [origin, 0, len(written)]
        query = _QUERY_START.search(written) if model.is_sql else None
        segments = [[0, query.start(1) if query else 0, False]]
        for statement in json["statements"]:
            rendered = {"path": json["file"], "origin": origin, "segments": segments}
            statement["text"] = self._add(rendered | {"text": statement["text"]})


def _add_materializations(paths: Sequence[Path], json: Json) -> None:
    files = sorted(file for root in paths for file in root.glob("materializations/**/*.py"))
    json["properties"].append(entry("materializations", digest([f.read_bytes() for f in files])))


def snapshot_project(paths: Sequence[Path], gateway: str | None, config: str | None) -> Json:
    """Runs the project's Python, as any SQLMesh command does. Its state is not read."""
    static = _read_statically(paths, gateway)
    static_models = {} if config else {each["name"]: each for each in static.get("models", [])}
    context = Context(paths=list(paths), gateway=gateway, config=config, load=False)
    # Otherwise the models of other roots would be fetched from the warehouse.
    context._load_state = False
    try:
        context.load()
        described = [describe(model) for model in context.models.values()]
        document = build_document(
            described,
            context._environment_statements,
            context.default_dialect,
            context.default_catalog,
        )
        texts = _Texts(paths[0])
        data_files = DataFiles(paths)
        models = sorted(context.models.values(), key=lambda model: str(model.fqn))
        for model, json in zip(models, document["models"], strict=True):
            counterpart = static_models.get(json["name"], {})
            if model.is_seed:
                _refine_seed(model, json, counterpart)
            if model.kind.is_custom:
                _add_materializations(paths, json)
            if not model.kind.is_external:
                _add_connection(context, model, json, counterpart)
            data_files.add_to(json)
            texts.place(model, json)
    finally:
        if context._state_sync or context._engine_adapter:
            context.close()
    # What lineage.yaml declares.
    declared = [each for each in static.get("functions", []) if not each.get("definition")]
    document["functions"] += declared
    return document | {"root": str(paths[0]), "texts": texts.entries}
