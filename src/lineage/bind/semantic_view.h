// Snowflake's SEMANTIC_VIEW(v DIMENSIONS ... METRICS ... WHERE ...). The view is read as
// project/plain/semantic/semantic.h says.
#pragma once

#include "lineage/bind/binder.h"

// NULL unless each item names fields that the view is known to have.
const Query *bind_semantic_view(Binder *binder, Scope *scope, const Node *call);
