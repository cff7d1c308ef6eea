// From a change to a project to the models that must be rebuilt.
#include "support/folder.h"

#include <criterion/criterion.h>

static int compare_strings(const void *left, const void *right) {
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

static void list_models(Arena *arena, Buffer *answer, const Diff *diff, bool broken) {
    VECTOR(const char *) names = {0};
    EACH (const ModelChange *const, change, diff->models) {
        if (broken ? (*change)->status == STATUS_BROKEN : (*change)->rebuild) {
            const char *name = (*change)->name->text;
            PUSH(arena, names, name + (text_starts_with(text_of(name), "s.") ? 2 : 0));
        }
    }
    SORT(names, compare_strings);
    if (names.count || !broken) {
        buffer_add_string(answer, broken ? "broken:" : "rebuild:");
        EACH (const char *, name, names) {
            buffer_format(answer, " %s", *name);
        }
        buffer_add_string(answer, names.count ? "\n" : " nothing\n");
    }
}

static void diff_case(Pool *pool, const TextCase *text_case, Buffer *answer) {
    Arena *arena = pool_worker(pool)->arena;
    const Diff *diff = folder_diff(pool, text_case, PROJECT_SQLMESH);
    list_models(arena, answer, diff, false);
    list_models(arena, answer, diff, true);
}

Test(sqlmesh, verdicts) {
    setenv("SQLMESH__MODEL_NAMING__INFER_NAMES", "true", 1);
    cases_run("sqlmesh_verdicts", diff_case);
}
