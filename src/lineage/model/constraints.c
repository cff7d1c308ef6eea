// Keys and NOT NULL that a table declares. Those that the engine enforces are facts, and those that
// only a test checks are if lineage.yaml says so.
//
// One counts only if both versions of the table have it. Else adding a key to a table would change
// the fingerprints of the joins to it, and rebuild their models.
#include "lineage/model/model.h"
#include "project/checks.h"
#include "sql/scan.h"

typedef struct {
    NameList keys;
    bool unique, not_null;
    const char *what; // kind of test, or NULL if the engine enforces it
    const Name *name; // of that test, if it has one
} Constraint;

typedef VECTOR(Constraint) Constraints;

typedef struct {
    Binder *binder;
    Span rest;
    Lexeme current;
} Reader;

static void advance(Reader *reader) {
    reader->current = sql_scan(reader->binder->dialect, &reader->rest);
}

static Reader reader_of(Binder *binder, Span text) {
    Reader reader = {.binder = binder, .rest = text};
    advance(&reader);
    return reader;
}

static bool is_at(const Reader *reader, const char *words) {
    LexemeKind kind = reader->current.kind;
    return (kind == LEXEME_WORD || kind == LEXEME_SYMBOL) &&
           word_is_among(lexeme_text(reader->rest.source, reader->current), words);
}

static bool take(Reader *reader, const char *words) {
    bool found = is_at(reader, words);
    if (found) {
        advance(reader);
    }
    return found;
}

// The key of a column's name, or NULL.
static const Name *take_name(Reader *reader) {
    const Dialect *dialect = reader->binder->dialect;
    Worker *worker = reader->binder->worker;
    Lexeme lexeme = reader->current;
    if (lexeme.kind != LEXEME_WORD && lexeme.kind != LEXEME_QUOTED) {
        return NULL;
    }
    advance(reader);
    return dialect_fold(worker, dialect->column_case,
                        lexeme_name(worker, dialect, reader->rest.source, lexeme),
                        lexeme.kind == LEXEME_QUOTED);
}

// (a, b). It is empty if the list has anything but names.
static NameList take_names(Reader *reader) {
    NameList keys = {0};
    for (bool more = take(reader, "("); more; more = take(reader, ",")) {
        const Name *key = take_name(reader);
        if (!key) {
            return (NameList){0};
        }
        PUSH(reader->binder->arena, keys, key);
    }
    return keys.count && take(reader, ")") ? keys : (NameList){0};
}

// ---- CREATE TABLE

static bool take_constraint(Reader *reader, Constraint *constraint) {
    Reader ahead = *reader;
    bool primary = take(&ahead, "primary") && take(&ahead, "key");
    constraint->unique = primary || take(&ahead, "unique");
    constraint->not_null =
        primary || (!constraint->unique && take(&ahead, "not") && take(&ahead, "null"));
    *reader = constraint->unique || constraint->not_null ? ahead : *reader;
    return constraint->unique || constraint->not_null;
}

// The loader lists them one after another: `id primary key name not null unique(a, b)`.
static void add_enforced(Binder *binder, Span text, Constraints *all) {
    Reader reader = reader_of(binder, text);
    const Name *before = NULL; // the column that the last word may name
    for (int depth = 0; reader.current.kind != LEXEME_END;) {
        Constraint constraint = {0};
        if (!depth && take_constraint(&reader, &constraint)) {
            if (is_at(&reader, "(")) {
                Reader list = reader;
                constraint.keys = take_names(&list);
            } else if (before && !is_at(&reader, "nulls")) {
                PUSH(binder->arena, constraint.keys, before);
            }
            PUSH(binder->arena, *all, constraint);
            before = NULL;
            continue;
        }
        depth += is_at(&reader, "(") - is_at(&reader, ")");
        bool labels = take(&reader, "constraint");
        before = take_name(&reader);
        if (!before) {
            advance(&reader);
        }
        before = labels ? NULL : before;
    }
}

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
static NameList take_columns(Reader *reader) {
    if (is_at(reader, "(")) {
        return take_names(reader);
    }
    NameList keys = {0};
    const Name *key = take_name(reader);
    if (key) {
        PUSH(reader->binder->arena, keys, key);
    }
    return keys;
}

// unique_values(columns := (a, b)). One with a condition, or that does not block, proves nothing.
static void add_audit(Binder *binder, Span text, Constraints *all) {
    Reader reader = reader_of(binder, text);
    bool together = is_at(&reader, "unique_combination_of_columns");
    Constraint audit = {.what = "audit", .not_null = is_at(&reader, "not_null")};
    audit.unique = together || is_at(&reader, "unique_values");
    audit.name = take_name(&reader);
    if ((audit.unique || audit.not_null) && take(&reader, "(") && take(&reader, "columns") &&
        take(&reader, ":= =")) {
        audit.keys = take_columns(&reader);
        if (take(&reader, ")")) {
            audit.name = audit.name->lower;
            add_each(binder, audit, together, all);
        }
    }
}

// The value is a list without its brackets: of columns for `grain`, and of grains for `grains`.
static void add_grains(Binder *binder, const Property *property, Constraints *all) {
    Reader reader = reader_of(binder, property->value);
    bool several = strcmp(property->key, "grain") != 0;
    Constraints found = {0};
    do {
        NameList keys = take_columns(&reader);
        if (!keys.count) {
            return;
        }
        if (several || !found.count) {
            PUSH(binder->arena, found, (Constraint){.unique = true, .what = "grain"});
        }
        EACH (const Name *const, key, keys) {
            PUSH(binder->arena, found.items[found.count - 1].keys, *key);
        }
    } while (take(&reader, ","));
    for (uint32_t i = 0; reader.current.kind == LEXEME_END && i < found.count; i++) {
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
    if (listed && enforces_constraints(project, model)) {
        add_enforced(binder, listed->value, &all);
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
