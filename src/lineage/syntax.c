// Syntax whose meaning is not modelled: it is hashed as written.
#include "lineage/resolver.h"

static bool is_identifier(const Node *node) {
    return node->kind == NODE_NAME || node->kind == NODE_COLUMN || node->kind == NODE_TABLE ||
           node->kind == NODE_ALIAS || node->kind == NODE_ITEM || node->kind == NODE_DEFINITION ||
           node->kind == NODE_FIELD || node->kind == NODE_ARGUMENT;
}

Hash syntax_hash(Resolver *resolver, const Node *node, bool spelled) {
    const Name *name = node->name;
    unsigned flags = node->flags & ~(unsigned)FLAG_PARENTHESISED;
    if (name && node->kind == NODE_CALL && !(flags & FLAG_QUOTED)) {
        name = name->lower;
    } else if (node->kind == NODE_TYPE && !spelled && !(flags & FLAG_QUOTED)) {
        name = type_as_compared(resolver, name);
    } else if (name && !spelled && (node->kind == NODE_COLUMN || node->kind == NODE_CALL)) {
        // Any other name may become data, as a struct type's field names do.
        name = key_of(resolver, node);
    }
    flags &= is_identifier(node) && resolver->dialect->column_case == CASE_INSENSITIVE &&
                     (!resolver->dialect->quotes_keep_case || node->kind == NODE_COLUMN ||
                      node->kind == NODE_TABLE)
                 ? ~(unsigned)FLAG_QUOTED
                 : ~0U;
    Hash hash = hash_pair((Hash){node->kind, flags}, name ? name->hash : hash_number(0));
    EACH_CHILD (child, node) {
        hash = hash_pair(hash, syntax_hash(resolver, child, spelled));
    }
    return hash;
}

typedef struct {
    Resolver *resolver;
    Scope *scope;
    Value value;
} Gathering;

bool call_may_draw(const Resolver *resolver, const Node *call) {
    const Node *qualifier = node_child(call, NODE_QUALIFIER);
    unsigned traits = function_find(resolver->dialect, call->name).traits;
    Text space = qualifier ? name_text(qualifier->last->name) : (Text){0};
    return traits & FUNCTION_GENERATOR ||
           function_may_draw(space, traits ? (Text){0} : name_text(call->name));
}

static void gather_function(Gathering *gathering, const Node *node) {
    Resolver *resolver = gathering->resolver;
    const Routine *routine = side_routine(resolver->unit->side, node->name);
    unsigned traits = routine ? routine->traits : 0;
    if (routine) {
        value_add_hash(&gathering->value, routine->body);
    } else if (node->kind != NODE_TYPE) {
        traits = function_find(resolver->dialect, node->name).traits;
    }
    if (traits & FUNCTION_GENERATOR ||
        (!routine && node->kind == NODE_CALL && call_may_draw(resolver, node))) {
        Value draw = resolver_draw(resolver, gathering->scope->from.stream.rows.value);
        value_add(resolver, &gathering->value, draw, ROLE_IDENTITY);
    }
    gathering->value.flags |= traits & FUNCTION_CLOCK ? VALUE_CLOCK | VALUE_VARIES : 0;
}

// Takes in what the syntax reaches beyond its own text: tables, function bodies and generators.
static bool gather(const Node *node, void *context) {
    Gathering *gathering = context;
    Resolver *resolver = gathering->resolver;
    const Relation *read = NULL;
    if (name_has_symbol(node->name)) {
        symbols_add_columns(resolver, node->name, &gathering->value);
    }
    if (node->kind == NODE_QUERY) {
        resolver->lenient++;
        read = resolve_query(resolver, scope_inside(gathering->scope), node);
        resolver->lenient--;
    } else if (node->kind == NODE_TABLE) {
        const Name *stored = NULL;
        read = read_table(resolver, gathering->scope->env, node, &stored);
    } else if (node->kind == NODE_PARAMETER) {
        gathering->value.flags |= VALUE_CLOCK;
    } else if (node->name && (node->kind == NODE_CALL || node->kind == NODE_TYPE ||
                              node->kind == NODE_NAME || node->kind == NODE_COLUMN)) {
        gather_function(gathering, node);
    }
    if (read) {
        Value all = relation_everything(resolver, read, ROLE_TRANSFORMATION);
        value_add(resolver, &gathering->value, value_leaving(all, gathering->scope->env.level + 1),
                  ROLE_IDENTITY);
    }
    return node->kind != NODE_QUERY;
}

Value resolve_syntax(Resolver *resolver, Scope *scope, const Node *node) {
    Gathering gathering = {resolver, scope, value_start(resolver, TAG_SYNTAX)};
    value_add_hash(&gathering.value, syntax_hash(resolver, node, false));
    node_walk(node, gather, &gathering);
    return gathering.value;
}

Value resolve_unmodelled(Resolver *resolver, Scope *scope, const Node *node) {
    Value value = resolve_syntax(resolver, scope, node);
    for (Scope *owner = scope; owner; owner = owner->env.outer) {
        Value all = from_everything(resolver, &owner->from, ROLE_TRANSFORMATION);
        for (uint32_t i = 0; owner->clause != CLAUSE_FROM && i < owner->items.count; i++) {
            Item *item = &owner->items.items[i];
            bool later =
                owner->item && item > owner->item && !resolver->dialect->aliases_everywhere;
            if (item->aliased && !later && item_evaluate(resolver, owner, item)) {
                value_add(resolver, &all, value_leaving(item->column.value, owner->env.level + 1),
                          ROLE_POSSIBLE);
                value_add_name(&all, item->column.key);
            }
        }
        value_add(resolver, &value, scope_read(resolver, scope, owner, all), ROLE_IDENTITY);
    }
    for (Cte *cte = scope->env.ctes; cte; cte = cte->next) {
        if (cte->node->kind == NODE_ITEM && !cte->resolving) {
            value_add(resolver, &value, resolve_syntax(resolver, scope, cte->node), ROLE_POSSIBLE);
        }
    }
    value.flags |= VALUE_VARIES;
    return value;
}

static bool gather_column(const Node *node, void *context) {
    Gathering *gathering = context;
    Value column;
    if (node->kind == NODE_COLUMN &&
        probe_column(gathering->resolver, gathering->scope, node, &column)) {
        value_add(gathering->resolver, &gathering->value, column, ROLE_TRANSFORMATION);
    }
    return node->kind != NODE_QUERY;
}

Value resolve_definitions(Resolver *resolver, Scope *scope, const Node *list) {
    Gathering gathering = {resolver, scope, resolve_syntax(resolver, scope, list)};
    node_walk(list, gather_column, &gathering);
    return gathering.value;
}
