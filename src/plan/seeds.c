// A seed as a query over its cells, with the types and NULLs that SQLMesh would give it.
#include "files/csv.h"
#include "plan/script.h"
#include "project/sqlmesh/properties.h"
#include "project/sqlmesh/sqlmesh.h"

// What pandas takes for a missing value.
static bool is_missing(Text cell) {
    static const char *const marks[] = {"",         "#N/A", "#N/A N/A", "#NA",    "-1.#IND",
                                        "-1.#QNAN", "-NaN", "-nan",     "1.#IND", "1.#QNAN",
                                        "<NA>",     "N/A",  "NA",       "NULL",   "NaN",
                                        "None",     "n/a",  "nan",      "null"};
    bool found = false;
    for (size_t i = 0; i < COUNT_OF(marks); i++) {
        found |= text_equal(cell, text_of(marks[i]));
    }
    return found;
}

static const char *guess_type(const Engine *engine, const CsvColumn *column) {
    bool whole = column->cells.count;
    bool number = whole;
    bool truth = whole;
    EACH (const Text, cell, column->cells) {
        if (is_missing(*cell)) {
            whole = truth = false;
            continue;
        }
        char *end = NULL;
        (void)strtod(cell->data, &end);
        number &= !*end && !strpbrk(cell->data, "xXnN");
        whole &= number && !strpbrk(cell->data, ".eE");
        truth &= word_is_among(*cell, "true false");
    }
    return truth ? "BOOLEAN" : whole ? "BIGINT" : number ? engine->float_type : engine->text_type;
}

static const CsvColumn *cells_of(Script *script, const Csv *csv, const DeclaredColumn *column) {
    EACH (const CsvColumn, candidate, csv->columns) {
        if (hash_equal(candidate->content, column->content)) {
            return candidate;
        }
    }
    script_refuse(script, "its CSV lacks a column", NULL);
    return NULL;
}

static const char *rows_of(Script *script, const CsvColumn *const *columns, size_t count,
                           size_t rows) {
    Buffer out = {0};
    for (size_t row = 0; row < rows || !row; row++) {
        buffer_format(&out, "%s%s(", row ? ",\n" : "", script->engine->row);
        for (size_t i = 0; i < count; i++) {
            Text cell = row < columns[i]->cells.count ? columns[i]->cells.items[row] : text_of("");
            buffer_add_string(&out, i ? ", " : "");
            if (is_missing(cell)) {
                buffer_add_string(&out, "NULL");
            } else {
                write_string_literal(&out, script->dialect, cell);
            }
        }
        buffer_add_char(&out, ')');
    }
    return buffer_finish(&out, script->arena).data;
}

const char *seed_query(Script *script) {
    const Model *model = script->model;
    const Engine *engine = script->engine;
    Arena *arena = script->arena;
    const Property *rows = model_property(model, PROPERTY_SEED_ROWS);
    CsvFormat format;
    if (!rows || !rows->at.source || !csv_format_of(model, &format) ||
        model_property(model, PROPERTY_CSV "na_values") ||
        model_property(model, PROPERTY_CSV "keep_default_na")) {
        script_refuse(script, "its CSV is not at hand, or has its own marks for NULL", NULL);
        return NULL;
    }
    format.keep_cells = true;
    Csv csv = csv_read(arena, rows->at.source, format);
    const CsvColumn **columns = NEW_ARRAY(arena, const CsvColumn *, model->columns.count);
    Sentences items = {0};
    Sentences names = {0};
    EACH (const DeclaredColumn, column, model->columns) {
        uint32_t i = items.count;
        if (!(columns[i] = cells_of(script, &csv, column))) {
            return NULL;
        }
        PUSH(arena, names, text_format(arena, "c%u%s", i, engine->row[0] ? " STRING" : ""));
        PUSH(arena, items,
             text_format(arena, "CAST(c%u AS %s) AS %s", i,
                         column->type ? sql_type(script, column->type->text, true)
                                      : guess_type(engine, columns[i]),
                         sql_identifier(script, column->name, column->key)));
    }
    const char *values = form_fill(arena, engine->values,
                                   BLANKS("rows", rows_of(script, columns, items.count, csv.rows),
                                          "columns", sql_join(script, names, ", ")));
    return text_format(arena, "SELECT %s\nFROM %s%s", sql_join(script, items, ", "), values,
                       csv.rows ? "" : " WHERE FALSE");
}
