// What a template adds to its SQL: several forms of one query, and queries that it ran itself.
#include "lineage/model/model.h"

// Whether the part has its columns in the order that the stack has them.
static bool keeps_order(const Heading *stack, const Heading *part) {
    const Column *last = NULL;
    EACH (const Column, column, part->columns) {
        const Column *own = column->key ? heading_column(stack, column->key) : NULL;
        if (own && (own < last || !hash_equal(own->name_hash, column->name_hash))) {
            return false;
        }
        last = own ? own : last;
    }
    return true;
}

Query *forms_stacked(Binder *binder, const Queries *forms, Hash context) {
    Query *stack = queries_stacked(binder, forms, true);
    heading_finish(binder->arena, &stack->heading);
    stack->word = context;
    EACH (const Query *, form, *forms) {
        const Columns *columns = &(*form)->heading.columns;
        for (uint32_t i = keeps_order(&stack->heading, &(*form)->heading) ? columns->count : 0;
             i < columns->count; i++) {
            stack->word = hash_pair(stack->word, columns->items[i].name_hash);
        }
    }
    // A column that one form lacks is not the same as one that is null there.
    EACH (Column, column, stack->heading.columns) {
        for (uint32_t i = 0; column->key && i < forms->count; i++) {
            if (!heading_column(&forms->items[i]->heading, column->key)) {
                column->expr = expr_tagged(binder->tree, column->expr, hash_number(i));
            }
        }
    }
    return stack;
}

void forms_add_inputs(Binder *binder, Expr *step) {
    const Unit *unit = binder->unit;
    for (uint32_t i = 0; i < unit->statements.count; i++) {
        const Parsed *input = &unit->statements.items[i];
        if (input->role != STATEMENT_INPUT) {
            continue;
        }
        Expr *value = expr_opaque(binder->tree, "input");
        value->word = hash_pair(unit->model->statements.items[i].digest,
                                unit->model->statements.items[i].when);
        if (input->tree) {
            binder->source = input->text.source;
            binder->lenient++;
            value = expr_whole_query(
                binder, bind_query(binder, (Env){0}, statement_tree(binder, input)), ROLE_FILTER);
            binder->lenient--;
        }
        if (!text_starts_with(span_text(input->text), "--")) {
            expr_step_at(binder->tree, value, "query of its template", input->text);
        }
        expr_add(binder->tree, step, value, ROLE_IDENTITY);
    }
}

void check_contract(Binder *binder, const Query *query) {
    Range range = from_single(binder, query, NULL).ranges.items[0];
    const Model *model = binder->unit->model;
    const Property *terms = model_property(model, "contract");
    Map listed = {0};
    EACH (const Name *const, key, model->contract) {
        *map_slot(binder->arena, &listed, map_key(*key)) = binder;
        if (!is_stored(binder->unit) && !range_find(binder, &range, *key).expr) {
            binder_break(binder, "unknown-column", terms ? terms->at : model->at, NULL,
                         "the column %s is declared, but the query does not give it", (*key)->text);
        }
    }
    EACH (const Column, column, query->heading.columns) {
        if (column->key && !(column->flags & (COLUMN_GUESSED | COLUMN_HIDDEN | COLUMN_EXPANDS)) &&
            !map_get(&listed, map_key(column->key))) {
            binder_break(binder, "contract", column->at,
                         "add it to the model's columns, or leave it out of the query",
                         "the query gives the column %s, which its contract does not have",
                         column->name->text);
        }
    }
}
