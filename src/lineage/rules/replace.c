// Moving expressions from query to query.
#include "lineage/rules/rewriter.h"

Expr *expr_with(Tree *tree, const Expr *expr, const Exprs *operands) {
    Expr *other = expr_shell(tree, expr);
    other->marks |= expr->marks & EXPR_SHARED;
    EACH (const Expr *const, operand, *operands) {
        expr_add(tree, other, *operand, ROLE_TRANSFORMATION);
    }
    return other;
}

const Expr *rebuild_operands(Rebuilder *rebuilder, const Expr *expr, unsigned position) {
    Tree *tree = rebuilder->tree;
    if (expr->kind == EXPR_SUBQUERY) {
        const Query *query = rebuilder->visit_subquery(rebuilder, expr);
        if (query == expr->query) {
            return expr;
        }
        Expr *other = expr_copy(tree, expr);
        other->query = query;
        return other;
    }
    Exprs operands = {0};
    for (uint32_t i = 0; i < expr->count; i++) {
        const Expr *operand =
            rebuild_expr(rebuilder, expr->operands[i],
                         rebuilder->position_of ? rebuilder->position_of(expr, i, position) : 0);
        if (operand != expr->operands[i] && !operands.items) {
            operands.items =
                arena_copy(tree->arena, expr->operands, expr->count * sizeof(const Expr *));
            operands.count = expr->count;
        }
        if (operands.items) {
            operands.items[i] = operand;
        }
    }
    return operands.items ? expr_with(tree, expr, &operands) : expr;
}

const Expr *rebuild_expr(Rebuilder *rebuilder, const Expr *expr, unsigned position) {
    Tree *tree = rebuilder->tree;
    bool shared = expr->marks & EXPR_SHARED;
    const Expr *result = shared ? map_get(&rebuilder->done, map_key(expr) + position) : NULL;
    if (result || !tree_enter(tree, 2 * DEEPEST_TREE)) {
        return result ? result : expr;
    }
    result = rebuilder->visit(rebuilder, expr, position);
    tree_leave(tree);
    if (shared) {
        *map_slot(tree->arena, &rebuilder->done, map_key(expr) + position) = (void *)result;
    }
    return result;
}

// ---- Replacing

typedef struct {
    Rebuilder rebuilder; // which also remembers what queries became
    Replacer *replacer;
    void *context;
} Replacing;

static bool replace_all(Rebuilder *rebuilder, Query *query);

static const Query *replace_inside(Rebuilder *rebuilder, const Query *query) {
    Tree *tree = rebuilder->tree;
    const Query *known = map_get(&rebuilder->done, map_key(query));
    if (known || !query_free(tree, query)->count || !tree_enter(tree, DEEPEST_TREE)) {
        return known ? known : query;
    }
    Query *copy = query_copy(tree, query);
    const Query *result = replace_all(rebuilder, copy) ? query_finished(tree, copy) : query;
    tree_leave(tree);
    *map_slot(tree->arena, &rebuilder->done, map_key(query)) = (void *)result;
    return result;
}

static const Query *replace_in_subquery(Rebuilder *rebuilder, const Expr *subquery) {
    return replace_inside(rebuilder, subquery->query);
}

static const Expr *replace_in(Rebuilder *rebuilder, const Expr *expr, unsigned position) {
    const Replacing *replacing = (Replacing *)rebuilder;
    const Expr *result = expr->flags & HAS_VARYING
                             ? replacing->replacer(rebuilder->tree, expr, replacing->context)
                             : expr;
    return result ? result : rebuild_operands(rebuilder, expr, position);
}

static bool replace_at(Rebuilder *rebuilder, const Expr **place) {
    const Expr *before = *place;
    *place = before ? rebuild_expr(rebuilder, before, 0) : NULL;
    return *place != before;
}

static bool replace_each(Rebuilder *rebuilder, Exprs *exprs) {
    bool changed = false;
    EACH (const Expr *, expr, *exprs) {
        changed |= replace_at(rebuilder, expr);
    }
    return changed;
}

static bool replace_all(Rebuilder *rebuilder, Query *query) {
    bool changed = replace_each(rebuilder, &query->conditions);
    EACH (Input, input, query->inputs) {
        const Query *before = input->query;
        input->query = replace_inside(rebuilder, before);
        changed |= replace_each(rebuilder, &input->on) || input->query != before;
    }
    changed |= replace_each(rebuilder, &query->keys);
    changed |= replace_at(rebuilder, &query->detail);
    EACH (Column, column, query->heading.columns) {
        changed |= replace_at(rebuilder, &column->expr);
    }
    return changed;
}

static Replacing replacing_by(Tree *tree, Replacer *replacer, void *context) {
    return (Replacing){{tree, replace_in, replace_in_subquery, NULL, {0}}, replacer, context};
}

const Expr *expr_replace(Tree *tree, const Expr *expr, Replacer *replacer, void *context) {
    Replacing replacing = replacing_by(tree, replacer, context);
    return rebuild_expr(&replacing.rebuilder, expr, 0);
}

void query_replace(Tree *tree, Query *query, Replacer *replacer, void *context) {
    Replacing replacing = replacing_by(tree, replacer, context);
    replace_all(&replacing.rebuilder, query);
}

// ---- Columns for columns

static const Expr *substitute(Tree *tree, const Expr *expr, void *context) {
    const Substitution *substitution = context;
    if (expr->input != substitution->input ||
        (expr->kind != EXPR_COLUMN && expr->kind != EXPR_MATCHED)) {
        return NULL;
    }
    const Expr *value =
        expr->kind == EXPR_COLUMN ? substitution->columns[expr->index] : substitution->matched;
    if (!value || !(expr->traits & ~value->traits)) {
        return value;
    }
    Expr *marked = expr_copy(tree, value);
    marked->traits |= expr->traits;
    return marked;
}

const Expr *expr_substitute(Tree *tree, const Expr *expr, Substitution substitution) {
    return expr_replace(tree, expr, substitute, &substitution);
}

void query_substitute(Tree *tree, Query *query, Substitution substitution) {
    query_replace(tree, query, substitute, &substitution);
}

const Expr **query_column_exprs(Tree *tree, const Query *query) {
    const Columns *columns = &query->heading.columns;
    const Expr **exprs = NEW_ARRAY(tree->arena, const Expr *, columns->count);
    for (uint32_t i = 0; i < columns->count; i++) {
        exprs[i] = columns->items[i].expr;
    }
    return exprs;
}

const Expr *expr_matched(Tree *tree, uint32_t input) {
    Expr *matched = expr_new(tree, EXPR_MATCHED, NULL);
    matched->input = input;
    return expr_typed(tree, matched);
}

typedef struct {
    const Query *before, *after;
} Renumbering;

static const Input *input_read(const Query *query, const Expr *expr) {
    return expr->kind == EXPR_COLUMN || expr->kind == EXPR_MATCHED ? query_input(query, expr->input)
                                                                   : NULL;
}

static const Expr *renumber(Tree *tree, const Expr *expr, void *context) {
    const Renumbering *renumbering = context;
    const Input *input = input_read(renumbering->before, expr);
    if (!input) {
        return NULL;
    }
    Expr *other = expr_copy(tree, expr);
    other->input = renumbering->after->inputs.items[input - renumbering->before->inputs.items].id;
    return other;
}

Query *query_renumbered(Tree *tree, const Query *query) {
    Query *copy = query_copy(tree, query);
    EACH (Input, input, copy->inputs) {
        input->id = ++tree->inputs;
    }
    query_replace(tree, copy, renumber, &(Renumbering){query, copy});
    return copy;
}

// ---- Inputs for one select

const Expr *query_expose(Tree *tree, Query *inner, uint32_t input, const Expr *expr) {
    Columns *columns = &inner->heading.columns;
    uint32_t index = 0;
    while (index < columns->count && !exprs_same(tree, columns->items[index].expr, expr)) {
        index++;
    }
    tree_spend(tree, index);
    if (index == columns->count) {
        PUSH(tree->arena, *columns, (Column){.expr = expr});
    }
    return expr_column(tree, input, index, expr->type);
}

typedef struct {
    Query *inner;
    uint32_t id;
    const Exprs *whole;
} Enclosure;

static const Expr *read_enclosed(Tree *tree, const Expr *expr, void *context) {
    const Enclosure *enclosure = context;
    return input_read(enclosure->inner, expr) ||
                   (enclosure->whole && exprs_find(tree, enclosure->whole, expr) >= 0)
               ? query_expose(tree, enclosure->inner, enclosure->id, expr)
               : NULL;
}

void query_enclose(Tree *tree, Query *query, uint32_t count, const Exprs *whole) {
    Query *inner = query_new(tree, QUERY_SELECT);
    Inputs all = query->inputs;
    inner->inputs = (Inputs){all.items, count, 0};
    if (count == all.count) {
        inner->conditions = query->conditions;
        query->conditions = (Exprs){0};
    }
    query->inputs = (Inputs){all.items + count, all.count - count, 0};
    Enclosure enclosure = {inner, ++tree->inputs, whole};
    query_replace(tree, query, read_enclosed, &enclosure);
    query->inputs = (Inputs){0};
    PUSH(tree->arena, query->inputs,
         (Input){.id = enclosure.id, .query = query_finished(tree, inner)});
    for (uint32_t i = count; i < all.count; i++) {
        PUSH(tree->arena, query->inputs, all.items[i]);
    }
}

void query_remove_input(Query *query, uint32_t place) {
    Input *input = &query->inputs.items[place];
    memmove(input, input + 1, (--query->inputs.count - place) * sizeof *input);
}

void exprs_append(Tree *tree, Exprs *list, const Exprs *more) {
    EACH (const Expr *const, expr, *more) {
        PUSH(tree->arena, *list, *expr);
    }
}

void exprs_remove(Exprs *exprs, uint32_t place) {
    const Expr **expr = &exprs->items[place];
    memmove(expr, expr + 1, (--exprs->count - place) * sizeof(const Expr *));
}

void query_drop_step(Query *query) {
    query->kind = QUERY_SELECT;
    query->flags = 0;
    query->keys = (Exprs){0};
    query->detail = NULL;
    query->word = hash_number(0);
}

// ---- What is read

typedef struct {
    Tree *tree;
    const Input *input;
    bool *read;
} Reading;

static bool note_read(const Expr *expr, void *context);

static void note_reads_inside(Reading *reading, const Query *query) {
    Tree *tree = reading->tree;
    if (numbers_have(query_free(tree, query), reading->input->id) &&
        tree_enter(tree, DEEPEST_TREE)) {
        EACH (const Input, input, query->inputs) {
            note_reads_inside(reading, input->query);
        }
        query_walk(tree, query, note_read, reading);
        tree_leave(tree);
    }
}

static bool note_read(const Expr *expr, void *context) {
    Reading *reading = context;
    if (expr->kind == EXPR_SUBQUERY) {
        note_reads_inside(reading, expr->query);
    } else if (expr->kind == EXPR_COLUMN && expr->input == reading->input->id) {
        reading->read[expr->index] = true;
    } else if (expr->kind == EXPR_MATCHED && expr->input == reading->input->id) {
        reading->read[reading->input->query->heading.columns.count] = true;
    }
    return expr->flags & HAS_VARYING;
}

void exprs_note_reads(Tree *tree, const Exprs *exprs, const Input *input, bool *read) {
    Reading reading = {.tree = tree, .input = input};
    reading.read = read;
    EACH (const Expr *const, expr, *exprs) {
        expr_walk(tree, *expr, note_read, &reading);
    }
}

bool *query_reads(Tree *tree, const Query *query, const Input *input) {
    Reading reading = {tree, input,
                       NEW_ARRAY(tree->arena, bool, input->query->heading.columns.count + 1)};
    EACH (const Input, other, query->inputs) {
        note_reads_inside(&reading, other->query);
    }
    query_walk(tree, query, note_read, &reading);
    return reading.read;
}

// Its own ON does not count.
bool query_reads_input(Tree *tree, const Query *query, const Input *input) {
    Query *rest = query_copy(tree, query);
    rest->inputs.items[input - query->inputs.items].on.count = 0;
    return memchr(query_reads(tree, rest, input), true, input->query->heading.columns.count + 1);
}

bool expr_reads_input(Tree *tree, const Expr *expr, uint32_t input) {
    Numbers ids = {0};
    expr_add_reads(tree, expr, &ids);
    return numbers_have(&ids, input);
}

bool expr_reads_only(Tree *tree, const Expr *expr, uint32_t input) {
    Numbers ids = {0};
    expr_add_reads(tree, expr, &ids);
    return ids.count == 1 && ids.items[0] == input;
}

bool query_has_other_join(const Query *query) {
    EACH (const Input, input, query->inputs) {
        if (input->join == JOIN_OTHER) {
            return true;
        }
    }
    return false;
}

bool query_has_lateral(Tree *tree, const Query *query) {
    EACH (const Input, input, query->inputs) {
        if (query_is_function(input->query) || input_is_lateral(tree, query, input)) {
            return true;
        }
    }
    return false;
}

typedef struct {
    Tree *tree;
    ExprKind kind;
    Exprs found;
} Calls;

static bool add_call(const Expr *expr, void *context) {
    Calls *calls = context;
    if (expr->kind == calls->kind) {
        PUSH(calls->tree->arena, calls->found, expr);
    }
    return expr->kind != calls->kind && expr->flags & (HAS_AGGREGATE | HAS_WINDOW);
}

Exprs query_calls(Tree *tree, const Query *query, ExprKind kind) {
    Calls calls = {tree, kind, {0}};
    query_walk(tree, query, add_call, &calls);
    return calls.found;
}

const Query *query_finished(Tree *tree, Query *query) {
    query->flags &= ~(unsigned)QUERY_CLOSED;
    query->memo = (QueryMemo){0};
    query->checked = (Exprs){0};
    query->flags |= query_free(tree, query)->count ? 0 : QUERY_CLOSED;
    return query_complete(tree, query);
}

const Expr *expr_test(Tree *tree, Operator symbol, const Expr *first, const Expr *second) {
    return expr_typed(tree, expr_operator(tree, symbol, first, second));
}
