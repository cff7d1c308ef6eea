// The graph of models. A unit is one model of one side, with its parents and its result.
#pragma once

#include "lineage/resolved.h"
#include "project/plain/assignment.h"
#include "project/plain/table_function.h"
#include "sql/change.h"
#include "sql/packed.h"

typedef struct Graph Graph;
typedef struct Side Side;
typedef struct Unit Unit;

// How sure we are of an edge, from least to most.
typedef enum {
    EDGE_GUESSED, // from words or a search path: wrong if the parent turns out to be a descendant
    EDGE_HOOK,    // from the words of a hook, which can read a descendant
    EDGE_WRITE,   // from a statement that may run after its table has been read, and so can too
    EDGE_CERTAIN,
} Certainty;

typedef struct {
    Unit *unit;
    Certainty certainty;
    bool hidden; // it may be read in ways that the SQL does not show, so all of it counts
} Parent;

// A table that the SQL names and the project does not declare.
typedef struct {
    const Name *id, *name;
    TableName table;
} UndeclaredTable;

typedef struct {
    StatementRole role;
    Span text;
    const Node *tree; // NULL if it does not parse, or is packed
    PackedTree packed;
    const Change *change;         // if it is an UPDATE or a DELETE that is bound, and so no hook
    const Assignment *assignment; // of a STATEMENT_VARIABLE, whose `tree` is that of its query
} Parsed;

struct Unit {
    Side *side;
    const Model *model;         // NULL for an undeclared table
    UndeclaredTable undeclared; // if so
    bool stands_in;             // for the model of that id, which is in a cycle. See order.c
    Unit *twin;                 // the same model on the other side, if both sides are resolved
    const Model *was;           // the same, if it is sure to resolve as this one does
    bool wanted, traced, judged;
    bool tested; // its tests are checked, even without a twin or edges

    // Set by unit_link.
    VECTOR(Parsed) statements;
    VECTOR(Parent) parents;
    VECTOR(UndeclaredTable) undeclared_tables;
    const Diagnostic *opaque; // why it cannot be resolved, if that is known beforehand
    Hash routines;            // the bodies of the functions that its unparsed texts name
    Hash inlined;             // and of the table functions that its queries call
    bool reads_itself, reads_anything, picks_columns;
    bool under_setting; // such as a time zone, which may change what it computes

    // Set by graph_resolve.
    bool is_read;      // by a wanted model. Else, without a twin, it keeps nothing for readers
    bool is_traced_to; // some reader may want edges to its columns
    bool is_compared;  // its fingerprints count: more than reformatting reaches it or a descendant

    // Set by graph_order.
    uint32_t index, level;
    bool in_cycle;
    Hash cycle_hash; // of the definitions of all the models that it is in a cycle with

    const Resolved *resolved;
    void *verdict; // for the differ
};

typedef VECTOR(Unit *) Units;

enum {
    // Beside FunctionTrait: whatever else it is, it may be an aggregate or return rows.
    FUNCTION_UNSURE = 1 << 30,
    FUNCTION_HOLDS_WINDOW = 1 << 29, // a macro's window sees the rows of its caller
};

// A function that the project defines or declares, with all that it calls.
typedef struct {
    Hash body; // zero if it is only declared
    unsigned traits;
    bool declared; // by the user, whose word on its kind is final
    VECTOR(Span) own;
    VECTOR(Span) definitions;   // its own, and those of the functions that it calls
    const TableFunction *table; // if it is one, and is bound where it is called
} Routine;

struct Side {
    Graph *graph;
    const Project *project;
    Side *other; // in a diff
    bool is_new;
    Unit **units; // by Model.index. An old model that no change can reach has the new side's unit
    Map undeclared_tables; // id to Unit
    Map routines;          // lower-case name to Routine
    Map routines_by_word;
    Hash all_routines;
    Map by_word; // the last word of a table's name to Models; see mentions.h
};

struct Graph {
    Pool *pool;
    bool trusts_tests; // keys and NOT NULL count as facts where a test checks them
    Units units;       // those wanted; after graph_order, parents first
};

// ---- graph.c

// Makes the side's units. `other` is the old side, if this is the new side of a diff.
Side *side_new(Graph *graph, const Project *project, Side *other);
void graph_want(Graph *graph, Unit *unit);
// Links the wanted units, and wants and links their ancestors.
void graph_link(Graph *graph);
// Resolves the wanted units, parents first. `then` is called on the same thread after each.
typedef void UnitHook(Worker *worker, Unit *unit);
void graph_resolve(Graph *graph, UnitHook *then);

// ---- order.c

// Finds cycles and levels, and sorts the units by level, then name.
void graph_order(Graph *graph);

// ---- link.c

// Parses the unit's statements and finds what they read.
void unit_link(Worker *worker, Unit *unit);
// Adds parents that it may read in ways that its SQL does not show.
void unit_link_unseen(Worker *worker, Unit *unit, Units parents, Certainty certainty);

// ---- referents.c

// What a table name means to a side.
typedef struct {
    TableMatch match;
    Unit *unit;           // if it is certain: a model, or a source that either side declares
    const Model *removed; // if it is a model of the old side only
} Referent;

Referent unit_find_table(Worker *worker, const Unit *unit, TableName name);
// The key of a CTE's alias, or of a table that may mean one.
const Name *cte_key(Worker *worker, const Dialect *dialect, const Node *node);
// Whether the CTE's own name means the CTE after the first branch of its union.
bool cte_reads_itself(Worker *worker, const Dialect *dialect, const Node *with, const Node *cte);
bool call_reads_semantic_view(const Node *call);
// Whether it is IN written as a function, whose argument may name a table.
bool call_tests_table(const Dialect *dialect, const Node *call);

// ---- routines.c

void side_index_routines(Side *side);
const Routine *side_routine(const Side *side, const Name *name);
// The function of the project whose query stands in for this call in FROM, or NULL.
const TableFunction *call_as_table(const Side *side, const Node *call);
// Whether the words of the text may call a generator, the project's own included.
bool side_may_draw(Worker *worker, const Side *side, const Dialect *dialect, Span text);

// ---- model/resolve.c, model/prove.c, model/show.c

// Sets unit->resolved. A `salt` other than zero says that the model is built anew, so that its
// generators draw new values and history that cannot be replayed is lost.
void unit_resolve(Worker *worker, Unit *unit, Hash salt);

// For a unit that differs from its twin: gives it the twin's fingerprints for all that rules prove
// the same. `edited` says that its own definition differs.
void unit_prove(Worker *worker, Unit *unit, bool edited);

// What the unit resolved to, with its edges. They are worked out now if it was not traced.
const Resolved *unit_with_edges(Worker *worker, const Unit *unit);

// See analysis_show_tree.
const char *unit_show_tree(Worker *worker, const Unit *unit);

// The hash of the column that `key` reads from a model, named or not. False if there is none.
bool resolved_read(Worker *worker, const Resolved *resolved, const Name *key, Hash *hash);

static inline bool parsed_is_hook(const Parsed *statement) {
    return (statement->role == STATEMENT_BEFORE || statement->role == STATEMENT_AFTER) &&
           !statement->change;
}

static inline bool unit_has_readers(const Unit *unit) {
    return unit->is_read || unit->twin || unit->reads_itself;
}

static inline const Name *unit_name(const Unit *unit) {
    return unit->model ? unit->model->name : unit->undeclared.name;
}
