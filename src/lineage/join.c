// Joins.
//
// An inner join multiplies atoms and adds filters, so its order does not matter. A left join adds
// one atom, "the matches or a blank row", which depends on the left row as UNNEST does; if there
// cannot be two matches, it adds only values. Any other join is one atom for both sides. A side
// that may be blanked is tagged with that atom.
#include "lineage/resolver.h"

typedef struct {
    const Node *node;
    const Name *kind; // which may be narrower than the node's
    From *left, *right;
    Values conditions;
    const Nodes *on;            // the parts of ON that are left, if some have become filters
    VECTOR(const Node *) using; // NAME nodes
    Hash lookup;                // of a join that keeps the rows, in place of its atom
    bool natural_unknown;       // NATURAL over an open table: we cannot tell which names it joins
} Join;

static bool has_options(const Node *join) {
    return node_child(join, NODE_OPTION) || node_child(join, NODE_MATCH);
}

bool join_is_inner(const Node *join) {
    return name_among(join->name, "inner cross ,") && !has_options(join);
}

static void push_tag(Resolver *resolver, From *from, Hash tag) {
    EACH (Range, range, from->ranges) {
        PUSH(resolver->arena, range->tags, tag);
    }
}

// The join's atom depends on its condition, which needs the sides told apart already.
static void tag_provisionally(Resolver *resolver, const Scope *scope, From *from, unsigned side) {
    Hash tag = hash_pair((Hash){TAG_PROVISIONAL, side + 2 * scope->env.level},
                         from->stream.rows.value.hash);
    push_tag(resolver, from, tag);
}

static void tag_finally(From *from, Hash tag) {
    EACH (Range, range, from->ranges) {
        if (RULE(null_extension)) {
            range->tags.items[range->tags.count - 1] = tag;
        } else {
            range->tags.count--;
        }
    }
}

static Ranges both_ranges(Resolver *resolver, Ranges left, const Ranges *right) {
    EACH (const Range, range, *right) {
        PUSH(resolver->arena, left, *range);
    }
    return left;
}

static Value using_value(Resolver *resolver, const From *side, const Node *name, Found *column) {
    resolver->spelling = name->name;
    Found found = ranges_find(resolver, &side->ranges, key_of(resolver, name));
    // SQLMesh takes the first of them that is not null.
    if (found.ambiguous && resolver->may_be_qualified) {
        found = (Found){0};
        EACH (Range, range, side->ranges) {
            Found own = ranges_find(resolver, &(Ranges){range, 1, 0}, key_of(resolver, name));
            EACH (const Value, value, own.values) {
                PUSH(resolver->arena, found.values, *value);
            }
        }
    }
    resolver->spelling = NULL;
    *column = found;
    if (found.contested) {
        resolver_give_up(resolver, "unsupported", span_at(resolver, name),
                         "USING a name that several tables on one side have is not modelled");
    }
    if (found.ambiguous || !found.values.count) {
        resolver_break(resolver, found.ambiguous ? "ambiguous-column" : "unknown-column",
                       span_at(resolver, name), NULL, "one side of the join has %s column %s",
                       found.ambiguous ? "more than one" : "no", name->name->text);
        return value_start(resolver, TAG_ABSENT);
    }
    return value_named_at(resolver, value_either(resolver, &found.values, false), name);
}

static void find_natural_names(Resolver *resolver, Join *join) {
    const Relation *left = from_relation(resolver, join->left);
    const Relation *right = from_relation(resolver, join->right);
    EACH (const Column, column, left->columns) {
        if (column->key && relation_column(right, column->key)) {
            Node *name = NEW(resolver->arena, Node);
            bool folded = resolver->dialect->column_case != CASE_INSENSITIVE;
            *name = (Node){.kind = NODE_NAME, .flags = FLAG_QUOTED};
            name->name = folded ? column->key : column->name;
            name->start = join->node->start;
            name->end = join->node->end;
            PUSH(resolver->arena, join->using, name);
        }
    }
    if (left->elastic.count || right->elastic.count) {
        join->natural_unknown = true;
        Value all = relation_values(resolver, left, true, ROLE_IDENTITY);
        value_add(resolver, &all, relation_values(resolver, right, true, ROLE_IDENTITY),
                  ROLE_IDENTITY);
        PUSH(resolver->arena, join->conditions, all);
    }
}

static const Name *exact_type(const Found *found) {
    return exact_column(found) ? found->column->type : NULL;
}

static void resolve_conditions(Resolver *resolver, Scope *scope, Join *join) {
    if (join->node->flags & FLAG_NATURAL) {
        resolver->hurdles |= HURDLE_NATURAL;
        find_natural_names(resolver, join);
    }
    Ranges left = join->left->ranges;
    scope->from.ranges = both_ranges(resolver, left, &join->right->ranges);
    for (const Node *part = join->node->first->next; part; part = part->next) {
        if (part->kind == NODE_ON && join->on) {
            EACH (const Node *, conjunct, *join->on) {
                resolve_conjuncts(resolver, scope, *conjunct, "join condition", &join->conditions);
            }
        } else if (part->kind == NODE_ON || part->kind == NODE_MATCH) {
            resolve_conjuncts(resolver, scope, part->first, "join condition", &join->conditions);
        } else if (part->kind == NODE_USING) {
            for (const Node *name = part->first; name && name->kind != NODE_ALIAS;
                 name = name->next) {
                PUSH(resolver->arena, join->using, name);
            }
        }
    }
    scope->from.ranges.count = left.count;
    scope->present = (Map){0}; // what was read so far says nothing of the tables to come
    EACH (const Node *, name, join->using) {
        Found named[2];
        Value ours = using_value(resolver, join->left, *name, &named[0]);
        Value theirs = using_value(resolver, join->right, *name, &named[1]);
        Value equal = value_operation(resolver, "=", ours, theirs);
        if (resolver->dialect->using_casts_sides &&
            !columns_of_one_type(resolver, exact_column(&named[0]), exact_column(&named[1]))) {
            value_add_number(&equal, NODE_USING);
        }
        PUSH(resolver->arena, join->conditions, value_step(resolver, equal, "join key", *name));
        if (resolver_rewrites(resolver) && !(may_be_row(resolver, exact_type(&named[0])) &&
                                             may_be_row(resolver, exact_type(&named[1])))) {
            conditions_add_present(resolver, &join->conditions, ours);
            conditions_add_present(resolver, &join->conditions, theirs);
        }
    }
}

static Column merged_column(Resolver *resolver, const Join *join, const Node *name) {
    Found named[2];
    Value left = using_value(resolver, join->left, name, &named[0]);
    Value right = using_value(resolver, join->right, name, &named[1]);
    bool full = name_is(join->node->name, "full") || name_is(join->node->name, "positional");
    bool from_right = text_starts_with(name_text(join->node->name), "right");
    Value value = from_right ? right : left;
    bool one_type = columns_of_one_type(resolver, exact_column(&named[0]), exact_column(&named[1]));
    if (full || !(resolver->dialect->using_keeps_type || one_type)) {
        // It may take a type between the two sides'.
        Value context = value_start(resolver, TAG_USING);
        value_add(resolver, &context, from_right ? left : right,
                  full ? ROLE_IDENTITY : ROLE_POSSIBLE);
        value.shape = NULL;
        value = value_under(resolver, value, context, ROLE_IDENTITY);
    }
    if (resolver->infers_types && !resolver->lacks_schema) {
        value = value_coalesced(resolver, value, &named[from_right], &named[!from_right]);
    }
    Column column = column_named(resolver, name->name, name->flags & FLAG_QUOTED, value,
                                 span_at(resolver, name));
    column.type = one_type ? named[from_right].column->type : NULL;
    if (named[0].column && resolver->dialect->names_follow_input) {
        column.name = named[0].column->name;
        column.name_hash = named[0].column->name_hash;
    }
    return column;
}

// Adds a side's columns. A merged one takes the place of the first of its name, if `place`.
static void add_side(Resolver *resolver, Relation *joined, const From *side, const Relation *merged,
                     bool place) {
    const Relation *relation = from_relation(resolver, side);
    EACH (const Column, input, relation->columns) {
        Column column = *input;
        const Column *shared = column.key ? relation_column(merged, column.key) : NULL;
        for (uint32_t i = 0; column.remainder && i < merged->columns.count; i++) {
            column =
                column_without(resolver, column, merged->columns.items[i].key, hash_number(place));
        }
        if (!shared || place) {
            PUSH(resolver->arena, joined->columns, shared ? *shared : column);
        }
    }
    EACH (const Column, column, merged->columns) {
        if (place && !relation_column(relation, column->key)) {
            PUSH(resolver->arena, joined->columns, *column);
        }
    }
}

// The merged columns in the order that `side` has them in. Those that it is not known to have
// follow.
static Relation *merged_in_order(Resolver *resolver, const Relation *merged, const From *side) {
    const Relation *first = from_relation(resolver, side);
    Relation *ordered = relation_new(resolver, merged->stream);
    EACH (const Column, column, first->columns) {
        const Column *shared = column->key ? relation_column(merged, column->key) : NULL;
        if (shared) {
            PUSH(resolver->arena, ordered->columns, *shared);
        }
    }
    EACH (const Column, column, merged->columns) {
        if (!relation_column(first, column->key)) {
            PUSH(resolver->arena, ordered->columns, *column);
        }
    }
    relation_finish(resolver->arena, ordered);
    return ordered;
}

// After USING, unqualified names and `*` see one table with the shared columns merged.
static Range merged_range(Resolver *resolver, const Join *join, const Stream *stream) {
    Relation *merged = relation_new(resolver, *stream);
    EACH (const Node *const, name, join->using) {
        Column column = merged_column(resolver, join, *name);
        PUSH(resolver->arena, merged->columns, column);
    }
    relation_finish(resolver->arena, merged);
    bool mirrored = resolver->dialect->using_follows_first && name_is(join->node->name, "right");
    const From *first = mirrored ? join->right : join->left;
    if (resolver->dialect->using_follows_first) {
        merged = merged_in_order(resolver, merged, first);
    }
    bool place = resolver->dialect->using_keeps_place;
    Relation *joined = place ? relation_new(resolver, *stream) : relation_copy(resolver, merged);
    add_side(resolver, joined, first, merged, place);
    add_side(resolver, joined, mirrored ? join->left : join->right, merged, false);
    columns_merge_remainders(resolver, &joined->columns);
    if (join->natural_unknown) {
        // Any column may be a merged one, and so not what its own table has.
        Value base = value_start(resolver, TAG_USING);
        value_add(resolver, &base, stream->rows.value, ROLE_POSSIBLE);
        value_add_hash(&base, join->lookup);
        EACH (Column, column, joined->columns) {
            *column = column_tagged(resolver, *column, base.hash);
        }
    }
    Range range = {.relation = relation_finish(resolver->arena, joined)};
    EACH (const Column, column, merged->columns) {
        PUSH(resolver->arena, range.merged, column->key);
    }
    return range;
}

static Value join_atom(Resolver *resolver, const Join *join, const char *kind, const From *side) {
    Value atom = value_start(resolver, TAG_JOIN);
    value_add_hash(&atom, hash_text(text_of(RULE(join_kind) ? kind : "")));
    value_add(resolver, &atom, side->stream.rows.value, ROLE_IDENTITY);
    if (RULE(join_condition)) {
        value_add_set(resolver, &atom, &join->conditions, ROLE_JOIN);
    }
    return value_step(resolver, atom, "join", join->node);
}

static Rows join_inner(Resolver *resolver, Scope *scope, Join *join) {
    const Rows *left = &join->left->stream.rows;
    if (RULE(self_join) && rows_overlap(left, &join->right->stream.rows)) {
        resolver->self_joined = true;
        Value atom = value_start(resolver, TAG_SEALED);
        value_add(resolver, &atom, join->right->stream.rows.value, ROLE_IDENTITY);
        from_seal(resolver, join->right, rows_fresh_atom(left, atom));
    }
    Rows right = join->right->stream.rows;
    right.value = value_step(resolver, right.value, "join", join->node);
    Rows product = rows_product(resolver, left, &right);
    resolve_conditions(resolver, scope, join);
    return rows_filtered(resolver, &product, &join->conditions, ROLE_JOIN);
}

// Whether no row of the kept side can have two matches. The optional side is tagged provisionally.
static bool is_lookup(Resolver *resolver, const Scope *scope, const Join *join, const From *kept,
                      const From *optional) {
    if (!optional->stream.rows.keys.count || optional->ranges.count != 1 ||
        relation_draws(optional->ranges.items->relation)) {
        return false;
    }
    const Hashes *tags = &optional->ranges.items->tags;
    Match match = {.tag = tags->items[tags->count - 1], .conditions = &join->conditions};
    const Node *on = node_child(join->node, NODE_ON);
    if (on) {
        Scope both = *scope;
        Ranges left = join->left->ranges;
        left.capacity = 0;
        both.from.ranges = both_ranges(resolver, left, &join->right->ranges);
        match_add_equalities(resolver, &both, kept, on->first, &match);
    }
    EACH (const Node *const, name, join->using) {
        Found ours;
        Found theirs;
        Equality equality = {.kept_value = using_value(resolver, kept, *name, &ours).hash};
        equality.optional_value = using_value(resolver, optional, *name, &theirs).hash;
        equality.kept = exact_column(&ours);
        equality.optional = exact_column(&theirs);
        PUSH(resolver->arena, match.equalities, equality);
    }
    return rows_match_at_most_once(resolver, &optional->stream.rows, &match);
}

static Rows join_one_sided(Resolver *resolver, Scope *scope, Join *join, const From *kept,
                           From *optional) {
    const Node *on = node_child(join->node, NODE_ON);
    if (on && optional == join->right && resolver_rewrites(resolver)) {
        Nodes rest = join_filter_optional(resolver, scope, optional, on->first);
        join->on = arena_copy(resolver->arena, &rest, sizeof rest);
    }
    bool filters = name_is(join->node->name, "semi") || name_is(join->node->name, "anti");
    // A semi or anti join only asks whether there is a match.
    if (filters && optional->stream.rows.unmerged && optional->ranges.count == 1) {
        optional->stream = relation_as_set(resolver, from_relation(resolver, optional))->stream;
    }
    tag_provisionally(resolver, scope, optional, 0);
    resolve_conditions(resolver, scope, join);
    Value atom = join_atom(resolver, join, filters ? join->node->name->text : "left", optional);
    if (!filters && !(atom.flags & VALUE_RANDOM) &&
        is_lookup(resolver, scope, join, kept, optional)) {
        join->lookup = atom.hash;
        tag_finally(optional, atom.hash);
        return rows_unchanged_by(resolver, &kept->stream.rows, atom);
    }
    atom = rows_fresh_atom(&kept->stream.rows, atom);
    tag_finally(optional, atom.hash);
    if (!filters || !RULE(filtering_join)) {
        return rows_extended(resolver, &kept->stream.rows, atom);
    }
    Rows added = rows_of_atom(resolver, atom);
    return rows_product(resolver, &kept->stream.rows, &added);
}

static Rows join_whole(Resolver *resolver, Scope *scope, Join *join) {
    resolver->self_joined |= rows_overlap(&join->left->stream.rows, &join->right->stream.rows);
    // A full join is its own mirror image, so its sides are put in a fixed order.
    bool mirrored =
        name_is(join->node->name, "full") && !has_options(join->node) &&
        hash_before(join->right->stream.rows.value.hash, join->left->stream.rows.value.hash);
    From *first = mirrored ? join->right : join->left;
    From *second = mirrored ? join->left : join->right;
    tag_provisionally(resolver, scope, first, 0);
    tag_provisionally(resolver, scope, second, 1);
    resolve_conditions(resolver, scope, join);
    Value atom = join_atom(resolver, join, join->node->name->text, second);
    value_add(resolver, &atom, first->stream.rows.value, ROLE_IDENTITY);
    if (has_options(join->node) || name_is(join->node->name, "positional")) {
        // ASOF gives its last condition a meaning of its own; ANY takes the first match.
        EACH (const Value, condition, join->conditions) {
            value_add_hash(&atom, condition->hash);
        }
        EACH_CHILD (option, join->node) {
            value_add_hash(&atom, option->kind == NODE_OPTION ? syntax_hash(resolver, option, false)
                                                              : hash_number(0));
        }
        value_add(resolver, &atom, stream_ranking(resolver, &join->left->stream, false),
                  ROLE_IDENTITY);
        value_add(resolver, &atom, stream_ranking(resolver, &join->right->stream, false),
                  ROLE_IDENTITY);
    }
    tag_finally(first, hash_pair(atom.hash, hash_number(0)));
    tag_finally(second, hash_pair(atom.hash, hash_number(1)));
    return rows_of_atom(resolver, atom);
}

static Rows join_rows(Resolver *resolver, Scope *scope, Join *join) {
    const Name *kind = join->kind;
    if (!has_options(join->node) && name_among(kind, "inner cross ,")) {
        return join_inner(resolver, scope, join);
    }
    if (!has_options(join->node) && name_among(kind, "left semi anti")) {
        return join_one_sided(resolver, scope, join, join->left, join->right);
    }
    if (!has_options(join->node) && name_is(kind, "right")) {
        return join_one_sided(resolver, scope, join, join->right, join->left);
    }
    return join_whole(resolver, scope, join);
}

static void hide_ranges(Resolver *resolver, Ranges *ranges, const Range *merged) {
    EACH (Range, range, *ranges) {
        range->qualified_only = true;
        for (uint32_t i = 0; resolver->dialect->using_hides && i < merged->merged.count; i++) {
            PUSH(resolver->arena, range->unlisted, merged->merged.items[i]);
        }
    }
}

// Under an outer join, DuckDB 1.5 may blank the row that a lateral total gives for no rows, by
// accidents of its plan.
static bool may_blank_total(const Resolver *resolver, const Scope *scope, const From *right,
                            const Node *join) {
    if (!resolver->dialect->blanks_totals || join_is_inner(join) || !RULE(lateral_total)) {
        return false;
    }
    Value read = right->stream.rows.value;
    EACH (const Range, range, right->ranges) {
        EACH (const Column, column, range->relation->columns) {
            read.flags |= column->value.flags;
            read.levels |= column->value.levels;
        }
    }
    return read.flags & VALUE_TOTAL && read.levels & level_bit(scope->env.level);
}

// A table that may have its total blanked or lost is the same only if it is written the same.
static bool seal_lateral_total(Resolver *resolver, const Scope *scope, From *right,
                               const Node *join) {
    if (!may_blank_total(resolver, scope, right, join) &&
        !rows_bury_total(resolver, &right->stream.rows, scope->env.level,
                         node_child(join->first, NODE_QUERY))) {
        return false;
    }
    Value atom = value_start(resolver, TAG_SEALED);
    value_add(resolver, &atom, right->stream.rows.value, ROLE_IDENTITY);
    value_add_hash(&atom, syntax_hash(resolver, join->first, false));
    from_seal(resolver, right, atom);
    return true;
}

void join_tables(Resolver *resolver, Scope *scope, From right, const Node *node) {
    From *left = &scope->from;
    Join join = {.node = node, .left = left, .right = &right};
    bool batches = left->stream.rows.value.flags & right.stream.rows.value.flags & VALUE_BATCH;
    join.kind = seal_lateral_total(resolver, scope, &right, node)
                    ? node->name
                    : join_narrowed(resolver, scope, left, &right, node);
    Stream stream = {.rows = join_rows(resolver, scope, &join), .order = left->stream.order};
    rows_guard_total(resolver, &stream.rows, scope->env.level, NODE_JOIN);
    value_add(resolver, &stream.order, right.stream.order, ROLE_IDENTITY);
    stream.sort = left->stream.sort;
    if (!hash_is_zero(join.lookup)) {
        value_add_hash(&stream.order, join.lookup);
        stream.sort = name_is(join.kind, "right") ? right.stream.sort : stream.sort;
    } else if (!hash_is_zero(right.stream.sort.hash)) {
        value_add(resolver, &stream.sort, right.stream.sort, ROLE_IDENTITY);
    }
    // ClickHouse shows the other side of a semi join too.
    bool one_side = !resolver->dialect->first_match_wins;
    resolver->spans_intervals |=
        batches && (strstr(node->name->text, "semi") || strstr(node->name->text, "anti"));
    if (one_side && name_among(node->name, "semi anti")) {
        left->stream = stream;
        return;
    }
    if (one_side && (name_is(node->name, "right semi") || name_is(node->name, "right anti"))) {
        *left = (From){.ranges = right.ranges, .stream = stream};
        return;
    }
    if (join.using.count || join.natural_unknown) {
        Range merged = merged_range(resolver, &join, &stream);
        const Node *alias = node_child(node_child(node, NODE_USING), NODE_ALIAS);
        merged.alias = alias && alias->name ? key_of(resolver, alias) : NULL;
        hide_ranges(resolver, &left->ranges, &merged);
        hide_ranges(resolver, &right.ranges, &merged);
        PUSH(resolver->arena, right.ranges, merged);
    }
    left->ranges = both_ranges(resolver, left->ranges, &right.ranges);
    left->stream = stream;
    if (batches) {
        batch_note_join(resolver, scope, node);
    }
}

static bool find_join_mark(const Node *node, void *found) {
    if (node->kind == NODE_UNMODELLED && name_is(node->name, "(+)")) {
        *(const Node **)found = node;
    }
    return node->kind != NODE_QUERY;
}

// Under (+) a table may be blanked, and a condition may keep rows for which it does not hold.
void join_seal_marked(Resolver *resolver, Scope *scope) {
    const Node *mark = NULL;
    EACH_CHILD (clause, scope->select) {
        if (clause->kind == NODE_WHERE || clause->kind == NODE_FROM) {
            node_walk(clause, find_join_mark, &mark);
        }
    }
    if (mark) {
        Value atom = value_start(resolver, TAG_JOIN);
        value_add(resolver, &atom, scope->from.stream.rows.value, ROLE_IDENTITY);
        from_seal(resolver, &scope->from, atom);
    }
    if (mark && resolver->look != LOOK_FIRST) {
        resolver_give_up(resolver, "unsupported", span_at(resolver, mark), "(+) is not rewritten");
    }
}
