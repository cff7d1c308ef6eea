// Other names and other syntax for the same call, literal or window.
#include "lineage/rules/rewriter.h"

enum {
    MOST_DIGITS = 6,
};

static bool is_duckdb(const Tree *tree) {
    return tree->dialect->id == DIALECT_DUCKDB;
}

static bool is_word(const Expr *expr, const char *word) {
    return expr->kind == EXPR_WORD && name_is(expr->name, word);
}

static const Expr *literal(Tree *tree, NodeKind kind, const Name *text) {
    Expr *expr = expr_new(tree, EXPR_LITERAL, text);
    expr->index = kind;
    return expr_typed(tree, expr);
}

// NULL if the project has its own function of that name.
static Expr *call_of(Tree *tree, const Expr *like, const char *name, const Exprs *arguments) {
    Expr *call = expr_with(tree, like, arguments);
    call->name = intern_string(tree->worker, name);
    call->index = arguments->count;
    return tree->routines && map_get(tree->routines, map_key(call->name)) ? NULL : call;
}

// DuckDB's EXTRACT(DAY FROM d) and day(d), as date_part('day', d).
static const Expr *as_date_part(Tree *tree, const Expr *call, const Name *unit, const Expr *date) {
    if (!is_duckdb(tree) || !name_among(unit, "year quarter month week day hour minute second")) {
        return NULL;
    }
    const Expr *arguments[] = {literal(tree, NODE_STRING, unit->lower), date};
    return call_of(tree, call, "date_part", &(Exprs){arguments, 2, 0});
}

// SUBSTRING(s FROM a FOR b) and EXTRACT, as calls with commas.
static const Expr *without_keywords(Tree *tree, const Expr *call) {
    const Expr *const *parts = call->operands;
    if (call->count < 3 || !is_word(parts[1], "from")) {
        return NULL;
    }
    const Expr *arguments[] = {parts[0], parts[2], parts[call->count - 1]};
    if (is_tested(tree) && name_is(call->name, "substring") &&
        (call->count == 3 || (call->count == 5 && is_word(parts[3], "for")))) {
        return call_of(tree, call, "substring", &(Exprs){arguments, call->count == 3 ? 2 : 3, 0});
    }
    return name_is(call->name, "extract") && call->count == 3 && parts[0]->kind == EXPR_WORD
               ? as_date_part(tree, call, parts[0]->name, parts[2])
               : NULL;
}

static const Expr *as_defined(Tree *tree, const Expr *call) {
    const FunctionMeaning *meaning = function_meaning(call->name);
    if (!meaning->same_as || !dialect_among(tree->dialect, meaning->same_in) ||
        (meaning->same_with && meaning->same_with != call->count)) {
        return NULL;
    }
    Exprs arguments = expr_operands(call);
    if (strcmp(meaning->same_as, "case") != 0) {
        return call_of(tree, call, meaning->same_as, &arguments);
    }
    Expr *choice = expr_new(tree, EXPR_CASE, NULL);
    choice->type = call->type;
    return expr_with(tree, choice, &arguments);
}

const Expr *normalize_call(const Site *site, const Expr *call) {
    Tree *tree = site->tree;
    if (!(call->marks & EXPR_BUILT_IN) || call->index != call->count || !call->count) {
        return NULL;
    }
    const Expr *unit = call->operands[0];
    if (is_tested(tree) && function_has(call->name, UNIT_IN_ANY_CASE) &&
        expr_is_literal(unit, NODE_STRING) && unit->name != unit->name->lower) {
        Exprs arguments = {
            arena_copy(tree->arena, call->operands, call->count * sizeof(const Expr *)),
            call->count, 0};
        arguments.items[0] = literal(tree, NODE_STRING, unit->name->lower);
        return expr_with(tree, call, &arguments);
    }
    const Expr *plain = call->count == 1 ? as_date_part(tree, call, call->name, call->operands[0])
                                         : without_keywords(tree, call);
    return plain ? plain : as_defined(tree, call);
}

// DuckDB's INTERVAL '3 days' and INTERVAL '3' DAY, as INTERVAL 3 DAY.
static const Expr *normalize_interval(Tree *tree, const Expr *interval) {
    const Expr *amount = interval->operands[0];
    if (!is_duckdb(tree) || interval->count > 2 ||
        !(expr_is_literal(amount, NODE_STRING) || expr_is_literal(amount, NODE_NUMBER))) {
        return NULL;
    }
    const char *text = amount->name->lower->text;
    size_t digits = strspn(text, "0123456789");
    bool apart = interval->count == 2 && interval->operands[1]->kind == EXPR_WORD && !text[digits];
    if (!digits || digits > MOST_DIGITS ||
        !(apart || (interval->count == 1 && text[digits] == ' '))) {
        return NULL;
    }
    Text unit = apart ? name_text(interval->operands[1]->name->lower) : text_of(text + digits + 1);
    unit.length -= unit.length && unit.data[unit.length - 1] == 's';
    if (!word_is_among(unit, "year month week day hour minute second")) {
        return NULL;
    }
    const Expr *parts[] = {literal(tree, NODE_NUMBER, intern(tree->worker, (Text){text, digits})),
                           expr_new(tree, EXPR_WORD, intern(tree->worker, unit))};
    const Expr *normal = expr_with(tree, interval, &(Exprs){parts, 2, 0});
    return exprs_same(tree, normal, interval) ? NULL : normal;
}

const Expr *normalize_literal(const Site *site, const Expr *expr) {
    if (expr->kind == EXPR_OPERATOR) {
        return plain_operator(expr) == OP_INTERVAL ? normalize_interval(site->tree, expr) : NULL;
    }
    const Expr *text = expr->operands[0];
    if (!name_is(expr->name, "literal") || family_of(expr->type) != FAMILY_DATE ||
        !expr_is_literal(text, NODE_STRING) || text->name->length != strlen("2020-01-31") ||
        strspn(text->name->text, "0123456789-") != text->name->length) {
        return NULL;
    }
    Expr *cast = expr_copy(site->tree, expr);
    cast->name = intern_string(site->tree->worker, "cast");
    return cast;
}

// Other keys may be JSON paths or positions.
static bool is_field_name(const Expr *key) {
    if (!expr_is_literal(key, NODE_STRING) || !key->name->length ||
        ascii_is_digit(key->name->text[0])) {
        return false;
    }
    for (uint32_t i = 0; i < key->name->length; i++) {
        if (!ascii_is_word(key->name->text[i]) || key->name->text[i] == '$') {
            return false;
        }
    }
    return true;
}

const Expr *normalize_field(const Site *site, const Expr *expr) {
    Tree *tree = site->tree;
    if (expr->kind == EXPR_MEMBER) { // a name that is read was not the one that was left out
        const Expr *rest = expr->operands[0];
        return rest->kind == EXPR_WITHOUT ? expr_with(tree, expr, &(Exprs){rest->operands, 1, 0})
                                          : NULL;
    }
    if (!is_duckdb(tree) || expr->count != 2 || !expr_is_plain(expr) ||
        !is_field_name(expr->operands[1]) ||
        (expr->kind != EXPR_ELEMENT && !expr_calls(expr, "struct_extract"))) {
        return NULL;
    }
    Expr *field = expr_of(tree, EXPR_FIELD, expr->operands[0], ROLE_TRANSFORMATION);
    field->name = expr->operands[1]->name;
    field->type = expr->type;
    return field;
}

// The call with `instead` for one operand, or without that if it is NULL.
static Expr *with_operand(Tree *tree, const Expr *call, const Expr *operand, const Expr *instead) {
    Exprs operands = {0};
    EACH_OPERAND(own, call) {
        if (*own != operand || instead) {
            PUSH(tree->arena, operands, *own == operand ? instead : *own);
        }
    }
    return expr_with(tree, call, &operands);
}

const Expr *normalize_window(const Site *site, const Expr *call) {
    Tree *tree = site->tree;
    bool steps_once = call->index == 2 && call->operands[0] != call->operands[1] &&
                      expr_is_literal(call->operands[1], NODE_NUMBER) &&
                      name_is(call->operands[1]->name, "1");
    if (is_tested(tree) && steps_once && call->marks & EXPR_BUILT_IN &&
        function_has(call->name, OFFSET_IS_ONE)) {
        Expr *plain = with_operand(tree, call, call->operands[1], NULL);
        plain->index = 1;
        return plain;
    }
    const Expr *frame = expr_find_part(call, PART_FRAME);
    if (!frame || !frame->count) {
        return NULL;
    }
    // A frame with one bound ends at the current row, and no frame is RANGE UNBOUNDED PRECEDING.
    uint32_t end = frame->operands[0]->kind == EXPR_WORD ? 1 : 2;
    if (end < frame->count && is_word(frame->operands[end], "current row")) {
        return with_operand(tree, call, frame,
                            with_operand(tree, frame, frame->operands[end], NULL));
    }
    if (!is_tested(tree) || !(call->marks & EXPR_BUILT_IN) || frame->count != 1 ||
        !is_word(frame->operands[0], "unbounded preceding") ||
        (!name_is(frame->name, "range") && GUARD(default_frame))) {
        return NULL;
    }
    Expr *unframed = expr_copy(tree, call);
    unsigned traits = function_find(tree->dialect, call->name).traits;
    unframed->marks &= traits & FUNCTION_ORDERED ? ~0 : ~EXPR_ORDERED;
    return with_operand(tree, unframed, frame, NULL);
}
