#include "project/sqlmesh/values.h"

#include "project/sqlmesh/setting.h"

#include <stdio.h>

#define LARGEST_EXACT_INTEGER 9007199254740992.0

enum {
    DEEPEST = 100,
};

typedef enum {
    BINDS_OR,
    BINDS_AND,
    BINDS_NOT,
    BINDS_COMPARISON,
    BINDS_SUM,
    BINDS_PRODUCT,
    BINDS_SIGN,
} Strength;

typedef struct {
    Arena *arena;
    const Dialect *dialect;
    Pieces pieces;
    uint32_t at, depth;
    bool whole; // a group that starts at the first piece is the whole expression
} Evaluator;

static const Value unknown = {VALUE_UNKNOWN, 0, {"", 0}};

static Value boolean(bool truth) {
    return (Value){VALUE_BOOLEAN, truth, {"", 0}};
}

static Value number(ValueKind kind, double amount) {
    double limit = kind == VALUE_INTEGER ? LARGEST_EXACT_INTEGER : 1e300;
    return amount > -limit && amount < limit ? (Value){kind, amount + 0.0, {"", 0}} : unknown;
}

static bool is_number(Value value) {
    return value.kind >= VALUE_BOOLEAN && value.kind <= VALUE_FLOAT;
}

// A string if `text` is not a decimal number.
static Value read_number(Text text) {
    char digits[64];
    size_t length = 0;
    for (size_t at = 0; at < text.length; at++) {
        if (!strchr("0123456789+-.eE_", text.data[at]) || text.data[0] == '_') {
            return (Value){VALUE_STRING, 0, text};
        }
        if (text.data[at] != '_' && length < sizeof digits - 1) {
            digits[length++] = text.data[at];
        }
    }
    digits[length] = '\0';
    char *end = NULL;
    double amount = strtod(digits, &end);
    if (!length || *end) {
        return (Value){VALUE_STRING, 0, text};
    }
    return text.length < sizeof digits
               ? number(strpbrk(digits, ".eE") ? VALUE_FLOAT : VALUE_INTEGER, amount)
               : unknown;
}

Value value_of_yaml(const Yaml *yaml) {
    if (!yaml || yaml->kind == YAML_NULL) {
        return (Value){VALUE_NULL, 0, {"", 0}};
    }
    if (yaml->kind != YAML_SCALAR || text_has_symbol(yaml->text)) {
        return unknown;
    }
    if (yaml->quoted) {
        return (Value){VALUE_STRING, 0, yaml->text};
    }
    if (word_is_among(yaml->text, "true false")) {
        return boolean(text_is(yaml->text, "true"));
    }
    return text_starts_with(yaml->text, "0x") ? unknown : read_number(yaml->text);
}

bool value_is_true(Value value) {
    return value.number != 0 || value.text.length;
}

bool value_equal(Value a, Value b) {
    if (is_number(a) && is_number(b)) {
        return a.number == b.number;
    }
    return a.kind == b.kind && text_equal(a.text, b.text);
}

void value_write_text(Buffer *out, Value value) {
    if (value.kind == VALUE_FLOAT) {
        char digits[40];
        for (int precision = 15; precision <= 17; precision++) {
            (void)snprintf(digits, sizeof digits, "%.*g", precision, value.number);
            if (strtod(digits, NULL) == value.number) {
                break;
            }
        }
        buffer_format(out, "%s%s", digits, strpbrk(digits, ".e") ? "" : ".0");
    } else if (value.kind == VALUE_INTEGER) {
        buffer_format(out, "%.0f", value.number);
    } else if (value.kind == VALUE_BOOLEAN) {
        buffer_add_string(out, value_is_true(value) ? "True" : "False");
    } else {
        buffer_add(out, value.kind == VALUE_NULL ? text_of("None") : value.text);
    }
}

void value_write_sql(Buffer *out, const Dialect *dialect, Value value) {
    if (value.kind == VALUE_STRING) {
        write_string_literal(out, dialect, value.text);
    } else if (value.kind == VALUE_BOOLEAN) {
        buffer_add_string(out, value_is_true(value) ? "TRUE" : "FALSE");
    } else if (value.kind == VALUE_NULL) {
        buffer_add_string(out, "NULL");
    } else {
        value_write_text(out, value);
    }
}

static void write_items(Buffer *out, const Dialect *dialect, const Yaml *yaml, bool keys) {
    EACH (const YamlItem, item, yaml->items) {
        buffer_add_string(out, item == yaml->items.items ? "" : ", ");
        value_write_yaml(out, dialect, keys ? item->key : item->value, true);
    }
}

void value_write_yaml(Buffer *out, const Dialect *dialect, const Yaml *yaml, bool nested) {
    Value value = value_of_yaml(yaml);
    if (value.kind != VALUE_UNKNOWN) {
        value_write_sql(out, dialect, value);
    } else if (setting_is_unknown(yaml)) { // whatever it is, it is a constant
        Symbol symbol;
        char text[SYMBOL_SIZE];
        symbol_find(yaml->text, &symbol);
        symbol.traits = SYMBOL_NUMBER | SYMBOL_VARIABLE;
        buffer_add(out, (Text){text, symbol_write(symbol, text)});
    } else if (text_has_symbol(yaml->text)) {
        write_string_literal(out, dialect, yaml->text);
    } else if (yaml->kind == YAML_SCALAR) {
        buffer_add(out, yaml->text);
    } else if (yaml->kind == YAML_LIST) {
        buffer_add_string(out, nested ? "[" : "(");
        write_items(out, dialect, yaml, false);
        buffer_add_string(out, nested ? "]" : ")");
    } else {
        buffer_add_string(out, "MAP([");
        write_items(out, dialect, yaml, true);
        buffer_add_string(out, "], [");
        write_items(out, dialect, yaml, false);
        buffer_add_string(out, "])");
    }
}

static Value evaluate_from(Evaluator *evaluator, Strength weakest);

static bool take(Evaluator *evaluator, const char *words) {
    bool found = pieces_among(evaluator->pieces, evaluator->at, words);
    evaluator->at += found;
    return found;
}

static Value evaluate_all(const Evaluator *outer, Pieces pieces, bool whole) {
    Evaluator inner = {outer->arena, outer->dialect, pieces, 0, outer->depth, whole};
    Value value = evaluate_from(&inner, BINDS_OR);
    return inner.at == pieces.count ? value : unknown;
}

static Value evaluate_operand(Evaluator *evaluator) {
    Pieces rest = pieces_from(evaluator->pieces, evaluator->at);
    if (!rest.count || rest.items[0].unsure || rest.items[0].group > rest.count ||
        text_has_symbol(rest.items[0].text)) {
        return unknown;
    }
    const Piece *piece = rest.items;
    // SQLMesh evaluates a tree, so what a macro stood for holds together.
    if (piece->group && !(evaluator->whole && !evaluator->at)) {
        evaluator->at += piece->group;
        return evaluate_all(evaluator, pieces_slice(rest, 0, piece->group), true);
    }
    if (take(evaluator, "(")) {
        Value value = evaluate_from(evaluator, BINDS_OR);
        return take(evaluator, ")") ? value : unknown;
    }
    if (take(evaluator, "not")) {
        Value value = evaluate_from(evaluator, BINDS_NOT);
        return value.kind == VALUE_UNKNOWN ? unknown : boolean(!value_is_true(value));
    }
    if (take(evaluator, "-")) {
        Value value = evaluate_from(evaluator, BINDS_SIGN);
        bool signs = value.kind == VALUE_INTEGER || value.kind == VALUE_FLOAT;
        return signs ? number(value.kind, -value.number) : unknown;
    }
    evaluator->at++;
    if (piece->kind == PIECE_NUMBER) {
        Value value = read_number(piece->text);
        return value.kind == VALUE_STRING ? unknown : value;
    }
    if (piece->kind == PIECE_STRING && strchr("'\"", piece->text.data[0]) &&
        !memchr(piece->text.data, '\\', piece->text.length)) {
        return (Value){VALUE_STRING, 0, piece_value(evaluator->arena, evaluator->dialect, piece)};
    }
    if (word_is_among(piece->text, "true false")) {
        return boolean(text_is(piece->text, "true"));
    }
    if (piece->kind != PIECE_WORD) {
        return unknown;
    }
    return text_is(piece->text, "null") ? value_of_yaml(NULL)
                                        : (Value){VALUE_COLUMN, 0, piece->text};
}

static Value compare(Text symbol, Value a, Value b) {
    if (a.kind == VALUE_NULL || b.kind == VALUE_NULL) {
        return value_of_yaml(NULL);
    }
    // A name is an object that equals no constant, and another name only in some spellings.
    if (a.kind == VALUE_COLUMN && b.kind == VALUE_COLUMN && !text_equal(a.text, b.text) &&
        a.text.length == b.text.length && !strncasecmp(a.text.data, b.text.data, a.text.length)) {
        return unknown;
    }
    if (word_is_among(symbol, "= == <> !=")) {
        return boolean(value_equal(a, b) == (symbol.data[0] == '='));
    }
    int order = (a.number > b.number) - (a.number < b.number);
    if (a.kind == VALUE_STRING && b.kind == VALUE_STRING) {
        size_t shared = a.text.length < b.text.length ? a.text.length : b.text.length;
        order = memcmp(a.text.data, b.text.data, shared);
        order = order ? order : (a.text.length > shared) - (b.text.length > shared);
    } else if (!is_number(a) || !is_number(b)) {
        return unknown;
    }
    return boolean(order == 0 ? symbol.length == 2 : (order < 0) == (symbol.data[0] == '<'));
}

static Value calculate(char symbol, Value a, Value b) {
    if (a.kind == VALUE_NULL || b.kind == VALUE_NULL) {
        return value_of_yaml(NULL);
    }
    if (!is_number(a) || !is_number(b)) {
        return unknown;
    }
    ValueKind kind = a.kind == VALUE_FLOAT || b.kind == VALUE_FLOAT ? VALUE_FLOAT : VALUE_INTEGER;
    switch (symbol) {
    case '+':
        return number(kind, a.number + b.number);
    case '-':
        return number(kind, a.number - b.number);
    case '*':
        return number(kind, a.number * b.number);
    case '/':
        return b.number != 0 ? number(VALUE_FLOAT, a.number / b.number) : unknown;
    default:
        return kind == VALUE_INTEGER && a.number >= 0 && b.number > 0
                   ? number(kind, (double)((int64_t)a.number % (int64_t)b.number))
                   : unknown;
    }
}

static Value apply(const Evaluator *evaluator, Text symbol, Strength strength, Value a, Value b) {
    if (a.kind == VALUE_UNKNOWN || b.kind == VALUE_UNKNOWN) {
        return unknown;
    }
    if (strength <= BINDS_AND) {
        return value_is_true(a) == (strength == BINDS_OR) ? a : b;
    }
    if (strength == BINDS_COMPARISON) {
        return compare(symbol, a, b);
    }
    // Elsewhere the quotient of integers may be an integer.
    bool true_division = evaluator->dialect->id == DIALECT_DUCKDB || a.kind == VALUE_FLOAT;
    return symbol.data[0] == '/' && !true_division ? unknown : calculate(symbol.data[0], a, b);
}

static Value evaluate_membership(Evaluator *evaluator, Value wanted) {
    Pieces rest = pieces_from(evaluator->pieces, evaluator->at);
    uint32_t close = pieces_closer(rest, 0);
    // `x IN @list` is not the list's membership test to SQLMesh.
    if (!pieces_have(rest, 0, '(') || rest.items[0].group || close == rest.count) {
        return unknown;
    }
    evaluator->at += close + 1;
    bool found = false;
    PieceLists items = pieces_split(evaluator->arena, pieces_slice(rest, 1, close));
    EACH (const Pieces, item, items) {
        Value value = pieces_have(*item, 0, '(') ? unknown : evaluate_all(evaluator, *item, false);
        if (value.kind == VALUE_UNKNOWN || value.kind == VALUE_COLUMN) {
            return unknown;
        }
        found |= value_equal(wanted, value);
    }
    return boolean(found);
}

// IS [NOT] NULL and [NOT] IN (...).
static Value evaluate_test(Evaluator *evaluator, Value value) {
    bool is = take(evaluator, "is");
    bool negated = take(evaluator, "not");
    Value result = unknown;
    if (is && take(evaluator, "null")) {
        result = boolean(value.kind == VALUE_NULL);
    } else if (!is && take(evaluator, "in")) {
        result = evaluate_membership(evaluator, value);
    }
    return result.kind == VALUE_UNKNOWN ? unknown : boolean(value_is_true(result) != negated);
}

static Value evaluate_from(Evaluator *evaluator, Strength weakest) {
    static const char *const symbols[] = {
        [BINDS_OR] = "or",   [BINDS_AND] = "and",
        [BINDS_NOT] = "",    [BINDS_COMPARISON] = "= == <> != < <= > >=",
        [BINDS_SUM] = "+ -", [BINDS_PRODUCT] = "* / %",
    };
    Value value = ++evaluator->depth > DEEPEST ? unknown : evaluate_operand(evaluator);
    while (value.kind != VALUE_UNKNOWN) {
        Strength strength = weakest;
        while (strength < BINDS_SIGN && !take(evaluator, symbols[strength])) {
            strength++;
        }
        if (strength < BINDS_SIGN) {
            Text symbol = evaluator->pieces.items[evaluator->at - 1].text;
            Value right = evaluate_from(evaluator, strength + 1);
            // In a = b < c the dialects disagree on what binds first.
            bool chained = strength == BINDS_COMPARISON && take(evaluator, symbols[strength]);
            value = chained ? unknown : apply(evaluator, symbol, strength, value, right);
        } else if (weakest <= BINDS_COMPARISON &&
                   pieces_among(evaluator->pieces, evaluator->at, "is not in")) {
            value = evaluate_test(evaluator, value);
        } else {
            break;
        }
    }
    evaluator->depth--;
    return value;
}

Value value_evaluate(Arena *arena, const Dialect *dialect, Pieces pieces) {
    return evaluate_all(&(Evaluator){.arena = arena, .dialect = dialect}, pieces, false);
}

bool setting_is_unknown(const Yaml *tree) {
    return tree && !tree->quoted && tree->text.length &&
           symbol_find(tree->text, NULL).length == tree->text.length;
}
