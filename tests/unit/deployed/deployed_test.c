// Folders of SQL as they are deployed. A case without a change shows each model with the inputs of
// its columns' values. One with a change shows each model that is rebuilt, with what is dirty.
#include "lineage/analysis.h"
#include "support/folder.h"

#include <criterion/criterion.h>

static void describe_column(const Output *column, Buffer *out) {
    buffer_format(out, "  %s <-", column->name->text);
    const Edge *last = NULL;
    EACH (const Edge, edge, column->inputs) {
        if (edge->role <= ROLE_CONDITIONAL && edge->column &&
            !(last && last->model->name == edge->model->name && last->column == edge->column)) {
            buffer_format(out, " %s.%s", edge->model->name->text, edge->column->text);
            last = edge;
        }
    }
    buffer_add_char(out, '\n');
}

static void describe_project(Pool *pool, const TextCase *text_case, Buffer *out) {
    Arena *arena = pool_worker(pool)->arena;
    const char *folder = folder_new(arena);
    folder_write(arena, folder, text_of(text_case->input), PROJECT_PLAIN);
    LoadOptions options = options_of(arena, text_case->settings);
    const Project *project =
        project_load(pool, (ProjectPlace){&folder, 1, NULL}, &options, &(Diagnostics){0});
    folder_remove(folder);
    cr_assert(project, "%s", text_case->title);
    EACH (const Diagnostic, problem, project->diagnostics) {
        buffer_format(out, "%s: %s\n", severity_name(problem->severity), problem->message);
    }
    const Analysis *analysis = analysis_run(pool, project, NULL);
    EACH (const Resolved *const, entry, analysis->models) {
        const Resolved *model = *entry;
        if (resolved_is_source(model)) {
            continue;
        }
        buffer_format(out, "%s %s", storage_name(model->model->storage), model->name->text);
        if (model->status != STATUS_RESOLVED) {
            buffer_format(out, ", %s at line %u: %s\n", status_name(model->status),
                          span_locate(model->diagnostics.items->span).line,
                          model->diagnostics.items->message);
            continue;
        }
        buffer_add_char(out, '\n');
        EACH (const Output, column, model->columns) {
            describe_column(column, out);
        }
    }
}

static void describe_change(Pool *pool, const TextCase *text_case, Buffer *out) {
    const Diff *diff = folder_diff(pool, text_case, PROJECT_PLAIN);
    EACH (const ModelChange *const, entry, diff->models) {
        const ModelChange *change = *entry;
        if (!change->rebuild) {
            continue;
        }
        buffer_format(out, "%s:%s%s", change->name->text,
                      change->status == STATUS_BROKEN ? " broken" : "",
                      change->rows_dirty ? " rows" : "");
        EACH (const ColumnChange, column, change->columns) {
            if (column->status != COLUMN_CLEAN && !change->rows_dirty) {
                buffer_format(out, " %s", column->name->text);
            }
        }
        buffer_add_char(out, '\n');
    }
    buffer_add_string(out, out->length ? "" : "nothing is rebuilt\n");
}

static void describe(Pool *pool, const TextCase *text_case, Buffer *answer) {
    Buffer out = {0};
    (strstr(text_case->input, "~~~\n") ? describe_change : describe_project)(pool, text_case, &out);
    symbols_show(answer, buffer_text(&out));
    buffer_free(&out);
}

static bool rebuilds_reader(Pool *pool, const TextCase *text_case) {
    const Diff *diff = folder_diff(pool, text_case, PROJECT_PLAIN);
    EACH (const ModelChange *const, change, diff->models) {
        if (name_is((*change)->name->lower, "reader")) {
            return (*change)->rebuild;
        }
    }
    return false;
}

// Turns the file `hidden` into syntax of the future, keyword by keyword: each is replaced by words
// that no engine has, and then followed by them. Lists the forms that let `reader` be skipped.
static void hide_keywords(Pool *pool, const TextCase *text_case, Buffer *answer) {
    Arena *arena = pool_worker(pool)->arena;
    const char *input = text_case->input;
    const char *start = strstr(input, ">>> hidden ") + strlen(">>> hidden ");
    Text rest = {start, strcspn(start, "\n")};
    cr_assert(rebuilds_reader(pool, text_case), "%s", text_case->title);
    for (Text word; (word = word_take(&rest)).length;) {
        for (int kept = 0; kept <= 1 && *word.data >= 'A' && *word.data <= 'Z'; kept++) {
            TextCase future = *text_case;
            future.input =
                text_format(arena, "%.*s XYZZY PLUGH FROB%s",
                            (int)((kept ? rest.data : word.data) - input), input, rest.data);
            if (!rebuilds_reader(pool, &future)) {
                const char *form = future.input + (start - input);
                buffer_format(answer, "skipped under %.*s\n", (int)strcspn(form, "\n"), form);
            }
        }
    }
    buffer_add_string(answer, answer->length ? "" : "always rebuilt\n");
}

Test(deployed, hidden_syntax) {
    cases_run("hidden", hide_keywords);
}

Test(deployed, scripts) {
    cases_run("scripts", describe);
}

Test(deployed, layouts) {
    cases_run("layouts", describe);
}
