// Replacing the rows of a table that is kept.
#include "plan/script.h"

SqlName step_destination(Script *script) {
    return sql_model(script, script->model, script->previewed ? PREVIEW_SUFFIX : NULL);
}

void step_refuse_ddl(Script *script, const Recipe *recipe) {
    for (int i = 0; !script->engine->atomic_steps && i < 2; i++) {
        EACH (const char *const, sql, i ? recipe->after : recipe->before) {
            Pieces pieces = sql_pieces(script, *sql);
            bool is_temporary =
                script->engine->partitions &&
                pieces_include(pieces_slice(pieces, 0, pieces.count > 4 ? 4 : 0), "temp temporary");
            if (pieces_among(pieces, 0, "create alter drop") && !is_temporary) {
                script_refuse(script, "a hook's DDL would end the transaction that guards its rows",
                              "replace it whole, by the default strategy");
            }
        }
    }
}

const char *step_probe(Script *script, const Recipe *recipe, SqlName table) {
    return recipe->query && !recipe->before.count && !recipe->declared
               ? load_probe(script, recipe->query, table.full)
               : NULL;
}

void step_truncate(Script *script, const PlanStep *step) {
    script->refills = true;
    SqlName table = step_destination(script);
    Recipe recipe;
    if (recipe_read(script, step->resolved, table.full, &recipe)) {
        step_refuse_ddl(script, &recipe);
        check_column_values(script, step, table, step_probe(script, &recipe, table), NULL);
        script_add_table(script, script->engine->check_reach, table);
        const char *held = check_hold(script, step, table, NULL);
        script_begin(script);
        EMIT(script, "TRUNCATE TABLE {table};\n", "table", table.full);
        load_rows(script, step, &recipe, table.full, false);
        check_rows(script, step, held, table.full, NULL);
        audits_write(script, table.full, NULL);
    }
}
