#include "sql/change.h"

typedef struct {
    Worker *worker;
    Arena *arena;
    const Dialect *dialect;
    Change *change;
    Node *items;
    bool joins; // its target is one of several tables, any of which it may assign to
} Reader;

// Adds a copy, which shares the children of `child`.
static Node *append(const Reader *reader, Node *parent, const Node *child) {
    Node *copy = arena_copy(reader->arena, child, sizeof *child);
    copy->next = NULL;
    *(parent->last ? &parent->last->next : &parent->first) = copy;
    parent->last = copy;
    return copy;
}

static Node *append_new(const Reader *reader, Node *parent, NodeKind kind, const Node *place) {
    return append(reader, parent, &(Node){.kind = kind, .start = place->start, .end = place->end});
}

static const Name *alias_of(const Node *table) {
    const Node *alias = node_child(table, NODE_ALIAS);
    return alias && alias->name ? alias->name->lower : NULL;
}

static bool is_called(const Node *table, const Name *name) {
    return alias_of(table) ? alias_of(table) == name->lower
                           : table->kind == NODE_TABLE && table->name->lower == name->lower;
}

static bool have_one_name(const Node *a, const Node *b) {
    const Node *first = node_child(a, NODE_NAME);
    const Node *second = node_child(b, NODE_NAME);
    return a->kind == NODE_TABLE && a->name->lower == b->name->lower &&
           (!first || !second ||
            (first->name && second->name && first->name->lower == second->name->lower));
}

// UPDATE o SET ... FROM orders o, and in T-SQL also UPDATE orders SET ... FROM orders o.
// Returns how many tables of `from` the target may be.
static uint32_t find_target(const Reader *reader, const Node *from, const Node *target) {
    Change *change = reader->change;
    uint32_t found = 0;
    for (int by_alias = 1; by_alias >= (reader->dialect->id != DIALECT_TSQL) && !found;
         by_alias--) {
        uint32_t place = 0;
        EACH_CHILD (part, from) {
            const Node *table = part->kind == NODE_JOIN ? part->first : part;
            place++;
            if (by_alias && alias_of(table) ? !target->first && is_called(table, target->name)
                                            : have_one_name(table, target)) {
                change->table = table;
                change->form = hash_number(place);
                found++;
            }
            found += table->kind == NODE_NESTED ? 2 : 0;
        }
    }
    return found;
}

static bool add_from(Reader *reader, Node *select, const Node *statement) {
    const Node *target = node_child(statement, NODE_TABLE);
    const Node *others = node_child(statement, NODE_FROM);
    bool may_be_among = reader->dialect->id == DIALECT_TSQL ||
                        reader->dialect->id == DIALECT_MYSQL ||
                        reader->dialect->id == DIALECT_REDSHIFT;
    uint32_t found =
        others && may_be_among && !alias_of(target) ? find_target(reader, others, target) : 0;
    if (found) {
        append(reader, select, others);
        return found == 1 && reader->change->table->kind == NODE_TABLE;
    }
    Node *from = append_new(reader, select, NODE_FROM, target);
    reader->change->table = append(reader, from, target);
    EACH_CHILD (clause, statement) {
        reader->joins |= clause->kind == NODE_UNMODELLED && name_is(clause->name, "join");
        for (const Node *join = clause->first;
             join && clause->kind == NODE_UNMODELLED && name_is(clause->name, "join");
             join = join->next) {
            append(reader, from, join);
        }
    }
    if (others) {
        Node *join = append_new(reader, from, NODE_JOIN, others);
        join->name = intern_string(reader->worker, ",");
        bool alone = others->first == others->last;
        append(reader, alone ? join : append_new(reader, join, NODE_NESTED, others),
               alone ? others->first : others);
    }
    return true;
}

static bool add_column(const Reader *reader, const Node *column, const Node *value) {
    if (column->kind != NODE_COLUMN ||
        (column->first ? !is_called(reader->change->table, column->last->name) : reader->joins)) {
        return false;
    }
    PUSH(reader->arena, reader->change->columns, column);
    append(reader, append_new(reader, reader->items, NODE_ITEM, value), value);
    return true;
}

static Node *pair_of(const Reader *reader, const Node *whole, const Node *first) {
    Node *pair = append_new(reader, &(Node){0}, NODE_SYNTAX, whole);
    pair->name = whole->name;
    append(reader, pair, first);
    append(reader, pair, whole->last);
    return pair;
}

// (a, b) = (1, 2), (a, b) = (SELECT ...)
static bool add_columns(const Reader *reader, const Node *clause) {
    const Node *value = clause->last->kind == NODE_ROW ? clause->last->first : NULL;
    bool listed = value && node_child_count(clause->last) == node_child_count(clause->first);
    EACH_CHILD (column, clause->first) {
        Node name = {
            .kind = NODE_WORD, .start = column->start, .end = column->end, .name = column->name};
        if (!column->name ||
            !add_column(reader, column, listed ? value : pair_of(reader, clause, &name))) {
            return false;
        }
        reader->change->form = hash_pair(reader->change->form, column->name->hash);
        value = listed ? value->next : NULL;
    }
    return true;
}

static bool add_clause(const Reader *reader, Node *select, const Node *clause) {
    if (clause->kind == NODE_ASSIGN) {
        return add_column(reader, clause->first, clause->last);
    }
    if (clause->kind == NODE_WHERE) {
        append(reader, select, clause);
    } else if (clause->kind == NODE_UNMODELLED && name_is(clause->name, "assign")) {
        return clause->first->kind == NODE_ROW && add_columns(reader, clause);
    } else if (clause->kind == NODE_UNMODELLED && text_ends_with(name_text(clause->name), "=")) {
        return add_column(reader, clause->first, pair_of(reader, clause, clause->first));
    } else if (clause->kind == NODE_UNMODELLED) {
        return name_among(clause->name, "join returning output");
    }
    return clause->kind != NODE_OPTION;
}

bool change_read(Worker *worker, Arena *arena, const Dialect *dialect, const Node *statement,
                 Change *change) {
    if (statement->kind != NODE_UPDATE && statement->kind != NODE_DELETE) {
        return false;
    }
    *change = (Change){0};
    Reader reader = {worker, arena, dialect, change, NULL, false};
    Node *query = append_new(&reader, &(Node){0}, NODE_QUERY, statement);
    const Node *with = node_child(statement, NODE_WITH);
    if (with) {
        append(&reader, query, with);
    }
    Node *select = append_new(&reader, query, NODE_SELECT, statement);
    reader.items = append_new(&reader, select, NODE_ITEMS, statement);
    change->query = query;
    if (!add_from(&reader, select, statement) || (reader.joins && statement->kind == NODE_DELETE)) {
        return false;
    }
    EACH_CHILD (clause, statement) {
        if (!add_clause(&reader, select, clause)) {
            return false;
        }
    }
    for (const Node *cte = with ? with->first : NULL; cte; cte = cte->next) {
        if (cte->kind != NODE_CTE || cte->first->next->kind != NODE_QUERY ||
            cte->first->name->lower == change->table->name->lower) {
            return false;
        }
    }
    if (!change->columns.count) {
        Node *item = append_new(&reader, reader.items, NODE_ITEM, statement);
        append_new(&reader, item, NODE_NUMBER, statement)->name = intern_string(worker, "1");
    }
    return statement->kind == NODE_DELETE || change->columns.count;
}
