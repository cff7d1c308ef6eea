// One node on its way to a model.
#pragma once

#include "project/dbt/context.h"
#include "project/dbt/match.h"

typedef struct {
    Worker *worker;
    const Manifest *manifest;
    DbtNode *node;
    Context *context;
    // In the worker's scratch arena.
    DbtNodes wholly_read;     // may repeat
    NameList doubts;          // the variables that it turns on and a manifest does not hold
    Object hook_conditions;   // a symbol for all that decides which hooks run, or undefined
    uint32_t statements_seen; // of those that its templates send to the warehouse
} Draft;

// ---- draft.c

// Adds the text as a statement that stands at `at`, or has the segments of a form.
Statement *draft_add_statement(Draft *draft, StatementRole role, Text sql, Span at,
                               const Segments *segments);
// Makes all that unrendered code may do count.
void draft_add_reach(Draft *draft, const Reach *reach, const char *key);
// The same for the packages that are not installed, if it reads their tables.
void draft_add_missing(Draft *draft);
// Makes it depend on each node that the code names. `through` is for the reason.
void draft_read_named(Draft *draft, const Reach *reach, const char *through);
void draft_read_parents(Draft *draft);
void draft_doubt(Draft *draft, NameList variables);

// ---- query.c

void query_add(Draft *draft);
// Makes the parents' columns count that its hooks, or the queries of its templates, turn on.
void draft_add_asked_columns(Draft *draft);

// ---- building.c

typedef struct {
    Map reaches; // for each kind of node
} Buildings;

// Not for use inside a task.
void buildings_add(Buildings *buildings, const Manifest *manifest, const DbtNode *node);
// Makes the project's overrides of dbt's macros count for a node that has been added.
void draft_add_building(Draft *draft, const Buildings *buildings);

// ---- hooks.c

void hooks_add(Draft *draft);
// Adds what its templates have sent to the warehouse since this was last called.
void draft_add_sent(Draft *draft, StatementRole role_of_writes);
void operation_compile(Draft *draft);
// Adds each statement of `sql`, or a property if it changes no data. Returns the most that they do.
Effect hook_add_sql(Draft *draft, StatementRole role, const char *key, Text sql, Span at);
// Makes on-run-start, on-run-end and the hooks that write to other tables count for those tables.
void hooks_spread(Manifest *manifest);
// Adds the nodes that `text` may name as tables, without ref(), to `nodes`.
void nodes_named(Worker *worker, const Manifest *manifest, Text text, DbtNodes *nodes);

// ---- learning.c, compiled.c

bool form_is_compiled(const Context *context, const Form *form, Captures *captures);
// Whether some symbol in it follows from a variable, or from the environment.
bool text_has_variable(Text text);
// Whether the symbol is among the context's `inputs`.
bool context_has_input(const Context *context, Text symbol);

// For a node of a manifest. Adds its compiled SQL, and returns true, if that shows the forms to be
// other than what dbt made.
bool compiled_overrules(Draft *draft, const Forms *forms);
