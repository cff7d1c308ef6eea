#include "template/object.h"

#include "template/render.h"

enum {
    // A container may hold itself, or hold one list twice at each of many levels.
    DEEPEST_OBJECT = 100,
    MOST_VISITS = 1 << 20,
    LARGEST_UNINDEXED = 32,
};

Object object_unknown(Arena *arena, Symbol symbol) {
    char text[SYMBOL_SIZE];
    size_t length = symbol_write(symbol, text);
    return (Object){
        OBJECT_UNKNOWN, true, (uint32_t)length, {.data = arena_copy(arena, text, length + 1)}};
}

Object object_unknown_text(Arena *arena, Symbol symbol) {
    Object text = object_unknown(arena, symbol);
    text.kind = OBJECT_STRING;
    return text;
}

Object object_native(Arena *arena, const Class *class, const void *data, Object identity) {
    Native native = {.class = class, .data = data, .identity = identity};
    return (Object){.kind = OBJECT_NATIVE, .native = arena_copy(arena, &native, sizeof native)};
}

Object object_module(Arena *arena, const Class *class, const void *data, Object identity) {
    Native native = {.class = class, .data = data, .identity = identity, .has_macros = true};
    return (Object){.kind = OBJECT_NATIVE, .native = arena_copy(arena, &native, sizeof native)};
}

Object list_new(Arena *arena, ListKind kind) {
    List *list = NEW(arena, List);
    list->kind = kind;
    return (Object){.kind = OBJECT_LIST, .list = list};
}

Object dict_new(Arena *arena) {
    return (Object){.kind = OBJECT_DICT, .dict = NEW(arena, Dict)};
}

// Counts one more object of a walk. False once the walk has gone too far.
static bool visit(uint32_t *visits, unsigned depth) {
    *visits = depth > DEEPEST_OBJECT ? MOST_VISITS : *visits + (*visits < MOST_VISITS);
    return *visits < MOST_VISITS;
}

static Object copy_within(Arena *arena, Object object, uint32_t *visits, unsigned depth) {
    Object copy = object;
    if (!visit(visits, depth++)) {
        return UNDEFINED;
    }
    if (object.kind == OBJECT_STRING || object.kind == OBJECT_UNKNOWN) {
        copy.data = text_copy(arena, object_text(object));
    } else if (object.kind == OBJECT_LIST) {
        copy = list_new(arena, object.list->kind);
        copy.list->fields = object.list->fields;
        EACH (const Object, item, object.list->items) {
            Object own = copy_within(arena, *item, visits, depth);
            PUSH(arena, copy.list->items, own);
        }
    } else if (object.kind == OBJECT_DICT) {
        copy = dict_new(arena);
        dict_reserve(arena, copy, object.dict->entries.count);
        EACH_ENTRY (entry, object) {
            Object key = copy_within(arena, entry->key, visits, depth);
            dict_put(arena, copy, key, copy_within(arena, entry->value, visits, depth));
        }
    } else if (object.kind == OBJECT_NATIVE) { // its data does not last
        return copy_within(arena, object.native->identity, visits, depth);
    }
    if (object_unsure(object).kind) {
        *object_container(copy) =
            (Container){copy_within(arena, object_unsure(object), visits, depth),
                        object_container(object)->loose, 0};
    }
    return copy;
}

Object object_copy(Arena *arena, Object object) {
    uint32_t visits = 0;
    return copy_within(arena, object, &visits, 0);
}

const char *object_type(Object object) {
    static const char *const kinds[] = {"Undefined", "NoneType", "bool",   "int",
                                        "float",     "str",      "unknown"};
    static const char *const lists[] = {"list",      "tuple",     "set",         "range",
                                        "generator", "dict_keys", "dict_values", "dict_items"};
    return object.kind == OBJECT_LIST     ? lists[object.list->kind]
           : object.kind == OBJECT_DICT   ? object.dict->is_namespace ? "Namespace" : "dict"
           : object.kind == OBJECT_NATIVE ? object.native->class->name
                                          : kinds[object.kind];
}

// ---- Summaries

static void add_symbols(Summary *summary, Text text, unsigned dropped) {
    Text before;
    Text written;
    for (Symbol symbol; symbol_take(&text, &before, &written, &symbol);) {
        Symbol *all = &summary->symbol;
        all->label = summary->unknown ? all->label : symbol.label;
        if (symbol.traits & SYMBOL_COLUMNS) {
            bool other = all->traits & SYMBOL_COLUMNS && all->column != symbol.column;
            all->column = other ? SYMBOL_ALL_COLUMNS : symbol.column;
        }
        all->traits |= symbol.traits & ~(dropped | SYMBOL_NUMBER | SYMBOL_WORD);
        summary->unknown = true;
    }
}

static void summarise(Summary *summary, Object object, unsigned dropped, unsigned depth) {
    if (!visit(&summary->visits, depth++)) {
        summary->too_large = true;
        return;
    }
    Hash own = {object.kind, 0};
    if (object_is_number(object)) {
        own.high = (uint64_t)object.integer;
    } else if (object.kind == OBJECT_STRING || object.kind == OBJECT_UNKNOWN) {
        own = hash_pair(own, hash_text(object_text(object)));
        summary->has_query =
            summary->has_query ||
            (object.kind == OBJECT_STRING && text_has_word(object_text(object), "from join"));
        add_symbols(summary, object.symbolic ? object_text(object) : (Text){0}, dropped);
    } else if (object.kind == OBJECT_NATIVE) {
        own = hash_text(text_of(object.native->class->name));
        summary->has_code |= object.native->has_macros || object.native->class == &macro_class;
        summary->unseen =
            object.native->identity.kind ? summary->unseen : object.native->class->name;
        summarise(summary, object.native->identity, dropped, depth);
        EACH (const Object, part, object.native->unprinted) {
            summarise(summary, *part, dropped, depth);
        }
    } else if (object_unsure(object).kind) { // what is said of all its items is not said of each
        summarise(summary, object_unsure(object), dropped, depth);
        dropped = SYMBOL_EACH;
    }
    if (object.kind == OBJECT_LIST) {
        own.high = (uint64_t)object.list->items.count << 8 | object.list->kind;
        EACH (const Object, item, object.list->items) {
            summarise(summary, *item, dropped, depth);
        }
    }
    EACH_ENTRY (entry, object) {
        own.high++;
        summarise(summary, entry->key, dropped, depth);
        summarise(summary, entry->value, dropped, depth);
    }
    summary->symbol.hash = hash_pair(summary->symbol.hash, own);
}

void summary_add(Summary *summary, Object object) {
    summarise(summary, object, 0, 0);
}

Summary object_summary(Object object) {
    Summary summary = {0};
    summary_add(&summary, object);
    return summary;
}

static Symbol summed_up(Object object) {
    Summary summary = {.has_query = true}; // so that none is looked for
    summary_add(&summary, object);
    return summary.symbol;
}

Hash object_hash(Object object) {
    return summed_up(object).hash;
}

unsigned object_traits(Object object) {
    return summed_up(object).traits;
}

static bool has_unknown(Object object, uint32_t *visits, unsigned depth) {
    if (object.kind < OBJECT_LIST) {
        return object.symbolic;
    }
    if (object_unsure(object).kind || !visit(visits, depth++)) {
        return true;
    }
    if (object.kind == OBJECT_NATIVE) {
        return has_unknown(object.native->identity, visits, depth);
    }
    EACH (const Object, item, object_items(object)) {
        if (has_unknown(*item, visits, depth)) {
            return true;
        }
    }
    EACH_ENTRY (entry, object) {
        if (has_unknown(entry->key, visits, depth) || has_unknown(entry->value, visits, depth)) {
            return true;
        }
    }
    return false;
}

bool object_has_unknown(Object object) {
    uint32_t visits = 0;
    return has_unknown(object, &visits, 0);
}

// ---- Equality

static bool equal_within(Object a, Object b, uint32_t *visits, unsigned depth);

static bool is_unordered(const List *list) {
    return list->kind == LIST_SET || list->kind == LIST_KEYS || list->kind == LIST_ITEMS;
}

static bool lists_equal(const List *a, const List *b, uint32_t *visits, unsigned depth) {
    bool unordered = is_unordered(a) && is_unordered(b);
    if ((a->kind != b->kind && !unordered) || a->items.count != b->items.count ||
        a->kind == LIST_GENERATOR || a->kind == LIST_VALUES) {
        return false;
    }
    for (uint32_t i = 0; i < a->items.count; i++) {
        bool found = equal_within(a->items.items[i], b->items.items[i], visits, depth);
        for (uint32_t k = 0; unordered && !found && k < b->items.count; k++) {
            found = equal_within(a->items.items[i], b->items.items[k], visits, depth);
        }
        if (!found) {
            return false;
        }
    }
    return true;
}

static bool equal_within(Object a, Object b, uint32_t *visits, unsigned depth) {
    if (object_is_number(a) && object_is_number(b)) {
        return a.kind == OBJECT_FLOAT || b.kind == OBJECT_FLOAT ? object_real(a) == object_real(b)
                                                                : a.integer == b.integer;
    }
    if (a.kind != b.kind || a.kind <= OBJECT_UNKNOWN) {
        return a.kind == b.kind && text_equal(object_text(a), object_text(b));
    }
    if (a.list == b.list || !visit(visits, depth++)) {
        return a.list == b.list;
    }
    if (a.kind == OBJECT_NATIVE) {
        return a.native->class == b.native->class &&
               (a.native->identity.kind
                    ? equal_within(a.native->identity, b.native->identity, visits, depth)
                    : a.native->data == b.native->data);
    }
    if (!equal_within(object_unsure(a), object_unsure(b), visits, depth)) {
        return false;
    }
    if (a.kind == OBJECT_LIST) {
        return lists_equal(a.list, b.list, visits, depth);
    }
    EACH_ENTRY (entry, a) {
        const Object *other = dict_find(b, entry->key);
        if (!other || !equal_within(entry->value, *other, visits, depth)) {
            return false;
        }
    }
    return a.dict->entries.count == b.dict->entries.count && !a.dict->is_namespace &&
           !b.dict->is_namespace;
}

bool object_equal(Object a, Object b) {
    uint32_t visits = 0;
    return equal_within(a, b, &visits, 0);
}

// ---- Dicts

// Equal keys have equal numbers.
static uint32_t key_number(Object key) {
    while (key.kind == OBJECT_NATIVE) {
        key = key.native->identity;
    }
    double real = object_is_number(key) ? object_real(key) + 0.0 : 0;
    Text bytes =
        object_is_number(key) ? (Text){(const char *)&real, sizeof real} : object_text(key);
    return (uint32_t)hash_text(bytes).low;
}

static inline bool is_same_key(Object own, Object key) {
    if (key.kind != OBJECT_STRING) {
        return object_equal(own, key);
    }
    return own.length == key.length && own.kind == OBJECT_STRING &&
           (!key.length || (*own.data == *key.data && !memcmp(own.data, key.data, key.length)));
}

static uint32_t *find_slot(const Dict *dict, Object key) {
    for (uint32_t at = key_number(key);; at++) {
        uint32_t *slot = &dict->slots[at & (dict->slot_count - 1)];
        if (!*slot || is_same_key(dict->entries.items[*slot - 1].key, key)) {
            return slot;
        }
    }
}

Object *dict_find(Object dict, Object key) {
    if (dict.kind == OBJECT_DICT && dict.dict->slot_count) {
        uint32_t place = *find_slot(dict.dict, key);
        return place ? &dict.dict->entries.items[place - 1].value : NULL;
    }
    EACH_ENTRY (entry, dict) {
        if (is_same_key(entry->key, key)) {
            return &entry->value;
        }
    }
    return NULL;
}

Object dict_get(Object dict, const char *key) {
    const Object *value =
        dict_find(dict, (Object){OBJECT_STRING, .length = (uint32_t)strlen(key), .data = key});
    return value ? *value : UNDEFINED;
}

// Makes the index large enough for `count` entries.
static void index_entries(Arena *arena, Dict *dict, uint32_t count) {
    if (count <= LARGEST_UNINDEXED || count * 2 <= dict->slot_count) {
        return;
    }
    for (dict->slot_count = 64; dict->slot_count < count * 3;) {
        dict->slot_count *= 2;
    }
    dict->slots = NEW_ARRAY(arena, uint32_t, dict->slot_count);
    for (uint32_t i = 0; i < dict->entries.count; i++) {
        *find_slot(dict, dict->entries.items[i].key) = i + 1;
    }
}

void dict_put(Arena *arena, Object dict, Object key, Object value) {
    Dict *own = dict.dict;
    index_entries(arena, own, own->entries.count + 1);
    uint32_t *slot = own->slot_count ? find_slot(own, key) : NULL;
    Object *known = !slot   ? dict_find(dict, key)
                    : *slot ? &own->entries.items[*slot - 1].value
                            : NULL;
    if (known) {
        *known = value;
        return;
    }
    PUSH(arena, own->entries, (DictEntry){key, value});
    if (slot) {
        *slot = own->entries.count;
    }
}

void dict_reserve(Arena *arena, Object dict, uint32_t count) {
    dict.dict->entries.items = arena_take(arena, count * sizeof(DictEntry));
    dict.dict->entries.capacity = count;
    index_entries(arena, dict.dict, count);
}

void dict_remove(Object dict, Object key) {
    uint32_t kept = 0;
    EACH_ENTRY (entry, dict) {
        if (!object_equal(entry->key, key)) {
            dict.dict->entries.items[kept++] = *entry;
        }
    }
    if (dict.kind == OBJECT_DICT && kept < dict.dict->entries.count) {
        dict.dict->entries.count = kept;
        dict.dict->slot_count = 0;
    }
}
