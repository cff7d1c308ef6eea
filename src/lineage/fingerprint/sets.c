// The fingerprints of UNION ALL, INTERSECT and EXCEPT.
#include "lineage/fingerprint/folder.h"

// What one branch gives.
typedef struct {
    const Relation *relation;
    Values cells; // one for each column
    uint32_t place;
} Branch;

// A column of a union is its BRANCHES, or is computed from them: a remainder, or a column that
// some forms of a query lack.
static const Expr *branches_of(const Expr *expr) {
    while (expr->kind != EXPR_BRANCHES) {
        expr = expr->operands[0];
    }
    return expr;
}

static int compare_hashes(Hash a, Hash b) {
    return hash_before(b, a) - hash_before(a, b);
}

static int compare_branches(const void *left, const void *right) {
    const Branch *a = left;
    const Branch *b = right;
    int order =
        compare_hashes(a->relation->stream.rows.value.hash, b->relation->stream.rows.value.hash);
    for (uint32_t i = 0; !order && i < a->cells.count; i++) {
        order = compare_hashes(a->cells.items[i].hash, b->cells.items[i].hash);
    }
    return order ? order : (a->place > b->place) - (a->place < b->place);
}

static Branch *fold_branches(Folder *folder, const Query *query) {
    uint32_t count = query->inputs.count;
    Branch *branches = NEW_ARRAY(folder->arena, Branch, count);
    for (uint32_t i = 0; i < count; i++) {
        const Input *input = &query->inputs.items[i];
        branches[i] = (Branch){.relation = fold_query(folder, input->query), .place = i};
        folder->bindings[input->id].relation = branches[i].relation;
        frame_touch(folder, folder->frame);
        EACH (const Column, column, query->heading.columns) {
            Value cell = fold_expr(folder, branches_of(column->expr)->operands[i]);
            PUSH(folder->arena, branches[i].cells, cell);
        }
    }
    // What is taken away from the first may be so in any order.
    uint32_t fixed = query->kind == QUERY_EXCEPT;
    if (query->flags & QUERY_ANY_ORDER) {
        qsort(branches + fixed, count - fixed, sizeof *branches, compare_branches);
    }
    return branches;
}

// A NULL that is written in a branch takes the type of the others.
static bool is_written_null(const Expr *cell) {
    return cell->marks & EXPR_IN_BRANCH && cell->index && expr_is_null(cell->operands[1]);
}

static Value stack_column(Folder *folder, const Query *query, const Branch *branches,
                          uint32_t index, Hash atom) {
    Value context = {.hash = atom, .flags = VALUE_VARIES};
    Value value = context;
    Values parts = {0};
    uint32_t untyped = VALUE_UNTYPED; // any of them that has a type gives it one
    const Expr *cells = branches_of(query->heading.columns.items[index].expr);
    bool typed = false;
    uint32_t loose = 0;
    for (uint32_t i = 0; i < query->inputs.count; i++) {
        Value part = branches[i].cells.items[index];
        value_add(folder, &value, part, ROLE_IDENTITY);
        untyped &= part.flags;
        PUSH(folder->arena, parts, part);
        if (!is_written_null(cells->operands[branches[i].place])) {
            typed = true;
            loose |= part.flags & VALUE_LOOSE;
        }
    }
    if (typed && dialect_among(folder->tree->dialect, TESTED)) {
        value.flags = (value.flags & ~(uint32_t)VALUE_LOOSE) | loose;
    }
    value.flags = (value.flags & ~(uint32_t)VALUE_UNTYPED) | untyped | VALUE_COLUMN;
    if (folder->interval_keys.count) {
        batch_note_branches(folder, &parts, value);
    }
    if (type_built(cells->type)) {
        value.shape = shape_merge(folder, &parts, context, ROLE_IDENTITY);
    }
    return value;
}

// The rows once the operation has compared them.
static void compare_rows(Folder *folder, const Query *query, const Branch *first, Relation *stack) {
    Values keys = {0};
    for (uint32_t i = 0; i < stack->values.count && GUARD(distinct); i++) {
        Span at = query->heading.columns.items[i].at;
        PUSH(folder->arena, keys,
             value_step(folder, stack->values.items[i],
                        at.source == query->at.source ? "compared column" : NULL, at));
    }
    stack->stream =
        stream_grouped(folder, &stack->stream, &keys, value_start(folder, TAG_GROUP), true);
    // EXCEPT gives the first branch's values. The others only decide which.
    for (uint32_t i = 0; query->kind == QUERY_EXCEPT && i < stack->values.count; i++) {
        Value traced = {0};
        value_absorb(folder, &traced, &stack->values.items[i], ROLE_POSSIBLE);
        value_absorb(folder, &traced, &first->cells.items[i], ROLE_IDENTITY);
        stack->values.items[i].trace = traced.trace;
    }
}

const Relation *fold_set(Folder *folder, const Query *query) {
    const Branch *branches = fold_branches(folder, query);
    Value context = value_start(folder, TAG_SET);
    value_add_hash(&context, hash_pair((Hash){query->kind, query->flags & QUERY_ALL}, query->word));
    if (query->detail) {
        value_add(folder, &context, fold_expr(folder, query->detail), ROLE_IDENTITY);
    }
    Value atom = value_step(folder, context, query->what, query->at);
    Value order = atom;
    uint64_t support = query->kind;
    for (uint32_t i = 0; i < query->inputs.count; i++) {
        value_add(folder, &atom, branches[i].relation->stream.rows.value, ROLE_IDENTITY);
        value_add(folder, &order, branches[i].relation->stream.order, ROLE_POSSIBLE);
        support += branches[i].relation->stream.rows.support;
    }
    Relation *stack = NEW(folder->arena, Relation);
    stack->stream = (Stream){.rows = rows_of_atom(folder, atom), .order = order};
    stack->stream.rows.support = support;
    for (uint32_t i = 0; i < query->heading.columns.count; i++) {
        const Expr *expr = query->heading.columns.items[i].expr;
        folder->stacked = stack_column(folder, query, branches, i, atom.hash);
        Value value = expr->kind == EXPR_BRANCHES ? folder->stacked : fold_expr(folder, expr);
        PUSH(folder->arena, stack->values, value);
    }
    if (query->kind != QUERY_UNION) {
        compare_rows(folder, query, branches, stack);
    }
    return stack;
}
