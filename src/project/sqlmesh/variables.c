// What a variable stands for.
#include "project/sqlmesh/python_macros.h"
#include "project/sqlmesh/setting.h"

bool is_time_variable(Text name) {
    const char *bar = memchr(name.data, '_', name.length);
    for (size_t at = 0; at < name.length; at++) {
        bar = name.data[at] == ascii_lower(name.data[at]) ? bar : NULL;
    }
    size_t head = bar ? (size_t)(bar - name.data) : 0;
    return bar && word_is_among((Text){name.data, head}, "start end execution latest") &&
           word_is_among((Text){bar + 1, name.length - head - 1},
                         "ds date ts tstz dt dtntz epoch millis hour");
}

static bool is_run_time_variable(const MacroScope *scope, const Name *name) {
    if (!is_time_variable(name_text(name))) {
        return name_among(name,
                          "this_model runtime_stage model_kind_name this_env schemas views") ||
               (name_is(name, "gateway") && !scope->gateway->name) ||
               (name_is(name, "default_catalog") && !scope->gateway->catalog);
    }
    // A model that has no start and end sees a variable of that name, if there is one.
    bool bounds = name->text[0] == 's' || name->text[1] == 'n';
    return !(bounds && scope->timeless &&
             (gateway_variable(scope->gateway, name) || pairs_find(scope->blueprint, name->text)));
}

static bool follows_type(const char *start, const char *at) {
    while (at > start && ascii_is_space(at[-1])) {
        at--;
    }
    Text word = {at, 0};
    for (; word.data > start && ascii_is_word(word.data[-1]); word.data--) {
        word.length++;
    }
    return word_is_among(word, LITERAL_TYPES);
}

bool macros_absent(const MacroScope *scope, Text sql) {
    const char *end = sql.data + sql.length;
    for (const char *at = sql.data; (at = memchr(at, '@', (size_t)(end - at)));) {
        Text word = {++at, 0};
        while (at < end && ascii_is_word(*at)) {
            at++;
        }
        word.length = (size_t)(at - word.data);
        bool glued =
            word.data - 1 > sql.data && (ascii_is_word(word.data[-2]) || word.data[-2] == '"');
        if (glued || follows_type(sql.data, word.data - 1) || scope->definitions.count ||
            scope->arguments.count || !is_time_variable(word) || *at == '(' ||
            !is_run_time_variable(scope, intern(scope->worker, word))) {
            return false;
        }
    }
    return true;
}

static Binding bind_text(Expander *expander, Buffer *text, uint32_t origin) {
    Binding binding = {.found = true};
    expander_append_text(expander, &binding.pieces, text, origin);
    return binding;
}

static Binding look_up_local(Expander *expander, const Name *name, uint32_t origin) {
    const MacroScope *scope = expander->scope;
    for (const LambdaFrame *frame = expander->frame; frame; frame = frame->outer) {
        const Pair *argument = pairs_find(frame->arguments, name->text);
        if (argument) {
            return (Binding){.found = true, .pieces = argument->value};
        }
    }
    const Pieces *local = map_get(&expander->locals, map_key(name));
    if (local) {
        return (Binding){.found = true, .pieces = *local};
    }
    Buffer text = {0};
    if (is_run_time_variable(scope, name)) {
        buffer_format(&text, "@%s", name->text);
        Binding binding = bind_text(expander, &text, origin);
        binding.at_run_time = true;
        return binding;
    }
    if (name_is(name, "default_catalog")) {
        write_string_literal(&text, scope->dialect, name_text(scope->gateway->catalog));
        return bind_text(expander, &text, origin);
    }
    return (Binding){0};
}

void scope_add_cause(MacroScope *scope, const char *kind, const Name *name, Hash digest,
                     const char *value, Span at) {
    const Name *what =
        intern_string(scope->worker, text_format(scope->arena, "%s `%s`", kind, name->text));
    EACH (const Cause *, cause, scope->reads.causes) {
        if ((*cause)->what == what) {
            return;
        }
    }
    Cause cause = {what, value, digest, at};
    PUSH(scope->arena, scope->reads.causes, arena_copy(scope->worker->arena, &cause, sizeof cause));
}

static void list_once(Arena *arena, VariableList *list, const Variable *variable) {
    EACH (const Variable *, other, *list) {
        if (*other == variable) {
            return;
        }
    }
    PUSH(arena, *list, variable);
}

static const Yaml *read_variable(MacroScope *scope, const Variable *variable) {
    const Yaml *value = variable->value;
    bool symbolic = setting_has_symbol(value);
    bool shown =
        !symbolic && value->kind == YAML_SCALAR && !text_hints_at_secret(name_text(variable->name));
    scope_add_cause(scope, "variable", variable->name, setting_hash(value),
                    shown ? value->text.data : NULL, (Span){0});
    if (!symbolic) {
        return value;
    }
    const Yaml *taken = scope->values == VALUES_HERE    ? variable->here
                        : scope->values == VALUES_USUAL ? variable->usual
                                                        : NULL;
    list_once(scope->arena, taken ? &scope->reads.assumed : &scope->reads.symbolic, variable);
    return taken ? taken : value;
}

static Binding bind_value(Expander *expander, const Yaml *value, uint32_t origin) {
    Buffer text = {0};
    value_write_yaml(&text, expander->scope->dialect, value, false);
    Binding binding = bind_text(expander, &text, origin);
    binding.yaml = value;
    return binding;
}

Binding expander_look_up(Expander *expander, const Name *name, unsigned where, uint32_t origin) {
    MacroScope *scope = expander->scope;
    Binding binding = where & LOOK_IN_LOCALS ? look_up_local(expander, name, origin) : (Binding){0};
    const Pair *pair = where & LOOK_IN_BLUEPRINT ? pairs_find(scope->blueprint, name->text) : NULL;
    const Variable *variable =
        where & LOOK_IN_CONFIG ? gateway_variable(scope->gateway, name) : NULL;
    if (binding.found || (!pair && !variable)) {
        return binding;
    }
    if (pair) {
        const LambdaFrame *frame = expander->frame;
        expander->frame = NULL;
        expander_expand(expander, pair->value, &binding.pieces);
        expander->frame = frame;
        binding.found = true;
        return binding;
    }
    return bind_value(expander, read_variable(scope, variable), origin);
}

// ---- What the files do not tell

static const Yaml *unlisted_variable(Arena *arena, const MacroScope *scope, const Name *name) {
    return setting_unknown(arena, text_of(text_format(arena, "var_%s", name->text)),
                           hash_pair(name->hash, scope->gateway->unlisted));
}

Binding expander_assume(Expander *expander, const Name *name, uint32_t origin) {
    MacroScope *scope = expander->scope;
    if (hash_is_zero(scope->gateway->unlisted) && !pairs_find(scope->reads.undefined, name->text)) {
        PUSH(scope->arena, scope->reads.undefined, (Pair){name, {0}, origin});
    }
    Binding binding = bind_value(expander, unlisted_variable(scope->arena, scope, name), origin);
    return binding.pieces.count ? binding
                                : (Binding){.pieces = pieces_of_text(scope->arena, scope->dialect,
                                                                     text_of("NULL"), origin)};
}

Text symbol_as(Arena *arena, Text text, unsigned traits) {
    Symbol symbol;
    if (!text.length || symbol_find(text, &symbol).length != text.length) {
        return text;
    }
    symbol.traits = (symbol.traits & ~(unsigned)(SYMBOL_NUMBER | SYMBOL_WORD)) | traits;
    return object_text(object_unknown(arena, symbol));
}

bool pieces_are_unknown(Pieces pieces) {
    Symbol symbol;
    return pieces.count == 1 &&
           symbol_find(pieces.items->text, &symbol).length == pieces.items->text.length &&
           !(symbol.traits & SYMBOL_WORD);
}

// The piece with `usual` in place of `value`, if a dot follows that.
static Text placed(Arena *arena, Pieces pieces, uint32_t at, Text value, Text usual) {
    Text text = pieces.items[at].text;
    const char *found = memmem(text.data, text.length, value.data, value.length);
    Text rest = found ? (Text){found + value.length,
                               (size_t)(text.data + text.length - found) - value.length}
                      : text;
    bool fits =
        pieces.items[at].kind == PIECE_WORD ? word_is_plain(usual) : !strpbrk(usual.data, "\"`]\\");
    return found && fits &&
                   (pieces_have(pieces, at + 1, '.') || memchr(rest.data, '.', rest.length))
               ? text_of(text_format(arena, "%.*s%s%.*s", (int)(found - text.data), text.data,
                                     usual.data, TEXT_ARGS(rest)))
               : text;
}

void expander_place_tables(Expander *expander, Pieces pieces) {
    MacroScope *scope = expander->scope;
    EACH (const Variable *, item, scope->reads.symbolic) {
        const Variable *variable = *item;
        // env_var gives None for a variable that has no default, which a deployment then sets.
        bool usual = variable->usual && variable->usual->text.length &&
                     !text_is(variable->usual->text, "None") && variable->value->text.length;
        Text spellings[] = {variable->value->text,
                            symbol_as(scope->arena, variable->value->text, SYMBOL_WORD)};
        for (uint32_t at = 0; usual && at < pieces.count; at++) {
            Piece *piece = &pieces.items[at];
            for (size_t i = 0; piece->kind <= PIECE_QUOTED && i < COUNT_OF(spellings); i++) {
                Text text = placed(scope->arena, pieces, at, spellings[i], variable->usual->text);
                if (text.data != piece->text.data) {
                    list_once(scope->arena, &scope->reads.assumed, variable);
                    piece->text = text;
                }
            }
        }
    }
}

// ---- For Jinja and Python

Object variable_object(Render *render, MacroScope *scope, Text name, Object otherwise) {
    const Name *key = intern(scope->worker, name)->lower;
    const Variable *variable = gateway_variable(scope->gateway, key);
    if (variable) {
        return setting_object(render->arena, read_variable(scope, variable));
    }
    if (object_is_given(otherwise) && hash_is_zero(scope->gateway->unlisted)) {
        return otherwise;
    }
    Object unknown = setting_object(render->arena, unlisted_variable(render->arena, scope, key));
    // A default may be any SQL, so it is a form of its own.
    return object_is_given(otherwise) &&
                   !render_decide(render,
                                  render_derive(render, "is set", OPERANDS(unknown), GIVES_NUMBER))
               ? otherwise
               : unknown;
}

static Text variable_name(Call *call) {
    Object name = render_known(call->render, call->at[0]);
    if (name.kind != OBJECT_STRING || name.symbolic) {
        render_fail(call->render, STOP_UNSUPPORTED, "the name of this variable is not known");
    }
    return object_text(name);
}

Object variable_call(Call *call, MacroScope *scope) {
    return variable_object(call->render, scope, variable_name(call), call->at[1]);
}

bool blueprint_value(Call *call, MacroScope *scope, Pieces *value) {
    const Pair *pair =
        pairs_find(scope->blueprint, intern(scope->worker, variable_name(call))->lower->text);
    if (pair && pieces_have_macros(pair->value)) {
        render_fail(call->render, STOP_UNSUPPORTED, "the value of %s has macros of its own",
                    pair->name->text);
    }
    *value = pair ? pair->value : (Pieces){0};
    return pair && !call->render->stop;
}

// Which of Python's types it has.
static bool is_text(const Name *name) {
    const char *unit = strrchr(name->text, '_');
    return is_time_variable(name_text(name)) ? word_is_among(text_of(unit), "_ds _ts _tstz")
                                             : !name_among(name, "schemas views");
}

static bool is_number(const Name *name) {
    return is_time_variable(name_text(name)) &&
           word_is_among(text_of(strrchr(name->text, '_')), "_epoch _millis _hour");
}

Object run_variable_object(Render *render, const MacroScope *scope, const Name *name) {
    if (name_is(name, "default_catalog") && scope->gateway->catalog) {
        return object_string(name_text(scope->gateway->catalog));
    }
    if (name != name->lower || name_is(name, "gateway") || !is_run_time_variable(scope, name)) {
        return UNDEFINED;
    }
    bool is_list = name_among(name, "schemas views");
    Object symbol = render_input(render, name->text,
                                 is_list           ? 0
                                 : is_number(name) ? SYMBOL_NUMBER
                                                   : SYMBOL_WORD);
    symbol.kind = is_text(name) ? OBJECT_STRING : OBJECT_UNKNOWN;
    return symbol;
}

const Name *run_variable_of(const MacroScope *scope, Text text) {
    Symbol symbol;
    if (!text.length || symbol_find(text, &symbol).length != text.length ||
        !hash_equal(symbol.hash, hash_text(symbol.label))) {
        return NULL;
    }
    const Name *name = intern(scope->worker, symbol.label);
    return is_time_variable(symbol.label) || name_among(name, "this_model runtime_stage") ? name
                                                                                          : NULL;
}

Pieces run_variables_restore(const MacroScope *scope, Pieces pieces) {
    Pieces out = {0};
    EACH (const Piece, piece, pieces) {
        bool quoted = piece->kind == PIECE_STRING && piece->text.data[0] == '\'';
        const Name *name = run_variable_of(
            scope, quoted ? (Text){piece->text.data + 1, piece->text.length - 2} : piece->text);
        bool bare = name && (is_number(name) || name_is(name, "this_model"));
        if (!name || quoted == bare) {
            PUSH(scope->arena, out, *piece);
            continue;
        }
        // DATE '{{ start_date }}' takes the text, and is made a cast.
        const char *sql = text_format(scope->arena, "@%s", name->text);
        if (quoted && (!is_text(name) || pieces_among(out, out.count - 1, LITERAL_TYPES))) {
            sql = is_text(name) ? sql : text_format(scope->arena, "CAST(%s AS VARCHAR)", sql);
            if (pieces_among(out, out.count - 1, LITERAL_TYPES)) {
                sql = text_format(scope->arena, "CAST(%s AS %.*s)", sql,
                                  TEXT_ARGS(out.items[out.count - 1].text));
                out.count--;
            }
        }
        Pieces own = pieces_of_text(scope->arena, scope->dialect, text_of(sql), piece->origin);
        own.items->before = text_of(" ");
        EACH (const Piece, part, own) {
            PUSH(scope->arena, out, *part);
        }
    }
    return out;
}
