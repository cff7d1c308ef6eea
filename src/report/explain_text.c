// A trail as trees. Each node is unfolded once, so the text grows with the graph, not its paths.
#include "report/printer.h"

enum {
    // A deeper branch is continued as a tree of its own, which also bounds the recursion.
    DEEPEST = 16,
    EXCERPT_LENGTH = 60,
    MOST_NAMED = 40,
};

typedef enum {
    MARK_NEW,
    MARK_POSTPONED,
    MARK_UNFOLDED,
} Mark;

typedef struct {
    Printer printer;
    Worker *worker;
    const Trail *trail;
    uint8_t *marks; // by TrailNode.index
    VECTOR(const TrailNode *) postponed;
    bool more_below[DEEPEST]; // whether the branch at each level has later siblings
} Tree;

static const char *place_name(Arena *arena, Place place) {
    if (!place.column) {
        return text_format(arena, "rows of %s", place.model->name->text);
    }
    return text_format(arena, "%s.%s%s%s", place.model->name->text, place.column->text,
                       place.field ? "." : "", place.field ? place.field->text : "");
}

static bool holds_data(const Resolved *model) {
    return resolved_is_source(model) || model->model->language == LANGUAGE_SEED;
}

// The outermost expression that computes the column, if it is not just passed along.
static const Step *last_step(Place place) {
    const Output *output = place.output;
    for (uint32_t i = output && output->key ? output->steps.count : 0; i > 0; i--) {
        if (strcmp(output->steps.items[i - 1]->what, "expression") == 0) {
            return output->steps.items[i - 1];
        }
    }
    return NULL;
}

static void write_details(Tree *tree, const TrailNode *node, Span at) {
    Printer *printer = &tree->printer;
    const Resolved *model = node->place.model;
    const Step *step = last_step(node->place);
    const Name *type = place_type(tree->worker, node->place);
    if (type) {
        print_format(printer, INK_DIM, "  %s", type->text);
    }
    if (model->status != STATUS_RESOLVED) {
        print_format(printer, INK_YELLOW, "  %s", status_name(model->status));
    } else if (holds_data(model)) {
        print_text(printer, INK_GREEN, text_of(resolved_is_source(model) ? "  source" : "  seed"));
    } else if (step && step->at.source && !tree->trail->downstream) {
        print_format(printer, INK_PLAIN, "  = %s",
                     text_excerpt(tree->worker->arena, span_text(step->at), EXCERPT_LENGTH));
        at = step->at;
    }
    print_place(printer, at);
    print_text(printer, INK_DIM, text_of(node->cut && !holds_data(model) ? "  ..." : ""));
}

// Links to one node stand on one line. Returns the first link after them.
static const TrailLink *write_roles(Printer *printer, const TrailLink *link, const TrailLink *end) {
    const TrailLink *first = link;
    for (; link < end && link->node == first->node; link++) {
        if (link->role != ROLE_ROWS) {
            print_format(printer, INK_CYAN, "%s%s", link == first ? "  " : ", ",
                         link->role == ROLE_POSSIBLE ? "may be read" : role_name(link->role));
        }
    }
    return link;
}

static void write_branches(Tree *tree, const TrailNode *parent, uint32_t level) {
    Printer *printer = &tree->printer;
    tree->marks[parent->index] = MARK_UNFOLDED;
    if (!parent->links.count) {
        return;
    }
    const TrailLink *end = parent->links.items + parent->links.count;
    for (const TrailLink *link = parent->links.items; link < end;) {
        const TrailNode *node = link->node;
        const TrailLink *after = link;
        while (after < end && after->node == node) {
            after++;
        }
        tree->more_below[level] = after < end;
        for (uint32_t i = 0; i < level; i++) {
            print_text(printer, INK_DIM, text_of(tree->more_below[i] ? "│  " : "   "));
        }
        print_text(printer, INK_DIM, text_of(after < end ? "├─ " : "└─ "));
        print_text(printer, INK_PLAIN, text_of(place_name(tree->worker->arena, node->place)));
        Span at = tree->trail->downstream ? link->at : (Span){0};
        link = write_roles(printer, link, end);

        uint8_t *mark = &tree->marks[node->index];
        if (node->links.count && *mark == MARK_NEW && level + 1 == DEEPEST) {
            *mark = MARK_POSTPONED;
            PUSH(tree->worker->arena, tree->postponed, node);
        }
        if (node->links.count && *mark != MARK_NEW) {
            print_line(printer, INK_DIM, "  (see %s)", *mark == MARK_UNFOLDED ? "above" : "below");
            continue;
        }
        write_details(tree, node, at);
        print_end(printer);
        write_branches(tree, node, level + 1);
    }
}

static void write_tree(Tree *tree, const TrailNode *root) {
    Place place = root->place;
    print_text(&tree->printer, INK_BOLD, text_of(place_name(tree->worker->arena, place)));
    write_details(tree, root, place.output ? place.output->at : (Span){0});
    print_end(&tree->printer);
    write_branches(tree, root, 0);
}

static int compare_names(const void *left, const void *right) {
    return strcmp((*(const Name *const *)left)->text, (*(const Name *const *)right)->text);
}

static void write_list(Printer *printer, const char *title, NameList names) {
    SORT(names, compare_names);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < names.count; i++) {
        if (!kept || names.items[kept - 1] != names.items[i]) {
            names.items[kept++] = names.items[i];
        }
    }
    names.count = kept;
    if (kept) {
        print_format(printer, INK_BOLD, "%s (%u): ", title, kept);
        print_names(printer, INK_PLAIN, names, MOST_NAMED);
    }
}

static void write_reach(Tree *tree) {
    Arena *arena = tree->worker->arena;
    NameList models = {0};
    NameList row_sets = {0};
    EACH (TrailNode *const, node, tree->trail->nodes) {
        const Resolved *model = (*node)->place.model;
        if (model != tree->trail->target.model) {
            PUSH(arena, models, model->name);
            if (!(*node)->place.column) {
                PUSH(arena, row_sets, model->name);
            }
        }
    }
    print_end(&tree->printer);
    if (!models.count) {
        print_line(&tree->printer, INK_BOLD, "No other model reads it.");
    }
    write_list(&tree->printer, "Feeds", models);
    write_list(&tree->printer, "Decides the rows of", row_sets);
}

// The source columns that the value is computed from, as against those that only pick rows.
static void write_origins(Tree *tree) {
    Arena *arena = tree->worker->arena;
    const Trail *trail = tree->trail;
    bool *valued = NEW_ARRAY(arena, bool, trail->nodes.count);
    VECTOR(const TrailNode *) queue = {0};
    for (uint32_t i = 0; i + 1 < trail->root_count; i++) {
        valued[i] = true;
        PUSH(arena, queue, trail->nodes.items[i]);
    }
    for (uint32_t i = 0; i < queue.count; i++) {
        EACH (const TrailLink, link, queue.items[i]->links) {
            if (link->role <= ROLE_CONDITIONAL && !valued[link->node->index]) {
                valued[link->node->index] = true;
                PUSH(arena, queue, link->node);
            }
        }
    }
    NameList values = {0};
    NameList keys = {0};
    EACH (TrailNode *const, node, trail->nodes) {
        Place place = (*node)->place;
        if (place.column && holds_data(place.model) && (*node)->hops) {
            NameList *list = valued[(*node)->index] ? &values : &keys;
            PUSH(arena, *list, intern_string(tree->worker, place_name(arena, place)));
        }
    }
    if (values.count || keys.count) {
        print_end(&tree->printer);
    }
    write_list(&tree->printer, "Values from", values);
    write_list(&tree->printer, "Rows and order from", keys);
}

void report_explain_text(const Report *report, Buffer *out) {
    if (report->tree) {
        buffer_add_string(out, report->tree);
        return;
    }
    const Trail *trail = report->trail;
    Tree tree = {.printer = printer_for(report, out), .worker = report->worker, .trail = trail};
    tree.marks = NEW_ARRAY(report->worker->arena, uint8_t, trail->nodes.count);
    memset(tree.marks, MARK_POSTPONED, trail->root_count);
    for (uint32_t i = 0; i < trail->root_count; i++) {
        if (i && (trail->nodes.items[i - 1]->links.count || trail->nodes.items[i]->links.count)) {
            print_end(&tree.printer);
        }
        write_tree(&tree, trail->nodes.items[i]);
        for (uint32_t next = 0; next < tree.postponed.count; next++) {
            print_end(&tree.printer);
            write_tree(&tree, tree.postponed.items[next]);
        }
        tree.postponed.count = 0;
    }
    (trail->downstream ? write_reach : write_origins)(&tree);
}
