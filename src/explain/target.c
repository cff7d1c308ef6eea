#include "explain/target.h"

#include "base/suggest.h"

enum {
    MOST_NAMES_LISTED = 8,
};

typedef struct {
    const Name *name;
    const Model *model;
    const Resolved *resolved;
} Candidate;

typedef VECTOR(Candidate) Candidates;

// From worst to best.
typedef enum {
    FIT_NONE,
    FIT_END_OF_SOURCE,
    FIT_END_OF_MODEL,
    FIT_ANY_CASE,
    FIT_EXACT,
} Fit;

static Fit fit_of(const Candidate *candidate, Text typed) {
    Text name = name_text(candidate->name);
    if (text_is(typed, name.data)) {
        return text_equal(typed, name) ? FIT_EXACT : FIT_ANY_CASE;
    }
    if (name.length <= typed.length) {
        return FIT_NONE;
    }
    const char *end = name.data + name.length - typed.length;
    if (end[-1] != '.' || !text_is(typed, end)) {
        return FIT_NONE;
    }
    bool built = candidate->model && candidate->model->storage != STORAGE_SOURCE;
    return built ? FIT_END_OF_MODEL : FIT_END_OF_SOURCE;
}

// The best fits for the longest run of leading parts that fits anything, and that run's length.
static Candidates best_fits(Arena *arena, Candidates all, const char *typed, size_t *length) {
    Candidates best = {0};
    for (*length = strlen(typed); *length; --*length) {
        if (typed[*length] && typed[*length] != '.') {
            continue;
        }
        Fit best_fit = FIT_END_OF_SOURCE;
        EACH (const Candidate, candidate, all) {
            Fit fit = fit_of(candidate, (Text){typed, *length});
            if (fit > best_fit) {
                best.count = 0;
                best_fit = fit;
            }
            if (fit == best_fit) {
                PUSH(arena, best, *candidate);
            }
        }
        if (best.count) {
            break;
        }
    }
    return best;
}

static const char *listed(Arena *arena, const char *lead, NameList names) {
    Buffer list = {0};
    for (uint32_t i = 0; i < names.count && i < MOST_NAMES_LISTED; i++) {
        buffer_format(&list, "%s %s", i ? "," : lead, names.items[i]->text);
    }
    if (names.count > MOST_NAMES_LISTED) {
        buffer_format(&list, " and %u more", names.count - MOST_NAMES_LISTED);
    }
    return names.count ? buffer_finish(&list, arena).data : NULL;
}

static const char *nearest_model(Arena *arena, Candidates all, Text typed) {
    Suggestion suggestion = {.typed = typed};
    const char *nearest = NULL;
    EACH (const Candidate, candidate, all) {
        const char *before = suggestion.best;
        const char *last_dot = strrchr(candidate->name->text, '.');
        suggestion_offer(&suggestion, candidate->name->text);
        if (last_dot) {
            suggestion_offer(&suggestion, last_dot + 1);
        }
        nearest = suggestion.best != before ? candidate->name->text : nearest;
    }
    return nearest ? text_format(arena, "did you mean %s?", nearest) : NULL;
}

static void refuse_model(Arena *arena, Candidates all, Candidates fits, const char *typed,
                         size_t length, Diagnostics *diagnostics) {
    if (fits.count) {
        NameList names = {0};
        EACH (const Candidate, fit, fits) {
            PUSH(arena, names, fit->name);
        }
        diagnose(arena, diagnostics, SEVERITY_ERROR, "ambiguous-model", (Span){0},
                 "several models are called %.*s", (int)length, typed)
            ->hint = listed(arena, "write one of", names);
        return;
    }
    const char *last_dot = strrchr(typed, '.');
    const char *hint = nearest_model(arena, all, text_of(typed));
    if (!hint && last_dot) {
        hint = nearest_model(arena, all, (Text){typed, (size_t)(last_dot - typed)});
    }
    diagnose(arena, diagnostics, SEVERITY_ERROR, "unknown-model", (Span){0},
             "there is no model called %s", typed)
        ->hint = hint ? hint : "`lineage check --all` lists the models";
}

const Output *outputs_find(const Output *outputs, uint32_t count, const Name *name) {
    const Output *found = NULL;
    for (uint32_t i = 0; i < count; i++) {
        if (outputs[i].name == name) {
            return &outputs[i];
        }
        if (!found && outputs[i].name && outputs[i].name->lower == name->lower) {
            found = &outputs[i];
        }
    }
    return found;
}

// `path` is a column, which may be followed by struct fields.
static bool find_named(Worker *worker, const char *path, Place *place) {
    const Outputs *columns = &place->model->columns;
    const char *rest = "";
    const Output *found = outputs_find(columns->items, columns->count, intern_string(worker, path));
    if (!found) {
        rest = path + strcspn(path, ".");
        const Name *first = intern(worker, (Text){path, (size_t)(rest - path)});
        found = outputs_find(columns->items, columns->count, first);
    }
    if (!found) {
        return false;
    }
    *place = place_of_column(place->model, found);
    place->field = *rest ? intern_string(worker, rest + 1) : NULL;
    while (found && *rest && found->fields.count) {
        Text field = {rest + 1, strcspn(rest + 1, ".")};
        found = outputs_find(found->fields.items, found->fields.count, intern(worker, field));
        rest = field.data + field.length;
    }
    place->output = found;
    return found != NULL;
}

static bool find_column(Worker *worker, const char *path, Place *place, Diagnostics *diagnostics) {
    if (find_named(worker, path, place)) {
        return true;
    }
    const Resolved *model = place->model;
    const Output *remainder = NULL;
    NameList names = {0};
    Suggestion suggestion = {.typed = text_of(path)};
    EACH (const Output, column, model->columns) {
        remainder = column->key ? remainder : column;
        PUSH(worker->arena, names, column->name);
        suggestion_offer(&suggestion, column->name->text);
    }
    bool found = remainder && *path && !place->column;
    if (found) {
        *place = (Place){model, intern_string(worker, path), NULL, remainder};
        if (!suggestion.best) {
            return true;
        }
    }
    Diagnostic *problem = diagnose(
        worker->arena, diagnostics, found ? SEVERITY_WARNING : SEVERITY_ERROR, "unknown-column",
        (Span){0}, "%s has no %scolumn called %s", model->name->text, found ? "known " : "", path);
    problem->model = model->name;
    problem->hint = suggestion.best
                        ? text_format(worker->arena, "did you mean %s?", suggestion.best)
                        : listed(worker->arena, "its columns are", names);
    return found;
}

static Candidates models_of(Arena *arena, const Project *project) {
    Candidates all = {0};
    EACH (Model *const, model, project->models) {
        PUSH(arena, all, (Candidate){(*model)->name, *model, NULL});
    }
    return all;
}

Model *target_find_model(Worker *worker, const Project *project, const char *typed,
                         Diagnostics *diagnostics) {
    Candidates all = models_of(worker->arena, project);
    size_t length = 0;
    Candidates fits = best_fits(worker->arena, all, typed, &length);
    fits.count = typed[length] ? 0 : fits.count;
    if (fits.count != 1) {
        refuse_model(worker->arena, all, fits, typed, length, diagnostics);
        return NULL;
    }
    return project->models.items[fits.items[0].model->index];
}

const Analysis *target_find(Pool *pool, const Project *project, const char *typed, bool whole,
                            Place *place, Diagnostics *diagnostics) {
    Worker *worker = pool_worker(pool);
    Candidates all = models_of(worker->arena, project);
    size_t length = 0;
    Candidates fits = best_fits(worker->arena, all, typed, &length);
    // A table that is read but not declared is known only once its readers are resolved.
    const Model *only = !whole && fits.count == 1 ? fits.items[0].model : NULL;
    const Analysis *analysis = analysis_run(pool, project, only);

    all.count = 0;
    EACH (const Resolved *const, model, analysis->models) {
        PUSH(worker->arena, all, (Candidate){(*model)->name, (*model)->model, *model});
    }
    fits = best_fits(worker->arena, all, typed, &length);
    if (fits.count != 1) {
        refuse_model(worker->arena, all, fits, typed, length, diagnostics);
        return NULL;
    }
    *place = (Place){.model = fits.items[0].resolved};
    bool found = !typed[length] || find_column(worker, typed + length + 1, place, diagnostics);
    return found ? analysis : NULL;
}
