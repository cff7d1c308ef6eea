// Actions that build expressions.
#include "grammar/actions.h"

static bool is_bare(const Node *node, NodeKind kind) {
    return node->kind == kind && !(node->flags & FLAG_PARENTHESISED);
}

Node *parenthesised(Parser *p, Node *expression) {
    expression->flags &= (uint16_t)~FLAGS_OF_BARE;
    return flagged(spanning(p, expression), FLAG_PARENTHESISED);
}

// The left operand goes on if it is of that kind, so that long chains stay flat.
static Node *continued(Parser *p, NodeKind kind, Node *left) {
    if (left->kind != kind) {
        return ADD(tree_new(p, kind, NULL), left);
    }
    left->flags = 0;
    return left;
}

Node *connective(Parser *p, NodeKind kind, Node *left, Node *right) {
    Operands operands = operands_open(p, &left, &right);
    return operands_close(p, operands, ADD(continued(p, kind, left), right));
}

Node *prefixed(Parser *p, const Name *operation, Node *operand) {
    Operands operands = operands_open(p, &(Node *){NULL}, &operand);
    return operands_close(p, operands, NODE(SYNTAX, operation, operand));
}

Node *suffixed(Parser *p, NodeKind kind, Node *operand, const Name *operation, Node *more) {
    Operands operands = operands_open(p, &operand, &(Node *){NULL});
    return operands_close(p, operands, ADD(tree_new(p, kind, operation), operand, more));
}

// Where we cannot be sure how an engine groups two operators, the tree of `a op b op c` must equal
// that of neither way of writing it with parentheses.
static Node *ungrouped(Parser *p, Node *operand) {
    return around(p, NODE_SYNTAX, NAME("ungrouped"), operand);
}

static Node *beside_concat(Parser *p, Node *operand, const Name *operation) {
    if (!is_bare(operand, NODE_CHAIN) && !(operand->flags & FLAG_BARE_PREDICATE)) {
        return operand;
    }
    bool is_concat = operand->kind == NODE_CHAIN && name_is(operand->last->name, "||");
    return name_is(operation, "||") && !is_concat ? ungrouped(p, operand) : operand;
}

static Node *chained(Parser *p, Node *left, const Name *operation, Node *right, unsigned flags) {
    Operands operands = operands_open(p, &left, &right);
    if (has_form(p, FORM_UNSURE_CONCAT)) {
        left = beside_concat(p, left, operation);
        right = beside_concat(p, right, operation);
    }
    Node *step = NODE(OPERATION, operation, right);
    step->start = right->start;
    return operands_close(p, operands, flagged(ADD(continued(p, NODE_CHAIN, left), step), flags));
}

Node *binary(Parser *p, Node *left, const Name *operation, Node *right) {
    return chained(p, left, operation, right, 0);
}

static Node *beside_predicate(Parser *p, Node *operand) {
    bool is_unsure =
        operand && (operand->flags & FLAG_BARE_PREDICATE) && !has_form(p, FORM_KNOWN_PREDICATES);
    return is_unsure ? ungrouped(p, operand) : operand;
}

Node *comparison(Parser *p, Node *left, const Name *operation, Node *right) {
    bool doubled =
        text_starts_with(name_text(operation), "==") && p->lexical & SPELL_DISPUTED_OPERATORS;
    return chained(p, beside_predicate(p, left), doubled ? NAME(operation->text + 1) : operation,
                   beside_predicate(p, right), doubled ? FLAGS_OF_BARE : FLAG_BARE_PREDICATE);
}

Node *predicate(Parser *p, const Name *word, Node *value, Node *second, Node *third) {
    Operands operands = operands_open(p, &value, third ? &third : &(Node *){NULL});
    Node *node = NODE(SYNTAX, word, beside_predicate(p, value), beside_predicate(p, second),
                      beside_predicate(p, third));
    return operands_close(p, operands, flagged(node, FLAG_BARE_PREDICATE));
}

static bool is_alias(Parser *p, const Name *name) {
    if (!p->aliases.count) {
        *map_slot(p->arena, &p->aliases, map_key(p)) = p;
        for (const Token *token = p->first; token < p->end; token++) {
            if (is_word(token, "as") && is_name(token + 1)) {
                *map_slot(p->arena, &p->aliases, map_key(token[1].name)) = p;
            }
        }
    }
    return map_get(&p->aliases, map_key(name));
}

// ClickHouse's `x IN t`. It could also be a column that holds an array, so it reads both.
static Node *table_or_column(Parser *p, Node *column) {
    Node *table = spanning(p, as_kind(column, NODE_TABLE));
    table->flags &= FLAG_QUOTED;
    return NODE(UNMODELLED, NAME("table or column"), NODE(QUERY, NULL, select_all(p, table)));
}

static bool may_be_table(Parser *p, const Node *node) {
    return has_form(p, FORM_IN_TABLE) && node->kind == NODE_COLUMN && !is_alias(p, node->name);
}

Node *in_list(Parser *p, const Name *word, Node *value, Node *items) {
    if (items->first == items->last && may_be_table(p, items->first)) {
        items = table_or_column(p, items->first);
    }
    return predicate(p, word, value, items, NULL);
}

// Some engines read x IN ((SELECT ...)) as a list of one scalar subquery.
Node *in_query(Parser *p, const Token *in, Node *value, Node *query) {
    const Token *opening = in + in->taken;
    bool is_doubled = opening[1].symbol == '(' && opening[1].partner + 2 == opening->partner;
    bool is_unsure = is_doubled && !has_form(p, FORM_KNOWN_PREDICATES);
    return predicate(p, in->word, value, is_unsure ? ungrouped(p, query) : query, NULL);
}

Node *membership(Parser *p, Node *value, const Name *word, Node *collection) {
    return comparison(p, value, word,
                      may_be_table(p, collection) ? table_or_column(p, collection) : collection);
}

// Makes a node's own name the last of its qualifiers.
static Node *qualifiers_of(Parser *p, Node *node) {
    Node *name = EMPTY(NAME, node->name);
    name->flags = node->flags & FLAG_QUOTED;
    name->start = node->last ? node->last->end + 1 : node->start;
    name->end = node->end;
    node->name = NULL;
    node->flags = 0;
    return adopt(p, node, name);
}

static bool is_path(const Node *node) {
    return (node->kind == NODE_FIELD || node->kind == NODE_INDEX) && (node->flags & FLAG_PATH);
}

Node *member(Parser *p, Node *owner, const Token *name) {
    if (!is_bare(owner, NODE_COLUMN)) {
        return flagged(NAMED(FIELD, name, owner), is_path(owner) ? FLAG_PATH : 0);
    }
    qualifiers_of(p, owner)->name = name->word;
    return flagged(spanning(p, owner), name->kind == LEXEME_QUOTED ? FLAG_QUOTED : 0);
}

static bool is_slice(const Node *node) {
    return is_bare(node, NODE_SYNTAX) && name_is(node->name, "slice");
}

// In PostgreSQL a[1:2][1] is one slice in two dimensions, and (a[1:2])[1] an element of a slice.
static Node *dimension(Parser *p, Node *owner) {
    return p->dialect->row_types ? ungrouped(p, owner) : owner;
}

Node *subscript(Parser *p, Node *owner, Node *index) {
    index = index->kind == NODE_STAR ? EMPTY(WORD, NAME("*")) : index;
    unsigned flags = is_path(owner) ? FLAG_PATH : 0;
    owner = is_slice(owner) ? dimension(p, owner) : owner;
    return flagged(suffixed(p, NODE_INDEX, owner, NULL, index), flags);
}

Node *sliced(Parser *p, Node *owner, Node *bounds) {
    owner = is_slice(owner) || is_bare(owner, NODE_INDEX) ? dimension(p, owner) : owner;
    return suffixed(p, NODE_SYNTAX, owner, NAME("slice"), bounds);
}

Node *qualified_star(Parser *p, Node *owner) {
    return NODE(STAR, NULL,
                is_bare(owner, NODE_COLUMN) ? as_kind(qualifiers_of(p, owner), NODE_LIST) : owner);
}

Node *qualified_position(Parser *p, Node *owner, const Token *position) {
    if (!is_bare(owner, NODE_COLUMN)) {
        return NAMED(FIELD, position, owner);
    }
    return NAMED(POSITION, position, take_children(p, qualifiers_of(p, owner)));
}

static Node *as_items(Parser *p, Node *arguments) {
    Node *items = EMPTY(SEQUENCE, NULL);
    for (Node *argument; (argument = take_first(arguments));) {
        adopt(p, items,
              argument->kind == NODE_ITEM ? argument : around(p, NODE_ITEM, NULL, argument));
    }
    return items;
}

Node *call_of(Parser *p, Node *owner, const Token *name, Node *arguments) {
    unsigned flags = arguments ? arguments->flags & FLAG_DISTINCT : 0;
    if (!owner && !flags && name->rows) {
        if (has_form(p, FORM_COLUMNS) && is_word(name, "columns")) {
            return NODE(COLUMNS, NULL, arguments);
        }
        if (has_form(p, FORM_STRUCT_CALLS) && is_word(name, "struct")) {
            return NODE(STRUCT, NULL, as_items(p, arguments));
        }
    }
    if (owner && is_bare(owner, NODE_COLUMN)) {
        as_kind(qualifiers_of(p, owner), NODE_QUALIFIER);
    } else if (owner) {
        flags |= FLAG_METHOD;
    }
    return flagged(NAMED(CALL, name, owner, arguments), flags);
}

Node *parametric(Parser *p, Node *call, Node *arguments) {
    Node *parameters = as_kind(take_children(p, call), NODE_LIST);
    return flagged(ADD(call, parameters, arguments),
                   arguments ? arguments->flags & FLAG_DISTINCT : 0);
}

void modify_columns(Parser *p, Node *columns, Node *modifier) {
    if (columns->kind != NODE_COLUMNS) {
        refuse_node(p, modifier, "this can only follow * or COLUMNS(...)");
    }
    ADD(columns, modifier);
}

Node *constructed(Parser *p, Node *type, Node *arguments) {
    return name_is(type->name, "struct") ? NODE(STRUCT, NULL, type, as_items(p, arguments))
                                         : NODE(ARRAY, NULL, type, arguments);
}

// The keys of {a: 1, 'b': 2} are names. With any other key it is a function of keys and values.
Node *struct_of(Parser *p, Node *entries) {
    for (const Node *key = entries ? entries->first : NULL; key; key = key->next->next) {
        if (key->first || (key->kind != NODE_STRING && !is_bare(key, NODE_COLUMN))) {
            return NODE(SYNTAX, NAME("object"), entries);
        }
    }
    Node *fields = EMPTY(STRUCT, NULL);
    for (Node *key; (key = take_first(entries));) {
        key->flags = key->kind == NODE_STRING ? FLAG_QUOTED : key->flags;
        adopt(p, fields, adopt(p, as_kind(key, NODE_ITEM), take_first(entries)));
    }
    return fields;
}

static Node *lambda_over(Parser *p, const Node *names, Node *body) {
    Node *parameters = EMPTY(LIST, NULL);
    EACH_CHILD (name, names) {
        Node *copy = arena_copy(p->arena, name, sizeof *name);
        copy->next = NULL;
        adopt(p, parameters, copy);
    }
    return NODE(LAMBDA, NULL, parameters, body);
}

Node *comprehension(Parser *p, Node *value, Node *names, Node *list, Node *condition) {
    return NODE(SYNTAX, NAME("comprehension"), list, lambda_over(p, names, value),
                condition ? lambda_over(p, names, condition) : NULL);
}

Node *type_named(Parser *p, Node *qualifier, const Token *name) {
    Node *type = tree_named(p, NODE_TYPE, name);
    type->name = type->flags & FLAG_QUOTED ? type->name : type->name->lower;
    return ADD(type, qualifier ? around(p, NODE_QUALIFIER, NULL, as_words(p, qualifier)) : NULL);
}

// The columns of NESTED PATH are columns of the whole. The first holds the path as an option, and
// the others an empty one.
Node *nested_columns(Parser *p, Node *path, Node *columns) {
    Node *flat = EMPTY(SEQUENCE, NULL);
    for (Node *column; (column = take_first(columns));) {
        adopt(p, flat, adopt(p, column, flat->first ? EMPTY(OPTION, path->name) : path));
    }
    return flat;
}
