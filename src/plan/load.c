// The statements that put a model's rows into a table, for each kind of model.
#include "plan/planner.h"
#include "plan/script.h"

enum {
    MOST_BATCHES = 20000,
};

// Each column in the form, with commas between. NULL if they are not all known.
static const char *column_list(Script *script, const Resolved *model, const char *form) {
    Sentences items = {0};
    if (!columns_are_known(model)) {
        return NULL;
    }
    EACH (const Output, column, model->columns) {
        const char *name = sql_identifier(script, column->name, column->key);
        PUSH(script->arena, items, form_fill(script->arena, form, BLANKS("column", name)));
    }
    return sql_join(script, items, ", ");
}

// A string without a type compares rightly with a date, a timestamp and text alike.
static const char *time_literal(Script *script, const Name *type, Moment moment, bool by_day) {
    TypeFamily family = type_family(script->dialect, type);
    if (type && (strstr(type->lower->text, "with time zone") || strstr(type->lower->text, "tz")) &&
        !strstr(type->lower->text, "ntz")) {
        family = FAMILY_INSTANT;
    }
    const char *pattern = model_setting(script->arena, script->model, "time_column_format");
    bool is_usual = !pattern || strcmp(pattern, "%Y-%m-%d") == 0;
    if (family == FAMILY_INSTANT) {
        pattern = "%F %T+00:00";
    } else if (family == FAMILY_DATE || family == FAMILY_TIMESTAMP || is_usual) {
        pattern = by_day ? "%F" : "%F %T";
    }
    const char *text = moment_format(script->arena, moment, pattern);
    if (!text) {
        script_refuse(script, "the format of its time column is not one of numbers", NULL);
        return "";
    }
    bool is_number = family >= FAMILY_INTEGER && family <= FAMILY_FLOAT;
    return is_number && strspn(text, "0123456789") == strlen(text) ? text
                                                                   : sql_string(script, text);
}

const Output *load_time_column(Script *script, const Resolved *model) {
    return sql_column(script, model, model_setting(script->arena, model->model, "time_column"));
}

const char *load_time_condition(Script *script, const Resolved *model, Range range) {
    const Output *column = load_time_column(script, model);
    return load_time_condition_as(script, model, column ? type_spelling(column->type) : NULL,
                                  range);
}

const char *load_time_condition_as(Script *script, const Resolved *model, const Name *type,
                                   Range range) {
    const char *name = model_setting(script->arena, model->model, "time_column");
    const char *unit = model_setting(script->arena, model->model, "interval_unit");
    const Period *period = period_find(text_of(unit ? unit : "day"));
    const Output *column = sql_column(script, model, name);
    name = column && column->key ? sql_identifier(script, column->name, column->key) : name;
    if (range.end == INT64_MAX) {
        return text_format(script->arena, "%s >= %s", name,
                           time_literal(script, type, range.start, range.start % DAY == 0));
    }
    range.end = period ? period_ceiling(period, range.end) : range.end;
    bool by_day = range.start % DAY == 0 && range.end % DAY == 0;
    return text_format(script->arena, "%s >= %s AND %s < %s", name,
                       time_literal(script, type, range.start, by_day), name,
                       time_literal(script, type, range.end, by_day));
}

// One part of a key, with `alias` before each of its columns.
static const char *qualified(Script *script, const Resolved *model, Pieces part,
                             const char *alias) {
    Buffer out = {0};
    for (uint32_t at = 0; at < part.count; at++) {
        const char *text = text_copy(script->arena, part.items[at].text);
        bool is_column =
            part.count == 1 || (!pieces_have(part, at + 1, '(') &&
                                !pieces_have(part, at - 1, '.') && sql_column(script, model, text));
        buffer_add(&out, at ? part.items[at].before : text_of(""));
        buffer_format(&out, "%s%s", is_column ? alias : "", text);
    }
    return buffer_finish(&out, script->arena).data;
}

static const char *key_condition(Script *script, const Resolved *model, const char *key,
                                 const char *form, const char *separator) {
    Sentences conditions = {0};
    PieceLists parts = pieces_split(script->arena, sql_pieces(script, key));
    EACH (const Pieces, part, parts) {
        const char *const *blanks = BLANKS("target", qualified(script, model, *part, "target."),
                                           "source", qualified(script, model, *part, "source."));
        PUSH(script->arena, conditions, form_fill(script->arena, form, blanks));
    }
    return sql_join(script, conditions, separator);
}

// DuckDB and PostgreSQL take no `target.` before a column that is assigned.
static const char *without_assigned_alias(Script *script, const char *when_matched) {
    Pieces pieces = sql_pieces(script, when_matched);
    Buffer out = {0};
    int depth = 0;
    for (uint32_t at = 0; at < pieces.count; at++) {
        buffer_add(&out, pieces.items[at].before);
        depth += piece_nesting(&pieces.items[at]);
        bool assigned = !depth && pieces_among(pieces, at - 1, "set ,") &&
                        pieces_among(pieces, at, "target") && pieces_have(pieces, at + 1, '.') &&
                        pieces_have(pieces, at + 3, '=');
        at += assigned ? 2 : 0;
        buffer_add(&out, pieces.items[at].text);
    }
    return buffer_finish(&out, script->arena).data;
}

static void write_merge(Script *script, const Resolved *model, const char *table, const char *query,
                        const char *filter, const char *when_matched) {
    const char *key = model_merge_key(script->arena, model->model);
    if (!key || !columns_are_known(model)) {
        script_refuse(script, "a MERGE needs its key and the names of all its columns",
                      "declare its columns, or those of its sources");
        return;
    }
    EMIT(script,
         "MERGE INTO {table} AS target\nUSING (\n{query}\n) AS source ON {key}{filter}\n{matched}\n"
         "WHEN NOT MATCHED THEN INSERT ({columns}) VALUES ({values});\n",
         "table", table, "query", query, "key",
         key_condition(script, model, key, "{target} = {source}", " AND "), "filter",
         filter ? text_format(script->arena, " AND (%s)", filter) : "", "matched",
         when_matched ? without_assigned_alias(script, when_matched)
                      : text_format(script->arena, "WHEN MATCHED THEN UPDATE SET %s",
                                    column_list(script, model, "{column} = source.{column}")),
         "columns", column_list(script, model, "{column}"), "values",
         column_list(script, model, "source.{column}"));
}

void load_merge(Script *script, const PlanStep *step, const char *table, const char *side) {
    const char *key = model_merge_key(script->arena, step->model);
    const char *complete =
        key_condition(script, step->resolved, key, "{source} IS NOT NULL", " AND ");
    check_none(script,
               text_format(script->arena,
                           "SELECT 1 FROM %s AS source WHERE %s GROUP BY %s HAVING COUNT(*) > 1",
                           side, complete, key),
               "its key is not unique, so it cannot be merged");
    script_begin(script);
    // A NULL matches nothing, so such rows would be there twice.
    EMIT(script, "DELETE FROM {table} AS target WHERE {condition};\n", "table", table, "condition",
         key_condition(script, step->resolved, key, "{target} IS NULL", " OR "));
    write_merge(script, step->resolved, table, text_format(script->arena, "SELECT * FROM %s", side),
                NULL, NULL);
}

static void insert_rows(Script *script, const PlanStep *step, const char *table, const char *query,
                        bool by_name) {
    const char *columns = by_name ? column_list(script, step->resolved, "{column}") : NULL;
    EMIT(script,
         columns
             ? "INSERT INTO {table} ({columns})\nSELECT {columns} FROM (\n{query}\n) AS loaded;\n"
             : "INSERT INTO {table}\nSELECT * FROM (\n{query}\n) AS loaded;\n",
         "table", table, "columns", columns, "query", query);
}

static void replace_range(Script *script, const PlanStep *step, const char *table,
                          const char *query, Range range) {
    const char *condition = load_time_condition(script, step->resolved, range);
    const char *columns = column_list(script, step->resolved, "{column}");
    query =
        text_format(script->arena, "SELECT * FROM (\n%s\n) AS batch\nWHERE %s", query, condition);
    if (script->engine->replace_range) {
        EMIT(script, script->engine->replace_range, "table", table, "query", query, "condition",
             condition, "values",
             columns ? text_format(script->arena, "(%s) VALUES (%s)", columns, columns) : "ROW");
        return;
    }
    if (step->strategy == STRATEGY_IN_PLACE) {
        EMIT(script, "DELETE FROM {table} WHERE {condition};\n", "table", table, "condition",
             condition);
    }
    insert_rows(script, step, table, query, true);
}

static void load_batch(Script *script, const PlanStep *step, const char *table, const char *query,
                       Range range) {
    const Model *model = step->model;
    const char *partition = model_setting(script->arena, model, "partitioned_by");
    if (model_loads_by_time(model)) {
        replace_range(script, step, table, query, range);
    } else if (model_property(model, "unique_key")) {
        const char *matched = model_setting(script->arena, model, "when_matched");
        const char *filter = model_setting(script->arena, model, "merge_filter");
        write_merge(script, step->resolved, table, query,
                    filter ? render_variables(script, filter, table, range) : NULL,
                    matched ? render_variables(script, matched, table, range) : NULL);
    } else {
        if (partition && !model_setting_is(model, "insert_overwrite", "false")) {
            EMIT(script,
                 "DELETE FROM {table} AS target WHERE EXISTS (SELECT 1 FROM (\n{query}\n"
                 ") AS source WHERE {condition});\n",
                 "table", table, "query", query, "condition",
                 key_condition(script, step->resolved, partition, "{target} = {source}", " AND "));
        }
        insert_rows(script, step, table, query, true);
    }
}

// An INSERT casts to the table's types without a word, which may round or cut a value.
static void load_checked_batch(Script *script, const PlanStep *step, const char *table,
                               const char *query, Range range) {
    const Model *model = step->model;
    if (!step->doubtful.count || step->may_lose || script->previewed ||
        model_property(model, "when_matched")) {
        load_batch(script, step, table, query, range);
        return;
    }
    if (script->engine->atomic_steps) {
        query = text_format(script->arena, "SELECT * FROM %s", check_store(script, "batch", query));
    }
    load_batch(script, step, table, query, range);
    const char *condition =
        model_loads_by_time(model) ? load_time_condition(script, step->resolved, range) : "TRUE";
    check_rows_within(
        script, step->doubtful,
        text_format(script->arena, "(SELECT * FROM (\n%s\n) AS q WHERE %s) AS given", query,
                    condition),
        text_format(script->arena, "(SELECT * FROM %s WHERE %s) AS stored", table, condition), true,
        "a column's type in the table changes the values that are loaded: CAST it in the model");
    check_forget(script, "batch");
}

static void add_statements(Script *script, Sentences statements, const char *table,
                           const Range *range) {
    EACH (const char *const, sql, statements) {
        EMIT(script, "{sql};\n", "sql",
             range ? render_variables(script, *sql, table, *range)
                   : load_probe(script, *sql, table));
    }
}

static void create_table(Script *script, const Recipe *recipe, const char *table, bool empty) {
    EMIT(script, script->engine->create, "kind", recipe->kind, "table", table, "definition",
         recipe->definition);
    EMIT(script,
         recipe->declared ? ";\n"
         : empty          ? " AS\nSELECT * FROM (\n{query}\n) AS probe WHERE FALSE LIMIT 0;\n"
                          : " AS\n{query};\n",
         "query", recipe->declared ? "" : load_probe(script, recipe->query, table));
    const char *cluster = model_setting(script->arena, script->model, "clustered_by");
    if (cluster && model_is_table(script->model) && strcmp(recipe->kind, TEMPORARY_TABLE) != 0) {
        EMIT(script, script->engine->cluster, "table", table, "columns", cluster);
    }
}

static void load_batches(Script *script, const PlanStep *step, const Recipe *recipe,
                         const char *table) {
    if (step->intervals.batches > MOST_BATCHES) {
        script_refuse(script, "it has more than 20,000 batches", "raise its batch_size");
    }
    for (int64_t i = 0; i < step->intervals.batches && !script->refused; i++) {
        // What a batch needs is freed with it.
        Arena own = {0};
        script->arena = &own;
        Range range = intervals_batch(&step->intervals, i);
        script_comment(script, "%s", range_text(script->arena, range));
        add_statements(script, recipe->before, table, &range);
        load_checked_batch(script, step, table,
                           render_variables(script, recipe->query, table, range), range);
        add_statements(script, recipe->after, table, &range);
        script->arena = &script->scratch;
        arena_free(&own);
    }
}

void load_rows(Script *script, const PlanStep *step, const Recipe *recipe, const char *table,
               bool create) {
    const Model *model = step->model;
    if (model_setting_is(model, "kind",
                         "managed custom dbt_custom scd_type_2_by_time "
                         "scd_type_2_by_column")) {
        script_refuse(script, "only SQLMesh can load a model of its kind", NULL);
        return;
    }
    // A hook may name the table, and the query may need what a hook makes.
    bool create_first = create && recipe->declared;
    if (create_first) {
        create_table(script, recipe, table, true);
    }
    if (!model_accumulates(model) || (create && !create_first)) {
        add_statements(script, recipe->before, table, NULL);
    }
    if (create && !create_first) {
        create_table(script, recipe, table, model_accumulates(model));
    } else if (recipe->query && !model_accumulates(model)) {
        insert_rows(script, step, table, load_probe(script, recipe->query, table),
                    recipe->declared);
    }
    if (model_accumulates(model)) {
        load_batches(script, step, recipe, table);
    } else {
        add_statements(script, recipe->after, table, NULL);
    }
}
