// Reasons that lie in what a model's template read: a macro, a variable, the environment.
#include "diff/reasoner.h"

static const Cause *find_cause(const Model *model, const Name *what) {
    EACH (const Cause *const, cause, model->causes) {
        if ((*cause)->what == what) {
            return *cause;
        }
    }
    return NULL;
}

static void explain_cause(Verdict *verdict, const Cause *before, const Cause *after) {
    Arena *arena = verdict->worker->scratch;
    const char *what = after->what->text;
    Span at = after->at.source ? span_first_difference(before->at, after->at)
                               : verdict->change->after->model->at;
    const char *was = before->value ? text_excerpt(arena, text_of(before->value), EXCERPT) : NULL;
    const char *is = after->value ? text_excerpt(arena, text_of(after->value), EXCERPT) : NULL;
    Reason *reason =
        was && is ? add_reason(verdict, NULL, at, "%s changed from `%s` to `%s`", what, was, is)
        : is      ? add_reason(verdict, NULL, at, "%s is now `%s`", what, is)
                  : add_reason(verdict, NULL, at, "%s changed", what);
    reason->before = before->at;
}

uint32_t explain_causes(Verdict *verdict) {
    const Model *before = verdict->change->before->model;
    const Model *after = verdict->change->after->model;
    uint32_t told = 0;
    EACH (const Cause *const, cause, after->causes) {
        const Cause *old = find_cause(before, (*cause)->what);
        if (old && !hash_equal(old->digest, (*cause)->digest) && told++ < MOST_INPUTS) {
            explain_cause(verdict, old, *cause);
        }
    }
    // Dispatch may pick a macro that no edited text names.
    for (uint32_t i = 0;
         !told && before->causes.count && text_equal(span_text(before->at), span_text(after->at)) &&
         i < after->causes.count;
         i++) {
        const Cause *cause = after->causes.items[i];
        if (cause->at.source && !find_cause(before, cause->what)) {
            add_reason(verdict, NULL, cause->at, "it now uses the %s", cause->what->text);
            told++;
        }
    }
    return told;
}
