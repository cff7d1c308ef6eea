// The syntax trees that the graph keeps, for the stages after it.
#pragma once

#include "project/project.h"
#include "sql/ast.h"

struct Side;

// The tree of `text`, if this side or the other has parsed it so as one of the model's statements.
// Else NULL. A packed one is unpacked into `arena`.
const Node *side_syntax(const struct Side *side, Arena *arena, const Model *model,
                        const Dialect *dialect, Span text);
