// Which state of a table a script reads, where the writes to it are in several files or do not name
// it: they fire a trigger, call a procedure, or cascade. Files count in the order of their paths.
#include "project/effects/state.h"

enum {
    STEPS_FOR_AN_EVENT = 32,
    STEPS_FOR_A_PLACE = 2, // a search among the events
    LONGEST_HEAD = 8,      // in lexemes
};

// A statement that changes the table.
typedef struct {
    Span text;
    const Name *trigger; // that it fires, or NULL
    bool creates;
    uint32_t listed;   // its place among the table's statements and properties
    Hash so_far;       // of it and those before it
    uint32_t reshapes; // how many of those may change the table's columns
} Event;

// The table itself, or one whose changes reach it by a trigger.
typedef struct {
    const Model *table;
    const Name *trigger;
} StateCause;

typedef struct {
    Effects *effects;
    Arena arena;
    Map seen;
    VECTOR(Event) events;
    VECTOR(StateCause) causes;
    uint32_t start; // how many events come before the table can exist
} History;

static void add_cause(History *history, const Model *table, const Name *trigger) {
    if (set_add(&history->arena, &history->seen, map_key(table))) {
        PUSH(&history->arena, history->causes, (StateCause){table, trigger});
    }
}

// The cursor is before the trigger's name, and its table follows one of `words`.
static void add_trigger(History *history, Cursor cursor, const char *words) {
    Target trigger;
    Target table;
    cursor_take_phrase(&cursor, "if not exists");
    for (bool named = cursor_take_target(&cursor, &trigger); named && !cursor_done(&cursor);) {
        Cursor ahead = cursor;
        if (cursor_follows(&cursor, words) && cursor_take_target(&ahead, &table)) {
            Models tables = effects_models_named(history->effects, table.table.name);
            EACH (Model *, each, tables) {
                add_cause(history, *each, trigger.shown);
            }
            named = cursor_follows(&cursor, "from");
        }
        cursor_next(&cursor);
    }
}

// Moves to the word that says what a CREATE or an ALTER is about, if that is one of `kinds`.
static bool seek_kind(Cursor *cursor, const char *kinds) {
    bool defines = cursor_take(cursor, "create alter");
    for (int i = 0; defines && i < LONGEST_HEAD && !cursor_at(cursor, "table view as ("); i++) {
        if (cursor_at(cursor, kinds)) {
            return true;
        }
        cursor_next(cursor);
    }
    return false;
}

// It runs where it is called, and its callers are statements of the same models.
static bool is_routine(Cursor cursor) {
    return seek_kind(&cursor, "function procedure proc macro");
}

static void add_event(History *history, StateCause cause, Span text) {
    Cursor cursor = cursor_over(history->effects->worker, cause.table->dialect, text);
    bool creates = cursor_at(&cursor, "create") && cause.table == history->causes.items->table;
    if (is_routine(cursor)) {
        return;
    }
    if (seek_kind(&cursor, cursor.dialect->views_are_triggers ? "materialized" : "trigger rule")) {
        const char *before_table = cursor_at(&cursor, "trigger") ? "on"
                                   : cursor_at(&cursor, "rule")  ? "to"
                                                                 : "from";
        cursor_next(&cursor);
        cursor_take(&cursor, "view");
        add_trigger(history, cursor, before_table);
    }
    if (set_add(&history->arena, &history->seen, map_key(span_text(text).data))) {
        PUSH(&history->arena, history->events,
             (Event){text,
                     cause.trigger,
                     creates && text.source == cause.table->at.source &&
                         text.start == cause.table->at.start,
                     history->events.count,
                     {0},
                     0});
    }
}

// It runs where its routine is called.
static bool is_in_routine(const Model *model, const Statement *statement) {
    const Source *source = statement->text.source;
    EACH (const Property, property, model->properties) {
        Span at = property->at;
        if (statement->repeats && property_is_write(property) && source->origin == at.source) {
            uint32_t start = span_traced_to(statement->text, at.source).start;
            if (start >= at.start && start < at.end) {
                return true;
            }
        }
    }
    return false;
}

static int compare_events(const void *left, const void *right) {
    return compare_spans(((const Event *)left)->text, ((const Event *)right)->text);
}

// Returns false if the loader has already placed every reader among them.
static bool find_events(History *history, const Model *model) {
    add_cause(history, model, NULL);
    bool unplaced = false;
    for (uint32_t i = 0; i < history->causes.count; i++) {
        StateCause cause = history->causes.items[i];
        if (i && !effects_may_spend(history->effects,
                                    (size_t)STEPS_FOR_AN_EVENT * cause.table->statements.count)) {
            break;
        }
        EACH (const Statement, statement, cause.table->statements) {
            if (!is_in_routine(cause.table, statement)) {
                add_event(history, cause, statement->text);
            }
            unplaced |= statement->role != STATEMENT_QUERY;
        }
        EACH (const Property, property, cause.table->properties) {
            if (property_is_write(property)) {
                add_event(history, cause, property->at);
            }
        }
    }
    add_event(history, history->causes.items[0], model->at);
    EACH (const Event, event, history->events) {
        unplaced |= event->text.source != model->at.source || event->trigger;
    }
    SORT(history->events, compare_events);
    return unplaced && history->events.count > 1;
}

static void add_texts(Arena *arena, const Model *model, Spans *texts) {
    EACH (const Statement, statement, model->statements) {
        PUSH(arena, *texts, statement->text);
    }
    EACH (const Property, property, model->properties) {
        if (property_is_write(property)) {
            PUSH(arena, *texts, property->at);
        }
    }
}

// A view reads rows when it is read, but may fix its columns when it is made.
static void place_reader(History *history, const Model *table, Model *reader) {
    Effects *effects = history->effects;
    const Event *events = history->events.items;
    uint32_t count = history->events.count;
    const Event *next = NULL;
    Hash places = {0};
    Spans texts = {0};
    add_texts(&history->arena, reader, &texts);
    EACH (const Span, text, texts) {
        uint32_t before = spans_before(events, count, sizeof(Event), *text);
        bool is_view = reader->storage == STORAGE_VIEW && reader->statements.count == 1 &&
                       !model_property(reader, "statement");
        // A reader that comes before the table itself is run in another order.
        if (before > history->start && before < count &&
            (!is_view || events[before - 1].reshapes < events[count - 1].reshapes) &&
            !map_get(&history->seen, map_key(span_text(*text).data)) &&
            !is_routine(cursor_over(effects->worker, reader->dialect, *text))) {
            next = next ? next : &events[before];
            places = hash_pair(places, is_view ? hash_number(events[before - 1].reshapes)
                                               : events[before - 1].so_far);
        }
    }
    if (next) {
        const char *key =
            text_format(effects->worker->arena, "its place before a statement that %s %s",
                        next->trigger ? "fires the trigger" : "writes",
                        next->trigger ? next->trigger->text : table->name->text);
        effects_add_property(effects, reader, key, places, next->text);
    }
}

static int compare_places(const void *left, const void *right) {
    return compare_spans(*(const Span *)left, *(const Span *)right);
}

// Whether any other statement of a model stands between its first event and its last.
static bool is_interrupted(const History *history, Spans *all) {
    Effects *effects = history->effects;
    if (!all->count) {
        EACH (Model *, model, effects->project->models) {
            add_texts(&effects->arena, *model, all);
        }
        SORT(*all, compare_places);
    }
    Span last = history->events.items[history->events.count - 1].text;
    for (uint32_t i =
             spans_before(all->items, all->count, sizeof(Span), history->events.items->text);
         i < all->count && compare_spans(all->items[i], last) < 0; i++) {
        if (!map_get(&history->seen, map_key(span_text(all->items[i]).data))) {
            return true;
        }
    }
    return false;
}

static void sum_events(History *history, Model *table) {
    Hash so_far = {0};
    Hash order = {0};
    uint32_t reshapes = 0;
    bool in_files = false;
    bool only_adds = true;
    bool dropped = false;
    EACH (Event, event, history->events) {
        Text text = span_text(event->text);
        Text verb = word_take(&text);
        // How the table is first made shows in what is read from it.
        event->so_far = so_far = hash_pair(
            so_far, event->creates ? hash_number(0) : sql_scan_hash(table->dialect, event->text));
        event->reshapes = reshapes +=
            !word_is_among(verb, "insert update delete merge truncate copy with");
        order = hash_pair(order, hash_number(event->listed));
        dropped |= word_is_among(verb, "drop alter rename exec execute");
        Cursor head = cursor_over(history->effects->worker, table->dialect, event->text);
        if (event->creates && !dropped && !text_is(word_take(&text), "or") &&
            !(cursor_seek(&head, "if as (") && cursor_at(&head, "if"))) {
            history->start = (uint32_t)(event - history->events.items);
        }
        in_files |= event->text.source != table->at.source;
        only_adds &= event->creates || text_is(verb, "insert");
    }
    if (in_files && !only_adds && model_is_built(table)) {
        effects_add_property(history->effects, table, "the order of its statements", order,
                             table->at);
    }
}

static void place_readers(History *history, const Model *table) {
    Effects *effects = history->effects;
    Models readers =
        effects_users(effects, (NameList){(const Name **)&table->table.name, 1, 0}, true);
    EACH (Model *, reader, readers) {
        if (*reader != table &&
            effects_may_spend(effects, (size_t)STEPS_FOR_A_PLACE * (*reader)->statements.count)) {
            place_reader(history, table, *reader);
        }
    }
}

void states_apply(Effects *effects) {
    const Project *project = effects->project;
    History history = {.effects = effects};
    Spans statements = {0};
    for (uint32_t i = 0; project->kind == PROJECT_PLAIN && i < project->models.count; i++) {
        Model *model = project->models.items[i];
        const Statement *first = model->statements.items;
        if (model->statements.count <= 1 && !model->properties.count &&
            (!first ||
             (first->text.source == model->at.source && first->text.start == model->at.start))) {
            continue;
        }
        if (effects_may_spend(effects, 0) && find_events(&history, model)) {
            sum_events(&history, model);
            if (is_interrupted(&history, &statements)) {
                place_readers(&history, model);
            }
        }
        arena_reset(&history.arena);
        history = (History){.effects = effects, .arena = history.arena};
    }
    arena_free(&history.arena);
}
