// What JavaScript that was not evaluated may do to tables, going by its strings.
#pragma once

#include "base/pool.h"
#include "project/plain/prepared.h"
#include "sql/parse.h"

// Sets what the pieces of `code` may read, write and publish. `operates` says that the SQL which
// they put together is run as it is, and not only stored as a query.
void unevaluated_describe(Worker *worker, Spans code, bool operates, Prepared *prepared);
