// Seeds: each column of the CSV has its own content, so that editing one leaves the others clean.
#include "files/csv.h"
#include "project/sqlmesh/draft.h"
#include "project/sqlmesh/properties.h"
#include "project/sqlmesh/sqlmesh.h"

typedef struct {
    Model *model;
    const char *path; // from the root
    const File *file; // or NULL
} Seed;

typedef struct {
    const Root *root;
    VECTOR(Seed) seeds;
} Seeds;

// Takes out `.` and, where it can, `..`.
static const char *plain_path(Arena *arena, const char *path) {
    Buffer out = {0};
    size_t fixed = 0; // the leading steps that cannot be taken back
    for (const char *at = path; *at; at += *at != '\0') {
        Text part = {at, strcspn(at, "/\\")};
        at += part.length;
        if (text_is(part, "..") && out.length > fixed) {
            const char *slash = memrchr(out.data, '/', out.length - 1);
            out.length = slash ? (size_t)(slash + 1 - out.data) : 0;
        } else if (!text_is(part, ".") && (part.length || part.data == path)) {
            buffer_format(&out, "%.*s%s", TEXT_ARGS(part), *at ? "/" : "");
            fixed = text_is(part, "..") || !part.length ? out.length : fixed;
        }
    }
    return buffer_finish(&out, arena).data;
}

static const char *seed_path(Arena *arena, const Root *root, const Model *model) {
    const Property *property = model_property(model, "path");
    if (!property) {
        return NULL;
    }
    const char *path = text_copy(arena, span_text(property->value));
    if (strncasecmp(path, "$root", strlen("$root")) == 0) {
        return plain_path(arena, path + strlen("$root") + (path[strlen("$root")] != '\0'));
    }
    const char *folder = path_folder(arena, model->at.source->path + strlen(root->prefix));
    return plain_path(arena, path_join(arena, folder, path));
}

// False if the setting is longer than one character, which makes it a regular expression.
static bool read_character(const Model *model, const char *key, char *character) {
    const Property *property = model_property(model, key);
    Text text = property ? span_text(property->value) : (Text){character, 1};
    text = text_is(text, "\\t") ? text_of("\t") : text;
    if (text.length == 1) {
        *character = text.data[0];
    }
    return text.length == 1;
}

static bool read_switch(const Model *model, const char *key, bool otherwise) {
    const Property *property = model_property(model, key);
    return property ? word_is_among(span_text(property->value), "true 1 yes on") : otherwise;
}

bool csv_format_of(const Model *model, CsvFormat *format) {
    *format = (CsvFormat){.delimiter = ',',
                          .quote = '"',
                          .double_quote = read_switch(model, PROPERTY_CSV "doublequote", true),
                          .skip_initial_space =
                              read_switch(model, PROPERTY_CSV "skipinitialspace", false)};
    bool understood = read_character(model, PROPERTY_CSV "delimiter", &format->delimiter) &&
                      read_character(model, PROPERTY_CSV "quotechar", &format->quote) &&
                      read_character(model, PROPERTY_CSV "escapechar", &format->escape) &&
                      read_character(model, PROPERTY_CSV "lineterminator", &format->terminator);
    if (format->terminator == '\n') {
        format->terminator = '\0';
    }
    return understood;
}

// The seed then depends on every byte of its file and on every setting.
static void give_up(Worker *worker, const Seed *seed, const char *code, Span at,
                    const char *message, const char *hint) {
    Model *model = seed->model;
    const Property *path = model_property(model, "path");
    Hash hash = seed->file ? seed->file->digest : hash_text(text_of(seed->path ? seed->path : ""));
    model->unknowable |= hash_is_zero(hash);
    model_make_opaque(worker->arena, model, SEVERITY_WARNING, code,
                      at.source                 ? at
                      : path && path->at.source ? path->at
                                                : model->at,
                      message, hint);
    EACH (const Property, property, model->properties) {
        if (text_starts_with(text_of(property->key), PROPERTY_CSV)) {
            hash = hash_pair(hash_pair(hash, hash_text(text_of(property->key))),
                             hash_text(span_text(property->value)));
        }
    }
    model_add_property(worker->arena, model, "content", digest_text(worker->scratch, hash),
                       EFFECT_ROWS, (Span){0});
}

// pandas names an empty heading by its place, and numbers a repeated one.
static DeclaredColumns name_columns(Worker *worker, const Model *model, const Csv *csv) {
    DeclaredColumns columns = {0};
    Map repeats = {0};
    EACH (const CsvColumn, cell, csv->columns) {
        Text name = cell->name.length
                        ? cell->name
                        : text_of(text_format(worker->scratch, "Unnamed: %u", columns.count));
        void **slot = map_slot(worker->scratch, &repeats, map_key(intern(worker, name)));
        unsigned *seen = *slot = *slot ? *slot : NEW(worker->scratch, unsigned);
        name = *seen ? text_of(text_format(worker->scratch, "%s.%u", name.data, *seen)) : name;
        ++*seen;
        DeclaredColumn column =
            column_declare(worker, model->dialect, name, false, (Pieces){0}, cell->at);
        column.content = cell->content;
        PUSH(worker->arena, columns, column);
    }
    return columns;
}

// Declared columns take the CSV's by name, and the others are dropped.
static void fill_declared(Worker *worker, const Seed *seed, DeclaredColumns found) {
    Model *model = seed->model;
    Map by_key = {0};
    EACH (DeclaredColumn, column, found) {
        *map_slot(worker->scratch, &by_key, map_key(column->key)) = column;
    }
    model->columns.items = arena_copy(worker->arena, model->columns.items,
                                      model->columns.count * sizeof(DeclaredColumn));
    EACH (DeclaredColumn, column, model->columns) {
        const DeclaredColumn *cells = map_get(&by_key, map_key(column->key));
        cells = cells ? cells
                      : map_get(&by_key, map_key(dialect_fold(worker, model->dialect->column_case,
                                                              column->name, false)));
        if (!cells) {
            give_up(
                worker, seed, "seed-columns", column->at,
                text_format(worker->arena, "%s has no column %s", seed->path, column->name->text),
                "match `columns` to the CSV's first line, or set the delimiter in csv_settings");
            return;
        }
        column->content = cells->content;
    }
}

static void read_seed(Worker *worker, void *context, size_t index) {
    const Seeds *seeds = context;
    const Seed *seed = &seeds->seeds.items[index];
    Model *model = seed->model;
    Arena *arena = worker->arena;
    if (!seed->file) {
        give_up(worker, seed, "missing-seed", (Span){0},
                seed->path ? text_format(arena, "its file, %s, does not exist", seed->path)
                           : "it has no path",
                "`path` is relative to the model's file, or starts with $root/");
        return;
    }
    CsvFormat format;
    const Source *source = seed->file->source;
    Csv csv = {.fault = !source ? seed->file->error
                        : !csv_format_of(model, &format)
                            ? "a setting in csv_settings is longer than one character"
                        : text_starts_with(source->text, "version https://git-lfs")
                            ? "it is only a Git LFS pointer"
                            : NULL};
    if (source && !csv.fault) {
        source = source_with_prefix(arena, seeds->root->prefix, source);
        csv = csv_read(worker->scratch, source, format);
    }
    if (csv.fault) {
        give_up(worker, seed, "unreadable-seed", csv.fault_at,
                text_format(arena, "%s cannot be read as a seed: %s", seed->path, csv.fault),
                "fix the file, or describe its format in csv_settings");
        return;
    }
    DeclaredColumns found = name_columns(worker, model, &csv);
    if (model->columns.count) {
        fill_declared(worker, seed, found);
    } else {
        model->columns = found;
    }
    model->columns_rule = COLUMNS_BY_NAME;
    model_add_property(arena, model, PROPERTY_SEED_ROWS,
                       text_of(text_format(worker->scratch, "%zu", csv.rows)), EFFECT_ROWS,
                       (Span){source, 0, 0});
}

void seeds_load(Worker *worker, const Root *root, Models models) {
    Seeds seeds = {.root = root};
    FileList wanted = {0};
    EACH (Model *, model, models) {
        if ((*model)->language == LANGUAGE_SEED) {
            const char *path = seed_path(worker->arena, root, *model);
            File *file = path && *path ? files_find(root->files, path) : NULL;
            PUSH(worker->scratch, seeds.seeds, (Seed){*model, path, file});
            if (file) {
                PUSH(worker->scratch, wanted, file);
            }
        }
    }
    files_read(root->files, wanted);
    pool_run(worker->pool, seeds.seeds.count, read_seed, &seeds);
}
