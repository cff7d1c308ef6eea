// Reasons for each dirty column, the row set and the layout: the most telling cause first.
#include "diff/reasoner.h"
#include "lineage/mentions.h"

static const char *input_list(const Reasoner *reasoner, const Output *output) {
    Buffer list = {0};
    uint32_t count = 0;
    EACH (const Edge, edge, output->inputs) {
        if (edge->column && edge->role <= ROLE_CONDITIONAL && count++ < MOST_INPUTS) {
            buffer_format(&list, "%s%s.%s", list.length ? ", " : "", edge->model->name->text,
                          edge->column->text);
        }
    }
    buffer_add_string(&list, count > MOST_INPUTS ? ", ..." : "");
    return buffer_finish(&list, reasoner->arena).data;
}

// Where a column is computed, or else first named, rather than where the last select hands it on.
static Span output_place(const Output *output) {
    for (uint32_t i = output->name ? output->steps.count : 0; i--;) {
        if (!strcmp(output->steps.items[i]->what, "expression")) {
            return output->steps.items[i]->at;
        }
    }
    const Edge *first = output->name && output->inputs.count ? output->inputs.items : NULL;
    return first && first->at.source == output->at.source ? first->at : output->at;
}

static const ModelChange *reordered_parent(const ModelChange *change) {
    EACH (const ModelChange *, parent, change->parents) {
        if ((*parent)->before && !hash_equal((*parent)->before->order, (*parent)->after->order)) {
            return *parent;
        }
    }
    return NULL;
}

// The name of a function that the output's SQL calls and whose body changed, or NULL.
static const Name *changed_function(const Verdict *verdict, const Output *output) {
    const Side *side = verdict->unit->side;
    for (uint32_t i = 0;
         side->all_routines.low != side->other->all_routines.low && i < output->steps.count; i++) {
        Text rest = span_text(output->steps.items[i]->at);
        for (Text word; (word = word_take(&rest)).length;) {
            const Name *name = intern(verdict->worker, word);
            const Routine *is = side_routine(side, name);
            const Routine *was = side_routine(side->other, name);
            if ((is || was) && !(is && was && hash_equal(is->body, was->body))) {
                return name;
            }
        }
    }
    return NULL;
}

static bool is_batched_anew(const ModelChange *change) {
    const Property *was = model_property(change->before->model, "batch_size");
    const Property *is = model_property(change->after->model, "batch_size");
    return was && is ? !text_equal(span_text(was->value), span_text(is->value)) : was != is;
}

static bool has_other_conditions(const ModelChange *change) {
    Hash sides[2] = {0};
    for (int side = 0; side < 2; side++) {
        EACH (const Statement, statement,
              (side ? change->after : change->before)->model->statements) {
            sides[side] = hash_is_zero(statement->when) ? sides[side]
                                                        : hash_pair(sides[side], statement->when);
        }
    }
    return !hash_equal(sides[0], sides[1]);
}

static void explain_otherwise(Reasoner *reasoner, const Name *subject, const Output *before,
                              const Output *after) {
    Verdict *verdict = reasoner->verdict;
    const ModelChange *change = verdict->change;
    const char *it = subject ? subject->text : "its row set";
    Span at = output_place(after);
    const ModelChange *reordered = reordered_parent(change);
    bool direct = change->change == CHANGE_DIRECT;
    const char *was = subject && before && direct ? input_list(reasoner, before) : "";
    const char *is = subject && before && direct ? input_list(reasoner, after) : "";
    const Name *function = changed_function(verdict, after);
    ColumnTypes types = column_types(verdict->worker, change, before, after);
    if (function) {
        add_reason(verdict, subject, at, "%s calls %s, whose definition changed", it,
                   function->text);
    } else if (is_batched_anew(change)) {
        add_reason(verdict, subject, at, "%s depends on the batches, and batch_size changed", it);
    } else if (types.differ) {
        add_reason(verdict, subject, at, "the type of %s changed from %s to %s", it,
                   types.before->text, types.after->text);
    } else if (subject && before && change->before->inference != change->after->inference) {
        add_reason(verdict, subject, at,
                   "%s may get another type, as SQLMesh casts a table only if it can infer the "
                   "type of every column",
                   it);
    } else if (*was && *is && strcmp(was, is) != 0) {
        add_reason(verdict, subject, at, "%s now comes from %s instead of %s", it, is, was);
    } else if (change->after->model->language == LANGUAGE_SEED && direct) {
        add_reason(verdict, subject, at, "the values of %s changed", it);
    } else if (direct && !subject && has_other_conditions(change)) {
        add_reason(verdict, NULL, at, "the conditions in its template changed");
    } else if (direct) {
        add_reason(verdict, subject, at, "%s is defined differently", it);
    } else if (reordered) {
        add_reason(verdict, subject, at, "%s depends on the order of the rows of %s, which changed",
                   it, reordered->name->text);
    } else if (change->parents.count) {
        add_reason(verdict, subject, at, "%s depends on which columns %s has", it,
                   change->parents.items[0]->name->text);
    } else {
        add_reason(verdict, subject, at,
                   "%s depends on a function, a table or a default that changed", it);
    }
}

static void explain_output(Reasoner *reasoner, const Name *subject, const Output *before,
                           const Output *after) {
    Verdict *verdict = reasoner->verdict;
    bool direct = verdict->change->change == CHANGE_DIRECT;
    uint32_t causes =
        direct && !subject ? explain_properties(verdict, EFFECT_ROWS, EFFECT_MERGE) : 0;
    causes += direct && explain_steps(reasoner, subject, before, after);
    uint32_t inputs = explain_inputs(reasoner, subject, after);
    if (!causes && !inputs && subject) {
        // A scalar aggregate or a join that keeps the rows shows its changes only in values.
        const ModelChange *change = verdict->change;
        causes =
            direct && explain_steps(reasoner, subject, &change->before->rows, &change->after->rows);
        inputs = explain_inputs(reasoner, subject, &change->after->rows);
    }
    if (!causes && !inputs) {
        explain_otherwise(reasoner, subject, before, after);
    } else if (!causes && direct && !subject) { // dirty rows hide what the edit does to columns
        add_reason(verdict, NULL, after->at, "its own definition changed as well");
    }
}

static void explain_columns(Reasoner *reasoner, const Resolved *unsalted, bool rows_told) {
    Verdict *verdict = reasoner->verdict;
    const ModelChange *change = verdict->change;
    for (uint32_t i = 0; i < change->columns.count; i++) {
        const ColumnChange *column = &change->columns.items[i];
        const Output *after = column->after;
        const Output *drawn =
            after ? &unsalted->columns.items[after - change->after->columns.items] : NULL;
        Span at = after ? output_place(after) : change->after->model->at;
        if (column->status == COLUMN_ADDED || column->status == COLUMN_REMOVED) {
            const char *name =
                name_is(column->name, "*") ? "a `*` over unknown columns" : column->name->text;
            Reason *reason = add_reason(verdict, column->name, at, "%s is %s", name,
                                        column_status_name(column->status));
            reason->before = column->before ? output_place(column->before) : (Span){0};
        } else if (column->status == COLUMN_CLEAN || rows_told || !after) {
            continue;
        } else if (drawn != after && column->before &&
                   hash_equal(drawn->hash, column->before->hash)) {
            if (!change->rows_dirty) {
                add_reason(verdict, column->name, at, "%s %s when the model is rebuilt",
                           column->name->text,
                           unsalted->spans_intervals
                               ? "may span intervals, which fall into other batches"
                               : "gets new random values");
            }
        } else {
            explain_output(reasoner, column->name, column->before, drawn);
        }
    }
}

static void explain_layout(Reasoner *reasoner) {
    Verdict *verdict = reasoner->verdict;
    const ModelChange *change = verdict->change;
    const Model *model = change->after->model;
    if (explain_properties(verdict, EFFECT_LAYOUT, EFFECT_LAYOUT)) {
        return;
    }
    bool same_names = change->before->columns.count == change->after->columns.count;
    for (uint32_t i = 0; same_names && i < change->after->columns.count; i++) {
        same_names =
            change->before->columns.items[i].spelling == change->after->columns.items[i].spelling &&
            hash_equal(change->before->columns.items[i].hash, change->after->columns.items[i].hash);
    }
    if (model->storage != change->before->model->storage) {
        add_reason(verdict, NULL, model->at, "it changed from a %s to a %s",
                   storage_name(change->before->model->storage), storage_name(model->storage));
    } else if (!same_names) {
        add_reason(verdict, NULL, model->at, "the order or the spelling of its columns changed");
    } else if (!(change->change == CHANGE_DIRECT &&
                 explain_steps(reasoner, NULL, &change->before->rows, &change->after->rows)) &&
               !explain_inputs(reasoner, NULL, &change->after->rows)) {
        add_reason(verdict, NULL, model->at, "the order in which its rows are stored changed");
    }
}

void explain_difference(Verdict *verdict) {
    const ModelChange *change = verdict->change;
    Reasoner *reasoner = &(Reasoner){.verdict = verdict, .arena = verdict->worker->scratch};
    EACH (const ModelChange *, parent, change->parents) {
        *map_slot(reasoner->arena, &reasoner->parents, map_key((*parent)->after)) = (void *)*parent;
    }
    const Resolved *unsalted = verdict->unsalted ? verdict->unsalted : change->after;
    if (change->change == CHANGE_DIRECT) {
        learn_side(reasoner, &reasoner->before, change->before);
        learn_side(reasoner, &reasoner->after, unsalted);
    }
    bool rows_differ = !hash_equal(change->before->rows.hash, unsalted->rows.hash);
    if (rows_differ) {
        explain_output(reasoner, NULL, &change->before->rows, &unsalted->rows);
    }
    explain_columns(reasoner, unsalted, rows_differ);
    if (!change->reasons.count) {
        explain_layout(reasoner);
    }
    if (change->rows_dirty && !rows_differ) {
        add_reason(verdict, NULL, change->after->model->at,
                   change->after->model->storage == STORAGE_HISTORY
                       ? "its history cannot be replayed, so a rebuild changes its rows"
                   : unsalted->spans_intervals
                       ? "its rows may span intervals, which a rebuild puts into other batches"
                       : "a rebuild draws other random rows");
    }
}
