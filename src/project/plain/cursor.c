#include "project/plain/cursor.h"

#include "project/plain/assignment.h"

enum {
    MOST_NAME_PARTS = 8,
    DEEPEST_STRING = 3,
    MOST_RESTARTS = 16,
};

Cursor cursor_over(Worker *worker, const Dialect *dialect, Span text) {
    Cursor cursor = {worker, dialect, text, .current = {LEXEME_END, text.start, text.start}};
    cursor_next(&cursor);
    return cursor;
}

void cursor_next(Cursor *cursor) {
    cursor->previous = cursor->current;
    cursor->current = sql_scan(cursor->dialect, &cursor->rest);
}

Cursor cursor_after(Cursor cursor) {
    cursor_next(&cursor);
    return cursor;
}

// Whether `text` is the first of `*words`, which then loses that word.
static bool match_first(Text text, const char **words) {
    const char *word = *words;
    bool same = true;
    size_t length = 0;
    for (; word[length] && word[length] != ' '; length++) {
        same = same && length < text.length && ascii_lower(text.data[length]) == word[length];
    }
    *words = word + length + (word[length] != '\0');
    return same && length == text.length;
}

// Few words have the text's first letter, and the C library finds that one fast.
static bool is_among(Text text, const char *words) {
    int first = text.length ? (unsigned char)ascii_lower(*text.data) : 0;
    for (const char *at = words; first && (at = strchr(at, first)); at++) {
        const char *word = at;
        if ((at == words || at[-1] == ' ') && match_first(text, &word)) {
            return true;
        }
    }
    return false;
}

bool cursor_at(const Cursor *cursor, const char *words) {
    return is_among(cursor_text(cursor), words);
}

bool cursor_follows(const Cursor *cursor, const char *words) {
    return is_among(lexeme_text(cursor->rest.source, cursor->previous), words);
}

bool cursor_take(Cursor *cursor, const char *words) {
    bool found = cursor_at(cursor, words);
    if (found) {
        cursor_next(cursor);
    }
    return found;
}

bool cursor_take_phrase(Cursor *cursor, const char *words) {
    Cursor ahead = *cursor;
    for (; *words; cursor_next(&ahead)) {
        if (!match_first(cursor_text(&ahead), &words)) {
            return false;
        }
    }
    *cursor = ahead;
    return true;
}

bool cursor_skip(Cursor *cursor) {
    size_t depth = 0;
    do {
        if (cursor->current.kind == LEXEME_SYMBOL) {
            char c = *cursor_text(cursor).data;
            depth += c == '(' || c == '[' || c == '{';
            depth -= depth && (c == ')' || c == ']' || c == '}');
        }
        cursor_next(cursor);
    } while (depth && !cursor_done(cursor));
    return !depth;
}

bool cursor_seek(Cursor *cursor, const char *words) {
    while (!cursor_done(cursor) && (!cursor_at(cursor, words) || cursor_follows(cursor, "."))) {
        cursor_skip(cursor);
    }
    return !cursor_done(cursor);
}

Span cursor_taken(const Cursor *cursor, uint32_t start) {
    uint32_t end = cursor->previous.end;
    return (Span){cursor->rest.source, start, end > start ? end : start};
}

static const Name *current_name(const Cursor *cursor) {
    return lexeme_name(cursor->worker, cursor->dialect, cursor->rest.source, cursor->current);
}

const Name *cursor_word(const Cursor *cursor) {
    Text text = cursor_text(cursor);
    if (cursor->current.kind == LEXEME_PARAMETER) {
        return intern(cursor->worker, (Text){text.data + 1, text.length - 1})->lower;
    }
    const Name *name = current_name(cursor);
    const char *dot = *text.data == '`' ? strrchr(name->text, '.') : NULL;
    return (dot ? intern_string(cursor->worker, dot + 1) : name)->lower;
}

const Name *cursor_variable(const Cursor *cursor) {
    return cursor->current.kind == LEXEME_PARAMETER
               ? variable_key(cursor->worker, cursor_text(cursor))
               : cursor_word(cursor);
}

const Name *cursor_take_column(Cursor *cursor) {
    if (!cursor_at_name(cursor)) {
        return NULL;
    }
    const Name *key = dialect_fold(cursor->worker, cursor->dialect->column_case,
                                   current_name(cursor), cursor->current.kind == LEXEME_QUOTED);
    cursor_next(cursor);
    return key;
}

NameList cursor_take_columns(Cursor *cursor, Arena *arena) {
    NameList keys = {0};
    for (bool more = cursor_take(cursor, "("); more; more = cursor_take(cursor, ",")) {
        const Name *key = cursor_take_column(cursor);
        if (!key) {
            return (NameList){0};
        }
        PUSH(arena, keys, key);
    }
    return keys.count && cursor_take(cursor, ")") ? keys : (NameList){0};
}

typedef struct {
    Node nodes[MOST_NAME_PARTS];
    size_t count;
} Parts;

static void add_part(Parts *parts, const Name *name, bool quoted) {
    if (parts->count < MOST_NAME_PARTS) {
        parts->nodes[parts->count++] =
            (Node){.kind = NODE_NAME, .flags = quoted ? FLAG_QUOTED : 0, .name = name};
    }
}

static bool touches_previous(const Cursor *cursor) {
    return !cursor_done(cursor) && cursor->current.start == cursor->previous.end;
}

// BigQuery writes `project.dataset.table` in one pair of quotes.
static void take_quoted_part(Cursor *cursor, Parts *parts) {
    Text rest = span_text(
        lexeme_value(cursor->worker->arena, cursor->dialect, cursor->rest.source, cursor->current));
    bool splits = cursor->dialect->id == DIALECT_BIGQUERY;
    for (const char *dot; splits && (dot = memchr(rest.data, '.', rest.length));) {
        size_t length = (size_t)(dot - rest.data);
        add_part(parts, intern(cursor->worker, (Text){rest.data, length}), true);
        rest = (Text){dot + 1, rest.length - length - 1};
    }
    add_part(parts, intern(cursor->worker, rest), true);
    cursor_next(cursor);
    if (cursor_take(cursor, "uescape")) {
        cursor_next(cursor);
    }
}

// Returns true if it took the dot after the part too, as the number in my-project-1.dataset does.
static bool take_bare_part(Cursor *cursor, Parts *parts) {
    uint32_t start = cursor->current.start;
    cursor_next(cursor);
    Text text = span_text(cursor_taken(cursor, start));
    while (touches_previous(cursor) && !text_ends_with(text, ".") &&
           (cursor_at(cursor, "-") || cursor_follows(cursor, "-"))) {
        cursor_next(cursor);
        text = span_text(cursor_taken(cursor, start));
    }
    bool dotted = text_ends_with(text, ".");
    add_part(parts, intern(cursor->worker, (Text){text.data, text.length - dotted}), false);
    return dotted;
}

static const Name *shown_name(Worker *worker, const Parts *parts) {
    if (parts->count == 1) {
        return parts->nodes[0].name;
    }
    Buffer shown = {0};
    for (size_t i = 0; i < parts->count; i++) {
        buffer_add_string(&shown, i ? "." : "");
        buffer_add(&shown, name_text(parts->nodes[i].name));
    }
    const Name *name = intern(worker, buffer_text(&shown));
    buffer_free(&shown);
    return name;
}

Cursor cursor_inside(const Cursor *cursor) {
    Span value =
        lexeme_value(cursor->worker->arena, cursor->dialect, cursor->rest.source, cursor->current);
    return cursor_over(cursor->worker, cursor->dialect, value);
}

// IDENTIFIER('sales.orders'). With a variable in place of the string, the name is unknown.
static bool take_quoted_target(Cursor *cursor, Cursor argument, Target *target) {
    Cursor end = cursor_after(argument);
    if (argument.current.kind != LEXEME_STRING || !cursor_take(&end, ")")) {
        return false;
    }
    Cursor inside = cursor_inside(&argument);
    if (cursor_at(&inside, "identifier") || !cursor_take_target(&inside, target)) {
        return false;
    }
    *cursor = end;
    return true;
}

bool cursor_take_target(Cursor *cursor, Target *target) {
    Cursor ahead = *cursor;
    if (cursor_take_phrase(&ahead, "identifier (")) {
        return take_quoted_target(cursor, ahead, target);
    }
    uint32_t start = ahead.current.start;
    Parts parts = {.count = 0};
    for (bool more = true; more;) {
        more = false;
        if (ahead.current.kind == LEXEME_QUOTED) {
            take_quoted_part(&ahead, &parts);
        } else if (ahead.current.kind == LEXEME_WORD) {
            more = take_bare_part(&ahead, &parts);
        } else if (parts.count && cursor_at(&ahead, ".")) { // db..t
            add_part(&parts, intern_string(cursor->worker, ""), false);
        } else {
            return false;
        }
        more = more || cursor_take(&ahead, ".");
    }
    const Name *shown = shown_name(cursor->worker, &parts);
    for (size_t i = 0; i < parts.count; i++) {
        Text kept = dialect_cut(cursor->dialect, name_text(parts.nodes[i].name));
        if (kept.length < parts.nodes[i].name->length) {
            parts.nodes[i].name = intern(cursor->worker, kept);
        }
    }
    Node table = parts.nodes[parts.count - 1];
    for (size_t i = parts.count - 1; i--;) {
        parts.nodes[i].next = table.first;
        table.first = &parts.nodes[i];
    }
    *target = (Target){table_name_of(cursor->worker, cursor->dialect, &table), shown,
                       cursor_taken(&ahead, start)};
    *cursor = ahead;
    return true;
}

static void walk(Cursor cursor, unsigned strings, CursorVisitor *visit, void *context) {
    for (unsigned restarts = 0; !cursor_done(&cursor); cursor_next(&cursor)) {
        LexemeKind kind = cursor.current.kind;
        if (cursor_at_name(&cursor) || kind == LEXEME_PARAMETER) {
            visit(&cursor, context);
        } else if (kind == LEXEME_STRING && strings) {
            walk(cursor_inside(&cursor), strings - 1, visit, context);
        } else if (kind == LEXEME_INVALID && cursor_text(&cursor).length > 1 &&
                   restarts++ < MOST_RESTARTS) {
            cursor.rest.start = cursor.current.start + 1;
        }
    }
}

void cursor_walk(Cursor cursor, bool in_strings, CursorVisitor *visit, void *context) {
    walk(cursor, in_strings ? DEEPEST_STRING : 0, visit, context);
}

bool cursor_has_word(Cursor cursor, const char *words) {
    while (!cursor_done(&cursor) && !cursor_at(&cursor, words)) {
        cursor_next(&cursor);
    }
    return !cursor_done(&cursor);
}

void cursor_add_normal_form(Cursor cursor, Buffer *out) {
    bool folds = cursor.dialect->table_case != CASE_SENSITIVE &&
                 cursor.dialect->column_case != CASE_SENSITIVE;
    for (; !cursor_done(&cursor); cursor_next(&cursor)) {
        if (out->length && !cursor_at(&cursor, "( ) [ ] ,") && !cursor_follows(&cursor, "( [")) {
            buffer_add_char(out, ' ');
        }
        Text text = cursor_text(&cursor);
        buffer_add(out, text);
        for (size_t i = 0; folds && cursor.current.kind == LEXEME_WORD && i < text.length; i++) {
            out->data[out->length - text.length + i] = ascii_lower(text.data[i]);
        }
    }
}

void cursor_add_span(const Cursor *cursor, Span span, Buffer *out) {
    cursor_add_normal_form(cursor_over(cursor->worker, cursor->dialect, span), out);
}

const Name *variable_key(Worker *worker, Text written) {
    size_t sign = written.length > 1 && (*written.data == ':' || *written.data == '$');
    return intern(worker, (Text){written.data + sign, written.length - sign})->lower;
}
