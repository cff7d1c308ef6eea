// A call of a Python macro that cannot be evaluated. SQLMesh puts one node of the tree in its
// place, so it costs no more than an unknown function of all the columns in sight: a symbol, which
// changes with the macro's code, its arguments and its variables.
#include "project/sqlmesh/python_macros.h"
#include "project/sqlmesh/reach.h"
#include "sql/functions.h"

// With these, a macro may give other SQL from one run to the next, or change what others see.
#define UNSTEADY_WORDS                                                                             \
    "engine_adapter snapshots _snapshots get_snapshot locals global nonlocal now utcnow today "    \
    "time time_ns random secrets"
// With these it may read a table that is not in sight.
#define QUERY_WORDS "select subquery columns_to_types"

static bool has_any(Reach *reach, const char *words) {
    for (Text rest = text_of(words), word; (word = word_take(&rest)).length;) {
        if (reach_has_word(reach, intern(reach->worker, word))) {
            return true;
        }
    }
    return false;
}

// Whether a word of the text is the name of a CTE in the query.
static bool names_cte(Pieces query, Text text) {
    for (uint32_t at = 1; at + 2 < query.count; at++) {
        uint32_t as = pieces_have(query, at + 1, '(') ? pieces_closer(query, at + 1) + 1 : at + 1;
        Text name = query.items[at].text;
        if (!pieces_among(query, at - 1, "with recursive ,") || !pieces_among(query, as, "as") ||
            !pieces_among(query, as + 1, "( not materialized")) {
            continue;
        }
        name = word_take(&name);
        for (Text rest = text, word; (word = word_take(&rest)).length;) {
            if (word.length == name.length && !strncasecmp(word.data, name.data, name.length)) {
                return true;
            }
        }
    }
    return false;
}

// The words that can end up in its SQL. Returns whether the code is of a kind that is followed.
static bool add_words(const MacroScope *scope, Reach *reach, Buffer *words, Hashes *parts) {
    bool steady = !has_any(reach, UNSTEADY_WORDS) && !reach->any_variable;
    EACH (const Definition *, item, reach->definitions) {
        Span code = (*item)->text;
        steady &= !(*item)->foreign && (*item)->file->source && !(*item)->file->is_config &&
                  !text_may_draw(scope->worker, scope->dialect, span_text(code));
        buffer_add(words, python_strings(scope->arena, code));
        PUSH(scope->arena, *parts, hash_text(span_text(code)));
    }
    VariableList variables = reach_variables(reach, scope->gateway);
    EACH (const Variable *, variable, variables) {
        value_write_yaml(words, scope->dialect, (*variable)->value, false);
        buffer_format(words, " %s\n", (*variable)->name->text);
    }
    EACH (const Pair, pair, scope->blueprint) {
        if (reach_has_word(reach, pair->name)) {
            steady &= !pieces_have_macros(pair->value);
            buffer_format(words, "%s %s\n", pair->name->text,
                          span_text(pieces_render(scope->arena, scope->file, pair->value)).data);
        }
    }
    PUSH(scope->arena, *parts, reach_environment(reach, scope->config->dotenv));
    PUSH(scope->arena, *parts, has_any(reach, "var") ? scope->gateway->unlisted : hash_number(0));
    return steady;
}

bool unknown_macro_expand(Expander *expander, const MacroCall *call, Pieces arguments,
                          Pieces *out) {
    MacroScope *scope = expander->scope;
    Text given = span_text(pieces_render(scope->arena, scope->file, arguments));
    Reach reach = {.worker = scope->worker, .arena = scope->arena, .code = scope->code};
    reach_add_sql(&reach, text_of(text_format(scope->arena, "@%s(%.*s)", call->name->text,
                                              TEXT_ARGS(given))));
    reach_finish(&reach);
    Buffer words = {0};
    Hashes parts = {0};
    bool steady = add_words(scope, &reach, &words, &parts) &&
                  !memchr(given.data, '@', given.length) &&
                  !text_may_draw(scope->worker, scope->dialect, given);
    PUSH(scope->arena, parts, hash_pair(call->name->hash, hash_text(buffer_text(&words))));
    bool queries = has_any(&reach, QUERY_WORDS);
    for (uint32_t at = 0; at < arguments.count; at++) {
        PUSH(scope->arena, parts, hash_text(arguments.items[at].text));
        if (queries || pieces_have(arguments, at + 1, '(') ||
            arguments.items[at].kind == PIECE_STRING) {
            buffer_format(&words, "%.*s ", TEXT_ARGS(arguments.items[at].text));
        }
    }
    Text named = buffer_finish(&words, scope->arena);
    expander_spend(expander, named.length / 4, call->head->origin);
    // A table's name that is put together, or not known, is written nowhere.
    bool hidden = reach.builds_words || text_has_symbol(named);
    if (!steady || (reach.table_from_code && hidden) ||
        (queries && names_cte(scope->query, named))) {
        return false;
    }
    Symbol symbol = {text_of(text_format(scope->arena, MACRO_LABEL "%s", call->name->text)),
                     hash_list(parts.items, parts.count), 0, 0};
    Buffer text = {0};
    buffer_add(&text, object_text(object_unknown(scope->arena, symbol)));
    expander_append_text(expander, out, &text, call->head->origin);
    PUSH(scope->arena, scope->reads.words, named);
    return true;
}
