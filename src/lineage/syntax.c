#include "lineage/syntax.h"

#include "lineage/unit.h"

// A tree depends on nothing but the dialect, the text and where that starts.
static const Node *syntax_in(const Side *side, Arena *arena, const Model *model,
                             const Dialect *dialect, Span text) {
    const Model *own = side ? project_find_id(side->project, model->id) : NULL;
    if (!own || side->units[own->index]->model->dialect != dialect) {
        return NULL;
    }
    EACH (const Parsed, statement, side->units[own->index]->statements) {
        if (statement->role != STATEMENT_VARIABLE && statement->text.start == text.start &&
            text_equal(span_text(statement->text), span_text(text))) {
            return statement->packed.bytes ? tree_unpack(arena, statement->packed)
                                           : statement->tree;
        }
    }
    return NULL;
}

const Node *side_syntax(const Side *side, Arena *arena, const Model *model, const Dialect *dialect,
                        Span text) {
    const Node *tree = syntax_in(side, arena, model, dialect, text);
    return tree || !side ? tree : syntax_in(side->other, arena, model, dialect, text);
}
