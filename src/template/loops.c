// Loops, also over lists whose items are not known.
#include "template/builtins.h"

enum {
    MOST_PASSES = 16, // over one item that stands for many
};

typedef struct {
    const Term *term;
    Variables *outer;
    Variables *variables; // of the pass at hand
    Object list;
    uint32_t index, depth;
    bool first, last;
    bool counted;   // no item so far stands for many
    bool completed; // the body has run to its end, which in Jinja is what rules out `else`
    Object changed;
} Loop;

bool stands_for_many(Object item) {
    return object_has_unknown(item) && object_traits(item) & SYMBOL_EACH;
}

bool may_repeat(Object container, Object item) {
    return object_unsure(container).kind &&
           (object_container(container)->loose || stands_for_many(item));
}

// ---- What such a loop does to the values around it

// The outermost loop over unknown items that the container is older than, or NULL.
static const Iteration *outlived_loop(const Render *render, const Container *container) {
    const Iteration *found = NULL;
    for (const Iteration *each = render->iteration; each; each = each->outer) {
        found = container->born < each->epoch ? each : found;
    }
    return found;
}

bool container_resize(Render *render, Container *container, Object item) {
    const Iteration *loop = outlived_loop(render, container);
    if (!render_may_change(render, container->born)) {
        return false;
    }
    if (loop) {
        // The notes tell under which conditions on the items this is done.
        Summary summary = object_summary(loop->unsure);
        summary_add(&summary, container->unsure);
        summary.symbol.hash = hash_pair(summary.symbol.hash, render->notes.symbol.hash);
        container->unsure = render_symbol(render, summary, GIVES_NUMBER);
        container->loose |= !stands_for_many(item);
    }
    return true;
}

Object stored_by_loop(Render *render, const Container *container, Object old, Object value) {
    const Iteration *loop = outlived_loop(render, container);
    if (!loop || object_equal(old, value)) {
        return value;
    }
    if (value.kind == OBJECT_STRING && stands_for_many(value) && value.length > old.length &&
        memmem(value.data, value.length, object_text(old).data, old.length)) {
        return value; // it grows as printed text does
    }
    Summary summary = object_summary(loop->unsure);
    summary_add(&summary, old);
    summary_add(&summary, value);
    summary.symbol.hash = hash_pair(summary.symbol.hash, render->notes.symbol.hash);
    summary.symbol.traits &= ~(unsigned)SYMBOL_EACH;
    bool number = object_is_number(value) || object_symbol(value).traits & SYMBOL_NUMBER;
    Object unknown = render_symbol(render, summary, number ? GIVES_NUMBER : 0);
    if (value.kind != OBJECT_LIST) {
        return unknown;
    }
    Object list = render_items(render, value);
    list.list->base.unsure = unknown;
    list.list->base.loose = true;
    return list;
}

// ---- The loop variable

static Object loop_attribute(Render *render, Object self, const Name *name) {
    const Loop *loop = self.native->data;
    Objects items = object_items(loop->list);
    int64_t index = loop->index;
    if (name_among(name, "first last")) {
        return object_bool(name_is(name, "first") ? loop->first : loop->last);
    }
    if (name_among(name, "depth depth0")) {
        return object_integer(loop->depth + name_is(name, "depth"));
    }
    bool from_start = name_among(name, "index index0 previtem");
    if (!from_start && !name_among(name, "length revindex revindex0 nextitem")) {
        return (Object){.missing = name};
    }
    if (name_is(name, "length")) {
        return render_length(render, loop->list);
    }
    if (object_unsure(loop->list).kind && !(from_start && loop->counted)) {
        return render_derive(render, name->text,
                             OPERANDS(loop->list, items.items[index], object_integer(index)),
                             name_among(name, "previtem nextitem") ? 0 : GIVES_NUMBER);
    }
    if (name_among(name, "previtem nextitem")) {
        index += from_start ? -1 : 1;
        return index >= 0 && index < items.count ? items.items[index] : (Object){.missing = name};
    }
    return object_integer(from_start ? index + name_is(name, "index")
                                     : items.count - index - name_is(name, "revindex0"));
}

static Object loop_cycle(Call *call) {
    const Loop *loop = call->self.native->data;
    Objects choices = call->rest.positional;
    if (!choices.count) {
        return render_fail(call->render, STOP_ERROR, "cycle needs something to cycle through");
    }
    return loop->counted ? choices.items[loop->index % choices.count]
                         : render_fail(call->render, STOP_UNSUPPORTED, "cycle over unknown items");
}

static Object loop_changed(Call *call) {
    Loop *loop = (Loop *)call->self.native->data;
    Object values = render_list(call->render, LIST_TUPLE);
    values.list->items = call->rest.positional;
    if (!loop->counted || call->render->trial) {
        return render_fail(call->render, STOP_UNSUPPORTED, "changed over unknown items");
    }
    bool changed = !render_equal(call->render, loop->changed, values);
    loop->changed = values;
    return object_bool(changed);
}

static void run_loop(Render *render, Loop *loop, Object iterable);

static Object loop_recurse(Render *render, Object self, const Arguments *arguments) {
    const Loop *loop = self.native->data;
    if (!(loop->term->flags & TERM_RECURSIVE) || arguments->positional.count != 1) {
        return render_fail(render, STOP_ERROR,
                           "only a recursive loop can be called, with one list");
    }
    if (loop->depth >= DEEPEST_CALL) {
        return render_fail(render, STOP_UNSUPPORTED, "a loop calls itself more than %d deep",
                           DEEPEST_CALL);
    }
    Loop *inner = NEW(render->arena, Loop);
    *inner = (Loop){loop->term, loop->outer, .depth = loop->depth + 1};
    size_t start = render->out.length;
    render->captures++;
    run_loop(render, inner, arguments->positional.items[0]);
    render->captures--;
    return render_take(render, start);
}

static const Builtin loop_methods[] = {
    {"cycle", "*", loop_cycle, TAKES_UNKNOWN},
    {"changed", "*", loop_changed, TAKES_UNKNOWN},
    {0},
};

static const Class loop_class = {"LoopContext", loop_methods, loop_attribute, loop_recurse, NULL};

// ---- Running

static Variables *bind_item(Render *render, Loop *loop, Object item) {
    if (!loop->variables || loop->variables->enclosed) {
        loop->variables = variables_within(render, loop->outer);
    }
    loop->variables->own.count = 0;
    loop->variables->born = render->epoch;
    assign(render, loop->variables, loop->term->first, item);
    return loop->variables;
}

static bool passes_filter(Render *render, Loop *loop, Object item) {
    const Term *filter = loop->term->first->next->next;
    return filter->kind == TERM_EMPTY ||
           render_truth(render, evaluate(render, bind_item(render, loop, item), filter));
}

static void run_body(Render *render, Loop *loop, Object item) {
    const Term *body = loop->term->first->next->next->next;
    Variables *variables = bind_item(render, loop, item);
    if (body->flags & NAMES_LOOP) {
        variables_set(render, variables, intern_string(render->worker, "loop"),
                      object_native(render->arena, &loop_class, loop, UNDEFINED));
    }
    if (render_spend(render, 1)) {
        execute(render, variables, body);
    }
    loop->completed |= !render->stop;
    render->stop = render->stop == STOP_CONTINUE ? STOP_NONE : render->stop;
}

// The text does not show which part of it repeats, or that the loop is left.
static void note_pass(Render *render, size_t start) {
    Hash hash = hash_pair(render->notes.symbol.hash, hash_number(render->stop));
    for (size_t at = start, end; at < render->out.length; at = end + 1) {
        for (end = at; end < render->out.length && !ascii_is_space(render->out.data[end]); end++) {
        }
        hash =
            end > at ? hash_pair(hash, hash_text((Text){render->out.data + at, end - at})) : hash;
    }
    render->notes.symbol.hash = hash;
}

// Returns whether the pass printed anything.
static bool run_pass(Render *render, Loop *loop, Iteration *iteration, Object item) {
    size_t start = render->out.length;
    iteration->decided = 0;
    render->iteration = iteration;
    if (passes_filter(render, loop, item)) {
        run_body(render, loop, item);
    }
    render->iteration = iteration->outer;
    iteration->decisions.count = iteration->decided;
    note_pass(render, start);
    // Leaving the loop early takes an item for which the decisions go this way, and there may be
    // none.
    Stop stop = render->stop;
    if (stop == STOP_BREAK || stop == STOP_RETURN || stop == STOP_RAISED) {
        Summary some = render->notes;
        some.symbol.traits &= ~(unsigned)SYMBOL_EACH;
        render->stop = STOP_NONE;
        render->stop =
            render_decide(render, render_symbol(render, some, GIVES_NUMBER)) ? stop : render->stop;
    }
    bool printed = render->out.length > start &&
                   text_trim((Text){render->out.data + start, render->out.length - start}).length;
    loop->first &= !printed;
    return printed;
}

// Sets up the next pass, whose decisions start at true. False if there is none.
static bool next_pass(Decisions *decisions) {
    while (decisions->count && !decisions->items[decisions->count - 1].taken) {
        decisions->count--;
    }
    if (decisions->count) {
        decisions->items[decisions->count - 1].taken = false;
    }
    return decisions->count > 0;
}

// Takes each way through the body once. Returns the decisions of the first pass that printed.
static Decisions run_passes(Render *render, Loop *loop, Iteration *iteration, Object item) {
    Decisions printing = {0};
    bool found = false;
    unsigned passes = 0;
    do {
        if (run_pass(render, loop, iteration, item) && !found) {
            found = true;
            EACH (const Decision, decision, iteration->decisions) {
                PUSH(render->arena, printing, *decision);
            }
        }
        if (++passes > MOST_PASSES) {
            render_fail(render, STOP_UNSUPPORTED,
                        "a loop over unknown items has too many branches");
        }
    } while (!render->stop && next_pass(&iteration->decisions));
    return printing;
}

static void run_many(Render *render, Loop *loop, Object item, bool ends_list) {
    const Term *body = loop->term->first->next->next->next;
    Iteration iteration = {
        .unsure = object_unsure(loop->list), .epoch = ++render->epoch, .outer = render->iteration};
    for (const Iteration *outer = iteration.outer; outer; outer = outer->outer) {
        if (object_equal(outer->unsure, iteration.unsure)) { // one symbol would be both items
            render_fail(render, STOP_UNSUPPORTED, "two loops pair the same unknown items");
            return;
        }
    }
    loop->counted = loop->last = false;
    Decisions printing = run_passes(render, loop, &iteration, item);
    // One more shows what stands between two items, and after the last.
    if (!render->stop && body->flags & NAMES_LOOP) {
        loop->first = false;
        loop->last = ends_list;
        iteration.decisions = printing;
        run_pass(render, loop, &iteration, item);
    }
}

static Object filtered_items(Render *render, Loop *loop, Object iterable) {
    if (loop->term->first->next->next->kind == TERM_EMPTY) {
        bool as_it_is = iterable.kind == OBJECT_LIST && iterable.list->kind != LIST_GENERATOR;
        return as_it_is ? iterable : render_items(render, iterable);
    }
    Object list = render_items(render, iterable);
    Objects *items = &list.list->items;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < items->count && !render->stop; i++) {
        Object item = items->items[i];
        if (may_repeat(list, item) || passes_filter(render, loop, item)) {
            items->items[kept++] = item;
        }
    }
    items->count = kept;
    return list;
}

// Which item is the first, or the last, may be any way through the body, and only some are taken.
static void note_unsure_loop(Render *render, const Loop *loop, Object unsure) {
    const Term *body = loop->term->first->next->next->next;
    render_note(render, unsure);
    if (body->flags & NAMES_FIRST && body->flags & NAMES_LAST) {
        Hash code = template_hash((Template){loop->outer->source, body});
        render->notes.symbol.hash = hash_pair(render->notes.symbol.hash, code);
    }
}

static void run_loop(Render *render, Loop *loop, Object iterable) {
    const Term *otherwise = loop->term->first->next->next->next->next;
    render->loops++;
    loop->list = filtered_items(render, loop, iterable);
    loop->counted = loop->first = true;
    Object unsure = object_unsure(loop->list);
    bool empty = otherwise && !render_truth(render, loop->list);
    if (unsure.kind && !empty) {
        note_unsure_loop(render, loop, unsure);
    }
    for (; !empty && !render->stop && loop->index < object_items(loop->list).count; loop->index++) {
        Objects items = object_items(loop->list);
        loop->last = loop->index + 1 == items.count;
        if (may_repeat(loop->list, items.items[loop->index])) {
            run_many(render, loop, items.items[loop->index], loop->last);
        } else {
            run_body(render, loop, items.items[loop->index]);
        }
        loop->first = false;
    }
    render->loops--;
    render->stop = render->stop == STOP_BREAK ? STOP_NONE : render->stop;
    if (otherwise && !loop->completed) {
        execute(render, variables_within(render, loop->outer), otherwise);
    }
}

void execute_loop(Render *render, Variables *variables, const Term *term) {
    Loop *loop = NEW(render->arena, Loop);
    *loop = (Loop){.term = term, .outer = variables};
    Object iterable = evaluate(render, variables, term->first->next);
    if (!render->stop) {
        run_loop(render, loop, iterable);
    }
}
