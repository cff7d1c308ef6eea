// dbt projects as source: what their models render to, and what a change rebuilds.
#include "project/dbt/dbt.h"
#include "project/snapshot/words.h"
#include "support/folder.h"

#include <criterion/criterion.h>

static void add_line(Arena *arena, Buffer *answer, const char *label, Text text) {
    buffer_format(answer, "%s: %s\n", label, text_excerpt(arena, text, 600));
}

static void add_problem(Arena *arena, Buffer *answer, const char *label,
                        const Diagnostic *problem) {
    Location at = span_locate(problem->span);
    add_line(arena, answer,
             at.path ? text_format(arena, "%s at %s:%u:%u", label, path_name(at.path), at.line,
                                   at.column)
                     : label,
             text_of(problem->message));
}

static void describe_model(Arena *arena, const Model *model, Buffer *answer) {
    buffer_format(answer, "%s, %s %s\n", model->name->text, storage_name(model->storage),
                  text_excerpt(arena, text_of(model->relation), 200));
    EACH (const Statement, statement, model->statements) {
        const char *label = text_format(arena, "  %s%s%s", snapshot_roles[statement->role],
                                        statement->condition ? " if " : "",
                                        statement->condition ? statement->condition : "");
        if (statement->text.source != model->at.source) {
            add_line(arena, answer, label, span_text(statement->text));
        }
    }
    EACH (const Consumer, consumer, model->consumers) {
        add_line(arena, answer, text_format(arena, "  %s", consumer->kind),
                 name_text(consumer->name));
    }
    if (model->opaque) {
        add_problem(arena, answer, model->fails ? "  fails" : "  opaque", model->opaque);
    }
}

static void describe_project(Pool *pool, const TextCase *text_case, Buffer *answer) {
    Arena *arena = pool_worker(pool)->arena;
    const char *folder = folder_new(arena);
    folder_write(arena, folder, text_of(text_case->input), PROJECT_DBT);
    LoadOptions options = options_of(arena, text_case->settings);
    Diagnostics errors = {0};
    const Project *project =
        project_load(pool, (ProjectPlace){&folder, 1, NULL}, &options, &errors);
    folder_remove(folder);
    EACH (const Diagnostic, problem, *(project ? &project->diagnostics : &errors)) {
        add_problem(arena, answer, severity_name(problem->severity), problem);
    }
    for (uint32_t i = 0; project && i < project->models.count; i++) {
        if (project->models.items[i]->storage != STORAGE_SOURCE) {
            describe_model(arena, project->models.items[i], answer);
        }
    }
}

Test(dbt, models) {
    setenv("SHOP_SALT", "a value that is never shown", 1);
    cases_run("dbt_models", describe_project);
}

// Each model that is rebuilt, with its first reason.
static void describe_change(Pool *pool, const TextCase *text_case, Buffer *answer) {
    Arena *arena = pool_worker(pool)->arena;
    const Diff *diff = folder_diff(pool, text_case, PROJECT_DBT);
    EACH (const ModelChange *const, entry, diff->models) {
        const ModelChange *change = *entry;
        const Reason *reason = change->reasons.items;
        Location at = span_locate(reason->at);
        if (change->rebuild) {
            add_line(arena, answer,
                     text_format(arena, "%s%s (%s:%u)", change->name->text,
                                 change->status == STATUS_BROKEN ? ", broken" : "",
                                 at.path ? path_name(at.path) : "", at.line),
                     text_of(reason->message));
        }
    }
    EACH (const Consumer *const, test, diff->tests) {
        add_line(arena, answer, "edited test", name_text((*test)->name));
    }
    EACH (const Failure, failure, diff->failures) {
        add_line(arena, answer, "broken test", text_of(failure->why.message));
    }
    buffer_add_string(answer, answer->length ? "" : "nothing is rebuilt\n");
}

Test(dbt, verdicts) {
    cases_run("dbt_verdicts", describe_change);
}

Test(dbt, a_manifest_is_told_from_other_artifacts) {
    cr_expect(dbt_is_manifest(
        text_of("{\"metadata\": {\"dbt_schema_version\": \"x/manifest/v4.json\", \"cut")));
    cr_expect(dbt_is_manifest(text_of("{\"child_map\": {\"model.p.a\": [")));
    cr_expect_not(dbt_is_manifest(
        text_of("{\"metadata\": {\"dbt_schema_version\": \"x/catalog/v1.json\"}}")));
    cr_expect_not(dbt_is_manifest(text_of("select '/manifest/v4.json' as dbt_schema_version")));
    cr_expect_not(dbt_is_manifest(text_of("")));
}
