#include "project/sqlmesh/opened_files.h"

#include "base/map.h"

#include <fnmatch.h>

#define OPENERS "open glob iglob rglob iterdir listdir scandir walk loadtxt genfromtxt excelfile"

bool path_is_read_by_code(const char *path) {
    const char *dot = strrchr(path, '.');
    return dot && word_is_among(text_of(dot + 1), "csv tsv json jsonl yaml yml toml txt sql ini "
                                                  "cfg conf jinja j2 xml xlsx parquet pkl");
}

static bool opens_at(PythonTokens code, uint32_t at) {
    Text word = code.items[at].text;
    return code.items[at].kind == PYTHON_WORD && python_is(code, at + 1, "(") &&
           !python_is(code, at - 1, "def") &&
           (word_is_among(word, OPENERS) || text_starts_with(word, "scan_") ||
            (text_starts_with(word, "read_") && !text_starts_with(word, "read_sql") &&
             !text_is(word, "read_gbq")));
}

// What the module assigns to the name, if it does so just once. Else nothing.
static PythonTokens value_of(PythonTokens module, Text name) {
    PythonTokens value = {0};
    for (uint32_t at = 0; at < module.count; at++) {
        if (!text_equal(module.items[at].text, name)) {
            continue;
        }
        bool assigns = module.items[at].indent >= 0;
        if (assigns && (value.count || !python_is(module, at + 1, "="))) {
            return (PythonTokens){0};
        }
        uint32_t end = at + 2;
        while (assigns && end < module.count && module.items[end].indent < 0) {
            end++;
        }
        value = assigns ? python_slice(module, at + 2, end) : value;
    }
    return value;
}

// f"rates/{name}.json" and DATA / "rates" / (name + ".json") are both *rates*.json*
static const char *pattern_of(Arena *arena, PythonTokens path) {
    Buffer pattern = {0};
    buffer_add_char(&pattern, '*');
    EACH (const PythonToken, token, path) {
        if (word_is_among(token->text, "if or [ get getenv var replace with_suffix")) {
            pattern.length = 1; // its strings may be no parts of it
            break;
        }
        Text text =
            token->kind == PYTHON_STRING || token->kind == PYTHON_FORMAT ? token->value : (Text){0};
        const char *parent = text.length ? memmem(text.data, text.length, "..", 2) : NULL;
        for (size_t at = 0, depth = 0; at < text.length; at++) {
            char c = text.data[at];
            depth += c == '{' || c == '[';
            bool plain = !depth &&
                         (ascii_is_word(c) || c == '-' ||
                          (c == '.' && !parent && text.data[at + 1] != '/')) &&
                         !(at && text.data[at - 1] == '%');
            depth -= depth && (c == '}' || c == ']');
            if (plain || pattern.data[pattern.length - 1] != '*') {
                buffer_add_char(&pattern, (char)(plain ? c : '*'));
            }
        }
        if (pattern.data[pattern.length - 1] != '*') {
            buffer_add_char(&pattern, '*');
        }
    }
    return buffer_finish(&pattern, arena).data;
}

// Of a path that says nothing, the project's own SQL, settings and tests are not expected.
static bool may_be_opened(const char *pattern, const char *path) {
    if (strcmp(pattern, "*") != 0) {
        return !path_has_extension(path, ".py") && !fnmatch(pattern, path, 0);
    }
    Text first = {path, strcspn(path, "/")};
    return path_is_read_by_code(path) && !path_has_extension(path, ".sql") &&
           !word_is_among(first, "tests logs config.yaml config.yml external_models.yaml "
                                 "external_models lineage.yaml");
}

// A path that starts above the project names folders that it has not: all of its tails count.
static void add_matches(Arena *arena, Files *files, const char *pattern, Map *seen,
                        FileList *found) {
    FileList all = files_list(files);
    bool matched = false;
    do {
        EACH (File *, file, all) {
            if (may_be_opened(pattern, (*file)->path)) {
                void **slot = map_slot(arena, seen, map_key(*file));
                if (!*slot) {
                    PUSH(arena, *found, *file);
                }
                *slot = *file;
                matched = true;
            }
        }
        pattern = strchr(pattern + 1, '*');
    } while (!matched && pattern && pattern[1] && pattern[1] != '.');
}

FileList python_opened_files(Arena *arena, Files *files, PythonTokens module, PythonTokens code) {
    FileList found = {0};
    Map seen = {0};
    for (uint32_t at = 0; at < code.count; at++) {
        if (!opens_at(code, at)) {
            continue;
        }
        PythonTokens path = python_slice(code, at + 2, python_item_end(code, at + 2));
        // In path.read_text() and path.open("r"), it stands before the dot.
        if (python_is(code, at - 1, ".") &&
            word_is_among(code.items[at].text, "open read_text read_bytes iterdir")) {
            path = python_slice(code, at - 2, at - 1 - python_is(code, at - 3, "."));
            path.count =
                path.count && !word_is_among(path.items->text, "io gzip bz2 lzma codecs os");
        }
        if (path.count == 1 && path.items->kind == PYTHON_WORD) {
            path = value_of(module, path.items->text);
        }
        bool remote =
            path.count && memmem(path.items->value.data, path.items->value.length, "://", 3);
        const char *pattern = pattern_of(arena, path);
        void **tried = map_slot(arena, &seen, hash_text(text_of(pattern)).low | 1);
        if (!remote && !*tried) {
            *tried = &seen;
            add_matches(arena, files, pattern, &seen, &found);
        }
    }
    return found;
}
