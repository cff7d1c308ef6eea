// What the Jinja lexer, its grammar and src/template/parse.c share.
#pragma once

#include "jinja_rules.h"
#include "template/syntax.h"

typedef struct {
    int kind; // a terminal, or 0 at the end
    uint32_t start, end;
    Operator op; // of a COMPARE, ADD or MULTIPLY
} JinjaToken;

typedef struct {
    const unsigned char *text, *cursor, *limit;
    int closer;                     // the terminal that ends the tag at hand, or 0 between tags
    uint32_t brackets;              // that are open in it
    int previous[2];                // the last terminal, and the one before
    bool strips;                    // the tag before ended with `-`
    bool in_for;                    // the tag is a {% for %}
    const unsigned char *text_end;  // of the text at hand, which may take several tokens
    const unsigned char *after_raw; // where {% endraw %} ends, if that text is raw
    const char *error;              // why the last token is ILLEGAL
} JinjaLexer;

JinjaLexer jinja_lexer_over(Span text);
// `{% word` is one token. Comments give none, and a TEXT has no carriage return.
JinjaToken jinja_next(JinjaLexer *lexer);

enum {
    MOST_OPEN_BLOCKS = 100,
};

typedef struct {
    Worker *worker;
    Arena *arena;
    const Source *source;
    JinjaLexer lexer;
    JinjaToken token; // the one at hand
    Term *result;
    const char *error;
    JinjaToken error_at;
    JinjaToken tag; // the last that was opened
    bool in_set;    // that is a {% set %}, which may still turn out to open no block
    uint32_t open_count;
    JinjaToken open[MOST_OPEN_BLOCKS]; // the tags whose blocks have not ended
} JinjaParser;

// Parses from `parser->token` on: to the end, or if `closer` is not 0, through the tag of that
// kind.
void jinja_run(JinjaParser *parser, int closer);
// Takes the next token, and keeps track of the open blocks.
void jinja_advance(JinjaParser *parser);
void jinja_refuse(JinjaParser *parser, const char *why);

// ---- The actions

Term *term_at(JinjaParser *parser, TermKind kind, JinjaToken token);
// Returns the parent. Takes NULL for the child.
Term *term_add(JinjaParser *parser, Term *parent, Term *child);
// A term that starts where its first child does. `second` may be NULL.
Term *term_over(JinjaParser *parser, TermKind kind, Term *first, Term *second);
Term *term_until(Term *term, JinjaToken last);
Term *term_named(JinjaParser *parser, TermKind kind, JinjaToken name);
Term *term_operator(Term *term, Operator op);
// A name, or one of the constants that are spelled as names.
Term *term_word(JinjaParser *parser, JinjaToken token);
Term *term_literal(JinjaParser *parser, JinjaToken token);
Term *term_join_strings(JinjaParser *parser, Term *first, JinjaToken next);
// Makes `operand` the first child of an ATTRIBUTE, an INDEX or a CALL.
Term *term_suffixed(JinjaParser *parser, Term *operand, Term *suffix);
// A FILTER or a TEST. `arguments` may be NULL.
Term *term_apply(JinjaParser *parser, TermKind kind, Term *operand, JinjaToken name,
                 const Term *arguments);
// Adds to `left` if that is a chain of this kind already.
Term *term_chain(JinjaParser *parser, TermKind kind, Term *left, Term *right);
// The filters of a block tag, whose innermost operand becomes what the block prints.
Term *term_filter_block(JinjaParser *parser, Term *filters, Term *block);
Term *term_macro(JinjaParser *parser, JinjaToken tag, JinjaToken name, Term *parameters,
                 Term *body);
Term *term_call_block(JinjaParser *parser, JinjaToken tag, Term *parameters, Term *call,
                      Term *body);
