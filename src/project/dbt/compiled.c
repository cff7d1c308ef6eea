// A manifest's compiled SQL has the last word where a template comes out otherwise here.
#include "project/dbt/draft.h"
#include "project/dbt/properties.h"

// Returns whether one of the symbols may have swallowed what a variable printed.
static bool note_printed(Draft *draft, const Form *form, const Captures *captures) {
    Hash printed = {0};
    bool wide = false;
    EACH (const Capture, capture, *captures) {
        wide |= capture->wide && !text_has_variable(capture->symbol);
        if (text_has_variable(capture->symbol) &&
            !context_has_input(draft->context, capture->symbol)) {
            printed.low += secret_digest(text_of(""), capture->value).low;
        }
    }
    for (uint32_t i = 0; form->paths.count && i < form->paths.items->count; i++) {
        const Decision *decision = &form->paths.items->items[i];
        printed.high = text_has_variable(object_text(decision->condition))
                           ? printed.high * 3 + 1 + decision->taken
                           : printed.high;
    }
    property_add_hash(draft->worker->arena, draft->node->model, PROPERTY_PRINTED,
                      hash_is_zero(printed) ? printed : hash_pair(printed, printed), EFFECT_ROWS);
    return wide;
}

static bool shows_environment(const Draft *draft, const Reach *reach) {
    bool shows = reach->reads_environment || draft->context->reads.environment ||
                 draft->node->hides_place || object_traits(draft->node->config) & SYMBOL_VARIABLE ||
                 text_holds_secret(draft->node->compiled);
    EACH (DbtNode *const, parent, draft->node->parents) {
        shows |= (*parent)->hides_place;
    }
    return shows;
}

// A form that is not at hand may read all of its parents, and keep rows by any column of its own.
static void distrust(Draft *draft, const Reach *reach) {
    Model *model = draft->node->model;
    Arena *arena = draft->worker->arena;
    draft_add_reach(draft, reach, "the macros and variables that it may read");
    property_add_hash(arena, model, "its template",
                      draft->node->template.term ? template_hash(draft->node->template)
                                                 : hash_text(span_text(model->at)),
                      EFFECT_ROWS);
    draft_read_parents(draft);
    nodes_named(draft->worker, draft->manifest, span_text(model->at), &draft->wholly_read);
    property_add(arena, model, "kept_by", text_of("*"), EFFECT_KEY);
}

static void add_compiled(Draft *draft, const Forms *forms) {
    DbtNode *node = draft->node;
    Model *model = node->model;
    Reads *reads = &draft->context->reads;
    Reach reach = reach_of(draft->context, node->template);
    if (shows_environment(draft, &reach)) {
        PUSH(draft->worker->arena, model->statements,
             (Statement){.role = STATEMENT_QUERY, .text = model->at});
        model_make_opaque(draft->worker->arena, model, SEVERITY_NOTE, "holds-environment",
                          model->at, "its compiled SQL holds values from the environment",
                          "compare the project's source rather than its manifest");
        property_add_hash(draft->worker->arena, model, "its compiled SQL",
                          secret_digest(text_of(""), node->compiled), EFFECT_ROWS);
    } else {
        draft_add_statement(draft, STATEMENT_QUERY, node->compiled, model->at, NULL);
    }
    bool by_run = reach.reads_run && model->storage == STORAGE_INCREMENTAL;
    if (forms->forms.count > 1 || by_run || reach.reads_warehouse || reads->asks ||
        reads->statements.count) {
        distrust(draft, &reach);
    }
    reads->statements.count = draft->statements_seen;
    reads->parents.count = 0;
    draft->context->seen = (Map){0};
}

// Whether the compiled SQL is what the next build would run too. Another manifest with the same SQL
// then had the same variables, as far as they matter.
static bool is_only_form(const Draft *draft, const Forms *forms) {
    bool only = draft->manifest->was_built && draft->manifest->knowledge == VARIABLES_UNKNOWN &&
                draft->node->compiled.data && draft->node->model->storage != STORAGE_INCREMENTAL;
    EACH (const Form, form, forms->forms) {
        EACH (const Decisions, path, form->paths) {
            EACH (const Decision, decision, *path) {
                only &=
                    !text_has_word(object_text(decision->condition), "target_name " FULL_REFRESH);
            }
        }
    }
    return only;
}

static size_t count_symbols(Text text) {
    size_t count = 0;
    Text before;
    Text written;
    for (Symbol symbol; symbol_take(&text, &before, &written, &symbol);) {
        count++;
    }
    return count;
}

static size_t count_symbols_of_name(Text sql, const DbtNode *node) {
    Text name = object_text(node->written);
    size_t each = count_symbols(name);
    size_t count = 0;
    for (const char *at; each && (at = memmem(sql.data, sql.length, name.data, name.length));) {
        count += each;
        sql = (Text){at + name.length, sql.length - (size_t)(at + name.length - sql.data)};
    }
    return count;
}

// A symbol fits any text, so where a variable may have chosen it, a match shows nothing. Those in
// the names of nodes are no such choice.
static bool has_free_symbol(const Draft *draft, const Form *form) {
    Text sql = object_text(form->value);
    size_t in_names = count_symbols_of_name(sql, draft->node);
    EACH (DbtNode *const, parent, draft->context->reads.parents) {
        in_names += *parent == draft->node ? 0 : count_symbols_of_name(sql, *parent);
    }
    return count_symbols(sql) != in_names;
}

bool compiled_overrules(Draft *draft, const Forms *forms) {
    const DbtNode *node = draft->node;
    Reads *reads = &draft->context->reads;
    bool failed = forms_failure(forms) || node->fault;
    const Form *shown = NULL;
    Captures captures = {0};
    for (uint32_t i = 0; node->compiled.data && !failed && !shown && i < forms->forms.count; i++) {
        shown = form_is_compiled(draft->context, &forms->forms.items[i], &captures)
                    ? &forms->forms.items[i]
                    : NULL;
    }
    // The warehouse may have given other answers then, and the source has no more than the
    // template.
    bool excused = failed ? draft->manifest->faces_source : reads->asks || reads->statements.count;
    if (node->compiled.data && !shown && !excused) {
        add_compiled(draft, forms);
        return true;
    }
    bool proved = shown && !note_printed(draft, shown, &captures) && !reads->statements.count &&
                  !reads->unproved && (forms->forms.count == 1 || node->confirmed) &&
                  ((node->confirmed && !node->shows_results) || !reads->variables.count ||
                   !has_free_symbol(draft, shown));
    if (!proved && reads->variables.count && is_only_form(draft, forms)) {
        Span sql = span_of(source_new(draft->worker->scratch, NULL, node->compiled));
        reads->untracked = true;
        Hash digest =
            tables_digest(draft->worker, &draft->manifest->tables, node->model->dialect, sql);
        const char *value =
            text_format(draft->worker->scratch, "%016llx %s",
                        (unsigned long long)secret_digest(
                            text_of(""), (Text){(const char *)&digest, sizeof digest})
                            .low,
                        reads->variables.items[0]->text);
        property_add(draft->worker->arena, node->model, PROPERTY_VARIABLES, text_of(value),
                     EFFECT_ROWS);
    } else if (!proved) {
        draft_doubt(draft, reads->variables);
    }
    return false;
}
