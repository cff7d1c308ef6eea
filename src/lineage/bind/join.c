// Joins, and the columns that USING and NATURAL merge.
#include "lineage/bind/binder.h"

typedef struct {
    const Node *node;
    From *left, *right;
    Exprs conditions;
    VECTOR(const Node *) using; // NAME nodes
    bool natural_unknown;       // NATURAL over an open table: we cannot tell which names it joins
} Join;

static bool has_options(const Node *join) {
    return node_child(join, NODE_OPTION) || node_child(join, NODE_MATCH);
}

bool join_is_inner(const Node *join) {
    return name_among(join->name, "inner cross ,") && !has_options(join);
}

static Ranges both_ranges(Binder *binder, Ranges left, const Ranges *right) {
    EACH (const Range, range, *right) {
        PUSH(binder->arena, left, *range);
    }
    return left;
}

static Found using_value(Binder *binder, const From *side, const Node *name) {
    binder->spelling = name->name;
    Found found = ranges_find(binder, &side->ranges, key_of(binder, name), false);
    // SQLMesh takes the first of them that is not null.
    if (found.ambiguous && binder->may_be_qualified) {
        Candidates all = {0};
        EACH (Range, range, side->ranges) {
            Expr *own =
                ranges_find(binder, &(Ranges){range, 1, 0}, key_of(binder, name), false).expr;
            if (own) {
                PUSH(binder->arena, all, own);
            }
        }
        found = (Found){.expr = expr_either(binder, &all, true)};
    }
    binder->spelling = NULL;
    if (found.contested) {
        binder_give_up(binder, "unsupported", span_at(binder, name),
                       "USING a name that several tables on one side have is not modelled");
    }
    if (found.ambiguous || !found.expr) {
        binder_break(binder, found.ambiguous ? "ambiguous-column" : "unknown-column",
                     span_at(binder, name), NULL, "one side of the join has %s column %s",
                     found.ambiguous ? "more than one" : "no", name->name->text);
        found.expr = expr_absent(binder);
    }
    expr_read_at(binder->tree, found.expr, span_at(binder, name));
    return found;
}

static void find_natural_names(Binder *binder, Join *join) {
    const Heading *left = from_star(binder, join->left).heading;
    const Heading *right = from_star(binder, join->right).heading;
    EACH (const Column, column, left->columns) {
        if (column->key && heading_column(right, column->key)) {
            Node *name = NEW(binder->arena, Node);
            bool folded = binder->dialect->column_case != CASE_INSENSITIVE;
            *name = (Node){.kind = NODE_NAME, .flags = FLAG_QUOTED};
            name->name = folded ? column->key : column->name;
            name->start = join->node->start;
            name->end = join->node->end;
            PUSH(binder->arena, join->using, name);
        }
    }
    if (left->elastic.count || right->elastic.count) {
        join->natural_unknown = true;
        Expr *all = columns_together(binder, &left->columns, true, ROLE_IDENTITY);
        expr_add(binder->tree, all, columns_together(binder, &right->columns, true, ROLE_IDENTITY),
                 ROLE_IDENTITY);
        all->marks = EXPR_VERBATIM | EXPR_SHARED;
        PUSH(binder->arena, join->conditions, all);
    }
}

static bool have_one_exact_type(const Expr *left, const Expr *right) {
    return types_compare_exactly(left->type, right->type) && types_same(left->type, right->type);
}

static void bind_conditions(Binder *binder, Scope *scope, Join *join) {
    if (join->node->flags & FLAG_NATURAL) {
        binder->obstacles |= OBSTACLE_NATURAL;
        find_natural_names(binder, join);
    }
    Ranges left = join->left->ranges;
    scope->from.ranges = both_ranges(binder, left, &join->right->ranges);
    for (const Node *part = join->node->first->next; part; part = part->next) {
        if (part->kind == NODE_ON || part->kind == NODE_MATCH) {
            bind_conjuncts(binder, scope, part->first, "join condition", &join->conditions);
        } else if (part->kind == NODE_USING) {
            for (const Node *name = part->first; name && name->kind != NODE_ALIAS;
                 name = name->next) {
                PUSH(binder->arena, join->using, name);
            }
        }
    }
    scope->from.ranges.count = left.count;
    scope->present = (Map){0}; // what was read so far says nothing of the tables to come
    EACH (const Node *, name, join->using) {
        const Expr *ours = using_value(binder, join->left, *name).expr;
        const Expr *theirs = using_value(binder, join->right, *name).expr;
        Expr *equal = expr_typed(binder->tree, expr_operator(binder->tree, OP_EQUAL, ours, theirs));
        binder_check_types(binder, equal, *name);
        if (binder->dialect->using_casts_sides && !have_one_exact_type(ours, theirs)) {
            expr_mix_number(equal, NODE_USING);
            equal->marks = EXPR_VERBATIM;
        }
        PUSH(binder->arena, join->conditions, expr_step(binder, equal, "join key", *name));
    }
}

// SQLMesh writes a USING column out as COALESCE of the two sides, which may retype it.
static const Expr *as_sqlmesh_writes_it(Binder *binder, const Expr *value, const Found *kept,
                                        const Found *other) {
    if (kept->exact && other->exact &&
        ((kept->column->type && kept->column->type == other->column->type) ||
         (!hash_is_zero(kept->column->type_identity) && !kept->column->type &&
          hash_equal(kept->column->type_identity, other->column->type_identity)))) {
        return value;
    }
    Expr *coalesced = expr_depending(binder, value, other->expr, ROLE_POSSIBLE);
    coalesced->name = intern_string(binder->worker, "coalesce");
    coalesced->type = NULL;
    return coalesced;
}

static bool merging_keeps_type(Binder *binder, const Join *join, const Expr *left,
                               const Expr *right) {
    if (binder->dialect->using_keeps_type || have_one_exact_type(left, right)) {
        return true;
    }
    Hash type = expr_type_identity(binder->tree, &(Query){.inputs = join->left->inputs}, left);
    return binder->dialect->id == DIALECT_POSTGRES && !hash_is_zero(type) &&
           hash_equal(type, expr_type_identity(binder->tree,
                                               &(Query){.inputs = join->right->inputs}, right));
}

static Column merged_column(Binder *binder, const Join *join, const Node *name) {
    Found left = using_value(binder, join->left, name);
    Found right = using_value(binder, join->right, name);
    bool full = name_is(join->node->name, "full") || name_is(join->node->name, "positional");
    bool from_right = text_starts_with(name_text(join->node->name), "right");
    const Found *kept = from_right ? &right : &left;
    const Found *other = from_right ? &left : &right;
    const Expr *value = kept->expr;
    if (full || !merging_keeps_type(binder, join, left.expr, right.expr)) {
        // It may take a type between the two sides'.
        Expr *merged = expr_opaque(binder->tree, "using");
        expr_add(binder->tree, merged, value, ROLE_IDENTITY);
        expr_add(binder->tree, merged, other->expr, full ? ROLE_IDENTITY : ROLE_POSSIBLE);
        const Type *common =
            exprs_common_type(binder->tree, &(Exprs){merged->operands, 2, 0}, false);
        merged->type =
            dialect_among(binder->dialect, TESTED) || types_same(value->type, other->expr->type)
                ? type_unfollowed(binder->tree, common)
                : NULL;
        merged->traits = VALUE_COLUMN;
        // Where both sides have a row, it is all one which gives the value.
        bool alike = expr_is_exact(binder->tree, merged) && !binder->dialect->irregular_logic &&
                     types_compare_exactly(value->type, other->expr->type) &&
                     (types_same(value->type, other->expr->type) ||
                      family_of(merged->type) == FAMILY_INTEGER);
        merged->marks = name_is(join->node->name, "full") && (alike || !GUARD(merged_sides))
                            ? EXPR_UNORDERED
                            : 0;
        value = merged;
    }
    if (binder->infers_types && !binder->lacks_schema) {
        value = as_sqlmesh_writes_it(binder, value, kept, other);
    }
    Column column = column_named(binder->tree, name->name, name->flags & FLAG_QUOTED, value,
                                 span_at(binder, name));
    if (left.column && binder->dialect->names_follow_input) {
        column.name = left.column->name;
        column.name_hash = left.column->name_hash;
    }
    return column;
}

// Adds a side's columns. A merged one takes the place of the first of its name, if `place`.
static void add_side(Binder *binder, Columns *joined, const From *side, const Heading *merged,
                     bool place) {
    const Heading *own = from_star(binder, side).heading;
    EACH (const Column, input, own->columns) {
        Column column = *input;
        const Column *shared = column.key ? heading_column(merged, column.key) : NULL;
        for (uint32_t i = 0; column.remainder && i < merged->columns.count; i++) {
            column = column_without(binder->tree, column, merged->columns.items[i].key,
                                    hash_number(place));
        }
        if (!shared || place) {
            PUSH(binder->arena, *joined, shared ? *shared : column);
        }
    }
    EACH (const Column, column, merged->columns) {
        if (place && !heading_column(own, column->key)) {
            PUSH(binder->arena, *joined, *column);
        }
    }
}

// The merged columns in the order that `side` has them in. Those that it is not known to have
// follow.
static const Heading *merged_in_order(Binder *binder, const Heading *merged, const From *side) {
    const Heading *first = from_star(binder, side).heading;
    Columns ordered = {0};
    EACH (const Column, column, first->columns) {
        const Column *shared = column->key ? heading_column(merged, column->key) : NULL;
        if (shared) {
            PUSH(binder->arena, ordered, *shared);
        }
    }
    EACH (const Column, column, merged->columns) {
        if (!heading_column(first, column->key)) {
            PUSH(binder->arena, ordered, *column);
        }
    }
    return range_of(binder, ordered, false).heading;
}

// After USING, unqualified names and `*` see one table with the shared columns merged.
static Range merged_range(Binder *binder, const Join *join) {
    Columns shared = {0};
    EACH (const Node *const, name, join->using) {
        Column column = merged_column(binder, join, *name);
        PUSH(binder->arena, shared, column);
    }
    const Heading *merged = range_of(binder, shared, false).heading;
    bool mirrored = binder->dialect->using_follows_first && name_is(join->node->name, "right");
    const From *first = mirrored ? join->right : join->left;
    if (binder->dialect->using_follows_first) {
        merged = merged_in_order(binder, merged, first);
    }
    bool place = binder->dialect->using_keeps_place;
    Columns joined = place ? (Columns){0} : merged->columns;
    joined.capacity = 0;
    add_side(binder, &joined, first, merged, place);
    add_side(binder, &joined, mirrored ? join->left : join->right, merged, false);
    columns_merge_remainders(binder->tree, &joined);
    for (uint32_t i = 0; join->natural_unknown && i < joined.count; i++) {
        // Any column may be a merged one, and so not what its own table has.
        Expr *unsure =
            expr_depending(binder, joined.items[i].expr, join->conditions.items[0], ROLE_UNSHOWN);
        unsure->word = join->node->name->hash;
        joined.items[i].expr = unsure;
    }
    Range range = range_of(binder, joined, binder->dialect->using_prefers_left);
    EACH (const Column, column, merged->columns) {
        PUSH(binder->arena, range.merged, column->key);
    }
    return range;
}

static void hide_ranges(Binder *binder, Ranges *ranges, const Range *merged) {
    EACH (Range, range, *ranges) {
        range->qualified_only = true;
        for (uint32_t i = 0; binder->dialect->using_hides && i < merged->merged.count; i++) {
            PUSH(binder->arena, range->unlisted, merged->merged.items[i]);
        }
    }
}

// Spark lists the columns of USING first even where the join only filters.
static void list_shared_first(Binder *binder, const Join *join) {
    Columns columns = {0};
    EACH (const Node *const, name, join->using) {
        PUSH(binder->arena, columns,
             column_named(binder->tree, (*name)->name, (*name)->flags & FLAG_QUOTED,
                          using_value(binder, join->left, *name).expr, span_at(binder, *name)));
    }
    const Heading *shared = range_of(binder, columns, false).heading;
    columns.capacity = 0;
    add_side(binder, &columns, join->left, shared, false);
    Range listed = range_of(binder, columns, false);
    hide_ranges(binder, &join->left->ranges, &listed);
    PUSH(binder->arena, join->left->ranges, listed);
}

static void describe_join(Binder *binder, const Node *node, Input *input) {
    static const char *const names[] = {[JOIN_LEFT] = "left",
                                        [JOIN_RIGHT] = "right",
                                        [JOIN_FULL] = "full",
                                        [JOIN_SEMI] = "semi",
                                        [JOIN_ANTI] = "anti"};
    input->join = join_is_inner(node) ? JOIN_INNER : JOIN_OTHER;
    for (unsigned join = JOIN_LEFT; join < JOIN_OTHER && !has_options(node); join++) {
        input->join = name_is(node->name, names[join]) ? (JoinKind)join : input->join;
    }
    if (input->join == JOIN_OTHER) {
        // ASOF gives its last condition a meaning of its own; ANY takes the first match.
        input->by_order = has_options(node) || name_is(node->name, "positional");
        input->word = node->name->hash;
        EACH_CHILD (option, node) {
            input->word = hash_pair(input->word, option->kind == NODE_OPTION
                                                     ? syntax_hash(binder, option, false)
                                                     : hash_number(0));
        }
        if (strstr(node->name->text, "semi") || strstr(node->name->text, "anti")) {
            input->filters = true;
        }
    }
    input->filters |= input->join == JOIN_SEMI || input->join == JOIN_ANTI;
    binder->merges |= input->filters;
    binder->tree->has_left_join |= input->join == JOIN_LEFT;
    input->at = span_at(binder, node);
}

void join_tables(Binder *binder, Scope *scope, From right, const Node *node) {
    From *left = &scope->from;
    Join join = {.node = node, .left = left, .right = &right};
    if (right.inputs.count > 1) {
        from_reopen(binder, &scope->env, &right, from_enclose(binder, &right, QUERY_SELECT));
    }
    Input input = *right.inputs.items;
    describe_join(binder, node, &input);
    PUSH(binder->arena, left->inputs, input);
    bind_conditions(binder, scope, &join);
    left->inputs.items[left->inputs.count - 1].on =
        GUARD(join_condition) ? join.conditions : (Exprs){0};
    // ClickHouse shows the other side of a semi join too.
    bool one_side = !binder->dialect->first_match_wins;
    if (one_side && name_among(node->name, "semi anti")) {
        if (join.using.count && !binder->dialect->using_keeps_place) {
            list_shared_first(binder, &join);
        }
        return;
    }
    if (one_side && (name_is(node->name, "right semi") || name_is(node->name, "right anti"))) {
        left->ranges = right.ranges;
        return;
    }
    if (join.using.count || join.natural_unknown) {
        Range merged = merged_range(binder, &join);
        const Node *alias = node_child(node_child(node, NODE_USING), NODE_ALIAS);
        merged.alias = alias && alias->name ? key_of(binder, alias) : NULL;
        hide_ranges(binder, &left->ranges, &merged);
        hide_ranges(binder, &right.ranges, &merged);
        PUSH(binder->arena, right.ranges, merged);
    }
    left->ranges = both_ranges(binder, left->ranges, &right.ranges);
}

static bool find_join_mark(const Node *node, void *found) {
    if (node->kind == NODE_UNMODELLED && name_is(node->name, "(+)")) {
        *(const Node **)found = node;
    }
    return node->kind != NODE_QUERY;
}

// Under (+) a table may be null-extended, and a condition may keep rows for which it does not hold.
void join_seal_marked(Binder *binder, Scope *scope) {
    const Node *mark = NULL;
    EACH_CHILD (clause, scope->select) {
        if (clause->kind == NODE_WHERE || clause->kind == NODE_FROM) {
            node_walk(clause, find_join_mark, &mark);
        }
    }
    if (mark) {
        from_reopen(binder, &scope->env, &scope->from,
                    from_enclose(binder, &scope->from, QUERY_OPAQUE));
        binder->verbatim = true;
    }
}
