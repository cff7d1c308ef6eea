// The syntax tree of Python. As in sql/ast.h, `name: children` describes each kind.
#pragma once

#include "template/python/tokens.h"
#include "template/syntax.h"

typedef enum {
    // ---- Statements. Any expression is one too.
    PY_BLOCK,    // : statement*
    PY_UNREAD,   // one that does not parse, or is of a kind that is never run
    PY_ASSIGN,   // : target+, expression
    PY_FIELD,    // name: expression?. It has an annotation
    PY_AUGMENT,  // operator: target, expression
    PY_IF,       // : condition, BLOCK, (IF | BLOCK)?
    PY_FOR,      // : target, iterable, BLOCK
    PY_WHILE,    // : condition, BLOCK
    PY_RETURN,   // : expression?
    PY_RAISE,    //
    PY_BREAK,    //
    PY_CONTINUE, //
    // `constant` is the module. The child is the NAME that is taken from it, and `name` is bound.
    PY_IMPORT,    // name: NAME?
    PY_DEF,       // name: LIST of decorators, LIST of PARAMETER, BLOCK
    PY_CLASS,     // name: LIST of decorators, LIST of bases, BLOCK
    PY_PARAMETER, // name: annotation or EMPTY, default?. `op` counts its stars
    // ---- Expressions
    PY_EMPTY,         // a part that is left out
    PY_CONSTANT,      //
    PY_FORMAT,        // : expression*. An f-string, whose `constant` is for str.format
    PY_NAME,          // name
    PY_ATTRIBUTE,     // name: expression
    PY_INDEX,         // : expression, expression or SLICE
    PY_SLICE,         // : three of expression or EMPTY
    PY_CALL,          // : expression, argument*
    PY_KEYWORD,       // name: expression
    PY_SPREAD,        // : expression. `op` counts its stars
    PY_LIST,          // : expression*. `op` is a ListKind
    PY_DICT,          // : (PAIR | SPREAD)*
    PY_PAIR,          // : key, value
    PY_COMPREHENSION, // : expression or PAIR, (FOR | condition)+. `op` is a ListKind
    PY_LAMBDA,        // as DEF
    PY_CONDITIONAL,   // : condition, expression, expression
    PY_AND,           // : expression, expression
    PY_OR,            // : expression, expression
    PY_NOT,           // : expression
    PY_UNARY,         // operator: expression
    PY_BINARY,        // operator: expression, expression
    PY_COMPARE,       // : expression, OPERAND+
    PY_OPERAND,       // operator: expression
} PyKind;

// The operators that Jinja lacks. They follow on from Operator.
enum {
    OPERATOR_IS = OPERATOR_NOT_IN + 1,
    OPERATOR_IS_NOT,
    OPERATOR_BIT_AND,
    OPERATOR_BIT_OR,
    OPERATOR_INVERT,
};

typedef struct Py Py;
struct Py {
    uint8_t kind; // PyKind
    uint8_t op;
    const Name *name;
    Object constant;
    PythonTokens tokens;
    Py *first, *last, *next;
};

#define EACH_PY(child, parent) for (const Py *child = (parent)->first; child; child = child->next)

// Never fails. `tokens` are of `source`.
const Py *python_parse(Worker *worker, Arena *arena, const Source *source, PythonTokens tokens);
// NULL unless the tokens are one expression.
const Py *python_parse_expression(Worker *worker, Arena *arena, const Source *source,
                                  PythonTokens tokens);
