// Cron expressions, as SQLMesh reads them.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// Each field is a set of numbers. Sunday is 0.
typedef struct {
    uint64_t minutes, hours, days, months, weekdays;
    bool any_weekday; // it ends in `*` or `?`. To SQLMesh, 0-6 is not the same
    bool either_day;  // both kinds of day are restricted, so one that fits either fires
} Schedule;

// False if it is not understood. The fields before the one at fault are still set.
bool cron_read(const char *cron, Schedule *schedule);
// The interval_unit that SQLMesh infers from it, or NULL if that is not known.
const char *cron_interval_unit(const char *cron);
