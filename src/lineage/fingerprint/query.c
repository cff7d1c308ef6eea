// The fingerprints of a query.
#include "lineage/fingerprint/folder.h"

Values fold_columns(Folder *folder, const Query *query) {
    const Columns *columns = &query->heading.columns;
    Values values = {arena_take(folder->arena, columns->count * sizeof(Value)), columns->count,
                     columns->count};
    tree_spend(folder->tree, columns->count);
    for (uint32_t i = 0; i < columns->count; i++) {
        const Expr *expr = columns->items[i].expr;
        Value *value = &values.items[i];
        *value = fold_expr(folder, expr);
        if (null_array_flag(folder) && expr->kind >= EXPR_LITERAL && expr->kind <= EXPR_SETTLED &&
            !(expr->marks & EXPR_NAMED) && expr->kind != EXPR_BRANCHES) {
            value->flags &= ~(uint32_t)VALUE_NULL_ARRAY;
            value->flags |= expr_may_be_array(folder->tree, expr) ? VALUE_NULL_ARRAY : 0;
        }
    }
    return values;
}

static Relation *relation_new(Folder *folder, const Stream *stream, Values values) {
    Relation *relation = arena_take(folder->arena, sizeof *relation);
    *relation = (Relation){*stream, values};
    return relation;
}

static void tag_all(Folder *folder, Values *values, Hash tag, uint32_t flags) {
    EACH (Value, value, *values) {
        *value = value_tagged(folder, *value, tag);
        value->flags |= flags;
    }
}

// The start of the atom of a step: what it is, and what it is given.
static Value atom_start(Folder *folder, const Query *query, Tag tag) {
    Value atom = value_start(folder, tag);
    if (!hash_is_zero(query->word)) {
        value_add_hash(&atom, query->word);
    }
    if (query->detail) {
        value_add(folder, &atom, fold_expr(folder, query->detail), ROLE_IDENTITY);
    }
    return atom;
}

static Value atom_finish(Folder *folder, const Query *query, Value atom) {
    folder->frame->step = value_step(folder, atom, query->what, query->at);
    return folder->frame->step;
}

// ---- The steps

Stream stream_grouped(Folder *folder, const Stream *input, const Values *keys, Value context,
                      bool grouped) {
    Value atom = context;
    Value order = input->order;
    value_add(folder, &atom, input->rows.value, ROLE_IDENTITY);
    value_add_number(&atom, grouped);
    Values varying = {0};
    EACH (const Value, key, *keys) {
        if (key->flags & VALUE_VARIES) {
            PUSH(folder->arena, varying, *key);
            value_add_hash(&order, key->hash);
        }
    }
    value_add_set(folder, &atom, &varying, ROLE_GROUP_BY);
    atom.flags |= batch_flags_across(folder, input->rows.value, keys);
    atom = atom_finish(folder, folder->frame->query, rows_fresh_atom(&input->rows, atom));
    value_add_hash(&order, atom.hash);
    Stream groups = {.rows = rows_over(folder, &input->rows, atom), .order = order};
    groups.rows.support = input->rows.support;
    return groups;
}

static const Relation *fold_aggregate(Folder *folder, const Query *query) {
    const Stream *input = &folder->frame->stream;
    Values keys = fold_exprs(folder, &query->keys);
    Value context = atom_start(folder, query, TAG_GROUP);
    for (uint32_t i = 0; query->flags & QUERY_SETS && i < keys.count; i++) {
        value_add_hash(&context, keys.items[i].hash);
        // A subtotal leaves out any of the keys.
        context.flags |= batch_flags_across(folder, input->rows.value, NULL);
    }
    if (query->flags & QUERY_BY_ALL &&
        (folder->tree->under_setting || values_flags(&keys) & VALUE_COLLATED)) {
        value_add_number(&context, VALUE_COLLATED);
    }
    Stream stream = stream_grouped(folder, input, &keys, context, query->flags & QUERY_GROUPED);
    Values values = fold_columns(folder, query);
    if (query->flags & QUERY_SETS) {
        tag_all(folder, &values, stream.rows.value.hash, null_array_flag(folder));
    }
    // Two reads of a random one must be told apart, which takes an atom. In DuckDB a correlated
    // one may have no row if its input has none.
    if (query->flags & QUERY_ONE_ROW &&
        !((stream.rows.value.flags | values_flags(&values)) & VALUE_RANDOM) &&
        !(folder->tree->dialect->loses_empty_aggregate && query_free(folder->tree, query)->count)) {
        stream.rows = rows_single(folder, stream.rows.value);
    }
    return relation_new(folder, &stream, values);
}

// Whether the rows that tie in the sort are equal in all its columns.
static bool sorts_by_all_columns(Folder *folder, const Query *query) {
    Hashes keys = {0};
    EACH_OPERAND(key, query->detail) {
        if ((*key)->kind == EXPR_CLAUSE && (*key)->index == PART_KEY) {
            PUSH(folder->arena, keys, fold_expr(folder, (*key)->operands[0]).hash);
        }
    }
    hashes_make_set(&keys);
    Values columns = fold_columns(folder, query);
    bool all = keys.count && !(query->flags & QUERY_IRREGULAR);
    EACH (const Value, column, columns) {
        all &= !(column->flags & VALUE_VARIES) || hashes_contain(&keys, column->hash) ||
               !GUARD(tied_rows);
    }
    return all;
}

static Stream stream_sorted(Folder *folder, const Query *query, const Stream *input) {
    Value keys = fold_expr(folder, query->detail);
    Stream sorted = {input->rows, keys, keys};
    if (!folder->canonical || !sorts_by_all_columns(folder, query)) {
        value_add(folder, &sorted.order, input->order, ROLE_POSSIBLE);
    }
    if (!hash_is_zero(input->sort.hash)) {
        value_add(folder, &sorted.sort, input->sort, ROLE_IDENTITY);
    }
    return sorted;
}

static Stream stream_limited(Folder *folder, const Query *query, const Stream *input) {
    Value atom = atom_start(folder, query, TAG_LIMIT);
    Values keys = fold_exprs(folder, &query->keys);
    value_add(folder, &atom, input->rows.value, ROLE_IDENTITY);
    value_add_set(folder, &atom, &keys, ROLE_GROUP_BY);
    atom.flags |= batch_flags_across(folder, input->rows.value, &keys);
    if (GUARD(limit_keys)) {
        value_add(folder, &atom, stream_ranking(folder, input, query->flags & QUERY_SORTED),
                  ROLE_IDENTITY);
    }
    if (!query->detail && GUARD(limit_keys)) {
        // The ORDER BY of a DISTINCT ON often names just the keys, and leaves the choice to the
        // order of the input.
        value_add(folder, &atom, input->sort, ROLE_IDENTITY);
    }
    Stream limited = *input;
    limited.rows = rows_over(folder, &input->rows, atom_finish(folder, query, atom));
    return limited;
}

static Value expansion_atom(Folder *folder, const Query *query) {
    Value atom = atom_start(folder, query, TAG_EXPANSION);
    Values calls = fold_exprs(folder, &query->keys);
    value_add_set(folder, &atom, &calls, ROLE_JOIN);
    return atom_finish(folder, query, rows_fresh_atom(&folder->frame->stream.rows, atom));
}

static Stream stream_expanded(Folder *folder, const Query *query, const Stream *input) {
    Stream expanded = *input;
    Rows added = rows_of_atom(folder, expansion_atom(folder, query));
    expanded.rows = rows_product(folder, &input->rows, &added);
    return expanded;
}

const Relation *fold_function(Folder *folder, const Query *function) {
    frame_touch(folder, folder->frame);
    Stream stream = stream_of_atom(folder, expansion_atom(folder, function));
    return relation_new(folder, &stream, fold_columns(folder, function));
}

static Stream stream_opaque(Folder *folder, const Query *query, const Stream *input) {
    if (!query->inputs.count) { // a source is the same to every dialect
        Value atom =
            query->detail ? atom_start(folder, query, TAG_OPAQUE) : (Value){.hash = query->word};
        return stream_of_atom(folder, atom_finish(folder, query, atom));
    }
    Value atom = atom_start(folder, query, TAG_OPAQUE);
    value_add(folder, &atom, input->rows.value, ROLE_IDENTITY);
    atom = atom_finish(folder, query, atom);
    Stream stream = *input;
    stream.rows = query->flags & QUERY_PASSES ? rows_over(folder, &input->rows, atom)
                                              : rows_of_atom(folder, atom);
    return stream;
}

static const Relation *fold_step(Folder *folder, const Query *query) {
    Frame *frame = folder->frame;
    const Stream *input = &frame->stream;
    if (query->kind == QUERY_AGGREGATE) {
        return fold_aggregate(folder, query);
    }
    Stream stream = query->kind == QUERY_SORT     ? stream_sorted(folder, query, input)
                    : query->kind == QUERY_LIMIT  ? stream_limited(folder, query, input)
                    : query->kind == QUERY_EXPAND ? stream_expanded(folder, query, input)
                    : query->kind == QUERY_OPAQUE ? stream_opaque(folder, query, input)
                                                  : *input;
    if (query->flags & QUERY_SHUFFLES) {
        value_add_hash(&stream.order, frame->step.hash);
    }
    Relation *relation = relation_new(folder, &stream, fold_columns(folder, query));
    if (query->kind == QUERY_OPAQUE && query->inputs.count && !(query->flags & QUERY_PASSES)) {
        tag_all(folder, &relation->values, frame->step.hash, 0);
    }
    return query->kind == QUERY_BATCHES ? relation_as_batched(folder, query, relation)
           : query->flags & QUERY_REDRAWS && relation_draws(relation)
               ? relation_redrawn(folder, relation, query->word)
               : relation;
}

static const Relation *fold_joined(Folder *folder, const Query *query) {
    Frame *frame = folder->frame;
    frame->in_conditions = true;
    fold_joins(folder);
    Values conditions = fold_exprs(folder, &query->conditions);
    frame->in_conditions = false;
    frame->stream.rows = rows_filtered(folder, &frame->stream.rows, &conditions, ROLE_FILTER);
    frame_touch(folder, frame);
    if (folder->tree->tracing) {
        fold_exprs(folder, &query->checked);
    }
    return fold_step(folder, query);
}

static const Relation *fold_values(Folder *folder, const Query *query) {
    Value atom = value_start(folder, TAG_VALUES);
    value_add_number(&atom, query->id);
    folder->frame->stream = stream_of_atom(folder, atom_finish(folder, query, atom));
    Values values = fold_columns(folder, query);
    for (uint32_t i = 0; i < values.count; i++) {
        values.items[i].flags |= VALUE_COLUMN | VALUE_VARIES;
        if (constant_keeps_type(folder->tree, query->heading.columns.items[i].expr)) {
            values.items[i].flags &= ~(uint32_t)VALUE_LOOSE;
        }
    }
    return relation_new(folder, &folder->frame->stream, values);
}

static const Relation *fold_by_kind(Folder *folder, const Query *query) {
    switch (query->kind) {
    case QUERY_UNIT: {
        Stream stream = stream_of_atom(folder, value_start(folder, TAG_UNIT));
        return relation_new(folder, &stream, (Values){0});
    }
    case QUERY_VALUES:
        return fold_values(folder, query);
    case QUERY_UNION:
    case QUERY_INTERSECT:
    case QUERY_EXCEPT:
        return fold_set(folder, query);
    case QUERY_RECURSION:
        return fold_recursion(folder, query);
    default:
        return fold_joined(folder, query);
    }
}

// ---- Frames

// For a fold that has run out of time or room, or reads a round that is not being folded.
static const Relation *relation_of_nothing(Folder *folder, const Query *query) {
    folder->tree->exhausted = true;
    uint32_t count = query->heading.columns.count;
    return relation_new(folder, &(Stream){0},
                        (Values){NEW_ARRAY(folder->arena, Value, count), count, count});
}

static const Relation *fold_in_frame(Folder *folder, const Query *query) {
    Frame *outside = folder->frame;
    Frame frame = {.query = query, .level = folder->level};
    frame_touch(folder, &frame);
    folder->frame = &frame;
    // After rules, a query may hold a copy of itself.
    Binding *before = arena_take(folder->arena, query->inputs.count * sizeof(Binding));
    for (uint32_t i = 0; i < query->inputs.count; i++) {
        before[i] = folder->bindings[query->inputs.items[i].id];
        folder->bindings[query->inputs.items[i].id] = (Binding){.frame = &frame};
    }
    const Relation *relation = fold_by_kind(folder, query);
    for (uint32_t i = 0; i < query->inputs.count; i++) {
        folder->bindings[query->inputs.items[i].id] = before[i];
    }
    folder->frame = outside;
    return relation;
}

// Differs whenever folding the query might.
static uint64_t stamp_of(Folder *folder, const Numbers *free) {
    Hash stamp = {folder->fold, free->count ? folder->level : 0};
    EACH (const uint32_t, id, *free) {
        const Frame *frame = folder->bindings[*id].frame;
        stamp = hash_pair(stamp, hash_number(frame ? frame->version : 0));
    }
    return stamp.low;
}

const Relation *fold_query(Folder *folder, const Query *query) {
    if (query->kind == QUERY_SCAN) {
        const Resolved *parent = query->parent;
        return parent->volatile_view
                   ? relation_redrawn(folder, parent->relation, value_draw(folder, query->id).hash)
                   : parent->relation;
    }
    if (query->kind == QUERY_PREVIOUS) {
        const Relation *previous = folder->bindings[query->id].previous;
        return previous ? previous : relation_of_nothing(folder, query);
    }
    const Numbers *free = query_free(folder->tree, query);
    uint64_t stamp = stamp_of(folder, free);
    if (query->memo.folded && query->memo.folded_at == stamp) {
        return query->memo.folded;
    }
    if (!tree_enter(folder->tree, 4 * DEEPEST_TREE)) {
        return relation_of_nothing(folder, query);
    }
    // One that reads nothing around it is the same wherever it stands.
    uint32_t level = folder->level;
    folder->level = free->count ? level : 0;
    const Relation *relation = fold_in_frame(folder, query);
    folder->level = level;
    tree_leave(folder->tree);
    QueryMemo *memo = &((Query *)query)->memo;
    memo->folded = relation;
    memo->folded_at = stamp;
    return relation;
}

const Relation *fold_inside(Folder *folder, const Query *query, bool *correlated) {
    EACH (const uint32_t, id, *query_free(folder->tree, query)) {
        const Binding *binding = &folder->bindings[*id];
        *correlated |=
            binding->frame && binding->frame->level == folder->level && !binding->previous;
    }
    folder->level++;
    const Relation *relation = fold_query(folder, query);
    folder->level--;
    return relation;
}

const Relation *fingerprint(Folder *folder, const Query *query) {
    Tree *tree = folder->tree;
    folder->arena = tree->arena;
    folder->bindings = NEW_ARRAY(tree->arena, Binding, tree->inputs + 1);
    folder->fold = ++tree->folds;
    EACH (const Query *const, root, tree->roots) {
        fold_query(folder, *root);
    }
    return fold_query(folder, query);
}
