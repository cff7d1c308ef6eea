// FROM: its tables, their aliases and what is applied to them.
#include "lineage/bind/binder.h"
#include "lineage/bind/quoted.h"
#include "lineage/bind/semantic_view.h"

// The query as the one table that `from` is reduced to.
static From from_replaced(Binder *binder, const From *from, const Query *query) {
    From replaced = from_single(binder, query, NULL);
    if (from->ranges.count == 1) {
        Range *range = replaced.ranges.items;
        *range = *from->ranges.items;
        range->heading = &query->heading;
        range->input = replaced.inputs.items->id;
        range->offset = 0;
    }
    return replaced;
}

// The table's own alias, if it stands before any PIVOT or other reshaping.
static void apply_alias(Binder *binder, const Env *env, From *from, const Node *alias) {
    if (from->ranges.count != 1 || alias->first) {
        Query *all = query_new(binder->tree, QUERY_SELECT);
        all->inputs = from->inputs;
        all->heading = *from_star(binder, from).heading;
        const Query *table = query_as_table(binder, binder_complete(binder, env, all));
        *from = from_replaced(binder, from,
                              query_as_table(binder, query_renamed(binder, table, alias)));
    }
    if (alias->name) {
        Range *range = from->ranges.items;
        range->alias = key_of(binder, alias);
        range->by_table_name = false;
        range->label = range->label ? range->label : alias->name;
    }
}

// It gives a row for each change to a row, whichever column that was in.
static bool reads_history(const Node *option) {
    return name_is(option->name, "changes") ||
           (text_starts_with(name_text(option->name), "for system_time ") &&
            !name_is(option->name, "for system_time as of"));
}

static void apply_option(Binder *binder, Scope *own, const Node *option) {
    Expr *detail = expr_opaque(binder->tree, "option");
    expr_add(binder->tree, detail, bind_syntax(binder, own, option), ROLE_FILTER);
    if (name_is(option->name, "partition")) {
        expr_mix(detail, layouts_hash(binder));
    }
    // FINAL and PARTITION go by columns that we do not know.
    if (name_among(option->name, "final partition") || reads_history(option)) {
        expr_add(binder->tree, detail, from_everything(binder, &own->from, ROLE_POSSIBLE),
                 ROLE_IDENTITY);
    }
    Query *sealed = from_enclose(binder, &own->from, QUERY_OPAQUE);
    sealed->detail = detail;
    sealed->what = "clause";
    sealed->at = span_at(binder, option);
    from_reopen(binder, &own->env, &own->from, sealed);
}

static const Query *unmodelled_table(Binder *binder, Scope *own, const Node *node) {
    Query *query = query_new(binder->tree, QUERY_OPAQUE);
    query->inputs = own->from.inputs;
    query->flags = QUERY_SHUFFLES;
    query->detail = expr_step(binder, bind_unmodelled(binder, own, node), "clause", node);
    PUSH(binder->arena, query->heading.columns,
         column_of_remainder(binder->tree, expr_new(binder->tree, EXPR_STEP, NULL),
                             span_at(binder, node)));
    return binder_complete(binder, &own->env, query);
}

static void apply_modifier(Binder *binder, const Scope *scope, From *from, const Node *node) {
    if (node->kind == NODE_ALIAS) {
        apply_alias(binder, &scope->env, from, node);
        return;
    }
    if (node->kind != NODE_SAMPLE && node->kind != NODE_OPTION && node->kind != NODE_PIVOT &&
        node->kind != NODE_UNPIVOT && node->kind != NODE_UNMODELLED) {
        return;
    }
    Scope own = {.env = scope->env, .from = *from};
    if (node->kind == NODE_SAMPLE) {
        bind_sample(binder, &own, node);
    } else if (node->kind == NODE_OPTION) {
        apply_option(binder, &own, node);
    } else {
        own.from =
            from_replaced(binder, from,
                          node->kind == NODE_PIVOT     ? bind_pivot(binder, &own, node)
                          : node->kind == NODE_UNPIVOT ? bind_unpivot(binder, &own, node)
                                                       : unmodelled_table(binder, &own, node));
    }
    *from = own.from;
}

// An undeclared table whose name starts with that of a column may be the column's elements.
static From as_possible_column(Binder *binder, Scope *scope, const Node *table, From from) {
    const Node *qualifier = node_child(table, NODE_NAME);
    const Node *first = qualifier ? qualifier : table;
    Found found = first->name
                      ? ranges_find(binder, &scope->from.ranges, key_of(binder, first), false)
                      : (Found){0};
    TypeFamily family = found.column ? family_of(found.column->type) : FAMILY_NULL;
    if (family != FAMILY_OTHER && family <= FAMILY_NULL) {
        return from;
    }
    Scope own = {.env = scope_inside(scope), .from = from};
    Query *sealed = from_enclose(binder, &own.from, QUERY_OPAQUE);
    sealed->detail = expr_only_possible(binder, scope_read(binder, &own, scope, found.expr));
    from_reopen(binder, &own.env, &own.from, sealed);
    return own.from;
}

static From bind_named(Binder *binder, Scope *scope, const Node *table) {
    const Node *qualifier = node_child(table, NODE_NAME);
    for (Scope *owner = scope; owner && qualifier && binder->dialect->path_unnests;
         owner = owner->env.outer) {
        const Node *rest = NULL;
        Node head = *qualifier;
        head.next = NULL;
        if (qualifier->name && ranges_named(binder, &owner->from.ranges, &head, &rest)) {
            return bind_table_path(binder, scope, table);
        }
    }
    const Name *stored = NULL;
    const Query *query = read_table(binder, scope->env, table, &stored);
    From from = from_single(binder, query, key_of(binder, table));
    from.inputs.items->named = span_at(binder, table);
    Range *range = from.ranges.items;
    range->stored = stored;
    range->table = query;
    range->label = table->name;
    range->by_table_name = true;
    for (; qualifier && qualifier->kind == NODE_NAME; qualifier = qualifier->next) {
        range->schema = qualifier->name ? qualifier->name->lower : NULL;
    }
    if (table->flags & FLAG_FILE) { // DuckDB calls 'data/x.csv' x
        const char *slash = strrchr(table->name->text, '/');
        const char *stem = slash ? slash + 1 : table->name->text;
        range->alias = intern(binder->worker, (Text){stem, strcspn(stem, ".")})->lower;
    }
    bool undeclared = query->kind == QUERY_SCAN && !query->parent->model;
    return undeclared && binder->dialect->column_unnests
               ? as_possible_column(binder, scope, table, from)
               : from;
}

static From bind_stage_before(Binder *binder, const Piped *input) {
    From from = from_single(binder, input->query, NULL);
    from.ranges.items->heading = input->heading;
    EACH (const Range, earlier, input->ranges) {
        Range range = *earlier;
        range.input = from.inputs.items->id;
        range.qualified_only = true;
        PUSH(binder->arena, from.ranges, range);
    }
    return from;
}

static From bind_derived(Binder *binder, Scope *scope, const Node *table) {
    bool lateral = scope->from.ranges.count &&
                   (table->flags & FLAG_LATERAL || binder->dialect->implicit_lateral);
    const Query *query =
        bind_query(binder, lateral ? scope_inside(scope) : scope->env, table->first);
    return from_single(binder, query_as_table(binder, query), NULL);
}

// The joins in parentheses. Unless they come first, they are one input.
static From bind_nested(Binder *binder, Scope *scope, const Node *table) {
    Scope inner = {.env = scope->from.ranges.count ? scope_inside(scope) : scope->env};
    bind_from(binder, &inner, table->first);
    if (scope->from.ranges.count && inner.from.inputs.count > 1) {
        from_reopen(binder, &inner.env, &inner.from,
                    from_enclose(binder, &inner.from, QUERY_SELECT));
    }
    return inner.from;
}

static From bind_primary(Binder *binder, Scope *scope, const Node *table) {
    if (table->kind == NODE_TABLE) {
        return bind_named(binder, scope, table);
    }
    if (table->kind == NODE_DERIVED) {
        return bind_derived(binder, scope, table);
    }
    if (table->kind == NODE_FUNCTION) {
        const Node *derived =
            function_unquoted(binder->worker, binder->arena, binder->unit, binder->source, table);
        if (derived) {
            return bind_derived(binder, scope, derived);
        }
        const Query *semantic = call_reads_semantic_view(table->first)
                                    ? bind_semantic_view(binder, scope, table->first)
                                    : NULL;
        return semantic ? from_single(binder, semantic, NULL)
                        : bind_table_function(binder, scope, table);
    }
    if (table->kind == NODE_NESTED) {
        return bind_nested(binder, scope, table);
    }
    if (table->kind == NODE_INPUT && scope->env.input) {
        return bind_stage_before(binder, scope->env.input);
    }
    Scope own = {.env = scope_inside(scope)};
    return from_single(binder, unmodelled_table(binder, &own, table), NULL);
}

From bind_table(Binder *binder, Scope *scope, const Node *table) {
    if (!binder_enter(binder, table)) {
        return from_single(binder, query_unknown(binder, expr_absent(binder), (Span){0}), NULL);
    }
    From from = bind_primary(binder, scope, table);
    EACH_CHILD (child, table) {
        if (child != from.used_alias) {
            apply_modifier(binder, scope, &from, child);
        }
    }
    tree_leave(binder->tree);
    return from;
}

// A lateral table that may have its scalar aggregate null-extended or lost counts as it is written.
static void seal_buried_aggregates(Binder *binder, const Scope *scope, From *right,
                                   const Node *join, uint32_t first) {
    bool outer = !join_is_inner(join);
    if (!aggregates_are_buried(binder, scope, right->inputs.items->query,
                               node_child(join->first, NODE_QUERY), first, outer)) {
        return;
    }
    Query *sealed = from_enclose(binder, right, QUERY_OPAQUE);
    sealed->word = hash_pair(syntax_hash(binder, join->first, false), hash_number(outer));
    sealed->flags = QUERY_VERBATIM;
    from_reopen(binder, &scope->env, right, sealed);
}

void bind_from(Binder *binder, Scope *scope, const Node *from) {
    if (!from) {
        Query *unit = query_new(binder->tree, QUERY_UNIT);
        unit->flags = QUERY_CLOSED;
        scope->from = from_single(binder, query_complete(binder->tree, unit), NULL);
        scope->from.ranges.count = 0;
        return;
    }
    scope->from = bind_table(binder, scope, from->first);
    scope->from.inputs.items->at = span_at(binder, from->first);
    for (const Node *join = from->first->next; join; join = join->next) {
        if (join->first->kind == NODE_ITEMS) {
            join_arrays(binder, scope, join);
            continue;
        }
        uint32_t earlier = binder->correlated.count;
        From right = bind_table(binder, scope, join->first);
        seal_buried_aggregates(binder, scope, &right, join, earlier);
        join_tables(binder, scope, right, join);
    }
}
