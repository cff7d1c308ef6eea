#include "project/plain/plain.h"

#include "project/plain/layouts/layout.h"
#include "project/plain/tables.h"

static void read_script(Worker *worker, void *context, size_t index) {
    const Layout *layout = context;
    File *file = layout->files.items[index];
    const Script *known = file->twin ? file->twin->memo : NULL;
    known = known && known->dialect == layout->dialect && !known->prepared ? known : NULL;
    if (layout_is_standalone(worker, layout, file)) {
        file->memo = known ? known : script_read(worker, layout->dialect, file->source);
        return;
    }
    Prepared prepared;
    if (!layout_prepare(worker, layout, file, &prepared)) {
        prepared = (Prepared){.file = file->source};
    }
    file->memo = script_of_prepared(worker, layout->dialect, &prepared);
}

// Files that git ignores are mostly build output. One counts only if it makes a table or a
// function that the other files name and do not make themselves.
typedef struct {
    Arena *arena;
    Map unclaimed; // from a name to the File that makes it
    FileList needed;
} Need;

static void set_maker(Need *need, File *file, File *maker) {
    const Script *script = file->memo;
    EACH (const Command, command, script->commands) {
        if (command->name) {
            *map_slot(need->arena, &need->unclaimed, map_key(command->name)) = maker;
        }
        EACH (const Write, write, command->writes) {
            *map_slot(need->arena, &need->unclaimed, map_key(write->target.table.name->lower)) =
                maker;
        }
    }
}

static void claim(const Cursor *cursor, void *context) {
    Need *need = context;
    File *maker = map_get(&need->unclaimed, map_key(cursor_word(cursor)));
    if (maker && cursor_follows(cursor, "from join using . ,")) {
        set_maker(need, maker, NULL);
        PUSH(need->arena, need->needed, maker);
    }
}

static Map find_needed(Catalog *catalog, FileList files) {
    Need need = {.arena = &catalog->arena};
    EACH (File *, file, files) {
        if ((*file)->ignored) {
            set_maker(&need, *file, *file);
        }
    }
    Map needed = {0};
    if (!need.unclaimed.count) {
        return needed;
    }
    EACH (File *, file, files) {
        if (!(*file)->ignored) {
            set_maker(&need, *file, NULL);
            PUSH(need.arena, need.needed, *file);
        }
    }
    for (uint32_t i = 0; i < need.needed.count; i++) {
        File *file = need.needed.items[i];
        *map_slot(need.arena, &needed, map_key(file)) = file;
        Cursor cursor =
            cursor_over(catalog->worker, catalog->project->dialect, span_of(file->source));
        cursor_walk(cursor, false, claim, &need);
    }
    return needed;
}

static void add_script(Catalog *catalog, const File *file) {
    Arena *arena = catalog->worker->arena;
    Project *project = catalog->project;
    const Script *script = file->memo;
    PUSH(&catalog->arena, catalog->scripts, script);
    diagnostics_append(arena, &project->diagnostics, &script->diagnostics);
    if (file->ignored && plain_is_script(file->path)) {
        diagnose(arena, &project->diagnostics, SEVERITY_WARNING, "ignored-file",
                 (Span){file->source, 0, 0}, "git ignores this file, so it is taken as unchanged")
            ->hint = "commit it, or compare two folders";
    }
    EACH (const Command, command, script->commands) {
        if (command->kind == COMMAND_ROUTINE) {
            PUSH(arena, project->functions, (ProjectFunction){command->name, command->text, 0});
        }
        if (command->body) {
            PUSH(&catalog->arena, catalog->scripts, command->body);
        }
        Text rest = span_text(command->text);
        if (word_is_among(word_take(&rest), "grant revoke")) {
            PUSH(arena, project->access, command->text);
        }
    }
}

void plain_load(Pool *pool, Project *project, FileList files, const LoadOptions *options) {
    pool_run(pool, files.count, read_script,
             layout_open(pool_worker(pool), project, files, options));
    Catalog catalog = {.worker = pool_worker(pool), .project = project};
    Map needed = find_needed(&catalog, files);
    EACH (File *, file, files) {
        if (!(*file)->ignored || map_get(&needed, map_key(*file))) {
            add_script(&catalog, *file);
        }
    }
    temporaries_set_apart(&catalog);
    catalog_gather(&catalog);
    order_apply(&catalog);
    EACH (Table *, table, catalog.tables) {
        if (!(*table)->container) {
            table_build(&catalog, *table);
            PUSH(catalog.worker->arena, project->models, (*table)->model);
        }
    }
    variables_apply(&catalog);
    assets_apply(&catalog);
    symbols_apply(&catalog);
    context_apply(&catalog);
    ambiguities_apply(&catalog);
    indirect_apply(&catalog);
    definitions_apply(&catalog);
    arena_free(&catalog.arena);
}

bool plain_has_model_header(const File *file) {
    return ((const Script *)file->memo)->has_model_header;
}

typedef struct {
    Map makers; // from a name to the File that makes it, if only the other files do
    const Name *found;
} Link;

static void find_link(const Cursor *cursor, void *context) {
    Link *link = context;
    Cursor rest = *cursor;
    Target target;
    if (cursor_follows(cursor, "from join using update into ,") &&
        cursor_take_target(&rest, &target) &&
        map_get(&link->makers, map_key(target.table.name->lower)) &&
        !(cursor_follows(cursor, ",") && cursor_at(&rest, ", from as ( ="))) {
        link->found = target.table.name->lower;
    }
}

static void note_creations(Arena *arena, Link *link, FileList files, bool others) {
    EACH (File *, file, files) {
        const Script *script = (*file)->memo;
        EACH (const Command, command, script->commands) {
            EACH (const Write, write, command->writes) {
                if (write->action == ACTION_CREATE) {
                    *map_slot(arena, &link->makers, map_key(write->target.table.name->lower)) =
                        others ? *file : NULL;
                }
            }
        }
    }
}

const File *plain_find_linked(Pool *pool, const Dialect *dialect, FileList own, FileList others,
                              const Name **table) {
    Worker *worker = pool_worker(pool);
    pool_run(pool, others.count, read_script,
             layout_open(worker, &(Project){.dialect = dialect}, others, NULL));
    for (int outward = 0; outward <= 1; outward++) {
        FileList users = outward ? others : own;
        Link link = {0};
        note_creations(worker->arena, &link, outward ? own : others, true);
        note_creations(worker->arena, &link, users, false);
        EACH (File *, file, users) {
            cursor_walk(cursor_over(worker, dialect, span_of((*file)->source)), false, find_link,
                        &link);
            if (link.found) {
                *table = link.found;
                return outward ? *file : map_get(&link.makers, map_key(link.found));
            }
        }
    }
    return NULL;
}
