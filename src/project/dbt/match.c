#include "project/dbt/match.h"

enum {
    MOST_TRIES = 1 << 22,
    AROUND = 3,           // lexemes on each side of a variable
    DEEPEST_MATCH = 2000, // symbols, one after another
};

typedef struct {
    LexemeKind kind;
    Text text;
} Piece;

typedef VECTOR(Piece) Pieces;

typedef struct {
    Arena *arena;
    Pieces form, sql;
    Captures *captures;
    uint32_t tries, depth;
} Matcher;

static Pieces pieces_of(Arena *arena, const Dialect *dialect, Text text) {
    Pieces pieces = {0};
    Span rest = span_of(source_new(arena, NULL, text));
    for (Lexeme next; (next = sql_scan(dialect, &rest)).kind != LEXEME_END;) {
        // Versions of dbt differ on which parts of a source's name they quote.
        Text own = lexeme_text(rest.source, next);
        PUSH(arena, pieces,
             (Piece){next.kind,
                     next.kind == LEXEME_QUOTED ? (Text){own.data + 1, own.length - 2} : own});
    }
    return pieces;
}

static bool starts_alike(Text text, Text start, bool any_case) {
    return text.length >= start.length &&
           !(any_case ? strncasecmp : strncmp)(text.data, start.data, start.length);
}

// Within one lexeme.
static bool match_text(Matcher *matcher, Text form, Text text, LexemeKind kind) {
    Text before;
    Text written;
    Symbol symbol;
    bool more = symbol_take(&form, &before, &written, &symbol);
    if (!starts_alike(text, before, kind != LEXEME_STRING) || !more) {
        return text.length == before.length && starts_alike(text, before, kind != LEXEME_STRING);
    }
    uint32_t count = matcher->captures->count;
    matcher->depth++;
    for (size_t end = before.length;
         end <= text.length && matcher->tries++ < MOST_TRIES && matcher->depth < DEEPEST_MATCH;
         end++) {
        matcher->captures->count = count;
        PUSH(matcher->arena, *matcher->captures,
             (Capture){written,
                       {text.data + before.length, end - before.length},
                       kind == LEXEME_STRING,
                       false});
        if (match_text(matcher, form, (Text){text.data + end, text.length - end}, kind)) {
            matcher->depth--;
            return true;
        }
    }
    matcher->depth--;
    matcher->captures->count = count;
    return false;
}

static bool match_from(Matcher *matcher, uint32_t form, uint32_t sql);

// A symbol that is a whole lexeme. A name or a number has no spacing in it.
static bool match_bare(Matcher *matcher, uint32_t form, uint32_t sql, bool wide) {
    const Piece *pieces = matcher->sql.items;
    uint32_t count = matcher->captures->count;
    bool found = false;
    matcher->depth++;
    for (uint32_t end = sql + !wide;
         !found && end <= matcher->sql.count && matcher->tries++ < MOST_TRIES &&
         matcher->depth < DEEPEST_MATCH;
         end++) {
        if (!wide && end > sql + 1 &&
            pieces[end - 2].text.data + pieces[end - 2].text.length != pieces[end - 1].text.data) {
            break;
        }
        Text value = end > sql
                         ? (Text){pieces[sql].text.data,
                                  (size_t)(pieces[end - 1].text.data - pieces[sql].text.data) +
                                      pieces[end - 1].text.length}
                         : text_of("");
        matcher->captures->count = count;
        PUSH(matcher->arena, *matcher->captures,
             (Capture){matcher->form.items[form].text, value,
                       memchr(value.data, '\'', value.length) != NULL, wide});
        found = match_from(matcher, form + 1, end);
    }
    matcher->depth--;
    return found;
}

static bool match_from(Matcher *matcher, uint32_t form, uint32_t sql) {
    for (; form < matcher->form.count; form++, sql++) {
        Piece piece = matcher->form.items[form];
        Symbol symbol;
        if (piece.kind == LEXEME_WORD &&
            symbol_find(piece.text, &symbol).length == piece.text.length) {
            return match_bare(matcher, form, sql, !(symbol.traits & (SYMBOL_WORD | SYMBOL_NUMBER)));
        }
        matcher->tries++;
        if (sql == matcher->sql.count ||
            !match_text(matcher, piece.text, matcher->sql.items[sql].text, piece.kind)) {
            return false;
        }
    }
    return sql == matcher->sql.count;
}

bool sql_matches(Arena *arena, const Dialect *dialect, Text form, Text sql, Captures *captures) {
    Matcher matcher = {.arena = arena,
                       .form = pieces_of(arena, dialect, form),
                       .sql = pieces_of(arena, dialect, sql),
                       .captures = captures};
    captures->count = 0;
    return match_from(&matcher, 0, 0);
}

static bool is_variable(Piece piece) {
    Symbol symbol;
    return symbol_find(piece.text, &symbol).data && symbol.traits & SYMBOL_VARIABLE;
}

Captures sql_find_variables(Arena *arena, const Dialect *dialect, Text form, Text sql) {
    Captures all = {0};
    Pieces forms = pieces_of(arena, dialect, form);
    Pieces pieces = pieces_of(arena, dialect, sql);
    uint32_t width = 2 * AROUND + 1;
    uint32_t tries = 0;
    for (uint32_t at = 0; at + width <= forms.count; at++) {
        for (uint32_t start = 0; is_variable(forms.items[at + AROUND]) &&
                                 start + width <= pieces.count && tries++ < MOST_TRIES;
             start++) {
            Matcher matcher = {.arena = arena, .captures = &all};
            uint32_t count = all.count;
            for (uint32_t i = 0; i < width; i++) {
                if (!match_text(&matcher, forms.items[at + i].text, pieces.items[start + i].text,
                                forms.items[at + i].kind)) {
                    all.count = count;
                    break;
                }
            }
        }
    }
    return all;
}
