// Parses a model and finds the models that it reads, or may read.
#include "lineage/bind/quoted.h"
#include "lineage/mentions.h"
#include "sql/functions.h"
#include "sql/parse.h"
#include "sql/scan.h"
#include "sql/settings.h"
#include "sql/types.h"
#include "template/python/tokens.h"

typedef struct Visible Visible;
struct Visible {
    const Name *key;
    const Visible *next;
};

typedef struct {
    Worker *worker;
    Unit *unit;
    const Dialect *dialect;
    Map parents; // Unit to its index + 1, as a uint32_t
    Map seen;    // routines and undeclared tables
    const Source *source;
    Certainty guessing; // of the edges that words give
    Certainty reading;  // of those that the statement at hand gives
    const Source
        *function;  // the file of the function at hand, if it sees no other's temporary tables
    bool recurses;  // there has been a WITH RECURSIVE
    bool in_change; // that statement reads the table's rows as they are so far
} Linker;

static void add_parent(Linker *linker, Unit *parent, Certainty certainty, bool hidden) {
    Unit *unit = linker->unit;
    if (parent == unit) {
        return;
    }
    void **slot = map_slot(linker->worker->scratch, &linker->parents, map_key(parent));
    if (!*slot) {
        *slot =
            arena_copy(linker->worker->scratch, &unit->parents.count, sizeof unit->parents.count);
        PUSH(linker->worker->arena, unit->parents, (Parent){parent, certainty, hidden});
    }
    Parent *known = &unit->parents.items[*(uint32_t *)*slot];
    known->certainty = certainty > known->certainty ? certainty : known->certainty;
    known->hidden |= hidden;
}

static bool first_time(Linker *linker, const void *thing) {
    void **slot = map_slot(linker->worker->scratch, &linker->seen, map_key(thing));
    bool first = !*slot;
    *slot = linker;
    return first;
}

static void link_word(Linker *linker, uint64_t word) {
    const Side *side = linker->unit->side;
    const Models *named = map_get(&side->by_word, word);
    for (uint32_t i = 0; named && i < named->count; i++) {
        const Model *model = named->items[i];
        bool apart = linker->function && model_is_temporary(model) &&
                     span_origin(model->at).source != linker->function;
        if (!apart && model_may_see(linker->unit->model, model)) {
            add_parent(linker, side->units[model->index], linker->guessing, true);
        }
    }
}

static bool defines_function(Text definition) {
    Text word = word_take(&definition);
    while (word_is_among(word, "create alter or replace table aggregate")) {
        word = word_take(&definition);
    }
    return text_is(word, "function");
}

static void link_routine(Linker *linker, const Routine *routine) {
    for (uint32_t i = 0; i < routine->definitions.count && (i || first_time(linker, routine));
         i++) {
        Span definition = routine->definitions.items[i];
        Text rest = span_text(definition);
        if (span_origin(definition).source->path) { // else it is the one before, unescaped
            linker->function = linker->dialect->functions_stand_apart && defines_function(rest)
                                   ? span_origin(definition).source
                                   : NULL;
        }
        for (uint64_t word; (word = word_next(&rest));) {
            link_word(linker, word);
        }
    }
    linker->function = NULL;
}

static void link_each_word(Linker *linker, Text text) {
    Unit *unit = linker->unit;
    for (uint64_t word; (word = word_next(&text));) {
        link_word(linker, word);
        const Routine *routine = map_get(&unit->side->routines_by_word, word);
        if (routine && routine->own.count) {
            unit->routines = hash_pair(unit->routines, routine->body);
            link_routine(linker, routine);
        }
    }
}

// Every model and function that the text's words could name.
static void link_words(Linker *linker, Span text) {
    link_word(linker, WORD_NONE);
    if (model_has_as_python(linker->unit->model, text)) {
        link_each_word(linker, python_strings(linker->worker->scratch, text));
        return;
    }
    link_each_word(linker, span_text(text));
    link_each_word(linker, sql_unescaped(linker->worker->scratch, linker->dialect, text));
}

static const Name *spelled_name(Worker *worker, const Node *table) {
    Buffer name = {0};
    for (const Node *part = table->first; part && part->kind == NODE_NAME; part = part->next) {
        buffer_format(&name, "%s.", part->name ? part->name->text : "");
    }
    buffer_add(&name, name_text(table->name));
    const Name *interned = intern(worker, buffer_text(&name));
    buffer_free(&name);
    return interned;
}

static void link_table(Linker *linker, const Node *table, const Visible *ctes) {
    Worker *worker = linker->worker;
    Unit *unit = linker->unit;
    if (!node_child(table, NODE_NAME) && !(table->flags & FLAG_FILE)) {
        const Name *key = cte_key(worker, linker->dialect, table);
        for (; ctes; ctes = ctes->next) {
            if (ctes->key == key) {
                return;
            }
        }
    }
    TableName name = table_name_of(worker, linker->dialect, table);
    Referent target = unit_find_table(worker, unit, name);
    if (target.unit) {
        unit->reads_itself |= target.unit == unit && !linker->in_change;
        add_parent(linker, target.unit, linker->reading, false);
        return;
    }
    EACH (const Model *, model, target.match.possible) {
        add_parent(linker, unit->side->units[(*model)->index], EDGE_GUESSED, false);
    }
    const char *star = strchr(name.name->text, '*');
    for (uint32_t i = 0;
         star && !(table->flags & FLAG_FILE) && i < unit->side->project->models.count; i++) {
        // BigQuery's events_* reads every table with that prefix.
        const Model *model = unit->side->project->models.items[i];
        TableName other = model->table;
        bool in_schema = other.schema ? other.schema == name.schema : !model_is_temporary(model);
        if (other.name && (!name.schema || in_schema) &&
            !strncmp(other.name->text, name.name->text, (size_t)(star - name.name->text))) {
            add_parent(linker, unit->side->units[i], EDGE_GUESSED, true);
        }
    }
    const Name *id = project_table_id(worker, unit->side->project, name);
    if (first_time(linker, id)) {
        PUSH(worker->arena, unit->undeclared_tables,
             (UndeclaredTable){id, spelled_name(worker, table), name});
    }
}

static void make_opaque(Linker *linker, const Node *node, const char *code, const char *message,
                        const char *hint) {
    Diagnostic why = {SEVERITY_WARNING, code, NULL, {linker->source, node->start, node->end},
                      message,          hint};
    linker->unit->opaque = linker->unit->opaque
                               ? linker->unit->opaque
                               : arena_copy(linker->worker->arena, &why, sizeof why);
}

static bool has_only_literals(const Node *node) {
    bool literal = node->kind == NODE_STRING || node->kind == NODE_ARRAY ||
                   node->kind == NODE_CONSTANT || node->kind == NODE_NUMBER ||
                   node->kind == NODE_ARGUMENT;
    EACH_CHILD (child, node) {
        literal = literal && (child->kind == NODE_WORD || has_only_literals(child));
    }
    return literal;
}

static void link_tree(Linker *linker, const Node *node, const Visible *ctes);

static void link_call(Linker *linker, const Node *call, bool in_from) {
    const TableFunction *function = in_from ? call_as_table(linker->unit->side, call) : NULL;
    if (function) {
        const Source *source = linker->source;
        linker->source = function->source;
        if (first_time(linker, function)) {
            link_tree(linker, function->query, NULL);
            linker->unit->inlined = hash_pair(linker->unit->inlined,
                                              side_routine(linker->unit->side, call->name)->body);
        }
        linker->source = source;
        return;
    }
    const Routine *routine = side_routine(linker->unit->side, call->name);
    unsigned traits = routine ? routine->traits : function_find(linker->dialect, call->name).traits;
    if (routine) {
        link_routine(linker, routine);
    }
    if (traits & FUNCTION_NAMES_TABLES) {
        make_opaque(linker, call, "tables-in-strings",
                    text_format(linker->worker->arena, "%s takes tables or SQL in a string",
                                call->name->text),
                    "name the table in FROM");
        // query_table('sales_' || region) may be any table, and duckdb_columns() shows them all.
        const Node *first = call->first;
        linker->unit->reads_anything |= name_is(call->name, "merge") || // it takes a pattern
                                        !first ||
                                        !(has_only_literals(first) || first->kind == NODE_TABLE ||
                                          (in_from && first->kind == NODE_COLUMN));
    } else if (call_tests_table(linker->dialect, call) ||
               (in_from && !(traits & FUNCTION_ROWS) && call->name->text[0] != '@' &&
                !call_reads_semantic_view(call))) {
        link_words(linker, (Span){linker->source, call->start, call->end});
    }
}

// A built-in type beats a table of the same name.
static bool may_be_row_type(const Dialect *dialect, const Node *type) {
    return dialect->row_types && type_family(dialect, type->name) == FAMILY_OTHER &&
           !name_among(type->name, "array char interval json jsonb money name time uuid");
}

// PostgreSQL's u.full_name may call the project's full_name(u).
static bool may_call_by_field(const Linker *linker, const Node *node) {
    return linker->dialect->fields_call_functions &&
           (node->kind == NODE_FIELD || (node->kind == NODE_COLUMN && node->first)) &&
           side_routine(linker->unit->side, node->name);
}

// Whether each model that a word of the text may name is a parent.
static bool names_only_parents(const Linker *linker, Text text) {
    const Side *side = linker->unit->side;
    for (uint64_t word; (word = word_next(&text));) {
        const Models *named = map_get(&side->by_word, word);
        for (uint32_t i = 0; named && i < named->count; i++) {
            if (!map_get(&linker->parents, map_key(side->units[named->items[i]->index]))) {
                return false;
            }
        }
    }
    return true;
}

// Returns whether the function is understood as the query in its string. Loading does not look in
// there for names that may mean several tables, and nor does cte_reads_itself.
static bool link_quoted(Linker *linker, const Node *function, const Visible *ctes) {
    const Node *table = linker->recurses
                            ? NULL
                            : function_unquoted(linker->worker, linker->worker->scratch,
                                                linker->unit, linker->source, function);
    if (table) {
        link_tree(linker, table, ctes);
    }
    return table && names_only_parents(linker, name_text(function->first->first->name));
}

static const Visible *link_with(Linker *linker, const Node *with, const Visible *ctes) {
    linker->recurses |= with->flags & FLAG_RECURSIVE;
    EACH_CHILD (cte, with) {
        if (cte->kind != NODE_CTE) {
            link_tree(linker, cte, ctes);
            continue;
        }
        if (cte->first->next->kind != NODE_QUERY) { // RETURNING reads the table that it writes
            link_words(linker, (Span){linker->source, cte->start, cte->end});
        }
        Visible own = {cte_key(linker->worker, linker->dialect, cte->first), ctes};
        const Visible *after = arena_copy(linker->worker->scratch, &own, sizeof own);
        bool recursive = cte_reads_itself(linker->worker, linker->dialect, with, cte);
        link_tree(linker, cte, recursive ? after : ctes);
        if (recursive) { // in the first branch its name is still the table's
            const Node *query = cte->first->next;
            const Node *inner = node_child(query, NODE_WITH);
            link_tree(linker, node_child(query, NODE_SETS)->first, inner ? after : ctes);
        }
        ctes = after;
    }
    return ctes;
}

static void link_tree(Linker *linker, const Node *node, const Visible *ctes) {
    if (node->kind == NODE_TABLE) {
        link_table(linker, node, ctes);
    } else if (node->kind == NODE_FUNCTION && link_quoted(linker, node, ctes)) {
        return;
    }
    linker->unit->picks_columns |= node->kind == NODE_COLUMNS;
    // What CREATE, INSERT and INTO write is not read. MERGE reads its target.
    const Node *written = node->kind == NODE_CREATE || node->kind == NODE_INSERT
                              ? node_child(node, NODE_TABLE)
                              : NULL;
    EACH_CHILD (child, node) {
        if (child->kind == NODE_CALL) {
            link_call(linker, child, node->kind == NODE_FUNCTION);
        }
        if ((child->kind == NODE_TYPE && may_be_row_type(linker->dialect, child)) ||
            may_call_by_field(linker, child)) {
            link_words(linker, (Span){linker->source, child->start, child->end});
        }
        if (child->kind == NODE_WITH) {
            ctes = link_with(linker, child, ctes);
        } else if (child != written && child->kind != NODE_INTO &&
                   (child->first || child->kind == NODE_TABLE)) {
            link_tree(linker, child, ctes);
        }
    }
}

// A query over tables that the project does not declare may be one over the catalog, whose answer
// turns on all of each table that it mentions.
static void link_input(Linker *linker, Parsed *input) {
    Unit *unit = linker->unit;
    uint32_t undeclared_tables = unit->undeclared_tables.count;
    input->tree = input->tree && input->tree->kind == NODE_QUERY ? input->tree : NULL;
    if (input->tree) {
        link_tree(linker, input->tree, NULL);
    }
    if (!input->tree || unit->undeclared_tables.count > undeclared_tables) {
        linker->guessing = EDGE_GUESSED;
        link_words(linker, input->text);
    }
}

static bool is_clone(const Node *create) {
    EACH_CHILD (option, create) {
        if (option->kind == NODE_OPTION && name_among(option->name, "clone copy") &&
            node_child(option, NODE_TABLE)) {
            return true;
        }
    }
    return false;
}

static void link_variable(Linker *linker, Parsed *parsed) {
    Worker *worker = linker->worker;
    Assignment *assignment = NEW(worker->arena, Assignment);
    Diagnostics errors = {0};
    assignment_read(worker, linker->dialect, parsed->text, true, assignment);
    parsed->assignment = assignment;
    linker->source = assignment->query.source;
    parsed->tree = linker->source ? sql_parse(worker, worker->arena, linker->dialect,
                                              assignment->query, &errors)
                                  : NULL;
    if (parsed->tree) {
        link_tree(linker, parsed->tree, NULL);
    } else if (errors.count && !linker->unit->opaque) {
        linker->unit->opaque = arena_copy(worker->arena, errors.items, sizeof *errors.items);
    }
}

static void link_change(Linker *linker, const Statement *statement, Parsed *parsed) {
    Worker *worker = linker->worker;
    Change change;
    if (!change_read(worker, worker->arena, linker->dialect, parsed->tree, &change) ||
        unit_find_table(worker, linker->unit, table_name_of(worker, linker->dialect, change.table))
                .unit != linker->unit) {
        return;
    }
    parsed->change = arena_copy(worker->arena, &change, sizeof change);
    linker->in_change = !statement->repeats;
    link_tree(linker, change.query, NULL);
    linker->in_change = false;
}

// The tree of the same text in the same place, if the twin has been linked and has one.
static PackedTree packed_by_twin(const Unit *unit, const Statement *statement) {
    const Unit *twin = unit->twin;
    size_t place = (size_t)(statement - unit->model->statements.items);
    const Parsed *other =
        twin && place < twin->statements.count ? &twin->statements.items[place] : NULL;
    return other && twin->model->dialect == unit->model->dialect &&
                   other->text.start == statement->text.start &&
                   text_equal(span_text(other->text), span_text(statement->text))
               ? other->packed
               : (PackedTree){0};
}

static void parse_statements(Linker *linker) {
    Worker *worker = linker->worker;
    Unit *unit = linker->unit;
    const Model *model = unit->model;
    EACH (const Statement, statement, model->statements) {
        Parsed parsed = {.role = statement->role, .text = statement->text, .tree = statement->tree};
        bool query = statement->role <= STATEMENT_BRANCH;
        linker->reading = EDGE_WRITE;
        if (statement->role == STATEMENT_VARIABLE) {
            link_variable(linker, &parsed);
            PUSH(worker->arena, unit->statements, parsed);
            continue;
        }
        Diagnostics errors = {0};
        const Node *tree = parsed.tree;
        parsed.packed =
            tree || !query || model->opaque ? (PackedTree){0} : packed_by_twin(unit, statement);
        if (parsed.packed.bytes) {
            tree = tree_unpack(worker->scratch, parsed.packed);
        } else if (!tree && !(model->opaque && statement->role != STATEMENT_AUDIT)) {
            tree = sql_parse(worker, query ? worker->scratch : worker->arena, linker->dialect,
                             statement->text, &errors);
            if (query && tree) {
                parsed.packed = tree_pack(worker->arena, worker->scratch, tree);
            } else {
                parsed.tree = tree;
            }
        }
        if (query && errors.count && !unit->opaque) {
            unit->opaque = arena_copy(worker->arena, errors.items, sizeof *errors.items);
        }
        linker->source = statement->text.source;
        if (statement->role == STATEMENT_INPUT) {
            linker->reading = EDGE_CERTAIN;
            link_input(linker, &parsed);
        } else if (statement->direct && tree) {
            link_change(linker, statement, &parsed);
        }
        PUSH(worker->arena, unit->statements, parsed);
        if (query && tree) {
            bool writes =
                statement->repeats || tree->kind == NODE_INSERT || tree->kind == NODE_MERGE;
            linker->reading = writes ? EDGE_WRITE : EDGE_CERTAIN;
            link_tree(linker, tree, NULL);
        }
        // A view in another language names its tables in a string.
        if (query && tree &&
            (tree->kind == NODE_COMMAND ||
             (tree->kind == NODE_CREATE && !node_child(tree, NODE_QUERY) && !is_clone(tree)))) {
            link_words(linker, statement->text);
        }
    }
}

static void link_dependencies(Linker *linker) {
    Unit *unit = linker->unit;
    EACH (const Dependency, dependency, unit->model->dependencies) {
        Referent target = unit_find_table(linker->worker, unit, dependency->table);
        if (target.unit) {
            // One that the SQL reads as well is there for the order of building alone.
            bool shown = dependency->certain && map_get(&linker->parents, map_key(target.unit));
            add_parent(linker, target.unit,
                       dependency->certain ? EDGE_CERTAIN
                       : unit->opaque      ? EDGE_GUESSED
                                           : EDGE_HOOK,
                       !shown);
        }
        EACH (const Model *, model, target.match.possible) {
            add_parent(linker, unit->side->units[(*model)->index], EDGE_GUESSED, true);
        }
    }
}

static void link_side_inputs(Linker *linker) {
    Unit *unit = linker->unit;
    EACH (const SideInput, input, unit->model->side_inputs) {
        const Model *model = project_find_table(linker->worker, linker->worker->scratch,
                                                unit->side->project, input->table)
                                 .model;
        if (model) {
            add_parent(linker, unit->side->units[model->index],
                       input->upstream ? EDGE_GUESSED : EDGE_HOOK, true);
        }
    }
}

void unit_link_unseen(Worker *worker, Unit *unit, Units parents, Certainty certainty) {
    Arena scratch = {0};
    Worker own = *worker;
    own.scratch = &scratch;
    Linker linker = {.worker = &own, .unit = unit};
    for (uint32_t i = 0; i < unit->parents.count; i++) {
        *map_slot(&scratch, &linker.parents, map_key(unit->parents.items[i].unit)) =
            arena_copy(&scratch, &i, sizeof i);
    }
    EACH (Unit *, parent, parents) {
        add_parent(&linker, *parent, certainty, true);
    }
    arena_free(&scratch);
}

// Makes the model opaque if a hook or a property changes how its SQL is read.
static void check_settings(Linker *linker, Span text) {
    linker->unit->under_setting |= !text_has_word(span_text(text), "update");
    if (!linker->unit->opaque && settings_change_reading(linker->dialect, span_text(text))) {
        Diagnostic why = {SEVERITY_NOTE,           "setting", NULL, linker->unit->model->at,
                          SETTING_CHANGES_READING, NULL};
        linker->unit->opaque = arena_copy(linker->worker->arena, &why, sizeof why);
    }
}

void unit_link(Worker *worker, Unit *unit) {
    const Model *model = unit->model;
    Linker linker = {.worker = worker, .unit = unit, .dialect = model->dialect};
    unit->opaque = model->opaque;
    unit->reads_anything = model->reads_anything;
    parse_statements(&linker);
    EACH (const Statement, statement, model->statements) {
        if (statement->role == STATEMENT_BEFORE && !statement->direct &&
            text_has_word(span_text(statement->text), "set")) {
            check_settings(&linker, statement->text);
        }
    }
    EACH (const Property, property, model->properties) {
        if (strcmp(property->key, "session_properties") == 0 ||
            strcmp(property->key, "query_settings") == 0) {
            check_settings(&linker, property->value);
        }
        unit->under_setting |= property->effect == EFFECT_ROWS &&
                               text_starts_with(text_of(property->key), "statement ");
    }
    link_dependencies(&linker);
    link_side_inputs(&linker);
    EACH (const Parsed, statement, unit->statements) {
        bool hook = parsed_is_hook(statement);
        if (hook || (unit->opaque && statement->role != STATEMENT_AUDIT)) {
            linker.guessing = hook ? EDGE_HOOK : EDGE_GUESSED;
            link_words(&linker, statement->text);
        }
    }
    EACH (const Property, property, model->properties) {
        bool sql = (property->effect == EFFECT_KEY || property->effect == EFFECT_MERGE) &&
                   text_has_word(span_text(property->value), "select from");
        if (sql || (model->opaque && property->effect == EFFECT_ROWS) ||
            strcmp(property->key, PROPERTY_FOLLOWED) == 0) {
            linker.guessing = sql ? EDGE_HOOK : EDGE_GUESSED;
            link_words(&linker, property->value);
        }
    }
    if (model->unknowable && !unit->opaque) {
        Diagnostic why = {
            SEVERITY_WARNING, "unreadable", NULL, model->at, "its definition cannot be read", NULL};
        unit->opaque = arena_copy(worker->arena, &why, sizeof why);
    }
}
