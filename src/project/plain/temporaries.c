// Scripts that each make a temporary table of one name, and use only their own, are read again with
// that table in a schema of their own. So they get a model each.
#include "project/assets.h"
#include "project/plain/tables.h"

#include "files/files.h"

#define BEFORE_TABLE "from join into update table using exists merge insert delete truncate"

// The temporary tables of one name.
typedef struct {
    Map makers;  // the scripts that make one
    bool shared; // a script may use one that it has not made
} SameNamed;

typedef struct {
    Catalog *catalog;
    Map by_name; // to SameNamed
    const Script *script;
    const Command *command;
    Map made; // by the script so far
} Survey;

static const Name *temporary_made(const Command *command) {
    const Creation *creation = command->creation;
    const Target *target = creation ? &command->writes.items->target : NULL;
    return creation && creation->temporary && !creation->if_absent &&
                   !strchr(target->shown->text, '.')
               ? target->table.name->lower
               : NULL;
}

static void note_use(const Cursor *cursor, void *context) {
    Survey *survey = context;
    SameNamed *same_named = map_get(&survey->by_name, map_key(cursor_word(cursor)));
    if (!same_named) {
        return;
    }
    Cursor next = cursor_after(*cursor);
    Cursor verb = catalog_cursor(survey->catalog, survey->command);
    bool is_table = cursor_follows(cursor, BEFORE_TABLE);
    bool makes = map_get(&same_named->makers, map_key(survey->script));
    if (!is_table && (cursor_at(&next, ".") || cursor_follows(cursor, "as"))) {
        return;
    }
    // Elsewhere the word may be a column, or a table after a comma.
    bool own = is_table && cursor->rest.source == survey->command->text.source &&
               cursor->rest.end == survey->command->text.end &&
               (map_get(&survey->made, map_key(same_named)) || cursor_at(&verb, "drop"));
    same_named->shared |= makes ? !own : is_table || cursor_follows(cursor, ", .");
}

static void survey_script(Survey *survey, const Script *script) {
    survey->script = script;
    survey->made = (Map){0};
    bool calls = false;
    EACH (const Command, command, script->commands) {
        calls |= command->calls && !command->assignment && !command->is_structure;
    }
    EACH (const Command, command, script->commands) {
        const Name *name = temporary_made(command);
        SameNamed *same_named = name ? map_get(&survey->by_name, map_key(name)) : NULL;
        if (same_named) { // what it calls may make the table anew, and a template is not read again
            same_named->shared |= calls || (script->prepared && script->prepared->assets.count) ||
                                  !hash_is_zero(script->arrangement) || script->flaw;
            *map_slot(&survey->catalog->arena, &survey->made, map_key(same_named)) = survey;
        }
        survey->command = command;
        if (!command->body) {
            cursor_walk(catalog_cursor(survey->catalog, command), true, note_use, survey);
        }
    }
}

// That of its routine or its file, as one plain word.
static const char *schema_for(Catalog *catalog, const Script *script) {
    const char *path = script->source->path ? script->source->path : "";
    const Name *routine = script->routine ? script->routine->name : NULL;
    char *word = text_format(&catalog->arena, "%s%s", routine || !ascii_is_digit(*path) ? "" : "_",
                             routine ? routine->text : path);
    for (char *at = word; *at; at++) {
        *at = (char)(ascii_is_word(*at) ? *at : '_');
    }
    return word;
}

static const Script *read_again(Survey *survey, const Script *script) {
    Catalog *catalog = survey->catalog;
    Worker *worker = catalog->worker;
    Patchwork text = {
        worker->arena, script->source->origin ? script->source->origin : script->source, {0}, {0}};
    uint32_t done = 0;
    Fragments declarations = {0};
    EACH (const Command, command, script->commands) {
        if (command->text.end <= script->body_start) {
            PUSH(&catalog->arena, declarations, (Fragment){command->text, true, true});
        }
        for (Cursor cursor = catalog_cursor(catalog, command); !cursor_done(&cursor);
             cursor_next(&cursor)) {
            const SameNamed *same_named =
                cursor_at_name(&cursor) && cursor_follows(&cursor, BEFORE_TABLE)
                    ? map_get(&survey->by_name, map_key(cursor_word(&cursor)))
                    : NULL;
            if (same_named && !same_named->shared && same_named->makers.count > 1 &&
                map_get(&same_named->makers, map_key(script))) {
                patchwork_add_span(&text, (Span){script->source, done, cursor.current.start});
                done = cursor.current.start;
                Span place = span_traced_to((Span){script->source, done, done}, text.origin);
                patchwork_add(
                    &text,
                    text_of(text_format(&catalog->arena, "%s.", schema_for(catalog, script))),
                    place.start);
            }
        }
    }
    if (!text.text.length) {
        return script;
    }
    patchwork_add_span(&text, (Span){script->source, done, (uint32_t)script->source->text.length});
    const Source *source = patchwork_finish(&text);
    Script *again = script->routine ? routine_script(worker, script->routine, source, declarations,
                                                     script->body_start)
                                    : (Script *)script_read(worker, script->dialect, source);
    if (script->routine) {
        again->head = script->head;
        routine_settle(worker, again);
    }
    again->prepared = script->prepared;
    again->has_local_tables = true;
    return again;
}

void temporaries_set_apart(Catalog *catalog) {
    Survey survey = {.catalog = catalog};
    bool any = false;
    EACH (const Script *, script, catalog->scripts) {
        EACH (const Command, command, (*script)->commands) {
            const Name *name = temporary_made(command);
            void **slot = name ? map_slot(&catalog->arena, &survey.by_name, map_key(name)) : NULL;
            if (slot) {
                SameNamed *same_named = *slot = *slot ? *slot : NEW(&catalog->arena, SameNamed);
                *map_slot(&catalog->arena, &same_named->makers, map_key(*script)) = &survey;
                any |= same_named->makers.count > 1;
            }
        }
    }
    for (uint32_t i = 0; any && i < catalog->scripts.count; i++) {
        survey_script(&survey, catalog->scripts.items[i]);
    }
    for (uint32_t i = 0; any && i < catalog->scripts.count; i++) {
        catalog->scripts.items[i] = read_again(&survey, catalog->scripts.items[i]);
    }
}
