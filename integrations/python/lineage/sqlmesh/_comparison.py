"""Compares the two sides of a plan: the target environment's models, and the project's."""

import json
import shutil
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

from lineage._commands import diff
from lineage._program import Json, LineageError
from lineage._results import Verdict
from lineage.sqlmesh._audits import Audits
from lineage.sqlmesh._code import digest
from lineage.sqlmesh._document import build_document
from lineage.sqlmesh._models import ROW_COUNT, Described, declared_column, describe
from lineage.sqlmesh._properties import entry, is_built_up

# SQLMesh remembers no more of a model's past than this.
_KEPT_VERSIONS = 10


def has_mixed_history(snapshot: Any) -> bool:
    """Whether its table may hold rows of an earlier definition, which a rebuild would replace."""
    if not is_built_up(snapshot.model):
        return False
    sharing = [each for each in snapshot.all_versions if each.version == snapshot.version]
    if len(sharing) >= _KEPT_VERSIONS:
        return True
    # A forward-only change keeps the table although its category asks for a new one.
    kept = ("METADATA", "INDIRECT_NON_BREAKING")
    return any(each.change_category.name not in kept for each in sharing[1:])


def _declare_retyped(before: Described, after: Described) -> None:
    """SQLMesh creates a table with the types that it infers, whatever the engine would choose."""
    old, new = (side.model.columns_to_types or {} for side in (before, after))
    retyped = [name for name in old if name in new and old[name] != new[name]]
    for side, types in ((before, old), (after, new)):
        if side.model.is_sql and not side.json["columns"]:
            side.json["columns"] = [
                declared_column(side.model, name, types[name])
                for name in retyped
                if not types[name].is_type("unknown")
            ]


def _share_row_count(before: Described, after: Described) -> None:
    """Two seeds that agree in one column have as many rows."""
    if before.model.column_hashes.items() & after.model.column_hashes.items():
        for side in (before, after):
            side.json["properties"] = [
                each for each in side.json["properties"] if each["key"] != ROW_COUNT
            ]


def _describe_pair(old: Any, new: Any) -> tuple[Described, Described]:
    before, after = describe(old), describe(new)
    if old.is_seed and new.is_seed:
        _share_row_count(before, after)
    _declare_retyped(before, after)
    for side in (before, after):
        # SQLMesh cannot keep a table across these. lineage has to know of every rebuild, since one
        # draws new values from random() and forgets history.
        settings = side.model._data_hash_values_no_sql, list(side.model.columns_to_types or ())
        side.json["properties"].append(
            entry("what SQLMesh stores it by", digest(settings), "layout")
        )
    return before, after


def _relevant_models(context_diff: Any, audited: set[str]) -> dict[str, Any]:
    """What changed, what has statements that may reach it, and all that these or audits read."""
    models = {each.name: each.model for each in context_diff.snapshots.values() if each.is_model}
    waiting = [
        name
        for name, model in models.items()
        if name in context_diff.modified_snapshots
        or name in audited
        or model.pre_statements
        or model.post_statements
        or context_diff.has_environment_statements_changes
    ]
    relevant = {}
    while waiting:
        name = waiting.pop()
        if name in models and name not in relevant:
            relevant[name] = models[name]
            waiting += models[name].depends_on
    return relevant


def _settings_file(models: list[Any]) -> Path | None:
    """The project's lineage.yaml, if all models lie below the same one."""
    folders = {model._path.parent for model in models if model._path and model.is_sql}
    files = {
        next(filter(Path.is_file, (up / "lineage.yaml" for up in (folder, *folder.parents))), None)
        for folder in folders
    }
    return files.pop() if len(files) == 1 else None


class Comparison:
    """`unchanged` names the models whose own edit is to be left out of account."""

    def __init__(self, context_diff: Any, unchanged: set[str], audits: list[Audits]) -> None:
        self.context_diff = context_diff
        self.audit_views = {view["name"]: view for each in audits for _, view in each.views}
        self.before: dict[str, Described] = {}
        self.after: dict[str, Described] = {}
        added = {each.name for each in context_diff.added}
        audited = {table for each in audits for table in each.tables}
        for name, model in _relevant_models(context_diff, audited).items():
            _, old = context_diff.modified_snapshots.get(name, (None, None))
            if name in added:
                self.after[name] = describe(model)
            elif old is None or name in unchanged:
                self.before[name] = self.after[name] = describe(model)
            else:
                self.before[name], self.after[name] = _describe_pair(old.model, model)

    def _add_to_old_side(self, name: str, added: Json) -> None:
        side = self.before[name]
        properties = [*side.json["properties"], added]
        self.before[name] = Described(
            side.model, side.json | {"properties": properties}, side.hooks
        )

    def force(self, name: str) -> None:
        """Counts the model as rebuilt, and leaves it to lineage what that does to its columns."""
        self._add_to_old_side(name, entry("its earlier table", "kept", "layout"))

    def distrust(self, name: str, why: str) -> None:
        """Counts every column of the model as changed."""
        self._add_to_old_side(name, entry(why, "kept"))

    def _document(self, side: dict[str, Described], statements: list[Any]) -> Json:
        models = [each.model for each in self.after.values()]
        [((dialect, catalog), _)] = Counter(
            (model.dialect, model.default_catalog) for model in models
        ).most_common(1)
        document = build_document(side.values(), statements or [], dialect, catalog)
        document["models"] += self.audit_views.values()
        return document

    def verdicts(self) -> dict[str, Verdict]:
        """By SQLMesh's names, or those of the audits' views. What is left out is untouched."""
        sides = {
            "old.json": self._document(
                self.before, self.context_diff.previous_environment_statements
            ),
            "new.json": self._document(self.after, self.context_diff.environment_statements),
        }
        with tempfile.TemporaryDirectory(prefix="lineage-") as folder:
            for file, document in sides.items():
                Path(folder, file).write_text(json.dumps(document), encoding="utf-8")
            if settings := _settings_file([each.model for each in self.after.values()]):
                shutil.copy(settings, folder)
            found = diff(Path(folder, "old.json"), Path(folder, "new.json"))
        names = {each.json["name"]: name for name, each in self.after.items()}
        if len(names) != len(self.after):
            raise LineageError("two models have names that differ only in their quotes")
        names |= {name: name for name in self.audit_views}
        return {names[name]: verdict for name, verdict in found.models.items() if name in names}
