// The variables of procedural SQL. One stands for all the values that its script may give it, and
// the conditions of the script all count for the rows.
#include "lineage/model/model.h"

static void assign(Binder *binder, Variable *variable, const Expr *value, Hash digest) {
    Expr *either = expr_opaque(binder->tree, "variable");
    either->word = digest;
    either->marks = EXPR_SHARED;
    const Expr *parts[] = {variable->value, value};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (parts[i]) {
            expr_add(binder->tree, either, parts[i], ROLE_IDENTITY);
        }
    }
    variable->value = either;
}

// Of several rows, the order decides which one a variable keeps.
static const Expr *value_at(Binder *binder, const Query *query, uint32_t index) {
    return query ? expr_column_of(binder, query, index, USE_ARRAY) : NULL;
}

// Returns the query, or NULL.
static const Query *bind_assignment(Binder *binder, const Parsed *statement, Hash digest) {
    const Assignment *assignment = statement->assignment;
    const Query *query = NULL;
    if (statement->tree) {
        binder->source = assignment->query.source;
        binder->lenient++; // each engine has variables of its own, such as FOUND
        query = bind_query(binder, (Env){0}, statement_tree(binder, statement));
        binder->lenient--;
    } else if (assignment->cursor) {
        const Variable *cursor = variable_named(binder, assignment->cursor);
        query = cursor ? cursor->rows : NULL;
    }
    // One variable may be a record, and take all the columns.
    bool is_record =
        query && assignment->names.count == 1 &&
        (assignment->takes_rows || query->heading.columns.count > 1 || query->heading.open);
    for (uint32_t i = 0; i < assignment->names.count; i++) {
        Variable *variable = variable_declare(binder, assignment->names.items[i]);
        const Expr *value =
            is_record ? expr_whole_query(binder, query, ROLE_IDENTITY) : value_at(binder, query, i);
        assign(binder, variable, value, digest);
        variable->rows = is_record && !variable->assigned ? query : NULL;
        variable->assigned |= query && (is_record || !assignment->is_empty);
    }
    return query;
}

static bool has_hooks(const Unit *unit) {
    EACH (const Parsed, statement, unit->statements) {
        if (parsed_is_hook(statement) || (statement->assignment && statement->assignment->loops)) {
            return true;
        }
    }
    return false;
}

void variables_bind(Binder *binder) {
    const Unit *unit = binder->unit;
    binder->scripts = (Map){0};
    binder->conditions = NULL;
    // What a statement that is not bound, or an earlier round of a loop, takes from them is not
    // seen.
    bool all_count = has_hooks(unit);
    for (uint32_t i = 0; i < unit->statements.count; i++) {
        const Parsed *statement = &unit->statements.items[i];
        if (!statement->assignment) {
            continue;
        }
        Hash digest = unit->model->statements.items[i].digest;
        binder->verbatim = true;
        variables_enter(binder, statement->text.source);
        const Query *query = bind_assignment(binder, statement, digest);
        if (all_count || statement->assignment->decides) {
            Expr *condition = expr_opaque(binder->tree, "condition");
            condition->word = digest;
            if (query) {
                expr_add(binder->tree, condition, expr_whole_query(binder, query, ROLE_FILTER),
                         ROLE_FILTER);
            }
            binder->conditions =
                binder->conditions ? binder->conditions : expr_opaque(binder->tree, "conditions");
            expr_add(binder->tree, binder->conditions,
                     expr_step_at(binder->tree, condition, "statement", statement->text),
                     ROLE_IDENTITY);
        }
    }
}

void variables_enter(Binder *binder, const Source *script) {
    void **slot = map_slot(binder->arena, &binder->scripts, map_key(script));
    binder->variables = *slot = *slot ? *slot : NEW(binder->arena, Map);
}
