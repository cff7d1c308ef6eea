// Runs the rules: bottom up, and on each query and each expression until none applies.
#include "lineage/rules/rewriter.h"

enum {
    MOST_ROUNDS = 400, // of rules on one query
};

// The normal forms of a query.
typedef struct {
    const Query *at[LEVEL_COUNT + 1]; // see form_at
    const Query *last;                // after the rule that runs last
} Forms;

static const Query *normalize(Rewriter *rewriter, const Query *query, Level level);

// ---- Expressions

typedef struct {
    Rebuilder rebuilder;
    Site site;
    Level level;            // of the rules that may be used here
    Level inner_level;      // and in a subquery
    const Query *rows;      // the query as an aggregate's argument sees it
    const Query *aggregate; // and as the rest of a scalar aggregate's columns do
} Pass;

// Positions in the walk.
enum {
    AS_CONDITION = 1 << 0,
    OF_AGGREGATE = 1 << 1,
};

static bool operand_is_condition(const Expr *expr, uint32_t index, bool as_condition) {
    Operator symbol = expr_operator_of(expr);
    if (expr->kind == EXPR_CASE) {
        // A result counts as the CASE does, unless another gives it a type.
        return case_gives(expr, index)
                   ? as_condition && family_of(expr->type) == FAMILY_BOOLEAN &&
                         family_of(expr->operands[index]->type) == FAMILY_BOOLEAN
                   : !(expr->marks & EXPR_SIMPLE);
    }
    return expr->kind == EXPR_AND || expr->kind == EXPR_OR
               ? as_condition
               : symbol == OP_IS_TRUE || symbol == OP_IS_NOT_TRUE ||
                     (expr->kind == EXPR_CLAUSE && expr->index == PART_FILTER);
}

static unsigned operand_position(const Expr *expr, uint32_t index, unsigned position) {
    return (expr->kind == EXPR_AGGREGATE ? 0 : position & OF_AGGREGATE) |
           (operand_is_condition(expr, index, position & AS_CONDITION) ? AS_CONDITION : 0);
}

static const Query *normalize_subquery(Rebuilder *rebuilder, const Expr *expr) {
    const Pass *pass = (Pass *)rebuilder;
    Level level = expr->index >= USE_ARRAY && pass->inner_level > LEVEL_QUERY ? LEVEL_QUERY
                                                                              : pass->inner_level;
    pass->site.tree->has_scalar_subquery |= expr->index == USE_SCALAR || expr->index == USE_EXISTS;
    return normalize(pass->site.rewriter, expr->query, level);
}

static const Expr *normalize_expr(Rebuilder *rebuilder, const Expr *expr, unsigned position) {
    Pass *pass = (Pass *)rebuilder;
    if (expr->kind == EXPR_COLUMN || expr->kind == EXPR_BRANCHES || expr->kind == EXPR_OUTER ||
        expr->marks & EXPR_VERBATIM) {
        return expr;
    }
    expr = rebuild_operands(rebuilder, expr, position);
    pass->site.query = position & OF_AGGREGATE ? pass->aggregate : pass->rows;
    pass->site.as_condition = position & AS_CONDITION;
    for (const Rule *rule = rules; rule->on_expr; rule++) {
        const Expr *result = rule->kinds >> expr->kind & 1 && rule->level <= pass->level
                                 ? rule->on_expr(&pass->site, expr)
                                 : NULL;
        if (result) {
            pass->site.rewriter->uses[rule - rules]++;
            return rebuild_expr(rebuilder, result, position);
        }
    }
    return expr;
}

static bool normalize_at(Pass *pass, const Expr **place, unsigned position) {
    const Expr *before = *place;
    *place = before ? rebuild_expr(&pass->rebuilder, before, position) : NULL;
    return *place != before;
}

// They are taken as one AND, so that each can be held against the others.
static bool normalize_conditions(Pass *pass, Exprs *conditions) {
    if (!conditions->count) {
        return false;
    }
    Tree *tree = pass->site.tree;
    const Expr *all =
        conditions->count == 1 ? conditions->items[0] : expr_logic(tree, EXPR_AND, conditions);
    const Expr *normal = rebuild_expr(&pass->rebuilder, all, AS_CONDITION);
    bool opens = normal->kind == EXPR_AND && expr_is_plain(normal);
    bool holds = expr_is_boolean(normal, true);
    if (normal == all && !holds && (conditions->count > 1 || !opens)) {
        return false;
    }
    *conditions = (Exprs){0};
    for (uint32_t i = 0; !holds && i < (opens ? normal->count : 1); i++) {
        PUSH(tree->arena, *conditions, opens ? normal->operands[i] : normal);
    }
    return true;
}

// Under grouping sets a column goes by its name, but not to an aggregate.
static const Expr *without_key_name(Tree *tree, const Expr *expr, void *query) {
    (void)tree;
    const Expr *column = expr->kind == EXPR_UNDER && expr->index == UNDER_KEY_NAME
                             ? expr_as_column(expr->operands[0])
                             : NULL;
    return column && query_input(query, column->input) ? expr->operands[0] : NULL;
}

// An aggregate sees the rows before any key is nulled, so its operands are rewritten as elsewhere.
static const Expr *normalize_aggregate(Tree *tree, const Expr *expr, void *context) {
    Pass *pass = context;
    if (expr->kind != EXPR_AGGREGATE) {
        return expr->flags & HAS_AGGREGATE && expr->kind != EXPR_OUTER &&
                       !(expr->marks & EXPR_VERBATIM)
                   ? NULL
                   : expr;
    }
    if (!(expr->marks & EXPR_BUILT_IN) || expr->marks & EXPR_VERBATIM ||
        text_starts_with(name_text(expr->name), "grouping")) {
        return expr;
    }
    return rebuild_expr(&pass->rebuilder,
                        expr_replace(tree, expr, without_key_name, (void *)pass->rows), 0);
}

// ---- Queries

static Level lesser(Level first, Level second) {
    return first < second ? first : second;
}

// A condition of an inner join is one of the query's own, unless an outer join follows.
static bool gather_conditions(Tree *tree, Query *query) {
    bool moved = false;
    for (uint32_t i = query_plain_from(query); i < query->inputs.count; i++) {
        Input *input = &query->inputs.items[i];
        for (; input->join == JOIN_INNER && input->on.count; moved = true) {
            PUSH(tree->arena, query->conditions, input->on.items[input->on.count - 1]);
            input->on.count--;
        }
    }
    return moved;
}

// Puts the expressions of `query`, a copy of `original`, in their normal forms.
static bool normalize_exprs(Rewriter *rewriter, const Query *original, Query *query, Level level) {
    Tree *tree = rewriter->tree;
    bool regular = query_is_regular(original);
    Query rows = *original;
    rows.kind = QUERY_SELECT;
    Exprs present = {0};
    Pass pass = {{tree, normalize_expr, normalize_subquery, operand_position, {0}},
                 {rewriter, tree, &rows, &present, false, true},
                 regular ? level : LEVEL_SPELLING,
                 level,
                 &rows,
                 original};
    bool changed = regular && query_joins(query) && gather_conditions(tree, query);
    EACH (Input, input, query->inputs) {
        changed |= input->join != JOIN_OTHER && normalize_conditions(&pass, &input->on);
    }
    pass.site.in_join = false;
    pass.rebuilder.done = (Map){0};
    changed |= normalize_conditions(&pass, &query->conditions);
    if (query->flags & QUERY_SETS) { // a grouping set nulls what is written as its key is
        pass.rebuilder.done = (Map){0};
        EACH (Column, column, query->heading.columns) {
            const Expr *before = column->expr;
            column->expr = expr_replace(tree, before, normalize_aggregate, &pass);
            changed |= column->expr != before;
        }
        return changed;
    }
    present = query_present(tree, query);
    pass.rebuilder.done = (Map){0};
    EACH (const Expr *, key, query->keys) {
        changed |= normalize_at(&pass, key, 0);
    }
    changed |= normalize_at(&pass, &query->detail, 0);
    bool aggregate = original->kind == QUERY_AGGREGATE && !(original->flags & QUERY_GROUPED);
    EACH (Column, column, query->heading.columns) {
        changed |= normalize_at(&pass, &column->expr, aggregate ? OF_AGGREGATE : 0);
    }
    return changed;
}

// The query over the normal forms of its inputs and its expressions.
static const Query *normalize_parts(Rewriter *rewriter, const Query *query, Level level) {
    Tree *tree = rewriter->tree;
    Query *copy = query_copy(tree, query);
    bool changed = false;
    EACH (Input, input, copy->inputs) {
        const Query *before = input->query;
        input->query = normalize(rewriter, before, level);
        changed |= input->query != before;
    }
    Query seen = *copy;
    rewriter->level = level;
    changed |= normalize_exprs(rewriter, &seen, copy, level);
    return changed ? query_finished(tree, copy) : query;
}

// What a rule has made takes the names of what it stands for.
static const Query *adopt(Tree *tree, Query *result, const Query *original) {
    for (uint32_t i = 0; i < original->heading.columns.count; i++) {
        const Expr *expr = result->heading.columns.items[i].expr;
        result->heading.columns.items[i] = original->heading.columns.items[i];
        result->heading.columns.items[i].expr = expr;
    }
    result->heading.first_wins = original->heading.first_wins;
    result->heading.as_struct = original->heading.as_struct;
    return query_finished(tree, result);
}

static const Query *apply_query_rule(Rewriter *rewriter, const Query *query, Level level) {
    bool regular = query_is_regular(query);
    for (const Rule *rule = rules; rule->name && !rewriter->tree->exhausted; rule++) {
        if (!rule->on_query || !(rule->kinds >> query->kind & 1) || rule->level > level ||
            rule->on_query == merge_equal_columns ||
            regular == (rule->on_query == split_irregular || rule->on_query == number_key_names)) {
            continue;
        }
        rewriter->level = level;
        Query *result = rule->on_query(rewriter, query);
        if (result) {
            rewriter->uses[rule - rules]++;
            return adopt(rewriter->tree, result, query);
        }
    }
    return NULL;
}

static Forms *forms_of(Tree *tree, const Query *query) {
    QueryMemo *memo = &((Query *)query)->memo;
    return memo->normalized = memo->normalized ? memo->normalized : NEW(tree->arena, Forms);
}

static const Query **form_at(const Rewriter *rewriter, const Query *query, Level level) {
    return &forms_of(rewriter->tree, query)
                ->at[level + (rewriter->unnests && level == LEVEL_REORDERING)];
}

static bool is_left_alone(const Query *query) {
    return query->kind == QUERY_SCAN || query->kind == QUERY_UNIT ||
           query->kind == QUERY_PREVIOUS || query->flags & QUERY_VERBATIM;
}

static bool reads_previous_round(Rewriter *rewriter, const Query *query) {
    EACH (const uint32_t, id, rewriter->recursions) {
        if (numbers_have(query_free(rewriter->tree, query), *id)) {
            return true;
        }
    }
    return false;
}

static const Query *normalize(Rewriter *rewriter, const Query *query, Level level) {
    Tree *tree = rewriter->tree;
    if (is_left_alone(query)) {
        return query;
    }
    const Query **form = form_at(rewriter, query, level);
    if (*form || !tree_enter(tree, DEEPEST_TREE)) {
        return *form ? *form : query;
    }
    Level outside = rewriter->level;
    if (query->kind == QUERY_RECURSION) {
        PUSH(tree->arena, rewriter->recursions, query->inputs.items->id);
    }
    Level below = lesser(level, query_reads_order(query) ? LEVEL_QUERY : level);
    // How the rounds of a recursion are put together is part of its meaning.
    Level own = lesser(below, reads_previous_round(rewriter, query) ? LEVEL_QUERY : level);
    for (uint32_t round = 0; !tree->exhausted; round++) {
        query = normalize_parts(rewriter, query, below);
        const Query *next = apply_query_rule(rewriter, query, own);
        if (!next) {
            break;
        }
        query = next;
        tree->exhausted |= round == MOST_ROUNDS;
    }
    rewriter->level = outside;
    tree_leave(tree);
    *form = *form_at(rewriter, query, level) = query;
    return query;
}

// ---- The last rule

static const Query *apply_last(Rewriter *rewriter, const Rule *rule, const Query *query);

typedef struct {
    Rewriter *rewriter;
    const Rule *rule;
} Last;

static const Expr *apply_last_inside(Tree *tree, const Expr *expr, void *context) {
    const Last *last = context;
    if (expr->kind != EXPR_SUBQUERY || expr->marks & EXPR_VERBATIM) {
        return expr->flags & HAS_SUBQUERY && !(expr->marks & EXPR_VERBATIM) ? NULL : expr;
    }
    Expr *other = expr_copy(tree, expr);
    other->query = apply_last(last->rewriter, last->rule, expr->query);
    return other;
}

// The facts of each query are kept from before, where they can still be seen.
static const Query *apply_last(Rewriter *rewriter, const Rule *rule, const Query *query) {
    Tree *tree = rewriter->tree;
    if (is_left_alone(query)) {
        return query;
    }
    Forms *forms = forms_of(tree, query);
    if (forms->last || !tree_enter(tree, DEEPEST_TREE)) {
        return forms->last ? forms->last : query;
    }
    Query *result =
        query_joins(query) && query_is_regular(query) ? rule->on_query(rewriter, query) : NULL;
    rewriter->uses[rule - rules] += result != NULL;
    result = result ? result : query_copy(tree, query);
    Inputs inputs = result->inputs;
    Last last = {rewriter, rule};
    EACH (Input, input, inputs) {
        input->query = apply_last(rewriter, rule, input->query);
        EACH (const Expr *, condition, input->on) {
            *condition = expr_replace(tree, *condition, apply_last_inside, &last);
        }
    }
    result->inputs = (Inputs){0};
    query_replace(tree, result, apply_last_inside, &last);
    result->inputs = inputs;
    tree_leave(tree);
    return forms->last = result;
}

const Query *query_normal_form(Rewriter *rewriter, const Query *query) {
    if (rewriter->tree->dialect->irregular_logic) {
        return query;
    }
    Level level = rewriter->level;
    query = normalize(rewriter, level >= LEVEL_QUERY ? query_pruned(rewriter->tree, query) : query,
                      level);
    // What the other rules make alike stays so, wherever its subqueries then come to stand.
    rewriter->unnests = level == LEVEL_REORDERING && rewriter->tree->has_scalar_subquery;
    query = rewriter->unnests ? normalize(rewriter, query, level) : query;
    rewriter->unnests = false;
    for (const Rule *rule = rules; rule->name; rule++) {
        if (rule->on_query == merge_equal_columns && rule->level <= level) {
            query = apply_last(rewriter, rule, query);
        }
    }
    return query;
}
