// What names and clauses mean in each engine. Code asks about a trait, never about a dialect's
// name. How a dialect is spelled (quotes, escapes, reserved words) is the grammar's own table.
#pragma once

#include "base/pool.h"
#include "base/symbol.h"

typedef enum {
    DIALECT_DUCKDB,
    DIALECT_POSTGRES,
    DIALECT_SNOWFLAKE,
    DIALECT_BIGQUERY,
    DIALECT_DATABRICKS,
    DIALECT_REDSHIFT,
    DIALECT_TRINO,
    DIALECT_MYSQL,
    DIALECT_TSQL,
    DIALECT_CLICKHOUSE,
    DIALECT_COUNT,
} DialectId;

// For sets of dialects.
#define ONLY(dialect) (1U << DIALECT_##dialect)
#define EVERY_DIALECT (~0U)
// Types and rewrites are checked by running these. The others get a rule only where the SQL
// standard or their own manual gives it.
#define TESTED (ONLY(DUCKDB) | ONLY(POSTGRES))

typedef enum {
    CASE_INSENSITIVE,    // quoted or not
    CASE_LOWER_UNQUOTED, // a quoted name keeps its case
    CASE_UPPER_UNQUOTED,
    CASE_SENSITIVE,
} CaseRule;

// What a name means that is both an alias of the select list and a column of the input.
typedef enum {
    ALIAS_UNSEEN, // the clause does not see aliases
    ALIAS_LOSES,  // the alias is used only if there is no such column
    ALIAS_WINS,
    ALIAS_UNSURE, // depends on the version or the context: the name depends on both
} AliasRule;

// What an expression without an alias is called.
typedef enum {
    UNNAMED_PRINTED,  // the parsed expression, printed: (a + 1), count_star()
    UNNAMED_FUNCTION, // the function's or the cast column's name, else ?column?
    UNNAMED_VERBATIM, // the text as written, spacing included
    UNNAMED_TEXT,     // some normal form of the text
    UNNAMED_POSITION, // by its place in the list, or not at all: f0_, _col1
} UnnamedRule;

// The columns of UNNEST(array) in FROM when no column list names them.
typedef enum {
    UNNEST_NAMED_UNNEST,   // one column, `unnest`; the table alias stays a table
    UNNEST_NAMED_BY_ALIAS, // one column that takes the table alias, as any scalar function's does
    UNNEST_ELEMENT,        // the alias is the element, and a struct's fields are columns
    UNNEST_FIELDS,         // a struct's fields are the columns
} UnnestRule;

// What PIVOT (sum(x) AS total FOR k IN ('a')) calls its column.
typedef enum {
    PIVOT_SUFFIXED, // a_total
    PIVOT_PREFIXED, // total_a
    PIVOT_QUOTED,   // 'a', with the quotes
} PivotRule;

// What two calls that return rows give in one select list.
typedef enum {
    SET_RETURNING_ZIPPED,     // side by side, after the windows
    SET_RETURNING_MULTIPLIED, // their product, before the windows
    SET_RETURNING_BY_TEXT,    // the same, but calls that are written alike are one
} SetReturningRule;

typedef struct {
    DialectId id;
    const char *name;
    const char *other_names;    // separated by spaces
    const char *default_schema; // of a table named without one, or NULL if there is no usual one

    CaseRule column_case; // also of aliases, CTEs and struct fields
    CaseRule table_case;

    AliasRule alias_in_select, alias_in_where, alias_in_group_by, alias_in_having, alias_in_qualify;
    // Inside an ORDER BY expression. A key that is just a name always prefers the alias.
    AliasRule alias_in_order_by;
    UnnamedRule unnamed;
    UnnestRule unnest;
    PivotRule pivot_names;
    SetReturningRule set_returning;
    const char *values_prefix; // VALUES calls its columns this and a number
    unsigned values_start;     // from this one on

    bool table_case_varies;     // whether `T` is `t` depends on the server
    bool case_may_not_count;    // its names keep their case, unless the database is made otherwise
    bool short_catalogs;        // the first of two parts of a name may be a catalog
    bool aliases_everywhere;    // an alias may be used before it is defined
    bool aliases_in_joins;      // ON sees the select list's aliases
    bool implicit_recursion;    // a CTE may read itself without RECURSIVE
    bool implicit_lateral;      // a subquery in FROM sees the tables before it without LATERAL
    bool renames_duplicates;    // of two columns called `a`, the second becomes `a_1`
    bool first_match_wins;      // a column that several joined tables have is not ambiguous
    bool using_keeps_place;     // `*` leaves USING columns where the left side has them, not first
    bool using_prefers_left;    // after USING, any name that both sides have is the left one's
    bool using_wins;            // a USING column beats one of the same name in any other table
    bool using_keeps_type;      // a USING column is the one side's, not cast to a common type
    bool names_follow_input;    // SELECT ID gives a column spelled as the table spells it
    bool path_unnests;          // FROM t, t.tags unnests the column
    bool column_unnests;        // and so may FROM t, tags
    bool unpivot_label_last;    // UNPIVOT puts the values before their label
    bool join_marks;            // WHERE a.k = b.k(+) makes an outer join
    bool stateful_tables;       // a user's table function sees all its input rows, and may add some
    bool row_types;             // a table is also a type: NULL::t
    bool row_values;            // a table's alias is a value: to_json(t)
    bool method_calls;          // x.f(y) is f(x, y)
    bool fields_call_functions; // t.f is f(t)
    bool aggregates_by_block; // a stored aggregate may have a row for each block that was inserted
    bool typed_methods;       // x.f(y) may be a method of the column x: XML, spatial and CLR types
    bool structs_by_place;    // two struct types are matched by position, whatever their names
    bool loose_grouping;      // a column may stand beside an aggregate without being a key
    bool select_list_rows;    // a function that we do not know may return rows in a select list
    bool folds_set_returning; // NULL + unnest(a) is planned as NULL, and returns no further rows
    bool loses_empty_aggregate; // a correlated scalar aggregate over no rows may be null or lost
    bool storage_types_nulls; // a table stores a NULL without a type as an integer, and a view does
                              // not
    bool storage_rounds;      // a computed value may lose digits when it is stored
    bool storage_empties;     // a null array is stored as an empty one
    bool partitions_lose_empty; // an empty string in a partition column is read back as null
    bool qualifies_clashes;     // in a join, u.x is called `u.x` if another table has an x
    bool using_casts_sides;     // after USING, t.k has the common type too
    bool using_follows_first;   // `*` gives the kept table first, and USING's columns in its order
    bool dynamic_ctes;          // a CTE may be seen outside its query, and before it is defined
    bool lists_are_tuples;      // x IN (1, 2) compares a tuple x with the one tuple (1, 2)
    bool casts_text;            // 1.10::String casts the literal as it is written
    bool rows_have_names;       // (a, b) is a struct with the fields a and b
    bool structs_are_json;      // {'k': x} holds x as JSON, under a key that keeps its case
    bool sequence_fields;       // s.nextval draws from the sequence s
    bool assigns_in_turn;       // in |> SET a = 1, b = a, the second sees the first
    bool updates_in_turn;       // and in UPDATE
    bool inserts_skip;          // an INSERT without a list of columns passes over generated ones
    bool views_follow_renames;  // a view keeps to its table, not to the name of it
    bool using_hides;           // after USING, t.* leaves out the shared columns
    bool parentheses_vanish;    // (t).x is t.x, and VALUES ((1, 2)) has two columns
    bool keywords_win;          // current_date is the function, even if a column has that name
    bool folds_any_letter;      // names are compared without the case of letters beyond ASCII too
    bool quotes_keep_case;      // where a name becomes data, as a row type's fields do
    bool tables_fold_names;     // a table may lose the case of a column's name, and a view does not
    bool json_is_text;          // a JSON call takes another's result as JSON, but a column as text
    bool only_views_sort;       // a view's ORDER BY reaches its reader, and a subquery's does not
    bool views_are_triggers;    // a materialized view runs on inserts; a view takes columns by name
    bool casts_keep_names;      // CAST(a AS INT) is called a, raw:a too, and 'a' as well
    bool pads_columns;          // a CHAR column is padded to be compared, and a field is not
    bool all_ignores_collation; // GROUP BY ALL does, in some releases
    bool numbers_sort_keys;     // a sort key that is not selected gets the next column number
    bool stages;                // @name is a place for files
    bool uses_catalogs;         // USE names a database, and not a schema
    bool creation_uses;         // CREATE SCHEMA and CREATE DATABASE also USE what they make
    bool sets_variables;        // SET x = 1 sets a variable, and not a setting
    bool local_variables;       // a variable ends with its script or batch
    bool queries_assign;        // SELECT @x = 1, or @x := 1, sets a variable
    bool catalog_per_schema;    // s.INFORMATION_SCHEMA.TABLES shows the schema s
    bool functions_stand_apart; // a stored function cannot read a temporary table
    bool declares_in_section;   // one DECLARE starts a list of variables, which BEGIN ends
    bool sorts_by_branches;     // ORDER BY after a union may use the names within a branch
    bool variants_hold_nulls;   // a semi-structured value that is not null may give null when used
    bool unequal_types;         // semi-structured values are unequal where others would give null
    // Its NOT, its nulls or its outer joins are not the standard's, so no query is rewritten.
    bool irregular_logic;
    bool ordered_equality; // a = b may differ from b = a: the left side picks type or collation

    const char *all_keys;  // a word that, as a key, may stand for the select list; see name_among
    uint32_t longest_name; // in bytes, if the engine cuts a longer one short
    const char *grouping_column;   // that grouping sets add, or NULL
    const char *temporary_schemas; // that may qualify a temporary table; see name_among
    const char *pseudo_columns;    // readable from any table without being declared; see name_among
} Dialect;

static inline bool dialect_among(const Dialect *dialect, unsigned dialects) {
    return dialects >> dialect->id & 1;
}

const Dialect *dialect_get(DialectId id);
// By any of its names, in any case. NULL if there is none.
const Dialect *dialect_find(Text name);

enum {
    SHORTEST_CUT = 63, // no engine cuts a name to fewer bytes, but to end on a whole character
};

// What the engine keeps of a name.
static inline Text dialect_cut(const Dialect *dialect, Text name) {
    if (dialect->longest_name && name.length > dialect->longest_name && !text_has_symbol(name)) {
        name.length = dialect->longest_name;
        while (name.length && (name.data[name.length] & 0xC0) == 0x80) {
            name.length--;
        }
    }
    return name;
}

// The key by which an identifier is compared: two identifiers are the same if their keys are.
const Name *dialect_fold(Worker *worker, CaseRule rule, const Name *name, bool quoted);
