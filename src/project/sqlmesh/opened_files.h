// The files of the project that Python code may open by a path which it computes.
#pragma once

#include "files/files.h"
#include "project/sqlmesh/python.h"

// Whether its name ends as those of data, settings and templates do.
bool path_is_read_by_code(const char *path);

// `code` is a part of `module`.
FileList python_opened_files(Arena *arena, Files *files, PythonTokens module, PythonTokens code);
