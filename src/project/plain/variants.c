// One script from a prepared file. Where a template has several forms, the script has each
// statement that any of them has, marked with the conditions under which it runs.
#include "project/assets.h"
#include "project/plain/script.h"

typedef struct {
    const Command *command;
    Span lead; // what stands between it and the one before, or nowhere
    Hash key;  // the same for statements that stand for one another in two variants
    Hash when;
    const char *condition;
    uint32_t variants; // how many have it
    bool is_stored;
} Entry;

typedef VECTOR(Entry) Entries;

static Script *read_variant(Worker *worker, const Script *blank, const Source *source) {
    Script *script = arena_copy(worker->arena, blank, sizeof *blank);
    script->source = source;
    script_read_commands(worker, script);
    return script;
}

static bool may_branch(const Command *command) {
    return command->creation && command->creation->has_query && command->writes.count == 1;
}

// One variant may spell out the CREATE that the layout implies for another.
static bool creates_asset(const Command *command) {
    Models assets = command->script->prepared->assets;
    return assets.count && assets.items[0]->name && may_branch(command) &&
           !command->creation->temporary &&
           command->writes.items->target.table.name == assets.items[0]->table.name;
}

static Hash key_of(const Command *command, bool is_stored) {
    Hash key = hash_number(command->kind);
    if (is_stored || creates_asset(command)) {
        return hash_text(text_of("stored"));
    }
    if (command->writes.count) {
        const Write *write = command->writes.items;
        key = hash_pair(hash_pair(key, hash_number(write->action)), write->target.shown->hash);
    }
    return command->name ? hash_pair(key, command->name->hash) : key;
}

// Returns the place after the entry and those that it stands for.
static uint32_t merge_entry(Arena *arena, Entries *entries, uint32_t from, Entry entry,
                            bool precedes_query) {
    uint32_t at = from;
    // What runs before the file's query stands for nothing that runs after it.
    while (at < entries->count && !hash_equal(entries->items[at].key, entry.key) &&
           !(precedes_query && entries->items[at].is_stored)) {
        at++;
    }
    at = at < entries->count && hash_equal(entries->items[at].key, entry.key) ? at : from;
    uint32_t end = at;
    Entry *same = NULL;
    for (; end < entries->count && hash_equal(entries->items[end].key, entry.key); end++) {
        bool equal = hash_equal(entries->items[end].command->digest, entry.command->digest);
        same = equal ? &entries->items[end] : same;
    }
    if (same) {
        same->variants++;
        same->when = hash_pair(same->when, entry.when);
        return end;
    }
    PUSH(arena, *entries, entry);
    memmove(entries->items + end + 1, entries->items + end,
            (entries->count - 1 - end) * sizeof(Entry));
    entries->items[end] = entry;
    return end + 1;
}

static void merge_variant(Worker *worker, Script *merged, const Variant *variant,
                          Entries *entries) {
    const Script *script = read_variant(worker, merged, variant->source);
    const Command *query = script_find_query(worker, script);
    Map seen = {0};
    uint32_t place = 0;
    uint32_t done = 0;
    EACH (const Command, command, script->commands) {
        Hash key = key_of(command, command == query);
        void **slot = map_slot(worker->scratch, &seen, key.low | 1);
        uint32_t *before = *slot = *slot ? *slot : NEW(worker->scratch, uint32_t);
        Entry entry = {command,
                       {script->source, done, command->text.start},
                       hash_pair(key, hash_number((*before)++)),
                       variant->when,
                       variant->condition,
                       1,
                       command == query};
        place = merge_entry(worker->scratch, entries, place, entry, query && command < query);
        done = command->text.end;
    }
    merged->flaw = merged->flaw ? merged->flaw : script->flaw;
    merged->has_model_header |= script->has_model_header;
}

static void merge_variants(Worker *worker, Script *script) {
    const Prepared *prepared = script->prepared;
    Entries entries = {0};
    EACH (const Variant, variant, prepared->variants) {
        merge_variant(worker, script, variant, &entries);
    }
    Patchwork text = {worker->arena, prepared->file, {0}, {0}};
    uint32_t *starts = NEW_ARRAY(worker->scratch, uint32_t, entries.count);
    for (uint32_t i = 0; i < entries.count; i++) {
        patchwork_add_span(&text, entries.items[i].lead);
        starts[i] = (uint32_t)text.text.length;
        patchwork_add_span(&text, entries.items[i].command->text);
        patchwork_add(&text, text_of(";\n"), span_origin(entries.items[i].command->text).end);
    }
    script->source = patchwork_finish(&text);
    script->commands.items = NEW_ARRAY(worker->arena, Command, entries.count);
    script->commands.count = entries.count;
    script->has_several = entries.count > 1;
    for (uint32_t i = 0; i < entries.count; i++) {
        uint32_t length = (uint32_t)span_text(entries.items[i].command->text).length;
        command_read(worker, script, &script->commands.items[i],
                     (Span){script->source, starts[i], starts[i] + length});
    }
    script_follow_path(worker, script);
    uint32_t forms = 0; // that have a statement of the key at hand
    for (uint32_t i = 0; i < entries.count; i++) {
        const Entry *entry = &entries.items[i];
        Command *command = &script->commands.items[i];
        if (entry->is_stored) {
            script_store_query(worker, script, command);
        } else if (creates_asset(command)) {
            const Model *asset = command->creation->asset = prepared->assets.items[0];
            command->writes.items->target.table = asset->table;
            command->writes.items->target.shown = asset->name;
            command->creation->storage = asset->storage;
        }
        bool follows = i && hash_equal(entry->key, entry[-1].key);
        bool is_last = i + 1 == entries.count || !hash_equal(entry->key, entry[1].key);
        forms = (follows ? forms : 0) + entry->variants;
        if (follows && may_branch(command) && may_branch(command - 1)) {
            command->creation->is_branch = true;
        }
        if (entry->variants < prepared->variants.count) {
            command->when = entry->when;
            command->condition = entry->condition;
        }
        // The forms of one query are its model's own concern.
        if (!hash_is_zero(command->when) &&
            (!may_branch(command) || (is_last && forms < prepared->variants.count))) {
            const Hash parts[] = {script->arrangement, entry->key, entry->when, hash_number(i)};
            script->arrangement = hash_list(parts, COUNT_OF(parts));
        }
    }
}

// Each is made by all of the file, or only declared there.
static void add_assets(Worker *worker, Script *script) {
    Models assets = script->prepared->assets;
    script->commands.items = NEW_ARRAY(worker->arena, Command, assets.count);
    EACH (Model *const, asset, assets) {
        bool is_source = (*asset)->storage == STORAGE_SOURCE;
        Span text = is_source ? (Span){script->source, 0, 0} : span_of(script->source);
        Command *command = &script->commands.items[script->commands.count++];
        *command =
            (Command){is_source ? COMMAND_WRITE : COMMAND_QUERY, text, hash_text(span_text(text)),
                      script, .creation = NEW(worker->arena, Creation)};
        *command->creation = (Creation){is_source ? STORAGE_TABLE : (*asset)->storage, !is_source,
                                        .if_absent = is_source, .asset = *asset};
        command_add_write(worker, command,
                          (Target){.table = (*asset)->table, .shown = (*asset)->name},
                          ACTION_CREATE);
    }
}

static bool lasts(const Command *command) {
    return command->kind == COMMAND_ROUTINE || command->kind == COMMAND_DEFINITION ||
           (command->writes.count && !(command->creation && command->creation->temporary));
}

static void drop_tests(Worker *worker, Script *script) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < script->commands.count; i++) {
        if (lasts(&script->commands.items[i])) {
            command_read(worker, script, &script->commands.items[kept++],
                         script->commands.items[i].text);
        }
    }
    script->commands.count = kept;
}

const Script *script_of_prepared(Worker *worker, const Dialect *dialect, const Prepared *prepared) {
    Arena *arena = worker->arena;
    Prepared *kept = arena_copy(arena, prepared, sizeof *prepared);
    kept->assets.items =
        arena_copy(arena, kept->assets.items, kept->assets.count * sizeof(Model *));
    Script *script = NEW(arena, Script);
    *script = (Script){prepared->file, dialect, .flaw = prepared->fault, .prepared = kept};
    if (!prepared->variants.count) {
        add_assets(worker, script);
        return script;
    }
    if (prepared->variants.count > 1) {
        merge_variants(worker, script);
    } else {
        script->source = prepared->variants.items->source;
        script_read_commands(worker, script);
        if (prepared->has_tests) {
            drop_tests(worker, script);
        }
        Command *query = script_find_query(worker, script);
        if (query) {
            script_store_query(worker, script, query);
        }
    }
    kept->variants.count = 0; // they were in the scratch arena
    script_finish(worker, script);
    return script;
}
