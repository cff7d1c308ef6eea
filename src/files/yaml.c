#include "files/yaml.h"

#include "base/hash.h"
#include "base/map.h"

#include <yaml.h>

// A value, and what it amounts to with its aliases written out.
typedef struct {
    const Yaml *node;
    size_t size, height;
} Measured;

typedef struct {
    Arena *arena;
    Arena *lasting; // for diagnostics
    Arena scratch, passing;
    const Source *source;
    Diagnostics *diagnostics;
    yaml_parser_t parser;
    yaml_event_t event;
    Map anchors;        // to Measured
    YamlVisitor *visit; // takes the items of a list at the root, or NULL
    void *context;
    bool loose;
    size_t expansion;
    size_t character; // libyaml counts characters; this one starts at byte `offset`
    uint32_t offset;
    bool is_ascii;
} Reader;

static uint32_t offset_of(Reader *reader, yaml_mark_t mark) {
    Text text = reader->source->text;
    if (reader->is_ascii) {
        return (uint32_t)(mark.index < text.length ? mark.index : text.length);
    }
    for (; reader->character < mark.index && reader->offset < text.length; reader->character++) {
        do {
            reader->offset++;
        } while ((text.data[reader->offset] & 0xC0) == 0x80);
    }
    for (; reader->character > mark.index && reader->offset; reader->character--) {
        do {
            reader->offset--;
        } while (reader->offset && (text.data[reader->offset] & 0xC0) == 0x80);
    }
    return reader->offset;
}

static Span event_span(Reader *reader) {
    uint32_t start = offset_of(reader, reader->event.start_mark);
    return (Span){reader->source, start, offset_of(reader, reader->event.end_mark)};
}

PRINTF_LIKE(3, 4) static bool fail(Reader *reader, Span at, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *message = text_vformat(&reader->scratch, format, arguments);
    va_end(arguments);
    diagnose(reader->lasting, reader->diagnostics, SEVERITY_ERROR, "yaml", at, "%s", message);
    return false;
}

static bool advance(Reader *reader) {
    yaml_parser_t *parser = &reader->parser;
    yaml_event_delete(&reader->event);
    if (yaml_parser_parse(parser, &reader->event)) {
        return true;
    }
    if (parser->error == YAML_MEMORY_ERROR) {
        out_of_memory();
    }
    uint32_t at = parser->error == YAML_READER_ERROR ? (uint32_t)parser->problem_offset
                                                     : offset_of(reader, parser->problem_mark);
    return fail(reader, (Span){reader->source, at, at}, "invalid YAML: %s%s%s", parser->problem,
                parser->context ? " " : "", parser->context ? parser->context : "");
}

static uint64_t key_of(Text text) {
    return hash_text(text).low | 1;
}

static const char *copy_string(Arena *arena, const yaml_char_t *string) {
    return string ? text_copy(arena, text_of((const char *)string)) : NULL;
}

static bool read_alias(Reader *reader, Measured *value) {
    const char *name = (const char *)reader->event.data.alias.anchor;
    const Measured *anchored = map_get(&reader->anchors, key_of(text_of(name)));
    if (!anchored) {
        return fail(reader, event_span(reader), "no anchor &%s is complete before this alias",
                    name);
    }
    *value = *anchored;
    reader->expansion += value->size;
    return reader->expansion <= YAML_LARGEST_EXPANSION ||
           fail(reader, event_span(reader), "aliases expand this file by more than %d MiB",
                YAML_LARGEST_EXPANSION >> 20);
}

static void read_scalar(Reader *reader, Yaml *node) {
    const yaml_event_t *event = &reader->event;
    Text text = {(const char *)event->data.scalar.value, event->data.scalar.length};
    node->tag = copy_string(reader->arena, event->data.scalar.tag);
    node->quoted = event->data.scalar.style != YAML_PLAIN_SCALAR_STYLE ||
                   (node->tag && strcmp(node->tag, YAML_STR_TAG) == 0);
    node->text = (Text){text_copy(reader->arena, text), text.length};
    node->kind = YAML_SCALAR;
    static const char *const nulls[] = {"", "~", "null", "Null", "NULL"};
    for (size_t i = 0; i < COUNT_OF(nulls) && !node->quoted; i++) {
        node->kind = text_equal(text, text_of(nulls[i])) ? YAML_NULL : node->kind;
    }
}

// A key that the map has already keeps its place, and takes the new value.
static void put_entry(Reader *reader, Yaml *map, Map *keys, YamlItem item) {
    void **seen = map_slot(&reader->scratch, keys, key_of(item.key->text));
    if (*seen) {
        map->items.items[*(uint32_t *)*seen] = item;
    } else {
        *seen = arena_copy(&reader->scratch, &map->items.count, sizeof map->items.count);
        PUSH(reader->arena, map->items, item);
    }
}

// Of a list of maps the first is the strongest, so it goes in last.
static bool merge(Reader *reader, Yaml *map, Map *keys, const Yaml *from) {
    if (from->kind != YAML_MAP && from->kind != YAML_LIST) {
        return fail(reader, from->at, "<< takes a map or a list of maps");
    }
    for (uint32_t i = 0, count = from->items.count; i < count; i++) {
        if (from->kind == YAML_MAP) {
            put_entry(reader, map, keys, from->items.items[i]);
        } else if (!merge(reader, map, keys, from->items.items[count - 1 - i].value)) {
            return false;
        }
    }
    return true;
}

static bool is_merge_key(const Yaml *key) {
    return !key->quoted && text_is(key->text, "<<");
}

// Turns the alternating keys and values that were read into entries.
static bool pair_up(Reader *reader, Yaml *map) {
    const YamlItem *flat = map->items.items;
    uint32_t count = map->items.count;
    map->items.count = map->items.capacity = 0;
    Map keys = {0};
    Map own = {0};
    for (uint32_t i = 0; i + 1 < count; i += 2) {
        if (is_merge_key(flat[i].value) && !merge(reader, map, &keys, flat[i + 1].value)) {
            return false;
        }
    }
    for (uint32_t i = 0; i + 1 < count; i += 2) {
        const Yaml *key = flat[i].value;
        if (key->kind == YAML_LIST || key->kind == YAML_MAP) {
            return fail(reader, key->at, "a key cannot be a list or a map");
        }
        if (is_merge_key(key)) {
            continue;
        }
        if (!reader->loose) {
            void **seen = map_slot(&reader->scratch, &own, key_of(key->text));
            if (*seen) {
                return fail(reader, key->at, "the key %s is given twice", key->text.data);
            }
            *seen = map;
        }
        put_entry(reader, map, &keys, (YamlItem){key, flat[i + 1].value});
    }
    return true;
}

static bool read_value(Reader *reader, size_t depth, Measured *value);

// Hands over one item of the root. It is then forgotten, unless an alias may come to refer to it.
static bool visit_item(Reader *reader) {
    Arena *kept = reader->arena;
    Measured item = {0};
    reader->arena = &reader->passing;
    bool read = read_value(reader, 1, &item);
    reader->arena = kept;
    if (read) {
        reader->visit(reader->context, item.node);
    }
    if (!reader->anchors.count) {
        arena_reset(&reader->passing);
        arena_reset(&reader->scratch);
    }
    return read;
}

static bool read_items(Reader *reader, size_t depth, Yaml *node, Measured *value) {
    while (advance(reader)) {
        yaml_event_type_t type = reader->event.type;
        if (type == YAML_SEQUENCE_END_EVENT || type == YAML_MAPPING_END_EVENT) {
            node->at.end = event_span(reader).end;
            return node->kind == YAML_LIST || pair_up(reader, node);
        }
        if (!depth && reader->visit && node->kind == YAML_LIST) {
            if (!visit_item(reader)) {
                return false;
            }
            continue;
        }
        Measured item = {0};
        if (!read_value(reader, depth + 1, &item)) {
            return false;
        }
        PUSH(reader->arena, node->items, (YamlItem){.value = item.node});
        value->size += item.size;
        value->height = item.height >= value->height ? item.height + 1 : value->height;
    }
    return false;
}

static bool within_depth(Reader *reader, size_t depth) {
    return depth <= YAML_DEEPEST ||
           fail(reader, event_span(reader), "this is nested more than %d deep", YAML_DEEPEST);
}

// Reads the value that starts at the current event, and stops at its last event.
static bool read_value(Reader *reader, size_t depth, Measured *value) {
    const yaml_event_t *event = &reader->event;
    if (event->type == YAML_ALIAS_EVENT) {
        return read_alias(reader, value) && within_depth(reader, depth + value->height);
    }
    Yaml *node = NEW(reader->arena, Yaml);
    *node = (Yaml){.at = event_span(reader), .text = text_of("")};
    *value = (Measured){node, 1, 0};
    const yaml_char_t *anchor;
    if (event->type == YAML_SCALAR_EVENT) {
        anchor = event->data.scalar.anchor;
        read_scalar(reader, node);
        value->size += node->text.length;
    } else if (event->type == YAML_SEQUENCE_START_EVENT) {
        anchor = event->data.sequence_start.anchor;
        node->tag = copy_string(reader->arena, event->data.sequence_start.tag);
        node->kind = YAML_LIST;
    } else {
        anchor = event->data.mapping_start.anchor;
        node->tag = copy_string(reader->arena, event->data.mapping_start.tag);
        node->kind = YAML_MAP;
    }
    uint64_t anchor_key = anchor ? key_of(text_of((const char *)anchor)) : 0;
    if (event->type != YAML_SCALAR_EVENT &&
        !(within_depth(reader, depth + 1) && read_items(reader, depth, node, value))) {
        return false;
    }
    if (anchor_key) {
        *map_slot(&reader->scratch, &reader->anchors, anchor_key) =
            arena_copy(&reader->scratch, value, sizeof *value);
    }
    return true;
}

static const Yaml *read_stream(Reader *reader) {
    Yaml *empty = NEW(reader->arena, Yaml);
    *empty = (Yaml){.at = {reader->source, 0, 0}, .text = text_of("")};
    const Yaml *root = empty;
    while (advance(reader)) {
        if (reader->event.type == YAML_STREAM_END_EVENT) {
            return root;
        }
        if (reader->event.type != YAML_DOCUMENT_START_EVENT) {
            continue;
        }
        Measured document = {0};
        if (!advance(reader) || !read_value(reader, 0, &document)) {
            break;
        }
        if (document.node->kind != YAML_NULL && root != empty) {
            fail(reader, document.node->at, "a second YAML document starts here");
            break;
        }
        root = document.node->kind == YAML_NULL ? root : document.node;
    }
    return NULL;
}

static const Yaml *read_source(Reader reader) {
    reader.lasting = reader.arena;
    reader.is_ascii = text_is_ascii(reader.source->text);
    if (!yaml_parser_initialize(&reader.parser)) {
        out_of_memory();
    }
    yaml_parser_set_input_string(&reader.parser, (const unsigned char *)reader.source->text.data,
                                 reader.source->text.length);
    const Yaml *root = read_stream(&reader);
    yaml_event_delete(&reader.event);
    yaml_parser_delete(&reader.parser);
    arena_free(&reader.scratch);
    arena_free(&reader.passing);
    return root;
}

const Yaml *yaml_read(Arena *arena, const Source *source, Diagnostics *diagnostics) {
    return yaml_read_items(arena, source, NULL, NULL, diagnostics);
}

const Yaml *yaml_read_loosely(Arena *arena, const Source *source, Diagnostics *diagnostics) {
    return read_source(
        (Reader){.arena = arena, .source = source, .diagnostics = diagnostics, .loose = true});
}

const Yaml *yaml_read_items(Arena *arena, const Source *source, YamlVisitor *visit, void *context,
                            Diagnostics *diagnostics) {
    return read_source((Reader){.arena = arena,
                                .source = source,
                                .diagnostics = diagnostics,
                                .visit = visit,
                                .context = context});
}

const Yaml *yaml_get(const Yaml *map, const char *key) {
    if (map && map->kind == YAML_MAP) {
        EACH (const YamlItem, item, map->items) {
            if (text_equal(item->key->text, text_of(key))) {
                return item->value->kind == YAML_NULL ? NULL : item->value;
            }
        }
    }
    return NULL;
}

const char *yaml_get_string(const Yaml *map, const char *key) {
    const Yaml *value = yaml_get(map, key);
    return value && value->kind == YAML_SCALAR ? value->text.data : NULL;
}
