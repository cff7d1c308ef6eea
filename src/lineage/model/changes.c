// What happens to a table's rows once they are in it: UPDATE, DELETE, and the columns that it
// computes itself.
#include "lineage/model/model.h"
#include "sql/parse.h"

Expr *expr_column_of(Binder *binder, const Query *query, uint32_t index, Use use) {
    Range range;
    Query *one = select_over(binder, query, &range);
    const Heading *own = range_of(binder, range_columns(binder, &range), false).heading;
    Column column = {.expr = index < own->columns.count || own->open
                                 ? heading_value_at(binder, own, index)
                                 : columns_together(binder, &own->columns, false, ROLE_IDENTITY)};
    PUSH(binder->arena, one->heading.columns,
         column_named(binder->tree, intern_string(binder->worker, "value"), false, column.expr,
                      column.at));
    Expr *value = expr_subquery(binder->tree, model_step(binder, one), use);
    value->type = NULL;
    value->marks |= EXPR_SHARED;
    return value;
}

// The column of `step` that is called so. One of a remainder is made a column of its own.
static Column *column_to_set(Binder *binder, Query *step, const Node *name) {
    const Name *key = key_of(binder, name);
    EACH (Column, column, step->heading.columns) {
        if (column->key == key) {
            return column;
        }
    }
    Range range = {.heading = &step->inputs.items->query->heading, .input = step->inputs.items->id};
    const Expr *old = range_find(binder, &range, key).expr;
    if (!old) {
        binder_break(binder, "unknown-column", span_at(binder, name), NULL, "%s has no column %s",
                     binder->name->text, name->name->text);
        return NULL;
    }
    EACH (Column, column, step->heading.columns) {
        *column = column->remainder ? column_without(binder->tree, *column, key, hash_number(1))
                                    : *column;
    }
    PUSH(binder->arena, step->heading.columns,
         column_named(binder->tree, name->name, name->flags & FLAG_QUOTED, old,
                      span_at(binder, name)));
    return &step->heading.columns.items[step->heading.columns.count - 1];
}

static Expr *overwritten(Binder *binder, const Expr *old, Hash word) {
    Expr *value = expr_opaque(binder->tree, "written");
    value->word = word;
    expr_add(binder->tree, value, old, ROLE_IDENTITY);
    value->type = type_unfollowed(binder->tree, old->type);
    value->traits |= VALUE_COLUMN | VALUE_VARIES;
    value->flags |= HAS_VARYING;
    return value;
}

// The rows stay. A column that is set is a function of what it was, and of which rows get what.
static const Query *updated(Binder *binder, const Query *table, const Change *change,
                            const Query *picked, Hash word) {
    Query *step = query_over(binder->tree, QUERY_SELECT, table);
    Exprs earlier = {0};
    for (uint32_t i = 0; i < change->columns.count; i++) {
        Column *column = column_to_set(binder, step, change->columns.items[i]);
        Expr *given = expr_column_of(binder, picked, i, USE_SCALAR);
        if (column) {
            Expr *value = overwritten(binder, column->expr, word);
            expr_add(binder->tree, value, given, ROLE_IDENTITY);
            if (text_has_word(span_text(span_at(binder, change->query)), "default")) {
                expr_add(binder->tree, value, expr_draw(binder, false), ROLE_IDENTITY);
            }
            for (uint32_t j = 0; binder->dialect->updates_in_turn && j < i; j++) {
                expr_add(binder->tree, value, earlier.items[j], ROLE_POSSIBLE);
                expr_mix_name(value, change->columns.items[j]->name);
            }
            column->expr = value;
            column->flags &= ~(COLUMN_LITERAL | COLUMN_ECHO);
        }
        PUSH(binder->arena, earlier, given);
    }
    // An undeclared column may be a generated one.
    EACH (Column, column, step->heading.columns) {
        for (uint32_t i = 0; column->remainder && i < earlier.count; i++) {
            const NameList *absent = column->remainder;
            *column = column_of_remainder(
                binder->tree, expr_depending(binder, column->expr, earlier.items[i], ROLE_POSSIBLE),
                column->at);
            column->remainder = absent;
        }
    }
    return model_step(binder, step);
}

const Query *query_changed(Binder *binder, const Query *table, const Change *change, Hash place) {
    const Query *outside = binder->self;
    binder->self = binder->unit->reads_itself ? outside : table;
    binder->verbatim = true;
    const Query *picked = bind_query(binder, (Env){0}, change->query);
    binder->self = outside;
    // The name tells apart the partitions of one table.
    Hash word = hash_pair(hash_pair(change->form, place), change->table->name->lower->hash);
    Range range;
    Query *rows = select_over(binder, picked, &range);
    PUSH(binder->arena, rows->heading.columns,
         column_named(binder->tree, change->table->name, false, expr_absent(binder), (Span){0}));
    Expr *which = expr_opaque(binder->tree, "picked");
    which->word = word;
    expr_add(binder->tree, which, expr_column_of(binder, model_step(binder, rows), 0, USE_SCALAR),
             ROLE_FILTER);
    // An engine may move the rows that it updates.
    Query *step = change->columns.count ? query_over(binder->tree, QUERY_SORT,
                                                     updated(binder, table, change, picked, word))
                                        : query_over(binder->tree, QUERY_OPAQUE, table);
    step->detail = which;
    step->what = "statement";
    step->at = span_at(binder, change->query);
    step->flags |= QUERY_IRREGULAR;
    return model_step(binder, step);
}

Filling filling_of(const Binder *binder, const DeclaredColumn *declared) {
    bool plain = binder->unit->side->project->kind == PROJECT_PLAIN && declared->at.source;
    return plain ? column_filling(binder->worker, binder->dialect, declared->at)
                 : (Filling){.kind = hash_is_zero(declared->content) ? FILLING_CONSTANT
                                                                     : FILLING_DEFAULT};
}

bool is_passed_over(const Binder *binder, const DeclaredColumn *declared) {
    FillingKind kind =
        binder->dialect->inserts_skip ? filling_of(binder, declared).kind : FILLING_CONSTANT;
    return kind == FILLING_GENERATED ||
           (kind >= FILLING_IDENTITY && binder->dialect->id == DIALECT_TSQL);
}

// Its expression over the row, or NULL if that is not known.
static const Expr *generated_value(Binder *binder, Scope *scope, Span text) {
    const Node *node = text.source ? sql_parse_expression(binder->worker, binder->arena,
                                                          binder->dialect, text, &(Diagnostics){0})
                                   : NULL;
    uint32_t missed = binder->names_missed;
    binder->source = text.source;
    binder->lenient++;
    const Expr *value = node ? bind_expression(binder, scope, node) : NULL;
    binder->lenient--;
    bool known = value && missed == binder->names_missed && !(value->flags & HAS_SUBQUERY);
    binder->names_missed = missed;
    return known ? value : NULL;
}

const Query *query_with_computed(Binder *binder, const Query *table) {
    binder->variables = NULL;
    EACH (const DeclaredColumn, declared, binder->unit->model->columns) {
        Filling filling = filling_of(binder, declared);
        const Column *own =
            filling.kind >= FILLING_STAMP ? heading_column(&table->heading, declared->key) : NULL;
        if (!own) {
            continue;
        }
        Query *step = query_over(binder->tree, QUERY_WINDOW, table);
        Range range = {.heading = &table->heading, .input = step->inputs.items->id};
        Scope scope = {.from = {{&range, 1, 1}, step->inputs, NULL}, .clause = CLAUSE_WHERE};
        const Expr *given = generated_value(binder, &scope, filling.expression);
        Column *column = &step->heading.columns.items[own - table->heading.columns.items];
        Expr *value = overwritten(binder, given ? given : column->expr, declared->content);
        if (!given) {
            expr_add(binder->tree, value, from_everything(binder, &scope.from, ROLE_POSSIBLE),
                     ROLE_IDENTITY);
            expr_add(binder->tree, value, expr_draw(binder, false), ROLE_IDENTITY);
        }
        value->flags &= ~HAS_LOCAL;
        value->type = type_unfollowed(binder->tree, column->expr->type);
        column->expr = value;
        table = model_step(binder, step);
    }
    return table;
}
