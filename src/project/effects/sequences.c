// What one model draws from a sequence moves what the next one gets.
#include "project/effects/state.h"

enum {
    STEPS_FOR_A_DRAW = 16,
    MOST_PAIRED = 32, // models of one sequence that are each tied to each
};

// After setseed(), random() is such a sequence.
#define SEEDED "random"

void sequences_find(const Place *place) {
    Cursor cursor = place->cursor;
    Target target;
    if (cursor_take_phrase(&cursor, "next value for") ||
        cursor_take_phrase(&cursor, "previous value for")) {
        use_add(place, USE_SEQUENCE,
                cursor_take_target(&cursor, &target) ? target.table.name->lower : NULL);
        return;
    }
    if (cursor_at(&cursor, "setseed")) {
        use_add(place, USE_SEQUENCE, intern_string(cursor.worker, SEEDED));
        return;
    }
    const Name *name = cursor_word(&cursor);
    cursor_next(&cursor);
    if (cursor_take_phrase(&cursor, ". nextval") || cursor_take_phrase(&cursor, ". currval")) {
        if (!cursor_at(&cursor, "(")) {
            use_add(place, USE_SEQUENCE, name);
        }
    } else if (cursor_at(&place->cursor, SEQUENCE_WORDS) && cursor_take(&cursor, "(")) {
        Cursor after = cursor_after(cursor);
        name = cursor_at(&after, ") , ::") ? cursor_name_in_string(&cursor) : NULL;
        // In PostgreSQL and DuckDB, a bare name is a column that holds the sequence's.
        if (!name && !cursor.dialect->row_values && cursor_take_target(&cursor, &target) &&
            cursor_at(&cursor, ") ,")) {
            name = target.table.name->lower;
        }
        use_add(place, USE_SEQUENCE, name);
    }
}

// A statement of a model that draws, or one of no model.
typedef struct {
    Span text;
    Model *model;
    Activity *activity;
} Draw;

typedef struct {
    const Name *name;
    Map seen;
    Models models;
    VECTOR(Draw) draws;
} Sequence;

typedef VECTOR(Sequence *) Sequences;

static void add_models(Effects *effects, Sequence *sequence, Models models) {
    EACH (Model *, entry, models) {
        Model *model = *entry;
        bool stored = model->storage != STORAGE_VIEW && model->storage != STORAGE_INLINE;
        bool loaded = model_is_built(model) || model_property(model, "statement");
        if (!stored || !loaded || !set_add(&effects->arena, &sequence->seen, map_key(model))) {
            continue;
        }
        PUSH(&effects->arena, sequence->models, model);
        EACH (const Statement, statement, model->statements) {
            PUSH(&effects->arena, sequence->draws, (Draw){statement->text, model, NULL});
        }
        if (!model->statements.count) {
            PUSH(&effects->arena, sequence->draws, (Draw){model->at, model, NULL});
        }
    }
}

static void add_activity(Effects *effects, Sequence *sequence, Activity *activity) {
    if (!effects_may_spend(effects, STEPS_FOR_A_DRAW) ||
        !set_add(&effects->arena, &sequence->seen, map_key(activity))) {
        return;
    }
    if (activity->is_loose && !activity->is_routine) {
        PUSH(&effects->arena, sequence->draws, (Draw){activity->text, NULL, activity});
    }
    if (!activity->is_loose || activity->names.count) {
        add_models(effects, sequence, effects_affected(effects, activity, true));
    }
}

// A serial column of t draws from t_id_seq, which the table does not name.
static void add_unnamed(Effects *effects, Sequence *sequence) {
    Text name = name_text(sequence->name);
    if (name_is(sequence->name, SEEDED)) {
        add_models(effects, sequence,
                   effects_users(effects, (NameList){&sequence->name, 1, 0}, true));
    }
    for (size_t length = 1; text_ends_with(name, "_seq") && length + strlen("_seq") < name.length;
         length++) {
        Models named =
            name.data[length] == '_'
                ? effects_models_named(effects, intern(effects->worker, (Text){name.data, length}))
                : (Models){0};
        EACH (Model *, model, named) {
            if (text_has_word(span_text((*model)->at), "serial bigserial smallserial identity")) {
                add_models(effects, sequence, (Models){model, 1, 0});
            }
        }
    }
}

static int compare_draws(const void *left, const void *right) {
    const Draw *a = left;
    const Draw *b = right;
    int order = compare_spans(a->text, b->text);
    return order ? order
                 : (int)(a->model ? a->model->index + 1 : 0) -
                       (int)(b->model ? b->model->index + 1 : 0);
}

// Whether one script fills all of `first` before it starts to fill `second`.
static bool comes_before(const Model *first, const Model *second) {
    EACH (const Statement, a, first->statements) {
        EACH (const Statement, b, second->statements) {
            if (a->text.source != b->text.source ||
                (b->role == STATEMENT_QUERY && a->text.start >= b->text.start)) {
                return false;
            }
        }
        if (text_has_word(span_text(a->text),
                          second->table.name->lower->text)) { // it may read that
            return false;
        }
    }
    return first->statements.count && second->statements.count;
}

static void tie_models(Effects *effects, const Sequence *sequence, const char *what) {
    const Models *models = &sequence->models;
    const char *key = text_format(effects->worker->arena, "what else draws from %s", what);
    for (uint32_t i = 0; i < models->count; i++) {
        Model *model = models->items[i];
        if (models->count > MOST_PAIRED) { // a ring, in which each depends on all
            effects_add_side_input(effects, model, models->items[(i + 1) % models->count], what,
                                   false);
            continue;
        }
        Hash others = {0};
        EACH (Model *const, other, *models) {
            if (*other != model && !comes_before(model, *other)) {
                effects_add_side_input(effects, model, *other, what, true);
                others.low += (*other)->id->hash.low;
                others.high += (*other)->id->hash.high;
            }
        }
        if (!hash_is_zero(others)) {
            effects_add_property(effects, model, key, others, model->at);
        }
    }
}

static void apply_sequence(Effects *effects, Sequence *sequence) {
    const char *what =
        !sequence->name ? "a sequence whose name is computed"
        : name_is(sequence->name, SEEDED)
            ? "the seed of random()"
            : text_format(effects->worker->arena, "the sequence %s", sequence->name->text);
    SORT(sequence->draws, compare_draws);
    Activities loose = {0};
    Map turns = {0}; // a model to the hash of who draws before each of its statements
    Hash before = {0};
    const Model *last = NULL;
    EACH (const Draw, draw, sequence->draws) {
        if (draw->activity) {
            PUSH(&effects->arena, loose, draw->activity);
        }
        if (last && draw->model != last) {
            before = hash_pair(before, last->id->hash);
        }
        before = draw->model ? before : hash_pair(before, hash_number(1));
        last = draw->model;
        if (draw->model && !hash_is_zero(before)) {
            *map_slot(&effects->arena, &turns, map_key(draw->model)) =
                arena_copy(&effects->arena, &before, sizeof before);
        }
    }
    Inputs inputs = effects_inputs(effects, loose, true);
    EACH (Model *, model, sequence->models) {
        const Hash *turn = map_get(&turns, map_key(*model));
        if (turn) {
            effects_add_property(effects, *model,
                                 text_format(effects->worker->arena, "its turn at %s", what), *turn,
                                 (*model)->at);
        }
        if (loose.count) {
            effects_give(effects, *model, what, &inputs, loose.items[0]->text);
        }
    }
    tie_models(effects, sequence, what);
}

void sequences_apply(Effects *effects) {
    Sequences sequences = {0};
    Activities unnamed = {0};
    Map by_name = {0};
    EACH (Activity *, activity, effects->activities) {
        EACH (const Use, use, (*activity)->uses) {
            if (use->kind != USE_SEQUENCE) {
                continue;
            }
            if (!use->name) {
                PUSH(&effects->arena, unnamed, *activity);
            }
            void **slot = map_slot(&effects->arena, &by_name, map_key(use->name) | 1);
            if (!*slot) {
                *slot =
                    arena_copy(&effects->arena, &(Sequence){.name = use->name}, sizeof(Sequence));
                PUSH(&effects->arena, sequences, *slot);
            }
            add_activity(effects, *slot, *activity);
        }
    }
    EACH (Sequence *, sequence, sequences) {
        if (!effects_may_spend(effects, 0)) {
            return;
        }
        EACH (Activity *, activity, unnamed) {
            add_activity(effects, *sequence, *activity);
        }
        if ((*sequence)->name) {
            add_unnamed(effects, *sequence);
        }
        apply_sequence(effects, *sequence);
    }
}
