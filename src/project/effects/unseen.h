// What finding and applying share of statements whose tables cannot be read off their text.
#pragma once

#include "project/effects/state.h"

// A table as it is named in text that is not yet SQL.
typedef struct {
    const Name *start; // of its last part, in lower case
    bool whole;        // or else something is put after that
    bool qualifier_unknown;
} Pattern;

// `rest` follows the word that leads to it.
Pattern pattern_read(Worker *worker, Text rest);
// Whether the statement writes a table whose name is left open: UPDATE ${name}, CREATE TABLE
// sales_{year}.
bool statement_has_open_target(Cursor cursor);
