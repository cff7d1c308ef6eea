// Which models a proof may help.
#pragma once

#include "lineage/model/model.h"

// Whether its query alone decides what it holds.
bool unit_is_settled(const Unit *unit);
// Whether they have the same rows and the same values in each place, whatever their names.
bool resolved_same_data(const Resolved *before, const Resolved *after);
// For a unit whose fingerprints are not its twin's.
bool proof_is_worth_trying(const Unit *unit, bool edited);
