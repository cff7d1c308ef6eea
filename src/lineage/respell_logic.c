// Respells NOT, BETWEEN, IN and CASE.
#include "lineage/respell.h"

enum {
    LARGEST_REPEATED = 12, // the nodes of an operand that is written out for each comparison
    LONGEST_LIST = 64,
    MOST_DIGITS = 6, // any type of number holds so many exactly
};

static const struct {
    const char *one, *other;
    unsigned except; // dialects
} opposites[] = {
    {"=", "<>", ONLY(REDSHIFT)}, // which has its own rules for SUPER values of different types
    {"<", ">=", ~TESTED},        // elsewhere a NaN may be neither
    {">", "<=", ~TESTED},
    {"is distinct from", "is not distinct from", 0},
    {"in", "not in", ONLY(REDSHIFT)},
    {"between", "not between", 0},
    {"like", "not like", 0},
    {"ilike", "not ilike", 0},
    {"like escape", "not like escape", 0},
    {"is true", "is not true", 0},
    {"is false", "is not false", 0},
};

// A row with only some nulls is neither null nor not null in PostgreSQL.
static bool null_tests_are_opposite(const Resolver *resolver) {
    return !resolver->dialect->row_types;
}

static const char *opposite_of(const Resolver *resolver, const Name *name) {
    if (name_is(name, "is null") || name_is(name, "is not null")) {
        return !null_tests_are_opposite(resolver) ? NULL
               : name_is(name, "is null")         ? "is not null"
                                                  : "is null";
    }
    for (size_t i = 0; i < COUNT_OF(opposites); i++) {
        if (name_is(name, opposites[i].one) || name_is(name, opposites[i].other)) {
            return speaks(resolver, opposites[i].except) ? NULL
                   : name_is(name, opposites[i].one)     ? opposites[i].other
                                                         : opposites[i].one;
        }
    }
    return NULL;
}

static const Node *compared(Resolver *resolver, const Node *left, const char *symbol,
                            const Node *right) {
    return node_make(resolver, NODE_CHAIN, NULL, left, left,
                     node_make(resolver, NODE_OPERATION, symbol, right, right, NULL));
}

// The operator that a predicate ends in, or NULL.
static Node *operator_of(Node *node) {
    return node->kind == NODE_CHAIN ? node->last : node->kind == NODE_SYNTAX ? node : NULL;
}

static bool is_logic(const Node *node) {
    return node->kind == NODE_AND || node->kind == NODE_OR;
}

// Whether NOT can go into all of its parts. NOT NOT 5 is not 5, so each must be a predicate.
static bool takes_negation(const Resolver *resolver, Node *node) {
    for (Node *part = is_logic(node) ? node->first : NULL; part; part = part->next) {
        if (!takes_negation(resolver, part)) {
            return false;
        }
    }
    return is_logic(node) || (operator_of(node) && !may_compare_with_null(node) &&
                              !simplifier_may_misread(resolver, node) &&
                              opposite_of(resolver, operator_of(node)->name));
}

static void negate(Resolver *resolver, Node *node) {
    if (!is_logic(node)) {
        Node *symbol = operator_of(node);
        symbol->name = intern_string(resolver->worker, opposite_of(resolver, symbol->name));
        return;
    }
    node->kind = node->kind == NODE_AND ? NODE_OR : NODE_AND;
    for (Node *part = node->first; part; part = part->next) {
        negate(resolver, part);
    }
}

// BETWEEN, IN and a simple CASE may cast all their operands to one type, where single comparisons
// cast two at a time. That comes to the same for literals of one kind.
static bool are_like_literals(const Node *one, const Node *other) {
    if (one->kind != other->kind) {
        return !RULE(common_type);
    }
    if (one->kind == NODE_CAST) {
        return name_is(one->name, "cast") && name_is(other->name, "cast") &&
               name_is(one->last->name, "date") && name_is(other->last->name, "date") &&
               one->first->kind == NODE_STRING && other->first->kind == NODE_STRING;
    }
    if (one->kind == NODE_NUMBER) {
        return (one->name->length <= MOST_DIGITS &&
                strspn(one->name->text, "0123456789") == one->name->length) ||
               !RULE(common_type);
    }
    return one->kind == NODE_STRING && !one->first;
}

static bool rest_are_like_literals(const Node *first) {
    for (const Node *item = first; item; item = item->next) {
        if (!are_like_literals(item, first)) {
            return false;
        }
    }
    return first != NULL;
}

static bool count_node(const Node *node, void *count) {
    (void)node;
    return ++*(uint32_t *)count <= LARGEST_REPEATED;
}

// A literal takes its type from each place where it stands.
static bool may_be_repeated(const Node *operand) {
    uint32_t count = 0;
    node_walk(operand, count_node, &count);
    return count <= LARGEST_REPEATED && (operand->kind == NODE_COLUMN ||
                                         operand->kind == NODE_CALL || operand->kind == NODE_CAST);
}

static const Node *respell_between(Resolver *resolver, const Node *between) {
    const Node *operand = between->first;
    // Spark pads a CHAR for a comparison, but not for BETWEEN.
    bool unpadded = speaks(resolver, ONLY(DATABRICKS)) && operand->next->kind == NODE_STRING;
    if (unpadded || !may_be_repeated(operand) || !rest_are_like_literals(operand->next)) {
        return between;
    }
    return node_make(resolver, NODE_AND, NULL, between,
                     compared(resolver, operand, ">=", operand->next),
                     compared(resolver, operand, "<=", between->last));
}

static const Node *respell_list(Resolver *resolver, const Node *in) {
    const Node *operand = in->first;
    if (!speaks(resolver, TESTED) || !may_be_repeated(operand) ||
        node_child_count(in) > LONGEST_LIST || !rest_are_like_literals(operand->next)) {
        return in;
    }
    bool negated = name_is(in->name, "not in");
    Node *all = node_make(resolver, negated ? NODE_AND : NODE_OR, NULL, in, NULL, NULL);
    for (const Node *item = operand->next; item; item = item->next) {
        node_append(resolver, all, compared(resolver, operand, negated ? "<>" : "=", item));
    }
    return all->first == all->last ? all->first : all;
}

static const Node *respell_not(Resolver *resolver, Node *negation) {
    if (!takes_negation(resolver, negation->first)) {
        return negation;
    }
    negate(resolver, negation->first);
    return negation->first;
}

const Node *respell_predicate(Resolver *resolver, Node *syntax) {
    if (name_is(syntax->name, "not")) {
        return respell_not(resolver, syntax);
    }
    if (name_is(syntax->name, "not between")) {
        syntax->name = intern_string(resolver->worker, "between");
        const Node *between = respell_between(resolver, syntax);
        return respell_not(resolver,
                           node_make(resolver, NODE_SYNTAX, "not", syntax, between, NULL));
    }
    if (name_is(syntax->name, "in") || name_is(syntax->name, "not in")) {
        return respell_list(resolver, syntax);
    }
    return name_is(syntax->name, "between") ? respell_between(resolver, syntax) : syntax;
}

// CASE x WHEN 1 THEN ... as CASE WHEN x = 1 THEN ...
static Node *searched_case(Resolver *resolver, Node *choice) {
    const Node *operand = choice->first;
    if (operand->kind == NODE_WHEN || !may_be_repeated(operand)) {
        return choice;
    }
    Node *searched = node_make(resolver, NODE_CASE, NULL, choice, NULL, NULL);
    for (const Node *part = operand->next; part; part = part->next) {
        if (part->kind == NODE_WHEN && !are_like_literals(part->first, operand->next->first)) {
            return choice;
        }
        node_append(resolver, searched,
                    part->kind == NODE_ELSE
                        ? part
                        : node_make(resolver, NODE_WHEN, NULL, part,
                                    compared(resolver, operand, "=", part->first), part->last));
    }
    return searched;
}

// CASE WHEN x IS NOT NULL THEN x ELSE y END as COALESCE(x, y). The other way round only for a
// literal, since the order of two columns may decide their common type.
static const Node *as_coalesce(Resolver *resolver, const Node *choice) {
    const Node *when = choice->first;
    if (!null_tests_are_opposite(resolver) || when->kind != NODE_WHEN ||
        when->next != choice->last || choice->last->kind != NODE_ELSE ||
        when->first->kind != NODE_SYNTAX) {
        return choice;
    }
    const Node *test = when->first;
    bool null_first = name_is(test->name, "is null");
    const Node *kept = null_first ? choice->last->first : when->last;
    const Node *other = null_first ? when->last : choice->last->first;
    bool fits =
        (null_first || name_is(test->name, "is not null")) && kept->kind == NODE_COLUMN &&
        (!null_first || other->kind == NODE_NUMBER || other->kind == NODE_STRING) &&
        speaks(resolver, ONLY(DUCKDB) | ONLY(BIGQUERY) | ONLY(TSQL)) &&
        hash_equal(syntax_hash(resolver, kept, true), syntax_hash(resolver, test->first, true)) &&
        !side_routine(resolver->unit->side, intern_string(resolver->worker, "coalesce"));
    return fits ? node_make(resolver, NODE_CALL, "coalesce", choice, kept, other) : choice;
}

// Whether the parts of a CASE before `end` are branches that give literals like this one.
static bool results_are_like(const Node *choice, const Node *end, const Node *literal) {
    for (const Node *part = choice->first; part != end; part = part->next) {
        if ((part->kind != NODE_WHEN && part->kind != NODE_ELSE) ||
            !are_like_literals(part->last, literal)) {
            return false;
        }
    }
    return true;
}

// A CASE after ELSE goes on from the outer one, if that leaves no question of types.
static Node *flat_case(Resolver *resolver, Node *choice) {
    const Node *inner = choice->last->kind == NODE_ELSE ? choice->last->first : NULL;
    if (!inner || inner->kind != NODE_CASE || !speaks(resolver, TESTED) ||
        !results_are_like(choice, choice->last, choice->first->last) ||
        !results_are_like(inner, NULL, choice->first->last)) {
        return choice;
    }
    Node *flat = node_make(resolver, NODE_CASE, NULL, choice, NULL, NULL);
    for (const Node *part = choice->first; part != choice->last; part = part->next) {
        node_append(resolver, flat, part);
    }
    EACH_CHILD (part, inner) {
        node_append(resolver, flat, part);
    }
    return flat;
}

const Node *respell_case(Resolver *resolver, Node *choice) {
    choice = flat_case(resolver, searched_case(resolver, choice));
    const Node *last = choice->last->kind == NODE_ELSE ? choice->last->first : NULL;
    if (!last || last->kind != NODE_CONSTANT || !name_is(last->name, "null")) {
        return as_coalesce(resolver, choice);
    }
    Node *shorter = node_make(resolver, NODE_CASE, NULL, choice, NULL, NULL);
    for (const Node *part = choice->first; part != choice->last; part = part->next) {
        node_append(resolver, shorter, part);
    }
    return shorter;
}
