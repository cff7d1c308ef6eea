// DuckDB 2.0 has a parser of its own, which groups some operators differently from 1.5:
//
//     a ~ b || c      (a ~ b) || c in 1.5, and a ~ (b || c) in 2.0
//
// No tree is right for both. So an expression that holds such a pair without parentheses is wrapped
// whole in `disputed`, and is the same only if it is written the same.
#include "grammar/actions.h"

// Operators that both releases treat alike among themselves.
typedef enum {
    CLASS_NONE, // no operator, or one in parentheses
    CLASS_LOGIC,
    CLASS_PREDICATE,
    CLASS_QUANTIFIED, // = ANY (a)
    CLASS_MEMBERSHIP, // IN without parentheses
    CLASS_MATCH,      // ~, ~~ and ==: ordinary operators in 1.5, and predicates in 2.0
    CLASS_ARROW,
    CLASS_OTHER,
    CLASS_BITWISE,
    CLASS_ARITHMETIC,
    CLASS_ZONE,
    CLASS_SUFFIX, // COLLATE, :: and [1]
    CLASS_FACTORIAL,
} Class;

#define ONE(class) (1U << CLASS_##class)

enum {
    ANY_CLASS = ~ONE(NONE),
    PREDICATES = ONE(PREDICATE) | ONE(QUANTIFIED) | ONE(MEMBERSHIP) | ONE(MATCH),
    SYMBOLS = ONE(ARROW) | ONE(OTHER) | ONE(BITWISE),
};

// For an operator, the operands on each side that it is disputed with, as our tree groups them.
static const struct {
    unsigned left, right;
} disputes[] = {
    [CLASS_LOGIC] = {0, 0},
    [CLASS_PREDICATE] = {ONE(QUANTIFIED) | ONE(MEMBERSHIP) | ONE(MATCH), ONE(MATCH)},
    [CLASS_QUANTIFIED] = {PREDICATES, 0},
    [CLASS_MEMBERSHIP] = {PREDICATES, ANY_CLASS},
    [CLASS_MATCH] = {PREDICATES | ONE(LOGIC), PREDICATES | SYMBOLS | ONE(LOGIC)},
    [CLASS_ARROW] = {PREDICATES | ONE(LOGIC), ANY_CLASS & ~(ONE(SUFFIX) | ONE(ARITHMETIC))},
    [CLASS_OTHER] = {PREDICATES, 0},
    [CLASS_BITWISE] = {PREDICATES | ONE(ARROW) | ONE(OTHER), 0},
    [CLASS_ARITHMETIC] = {PREDICATES, ONE(OTHER)},
    [CLASS_ZONE] = {PREDICATES, ONE(SUFFIX) | ONE(OTHER)},
    [CLASS_SUFFIX] = {ONE(QUANTIFIED), 0},
    [CLASS_FACTORIAL] = {ANY_CLASS, 0},
};

static Class class_of_symbol(const Name *symbol) {
    return name_among(symbol, "= <> < <= > >=")                       ? CLASS_PREDICATE
           : name_among(symbol, "+ - * / % ^ // **")                  ? CLASS_ARITHMETIC
           : name_among(symbol, "-> ->>")                             ? CLASS_ARROW
           : name_among(symbol, "& | << >>")                          ? CLASS_BITWISE
           : name_among(symbol, "== ~ !~ ~* !~* ~~ !~~ ~~* !~~* ~~~") ? CLASS_MATCH
                                                                      : CLASS_OTHER;
}

static Class class_of_infix(const Name *operation) {
    Text text = name_text(operation);
    if (text_ends_with(text, " any") || text_ends_with(text, " all")) {
        return CLASS_QUANTIFIED;
    }
    if (!ascii_is_word(*text.data)) {
        return class_of_symbol(operation);
    }
    return name_is(operation, "in") || name_is(operation, "not in") ? CLASS_MEMBERSHIP
           : name_is(operation, "at time zone")                     ? CLASS_ZONE
           : text_starts_with(text, "operator")                     ? CLASS_OTHER
                                                                    : CLASS_PREDICATE;
}

static Class class_of_syntax(const Node *node) {
    const Name *word = node->name;
    if (node->flags & FLAG_BARE_PREDICATE) {
        return CLASS_PREDICATE;
    }
    return name_is(word, "not")                ? CLASS_LOGIC
           : name_among(word, "+ -")           ? CLASS_ARITHMETIC
           : name_is(word, "!")                ? CLASS_FACTORIAL
           : name_among(word, "collate slice") ? CLASS_SUFFIX
           : !ascii_is_word(*word->text)       ? CLASS_OTHER
                                               : CLASS_NONE;
}

// Of the operator that is applied last.
static Class class_of(const Node *node) {
    switch (node && !(node->flags & FLAG_PARENTHESISED) ? node->kind : NODE_COLUMN) {
    case NODE_AND:
    case NODE_OR:
        return CLASS_LOGIC;
    case NODE_CHAIN:
        return node->flags & FLAG_DOUBLE_EQUALS ? CLASS_MATCH : class_of_infix(node->last->name);
    case NODE_SYNTAX:
        return class_of_syntax(node);
    case NODE_CAST:
    case NODE_INDEX:
        return CLASS_SUFFIX;
    default:
        return CLASS_NONE;
    }
}

static Class open_operand(Node **operand, bool *disputed) {
    Node *node = *operand;
    if (node && node->kind == NODE_SYNTAX && !(node->flags & FLAG_PARENTHESISED) &&
        name_is(node->name, "disputed")) {
        *operand = node->first;
        *disputed = true;
    }
    Class class = class_of(*operand);
    *disputed |= class == CLASS_FACTORIAL;
    return class;
}

Operands operands_open(const Parser *p, Node **left, Node **right) {
    Operands operands = {0};
    if (p->lexical & SPELL_DISPUTED_OPERATORS) {
        operands.left = 1U << open_operand(left, &operands.disputed);
        operands.right = 1U << open_operand(right, &operands.disputed);
    }
    return operands;
}

Node *operands_close(Parser *p, Operands operands, Node *result) {
    if (!((operands.left | operands.right) & ANY_CLASS) && !operands.disputed) {
        return result;
    }
    Class class = class_of(result);
    bool disputed = operands.disputed || operands.left & disputes[class].left ||
                    operands.right & disputes[class].right;
    return disputed ? around(p, NODE_SYNTAX, NAME("disputed"), result) : result;
}
