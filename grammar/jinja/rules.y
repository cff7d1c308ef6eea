// Jinja, with the `do` and loop-control extensions and dbt's own blocks.

%name jinja
%token_prefix JINJA_
%token_type {JinjaToken}
%default_type {Term *}
%extra_context {JinjaParser *p}
%stack_size 1000
%start_symbol template

%include {
#define YYNOERRORRECOVERY
#define jinja_ENGINEALWAYSONSTACK
#ifndef NDEBUG
#define NDEBUG // or lemon keeps a global for tracing
#endif
#include "grammar/jinja/parser.h"

#define AT(kind, token) term_at(p, TERM_##kind, token)
#define ADD(parent, child) term_add(p, parent, child)
#define OVER(kind, first, second) term_over(p, TERM_##kind, first, second)
#define NAMED(kind, token) term_named(p, TERM_##kind, token)
#define BINARY(left, token, right) term_operator(OVER(BINARY, left, right), (token).op)
#define NOTHING AT(EMPTY, p->token)
}

%code {
void jinja_run(JinjaParser *parser, int closer) {
    yyParser engine;
    jinjaInit(&engine, parser);
    for (bool closing = false; !parser->error && !parser->result;) {
        JinjaToken token = parser->token;
        jinja(&engine, token.kind, token);
        closing |= closer && token.kind == closer && parser->open_count == 1;
        if (closing && token.kind == JINJA_END) {
            parser->token = (JinjaToken){0, token.end, token.end, 0};
        } else if (!parser->error && token.kind) {
            jinja_advance(parser);
        }
    }
}
}

%syntax_error { jinja_refuse(p, NULL); }
%stack_overflow { jinja_refuse(p, "the template is nested too deeply"); }

%token ILLEGAL.

// A test takes what follows it as its argument if it can: `x is divisibleby 3`, `x is f(1)`.
%nonassoc SHORTEST.
%nonassoc NAME STRING INTEGER FLOAT LP LB LC DOT.
%nonassoc IF ELSE.

template ::= block(B). { p->result = B; }

block(A) ::= . { A = AT(BLOCK, p->token); }
block(A) ::= block(A) statement(S). { ADD(A, S); }

// ---- Statements

// Jinja allows Python's colon at the end of a tag that opens a block.
begin ::= END.
begin ::= COLON END.

statement(A) ::= TEXT(T). { A = term_literal(p, T); }
statement(A) ::= VALUE(T) tuple(E) VALUE_END(Z). { A = term_until(ADD(AT(PRINT, T), E), Z); }
statement(A) ::= PRINT(T) expression(E) END(Z). { A = term_until(ADD(AT(PRINT, T), E), Z); }
statement(A) ::= DO(T) tuple(E) END(Z). { A = term_until(ADD(AT(DO, T), E), Z); }
statement(A) ::= BREAK(T) END. { A = AT(BREAK, T); }
statement(A) ::= CONTINUE(T) END. { A = AT(CONTINUE, T); }

statement(A) ::= LOAD(T) load_words END. { A = AT(LOAD, T); }
load_words ::= .
load_words ::= load_words NAME|STRING|COMMA|TILDE|LB|RB|DOT.

statement(A) ::= branches(A) ENDIF END(Z). { term_until(A, Z); }
statement(A) ::= branches(A) ELSE_TAG begin block(B) ENDIF END(Z). { term_until(ADD(A, B), Z); }
branches(A) ::= IF_TAG(T) plain_tuple(C) begin block(B). { A = ADD(ADD(AT(IF, T), C), B); }
branches(A) ::= branches(A) ELIF plain_tuple(C) begin block(B). { ADD(ADD(A, C), B); }

statement(A) ::= loop(A) ENDFOR END(Z). { term_until(A, Z); }
statement(A) ::= loop(A) ELSE_TAG begin block(B) ENDFOR END(Z). { term_until(ADD(A, B), Z); }
loop(A) ::= loop_head(A) begin block(B). { ADD(A, B); }
loop(A) ::= loop_head(A) RECURSIVE begin block(B). { ADD(A, B)->flags |= TERM_RECURSIVE; }
loop_head(A) ::= FOR(T) targets(V) IN plain_tuple(E) loop_filter(C). {
    A = ADD(ADD(ADD(AT(FOR, T), V), E), C);
}
loop_filter(A) ::= . { A = NOTHING; }
loop_filter(A) ::= IF expression(C). { A = C; }

targets(A) ::= target(A).
targets(A) ::= target_list(A).
targets(A) ::= target_list(A) target(V). { ADD(A, V); }
target_list(A) ::= target(V) COMMA. { A = OVER(TUPLE, V, NULL); }
target_list(A) ::= target_list(A) target(V) COMMA. { ADD(A, V); }
target(A) ::= NAME(N). { A = NAMED(NAME, N); }
target(A) ::= NAME(N) DOT NAME(M). { A = term_suffixed(p, NAMED(NAME, N), NAMED(ATTRIBUTE, M)); }
target(A) ::= LP targets(V) RP. { A = V; }

statement(A) ::= SET(T) targets(V) ASSIGN tuple(E) END(Z). {
    A = term_until(ADD(ADD(AT(SET, T), V), E), Z);
}
statement(A) ::= SET(T) targets(V) block_filters(F) begin block(B) ENDSET END(Z). {
    A = term_until(ADD(ADD(AT(SET, T), V), term_filter_block(p, F, B)), Z);
}
statement(A) ::= FILTER(T) filter_chain(F) begin block(B) ENDFILTER END(Z). {
    A = term_until(ADD(AT(PRINT, T), term_filter_block(p, F, B)), Z);
}
block_filters(A) ::= . { A = NOTHING; }
block_filters(A) ::= PIPE filter_chain(F). { A = F; }
filter_chain(A) ::= NAME(N) maybe_arguments(L). { A = term_apply(p, TERM_FILTER, NOTHING, N, L); }
filter_chain(A) ::= filter_chain(F) PIPE NAME(N) maybe_arguments(L). {
    A = term_apply(p, TERM_FILTER, F, N, L);
}

statement(A) ::= WITH(T) begin block(B) ENDWITH END(Z). { A = term_until(ADD(AT(WITH, T), B), Z); }
statement(A) ::= bindings(A) begin block(B) ENDWITH END(Z). { term_until(ADD(A, B), Z); }
bindings(A) ::= WITH(T) binding(S). { A = ADD(AT(WITH, T), S); }
bindings(A) ::= bindings(A) COMMA binding(S). { ADD(A, S); }
binding(A) ::= targets(V) ASSIGN expression(E). { A = OVER(SET, V, E); }

// With nothing to extend, a block is printed where it stands.
statement(A) ::= BLOCK(T) names begin block(B) ENDBLOCK names END. { A = ADD(AT(WITH, T), B); }
names ::= .
names ::= names NAME.

statement(A) ::= CALL(T) expression(E) begin block(B) ENDCALL END(Z). {
    A = term_until(term_call_block(p, T, AT(LIST, T), E, B), Z);
}
statement(A) ::= CALL_WITH(T) signature(S) expression(E) begin block(B) ENDCALL END(Z). {
    A = term_until(term_call_block(p, T, S, E, B), Z);
}

// ---- Definitions

statement(A) ::= MACRO(T) NAME(N) signature(S) returns begin block(B) ENDMACRO END(Z). {
    A = term_until(term_macro(p, T, N, S, B), Z);
}
statement(A) ::= TEST(T) NAME(N) signature(S) begin block(B) ENDTEST END(Z). {
    A = term_until(term_macro(p, T, N, S, B), Z);
}
statement(A) ::= MATERIALIZATION(T) NAME(N) options(S) begin block(B) ENDMATERIALIZATION END(Z). {
    A = term_until(term_macro(p, T, N, S, B), Z);
}
statement(A) ::= SNAPSHOT(T) NAME(N) begin block(B) ENDSNAPSHOT END(Z). {
    A = term_until(ADD(NAMED(SNAPSHOT, N), B), Z);
    A->start = T.start;
}
statement(A) ::= DOCS(T) NAME(N) begin block(B) ENDDOCS END(Z). {
    A = term_until(ADD(NAMED(DOCS, N), B), Z);
    A->start = T.start;
}

options(A) ::= . { A = AT(LIST, p->token); }
options(A) ::= options(A) COMMA NAME(N). { ADD(A, NAMED(NAME, N)); }
options(A) ::= options(A) COMMA NAME(N) ASSIGN expression(E). { ADD(A, ADD(NAMED(KEYWORD, N), E)); }

signature(A) ::= LP(T) RP. { A = AT(LIST, T); }
signature(A) ::= LP parameters(L) maybe_comma RP. { A = L; }
parameters(A) ::= parameter(V). { A = OVER(LIST, V, NULL); }
parameters(A) ::= parameters(A) COMMA parameter(V). { ADD(A, V); }
parameter(A) ::= NAME(N) annotation. { A = NAMED(NAME, N); }
parameter(A) ::= NAME(N) annotation ASSIGN expression(E). { A = ADD(NAMED(KEYWORD, N), E); }

// dbt reads types and ignores them.
annotation ::= .
annotation ::= COLON type.
returns ::= .
returns ::= ADD COMPARE type.
type ::= NAME.
type ::= NAME LB types RB.
types ::= type.
types ::= types COMMA type.

maybe_comma ::= .
maybe_comma ::= COMMA.

// ---- Expressions, from the loosest to the tightest

tuple(A) ::= expression(A).
tuple(A) ::= items(A).
tuple(A) ::= items(A) expression(E). { ADD(A, E); }
items(A) ::= expression(E) COMMA. { A = OVER(TUPLE, E, NULL); }
items(A) ::= items(A) expression(E) COMMA. { ADD(A, E); }

// Where an `if` would be the statement's own.
plain_tuple(A) ::= or(A).
plain_tuple(A) ::= plain_items(A).
plain_tuple(A) ::= plain_items(A) or(E). { ADD(A, E); }
plain_items(A) ::= or(E) COMMA. { A = OVER(TUPLE, E, NULL); }
plain_items(A) ::= plain_items(A) or(E) COMMA. { ADD(A, E); }

expression(A) ::= guarded(A). [SHORTEST]
expression(A) ::= guarded(E) IF or(C) ELSE expression(F). { A = ADD(OVER(CONDITIONAL, C, E), F); }
guarded(A) ::= or(A).
guarded(A) ::= guarded(E) IF or(C). [SHORTEST] { A = OVER(CONDITIONAL, C, E); }

or(A) ::= and(A).
or(A) ::= or(L) OR and(R). { A = OVER(OR, L, R); }
and(A) ::= not(A).
and(A) ::= and(L) AND not(R). { A = OVER(AND, L, R); }
not(A) ::= comparison(A).
not(A) ::= NOT(T) not(E). { A = ADD(AT(NOT, T), E); }

comparison(A) ::= sum(A).
comparison(A) ::= comparison(L) operand(R). { A = term_chain(p, TERM_COMPARE, L, R); }
operand(A) ::= COMPARE(T) sum(E). { A = term_operator(ADD(AT(OPERAND, T), E), T.op); }
operand(A) ::= IN(T) sum(E). { A = term_operator(ADD(AT(OPERAND, T), E), OPERATOR_IN); }
operand(A) ::= NOT(T) IN sum(E). { A = term_operator(ADD(AT(OPERAND, T), E), OPERATOR_NOT_IN); }

sum(A) ::= concatenation(A).
sum(A) ::= sum(L) ADD(T) concatenation(R). { A = BINARY(L, T, R); }
concatenation(A) ::= product(A).
concatenation(A) ::= concatenation(L) TILDE product(R). { A = term_chain(p, TERM_CONCAT, L, R); }
product(A) ::= power(A).
product(A) ::= product(L) STAR|DIVIDE(T) power(R). { A = BINARY(L, T, R); }
power(A) ::= filtered(A).
power(A) ::= power(L) POWER(T) filtered(R). { A = BINARY(L, T, R); }

filtered(A) ::= unary(A).
filtered(A) ::= applied(A).
applied(A) ::= filtered(E) PIPE NAME(N) maybe_arguments(L). {
    A = term_apply(p, TERM_FILTER, E, N, L);
}
applied(A) ::= filtered(E) IS NAME(N) test_arguments(L). { A = term_apply(p, TERM_TEST, E, N, L); }
applied(A) ::= filtered(E) IS NOT NAME(N) test_arguments(L). {
    A = OVER(NOT, term_apply(p, TERM_TEST, E, N, L), NULL);
}
applied(A) ::= applied(E) arguments(L). { A = term_suffixed(p, E, L); }

maybe_arguments(A) ::= . [SHORTEST] { A = NULL; }
maybe_arguments(A) ::= arguments(A).
test_arguments(A) ::= maybe_arguments(A).
test_arguments(A) ::= bare(E). [SHORTEST] { A = OVER(LIST, E, NULL); }

unary(A) ::= bare(A).
unary(A) ::= grouped(A).
unary(A) ::= ADD(T) unary(E). { A = term_operator(ADD(AT(UNARY, T), E), T.op); }

// These two differ in whether they start with a parenthesis, which a test takes as its own.
bare(A) ::= atom(A).
bare(A) ::= bare(E) suffix(S). { A = term_suffixed(p, E, S); }
grouped(A) ::= LP(T) RP(Z). { A = term_until(AT(TUPLE, T), Z); }
grouped(A) ::= LP tuple(E) RP. { A = E; A->flags |= TERM_PARENTHESISED; }
grouped(A) ::= grouped(E) suffix(S). { A = term_suffixed(p, E, S); }

// Each is a term that still lacks its first child.
suffix(A) ::= DOT NAME(N). { A = NAMED(ATTRIBUTE, N); }
suffix(A) ::= DOT INTEGER(N). { A = OVER(INDEX, term_literal(p, N), NULL); }
suffix(A) ::= LB subscript(E) RB(Z). { A = term_until(OVER(INDEX, E, NULL), Z); }
suffix(A) ::= arguments(A).

subscript(A) ::= tuple(A).
subscript(A) ::= bound(S) COLON bound(E). { A = ADD(OVER(SLICE, S, E), NOTHING); }
subscript(A) ::= bound(S) COLON bound(E) COLON bound(T). { A = ADD(OVER(SLICE, S, E), T); }
bound(A) ::= . { A = NOTHING; }
bound(A) ::= expression(A).

arguments(A) ::= LP(T) RP(Z). { A = term_until(AT(CALL, T), Z); }
arguments(A) ::= LP argument_list(L) maybe_comma RP(Z). { A = term_until(L, Z); }
argument_list(A) ::= argument(E). { A = OVER(CALL, E, NULL); }
argument_list(A) ::= argument_list(A) COMMA argument(E). { ADD(A, E); }
argument(A) ::= expression(A).
argument(A) ::= NAME(N) ASSIGN expression(E). { A = ADD(NAMED(KEYWORD, N), E); }
argument(A) ::= STAR(T) expression(E). { A = ADD(AT(SPREAD, T), E); }
argument(A) ::= POWER(T) expression(E). { A = ADD(AT(SPREAD_KEYWORDS, T), E); }

atom(A) ::= NAME(N). { A = term_word(p, N); }
atom(A) ::= INTEGER|FLOAT(N). { A = term_literal(p, N); }
atom(A) ::= strings(A).
atom(A) ::= LB(T) RB(Z). { A = term_until(AT(LIST, T), Z); }
atom(A) ::= LB(T) elements(L) maybe_comma RB(Z). { A = term_until(L, Z); A->start = T.start; }
atom(A) ::= LC(T) RC(Z). { A = term_until(AT(DICT, T), Z); }
atom(A) ::= LC(T) entries(L) maybe_comma RC(Z). { A = term_until(L, Z); A->start = T.start; }
strings(A) ::= STRING(S). { A = term_literal(p, S); }
strings(A) ::= strings(L) STRING(S). { A = term_join_strings(p, L, S); }
elements(A) ::= expression(E). { A = OVER(LIST, E, NULL); }
elements(A) ::= elements(A) COMMA expression(E). { ADD(A, E); }
entries(A) ::= expression(K) COLON expression(V). { A = OVER(DICT, K, V); }
entries(A) ::= entries(A) COMMA expression(K) COLON expression(V). { ADD(ADD(A, K), V); }
