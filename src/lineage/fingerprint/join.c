// The rows of a query's joined inputs.
//
// An inner join multiplies atoms and adds filters, so its order does not matter. A left join adds
// one atom, "the matches or a row of nulls", which depends on the left row as UNNEST does; if there
// cannot be two matches, it adds only values. Any other join is one atom for both sides. A side
// that may be null-extended is tagged with that atom.
//
// Two tables of one join must not share an atom, or their values could not be told apart. If they
// do, one is *sealed*: it becomes a new atom that tags its values as they are read.
#include "lineage/fingerprint/folder.h"

enum {
    MOST_PLANNED = 24, // inputs of one query whose order is made not to matter
};

// Some of the inputs, side by side.
typedef struct {
    const Input *first, *end;
    Stream stream;
} Side;

static void push_tag(Folder *folder, const Side *side, Hash tag) {
    for (const Input *input = side->first; input < side->end; input++) {
        PUSH(folder->arena, folder->bindings[input->id].tags, tag);
    }
    tree_spend(folder->tree, (uint64_t)(side->end - side->first));
    frame_touch(folder, folder->frame);
}

static Value sealing_atom(Folder *folder, const Rows *rows) {
    Value atom = value_start(folder, TAG_SEALED);
    value_add(folder, &atom, rows->value, ROLE_IDENTITY);
    return atom;
}

static void seal(Folder *folder, Side *side, Value atom) {
    side->stream.rows = rows_of_atom(folder, atom);
    push_tag(folder, side, atom.hash);
}

// The join's atom depends on its condition, which needs the sides told apart already.
static void tag_provisionally(Folder *folder, const Side *side, unsigned which) {
    push_tag(folder, side,
             hash_pair((Hash){TAG_PROVISIONAL, which + 2 * folder->level},
                       side->stream.rows.value.hash));
}

static void drop_tag(Folder *folder, const Side *side) {
    for (const Input *input = side->first; input < side->end; input++) {
        folder->bindings[input->id].tags.count--;
    }
}

static void tag_finally(Folder *folder, const Side *side, Hash tag) {
    drop_tag(folder, side);
    if (GUARD(null_extension)) {
        push_tag(folder, side, tag);
    }
}

// ---- One join

typedef struct {
    const Input *input;
    Side *left, *right;
    Values conditions;
    Hash lookup; // of a join that keeps the rows, in place of its atom
} Join;

static void fold_conditions(Folder *folder, Join *join) {
    join->conditions = fold_exprs(folder, &join->input->on);
    if (join->left->stream.rows.value.flags & join->right->stream.rows.value.flags & VALUE_BATCH) {
        batch_note_join(folder, join->input);
    }
}

static Value join_atom(Folder *folder, const Join *join, JoinKind kind, const Side *side) {
    Value atom = value_start(folder, TAG_JOIN);
    value_add_hash(&atom, GUARD(join_kind) ? hash_pair(hash_number(kind), join->input->word)
                                           : hash_number(0));
    value_add(folder, &atom, side->stream.rows.value, ROLE_IDENTITY);
    value_add_set(folder, &atom, &join->conditions, ROLE_JOIN);
    return value_step(folder, atom, "join", join->input->at);
}

static Rows join_inner(Folder *folder, Join *join) {
    const Rows *left = &join->left->stream.rows;
    if (GUARD(self_join) && rows_overlap(left, &join->right->stream.rows)) {
        seal(folder, join->right,
             rows_fresh_atom(left, sealing_atom(folder, &join->right->stream.rows)));
    }
    Rows right = join->right->stream.rows;
    right.value = value_step(folder, right.value, "join", join->input->at);
    Rows product = rows_product(folder, left, &right);
    fold_conditions(folder, join);
    return rows_filtered(folder, &product, &join->conditions, ROLE_JOIN);
}

static Rows join_one_sided(Folder *folder, Join *join, const Side *kept, const Side *optional) {
    const Input *input = join->input;
    tag_provisionally(folder, optional, 0);
    fold_conditions(folder, join);
    Value atom = join_atom(folder, join, input->filters ? input->join : JOIN_LEFT, optional);
    if (!input->filters && !(atom.flags & VALUE_RANDOM) &&
        join_matches_once(folder->tree, folder->frame->query, input) &&
        !relation_draws(folder->bindings[optional->first->id].relation)) {
        join->lookup = atom.hash;
        tag_finally(folder, optional, atom.hash);
        return rows_unchanged_by(folder, &kept->stream.rows, atom);
    }
    atom = rows_fresh_atom(&kept->stream.rows, atom);
    tag_finally(folder, optional, atom.hash);
    Rows added = rows_of_atom(folder, atom);
    added.support = input->filters ? added.support : 0;
    return rows_product(folder, &kept->stream.rows, &added);
}

static Hash hash_as_set(Folder *folder, const Values *values) {
    Value set = {0};
    value_add_set(folder, &set, values, ROLE_IDENTITY);
    return set.hash;
}

// How the join's conditions look if this side is the first.
static Hash conditions_from(Folder *folder, const Join *join, const Side *first) {
    tag_provisionally(folder, first, 0);
    Values conditions = fold_exprs(folder, &join->input->on);
    drop_tag(folder, first);
    frame_touch(folder, folder->frame);
    return hash_as_set(folder, &conditions);
}

// The same for the columns of the query.
static Hash columns_from(Folder *folder, const Side *first) {
    tag_provisionally(folder, first, 0);
    Values columns = fold_columns(folder, folder->frame->query);
    drop_tag(folder, first);
    frame_touch(folder, folder->frame);
    Hash all = hash_number(0);
    EACH (const Value, column, columns) {
        all = hash_pair(all, column->hash);
    }
    return all;
}

// A full join is its own mirror image, so its sides are put in a fixed order.
static bool is_mirrored(Folder *folder, const Join *join) {
    Hash left = join->left->stream.rows.value.hash;
    Hash right = join->right->stream.rows.value.hash;
    if (folder->canonical && hash_equal(left, right)) {
        left = conditions_from(folder, join, join->left);
        right = conditions_from(folder, join, join->right);
    }
    if (folder->canonical && hash_equal(left, right)) {
        left = columns_from(folder, join->left);
        right = columns_from(folder, join->right);
    }
    return hash_before(right, left);
}

static Rows join_whole(Folder *folder, Join *join) {
    const Input *input = join->input;
    bool mirrored = input->join == JOIN_FULL && is_mirrored(folder, join);
    const Side *first = mirrored ? join->right : join->left;
    const Side *second = mirrored ? join->left : join->right;
    tag_provisionally(folder, first, 0);
    tag_provisionally(folder, second, 1);
    fold_conditions(folder, join);
    Value atom = join_atom(folder, join, input->join, second);
    value_add(folder, &atom, first->stream.rows.value, ROLE_IDENTITY);
    if (input->by_order) {
        EACH (const Value, condition, join->conditions) {
            value_add_hash(&atom, condition->hash);
        }
        value_add(folder, &atom, stream_ranking(folder, &join->left->stream, false), ROLE_IDENTITY);
        value_add(folder, &atom, stream_ranking(folder, &join->right->stream, false),
                  ROLE_IDENTITY);
    }
    tag_finally(folder, first, hash_pair(atom.hash, hash_number(0)));
    tag_finally(folder, second, hash_pair(atom.hash, hash_number(1)));
    return rows_of_atom(folder, atom);
}

static void join_sides(Folder *folder, Side *left, Side *right) {
    const Input *input = right->first;
    Join join = {.input = input, .left = left, .right = right};
    Rows rows = input->join == JOIN_INNER   ? join_inner(folder, &join)
                : input->join == JOIN_RIGHT ? join_one_sided(folder, &join, right, left)
                : input->join == JOIN_FULL || input->join == JOIN_OTHER
                    ? join_whole(folder, &join)
                    : join_one_sided(folder, &join, left, right);
    Stream stream = {rows, left->stream.order, left->stream.sort};
    value_add(folder, &stream.order, right->stream.order, ROLE_IDENTITY);
    if (!hash_is_zero(join.lookup)) {
        value_add_hash(&stream.order, join.lookup);
        stream.sort = input->join == JOIN_RIGHT ? right->stream.sort : stream.sort;
    } else if (folder->canonical && input->join <= JOIN_FULL && hash_is_zero(stream.sort.hash)) {
        stream.sort = right->stream.sort; // the engine chooses which side it goes through
    } else if (!hash_is_zero(right->stream.sort.hash)) {
        value_add(folder, &stream.sort, right->stream.sort, ROLE_IDENTITY);
    }
    left->stream = stream;
    left->end = right->end;
}

// ---- Which of two tables is sealed

typedef struct {
    const Input *input;
    const Relation *relation;
    uint32_t stretch; // how many joins before it hide all that they follow behind an atom
    Hash rank[5];     // its rows, and then the part that it plays in the query
    Value atom;       // that it is sealed with, or zero
} Planned;

typedef VECTOR(Planned) Plan;

// How the query looks if this table alone is told apart from the others.
static void describe_part(Folder *folder, Planned *planned) {
    const Query *query = folder->frame->query;
    Side alone = {.first = planned->input, .end = planned->input + 1};
    push_tag(folder, &alone, hash_number(TAG_PROVISIONAL));
    Values conditions = fold_exprs(folder, &query->conditions);
    EACH (const Input, input, query->inputs) {
        EACH (const Expr *const, condition, input->on) {
            Value value = fold_expr(folder, *condition);
            PUSH(folder->arena, conditions, value);
        }
    }
    Values keys = fold_exprs(folder, &query->keys);
    Values columns = fold_columns(folder, query);
    planned->rank[1] = hash_as_set(folder, &conditions);
    planned->rank[2] =
        hash_pair(hash_as_set(folder, &keys),
                  query->detail ? fold_expr(folder, query->detail).hash : hash_number(0));
    planned->rank[3] = hash_as_set(folder, &columns);
    EACH (const Value, column, columns) {
        planned->rank[4] = hash_pair(planned->rank[4], column->hash);
    }
    drop_tag(folder, &alone);
    frame_touch(folder, folder->frame);
}

static int compare_planned(const void *left, const void *right) {
    const Planned *a = left;
    const Planned *b = right;
    if (a->stretch != b->stretch) {
        return a->stretch < b->stretch ? -1 : 1;
    }
    for (size_t i = 0; i < COUNT_OF(a->rank); i++) {
        if (!hash_equal(a->rank[i], b->rank[i])) {
            return hash_before(a->rank[i], b->rank[i]) ? -1 : 1;
        }
    }
    return (a->input > b->input) - (a->input < b->input);
}

static void describe_parts(Folder *folder, Plan *plan) {
    EACH (const Input, input, folder->frame->query->inputs) {
        if (!query_is_function(input->query) &&
            !input_is_lateral(folder->tree, folder->frame->query, input)) {
            folder->bindings[input->id].relation = fold_query(folder, input->query);
        }
    }
    EACH (Planned, planned, *plan) {
        bool has_twin = false;
        EACH (const Planned, other, *plan) {
            has_twin |= other != planned && hash_equal(other->rank[0], planned->rank[0]);
        }
        if (has_twin) {
            describe_part(folder, planned);
        }
    }
}

// Choosing by hash and not by place lets inner joins be reordered. Joining checks again, so this
// is only a hint.
static Plan plan_sealing(Folder *folder, const Query *query) {
    Plan plan = {0};
    bool overlap = false;
    uint32_t stretch = 0;
    for (uint32_t i = 0; i < query->inputs.count && plan.count < MOST_PLANNED; i++) {
        const Input *input = &query->inputs.items[i];
        stretch +=
            input->join == JOIN_RIGHT || input->join == JOIN_FULL || input->join == JOIN_OTHER;
        if (input->join != JOIN_INNER || query_is_function(input->query) ||
            input_is_lateral(folder->tree, query, input)) {
            continue;
        }
        const Relation *relation = fold_query(folder, input->query);
        EACH (const Planned, other, plan) {
            overlap |= rows_overlap(&other->relation->stream.rows, &relation->stream.rows);
        }
        PUSH(folder->arena, plan,
             (Planned){.input = input,
                       .relation = relation,
                       .stretch = stretch,
                       .rank = {relation->stream.rows.value.hash}});
    }
    if (!overlap) {
        return plan;
    }
    if (folder->canonical) {
        describe_parts(folder, &plan);
    }
    SORT(plan, compare_planned);
    Rows taken = {0};
    EACH (Planned, planned, plan) {
        Rows rows = planned->relation->stream.rows;
        taken =
            planned != plan.items && planned[-1].stretch != planned->stretch ? (Rows){0} : taken;
        if (rows_overlap(&taken, &rows)) {
            planned->atom = rows_fresh_atom(&taken, sealing_atom(folder, &rows));
            rows = rows_of_atom(folder, planned->atom);
        }
        taken = rows_product(folder, &taken, &rows);
    }
    return plan;
}

// ---- All the inputs

// A lateral table is one atom, which says at which level it reads the tables before it.
static void settle_lateral(Folder *folder, Side *side) {
    Rows rows = side->stream.rows;
    Value atom = sealing_atom(folder, &rows);
    value_add_number(&atom, folder->level + 1);
    seal(folder, side, rows_fresh_atom(&folder->frame->stream.rows, atom));
    if (!rows.factors.count) {
        side->stream.rows = rows;
    }
}

static Side fold_input(Folder *folder, const Input *input, const Plan *plan) {
    const Planned *planned = NULL;
    EACH (const Planned, each, *plan) {
        planned = each->input == input ? each : planned;
    }
    bool lateral = false;
    const Relation *relation = planned ? planned->relation
                               : query_is_function(input->query)
                                   ? fold_function(folder, input->query)
                               : input_is_lateral(folder->tree, folder->frame->query, input)
                                   ? fold_inside(folder, input->query, &lateral)
                                   : fold_query(folder, input->query);
    folder->bindings[input->id].relation = relation;
    frame_touch(folder, folder->frame);
    Side side = {input, input + 1, relation->stream};
    side.stream.rows.value = value_named_at(folder, side.stream.rows.value, input->named);
    if (lateral) {
        settle_lateral(folder, &side);
    }
    if (planned && !hash_is_zero(planned->atom.hash)) {
        Value atom = planned->atom;
        atom.trace = side.stream.rows.value.trace;
        seal(folder, &side, atom);
    } else if (rows_are_crowded(&side.stream.rows)) {
        seal(folder, &side, sealing_atom(folder, &side.stream.rows));
    }
    return side;
}

void fold_joins(Folder *folder) {
    Frame *frame = folder->frame;
    const Query *query = frame->query;
    if (!query->inputs.count) {
        return;
    }
    Plan plan =
        query->inputs.count > 1 && GUARD(self_join) ? plan_sealing(folder, query) : (Plan){0};
    Side left = fold_input(folder, query->inputs.items, &plan);
    left.stream.rows.value = value_step(folder, left.stream.rows.value, "table", left.first->at);
    for (uint32_t i = 1; i < query->inputs.count; i++) {
        frame->stream = left.stream;
        Side right = fold_input(folder, &query->inputs.items[i], &plan);
        join_sides(folder, &left, &right);
        if (i + 1 < query->inputs.count && rows_are_crowded(&left.stream.rows)) {
            seal(folder, &left, sealing_atom(folder, &left.stream.rows));
        }
    }
    frame->stream = left.stream;
    frame_touch(folder, frame);
}
