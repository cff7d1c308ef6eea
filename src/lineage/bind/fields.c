// Structs and arrays of structs, which are followed field by field if the project builds them.
// Losing track of one is always safe: its readers then depend on the whole value.
#include "lineage/bind/binder.h"

Expr *expr_struct(Binder *binder, const Columns *columns) {
    Expr *value = expr_new(binder->tree, EXPR_STRUCT, NULL);
    Fields fields = {0};
    bool open = false;
    EACH (const Column, column, *columns) {
        expr_add(binder->tree, value, column->expr, ROLE_TRANSFORMATION);
        expr_mix(value, GUARD(names_as_data) ? column->name_hash : hash_number(0));
        open |= column->remainder != NULL;
        PUSH(binder->arena, fields,
             (Field){column->name, column->key, column->expr->type, column->name_hash,
                     column->flags &
                         (COLUMN_GUESSED | COLUMN_EXPANDS | COLUMN_HIDDEN | COLUMN_QUALIFIED),
                     column->at});
    }
    value->type = open ? NULL : type_of_struct(binder->tree, fields);
    return value;
}

// A CHAR column is padded to be compared, and a field is not.
static const Expr *unpadded(Binder *binder, const Expr *value) {
    return binder->dialect->pads_columns && value->flags & HAS_VARYING
               ? expr_tagged(binder->tree, value, hash_number(NODE_FIELD))
               : value;
}

static Column field_of(Binder *binder, const Node *name, const Expr *value) {
    // A field is typed when the struct is built, as a column is.
    value = unpadded(binder, expr_settled(binder, value));
    return name ? column_named(binder->tree, name->name, name->flags & FLAG_QUOTED, value,
                               span_at(binder, name))
                : (Column){.expr = value};
}

// The field of that name, or NULL. ClickHouse's pair.1 and PostgreSQL's (pair).f1 count them.
static const Field *find_field(Binder *binder, const Type *type, const Node *name) {
    if (family_of(type) != FAMILY_STRUCT || name->flags & FLAG_PATH) {
        return NULL;
    }
    const Name *key = key_of(binder, name);
    EACH (const Field, field, type->fields) {
        if (field->key == key) {
            return field;
        }
    }
    const char *digits = name->name->text + (name->name->text[0] == 'f');
    char *end = NULL;
    unsigned long place = ascii_is_digit(*digits) ? strtoul(digits, &end, 10) : 0;
    bool valid = place >= 1 && place <= type->fields.count && !*end;
    return valid && !type->fields.items[place - 1].key ? &type->fields.items[place - 1] : NULL;
}

Expr *expr_field(Binder *binder, const Expr *value, const Node *name) {
    const Field *known = find_field(binder, value->type, name);
    Expr *field = expr_of(binder->tree, EXPR_FIELD, value, ROLE_TRANSFORMATION);
    // The value may be JSON, whose keys keep their case.
    field->name = name->name;
    field->word = hash_number(name->flags & (FLAG_PATH | FLAG_QUOTED));
    field->type = known ? known->type : NULL;
    if (known && value->type->flags & TYPE_BUILT) {
        field->index = (uint32_t)(known - value->type->fields.items) + 1;
    }
    return field;
}

Column field_column(Binder *binder, const Expr *value, uint32_t index) {
    const Field *own = &value->type->fields.items[index];
    Expr *field = expr_of(binder->tree, EXPR_FIELD, value, ROLE_TRANSFORMATION);
    field->name = own->name ? own->name : intern_string(binder->worker, "?");
    field->index = index + 1;
    field->type = own->type;
    return (Column){.name = own->name,
                    .key = own->key,
                    .expr = field,
                    .name_hash = own->name_hash,
                    .at = own->at,
                    .flags = (uint16_t)own->flags};
}

Expr *expr_element(Binder *binder, const Expr *array, Hash place) {
    Expr *element = expr_of(binder->tree, EXPR_ELEMENT, array, ROLE_TRANSFORMATION);
    element->word = place;
    return expr_typed(binder->tree, element);
}

const Expr *expr_spine(Binder *binder, const Expr *array) {
    return family_of(array->type) == FAMILY_ARRAY && type_built(array->type)
               ? expr_of(binder->tree, EXPR_SPINE, array, ROLE_IDENTITY)
               : array;
}

// Follows the fields through the cast, if each is sure to become the one in its place.
static void follow_fields(Binder *binder, const Node *type, Expr *cast) {
    Tree *tree = binder->tree;
    const Type *operand = cast->operands[0]->type;
    const Type *built = type_built(operand);
    if (built && built != operand) { // of a fixed size, it has a second child
        type = name_is(type->name, "array") && type->first == type->last ? type->first : NULL;
    }
    if (!built || !type || node_child_count(type) != built->fields.count || tree->routines) {
        return;
    }
    Fields fields = {0};
    const Field *field = built->fields.items;
    for (const Node *declared = type->first; declared; declared = declared->next, field++) {
        if (declared->kind != NODE_DEFINITION || !declared->name ||
            !field_lines_up(tree, field, key_of(binder, declared))) {
            return;
        }
        Column named = column_named(tree, declared->name, declared->flags & FLAG_QUOTED, NULL,
                                    span_at(binder, declared));
        const Node *own = node_child(declared, NODE_TYPE);
        PUSH(binder->arena, fields,
             (Field){named.name, named.key, own ? type_written(binder, own) : NULL, named.name_hash,
                     0, named.at});
    }
    EACH_CHILD (declared, type) {
        Expr *word = expr_new(tree, EXPR_WORD, declared->name);
        word->word = syntax_hash(binder, declared, true);
        expr_add(tree, cast, word, ROLE_IDENTITY);
    }
    const Type *result = type_of_struct(tree, fields);
    Type named = *(built == operand ? result : type_array_of(tree, result));
    named.name = cast->type->name;
    cast->type = type_copy(binder->arena, named);
    cast->marks |= EXPR_FOLLOWED;
}

Expr *bind_cast_to(Binder *binder, Scope *scope, const Name *how, const Expr *value,
                   const Node *type) {
    Tree *tree = binder->tree;
    Expr *cast = expr_of(tree, EXPR_CAST, value, ROLE_TRANSFORMATION);
    cast->name = how;
    cast->type = type_written(binder, type);
    if (family_of(cast->type) == FAMILY_TEXT && dialect_among(binder->dialect, TESTED)) {
        cast->type =
            type_flagged(binder->arena, cast->type, text_from(tree, cast)->flags & TYPE_BINARY, 0);
    }
    expr_add(tree, cast, bind_expression(binder, scope, type), ROLE_TRANSFORMATION);
    if (name_is(how, "cast")) {
        follow_fields(binder, type, cast);
    }
    return cast;
}

// STRUCT<a INT64>(1), ARRAY<INT64>[1]
static Expr *with_own_type(Binder *binder, Scope *scope, Expr *value, const Node *type) {
    if (!type) {
        return value;
    }
    Expr *cast = bind_cast_to(binder, scope, intern_string(binder->worker, "cast"), value, type);
    expr_mix_number(cast, NODE_TYPE);
    return cast;
}

Expr *bind_struct(Binder *binder, Scope *scope, const Node *node) {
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
            Columns starred = star_columns(binder, scope, expression);
            EACH (Column, column, starred) {
                column->expr = unpadded(binder, column->expr);
                PUSH(binder->arena, fields, *column);
            }
            continue;
        }
        const Expr *value = bind_expression(binder, scope, expression);
        if (!name && expression->kind == NODE_INDEX && binder->dialect->rows_have_names) { // s['a']
            value = expr_under(binder->tree, value, syntax_hash(binder, expression->last, true));
        }
        PUSH(binder->arena, fields, field_of(binder, name, value));
    }
    Expr *value = with_own_type(binder, scope, expr_struct(binder, &fields), type);
    value->type = binder->dialect->structs_are_json ? NULL : value->type;
    return value;
}

Expr *bind_array(Binder *binder, Scope *scope, const Node *node) {
    Expr *array = expr_new(binder->tree, EXPR_ARRAY, NULL);
    EACH_CHILD (child, node) {
        if (child->kind != NODE_TYPE) {
            expr_add(binder->tree, array, bind_expression(binder, scope, child),
                     ROLE_TRANSFORMATION);
        }
    }
    array->traits = !node->first && binder->dialect->storage_types_nulls ? VALUE_UNTYPED : 0;
    return with_own_type(binder, scope, expr_typed(binder->tree, array),
                         node_child(node, NODE_TYPE));
}

Expr *bind_row(Binder *binder, Scope *scope, const Node *node) {
    if (binder->dialect->rows_have_names) {
        return bind_struct(binder, scope, node);
    }
    Columns fields = {0};
    Hash literals = hash_number(NODE_ROW); // which a comparison of rows may still give a type
    bool plain = true;
    EACH_CHILD (child, node) {
        const Expr *value = bind_expression(binder, scope, child);
        PUSH(binder->arena, fields, field_of(binder, NULL, value));
        literals = hash_pair(literals, hash_number(value->flags & HAS_VARYING));
        plain &=
            child->kind != NODE_STAR && child->kind != NODE_COLUMNS && child->kind != NODE_ITEM;
    }
    Expr *row = expr_struct(binder, &fields);
    row->index = NODE_ROW;
    expr_mix(row, literals);
    row->type = plain ? row->type : NULL;
    return row;
}

// The node that names the field which this argument of a struct function gives, if any.
static const Node *argument_name(const Node *argument) {
    bool named = argument->kind == NODE_ARGUMENT || argument->kind == NODE_ITEM;
    return named || argument->kind == NODE_COLUMN ? argument : NULL;
}

static Expr *call_as_struct(Binder *binder, const Node *call, Expr *whole) {
    bool pairs = name_is(call->name, "named_struct");
    bool named = function_has(call->name, NAMES_FIELDS);
    Columns fields = {0};
    const Node *name = NULL;
    const Expr *const *argument = whole->operands;
    Hash word = hash_pair(whole->word, whole->name->hash);
    for (const Node *node = call->first; node; node = node->next, argument++) {
        bool is_name = pairs && !name;
        if (node->kind == NODE_STAR || node->kind == NODE_COLUMNS ||
            (is_name &&
             (node->kind != NODE_STRING || node->first || name_has_symbol(node->name)))) {
            return whole;
        }
        bool wrapped =
            (node->kind == NODE_ARGUMENT || node->kind == NODE_ITEM) && (*argument)->count == 1;
        const Expr *value = wrapped ? (*argument)->operands[0] : *argument;
        word =
            hash_pair(word, is_name || wrapped ? hash_pair(node->name ? node->name->hash : word,
                                                           hash_number(node->flags & FLAG_QUOTED))
                                               : hash_number(value->flags & HAS_VARYING));
        if (!is_name) {
            PUSH(binder->arena, fields,
                 field_of(binder, named ? argument_name(node) : name, value));
        }
        name = is_name ? node : NULL;
    }
    Expr *value = expr_struct(binder, &fields);
    expr_mix(value, word);
    value->marks |= whole->marks & EXPR_VERBATIM;
    return value;
}

// Spark's arrays_zip(a, b) has a struct for each place of the longest, with a field for each array.
static Expr *call_as_zip(Binder *binder, const Node *node, Expr *call) {
    Columns fields = {0};
    for (const Node *array = node->first; array; array = array->next) {
        if (array->kind != NODE_COLUMN) {
            return call;
        }
        Column field =
            field_of(binder, array,
                     expr_element(binder, call->operands[fields.count], call->name->lower->hash));
        PUSH(binder->arena, fields, field);
    }
    Expr *one =
        expr_of(binder->tree, EXPR_ARRAY, expr_struct(binder, &fields), ROLE_TRANSFORMATION);
    Expr *zipped =
        expr_tagged(binder->tree, expr_typed(binder->tree, one), call->name->lower->hash);
    EACH_OPERAND(array, call) {
        expr_add(binder->tree, zipped, expr_spine(binder, *array), ROLE_JOIN);
    }
    return zipped;
}

Expr *call_as_constructor(Binder *binder, const Node *node, Expr *call) {
    bool may = node->name->length >= strlen("row") && strchr("alnrs", node->name->lower->text[0]);
    if (!may || !call->index || call->index != call->count ||
        node_child_count(node) != call->count || node->first->kind == NODE_QUALIFIER ||
        side_routine(binder->unit->side, node->name)) {
        return call;
    }
    const Type *first = call->operands[0]->type;
    if (function_has(node->name, MAKES_ARRAY)) {
        call->kind = EXPR_ARRAY;
        call->index = 0;
        return expr_typed(binder->tree, call);
    }
    if (name_is(node->name, "arrays_zip") && binder->dialect->rows_have_names) {
        return call_as_zip(binder, node, call);
    }
    if (function_has(node->name, MAKES_STRUCT)) {
        return call_as_struct(binder, node, call);
    }
    if (name_is(node->name, "struct_extract") && family_of(first) == FAMILY_STRUCT &&
        node->last->kind == NODE_STRING && !node->last->first) {
        Expr *field = expr_field(binder, call->operands[0], node->last);
        call->type = field->type;
        return first->flags & TYPE_BUILT ? field : call;
    }
    return call;
}
