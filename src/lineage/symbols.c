// Names that have a symbol in them: what a template printed, and the files do not tell.
#include "base/symbol.h"
#include "lineage/resolver.h"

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
    Resolver *resolver;
    bool picks; // the names here pick or make columns in a way that needs them known
} Survey;

static void survey(Survey state, const Node *node) {
    Resolver *resolver = state.resolver;
    if (name_has_symbol(node->name)) {
        Symbol symbol = bare_symbol(node);
        Text rest = name_text(node->name);
        Text parts[2];
        resolver->loose_text |=
            symbol.label.data && !(symbol.traits & (SYMBOL_WORD | SYMBOL_NUMBER));
        while (symbol_take(&rest, &parts[0], &parts[1], &symbol)) {
            resolver->loose_text |= symbol.traits & SYMBOL_EACH;
        }
        // A second look takes each name for one column.
        if (state.picks || (node->kind == NODE_COLUMN && resolver->look != LOOK_FIRST)) {
            resolver_give_up(resolver, "unknown-sql", span_at(resolver, node),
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
        survey((Survey){resolver, child->kind != NODE_QUERY && (state.picks || picks)}, child);
    }
}

void symbols_check(Resolver *resolver, const Node *statement) {
    if (text_has_symbol(resolver->source->text)) {
        survey((Survey){resolver, false}, statement);
    }
}

// ---- What they depend on

static bool is_asked_about(const Column *column, uint32_t wanted) {
    return wanted == SYMBOL_ALL_COLUMNS ||
           (!column->key || column->flags & COLUMN_GUESSED
                ? wanted == SYMBOL_UNNAMED_COLUMNS
                : symbol_column(name_text(column->key->lower)) == wanted);
}

void symbols_add_columns(Resolver *resolver, const Name *name, Value *value) {
    Text rest = name_text(name);
    Text parts[2];
    for (Symbol symbol; !resolver->auditing && symbol_take(&rest, &parts[0], &parts[1], &symbol);) {
        Values asked = {0};
        for (uint32_t i = 0; symbol.traits & SYMBOL_COLUMNS && i < resolver->unit->parents.count;
             i++) {
            const Relation *parent = read_parent(resolver, resolver->unit->parents.items[i].unit);
            resolver_spend(resolver, parent->columns.count);
            EACH (const Column, column, parent->columns) {
                if (is_asked_about(column, symbol.column)) {
                    Value own = value_start(resolver, TAG_SYNTAX);
                    value_add_hash(&own, column->name_hash);
                    value_add(resolver, &own, column->value, ROLE_POSSIBLE);
                    own.flags = 0; // only its name and its type are read
                    PUSH(resolver->arena, asked, own);
                }
            }
        }
        value_add_set(resolver, value, &asked, ROLE_IDENTITY);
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

// All the columns and aliases in sight that the name may be.
static void add_namesakes(Resolver *resolver, Scope *scope, const Node *column, Value *value) {
    for (Scope *owner = scope; owner; owner = owner->env.outer) {
        Value all = value_start(resolver, TAG_EVERYTHING);
        EACH (const Range, range, owner->from.ranges) {
            resolver_spend(resolver, range->relation->columns.count);
            value_add_name(&all, range->alias);
            EACH (const Column, other, range->relation->columns) {
                if (may_name(column, other->flags & (COLUMN_GUESSED | COLUMN_SPREADS)
                                         ? NULL
                                         : other->key)) {
                    value_add_hash(&all, other->name_hash);
                    value_add(resolver, &all, range_value(resolver, range, other->value),
                              other->key ? ROLE_POSSIBLE : ROLE_IDENTITY);
                }
            }
        }
        // In a select list a table's own column wins over an alias.
        Symbol symbol;
        symbol_find(name_text(column->name), &symbol);
        bool is_listed = symbol.traits & SYMBOL_COLUMNS && owner->clause == CLAUSE_SELECT &&
                         !resolver->dialect->aliases_everywhere;
        for (uint32_t i = 0;
             owner->clause != CLAUSE_FROM && !column->first && !is_listed && i < owner->items.count;
             i++) {
            Item *item = &owner->items.items[i];
            bool later =
                owner->item && item > owner->item && !resolver->dialect->aliases_everywhere;
            if (item->aliased && !later && may_name(column, item->column.key) &&
                item_evaluate(resolver, owner, item)) {
                value_add_name(&all, item->column.key);
                value_add(resolver, &all, value_leaving(item->column.value, owner->env.level + 1),
                          ROLE_POSSIBLE);
            }
        }
        value_add(resolver, value, scope_read(resolver, scope, owner, all), ROLE_IDENTITY);
    }
    value->flags |= VALUE_VARIES | VALUE_BARE | (scope->env.outer ? VALUE_UNSURE : 0);
}

bool symbols_resolve(Resolver *resolver, Scope *scope, const Node *column, Value *value) {
    if (!name_has_symbol(column->name) && !(column->last && name_has_symbol(column->last->name))) {
        return false;
    }
    Symbol symbol = bare_symbol(column);
    if (symbol.label.data && !(symbol.traits & (SYMBOL_WORD | SYMBOL_NUMBER))) {
        *value = resolve_unmodelled(resolver, scope, column);
        // It may be a window.
        value->flags |=
            VALUE_DOUBT | batch_flags_across(resolver, scope->from.stream.rows.value, NULL);
        if (scope->clause >= CLAUSE_GROUP_BY) {
            PUSH(resolver->arena, scope->doubts,
                 value_step(resolver, *value, "unknown SQL that may aggregate", column));
        }
        return true;
    }
    *value = value_start(resolver, TAG_SYNTAX);
    value_add_hash(value, syntax_hash(resolver, column, false));
    symbols_add_columns(resolver, column->name, value);
    if (!(symbol.traits & SYMBOL_NUMBER)) {
        add_namesakes(resolver, scope, column, value);
    }
    return true;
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

void symbols_add_items(Resolver *resolver, Scope *scope, const Name *key, Values *values) {
    for (uint32_t i = 0; scope->has_symbolic_items && i < scope->items.count; i++) {
        Item *item = &scope->items.items[i];
        bool later = scope->item && item > scope->item && !resolver->dialect->aliases_everywhere;
        if (item->symbolic_name && !later &&
            symbols_may_match(name_text(item->symbolic_name), name_text(key)) &&
            item_evaluate(resolver, scope, item)) {
            PUSH(resolver->arena, *values,
                 value_only_possible(resolver,
                                     value_leaving(item->column.value, scope->env.level + 1)));
        }
    }
}

void symbols_check_table(Resolver *resolver, Env env, const Node *table) {
    for (const Cte *cte = node_child(table, NODE_NAME) ? NULL : env.ctes; cte; cte = cte->next) {
        if ((name_has_symbol(table->name) || name_has_symbol(cte->key)) &&
            symbols_may_match(name_text(table->name), name_text(cte->key))) {
            resolver_give_up(resolver, "unknown-sql", span_at(resolver, table),
                             "it is not known which table or CTE this is");
        }
    }
}
