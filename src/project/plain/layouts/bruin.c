// Bruin's assets: SQL or Python with a header of YAML, or YAML alone.
#include "project/assets.h"
#include "project/dbt/values.h"
#include "project/plain/layouts/layout.h"

#define MARK "@bruin"
#define DESCRIBING                                                                                 \
    "description owner tags domains meta metadata uri tier custom_checks unit_tests retries "      \
    "timeout rerun_cooldown notifications routing instance"
#define HANDLED "name type depends columns materialization hooks"
#define REPLACING "create+replace truncate+insert ddl"

bool bruin_is_definition(const char *path) {
    return text_ends_with(text_of(path), ".asset.yml") ||
           text_ends_with(text_of(path), ".asset.yaml");
}

// The first mark, if only a comment or a string opens before it.
static const char *find_mark(const File *file) {
    const char *at = file->source->text.data;
    at += strspn(at, " \t\r\n");
    size_t opening = strspn(at, "/*-#\"' \t");
    return opening && !strncmp(at + opening, MARK, strlen(MARK)) ? at + opening : NULL;
}

bool bruin_is_asset(const File *file) {
    return bruin_is_definition(file->path) || find_mark(file);
}

// The older form has a line for each setting: -- @bruin.materialization.type: table
static const Source *header_of_lines(Arena *arena, const Source *source) {
    Patchwork top = {arena, source, {0}, {0}};
    for (int nested = 0; nested <= 1; nested++) {
        const char *prefix = nested ? MARK ".materialization." : MARK ".";
        patchwork_add(&top, text_of(nested ? "materialization:\n" : ""), 0);
        for (const char *at = source->text.data; (at = strstr(at, prefix)); at++) {
            uint32_t start = (uint32_t)(at + strlen(prefix) - source->text.data);
            if (nested ||
                strncmp(at, MARK ".materialization.", strlen(MARK ".materialization.")) != 0) {
                patchwork_add(&top, text_of(nested ? "  " : ""), start);
                patchwork_copy(&top, start,
                               start + (uint32_t)strcspn(source->text.data + start, "\r\n"));
                patchwork_add(&top, text_of("\n"), start);
            }
        }
    }
    return patchwork_finish(&top);
}

// `*end` is where the header's own text ends.
static const Source *header_of(Arena *arena, const File *file, uint32_t *end) {
    const Source *source = file->source;
    const char *mark = bruin_is_definition(file->path) ? NULL : find_mark(file);
    *end = 0;
    if (!mark || mark[strlen(MARK)] == '.') {
        return mark ? header_of_lines(arena, source) : source;
    }
    const char *close = mark;
    while ((close = strstr(close + 1, MARK)) &&
           !strchr("*\"'", close[strlen(MARK) + strspn(close + strlen(MARK), " ")])) {
    }
    *end = (uint32_t)(close ? (size_t)(close - source->text.data) : source->text.length);
    Patchwork header = {arena, source, {0}, {0}};
    patchwork_copy(&header, (uint32_t)(mark + strlen(MARK) - source->text.data), *end);
    return patchwork_finish(&header);
}

const Dialect *bruin_dialect(Worker *worker, const File *file) {
    static const char *const names[][2] = {
        {"bq", "bigquery"}, {"sf", "snowflake"}, {"pg", "postgres"},  {"rs", "redshift"},
        {"ms", "tsql"},     {"my", "mysql"},     {"synapse", "tsql"}, {"motherduck", "duckdb"},
    };
    uint32_t end;
    const Yaml *header = yaml_read_loosely(worker->scratch, header_of(worker->scratch, file, &end),
                                           &(Diagnostics){0});
    const char *type = yaml_get_string(header, "type");
    Text platform = {type, type && path_has_extension(type, ".sql") ? strcspn(type, ".") : 0};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        platform = text_is(platform, names[i][0]) ? text_of(names[i][1]) : platform;
    }
    return platform.length ? dialect_find(platform) : NULL;
}

typedef struct {
    Worker *worker;
    const Layout *layout;
    const Yaml *header, *pipeline;
    Model *asset;
    Span at;
} Reader;

static const Yaml *defaults_of(const Reader *reader) {
    return yaml_get(reader->pipeline, "default");
}

// The asset's own setting, or else its pipeline's. `group` may be NULL.
static const Yaml *setting(const Reader *reader, const char *group, const char *key) {
    const Yaml *places[] = {reader->header, defaults_of(reader)};
    const Yaml *value = NULL;
    for (size_t i = 0; i < COUNT_OF(places) && !value; i++) {
        value = yaml_get(group ? yaml_get(places[i], group) : places[i], key);
    }
    return value;
}

static Text text_in(const Yaml *yaml) {
    return yaml ? yaml->text : text_of("");
}

static void set(const Reader *reader, const char *key, const Yaml *value, Effect effect) {
    if (value) {
        asset_set(reader->worker, reader->asset, key,
                  object_of_yaml(reader->worker->scratch, value), effect, value->at);
    }
}

// Without a name, assets/a/b.sql is a.b.
static Text name_of(const Reader *reader, const File *file) {
    const char *name = yaml_get_string(reader->header, "name");
    if (name) {
        return text_of(name);
    }
    const char *below = path_name(file->path);
    for (const char *at = file->path; (at = strstr(at, "assets/")); at++) {
        below = at == file->path || at[-1] == '/' ? at + strlen("assets/") : below;
    }
    const char *stem = path_name(file->path);
    char *dotted = text_copy(reader->worker->scratch,
                             (Text){below, (size_t)(stem - below) + strcspn(stem, ".")});
    for (char *at = dotted; (at = strchr(at, '/'));) {
        *at = '.';
    }
    return text_of(dotted);
}

// `keyed`: the strategy matches rows by the columns' settings.
static void read_columns(const Reader *reader, bool keyed, bool declared) {
    const Yaml *columns = yaml_get(reader->header, "columns");
    set(reader, "columns", columns, EFFECT_METADATA);
    for (uint32_t i = 0; columns && i < columns->items.count; i++) {
        const Yaml *column = columns->items.items[i].value;
        const Yaml *name = yaml_get(column, "name");
        if (name && declared) {
            asset_add_column(reader->worker, reader->asset, name->text,
                             text_in(yaml_get(column, "type")), name->at);
        }
        if (!name || !keyed) {
            continue;
        }
        bool is_key = text_is(text_in(yaml_get(column, "primary_key")), "true");
        set(reader, is_key ? "unique_key" : "column", name, is_key ? EFFECT_KEY : EFFECT_ROWS);
        Object rules = dict_new(reader->worker->scratch);
        EACH (const YamlItem, item, column->items) {
            if (item->key && !word_is_among(item->key->text, DESCRIBING " checks")) {
                dict_put(reader->worker->scratch, rules, object_string(item->key->text),
                         object_of_yaml(reader->worker->scratch, item->value));
            }
        }
        asset_set(reader->worker, reader->asset, "column", rules,
                  yaml_get(column, "merge_sql") ? EFFECT_MERGE : EFFECT_ROWS, name->at);
    }
}

static void read_materialization(const Reader *reader) {
    Model *asset = reader->asset;
    const Yaml *strategy = setting(reader, "materialization", "strategy");
    Text name = text_in(strategy);
    bool replaces = !strategy || word_is_among(name, REPLACING);
    bool keeps_history = text_starts_with(name, "scd2") || text_starts_with(name, "datavault");
    asset->storage = text_is(text_in(setting(reader, "materialization", "type")), "view")
                         ? STORAGE_VIEW
                     : keeps_history ? STORAGE_HISTORY
                     : replaces      ? STORAGE_TABLE
                                     : STORAGE_INCREMENTAL;
    set(reader, "materialization", setting(reader, "materialization", "type"), EFFECT_LAYOUT);
    set(reader, "strategy", strategy, replaces ? EFFECT_LAYOUT : EFFECT_ROWS);
    const Yaml *groups[] = {yaml_get(reader->header, "materialization"),
                            yaml_get(defaults_of(reader), "materialization")};
    for (size_t i = 0; i < COUNT_OF(groups); i++) {
        for (uint32_t at = 0; groups[i] && at < groups[i]->items.count; at++) {
            const YamlItem *item = &groups[i]->items.items[at];
            Text key = text_in(item->key);
            bool expires = setting(reader, "bigquery", "partition_expiration_days");
            bool is_layout =
                text_is(key, "cluster_by") || (text_is(key, "partition_by") && !expires);
            if (!word_is_among(key, "type strategy")) {
                set(reader, key.data, item->value, is_layout ? EFFECT_LAYOUT : EFFECT_KEY);
            }
        }
    }
    if (keeps_history) { // a change to any column makes a new version
        asset_set(reader->worker, asset, "watched_columns", object_word("*"), EFFECT_KEY,
                  reader->at);
    }
    if (text_starts_with(name, "scd2")) {
        Model added = {.dialect = asset->dialect};
        Text names = text_of("_valid_from _valid_until _is_current");
        for (Text each; (each = word_take(&names)).length;) {
            asset_add_column(reader->worker, &added, each, text_of(""), reader->at);
        }
        asset->added_columns = added.columns;
    }
    read_columns(reader,
                 keeps_history || text_is(name, "merge") || asset->dialect->aggregates_by_block,
                 text_is(name, "ddl"));
}

static void read_rest(const Reader *reader) {
    const Yaml *places[] = {reader->header, defaults_of(reader)};
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        for (uint32_t at = 0; places[i] && at < places[i]->items.count; at++) {
            const YamlItem *item = &places[i]->items.items[at];
            Text key = text_in(item->key);
            if (word_is_among(key, "full_refresh_restricted refresh_restricted")) {
                asset_set(reader->worker, reader->asset, "full_refresh",
                          object_bool(!text_is(item->value->text, "true")), EFFECT_METADATA,
                          item->value->at);
            } else if (!word_is_among(key, HANDLED)) {
                set(reader, key.data, item->value,
                    word_is_among(key, DESCRIBING) ? EFFECT_METADATA : EFFECT_ROWS);
            }
        }
    }
    set(reader, "type", setting(reader, NULL, "type"), EFFECT_LAYOUT);
    set(reader, PROPERTY_RUNS_AFTER, yaml_get(reader->header, "depends"), EFFECT_METADATA);
}

static void add_dependencies(const Reader *reader) {
    const Yaml *depends = yaml_get(reader->header, "depends");
    uint32_t count = !depends ? 0 : depends->kind == YAML_LIST ? depends->items.count : 1;
    for (uint32_t i = 0; i < count; i++) {
        const Yaml *entry = depends->kind == YAML_LIST ? depends->items.items[i].value : depends;
        Text name = entry->kind == YAML_MAP ? text_in(yaml_get(entry, "asset")) : entry->text;
        if (name.length) {
            const Model *parent = asset_of_dotted(reader->worker, reader->asset->dialect, name);
            PUSH(reader->worker->arena, reader->asset->dependencies,
                 (Dependency){parent->table, true});
        }
    }
}

static void add_hooks(const Reader *reader, const char *when, Patchwork *sql) {
    const Yaml *hooks = setting(reader, "hooks", when);
    for (uint32_t i = 0; hooks && i < hooks->items.count; i++) {
        const Yaml *query = yaml_get(hooks->items.items[i].value, "query");
        patchwork_add(sql, text_of("\n;"), 0);
        patchwork_add(sql, text_in(query),
                      query ? span_traced_to(query->at, sql->origin).start : 0);
        patchwork_add(sql, text_of("\n;"), 0);
    }
}

static Object template_names(const Reader *reader) {
    Arena *arena = reader->worker->scratch;
    Object names = dict_new(arena);
    Object values = dict_new(arena);
    const Yaml *variables = yaml_get(reader->pipeline, "variables");
    for (uint32_t i = 0; variables && variables->kind == YAML_MAP && i < variables->items.count;
         i++) {
        const YamlItem *item = &variables->items.items[i];
        dict_put(arena, values, object_string(item->key->text),
                 object_of_yaml(arena, yaml_get(item->value, "default")));
    }
    EACH_ENTRY (entry, reader->layout->variables) {
        dict_put(arena, values, entry->key, entry->value);
    }
    if (reader->pipeline) {
        dict_set(arena, names, "var", values);
        dict_set(arena, names, "pipeline",
                 object_string(text_in(yaml_get(reader->pipeline, "name"))));
    }
    dict_set(arena, names, "this", object_string(name_text(reader->asset->name)));
    return names;
}

// The header is left out, since its own tags are no part of the query.
static void add_sql(const Reader *reader, const File *file, uint32_t header_end,
                    Prepared *prepared) {
    const Source *source = file->source;
    const char *close = header_end ? strstr(source->text.data + header_end, "*/") : NULL;
    Patchwork sql = {reader->worker->arena, source, {0}, {0}};
    add_hooks(reader, "pre", &sql);
    patchwork_copy(&sql, close ? (uint32_t)(close + strlen("*/") - source->text.data) : header_end,
                   (uint32_t)source->text.length);
    patchwork_add(&sql, text_of("\n;" QUERY_END_MARK), (uint32_t)source->text.length);
    add_hooks(reader, "post", &sql);
    jinja_prepare(reader->worker, reader->layout, patchwork_finish(&sql), template_names(reader),
                  prepared);
}

static void add_seed(const Reader *reader, Prepared *prepared) {
    const Yaml *path = yaml_get(yaml_get(reader->header, "parameters"), "path");
    reader->asset->storage = STORAGE_TABLE;
    model_make_opaque(reader->worker->arena, reader->asset, SEVERITY_NOTE, "seed", reader->at,
                      "it is loaded from a file", NULL);
    const char *sql = text_format(reader->worker->scratch, "SELECT * FROM read_csv('%.*s')",
                                  TEXT_ARGS(text_in(path)));
    PUSH(reader->worker->scratch, prepared->variants,
         (Variant){.source = source_at(reader->worker->arena, text_of(sql), reader->at)});
}

static const Yaml *find_pipeline(Worker *worker, const Layout *layout, const File *file,
                                 Prepared *prepared) {
    for (Text folder = text_of(file->path); folder.length;) {
        folder = folder_of(folder);
        const File *found = layout_find(worker, layout, folder, "pipeline.yml");
        found = found ? found : layout_find(worker, layout, folder, "pipeline.yaml");
        if (found) {
            return layout_yaml(worker, found->source, prepared);
        }
    }
    return NULL;
}

bool bruin_prepare(Worker *worker, const Layout *layout, const File *file, Prepared *prepared) {
    uint32_t header_end;
    Reader reader = {worker, layout, .at = span_of(file->source)};
    reader.header = layout_yaml(worker, header_of(worker->arena, file, &header_end), prepared);
    reader.pipeline = find_pipeline(worker, layout, file, prepared);
    Model *asset = asset_of_dotted(worker, layout->dialect, name_of(&reader, file));
    reader.asset = asset;
    PUSH(worker->scratch, prepared->assets, asset);
    asset_set(worker, asset, PROPERTY_DEPLOYED_BY, object_word("Bruin"), EFFECT_METADATA,
              reader.at);
    read_materialization(&reader);
    read_rest(&reader);
    Text type = text_in(setting(&reader, NULL, "type"));
    if (path_has_extension(file->path, ".py")) {
        layout_as_python(worker, layout, asset, prepared);
        add_dependencies(&reader);
        set(&reader, "variables", yaml_get(reader.pipeline, "variables"), EFFECT_ROWS);
    } else if (text_ends_with(type, ".seed")) {
        add_seed(&reader, prepared);
    } else if (!bruin_is_definition(file->path) && !asset->columns.count) {
        add_sql(&reader, file, header_end, prepared);
    } else {
        asset->storage = STORAGE_SOURCE;
        asset->columns_rule = asset->columns.count ? COLUMNS_BY_POSITION : COLUMNS_PARTIAL;
        return text_is(type, "ingestr") || asset->columns.count;
    }
    return true;
}
