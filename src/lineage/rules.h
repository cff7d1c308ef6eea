// The soundness rules, by name. Each closes a way to a wrong skip.
//
// A build with -DLINEAGE_RULE_SWITCHES=ON leaves out the rule named in $LINEAGE_DISABLE_RULE, so
// that the oracle can show that it notices. In any other build RULE is simply true.
#pragma once

#include <stdbool.h>

#define SOUNDNESS_RULES(X)                                                                         \
    X(filter)          /* WHERE, HAVING and QUALIFY decide rows */                                 \
    X(join_condition)  /* so do ON, USING and NATURAL */                                           \
    X(join_kind)       /* and the kind of an outer, semi or anti join */                           \
    X(self_join)       /* two reads of one table are told apart */                                 \
    X(null_extension)  /* a value from the optional side of a join may be blanked */               \
    X(whole_key)       /* a left join keeps the rows only if it matches on a whole key */          \
    X(key_types)       /* and compares it as it was grouped */                                     \
    X(group_keys)      /* the keys of GROUP BY decide rows */                                      \
    X(aggregation)     /* an aggregate or HAVING without GROUP BY collapses rows */                \
    X(outer_aggregate) /* also from within a subquery */                                           \
    X(rollup_blanks)   /* a grouping set may blank a key */                                        \
    X(window_rows)     /* a window function depends on the rows at its point */                    \
    X(window_keys)     /* and on its partition, order and frame */                                 \
    X(distinct)        /* DISTINCT and set operations compare every column */                      \
    X(limit_keys)      /* LIMIT and DISTINCT ON depend on the sort keys */                         \
    X(input_order)     /* some things depend on the order of their input */                        \
    X(subquery_rows)   /* a subquery's value depends on its rows */                                \
    X(outer_reference) /* an outer reference belongs to the scope that binds it */                 \
    X(lateral_total)   /* DuckDB's outer join to a lateral total goes by its text */               \
    X(buried_total)    /* as does any subquery in which further steps follow one */                \
    X(set_returning)   /* a set-returning call decides rows */                                     \
    X(pivot_keys)      /* PIVOT groups by the columns that it does not name */                     \
    X(names_as_data)   /* a whole-row value or a struct includes its names */                      \
    X(feedback)        /* recursion carries one column into another */                             \
    X(generator_calls) /* two calls of a generator differ */                                       \
    X(generator_salt)  /* a rebuild draws new values */                                            \
    X(literal_tag)     /* a literal is typed by its context and a column is not */                 \
    X(literal_key)     /* unless its query compares it */                                          \
    X(open_candidates) /* a name that may come from several places depends on all */               \
    X(declared_type)   /* a column's declared type is part of its value */                         \
    X(column_order)    /* the order and the names of the columns are stored */                     \
    X(opaque_parents)  /* an opaque model depends on all that it may read */                       \
    X(spelled_names)   /* an item without an alias is not respelled */                             \
    X(common_type)     /* BETWEEN and IN are written out only over like literals */                \
    X(null_rejection)  /* a left join is inner only under a condition that drops nulls */          \
    X(strict_calls)    /* coalesce is null only if all its arguments are */                        \
    X(every_branch)    /* an OR implies only what all its branches do */                           \
    X(partial_rows)    /* a row that compares may still have a null field */                       \
    X(own_side)        /* a condition moves into a table only if it reads no other */              \
    X(whole_groups)    /* and past a grouping only if it cannot tell equal keys apart */           \
    X(equal_types)     /* joined columns are one only if they have one type */                     \
    X(distinct_key)    /* DISTINCT removes nothing only if it compares a whole key */              \
    X(regrouping)      /* groups of groups are other rows, even by the same keys */                \
    X(filtering_join)  /* a semi or anti join does more than repeat rows */                        \
    X(merged_values)   /* an aggregate depends on how rows were merged */                          \
    X(picked_values)   /* and so does which of several equal values is kept */

#ifdef LINEAGE_RULE_SWITCHES

#include <stdlib.h>
#include <string.h>

typedef enum {
#define X(name) RULE_##name,
    SOUNDNESS_RULES(X)
#undef X
} Rule;

static inline bool rule_applies(Rule rule, const char *name) {
    (void)rule; // only there to make a misspelt name an error
    const char *disabled = getenv("LINEAGE_DISABLE_RULE");
    return !disabled || strcmp(disabled, name) != 0;
}

#define RULE(name) rule_applies(RULE_##name, #name)

#else
#define RULE(name) true
#endif
