// dbt allows only literals in a Python model's dbt.ref, dbt.source and dbt.config, and those read
// the same in Jinja.
#include "project/dbt/parse.h"

// Adds the arguments that start at `at`, without comments. Returns where they end.
static const char *add_arguments(Buffer *out, const char *at, const char *end) {
    char quote = 0;
    for (int depth = 0; at < end; at++) {
        if (*at == '#' && !quote) {
            at += strcspn(at, "\n") - 1;
            continue;
        }
        buffer_add_char(out, *at);
        if (quote && *at == '\\' && at + 1 < end) {
            buffer_add_char(out, *++at);
        } else if (quote || *at == '"' || *at == '\'') {
            quote = (char)(!quote ? *at : quote == *at ? 0 : quote);
        } else if ((depth += (*at == '(') - (*at == ')')) == 0) {
            break;
        }
    }
    return at < end ? at : end;
}

Template python_calls(Context *context, DbtNode *node) {
    Text rest = span_text(node->model->at);
    const char *end = rest.data + rest.length;
    Buffer calls = {0};
    Text previous = {0};
    for (Text word; (word = word_take(&rest)).length; previous = word) {
        Text after = text_trim(rest);
        const char *line = memrchr(node->model->at.source->text.data, '\n',
                                   (size_t)(word.data - node->model->at.source->text.data));
        bool commented =
            line && text_starts_with(text_trim((Text){line, (size_t)(word.data - line)}), "#");
        if (text_is(previous, "dbt") && word_is_among(word, "ref source config") &&
            text_starts_with(after, "(") && !commented) {
            buffer_format(&calls, "{%% do %.*s", TEXT_ARGS(word));
            const char *close = add_arguments(&calls, after.data, end);
            buffer_add_string(&calls, " %}");
            rest = (Text){close, (size_t)(end - close)};
        }
    }
    Diagnostics errors = {0};
    Arena *arena = context->render.arena;
    Source *source = source_new(arena, NULL, buffer_finish(&calls, arena));
    Template template = template_parse(context->render.worker, arena, span_of(source), &errors);
    node->model->reads_anything = !template.term;
    return template;
}
