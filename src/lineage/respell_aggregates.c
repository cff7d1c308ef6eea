// Respells the defaults of windows, and FILTER.
#include "lineage/respell.h"

// A copy of `parent` without that child.
static Node *without_child(Resolver *resolver, const Node *parent, const Node *left_out) {
    Node *copy = arena_copy(resolver->arena, parent, sizeof *parent);
    copy->first = copy->last = NULL;
    EACH_CHILD (child, parent) {
        node_append(resolver, copy, child == left_out ? NULL : child);
    }
    return copy;
}

// A frame with one bound ends at the current row, and no frame is RANGE UNBOUNDED PRECEDING.
const Node *respell_window(Resolver *resolver, Node *over) {
    const Node *frame = node_child(over, NODE_FRAME);
    if (!frame || !frame->first) {
        return over;
    }
    const Node *start = frame->first->kind == NODE_WORD ? frame->first : frame->first->next;
    if (start && is_word(start->next, "current row")) {
        over = without_child(resolver, over, frame);
        node_append(resolver, over, without_child(resolver, frame, start->next));
        frame = over->last;
    }
    bool usual = speaks(resolver, TESTED) && !over->name && name_is(frame->name, "range") &&
                 frame->first == frame->last && is_word(frame->first, "unbounded preceding");
    return usual ? without_child(resolver, over, frame) : over;
}

// sum(x) FILTER (WHERE c) as sum(CASE WHEN c THEN x END).
static const Node *respell_filter(Resolver *resolver, const Node *call) {
    const Node *argument = call->first;
    const Node *filter = argument->next;
    if (!filter || filter->kind != NODE_FILTER || call->flags & FLAG_DISTINCT ||
        (filter->next && filter->next->kind != NODE_OVER)) {
        return call;
    }
    if (argument->kind == NODE_STAR && !argument->first && name_is(call->name, "count")) {
        argument = node_make(resolver, NODE_NUMBER, "1", argument, NULL, NULL);
    }
    if (argument->kind != NODE_COLUMN && argument->kind != NODE_NUMBER &&
        argument->kind != NODE_CHAIN) {
        return call;
    }
    const Node *when = node_make(resolver, NODE_WHEN, NULL, filter, filter->first, argument);
    const Node *choice = node_make(resolver, NODE_CASE, NULL, filter, when, NULL);
    return node_make(resolver, NODE_CALL, call->name->text, call, choice, filter->next);
}

const Node *respell_aggregate(Resolver *resolver, const Node *call) {
    const Node *second = call->first ? call->first->next : NULL;
    if (!second || !speaks(resolver, TESTED)) {
        return call;
    }
    if (name_among(call->name, "lag lead") && second->kind == NODE_NUMBER &&
        name_is(second->name, "1") && second->next && second->next->kind == NODE_OVER) {
        return without_child(resolver, call, second);
    }
    return name_among(call->name, "sum avg count") ? respell_filter(resolver, call) : call;
}
