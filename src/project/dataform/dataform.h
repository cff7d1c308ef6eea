// Dataform projects: each .sqlx file becomes a script of plain SQL. See docs/layouts.md.
#pragma once

#include "files/files.h"
#include "project/plain/prepared.h"
#include "project/project.h"
#include "template/object.h"

#define DATAFORM_SETTINGS "workflow_settings.yaml dataform.json"

typedef struct Dataform Dataform;

// Whether it needs a file besides those of SQL.
bool dataform_reads(const char *path);
const Dialect *dataform_dialect(Worker *worker, FileList files);

// Learns the names of all actions, and gives the project its defaults. `files` are read, and
// `variables` is a dict of those from the command line. NULL if it is no Dataform project.
const Dataform *dataform_open(Worker *worker, Project *project, FileList files, Object variables);

// False if the file defines no action.
bool dataform_prepare(Worker *worker, const Dataform *dataform, const File *file,
                      Prepared *prepared);
