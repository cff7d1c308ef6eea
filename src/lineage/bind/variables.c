// Names that are no columns: the variables of a script, and the parameters of a table function.
#include "lineage/bind/binder.h"

Variable *variable_declare(Binder *binder, const Name *key) {
    void **slot = map_slot(binder->arena, binder->variables, map_key(key));
    return *slot = *slot ? *slot : NEW(binder->arena, Variable);
}

const Variable *variable_named(const Binder *binder, const Name *key) {
    return binder->variables && binder->variables->count ? map_get(binder->variables, map_key(key))
                                                         : NULL;
}

Expr *variable_read(Binder *binder, Scope *scope, const Variable *variable, const Node **field) {
    if (variable->rows && field && *field) {
        Query *one = query_new(binder->tree, QUERY_SELECT);
        Range range = {.heading = &variable->rows->heading,
                       .input = query_add_input(binder->tree, one, variable->rows, JOIN_INNER)->id};
        binder->spelling = (*field)->name;
        const Expr *found = range_find(binder, &range, key_of(binder, *field)).expr;
        if (found) {
            PUSH(binder->arena, one->heading.columns,
                 column_named(binder->tree, (*field)->name, false, found, span_at(binder, *field)));
            Expr *column =
                expr_subquery(binder->tree, binder_complete(binder, &(Env){0}, one), USE_ARRAY);
            Expr *value = expr_of(binder->tree, EXPR_OPAQUE, column, ROLE_IDENTITY);
            value->word = variable->value->word;
            *field = (*field)->next;
            return value;
        }
    }
    Expr *value = expr_copy(binder->tree, variable->value);
    return variable->owner ? scope_read(binder, scope, variable->owner, value) : value;
}

static Map *bind_arguments(Binder *binder, Scope *scope, const Node *call,
                           const TableFunction *function) {
    Map *parameters = NEW(binder->arena, Map);
    Variable *variables = NEW_ARRAY(binder->arena, Variable, function->parameters.count);
    for (uint32_t i = 0; i < function->parameters.count; i++) {
        const Name *number = intern_string(binder->worker, text_format(binder->arena, "%u", i + 1));
        variables[i].value = expr_new(binder->tree, EXPR_OPAQUE, number); // its default
        variables[i].owner = scope;
        *map_slot(binder->arena, parameters, map_key(function->parameters.items[i])) =
            &variables[i];
        *map_slot(binder->arena, parameters, map_key(number)) = &variables[i];
    }
    uint32_t place = 0;
    EACH_CHILD (argument, call) {
        if (argument->kind == NODE_QUALIFIER) {
            continue;
        }
        bool named = argument->kind == NODE_ARGUMENT;
        Variable *variable = named ? map_get(parameters, map_key(argument->name->lower))
                             : place < function->parameters.count ? &variables[place++]
                                                                  : NULL;
        if (!variable) {
            binder_give_up(binder, "unsupported", span_at(binder, argument),
                           "the function has no such parameter");
            continue;
        }
        // It is cast to the parameter's type.
        Expr *value = expr_of(binder->tree, EXPR_OPAQUE,
                              bind_expression(binder, scope, named ? argument->first : argument),
                              ROLE_IDENTITY);
        value->word = hash_number((uint64_t)(variable - variables));
        value->marks = EXPR_SHARED;
        value->flags &= ~HAS_LOCAL;
        variable->value = value;
    }
    return parameters;
}

const Query *bind_function_body(Binder *binder, Scope *scope, const Node *call,
                                const TableFunction *function) {
    Map *parameters = bind_arguments(binder, scope, call, function);
    Map *variables = binder->variables;
    const Source *source = binder->source;
    Env env = scope->from.ranges.count || scope->env.outer ? scope_inside(scope) : scope->env;
    env = (Env){.outer = env.outer, .ctes = binder->dialect->method_calls ? env.ctes : NULL};
    binder->variables = parameters;
    binder->source = function->source;
    binder->verbatim = true;
    const Query *query =
        query_renamed(binder, bind_query(binder, env, function->query), function->columns);
    binder->variables = variables;
    binder->source = source;
    return query_sealed(binder, query_as_table(binder, query), function->head, NULL);
}
