// tests/corpus/tree: a project beside the relational tree of its model `q`, and its normal form.
#include "lineage/analysis.h"
#include "script.h"

#include <criterion/criterion.h>

static void run_tree(Pool *pool, const TextCase *text_case, Buffer *answer) {
    const Analysis *analysis = analysis_run(pool, script_load(pool, text_case, true), NULL);
    EACH (const Resolved *const, model, analysis->models) {
        if (name_is((*model)->name, "q")) {
            buffer_add_string(answer, analysis_show_tree(pool_worker(pool), analysis, *model));
        }
    }
}

Test(engine, tree) {
    cases_run("tree", run_tree);
}
