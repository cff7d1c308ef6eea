// What each dialect's built-in functions do to rows and values.
#pragma once

#include "sql/dialect.h"

// A set of these describes a function. The empty set is a function that we do not know.
typedef enum {
    FUNCTION_SCALAR = 1 << 0,
    FUNCTION_AGGREGATE = 1 << 1, // with SCALAR too: depends on the arguments, so read cautiously
    FUNCTION_WINDOW = 1 << 2,    // only valid with OVER
    FUNCTION_ROWS = 1 << 3,      // returns rows: unnest, explode, generate_series, read_csv
    FUNCTION_GENERATOR = 1 << 4, // differs from call to call: random, uuid, nextval
    FUNCTION_CLOCK = 1 << 5,     // reads the clock or the session: now, current_user
    // Depends on the order of its input unless it is given one: list, first, row_number, lag.
    FUNCTION_ORDERED = 1 << 6,
    FUNCTION_BARE = 1 << 7,         // may be written without parentheses: current_date, sysdate
    FUNCTION_NAMES_TABLES = 1 << 8, // takes tables or SQL in strings: query_table, identifier
    // The names or the spelling of its arguments reach the result: struct_pack(v), alias(v).
    FUNCTION_READS_NAMES = 1 << 9,
    FUNCTION_CONDITIONAL = 1 << 10, // its first argument picks between the others: if, iff, nvl2
    FUNCTION_CATCHES = 1 << 11,     // an error in its argument becomes a value: try, iferror
} FunctionTrait;

typedef struct {
    unsigned traits;
    // Bit n is set if argument n (from 0) may be a bare word that is not a column: the DAY of
    // DATE_DIFF(a, b, DAY), the type of T-SQL's CONVERT(int, x).
    unsigned word_arguments;
    // For a function that returns rows, its columns if they are fixed, separated by spaces.
    const char *columns;
} FunctionInfo;

// `name` is in any case. Safe on any thread, and quick when asked again.
FunctionInfo function_find(const Dialect *dialect, const Name *name);

// Whether a function that is in no table sounds like a generator: a model of a language, or
// one of the many makers of random values and keys. `space` is its last qualifier, or empty.
bool function_may_draw(Text space, Text name);
// Whether the words of some SQL or code may call a generator.
bool text_may_draw(Worker *worker, const Dialect *dialect, Text text);

// Adds the names of the dialect's functions that have this trait, each followed by a space.
void function_list(const Dialect *dialect, FunctionTrait trait, Buffer *names);

// Whether `name` can stand where `word_arguments` allows a word: a date part or its abbreviation,
// a weekday, a type name, a normal form.
bool function_is_word(const Dialect *dialect, const Name *name);
