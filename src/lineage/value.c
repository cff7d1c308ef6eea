#include "lineage/resolver.h"

Trace *trace_new(Resolver *resolver) {
    return resolver->tracing ? NEW(resolver->arena, Trace) : NULL;
}

void trace_link(Resolver *resolver, Trace *trace, Trace *input, Role role) {
    if (trace && input) {
        TraceLink *link = arena_take(resolver->arena, sizeof *link);
        *link = (TraceLink){input, role, trace->inner.inputs};
        trace->inner.inputs = link;
    }
}

Value value_start(const Resolver *resolver, unsigned tag) {
    // The same text can mean something else to another engine.
    return (Value){.hash = {tag, (uint64_t)resolver->dialect->id + 1}};
}

void value_absorb(Resolver *resolver, Value *value, Value part, Role role) {
    value->flags |= flags_derived(part.flags);
    value->levels |= part.levels;
    value->feedback |= part.feedback;
    if (!resolver->tracing || !part.trace) {
        return;
    }
    // Nodes are shared, so a value that gains an input gets a new one.
    if (!value->trace && role == ROLE_IDENTITY) {
        value->trace = part.trace;
        return;
    }
    Trace *trace = trace_new(resolver);
    trace_link(resolver, trace, value->trace, ROLE_IDENTITY);
    trace_link(resolver, trace, part.trace, role);
    value->trace = trace;
}

void value_add(Resolver *resolver, Value *value, Value part, Role role) {
    value_add_hash(value, part.hash);
    value_absorb(resolver, value, part, role);
}

uint32_t values_flags(const Values *values) {
    uint32_t flags = 0;
    EACH (const Value, value, *values) {
        flags |= value->flags;
    }
    return flags;
}

void value_type_by(Value *value, const Values *choices) {
    EACH (const Value, choice, *choices) {
        value->flags &= choice->flags | ~(uint32_t)VALUE_UNTYPED;
    }
}

Hashes values_set(Resolver *resolver, const Values *values) {
    Hashes set = {.items = NEW_ARRAY(resolver->arena, Hash, values->count)};
    EACH (const Value, value, *values) {
        set.items[set.count++] = value->hash;
    }
    hashes_make_set(&set);
    return set;
}

void value_add_set(Resolver *resolver, Value *value, const Values *parts, Role role) {
    EACH (const Value, part, *parts) {
        value_absorb(resolver, value, *part, role);
    }
    Hashes set = values_set(resolver, parts);
    value_add_hash(value, hash_list(set.items, set.count));
}

Value value_under(Resolver *resolver, Value value, Value context, Role role) {
    Value result = {.hash = context.hash,
                    .flags = value.flags & (VALUE_COLUMN | TYPING_FLAGS),
                    .doubt = value.doubt};
    value_absorb(resolver, &result, context, ROLE_IDENTITY);
    value_add(resolver, &result, value, role);
    if (value.shape) {
        Shape *shape = arena_copy(resolver->arena, value.shape, sizeof *shape);
        shape->spine = value_under(resolver, shape->spine, context, role);
        shape->fields = (Columns){0};
        EACH (const Column, field, value.shape->fields) {
            Column seen = *field;
            seen.value = value_under(resolver, field->value, context, role);
            PUSH(resolver->arena, shape->fields, seen);
        }
        result.shape = shape;
    }
    return result;
}

Value value_tagged(Resolver *resolver, Value value, Hash tag) {
    return value_under(resolver, value, (Value){.hash = tag, .flags = VALUE_VARIES}, ROLE_IDENTITY);
}

Value value_named_at(Resolver *resolver, Value value, const Node *node) {
    if (resolver->tracing && value.trace) {
        Trace *trace = trace_new(resolver);
        trace_link(resolver, trace, value.trace, ROLE_IDENTITY);
        trace->inner.source = resolver->source;
        trace->inner.start = node->start;
        trace->inner.end = node->end;
        value.trace = trace;
    }
    return value;
}

Value value_step_at(Resolver *resolver, Value value, const char *what, Span at) {
    if (resolver->tracing) {
        Step step = {value.hash, what, at};
        Trace *trace = trace_new(resolver);
        trace_link(resolver, trace, value.trace, ROLE_IDENTITY);
        trace->inner.step = arena_copy(resolver->worker->arena, &step, sizeof step);
        trace->inner.sequence = resolver->sequence++;
        value.trace = trace;
    }
    return value;
}

Value value_step(Resolver *resolver, Value value, const char *what, const Node *node) {
    return node ? value_step_at(resolver, value, what, span_at(resolver, node)) : value;
}

Value value_settled(Resolver *resolver, Value value) {
    // MySQL may put any subquery in a table of its own, and round what that computes. What it
    // has computed may also get a wider type from each further select list.
    uint32_t typed = !resolver->dialect->storage_rounds ? VALUE_COLUMN | VALUE_VARIES
                     : value.flags & VALUE_LOOSE        ? 0
                                                        : VALUE_COLUMN;
    if (!(value.flags & typed) && RULE(literal_tag)) {
        value = value_under(resolver, value, value_start(resolver, TAG_LITERAL), ROLE_IDENTITY);
        value.flags |= VALUE_LOOSE; // a table stores NULL as an integer; a subquery does not
    }
    value.flags |= VALUE_COLUMN;
    return value;
}
