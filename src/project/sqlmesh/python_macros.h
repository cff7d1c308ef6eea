// The project's Python macros, and what they and its Jinja can ask about a model.
#pragma once

#include "project/sqlmesh/expander.h"
#include "project/sqlmesh/modules.h"

// An argument that Python sees only as a symbol, since SQLMesh would print it in its own way.
typedef struct {
    Hash symbol;
    Pieces pieces;
} Pasted;

// The context of a template, or of a call of a macro.
typedef struct {
    Modules modules;
    MacroScope *scope;
    Expander *expander; // NULL in a template
    VECTOR(Pasted) pasted;
    bool has_called;
    bool keeps_state; // a call has left something behind for the next
} MacroRun;

MacroRun macro_run_start(MacroScope *scope, Expander *expander);

// ---- python_macros.c

// Expands a call of the macro. False, with nothing in `out`, if that takes running it.
bool python_macro_expand(Expander *expander, const MacroCall *call, Pieces *out, bool *keeps_state);
// The same for a template, which gives it values.
Object python_macro_apply(Render *render, MacroRun *run, const Name *name,
                          const Arguments *arguments);

// ---- unknown_macros.c

// Stands a symbol in for the call, if all that it can do is give an expression.
bool unknown_macro_expand(Expander *expander, const MacroCall *call, Pieces arguments, Pieces *out);

// ---- variables.c

// var(), whose first two parameters are a name and a default.
Object variable_call(Call *call, MacroScope *scope);
Object variable_object(Render *render, MacroScope *scope, Text name, Object otherwise);
// The value that the first parameter names. False if there is none, or with a fault.
bool blueprint_value(Call *call, MacroScope *scope, Pieces *value);
// Undefined unless SQLMesh itself gives a variable of this name.
Object run_variable_object(Render *render, const MacroScope *scope, const Name *name);

// ---- sqlglot.c: SQL as Python sees it

Object sql_of_pieces(Python *python, Pieces pieces);
// As parse_one, which leaves an expression as it is. Undefined for what is neither.
Object sql_parsed(Python *python, Object value);
// Has no data unless the object is an expression.
Text sql_text(Object object);
// As SQLMesh converts an argument for a parameter's annotation. Undefined if that is not known.
Object sql_coerce(Python *python, Object value, const Py *annotation);
Object sql_call(Python *python, const Name *dotted, const Arguments *arguments);
Object sql_operate(Python *python, int op, Object a, Object b);
Object sql_is_instance(Python *python, Object object, const Name *dotted);
