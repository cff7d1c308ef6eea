// What a statement that dbt sends does, by its first words.
#pragma once

#include "project/model.h"

// Stands for the model's own table in its hooks.
#define THIS_MODEL "@this_model"

// Whether it is one statement that changes nothing.
bool statement_only_reads(const Dialect *dialect, Span sql);
// EFFECT_METADATA or EFFECT_LAYOUT for a statement that changes no data, else EFFECT_ROWS.
Effect statement_effect(Worker *worker, const Dialect *dialect, Span sql);
// The name of the function or macro that it creates, or NULL.
const Name *function_created(Worker *worker, const Dialect *dialect, Span sql);
