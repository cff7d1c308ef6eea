// From a project's files to its rendered models.
#include "support/cases.h"
#include "support/folder.h"

#include <criterion/criterion.h>

static void print_line(Arena *arena, Buffer *answer, const char *label, Span text) {
    buffer_format(answer, "  %s: %s\n", label, text_excerpt(arena, span_text(text), 2000));
}

static void print_diagnostic(Buffer *answer, const char *label, const Diagnostic *diagnostic) {
    Location at = span_locate(diagnostic->span);
    buffer_format(answer, "%s%s [%s] ", label, severity_name(diagnostic->severity),
                  diagnostic->code);
    if (at.path) {
        buffer_format(answer, "%s:%u:%u: ", at.path, at.line, at.column);
    }
    buffer_format(answer, "%s\n", diagnostic->message);
    if (at.path && strcmp(diagnostic->code, "config") == 0) {
        buffer_format(answer, "  %.*s\n", TEXT_ARGS(at.line_text));
    }
}

static void print_columns(Buffer *answer, const char *label, const DeclaredColumns *columns) {
    EACH (const DeclaredColumn, column, *columns) {
        buffer_format(answer, "%s%s%s%s", column == columns->items ? label : ", ",
                      column->name->text, column->type ? " " : "",
                      column->type ? column->type->text : "");
    }
    buffer_add_string(answer, columns->count ? "\n" : "");
}

static void print_model(Arena *arena, Buffer *answer, const Model *model) {
    static const char *const roles[] = {"query", "branch", "before", "after", "audit"};
    static const char *const effects[] = {"metadata", "layout", "rows", "key", "merge", "check"};
    static const char *const rules[] = {
        "  columns: ", "  columns by position: ", "  some columns: "};
    buffer_format(answer, "%s: %s %s, %s%s\n", model->name->text, language_name(model->language),
                  storage_name(model->storage), model->dialect->name,
                  model->reads_anything ? ", reads anything" : "");
    if (model->opaque) {
        print_diagnostic(answer, "  opaque: ", model->opaque);
    }
    print_columns(answer, rules[model->columns_rule], &model->columns);
    print_columns(answer, "  added: ", &model->added_columns);
    EACH (const Property, property, model->properties) {
        // The usual kind would be a line in every case.
        if (strcmp(property->key, "kind") != 0 || !text_is(span_text(property->value), "view")) {
            print_line(arena, answer,
                       text_format(arena, "%s (%s)", property->key, effects[property->effect]),
                       property->value);
        }
    }
    EACH (const Statement, statement, model->statements) {
        print_line(arena, answer, roles[statement->role], statement->text);
    }
    EACH (const Dependency, dependency, model->dependencies) {
        const TableName *table = &dependency->table;
        buffer_format(
            answer, "  %s: %s%s%s\n", dependency->certain ? "depends on" : "may depend on",
            table->schema ? table->schema->text : "", table->schema ? "." : "", table->name->text);
    }
}

static void load_case(Pool *pool, const TextCase *text_case, Buffer *answer) {
    Arena *arena = pool_worker(pool)->arena;
    const char *folder = folder_new(arena);
    folder_write(arena, folder, text_of(text_case->input), PROJECT_SQLMESH);
    LoadOptions options = options_of(arena, text_case->settings);
    Diagnostics diagnostics = {0};
    const Project *project =
        project_load(pool, (ProjectPlace){&folder, 1, NULL}, &options, &diagnostics);
    folder_remove(folder);
    if (project) {
        diagnostics_append(arena, &diagnostics, &project->diagnostics);
        EACH (Model *const, model, project->models) {
            print_model(arena, answer, *model);
        }
    }
    EACH (const Diagnostic, diagnostic, diagnostics) {
        print_diagnostic(answer, "", diagnostic);
    }
}

Test(sqlmesh, models) {
    cases_run("sqlmesh_models", load_case);
}
