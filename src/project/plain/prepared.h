// A file as its layout gives it to the reader of scripts: with its templates evaluated, and with
// what its header or its folder says of its model.
#pragma once

#include "project/model.h"

// One text that the file may come to. See template/forms.h.
typedef struct {
    const Source *source;
    Hash when;
    const char *condition; // in words, or NULL
} Variant;

typedef struct {
    const Source *file;
    VECTOR(Variant) variants; // none if the asset is not written in SQL
    // What is known of the tables that the file stands for: their names, storage, properties,
    // dependencies and columns. With SQL there is at most one, which without a `name` only has
    // properties for the tables that the SQL writes.
    Models assets;
    const Diagnostic *fault; // why the one variant is the file as it is written, or NULL
    Hash unseen;             // of what its SQL depends on and does not show
    Span mentioned;          // words by which code that was not evaluated may name tables
    Span runs;               // its strings, each in quotes, if it may run them as SQL
    NameList published;      // what it may call the tables that it makes. A symbol fits any text
    bool reads_anything;     // that code may also put names together
    bool has_tests;          // what defines and writes nothing only tests the rest
} Prepared;

// The tool that makes an asset's table from its query. A script cannot stand in for it.
#define PROPERTY_DEPLOYED_BY "deployed by"
// An asset's property that counts only where the order of files may.
#define PROPERTY_RUNS_AFTER "runs after"
// A comment after which no query is the asset's own.
#define QUERY_END_MARK "/* after the query */"
