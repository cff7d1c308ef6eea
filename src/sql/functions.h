// What each dialect's built-in functions do to rows and values.
#pragma once

#include "sql/types.h"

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

// The type of a result.
typedef enum {
    RESULT_UNKNOWN,
    RESULT_BOOLEAN,
    RESULT_INT,
    RESULT_BIGINT,
    RESULT_HUGEINT,
    RESULT_DOUBLE,
    RESULT_TEXT,
    RESULT_DATE,
    RESULT_INSTANT,
    RESULT_INTERVAL,
    RESULT_UUID,
    RESULT_JSON,
    RESULT_JSONB,
    RESULT_TEXTS,   // an array of text
    RESULT_FIRST,   // that of the first argument
    RESULT_EXTREME, // the same, as min and max give it
    RESULT_COMMON,  // the one that all the arguments are cast to
    RESULT_CHOICE,  // the same, after the condition
    RESULT_NULLIF,
    RESULT_OF_TEXT, // text, if the first argument is
    RESULT_NUMBER,  // that of the first argument, which is a number
    RESULT_SUM,
    RESULT_AVERAGE,
    RESULT_STATISTIC, // a float, but PostgreSQL's NUMERIC for exact numbers
    RESULT_MATH,      // the same for decimals alone
    RESULT_ROUNDED,
    RESULT_WHOLE, // of ceil and floor
    RESULT_REMAINDER,
    RESULT_PART,      // of a date
    RESULT_TRUNCATED, // of a date
    RESULT_ORDERED,   // that of the key in WITHIN GROUP
    RESULT_SERIES,
    RESULT_ARRAY,   // of the first argument
    RESULT_ELEMENT, // of the first argument
    RESULT_ELEMENT_SUM,
    RESULT_MAPPED, // an array of what the lambda gives
} ResultRule;

typedef enum {
    NULL_IF_FIRST = 1 << 0, // it gives null if that argument is null
    NULL_IF_LAST = 1 << 1,
    NULL_IF_ALL = 1 << 2,
    NULL_ONLY_SO = 1 << 3, // and not otherwise, if no other argument is null
    NEVER_NULL = 1 << 4,
    STANDARD_NULLS = 1 << 5,   // these hold in every dialect, and not just in those that we run
    ALWAYS_AGGREGATE = 1 << 6, // no engine has a scalar function of this name
    SKIPS_NULLS = 1 << 7,      // an aggregate that passes over rows where its argument is null
    IGNORES_REPEATS = 1 << 8, // an aggregate that gives one of its values, however often each comes
    COUNTS_FROM_ONE = 1 << 9,
    PASSES_ARRAYS = 1 << 10, // its result is one of its arguments
    NULL_OF_NO_ROWS = 1 << 11,
    KEEPS_ONE_ROW = 1 << 12,  // an aggregate that gives, over one row, that row's value
    COLLECTS_NULLS = 1 << 13, // an aggregate that makes an array with an element for each row
    COUNTS_ROWS = 1 << 14,
    OFFSET_IS_ONE = 1 << 15,    // if its second argument is left out
    GIVES_DAY = 1 << 16,        // that of its first argument
    UNIT_IN_ANY_CASE = 1 << 17, // its first argument is a date part, as a string
    GIVES_JSON = 1 << 18,       // which another JSON function nests, and does not quote
    TAKES_ROW = 1 << 19,        // so PostgreSQL lets t.f stand for f(t)
    TAKES_TABLE = 1 << 20,      // ClickHouse's IN as a function
    XML_METHOD = 1 << 21,       // T-SQL calls it on a column
    MAKES_ARRAY = 1 << 22,      // of its arguments
    MAKES_STRUCT = 1 << 23,     // likewise
    NAMES_FIELDS = 1 << 24,     // after its arguments
    PICKS_PART = 1 << 25,       // one field or element of its first argument
    MAPS_ELEMENTS = 1 << 26,    // its lambda is given each element of its first argument
    GIVES_SERIES = 1 << 27,     // of whole numbers, if its arguments are
    ROW_OF_EACH = 1 << 28,      // a row for each element of an array
    COLUMN_OF_EACH = 1 << 29,   // and a column for each field of those
    ROW_OF_NONE = 1 << 30,      // and a row for an empty array too
} FunctionLaw;

// Sets of the families of types that do not nest.
enum {
    BOOLEANS = 1 << FAMILY_BOOLEAN,
    INTEGERS = 1 << FAMILY_INTEGER,
    NUMBERS = INTEGERS | 1 << FAMILY_DECIMAL | 1 << FAMILY_FLOAT,
    TEXTS = 1 << FAMILY_TEXT,
    DATES = 1 << FAMILY_DATE,
    MOMENTS = DATES | 1 << FAMILY_TIMESTAMP | 1 << FAMILY_INSTANT,
    INTERVALS = 1 << FAMILY_INTERVAL,
};

// What SQLMesh infers for a result.
typedef enum {
    INFERRED_NOTHING,
    INFERRED_PASSED,   // the type of its argument, or the common type of several
    INFERRED_JOINED,   // text, unless it joins arrays
    INFERRED_ORDINARY, // text, a rank or a truth value
    INFERRED_DATE,
    INFERRED_CONVERTED, // a type that may not be the engine's
} InferredResult;

// What is known of a function beyond its kind.
typedef struct {
    const char *names;                   // in lower case, separated by spaces
    ResultRule duckdb, postgres, others; // its type in each
    unsigned laws;                       // FunctionLaw
    // The families that its first argument may have, or the one after a date part. Zero for any.
    unsigned duckdb_takes, postgres_takes;
    InferredResult inferred;
    unsigned
        inferred_in;     // the dialects in which SQLMesh surely does so, given the arguments' types
    const char *same_as; // the function that these dialects define it by
    unsigned same_in;
    unsigned same_with; // so many arguments, or 0 for any number
} FunctionMeaning;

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

// Never NULL. It holds where the dialect has the function.
const FunctionMeaning *function_meaning(const Name *name);

// Whether it has one of those FunctionLaws. `name` may be NULL.
static inline bool function_has(const Name *name, unsigned laws) {
    return name && function_meaning(name)->laws & laws;
}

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
