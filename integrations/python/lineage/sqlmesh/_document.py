"""Models joined into a snapshot, with what statements do beyond their own model.

SQLMesh draws no edge from a statement to the tables that it writes or the callers of a function
that it defines.
"""

import copy
import re
from collections.abc import Iterable, Iterator
from graphlib import TopologicalSorter
from typing import Any

from sqlglot import exp
from sqlglot.optimizer.normalize_identifiers import normalize_identifiers
from sqlmesh.core import dialect as sqlmesh_dialect
from sqlmesh.core.macros import RuntimeStage

from lineage._program import Json
from lineage.sqlmesh._code import code_digest, digest, jinja_code, reached_code, words_of
from lineage.sqlmesh._models import LEAVES_ROWS, Described, Hook, dialect_name
from lineage.sqlmesh._properties import entry, is_built_up
from lineage.sqlmesh._rendering import finished_sql, time_symbols

_DEFINES_FUNCTION = re.compile(
    r"(?:create|alter|drop)(?:\s+\w+){0,4}?\s+(?:function|macro)(?:\s+(?:table|if|not|exists))*"
    r"\s+(?:[^\s(]*\.)?[\"`\[]?([^\s(.\"`\]]+)",
    re.IGNORECASE,
)
_QUALIFIED_NAME = re.compile(r"\w[\"`\]]?\.[\"`\[]?(\w+)")
_WRITES = (exp.Insert, exp.Update, exp.Delete, exp.Merge, exp.Create, exp.Alter, exp.Copy)


def _targets(hook: Hook) -> set[str]:
    """The last parts of the names of the tables that it may write, in lower case."""
    if hook.tree is None or isinstance(hook.tree, exp.Command):
        return {name.lower() for name in _QUALIFIED_NAME.findall(hook.text)}
    if isinstance(hook.tree, exp.Query) and not hook.tree.find(exp.Into, *_WRITES):
        return set()
    written: Any = hook.tree.this if isinstance(hook.tree, _WRITES) else None
    written = written.this if isinstance(written, exp.Schema) else written
    # An unqualified target may be an alias, and ALTER may rename or swap.
    is_plain = (
        isinstance(written, exp.Table) and written.db and not isinstance(hook.tree, exp.Alter)
    )
    tables = [written] if is_plain else hook.tree.find_all(exp.Table)
    return {table.name.lower() for table in tables if table.name}


class _Spreader:
    def __init__(self, models: list[Described]) -> None:
        self.built = [each for each in models if not each.model.kind.is_external]
        self.functions: list[Json] = []
        self.by_table: dict[str, list[Described]] = {}
        self.readers: dict[str, list[Described]] = {}
        for each in self.built:
            self.by_table.setdefault(each.json["table"]["name"].lower(), []).append(each)
            text = " ".join(statement["text"] for statement in each.json["statements"])
            tables = (read["table"]["name"].lower() for read in each.json.get("dependencies", []))
            for word in words_of(text) | set(tables):
                self.readers.setdefault(word, []).append(each)

    def _readers_of(self, table: str) -> list[Described]:
        return self.readers.get(table) or self.readers.get(max(words_of(table) | {""}), [])

    def spread(self, hook: Hook, owner: Described | None) -> bool:
        """Returns whether it is known what the statement is about."""
        for name in _DEFINES_FUNCTION.findall(hook.text):
            definition = hook.text if hook.tree is not None else f"{hook.text}\n{hook.context}"
            self.functions.append({"name": name.lower(), "definition": definition})
        if hook.tree is not None and _DEFINES_FUNCTION.match(hook.text):
            return True
        targets = _targets(hook)
        for table in sorted(targets):
            models = self.by_table.get(table, [])
            if any(self._names(hook, each) for each in models):
                models = [each for each in models if self._names(hook, each)]
            else:
                models = self._readers_of(table)
            for each in models:
                if each is not owner:
                    each.json["statements"].append(hook.statement("after"))
        return bool(targets) and hook.tree is not None

    @staticmethod
    def _names(hook: Hook, target: Described) -> bool:
        table = target.json["table"]
        bare = re.sub(r"[\"`\[\]]", "", hook.text).lower()
        return f"{table['schema']}.{table['name']}".lower() in bare


def _render_alone(
    statements: Any, stage: Any, text: str, dialect: str, catalog: str | None
) -> list[Any]:
    try:
        rendered = statements.copy(update={stage.value: [text]}).render(
            stage,
            dialect,
            catalog,
            this_env="prod",
            schemas=["each_schema"],
            views=["each_schema.each_view"],
            **time_symbols(),
        )
        return [sqlmesh_dialect.parse_one(sql, dialect=dialect) for sql in rendered]
    except Exception:  # a project's macros may raise anything
        return []


def _environment_hooks(statements: Any, dialect: str, catalog: str | None) -> Iterator[Hook]:
    for stage in (RuntimeStage.BEFORE_ALL, RuntimeStage.AFTER_ALL):
        for text in getattr(statements, stage.value):
            context = code_digest(statements, text) if re.search(r"@|\{[{%]", text) else ""
            # SQLMesh runs their Python only when it applies a plan, so it need not guard itself.
            code = context and reached_code(statements, f"{text}\n{jinja_code(statements)}")
            trees = [] if code else _render_alone(statements, stage, text, dialect, catalog)
            if context and not trees:
                yield Hook(f"{text}\n{code}", context=context)
            for tree in trees:
                yield Hook(finished_sql(tree, dialect), tree, context)


def _inherit_starts(models: list[Described]) -> None:
    """A model without a `start` begins with the earliest of its parents."""
    by_name = {each.model.fqn: each for each in models}
    parents = {name: each.model.depends_on & by_name.keys() for name, each in by_name.items()}
    starts: dict[str, set[str]] = {}
    for name in TopologicalSorter(parents).static_order():
        model = by_name[name].model
        inherited = {start for parent in parents[name] for start in starts[parent]}
        starts[name] = {str(model.start)} if model.start else inherited
        if inherited and not model.start and is_built_up(model):
            are_dates = all(re.fullmatch(r"\d{4}-\d\d-\d\d", start) for start in inherited)
            earliest = min(inherited) if are_dates else ", ".join(sorted(inherited))
            by_name[name].json["properties"].append(entry("start", earliest))


def build_document(
    models: Iterable[Described],
    environment_statements: Iterable[Any],
    dialect: str,
    catalog: str | None,
) -> Json:
    """`models` are left as they are, so that both sides of a diff can share them."""
    own = [Described(each.model, copy.deepcopy(each.json), each.hooks) for each in models]
    own.sort(key=lambda each: str(each.model.fqn))
    _inherit_starts(own)
    spreader = _Spreader(own)
    for each in own:
        for hook in each.hooks:
            spreader.spread(hook, each)
    for statements in environment_statements:
        for hook in _environment_hooks(statements, dialect, catalog):
            if LEAVES_ROWS.match(hook.text) or spreader.spread(hook, None):
                continue
            # Only a digest, since it may set up access: CREATE SECRET (..., SECRET '...').
            shared = entry("before_all or after_all", digest(hook.text, hook.context))
            for each in spreader.built:
                each.json["properties"].append(shared)
    return {
        "format": "lineage-snapshot",
        "format_version": 1,
        "kind": "sqlmesh",
        "rendered": True,
        "dialect": dialect_name(dialect),
        "default_catalog": catalog and normalize_identifiers(catalog, dialect=dialect).name,
        "functions": spreader.functions,
        "models": [each.json for each in own],
    }
