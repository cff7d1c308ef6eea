// Data tests, as consumers of the nodes that they read, each with the SQL that it would run.
#include "project/checks.h"
#include "project/dbt/context.h"
#include "project/dbt/properties.h"

typedef struct {
    DbtNode *parent;
    Consumer consumer;
} Attachment;

typedef VECTOR(Attachment) Attachments;

typedef struct {
    const Manifest *manifest;
    Attachments *found; // for each test
} Tests;

// An argument is a template, and one that is just a call such as ref('x') is that call.
static Object render_argument(Render *render, Object value) {
    EACH (Object, item, object_items(value)) {
        *item = render_argument(render, *item);
    }
    EACH_ENTRY (entry, value) {
        entry->value = render_argument(render, entry->value);
    }
    Text rest = text_trim(object_text(value));
    bool calls = text_ends_with(rest, ")") && ascii_is_word(*rest.data) &&
                 word_is_among(word_take(&rest), "ref source var env_var doc") &&
                 text_starts_with(text_trim(rest), "(");
    Text text =
        calls ? object_text(render_format(render, "{{ %.*s }}", TEXT_ARGS(object_text(value))))
              : object_text(value);
    Template template = template_has_tags(text)
                            ? context_parse(context_of(render), text, render->at)
                            : (Template){0};
    return template.term ? render_native(render, template) : value;
}

static Object tested_relation(Context *context, const DbtNode *owner) {
    Render *render = &context->render;
    Object relation = relation_object(render, &owner->relation);
    Text where = object_text(choices_as_symbols(render, dict_get(context->node->config, "where")));
    return where.length ? render_format(render, "(select * from %s where %.*s\n) dbt_subquery",
                                        owner->written.data, TEXT_ARGS(where))
                        : relation;
}

static Object run_generic(Render *render, const void *data) {
    Context *context = context_of(render);
    const GenericTest *test = data;
    const Name *name =
        intern_string(render->worker, text_format(render->arena, "test_%s", test->name->text));
    Object macro = macros_look_up(context, test->package ? test->package : name);
    macro = test->package && macro.kind ? render_attribute(render, macro, name) : macro;
    Arguments arguments = {0};
    const DbtNode *owner = manifest_find(context->manifest, test->owner);
    PUSH(render->arena, arguments.keywords,
         (Keyword){intern_string(render->worker, "model"), tested_relation(context, owner)});
    Object kwargs = render_copy(render, test->kwargs);
    EACH_ENTRY (entry, kwargs) {
        if (!object_is(entry->key, "model")) {
            Object value = object_is(entry->key, "column_name")
                               ? entry->value
                               : render_argument(render, entry->value);
            PUSH(render->arena, arguments.keywords,
                 (Keyword){object_name(render->worker, entry->key), value});
        }
    }
    return render->stop ? UNDEFINED : render_string(render, render_call(render, macro, &arguments));
}

// The columns that one of dbt's own tests reads of `parent`. None for any other test.
static NameList tested_columns(const Context *context, const DbtNode *test, const DbtNode *parent) {
    Worker *worker = context->render.worker;
    const GenericTest *generic = &test->generic;
    NameList columns = {0};
    if (generic->package || object_is_given(dict_get(test->config, "where")) ||
        context->reads.packages.count ||
        !name_among(generic->name, "unique not_null accepted_values relationships")) {
        return columns;
    }
    // A relationship may lead back to its own model.
    bool own = parent->model->id == generic->owner;
    const char *keys[] = {own ? "column_name" : NULL,
                          name_is(generic->name, "relationships") &&
                                  (!own || context->reads.parents.count == 1)
                              ? "field"
                              : NULL};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        Text name = keys[i] ? object_text(dict_get(generic->kwargs, keys[i])) : text_of("");
        Text rest = name;
        if (keys[i] && (!name.length || word_take(&rest).length != name.length)) {
            return (NameList){0};
        }
        if (keys[i]) {
            const Name *key = dialect_fold(worker, context->manifest->dialect->column_case,
                                           intern(worker, name), false);
            PUSH(worker->arena, columns, key);
        }
    }
    return columns;
}

static const char *const settings[][2] = {{"severity", "error"}, {"error_if", "!= 0"},
                                          {"warn_if", "!= 0"},   {"fail_calc", "count(*)"},
                                          {"limit", ""},         {"where", ""}};

// Whether it is dbt's own `unique` or `not_null`, and any row that it finds stops the build.
static bool is_strict_check(const Context *context, const DbtNode *test) {
    bool strict = name_among(test->generic.name, "unique not_null") && !context->reads.causes.count;
    for (size_t i = 0; strict && i < COUNT_OF(settings); i++) {
        Object value = dict_get(test->config, settings[i][0]);
        strict = !object_is_given(value) ||
                 name_is(object_name(context->render.worker, value), settings[i][1]);
    }
    return strict;
}

static Hash digest_of(Context *context, const DbtNode *test, const Forms *forms) {
    Render *render = &context->render;
    // A test that asks for columns prints those of its model, which is not the test's own change.
    bool by_sql = forms->forms.count && !forms_failure(forms) && !context->reads.asks;
    Hash digest = by_sql ? forms->summary.symbol.hash
                         : hash_text(span_text(test->generic.name ? (Span){0} : test->model->at));
    EACH_ENTRY (argument, test->generic.kwargs) {
        digest.low +=
            by_sql ? 0
                   : hash_pair(hash_text(object_text(argument->key)), object_hash(argument->value))
                         .low;
    }
    for (uint32_t i = 0; !by_sql && i < context->reads.causes.count; i++) {
        digest = hash_pair(digest, context->reads.causes.items[i]->digest);
    }
    for (size_t i = 0; i < COUNT_OF(settings); i++) {
        Object value = dict_get(test->config, settings[i][0]);
        const Name *text = object_is_given(value) ? object_name(render->worker, value)
                                                  : intern_string(render->worker, settings[i][1]);
        digest = hash_pair(digest, text->lower->hash);
    }
    return digest;
}

static void compile_test(Worker *worker, void *data, size_t index) {
    const Tests *tests = data;
    DbtNode *test = tests->manifest->tests.items[index];
    Context *context = context_new(worker, tests->manifest, test->package, test, PHASE_RUN);
    context->render.converts = test->generic.name != NULL;
    context->render.at = test->model->at;
    EACH (DbtNode *, parent, test->parents) {
        if (context_first_sees(context, *parent)) {
            PUSH(worker->scratch, context->reads.parents, *parent);
        }
    }
    Forms forms = {0};
    if (test->generic.name ? manifest_find(tests->manifest, test->generic.owner) != NULL
                           : test->template.term != NULL) {
        forms = test->generic.name ? context_explore(context, run_generic, &test->generic)
                                   : context_render(context, test->template);
    }
    Consumer consumer = {.kind = "test",
                         .name = test->name,
                         .at = test->model->at,
                         .digest = digest_of(context, test, &forms)};
    consumer.selector = "fqn";
    if (forms.forms.count == 1 && !forms_failure(&forms) && !context->reads.asks) {
        Text sql = object_text(forms.forms.items->value);
        consumer.query = span_of(source_at(worker->arena, sql, test->model->at));
    }
    EACH (DbtNode *, parent, context->reads.parents) {
        consumer.columns = tested_columns(context, test, *parent);
        if (consumer.columns.count == 1 && is_strict_check(context, test)) {
            consumer.digest =
                digest_of_check(test->generic.name->lower->text, consumer.columns.items[0]);
        }
        PUSH(worker->arena, tests->found[index], (Attachment){*parent, consumer});
    }
    if (!context->reads.parents.count) {
        PUSH(worker->arena, tests->found[index], (Attachment){NULL, consumer});
    }
    context_free(context);
}

void tests_add(Manifest *manifest) {
    Arena *arena = manifest->worker->arena;
    Tests tests = {manifest,
                   NEW_ARRAY(manifest->worker->scratch, Attachments, manifest->tests.count)};
    pool_run(manifest->pool, manifest->tests.count, compile_test, &tests);
    for (uint32_t i = 0; i < manifest->tests.count; i++) {
        EACH (const Attachment, found, tests.found[i]) {
            PUSH(
                arena,
                *(found->parent ? &found->parent->model->consumers : &manifest->project->consumers),
                found->consumer);
        }
    }
}
