// A node's description and columns. They are most of a manifest.json and few templates read them,
// so only digests are kept, and the file is read again if one does.
#include "project/dbt/manifest.h"
#include "project/dbt/values.h"

#include <pthread.h>

struct Archive {
    pthread_mutex_t lock;
    bool is_read;
    Map fields; // Documentation.unread to a dict
};

static const char *const field_names[] = {"description", "columns"};

Hash json_hash_strings(const Json *value) {
    Text text = value && value->kind == JSON_STRING ? text_trim(value->text) : (Text){0};
    Hash sum = text.length ? hash_text(text) : (Hash){0};
    EACH_JSON (member, value) {
        Hash hash = json_hash_strings(member);
        sum.low += hash_is_zero(hash) ? 0 : hash_pair(hash_text(member->key), hash).low;
    }
    return sum;
}

Documentation documentation_of(const Json *entry) {
    static const char *const described[] = {"description", "data_type", "tags", "meta"};
    Documentation own = {.description = json_hash_strings(json_get(entry, "description"))};
    EACH_JSON (column, json_get(entry, "columns")) {
        Hash hash = hash_text(column->key);
        for (size_t i = 0; i < COUNT_OF(described); i++) {
            hash = hash_pair(hash, json_hash_strings(json_get(column, described[i])));
        }
        own.columns.low += hash.low;
    }
    return own;
}

static Hash hash_whole(const Json *value) {
    Hash hash = value->text.length ? hash_text(value->text) : (Hash){0};
    hash.high += value->kind;
    EACH_JSON (member, value) {
        const Hash parts[] = {hash, hash_text(member->key), hash_whole(member)};
        hash = hash_list(parts, COUNT_OF(parts));
    }
    return hash;
}

static Hash hash_fields(const Json *entry) {
    Hash hash = {0};
    for (size_t i = 0; i < COUNT_OF(field_names); i++) {
        const Json *field = json_get(entry, field_names[i]);
        hash = hash_pair(hash, field ? hash_whole(field) : hash_number(0));
    }
    return hash;
}

static void copy_fields(Arena *arena, Object into, const Json *entry) {
    for (size_t i = 0; i < COUNT_OF(field_names); i++) {
        const Json *field = json_get(entry, field_names[i]);
        if (field) {
            dict_set(arena, into, field_names[i], object_of_json(arena, field));
        }
    }
}

void documentation_read(Manifest *manifest, DbtNode *node, const Json *entry) {
    Arena *arena = manifest->worker->arena;
    const Json *config = json_get(entry, "config");
    // These are sure to need their columns.
    if (json_is_true(json_get(json_get(config, "contract"), "enforced")) ||
        json_first(json_get(entry, "external"))) {
        copy_fields(arena, node->entry, entry);
        return;
    }
    node->documentation = documentation_of(entry);
    node->documentation.unread = hash_fields(entry);
    if (!manifest->archive) {
        manifest->archive = NEW(arena, Archive);
        pthread_mutex_init(&manifest->archive->lock, NULL);
    }
}

// ---- Reading again

typedef struct {
    Arena *arena;
    Archive *archive;
} Rereading;

static bool wants(Text section, Text field) {
    return field.length ? word_is_among(field, "description columns")
                        : word_is_among(section, "nodes sources functions disabled");
}

static void keep_fields(Rereading *rereading, const Json *entry) {
    Arena *arena = rereading->arena;
    void **slot = map_slot(arena, &rereading->archive->fields, hash_fields(entry).low | 1);
    if (!*slot) {
        Object fields = dict_new(arena);
        copy_fields(arena, fields, entry);
        *slot = arena_copy(arena, &fields, sizeof fields);
    }
}

static void visit(void *rereading, Text section, const Json *entry) {
    if (!text_is(section, "disabled")) {
        keep_fields(rereading, entry);
    }
    EACH_JSON (version, text_is(section, "disabled") ? entry : NULL) {
        keep_fields(rereading, version);
    }
}

Object node_documented(Worker *worker, const Manifest *manifest, const DbtNode *node) {
    Archive *archive = manifest->archive;
    if (hash_is_zero(node->documentation.unread)) {
        return node->entry;
    }
    pthread_mutex_lock(&archive->lock);
    if (!archive->is_read) {
        archive->is_read = true;
        JsonVisitor visitor = {wants, visit, &(Rereading){worker->arena, archive}, {0}};
        json_stream(worker, manifest->input->manifest, &visitor, &(Diagnostics){0});
    }
    pthread_mutex_unlock(&archive->lock);
    const Object *fields = map_get(&archive->fields, node->documentation.unread.low | 1);
    return fields ? *fields : UNDEFINED;
}
