// The model files and the script of an adoption.
#include "files/files.h"
#include "files/json.h"
#include "plan/adopt.h"
#include "plan/planner.h"
#include "plan/script.h"

static SqlName table_name(Script *script, const Adoption *adoption, const char *suffix) {
    return sql_table(script, adoption->table, adoption->table_shown, suffix);
}

// A table of another name than the model's need not make way for the view.
static SqlName historical_name(Script *script, const Adoption *adoption) {
    return table_name(script, adoption, adoption_makes_way(adoption) ? HISTORICAL_SUFFIX : NULL);
}

static const char *cast(Script *script, const char *value, const Name *type, const char *name) {
    return type ? text_format(script->arena, "CAST(%s AS %s) AS %s", value,
                              sql_type(script, type->text, true), name)
                : text_format(script->arena, "%s AS %s", value, name);
}

// The table's rows from the cut-over on. It is true to the table's own type, for any time zone.
static const char *since_cut_over(Script *script, const Adoption *adoption) {
    const PlanStep *step = &adoption->step;
    const Output *time = load_time_column(script, step->resolved);
    const Name *type = time ? type_spelling(time->type) : NULL;
    EACH (const ColumnFit, column, adoption->columns) {
        type = time && column->key == time->key && column->table_type ? column->table_type : type;
    }
    return load_time_condition_as(script, step->resolved, type,
                                  (Range){step->intervals.range.start, INT64_MAX});
}

// Each side is cut at the cut-over, so that no row can be in both.
static const char *union_query(Script *script, const Adoption *adoption, const char *historical) {
    Arena *arena = script->arena;
    const PlanStep *step = &adoption->step;
    Sentences old = {0};
    Sentences new = {0};
    EACH (const ColumnFit, column, adoption->columns) {
        const char *name = sql_identifier(script, column->name, column->key);
        PUSH(arena, old,
             column->fit == FIT_ADD            ? cast(script, "NULL", column->model_type, name)
             : column->fit == FIT_INCOMPATIBLE ? cast(script, name, column->model_type, name)
                                               : name);
        PUSH(arena, new,
             column->fit == FIT_EXTRA ? cast(script, "NULL", column->table_type, name) : name);
    }
    const char *filter = "";
    if (model_loads_by_time(step->model) && step->intervals.period) {
        filter = text_format(arena, "\nWHERE (%s) IS NOT TRUE", since_cut_over(script, adoption));
    }
    return text_format(arena, "SELECT %s\nFROM %s%s\nUNION ALL\nSELECT %s\nFROM %s",
                       sql_join(script, old, ", "), historical, filter, sql_join(script, new, ", "),
                       sql_model(script, step->model, STAGING_SUFFIX).full);
}

// ---- Files

static const char *source_text(Script *script, Pieces pieces) {
    const char *start = pieces.items->text.data;
    Text last = pieces.items[pieces.count - 1].text;
    return text_copy(script->arena, (Text){start, (size_t)(last.data + last.length - start)});
}

static const char *forward_only_kind(Script *script, Pieces pair) {
    Sentences settings = {0};
    PieceLists items =
        pair.count > 2 ? pieces_items(script->arena, pieces_from(pair, 2)) : (PieceLists){0};
    EACH (const Pieces, item, items) {
        if (!pieces_among(*item, 0, "forward_only")) {
            PUSH(script->arena, settings, source_text(script, *item));
        }
    }
    PUSH(script->arena, settings, "forward_only true");
    return text_format(script->arena, "%s (\n    %s\n  )",
                       source_text(script, pieces_slice(pair, 0, 2)),
                       sql_join(script, settings, ",\n    "));
}

// The model's file with another name and start. NULL if its header is not plain to see.
static const char *edited_model(Script *script, const Adoption *adoption, const char *name) {
    const Intervals *intervals = &adoption->step.intervals;
    Span file = adoption->step.model->at;
    Pieces pieces = file.source ? pieces_read(script->arena, script->dialect, file) : (Pieces){0};
    uint32_t close = pieces_have(pieces, 1, '(') ? pieces_closer(pieces, 1) : pieces.count;
    if (!pieces_among(pieces, 0, "model") || close == pieces.count ||
        pieces_include(pieces_slice(pieces, 2, close), "blueprints")) {
        return NULL;
    }
    Sentences pairs = {0};
    PUSH(script->arena, pairs, text_format(script->arena, "name %s", name));
    PieceLists written = pieces_split(script->arena, pieces_slice(pieces, 2, close));
    EACH (const Pieces, pair, written) {
        if (pieces_among(*pair, 0, "kind") && pair->count > 1 && intervals->period &&
            adoption->options.method != METHOD_UNION) {
            PUSH(script->arena, pairs, forward_only_kind(script, *pair));
        } else if (!pieces_among(*pair, 0, intervals->period ? "name start" : "name")) {
            PUSH(script->arena, pairs, source_text(script, *pair));
        }
    }
    if (intervals->period) {
        PUSH(script->arena, pairs,
             text_format(script->arena, "start '%s'",
                         moment_brief(script->arena, intervals->range.start)));
    }
    Text whole = span_text(file);
    const char *rest = pieces.items[close].text.data;
    return text_format(script->arena, "%.*s(\n  %s\n%.*s",
                       (int)(pieces.items[1].text.data - whole.data), whole.data,
                       sql_join(script, pairs, ",\n  "), (int)(whole.data + whole.length - rest),
                       rest);
}

static const char *external_model(Script *script, const Adoption *adoption) {
    Buffer out = {0};
    buffer_add_string(&out, "- name: ");
    json_add_string(&out, text_of(historical_name(script, adoption).full));
    buffer_add_string(&out, "\n  columns:\n");
    EACH (const DeclaredColumn, column, adoption->table_columns) {
        buffer_add_string(&out, "    ");
        json_add_string(&out, name_text(column->name));
        buffer_add_string(&out, ": ");
        json_add_string(&out, column->type ? name_text(column->type) : text_of("unknown"));
        buffer_add_char(&out, '\n');
    }
    return buffer_finish(&out, script->arena).data;
}

static void add_file(Script *script, Adoption *adoption, const char *path, const char *text) {
    Arena *arena = script->worker->arena;
    PUSH(arena, adoption->files,
         (AdoptionFile){text_copy(arena, text_of(path)),
                        text_format(arena, "%.*s\n", TEXT_ARGS(text_trim(text_of(text)))),
                        path == adoption->step.model->at.source->path});
}

static void add_files(Script *script, Adoption *adoption) {
    const Model *model = adoption->step.model;
    Method method = adoption->options.method;
    const char *name = method == METHOD_MOVE    ? adoption->options.table
                       : method == METHOD_UNION ? sql_model(script, model, STAGING_SUFFIX).full
                                                : model->relation;
    const char *edited = name ? edited_model(script, adoption, name) : NULL;
    if (!edited || (method == METHOD_UNION && !columns_are_known(adoption->step.resolved))) {
        return;
    }
    const char *path = model->at.source->path;
    if (method != METHOD_UNION) {
        add_file(script, adoption, path, edited);
        return;
    }
    const char *stem = text_copy(script->arena, (Text){path, strlen(path) - strlen(".sql")});
    add_file(
        script, adoption,
        text_format(script->arena, "external_models/%s" HISTORICAL_SUFFIX ".yaml", path_name(stem)),
        external_model(script, adoption));
    add_file(script, adoption, text_format(script->arena, "%s" STAGING_SUFFIX ".sql", stem),
             edited);
    add_file(script, adoption, path,
             text_format(script->arena, "MODEL (name %s, kind VIEW);\n\n%s", model->relation,
                         union_query(script, adoption, historical_name(script, adoption).full)));
}

// SQLMesh's table has the model's columns, and its runs load the rows from the cut-over on.
static void add_handover(Script *script, Adoption *adoption) {
    Arena *arena = script->worker->arena;
    const PlanStep *step = &adoption->step;
    SqlName old = historical_name(script, adoption);
    Sentences names = {0};
    EACH (const ColumnFit, column, adoption->columns) {
        if (column->fit != FIT_ADD && column->fit != FIT_EXTRA) {
            PUSH(script->arena, names, sql_identifier(script, column->name, column->key));
        }
        if (column->fit == FIT_WIDER) {
            PUSH(arena, adoption->step.warnings,
                 text_format(arena, "under SQLMesh, first CAST %s to the table's %s",
                             column->name->text, column->table_type->text));
        }
    }
    const char *columns = sql_join(script, names, ", ");
    bool cuts = model_loads_by_time(step->model) && step->intervals.period;
    adoption->fill = text_format(arena, "INSERT INTO THAT_TABLE (%s) SELECT %s FROM %s%s", columns,
                                 columns, old.full,
                                 cuts ? text_format(script->arena, " WHERE (%s) IS NOT TRUE",
                                                    since_cut_over(script, adoption))
                                      : "");
    if (adoption_makes_way(adoption)) {
        const char *form = (script->engine ? script->engine : &postgres_engine)->rename;
        const char *sql = form_fill(script->arena, form,
                                    BLANKS("table", table_name(script, adoption, NULL).full, "side",
                                           old.full, "bare", old.bare));
        adoption->rename = text_copy(arena, (Text){sql, strlen(sql) - strlen(";\n")});
    }
}

// ---- The script

// A column that the schema file leaves out would be missing from the view.
static void check_listed(Script *script, const Adoption *adoption, SqlName table) {
    Resolved listed = {0};
    EACH (const ColumnFit, column, adoption->columns) {
        if (column->fit != FIT_ADD) {
            PUSH(script->arena, listed.columns, (Output){.name = column->name, .key = column->key});
        }
    }
    check_columns(script, &(PlanStep){.before = &listed, .resolved = &listed}, table, NULL);
}

// The view shows the staging table's rows from the cut-over on, and the table's only before it.
static void check_union(Script *script, const Adoption *adoption, SqlName staging) {
    const PlanStep *step = &adoption->step;
    SqlName table = table_name(script, adoption, NULL);
    if (step->may_lose) {
        return;
    }
    script_add_table(script, script->engine->lock, table);
    Sentences columns = {0};
    EACH (const ColumnFit, column, adoption->columns) {
        const char *name = sql_identifier(script, column->name, column->key);
        bool is_cast = column->fit == FIT_INCOMPATIBLE;
        if (is_cast) {
            check_cast(script, table.full, name, column->model_type->text,
                       column->table_type->text);
        }
        if (column->fit != FIT_ADD && column->fit != FIT_EXTRA) {
            PUSH(script->arena, columns,
                 cast(script, name, is_cast ? column->model_type : NULL, name));
        }
    }
    check_listed(script, adoption, table);
    if (model_loads_by_time(step->model)) {
        const char *since = since_cut_over(script, adoption);
        check_column_values(script, step, table, NULL, since);
        check_rows_within(script, step->check.columns,
                          text_format(script->arena, "(SELECT %s FROM %s WHERE %s) AS hidden",
                                      columns.count ? sql_join(script, columns, ", ") : "1",
                                      table.full, since),
                          staging.full, false, check_lost_rows_message(script));
    }
}

static void write_union(Script *script, const Adoption *adoption) {
    const Engine *engine = script->engine;
    const PlanStep *step = &adoption->step;
    SqlName view = sql_model(script, step->model, NULL);
    SqlName staging = sql_model(script, step->model, STAGING_SUFFIX);
    SqlName historical = historical_name(script, adoption);
    Recipe recipe;
    if (!recipe_read(script, step->resolved, staging.full, &recipe)) {
        return;
    }
    if (!step->may_lose) {
        check_none(script, table_form(script, engine->columns, staging, BLANKS(NULL)),
                   text_format(script->arena, "%s exists, and would be lost", staging.full));
    }
    SqlName table = table_name(script, adoption, NULL);
    parts_look_for(script, step, NULL, table, NULL);
    parts_check_readers(script, table, NULL, false);
    script_add_pair(script, engine->inherit, "TABLE", table, staging);
    load_rows(script, step, &recipe, staging.full, true);
    script_add_pair(script, engine->share, NULL, table, staging);
    audits_write(script, staging.full, NULL);
    check_union(script, adoption, staging);
    const char *form = "CREATE VIEW {table} AS\n{query};\n";
    if (adoption->same_name && engine->set_aside) {
        SqlName side = sql_model(script, step->model, SIDE_SUFFIX);
        EMIT(script, form, "table", side.full, "query", union_query(script, adoption, view.full));
        EMIT(script, engine->set_aside, "table_text", sql_string(script, view.full), "side_text",
             sql_string(script, side.full), "kept_text", sql_string(script, historical.unquoted));
        return;
    }
    if (adoption->same_name) {
        EMIT(script, engine->rename, "table", view.full, "side", historical.full, "bare",
             historical.bare);
    }
    EMIT(script, form, "table", view.full, "query", union_query(script, adoption, historical.full));
    script_add_pair(script, engine->share, NULL, historical, view);
}

static void write_takeover(Script *script, Adoption *adoption) {
    const Engine *engine = script->engine;
    PlanStep *step = &adoption->step;
    SqlName table = table_name(script, adoption, NULL);
    if (adoption->options.method == METHOD_REPLACE && !adoption->same_name) {
        SqlName own = sql_model(script, step->model, NULL);
        bool neighbours = own.schema && table.schema ? strcmp(own.schema, table.schema) == 0
                                                     : own.schema == table.schema;
        if (neighbours) {
            EMIT(script, engine->rename, "table", table.full, "side", own.full, "bare", own.bare);
        } else {
            script_comment(script, "It is in another schema, so it is copied, and stays.");
            check_none(script, table_form(script, engine->columns, own, BLANKS(NULL)),
                       text_format(script->arena, "%s exists", own.full));
            script_add_pair(script, engine->keep, "TABLE", table, own);
            script_add_pair(script, engine->share, NULL, table, own);
        }
        table = own;
    }
    step->strategy = STRATEGY_IN_PLACE;
    step_write_in_place(script, step, table, table);
    const char *key = model_setting(script->arena, step->model, "unique_key");
    if (key && model_property(step->model, "merge_filter")) {
        check_none(script,
                   text_format(script->arena,
                               "SELECT 1 AS n FROM %s GROUP BY %s HAVING COUNT(*) > 1", table.full,
                               key),
                   "its merge_filter passes over rows of the table, so a key would be there twice");
    }
}

static void write_script(Script *script, Adoption *adoption) {
    const PlanStep *step = &adoption->step;
    if (!step->intervals.period || !columns_are_known(step->resolved)) {
        script_refuse(script,
                      step->intervals.period ? "its columns cannot all be named"
                                             : "it is not an incremental SQLMesh model",
                      "--format text and --format json give the steps");
        return;
    }
    script_write_head(script, "An adoption", true);
    EACH (const char *const, warning, step->warnings) {
        script_comment(script, "take care: %s", *warning);
    }
    script_open_step(script, step->model);
    script_begin_step(script);
    check_not_managed(script, table_name(script, adoption, NULL));
    script_enter_utc(script, step);
    const char *schema = sql_model(script, step->model, NULL).schema;
    if (schema && !adoption->same_name && adoption->options.method != METHOD_MOVE) {
        script_create_schema(script, schema);
    }
    if (adoption->options.method == METHOD_UNION) {
        write_union(script, adoption);
    } else {
        write_takeover(script, adoption);
    }
    script_leave_utc(script, step);
    script_write_tail(script, true);
}

void adoption_write(Worker *worker, Adoption *adoption, const Syntax *syntax) {
    Plan *plan = &adoption->plan;
    Script script;
    bool possible = script_open(&script, worker, plan->after, &plan->script_refusals);
    script.now = plan->now;
    script.syntax = syntax;
    script.adopts = true;
    script_turn_to(&script, adoption->step.model);
    if (plan->after->kind == PROJECT_SQLMESH) {
        add_files(&script, adoption);
    }
    if (plan->after->kind == PROJECT_SQLMESH && adoption->options.method != METHOD_UNION &&
        model_accumulates(adoption->step.model)) {
        add_handover(&script, adoption);
    }
    if (possible) {
        write_script(&script, adoption);
    }
    plan->script = script_close(&script);
}
