// What a statement depends on.
#include "project/effects/state.h"

typedef struct {
    Effects *effects;
    Arena arena; // for what is not returned
    Map seen;
    Activities all;
    Inputs inputs;
} Closure;

static void add_activities(Closure *closure, Activities activities) {
    EACH (Activity *, activity, activities) {
        if (set_add(&closure->arena, &closure->seen, map_key(*activity))) {
            PUSH(&closure->effects->arena, closure->all, *activity);
        }
    }
}

static void add_parents(Closure *closure, Models parents) {
    EACH (Model *, parent, parents) {
        if (set_add(&closure->arena, &closure->seen, map_key(*parent))) {
            PUSH(&closure->effects->arena, closure->inputs.parents, *parent);
        }
    }
}

// What is not rendered depends on the macros and variables that its model is tied to.
static Hash digest_of(const Activity *activity) {
    Hash digest = sql_scan_hash(activity->dialect, activity->text);
    Text text = span_text(activity->text);
    if (activity->is_query || activity->is_loose || !activity->owners.count ||
        !(memchr(text.data, '{', text.length) || memchr(text.data, '@', text.length))) {
        return digest;
    }
    EACH (const Property, property, activity->owners.items[0]->properties) {
        if (property->effect == EFFECT_ROWS) {
            digest = hash_pair(digest, hash_text(span_text(property->value)));
        }
    }
    return digest;
}

typedef struct {
    Closure direct; // of one statement
    const Activity *activity;
    bool attaches, reads_tables;
} Following;

// A script that sets a variable itself does not get it from another. The last statement that does
// leads on to the one before it.
static void add_definitions(Following *following, const Definers *all, bool elsewhere) {
    Span text = following->activity->text;
    uint32_t before = spans_before(all->items, all->count, sizeof(Definer), text);
    Definer *last = before ? &all->items[before - 1] : NULL;
    if (last && last->text.source == text.source && !last->activity->is_routine) {
        add_activities(&following->direct, (Activities){&last->activity, 1, 0});
    } else if (elsewhere && effects_may_spend(following->direct.effects, all->count)) {
        EACH (Definer, definer, *all) {
            add_activities(&following->direct,
                           (Activities){&definer->activity, !definer->activity->is_local, 0});
        }
    }
}

static void follow_word(const Cursor *cursor, void *context) {
    Following *following = context;
    Closure *direct = &following->direct;
    Effects *effects = direct->effects;
    const Name *word = cursor_word(cursor);
    const NameList *own = &following->activity->names;
    // Where it first names what it defines, it takes nothing from another script.
    bool defines =
        own->count && own->items[0] == word && !following->activity->is_routine &&
        (following->attaches || set_add(&direct->arena, &direct->seen, map_key(word) | 1));
    if (!defines && !set_add(&direct->arena, &direct->seen, map_key(word))) {
        return;
    }
    const Definers *definers = map_get(&effects->definitions, map_key(word));
    if (definers) {
        add_definitions(following, definers, !defines);
    }
    if (following->reads_tables) {
        add_parents(direct, name_among(word, "this this_model")
                                ? following->activity->owners
                                : effects_models_named(effects, word));
    }
}

static void find_direct(Effects *effects, Activity *activity) {
    activity->followed = true;
    activity->digest = digest_of(activity);
    if (activity->is_query) { // its owners stand for all that it reads
        activity->named = activity->owners;
        return;
    }
    Cursor cursor = cursor_over(effects->worker, activity->dialect, activity->text);
    Following following = {
        {.effects = effects},
        activity,
        cursor_at(&cursor, "attach"),
        activity->is_routine || activity->is_unmodelled ||
            text_has_word(span_text(activity->text), "select from create_fts_index") ||
            !cursor_at(&cursor, "set reset use pragma attach declare create alter drop put get")};
    cursor_walk(cursor, true, follow_word, &following);
    activity->used = following.direct.all;
    activity->named = following.direct.inputs.parents;
    arena_free(&following.direct.arena);
}

// Returns false past the limit.
static bool follow(Closure *closure, Activity *activity) {
    if (!activity->followed) {
        find_direct(closure->effects, activity);
    }
    if (!effects_may_spend(closure->effects, 1 + activity->used.count + activity->named.count)) {
        return false;
    }
    add_activities(closure, activity->used);
    add_activities(closure, (Activities){&activity->context, activity->context != NULL, 0});
    add_parents(closure, activity->named);
    return true;
}

Activities effects_closure(Effects *effects, Activities activities) {
    Closure closure = {.effects = effects};
    add_activities(&closure, activities);
    for (uint32_t i = 0; i < closure.all.count && follow(&closure, closure.all.items[i]); i++) {
    }
    arena_free(&closure.arena);
    return closure.all;
}

void inputs_add_tables(Effects *effects, Inputs *inputs, const Use *use) {
    const Models *models = &effects->project->models;
    inputs->anything |= !use->name->length || !effects_may_spend(effects, models->count);
    for (uint32_t i = 0; !inputs->anything && i < models->count; i++) {
        const Name *name = models->items[i]->table.name;
        if (name && text_starts_with(name_text(name->lower), use->name->text)) {
            PUSH(&effects->arena, inputs->parents, models->items[i]);
        }
    }
}

// A database that is attached for writing holds the models that are built in it.
static void add_attached(Closure *closure, const Activity *activity) {
    EACH (const Use, use, activity->uses) {
        if (use->kind == USE_FILE && use->writes && activity->names.count) {
            Models inside = effects_models_in(closure->effects, activity->names.items[0]);
            effects_may_spend(closure->effects, inside.count);
            add_parents(closure, inside);
        }
    }
}

Inputs effects_inputs(Effects *effects, Activities activities, bool catalog) {
    Closure closure = {.effects = effects};
    Inputs *inputs = &closure.inputs;
    add_activities(&closure, activities);
    for (uint32_t i = 0; i < closure.all.count && !inputs->anything; i++) {
        Activity *activity = closure.all.items[i];
        inputs->anything = !follow(&closure, activity);
        inputs->digest = hash_pair(inputs->digest, activity->digest);
        for (uint32_t at = 0; !activity->is_query && at < activity->uses.count; at++) {
            const Use *use = &activity->uses.items[at];
            inputs->anything |= use->kind == USE_CATALOG && (catalog || use->feeds_sql);
            if (use->kind == USE_TABLES) {
                inputs_add_tables(effects, inputs, use);
            } else if (use->kind == USE_FILE && !use->writes) {
                files_add_content(effects, activity, use, inputs);
                add_activities(&closure, files_writers(effects, activity, use));
            }
        }
        if (i < activities.count && catalog) {
            add_attached(&closure, activity);
        }
    }
    inputs_add_order(effects, inputs, closure.all);
    // The digest of the whole project lacks what is in no model.
    for (uint32_t i = 0; inputs->anything && i < closure.all.count; i++) {
        inputs->digest =
            hash_pair(inputs->digest, hash_text(span_text(closure.all.items[i]->text)));
    }
    arena_free(&closure.arena);
    return *inputs;
}
