// What the config adds to every model.
#include "project/sqlmesh/cron.h"
#include "project/sqlmesh/draft.h"
#include "project/sqlmesh/properties.h"
#include "project/sqlmesh/setting.h"
#include "project/sqlmesh/values.h"
#include "sql/settings.h"

#include <regex.h>

static void write_default(Buffer *out, const Dialect *dialect, const Yaml *value, bool is_sql) {
    const char *text = value->text.data;
    if (value->kind == YAML_SCALAR && (is_sql || (text[0] == '@' && !cron_interval_unit(text)))) {
        buffer_add(out, value->text);
    } else if (value->kind == YAML_SCALAR || value->kind == YAML_NULL) {
        value_write_yaml(out, dialect, value, true);
    } else {
        buffer_add_char(out, '(');
        EACH (const YamlItem, item, value->items) {
            if (item->key) {
                write_string_literal(out, dialect, item->key->text);
                buffer_add_string(out, " = ");
            }
            write_default(out, dialect, item->value, is_sql);
            buffer_add_string(out, ", ");
        }
        buffer_add_char(out, ')');
    }
}

// `kind: FULL`, or a map with a `name`.
static void write_default_kind(Buffer *out, const Yaml *kind) {
    const char *name = yaml_get_string(kind, "name");
    buffer_format(out, "%s (", name ? name : kind->text.data);
    EACH (const YamlItem, item, kind->items) {
        if (item->key && !text_is(item->key->text, "name")) {
            buffer_format(out, "%s ", item->key->text.data);
            write_default(out, dialect_get(DIALECT_DUCKDB), item->value, false);
            buffer_add_string(out, ", ");
        }
    }
    buffer_add_char(out, ')');
}

Pairs defaults_read(Worker *worker, const Config *config) {
    Pairs pairs = {0};
    if (!config->defaults || config->defaults->kind != YAML_MAP) {
        return pairs;
    }
    EACH (const YamlItem, item, config->defaults->items) {
        const Name *key = intern(worker, item->key->text)->lower;
        if (item->value->kind == YAML_NULL ||
            name_among(
                key, "dialect pre_statements post_statements on_virtual_update " FURTHER_ENTRIES)) {
            continue;
        }
        Buffer sql = {0};
        if (name_is(key, "kind")) {
            write_default_kind(&sql, item->value);
        } else {
            write_default(&sql, config->dialect, item->value, name_is(key, "audits"));
        }
        Pieces value = pieces_of_text(worker->arena, config->dialect, buffer_text(&sql), 0);
        PUSH(worker->arena, pairs, (Pair){key, value, 0});
        buffer_free(&sql);
    }
    return pairs;
}

// A pattern that POSIX may read otherwise than Python does is taken to match.
static bool may_match(const char *pattern, const char *schema) {
    regex_t compiled;
    if (strpbrk(pattern, "\\{") || strstr(pattern, "(?") || strlen(pattern) > 200 ||
        regcomp(&compiled, pattern, REG_EXTENDED | REG_NOSUB | REG_ICASE) != 0) {
        return true;
    }
    bool matches = regexec(&compiled, schema, 0, NULL, 0) == 0;
    regfree(&compiled);
    return matches;
}

static void add_shared(Draft *draft, const char *key, Span value) {
    if (value.source) {
        PUSH(draft->scope.worker->arena, draft->model->properties,
             (Property){key, value, EFFECT_ROWS, {0}});
    }
}

void defaults_add_properties(Draft *draft) {
    const Config *config = &draft->root->config;
    const Name *schema = draft->model->table.schema;
    add_shared(draft, PROPERTY_CONNECTION, draft->scope.gateway->connection);
    if (settings_change_reading(draft->model->dialect, draft->scope.gateway->settings)) {
        draft_make_opaque(draft,
                          (Diagnostic){SEVERITY_NOTE, "setting", NULL, draft->model->at,
                                       "a setting of its connection may change how its SQL is read",
                                       NULL});
    }
    EACH (const Property, catalog, draft->scope.gateway->catalogs) {
        add_shared(draft, catalog->key, catalog->value);
    }
    add_shared(draft, config->path, config->shared);
    Text dialect = header_text(draft, "dialect");
    const char *comma = dialect.data ? memchr(dialect.data, ',', dialect.length) : NULL;
    if (comma || config->dialect_options) {
        draft_add_property(draft, "dialect options",
                           comma ? dialect : text_of(config->dialect_options), EFFECT_ROWS,
                           (Span){0});
    }
    if (config->dialect_assumed && !dialect.data) {
        draft_add_property(draft, PROPERTY_ASSUMED_DIALECT, text_of(config->dialect->name),
                           EFFECT_METADATA, (Span){0});
    }
    if (config->environment_mode) {
        draft_add_property(draft, "virtual_environment_mode", text_of(config->environment_mode),
                           EFFECT_LAYOUT, (Span){0});
    }
    for (uint32_t i = 0; config->schema_mapping && i < config->schema_mapping->items.count; i++) {
        const YamlItem *item = &config->schema_mapping->items.items[i];
        if (item->key && may_match(item->key->text.data, schema ? schema->text : "")) {
            draft_add_property(draft, "physical_schema_mapping", item->value->text, EFFECT_LAYOUT,
                               (Span){0});
        }
    }
}
