// Takes one input through every command and report. See docs/internals/fuzzing.md.
#pragma once

#include "base/text.h"

// `target` is sql, sqlmesh, csv, snapshot, manifest, dbt or template. Aborts if an invariant does
// not hold. Unless `thorough`, only the diff is run.
void harness_run(const char *target, Text input, bool thorough);
