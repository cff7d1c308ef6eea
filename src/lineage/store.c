// Copies a model's relation out of the resolver's arena, for its readers and for the differ.
#include "lineage/resolver.h"

static Trace *leaf_new(Resolver *resolver, const Name *column, const Name *field,
                       const Output *output) {
    // There is one for each column of the project, so it gets no room for an inner node.
    Trace *leaf = arena_take(resolver->worker->arena, offsetof(Trace, leaf) + sizeof leaf->leaf);
    leaf->model = resolver->resolved;
    leaf->leaf.column = column;
    leaf->leaf.field = field;
    leaf->leaf.output = output;
    return leaf;
}

static Value value_kept(const Resolver *resolver, Value value, Trace *leaf) {
    uint32_t lasting = is_stored(resolver)
                           ? 0
                           : VALUE_RANDOM | VALUE_CLOCK | VALUE_LOOSE | VALUE_NULL_ARRAY |
                                 VALUE_UNTYPED | VALUE_BOUND | VALUE_BATCH | VALUE_ACROSS;
    lasting |=
        VALUE_COLLATED | VALUE_VARIES | VALUE_COLUMN | VALUE_PICKED | VALUE_MERGED | TYPING_FLAGS;
    return (Value){
        .hash = value.hash, .flags = value.flags & lasting, .trace = leaf, .doubt = value.doubt};
}

static Hashes hashes_kept(Arena *arena, Hashes hashes) {
    return (Hashes){arena_copy(arena, hashes.items, hashes.count * sizeof(Hash)), hashes.count, 0};
}

static const Remainder *remainder_kept(Arena *arena, const Remainder *remainder) {
    Remainder *kept = arena_copy(arena, remainder, sizeof *kept);
    kept->tags = hashes_kept(arena, kept->tags);
    kept->absent.items =
        arena_copy(arena, kept->absent.items, kept->absent.count * sizeof(const Name *));
    kept->absent.capacity = 0;
    return kept;
}

// `top` is the model's column if these are fields, and `path` the way from it to them.
static Columns columns_kept(Resolver *resolver, const Columns *columns, Output *outputs,
                            const Name *top, const Name *path) {
    Arena *arena = resolver->worker->arena;
    Columns kept = {arena_copy(arena, columns->items, columns->count * sizeof(Column)),
                    columns->count, 0};
    for (uint32_t i = 0; i < kept.count; i++) {
        Column *column = &kept.items[i];
        Output *output = &outputs[i];
        const Name *name = column->name;
        if (!name) {
            name = intern_string(resolver->worker,
                                 top ? text_format(resolver->arena, "%u", i + 1) : "*");
        }
        *output = (Output){.name = name,
                           .key = column->key,
                           .type = column->type,
                           .hash = column->value.hash,
                           .spelling = (uint32_t)column->name_hash.low,
                           .name_guessed = column->flags & COLUMN_GUESSED,
                           .at = column->at};
        trace_flatten(resolver, column->value.trace, output);
        const Name *field =
            !top   ? NULL
            : path ? intern_string(resolver->worker,
                                   text_format(resolver->arena, "%s.%s", path->text, name->text))
                   : name;
        const Shape *shape = column->value.shape;
        Trace *leaf = resolver->unit->is_traced_to
                          ? leaf_new(resolver, top ? top : name, field, output)
                          : NULL;
        column->value = value_kept(resolver, column->value, leaf);
        column->flags &= ~(unsigned)COLUMN_LITERAL;
        if (column->remainder) {
            const Remainder *remainder = column->remainder =
                remainder_kept(arena, column->remainder);
            Hash tags = hash_list(remainder->tags.items, remainder->tags.count);
            Others others = {remainder->absent, hash_pair(remainder->base, tags)};
            output->others = arena_copy(arena, &others, sizeof others);
        } else if (!column->key) {
            output->others = NEW(arena, Others);
        }
        if (shape) {
            Shape *copy = arena_copy(arena, shape, sizeof *copy);
            output->fields.items = NEW_ARRAY(arena, Output, shape->fields.count);
            output->fields.count = shape->fields.count;
            copy->spine = value_kept(resolver, shape->spine, NULL);
            copy->fields = columns_kept(resolver, &shape->fields, output->fields.items,
                                        top ? top : name, field);
            column->value.shape = copy;
        }
    }
    return kept;
}

Hash relation_layout(const Resolver *resolver, const Relation *relation) {
    const Model *model = resolver->unit->model;
    Hash layout = relation->stream.sort.hash;
    for (uint32_t i = 0; i < relation->columns.count && RULE(column_order); i++) {
        layout = hash_pair(layout, relation->columns.items[i].name_hash);
    }
    if (!model) {
        return layout;
    }
    layout = hash_pair(layout, (Hash){model->storage, model->dialect->id});
    layout = hash_is_zero(resolver->capitals) ? layout : hash_pair(layout, resolver->capitals);
    Hashes properties = {0};
    EACH (const Property, property, model->properties) {
        if (property->effect == EFFECT_LAYOUT) {
            PUSH(resolver->arena, properties,
                 hash_pair(hash_text(text_of(property->key)),
                           hash_text(span_text(property->value))));
        }
    }
    hashes_make_set(&properties);
    return hash_pair(layout, hash_list(properties.items, properties.count));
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

static void store_rows(Resolver *resolver, const Stream *stream, Relation *kept) {
    Arena *arena = resolver->worker->arena;
    Resolved *resolved = resolver->resolved;
    resolved->rows.hash = stream->rows.value.hash;
    resolved->rows.at = resolver->unit->model ? resolver->unit->model->at : (Span){0};
    resolved->order = stream->order.hash;
    Value traced = stream->rows.value;
    value_absorb(resolver, &traced, stream->sort, ROLE_IDENTITY);
    trace_flatten(resolver, traced.trace, &resolved->rows);
    trace_flatten(resolver, resolver->open_reads.trace, &resolved->open_reads);
    Rows *rows = &kept->stream.rows;
    rows->value = value_kept(resolver, stream->rows.value, leaf_new(resolver, NULL, NULL, NULL));
    rows->factors = hashes_kept(arena, stream->rows.factors);
    rows->mentions = hashes_kept(arena, stream->rows.mentions);
    rows->value.flags &= ~(uint32_t)VALUE_MERGED; // it has done its work by dropping `unmerged`
    if (stream->rows.unmerged) {
        Rows unmerged = {.value.hash = stream->rows.unmerged->value.hash,
                         .factors = hashes_kept(arena, stream->rows.unmerged->factors)};
        rows->unmerged = arena_copy(arena, &unmerged, sizeof unmerged);
    }
    EACH (const Key, key, stream->rows.keys) {
        PUSH(arena, rows->keys, (Key){hashes_kept(arena, key->values), key->numbering});
    }
    kept->stream.order = value_kept(resolver, stream->order, NULL);
}

void store_relation(Resolver *resolver, const Relation *relation) {
    Arena *arena = resolver->worker->arena;
    Resolved *resolved = resolver->resolved;
    relation = relation_stored(resolver, relation);
    resolved->layout = relation_layout(resolver, relation);
    if (resolver->proof) {
        relation = proof_apply(resolver, resolver->proof, relation, &resolved->layout);
    }
    resolved->ignores_repeats = resolver->ignores_repeats;
    resolved->generates = resolver->generators && is_stored(resolver);
    resolved->volatile_view = !is_stored(resolver) && relation_draws(relation);

    Relation *kept = NEW(arena, Relation);
    kept->first_wins = resolver->dialect->renames_duplicates;
    store_rows(resolver, &relation->stream, kept);
    resolved->columns.items = NEW_ARRAY(arena, Output, relation->columns.count);
    resolved->columns.count = relation->columns.count;
    kept->columns = columns_kept(resolver, &relation->columns, resolved->columns.items, NULL, NULL);
    resolved->relation = relation_finish(arena, kept);
    resolved->open = kept->open;

    if (resolver->unit->reads_itself) {
        PUSH(resolver->arena, resolver->parents, resolved);
        complete_own_edges(resolved, &resolved->rows);
        EACH (Output, output, resolved->columns) {
            complete_own_edges(resolved, output);
        }
    }
    SORT(resolver->parents, compare_parents);
    resolved->parents.count = resolver->parents.count;
    resolved->parents.items = arena_copy(arena, resolver->parents.items,
                                         resolver->parents.count * sizeof(const Resolved *));
}

void trace_to_self(Resolver *resolver, Relation *symbols) {
    symbols->stream.rows.value.trace = leaf_new(resolver, NULL, NULL, NULL);
    EACH (Column, column, symbols->columns) {
        column->value.trace =
            leaf_new(resolver, column->name ? column->name : intern_string(resolver->worker, "*"),
                     NULL, NULL);
    }
}
