#include "project/sqlmesh/code.h"

#include "project/sqlmesh/opened_files.h"
#include "project/sqlmesh/pieces.h"

// Arguments of @model that describe a model and change none of its data.
#define DESCRIBING_ARGUMENTS                                                                       \
    "owner description column_descriptions tags grain grains references audits cron cron_tz"

// These are installed, whatever the project has of the same name below its root. What they do is
// known: they make no SQL of their own, and reach no warehouse.
#define KNOWN_PACKAGES                                                                             \
    "sqlmesh sqlglot typing typing_extensions __future__ os re sys json yaml csv math string "     \
    "textwrap itertools functools operator collections dataclasses enum decimal datetime "         \
    "calendar hashlib pathlib logging warnings copy dotenv pydantic"

typedef struct {
    Worker *worker;
    Code *code;
} Indexer;

const Source *source_with_prefix(Arena *arena, const char *prefix, const Source *source) {
    if (!*prefix) {
        return source;
    }
    Source *copy = arena_copy(arena, source, sizeof *source);
    copy->path = text_format(arena, "%s%s", prefix, source->path);
    return copy;
}

static void list_file(Indexer *indexer, Map *map, Text key, File *file) {
    Arena *arena = indexer->worker->arena;
    void **slot = map_slot(arena, map, map_key(intern(indexer->worker, key)));
    FileList *list = *slot = *slot ? *slot : NEW(arena, FileList);
    PUSH(arena, *list, file);
}

static FileList listed(const Indexer *indexer, const Map *map, Text key) {
    const FileList *list = map_get(map, map_key(intern(indexer->worker, key)));
    return list ? *list : (FileList){0};
}

static Text own_name(Text path) {
    const char *slash = memrchr(path.data, '/', path.length);
    return slash ? (Text){slash + 1, (size_t)(path.data + path.length - slash - 1)} : path;
}

static void index_paths(Indexer *indexer) {
    FileList all = files_list(indexer->code->folder);
    EACH (File *, file, all) {
        Text path = text_of((*file)->path);
        if (path_is_read_by_code(path.data)) {
            list_file(indexer, &indexer->code->data_files, own_name(path), *file);
        } else if (text_ends_with(path, ".py")) {
            PUSH(indexer->worker->arena, indexer->code->all_modules, *file);
            for (const char *slash = path.data; (slash = strchr(slash, '/')); slash++) {
                const Name *folder =
                    intern(indexer->worker, (Text){path.data, (size_t)(slash - path.data)});
                *map_slot(indexer->worker->arena, &indexer->code->packages, map_key(folder)) =
                    *file;
            }
            path.length -= strlen(text_ends_with(path, "/__init__.py") ? "/__init__.py" : ".py");
            for (size_t at = 0; at < path.length; at++) {
                if (!at || path.data[at - 1] == '/') {
                    list_file(indexer, &indexer->code->modules,
                              (Text){path.data + at, path.length - at}, *file);
                }
            }
        }
    }
}

static CodeFile *add_file(Indexer *indexer, const File *file) {
    Arena *arena = indexer->worker->arena;
    void **slot = map_slot(arena, &indexer->code->by_file, map_key(file));
    if (!*slot) {
        CodeFile *added = *slot = NEW(arena, CodeFile);
        added->file = file;
        added->is_python = text_ends_with(text_of(file->path), ".py");
        added->is_config = strcmp(file->path, "config.py") == 0;
        PUSH(arena, indexer->code->files, added);
    }
    return *slot;
}

static void import_files(Indexer *indexer, CodeFile *importer, FileList files) {
    EACH (File *, file, files) {
        const CodeFile *imported = add_file(indexer, *file);
        PUSH(indexer->worker->arena, importer->imports, imported);
    }
}

// Imports each package on the way to the dotted name at `at`, whose path is appended to `path`.
// Any folder may be on the search path, so a module is known by the tail of its own.
static uint32_t import_dotted(Indexer *indexer, CodeFile *file, uint32_t at, Buffer *path) {
    PythonTokens tokens = file->tokens;
    for (; at < tokens.count && !python_is(tokens, at, "import"); at++) {
        if (tokens.items[at].kind == PYTHON_WORD) {
            buffer_format(path, "%s%.*s", path->length ? "/" : "",
                          TEXT_ARGS(tokens.items[at].text));
            import_files(indexer, file,
                         listed(indexer, &indexer->code->modules, buffer_text(path)));
            if (!python_is(tokens, at + 1, ".") || path->length > 1000) {
                return at + 1;
            }
        } else if (!python_is(tokens, at, ".")) {
            break;
        }
    }
    return at;
}

static void find_imports(Indexer *indexer, CodeFile *file) {
    PythonTokens tokens = file->tokens;
    Buffer path = {0};
    size_t package = 0;
    bool importing = false;
    bool computed = false;
    for (uint32_t at = 0; at < tokens.count; at++) {
        if (tokens.items[at].indent >= 0 || python_is(tokens, at, ";")) {
            importing = false;
            package = 0;
        }
        path.length = package;
        computed |= word_is_among(tokens.items[at].text, "importlib __import__ runpy");
        if (python_is(tokens, at, "from")) {
            path.length = 0;
            import_dotted(indexer, file, at + 1, &path);
            package = path.length;
        } else if (python_is(tokens, at, "import") ||
                   (importing && word_is_among(tokens.items[at].text, ", ("))) {
            importing = true;
            import_dotted(indexer, file, at + 1, &path);
        }
    }
    buffer_free(&path);
    import_files(indexer, file, computed ? indexer->code->all_modules : (FileList){0});
}

static void list_definition(Arena *arena, Map *map, const Name *name,
                            const Definition *definition) {
    void **slot = map_slot(arena, map, map_key(name));
    Definitions *list = *slot = *slot ? *slot : NEW(arena, Definitions);
    PUSH(arena, *list, definition);
}

static Definition *add_definition(Indexer *indexer, CodeFile *file, Text name, Text text,
                                  uint32_t start) {
    Arena *arena = indexer->worker->arena;
    Definition *definition = NEW(arena, Definition);
    Source *source = source_new(arena, file->source ? file->source->path : NULL, text);
    source->origin = file->source;
    PUSH(arena, source->segments, (SourceSegment){.origin_offset = start});
    *definition = (Definition){.file = file,
                               .order = indexer->code->definition_count++,
                               .name = name.length ? intern(indexer->worker, name) : NULL,
                               .always = !name.length,
                               .text = span_of(source)};
    PUSH(arena, file->definitions, definition);
    file->meaning = hash_pair(file->meaning, hash_text(text));
    if (definition->name) {
        list_definition(arena,
                        file->is_python ? &indexer->code->by_name : &indexer->code->jinja_macros,
                        file->is_python ? definition->name : definition->name->lower, definition);
    }
    return definition;
}

static void write_tokens(Buffer *out, PythonTokens tokens) {
    uint32_t decorator_end = 0;
    for (uint32_t at = 0; at < tokens.count; at++) {
        const PythonToken *token = &tokens.items[at];
        if (python_is(tokens, at - 2, "@") && python_is(tokens, at - 1, "model")) {
            decorator_end = python_closer(tokens, at);
        }
        if (at < decorator_end && word_is_among(token->text, DESCRIBING_ARGUMENTS) &&
            python_is(tokens, at + 1, "=")) {
            at = python_item_end(tokens, at);
            at -= !python_is(tokens, at, ",");
        } else if (!python_is_docstring(tokens, at)) {
            out->length -= at && at == decorator_end && out->data[out->length - 1] == ',';
            if (token->indent >= 0) {
                buffer_format(out, "%s%*s", out->length ? "\n" : "", token->indent, "");
            } else if (at && token->kind != PYTHON_SYMBOL &&
                       (token[-1].kind != PYTHON_SYMBOL || python_is(tokens, at - 1, ","))) {
                buffer_add_char(out, ' ');
            }
            buffer_add(out, token->text);
        }
    }
}

static void write_as_string(Buffer *out, Text text) {
    buffer_add_string(out, "\n\"\"\"");
    for (size_t at = 0; at < text.length; at++) {
        buffer_add_string(out, text.data[at] == '"' || text.data[at] == '\\' ? "\\" : "");
        buffer_add_char(out, text.data[at]);
    }
    buffer_add_string(out, "\"\"\"");
}

static void write_files(Indexer *indexer, CodeFile *file, FileList files, Buffer *out) {
    files_read(indexer->code->folder, files);
    EACH (File *, entry, files) {
        const File *data = *entry;
        file->data = hash_pair(file->data, data->digest);
        // SQL names the tables that the code reads.
        if (path_has_extension(data->path, ".sql") && data->source) {
            write_as_string(out, data->source->text);
        } else {
            buffer_format(out, "\n# %016llx", (unsigned long long)data->digest.low);
        }
    }
}

static void write_data_files(Indexer *indexer, CodeFile *file, PythonTokens tokens, Buffer *out) {
    Map named = {0};
    EACH (const PythonToken, token, tokens) {
        Text name = own_name(token->value);
        if (token->kind == PYTHON_WORD || name.length > 255 ||
            !memchr(name.data, '.', name.length)) {
            continue;
        }
        FileList files = listed(indexer, &indexer->code->data_files, name);
        write_files(indexer, file, files, out);
        EACH (File *, data, files) {
            *map_slot(indexer->worker->arena, &named, map_key(*data)) = *data;
        }
    }
    FileList opened =
        python_opened_files(indexer->worker->arena, indexer->code->folder, file->tokens, tokens);
    uint32_t kept = 0;
    Hash paths = {0}; // one may take the name of another
    EACH (File *, data, opened) {
        if (!map_get(&named, map_key(*data))) {
            opened.items[kept++] = *data;
            paths = hash_pair(paths, hash_text(text_of((*data)->path)));
        }
    }
    if (kept) {
        file->data = hash_pair(file->data, paths);
        buffer_format(out, "\n# %016llx", (unsigned long long)paths.low);
        write_files(indexer, file, (FileList){opened.items, kept, 0}, out);
    }
}

// `at` is the first word of a module's name.
static bool is_foreign(const Indexer *indexer, PythonTokens tokens, uint32_t at) {
    if (at >= tokens.count || tokens.items[at].kind != PYTHON_WORD) {
        return false;
    }
    ModulePlace place =
        code_find_module(indexer->code, intern(indexer->worker, tokens.items[at].text));
    return !place.file && !place.is_folder && !place.is_elsewhere &&
           !word_is_among(tokens.items[at].text, KNOWN_PACKAGES);
}

static bool imports_foreign(const Indexer *indexer, PythonTokens tokens) {
    bool found = false;
    for (uint32_t at = 0, line = 0; at < tokens.count; at++) {
        line = tokens.items[at].indent >= 0 ? at : line;
        bool names_module = python_is(tokens, line, "import")
                                ? at == line || python_is(tokens, at, ",")
                                : at == line && python_is(tokens, at, "from");
        found |= names_module && is_foreign(indexer, tokens, at + 1);
    }
    return found;
}

// One definition for each name, so that importing another changes nothing for this one's users.
static void add_imports(Indexer *indexer, CodeFile *file, PythonTokens tokens) {
    uint32_t first = 0;
    while (first < tokens.count && !python_is(tokens, first++, "import")) {
    }
    for (uint32_t at = first + python_is(tokens, first, "("), end; at < tokens.count;
         at = end + 1) {
        end = python_item_end(tokens, at);
        if (at < end) {
            Buffer text = {0};
            write_tokens(&text, python_slice(tokens, 0, first < 100 ? first : 100));
            buffer_add_char(&text, ' ');
            write_tokens(&text, python_slice(tokens, at, end));
            Text name = tokens.items[python_is(tokens, end - 2, "as") ? end - 1 : at].text;
            add_definition(indexer, file, text_is(name, "*") ? text_of("") : name,
                           buffer_finish(&text, indexer->worker->arena), tokens.items[at].start)
                ->foreign = is_foreign(indexer, tokens, first > 1 ? 1 : at);
        }
    }
}

// The name that a statement binds, if that is all it does. `registers` tells of a decorator that
// may keep the function somewhere.
static Text bound_name(PythonTokens tokens, bool *registers) {
    unsigned assignments = 0;
    for (uint32_t at = 0; at + 1 < tokens.count; at++) {
        const PythonToken *token = &tokens.items[at];
        if (token->indent == 0 && python_is(tokens, at, "@")) {
            *registers |= !word_is_among(token[1].text, "macro model sqlmesh signal dataclass "
                                                        "dataclasses functools lru_cache cache");
        } else if ((token->indent == 0 || python_is(tokens, at - 1, "async")) &&
                   word_is_among(token->text, "def class")) {
            return token[1].text;
        } else if (word_is_among(token->text, "( [ {")) {
            at = python_closer(tokens, at);
        } else {
            assignments += word_is_among(token->text, "= ;");
        }
    }
    bool assigns = assignments == 1 && word_is_among(tokens.items[1].text, "= :") &&
                   !word_is_among(tokens.items[0].text, "try else except finally _");
    return assigns ? tokens.items[0].text : text_of("");
}

static void find_macros(Indexer *indexer, const Definition *definition, Text alias) {
    PythonTokens tokens = definition->tokens;
    for (uint32_t at = 0; (at = python_next_call(tokens, at, "macro", alias)) < tokens.count;) {
        uint32_t close = python_closer(tokens, at);
        while (at < close && tokens.items[at].kind != PYTHON_STRING) {
            at++;
        }
        if (at == close) { // it is named after its function: macro()(f), or a decorator
            bool applied = python_is(tokens, ++at, "(");
            while (!applied && at < tokens.count && !python_is(tokens, at, "def")) {
                at++;
            }
            at++;
        }
        if (at < tokens.count) {
            list_definition(indexer->worker->arena, &indexer->code->python_macros,
                            intern(indexer->worker, tokens.items[at].value)->lower, definition);
        }
    }
}

static void add_statement(Indexer *indexer, CodeFile *file, PythonTokens tokens, Text macro_alias) {
    uint32_t semicolon = 0;
    while (semicolon < tokens.count && !python_is(tokens, semicolon, ";")) {
        semicolon++;
    }
    if (word_is_among(tokens.items[0].text, "import from") && semicolon == tokens.count) {
        add_imports(indexer, file, tokens);
        return;
    }
    Buffer text = {0};
    write_tokens(&text, tokens);
    if (!text.length) {
        return;
    }
    write_data_files(indexer, file, tokens, &text);
    bool registers = false;
    Definition *definition =
        add_definition(indexer, file, bound_name(tokens, &registers),
                       buffer_finish(&text, indexer->worker->arena), tokens.items[0].start);
    definition->always |= registers;
    definition->tokens = tokens;
    definition->foreign = imports_foreign(indexer, tokens);
    find_macros(indexer, definition, macro_alias);
}

static void index_python(Indexer *indexer, CodeFile *file) {
    PythonTokens tokens = file->tokens = python_read(indexer->worker->arena, span_of(file->source));
    find_imports(indexer, file);
    Text macro_alias = python_alias(tokens, "macro");
    uint32_t start = 0;
    bool decorating = false;
    for (uint32_t at = 0; at <= tokens.count; at++) {
        if (at == tokens.count || tokens.items[at].indent == 0) {
            if (start < at && (!decorating || at == tokens.count)) {
                add_statement(indexer, file, python_slice(tokens, start, at), macro_alias);
                start = at;
            }
            decorating = python_is(tokens, at, "@");
        }
    }
    Text path = text_of(file->file->path);
    if (!text_starts_with(path, "models/")) {
        file->tree = python_parse(indexer->worker, indexer->worker->arena, file->source, tokens);
    }
    bool acts = false;
    EACH (const Definition *, definition, file->definitions) {
        acts |= (*definition)->always && (*definition)->tokens.count;
    }
    if (acts && text_starts_with(path, "macros/")) {
        PUSH(indexer->worker->arena, indexer->code->meddlers, file);
    }
}

static void index_jinja(Indexer *indexer, CodeFile *file) {
    Arena *arena = indexer->worker->arena;
    Diagnostics unwanted = {0}; // a macro that does not parse says so when it is called
    Template all = template_parse_definitions(indexer->worker, arena, file->source, &unwanted);
    EACH_TERM (term, all.term) {
        Text text = span_text((Span){file->source, term->start, term->end});
        if (term->kind == TERM_MACRO && term->name) {
            text.data = text_copy(arena, text);
            add_definition(indexer, file, name_text(term->name), text, term->start)->macro =
                (Macro){{file->source, term}, NULL};
        }
    }
}

static void index_file(Indexer *indexer, CodeFile *file) {
    const File *read = file->file;
    if (!read->source) {
        const char *text = text_format(indexer->worker->arena, "%s %016llx", read->error,
                                       (unsigned long long)read->digest.low);
        add_definition(indexer, file, text_of(""), text_of(text), 0);
        return;
    }
    file->source = source_with_prefix(indexer->worker->arena, indexer->code->prefix, read->source);
    (file->is_python ? index_python : index_jinja)(indexer, file);
}

Hash code_reached(Arena *scratch, const CodeFile *file) {
    Hash hash = {0};
    CodeFiles reached = {0};
    Map seen = {0};
    PUSH(scratch, reached, file);
    for (uint32_t i = 0; i < reached.count; i++) {
        hash = hash_pair(hash, reached.items[i]->meaning);
        EACH (const CodeFile *const, imported, reached.items[i]->imports) {
            void **slot = map_slot(scratch, &seen, map_key(*imported));
            if (!*slot) {
                *slot = &seen;
                PUSH(scratch, reached, *imported);
            }
        }
    }
    return hash;
}

ModulePlace code_find_module(const Code *code, const Name *path) {
    ModulePlace place = {0};
    const FileList *same_named = map_get(&code->modules, map_key(path));
    for (uint32_t i = 0; same_named && i < same_named->count; i++) {
        const char *own = same_named->items[i]->path;
        if (text_starts_with(text_of(own), path->text) &&
            word_is_among(text_of(own + path->length), ".py /__init__.py")) {
            place.file = map_get(&code->by_file, map_key(same_named->items[i]));
        }
    }
    if (!place.file &&
        !word_is_among((Text){path->text, strcspn(path->text, "/")}, KNOWN_PACKAGES)) {
        place.is_folder = map_get(&code->packages, map_key(path));
        place.is_elsewhere = same_named && !place.is_folder;
    }
    return place;
}

void code_add(Worker *worker, Code *code, FileList entries) {
    Indexer indexer = {worker, code};
    EACH (File *, file, entries) {
        add_file(&indexer, *file);
    }
    if (code->files.count && !code->indexed) {
        code->indexed = true;
        index_paths(&indexer);
    }
    while (code->files_done < code->files.count) {
        FileList wanted = {0};
        for (uint32_t i = code->files_done; i < code->files.count; i++) {
            PUSH(worker->arena, wanted, files_find(code->folder, code->files.items[i]->file->path));
        }
        files_read(code->folder, wanted);
        for (uint32_t i = 0; i < wanted.count; i++) {
            CodeFile *file = code->files.items[code->files_done++];
            index_file(&indexer, file);
            const Hash parts[] = {code->digest, hash_text(text_of(file->file->path)),
                                  file->file->digest, file->data};
            code->digest = hash_list(parts, COUNT_OF(parts));
        }
    }
}
