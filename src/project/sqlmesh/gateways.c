// The gateways of a config, each with its variables.
#include "base/suggest.h"
#include "project/sqlmesh/layers.h"
#include "project/templates.h"

// One part of the config in each View, and as it is shown.
typedef struct {
    const Yaml *in[VIEW_EMPTY + 1], *shown;
} Setting;

static Setting part_of(Setting whole, const char *key) {
    for (View view = VIEW_SYMBOLS; view <= VIEW_EMPTY; view++) {
        whole.in[view] = setting_get(whole.in[view], key);
    }
    whole.shown = setting_get(whole.shown, key);
    return whole;
}

static Setting all_unknown(const Yaml *unknown) {
    return (Setting){{unknown, unknown, unknown}, unknown};
}

static void add_variables(Worker *worker, Gateway *gateway, Setting map) {
    Arena *arena = worker->arena;
    const Yaml *symbols = map.in[VIEW_SYMBOLS];
    const Yaml *further =
        setting_is_unknown(symbols) ? symbols : yaml_get(symbols, FURTHER_ENTRIES);
    if (further) { // it may set any variable, also one that is set already
        gateway->unlisted = hash_pair(gateway->unlisted, setting_hash(further));
        EACH (Variable, variable, gateway->variables) {
            variable->value =
                setting_unknown(arena, name_text(variable->name),
                                hash_pair(setting_hash(further), setting_hash(variable->value)));
        }
    }
    for (uint32_t i = 0; symbols && symbols->kind == YAML_MAP && i < symbols->items.count; i++) {
        const YamlItem *item = &symbols->items.items[i];
        if (item->value == further) {
            continue;
        }
        const Yaml *usual = yaml_get(map.shown, item->key->text.data);
        const Yaml *here = yaml_get(map.in[VIEW_HERE], item->key->text.data);
        Variable variable = {intern(worker, item->key->text)->lower, item->value,
                             usual && !setting_has_symbol(usual) ? usual : NULL, here};
        gateway->unlisted = setting_has_symbol(item->key)
                                ? hash_pair(gateway->unlisted, setting_hash(symbols))
                                : gateway->unlisted;
        // Under some conditions it is not set here, and so keeps the value that it had.
        EACH (const Variable, earlier, gateway->variables) {
            if (earlier->name == variable.name && setting_is_unknown(item->value)) {
                variable.value = setting_unknown(
                    arena, item->key->text,
                    hash_pair(setting_hash(earlier->value), setting_hash(item->value)));
            }
        }
        PUSH(arena, gateway->variables, variable);
    }
}

static Variable plain_variable(Worker *worker, Text name, const Yaml *value) {
    return (Variable){intern(worker, name)->lower, value, value, value};
}

// The value of --var NAME=VALUE is YAML, or else a string.
static Variable read_option(Worker *worker, const char *option) {
    size_t length = strcspn(option, "=");
    Text text = text_of(option + length + (option[length] != '\0'));
    text.data = text_copy(worker->arena, text);
    Diagnostics ignored = {0};
    const Yaml *value =
        yaml_read(worker->arena, source_new(worker->arena, "--var", text), &ignored);
    bool as_written =
        value && text.length && (strchr("[{'\"", text.data[0]) || text_equal(value->text, text));
    return plain_variable(worker, (Text){option, length},
                          as_written ? value : setting_scalar(worker->arena, text, true));
}

static void read_catalog(Worker *worker, Setting connection, Gateway *gateway) {
    const Name *here = connection_catalog(worker, connection.in[VIEW_HERE]);
    if (!here || text_has_symbol(name_text(here))) {
        return;
    }
    gateway->catalog = here;
    if (here != connection_catalog(worker, connection.in[VIEW_EMPTY]) &&
        here != connection_catalog(worker, connection.in[VIEW_SYMBOLS])) {
        Symbol symbol = {text_of("catalog"),
                         secret_digest(text_of("catalog"), name_text(here->lower)), SYMBOL_WORD, 0};
        gateway->hidden_catalog = here;
        gateway->catalog = intern(worker, object_text(object_unknown(worker->scratch, symbol)));
    }
}

static void add_gateway(Worker *worker, const LoadOptions *options, Config *config, Setting all,
                        const Name *name, Setting own) {
    Setting connection = part_of(own, "connection");
    connection = connection.in[VIEW_SYMBOLS] ? connection : part_of(all, "default_connection");
    const char *engine = yaml_get_string(connection.in[VIEW_HERE], "type");
    Gateway gateway = {.name = name, .engine = engine ? dialect_find(text_of(engine)) : NULL};
    read_catalog(worker, connection, &gateway);
    connection_read(worker, connection.in[VIEW_SYMBOLS], &gateway);
    gateway.unlisted = hash_number(config->unread != NULL);
    add_variables(worker, &gateway, part_of(all, "variables"));
    add_variables(worker, &gateway, part_of(own, "variables"));
    for (size_t i = 0; i < options->variable_count; i++) {
        PUSH(worker->arena, gateway.variables, read_option(worker, options->variables[i]));
    }
    if (name) {
        PUSH(worker->arena, gateway.variables,
             plain_variable(worker, text_of("gateway"),
                            setting_scalar(worker->arena, name_text(name), true)));
    }
    EACH (Variable, variable, gateway.variables) {
        *map_slot(worker->arena, &gateway.variables_by_name, map_key(variable->name)) = variable;
        const Hash parts[] = {config->digest, variable->name->hash, setting_hash(variable->value)};
        config->digest = hash_list(parts, COUNT_OF(parts));
    }
    PUSH(worker->arena, config->gateways, gateway);
}

static const YamlItem *find_gateway(const Yaml *gateways, const char *wanted) {
    EACH (const YamlItem, item, gateways->items) {
        if (text_is(item->key->text, wanted)) {
            return item;
        }
    }
    return NULL;
}

static bool refuse_gateway(Arena *arena, const Yaml *gateways, const char *wanted,
                           Diagnostics *errors) {
    Suggestion near = {.typed = text_of(wanted)};
    EACH (const YamlItem, item, gateways->items) {
        suggestion_offer(&near, item->key->text.data);
    }
    diagnose(arena, errors, SEVERITY_ERROR, "unknown-gateway", (Span){0},
             "the config has no gateway called %s", wanted)
        ->hint = near.best ? text_format(arena, "did you mean %s?", near.best)
                           : "name one of the config's gateways with --gateway";
    return false;
}

static void merge_defaults(Arena *arena, Setting all, Setting own, Config *config,
                           const Yaml **defaults) {
    Setting under = part_of(all, "model_defaults");
    Setting over = part_of(own, "model_defaults");
    // What an unknown gateway may lay over them changes with its connection.
    over = setting_is_unknown(own.in[VIEW_SYMBOLS]) ? (Setting){0} : over;
    for (View view = VIEW_SYMBOLS; view <= VIEW_HERE; view++) {
        defaults[view] = setting_merge(arena, under.in[view], over.in[view]);
    }
    config->defaults =
        setting_merge(arena, under.shown, setting_is_unknown(over.shown) ? NULL : over.shown);
}

bool gateways_read(const Layers *layers, const Yaml *shown, const LoadOptions *options,
                   bool first_root, Config *config, const Yaml **defaults, Diagnostics *errors) {
    Worker *worker = layers->worker;
    Setting all = {{layers->trees[0], layers->trees[1], layers->trees[2]}, shown};
    Setting gateways = part_of(all, "gateways");
    const char *wanted =
        options->gateway ? options->gateway : yaml_get_string(all.in[VIEW_HERE], "default_gateway");
    const char *told = options->gateway ? wanted : yaml_get_string(shown, "default_gateway");
    const Yaml *listed = gateways.in[VIEW_SYMBOLS];
    // A config that is not understood may select any of the gateways in the user's own.
    if (!listed || listed->kind != YAML_MAP || !listed->items.count ||
        yaml_get(listed, "connection") || (config->unread && !wanted)) {
        told = !told && shown && !config->unread && !setting_is_unknown(listed) ? "" : told;
        gateways = config->unread && !wanted ? (Setting){0} : gateways;
        add_gateway(worker, options, config, all,
                    told && !text_has_symbol(text_of(told)) ? intern_string(worker, told)->lower
                                                            : NULL,
                    gateways);
        merge_defaults(worker->arena, all, gateways, config, defaults);
        return true;
    }
    const Yaml *present = gateways.in[VIEW_HERE];
    if (!wanted && !find_gateway(listed, "") && present && present->kind == YAML_MAP &&
        present->items.count) {
        wanted = present->items.items->key->text.data;
    }
    const YamlItem *selected = find_gateway(listed, wanted ? wanted : "");
    bool open = yaml_get(listed, FURTHER_ENTRIES) || !told || text_has_symbol(text_of(wanted));
    if (!selected && !open && first_root && !config->unread) {
        return refuse_gateway(worker->arena, listed, told, errors);
    }
    selected = selected || open ? selected : listed->items.items;
    Setting own =
        selected ? part_of(gateways, selected->key->text.data)
                 : all_unknown(setting_unknown(
                       worker->arena, text_of("gateway"),
                       hash_pair(setting_hash(listed),
                                 setting_hash(yaml_get(all.in[VIEW_SYMBOLS], "default_gateway")))));
    add_gateway(worker, options, config, all,
                selected ? intern(worker, selected->key->text)->lower : NULL, own);
    EACH (const YamlItem, item, listed->items) {
        if (item != selected) {
            add_gateway(worker, options, config, all, intern(worker, item->key->text)->lower,
                        part_of(gateways, item->key->text.data));
        }
    }
    merge_defaults(worker->arena, all, own, config, defaults);
    return true;
}
