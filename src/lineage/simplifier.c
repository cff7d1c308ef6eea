// SQLMesh solves a comparison for its column before it runs a query, and 0.236 gets some wrong:
// 5 - x > 2 becomes x > 7. So such a comparison is the same only if it is written the same.
#include "lineage/resolver.h"

static bool find_misread(const Node *node, void *context) {
    bool *found = context;
    *found |= (node->kind == NODE_CHAIN && node->first->kind == NODE_NUMBER &&
               name_is(node->first->next->name, "-")) ||
              (node->kind == NODE_CALL && strstr(node->name->lower->text, "trunc")) ||
              (node->kind == NODE_SYNTAX && name_is(node->name, "interval"));
    return !*found && node->kind != NODE_QUERY;
}

bool simplifier_may_misread(const Resolver *resolver, const Node *node) {
    bool found = false;
    if (resolver->infers_types && !resolver->lacks_schema && node->kind == NODE_CHAIN &&
        name_among(node->last->name, "= <> < <= > >=")) {
        node_walk(node, find_misread, &found);
    }
    return found;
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
    Hash shape = hash_number(TAG_INFERRED);
    node_walk(comparison, add_shape, &shape);
    return shape;
}
