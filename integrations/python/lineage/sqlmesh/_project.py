"""A project on disk, loaded by SQLMesh, as a snapshot."""

import os
import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sqlmesh import Context
from sqlmesh.core import analytics, constants
from sqlmesh.utils import yaml

from lineage._commands import project_flags
from lineage._program import Json, LineageError, program, run_json
from lineage.sqlmesh._code import digest, local_packages_digest, moved_back
from lineage.sqlmesh._data_files import DataFiles
from lineage.sqlmesh._document import build_document
from lineage.sqlmesh._environment import Environment, map_texts
from lineage.sqlmesh._models import ROW_COUNT, describe
from lineage.sqlmesh._properties import entry

_CONNECTION = "connection"
_DESTINATION = (
    "host account project server_hostname database catalog catalogs session_parameters "
    "session_configuration session_properties connection_settings timezone"
)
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
    found = _properties(static, rf"{_CONNECTION}|catalogs|catalog .*")
    # The program marks a config that it could not follow.
    if not found or _properties(static, r"config\..*"):
        connection = context.config.get_connection(model.gateway or context.selected_gateway)
        destination = digest([getattr(connection, key, None) for key in _DESTINATION.split()])
        found = [entry(_CONNECTION, f"{connection.type_} {destination}")]
    json["properties"] += found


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


def _personal_variables() -> dict[str, str]:
    paths = constants.SQLMESH_PATH.glob("config.y*ml")
    found = (yaml.load(path, raise_if_empty=False).get("env_vars") for path in paths)
    return {name: str(value) for each in found for name, value in (each or {}).items()}


def _set_variables(context: Any, variables: Sequence[str]) -> None:
    for name, _, text in (each.partition("=") for each in variables):
        value = yaml.load(f"value: {text}", render_jinja=False)["value"]
        for config in context.configs.values():
            for holder in (config, *config.gateways.values()):
                holder.variables[name.lower()] = value


@contextmanager
def _loaded(
    paths: Sequence[Path], gateway: str | None, config: str | None, variables: Sequence[str]
) -> Iterator[Any]:
    analytics.disable_analytics()
    context = Context(paths=list(paths), gateway=gateway, config=config, load=False)
    # Otherwise the models of other roots would be fetched from the warehouse.
    context._load_state = False
    _set_variables(context, variables)
    # SQLMesh's cache would be a stranger in the project, and does not follow the environment.
    with tempfile.TemporaryDirectory(prefix="lineage-") as cache:
        context.config.cache_dir = cache
        try:
            yield context.load()
        finally:
            if context._state_sync or context._engine_adapter:
                context.close()


def render_project(
    paths: Sequence[Path],
    environment: Environment,
    static: Json,
    gateway: str | None,
    *,
    config: str | None = None,
    variables: Sequence[str] = (),
    data_files: DataFiles | None = None,
) -> Json:
    """Runs the project's Python, as any SQLMesh command does. Its state is not read."""
    static_models = {} if config else {each["name"]: each for each in static.get("models", [])}
    environment.personal = _personal_variables()
    with _loaded(paths, gateway, config, variables) as context:
        document = build_document(
            map(describe, context.models.values()),
            context._environment_statements,
            context.default_dialect,
            context.default_catalog,
        )
        models = sorted(context.models.values(), key=lambda model: str(model.fqn))
        for model, json in zip(models, document["models"], strict=True):
            counterpart = static_models.get(json["name"], {})
            if model.is_seed:
                _refine_seed(model, json, counterpart)
            if model.kind.is_custom:
                _add_materializations(paths, json)
            if not model.kind.is_external:
                _add_connection(context, model, json, counterpart)
            code = "\n".join(each["text"] for each in json["statements"])
            if packages := local_packages_digest(model, code):
                json["properties"].append(entry("imported code", packages))
            if data_files:
                data_files.add_to(json)
    document = dict(environment.redactor().in_snapshot(map_texts(document, moved_back)))
    texts = _Texts(paths[0])
    for model, json in zip(models, document["models"], strict=True):
        texts.place(model, json)
    # What lineage.yaml declares.
    declared = [each for each in static.get("functions", []) if not each.get("definition")]
    document["functions"] += declared
    return document | {"texts": texts.entries}


def snapshot_project(
    paths: Sequence[Path],
    gateway: str | None,
    config: str | None,
    environment: Environment | None = None,
) -> Json:
    """One that stands without the files around it."""
    static = _read_statically(paths, gateway)
    environment = environment or Environment(paths)
    document = render_project(
        paths, environment, static, gateway, config=config, data_files=DataFiles(paths)
    )
    return document | {"root": str(paths[0])}
