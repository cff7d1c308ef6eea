#include "lineage/analysis.h"

#include "lineage/unit.h"

static Side *side_alone(Pool *pool, const Project *project) {
    Graph *graph = NEW(pool_worker(pool)->arena, Graph);
    graph->pool = pool;
    Side *side = side_new(graph, project, NULL);
    side_index_routines(side);
    return side;
}

// A name that the engine makes up is not known.
static ColumnNames names_of(Worker *worker, const Resolved *resolved) {
    ColumnNames names = {0};
    bool keeps_case =
        resolved->dialect->column_case == CASE_INSENSITIVE && !resolved->dialect->tables_fold_names;
    EACH (const Output, column, resolved->columns) {
        const Name *name = !column->key || column->name_guessed ? NULL
                           : keeps_case                         ? column->name
                                                                : column->key;
        if (name || !names.count || names.items[names.count - 1]) {
            PUSH(worker->arena, names, name);
        }
    }
    return names;
}

void analysis_find_columns(Pool *pool, const Project *project, Models models,
                           ColumnNames *columns) {
    Side *side = side_alone(pool, project);
    EACH (Model *, model, models) {
        graph_want(side->graph, side->units[project_find_id(project, (*model)->id)->index]);
    }
    graph_link(side->graph);
    graph_resolve(side->graph, NULL);
    for (uint32_t i = 0; i < models.count; i++) {
        columns[i] =
            names_of(pool_worker(pool),
                     side->units[project_find_id(project, models.items[i]->id)->index]->resolved);
    }
}

// The model that an undeclared table stood in for, to open a cycle. Else the table itself.
static const Resolved *stood_for(const Map *stand_ins, const Resolved *table) {
    const Resolved *model = map_get(stand_ins, map_key(table));
    return model ? model : table;
}

static void close_edges(const Map *stand_ins, const Output *output) {
    EACH (Edge, edge, output->inputs) {
        const Resolved *model = stood_for(stand_ins, edge->model);
        const Output *read = NULL;
        for (uint32_t i = 0; model != edge->model && edge->column && i < model->columns.count;
             i++) {
            const Output *column = &model->columns.items[i];
            read =
                (column->key ? column->name->lower == edge->column->lower : !read) ? column : read;
        }
        if (model != edge->model && (read || !edge->column)) {
            *edge = (Edge){model,      read && read->key ? read->name : edge->column,
                           NULL,       read,
                           edge->role, edge->at};
        } else if (model !=
                   edge->model) { // it was only one of the places that a name may come from
            *edge = (Edge){model, NULL, NULL, NULL, ROLE_POSSIBLE, edge->at};
        }
    }
    EACH (const Output, field, output->fields) {
        close_edges(stand_ins, field);
    }
}

// Edges may go round a cycle, where fingerprints cannot.
static void close_cycles(Arena *arena, const Side *side) {
    Map stand_ins = {0};
    EACH (Unit *, unit, side->graph->units) {
        const Model *model =
            (*unit)->model ? NULL : project_find_id(side->project, (*unit)->undeclared.id);
        if (model && (*unit)->stands_in) {
            *map_slot(arena, &stand_ins, map_key((*unit)->resolved)) =
                (void *)side->units[model->index]->resolved;
        }
    }
    for (uint32_t i = 0; stand_ins.count && i < side->graph->units.count; i++) {
        const Resolved *reader = side->graph->units.items[i]->resolved;
        EACH (const Resolved *, parent, reader->parents) {
            *parent = stood_for(&stand_ins, *parent);
        }
        EACH (const Output, column, reader->columns) {
            close_edges(&stand_ins, column);
        }
        close_edges(&stand_ins, &reader->rows);
        close_edges(&stand_ins, &reader->open_reads);
    }
}

static const Analysis *analyse(Pool *pool, const Project *project, const Model *only, bool traced) {
    Arena *arena = pool_worker(pool)->arena;
    Side *side = side_alone(pool, project);
    Graph *graph = side->graph;
    for (uint32_t i = 0; i < project->models.count; i++) {
        side->units[i]->traced = traced;
        side->units[i]->tested = true;
        if (!only || only->index == i) {
            graph_want(graph, side->units[i]);
        }
    }
    graph_link(graph);
    graph_resolve(graph, NULL);
    close_cycles(arena, side);

    Analysis *analysis = NEW(arena, Analysis);
    analysis->project = project;
    analysis->side = side;
    diagnostics_append(arena, &analysis->diagnostics, &project->diagnostics);
    // What looked like an undeclared table may have been a CTE or a column after all.
    Map read = {0};
    EACH (Unit *, unit, graph->units) {
        EACH (const Resolved *, parent, (*unit)->resolved->parents) {
            if (!(*parent)->model) {
                *map_slot(arena, &read, map_key(*parent)) = analysis;
            }
        }
    }
    EACH (Unit *, unit, graph->units) {
        const Resolved *resolved = (*unit)->resolved;
        if (resolved->model || map_get(&read, map_key(resolved))) {
            PUSH(arena, analysis->models, resolved);
            diagnostics_append(arena, &analysis->diagnostics, &resolved->diagnostics);
            EACH (const Failure, failure, resolved->failures) {
                PUSH(arena, analysis->diagnostics, failure->why);
            }
        }
    }
    return analysis;
}

const Analysis *analysis_run(Pool *pool, const Project *project, const Model *only) {
    return analyse(pool, project, only, true);
}

const Analysis *analysis_without_edges(Pool *pool, const Project *project) {
    return analyse(pool, project, NULL, false);
}

const char *analysis_show_tree(Worker *worker, const Analysis *analysis, const Resolved *model) {
    if (resolved_is_source(model) || model->status != STATUS_RESOLVED) {
        return text_format(worker->arena, "%s has no tree, as it is %s\n", model->name->text,
                           resolved_is_source(model) ? "a source" : status_name(model->status));
    }
    return unit_show_tree(worker, analysis->side->units[model->model->index]);
}

Edges resolved_remainder_inputs(Worker *worker, const Resolved *model, const Name *column) {
    Edges edges = {0};
    EACH (const Output, output, model->columns) {
        for (uint32_t i = 0; !output->key && i < output->inputs.count; i++) {
            Edge edge = output->inputs.items[i];
            if (edge.role == ROLE_IDENTITY && name_is(edge.column, "*")) {
                edge.column = column;
            }
            PUSH(worker->arena, edges, edge);
        }
    }
    return edges;
}

const char *role_name(Role role) {
    static const char *const names[ROLE_COUNT] = {
        "identity", "transformation", "aggregation", "conditional", "window",   "filter",
        "join",     "group_by",       "sort",        "rows",        "possible",
    };
    return names[role];
}

const char *status_name(Status status) {
    static const char *const names[] = {"resolved", "opaque", "broken"};
    return names[status];
}
