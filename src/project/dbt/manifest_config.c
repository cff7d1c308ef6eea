// A manifest has each node's config and name as they were in one target. Where the target or the
// environment had a say, this puts back the symbols that the source would give.
#include "project/dbt/parse.h"
#include "project/dbt/properties.h"
#include "project/dbt/reuse.h"
#include "project/dotted.h"

static Text hook_text(Object item) {
    return text_trim(object_text(item.kind == OBJECT_DICT ? dict_get(item, "sql") : item));
}

// Takes off the end of a list of hooks or tags what the setting added to it.
static void remove_added(Object list, Object setting) {
    Objects *items = &list.list->items;
    Objects values = choice_values(&setting);
    uint32_t most = 0;
    EACH (const Object, value, values) {
        Objects added = object_as_items(value);
        bool found = added.count <= items->count;
        for (uint32_t i = 0; found && i < added.count; i++) {
            found = symbols_may_match(hook_text(added.items[i]),
                                      hook_text(items->items[items->count - added.count + i]));
        }
        most = found && added.count > most ? added.count : most;
    }
    items->count -= most;
}

typedef struct {
    Context *context;
    DbtNode *node;
    Hash replaced; // of the values that came from the environment
} Overlay;

static void lay_over(Overlay *overlay, Text key, Object setting) {
    Context *context = overlay->context;
    Arena *arena = context->render.worker->arena;
    DbtNode *node = overlay->node;
    Summary summary = object_summary(setting);
    const Object *resolved = dict_find(node->config, object_string(key));
    if (!summary.unknown) {
        return;
    }
    if (summary.symbol.traits & SYMBOL_VARIABLE) {
        bool places = word_is_among(key, "alias schema database target_schema target_database");
        node->hides_place |= places;
        Buffer text = {0};
        if (resolved && !places &&
            !word_is_among(key, "meta tags grants labels query_tag snowflake_warehouse")) {
            json_add_value(&text, json_of_object(context->render.arena, *resolved));
            overlay->replaced.low += secret_digest(key, buffer_text(&text)).low;
        }
        buffer_free(&text);
    }
    if (resolved && resolved->kind == OBJECT_LIST &&
        word_is_among(key, "pre-hook post-hook tags")) {
        remove_added(*resolved, setting);
    }
    config_set(arena, node->config, key, setting);
    EACH (const Name *, variable, context->reads.variables) {
        PUSH(arena, node->doubts, *variable);
    }
}

// ---- dbt has rendered the properties files, and kept no trace of what the environment gave them.

static Object hidden(Arena *arena, Object value) {
    Text text = json_of_object(arena, value)->text;
    return object_unknown_text(arena, (Symbol){text_of("hidden"), secret_digest(text_of(""), text),
                                               SYMBOL_WORD | SYMBOL_VARIABLE, 0});
}

// Hides what stands where the source, `written`, has a variable. Returns whether it hid anything.
static bool hide_like(Arena *arena, Object *value, Object written) {
    if (!value || !(object_traits(written) & SYMBOL_VARIABLE)) {
        return false;
    }
    bool hid = false;
    EACH_ENTRY (entry, *value) {
        const Object *own = dict_find(written, entry->key);
        hid |= !word_is_among(object_text(entry->key), "pre-hook post-hook") &&
               hide_like(arena, &entry->value,
                         own                           ? *own
                         : written.kind == OBJECT_DICT ? NONE
                                                       : written);
    }
    EACH (Object, item, object_items(*value)) {
        bool plain = false;
        EACH (const Object, own, object_items(written)) {
            plain |= object_equal(*own, *item);
        }
        hid |= !plain && hide_like(arena, item, written);
    }
    if (value->kind >= OBJECT_INTEGER && value->kind <= OBJECT_STRING && !value->symbolic) {
        *value = hidden(arena, *value);
        hid = true;
    }
    return hid;
}

static void hide_environment(Arena *arena, const Manifest *manifest, DbtNode *node) {
    const DbtNode *same = manifest->faces_source && manifest->other
                              ? manifest_find(manifest->other, node->model->id)
                              : NULL;
    if (!same) {
        return;
    }
    bool hid = hide_like(arena, &node->config, same->config);
    hid |= hide_like(arena, dict_find(node->entry, object_word("external")),
                     dict_get(same->entry, "external"));
    for (int part = 0; node->type == DBT_SOURCE && part < PART_COUNT; part++) {
        hid |= hide_like(arena, &node->relation.parts[part], same->relation.parts[part]);
    }
    node->hides_place |= hid && (node->type == DBT_SOURCE || same->hides_place ||
                                 object_has_unknown(dict_get(node->config, "alias")) ||
                                 object_has_unknown(dict_get(node->config, "schema")) ||
                                 object_has_unknown(dict_get(node->config, "database")));
}

// ---- Each node

static void restore_config(Worker *worker, const Manifest *manifest, DbtNode *node) {
    Overlay overlay = {
        context_new(worker, manifest, node->package, NULL, PHASE_PROPERTIES), node, {0}};
    EACH_ENTRY (entry, dict_get(node->entry, "unrendered_config")) {
        context_forget_doubts(overlay.context);
        Text key = object_text(entry->key);
        lay_over(&overlay, key, config_settle(overlay.context, key, entry->value, node->model->at));
    }
    context_free(overlay.context);
    dict_remove(node->entry, object_word("unrendered_config"));
    Context *context = overlay.context =
        context_new(worker, manifest, node->package, node, PHASE_PARSE);
    Template template =
        node->model->language == LANGUAGE_PYTHON ? python_calls(context, node) : node->template;
    Object own = template.term ? node_parse(context, node, template) : UNDEFINED;
    if (node->plain_config && !context->reads.unproved) {
        context_forget_doubts(context);
    }
    EACH_ENTRY (entry, own) {
        lay_over(&overlay, object_text(entry->key), entry->value);
    }
    node->disabled = !setting_may_hold(dict_get(node->config, "enabled"), true);
    node->model->reads_anything = false; // dbt has listed its parents
    property_add_hash(worker->arena, node->model, PROPERTY_SET, overlay.replaced, EFFECT_ROWS);
    context_free(context);
}

// Which parts its relation_name has, and which of them in quotes.
static void read_quoting(Worker *worker, const Manifest *manifest, DbtNode *node) {
    DbtRelation *place = &node->built_as;
    Text written = object_text(dict_get(node->entry, "relation_name"));
    Span rest = span_of(source_new(worker->scratch, NULL, written));
    Lexeme next = sql_scan(manifest->dialect, &rest);
    Dotted dotted = dotted_read(manifest->dialect, &rest, &next);
    bool read = dotted.count && next.kind == LEXEME_END;
    place->type = read ? NONE : UNDEFINED;
    for (int part = 0; part < PART_COUNT; part++) {
        int index = part - (PART_COUNT - (int)dotted.count);
        place->omitted[part] =
            read ? index < 0 : part == PART_DATABASE && manifest->adapter->no_database;
        place->quoted[part] =
            read && index >= 0 ? dotted.parts[index].kind == LEXEME_QUOTED : manifest->quoted[part];
    }
    node->hides_place |= text_holds_secret(written);
    EACH (const DbtTarget, target, manifest->targets) {
        node->hides_place |= dict_get(target->environment, "database").kind ||
                             dict_get(target->environment, "schema").kind;
    }
}

static void restore_source(Worker *worker, const Manifest *manifest, DbtNode *node) {
    static const char *const keys[] = {"unrendered_database", "unrendered_schema"};
    Context *context = context_new(worker, manifest, node->package, NULL, PHASE_PROPERTIES);
    node->relation = node->built_as;
    node->relation.type = NONE;
    for (int part = 0; dict_get(node->entry, "quoting").kind && part < PART_COUNT; part++) {
        node->relation.quoted[part] =
            setting_may_hold(dict_get(dict_get(node->entry, "quoting"), part_name(part)),
                             !manifest->adapter->unquoted);
    }
    for (size_t part = 0; part < COUNT_OF(keys); part++) {
        Object written = dict_get(node->entry, keys[part]);
        Object value = written.kind == OBJECT_NONE && part == PART_DATABASE
                           ? target_place(context, "database")
                           : context_settle(context, written, node->model->at);
        Text text = text_trim(name_text(object_name(worker, value)));
        // A variable in it may have had another value than is assumed.
        if (text_has_symbol(text) && node->relation.parts[part].length &&
            !symbols_may_match(text, object_text(node->relation.parts[part]))) {
            node->relation.parts[part] = hidden(worker->arena, node->relation.parts[part]);
            node->hides_place = true;
        } else if (text_has_symbol(text) && node->relation.parts[part].length) {
            node->relation.parts[part] = object_string(text);
            node->hides_place |= context->reads.environment;
            if (context->reads.environment || context->reads.variables.count) {
                Text real = object_text(node->built_as.parts[part]);
                property_add_hash(worker->arena, node->model, PROPERTY_SET,
                                  secret_digest(text_of(keys[part]), real), EFFECT_ROWS);
            }
        }
    }
    context_free(context);
}

static void parse_template(Worker *worker, void *data, size_t index) {
    const Manifest *manifest = data;
    size_t tests = manifest->nodes.count + manifest->operations.count;
    DbtNode *node = index < manifest->nodes.count ? manifest->nodes.items[index]
                    : index < tests ? manifest->operations.items[index - manifest->nodes.count]
                                    : manifest->tests.items[index - tests];
    if (node->model->language != LANGUAGE_SQL || node->type == DBT_SOURCE || node->generic.name) {
        return;
    }
    const DbtNode *twin = manifest->other ? manifest_find(manifest->other, node->model->id) : NULL;
    if (twin && !twin->file && twin->template.term &&
        spans_are_twins(node->model->at, twin->model->at)) {
        node->model->at = twin->model->at;
        node->template = twin->template;
    } else {
        Diagnostics errors = {0};
        node->template = template_parse(worker, worker->arena, node->model->at, &errors);
        node->fault = errors.items;
    }
}

static void restore_node(Worker *worker, void *data, size_t index) {
    const Manifest *manifest = data;
    DbtNode *node = manifest->nodes.items[index];
    read_quoting(worker, manifest, node);
    restore_config(worker, manifest, node);
    if (node->type == DBT_SOURCE) {
        restore_source(worker, manifest, node);
    }
    hide_environment(worker->arena, manifest, node);
}

void manifest_parse(Manifest *manifest) {
    package_read_settings(manifest, manifest->root);
    macros_finish(manifest);
    pool_run(manifest->pool,
             manifest->nodes.count + manifest->operations.count + manifest->tests.count,
             parse_template, manifest);
    variables_learn_from_config(manifest);
    pool_run(manifest->pool, manifest->nodes.count, restore_node, manifest);
}
