// What storing a model changes in its values, and what only its storage depends on.
#include "lineage/mentions.h"
#include "lineage/model/model.h"

enum {
    TAG_STORED = 0x5702ED,
};

bool is_stored(const Unit *unit) {
    const Model *model = unit->model;
    return !model || (model->storage != STORAGE_VIEW && model->storage != STORAGE_INLINE);
}

static bool mentions_word(Text text, uint64_t wanted) {
    for (uint64_t word; (word = word_next(&text));) {
        if (word == wanted) {
            return true;
        }
    }
    return wanted == WORD_NONE;
}

// The partitioning that may name this column, if it may hold text. Else zero.
static Hash nulling_partition(const Binder *binder, const Column *column) {
    TypeFamily family = family_of(column->type);
    Hash found = hash_number(0);
    EACH (const Property, property, binder->unit->model->properties) {
        Text value = span_text(property->value);
        if ((family == FAMILY_TEXT || family == FAMILY_OTHER) &&
            property->effect != EFFECT_METADATA && strstr(property->key, "partition") &&
            (!column->name || mentions_word(value, word_last(name_text(column->name))))) {
            found = column->name ? hash_number(TAG_STORED) : hash_pair(found, hash_text(value));
        }
    }
    return found;
}

static Value value_in_table(Folder *folder, const Binder *binder, Column *column, Value value) {
    if (value.flags & VALUE_CLOCK) { // it is the time of this model's build
        value = value_tagged(folder, value, binder->unit->model->id->hash);
    }
    TypeFamily family = family_of(column->type);
    if (value.flags & (VALUE_NULL_ARRAY | VALUE_UNTYPED) &&
        (family == FAMILY_OTHER || family >= FAMILY_NULL)) {
        value = value_tagged(folder, value, hash_number(TAG_STORED));
        if (value.flags & VALUE_UNTYPED) { // an INTEGER before DuckDB 2.0, and since then a NULL
            column->type = type_names_alone(binder->tree, column->type);
        }
    }
    Hash partition =
        binder->dialect->partitions_lose_empty ? nulling_partition(binder, column) : hash_number(0);
    return hash_is_zero(partition) ? value : value_tagged(folder, value, partition);
}

static void store_column(Folder *folder, const Binder *binder, Column *column, Value *value) {
    const Dialect *dialect = binder->dialect;
    bool table = is_stored(binder->unit);
    Hash given = value->hash;
    if (table && (value->flags & (VALUE_CLOCK | VALUE_NULL_ARRAY | VALUE_UNTYPED) ||
                  dialect->partitions_lose_empty)) {
        *value = value_in_table(folder, binder, column, *value);
    }
    bool altered = !hash_equal(given, value->hash);
    if (table && dialect->tables_fold_names && column->name &&
        column->name != column->name->lower) {
        column->name_hash = hash_pair(column->name_hash, hash_number(TAG_STORED));
    }
    // A constant gets a type even in a view. MySQL's views leave digits and collations as they are.
    if (value->flags & VALUE_LOOSE && !column->remainder && (table || !dialect->storage_rounds) &&
        GUARD(literal_tag)) {
        *value = value_under(folder, *value, (Value){.hash = {TAG_STORED, 1}}, ROLE_IDENTITY);
        value->flags &= ~(uint32_t)VALUE_LOOSE;
        altered |= !type_is_exact(column->type) || !dialect_among(dialect, TESTED);
    }
    column->flags = (column->flags & ~COLUMN_ALTERED) | (altered ? COLUMN_ALTERED : 0);
    if (altered && hash_is_zero(type_hash(column->type))) {
        column->type_identity = hash_is_zero(column->type_identity)
                                    ? column->type_identity
                                    : hash_pair(column->type_identity, hash_number(TAG_STORED));
    }
    column->flags &= altered && dialect->partitions_lose_empty ? ~COLUMN_NOT_NULL : ~0;
}

static Hash layout_of(const Binder *binder, const Stored *stored) {
    const Model *model = binder->unit->model;
    Hash layout = stored->relation->stream.sort.hash;
    for (uint32_t i = 0; i < stored->heading.columns.count && GUARD(column_order); i++) {
        layout = hash_pair(layout, stored->heading.columns.items[i].name_hash);
    }
    if (!model) {
        return layout;
    }
    layout = hash_pair(layout, (Hash){model->storage, model->dialect->id});
    layout = hash_is_zero(binder->capitals) ? layout : hash_pair(layout, binder->capitals);
    Hashes properties = {0};
    EACH (const Property, property, model->properties) {
        if (property->effect == EFFECT_LAYOUT) {
            PUSH(binder->arena, properties,
                 hash_pair(hash_text(text_of(property->key)),
                           hash_text(span_text(property->value))));
        }
    }
    hashes_make_set(&properties);
    return hash_pair(layout, hash_list(properties.items, properties.count));
}

Stored storage_apply(Folder *folder, const Binder *binder, const Query *query,
                     const Relation *relation) {
    const Model *model = binder->unit->model;
    const Columns *columns = &query->heading.columns;
    Stored stored = {.relation = relation_copy(folder, relation), .as_is = true};
    bool lasts = !binder->proving && unit_has_readers(binder->unit);
    stored.heading.columns.items = arena_copy(lasts ? binder->worker->arena : binder->arena,
                                              columns->items, columns->count * sizeof(Column));
    stored.heading.columns.count = columns->count;
    Stream *stream = &stored.relation->stream;
    if (folder->crosses_intervals) { // for the readers of an embedded model
        stream->rows.value.flags |= VALUE_ACROSS;
    }
    bool table = is_stored(binder->unit);
    if (model && table && stream->rows.value.flags & VALUE_CLOCK) {
        Value rows = stream->rows.value;
        rows.hash = hash_pair(rows.hash, model->id->hash);
        stored.relation = relation_sealed(folder, stored.relation, rows);
        stored.as_is = false;
    } else if (model && model->storage == STORAGE_VIEW && binder->dialect->only_views_sort &&
               !hash_is_zero(stream->sort.hash)) {
        stream->order.hash = hash_pair(stream->order.hash, hash_number(TAG_STORED));
        stored.as_is = false;
    }
    for (uint32_t i = 0; model && model->storage != STORAGE_INLINE && i < columns->count; i++) {
        store_column(folder, binder, &stored.heading.columns.items[i],
                     &stored.relation->values.items[i]);
    }
    stored.layout = layout_of(binder, &stored);
    return stored;
}
