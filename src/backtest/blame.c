// Traces each rebuild, column by column, to an edit that reaches it or else to a *doubt*: something
// that is not understood, without which it might have been skipped.
#include "backtest/trials.h"
#include "project/dbt/properties.h"

// What makes each part of a changed model differ.
typedef struct {
    const Blame *rows; // or NULL, if they are clean
    Map columns;       // by the name in lower case
} Stains;

typedef struct {
    Arena *arena;
    Map stains; // by the model's new Resolved
} Tracer;

// The properties that stand for what a model may depend on, by the start of their key.
static const struct {
    const char *key, *kind, *name, *problem, *remedy;
} vague_properties[] = {
    {PROPERTY_PIN, "package", NULL, "only one of its versions is installed",
     "nothing, but to upgrade it less often"},
    {PROPERTY_MISSING_INPUTS, "package", "(missing)", "it is not installed", "run `dbt deps`"},
    {"the project's graph", "macro", "graph", "what reads it depends on every node",
     "disable such models where they are not wanted on every change"},
    {"a properties file that is not valid", "setting", "properties", "a file of them is not valid",
     "correct the YAML"},
    {"on-run-start", "setting", "on-run-start", "its statements count for every model",
     "move what only some models need into their own hooks"},
    {PROPERTY_PROFILE, "setting", "profiles.yml", "an edited target counts for every model",
     "name production's with --target"},
    {"macros that build it", "macro", "materializations", "they are judged by their text",
     "keep them apart from macros and variables that change often"},
    {"config.py", "setting", "config.py", "it is Python, so an edit may change any model",
     "use config.yaml"},
};

static const Blame *blame_new(const Tracer *tracer, Blame blame) {
    return arena_copy(tracer->arena, &blame, sizeof blame);
}

static const Blame *model_doubt(const Tracer *tracer, const ModelChange *change,
                                const char *problem, const char *remedy, Span at) {
    return blame_new(tracer, (Blame){"model", change->name->text, problem, remedy,
                                     at.source ? at : change->after->model->at});
}

// An edit is the better explanation, since it would have caused the rebuild by itself.
static const Blame *better(const Blame *first, const Blame *second) {
    return !first || (first->remedy && second && !second->remedy) ? second : first;
}

static const Stains *stains_of(const Tracer *tracer, const Resolved *model) {
    return map_get(&tracer->stains, map_key(model));
}

static bool span_holds(Span outer, Span inner) {
    inner = span_origin(inner);
    outer = span_origin(outer);
    return outer.source && inner.source && outer.source->text.data == inner.source->text.data &&
           outer.start <= inner.start && inner.start <= outer.end;
}

// A Cause is called like "macro `x`".
static Blame blame_of_cause(Arena *arena, const Cause *cause) {
    const char *what = cause->what->text;
    const char *name = strchr(what, '`');
    return (Blame){text_starts_with(text_of(what), "macro") ? "macro" : "variable",
                   name ? text_copy(arena, (Text){name + 1, strcspn(name + 1, "`")}) : what,
                   .at = cause->at};
}

// ---- Where a difference starts

static const Blame *opacity(const Tracer *tracer, const ModelChange *change) {
    const Resolved *model =
        change->after->status != STATUS_RESOLVED ? change->after : change->before;
    const Diagnostic *why = model->diagnostics.items;
    if (!strcmp(why->code, "packages-missing")) {
        return blame_new(
            tracer,
            (Blame){
                "package", vague_properties[1].name, vague_properties[1].problem, why->hint, {0}});
    }
    const char *remedy = model->model->language == LANGUAGE_PYTHON
                             ? "write it in SQL, or let it read only the columns that it needs "
                               "through a SQL model"
                         : why->hint ? why->hint
                                     : "rewrite that part, or move it to a model of its own";
    EACH (const Cause *const, cause, model->model->causes) {
        if (span_holds((*cause)->at, why->span)) {
            Blame blame = blame_of_cause(tracer->arena, *cause);
            return blame_new(tracer,
                             (Blame){blame.kind, blame.name, why->message, remedy, why->span});
        }
    }
    return model_doubt(tracer, change, why->message, remedy, why->span);
}

static bool has_property(const Model *model, const Property *wanted) {
    EACH (const Property, property, model->properties) {
        if (!strcmp(property->key, wanted->key) &&
            text_equal(span_text(property->value), span_text(wanted->value))) {
            return true;
        }
    }
    return false;
}

static const Blame *vagueness(const Tracer *tracer, const ModelChange *change,
                              const Property *property) {
    Text key = text_of(property->key);
    for (size_t i = 0; i < COUNT_OF(vague_properties); i++) {
        if (text_starts_with(key, vague_properties[i].key)) {
            const char *name = vague_properties[i].name;
            return blame_new(tracer,
                             (Blame){vague_properties[i].kind,
                                     name ? name : key.data + strlen(vague_properties[i].key),
                                     vague_properties[i].problem,
                                     vague_properties[i].remedy,
                                     {0}});
        }
    }
    return text_starts_with(key, "what ") && text_ends_with(key, " shows")
               ? model_doubt(tracer, change, "it reads the catalog, which shows the project",
                             "name the tables or schemas in its WHERE", property->at)
               : NULL;
}

// A doubt that by itself makes all of the model differ, or NULL.
static const Blame *vague_change(const Tracer *tracer, const ModelChange *change) {
    const Model *sides[] = {change->after->model, change->before->model};
    const Blame *found = NULL;
    for (int side = 0; side < 2; side++) {
        EACH (const Property, property, sides[side]->properties) {
            found = found || property->effect != EFFECT_ROWS || has_property(sides[!side], property)
                        ? found
                        : vagueness(tracer, change, property);
        }
    }
    return found;
}

static const Blame *edit_of_model(const Tracer *tracer, const ModelChange *change) {
    return blame_new(tracer, (Blame){change->source ? "source" : "model", change->name->text,
                                     .at = change->after->model->at});
}

// The edit to its file, or to what its template read. NULL if there is neither.
static const Blame *written_edit(const Tracer *tracer, const ModelChange *change) {
    const Model *before = change->before->model;
    const Model *after = change->after->model;
    if (!text_equal(span_text(before->at), span_text(after->at))) {
        return edit_of_model(tracer, change);
    }
    EACH (const Cause *const, cause, after->causes) {
        EACH (const Cause *const, old, before->causes) {
            if ((*old)->what == (*cause)->what && !hash_equal((*old)->digest, (*cause)->digest)) {
                return blame_new(tracer, blame_of_cause(tracer->arena, *cause));
            }
        }
    }
    return NULL;
}

// ---- How it is passed on

// The source whose unnamed columns come through the stars of an open model.
static const Resolved *open_source(const Resolved *model) {
    for (const Resolved *above = model; above;) {
        model = above;
        above = NULL;
        EACH (const Output, column, model->columns) {
            for (uint32_t i = 0; !column->key && !above && i < column->inputs.count; i++) {
                const Edge *edge = &column->inputs.items[i];
                above = edge->output && !edge->output->key && edge->model != model &&
                                edge->role == ROLE_IDENTITY
                            ? edge->model
                            : NULL;
            }
        }
    }
    return model;
}

static const Blame *missing_columns(const Tracer *tracer, const ModelChange *change) {
    EACH (const Resolved *const, parent, change->after->parents) {
        const Resolved *source = (*parent)->open ? open_source(*parent) : NULL;
        if (source && resolved_is_source(source)) {
            return blame_new(tracer,
                             (Blame){"source", source->name->text, "its columns are not declared",
                                     "declare them, or name them in place of `*`",
                                     source->model ? source->model->at : (Span){0}});
        }
    }
    return model_doubt(tracer, change, "it is not known which columns some of its SQL reads",
                       "name the columns, each with its table", (Span){0});
}

// The note on an unknown function whose argument is all that ties the edge to the rows. Or NULL.
static const Diagnostic *unknown_function(const Resolved *model, const Edge *edge) {
    bool joins = false;
    EACH (const Step *const, step, model->rows.steps) {
        joins |= !strcmp((*step)->what, "join");
    }
    EACH (const Diagnostic, note, model->diagnostics) {
        if (edge->role == ROLE_JOIN && !strcmp(note->code, "unknown-function") &&
            (!joins || span_holds(note->span, edge->at))) {
            return note;
        }
    }
    return NULL;
}

static const Blame *through_edge(const Tracer *tracer, const ModelChange *change,
                                 const Output *output, const Edge *edge) {
    const Stains *parent = stains_of(tracer, edge->model);
    if (!parent) {
        return NULL;
    }
    const Blame *column =
        edge->column ? map_get(&parent->columns, map_key(edge->column->lower)) : NULL;
    if (!column && edge->output && !edge->output->key) {
        column = map_get(&parent->columns, map_key(edge->output->name->lower));
    }
    const Diagnostic *note =
        output == &change->after->rows ? unknown_function(change->after, edge) : NULL;
    if (column && !column->remedy && note) {
        Text name = {note->message, strcspn(note->message, " ")};
        column = blame_new(tracer, (Blame){"function", text_copy(tracer->arena, name),
                                           "it is not known, so it may change rows", note->hint,
                                           note->span});
    } else if (column && !column->remedy && edge->role == ROLE_POSSIBLE) {
        column = missing_columns(tracer, change);
    }
    return better(parent->rows, column);
}

static const Blame *through_inputs(const Tracer *tracer, const ModelChange *change,
                                   const Output *output) {
    const Blame *best = NULL;
    for (uint32_t i = 0; output && i < output->inputs.count && (!best || best->remedy); i++) {
        best = better(best, through_edge(tracer, change, output, &output->inputs.items[i]));
    }
    return best;
}

// What makes the rows of some parent differ, or with `columns` any part of one.
static const Blame *through_parents(const Tracer *tracer, const ModelChange *change, bool columns) {
    const Blame *best = NULL;
    EACH (const ModelChange *const, parent, change->parents) {
        const Stains *stains = stains_of(tracer, (*parent)->after);
        best = better(best, stains ? stains->rows : NULL);
        EACH (const ColumnChange, column, (*parent)->columns) {
            best = better(best, stains && columns
                                    ? map_get(&stains->columns, map_key(column->name->lower))
                                    : NULL);
        }
    }
    return best;
}

// ---- One model

// For a model all of which counts as changed, whatever its SQL says. Else NULL.
static const Blame *blame_for_whole(const Tracer *tracer, const ModelChange *change) {
    if (!change->before) {
        return edit_of_model(tracer, change);
    }
    if (change->lost_column || change->misfit) {
        return missing_columns(tracer, change);
    }
    if (change->status == STATUS_BROKEN) {
        return model_doubt(tracer, change, change->reasons.items[0].message,
                           "correct it: all below a broken model is rebuilt",
                           change->reasons.items[0].at);
    }
    if (change->below_broken) {
        return through_parents(tracer, change, true);
    }
    if (change->after->status != STATUS_RESOLVED || change->before->status != STATUS_RESOLVED) {
        // Understood, it would still have followed the rows of its parents.
        const Blame *rows = through_parents(tracer, change, false);
        return rows ? rows : opacity(tracer, change);
    }
    return NULL;
}

static const Blame *blame_model(Tracer *tracer, const ModelChange *change) {
    bool direct = change->change == CHANGE_DIRECT;
    const Blame *edit = direct ? written_edit(tracer, change) : NULL;
    const Blame *vague = direct ? vague_change(tracer, change) : NULL;
    const Blame *whole = blame_for_whole(tracer, change);
    // Its config may have changed, or its SQL with the columns of a parent.
    const Blame *start = vague    ? vague
                         : edit   ? edit
                         : direct ? through_parents(tracer, change, true)
                                  : NULL;
    start = start && (start == vague || !start->remedy || !change->rows_dirty) ? start
            : direct ? edit_of_model(tracer, change)
                     : NULL;
    Stains *stains = NEW(tracer->arena, Stains);
    const Blame *own = better(edit, whole);
    if (change->rows_dirty) {
        const Blame *input = whole ? whole : through_inputs(tracer, change, &change->after->rows);
        stains->rows = input ? input : start;
        own = better(own, stains->rows);
    }
    for (uint32_t i = 0; !whole && i < change->columns.count; i++) {
        const ColumnChange *column = &change->columns.items[i];
        const Blame *input =
            column->status == COLUMN_CLEAN ? NULL : through_inputs(tracer, change, column->after);
        input = input || column->status == COLUMN_CLEAN || change->rows_dirty ? input : start;
        *map_slot(tracer->arena, &stains->columns, map_key(column->name->lower)) = (void *)input;
        own = better(own, input);
    }
    // What is left was drawn anew, or came by other means than a column.
    own = own ? own : start ? start : through_parents(tracer, change, true);
    own = own ? own : edit_of_model(tracer, change);
    if (!direct && !whole && change->after->model->side_inputs.count && !own->remedy &&
        !through_inputs(tracer, change, &change->after->rows) && change->rows_dirty) {
        own = model_doubt(tracer, change, change->reasons.items[0].message,
                          "let it read what it needs as tables, by their names", (Span){0});
    }
    stains->rows = change->rows_dirty && !stains->rows ? own : stains->rows;
    EACH (const ColumnChange, column, change->columns) {
        void **slot = map_slot(tracer->arena, &stains->columns, map_key(column->name->lower));
        *slot = *slot || column->status == COLUMN_CLEAN || change->rows_dirty ? *slot : (void *)own;
    }
    *map_slot(tracer->arena, &tracer->stains, map_key(change->after)) = stains;
    return own;
}

const Blame **blame_rebuilds(Worker *worker, const Diff *diff) {
    Tracer tracer = {worker->arena, {0}};
    const Blame **blames = NEW_ARRAY(worker->arena, const Blame *, diff->models.count);
    for (uint32_t i = 0; i < diff->models.count; i++) {
        const ModelChange *change = diff->models.items[i];
        bool differs = change->rebuild || (change->source && change->table_level);
        const Blame *blame = differs ? blame_model(&tracer, change) : NULL;
        blames[i] = change->rebuild && change->before ? blame : NULL;
    }
    return blames;
}
