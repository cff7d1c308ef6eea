// The ways in which a macro builds SQL with SQLGlot. Where SQLGlot would write it in each engine's
// own way, it becomes a call of a scalar function that a symbol names.
#include "grammar/spelling.h"
#include "project/sqlmesh/sqlglot.h"
#include "sql/functions.h"

typedef Object Reader(Python *python, Object value);

static const MacroScope *scope_of(const Python *python) {
    return ((MacroRun *)python->context)->scope;
}

// Each % in `format` stands for the next of the expressions. Undefined if one of them is none.
static Object built(Python *python, SqlShape shape, const char *format, Objects parts) {
    Render *render = python->render;
    size_t start = render->out.length;
    bool whole = true;
    for (const Object *part = parts.items; *format; format++) {
        Text text = *format == '%' ? sql_text(*part++) : (Text){format, 1};
        whole &= text.data != NULL;
        render_add(render, text.data ? text : text_of(""));
    }
    Text text = object_text(render_take(render, start));
    return whole ? sql_new(python, (Sql){.shape = shape, .text = text}) : UNDEFINED;
}

static Object word(Python *python, Text text) {
    return sql_new(python, (Sql){.shape = SQL_COMPOUND, .text = text});
}

// SQLGlot reads a string in a dialect of its own, in which double quotes are around names.
static Object parsed(Python *python, Object value) {
    bool differs = spelling_of(scope_of(python)->dialect)->lexical & SPELL_DOUBLE_QUOTED_STRINGS &&
                   memchr(object_text(value).data, '"', value.length);
    return differs ? UNDEFINED : sql_parsed(python, value);
}

static Object string_literal(Python *python, Object value) {
    Buffer literal = {0};
    Text text = object_text(render_string(python->render, value));
    write_string_literal(&literal, scope_of(python)->dialect, text);
    return sql_new(python, (Sql){.shape = SQL_STRING,
                                 .text = buffer_finish(&literal, python->render->arena),
                                 .name = text});
}

// As exp.convert: a string is a literal.
static Object converted(Python *python, Object value) {
    const MacroScope *scope = scope_of(python);
    if (value.kind == OBJECT_STRING) {
        return string_literal(python, value);
    }
    if (value.kind == OBJECT_UNKNOWN) {
        const Name *variable = run_variable_of(scope, object_text(value));
        Text sql = variable ? text_of(text_format(scope->arena, "@%s", variable->text)) : (Text){0};
        return variable
                   ? sql_of_pieces(python, pieces_of_text(scope->arena, scope->dialect, sql, 0))
                   : sql_parsed(python, render_derive(python->render, "convert", OPERANDS(value),
                                                      GIVES_NUMBER));
    }
    return sql_parsed(python, value.kind == OBJECT_NONE ? object_word("NULL") : value);
}

static Object joined(Python *python, Objects items, Reader *read, const char *format) {
    Object all = items.count ? read(python, items.items[0]) : word(python, text_of(""));
    for (uint32_t i = 1; i < items.count && all.kind; i++) {
        all = built(python, SQL_COMPOUND, format, OPERANDS(all, read(python, items.items[i])));
    }
    return all;
}

static Object identifier(Python *python, Object name, Object quoted) {
    if (name.kind != OBJECT_STRING || !name.length || quoted.symbolic) {
        return sql_of(name) && sql_of(name)->shape == SQL_IDENTIFIER ? name : UNDEFINED;
    }
    Buffer text = {0};
    if (object_is_given(quoted) ? quoted.integer : !word_is_plain(object_text(name))) {
        write_quoted_name(&text, scope_of(python)->dialect, object_text(name));
    } else {
        buffer_add(&text, object_text(name));
    }
    return sql_new(python, (Sql){.shape = SQL_IDENTIFIER,
                                 .text = buffer_finish(&text, python->render->arena),
                                 .name = object_text(name)});
}

// `what` tells it from any other function of these arguments.
static Object scalar_call(Python *python, Text label, Object what, Object arguments) {
    Symbol symbol = {label, hash_pair(hash_text(label), object_hash(what)), SYMBOL_NUMBER, 0};
    Object name = word(python, object_text(object_unknown(python->render->arena, symbol)));
    return built(python, SQL_CALL, "%(%)", OPERANDS(name, arguments));
}

// ---- Operators

// As SQLGlot has it, neither side gets brackets if one of them has the same operator.
static Object binary(Python *python, const char *symbol, Object a, Object b) {
    Object sides[] = {converted(python, a), converted(python, b)};
    bool same = false;
    for (int i = 0; i < 2; i++) {
        const Sql *side = sql_of(sides[i]);
        if (!side || side->shape == SQL_COMPOUND) {
            return UNDEFINED;
        }
        same |= side->shape == SQL_BINARY && !strcmp(side->symbol, symbol);
    }
    for (int i = 0; i < 2 && !same; i++) {
        if (sql_of(sides[i])->shape == SQL_BINARY) {
            sides[i] = built(python, SQL_CALL, "(%)", OPERANDS(sides[i]));
        }
    }
    if (!strcmp(symbol, "/")) { // it divides integers as Python does
        sides[0] = same ? UNDEFINED : scalar_call(python, text_of("dividend"), NONE, sides[0]);
    }
    Object result = built(python, SQL_BINARY, "% % %",
                          OPERANDS(sides[0], word(python, text_of(symbol)), sides[1]));
    if (result.kind) {
        ((Sql *)sql_of(result))->symbol = symbol;
    }
    return result;
}

static Object bracketed(Python *python, Object value) {
    return built(python, SQL_CALL, "(%)", OPERANDS(parsed(python, value)));
}

Object sql_operate(Python *python, int op, Object a, Object b) {
    static const char *const symbols[OPERATOR_INVERT + 1] = {
        [OPERATOR_ADD] = "+",      [OPERATOR_SUBTRACT] = "-", [OPERATOR_MULTIPLY] = "*",
        [OPERATOR_DIVIDE] = "/",   [OPERATOR_MODULO] = "%",   [OPERATOR_LESS] = "<",
        [OPERATOR_AT_MOST] = "<=", [OPERATOR_GREATER] = ">",  [OPERATOR_AT_LEAST] = ">="};
    if (!b.kind) {
        return op == OPERATOR_INVERT
                   ? built(python, SQL_COMPOUND, "NOT %", OPERANDS(bracketed(python, a)))
                   : UNDEFINED;
    }
    if (op == OPERATOR_BIT_AND || op == OPERATOR_BIT_OR) {
        return joined(python, OPERANDS(a, b), bracketed,
                      op == OPERATOR_BIT_AND ? "% AND %" : "% OR %");
    }
    bool formats = op == OPERATOR_MODULO && a.kind == OBJECT_STRING;
    return symbols[op] && !formats ? binary(python, symbols[op], a, b) : UNDEFINED;
}

// ---- Methods

static Object aliased(Python *python, Object value, Object name, Object quoted) {
    return built(python, SQL_COMPOUND, "% AS %",
                 OPERANDS(parsed(python, value), identifier(python, name, quoted)));
}

static Object run_method(Call *call) {
    static const char *const operators[][2] = {
        {"eq", "="}, {"neq", "<>"}, {"is_", "IS"}, {"like", "LIKE"}};
    const Sql *sql = sql_of(call->self);
    Python *python = sql->python;
    Text name = text_of(call->name);
    for (size_t i = 0; i < COUNT_OF(operators); i++) {
        if (text_is(name, operators[i][0])) {
            return binary(python, operators[i][1], call->self, call->at[0]);
        }
    }
    if (word_is_among(name, "sql copy")) {
        return text_is(name, "sql") ? object_string(sql->text) : call->self;
    }
    if (text_is(name, "as_")) {
        return aliased(python, call->self, call->at[0], call->at[1]);
    }
    if (text_is(name, "between")) {
        return built(
            python, SQL_COMPOUND, "% BETWEEN % AND %",
            OPERANDS(call->self, converted(python, call->at[0]), converted(python, call->at[1])));
    }
    if (text_is(name, "isin")) {
        Object items = joined(python, call->rest.positional, converted, "%, %");
        return call->rest.keywords.count
                   ? UNDEFINED
                   : built(python, SQL_COMPOUND, "% IN (%)", OPERANDS(call->self, items));
    }
    if (word_is_among(name, "and_ or_ not_")) {
        int op = name.data[0] == 'a'   ? OPERATOR_BIT_AND
                 : name.data[0] == 'o' ? OPERATOR_BIT_OR
                                       : OPERATOR_INVERT;
        return sql_operate(python, op, call->self, call->at[0]);
    }
    Object open = sql->shape == SQL_CASE
                      ? word(python, (Text){sql->text.data, sql->text.length - strlen(" END")})
                      : UNDEFINED;
    return text_is(name, "when")
               ? built(python, SQL_CASE, "% WHEN % THEN % END",
                       OPERANDS(open, parsed(python, call->at[0]), parsed(python, call->at[1])))
               : built(python, SQL_CALL, "% ELSE % END",
                       OPERANDS(open, parsed(python, call->at[0])));
}

#define METHOD(name, parameters)                                                                   \
    { name, parameters, run_method, TAKES_UNKNOWN }

const Builtin sql_methods[] = {
    METHOD("sql", "dialect"),         METHOD("copy", ""),           METHOD("as_", "alias quoted"),
    METHOD("between", "low high"),    METHOD("isin", "*"),          METHOD("eq", "other"),
    METHOD("neq", "other"),           METHOD("is_", "other"),       METHOD("like", "other"),
    METHOD("and_", "other"),          METHOD("or_", "other"),       METHOD("not_", ""),
    METHOD("when", "condition then"), METHOD("else_", "condition"), {0},
};

// ---- Functions and classes

static bool is_scalar(Python *python, Text name) {
    Buffer snake = {0};
    for (size_t at = 0; at < name.length; at++) {
        bool starts = at && name.data[at] != ascii_lower(name.data[at]) &&
                      name.data[at - 1] != ascii_upper(name.data[at - 1]);
        buffer_format(&snake, "%s%c", starts ? "_" : "", name.data[at]);
    }
    const Name *spellings[] = {intern(python->render->worker, name),
                               intern(python->render->worker, buffer_text(&snake))};
    buffer_free(&snake);
    unsigned traits = 0;
    for (int id = 0; id < 2 * DIALECT_COUNT; id++) {
        traits |= function_find(dialect_get((DialectId)(id / 2)), spellings[id % 2]).traits;
    }
    return (traits & ~(unsigned)FUNCTION_CONDITIONAL) == FUNCTION_SCALAR;
}

static Object call_function(Python *python, Text name, Object what, Objects arguments) {
    Object listed = joined(python, arguments, parsed, "%, %");
    if (word_is_among(name, "sum min max avg count") && arguments.count == 1) {
        return built(python, SQL_CALL, "%(%)", OPERANDS(word(python, name), listed));
    }
    // The DAY of DATE_ADD(DAY, 1, x) would be taken for a column.
    EACH (const Object, argument, arguments) {
        const Sql *sql = sql_of(parsed(python, *argument));
        if (sql && sql->shape == SQL_COLUMN &&
            function_is_word(scope_of(python)->dialect,
                             intern(python->render->worker, sql->name)) &&
            (strcasestr(name.data, "date") || strcasestr(name.data, "time"))) {
            return UNDEFINED;
        }
    }
    return is_scalar(python, name) ? scalar_call(python, name, what, listed) : UNDEFINED;
}

static Object construct(Python *python, Text class, const Arguments *arguments) {
    static const char *const operators[][2] = {
        {"add", "+"},  {"sub", "-"}, {"mul", "*"},  {"eq", "="},    {"neq", "<>"}, {"gt", ">"},
        {"gte", ">="}, {"lt", "<"},  {"lte", "<="}, {"and", "AND"}, {"or", "OR"},  {"is", "IS"}};
    Render *render = python->render;
    Object this = arguments_get(arguments, "this");
    Object shape = render_list(render, LIST_LIST);
    Objects parts = {0};
    EACH (const Keyword, keyword, arguments->keywords) {
        Objects items = keyword->value.kind == OBJECT_LIST ? object_items(keyword->value)
                                                           : OPERANDS(keyword->value);
        EACH (const Object, item, items) {
            bool is_part = sql_text(*item).data;
            if (!is_part && !sql_of(*item) && item->kind > OBJECT_FLOAT &&
                !text_is(class, "anonymous")) {
                return UNDEFINED;
            }
            render_append(render, shape, object_string(name_text(keyword->name)));
            render_append(render, shape, is_part ? NONE : *item);
            if (is_part) {
                PUSH(render->arena, parts, *item);
            }
        }
    }
    for (size_t i = 0; i < COUNT_OF(operators) && arguments->keywords.count == 2; i++) {
        if (text_is(class, operators[i][0])) {
            return built(python, SQL_COMPOUND, "% % %",
                         OPERANDS(this, word(python, text_of(operators[i][1])),
                                  arguments_get(arguments, "expression")));
        }
    }
    if (text_is(class, "anonymous")) {
        Object listed = joined(python, object_items(arguments_get(arguments, "expressions")),
                               sql_parsed, "%, %");
        return this.kind == OBJECT_STRING && word_is_plain(object_text(this))
                   ? built(python, SQL_CALL, "%(%)",
                           OPERANDS(word(python, object_text(this)), listed))
                   : UNDEFINED;
    }
    if (word_is_among(class, "cast trycast coalesce concat")) {
        return scalar_call(python, class, shape, joined(python, parts, parsed, "%, %"));
    }
    return text_is(class, "paren") ? bracketed(python, this)
                                   : call_function(python, class, shape, parts);
}

static Object make_column(Call *call) {
    Python *python = (Python *)call->self.native->data;
    Object name = identifier(python, call->at[0], call->at[2]);
    bool qualified = object_is_given(call->at[1]) && !object_is(call->at[1], "");
    Object table = qualified ? identifier(python, call->at[1], call->at[2]) : NONE;
    Object column = qualified ? built(python, SQL_COLUMN, "%.%", OPERANDS(table, name))
                              : built(python, SQL_COLUMN, "%", OPERANDS(name));
    if (column.kind) {
        ((Sql *)sql_of(column))->name = sql_of(name)->name;
        ((Sql *)sql_of(column))->table = qualified ? sql_of(table)->name : text_of("");
    }
    return column;
}

static Object run_function(Call *call) {
    Python *python = (Python *)call->self.native->data;
    Text name = text_of(call->name);
    Object first = call->at[0];
    if (word_is_among(name, "null true false")) {
        return sql_parsed(python, object_string(name));
    }
    if (word_is_among(name, "parse_one maybe_parse to_column condition literal.number")) {
        return call->given > 1 ? sql_parsed(python, first) : parsed(python, first);
    }
    if (word_is_among(name, "literal.string convert")) {
        return name.data[0] == 'L' ? string_literal(python, first) : converted(python, first);
    }
    if (text_is(name, "datatype.build")) {
        return sql_new(python, (Sql){.shape = SQL_TYPE,
                                     .text = object_text(render_string(call->render, first))});
    }
    if (text_is(name, "cast")) {
        return scalar_call(python, name, call->at[1], parsed(python, first));
    }
    if (text_is(name, "func")) {
        return first.kind == OBJECT_STRING && !call->rest.keywords.count
                   ? call_function(python,
                                   text_of(text_copy(call->render->arena, object_text(first))),
                                   NONE, call->rest.positional)
                   : UNDEFINED;
    }
    if (word_is_among(name, "and_ or_")) {
        return call->rest.positional.count > 1 && !call->rest.keywords.count
                   ? joined(python, call->rest.positional, bracketed,
                            name.data[0] == 'a' ? "% AND %" : "% OR %")
                   : UNDEFINED;
    }
    if (text_is(name, "case")) {
        return object_is_given(first)
                   ? built(python, SQL_CASE, "CASE % END", OPERANDS(parsed(python, first)))
                   : built(python, SQL_CASE, "CASE END", (Objects){0});
    }
    return text_is(name, "alias_")          ? aliased(python, first, call->at[1], call->at[2])
           : text_is(name, "to_identifier") ? identifier(python, first, call->at[1])
           : text_is(name, "paren")         ? bracketed(python, first)
                                    : sql_operate(python, OPERATOR_INVERT, first, UNDEFINED);
}

#define FUNCTION(name, parameters)                                                                 \
    { name, parameters, run_function, TAKES_UNKNOWN }

static const Builtin functions[] = {
    {"column", "col table quoted", make_column, TAKES_UNKNOWN},
    {"Column", "this table", make_column, TAKES_UNKNOWN},
    FUNCTION("null", ""),
    FUNCTION("Null", ""),
    FUNCTION("true", ""),
    FUNCTION("false", ""),
    FUNCTION("parse_one", "sql read dialect"),
    FUNCTION("maybe_parse", "sql_or_expression dialect"),
    FUNCTION("to_column", "sql_path"),
    FUNCTION("condition", "expression dialect"),
    FUNCTION("Literal.number", "number"),
    FUNCTION("Literal.string", "string"),
    FUNCTION("convert", "value"),
    FUNCTION("DataType.build", "dtype"),
    FUNCTION("cast", "expression to"),
    FUNCTION("func", "name *"),
    FUNCTION("and_", "*"),
    FUNCTION("or_", "*"),
    FUNCTION("not_", "expression"),
    FUNCTION("case", "expression"),
    FUNCTION("Case", "this"),
    FUNCTION("alias_", "expression alias quoted"),
    FUNCTION("to_identifier", "name quoted"),
    FUNCTION("paren", "expression"),
    {0},
};

Object sql_call(Python *python, const Name *dotted, const Arguments *arguments) {
    static const char *const modules[] = {"sqlglot.expressions.", "sqlglot.exp.", "sqlglot."};
    static const Class module = {.name = "module"};
    for (size_t i = 0; i < COUNT_OF(modules); i++) {
        if (!text_starts_with(name_text(dotted), modules[i])) {
            continue;
        }
        Text name = text_of(dotted->text + strlen(modules[i]));
        const Builtin *function = builtin_named(functions, name);
        // `quoted` can only be given by name.
        if (function && arguments->positional.count > 2 && !strchr(function->parameters, '*')) {
            return UNDEFINED;
        }
        return function ? builtin_call(python->render, function,
                                       object_native(python->render->arena, &module, python, NONE),
                                       arguments)
               : name.data[0] != ascii_lower(name.data[0]) && !strchr(name.data, '.') &&
                       !arguments->positional.count
                   ? construct(python, name, arguments)
                   : UNDEFINED;
    }
    return UNDEFINED;
}
