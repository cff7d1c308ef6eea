// What a null does to an expression or a condition, for the second look.
#include "lineage/respell.h"
#include "sql/types.h"

enum {
    LONGEST_SPLIT = 16, // operands of a chain whose beginnings are looked at one by one
};

// ---- Expressions that are null if some columns are

typedef enum {
    NULL_IF_FIRST,
    NULL_IF_LAST,
    NULL_IF_ALL,
} NullWhen;

static const struct {
    const char *names;
    NullWhen when;
    unsigned dialects;
} strict_functions[] = {
    {"abs ceil ceiling floor round upper lower nullif", NULL_IF_FIRST, ~0U},
    {"coalesce", NULL_IF_ALL, ~0U},
    {"length trim ltrim rtrim substring substr replace left right sign sqrt power mod",
     NULL_IF_FIRST, TESTED},
    {"cardinality reverse ln exp md5", NULL_IF_FIRST, TESTED},
    {"len list_sum year month day", NULL_IF_FIRST, ONLY(DUCKDB)},
    {"date_trunc date_part extract", NULL_IF_LAST, TESTED},
    {"greatest least", NULL_IF_ALL, TESTED},
};

static bool compares(const Resolver *resolver, const Node *step) {
    return step->first == step->last &&
           !(resolver->dialect->unequal_types && name_is(step->name, "<>")) &&
           (name_among(step->name, "= <> < <= > >= like ilike") ||
            name_is(step->name, "not like") || name_is(step->name, "not ilike"));
}

// `||` takes a null array for an empty one, and a setting makes T-SQL's `+` do so with text.
static bool passes_null(const Resolver *resolver, const Node *step) {
    return (compares(resolver, step) &&
            !(resolver->dialect->unequal_types && name_is(step->name, "="))) ||
           name_among(step->name, "- * / %") ||
           (name_is(step->name, "+") && !speaks(resolver, ONLY(TSQL)));
}

static bool is_null(const Nulls *nulls, const Node *node);

static bool all_are_null(const Nulls *nulls, const Node *parent) {
    EACH_CHILD (child, parent) {
        if (!is_null(nulls, child)) {
            return false;
        }
    }
    return parent->first;
}

static bool call_is_null(const Nulls *nulls, const Node *call) {
    if (!call->first || call->first->kind == NODE_QUALIFIER || call->flags & FLAG_QUOTED ||
        side_routine(nulls->resolver->unit->side, call->name)) {
        return false;
    }
    for (size_t i = 0; i < COUNT_OF(strict_functions); i++) {
        NullWhen when = RULE(strict_calls) ? strict_functions[i].when : NULL_IF_FIRST;
        if (speaks(nulls->resolver, strict_functions[i].dialects) &&
            name_among(call->name, strict_functions[i].names)) {
            return when == NULL_IF_ALL
                       ? all_are_null(nulls, call)
                       : is_null(nulls, when == NULL_IF_FIRST ? call->first : call->last);
        }
    }
    return false;
}

static bool chain_is_null(const Nulls *nulls, const Node *chain) {
    bool null = is_null(nulls, chain->first);
    for (const Node *step = chain->first->next; step; step = step->next) {
        null = passes_null(nulls->resolver, step) && (null || is_null(nulls, step->first));
    }
    return null && !may_compare_with_null(chain);
}

static bool case_is_null(const Nulls *nulls, const Node *choice) {
    bool searched = choice->first->kind == NODE_WHEN;
    for (const Node *part = searched ? choice->first : choice->first->next; part;
         part = part->next) {
        bool never = searched && part->kind == NODE_WHEN && nulls_fail(nulls, part->first);
        bool written = part->last->kind == NODE_CONSTANT && name_is(part->last->name, "null");
        if (!never && !written && !is_null(nulls, part->last)) {
            return false;
        }
    }
    return true;
}

// A null is not in an empty set, and certainly so. A list of literals is never empty.
static bool tests_literals(const Resolver *resolver, const Node *syntax) {
    if (resolver->dialect->unequal_types ||
        (!name_is(syntax->name, "in") && !name_is(syntax->name, "not in"))) {
        return false;
    }
    const Node *item = syntax->first->next;
    return item && (item->kind == NODE_NUMBER || item->kind == NODE_STRING);
}

static bool tests_range(const Node *syntax) {
    return name_is(syntax->name, "between") || name_is(syntax->name, "not between");
}

static bool is_null(const Nulls *nulls, const Node *node) {
    switch (node->kind) {
    case NODE_COLUMN:
        return nulls->has(node, nulls->context);
    case NODE_CHAIN:
        return chain_is_null(nulls, node);
    case NODE_AND:
    case NODE_OR:
        return all_are_null(nulls, node);
    case NODE_CASE:
        return case_is_null(nulls, node);
    case NODE_CALL:
        return call_is_null(nulls, node);
    case NODE_CAST:
        return node->last->kind == NODE_TYPE &&
               type_family(nulls->resolver->dialect, node->last->name) != FAMILY_OTHER &&
               is_null(nulls, node->first);
    case NODE_SYNTAX:
        return node->first &&
               (name_among(node->name, "- not") || tests_range(node) ||
                tests_literals(nulls->resolver, node)) &&
               !may_compare_with_null(node) && is_null(nulls, node->first);
    default:
        return false;
    }
}

static bool needs_operand(const Node *syntax) {
    return name_is(syntax->name, "in") || name_is(syntax->name, "is not null") ||
           name_is(syntax->name, "is true");
}

bool nulls_fail(const Nulls *nulls, const Node *condition) {
    if (condition->kind == NODE_AND || condition->kind == NODE_OR) {
        EACH_CHILD (part, condition) {
            if (nulls_fail(nulls, part) == (condition->kind == NODE_AND)) {
                return condition->kind == NODE_AND;
            }
        }
        return condition->kind == NODE_OR;
    }
    if (condition->kind == NODE_SYNTAX && condition->first &&
        (needs_operand(condition) || !RULE(null_rejection))) {
        return !may_compare_with_null(condition) && is_null(nulls, condition->first);
    }
    if (condition->kind == NODE_CHAIN && condition->first->next == condition->last &&
        name_is(condition->last->name, "=") && !may_compare_with_null(condition)) {
        return is_null(nulls, condition->first) || is_null(nulls, condition->last->first);
    }
    return is_null(nulls, condition);
}

// ---- Such an expression is the same before an outer join blanks its table as after.

const Node *chain_beginning(Resolver *resolver, const Node *chain) {
    if (chain->first->next == chain->last) {
        return chain->first;
    }
    if (node_child_count(chain) > LONGEST_SPLIT) {
        return NULL;
    }
    Node *beginning = node_make(resolver, NODE_CHAIN, NULL, chain, NULL, NULL);
    for (const Node *part = chain->first; part != chain->last; part = part->next) {
        node_append(resolver, beginning, part);
    }
    return beginning;
}

typedef struct {
    Resolver *resolver;
    Scope *scope;
    const Range *range;
    Scope before; // of that table alone, without the joins around it
} Inside;

static bool is_of_range(const Node *column, void *context) {
    Inside *inside = context;
    Value before;
    Value after;
    return probe_column(inside->resolver, &inside->before, column, &before) &&
           probe_column(inside->resolver, inside->scope, column, &after) &&
           hash_equal(range_value(inside->resolver, inside->range, before).hash, after.hash);
}

static bool any_column(const Node *column, void *context) {
    (void)column;
    (void)context;
    return true;
}

static bool resolve_in_range(Resolver *resolver, Scope *scope, const Range *range, const Node *node,
                             Value *value) {
    Range bare = *range;
    bare.tags = (Hashes){0};
    bare.qualified_only = false;
    Inside inside = {resolver, scope, range, {.env.level = scope->env.level}};
    inside.before.from = (From){.ranges = {&bare, 1, 0}, .stream = scope->from.stream};
    inside.before.clause = CLAUSE_SELECT;
    if (!is_scalar_over(node, is_of_range, &inside)) {
        return false;
    }
    Value before = resolve_expression(resolver, &inside.before, node);
    if (!reads_own_tables(before) ||
        before.flags & (VALUE_RANDOM | (VALUE_LOCAL_FLAGS & ~(uint32_t)VALUE_BARE))) {
        return false;
    }
    scope->last_read = inside.before.last_read;
    *value = range_value(resolver, range, before);
    return true;
}

bool resolve_before_joins(Resolver *resolver, Scope *scope, const Node *node, Value *value) {
    if (node->kind == NODE_COLUMN || !node->first || !scope || !resolver_rewrites(resolver)) {
        return false;
    }
    bool tagged = false;
    EACH (const Range, range, scope->from.ranges) {
        if (!range->tags.count) {
            continue;
        }
        if (!tagged && !is_null(&(Nulls){resolver, any_column, NULL}, node)) {
            break;
        }
        tagged = true;
        if (resolve_in_range(resolver, scope, range, node, value)) {
            return true;
        }
    }
    return false;
}

// ---- A comparison that holds says that its operands are not null, so saying that adds nothing.

void conditions_add_present(Resolver *resolver, Values *conditions, Value operand) {
    Value test = value_start(resolver, TAG_NODE + NODE_SYNTAX);
    value_add_name(&test, intern_string(resolver->worker, "is not null"));
    value_add(resolver, &test, operand, ROLE_TRANSFORMATION);
    if (operand.flags & VALUE_VARIES) {
        PUSH(resolver->arena, *conditions, test);
    }
}

static bool find_query(const Node *node, void *found) {
    *(bool *)found |= node->kind == NODE_QUERY;
    return node->kind != NODE_QUERY;
}

static bool has_query(const Node *node) {
    bool found = false;
    node_walk(node, find_query, &found);
    return found;
}

bool may_be_row(const Resolver *resolver, const Name *type) {
    return resolver->dialect->row_types && type_family(resolver->dialect, type) == FAMILY_OTHER &&
           RULE(partial_rows);
}

// A row with a null field is not NOT NULL in PostgreSQL, and yet compares with another row.
static bool is_no_row(Resolver *resolver, Scope *scope, const Node *node) {
    Value value;
    bool known = node->kind == NODE_COLUMN && probe_column(resolver, scope, node, &value) &&
                 scope->last_exact;
    bool plain_string = node->kind == NODE_STRING && !node->first && !strchr(node->name->text, '(');
    return node->kind == NODE_NUMBER || plain_string ||
           !may_be_row(resolver, known                     ? scope->last_exact->type
                                 : node->kind == NODE_CAST ? node->last->name
                                                           : NULL);
}

static void add_operands(Resolver *resolver, Scope *scope, const Node *first, const Node *second,
                         bool both, Values *present) {
    if (!first || first->kind == NODE_ROW || second->kind == NODE_ROW ||
        !(is_no_row(resolver, scope, first) || is_no_row(resolver, scope, second))) {
        return;
    }
    const Node *operands[] = {first, second};
    for (size_t i = 0; i < (both ? 2U : 1U); i++) {
        if (!has_query(operands[i])) { // resolving those twice at each level would be exponential
            conditions_add_present(resolver, present,
                                   resolve_expression(resolver, scope, operands[i]));
        }
    }
}

static void add_shared(Resolver *resolver, Scope *scope, const Node *choice, Values *conditions) {
    Values shared = {0};
    conditions_add_implied(resolver, scope, choice->first, &shared);
    for (const Node *part = choice->first->next; part && shared.count && RULE(every_branch);
         part = part->next) {
        Values own = {0};
        conditions_add_implied(resolver, scope, part, &own);
        Hashes known = values_set(resolver, &own);
        uint32_t kept = 0;
        EACH (const Value, test, shared) {
            if (hashes_contain(&known, test->hash)) {
                shared.items[kept++] = *test;
            }
        }
        shared.count = kept;
    }
    EACH (const Value, test, shared) {
        PUSH(resolver->arena, *conditions, *test);
    }
}

void conditions_add_implied(Resolver *resolver, Scope *scope, const Node *node,
                            Values *conditions) {
    if (node->kind == NODE_OR) {
        add_shared(resolver, scope, node, conditions);
    } else if (node->kind == NODE_AND) {
        EACH_CHILD (part, node) {
            conditions_add_implied(resolver, scope, part, conditions);
        }
    } else if (may_compare_with_null(node)) {
        return;
    } else if (node->kind == NODE_CHAIN && compares(resolver, node->last)) {
        add_operands(resolver, scope, chain_beginning(resolver, node), node->last->first, true,
                     conditions);
    } else if (node->kind == NODE_SYNTAX &&
               (name_is(node->name, "in") || tests_range(node) || tests_literals(resolver, node))) {
        add_operands(resolver, scope, node->first, node->last, false, conditions);
    }
}
