// Joins that find the same row for a whole group: they come after the grouping in the normal form.
// And joins to a table's keys, where the table is joined already.
#include "lineage/rules/rewriter.h"

typedef struct {
    Query *groups;   // the grouping without the join
    uint32_t id;     // of the input that it will be
    uint32_t lookup; // the input that is joined
    bool examined;   // a key that is only equal within its group will not do
    bool failed;
} Lifting;

static const Expr *read_groups(Tree *tree, const Expr *expr, void *context) {
    Lifting *lifting = context;
    const Query *groups = lifting->groups;
    bool looks_up = expr_reads_input(tree, expr, lifting->lookup);
    if (!looks_up &&
        (expr->kind == EXPR_AGGREGATE ||
         (!lifting->examined && exprs_find(tree, &groups->keys, expr) >= 0) ||
         ((expr->kind == EXPR_COLUMN || exprs_find(tree, &groups->keys, expr) >= 0) &&
          (values_determine(tree, groups, &groups->keys, expr) || !GUARD(same_lookup))))) {
        return query_expose(tree, lifting->groups, lifting->id, expr);
    }
    lifting->failed |= expr->kind == EXPR_AGGREGATE || expr->kind == EXPR_SUBQUERY ||
                       (!looks_up && (expr->kind == EXPR_COLUMN || expr->kind == EXPR_MATCHED));
    return lifting->failed ? expr : NULL;
}

// Puts a column that equals it in the place of each key that reads the input.
static bool keys_avoid(Tree *tree, const Query *query, Exprs *keys, uint32_t input) {
    EACH (const Expr *, key, *keys) {
        Exprs equals = query_equals(tree, query, *key);
        uint32_t place = 0;
        while (place < equals.count && expr_reads_input(tree, equals.items[place], input)) {
            place++;
        }
        if (place == equals.count) {
            return false;
        }
        *key = equals.items[place];
    }
    return true;
}

static bool finds_one_row(Tree *tree, const Query *select) {
    Query *probe = query_copy(tree, select);
    Input *lookup = &probe->inputs.items[1];
    if (lookup->join == JOIN_INNER) {
        lookup->join = JOIN_LEFT;
        lookup->on = probe->conditions;
    }
    return lookup->filters || join_matches_once(tree, probe, lookup);
}

static Query *lift_input(Tree *tree, const Query *query, uint32_t place) {
    Query *groups = query_copy(tree, query);
    Input lookup = groups->inputs.items[place];
    query_remove_input(groups, place);
    groups->heading = (Heading){0};
    groups->conditions = (Exprs){0};
    if (!keys_avoid(tree, query, &groups->keys, lookup.id)) {
        return NULL;
    }
    Query *select = query_new(tree, QUERY_SELECT);
    EACH (const Expr *const, condition, query->conditions) {
        Exprs *owner = expr_reads_input(tree, *condition, lookup.id) ? &select->conditions
                                                                     : &groups->conditions;
        PUSH(tree->arena, *owner, *condition);
    }
    bool *read = query_reads(tree, groups, &lookup);
    Lifting lifting = {groups, ++tree->inputs, lookup.id, true,
                       memchr(read, true, lookup.query->heading.columns.count + 1)};
    EACH (const Expr *, condition, lookup.on) {
        *condition = expr_replace(tree, *condition, read_groups, &lifting);
    }
    query_replace(tree, select, read_groups, &lifting);
    lifting.examined = false;
    for (uint32_t i = 0; i < query->heading.columns.count && !lifting.failed; i++) {
        const Expr *value = query->heading.columns.items[i].expr;
        PUSH(tree->arena, select->heading.columns,
             (Column){.expr = expr_replace(tree, value, read_groups, &lifting)});
    }
    if (lifting.failed) {
        return NULL;
    }
    PUSH(tree->arena, select->inputs,
         (Input){.id = lifting.id, .query = query_finished(tree, groups)});
    PUSH(tree->arena, select->inputs, lookup);
    return finds_one_row(tree, select) ? select : NULL;
}

Query *join_after_grouping(Rewriter *rewriter, const Query *query) {
    Tree *tree = rewriter->tree;
    const Input *inputs = query->inputs.items;
    if (query->inputs.count < 2 || query->inputs.count > LONGEST_LIST ||
        !query_is_grouping(query) || query_plain_from(query) || query_has_lateral(tree, query)) {
        return NULL;
    }
    for (uint32_t i = query->inputs.count; i--;) {
        bool may = (inputs[i].query->unique.count || inputs[i].filters) &&
                   (i || inputs[1].join == JOIN_INNER);
        Query *select = may ? lift_input(tree, query, i) : NULL;
        if (select) {
            return select;
        }
    }
    return NULL;
}

// ---- EXISTS for a row that is there

static bool is_implied(Tree *tree, const Query *query, const Expr *condition) {
    EACH (const Expr *const, known, query->conditions) {
        if (condition_implies(tree, *known, condition)) {
            return true;
        }
    }
    return false;
}

// The values of `keys` for the row of `table`, if that is the one row of `keys` that it joins.
static const Expr **own_group(Tree *tree, const Query *query, const Input *keys,
                              const Input *table) {
    const Query *grouping = keys->query;
    const Columns *columns = &table->query->heading.columns;
    const Expr **row = NEW_ARRAY(tree->arena, const Expr *, columns->count);
    for (uint32_t i = 0; i < columns->count; i++) {
        row[i] = input_column(tree, table, i).expr;
    }
    Substitution over_table = {grouping->inputs.items->id, row, constant_boolean(tree, true)};
    EACH (const Expr *const, condition, grouping->conditions) {
        if (!is_implied(tree, query, expr_substitute(tree, *condition, over_table))) {
            return NULL;
        }
    }
    const Expr **values = query_column_exprs(tree, grouping);
    Exprs equated = {0};
    for (uint32_t i = 0; i < grouping->heading.columns.count; i++) {
        PUSH(tree->arena, equated, values[i]);
        values[i] = expr_substitute(tree, values[i], over_table);
        Exprs equals = query_equals(tree, query, input_column(tree, keys, i).expr);
        if (exprs_find(tree, &grouping->keys, equated.items[i]) < 0 ||
            (exprs_find(tree, &equals, values[i]) < 0 && GUARD(own_group))) {
            return NULL;
        }
    }
    EACH (const Expr *const, key, grouping->keys) {
        if (exprs_find(tree, &equated, *key) < 0) {
            return NULL;
        }
    }
    return values;
}

Query *drop_implied_semi_join(Rewriter *rewriter, const Query *query) {
    Tree *tree = rewriter->tree;
    if (query->inputs.count < 2 || query->inputs.count > LONGEST_LIST || query_plain_from(query)) {
        return NULL;
    }
    EACH (const Input, keys, query->inputs) {
        const Query *grouping = keys->query;
        if (keys->join != JOIN_INNER || grouping->inputs.count != 1 ||
            grouping->inputs.items->query->kind != QUERY_SCAN || !query_is_grouping(grouping) ||
            query_free(tree, grouping)->count) {
            continue;
        }
        // What came before the table could not read it.
        for (const Input *table = query->inputs.items;
             table < query->inputs.items + query->inputs.count && table->join == JOIN_INNER;
             table++) {
            const Expr **values =
                table->query->kind == QUERY_SCAN &&
                        table->query->parent == grouping->inputs.items->query->parent &&
                        !query_has_lateral(tree, query)
                    ? own_group(tree, query, keys, table)
                    : NULL;
            if (values) {
                Query *shorter = query_copy(tree, query);
                query_substitute(tree, shorter,
                                 (Substitution){keys->id, values, constant_boolean(tree, true)});
                query_remove_input(shorter, (uint32_t)(keys - query->inputs.items));
                return shorter;
            }
        }
    }
    return NULL;
}
