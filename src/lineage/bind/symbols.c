// Names that have a symbol in them: what a template printed, and the files do not tell.
#include "base/symbol.h"
#include "lineage/bind/binder.h"

bool name_has_symbol(const Name *name) {
    return name && memchr(name->text, *"«", name->length) && text_has_symbol(name_text(name));
}

// Its label is NULL unless the node is nothing but one symbol.
static Symbol bare_symbol(const Node *node) {
    Symbol symbol = {0};
    bool bare = node->kind == NODE_COLUMN && !node->first && !(node->flags & FLAG_QUOTED) &&
                name_has_symbol(node->name) &&
                symbol_find(name_text(node->name), &symbol).length == node->name->length;
    return bare ? symbol : (Symbol){0};
}

bool symbol_may_be_number(const Node *node) {
    Symbol symbol = bare_symbol(node);
    return symbol.label.data && (symbol.traits & SYMBOL_NUMBER || !(symbol.traits & SYMBOL_WORD));
}

// ---- Where they may stand

typedef struct {
    Binder *binder;
    bool picks; // the names here pick or make columns in a way that needs them known
} Survey;

static void survey(Survey state, const Node *node) {
    Binder *binder = state.binder;
    if (name_has_symbol(node->name)) {
        Symbol symbol = bare_symbol(node);
        Text rest = name_text(node->name);
        Text parts[2];
        binder->loose_text |= symbol.label.data && !(symbol.traits & (SYMBOL_WORD | SYMBOL_NUMBER));
        while (symbol_take(&rest, &parts[0], &parts[1], &symbol)) {
            binder->loose_text |= symbol.traits & SYMBOL_EACH;
        }
        binder->verbatim |= node->kind == NODE_COLUMN; // a rule takes each name for one column
        if (state.picks) {
            binder_give_up(binder, "unknown-sql", span_at(binder, node),
                           "a name that decides which columns there are is not known");
        }
    }
    NodeKind kind = node->kind;
    EACH_CHILD (child, node) {
        bool picks = kind == NODE_EXCLUDE || kind == NODE_RENAME || kind == NODE_PATTERN ||
                     kind == NODE_COLUMNS || kind == NODE_USING || kind == NODE_ALIAS ||
                     kind == NODE_PIVOT || kind == NODE_UNPIVOT ||
                     (kind == NODE_FUNCTION && child->kind == NODE_LIST) ||
                     (kind == NODE_REPLACE && name_has_symbol(child->name)) ||
                     (kind == NODE_ITEM && child != node->first);
        survey((Survey){binder, child->kind != NODE_QUERY && (state.picks || picks)}, child);
    }
}

void symbols_check(Binder *binder, const Node *statement) {
    binder->has_symbols = text_has_symbol(binder->source->text);
    if (binder->has_symbols) {
        survey((Survey){binder, false}, statement);
    }
}

// ---- What they depend on

static bool is_asked_about(const Column *column, uint32_t wanted) {
    return wanted == SYMBOL_ALL_COLUMNS ||
           (!column->key || column->flags & COLUMN_GUESSED
                ? wanted == SYMBOL_UNNAMED_COLUMNS
                : symbol_column(name_text(column->key->lower)) == wanted);
}

// The parents' columns that a symbol follows from. A union of many tables has thousands of such
// symbols, so they share this.
static const Expr *columns_asked_about(Binder *binder, uint32_t wanted) {
    Tree *tree = binder->tree;
    const Expr *known = map_get(&binder->asked_about, (uint64_t)wanted + 1);
    if (known) {
        return known;
    }
    Expr *asked = expr_opaque(tree, "columns asked about");
    asked->marks = EXPR_UNORDERED | EXPR_SHARED;
    EACH (const Parent, each, binder->unit->parents) {
        const Query *parent = read_parent(binder, each->unit);
        tree_spend(tree, parent->heading.columns.count);
        EACH (const Column, column, parent->heading.columns) {
            if (is_asked_about(column, wanted)) {
                Expr *own = expr_subquery(tree, parent, USE_COLUMN);
                own->input = (uint32_t)(column - parent->heading.columns.items);
                own->word = column->name_hash;
                own->flags &= ~HAS_VARYING;
                expr_add(tree, asked, own, ROLE_POSSIBLE);
            }
        }
    }
    return *map_slot(binder->arena, &binder->asked_about, (uint64_t)wanted + 1) = asked;
}

void symbols_add_columns(Binder *binder, const Name *name, Expr *value) {
    Text rest = name_text(name);
    Text parts[2];
    for (Symbol symbol; !binder->auditing && symbol_take(&rest, &parts[0], &parts[1], &symbol);) {
        if (symbol.traits & SYMBOL_COLUMNS) {
            expr_add(binder->tree, value, columns_asked_about(binder, symbol.column),
                     ROLE_IDENTITY);
        }
    }
}

static bool may_name(const Node *column, const Name *key) {
    bool found = !key || symbols_may_match(name_text(column->name), name_text(key));
    EACH_CHILD (part, column) {
        found = found || (part->name && symbols_may_match(name_text(part->name), name_text(key)) &&
                          !name_has_symbol(part->name));
    }
    return found;
}

// All the columns and aliases of the scope that the name may be.
static Expr *candidates_in(Binder *binder, Scope *scope, const Node *column) {
    Tree *tree = binder->tree;
    Expr *all = expr_opaque(tree, "any of");
    EACH (const Range, range, scope->from.ranges) {
        const Columns *columns = &range->heading->columns;
        tree_spend(tree, columns->count);
        expr_mix_name(all, range->alias);
        for (uint32_t i = 0; i < columns->count; i++) {
            const Column *other = &columns->items[i];
            if (may_name(column,
                         other->flags & (COLUMN_GUESSED | COLUMN_EXPANDS) ? NULL : other->key)) {
                expr_mix(all, other->name_hash);
                expr_add(tree, all, range_read(binder, range, i),
                         other->key ? ROLE_POSSIBLE : ROLE_IDENTITY);
            }
        }
    }
    // In a select list a table's own column wins over an alias.
    Symbol symbol;
    symbol_find(name_text(column->name), &symbol);
    bool is_listed = symbol.traits & SYMBOL_COLUMNS && scope->clause == CLAUSE_SELECT &&
                     !binder->dialect->aliases_everywhere;
    for (uint32_t i = 0;
         scope->clause != CLAUSE_FROM && !column->first && !is_listed && i < scope->items.count;
         i++) {
        Item *item = &scope->items.items[i];
        bool later = scope->item && item > scope->item && !binder->dialect->aliases_everywhere;
        if (item->aliased && !later && may_name(column, item->column.key) &&
            item_bind(binder, scope, item)) {
            expr_mix_name(all, item->column.key);
            expr_add(tree, all, item_read(binder, item), ROLE_POSSIBLE);
        }
    }
    all->flags &= ~HAS_LOCAL;
    return all;
}

Expr *symbols_bind(Binder *binder, Scope *scope, const Node *column) {
    if (!binder->has_symbols || (!name_has_symbol(column->name) &&
                                 !(column->last && name_has_symbol(column->last->name)))) {
        return NULL;
    }
    Symbol symbol = bare_symbol(column);
    if (symbol.label.data && !(symbol.traits & (SYMBOL_WORD | SYMBOL_NUMBER))) {
        Expr *value = bind_unmodelled(binder, scope, column);
        value->flags |= HAS_DOUBT;
        value->marks |= EXPR_UNKNOWN;
        if (scope->clause >= CLAUSE_GROUP_BY) {
            PUSH(binder->arena, scope->doubts,
                 expr_step(binder, expr_copy(binder->tree, value), "unknown SQL that may aggregate",
                           column));
        }
        return value;
    }
    Expr *value = expr_opaque(binder->tree, "symbol");
    value->word = syntax_hash(binder, column, false);
    symbols_add_columns(binder, column->name, value);
    if (symbol.traits & SYMBOL_NUMBER) {
        return value;
    }
    for (Scope *owner = scope; owner; owner = owner->env.outer) {
        expr_add(binder->tree, value,
                 scope_read(binder, scope, owner, candidates_in(binder, owner, column)),
                 ROLE_IDENTITY);
    }
    value->traits |= VALUE_VARIES;
    value->flags |= HAS_VARYING | HAS_BARE | (scope->env.outer ? HAS_UNSURE : 0);
    return value;
}

const Name *symbols_name_of_item(const Node *item) {
    const Node *expression = item->first;
    const Name *name =
        item->name ? item->name
        : expression->kind == NODE_COLUMN && !(bare_symbol(expression).traits & SYMBOL_NUMBER)
            ? expression->name
            : NULL;
    return name_has_symbol(name) ? name : NULL;
}

void symbols_add_items(Binder *binder, Scope *scope, const Name *key, Candidates *candidates) {
    for (uint32_t i = 0; scope->has_symbolic_items && i < scope->items.count; i++) {
        Item *item = &scope->items.items[i];
        bool later = scope->item && item > scope->item && !binder->dialect->aliases_everywhere;
        if (item->symbolic_name && !later &&
            symbols_may_match(name_text(item->symbolic_name), name_text(key)) &&
            item_bind(binder, scope, item)) {
            Expr *possible = expr_only_possible(binder, item_read(binder, item));
            possible->flags &= ~HAS_LOCAL;
            PUSH(binder->arena, *candidates, possible);
        }
    }
}

void symbols_check_table(Binder *binder, Env env, const Node *table) {
    for (const Cte *cte = node_child(table, NODE_NAME) ? NULL : env.ctes; cte; cte = cte->next) {
        if ((name_has_symbol(table->name) || name_has_symbol(cte->key)) &&
            symbols_may_match(name_text(table->name), name_text(cte->key))) {
            binder_give_up(binder, "unknown-sql", span_at(binder, table),
                           "it is not known which table or CTE this is");
        }
    }
}
