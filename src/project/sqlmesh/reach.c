#include "project/sqlmesh/reach.h"

#include "project/sqlmesh/environment.h"

#define SPACING " \t\r\n"
#define MARGIN "     "
// Calls that put strings together, take them apart, or get them from outside the project's text.
#define STRING_MAKERS                                                                              \
    "format format_map join replace substitute safe_substitute sub strip lstrip rstrip trim "      \
    "split removeprefix removesuffix environ getenv open read_text snapshots engine_adapter "      \
    "adapter listdir glob"

static bool mark(Reach *reach, Map *set, const void *member) {
    void **slot = map_slot(reach->arena, set, map_key(member));
    bool added = !*slot;
    *slot = reach;
    return added;
}

static void open_file(Reach *reach, const CodeFile *file) {
    if (mark(reach, &reach->opened, file)) {
        PUSH(reach->arena, reach->files, file);
    }
}

void reach_add_definition(Reach *reach, const Definition *definition) {
    if (mark(reach, &reach->taken, definition)) {
        PUSH(reach->arena, reach->definitions, definition);
        open_file(reach, definition->file);
    }
}

static void add_all(Reach *reach, const Definitions *definitions) {
    for (uint32_t i = 0; definitions && i < definitions->count; i++) {
        reach_add_definition(reach, definitions->items[i]);
    }
}

// What the files that are open so far define under that name. Every Python model may define it too,
// so the shorter list is searched.
static void add_named(Reach *reach, const Name *name) {
    const Definitions *same_named = map_get(&reach->code->by_name, map_key(name));
    uint32_t lists = !same_named                              ? 0
                     : same_named->count > reach->files.count ? reach->files.count
                                                              : 1;
    for (uint32_t i = 0; i < lists; i++) {
        const Definitions *list = same_named->count > reach->files.count
                                      ? &reach->files.items[i]->definitions
                                      : same_named;
        EACH (const Definition *const, definition, *list) {
            const CodeFile *file = (*definition)->file;
            if ((*definition)->name == name && file->is_python &&
                map_get(&reach->opened, map_key(file))) {
                reach_add_definition(reach, *definition);
            }
        }
    }
}

void reach_add_folder(Reach *reach, const char *folder) {
    EACH (CodeFile *const, file, reach->code->files) {
        if (text_starts_with(text_of((*file)->file->path), folder)) {
            add_all(reach, &(*file)->definitions);
        }
    }
}

static bool in_name(char c) {
    return ascii_is_word(c) || (c & 0x80);
}

// The end of the {hole}, {{ hole }} or @hole at `at`.
static const char *skip_hole(const char *at) {
    at += *at == '@' || *at == '%';
    if (*at != '{') {
        while (in_name(*at)) {
            at++;
        }
        return at;
    }
    for (int length = 0; *at && *at != '}' && length < 200; length++) {
        at++;
    }
    return at + strspn(at, "}");
}

// Whether code puts in the last part of a table's name in the FROM list at `at`.
static bool has_table_hole(const char *at) {
    for (int tables = 0; tables < 20; tables++) {
        const char *start = at += strspn(at, SPACING "(");
        bool hole = false;
        while (*at && (in_name(*at) || strchr(".\"'`{%@", *at))) {
            bool opens = strchr("{%@", *at) && strncasecmp(at, "@this_model", 11) != 0;
            hole = opens || (hole && *at != '.');
            at = opens ? skip_hole(at) : at + 1;
        }
        // "FROM " + name, "FROM s." + name
        bool cut = at > start && strchr("\"'", at[-1]) && (at - start == 1 || at[-2] == '.');
        at += strspn(at, SPACING);
        if (hole || cut || *at == '+' || *at == '~') {
            return true;
        }
        for (int words = 0; words < 2; words++) {
            at = skip_hole(at);
            at += strspn(at, SPACING);
        }
        if (*at++ != ',') {
            break;
        }
    }
    return false;
}

// var('x') and var('x', ...), as against var(name) and var('x_' ~ i).
static bool names_one_variable(const char *at) {
    at += 1 + strspn(at + 1, SPACING);
    if (*at != '\'' && *at != '"') {
        return false;
    }
    at = skip_hole(at + 1);
    at += *at != '\0';
    at += strspn(at, SPACING);
    return *at == ',' || *at == ')';
}

// ("s.orders AS o") and ("s.orders", ...), whose words are all there is to the name.
static bool takes_literal(const char *at) {
    bool called = *at == '(';
    at += called + strspn(at + called, SPACING);
    if (!called || (*at != '\'' && *at != '"')) {
        return false;
    }
    const char *end = at + 1 + strcspn(at + 1, "'\"\\@{\n");
    return *end == *at && end > at + 1 && strspn(end + 1 + strspn(end + 1, SPACING), ",)");
}

// Whether the word calls on SQLGlot or SQLMesh for a table, with a name that is not spelled there.
static bool asks_for_table(Text word, bool is_python) {
    const char *after = word.data + word.length;
    bool joins_strings = strchr("\"'", word.data[-2]) || !strncmp(word.data - 5, "path.", 5);
    return (word_is_among(word, "from_ to_table table_ resolve_table") ||
            (is_python && *after == '(' && word_is_among(word, "table join") && !joins_strings)) &&
           !takes_literal(after);
}

// `in_code` is false for a word of SQL around the code.
static void note_word(Reach *reach, Text word, const Definition *python, bool in_code,
                      bool called) {
    const Name *name = intern(reach->worker, word);
    const char *after = word.data + word.length;
    mark(reach, &reach->words, name->lower);
    if (word_is_among(word, "from join") && ascii_is_space(*after)) {
        reach->table_from_code |= has_table_hole(after);
    }
    if (*after == '(' && word_is_among(word, "var blueprint_var")) {
        reach->any_variable |= !names_one_variable(after);
    }
    if (called || (in_code && !python) || (python && word.data[-1] == *after)) { // or "quoted"
        add_all(reach, map_get(&reach->code->python_macros, map_key(name->lower)));
        add_all(reach, map_get(&reach->code->jinja_macros, map_key(name->lower)));
    }
    if (!in_code) {
        return;
    }
    bool invoked = *after == '(' || *after == '[' || *after == '.';
    reach->any_variable |= word_is_among(word, "variables locals");
    reach->table_from_code |= asks_for_table(word, python);
    reach->builds_words |= (invoked || !python) && word_is_among(word, STRING_MAKERS);
    if (python && mark(reach, &reach->names, name)) {
        add_named(reach, name);
    }
}

static void scan(Reach *reach, Text text, const Definition *python, bool is_code) {
    // The margin lets the rules look behind a word.
    char *copy = text_format(reach->arena, MARGIN "%.*s", TEXT_ARGS(text));
    for (const char *at = copy + strlen(MARGIN); *at;) {
        const char *start = at;
        while (in_name(*at)) {
            at++;
        }
        if (at > start) {
            reach->builds_words |= start[-1] == '}' || *at == '{' || *at == '@';
            note_word(reach, (Text){start, (size_t)(at - start)}, python, is_code,
                      start[-1] == '@');
            continue;
        }
        reach->builds_words |=
            (is_code && strchr("+~%", *at)) || (*at == '}' && (at[1] == '{' || at[1] == '@'));
        at++;
    }
}

void reach_add_sql(Reach *reach, Text sql) {
    scan(reach, sql, NULL, false);
}

void reach_add_jinja(Reach *reach, Text template) {
    scan(reach, template, NULL, true);
}

// Code that looks names up by string may reach anything that its files define.
static bool reflects(const Reach *reach) {
    static const char *const words[] = {"getattr", "globals", "eval", "exec", "__dict__", "vars"};
    bool found = false;
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        found |= map_get(&reach->names, map_key(intern_string(reach->worker, words[i]))) != NULL;
    }
    return found;
}

static void follow(Reach *reach) {
    while (reach->definitions_done < reach->definitions.count ||
           reach->files_done < reach->files.count) {
        if (reach->definitions_done < reach->definitions.count) {
            const Definition *next = reach->definitions.items[reach->definitions_done++];
            scan(reach, span_text(next->text), next->file->is_python ? next : NULL, true);
            continue;
        }
        const CodeFile *file = reach->files.items[reach->files_done++];
        EACH (const CodeFile *const, imported, file->imports) {
            open_file(reach, *imported);
        }
        EACH (const Definition *const, definition, file->definitions) {
            if ((*definition)->always || map_get(&reach->names, map_key((*definition)->name))) {
                reach_add_definition(reach, *definition);
            }
        }
    }
}

static int compare_definitions(const void *left, const void *right) {
    const Definition *a = *(const Definition *const *)left;
    const Definition *b = *(const Definition *const *)right;
    int order = strcmp(a->file->file->path, b->file->file->path);
    return order ? order : (a->order > b->order) - (a->order < b->order);
}

void reach_finish(Reach *reach) {
    follow(reach);
    for (uint32_t i = 0; i < reach->files.count && reflects(reach); i++) {
        add_all(reach, &reach->files.items[i]->definitions);
        follow(reach);
    }
    SORT(reach->definitions, compare_definitions);
}

static int compare_variables(const void *left, const void *right) {
    return strcmp((*(const Variable *const *)left)->name->text,
                  (*(const Variable *const *)right)->name->text);
}

VariableList reach_variables(const Reach *reach, const Gateway *gateway) {
    VariableList read = {0};
    EACH (const Variable, variable, gateway->variables) {
        if (gateway_variable(gateway, variable->name) == variable &&
            (reach->any_variable || reach_has_word(reach, variable->name))) {
            PUSH(reach->arena, read, variable);
        }
    }
    SORT(read, compare_variables);
    return read;
}

Hash reach_environment(const Reach *reach, const Source *dotenv) {
    Hash hash = {0};
    Text rest = dotenv ? dotenv->text : (Text){0};
    for (Text name, value; dotenv_next(&rest, &name, &value);) {
        if (reach_has_word(reach, intern(reach->worker, name))) {
            hash = hash_pair(hash, environment_digest(dotenv, name));
        }
    }
    // The process has many more, whose names only count as strings beside a way to read them.
    bool asks = reach_has_word(reach, intern_string(reach->worker, "environ")) ||
                reach_has_word(reach, intern_string(reach->worker, "getenv"));
    for (uint32_t i = 0; asks && i < reach->definitions.count; i++) {
        EACH (const PythonToken, token, reach->definitions.items[i]->tokens) {
            Hash digest = token->kind == PYTHON_STRING ? environment_digest(dotenv, token->value)
                                                       : hash_number(0);
            hash = hash_is_zero(digest) ? hash : hash_pair(hash, digest);
        }
    }
    return hash;
}
