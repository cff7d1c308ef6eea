// Where a seed's file is at hand, each column gets its own content. A manifest holds only a
// checksum, and of a large seed not even that.
#include "files/csv.h"
#include "project/dbt/manifest.h"
#include "project/dbt/properties.h"
#include "project/dbt/values.h"

#include <sha2.h>

enum {
    LARGEST_HASHED = 1 << 20, // by dbt
};

typedef struct {
    DbtNode *node;
    const File *file;
} Seed;

typedef struct {
    const Manifest *manifest;
    VECTOR(Seed) all;
} Seeds;

// False if dbt or the engine would rename a column.
static bool name_columns(Worker *worker, const Model *model, const Csv *csv,
                         DeclaredColumns *columns) {
    CaseRule rule = model->dialect->column_case;
    Text quoting = property_text(model, "quote_columns");
    bool quoted = quoting.length ? text_is(quoting, "true") : rule != CASE_UPPER_UNQUOTED;
    Map keys = {0};
    EACH (const CsvColumn, cells, csv->columns) {
        const Name *name = intern(worker, cells->name);
        const Name *key = dialect_fold(worker, rule, name, quoted);
        Text rest = cells->name;
        bool is_word = word_take(&rest).length == name->length;
        void **slot = map_slot(worker->scratch, &keys, map_key(key));
        if (*slot || !name->length ||
            (!is_word && (!quoted || text_trim(cells->name).length != name->length))) {
            return false;
        }
        *slot = columns;
        PUSH(worker->arena, *columns, (DeclaredColumn){name, key, NULL, cells->content, cells->at});
    }
    return true;
}

// To dbt a blank line is a row of nulls.
static size_t count_lines(Text text) {
    size_t lines = 0;
    for (size_t at = 0; at < text.length; at++) {
        lines += text.data[at] == '\n' || at + 1 == text.length;
    }
    return lines;
}

// dbt-duckdb has DuckDB guess the quote, so one such cell can change how all the others are read.
static bool may_quote_otherwise(const Model *model, Text text, char delimiter) {
    for (const char *at = text.data, *end = at + text.length;
         model->dialect->id == DIALECT_DUCKDB && (at = memchr(at, '\'', (size_t)(end - at)));
         at++) {
        if (at == text.data || at[-1] == delimiter || at[-1] == '\n' || at[-1] == '\r') {
            return true;
        }
    }
    return false;
}

// A column's entry in column_types bears on that column alone.
static void add_types(Worker *worker, const DbtNode *node) {
    Object types = dict_get(node->config, "column_types");
    if (object_is_given(types) && (types.kind != OBJECT_DICT || object_has_unknown(types))) {
        return;
    }
    EACH (DeclaredColumn, column, node->model->columns) {
        EACH_ENTRY (entry, types) {
            const Name *name = object_name(worker, entry->key);
            if (name_without_case(worker, name) == name_without_case(worker, column->name)) {
                Hash parts[] = {column->content, name->hash, object_hash(entry->value)};
                column->content = hash_list(parts, COUNT_OF(parts));
            }
        }
    }
    property_add(worker->arena, node->model, PROPERTY_TYPED_CONTENT, text_of("true"),
                 EFFECT_METADATA);
}

static void read_content(Worker *worker, const DbtNode *node, Text text) {
    Model *model = node->model;
    Text delimiter = property_text(model, "delimiter");
    CsvFormat format = {.delimiter = (char)(delimiter.length ? delimiter.data[0] : ','),
                        .quote = '"',
                        .double_quote = true};
    Csv csv = csv_read(worker->scratch, source_new(worker->scratch, NULL, text), format);
    // Only the header is kept, for positions.
    Text header = {text.data,
                   csv.columns.count ? csv.columns.items[csv.columns.count - 1].at.end : 0};
    const Source *kept = source_new(worker->arena, model->at.source->path,
                                    (Text){text_copy(worker->arena, header), header.length});
    EACH (CsvColumn, column, csv.columns) {
        column->at.source = kept;
    }
    DeclaredColumns columns = {0};
    bool by_column =
        !csv.fault && delimiter.length <= 1 && name_columns(worker, model, &csv, &columns);
    bool apart = by_column && !may_quote_otherwise(model, text, format.delimiter);
    property_add_hash(worker->arena, model, PROPERTY_CONTENT, hash_text(text),
                      apart ? EFFECT_METADATA : EFFECT_ROWS);
    if (by_column) {
        model->columns = columns;
        model->columns_rule = COLUMNS_BY_NAME;
        const char *size =
            text_format(worker->scratch, "%zu in %zu lines", csv.rows, count_lines(text));
        property_add(worker->arena, model, PROPERTY_ROW_COUNT, text_of(size), EFFECT_ROWS);
    }
    if (apart) {
        add_types(worker, node);
    }
}

// As dbt makes it: of the text without the spacing around it, and with its byte-order mark.
static Text checksum_of(Arena *arena, const File *file) {
    Text text = file->source->text;
    bool marked = !hash_equal(file->digest, hash_text(text));
    text = text_trim(marked ? text_of(text_format(arena, "\xEF\xBB\xBF%s", text.data)) : text);
    return text_of(SHA256Data((const uint8_t *)text.data, text.length,
                              arena_take(arena, SHA256_DIGEST_STRING_LENGTH)));
}

static void give_up(Worker *worker, const Manifest *manifest, Model *model, const File *file) {
    const char *why = file ? file->error : NULL;
    Hash id = file ? file->digest : hash_number(0);
    model->unknowable = hash_is_zero(id);
    property_add_hash(worker->arena, model, "its file", id, EFFECT_ROWS);
    property_add_hash(worker->arena, model, PROPERTY_MANIFEST, manifest->digest, EFFECT_METADATA);
    model_make_opaque(worker->arena, model, SEVERITY_WARNING, "seed-unreadable", model->at,
                      why ? why
                          : "the seed is too large for dbt to hash, and its file is not at hand",
                      why ? "make its file readable"
                          : "compare the project's folder, or a snapshot made in it, rather than "
                            "its manifest alone");
}

static void read_seed(Worker *worker, void *context, size_t index) {
    const Seeds *seeds = context;
    const Manifest *manifest = seeds->manifest;
    const Seed *seed = &seeds->all.items[index];
    Model *model = seed->node->model;
    const File *file = seed->file && !seed->file->error ? seed->file : NULL;
    Object listed = dict_get(seed->node->entry, "checksum");
    Text checksum = text_starts_with(object_text(dict_get(listed, "name")), "sha")
                        ? object_text(dict_get(listed, "checksum"))
                        : text_of("");
    if (file && !manifest_is_json(manifest) && !manifest->faces_source &&
        file->source->text.length <= LARGEST_HASHED) {
        checksum = checksum_of(worker->scratch, file);
    }
    if (checksum.length) {
        property_add(worker->arena, model, PROPERTY_CHECKSUM, checksum, EFFECT_ROWS);
    }
    if (file) {
        read_content(worker, seed->node, file->source->text);
    } else if (!checksum.length) {
        give_up(worker, manifest, model, seed->node->file ? seed->file : NULL);
    }
}

// The file that dbt saw, as far as can be told. Or NULL.
static File *find_beside(const Manifest *manifest, const DbtNode *node) {
    Arena *arena = manifest->worker->scratch;
    const char *path = node->model->at.source->path;
    if (node->package != manifest->root) {
        path = path_join(arena, path_join(arena, manifest->install_path, node->package->name->text),
                         path);
    }
    File *file = project_file(manifest, path);
    Diagnostics unwanted = {0};
    if (!file || !files_source(manifest->input->files, file, &unwanted)) {
        return NULL;
    }
    return project_file_is_current(manifest, file) ||
                   text_equal(checksum_of(arena, file),
                              object_text(dict_get(dict_get(node->entry, "checksum"), "checksum")))
               ? file
               : NULL;
}

void seeds_read(Manifest *manifest) {
    Seeds seeds = {.manifest = manifest};
    EACH (DbtNode *, node, manifest->nodes) {
        if ((*node)->type == DBT_SEED) {
            Seed seed = {*node, (*node)->file ? (*node)->file->file : find_beside(manifest, *node)};
            PUSH(manifest->worker->scratch, seeds.all, seed);
        }
    }
    pool_run(manifest->pool, seeds.all.count, read_seed, &seeds);
}
