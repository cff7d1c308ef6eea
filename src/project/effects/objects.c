// A statement that is not modelled may make or change something that others use by its name: a
// variable, an attached database, a stage, a file format, a whole schema. Where a function or a
// type is defined in several files, their order counts too.
#include "project/effects/state.h"

enum {
    LONGEST_HEAD = 12, // in lexemes
    LONGEST_ALIASING = 40,
};

// The loaders follow these, or they change no data.
#define KNOWN_KINDS                                                                                \
    "table view function macro procedure proc aggregate trigger index statistics rule role user "  \
    "group login session system account default publication subscription warehouse task event "    \
    "secret"
#define KIND_WORDS                                                                                 \
    "or replace alter if not exists temp temporary transient secure external foreign public "      \
    "stage file format server data source wrapper text search configuration dictionary masking "   \
    "row access policy aggregation projection tag type domain sequence collation schema database " \
    "catalog extension partition scheme connection volume location named collection pipe storage " \
    "integration scoped credential master key"

static void add_object(const Place *place, const Name *name) {
    PUSH(place->cursor.worker->arena, place->activity->names, name);
    use_add(place, USE_OBJECT, name);
}

// ATTACH 'data/ref.duckdb' is called ref, unless it has an alias.
static void find_attached(const Place *place, Cursor cursor) {
    Cursor path = cursor;
    while (!cursor_done(&path) && path.current.kind != LEXEME_STRING) {
        cursor_next(&path);
    }
    if (cursor_seek(&cursor, "as") && cursor_take(&cursor, "as") && cursor_at_name(&cursor)) {
        add_object(place, cursor_word(&cursor));
    } else if (!cursor_done(&path)) {
        Text value = span_text(
            lexeme_value(path.worker->arena, path.dialect, path.rest.source, path.current));
        const char *name = path_name(text_copy(path.worker->scratch, value));
        add_object(place, intern(path.worker, (Text){name, strcspn(name, ".")})->lower);
    }
}

// ALTER SCHEMA a RENAME TO b, SWAP WITH, CREATE DATABASE b CLONE a, COPY FROM DATABASE a TO b
static bool find_aliases(const Place *place, Cursor cursor) {
    Cursor ahead = cursor;
    bool of_container = false;
    bool aliases = cursor_at(&place->cursor, "rename exchange copy import");
    for (int i = 0;
         i < LONGEST_ALIASING && !cursor_done(&ahead) && !cursor_at(&ahead, "; ( table view");
         i++) {
        of_container |= i < 4 && cursor_at(&ahead, "schema database catalog") &&
                        ahead.current.kind == LEXEME_WORD;
        aliases |= cursor_at(&ahead, "rename swap clone template modify copy");
        cursor_next(&ahead);
    }
    for (; of_container && aliases && cursor.current.start < ahead.current.start;
         cursor_next(&cursor)) {
        Cursor next = cursor_after(cursor);
        if (cursor_at_name(&cursor) && !cursor_at(&next, ".") &&
            cursor_follows(
                &cursor, "schema database catalog exists to with clone template = of into and .") &&
            !cursor_at(&cursor, "if template")) {
            add_object(place, cursor_word(&cursor));
            use_add(place, USE_ALIAS, cursor_word(&cursor));
        }
    }
    return of_container && aliases;
}

static void find_named(const Place *place, Cursor cursor) {
    bool plain_container = false;
    for (int i = 0; i < LONGEST_HEAD && cursor_at(&cursor, KIND_WORDS); i++) {
        Cursor next = cursor_after(cursor);
        if (cursor_at(&next, ". ; ( =") || cursor_done(&next)) {
            break; // it is the name
        }
        plain_container |=
            cursor_at(&cursor, "schema database") && cursor_follows(&cursor, "create");
        cursor = next;
    }
    Target target;
    if (!cursor_at(&cursor, KNOWN_KINDS " materialized unique clustered nonclustered unlogged") &&
        cursor_take_target(&cursor, &target) &&
        !(plain_container && (cursor_done(&cursor) || cursor_at(&cursor, "; authorization"))) &&
        !cursor_at(&cursor, KNOWN_KINDS " owner")) {
        add_object(place, target.table.name->lower);
    }
}

// DuckDB's index of main.t is the schema fts_main_t.
static void find_text_index(const Place *place, Cursor cursor) {
    Cursor inside = cursor_inside(&cursor);
    Target table;
    if (cursor_take_target(&inside, &table)) {
        const char *name = text_format(cursor.worker->scratch, "fts_%s_%s",
                                       table.table.schema ? table.table.schema->text : "main",
                                       table.table.name->text);
        add_object(place, intern_string(cursor.worker, name)->lower);
    }
}

void objects_find(const Place *place) {
    Cursor cursor = place->cursor;
    const Activity *activity = place->activity;
    // Of the temporary tables, the loader hands on those whose name other files use too.
    if (activity->is_temporary && !activity_has_use(activity, USE_OBJECT)) {
        use_add(place, USE_OBJECT, activity->names.items[0]);
    }
    // Redshift's CREATE MODEL m FROM ... FUNCTION f
    if (place->runs && place->starts && cursor_take_phrase(&cursor, "create model")) {
        Target function;
        if (cursor_seek(&cursor, "function ;") && cursor_take(&cursor, "function") &&
            cursor_take_target(&cursor, &function)) {
            add_object(place, function.table.name->lower);
        }
        cursor = place->cursor;
    }
    bool is_own = !activity->is_loose && activity->owners.count &&
                  place->project->kind == PROJECT_PLAIN; // of a table
    if (!place->runs || !place->starts || is_own || (activity->names.count && !place->in_body) ||
        activity->is_routine) {
        return;
    }
    if (cursor_take(&cursor, "attach")) {
        find_attached(place, cursor);
    } else if (cursor_take_phrase(&cursor, "pragma create_fts_index (") &&
               cursor.current.kind == LEXEME_STRING) {
        find_text_index(place, cursor);
    } else if (cursor_take(&cursor, "create alter drop rename exchange copy import") &&
               !find_aliases(place, cursor) && cursor_at(&place->cursor, "create alter drop")) {
        find_named(place, cursor);
    }
}

typedef struct {
    Effects *effects;
    Model *reader;
    NameList containers;
    const char *what;
} Aliasing;

static bool has_container(const Aliasing *aliasing, TableName name) {
    EACH (const Name *const, container, aliasing->containers) {
        if (model_is_in(&(Model){.table = name}, *container)) {
            return true;
        }
    }
    return false;
}

static void note_reference(const Cursor *cursor, void *context) {
    const Aliasing *aliasing = context;
    Cursor rest = *cursor;
    Target target;
    if (cursor_follows(cursor, ".") || !cursor_take_target(&rest, &target) ||
        !has_container(aliasing, target.table)) {
        return;
    }
    Effects *effects = aliasing->effects;
    const Model *meant =
        project_find_table(effects->worker, &effects->arena, effects->project, target.table).model;
    Models same_named = effects_models_named(effects, target.table.name);
    EACH (Model *, other, same_named) {
        if (*other == meant || *other == aliasing->reader ||
            !(has_container(aliasing, (*other)->table) || !(*other)->table.schema)) {
            continue;
        }
        effects_add_side_input(effects, aliasing->reader, *other, aliasing->what, true);
        if (meant && meant != aliasing->reader) { // so which columns it has is not known either
            model_make_opaque(
                effects->worker->arena, aliasing->reader, SEVERITY_NOTE, "search-path",
                span_origin(target.at),
                "it reads a table whose schema or database is renamed, swapped or cloned", NULL);
        }
    }
}

static void apply_aliases(Effects *effects, const Activity *activity, Models users) {
    Aliasing aliasing = {.effects = effects};
    EACH (const Use, use, activity->uses) {
        if (use->kind == USE_ALIAS) {
            PUSH(&effects->arena, aliasing.containers, use->name);
            aliasing.what = text_format(effects->worker->arena, "the renaming or copying of %s",
                                        aliasing.containers.items[0]->text);
        }
    }
    for (uint32_t i = 0; aliasing.what && i < users.count && effects_may_spend(effects, 1); i++) {
        aliasing.reader = users.items[i];
        EACH (const Statement, statement, aliasing.reader->statements) {
            if (statement->role != STATEMENT_AUDIT) {
                cursor_walk(cursor_over(effects->worker, aliasing.reader->dialect, statement->text),
                            false, note_reference, &aliasing);
            }
        }
    }
}

// All statements that make or change what goes by one name.
typedef struct {
    const Use *first;
    Activities statements;
    Map earliest;    // a script to its first such statement
    bool one_script; // holds them all
    bool all_global;
} Object;

// A script that sets the variable before it uses it, or that holds all such statements, has it
// already.
static bool has_its_own(const Object *object, const Model *model) {
    EACH (const Statement, statement, model->statements) {
        const Activity *own = map_get(&object->earliest, map_key(statement->text.source));
        if (!own || (!object->one_script && own->text.start > statement->text.start)) {
            return false;
        }
    }
    return model->statements.count;
}

static int compare_statements(const void *left, const void *right) {
    return compare_spans((*(Activity *const *)left)->text, (*(Activity *const *)right)->text);
}

// Whether it has the name where a table stands, and has no CTE of that name.
static bool reads_table(Effects *effects, const Model *model, const Name *name) {
    bool found = false;
    EACH (const Statement, statement, model->statements) {
        Cursor cursor = cursor_over(effects->worker, model->dialect, statement->text);
        bool named = false;
        for (Target table; !cursor_done(&cursor); cursor_next(&cursor)) {
            Cursor after = cursor;
            if (cursor_at_name(&cursor) &&
                cursor_follows(&cursor, "with recursive from join using table into update ,") &&
                cursor_take_target(&after, &table) && table.table.name->lower == name) {
                if (!table.table.schema && cursor_take_phrase(&after, "as (") &&
                    !cursor_follows(&cursor, "table")) {
                    break;
                }
                named |= !cursor_follows(&cursor, ",") || !cursor_at(&after, "from as =");
            }
        }
        found |= named;
    }
    return found;
}

static void apply_object(Effects *effects, Object *object) {
    const Name *name = object->first->name;
    SORT(object->statements, compare_statements);
    object->one_script = object->all_global = true;
    EACH (Activity *, entry, object->statements) {
        Activity *activity = *entry;
        if (activity->is_loose && !map_get(&object->earliest, map_key(activity->text.source))) {
            *map_slot(&effects->arena, &object->earliest, map_key(activity->text.source)) =
                activity;
        }
        object->one_script &=
            activity->is_loose && activity->text.source == object->statements.items[0]->text.source;
        object->all_global &= activity->global;
    }
    Models users = effects_users(effects, (NameList){&name, 1, 0}, false);
    const char *what = text_format(effects->worker->arena, "statement that defines %s", name->text);
    Inputs inputs = {0};
    EACH (Model *, user, users) {
        bool temporary = object->statements.items[0]->is_temporary;
        if (has_its_own(object, *user) || (temporary && !reads_table(effects, *user, name))) {
            continue;
        }
        if (temporary) {
            model_make_opaque(effects->worker->arena, *user, SEVERITY_NOTE, "temporary-table",
                              span_origin(object->first->at),
                              "a temporary table of another file may hide a table that it names",
                              NULL);
        }
        inputs = hash_is_zero(inputs.digest) ? effects_inputs(effects, object->statements, false)
                                             : inputs;
        if (!object->all_global || effects->project->kind == PROJECT_PLAIN ||
            inputs.parents.count || inputs.anything) {
            effects_give(effects, *user, what, &inputs, object->first->at);
        }
    }
    EACH (Activity *, activity, object->statements) {
        apply_aliases(effects, *activity, users);
    }
}

void objects_apply(Effects *effects) {
    VECTOR(Object *) objects = {0};
    Map by_name = {0};
    EACH (Activity *, activity, effects->activities) {
        EACH (const Use, use, (*activity)->uses) {
            void **slot = use->kind == USE_OBJECT
                              ? map_slot(&effects->arena, &by_name, map_key(use->name))
                              : NULL;
            if (slot && !*slot) {
                *slot = arena_copy(&effects->arena, &(Object){.first = use}, sizeof(Object));
                PUSH(&effects->arena, objects, *slot);
            }
            if (slot) {
                PUSH(&effects->arena, ((Object *)*slot)->statements, *activity);
            }
        }
    }
    EACH (Object *, object, objects) {
        apply_object(effects, *object);
    }
}

// A function or a type may be defined again in a later file, so a user's place among those counts.
void objects_apply_order(Effects *effects) {
    for (uint32_t i = 0; effects->project->kind == PROJECT_PLAIN && i < effects->activities.count;
         i++) {
        const Activity *activity = effects->activities.items[i];
        Cursor cursor = cursor_over(effects->worker, activity->dialect, activity->text);
        bool is_type = cursor_take(&cursor, "create alter") && cursor_at(&cursor, "type domain");
        const Definers *all = activity->names.count && (activity->is_routine || is_type)
                                  ? definers_of(effects, activity)
                                  : NULL;
        if (!all || all->items[0].activity != activity ||
            all->items[all->count - 1].text.source == activity->text.source) {
            continue;
        }
        Inputs inputs = {0};
        EACH (const Definer, definer, *all) {
            PUSH(&effects->arena, inputs.turns, (Turn){definer->text, {0}});
        }
        const char *what =
            text_format(effects->worker->arena, "its place among the definitions of %s",
                        activity->names.items[0]->text);
        Models users = effects_users(effects, (NameList){activity->names.items, 1, 0}, true);
        EACH (Model *, user, users) {
            effects_give(effects, *user, what, &inputs, activity->text);
        }
    }
}
