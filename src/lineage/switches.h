// The guards, by name: each is a part of a fingerprint or a precondition of a rule, and closes a
// way to a wrong skip.
//
// The test program lineage-switched leaves out the one named in $LINEAGE_DISABLE_RULE, and
// tests/oracle/test_guards.py shows the wrong skip that follows. Elsewhere GUARD is simply true.
#pragma once

#include <stdbool.h>

#define GUARDS(X)                                                                                  \
    X(filter)             /* WHERE, HAVING and QUALIFY decide rows */                              \
    X(join_condition)     /* so do ON, USING and NATURAL */                                        \
    X(join_kind)          /* and the kind of an outer, semi or anti join */                        \
    X(self_join)          /* two reads of one table are told apart */                              \
    X(null_extension)     /* a value from the optional side of a join may be null */               \
    X(whole_key)          /* a left join keeps the rows only if it matches on a whole key */       \
    X(key_types)          /* and compares it as it was grouped */                                  \
    X(group_keys)         /* the keys of GROUP BY decide rows */                                   \
    X(aggregation)        /* an aggregate or HAVING without GROUP BY collapses rows */             \
    X(outer_aggregate)    /* also from within a subquery */                                        \
    X(rollup_nulls)       /* a grouping set may null a key */                                      \
    X(window_rows)        /* a window function depends on the rows at its point */                 \
    X(window_keys)        /* and on its partition, order and frame */                              \
    X(distinct)           /* DISTINCT and set operations compare every column */                   \
    X(limit_keys)         /* LIMIT and DISTINCT ON depend on the sort keys */                      \
    X(sorted_choice)      /* and on the order before, unless those leave no choice */              \
    X(input_order)        /* some things depend on the order of their input */                     \
    X(subquery_rows)      /* a subquery's value depends on its rows */                             \
    X(outer_reference)    /* an outer reference belongs to the scope that binds it */              \
    X(lateral_aggregate)  /* DuckDB's outer join to a lateral aggregate goes by its text */        \
    X(buried_aggregate)   /* as does any subquery in which further steps follow one */             \
    X(set_returning)      /* a set-returning call decides rows */                                  \
    X(pivot_keys)         /* PIVOT groups by the columns that it does not name */                  \
    X(names_as_data)      /* a whole-row value or a struct includes its names */                   \
    X(feedback)           /* recursion carries one column into another */                          \
    X(generator_calls)    /* two calls of a generator differ */                                    \
    X(generator_salt)     /* a rebuild draws new values */                                         \
    X(literal_tag)        /* a literal is typed by its context and a column is not */              \
    X(literal_key)        /* unless its query compares it */                                       \
    X(open_candidates)    /* a name that may come from several places depends on all */            \
    X(declared_type)      /* a column's declared type is part of its value */                      \
    X(column_order)       /* the order and the names of the columns are stored */                  \
    X(opaque_parents)     /* an opaque model depends on all that it may read */                    \
    X(optional_nulls)     /* a column that is not null may be so under an outer join */            \
    X(null_keys)          /* UNIQUE lets nulls repeat */                                           \
    X(common_type)        /* BETWEEN and IN are written out only over like literals */             \
    X(null_rejection)     /* a left join is inner only under a condition that drops nulls */       \
    X(strict_calls)       /* coalesce is null only if all its arguments are */                     \
    X(every_branch)       /* an OR implies only what all its branches do */                        \
    X(partial_rows)       /* a row that compares may still have a null field */                    \
    X(own_side)           /* a condition moves into a table only if it reads no other */           \
    X(whole_groups)       /* and past a grouping only if it cannot tell equal keys apart */        \
    X(equal_types)        /* joined columns are one only if they have one type */                  \
    X(distinct_key)       /* DISTINCT removes nothing only if it compares a whole key */           \
    X(filtering_join)     /* a semi or anti join does more than repeat rows */                     \
    X(default_frame)      /* the default frame is RANGE, and not ROWS */                           \
    X(skipped_nulls)      /* FILTER is a CASE only to an aggregate that skips nulls */             \
    X(cast_type)          /* a cast changes nothing only if the size stays too */                  \
    X(numeric_operands)   /* + may also join lists */                                              \
    X(null_as_false)      /* a null is as good as false only in a condition */                     \
    X(narrower_range)     /* of two bounds the narrower implies the wider */                       \
    X(third_value)        /* p OR NOT p may be null */                                             \
    X(null_in_match)      /* a column of a matched row may be null */                              \
    X(choice_type)        /* a result that is never given still decides the type */                \
    X(null_in_list)       /* NOT IN is not true where there is a null */                           \
    X(null_when_extended) /* an expression over an optional side is null-extended with it */       \
    X(aggregate_row)      /* a scalar aggregate has a row for no input */                          \
    X(same_row)           /* a self-join finds the same row only by a key */                       \
    X(partial_distinct)   /* counts of distinct values do not add up */                            \
    X(key_names)          /* grouping sets null two names for one value apart */                   \
    X(same_lookup)        /* a join follows a grouping only if it goes by the keys */              \
    X(own_group)   /* a joined row stands in for EXISTS only if it has the keys that are sought */ \
    X(single_row)  /* a sort or a limit does nothing only to one row */                            \
    X(wider_limit) /* a filter may leave too few of the rows that a limit kept */                  \
    X(scalar_row)  /* a join is a scalar subquery only if it finds one row at most */              \
    X(positive_count)   /* a group may have no value to count */                                   \
    X(tested_value)     /* COALESCE gives the very value that it tests */                          \
    X(later_choices)    /* a null leads on to the next choice */                                   \
    X(sum_type)         /* adding zero may widen the type */                                       \
    X(truth_as_value)   /* IS TRUE makes false of a null */                                        \
    X(null_with_itself) /* a null does not equal itself */                                         \
    X(counted_nulls)    /* a count passes over nulls */                                            \
    X(deciding_key)     /* a later key parts rows that tie in the first */                         \
    X(empty_subquery)   /* a subquery may have rows */                                             \
    X(outer_filter)     /* a filter of groups stays above them */                                  \
    X(branch_types)     /* a union casts its branches to one type */                               \
    X(picked_values)    /* a merge keeps one of several equal values */                            \
    X(merged_sides)     /* a full join's USING takes the left of two equal values */               \
    X(key_spelling)   /* under grouping sets, a key is not the same value computed from others */  \
    X(tied_rows)      /* rows that tie in a sort stay in the order that they came in */            \
    X(grouped_alias)  /* a key may be a column and no alias, if other keys allow for that */       \
    X(wider_cast)     /* a cast to a whole number may round */                                     \
    X(wildcards)      /* LIKE is = only without them */                                            \
    X(whole_range)    /* only between whole numbers is there no other */                           \
    X(null_safe)      /* IS NOT DISTINCT FROM is false where = is null */                          \
    X(empty_count)    /* a count of no rows is zero, and a missing group's is null */              \
    X(narrower_limit) /* a limit over a larger one still cuts */                                   \
    X(joined_repeats) /* a grouping under a join changes how often the other side's rows come */   \
    X(repeated_keys)  /* two ways to name one value may be two keys of a rollup */                 \
    X(sighted_column) /* only a name that can mean nothing else shows that a source has it */

#ifdef LINEAGE_RULE_SWITCHES

#include <stdlib.h>
#include <string.h>

typedef enum {
#define X(name) GUARD_##name,
    GUARDS(X)
#undef X
} Guard;

static inline bool guard_holds(Guard guard, const char *name) {
    (void)guard; // only there to make a misspelt name an error
    const char *disabled = getenv("LINEAGE_DISABLE_RULE");
    return !disabled || strcmp(disabled, name) != 0;
}

#define GUARD(name) guard_holds(GUARD_##name, #name)

#else
#define GUARD(name) true
#endif
