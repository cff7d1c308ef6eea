// Finding the cause of one dirty column or row set. Private to src/diff.
#pragma once

#include "diff/stages.h"

enum {
    EXCERPT = 70,
    MOST_INPUTS = 3, // named for one column or row set
};

// The steps of one side, by hash and by text.
typedef struct {
    Map hashes, texts;
    Map text_of_step;
    const Dialect *dialect;
} Known;

typedef struct {
    Verdict *verdict;
    Arena *arena;
    Map parents;  // Resolved to ModelChange
    Map statuses; // a parent's column's name to its ColumnChange; filled as parents are asked about
    Known before, after;
} Reasoner;

// In each, `subject` is the column's name, or NULL for the row set.

// Adds a reason for the inputs that changed in the parents, and returns how many.
uint32_t explain_inputs(Reasoner *reasoner, const Name *subject, const Output *output);

// Adds a reason for the side inputs that changed. Returns whether nothing else did.
bool explain_side_inputs(Verdict *verdict);

// Where the new text first parts from the old, other than in its spacing.
Span span_first_difference(Span before, Span after);

// Notes the steps of one side, before explain_steps is asked.
void learn_side(Reasoner *reasoner, Known *known, const Resolved *resolved);
// Adds a reason that quotes the SQL which changed. False if none did.
bool explain_steps(Reasoner *reasoner, const Name *subject, const Output *before,
                   const Output *after);

// Gives the reasons of a model that is resolved on both sides and comes out different.
void explain_difference(Verdict *verdict);
