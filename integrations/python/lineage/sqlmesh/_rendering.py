"""Has SQLMesh render a statement for every run at once.

Time variables stay symbols, as in lineage's own loader. That is only right if they are pasted into
the SQL: a macro that looks at a date may take a branch that no sample of dates would reveal, so
such a statement is not rendered. Nor is one whose Python may ask for the stage of a run: that is
how a macro guards what it does to the world, and nothing here is a run.
"""

import re
from collections.abc import Callable, Iterator
from typing import Any

from sqlglot import exp
from sqlmesh.core import dialect as sqlmesh_dialect
from sqlmesh.core.macros import RuntimeStage

from lineage.sqlmesh._code import (
    is_jinja,
    jinja_code,
    package_may_get_evaluator,
    reached_code,
    written_text,
)

_TEXT_UNITS = ("ds", "ts", "tstz")
_UNITS = (*_TEXT_UNITS, "date", "dt", "dtntz", "epoch", "millis", "hour")
TIME_VARIABLE = rf"(?:start|end|execution|latest)_(?:{'|'.join(_UNITS)})"
_MARKER = re.compile(rf"__lineage_({TIME_VARIABLE})__", re.IGNORECASE)

# What macros can learn about a run. `locals` holds the time variables.
_RUN_IN_PYTHON = re.compile(r"\b(?:locals|_?snapshots|get_snapshot|engine_adapter|this_env)\b")
_STAGE = "runtime_stage"
_TIME_IN_SQL = re.compile(rf"@\{{?{TIME_VARIABLE}\b", re.IGNORECASE)
_RUN_IN_JINJA = re.compile(
    rf"\b(?:{TIME_VARIABLE}|snapshots?|(?:engine_)?adapter|is_incremental|run_query|this_env)\b",
    re.IGNORECASE,
)
_JINJA_TAG = re.compile(r"\{\{.*?\}\}|\{%.*?%\}", re.DOTALL)
_JINJA_HARMLESS = re.compile(rf"\{{\{{-?\s*{TIME_VARIABLE}\s*-?\}}\}}|\bvar\(\s*['\"]\w+['\"]")
# These capture what is printed inside them, so that a pasted date may still be looked at.
_JINJA_CAPTURE = re.compile(r"\bend(?:set|filter|call|macro)\b")

# Built-in macros, and the first of their arguments from which on they only paste.
_PASTED_FROM = dict.fromkeys(
    ["and", "or", "safe_add", "safe_sub", "safe_div", "generate_surrogate_key"], 0
) | dict.fromkeys(["if", "where", "having", "join", "with", "group_by", "order_by"], 1)

# Rows are written in the first stage, and tables and views are defined in the second.
STAGES = (RuntimeStage.EVALUATING, RuntimeStage.CREATING)


class UnrenderableError(Exception):
    """Its message says why, as the end of a sentence about the model."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


def time_symbols(*, with_bounds: bool = True) -> dict[str, Any]:
    """Stand-ins for the time variables, which `finished_sql` turns back into their names."""
    prefixes = ["execution", "latest", *(["start", "end"] if with_bounds else [])]
    symbols = {}
    for prefix in prefixes:
        for unit in _UNITS:
            marker = f"__lineage_{prefix}_{unit}__"
            symbols[f"{prefix}_{unit}"] = marker if unit in _TEXT_UNITS else exp.var(marker)
    return symbols


def _restore_symbol(node: Any) -> Any:
    is_text = isinstance(node, exp.Literal)
    if not is_text and not isinstance(node, exp.Column | exp.Var):
        return node
    found = _MARKER.fullmatch(node.name)
    if not found or is_text != found[1].lower().endswith(_TEXT_UNITS):
        return node
    return exp.var(f"@{found[1].lower()}")


def finished_sql(expression: Any, dialect: str) -> str:
    restored = expression.transform(_restore_symbol)
    return str(restored.sql(dialect=dialect, comments=False, copy=False))


def _mentions(expression: Any, pattern: str) -> Iterator[Any]:
    for node in expression.walk():
        if isinstance(node, sqlmesh_dialect.MacroVar):
            if re.fullmatch(pattern, node.name, re.IGNORECASE):
                yield node
        elif isinstance(node, exp.Identifier | exp.Literal) and re.search(
            rf"@\{{?(?:{pattern})\b", node.name, re.IGNORECASE
        ):
            yield node


def _is_only_pasted(node: Any, own_macros: set[str]) -> bool:
    while (parent := node.parent) is not None:
        if isinstance(parent.parent, sqlmesh_dialect.MacroFunc) and parent.arg_key == "this":
            name = parent.name.lower()
            is_template = name == "each" and isinstance(node, exp.Lambda)
            position = node.index or 0
            if name in own_macros or not (
                is_template or position >= _PASTED_FROM.get(name, position + 1)
            ):
                return False
        elif isinstance(parent, sqlmesh_dialect.MacroSQL):
            return False
        node = parent
    return True


def _jinja_sees_run(model: Any, text: str) -> bool:
    everything = f"{text}\n{jinja_code(model)}"
    if _JINJA_CAPTURE.search(text) or _RUN_IN_JINJA.search(jinja_code(model)):
        return bool(_RUN_IN_JINJA.search(everything))
    tags = _JINJA_TAG.findall(_JINJA_HARMLESS.sub("", text))
    feeds_macro = re.search(r"@\w+\s*\(", everything) and _RUN_IN_JINJA.search(text)
    return bool(feeds_macro or _RUN_IN_JINJA.search("\n".join(tags)))


def _parts(model: Any, expression: Any) -> tuple[str, str, str]:
    """The SQL and Jinja that make up a statement, the values that it may read, and its Python."""
    texts = [written_text(expression, model.dialect)]
    texts += [each.sql() for each in model.macro_definitions]
    texts += [jinja_code(model)] if is_jinja(expression) else []
    values = [entry.payload for entry in model.python_env.values() if entry.is_value]
    return "\n".join(texts), "\n".join(values), reached_code(model, "\n".join([*texts, *values]))


def _reaches_python(node: Any, model: Any) -> bool:
    """Whether a variable's value may get to one of the project's macros."""
    names = {name.lower() for name in model.python_env}
    while (node := node.parent) is not None:
        if isinstance(node, sqlmesh_dialect.MacroFunc) and node.this.name.lower() in names:
            return True
    return False


def _stages(model: Any, expression: Any) -> tuple[Any, ...]:
    """The stages in which to render it. Python is only ever run as while the project loads."""
    text, values, code = _parts(model, expression)
    mentions = list(_mentions(expression, _STAGE))
    others = "\n".join([code, values, *(each.sql() for each in model.macro_definitions)])
    is_asked = _STAGE in text.lower()
    if code and (
        _STAGE in others.lower()
        or package_may_get_evaluator(model, text, code)
        or (is_asked and (is_jinja(expression) or "->" in text))
        or any(_reaches_python(node, model) for node in mentions)
    ):
        raise UnrenderableError("stage", "a macro in it may ask for the stage of a run")
    return STAGES if is_asked or _STAGE in values.lower() else (RuntimeStage.LOADING,)


def _sees_run(model: Any, expression: Any) -> bool:
    """Whether a macro may make other SQL of the statement from one run to the next."""
    text = written_text(expression, model.dialect)
    definitions = model.macro_definitions
    _, values, code = _parts(model, expression)
    if _RUN_IN_PYTHON.search(code) or _TIME_IN_SQL.search(f"{code}\n{values}"):
        return True
    if is_jinja(expression) and _jinja_sees_run(model, text):
        return True
    own_macros = {name.lower() for name in model.python_env}
    own_macros |= {each.name.lower() for each in definitions}
    pattern = TIME_VARIABLE
    for definition in definitions:
        if any(_mentions(definition.expression, pattern)):
            if is_jinja(expression) or isinstance(definition.expression, exp.Lambda):
                return True
            pattern += f"|{re.escape(definition.name)}"
    return not all(
        _is_only_pasted(node, own_macros)
        for statement in [expression, *(each.expression for each in definitions)]
        for node in _mentions(statement, pattern)
    )


def _render_stages(
    model: Any, expression: Any, render: Callable[..., list[Any] | None], *, with_bounds: bool
) -> list[list[Any]]:
    has_macros = is_jinja(expression) or "@" in written_text(expression, model.dialect)
    if has_macros and _sees_run(model, expression):
        raise UnrenderableError(
            "run-time", "a macro in it looks at the dates or the state of a run"
        )
    forms: list[list[Any]] = []
    for stage in _stages(model, expression) if has_macros else [RuntimeStage.LOADING]:
        try:
            form = render(
                runtime_stage=stage,
                model_kind_name=model.kind.name.name,
                **time_symbols(with_bounds=with_bounds),
            )
        except Exception as error:  # a project's macros may raise anything
            cause = str(error).strip().rpartition("\n")[2].strip()
            raise UnrenderableError("unrendered", f"SQLMesh cannot render it: {cause}") from error
        if form is None:
            raise UnrenderableError("unrendered", "SQLMesh needs the warehouse to render it")
        if form not in forms:
            forms.append(form)
    return forms


def render_query(model: Any) -> list[str]:
    """The query that gives the rows, and the one that creates the table if that differs."""

    def render(**arguments: Any) -> list[Any] | None:
        query = model.render_query(needs_optimization=False, **arguments)
        return None if query is None else [query]

    with_bounds = not model.kind.only_execution_time
    forms = _render_stages(model, model.query, render, with_bounds=with_bounds)
    return [finished_sql(query, model.dialect) for [query] in forms]


def render_statement(model: Any, statement: Any) -> list[list[Any]]:
    """What a pre- or post-statement becomes in each stage, or in all if they agree."""
    render = model._statement_renderer(statement).render
    return _render_stages(model, statement, render, with_bounds=True)
