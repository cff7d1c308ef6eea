#include "harness.h"

#include "api/api.h"
#include "sides.h"
#include "support/templates.h"

#include <yajl/yajl_parse.h>

typedef struct {
    const char *name;
    const char *project; // its path in a side
    // What precedes the input. An input that starts the same file again replaces it.
    const char *prelude;
} Target;

#define SQLMESH_CONFIG ">>> config.yaml\nmodel_defaults: {dialect: duckdb}\n"
#define DBT_CONFIG                                                                                 \
    ">>> dbt_project.yml\nname: shop\nprofile: shop\n"                                             \
    ">>> profiles.yml\nshop: {target: dev, outputs: {dev: {type: duckdb}, ci: {type: duckdb}}}\n"

static const Target targets[] = {
    {"sql", "", ">>> m.sql\n"},
    {"sqlmesh", "", SQLMESH_CONFIG ">>> models/m.sql\n"},
    {"csv", "",
     SQLMESH_CONFIG ">>> models/seed.sql\nMODEL (name s.seed, kind SEED (path 'seed.csv'));\n"
                    ">>> models/reader.sql\nMODEL (name s.reader); SELECT a FROM s.seed\n"
                    ">>> models/seed.csv\n"},
    {"snapshot", "/snapshot.json", ">>> snapshot.json\n"},
    {"manifest", "", ">>> manifest.json\n"},
    {"dbt", "", DBT_CONFIG ">>> models/m.sql\n"},
};

static const Target *find_target(const char *name) {
    const Target *target = targets;
    while (strcmp(target->name, name) != 0) {
        require(++target < targets + COUNT_OF(targets), "there is no target called %s", name);
    }
    return target;
}

// An input that starts with a comment such as `-- postgres` is in that dialect.
static const Dialect *named_dialect(Arena *arena, Text input) {
    if (!text_starts_with(input, "-- ")) {
        return NULL;
    }
    const char *name = text_copy(arena, input) + strlen("-- ");
    return dialect_find((Text){name, strcspn(name, " \n")});
}

static void require_json(const char *text) {
    yajl_handle parser = yajl_alloc(NULL, NULL, NULL);
    require(yajl_parse(parser, (const unsigned char *)text, strlen(text)) == yajl_status_ok &&
                yajl_complete_parse(parser) == yajl_status_ok,
            "a report is not JSON:\n%s", text);
    yajl_free(parser);
}

static void render_and_free(LineageResult *result, const LineageOptions *options) {
    const char *format = NULL;
    for (size_t i = 0; (format = lineage_format_name(result->report.command, i)); i++) {
        const char *text = lineage_result_render(result, format, options);
        const char *remarks = lineage_result_remarks(result, format, options);
        if (strcmp(format, "json") == 0) {
            require_json(text);
        }
        require(!result->failed || *remarks, "%s failed without a word", result->report.command);
    }
    lineage_result_free(result);
}

// Returns the name of the last model, or NULL if there is none. Such a model as a seed whose file
// is missing is rebuilt whatever it is compared with, which clears `comparable`.
static const char *check(Arena *arena, const char *const *project, const LineageOptions *options,
                         bool *comparable) {
    LineageResult *result = lineage_check(project, options);
    const char *last = NULL;
    *comparable = !result->failed;
    if (!result->failed) {
        EACH (const Resolved *const, resolved, result->report.analysis->models) {
            last = text_copy(arena, text_of((*resolved)->name->text));
            const Model *model = (*resolved)->model;
            *comparable = *comparable && !(model && model->unknowable);
        }
    }
    render_and_free(result, options);
    return last;
}

// The two sides of this diff share no text, so each is parsed and resolved on its own.
static void require_equal_to_snapshot(const char *const *project, const char *path,
                                      const LineageOptions *options) {
    LineageResult *saved = lineage_snapshot(project, path, options);
    require(!saved->failed, "no snapshot:\n%s", lineage_result_remarks(saved, "text", options));
    lineage_result_free(saved);

    LineageResult *same = lineage_diff((const char *[]){path, NULL}, project, options);
    if (same->failed || lineage_result_count(same, LINEAGE_COUNT_REBUILT)) {
        require(false, "a project differs from its snapshot:\n%s%s",
                lineage_result_render(same, "text", options),
                lineage_result_remarks(same, "text", options));
    }
    lineage_result_free(same);
}

// The evaluator alone, which takes many more inputs a second than a project does.
static void render_template_alone(Text input) {
    Pool *pool = pool_new(1);
    Forms forms = templates_render(pool_worker(pool), input);
    require(forms.forms.count && forms.forms.count <= MOST_FORMS, "it has %u forms",
            forms.forms.count);
    EACH (const Form, form, forms.forms) {
        require(form->stop ? form->fault && *form->fault->message
                           : form->value.kind == OBJECT_STRING,
                "a form has neither a text nor a fault");
    }
    pool_free(pool);
}

void harness_run(const char *target_name, Text input, bool thorough) {
    if (strcmp(target_name, "template") == 0) {
        render_template_alone(input);
        return;
    }
    const Target *target = find_target(target_name);
    Arena arena = {0};
    Buffer files = {0};
    buffer_add_string(&files, target->prelude);
    buffer_add(&files, input);
    Sides sides = sides_write(&arena, buffer_finish(&files, &arena));
    const char *before[] = {text_format(&arena, "%s%s", sides.before, target->project), NULL};
    const char *after[] = {text_format(&arena, "%s%s", sides.after, target->project), NULL};
    LineageOptions options = {
        .jobs = 1, .dialect = named_dialect(&arena, input), .all = input.length % 2};

    render_and_free(lineage_diff(before, after, &options), &options);
    if (thorough) {
        options.plan.execution_time = "2025-01-01";
        render_and_free(lineage_plan(before, after, &options), &options);
    }
    bool comparable = false;
    const char *model = thorough ? check(&arena, after, &options, &comparable) : NULL;
    if (model) {
        options.downstream = input.length % 3 == 0;
        render_and_free(lineage_explain(after, model, &options), &options);
    }
    if (comparable) {
        require_equal_to_snapshot(after, text_format(&arena, "%s/saved.json", sides.root),
                                  &options);
    }
    sides_remove(&sides);
    arena_free(&arena);
}
