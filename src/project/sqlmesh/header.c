// From the pairs of a MODEL block to properties.
#include "base/suggest.h"
#include "project/sqlmesh/cron.h"
#include "project/sqlmesh/draft.h"
#include "project/sqlmesh/properties.h"

typedef enum {
    FORM_NONE, // read elsewhere, or of no consequence
    FORM_TEXT,
    FORM_WORD, // text in lower case
    FORM_LIST, // of SQL, which may be in strings
    FORM_SQL,
    FORM_MAP,
    FORM_TIME_COLUMN,
    FORM_CSV,
} ValueForm;

typedef struct {
    const char *key;
    ValueForm form;
    Effect effect, incremental_effect;
} Rule;

#define METADATA EFFECT_METADATA, EFFECT_METADATA
#define LAYOUT EFFECT_LAYOUT, EFFECT_LAYOUT
#define ROWS EFFECT_ROWS, EFFECT_ROWS
#define KEY EFFECT_KEY, EFFECT_KEY
#define INTERVALS EFFECT_METADATA, EFFECT_ROWS

// Sorted by key.
static const Rule rules[] = {
    {"@", FORM_NONE, ROWS},
    {"allow_partials", FORM_WORD, METADATA},
    {"audits", FORM_NONE, METADATA},
    {"auto_restatement_cron", FORM_TEXT, METADATA},
    {"auto_restatement_intervals", FORM_TEXT, METADATA},
    {"batch_concurrency", FORM_TEXT, METADATA},
    {"batch_size", FORM_TEXT, METADATA},
    {"blueprints", FORM_NONE, ROWS},
    {"clustered_by", FORM_LIST, LAYOUT},
    {"column_descriptions", FORM_SQL, METADATA},
    {"columns", FORM_NONE, ROWS},
    {"cron", FORM_TEXT, METADATA},
    {"cron_tz", FORM_TEXT, METADATA},
    {"csv_settings", FORM_CSV, ROWS},
    {"dbt_node_info", FORM_NONE, METADATA},
    {"depends_on", FORM_NONE, ROWS},
    {"description", FORM_TEXT, METADATA},
    {"dialect", FORM_NONE, ROWS},
    {"disable_restatement", FORM_WORD, METADATA},
    {"enabled", FORM_NONE, ROWS},
    {"end", FORM_TEXT, INTERVALS},
    {"execution_time_as_valid_from", FORM_WORD, ROWS},
    {"formatting", FORM_NONE, METADATA},
    {"forward_only", FORM_WORD, METADATA},
    {"gateway", FORM_WORD, ROWS},
    {"grain", FORM_LIST, METADATA},
    {"grains", FORM_LIST, METADATA},
    {"grants", FORM_SQL, METADATA},
    {"grants_target_layer", FORM_WORD, METADATA},
    {"ignored_rules", FORM_NONE, METADATA},
    {"insert_overwrite", FORM_WORD, ROWS},
    {"interval_unit", FORM_WORD, INTERVALS},
    {"invalidate_hard_deletes", FORM_WORD, ROWS},
    {"kind", FORM_NONE, ROWS},
    {"lookback", FORM_TEXT, ROWS},
    {"materialization", FORM_TEXT, ROWS},
    {"materialization_properties", FORM_MAP, ROWS},
    {"materialized", FORM_WORD, ROWS},
    {"merge_filter", FORM_SQL, KEY},
    {"name", FORM_NONE, ROWS},
    {"on_additive_change", FORM_WORD, METADATA},
    {"on_destructive_change", FORM_WORD, METADATA},
    {"optimize_query", FORM_WORD, ROWS},
    {"owner", FORM_TEXT, METADATA},
    {"partition_by_time_column", FORM_WORD, LAYOUT},
    {"partitioned_by", FORM_LIST, LAYOUT},
    {"path", FORM_TEXT, METADATA},
    {"physical_properties", FORM_MAP, LAYOUT},
    {"physical_schema_override", FORM_TEXT, LAYOUT},
    {"physical_version", FORM_TEXT, ROWS},
    {"project", FORM_TEXT, METADATA},
    {"references", FORM_SQL, METADATA},
    {"retention", FORM_TEXT, METADATA},
    {"session_properties", FORM_MAP, ROWS},
    {"signals", FORM_SQL, METADATA},
    {"stamp", FORM_TEXT, ROWS},
    {"start", FORM_TEXT, INTERVALS},
    {"storage_format", FORM_WORD, LAYOUT},
    {"table_format", FORM_WORD, LAYOUT},
    {"tags", FORM_LIST, METADATA},
    {"time_column", FORM_TIME_COLUMN, KEY},
    {"time_data_type", FORM_SQL, ROWS},
    {"unique_key", FORM_LIST, KEY},
    {"updated_at_as_valid_from", FORM_WORD, ROWS},
    {"updated_at_name", FORM_LIST, KEY},
    {"valid_from_name", FORM_LIST, ROWS},
    {"valid_to_name", FORM_LIST, ROWS},
    {"virtual_properties", FORM_MAP, METADATA},
    {"watched_columns", FORM_LIST, KEY}, // the `columns` of a kind
    {"when_matched", FORM_SQL, EFFECT_MERGE, EFFECT_MERGE},
};

static bool is_incremental(const Draft *draft) {
    return draft->kind->storage == STORAGE_INCREMENTAL || draft->kind->storage == STORAGE_HISTORY;
}

static Text list_form(const Draft *draft, PieceLists items) {
    const MacroScope *scope = &draft->scope;
    Buffer text = {0};
    EACH (const Pieces, item, items) {
        Pieces sql = *item;
        if (sql.count == 1 && sql.items->kind == PIECE_STRING) {
            sql = pieces_of_text(scope->arena, scope->dialect, header_value_text(draft, sql), 0);
        }
        buffer_add_string(&text, text.length ? ", " : "");
        buffer_add(&text, pieces_normal_form(scope->arena, scope->dialect, sql));
    }
    return buffer_finish(&text, scope->arena);
}

static void add_time_column(Draft *draft, Pieces value, Span at) {
    PieceLists items = pieces_items(draft->scope.arena, value);
    Text format = items.count > 1 ? header_value_text(draft, items.items[1])
                                  : text_of(draft->root->config.time_column_format);
    items.count = items.count > 0;
    draft_add_property(draft, "time_column", list_form(draft, items), EFFECT_KEY, at);
    draft_add_property(draft, "time_column_format", format, EFFECT_ROWS, at);
}

static int compare_pairs(const void *left, const void *right) {
    const Pair *a = left;
    const Pair *b = right;
    int order = strcmp(a->name->text, b->name->text);
    return order ? order : (a->origin > b->origin) - (a->origin < b->origin);
}

// Sorts the pairs by name and keeps the last of each. Their `origin` is lost.
static Pairs settle(Pairs pairs) {
    for (uint32_t i = 0; i < pairs.count; i++) {
        pairs.items[i].origin = i;
    }
    SORT(pairs, compare_pairs);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < pairs.count; i++) {
        if (i + 1 == pairs.count || pairs.items[i].name != pairs.items[i + 1].name) {
            pairs.items[kept++] = pairs.items[i];
        }
    }
    pairs.count = kept;
    return pairs;
}

// Some settings of a table delete or merge its rows, or change how its values compare.
static bool shapes_rows(const Name *key) {
    static const char *const marks[] = {"ttl",    "expir",     "collat", "primary",
                                        "unique", "aggregate", "engine", "timezone"};
    bool found = false;
    for (size_t i = 0; i < COUNT_OF(marks); i++) {
        found |= strstr(key->text, marks[i]) != NULL;
    }
    return found;
}

static void add_map(Draft *draft, const Rule *rule, Span at) {
    const MacroScope *scope = &draft->scope;
    Pairs entries = {0};
    EACH (const Pair, pair, draft->header) {
        Pairs own =
            name_is(pair->name, rule->key) ? pairs_of_assignments(scope, pair->value) : (Pairs){0};
        EACH (const Pair, entry, own) {
            PUSH(scope->arena, entries, *entry);
        }
        if (name_is(pair->name, rule->key) &&
            own.count != pieces_items(scope->arena, pair->value).count) {
            draft_add_property(draft, rule->key, header_value_text(draft, pair->value),
                               rule->effect, at);
        }
    }
    entries = settle(entries);
    EACH (const Pair, entry, entries) {
        if (entry->value.count == 1 && pieces_among(entry->value, 0, "null none")) {
            continue;
        }
        if (rule->form == FORM_CSV) {
            bool only_cuts = name_among(entry->name, "delimiter quotechar doublequote escapechar "
                                                     "skipinitialspace lineterminator");
            draft_add_property(
                draft, text_format(scope->worker->arena, PROPERTY_CSV "%s", entry->name->text),
                header_value_text(draft, entry->value), only_cuts ? EFFECT_METADATA : EFFECT_ROWS,
                at);
            continue;
        }
        Text value = pieces_normal_form(scope->arena, scope->dialect, entry->value);
        draft_add_property(
            draft, rule->key,
            text_of(text_format(scope->arena, "%s = %s", entry->name->text, value.data)),
            rule->effect == EFFECT_LAYOUT && shapes_rows(entry->name) ? EFFECT_ROWS : rule->effect,
            at);
        if (rule->effect == EFFECT_LAYOUT && shapes_rows(entry->name) &&
            strpbrk(value.data, "(+")) {
            draft_add_property(draft, "row expiry", value, EFFECT_KEY, at);
        } else if (strstr(entry->name->text, "partition_expir")) {
            draft_add_property(draft, "row expiry", text_of("*"), EFFECT_KEY, at);
        }
    }
}

// ClickHouse's engines other than the plain MergeTree replace or add up rows by their sorting key.
static bool merges_rows(const Draft *draft) {
    Text engine = header_text(draft, "storage_format");
    return engine.data && draft->scope.dialect->id == DIALECT_CLICKHOUSE &&
           !word_is_among(engine, "mergetree mergetree() replicatedmergetree");
}

static Effect effect_of(const Draft *draft, const Rule *rule, Pieces value) {
    if (!strcmp(rule->key, "partitioned_by") &&
        (draft_kind_is(draft, "INCREMENTAL_BY_PARTITION") ||
         text_is(header_text(draft, "insert_overwrite"), "true"))) {
        return EFFECT_KEY;
    }
    if (rule->effect == EFFECT_MERGE && pieces_include(value, "delete insert")) {
        return EFFECT_KEY;
    }
    if ((!strcmp(rule->key, "batch_size") && draft->kind->storage == STORAGE_HISTORY) ||
        (rule->effect == EFFECT_LAYOUT && merges_rows(draft))) {
        return EFFECT_ROWS;
    }
    return is_incremental(draft) ? rule->incremental_effect : rule->effect;
}

static void add_by_rule(Draft *draft, const Rule *rule, Pieces value, Span at) {
    const MacroScope *scope = &draft->scope;
    Effect effect = effect_of(draft, rule, value);
    if (rule->form == FORM_MAP || rule->form == FORM_CSV) {
        add_map(draft, &(Rule){rule->key, rule->form, effect, effect}, at);
    } else if (rule->form == FORM_TIME_COLUMN) {
        add_time_column(draft, value, at);
    } else if (rule->form == FORM_LIST) {
        draft_add_property(draft, strcmp(rule->key, "watched_columns") == 0 ? "columns" : rule->key,
                           list_form(draft, pieces_items(scope->arena, value)), effect, at);
    } else if (rule->form == FORM_SQL) {
        value = pieces_bracketed(value, "(") ? pieces_slice(value, 1, value.count - 1) : value;
        draft_add_property(draft, rule->key,
                           pieces_normal_form(scope->arena, scope->dialect, value), effect, at);

    } else {
        Text text = header_value_text(draft, value);
        text = rule->form == FORM_WORD ? name_text(intern(scope->worker, text)->lower) : text;
        bool is_default = (!strcmp(rule->key, "lookback") && text_is(text, "0")) ||
                          (!strcmp(rule->key, "materialized") && text_is(text, "false")) ||
                          (effect == EFFECT_LAYOUT && text_is(text, "true"));
        if (!is_default) {
            draft_add_property(draft, rule->key, text, effect, at);
        }
    }
}

static void add_unknown(Draft *draft, const Pair *pair, Span at) {
    Arena *arena = draft->scope.worker->arena;
    Suggestion near = {.typed = name_text(pair->name)};
    for (size_t i = 0; i < COUNT_OF(rules); i++) {
        suggestion_offer(&near, rules[i].key);
    }
    Diagnostic *warning =
        diagnose(arena, &draft->loaded->diagnostics, SEVERITY_WARNING, "unknown-property", at,
                 "%s is not a known property, so any change to it counts as a change to the data",
                 pair->name->text);
    warning->model = draft->model->name;
    warning->hint = near.best ? text_format(arena, "did you mean %s?", near.best) : NULL;
    draft_add_property(draft, pair->name->text, header_value_text(draft, pair->value), EFFECT_ROWS,
                       at);
}

static void add_dependencies(Draft *draft) {
    const MacroScope *scope = &draft->scope;
    const Pair *pair = pairs_find(draft->header, "depends_on");
    PieceLists items = pair ? pieces_items(scope->arena, pair->value) : (PieceLists){0};
    EACH (const Pieces, item, items) {
        Pieces written =
            item->items->kind == PIECE_STRING
                ? pieces_of_text(scope->arena, scope->dialect, header_value_text(draft, *item), 0)
                : *item;
        uint32_t at = 0;
        TableName table = pieces_table(scope->worker, scope->dialect, written, &at, NULL);
        if (table.name) {
            PUSH(scope->worker->arena, draft->model->dependencies, (Dependency){table, true});
        }
    }
}

static void infer_interval_unit(Draft *draft) {
    if (!is_incremental(draft) || pairs_find(draft->header, "interval_unit")) {
        return;
    }
    Text cron = header_text(draft, "cron");
    cron = cron.data ? text_of(text_copy(draft->scope.arena, cron)) : text_of("@daily");
    const char *unit = cron_interval_unit(cron.data);
    if (unit) {
        header_add_word(draft, text_of("interval_unit"), text_of(unit));
    } else {
        draft_add_property(draft, "interval_unit of cron", cron, EFFECT_ROWS, (Span){0});
    }
}

static int compare_with_rule(const void *key, const void *rule) {
    return strcmp(key, ((const Rule *)rule)->key);
}

void header_add_properties(Draft *draft) {
    const Source *file = draft->file->source;
    const Pair *kind = pairs_find(draft->header, "kind");
    // These give their query's rows and no others, wherever they keep them.
    bool plain = word_is_among(text_of(draft->kind->name), "view full embedded");
    draft_add_property(draft, "kind", text_of(draft->kind->name),
                       plain ? EFFECT_LAYOUT : EFFECT_ROWS,
                       kind ? pieces_span(file, kind->value) : (Span){0});
    infer_interval_unit(draft);
    Pairs pairs = draft->header;
    pairs.items = pairs.count
                      ? arena_copy(draft->scope.arena, pairs.items, pairs.count * sizeof(Pair))
                      : NULL;
    pairs = settle(pairs);
    EACH (const Pair, pair, pairs) {
        const Rule *rule =
            bsearch(pair->name->text, rules, COUNT_OF(rules), sizeof *rules, compare_with_rule);
        Span at = pair->value.count && pair->value.items->origin ? pieces_span(file, pair->value)
                                                                 : (Span){0};
        if (!rule) {
            add_unknown(draft, pair, at.source ? at : (Span){file, 0, 0});
        } else if (rule->form != FORM_NONE && pair->value.count &&
                   !(pair->value.count == 1 && pieces_among(pair->value, 0, "null"))) {
            add_by_rule(draft, rule, pair->value, at);
        }
    }
    if (merges_rows(draft) || draft_kind_is(draft, "CUSTOM") ||
        draft_kind_is(draft, "DBT_CUSTOM")) {
        draft_add_property(draft, "columns that decide the rows", text_of("*"), EFFECT_KEY,
                           (Span){0});
    }
    if (draft_kind_is(draft, "CUSTOM")) {
        reach_add_folder(&draft->reach, "materializations/");
        draft_add_unrendered(draft, text_of(""));
    }
    add_dependencies(draft);
    if (draft->kind->storage != STORAGE_SOURCE) {
        defaults_add_properties(draft);
    }
}
