#include "project/sqlmesh/cron.h"

#include "base/text.h"

#include <stdlib.h>
#include <strings.h>

// Reads `*`, `a`, `a-b`, each with a `/step`, and lists of these, as a set. 0 if it is not one.
static uint64_t read_field(const char **at, long first, long last) {
    uint64_t set = 0;
    for (bool more = true; more; *at += more) {
        char *end = (char *)*at + 1;
        long low = first;
        long high = last;
        if (**at != '*' && **at != '?') {
            low = strtol(*at, &end, 10);
            high = *end == '-' ? strtol(end + 1, &end, 10) : *end == '/' ? last : low;
        }
        long step = *end == '/' ? strtol(end + 1, &end, 10) : 1;
        if (end == *at || low < first || high > last || step < 1 || step > last + 1) {
            return 0;
        }
        for (; low <= high; low += step) {
            set |= (uint64_t)1 << low;
        }
        *at = end;
        more = *end == ',';
    }
    *at += strspn(*at, " \t");
    return set;
}

// Puts numbers for the names of months and weekdays. `out` is as long as `cron`.
static void replace_names(const char *cron, char *out) {
    static const char *const names[] = {"sun", "mon", "tue", "wed", "thu", "fri", "sat",
                                        "jan", "feb", "mar", "apr", "may", "jun", "jul",
                                        "aug", "sep", "oct", "nov", "dec"};
    for (const char *start = cron; *cron;) {
        size_t i = 0;
        while (i < COUNT_OF(names) && strncasecmp(cron, names[i], 3) != 0) {
            i++;
        }
        if (i == COUNT_OF(names)) {
            *out++ = *cron++;
            continue;
        }
        size_t number = i == 0 && cron > start && cron[-1] == '-' ? 7 : i < 7 ? i : i - 6;
        *out++ = (char)('0' + number / 10);
        *out++ = (char)('0' + number % 10);
        cron += 3;
    }
    *out = '\0';
}

bool cron_read(const char *cron, Schedule *schedule) {
    static const char *const shortcuts[][2] = {
        {"@hourly", "0 * * * *"},   {"@daily", "0 0 * * *"},   {"@midnight", "0 0 * * *"},
        {"@weekly", "0 0 * * 0"},   {"@monthly", "0 0 1 * *"}, {"@yearly", "0 0 1 1 *"},
        {"@annually", "0 0 1 1 *"},
    };
    for (size_t i = 0; i < COUNT_OF(shortcuts); i++) {
        cron = strcasecmp(cron, shortcuts[i][0]) == 0 ? shortcuts[i][1] : cron;
    }
    *schedule = (Schedule){0};
    char numbers[512];
    if (strlen(cron) >= sizeof numbers) {
        return false;
    }
    replace_names(cron, numbers);
    const char *at = numbers;
    schedule->minutes = read_field(&at, 0, 59);
    schedule->hours = schedule->minutes ? read_field(&at, 0, 23) : 0;
    schedule->days = schedule->hours ? read_field(&at, 1, 31) : 0;
    schedule->months = schedule->days ? read_field(&at, 1, 12) : 0;
    schedule->any_weekday = strcmp(at, "*") == 0 || strcmp(at, "?") == 0;
    uint64_t weekdays = schedule->months ? read_field(&at, 0, 7) : 0;
    schedule->weekdays = (weekdays | weekdays >> 7) & 0x7f;
    schedule->either_day = __builtin_popcountll(schedule->days) < 31 && schedule->weekdays != 0x7f;
    return weekdays && !*at;
}

// The least distance between two members, going round after `period`.
static int least_gap(uint64_t set, int period) {
    int least = period;
    for (int from = 0; from < period; from++) {
        for (int gap = 1; (set >> from & 1) && gap < least; gap++) {
            least = set >> ((from + gap) % period) & 1 ? gap : least;
        }
    }
    return least;
}

static bool is_single(uint64_t set) {
    return set && !(set & (set - 1));
}

const char *cron_interval_unit(const char *cron) {
    Schedule schedule;
    cron_read(cron, &schedule);
    uint64_t minutes = schedule.minutes;
    uint64_t hours = schedule.hours;
    if (!hours) {
        return NULL;
    }
    if (!is_single(minutes)) {
        int gap = least_gap(minutes, least_gap(hours, 24) == 1 ? 60 : 64);
        bool exact = least_gap(hours, 24) == 1 || gap == least_gap(minutes, 60);
        return !exact ? NULL : gap >= 30 ? "half_hour" : gap >= 15 ? "quarter_hour" : "five_minute";
    }
    if (!is_single(hours)) {
        return "hour";
    }
    uint64_t days = schedule.days;
    if (!schedule.months || (!is_single(days) && __builtin_popcountll(days) < 4)) {
        return NULL;
    }
    return !is_single(days) || !schedule.any_weekday ? "day"
           : is_single(schedule.months)              ? "year"
                                                     : "month";
}
