// SQLMesh's `@` macros, expanded as text over lexemes.
//
// What is only known at run time stays a variable in lower case, such as @start_ds, and what the
// files do not tell is a symbol. A condition on either forks the expansion: each way that the
// conditions can fall gives one form.
#pragma once

#include "project/sqlmesh/config.h"
#include "project/sqlmesh/pieces.h"

// `name := value` or `key value`.
typedef struct {
    const Name *name; // in lower case
    Pieces value;
    uint32_t origin;
} Pair;

typedef VECTOR(Pair) Pairs;

typedef VECTOR(const Variable *) VariableList;
typedef VECTOR(Text) Texts;

// Before the name of a Python macro, in the label of the symbol that stands in for its call.
#define MACRO_LABEL "macro_"

// Which value a variable has that follows from the environment.
typedef enum {
    VALUES_SYMBOLS, // but before a dot, where it says where a table is, as VALUES_USUAL
    VALUES_USUAL,   // the one here if that may be shown
    VALUES_HERE,    // the one here, for a choice that does not show it
} ValueChoice;

// What the macros of one model have read.
typedef struct {
    VariableList symbolic; // the variables whose value has a symbol
    VariableList assumed;  // those of them that were taken as they are here
    Pairs undefined;       // variables, without a value
    VECTOR(const Cause *) causes;
    Texts words;  // that the macros which are symbols may put in the SQL
    Hash effects; // see Python
} MacroReads;

// What the macros of one model can see.
typedef struct {
    Worker *worker;
    Arena *arena; // for all that an expansion allocates
    const Source *file;
    const Dialect *dialect;
    Text dialect_name; // as it is written
    const Config *config;
    const Gateway *gateway;
    const Code *code;
    Pairs blueprint;
    Pairs arguments;        // of an audit; they hide all else
    PieceLists definitions; // the @DEF statements
    bool timeless;          // a FULL or VIEW model, which has no start and end of its own
    size_t *work_left;      // shared by all that is expanded from one file
    ValueChoice values;
    Pieces query; // that is being expanded, if a symbol may stand in for a Python macro in it
    MacroReads reads;
} MacroScope;

typedef struct {
    Pieces pieces;
    Text conditions; // how the run-time conditions fell; empty if there are none
} Outcome;

typedef struct {
    VECTOR(Outcome) forms; // never empty
    // If it has a code, the forms are incomplete: what could not be expanded is left as written.
    Diagnostic problem;
    bool unknown_text; // some of that is a variable or macro that the project's files do not define
    bool unknown_macro; // it is a macro
} Expansion;

// How much may be expanded from a file of that size.
size_t macros_work_limit(size_t file_size);

Expansion macros_expand(MacroScope *scope, Pieces pieces);
// Whether expanding `sql` would leave it as it is. Quick, and may say no when it would.
bool macros_absent(const MacroScope *scope, Text sql);

// `kind` is a word such as "macro", and `value` may be NULL.
void scope_add_cause(MacroScope *scope, const char *kind, const Name *name, Hash digest,
                     const char *value, Span at);

// Whether `name` is one of SQLMesh's time variables, in lower case: start_ds, execution_hour...
bool is_time_variable(Text name);
// The variable of a run that the text is the symbol of, or NULL.
const Name *run_variable_of(const MacroScope *scope, Text text);
// The pieces with such variables in place of their symbols, where they mean the same.
Pieces run_variables_restore(const MacroScope *scope, Pieces pieces);

// The last pair of that name, or NULL.
const Pair *pairs_find(Pairs pairs, const char *name);
// MacroReads `key value, key value`.
Pairs pairs_read(Worker *worker, Arena *arena, Pieces pieces);
// Adds the item to `pairs` if it is a name, one of `symbols`, and a value.
bool pairs_take_assignment(const MacroScope *scope, Pieces item, const char *symbols, Pairs *pairs);
// MacroReads `(a := 1, b := 2)`, also with `=`. An item without a name is passed over.
Pairs pairs_of_assignments(const MacroScope *scope, Pieces list);
