// Groups of groups: an aggregate over partial aggregates is one aggregate over all their rows.
#include "lineage/rules/rewriter.h"

// A grouping over an input that is a grouping or a union of some.
typedef struct {
    const Query *outer;
    const Input *input;
    Queries groupings;
    VECTOR(Query *) rows; // what each of them groups
    uint32_t id;          // of the input that those will be
    bool joined;          // the outer one has other inputs too
    bool scalar;          // one of them has a row even for no input
    bool failed;
} Regrouping;

static const Expr *column_of(const Regrouping *regrouping, uint32_t place, const Expr *column) {
    return regrouping->groupings.items[place]->heading.columns.items[column->index].expr;
}

// Reads that column of each grouping, or the argument of its aggregate, from the rows under it.
static const Expr *read_rows(Tree *tree, Regrouping *regrouping, const Expr *column,
                             bool argument) {
    const Expr *value = NULL;
    for (uint32_t i = 0; i < regrouping->rows.count; i++) {
        value = column_of(regrouping, i, column);
        value = argument ? value->operands[0] : value;
        const Expr *typed =
            value->kind == EXPR_LITERAL ? expr_converted(tree, value, value->type) : value;
        regrouping->failed |= !typed;
        PUSH(tree->arena, regrouping->rows.items[i]->heading.columns, (Column){.expr = typed});
    }
    return expr_column(tree, regrouping->id, regrouping->rows.items[0]->heading.columns.count - 1,
                       value ? value->type : NULL);
}

// Whether the column is the same in all the rows of a group. Unless it is `examined`, equal will
// do.
static bool is_of_group(Tree *tree, const Regrouping *regrouping, const Expr *column,
                        bool examined) {
    for (uint32_t i = 0; i < regrouping->groupings.count; i++) {
        const Query *grouping = regrouping->groupings.items[i];
        const Expr *value = column_of(regrouping, i, column);
        if (!expr_is_scalar(value) ||
            (!values_determine(tree, grouping, &grouping->keys, value) &&
             (examined || exprs_find(tree, &grouping->keys, value) < 0))) {
            return false;
        }
    }
    return true;
}

// The aggregate that all the groupings have in that column, or NULL.
static const Expr *partial_aggregate(const Regrouping *regrouping, const Expr *column) {
    const Expr *first = column_of(regrouping, 0, column);
    for (uint32_t i = 0; i < regrouping->groupings.count; i++) {
        const Expr *call = column_of(regrouping, i, column);
        if (!aggregate_is_simple(call) || call->name != first->name ||
            call->count != first->count ||
            (call->marks & EXPR_DISTINCT && GUARD(partial_distinct)) ||
            (call->count && i && !types_same(call->operands[0]->type, first->operands[0]->type))) {
            return NULL;
        }
    }
    return first;
}

// sum(n) over count(*) AS n, and the like.
static const Expr *combine(Tree *tree, Regrouping *regrouping, const Expr *call) {
    const Expr *column = call->operands[0];
    const Expr *part = call->marks & EXPR_DISTINCT ? NULL : partial_aggregate(regrouping, column);
    bool sums = part && name_is(call->name, "sum") && family_of(call->type) != FAMILY_FLOAT &&
                (name_is(part->name, "sum") ||
                 (name_is(part->name, "count") &&
                  (regrouping->outer->flags & QUERY_GROUPED || regrouping->scalar)));
    if (!sums && !(part && part->name == call->name && aggregate_laws(call) & IGNORES_REPEATS)) {
        return NULL;
    }
    const Expr *whole = aggregate_call(
        tree, part->name->text, part->count ? read_rows(tree, regrouping, column, true) : NULL);
    return sums || call->type ? expr_converted(tree, whole, call->type) : whole;
}

// Whether each of the outer groups has one inner group for each value of `value`.
static bool tells_groups_apart(Tree *tree, const Regrouping *regrouping, const Expr *value) {
    Exprs values = {0};
    exprs_append(tree, &values, &regrouping->outer->keys);
    PUSH(tree->arena, values, value);
    return rows_differ_in(tree, regrouping->outer, &values);
}

static const Expr *regroup_aggregate(Tree *tree, Regrouping *regrouping, const Expr *call) {
    if (!aggregate_is_simple(call) || !(aggregate_laws(call) & SKIPS_NULLS)) {
        return NULL;
    }
    const Expr *value = call->count ? call->operands[0] : NULL;
    if (regrouping->scalar || regrouping->joined) {
        bool own = value && value->kind == EXPR_COLUMN && value->input == regrouping->input->id;
        const Expr *whole = own ? combine(tree, regrouping, call) : NULL;
        if (whole || regrouping->scalar ||
            (!aggregate_ignores_repeats(call) && GUARD(joined_repeats))) {
            return whole;
        }
        if (!value || !expr_reads_input(tree, value, regrouping->input->id)) {
            return call;
        }
    }
    const Columns *columns = &regrouping->input->query->heading.columns;
    for (uint32_t i = 0; !value && i < columns->count; i++) { // count(*) is count(DISTINCT key)
        const Expr *column = expr_column(tree, regrouping->input->id, i, columns->items[i].type);
        bool counted = columns->items[i].flags & COLUMN_NOT_NULL && !columns->items[i].test &&
                       is_of_group(tree, regrouping, column, true);
        value = counted && tells_groups_apart(tree, regrouping, column) ? column : NULL;
    }
    if (!value || (value->kind == EXPR_COLUMN && !is_of_group(tree, regrouping, value, true))) {
        return value ? combine(tree, regrouping, call) : NULL;
    }
    bool ignores = aggregate_ignores_repeats(call);
    if (value->kind != EXPR_COLUMN || !(ignores || tells_groups_apart(tree, regrouping, value))) {
        return NULL;
    }
    const Expr *argument = read_rows(tree, regrouping, value, false);
    Expr *other = expr_with(tree, call, &(Exprs){&argument, 1, 0});
    other->index = 1;
    other->marks |= ignores ? 0 : EXPR_DISTINCT;
    return other;
}

static const Expr *regroup(Tree *tree, const Expr *expr, void *context) {
    Regrouping *regrouping = context;
    const Expr *result = NULL;
    if (expr->kind == EXPR_AGGREGATE) {
        result = regroup_aggregate(tree, regrouping, expr);
    } else if (expr->kind == EXPR_COLUMN && expr->input != regrouping->input->id) {
        result = expr;
    } else if (expr->kind == EXPR_COLUMN) {
        bool examined = regrouping->joined || exprs_find(tree, &regrouping->outer->keys, expr) < 0;
        result = is_of_group(tree, regrouping, expr, examined)
                     ? read_rows(tree, regrouping, expr, false)
                     : NULL;
    } else if (expr->kind != EXPR_SUBQUERY && expr->kind != EXPR_MATCHED) {
        return NULL;
    }
    regrouping->failed |= !result;
    return result ? result : expr;
}

static Query *merge_input(Tree *tree, const Query *query, const Input *input) {
    const Query *inner = input->query;
    if (inner->kind == QUERY_UNION ? !union_is_uniform(tree, inner)
                                   : inner->kind != QUERY_AGGREGATE) {
        return NULL;
    }
    Regrouping regrouping = {
        .outer = query, .input = input, .id = ++tree->inputs, .joined = query->inputs.count > 1};
    regrouping.groupings =
        inner->kind == QUERY_UNION ? union_branches(tree, inner) : (Queries){&inner, 1, 0};
    EACH (const Query *const, grouping, regrouping.groupings) {
        bool scalar = (*grouping)->flags & query->flags & QUERY_ONE_ROW && !regrouping.joined &&
                      query_is_regular(*grouping);
        if (!scalar && !query_is_grouping(*grouping)) {
            return NULL;
        }
        regrouping.scalar |= scalar;
        Query *rows = query_copy(tree, *grouping);
        query_drop_step(rows);
        rows->heading = (Heading){0};
        PUSH(tree->arena, regrouping.rows, rows);
    }
    EACH (const Expr *const, key, query->keys) { // a computed key may tell equal values apart
        bool *read = NEW_ARRAY(tree->arena, bool, inner->heading.columns.count + 1);
        exprs_note_reads(tree, &(Exprs){(const Expr **)key, (*key)->kind != EXPR_COLUMN, 0},
                         regrouping.input, read);
        for (uint32_t i = 0; i < inner->heading.columns.count; i++) {
            regrouping.failed |=
                read[i] &&
                !is_of_group(tree, &regrouping, input_column(tree, regrouping.input, i).expr, true);
        }
    }
    Query *merged = query_copy(tree, query);
    query_replace(tree, merged, regroup, &regrouping);
    Queries branches = {0};
    for (uint32_t i = 0; i < regrouping.rows.count && !regrouping.failed; i++) {
        const Query *branch = query_finished(tree, regrouping.rows.items[i]);
        PUSH(tree->arena, branches, branch);
    }
    const Query *rows = regrouping.failed ? NULL : query_finished(tree, union_of(tree, &branches));
    if (!rows || (branches.count > 1 && !union_is_uniform(tree, rows))) {
        return NULL;
    }
    Input *own = &merged->inputs.items[input - query->inputs.items];
    own->id = regrouping.id;
    own->query = rows;
    return merged;
}

Query *merge_groupings(Rewriter *rewriter, const Query *query) {
    Tree *tree = rewriter->tree;
    if (query->flags & QUERY_BY_ALL || !(query->flags & QUERY_CLOSED) ||
        query->inputs.count > LONGEST_LIST ||
        (query->inputs.count == 1 ? query->conditions.count
                                  : query_plain_from(query) || query_has_lateral(tree, query))) {
        return NULL;
    }
    EACH (const Input, input, query->inputs) {
        Query *merged = input->join == JOIN_INNER ? merge_input(tree, query, input) : NULL;
        if (merged) {
            return merged;
        }
    }
    return NULL;
}
