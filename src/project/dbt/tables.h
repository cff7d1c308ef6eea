// Sees through the target: which model a name in compiled SQL means, wherever it is built.
#pragma once

#include "project/project.h"

// What dbt calls an ephemeral model, before its alias.
#define EPHEMERAL_PREFIX "__dbt__cte__"

// The models of a project by their exact table names. Zeroed is empty.
typedef struct {
    Map models;
    Map places;           // model to Hash; see tables_fix_places
    Hash digest;          // of both
    bool has_short_names; // of two parts
} Tables;

// Adds each model under its own table. A model beats a source of the same table.
void tables_add_models(Arena *arena, Tables *tables, const Models *models);
// Returns false, and adds nothing, if the name already means another model.
bool tables_add(Arena *arena, Tables *tables, TableName table, const Model *model);
const Model *tables_find(const Tables *tables, TableName table);

// Whether two models were told to be stored at the same place, relative to their targets.
bool tables_same_place(const Model *a, const Model *b);

// Notes where each model is stored. Call it before settling, which changes the properties that say
// so, while other threads settle the model's readers.
void tables_fix_places(Arena *arena, Tables *tables);

// A hash of the lexemes, in which the name of a model's table is the same in every target.
Hash tables_digest(Worker *worker, const Tables *tables, const Dialect *dialect, Span sql);

// Sets the digests of the model's compiled statements, and keeps only those of its dependencies
// that they do not name. May be called again once `tables` knows more. Returns the ids of the
// models that they do name.
NameList tables_settle(Worker *worker, const Tables *tables, Model *model);
// Just the second half of that.
void tables_drop_named(Worker *worker, const Tables *tables, Model *model, NameList named);
