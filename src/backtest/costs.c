// What it costs to build each model: from dbt's run_results.json, or from a CSV of model and cost.
#include "backtest/trials.h"
#include "files/csv.h"
#include "files/files.h"
#include "files/json.h"

#include <math.h>

static uint64_t name_key(Text name) {
    uint64_t key = 0;
    for (size_t i = 0; i < name.length; i++) {
        key = (key ^ (unsigned char)ascii_lower(name.data[i])) * 0x9E3779B97F4A7C15U + (key >> 32);
    }
    return key | 1;
}

static void add_cost(Arena *arena, Costs *costs, Text name, double cost) {
    *map_slot(arena, &costs->by_name, name_key(name)) = arena_copy(arena, &cost, sizeof cost);
}

const double *costs_find(const Costs *costs, const Model *model) {
    const double *cost = map_get(&costs->by_name, name_key(name_text(model->id)));
    return cost ? cost : map_get(&costs->by_name, name_key(name_text(model->name)));
}

static bool read_number(Text text, double *number) {
    char *end = NULL;
    text = text_trim(text);
    *number = strtod(text.data, &end);
    return text.length && end == text.data + text.length && isfinite(*number) && *number >= 0;
}

static bool read_run_results(Worker *worker, const Source *source, Costs *costs,
                             Diagnostics *diagnostics) {
    const Json *document =
        json_read(worker, worker->scratch, (JsonInput){source->path, source->text}, diagnostics);
    costs->unit = "minutes";
    EACH_JSON (result, json_get(document, "results")) {
        double seconds = 0;
        // What failed or was skipped took less than its time.
        if (text_is(json_get_text(result, "status"), "success") &&
            read_number(json_get_text(result, "execution_time"), &seconds)) {
            add_cost(worker->arena, costs, json_get_text(result, "unique_id"), seconds / 60);
        }
    }
    if (document && !costs->by_name.count) {
        diagnose(worker->arena, diagnostics, SEVERITY_ERROR, "costs", (Span){0},
                 "%s has no model that was built", source->path)
            ->hint = "give the target/run_results.json of a `dbt build`";
    }
    return costs->by_name.count;
}

static bool refuse(Arena *arena, Diagnostics *diagnostics, Span at, const char *message) {
    diagnose(arena, diagnostics, SEVERITY_ERROR, "costs", at, "%s", message)->hint =
        "each line is a model and its cost, such as `orders,1.5`, under a header like `model,USD`";
    return false;
}

// Where the text next stands in the file, from `*from` on.
static Span find_cell(const Source *source, Text cell, uint32_t *from) {
    const char *found =
        memmem(source->text.data + *from, source->text.length - *from, cell.data, cell.length);
    uint32_t start = found ? (uint32_t)(found - source->text.data) : *from;
    *from = found ? start + (uint32_t)cell.length : start;
    return (Span){source, start, *from};
}

static bool read_table(Arena *arena, const Source *source, Costs *costs, Diagnostics *diagnostics) {
    Csv csv = csv_read(
        arena, source,
        (CsvFormat){.delimiter = ',', .quote = '"', .double_quote = true, .keep_cells = true});
    if (csv.fault || csv.columns.count != 2) {
        return refuse(arena, diagnostics, csv.fault ? csv.fault_at : (Span){source, 0, 0},
                      csv.fault ? csv.fault : "a table of costs has two columns");
    }
    const CsvColumn *names = csv.columns.items;
    const CsvColumn *values = names + 1;
    double cost = 0;
    bool has_header = !read_number(text_of(text_copy(arena, values->name)), &cost);
    Text unit = text_trim(values->name);
    costs->unit = has_header && !text_is(unit, "cost") ? text_copy(arena, unit) : "";
    if (!has_header) {
        add_cost(arena, costs, text_trim(names->name), cost);
    }
    uint32_t reached = values->at.end;
    for (size_t row = 0; row < csv.rows; row++) {
        find_cell(source, names->cells.items[row], &reached);
        Span at = find_cell(source, values->cells.items[row], &reached);
        if (!read_number(values->cells.items[row], &cost)) {
            return refuse(arena, diagnostics, at, "a cost is a number that is not negative");
        }
        add_cost(arena, costs, text_trim(names->cells.items[row]), cost);
    }
    return true;
}

bool costs_read(Pool *pool, const char *path, Costs *costs, Diagnostics *diagnostics) {
    Worker *worker = pool_worker(pool);
    Files *files = files_attach(pool, ".", NULL, NULL, diagnostics);
    File *file = files ? files_find(files, path) : NULL;
    Text bytes;
    const Source *source = file && (files_bytes(files, file, &bytes), true)
                               ? files_source(files, file, diagnostics)
                               : NULL;
    files_close(files);
    if (files && !file) {
        diagnose(worker->arena, diagnostics, SEVERITY_ERROR, "unreadable", (Span){0},
                 "there is no file %s", path);
    }
    return source && (text_starts_with(text_trim(source->text), "{")
                          ? read_run_results(worker, source, costs, diagnostics)
                          : read_table(worker->arena, source, costs, diagnostics));
}
