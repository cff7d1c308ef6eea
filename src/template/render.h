// Evaluates templates. A template reaches only what its Host gives it, so it can open no file and
// start no program.
//
// A condition on something unknown is *decided*: the template is run again for each way in which
// its decisions can go (see forms.h). Nothing jumps out of the C stack: a function that fails sets
// `stop`, and its callers return until that has been dealt with.
#pragma once

#include "template/syntax.h"

enum {
    // For all the runs of one Render together.
    MOST_STEPS = 4 * 1000 * 1000,
    MOST_RENDER_MEMORY = 256 << 20,
    LONGEST_OUTPUT = 16 << 20,
    DEEPEST_CALL = 100,
    LONGEST_RANGE = 100 * 1000, // as in Jinja's sandbox
};

typedef struct Variables Variables;
typedef struct Frame Frame;
typedef struct Iteration Iteration;
typedef struct Trial Trial;

// What an object of macro_class holds.
typedef struct {
    Template template;  // of a MACRO
    Variables *closure; // or NULL
} Macro;

extern const Class macro_class;

// Any member but the first may be NULL.
typedef struct {
    // The value of a name that no template has set, or undefined.
    Object (*look_up)(Render *render, const Name *name);
    // Takes a call of a name that is undefined.
    Object (*miss)(Render *render, const Name *name);
    // Told of each call of a macro that has no closure.
    void (*enter)(Render *render, const Macro *macro);
    // These two make one thing of what the arms of an `if` print, or store, where that saves a
    // decision for each of a table's columns. They return undefined if they cannot.
    Object (*merge_texts)(Render *render, Object condition, Text then, Text otherwise);
    Object (*merge_values)(Render *render, Object condition, Object then, Object otherwise);
} Host;

typedef enum {
    STOP_NONE,
    STOP_BREAK,
    STOP_CONTINUE,
    STOP_RETURN,  // dbt's return(), with `returned`
    STOP_ABANDON, // the trial at hand has failed
    // The rest come with a `fault`.
    STOP_RAISED,      // the template gives up on purpose
    STOP_ERROR,       // Jinja would raise an error too
    STOP_UNSUPPORTED, // Jinja might go on
} Stop;

typedef struct {
    Object condition; // an unknown
    bool taken;
    Span at; // of the term that asked
} Decision;

typedef VECTOR(Decision) Decisions;
typedef VECTOR(SourceSegment) Segments;

// What is known of a call of a macro that depends on its arguments alone.
typedef struct {
    Hash call;
    Object result; // a symbol for it, or undefined if it is to be run
} ProbedCall;

// Start from the first four members, and end with render_free.
struct Render {
    Worker *worker;
    Arena *arena;
    const Host *host;
    void *context; // for the host

    bool lenient;     // an undefined value has any attribute, and can be called
    bool converts;    // as_bool and its kin read their text as a literal, as they do in YAML
    bool hides_query; // text that may read a table has gone into a symbol
    Stop stop;
    Object returned;
    const Diagnostic *fault; // in the worker's own arena
    Span entered;            // the last place in a file from which text without one was rendered
    Span at;                 // of the term at hand

    // Of the run at hand.
    Decisions decisions;
    uint32_t decided;            // how many of them it has come to
    VECTOR(DictEntry) equations; // the unknowns that its decisions have given a value
    VECTOR(DictEntry) minimums;  // of the unknowns that are lengths
    Summary notes;               // what its text depends on and does not show
    Segments segments;           // from its text to the outermost template

    Buffer out;                      // a stack of the texts being made
    uint32_t captures, loops, depth; // how many of each are under way
    uint32_t epoch;                  // counts the trials and iterations begun
    uint64_t steps;
    size_t memory_before; // that the arena had, if it is shared
    VECTOR(ProbedCall) probed;
    const Frame *frame;
    Iteration *iteration; // the innermost over an item that stands for many
    Trial *trial;
};

void render_free(Render *render);

// ---- Running

// The text of a BLOCK. If this is the outermost, `segments` tells where it came from.
Object render_template(Render *render, Template template);
// The same, but a block that is one {{ expression }} gives its value, unless that is a constant.
Object render_native(Render *render, Template template);
Object render_call(Render *render, Object callee, const Arguments *arguments);

// ---- For functions that templates call

// Each stops the run with a fault at the term at hand, unless it has stopped. Returns undefined.
Object render_fail(Render *render, Stop stop, const char *format, ...) PRINTF_LIKE(3, 4);
Object render_fail_undefined(Render *render, Object undefined);
// False, with a fault, if a limit is passed.
bool render_spend(Render *render, uint64_t steps);

// Which way a condition on an unknown goes in this run.
bool render_decide(Render *render, Object condition);
// The value that this run's decisions have given a symbol, or else the object itself.
Object render_known(const Render *render, Object object);
// Python's truth, decided if need be.
bool render_truth(Render *render, Object object);
// Python's ==, decided if need be.
bool render_equal(Render *render, Object a, Object b);
// Makes the run's meaning depend on the object, also if that is not printed.
void render_note(Render *render, Object object);
// A symbol for the result of `operation` on some objects. `gives` is a BuiltinTrait.
Object render_derive(Render *render, const char *operation, Objects operands, unsigned gives);
Object render_symbol(Render *render, Summary summary, unsigned gives);
// A symbol that depends on its label alone.
Object render_input(Render *render, const char *label, unsigned traits);
void summary_add_arguments(Summary *summary, const Arguments *arguments);

#define OPERANDS(...)                                                                              \
    ((Objects){(Object[]){__VA_ARGS__}, sizeof((Object[]){__VA_ARGS__}) / sizeof(Object), 0})

// A text is made by adding to `out`, and then taking all that was added since it had some length.
void render_add(Render *render, Text text);
void render_print(Render *render, Object object);
void render_repr(Render *render, Object object);
Object render_take(Render *render, size_t start);
// Python's str().
Object render_string(Render *render, Object object);
Object render_format(Render *render, const char *format, ...) PRINTF_LIKE(2, 3);

Object render_list(Render *render, ListKind kind);
Object render_dict(Render *render);
// A new list of what a loop over the object would see. That uses up a generator.
Object render_items(Render *render, Object iterable);
void render_append(Render *render, Object list, Object item);
void render_put(Render *render, Object dict, Object key, Object value);
// A copy that the template may change.
Object render_copy(Render *render, Object object);

// `object.name` and `object[key]`.
Object render_attribute(Render *render, Object object, const Name *name);
Object render_item(Render *render, Object object, Object key);

// A Builtin as a value. `self` is undefined for a function.
Object render_builtin(Render *render, const Builtin *builtin, Object self);
const Builtin *builtin_named(const Builtin *table, Text name);
Object builtin_call(Render *render, const Builtin *builtin, Object self,
                    const Arguments *arguments);
// A symbol for the result of the call.
Object call_unknown(const Call *call, unsigned gives);
// The same as a Builtin, for a function that is not written here and changes nothing.
Object call_unmodelled(Call *call);
// Fails, because the call takes `what`.
Object call_expected(const Call *call, const char *what, Object found);
// The keyword argument of that name, or undefined.
Object arguments_get(const Arguments *arguments, const char *name);

// As Python's int() and float() read them: undefined if they do not. An integer beyond 64 bits is
// an unknown. A `base` of 0 goes by the prefix.
Object number_read_integer(Arena *arena, Text text, int base);
Object number_read_float(Arena *arena, Text text);
// Python's json.dumps. `indent` may be none.
Object render_json(Render *render, Object object, bool sorted, Object indent);
// Python's modules re, datetime and itertools, and pytz.
Object render_modules(Render *render, Object clock);
