// Keys and NOT NULL that a table declares. Those that the engine enforces are facts, and those that
// only a test checks are if lineage.yaml says so.
//
// One counts only if both versions of the table have it. Else adding a key to a table would change
// the fingerprints of the joins to it, and rebuild their models.
#include "lineage/model/model.h"
#include "project/checks.h"
#include "project/plain/creation.h"

typedef struct {
    NameList keys;
    bool unique, not_null;
    const char *what; // kind of test, or NULL if the engine enforces it
    const Name *name; // of that test, if it has one
} Constraint;

typedef VECTOR(Constraint) Constraints;

// ---- CREATE TABLE

// Another statement may drop a constraint, or let other tables add rows; and a foreign table's
// are not checked.
static bool enforces_constraints(const Project *project, const Model *model) {
    bool enforces = project->kind == PROJECT_PLAIN && dialect_among(model->dialect, TESTED) &&
                    !model_property(model, PROPERTY_ASSUMED_DIALECT);
    EACH (const Property, property, model->properties) {
        enforces &= !strstr(property->key, "statement") &&
                    !text_starts_with(text_of(property->key), "table ");
    }
    EACH (const Statement, statement, model->statements) {
        enforces &= statement->role == STATEMENT_QUERY;
    }
    return enforces;
}

// ---- Tests

static void add_each(Binder *binder, Constraint constraint, bool together, Constraints *all) {
    NameList keys = constraint.keys;
    for (uint32_t i = 0; i < (together ? 1 : keys.count); i++) {
        constraint.keys = together ? keys : (NameList){&keys.items[i], 1, 0};
        PUSH(binder->arena, *all, constraint);
    }
}

// `a`, or `(a, b)`.
static NameList take_columns(Arena *arena, Cursor *cursor) {
    if (cursor_at(cursor, "(")) {
        return cursor_take_columns(cursor, arena);
    }
    NameList keys = {0};
    const Name *key = cursor_take_column(cursor);
    if (key) {
        PUSH(arena, keys, key);
    }
    return keys;
}

// unique_values(columns := (a, b)). One with a condition, or that does not block, proves nothing.
static void add_audit(Binder *binder, Span text, Constraints *all) {
    Cursor cursor = cursor_over(binder->worker, binder->dialect, text);
    bool together = cursor_at(&cursor, "unique_combination_of_columns");
    Constraint audit = {.what = "audit", .not_null = cursor_at(&cursor, "not_null")};
    audit.unique = together || cursor_at(&cursor, "unique_values");
    audit.name = cursor_take_column(&cursor);
    if ((audit.unique || audit.not_null) && cursor_take(&cursor, "(") &&
        cursor_take(&cursor, "columns") && cursor_take(&cursor, ":= =")) {
        audit.keys = take_columns(binder->arena, &cursor);
        if (cursor_take(&cursor, ")")) {
            audit.name = audit.name->lower;
            add_each(binder, audit, together, all);
        }
    }
}

// The value is a list without its brackets: of columns for `grain`, and of grains for `grains`.
static void add_grains(Binder *binder, const Property *property, Constraints *all) {
    Cursor cursor = cursor_over(binder->worker, binder->dialect, property->value);
    bool several = strcmp(property->key, "grain") != 0;
    Constraints found = {0};
    do {
        NameList keys = take_columns(binder->arena, &cursor);
        if (!keys.count) {
            return;
        }
        if (several || !found.count) {
            PUSH(binder->arena, found, (Constraint){.unique = true, .what = "grain"});
        }
        EACH (const Name *const, key, keys) {
            PUSH(binder->arena, found.items[found.count - 1].keys, *key);
        }
    } while (cursor_take(&cursor, ","));
    for (uint32_t i = 0; cursor_done(&cursor) && i < found.count; i++) {
        PUSH(binder->arena, *all, found.items[i]);
    }
}

static void add_tested(Binder *binder, const Project *project, const Model *model,
                       Constraints *all) {
    EACH (const Consumer, test, model->consumers) {
        const Name *key = test->columns.count == 1 ? test->columns.items[0] : NULL;
        Constraint checked = {
            test->columns, key && hash_equal(test->digest, digest_of_check("unique", key)),
            key && hash_equal(test->digest, digest_of_check("not_null", key)), "test", test->name};
        if (checked.unique || checked.not_null) {
            PUSH(binder->arena, *all, checked);
        }
    }
    // An incremental model's audits see one batch at a time, and a history repeats its grain.
    bool whole = model->storage != STORAGE_INCREMENTAL && model->storage != STORAGE_HISTORY;
    for (uint32_t i = 0; project->kind == PROJECT_SQLMESH && whole && i < model->properties.count;
         i++) {
        const Property *property = &model->properties.items[i];
        if (!strcmp(property->key, "audits")) {
            add_audit(binder, property->value, all);
        } else if (text_starts_with(text_of(property->key), "grain")) {
            add_grains(binder, property, all);
        }
    }
}

static Constraints constraints_of(Binder *binder, const Project *project, const Model *model) {
    Constraints all = {0};
    const Property *listed = model_property(model, "constraints");
    if (listed && listed->at.source && enforces_constraints(project, model)) {
        // A snapshot holds the statement, and not its keys.
        ColumnKeys keys = creation_read(binder->worker, model->dialect, listed->at).keys;
        EACH (const ColumnKey, key, keys) {
            PUSH(binder->arena, all,
                 (Constraint){key->columns, key->unique, .not_null = key->not_null});
        }
    }
    add_tested(binder, project, model, &all);
    return all;
}

// ---- As facts

static bool is_among(const Constraints *all, const Constraint *wanted) {
    EACH (const Constraint, other, *all) {
        if (other->unique == wanted->unique && other->not_null == wanted->not_null &&
            other->keys.count == wanted->keys.count &&
            !memcmp(other->keys.items, wanted->keys.items,
                    wanted->keys.count * sizeof(const Name *))) {
            return true;
        }
    }
    return false;
}

static void add_fact(Binder *binder, const Constraint *constraint, Resolved *resolved) {
    Arena *arena = binder->worker->arena;
    const Heading *heading = resolved->heading;
    const char *test = !constraint->what
                           ? NULL
                           : text_format(binder->arena, "the %s %s%sof %s", constraint->what,
                                         constraint->name ? constraint->name->text : "",
                                         constraint->name ? " " : "", resolved->name->text);
    Key key = {.nulls_repeat = !constraint->not_null,
               .test = test ? intern_string(binder->worker, test) : NULL};
    EACH (const Name *const, name, constraint->keys) {
        Column *column = (Column *)heading_column(heading, *name);
        if (!column) {
            return;
        }
        if (constraint->not_null && !(test && column->flags & COLUMN_NOT_NULL)) {
            column->flags |= COLUMN_NOT_NULL;
            column->test = key.test;
        }
        PUSH(arena, key.columns, (uint32_t)(column - heading->columns.items));
    }
    if (constraint->unique) {
        PUSH(arena, resolved->keys, key);
    }
}

void constraints_apply(Binder *binder, Resolved *resolved) {
    const Side *side = binder->unit->side;
    const Model *model = binder->unit->model;
    Constraints own = constraints_of(binder, side->project, model);
    const Model *peer =
        own.count && side->other ? project_find_id(side->other->project, model->id) : NULL;
    Constraints others = peer ? constraints_of(binder, side->other->project, peer) : own;
    EACH (const Constraint, constraint, own) {
        if (!constraint->keys.count || resolved->heading->repeats ||
            !is_among(&others, constraint)) {
            continue;
        }
        resolved->near_tested_key |= constraint->what && constraint->unique;
        if (!constraint->what || side->graph->trusts_tests) {
            add_fact(binder, constraint, resolved);
        }
    }
    EACH (const Resolved *const, parent, resolved->parents) {
        resolved->near_tested_key |= (*parent)->near_tested_key;
    }
}
