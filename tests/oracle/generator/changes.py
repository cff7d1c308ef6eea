"""Chooses edits and applies them to a generated project."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from random import Random
from typing import NamedTuple

from .. import tokens
from ..project import Change, Project
from . import edits, moves, refactors
from .draft import Draft, UnfitError
from .projects import Generated, idiom_names
from .tree import Form, Model, clone


@dataclass(frozen=True)
class Edit:
    name: str
    weight: float
    harmless: bool
    on_tree: Callable[[Draft], None] | None = None
    on_text: Callable[[str, Random], str] | None = None


_meaningful = partial(Edit, harmless=False)
_harmless = partial(Edit, harmless=True)

_EDITS = (
    _meaningful("switch an operator, literal or variant", 18, on_tree=edits.switch_choice),
    _meaningful("read another column", 6, on_tree=edits.read_another_column),
    _meaningful("rewrite an output", 8, on_tree=edits.rewrite_output),
    _meaningful("add an output", 9, on_tree=edits.add_output),
    _meaningful("add a key", 1, on_tree=edits.add_key),
    _meaningful("remove an output", 4, on_tree=edits.remove_output),
    _meaningful("rename an output", 2, on_tree=edits.rename_output),
    _meaningful("swap two outputs", 2, on_tree=edits.swap_outputs),
    _meaningful("narrow a star", 2, on_tree=edits.narrow_star),
    _meaningful("add a filter", 2, on_tree=edits.add_filter),
    _meaningful("remove a filter", 1, on_tree=edits.remove_filter),
    _meaningful("replace a filter", 1, on_tree=edits.replace_condition),
    _meaningful("change a join's kind", 1, on_tree=edits.change_join),
    _meaningful("toggle DISTINCT", 1, on_tree=edits.toggle_distinct),
    _meaningful("toggle ROLLUP", 0.5, on_tree=edits.change_grouping),
    _meaningful("toggle LIMIT", 0.5, on_tree=edits.toggle_limit),
    _meaningful("read another table", 1, on_tree=edits.read_another_table),
    _meaningful("add a model", 0.5, on_tree=edits.add_model),
    _meaningful("remove a model", 0.5, on_tree=edits.remove_model),
    _meaningful("mutate a token", 6, on_text=tokens.mutate),
    _meaningful("push a filter too far", 2, on_tree=partial(moves.push_filter, safe=False)),
    _meaningful(
        "push an expression too far", 2, on_tree=partial(moves.push_expression, safe=False)
    ),
    _meaningful("push a window too far", 1, on_tree=moves.push_window),
    _meaningful(
        "move an outer join's filter", 1, on_tree=partial(moves.move_into_join, safe=False)
    ),
    _harmless("push a filter", 2, on_tree=partial(moves.push_filter, safe=True)),
    _harmless("push an expression", 2, on_tree=partial(moves.push_expression, safe=True)),
    _harmless("move an inner join's filter", 1, on_tree=partial(moves.move_into_join, safe=True)),
    _harmless("reformat", 2, on_text=tokens.reformat),
    _harmless("rename aliases", 2, on_text=tokens.rename_aliases),
    _harmless("respell an expression", 2, on_tree=edits.respell),
    _harmless("toggle qualifiers", 2, on_tree=refactors.toggle_qualifiers),
    _harmless("reorder conjuncts", 1, on_tree=refactors.shuffle_conjuncts),
    _harmless("reorder keys", 0.5, on_tree=refactors.reorder_keys),
    _harmless("spell out keys", 1, on_tree=refactors.spell_out_keys),
    _harmless("spell out USING", 0.5, on_tree=refactors.spell_out_using),
    _harmless("write out a star", 1, on_tree=refactors.write_out_star),
    _harmless("wrap in a select", 1, on_tree=refactors.wrap_in_select),
    _harmless("wrap in a final CTE", 1, on_tree=refactors.wrap_in_final_cte),
    _harmless("import through a CTE", 1, on_tree=refactors.import_through_cte),
    _harmless("extract a CTE", 1, on_tree=refactors.extract_cte),
    _harmless("inline a CTE", 1, on_tree=refactors.inline_cte),
    _harmless("add an unread CTE", 0.5, on_tree=refactors.add_unread_cte),
    _harmless("extract a model", 1, on_tree=refactors.extract_model),
    _harmless("inline a model", 1, on_tree=refactors.inline_model),
    _harmless("rename a column and follow", 2, on_tree=refactors.rename_and_follow),
    _harmless("mirror a join", 1, on_tree=refactors.mirror_join),
    _harmless("reorder inner joins", 1, on_tree=refactors.reorder_inner_joins),
    _harmless("switch table and view", 0.5, on_tree=refactors.toggle_view),
    _harmless("toggle the outermost ORDER BY", 0.5, on_tree=refactors.toggle_outer_order),
)
_TRIES_AN_EDIT = 14
_TRIES_A_REFACTORING = 40


def edit_names() -> set[str]:
    return {edit.name for edit in _EDITS}


def generate_change(generated: Generated, rng: Random) -> Change:
    """One to three edits, to one model or to several."""
    models = [clone(model) for model in generated.models]
    while True:
        count = rng.choices((1, 2, 3), (7, 2, 1))[0]
        chosen = rng.choices(_EDITS, [edit.weight for edit in _EDITS], k=count)
        done = [
            edit for edit in chosen if edit.on_tree and _edit_tree(generated, models, edit, rng)
        ]
        project = generated.printed(models)
        for edit in chosen:
            if edit.on_text:
                project = _edit_text(project, edit.on_text, rng)
                done.append(edit)
        if project != generated.project:
            names = tuple(edit.name for edit in done)
            return Change(generated.project, project, names, all(edit.harmless for edit in done))


class Refactoring(NamedTuple):
    """Which harmless changes to make."""

    edits: int  # exactly so many, each of which changes the text
    in_one_model: bool = False


def generate_refactoring(generated: Generated, wanted: Refactoring, rng: Random) -> Change | None:
    """Harmless edits only. None if too few of them fit."""
    models = [clone(model) for model in generated.models]
    named = [each.name for each in generated.project.definitions if each.is_model]
    target = rng.choice(named) if wanted.in_one_model else None
    harmless = [edit for edit in _EDITS if edit.harmless]
    project = generated.project
    done: list[Edit] = []
    for edit in rng.choices(harmless, [edit.weight for edit in harmless], k=_TRIES_A_REFACTORING):
        if edit.on_text:
            done.append(edit)
        elif _edit_tree(generated, models, edit, rng, target):
            before, project = project, generated.printed(models)
            done += [edit] if project != before else []
        if len(done) == wanted.edits:
            break
    for on_text in filter(None, (edit.on_text for edit in done)):
        before, project = project, _edit_text(project, on_text, rng, target)
        if project == before:
            return None
    if len(done) < wanted.edits or project == generated.project:
        return None
    return Change(generated.project, project, tuple(edit.name for edit in done), harmless=True)


def variants(generated: Generated) -> Iterator[Change]:
    """Every change that takes another option in one place of an idiom."""
    idiom = next(iter(generated.used.keys() & idiom_names(generated.builder.dialect)), "")
    for form in (model.query for model in generated.models):
        if isinstance(form, Form):
            for place, choice in enumerate(form.template.choices):
                first = form.picks[place]
                for pick in set(range(len(choice.options))) - {first}:
                    form.picks[place] = pick
                    new = generated.printed(generated.models)
                    form.picks[place] = first
                    yield Change(generated.project, new, (idiom,), choice.harmless)


def _edit_tree(
    generated: Generated, models: list[Model], edit: Edit, rng: Random, target: str | None = None
) -> bool:
    assert edit.on_tree
    builder = generated.builder
    # An idiom is there for its variants, so those are switched more often.
    variants = edit.on_tree is edits.switch_choice
    candidates = [model for model in models if target in (None, model.name)]
    weights = [4 if variants and isinstance(model.query, Form) else 1 for model in candidates]
    for model in rng.choices(candidates, weights, k=_TRIES_AN_EDIT):
        builder.relations = generated.visible_to(model)
        builder.subqueries_left = 1
        try:
            edit.on_tree(Draft(builder, models, model))
        except UnfitError:
            continue
        return True
    return False


def _edit_text(
    project: Project, edit: Callable[[str, Random], str], rng: Random, target: str | None = None
) -> Project:
    definitions = list(project.definitions)
    place = rng.choice(
        [
            place
            for place, each in enumerate(definitions)
            if each.is_model and target in (None, each.name)
        ]
    )
    definitions[place] = replace(definitions[place], sql=edit(definitions[place].sql, rng))
    return replace(project, definitions=tuple(definitions))
