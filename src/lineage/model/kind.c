// What a model's kind, properties, hooks and audits add to its query.
#include "lineage/mentions.h"
#include "lineage/model/model.h"
#include "sql/parse.h"
#include "sql/scan.h"

// What some SQL that we do not resolve may do with the model's columns.
typedef struct {
    NameList keys;  // of the words in it
    bool star;      // it may read them all without naming them
    bool own_table; // it names the model
    bool alters;
} Reading;

static Reading read_words(Binder *binder, Span sql) {
    const Model *model = binder->unit->model;
    const Dialect *dialect = binder->dialect;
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
            const Name *name = lexeme_name(binder->worker, dialect, sql.source, lexeme);
            PUSH(binder->arena, reading.keys,
                 dialect_fold(binder->worker, dialect->column_case, name,
                              lexeme.kind == LEXEME_QUOTED));
            reading.star |= name_among(name, "natural columns");
            reading.alters |= name_among(name, "alter rename");
        }
    }
    return reading;
}

// The columns that the words may name, with their names.
static Expr *named_values(Binder *binder, const Range *range, const Reading *reading) {
    if (reading->star) {
        Columns columns = range_columns(binder, range);
        return columns_together(binder, &columns, true, ROLE_IDENTITY);
    }
    Expr *all = expr_opaque(binder->tree, "named");
    EACH (const Name *, key, reading->keys) {
        Found found = range_find(binder, range, *key);
        if (found.expr) {
            expr_mix_name(all, *key);
            expr_add(binder->tree, all, found.expr,
                     found.column || reading->keys.count == 1 ? ROLE_IDENTITY : ROLE_POSSIBLE);
        }
    }
    return all;
}

static Range range_of_input(const Query *step) {
    return (Range){.heading = &step->inputs.items->query->heading, .input = step->inputs.items->id};
}

// A merge rule may compute any column that it names from any other.
static const Query *under_merge_rule(Binder *binder, const Query *query, Span sql) {
    Reading reading = read_words(binder, sql);
    Query *merged = query_over(binder->tree, QUERY_SELECT, query);
    Range range = range_of_input(merged);
    Expr *all = named_values(binder, &range, &reading);
    all->marks = EXPR_SHARED;
    EACH (Column, column, merged->heading.columns) {
        if (reading.star || column->remainder || keys_have(&reading.keys, column->key)) {
            Expr *value = expr_depending(binder, column->expr, all, ROLE_POSSIBLE);
            value->type = column->expr->type;
            column->expr = value;
            *column =
                column->remainder ? column_of_remainder(binder->tree, value, column->at) : *column;
        }
    }
    return model_step(binder, merged);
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

// Returns whether the statement may add columns or change their types.
static bool add_hook(Binder *binder, const Range *range, const Parsed *hook, Hash digest,
                     Expr *step) {
    Reading reading = read_words(binder, hook->text);
    // Formatting does not matter, unless the loader says what the statement is.
    bool own_digest = !hash_equal(digest, hash_text(span_text(hook->text))) || !hook->tree;
    Expr *value = expr_opaque(binder->tree, "hook");
    value->word = own_digest ? digest : sql_scan_hash(binder->dialect, hook->text);
    // An inlined model's hooks do not run.
    expr_mix(value, (Hash){hook->role, binder->unit->model->storage == STORAGE_INLINE});
    // A procedure can reach the table without the statement naming it.
    bool calls = !hook->tree || (hook->tree->kind == NODE_COMMAND &&
                                 name_among(hook->tree->name, "call exec execute do"));
    if (reading.own_table || calls) {
        reading.star |= !names_what_it_reads(hook->tree);
        expr_add(binder->tree, value, named_values(binder, range, &reading), ROLE_FILTER);
    }
    if (side_may_draw(binder->worker, binder->unit->side, binder->dialect, hook->text)) {
        expr_add(binder->tree, value, expr_draw(binder, false), ROLE_IDENTITY);
    }
    expr_add(binder->tree, step, expr_step_at(binder->tree, value, "statement", hook->text),
             ROLE_IDENTITY);
    return reading.own_table && reading.alters;
}

// Which rows an engine merges or lets expire goes by its partitions, its keys and their order.
static void add_placement(Binder *binder, Expr *rule) {
    Hashes keys = {0};
    EACH (const Property, property, binder->unit->model->properties) {
        if (property->effect == EFFECT_LAYOUT &&
            (strstr(property->key, "partition") || strstr(property->key, "order"))) {
            PUSH(binder->arena, keys, hash_text(span_text(property->value)));
        }
    }
    hashes_make_set(&keys);
    expr_mix(rule, hash_list(keys.items, keys.count));
    expr_add(binder->tree, rule, expr_new(binder->tree, EXPR_ORDER, NULL), ROLE_POSSIBLE);
}

static void add_properties(Binder *binder, const Range *range, Expr *step) {
    Expr *rules = NULL;
    Hash statements = {0}; // those so far, since a later one may undo an earlier one
    EACH (const Property, property, binder->unit->model->properties) {
        if (property->effect < EFFECT_ROWS || property->effect == EFFECT_CHECK) {
            continue;
        }
        Expr *rule = expr_opaque(binder->tree, property->key);
        rule->word = hash_text(span_text(property->value));
        if (strstr(property->key, "statement")) {
            rule->word = statements =
                hash_pair(statements, hash_pair(rule->name->hash, rule->word));
        }
        if (property->effect == EFFECT_KEY) {
            Reading reading = read_words(binder, property->value);
            expr_add(binder->tree, rule, named_values(binder, range, &reading), ROLE_FILTER);
            if (reading.star) {
                add_placement(binder, rule);
            }
        }
        rules = rules ? rules : expr_opaque(binder->tree, "properties");
        rules->marks = EXPR_UNORDERED;
        expr_add(binder->tree, rules, rule, ROLE_IDENTITY);
    }
    if (rules) {
        expr_add(binder->tree, step, rules, ROLE_IDENTITY);
    }
}

// Its detail is the time column, if it has one.
static const Query *run_in_batches(Binder *binder, const Query *query) {
    Query *batches = query_over(binder->tree, QUERY_BATCHES, query);
    const Property *named = model_property(binder->unit->model, "time_column");
    if (named) {
        Span text = named->value;
        Lexeme lexeme = sql_scan(binder->dialect, &text);
        const Name *key =
            dialect_fold(binder->worker, binder->dialect->column_case,
                         lexeme_name(binder->worker, binder->dialect, text.source, lexeme),
                         lexeme.kind == LEXEME_QUOTED);
        Range range = range_of_input(batches);
        const Expr *column = range_find(binder, &range, key).expr;
        batches->detail = column ? column : expr_absent(binder);
    }
    return model_step(binder, batches);
}

static const Query *finish_kind(Binder *binder, Query *step, const Range *range, bool alters) {
    const Model *model = binder->unit->model;
    Tree *tree = binder->tree;
    Heading *heading = &step->heading;
    step->kind = QUERY_OPAQUE;
    step->word = model->id->hash;
    heading->first_wins = range->heading->first_wins;
    heading->columns = range_columns(binder, range);
    for (uint32_t i = 0; alters && i < heading->columns.count; i++) {
        Column *column = &heading->columns.items[i];
        column->expr =
            expr_depending(binder, column->expr, expr_new(tree, EXPR_ROWS, NULL), ROLE_UNSHOWN);
    }
    EACH (const DeclaredColumn, declared, model->added_columns) {
        if (!heading_column(range->heading, declared->key)) {
            PUSH(binder->arena, heading->columns,
                 column_declared(binder, declared, expr_new(tree, EXPR_OPAQUE, declared->key)));
        }
    }
    if (alters) {
        PUSH(binder->arena, heading->columns,
             column_of_remainder(tree, expr_absent(binder), model->at));
    }
    return model_step(binder, step);
}

const Query *query_under_kind(Binder *binder, const Query *query) {
    const Unit *unit = binder->unit;
    const Model *model = unit->model;
    if (binder->is_batched && model->storage == STORAGE_INCREMENTAL && !binder->proving) {
        query = run_in_batches(binder, query);
    }
    query = query_as_inferred(binder, query);
    EACH (const Property, property, model->properties) {
        if (property->effect == EFFECT_MERGE) {
            query = under_merge_rule(binder, query, property->value);
        }
    }
    Range range;
    Query *step = select_over(binder, query, &range);
    Expr *detail = expr_opaque(binder->tree, "kind");
    step->detail = detail;
    add_properties(binder, &range, detail);
    add_hidden_reads(binder, detail, false);
    forms_add_inputs(binder, detail);
    if (binder->conditions) {
        expr_add(binder->tree, detail, binder->conditions, ROLE_IDENTITY);
    }
    bool alters = false;
    for (uint32_t i = 0; i < unit->statements.count; i++) {
        const Parsed *statement = &unit->statements.items[i];
        if (parsed_is_hook(statement)) {
            alters |=
                add_hook(binder, &range, statement, model->statements.items[i].digest, detail);
        }
    }
    // What is built up over time is never the same as a like expression computed elsewhere.
    bool accrues = model->storage == STORAGE_INCREMENTAL || model->storage == STORAGE_HISTORY;
    detail->index = accrues ? model->storage : 0;
    if (model->storage == STORAGE_HISTORY) {
        expr_add(binder->tree, detail, expr_draw(binder, false), ROLE_IDENTITY);
    }
    return detail->count || accrues || model->added_columns.count
               ? finish_kind(binder, step, &range, alters)
               : query;
}

// Makes the model's own table all that can be read.
static Range start_audit(Binder *binder, const Resolved *resolved) {
    binder->self = query_scan(binder->tree, resolved);
    binder->auditing = true;
    return from_single(binder, binder->self, NULL).ranges.items[0];
}

static void check_listed_columns(Binder *binder, const Range *range, const Property *check) {
    Reading reading = read_words(binder, check->value);
    EACH (const Name *, key, reading.keys) {
        if (!range_find(binder, range, *key).expr) {
            binder_break(binder, "unknown-column", check->at.source ? check->at : check->value,
                         NULL, "an audit names the column %s, which the model does not have",
                         (*key)->text);
        }
    }
}

void check_audits(Binder *binder, const Resolved *resolved) {
    Range range = start_audit(binder, resolved);
    EACH (const Property, property, binder->unit->model->properties) {
        if (property->effect == EFFECT_CHECK) {
            check_listed_columns(binder, &range, property);
        }
    }
    EACH (const Parsed, statement, binder->unit->statements) {
        if (statement->role == STATEMENT_AUDIT && statement->tree &&
            statement->tree->kind == NODE_QUERY) {
            binder->source = statement->text.source;
            symbols_check(binder, statement->tree);
            bind_query(binder, (Env){0}, statement->tree);
        }
    }
}

void check_consumer(Binder *binder, const Resolved *resolved, const Consumer *consumer) {
    Diagnostics unwanted = {0};
    const Node *tree =
        sql_parse(binder->worker, binder->arena, binder->dialect, consumer->query, &unwanted);
    start_audit(binder, resolved);
    binder->source = consumer->query.source;
    if (tree && tree->kind == NODE_QUERY) {
        symbols_check(binder, tree);
        bind_query(binder, (Env){0}, tree);
    }
}
