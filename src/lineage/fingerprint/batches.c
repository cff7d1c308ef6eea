// SQLMesh runs an incremental model's query once for each batch of intervals, and a backfill cuts
// other batches than the daily runs did. That changes nothing for a query that goes row by row, or
// that brings together only rows of one interval. It does change
//
//     SELECT day, sum(x) OVER (ORDER BY day) FROM t WHERE day BETWEEN @start_date AND @end_date
//
// Such values are like a generator's: they differ when the model is rebuilt, or batched anew.
#include "lineage/fingerprint/folder.h"
#include "sql/functions.h"

static bool tells_interval(const Folder *folder, Value value) {
    return map_get(&folder->interval_keys, value.hash.low | 1);
}

static void note_key(Folder *folder, Value value) {
    *map_slot(folder->arena, &folder->interval_keys, value.hash.low | 1) = folder;
}

static bool is_within_interval(const Folder *folder, const Expr *unit) {
    const Property *own = model_property(folder->model, "interval_unit");
    Text interval = own ? span_text(own->value) : text_of("day");
    unit = unit->kind == EXPR_MEMBER || unit->kind == EXPR_OPAQUE || !unit->count ? unit : NULL;
    return unit && unit->name &&
           (text_is(interval, unit->name->lower->text) ||
            (name_among(unit->name, "day hour") && word_is_among(interval, "day month year")));
}

static bool is_column(const Expr *expr) {
    return expr->kind == EXPR_COLUMN || expr->kind == EXPR_MEMBER || expr->marks & EXPR_NAMED;
}

// The column under any casts, and under truncations that stay within an interval. Or NULL.
static const Expr *column_within(const Folder *folder, const Expr *expr) {
    while (expr && !is_column(expr)) {
        bool call = expr->kind == EXPR_CALL && expr->index;
        const Expr *first = expr->count ? expr->operands[0] : NULL;
        if (expr->kind == EXPR_CAST || (call && function_has(expr->name, GIVES_DAY))) {
            expr = first;
        } else if (call && strstr(expr->name->lower->text, "trunc")) {
            const Expr *last = expr->operands[expr->index - 1];
            expr = is_within_interval(folder, first)  ? last
                   : is_within_interval(folder, last) ? first
                                                      : NULL;
        } else {
            expr = NULL;
        }
    }
    return expr;
}

static bool reads_interval(Folder *folder, const Expr *expr) {
    const Expr *column = column_within(folder, expr);
    return column && tells_interval(folder, fold_expr(folder, column));
}

// The column that a comparison holds against the bounds tells a row's interval.
static void note_subject(Folder *folder, const Expr *comparison) {
    const Expr *column = column_within(folder, comparison->operands[0]);
    if (!column && comparison->count == 2) {
        column = column_within(folder, comparison->operands[1]);
    }
    if (!column) {
        return;
    }
    Value subject = fold_expr(folder, column);
    Frame *frame = folder->frame;
    // With a second one, a row may fall in one batch by this and in another by that.
    folder->crosses_intervals |=
        !hash_is_zero(frame->bounded) && !hash_equal(frame->bounded, subject.hash);
    frame->bounded = subject.hash;
    note_key(folder, subject);
}

void batch_note_expr(Folder *folder, const Expr *expr, Value *value) {
    if (expr->kind == EXPR_OPAQUE && expr->marks & EXPR_UNKNOWN) { // it may be a window
        value->flags |= batch_flags_across(folder, folder->frame->stream.rows.value, NULL);
    }
    if (value->flags & VALUE_BOUND) {
        if (folder->frame->in_conditions && expr->kind == EXPR_OPERATOR && expr->count) {
            note_subject(folder, expr);
        }
    } else if (expr->kind == EXPR_SUBQUERY) {
        value->flags |= value->flags & VALUE_BATCH && expr->index < USE_WHOLE ? VALUE_ACROSS : 0;
    } else if ((expr->kind == EXPR_CAST || expr->kind == EXPR_CALL) && !is_column(expr) &&
               folder->interval_keys.count && expr->depth < 8 && reads_interval(folder, expr)) {
        note_key(folder, *value);
    }
}

void batch_note_branches(Folder *folder, const Values *parts, Value stacked) {
    EACH (const Value, part, *parts) {
        if (!tells_interval(folder, *part)) {
            return;
        }
    }
    note_key(folder, stacked);
}

uint32_t batch_flags_across(const Folder *folder, Value rows, const Values *keys) {
    for (uint32_t i = 0; rows.flags & VALUE_BATCH && keys && i < keys->count; i++) {
        if (tells_interval(folder, keys->items[i])) {
            return 0;
        }
    }
    return rows.flags & VALUE_BATCH ? VALUE_ACROSS : 0;
}

void batch_note_join(Folder *folder, const Input *join) {
    bool within = false;
    EACH (const Expr *const, condition, join->on) {
        within |= expr_operator_of(*condition) == OP_EQUAL &&
                  (reads_interval(folder, (*condition)->operands[0]) ||
                   reads_interval(folder, (*condition)->operands[1]));
    }
    folder->crosses_intervals |= join->filters || !within;
}

const Relation *relation_as_batched(Folder *folder, const Query *query, const Relation *relation) {
    const Property *size = model_property(folder->model, "batch_size");
    uint32_t flags = relation->stream.rows.value.flags;
    bool rows = folder->crosses_intervals || flags & VALUE_ACROSS;
    bool spans = rows || values_flags(&relation->values) & (VALUE_BOUND | VALUE_ACROSS);
    // SQLMesh keeps only the rows whose time column is in the batch. That drops none if the query's
    // own bounds are on the same.
    rows |= size && query->detail && flags & VALUE_BATCH &&
            !tells_interval(folder, fold_expr(folder, query->detail));
    if (!rows && !spans) {
        return relation;
    }
    folder->tagged_by_batches = true;
    Value batches = {.hash = hash_text(size ? span_text(size->value) : text_of("all"))};
    // One interval at a time is cut in the same way every time.
    if (spans && !(size && text_is(span_text(size->value), "1"))) {
        value_add(folder, &batches, value_draw(folder, UINT32_MAX), ROLE_IDENTITY);
        folder->drawn_by_batches = true;
    }
    if (rows) {
        value_add(folder, &batches, relation->stream.rows.value, ROLE_IDENTITY);
        return relation_sealed(folder, relation, batches);
    }
    Relation *result = relation_copy(folder, relation);
    EACH (Value, value, result->values) {
        if (value->flags & (VALUE_BOUND | VALUE_ACROSS)) {
            *value = value_tagged(folder, *value, batches.hash);
        }
    }
    return result;
}
