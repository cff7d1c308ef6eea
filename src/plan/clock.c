#include "plan/clock.h"

#include "project/sqlmesh/cron.h"

#include <stdlib.h>
#include <strings.h>

enum {
    LAST_YEAR = 9998,
    LONGEST_MOMENT = 63,
};

static const Period periods[] = {
    {"year", 12, 0},
    {"month", 1, 0},
    {"day", 0, DAY},
    {"hour", 0, HOUR},
    {"half_hour", 0, 30 * MINUTE},
    {"quarter_hour", 0, 15 * MINUTE},
    {"five_minute", 0, 5 * MINUTE},
};

static const Period spoken_periods[] = {
    {"year", 12, 0},   {"month", 1, 0},       {"week", 0, 7 * DAY}, {"day", 0, DAY},
    {"hour", 0, HOUR}, {"minute", 0, MINUTE}, {"second", 0, 1},
};

struct tm moment_fields(Moment moment) {
    struct tm fields = {0};
    time_t seconds = moment;
    gmtime_r(&seconds, &fields);
    return fields;
}

static Moment floor_to(Moment moment, int seconds) {
    return moment - (moment % seconds + seconds) % seconds;
}

const Period *period_find(Text name) {
    for (size_t i = 0; i < COUNT_OF(periods); i++) {
        if (text_is(name, periods[i].name)) {
            return &periods[i];
        }
    }
    return NULL;
}

Moment period_floor(const Period *period, Moment moment) {
    if (period->seconds) {
        return floor_to(moment, period->seconds);
    }
    struct tm fields = moment_fields(moment);
    return timegm(&(struct tm){.tm_year = fields.tm_year,
                               .tm_mon = fields.tm_mon - fields.tm_mon % period->months,
                               .tm_mday = 1});
}

Moment period_ceiling(const Period *period, Moment moment) {
    return period_add(period, period_floor(period, moment - 1), 1);
}

Moment period_add(const Period *period, Moment moment, int64_t count) {
    if (period->seconds) {
        return moment + count * period->seconds;
    }
    struct tm fields = moment_fields(moment);
    int day = fields.tm_mday;
    fields.tm_mon += (int)(count * period->months);
    moment = timegm(&fields);
    // A month before 31 March is the last of February.
    return fields.tm_mday == day ? moment : moment - (Moment)fields.tm_mday * DAY;
}

int64_t period_count(const Period *period, Range range) {
    if (range.end <= range.start) {
        return 0;
    }
    if (period->seconds) {
        return (range.end - 1 - range.start) / period->seconds + 1;
    }
    struct tm first = moment_fields(range.start);
    struct tm last = moment_fields(range.end - 1);
    return ((last.tm_year - first.tm_year) * 12 + last.tm_mon - first.tm_mon) / period->months + 1;
}

static bool read_relative(const char *text, Moment now, Moment *moment, bool *is_date) {
    text = strcasecmp(text, "yesterday") == 0 ? "1 day ago"
           : strcasecmp(text, "today") == 0   ? "0 days ago"
           : strcasecmp(text, "now") == 0     ? "0 seconds ago"
                                              : text;
    char *rest = NULL;
    long count = strtol(text, &rest, 10);
    for (size_t i = 0; i < COUNT_OF(spoken_periods); i++) {
        const Period *period = &spoken_periods[i];
        size_t length = strlen(period->name);
        if (!ascii_is_digit(*text) || count > LAST_YEAR * 100 || *rest != ' ' ||
            strncasecmp(rest + 1, period->name, length) != 0) {
            continue;
        }
        rest += 1 + length;
        *is_date = period->months || period->seconds >= DAY;
        *moment = floor_to(period_add(period, now, -count), *is_date ? DAY : 1);
        return strcasecmp(rest + (*rest == 's'), " ago") == 0;
    }
    return false;
}

static bool read_time_of_day(const char *text, Moment *moment) {
    struct tm fields = {0};
    const char *rest = strptime(text, "%H:%M:%S", &fields);
    rest = rest ? rest : strptime(text, "%H:%M", &fields);
    if (!rest) {
        return false;
    }
    rest += *rest == '.' ? 1 + strspn(rest + 1, "0123456789") : 0;
    rest = !*rest || strcmp(rest, " UTC") == 0 ? "" : strptime(rest, " %z", &fields);
    *moment += fields.tm_hour * HOUR + fields.tm_min * MINUTE + fields.tm_sec - fields.tm_gmtoff;
    return rest && !*rest;
}

static bool read_absolute(const char *text, Moment *moment, bool *is_date) {
    static const char *const patterns[] = {"%Y-%m-%d", "%Y/%m/%d",  "%Y%m%d",
                                           "%b %d %Y", "%b %d, %Y", "%d %b %Y"};
    for (size_t i = 0; i < COUNT_OF(patterns); i++) {
        struct tm fields = {0};
        const char *rest = strptime(text, patterns[i], &fields);
        if (rest && (patterns[i][2] != '%' || rest - text == sizeof "YYYYMMDD" - 1)) {
            int day = fields.tm_mday;
            *moment = timegm(&fields);
            *is_date = !*rest;
            return fields.tm_mday == day &&
                   (!*rest || (strchr("T ", *rest) && read_time_of_day(rest + 1, moment)));
        }
    }
    return false;
}

bool moment_read(Text text, Moment now, Moment *moment, bool *is_date) {
    char copy[LONGEST_MOMENT + 1] = "";
    bool whole_day = false;
    text = text_trim(text);
    if (!text.length || text.length > LONGEST_MOMENT) {
        return false;
    }
    memcpy(copy, text.data, text.length);
    bool read =
        read_relative(copy, now, moment, &whole_day) || read_absolute(copy, moment, &whole_day);
    if (is_date) {
        *is_date = whole_day;
    }
    int year = read ? moment_fields(*moment).tm_year + 1900 : 0;
    return year >= 1000 && year <= LAST_YEAR + 1;
}

bool moment_read_end(Text text, Moment now, Moment *moment) {
    bool is_date = false;
    bool read = moment_read(text, now, moment, &is_date);
    *moment += read && is_date ? DAY : 0;
    return read;
}

const char *moment_format(Arena *arena, Moment moment, const char *pattern) {
    for (const char *at = pattern; (at = strchr(at, '%')); at += 2) {
        if (!at[1] || !strchr("YymdjHMSFT%", at[1])) {
            return NULL;
        }
    }
    struct tm fields = moment_fields(moment);
    size_t size = strlen(pattern) * 6 + 1;
    char *text = arena_zeroed(arena, size);
    return strftime(text, size, pattern, &fields) ? text : NULL;
}

const char *moment_text(Arena *arena, Moment moment) {
    return moment_format(arena, moment, "%F %T");
}

const char *moment_brief(Arena *arena, Moment moment) {
    return moment_format(arena, moment, moment % DAY ? "%F %T" : "%F");
}

const char *range_text(Arena *arena, Range range) {
    const char *pattern = range.start % DAY || range.end % DAY ? "%F %T" : "%F";
    return text_format(arena, "%s to %s", moment_format(arena, range.start, pattern),
                       moment_format(arena, range.end - 1, pattern));
}

static bool fires_on(const Schedule *schedule, Moment day) {
    struct tm fields = moment_fields(day);
    bool by_date = schedule->days >> fields.tm_mday & 1;
    bool by_weekday = schedule->weekdays >> fields.tm_wday & 1;
    return schedule->months >> (fields.tm_mon + 1) & 1 &&
           (schedule->either_day ? by_date || by_weekday : by_date && by_weekday);
}

bool cron_floor(const char *cron, Moment moment, Moment *tick) {
    enum {
        MOST_DAYS_BETWEEN_TICKS = 8 * 366
    }; // 29 February comes at least this often
    Schedule schedule;
    if (!cron_read(cron, &schedule)) {
        return false;
    }
    Moment day = period_floor(period_find(text_of("day")), moment);
    for (int i = 0; i < MOST_DAYS_BETWEEN_TICKS; i++, day -= DAY) {
        int minute = !fires_on(&schedule, day) ? -1 : (int)((i ? DAY - 1 : moment - day) / MINUTE);
        for (; minute >= 0; minute--) {
            if (schedule.hours >> (minute / 60) & schedule.minutes >> (minute % 60) & 1) {
                *tick = day + minute * MINUTE;
                return true;
            }
        }
    }
    return false;
}
