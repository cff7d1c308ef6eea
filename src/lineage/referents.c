// What a table's name means. Linking and binding must agree on that.
#include "lineage/unit.h"
#include "sql/functions.h"

const Name *cte_key(Worker *worker, const Dialect *dialect, const Node *node) {
    return dialect_fold(worker, dialect->column_case, node->name, node->flags & FLAG_QUOTED);
}

typedef struct {
    Worker *worker;
    const Dialect *dialect;
    const Name *key;
    bool found;
} SelfSearch;

static bool find_self(const Node *node, void *context) {
    SelfSearch *search = context;
    search->found |= node->kind == NODE_TABLE && !node_child(node, NODE_NAME) &&
                     cte_key(search->worker, search->dialect, node) == search->key;
    return !search->found;
}

bool cte_reads_itself(Worker *worker, const Dialect *dialect, const Node *with, const Node *cte) {
    const Node *sets = node_child(cte->first->next, NODE_SETS);
    if (!sets || !(with->flags & FLAG_RECURSIVE || dialect->implicit_recursion)) {
        return false;
    }
    SelfSearch search = {worker, dialect, cte_key(worker, dialect, cte->first), false};
    for (const Node *step = sets->first->next; step; step = step->next) {
        node_walk(step, find_self, &search);
    }
    return search.found;
}

Referent unit_find_table(Worker *worker, const Unit *unit, TableName name) {
    const Side *side = unit->side;
    if (name_is(name.name, "@this_model")) {
        return (Referent){.unit = (Unit *)unit};
    }
    Referent target = {.match = project_find_table(worker, worker->scratch, side->project, name)};
    if (target.match.model) {
        target.unit = side->units[target.match.model->index];
        return target;
    }
    const Model *peer =
        side->other ? project_find_table(worker, worker->scratch, side->other->project, name).model
                    : NULL;
    if (peer && !project_find_id(side->project, peer->id)) {
        bool source = peer->storage == STORAGE_SOURCE;
        // A source that only one side declares is the same table, unless that side also writes it.
        target.unit = source && !peer->statements.count && !peer->opaque
                          ? side->other->units[peer->index]
                          : NULL;
        target.removed = !source && side->is_new ? peer : NULL;
    }
    return target;
}

bool call_tests_table(const Dialect *dialect, const Node *call) {
    return dialect->id == DIALECT_CLICKHOUSE && function_has(call->name, TAKES_TABLE);
}

bool call_reads_semantic_view(const Node *call) {
    return call->kind == NODE_CALL && name_is(call->name, "semantic_view") && call->first &&
           call->first->kind == NODE_TABLE;
}
