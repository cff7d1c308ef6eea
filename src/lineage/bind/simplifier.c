// SQLMesh solves a comparison for its column before it runs a query, and 0.236 gets some wrong:
// 5 - x > 2 becomes x > 7. So such a comparison is the same only if it is written the same.
#include "lineage/bind/simplifier.h"
#include "sql/functions.h"

static bool find_misread(const Node *node, void *context) {
    bool *found = context;
    *found |= (node->kind == NODE_CHAIN && node->first->kind == NODE_NUMBER &&
               name_is(node->first->next->name, "-")) ||
              (node->kind == NODE_CALL && strstr(node->name->lower->text, "trunc")) ||
              (node->kind == NODE_SYNTAX && name_is(node->name, "interval"));
    return !*found && node->kind != NODE_QUERY;
}

bool simplifier_may_misread(const Node *node) {
    bool found = false;
    if (node->kind == NODE_CHAIN && name_among(node->last->name, "= <> < <= > >=")) {
        node_walk(node, find_misread, &found);
    }
    return found;
}

static bool find_column(const Node *node, void *found) {
    *(const Node **)found =
        node->kind == NODE_COLUMN && !*(const Node **)found ? node : *(const Node **)found;
    return !*(const Node **)found;
}

static const Name *first_column(const Node *node) {
    const Node *column = NULL;
    node_walk(node, find_column, &column);
    return column ? column->name->lower : NULL;
}

// It has a part that reads no column, or may have two about the same: x > 5 AND x < 2.
static bool may_be_constant(const Node *condition) {
    bool joins = condition->kind == NODE_AND || condition->kind == NODE_OR;
    if (!joins && !(condition->kind == NODE_SYNTAX && name_is(condition->name, "not"))) {
        const Node *right = condition->kind == NODE_CHAIN ? condition->last->first : NULL;
        return !first_column(condition) || (right && name_is(right->name, "null"));
    }
    EACH_CHILD (part, condition) {
        if (may_be_constant(part) ||
            (part->next && (part->next->next || first_column(part) == first_column(part->next)))) {
            return true;
        }
    }
    return false;
}

bool simplifier_may_choose(const Node *node) {
    if (node->kind == NODE_CALL) {
        ResultRule rule = function_meaning(node->name)->others;
        return node->first && (rule == RESULT_CHOICE || rule == RESULT_COMMON) &&
               may_be_constant(node->first);
    }
    if (node->first->kind != NODE_WHEN) {
        return !first_column(node->first);
    }
    EACH_CHILD (branch, node) {
        if (branch->kind == NODE_WHEN && may_be_constant(branch->first)) {
            return true;
        }
    }
    return false;
}

static bool add_shape(const Node *node, void *context) {
    Hash *shape = context;
    *shape = hash_pair(*shape, hash_number(node->kind));
    if (node->kind == NODE_OPERATION) {
        *shape = hash_pair(*shape, node->name->hash);
    }
    return node->kind != NODE_COLUMN && node->kind != NODE_QUERY;
}

Hash comparison_shape(const Node *comparison) {
    Hash shape = hash_number(NODE_CHAIN);
    node_walk(comparison, add_shape, &shape);
    return shape;
}
