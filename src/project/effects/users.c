// Which models hold a word. The index is made when it is first needed, which in most projects it
// is not.
#include "project/effects/state.h"

static void index_model(Effects *effects, Model *model, const Name *name) {
    const Models *known = map_get(&effects->models, map_key(name->lower));
    if (!known || known->items[known->count - 1] != model) {
        list_add(&effects->arena, &effects->models, map_key(name->lower), model);
    }
}

Models effects_models_named(Effects *effects, const Name *name) {
    const Models all = effects->models.count ? (Models){0} : effects->project->models;
    EACH (Model *const, model, all) {
        index_model(effects, *model, (*model)->table.name ? (*model)->table.name : (*model)->name);
        index_model(effects, *model, (*model)->name); // as ref() has it
        EACH (const TableName, other, (*model)->other_tables) {
            index_model(effects, *model, other->name);
        }
    }
    const Models *named = map_get(&effects->models, map_key(name->lower));
    return named ? *named : (Models){0};
}

Models effects_models_in(Effects *effects, const Name *container) {
    const Models all = effects->containers.count ? (Models){0} : effects->project->models;
    EACH (Model *const, model, all) {
        const Name *parts[] = {(*model)->table.schema, (*model)->table.catalog};
        for (size_t i = 0; i < COUNT_OF(parts); i++) {
            list_add(&effects->arena, &effects->containers, parts[i] ? map_key(parts[i]->lower) : 1,
                     *model);
        }
    }
    const Models *inside = map_get(&effects->containers, map_key(container));
    return inside ? *inside : (Models){0};
}

// Words are the same in any case.
static uint64_t word_key(Text word) {
    uint64_t key = 0;
    for (size_t i = 0; i < word.length; i++) {
        key = key * 131 + (unsigned char)ascii_lower(word.data[i]);
    }
    return key << 1 | 1;
}

typedef struct {
    Effects *effects;
    Mention mention;
} Indexing;

static bool index_word(Text rest, void *context) {
    const Indexing *indexing = context;
    Effects *effects = indexing->effects;
    Mention mention = indexing->mention;
    void **slot = map_slot(&effects->arena, &effects->mentions, word_key(word_take(&rest)));
    Mentions *list = *slot = *slot ? *slot : NEW(&effects->arena, Mentions);
    const Mention *last = list->count ? &list->items[list->count - 1] : NULL;
    if (!last || last->text.source != mention.text.source ||
        last->text.start != mention.text.start || last->model != mention.model) {
        PUSH(&effects->arena, *list, mention);
    }
    return true;
}

static void index_words(Indexing *indexing, Text text) {
    if (indexing->effects->indexed.bits) {
        sieve_scan(&indexing->effects->indexed, text, index_word, indexing);
        return;
    }
    for (Text word; (word = word_take(&text)).length;) {
        index_word(word, indexing);
    }
}

static void index_text(Effects *effects, const Dialect *dialect, Mention mention) {
    Indexing indexing = {effects, mention};
    index_word(text_of("_"), &indexing); // stands for any name without a word
    index_words(&indexing, span_text(mention.text));
    index_words(&indexing, sql_unescaped(&effects->arena, dialect, mention.text));
}

static void index_all(Effects *effects) {
    EACH (Model *, model, effects->project->models) {
        EACH (const Statement, statement, (*model)->statements) {
            if (statement->role <= STATEMENT_BRANCH) {
                index_text(effects, (*model)->dialect,
                           (Mention){.text = statement->text, .model = *model});
            }
        }
    }
    EACH (Activity *, activity, effects->activities) {
        if (!(*activity)->is_query) {
            index_text(effects, (*activity)->dialect,
                       (Mention){.text = (*activity)->text, .activity = *activity});
        }
    }
}

static Text last_word(const Name *name) {
    Text last = text_of("_");
    Text rest = name_text(name);
    for (Text next; (next = word_take(&rest)).length;) {
        last = next;
    }
    return last;
}

// Mostly only the names that statements define or use are asked for.
static Sieve likely_words(Effects *effects) {
    Sieve sieve = sieve_new(&effects->arena, effects->activities.count, SIEVE_WIDEST);
    EACH (Activity *, activity, effects->activities) {
        EACH (const Name *, name, (*activity)->names) {
            sieve_add(&sieve, last_word(*name));
        }
        EACH (const Use, use, (*activity)->uses) {
            sieve_add(&sieve, use->name ? last_word(use->name) : text_of(""));
        }
    }
    return sieve;
}

static bool stop_scan(Text rest, void *context) {
    (void)rest;
    (void)context;
    return false;
}

Mentions effects_mentions(Effects *effects, const Name *word) {
    Text last = last_word(word);
    if (!effects->mentions.count) {
        effects->indexed = likely_words(effects);
    }
    if (effects->indexed.bits && sieve_scan(&effects->indexed, last, stop_scan, NULL)) {
        effects->indexed = (Sieve){0};
        effects->mentions = (Map){0};
    }
    if (!effects->mentions.count) {
        index_all(effects);
    }
    const Mentions *found = map_get(&effects->mentions, word_key(last));
    return found ? *found : (Mentions){0};
}

typedef struct {
    const Name *word;
    const Source *script; // to which it is local, or NULL
} Sought;

typedef struct {
    Effects *effects;
    bool through_views;
    Arena arena;
    Map seen;
    VECTOR(Sought) words;
    Models users;
} Search;

static void add_words(Search *search, NameList words, const Source *script) {
    EACH (const Name *, word, words) {
        uint64_t key = hash_pair((*word)->hash, hash_number((uintptr_t)script)).low | 1;
        if (set_add(&search->arena, &search->seen, key)) {
            PUSH(&search->arena, search->words, (Sought){*word, script});
        }
    }
}

static void add_names_of(Search *search, const Activity *activity) {
    add_words(search, activity->names,
              activity->is_local ? span_origin(activity->text).source : NULL);
}

static void add_users(Search *search, Models users) {
    EACH (Model *, entry, users) {
        Model *user = *entry;
        if (!set_add(&search->arena, &search->seen, map_key(user))) {
            continue;
        }
        PUSH(&search->effects->arena, search->users, user);
        if (search->through_views && user->table.name &&
            (user->storage == STORAGE_VIEW || user->storage == STORAGE_INLINE)) {
            add_words(search, (NameList){&user->table.name, 1, 0}, NULL);
        }
    }
}

static Models search_finish(Search *search) {
    for (uint32_t i = 0; i < search->words.count; i++) {
        Sought sought = search->words.items[i];
        Mentions mentions = effects_mentions(search->effects, sought.word);
        if (!effects_may_spend(search->effects, 1 + mentions.count)) {
            break;
        }
        EACH (Mention, mention, mentions) {
            if (sought.script && span_origin(mention->text).source != sought.script) {
                continue;
            }
            add_users(search,
                      mention->model ? (Models){&mention->model, 1, 0} : mention->activity->owners);
            if (!mention->model) {
                add_names_of(search, mention->activity);
            }
        }
    }
    arena_free(&search->arena);
    return search->users;
}

Models effects_users(Effects *effects, NameList words, bool through_views) {
    Search search = {.effects = effects,
                     .through_views = through_views || effects->project->kind == PROJECT_PLAIN};
    add_words(&search, words, NULL);
    return search_finish(&search);
}

Models effects_affected(Effects *effects, const Activity *activity, bool through_views) {
    through_views |= effects->project->kind == PROJECT_PLAIN;
    if (!activity->names.count && !through_views) {
        return activity->owners;
    }
    Search search = {.effects = effects, .through_views = through_views};
    add_users(&search, activity->owners);
    add_names_of(&search, activity);
    return search_finish(&search);
}
