// What no two rows have in common, and so the joins that cannot multiply rows and the groupings
// that cannot merge any.
//
// Suppose that two joined rows agree in some values. An input whose key is among those has the
// same row in both, so they agree in all its columns, and in whatever a condition equates with
// those. If that reaches every input, the two rows are one.
#include "lineage/facts/facts.h"
#include "lineage/switches.h"

enum {
    MOST_KEYS = 4,    // remembered for one query
    MOST_INPUTS = 64, // of a query whose keys are sought
    LARGEST_STUDIED = 256,
};

typedef struct {
    Tree *tree;
    const Query *query;
    const Exprs *given;
    Exprs equated; // columns that a condition holds equal to something that is fixed
    uint64_t same; // a bit for each input that has the same row in both
    Exprs present;
} Closure;

static uint64_t bit_of(const Query *query, const Input *input) {
    uint32_t place = (uint32_t)(input - query->inputs.items);
    return place < MOST_INPUTS ? (uint64_t)1 << place : 0;
}

static bool is_equal_in_both(const Closure *closure, const Expr *expr) {
    return exprs_find(closure->tree, closure->given, expr) >= 0 ||
           exprs_find(closure->tree, &closure->equated, expr) >= 0;
}

static bool is_same_input(const Closure *closure, uint32_t id) {
    const Input *input = query_input(closure->query, id);
    return !input || closure->same & bit_of(closure->query, input);
}

static bool is_alike_in_both(const Closure *closure, const Expr *expr) {
    if (!(expr->flags & HAS_VARYING) ||
        ((expr_is_exact(closure->tree, expr) || !GUARD(key_types)) &&
         is_equal_in_both(closure, expr))) {
        return true;
    }
    if (expr->kind == EXPR_COLUMN || expr->kind == EXPR_MATCHED) {
        return is_same_input(closure, expr->input);
    }
    if (!expr_is_scalar(expr) || expr->kind == EXPR_SUBQUERY || expr->size > LARGEST_STUDIED) {
        return false;
    }
    EACH_OPERAND(operand, expr) {
        if (!is_alike_in_both(closure, *operand)) {
            return false;
        }
    }
    return true;
}

// A count from 1 is 1 if it is at most 1.
static bool keeps_only_first(const Query *query, Operator symbol, const Expr *column,
                             const Expr *bound) {
    const Column *source = query_source(query, column);
    bool written = bound->kind == EXPR_CONSTANT || expr_is_literal(bound, NODE_NUMBER);
    return source && source->flags & COLUMN_POSITIVE && written &&
           name_is(bound->name, symbol == OP_AT_MOST ? "1"
                                : symbol == OP_LESS  ? "2"
                                                     : "");
}

// Whether the column alone is a key that a test vouches for, and no type speaks against it.
static bool is_tested_key(const Closure *closure, const Expr *column, const Expr *other) {
    const Input *input = query_input(closure->query, column->input);
    TypeFamily ours = family_of(column->type);
    TypeFamily theirs = family_of(other->type);
    if (column->kind != EXPR_COLUMN || (ours != theirs && ours && theirs) ||
        (other->traits & VALUE_COLLATED && other->kind == EXPR_OPERATOR)) {
        return false;
    }
    EACH (const Key, key, input->query->unique) {
        if (key->test && numbers_have(&key->columns, column->index)) {
            return tree_trusts(closure->tree, key->test);
        }
    }
    return false;
}

static bool equate(Closure *closure, Operator symbol, const Expr *column, const Expr *other,
                   uint32_t only) {
    Tree *tree = closure->tree;
    const Expr *read = expr_as_column(column);
    if (!read || (only && read->input != only) || is_same_input(closure, read->input) ||
        exprs_find(tree, &closure->equated, column) >= 0) {
        return false;
    }
    bool fixed = symbol != OP_EQUAL
                     ? keeps_only_first(closure->query, symbol, column, other)
                     : (is_alike_in_both(closure, other) ||
                        (is_equal_in_both(closure, other) &&
                         exprs_share_type(tree, closure->query, column, other))) &&
                           (compares_as_grouped(tree, closure->query, column, other) ||
                            !GUARD(key_types) || is_tested_key(closure, column, other));
    if (fixed) {
        PUSH(tree->arena, closure->equated, column);
    }
    return fixed;
}

// `only` is the input whose columns they may fix, or zero for any.
static bool equate_by(Closure *closure, const Exprs *conditions, uint32_t only) {
    bool more = false;
    EACH (const Expr *const, entry, *conditions) {
        const Expr *condition = *entry;
        Operator symbol = expr_operator_of(condition);
        if (operator_compares(symbol)) {
            more |= equate(closure, symbol, condition->operands[0], condition->operands[1], only);
            more |= equate(closure, operator_mirror(symbol), condition->operands[1],
                           condition->operands[0], only);
        }
    }
    return more;
}

static bool key_is_fixed(Closure *closure, const Input *input, const Key *key, bool optional) {
    Tree *tree = closure->tree;
    EACH (const uint32_t, index, key->columns) {
        Expr column = {.kind = EXPR_COLUMN, .input = input->id, .index = *index, .size = 1};
        if (exprs_find(tree, &closure->equated, &column) >= 0 || !GUARD(whole_key)) {
            continue;
        }
        if (exprs_find(tree, closure->given, &column) < 0 ||
            (key->nulls_repeat && GUARD(null_keys) &&
             (optional || !expr_never_null(tree, closure->query, &closure->present, &column)))) {
            return false;
        }
    }
    return tree_trusts(tree, key->test);
}

static bool has_same_row(Closure *closure, const Input *input, bool optional) {
    // A lateral table's keys hold for each row before it.
    EACH (const uint32_t, id, *query_free(closure->tree, input->query)) {
        if (!is_same_input(closure, *id)) {
            return false;
        }
    }
    EACH (const Key, key, input->query->unique) {
        if (key_is_fixed(closure, input, key, optional)) {
            return true;
        }
    }
    return false;
}

static bool take_in(Closure *closure, const Input *input) {
    uint64_t bit = bit_of(closure->query, input);
    bool more = false;
    if (input->join == JOIN_INNER) {
        more = equate_by(closure, &input->on, 0);
    } else if ((closure->same & (bit - 1)) != bit - 1) {
        return false; // a row without a match is told from one with by the rows before it
    } else if (input->join == JOIN_LEFT) {
        more = equate_by(closure, &input->on, input->id);
    }
    if (!(closure->same & bit) &&
        (input->join > JOIN_LEFT || has_same_row(closure, input, input->join == JOIN_LEFT))) {
        closure->same |= bit;
        more = true;
    }
    return more;
}

static bool has_plain_joins(const Query *query) {
    return query_joins(query) && query->inputs.count && query->inputs.count < MOST_INPUTS &&
           !query_plain_from(query);
}

static Closure closure_of(Tree *tree, const Query *query, const Exprs *values) {
    Closure closure = {.tree = tree, .query = query, .given = values};
    if (!has_plain_joins(query)) {
        return closure;
    }
    closure.present = query_present(tree, query);
    for (bool more = true; more;) {
        more = equate_by(&closure, &query->conditions, 0);
        EACH (const Input, input, query->inputs) {
            more |= take_in(&closure, input);
        }
    }
    return closure;
}

static bool inputs_have_keys(const Query *query) {
    EACH (const Input, input, query->inputs) {
        if (!input->query->unique.count && input->join <= JOIN_LEFT) {
            return false;
        }
    }
    return has_plain_joins(query);
}

// Forgets the tests that were trusted since `tests`, unless they led somewhere.
static bool outcome(Tree *tree, uint32_t tests, bool holds) {
    tree->tests.count = holds ? tree->tests.count : tests;
    return holds;
}

bool rows_differ_in(Tree *tree, const Query *query, const Exprs *values) {
    uint32_t tests = tree->tests.count;
    return outcome(tree, tests,
                   inputs_have_keys(query) && closure_of(tree, query, values).same ==
                                                  ((uint64_t)1 << query->inputs.count) - 1);
}

bool values_determine(Tree *tree, const Query *query, const Exprs *values, const Expr *expr) {
    uint32_t tests = tree->tests.count;
    Closure closure = closure_of(tree, query, values);
    return outcome(tree, tests, is_alike_in_both(&closure, expr));
}

bool join_matches_once(Tree *tree, const Query *query, const Input *join) {
    bool right = join->join == JOIN_RIGHT;
    const Input *optional = right ? query->inputs.items : join;
    uint64_t bit = bit_of(query, optional);
    if (!optional->query->unique.count || !bit || (right && join != optional + 1)) {
        return false;
    }
    uint32_t tests = tree->tests.count;
    Closure closure = {.tree = tree, .query = query, .given = &(Exprs){0}, .same = ~bit};
    while (equate_by(&closure, &join->on, optional->id)) {
    }
    return outcome(tree, tests, has_same_row(&closure, optional, true));
}

bool query_has_one_row_at_most(Tree *tree, const Query *query) {
    EACH (const Key, key, query->unique) {
        if (!key->columns.count && tree_trusts(tree, key->test)) {
            return true;
        }
    }
    return false;
}

// ---- The keys of a query's own columns

typedef struct {
    Tree *tree;
    const Query *query;
    Keys keys;
} Search;

// The column that has this value, or -1.
static int column_with(const Search *search, const Expr *value) {
    const Columns *columns = &search->query->heading.columns;
    tree_spend(search->tree, columns->count);
    for (uint32_t i = 0; i < columns->count; i++) {
        if (exprs_same(search->tree, expr_passed_on(columns->items[i].expr),
                       expr_passed_on(value))) {
            return (int)i;
        }
    }
    // The step before may have handed it on twice.
    const Column *source = query_source(search->query, value);
    for (uint32_t i = 0; source && source->expr && i < columns->count; i++) {
        const Expr *own = expr_passed_on(columns->items[i].expr);
        if (own->kind == EXPR_COLUMN && own->input == value->input &&
            exprs_same(search->tree, expr_passed_on(query_source(search->query, own)->expr),
                       expr_passed_on(source->expr))) {
            return (int)i;
        }
    }
    return -1;
}

static void add_key(Search *search, Key key) {
    EACH (const Key, known, search->keys) {
        bool within = !known->test && !known->nulls_repeat;
        EACH (const uint32_t, index, known->columns) {
            within &= numbers_have(&key.columns, *index);
        }
        if (within) {
            return;
        }
    }
    if (search->keys.count < MOST_KEYS) {
        PUSH(search->tree->arena, search->keys, key);
    }
}

// Adds the key that these values are, if the columns have all that is needed of them.
static void add_values(Search *search, const Exprs *values, int extra) {
    Tree *tree = search->tree;
    uint32_t tests = tree->tests.count;
    Key key = {0};
    Exprs shown = {0};
    Exprs hidden = {0};
    EACH (const Expr *const, value, *values) {
        int index = column_with(search, *value);
        if (!expr_is_scalar(*value)) {
            return;
        }
        if (index < 0) {
            PUSH(tree->arena, hidden, *value);
        } else if ((*value)->flags & HAS_VARYING) {
            PUSH(tree->arena, key.columns, (uint32_t)index);
            PUSH(tree->arena, shown, *value);
        }
    }
    EACH (const Expr *const, value, hidden) {
        if (!values_determine(tree, search->query, &shown, *value)) {
            tree->tests.count = tests;
            return;
        }
    }
    if (extra >= 0) {
        PUSH(tree->arena, key.columns, (uint32_t)extra);
    }
    key.test = tests_take(tree, tests);
    add_key(search, key);
}

// Adds the key of these columns, if the joined rows differ in them.
static void try_columns(Search *search, Numbers columns) {
    Tree *tree = search->tree;
    uint32_t tests = tree->tests.count;
    Exprs values = {0};
    EACH (const uint32_t, index, columns) {
        PUSH(tree->arena, values,
             expr_passed_on(search->query->heading.columns.items[*index].expr));
    }
    if (!rows_differ_in(tree, search->query, &values)) {
        return;
    }
    // A condition may fix a part of it: WHERE n = 1.
    for (uint32_t i = columns.count; search->query->conditions.count && columns.count > 1 && i--;) {
        uint32_t last = --values.count;
        const Expr *left_out = values.items[i];
        values.items[i] = values.items[last];
        if (rows_differ_in(tree, search->query, &values)) {
            columns.items =
                arena_copy(tree->arena, columns.items, columns.count * sizeof(uint32_t));
            columns.items[i] = columns.items[--columns.count];
            columns.capacity = 0;
        } else {
            values.items[i] = left_out;
            values.count++;
        }
    }
    add_key(search, (Key){columns, false, tests_take(tree, tests)});
}

// Adds the query's columns that pass on those of an input's key. Returns whether all are there.
static bool add_passed(const Search *search, const Input *input, const Key *key, Numbers *columns) {
    bool all = true;
    EACH (const uint32_t, index, key->columns) {
        Expr column = {.kind = EXPR_COLUMN, .input = input->id, .index = *index, .size = 1};
        int found = column_with(search, &column);
        all &= found >= 0;
        if (found >= 0) {
            PUSH(search->tree->arena, *columns, (uint32_t)found);
        }
    }
    return all;
}

// A key with nulls is still one if no join repeats the rows of its table.
static void try_key_with_nulls(Search *search, const Input *input, const Key *key,
                               Numbers columns) {
    Tree *tree = search->tree;
    uint32_t tests = tree->tests.count;
    bool kept = input == search->query->inputs.items;
    for (uint32_t i = 1; kept && i < search->query->inputs.count; i++) {
        const Input *join = &search->query->inputs.items[i];
        kept = join->join > JOIN_LEFT || join_matches_once(tree, search->query, join);
    }
    if (kept && tree_trusts(tree, key->test)) {
        add_key(search, (Key){columns, true, tests_take(tree, tests)});
    }
    tree->tests.count = tests;
}

static void add_joined_keys(Search *search) {
    const Query *query = search->query;
    if (!inputs_have_keys(query)) {
        return;
    }
    try_columns(search, (Numbers){0});
    Numbers all = {0};
    EACH (const Input, input, query->inputs) {
        EACH (const Key, key, input->query->unique) {
            Numbers columns = {0};
            bool whole = add_passed(search, input, key, &columns);
            if (columns.count) {
                try_columns(search, columns);
            }
            if (whole && key->nulls_repeat) {
                try_key_with_nulls(search, input, key, columns);
            }
            if (key == input->query->unique.items) {
                add_passed(search, input, key, &all);
            }
        }
    }
    if (query->inputs.count > 1 && !search->keys.count) {
        try_columns(search, all);
    }
}

static void add_numbered_keys(Search *search) {
    const Columns *columns = &search->query->heading.columns;
    for (uint32_t i = 0; i < columns->count; i++) {
        const Expr *number = columns->items[i].expr;
        number = number->kind == EXPR_SETTLED ? number->operands[0] : number;
        if (number->kind == EXPR_WINDOW && expr_calls(number, "row_number")) {
            const Expr *partition = expr_find_part(number, PART_PARTITION);
            add_values(search,
                       &(Exprs){partition ? partition->operands : NULL,
                                partition ? partition->count : 0, 0},
                       (int)i);
        }
    }
}

Keys query_find_keys(Tree *tree, const Query *query) {
    Search search = {tree, query, {0}};
    if (tree->dialect->aggregates_by_block) {
        return search.keys;
    }
    if (query->kind == QUERY_UNIT || query->flags & QUERY_ONE_ROW ||
        (query->kind == QUERY_VALUES && query->id == 1)) {
        add_key(&search, (Key){0});
    } else if (query->flags & QUERY_UNIQUE && query_joins(query)) {
        add_values(&search, &query->keys, -1);
    } else if (query->flags & QUERY_UNIQUE) {
        Key key = {0};
        for (uint32_t i = 0; i < query->heading.columns.count; i++) {
            PUSH(tree->arena, key.columns, i);
        }
        add_key(&search, key);
    }
    if (query->kind == QUERY_WINDOW) {
        add_numbered_keys(&search);
    }
    if (query->kind == QUERY_SELECT || query->kind == QUERY_WINDOW || query->kind == QUERY_SORT ||
        query->kind == QUERY_LIMIT) {
        add_joined_keys(&search);
    }
    return search.keys;
}

const Name *tests_take(Tree *tree, uint32_t first) {
    const Name *all = NULL;
    for (uint32_t i = first; i < tree->tests.count; i++) {
        const Name *test = tree->tests.items[i];
        all = !all ? test
              : strstr(all->text, test->text)
                  ? all
                  : intern_string(tree->worker,
                                  text_format(tree->arena, "%s, %s", all->text, test->text));
    }
    tree->tests.count = first;
    return all;
}
