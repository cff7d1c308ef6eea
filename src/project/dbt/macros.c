#include "project/dbt/macros.h"

#include "sql/dialect.h"

struct Macro {
    Hashes texts; // of those that are not dbt's own
    Calls calls;
    bool fixed; // what it uses is known from its name
    VECTOR(Macro *) callers;
};

static const struct {
    const char *names;
    unsigned uses;
} known_calls[] = {
    {"is_incremental should_full_refresh", USES_INCREMENTAL},
    {"get_relation load_relation load_cached_relation check_schema_exists",
     USES_EXISTENCE | USES_WAREHOUSE},
    {"run_query statement get_columns_in_relation get_columns_in_table get_missing_columns "
     "get_column_schema_from_query get_columns_in_query list_relations_without_caching "
     "list_relations list_schemas execute execute_macro get_partitions_metadata",
     USES_WAREHOUSE},
    {"var env_var has_var", USES_VARIABLES},
    {"ref source", USES_REFS},
};

static const char context_names[] =
    "target run_started_at invocation_id invocation_args_dict modules flags graph config model "
    "selected_resources dbt_version project_name context";

static unsigned known_uses(const Name *name) {
    for (size_t i = 0; i < COUNT_OF(known_calls); i++) {
        if (name_among(name, known_calls[i].names)) {
            return known_calls[i].uses;
        }
    }
    return 0;
}

const Name *macro_name(Worker *worker, Text name) {
    size_t start = name.length;
    while (start && name.data[start - 1] != '.' &&
           !(start > 2 && name.data[start - 1] == '_' && name.data[start - 2] == '_')) {
        start--;
    }
    name = (Text){name.data + start, name.length - start};
    if (text_starts_with(name, "materialization_")) { // which ends with its adapter
        name.length = (size_t)((const char *)memrchr(name.data, '_', name.length) - name.data);
    }
    return intern(worker, name);
}

void calls_add_piece(Worker *worker, Arena *arena, Calls *calls, const JinjaPiece *piece) {
    Text rest = piece->kind == JINJA_TEXT ? text_of("") : piece->text;
    bool dispatched = false;
    for (Text word; (word = word_take(&rest)).length;) {
        const Name *name = macro_name(worker, word);
        if (dispatched || text_starts_with(text_trim(rest), "(")) {
            PUSH(arena, calls->names, name);
            calls->uses |= known_uses(name);
        } else if (name_among(name, "full_refresh") && name != name->lower) { // flags.FULL_REFRESH
            calls->uses |= USES_INCREMENTAL;
        } else if (name_among(name, context_names)) {
            calls->uses |= USES_CONTEXT;
        }
        if (name_among(name, "model config") ||
            (name_is(name, "this") && text_starts_with(rest, "."))) {
            calls->uses |= USES_NODE;
        }
        dispatched = name_is(name, "dispatch");
    }
}

void calls_add_template(Worker *worker, Arena *arena, Calls *calls, const Template *template) {
    EACH (const JinjaPiece, piece, *template) {
        if (!jinja_is_call(piece, "config")) {
            calls_add_piece(worker, arena, calls, piece);
        }
    }
}

bool macro_is_built_in(Text id) {
    word_take(&id); // macro.<package>.<name>
    Text package = word_take(&id);
    size_t prefix = strlen("dbt_");
    return text_is(package, "dbt") ||
           (text_starts_with(package, "dbt_") &&
            dialect_find((Text){package.data + prefix, package.length - prefix}));
}

void macros_add(Worker *worker, Arena *arena, Macros *macros, const Json *entry) {
    const Name *name = macro_name(worker, entry->key);
    void **slot = map_slot(arena, &macros->by_name, map_key(name));
    if (!*slot) {
        *slot = NEW(arena, Macro);
        PUSH(arena, macros->all, *slot);
    }
    Macro *macro = *slot;
    Text text = json_get_text(entry, "macro_sql");
    Template template = jinja_split(arena, text);
    calls_add_template(worker, arena, &macro->calls, &template);
    EACH_JSON (callee, json_get(json_get(entry, "depends_on"), "macros")) {
        PUSH(arena, macro->calls.names, macro_name(worker, callee->text));
    }
    if (!macro_is_built_in(entry->key)) {
        PUSH(arena, macro->texts, hash_text(text));
    }
    macro->fixed = known_uses(name) != 0;
    macro->calls.uses = macro->fixed ? known_uses(name) : macro->calls.uses;
}

void macros_finish(Arena *arena, Macros *macros) {
    VECTOR(Macro *) pending = {0};
    EACH (Macro *, macro, macros->all) {
        EACH (const Name *, name, (*macro)->calls.names) {
            Macro *callee = map_get(&macros->by_name, map_key(*name));
            if (callee && !(*macro)->fixed) {
                PUSH(arena, callee->callers, *macro);
            }
        }
        PUSH(arena, pending, *macro);
    }
    while (pending.count) {
        const Macro *callee = pending.items[--pending.count];
        EACH (Macro *, caller, callee->callers) {
            if (callee->calls.uses & ~(*caller)->calls.uses) {
                (*caller)->calls.uses |= callee->calls.uses;
                PUSH(arena, pending, *caller);
            }
        }
    }
}

unsigned macros_uses(const Macros *macros, const Calls *calls) {
    unsigned uses = calls->uses;
    EACH (const Name *, name, calls->names) {
        const Macro *macro = map_get(&macros->by_name, map_key(*name));
        uses |= macro ? macro->calls.uses : 0;
    }
    return uses;
}

Hash macros_digest(Arena *scratch, const Macros *macros, const Calls *calls) {
    Map seen = {0};
    Hashes texts = {0};
    VECTOR(const Calls *) pending = {0};
    PUSH(scratch, pending, calls);
    while (pending.count) {
        const Calls *next = pending.items[--pending.count];
        EACH (const Name *, name, next->names) {
            Macro *macro = map_get(&macros->by_name, map_key(*name));
            if (macro && !map_get(&seen, map_key(macro))) {
                *map_slot(scratch, &seen, map_key(macro)) = macro;
                PUSH(scratch, pending, &macro->calls);
                EACH (const Hash, text, macro->texts) {
                    PUSH(scratch, texts, *text);
                }
            }
        }
    }
    hashes_make_set(&texts);
    return texts.count ? hash_list(texts.items, texts.count) : (Hash){0};
}

Hash macros_override_digest(Worker *worker, const Macros *macros, const char *names) {
    Calls calls = {0};
    Text rest = text_of(names);
    for (Text word; (word = word_take(&rest)).length;) {
        const Name *name = intern(worker, word);
        const Macro *macro = map_get(&macros->by_name, map_key(name));
        if (macro && macro->texts.count) {
            PUSH(worker->scratch, calls.names, name);
        }
    }
    return macros_digest(worker->scratch, macros, &calls);
}
