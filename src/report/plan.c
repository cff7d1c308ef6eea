// A plan as text, as JSON and as its scripts.
#include "report/plan.h"
#include "files/document.h"

enum {
    MOST_REASONS = 3,
    MOST_REUSED = 20,
    MOST_LISTED_BATCHES = 20000,
    KIND_WIDTH = 10,
};

static void write_headline(Printer *printer, const Plan *plan) {
    uint32_t counts[STEP_KINDS] = {0};
    EACH (const PlanStep *const, step, plan->steps) {
        counts[(*step)->kind] +=
            (*step)->change == NULL || (*step)->change->after || (*step)->kind == STEP_DROP;
    }
    if (plan->waves) {
        print_format(printer, INK_BOLD, "%s%u wave%s", plan->options.preview ? "preview in " : "",
                     plan->waves, plural(plan->waves));
    } else {
        bool idle = !plan->access.first.count && !plan->access.last.count;
        print_format(printer, INK_BOLD, idle ? "nothing to run" : "nothing to build");
    }
    const char *separator = ": ";
    for (StepKind kind = 0; kind < STEP_KINDS; kind++) {
        if (counts[kind]) {
            print_format(printer, INK_BOLD, "%s%s %u", separator, step_kind_name(kind),
                         counts[kind]);
            separator = ", ";
        }
    }
    print_end(printer);
}

void print_sentences(Printer *printer, Ink ink, const char *lead, Sentences sentences) {
    EACH (const char *const, sentence, sentences) {
        print_line(printer, ink, "%s%s", lead, *sentence);
    }
}

static void write_step(Printer *printer, Arena *arena, const PlanStep *step) {
    printer->indent = 2;
    print_format(printer, step->wave ? INK_YELLOW : INK_GREEN, "%-*s", KIND_WIDTH,
                 step_kind_name(step->kind));
    print_text(printer, INK_BOLD, name_text(step->model->name));
    if (step->strategy) {
        print_format(printer, INK_DIM, "  %s", strategy_name(step->strategy));
    }
    print_end(printer);
    printer->indent += KIND_WIDTH;
    const Intervals *intervals = &step->intervals;
    if (intervals->batches) {
        print_line(printer, INK_CYAN, "%s, in %lld batch%s", range_text(arena, intervals->range),
                   (long long)intervals->batches, intervals->batches == 1 ? "" : "es");
    } else if (intervals->period) {
        print_line(printer, INK_CYAN, "no interval is due");
    }
    EACH (const Alteration, alteration, step->alterations) {
        print_line(printer, INK_CYAN, "%s column %s%s%s", alteration_name(alteration->kind),
                   alteration->name->text, alteration->type ? " " : "",
                   alteration->type ? alteration->type->text : "");
    }
    Sentences reasons = step->reasons;
    reasons.count = printer_shown(printer, reasons.count, MOST_REASONS);
    print_sentences(printer, INK_PLAIN, "", reasons);
    print_rest(printer, step->reasons.count - reasons.count, "reason");
    print_sentences(printer, INK_PLAIN, "", step->notes);
    print_sentences(printer, INK_RED, "take care: ", step->warnings);
    printer->indent = 0;
}

void print_block(Printer *printer, Text text) {
    printer->indent += 2;
    for (const char *at = text.data, *end = at + text.length; at < end; at++) {
        size_t length = strcspn(at, "\n");
        if (length) {
            print_text(printer, INK_PLAIN, (Text){at, length});
        }
        print_end(printer);
        at += length;
    }
    printer->indent -= 2;
}

void print_heading(Printer *printer, const char *heading) {
    print_end(printer);
    print_line(printer, INK_BOLD, "%s", heading);
}

static void write_statements(Printer *printer, const char *heading, Sentences statements) {
    if (statements.count) {
        print_heading(printer, heading);
    }
    EACH (const char *const, sql, statements) {
        print_block(printer, text_of(*sql));
    }
}

void report_plan_text(const Report *report, Buffer *out) {
    const Plan *plan = report->plan;
    Arena *arena = report->worker->arena;
    Printer printer = printer_for(report, out);
    if (plan->refusals.count) {
        return;
    }
    write_headline(&printer, plan);
    write_statements(&printer, "First", plan->access.first);
    uint32_t wave = UINT32_MAX;
    uint32_t reused = 0;
    uint32_t folded = 0;
    EACH (const PlanStep *const, item, plan->steps) {
        const PlanStep *step = *item;
        if (step->wave != wave) {
            wave = step->wave;
            print_heading(&printer, wave ? text_format(arena, "Wave %u", wave) : "Nothing to run");
        }
        if (wave || printer.all || step->warnings.count || reused++ < MOST_REUSED) {
            write_step(&printer, arena, step);
        } else {
            folded++;
        }
    }
    print_rest(&printer, folded, "model");
    write_statements(&printer, "Last", plan->access.last);
    if (plan->rollback.length) {
        print_heading(&printer, "Rollback");
        print_block(&printer, plan->rollback);
    }
}

void document_sentences(Document *document, const char *key, Sentences sentences) {
    document_array(document, key);
    EACH (const char *const, sentence, sentences) {
        document_string(document, NULL, *sentence);
    }
    document_end_array(document);
}

static void write_range(Document *document, Arena *arena, Range range) {
    document_string(document, "start", moment_format(arena, range.start, "%F %T+00:00"));
    document_string(document, "end", moment_format(arena, range.end - 1, "%F %T.999999+00:00"));
}

void document_intervals(Document *document, Arena *arena, const Intervals *intervals) {
    if (!intervals->batches) {
        document_string(document, "range", NULL);
        return;
    }
    document_object(document, "range");
    write_range(document, arena, intervals->range);
    document_string(document, "interval_unit", intervals->period->name);
    document_number(document, "batch_count", intervals->batches);
    document_array(document, "batches");
    for (int64_t i = 0; i < intervals->batches && i < MOST_LISTED_BATCHES; i++) {
        Arena own = {0};
        document_object(document, NULL);
        write_range(document, &own, intervals_batch(intervals, i));
        document_end_object(document);
        arena_free(&own);
    }
    document_end_array(document);
    document_end_object(document);
}

static void write_step_json(Document *document, Arena *arena, const PlanStep *step) {
    document_object(document, NULL);
    document_name(document, "model", step->model->name);
    document_string(document, "action", step_kind_name(step->kind));
    if (step->wave) {
        document_number(document, "wave", step->wave);
    } else {
        document_string(document, "wave", NULL);
    }
    document_string(document, "strategy", strategy_name(step->strategy));
    document_intervals(document, arena, &step->intervals);
    document_array(document, "alterations");
    EACH (const Alteration, alteration, step->alterations) {
        document_object(document, NULL);
        document_string(document, "action", alteration_name(alteration->kind));
        document_name(document, "column", alteration->name);
        document_name(document, "type", alteration->type);
        document_end_object(document);
    }
    document_end_array(document);
    document_sentences(document, "reasons", step->reasons);
    document_sentences(document, "notes", step->notes);
    document_sentences(document, "warnings", step->warnings);
    document_place(document, step->model->at, NULL);
    document_end_object(document);
}

void report_plan_json(const Report *report, Buffer *out) {
    const Plan *plan = report->plan;
    Document document;
    document_open_report(&document, out);
    document_bool(&document, "refused", plan->refusals.count);
    document_bool(&document, "preview", plan->options.preview);
    document_number(&document, "waves", plan->waves);
    document_array(&document, "steps");
    EACH (const PlanStep *const, step, plan->steps) {
        write_step_json(&document, report->worker->arena, *step);
    }
    document_end_array(&document);
    document_sentences(&document, "first", plan->access.first);
    document_sentences(&document, "last", plan->access.last);
    document_bool(&document, "has_script", plan->script.length);
    document_string(&document, "rollback", plan->rollback.length ? plan->rollback.data : NULL);
    document_close_report(&document, &report->diagnostics);
}

void report_plan_sql(const Report *report, Buffer *out) {
    const Plan *plan = report->plan;
    buffer_add(out, plan->script);
    if (plan->rollback.length) {
        buffer_add_string(out, "\n-- To undo this, run what --format rollback prints:\n");
    }
    for (const char *at = plan->rollback.data; *at; at += *at != '\0') {
        size_t length = strcspn(at, "\r\n");
        buffer_format(out, "--%s%.*s\n", length ? "   " : "", (int)length, at);
        at += length;
    }
}

void report_plan_rollback(const Report *report, Buffer *out) {
    buffer_add(out, report->plan->rollback);
}

// Whoever sends a script to a file must still see why there is none, or what it risks.
Diagnostics report_plan_script_omits(const Report *report) {
    Arena *arena = report->worker->arena;
    Diagnostics omitted = {0};
    diagnostics_append(arena, &omitted, &report->diagnostics);
    diagnostics_append(arena, &omitted, &report->plan->script_refusals);
    EACH (const PlanStep *const, step, report->plan->steps) {
        EACH (const char *const, warning, (*step)->warnings) {
            diagnose(arena, &omitted, SEVERITY_WARNING, "take-care", (Span){0}, "%s: %s",
                     (*step)->model->name->text, *warning);
        }
    }
    return omitted;
}
