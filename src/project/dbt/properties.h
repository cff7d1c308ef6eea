// The properties that the loader leaves for dbt_reconcile and the selector. They are in snapshots
// too, so their keys are part of that format.
#pragma once

#include "project/model.h"

// The dotted name that selectors match.
#define PROPERTY_FQN "fqn"
// Of a node that is not the root project's.
#define PROPERTY_PACKAGE "package"
// The materialization, unless `kind` tells it.
#define PROPERTY_MATERIALIZED "materialized"
// The parents that its SQL does not name.
#define PROPERTY_DEPENDS_ON "depends_on"
// The name of its table, if the project's macros or variables have a say in that.
#define PROPERTY_PLACE "the name of its table"
// Of a source: the name under which templates print it, if that is not the one that it declares.
#define PROPERTY_READ_AS "the name that it is read under"
// Followed by the name of an installed package that it uses. A hash of what asks for the package,
// a space and a hash of its files; both are zero in a manifest.
#define PROPERTY_PIN "the version of the package "
// Where packages are not installed: a hash of all that the project asks for.
#define PROPERTY_REQUESTS "the packages asked for"
// Once for each model that it refers to, and that only such a package can have.
#define PROPERTY_MISSING "what it reads of packages that are not installed"
// A hash of what those may see of the project.
#define PROPERTY_MISSING_INPUTS "what the packages that are not installed may read"
// For each target of the project's own profiles.yml, a line of its name, a space and a hash.
#define PROPERTY_PROFILE "a target in profiles.yml"
// Of a node whose variables a manifest leaves in doubt: a hash of that, a space and one's name.
#define PROPERTY_VARIABLES "variables in doubt"
// Of a node of a manifest: a digest of the values that its compiled SQL, or its config, has where
// the template has a symbol for the environment. It is compared only with another manifest's.
#define PROPERTY_PRINTED "what its variables print"
#define PROPERTY_SET "what the environment sets"
// Of a node whose definition a manifest lacks: a hash of the manifest.
#define PROPERTY_MANIFEST "manifest"
// dbt's checksum of a seed.
#define PROPERTY_CHECKSUM "checksum"
// Of a seed whose file was at hand: a hash of it, and its size if it was read column by column.
#define PROPERTY_CONTENT "content"
#define PROPERTY_ROW_COUNT "number of rows"
// The content of each column of the seed takes in its entry in column_types.
#define PROPERTY_TYPED_CONTENT "typed content"

// Starts the statement that stands for reading all of some tables. It is one word, since each word
// of such a statement may name a model.
#define WHOLE_READ "-- read_by_unrendered_jinja\n"

// The same for the columns that its template asked about.
#define COLUMNS_READ "-- asked_about_by_jinja\n"

// Adds a property that is placed at the model's definition.
void property_add(Arena *arena, Model *model, const char *key, Text value, Effect effect);
// The same for a value that only needs comparing. Adds nothing if `hash` is zero.
void property_add_hash(Arena *arena, Model *model, const char *key, Hash hash, Effect effect);
void property_remove(Model *model, const char *key);

// The value of the first property with that key; empty if there is none.
Text property_text(const Model *model, const char *key);
