// The Jinja of models, statements and audits.
#pragma once

#include "project/sqlmesh/macros.h"

// One text that a block can give.
typedef struct {
    Span text; // in the worker's own arena
    Hash when; // see Statement
    const char *condition;
} JinjaForm;

typedef VECTOR(JinjaForm) JinjaForms;

// There are none if it cannot be rendered, and `fault` then says why.
JinjaForms jinja_render(MacroScope *scope, Span block, Diagnostic *fault);
