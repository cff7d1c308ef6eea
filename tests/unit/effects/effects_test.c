// From a change to the models that it reaches outside their queries, each with its first reason.
// A case is plain SQL, unless its settings say `sqlmesh`.
#include "support/folder.h"

#include <criterion/criterion.h>

static void diff_case(Pool *pool, const TextCase *text_case, Buffer *answer) {
    bool sqlmesh = text_case->settings && strstr(text_case->settings, "sqlmesh");
    const Diff *diff = folder_diff(pool, text_case, sqlmesh ? PROJECT_SQLMESH : PROJECT_PLAIN);
    EACH (const ModelChange *const, entry, diff->models) {
        const ModelChange *change = *entry;
        if (change->rebuild || change->status == STATUS_BROKEN) {
            buffer_format(answer, "%s%s: %s\n", change->name->text,
                          change->status == STATUS_BROKEN ? " (broken)" : "",
                          change->reasons.items[0].message);
        }
    }
    buffer_add_string(answer, answer->length ? "" : "nothing is rebuilt\n");
}

Test(effects, changes) {
    setenv("SQLMESH__MODEL_NAMING__INFER_NAMES", "true", 1);
    cases_run("effects", diff_case);
}
