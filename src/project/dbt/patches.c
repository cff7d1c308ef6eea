// What a properties file adds to a node: config, documentation, columns and generic tests.
#include "project/dbt/parse.h"

// A version has what its model has, unless it says otherwise.
static const Yaml *field_of(const Patch *patch, const char *key) {
    const Yaml *own = yaml_get(patch->version, key);
    return own ? own : yaml_get(patch->entry, key);
}

static bool lists_name(const Yaml *list, const char *name) {
    for (uint32_t i = 0; list && i < list->items.count; i++) {
        if (!strcmp(list->items.items[i].value->text.data, name)) {
            return true;
        }
    }
    return false;
}

static bool is_inherited(const Yaml *own_columns, const char *name) {
    bool inherited = true;
    for (uint32_t i = 0; own_columns && i < own_columns->items.count; i++) {
        const Yaml *item = own_columns->items.items[i].value;
        const Yaml *included = yaml_get(item, "include");
        const char *own = yaml_get_string(item, "name");
        inherited &= !(own && !strcmp(own, name)) && !lists_name(yaml_get(item, "exclude"), name) &&
                     !(included && included->kind == YAML_LIST && !lists_name(included, name));
    }
    return inherited;
}

typedef VECTOR(const Yaml *) Entries;

static Entries columns_of(Arena *arena, const Patch *patch) {
    Entries columns = {0};
    const Yaml *lists[] = {yaml_get(patch->entry, "columns"), yaml_get(patch->version, "columns")};
    for (int own = 0; own < 2; own++) {
        for (uint32_t i = 0; lists[own] && i < lists[own]->items.count; i++) {
            const Yaml *column = lists[own]->items.items[i].value;
            const char *name = yaml_get_string(column, "name");
            if (name && (own || is_inherited(lists[1], name))) {
                PUSH(arena, columns, column);
            }
        }
    }
    return columns;
}

static void copy_fields(Context *context, Object into, const Yaml *from, const char *keys) {
    for (uint32_t i = 0; from && from->kind == YAML_MAP && i < from->items.count; i++) {
        YamlItem item = from->items.items[i];
        if (item.value->kind != YAML_NULL && word_is_among(item.key->text, keys)) {
            dict_put(context->render.worker->arena, into, object_string(item.key->text),
                     property_value(context, item.value));
        }
    }
}

// A template may read any field, also one that dbt makes nothing of.
static void add_column_fields(Context *context, Object column, const Yaml *from) {
    for (uint32_t i = 0; from && from->kind == YAML_MAP && i < from->items.count; i++) {
        YamlItem item = from->items.items[i];
        if (item.value->kind != YAML_NULL &&
            !word_is_among(item.key->text, "tests data_tests config")) {
            config_set(context->render.worker->arena, column, item.key->text,
                       property_value(context, item.value));
        }
    }
}

void patch_describe(Context *context, DbtNode *node, const Patch *patch) {
    Arena *arena = context->render.worker->arena;
    const char *fields = "description constraints deprecation_date external arguments returns";
    copy_fields(context, node->entry, patch->entry, fields);
    copy_fields(context, node->entry, patch->version, fields);
    Entries entries = columns_of(context->render.arena, patch);
    Object columns = entries.count ? dict_new(arena) : UNDEFINED;
    EACH (const Yaml *const, entry, entries) {
        Object column = dict_new(arena);
        dict_reserve(arena, column, (*entry)->items.count);
        add_column_fields(context, column, *entry);
        add_column_fields(context, column, yaml_get(*entry, "config"));
        dict_put(
            arena, columns,
            object_string(name_text(object_name(context->render.worker, dict_get(column, "name")))),
            column);
    }
    if (columns.kind) {
        dict_set(arena, node->entry, "columns", columns);
    }
}

void patch_apply(Worker *worker, const Manifest *manifest, DbtNode *node) {
    static const char *const also_config[] = {"meta", "docs", "access", "group"};
    const Patch *patch = node->patch;
    Context *context = context_new(worker, manifest, patch->file->package, NULL, PHASE_PROPERTIES);
    for (size_t i = 0; i < COUNT_OF(also_config); i++) {
        const Yaml *value = field_of(patch, also_config[i]);
        if (value) {
            node_set(worker->arena, node, text_of(also_config[i]), property_value(context, value),
                     value->at);
        }
    }
    config_set_from_yaml(context, node, yaml_get(patch->entry, "config"));
    config_set_from_yaml(context, node, yaml_get(patch->version, "config"));
    patch_describe(context, node, patch);
    EACH (const Cause *const, cause, context->reads.causes) {
        PUSH(worker->arena, node->causes, *cause);
    }
    context_free(context);
}

// ---- Generic tests

static const char test_settings[] =
    "severity tags enabled where limit warn_if error_if fail_calc store_failures "
    "store_failures_as meta database schema alias";

static void add_cleaned(Buffer *out, Text text) {
    for (size_t at = 0; at < text.length; at++) {
        if (ascii_is_word(text.data[at]) || !at || ascii_is_word(text.data[at - 1])) {
            buffer_add_char(out, (char)(ascii_is_word(text.data[at]) ? text.data[at] : '_'));
        }
    }
}

static int compare_entries(const void *left, const void *right) {
    return strcmp(object_text(((const DictEntry *)left)->key).data,
                  object_text(((const DictEntry *)right)->key).data);
}

// As dbt makes it up: the test, what it is attached to, and the arguments by their names' order.
static const Name *name_of_test(Context *context, const DbtNode *owner, Text test, Object kwargs) {
    Render *render = &context->render;
    const char *dot = memchr(test.data, '.', test.length);
    Text package = {test.data, dot ? (size_t)(dot + 1 - test.data) : 0};
    Buffer name = {0};
    add_cleaned(&name, package);
    buffer_format(&name, "%s%s_", owner->type == DBT_SOURCE ? "source_" : "",
                  test.data + package.length);
    for (const char *at = strchr(strchr(owner->model->id->text, '.') + 1, '.') + 1; *at; at++) {
        buffer_add_char(&name, (char)(*at == '.' ? '_' : *at));
    }
    buffer_add_char(&name, '_');
    Object sorted = dict_clone(render->arena, kwargs);
    SORT(sorted.dict->entries, compare_entries);
    bool first = true;
    EACH_ENTRY (entry, sorted) {
        Objects parts = entry->value.kind == OBJECT_LIST
                            ? object_items(entry->value)
                            : (Objects){&entry->value, entry->value.kind != OBJECT_DICT, 0};
        EACH_ENTRY (inner, entry->value) {
            PUSH(render->arena, parts, inner->value);
        }
        EACH (const Object, part, parts) {
            buffer_add_string(&name, first ? "" : "__");
            add_cleaned(&name, object_text(render_string(render, *part)));
            first = false;
        }
    }
    const Name *whole = intern(render->worker, buffer_text(&name));
    buffer_free(&name);
    return whole;
}

static Object arguments_of(Arena *arena, const Yaml *body, const Yaml *column, const char *quotes) {
    Object kwargs = dict_new(arena);
    const Yaml *lists[] = {body, yaml_get(body, "arguments")};
    for (int nested = 0; nested < 2; nested++) {
        for (uint32_t i = 0;
             lists[nested] && lists[nested]->kind == YAML_MAP && i < lists[nested]->items.count;
             i++) {
            YamlItem item = lists[nested]->items.items[i];
            if (!word_is_among(item.key->text, test_settings) &&
                !word_is_among(item.key->text, "name test_name description config arguments")) {
                dict_put(arena, kwargs, object_string(item.key->text),
                         object_of_yaml(arena, item.value));
            }
        }
    }
    if (column && !dict_get(kwargs, "column_name").kind) {
        const char *name = yaml_get_string(column, "name");
        bool quoted = setting_may_hold(object_of_yaml(arena, yaml_get(column, "quote")), false);
        dict_set(
            arena, kwargs, "column_name",
            object_word(quoted ? text_format(arena, "%c%s%c", quotes[0], name, quotes[1]) : name));
    }
    return kwargs;
}

static void add_test(Context *context, DbtNode *owner, const Patch *patch, const Yaml *column,
                     const Yaml *written) {
    Worker *worker = context->render.worker;
    Arena *arena = worker->arena;
    const Yaml *name = written->kind == YAML_SCALAR ? written : yaml_get(written, "test_name");
    const Yaml *body = written;
    if (!name && written->kind == YAML_MAP && written->items.count) {
        name = written->items.items[0].key;
        body = written->items.items[0].value;
    }
    if (!name || !name->text.length) {
        return;
    }
    Object kwargs = arguments_of(arena, body, column, context->manifest->adapter->quotes);
    // dbt takes the name and the config from among the arguments too.
    const Yaml *holders[] = {body, yaml_get(body, "arguments")};
    const Yaml *title = yaml_get(yaml_get(holders[1], "name") ? holders[1] : body, "name");
    const Name *given = object_name(worker, property_value(context, title));
    const Name *own = given->length ? given : name_of_test(context, owner, name->text, kwargs);
    DbtNode *test = node_new(worker, DBT_TEST, patch->file->package, own, own->text,
                             (Span){written->at.source, written->at.start, written->at.start});
    Object fqn = fqn_of(worker, patch->file, false);
    list_add(arena, fqn, object_string(name_text(own)));
    node_set_file(arena, test, patch->file, fqn);
    const char *dot = strchr(name->text.data, '.');
    test->generic = (GenericTest){
        dot ? intern(worker, (Text){name->text.data, (size_t)(dot - name->text.data)}) : NULL,
        intern_string(worker, dot ? dot + 1 : name->text.data), kwargs, owner->model->id};
    PUSH(arena, test->parent_ids, owner->model->id);
    config_set_from_project(worker, test, test->package);
    Object config = dict_new(arena);
    for (size_t i = 0; i < COUNT_OF(holders); i++) {
        copy_fields(context, config, holders[i], test_settings);
        copy_fields(context, config, yaml_get(holders[i], "config"), test_settings);
    }
    context->reads = (Reads){0};
    node_take_config(context, test, config);
    if (!test->disabled) {
        PUSH(arena, owner->tests, test);
    }
}

static void add_tests(Context *context, DbtNode *owner, const Patch *patch, const Yaml *column,
                      const Yaml *holder) {
    const Yaml *tests = yaml_get(holder, "data_tests");
    tests = tests ? tests : yaml_get(holder, "tests");
    for (uint32_t i = 0; tests && i < tests->items.count; i++) {
        add_test(context, owner, patch, column, tests->items.items[i].value);
    }
}

void patch_add_tests(Worker *worker, const Manifest *manifest, DbtNode *node, const Patch *patch) {
    Context *context = context_new(worker, manifest, patch->file->package, NULL, PHASE_PROPERTIES);
    bool own = yaml_get(patch->version, "data_tests") || yaml_get(patch->version, "tests");
    add_tests(context, node, patch, NULL, own ? patch->version : patch->entry);
    Entries columns = columns_of(worker->scratch, patch);
    EACH (const Yaml *const, column, columns) {
        add_tests(context, node, patch, *column, *column);
    }
    context_free(context);
}
