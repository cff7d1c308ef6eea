// What stands around a script and around each step: comments, transactions, the time zone.
#include "plan/script.h"

void script_write_head(Script *script, const char *title, bool with_routines) {
    const Engine *engine = script->engine;
    script_comment(script, "%s, for %s. Run it so that it stops at the first error:", title,
                   engine->title);
    script_comment(script, "    %s", engine->client);
    if (with_routines && engine->prologue) {
        buffer_add_char(&script->out, '\n');
        for (const char *const *part = engine->prologue; *part; part++) {
            buffer_add_string(&script->out, *part);
        }
    }
}

// DuckDB gives rows their final rowid when they are committed.
static bool reads_row_ids(const Model *model) {
    EACH (const Statement, statement, model->statements) {
        Text rest = span_text(statement->text);
        for (Text word; (word = word_take(&rest)).length;) {
            if (text_is(word, "rowid")) {
                return true;
            }
        }
    }
    return false;
}

void script_open_step(Script *script, const Model *model) {
    const Engine *engine = script->engine;
    script_turn_to(script, model);
    // One transaction can write only one of DuckDB's databases.
    if (model->table.catalog != script->catalog || reads_row_ids(model)) {
        script_commit(script);
    }
    script->catalog = model->table.catalog;
    if (engine->one_transaction && !script->in_transaction) {
        buffer_add_char(&script->out, '\n');
        script_begin(script);
    }
    buffer_add_char(&script->out, '\n');
}

void script_begin_step(Script *script) {
    if (script->engine->atomic_steps) {
        script_begin(script);
    }
}

static bool has_range(const PlanStep *step) {
    return step->intervals.period || step->check.replay.period;
}

void script_enter_utc(Script *script, const PlanStep *step) {
    script_add(script, has_range(step) ? script->engine->enter_utc : NULL, BLANKS(NULL));
}

void script_leave_utc(Script *script, const PlanStep *step) {
    if (!script->engine->atomic_steps) {
        script_commit(script);
    }
    script_add(script, has_range(step) ? script->engine->leave_utc : NULL, BLANKS(NULL));
}

void script_close_step(Script *script) {
    if (!script->engine->one_transaction) {
        script_commit(script);
    }
}

void script_write_tail(Script *script, bool with_routines) {
    script_turn_to(script, NULL);
    buffer_add_string(&script->out, script->in_transaction ? "\n" : "");
    script_commit(script);
    script_add(script, with_routines ? script->engine->epilogue : NULL, BLANKS(NULL));
}
