// A model that reads a path depends on the repository's files there, and on whatever writes it.
#include "project/effects/state.h"

// IMPORT DATABASE, or a procedure that is given a path, may load any table.
static bool loads_anything(const Activity *activity) {
    Text text = span_text(activity->text);
    return !activity->owners.count && !activity->names.count &&
           word_is_among(word_take(&text), "import restore call exec execute do");
}

static void apply_read(Effects *effects, const Activity *activity, const Use *use) {
    Activities writers =
        use->name->length ? files_writers(effects, activity, use) : (Activities){0};
    Inputs inputs = writers.count ? effects_inputs(effects, writers, true) : (Inputs){0};
    EACH (Activity *, writer, writers) { // EXPORT DATABASE
        inputs.anything |= text_has_word((Text){span_text((*writer)->text).data,
                                                strcspn(span_text((*writer)->text).data, "'(;")},
                                         "database") &&
                           !(*writer)->names.count;
    }
    Inputs content = {0};
    bool found = files_add_content(effects, activity, use, &content);
    if (!found && !writers.count) {
        return;
    }
    Arena *arena = effects->worker->arena;
    const char *file = !strcmp(use->name->text, "**")
                           ? "a file whose path is computed"
                           : text_format(arena, "the file %s", use->name->text);
    const char *writer = text_format(arena, "statement that writes %s", file);
    Models readers = loads_anything(activity) ? effects->project->models
                                              : effects_affected(effects, activity, false);
    EACH (Model *, reader, readers) {
        if (found) {
            effects_give(effects, *reader, file, &content, use->at);
        }
        if (writers.count) {
            effects_give(effects, *reader, writer, &inputs, use->at);
        }
    }
}

void files_apply(Effects *effects) {
    for (int writes = 1; writes >= 0; writes--) {
        EACH (Activity *, activity, effects->activities) {
            EACH (const Use, use, (*activity)->uses) {
                if (use->kind == USE_FILE && use->writes && writes) {
                    files_index_writer(effects, *activity, use);
                } else if (use->kind == USE_FILE && !use->writes && !writes &&
                           effects_may_spend(effects, 0) &&
                           files_is_first_alike(effects, *activity, use)) {
                    apply_read(effects, *activity, use);
                }
            }
        }
    }
}
