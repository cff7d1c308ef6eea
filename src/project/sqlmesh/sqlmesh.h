// SQLMesh projects, read without running any of their code.
#pragma once

#include "files/csv.h"
#include "files/files.h"
#include "project/load.h"

// Whether the folder is a SQLMesh project: by its config, or by a MODEL header under models/.
// May read some of the files.
bool sqlmesh_recognise(Files *files);

// Call on the two finished sides of a diff. A setting of the config that all their models share
// is then no part of any model's rows, so that SQL which moves between models is recognised.
void sqlmesh_reconcile(Worker *worker, Project *before, Project *after);

// Loads one project from its roots. `root_names` has a prefix to show before each root's paths,
// and is only read if there are several. A file that has a twin on the other side of a diff is not
// read again unless the config, the macros or the audits differ.
//
// The caller sets the project's `root` and calls project_finish. Returns NULL, with an error in
// `diagnostics`, if the config or the options leave it unclear what the project is.
Project *sqlmesh_load(Pool *pool, Files *const *roots, const char *const *root_names,
                      size_t root_count, const LoadOptions *options, Diagnostics *diagnostics);

// From a seed's csv_settings. False if one of them is not understood.
bool csv_format_of(const Model *model, CsvFormat *format);
