// The tables that models name in their text, and the models that those may be.
#include "project/sqlmesh/links.h"

void tables_in_sql(Worker *worker, const Dialect *dialect, Span sql, TableNames *tables) {
    Pieces pieces = pieces_read(worker->scratch, dialect, sql);
    for (uint32_t at = 1; at < pieces.count; at++) {
        uint32_t lead = at; // FROM (a JOIN b)
        while (at - lead < 20 && pieces_have(pieces, lead - 1, '(')) {
            lead--;
        }
        if (pieces.items[at].kind > PIECE_QUOTED ||
            pieces_among(pieces, at, "select with values lateral") ||
            pieces_among(pieces, at - 2, "delete") ||
            !(pieces_among(pieces, at - 1, "table") || pieces_await_table(pieces, lead))) {
            continue;
        }
        uint32_t end = at;
        TableName table = pieces_table(worker, dialect, pieces, &end, NULL);
        if (table.name && !pieces_have(pieces, end, '(')) {
            PUSH(worker->arena, *tables, table);
        }
    }
}

static void find_named(Worker *worker, void *context, size_t index) {
    Links *links = context;
    Model *model = links->project->models.items[index];
    model->index = (uint32_t)index;
    EACH (const Statement, statement, model->statements) {
        if (statement->role != STATEMENT_AUDIT && model->language != LANGUAGE_PYTHON) {
            tables_in_sql(worker, model->dialect, statement->text, &links->named[index]);
        }
    }
    EACH (const Dependency, dependency, model->dependencies) {
        PUSH(worker->arena, links->named[index], dependency->table);
    }
}

void links_find_named(Links *links) {
    if (!links->named) {
        links->named = NEW_ARRAY(links->worker->arena, TableNames, links->project->models.count);
        pool_run(links->worker->pool, links->project->models.count, find_named, links);
    }
}

static bool may_be_same(const Name *a, const Name *b) {
    return !a || !b || a->lower == b->lower || symbols_may_match(name_text(a), name_text(b));
}

bool tables_may_be_same(TableName a, TableName b) {
    return may_be_same(a.name, b.name) && may_be_same(a.schema, b.schema) &&
           may_be_same(a.catalog, b.catalog);
}

Models links_models_of(Links *links, TableName table) {
    Arena *arena = links->worker->arena;
    for (uint32_t i = links->by_name.count ? UINT32_MAX : 0; i < links->project->models.count;
         i++) {
        Model *model = links->project->models.items[i];
        void **slot = map_slot(arena, &links->by_name, map_key(model->table.name->lower));
        Models *same_named = *slot = *slot ? *slot : NEW(arena, Models);
        PUSH(arena, *same_named, model);
    }
    const Models *same_named = map_get(&links->by_name, map_key(table.name->lower));
    Models found = {0};
    for (uint32_t i = 0; same_named && i < same_named->count; i++) {
        // A name without a schema is far more often a CTE's than a model's.
        const TableName *own = &same_named->items[i]->table;
        if (tables_may_be_same(table, *own) && (table.schema || !own->schema)) {
            PUSH(arena, found, same_named->items[i]);
        }
    }
    return found;
}
