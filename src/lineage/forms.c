// What a template adds to its SQL: several forms of one query, and queries that it ran itself.
#include "lineage/resolver.h"

// Whether the part has its columns in the order that the stack has them.
static bool keeps_order(const Relation *stack, const Relation *part) {
    const Column *last = NULL;
    EACH (const Column, column, part->columns) {
        const Column *own = column->key ? relation_column(stack, column->key) : NULL;
        if (own && (own < last || !hash_equal(own->name_hash, column->name_hash))) {
            return false;
        }
        last = own ? own : last;
    }
    return true;
}

const Relation *forms_stacked(Resolver *resolver, const Relations *forms, Value context) {
    const Relation *stack = relations_stacked(resolver, forms, true, context);
    Hash arrangement = context.hash;
    EACH (const Relation *, form, *forms) {
        for (uint32_t i = keeps_order(stack, *form) ? (*form)->columns.count : 0;
             i < (*form)->columns.count; i++) {
            value_add_hash(&context, (*form)->columns.items[i].name_hash);
        }
    }
    Relation *marked =
        relation_copy(resolver, hash_equal(arrangement, context.hash)
                                    ? stack
                                    : relations_stacked(resolver, forms, true, context));
    // A column that one form lacks is not the same as one that is null there.
    EACH (Column, column, marked->columns) {
        for (uint32_t i = 0; column->key && i < forms->count; i++) {
            if (!relation_column(forms->items[i], column->key)) {
                *column = column_tagged(resolver, *column, (Hash){TAG_ABSENT, i});
            }
        }
    }
    return relation_finish(resolver->arena, marked);
}

void forms_add_inputs(Resolver *resolver, Value *atom) {
    const Unit *unit = resolver->unit;
    for (uint32_t i = 0; i < unit->statements.count; i++) {
        const Parsed *input = &unit->statements.items[i];
        if (input->role != STATEMENT_INPUT) {
            continue;
        }
        Value value = {.hash = hash_pair(unit->model->statements.items[i].digest,
                                         unit->model->statements.items[i].when)};
        if (input->tree) {
            resolver->source = input->text.source;
            resolver->lenient++;
            const Relation *result =
                resolve_query(resolver, (Env){0}, statement_tree(resolver, input));
            resolver->lenient--;
            value = value_leaving(relation_everything(resolver, result, ROLE_FILTER), 0);
        }
        value_add(resolver, atom,
                  text_starts_with(span_text(input->text), "--")
                      ? value
                      : value_step_at(resolver, value, "query of its template", input->text),
                  ROLE_IDENTITY);
    }
}

void check_contract(Resolver *resolver, const Relation *relation) {
    const Model *model = resolver->unit->model;
    const Property *terms = model_property(model, "contract");
    Map listed = {0};
    EACH (const Name *const, key, model->contract) {
        *map_slot(resolver->arena, &listed, map_key(*key)) = resolver;
        if (!is_stored(resolver) && !relation_find(resolver, relation, *key).values.count) {
            resolver_break(resolver, "unknown-column", terms ? terms->at : model->at, NULL,
                           "the column %s is declared, but the query does not give it",
                           (*key)->text);
        }
    }
    EACH (const Column, column, relation->columns) {
        if (column->key && !(column->flags & (COLUMN_GUESSED | COLUMN_HIDDEN | COLUMN_SPREADS)) &&
            !map_get(&listed, map_key(column->key))) {
            resolver_break(resolver, "contract", column->at,
                           "add it to the model's columns, or leave it out of the query",
                           "the query gives the column %s, which its contract does not have",
                           column->name->text);
        }
    }
}
