// What the grammar's actions call to build the tree. A new node covers the text of the rule.
// Wherever a child is passed, NULL adds nothing and a SEQUENCE adds its members.
#pragma once

#include "grammar/parser.h"

enum {
    // A list on its way to a parent. No finished tree has one.
    NODE_SEQUENCE = UINT8_MAX,
    // Set on a comparison until it gets parentheses or a parent; see `predicate`.
    FLAG_BARE_PREDICATE = 1 << 15,
    // Set likewise if it is written ==.
    FLAG_DOUBLE_EQUALS = 1 << 14,
    FLAGS_OF_BARE = FLAG_BARE_PREDICATE | FLAG_DOUBLE_EQUALS,
};

// ---- Nodes (tree.c)

static inline Node *tree_new(Parser *p, int kind, const Name *name) {
    Node *node = arena_take(p->arena, sizeof *node);
    uint32_t start = p->rule_start < p->rule_end ? p->rule_start : p->rule_end;
    *node =
        (Node){.kind = (uint8_t)kind, .depth = 1, .start = start, .end = p->rule_end, .name = name};
    return node;
}

static inline Node *tree_named(Parser *p, int kind, const Token *token) {
    Node *node = tree_new(p, kind, token->word);
    node->flags = token->kind == LEXEME_QUOTED || token->kind == LEXEME_STRING ? FLAG_QUOTED : 0;
    return node;
}

static inline Node *tree_leaf(Parser *p, int kind, const Token *token) {
    Node *node = tree_named(p, kind, token);
    node->start = token->start;
    node->end = token[token->taken - 1].end;
    return node;
}

// Appends the children, and extends the parent to the end of the rule.
Node *tree_add(Parser *p, Node *parent, Node *const *children, size_t count);
// Appends one child, and extends the parent only to cover it.
Node *adopt(Parser *p, Node *parent, Node *child);

#define ADD(parent, ...)                                                                           \
    tree_add(p, parent, (Node *[]){__VA_ARGS__}, sizeof((Node *[]){__VA_ARGS__}) / sizeof(Node *))
#define EMPTY(kind, name) tree_new(p, NODE_##kind, name)
#define NODE(kind, name, ...) ADD(EMPTY(kind, name), __VA_ARGS__)
#define NAMED(kind, token, ...) ADD(tree_named(p, NODE_##kind, token), __VA_ARGS__)
#define LEAF(kind, token) tree_leaf(p, NODE_##kind, token)
#define SEQUENCE(...) NODE(SEQUENCE, NULL, __VA_ARGS__)
#define EXTEND(list, ...) ADD((list) ? (list) : EMPTY(SEQUENCE, NULL), __VA_ARGS__)
#define NAME(text) intern_string(p->worker, text)

static inline Node *flagged(Node *node, unsigned flags) {
    node->flags |= flags;
    return node;
}

static inline Node *as_kind(Node *node, NodeKind kind) {
    node->kind = (uint8_t)kind;
    return node;
}

static inline Node *spanning(const Parser *p, Node *node) {
    node->start = p->rule_start;
    node->end = p->rule_end;
    return node;
}

// A new node that covers just `child`.
Node *around(Parser *p, NodeKind kind, const Name *name, Node *child);
Node *prepend(Parser *p, Node *parent, Node *child);
// Removes and returns the first child, or NULL.
Node *take_first(Node *parent);
Node *take_child(Node *parent, NodeKind kind);
// All the children, as a SEQUENCE.
Node *take_children(Parser *p, Node *parent);
// Refuses a child whose like is already there.
Node *add_once(Parser *p, Node *parent, Node *child);
Node *with_option(Parser *p, Node *options, Node *option);
void refuse_node(Parser *p, const Node *node, const char *message);
const Name *joined(Parser *p, const Name *first, const char *second);

// ---- Tokens as leaves (leaves.c)

Node *string_of(Parser *p, const Token *token);
const Name *string_content(Parser *p, const Token *token);
// The tokens that were taken with this one.
Node *leaves_of(Parser *p, const Token *token);
Node *leaves_between(Parser *p, const Token *first, const Token *end);
Node *folded_word(Parser *p, const Token *token);
// A dotted name that names no table.
Node *as_words(Parser *p, Node *table);

// ---- Expressions (build_expressions.c)

Node *parenthesised(Parser *p, Node *expression);
Node *connective(Parser *p, NodeKind kind, Node *left, Node *right);
Node *prefixed(Parser *p, const Name *operation, Node *operand);
// `more` is what follows the operator, such as a type, or NULL.
Node *suffixed(Parser *p, NodeKind kind, Node *operand, const Name *operation, Node *more);
Node *binary(Parser *p, Node *left, const Name *operation, Node *right);
Node *comparison(Parser *p, Node *left, const Name *operation, Node *right);
Node *predicate(Parser *p, const Name *word, Node *value, Node *second, Node *third);
Node *in_list(Parser *p, const Name *word, Node *value, Node *items);
Node *in_query(Parser *p, const Token *in, Node *value, Node *query);
Node *membership(Parser *p, Node *value, const Name *word, Node *collection);
Node *member(Parser *p, Node *owner, const Token *name);
Node *subscript(Parser *p, Node *owner, Node *index);
Node *sliced(Parser *p, Node *owner, Node *bounds);
Node *qualified_star(Parser *p, Node *owner);
Node *qualified_position(Parser *p, Node *owner, const Token *position);
Node *call_of(Parser *p, Node *owner, const Token *name, Node *arguments);
Node *parametric(Parser *p, Node *call, Node *arguments);
void modify_columns(Parser *p, Node *columns, Node *modifier);
Node *constructed(Parser *p, Node *type, Node *arguments);
Node *struct_of(Parser *p, Node *entries);
Node *comprehension(Parser *p, Node *value, Node *names, Node *list, Node *condition);
Node *type_named(Parser *p, Node *qualifier, const Token *name);
Node *nested_columns(Parser *p, Node *path, Node *columns);

// ---- Operators that releases of an engine group differently (build_disputed.c)

typedef struct {
    unsigned left, right; // a bit for the class of each one's own operator
    bool disputed;        // within one of them
} Operands;

// These stand around the building of an operator's node. An operand that it lacks is NULL.
Operands operands_open(const Parser *p, Node **left, Node **right);
Node *operands_close(Parser *p, Operands operands, Node *result);

// ---- Queries (build_queries.c)

Node *query_of(Parser *p, Node *operands);
Node *set_of(Parser *p, const Token *word);
void corresponding(Parser *p, Node *set);
void add_clause(Parser *p, Node *select, Node *clause);
void add_closing_clause(Parser *p, Node *query, Node *clause);
void regroup(Parser *p, Node *group, const Name *word);
Node *order_of(Parser *p, Node *keys);
Node *values_of(Parser *p, Node *rows);
Node *aliased_values(Parser *p, Node *values, Node *alias);
Node *star_item(Parser *p, Node *modifier);
Node *all_items(Parser *p);
Node *select_all(Parser *p, Node *table);

// ---- Pipes (build_pipes.c)

Node *pipe_of(Parser *p, Node *query, Node *stages);
Node *stage_of(Parser *p, Node *items, Node *clauses);
Node *stage_from(Parser *p, Node *tables);
Node *assignment_stages(Parser *p, Node *items);
Node *aggregate_stage(Parser *p, Node *aggregates, const Token *group, Node *keys);
Node *set_stage(Parser *p, Node *set, Node *queries);
Node *call_stage(Parser *p, Node *name, Node *arguments, Node *alias);

// ---- Tables (build_tables.c)

Node *from_of(Parser *p, Node *list);
Node *join_named(Parser *p, Node *words);
Node *join_of(Parser *p, Node *join, Node *table);
Node *nested(Parser *p, Node *from);
// A NULL token is an empty part.
Node *table_named(Parser *p, Node *qualifier, const Token *name);
Node *file_table(Parser *p, const Token *string);
Node *table_call(Parser *p, Node *name, Node *arguments);
Node *table_function(Parser *p, Node *name, Node *arguments);
Node *path_function(Parser *p, Node *name, Node *index, Node *steps);
void add_ordinality(Parser *p, Node *table, Node *ordinality);
Node *sample_of(Parser *p, Node *size, Node *seed);
Node *pivot_statement(Parser *p, Node *table, Node *columns, Node *aggregates, Node *group);
Node *unpivot_statement(Parser *p, Node *table, Node *items, Node *names);

// ---- Statements (build_statements.c)

Node *assignment(Parser *p, Node *target, Node *value);
Node *inserted_name(Parser *p, Node *target);
Node *insert_of(Parser *p, Node *head, Node *rest);
Node *merge_of(Parser *p, Node *target, Node *joins, Node *rest);
Node *change_of(Parser *p, NodeKind kind, Node *from, Node *rest);
Node *create_of(Parser *p, const Token *kind, Node *target, Node *options);
Node *copied_from(Parser *p, const Token *word, Node *name, Node *arguments);
void add_partitions(Parser *p, Node *create, const Token *word, Node *columns);
void check_create(Parser *p, const Node *create);
