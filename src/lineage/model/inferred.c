// SQLMesh casts a table to the types that it infers, but only if it can infer them all. Those are
// not always the engine's: the product of two DECIMAL(10, 2) is rounded to two places. So a column
// can change because another was added beside it, or because its view became a table.
//
// This follows what SQLMesh knows of each column: its *typing*. What one release or dialect infers
// and another does not is a *doubt*: a table is the same under the same doubts.
// tests/integration/test_sqlmesh_types.py holds the rules against SQLMesh.
#include "lineage/bind/simplifier.h"
#include "lineage/model/model.h"

enum {
    ORDINARY = TYPING_KNOWN | TYPING_FAITHFUL | TYPING_PLAIN,
    FAITHFUL = TYPING_FAITHFUL | TYPING_PLAIN,
    LONGEST_INT = 9, // digits that surely fit
    DEEPEST_TYPED = 200,
    LONGEST_RECIPE = 1000,
};

typedef struct {
    uint32_t flags;    // TypingFlag
    const Name *doubt; // stands for all that may keep the type from being known. Or NULL
} Typing;

// A query, within those around it.
typedef struct Site Site;
struct Site {
    Binder *binder;
    const Query *query;
    const Site *outer;
};

static Typing typing_of(const Site *site, const Expr *expr);

// Whether it has its columns from a declaration that only the other side has. SQLMesh has not.
static bool is_borrowed(const Unit *reader, const Unit *parent) {
    if (!parent->model || parent->model->storage != STORAGE_SOURCE || parent->resolved->open) {
        return false;
    }
    const Model *own = project_find_id(reader->side->project, parent->model->id);
    return !own || !own->columns.count;
}

void typing_start(Binder *binder) {
    const Unit *unit = binder->unit;
    const Model *model = unit->model;
    binder->infers_types = unit->side->project->kind == PROJECT_SQLMESH;
    if (!binder->infers_types || !model) {
        return;
    }
    binder->is_batched = model->storage == STORAGE_INCREMENTAL || model->storage == STORAGE_INLINE;
    binder->loose_text = model_property(model, PROPERTY_ASSUMED_DIALECT);
    binder->obstacles = unit->picks_columns ? OBSTACLE_COLUMNS : 0;
    const Property *optimizes = model_property(model, "optimize_query");
    binder->lacks_schema = optimizes && text_is(span_text(optimizes->value), "false");
    binder->may_be_qualified = !binder->lacks_schema;
    bool borrows = false;
    EACH (const Parent, parent, unit->parents) {
        const Resolved *read = parent->unit->resolved;
        if (parent->certainty == EDGE_CERTAIN && read) {
            bool borrowed = is_borrowed(unit, parent->unit);
            binder->lacks_schema |= borrowed || (read->open && read->status == STATUS_RESOLVED);
            binder->may_be_qualified &=
                read->model && !(read->open && read->model->storage == STORAGE_SOURCE);
            binder->obstacles |= read->borrows_columns ? OBSTACLE_BORROWED_COLUMNS : 0;
            borrows |= borrowed || read->borrows_columns;
        }
    }
    // A `*` over such columns leaves SQLMesh without this model's too.
    for (uint32_t i = 0; borrows && i < model->statements.count; i++) {
        Text text = span_text(model->statements.items[i].text);
        binder->borrows_columns |=
            model->columns_rule == COLUMNS_PARTIAL && memchr(text.data, '*', text.length);
    }
}

static Typing typing_of_type(const Name *type) {
    bool plain =
        !type || name_among(type, "int integer bigint int4 int8 int64 double float8 float64 "
                                  "text varchar string");
    return (Typing){.flags = TYPING_KNOWN | TYPING_FAITHFUL | (plain ? TYPING_PLAIN : 0)};
}

static Typing column_typing(const Column *column) {
    return (Typing){column->typing & ~(uint32_t)TYPING_GIVEN, column->doubt};
}

// A typing is a memo, so it may be set on a query that is complete.
static void set_typing(const Column *column, Typing typing) {
    ((Column *)column)->typing = (uint16_t)(typing.flags | TYPING_GIVEN);
    ((Column *)column)->doubt = typing.doubt;
}

void typing_declare(const Binder *binder, Column *column, const Name *type) {
    if (binder->infers_types) {
        set_typing(column, typing_of_type(type));
    }
}

static const Name *doubt(const Binder *binder, Hash cause) {
    return intern(binder->worker, (Text){(const char *)&cause, sizeof cause});
}

static Hash doubt_hash(const Name *doubted) {
    return doubted ? doubted->hash : hash_number(0);
}

static Hash typing_hash(Typing typing) {
    return hash_pair(hash_number(typing.flags), doubt_hash(typing.doubt));
}

static Typing keeping(Typing typing, uint32_t flags) {
    return (Typing){typing.flags & flags, typing.doubt};
}

static Typing surely(uint32_t flags) {
    return (Typing){.flags = flags};
}

static const Name *doubts_of_both(const Binder *binder, const Name *a, const Name *b) {
    if (!a || !b || a == b) {
        return a ? a : b;
    }
    return doubt(binder, hash_before(a->hash, b->hash) ? hash_pair(a->hash, b->hash)
                                                       : hash_pair(b->hash, a->hash));
}

// Of an operation that the rules do not cover, over operands with the given typing.
static Typing doubtful(const Binder *binder, const Expr *expr, Typing operands) {
    Hash cause = expr->name ? expr->name->lower->hash : (Hash){expr->kind, expr_operator_of(expr)};
    return (Typing){
        0, doubt(binder, hash_pair(cause, typing_hash(keeping(operands, TYPING_UNKNOWN))))};
}

// Of a value that has the common type of the two.
static Typing typing_combined(const Binder *binder, Typing a, Typing b) {
    uint32_t both = a.flags & b.flags;
    uint32_t kept = TYPING_KNOWN | (both & TYPING_PLAIN ? FAITHFUL : 0);
    return (Typing){(both & kept) | ((a.flags | b.flags) & TYPING_UNKNOWN),
                    doubts_of_both(binder, a.doubt, b.doubt)};
}

// The column of an input, here or in a query around. `site` becomes that of the input's query.
static const Column *find_source(const Site *site, const Expr *column, Site *own) {
    for (; site; site = site->outer) {
        const Input *input = query_input(site->query, column->input);
        if (input) {
            *own = (Site){site->binder, input->query, site};
            return &input->query->heading.columns.items[column->index];
        }
    }
    return NULL;
}

static Typing typing_of_column(const Site *site, const Column *column) {
    if (!(column->typing & TYPING_GIVEN) && column->expr) {
        const Expr *expr = column->expr;
        bool small = expr->size < UINT16_MAX && expr->depth < DEEPEST_TYPED;
        set_typing(column,
                   small || expr->kind == EXPR_BRANCHES
                       ? typing_of(site, expr)
                       : (Typing){0, doubt(site->binder, hash_text(span_text(column->at)))});
    }
    return column_typing(column);
}

static Typing null_typing(const Site *site) {
    return (Typing){TYPING_FAITHFUL, intern_string(site->binder->worker, "null")};
}

// The common type of the arguments of a call from `first` on, or of the results of a CASE.
// `each` is NULL, or gets a hash of them all.
static Typing common_typing(const Site *site, const Expr *expr, uint32_t first, Hash *each) {
    Typing typing = {0};
    bool any = false;
    for (uint32_t i = first; i < expr->count; i++) {
        const Expr *operand = expr->operands[i];
        if (!expr_is_null(operand) && operand->kind != EXPR_WORD &&
            (operand->kind != EXPR_CLAUSE || operand->index == PART_WITHIN ||
             operand->index == PART_LAMBDA) &&
            (expr->kind != EXPR_CASE || case_gives(expr, i))) {
            Typing own = typing_of(site, operand);
            typing = any ? typing_combined(site->binder, typing, own) : own;
            any = true;
            if (each) {
                *each = hash_pair(*each, typing_hash(own));
            }
        }
    }
    return any ? typing : null_typing(site);
}

// Of a CASE or a call that gives one of the results from `first` on.
static Typing choice_typing(const Site *site, const Expr *expr, uint32_t first) {
    if (!expr->node || !simplifier_may_choose(expr->node)) {
        return common_typing(site, expr, first, NULL);
    }
    Hash cause = syntax_hash(site->binder, expr->node, false);
    Typing common = common_typing(site, expr, first, &cause);
    bool same = (common.flags & ORDINARY) == ORDINARY &&
                (expr->kind != EXPR_CASE || case_has_else(expr)) &&
                !expr_is_null(expr->operands[expr->count - 1]);
    return same ? common : (Typing){common.flags & FAITHFUL, doubt(site->binder, cause)};
}

static uint32_t faith_of(const Expr *call, InferredResult result, uint32_t operands) {
    const Expr *last = call->count ? call->operands[call->count - 1] : call;
    switch (result) {
    case INFERRED_PASSED: // NULLIF has the type of its first argument, and is given the common one
        return name_is(call->name, "nullif") &&
                       (last->kind != EXPR_LITERAL || last->index == NODE_CONSTANT)
                   ? 0
                   : operands & FAITHFUL;
    case INFERRED_JOINED:
        return operands & TYPING_PLAIN ? FAITHFUL : 0;
    case INFERRED_ORDINARY:
        return FAITHFUL;
    case INFERRED_DATE:
        return TYPING_FAITHFUL;
    default:
        return 0;
    }
}

// Zero for any other name.
static uint32_t clock_typing(const Expr *expr) {
    return expr->kind == EXPR_CALL && expr->count     ? 0
           : name_is(expr->name, "current_date")      ? TYPING_KNOWN | TYPING_FAITHFUL
           : name_is(expr->name, "current_timestamp") ? TYPING_KNOWN
                                                      : 0;
}

static Typing call_typing(const Site *site, const Expr *call) {
    const Binder *binder = site->binder;
    if (name_is(call->name, "count")) {
        return surely(ORDINARY);
    }
    Typing operands = choice_typing(site, call, name_is(call->name, "if") && call->count);
    if (call->node && node_child(call->node, NODE_QUALIFIER)) {
        operands = typing_combined(binder, operands, doubtful(binder, call, operands));
    }
    if (name_is(call->name, "sum")) {
        return keeping(operands, ~(uint32_t)FAITHFUL);
    }
    const FunctionMeaning *meaning = function_meaning(call->name);
    if (!meaning->inferred) {
        return clock_typing(call) ? surely(clock_typing(call)) : doubtful(binder, call, operands);
    }
    bool follows = dialect_among(binder->dialect, meaning->inferred_in) &&
                   (meaning->inferred == INFERRED_PASSED || operands.flags & TYPING_KNOWN);
    Typing typing =
        follows ? keeping(operands, ~(uint32_t)FAITHFUL) : doubtful(binder, call, operands);
    typing.flags |= faith_of(call, meaning->inferred, operands.flags);
    return typing;
}

static Typing operator_typing(const Site *site, const Expr *expr) {
    Operator symbol = expr_operator_of(expr);
    if (symbol >= OP_ADD && symbol <= OP_CONCAT) {
        Typing left = typing_of(site, expr->operands[0]);
        Typing right = typing_of(site, expr->operands[1]);
        Typing both = typing_combined(site->binder, left, right);
        // Two arrays that are joined are taken for text.
        return symbol == OP_CONCAT
                   ? surely((left.flags | right.flags) & TYPING_PLAIN ? ORDINARY : TYPING_KNOWN)
               : symbol == OP_DIVIDE ? keeping(both, ~(uint32_t)FAITHFUL)
                                     : both;
    }
    if (symbol == OP_INTERVAL || (symbol && symbol != OP_NEGATE && symbol < OP_LIKE_ESCAPE) ||
        name_is(expr->name, "= any")) {
        return surely(symbol == OP_INTERVAL ? TYPING_KNOWN : ORDINARY);
    }
    Typing operands = common_typing(site, expr, 0, NULL);
    return symbol == OP_NEGATE ? operands : doubtful(site->binder, expr, operands);
}

// A type that is known may still be one of several, which the doubts then tell apart.
static Typing branches_typing(const Site *site, const Expr *expr) {
    if (site->query->kind == QUERY_VALUES) {
        return (Typing){0};
    }
    Typing first = typing_of(site, expr->operands[0]);
    Typing all = first;
    const Name *shared = expr->operands[0]->type ? expr->operands[0]->type->name : NULL;
    EACH_OPERAND(part, expr) {
        all = typing_combined(site->binder, all, typing_of(site, *part));
        shared = (*part)->type && (*part)->type->name == shared ? shared : NULL;
    }
    if (all.flags & TYPING_KNOWN && shared && !(site->query->flags & QUERY_IRREGULAR)) {
        return typing_of_type(shared);
    }
    return (Typing){(first.flags & TYPING_UNKNOWN) | (all.flags & TYPING_KNOWN),
                    doubt(site->binder, hash_pair(typing_hash(first), typing_hash(all)))};
}

static Typing literal_typing(const Site *site, const Expr *literal) {
    bool long_number = literal->index == NODE_NUMBER &&
                       (literal->name->length > LONGEST_INT || strpbrk(literal->name->text, ".ex"));
    return expr_is_null(literal) ? null_typing(site)
                                 : surely(long_number ? TYPING_KNOWN : ORDINARY);
}

static Typing subquery_typing(const Site *site, const Expr *expr) {
    const Heading *heading = &expr->query->heading;
    if (expr->index != USE_SCALAR || heading->as_struct || heading->columns.count != 1) {
        return expr->index == USE_EXISTS ? surely(ORDINARY)
                                         : doubtful(site->binder, expr, (Typing){0});
    }
    return typing_of_column(&(Site){site->binder, expr->query, site}, heading->columns.items);
}

static Typing typing_by_kind(const Site *site, const Expr *expr) {
    Site own;
    const Column *source = expr->kind == EXPR_COLUMN ? find_source(site, expr, &own) : NULL;
    switch ((ExprKind)expr->kind) {
    case EXPR_COLUMN:
        return source ? typing_of_column(&own, source) : (Typing){0};
    case EXPR_EITHER:
        return surely(clock_typing(expr));
    case EXPR_MEMBER:
    case EXPR_REMAINDER:
    case EXPR_WITHOUT:
    case EXPR_STEP:
        return (Typing){0};
    case EXPR_UNDER: // SQLMesh writes a USING column as COALESCE
        return expr->name ? common_typing(site, expr, 0, NULL) : typing_of(site, expr->operands[0]);
    case EXPR_SETTLED:
    case EXPR_OUTER:
        return typing_of(site, expr->operands[0]);
    case EXPR_SUBQUERY:
        return subquery_typing(site, expr);
    case EXPR_BRANCHES:
        return branches_typing(site, expr);
    case EXPR_LITERAL:
        return literal_typing(site, expr);
    case EXPR_AND:
    case EXPR_OR:
        return surely(ORDINARY);
    case EXPR_CAST:
        return typing_of_type(expr->type ? expr->type->name : expr->name);
    case EXPR_CASE:
        return choice_typing(site, expr, 0);
    case EXPR_OPERATOR:
        return operator_typing(site, expr);
    case EXPR_CALL:
    case EXPR_AGGREGATE:
    case EXPR_WINDOW:
        return call_typing(site, expr);
    default:
        // A parameter, or a string with a prefix.
        return expr->kind == EXPR_OPAQUE && expr->node ? surely(ORDINARY)
               : name_is(expr->name, "using")
                   ? typing_of(site, expr->operands[0])
                   : doubtful(site->binder, expr, common_typing(site, expr, 0, NULL));
    }
}

static Typing typing_of(const Site *site, const Expr *expr) {
    Binder *binder = site->binder;
    if (!tree_enter(binder->tree, 4 * DEEPEST_TREE)) {
        return (Typing){0};
    }
    Typing typing = typing_by_kind(site, expr);
    tree_leave(binder->tree);
    if (!(expr->marks & EXPR_NAMED) || (expr->name && clock_typing(expr))) {
        return typing;
    }
    if (binder->lacks_schema) { // it then looks into no table or CTE
        return surely(TYPING_UNKNOWN | (typing.flags & FAITHFUL));
    }
    if (!(typing.flags & (TYPING_KNOWN | TYPING_UNKNOWN)) && !typing.doubt) {
        Site own;
        const Column *source = expr->kind == EXPR_COLUMN ? find_source(site, expr, &own) : NULL;
        const Name *name = source ? source->key : expr->name;
        typing.doubt = name ? name->lower : NULL;
    }
    return typing;
}

static void derive_columns(Binder *binder, const Query *query) {
    EACH (const Column, column, query->heading.columns) {
        typing_of_column(&(Site){binder, query, NULL}, column);
    }
}

void typing_derive(Binder *binder, const Query *query) {
    if (!binder->infers_types) {
        return;
    }
    for (uint32_t i = 0; binder->tree->deep && i < binder->tree->roots.count; i++) {
        derive_columns(binder, binder->tree->roots.items[i]);
    }
    derive_columns(binder, query);
}

// SQLMesh is sure to find the columns of everyday syntax. Any other may stop it.
static bool note_rare_syntax(const Node *node, void *context) {
    Binder *binder = context;
    switch (node->kind) {
    case NODE_EXCLUDE:
    case NODE_REPLACE:
    case NODE_RENAME:
    case NODE_PATTERN:
    case NODE_POSITION:
    case NODE_LAMBDA:
    case NODE_PIVOT:
    case NODE_UNPIVOT:
    case NODE_PIPE:
    case NODE_NESTED:
    case NODE_MATCH:
    case NODE_LIMIT_BY:
    case NODE_UNMODELLED:
        break;
    default:
        if (!(node->flags & (FLAG_LATERAL | FLAG_RECURSIVE | FLAG_BY_NAME | FLAG_METHOD)) &&
            !(node->kind == NODE_COLUMN && node->first != node->last) &&
            !(node->kind == NODE_JOIN &&
              !name_among(node->name, "inner left right full cross ,"))) {
            return true;
        }
    }
    PUSH(binder->arena, binder->rare_syntax, hash_number(node->kind));
    return true;
}

// At the top of a query the first branch gives the type, and within one they all do.
void typing_derive_at_top(Binder *binder, const Query *query, const Node *node) {
    if (!binder->infers_types) {
        return;
    }
    binder->obstacles |= query->heading.repeats ? OBSTACLE_REPEATED_NAME : 0;
    if (!binder->lacks_schema) {
        node_walk(node, note_rare_syntax, binder);
    }
    while (node_child(node, NODE_QUERY)) {
        node = node_child(node, NODE_QUERY);
    }
    typing_derive(binder, query);
    for (uint32_t i = 0; node_child(node, NODE_SETS) && i < query->heading.columns.count; i++) {
        const Column *column = &query->heading.columns.items[i];
        Typing typing = column_typing(column);
        if (typing.doubt) {
            typing.doubt = doubt(binder, typing_hash(keeping(typing, TYPING_UNKNOWN)));
            set_typing(column, typing);
        }
    }
}

// The readers of the model share its obstacles, since they take their types from it.
static void apply_obstacles(Binder *binder, const Query *query) {
    Hashes *rare = &binder->rare_syntax;
    hashes_make_set(rare);
    const Name *obstacles = doubt(
        binder, hash_pair(hash_number(binder->obstacles), hash_list(rare->items, rare->count)));
    EACH (const Column, column, query->heading.columns) {
        set_typing(column, (Typing){column->typing & (TYPING_UNKNOWN | FAITHFUL),
                                    doubts_of_both(binder, column->doubt, obstacles)});
    }
}

// All that SQLMesh infers a type from. Rules may make two values one whose inferred types differ.
static Hash recipe_of(const Site *site, const Expr *expr) {
    Site own;
    const Column *source = expr->kind == EXPR_COLUMN ? find_source(site, expr, &own) : NULL;
    if (expr->kind == EXPR_SUBQUERY && expr->query->heading.columns.count) {
        own = (Site){site->binder, expr->query, site};
        source = own.query->heading.columns.items;
    }
    if (source && !source->expr) {
        return source->type_identity;
    }
    Tree *tree = site->binder->tree;
    if (!tree_enter(tree, 4 * DEEPEST_TREE)) {
        return hash_number(0);
    }
    const char *usual = expr->kind == EXPR_CALL ? function_meaning(expr->name)->same_as : NULL;
    Hash recipe = source       ? recipe_of(&own, source->expr)
                  : usual      ? hash_text(text_of(usual))
                  : expr->name ? expr->name->hash
                               : (Hash){expr->kind, expr->index};
    recipe = expr->kind == EXPR_UNDER ? hash_pair(recipe, expr->word) : recipe;
    for (uint32_t i = 0; i < expr->count; i++) {
        const Expr *operand = expr->operands[i];
        if (operand->kind != EXPR_CLAUSE && !expr_is_null(operand) &&
            (expr->kind != EXPR_CASE || case_gives(expr, i))) {
            recipe = hash_pair(recipe, expr->kind == EXPR_CAST && i ? operand->word
                                                                    : recipe_of(site, operand));
        }
    }
    tree_leave(tree);
    return recipe;
}

// Two values of one type in the engine may be cast to two. Zero if that is too much work to tell.
static Hash identity_once_cast(Binder *binder, const Query *query, const Column *column) {
    Tree tree = *binder->tree;
    tree.most_work = tree.work + LONGEST_RECIPE;
    Binder bounded = *binder;
    bounded.tree = &tree;
    Hash recipe = recipe_of(&(Site){&bounded, query, NULL}, column->expr);
    return tree.exhausted || hash_is_zero(column->type_identity)
               ? hash_number(0)
               : hash_pair(column->type_identity, recipe);
}

static const Query *cast_to_inferred(Binder *binder, const Query *query, Hash terms, bool known) {
    Query *cast = query_over(binder->tree, QUERY_SELECT, query);
    binder->inference = (uint32_t)terms.low | 1;
    for (uint32_t i = 0; i < cast->heading.columns.count; i++) {
        Column *column = &cast->heading.columns.items[i];
        Typing typing = column_typing(&query->heading.columns.items[i]);
        if (!(typing.flags & TYPING_FAITHFUL)) {
            Hash word = hash_pair(terms, doubt_hash(typing.doubt));
            word = binder->proving
                       ? hash_pair(word, recipe_of(&(Site){binder, cast, NULL}, column->expr))
                       : word;
            Expr *value = expr_under(binder->tree, column->expr, word);
            value->type = type_names_alone(binder->tree, value->type);
            column->expr = value;
            typing.flags |= known ? TYPING_FAITHFUL : 0;
        }
        set_typing(column, typing);
    }
    model_step(binder, cast);
    EACH (Column, column, cast->heading.columns) {
        if (column->expr->kind == EXPR_UNDER && !binder->proving) {
            column->type_identity = identity_once_cast(binder, cast, column);
        }
    }
    return cast;
}

const Query *query_as_inferred(Binder *binder, const Query *query) {
    if (!binder->infers_types || binder->unit->model->columns_rule != COLUMNS_PARTIAL) {
        return query;
    }
    typing_derive(binder, query);
    if (binder->obstacles || binder->rare_syntax.count) {
        apply_obstacles(binder, query);
    }
    if (!is_stored(binder->unit) || query->heading.open) {
        return query;
    }
    uint32_t all = ORDINARY;
    Hashes doubts = {0};
    EACH (const Column, column, query->heading.columns) {
        if (column->typing & TYPING_UNKNOWN) {
            return query;
        }
        all &= column->typing;
        if (!(column->typing & TYPING_KNOWN)) {
            PUSH(binder->arena, doubts, doubt_hash(column->doubt));
        }
    }
    hashes_make_set(&doubts);
    return all & TYPING_FAITHFUL
               ? query
               : cast_to_inferred(binder, query, hash_list(doubts.items, doubts.count),
                                  all & TYPING_KNOWN);
}
