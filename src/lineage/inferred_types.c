// SQLMesh casts a table to the types that it infers, but only if it can infer them all. Those are
// not always the engine's: the product of two DECIMAL(10, 2) is rounded to two places. So a column
// can change because another was added beside it, or because its view became a table.
//
// This follows what SQLMesh knows of each column, in the TYPING flags of its value. What one
// release or dialect infers and another does not is a *doubt*: a table is the same under the same
// doubts. tests/integration/test_sqlmesh_types.py holds the rules against SQLMesh.
#include "lineage/resolver.h"
#include "sql/types.h"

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

static Typing typing_of(Leaves *leaves, const Node *node);

// Whether it has its columns from a declaration that only the other side has. SQLMesh has not.
static bool is_borrowed(const Unit *reader, const Unit *parent) {
    if (!parent->model || parent->model->storage != STORAGE_SOURCE || parent->resolved->open) {
        return false;
    }
    const Model *own = project_find_id(reader->side->project, parent->model->id);
    return !own || !own->columns.count;
}

void typing_start(Resolver *resolver) {
    const Unit *unit = resolver->unit;
    const Model *model = unit->model;
    resolver->infers_types = unit->side->project->kind == PROJECT_SQLMESH;
    if (!resolver->infers_types || !model) {
        return;
    }
    resolver->is_batched =
        model->storage == STORAGE_INCREMENTAL || model->storage == STORAGE_INLINE;
    resolver->loose_text = model_property(model, PROPERTY_ASSUMED_DIALECT);
    resolver->hurdles = unit->picks_columns ? HURDLE_COLUMNS : 0;
    const Property *optimizes = model_property(model, "optimize_query");
    resolver->lacks_schema = optimizes && text_is(span_text(optimizes->value), "false");
    resolver->may_be_qualified = !resolver->lacks_schema;
    bool borrows = false;
    EACH (const Parent, parent, unit->parents) {
        const Resolved *read = parent->unit->resolved;
        if (parent->certainty == EDGE_CERTAIN && read) {
            bool borrowed = is_borrowed(unit, parent->unit);
            resolver->lacks_schema |= borrowed || (read->open && read->status == STATUS_RESOLVED);
            resolver->may_be_qualified &=
                read->model && !(read->open && read->model->storage == STORAGE_SOURCE);
            resolver->hurdles |= read->borrows_columns ? HURDLE_BORROWED_COLUMNS : 0;
            borrows |= borrowed || read->borrows_columns;
        }
    }
    // A `*` over such columns leaves SQLMesh without this model's too.
    for (uint32_t i = 0; borrows && i < model->statements.count; i++) {
        Text text = span_text(model->statements.items[i].text);
        resolver->resolved->borrows_columns |=
            model->columns_rule == COLUMNS_PARTIAL && memchr(text.data, '*', text.length);
    }
}

Typing typing_of_type(const Resolver *resolver, const Name *type) {
    if (!resolver->infers_types) {
        return (Typing){0};
    }
    bool plain =
        !type || name_among(type, "int integer bigint int4 int8 int64 double float8 float64 "
                                  "text varchar string");
    return (Typing){.flags = TYPING_KNOWN | TYPING_FAITHFUL | (plain ? TYPING_PLAIN : 0)};
}

// SQLMesh has two types for TEXT and VARCHAR, which combine differently with others.
const Name *type_as_compared(const Resolver *resolver, const Name *type) {
    bool apart = resolver->infers_types && !(ONLY(DUCKDB) >> resolver->dialect->id & 1) && type &&
                 name_is(type, "varchar");
    return apart ? type->lower : type_usual_name(resolver->worker, resolver->dialect, type);
}

static const Name *doubt(const Resolver *resolver, Hash cause) {
    return intern(resolver->worker, (Text){(const char *)&cause, sizeof cause});
}

static Hash doubt_hash(const Name *doubted) {
    return doubted ? doubted->hash : hash_number(0);
}

static Hash typing_hash(Typing typing) {
    return hash_pair(hash_number(typing.flags), doubt_hash(typing.doubt));
}

static Typing keeping(Typing typing, uint32_t flags) {
    return (Typing){typing.flags & flags, typing.doubt};
}

static Typing surely(uint32_t flags) {
    return (Typing){.flags = flags};
}

static const Name *doubts_of_both(const Resolver *resolver, const Name *a, const Name *b) {
    if (!a || !b || a == b) {
        return a ? a : b;
    }
    return doubt(resolver, hash_before(a->hash, b->hash) ? hash_pair(a->hash, b->hash)
                                                         : hash_pair(b->hash, a->hash));
}

// Of an operation that the rules do not cover, over operands with the given typing.
static Typing doubtful(const Resolver *resolver, const Node *node, Typing operands) {
    Hash cause = node->name ? node->name->lower->hash : hash_number(node->kind);
    return (Typing){
        0, doubt(resolver, hash_pair(cause, typing_hash(keeping(operands, TYPING_UNKNOWN))))};
}

Typing typing_as_read(const Resolver *resolver, Value value, const Name *column) {
    Typing typing = value_typing(value);
    if (resolver->lacks_schema) { // it then looks into no table or CTE
        return surely(TYPING_UNKNOWN | (typing.flags & FAITHFUL));
    }
    if (column && !(typing.flags & (TYPING_KNOWN | TYPING_UNKNOWN)) && !typing.doubt) {
        typing.doubt = column->lower;
    }
    return typing;
}

// Of a value that has the common type of the two.
static Typing typing_combined(const Resolver *resolver, Typing a, Typing b) {
    uint32_t both = a.flags & b.flags;
    uint32_t kept = TYPING_KNOWN | (both & TYPING_PLAIN ? FAITHFUL : 0);
    return (Typing){(both & kept) | ((a.flags | b.flags) & TYPING_UNKNOWN),
                    doubts_of_both(resolver, a.doubt, b.doubt)};
}

static Typing leaf_typing(Leaves *leaves, const Node *node) {
    const Resolver *resolver = leaves->resolver;
    uint32_t count = resolver->typings.count - leaves->first;
    for (uint32_t tried = 0; tried < count; tried++) {
        const LeafTyping *leaf = &resolver->typings.items[leaves->first + leaves->next++ % count];
        if (leaf->node == node) {
            return leaf->typing;
        }
    }
    return (Typing){0};
}

static bool is_null(const Node *node) {
    return node->kind == NODE_CONSTANT && name_is(node->name, "null");
}

// The common type of the arguments of a call from `first` on, or of the results of a CASE.
// `each` is NULL, or gets a hash of them all.
static Typing common_typing(Leaves *leaves, const Node *first, Hash *each) {
    Typing typing = {0};
    bool any = false;
    for (const Node *node = first; node; node = node->next) {
        bool branch = node->kind == NODE_WHEN || node->kind == NODE_ELSE;
        const Node *operand = branch ? node->last : node;
        if (!is_null(operand) && operand->kind != NODE_WORD && operand->kind != NODE_OVER &&
            operand->kind != NODE_FILTER && operand->kind != NODE_OPTION &&
            operand->kind != NODE_ORDER) {
            Typing own = typing_of(leaves, operand);
            typing = any ? typing_combined(leaves->resolver, typing, own) : own;
            any = true;
            if (each) {
                *each = hash_pair(*each, typing_hash(own));
            }
        }
    }
    return any ? typing
               : (Typing){TYPING_FAITHFUL, intern_string(leaves->resolver->worker, "null")};
}

// Of a CASE or a call that gives one of the results from `first` on.
static Typing choice_typing(Leaves *leaves, const Node *node, const Node *first) {
    if (!simplifier_may_choose(node)) {
        return common_typing(leaves, first, NULL);
    }
    Hash cause = syntax_hash(leaves->resolver, node, false);
    Typing common = common_typing(leaves, first, &cause);
    bool has_else = node->kind == NODE_CALL || node->last->kind == NODE_ELSE;
    bool same = (common.flags & ORDINARY) == ORDINARY && has_else &&
                !is_null(node->last->kind == NODE_ELSE ? node->last->first : node->last);
    return same ? common : (Typing){common.flags & FAITHFUL, doubt(leaves->resolver, cause)};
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

static Typing call_typing(Leaves *leaves, const Node *call) {
    const Resolver *resolver = leaves->resolver;
    if (name_is(call->name, "count")) {
        return surely(ORDINARY);
    }
    bool chooses = name_is(call->name, "if") && call->first;
    Typing operands = choice_typing(leaves, call, chooses ? call->first->next : call->first);
    if (name_is(call->name, "sum")) {
        return keeping(operands, ~(uint32_t)FAITHFUL);
    }
    for (size_t i = 0; i < COUNT_OF(functions); i++) {
        if (name_among(call->name, functions[i].names)) {
            bool follows = functions[i].inferred >> resolver->dialect->id & 1 &&
                           (functions[i].result == RESULT_PASSED || operands.flags & TYPING_KNOWN);
            Typing typing = follows ? keeping(operands, ~(uint32_t)FAITHFUL)
                                    : doubtful(resolver, call, operands);
            typing.flags |= faith_of(call, functions[i].result, operands.flags);
            return typing;
        }
    }
    return clock_typing(call) ? surely(clock_typing(call)) : doubtful(resolver, call, operands);
}

static bool is_comparison(const Name *operation) {
    return name_among(operation, "= <> < <= > >= like ilike") || name_is(operation, "not like") ||
           name_is(operation, "not ilike") || name_is(operation, "= any") ||
           text_ends_with(name_text(operation), "distinct from");
}

static Typing chain_typing(Leaves *leaves, const Node *chain) {
    Typing typing = typing_of(leaves, chain->first);
    for (const Node *step = chain->first->next; step; step = step->next) {
        Typing right = typing_of(leaves, step->first);
        Typing both = typing_combined(leaves->resolver, typing, right);
        if (name_among(step->name, "+ - * %")) {
            typing = both;
        } else if (name_is(step->name, "/")) {
            typing = keeping(both, ~(uint32_t)FAITHFUL);
        } else if (name_is(step->name, "||")) { // two arrays are taken for text
            typing = surely((typing.flags | right.flags) & TYPING_PLAIN ? ORDINARY : TYPING_KNOWN);
        } else {
            typing = is_comparison(step->name) ? surely(ORDINARY)
                                               : doubtful(leaves->resolver, step, both);
        }
    }
    return typing;
}

static Typing syntax_typing(Leaves *leaves, const Node *node) {
    const char *space = strrchr(node->name->text, ' ');
    if (word_is_among(space ? text_of(space + 1) : name_text(node->name),
                      "not in between null true false")) {
        return surely(ORDINARY);
    }
    if (name_is(node->name, "interval")) {
        return surely(TYPING_KNOWN);
    }
    Typing operands = common_typing(leaves, node->first, NULL);
    return name_is(node->name, "-") ? operands : doubtful(leaves->resolver, node, operands);
}

static Typing typing_of(Leaves *leaves, const Node *node) {
    Resolver *resolver = leaves->resolver;
    switch (node->kind) {
    case NODE_COLUMN:
        return clock_typing(node) ? surely(clock_typing(node)) : leaf_typing(leaves, node);
    case NODE_QUERY:
        return leaf_typing(leaves, node);
    case NODE_INDEX:
        return typing_combined(resolver, doubtful(resolver, node->first, (Typing){0}),
                               doubtful(resolver, node, common_typing(leaves, node->first, NULL)));
    case NODE_NUMBER:
        return surely(node->name->length <= LONGEST_INT && !strpbrk(node->name->text, ".ex")
                          ? ORDINARY
                          : TYPING_KNOWN);
    case NODE_CONSTANT:
        return is_null(node) ? common_typing(leaves, NULL, NULL) : surely(ORDINARY);
    case NODE_STRING:
    case NODE_PARAMETER:
    case NODE_AND:
    case NODE_OR:
    case NODE_EXISTS:
        return surely(ORDINARY);
    case NODE_CAST:
        return typing_of_type(resolver, type_name(resolver, node->first->next));
    case NODE_CASE:
        return choice_typing(leaves, node, node_child(node, NODE_WHEN));
    case NODE_CHAIN:
        return chain_typing(leaves, node);
    case NODE_SYNTAX:
        return syntax_typing(leaves, node);
    case NODE_CALL:
        return call_typing(leaves, node);
    default:
        return doubtful(resolver, node, common_typing(leaves, node->first, NULL));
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
                             typing_combined(resolver, value_typing(own), value_typing(second)));
}

// A type that is known may still be one of several, which the doubts then tell apart.
Typing typing_of_stack(const Resolver *resolver, const Values *parts) {
    Typing first = value_typing(parts->items[0]);
    Typing all = first;
    EACH (const Value, part, *parts) {
        all = typing_combined(resolver, all, value_typing(*part));
    }
    return (Typing){(first.flags & TYPING_UNKNOWN) | (all.flags & TYPING_KNOWN),
                    doubt(resolver, hash_pair(typing_hash(first), typing_hash(all)))};
}

// SQLMesh is sure to find the columns of everyday syntax. Any other may stop it.
static bool note_rare_syntax(const Node *node, void *context) {
    Resolver *resolver = context;
    switch (node->kind) {
    case NODE_EXCLUDE:
    case NODE_REPLACE:
    case NODE_RENAME:
    case NODE_PATTERN:
    case NODE_POSITION:
    case NODE_LAMBDA:
    case NODE_PIVOT:
    case NODE_UNPIVOT:
    case NODE_PIPE:
    case NODE_NESTED:
    case NODE_MATCH:
    case NODE_LIMIT_BY:
    case NODE_UNMODELLED:
        break;
    default:
        if (!(node->flags & (FLAG_LATERAL | FLAG_RECURSIVE | FLAG_BY_NAME | FLAG_METHOD)) &&
            !(node->kind == NODE_COLUMN && node->first != node->last) &&
            !(node->kind == NODE_JOIN &&
              !name_among(node->name, "inner left right full cross ,"))) {
            return true;
        }
    }
    PUSH(resolver->arena, resolver->rare_syntax, hash_number(node->kind));
    return true;
}

// At the top of a query the first branch gives the type, and within one they all do.
const Relation *relation_typed_at_top(Resolver *resolver, const Relation *relation,
                                      const Node *query) {
    resolver->hurdles |= relation->repeats ? HURDLE_REPEATED_NAME : 0;
    if (resolver->infers_types && !resolver->lacks_schema) {
        node_walk(query, note_rare_syntax, resolver);
    }
    while (node_child(query, NODE_QUERY)) {
        query = node_child(query, NODE_QUERY);
    }
    if (!resolver->infers_types || !node_child(query, NODE_SETS)) {
        return relation;
    }
    Relation *top = relation_copy(resolver, relation);
    EACH (Column, column, top->columns) {
        if (column->value.doubt) {
            column->value.doubt = doubtful(resolver, query, value_typing(column->value)).doubt;
        }
    }
    return relation_finish(resolver->arena, top);
}

// The readers of the model share its hurdles, since they take their types from it.
static const Relation *under_hurdles(Resolver *resolver, const Relation *relation) {
    Hashes *rare = &resolver->rare_syntax;
    hashes_make_set(rare);
    const Name *hurdles = doubt(
        resolver, hash_pair(hash_number(resolver->hurdles), hash_list(rare->items, rare->count)));
    Relation *result = relation_copy(resolver, relation);
    EACH (Column, column, result->columns) {
        column->value = value_with_typing(
            column->value, (Typing){column->value.flags & (TYPING_UNKNOWN | FAITHFUL),
                                    doubts_of_both(resolver, column->value.doubt, hurdles)});
    }
    return relation_finish(resolver->arena, result);
}

const Relation *relation_as_inferred(Resolver *resolver, const Relation *relation) {
    const Model *model = resolver->unit->model;
    if (!resolver->infers_types || model->columns_rule != COLUMNS_PARTIAL) {
        return relation;
    }
    relation = resolver->hurdles || resolver->rare_syntax.count ? under_hurdles(resolver, relation)
                                                                : relation;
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
            PUSH(resolver->arena, doubts, doubt_hash(column->value.doubt));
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
            value_add_name(&own, column->value.doubt);
            column->value = value_under(resolver, column->value, own, ROLE_IDENTITY);
            column->value.flags |= all & TYPING_KNOWN ? TYPING_FAITHFUL : 0;
        }
    }
    return relation_finish(resolver->arena, result);
}
