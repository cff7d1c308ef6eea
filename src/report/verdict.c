#include "report/verdict.h"

#include "report/dbt.h"

Section verdict_section(const ModelChange *change) {
    if (change->status == STATUS_BROKEN) {
        return SECTION_BROKEN;
    }
    if (change->change == CHANGE_REMOVED) {
        return SECTION_REMOVED;
    }
    if (change->source) {
        return SECTION_SOURCES;
    }
    if (change->rebuild) {
        return change->change == CHANGE_INDIRECT ? SECTION_DOWNSTREAM : SECTION_EDITED;
    }
    return change->redefine ? SECTION_REDEFINED : SECTION_SKIPPED;
}

NameList verdict_columns(Arena *arena, const ModelChange *change, ColumnStatus status) {
    NameList names = {0};
    EACH (const ColumnChange, column, change->columns) {
        if (column->status == status) {
            PUSH(arena, names, column->name);
        }
    }
    return names;
}

NameList verdict_retyped(Worker *worker, const ModelChange *change) {
    NameList phrases = {0};
    EACH (const ColumnChange, column, change->columns) {
        ColumnTypes types = column->status == COLUMN_DIRTY
                                ? column_types(worker, change, column->before, column->after)
                                : (ColumnTypes){0};
        if (types.differ) {
            const char *phrase = text_format(worker->arena, "%s from %s to %s", column->name->text,
                                             types.before->text, types.after->text);
            PUSH(worker->arena, phrases, intern_string(worker, phrase));
        }
    }
    return phrases;
}

const char *const consumer_kinds[] = {"exposure", "metric", "semantic model", "test", NULL};

Readers verdict_consumers(Arena *arena, const Diff *diff, const char *kind) {
    Readers readers = {0};
    Map seen = {0};
    EACH (const ModelChange *const, change, diff->models) {
        EACH (const Consumer *const, consumer, (*change)->consumers) {
            if (strcmp((*consumer)->kind, kind) != 0) {
                continue;
            }
            void **slot = map_slot(arena, &seen, map_key((*consumer)->name));
            if (!*slot) {
                *slot = arena;
                PUSH(arena, readers, *consumer);
            }
        }
    }
    return readers;
}

void verdict_headline(const Diff *diff, Buffer *out) {
    buffer_format(out, "rebuild %u, skip %u", diff->rebuilt, diff->skipped);
    if (diff->models.count) {
        buffer_format(out, ", where a table-level tool rebuilds %u", diff->table_level);
    } else if (!diff->tests.count) {
        buffer_add_string(out, ": no changes");
    }
    const struct {
        uint32_t count;
        const char *word;
    } others[] = {
        {diff->broken, "broken"},
        {diff->failures.count, diff->failures.count == 1 ? "broken test" : "broken tests"},
        {diff->tests.count, diff->tests.count == 1 ? "new or edited test" : "new or edited tests"},
        {diff->opaque, "opaque"},
        {diff->removed, "removed"},
        {diff->untouched, "untouched"},
    };
    bool opened = false;
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        if (others[i].count) {
            buffer_format(out, "%s%u %s", opened ? ", " : " (", others[i].count, others[i].word);
            opened = true;
        }
    }
    buffer_add_string(out, opened ? ")" : "");
}

const char *verdict_opaque_advice(Arena *arena, const Diff *diff) {
    uint32_t cost = verdict_opaque_cost(arena, diff);
    bool can_render = diff->after->kind == PROJECT_SQLMESH && !diff->after->rendered;
    return cost ? text_format(arena, "Opaque models cost up to %u of these rebuilds. %s", cost,
                              can_render ? "Let SQLMesh render both sides with `--exact`."
                                         : "`lineage check` says what each one needs.")
                : NULL;
}

static bool is_forward_only(const Model *model) {
    const Property *property = model_property(model, "forward_only");
    return property && text_is(span_text(property->value), "true");
}

const char *verdict_warning(const Diff *diff, const ModelChange *change) {
    if (!change->rebuild || !change->before || !change->after || !change->after->model) {
        return NULL;
    }
    const Model *model = change->after->model;
    const char *obstacle = dbt_refresh_obstacle(diff, change);
    if (obstacle) {
        return obstacle;
    }
    if (model->storage == STORAGE_HISTORY) {
        return "it keeps history that its sources no longer have, and a rebuild would lose it";
    }
    if (is_forward_only(model)) {
        return "it is forward-only, so rows already loaded keep the old definition";
    }
    if (dbt_needs_full_refresh(diff, change)) {
        return "it needs --full-refresh: a plain dbt build would keep the rows that it has";
    }
    if (model->storage == STORAGE_INCREMENTAL) {
        return "it is incremental, so a rebuild backfills all of its history";
    }
    return NULL;
}

Span verdict_place(const ModelChange *change) {
    const Model *model = verdict_side(change)->model;
    return model ? model->at : (Span){0};
}

Span verdict_reason_place(const ModelChange *change, const Reason *reason) {
    return reason->at.source ? reason->at : verdict_place(change);
}
