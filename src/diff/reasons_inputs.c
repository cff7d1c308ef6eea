// Reasons that lie in a model's parents.
#include "diff/reasoner.h"

static const ColumnChange *parent_column(Reasoner *reasoner, const ModelChange *parent,
                                         const Name *name) {
    uint64_t salt = map_key(parent) * 0x9E3779B97F4A7C15U;
    if (!map_get(&reasoner->statuses, salt | 1)) {
        *map_slot(reasoner->arena, &reasoner->statuses, salt | 1) = reasoner;
        EACH (const ColumnChange, column, parent->columns) {
            if (column->status != COLUMN_CLEAN) {
                *map_slot(reasoner->arena, &reasoner->statuses,
                          (salt ^ column->name->lower->hash.low) | 1) = (void *)column;
            }
        }
    }
    return map_get(&reasoner->statuses, (salt ^ name->lower->hash.low) | 1);
}

static bool has_field_like(const Output *output, const Output *field) {
    EACH (const Output, own, output->fields) {
        if ((own->key == field->key && hash_equal(own->hash, field->hash)) ||
            has_field_like(own, field)) {
            return true;
        }
    }
    return false;
}

// The parent's column that makes this input differ, or NULL if it does not.
static const ColumnChange *changed_input(Reasoner *reasoner, const ModelChange *parent,
                                         const Edge *edge) {
    const ColumnChange *column = parent_column(reasoner, parent, edge->column);
    if (!column && edge->output && !edge->output->key) {
        column = parent_column(reasoner, parent, edge->output->name);
    }
    if (column && edge->field && column->before && has_field_like(column->before, edge->output)) {
        return NULL;
    }
    return column;
}

// A key, a hook, a template's query and a hidden read have that role too, without being filters.
static bool is_read_by_filter(const Verdict *verdict, const Edge *edge) {
    const Model *model = verdict->unit->model;
    bool other = false;
    EACH (const Statement, statement, model->statements) {
        other |= statement->role > STATEMENT_BRANCH && statement->role != STATEMENT_AUDIT;
    }
    EACH (const Property, property, model->properties) {
        other |= property->effect == EFFECT_KEY;
    }
    EACH (const Parent, parent, verdict->unit->parents) {
        other |= parent->hidden && parent->unit->model == edge->model->model;
    }
    EACH (const Step *const, step, verdict->change->after->rows.steps) {
        Span at = (*step)->at;
        bool names_it =
            at.source == edge->at.source && at.start <= edge->at.start && edge->at.end <= at.end;
        if (!strcmp((*step)->what, "filter") && (names_it || !other)) {
            return true;
        }
    }
    return false;
}

static const char *use_of(Role role) {
    static const char *const uses[ROLE_COUNT] = {
        [ROLE_FILTER] = "a filter reads",           [ROLE_JOIN] = "a join reads",
        [ROLE_GROUP_BY] = "rows are grouped by",    [ROLE_SORT] = "rows are sorted by",
        [ROLE_POSSIBLE] = "its rows may depend on",
    };
    return uses[role] ? uses[role] : "its rows depend on";
}

static void explain_input(Verdict *verdict, const Name *subject, const Edge *edge,
                          const ColumnChange *column) {
    const char *lead =
        subject
            ? text_format(verdict->worker->scratch, "%s %s", subject->text,
                          edge->role == ROLE_POSSIBLE ? "may read" : "reads")
            : use_of(edge->role == ROLE_FILTER && !is_read_by_filter(verdict, edge) ? ROLE_ROWS
                                                                                    : edge->role);
    add_reason(verdict, subject, edge->at, "%s %s.%s%s%s, which is %s", lead,
               edge->model->name->text, edge->column->text, edge->field ? "." : "",
               edge->field ? edge->field->text : "",
               column->status == COLUMN_ADDED ? "new" : column_status_name(column->status));
}

uint32_t explain_inputs(Reasoner *reasoner, const Name *subject, const Output *output) {
    uint32_t count = 0;
    const Edge *last = NULL;
    EACH (const Edge, edge, output->inputs) {
        const ModelChange *parent = map_get(&reasoner->parents, map_key(edge->model));
        // A new parent is told by the step that reads it, and dirty rows cover their columns.
        if (!parent || !parent->before || count == MOST_INPUTS ||
            (last && last->model == edge->model &&
             (parent->rows_dirty || last->column == edge->column))) {
            continue;
        }
        const ColumnChange *column =
            !parent->rows_dirty && edge->column ? changed_input(reasoner, parent, edge) : NULL;
        if (parent->rows_dirty) {
            add_reason(reasoner->verdict, subject, edge->at, "%s reads %s, whose rows are dirty",
                       subject ? subject->text : "it", parent->name->text);
        } else if (column) {
            explain_input(reasoner->verdict, subject, edge, column);
        } else {
            continue;
        }
        last = edge;
        count++;
    }
    return count;
}

static bool has_changed(const ModelChange *change) {
    return change->category != CATEGORY_METADATA &&
           change->category != CATEGORY_INDIRECT_NON_BREAKING;
}

bool explain_side_inputs(Verdict *verdict) {
    const ModelChange *change = verdict->change;
    const Unit *unit = verdict->unit;
    const Model *model = unit->model;
    Arena *arena = verdict->worker->scratch;
    Map changed = {0};
    for (uint32_t i = 0; model->side_inputs.count && i < change->parents.count; i++) {
        if (has_changed(change->parents.items[i])) {
            *map_slot(arena, &changed, map_key(change->parents.items[i]->after->model)) = &changed;
        }
    }
    bool cycle_differs = unit->twin && !hash_equal(unit->cycle_hash, unit->twin->cycle_hash);
    uint32_t parents_told = 0;
    uint32_t told = 0;
    EACH (const SideInput, input, model->side_inputs) {
        const Model *other =
            project_find_table(verdict->worker, arena, unit->side->project, input->table).model;
        const Model *was = other ? project_find_id(unit->side->other->project, other->id) : NULL;
        bool is_parent = other && map_get(&changed, map_key(other));
        parents_told += is_parent;
        bool edited =
            cycle_differs && other && !(was && hash_equal(was->definition, other->definition));
        if ((is_parent || edited) && told++ < MOST_INPUTS) {
            add_reason(verdict, NULL, model->at, "through %s it depends on %s, which changed",
                       input->through, other->name->text);
        }
    }
    // Of a cycle that was opened, only what is around it is left to see.
    if (!told && model->side_inputs.count && !hash_is_zero(unit->cycle_hash) &&
        (cycle_differs || changed.count)) {
        add_reason(verdict, NULL, model->at, "through %s it depends on models that changed",
                   model->side_inputs.items[0].through);
    }
    return told && parents_told >= changed.count;
}
