// The columns that undeclared sources are seen to have.
//
// A query that says `u.k` runs only if `u` has that column. A bare `k` beside `u`, in either
// version of the model, then means what it would if the column were declared. Only proofs use this.
#pragma once

#include "lineage/bind/binder.h"

// Whether all that the unit's SQL names must exist for it to be built.
bool unit_runs_whole(const Unit *unit);

typedef struct {
    Hashes sighted; // what the queries cannot run without
    Hashes sought;  // what a name in them may mean
} Sightings;

void sightings_add(Sightings *sightings, Tree *tree, const Query *query, bool runs_whole);
// Makes `sighted` a set. Returns whether it has any that is sought.
bool sightings_settle(Sightings *sightings);

// Whether the remainder surely has the column, unless it is known to lack it.
bool remainder_is_sighted(const Binder *binder, const Column *remainder, const Name *key);
