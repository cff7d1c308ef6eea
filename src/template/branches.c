// Conditions. Most that are unknown are decided. But a macro may ask about each of a hundred
// columns, and there cannot be a form for each combination. So there both arms are run as *trials*,
// and merged if they differ in no more than the host can put in one value.
#include "template/builtins.h"

typedef struct {
    const Container *container;
    Object *slot;
    Object before, after;
} Write;

struct Trial {
    uint32_t epoch; // at which it began
    VECTOR(Write) writes;
    Trial *outer;
};

bool render_may_change(Render *render, uint32_t born) {
    if (render->trial && born < render->trial->epoch && !render->stop) {
        render->stop = STOP_ABANDON;
    }
    return !render->stop;
}

static Write *find_write(const Trial *trial, const Object *slot) {
    EACH (Write, write, trial->writes) {
        if (write->slot == slot) {
            return write;
        }
    }
    return NULL;
}

void render_write(Render *render, const Container *container, Object *slot, Object value) {
    Trial *trial = render->trial;
    if (trial && container->born < trial->epoch && !find_write(trial, slot)) {
        PUSH(render->arena, trial->writes, (Write){container, slot, *slot, value});
    }
    *slot = value;
}

static void begin_trial(Render *render, Trial *trial) {
    *trial = (Trial){.epoch = ++render->epoch, .outer = render->trial};
    render->trial = trial;
    render->captures++;
}

// Takes back what it did. Returns whether it ran to its end.
static bool end_trial(Render *render, Trial *trial) {
    EACH (Write, write, trial->writes) {
        write->after = *write->slot;
        *write->slot = write->before;
    }
    render->trial = trial->outer;
    render->captures--;
    bool ended = !render->stop;
    render->stop = render->stop == STOP_UNSUPPORTED ? render->stop : STOP_NONE;
    return ended;
}

// Sets the `after` of each write of `then` to what either arm leaves there.
static bool merge_writes(Render *render, Object condition, Trial *then, const Trial *otherwise) {
    EACH (const Write, write, otherwise->writes) {
        if (!find_write(then, write->slot)) {
            PUSH(render->arena, then->writes,
                 (Write){write->container, write->slot, write->before, write->before});
        }
    }
    EACH (Write, write, then->writes) {
        const Write *other = find_write(otherwise, write->slot);
        Object value = other ? other->after : write->before;
        if (!object_equal(write->after, value)) {
            write->after = render->host->merge_values(render, condition, write->after, value);
            if (!write->after.kind) {
                return false;
            }
        }
    }
    return true;
}

static bool merge_arms(Render *render, Variables *variables, const Term *clause, Object condition) {
    Trial trials[2];
    Text texts[2];
    for (int arm = 0; arm < 2; arm++) {
        size_t start = render->out.length;
        begin_trial(render, &trials[arm]);
        execute_branches(render, variables, arm ? clause->next->next : clause->next);
        texts[arm] = object_text(render_take(render, start));
        if (!end_trial(render, &trials[arm])) {
            return false;
        }
    }
    Object text = text_equal(text_trim(texts[0]), text_trim(texts[1]))
                      ? object_string(texts[0])
                      : render->host->merge_texts(render, condition, texts[0], texts[1]);
    if (!text.kind || !merge_writes(render, condition, &trials[0], &trials[1])) {
        return false;
    }
    EACH (const Write, write, trials[0].writes) {
        render_write(render, write->container, write->slot, write->after);
    }
    print_at(render, clause, text);
    return true;
}

// One that stands outside any loop is asked once, and its forms tell more than a merge.
static bool may_merge(const Render *render, Object condition) {
    return render->loops && render->host->merge_texts && is_about_columns(condition);
}

void execute_branches(Render *render, Variables *variables, const Term *clause) {
    for (; clause && clause->kind != TERM_BLOCK; clause = clause->next->next) {
        Object condition = evaluate(render, variables, clause);
        if (render->stop ||
            (may_merge(render, condition) && merge_arms(render, variables, clause, condition))) {
            return;
        }
        if (render_truth(render, condition)) {
            clause = clause->next;
            break;
        }
    }
    if (clause) {
        execute(render, variables, clause);
    }
}

// Undefined unless it is a string, and nothing else comes of it.
static Object try_string(Render *render, Variables *variables, const Term *term) {
    Trial trial;
    begin_trial(render, &trial);
    Object value = evaluate(render, variables, term);
    return end_trial(render, &trial) && !trial.writes.count && value.kind == OBJECT_STRING
               ? value
               : UNDEFINED;
}

static bool is_null_word(const Term *term) {
    return term && term->kind == TERM_CONSTANT && text_is(object_text(term->constant), "null");
}

// With or without quotes.
static bool is_one_name(Text text) {
    bool quoted = text.length > 2 && strchr("\"`[", *text.data);
    Text inner = {text.data + quoted, text.length - 2 * (size_t)quoted};
    Text rest = inner;
    return quoted ? !memchr(inner.data, inner.data[inner.length], inner.length)
                  : inner.length && word_take(&rest).length == inner.length;
}

// A union of tables has `name if name in columns else 'null'`, which is one name either way.
Object evaluate_conditional(Render *render, Variables *variables, const Term *term) {
    const Term *then = term->first->next;
    Object condition = evaluate(render, variables, term->first);
    Object name = !render->stop && may_merge(render, condition) && is_null_word(then->next)
                      ? try_string(render, variables, then)
                      : UNDEFINED;
    if (name.kind && is_one_name(object_text(name))) {
        Summary summary = object_summary(condition);
        summary_add(&summary, name);
        summary.symbol.traits |= SYMBOL_WORD;
        return render_symbol(render, summary, GIVES_TEXT);
    }
    const Term *chosen = render_truth(render, condition) ? then : then->next;
    return chosen ? evaluate(render, variables, chosen) : UNDEFINED;
}

static bool is_condition(Object object) {
    return object.kind == OBJECT_BOOL ||
           (is_about_columns(object) && object_symbol(object).traits & SYMBOL_NUMBER);
}

Object evaluate_logic(Render *render, Variables *variables, const Term *term) {
    Object left = evaluate(render, variables, term->first);
    bool deferred = !render->stop && may_merge(render, left) && is_condition(left);
    if (term->kind == TERM_NOT) {
        return deferred ? render_derive(render, "not", OPERANDS(left), GIVES_NUMBER)
                        : object_bool(!render_truth(render, left));
    }
    bool is_or = term->kind == TERM_OR;
    if (deferred) {
        Trial trial;
        begin_trial(render, &trial);
        Object right = evaluate(render, variables, term->last);
        if (end_trial(render, &trial) && !trial.writes.count && is_condition(right)) {
            return right.kind != OBJECT_BOOL ? render_derive(render, is_or ? "or" : "and",
                                                             OPERANDS(left, right), GIVES_NUMBER)
                   : right.integer == is_or  ? right
                                             : left;
        }
    }
    return render_truth(render, left) == is_or ? left : evaluate(render, variables, term->last);
}
