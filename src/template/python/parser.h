// What the two halves of the parser share.
#pragma once

#include "template/python/syntax.h"

typedef struct {
    Worker *worker;
    Arena *arena;
    const Source *source;
    PythonTokens tokens;
    uint32_t at;
    uint32_t line; // the first token of the logical line at hand, beyond which nothing is seen
    unsigned depth;
    bool failed; // so that nothing more is seen either
} Parser;

enum {
    DEEPEST_PYTHON = 60,
};

// The next token, with all the characters of an operator such as `//=`. Empty if there is none.
Text parser_peek(const Parser *parser);
bool parser_sees(const Parser *parser, const char *spelling);
bool parser_take(Parser *parser, const char *spelling);
void parser_expect(Parser *parser, const char *spelling);
const Name *parser_take_name(Parser *parser);

Py *py_new(Parser *parser, PyKind kind);
Py *py_add(Py *parent, Py *child);
// Gives the node the tokens from `start` up to here.
Py *py_close(const Parser *parser, Py *node, uint32_t start);

Py *parse_expression(Parser *parser);
// Several with commas between them are a tuple.
Py *parse_expressions(Parser *parser);
Py *parse_targets(Parser *parser);
// Adds to `call` up to the closing bracket.
void parse_arguments(Parser *parser, Py *call);
Py *parse_parameters(Parser *parser, const char *closer);
// The operator that is spelled so, or -1.
int binary_operator(Text spelling);
