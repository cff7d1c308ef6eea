// Text that a client replaces before the engine sees it: ${name} in Spark, Flyway and the shell,
// and $(name) in sqlcmd, which also has commands of its own.
#include "project/assets.h"
#include "project/plain/cursor.h"
#include "project/plain/layouts/layout.h"

bool placeholders_may_be_in(const Dialect *dialect, Text text) {
    for (const char *at = text.data; (at = strchr(at, '$')); at++) {
        if (at[1] == '{' || (at[1] == '(' && dialect->id == DIALECT_TSQL)) {
            return true;
        }
    }
    return false;
}

// ---- sqlcmd's commands

// Takes the next line that is one off the front of `rest`. Empty at the end.
static Text take_command(Text *rest) {
    while (rest->length) {
        Text line = {rest->data, strcspn(rest->data, "\r\n")};
        size_t taken = line.length + (line.length < rest->length);
        *rest = (Text){rest->data + taken, rest->length - taken};
        line = text_trim(line);
        Text words = line;
        if (line.length > 1 && *line.data == ':' && ascii_is_word(line.data[1]) &&
            word_is_among(word_take(&words), "r setvar connect on out error exit")) {
            return line;
        }
    }
    return text_of("");
}

bool sqlcmd_has_commands(Text text) {
    return memchr(text.data, ':', text.length) && take_command(&text).length;
}

static bool names_file(Text line, const char *path) {
    const char *name = path_name(path);
    size_t length = strlen(name);
    for (size_t at = 0; at + length <= line.length; at++) {
        if (!strncasecmp(line.data + at, name, length) &&
            (!at || strchr("\\/\" ", line.data[at - 1]))) {
            return true;
        }
    }
    return false;
}

static bool includes(const File *includer, const File *file) {
    Text rest = includer->source->text;
    for (Text line; (line = take_command(&rest)).length;) {
        if (names_file(line, file->path)) {
            return true;
        }
    }
    return false;
}

// The lines of the project files that are about the script, or about what all SQL means.
static Hash project_lines(const Layout *layout, const File *file) {
    Hash digest = {0};
    EACH (File *const, project, layout->projects) {
        for (const char *at = (*project)->source->text.data; (at = strchr(at, '<')); at++) {
            Text line = {at, strcspn(at, "\r\n")};
            Text rest = line;
            Text tag = word_take(&rest);
            bool has_pattern = word_is_among(tag, "build none postdeploy predeploy") &&
                               memchr(line.data, '*', line.length);
            if (at[1] != '/' &&
                (has_pattern || names_file(line, file->path) ||
                 word_is_among(tag, "defaultcollation modelcollation defaultschema ansinulls "
                                    "quotedidentifier ansipadding concatnullyieldsnull "
                                    "compatibilitymode twodigityearcutoff"))) {
                digest = hash_pair(digest, hash_text(line));
            }
        }
    }
    return digest;
}

// A file that :r includes is a part of its includer's batch, and they of its.
Hash sqlcmd_context(Worker *worker, const Layout *layout, const File *file) {
    Hash digest = project_lines(layout, file);
    FileList chain = {0};
    Map seen = {0};
    PUSH(worker->scratch, chain, (File *)file);
    for (uint32_t i = 0; i < chain.count; i++) {
        EACH (File *const, includer, layout->includers) {
            if (!map_get(&seen, map_key(*includer)) && includes(*includer, chain.items[i])) {
                *map_slot(worker->scratch, &seen, map_key(*includer)) = &seen;
                PUSH(worker->scratch, chain, *includer);
                digest = hash_pair(hash_pair(digest, project_lines(layout, *includer)),
                                   sql_scan_hash(layout->dialect, span_of((*includer)->source)));
            }
        }
    }
    FileList others = layout->includers.count && sqlcmd_has_commands(file->source->text)
                          ? layout->files
                          : (FileList){0};
    EACH (File *const, other, others) {
        if (includes(file, *other)) {
            digest = hash_pair(digest, sql_scan_hash(layout->dialect, span_of((*other)->source)));
        }
    }
    return digest;
}

// ---- Filling in

typedef struct {
    Worker *worker;
    const Layout *layout;
    Patchwork text;
    uint32_t done;
    Object set; // by the file's own :setvar so far
} Filling;

// Of all that gives the variable a value.
static Hash definitions_of(const Layout *layout, Text name) {
    Hash digest = hash_text(name);
    EACH (File *const, includer, layout->includers) {
        Text rest = (*includer)->source->text;
        for (Text line; (line = take_command(&rest)).length;) {
            Text words = line;
            if (text_is(word_take(&words), "setvar") &&
                symbols_may_match(word_take(&words), name)) {
                digest = hash_pair(digest, hash_text(line));
            }
        }
    }
    EACH (File *const, project, layout->projects) {
        for (const char *at = (*project)->source->text.data; (at = strstr(at, "<SqlCmdVariable "));
             at++) {
            const char *end = strstr(at, "</SqlCmdVariable>");
            digest =
                hash_pair(digest, hash_text((Text){at, end ? (size_t)(end - at) : strlen(at)}));
        }
    }
    return digest;
}

static void replace(Filling *filling, uint32_t start, uint32_t end, Text text) {
    patchwork_copy(&filling->text, filling->done, start);
    patchwork_add(&filling->text, text, start);
    filling->done = end;
}

static void fill_placeholder(Filling *filling, uint32_t start, uint32_t end) {
    Worker *worker = filling->worker;
    Text name = span_text((Span){filling->text.origin, start + 2, end - 1});
    const Object *value =
        dict_find(filling->set, object_string(name_text(intern(worker, name)->lower)));
    value = value ? value : dict_find(filling->layout->variables, object_string(name));
    Symbol symbol = {name, definitions_of(filling->layout, name), 0, 0};
    replace(filling, start, end,
            object_text(value && value->kind == OBJECT_STRING
                            ? *value
                            : object_unknown(worker->scratch, symbol)));
}

// Elsewhere, ${name} is a parameter as it stands.
static bool is_in_name(const Cursor *cursor) {
    Cursor next = cursor_after(*cursor);
    Text text = cursor_text(cursor);
    return cursor->current.kind == LEXEME_QUOTED ||
           (cursor->current.kind == LEXEME_PARAMETER &&
            (cursor_at(&next, ".") || *text.data != '$' || text.data[text.length - 1] != '}' ||
             cursor_follows(cursor, ". from join into table view exists update using")));
}

static void fill_lexeme(Filling *filling, const Cursor *cursor) {
    const Layout *layout = filling->layout;
    Text text = cursor_text(cursor);
    bool by_sqlcmd =
        layout->dialect->id == DIALECT_TSQL && (cursor->current.kind != LEXEME_STRING ||
                                                layout->projects.count || layout->includers.count);
    for (const char *at = text.data, *end = at + text.length;
         (at = memchr(at, '$', (size_t)(end - at))); at++) {
        bool opens = at[1] == '(' ? by_sqlcmd : at[1] == '{' && is_in_name(cursor);
        const char *close = opens ? memchr(at, at[1] == '(' ? ')' : '}', (size_t)(end - at)) : NULL;
        if (close) {
            uint32_t start = cursor->current.start + (uint32_t)(at - text.data);
            fill_placeholder(filling, start, start + (uint32_t)(close + 1 - at));
            at = close;
        }
    }
}

static void fill_command(Filling *filling, Text line) {
    Worker *worker = filling->worker;
    Text rest = line;
    Text verb = word_take(&rest);
    if (text_is(verb, "setvar")) {
        const Name *name = intern(worker, word_take(&rest))->lower;
        rest = text_trim(rest);
        size_t quoted = rest.length > 1 && *rest.data == '"';
        dict_put(worker->scratch, filling->set, object_string(name_text(name)),
                 object_string((Text){rest.data + quoted, rest.length - 2 * quoted}));
    }
    uint32_t start = (uint32_t)(line.data - filling->text.origin->text.data);
    Hash server = hash_text(line); // it may hold a password
    replace(filling, start, start + (uint32_t)line.length,
            text_of(text_is(verb, "connect")
                        ? text_format(worker->scratch, ";SET server '%016llx';",
                                      (unsigned long long)server.low)
                        : ";"));
}

const Source *placeholders_fill(Worker *worker, const Layout *layout, const Source *source) {
    bool has_commands = layout->includers.count && sqlcmd_has_commands(source->text);
    if (!has_commands && !placeholders_may_be_in(layout->dialect, source->text)) {
        return source;
    }
    Filling filling = {
        worker, layout, {worker->arena, source, {0}, {0}}, 0, dict_new(worker->scratch)};
    Text rest = has_commands ? source->text : text_of("");
    Text command = take_command(&rest);
    for (Cursor cursor = cursor_over(worker, layout->dialect, span_of(source));
         !cursor_done(&cursor); cursor_next(&cursor)) {
        while (command.length && command.data < cursor_text(&cursor).data) { // in a comment
            command = take_command(&rest);
        }
        if (command.length && command.data == cursor_text(&cursor).data) {
            fill_command(&filling, command);
            cursor.rest.start = filling.done;
        } else {
            fill_lexeme(&filling, &cursor);
        }
    }
    if (!filling.done) {
        return source;
    }
    patchwork_copy(&filling.text, filling.done, (uint32_t)source->text.length);
    return patchwork_finish(&filling.text);
}
