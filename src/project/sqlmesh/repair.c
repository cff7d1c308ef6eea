// SQLMesh parses a query and prints it anew, so it forgives some slips that the engine would not.
// They are mended here, in a copy that leads back to the file.
#include "base/sieve.h"
#include "grammar/spelling.h"
#include "project/sqlmesh/draft.h"
#include "sql/scan.h"

#define CLAUSE_WORDS "from where having union intersect except group order limit qualify"

static const char *skip_spacing(const char *at) {
    while (ascii_is_space(*at)) {
        at++;
    }
    return at;
}

static const char *skip_line_comments(const char *at, const char *end) {
    for (at = skip_spacing(at); at < end && at[0] == '-' && at[1] == '-';) {
        at = skip_spacing(at + strcspn(at, "\r\n"));
    }
    return at;
}

static bool starts_with_with(const char *at) {
    return ascii_lower(*at) == 'w' && !strncasecmp(at, "with", 4);
}

// Whether what follows a comma may make it one too many. It looks at no quotes, so as to be quick.
static bool may_trail(const char *at, const char *end, bool commas_may_trail) {
    at = skip_line_comments(at, end);
    if (at >= end || !ascii_is_word(*at)) {
        return at >= end || *at == ';' || *at == ',' || (!commas_may_trail && strchr(")]/#", *at));
    }
    return (starts_with_with(at) && !ascii_is_word(at[4])) ||
           (!commas_may_trail &&
            word_is_among((Text){at, word_length((Text){at, (size_t)(end - at)})}, CLAUSE_WORDS));
}

// Several times as fast as memmem.
static bool has_doubled(Text sql, char c) {
    const char *end = sql.data + sql.length;
    for (const char *at = sql.data; (at = memchr(at, c, (size_t)(end - at)));) {
        if (++at < end && *at == c) {
            return true;
        }
    }
    return false;
}

// WITH a AS (...) WITH b AS (...)
static bool may_repeat_with(Text sql) {
    const char *end = sql.data + sql.length;
    for (const char *at = sql.data; (at = memchr(at, ')', (size_t)(end - at)));) {
        at = skip_line_comments(at + 1, end);
        if (at >= end || starts_with_with(at)) {
            return at < end;
        }
    }
    return false;
}

static bool may_have_slips(const Spelling *spelling, Text sql) {
    const char *end = sql.data + sql.length;
    for (const char *at = sql.data; (at = memchr(at, ',', (size_t)(end - at)));) {
        if (may_trail(++at, end, spelling->forms & FORM_TRAILING_COMMAS)) {
            return true;
        }
    }
    return has_doubled(sql, '=') || may_repeat_with(sql) ||
           (spelling->lexical & SPELL_SPACED_DASHES && has_doubled(sql, '-'));
}

static bool is_stray_comma(Pieces pieces, uint32_t at) {
    if (!pieces_have(pieces, at, ',')) {
        return false;
    }
    return at + 1 == pieces.count ||
           pieces_among(pieces, at + 1, ") ] ; , from where having union") ||
           (pieces_among(pieces, at + 1, "group order") && pieces_among(pieces, at + 2, "by")) ||
           (pieces_among(pieces, at + 1, "limit") && at + 2 < pieces.count &&
            pieces.items[at + 2].kind == PIECE_NUMBER);
}

static bool repeats_with(Pieces pieces, uint32_t at) {
    return pieces_among(pieces, at, "with") && pieces_among(pieces, at + 2, "as") &&
           pieces_have(pieces, at + 3, '(') &&
           pieces_have(pieces, at - 1 - pieces_have(pieces, at - 1, ','), ')');
}

// MySQL wants a space after the dashes of a comment; SQLMesh does not.
static void blank_tight_comments(const Dialect *dialect, const Source *copy, char *text) {
    Span rest = span_of(copy);
    for (Piece piece; piece_next(dialect, &rest, &piece);) {
        char *at = text + (piece.text.data - text);
        if (piece.kind == PIECE_SYMBOL && at[0] == '-' && at[1] == '-') {
            memset(at, ' ', strcspn(at, "\r\n"));
        }
    }
}

static Span blank_slips(Worker *worker, const Dialect *dialect, Span sql) {
    const Spelling *spelling = spelling_of(dialect);
    Text written = span_text(sql);
    if (!may_have_slips(spelling, written)) {
        return sql;
    }
    char *text = text_copy(worker->scratch, written);
    Source copy = {.path = sql.source->path, .text = {text, written.length}};
    if (spelling->lexical & SPELL_SPACED_DASHES) {
        blank_tight_comments(dialect, &copy, text);
    }
    Pieces pieces = pieces_read(worker->scratch, dialect, span_of(&copy));
    for (uint32_t at = 0; at < pieces.count; at++) {
        char *piece = text + pieces.items[at].origin;
        // In ClickHouse (1,) is a tuple.
        bool means_nothing = !(spelling->forms & FORM_TRAILING_COMMAS) || at + 1 == pieces.count ||
                             pieces_among(pieces, at + 1, "; ,");
        if ((means_nothing && is_stray_comma(pieces, at)) || pieces_among(pieces, at, "==")) {
            *piece = ' ';
        } else if (repeats_with(pieces, at)) {
            memset(piece, ' ', strlen("with"));
            *piece = pieces_have(pieces, at - 1, ',') ? ' ' : ',';
        } else if (pieces_have(pieces, at, '=') && piece[1] == '=') {
            piece[1] = ' ';
        }
    }
    if (text_equal(copy.text, written)) {
        return sql;
    }
    copy.text.data = text_copy(worker->arena, copy.text);
    copy.origin = sql.source;
    PUSH(worker->arena, copy.segments, (SourceSegment){0, sql.start, true});
    return span_of(arena_copy(worker->arena, &copy, sizeof copy));
}

// An engine may reserve these. SQLGlot takes them for names, and SQLMesh quotes every name.
#define QUOTABLE_WORDS                                                                             \
    "group order end desc asc check column constraint foreign primary references unique limit "    \
    "offset to top window both leading trailing"

// For each letter, a bit for those that follow it at the start and at the end of a listed word.
typedef struct {
    uint32_t first[32], last[32];
} LetterPairs;

static LetterPairs quotable_pairs(void) {
    LetterPairs pairs = {0};
    for (const char *at = QUOTABLE_WORDS " "; *at; at++) {
        pairs.first[at[0] & 31] |= 1U << (at[1] & 31);
        at = strchr(at, ' ');
        pairs.last[at[-2] & 31] |= 1U << (at[-1] & 31);
    }
    return pairs;
}

static bool has_pair(const uint32_t *pairs, const char *at) {
    return pairs[at[0] & 31] >> (at[1] & 31) & 1;
}

static bool is_quotable(const LetterPairs *pairs, Text word) {
    return word.length >= 2 && word.length <= strlen("references") &&
           has_pair(pairs->first, word.data) &&
           has_pair(pairs->last, word.data + word.length - 2) &&
           word_is_among(word, QUOTABLE_WORDS);
}

// By the words on either side of each comma.
static bool may_have_reserved_name(Text sql) {
    LetterPairs pairs = quotable_pairs();
    const char *end = sql.data + sql.length;
    for (const char *at = sql.data; (at = memchr(at, ',', (size_t)(end - at))); at++) {
        const char *before = at;
        if (at - sql.data >= 2 && has_pair(pairs.last, at - 2)) {
            while (before > sql.data && ascii_is_word(before[-1])) {
                before--;
            }
        }
        const char *next = skip_spacing(at + 1);
        if ((before < at && is_quotable(&pairs, (Text){before, (size_t)(at - before)})) ||
            (end - next >= 2 && has_pair(pairs.first, next) &&
             is_quotable(&pairs, (Text){next, word_length((Text){next, (size_t)(end - next)})}))) {
            return true;
        }
    }
    return false;
}

static bool may_have_exclamation(Text sql) {
    const char *end = sql.data + sql.length;
    for (const char *at = sql.data; (at = memchr(at, '!', (size_t)(end - at)));) {
        if (++at < end && *at != '=') {
            return true;
        }
    }
    return false;
}

static bool is_reserved_name(Pieces pieces, uint32_t at) {
    // TRIM(BOTH FROM x)
    bool listed = pieces_among(pieces, at - 1, ", select distinct as by");
    return (listed || pieces_have(pieces, at - 1, '(')) &&
           pieces_among(pieces, at, QUOTABLE_WORDS) &&
           (at + 1 == pieces.count || pieces_among(pieces, at + 1, ", ) :: as") ||
            (listed && pieces_among(pieces, at + 1, "from")));
}

static Text quoted_name(Worker *worker, const Dialect *dialect, Text word) {
    CaseRule rule = dialect->column_case;
    if (rule == CASE_LOWER_UNQUOTED || rule == CASE_UPPER_UNQUOTED) {
        word = name_text(dialect_fold(worker, rule, intern(worker, word), false));
    }
    Buffer quoted = {0};
    write_quoted_name(&quoted, dialect, word);
    return buffer_finish(&quoted, worker->scratch);
}

// SELECT id, group, !done
static Span normalize_words(Worker *worker, const Dialect *dialect, Span sql) {
    if (!may_have_exclamation(span_text(sql)) && !may_have_reserved_name(span_text(sql))) {
        return sql;
    }
    Pieces pieces = pieces_read(worker->scratch, dialect, sql);
    bool changed = false;
    for (uint32_t at = 1; at < pieces.count; at++) {
        Piece *piece = &pieces.items[at];
        if (is_reserved_name(pieces, at)) {
            piece->text = quoted_name(worker, dialect, piece->text);
            piece->kind = PIECE_QUOTED;
            changed = true;
        } else if (pieces_have(pieces, at, '!') &&
                   pieces_among(pieces, at - 1,
                                "( , select where having on and or when then else")) {
            piece->text = text_of("NOT");
            piece->kind = PIECE_WORD;
            changed = true;
        }
    }
    return changed ? pieces_render(worker->arena, span_origin(sql).source, pieces) : sql;
}

Span repair_slips(Worker *worker, const Dialect *dialect, Span sql) {
    return normalize_words(worker, dialect, blank_slips(worker, dialect, sql));
}

const Source *repair_comments(Worker *worker, const Dialect *dialect, const Source *file) {
    if (!strstr(file->text.data, "{#")) {
        return file;
    }
    char *text = text_copy(worker->arena, file->text);
    Source *copy = source_new(worker->arena, file->path, (Text){text, file->text.length});
    Span rest = span_of(copy);
    for (Lexeme next; (next = sql_scan(dialect, &rest)).kind != LEXEME_END;) {
        // Within a block of Jinja they are Jinja's.
        bool opens =
            word_is_among(lexeme_text(copy, next), "jinja_query_begin jinja_statement_begin");
        char *at = text + next.start;
        char *end = opens                          ? strcasestr(at, "jinja_end")
                    : at[0] == '{' && at[1] == '#' ? strstr(at + 2, "#}")
                                                   : NULL;
        for (; end && !opens && at < end + 2; at++) {
            *at = (char)(ascii_is_space(*at) ? *at : ' ');
        }
        rest.start = end ? (uint32_t)(end - text) : rest.start;
    }
    copy->origin = file;
    PUSH(worker->arena, copy->segments, (SourceSegment){0, 0, true});
    return copy;
}

// Where the operand starts whose last piece is at `at`. `openers` pairs ) with ( and END with CASE.
static uint32_t operand_start(Pieces pieces, const uint32_t *openers, uint32_t at) {
    for (;;) {
        at = openers[at];
        if (pieces_have(pieces, at, '(') && pieces_among(pieces, at - 1, "over") && at > 1) {
            at -= 2;
            continue;
        }
        at -= at && pieces_have(pieces, at, '(') && pieces.items[at - 1].kind == PIECE_WORD &&
              !pieces.items[at].before.length &&
              !pieces_among(pieces, at - 1, "select and or not when then else on by where in");
        if (at < 2 || !pieces_have(pieces, at - 1, '.')) {
            return at;
        }
        at -= 2;
    }
}

Span repair_casts(Worker *worker, const Dialect *dialect, Span sql) {
    Text written = span_text(sql);
    if (dialect->id != DIALECT_TSQL || !memmem(written.data, written.length, "::", 2)) {
        return sql;
    }
    Arena *arena = worker->scratch;
    Pieces pieces = pieces_read(arena, dialect, sql);
    uint32_t *openers = NEW_ARRAY(arena, uint32_t, pieces.count);
    uint32_t *casts = NEW_ARRAY(arena, uint32_t, pieces.count); // how many start at each piece
    bool *ends = NEW_ARRAY(arena, bool, pieces.count);
    VECTOR(uint32_t) open = {0};
    for (uint32_t at = 0; at < pieces.count; at++) {
        openers[at] =
            open.count && pieces_among(pieces, at, ") end") ? open.items[--open.count] : at;
        if (pieces_among(pieces, at, "( case")) {
            PUSH(arena, open, at);
        }
        // geography::Point(...) is a method of the type.
        if (at && at + 1 < pieces.count && pieces_among(pieces, at, "::") &&
            !pieces_among(pieces, at - 1, "geography geometry hierarchyid")) {
            uint32_t start = operand_start(pieces, openers, at - 1);
            uint32_t end = at + 1;
            while (pieces_have(pieces, at + 2, '(') && end + 1 < pieces.count && end < at + 8 &&
                   !pieces_have(pieces, end, ')')) {
                end++;
            }
            pieces.items[at].text = text_of("AS");
            casts[start]++;
            ends[end] = true;
            openers[end] = start;
            at = end;
        }
    }
    Pieces out = {0};
    for (uint32_t at = 0; at < pieces.count; at++) {
        Piece piece = pieces.items[at];
        for (; casts[at]; casts[at]--) {
            PUSH(arena, out, (Piece){.text = text_of("CAST("), .origin = piece.origin});
        }
        PUSH(arena, out, piece);
        if (ends[at]) {
            PUSH(arena, out, (Piece){.text = text_of(")"), .origin = piece.origin});
        }
    }
    return pieces_render(worker->arena, span_origin(sql).source, out);
}
