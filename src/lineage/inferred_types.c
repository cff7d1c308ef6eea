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
    RESULT_PASSED,   // it has the type of its argument, or the common type of several
    RESULT_JOINED,   // text, unless it joins arrays
    RESULT_ORDINARY, // text, a rank or a truth value
    RESULT_DATE,
    RESULT_CONVERTED, // the inferred type may not be the engine's
} Result;

#define EVERY_DIALECT (~0U)

static const struct {
    Result result;
    unsigned inferred; // the dialects in which it surely is, given the types of the arguments
    const char *names;
} functions[] = {
    {RESULT_PASSED, EVERY_DIALECT,
     "abs any_value coalesce first_value greatest if ifnull last_value least max min nullif nvl"},
    {RESULT_PASSED, 0, "lag lead"},
    {RESULT_JOINED, EVERY_DIALECT, "concat"},
    {RESULT_ORDINARY, EVERY_DIALECT,
     "bool_and bool_or concat_ws lower md5 string_agg substr substring trim upper"},
    {RESULT_ORDINARY, ONLY(DUCKDB), "ltrim rtrim strftime"},
    {RESULT_ORDINARY, 0,
     "dense_rank initcap left lpad rank regexp_replace replace reverse right row_number rpad "
     "split_part to_char"},
    {RESULT_DATE, 0, "date"},
    {RESULT_CONVERTED, EVERY_DIALECT,
     "avg ceil ceiling extract length ln month pow power round sqrt stddev year"},
    {RESULT_CONVERTED, ONLY(DUCKDB), "count_if date_diff day exp quarter"},
};

// The typings of an item's columns and subqueries, in the order in which they were resolved.
typedef struct {
    Resolver *resolver;
    uint32_t first, next;
} Leaves;

static uint32_t typing_of(Leaves *leaves, const Node *node);

void typing_start(Resolver *resolver) {
    const Unit *unit = resolver->unit;
    resolver->infers_types = unit->side->project->kind == PROJECT_SQLMESH;
    if (!resolver->infers_types || !unit->model) {
        return;
    }
    resolver->hurdles = unit->picks_columns ? HURDLE_COLUMNS : 0;
    const Property *optimizes = model_property(unit->model, "optimize_query");
    resolver->lacks_schema = optimizes && text_is(span_text(optimizes->value), "false");
    EACH (const Parent, parent, unit->parents) {
        const Resolved *read = parent->unit->resolved;
        resolver->lacks_schema |= parent->certainty == EDGE_CERTAIN && read && read->open &&
                                  read->status == STATUS_RESOLVED;
    }
}

uint32_t typing_of_type(const Resolver *resolver, const Name *type) {
    if (!resolver->infers_types) {
        return 0;
    }
    bool plain =
        !type || name_among(type, "int integer bigint int4 int8 int64 double float8 float64 "
                                  "text varchar string");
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

uint32_t typing_as_read(const Resolver *resolver, Value value, const Name *column) {
    uint32_t typing = value.flags & TYPING_FLAGS;
    if (resolver->lacks_schema) { // it then looks into no table or CTE
        return TYPING_UNKNOWN | (typing & FAITHFUL);
    }
    bool unexplained = column && !(typing & (TYPING_KNOWN | TYPING_UNKNOWN | TYPING_DOUBTS));
    return typing | (unexplained ? doubt(column->lower->hash) : 0);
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
            operand->kind != NODE_FILTER && operand->kind != NODE_OPTION &&
            operand->kind != NODE_ORDER) {
            uint32_t own = typing_of(leaves, operand);
            typing = any ? typing_combined(typing, own) : own;
            any = true;
        }
    }
    return typing;
}

static uint32_t faith_of(const Node *call, Result result, uint32_t operands) {
    switch (result) {
    case RESULT_PASSED: // NULLIF has the type of its first argument, and is given the common one
        return name_is(call->name, "nullif") && call->last && call->last->kind != NODE_NUMBER &&
                       call->last->kind != NODE_STRING
                   ? 0
                   : operands & FAITHFUL;
    case RESULT_JOINED:
        return operands & TYPING_PLAIN ? FAITHFUL : 0;
    case RESULT_ORDINARY:
        return FAITHFUL;
    case RESULT_DATE:
        return TYPING_FAITHFUL;
    default:
        return 0;
    }
}

// Zero for any other name.
static uint32_t clock_typing(const Node *node) {
    return node->first                                ? 0
           : name_is(node->name, "current_date")      ? TYPING_KNOWN | TYPING_FAITHFUL
           : name_is(node->name, "current_timestamp") ? TYPING_KNOWN
                                                      : 0;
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
        if (name_among(call->name, functions[i].names)) {
            bool follows = functions[i].inferred >> leaves->resolver->dialect->id & 1 &&
                           (functions[i].result == RESULT_PASSED || operands & TYPING_KNOWN);
            return (follows ? operands & ~(uint32_t)FAITHFUL : doubtful(call, operands)) |
                   faith_of(call, functions[i].result, operands);
        }
    }
    return clock_typing(call) ? clock_typing(call) : doubtful(call, operands);
}

static bool is_comparison(const Name *operation) {
    return name_among(operation, "= <> < <= > >= like ilike") || name_is(operation, "not like") ||
           name_is(operation, "not ilike") || name_is(operation, "= any") ||
           text_ends_with(name_text(operation), "distinct from");
}

static uint32_t chain_typing(Leaves *leaves, const Node *chain) {
    uint32_t typing = typing_of(leaves, chain->first);
    for (const Node *step = chain->first->next; step; step = step->next) {
        uint32_t right = typing_of(leaves, step->first);
        uint32_t both = typing_combined(typing, right);
        if (name_among(step->name, "+ - * %")) {
            typing = both;
        } else if (name_is(step->name, "/")) {
            typing = both & ~(uint32_t)FAITHFUL;
        } else if (name_is(step->name, "||")) { // two arrays are taken for text
            typing = (typing | right) & TYPING_PLAIN ? ORDINARY : TYPING_KNOWN;
        } else {
            typing = is_comparison(step->name) ? ORDINARY : doubtful(step, both);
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
        return clock_typing(node) ? clock_typing(node) : leaf_typing(leaves, node);
    case NODE_QUERY:
        return leaf_typing(leaves, node);
    case NODE_INDEX:
        return doubts_of_both(doubtful(node->first, 0),
                              doubtful(node, common_typing(leaves, node->first)));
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

// SQLMesh writes a USING column out as COALESCE of the two sides, which may retype it.
Value value_coalesced(Resolver *resolver, Value value, const Found *kept, const Found *other) {
    if (!kept->values.count || !other->values.count) {
        return value;
    }
    const Column *ours = exact_column(kept);
    const Column *theirs = exact_column(other);
    if (ours && theirs &&
        (hash_equal(ours->value.hash, theirs->value.hash) ||
         (ours->type && ours->type == theirs->type))) {
        return value;
    }
    Value own = value_either(resolver, &kept->values, true);
    Value second = theirs ? theirs->value : value_either(resolver, &other->values, true);
    Value context = value_start(resolver, TAG_INFERRED);
    value_add(resolver, &context, second, ROLE_POSSIBLE);
    value.shape = NULL;
    return value_with_typing(value_under(resolver, value, context, ROLE_IDENTITY),
                             typing_combined(own.flags, second.flags));
}

// A type that is known may still be one of several, which the doubts then tell apart.
uint32_t typing_of_stack(const Values *parts) {
    uint32_t first = parts->items[0].flags & TYPING_FLAGS;
    uint32_t all = first;
    EACH (const Value, part, *parts) {
        all = typing_combined(all, part->flags);
    }
    return (first & TYPING_UNKNOWN) | (all & TYPING_KNOWN) |
           doubt(hash_pair(hash_number(first), hash_number(all)));
}

// At the top of a query the first branch gives the type, and within one they all do.
const Relation *relation_typed_at_top(Resolver *resolver, const Relation *relation,
                                      const Node *query) {
    resolver->hurdles |= relation->repeats ? HURDLE_REPEATED_NAME : 0;
    while (node_child(query, NODE_QUERY)) {
        query = node_child(query, NODE_QUERY);
    }
    if (!resolver->infers_types || !node_child(query, NODE_SETS)) {
        return relation;
    }
    Relation *top = relation_copy(resolver, relation);
    EACH (Column, column, top->columns) {
        uint32_t typing = column->value.flags;
        if (typing & TYPING_DOUBTS) {
            column->value = value_with_typing(column->value, (typing & ~(uint32_t)TYPING_DOUBTS) |
                                                                 doubtful(query, typing));
        }
    }
    return relation_finish(resolver->arena, top);
}

// The readers of the model share its hurdles, since they take their types from it.
static const Relation *under_hurdles(Resolver *resolver, const Relation *relation) {
    Relation *result = relation_copy(resolver, relation);
    EACH (Column, column, result->columns) {
        uint32_t typing = column->value.flags;
        column->value = value_with_typing(
            column->value,
            (typing & (TYPING_UNKNOWN | FAITHFUL)) |
                doubts_of_both(typing, doubt(hash_pair(hash_number(TAG_INFERRED),
                                                       hash_number(resolver->hurdles)))));
    }
    return relation_finish(resolver->arena, result);
}

const Relation *relation_as_inferred(Resolver *resolver, const Relation *relation) {
    const Model *model = resolver->unit->model;
    if (!resolver->infers_types || model->columns_rule != COLUMNS_PARTIAL) {
        return relation;
    }
    relation = resolver->hurdles ? under_hurdles(resolver, relation) : relation;
    if (!is_stored(resolver) || relation->open) {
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
            Value own = cast;
            value_add_number(&own, column->value.flags & TYPING_DOUBTS);
            column->value = value_under(resolver, column->value, own, ROLE_IDENTITY);
            column->value.flags |= all & TYPING_KNOWN ? TYPING_FAITHFUL : 0;
        }
    }
    return relation_finish(resolver->arena, result);
}
