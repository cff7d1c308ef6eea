// The tree as text. Column 2 of input 5 is 5.2, and a query that was printed before is `as 5`.
#include "lineage/tree/query.h"

typedef struct {
    Tree *tree;
    Buffer *out;
    Map numbers; // an input's id, or a query, to the number that it is shown with
    uint32_t count;
    Queries subqueries; // of the line at hand, to print below it
} Printer;

static void print_query(Printer *printer, const Query *query, int indent);

// Zero if it is new.
static uint32_t recall(const Printer *printer, uint64_t key) {
    const uint32_t *number = map_get(&printer->numbers, key);
    return number ? *number : 0;
}

static void remember(Printer *printer, uint64_t key, uint32_t number) {
    Arena *arena = printer->tree->arena;
    *map_slot(arena, &printer->numbers, key) = arena_copy(arena, &number, sizeof number);
}

static const char *label_of(const Expr *expr) {
    static const char *const kinds[] = {
#define X(kind, label) label,
        EXPR_KINDS(X)
#undef X
    };
    static const char *const parts[] = {"filter", "order", "within", "key",    "partition",
                                        "order",  "frame", "limit",  "lambda", "option"};
    static const char *const uses[] = {"scalar", "values", "exists", "array", "all of", "type in"};
    switch (expr->kind) {
    case EXPR_OPERATOR:
        return expr->index ? operator_name(expr->index) : expr->name->text;
    case EXPR_CLAUSE:
        return expr->name ? expr->name->text : parts[expr->index];
    case EXPR_SUBQUERY:
        return uses[expr->index];
    case EXPR_CAST:
    case EXPR_CALL:
    case EXPR_AGGREGATE:
    case EXPR_WINDOW:
    case EXPR_OPAQUE:
    case EXPR_WORD:
        return expr->name ? expr->name->text : "as written";
    default:
        return kinds[expr->kind];
    }
}

static void print_type(const Printer *printer, const char *before, const Type *type) {
    const Name *name = type_show(printer->tree->worker, printer->tree->dialect, type);
    if (name) {
        buffer_format(printer->out, "%s%s", before, name->text);
    }
}

static void print_expr(Printer *printer, const Expr *expr) {
    Buffer *out = printer->out;
    if (expr->kind == EXPR_COLUMN) {
        buffer_format(out, "%u.%u", recall(printer, expr->input), expr->index + 1);
    } else if (expr->kind == EXPR_LITERAL || expr->kind == EXPR_CONSTANT) {
        bool quoted = expr->kind == EXPR_LITERAL ? expr->index == NODE_STRING
                                                 : expr->name && expr->type->family >= FAMILY_TEXT;
        buffer_format(out, quoted ? "'%s'" : "%s", expr->name ? expr->name->text : "null");
        print_type(printer, "::", expr->kind == EXPR_CONSTANT ? expr->type : NULL);
    } else if (expr->kind == EXPR_WORD) {
        buffer_add_string(out, expr->name->text);
    } else if (expr->size == UINT16_MAX || expr->depth > NODE_DEPTH_LIMIT) {
        buffer_add_string(out, "...");
    } else {
        buffer_format(out, "(%s%s", label_of(expr), expr->marks & EXPR_DISTINCT ? " distinct" : "");
        for (uint32_t i = 0; i < (expr->kind == EXPR_CAST ? 1 : expr->count); i++) {
            buffer_add_char(out, ' ');
            print_expr(printer, expr->operands[i]);
        }
        if (expr->kind == EXPR_MEMBER || expr->kind == EXPR_FIELD || expr->kind == EXPR_WITHOUT) {
            buffer_format(out, " %s", expr->name->text);
        } else if (expr->kind == EXPR_MATCHED) {
            buffer_format(out, " %u", recall(printer, expr->input));
        } else if (expr->kind == EXPR_SUBQUERY) {
            PUSH(printer->tree->arena, printer->subqueries, expr->query);
        }
        print_type(printer, " ", expr->kind == EXPR_CAST ? expr->type : NULL);
        buffer_add_char(out, ')');
    }
}

static void end_line(Printer *printer, int indent) {
    Queries subqueries = printer->subqueries;
    printer->subqueries = (Queries){0};
    buffer_add_char(printer->out, '\n');
    EACH (const Query *const, query, subqueries) {
        buffer_format(printer->out, "%*s", indent + 2, "");
        print_query(printer, *query, indent + 4);
    }
}

static void print_line(Printer *printer, const char *word, const Expr *expr, int indent) {
    buffer_format(printer->out, "%*s%s ", indent, "", word);
    print_expr(printer, expr);
    end_line(printer, indent);
}

static void print_input(Printer *printer, const Query *query, const Input *input, int indent) {
    static const char *const joins[] = {"join",      "left join", "right join", "full join",
                                        "semi join", "anti join", "other join"};
    uint32_t number = ++printer->count;
    uint32_t earlier = input->query->inputs.count ? recall(printer, map_key(input->query)) : 0;
    remember(printer, input->id, number);
    buffer_format(printer->out, "%*s%s %u: ", indent, "",
                  input == query->inputs.items || !query_joins(query) ? "from" : joins[input->join],
                  number);
    if (earlier) {
        buffer_format(printer->out, "as %u\n", earlier);
    } else {
        remember(printer, map_key(input->query), number);
        print_query(printer, input->query, indent + 2);
    }
    EACH (const Expr *const, condition, input->on) {
        print_line(printer, "on", *condition, indent + 2);
    }
}

static void print_name(const Printer *printer, const Query *query, uint32_t index) {
    const Column *column = &query->heading.columns.items[index];
    if (column->name || column->remainder) {
        buffer_add_string(printer->out, column->name ? column->name->text : "*");
    } else {
        buffer_format(printer->out, "#%u", index + 1);
    }
}

static void print_column(Printer *printer, const Query *query, const Column *column, int indent) {
    buffer_format(printer->out, "%*s", indent, "");
    print_name(printer, query, (uint32_t)(column - query->heading.columns.items));
    buffer_add_string(printer->out, " = ");
    print_expr(printer, column->expr);
    print_type(printer, " : ", column->type);
    buffer_add_string(printer->out, column->flags & COLUMN_NOT_NULL ? " not null" : "");
    end_line(printer, indent);
}

static void print_query(Printer *printer, const Query *query, int indent) {
    static const char *const kinds[] = {
#define X(kind, label) label,
        QUERY_KINDS(X)
#undef X
    };
    Buffer *out = printer->out;
    if (query->kind == QUERY_SCAN || !tree_enter(printer->tree, DEEPEST_TREE)) {
        buffer_format(out, "%s %s\n", kinds[query->kind],
                      query->parent ? query->parent->name->text : "...");
        return;
    }
    buffer_format(out, "%s%s\n", kinds[query->kind], query->flags & QUERY_ALL ? " all" : "");
    EACH (const Input, input, query->inputs) {
        print_input(printer, query, input, indent);
    }
    EACH (const Expr *const, condition, query->conditions) {
        print_line(printer, "where", *condition, indent);
    }
    EACH (const Expr *const, key, query->keys) {
        print_line(printer, "by", *key, indent);
    }
    if (query->detail) {
        print_line(printer, "with", query->detail, indent);
    }
    EACH (const Column, column, query->heading.columns) {
        if (column->expr) {
            print_column(printer, query, column, indent);
        }
    }
    EACH (const Key, key, query->unique) {
        buffer_format(out, "%*s%s", indent, "",
                      key->columns.count ? "unique in" : "at most one row");
        EACH (const uint32_t, index, key->columns) {
            buffer_add_char(out, ' ');
            print_name(printer, query, *index);
        }
        buffer_add_char(out, '\n');
    }
    tree_leave(printer->tree);
}

void query_print(Tree *tree, const Query *query, Buffer *out) {
    print_query(&(Printer){.tree = tree, .out = out}, query, 2);
}
