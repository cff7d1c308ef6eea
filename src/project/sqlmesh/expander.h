// The state of one expansion, shared by expand.c, variables.c, templates.c and builtins.c.
#pragma once

#include "project/sqlmesh/macros.h"
#include "project/sqlmesh/values.h"

// The types whose name before a string makes a literal: DATE '2024-01-01'.
#define LITERAL_TYPES "date datetime timestamp timestamptz timestamp_ntz timestamp_tz timestamp_ltz"

typedef struct {
    PieceLists parameters;
    Pieces body;
} Lambda;

// The arguments of a lambda that is being applied.
typedef struct LambdaFrame LambdaFrame;
struct LambdaFrame {
    Pairs arguments;
    const LambdaFrame *outer;
    bool of_function; // of a @DEF, whose body does not stand inside the outer lambdas
    unsigned calls;   // how many macro calls were open when it was applied
};

// How a condition that is only known at run time is taken in this form.
typedef struct {
    Text condition;
    bool holds;
} Choice;

typedef struct {
    MacroScope *scope;
    Expansion *result;
    Map locals, functions; // from @DEF: to Pieces, and to Lambda
    const LambdaFrame *frame;
    VECTOR(Choice) choices;
    const Piece *in_statement; // the first of a macro call that is all of the text
    unsigned depth, calls;
    size_t work_left;
    bool stopped; // a limit was passed
} Expander;

// A call of a macro. Its arguments are expanded, but for a lambda.
typedef struct {
    const Piece *head;
    const Name *name; // in lower case, without the @
    PieceLists arguments;
    Pairs keywords;
    const Lambda *lambda;
} MacroCall;

// Returns false if the arguments are not what the macro takes.
typedef bool BuiltinMacro(Expander *expander, const MacroCall *call, Pieces *out);
BuiltinMacro *builtin_find(const Name *name);
// False if the macro has to look into an argument that is not known.
bool builtin_can_take(const Expander *expander, const MacroCall *call);

void expander_expand(Expander *expander, Pieces pieces, Pieces *out);
Pieces expander_apply(Expander *expander, const Lambda *lambda, Pieces argument, bool of_function);
bool expander_decide(Expander *expander, Pieces condition);
// How a condition that is not known is taken in this form.
bool expander_choose(Expander *expander, Text condition, uint32_t origin);
// Takes from the budget; false once it is spent.
bool expander_spend(Expander *expander, size_t work, uint32_t origin);
void expander_fail(Expander *expander, const char *code, uint32_t origin, const char *hint,
                   const char *format, ...) PRINTF_LIKE(5, 6);

void expander_append(Expander *expander, Pieces *out, Pieces pieces);
// Appends the SQL in `text`, and frees the buffer.
void expander_append_text(Expander *expander, Pieces *out, Buffer *text, uint32_t origin);

// What a variable stands for.
typedef struct {
    bool found;
    bool at_run_time; // `pieces` is the symbol
    Pieces pieces;
    const Yaml *yaml; // if it is a variable of the config
} Binding;

typedef enum {
    LOOK_IN_LOCALS = 1 << 0, // lambdas, audit arguments, @DEF and the predefined ones
    LOOK_IN_BLUEPRINT = 1 << 1,
    LOOK_IN_CONFIG = 1 << 2,
    LOOK_EVERYWHERE = (1 << 3) - 1,
} Lookup;

Binding expander_look_up(Expander *expander, const Name *name, unsigned where, uint32_t origin);
// A symbol for a variable that no file defines, and that the deployment must then supply.
Binding expander_assume(Expander *expander, const Name *name, uint32_t origin);
// Puts in the usual value of each variable that says where a table is.
void expander_place_tables(Expander *expander, Pieces pieces);
// The text with these traits if it is one symbol, and else as it is.
Text symbol_as(Arena *arena, Text text, unsigned traits);
// Whether it is a value of no known type, which may be a list.
bool pieces_are_unknown(Pieces pieces);

// `text` with its variables spliced in. Those known only at run time cut it: the result has the
// text before, between and after them, and `symbols` gets their names.
Texts template_fill(Expander *expander, Text text, uint32_t origin, bool strict, NameList *symbols);
// Expands p_@x, "p_@{x}" or @'p_@x'.
void template_expand(Expander *expander, const Piece *piece, Pieces *out);
// What SQLMesh calls the name of a literal or a column. Has no data for other expressions.
Text template_name_of(const Expander *expander, Pieces pieces);
