// The stages of a diff. Private to src/diff.
#pragma once

#include "diff/diff.h"
#include "lineage/unit.h"

// Wants the units, on both sides, of every model that the change can reach, and pairs them as
// twins. The old side's other models are given the new side's units, which are resolved only if a
// wanted model descends from them.
// With `shortcuts`, a model that only cosmetic changes reach has one unit too, with `was` set.
void reach_change(Side *old_side, Side *new_side, bool shortcuts);

// Whether the two are sure to resolve alike against the same parents.
bool change_is_cosmetic(const Model *before, const Model *after);

// Whether a table with these outputs holds the same as one with those.
bool outputs_are_same(const Resolved *before, const Resolved *after);
// Fills in `rows_dirty` and `columns`.
void compare_columns(Worker *worker, ModelChange *change, bool all_dirty);

// What the reasons of one model are made from.
typedef struct {
    Worker *worker;
    ModelChange *change;
    const Unit *unit;
    const Resolved *unsalted; // the new side before its generators drew anew, if they did
    Diagnostics warnings;
} Verdict;

void give_reasons(Verdict *verdict);
// Adds a reason for each property, declared column and hook that differs in a way that has one of
// the effects from `least` to `most`. Returns how many.
uint32_t explain_properties(Verdict *verdict, Effect least, Effect most);
Reason *add_reason(Verdict *verdict, const Name *column, Span at, const char *format, ...)
    PRINTF_LIKE(4, 5);

// Adds reasons for the macros and variables that changed, and returns how many.
uint32_t explain_causes(Verdict *verdict);

// Also wants the models that those tests read. Call it once the change's reach is known.
void tests_find_edited(Diff *diff, const Side *new_side);
void tests_find_broken(Diff *diff, const Graph *graph);
