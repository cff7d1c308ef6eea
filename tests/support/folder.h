// Projects written out from text cases.
//
// A line `>>> path` starts a file, and the content may start on the same line. A bare name stands
// for NAME.sql, which in a SQLMesh project is in models/s. Text before the first is models/m.sql.
// A SQLMesh project without a config gets a plain one for DuckDB. In a dbt project a bare name is
// in models, and the files in folder.c are there unless the case has its own. A case's settings are
// --dialect NAME, --gateway NAME, --target NAME and --var NAME=VALUE.
#pragma once

#include "diff/diff.h"
#include "project/load.h"
#include "support/cases.h"

// A new, empty folder. Also keeps the user's own SQLMesh config out of the test.
const char *folder_new(Arena *arena);
void folder_write(Arena *arena, const char *folder, Text files, ProjectKind kind);
void folder_remove(const char *folder);

LoadOptions options_of(Arena *arena, const char *settings);

// After a line `~~~`, each line `old => new` replaces the first `old` in the files above it.
const Diff *folder_diff(Pool *pool, const TextCase *text_case, ProjectKind kind);
