// What a node's entry says beside its config, as properties.
#include "project/dbt/manifest.h"
#include "project/dbt/properties.h"
#include "project/dbt/values.h"
#include "sql/scan.h"

static void read_documentation(Arena *arena, DbtNode *node, const Json *entry) {
    Documentation own =
        hash_is_zero(node->documentation.unread) ? documentation_of(entry) : node->documentation;
    property_add_hash(arena, node->model, "description", own.description, EFFECT_METADATA);
    property_add_hash(arena, node->model, "column_descriptions", own.columns, EFFECT_METADATA);
}

static const Json *columns_of(Worker *worker, const Manifest *manifest, DbtNode *node) {
    Object documented = node_documented(worker, manifest, node);
    node->model->unknowable |= !documented.kind;
    return json_of_object(worker->scratch, dict_get(documented, "columns"));
}

// dbt puts the name into SQL as it is written, so it may have quotes of its own. On BigQuery `a.b`
// is a field of `a`, and so a part of its type.
static void declare(Worker *worker, const Dialect *dialect, const Json *entry,
                    DeclaredColumns *columns) {
    Text written = entry->key;
    const char *dot =
        dialect->id == DIALECT_BIGQUERY ? memchr(written.data, '.', written.length) : NULL;
    written.length = dot ? (size_t)(dot - written.data) : written.length;
    Span rest =
        span_of(source_new(worker->scratch, NULL, text_of(text_copy(worker->scratch, written))));
    Lexeme first = sql_scan(dialect, &rest);
    bool quotes = json_is_true(json_get(entry, "quote"));
    bool has_quotes = !quotes && first.kind == LEXEME_QUOTED && rest.start == rest.end;
    const Name *name =
        has_quotes ? lexeme_name(worker, dialect, rest.source, first) : intern(worker, written);
    const Name *key = dialect_fold(worker, dialect->column_case, name, quotes || has_quotes);
    DeclaredColumn *column = NULL;
    for (uint32_t i = 0; dialect->id == DIALECT_BIGQUERY && i < columns->count; i++) {
        column = columns->items[i].key == key ? &columns->items[i] : column;
    }
    if (!column) {
        PUSH(worker->scratch, *columns, (DeclaredColumn){.name = name, .key = key});
        column = &columns->items[columns->count - 1];
    }
    const Name *type = intern(worker, json_get_text(entry, "data_type"))->lower;
    if (dot) {
        column->content = hash_pair(column->content, hash_pair(hash_text(entry->key), type->hash));
    } else {
        column->type = type->length ? type : NULL;
    }
}

static void read_contract(Worker *worker, const Manifest *manifest, DbtNode *node,
                          const Json *entry) {
    Model *model = node->model;
    Object contract = dict_get(node->config, "contract");
    Object enforced = dict_get(contract, "enforced");
    if (!setting_may_hold(enforced, false)) {
        return;
    }
    bool aliases = setting_may_hold(dict_get(contract, "alias_types"), true);
    Hash terms = hash_pair(json_hash_strings(json_get(entry, "constraints")),
                           hash_text(text_of(aliases ? "true" : "false")));
    terms = object_has_unknown(enforced) ? hash_pair(terms, object_hash(enforced)) : terms;
    Span at = node_setting_place(node, "contract");
    DeclaredColumns columns = {0};
    EACH_JSON (column, columns_of(worker, manifest, node)) {
        terms = hash_pair(terms, json_hash_strings(json_get(column, "constraints")));
        declare(worker, model->dialect, column, &columns);
    }
    EACH (DeclaredColumn, column, columns) {
        column->at = at;
        PUSH(worker->arena, model->contract, column->key);
        // A view's contract is only checked: it neither orders nor casts the columns.
        if (model->storage == STORAGE_VIEW || model->storage == STORAGE_INLINE) {
            terms = hash_pair(terms,
                              hash_pair(column->key->hash, column->type ? column->type->hash
                                                                        : hash_text(text_of(""))));
            terms = hash_is_zero(column->content) ? terms : hash_pair(terms, column->content);
        } else {
            PUSH(worker->arena, model->columns, *column);
        }
    }
    const char *digits = text_format(worker->scratch, "%016llx", (unsigned long long)terms.low);
    model_add_property(worker->arena, model, "contract", text_of(digits), EFFECT_LAYOUT, at);
}

static void add_value(Worker *worker, Model *model, const char *key, const Json *given,
                      Effect effect) {
    const Json *value = json_prune(worker->scratch, given);
    Buffer text = {0};
    if (value && value->first) {
        json_add_value(&text, value);
    }
    if (value) {
        property_add(worker->arena, model, key, value->first ? buffer_text(&text) : value->text,
                     effect);
    }
    buffer_free(&text);
}

static void read_source(Worker *worker, const Manifest *manifest, DbtNode *node,
                        const Json *entry) {
    Model *model = node->model;
    for (int part = 0; part < PART_COUNT; part++) {
        property_add(worker->arena, model, part_name(part), object_text(node->relation.parts[part]),
                     EFFECT_ROWS);
        const Name *name = object_name(worker, node->relation.parts[part]);
        CaseRule rule = manifest->dialect->table_case;
        if (!text_has_symbol(name_text(name)) &&
            dialect_fold(worker, rule, name, node->relation.quoted[part]) !=
                dialect_fold(worker, rule, name, !manifest->adapter->unquoted)) {
            property_add(worker->arena, model, "quoting", text_of(part_name(part)), EFFECT_ROWS);
        }
    }
    add_value(worker, model, "external", json_get(entry, "external"), EFFECT_ROWS);
    // An external table is made from the columns that it lists.
    Hash columns = {0};
    EACH_JSON (column,
               model_property(model, "external") ? columns_of(worker, manifest, node) : NULL) {
        columns = hash_pair(hash_pair(columns, hash_text(column->key)),
                            json_hash_strings(json_get(column, "data_type")));
    }
    property_add_hash(worker->arena, model, "its external columns", columns, EFFECT_ROWS);
    add_value(worker, model, "unrendered_database", json_get(entry, "unrendered_database"),
              EFFECT_METADATA);
    add_value(worker, model, "unrendered_schema", json_get(entry, "unrendered_schema"),
              EFFECT_METADATA);
    // dbt-duckdb may read it from wherever these say.
    const Json *config = json_of_object(worker->scratch, node->config);
    const Json *meta = json_get(config, "meta");
    if (manifest->adapter->dialect == DIALECT_DUCKDB) {
        add_value(worker, model, "meta",
                  json_get(meta, "plugin") || json_get(meta, "formatter") ? meta : NULL,
                  EFFECT_ROWS);
        add_value(worker, model, "external_location", json_get(config, "formatter") ? config : NULL,
                  EFFECT_ROWS);
    }
}

static void read_fqn(Arena *arena, Model *model, const Json *entry) {
    Buffer fqn = {0};
    EACH_JSON (part, json_get(entry, "fqn")) {
        buffer_add_string(&fqn, fqn.length ? "." : "");
        buffer_add(&fqn, part->text);
    }
    property_add(arena, model, PROPERTY_FQN, buffer_text(&fqn), EFFECT_METADATA);
    buffer_free(&fqn);
}

void entry_read(Worker *worker, const Manifest *manifest, DbtNode *node) {
    Model *model = node->model;
    const Json *entry = json_of_object(worker->scratch, node->entry);
    if (node->type == DBT_SOURCE) {
        read_source(worker, manifest, node, entry);
    } else {
        read_contract(worker, manifest, node, entry);
        read_fqn(worker->arena, model, entry);
    }
    if (node->type == DBT_FUNCTION) {
        add_value(worker, model, "arguments", json_get(entry, "arguments"), EFFECT_ROWS);
        add_value(worker, model, "returns", json_get(entry, "returns"), EFFECT_ROWS);
    }
    add_value(worker, model, "latest_version", json_get(entry, "latest_version"), EFFECT_METADATA);
    Text deprecated = json_get_text(entry, "deprecation_date"); // dbt adds a time to a date
    if (deprecated.length) {
        property_add(worker->arena, model, "deprecation_date",
                     (Text){deprecated.data, strcspn(deprecated.data, "T ")}, EFFECT_METADATA);
    }
    read_documentation(worker->arena, node, entry);
}
