// SQLMesh casts a table to the types that it infers, but only if it can infer them all. Those are
// not always the engine's: the product of two DECIMAL(10, 2) is rounded to two places. So a column
// can change because another was added beside it, or because its view became a table.
//
// This follows what SQLMesh knows of each column, in the TYPING flags of its value. What one
// release or dialect infers and another does not is a *doubt*: a table is the same under the same
// doubts. tests/integration/test_sqlmesh_types.py holds the rules against SQLMesh.
#include "lineage/resolver.h"

enum {
    ORDINARY = TYPING_KNOWN | TYPING_FAITHFUL | TYPING_PLAIN,
    FAITHFUL = TYPING_FAITHFUL | TYPING_PLAIN,
    LONGEST_INT = 9, // digits that surely fit
};

typedef enum {
    RESULT_PASSED,    // it has the type of its argument, or the common type of several
    RESULT_ORDINARY,  // text, a rank or a truth value
    RESULT_CONVERTED, // the inferred type may not be the engine's
} Result;

// `inferred`: in every dialect, given the types of the arguments.
static const struct {
    Result result;
    bool inferred;
    const char *names;
} functions[] = {
    {RESULT_PASSED, true,
     "abs any_value coalesce first_value greatest if ifnull last_value least max min nullif"},
    {RESULT_PASSED, false, "lag lead"},
    {RESULT_ORDINARY, true,
     "bool_and bool_or concat concat_ws lower md5 string_agg substr substring trim upper"},
    {RESULT_ORDINARY, false,
     "dense_rank initcap left lpad ltrim rank regexp_replace replace reverse right row_number rpad "
     "rtrim split_part strftime to_char"},
    {RESULT_CONVERTED, true, "avg ceil extract length ln month power round sqrt stddev year"},
};

// The typings of an item's columns and subqueries, in the order in which they were resolved.
typedef struct {
    Resolver *resolver;
    uint32_t first, next;
} Leaves;

static uint32_t typing_of(Leaves *leaves, const Node *node);

void typing_start(Resolver *resolver) {
    resolver->infers_types = resolver->unit->side->project->kind == PROJECT_SQLMESH;
    EACH (const Parent, parent, resolver->unit->parents) {
        const Resolved *read = parent->unit->resolved;
        resolver->lacks_schema |= resolver->infers_types && parent->certainty == EDGE_CERTAIN &&
                                  read && read->open && read->status == STATUS_RESOLVED;
    }
}

uint32_t typing_of_type(const Resolver *resolver, const Name *type) {
    if (!resolver->infers_types) {
        return 0;
    }
    bool plain =
        !type || name_among(type, "int integer bigint int4 int8 int64 double float8 float64 "
                                  "text varchar string bool boolean");
    return TYPING_KNOWN | TYPING_FAITHFUL | (plain ? TYPING_PLAIN : 0);
}

static uint32_t doubt(Hash cause) {
    return (uint32_t)(1 + cause.low % (TYPING_DOUBTS / TYPING_FIRST_DOUBT)) * TYPING_FIRST_DOUBT;
}

static uint32_t doubts_of_both(uint32_t a, uint32_t b) {
    a &= TYPING_DOUBTS;
    b &= TYPING_DOUBTS;
    return !a || !b || a == b
               ? a | b
               : doubt(hash_pair(hash_number(a < b ? a : b), hash_number(a < b ? b : a)));
}

// Of an operation that the rules do not cover, over operands with the given typing.
static uint32_t doubtful(const Node *node, uint32_t operands) {
    Hash cause = node->name ? node->name->lower->hash : hash_number(node->kind);
    return doubt(hash_pair(cause, hash_number(operands & (TYPING_UNKNOWN | TYPING_DOUBTS))));
}

// Of a value that has the common type of the two.
static uint32_t typing_combined(uint32_t a, uint32_t b) {
    uint32_t kept = TYPING_KNOWN | (a & b & TYPING_PLAIN ? FAITHFUL : 0);
    return (a & b & kept) | ((a | b) & TYPING_UNKNOWN) | doubts_of_both(a, b);
}

static uint32_t leaf_typing(Leaves *leaves, const Node *node) {
    const Resolver *resolver = leaves->resolver;
    uint32_t count = resolver->typings.count - leaves->first;
    for (uint32_t tried = 0; tried < count; tried++) {
        const LeafTyping *leaf = &resolver->typings.items[leaves->first + leaves->next++ % count];
        if (leaf->node == node) {
            return leaf->typing;
        }
    }
    return 0;
}

static bool is_null(const Node *node) {
    return node->kind == NODE_CONSTANT && name_is(node->name, "null");
}

// The common type of the arguments of a call from `first` on, or of the results of a CASE.
static uint32_t common_typing(Leaves *leaves, const Node *first) {
    uint32_t typing = doubt(hash_text(text_of("null"))) | TYPING_FAITHFUL;
    bool any = false;
    for (const Node *node = first; node; node = node->next) {
        bool branch = node->kind == NODE_WHEN || node->kind == NODE_ELSE;
        const Node *operand = branch ? node->last : node;
        if (!is_null(operand) && operand->kind != NODE_WORD && operand->kind != NODE_OVER &&
            operand->kind != NODE_FILTER && operand->kind != NODE_ORDER) {
            uint32_t own = typing_of(leaves, operand);
            typing = any ? typing_combined(typing, own) : own;
            any = true;
        }
    }
    return typing;
}

static uint32_t call_typing(Leaves *leaves, const Node *call) {
    if (name_is(call->name, "count")) {
        return ORDINARY;
    }
    bool chooses = name_is(call->name, "if") && call->first;
    uint32_t operands = common_typing(leaves, chooses ? call->first->next : call->first);
    if (name_is(call->name, "sum")) {
        return operands & ~(uint32_t)FAITHFUL;
    }
    for (size_t i = 0; i < COUNT_OF(functions); i++) {
        if (!name_among(call->name, functions[i].names)) {
            continue;
        }
        Result result = functions[i].result;
        uint32_t faith = result == RESULT_PASSED     ? operands & FAITHFUL
                         : result == RESULT_ORDINARY ? FAITHFUL
                                                     : 0;
        if (functions[i].inferred && (result == RESULT_PASSED || operands & TYPING_KNOWN)) {
            return (operands & ~(uint32_t)FAITHFUL) | faith;
        }
        return doubtful(call, operands) | faith;
    }
    return name_is(call->name, "current_date") ? TYPING_KNOWN | TYPING_FAITHFUL
                                               : doubtful(call, operands);
}

static uint32_t chain_typing(Leaves *leaves, const Node *chain) {
    uint32_t typing = typing_of(leaves, chain->first);
    for (const Node *step = chain->first->next; step; step = step->next) {
        uint32_t both = typing_combined(typing, typing_of(leaves, step->first));
        if (name_among(step->name, "+ - * %")) {
            typing = both;
        } else if (name_is(step->name, "/")) {
            typing = both & ~(uint32_t)FAITHFUL;
        } else if (name_among(step->name, "= <> < <= > >= like ilike ||") ||
                   name_is(step->name, "not like") || name_is(step->name, "not ilike")) {
            typing = ORDINARY;
        } else {
            typing = doubtful(step, both);
        }
    }
    return typing;
}

static uint32_t syntax_typing(Leaves *leaves, const Node *node) {
    const char *space = strrchr(node->name->text, ' ');
    if (word_is_among(space ? text_of(space + 1) : name_text(node->name),
                      "not in between null true false")) {
        return ORDINARY;
    }
    if (name_is(node->name, "interval")) {
        return TYPING_KNOWN;
    }
    uint32_t operands = common_typing(leaves, node->first);
    return name_is(node->name, "-") ? operands : doubtful(node, operands);
}

static uint32_t typing_of(Leaves *leaves, const Node *node) {
    switch (node->kind) {
    case NODE_COLUMN:
    case NODE_QUERY:
        return leaf_typing(leaves, node);
    case NODE_NUMBER:
        return node->name->length <= LONGEST_INT && !strpbrk(node->name->text, ".ex")
                   ? ORDINARY
                   : TYPING_KNOWN;
    case NODE_CONSTANT:
        return is_null(node) ? common_typing(leaves, NULL) : ORDINARY;
    case NODE_STRING:
    case NODE_PARAMETER:
    case NODE_AND:
    case NODE_OR:
    case NODE_EXISTS:
        return ORDINARY;
    case NODE_CAST:
        return typing_of_type(leaves->resolver, type_name(leaves->resolver, node->first->next));
    case NODE_CASE:
        return common_typing(leaves, node_child(node, NODE_WHEN));
    case NODE_CHAIN:
        return chain_typing(leaves, node);
    case NODE_SYNTAX:
        return syntax_typing(leaves, node);
    case NODE_CALL:
        return call_typing(leaves, node);
    default:
        return doubtful(node, common_typing(leaves, node->first));
    }
}

Value value_typed(Resolver *resolver, Value value, const Node *expression, uint32_t first) {
    value = value_with_typing(value, typing_of(&(Leaves){resolver, first, 0}, expression));
    resolver->typings.count = first;
    return value;
}

// At the top of a query the first branch gives the type, and within one they all do.
uint32_t typing_of_stack(const Values *parts) {
    uint32_t first = parts->items[0].flags;
    uint32_t all = first;
    EACH (const Value, part, *parts) {
        all = typing_combined(all, part->flags);
    }
    if (all & TYPING_UNKNOWN && !(first & TYPING_UNKNOWN)) {
        return doubts_of_both(all, doubt(hash_text(text_of("union"))));
    }
    return all & ~(uint32_t)FAITHFUL;
}

const Relation *relation_as_inferred(Resolver *resolver, const Relation *relation) {
    const Model *model = resolver->unit->model;
    if (!resolver->infers_types || !is_stored(resolver) || relation->open ||
        model->columns_rule != COLUMNS_PARTIAL) {
        return relation;
    }
    uint32_t all = ORDINARY;
    Hashes doubts = {0};
    EACH (const Column, column, relation->columns) {
        uint32_t typing = column->value.flags;
        if (typing & TYPING_UNKNOWN) {
            return relation;
        }
        all &= typing;
        if (!(typing & TYPING_KNOWN)) {
            PUSH(resolver->arena, doubts, hash_number(typing & TYPING_DOUBTS));
        }
    }
    if (all & TYPING_FAITHFUL) {
        return relation;
    }
    hashes_make_set(&doubts);
    Value cast = value_start(resolver, TAG_INFERRED);
    value_add_hash(&cast, hash_list(doubts.items, doubts.count));
    resolver->resolved->inference = (uint32_t)cast.hash.low | 1;
    Relation *result = relation_copy(resolver, relation);
    EACH (Column, column, result->columns) {
        if (!(column->value.flags & TYPING_FAITHFUL)) {
            column->value = value_under(resolver, column->value, cast, ROLE_IDENTITY);
            column->value.flags |= all & TYPING_KNOWN ? TYPING_FAITHFUL : 0;
        }
    }
    return relation_finish(resolver->arena, result);
}
