// All that a template can come to, by the ways in which its decisions can go.
#pragma once

#include "template/render.h"

enum {
    MOST_RUNS = 128,
    MOST_FORMS = 16,
};

typedef struct {
    Object value;
    Stop stop;               // STOP_NONE, or why there is no value
    const Diagnostic *fault; // if so
    Summary notes;           // see render_note; zeroed if there are none
    Segments segments;
    // The ways that lead to it, without the decisions that turned out to make no difference.
    VECTOR(Decisions) paths;
    Hash when; // of the paths; zero for the only form
} Form;

typedef struct Leaves Leaves;

// All in the render's arena.
typedef struct {
    VECTOR(Form) forms;   // that differ. The first is where every decision goes to false
    Summary summary;      // of them all, and of what they turn on
    const Leaves *leaves; // each run
    bool too_many;        // so that there is just one, with that fault
} Forms;

typedef Object FormRun(Render *render, const void *context);

// Calls `run` once for each way. If one of them is not supported, or there are too many, the result
// is one form with that fault.
Forms forms_explore(Render *render, FormRun *run, const void *context);

// The first form that has a fault, passing over those that give up on purpose while another does
// not. NULL if there is none.
const Form *forms_failure(const Forms *forms);

// The value if there is only one, else an unknown for whichever it is. Undefined on failure.
Object forms_value(Render *render, const Forms *forms, const char *label, unsigned gives);

// The same forms, each taken for what `part` makes of its value.
typedef Object FormPart(Object value, const void *context);
Forms forms_project(Render *render, const Forms *forms, FormPart *part, const void *context);
