// Prints fingerprints for twins.py. Standard input holds SQL scripts, each ended by a NUL. Each
// gets a line: for every look at its model `last`, the hashes of the rows and of each column.
#include "lineage/resolver.h"
#include "project/load.h"

#include <inttypes.h>
#include <stdio.h>

static void print_look(Worker *worker, const Unit *unit, Look look) {
    Arena arena = {0};
    Sight sight = unit_sight(worker, &arena, unit, look);
    if (sight.relation && (look != LOOK_BY_ALIAS || sight.self_joined) &&
        (look != LOOK_FURTHER || sight.sees_further)) {
        printf("%d:%" PRIx64, (int)look, sight.relation->stream.rows.value.hash.low);
        EACH (const Column, column, sight.relation->columns) {
            printf(",%" PRIx64, column->value.hash.low);
        }
        putchar(' ');
    }
    arena_free(&arena);
}

static void print_script(const Dialect *dialect, Text sql) {
    Pool *pool = pool_new(1);
    const Project *project = project_from_sql(pool, "script.sql", sql, dialect);
    Graph graph = {.pool = pool};
    Side *side = side_new(&graph, project, NULL);
    side_index_routines(side);
    EACH (Model *const, model, project->models) {
        if (name_is((*model)->name, "last")) {
            Unit *unit = side->units[(*model)->index];
            graph_want(&graph, unit);
            graph_link(&graph);
            graph_resolve(&graph, NULL);
            EACH (Unit *const, each, graph.units) {
                if ((*each)->model && !resolved_is_source((*each)->resolved)) {
                    (*each)->rewritten = unit_rewritten(pool_worker(pool), *each);
                }
            }
            for (Look look = LOOK_FIRST; look <= LOOK_FURTHER; look++) {
                print_look(pool_worker(pool), unit, look);
            }
        }
    }
    putchar('\n');
    pool_free(pool);
}

int main(int count, char **arguments) {
    const Dialect *dialect = count == 2 ? dialect_find(text_of(arguments[1])) : NULL;
    if (!dialect) {
        (void)fputs("usage: fingerprints DIALECT < SCRIPTS\n", stderr);
        return 2;
    }
    char *script = NULL;
    size_t room = 0;
    while (getdelim(&script, &room, '\0', stdin) > 0) {
        print_script(dialect, text_of(script));
    }
    free(script);
    return 0;
}
