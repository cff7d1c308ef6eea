#include "api/api.h"
#include "base/symbol.h"

const char *lineage_version(void) {
    return LINEAGE_VERSION;
}

LineageResult *result_new(const char *command, const LineageOptions *options) {
    Pool *pool = pool_new(options_or_defaults(options)->jobs);
    Worker *worker = pool_worker(pool);
    LineageResult result = {pool, {.worker = worker, .command = command}, .failed = true};
    return arena_copy(worker->arena, &result, sizeof result);
}

void lineage_result_free(LineageResult *result) {
    if (result) {
        EACH (char *, rendering, result->renderings) {
            free(*rendering);
        }
        pool_free(result->pool);
    }
}

const char *result_string(LineageResult *result, const char *string) {
    return string ? text_copy(result->report.worker->arena, text_of(string)) : NULL;
}

ProjectPlace result_place(LineageResult *result, const char *const *paths) {
    Strings copies = {0};
    for (; paths && *paths; paths++) {
        PUSH(result->report.worker->arena, copies, result_string(result, *paths));
    }
    if (!copies.count) {
        PUSH(result->report.worker->arena, copies, ".");
    }
    return (ProjectPlace){copies.items, copies.count, NULL};
}

const LoadOptions *result_load_options(LineageResult *result, const LineageOptions *options) {
    Arena *arena = result->report.worker->arena;
    options = options_or_defaults(options);
    Strings variables = {0};
    EACH (const char *const, variable, options->variables) {
        PUSH(arena, variables, result_string(result, *variable));
    }
    LoadOptions load = {.dialect = options->dialect,
                        .dialect_name = result_string(result, options->dialect_name),
                        .gateway = result_string(result, options->gateway),
                        .target = result_string(result, options->target),
                        .describe = analysis_find_columns,
                        .variables = variables.items,
                        .variable_count = variables.count,
                        .exact = options->exact,
                        .no_exact = options->no_exact};
    return arena_copy(arena, &load, sizeof load);
}

bool lineage_result_failed(const LineageResult *result) {
    return result->failed;
}

static size_t count_in_diff(const Diff *diff, LineageCount count) {
    size_t breaking = 0;
    switch (count) {
    case LINEAGE_COUNT_BROKEN:
        return diff->broken + diff->failures.count;
    case LINEAGE_COUNT_OPAQUE:
        return diff->opaque;
    case LINEAGE_COUNT_REBUILT:
        return diff->rebuilt;
    case LINEAGE_COUNT_SKIPPED:
        return diff->skipped;
    case LINEAGE_COUNT_TABLE_LEVEL:
        return diff->table_level;
    case LINEAGE_COUNT_BREAKING:
        EACH (const ModelChange *const, change, diff->models) {
            breaking += change_is_breaking(*change);
        }
        return breaking;
    default:
        return 0;
    }
}

size_t lineage_result_count(const LineageResult *result, LineageCount count) {
    const Report *report = &result->report;
    size_t total = 0;
    if (count == LINEAGE_COUNT_ERRORS) {
        EACH (const Diagnostic, diagnostic, report->diagnostics) {
            total += diagnostic->severity == SEVERITY_ERROR;
        }
    } else if (count == LINEAGE_COUNT_UNREADABLE) {
        EACH (const ParsedFile, file, report->files) {
            total += file->unreadable;
        }
    } else if (report->plan && count == LINEAGE_COUNT_REFUSALS) {
        total = report->plan->refusals.count;
    } else if (report->plan && count == LINEAGE_COUNT_SCRIPT_REFUSALS) {
        total = report->plan->script_refusals.count;
    } else if (count == LINEAGE_COUNT_UNACCEPTED_BROKEN) {
        total = report->diff
                    ? count_in_diff(report->diff, LINEAGE_COUNT_BROKEN) - report->accepted.broken
                    : 0;
    } else if (count == LINEAGE_COUNT_UNACCEPTED_BREAKING) {
        total = report->diff ? count_in_diff(report->diff, LINEAGE_COUNT_BREAKING) -
                                   report->accepted.breaking
                             : 0;
    } else if (report->diff) {
        total = count_in_diff(report->diff, count);
    } else if (report->analysis &&
               (count == LINEAGE_COUNT_BROKEN || count == LINEAGE_COUNT_OPAQUE)) {
        Status status = count == LINEAGE_COUNT_BROKEN ? STATUS_BROKEN : STATUS_OPAQUE;
        total = report_count_models(report->analysis).with_status[status];
    }
    return total;
}

const char *lineage_format_name(const char *command, size_t index) {
    const Format *format = format_at(command, index);
    return format ? format->name : NULL;
}

static const Report *styled_report(LineageResult *result, const LineageOptions *options) {
    result->report.color = options_or_defaults(options)->color;
    result->report.all = options_or_defaults(options)->all;
    result->report.dataset_namespace = options_or_defaults(options)->dataset_namespace;
    return &result->report;
}

// A symbol's code is of use only to a later comparison.
static void show_symbols(Buffer *text) {
    if (text_has_symbol(buffer_text(text))) {
        Buffer shown = {0};
        symbols_show(&shown, buffer_text(text));
        buffer_free(text);
        *text = shown;
    }
}

static const char *keep_rendering(LineageResult *result, Buffer *text) {
    if (strcmp(result->report.command, "snapshot") != 0) {
        show_symbols(text);
    }
    PUSH(result->report.worker->arena, result->renderings, text->data);
    return buffer_text(text).data;
}

// Whether some column's lineage is known on the old side alone.
static bool loses_lineage(const Diff *diff) {
    EACH (const ModelChange *const, entry, diff->models) {
        const ModelChange *change = *entry;
        bool loses = !change->after || change->after->status != STATUS_RESOLVED;
        EACH (const ColumnChange, column, change->columns) {
            loses |= column->before && !column->after;
        }
        if (loses && change->before && change->before->status == STATUS_RESOLVED) {
            return true;
        }
    }
    return false;
}

// A diff records lineage only where its reasons need it, and the page draws all of it.
static void trace_for_page(Pool *pool, Report *report) {
    const Diff *diff = report->diff;
    if (diff && !report->analysis) {
        report->analysis = analysis_run(pool, diff->after, NULL);
        report->old_analysis = loses_lineage(diff) ? analysis_run(pool, diff->before, NULL) : NULL;
    }
}

const char *lineage_result_render(LineageResult *result, const char *format,
                                  const LineageOptions *options) {
    const Format *found = format_find(result->report.command, format);
    if (!found) {
        return NULL;
    }
    if (strcmp(format, "html") == 0) {
        trace_for_page(result->pool, &result->report);
    }
    Buffer text = {0};
    if (!result->failed) {
        found->write(styled_report(result, options), &text);
    } else if (strcmp(format, "json") == 0) {
        report_failure_json(&result->report, &text);
    }
    return keep_rendering(result, &text);
}

const char *lineage_result_remarks(LineageResult *result, const char *format,
                                   const LineageOptions *options) {
    const Format *found = result->failed ? NULL : format_find(result->report.command, format);
    Buffer text = {0};
    report_remarks(styled_report(result, options), found, &text);
    return keep_rendering(result, &text);
}
