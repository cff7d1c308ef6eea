// Why: for each verdict, causes that a reviewer can check against the SQL. Each names one hop.
#include "diff/reasoner.h"

static void explain_opaque(Verdict *verdict) {
    const ModelChange *change = verdict->change;
    const Resolved *opaque =
        change->after->status == STATUS_RESOLVED ? change->before : change->after;
    const Diagnostic *why = opaque->diagnostics.items;
    Span at = opaque == change->after && why->span.source ? why->span : change->after->model->at;
    const char *state = opaque == change->after ? "is" : "was";
    if (change->change == CHANGE_DIRECT) {
        add_reason(verdict, NULL, at, "%s, and it %s opaque: %s",
                   opaque->model->unknowable ? "it may have changed" : "its definition changed",
                   state, why->message);
        explain_properties(verdict, EFFECT_LAYOUT, EFFECT_MERGE);
        return;
    }
    EACH (const ModelChange *, parent, change->parents) {
        if ((*parent)->category != CATEGORY_METADATA &&
            (*parent)->category != CATEGORY_INDIRECT_NON_BREAKING) {
            add_reason(verdict, NULL, at,
                       "it may read any of %s, which changed, and it %s opaque: %s",
                       (*parent)->name->text, state, why->message);
            return;
        }
    }
    add_reason(verdict, NULL, at, "something that it may read changed, and it %s opaque: %s", state,
               why->message);
}

static void explain_skip(Verdict *verdict) {
    const ModelChange *change = verdict->change;
    Span at = change->after->model->at;
    if (change->change == CHANGE_DIRECT) {
        add_reason(verdict, NULL, at,
                   "its definition changed, but it gives the same rows and columns");
    } else if (change->change == CHANGE_METADATA &&
               !explain_properties(verdict, EFFECT_METADATA, EFFECT_METADATA)) {
        add_reason(verdict, NULL, at, "only its comments, formatting or audits changed");
    }
    for (uint32_t i = 0; i < change->parents.count && i < MOST_INPUTS; i++) {
        const ModelChange *parent = change->parents.items[i];
        Buffer list = {0};
        uint32_t count = 0;
        EACH (const ColumnChange, column, parent->columns) {
            if (column->status != COLUMN_CLEAN && count++ < MOST_INPUTS) {
                buffer_format(&list, "%s%s", list.length ? ", " : "", column->name->text);
            }
        }
        if (!count) {
            add_reason(verdict, NULL, at, "%s has the same data as before", parent->name->text);
        } else if (parent->before && change->change != CHANGE_DIRECT) {
            add_reason(verdict, NULL, at, "nothing in it depends on what changed in %s (%s%s)",
                       parent->name->text, list.data, count > MOST_INPUTS ? ", ..." : "");
        }
        buffer_free(&list);
    }
    if (!change->reasons.count) {
        add_reason(verdict, NULL, at, "it gives the same rows and columns");
    }
    Reason *first = change->reasons.items;
    for (uint32_t i = 0; i < change->tests.count; i++) {
        first->message = text_format(verdict->worker->arena, "%s, %s%s", first->message,
                                     i ? "" : "trusting ", change->tests.items[i]->text);
    }
}

static void explain_lost_column(Verdict *verdict, const Edge *edge) {
    Diagnostic *warning =
        diagnose(verdict->worker->arena, &verdict->warnings, SEVERITY_WARNING, "lost-column",
                 edge->at, "%s is no longer named, and only the `*` of %s could still supply it",
                 edge->column->text, edge->model->name->text);
    warning->model = verdict->change->name;
    warning->hint = "declare the columns of the sources to be sure";
    add_reason(verdict, NULL, edge->at, "it may be broken: %s", warning->message);
}

static void explain_broken(Verdict *verdict) {
    const ModelChange *change = verdict->change;
    if (change->lost_column && change->status != STATUS_BROKEN) {
        explain_lost_column(verdict, change->lost_column);
    }
    Span guessed = change->after->guessed;
    if (change->misfit && guessed.source) {
        add_reason(verdict, NULL, guessed,
                   "it may be broken: no table is known to have a column %s",
                   text_excerpt(verdict->worker->arena, span_text(guessed), 80));
    } else if (change->misfit) {
        add_reason(verdict, NULL, change->after->model->at,
                   "it may be broken: a `*` in a subquery, a set operation or a grouping now has "
                   "another number of columns");
    }
    for (uint32_t i = 0; change->status == STATUS_BROKEN && i < change->after->diagnostics.count;
         i++) {
        const Diagnostic *error = &change->after->diagnostics.items[i];
        if (error->severity == SEVERITY_ERROR) {
            add_reason(verdict, NULL, error->span, "%s", error->message);
        }
    }
    for (uint32_t i = 0; !change->reasons.count && i < change->parents.count; i++) {
        const ModelChange *parent = change->parents.items[i];
        if (parent->status == STATUS_BROKEN || parent->below_broken || parent->lost_column ||
            parent->misfit) {
            add_reason(verdict, NULL, change->after->model->at, "it reads %s, which %s",
                       parent->name->text,
                       parent->status == STATUS_BROKEN         ? "is broken"
                       : parent->lost_column || parent->misfit ? "may be broken"
                                                               : "is below a broken model");
        }
    }
}

// They go first, unless the model's own file was edited too.
static void add_causes(Verdict *verdict) {
    ModelChange *change = verdict->change;
    uint32_t others = change->reasons.count;
    if (explain_causes(verdict) &&
        text_equal(span_text(change->before->model->at), span_text(change->after->model->at))) {
        uint32_t count = change->reasons.count;
        const Reason *all =
            arena_copy(verdict->worker->scratch, change->reasons.items, count * sizeof *all);
        for (uint32_t i = 0; i < count; i++) {
            change->reasons.items[i] = all[(others + i) % count];
        }
    }
}

// An edit to the model itself is told first.
static void explain_rebuild(Verdict *verdict) {
    const ModelChange *change = verdict->change;
    bool edited = change->change != CHANGE_INDIRECT;
    if (!edited && explain_side_inputs(verdict)) {
        return;
    }
    if (change->after->status != STATUS_RESOLVED || change->before->status != STATUS_RESOLVED) {
        explain_opaque(verdict);
    } else {
        explain_difference(verdict);
    }
    if (change->change == CHANGE_DIRECT) {
        add_causes(verdict);
    }
    if (edited) {
        explain_side_inputs(verdict);
    }
}

void give_reasons(Verdict *verdict) {
    const ModelChange *change = verdict->change;
    if (!change->after) {
        add_reason(verdict, NULL, (Span){0},
                   change->source ? "it is no longer declared" : "it is removed")
            ->before = change->before->model->at;
    } else if (change->status == STATUS_BROKEN || change->below_broken || change->lost_column ||
               change->misfit) {
        explain_broken(verdict);
    } else if (!change->before) {
        add_reason(verdict, NULL, change->after->model->at,
                   change->source ? "it is newly declared" : "it is new");
    } else if (change->category == CATEGORY_METADATA ||
               change->category == CATEGORY_INDIRECT_NON_BREAKING) {
        explain_skip(verdict);
    } else {
        explain_rebuild(verdict);
    }
}
