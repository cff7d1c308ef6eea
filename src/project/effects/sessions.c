// A setting lasts for its session, and which scripts or models share a session is not known. So it
// reaches every model that does not make the same setting itself.
#include "project/effects/state.h"
#include "sql/functions.h"
#include "sql/parse.h"
#include "sql/settings.h"

enum {
    MOST_APART = 16, // settings that are each a property of their own
};

// The settings that say where a name without a qualifier leads.
#define SCHEMA_IN_USE "the schema in use"
#define CATALOG_IN_USE "the database in use"

static void add_setting(const Place *place, const char *name, Cursor value) {
    Text rest = span_text((Span){value.rest.source, place->cursor.current.start, value.rest.end});
    const char *end = memchr(rest.data, ';', rest.length);
    rest.length = end ? (size_t)(end - rest.data) : rest.length;
    bool rereads = settings_change_reading(value.dialect, rest);
    bool several = memchr(rest.data, ',', rest.length) && value.dialect->id != DIALECT_TSQL;
    if (!rereads && !several && setting_changes_no_result(text_of(name))) {
        return;
    }
    Use *use = use_add(place, USE_SETTING, intern_string(value.worker, name));
    cursor_take(&value, "= to");
    use->rereads = rereads;
    use->restores = word_is_among(place->verb, "reset unset") || cursor_at(&value, "default") ||
                    setting_is_default(text_of(name), cursor_text(&value));
}

// Takes a name such as spark.sql.session.timeZone.
static const char *take_name(Cursor *cursor) {
    if (cursor_take_phrase(cursor, "time zone")) {
        return "timezone";
    }
    Buffer name = {0};
    for (bool more = true; more && !cursor_done(cursor); more = cursor_take(cursor, ". :")) {
        const Name *part = cursor->current.kind == LEXEME_STRING ? cursor_name_in_string(cursor)
                           : cursor_at_name(cursor) || cursor->current.kind == LEXEME_PARAMETER
                               ? cursor_word(cursor)
                               : NULL;
        buffer_format(&name, "%s%s", name.length ? "." : "",
                      part ? part->text + (*part->text == '@') : "");
        cursor_next(cursor);
    }
    const char *text = buffer_finish(&name, cursor->worker->scratch).data;
    return word_is_among(text_of(text), "search_path schema dataset_id") ? SCHEMA_IN_USE : text;
}

static void add_variable(const Place *place, const Name *name) {
    Activity *activity = place->activity;
    bool local = place->cursor.dialect->local_variables;
    if (!name || (local && activity->is_routine)) {
        return;
    }
    PUSH(place->cursor.worker->arena, activity->names, name);
    // A hook's variables reach its model's query, which is another text.
    activity->is_local = local && (activity->is_loose || place->project->kind == PROJECT_PLAIN);
    if (!local) {
        use_add(place, USE_OBJECT, name);
    }
}

// PostgreSQL's `app.rate` is a variable, which only current_setting reads.
static void add_named(const Place *place, const char *name, Cursor value) {
    const char *dot = strrchr(name, '.');
    if (dot && (value.dialect->row_types || text_starts_with(text_of(name), "hivevar."))) {
        add_variable(place, intern_string(value.worker, dot + 1));
    } else {
        add_setting(place, name, value);
    }
}

// Of `SET (a, b) = ...` and `DECLARE a, b INT`, only the list.
static void add_variables(const Place *place, Cursor cursor) {
    Cursor end = cursor;
    if (cursor.current.kind != LEXEME_PARAMETER && !cursor_at(&place->cursor, "select")) {
        cursor_take(&cursor, "(");
        do {
            add_variable(place, cursor_at_name(&cursor) ? cursor_word(&cursor) : NULL);
            cursor_next(&cursor);
        } while (cursor_take(&cursor, ","));
        return;
    }
    cursor_seek(&end, "; from");
    cursor.rest.end = end.current.start;
    for (; !cursor_done(&cursor); cursor_skip(&cursor)) {
        Cursor next = cursor_after(cursor);
        if (cursor.current.kind == LEXEME_PARAMETER &&
            (cursor_follows(&cursor, "into declare ,") || cursor_at(&next, "= := +"))) {
            add_variable(place, cursor_word(&cursor));
        }
    }
}

// SET a, b ON and SET a = 1, b = 2, which Snowflake also takes without the comma. The cursor is
// after the first name.
static void add_further_settings(const Place *place, Cursor cursor) {
    if (cursor_at(&cursor, ",")) {
        Cursor value = cursor;
        while (cursor_take(&value, ",")) {
            cursor_next(&value);
        }
        while (cursor_take(&cursor, ",") && cursor_at_name(&cursor)) {
            add_setting(place, take_name(&cursor), value);
        }
        return;
    }
    while (cursor_take(&cursor, "=") && cursor_skip(&cursor)) {
        cursor_take(&cursor, ",");
        if (cursor_at_name(&cursor)) {
            const char *name = take_name(&cursor);
            if (cursor_at(&cursor, "=")) {
                add_named(place, name, cursor);
            }
        }
    }
}

static void find_set(const Place *place, Cursor cursor) {
    const Dialect *dialect = cursor.dialect;
    if (cursor_at(&cursor, "local transaction constraints")) {
        return;
    }
    bool of_session = cursor_take(&cursor, "session global persist") ||
                      text_starts_with(cursor_text(&cursor), "@@");
    if (cursor_take(&cursor, "variable var") ||
        (!of_session && (dialect->sets_variables || cursor.current.kind == LEXEME_PARAMETER))) {
        if (!place->in_body || cursor.current.kind == LEXEME_PARAMETER) {
            add_variables(place, cursor);
        }
        return;
    }
    if (cursor_take(&cursor, "@@session @@global")) {
        cursor_take(&cursor, ".");
    }
    bool by_phrase = cursor_at(&cursor, "time role schema");
    const char *name = take_name(&cursor);
    // In other engines' routines, SET assigns to a local variable, or is undone on return.
    if (!place->in_body || of_session ||
        (dialect->unnamed == UNNAMED_FUNCTION && (by_phrase || cursor_at(&cursor, "= to")))) {
        add_named(place, name, cursor);
        add_further_settings(place, cursor);
    }
}

static void find_use(const Place *place, Cursor cursor) {
    const Dialect *dialect = cursor.dialect;
    bool schema = cursor_at(&cursor, "schema") ||
                  (!dialect->uses_catalogs && !dialect->short_catalogs &&
                   !cursor_at(&cursor, "catalog") && !cursor_has_word(cursor, "."));
    if (cursor_at(&cursor, "role secondary")) {
        add_setting(place, "role", cursor);
    } else if (!cursor_at(&cursor, "warehouse") || !dialect->stages) {
        add_setting(place, schema ? SCHEMA_IN_USE : CATALOG_IN_USE, cursor);
    }
}

// ALTER SESSION SET x, ALTER DATABASE d SET x, CREATE DATABASE d COLLATE c
static void find_alteration(const Place *place, Cursor cursor) {
    bool creates = cursor_at(&place->cursor, "create");
    if (creates && cursor_take_phrase(&cursor, "or replace")) {
        cursor_take(&cursor, "transient");
    }
    if (creates && cursor.dialect->creation_uses && cursor_at(&cursor, "schema database")) {
        add_setting(place, cursor_at(&cursor, "schema") ? SCHEMA_IN_USE : CATALOG_IN_USE, cursor);
    }
    if (!cursor_take(&cursor, "session database role user system account schema") ||
        !cursor_seek(&cursor, "set unset reset collate ;") || cursor_at(&cursor, ";")) {
        return;
    }
    if (cursor_at(&cursor, "collate")) {
        add_setting(place, "collation", cursor);
    } else if (!creates) {
        cursor_next(&cursor);
        cursor_take(&cursor, "options");
        cursor_take(&cursor, "(");
        const char *name = take_name(&cursor);
        add_named(place, name, cursor);
        add_further_settings(place, cursor);
    }
}

// set_config('timezone', 'UTC', false)
static void find_set_config(const Place *place, Cursor cursor) {
    Cursor last = cursor;
    for (int i = 0; i < 2 && cursor_seek(&last, ", )"); i++) {
        cursor_next(&last);
    }
    if (cursor_at(&last, "true")) {
        return;
    }
    Cursor inside = cursor.current.kind == LEXEME_STRING ? cursor_inside(&cursor) : cursor;
    add_named(place, cursor.current.kind == LEXEME_STRING ? take_name(&inside) : "any setting",
              cursor);
}

void sessions_find(const Place *place) {
    Cursor cursor = place->cursor;
    if (cursor_take_phrase(&cursor, "set_config (")) {
        find_set_config(place, cursor);
    } else if (!place->runs || !place->starts) {
        return;
    } else if (cursor_take(&cursor, "set reset unset pragma")) {
        find_set(place, cursor);
    } else if (cursor_take(&cursor, "use")) {
        if (!place->in_body) {
            find_use(place, cursor);
        }
    } else if (cursor_take(&cursor, "alter create")) {
        find_alteration(place, cursor);
    } else if (!place->in_body && cursor_take(&cursor, "declare select prepare")) {
        cursor_take_phrase(&cursor, "or replace");
        cursor_take(&cursor, "variable var");
        add_variables(place, cursor);
    }
}

// ---- Where a name depends on the schema or the database in use

typedef struct {
    Worker *worker;
    const Dialect *dialect;
    bool catalogs, found;
    Map ctes;
} Leaning;

static bool find_leaning(const Node *node, void *context) {
    Leaning *leaning = context;
    if (node->kind == NODE_CTE) {
        set_add(leaning->worker->scratch, &leaning->ctes, map_key(node->first->name->lower));
    } else if (node->kind == NODE_TABLE && !(node->flags & FLAG_FILE) && *node->name->text != '@') {
        TableName name = table_name_of(leaning->worker, leaning->dialect, node);
        leaning->found |= name.schema ? leaning->catalogs && !name.catalog
                                      : !map_get(&leaning->ctes, map_key(node->name->lower));
    } else if (node->kind == NODE_CALL) {
        leaning->found |= !function_find(leaning->dialect, node->name).traits &&
                          (leaning->catalogs || !node_child(node, NODE_QUALIFIER));
        leaning->found |= function_find(leaning->dialect, node->name).traits &
                              (FUNCTION_NAMES_TABLES | FUNCTION_GENERATOR) &&
                          node_child(node, NODE_STRING);
    }
    leaning->found |=
        node->kind == NODE_COMMAND ||
        (node->name &&
         name_among(node->name, "current_schema current_database current_catalog regclass"));
    return !leaning->found;
}

bool statement_leans_on_path(Worker *worker, const Dialect *dialect, Span text, bool catalogs) {
    Arena arena = {0};
    const Node *tree = sql_parse(worker, &arena, dialect, text, &(Diagnostics){0});
    Leaning leaning = {worker, dialect, catalogs, !tree, {0}};
    if (tree) {
        node_walk(tree, find_leaning, &leaning);
    }
    arena_free(&arena);
    return leaning.found;
}

static bool model_leans(Effects *effects, const Model *model, bool catalogs) {
    bool leans = effects->project->kind == PROJECT_PLAIN &&
                 !(model->relation && strchr(model->relation, '.'));
    for (uint32_t i = 0; !leans && i < model->statements.count; i++) {
        const Statement *statement = &model->statements.items[i];
        leans = statement->role != STATEMENT_AUDIT &&
                statement_leans_on_path(effects->worker, model->dialect, statement->text, catalogs);
    }
    return leans;
}

// ---- Applying

typedef struct {
    Span at;
    Activity *activity;
    const Use *use;
    Hash value;
} Setter;

typedef struct {
    const Name *name;
    VECTOR(Setter) setters; // in order
    bool mixed;             // it stands for several
    Map earliest;           // a script or a model to its first Setter
} Setting;

typedef VECTOR(Setting *) Settings;

static int compare_setters(const void *left, const void *right) {
    return compare_spans(((const Setter *)left)->at, ((const Setter *)right)->at);
}

static int compare_settings(const void *left, const void *right) {
    return strcmp((*(Setting *const *)left)->name->text, (*(Setting *const *)right)->name->text);
}

static bool is_script(const Effects *effects) {
    return effects->project->kind == PROJECT_PLAIN;
}

// Whether the model's own script or hook makes the setting before the model is built.
static bool makes_its_own(const Effects *effects, const Setting *setting, const Model *model) {
    if (!is_script(effects)) {
        const Setter *own = map_get(&setting->earliest, map_key(model));
        EACH (const Statement, statement, model->statements) {
            if (own && statement->role == STATEMENT_BEFORE &&
                statement->text.source == own->activity->text.source &&
                statement->text.start == own->activity->text.start) {
                return true;
            }
        }
        return false;
    }
    EACH (const Statement, statement, model->statements) {
        const Setter *own = map_get(&setting->earliest, map_key(statement->text.source));
        if (!own || own->activity->text.start > statement->text.start) {
            return false;
        }
    }
    return true;
}

// Whether all that set it are in the model's own script or hooks, and so a part of it already.
static bool is_its_own(const Effects *effects, const Setting *setting, const Model *model,
                       bool one_session) {
    const Activity *first = setting->setters.items[0].activity;
    if (!one_session || first->is_routine) {
        return false;
    }
    return map_get(&setting->earliest,
                   is_script(effects) ? map_key(model->at.source) : map_key(model));
}

// The value that a run of the files in the order of their paths would leave for the model.
static Hash value_before(const Setting *setting, const Model *model) {
    Span last = model->statements.count ? model->statements.items[model->statements.count - 1].text
                                        : model->at;
    uint32_t start =
        spans_before(setting->setters.items, setting->setters.count, sizeof(Setter), last);
    return start ? setting->setters.items[start - 1].value : (Hash){0};
}

// If they all give one value, it does not matter which do. Returns false if that is the default.
static bool weigh_setters(Effects *effects, Setting *setting, Inputs *all) {
    SORT(setting->setters, compare_setters);
    Hash by_place = {0};
    bool several = false;
    EACH (Setter, setter, setting->setters) {
        Activity *activity = setter->activity;
        Inputs inputs = setter->use->restores
                            ? (Inputs){0}
                            : effects_inputs(effects, (Activities){&activity, 1, 0}, true);
        setter->value = inputs.digest;
        several |= !hash_equal(setter->value, setting->setters.items[0].value);
        const char *path = span_origin(activity->text).source->path;
        by_place =
            hash_pair(by_place, hash_pair(hash_text(text_of(path ? path : "")), setter->value));
        all->anything |= inputs.anything;
        EACH (Model *, parent, inputs.parents) {
            PUSH(&effects->arena, all->parents, *parent);
        }
        for (uint32_t i = 0;
             !activity->is_routine && i < (is_script(effects) ? 1 : activity->owners.count); i++) {
            void **slot = map_slot(&effects->arena, &setting->earliest,
                                   is_script(effects) ? map_key(activity->text.source)
                                                      : map_key(activity->owners.items[i]));
            *slot = *slot ? *slot : setter;
        }
    }
    all->digest = several ? by_place : setting->setters.items[0].value;
    return !hash_is_zero(all->digest);
}

static void apply_setting(Effects *effects, Setting *setting) {
    Inputs all = {0};
    if (!weigh_setters(effects, setting, &all)) {
        return;
    }
    const Setter *shown = setting->setters.items;
    bool one_session = true;
    bool only_creations = true;
    EACH (const Setter, setter, setting->setters) {
        shown = setter->use->rereads || shown->use->restores ? setter : shown;
        only_creations &= text_is(span_text(setter->use->at), "create");
        const Activity *first = setting->setters.items[0].activity;
        one_session &= is_script(effects)
                           ? setter->activity->text.source == first->text.source
                           : setter->activity == first || setting->earliest.count == 1;
    }
    bool catalogs = name_is(setting->name, CATALOG_IN_USE);
    bool is_path = catalogs || name_is(setting->name, SCHEMA_IN_USE);
    const char *what =
        text_format(effects->worker->arena, "%s that sets %s",
                    only_creations && is_path ? "the CREATE" : "statement", setting->name->text);
    EACH (Model *, entry, effects->project->models) {
        Model *model = *entry;
        if ((!model_is_built(model) && !model_property(model, "statement")) ||
            is_its_own(effects, setting, model, one_session) ||
            (model->statements.count && !setting->mixed &&
             makes_its_own(effects, setting, model)) ||
            (is_path && !model_leans(effects, model, catalogs))) {
            continue;
        }
        Inputs own = all;
        own.digest =
            is_script(effects) ? hash_pair(all.digest, value_before(setting, model)) : all.digest;
        effects_give(effects, model, what, &own, shown->use->at);
        if (shown->use->rereads && model_is_built(model)) {
            model_make_opaque(effects->worker->arena, model, SEVERITY_NOTE, "setting",
                              span_origin(shown->use->at), SETTING_CHANGES_READING, NULL);
        }
    }
}

void sessions_apply(Effects *effects) {
    Settings settings = {0};
    Map by_name = {0};
    EACH (Activity *, activity, effects->activities) {
        EACH (const Use, use, (*activity)->uses) {
            if (use->kind != USE_SETTING || ((*activity)->global && !is_script(effects))) {
                continue;
            }
            bool apart = settings.count < MOST_APART || map_get(&by_name, map_key(use->name));
            const Name *name =
                apart ? use->name : intern_string(effects->worker, "one of many settings");
            void **slot = map_slot(&effects->arena, &by_name, map_key(name));
            if (!*slot) {
                *slot = arena_copy(&effects->arena, &(Setting){.name = name, .mixed = !apart},
                                   sizeof(Setting));
                PUSH(&effects->arena, settings, *slot);
            }
            PUSH(&effects->arena, ((Setting *)*slot)->setters,
                 (Setter){use->at, *activity, use, {0}});
        }
    }
    SORT(settings, compare_settings);
    EACH (Setting *, setting, settings) {
        apply_setting(effects, *setting);
    }
}
