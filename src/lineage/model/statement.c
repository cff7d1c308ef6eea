// From a model's statements to its tree: queries, CREATE, INSERT, MERGE and branches.
#include "lineage/model/model.h"

// What a column gets that the query does not give.
static const Expr *value_left_out(Binder *binder, const Range *range,
                                  const DeclaredColumn *declared) {
    Expr *absent = expr_absent(binder);
    if (filling_of(binder, declared).kind != FILLING_CONSTANT) { // it may be anything
        From from = {.ranges = {(Range *)range, 1, 1}};
        expr_add(binder->tree, absent, from_everything(binder, &from, ROLE_POSSIBLE),
                 ROLE_IDENTITY);
        expr_add(binder->tree, absent, expr_draw(binder, false), ROLE_IDENTITY);
    }
    return absent;
}

static const Expr *value_by_name(Binder *binder, const Range *range, const DeclaredColumn *declared,
                                 bool required, Span *at) {
    binder->spelling = declared->name;
    Found found = range_find(binder, range, declared->key);
    binder->spelling = NULL;
    *at = found.column ? found.column->at : declared->at;
    if (found.ambiguous || (!found.expr && range->heading->elastic.count)) {
        Columns columns = range_columns(binder, range);
        return columns_together(binder, &columns, true, ROLE_TRANSFORMATION);
    }
    if (!found.expr && required) {
        binder_break(binder, "unknown-column", declared->at, NULL,
                     "the column %s is declared, but the query does not give it",
                     declared->name->text);
    }
    return found.expr ? found.expr : value_left_out(binder, range, declared);
}

static const Query *with_partial_types(Binder *binder, const Query *query) {
    Query *typed = query_over(binder->tree, QUERY_SELECT, query);
    const Heading *heading = &query->heading;
    EACH (const DeclaredColumn, declared, binder->unit->model->columns) {
        const Column *named = heading_column(heading, declared->key);
        Hash declaration = hash_pair(declaration_hash(binder, declared), hash_number(0));
        uint32_t first = named ? (uint32_t)(named - heading->columns.items) : 0;
        uint32_t end = named           ? heading->repeats ? heading->columns.count : first + 1
                       : heading->open ? heading->columns.count
                                       : 0;
        for (uint32_t i = first; i < end; i++) {
            Column *column = &typed->heading.columns.items[i];
            if (named ? column->key == named->key : column->remainder != NULL) {
                Expr *tagged = expr_tagged(binder->tree, column->expr, declaration);
                if (named && declared->type && !type_built(tagged->type)) {
                    tagged->type = type_declared(binder, declared);
                }
                column->expr = tagged;
            }
        }
    }
    return model_step(binder, typed);
}

// Where we do not know which columns an INSERT with too few values leaves out.
static bool may_be_passed_over(const Binder *binder, const Heading *own) {
    const Model *model = binder->unit->model;
    if (binder->dialect->inserts_skip || binder->dialect->id == DIALECT_POSTGRES || own->open ||
        own->columns.count >= model->columns.count) {
        return false;
    }
    for (uint32_t i = 0; i < own->columns.count; i++) {
        if (filling_of(binder, &model->columns.items[i]).kind >= FILLING_IDENTITY) {
            return true;
        }
    }
    return false;
}

// A column that is given DEFAULT, or in some engines a null or a zero, fills itself after all.
static const Expr *as_numbered(Binder *binder, const Range *range, const DeclaredColumn *declared,
                               const Expr *value) {
    FillingKind kind = filling_of(binder, declared).kind;
    bool fills = kind == FILLING_IDENTITY ? binder->dialect->loose_grouping || binder->says_default
                                          : kind == FILLING_DEFAULT && binder->says_default;
    return fills ? expr_depending(binder, value, value_left_out(binder, range, declared),
                                  ROLE_IDENTITY)
                 : value;
}

// The query as the declared columns take it.
static const Query *query_declared(Binder *binder, const Query *query, bool by_name,
                                   bool required) {
    const Model *model = binder->unit->model;
    if (!model->columns.count || model->columns_rule == COLUMNS_PARTIAL) {
        return model->columns.count ? with_partial_types(binder, query) : query;
    }
    Range range;
    Query *result = select_over(binder, query, &range);
    const Heading *own =
        by_name ? NULL : range_of(binder, range_columns(binder, &range), false).heading;
    bool unplaced = !by_name && may_be_passed_over(binder, own);
    uint32_t i = 0; // among the query's columns
    EACH (const DeclaredColumn, declared, model->columns) {
        bool given =
            !by_name && !is_passed_over(binder, declared) && (i < own->columns.count || own->open);
        Span at = given && i < heading_placed_count(own) ? own->columns.items[i].at : declared->at;
        const Expr *value = by_name ? value_by_name(binder, &range, declared, required, &at)
                            : given ? heading_value_at(binder, own, i++)
                                    : value_left_out(binder, &range, declared);
        value = given && unplaced
                    ? expr_depending(binder, value,
                                     columns_together(binder, &own->columns, false, ROLE_POSSIBLE),
                                     ROLE_POSSIBLE)
                    : value;
        value = as_numbered(binder, &range, declared, value);
        bool casts = is_stored(binder->unit) || !declared->type; // only a table does
        const Type *type = value->type;
        value = casts ? value : expr_tagged(binder->tree, value, hash_number(STORAGE_VIEW));
        Column column = column_declared(binder, declared, value);
        if (!casts && type && !types_same(type, column.expr->type)) {
            ((Expr *)column.expr)->type = NULL;
        }
        if (!is_stored(binder->unit)) { // but SQLMesh may cast a reader's table to it
            column.typing &= TYPING_KNOWN | TYPING_GIVEN;
        }
        column.at = at;
        result->kind = column.expr->flags & HAS_ROWS ? QUERY_WINDOW : result->kind;
        PUSH(binder->arena, result->heading.columns, column);
    }
    return model_step(binder, result);
}

// `query` with the names that `target` has in the same places.
static const Query *lined_up(Binder *binder, const Query *query, const Query *target) {
    Range range;
    Query *result = select_over(binder, query, &range);
    const Heading *own = range_of(binder, range_columns(binder, &range), false).heading;
    Columns *columns = &result->heading.columns;
    if (target && !target->heading.open) {
        for (uint32_t i = 0;
             i < target->heading.columns.count && (i < own->columns.count || own->open); i++) {
            Column column = target->heading.columns.items[i];
            column.expr = heading_value_at(binder, own, i);
            column.typing = 0;
            column.flags &= ~COLUMN_LITERAL;
            PUSH(binder->arena, *columns, column);
        }
        return model_step(binder, result);
    }
    // The table's own names are not known. The query's are a guess, so each may be any column.
    Expr *all = columns_together(binder, &own->columns, true, ROLE_POSSIBLE);
    all->marks = EXPR_SHARED;
    EACH (const Column, input, own->columns) {
        Column column = *input;
        column.expr = expr_depending(binder, column.expr, all, ROLE_IDENTITY);
        PUSH(binder->arena, *columns,
             column.remainder ? column_of_remainder(binder->tree, column.expr, column.at) : column);
    }
    PUSH(binder->arena, *columns, column_of_remainder(binder->tree, all, (Span){0}));
    return model_step(binder, result);
}

// ON CONFLICT, PARTITION and the like may compare any column with the rows that are there.
static const Query *under_write_clauses(Binder *binder, Env env, const Query *query,
                                        const Node *statement) {
    EACH_CHILD (clause, statement) {
        if (clause->kind != NODE_UNMODELLED && clause->kind != NODE_OPTION) {
            continue;
        }
        Scope scope = {.env = env, .from = from_single(binder, query, NULL)};
        Expr *detail = name_is(clause->name, "overwrite") ? bind_syntax(binder, &scope, clause)
                                                          : bind_unmodelled(binder, &scope, clause);
        if (name_is(clause->name, "on duplicate key update")) { // it sees the query's FROM
            add_hidden_reads(binder, detail, true);
            expr_mix(detail, syntax_hash(binder, statement, false));
        }
        Query *sealed = from_enclose(binder, &scope.from, QUERY_OPAQUE);
        sealed->heading.first_wins = query->heading.first_wins;
        sealed->detail = detail;
        sealed->what = "clause";
        sealed->at = span_at(binder, clause);
        query = model_step(binder, sealed);
    }
    return query;
}

static const Query *bind_insert(Binder *binder, const Node *insert, const Query *first) {
    Env env = bind_with(binder, (Env){0}, node_child(insert, NODE_WITH));
    const Node *node = node_child(insert, NODE_QUERY);
    const Node *names = node_child(insert, NODE_LIST);
    const Query *query = node ? bind_query(binder, env, node)
                              : query_complete(binder->tree, query_new(binder->tree, QUERY_UNIT));
    const Model *model = binder->unit->model;
    bool declared = model->columns.count && model->columns_rule != COLUMNS_PARTIAL;
    bool by_name = names || insert->flags & FLAG_BY_NAME;
    query = query_renamed(binder, query, names);
    if (names && query->heading.columns.count > node_child_count(names)) {
        Query *listed = query_over(binder->tree, QUERY_SELECT, query);
        listed->heading.columns.count = node_child_count(names);
        query = model_step(binder, listed);
    }
    query = by_name || declared ? query : lined_up(binder, query, first);
    return under_write_clauses(binder, env, query_declared(binder, query, by_name, false), insert);
}

static bool add_table_name(const Node *node, void *context) {
    Hash *word = context;
    *word = node->kind == NODE_TABLE ? hash_pair(*word, node->name->hash) : *word;
    return true;
}

// The query runs on each block that is inserted into its first table, so it matters which table
// that is, and what each holds.
static const Query *triggered(Binder *binder, const Query *query, const Node *node) {
    Hash word = hash_number(NODE_INSERT);
    node_walk(node, add_table_name, &word);
    EACH (const Resolved *const, parent, binder->parents) {
        word = hash_pair(word, (*parent)->rows.hash);
        word = hash_pair(
            word, hash_number((*parent)->model ? (*parent)->model->storage : STORAGE_SOURCE));
    }
    return query_sealed(binder, query, word, NULL);
}

// MySQL's hints can set variables.
static const Query *under_comments(Binder *binder, const Query *query, const Node *create) {
    EACH_CHILD (option, create) {
        if (option->kind == NODE_OPTION && name_is(option->name, "comment") && option->first &&
            option->first->kind == NODE_STRING &&
            text_starts_with(name_text(option->first->name), "/*")) {
            query = query_sealed(binder, query, option->first->name->hash, NULL);
        }
    }
    return query;
}

static const Query *bind_create(Binder *binder, const Node *create) {
    const Node *node = node_child(create, NODE_QUERY);
    if (node) {
        const Node *names = node_child(create, NODE_LIST);
        const Query *query = bind_query(binder, (Env){0}, node);
        bool triggers = binder->dialect->views_are_triggers;
        if (names &&
            (triggers || (binder->dialect->loose_grouping && name_is(create->name, "table")))) {
            binder_give_up(
                binder, "unsupported", span_at(binder, names),
                "columns defined beside a query are matched by name, which is not modelled");
        }
        if (triggers && name_is(create->name, "materialized view")) {
            query = triggered(binder, query, node);
        }
        return under_comments(binder, query_renamed(binder, query, names), create);
    }
    EACH_CHILD (option, create) {
        const Node *table = option->kind == NODE_OPTION ? node_child(option, NODE_TABLE) : NULL;
        if (table) { // LIKE or CLONE
            const Name *stored = NULL;
            return query_sealed(binder, read_table(binder, (Env){0}, table, &stored),
                                syntax_hash(binder, create, false), NULL);
        }
    }
    return NULL;
}

static const Query *bind_statement(Binder *binder, const Node *node, const Query *first) {
    const Query *query = NULL;
    binder->says_default = node->kind != NODE_QUERY && node->kind != NODE_CREATE &&
                           text_has_word(span_text(span_at(binder, node)), "default");
    if (node->kind == NODE_INSERT) {
        return bind_insert(binder, node, first);
    }
    if (node->kind == NODE_MERGE) {
        query = query_declared(binder, bind_merge(binder, node), true, false);
        return under_write_clauses(binder, (Env){0}, query, node);
    }
    if (node->kind == NODE_CREATE) {
        query = bind_create(binder, node);
    } else if (node->kind == NODE_QUERY) {
        query = bind_query(binder, (Env){0}, node);
        typing_derive_at_top(binder, query, node);
    }
    if (!query) {
        binder_give_up(binder, "unsupported", span_at(binder, node),
                       "this statement is not a query");
        return query_unknown(binder, expr_absent(binder), span_at(binder, node));
    }
    query = query_as_table(binder, query);
    if (binder->unit->model->contract.count) {
        check_contract(binder, query);
    }
    return query_declared(binder, query, binder->unit->model->columns_rule == COLUMNS_BY_NAME,
                          true);
}

// A write takes the type that the first statement gave. Of several branches, any may be the first.
static const Type *stacked_type(const Queries *parts, const Name *key, bool branches) {
    const Column *first = heading_column(&parts->items[0]->heading, key);
    for (uint32_t i = 1; first && branches && i < parts->count; i++) {
        const Column *other = heading_column(&parts->items[i]->heading, key);
        first = other && (other->type == first->type || types_same(other->type, first->type))
                    ? first
                    : NULL;
    }
    return first && family_of(first->type) != FAMILY_NULL ? first->type : NULL;
}

// The table was there before, with rows and columns of its own.
static const Query *beside_earlier_rows(Binder *binder, const Query *written) {
    const Model *model = binder->unit->model;
    Query *table = query_over(binder->tree, QUERY_OPAQUE, written);
    table->word = model->id->hash;
    // Its other columns get their defaults, and a generated one may read any column.
    if (!written->heading.open) {
        Expr *others = columns_together(binder, &table->heading.columns, true, ROLE_POSSIBLE);
        PUSH(binder->arena, table->heading.columns,
             column_of_remainder(binder->tree, others, model->at));
    }
    return model_step(binder, table);
}

// `plain` says that they are forms of one query, and not writes.
static const Query *statements_stacked(Binder *binder, const Queries *parts, Hash context,
                                       bool plain, bool created) {
    Query *stack =
        plain ? forms_stacked(binder, parts, context) : queries_stacked(binder, parts, true);
    stack->word = plain ? stack->word : context;
    stack->flags |= QUERY_IRREGULAR;
    EACH (Column, column, stack->heading.columns) {
        Expr *value = (Expr *)column->expr; // which is new
        const Type *type = column->key && created ? stacked_type(parts, column->key, plain) : NULL;
        value->type = type_built(value->type)
                          ? type_names_alone(binder->tree, value->type)
                          : type_flagged(binder->arena, type_unfollowed(binder->tree, type), 0,
                                         plain ? TYPE_BINARY : 0);
    }
    query_complete(binder->tree, stack);
    return created ? stack : beside_earlier_rows(binder, stack);
}

static bool has_later_form(const Unit *unit, uint32_t index) {
    while (++index < unit->statements.count &&
           unit->statements.items[index].role > STATEMENT_BRANCH) {
    }
    return index < unit->statements.count;
}

// What the statements that give it rows add up to.
static const Query *bind_fills(Binder *binder) {
    const Model *model = binder->unit->model;
    Queries parts = {0};
    Hash context = hash_number(NODE_CREATE);
    bool created = model->columns.count && model->columns_rule != COLUMNS_PARTIAL;
    bool plain = true;
    bool conditional = false;
    bool some_binds = false;
    for (uint32_t i = 0; i < binder->unit->statements.count; i++) {
        const Parsed *statement = &binder->unit->statements.items[i];
        const Statement *form = &model->statements.items[i];
        if (statement->role > STATEMENT_BRANCH) {
            continue;
        }
        binder->source = statement->text.source;
        variables_enter(binder, binder->source);
        const Node *node = statement_tree(binder, statement);
        // It is an error only if no form that may run has all its names.
        bool lenient =
            form->doubtful && (form->repeats || some_binds || has_later_form(binder->unit, i));
        uint32_t missed = binder->names_missed;
        binder->lenient += lenient;
        const Query *part =
            bind_statement(binder, node, created && parts.count ? parts.items[0] : NULL);
        binder->lenient -= lenient;
        some_binds |= missed == binder->names_missed;
        PUSH(binder->arena, parts, part);
        if (!hash_is_zero(form->when)) {
            context = hash_pair(context, form->when);
            conditional = true;
        }
        bool writes = node->kind == NODE_INSERT || node->kind == NODE_MERGE;
        context = hash_pair(context, (Hash){statement->role, writes ? node->kind : 0});
        created |= !writes;
        plain &= !writes;
    }
    if (!parts.count) {
        return query_of_source(binder);
    }
    if (plain && parts.count == 1) {
        return conditional ? query_sealed(binder, parts.items[0], context, NULL) : parts.items[0];
    }
    return statements_stacked(binder, &parts, context, plain, created);
}

// Each UPDATE and DELETE is taken to see the rows of every write.
const Query *bind_statements(Binder *binder) {
    const Unit *unit = binder->unit;
    variables_bind(binder);
    const Query *table = bind_fills(binder);
    bool written = false;
    uint32_t fills = 0;
    for (uint32_t i = 0; i < unit->statements.count; i++) {
        const Parsed *statement = &unit->statements.items[i];
        const Statement *form = &unit->model->statements.items[i];
        fills += statement->role <= STATEMENT_BRANCH;
        written |= fills || statement->change;
        if (statement->change) {
            table = query_with_computed(binder, table);
            binder->source = statement->text.source;
            variables_enter(binder, binder->source);
            statement_tree(binder, statement);
            binder->lenient += form->doubtful;
            table = query_changed(binder, table, statement->change,
                                  hash_pair(form->when, hash_number(fills)));
            binder->lenient -= form->doubtful;
        }
    }
    binder->variables = NULL;
    return written ? query_with_computed(binder, table) : table;
}
