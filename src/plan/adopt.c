// Compares the table with the model, finds the cut-over, and puts the steps into words.
#include "plan/adopt.h"

#include "explain/target.h"
#include "plan/planner.h"
#include "plan/script.h"

// What is said to the user. The blanks are {table}, {model}, {staging}, {old} (the table once it is
// set aside), {from} (the cut-over) and {final} (the name that readers use afterwards).
static const char *const *const method_steps[] = {
    (const char *const[]){
        "Bring {table} up to date until {from}, and stop its writer.",
        "Keep its rows as {old}, and declare that as a source.",
        "Add the model {staging}, and load it from {from}.",
        "Make {model} a view that unions the two.",
        NULL,
    },
    (const char *const[]){
        "Bring {table} up to date until {from}, and stop its writer.",
        "Make {model} forward-only, with its start at {from}.",
        ("Unless SQLMesh runs it: add and widen the table's columns as listed, give the table the "
         "model's name, and load it from {from}."),
        NULL,
    },
    (const char *const[]){
        "Pause the source, and let the old writer of {table} drain.",
        "Check that the highest timestamp that it wrote is not before {from}.",
        "Disable the old writer. Do not delete it: it is the way back.",
        "Make the model forward-only, under the name {table} and not before {from}.",
        ("Unless SQLMesh runs it: add and widen the table's columns as listed, start the model on "
         "it, and resume the source."),
        NULL,
    },
};

// SQLMesh keeps a model's rows in a versioned table, and drops a table that is in the way of its
// view. {rename} and {fill} are statements.
static const char *const sqlmesh_steps[] = {
    "If SQLMesh runs it, first put the table out of its way: `{rename}`.",
    "If SQLMesh runs it, run `sqlmesh plan --skip-backfill`, which creates an empty table.",
    "Fill that table, whose name `sqlmesh table_name {final} --prod` prints: `{fill}`.",
    "Run `sqlmesh run`, which loads it from {from}.",
    "Keep {old}: it alone has its grants, its further columns and its own rows from then on.",
    NULL,
};

static Fit fit_of(const Dialect *dialect, const ColumnFit *column) {
    static const Fit fits[] = {
        [TYPES_SAME] = FIT_SAME,       [TYPES_WIDER] = FIT_WIDEN,
        [TYPES_NARROWER] = FIT_WIDER,  [TYPES_UNRELATED] = FIT_INCOMPATIBLE,
        [TYPES_UNKNOWN] = FIT_UNKNOWN,
    };
    return fits[types_compare(dialect, column->table_type, column->model_type)];
}

static void compare_columns(Arena *arena, Adoption *adoption) {
    const Resolved *model = adoption->step.resolved;
    Map unmatched = {0};
    EACH (DeclaredColumn, column, adoption->table_columns) {
        *map_slot(arena, &unmatched, map_key(column->key)) = column;
    }
    EACH (const Output, output, model->columns) {
        if (output->key) {
            void **slot = map_slot(arena, &unmatched, map_key(output->key));
            const DeclaredColumn *own = *slot;
            ColumnFit column = {output->name, output->key, own ? own->type : NULL,
                                type_spelling(output->type), FIT_ADD};
            column.fit = own ? fit_of(model->dialect, &column) : FIT_ADD;
            PUSH(arena, adoption->columns, column);
            if (own) {
                PUSH(arena, adoption->step.check.columns, output);
            }
            if (column.fit == FIT_UNKNOWN && adoption->options.method != METHOD_UNION) {
                PUSH(arena, adoption->step.doubtful, output);
            }
            *slot = NULL;
        }
    }
    EACH (const DeclaredColumn, column, adoption->table_columns) {
        if (map_get(&unmatched, map_key(column->key))) {
            PUSH(arena, adoption->columns,
                 (ColumnFit){column->name, column->key, column->type, NULL,
                             columns_are_known(model) ? FIT_EXTRA : FIT_UNKNOWN});
        }
    }
}

static void judge_column(Planner *planner, Adoption *adoption, const ColumnFit *column) {
    PlanStep *step = &adoption->step;
    const char *name = column->name->text;
    bool unions = adoption->options.method == METHOD_UNION;
    if (!unions && (column->fit == FIT_ADD || column->fit == FIT_WIDEN)) {
        PUSH(planner->arena, step->alterations,
             (Alteration){column->fit == FIT_ADD ? ALTER_ADD : ALTER_WIDEN, column->name,
                          column->key, column->model_type});
    } else if (column->fit == FIT_INCOMPATIBLE && !unions) {
        planner_refuse(planner, step, "incompatible",
                       "CAST the column in the model, or use --method union",
                       "gives %s as %s, which the table's %s cannot become in place", name,
                       column->model_type->text, column->table_type->text);
    } else if (column->fit == FIT_INCOMPATIBLE) {
        planner_say(planner, &step->warnings, "the view casts the table's %s to %s", name,
                    column->model_type->text);
    } else if (column->fit == FIT_UNKNOWN) {
        planner_say(planner, &step->warnings,
                    "the type of %s is not known: CAST it, or a later load may round or cut it",
                    name);
    } else if (column->fit == FIT_EXTRA) {
        planner_say(planner, &step->warnings, "%s will be NULL in the rows that the model loads",
                    name);
    }
}

// The model as it will be: starting at the cut-over.
static void find_cut_over(Planner *planner, Adoption *adoption) {
    PlanStep *step = &adoption->step;
    const char *not_before = adoption->options.not_before;
    const Model *model = step->model;
    if (not_before) {
        Model *copy = arena_copy(planner->arena, model, sizeof *model);
        copy->properties.count = copy->properties.capacity = 0;
        model_add_property(planner->arena, copy, "start", text_of(not_before), EFFECT_ROWS,
                           (Span){0});
        EACH (const Property, property, model->properties) {
            PUSH(planner->arena, copy->properties, *property);
        }
        step->model = copy;
    } else if (!model_property(model, "start")) {
        planner_refuse(planner, step, "cut-over", "pass --not-before",
                       "has no start to cut over at");
        return;
    }
    intervals_choose(planner, step, UNBOUNDED, false);
    step->model = model;
    Moment asked = 0;
    if (not_before && moment_read(text_of(not_before), planner->plan->now, &asked, NULL) &&
        step->intervals.period && asked != step->intervals.range.start) {
        planner_say(planner, &step->warnings,
                    "it loads whole intervals, so the cut-over is %s, and the sources must still "
                    "have the rows since then",
                    moment_brief(planner->arena, step->intervals.range.start));
        if (model_property(model, "when_matched") || model->storage == STORAGE_HISTORY) {
            planner_refuse(planner, step, "cut-over", "cut over where an interval starts",
                           "would count twice the rows that it loads again");
        }
    }
}

static void judge_kind(Planner *planner, Adoption *adoption) {
    PlanStep *step = &adoption->step;
    const Model *model = step->model;
    bool unions = adoption->options.method == METHOD_UNION;
    bool keyed = model_property(model, "unique_key");
    Sentences *warnings = &step->warnings;
    planner_say(
        planner, warnings, "%s",
        adoption->options.not_before
            ? "nothing before the cut-over is loaded, so the table must be complete until then"
            : "without --not-before, the model replays all of its history");
    if (keyed && unions) {
        planner_refuse(planner, step, "method", "use --method replace or move",
                       "is loaded by key, so a union would show an updated row twice");
    } else if (keyed) {
        planner_say(
            planner, warnings,
            "each load must look up every key in the whole table, for good: if a "
            "merge_filter or a high-water mark takes some for new, updates become duplicates");
    } else if (!model_accumulates(model) && !unions &&
               provenance_of(planner->worker, adoption->plan.after, step->resolved) <
                   ROWS_GATHERED) {
        if (step->may_lose) {
            planner_say(planner, warnings,
                        "the model is not incremental, so a run replaces the table's rows");
        } else {
            planner_refuse(planner, step, "destructive",
                           "use --method union, or pass --allow-destructive",
                           "is not incremental, so a run would replace the table's rows");
        }
    } else if (!model_loads_by_time(model)) {
        planner_say(planner, warnings,
                    "the model has no time column, so its query must leave out the table's rows");
    }
    step->check.due = step->check.by_new = !keyed && !step->may_lose;
    if (!keyed && step->may_lose) {
        planner_say(planner, warnings,
                    "from the cut-over on, rows and values of %s that the model does not give "
                    "will be lost",
                    adoption->table_shown->text);
    }
    if (unions && model->dialect->id != DIALECT_DUCKDB && model->dialect->id != DIALECT_POSTGRES) {
        planner_say(planner, warnings, "the view does not get the table's own grants");
    }
    if (unions) {
        planner_say(planner, warnings, "a later change of columns must keep the two sides alike");
    }
}

static void add_steps(Arena *arena, Adoption *adoption) {
    const char *table = adoption->table_shown->text;
    const char *model = adoption->step.model->name->text;
    const Intervals *intervals = &adoption->step.intervals;
    const char *from = intervals->period              ? moment_brief(arena, intervals->range.start)
                       : adoption->options.not_before ? adoption->options.not_before
                                                      : "the cut-over";
    const char *const *blanks = BLANKS(
        "table", table, "model", model, "from", from, "staging",
        text_format(arena, "%s" STAGING_SUFFIX, model), "old",
        adoption_makes_way(adoption) ? text_format(arena, "%s" HISTORICAL_SUFFIX, table) : table,
        "final", adoption->options.method == METHOD_MOVE ? table : model, "rename",
        adoption->rename, "fill", adoption->fill);
    for (const char *const *form = method_steps[adoption->options.method]; *form; form++) {
        PUSH(arena, adoption->steps, form_fill(arena, *form, blanks));
    }
    for (const char *const *form = sqlmesh_steps; adoption->fill && *form; form++) {
        const char *step = form_fill(arena, *form, blanks);
        if (step) { // a table of another name is in nobody's way
            PUSH(arena, adoption->steps, step);
        }
    }
}

static bool read_table_name(Worker *worker, Adoption *adoption, Diagnostics *diagnostics) {
    const Model *model = adoption->step.model;
    const Project *project = adoption->plan.after;
    Pieces pieces =
        pieces_of_text(worker->arena, model->dialect, text_of(adoption->options.table), 0);
    Buffer shown = {0};
    uint32_t end = 0;
    adoption->table = pieces_table(worker, model->dialect, pieces, &end, &shown);
    adoption->table_shown = intern(worker, buffer_finish(&shown, worker->arena));
    if (!adoption->table.name || end < pieces.count) {
        diagnose(worker->arena, diagnostics, SEVERITY_ERROR, "usage", (Span){0},
                 "%s is not a table's name", adoption->options.table);
        return false;
    }
    adoption->same_name = project_table_id(worker, project, adoption->table) ==
                          project_table_id(worker, project, model->table);
    return true;
}

static const Resolved *find_model(Pool *pool, const Project *project, const char *name,
                                  const Analysis **analysis, Diagnostics *diagnostics) {
    Arena *arena = pool_worker(pool)->arena;
    Place place = {0};
    *analysis = target_find(pool, project, name, false, &place, diagnostics);
    if (!*analysis) {
        return NULL;
    }
    if (place.column || resolved_is_source(place.model)) {
        diagnose(arena, diagnostics, SEVERITY_ERROR, "usage", (Span){0}, "%s is a %s, not a model",
                 name, place.column ? "column" : "source");
        return NULL;
    }
    diagnostics_append(arena, diagnostics, &place.model->diagnostics);
    return place.model;
}

Adoption *adoption_make(Pool *pool, const Project *project, const char *model,
                        const AdoptOptions *options, const PlanOptions *plan_options,
                        Diagnostics *diagnostics) {
    Worker *worker = pool_worker(pool);
    const Analysis *analysis = NULL;
    const Resolved *resolved = find_model(pool, project, model, &analysis, diagnostics);
    if (!resolved) {
        return NULL;
    }
    Adoption *adoption = NEW(worker->arena, Adoption);
    *adoption = (Adoption){
        .plan = {.before = project, .after = project, .options = *plan_options, .script = {"", 0}},
        .step = {STEP_BACKFILL, resolved, resolved->model, resolved->model, resolved,
                 .may_lose = plan_options->allow_destructive},
        .options = *options};
    adoption->plan.analysed = analysis->side;
    if (!read_table_name(worker, adoption, diagnostics) ||
        !adoption_read_schema(worker, adoption, diagnostics)) {
        return NULL;
    }
    Planner planner = planner_start(worker, &adoption->plan);
    if (resolved->status == STATUS_BROKEN) {
        planner_refuse(&planner, &adoption->step, "broken", NULL, "is broken");
    }
    compare_columns(worker->arena, adoption);
    EACH (const ColumnFit, column, adoption->columns) {
        judge_column(&planner, adoption, column);
    }
    judge_kind(&planner, adoption);
    if (model_accumulates(resolved->model) && project->kind == PROJECT_SQLMESH) {
        find_cut_over(&planner, adoption);
    }
    return adoption;
}

void adoption_finish(Worker *worker, Adoption *adoption, const Syntax *syntax) {
    if (!adoption->plan.refusals.count) {
        adoption_write(worker, adoption, syntax);
        add_steps(worker->arena, adoption);
    }
}

const char *method_name(Method method) {
    static const char *const names[] = {"union", "replace", "move"};
    return names[method];
}

const char *fit_name(Fit fit) {
    static const char *const names[] = {"same",         "wider",   "add",  "widen",
                                        "incompatible", "unknown", "extra"};
    return names[fit];
}
