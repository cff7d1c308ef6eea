// Putting nodes together and taking them apart.
#include "grammar/actions.h"

enum {
    SUFFIX_LIMIT = 256, // bounds the search for a repeated clause
};

static inline void link_child(Parser *p, Node *parent, Node *child) {
    if (!child) {
        return;
    }
    bool splice = child->kind == NODE_SEQUENCE;
    Node *first = splice ? child->first : child;
    if (!first) {
        return;
    }
    child->flags &= (uint16_t)~FLAGS_OF_BARE;
    *(parent->last ? &parent->last->next : &parent->first) = first;
    parent->last = splice ? child->last : child;
    uint16_t depth = (uint16_t)(child->depth + !splice);
    if (depth > parent->depth) {
        parent->depth = depth;
        if (depth > NODE_DEPTH_LIMIT) {
            parser_refuse_depth(p);
        }
    }
}

Node *tree_add(Parser *p, Node *parent, Node *const *children, size_t count) {
    for (size_t at = 0; at < count; at++) {
        link_child(p, parent, children[at]);
    }
    parent->end = p->rule_end;
    return parent;
}

Node *adopt(Parser *p, Node *parent, Node *child) {
    link_child(p, parent, child);
    if (child && child->end > parent->end) {
        parent->end = child->end;
    }
    return parent;
}

Node *around(Parser *p, NodeKind kind, const Name *name, Node *child) {
    Node *node = tree_new(p, kind, name);
    node->start = child->start;
    node->end = child->end;
    return adopt(p, node, child);
}

Node *prepend(Parser *p, Node *parent, Node *child) {
    Node *rest = take_children(p, parent);
    adopt(p, parent, child);
    link_child(p, parent, rest);
    parent->start = child->start < parent->start ? child->start : parent->start;
    return parent;
}

static Node *unlink_child(Node *parent, Node *before, Node *child) {
    if (child) {
        *(before ? &before->next : &parent->first) = child->next;
        parent->last = child->next ? parent->last : before;
        child->next = NULL;
    }
    return child;
}

Node *take_first(Node *parent) {
    return parent ? unlink_child(parent, NULL, parent->first) : NULL;
}

Node *take_child(Node *parent, NodeKind kind) {
    Node *before = NULL;
    Node *child = parent->first;
    for (; child && child->kind != kind; child = child->next) {
        before = child;
    }
    return unlink_child(parent, before, child);
}

Node *take_children(Parser *p, Node *parent) {
    Node *children = EMPTY(SEQUENCE, NULL);
    children->first = parent->first;
    children->last = parent->last;
    children->depth = parent->depth;
    children->start = parent->start;
    children->end = parent->end;
    parent->first = parent->last = NULL;
    parent->depth = 1;
    return children;
}

void refuse_node(Parser *p, const Node *node, const char *message) {
    parser_refuse(p, node->start, node->end, message);
}

// Hints and the like may come several times, each with its own content.
static bool may_repeat(const Node *node) {
    return node->kind == NODE_SYNTAX || (node->kind == NODE_OPTION && node->first);
}

Node *add_once(Parser *p, Node *parent, Node *child) {
    if (!child) {
        return parent;
    }
    uint32_t count = 0;
    EACH_CHILD (other, parent) {
        if (other->kind == child->kind && !may_repeat(child) &&
            (other->name == child->name || child->kind == NODE_OVER) &&
            !(child->kind == NODE_SAMPLE && other->next)) {
            refuse_node(p, child, "this clause is given twice");
        }
        count += other->kind == child->kind;
    }
    if (count > SUFFIX_LIMIT) {
        refuse_node(p, child, "too many clauses");
    }
    return ADD(parent, child);
}

Node *with_option(Parser *p, Node *options, Node *option) {
    return add_once(p, options ? options : EMPTY(SEQUENCE, NULL), option);
}

const Name *joined(Parser *p, const Name *first, const char *second) {
    Buffer text = {0};
    buffer_format(&text, "%s %s", first->text, second);
    const Name *name = intern(p->worker, buffer_text(&text));
    buffer_free(&text);
    return name;
}
