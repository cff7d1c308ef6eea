#include "template/forms.h"

// The end of one run. They come in the order of a walk of the tree of decisions.
typedef struct {
    Form form;
    Decisions decisions;
    Hash hash;
} Leaf;

struct Leaves {
    Leaf *items;
    uint32_t count, capacity;
};

typedef struct {
    Render *render;
    Forms forms;
    Hashes hashes; // of each form
    Decisions path;
} Gathering;

// The first of the leaves that takes the decision at `depth`.
static uint32_t split(Leaves leaves, uint32_t depth) {
    uint32_t at = 0;
    while (at < leaves.count && !leaves.items[at].decisions.items[depth].taken) {
        at++;
    }
    return at;
}

static Leaves side_of(Leaves leaves, uint32_t depth, bool taken) {
    uint32_t at = split(leaves, depth);
    return taken ? (Leaves){leaves.items + at, leaves.count - at, 0}
                 : (Leaves){leaves.items, at, 0};
}

static Hash tree_hash(Leaves leaves, uint32_t depth) {
    if (leaves.count == 1) {
        return leaves.items[0].hash;
    }
    Hash parts[] = {tree_hash(side_of(leaves, depth, false), depth + 1),
                    tree_hash(side_of(leaves, depth, true), depth + 1),
                    hash_text(object_text(leaves.items[0].decisions.items[depth].condition))};
    return hash_equal(parts[0], parts[1]) ? parts[0] : hash_list(parts, COUNT_OF(parts));
}

static void gather_leaf(Gathering *gathering, const Leaf *leaf) {
    Arena *arena = gathering->render->arena;
    uint32_t index = 0;
    while (index < gathering->hashes.count &&
           !hash_equal(gathering->hashes.items[index], leaf->hash)) {
        index++;
    }
    if (index == gathering->hashes.count) {
        PUSH(arena, gathering->hashes, leaf->hash);
        PUSH(arena, gathering->forms.forms, leaf->form);
        summary_add(&gathering->forms.summary, leaf->form.value);
    }
    Form *form = &gathering->forms.forms.items[index];
    Decisions path = {0};
    EACH (const Decision, decision, gathering->path) {
        PUSH(arena, path, *decision);
        Hash parts[] = {form->when, hash_text(object_text(decision->condition)),
                        (Hash){decision->taken, path.count}};
        form->when = hash_list(parts, COUNT_OF(parts));
    }
    PUSH(arena, form->paths, path);
}

static void gather(Gathering *gathering, Leaves leaves, uint32_t depth) {
    if (leaves.count == 1) {
        gather_leaf(gathering, leaves.items);
        return;
    }
    Leaves sides[] = {side_of(leaves, depth, false), side_of(leaves, depth, true)};
    if (hash_equal(tree_hash(sides[0], depth + 1), tree_hash(sides[1], depth + 1))) {
        gather(gathering, sides[0], depth + 1);
        return;
    }
    Object condition = leaves.items[0].decisions.items[depth].condition;
    summary_add(&gathering->forms.summary, condition);
    for (int taken = 0; taken < 2; taken++) {
        PUSH(gathering->render->arena, gathering->path,
             (Decision){condition, taken, leaves.items[0].decisions.items[depth].at});
        gather(gathering, sides[taken], depth + 1);
        gathering->path.count--;
    }
}

static Forms forms_of(Render *render, Leaves leaves) {
    Gathering gathering = {.render = render};
    EACH (Leaf, leaf, leaves) {
        const Form *form = &leaf->form;
        leaf->hash = hash_pair(form->stop ? hash_number(form->stop) : object_hash(form->value),
                               form->notes.symbol.hash);
    }
    gather(&gathering, leaves, 0);
    gathering.forms.summary.symbol.hash = tree_hash(leaves, 0);
    gathering.forms.leaves = arena_copy(render->arena, &leaves, sizeof leaves);
    return gathering.forms;
}

static Leaf run_once(Render *render, FormRun *run, const void *context) {
    render->stop = STOP_NONE;
    render->fault = NULL;
    render->decided = render->equations.count = render->minimums.count = 0;
    render->notes = (Summary){0};
    render->segments = (Segments){0};
    render->out.length = 0;
    uint32_t given = render->decisions.count;
    Object value = run(render, context);
    if (render->decided < given && render->stop != STOP_UNSUPPORTED) { // the runs form no tree
        render->stop = STOP_NONE;
        render_fail(render, STOP_UNSUPPORTED, "the template does not take the same course twice");
    }
    if (render->stop && render->stop < STOP_RAISED) {
        render->stop = STOP_NONE;
        render_fail(render, STOP_ERROR, "there is no macro or loop here to leave");
    }
    render->decisions.count = render->decided;
    Leaf leaf = {.form = {.stop = render->stop, .fault = render->fault}};
    if (!render->stop) {
        leaf.form = (Form){.value = value, .notes = render->notes, .segments = render->segments};
    }
    EACH (const Decision, decision, render->decisions) {
        PUSH(render->arena, leaf.decisions, *decision);
    }
    return leaf;
}

// Sets up the next way. False if there is none.
static bool backtrack(Decisions *decisions) {
    while (decisions->count && decisions->items[decisions->count - 1].taken) {
        decisions->count--;
    }
    if (decisions->count) {
        decisions->items[decisions->count - 1].taken = true;
    }
    return decisions->count > 0;
}

static Forms unsupported(Render *render) {
    Leaves only = {0};
    PUSH(render->arena, only, (Leaf){.form = {.stop = STOP_UNSUPPORTED, .fault = render->fault}});
    return forms_of(render, only);
}

static Forms too_many(Render *render, const Leaf *leaf) {
    Symbol last = {0};
    symbol_find(object_text(leaf->decisions.items[leaf->decisions.count - 1].condition), &last);
    render->stop = STOP_NONE;
    render_fail(render, STOP_UNSUPPORTED,
                "the template turns on too many things that are not known, such as %.*s",
                TEXT_ARGS(last.label));
    Forms forms = unsupported(render);
    forms.too_many = true;
    return forms;
}

Forms forms_explore(Render *render, FormRun *run, const void *context) {
    Leaves leaves = {0};
    render->decisions = (Decisions){0};
    do {
        Leaf leaf = run_once(render, run, context);
        if (leaf.form.stop == STOP_UNSUPPORTED) {
            return unsupported(render);
        }
        if (leaves.count + leaf.decisions.count > MOST_RUNS && leaf.decisions.count) {
            return too_many(render, &leaf);
        }
        PUSH(render->arena, leaves, leaf);
    } while (backtrack(&render->decisions));
    Forms forms = forms_of(render, leaves);
    render->stop = STOP_NONE;
    return forms.forms.count > MOST_FORMS ? too_many(render, leaves.items) : forms;
}

const Form *forms_failure(const Forms *forms) {
    bool succeeds = false;
    EACH (const Form, form, forms->forms) {
        if (form->stop > STOP_RAISED) {
            return form;
        }
        succeeds |= !form->stop;
    }
    return succeeds ? NULL : forms->forms.items;
}

Object forms_value(Render *render, const Forms *forms, const char *label, unsigned gives) {
    if (forms_failure(forms)) {
        return UNDEFINED;
    }
    const Form *only = NULL;
    uint32_t count = 0;
    EACH (const Form, form, forms->forms) {
        only = form->stop ? only : form;
        count += !form->stop;
    }
    if (count == 1 && !only->notes.visits) {
        return only->value;
    }
    Summary summary = forms->summary;
    summary.symbol.label = text_of(label);
    return render_symbol(render, summary, gives);
}

Forms forms_project(Render *render, const Forms *forms, FormPart *part, const void *context) {
    Leaves leaves = {0};
    EACH (const Leaf, leaf, *forms->leaves) {
        Leaf own = *leaf;
        own.form.value = own.form.stop ? UNDEFINED : part(own.form.value, context);
        own.form.notes = object_has_unknown(own.form.value) ? own.form.notes : (Summary){0};
        PUSH(render->arena, leaves, own);
    }
    return forms_of(render, leaves);
}
