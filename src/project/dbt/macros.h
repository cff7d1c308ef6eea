// What Jinja code may do, judged by the names that it calls. Macros of one name count as one,
// whatever their package or adapter, since dispatch may pick any of them.
#pragma once

#include "base/map.h"
#include "project/dbt/jinja.h"
#include "project/json.h"

typedef enum {
    USES_INCREMENTAL = 1 << 0, // asks whether this run is incremental
    USES_EXISTENCE = 1 << 1,   // asks whether a table exists
    USES_WAREHOUSE = 1 << 2,   // asks the warehouse anything
    USES_VARIABLES = 1 << 3,   // var or env_var, whose values no manifest holds
    USES_CONTEXT = 1 << 4,     // the target, the clock, the graph or the node's own config
    USES_REFS = 1 << 5,
    USES_NODE = 1 << 6, // the node's own name, config or documentation
} Uses;

// What some code names directly.
typedef struct {
    NameList names;
    unsigned uses;
} Calls;

typedef struct Macro Macro;

typedef struct {
    Map by_name;
    VECTOR(Macro *) all;
} Macros;

// The name that the macro with this name or unique id goes by here.
const Name *macro_name(Worker *worker, Text name);

// Whether that unique id is of dbt or its adapter, whose upgrade is no change to the project.
bool macro_is_built_in(Text id);

void calls_add_piece(Worker *worker, Arena *arena, Calls *calls, const JinjaPiece *piece);
// All of a template but its config(), whose effect is in the manifest.
void calls_add_template(Worker *worker, Arena *arena, Calls *calls, const Template *template);

// `entry` is a member of the manifest's `macros`.
void macros_add(Worker *worker, Arena *arena, Macros *macros, const Json *entry);
// Call once, after the last macros_add.
void macros_finish(Arena *arena, Macros *macros);

// The Uses of the code and of all that it reaches.
unsigned macros_uses(const Macros *macros, const Calls *calls);

// A hash of the macros reached that are not dbt's own. Zero if there are none.
Hash macros_digest(Arena *scratch, const Macros *macros, const Calls *calls);

// The same, starting from the project's overrides of dbt's `names`, which spaces separate.
Hash macros_override_digest(Worker *worker, const Macros *macros, const char *names);
