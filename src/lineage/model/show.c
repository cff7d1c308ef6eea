// A model's tree as text, for `explain --tree`.
#include "lineage/model/model.h"
#include "lineage/rules/rules.h"

const char *unit_show_tree(Worker *worker, const Unit *unit) {
    Arena arena = {0};
    Buffer out = {0};
    Tree tree = tree_for(worker, &arena, unit);
    Binder binder = binder_for(&tree, unit);
    const Query *query = bind_model(&binder);
    query_print(&tree, query, &out);

    Rewriter rewriter = {.tree = &tree, .level = LEVEL_REORDERING};
    const Query *normal =
        binder.verbatim || tree.draws ? query : query_normal_form(&rewriter, query);
    const Name *used = tree.exhausted ? NULL : rules_used(&rewriter, &(Rewriter){0});
    if (used) {
        buffer_format(&out, "\nAfter %s:\n", used->text);
        query_print(&tree, normal, &out);
    }
    const char *text = text_copy(worker->arena, buffer_text(&out));
    buffer_free(&out);
    arena_free(&arena);
    return text;
}
