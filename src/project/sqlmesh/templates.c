// Variables spliced into names and strings.
#include "project/sqlmesh/expander.h"

Text template_name_of(const Expander *expander, Pieces pieces) {
    for (uint32_t at = 0; at < pieces.count; at++) {
        if (at % 2 ? !pieces_have(pieces, at, '.') : pieces.items[at].kind > PIECE_NUMBER) {
            return (Text){0};
        }
    }
    const MacroScope *scope = expander->scope;
    return pieces.count % 2
               ? piece_value(scope->arena, scope->dialect, &pieces.items[pieces.count - 1])
               : (Text){0};
}

static bool is_lambda_argument(const Expander *expander, const Name *name) {
    const LambdaFrame *frame = expander->frame;
    return frame && frame->calls == expander->calls && pairs_find(frame->arguments, name->text);
}

static void write_binding(Expander *expander, const Name *name, Binding binding, uint32_t origin,
                          Buffer *out) {
    const MacroScope *scope = expander->scope;
    Text text = template_name_of(expander, binding.pieces);
    if (binding.yaml &&
        (value_of_yaml(binding.yaml).kind == VALUE_STRING || binding.yaml->quoted)) {
        text = binding.yaml->text;
    } else if (is_lambda_argument(expander, name) && !text.data) {
        expander_fail(expander, "macro-arguments", origin, EXACT_ROUTE,
                      "@%s is put into a name, but is no name or constant", name->text);
    } else if (binding.pieces.count != 1 && !is_lambda_argument(expander, name)) {
        text = span_text(pieces_render(scope->arena, scope->file, binding.pieces));
    }
    if (text.data && strstr(text_copy(scope->arena, text), "«" MACRO_LABEL)) {
        expander_fail(expander, "python-macro", origin, EXACT_ROUTE,
                      "@%s is put into a name, and only Python knows what it is", name->text);
    }
    if (text.data && expander_spend(expander, text.length / 4, origin)) {
        buffer_add(out, symbol_as(scope->arena, text, SYMBOL_WORD));
    }
}

Texts template_fill(Expander *expander, Text text, uint32_t origin, bool strict,
                    NameList *symbols) {
    const MacroScope *scope = expander->scope;
    Texts parts = {0};
    Buffer part = {0};
    for (size_t at = 0; at < text.length; at++) {
        const char *here = text.data + at;
        size_t left = text.length - at;
        size_t start = left > 1 && here[1] == '{' ? 2 : 1;
        size_t end = start;
        while (*here == '@' && end < left && ascii_is_word(here[end])) {
            end++;
        }
        if (end == start || ascii_is_digit(here[start]) ||
            (start == 2 && (end == left || here[end] != '}'))) {
            buffer_add_char(&part, *here);
            at += left > 1 && here[0] == '@' && here[1] == '@';
            continue;
        }
        const Name *name = intern(scope->worker, (Text){here + start, end - start})->lower;
        Binding binding = expander_look_up(expander, name, LOOK_EVERYWHERE, origin);
        end += start - 1;
        if (name_is(name, COMPUTED_IN_PYTHON)) {
            expander->result->unknown_text = true;
            expander_fail(expander, "python-model", origin, EXACT_ROUTE, "its name is computed");
        } else if (!binding.found &&
                   (strict || start == 2 || !hash_is_zero(scope->gateway->unlisted))) {
            binding = expander_assume(expander, name, origin);
        }
        if (binding.at_run_time) {
            PUSH(scope->arena, parts, buffer_finish(&part, scope->arena));
            PUSH(scope->arena, *symbols, name);
        } else if (binding.found) {
            write_binding(expander, name, binding, origin, &part);
        } else {
            buffer_add(&part, (Text){here, end});
        }
        at += end - 1;
    }
    PUSH(scope->arena, parts, buffer_finish(&part, scope->arena));
    return parts;
}

void template_expand(Expander *expander, const Piece *piece, Pieces *out) {
    const MacroScope *scope = expander->scope;
    NameList symbols = {0};
    Texts parts = template_fill(expander, piece_value(scope->arena, scope->dialect, piece),
                                piece->origin, piece->kind == PIECE_TEMPLATE, &symbols);
    Text filled = parts.items[0];
    Buffer sql = {0};
    if (piece->kind == PIECE_STRING_TEMPLATE) {
        buffer_add_string(&sql, symbols.count ? "(" : "");
        write_string_literal(&sql, scope->dialect, filled);
        for (uint32_t i = 0; i < symbols.count; i++) {
            buffer_format(&sql, " || @%s || ", symbols.items[i]->text);
            write_string_literal(&sql, scope->dialect, parts.items[i + 1]);
        }
        buffer_add_string(&sql, symbols.count ? ")" : "");
    } else if (symbols.count) {
        expander->result->unknown_text = true;
        expander_fail(expander, "run-time-name", piece->origin, EXACT_ROUTE,
                      "a name depends on @%s, which is only known at run time",
                      symbols.items[0]->text);
        buffer_add(&sql, piece->text);
    } else {
        // In a lambda's own body SQLMesh drops the quotes, so that the text is read as SQL.
        bool in_lambda = expander->frame && expander->frame->calls == expander->calls;
        bool unfilled = memchr(filled.data, '@', filled.length);
        bool bare = piece->kind == PIECE_TEMPLATE && (unfilled || word_is_plain(filled));
        if (bare || (in_lambda && !unfilled)) {
            buffer_add(&sql, filled);
        } else {
            write_quoted_name(&sql, scope->dialect, filled);
        }
    }
    expander_append_text(expander, out, &sql, piece->origin);
}
