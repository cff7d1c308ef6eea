// Gathers the project's statements, and finds what each uses.
#include "base/sieve.h"
#include "project/effects/state.h"
#include "sql/functions.h"

enum {
    DEEPEST_STRING = 3,
    TELLING_LETTERS = 4,
};

// ---- Most queries use nothing, which a quick scan of their words shows.

// What must stand beside a word for it to tell of a use.
typedef enum {
    SIGN_NONE = 1 << 0,
    SIGN_CALLED = 1 << 1,    // f(
    SIGN_EXTENSION = 1 << 2, // .csv
    SIGN_QUALIFIES = 1 << 3, // sys.
    SIGN_FORMAT = 1 << 4,    // csv.`
} Sign;

typedef struct {
    Effects *effects;
    const Project *other;
    Sieve sieve;
    Map signs; // a word to its Signs
} Prefilter;

typedef struct {
    Worker *worker;
    const Prefilter *prefilter;
    const char *start;
} WordScan;

static void add_telling(Prefilter *prefilter, Text words, Sign sign) {
    Effects *effects = prefilter->effects;
    for (Text word; (word = word_take(&words)).length;) {
        sieve_add(&prefilter->sieve, word);
        void **slot =
            map_slot(&effects->arena, &prefilter->signs, map_key(intern(effects->worker, word)));
        *slot = *slot ? *slot : NEW(&effects->arena, unsigned);
        *(unsigned *)*slot |= sign;
    }
}

static void prefilter_start(Prefilter *prefilter) {
    Effects *effects = prefilter->effects;
    prefilter->sieve = sieve_new(&effects->arena, 0, TELLING_LETTERS);
    add_telling(prefilter,
                text_of(SEQUENCE_WORDS " " CATALOG_TABLES " " PATH_WORDS " " CATALOG_PREFIXES
                                       " read_ set_config next previous show"),
                SIGN_NONE);
    add_telling(prefilter, text_of(FILE_FUNCTIONS " " CATALOG_FUNCTIONS " table"), SIGN_CALLED);
    add_telling(prefilter, text_of(DATA_EXTENSIONS), SIGN_EXTENSION);
    add_telling(prefilter, text_of(CATALOG_SCHEMAS), SIGN_QUALIFIES);
    add_telling(prefilter, text_of(PATH_FORMATS), SIGN_FORMAT);
    Buffer calls = {0};
    function_list(effects->project->dialect, FUNCTION_NAMES_TABLES, &calls);
    add_telling(prefilter, buffer_text(&calls), SIGN_CALLED);
    buffer_free(&calls);
}

static bool tells_nothing(Text rest, void *context) {
    const WordScan *scan = context;
    Text word = word_take(&rest);
    const Name *name = intern(scan->worker, word)->lower;
    const char *bar = memchr(word.data, '_', word.length);
    const unsigned *signs = map_get(&scan->prefilter->signs, map_key(name));
    if (!signs) {
        return !bar || !word_is_among((Text){word.data, (size_t)(bar + 1 - word.data)},
                                      CATALOG_PREFIXES " read_");
    }
    while (rest.length && (ascii_is_space(*rest.data) || strchr("\"`]", *rest.data))) {
        rest = (Text){rest.data + 1, rest.length - 1};
    }
    unsigned found = SIGN_NONE | (text_starts_with(rest, "(") ? SIGN_CALLED : 0) |
                     (word.data > scan->start && word.data[-1] == '.' ? SIGN_EXTENSION : 0) |
                     (text_starts_with(rest, ".") ? SIGN_QUALIFIES : 0) |
                     (text_starts_with(rest, ".`") ? SIGN_FORMAT : 0);
    return !(*signs & found);
}

static bool is_self_contained(Worker *worker, const Prefilter *prefilter, const Model *model) {
    const Model *twin = prefilter->other ? project_find_id(prefilter->other, model->id) : NULL;
    if (twin && twin->self_contained && hash_equal(twin->definition, model->definition)) {
        return true;
    }
    EACH (const Statement, statement, model->statements) {
        Text text = span_text(statement->text);
        if (statement->role <= STATEMENT_BRANCH &&
            ((model->dialect->stages && memchr(text.data, '@', text.length)) ||
             !sieve_scan(&prefilter->sieve, text, tells_nothing,
                         &(WordScan){worker, prefilter, text.data}))) {
            return false;
        }
    }
    return true;
}

static void prefilter_task(Worker *worker, void *context, size_t index) {
    const Prefilter *prefilter = context;
    Model *model = prefilter->effects->project->models.items[index];
    model->self_contained = is_self_contained(worker, prefilter, model);
}

// ---- The others, and all that are no query, are read lexeme by lexeme.

static bool has_body(Cursor cursor) {
    if (cursor_at(&cursor, "do begin declare if while for exec execute else")) {
        return true;
    }
    bool defines = cursor_take(&cursor, "create alter");
    for (int i = 0; defines && i < 8 && !cursor_at(&cursor, "table view as ("); i++) {
        if (cursor_take(&cursor, "function procedure proc trigger task event")) {
            return true;
        }
        cursor_next(&cursor);
    }
    return false;
}

static void find_uses(Place place, unsigned strings) {
    bool body = place.activity->has_body;
    Cursor *cursor = &place.cursor;
    for (bool first = true; !cursor_done(cursor); cursor_next(cursor), first = false) {
        place.starts = first || cursor_follows(cursor, "; \\") ||
                       (body && cursor_follows(cursor, "begin then else loop do"));
        place.verb = place.starts ? cursor_text(cursor) : place.verb;
        place.in_body |= body && !first;
        if (cursor->current.kind == LEXEME_NUMBER ||
            (cursor->current.kind == LEXEME_SYMBOL && !cursor_at(cursor, "@"))) {
            continue;
        }
        paths_find(&place);
        if (cursor_at_name(cursor)) {
            sequences_find(&place);
            catalog_find(&place);
            sessions_find(&place);
            objects_find(&place);
            unseen_find(&place);
        } else if (cursor->current.kind == LEXEME_STRING && strings &&
                   memchr(cursor_text(cursor).data, ' ', cursor_text(cursor).length)) {
            Place inside = place;
            inside.cursor = cursor_inside(cursor);
            // 'UPDATE ' || name || ' SET v = 1' makes no setting.
            inside.runs &=
                body && !(cursor_follows(cursor, "|| + ,") && cursor_at(&inside.cursor, "set"));
            find_uses(inside, strings - 1);
        }
    }
}

static void find_task(Worker *worker, void *context, size_t index) {
    const Effects *effects = context;
    Activity *activity = effects->activities.items[index];
    Place place = {.project = effects->project,
                   .activity = activity,
                   .cursor = cursor_over(worker, activity->dialect, activity->text),
                   .runs = !activity->is_query && !activity->is_python};
    if (activity->is_strings) {
        use_add(&place, USE_EXECUTE, NULL);
        return;
    }
    activity->has_body = place.runs && has_body(place.cursor);
    find_uses(place, DEEPEST_STRING);
}

// ---- Gathering

static Activity *activity_of(Effects *effects, Map *known, Span text, const Dialect *dialect,
                             Model *owner) {
    void **slot = map_slot(&effects->arena, known, map_key(span_text(text).data));
    if (!*slot) {
        *slot = arena_copy(&effects->arena, &(Activity){.text = text, .dialect = dialect},
                           sizeof(Activity));
        PUSH(&effects->arena, effects->activities, *slot);
    }
    Activity *activity = *slot;
    Models *owners = &activity->owners;
    if (owner && !(owners->count && owners->items[owners->count - 1] == owner)) {
        PUSH(&effects->arena, *owners, owner);
    }
    return activity;
}

// A table that is kept in files of its own says where. dbt-duckdb otherwise names one after it.
static void gather_locations(Effects *effects, Map *known, Model *model) {
    Arena *arena = effects->worker->arena;
    EACH (const Property, property, model->properties) {
        Text value = span_text(property->value);
        const char *options = NULL;
        if (property->effect == EFFECT_METADATA) {
            continue;
        }
        if (!strcmp(property->key, "location")) {
            options =
                text_format(arena, strchr("'\"", *value.data) ? "location %.*s" : "location '%.*s'",
                            TEXT_ARGS(value));
        } else if (!strcmp(property->key, "physical_properties") &&
                   text_has_word(value, "path " PATH_WORDS)) {
            options = text_format(arena, "(%.*s)", TEXT_ARGS(value));
        } else if (!strcmp(property->key, "materialized") && text_is(value, "external") &&
                   model->table.name && !model_property(model, "location")) {
            const Property *format = model_property(model, "format");
            options =
                text_format(arena, "location '%s.%.*s'", model->table.name->text,
                            TEXT_ARGS(format ? span_text(format->value) : text_of("parquet")));
        }
        if (options) {
            Source *source = source_new(arena, model->at.source ? model->at.source->path : NULL,
                                        text_of(text_format(arena, "create table %s", options)));
            activity_of(effects, known, span_of(source), model->dialect, model)->is_query = true;
        }
    }
}

static void gather_model(Effects *effects, Map *known, Model *model) {
    EACH (const Statement, statement, model->statements) {
        bool query = statement->role <= STATEMENT_BRANCH;
        if (statement->text.source && statement->role != STATEMENT_AUDIT &&
            !(query && model->self_contained)) {
            Activity *activity =
                activity_of(effects, known, statement->text, model->dialect, model);
            const char *path = statement->text.source->path;
            activity->is_query |= query;
            activity->is_python = (query && model->language == LANGUAGE_PYTHON) ||
                                  (path && path_has_extension(path, ".py"));
        }
    }
    if (effects->project->kind != PROJECT_PLAIN) {
        gather_locations(effects, known, model);
    }
}

// A routine is an activity already. A whole script is none that runs, and only serves as an input.
static Activity *context_of(Effects *effects, Map *known, Span text) {
    Activity *routine = map_get(known, map_key(span_text(text).data));
    if (routine && routine->is_routine && routine->text.end == text.end) {
        return routine;
    }
    void **slot = map_slot(&effects->arena, known, map_key(text.source));
    Activity script = {.text = text, .dialect = effects->project->dialect, .is_unmodelled = true};
    return *slot = *slot ? *slot : arena_copy(&effects->arena, &script, sizeof script);
}

static void gather(Effects *effects) {
    Project *project = effects->project;
    Map known = {0};
    EACH (Model *, model, project->models) {
        gather_model(effects, &known, *model);
    }
    EACH (const ProjectFunction, function, project->functions) {
        if (function->definition.source) {
            Activity *activity =
                activity_of(effects, &known, function->definition, project->dialect, NULL);
            activity->is_routine = true;
            PUSH(effects->worker->arena, activity->names, function->name);
        }
    }
    EACH (const LooseStatement, loose, project->loose) {
        const Model *kept = loose->owner ? project_find_id(project, loose->owner->id) : NULL;
        Activity *activity = activity_of(effects, &known, loose->text, project->dialect,
                                         kept ? project->models.items[kept->index] : NULL);
        activity->is_loose = !kept;
        activity->global = loose->global;
        activity->is_temporary = loose->temporary;
        activity->is_unmodelled = loose->unmodelled;
        activity->is_strings = loose->is_strings;
        activity->is_query |= loose->is_strings; // its owner stands for what it reads
        activity->context =
            loose->context.source ? context_of(effects, &known, loose->context) : NULL;
        if (loose->defines) {
            PUSH(effects->worker->arena, activity->names, loose->defines);
        }
    }
}

static int compare_definers(const void *left, const void *right) {
    return compare_spans(((const Definer *)left)->text, ((const Definer *)right)->text);
}

static void index_definitions(Effects *effects) {
    Definers all = {0};
    EACH (Activity *, activity, effects->activities) {
        if ((*activity)->names.count) {
            PUSH(&effects->arena, all, (Definer){(*activity)->text, *activity});
        }
    }
    SORT(all, compare_definers);
    EACH (const Definer, definer, all) {
        EACH (const Name *, name, definer->activity->names) {
            void **slot = map_slot(&effects->arena, &effects->definitions, map_key(*name));
            Definers *named = *slot = *slot ? *slot : NEW(&effects->arena, Definers);
            PUSH(&effects->arena, *named, *definer);
        }
    }
}

void effects_apply(Pool *pool, Project *project, DataRoots roots, const Project *other) {
    if (project->effects_applied) {
        return;
    }
    project->effects_applied = true;
    Effects effects = {.worker = pool_worker(pool), .project = project, .roots = roots};
    Prefilter prefilter = {.effects = &effects, .other = other};
    prefilter_start(&prefilter);
    pool_run(pool, project->models.count, prefilter_task, &prefilter);
    gather(&effects);
    pool_run(pool, effects.activities.count, find_task, &effects);
    index_definitions(&effects);
    states_apply(&effects);
    objects_apply_order(&effects);
    files_apply(&effects);
    sequences_apply(&effects);
    sessions_apply(&effects);
    objects_apply(&effects);
    unseen_apply(&effects);
    catalog_apply(&effects);
    effects_finish(&effects);
    arena_free(&effects.arena);
}
