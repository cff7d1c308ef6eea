// Prints fingerprints for twins.py. Standard input holds SQL scripts, each ended by a NUL. Each
// gets a line: the hashes of the rows and of each column of its model `last`, as it is written and
// in each of its normal forms.
#include "lineage/model/model.h"
#include "lineage/rules/rules.h"
#include "project/load.h"

#include <inttypes.h>
#include <stdio.h>

static void print_normal_form(Worker *worker, const Unit *unit, Level level) {
    Tree tree = tree_for(worker, worker->arena, unit);
    Binder binder = binder_for(&tree, unit);
    const Query *query = bind_model(&binder);
    if (binder.status != STATUS_RESOLVED || binder.verbatim || tree.draws) {
        return;
    }
    query = query_normal_form(&(Rewriter){.tree = &tree, .level = level}, query);
    Folder folder = {.tree = &tree, .model = unit->model, .canonical = true};
    const Relation *relation = tree.exhausted ? NULL : fingerprint(&folder, query);
    if (!relation || tree.exhausted) {
        // Unions that are joined to themselves may outgrow the budget, which is no fault.
        bool too_large = tree.work >= tree.most_work || tree.arena->reserved > tree.most_memory;
        printf("%s", too_large ? "" : " endless");
        return;
    }
    relation = storage_apply(&folder, &binder, query, relation).relation;
    printf(" normal:%" PRIx64, relation->stream.rows.value.hash.low);
    EACH (const Value, value, relation->values) {
        printf(",%" PRIx64, value->hash.low);
    }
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
            printf("written:%" PRIx64, unit->resolved->rows.hash.low);
            EACH (const Output, column, unit->resolved->columns) {
                printf(",%" PRIx64, column->hash.low);
            }
            print_normal_form(pool_worker(pool), unit, LEVEL_QUERY);
            print_normal_form(pool_worker(pool), unit, LEVEL_REORDERING);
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
