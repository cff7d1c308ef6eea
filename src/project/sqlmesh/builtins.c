// The macros that come with SQLMesh.
#include "project/sqlmesh/expander.h"

// Appends `sql`, in which each % stands for the next of the Pieces that follow.
static void emit(Expander *expander, const MacroCall *call, Pieces *out, const char *sql, ...) {
    va_list arguments;
    va_start(arguments, sql);
    for (bool more = true; more; sql++) {
        Buffer text = {0};
        buffer_add(&text, (Text){sql, strcspn(sql, "%")});
        sql += text.length;
        expander_append_text(expander, out, &text, call->head->origin);
        more = *sql;
        if (more) {
            uint32_t start = out->count;
            expander_append(expander, out, va_arg(arguments, Pieces));
            if (start < out->count) {
                out->items[start].before = text_of("");
            }
        }
    }
    va_end(arguments);
}

static Pieces sql_of(Expander *expander, const MacroCall *call, Text text) {
    const MacroScope *scope = expander->scope;
    return pieces_of_text(scope->arena, scope->dialect, text, call->head->origin);
}

static Pieces literal_of(Expander *expander, const MacroCall *call, Text value, bool as_name) {
    Buffer text = {0};
    (as_name ? write_quoted_name : write_string_literal)(&text, expander->scope->dialect, value);
    Pieces pieces = {0};
    expander_append_text(expander, &pieces, &text, call->head->origin);
    return pieces;
}

// The argument at `position` or with the name `keyword`, else `otherwise` as SQL.
static Pieces argument(Expander *expander, const MacroCall *call, uint32_t position,
                       const char *keyword, const char *otherwise) {
    const Pair *named = pairs_find(call->keywords, keyword);
    return named                              ? named->value
           : position < call->arguments.count ? call->arguments.items[position]
                                              : sql_of(expander, call, text_of(otherwise));
}

static Value evaluate(const Expander *expander, Pieces pieces) {
    return value_evaluate(expander->scope->arena, expander->scope->dialect, pieces);
}

static bool is_string(Pieces pieces) {
    return pieces.count == 1 && pieces.items->kind == PIECE_STRING;
}

static PieceLists items_of(const Expander *expander, const MacroCall *call) {
    return call->arguments.count == 1
               ? pieces_items(expander->scope->arena, call->arguments.items[0])
               : call->arguments;
}

static void emit_list(Expander *expander, const MacroCall *call, PieceLists items, Pieces *out) {
    // The macro around this one would take a lone list for the list of results.
    bool wraps = items.count == 1 && expander->calls > 1 &&
                 pieces_bracketed(items.items[0], "([") &&
                 (pieces_have(items.items[0], 0, '[') ||
                  pieces_items(expander->scope->arena, items.items[0]).count > 1);
    EACH (const Pieces, item, items) {
        emit(expander, call, out, wraps ? "[%]" : out->count ? ", %" : "%", *item);
    }
}

static bool macro_each(Expander *expander, const MacroCall *call, Pieces *out) {
    if (!call->lambda) {
        return false;
    }
    PieceLists items = items_of(expander, call);
    PieceLists results = {0};
    if (call->arguments.count == 1 && pieces_are_unknown(call->arguments.items[0])) {
        Text each = symbol_as(expander->scope->arena, items.items->items->text,
                              SYMBOL_NUMBER | SYMBOL_EACH);
        items.items[0] = sql_of(expander, call, each);
    }
    for (uint32_t i = 0; i < items.count && !expander->stopped; i++) {
        Pieces result = expander_apply(expander, call->lambda, items.items[i], false);
        if (result.count && name_is(call->name, "filter")) {
            result = expander_decide(expander, result) ? items.items[i] : (Pieces){0};
        }
        if (result.count) {
            PUSH(expander->scope->arena, results, result);
        }
    }
    emit_list(expander, call, results, out);
    return true;
}

static bool macro_reduce(Expander *expander, const MacroCall *call, Pieces *out) {
    PieceLists items = items_of(expander, call);
    if (!call->lambda || !items.count) {
        return false;
    }
    Pieces result = items.items[0];
    for (uint32_t i = 1; i < items.count && !expander->stopped; i++) {
        Pieces pair = {0};
        emit(expander, call, &pair, "(%, %)", result, items.items[i]);
        result = expander_apply(expander, call->lambda, pair, false);
    }
    expander_append(expander, out, result);
    return true;
}

static bool macro_if(Expander *expander, const MacroCall *call, Pieces *out) {
    if (call->arguments.count < 2 || call->arguments.count > 3 || call->keywords.count) {
        return false;
    }
    uint32_t taken = expander_decide(expander, call->arguments.items[0]) ? 1 : 2;
    expander_append(expander, out, argument(expander, call, taken, "", ""));
    return true;
}

static bool macro_eval(Expander *expander, const MacroCall *call, Pieces *out) {
    Value value = evaluate(expander, argument(expander, call, 0, "condition", ""));
    // A string or None is not put back as a literal.
    if (value.kind < VALUE_BOOLEAN || value.kind > VALUE_FLOAT) {
        return false;
    }
    Buffer text = {0};
    value_write_sql(&text, expander->scope->dialect, value);
    expander_append_text(expander, out, &text, call->head->origin);
    return true;
}

static bool macro_sql(Expander *expander, const MacroCall *call, Pieces *out) {
    Pieces written = argument(expander, call, 0, "", "");
    if (!is_string(written)) {
        return false;
    }
    NameList symbols = {0};
    Texts parts = template_fill(expander, template_name_of(expander, written), call->head->origin,
                                false, &symbols);
    Buffer text = {0};
    bool exact = true;
    for (uint32_t i = 0; i < parts.count; i++) {
        buffer_add(&text, parts.items[i]);
        if (i < symbols.count) {
            exact &= name_is(symbols.items[i], "this_model");
            buffer_add_string(&text, "@this_model");
        }
    }
    Pieces sql = {0};
    expander_append_text(expander, &sql, &text, call->head->origin);
    expander_expand(expander, sql, out);
    return exact;
}

static bool macro_var(Expander *expander, const MacroCall *call, Pieces *out) {
    Pieces written = argument(expander, call, 0, "var_name", "");
    if (!is_string(written)) {
        return false;
    }
    const Name *name = intern(expander->scope->worker, template_name_of(expander, written))->lower;
    bool of_config = name_is(call->name, "var");
    Binding binding = expander_look_up(
        expander, name, of_config ? LOOK_IN_CONFIG : LOOK_IN_BLUEPRINT, call->head->origin);
    Pieces otherwise = argument(expander, call, 1, "default", "");
    const MacroScope *scope = expander->scope;
    if (!binding.found && of_config &&
        (!otherwise.count || !hash_is_zero(scope->gateway->unlisted))) {
        // The default may be any SQL, so it is a form of its own.
        uint32_t undefined = scope->reads.undefined.count;
        binding = expander_assume(expander, name, call->head->origin);
        expander->scope->reads.undefined.count = undefined;
        binding.found = !otherwise.count ||
                        expander_choose(expander, binding.pieces.items->text, call->head->origin);
    }
    if (binding.yaml && binding.yaml->kind == YAML_LIST && binding.pieces.count) {
        emit(expander, call, out, "[%]", pieces_slice(binding.pieces, 1, binding.pieces.count - 1));
    } else {
        expander_append(expander, out,
                        binding.found ? binding.pieces
                                      : argument(expander, call, 1, "default", "NULL"));
    }
    return true;
}

static bool has_connective(Pieces pieces) {
    for (uint32_t at = 0; at < pieces.count; at = pieces_closer(pieces, at) + 1) {
        if (pieces_among(pieces, at, "and or xor")) {
            return true;
        }
    }
    return false;
}

static bool macro_connect(Expander *expander, const MacroCall *call, Pieces *out) {
    PieceLists kept = {0};
    EACH (const Pieces, item, call->arguments) {
        if (item->count > 1 || !pieces_among(*item, 0, "null")) {
            PUSH(expander->scope->arena, kept, *item);
        }
    }
    EACH (const Pieces, item, kept) {
        emit(expander, call, out, !out->count ? "" : name_is(call->name, "and") ? "AND" : "OR");
        emit(expander, call, out, kept.count > 1 && has_connective(*item) ? "(%)" : "%", *item);
    }
    emit(expander, call, out, kept.count ? "" : "TRUE");
    return true;
}

static Pieces operand(Expander *expander, const MacroCall *call, Pieces pieces) {
    Pieces out = {0};
    emit(expander, call, &out, template_name_of(expander, pieces).data ? "%" : "(%)", pieces);
    return out;
}

static bool macro_safe_sum(Expander *expander, const MacroCall *call, Pieces *out) {
    EACH (const Pieces, item, call->arguments) {
        emit(expander, call, out, out->count ? "AND % IS NULL" : "CASE WHEN % IS NULL",
             operand(expander, call, *item));
    }
    EACH (const Pieces, item, call->arguments) {
        emit(expander, call, out,
             item == call->arguments.items     ? "THEN NULL ELSE COALESCE(%, 0)"
             : name_is(call->name, "safe_add") ? "+ COALESCE(%, 0)"
                                               : "- COALESCE(%, 0)",
             *item);
    }
    emit(expander, call, out, "END");
    return call->arguments.count;
}

// How SQLMesh spells its own SQL for each engine.
static const struct {
    const char *text_type;
    const char *quotient_type; // where dividing integers would give an integer
    bool lacks_qualify;
} spellings[DIALECT_COUNT] = {
    [DIALECT_DUCKDB] = {"TEXT", NULL, false},
    [DIALECT_POSTGRES] = {"TEXT", "DOUBLE PRECISION", true},
    [DIALECT_SNOWFLAKE] = {"VARCHAR", NULL, false},
    [DIALECT_BIGQUERY] = {"STRING", NULL, false},
    [DIALECT_DATABRICKS] = {"STRING", NULL, false},
    [DIALECT_REDSHIFT] = {"VARCHAR(MAX)", "DOUBLE PRECISION", false},
    [DIALECT_TRINO] = {"VARCHAR", "DOUBLE", false},
    [DIALECT_MYSQL] = {"CHAR", NULL, true},
    [DIALECT_TSQL] = {"VARCHAR(MAX)", "FLOAT", true},
    [DIALECT_CLICKHOUSE] = {"Nullable(String)", NULL, false},
};

static Pieces dividend(Expander *expander, const MacroCall *call, Pieces pieces) {
    const char *type = spellings[expander->scope->dialect->id].quotient_type;
    Pieces out = {0};
    if (!type) {
        return operand(expander, call, pieces);
    }
    emit(expander, call, &out, "CAST(% AS %)", pieces, sql_of(expander, call, text_of(type)));
    return out;
}

static bool macro_safe_div(Expander *expander, const MacroCall *call, Pieces *out) {
    emit(expander, call, out, "% / NULLIF(%, 0)",
         dividend(expander, call, argument(expander, call, 0, "numerator", "")),
         argument(expander, call, 1, "denominator", ""));
    return call->arguments.count + call->keywords.count == 2;
}

static bool macro_surrogate_key(Expander *expander, const MacroCall *call, Pieces *out) {
    Text function =
        template_name_of(expander, argument(expander, call, UINT32_MAX, "hash_function", "'MD5'"));
    if (!word_is_plain(function)) {
        return false;
    }
    Pieces type =
        sql_of(expander, call, text_of(spellings[expander->scope->dialect->id].text_type));
    emit(expander, call, out, "%(CONCAT(", sql_of(expander, call, function));
    EACH (const Pieces, item, call->arguments) {
        emit(expander, call, out, item == call->arguments.items ? "" : ", '|', ");
        emit(expander, call, out, "COALESCE(CAST(% AS %), '_sqlmesh_surrogate_key_null_')", *item,
             type);
    }
    emit(expander, call, out, "))");
    return call->arguments.count;
}

static bool macro_haversine(Expander *expander, const MacroCall *call, Pieces *out) {
    static const char *const names[] = {"lat1", "lon1", "lat2", "lon2"};
    Pieces points[4];
    Pieces halves[2] = {{0}};
    for (uint32_t i = 0; i < 4; i++) {
        points[i] = operand(expander, call, argument(expander, call, i, names[i], ""));
    }
    for (uint32_t i = 0; i < 2; i++) {
        Pieces difference = {0};
        emit(expander, call, &difference, "% - %", points[i + 2], points[i]);
        emit(expander, call, &halves[i], "POWER(SIN(RADIANS(% / 2)), 2)",
             dividend(expander, call, difference));
    }
    Text unit = template_name_of(expander, argument(expander, call, 4, "unit", "'mi'"));
    emit(expander, call, out, "7922 * ASIN(SQRT(% + COS(RADIANS(%)) * COS(RADIANS(%)) * %)) * %",
         halves[0], points[0], points[2], halves[1],
         sql_of(expander, call, text_of(text_is(unit, "km") ? "1.60934" : "1.0")));
    return word_is_among(unit, "mi km");
}

static Pieces table_argument(Expander *expander, const MacroCall *call, Pieces written) {
    return is_string(written) ? sql_of(expander, call, template_name_of(expander, written))
                              : written;
}

// Only the resolver knows the table's columns, so it gets the call in a form that is SQL.
static bool macro_star(Expander *expander, const MacroCall *call, Pieces *out) {
    Pieces table = table_argument(expander, call, argument(expander, call, 0, "relation", ""));
    Pieces written_alias = argument(expander, call, 1, "alias", "");
    Text alias = template_name_of(expander, written_alias.count ? written_alias : table);
    Text prefix = template_name_of(expander, argument(expander, call, 3, "prefix", "''"));
    Text suffix = template_name_of(expander, argument(expander, call, 4, "suffix", "''"));
    if (!alias.data || !prefix.data || !suffix.data) {
        return false;
    }
    if (expander->scope->dialect->id == DIALECT_TSQL) { // its brackets cannot spell the list below
        expander_fail(expander, "macro-arguments", call->head->origin, EXACT_ROUTE,
                      "@STAR is not expanded in T-SQL");
        return false;
    }
    Arena *arena = expander->scope->arena;
    PieceLists excluded = pieces_items(arena, argument(expander, call, 2, "exclude", ""));
    excluded =
        excluded.count ? excluded : pieces_items(arena, argument(expander, call, 6, "except_", ""));
    Pieces names = {0};
    EACH (const Pieces, item, excluded) {
        Text name = template_name_of(expander, *item);
        if (!name.data) {
            return false;
        }
        // A string is not put in the dialect's case, so it may exclude nothing.
        const Name *key = intern(expander->scope->worker, name);
        if (is_string(*item) &&
            dialect_fold(expander->scope->worker, expander->scope->dialect->column_case, key,
                         false) != key) {
            return false;
        }
        emit(expander, call, &names, names.count ? ", %" : "%",
             literal_of(expander, call, name, false));
    }
    emit(expander, call, out, "@star(TABLE %, %, [%], %, %)", table,
         literal_of(expander, call, alias, false), names, literal_of(expander, call, prefix, false),
         literal_of(expander, call, suffix, false));
    return true;
}

static bool macro_union(Expander *expander, const MacroCall *call, Pieces *out) {
    PieceLists rest = call->arguments;
    uint32_t at = 0;
    bool all_tables = true;
    if (rest.count && (!template_name_of(expander, rest.items[0]).data ||
                       evaluate(expander, rest.items[0]).kind == VALUE_BOOLEAN)) {
        all_tables = expander_decide(expander, rest.items[at++]);
    }
    Text mode = at < rest.count && is_string(rest.items[at])
                    ? template_name_of(expander, rest.items[at++])
                    : text_of("all");
    emit(expander, call, out,
         !all_tables            ? "SELECT * FROM @union('FIRST'"
         : text_is(mode, "all") ? "SELECT * FROM @union('ALL'"
                                : "SELECT * FROM @union('DISTINCT'");
    bool understood = at < rest.count && word_is_among(mode, "all distinct");
    for (; at < rest.count; at++) {
        emit(expander, call, out, ", TABLE %", rest.items[at]);
    }
    emit(expander, call, out, ")");
    return understood;
}

static bool macro_pivot(Expander *expander, const MacroCall *call, Pieces *out) {
    Arena *arena = expander->scope->arena;
    PieceLists values = pieces_items(arena, argument(expander, call, 1, "values", ""));
    Value aliased = evaluate(expander, argument(expander, call, 2, "alias", "TRUE"));
    Text function = template_name_of(expander, argument(expander, call, 3, "agg", "'SUM'"));
    Text comparison = template_name_of(expander, argument(expander, call, 4, "cmp", "'='"));
    Text prefix = template_name_of(expander, argument(expander, call, 5, "prefix", "''"));
    Text suffix = template_name_of(expander, argument(expander, call, 6, "suffix", "''"));
    Value quoted = evaluate(expander, argument(expander, call, 9, "quote", "TRUE"));
    Value distinct = evaluate(expander, argument(expander, call, 10, "distinct", "FALSE"));
    bool understood = function.data && comparison.data && prefix.data && suffix.data &&
                      aliased.kind == VALUE_BOOLEAN && quoted.kind == VALUE_BOOLEAN &&
                      distinct.kind == VALUE_BOOLEAN;
    Pieces column = argument(expander, call, 0, "column", "");
    Pieces then = argument(expander, call, 7, "then_value", "1");
    Pieces otherwise = argument(expander, call, 8, "else_value", "0");
    // Releases of SQLMesh differ on whether such a string is a constant or holds SQL.
    understood &= !is_string(column) && !is_string(then) && !is_string(otherwise);
    for (uint32_t i = 0; understood && i < values.count && !expander->stopped; i++) {
        emit(expander, call, out, i ? ", %(" : "%(", sql_of(expander, call, function));
        emit(expander, call, out, value_is_true(distinct) ? "DISTINCT" : "");
        emit(expander, call, out, "CASE WHEN % % % THEN % ELSE % END)", column,
             sql_of(expander, call, comparison), values.items[i], then, otherwise);
        Text value = template_name_of(expander, values.items[i]);
        understood = !value_is_true(aliased) ||
                     (value.data && !pieces_among(values.items[i], 0, "true false null"));
        if (understood && value_is_true(aliased)) {
            Text name = text_of(text_format(arena, "%.*s%.*s%.*s", TEXT_ARGS(prefix),
                                            TEXT_ARGS(value), TEXT_ARGS(suffix)));
            emit(expander, call, out, "AS %",
                 value_is_true(quoted) || !word_is_plain(name)
                     ? literal_of(expander, call, name, true)
                     : sql_of(expander, call, name));
        }
    }
    return understood;
}

static bool macro_deduplicate(Expander *expander, const MacroCall *call, Pieces *out) {
    Arena *arena = expander->scope->arena;
    PieceLists keys = pieces_items(arena, argument(expander, call, 1, "partition_by", ""));
    PieceLists order = pieces_items(arena, argument(expander, call, 2, "order_by", ""));
    Pieces partition = {0};
    Pieces sort = {0};
    emit_list(expander, call, keys, &partition);
    EACH (const Pieces, item, order) {
        Text text = template_name_of(expander, *item);
        if (!text.data) {
            return false;
        }
        emit(expander, call, &sort, sort.count ? "," : "");
        expander_expand(expander, sql_of(expander, call, text), &sort);
    }
    Pieces table = argument(expander, call, 0, "relation", "");
    if (spellings[expander->scope->dialect->id].lacks_qualify) {
        emit(expander, call, out, "SELECT DISTINCT ON (%) * FROM % ORDER BY %, %", partition, table,
             partition, sort);
    } else {
        emit(expander, call, out,
             "SELECT * FROM % QUALIFY ROW_NUMBER() OVER (PARTITION BY % ORDER BY %) = 1", table,
             partition, sort);
    }
    return keys.count && order.count;
}

static bool macro_date_spine(Expander *expander, const MacroCall *call, Pieces *out) {
    Text part = template_name_of(expander, argument(expander, call, 0, "datepart", ""));
    if (!word_is_among(part, "day week month quarter year")) {
        return false;
    }
    const char *unit = intern(expander->scope->worker, part)->lower->text;
    Pieces column =
        sql_of(expander, call, text_of(text_format(expander->scope->arena, "date_%s", unit)));
    emit(expander, call, out,
         "SELECT CAST(% AS DATE) AS % FROM UNNEST(GENERATE_SERIES(CAST(% AS DATE), "
         "CAST(% AS DATE), INTERVAL '1' %)) AS _exploded(%)",
         column, column, argument(expander, call, 1, "start_date", ""),
         argument(expander, call, 2, "end_date", ""), sql_of(expander, call, text_of(unit)),
         column);
    return true;
}

static bool macro_resolve_template(Expander *expander, const MacroCall *call, Pieces *out) {
    if (!text_is(template_name_of(expander, argument(expander, call, 1, "mode", "'literal'")),
                 "literal")) {
        expander_fail(expander, "run-time-name", call->head->origin, EXACT_ROUTE,
                      "it names a physical table, which is only known at run time");
        return false;
    }
    emit(expander, call, out, "(% || @this_model)", argument(expander, call, 0, "template", ""));
    return true;
}

bool builtin_can_take(const Expander *expander, const MacroCall *call) {
    bool pastes = name_among(call->name, "if and or var blueprint_var safe_add safe_sub safe_div "
                                         "generate_surrogate_key haversine_distance date_spine");
    bool loops = name_among(call->name, "each filter reduce");
    for (uint32_t i = 0; !pastes && i < call->arguments.count + call->keywords.count; i++) {
        Pieces given = i < call->arguments.count
                           ? call->arguments.items[i]
                           : call->keywords.items[i - call->arguments.count].value;
        for (uint32_t at = 0; at < given.count; at++) {
            Symbol symbol;
            if (!symbol_find(given.items[at].text, &symbol).data ||
                pieces_have(given, at + 1, '.')) {
                continue;
            }
            // One pass of @EACH stands for all, as long as no other macro counts them.
            bool once = name_is(call->name, "each") && expander->calls == 1 &&
                        symbol.traits & SYMBOL_NUMBER;
            if (!loops || (pieces_are_unknown(given) && call->arguments.count == 1 && !once) ||
                text_starts_with(symbol.label, MACRO_LABEL)) {
                return false;
            }
        }
    }
    return true;
}

BuiltinMacro *builtin_find(const Name *name) {
    static const struct {
        const char *names;
        BuiltinMacro *expand;
    } builtins[] = {
        {"if", macro_if},
        {"each filter", macro_each},
        {"reduce", macro_reduce},
        {"eval", macro_eval},
        {"sql", macro_sql},
        {"var blueprint_var", macro_var},
        {"and or", macro_connect},
        {"safe_add safe_sub", macro_safe_sum},
        {"safe_div", macro_safe_div},
        {"generate_surrogate_key", macro_surrogate_key},
        {"haversine_distance", macro_haversine},
        {"star", macro_star},
        {"union", macro_union},
        {"pivot", macro_pivot},
        {"deduplicate", macro_deduplicate},
        {"date_spine", macro_date_spine},
        {"resolve_template", macro_resolve_template},
    };
    for (size_t i = 0; i < COUNT_OF(builtins); i++) {
        if (name_among(name, builtins[i].names)) {
            return builtins[i].expand;
        }
    }
    return NULL;
}
