#include "project/sqlmesh/setting.h"

#include "base/map.h"
#include "project/sqlmesh/values.h"
#include "template/render.h"

Hash setting_hash(const Yaml *tree) {
    if (!tree) {
        return hash_number(0);
    }
    const Hash parts[] = {hash_number(tree->kind), hash_number(value_of_yaml(tree).kind),
                          hash_number(setting_is_unknown(tree)), hash_text(tree->text)};
    Hash hash = hash_list(parts, COUNT_OF(parts));
    EACH (const YamlItem, item, tree->items) {
        hash = hash_pair(hash_pair(hash, setting_hash(item->key)), setting_hash(item->value));
    }
    return hash;
}

bool setting_has_symbol(const Yaml *tree) {
    bool found = tree && text_has_symbol(tree->text);
    for (uint32_t i = 0; tree && !found && i < tree->items.count; i++) {
        found = setting_has_symbol(tree->items.items[i].key) ||
                setting_has_symbol(tree->items.items[i].value);
    }
    return found;
}

const Yaml *setting_get(const Yaml *tree, const char *key) {
    const Yaml *value = setting_is_unknown(tree) ? tree : yaml_get(tree, key);
    return value ? value : yaml_get(tree, FURTHER_ENTRIES);
}

Yaml *setting_scalar(Arena *arena, Text text, bool quoted) {
    Yaml scalar = {
        .kind = YAML_SCALAR, .text = {text_copy(arena, text), text.length}, .quoted = quoted};
    return arena_copy(arena, &scalar, sizeof scalar);
}

Yaml *setting_unknown(Arena *arena, Text label, Hash hash) {
    Symbol symbol = {label, hash, SYMBOL_VARIABLE, 0};
    return setting_scalar(arena, object_text(object_unknown(arena, symbol)), false);
}

Yaml *setting_container(Arena *arena, YamlKind kind) {
    return arena_copy(arena, &(Yaml){.kind = kind, .text = {"", 0}}, sizeof(Yaml));
}

void setting_add(Arena *arena, Yaml *map, Text key, const Yaml *value) {
    YamlItem item = {setting_scalar(arena, key, true), value};
    PUSH(arena, map->items, item);
}

const Yaml *setting_merge(Arena *arena, const Yaml *under, const Yaml *over) {
    if (!over || over->kind == YAML_NULL) {
        return under;
    }
    if (!under || under->kind != YAML_MAP || over->kind != YAML_MAP) {
        return over;
    }
    Yaml *merged = arena_copy(arena, under, sizeof *under);
    YamlItem *items = NEW_ARRAY(arena, YamlItem, under->items.count + over->items.count);
    merged->items.items = items;
    merged->items.count = 0;
    Map by_key = {0};
    for (int layer = 0; layer < 2; layer++) {
        EACH (const YamlItem, item, (layer ? over : under)->items) {
            void **slot = map_slot(arena, &by_key, hash_text(item->key->text).low | 1);
            YamlItem *earlier = *slot;
            if (earlier) {
                earlier->value = setting_merge(arena, earlier->value, item->value);
            } else {
                items[merged->items.count] = *item;
                *slot = &items[merged->items.count++];
            }
        }
    }
    return merged;
}

Object setting_object(Arena *arena, const Yaml *tree) {
    Value value = value_of_yaml(tree);
    if (value.kind == VALUE_NULL || value.kind == VALUE_BOOLEAN) {
        return value.kind == VALUE_NULL ? NONE : object_bool(value_is_true(value));
    }
    if (value.kind == VALUE_INTEGER || value.kind == VALUE_FLOAT) {
        return value.kind == VALUE_FLOAT ? object_float(value.number)
                                         : object_integer((int64_t)value.number);
    }
    if (tree->kind == YAML_SCALAR) {
        Object text = object_string(tree->text);
        Object number =
            value.kind || tree->quoted ? UNDEFINED : number_read_integer(arena, tree->text, 0);
        text.kind = setting_is_unknown(tree) ? OBJECT_UNKNOWN : OBJECT_STRING;
        return number.kind ? number : text;
    }
    Object container = tree->kind == YAML_LIST ? list_new(arena, LIST_LIST) : dict_new(arena);
    EACH (const YamlItem, item, tree->items) {
        Object own = setting_object(arena, item->value);
        if (!item->key) {
            PUSH(arena, container.list->items, own);
        } else if (text_is(item->key->text, FURTHER_ENTRIES)) {
            container.dict->base = (Container){.unsure = own, .loose = true};
        } else {
            dict_put(arena, container, setting_object(arena, item->key), own);
        }
    }
    return container;
}
