// A column is used if another model reads it, or even names it.
#include "explain/unused.h"

#include "project/effects/effects.h"

typedef struct {
    const Resolved *model;
    bool *needed; // for each column
    bool has_readers;
} Usage;

typedef struct {
    Usage *usages; // by the index of a model
} Survey;

static Usage *usage_of(const Survey *survey, const Resolved *model) {
    return resolved_is_source(model) ? NULL : &survey->usages[model->model->index];
}

static void need_all(Usage *usage) {
    memset(usage->needed, true, usage->model->columns.count);
}

static void need_named(Worker *worker, Usage *usage, const Map *names) {
    for (uint32_t i = 0; i < usage->model->columns.count; i++) {
        const Name *name = name_without_case(worker, usage->model->columns.items[i].name);
        usage->needed[i] |= map_get(names, map_key(name)) != NULL;
    }
}

static void need_inputs(const Survey *survey, const Output *output) {
    EACH (const Edge, edge, output->inputs) {
        Usage *usage = edge->column ? usage_of(survey, edge->model) : NULL;
        for (uint32_t i = 0; usage && i < usage->model->columns.count; i++) {
            usage->needed[i] |= usage->model->columns.items[i].name->lower == edge->column->lower;
        }
    }
}

static void note_reader(Worker *worker, const Survey *survey, const Resolved *reader) {
    Map names = {0};
    bool reads_all = reader->status != STATUS_RESOLVED || reader->model->side_inputs.count ||
                     counts_columns(worker, reader->model);
    EACH (const Statement, statement, reader->model->statements) {
        names_mentioned(worker, reader->dialect, statement->text, &names);
    }
    EACH (const Resolved *const, parent, reader->parents) {
        Usage *usage = *parent == reader ? NULL : usage_of(survey, *parent);
        if (usage) {
            usage->has_readers = true;
            need_named(worker, usage, &names);
        }
        if (usage && reads_all) {
            need_all(usage);
        }
    }
    need_inputs(survey, &reader->rows);
    need_inputs(survey, &reader->open_reads);
    EACH (const Output, column, reader->columns) {
        need_inputs(survey, column);
    }
}

static void note_consumers(Worker *worker, Usage *usage) {
    const Model *model = usage->model->model;
    Map names = {0};
    EACH (const Consumer, consumer, model->consumers) {
        EACH (const Name *const, column, consumer->columns) {
            *map_slot(worker->scratch, &names, map_key(name_without_case(worker, *column))) = usage;
        }
        if (consumer->query.source) {
            names_mentioned(worker, model->dialect, consumer->query, &names);
        }
        if (!consumer->columns.count) {
            need_all(usage);
        }
    }
    need_named(worker, usage, &names);
}

static void note_own_needs(Worker *worker, void *context, size_t index) {
    Usage *usage = &((const Survey *)context)->usages[index];
    if (usage->model && usage->model->status == STATUS_RESOLVED) {
        note_consumers(worker, usage);
        find_own_needs(worker, usage->model, usage->needed);
    } else if (usage->model) {
        need_all(usage);
    }
}

static int compare_models(const void *left, const void *right) {
    return strcmp((*(const Resolved *const *)left)->name->text,
                  (*(const Resolved *const *)right)->name->text);
}

// What such a model reads is not known at all.
static const Resolved *find_reader_of_anything(const Analysis *analysis) {
    EACH (const Resolved *const, model, analysis->models) {
        const Model *own = (*model)->model;
        for (uint32_t i = 0; own && i < own->properties.count; i++) {
            if (text_ends_with(text_of(own->properties.items[i].key), BEHIND_IT)) {
                return *model;
            }
        }
    }
    return NULL;
}

static void add_unread(Arena *arena, Unused *unused, const Usage *usage, bool leaves) {
    const Resolved *model = usage->model;
    EACH (const Output, column, model->columns) {
        unused->all_columns += column->key != NULL;
    }
    // Nothing outside the project can read what is pasted into its readers.
    if (!usage->has_readers && !leaves && model->model->storage != STORAGE_INLINE) {
        unused->leaves++;
    } else if (!usage->has_readers && !model->model->consumers.count) {
        PUSH(arena, unused->models, (Unread){model, NULL});
    } else {
        for (uint32_t i = 0; i < model->columns.count; i++) {
            if (!usage->needed[i]) {
                PUSH(arena, unused->columns, (Unread){model, &model->columns.items[i]});
            }
        }
    }
}

const Unused *unused_find(Pool *pool, const Analysis *analysis, bool leaves,
                          Diagnostics *diagnostics) {
    Worker *worker = pool_worker(pool);
    Arena *arena = worker->arena;
    Unused *unused = NEW(arena, Unused);
    const Resolved *wild = find_reader_of_anything(analysis);
    if (wild) {
        diagnose(arena, diagnostics, SEVERITY_WARNING, "reads-anything", wild->model->at,
                 "%s may read any table, so nothing is known to be unused", wild->name->text);
        return unused;
    }
    uint32_t count = analysis->project->models.count;
    Survey survey = {NEW_ARRAY(arena, Usage, count)};
    VECTOR(const Resolved *) models = {0};
    EACH (const Resolved *const, model, analysis->models) {
        if (!resolved_is_source(*model)) {
            *usage_of(&survey, *model) =
                (Usage){*model, NEW_ARRAY(arena, bool, (*model)->columns.count + 1), false};
            PUSH(arena, models, *model);
        }
    }
    EACH (const Resolved *, reader, models) {
        note_reader(worker, &survey, *reader);
    }
    pool_run(pool, count, note_own_needs, &survey);
    SORT(models, compare_models);
    EACH (const Resolved *, model, models) {
        add_unread(arena, unused, usage_of(&survey, *model), leaves);
    }
    return unused;
}
