// The statements that stop a script before it loses what it cannot put back.
#include "plan/planner.h"
#include "plan/script.h"

static const char *named(Script *script, const char *message) {
    return script->model ? text_format(script->arena, "%s: %s", script->model->name->text, message)
                         : message;
}

void check_none(Script *script, const char *query, const char *message) {
    EMIT(script, script->engine->fail, "query", query, "message",
         sql_string(script, named(script, message)));
}

void check_none_naming(Script *script, const char *query, const char *message) {
    EMIT(script, script->engine->fail_naming, "query", query, "message",
         sql_string(script, named(script, text_format(script->arena, "%s: ", message))));
}

const char *check_leave(Script *script, const char *loss) {
    return script->adopts
               ? text_format(script->arena, "%s (cut over later, or pass --allow-destructive)",
                             loss)
               : text_format(script->arena, "%s (--allow-destructive-model %s accepts that)", loss,
                             script->model->name->text);
}

// ---- Rows

static const char *column_names(Script *script, Columns columns) {
    Sentences names = {0};
    EACH (const Output *const, column, columns) {
        const char *name = sql_identifier(script, (*column)->name, (*column)->key);
        const char *item = text_format(script->arena, "%s AS c%u", name, names.count + 1);
        PUSH(script->arena, names, item);
    }
    return names.count ? sql_join(script, names, ", ") : "1 AS c1";
}

static const char *digests_of(Script *script, const char *rows) {
    return text_format(script->arena, "SELECT %s AS digest FROM (%s) AS lineage_row",
                       script->engine->digest, rows);
}

static const char *rows_of(Script *script, const char *columns, const char *table,
                           const char *condition) {
    return text_format(script->arena, "SELECT %s FROM %s%s%s", columns, table,
                       condition ? " WHERE " : "", condition ? condition : "");
}

const char *check_digests(Script *script, const RowCheck *check, const char *table,
                          const char *condition) {
    const char *columns = check->whole_rows ? "*" : column_names(script, check->columns);
    return digests_of(script, rows_of(script, columns, table, condition));
}

// Stops if a row is in `held` more often than in either of the others, which may be NULL.
static void check_contained(Script *script, const char *held, const char *made, const char *loaded,
                            const char *message) {
    const char *const parts[] = {held, made, loaded};
    Sentences counted = {0};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (parts[i]) {
            PUSH(script->arena, counted,
                 text_format(
                     script->arena,
                     "SELECT digest, %d AS held, %d AS made, %d AS loaded FROM (\n  %s) AS d",
                     i == 0, i == 1, i == 2, parts[i]));
        }
    }
    check_none(script,
               text_format(script->arena,
                           "SELECT 1 AS n FROM (\n%s\n) AS counted GROUP BY digest "
                           "HAVING SUM(held) > GREATEST(SUM(made), SUM(loaded))",
                           sql_join(script, counted, "\nUNION ALL ")),
               message);
}

const char *check_name(Script *script, const char *purpose) {
    const Model *model = script->model;
    const char *name = text_format(script->arena, "lineage_%s_%08x", purpose,
                                   model ? (unsigned)model->id->hash.low : 0);
    const char *schema = model ? sql_model(script, model, NULL).schema : NULL;
    return form_fill(
        script->arena, script->engine->temporary_name,
        BLANKS("name", name, "schema", schema ? text_format(script->arena, "%s.", schema) : ""));
}

const char *check_store(Script *script, const char *purpose, const char *query) {
    const char *name = check_name(script, purpose);
    EMIT(script, script->engine->temporary, "table", name, "query", query);
    return name;
}

void check_forget(Script *script, const char *purpose) {
    if (script->engine->atomic_steps) { // elsewhere that would end the transaction
        EMIT(script, "DROP TABLE {table};\n", "table", check_name(script, purpose));
    }
}

const char *check_start_made(Script *script) {
    return check_store(
        script, "made",
        text_format(script->arena, "%s WHERE FALSE", digests_of(script, "SELECT 1 AS c1")));
}

const char *check_hold(Script *script, const PlanStep *step, SqlName table, const char *condition) {
    if (!step->check.due) {
        return NULL;
    }
    script_add_table(script, script->engine->lock, table);
    const char *digests = check_digests(script, &step->check, table.full, condition);
    return text_format(script->arena, "SELECT digest FROM %s",
                       check_store(script, "held", digests));
}

const char *check_lost_rows_message(Script *script) {
    return check_leave(script, script->adopts
                                   ? "rows would be lost: from the cut-over on, the table has some "
                                     "that the model does not give"
                                   : "rows would be lost: it has some that came from elsewhere, or "
                                     "that its sources no longer give");
}

void check_rows(Script *script, const PlanStep *step, const char *held, const char *loaded,
                const char *condition) {
    const RowCheck *check = &step->check;
    if (!check->due) {
        return;
    }
    const char *made = check_name(script, "made");
    SqlName table = sql_model(script, step->model, NULL);
    script_add_table(script, held ? NULL : script->engine->lock, table);
    check_contained(
        script, held ? held : check_digests(script, check, table.full, NULL),
        check->by_old ? text_format(script->arena, "SELECT digest FROM %s", made) : NULL,
        check->by_new && loaded ? check_digests(script, check, loaded, condition) : NULL,
        check_lost_rows_message(script));
    if (held) {
        check_forget(script, "held");
    }
    if (check->by_old) {
        check_forget(script, "made");
    }
}

// Each side of the comparison takes the types that a UNION of the two would have.
void check_rows_within(Script *script, Columns columns, const char *rows, const char *others,
                       bool as_sets, const char *message) {
    const char *names = column_names(script, columns);
    const char *digests[2];
    for (int i = 0; i < 2; i++) {
        const char *both = text_format(script->arena, "%s UNION ALL %s",
                                       rows_of(script, names, i ? others : rows, NULL),
                                       rows_of(script, names, i ? rows : others, "FALSE"));
        digests[i] = text_format(script->arena, "%s%s", digests_of(script, both),
                                 as_sets ? " GROUP BY 1" : "");
    }
    check_contained(script, digests[0], NULL, digests[1], message);
}

// ---- Columns

static void add_name(Script *script, const Name *key, Map *seen, Sentences *names) {
    void **slot = map_slot(script->arena, seen, map_key(key));
    if (!*slot) {
        const char *name = sql_string(script, key->lower->text);
        bool plain = text_is_ascii(name_text(key)) && key->length <= LONGEST_NAME;
        *slot = script;
        PUSH(script->arena, *names,
             plain ? name
                   : form_fill(script->arena, script->engine->column_name, BLANKS("name", name)));
    }
}

// With `left_out`, also the columns that a `*` is told to leave out.
static void add_known(Script *script, const Resolved *model, bool left_out, Map *seen,
                      Sentences *names) {
    EACH (const Output, column, model->columns) {
        if (column->key) {
            add_name(script, column->key, seen, names);
        }
        for (uint32_t i = 0; left_out && column->others && i < column->others->absent.count; i++) {
            add_name(script, column->others->absent.items[i], seen, names);
        }
    }
}

// Whether the old columns that have no known name are all still there.
static bool keeps_unnamed(const PlanStep *step) {
    for (uint32_t i = 0; !step->same_table && i < step->change->columns.count; i++) {
        const ColumnChange *column = &step->change->columns.items[i];
        if (column->before && (!column->before->key || column->before->name_guessed) &&
            !(column->after && hash_equal(column->before->hash, column->after->hash))) {
            return false;
        }
    }
    return step->before->status == STATUS_RESOLVED;
}

// That `what` names a column which neither side of the project knows. NULL if that cannot be told.
// `shape`, unless it is NULL, is a table with the new columns.
static const char *stray_condition(Script *script, const PlanStep *step, const SqlName *shape) {
    bool named = columns_are_known(step->before);
    if (!named && (!shape || (step->change && !keeps_unnamed(step)))) {
        return NULL;
    }
    Sentences names = {0};
    Map seen = {0};
    add_known(script, step->before, false, &seen, &names);
    add_known(script, step->resolved, true, &seen, &names);
    const char *listed = names.count ? sql_join(script, names, ", ") : "''";
    if (!shape || (named && columns_are_known(step->resolved))) {
        return text_format(script->arena, "LOWER(what) NOT IN (%s)", listed);
    }
    return text_format(script->arena,
                       "LOWER(what) NOT IN (%s) AND LOWER(what) NOT IN (\n"
                       "SELECT LOWER(what) FROM (%s) AS shape)",
                       listed, table_form(script, script->engine->columns, *shape, BLANKS(NULL)));
}

static const char *stray_message(Script *script) {
    return check_leave(script, "part of its rows would be lost, in a column that the model lacks");
}

void check_columns(Script *script, const PlanStep *step, SqlName table, const SqlName *shape) {
    const char *stray = step->may_lose ? NULL : stray_condition(script, step, shape);
    if (stray) {
        check_none_naming(
            script,
            text_format(script->arena, "SELECT what FROM (%s) AS c\nWHERE %s",
                        table_form(script, script->engine->columns, table, BLANKS(NULL)), stray),
            stray_message(script));
    }
}

void check_column_values(Script *script, const PlanStep *step, SqlName table, const char *query,
                         const char *condition) {
    if (step->may_lose) {
        return;
    }
    const Engine *engine = script->engine;
    SqlName shape = {0};
    if (query && engine->atomic_steps && !columns_are_known(step->before)) {
        shape = sql_beside(script, table, "__lineage_shape");
        EMIT(script, "CREATE TABLE {table} AS SELECT * FROM (\n{query}\n) AS probe LIMIT 0;\n",
             "table", shape.full, "query", query);
    }
    const char *stray = stray_condition(script, step, shape.full ? &shape : NULL);
    if (stray) {
        const char *strays =
            text_format(script->arena, "SELECT what FROM (%s) AS c\nWHERE %s",
                        table_form(script, engine->columns, table, BLANKS(NULL)), stray);
        check_none_naming(
            script,
            table_form(script, engine->filled, table,
                       BLANKS("columns", strays, "condition", condition ? condition : "TRUE")),
            stray_message(script));
    }
    script_add_table(script, shape.full ? "DROP TABLE {table};\n" : NULL, shape);
}

void check_cast(Script *script, const char *table, const char *column, const char *there,
                const char *back) {
    const char *value =
        text_format(script->arena, "CAST(%s AS %s)", column, sql_type(script, there, true));
    value = back ? text_format(script->arena, "CAST(%s AS %s)", value, sql_type(script, back, true))
                 : value;
    check_none(
        script,
        text_format(script->arena, "SELECT 1 AS n FROM %s WHERE %s <> %s", table, value, column),
        check_leave(script,
                    text_format(script->arena, "as %s, values of %s would change", there, column)));
}

// ---- What the old project does not know

const char *check_unknown_message(Script *script) {
    return check_leave(script, "something that the old project did not make has this name, and "
                               "would be lost");
}

void check_same_rows(Script *script, SqlName table, SqlName side) {
    const RowCheck whole = {.whole_rows = true};
    const char *columns = script->engine->columns;
    check_none(script,
               text_format(script->arena, "SELECT what FROM (%s) AS c WHERE what NOT IN (\n%s)",
                           table_form(script, columns, table, BLANKS(NULL)),
                           table_form(script, columns, side, BLANKS(NULL))),
               check_unknown_message(script));
    check_contained(script, check_digests(script, &whole, table.full, NULL), NULL,
                    check_digests(script, &whole, side.full, NULL), check_unknown_message(script));
}

void check_unchanged(Script *script, const char *purpose, const char *query, const char *message) {
    check_none(script,
               text_format(script->arena, "SELECT what FROM %s EXCEPT %s",
                           check_name(script, purpose), query),
               message);
    check_forget(script, purpose);
}

void check_not_managed(Script *script, SqlName table) {
    check_none(script, table_form(script, script->engine->managed, table, BLANKS(NULL)),
               script->adopts ? "SQLMesh manages this database: follow the steps that `lineage "
                                "adopt` prints without --format sql"
                              : "SQLMesh manages this database, so roll out with `sqlmesh plan`");
}
