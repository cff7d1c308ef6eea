// The syntax tree: what was written, before any name is resolved.
//
// All nodes have one shape, so one walker, one printer and one hash serve them all. Every token
// that has a meaning is in a node's kind, flags, name or children. Chains (a + b + c, AND, UNION,
// joins, pipes) are flat lists, so a tree is never deeper than NODE_DEPTH_LIMIT and passes may
// recurse.
//
// Below, `kind name: children` gives a node's name and its children in order; `x?` is optional and
// `x*` repeats. A "word" is lower case, with single spaces between the words of a phrase.
// An identifier is as spelled, without its quotes and escapes, and flagged QUOTED if it had them.
#pragma once

#include "base/names.h"
#include "base/source.h"

// clang-format off
#define NODE_KINDS(X)                                                                              \
    /* ---- Leaves and helpers */                                                                  \
    X(NAME, "name")            /* identifier */                                                    \
    X(WORD, "word")            /* word or symbol that is not a column: DAY in EXTRACT, BOTH */     \
    X(LIST, "list")            /* : any*. A group with no meaning of its own */                    \
    X(ALIAS, "alias")          /* identifier?: (NAME | DEFINITION)*, the column list */            \
    X(TYPE, "type")            /* word: parameters and suffixes. A struct's fields are */          \
                               /* DEFINITIONs; t[] is `type array: t` */                           \
    X(DEFINITION, "definition") /* identifier: TYPE?, OPTION*. A column or a field */              \
    /* Parsed but not modelled: it reads everything in scope. Holds any nodes. A QUERY */          \
    /* inside is a real QUERY, so that the tables it reads are seen. */                            \
    X(UNMODELLED, "unmodelled") /* word: any* */                                                   \
    /* Has a meaning but reads no column of the query: hints, FOR UPDATE, FINAL, SETTINGS, */      \
    /* time travel, DDL properties and constraints. Hashed as written. */                          \
    X(OPTION, "option")        /* word: any* */                                                    \
    /* ---- Expressions */                                                                         \
    X(NUMBER, "number")        /* as written, in lower case */                                     \
    X(STRING, "string")        /* between the quotes, not unescaped: WORD? (prefix or kind of */   \
                               /* quote, unless a plain '...'), STRING* (adjacent pieces) */       \
    X(CONSTANT, "constant")    /* null, true, false, default */                                    \
    X(PARAMETER, "parameter")  /* as written: @start_ds, ?, :x, $1, @@x, {x: T}, ${x} */           \
    X(POSITION, "position")    /* digits: NAME?. A column by number: #2, Snowflake's t.$2 */       \
    X(COLUMN, "column")        /* identifier: NAME*, the qualifiers before it, in order */         \
    X(STAR, "star")            /* : (LIST of NAME | expression)? what is before the dot, */        \
                               /* then modifiers as written: EXCLUDE, REPLACE, RENAME, PATTERN, */ \
                               /* UNMODELLED */                                                    \
    X(EXCLUDE, "exclude")      /* : COLUMN*. Also EXCEPT */                                        \
    X(REPLACE, "replace")      /* : ITEM* */                                                       \
    X(RENAME, "rename")        /* : ITEM*, each of a COLUMN */                                     \
    X(PATTERN, "pattern")      /* word: expression. Picks columns by name: * ILIKE '%id' */        \
    X(COLUMNS, "columns")      /* : expression*. COLUMNS(...); UNPACKED for *COLUMNS(...) */       \
    X(AND, "and")              /* : expression, expression+ */                                     \
    X(OR, "or")                /* : expression, expression+ */                                     \
    X(CHAIN, "chain")          /* : expression, OPERATION+. Binary operators, applied from the */  \
                               /* left whatever their precedence: a * b + c, but a + (b * c) */    \
    X(OPERATION, "op")         /* symbol or word (+, =, <> also for !=, like, not ilike, is */     \
                               /* distinct from, at time zone, = any): expression */               \
    /* Any other scalar syntax, a function of its children alone: not, -, is null, between, in, */ \
    /* not in (value, then the items or one QUERY), like escape, interval, collate, slice... */    \
    /* `ungrouped` wraps an operand where the engine's precedence is not known for sure. */        \
    /* `disputed` wraps a whole expression that the engine's releases group differently. */        \
    /* `object` and `map` hold keys and values in turn; `with` a value and a LAMBDA. */            \
    X(SYNTAX, "syntax")        /* word: (expression | WORD | TYPE | NAME | LIST)* */               \
    X(CASE, "case")            /* : expression? (the operand), WHEN+, ELSE? */                     \
    X(WHEN, "when")            /* : condition, result */                                           \
    X(ELSE, "else")            /* : result */                                                      \
    X(CAST, "cast")            /* cast (also ::), try_cast, safe_cast, literal (DATE '...'): */    \
                               /* expression, TYPE, any* */                                        \
    X(FIELD, "field")          /* identifier: expression. (x).a, f(x).a; PATH for x:a */           \
    X(INDEX, "index")          /* : expression, expression (a WORD for x[*]). PATH as FIELD */     \
    X(ARRAY, "array")          /* array?: TYPE?, expression*. [..] or ARRAY[..]. */                \
                               /* ARRAY(query) is a CALL */                                        \
    X(ROW, "row")              /* : expression*. (a, b) and (); ROW(a, b) is a CALL */             \
    X(STRUCT, "struct")        /* : TYPE?, ITEM*. {'a': x} and STRUCT(x AS a, y) */                \
    X(LAMBDA, "lambda")        /* : LIST of NAME, expression. A list comprehension is */           \
                               /* `syntax comprehension: list, LAMBDA, LAMBDA?` */                 \
    X(EXISTS, "exists")        /* : QUERY */                                                       \
    /* Special forms such as EXTRACT(DAY FROM x) are calls with WORDs among the arguments. */      \
    /* x.f(y) has a QUALIFIER; (x + 1).f(y) is f(x + 1, y), flagged METHOD. */                     \
    X(CALL, "call")            /* identifier: QUALIFIER?, arguments, then any of ORDER, LIMIT, */  \
                               /* FILTER, WITHIN, OVER, OPTION (ignore nulls). DISTINCT flag. */   \
                               /* An argument is an expression, STAR, WORD, TYPE, ARGUMENT, */     \
                               /* ITEM (x AS a), LIST (the parameters of f(0.5)(x)) or, for */     \
                               /* `TABLE t`, a TABLE. WORDs and arguments may follow ORDER */      \
    X(QUALIFIER, "qualifier")  /* : NAME+ */                                                       \
    X(ARGUMENT, "argument")    /* identifier: expression. a := x, a => x */                        \
    X(FILTER, "filter")        /* : condition */                                                   \
    X(WITHIN, "within")        /* : KEY+. WITHIN GROUP (ORDER BY ...) */                           \
    X(OVER, "over")            /* identifier? (the window it builds on): PARTITION?, ORDER?, */    \
                               /* FRAME?, UNMODELLED? */                                           \
    X(PARTITION, "partition")  /* : expression+ */                                                 \
    X(FRAME, "frame")          /* rows, range, groups: (expression | WORD)* */                     \
    /* ---- Queries. A QUERY is also an expression. */                                             \
    /* The body is a SELECT, SETS, VALUES, PIPE or, if parenthesised with clauses of its own, a */ \
    /* QUERY. `TABLE t`, `FROM t` and DuckDB's PIVOT statement are SELECT * FROM .... */           \
    X(QUERY, "query")          /* : WITH?, body, then in the order written any of ORDER, LIMIT */  \
                               /* (TOP is moved here), LIMIT_BY, OPTION, UNMODELLED (FOR JSON) */  \
    X(WITH, "with")            /* : (CTE | ITEM | OPTION)+. RECURSIVE flag. An ITEM is */          \
                               /* ClickHouse's `expression AS name` */                             \
    X(CTE, "cte")              /* : ALIAS, QUERY or a writing statement, OPTION? (materialized, */ \
                               /* not materialized), UNMODELLED* (search, cycle, using key) */     \
    X(SETS, "sets")            /* : body, SET+, applied from the left; a body may be a SETS */     \
    X(SET, "set")              /* union, intersect, except (also MINUS): body, OPTION* (full, */   \
                               /* left, inner, strict, `on: NAME+`). ALL and BY_NAME flags */      \
    X(VALUES, "values")        /* : ROW+ */                                                        \
    X(SELECT, "select")        /* : in any order ITEMS, and any of DISTINCT, FROM, WHERE (also */  \
                               /* PREWHERE), GROUP, HAVING, WINDOW*, QUALIFY, SAMPLE, INTO, */     \
                               /* OPTION (`as struct`, `as value`), UNMODELLED (connect by) */     \
    X(ITEMS, "items")          /* : ITEM*, EXCLUDE? (Redshift's, of the whole list) */             \
    X(ITEM, "item")            /* identifier? (the alias): expression or STAR, ALIAS? for */       \
                               /* `explode(m) AS (k, v)`. In ClickHouse it is an expression too */  \
    X(DISTINCT, "distinct")    /* : expression*, the keys of DISTINCT ON */                        \
    X(INTO, "into")            /* : TABLE+ */                                                      \
    X(WHERE, "where")          /* prewhere?: condition. A SELECT may have one of each */           \
    X(GROUP, "group")          /* : (expression | GROUPING)*. ALL flag for GROUP BY ALL */         \
    X(GROUPING, "grouping")    /* rollup, cube, sets, totals, distinct: (expression | */           \
                               /* GROUPING)*. `a, b WITH ROLLUP` is ROLLUP (a, b) */               \
    X(HAVING, "having")        /* : condition */                                                   \
    X(WINDOW, "window")        /* identifier: OVER */                                              \
    X(QUALIFY, "qualify")      /* : condition */                                                   \
    X(ORDER, "order")          /* : KEY+; ALL flag with one KEY of a WORD for ORDER BY ALL */      \
    X(KEY, "key")              /* : expression, WORD* (desc, nulls first; asc is kept), */         \
                               /* UNMODELLED? (with fill) */                                       \
    X(LIMIT, "limit")          /* : (WORD | expression)*: `limit` n, `offset` m, `percent`, */     \
                               /* `with ties`. TOP and FETCH FIRST use the word `limit` */         \
    X(LIMIT_BY, "limit-by")    /* : LIMIT, expression+ */                                          \
    /* A stage is a QUERY whose SELECT reads INPUT: `|> WHERE c` is SELECT * FROM input WHERE */   \
    /* c. Table aliases pass through a stage that selects just `*`, or `*` and more items. */      \
    X(PIPE, "pipe")            /* : QUERY, QUERY+ */                                               \
    X(INPUT, "input")          /* : as TABLE. The rows of the stage before */                      \
    /* ---- Tables. After its own children each of TABLE, DERIVED, FUNCTION, NESTED and INPUT */   \
    /* has, in the order written, any of ALIAS, SAMPLE, PIVOT, UNPIVOT, OPTION, UNMODELLED. */     \
    X(FROM, "from")            /* : table, JOIN*, applied from the left. A comma binds less */     \
                               /* tightly than JOIN where the dialect says so: see NESTED */       \
    /* Words: inner, left, right, full, cross, `,`, semi, anti, right semi, right anti, */         \
    /* positional (also PASTE), array, left array. CROSS APPLY and LATERAL VIEW are `cross`, */    \
    /* OUTER APPLY and LATERAL VIEW OUTER `left`, of a LATERAL table. ARRAY JOIN has ITEMS for */  \
    /* its table. OPTIONs: asof, any, all, global, hints. NATURAL flag. */                         \
    X(JOIN, "join")            /* word: table, any of ON, USING, MATCH, OPTION */                  \
    X(ON, "on")                /* : condition */                                                   \
    X(USING, "using")          /* : NAME+, ALIAS? */                                               \
    X(MATCH, "match")          /* : condition. MATCH_CONDITION of an ASOF join */                  \
    X(TABLE, "table")          /* identifier: NAME* (qualifiers; `a.b.c` in backticks is split; */ \
                               /* db..t has an empty one). FILE flag for 'x.csv' and @stage. */    \
                               /* @this_model is a TABLE of that name */                           \
    X(DERIVED, "derived")      /* : QUERY. LATERAL flag. Also VALUES in FROM */                    \
    X(FUNCTION, "function")    /* : (CALL, LIST?)+ (ROWS FROM), ORDINALITY?. LATERAL flag. */      \
                               /* Also UNNEST(...), TABLE(f(...)), JSON_TABLE and OPENJSON, */     \
                               /* whose column definitions are a LIST of DEFINITION after the */   \
                               /* CALL. Redshift's `t.a AS x AT i` is a TABLE with ORDINALITY */   \
    X(ORDINALITY, "ordinality") /* ordinality, offset, at: NAME? */                                \
    X(NESTED, "nested")        /* : FROM. Joins that bind first, or one table with an alias */     \
    X(SAMPLE, "sample")        /* : (WORD | expression)*. SEEDED flag */                           \
    X(PIVOT, "pivot")          /* : ITEMS (the aggregates), FOR*, GROUP?, OPTION* */               \
    X(FOR, "for")              /* : expression, (ITEM* | QUERY | WORD any). No values: dynamic */  \
    X(UNPIVOT, "unpivot")      /* : LIST of NAME (values), NAME (label), ITEM+ (each a COLUMN, */  \
                               /* ROW, STAR, COLUMNS or expression, aliased by name or with a */   \
                               /* literal as second child), OPTION? (include nulls) */             \
    /* ---- Statements. A QUERY is one too. A target is a TABLE. Each ends with an */              \
    /* `option comment` for each comment that MySQL acts on. */                                    \
    X(CREATE, "create")        /* table, view, materialized view: TABLE, any of LIST of */         \
                               /* (DEFINITION | OPTION), QUERY, OPTION (or replace, temporary, */  \
                               /* partition by, `like: TABLE`, `clone: TABLE`...) */               \
    X(INSERT, "insert")        /* : WITH?, TABLE, LIST of NAME?, QUERY?, OPTION* (overwrite), */   \
                               /* UNMODELLED* (on conflict, partition, returning). BY_NAME flag */ \
    X(MERGE, "merge")          /* : WITH?, TABLE, table, (ON | USING), ACTION+, UNMODELLED* */     \
    X(ACTION, "action")        /* matched, not matched, not matched by source: WHERE?, WORD */     \
                               /* (update, insert, delete, nothing), then ASSIGN*, or */           \
                               /* LIST of NAME? and ROW, or STAR (SET *, INSERT ROW), or */        \
                               /* UNMODELLED */                                                    \
    X(ASSIGN, "assign")        /* : COLUMN, expression */                                          \
    X(UPDATE, "update")        /* : WITH?, TABLE, ASSIGN*, FROM?, WHERE?, UNMODELLED* */           \
    X(DELETE, "delete")        /* : WITH?, TABLE, FROM?, WHERE?, UNMODELLED* */                    \
    /* Any other statement that starts as one does (SET, GRANT, ALTER, DROP, CREATE INDEX, */      \
    /* CREATE FUNCTION...): its tokens as leaves, brackets balanced. */                            \
    X(COMMAND, "command")      /* its first word: (NAME | WORD | STRING | NUMBER | PARAMETER)* */
// clang-format on

typedef enum {
#define X(kind, label) NODE_##kind,
    NODE_KINDS(X)
#undef X
} NodeKind;

typedef enum {
    FLAG_QUOTED = 1 << 0,
    FLAG_PARENTHESISED = 1 << 1, // parentheses around an expression leave only this trace
    FLAG_DISTINCT = 1 << 2,
    FLAG_ALL = 1 << 3,
    FLAG_BY_NAME = 1 << 4,
    FLAG_RECURSIVE = 1 << 5,
    FLAG_NATURAL = 1 << 6,
    FLAG_LATERAL = 1 << 7,
    FLAG_SEEDED = 1 << 8,
    FLAG_FILE = 1 << 9,
    FLAG_PATH = 1 << 10, // a key of semi-structured data, whose case always counts
    FLAG_METHOD = 1 << 11,
    FLAG_UNPACKED = 1 << 12,
} NodeFlag;

enum {
    NODE_DEPTH_LIMIT = 1000,
};

typedef struct Node Node;
struct Node {
    uint8_t kind;        // NodeKind
    uint16_t flags;      // NodeFlag
    uint16_t depth;      // of the subtree
    uint32_t start, end; // the bytes of the source that the node covers
    const Name *name;    // or NULL
    Node *first, *last;  // children
    Node *next;          // sibling
};

#define EACH_CHILD(child, parent)                                                                  \
    for (const Node *child = (parent)->first; child; child = child->next)

// The first child of that kind, or NULL. A NULL parent has no children.
static inline const Node *node_child(const Node *parent, NodeKind kind) {
    for (const Node *child = parent ? parent->first : NULL; child; child = child->next) {
        if (child->kind == kind) {
            return child;
        }
    }
    return NULL;
}

static inline uint32_t node_child_count(const Node *parent) {
    uint32_t count = 0;
    EACH_CHILD (child, parent) {
        count++;
    }
    return count;
}

// Calls `visit` on the node and, unless it returns false, on its descendants.
typedef bool NodeVisitor(const Node *node, void *context);
void node_walk(const Node *node, NodeVisitor *visit, void *context);

// The tree as an S-expression.
void node_print(Buffer *out, const Node *node);
