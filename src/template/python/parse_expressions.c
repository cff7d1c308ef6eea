// Python's expressions, by recursive descent.
#include "template/builtins.h"
#include "template/python/parser.h"

#define KEYWORDS                                                                                   \
    "and as assert async await break class continue def del elif else except finally for from "    \
    "global if import in is lambda nonlocal not or pass raise return try while with yield"

static const PythonToken *next_token(const Parser *parser) {
    const PythonToken *token =
        parser->at < parser->tokens.count ? &parser->tokens.items[parser->at] : NULL;
    return token && !parser->failed && (token->indent < 0 || parser->at == parser->line) ? token
                                                                                         : NULL;
}

Text parser_peek(const Parser *parser) {
    const PythonToken *token = next_token(parser);
    for (size_t length = 3; token && token->kind == PYTHON_SYMBOL && length > 1; length--) {
        Text longer = {token->text.data, length};
        if (parser->at + length <= parser->tokens.count &&
            word_is_among(longer, "... **= //= == != <= >= ** // -> := += -= *= /= %= |= &=")) {
            return longer;
        }
    }
    return token ? token->text : (Text){"", 0};
}

bool parser_sees(const Parser *parser, const char *spelling) {
    const PythonToken *token = next_token(parser);
    return token && token->text.data[0] == spelling[0] &&
           text_equal(parser_peek(parser), text_of(spelling));
}

bool parser_take(Parser *parser, const char *spelling) {
    bool found = parser_sees(parser, spelling);
    parser->at += !found ? 0 : ascii_is_word(spelling[0]) ? 1 : (uint32_t)strlen(spelling);
    return found;
}

void parser_expect(Parser *parser, const char *spelling) {
    parser->failed |= !parser_take(parser, spelling);
}

static bool sees_name(const Parser *parser) {
    const PythonToken *token = next_token(parser);
    if (!token || token->kind != PYTHON_WORD || ascii_is_digit(token->text.data[0])) {
        return false;
    }
    return token->text.data[0] < 'a' || !word_is_among(token->text, KEYWORDS);
}

const Name *parser_take_name(Parser *parser) {
    parser->failed |= !sees_name(parser);
    Text name = parser_peek(parser);
    parser->at += !parser->failed;
    return intern(parser->worker, name);
}

Py *py_new(Parser *parser, PyKind kind) {
    Py *node = NEW(parser->arena, Py);
    node->kind = (uint8_t)kind;
    return node;
}

Py *py_add(Py *parent, Py *child) {
    *(parent->last ? &parent->last->next : &parent->first) = child;
    parent->last = child;
    return parent;
}

Py *py_close(const Parser *parser, Py *node, uint32_t start) {
    node->tokens = python_slice(parser->tokens, start, parser->at);
    return node;
}

static Py *with_operator(Parser *parser, PyKind kind, int op, Py *first) {
    Py *node = py_add(py_new(parser, kind), first);
    node->op = (uint8_t)op;
    return node;
}

// ---- Literals

static Py *parse_number(Parser *parser) {
    const char *start = parser_peek(parser).data;
    const char *end = start;
    while (ascii_is_word(*end) || *end == '.' ||
           ((*end == '-' || *end == '+') && ascii_lower(end[-1]) == 'e')) {
        end++;
    }
    while (parser->at < parser->tokens.count && parser->tokens.items[parser->at].text.data < end) {
        parser->at++;
    }
    Text text = {start, (size_t)(end - start)};
    Py *number = py_new(parser, PY_CONSTANT);
    number->constant = number_read_integer(parser->arena, text, 0);
    if (!number->constant.kind) {
        number->constant = number_read_float(parser->arena, text);
    }
    parser->failed |= !number->constant.kind;
    return number;
}

// `doubles` makes the braces of the text stand for themselves in a format.
static void add_literal(Parser *parser, Buffer *out, Text text, bool raw, bool doubles) {
    text = escapes_read(parser->arena, text, raw);
    parser->failed |= !text.data;
    for (size_t at = 0; at < text.length; at++) {
        if (doubles && (text.data[at] == '{' || text.data[at] == '}')) {
            buffer_add_char(out, text.data[at]);
        }
        buffer_add_char(out, text.data[at]);
    }
}

// Reads the expression of the field that opens at `at`. Returns where that ends.
static const char *add_field(Parser *parser, Py *format, const char *at, const char *end) {
    const char *start = ++at;
    char quote = '\0';
    for (int depth = 0; at < end; at++) {
        if (quote || *at == '\'' || *at == '"') {
            quote = (char)(!quote ? *at : quote == *at ? '\0' : quote);
        } else if (!depth && (*at == '}' || *at == ':' || (*at == '!' && at[1] != '='))) {
            break;
        } else {
            depth += (strchr("([{", *at) != NULL) - (strchr(")]}", *at) != NULL);
        }
    }
    const char *whole = parser->source->text.data;
    Parser inner = *parser;
    inner.tokens = python_read(
        parser->arena, (Span){parser->source, (uint32_t)(start - whole), (uint32_t)(at - whole)});
    EACH (PythonToken, token, inner.tokens) {
        token->indent = -1;
    }
    inner.at = 0;
    py_add(format, parse_expressions(&inner));
    parser->failed |= inner.failed || inner.at < inner.tokens.count;
    return at;
}

static void add_formatted(Parser *parser, Py *format, Buffer *out, Text text, bool raw) {
    const char *end = text.data + text.length;
    for (const char *at = text.data; at < end && !parser->failed;) {
        const char *start = at;
        while (at < end && *at != '{' && *at != '}') {
            at++;
        }
        add_literal(parser, out, (Text){start, (size_t)(at - start)}, raw, true);
        if (at + 1 < end && at[0] == at[1]) {
            buffer_add(out, (Text){at, 2});
            at += 2;
        } else if (at < end) {
            start = *at == '{' ? add_field(parser, format, at, end) : end;
            at = memchr(start, '}', (size_t)(end - start));
            parser->failed |= !at || memchr(start, '{', (size_t)(at - start));
            at = at ? at + 1 : end;
            buffer_add_char(out, '{');
            buffer_add(out, (Text){start, (size_t)(at - start)});
        }
    }
}

static bool has_prefix(const PythonToken *token, const char *letters) {
    return strcspn(token->text.data, letters) < strcspn(token->text.data, "'\"");
}

// Strings that stand side by side are one.
static Py *parse_strings(Parser *parser) {
    Py *node = py_new(parser, PY_CONSTANT);
    for (Parser ahead = *parser; next_token(&ahead) && python_is_string(next_token(&ahead));) {
        node->kind = ahead.tokens.items[ahead.at++].kind == PYTHON_FORMAT ? PY_FORMAT : node->kind;
    }
    Buffer text = {0};
    for (const PythonToken *token; (token = next_token(parser)) && python_is_string(token);) {
        parser->at++;
        bool closed =
            token->value.data + token->value.length < token->text.data + token->text.length;
        parser->failed |= !closed || has_prefix(token, "bB");
        if (token->kind == PYTHON_FORMAT) {
            add_formatted(parser, node, &text, token->value, has_prefix(token, "rR"));
        } else {
            add_literal(parser, &text, token->value, has_prefix(token, "rR"),
                        node->kind == PY_FORMAT);
        }
    }
    node->constant = object_string(buffer_finish(&text, parser->arena));
    return node;
}

// ---- Brackets

static Py *parse_logic(Parser *parser, PyKind kind);
static Py *parse_binary(Parser *parser, int weakest);

static Py *parse_item(Parser *parser) {
    int stars = parser_take(parser, "**") ? 2 : parser_take(parser, "*");
    Py *item = parse_expression(parser);
    return stars ? with_operator(parser, PY_SPREAD, stars, item) : item;
}

static Py *parse_comprehension(Parser *parser, Py *item, ListKind kind) {
    Py *node = with_operator(parser, PY_COMPREHENSION, kind, item);
    while (parser_take(parser, "for")) {
        Py *loop = py_add(py_new(parser, PY_FOR), parse_targets(parser));
        parser_expect(parser, "in");
        py_add(node, py_add(loop, parse_logic(parser, PY_OR)));
        while (parser_take(parser, "if")) {
            py_add(node, parse_logic(parser, PY_OR));
        }
    }
    return node;
}

static Py *parse_display(Parser *parser, ListKind kind, const char *closer) {
    Py *node = py_new(parser, kind == LIST_SET && parser_sees(parser, "}") ? PY_DICT : PY_LIST);
    node->op = (uint8_t)kind;
    for (bool more = true; more && !parser->failed && !parser_sees(parser, closer);) {
        Py *item = parse_item(parser);
        if (kind == LIST_SET && parser_take(parser, ":")) {
            item = py_add(py_add(py_new(parser, PY_PAIR), item), parse_expression(parser));
        }
        if (item->kind == PY_PAIR || (item->kind == PY_SPREAD && item->op == 2)) {
            node->kind = PY_DICT;
        }
        if (!node->first && parser_sees(parser, "for")) {
            node = parse_comprehension(parser, item, kind == LIST_SET ? kind : LIST_LIST);
            break;
        }
        more = parser_take(parser, ",");
        node = kind == LIST_TUPLE && !node->first && !more ? item : py_add(node, item);
    }
    parser_expect(parser, closer);
    return node;
}

void parse_arguments(Parser *parser, Py *call) {
    for (bool more = true; more && !parser->failed && !parser_sees(parser, ")");) {
        Py *item = parse_item(parser);
        if (item->kind == PY_NAME && parser_take(parser, "=")) {
            item->kind = PY_KEYWORD;
            py_add(item, parse_expression(parser));
        }
        py_add(call,
               parser_sees(parser, "for") ? parse_comprehension(parser, item, LIST_LIST) : item);
        more = parser_take(parser, ",");
    }
    parser_expect(parser, ")");
}

static Py *parse_subscript(Parser *parser) {
    Py *slice = py_new(parser, PY_SLICE);
    for (int part = 0; part < 3; part++) {
        bool given = (!part || parser_take(parser, ":")) && !parser_sees(parser, ":") &&
                     !parser_sees(parser, "]");
        py_add(slice, given ? parse_expressions(parser) : py_new(parser, PY_EMPTY));
        if (!part && !parser_sees(parser, ":")) {
            return slice->first;
        }
    }
    return slice;
}

Py *parse_parameters(Parser *parser, const char *closer) {
    Py *list = py_new(parser, PY_LIST);
    for (bool more = true; more && !parser->failed && !parser_sees(parser, closer);
         more = parser_take(parser, ",")) {
        if (parser_take(parser, "/")) {
            continue;
        }
        Py *parameter = py_new(parser, PY_PARAMETER);
        parameter->op = parser_take(parser, "**") ? 2 : parser_take(parser, "*");
        parameter->name = parser_sees(parser, ",") ? NULL : parser_take_name(parser);
        bool annotated = *closer != ':' && parser_take(parser, ":");
        py_add(parameter, annotated ? parse_expression(parser) : py_new(parser, PY_EMPTY));
        if (parser_take(parser, "=")) {
            py_add(parameter, parse_expression(parser));
        }
        py_add(list, parameter);
    }
    parser_expect(parser, closer);
    return list;
}

// ---- Operators

static Py *parse_atom(Parser *parser) {
    const PythonToken *token = next_token(parser);
    if (token && python_is_string(token)) {
        return parse_strings(parser);
    }
    if (token && ascii_is_digit(token->text.data[token->text.data[0] == '.'])) {
        return parse_number(parser);
    }
    if (parser_take(parser, "(") || parser_take(parser, "[") || parser_take(parser, "{")) {
        char opener = token->text.data[0];
        return opener == '('   ? parse_display(parser, LIST_TUPLE, ")")
               : opener == '[' ? parse_display(parser, LIST_LIST, "]")
                               : parse_display(parser, LIST_SET, "}");
    }
    Py *atom = py_new(parser, PY_CONSTANT);
    if (parser_take(parser, "True") || parser_take(parser, "False")) {
        atom->constant = object_bool(token->text.data[0] == 'T');
    } else if (parser_take(parser, "None") || parser_take(parser, "...")) {
        atom->constant = NONE;
    } else {
        atom->kind = PY_NAME;
        atom->name = parser_take_name(parser);
    }
    return atom;
}

static Py *parse_postfix(Parser *parser) {
    for (Py *node = parse_atom(parser);;) {
        if (parser_take(parser, ".")) {
            node = py_add(py_new(parser, PY_ATTRIBUTE), node);
            node->name = parser_take_name(parser);
        } else if (parser_take(parser, "(")) {
            node = py_add(py_new(parser, PY_CALL), node);
            parse_arguments(parser, node);
        } else if (parser_take(parser, "[")) {
            node = py_add(py_add(py_new(parser, PY_INDEX), node), parse_subscript(parser));
            parser_expect(parser, "]");
        } else {
            return node;
        }
    }
}

enum {
    BINDS_SIGN = 4,
};

static const struct {
    const char *spelling;
    int op, strength;
} binaries[] = {
    {"|", OPERATOR_BIT_OR, 0},   {"&", OPERATOR_BIT_AND, 1},       {"+", OPERATOR_ADD, 2},
    {"-", OPERATOR_SUBTRACT, 2}, {"*", OPERATOR_MULTIPLY, 3},      {"/", OPERATOR_DIVIDE, 3},
    {"%", OPERATOR_MODULO, 3},   {"//", OPERATOR_FLOOR_DIVIDE, 3}, {"**", OPERATOR_POWER, 5},
};

int binary_operator(Text spelling) {
    for (size_t i = 0; i < COUNT_OF(binaries); i++) {
        if (text_is(spelling, binaries[i].spelling)) {
            return binaries[i].op;
        }
    }
    return -1;
}

static Py *parse_binary(Parser *parser, int weakest) {
    parser->failed |= ++parser->depth > DEEPEST_PYTHON;
    int sign = parser_take(parser, "-")   ? OPERATOR_SUBTRACT
               : parser_take(parser, "+") ? OPERATOR_ADD
               : parser_take(parser, "~") ? OPERATOR_INVERT
                                          : -1;
    Py *node = sign < 0 ? parse_postfix(parser)
                        : with_operator(parser, PY_UNARY, sign, parse_binary(parser, BINDS_SIGN));
    for (size_t i = 0; i < COUNT_OF(binaries);) {
        int strength = binaries[i].strength;
        if (strength < weakest || !parser_take(parser, binaries[i].spelling)) {
            i++;
            continue;
        }
        node = with_operator(parser, PY_BINARY, binaries[i].op, node);
        py_add(node, parse_binary(parser, strength > BINDS_SIGN ? BINDS_SIGN : strength + 1));
        i = 0;
    }
    parser->depth--;
    return node;
}

static int take_comparison(Parser *parser) {
    static const char *const spellings[] = {"==", "!=", "<", "<=", ">", ">=", "in"};
    for (int i = 0; i < (int)COUNT_OF(spellings); i++) {
        if (parser_take(parser, spellings[i])) {
            return OPERATOR_EQUAL + i;
        }
    }
    if (parser_take(parser, "is")) {
        return parser_take(parser, "not") ? OPERATOR_IS_NOT : OPERATOR_IS;
    }
    if (parser_take(parser, "not")) {
        parser_expect(parser, "in");
        return OPERATOR_NOT_IN;
    }
    return -1;
}

static Py *parse_comparison(Parser *parser) {
    if (parser_take(parser, "not")) {
        parser->failed |= ++parser->depth > DEEPEST_PYTHON;
        Py *node = py_add(py_new(parser, PY_NOT), parse_comparison(parser));
        parser->depth--;
        return node;
    }
    Py *first = parse_binary(parser, 0);
    Py *chain = NULL;
    for (int op; (op = take_comparison(parser)) >= 0;) {
        chain = chain ? chain : py_add(py_new(parser, PY_COMPARE), first);
        py_add(chain, with_operator(parser, PY_OPERAND, op, parse_binary(parser, 0)));
    }
    return chain ? chain : first;
}

static Py *parse_logic(Parser *parser, PyKind kind) {
    Py *node = kind == PY_OR ? parse_logic(parser, PY_AND) : parse_comparison(parser);
    while (parser_take(parser, kind == PY_OR ? "or" : "and")) {
        node = py_add(py_new(parser, kind), node);
        py_add(node, kind == PY_OR ? parse_logic(parser, PY_AND) : parse_comparison(parser));
    }
    return node;
}

Py *parse_expression(Parser *parser) {
    uint32_t start = parser->at;
    parser->failed |= ++parser->depth > DEEPEST_PYTHON;
    Py *node = NULL;
    if (parser_take(parser, "lambda")) {
        node = py_add(py_new(parser, PY_LAMBDA), py_new(parser, PY_LIST));
        py_add(node, parse_parameters(parser, ":"));
        py_add(node, py_add(py_new(parser, PY_RETURN), parse_expression(parser)));
    } else {
        node = parse_logic(parser, PY_OR);
    }
    if (parser_take(parser, "if")) {
        Py *then = py_close(parser, node, start);
        node = py_add(py_add(py_new(parser, PY_CONDITIONAL), parse_logic(parser, PY_OR)), then);
        parser_expect(parser, "else");
        py_add(node, parse_expression(parser));
    }
    parser->depth--;
    return py_close(parser, node, start);
}

static Py *parse_tuple(Parser *parser, Py *(*parse_one)(Parser *parser)) {
    uint32_t start = parser->at;
    Py *first = parse_one(parser);
    if (!parser_sees(parser, ",")) {
        return first;
    }
    Py *tuple = with_operator(parser, PY_LIST, LIST_TUPLE, first);
    while (parser_take(parser, ",") && parser_peek(parser).length &&
           !word_is_among(parser_peek(parser), "= : ; ] in")) {
        py_add(tuple, parse_one(parser));
    }
    return py_close(parser, tuple, start);
}

Py *parse_expressions(Parser *parser) {
    return parse_tuple(parser, parse_item);
}

Py *parse_targets(Parser *parser) {
    return parse_tuple(parser, parse_postfix);
}

const Py *python_parse_expression(Worker *worker, Arena *arena, const Source *source,
                                  PythonTokens tokens) {
    Parser parser = {worker, arena, source, tokens, .at = 0};
    const Py *node = parse_expression(&parser);
    return parser.failed || parser.at < tokens.count ? NULL : node;
}
