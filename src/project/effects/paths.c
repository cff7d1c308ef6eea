// Finds the paths that a statement reads or writes, in any dialect.
#include "project/effects/state.h"

#include <fnmatch.h>

enum {
    LONGEST_PATH = 1024,
    LONGEST_ARGUMENT = 200, // in lexemes
};

#define FILE_VERBS "copy unload load bulk import export attach put get backup restore"

bool path_is_data(Text path) {
    for (int extensions = 0; extensions < 2; extensions++) {
        const char *dot = path.length ? memrchr(path.data, '.', path.length) : NULL;
        Text extension =
            dot ? (Text){dot + 1, (size_t)(path.data + path.length - dot - 1)} : (Text){0};
        if (!word_is_among(extension, "gz zst bz2")) {
            return word_is_among(extension, DATA_EXTENSIONS);
        }
        path.length -= extension.length + 1;
    }
    return false;
}

// The length of the placeholder that the text starts with, or 0: a symbol, {x}, ${x}, $(x), @{x},
// %s, [0-9].
static size_t placeholder_length(Text text) {
    Text symbol =
        symbol_find((Text){text.data, text.length < SYMBOL_SIZE ? text.length : SYMBOL_SIZE}, NULL);
    if (symbol.data == text.data) {
        return symbol.length;
    }
    size_t at = strchr("$@", *text.data) && text.length > 1 && strchr("{(", text.data[1]);
    const char *closing = text.data[at] == '{' ? "}" : text.data[at] == '[' ? "]" : at ? ")" : NULL;
    if (!closing) {
        return text.length > 1 && *text.data == '%' ? 2 : 0;
    }
    const char *end = memchr(text.data, *closing, text.length);
    at = end ? (size_t)(end - text.data) : text.length;
    while (at < text.length && text.data[at] == *closing) {
        at++;
    }
    return at;
}

// A URL becomes an absolute path, and what is filled in later becomes `**`.
static Use *add_path(const Place *place, Text written, bool writes) {
    const char *colon = written.length ? memchr(written.data, ':', written.length) : NULL;
    Text scheme = {written.data, colon ? (size_t)(colon - written.data) : 0};
    bool is_url = scheme.length > 1 && !memchr(scheme.data, '/', scheme.length) &&
                  !memchr(scheme.data, '{', scheme.length);
    if (is_url) {
        size_t taken =
            scheme.length +
            (text_is(scheme, "file") &&
                     text_starts_with((Text){colon, written.length - scheme.length}, "://")
                 ? 3
                 : 1);
        written = (Text){written.data + taken, written.length - taken};
    }
    bool remote = (is_url && !text_is(scheme, "file")) || text_starts_with(written, "@");
    Buffer path = {0};
    buffer_add_string(&path, remote && is_url ? "/" : "");
    for (size_t at = 0;
         at < written.length && at < LONGEST_PATH && !(is_url && written.data[at] == '?');) {
        size_t length = placeholder_length((Text){written.data + at, written.length - at});
        buffer_add(&path, length                     ? text_of("**")
                          : written.data[at] == '\\' ? text_of("/")
                                                     : (Text){written.data + at, 1});
        at += length ? length : 1;
    }
    // These take every file whose name starts so.
    bool is_prefix =
        text_starts_with(written, "@") || (is_url && word_is_among(place->verb, "unload copy") &&
                                           place->cursor.dialect->id == DIALECT_REDSHIFT);
    buffer_add_string(&path, is_prefix && strchr(path.data, '/') ? "**" : "");
    Worker *worker = place->cursor.worker;
    Use *use =
        use_add(place, USE_FILE,
                intern_string(worker, path_normal(worker->scratch,
                                                  buffer_text(&path).length ? path.data : "")));
    buffer_free(&path);
    use->writes = writes;
    use->remote = remote;
    return use;
}

static Text value_at(const Cursor *cursor) {
    return span_text(
        lexeme_value(cursor->worker->arena, cursor->dialect, cursor->rest.source, cursor->current));
}

static bool at_literal(const Cursor *cursor) {
    return cursor->current.kind == LEXEME_STRING || cursor->current.kind == LEXEME_QUOTED;
}

// 'data/' || name || '.csv' is data/**.csv, and format('{}.csv', name) is **.csv.
static void add_computed(const Place *place, Cursor cursor, bool writes) {
    Buffer path = {0};
    bool joins = cursor_take_phrase(&cursor, "concat (");
    bool formats =
        cursor_take_phrase(&cursor, "format (") || cursor_take_phrase(&cursor, "printf (");
    for (int i = 0; !cursor_done(&cursor) && !cursor_at(&cursor, joins ? ") ]" : ") ] , ;"); i++) {
        if (cursor.current.kind == LEXEME_STRING && i < LONGEST_ARGUMENT) {
            buffer_add(&path, value_at(&cursor));
        } else if (!cursor_at(&cursor, "|| + ,") && !text_ends_with(buffer_text(&path), "**")) {
            buffer_add_string(&path, "**");
        }
        if (formats || i == LONGEST_ARGUMENT) {
            break;
        }
        cursor_skip(&cursor);
    }
    add_path(place, buffer_text(&path), writes);
    buffer_free(&path);
}

// A path, an expression that gives one, or a list of them.
static void add_argument(const Place *place, Cursor cursor, bool writes) {
    if (!cursor_take(&cursor, "[")) {
        Cursor next = cursor_after(cursor);
        if (at_literal(&cursor) && !cursor_at(&next, "|| + . % :: ->>")) {
            add_path(place, value_at(&cursor), writes);
        } else {
            add_computed(place, cursor, writes);
        }
        return;
    }
    do {
        add_computed(place, cursor, writes);
        while (!cursor_done(&cursor) && !cursor_at(&cursor, ", ]")) {
            cursor_skip(&cursor);
        }
    } while (cursor_take(&cursor, ",") && !cursor_at(&cursor, "]"));
}

// @db.schema.stage/folder goes by the stage's own name, in any case.
static void add_stage(const Place *place, Text written, bool writes) {
    size_t name = strcspn(written.data, "/ \t\r\n(),;'");
    const char *dot = memrchr(written.data, '.', name);
    const char *start = dot ? dot + 1 : written.data + 1;
    const Name *stage =
        intern(place->cursor.worker, (Text){start, (size_t)(written.data + name - start)})->lower;
    int folder = (int)strcspn(written.data + name, " \t\r\n(),;'");
    add_path(place,
             text_of(text_format(place->cursor.worker->scratch, "@%s%.*s", stage->text, folder,
                                 written.data + name)),
             writes);
}

static bool at_stage(const Cursor *cursor) {
    Text text = cursor_text(cursor);
    return cursor->dialect->stages && !cursor_at(cursor, "@this_model") &&
           (text_starts_with(text, "@") || text_starts_with(text, "'@"));
}

static void add_value(const Place *place, Cursor cursor, bool writes) {
    Text text = cursor_text(&cursor);
    if (at_stage(&cursor)) {
        add_stage(place, (Text){strchr(text.data, '@'), 0}, writes);
    } else if (at_literal(&cursor) || cursor_at(&cursor, "[")) {
        add_argument(place, cursor, writes);
    }
}

static bool builds_a_model(const Activity *activity) {
    return activity->owners.count && model_is_built(activity->owners.items[0]);
}

// LOCATION 'x', OPTIONS (path 'x', uris = ['x']), CREATE STAGE s URL = 'x'
static void find_option(const Place *place) {
    Cursor value = cursor_after(place->cursor);
    cursor_take(&value, "= =>");
    bool exports = text_is(place->verb, "export");
    Cursor head = cursor_over(value.worker, value.dialect, place->activity->text);
    Target stage;
    if (cursor_at(&place->cursor, "url") && cursor_seek(&head, "stage")) {
        cursor_next(&head);
        cursor_take_phrase(&head, "if not exists");
        // The two are one place, so what is written under either name is read under the other.
        bool named = cursor_take_target(&head, &stage);
        for (int writes = 0; named && writes <= 1; writes++) {
            add_value(place, value, writes);
            add_path(
                place,
                text_of(text_format(head.worker->scratch, "@%s", stage.table.name->lower->text)),
                writes);
        }
        return;
    }
    if (!exports) {
        add_value(place, value, false);
    }
    if (exports || (builds_a_model(place->activity) && !text_is(place->verb, "load"))) {
        add_value(place, value, true);
    }
}

// Whether it stands before the query of a CREATE, or in a statement that has none.
static bool is_in_head(const Place *place) {
    if (!word_is_among(place->verb, "create alter replace export load")) {
        return false;
    }
    const Cursor *cursor = &place->cursor;
    const char *at = cursor_text(cursor).data;
    return !text_has_word((Text){place->verb.data, (size_t)(at - place->verb.data)}, "select");
}

static void find_in_program(const Place *place) {
    Text rest = value_at(&place->cursor);
    for (size_t at = 0, length; at < rest.length; at += length + 1) {
        length = strcspn(rest.data + at, " '\"|<>;");
        Text word = {rest.data + at, length < rest.length - at ? length : rest.length - at};
        if (memchr(word.data, '.', word.length)) {
            add_path(place, word, text_has_word(span_text(place->activity->text), "to"));
        }
    }
}

static bool is_target(const Cursor *cursor) {
    return cursor_follows(cursor, "to into outfile dumpfile directory overwrite");
}

static void find_in_string(const Place *place) {
    const Cursor *cursor = &place->cursor;
    Text value = value_at(cursor);
    bool moves_files = word_is_among(place->verb, FILE_VERBS);
    bool in_place =
        cursor->current.kind == LEXEME_STRING &&
        (cursor_follows(cursor, "outfile dumpfile directory infile inpath") ||
         (moves_files && cursor_follows(cursor, "from to into database attach put exists")));
    if (moves_files && cursor_follows(cursor, "program")) {
        find_in_program(place);
    } else if (in_place) {
        add_argument(place, *cursor, is_target(cursor) || text_is(place->verb, "export"));
    } else if (path_is_data(value) && !memchr(value.data, '\n', value.length) &&
               (cursor_follows(cursor, "from join , table") ||
                (place->runs && !moves_files &&
                 !word_is_among(place->verb, "create update delete")))) {
        add_path(place, value, false);
    }
    if (in_place && text_is(place->verb, "attach") &&
        !text_has_word(span_text(place->activity->text), "read_only")) {
        add_argument(place, *cursor, true);
    }
}

static void find_call(const Place *place, Cursor argument) {
    const Cursor *cursor = &place->cursor;
    bool is_table = cursor_follows(cursor, "from join function , (");
    // Elsewhere these are other things: CREATE TABLE file (...)
    if ((cursor_at(cursor, "file url s3 gcs hdfs iceberg sqlite glob") && !is_table) ||
        (cursor_at(cursor, "openrowset") && !cursor_take(&argument, "bulk")) ||
        (cursor_follows(cursor, "function macro procedure table") &&
         !text_is(place->verb, "insert"))) {
        return;
    }
    Cursor named = cursor_after(argument);
    argument = cursor_take(&named, "=> := =") ? named : argument;
    add_argument(place, argument,
                 (cursor_follows(cursor, "function") && text_is(place->verb, "insert")) ||
                     cursor_at(cursor, "to_csv to_parquet"));
}

// A client's command that takes in a file: psql's \i, DuckDB's .read, MySQL's source.
static bool at_include(const Place *place) {
    const Cursor *cursor = &place->cursor;
    return place->runs &&
           ((cursor_follows(cursor, "\\") && cursor_at(cursor, "i ir include include_relative")) ||
            (text_is(place->verb, ".") && cursor_follows(cursor, ".") &&
             cursor_at(cursor, "read import")) ||
            (place->starts && cursor_at(cursor, "source")));
}

// The path is the next word of its line, with or without quotes. Scripts are followed as such.
static void find_included(const Place *place) {
    Text command = cursor_text(&place->cursor);
    const char *path = command.data + command.length;
    path += strspn(path, " \t");
    bool quoted = *path == '\'' || *path == '"';
    Text written = {path + quoted, strcspn(path + quoted, quoted ? "'\"\r\n" : " \t;\r\n")};
    if (written.length && !text_ends_with(written, ".sql")) {
        add_path(place, written, false);
    }
}

void paths_find(const Place *place) {
    const Cursor *cursor = &place->cursor;
    Cursor next = cursor_after(*cursor);
    Text text = cursor_text(cursor);
    if (at_include(place)) {
        find_included(place);
    } else if (at_stage(cursor)) {
        if (cursor_follows(cursor, "from join into ,") ||
            word_is_among(place->verb, "put get remove")) {
            add_value(place, *cursor,
                      is_target(cursor) || word_is_among(place->verb, "put remove"));
        }
    } else if (at_literal(cursor)) {
        find_in_string(place);
    } else if (text_starts_with(text, "//")) { // PUT file://data/a.csv
        add_path(place, (Text){text.data + 2, text.length - 2}, text_is(place->verb, "get"));
    } else if (cursor_take(&next, "(")) {
        if (cursor_at(cursor, FILE_FUNCTIONS) ||
            (text.length > 5 && text_is((Text){text.data, 5}, "read_"))) {
            find_call(place, next);
        }
    } else if (cursor_take(&next, ".")) {
        if (cursor_at(cursor, PATH_FORMATS) && *cursor_text(&next).data == '`' &&
            next.current.kind == LEXEME_QUOTED) { // delta.`/data/orders`
            add_path(place, value_at(&next),
                     !cursor_follows(cursor, "from join using , clone") ||
                         text_is(place->verb, "delete"));
        } else if (cursor_at(&next, DATA_EXTENSIONS) && cursor_follows(cursor, "from join ,") &&
                   cursor->dialect->short_catalogs) { // FROM rates.csv
            add_path(
                place,
                span_text((Span){cursor->rest.source, cursor->current.start, next.current.end}),
                false);
        }
    } else if (cursor_at(cursor, "location external_location path uri uris url filename") &&
               is_in_head(place)) {
        find_option(place);
    }
}

// ---- Comparing

static bool is_within(const char *path, Text folder) {
    return !strncmp(path, folder.data, folder.length) &&
           (path[folder.length] == '/' || !path[folder.length]);
}

static bool meet_from_start(const char *a, const char *b) {
    size_t fixed_a = strcspn(a, "*?");
    size_t fixed_b = strcspn(b, "*?");
    if (a[fixed_a] && b[fixed_b]) {
        return !strncmp(a, b, fixed_a < fixed_b ? fixed_a : fixed_b);
    }
    const char *plain = a[fixed_a] ? b : a;
    const char *other = a[fixed_a] ? a : b;
    size_t fixed = strcspn(other, "*?");
    if (is_within(other, text_of(plain))) {
        return true;
    }
    if (!other[fixed]) {
        return is_within(plain, text_of(other));
    }
    // A folder may hold what the pattern asks for.
    return !fnmatch(other, plain, FNM_LEADING_DIR) ||
           (!strncmp(plain, other, fixed) && !path_is_data(text_of(plain)));
}

// A relative path may start from any folder of the other.
static bool meets_tail(const char *relative, const char *other) {
    while (text_starts_with(text_of(relative), "../")) {
        relative += strlen("../");
    }
    bool anywhere =
        !strchr("/@*", *relative) &&
        (*other == '/' || text_starts_with(text_of(other), "../") || !strchr(relative, '/'));
    for (const char *slash = other; anywhere && (slash = strchr(slash, '/'));) {
        if (*++slash != '*' && meet_from_start(relative, slash)) {
            return true;
        }
    }
    return meet_from_start(relative, other);
}

bool paths_may_meet(const char *a, const char *b) {
    return meets_tail(a, b) || meets_tail(b, a);
}
