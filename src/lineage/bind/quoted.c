#include "lineage/bind/quoted.h"
#include "base/symbol.h"
#include "sql/parse.h"

static Node *node_over(Arena *arena, NodeKind kind, Span at, Node *child) {
    Node node = {.kind = kind, .start = at.start, .end = at.end, .first = child, .last = child};
    return arena_copy(arena, &node, sizeof node);
}

// SELECT * FROM the table, if the text is a plain dotted name.
static const Node *query_of_table(Worker *worker, Arena *arena, const Dialect *dialect, Span text) {
    Text name = span_text(text);
    for (size_t i = 0; i < name.length; i++) {
        if (!ascii_is_word(name.data[i]) && name.data[i] != '.') {
            return NULL;
        }
    }
    const Node *path = sql_parse_expression(worker, arena, dialect, text, &(Diagnostics){0});
    if (!path || path->kind != NODE_COLUMN) {
        return NULL;
    }
    Node *table = arena_copy(arena, path, sizeof *path);
    table->kind = NODE_TABLE;
    Node *star = node_over(arena, NODE_ITEM, text, node_over(arena, NODE_STAR, text, NULL));
    Node *select = node_over(arena, NODE_SELECT, text, node_over(arena, NODE_ITEMS, text, star));
    select->last = select->first->next = node_over(arena, NODE_FROM, text, table);
    return node_over(arena, NODE_QUERY, text, select);
}

// What is between the quotes of the call's one argument. It has no source if there is none.
static Span plain_string(const Source *source, const Node *call) {
    const Node *string = call->first;
    if (!string || string->next || string->kind != NODE_STRING || string->first) {
        return (Span){0};
    }
    Span inside = {source, string->start + 1, string->end - 1};
    Text text = span_text(inside);
    bool plain = text_equal(text, name_text(string->name)) && !text_has_symbol(text);
    for (size_t i = 0; plain && i < text.length; i++) {
        plain = text.data[i] != '\'' && (unsigned char)text.data[i] < 0x80;
    }
    return plain ? inside : (Span){0};
}

const Node *function_unquoted(Worker *worker, Arena *arena, const Unit *unit, const Source *source,
                              const Node *function) {
    const Node *call = function->first;
    const Dialect *dialect = unit->model->dialect;
    // A framework renames the tables of a query, but not those in a string.
    if (dialect->id != DIALECT_DUCKDB || unit->side->project->kind != PROJECT_PLAIN ||
        call->kind != NODE_CALL || !name_among(call->name, "query query_table") ||
        function->flags & ~FLAG_LATERAL || (call->next && call->next->kind != NODE_ALIAS) ||
        side_routine(unit->side, call->name)) {
        return NULL;
    }
    Span text = plain_string(source, call);
    const Node *query = !text.source ? NULL
                        : name_is(call->name, "query")
                            ? sql_parse(worker, arena, dialect, text, &(Diagnostics){0})
                            : query_of_table(worker, arena, dialect, text);
    if (!query || query->kind != NODE_QUERY) {
        return NULL;
    }
    Node *derived = arena_copy(arena, function, sizeof *function);
    derived->kind = NODE_DERIVED;
    derived->first = arena_copy(arena, query, sizeof *query);
    derived->first->next = call->next;
    derived->last = call->next ? function->last : derived->first;
    return derived;
}
