// Templates with a small host, for the text cases, the comparison with Jinja and the fuzzer.
#pragma once

#include "template/forms.h"

// The forms of a template, in the worker's arena. A syntax error is a form too. It can use
// `modules`, `fail(message)`, `unknown(name)` and, for a string, `text(name)`.
Forms templates_render(Worker *worker, Text text);
