#include "plan/planner.h"

const StepDraft *planner_draft(const Planner *planner, const Resolved *model) {
    return model->model ? map_get(&planner->plan->step_of, map_key(model->model)) : NULL;
}

void planner_say(const Planner *planner, Sentences *to, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *sentence = text_vformat(planner->arena, format, arguments);
    va_end(arguments);
    if (!to->count || strcmp(to->items[to->count - 1], sentence) != 0) {
        PUSH(planner->arena, *to, sentence);
    }
}

void planner_refuse(Planner *planner, const PlanStep *step, const char *code, const char *hint,
                    const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *message = text_vformat(planner->arena, format, arguments);
    va_end(arguments);
    Diagnostic *error = diagnose(planner->arena, &planner->plan->refusals, SEVERITY_ERROR, code,
                                 step->model->at, "%s %s", step->model->name->text, message);
    error->model = step->model->name;
    error->hint = hint;
}

bool step_replaces(const PlanStep *step) {
    return step->kind == STEP_CREATE || step->kind == STEP_REDEFINE ||
           step->strategy == STRATEGY_SWAP || step->strategy == STRATEGY_DROP;
}

const char *strategy_name(Strategy strategy) {
    static const char *const names[] = {NULL, "swap", "truncate", "drop", "merge", "in-place"};
    return names[strategy];
}
