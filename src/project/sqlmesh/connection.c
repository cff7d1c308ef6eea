// What a gateway's connection decides about the data. Nothing here keeps a credential.
#include "project/sqlmesh/config.h"
#include "project/sqlmesh/pieces.h"
#include "project/sqlmesh/properties.h"
#include "project/sqlmesh/setting.h"

#define SESSION_KEYS                                                                               \
    "session_parameters session_configuration connector_config session_properties "                \
    "connection_settings config"
// A setting with one of these in its name says how a query is run, and not what it gives.
#define RESOURCE_WORDS                                                                             \
    "memory memoryoverhead threads timeout tag cache cached progress logging retries retry "       \
    "executor cores spill checkpoint directory"

const Name *connection_catalog(Worker *worker, const Yaml *connection) {
    const char *type = yaml_get_string(connection, "type");
    const char *database = yaml_get_string(connection, "database");
    if (type && word_is_among(text_of(type), "duckdb motherduck")) {
        const Yaml *catalogs = yaml_get(connection, "catalogs");
        if (!database && catalogs && catalogs->kind == YAML_MAP && catalogs->items.count) {
            return intern(worker, catalogs->items.items[0].key->text);
        }
        if (!database || strcmp(database, ":memory:") == 0) {
            return intern_string(worker, "memory");
        }
        database += text_starts_with(text_of(database), "md:") ? strlen("md:") : 0;
        const char *file = strrchr(database, '/') ? strrchr(database, '/') + 1 : database;
        size_t length = strcspn(file, "?");
        const char *dot = memrchr(file, '.', length);
        return intern(worker, (Text){file, dot && dot > file ? (size_t)(dot - file) : length});
    }
    // These engines have no catalogs: their `database` is a schema.
    if (type && word_is_among(text_of(type), "mysql clickhouse")) {
        return NULL;
    }
    static const char *const keys[] = {"project", "catalog", "database", "db", "catalog_name"};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        const char *name = yaml_get_string(connection, keys[i]);
        if (name && strcmp(name, "None") != 0) {
            return intern_string(worker, name);
        }
    }
    return NULL;
}

static bool is_resource(Text key) {
    bool found = false;
    for (const char *at = key.data; at < key.data + key.length; at++) {
        Text part = {at, strcspn(at, "._")};
        found |= word_is_among(part, RESOURCE_WORDS);
        at += part.length;
    }
    // ClickHouse can cut a result short when it reaches a limit.
    return found && !strcasestr(key.data, "overflow");
}

// A token may follow the name of a database: md:shop?motherduck_token=...
static Hash hash_address(Hash hash, const Yaml *address) {
    if (!address) {
        return hash_pair(hash, hash_number(0));
    }
    const char *text = address->text.data;
    size_t length = strcspn(text, "?");
    const char *secret = strcasestr(text, "password=");
    length = secret && secret < text + length ? (size_t)(secret - text) : length;
    hash = hash_pair(hash, hash_text((Text){text, length}));
    EACH (const YamlItem, item, address->items) {
        const char *key = item->key ? item->key->text.data : "";
        if (!text_hints_at_secret(text_of(key))) {
            hash = hash_address(hash_pair(hash, hash_text(text_of(key))), item->value);
        }
    }
    return hash;
}

// The part of a setting that counts for every model, or NULL.
static const Yaml *significant(Arena *arena, const Yaml *connection, const char *key) {
    const Yaml *value = setting_get(connection, key);
    bool of_session = word_is_among(text_of(key), SESSION_KEYS);
    if (!value || value->kind != YAML_MAP || !(of_session || !strcmp(key, "catalogs"))) {
        return value;
    }
    Yaml *kept = setting_container(arena, YAML_MAP);
    EACH (const YamlItem, item, value->items) {
        if (of_session ? !is_resource(item->key->text) : item == value->items.items) {
            PUSH(arena, kept->items, *item);
        }
    }
    return kept->items.count ? kept : NULL;
}

static Span digest_span(Arena *arena, const char *label, Hash hash) {
    const char *text = text_format(arena, "%s %s", label, digest_text(arena, hash).data);
    return span_of(source_new(arena, NULL, text_of(text)));
}

static Text session_settings(Arena *arena, const Yaml *connection) {
    Buffer names = {0};
    EACH (const YamlItem, item, connection->items) {
        bool of_session = item->key && word_is_among(item->key->text, SESSION_KEYS) &&
                          item->value->kind == YAML_MAP;
        for (uint32_t at = 0; of_session && at < item->value->items.count; at++) {
            buffer_format(&names, "%s ", item->value->items.items[at].key->text.data);
        }
    }
    return buffer_finish(&names, arena);
}

void connection_read(Worker *worker, const Yaml *connection, Gateway *gateway) {
    static const char *const keys[] = {
        "type",     "host",      "account",          "server_hostname",    "project",
        "catalog",  "database",  "catalogs",         "session_parameters", "session_configuration",
        "timezone", "charset",   "connector_config", "session_properties", "connection_settings",
        "db",       "collation",
    };
    Arena *arena = worker->arena;
    if (!connection) {
        return;
    }
    Hash hash = {0};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        hash = hash_address(hash, significant(arena, connection, keys[i]));
    }
    const Yaml *spark = significant(arena, connection, "config");
    hash = spark ? hash_address(hash, spark) : hash;
    const char *type = yaml_get_string(connection, "type");
    gateway->connection = digest_span(arena, type ? type : "", hash);
    gateway->settings = session_settings(arena, connection);
    const Yaml *catalogs = yaml_get(connection, "catalogs");
    for (uint32_t i = 1; catalogs && catalogs->kind == YAML_MAP && i < catalogs->items.count; i++) {
        const YamlItem *item = &catalogs->items.items[i];
        bool named = !text_is(item->key->text, FURTHER_ENTRIES) && !setting_has_symbol(item->key);
        Property property = {
            named ? text_format(arena, PROPERTY_CATALOG "%s", item->key->text.data) : "catalogs",
            digest_span(arena, "at", hash_address(setting_hash(item->key), item->value)),
            EFFECT_ROWS, (Span){0}};
        PUSH(arena, gateway->catalogs, property);
    }
}
