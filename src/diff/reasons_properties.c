// Reasons that lie in a model's properties rather than in its query.
#include "diff/stages.h"
#include "project/dbt/properties.h"

enum {
    LONGEST_VALUE = 60,
};

static bool is_within(const Property *property, Effect least, Effect most) {
    Effect effect = property->effect == EFFECT_CHECK ? EFFECT_METADATA : property->effect;
    return effect >= least && effect <= most && strcmp(property->key, PROPERTY_VARIABLES) != 0;
}

// The property of `model` that has this one's key and, if `equal`, its value.
static const Property *find_like(const Model *model, const Property *wanted, bool equal) {
    EACH (const Property, property, model->properties) {
        if (!strcmp(property->key, wanted->key) &&
            (!equal || text_equal(span_text(property->value), span_text(wanted->value)))) {
            return property;
        }
    }
    return NULL;
}

// Code and digests are too long or too cryptic to quote.
static const char *quoted_value(Arena *arena, const Property *property) {
    Text value = span_text(property->value);
    bool readable = value.length && value.length <= LONGEST_VALUE;
    size_t hex = 0;
    for (size_t i = 0; readable && i < value.length; i++) {
        hex = strchr("0123456789abcdef", value.data[i]) ? hex + 1 : 0;
        readable = hex < 16;
    }
    return readable ? text_excerpt(arena, value, LONGEST_VALUE) : NULL;
}

static void explain_changed(Verdict *verdict, const Property *before, const Property *after) {
    Arena *arena = verdict->worker->scratch;
    const char *was = before ? quoted_value(arena, before) : NULL;
    const char *is = quoted_value(arena, after);
    Span at = after->at.source ? after->at : verdict->change->after->model->at;
    Reason *reason = was && is ? add_reason(verdict, NULL, at, "%s changed from `%s` to `%s`",
                                            after->key, was, is)
                     : before  ? add_reason(verdict, NULL, at, "%s changed", after->key)
                     : is      ? add_reason(verdict, NULL, at, "%s is now `%s`", after->key, is)
                               : add_reason(verdict, NULL, at, "%s is new", after->key);
    reason->before = before ? before->at : (Span){0};
}

// A manifest's doubt is no change to the project, so it is not told as one.
static void explain_doubt(Verdict *verdict) {
    const ModelChange *change = verdict->change;
    Text was = property_text(change->before->model, PROPERTY_VARIABLES);
    Text is = property_text(change->after->model, PROPERTY_VARIABLES);
    const char *name = text_equal(was, is) ? NULL : strchr(was.length ? was.data : is.data, ' ');
    if (name) {
        add_reason(verdict, NULL, change->after->model->at,
                   "it reads the variable%s, whose value the manifest does not show", name);
    }
}

uint32_t explain_properties(Verdict *verdict, Effect least, Effect most) {
    const Model *before = verdict->change->before->model;
    const Model *after = verdict->change->after->model;
    uint32_t start = verdict->change->reasons.count;
    if (least <= EFFECT_ROWS && most >= EFFECT_ROWS) {
        explain_doubt(verdict);
    }
    EACH (const Property, property, after->properties) {
        if (is_within(property, least, most) && !find_like(before, property, true) &&
            verdict->change->reasons.count < start + 8) {
            const Property *old = find_like(before, property, false);
            explain_changed(verdict, old && !find_like(after, old, true) ? old : NULL, property);
        }
    }
    EACH (const Property, property, before->properties) {
        if (is_within(property, least, most) && !find_like(after, property, false) &&
            find_like(before, property, false) == property) {
            add_reason(verdict, NULL, after->at, "%s is gone", property->key)->before =
                property->at;
        }
    }
    return verdict->change->reasons.count - start;
}
