// The JavaScript that only puts text together: constants, template literals, conditions, and
// functions that return an expression. Any other is a symbol.
#pragma once

#include "project/dataform/tokens.h"
#include "sql/parse.h"
#include "template/render.h"

typedef struct JsScope JsScope;

// It is the `context` of its Render.
typedef struct {
    Render render;
    Object (*global)(Render *render, Text name); // undefined if there is none
    Object (*require)(Render *render, Text path);
    void *host;
    Hash code;    // of all the JavaScript that a symbol may depend on
    bool decides; // a condition that is not known makes forms, and else a symbol
    bool failed;  // the expression at hand cannot be evaluated
    unsigned depth;
    Spans unknown; // the code whose value is a symbol
} Js;

JsScope *js_scope_new(Js *js);
// Runs declarations. Returns module.exports.
Object js_run(Js *js, JsScope *scope, Span code);
Object js_evaluate(Js *js, JsScope *scope, Span code);
// The value as a template literal prints it.
Object js_string(Js *js, Object value);
bool js_truth(Js *js, Object value);
// Gives up on the expression at hand. Returns undefined.
Object js_fail(Js *js);
