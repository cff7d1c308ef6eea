// Whether a table can keep its columns, and how they are altered if it must be kept.
#include "plan/planner.h"
#include "project/sqlmesh/pieces.h"

bool columns_are_known(const Resolved *model) {
    bool known = model->status == STATUS_RESOLVED && !model->open;
    EACH (const Output, column, model->columns) {
        known &= !column->name_guessed;
    }
    return known;
}

static bool inputs_keep_types(const Planner *planner, const Resolved *model) {
    EACH (const Resolved *const, parent, model->parents) {
        const StepDraft *draft = planner_draft(planner, *parent);
        if (draft && (*parent)->model != model->model && !draft->same_types) {
            return false;
        }
    }
    return planner->same_functions;
}

// The identity of a remainder's types does not tell which columns it leaves out.
static bool keeps_type(const Output *before, const Output *after) {
    bool whole = after->key || !(before->others->absent.count + after->others->absent.count);
    return hash_equal(before->hash, after->hash) ||
           (whole && hash_equal(before->type_identity, after->type_identity));
}

static TypeRelation type_change(const StepDraft *draft, const ColumnChange *column) {
    if (draft->same_types || hash_equal(column->before->hash, column->after->hash)) {
        return TYPES_SAME;
    }
    return types_compare(draft->step.model->dialect, type_spelling(column->before->type),
                         type_spelling(column->after->type));
}

// What plain SQL says of a table besides its columns and its query.
static Hash table_definition(const Model *model) {
    Hash hash = hash_number(0);
    EACH (const Property, property, model->properties) {
        if (word_is_among(text_of(property->key), "constraints statement") ||
            strcmp(property->key, "table options") == 0) {
            hash = hash_pair(hash, hash_text(span_text(property->value)));
        }
    }
    EACH (const Statement, statement, model->statements) { // a trigger, a policy
        Text rest = span_text(statement->text);
        if (statement->role != STATEMENT_QUERY && !model_property(model, "kind") &&
            text_is(word_take(&rest), "create")) {
            hash = hash_pair(hash, statement->digest);
        }
    }
    EACH (const DeclaredColumn, column, model->columns) {
        hash = model->language == LANGUAGE_SEED ? hash : hash_pair(hash, column->content);
    }
    return hash;
}

void columns_compare(Planner *planner, StepDraft *draft) {
    PlanStep *step = &draft->step;
    const ModelChange *change = step->change;
    if (!change || change->category == CATEGORY_METADATA ||
        change->category == CATEGORY_INDIRECT_NON_BREAKING) {
        draft->same_types = step->same_table = step->old != NULL;
        return;
    }
    if (!change->before || !change->after || change->before->status != STATUS_RESOLVED ||
        change->after->status != STATUS_RESOLVED) {
        return;
    }
    Outputs before = change->before->columns;
    Outputs after = change->after->columns;
    bool same = before.count == after.count;
    draft->same_types = same && !change->source && inputs_keep_types(planner, change->after);
    for (uint32_t i = 0; same && i < after.count; i++) {
        same = before.items[i].key == after.items[i].key;
        draft->same_types &= same && keeps_type(&before.items[i], &after.items[i]);
    }
    EACH (const ColumnChange, column, change->columns) {
        same &= column->before && column->after && type_change(draft, column) == TYPES_SAME;
    }
    draft->same_types = same;
    step->same_table = same && hash_equal(change->before->layout, change->after->layout) &&
                       hash_equal(table_definition(step->old), table_definition(step->model));
}

static void add_alteration(Planner *planner, StepDraft *draft, AlterationKind kind,
                           const Output *column) {
    PlanStep *step = &draft->step;
    bool destroys = kind >= ALTER_RETYPE;
    const char *policy = destroys ? "on_destructive_change" : "on_additive_change";
    const char *name = column->name->text;
    if (model_setting_is(step->model, policy, "ignore")) {
        planner_say(planner, &step->warnings, "%s is not altered, because %s is ignore", name,
                    policy);
        return;
    }
    PUSH(planner->arena, step->alterations,
         (Alteration){kind, column->name, column->key,
                      kind == ALTER_DROP ? NULL : type_spelling(column->type)});
    const char *deed = kind == ALTER_DROP ? "dropping" : "changing the type of";
    if (destroys && (step->may_lose || planner->options->preview ||
                     model_setting_is(step->model, policy, "allow warn"))) {
        planner_say(planner, &step->warnings, "%s %s loses data for good", deed, name);
    } else if (destroys) {
        planner_refuse(planner, step, "destructive",
                       draft->has == ROWS_GATHERED
                           ? "pass --forward-only and --allow-destructive to accept that"
                           : "pass --allow-destructive to accept that",
                       "keeps its table, and %s %s would lose data", deed, name);
    } else if (model_setting_is(step->model, policy, "error")) {
        planner_refuse(planner, step, "additive", "set on_additive_change to allow",
                       "forbids additive changes, such as that of %s", name);
    }
}

// On both sides it is the same column of a parent whose types stay.
static bool is_passed_on(const Planner *planner, const ColumnChange *column) {
    const Edge *before = column->before->inputs.items;
    const Edge *after = column->after->inputs.items;
    if (column->before->inputs.count != 1 || column->after->inputs.count != 1 ||
        before->role != ROLE_IDENTITY || after->role != ROLE_IDENTITY) {
        return false;
    }
    const StepDraft *parent = planner_draft(planner, after->model);
    return before->model->name == after->model->name && before->column == after->column &&
           (!parent || parent->same_types);
}

void columns_alter(Planner *planner, StepDraft *draft) {
    PlanStep *step = &draft->step;
    const ModelChange *change = step->change;
    if (change->before->status != STATUS_RESOLVED || change->after->status != STATUS_RESOLVED) {
        planner_say(planner, &step->warnings, "its columns are not known, so none is altered");
        return;
    }
    EACH (const ColumnChange, column, change->columns) {
        const Output *output = column->after ? column->after : column->before;
        if (!output) {
            continue;
        }
        bool stays = column->before && column->after;
        TypeRelation relation = stays ? type_change(draft, column) : TYPES_UNKNOWN;
        if (relation == TYPES_SAME ||
            (stays && relation == TYPES_UNKNOWN && is_passed_on(planner, column))) {
            continue;
        }
        if (!output->key || (!stays && column->status == COLUMN_DIRTY) ||
            (!column->after && change->after->open)) {
            planner_say(planner, &step->warnings,
                        "it has columns from a `*` that cannot be named, and are not altered");
        } else if (!stays) {
            add_alteration(planner, draft, column->after ? ALTER_ADD : ALTER_DROP, output);
        } else if (relation == TYPES_UNKNOWN) {
            planner_say(planner, &step->warnings,
                        "%s keeps the type that it has, which may not suit its new definition",
                        output->name->text);
            PUSH(planner->arena, step->doubtful, output);
        } else {
            add_alteration(planner, draft, relation == TYPES_WIDER ? ALTER_WIDEN : ALTER_RETYPE,
                           output);
        }
    }
}

const char *columns_merge_obstacle(Planner *planner, const PlanStep *step) {
    const char *key = model_merge_key(planner->arena, step->model);
    if (!key) {
        return "it has no unique_key or grain to merge by";
    }
    if (!columns_are_known(step->resolved)) {
        return "its columns cannot all be named";
    }
    const Dialect *dialect = step->model->dialect;
    Pieces pieces = pieces_of_text(planner->arena, dialect, text_of(key), 0);
    for (uint32_t i = 0; step->change && i < step->change->columns.count; i++) {
        const ColumnChange *column = &step->change->columns.items[i];
        if (column->before && column->after &&
            hash_equal(column->before->hash, column->after->hash)) {
            continue;
        }
        EACH (const Piece, piece, pieces) {
            if (intern(planner->worker, piece_value(planner->arena, dialect, piece))->lower ==
                column->name->lower) {
                return "its key changes";
            }
        }
    }
    return NULL;
}
