// When SQLMesh is asked to render a project, and what happens if it does not.
#pragma once

#include "project/load_side.h"

// Replaces the projects that were read from one side, or from the old and the new, with what
// SQLMesh renders, if the options or the base branch's lineage.yaml ask for that. False with an
// error.
bool load_exactly(const Side *sides, Project **projects, size_t count, const LoadOptions *options);
