// Makes one select item of the two arms of an `if`.
#include "project/dbt/draft.h"
#include "sql/parse.h"
#include "sql/scan.h"

typedef struct {
    Text expression, name; // the name as it is written, or empty
    bool aliased, leading_comma, trailing_comma;
    Hash hash;
} Arm;

static bool read_arm(Render *render, Text text, Arm *arm) {
    const Dialect *dialect = context_of(render)->manifest->dialect;
    text = text_trim(text);
    arm->leading_comma = text_starts_with(text, ",");
    arm->trailing_comma = text.length > 1 && text_ends_with(text, ",");
    text = (Text){text.data + arm->leading_comma,
                  text.length - arm->leading_comma - arm->trailing_comma};
    const Source *source = source_new(
        render->arena, NULL, text_of(text_format(render->arena, "select %.*s", TEXT_ARGS(text))));
    Diagnostics unwanted = {0};
    const Node *query =
        render_spend(render, text.length)
            ? sql_parse(render->worker, render->arena, dialect, span_of(source), &unwanted)
            : NULL;
    const Node *select =
        query && query->first == query->last ? node_child(query, NODE_SELECT) : NULL;
    const Node *items =
        select && select->first == select->last ? node_child(select, NODE_ITEMS) : NULL;
    const Node *item = items && items->first == items->last ? items->first : NULL;
    if (!item || item->first != item->last || item->first->kind == NODE_STAR) {
        return false;
    }
    arm->hash = sql_scan_hash(dialect, span_of(source));
    Span rest = {source, strlen("select"), (uint32_t)source->text.length};
    Lexeme last[3] = {0};
    for (Lexeme next; (next = sql_scan(dialect, &rest)).kind != LEXEME_END; last[0] = next) {
        memmove(last + 1, last, 2 * sizeof *last);
    }
    arm->aliased = item->name != NULL;
    arm->name =
        item->name || item->first->kind == NODE_COLUMN ? lexeme_text(source, last[0]) : text_of("");
    uint32_t end = last[!arm->aliased                                 ? 0
                        : text_is(lexeme_text(source, last[1]), "as") ? 2
                                                                      : 1]
                       .end;
    arm->expression = span_text((Span){source, strlen("select "), end});
    // Without an alias it may be an operand, and must then be whole.
    NodeKind kind = item->first->kind;
    return end > strlen("select ") &&
           (arm->aliased || item->first->flags & FLAG_PARENTHESISED ||
            (kind != NODE_AND && kind != NODE_OR && kind != NODE_CHAIN && kind != NODE_SYNTAX));
}

Object items_merge(Render *render, Object condition, Text then, Text otherwise) {
    Arm arms[2];
    if (!read_arm(render, then, &arms[0]) || !read_arm(render, otherwise, &arms[1]) ||
        arms[0].leading_comma != arms[1].leading_comma ||
        arms[0].trailing_comma != arms[1].trailing_comma) {
        return UNDEFINED;
    }
    bool aliased = arms[0].aliased || arms[1].aliased;
    if (aliased && !text_equal(arms[0].name, arms[1].name)) {
        return UNDEFINED;
    }
    Summary summary = object_summary(condition);
    summary.symbol.hash = hash_pair(summary.symbol.hash, hash_pair(arms[0].hash, arms[1].hash));
    summary.symbol.label = text_of(MERGED_LABEL);
    Object test = render_symbol(render, summary, GIVES_NUMBER);
    return render_format(render, " %scase when %.*s then %.*s else %.*s end%s%.*s%s ",
                         arms[0].leading_comma ? ", " : "", TEXT_ARGS(object_text(test)),
                         TEXT_ARGS(arms[0].expression), TEXT_ARGS(arms[1].expression),
                         aliased ? " as " : "", aliased ? (int)arms[0].name.length : 0,
                         arms[0].name.data, arms[0].trailing_comma ? "," : "");
}
