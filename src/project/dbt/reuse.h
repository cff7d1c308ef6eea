// Most nodes compile on one side of a diff, or at one commit, as they did on the other. A node
// takes over what its twin came to if all that was read on the way is the same:
//
// - the project's settings, and which macros there are;
// - the node itself, and its parents;
// - each macro that was called;
// - the answer to each question about another node (see context_ask).
//
// A build with assertions compiles the node all the same, and checks that it comes out alike.
#pragma once

#include "project/dbt/context.h"

typedef struct {
    const Manifest *manifest;
    const Manifest *earlier; // NULL if nothing can be taken from it
    Map edited;              // the `what` of each macro that is not as it was there
} Reuse;

// Call once the nodes are named. `earlier` has been compiled, or is NULL. Not for use inside a
// task.
Reuse reuse_start(Manifest *manifest, const Manifest *earlier);

// What compiling the node would come to in this round, or NULL if that is not known.
const Attempt *attempt_find(const Reuse *reuse, const DbtNode *node);
// What it has just come to, or NULL if that holds for this side alone. It had `properties` before.
const Attempt *attempt_record(const Context *context, uint32_t properties);
// Leaves the node as that attempt left its twin.
void attempt_repeat(Worker *worker, const Manifest *manifest, DbtNode *node,
                    const Attempt *attempt);
bool attempts_agree(const Attempt *a, const Attempt *b);

// As tables_settle, which need not read the statements if the earlier side has the same.
void reuse_settle(Worker *worker, const Reuse *reuse, DbtNode *node);

// Whether two spans are the same place in equal files.
bool spans_are_twins(Span a, Span b);
