// What the readers of a model's parts ask of its draft, and add to it.
#include "project/sqlmesh/draft.h"

void draft_add_property(Draft *draft, const char *key, Text value, Effect effect, Span at) {
    model_add_property(draft->scope.worker->arena, draft->model, key, value, effect, at);
}

void draft_make_opaque(Draft *draft, Diagnostic why) {
    model_make_opaque(draft->scope.worker->arena, draft->model, why.severity, why.code, why.span,
                      why.message, why.hint);
}

Text header_value_text(const Draft *draft, Pieces value) {
    const MacroScope *scope = &draft->scope;
    return value.count == 1 ? piece_value(scope->arena, scope->dialect, value.items)
                            : pieces_normal_form(scope->arena, scope->dialect, value);
}

Text header_text(const Draft *draft, const char *key) {
    const Pair *pair = pairs_find(draft->header, key);
    return pair && pair->value.count ? header_value_text(draft, pair->value) : (Text){0};
}
