// From text to the tree of a template.
#include "grammar/jinja/parser.h"

static const struct {
    int opener, closer;
} blocks[] = {
    {JINJA_IF_TAG, JINJA_ENDIF},
    {JINJA_FOR, JINJA_ENDFOR},
    {JINJA_SET, JINJA_ENDSET},
    {JINJA_CALL, JINJA_ENDCALL},
    {JINJA_CALL_WITH, JINJA_ENDCALL},
    {JINJA_FILTER, JINJA_ENDFILTER},
    {JINJA_WITH, JINJA_ENDWITH},
    {JINJA_BLOCK, JINJA_ENDBLOCK},
    // The definitions.
    {JINJA_MACRO, JINJA_ENDMACRO},
    {JINJA_TEST, JINJA_ENDTEST},
    {JINJA_MATERIALIZATION, JINJA_ENDMATERIALIZATION},
    {JINJA_SNAPSHOT, JINJA_ENDSNAPSHOT},
    {JINJA_DOCS, JINJA_ENDDOCS},
};

enum {
    FIRST_DEFINITION = 8,
};

static int closer_of(int opener, size_t first) {
    for (size_t i = first; i < COUNT_OF(blocks); i++) {
        if (blocks[i].opener == opener) {
            return blocks[i].closer;
        }
    }
    return 0;
}

void jinja_advance(JinjaParser *parser) {
    JinjaToken last = parser->token;
    int innermost = parser->open_count ? parser->open[parser->open_count - 1].kind : 0;
    bool assigns = last.kind == JINJA_ASSIGN && innermost == JINJA_SET && parser->in_set &&
                   !parser->lexer.brackets;
    parser->in_set =
        last.kind == JINJA_SET || (parser->in_set && !assigns && last.kind != JINJA_END);
    if (last.kind == JINJA_VALUE || (last.end - last.start > 1 && last.kind != JINJA_TEXT &&
                                     !memcmp(parser->lexer.text + last.start, "{%", 2))) {
        parser->tag = last;
        parser->open_count -= innermost && closer_of(innermost, 0) == last.kind;
        if (closer_of(last.kind, 0) && parser->open_count == MOST_OPEN_BLOCKS) {
            jinja_refuse(parser, "the template is nested too deeply");
        } else if (closer_of(last.kind, 0)) {
            parser->open[parser->open_count++] = last;
        }
    }
    parser->open_count -= assigns;
    parser->token = jinja_next(&parser->lexer);
}

// The word of a token that opens a tag.
static Text tag_word(const JinjaParser *parser, JinjaToken tag) {
    Text rest = span_text((Span){parser->source, tag.start, tag.end});
    return word_take(&rest);
}

void jinja_refuse(JinjaParser *parser, const char *why) {
    if (parser->error) {
        return;
    }
    Arena *arena = parser->worker->arena;
    JinjaToken token = parser->token;
    const JinjaToken *open = parser->open_count ? &parser->open[parser->open_count - 1] : NULL;
    Text text = span_text((Span){parser->source, token.start, token.end});
    const char *lexical = token.kind == JINJA_ILLEGAL ? parser->lexer.error : NULL;
    parser->error_at = token;
    if (why || (lexical && !text_starts_with(text, "{%"))) {
        parser->error = why ? why : lexical;
    } else if (lexical) {
        parser->error = text_format(arena, "%s: %s", lexical, text_excerpt(arena, text, 30));
    } else if (!token.kind && parser->lexer.closer) {
        parser->error = "this tag never ends";
        parser->error_at = parser->tag;
    } else if (!token.kind && open) {
        Text word = tag_word(parser, *open);
        parser->error = text_format(arena, "this {%% %.*s %%} has no {%% end%.*s %%}",
                                    TEXT_ARGS(word), TEXT_ARGS(word));
        parser->error_at = *open;
    } else if (open && text_starts_with(text, "{%")) {
        Text word = tag_word(parser, *open);
        Text found = tag_word(parser, token);
        parser->error = text_format(arena, "unexpected {%% %.*s %%} in the {%% %.*s %%} of line %u",
                                    TEXT_ARGS(found), TEXT_ARGS(word),
                                    span_locate((Span){parser->source, open->start, 0}).line);
    } else {
        parser->error =
            text_format(arena, "unexpected `%s` in Jinja", text_excerpt(arena, text, 30));
    }
}

static void start_parser(JinjaParser *parser, Worker *worker, Arena *arena, Span text) {
    // Its list of open blocks is large, and need not be cleared.
    memset(parser, 0, offsetof(JinjaParser, open));
    parser->worker = worker;
    parser->arena = arena;
    parser->source = text.source;
    parser->lexer = jinja_lexer_over(text);
    parser->token = jinja_next(&parser->lexer);
}

static void report(const JinjaParser *parser, Diagnostics *diagnostics) {
    diagnose(parser->worker->arena, diagnostics, SEVERITY_ERROR, "template-syntax",
             (Span){parser->source, parser->error_at.start, parser->error_at.end}, "%s",
             parser->error);
}

Template template_parse(Worker *worker, Arena *arena, Span text, Diagnostics *diagnostics) {
    JinjaParser parser;
    start_parser(&parser, worker, arena, text);
    jinja_run(&parser, 0);
    if (parser.error) {
        report(&parser, diagnostics);
    }
    return (Template){text.source, parser.error ? NULL : parser.result};
}

// Passes over what is left of a tag without reading it, since a stray quote would run on.
static void leave_tag(JinjaParser *parser, uint32_t from) {
    parser->lexer = jinja_lexer_over((Span){parser->source, from, span_of(parser->source).end});
    parser->token = jinja_next(&parser->lexer);
}

// Stands for the definition at `tag`, up to its closing tag or else the end of the file.
static Term *unparsed_definition(JinjaParser *parser, JinjaToken tag) {
    Term *term = term_at(parser, TERM_MACRO, tag);
    JinjaLexer lexer =
        jinja_lexer_over((Span){parser->source, tag.start, span_of(parser->source).end});
    jinja_next(&lexer);
    JinjaToken name = jinja_next(&lexer);
    if (tag.kind == JINJA_SNAPSHOT || tag.kind == JINJA_DOCS) {
        term = term_named(parser, tag.kind == JINJA_DOCS ? TERM_DOCS : TERM_SNAPSHOT, name);
    } else {
        term->name = term_macro(parser, tag, name, term_at(parser, TERM_LIST, tag), NULL)->name;
    }
    term->flags |= TERM_UNPARSED;
    term->constant = object_word(parser->error);
    term->start = tag.start;
    for (leave_tag(parser, tag.end);
         parser->token.kind && parser->token.kind != closer_of(tag.kind, 0);) {
        leave_tag(parser, parser->token.end);
    }
    term->end = parser->token.end;
    return term;
}

Template template_parse_definitions(Worker *worker, Arena *arena, const Source *source,
                                    Diagnostics *diagnostics) {
    JinjaParser parser;
    start_parser(&parser, worker, arena, span_of(source));
    Term *all = term_at(&parser, TERM_BLOCK, parser.token);
    while (parser.token.kind) {
        JinjaToken tag = parser.token;
        int closer = closer_of(tag.kind, FIRST_DEFINITION);
        if (closer) {
            jinja_run(&parser, closer);
        }
        if (parser.error) {
            report(&parser, diagnostics);
            term_add(&parser, all, unparsed_definition(&parser, tag));
        } else if (closer) {
            term_add(&parser, all, parser.result->first);
        }
        parser.error = NULL;
        parser.result = NULL;
        parser.open_count = 0;
        if (parser.token.kind == JINJA_TEXT) {
            parser.token = jinja_next(&parser.lexer);
        } else {
            leave_tag(&parser, parser.token.end);
        }
    }
    return (Template){source, all};
}

void term_walk(const Term *term, TermVisitor *visit, void *context) {
    visit(term, context);
    EACH_TERM (child, term) {
        term_walk(child, visit, context);
    }
}

typedef struct {
    const Source *source;
    Buffer bytes;
    bool spaced; // the text so far ends with spacing
} Hasher;

// A line break may end a comment, and any spacing may be in a string.
static void add_text(Hasher *hasher, Text text) {
    for (size_t at = 0; at < text.length; at++) {
        char c = text.data[at];
        if (!(hasher->spaced && ascii_is_space(c))) {
            buffer_add_char(&hasher->bytes, c);
            hasher->spaced = c == '\n';
        }
    }
}

static void add_term(Hasher *hasher, const Term *term) {
    if (term->kind == TERM_TEXT) {
        add_text(hasher, object_text(term->constant));
        return;
    }
    Hash own = term->name ? term->name->hash : hash_number(0);
    if (term->flags & TERM_UNPARSED) {
        own = hash_text(span_text((Span){hasher->source, term->start, term->end}));
    } else if (term->kind == TERM_CONSTANT) {
        own = object_hash(term->constant);
    }
    own = hash_pair(own, (Hash){term->kind << 8 | term->op, term->flags & TERM_RECURSIVE});
    buffer_add(&hasher->bytes, (Text){(const char *)&own, sizeof own});
    hasher->spaced = false;
    EACH_TERM (child, term) {
        add_term(hasher, child);
    }
    buffer_add_char(&hasher->bytes, '\0');
    hasher->spaced = false;
}

Hash template_hash(Template template) {
    Hasher hasher = {.source = template.source};
    add_term(&hasher, template.term);
    Hash hash = hash_text(buffer_text(&hasher.bytes));
    buffer_free(&hasher.bytes);
    return hash;
}
