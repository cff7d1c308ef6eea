#include "lineage/bind/sighted.h"
#include "base/symbol.h"

bool unit_runs_whole(const Unit *unit) {
    uint32_t queries = 0;
    EACH (const Statement, statement, unit->model->statements) {
        if (statement->role == STATEMENT_BRANCH || statement->role == STATEMENT_VARIABLE ||
            text_has_symbol(span_text(statement->text))) {
            return false;
        }
        queries += statement->role == STATEMENT_QUERY;
    }
    return queries == 1;
}

// Whether a table may have such a column although `*` does not list it.
static bool may_be_hidden(const Dialect *dialect, const Name *key) {
    return !dialect_among(dialect, TESTED | ONLY(SNOWFLAKE) | ONLY(BIGQUERY) | ONLY(DATABRICKS) |
                                       ONLY(REDSHIFT) | ONLY(TRINO)) ||
           key->text[0] == '_' || strchr(key->text, '$') ||
           name_among(key, "filename file_row_number file_index rowid snapshot_id");
}

// Stands for that column of the remainder's source. Zero if there is none.
static Hash source_column(const Dialect *dialect, const Column *remainder, const Name *key) {
    return remainder->flags & COLUMN_OF_SOURCE && !hash_is_zero(remainder->type_identity) &&
                   !may_be_hidden(dialect, key)
               ? hash_pair(remainder->type_identity, key->hash)
               : hash_number(0);
}

bool remainder_is_sighted(const Binder *binder, const Column *remainder, const Name *key) {
    // SQLMesh may take the name for an alias, as it knows of no such column.
    return binder->sighted && !binder->may_be_qualified &&
           hashes_contain(binder->sighted, source_column(binder->dialect, remainder, key));
}

// ---- Finding them

typedef struct {
    Sightings *sightings;
    Tree *tree;
    const Query **inputs; // by id
    Map seen;
    bool sure; // the engine surely binds what is at hand
} Search;

static void search_query(Search *search, const Query *query);

static Hash column_read_by(const Search *search, const Expr *member) {
    const Expr *rest = member->operands[0];
    while (rest->kind == EXPR_WITHOUT) {
        rest = rest->operands[0];
    }
    const Query *table = rest->kind == EXPR_COLUMN ? search->inputs[rest->input] : NULL;
    return table ? source_column(search->tree->dialect, &table->heading.columns.items[rest->index],
                                 member->name)
                 : hash_number(0);
}

static bool search_expr(const Expr *expr, void *context) {
    Search *search = context;
    const Expr *read =
        expr->kind == EXPR_UNDER && expr->index == UNDER_KEY_NAME ? expr->operands[0] : expr;
    Hash column = read->kind == EXPR_MEMBER ? column_read_by(search, read) : hash_number(0);
    if (!hash_is_zero(column)) {
        bool sure = search->sure && expr->marks & EXPR_NAMED && !(read->marks & EXPR_UNKNOWN);
        if (sure || !GUARD(sighted_column)) {
            PUSH(search->tree->arena, search->sightings->sighted, column);
        }
        if (!sure) {
            PUSH(search->tree->arena, search->sightings->sought, column);
        }
        return false;
    }
    // A macro may ignore an argument.
    bool doubts =
        expr->kind == EXPR_EITHER || expr->kind == EXPR_POSSIBLE || expr->marks & EXPR_VERBATIM;
    if (search->sure && doubts) {
        search->sure = false;
        expr_walk(search->tree, expr, search_expr, search);
        search->sure = true;
        return false;
    }
    if (expr->kind == EXPR_SUBQUERY) {
        search_query(search, expr->query);
    }
    return true;
}

// It never comes to a CTE that nothing reads, and an engine may not either.
static void search_query(Search *search, const Query *query) {
    void **seen = map_slot(search->tree->arena, &search->seen, map_key(query) + search->sure);
    if (*seen || !tree_enter(search->tree, DEEPEST_TREE)) {
        return;
    }
    *seen = search;
    EACH (const Input, input, query->inputs) {
        search->inputs[input->id] = input->query;
        search_query(search, input->query);
    }
    query_walk(search->tree, query, search_expr, search);
    tree_leave(search->tree);
}

void sightings_add(Sightings *sightings, Tree *tree, const Query *query, bool runs_whole) {
    Search search = {.sightings = sightings,
                     .tree = tree,
                     .inputs = NEW_ARRAY(tree->arena, const Query *, tree->inputs + 1),
                     .sure = runs_whole};
    search_query(&search, query);
}

bool sightings_settle(Sightings *sightings) {
    hashes_make_set(&sightings->sighted);
    EACH (const Hash, column, sightings->sought) {
        if (hashes_contain(&sightings->sighted, *column)) {
            return true;
        }
    }
    return false;
}
