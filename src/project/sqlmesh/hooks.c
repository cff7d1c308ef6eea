// A statement that runs around one model, or around the whole run, may change other tables.
// SQLMesh draws no edge for that.
#include "project/sqlmesh/links.h"

typedef struct {
    const Model *owner; // may be the stand-in for the config
    Statement statement;
    uint32_t property_count; // of the owner, before it was given those of others
    TableName table;
    bool names_owner;
} Write;

typedef VECTOR(Write) Writes;

static Write write_of(const Model *owner, Statement statement) {
    return (Write){
        .owner = owner, .statement = statement, .property_count = owner->properties.count};
}

static uint32_t skip_words(Pieces pieces, uint32_t at, const char *words) {
    while (pieces_among(pieces, at, words) && !pieces_have(pieces, at + 1, '.')) {
        at++;
    }
    return at;
}

static bool define_function(Links *links, const Model *owner, Span text, Pieces pieces) {
    uint32_t at =
        skip_words(pieces, 1, "or replace alter temp temporary secure aggregate table external");
    if (!pieces_among(pieces, 0, "create alter drop") ||
        !pieces_among(pieces, at, "function macro procedure proc")) {
        return false;
    }
    at = skip_words(pieces, at + 1, "table if not exists");
    TableName function = pieces_table(links->worker, owner->dialect, pieces, &at, NULL);
    if (function.name) {
        PUSH(links->worker->arena, links->project->functions,
             (ProjectFunction){function.name->lower, text, 0});
    }
    return function.name;
}

static bool leads_to_target(Pieces pieces, uint32_t at) {
    if (pieces_among(pieces, at, "table view sequence")) {
        return pieces_among(pieces, 0, "create alter drop replace");
    }
    return pieces_among(
               pieces, at,
               "into insert update delete truncate merge copy rename swap optimize restore") &&
           !pieces_among(pieces, at + 1, "set ( values into");
}

// Adds the tables that the statement may write. Of a macro that is not rendered, all that it names.
static void find_targets(Worker *worker, const Dialect *dialect, Pieces pieces, bool unrendered,
                         TableNames *targets) {
    for (uint32_t at = 0; at < pieces.count; at++) {
        uint32_t start = at;
        if (leads_to_target(pieces, at)) {
            start = skip_words(
                pieces, at + 1,
                "or replace ignore into overwrite from table only if not exists to with");
        } else if (!unrendered || !pieces_have(pieces, at + 1, '.') ||
                   pieces_have(pieces, at - 1, '.')) {
            continue;
        }
        for (bool more = true; more; start++) { // DROP TABLE a, b
            TableName table = pieces_table(worker, dialect, pieces, &start, NULL);
            if (table.name) {
                PUSH(worker->arena, *targets, table);
            }
            more = table.name && pieces_have(pieces, start, ',') &&
                   pieces_among(pieces, 0, "drop truncate");
        }
    }
}

// Code has its SQL in strings.
static void find_targets_in_strings(Worker *worker, const Dialect *dialect, Span code,
                                    TableNames *targets) {
    PythonTokens tokens = python_read(worker->arena, code);
    EACH (const PythonToken, token, tokens) {
        if (token->kind == PYTHON_STRING || token->kind == PYTHON_FORMAT) {
            find_targets(worker, dialect, pieces_of_text(worker->arena, dialect, token->value, 0),
                         false, targets);
        }
    }
}

// Gives `model` the statement, and all that decides what the statement does.
static void share(Links *links, Model *model, const Write *write) {
    Arena *arena = links->worker->arena;
    Statement statement = write->statement;
    statement.role = STATEMENT_AFTER;
    PUSH(arena, model->statements, statement);
    uint64_t pair = hash_pair(hash_number(map_key(model)), hash_number(map_key(write->owner))).low;
    void **shared = map_slot(arena, &links->shared, pair | 1);
    for (uint32_t i = 0; !*shared && i < write->property_count; i++) {
        const Property *property = &write->owner->properties.items[i];
        if (word_is_among((Text){property->key, strcspn(property->key, " ")},
                          "code variable variables blueprint @def run-time environment")) {
            PUSH(arena, model->properties, *property);
        }
    }
    *shared = model;
    if (write->names_owner && write->owner->table.name) {
        PUSH(arena, model->dependencies, (Dependency){write->owner->table, false});
    }
}

// Whether the statement is the Python behind a macro, as against SQL that config.py holds.
static bool is_code(const Write *write) {
    bool found = false;
    for (uint32_t i = 0; i < write->property_count; i++) {
        found |= write->owner->properties.items[i].value.source == write->statement.text.source;
    }
    return found && python_is_code(write->statement.text);
}

// Returns whether it is known which tables the statement is about.
static bool spread_statement(Links *links, Write write, Writes *outside) {
    Worker *worker = links->worker;
    const Model *owner = write.owner;
    Statement statement = write.statement;
    Pieces pieces = pieces_read(worker->arena, owner->dialect, statement.text);
    if (!pieces.count || define_function(links, owner, statement.text, pieces)) {
        return true;
    }
    bool unrendered = pieces.items->kind == PIECE_VARIABLE || pieces_have(pieces, 0, '{') ||
                      text_has_symbol(pieces.items->text);
    bool is_python = is_code(&write);
    TableNames targets = {0};
    if (is_python) {
        find_targets_in_strings(worker, owner->dialect, statement.text, &targets);
    } else {
        find_targets(worker, owner->dialect, pieces, unrendered, &targets);
    }
    unrendered |= is_python;
    write.names_owner = unrendered || pieces_include(pieces, "@this_model");
    bool temporary = pieces_include(pieces_slice(pieces, 0, pieces.count < 4 ? pieces.count : 4),
                                    "temp temporary");
    EACH (const TableName, table, targets) {
        if (table->name->text[0] == '@' || (owner->table.name && temporary)) {
            continue; // the model itself, or a table of its session
        }
        write.table = *table;
        Models found = links_models_of(links, *table);
        bool built = false;
        EACH (Model *, model, found) {
            built |= (*model)->storage != STORAGE_SOURCE;
            if (*model != owner && (*model)->storage != STORAGE_SOURCE) {
                share(links, *model, &write);
            }
        }
        if (!built) {
            PUSH(worker->arena, *outside, write);
        }
    }
    return targets.count && !unrendered;
}

static void spread_config(Links *links, const Root *root, const Yaml *list, Writes *outside) {
    Worker *worker = links->worker;
    const char *path =
        text_format(worker->arena, "%s%s", root->prefix, config_file(root->files)->path);
    ModelFile file = {.source = source_new(worker->arena, path, text_of("")),
                      .dialect = root->config.dialect};
    Draft draft = draft_of_root(worker, root, &file, NULL);
    statements_add_hooks(&draft, STATEMENT_AFTER, list);
    draft_finish(&draft);
    EACH (const Property, property, draft.model->properties) {
        Text rest = span_text(property->value);
        if (strcmp(property->key, "post_statement") == 0 &&
            word_is_among(word_take(&rest), "grant revoke")) {
            PUSH(worker->arena, links->project->access, property->value);
        }
    }
    EACH (const Statement, statement, draft.model->statements) {
        Write write = write_of(draft.model, *statement);
        bool placed = spread_statement(links, write, outside);
        PUSH(worker->arena, links->project->loose,
             (LooseStatement){.text = statement->text, .global = !placed});
        if (placed) {
            continue;
        }
        EACH (Model *, model, links->project->models) {
            if ((*model)->storage != STORAGE_SOURCE) {
                share(links, *model, &write);
            }
        }
    }
}

static bool may_read(const Links *links, const Model *model, TableName written) {
    EACH (const TableName, table, links->named[model->index]) {
        if (tables_may_be_same(*table, written)) {
            return true;
        }
    }
    bool found = false;
    EACH (const Statement, statement, model->statements) {
        found |=
            model->opaque && strcasestr(statement->text.source->text.data + statement->text.start,
                                        written.name->text);
    }
    return found || model->reads_anything;
}

static int compare_writes(const void *left, const void *right) {
    const Write *a = *(const Write *const *)left;
    const Write *b = *(const Write *const *)right;
    int order = strcmp(a->table.name->lower->text, b->table.name->lower->text);
    return order ? order : (a > b) - (a < b);
}

// What is written to a table outside the project reaches those who read that table.
static void spread_to_readers(Links *links, Writes outside) {
    VECTOR(const Write *) sorted = {0};
    EACH (const Write, write, outside) {
        PUSH(links->worker->arena, sorted, write);
    }
    SORT(sorted, compare_writes);
    for (uint32_t first = 0, end = 0; first < sorted.count; first = end) {
        TableName table = {.name = sorted.items[first]->table.name};
        while (end < sorted.count && sorted.items[end]->table.name->lower == table.name->lower) {
            end++;
        }
        EACH (Model *, model, links->project->models) {
            for (uint32_t i = may_read(links, *model, table) ? first : end; i < end; i++) {
                if (sorted.items[i]->owner != *model &&
                    may_read(links, *model, sorted.items[i]->table)) {
                    share(links, *model, sorted.items[i]);
                }
            }
        }
    }
}

void links_spread_hooks(Links *links, const Root *roots, size_t root_count) {
    Arena *arena = links->worker->arena;
    Writes own = {0};
    EACH (Model *, model, links->project->models) {
        EACH (const Statement, statement, (*model)->statements) {
            if (statement->role == STATEMENT_BEFORE || statement->role == STATEMENT_AFTER) {
                PUSH(arena, own, write_of(*model, *statement));
            }
        }
    }
    Writes outside = {0};
    EACH (const Write, hook, own) {
        spread_statement(links, *hook, &outside);
    }
    for (size_t i = 0; i < 2 * root_count; i++) {
        const Root *root = &roots[i / 2];
        const Yaml *list = i % 2 ? root->config.after_all : root->config.before_all;
        if (list) {
            spread_config(links, root, list, &outside);
        }
    }
    if (outside.count) {
        links_find_named(links);
        spread_to_readers(links, outside);
    }
}
