// Keys and NOT NULL that a table declares. Those that the engine enforces are facts.
//
// One counts only if both versions of the table have it. Else adding a key to a table would change
// the fingerprints of the joins to it, and rebuild their models.
#include "lineage/model/model.h"
#include "sql/scan.h"

typedef struct {
    NameList keys;
    bool unique, not_null;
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

static Constraints constraints_of(Binder *binder, const Project *project, const Model *model) {
    Constraints all = {0};
    const Property *listed = model_property(model, "constraints");
    if (listed && enforces_constraints(project, model)) {
        add_enforced(binder, listed->value, &all);
    }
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
    Key key = {.nulls_repeat = !constraint->not_null};
    EACH (const Name *const, name, constraint->keys) {
        Column *column = (Column *)heading_column(heading, *name);
        if (!column) {
            return;
        }
        if (constraint->not_null) {
            column->flags |= COLUMN_NOT_NULL;
            column->test = NULL;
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
        if (constraint->keys.count && !resolved->heading->repeats &&
            is_among(&others, constraint)) {
            add_fact(binder, constraint, resolved);
        }
    }
}
