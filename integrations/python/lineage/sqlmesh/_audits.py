"""The blocking audits that SQLMesh would have run on a table, had it built the table again.

SQLMesh audits only what it builds. A kept table has passed its audits already, so it may stay as
long as each of them would give the answer that it gave then.
"""

import re
from dataclasses import dataclass, field
from typing import Any

from sqlglot import exp
from sqlmesh.core import dialect as sqlmesh_dialect

from lineage._program import Json
from lineage.sqlmesh._code import digest, reached_code, written_text
from lineage.sqlmesh._models import dialect_name

_RUN = re.compile(r"\b(?:runtime_stage|(?:execution|latest)_[a-z]+|(?:engine_)?adapter)\b", re.I)
_CLOCKS = (exp.CurrentDate, exp.CurrentDatetime, exp.CurrentTime, exp.CurrentTimestamp, exp.Rand)
_CLOCK_NAMES = ("now", "today", "getdate", "getutcdate", "sysdate", "sysdatetime")


@dataclass
class Audits:
    # The name of an audit whose answer may differ whatever the plan changes.
    doubtful: str | None = None
    # Those that read other models, each as a view with the audit's answer, by the audit's name.
    views: list[tuple[str, Json]] = field(default_factory=list)
    tables: set[str] = field(default_factory=set)


def _blocking(model: Any) -> list[tuple[Any, dict[str, Any]]]:
    found = []
    for audit, arguments in model.audits_with_args:
        stated = arguments.pop("blocking", None)
        if not audit.skip and (stated == exp.true() if stated else audit.blocking):
            found.append((audit, arguments))
    return found


def _written(model: Any, audit: Any, arguments: dict[str, Any]) -> str:
    parts = [audit.query, *audit.macro_definitions, *arguments.values(), *audit.defaults.values()]
    return "\n".join(written_text(part, audit.dialect or model.dialect) for part in parts)


def _render(model: Any, audit: Any, arguments: dict[str, Any]) -> Any:
    """None if the query may be another one when it runs, or takes Python to find out."""
    text = "\n".join([_written(model, audit, arguments), *audit.jinja_macros.data_hash_values])
    if _RUN.search(text) or reached_code(model, text):
        return None
    try:
        return model.render_audit_query(audit, needs_optimization=False, **arguments)
    except Exception:  # Jinja may raise anything
        return None


def _reads_clock(query: Any) -> bool:
    calls = (call.name.lower() for call in query.find_all(exp.Anonymous))
    return bool(query.find(*_CLOCKS)) or any(name in _CLOCK_NAMES for name in calls)


def _as_view(model: Any, query: Any, dialect: str) -> Json:
    sql = exp.select("count(*) AS failures").from_(query.subquery("audit")).sql(dialect=dialect)
    name = f"audit_{digest(model.fqn, sql)}"
    return {
        "name": name,
        "table": {"catalog": None, "schema": name, "name": name},
        "storage": "view",
        "dialect": dialect_name(dialect),
        "statements": [{"text": sql}],
    }


def audits_at_stake(old: Any, new: Any, built: set[str]) -> Audits:
    """`built` has the names of the models that SQLMesh builds. Other tables change unseen."""
    passed = [_render(old, *each) for each in _blocking(old)]
    audits = Audits()
    for audit, arguments in _blocking(new):
        query = _render(new, audit, arguments)
        if query is None or query not in passed or _reads_clock(query):
            return Audits(doubtful=audit.name)
        dialect = audit.dialect or new.dialect
        others = sqlmesh_dialect.find_tables(query, new.default_catalog, dialect) - {new.fqn}
        if not others <= built:
            return Audits(doubtful=audit.name)
        if others:
            audits.views.append((audit.name, _as_view(new, query, dialect)))
            audits.tables |= others
    return audits
