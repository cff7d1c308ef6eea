// The syntax tree of a Jinja template. As in sql/ast.h, `name: children` describes each kind.
#pragma once

#include "base/diagnostic.h"
#include "template/object.h"

typedef enum {
    // ---- Statements
    TERM_BLOCK,    // : statement*
    TERM_TEXT,     // the constant, without the spacing that a neighbour's `-` strips
    TERM_PRINT,    // : expression. Also {% call %} and {% filter %}
    TERM_IF,       // : (condition, BLOCK)+, BLOCK?
    TERM_FOR,      // : target, iterable, condition or EMPTY, BLOCK, BLOCK?. RECURSIVE flag
    TERM_SET,      // : target, expression. A target is a NAME, an ATTRIBUTE or a TUPLE of targets
    TERM_WITH,     // : SET*, BLOCK
    TERM_DO,       // : expression
    TERM_BREAK,    //
    TERM_CONTINUE, //
    TERM_LOAD,     // include, import, from or extends
    // Of a generic test the name is test_NAME, and of a materialization
    // materialization_NAME_ADAPTER. As an expression it is the body of a {% call %}.
    TERM_MACRO,    // name: LIST of (NAME | KEYWORD), BLOCK
    TERM_SNAPSHOT, // name: BLOCK
    TERM_DOCS,     // name: BLOCK
    // ---- Expressions
    TERM_EMPTY,           // a part that is left out
    TERM_CONSTANT,        //
    TERM_NAME,            // name
    TERM_ATTRIBUTE,       // name: expression
    TERM_INDEX,           // : expression, expression or SLICE
    TERM_SLICE,           // : three of expression or EMPTY
    TERM_CALL,            // : expression, argument*
    TERM_FILTER,          // name: expression, argument*
    TERM_TEST,            // name: expression, argument*
    TERM_KEYWORD,         // name: expression. An argument, as the next two are
    TERM_SPREAD,          // : expression
    TERM_SPREAD_KEYWORDS, // : expression
    TERM_LIST,            // : expression*
    TERM_TUPLE,           // : expression*
    TERM_DICT,            // : (key, value)*
    TERM_CONDITIONAL,     // : condition, expression, expression?
    TERM_AND,             // : expression, expression
    TERM_OR,              // : expression, expression
    TERM_NOT,             // : expression
    TERM_UNARY,           // operator: expression
    TERM_BINARY,          // operator: expression, expression
    TERM_CONCAT,          // : expression, expression+
    TERM_COMPARE,         // : expression, OPERAND+
    TERM_OPERAND,         // operator: expression
    TERM_CAPTURE,         // : BLOCK. What that prints
} TermKind;

typedef enum {
    OPERATOR_ADD,
    OPERATOR_SUBTRACT,
    OPERATOR_MULTIPLY,
    OPERATOR_DIVIDE,
    OPERATOR_FLOOR_DIVIDE,
    OPERATOR_MODULO,
    OPERATOR_POWER,
    OPERATOR_EQUAL,
    OPERATOR_UNEQUAL,
    OPERATOR_LESS,
    OPERATOR_AT_MOST,
    OPERATOR_GREATER,
    OPERATOR_AT_LEAST,
    OPERATOR_IN,
    OPERATOR_NOT_IN,
} Operator;

typedef enum {
    // These tell of the whole subtree.
    NAMES_LOOP = 1 << 0,
    NAMES_CALLER = 1 << 1,
    NAMES_VARARGS = 1 << 2,
    NAMES_KWARGS = 1 << 3,
    NAMES_FIRST = 1 << 4, // as an attribute
    NAMES_LAST = 1 << 5,
    NAMES_ALL = (1 << 6) - 1,

    TERM_RECURSIVE = 1 << 7,
    TERM_PARENTHESISED = 1 << 8,
    TERM_UNPARSED = 1 << 9, // a definition without children, whose constant is its error
} TermFlag;

enum {
    TERM_DEPTH_LIMIT = 400,
};

typedef struct Term Term;
struct Term {
    uint8_t kind;   // TermKind
    uint8_t op;     // Operator
    uint16_t flags; // TermFlag
    uint16_t depth;
    uint32_t start, end;
    const Name *name;
    union {
        Object constant;
        const Builtin *builtin; // of a filter or a test; NULL if there is none of that name
    };
    Term *first, *last, *next;
};

#define EACH_TERM(child, parent)                                                                   \
    for (const Term *child = (parent)->first; child; child = child->next)

// A tree and its text.
typedef struct {
    const Source *source;
    const Term *term;
} Template;

// Whether the text has anything that Jinja would not leave as it is.
bool template_has_tags(Text text);

// The text as a BLOCK in `arena`. On failure its term is NULL, and one error is added, whose
// strings are in the worker's own arena.
Template template_parse(Worker *worker, Arena *arena, Span text, Diagnostics *diagnostics);

// Just the MACROs, SNAPSHOTs and DOCS of a file, as dbt takes them: what is between them is passed
// over. Each that does not parse adds an error, and is flagged UNPARSED.
Template template_parse_definitions(Worker *worker, Arena *arena, const Source *source,
                                    Diagnostics *diagnostics);

// A hash that ignores Jinja's comments, the spacing within tags, and how much there is outside.
Hash template_hash(Template template);

// Calls `visit` on the term and all below it.
typedef void TermVisitor(const Term *term, void *context);
void term_walk(const Term *term, TermVisitor *visit, void *context);
