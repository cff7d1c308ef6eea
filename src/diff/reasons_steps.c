// Reasons that quote the model's own SQL.
#include "diff/reasoner.h"
#include "sql/scan.h"

static uint64_t step_key(const Step *step, Hash hash) {
    return hash_pair(hash, hash_text(text_of(step->what))).low | 1;
}

static uint64_t text_key(Reasoner *reasoner, Known *known, const Step *step) {
    void **slot = map_slot(reasoner->arena, &known->text_of_step, map_key(step));
    if (!*slot) {
        uint64_t key = step_key(step, sql_scan_hash(known->dialect, step->at));
        *slot = arena_copy(reasoner->arena, &key, sizeof key);
    }
    return *(uint64_t *)*slot;
}

static void learn_steps(Reasoner *reasoner, Known *known, const Output *output) {
    EACH (const Step *, step, output->steps) {
        *map_slot(reasoner->arena, &known->hashes, step_key(*step, (*step)->hash)) = known;
        *map_slot(reasoner->arena, &known->texts, text_key(reasoner, known, *step)) = known;
    }
}

void learn_side(Reasoner *reasoner, Known *known, const Resolved *resolved) {
    known->dialect = resolved->dialect;
    learn_steps(reasoner, known, &resolved->rows);
    EACH (const Output, output, resolved->columns) {
        learn_steps(reasoner, known, output);
    }
}

// The innermost step of the output that the other side has neither in meaning nor in words.
static const Step *first_novel(Reasoner *reasoner, const Output *output, Known *own,
                               const Known *other, const char *what) {
    for (uint32_t i = 0; output && i < output->steps.count; i++) {
        const Step *step = output->steps.items[i];
        if ((!what || !strcmp(what, step->what)) &&
            !map_get(&other->hashes, step_key(step, step->hash)) &&
            !map_get(&other->texts, text_key(reasoner, own, step))) {
            return step;
        }
    }
    return NULL;
}

static const char *excerpt(const Reasoner *reasoner, Span span) {
    return text_excerpt(reasoner->arena, span_text(span), EXCERPT);
}

// The item of a select list without its `AS name`, as a step is quoted.
static Span without_alias(const Dialect *dialect, Span item) {
    Span rest = item;
    Lexeme last[3] = {0};
    for (Lexeme next; (next = sql_scan(dialect, &rest)).kind != LEXEME_END;) {
        memmove(last, last + 1, 2 * sizeof *last);
        last[2] = next;
    }
    item.end =
        last[0].end && text_is(lexeme_text(item.source, last[1]), "as") ? last[0].end : item.end;
    return item;
}

// Two long texts are shown from shortly before where they part.
static void excerpts(const Reasoner *reasoner, Span before, Span after, const char **was,
                     const char **is) {
    const char *old_text =
        text_excerpt(reasoner->arena, span_text(before), before.end - before.start);
    const char *new_text = text_excerpt(reasoner->arena, span_text(after), after.end - after.start);
    size_t same = 0;
    while (old_text[same] && old_text[same] == new_text[same]) {
        same++;
    }
    size_t from = same > EXCERPT - 20 ? same - 20 : 0;
    while (from && old_text[from - 1] != ' ' && from + 40 > same) {
        from--;
    }
    while (from && (old_text[from] & 0xC0) == 0x80) {
        from--;
    }
    *was = text_format(reasoner->arena, "%s%s", from ? "..." : "",
                       text_excerpt(reasoner->arena, text_of(old_text + from), EXCERPT));
    *is = text_format(reasoner->arena, "%s%s", from ? "..." : "",
                      text_excerpt(reasoner->arena, text_of(new_text + from), EXCERPT));
}

// The last step of the old column, if the new one lacks it, though another column may still have
// it.
static const Step *replaced_step(const Output *before, const Output *after, const char *what) {
    const Step *last = before->steps.count ? before->steps.items[before->steps.count - 1] : NULL;
    EACH (const Step *const, step, after->steps) {
        last = last && hash_equal((*step)->hash, last->hash) ? NULL : last;
    }
    return last && !strcmp(last->what, what) ? last : NULL;
}

bool explain_steps(Reasoner *reasoner, const Name *subject, const Output *before,
                   const Output *after) {
    Verdict *verdict = reasoner->verdict;
    const Step *is = first_novel(reasoner, after, &reasoner->after, &reasoner->before, NULL);
    const Step *was =
        first_novel(reasoner, before, &reasoner->before, &reasoner->after, is ? is->what : NULL);
    if (!was && is && subject && before) {
        was = replaced_step(before, after, is->what);
    }
    // A column that only passes a value on has no step, but is still worth quoting.
    bool of_value = subject && before && (!is || !strcmp(is->what, "expression")) &&
                    (!was || !strcmp(was->what, "expression"));
    Span old_at = was ? was->at
                  : of_value && !before->steps.count
                      ? without_alias(reasoner->before.dialect, before->at)
                      : (Span){0};
    Span new_at = is ? is->at
                  : of_value && !after->steps.count
                      ? without_alias(reasoner->after.dialect, after->at)
                      : (Span){0};
    if (!is && !was) {
        return false;
    }
    // A star says nothing of the column that it passes on.
    old_at = text_ends_with(span_text(old_at), "*") && !was ? (Span){0} : old_at;
    new_at = text_ends_with(span_text(new_at), "*") && !is ? (Span){0} : new_at;
    // A step in a CTE is only a part of the column's definition.
    of_value = of_value && (!is || is == after->steps.items[after->steps.count - 1]);
    const char *what = is ? is->what : was->what;
    const char *lead = of_value ? subject->text
                       : subject
                           ? text_format(reasoner->arena, "for %s, the %s", subject->text, what)
                           : text_format(reasoner->arena, "the %s", what);
    Reason *reason = NULL;
    if (old_at.source && new_at.source) {
        const char *old_text = NULL;
        const char *new_text = NULL;
        excerpts(reasoner, old_at, new_at, &old_text, &new_text);
        if (!strcmp(old_text, new_text)) { // they differ within a symbol, which the template shows
            excerpts(reasoner, span_origin(old_at), span_origin(new_at), &old_text, &new_text);
        }
        new_at.start = text_starts_with(text_of(new_text), "...")
                           ? span_first_difference(old_at, new_at).start
                           : new_at.start;
        reason = add_reason(verdict, subject, new_at,
                            !*old_text || !*new_text
                                ? "%s follows from a value of its template, which changed"
                            : strcmp(old_text, new_text) ? "%s changed from `%s` to `%s`"
                                                         : "%s changed within `%s`",
                            lead, old_text, new_text);
    } else if (is) {
        reason = add_reason(verdict, subject, new_at,
                            of_value ? "%s now goes through `%s`" : "%s `%s` is new", lead,
                            excerpt(reasoner, new_at));
    } else {
        reason = add_reason(verdict, subject, after->at,
                            of_value ? "%s no longer goes through `%s`" : "%s `%s` is gone", lead,
                            excerpt(reasoner, old_at));
    }
    reason->before = old_at;
    return true;
}
