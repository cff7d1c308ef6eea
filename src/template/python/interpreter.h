// What the files of the interpreter share.
#pragma once

#include "template/builtins.h"
#include "template/python/python.h"

// The names of a module, a class or a call.
struct Namespace {
    Python *python;
    const PythonModule *module;
    Object names; // a dict
    Namespace *outer;
    bool of_class; // so that the functions in it do not see it
};

typedef struct {
    const Py *definition;
    Namespace *closure;
    Object defaults; // a dict
    Object self;     // of a bound method, else undefined
} Function;

// The data of the last two is a Namespace.
extern const Class python_function_class, python_class_class, python_module_class;

#define UNSUPPORTED(python, ...) render_fail((python)->render, STOP_UNSUPPORTED, __VA_ARGS__)

// ---- statements.c

Namespace *namespace_within(Namespace *outer);
void namespace_set(Namespace *names, Text name, Object value);
// Undefined if neither it nor one around it has the name.
Object namespace_find(const Namespace *names, Text name);
void python_execute(Namespace *names, const Py *statement);
// One that is no BLOCK, without going on past a failure.
Object statement_run(Namespace *names, const Py *statement);
void python_assign(Namespace *names, const Py *target, Object value);

// ---- expressions.c

Object expression_run(Namespace *names, const Py *node);
Object python_attribute(Python *python, Object object, const Name *name);
Object python_operate(Python *python, int op, Object a, Object b);
// Stops unless it is known what the items are.
Objects python_items(Python *python, Object iterable);

// ---- calls.c

Object function_define(Namespace *names, const Py *definition);
Object class_define(Namespace *names, const Py *definition);
// A member of the class of an object, bound to it. Undefined if there is none.
Object class_member(Python *python, Object object, const Name *name);
Object python_call(Namespace *names, const Py *call);
Object python_apply(Namespace *names, Object callee, const Arguments *arguments);

// ---- imports.c

void python_execute_import(Namespace *names, const Py *statement);
Object module_attribute(Namespace *module, const Name *name);
Object external_named(Python *python, Text dotted);

// ---- library.c

// One of Python's own functions, or undefined if it is not written here.
Object library_call(Namespace *names, const Name *dotted, const Arguments *arguments);
Object environment_read(Python *python, Object name, Object otherwise);
void environment_write(Python *python, Object name, Object value);

// ---- unknowns.c

typedef Object PythonStep(Namespace *names, const Py *node);
// Runs a statement or an expression. While importing, one that fails gives an unknown.
Object python_attempt(Namespace *names, const Py *node, PythonStep *step);
// The result of a call of what is not the project's.
Object unknown_call(Namespace *names, Object callee, const Arguments *arguments);
void note_effect(Python *python, Object what);
