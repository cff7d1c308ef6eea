// A project's GRANT and REVOKE statements, taken apart into one privilege, object and grantee each.
#pragma once

#include "project/project.h"

typedef struct {
    bool revokes;
    const char *sql;
    const char *undoing; // of a GRANT, or NULL
    // In a normal form. Without an object, the privilege is a role.
    const Name *privilege, *column, *object, *grantee;
    uint64_t key;       // of all that it says
    const Model *model; // that the object is, or NULL
    // For ON ALL TABLES IN SCHEMA: that schema, and its SQL before and after the object.
    const Name *schema;
    const char *head, *tail;
    const char *doubt; // why a script cannot run it, or NULL
} Grant;

typedef VECTOR(Grant) Grants;

// In the order in which the project runs them.
Grants grants_read(Worker *worker, const Project *project);

// A hook that the loader keeps as a property, without its condition if that holds for a load.
// `conditional` tells whether it has another.
Span hook_text(const Property *property, bool *conditional);
