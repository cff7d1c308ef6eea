// Actions that build what stands in FROM.
#include "grammar/actions.h"

// ---- Joins

static const char *join_kind(const Node *side, const Node *filter) {
    if (!filter) {
        return side ? side->name->text : "inner";
    }
    if (side && name_is(side->name, "right")) {
        return name_is(filter->name, "semi") ? "right semi" : "right anti";
    }
    return filter->name->text;
}

Node *join_named(Parser *p, Node *words) {
    Node *join = EMPTY(JOIN, NULL);
    const Node *side = NULL;
    const Node *filter = NULL;
    bool outer = false;
    for (Node *word; (word = take_first(words));) {
        bool repeats = false;
        if (name_among(word->name, "left inner right full cross positional")) {
            repeats = side;
            side = word;
        } else if (name_is(word->name, "outer")) {
            repeats = outer;
            outer = true;
        } else if (name_among(word->name, "semi anti")) {
            repeats = filter;
            filter = word;
        } else if (name_is(word->name, "natural")) {
            flagged(join, FLAG_NATURAL);
        } else {
            add_once(p, join, as_kind(word, NODE_OPTION));
        }
        if (repeats) {
            refuse_node(p, word, "these words make no kind of join");
        }
    }
    if (outer && !(side && name_among(side->name, "left right full"))) {
        refuse_node(p, join, "an OUTER JOIN must be LEFT, RIGHT or FULL");
    }
    join->name = NAME(join_kind(side, filter));
    return join;
}

Node *join_of(Parser *p, Node *join, Node *table) {
    if (name_is(join->name, ",")) {
        join->start = table->start;
    }
    return join->first ? prepend(p, join, table) : adopt(p, join, table);
}

static bool takes_condition(const Node *join) {
    return !node_child(join, NODE_ON) && !node_child(join, NODE_USING) &&
           !(join->flags & FLAG_NATURAL) && !name_is(join->name, ",") &&
           !name_is(join->name, "positional") && join->first->kind != NODE_ITEMS;
}

typedef VECTOR(Node *) Joins;

// Makes the joins after `at` part of its table.
static void nest_after(Parser *p, Joins *joins, uint32_t at, uint32_t end) {
    Node *join = joins->items[at];
    Node *from = around(p, NODE_FROM, NULL, take_first(join));
    for (uint32_t inner = at + 1; inner < end; inner++) {
        adopt(p, from, joins->items[inner]);
    }
    prepend(p, join, around(p, NODE_NESTED, NULL, from));
}

// In `a JOIN b JOIN c ON x ON y`, y belongs to the first join, whose table is (b JOIN c ON x).
static void attach_condition(Parser *p, Joins *joins, Node *condition) {
    uint32_t at = joins->count;
    while (at > 0 && !takes_condition(joins->items[at - 1]) &&
           !name_is(joins->items[at - 1]->name, ",")) {
        at--;
    }
    if (at == 0 || name_is(joins->items[at - 1]->name, ",")) {
        refuse_node(p, condition, "this condition belongs to no join");
        return;
    }
    if (at < joins->count) {
        nest_after(p, joins, at - 1, joins->count);
        joins->count = at;
    }
    adopt(p, joins->items[at - 1], condition);
}

// The end of the joins that bind more tightly than the comma at `comma`.
static uint32_t comma_reach(const Parser *p, const Joins *joins, uint32_t comma) {
    bool matters = has_form(p, FORM_LOOSE_COMMA);
    uint32_t end = comma + 1;
    for (; end < joins->count && !name_is(joins->items[end]->name, ","); end++) {
        matters |= has_form(p, FORM_LOOSE_COMMA_OUTER) &&
                   name_among(joins->items[end]->name, "right full");
    }
    return matters ? end : comma + 1;
}

// Where an engine demands a condition, a join without one is a statement cut short.
static void check_condition(Parser *p, const Node *join) {
    if (has_form(p, FORM_REQUIRED_ON) && !name_is(join->name, "cross") &&
        !(join->first->flags & FLAG_LATERAL) && join->end == p->end->end && takes_condition(join)) {
        refuse_node(p, join, "this join needs ON or USING");
    }
}

Node *from_of(Parser *p, Node *list) {
    Node *from = EMPTY(FROM, NULL);
    adopt(p, from, take_first(list));
    Joins joins = {0};
    for (Node *part; !p->refusal && (part = take_first(list));) {
        if (part->kind == NODE_JOIN) {
            PUSH(p->arena, joins, part);
        } else {
            attach_condition(p, &joins, part);
        }
    }
    EACH (Node *, join, joins) {
        check_condition(p, *join);
    }
    for (uint32_t at = 0, end = 0; at < joins.count; at = end) {
        end = name_is(joins.items[at]->name, ",") ? comma_reach(p, &joins, at) : at + 1;
        if (end > at + 1) {
            nest_after(p, &joins, at, end);
        }
        adopt(p, from, joins.items[at]);
    }
    return from;
}

// (t) is t, unless it has an alias that another could hide.
Node *nested(Parser *p, Node *from) {
    bool is_plain = from->first == from->last && !node_child(from->first, NODE_ALIAS);
    return is_plain ? from->first : NODE(NESTED, NULL, from);
}

// ---- Tables

static Node *next_part(Parser *p, Node *table, const Name *part, unsigned flags) {
    if (!table) {
        return flagged(EMPTY(TABLE, part), flags);
    }
    Node *qualifier = flagged(EMPTY(NAME, table->name), table->flags);
    qualifier->start = table->last ? table->last->end : table->start;
    qualifier->end = table->end;
    table->name = part;
    table->flags = (uint16_t)flags;
    return ADD(table, qualifier);
}

Node *table_named(Parser *p, Node *qualifier, const Token *name) {
    if (!name) {
        return next_part(p, qualifier, NAME(""), 0);
    }
    if (name->kind != LEXEME_QUOTED) {
        return next_part(p, qualifier, name->word, 0);
    }
    Text rest = name_text(name->word);
    for (const char *dot;
         has_form(p, FORM_HYPHENATED_TABLES) && (dot = memchr(rest.data, '.', rest.length));) {
        size_t length = (size_t)(dot - rest.data);
        qualifier =
            next_part(p, qualifier, intern(p->worker, (Text){rest.data, length}), FLAG_QUOTED);
        rest = (Text){dot + 1, rest.length - length - 1};
    }
    return next_part(p, qualifier, intern(p->worker, rest), FLAG_QUOTED);
}

Node *file_table(Parser *p, const Token *string) {
    return flagged(as_kind(string_of(p, string), NODE_TABLE), FLAG_FILE);
}

Node *table_call(Parser *p, Node *name, Node *arguments) {
    Node *qualifiers = name->first ? around(p, NODE_QUALIFIER, NULL, take_children(p, name)) : NULL;
    return flagged(ADD(as_kind(name, NODE_CALL), qualifiers, arguments),
                   arguments ? arguments->flags & FLAG_DISTINCT : 0);
}

// DuckDB's functions that take no column of another table.
#define CONSTANT_READERS                                                                           \
    "read_csv read_csv_auto sniff_csv read_parquet parquet_scan read_json read_json_auto "         \
    "read_ndjson read_ndjson_auto read_json_objects read_text read_blob read_xlsx read_avro "      \
    "delta_scan iceberg_scan sqlite_scan postgres_scan st_read glob"

static void names_to_strings(Node *parent) {
    for (Node *node = parent->first; node; node = node->next) {
        bool is_option = parent->kind == NODE_CHAIN && node == parent->first && node->next &&
                         name_is(node->next->name, "=");
        if (node->kind == NODE_COLUMN && node->flags & FLAG_QUOTED && !node->first && !is_option &&
            !strchr(node->name->text, '\'')) {
            node->kind = NODE_STRING;
            node->flags = 0;
        } else if (node->kind == NODE_ARRAY || node->kind == NODE_STRUCT ||
                   node->kind == NODE_ITEM || node->kind == NODE_ARGUMENT ||
                   node->kind == NODE_CHAIN || node->kind == NODE_OPERATION) {
            names_to_strings(node);
        }
    }
}

Node *table_function(Parser *p, Node *name, Node *arguments) {
    Node *call = table_call(p, name, arguments);
    if (p->lexical & SPELL_QUOTED_PATHS && !p->refusal && !node_child(call, NODE_QUALIFIER) &&
        name_among(call->name, CONSTANT_READERS)) {
        names_to_strings(call);
    }
    if (name_is(call->name, "table") && call->first && call->first == call->last) {
        if (call->first->kind == NODE_QUERY) {
            return NODE(DERIVED, NULL, call->first);
        }
        call = call->first->kind == NODE_CALL ? call->first : call;
    }
    // JSON_TABLE and XMLTABLE list their columns among the arguments.
    Node *columns = take_child(call, NODE_LIST);
    return NODE(FUNCTION, NULL, call, columns);
}

// FROM t.orders[0].items is the array at that path, unnested.
Node *path_function(Parser *p, Node *name, Node *index, Node *steps) {
    Node *value = NODE(INDEX, NULL, as_kind(name, NODE_COLUMN), index);
    for (Node *step; !p->refusal && (step = take_first(steps));) {
        value = step->kind == NODE_NAME ? ADD(as_kind(step, NODE_FIELD), value)
                                        : NODE(INDEX, NULL, value, step);
    }
    return NODE(FUNCTION, NULL, NODE(CALL, NAME("unnest"), value));
}

// It goes before the alias, wherever it was written.
void add_ordinality(Parser *p, Node *table, Node *ordinality) {
    if (node_child(table, NODE_ORDINALITY)) {
        refuse_node(p, ordinality, "this clause is given twice");
    }
    Node *alias =
        table->last && table->last->kind == NODE_ALIAS ? take_child(table, NODE_ALIAS) : NULL;
    ADD(table, ordinality, alias);
}

Node *sample_of(Parser *p, Node *size, Node *seed) {
    if (!seed) {
        return NODE(SAMPLE, NULL, size);
    }
    return flagged(NODE(SAMPLE, NULL, size, EMPTY(WORD, NAME("seed")), seed), FLAG_SEEDED);
}

Node *pivot_statement(Parser *p, Node *table, Node *columns, Node *aggregates, Node *group) {
    if (!columns && !aggregates && !group) {
        parser_refuse(p, p->rule_start, p->rule_end, "PIVOT needs ON, USING or GROUP BY");
    }
    Node *count =
        aggregates ? NULL : NODE(ITEM, NULL, NODE(CALL, NAME("count"), EMPTY(STAR, NULL)));
    return ADD(table, NODE(PIVOT, NULL, NODE(ITEMS, NULL, aggregates, count), columns, group));
}

Node *unpivot_statement(Parser *p, Node *table, Node *items, Node *names) {
    if (!names) {
        names = SEQUENCE(NODE(LIST, NULL, EMPTY(NAME, NAME("value"))), EMPTY(NAME, NAME("name")));
    }
    return ADD(table, NODE(UNPIVOT, NULL, names, items));
}
