// What a statement depends on, and making that part of a model.
#include "project/effects/state.h"

enum {
    STEPS_FOR_A_PROPERTY = 8,
    MOST_SIDE_INPUTS = 1 << 18,
};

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

void effects_touch(Effects *effects, Model *model) {
    if (set_add(&effects->arena, &effects->given, map_key(model))) {
        PUSH(&effects->arena, effects->touched, model);
    }
}

void effects_add_property(Effects *effects, Model *model, const char *key, Hash digest, Span at) {
    const Hash parts[] = {model->id->hash, hash_text(text_of(key)), digest};
    if (set_add(&effects->arena, &effects->given, hash_list(parts, COUNT_OF(parts)).low | 1)) {
        const char *value =
            text_format(&effects->arena, "%016llx%016llx", (unsigned long long)digest.high,
                        (unsigned long long)digest.low);
        model_add_property(effects->worker->arena, model, key, text_of(value), EFFECT_ROWS,
                           span_origin(at));
        effects_touch(effects, model);
    }
}

void effects_add_side_input(Effects *effects, Model *model, const Model *parent, const char *what,
                            bool upstream) {
    const Hash parts[] = {model->id->hash, parent->id->hash, hash_number(upstream)};
    if (parent != model && parent->table.name &&
        set_add(&effects->arena, &effects->given, hash_list(parts, COUNT_OF(parts)).low | 1)) {
        PUSH(effects->worker->arena, model->side_inputs,
             (SideInput){parent->table, what, upstream});
        effects->edges++;
        effects_touch(effects, model);
    }
}

void effects_give(Effects *effects, Model *model, const char *what, const Inputs *inputs, Span at) {
    if (!effects_may_spend(effects, STEPS_FOR_A_PROPERTY)) {
        return;
    }
    if (inputs->anything || effects->edges + inputs->parents.count > MOST_SIDE_INPUTS) {
        PUSH(&effects->arena, effects->pending,
             (Pending){model, what, inputs_digest_for(inputs, model), at, false});
    } else {
        effects_add_property(effects, model, what, inputs_digest_for(inputs, model), at);
        const char *through = inputs->parents.count && text_starts_with(text_of(what), "statement ")
                                  ? text_format(effects->worker->arena, "the %s", what)
                                  : what;
        effects_may_spend(effects, inputs->parents.count);
        EACH (Model *const, parent, inputs->parents) {
            effects_add_side_input(effects, model, *parent, through, false);
        }
    }
    model->unknowable |= inputs->unknowable;
}

static Hash digest_by_tokens(const Model *model) {
    Hash digest = model->setting;
    EACH (const Statement, statement, model->statements) {
        digest =
            hash_pair(digest, statement->role <= STATEMENT_BRANCH && model->language == LANGUAGE_SQL
                                  ? sql_scan_hash(model->dialect, statement->text)
                                  : statement->digest);
    }
    return digest;
}

// Of all that the project says. Whatever is built from it is the same if this is.
static Hash project_digest(Effects *effects, bool as_written, bool *unknowable) {
    Inputs all = {.parents = effects->project->models};
    effects->steps = 0;
    inputs_add_order(effects, &all, effects->activities);
    Hash digest = all.digest;
    EACH (Model *const, entry, effects->project->models) {
        const Model *model = *entry;
        const Hash parts[] = {digest, model->id->hash,
                              as_written ? hash_pair(model->definition, model->metadata)
                                         : digest_by_tokens(model)};
        digest = hash_list(parts, COUNT_OF(parts));
        *unknowable |= model->unknowable;
    }
    EACH (Activity *const, activity, effects->activities) {
        if (!(*activity)->owners.count) {
            digest = hash_pair(digest, sql_scan_hash((*activity)->dialect, (*activity)->text));
        }
    }
    return digest;
}

static void rehash_touched(const Effects *effects) {
    EACH (Model *const, model, effects->touched) {
        project_rehash(*model);
    }
}

static void give_up(Effects *effects) {
    effects->steps = 0;
    Inputs files = files_all_content(effects);
    effects->pending.count = 0;
    EACH (Model *, model, effects->project->models) {
        PUSH(&effects->arena, effects->pending,
             (Pending){*model, "the project, in which too much passes outside queries to follow,",
                       files.digest, (*model)->at, true});
        (*model)->unknowable |= files.unknowable;
    }
}

void effects_finish(Effects *effects) {
    if (!effects_may_spend(effects, 0)) {
        give_up(effects);
    }
    rehash_touched(effects);
    Hash digests[2] = {0};
    bool unknowable = false;
    EACH (const Pending, pending, effects->pending) {
        if (hash_is_zero(digests[pending->as_written])) {
            digests[pending->as_written] =
                project_digest(effects, pending->as_written, &unknowable);
        }
    }
    EACH (const Pending, pending, effects->pending) {
        const char *key = pending->as_written
                              ? pending->key
                              : text_format(effects->worker->arena, "%s" BEHIND_IT, pending->key);
        effects_add_property(effects, pending->model, key,
                             hash_pair(pending->digest, digests[pending->as_written]), pending->at);
        pending->model->unknowable |= unknowable;
    }
    if (effects->pending.count) {
        rehash_touched(effects);
    }
}
