// The fingerprint of an expression.
#include "lineage/fingerprint/folder.h"

// What the node is, apart from its operands.
static Value head_of(const Folder *folder, const Expr *expr, uint32_t index) {
    Value head = value_start(folder, TAG_EXPR + expr->kind);
    head.hash.low |= (uint64_t)index << 16 | (expr->marks & (EXPR_SIMPLE | EXPR_DISTINCT)) << 8;
    if (expr->name) {
        value_add_hash(&head, expr->name->hash);
    }
    if (!hash_is_zero(expr->word)) {
        value_add_hash(&head, expr->word);
    }
    return head;
}

static void add_operands(Folder *folder, Value *value, const Expr *expr, uint32_t first) {
    Trace *own = NULL;
    Hashes set = {0};
    for (uint32_t i = first; i < expr->count; i++) {
        Value part = fold_expr(folder, expr->operands[i]);
        if (expr->marks & EXPR_UNORDERED) {
            PUSH(folder->arena, set, part.hash);
        } else {
            value_add_hash(value, part.hash);
        }
        value->flags |= part.flags & ~(uint32_t)VALUE_COLUMN;
        value->feedback |= part.feedback;
        if (part.trace && folder->tree->tracing && expr_role(expr, i) != ROLE_UNSHOWN) {
            if (!own) {
                own = trace_new(folder);
                trace_link(folder, own, value->trace, ROLE_IDENTITY);
                value->trace = own;
            }
            trace_link(folder, own, part.trace, expr_role(expr, i));
        }
    }
    if (set.count) {
        hashes_make_set(&set);
        value_add_hash(value, hash_list(set.items, set.count));
    }
}

static Value fold_plainly(Folder *folder, const Expr *expr) {
    Value value = head_of(folder, expr, expr->index);
    add_operands(folder, &value, expr, 0);
    return value;
}

static Values fold_operands(Folder *folder, const Expr *expr) {
    return fold_exprs(folder, &(Exprs){expr->operands, expr->count, 0});
}

// ---- Columns

static Value read_from(Folder *folder, const Binding *binding, Value value) {
    EACH (const Hash, tag, binding->tags) {
        value = value_tagged(folder, value, *tag);
        value.flags |= null_array_flag(folder);
    }
    return binding->frame->level == folder->level || !GUARD(outer_reference)
               ? value
               : value_tagged(folder, value, (Hash){TAG_OUTER, binding->frame->level});
}

static Value fold_column(Folder *folder, const Expr *column) {
    const Binding *binding = &folder->bindings[column->input];
    if (!binding->relation) { // see join.c: the tables are being told apart
        return head_of(folder, column, 0);
    }
    return read_from(folder, binding,
                     column->kind == EXPR_MATCHED ? head_of(folder, column, 0)
                                                  : binding->relation->values.items[column->index]);
}

static Remainder remainder_of(Value value) {
    return value.remainder ? *value.remainder : (Remainder){.base = value.hash};
}

static Value fold_member(Folder *folder, const Expr *member) {
    Value value = fold_expr(folder, member->operands[0]);
    Remainder remainder = remainder_of(value);
    value.hash = hash_pair(remainder.base, member->name->hash);
    EACH (const Hash, tag, remainder.tags) {
        value.hash = hash_pair(*tag, value.hash);
    }
    value.flags |= VALUE_COLUMN;
    value.remainder = NULL;
    Trace *trace = value.trace ? trace_new(folder) : NULL;
    if (trace) {
        const Note *note = member->note;
        for (; note && !note->spelling; note = note->earlier) {
        }
        trace_link(folder, trace, value.trace, ROLE_IDENTITY);
        trace->inner.narrow = note ? note->spelling : member->name;
    }
    value.trace = trace;
    return value;
}

static Value fold_remainder(Folder *folder, const Expr *expr) {
    Value value = fold_expr(folder, expr->operands[0]);
    Remainder remainder =
        expr->kind == EXPR_WITHOUT ? remainder_of(value) : (Remainder){.base = value.hash};
    if (expr->kind == EXPR_WITHOUT && expr->index) {
        remainder.absent.low += expr->name->hash.low;
        remainder.absent.high += expr->name->hash.high;
    }
    if (!hash_is_zero(expr->word)) {
        remainder.arrangement =
            hash_pair(hash_pair(remainder.arrangement, expr->name->hash), expr->word);
    }
    value.flags |= VALUE_VARIES;
    value.shape = NULL;
    return value_with_remainder(folder, value, remainder);
}

static Value fold_either(Folder *folder, const Expr *expr) {
    Values candidates = fold_operands(folder, expr);
    Value last = candidates.items[candidates.count - 1];
    Value others = value_start(folder, TAG_EXPR + expr->kind);
    bool all_same = true;
    EACH (const Value, candidate, candidates) {
        all_same &= hash_equal(candidate->hash, last.hash);
    }
    if (all_same && expr->kind == EXPR_EITHER) {
        return last;
    }
    if (expr->marks & EXPR_UNORDERED) {
        value_add_set(folder, &others, &candidates, ROLE_IDENTITY);
        others.flags |= VALUE_COLUMN;
        return others;
    }
    for (uint32_t i = 0; i + 1 < candidates.count; i++) {
        value_add(folder, &others, candidates.items[i], ROLE_IDENTITY);
    }
    last.remainder = NULL;
    last.flags |= VALUE_COLUMN;
    return value_under(folder, last, others, ROLE_IDENTITY);
}

static Value fold_under(Folder *folder, const Expr *expr) {
    Value value = fold_expr(folder, expr->operands[0]);
    Value context = head_of(folder, expr, 0);
    context.flags = expr->traits;
    add_operands(folder, &context, expr, 1);
    if (expr->marks & EXPR_BY_STEP) {
        value_add_hash(&context, folder->frame->step.hash);
    }
    if (expr->marks & EXPR_BY_ORDER) {
        value_add_hash(&context, folder->frame->stream.order.hash);
    }
    const Shape *shape = value.shape;
    value.shape = expr->marks & EXPR_WHOLE || !type_built(expr->type) ? NULL : shape;
    value = value_under(folder, value, context, expr_role(expr, 0));
    value.shape = expr->marks & EXPR_WHOLE ? shape : value.shape;
    return value;
}

bool constant_keeps_type(const Tree *tree, const Expr *constant) {
    if (constant->kind != EXPR_STRUCT && constant->kind != EXPR_ARRAY) {
        return dialect_among(tree->dialect, TESTED) && !tree->under_setting &&
               family_of(constant->type) != FAMILY_NULL && !hash_is_zero(type_hash(constant->type));
    }
    bool keeps = constant->count && constant->size < UINT16_MAX;
    for (uint32_t i = 0; keeps && i < constant->count; i++) {
        keeps = constant_keeps_type(tree, constant->operands[i]);
    }
    // DuckDB names the fields of a row that it stores.
    return keeps && (constant->kind == EXPR_ARRAY || type_built(constant->type));
}

static Value fold_settled(Folder *folder, const Expr *expr) {
    Value value = fold_expr(folder, expr->operands[0]);
    // What MySQL has computed may also get a wider type from each further select list.
    uint32_t typed = !folder->tree->dialect->storage_rounds ? VALUE_COLUMN | VALUE_VARIES
                     : value.flags & VALUE_LOOSE            ? 0
                                                            : VALUE_COLUMN;
    if (!(value.flags & typed)) {
        value = value_under(folder, value, value_start(folder, TAG_LITERAL), ROLE_IDENTITY);
        // A table stores NULL as an integer; a subquery does not.
        value.flags |= constant_keeps_type(folder->tree, expr->operands[0]) ? 0 : VALUE_LOOSE;
    }
    value.flags |= VALUE_COLUMN;
    return value;
}

static Value fold_outer(Folder *folder, const Expr *expr) {
    Frame *frame = folder->frame;
    uint32_t level = folder->level;
    Frame *owner = folder->bindings[expr->input].frame;
    folder->frame = owner ? owner : frame;
    folder->level = folder->frame->level;
    Value value = fold_expr(folder, expr->operands[0]);
    Binding plain = {.frame = folder->frame};
    folder->frame = frame;
    folder->level = level;
    return read_from(folder, &plain, value);
}

// ---- Operators and calls

static Value fold_operator(Folder *folder, const Expr *expr) {
    Operator symbol = expr_operator_of(expr);
    if (expr->marks & EXPR_UNORDERED && (symbol == OP_IN || symbol == OP_NOT_IN)) {
        // PostgreSQL casts a single one as `=` does.
        Value value = head_of(folder, expr, symbol + (expr->count > 2) * OP_COUNT);
        value_add(folder, &value, fold_expr(folder, expr->operands[0]), ROLE_TRANSFORMATION);
        add_operands(folder, &value, expr, 1);
        return value;
    }
    bool commutes = expr->marks & EXPR_UNORDERED ||
                    (operator_compares(symbol) && !folder->tree->dialect->ordered_equality);
    if (!commutes || expr->count != 2) {
        return fold_plainly(folder, expr);
    }
    // b > a is a < b, and the operands of = are put in a fixed order.
    Value left = fold_expr(folder, expr->operands[0]);
    Value right = fold_expr(folder, expr->operands[1]);
    bool ordered = symbol >= OP_LESS && symbol <= OP_AT_LEAST;
    bool swap = ordered ? symbol >= OP_GREATER : hash_before(right.hash, left.hash);
    Value value = head_of(folder, expr, swap && ordered ? operator_mirror(symbol) : symbol);
    const Hash parts[] = {value.hash, swap ? right.hash : left.hash, swap ? left.hash : right.hash};
    value.hash = hash_list(parts, COUNT_OF(parts));
    value_absorb(folder, &value, &left, ROLE_TRANSFORMATION);
    value_absorb(folder, &value, &right, ROLE_TRANSFORMATION);
    return value;
}

// CASE, or IF.
static Value fold_choice(Folder *folder, const Expr *expr) {
    Value choice = head_of(folder, expr, expr->count);
    Values results = {0};
    for (uint32_t i = 0; i < expr->count; i++) {
        const Expr *operand = expr->operands[i];
        bool gives = expr->kind == EXPR_CASE ? case_gives(expr, i) : i > 0;
        if (!gives) {
            value_add(folder, &choice, fold_expr(folder, operand), ROLE_CONDITIONAL);
        } else if (expr_is_null(operand) && operand->kind == EXPR_LITERAL) {
            value_add_number(&choice, i);
        } else {
            Value result = fold_expr(folder, operand);
            PUSH(folder->arena, results, result);
        }
    }
    Value value = choice;
    uint32_t untyped = folder->tree->dialect->storage_types_nulls ? VALUE_UNTYPED : 0;
    EACH (const Value, result, results) {
        value_add(folder, &value, *result, ROLE_TRANSFORMATION);
        untyped &= result->flags; // any of them that has a type gives it one
    }
    value.flags = (value.flags & ~(uint32_t)VALUE_UNTYPED) | untyped;
    value.shape =
        type_built(expr->type) ? shape_merge(folder, &results, choice, ROLE_TRANSFORMATION) : NULL;
    return value;
}

// Gives an array the fields of its `element`s. `spine` decides which there are.
static void shape_as_array(Folder *folder, Value *array, Value element, Value spine, Role role) {
    array->shape = NULL;
    if (element.shape && !element.shape->array) {
        Shape *shape = arena_copy(folder->arena, value_under(folder, element, spine, role).shape,
                                  sizeof *shape);
        shape->array = true;
        shape->spine = spine;
        shape->spine.shape = NULL;
        array->shape = shape;
    }
}

static Value fold_aggregate(Folder *folder, const Expr *call) {
    const Frame *frame = folder->frame;
    // A scalar aggregate has no atom to tell it from the same aggregate of a group.
    Value over = head_of(folder, call, !(frame->query->flags & (QUERY_GROUPED | QUERY_SETS)));
    value_add(folder, &over, frame->stream.rows.value, ROLE_ROWS);
    if (call->marks & EXPR_ORDERED) {
        value_add(folder, &over, stream_ranking(folder, &frame->stream, call->marks & EXPR_SORTED),
                  ROLE_IDENTITY);
    }
    over.flags |= VALUE_VARIES;
    Value value = over;
    value_add_number(&value, call->index);
    if (family_of(call->type) != FAMILY_ARRAY || !type_built(call->type)) {
        add_operands(folder, &value, call, 0);
        return value;
    }
    Value element = fold_expr(folder, call->operands[0]);
    add_operands(folder, &over, call, 1);
    value_add(folder, &value, over, ROLE_IDENTITY);
    value_add(folder, &value, element, ROLE_AGGREGATION);
    shape_as_array(folder, &value, element, over, ROLE_AGGREGATION);
    return value;
}

static Value fold_window(Folder *folder, const Expr *call) {
    const Frame *frame = folder->frame;
    Value value = fold_plainly(folder, call);
    if (GUARD(window_rows)) {
        value_add(folder, &value, frame->stream.rows.value, ROLE_ROWS);
        // An alias may bring it into the step before its own.
        value_add_number(&value, frame->query->kind == QUERY_AGGREGATE);
    }
    if (call->marks & EXPR_ORDERED) {
        value_add(folder, &value, stream_ranking(folder, &frame->stream, call->marks & EXPR_SORTED),
                  ROLE_IDENTITY);
    }
    value.flags |= VALUE_VARIES;
    if (frame->stream.rows.value.flags & VALUE_BATCH) {
        const Expr *partition = expr_find_part(call, PART_PARTITION);
        Values keys = partition ? fold_operands(folder, partition) : (Values){0};
        value.flags |= batch_flags_across(folder, frame->stream.rows.value, &keys);
    }
    return value;
}

static Value fold_cast(Folder *folder, const Expr *cast) {
    Value operand = fold_expr(folder, cast->operands[0]);
    Value value = head_of(folder, cast, 0);
    value_add(folder, &value, operand, ROLE_TRANSFORMATION);
    add_operands(folder, &value, cast, 1);
    value.flags &= ~(uint32_t)VALUE_UNTYPED;
    const Shape *shape = operand.shape;
    if (!(cast->marks & EXPR_FOLLOWED) || !shape || shape->fields.count + 2 != cast->count) {
        return value;
    }
    Shape *result = arena_copy(folder->arena, shape, sizeof *shape);
    result->fields = (Values){0};
    for (uint32_t i = 0; i < shape->fields.count; i++) {
        Value field = fold_expr(folder, cast->operands[i + 2]);
        value_add(folder, &field, shape->fields.items[i], ROLE_TRANSFORMATION);
        field.flags |= VALUE_COLUMN;
        PUSH(folder->arena, result->fields, field);
    }
    value.shape = result;
    return value;
}

// ---- Structs and arrays

static Value value_struct(Folder *folder, Value head, Values fields, const Type *type) {
    EACH (const Value, field, fields) {
        value_add(folder, &head, *field, ROLE_TRANSFORMATION);
    }
    Shape shape = {.fields = fields};
    head.shape = type_built(type) ? arena_copy(folder->arena, &shape, sizeof shape) : NULL;
    return head;
}

static Value fold_array(Folder *folder, const Expr *expr) {
    if (!type_built(expr->type)) {
        return fold_plainly(folder, expr);
    }
    Values elements = fold_operands(folder, expr);
    Value array = head_of(folder, expr, 0);
    Value spine = head_of(folder, expr, elements.count);
    Values structs = {0};
    for (uint32_t i = 0; i < elements.count; i++) {
        value_add(folder, &array, elements.items[i], ROLE_TRANSFORMATION);
        if (expr_is_null(expr->operands[i])) {
            value_add_number(&spine, i);
        } else {
            PUSH(folder->arena, structs, elements.items[i]);
        }
    }
    Value element = {.shape = shape_merge(folder, &structs, spine, ROLE_TRANSFORMATION)};
    shape_as_array(folder, &array, element, spine, ROLE_IDENTITY);
    return array;
}

static Value fold_field(Folder *folder, const Expr *expr) {
    Value whole = fold_expr(folder, expr->operands[0]);
    const Shape *shape = whole.shape;
    bool spine = expr->kind == EXPR_SPINE;
    if (shape && shape->array == spine &&
        (spine || (expr->index && expr->index <= shape->fields.count))) {
        Value part = spine ? shape->spine : shape->fields.items[expr->index - 1];
        part.flags |= (whole.flags & VALUE_NULL_ARRAY) | VALUE_COLUMN;
        return part;
    }
    Value field = head_of(folder, expr, expr->index);
    value_add(folder, &field, whole, spine ? ROLE_IDENTITY : ROLE_TRANSFORMATION);
    field.flags |= null_array_flag(folder);
    return field;
}

static Value fold_element(Folder *folder, const Expr *expr) {
    Value array = fold_expr(folder, expr->operands[0]);
    Value place = head_of(folder, expr, 0);
    add_operands(folder, &place, expr, 1);
    Shape *shape = array.shape && array.shape->array
                       ? arena_copy(folder->arena, array.shape, sizeof *shape)
                       : NULL;
    if (shape) {
        shape->array = false;
    }
    array.shape = shape;
    array.remainder = NULL;
    Value element = value_under(folder, array, place, ROLE_TRANSFORMATION);
    element.flags &= ~(uint32_t)VALUE_COLUMN;
    return element;
}

// ---- Subqueries

static Value fold_whole(Folder *folder, const Expr *expr, const Relation *relation, Value value) {
    EACH (const Value, column, relation->values) {
        value_add(folder, &value, *column, (Role)expr->role);
    }
    value_add(folder, &value, relation->stream.rows.value, ROLE_IDENTITY);
    value_add(folder, &value, relation->stream.order, ROLE_POSSIBLE);
    return value;
}

static Value yield_of(Folder *folder, const Expr *expr, const Relation *relation) {
    Value head = value_start(folder, TAG_EXPR + EXPR_SUBQUERY);
    if (expr->index == USE_EXISTS) {
        return head;
    }
    if (expr->query->heading.as_struct) {
        value_add_hash(&head, expr->word);
        return value_struct(folder, head, relation->values, expr->type);
    }
    if (relation->values.count == 1) {
        Value only = relation->values.items[0];
        only.remainder = NULL;
        return only;
    }
    value_add_hash(&head, expr->word);
    EACH (const Value, column, relation->values) {
        value_add(folder, &head, *column, ROLE_IDENTITY);
    }
    return head;
}

static Value fold_subquery(Folder *folder, const Expr *expr) {
    bool correlated = false;
    const Relation *relation = fold_inside(folder, expr->query, &correlated);
    Value context = value_start(folder, TAG_EXPR + EXPR_SUBQUERY);
    // Which query's row the outer references mean must stay fixed wherever the value goes.
    value_add_hash(&context, (Hash){expr->index, correlated ? folder->level + 1 : 0});
    if (expr->index >= USE_WHOLE || expr->marks & EXPR_VERBATIM) {
        value_add_hash(&context, expr->word);
    }
    if (expr->index == USE_COLUMN) {
        value_add(folder, &context, relation->values.items[expr->input], ROLE_IDENTITY);
        context.flags = 0; // only its name and its type are read
        return context;
    }
    if (expr->index == USE_WHOLE) {
        return fold_whole(folder, expr, relation, context);
    }
    if (GUARD(subquery_rows)) {
        value_add(folder, &context, relation->stream.rows.value, ROLE_IDENTITY);
    }
    if (expr->index == USE_ARRAY) {
        value_add(folder, &context, stream_ranking(folder, &relation->stream, false),
                  ROLE_IDENTITY);
    }
    Value yield = yield_of(folder, expr, relation);
    Value value = value_under(folder, yield, context, ROLE_TRANSFORMATION);
    if (expr->index == USE_ARRAY) {
        shape_as_array(folder, &value, type_built(expr->type) ? yield : (Value){0}, context,
                       ROLE_TRANSFORMATION);
    }
    return value;
}

// ---- All kinds

static Value fold_by_kind(Folder *folder, const Expr *expr) {
    const Frame *frame = folder->frame;
    Value value;
    switch ((ExprKind)expr->kind) {
    case EXPR_COLUMN:
    case EXPR_MATCHED:
        return fold_column(folder, expr);
    case EXPR_MEMBER:
        return fold_member(folder, expr);
    case EXPR_REMAINDER:
    case EXPR_WITHOUT:
        return fold_remainder(folder, expr);
    case EXPR_OPERATOR:
        return fold_operator(folder, expr);
    case EXPR_CALL:
        return type_built(expr->type) ? fold_choice(folder, expr) : fold_plainly(folder, expr);
    case EXPR_CASE:
        return fold_choice(folder, expr);
    case EXPR_CAST:
        return fold_cast(folder, expr);
    case EXPR_AGGREGATE:
        return fold_aggregate(folder, expr);
    case EXPR_WINDOW:
        return fold_window(folder, expr);
    case EXPR_STRUCT:
        return value_struct(folder, head_of(folder, expr, expr->index), fold_operands(folder, expr),
                            expr->type);
    case EXPR_ARRAY:
        return fold_array(folder, expr);
    case EXPR_FIELD:
    case EXPR_SPINE:
        return fold_field(folder, expr);
    case EXPR_ELEMENT:
        return fold_element(folder, expr);
    case EXPR_SUBQUERY:
        return fold_subquery(folder, expr);
    case EXPR_SETTLED:
        return fold_settled(folder, expr);
    case EXPR_EITHER:
    case EXPR_EQUALS:
        return fold_either(folder, expr);
    case EXPR_UNDER:
        return fold_under(folder, expr);
    case EXPR_OUTER:
        return fold_outer(folder, expr);
    case EXPR_POSSIBLE: {
        Value part = fold_expr(folder, expr->operands[0]);
        value = (Value){.hash = part.hash};
        value_absorb(folder, &value, &part, ROLE_POSSIBLE);
        return value;
    }
    case EXPR_BRANCHES:
        return frame->query->kind == QUERY_VALUES ? fold_plainly(folder, expr) : folder->stacked;
    case EXPR_ROWS:
        return frame->stream.rows.value;
    case EXPR_ORDER:
        return stream_ranking(folder, &frame->stream, expr->marks & EXPR_SORTED);
    case EXPR_STEP:
        return frame->step;
    case EXPR_DRAW:
        value = value_draw(folder, expr->index);
        value_add_hash(&value, expr->word);
        add_operands(folder, &value, expr, 0);
        return value;
    default:
        return fold_plainly(folder, expr);
    }
}

static Value with_notes(Folder *folder, Value value, const Note *note) {
    value = note->earlier ? with_notes(folder, value, note->earlier) : value;
    return note->what ? value_step(folder, value, note->what, note->at)
                      : value_named_at(folder, value, note->at);
}

typedef struct {
    uint64_t version;
    Value value;
} Remembered;

static Value fold_shared(Folder *folder, const Expr *expr) {
    Remembered *known = map_get(&folder->shared, map_key(expr));
    if (known && known->version == folder->frame->version) {
        return known->value;
    }
    Remembered own = {.value = fold_by_kind(folder, expr)};
    own.version = folder->frame->version;
    *map_slot(folder->arena, &folder->shared, map_key(expr)) =
        arena_copy(folder->arena, &own, sizeof own);
    return own.value;
}

Value fold_expr(Folder *folder, const Expr *expr) {
    Value value;
    if (expr->kind == EXPR_COLUMN) {
        value = fold_column(folder, expr);
    } else if (tree_enter(folder->tree, 4 * DEEPEST_TREE)) {
        value = expr->marks & EXPR_SHARED ? fold_shared(folder, expr) : fold_by_kind(folder, expr);
        tree_leave(folder->tree);
    } else {
        return (Value){0};
    }
    value.flags |= expr->traits;
    if (folder->batched) {
        batch_note_expr(folder, expr, &value);
    }
    if (!folder->tree->tracing) {
        return value;
    }
    if (expr->marks & EXPR_OPEN_READ && expr->flags & HAS_MEMBER) {
        Value read = expr->note ? with_notes(folder, value, expr->note) : value;
        value_absorb(folder, &folder->open_reads, &read, ROLE_IDENTITY);
        return read;
    }
    return expr->note ? with_notes(folder, value, expr->note) : value;
}

Values fold_exprs(Folder *folder, const Exprs *exprs) {
    Values values = {arena_take(folder->arena, exprs->count * sizeof(Value)), exprs->count,
                     exprs->count};
    for (uint32_t i = 0; i < exprs->count; i++) {
        values.items[i] = fold_expr(folder, exprs->items[i]);
    }
    return values;
}
