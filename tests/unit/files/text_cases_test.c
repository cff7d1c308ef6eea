// Runs tests/corpus/{plain,yaml,settings}.
#include "files/yaml.h"
#include "project/plain/plain.h"
#include "project/settings.h"
#include "support/cases.h"

#include <criterion/criterion.h>

static void print_diagnostic(Buffer *out, const Diagnostic *diagnostic) {
    Location at = span_locate(diagnostic->span);
    buffer_format(out, "%s %u:%u: %s%s%s\n", severity_name(diagnostic->severity), at.line,
                  at.column, diagnostic->message, diagnostic->hint ? "; " : "",
                  diagnostic->hint ? diagnostic->hint : "");
}

static void print_diagnostics(Buffer *out, const Diagnostics *diagnostics) {
    EACH (const Diagnostic, diagnostic, *diagnostics) {
        print_diagnostic(out, diagnostic);
    }
}

// A line `-- file: path` starts another file.
static FileList split_files(Arena *arena, const char *input) {
    static const char marker[] = "-- file: ";
    FileList files = {0};
    while (*input) {
        File *file = NEW(arena, File);
        file->path = "script.sql";
        if (text_starts_with(text_of(input), marker)) {
            size_t length = strcspn(input, "\n");
            file->path = text_copy(arena, (Text){input + strlen(marker), length - strlen(marker)});
            input += length;
        }
        const char *next = strstr(input, marker);
        Text text = {input, next ? (size_t)(next - input) : strlen(input)};
        file->source = source_new(arena, file->path, text_of(text_copy(arena, text)));
        PUSH(arena, files, file);
        input += text.length;
    }
    return files;
}

static void print_model(Arena *arena, Buffer *out, const Model *model) {
    static const char *const roles[] = {"query", "branch", "before", "after", "audit"};
    static const char *const effects[] = {"metadata", "layout", "rows", "key", "merge", "check"};
    buffer_format(out, "%s %s", storage_name(model->storage), model->id->text);
    EACH (const TableName, other, model->other_tables) {
        buffer_format(out, ", also %s%s%s", other->schema ? other->schema->text : "",
                      other->schema ? "." : "", other->name->text);
    }
    buffer_format(out, "%s%s\n", model->opaque ? ", opaque: " : "",
                  model->opaque ? model->opaque->message : "");
    EACH (const DeclaredColumn, column, model->columns) {
        buffer_format(out, "  column %s %s%s\n", column->name->text,
                      column->type ? column->type->text : "?",
                      hash_is_zero(column->content) ? "" : " ...");
    }
    EACH (const Statement, statement, model->statements) {
        buffer_format(out, "  %s: %s\n", roles[statement->role],
                      text_excerpt(arena, span_text(statement->text), 48));
    }
    EACH (const Property, property, model->properties) {
        Text value = span_text(property->value);
        buffer_format(out, "  %s (%s): %.*s\n", property->key, effects[property->effect],
                      TEXT_ARGS(text_starts_with(value, "#") ? text_of("#") : value));
    }
}

static void run_plain(Pool *pool, const TextCase *text_case, Buffer *answer) {
    Worker *worker = pool_worker(pool);
    Project project = {
        .dialect = dialect_find(text_of(*text_case->settings ? text_case->settings : "duckdb"))};
    plain_load(pool, &project, split_files(worker->arena, text_case->input), NULL);
    project_finish(worker, &project);
    EACH (Model *, model, project.models) {
        print_model(worker->arena, answer, *model);
    }
    EACH (const ProjectFunction, function, project.functions) {
        buffer_format(answer, "function %s\n", function->name->text);
    }
    EACH (const Diagnostic, diagnostic, project.diagnostics) {
        buffer_format(answer, "%s %s\n", severity_name(diagnostic->severity), diagnostic->code);
    }
}

Test(plain, cases) {
    cases_run("plain", run_plain);
}

static void print_yaml(Buffer *out, const Yaml *node) {
    if (node->kind == YAML_NULL || node->kind == YAML_SCALAR) {
        const char *quote = node->quoted ? "\"" : "";
        buffer_format(out, "%s%s%s", quote, node->kind ? node->text.data : "null", quote);
        return;
    }
    buffer_add_char(out, node->kind == YAML_MAP ? '{' : '[');
    EACH (const YamlItem, item, node->items) {
        buffer_add_string(out, item == node->items.items ? "" : ", ");
        if (item->key) {
            buffer_format(out, "%s: ", item->key->text.data);
        }
        print_yaml(out, item->value);
    }
    buffer_add_char(out, node->kind == YAML_MAP ? '}' : ']');
}

static const Source *source_of(Pool *pool, const char *text) {
    return source_new(pool_worker(pool)->arena, "case.yaml", text_of(text));
}

static void run_yaml(Pool *pool, const TextCase *text_case, Buffer *answer) {
    Diagnostics diagnostics = {0};
    const Yaml *root =
        yaml_read(pool_worker(pool)->arena, source_of(pool, text_case->input), &diagnostics);
    if (root) {
        print_yaml(answer, root);
    }
    print_diagnostics(answer, &diagnostics);
}

Test(yaml, cases) {
    cases_run("yaml", run_yaml);
}

Test(yaml, deep_nesting_is_refused) {
    Pool *pool = pool_new(1);
    char *brackets = arena_zeroed(pool_worker(pool)->arena, 100001);
    memset(brackets, '[', 100000);
    Buffer answer = {0};
    run_yaml(pool, &(TextCase){.input = brackets}, &answer);
    cr_expect_str_eq(answer.data, "error 1:201: this is nested more than 200 deep\n");
    buffer_free(&answer);
    pool_free(pool);
}

// The case's settings are paths to try against `ignore`.
static void run_settings(Pool *pool, const TextCase *text_case, Buffer *answer) {
    Worker *worker = pool_worker(pool);
    Diagnostics diagnostics = {0};
    Settings settings;
    if (!settings_read(worker, source_of(pool, text_case->input), &settings, &diagnostics)) {
        print_diagnostics(answer, &diagnostics);
        return;
    }
    Project project = {.dialect =
                           settings.dialect ? settings.dialect : dialect_get(DIALECT_DUCKDB)};
    settings_apply(worker, &settings, &project);
    buffer_format(answer, "%s %s.%s\n", project.dialect->name,
                  project.default_catalog ? project.default_catalog->text : "?",
                  project.default_schema ? project.default_schema->text : "?");
    EACH (const ProjectFunction, function, project.functions) {
        buffer_format(answer, "function %s\n", function->name->text);
    }
    char *rest = text_copy(worker->arena, text_of(text_case->settings));
    for (const char *path; (path = strtok_r(rest, " ", &rest));) {
        buffer_format(answer, "%s %s\n", settings_ignore(&settings, path) ? "ignores" : "keeps",
                      path);
    }
}

Test(settings, cases) {
    cases_run("settings", run_settings);
}
