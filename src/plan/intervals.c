// The date ranges of an incremental model, worked out as SQLMesh does.
#include "plan/planner.h"

enum {
    LARGEST_SETTING = 1000000,
};

static int64_t number_setting(Arena *arena, const Model *model, const char *key) {
    const char *text = model_setting(arena, model, key);
    long number = text ? strtol(text, NULL, 10) : 0;
    return number < 0 ? 0 : number > LARGEST_SETTING ? LARGEST_SETTING : number;
}

static Moment later(Moment a, Moment b) {
    return a > b ? a : b;
}

static Moment earlier(Moment a, Moment b) {
    return a < b ? a : b;
}

static bool refuse_setting(Planner *planner, const PlanStep *step, const char *key) {
    const char *value = model_setting(planner->arena, step->model, key);
    planner_refuse(planner, step, "schedule",
                   "write dates as 2024-01-31 and cron as five fields, and set interval_unit",
                   "has no date range, because its %s%s%s is not understood", key, value ? " " : "",
                   value ? value : "");
    return false;
}

// All that the model would hold if it were up to date. Without a `start` that is its last run.
static bool find_history(Planner *planner, PlanStep *step, Range *history) {
    const Model *model = step->model;
    Moment now = planner->plan->now;
    const char *cron = model_setting(planner->arena, model, "cron");
    const char *start = model_setting(planner->arena, model, "start");
    const char *end = model_setting(planner->arena, model, "end");
    const char *unit = model_setting(planner->arena, model, "interval_unit");
    cron = cron ? cron : "@daily";
    Moment tick = 0;
    if (!cron_floor(cron, now, &tick) || !cron_floor(cron, tick - 1, &history->start)) {
        return refuse_setting(planner, step, "cron");
    }
    const Period *period = step->intervals.period = unit ? period_find(text_of(unit)) : NULL;
    if (!period) {
        return refuse_setting(planner, step, "interval_unit");
    }
    if (start && !moment_read(text_of(start), now, &history->start, NULL)) {
        return refuse_setting(planner, step, "start");
    }
    history->start = period_floor(period, history->start);
    if (model_property(model, "cron_tz") && !model_setting_is(model, "cron_tz", "utc")) {
        tick = now; // wherever the last tick falls, this is not short of it
        planner_say(planner, &step->notes,
                    "it has a cron_tz, so it is loaded up to now, and not just to its last tick");
    }
    bool partial = model_setting_is(model, "allow_partials", "true");
    history->end = partial ? tick : period_floor(period, tick);
    Moment last = 0;
    if (end && !moment_read_end(text_of(end), now, &last)) {
        return refuse_setting(planner, step, "end");
    }
    if (end) {
        history->end = earlier(history->end, partial ? last : period_ceiling(period, last));
    }
    return true;
}

bool intervals_choose(Planner *planner, PlanStep *step, Range wanted, bool look_back) {
    Range history;
    if (!find_history(planner, step, &history)) {
        step->intervals = (Intervals){0};
        return true;
    }
    Intervals *intervals = &step->intervals;
    const Period *period = intervals->period;
    bool has_start = model_property(step->model, "start");
    Range range = history;
    if (wanted.start != INT64_MIN) {
        int64_t lookback = look_back ? number_setting(planner->arena, step->model, "lookback") : 0;
        range.start = period_add(period, period_floor(period, wanted.start), -lookback);
        range.start = later(range.start, has_start ? history.start : 0);
    } else if (!has_start) {
        step->unbounded = true;
        planner_say(planner, &step->warnings,
                    "it has no start, so only its last run is loaded: set one, or pass --start");
    }
    if (wanted.end != INT64_MAX) {
        // A table that exists has its intervals replaced whole, so it must get them whole.
        bool cuts = !step->old && model_setting_is(step->model, "allow_partials", "true");
        range.end = earlier(range.end, cuts ? wanted.end : period_ceiling(period, wanted.end));
    }
    range.end = later(range.start, range.end);
    int64_t count = period_count(period, range);
    int64_t batch_size = number_setting(planner->arena, step->model, "batch_size");
    batch_size = batch_size && batch_size < count ? batch_size : count;
    *intervals = (Intervals){period, range, batch_size, count ? (count - 1) / batch_size + 1 : 0};
    return has_start && range.start <= history.start && range.end >= history.end;
}

Range intervals_batch(const Intervals *intervals, int64_t index) {
    Moment start =
        period_add(intervals->period, intervals->range.start, index * intervals->batch_size);
    Moment end = period_add(intervals->period, start, intervals->batch_size);
    return (Range){start, earlier(end, intervals->range.end)};
}
