// Actions that build queries.
#include "grammar/actions.h"

Node *star_item(Parser *p, Node *modifier) {
    return NODE(ITEM, NULL, NODE(STAR, NULL, modifier));
}

Node *all_items(Parser *p) {
    return NODE(ITEMS, NULL, star_item(p, NULL));
}

Node *select_all(Parser *p, Node *table) {
    return NODE(SELECT, NULL, all_items(p), NODE(FROM, NULL, table));
}

// ---- Clauses

enum {
    ANYWHERE = 0,
};

// Where a clause stands among those of its SELECT or its QUERY. Equal ranks come in any order.
static int clause_rank(const Node *clause) {
    switch (clause->kind) {
    case NODE_FROM:
    case NODE_ORDER:
        return 1;
    case NODE_WHERE:
        return 2;
    case NODE_GROUP:
    case NODE_HAVING:
    case NODE_LIMIT:
    case NODE_LIMIT_BY:
        return 3;
    case NODE_WINDOW:
    case NODE_QUALIFY:
        return 4;
    default:
        return ANYWHERE;
    }
}

static void check_order(Parser *p, const Node *last, const Node *clause) {
    int rank = clause_rank(clause);
    if (rank != ANYWHERE && rank < clause_rank(last)) {
        refuse_node(p, clause, "this clause must come earlier in the query");
    }
}

void add_clause(Parser *p, Node *select, Node *clause) {
    if (clause->kind == NODE_SEQUENCE) { // the windows of one WINDOW clause
        if (node_child(select, NODE_WINDOW)) {
            refuse_node(p, clause, "this clause is given twice");
        }
        ADD(select, clause);
        return;
    }
    // TOP is among the options, and is no clause.
    if (select->last->kind != NODE_LIMIT) {
        check_order(p, select->last, clause);
    }
    add_once(p, select, clause);
}

static bool has_word(const Node *limit, const Name *word) {
    EACH_CHILD (child, limit) {
        if (child->kind == NODE_WORD && child->name == word) {
            return true;
        }
    }
    return false;
}

// LIMIT and OFFSET make one node, with the limit first.
static void join_limits(Parser *p, Node *query, Node *limit, Node *more) {
    if (has_word(limit, more->first->name)) {
        refuse_node(p, more, "this clause is given twice");
    }
    bool is_limit = name_is(more->first->name, "limit");
    Node *children = take_children(p, more);
    ADD(is_limit ? prepend(p, limit, children) : adopt(p, limit, children), NULL);
    ADD(query, take_child(query, NODE_LIMIT));
}

void add_closing_clause(Parser *p, Node *query, Node *clause) {
    Node *limit = (Node *)node_child(query, NODE_LIMIT);
    if (clause->kind == NODE_LIMIT && limit) {
        join_limits(p, query, limit, clause);
        return;
    }
    if (clause->kind == NODE_LIMIT_BY && !limit) {
        refuse_node(p, clause, "BY must follow a LIMIT");
    } else if (clause->kind == NODE_LIMIT_BY) {
        prepend(p, clause, take_child(query, NODE_LIMIT));
    }
    if (clause->kind == NODE_OPTION && query->last->name == clause->name &&
        !text_starts_with(name_text(clause->name), "for ")) {
        refuse_node(p, clause, "this clause is given twice");
    }
    check_order(p, query->last, clause);
    add_once(p, query, clause);
}

void regroup(Parser *p, Node *group, const Name *word) {
    if (name_is(word, "totals") || (group->flags & FLAG_ALL)) {
        add_once(p, group, EMPTY(GROUPING, word));
    } else {
        ADD(group, NODE(GROUPING, word, take_children(p, group)));
    }
}

Node *order_of(Parser *p, Node *keys) {
    Node *key = keys->first;
    Node *value = key->first;
    if (key == keys->last && value->kind == NODE_STAR && !value->first) {
        as_kind(value, NODE_WORD)->name = NAME("all");
    }
    return flagged(NODE(ORDER, NULL, keys), value->kind == NODE_WORD ? FLAG_ALL : 0);
}

Node *values_of(Parser *p, Node *rows) {
    Node *values = EMPTY(VALUES, NULL);
    for (Node *row; (row = take_first(rows));) {
        if (p->dialect->parentheses_vanish) {
            row->flags &= (uint16_t)~FLAG_PARENTHESISED;
        }
        // MySQL's VALUES ROW(1, 2). In Trino too, a row's fields become the columns.
        if (row->kind == NODE_CALL && name_is(row->name, "row") && !row->flags) {
            as_kind(row, NODE_ROW)->name = NULL;
        }
        bool is_row = row->kind == NODE_ROW && !(row->flags & FLAG_PARENTHESISED);
        row->flags &= (uint16_t)~FLAG_PARENTHESISED;
        adopt(p, values, is_row ? row : around(p, NODE_ROW, NULL, row));
    }
    return values;
}

Node *aliased_values(Parser *p, Node *values, Node *alias) {
    return select_all(p, NODE(DERIVED, NULL, around(p, NODE_QUERY, NULL, values), alias));
}

// ---- Set operations

Node *set_of(Parser *p, const Token *word) {
    Text text = name_text(word->word);
    bool is_all = text_ends_with(text, " all");
    text.length -= is_all ? strlen(" all") : 0;
    return flagged(EMPTY(SET, intern(p->worker, text)), is_all ? FLAG_ALL : 0);
}

// CORRESPONDING is INNER BY NAME, unless it is STRICT or has a mode before it.
void corresponding(Parser *p, Node *set) {
    const Token *before = p->at;
    while (before > p->first && before->start > set->start) {
        before--;
    }
    if (!set->first && !token_can_be(p, before - 1, TK_SET_MODE)) {
        ADD(set, EMPTY(OPTION, NAME("inner")));
    }
    flagged(set, FLAG_BY_NAME);
}

static Node *body_of(const Node *query) {
    return query->first->kind == NODE_WITH ? query->first->next : query->first;
}

// A query that is only its body gives way to it.
static Node *unwrapped(Node *query) {
    while (query->kind == NODE_QUERY && query->first == query->last) {
        query = query->first;
    }
    query->flags &= (uint16_t)~FLAG_PARENTHESISED;
    return query;
}

// Moves TOP to the query, and drops parentheses that change nothing.
static Node *settled(Parser *p, Node *query) {
    Node *body = body_of(query);
    if (body->kind == NODE_SELECT) {
        Node *top = take_child(body, NODE_LIMIT);
        if (top && node_child(query, NODE_LIMIT)) {
            refuse_node(p, top, "a query cannot have both TOP and a LIMIT or OFFSET");
        }
        return adopt(p, query, top);
    }
    if (body->kind != NODE_QUERY) {
        return query;
    }
    if (query->first == query->last) {
        body->flags &= (uint16_t)~FLAG_PARENTHESISED;
        return body;
    }
    Node *with = take_child(query, NODE_WITH);
    Node *inner = unwrapped(take_first(query));
    Node *clauses = take_children(p, query);
    return adopt(p, adopt(p, adopt(p, query, with), inner), clauses);
}

// Removes what follows the body, as a SEQUENCE.
static Node *take_closing_clauses(Parser *p, Node *query) {
    Node *with = take_child(query, NODE_WITH);
    Node *body = take_first(query);
    Node *clauses = take_children(p, query);
    adopt(p, adopt(p, query, with), body);
    query->end = body->end;
    return clauses;
}

static Node *branch_of(Parser *p, Node *query) {
    const Node *clause = body_of(query)->next;
    if (clause && !has_form(p, FORM_BRANCH_CLAUSES | FORM_LIMITED_BRANCHES)) {
        refuse_node(p, clause, "a branch of a set operation needs parentheses to have this clause");
    }
    return unwrapped(settled(p, query));
}

// `sets` are SETs whose first child is still an operand. INTERSECT binds first.
static Node *sets_of(Parser *p, Node *first, Node *sets) {
    Node *whole = around(p, NODE_SETS, NULL, branch_of(p, first));
    Node *pending = NULL; // a UNION or EXCEPT whose operand may go on
    Node *operand = NULL;
    bool is_run = false;
    for (Node *set; (set = take_first(sets)) || pending;) {
        Node *body = set ? branch_of(p, take_first(set)) : NULL;
        bool binds_first = set && name_is(set->name, "intersect");
        if (binds_first && !pending) {
            adopt(p, whole, prepend(p, set, body));
        } else if (binds_first) {
            operand = is_run ? operand : around(p, NODE_SETS, NULL, operand);
            adopt(p, operand, prepend(p, set, body));
            is_run = true;
        } else {
            adopt(p, whole, pending ? prepend(p, pending, operand) : NULL);
            pending = set;
            operand = body;
            is_run = false;
        }
    }
    return whole;
}

Node *query_of(Parser *p, Node *operands) {
    Node *first = take_first(operands);
    if (!operands->first) {
        return settled(p, first);
    }
    Node *with = take_child(first, NODE_WITH);
    Node *clauses =
        has_form(p, FORM_BRANCH_CLAUSES) ? NULL : take_closing_clauses(p, operands->last->first);
    Node *query = NODE(QUERY, NULL, with, sets_of(p, first, operands), clauses);
    query->start = operands->start;
    return query;
}
