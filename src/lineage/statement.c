// From a model's statements to its relation: queries, CREATE, INSERT, MERGE and branches.
#include "lineage/resolver.h"
#include "sql/types.h"

Column column_declared(Resolver *resolver, const DeclaredColumn *declared, Value value) {
    if ((declared->type && RULE(declared_type)) || !hash_is_zero(declared->content)) {
        Value type = value_start(resolver, TAG_STORED);
        const Name *usual = type_as_compared(resolver, declared->type);
        value_add_name(&type, RULE(declared_type) ? usual : NULL);
        value_add_hash(&type, declared->content);
        value.shape = NULL; // the cast may match fields by position
        value = value_under(resolver, value, type, ROLE_IDENTITY);
    }
    value = value_with_typing(value, typing_of_type(resolver, declared->type));
    value.flags |= VALUE_COLUMN;
    // A type that is not known may be the project's own, with a collation.
    if (resolver->dialect->all_ignores_collation &&
        (!hash_is_zero(declared->content) ||
         type_family(resolver->dialect, declared->type) == FAMILY_OTHER)) {
        value.flags |= VALUE_COLLATED;
    }
    bool keeps_case = resolver->dialect->column_case == CASE_INSENSITIVE;
    return (Column){.name = declared->name,
                    .key = declared->key,
                    .type = declared->type,
                    .value = value,
                    .name_hash = keeps_case ? declared->name->hash : declared->key->hash,
                    .at = declared->at};
}

static Value value_for(Resolver *resolver, const Relation *relation, const DeclaredColumn *declared,
                       bool required, Span *at) {
    resolver->spelling = declared->name;
    Found found = relation_find(resolver, relation, declared->key);
    resolver->spelling = NULL;
    *at = found.column ? found.column->at : declared->at;
    if (found.ambiguous || (!found.values.count && relation->elastic.count)) {
        return relation_values(resolver, relation, true, ROLE_TRANSFORMATION);
    }
    if (found.values.count) {
        return value_either(resolver, &found.values, true);
    }
    if (required) {
        resolver_break(resolver, "unknown-column", declared->at, NULL,
                       "the column %s is declared, but the query does not give it",
                       declared->name->text);
    }
    Value absent = value_start(resolver, TAG_ABSENT);
    if (!hash_is_zero(
            declared->content)) { // a default or a generated column, which may be anything
        value_add(resolver, &absent, relation_everything(resolver, relation, ROLE_POSSIBLE),
                  ROLE_IDENTITY);
        value_add(resolver, &absent, resolver_draw(resolver, (Value){0}), ROLE_IDENTITY);
    }
    return absent;
}

static const Relation *with_partial_types(Resolver *resolver, const Relation *relation) {
    Relation *typed = relation_copy(resolver, relation);
    EACH (const DeclaredColumn, declared, resolver->unit->model->columns) {
        const Column *named = relation_column(relation, declared->key);
        Column probe = column_declared(resolver, declared, (Value){0});
        EACH (Column, column, typed->columns) {
            if (named ? column->key == named->key : column->remainder != NULL) {
                *column = column_tagged(resolver, *column, probe.value.hash);
                column->type = named && declared->type ? declared->type : column->type;
            }
        }
    }
    return relation_finish(resolver->arena, typed);
}

// The relation as the declared columns take it.
static const Relation *relation_declared(Resolver *resolver, const Relation *relation, bool by_name,
                                         bool required) {
    const Model *model = resolver->unit->model;
    if (!model->columns.count) {
        return relation;
    }
    if (model->columns_rule == COLUMNS_PARTIAL) {
        return with_partial_types(resolver, relation);
    }
    Relation *result = relation_new(resolver, relation->stream);
    for (uint32_t i = 0; i < model->columns.count; i++) {
        const DeclaredColumn *declared = &model->columns.items[i];
        Span at = declared->at;
        Value value;
        if (by_name) {
            value = value_for(resolver, relation, declared, required, &at);
        } else if (i < relation->columns.count || relation->open) {
            value = relation_value_at(resolver, relation, i);
            at = i < relation_placed_count(relation) ? relation->columns.items[i].at : at;
        } else {
            value =
                value_for(resolver, relation_new(resolver, relation->stream), declared, false, &at);
        }
        if (!is_stored(resolver) && declared->type) { // only a table casts to the declared type
            value = value_tagged(resolver, value, hash_number(TAG_STORED));
        }
        Column column = column_declared(resolver, declared, value);
        if (!is_stored(resolver)) { // but SQLMesh may cast a reader's table to it
            column.value = value_with_typing(column.value,
                                             (Typing){.flags = column.value.flags & TYPING_KNOWN});
        }
        column.at = at;
        PUSH(resolver->arena, result->columns, column);
    }
    return relation_finish(resolver->arena, result);
}

// `relation` with the names that `target` has in the same places.
static const Relation *lined_up(Resolver *resolver, const Relation *relation,
                                const Relation *target) {
    Relation *result = relation_new(resolver, relation->stream);
    if (target && !target->open) {
        for (uint32_t i = 0;
             i < target->columns.count && (i < relation->columns.count || relation->open); i++) {
            Column column = target->columns.items[i];
            column.value = relation_value_at(resolver, relation, i);
            PUSH(resolver->arena, result->columns, column);
        }
        return relation_finish(resolver->arena, result);
    }
    // The table's own names are not known. The query's are a guess, so each may be any column.
    Value all = relation_values(resolver, relation, true, ROLE_POSSIBLE);
    EACH (const Column, input, relation->columns) {
        Column column = *input;
        column.value = value_under(resolver, column.value, all, ROLE_IDENTITY);
        PUSH(resolver->arena, result->columns,
             column.remainder ? column_of_remainder(resolver, column.value, column.at) : column);
    }
    PUSH(resolver->arena, result->columns, column_of_remainder(resolver, all, (Span){0}));
    return relation_finish(resolver->arena, result);
}

// ON CONFLICT, PARTITION and the like may compare any column with the rows that are there.
static const Relation *under_write_clauses(Resolver *resolver, Env env, const Relation *relation,
                                           const Node *statement) {
    EACH_CHILD (clause, statement) {
        if (clause->kind == NODE_UNMODELLED || clause->kind == NODE_OPTION) {
            Scope scope = {.env = env, .from = from_single(resolver, relation, NULL)};
            Value atom = name_is(clause->name, "overwrite")
                             ? resolve_syntax(resolver, &scope, clause)
                             : resolve_unmodelled(resolver, &scope, clause);
            value_add(resolver, &atom, relation->stream.rows.value, ROLE_IDENTITY);
            if (name_is(clause->name, "on duplicate key update")) { // it sees the query's FROM
                add_hidden_reads(resolver, &atom, true);
                value_add_hash(&atom, syntax_hash(resolver, statement, false));
            }
            relation = relation_sealed(
                resolver, relation, value_step(resolver, value_leaving(atom, 0), "clause", clause));
        }
    }
    return relation;
}

static const Relation *resolve_insert(Resolver *resolver, const Node *insert,
                                      const Relation *first) {
    Env env = resolve_with(resolver, (Env){0}, node_child(insert, NODE_WITH));
    const Node *query = node_child(insert, NODE_QUERY);
    const Node *names = node_child(insert, NODE_LIST);
    Value defaults = value_start(resolver, TAG_NO_TABLE);
    const Relation *relation =
        query ? resolve_query(resolver, env, query)
              : relation_finish(resolver->arena,
                                relation_new(resolver, stream_of_atom(resolver, defaults)));
    const Model *model = resolver->unit->model;
    bool declared = model->columns.count && model->columns_rule != COLUMNS_PARTIAL;
    bool by_name = names || insert->flags & FLAG_BY_NAME;
    relation = relation_renamed(resolver, relation, names);
    if (names && relation->columns.count > node_child_count(names)) {
        Relation *listed = relation_copy(resolver, relation);
        listed->columns.count = node_child_count(names);
        relation = relation_finish(resolver->arena, listed);
    }
    relation = by_name || declared ? relation : lined_up(resolver, relation, first);
    return under_write_clauses(resolver, env, relation_declared(resolver, relation, by_name, false),
                               insert);
}

static bool add_table_name(const Node *node, void *context) {
    if (node->kind == NODE_TABLE) {
        value_add_name(context, node->name);
    }
    return true;
}

// The query runs on each block that is inserted into its first table, so it matters which table
// that is, and what each holds.
static const Relation *triggered(Resolver *resolver, const Relation *relation, const Node *query) {
    Value atom = relation->stream.rows.value;
    node_walk(query, add_table_name, &atom);
    EACH (const Resolved *const, parent, resolver->parents) {
        value_add_hash(&atom, (*parent)->rows.hash);
        value_add_number(&atom, (*parent)->model ? (*parent)->model->storage : STORAGE_SOURCE);
    }
    return relation_sealed(resolver, relation, atom);
}

// MySQL's hints can set variables.
static const Relation *under_comments(Resolver *resolver, const Relation *relation,
                                      const Node *create) {
    EACH_CHILD (option, create) {
        if (option->kind == NODE_OPTION && name_is(option->name, "comment") && option->first &&
            option->first->kind == NODE_STRING &&
            text_starts_with(name_text(option->first->name), "/*")) {
            Value atom = relation->stream.rows.value;
            value_add_name(&atom, option->first->name);
            relation = relation_sealed(resolver, relation, atom);
        }
    }
    return relation;
}

static const Relation *resolve_create(Resolver *resolver, const Node *create) {
    const Node *query = node_child(create, NODE_QUERY);
    if (query) {
        const Node *names = node_child(create, NODE_LIST);
        const Relation *relation = resolve_query(resolver, (Env){0}, query);
        bool triggers = resolver->dialect->views_are_triggers;
        if (names &&
            (triggers || (resolver->dialect->loose_grouping && name_is(create->name, "table")))) {
            resolver_give_up(
                resolver, "unsupported", span_at(resolver, names),
                "columns defined beside a query are matched by name, which is not modelled");
        }
        if (triggers && name_is(create->name, "materialized view")) {
            relation = triggered(resolver, relation, query);
        }
        return under_comments(resolver, relation_renamed(resolver, relation, names), create);
    }
    EACH_CHILD (option, create) {
        const Node *table = option->kind == NODE_OPTION ? node_child(option, NODE_TABLE) : NULL;
        if (table) { // LIKE or CLONE
            const Name *stored = NULL;
            const Relation *copied = read_table(resolver, (Env){0}, table, &stored);
            Value atom = copied->stream.rows.value;
            value_add_hash(&atom, syntax_hash(resolver, create, false));
            return relation_sealed(resolver, copied, atom);
        }
    }
    return NULL;
}

static const Relation *resolve_statement(Resolver *resolver, const Node *tree,
                                         const Relation *first) {
    const Relation *relation = NULL;
    if (tree->kind == NODE_INSERT) {
        return resolve_insert(resolver, tree, first);
    }
    if (tree->kind == NODE_MERGE) {
        relation = relation_declared(resolver, resolve_merge(resolver, tree), true, false);
        return under_write_clauses(resolver, (Env){0}, relation, tree);
    }
    if (tree->kind == NODE_CREATE) {
        relation = resolve_create(resolver, tree);
    } else if (tree->kind == NODE_QUERY) {
        relation = relation_typed_at_top(resolver, resolve_query(resolver, (Env){0}, tree), tree);
    }
    if (!relation) {
        resolver_give_up(resolver, "unsupported", span_at(resolver, tree),
                         "this statement is not a query");
        return relation_unknown(resolver, value_start(resolver, TAG_ABSENT),
                                span_at(resolver, tree));
    }
    relation = relation_as_table(resolver, relation);
    if (resolver->unit->model->contract.count) {
        check_contract(resolver, relation);
    }
    return relation_declared(resolver, relation,
                             resolver->unit->model->columns_rule == COLUMNS_BY_NAME, true);
}

// A write takes the type that the first statement gave. Of several branches, any may be the first.
static const Name *stacked_type(const Relations *parts, const Name *key, bool branches) {
    const Column *first = relation_column(parts->items[0], key);
    for (uint32_t i = 1; first && branches && i < parts->count; i++) {
        const Column *other = relation_column(parts->items[i], key);
        first = other && other->type == first->type ? first : NULL;
    }
    return first ? first->type : NULL;
}

static bool has_later_form(const Unit *unit, uint32_t index) {
    while (++index < unit->statements.count &&
           unit->statements.items[index].role > STATEMENT_BRANCH) {
    }
    return index < unit->statements.count;
}

const Relation *resolve_statements(Resolver *resolver) {
    const Model *model = resolver->unit->model;
    Relations parts = {0};
    Value context = value_start(resolver, TAG_WRITE);
    bool created = model->columns.count && model->columns_rule != COLUMNS_PARTIAL;
    bool plain = true;
    bool conditional = false;
    bool some_binds = false;
    for (uint32_t i = 0; i < resolver->unit->statements.count; i++) {
        const Parsed *statement = &resolver->unit->statements.items[i];
        const Statement *form = &model->statements.items[i];
        if (statement->role > STATEMENT_BRANCH) {
            continue;
        }
        resolver->source = statement->text.source;
        const Node *tree = statement_tree(resolver, statement);
        // It is an error only if no form that may run has all its names.
        bool lenient = form->doubtful && (some_binds || has_later_form(resolver->unit, i));
        uint32_t missed = resolver->names_missed;
        resolver->lenient += lenient;
        const Relation *part =
            resolve_statement(resolver, tree, created && parts.count ? parts.items[0] : NULL);
        resolver->lenient -= lenient;
        some_binds |= missed == resolver->names_missed;
        PUSH(resolver->arena, parts, part);
        if (!hash_is_zero(form->when)) {
            value_add_hash(&context, form->when);
            conditional = true;
        }
        bool writes = tree->kind == NODE_INSERT || tree->kind == NODE_MERGE;
        value_add_hash(&context, (Hash){statement->role, writes ? tree->kind : 0});
        created |= !writes;
        plain &= !writes;
    }
    if (!parts.count) {
        return relation_of_source(resolver);
    }
    if (plain && parts.count == 1) {
        value_add(resolver, &context, parts.items[0]->stream.rows.value, ROLE_IDENTITY);
        return conditional ? relation_sealed(resolver, parts.items[0], context) : parts.items[0];
    }
    Relation *stack =
        relation_copy(resolver, plain ? forms_stacked(resolver, &parts, context)
                                      : relations_stacked(resolver, &parts, true, context));
    if (!created) { // the table was there before, with rows and columns of its own
        Value before = value_start(resolver, TAG_SOURCE);
        value_add_name(&before, model->id);
        value_add(resolver, &before, stack->stream.rows.value, ROLE_IDENTITY);
        stack = relation_copy(resolver, relation_sealed(resolver, stack, before));
        // Its other columns get their defaults, and a generated one may read any column.
        Value others = relation_values(resolver, stack, true, ROLE_POSSIBLE);
        if (!stack->open) {
            PUSH(resolver->arena, stack->columns, column_of_remainder(resolver, others, model->at));
        }
    }
    for (uint32_t i = 0; i < stack->columns.count; i++) {
        Column *column = &stack->columns.items[i];
        column->type = column->key ? stacked_type(&parts, column->key, plain) : NULL;
    }
    return relation_finish(resolver->arena, stack);
}
