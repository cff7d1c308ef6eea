#include "diff/accepted.h"

#include "base/suggest.h"

typedef struct {
    Worker *worker;
    Map entries; // each Acceptance, by its name in lower case
    Map used;    // by the address of an Acceptance
    Accepted accepted;
} Review;

bool change_is_breaking(const ModelChange *change) {
    return change->category == CATEGORY_BREAKING || change->category == CATEGORY_INDIRECT_BREAKING;
}

static const char *entry_for(Review *review, const Name *name) {
    const Acceptance *entry = map_get(&review->entries, map_key(name->lower));
    if (entry) {
        *map_slot(review->worker->arena, &review->used, map_key(entry)) = review;
    }
    return entry ? entry->why : NULL;
}

// Each column that the change alters or removes has an entry.
static const char *by_columns(Review *review, const ModelChange *change) {
    const char *why = NULL;
    bool all = !change->rows_dirty;
    EACH (const ColumnChange, column, change->columns) {
        if (column->status == COLUMN_DIRTY || column->status == COLUMN_REMOVED) {
            const char *name =
                text_format(review->worker->arena, "%s.%s", change->name->text, column->name->text);
            const char *own = entry_for(review, intern_string(review->worker, name));
            all &= own != NULL;
            why = why ? why : own;
        }
    }
    return all ? why : NULL;
}

// It is not edited itself, and all that reaches it is accepted.
static const char *by_parents(const Review *review, const ModelChange *change) {
    const char *why = NULL;
    EACH (const ModelChange *const, parent, change->parents) {
        const char *own = map_get(&review->accepted.why, map_key(*parent));
        if (!own && (change_is_breaking(*parent) || (*parent)->change == CHANGE_REMOVED)) {
            return NULL;
        }
        why = why ? why : own;
    }
    return change->change == CHANGE_INDIRECT ? why : NULL;
}

static void review_model(Review *review, const ModelChange *change) {
    Arena *arena = review->worker->arena;
    bool broken = change->status == STATUS_BROKEN;
    if (!broken && !change_is_breaking(change) && change->change != CHANGE_REMOVED) {
        return;
    }
    const char *why = entry_for(review, change->name);
    why = why || broken ? why : by_columns(review, change);
    why = why || broken ? why : by_parents(review, change);
    if (why) {
        PUSH(arena, review->accepted.changes, (AcceptedChange){change->name, why});
        *map_slot(arena, &review->accepted.why, map_key(change)) = (char *)why;
        review->accepted.breaking += change_is_breaking(change);
        review->accepted.broken += broken;
    }
}

static void warn_unused(const Review *review, const Diff *diff, const Acceptance *entry,
                        Diagnostics *diagnostics) {
    Arena *arena = review->worker->arena;
    Suggestion suggestion = {.typed = name_text(entry->name)};
    EACH (const ModelChange *const, change, diff->models) {
        if (change_is_breaking(*change)) {
            suggestion_offer(&suggestion, (*change)->name->text);
        }
    }
    diagnose(arena, diagnostics, SEVERITY_WARNING, "configuration", (Span){0},
             "lineage.yaml accepts %s, which this change does not break", entry->name->text)
        ->hint = suggestion.best ? text_format(arena, "did you mean %s?", suggestion.best) : NULL;
}

Accepted diff_accepted(Worker *worker, const Diff *diff, Diagnostics *diagnostics) {
    Review review = {.worker = worker};
    Acceptances entries = diff->after->acceptances;
    if (!entries.count) {
        return review.accepted;
    }
    EACH (Acceptance, entry, entries) {
        *map_slot(worker->arena, &review.entries, map_key(entry->name->lower)) = entry;
    }
    EACH (const ModelChange *const, change, diff->models) {
        review_model(&review, *change);
    }
    EACH (const Failure, failure, diff->failures) {
        const char *why = entry_for(&review, failure->consumer->name);
        if (why) {
            PUSH(worker->arena, review.accepted.changes,
                 (AcceptedChange){failure->consumer->name, why});
            review.accepted.broken++;
        }
    }
    EACH (const Acceptance, entry, entries) {
        if (!map_get(&review.used, map_key(entry))) {
            warn_unused(&review, diff, entry, diagnostics);
        }
    }
    return review.accepted;
}
