// Structs and arrays of structs, followed field by field. Losing a shape is always safe: its
// readers then depend on the whole value.
#include "lineage/resolver.h"

enum {
    LARGEST_SHAPE = 512,
};

static const Shape *shape_of(Resolver *resolver, Columns fields) {
    Shape shape = {.fields = fields};
    EACH (const Column, field, fields) {
        shape.size += 1 + (field->value.shape ? field->value.shape->size : 0);
        if (field->remainder || shape.size > LARGEST_SHAPE) {
            return NULL;
        }
    }
    return fields.count ? arena_copy(resolver->arena, &shape, sizeof shape) : NULL;
}

Value value_struct(Resolver *resolver, Columns fields) {
    Relation relation = {.columns = fields};
    Value value = relation_values(resolver, &relation, true, ROLE_TRANSFORMATION);
    value.shape = shape_of(resolver, fields);
    return value;
}

static Column field_of(Resolver *resolver, const Node *name, Value value) {
    // A field is typed when the struct is built, as a column is.
    value = value_settled(resolver, value);
    if (resolver->dialect->pads_columns && value.flags & VALUE_VARIES) {
        value = value_tagged(resolver, value, hash_number(TAG_FIELD));
    }
    if (!name) {
        return (Column){.value = value};
    }
    return column_named(resolver, name->name, name->flags & FLAG_QUOTED, value,
                        span_at(resolver, name));
}

// A part of `whole`, which stands in the same place of the same SELECT.
static Value part_of(Value whole, Value part) {
    part.flags = (part.flags & ~(uint32_t)VALUE_LOCAL_FLAGS) | (whole.flags & VALUE_LOCAL_FLAGS);
    part.flags |= whole.flags & VALUE_NULL_ARRAY;
    part.levels = whole.levels;
    return part;
}

// ClickHouse's pair.1, and PostgreSQL's (pair).f1 for a field without a name.
static const Column *field_by_number(const Shape *shape, const Name *name) {
    const char *digits = name->text + (name->text[0] == 'f');
    char *end = NULL;
    unsigned long place = ascii_is_digit(*digits) ? strtoul(digits, &end, 10) : 0;
    bool valid = place >= 1 && place <= shape->fields.count && !*end;
    return valid && !shape->fields.items[place - 1].key ? &shape->fields.items[place - 1] : NULL;
}

Value value_field(Resolver *resolver, Value value, const Node *name) {
    const Name *key = name->flags & FLAG_PATH ? name->name : key_of(resolver, name);
    if (value.shape && !value.shape->array && !(name->flags & FLAG_PATH)) {
        EACH (const Column, field, value.shape->fields) {
            if (field->key == key) {
                return part_of(value, field->value);
            }
        }
        const Column *numbered = field_by_number(value.shape, name->name);
        if (numbered) {
            return part_of(value, numbered->value);
        }
    }
    Value field = value_start(resolver, TAG_FIELD);
    // The value may be JSON, whose keys keep their case.
    value_add_name(&field, name->name);
    value_add_number(&field, name->flags & (FLAG_PATH | FLAG_QUOTED));
    value_add(resolver, &field, value, ROLE_TRANSFORMATION);
    field.flags |= null_array_flag(resolver);
    return field;
}

Value value_spine(Value array) {
    return array.shape && array.shape->array ? part_of(array, array.shape->spine) : array;
}

Value value_array_of(Resolver *resolver, Value whole, Value element, Value spine, Role role) {
    whole.shape = NULL;
    if (element.shape && !element.shape->array) {
        Value fields = value_under(resolver, element, spine, role);
        Shape *shape = arena_copy(resolver->arena, fields.shape, sizeof *shape);
        shape->array = true;
        shape->spine = spine;
        shape->spine.shape = NULL;
        whole.shape = shape;
    }
    return whole;
}

Value value_element(Resolver *resolver, Value array, Value place) {
    Value context = value_start(resolver, TAG_ELEMENT);
    value_add(resolver, &context, place, ROLE_IDENTITY);
    if (array.shape && array.shape->array) {
        Shape *shape = arena_copy(resolver->arena, array.shape, sizeof *shape);
        shape->array = false;
        array.shape = shape;
    } else {
        array.shape = NULL;
    }
    Value element = value_under(resolver, array, context, ROLE_TRANSFORMATION);
    element.flags &= ~(uint32_t)VALUE_COLUMN;
    return element;
}

// Whether the field is sure to be matched with the one called `key` in the same place.
static bool lines_up(const Resolver *resolver, const Column *field, const Name *key) {
    return !field->key || field->key == key || (key && resolver->dialect->structs_by_place);
}

static bool same_fields(const Resolver *resolver, const Shape *a, const Shape *b) {
    bool same = a && b && a->array == b->array && a->fields.count == b->fields.count;
    for (uint32_t i = 0; same && i < a->fields.count; i++) {
        same = lines_up(resolver, &b->fields.items[i], a->fields.items[i].key);
    }
    return same;
}

const Shape *shape_merge(Resolver *resolver, const Values *values, Value context, Role role) {
    const Shape *first = values->count ? values->items[0].shape : NULL;
    Value spine = context;
    EACH (const Value, value, *values) {
        if (!same_fields(resolver, first, value->shape)) {
            return NULL;
        }
        value_add(resolver, &spine, value->shape->spine, role);
    }
    if (!first) {
        return NULL;
    }
    Shape merged = {first->array, spine, {0}, first->size};
    for (uint32_t i = 0; i < first->fields.count; i++) {
        Column field = first->fields.items[i];
        field.value = context;
        Values parts = {0};
        EACH (const Value, value, *values) {
            PUSH(resolver->arena, parts, value->shape->fields.items[i].value);
            value_add(resolver, &field.value, value->shape->fields.items[i].value, role);
        }
        field.value.flags |= VALUE_COLUMN | VALUE_VARIES;
        field.value.shape = shape_merge(resolver, &parts, context, role);
        PUSH(resolver->arena, merged.fields, field);
    }
    return arena_copy(resolver->arena, &merged, sizeof merged);
}

Value resolve_struct(Resolver *resolver, Scope *scope, const Node *node) {
    Columns fields = {0};
    const Node *type = node_child(node, NODE_TYPE);
    EACH_CHILD (item, node) {
        if (item == type) {
            continue;
        }
        const Node *expression = item->kind == NODE_ITEM ? item->first : item;
        bool lends_name =
            !type && (expression->kind == NODE_COLUMN || expression->kind == NODE_FIELD);
        const Node *name = item->kind == NODE_ITEM && item->name ? item
                           : lends_name                          ? expression
                                                                 : NULL;
        if (expression->kind == NODE_STAR) { // struct(t.*)
            Items items = star_evaluate(resolver, scope, expression);
            EACH (const Item, starred, items) {
                PUSH(resolver->arena, fields,
                     resolver->dialect->pads_columns
                         ? column_tagged(resolver, starred->column, hash_number(TAG_FIELD))
                         : starred->column);
            }
        } else {
            Value value = resolve_expression(resolver, scope, expression);
            if (!name && expression->kind == NODE_INDEX && resolver->dialect->rows_have_names) {
                value_add_hash(&value, syntax_hash(resolver, expression->last, true)); // s['a']
            }
            PUSH(resolver->arena, fields, field_of(resolver, name, value));
        }
    }
    Value value = value_struct(resolver, fields);
    if (type) {
        Value untyped = value;
        value_add(resolver, &value, resolve_syntax(resolver, scope, type), ROLE_IDENTITY);
        value.shape = NULL;
        shape_cast(resolver, type, untyped, &value);
    }
    value.shape = resolver->dialect->structs_are_json ? NULL : value.shape;
    return value;
}

static void shape_elements(Resolver *resolver, const Values *elements, Value *array) {
    Value spine = value_start(resolver, TAG_NODE + NODE_ARRAY);
    value_add_number(&spine, elements->count);
    const Shape *merged = shape_merge(resolver, elements, spine, ROLE_TRANSFORMATION);
    *array = value_array_of(resolver, *array, (Value){.shape = merged}, spine, ROLE_IDENTITY);
}

Value resolve_array(Resolver *resolver, Scope *scope, const Node *node) {
    Value array = value_start(resolver, TAG_NODE + NODE_ARRAY);
    Values elements = {0};
    EACH_CHILD (child, node) {
        Value element = resolve_expression(resolver, scope, child);
        value_add(resolver, &array, element, ROLE_TRANSFORMATION);
        if (child->kind != NODE_TYPE) {
            PUSH(resolver->arena, elements, element);
        }
    }
    shape_elements(resolver, &elements, &array);
    if (node->first && node->first->kind == NODE_TYPE) {
        Value untyped = array;
        array.shape = NULL;
        shape_cast(resolver, node->first, untyped, &array);
    }
    return array;
}

Value resolve_row(Resolver *resolver, Scope *scope, const Node *node) {
    if (resolver->dialect->rows_have_names) {
        return resolve_struct(resolver, scope, node);
    }
    Value row = value_start(resolver, TAG_NODE + NODE_ROW);
    Columns fields = {0};
    bool plain = true;
    EACH_CHILD (child, node) {
        Value value = resolve_expression(resolver, scope, child);
        value_add(resolver, &row, value, ROLE_TRANSFORMATION);
        PUSH(resolver->arena, fields, field_of(resolver, NULL, value));
        plain &=
            child->kind != NODE_STAR && child->kind != NODE_COLUMNS && child->kind != NODE_ITEM;
    }
    row.shape = plain ? shape_of(resolver, fields) : NULL;
    return row;
}

void shape_offer(Resolver *resolver, const Node *node, Value result, Values *results,
                 Value *context) {
    bool null = node->kind == NODE_CONSTANT && name_is(node->name, "null");
    value_add_number(context, null);
    if (!null) {
        PUSH(resolver->arena, *results, result);
    }
}

static const Shape *shape_if(Resolver *resolver, const Node *call, const Values *arguments) {
    Value context = value_start(resolver, TAG_NODE + NODE_CALL);
    Values results = {0};
    value_add(resolver, &context, arguments->items[0], ROLE_CONDITIONAL);
    shape_offer(resolver, call->first->next, arguments->items[1], &results, &context);
    shape_offer(resolver, call->last, arguments->items[2], &results, &context);
    return shape_merge(resolver, &results, context, ROLE_TRANSFORMATION);
}

// The node that names the field which this argument of a struct function gives, if any.
static const Node *argument_name(const Node *argument) {
    bool named = argument->kind == NODE_ARGUMENT || argument->kind == NODE_ITEM;
    return named || argument->kind == NODE_COLUMN ? argument : NULL;
}

static const Shape *shape_arguments(Resolver *resolver, const Node *call, const Values *arguments) {
    bool pairs = name_is(call->name, "named_struct");
    bool named = name_among(call->name, "struct_pack struct");
    Columns fields = {0};
    const Node *name = NULL;
    const Value *argument = arguments->items;
    for (const Node *node = call->first; node; node = node->next, argument++) {
        bool is_name = pairs && !name;
        if (node->kind == NODE_STAR || node->kind == NODE_COLUMNS ||
            (is_name && (node->kind != NODE_STRING || node->first))) {
            return NULL;
        }
        if (!is_name) {
            PUSH(resolver->arena, fields,
                 field_of(resolver, named ? argument_name(node) : name, *argument));
        }
        name = is_name ? node : NULL;
    }
    return shape_of(resolver, fields);
}

Value shape_call(Resolver *resolver, const Node *call, const Values *arguments, Value value) {
    if (!arguments->count || node_child_count(call) != arguments->count ||
        call->first->kind == NODE_QUALIFIER || side_routine(resolver->unit->side, call->name)) {
        return value;
    }
    const Shape *first = arguments->items[0].shape;
    if (name_among(call->name, "array list_value")) {
        shape_elements(resolver, arguments, &value);
    } else if (name_among(call->name, "named_struct struct_pack struct row")) {
        value.shape = shape_arguments(resolver, call, arguments);
    } else if (name_is(call->name, "if") && arguments->count == 3) {
        value.shape = shape_if(resolver, call, arguments);
    } else if (name_is(call->name, "struct_extract") && first && !first->array &&
               call->last->kind == NODE_STRING && !call->last->first) {
        return value_field(resolver, arguments->items[0], call->last);
    }
    return value;
}

void shape_cast(Resolver *resolver, const Node *type, Value operand, Value *value) {
    const Shape *shape = operand.shape;
    if (shape && shape->array) { // of a fixed size, it has a second child
        type = name_is(type->name, "array") && type->first == type->last ? type->first : NULL;
    }
    if (!shape || !type || node_child_count(type) != shape->fields.count ||
        resolver->unit->side->routines.count) {
        return;
    }
    Columns fields = {0};
    const Column *field = shape->fields.items;
    for (const Node *declared = type->first; declared; declared = declared->next, field++) {
        if (declared->kind != NODE_DEFINITION || !declared->name ||
            !lines_up(resolver, field, key_of(resolver, declared))) {
            return;
        }
        Value cast = value_start(resolver, TAG_NODE + NODE_CAST);
        value_add(resolver, &cast, field->value, ROLE_TRANSFORMATION);
        value_add_hash(&cast, syntax_hash(resolver, declared, true));
        PUSH(resolver->arena, fields, field_of(resolver, declared, cast));
    }
    Shape cast = {shape->array, shape->spine, fields, fields.count};
    value->shape = arena_copy(resolver->arena, &cast, sizeof cast);
}
