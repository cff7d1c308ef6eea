// dbt allows only literals in a Python model's dbt.ref, dbt.source and dbt.config, and those read
// the same in Jinja.
#include "project/dbt/parse.h"
#include "template/python/tokens.h"

static void add_token(Buffer *out, const PythonToken *token) {
    if (token->kind == PYTHON_STRING && token->text.length > token->value.length + strlen("r''")) {
        json_add_string(out, token->value); // Jinja has no triple quotes
    } else {
        buffer_add(out, token->text);
    }
}

Template python_calls(Context *context, DbtNode *node) {
    PythonTokens tokens = python_read(context->render.arena, node->model->at);
    Buffer calls = {0};
    for (uint32_t at = 0; at + 3 < tokens.count; at++) {
        if (python_is(tokens, at, "dbt") && python_is(tokens, at + 1, ".") &&
            word_is_among(tokens.items[at + 2].text, "ref source config") &&
            python_is(tokens, at + 3, "(")) {
            buffer_add_string(&calls, "{% do ");
            uint32_t close = python_closer(tokens, at + 3);
            for (uint32_t i = at + 2; i <= close && i < tokens.count; i++) {
                add_token(&calls, &tokens.items[i]);
            }
            buffer_add_string(&calls, " %}");
            at = close;
        }
    }
    Diagnostics errors = {0};
    Arena *arena = context->render.arena;
    Source *source = source_new(arena, NULL, buffer_finish(&calls, arena));
    Template template = template_parse(context->render.worker, arena, span_of(source), &errors);
    node->model->reads_anything = !template.term;
    return template;
}
