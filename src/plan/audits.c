// SQLMesh's built-in audits, as statements that fail.
#include "plan/script.h"

typedef struct {
    const char *name;
    const char *list;    // the argument whose items are each checked as {item}, or NULL
    const char *failing; // follows the FROM. Its blanks are the arguments
} Audit;

// Of several rows with one name, each applies whose arguments are given.
static const Audit audits[] = {
    {"not_null", "columns", "WHERE {item} IS NULL"},
    {"unique_values", "columns", "GROUP BY {item} HAVING COUNT(*) > 1"},
    {"unique_combination_of_columns", NULL, "GROUP BY {columns} HAVING COUNT(*) > 1"},
    {"accepted_values", NULL, "WHERE {column} NOT IN ({is_in})"},
    {"not_accepted_values", NULL, "WHERE {column} IN ({is_in})"},
    {"accepted_range", NULL, "WHERE {column} <{strictly} {min_v}"},
    {"accepted_range", NULL, "WHERE {column} >{strictly} {max_v}"},
    {"forall", "criteria", "WHERE NOT ({item})"},
    {"number_of_rows", NULL, "HAVING COUNT(*) <= {threshold}"},
    {"at_least_one", NULL, "HAVING COUNT({column}) = 0"},
    {"not_constant", NULL, "HAVING COUNT(DISTINCT {column}) <= 1"},
    {"not_empty_string", NULL, "WHERE {column} = ''"},
    {"string_length_equal", NULL, "WHERE LENGTH({column}) <> {v}"},
    {"string_length_between", NULL, "WHERE LENGTH({column}) <{strictly} {min_v}"},
    {"string_length_between", NULL, "WHERE LENGTH({column}) >{strictly} {max_v}"},
};

static const char *text_of_pieces(Script *script, Pieces pieces) {
    return pieces_normal_form(script->arena, script->dialect, pieces).data;
}

// Names and values in turn, without the brackets of lists. The first two are kept for {item}.
static Sentences read_arguments(Script *script, Pieces call) {
    Sentences blanks = {0};
    PUSH(script->arena, blanks, "item");
    PUSH(script->arena, blanks, NULL);
    PieceLists arguments =
        call.count > 1 ? pieces_items(script->arena, pieces_from(call, 1)) : (PieceLists){0};
    bool exclusive = false;
    EACH (const Pieces, argument, arguments) {
        Pieces value = pieces_from(*argument, pieces_have(*argument, 1, ':') ? 3 : 2);
        value = pieces_bracketed(value, "([") ? pieces_slice(value, 1, value.count - 1) : value;
        exclusive |= pieces_among(*argument, 0, "inclusive") && pieces_among(value, 0, "false");
        PUSH(script->arena, blanks, intern(script->worker, argument->items->text)->lower->text);
        PUSH(script->arena, blanks, text_of_pieces(script, value));
    }
    PUSH(script->arena, blanks, "strictly");
    PUSH(script->arena, blanks, exclusive ? "=" : "");
    PUSH(script->arena, blanks, NULL);
    return blanks;
}

static const char *argument(Script *script, Sentences blanks, const char *name) {
    return form_fill(script->arena, text_format(script->arena, "{%s}", name), blanks.items);
}

static bool write_audit(Script *script, const Audit *audit, Sentences blanks, const char *table,
                        const char *rows) {
    const char *list = audit->list ? argument(script, blanks, audit->list) : "whole";
    PieceLists items = pieces_split(script->arena, sql_pieces(script, list ? list : ""));
    EACH (const Pieces, item, items) {
        blanks.items[1] = text_of_pieces(script, *item);
        const char *failing = form_fill(script->arena, audit->failing, blanks.items);
        if (!failing) {
            return false;
        }
        const char *query = text_format(script->arena, "SELECT %s AS n FROM %s %s",
                                        *failing == 'W' ? "1" : "COUNT(*)", rows, failing);
        check_none(script, load_probe(script, query, table),
                   text_format(script->arena, "the audit %s failed%s%s", audit->name,
                               audit->list ? " for " : "", audit->list ? blanks.items[1] : ""));
    }
    return items.count;
}

static bool write_call(Script *script, Pieces call, const char *table, const char *condition) {
    Sentences blanks = read_arguments(script, call);
    const char *blocking = argument(script, blanks, "blocking");
    const char *own = argument(script, blanks, "condition");
    const char *rows =
        !condition && !own
            ? table
            : text_format(script->arena, "(SELECT * FROM %s WHERE (%s) AND (%s)) AS audited", table,
                          condition ? condition : "TRUE", own ? own : "TRUE");
    bool written = false;
    for (size_t i = 0; i < COUNT_OF(audits) && !(blocking && text_is(text_of(blocking), "false"));
         i++) {
        if (pieces_among(call, 0, audits[i].name)) {
            written |= write_audit(script, &audits[i], blanks, table, rows);
        }
    }
    return written;
}

void audits_write(Script *script, const char *table, const char *condition) {
    EACH (const Property, property, script->model->properties) {
        if (strcmp(property->key, "audits") == 0 &&
            !write_call(script, pieces_read(script->arena, script->dialect, property->value), table,
                        condition)) {
            script_comment(script, "take care: this audit is not run: %.*s",
                           TEXT_ARGS(span_text(property->value)));
        }
    }
}
