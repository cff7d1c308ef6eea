// What a model's kind, properties, hooks and audits add to its query.
#include "lineage/mentions.h"
#include "lineage/resolver.h"
#include "sql/parse.h"
#include "sql/scan.h"

const Relation *relation_of_source(Resolver *resolver) {
    const Unit *unit = resolver->unit;
    const Model *model = unit->model;
    Value base = {.hash = hash_number(TAG_SOURCE)};
    if (model && (model->storage != STORAGE_SOURCE || unit->side->project->kind == PROJECT_DBT)) {
        value_add_name(&base, model->id); // where dbt finds it differs between targets
    } else {
        TableName table = project_qualify(resolver->worker, unit->side->project,
                                          model ? model->table : unit->stranger.table);
        value_add_name(&base, table.catalog);
        value_add_name(&base, table.schema);
        value_add_name(&base, table.name);
    }
    const Model *schema = model;
    if (model && !model->columns.count && model->storage == STORAGE_SOURCE && unit->side->other) {
        const Model *peer = project_find_id(unit->side->other->project, model->id);
        schema = peer && peer->storage == STORAGE_SOURCE ? peer : model;
    }
    Relation *relation = relation_new(resolver, stream_of_atom(resolver, base));
    for (uint32_t i = 0; schema && i < schema->columns.count; i++) {
        const DeclaredColumn *declared = &schema->columns.items[i];
        Value value = {.hash = hash_pair(base.hash, declared->key->hash), .flags = VALUE_VARIES};
        PUSH(resolver->arena, relation->columns, column_declared(resolver, declared, value));
    }
    if (!schema || !schema->columns.count || schema->columns_rule == COLUMNS_PARTIAL) {
        Column others = column_of_remainder(resolver, base, model ? model->at : (Span){0});
        PUSH(resolver->arena, relation->columns, others);
    }
    return relation_finish(resolver->arena, relation);
}

// What some SQL that we do not resolve may do with the model's columns.
typedef struct {
    NameList keys;  // of the words in it
    bool star;      // it may read them all without naming them
    bool own_table; // it names the model
    bool alters;
} Reading;

static Reading read_words(Resolver *resolver, Span sql) {
    const Model *model = resolver->unit->model;
    const Dialect *dialect = resolver->dialect;
    Reading reading = {0};
    uint64_t own = model->table.name ? word_last(name_text(model->table.name)) : 0;
    Text text = span_text(sql);
    for (uint64_t word; (word = word_next(&text));) {
        reading.own_table |= word == own || word == word_last(text_of("this_model")) ||
                             word == word_last(text_of("this"));
    }
    for (Lexeme lexeme; (lexeme = sql_scan(dialect, &sql)).kind != LEXEME_END;) {
        Text written = lexeme_text(sql.source, lexeme);
        reading.star |=
            lexeme.kind == LEXEME_INVALID || text_is(written, "*") || text_is(written, "{");
        reading.own_table |= text_is(written, "{"); // Jinja may call anything
        if (lexeme.kind == LEXEME_WORD || lexeme.kind == LEXEME_QUOTED) {
            const Name *name = lexeme_name(resolver->worker, dialect, sql.source, lexeme);
            PUSH(resolver->arena, reading.keys,
                 dialect_fold(resolver->worker, dialect->column_case, name,
                              lexeme.kind == LEXEME_QUOTED));
            reading.star |= name_among(name, "natural columns");
            reading.alters |= name_among(name, "alter rename");
        }
    }
    return reading;
}

// The columns that the words may name, with their names.
static Value named_values(Resolver *resolver, const Relation *relation, const Reading *reading) {
    if (reading->star) {
        return relation_values(resolver, relation, true, ROLE_IDENTITY);
    }
    Value all = value_start(resolver, TAG_EVERYTHING);
    EACH (const Name *, key, reading->keys) {
        Found found = relation_find(resolver, relation, *key);
        if (found.values.count) {
            value_add_name(&all, *key);
            value_add(resolver, &all, value_either(resolver, &found.values, true),
                      found.column || reading->keys.count == 1 ? ROLE_IDENTITY : ROLE_POSSIBLE);
        }
    }
    return all;
}

// A merge rule may compute any column that it names from any other.
static const Relation *under_merge_rule(Resolver *resolver, const Relation *relation, Span sql) {
    Reading reading = read_words(resolver, sql);
    Value all = value_only_possible(resolver, named_values(resolver, relation, &reading));
    Relation *merged = relation_copy(resolver, relation);
    EACH (Column, column, merged->columns) {
        bool named = reading.star || column->remainder;
        EACH (const Name *, key, reading.keys) {
            named |= *key == column->key;
        }
        if (named) {
            column->value = value_under(resolver, column->value, all, ROLE_IDENTITY);
            *column = column->remainder ? column_of_remainder(resolver, column->value, column->at)
                                        : *column;
        }
    }
    return relation_finish(resolver->arena, merged);
}

typedef struct {
    const Name *table, *alias;
    bool found;
} RowSearch;

static bool find_whole_row(const Node *node, void *context) {
    RowSearch *search = context;
    const Name *name = node->name ? node->name->lower : NULL;
    search->found |=
        (node->kind == NODE_COLUMN && (name == search->table || name == search->alias)) ||
        node->kind == NODE_UNMODELLED || node->kind == NODE_POSITION || node->kind == NODE_QUERY;
    return !search->found;
}

// Whether a statement reads no more of the table than the columns that it names.
static bool names_what_it_reads(const Node *tree) {
    const Node *table = node_child(tree, NODE_TABLE);
    if (!table || (tree->kind != NODE_UPDATE && tree->kind != NODE_DELETE) ||
        node_child(tree, NODE_FROM)) {
        return false;
    }
    const Node *alias = node_child(table, NODE_ALIAS);
    RowSearch search = {table->name->lower,
                        alias && alias->name ? alias->name->lower : table->name->lower, false};
    node_walk(tree, find_whole_row, &search);
    return !search.found;
}

// Returns whether the statement may add columns.
static bool add_hook(Resolver *resolver, const Relation *relation, const Parsed *hook, Hash digest,
                     Value *atom) {
    Reading reading = read_words(resolver, hook->text);
    // Formatting does not matter, unless the loader says what the statement is.
    bool own_digest = !hash_equal(digest, hash_text(span_text(hook->text))) || !hook->tree;
    Value value = {.hash = own_digest ? digest : sql_scan_hash(resolver->dialect, hook->text)};
    // An inlined model's hooks do not run.
    value_add_hash(&value, (Hash){hook->role, resolver->unit->model->storage == STORAGE_INLINE});
    // A procedure can reach the table without the statement naming it.
    bool calls = !hook->tree || (hook->tree->kind == NODE_COMMAND &&
                                 name_among(hook->tree->name, "call exec execute do"));
    if (reading.own_table || calls) {
        reading.star |= !names_what_it_reads(hook->tree);
        value_add(resolver, &value, named_values(resolver, relation, &reading), ROLE_FILTER);
    }
    if (side_may_draw(resolver->worker, resolver->unit->side, resolver->dialect, hook->text)) {
        value_add(resolver, &value, resolver_draw(resolver, (Value){0}), ROLE_IDENTITY);
    }
    value_add(resolver, atom, value_step_at(resolver, value, "statement", hook->text),
              ROLE_IDENTITY);
    return reading.own_table && reading.alters;
}

// Which rows an engine merges or lets expire goes by its partitions, its keys and their order.
static void add_placement(Resolver *resolver, const Relation *relation, Value *rule) {
    Values keys = {0};
    EACH (const Property, property, resolver->unit->model->properties) {
        if (property->effect == EFFECT_LAYOUT &&
            (strstr(property->key, "partition") || strstr(property->key, "order"))) {
            PUSH(resolver->arena, keys, (Value){.hash = hash_text(span_text(property->value))});
        }
    }
    value_add_set(resolver, rule, &keys, ROLE_IDENTITY);
    value_add(resolver, rule, relation->stream.order, ROLE_POSSIBLE);
}

static void add_properties(Resolver *resolver, const Relation *relation, Value *atom) {
    Values rules = {0};
    Hash statements = {0}; // those so far, since a later one may undo an earlier one
    EACH (const Property, property, resolver->unit->model->properties) {
        if (property->effect < EFFECT_ROWS || property->effect == EFFECT_CHECK) {
            continue;
        }
        Value rule = {.hash = hash_pair(hash_text(text_of(property->key)),
                                        hash_text(span_text(property->value)))};
        if (strstr(property->key, "statement")) {
            rule.hash = statements = hash_pair(statements, rule.hash);
        }
        if (property->effect == EFFECT_KEY) {
            Reading reading = read_words(resolver, property->value);
            value_add(resolver, &rule, named_values(resolver, relation, &reading), ROLE_FILTER);
            if (reading.star) {
                add_placement(resolver, relation, &rule);
            }
        }
        PUSH(resolver->arena, rules, rule);
    }
    if (rules.count) {
        value_add_set(resolver, atom, &rules, ROLE_IDENTITY);
    }
}

void add_hidden_reads(Resolver *resolver, Value *value, bool all) {
    Values reads = {0};
    EACH (const Parent, parent, resolver->unit->parents) {
        if ((all || parent->hidden) && RULE(opaque_parents)) {
            const Relation *relation = read_parent(resolver, parent->unit);
            Value read = relation_everything(resolver, relation, ROLE_FILTER);
            // Two of them may trade their contents.
            value_add_name(&read, parent->unit->model ? parent->unit->model->id : NULL);
            PUSH(resolver->arena, reads, read);
        }
    }
    const Unit *unit = resolver->unit;
    if (reads.count || !hash_is_zero(unit->routines) || !hash_is_zero(unit->cycle_hash)) {
        value_add_set(resolver, value, &reads, ROLE_IDENTITY);
        value_add_hash(value, hash_pair(unit->routines, unit->cycle_hash));
    }
}

const Relation *relation_under_kind(Resolver *resolver, const Relation *relation) {
    const Unit *unit = resolver->unit;
    const Model *model = unit->model;
    relation = relation_as_inferred(resolver, relation_as_batched(resolver, relation));
    EACH (const Property, property, model->properties) {
        if (property->effect == EFFECT_MERGE) {
            relation = under_merge_rule(resolver, relation, property->value);
        }
    }
    Value atom = {0};
    add_properties(resolver, relation, &atom);
    add_hidden_reads(resolver, &atom, false);
    forms_add_inputs(resolver, &atom);
    bool opens = false;
    for (uint32_t i = 0; i < unit->statements.count; i++) {
        const Parsed *statement = &unit->statements.items[i];
        if (statement->role == STATEMENT_BEFORE || statement->role == STATEMENT_AFTER) {
            opens |=
                add_hook(resolver, relation, statement, model->statements.items[i].digest, &atom);
        }
    }
    // What is built up over time is never the same as a like expression computed elsewhere.
    if (model->storage == STORAGE_INCREMENTAL || model->storage == STORAGE_HISTORY) {
        value_add_number(&atom, model->storage);
    }
    if (model->storage == STORAGE_HISTORY) {
        value_add(resolver, &atom, resolver_draw(resolver, (Value){0}), ROLE_IDENTITY);
    }
    if (hash_is_zero(atom.hash) && !model->added_columns.count) {
        return relation;
    }
    value_add_name(&atom, model->id);
    value_add(resolver, &atom, relation->stream.rows.value, ROLE_IDENTITY);
    Relation *result = relation_copy(resolver, relation_sealed(resolver, relation, atom));
    Value added = {.hash = atom.hash, .flags = VALUE_VARIES};
    EACH (const DeclaredColumn, declared, model->added_columns) {
        Value value = added;
        value_add_name(&value, declared->key);
        if (!relation_column(relation, declared->key)) {
            PUSH(resolver->arena, result->columns, column_declared(resolver, declared, value));
        }
    }
    if (opens) {
        PUSH(resolver->arena, result->columns, column_of_remainder(resolver, added, model->at));
    }
    return relation_finish(resolver->arena, result);
}

static void check_listed_columns(Resolver *resolver, const Relation *relation,
                                 const Property *check) {
    Reading reading = read_words(resolver, check->value);
    EACH (const Name *, key, reading.keys) {
        if (!relation_find(resolver, relation, *key).values.count) {
            resolver_break(resolver, "unknown-column", check->at.source ? check->at : check->value,
                           NULL, "an audit names the column %s, which the model does not have",
                           (*key)->text);
        }
    }
}

void check_audits(Resolver *resolver, const Relation *relation) {
    resolver->self = relation;
    resolver->auditing = true;
    EACH (const Property, property, resolver->unit->model->properties) {
        if (property->effect == EFFECT_CHECK) {
            check_listed_columns(resolver, relation, property);
        }
    }
    EACH (const Parsed, statement, resolver->unit->statements) {
        if (statement->role == STATEMENT_AUDIT && statement->tree &&
            statement->tree->kind == NODE_QUERY) {
            resolver->source = statement->text.source;
            resolve_query(resolver, (Env){0}, statement->tree);
        }
    }
}

void check_consumer(Resolver *resolver, const Relation *relation, const Consumer *consumer) {
    Diagnostics unwanted = {0};
    const Node *tree =
        sql_parse(resolver->worker, resolver->arena, resolver->dialect, consumer->query, &unwanted);
    resolver->self = relation;
    resolver->auditing = true;
    resolver->source = consumer->query.source;
    if (tree && tree->kind == NODE_QUERY) {
        symbols_check(resolver, tree);
        resolve_query(resolver, (Env){0}, tree);
    }
}
