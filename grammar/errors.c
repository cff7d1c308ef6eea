// Says why a statement does not parse. What could have stood at the bad token is found by parsing
// up to it again and trying terminals there.
#include "grammar/parser.h"

enum {
    EXPECTED_LIMIT = 6,
    FOUND_LIMIT = 40,
};

// If `terminal` fits, `text` is expected, unless `unless` fits too and so speaks for it.
typedef struct {
    int terminal, unless;
    const char *text;
} Expectation;

static const Expectation EXPECTATIONS[] = {
    {TK_CREATE, 0, "a statement"},
    {TK_CASE, 0, "an expression"},
    {TK_TYPE_PHRASE, TK_CASE, "a type"},
    {TK_LATERAL, 0, "a table"},
    {TK_SELECT, TK_CREATE, "a query"},
    {TK_THEN, 0, "THEN"},
    {TK_WHEN, 0, "WHEN"},
    {TK_WHEN_MATCHED, 0, "WHEN MATCHED"},
    {TK_ELSE, 0, "ELSE"},
    {TK_END, 0, "END"},
    {TK_BETWEEN_AND, 0, "AND"},
    {TK_AS, TK_COMMA, "AS"},
    {TK_JOIN, TK_COMMA, "JOIN"},
    {TK_OPTION_FLAG, 0, "an option"},
    {TK_COLUMN_REFERENCE, 0, "an option"},
    {TK_MULTIPLY, 0, "an operator"},
    {TK_COMMA, 0, "','"},
    {TK_RP, 0, "')'"},
    {TK_RB, 0, "']'"},
    {TK_RC, 0, "'}'"},
    {TK_OFFSET, TK_SELECT, "a clause"},
    {0, 0, "the end of the statement"},
};

// Tried only if nothing above fits.
static const Expectation SMALL_EXPECTATIONS[] = {
    {TK_ID, 0, "a name"}, {TK_NUMBER, 0, "a number"},  {TK_STRING, 0, "a string"},
    {TK_LP, 0, "'('"},    {TK_BRACKETS, TK_LP, "'('"},
};

typedef struct {
    const Token *found;
    const char *items[EXPECTED_LIMIT];
    uint32_t count;
} Expected;

static bool fits(const Parser *p, int terminal) {
    Probe probe;
    probe_start(p, &probe);
    return probe_shift(p, &probe, terminal);
}

static void expect(Expected *expected, const char *text) {
    for (uint32_t at = 0; at < expected->count; at++) {
        if (strcmp(expected->items[at], text) == 0) {
            return;
        }
    }
    if (expected->count < EXPECTED_LIMIT) {
        expected->items[expected->count++] = text;
    }
}

static void expect_word(const Parser *p, Expected *expected, Text word) {
    bool is_keyword = ascii_is_word(word.data[0]);
    char *text = text_format(p->worker->arena, is_keyword ? "%.*s" : "'%.*s'", TEXT_ARGS(word));
    for (char *c = text; *c; c++) {
        *c = ascii_upper(*c);
    }
    expect(expected, text);
}

static void expect_groups(const Parser *p, Expected *expected, const Expectation *groups,
                          size_t count) {
    for (const Expectation *group = groups; group < groups + count; group++) {
        if (fits(p, group->terminal) && !(group->unless && fits(p, group->unless))) {
            expect(expected, group->text);
        }
    }
}

static bool row_fits(const Parser *p, const Keyword *row) {
    return row->terminal > LAST_WORD_CLASS && (row->dialects & p->active_rows) && !row->within &&
           fits(p, row->terminal);
}

// ORDER x, IS NOT 1: the fault is at the first word that goes on with no phrase.
static void expect_rest_of_phrase(const Parser *p, Expected *expected, bool only_last_words) {
    EACH_KEYWORD (row, p->at->rows) {
        if (!row_fits(p, row)) {
            continue;
        }
        const Token *token = p->at + 1;
        Text word = {row->rest, strcspn(row->rest, " ")};
        while (word.length && token->kind == LEXEME_WORD &&
               text_equal(word, name_text(token->name->lower))) {
            word.data += word.length + (word.data[word.length] != '\0');
            word.length = strcspn(word.data, " ");
            token++;
        }
        word = !word.length && row->before_parenthesis ? text_of("(") : word;
        bool is_last = word.data[word.length] == '\0';
        if (word.length && (is_last || !only_last_words) && token >= expected->found) {
            expected->count = token > expected->found ? 0 : expected->count;
            expected->found = token;
            expect_word(p, expected, word);
        }
    }
}

static void find_expected(Parser *p, void *context) {
    Expected *expected = context;
    expect_rest_of_phrase(p, expected, true);
    expect_rest_of_phrase(p, expected, false);
    if (expected->count) {
        return;
    }
    expect_groups(p, expected, EXPECTATIONS, COUNT_OF(EXPECTATIONS));
    if (expected->count) {
        return;
    }
    expect_groups(p, expected, SMALL_EXPECTATIONS, COUNT_OF(SMALL_EXPECTATIONS));
    for (const Keyword *row = KEYWORDS + 1; row->first && !fits(p, TK_ID); row++) {
        if (row_fits(p, row) && row->terminal != TK_PARAMETER && row->terminal != TK_MODIFIER) {
            expect_word(p, expected, text_of(row->first));
        }
    }
}

static const char *invalid_message(Text text) {
    if (text_is(text, "\r")) {
        return "a carriage return without a line feed may not end this comment";
    }
    if (text.length == 1 && text.data[0] != '\'' && text.data[0] != '"') {
        return NULL;
    }
    if (text_starts_with(text, "/*")) {
        return "this comment never ends";
    }
    return text.data[0] == '`' || text.data[0] == '[' ? "this quoted name never ends"
           : text.data[0] == '"'                      ? "these quotes are never closed"
                                                      : "this string never ends";
}

static void describe_found(const Parser *p, const Token *token, Buffer *message) {
    Text text = span_text((Span){p->source, token->start, token->end});
    if (token == p->end) {
        buffer_add_string(message, "the statement ends too early");
    } else if (token->kind == LEXEME_INVALID && (text.data[0] <= ' ' || text.data[0] > '~')) {
        buffer_format(message, "unexpected byte 0x%02x", (unsigned)(unsigned char)text.data[0]);
    } else {
        buffer_format(message, token->kind == LEXEME_STRING ? "unexpected %s" : "unexpected '%s'",
                      text_excerpt(p->worker->arena, text, FOUND_LIMIT));
    }
}

static void report_syntax(Parser *p, bool expression, Diagnostics *diagnostics) {
    Expected expected = {.found = p->at};
    if (!p->refusal) {
        automaton_run(p, expression, p->at, find_expected, &expected);
    }
    const Token *found = expected.found;
    Span span = {p->source, found->start, found->end};
    const char *invalid = found->kind == LEXEME_INVALID ? invalid_message(span_text(span)) : NULL;
    Buffer message = {0};
    if (invalid) {
        buffer_add_string(&message, invalid);
    } else {
        describe_found(p, found, &message);
        for (uint32_t at = 0; at < expected.count; at++) {
            const char *joint = at + 1 < expected.count ? ", " : " or ";
            buffer_format(&message, "%s%s", at ? joint : ": expected ", expected.items[at]);
        }
    }
    Diagnostic *error =
        diagnose(p->worker->arena, diagnostics, SEVERITY_ERROR, "syntax", span, "%s", message.data);
    if (found->symbol == '{' && (found[1].symbol == '{' || found[1].symbol == '%')) {
        error->hint = "this looks like a template: give the SQL that it renders to";
    }
    buffer_free(&message);
}

void parser_report(Parser *p, bool expression, Diagnostics *diagnostics) {
    if (p->refusal && *p->refusal) {
        diagnose(p->worker->arena, diagnostics, SEVERITY_ERROR, "syntax", p->refused, "%s",
                 p->refusal);
    } else {
        report_syntax(p, expression, diagnostics);
    }
}

void parser_refuse(Parser *p, uint32_t start, uint32_t end, const char *message) {
    if (!p->refusal) {
        p->refusal = message;
        p->refused = (Span){p->source, start, end};
    }
}

void parser_refuse_depth(Parser *p) {
    _Static_assert(NODE_DEPTH_LIMIT == 1000, "the message gives the limit");
    const Token *token = p->at < p->end ? p->at : p->end - 1;
    parser_refuse(p, token->start, token->end, "this is nested more than 1000 levels deep");
}
