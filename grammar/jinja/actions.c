// Builds the tree of a template.
#include "grammar/jinja/parser.h"
#include "template/builtins.h"

static Text token_text(const JinjaParser *parser, JinjaToken token) {
    return span_text((Span){parser->source, token.start, token.end});
}

Term *term_at(JinjaParser *parser, TermKind kind, JinjaToken token) {
    Term *term = NEW(parser->arena, Term);
    term->kind = kind;
    term->start = token.start;
    term->end = kind == TERM_BLOCK || kind == TERM_EMPTY ? token.start : token.end;
    return term;
}

static void take_in(JinjaParser *parser, Term *parent, const Term *child) {
    parent->flags |= child->flags & NAMES_ALL;
    parent->depth = child->depth >= parent->depth ? child->depth + 1 : parent->depth;
    if (child->end > child->start) {
        parent->start = child->start < parent->start ? child->start : parent->start;
        parent->end = child->end > parent->end ? child->end : parent->end;
    }
    if (parent->depth > TERM_DEPTH_LIMIT) {
        jinja_refuse(parser, "the template is nested too deeply");
    }
}

Term *term_add(JinjaParser *parser, Term *parent, Term *child) {
    if (child) {
        *(parent->last ? &parent->last->next : &parent->first) = child;
        parent->last = child;
        take_in(parser, parent, child);
    }
    return parent;
}

Term *term_over(JinjaParser *parser, TermKind kind, Term *first, Term *second) {
    Term *term = term_at(parser, kind, (JinjaToken){.start = first->start, .end = first->end});
    return term_add(parser, term_add(parser, term, first), second);
}

Term *term_until(Term *term, JinjaToken last) {
    term->end = last.end;
    return term;
}

Term *term_operator(Term *term, Operator op) {
    term->op = op;
    return term;
}

Term *term_named(JinjaParser *parser, TermKind kind, JinjaToken name) {
    static const struct {
        const char *word;
        TermKind kind;
        TermFlag flag;
    } noted[] = {
        {"loop", TERM_NAME, NAMES_LOOP},        {"caller", TERM_NAME, NAMES_CALLER},
        {"varargs", TERM_NAME, NAMES_VARARGS},  {"kwargs", TERM_NAME, NAMES_KWARGS},
        {"first", TERM_ATTRIBUTE, NAMES_FIRST}, {"last", TERM_ATTRIBUTE, NAMES_LAST},
    };
    Term *term = term_at(parser, kind, name);
    term->name = intern(parser->worker, token_text(parser, name));
    for (size_t i = 0; i < COUNT_OF(noted); i++) {
        if (noted[i].kind == kind && noted[i].word[0] == term->name->text[0] &&
            !strcmp(noted[i].word, term->name->text)) {
            term->flags |= noted[i].flag;
        }
    }
    return term;
}

Term *term_word(JinjaParser *parser, JinjaToken token) {
    Term *term = term_named(parser, TERM_NAME, token);
    const Name *name = term->name;
    bool is_true = name_is(name, "true");
    bool is_none = name_is(name, "none");
    // Only the first letter may be a capital.
    if ((is_true || is_none || name_is(name, "false")) &&
        !strcmp(name->text + 1, name->lower->text + 1)) {
        term->kind = TERM_CONSTANT;
        term->name = NULL;
        term->constant = is_none ? NONE : object_bool(is_true);
    }
    return term;
}

// ---- Literals

Term *term_literal(JinjaParser *parser, JinjaToken token) {
    Term *term = term_at(parser, token.kind == JINJA_TEXT ? TERM_TEXT : TERM_CONSTANT, token);
    Text text = token_text(parser, token);
    if (token.kind == JINJA_TEXT) {
        term->constant = object_string(*text.data == '\r' ? text_of("\n") : text);
    } else if (token.kind == JINJA_STRING) {
        text = escapes_read(parser->arena, (Text){text.data + 1, text.length - 2}, false);
        term->constant = object_string(text);
        if (!text.data) {
            jinja_refuse(parser, "a string has an escape that is not valid");
        }
    } else {
        term->constant = token.kind == JINJA_FLOAT ? number_read_float(parser->arena, text)
                                                   : number_read_integer(parser->arena, text, 0);
    }
    return term;
}

Term *term_join_strings(JinjaParser *parser, Term *first, JinjaToken next) {
    Term *second = term_literal(parser, next);
    return term_chain(parser, TERM_CONCAT, first, second);
}

// ---- Compound terms

Term *term_suffixed(JinjaParser *parser, Term *operand, Term *suffix) {
    operand->next = suffix->first;
    suffix->first = operand;
    suffix->last = suffix->last ? suffix->last : operand;
    take_in(parser, suffix, operand);
    return suffix;
}

Term *term_apply(JinjaParser *parser, TermKind kind, Term *operand, JinjaToken name,
                 const Term *arguments) {
    Term *term = term_named(parser, kind, name);
    term->builtin =
        kind == TERM_FILTER ? filter_find(name_text(term->name)) : test_find(name_text(term->name));
    term_add(parser, term, operand);
    if (arguments && arguments->first) {
        operand->next = arguments->first;
        term->last = arguments->last;
        take_in(parser, term, arguments);
    }
    return term;
}

Term *term_chain(JinjaParser *parser, TermKind kind, Term *left, Term *right) {
    return left->kind == kind && !(left->flags & TERM_PARENTHESISED)
               ? term_add(parser, left, right)
               : term_over(parser, kind, left, right);
}

Term *term_filter_block(JinjaParser *parser, Term *filters, Term *block) {
    Term *operand = filters;
    for (; operand->kind == TERM_FILTER; operand = operand->first) {
        operand->depth += block->depth + 1;
        operand->flags |= block->flags & NAMES_ALL;
    }
    operand->kind = TERM_CAPTURE;
    term_add(parser, operand, block);
    return filters;
}

static Text materialized_for(const Term *options) {
    EACH_TERM (option, options) {
        if (name_is(option->name, "adapter") && option->first) {
            return option->first->kind == TERM_CONSTANT ? object_text(option->first->constant)
                                                        : text_of("");
        }
    }
    return text_of("default");
}

Term *term_macro(JinjaParser *parser, JinjaToken tag, JinjaToken name, Term *parameters,
                 Term *body) {
    Term *macro =
        term_add(parser, term_add(parser, term_at(parser, TERM_MACRO, tag), parameters), body);
    Text own = token_text(parser, name);
    if (tag.kind == JINJA_TEST) {
        own = text_of(text_format(parser->arena, "test_%.*s", TEXT_ARGS(own)));
    } else if (tag.kind == JINJA_MATERIALIZATION) {
        Text adapter = materialized_for(parameters);
        own = text_of(text_format(parser->arena, "materialization_%.*s_%.*s", TEXT_ARGS(own),
                                  TEXT_ARGS(adapter)));
    }
    macro->name = intern(parser->worker, own);
    return macro;
}

Term *term_call_block(JinjaParser *parser, JinjaToken tag, Term *parameters, Term *call,
                      Term *body) {
    if (call->kind != TERM_CALL) {
        jinja_refuse(parser, "{% call %} takes a call");
        return call;
    }
    Term *caller =
        term_over(parser, TERM_KEYWORD, term_over(parser, TERM_MACRO, parameters, body), NULL);
    caller->name = intern_string(parser->worker, "caller");
    return term_add(parser, term_at(parser, TERM_PRINT, tag), term_add(parser, call, caller));
}
