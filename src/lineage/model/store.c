// Copies a model out of its tree's arena, for its readers and for the differ.
#include "lineage/model/model.h"

typedef struct {
    Folder *folder;
    Worker *worker;
    Arena *arena;       // that lasts
    Arena *for_readers; // the same, if there are any
    const Unit *unit;
    Resolved *resolved;
    uint32_t lasting; // the traits that its readers see
} Store;

static Value value_kept(const Store *store, const Value *value, Trace *leaf) {
    return (Value){.hash = value->hash, .flags = value->flags & store->lasting, .trace = leaf};
}

static Hashes hashes_kept(Arena *arena, Hashes hashes) {
    return (Hashes){arena_copy(arena, hashes.items, hashes.count * sizeof(Hash)), hashes.count, 0};
}

static const Name *path_to(const Store *store, const Name *path, const Name *field) {
    return !path ? field
                 : intern_string(store->worker, text_format(store->folder->arena, "%s.%s",
                                                            path->text, field->text));
}

// Fills in what an output has of its value. `top` is the model's column, and `path` the way from
// there if it is a field.
static Value store_value(const Store *store, const Value *value, Output *output, const Name *top,
                         const Name *path) {
    output->hash = value->hash;
    trace_flatten(store->folder, value->trace, output);
    Value kept = value_kept(store, value,
                            store->unit->is_traced_to
                                ? trace_leaf(store->arena, store->resolved, top, path, output)
                                : NULL);
    const Type *built = type_built(output->type);
    if (!value->shape || !built || built->fields.count != value->shape->fields.count) {
        return kept;
    }
    uint32_t count = built->fields.count;
    Shape *shape = NEW(store->arena, Shape);
    shape->array = value->shape->array;
    shape->spine = value_kept(store, &value->shape->spine, NULL);
    shape->fields = (Values){NEW_ARRAY(store->arena, Value, count), count, 0};
    output->fields.items = NEW_ARRAY(store->arena, Output, count);
    output->fields.count = count;
    for (uint32_t i = 0; i < count; i++) {
        const Field *field = &built->fields.items[i];
        Output *own = &output->fields.items[i];
        *own = (Output){.name = field->name
                                    ? field->name
                                    : intern_string(store->worker,
                                                    text_format(store->folder->arena, "%u", i + 1)),
                        .key = field->key,
                        .type = field->type,
                        .spelling = (uint32_t)field->name_hash.low,
                        .name_guessed = field->flags & COLUMN_GUESSED,
                        .others = field->key ? NULL : NEW(store->arena, Others),
                        .at = field->at};
        shape->fields.items[i] = store_value(store, &value->shape->fields.items[i], own, top,
                                             path_to(store, path, own->name));
    }
    kept.shape = shape;
    return kept;
}

static void store_remainder(const Store *store, Column *column, const Value *value, Value *kept,
                            Output *output) {
    Remainder remainder = value->remainder ? *value->remainder : (Remainder){.base = value->hash};
    remainder.tags = hashes_kept(store->arena, remainder.tags);
    kept->remainder = arena_copy(store->arena, &remainder, sizeof remainder);
    Others *others = NEW(store->arena, Others);
    others->absent.count = column->remainder->count;
    others->absent.items = arena_copy(store->arena, column->remainder->items,
                                      others->absent.count * sizeof(const Name *));
    others->each = hash_pair(remainder.base, hash_list(remainder.tags.items, remainder.tags.count));
    output->others = others;
    column->remainder = &others->absent;
}

static void store_columns(const Store *store, Heading *heading, const Values *values,
                          Relation *kept) {
    uint32_t count = heading->columns.count;
    Outputs *outputs = &store->resolved->columns;
    *outputs = (Outputs){arena_take(store->arena, count * sizeof(Output)), count, 0};
    kept->values = (Values){arena_take(store->for_readers, count * sizeof(Value)), count, 0};
    for (uint32_t i = 0; i < count; i++) {
        Column *column = &heading->columns.items[i];
        const Value *value = &values->items[i];
        Output *output = &outputs->items[i];
        // A setting may give text a collation.
        column->type =
            type_keep(store->worker, type_flagged(store->folder->arena, column->type, 0,
                                                  store->unit->under_setting ? TYPE_BINARY : 0));
        bool unsure = hash_is_zero(column->type_identity) ||
                      (store->unit->under_setting && hash_is_zero(type_hash(column->type)));
        column->type_identity = unsure ? value->hash : column->type_identity;
        column->expr = NULL;
        column->flags &= ~(COLUMN_LITERAL | COLUMN_COMPARED);
        *output = (Output){.name = column->name ? column->name : intern_string(store->worker, "*"),
                           .key = column->key,
                           .type = column->type,
                           .type_identity = column->type_identity,
                           .spelling = (uint32_t)column->name_hash.low,
                           .name_guessed = column->flags & COLUMN_GUESSED,
                           .at = column->at};
        kept->values.items[i] = store_value(store, value, output, output->name, NULL);
        if (column->remainder) {
            store_remainder(store, column, value, &kept->values.items[i], output);
        } else if (!column->key) {
            output->others = NEW(store->arena, Others);
        }
    }
}

// Where the model reads itself, its edges can now lead to its own outputs.
static void complete_own_edges(const Resolved *resolved, Output *output) {
    EACH (Edge, edge, output->inputs) {
        for (uint32_t i = 0; edge->model == resolved && edge->column && i < resolved->columns.count;
             i++) {
            const Output *own = &resolved->columns.items[i];
            edge->output =
                own->name == edge->column || (!own->key && !edge->output) ? own : edge->output;
        }
    }
    EACH (Output, field, output->fields) {
        complete_own_edges(resolved, field);
    }
}

static int compare_parents(const void *left, const void *right) {
    return strcmp((*(const Resolved *const *)left)->name->text,
                  (*(const Resolved *const *)right)->name->text);
}

static void store_rows(const Store *store, const Stream *stream, Relation *kept) {
    Resolved *resolved = store->resolved;
    resolved->rows.hash = stream->rows.value.hash;
    resolved->rows.at = store->unit->model ? store->unit->model->at : (Span){0};
    resolved->order = stream->order.hash;
    Value traced = stream->rows.value;
    value_absorb(store->folder, &traced, &stream->sort, ROLE_IDENTITY);
    trace_flatten(store->folder, traced.trace, &resolved->rows);
    trace_flatten(store->folder, store->folder->open_reads.trace, &resolved->open_reads);
    kept->stream.rows =
        (Rows){value_kept(store, &stream->rows.value,
                          trace_leaf(store->arena, resolved, NULL, NULL, NULL)),
               hashes_kept(store->arena, stream->rows.factors),
               hashes_kept(store->arena, stream->rows.mentions), stream->rows.support};
    kept->stream.order = value_kept(store, &stream->order, NULL);
}

static void store_keys(const Store *store, const Query *query, const Heading *heading) {
    EACH (const Key, key, query->unique) {
        Key kept = *key;
        kept.columns.items =
            arena_copy(store->arena, key->columns.items, key->columns.count * sizeof(uint32_t));
        kept.columns.capacity = 0;
        bool intact = true; // storing may make two values one
        EACH (const uint32_t, index, key->columns) {
            intact &=
                !(heading->columns.items[*index].flags & COLUMN_ALTERED) ||
                dialect_among(store->resolved->dialect, TESTED | ONLY(SNOWFLAKE) | ONLY(BIGQUERY));
        }
        if (intact) {
            PUSH(store->arena, store->resolved->keys, kept);
        }
    }
}

void store_model(Folder *folder, Binder *binder, const Query *query, const Stored *stored,
                 Resolved *resolved) {
    const Unit *unit = binder->unit;
    Store store = {folder,
                   binder->worker,
                   binder->worker->arena,
                   unit_has_readers(unit) ? binder->worker->arena : binder->arena,
                   unit,
                   resolved,
                   is_stored(unit) ? VALUE_COLLATED | VALUE_VARIES | VALUE_COLUMN : UINT32_MAX};
    resolved->level = unit->level;
    resolved->layout = stored->layout;
    resolved->stored_as_is = stored->as_is;
    resolved->generates = (binder->tree->draws || folder->drawn_by_batches) && is_stored(unit);
    resolved->volatile_view = !is_stored(unit) && relation_draws(stored->relation);

    Relation *kept = NEW(store.arena, Relation);
    Heading *heading = arena_copy(store.arena, &stored->heading, sizeof *heading);
    heading->first_wins = binder->dialect->renames_duplicates;
    store_rows(&store, &stored->relation->stream, kept);
    store_columns(&store, heading, &stored->relation->values, kept);
    heading_finish(store.for_readers, heading);
    resolved->keys = (Keys){0};
    store_keys(&store, query, heading);
    resolved->heading = heading;
    resolved->relation = kept;
    resolved->open = heading->open;

    if (unit->reads_itself) {
        PUSH(binder->arena, binder->parents, resolved);
        complete_own_edges(resolved, &resolved->rows);
        EACH (Output, output, resolved->columns) {
            complete_own_edges(resolved, output);
        }
    }
    SORT(binder->parents, compare_parents);
    resolved->parents.count = binder->parents.count;
    resolved->parents.items = arena_copy(store.arena, binder->parents.items,
                                         binder->parents.count * sizeof(const Resolved *));
}
