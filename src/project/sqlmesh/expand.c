#include "project/sqlmesh/python_macros.h"

enum {
    DEEPEST = 100,
    MOST_FORMS = 32,
    WORK_FOR_ONE = 1 << 20, // in pieces; a long piece counts as several
    WORK_FOR_FILE = 16 << 20,
};

#define CLAUSE_MACROS "@with @join @where @group_by @having @order_by @limit"
#define JOIN_WORDS "left right full inner outer cross natural semi anti asof positional"

size_t macros_work_limit(size_t file_size) {
    return WORK_FOR_FILE + 8 * file_size;
}

void expander_fail(Expander *expander, const char *code, uint32_t origin, const char *hint,
                   const char *format, ...) {
    if (expander->result->problem.code) {
        return;
    }
    va_list arguments;
    va_start(arguments, format);
    expander->result->problem = (Diagnostic){
        .severity = strcmp(code, "python-macro") == 0 ? SEVERITY_NOTE : SEVERITY_WARNING,
        .code = code,
        .span = {expander->scope->file, origin, origin},
        .message = text_vformat(expander->scope->worker->arena, format, arguments),
        .hint = hint};
    va_end(arguments);
}

static void stop(Expander *expander, uint32_t origin, const char *why) {
    expander_fail(expander, "macro-limit", origin, EXACT_ROUTE, "%s", why);
    expander->stopped = true;
}

bool expander_spend(Expander *expander, size_t work, uint32_t origin) {
    size_t *file_left = expander->scope->work_left;
    if (work > expander->work_left || work > *file_left) {
        stop(expander, origin, "its macros expand to too much text");
    } else {
        expander->work_left -= work;
        *file_left -= work;
    }
    return !expander->stopped;
}

void expander_append(Expander *expander, Pieces *out, Pieces pieces) {
    EACH (const Piece, piece, pieces) {
        size_t work = 1 + (piece->text.length + piece->before.length) / 16;
        if (!expander_spend(expander, work, piece->origin)) {
            return;
        }
        PUSH(expander->scope->arena, *out, *piece);
    }
}

void expander_append_text(Expander *expander, Pieces *out, Buffer *text, uint32_t origin) {
    const MacroScope *scope = expander->scope;
    if (expander_spend(expander, text->length / 4, origin)) {
        expander_append(expander, out,
                        pieces_of_text(scope->arena, scope->dialect, buffer_text(text), origin));
    }
    buffer_free(text);
}

static Piece symbol_at(const char *text, uint32_t origin) {
    return (Piece){.text = text_of(text), .origin = origin, .kind = PIECE_SYMBOL};
}

bool expander_decide(Expander *expander, Pieces condition) {
    const MacroScope *scope = expander->scope;
    Value value = value_evaluate(scope->arena, scope->dialect, condition);
    if (value.kind != VALUE_UNKNOWN) {
        return value_is_true(value);
    }
    return expander_choose(expander, pieces_normal_form(scope->arena, scope->dialect, condition),
                           condition.items->origin);
}

bool expander_choose(Expander *expander, Text condition, uint32_t origin) {
    EACH (const Choice, choice, expander->choices) {
        if (text_equal(choice->condition, condition)) {
            return choice->holds;
        }
    }
    if (expander->choices.count == MOST_FORMS) {
        stop(expander, origin, "it has too many conditions that only a run decides");
        return true;
    }
    PUSH(expander->scope->arena, expander->choices, (Choice){condition, true});
    return true;
}

static bool read_lambda(Arena *arena, Pieces pieces, Lambda *lambda) {
    uint32_t arrow = pieces_have(pieces, 0, '(') ? pieces_closer(pieces, 0) + 1 : 1;
    bool apart = pieces_have(pieces, arrow, '-') && pieces_have(pieces, arrow + 1, '>');
    if (!apart && !pieces_among(pieces, arrow, "->")) {
        return false;
    }
    *lambda = (Lambda){pieces_items(arena, pieces_slice(pieces, 0, arrow)),
                       pieces_from(pieces, arrow + 1 + apart)};
    return true;
}

Pieces expander_apply(Expander *expander, const Lambda *lambda, Pieces argument, bool of_function) {
    const MacroScope *scope = expander->scope;
    PieceLists values =
        pieces_bracketed(argument, "(") ? pieces_items(scope->arena, argument) : (PieceLists){0};
    values = values.count > 1 ? values : (PieceLists){&argument, 1, 0};
    LambdaFrame frame = {
        .outer = expander->frame, .of_function = of_function, .calls = expander->calls};
    for (uint32_t i = 0; i < values.count && i < lambda->parameters.count; i++) {
        const Piece *parameter = lambda->parameters.items[i].items;
        const Name *name =
            intern(scope->worker, piece_value(scope->arena, scope->dialect, parameter));
        PUSH(scope->arena, frame.arguments,
             (Pair){name->lower, values.items[i], parameter->origin});
    }
    Pieces out = {0};
    expander->frame = &frame;
    expander_expand(expander, lambda->body, &out);
    expander->frame = frame.outer;
    return out;
}

static void call_function(Expander *expander, const Lambda *function, const MacroCall *call,
                          Pieces *out) {
    Pieces tuple = {0};
    EACH (const Pieces, argument, call->arguments) {
        Piece lead = symbol_at(tuple.count ? "," : "(", call->head->origin);
        PUSH(expander->scope->arena, tuple, lead);
        expander_append(expander, &tuple, *argument);
    }
    PUSH(expander->scope->arena, tuple, symbol_at(")", call->head->origin));
    *out = expander_apply(expander, function,
                          call->arguments.count == 1 ? call->arguments.items[0] : tuple, true);
}

static bool starts_statement(Pieces item) {
    return pieces_among(item, 0,
                        "select with insert update delete merge create alter drop grant "
                        "revoke set truncate analyze call copy") &&
           item.count > 1 && !pieces_among(item, 1, "as . (");
}

// The commas of @IF(c, GRANT a, b ON ...) and of @IF(c, SELECT a, b FROM t) part no arguments.
static PieceLists join_statements(PieceLists items) {
    uint32_t kept = 0;
    EACH (const Pieces, item, items) {
        if (kept && starts_statement(items.items[kept - 1]) && !starts_statement(*item)) {
            Pieces *last = &items.items[kept - 1];
            last->count = (uint32_t)(item->items + item->count - last->items);
        } else {
            items.items[kept++] = *item;
        }
    }
    items.count = kept;
    return items;
}

// Leaves in `expanded` all the arguments but a lambda.
static void read_call(Expander *expander, Pieces inside, MacroCall *call, Pieces *expanded) {
    const MacroScope *scope = expander->scope;
    if (name_among(call->name, "each filter reduce")) {
        PieceLists written = pieces_split(scope->arena, inside);
        Lambda *lambda = NEW(scope->arena, Lambda);
        if (written.count && read_lambda(scope->arena, written.items[written.count - 1], lambda)) {
            call->lambda = lambda;
            inside.count = (uint32_t)(written.items[written.count - 1].items - inside.items);
        }
    }
    expander_expand(expander, inside, expanded);
    PieceLists items = pieces_split(scope->arena, *expanded);
    items = name_is(call->name, "if") ? join_statements(items) : items;
    EACH (const Pieces, item, items) {
        if (!pairs_take_assignment(scope, *item, ":=", &call->keywords)) {
            PUSH(scope->arena, call->arguments, *item);
        }
    }
}

static bool expand_python(Expander *expander, const MacroCall *call, Pieces arguments,
                          Pieces *out) {
    bool keeps_state = false;
    // An argument that is left as it was written may become any number of them.
    bool done = !expander->result->problem.code &&
                (python_macro_expand(expander, call, out, &keeps_state) ||
                 (expander->scope->query.count && !keeps_state &&
                  unknown_macro_expand(expander, call, arguments, out)));
    if (!done) {
        expander_fail(expander, "python-macro", call->head->origin, EXACT_ROUTE,
                      "it calls @%s, a Python macro that cannot be followed", call->name->text);
    }
    return done;
}

// `written` is the whole call, from its name to its closing bracket.
static void expand_call(Expander *expander, Pieces written, const Name *name, Pieces *out) {
    MacroCall call = {.head = written.items, .name = name};
    uint32_t origin = call.head->origin;
    Pieces expanded = {0};
    expander->calls++;
    read_call(expander, pieces_slice(written, 2, written.count - 1), &call, &expanded);
    const Lambda *function = map_get(&expander->functions, map_key(name));
    BuiltinMacro *builtin = builtin_find(name);
    bool done = false;
    if (function && call.arguments.count && !call.keywords.count) {
        call_function(expander, function, &call, out);
        done = true;
    } else if (code_defines_macro(expander->scope->code, name)) {
        done = expand_python(expander, &call, expanded, out);
    } else if (builtin) {
        done = builtin_can_take(expander, &call) && builtin(expander, &call, out);
        if (!done) {
            expander_fail(expander, "macro-arguments", origin, EXACT_ROUTE,
                          "these arguments of @%s are not understood", name->text);
        }
    } else {
        expander->result->unknown_text = expander->result->unknown_macro = true;
        expander_fail(expander, "unknown-macro", origin, "define it in macros/, or " EXACT_ROUTE,
                      "the macro @%s is not defined in the project", name->text);
    }
    expander->calls--;
    if (!done) {
        *out = (Pieces){0};
        expander_append(expander, out, pieces_slice(written, 0, call.lambda ? written.count : 2));
        if (!call.lambda) {
            expander_append(expander, out, expanded);
            expander_append(expander, out, pieces_from(written, written.count - 1));
        }
    }
}

static bool ends_clause(Pieces pieces, uint32_t at, const Name *macro) {
    if (name_is(macro, "with")) {
        return pieces_among(pieces, at, "select from");
    }
    bool joins = pieces_among(pieces, at, ", join") ||
                 (pieces_among(pieces, at, JOIN_WORDS) && !pieces_have(pieces, at + 1, '('));
    return !pieces_have(pieces, at - 1, '.') &&
           ((joins && name_is(macro, "join")) || pieces_among(pieces, at, CLAUSE_MACROS) ||
            (pieces_among(pieces, at, "group order") && pieces_among(pieces, at + 1, "by")) ||
            pieces_among(pieces, at,
                         "where having qualify window limit offset fetch union "
                         "intersect except minus"));
}

// @WHERE(condition) stands for the keyword, or takes the whole clause away. Returns where to go on.
static uint32_t expand_clause(Expander *expander, Pieces pieces, uint32_t at, uint32_t close,
                              const Name *name, Pieces *out) {
    Pieces condition = {0};
    expander_expand(expander, pieces_slice(pieces, at + 2, close), &condition);
    if (condition.count && expander_decide(expander, condition)) {
        Buffer keyword = {0};
        for (const char *c = name->text; *c; c++) {
            buffer_add_char(&keyword, (char)(*c == '_' ? ' ' : ascii_upper(*c)));
        }
        expander_append_text(expander, out, &keyword, pieces.items[at].origin);
        return close + 1;
    }
    while (name_is(name, "join") && pieces_among(*out, out->count - 1, JOIN_WORDS)) {
        out->count--;
    }
    for (at = close + 1; at < pieces.count && piece_nesting(&pieces.items[at]) >= 0 &&
                         !ends_clause(pieces, at, name);) {
        at = pieces_closer(pieces, at) + 1;
    }
    return at;
}

// In Snowflake's v:key the key is a name. In {'a': x} the value is not.
static bool follows_path(const MacroScope *scope, Pieces out) {
    return scope->dialect->id == DIALECT_SNOWFLAKE && pieces_have(out, out.count - 1, ':') &&
           out.count > 1 && out.items[out.count - 2].kind <= PIECE_QUOTED;
}

// Puts `value` where a macro stood that is followed by the piece at `next`. Returns where to go on.
static uint32_t splice(Expander *expander, Pieces pieces, const Piece *macro, uint32_t next,
                       Pieces value, Pieces *out) {
    const MacroScope *scope = expander->scope;
    uint32_t start = out->count;
    if (!value.count) { // its comma goes with it
        if (pieces_have(pieces, next, ',')) {
            return next + 1;
        }
        out->count -= pieces_have(*out, start - 1, ',') && !pieces_among(pieces, next, "as");
        return next;
    }
    bool in_table = pieces_await_table(*out, start);
    bool unknown = pieces_are_unknown(value) && !strstr(value.items->text.data, "«" MACRO_LABEL);
    if (value.count == 1 && (value.items->kind == PIECE_STRING || unknown) &&
        (in_table || pieces_have(pieces, next, '.') || pieces_among(*out, start - 1, ". as") ||
         follows_path(scope, *out))) {
        Buffer name = {0};
        write_quoted_name(&name, scope->dialect,
                          symbol_as(scope->arena,
                                    piece_value(scope->arena, scope->dialect, value.items),
                                    SYMBOL_WORD));
        expander_append_text(expander, out, &name, macro->origin);
    } else if (value.count > 1 ? pieces_among(pieces, next, "::") ||
                                     (in_table && pieces_among(value, 0, "select with"))
                               : pieces_are_unknown(value) && pieces_among(*out, start - 1, "in")) {
        PUSH(scope->arena, *out, symbol_at("(", macro->origin));
        expander_append(expander, out, value);
        PUSH(scope->arena, *out, symbol_at(")", macro->origin));
    } else {
        expander_append(expander, out, value);
    }
    if (start < out->count) {
        out->items[start].before = macro->before;
        out->items[start].group = out->count - start > 1 ? out->count - start : 0;
    }
    return next;
}

// A lambda's parameter may be written without its @. `nested` in another macro's arguments it
// stays a name, which only a condition may take for the parameter.
static const Pair *bare_argument(const Expander *expander, const Piece *piece, bool *nested) {
    const MacroScope *scope = expander->scope;
    const Name *name =
        intern(scope->worker, piece_value(scope->arena, scope->dialect, piece))->lower;
    for (const LambdaFrame *frame = expander->frame; frame;
         frame = frame->of_function ? NULL : frame->outer) {
        const Pair *argument = pairs_find(frame->arguments, name->text);
        if (argument) {
            *nested = expander->calls > frame->calls && frame == expander->frame;
            return argument;
        }
    }
    return NULL;
}

static uint32_t expand_variable(Expander *expander, Pieces pieces, uint32_t at, Pieces *out) {
    const MacroScope *scope = expander->scope;
    const Piece *piece = &pieces.items[at];
    const Name *name =
        intern(scope->worker, (Text){piece->text.data + 1, piece->text.length - 1})->lower;
    uint32_t close =
        pieces_have(pieces, at + 1, '(') ? pieces_closer(pieces, at + 1) : pieces.count;
    if (pieces_have(pieces, at + 1, '(') &&
        !expander_spend(expander, (close - at) / 8, piece->origin)) {
        return close;
    }
    // INSERT INTO @this_model (a, b) calls nothing.
    if (close < pieces.count && !name_is(name, "this_model")) {
        if (pieces_among(pieces, at, CLAUSE_MACROS) && !code_defines_macro(scope->code, name)) {
            return expand_clause(expander, pieces, at, close, name, out);
        }
        Pieces value = {0};
        expand_call(expander, pieces_slice(pieces, at, close + 1), name, &value);
        return splice(expander, pieces, piece, close + 1, value, out);
    }
    Binding binding = expander_look_up(expander, name, LOOK_EVERYWHERE, piece->origin);
    if (binding.at_run_time && pieces_among(*out, out->count - 1, LITERAL_TYPES)) {
        Text type = out->items[--out->count].text; // DATE @start_ds
        Buffer cast = {0};
        buffer_format(&cast, " CAST(@%s AS %.*s)", name->text, TEXT_ARGS(type));
        expander_append_text(expander, out, &cast, piece->origin);
        return at + 1;
    }
    if (binding.found) {
        return splice(expander, pieces, piece, at + 1, binding.pieces, out);
    }
    // @db.schema.stage is a stage, unless the variable is defined where that cannot be seen.
    if (!scope->dialect->stages || !pieces_await_table(*out, out->count) ||
        !hash_is_zero(scope->gateway->unlisted)) {
        return splice(expander, pieces, piece, at + 1,
                      expander_assume(expander, name, piece->origin).pieces, out);
    }
    expander_append(expander, out, pieces_slice(pieces, at, at + 1));
    return at + 1;
}

static uint32_t expand_piece(Expander *expander, Pieces pieces, uint32_t at, Pieces *out) {
    const Piece *piece = &pieces.items[at];
    if (piece->kind == PIECE_VARIABLE) {
        return expand_variable(expander, pieces, at, out);
    }
    if (piece->kind == PIECE_TEMPLATE || piece->kind == PIECE_STRING_TEMPLATE ||
        (piece->kind == PIECE_QUOTED && memchr(piece->text.data, '@', piece->text.length))) {
        Pieces value = {0};
        template_expand(expander, piece, &value);
        return splice(expander, pieces, piece, at + 1, value, out);
    }
    bool nested = false;
    const Pair *argument =
        expander->frame && piece->kind <= PIECE_QUOTED && !pieces_have(pieces, at + 1, '(')
            ? bare_argument(expander, piece, &nested)
            : NULL;
    if (!argument || nested) {
        Piece plain = *piece;
        plain.unsure = nested;
        expander_append(expander, out, (Pieces){&plain, 1, 0});
        return at + 1;
    }
    return splice(expander, pieces, piece, at + 1, argument->value, out);
}

void expander_expand(Expander *expander, Pieces pieces, Pieces *out) {
    if (++expander->depth > DEEPEST && pieces.count) {
        stop(expander, pieces.items->origin, "its macros nest too deeply, or call themselves");
    }
    for (uint32_t at = 0;
         at < pieces.count && expander_spend(expander, 1, pieces.items[at].origin);) {
        at = expand_piece(expander, pieces, at, out);
    }
    expander->depth--;
}

static void define_local(Expander *expander, const Name *name, Pieces written) {
    Arena *arena = expander->scope->arena;
    Pieces *value = NEW(arena, Pieces);
    expander_expand(expander, written, value);
    EACH (Piece, piece, *value) { // SQLMesh prints the value and parses it again
        piece->group = 0;
    }
    *map_slot(arena, &expander->locals, map_key(name)) = value;
}

static void define(Expander *expander, Pieces statement) {
    const MacroScope *scope = expander->scope;
    if (!pieces_have(statement, 3, ',') || !pieces_bracketed(pieces_from(statement, 1), "(")) {
        expander_fail(expander, "macro-arguments", statement.items->origin,
                      "write @DEF(name, value)", "this @DEF is not understood");
        return;
    }
    Text written = piece_value(scope->arena, scope->dialect, &statement.items[2]);
    const Name *name = intern(scope->worker, written)->lower;
    Pieces value = pieces_slice(statement, 4, statement.count - 1);
    value.count -= pieces_have(value, value.count - 1, ',');
    Lambda *lambda = NEW(scope->arena, Lambda);
    if (read_lambda(scope->arena, value, lambda)) {
        *map_slot(scope->arena, &expander->functions, map_key(name)) = lambda;
    } else {
        define_local(expander, name, value);
    }
}

static Outcome expand_form(Expander *expander, Pieces pieces) {
    const MacroScope *scope = expander->scope;
    expander->locals = expander->functions = (Map){0};
    EACH (const Pair, argument, scope->arguments) {
        define_local(expander, argument->name, argument->value);
    }
    EACH (const Pieces, statement, scope->definitions) {
        define(expander, *statement);
    }
    Outcome form = {0};
    expander->in_statement = pieces_bracketed(pieces_from(pieces, 1), "(") ? pieces.items : NULL;
    expander_expand(expander, pieces, &form.pieces);
    expander_place_tables(expander, form.pieces);
    Buffer conditions = {0};
    EACH (const Choice, choice, expander->choices) {
        buffer_format(&conditions, "%s%s(%.*s)", conditions.length ? " and " : "",
                      choice->holds ? "" : "not ", TEXT_ARGS(choice->condition));
    }
    form.conditions = buffer_finish(&conditions, scope->arena);
    return form;
}

// Moves on to the next way that the conditions can fall. False if there is none.
static bool choose_again(Expander *expander) {
    while (expander->choices.count && !expander->choices.items[expander->choices.count - 1].holds) {
        expander->choices.count--;
    }
    if (expander->choices.count) {
        expander->choices.items[expander->choices.count - 1].holds = false;
    }
    return expander->choices.count;
}

Expansion macros_expand(MacroScope *scope, Pieces pieces) {
    Expansion result = {0};
    Expander expander = {.scope = scope,
                         .result = &result,
                         .work_left = WORK_FOR_ONE + 8 * scope->file->text.length};
    do {
        if (result.forms.count == MOST_FORMS) {
            stop(&expander, pieces.count ? pieces.items->origin : 0,
                 "it has too many conditions that only a run decides");
            break;
        }
        Outcome form = expand_form(&expander, pieces);
        PUSH(scope->arena, result.forms, form);
    } while (!expander.stopped && choose_again(&expander));
    if (expander.stopped) {
        result.forms.items[0] = (Outcome){pieces, text_of("")};
        result.forms.count = 1;
        result.unknown_text = true;
    }
    return result;
}
