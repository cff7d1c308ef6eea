// What a model's properties say about the way it is loaded.
#pragma once

#include "project/project.h"

// The property's value, or NULL.
const char *model_setting(Arena *arena, const Model *model, const char *key);
// Whether the property is one of the space-separated words, in any case.
bool model_setting_is(const Model *model, const char *key, const char *words);

// It is built up run by run.
bool model_accumulates(const Model *model);
// A run replaces the rows of a range of its time column, and no others.
bool model_loads_by_time(const Model *model);
bool model_is_materialized_view(const Model *model);
// It is kept as a table, which a materialized view is not.
bool model_is_table(const Model *model);
// The same, or it is a source.
bool model_has_rows(const Model *model);
// The SQL of its unique key or else its grain, with commas between the parts. NULL for none.
const char *model_merge_key(Arena *arena, const Model *model);
