// What the files of the Dataform loader share.
#pragma once

#include "project/dataform/dataform.h"
#include "project/dataform/javascript.h"

// A .sqlx file, taken apart. A span is nowhere if the file has no such block.
typedef struct {
    Span config; // with its braces
    Span before, after, incremental_where;
    VECTOR(Span) scripts, query;
} Sqlx;

Sqlx sqlx_read(Arena *arena, const Source *source);
// Adds the SQL to the render's text, with the value of each ${...}.
void sqlx_render(Js *js, JsScope *scope, Span sql);

// Something that Dataform builds, runs or is told of.
typedef struct {
    const File *file;
    Sqlx parts;
    Object config;
    Text type;
    Text written[3]; // its database, schema and name, as ref() is given them
    Text parts_of_name[3];
} DataformAction;

typedef VECTOR(DataformAction *) DataformActions;

struct Dataform {
    const Dialect *dialect;
    Object settings; // as dataform.projectConfig
    FileList includes;
    Map by_file, by_name; // to DataformActions
    FileList generators;  // the JavaScript that may define actions whose names are not known
};

// What is at hand while one file is evaluated.
typedef struct {
    Js js;
    const Dataform *dataform;
    const DataformAction *action; // or NULL
    Map modules;
    FileList reached; // the includes that it may use
    bool misses;      // it refers to an action that is not known
} Evaluation;

// `evaluation` must stay where it is, and its render be freed.
void evaluation_start(Evaluation *evaluation, Worker *worker, const Dataform *dataform,
                      const File *file, const DataformAction *action);
Object action_is_incremental(Evaluation *evaluation);
// The first of the keys, which are separated by spaces, that the dict has. Else undefined.
Object config_get(Object config, const char *keys);
