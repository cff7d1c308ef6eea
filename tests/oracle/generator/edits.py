"""Edits that are meant to change what a model holds."""

from functools import partial

from .draft import Draft, UnfitError
from .projects import random_model
from .tree import Column, Form, Item, Join, Query, Select, Source, Star, Text, find, replace_node

_JOIN_KINDS = ("JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN")


def switch_choice(draft: Draft, harmless: bool = False) -> None:
    """Takes another option of a template: an operator, a literal, a function, a variant."""
    form, place = draft.pick(
        [
            (form, place)
            for form in find(draft.model, Form)
            for place, choice in enumerate(form.template.choices)
            if choice.harmless == harmless
        ]
    )
    options = range(len(form.template.choices[place].options))
    form.picks[place] = draft.pick([pick for pick in options if pick != form.picks[place]])


respell = partial(switch_choice, harmless=True)


def read_another_column(draft: Draft) -> None:
    column = draft.node(Column)
    others = [f for f in column.scope if f.kind == column.field.kind and f != column.field]
    same_named = [field for field in others if field.name == column.field.name]
    field = draft.pick(same_named or others)
    for item in find(draft.model, Item):
        if item.value is column and field.name != item.name:
            item.alias = item.alias or str(Column(column.field, False, ()))
    column.field, column.qualified = field, column.qualified or not field.unique


def rewrite_output(draft: Draft) -> None:
    select = draft.select()
    item = draft.pick([i for i in select.items if isinstance(i, Item) and i.name.isidentifier()])
    wrappers = {"int": "($x «+|*» «2|3»)", "text": "(«upper($x)|$x || 'z'»)", "bool": "(NOT $x)"}
    if item.kind not in wrappers:
        raise UnfitError
    item.alias = item.name
    item.value = draft.builder.instance(wrappers[item.kind], {"x": item.value}, item.kind)


def add_output(draft: Draft) -> None:
    builder, select = draft.builder, draft.select()
    if not select.aggregates and builder.chance(0.4):
        item = builder.passed(select, draft.pick(select.inputs))
    elif select.aggregates:
        item = builder.item(select)
    else:
        section = builder.rng.choices(("", "window ", "spreading "), (8, 2, 1))[0]
        item = builder.item(select, section)
    last = len(select.items)
    select.items.insert(last if builder.chance(0.7) else builder.rng.randrange(last), item)


def add_key(draft: Draft) -> None:
    select = draft.select(lambda select: select.keys)
    item = draft.builder.passed(select, draft.pick(select.inputs))
    select.items.append(item)
    if str(select.keys[0]) != "ALL":
        select.keys.append(Text(str(item.value)))


def remove_output(draft: Draft) -> None:
    select = draft.select(lambda select: len(select.items) > 1)
    select.items.remove(draft.pick(select.items))


def rename_output(draft: Draft) -> None:
    item = draft.node(Item, lambda item: item.name.isidentifier())
    recased = draft.builder.chance(0.2)
    item.alias = f'"{item.name.title()}"' if recased else draft.builder.name(item.kind, [item.name])


def swap_outputs(draft: Draft) -> None:
    items = draft.select(lambda select: len(select.items) > 1).items
    one, other = draft.builder.rng.sample(range(len(items)), 2)
    items[one], items[other] = items[other], items[one]


def narrow_star(draft: Draft) -> None:
    if not draft.builder.duckdb:
        raise UnfitError
    star = draft.node(Star)
    field = draft.pick([field for field in star.fields if field.kind in ("int", "text")])
    if draft.builder.chance(0.5):
        star.excluded.append(field.name)
    else:
        value = draft.builder.expression(field.kind, star.fields)
        star.replaced.append(Item(value, str(Column(field, False, ())), field.kind))


def add_filter(draft: Draft) -> None:
    select = draft.select()
    if select.aggregates and draft.builder.chance(0.4):
        select.having.append(draft.builder.form("aggregate bool", select.inputs))
    else:
        select.where.append(draft.builder.expression("bool", select.inputs))


def remove_filter(draft: Draft) -> None:
    select = draft.select(lambda select: select.where or select.having or select.qualify)
    conjuncts = draft.pick([each for each in (select.where, select.having, select.qualify) if each])
    conjuncts.remove(draft.pick(conjuncts))


def change_join(draft: Draft) -> None:
    join = draft.node(Join, lambda join: join.kind in _JOIN_KINDS)
    join.kind = draft.pick([kind for kind in _JOIN_KINDS if kind != join.kind])


def toggle_distinct(draft: Draft) -> None:
    select = draft.select(lambda select: not select.aggregates)
    select.distinct = "" if select.distinct else "DISTINCT "


def change_grouping(draft: Draft) -> None:
    select = draft.select(lambda select: select.keys)
    select.grouping = "" if select.grouping else draft.pick(("ROLLUP", "CUBE"))


def toggle_limit(draft: Draft) -> None:
    query = draft.model.query
    if not isinstance(query, Query):
        raise UnfitError
    if not query.order:
        draft.builder.order(query)
    query.limit = None if query.limit else draft.builder.form("limit", ())


def read_another_table(draft: Draft) -> None:
    source = draft.node(Source, lambda source: isinstance(source.content, Text))
    read = {c.field.name for c in find(draft.model, Column) if c.field.table == source.alias}
    names = [
        relation.name
        for relation in draft.builder.relations
        if read <= {name for name, _ in relation.columns} and relation.name != str(source.content)
    ]
    source.content = Text(draft.pick(names))


def replace_condition(draft: Draft) -> None:
    select = draft.node(Select, lambda select: select.where)
    condition = draft.builder.expression("bool", select.inputs)
    replace_node(select, draft.pick(select.where), condition)


def add_model(draft: Draft) -> None:
    draft.models.append(random_model(draft.builder))


def remove_model(draft: Draft) -> None:
    if not draft.model.definition().is_model:
        raise UnfitError
    draft.models.remove(draft.model)
