// What SQL needs of a column other than its value.
#include "explain/unused.h"
#include "sql/parse.h"
#include "sql/scan.h"

static void add_name(Worker *worker, Map *names, const Name *name) {
    *map_slot(worker->scratch, names, map_key(name_without_case(worker, name))) = names;
}

void names_mentioned(Worker *worker, const Dialect *dialect, Span sql, Map *names) {
    for (Lexeme next; (next = sql_scan(dialect, &sql)).kind != LEXEME_END;) {
        Text rest = lexeme_text(sql.source, next);
        if (next.kind == LEXEME_WORD || next.kind == LEXEME_QUOTED) {
            add_name(worker, names, lexeme_name(worker, dialect, sql.source, next));
        }
        for (Text word; next.kind != LEXEME_WORD && (word = word_take(&rest)).length;) {
            add_name(worker, names, intern(worker, word));
        }
    }
}

// NULL unless it is a form of the query, and parses.
static const Node *query_tree(Worker *worker, const Model *model, const Statement *statement) {
    return statement->role > STATEMENT_BRANCH ? NULL
           : statement->tree                  ? statement->tree
                             : sql_parse(worker, worker->scratch, model->dialect, statement->text,
                                         &(Diagnostics){0});
}

// ---- In a reader

static bool selects_star(const Node *node) {
    bool found = false;
    EACH_CHILD (child, node) {
        found |=
            child->kind == NODE_STAR || child->kind == NODE_COLUMNS ||
            ((child->kind == NODE_QUERY || child->kind == NODE_SELECT || child->kind == NODE_SETS ||
              child->kind == NODE_SET || child->kind == NODE_ITEMS || child->kind == NODE_ITEM) &&
             selects_star(child));
    }
    return found;
}

static bool has_ordinal(const Node *clause) {
    for (const Node *key = clause ? clause->first : NULL; key; key = key->next) {
        if ((key->kind == NODE_KEY ? key->first : key)->kind == NODE_NUMBER) {
            return true;
        }
    }
    return false;
}

static bool find_count(const Node *node, void *found) {
    const Node *alias = node_child(node, NODE_ALIAS);
    bool renames = alias && alias->first && node->kind != NODE_FUNCTION && node->kind != NODE_ITEM;
    bool of_tables = node->kind == NODE_CTE || node->kind == NODE_DERIVED ||
                     node->kind == NODE_EXISTS || node->kind == NODE_QUERY ||
                     node->kind == NODE_CREATE;
    bool placed = renames || node->kind == NODE_SETS || has_ordinal(node_child(node, NODE_GROUP)) ||
                  has_ordinal(node_child(node, NODE_ORDER)) ||
                  (!of_tables && node_child(node, NODE_QUERY));
    *(bool *)found |= node->kind == NODE_POSITION || (placed && selects_star(node)) ||
                      (renames && node->kind != NODE_CTE && node->kind != NODE_DERIVED);
    return true;
}

bool counts_columns(Worker *worker, const Model *model) {
    bool found = false;
    EACH (const Statement, statement, model->statements) {
        const Node *tree = query_tree(worker, model, statement);
        if (tree) {
            node_walk(tree, find_count, &found);
        }
    }
    return found;
}

// ---- In its own model

typedef struct {
    Worker *worker;
    Map names;   // of the columns that are needed
    bool all;    // are
    Map aliases; // of the select at hand, to their items
} Search;

static const Name *name_of_item(const Node *item) {
    return item->name ? item->name : item->first->kind == NODE_COLUMN ? item->first->name : NULL;
}

static bool find_use_of_alias(const Node *node, void *context) {
    Search *search = context;
    const Node *item =
        node->kind == NODE_COLUMN
            ? map_get(&search->aliases, map_key((node->first ? node->first : node)->name->lower))
            : NULL;
    if (item && (node->start < item->start || node->end > item->end)) {
        add_name(search->worker, &search->names, item->name);
    }
    return node->kind != NODE_WITH;
}

// `query` holds the select, and any ORDER BY of it.
static void search_select(Search *search, const Node *query, const Node *select) {
    const Node *distinct = node_child(select, NODE_DISTINCT);
    const Node *group = node_child(select, NODE_GROUP);
    const Node *order = node_child(query, NODE_ORDER);
    bool merges = (distinct && !distinct->first) || (order && order->flags & FLAG_ALL);
    search->aliases = (Map){0};
    EACH_CHILD (item, node_child(select, NODE_ITEMS)) {
        const Name *name = item->kind == NODE_ITEM ? name_of_item(item) : NULL;
        search->all |= !name && (merges || (group && group->flags & FLAG_ALL));
        if (name && merges) {
            add_name(search->worker, &search->names, name);
        }
        if (name && item->name) {
            *map_slot(search->worker->scratch, &search->aliases, map_key(name->lower)) =
                (void *)item;
        }
    }
    node_walk(query, find_use_of_alias, search);
}

static bool search_node(const Node *node, void *context) {
    Search *search = context;
    search->all |=
        node->kind == NODE_SET && !(name_is(node->name, "union") && node->flags & FLAG_ALL);
    search->all |= node->kind == NODE_PIVOT || node->kind == NODE_UNPIVOT ||
                   node->kind == NODE_INSERT || node->kind == NODE_MERGE ||
                   (node->kind == NODE_JOIN && node->flags & FLAG_NATURAL);
    EACH_CHILD (child, node) {
        if (child->kind == NODE_SELECT) {
            search_select(search, node->kind == NODE_QUERY ? node : child, child);
        }
    }
    return true;
}

static bool span_within(Span inner, Span outer) {
    return inner.source && inner.source == outer.source && outer.start <= inner.start &&
           inner.end <= outer.end;
}

// Whether its own expression is a key of the grouping or the order, or gives rows.
static bool decides_rows(const Resolved *model, const Output *column) {
    EACH (const Edge, key, model->rows.inputs) {
        bool is_key = key->role == ROLE_GROUP_BY || key->role == ROLE_SORT;
        EACH (const Edge, input, column->inputs) {
            if (key->column && key->model == input->model && key->column == input->column &&
                input->role != ROLE_AGGREGATION &&
                (is_key || (input->role != ROLE_IDENTITY && span_within(key->at, input->at)))) {
                return true;
            }
        }
    }
    EACH (const Step *const, step, model->rows.steps) {
        EACH (const Step *const, own, column->steps) {
            if (span_within((*step)->at, (*own)->at)) {
                return true;
            }
        }
        if (span_within((*step)->at, column->at)) {
            return true;
        }
    }
    return false;
}

static bool aggregates(const Output *column) {
    EACH (const Edge, input, column->inputs) {
        if (input->role == ROLE_AGGREGATION || input->role == ROLE_ROWS) {
            return true;
        }
    }
    return false;
}

// A select needs an item. One that aggregates all its rows needs an aggregate.
static void keep_one(const Resolved *model, bool *needed) {
    bool grouped = false;
    EACH (const Edge, key, model->rows.inputs) {
        grouped |= key->role == ROLE_GROUP_BY;
    }
    for (int any = grouped; any < 2; any++) {
        uint32_t choice = model->columns.count;
        for (uint32_t i = model->columns.count; i--;) {
            bool serves = any || aggregates(&model->columns.items[i]);
            choice = serves && (choice == model->columns.count || !needed[choice]) ? i : choice;
        }
        if (choice < model->columns.count) {
            needed[choice] = true;
        }
    }
}

void find_own_needs(Worker *worker, const Resolved *resolved, bool *needed) {
    const Model *model = resolved->model;
    Search search = {.worker = worker, .all = model->contract.count};
    EACH (const Statement, statement, model->statements) {
        const Node *tree = query_tree(worker, model, statement);
        if (tree) {
            node_walk(tree, search_node, &search);
        } else if (statement->role != STATEMENT_INPUT) {
            names_mentioned(worker, model->dialect, statement->text, &search.names);
            search.all |= statement->role != STATEMENT_AUDIT &&
                          !text_starts_with(span_text(statement->text), "--");
        }
    }
    EACH (const Property, property, model->properties) {
        if (property->effect != EFFECT_METADATA ||
            text_starts_with(text_of(property->key), "grain")) {
            names_mentioned(worker, model->dialect, property->value, &search.names);
            search.all |=
                property->effect == EFFECT_KEY && text_is(span_text(property->value), "*");
        }
    }
    EACH (const DeclaredColumn, column, model->added_columns) {
        add_name(worker, &search.names, column->name);
    }
    for (uint32_t i = 0; i < resolved->columns.count; i++) {
        const Output *column = &resolved->columns.items[i];
        needed[i] |= search.all || !column->key || column->name_guessed ||
                     map_get(&search.names, map_key(name_without_case(worker, column->name))) ||
                     decides_rows(resolved, column);
    }
    keep_one(resolved, needed);
}
