// Makes what a statement depends on part of a model.
#include "project/effects/state.h"

enum {
    STEPS_FOR_A_PROPERTY = 8,
    MOST_SIDE_INPUTS = 1 << 18,
};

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
