// The expressions that a macro is given, and what it can find out about them.
#include "project/sqlmesh/sqlglot.h"

Object sql_new(Python *python, Sql sql) {
    Arena *arena = python->render->arena;
    sql.python = python;
    return object_native(arena, &sql_class, arena_copy(arena, &sql, sizeof sql),
                         object_string(sql.text));
}

Text sql_text(Object object) {
    return sql_of(object) && sql_of(object)->shape != SQL_TYPE ? sql_of(object)->text : (Text){0};
}

static bool is_column(Pieces pieces) {
    bool named = pieces.count % 2;
    for (uint32_t at = 0; named && at < pieces.count; at++) {
        named = at % 2 ? pieces_have(pieces, at, '.') : pieces.items[at].kind <= PIECE_QUOTED;
    }
    return named &&
           !pieces_among(pieces, 0, "current_date current_time current_timestamp current_user");
}

static SqlShape shape_of(Arena *arena, Pieces pieces) {
    if (pieces.count == 1 && pieces.items->kind != PIECE_QUOTED) {
        uint8_t kind = pieces.items->kind;
        if (kind == PIECE_STRING || kind == PIECE_NUMBER) {
            return kind == PIECE_NUMBER                        ? SQL_NUMBER
                   : strchr("'\"", pieces.items->text.data[0]) ? SQL_STRING
                                                               : SQL_UNKNOWN;
        }
        if (kind != PIECE_WORD ||
            symbol_find(pieces.items->text, NULL).length == pieces.items->text.length) {
            return SQL_UNKNOWN;
        }
        if (pieces_among(pieces, 0, "true false null")) {
            return pieces_among(pieces, 0, "null") ? SQL_NULL : SQL_BOOLEAN;
        }
    }
    if (pieces_bracketed(pieces, "([")) {
        return pieces_have(pieces, 0, '[') ? SQL_ARRAY
               : pieces_items(arena, pieces).count != 1 && !pieces_among(pieces, 1, "select with")
                   ? SQL_TUPLE
                   : SQL_CALL;
    }
    if (pieces_among(pieces, 0, "array") && pieces_bracketed(pieces_from(pieces, 1), "[")) {
        return SQL_ARRAY;
    }
    bool called = pieces.items->kind == PIECE_WORD && !pieces_among(pieces, 0, "not array") &&
                  pieces_bracketed(pieces_from(pieces, 1), "(");
    return called ? SQL_CALL : is_column(pieces) ? SQL_COLUMN : SQL_COMPOUND;
}

// Whether SQLGlot prints it just so.
static bool prints_as_written(SqlShape shape, Pieces pieces) {
    bool plain = shape == SQL_COLUMN || shape == SQL_NUMBER || shape == SQL_STRING;
    EACH (const Piece, piece, pieces) {
        Text text = piece->text;
        plain &= piece->kind != PIECE_QUOTED &&
                 (piece->kind != PIECE_STRING ||
                  (text.data[0] == '\'' && strcspn(text.data + 1, "'\\") == text.length - 2));
    }
    return plain;
}

static Text paste(Python *python, Pieces pieces) {
    MacroRun *run = python->context;
    Symbol symbol = {text_of("argument"), {0}, 0, 0};
    EACH (const Piece, piece, pieces) {
        symbol.hash = hash_pair(symbol.hash, hash_text(piece->text));
    }
    PUSH(run->scope->arena, run->pasted, (Pasted){symbol.hash, pieces});
    return object_text(object_unknown(python->render->arena, symbol));
}

// `text` is what it prints as, or has no data for what a macro is given.
static Object sql_made(Python *python, Pieces pieces, Text text) {
    const MacroScope *scope = ((MacroRun *)python->context)->scope;
    Render *render = python->render;
    if (!pieces.count || !render_spend(render, pieces.count) || ++render->depth > DEEPEST_CALL) {
        render->depth -= pieces.count && !render->stop;
        return UNDEFINED;
    }
    Sql sql = {.shape = shape_of(render->arena, pieces), .text = text, .table = {"", 0}};
    if (sql.shape == SQL_COLUMN || sql.shape == SQL_STRING || sql.shape == SQL_NUMBER) {
        sql.name = piece_value(render->arena, scope->dialect, &pieces.items[pieces.count - 1]);
        sql.table = pieces.count > 1 ? piece_value(render->arena, scope->dialect,
                                                   &pieces.items[pieces.count - 3])
                                     : sql.table;
    } else if (sql.shape == SQL_BOOLEAN || sql.shape == SQL_NULL) {
        sql.text = text_of(sql.shape == SQL_NULL             ? "NULL"
                           : pieces_among(pieces, 0, "true") ? "TRUE"
                                                             : "FALSE");
    }
    PieceLists items = sql.shape == SQL_ARRAY || sql.shape == SQL_TUPLE
                           ? pieces_items(scope->arena, pieces)
                           : (PieceLists){0};
    EACH (const Pieces, item, items) {
        Object own = sql_made(
            python, *item,
            text.data ? span_text(pieces_render(render->arena, scope->file, *item)) : text);
        PUSH(render->arena, sql.items, own);
    }
    if (!sql.text.data) {
        Buffer written = {0};
        for (uint32_t at = 0; at < pieces.count && prints_as_written(sql.shape, pieces); at++) {
            buffer_add(&written, pieces.items[at].text);
        }
        sql.text = written.length ? buffer_finish(&written, render->arena) : paste(python, pieces);
    }
    render->depth--;
    return sql_new(python, sql);
}

Object sql_of_pieces(Python *python, Pieces pieces) {
    const MacroScope *scope = ((MacroRun *)python->context)->scope;
    Render *render = python->render;
    // Some of a run's variables are strings.
    if (pieces.count == 1 && pieces.items->kind == PIECE_VARIABLE) {
        const Name *name = intern(
            render->worker, (Text){pieces.items->text.data + 1, pieces.items->text.length - 1});
        Object value =
            name_is(name, "this_model") ? UNDEFINED : run_variable_object(render, scope, name);
        if (value.kind == OBJECT_STRING) {
            return sql_new(python,
                           (Sql){.shape = SQL_STRING,
                                 .text = object_text(render_format(render, "'%s'", value.data)),
                                 .name = object_text(value)});
        }
    }
    return sql_made(python, pieces, (Text){0});
}

Object sql_parsed(Python *python, Object value) {
    const MacroScope *scope = ((MacroRun *)python->context)->scope;
    if (value.kind != OBJECT_STRING && value.kind != OBJECT_UNKNOWN && !object_is_number(value)) {
        return sql_of(value) ? value : UNDEFINED;
    }
    Text text = object_text(render_string(python->render, value));
    Pieces pieces = pieces_of_text(python->render->arena, scope->dialect, text, 0);
    // Without its comments, the last of which might swallow what follows.
    return sql_made(python, pieces,
                    span_text(pieces_render(python->render->arena, scope->file, pieces)));
}

static bool is_literal(const Sql *sql) {
    return sql->shape == SQL_STRING || sql->shape == SQL_NUMBER;
}

static Object sql_attribute(Render *render, Object self, const Name *name) {
    const Sql *sql = sql_of(self);
    if (sql->name.data && name_among(name, "name alias_or_name output_name")) {
        return object_string(sql->name);
    }
    if (name_is(name, "this") && sql->name.data && sql->shape != SQL_COLUMN) {
        return object_string(sql->name);
    }
    if (name_is(name, "this") &&
        (sql->shape == SQL_BOOLEAN || (sql->shape == SQL_COLUMN && !sql->table.length))) {
        Sql identifier = {.shape = SQL_IDENTIFIER, .text = sql->text, .name = sql->name};
        return sql->name.data ? sql_new(sql->python, identifier)
                              : object_bool(sql->text.data[0] == 'T');
    }
    if (name_is(name, "table") && sql->shape == SQL_COLUMN) {
        return object_string(sql->table);
    }
    if (name_is(name, "is_string") && sql->shape != SQL_UNKNOWN) {
        return object_bool(sql->shape == SQL_STRING);
    }
    if (name_is(name, "expressions") && (sql->shape == SQL_ARRAY || sql->shape == SQL_TUPLE)) {
        Object list = render_list(render, LIST_TUPLE); // so that the expression cannot be changed
        list.list->items = sql->items;
        return list;
    }
    return UNDEFINED;
}

const Class sql_class = {"Expression", sql_methods, sql_attribute, NULL, NULL};

Object sql_is_instance(Python *python, Object object, const Name *dotted) {
    static const char *const classes[] = {
        [SQL_COLUMN] = "column",   [SQL_IDENTIFIER] = "identifier",
        [SQL_STRING] = "literal",  [SQL_NUMBER] = "literal",
        [SQL_BOOLEAN] = "boolean", [SQL_NULL] = "null",
        [SQL_ARRAY] = "array",     [SQL_TUPLE] = "tuple"};
    (void)python;
    const Sql *sql = sql_of(object);
    const char *dot = strrchr(dotted->text, '.');
    if (!dot ||
        !(text_starts_with(name_text(dotted), "sqlglot.") || strstr(dotted->text, "exp."))) {
        return UNDEFINED;
    }
    Text class = text_of(dot + 1);
    if (!sql || word_is_among(class, "expression expr")) {
        return object_bool(sql);
    }
    return sql->shape != SQL_UNKNOWN &&
                   word_is_among(class, "column identifier literal boolean null array tuple")
               ? object_bool(sql->shape <= SQL_TUPLE && text_is(class, classes[sql->shape]))
               : UNDEFINED;
}

// ---- Annotations

// These give the expression itself if it does not fit, and undefined if that is not known.
static Object coerce(Python *python, Object value, const Py *annotation, bool *fits);

static Object coerce_to_any(Python *python, Object value, const Py *types, bool *fits) {
    if (types->kind != PY_LIST && types->kind != PY_BINARY) {
        return coerce(python, value, types, fits);
    }
    EACH_PY (type, types) {
        Object result = coerce_to_any(python, value, type, fits);
        if (!result.kind || *fits) {
            return result;
        }
    }
    return value;
}

static Object coerce_items(Python *python, const Sql *sql, ListKind kind, const Py *types) {
    Object list = render_list(python->render, kind);
    // tuple[int, ...] has one type for all, and the dots were read as None.
    bool each = types && types->kind == PY_LIST && types->last && types->last->kind != PY_CONSTANT;
    const Py *type = types && types->kind == PY_LIST ? types->first : types;
    EACH (const Object, item, sql->items) {
        Object own = type ? sql_coerce(python, *item, type) : types ? UNDEFINED : *item;
        if (!own.kind) {
            return UNDEFINED;
        }
        render_append(python->render, list, own);
        type = each ? type->next : type;
    }
    return kind == LIST_TUPLE && types && (each ? type != NULL : types->kind != PY_LIST) ? UNDEFINED
                                                                                         : list;
}

static Object coerce_scalar(Python *python, Object value, const Name *type, bool *fits) {
    Arena *arena = python->render->arena;
    const Sql *sql = sql_of(value);
    Object result = UNDEFINED;
    if (name_is(type, "bool")) {
        result = sql->shape == SQL_BOOLEAN ? object_bool(sql->text.data[0] == 'T') : UNDEFINED;
    } else if (name_is(type, "str")) {
        bool named = is_literal(sql) || (sql->shape == SQL_COLUMN && !sql->table.length);
        result = named ? object_string(sql->name) : UNDEFINED;
    } else if (is_literal(sql) && text_has_symbol(sql->name)) {
        result = render_derive(python->render, type->text, OPERANDS(value), GIVES_NUMBER);
    } else if (is_literal(sql)) {
        result = name_is(type, "int") ? number_read_integer(arena, sql->name, 10)
                                      : number_read_float(arena, sql->name);
    }
    *fits = result.kind;
    return *fits ? result : value;
}

static Object coerce(Python *python, Object value, const Py *annotation, bool *fits) {
    const Sql *sql = sql_of(value);
    const Py *inner = annotation->kind == PY_INDEX ? annotation->last : NULL;
    const Py *base = inner ? annotation->first : annotation;
    const Name *type = base->name;
    *fits = base->kind != PY_CONSTANT;
    if (!*fits || base->kind == PY_EMPTY || name_among(type, "any expression expr")) {
        return value;
    }
    if (base->kind == PY_BINARY || (inner && name_among(type, "optional union"))) {
        return coerce_to_any(python, value, inner ? inner : base, fits);
    }
    if (name_is(type, "sql")) {
        return object_string(sql->text);
    }
    if (sql->shape == SQL_UNKNOWN) {
        return UNDEFINED;
    }
    if (name_among(type, "str int float bool")) {
        return coerce_scalar(python, value, type, fits);
    }
    bool of_sqlglot = base->kind == PY_ATTRIBUTE && name_is(base->first->name, "exp");
    if (name_among(type, "list tuple") && !of_sqlglot) {
        *fits = sql->shape == SQL_ARRAY || sql->shape == SQL_TUPLE;
        return *fits ? coerce_items(python, sql, name_is(type, "list") ? LIST_LIST : LIST_TUPLE,
                                    inner)
                     : value;
    }
    if (!of_sqlglot) {
        return UNDEFINED;
    }
    value = name_is(type, "column") && sql->shape == SQL_STRING
                ? sql_parsed(python, object_string(sql->name))
                : value;
    const Name *class = intern_string(python->render->worker,
                                      text_format(python->render->arena, "exp.%s", type->text));
    return sql_is_instance(python, value, class).integer ? value : UNDEFINED;
}

Object sql_coerce(Python *python, Object value, const Py *annotation) {
    bool fits = false;
    return sql_of(value) ? coerce(python, value, annotation, &fits) : UNDEFINED;
}
