// Syntax whose meaning is not modelled: it counts as it is written.
#include "lineage/bind/binder.h"

// SQLMesh has two types for TEXT and VARCHAR, which combine differently with others.
const Name *type_as_compared(const Binder *binder, const Name *type) {
    bool apart = binder->infers_types && binder->dialect->id != DIALECT_DUCKDB && type &&
                 name_is(type, "varchar");
    return apart ? type->lower : type_usual_name(binder->worker, binder->dialect, type);
}

static bool is_identifier(const Node *node) {
    return node->kind == NODE_NAME || node->kind == NODE_COLUMN || node->kind == NODE_TABLE ||
           node->kind == NODE_ALIAS || node->kind == NODE_ITEM || node->kind == NODE_DEFINITION ||
           node->kind == NODE_FIELD || node->kind == NODE_ARGUMENT;
}

Hash syntax_hash(Binder *binder, const Node *node, bool spelled) {
    const Name *name = node->name;
    unsigned flags = node->flags & ~(unsigned)FLAG_PARENTHESISED;
    if (name && node->kind == NODE_CALL && !(flags & FLAG_QUOTED)) {
        name = name->lower;
    } else if (node->kind == NODE_TYPE && !spelled && !(flags & FLAG_QUOTED)) {
        name = type_as_compared(binder, name);
    } else if (name && !spelled && (node->kind == NODE_COLUMN || node->kind == NODE_CALL)) {
        // Any other name may become data, as a struct type's field names do.
        name = key_of(binder, node);
    }
    flags &= is_identifier(node) && binder->dialect->column_case == CASE_INSENSITIVE &&
                     (!binder->dialect->quotes_keep_case || node->kind == NODE_COLUMN ||
                      node->kind == NODE_TABLE)
                 ? ~(unsigned)FLAG_QUOTED
                 : ~0U;
    Hash hash = hash_pair((Hash){node->kind, flags}, name ? name->hash : hash_number(0));
    EACH_CHILD (child, node) {
        hash = hash_pair(hash, syntax_hash(binder, child, spelled));
    }
    return hash;
}

bool call_may_draw(const Binder *binder, const Node *call) {
    const Node *qualifier = node_child(call, NODE_QUALIFIER);
    unsigned traits = function_find(binder->dialect, call->name).traits;
    Text space = qualifier ? name_text(qualifier->last->name) : (Text){0};
    return traits & FUNCTION_GENERATOR ||
           function_may_draw(space, traits ? (Text){0} : name_text(call->name));
}

typedef struct {
    Binder *binder;
    Scope *scope;
    Expr *value;
} Gathering;

static void add_traits(Expr *value, unsigned traits) {
    value->traits |= traits;
    value->flags |= traits & VALUE_VARIES ? HAS_VARYING : 0;
}

static void gather_function(Gathering *gathering, const Node *node) {
    Binder *binder = gathering->binder;
    const Routine *routine = side_routine(binder->unit->side, node->name);
    unsigned traits = routine ? routine->traits : 0;
    if (routine) {
        expr_mix(gathering->value, routine->body);
    } else if (node->kind != NODE_TYPE) {
        traits = function_find(binder->dialect, node->name).traits;
    }
    if (traits & FUNCTION_GENERATOR ||
        (!routine && node->kind == NODE_CALL && call_may_draw(binder, node))) {
        expr_add(binder->tree, gathering->value, expr_draw(binder, true), ROLE_IDENTITY);
    }
    add_traits(gathering->value, traits & FUNCTION_CLOCK ? VALUE_CLOCK | VALUE_VARIES : 0);
}

// Takes in what the syntax reaches beyond its own text: tables, function bodies and generators.
static bool gather(const Node *node, void *context) {
    Gathering *gathering = context;
    Binder *binder = gathering->binder;
    const Query *read = NULL;
    if (name_has_symbol(node->name)) {
        symbols_add_columns(binder, node->name, gathering->value);
    }
    if (node->kind == NODE_QUERY) {
        binder->lenient++;
        read = bind_query(binder, scope_inside(gathering->scope), node);
        binder->lenient--;
    } else if (node->kind == NODE_TABLE) {
        const Name *stored = NULL;
        read = read_table(binder, gathering->scope->env, node, &stored);
    } else if (node->kind == NODE_PARAMETER) {
        add_traits(gathering->value, VALUE_CLOCK);
    } else if (node->name && (node->kind == NODE_CALL || node->kind == NODE_TYPE ||
                              node->kind == NODE_NAME || node->kind == NODE_COLUMN)) {
        gather_function(gathering, node);
    }
    if (read) {
        expr_add(binder->tree, gathering->value,
                 expr_whole_query(binder, read, ROLE_TRANSFORMATION), ROLE_IDENTITY);
    }
    return node->kind != NODE_QUERY;
}

Expr *bind_syntax(Binder *binder, Scope *scope, const Node *node) {
    Gathering gathering = {binder, scope, expr_new(binder->tree, EXPR_OPAQUE, NULL)};
    gathering.value->word = syntax_hash(binder, node, false);
    gathering.value->marks = EXPR_VERBATIM;
    node_walk(node, gather, &gathering);
    return gathering.value;
}

// All that a name could mean in the scope, its aliases included.
static Expr *scope_everything(Binder *binder, Scope *scope) {
    Expr *all = from_everything(binder, &scope->from, ROLE_TRANSFORMATION);
    for (uint32_t i = 0; scope->clause != CLAUSE_FROM && i < scope->items.count; i++) {
        Item *item = &scope->items.items[i];
        bool later = scope->item && item > scope->item && !binder->dialect->aliases_everywhere;
        if (item->aliased && !later && item_bind(binder, scope, item)) {
            expr_add(binder->tree, all, item_read(binder, item), ROLE_POSSIBLE);
            expr_mix_name(all, item->column.key);
        }
    }
    all->flags &= ~HAS_LOCAL;
    return all;
}

Expr *bind_unmodelled(Binder *binder, Scope *scope, const Node *node) {
    Expr *value = bind_syntax(binder, scope, node);
    for (Scope *owner = scope; owner; owner = owner->env.outer) {
        expr_add(binder->tree, value,
                 scope_read(binder, scope, owner, scope_everything(binder, owner)), ROLE_IDENTITY);
    }
    for (Cte *cte = scope->env.ctes; cte; cte = cte->next) {
        if (cte->node->kind == NODE_ITEM && !cte->binding) {
            expr_add(binder->tree, value, bind_syntax(binder, scope, cte->node), ROLE_POSSIBLE);
        }
    }
    add_traits(value, VALUE_VARIES);
    return value;
}

static bool gather_column(const Node *node, void *context) {
    Gathering *gathering = context;
    const Expr *column =
        node->kind == NODE_COLUMN ? probe_column(gathering->binder, gathering->scope, node) : NULL;
    if (column) {
        expr_add(gathering->binder->tree, gathering->value, column, ROLE_TRANSFORMATION);
    }
    return node->kind != NODE_QUERY;
}

Expr *bind_definitions(Binder *binder, Scope *scope, const Node *list) {
    Gathering gathering = {binder, scope, bind_syntax(binder, scope, list)};
    node_walk(list, gather_column, &gathering);
    return gathering.value;
}
