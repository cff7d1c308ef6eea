// Reads the columns of an existing table, in the forms that warehouses and tools give them.
#include "files/csv.h"
#include "files/files.h"
#include "files/yaml.h"
#include "plan/adopt.h"
#include "project/load.h"
#include "project/sqlmesh/pieces.h"

static void add_column(Worker *worker, Adoption *adoption, Text name, Text type) {
    const Dialect *dialect = adoption->step.model->dialect;
    // A catalog lists names as they are stored; a person may write them as in SQL.
    bool mixed = false;
    bool has_lower = false;
    for (size_t i = 0; i < name.length; i++) {
        mixed |= ascii_lower(name.data[i]) != name.data[i];
        has_lower |= ascii_upper(name.data[i]) != name.data[i];
    }
    const Name *spelled = intern(worker, name);
    bool exact = (mixed && has_lower) || !word_is_plain(name);
    Pieces pieces = pieces_of_text(worker->arena, dialect, type, 0);
    PUSH(worker->arena, adoption->table_columns,
         (DeclaredColumn){.name = spelled,
                          .key = dialect_fold(worker, dialect->column_case, spelled, exact),
                          .type = pieces.count ? intern(worker, pieces_normal_form(worker->arena,
                                                                                   dialect, pieces))
                                               : NULL});
}

static bool names_table(Worker *worker, const Adoption *adoption, Text name) {
    const Dialect *dialect = adoption->step.model->dialect;
    Pieces pieces = pieces_of_text(worker->arena, dialect, name, 0);
    EACH (Piece, piece, pieces) {
        piece->kind = piece->kind == PIECE_STRING ? PIECE_QUOTED : piece->kind;
    }
    uint32_t at = 0;
    TableName table = pieces_table(worker, dialect, pieces, &at, NULL);
    const Name *schema = adoption->table.schema;
    return table.name && table.name->lower == adoption->table.name->lower &&
           (!table.schema || !schema || table.schema->lower == schema->lower);
}

static void read_sql(Worker *worker, Adoption *adoption, const Source *source) {
    const Project *project =
        project_from_sql(worker->pool, source->path, source->text, adoption->step.model->dialect);
    EACH (Model *const, model, project->models) {
        const char *name = (*model)->relation ? (*model)->relation : "";
        if (project->models.count == 1 || names_table(worker, adoption, text_of(name))) {
            adoption->table_columns = (*model)->columns;
        }
    }
}

static void read_csv(Worker *worker, Adoption *adoption, const Source *source) {
    CsvFormat format = {.delimiter = ',', .quote = '"', .double_quote = true, .keep_cells = true};
    Csv csv = csv_read(worker->arena, source, format);
    const CsvColumn *names = NULL;
    const CsvColumn *types = NULL;
    EACH (const CsvColumn, column, csv.columns) {
        names = word_is_among(column->name, "column_name name") ? column : names;
        types = word_is_among(column->name, "data_type column_type type") ? column : types;
    }
    for (size_t i = 0; names && types && !csv.fault && i < csv.rows; i++) {
        add_column(worker, adoption, names->cells.items[i], types->cells.items[i]);
    }
}

// A map from names to types, or a list of maps that each have a name and a type.
static void read_column_list(Worker *worker, Adoption *adoption, const Yaml *columns) {
    EACH (const YamlItem, item, columns->items) {
        const Yaml *name = item->key ? item->key : yaml_get(item->value, "name");
        name = name ? name : yaml_get(item->value, "column_name");
        const Yaml *type = item->key ? item->value : yaml_get(item->value, "type");
        type = type ? type : yaml_get(item->value, "data_type");
        if (!name || !type || type->kind > YAML_SCALAR) {
            adoption->table_columns.count = 0;
            return;
        }
        const char *mode = yaml_get_string(item->value, "mode"); // BigQuery's
        add_column(worker, adoption, name->text,
                   mode && text_is(text_of(mode), "repeated")
                       ? text_of(text_format(worker->arena, "array<%s>", type->text.data))
                       : type->text);
    }
}

static const Yaml *find_columns(Worker *worker, const Adoption *adoption, const Yaml *document) {
    const Yaml *columns = yaml_get(document, "columns");
    EACH (const YamlItem, item, document->items) {
        const Yaml *name = item->key ? NULL : yaml_get(item->value, "name");
        if (name && (document->items.count == 1 || names_table(worker, adoption, name->text))) {
            columns = yaml_get(item->value, "columns");
        }
    }
    return columns && columns->kind > YAML_SCALAR ? columns : document;
}

bool adoption_read_schema(Worker *worker, Adoption *adoption, Diagnostics *diagnostics) {
    const char *path = adoption->options.schema;
    Files *files = files_attach(worker->pool, ".", NULL, NULL, diagnostics);
    File *file = files ? files_find(files, path) : NULL;
    const Source *source = file ? files_source(files, file, diagnostics) : NULL;
    if (files && !file) {
        diagnose(worker->arena, diagnostics, SEVERITY_ERROR, "schema", (Span){0},
                 "%s does not exist", path);
    }
    files_close(files);
    if (!source) {
        return false;
    }
    if (path_has_extension(path, ".sql") ||
        strncasecmp(text_trim(source->text).data, "create ", 7) == 0) {
        read_sql(worker, adoption, source);
    } else if (path_has_extension(path, ".csv")) {
        read_csv(worker, adoption, source);
    } else {
        const Yaml *document = yaml_read(worker->arena, source, diagnostics);
        if (!document) {
            return false;
        }
        read_column_list(worker, adoption, find_columns(worker, adoption, document));
    }
    if (!adoption->table_columns.count) {
        diagnose(worker->arena, diagnostics, SEVERITY_ERROR, "schema", (Span){0},
                 "%s does not list the columns of %s", path, adoption->table_shown->text)
            ->hint = "give its CREATE TABLE, a CSV with column_name and data_type, or YAML or JSON "
                     "that maps names to types";
    }
    return adoption->table_columns.count;
}
