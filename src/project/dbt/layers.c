// A node's config, layer by layer: dbt_project.yml, its properties, and config() in its template.
#include "project/dbt/context.h"

static const char place_keys[] =
    "alias schema database target_schema target_database project dataset";

static Text usual_key(Text key) {
    return text_is(key, "pre_hook")    ? text_of("pre-hook")
           : text_is(key, "post_hook") ? text_of("post-hook")
           : text_is(key, "project")   ? text_of("database")
           : text_is(key, "dataset")   ? text_of("schema")
                                       : key;
}

// Hooks are templates of the node's, and are rendered when it is compiled.
static bool is_hook(Text key) {
    return word_is_among(usual_key(key), "pre-hook post-hook sql_header");
}

static Object joined(Arena *arena, Object first, Object second) {
    Object list = list_new(arena, LIST_LIST);
    for (int turn = 0; turn < 2; turn++) {
        Objects items = object_as_items(turn ? &second : &first);
        EACH (const Object, item, items) {
            list_add(arena, list, *item);
        }
    }
    return list;
}

void config_set(Arena *arena, Object config, Text key, Object value) {
    Object name = object_string(usual_key(key));
    const Object *known = dict_find(config, name);
    Object old = known ? *known : UNDEFINED;
    if (word_is_among(object_text(name), "pre-hook post-hook tags packages")) {
        value = joined(arena, old, value);
    } else if (value.kind == OBJECT_DICT && old.kind == OBJECT_DICT &&
               word_is_among(key, "meta quoting column_types docs contract grants")) {
        Object merged = dict_clone(arena, old);
        EACH_ENTRY (entry, value) {
            Text own = object_text(entry->key);
            bool adds = text_is(key, "grants") && text_starts_with(own, "+");
            Object bare = adds ? object_string((Text){own.data + 1, own.length - 1}) : entry->key;
            const Object *before = adds ? dict_find(merged, bare) : NULL;
            dict_put(arena, merged, bare,
                     before ? joined(arena, *before, entry->value) : entry->value);
        }
        value = merged;
    }
    dict_put(arena, config, name, value.kind ? value : NONE);
}

void node_set(Arena *arena, DbtNode *node, Text key, Object value, Span at) {
    config_set(arena, node->config, key, value);
    PUSH(arena, node->places, (ConfigPlace){usual_key(key), at});
}

Object config_settle(Context *context, Text key, Object value, Span at) {
    context->environment = word_is_among(key, place_keys) ? ENVIRONMENT_NAME : ENVIRONMENT_DIGEST;
    Object own = is_hook(key) ? value : context_settle(context, value, at);
    context->environment = ENVIRONMENT_DIGEST;
    return own;
}

Span node_setting_place(const DbtNode *node, const char *key) {
    for (uint32_t i = node->places.count; i--;) {
        if (text_is(node->places.items[i].key, key) && node->places.items[i].at.source) {
            return node->places.items[i].at;
        }
    }
    return (Span){node->model->at.source, node->model->at.start, node->model->at.start};
}

// ---- dbt_project.yml

ConfigLevel *config_level(Context *context, const Yaml *yaml) {
    Arena *arena = context->render.worker->arena;
    ConfigLevel *level = NEW(arena, ConfigLevel);
    for (uint32_t i = 0; yaml && yaml->kind == YAML_MAP && i < yaml->items.count; i++) {
        YamlItem item = yaml->items.items[i];
        Text key = text_trim(item.key->text);
        bool marked = text_starts_with(key, "+");
        key = marked ? text_trim((Text){key.data + 1, key.length - 1}) : key;
        if (item.value->kind == YAML_MAP && !marked) {
            ConfigLevel *inner = config_level(context, item.value);
            *map_slot(arena, &level->inner, map_key(intern(context->render.worker, key))) = inner;
        } else {
            Object value =
                config_settle(context, key, object_of_yaml(arena, item.value), item.value->at);
            PUSH(arena, level->settings, (ConfigSetting){key, value, item.key->at});
        }
    }
    return level;
}

void config_set_from_project(Worker *worker, DbtNode *node, const Package *owner) {
    const ConfigLevel *level = owner->levels[node->type];
    Objects fqn = object_items(dict_get(node->entry, "fqn"));
    for (uint32_t depth = 0; level; depth++) {
        EACH (const ConfigSetting, setting, level->settings) {
            node_set(worker->arena, node, setting->key, setting->value, setting->at);
        }
        level = depth < fqn.count && level->inner.count
                    ? map_get(&level->inner, map_key(object_name(worker, fqn.items[depth])))
                    : NULL;
    }
}

void config_set_from_yaml(Context *context, DbtNode *node, const Yaml *config) {
    for (uint32_t i = 0; config && config->kind == YAML_MAP && i < config->items.count; i++) {
        YamlItem item = config->items.items[i];
        Arena *arena = context->render.worker->arena;
        Object value = config_settle(context, item.key->text, object_of_yaml(arena, item.value),
                                     item.value->at);
        node_set(arena, node, item.key->text, value, item.key->at);
    }
}

// ---- The first pass

static Object run_first_pass(Render *render, const void *template) {
    Context *context = context_of(render);
    render->captures++;
    render_template(render, *(const Template *)template);
    render->captures--;
    context->last_config = context->config.kind ? context->config : context->last_config;
    // What follows from anything else that it has met is not the config's concern.
    render->notes = object_has_unknown(context->config) ? render->notes : (Summary){0};
    return context->config;
}

static Object setting_of(Object config, const void *key) {
    const Object *value = dict_find(config, *(const Object *)key);
    return value ? *value : UNDEFINED;
}

Object node_parse(Context *context, DbtNode *node, Template template) {
    Render *render = &context->render;
    Arena *arena = render->worker->arena;
    Forms forms = context_explore(context, run_first_pass, &template);
    EACH (const Object, reference, context->reads.references) {
        Object own = object_copy(arena, *reference);
        PUSH(arena, node->references, own);
    }
    const Form *failure = forms_failure(&forms);
    if (failure || forms.forms.count == 1) {
        node->fault = failure ? failure->fault : NULL;
        node->fails = failure && failure->stop == STOP_ERROR && !context->reads.defaults;
        return object_copy(arena, failure ? context->last_config : forms.forms.items->value);
    }
    Object config = dict_new(arena);
    EACH (const Form, form, forms.forms) {
        EACH_ENTRY (entry, form->value) {
            if (!dict_find(config, entry->key)) {
                Forms values = forms_project(render, &forms, setting_of, &entry->key);
                // Where one form sets it and another does not, that one keeps what it had.
                const Object *before =
                    word_is_among(object_text(entry->key), "pre-hook post-hook tags")
                        ? NULL
                        : dict_find(node->config, entry->key);
                EACH (Form, own, values.forms) {
                    if (!own->stop && !own->value.kind && before) {
                        own->value = choices_as_symbols(render, *before);
                        values.summary.symbol.hash =
                            hash_pair(values.summary.symbol.hash, object_hash(*before));
                    }
                }
                dict_put(arena, config, object_copy(arena, entry->key),
                         choice_of(render, arena, &values, "setting"));
            }
        }
    }
    return config;
}
