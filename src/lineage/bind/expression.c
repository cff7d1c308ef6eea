// Expressions.
#include "lineage/bind/binder.h"
#include "lineage/bind/simplifier.h"
#include "sql/scan.h"

enum {
    DEEPEST_CHAIN = 64, // beyond which the rest of a + b + c is one flat node
};

static Expr *bind_subquery(Binder *binder, Scope *scope, const Node *node, Use use);

static void add_children(Binder *binder, Scope *scope, const Node *first, Expr *expr) {
    for (const Node *child = first; child; child = child->next) {
        expr_add(binder->tree, expr, bind_expression(binder, scope, child), ROLE_TRANSFORMATION);
    }
}

// Its kind and its name say what it is.
static Expr *bind_plainly(Binder *binder, Scope *scope, const Node *node, Expr *expr) {
    expr->name = node->name;
    expr->word = (Hash){node->kind, node->flags & FLAG_QUOTED && binder->dialect->quotes_keep_case};
    add_children(binder, scope, node->first, expr);
    return expr;
}

static Expr *bind_literal(Binder *binder, Scope *scope, const Node *node) {
    if (node->first) { // a prefix or further pieces, which we do not read
        return bind_plainly(binder, scope, node, expr_new(binder->tree, EXPR_OPAQUE, NULL));
    }
    Expr *literal = expr_new(binder->tree, EXPR_LITERAL, node->name);
    literal->index = node->kind;
    if (node->kind == NODE_STRING &&
        (name_has_symbol(node->name) || (binder->infers_types && strchr(node->name->text, '@')))) {
        literal->marks = EXPR_UNKNOWN;
    }
    literal->traits =
        expr_is_null(literal) && binder->dialect->storage_types_nulls ? VALUE_UNTYPED : 0;
    return expr_typed(binder->tree, literal);
}

// Adds the children from `first` on. Those of the node's own kind are opened up.
static void add_operands(Binder *binder, Scope *scope, const Node *first, NodeKind kind,
                         Expr *expr) {
    for (const Node *child = first; child; child = child->next) {
        if (child->kind == kind) {
            add_operands(binder, scope, child->first, kind, expr);
        } else {
            expr_add(binder->tree, expr, bind_expression(binder, scope, child),
                     ROLE_TRANSFORMATION);
        }
    }
}

static Expr *bind_logic(Binder *binder, Scope *scope, const Node *node) {
    Expr *logic = expr_new(binder->tree, node->kind == NODE_AND ? EXPR_AND : EXPR_OR, NULL);
    logic->marks = EXPR_UNORDERED;
    add_operands(binder, scope, node->first, node->kind, logic);
    return expr_typed(binder->tree, logic);
}

static Expr *bind_right_operand(Binder *binder, Scope *scope, const Node *step) {
    const char *word = step->first->kind == NODE_QUERY ? strrchr(step->name->text, ' ') : NULL;
    Expr *right = word && word_is_among(text_of(word + 1), "any all some")
                      ? bind_subquery(binder, scope, step->first, USE_VALUES)
                      : bind_expression(binder, scope, step->first);
    if (step->first->next) {
        right = expr_of(binder->tree, EXPR_OPAQUE, right, ROLE_IDENTITY);
        add_children(binder, scope, step->first->next, right);
    }
    return right;
}

static Expr *bind_chain(Binder *binder, Scope *scope, const Node *node) {
    Tree *tree = binder->tree;
    Expr *value = bind_expression(binder, scope, node->first);
    bool flat = false;
    for (const Node *step = node->first->next; step; step = step->next) {
        Expr *right = bind_right_operand(binder, scope, step);
        if (!flat && step != node->last && value->depth >= DEEPEST_CHAIN) {
            value = expr_of(tree, EXPR_OPAQUE, value, ROLE_TRANSFORMATION);
            flat = true;
        }
        if (flat) {
            expr_add(tree, value, right, ROLE_TRANSFORMATION);
            expr_mix_name(value, step->name);
        } else {
            Operator symbol = step->first->next ? OP_OTHER : operator_find(step->name, true);
            value = expr_operator(tree, symbol, value, right);
            value->name = symbol ? NULL : step->name;
            expr_typed(binder->tree, value);
            if (step->next) { // the last is checked as any expression is
                binder_check_types(binder, value, node);
            }
        }
        value->traits |= name_is(step->name, "collate") ? VALUE_LOOSE : 0;
    }
    if (binder->infers_types && !binder->lacks_schema && simplifier_may_misread(node)) {
        expr_mix(value, comparison_shape(node));
        value->marks |= EXPR_VERBATIM;
    }
    return value;
}

static bool is_list_of_literals(const Node *first) {
    for (const Node *item = first; item; item = item->next) {
        if (item->kind != first->kind || (item->kind != NODE_NUMBER && item->kind != NODE_STRING)) {
            return false;
        }
    }
    return first != NULL;
}

static void bind_membership(Binder *binder, Scope *scope, const Node *node, Expr *in) {
    const Node *list = node->first->next;
    const Expr *subject = bind_expression(binder, scope, node->first);
    expr_add(binder->tree, in, subject, ROLE_TRANSFORMATION);
    if (list && list == node->last && list->kind == NODE_QUERY) {
        expr_add(binder->tree, in, bind_subquery(binder, scope, list, USE_VALUES),
                 ROLE_TRANSFORMATION);
        return;
    }
    add_children(binder, scope, list, in);
    bool may_be_tuple = binder->dialect->lists_are_tuples &&
                        (subject->kind != EXPR_COLUMN || family_of(subject->type) == FAMILY_OTHER);
    in->marks |= is_list_of_literals(list) && !may_be_tuple ? EXPR_UNORDERED : 0;
}

// [f(e) FOR e IN list IF c]
static void bind_comprehension(Binder *binder, Scope *scope, const Node *node, Expr *value) {
    EACH_CHILD (child, node) {
        const Type *list = value->count ? value->operands[0]->type : NULL;
        scope->element = family_of(list) == FAMILY_ARRAY ? list->element : NULL;
        expr_add(binder->tree, value, bind_expression(binder, scope, child), ROLE_TRANSFORMATION);
    }
}

static Expr *bind_other_syntax(Binder *binder, Scope *scope, const Node *node) {
    Tree *tree = binder->tree;
    Expr *value = expr_new(tree, EXPR_OPERATOR, NULL);
    value->index = node->first ? operator_find(node->name, false) : OP_OTHER;
    value->name = value->index ? NULL : node->name;
    value->word = hash_number(!value->index); // it is no infix operator of that name
    const Diagnostic *refusal = binder->refusal;
    if (value->index == OP_IN || value->index == OP_NOT_IN) {
        bind_membership(binder, scope, node, value);
    } else if (name_is(node->name, "comprehension")) {
        bind_comprehension(binder, scope, node, value);
    } else {
        add_children(binder, scope, node->first, value);
    }
    value->traits = name_is(node->name, "collate") ? VALUE_LOOSE | VALUE_COLLATED : 0;
    value->marks |= name_is(node->name, "ungrouped") ? EXPR_VERBATIM : 0;
    if (name_is(node->name, "disputed")) { // what its tree puts in any order may not be so
        expr_add(tree, value, bind_definitions(binder, scope, node), ROLE_POSSIBLE);
        binder->refusal = refusal;
        expr_mix(value, sql_scan_hash(binder->dialect, span_at(binder, node)));
        value->marks |= EXPR_VERBATIM;
    }
    if (value->index == OP_NEGATE && node->first->kind == NODE_NUMBER &&
        node->first->flags & FLAG_PARENTHESISED) {
        expr_mix_number(value, 1); // -128 may be one literal, and of a smaller type than -(128)
    }
    return expr_typed(binder->tree, value);
}

static Expr *bind_case(Binder *binder, Scope *scope, const Node *node) {
    Expr *choice = expr_new(binder->tree, EXPR_CASE, NULL);
    choice->node = node;
    EACH_CHILD (part, node) {
        bool branch = part->kind == NODE_WHEN || part->kind == NODE_ELSE;
        choice->marks |= branch ? 0 : EXPR_SIMPLE;
        if (part->kind != NODE_ELSE) {
            expr_add(binder->tree, choice,
                     bind_expression(binder, scope, branch ? part->first : part), ROLE_CONDITIONAL);
        }
        if (branch) {
            expr_add(binder->tree, choice, bind_expression(binder, scope, part->last),
                     ROLE_TRANSFORMATION);
        }
    }
    return expr_typed(binder->tree, choice);
}

static Expr *bind_cast(Binder *binder, Scope *scope, const Node *node) {
    const Expr *operand = bind_expression(binder, scope, node->first);
    const Node *type = node->first->next;
    Expr *cast = bind_cast_to(binder, scope, node->name, operand, type);
    if (type->next) {
        cast->marks &= ~EXPR_FOLLOWED;
        cast->type = type_written(binder, type);
        add_children(binder, scope, type->next, cast);
    }
    // T-SQL's {d '2020-01-31'} is a datetime, and PostgreSQL's CHAR 'abc' has no size.
    if (name_is(node->name, "literal") &&
        (binder->dialect->id == DIALECT_TSQL || cast->type->flags & TYPE_PADDED)) {
        cast->type = NULL;
    }
    if (binder->dialect->all_ignores_collation && binder->unit->model->properties.count &&
        family_of(cast->type) == FAMILY_OTHER) {
        cast->traits |= VALUE_COLLATED; // by a type of the project's own
    }
    if (binder->dialect->casts_text && !(operand->flags & HAS_VARYING)) {
        expr_mix(cast, hash_text(span_text(span_at(binder, node))));
    }
    return expr_typed(binder->tree, cast);
}

typedef struct {
    Binder *binder;
    const Name *key;
    bool found;
} DotSearch;

static bool find_dotted(const Node *node, void *context) {
    DotSearch *search = context;
    const Node *head =
        node->kind == NODE_COLUMN || node->kind == NODE_QUALIFIER ? node->first : NULL;
    search->found |= node->kind == NODE_STAR || node->kind == NODE_QUERY ||
                     (head && head->name && key_of(search->binder, head) == search->key);
    return !search->found;
}

// `j -> k` may be JSON's arrow, and versions of DuckDB from before `lambda j: k` let a column beat
// a parameter. Before a dot, one still does.
static bool column_may_win(Binder *binder, const Node *lambda, const Name *key) {
    const Node *first = lambda->first->first;
    if (!first ||
        !text_has_word(span_text((Span){binder->source, lambda->start, first->start}), "lambda")) {
        return true;
    }
    DotSearch search = {binder, key, false};
    node_walk(lambda->last, find_dotted, &search);
    return search.found;
}

static Expr *bind_lambda(Binder *binder, Scope *scope, const Node *node) {
    Tree *tree = binder->tree;
    const Parameter *outside = scope->parameters;
    Expr *lambda = expr_part(tree, PART_LAMBDA);
    lambda->marks = EXPR_VERBATIM;
    uint32_t position = 0;
    EACH_CHILD (name, node->first) {
        Expr *own = expr_opaque(tree, "parameter");
        own->word = (Hash){scope->lambda_depth, position};
        own->flags |= HAS_PARAMETER;
        own->type = position++ ? NULL : type_unfollowed(tree, scope->element);
        Parameter parameter = {key_of(binder, name), own, scope->parameters};
        const Expr *shadowed =
            binder->dialect->method_calls && column_may_win(binder, node, parameter.key)
                ? ranges_find(binder, &scope->from.ranges, parameter.key, false).expr
                : NULL;
        if (shadowed) {
            expr_add(tree, lambda, shadowed, ROLE_POSSIBLE);
            own->type = NULL;
        }
        scope->parameters = arena_copy(binder->arena, &parameter, sizeof parameter);
    }
    scope->element = NULL;
    lambda->word = (Hash){position, scope->lambda_depth++};
    expr_add(tree, lambda, bind_expression(binder, scope, node->last), ROLE_TRANSFORMATION);
    scope->lambda_depth--;
    scope->parameters = outside;
    return lambda;
}

static const Type *type_of_rows(Binder *binder, const Heading *heading) {
    Fields fields = {0};
    EACH (const Column, column, heading->columns) {
        if (column->remainder) {
            return NULL;
        }
        PUSH(binder->arena, fields,
             (Field){column->name, column->key, column->type, column->name_hash, column->flags,
                     column->at});
    }
    return type_of_struct(binder->tree, fields);
}

static Expr *bind_subquery(Binder *binder, Scope *scope, const Node *node, Use use) {
    uint32_t earlier = binder->correlated.count;
    const Query *query = bind_query(binder, scope_inside(scope), node);
    const Heading *heading = &query->heading;
    Expr *subquery = expr_subquery(binder->tree, query, use);
    bool yields = use != USE_EXISTS;
    if (yields && !heading->as_struct && heading->columns.count > 1) {
        binder_require(binder, heading->columns.count);
    }
    if (yields && (heading->as_struct || (heading->columns.count != 1 && use == USE_SCALAR))) {
        subquery->word = expr_whole_query(binder, query, ROLE_IDENTITY)->word;
    }
    subquery->type =
        !yields              ? binder->dialect->irregular_logic ? NULL : &type_boolean
        : heading->as_struct ? type_of_rows(binder, heading)
        : heading->columns.count == 1 && !(heading->columns.items->flags & COLUMN_EXPANDS)
            ? heading->columns.items->type
            : NULL;
    if (aggregates_are_buried(binder, scope, query, node, earlier, false)) {
        expr_mix(subquery, syntax_hash(binder, node, false));
        subquery->marks |= EXPR_VERBATIM;
    }
    if (scope->may_aggregate && scope->clause >= CLAUSE_GROUP_BY) {
        PUSH(binder->arena, scope->doubts, expr_copy(binder->tree, subquery));
    }
    scope->may_aggregate = false;
    aggregates_leave(binder, scope, earlier);
    binder->merges |= use != USE_SCALAR;
    scope->last_query = query;
    return subquery;
}

// #2 or $2: a column by its place, in a table or in the whole FROM.
static Expr *bind_position(Binder *binder, Scope *scope, const Node *node) {
    const Node *rest = NULL;
    const Range *named =
        node->first ? ranges_named(binder, &scope->from.ranges, node->first, &rest) : NULL;
    unsigned long place = strtoul(node->name->text, NULL, 10);
    Range range = named ? *named : from_star(binder, &scope->from);
    if ((node->first && !named) || place < 1 || place > heading_placed_count(range.heading)) {
        return bind_unmodelled(binder, scope, node);
    }
    Expr *value = range_read(binder, &range, (uint32_t)place - 1);
    value->flags |= HAS_BARE;
    return value;
}

static Expr *bind_index(Binder *binder, Scope *scope, const Node *node) {
    const Expr *container = bind_expression(binder, scope, node->first);
    const Node *index = node->first->next;
    const Type *type = container->type;
    if (family_of(type) == FAMILY_STRUCT && type->flags & TYPE_BUILT &&
        index->kind == NODE_STRING && !index->first) {
        return expr_field(binder, container, index);
    }
    Expr *element = expr_element(binder, container, hash_number(0));
    add_children(binder, scope, index, element);
    if (family_of(type) == FAMILY_STRUCT && index->kind == NODE_STRING && !index->first) {
        element->type = expr_field(binder, container, index)->type;
        return element;
    }
    return expr_typed(binder->tree, element);
}

// It might be an aggregate, or return rows.
static Expr *bind_strange(Binder *binder, Scope *scope, const Node *node) {
    if (name_is(node->name, ":=")) {
        binder_give_up(binder, "unsupported", span_at(binder, node),
                       "a variable that carries values between columns and rows is not modelled");
    }
    Expr *value = bind_unmodelled(binder, scope, node);
    value->flags |= HAS_DOUBT;
    if (scope->clause >= CLAUSE_GROUP_BY) {
        PUSH(binder->arena, scope->doubts,
             expr_step(binder, expr_copy(binder->tree, value), "expression", node));
    }
    return value;
}

static Expr *bind_parameter(Binder *binder, Scope *scope, const Node *node) {
    const Variable *variable =
        binder->variables
            ? variable_named(binder, variable_key(binder->worker, name_text(node->name)))
            : NULL;
    // T-SQL's $IDENTITY, $ROWGUID and $node_id are columns.
    bool is_column = binder->dialect->typed_methods && node->name->text[0] == '$' &&
                     ascii_is_word(node->name->text[1]);
    return variable    ? variable_read(binder, scope, variable, NULL)
           : is_column ? bind_unmodelled(binder, scope, node)
                       : bind_syntax(binder, scope, node);
}

static Expr *bind_by_kind(Binder *binder, Scope *scope, const Node *node) {
    Tree *tree = binder->tree;
    switch (node->kind) {
    case NODE_COLUMN:
        return bind_column(binder, scope, node);
    case NODE_CONSTANT:
    case NODE_NUMBER:
    case NODE_STRING:
        return bind_literal(binder, scope, node);
    case NODE_WORD:
        return expr_new(tree, EXPR_WORD, node->name);
    case NODE_LIST:
    case NODE_ITEM:
    case NODE_ARGUMENT:
        return bind_plainly(binder, scope, node, expr_new(tree, EXPR_OPAQUE, NULL));
    case NODE_FRAME:
        return bind_plainly(binder, scope, node, expr_part(tree, PART_FRAME));
    case NODE_CALL:
        return bind_call(binder, scope, node);
    case NODE_CHAIN:
        return bind_chain(binder, scope, node);
    case NODE_AND:
    case NODE_OR:
        return bind_logic(binder, scope, node);
    case NODE_SYNTAX:
        return bind_other_syntax(binder, scope, node);
    case NODE_CASE:
        return bind_case(binder, scope, node);
    case NODE_CAST:
        return bind_cast(binder, scope, node);
    case NODE_FIELD:
        return bind_field(binder, scope, node);
    case NODE_INDEX:
        return bind_index(binder, scope, node);
    case NODE_ARRAY:
        return bind_array(binder, scope, node);
    case NODE_ROW:
        return bind_row(binder, scope, node);
    case NODE_STRUCT:
        return bind_struct(binder, scope, node);
    case NODE_LAMBDA:
        return bind_lambda(binder, scope, node);
    case NODE_QUERY:
        return bind_subquery(binder, scope, node, USE_SCALAR);
    case NODE_EXISTS:
        return bind_subquery(binder, scope, node->first, USE_EXISTS);
    case NODE_POSITION:
        return bind_position(binder, scope, node);
    case NODE_COLUMNS:
        if (scope->item && scope->item->matched && !(node->flags & FLAG_UNPACKED)) {
            return expr_copy(tree, scope->item->matched->expr);
        }
        return star_value(binder, scope, node);
    case NODE_STAR:
        return star_value(binder, scope, node);
    case NODE_PARAMETER:
        return bind_parameter(binder, scope, node);
    case NODE_TYPE:
    case NODE_NAME:
    case NODE_OPTION:
    case NODE_TABLE:
    case NODE_DEFINITION:
        return bind_syntax(binder, scope, node);
    default:
        return bind_strange(binder, scope, node);
    }
}

static bool is_batch_bound(const Node *node) {
    if (node->kind != NODE_PARAMETER && node->kind != NODE_STRING && node->kind != NODE_COLUMN) {
        return false;
    }
    const char *name = node->name->text;
    // What a template makes of one is a symbol that is called after it.
    return strstr(name, "@start_") || strstr(name, "@end_") || strstr(name, "«start_") ||
           strstr(name, "«end_");
}

Expr *bind_expression(Binder *binder, Scope *scope, const Node *node) {
    if (!binder_enter(binder, node)) {
        return expr_absent(binder);
    }
    Expr *value = bind_by_kind(binder, scope, node);
    if (value->count) {
        binder_check_types(binder, value, node);
    }
    if (binder->infers_types && (node->kind == NODE_PARAMETER || node->kind == NODE_STRING)) {
        value->node = node;
    }
    if (binder->is_batched && is_batch_bound(node)) {
        value->traits |= VALUE_BOUND | VALUE_BATCH;
    }
    tree_leave(binder->tree);
    return value;
}

// TRUE, or the 1 = 1 that generated SQL starts its conditions with.
static bool is_plainly_true(const Node *node) {
    if (node->kind == NODE_CONSTANT) {
        return name_is(node->name, "true");
    }
    const Node *step = node->kind == NODE_CHAIN ? node->first->next : NULL;
    return step && !step->next && name_is(step->name, "=") && node->first->kind == NODE_NUMBER &&
           step->first->kind == NODE_NUMBER && step->first->name == node->first->name;
}

void bind_conjuncts(Binder *binder, Scope *scope, const Node *node, const char *what,
                    Exprs *conjuncts) {
    if (node->kind == NODE_AND) {
        EACH_CHILD (child, node) {
            bind_conjuncts(binder, scope, child, what, conjuncts);
        }
    } else if (!is_plainly_true(node)) {
        Expr *conjunct = expr_step(binder, bind_expression(binder, scope, node), what, node);
        binder_check_condition(binder, conjunct, node);
        PUSH(binder->arena, *conjuncts, conjunct);
    }
}

Expr *bind_sort_key(Binder *binder, Scope *scope, const Node *key, const Expr *value) {
    Expr *sorted = expr_part(binder->tree, PART_KEY);
    expr_add(binder->tree, sorted, value, ROLE_IDENTITY);
    for (const Node *word = key->first->next; word; word = word->next) {
        if (word->kind != NODE_WORD || !name_is(word->name, "asc")) {
            expr_add(binder->tree, sorted, bind_expression(binder, scope, word), ROLE_POSSIBLE);
        }
    }
    return sorted;
}
