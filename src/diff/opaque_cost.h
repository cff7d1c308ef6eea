// What it costs a diff that some models are not understood.
#pragma once

#include "diff/diff.h"

// How many rebuilds may be needless: of opaque models that were not edited themselves, and of the
// models that are rebuilt only because an opaque one is.
uint32_t verdict_opaque_cost(Arena *arena, const Diff *diff);
