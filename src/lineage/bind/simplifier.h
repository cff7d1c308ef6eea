// What SQLMesh's simplifier may do to a query before it runs it, told from the syntax.
#pragma once

#include "sql/ast.h"

// Whether it may take a CASE or a call for one of its results, whose type it then has.
bool simplifier_may_choose(const Node *node);
// Whether it is a comparison whose meaning it may change.
bool simplifier_may_misread(const Node *node);
// Of how that is written, whatever its columns are called.
Hash comparison_shape(const Node *comparison);
