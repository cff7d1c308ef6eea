// What the files of the evaluator share. Private to src/template and its grammar.
#pragma once

#include "template/render.h"

// What a value that cannot do something stops with. One written in C may do less than Python's.
static inline Stop stop_for(Object object) {
    return object.kind == OBJECT_NATIVE ? STOP_UNSUPPORTED : STOP_ERROR;
}

typedef struct {
    const Name *name;
    Object value;
} Variable;

struct Variables {
    VECTOR(Variable) own;
    Variables *outer;
    const Source *source; // of the template that they are set in
    uint32_t born;
    bool enclosed; // by a macro, so that they may outlive their block
};

// ---- render.c

struct Frame {
    const Name *macro; // or NULL for the body of a {% call %}
    Span call;
    const Frame *outer;
    uint32_t depth;
};

// The symbol that the object is all of. Zeroed if it is not one.
Symbol object_symbol(Object object);
// Whether a condition on it is worth merging: see branches.c.
bool is_about_columns(Object object);

// ---- expressions.c, statements.c, calls.c

Object evaluate(Render *render, Variables *variables, const Term *term);
void execute(Render *render, Variables *variables, const Term *statement);
// Whether it names no variable, so that Jinja works it out beforehand.
bool term_is_constant(const Term *term);
// What a block prints.
Object capture(Render *render, Variables *variables, const Term *block);
// Prints a value at the place of a statement.
void print_at(Render *render, const Term *statement, Object value);
Variables *variables_within(Render *render, Variables *outer);
void variables_set(Render *render, Variables *variables, const Name *name, Object value);
void assign(Render *render, Variables *variables, const Term *target, Object value);
const Keyword *arguments_find(const Arguments *arguments, const Name *name);
Object macro_define(Render *render, Variables *variables, const Term *macro);
// The method of that name, or NULL.
const Builtin *method_find(Object object, const Name *name);

// ---- branches.c

// Call before changing a container, or variables, that were made at the epoch `born`. False if that
// would outlast a trial, which is then abandoned.
bool render_may_change(Render *render, uint32_t born);
// Replaces a value in a container. A trial can take that back.
void render_write(Render *render, const Container *container, Object *slot, Object value);
// `clause` is a condition of an IF, its `else` block, or NULL.
void execute_branches(Render *render, Variables *variables, const Term *clause);
Object evaluate_conditional(Render *render, Variables *variables, const Term *term);
Object evaluate_logic(Render *render, Variables *variables, const Term *term);

// ---- loops.c

// One pass of a loop's body over an item that stands for many. Each pass takes its own decisions
// about the item, so that together they show all that the loop can print.
struct Iteration {
    Decisions decisions;
    uint32_t decided;
    Object unsure;  // of the list
    uint32_t epoch; // at which the loop began
    Iteration *outer;
};

void execute_loop(Render *render, Variables *variables, const Term *term);
// Call before adding `item` to a container, or with undefined before taking from it. False if that
// is not allowed.
bool container_resize(Render *render, Container *container, Object item);
// What a slot of the container holds once such a loop may have stored `value` in it.
Object stored_by_loop(Render *render, const Container *container, Object old, Object value);
bool stands_for_many(Object item);
// Whether the container may hold the item any number of times, also none.
bool may_repeat(Object container, Object item);

// ---- containers.c, methods.c, access.c

extern const Builtin list_methods[], tuple_methods[], set_methods[], dict_methods[];
// The dict or list that a native object stands for. Any other object is itself.
Object render_contents(Render *render, Object object);
// Makes `container` unsure if `source` is, or is not known at all.
void inherit_doubt(Render *render, Object container, Object source);
void render_extend(Render *render, Object list, Object iterable);
Object dict_view(Render *render, Object dict, ListKind kind);
// As dict.update.
void dict_update(Render *render, Object dict, const Arguments *arguments);
Object render_pair(Render *render, Object first, Object second);
// The value of the key, decided if it is not known which that is.
Object dict_look_up(Render *render, Object dict, Object key, Object otherwise);
// A set of those items that are, or are not, in `other`.
Object set_filter(Render *render, Object set, Object other, bool wanted);
Object render_length(Render *render, Object object);
Object render_slice(Render *render, Object object, const Object bounds[3]);
// Sorts the list by a key for each item, and keeps equal ones in order.
void render_sort(Render *render, Object list, Objects keys, bool reverse);

// ---- operators.c, numbers.c

Object operate(Render *render, Operator op, Object a, Object b);
// A bool, or an unknown that is_about_columns.
Object compare(Render *render, Operator op, Object a, Object b);
bool may_be_equal(Object a, Object b);
Object arithmetic(Render *render, Operator op, Object a, Object b);
Object number_truncate(Render *render, double real);
void number_print(Render *render, double real);

// ---- strings.c, characters.c, escapes.c, format.c

extern const Builtin string_methods[];
// Calls one of them with positional arguments.
Object string_call(Render *render, const char *method, Object self, Objects arguments);
// Adds the symbol for what the call makes of the symbol `written`, if `keeps_kind` a name or a
// number as that is.
void add_changed_symbol(const Call *call, Text written, bool keeps_kind);
Object string_join(Render *render, Object separator, Object iterable);

// The value of what stands between a string's quotes. Has no data if an escape is not valid.
Text escapes_read(Arena *arena, Text text, bool raw);

// Takes one character off the front of `rest`, which is not empty.
int32_t character_take(Text *rest);
void character_add(Render *render, int32_t character);
bool character_is_space(int32_t character);
bool character_is_printable(int32_t character);
size_t text_characters(Text text);
// The bytes of the first `count` characters.
size_t text_advance(Text text, size_t count);
// The methods that tell or change case, and that tell classes of characters.
extern const Builtin character_methods[];

// Python's `format % values` and str.format.
Object format_percent(Render *render, Object format, Object values);
Object format_braces(Render *render, Object format, const Arguments *arguments);

// ---- filters.c, list_filters.c, tests.c, globals.c, regex.c

extern const Builtin list_filters[], global_functions[], regex_functions[];
const Builtin *filter_find(Text name);
const Builtin *test_find(Text name);
// The flag of `re` with that name, or undefined.
Object regex_flag(const Name *name);
