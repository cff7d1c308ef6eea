// tests/corpus/changes: a change beside the models that it rebuilds. A model that is not resolved
// is marked. With the setting `reasons`, the answer is each model's category, columns and reasons.
#include "diff/diff.h"
#include "script.h"

#include <criterion/criterion.h>

static void describe(const ModelChange *change, Buffer *answer) {
    const char *category = category_name(change->category);
    buffer_format(answer, "%s %s%s%s", change->name->text, category ? category : "removed",
                  change->redefine ? " redefine" : "", change->rows_dirty ? " rows:dirty" : "");
    EACH (const ColumnChange, column, change->columns) {
        if (column->status != COLUMN_CLEAN &&
            !(change->rows_dirty && column->status == COLUMN_DIRTY)) {
            buffer_format(answer, " %s:%s", column->name->text, column_status_name(column->status));
        }
    }
    EACH (const Reason, reason, change->reasons) {
        buffer_format(answer, "\n  %s", reason->message);
    }
    buffer_add_char(answer, '\n');
}

static void run_change(Pool *pool, const TextCase *text_case, Buffer *answer) {
    const Project *before = script_load(pool, text_case, false);
    const Diff *diff = diff_run(pool, before, script_load(pool, text_case, true), false);
    bool reasons = strstr(text_case->settings, "reasons");
    buffer_add_string(answer, reasons ? "" : "rebuild");
    EACH (const ModelChange *const, entry, diff->models) {
        const ModelChange *change = *entry;
        cr_expect(change->reasons.count, "%s: %s has no reason", text_case->title,
                  change->name->text);
        if (reasons) {
            describe(change, answer);
        } else if (change->rebuild) {
            buffer_format(answer, " %s", change->name->text);
            if (change->status != STATUS_RESOLVED) {
                buffer_format(answer, "(%s)", status_name(change->status));
            }
        }
    }
    buffer_add_string(answer, reasons || diff->rebuilt ? "" : " nothing");
}

Test(engine, changes) {
    cases_run("changes", run_change);
}
