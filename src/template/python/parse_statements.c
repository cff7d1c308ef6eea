// Python's statements. One that is not understood is passed over whole, and the rest is still read.
#include "template/python/parser.h"

static Py *parse_block(Parser *parser, int32_t indent);

// Moves on to the next logical line if that starts with `word`, at this indentation.
static bool take_clause(Parser *parser, int32_t indent, const char *word) {
    bool found = !parser->failed && python_is(parser->tokens, parser->at, word) &&
                 parser->tokens.items[parser->at].indent == indent;
    parser->line = found ? parser->at : parser->line;
    return found && parser_take(parser, word);
}

static void skip_to(Parser *parser, const char *spelling) {
    while (parser_peek(parser).length && !parser_sees(parser, spelling)) {
        parser->at++;
    }
}

static Object take_module(Parser *parser) {
    Buffer dotted = {0};
    while (parser_sees(parser, ".") || parser_sees(parser, "...")) {
        buffer_add_char(&dotted, '.');
        parser->at++;
    }
    for (bool more = !parser_sees(parser, "import"); more;) {
        buffer_add(&dotted, name_text(parser_take_name(parser)));
        more = parser_take(parser, ".");
        buffer_add_string(&dotted, more ? "." : "");
    }
    return object_string(buffer_finish(&dotted, parser->arena));
}

// One IMPORT for each name. That of `import a.b` has no `name`, and binds a.
static Py *parse_import(Parser *parser, bool from) {
    Py *all = py_new(parser, PY_BLOCK);
    Object module = from ? take_module(parser) : UNDEFINED;
    if (from) {
        parser_expect(parser, "import");
    }
    bool bracketed = parser_take(parser, "(");
    do {
        uint32_t start = parser->at;
        Py *one = py_new(parser, PY_IMPORT);
        one->constant = from ? module : take_module(parser);
        if (from) {
            py_add(one, py_new(parser, PY_NAME));
            one->name = one->first->name = parser_take(parser, "*")
                                               ? intern_string(parser->worker, "*")
                                               : parser_take_name(parser);
        }
        one->name = parser_take(parser, "as") ? parser_take_name(parser) : one->name;
        py_add(all, py_close(parser, one, start));
    } while (parser_take(parser, ",") && !parser_sees(parser, ")"));
    if (bracketed) {
        parser_expect(parser, ")");
    }
    return all;
}

static Py *parse_assignment(Parser *parser) {
    Py *first = parse_expressions(parser);
    if (first->kind == PY_NAME && parser_take(parser, ":")) {
        first->kind = PY_FIELD;
        parse_expression(parser);
        return parser_take(parser, "=") ? py_add(first, parse_expressions(parser)) : first;
    }
    Text next = parser_peek(parser);
    int op = text_ends_with(next, "=") ? binary_operator((Text){next.data, next.length - 1}) : -1;
    if (op >= 0) {
        parser->at += (uint32_t)next.length;
        Py *node = py_add(py_add(py_new(parser, PY_AUGMENT), first), parse_expressions(parser));
        node->op = (uint8_t)op;
        return node;
    }
    Py *node = parser_sees(parser, "=") ? py_add(py_new(parser, PY_ASSIGN), first) : first;
    while (parser_take(parser, "=")) {
        py_add(node, parse_expressions(parser));
    }
    return node;
}

static Py *parse_simple(Parser *parser) {
    if (parser_take(parser, "return")) {
        Py *node = py_new(parser, PY_RETURN);
        bool bare = !parser_peek(parser).length || parser_sees(parser, ";");
        return bare ? node : py_add(node, parse_expressions(parser));
    }
    // Code that fails gives no result to get wrong, so what it asserts need not be checked.
    if (parser_sees(parser, "raise") || parser_sees(parser, "assert") ||
        parser_sees(parser, "pass")) {
        Py *node = py_new(parser, parser_sees(parser, "raise") ? PY_RAISE : PY_BLOCK);
        skip_to(parser, ";");
        return node;
    }
    if (parser_take(parser, "break")) {
        return py_new(parser, PY_BREAK);
    }
    if (parser_take(parser, "continue")) {
        return py_new(parser, PY_CONTINUE);
    }
    bool from = parser_take(parser, "from");
    return from || parser_take(parser, "import") ? parse_import(parser, from)
                                                 : parse_assignment(parser);
}

static Py *parse_line(Parser *parser) {
    Py *block = py_new(parser, PY_BLOCK);
    do {
        uint32_t start = parser->at;
        Py *statement = parse_simple(parser);
        py_add(block, py_close(parser, statement, start));
    } while (parser_take(parser, ";") && parser_peek(parser).length);
    parser->failed |= parser_peek(parser).length > 0;
    return block;
}

static Py *parse_suite(Parser *parser, int32_t indent) {
    parser_expect(parser, ":");
    if (parser->failed || parser_peek(parser).length) {
        return parse_line(parser);
    }
    int32_t inner = parser->at < parser->tokens.count ? parser->tokens.items[parser->at].indent : 0;
    parser->failed |= inner <= indent;
    return parser->failed ? py_new(parser, PY_BLOCK) : parse_block(parser, inner);
}

static Py *parse_if(Parser *parser, int32_t indent) {
    Py *first = NULL;
    Py *last = NULL;
    do {
        Py *node = py_add(py_new(parser, PY_IF), parse_expression(parser));
        py_add(node, parse_suite(parser, indent));
        first = last ? first : node;
        last = last ? py_add(last, node)->last : node;
    } while (take_clause(parser, indent, "elif"));
    if (take_clause(parser, indent, "else")) {
        py_add(last, parse_suite(parser, indent));
    }
    return first;
}

// It is its body, if each handler only raises again.
static Py *parse_try(Parser *parser, int32_t indent) {
    Py *all = py_add(py_new(parser, PY_BLOCK), parse_suite(parser, indent));
    while (take_clause(parser, indent, "except")) {
        skip_to(parser, ":");
        const Py *last = parse_suite(parser, indent)->last;
        parser->failed |= !last || last->kind != PY_RAISE;
    }
    return take_clause(parser, indent, "else") ? py_add(all, parse_suite(parser, indent)) : all;
}

static Py *parse_definition(Parser *parser, int32_t indent) {
    uint32_t start = parser->at;
    Py *decorators = py_new(parser, PY_LIST);
    while (parser_take(parser, "@")) {
        py_add(decorators, parse_expression(parser));
        parser->line = parser->at;
    }
    Py *node = py_add(py_new(parser, parser_take(parser, "class") ? PY_CLASS : PY_DEF), decorators);
    if (node->kind == PY_DEF) {
        parser_expect(parser, "def");
    }
    node->name = parser_take_name(parser);
    bool bracketed = parser_take(parser, "(");
    py_add(node, node->kind == PY_DEF ? parse_parameters(parser, ")") : py_new(parser, PY_LIST));
    if (node->kind == PY_CLASS && bracketed) {
        parse_arguments(parser, node->last);
    }
    if (parser_take(parser, "->")) {
        parse_expression(parser);
    }
    py_add(node, parse_suite(parser, indent));
    // These change what all of a function means, wherever they stand in it.
    for (uint32_t at = start; node->kind == PY_DEF && at < parser->at; at++) {
        if (python_is(parser->tokens, at, "yield") || python_is(parser->tokens, at, "global") ||
            python_is(parser->tokens, at, "nonlocal")) {
            node->last->kind = PY_UNREAD;
        }
    }
    return node;
}

static Py *parse_statement(Parser *parser, int32_t indent) {
    if (parser_sees(parser, "@") || parser_sees(parser, "def") || parser_sees(parser, "class")) {
        return parse_definition(parser, indent);
    }
    if (parser_take(parser, "if")) {
        return parse_if(parser, indent);
    }
    if (parser_take(parser, "try")) {
        return parse_try(parser, indent);
    }
    if (parser_take(parser, "while")) {
        Py *loop = py_add(py_new(parser, PY_WHILE), parse_expression(parser));
        return py_add(loop, parse_suite(parser, indent));
    }
    if (parser_take(parser, "for")) {
        Py *loop = py_add(py_new(parser, PY_FOR), parse_targets(parser));
        parser_expect(parser, "in");
        py_add(loop, parse_expressions(parser));
        return py_add(loop, parse_suite(parser, indent));
    }
    Py *line = parse_line(parser);
    return line->first == line->last ? line->first : line;
}

// After its deeper lines and its further clauses.
static uint32_t statement_end(PythonTokens tokens, uint32_t at, int32_t indent) {
    bool decorated = python_is(tokens, at, "@");
    for (at++; at < tokens.count; at++) {
        const PythonToken *token = &tokens.items[at];
        if (token->indent >= 0 && token->indent <= indent) {
            bool goes_on = decorated || (token->text.data[0] >= 'a' &&
                                         word_is_among(token->text, "elif else except finally"));
            if (token->indent < indent || !goes_on) {
                break;
            }
            decorated = python_is(tokens, at, "@");
        }
    }
    return at;
}

static Py *parse_block(Parser *parser, int32_t indent) {
    Py *block = py_new(parser, PY_BLOCK);
    parser->depth++;
    while (parser->at < parser->tokens.count && parser->tokens.items[parser->at].indent >= indent) {
        uint32_t start = parser->line = parser->at;
        uint32_t end = statement_end(parser->tokens, start, indent);
        parser->failed = parser->depth > DEEPEST_PYTHON;
        Py *statement = parse_statement(parser, indent);
        statement = parser->failed || parser->at != end ? py_new(parser, PY_UNREAD) : statement;
        parser->failed = false;
        parser->at = end;
        py_add(block, py_close(parser, statement, start));
    }
    parser->depth--;
    return block;
}

const Py *python_parse(Worker *worker, Arena *arena, const Source *source, PythonTokens tokens) {
    return parse_block(&(Parser){worker, arena, source, tokens, .at = 0}, 0);
}
