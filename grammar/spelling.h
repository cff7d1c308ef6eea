// How each dialect is spelled: its quotes, comments, operators and the forms that only it has.
#pragma once

#include "sql/dialect.h"

typedef enum {
    // Quotes
    SPELL_DOUBLE_QUOTED_STRINGS = 1 << 0, // "text" is a string, not a name
    SPELL_BACKTICKS = 1 << 1,             // `name`
    SPELL_BRACKETS = 1 << 2,              // [name]
    SPELL_BACKSLASH_STRINGS = 1 << 3,     // 'it\'s'
    SPELL_BACKSLASH_NAMES = 1 << 4,       // `a\`b`
    SPELL_TRIPLE_QUOTES = 1 << 5,         // '''text''', in which a backslash pairs even if raw
    SPELL_RAW_STRINGS = 1 << 6,           // r'text'
    SPELL_ESCAPE_STRINGS = 1 << 7,        // e'it\'s'
    SPELL_DOLLAR_STRINGS = 1 << 8,        // $$text$$ and $tag$text$tag$
    SPELL_INTRODUCERS = 1 << 9,           // _utf8'text'
    // Comments
    SPELL_HASH_COMMENTS = 1 << 10,
    SPELL_SLASH_COMMENTS = 1 << 11,
    SPELL_NESTED_COMMENTS = 1 << 12,
    SPELL_SPACED_DASHES = 1 << 13,      // 1--1 is 2
    SPELL_ACTIVE_COMMENTS = 1 << 14,    // /*! is run, and /*+ may set variables
    SPELL_LINE_FEED_COMMENTS = 1 << 15, // a carriage return alone ends none
    SPELL_CONTINUED_COMMENTS = 1 << 16, // a backslash at the end takes in the next line
    // Words, numbers and operators
    SPELL_HASH_NAMES = 1 << 17,         // #temporary
    SPELL_DIGIT_NAMES = 1 << 18,        // 1st
    SPELL_NUMBER_SUFFIXES = 1 << 19,    // 1L, 1.5BD
    SPELL_MONEY = 1 << 20,              // $1.50
    SPELL_FREE_OPERATORS = 1 << 21,     // any run of operator characters is an operator
    SPELL_HASH_OPERATORS = 1 << 22,     // and # is one of those characters
    SPELL_DISPUTED_OPERATORS = 1 << 23, // its releases group some of them differently
    // Statements
    SPELL_BATCHES = 1 << 24, // GO ends a batch, and semicolons are optional

    SPELL_EMPTY_BINARY = 1 << 25, // 0x
    SPELL_QUOTED_PATHS = 1 << 26, // read_csv("a.csv") takes the name for a string
} LexicalTrait;

// Which words a dialect has is in grammar/words. These are the forms that no word gives away.
typedef enum {
    FORM_ANY_LITERAL = 1 << 0,        // any type's name before a string makes a literal
    FORM_JOINED_STRINGS = 1 << 1,     // 'a' 'b' is 'ab'
    FORM_CONTINUED_STRINGS = 1 << 2,  // the same, if a line break parts them
    FORM_STRING_ALIASES = 1 << 3,     // SELECT x AS 'name'
    FORM_EQUALS_ALIASES = 1 << 4,     // SELECT name = x
    FORM_PREFIX_ALIASES = 1 << 5,     // SELECT name: x
    FORM_INLINE_ALIASES = 1 << 6,     // any expression may have one, and WITH may bind it
    FORM_TRAILING_COMMAS = 1 << 7,    // before a clause or a closing bracket
    FORM_FINAL_COMMA = 1 << 8,        // and at the end of a statement
    FORM_LAMBDAS = 1 << 9,            // x -> y is a lambda in any call
    FORM_HYPHENATED_TABLES = 1 << 10, // my-project.dataset.events_*, also within one pair of quotes
    FORM_STAGES = 1 << 11,            // @stage/path, and $1 is a column
    FORM_VERSION_SUFFIXES = 1 << 12,  // t@v1
    FORM_PARAMETRIC_CALLS = 1 << 13,  // quantile(0.5)(x)
    FORM_COLUMNS = 1 << 14,           // COLUMNS(...) picks columns
    FORM_STRUCT_CALLS = 1 << 15,      // STRUCT(x AS a)
    FORM_EMPTY_SELECT = 1 << 16,      // SELECT FROM t
    FORM_CREATE_WITHOUT_AS = 1 << 17, // CREATE TABLE t SELECT ...
    FORM_ANY_AGGREGATE = 1 << 18,     // x = any(y) calls an aggregate
    FORM_IN_TABLE = 1 << 19,          // x IN t
    FORM_SUBCOLUMNS = 1 << 20,        // json.^a, json.a.:Int64, and a.b as the name of a column
    FORM_INTERVAL_PIECES = 1 << 21,   // INTERVAL 1 DAY 2 HOURS
    FORM_TYPED_LAMBDAS = 1 << 22,     // x INT -> y
    FORM_RESERVED_NAMES = 1 << 23,    // SELECT from, to FROM t
    // Precedence
    FORM_LOOSE_COMMA = 1 << 24,       // a, b JOIN c is a, (b JOIN c)
    FORM_LOOSE_COMMA_OUTER = 1 << 25, // the same, but the join's condition can see `a`
    FORM_BRANCH_CLAUSES = 1 << 26,    // ORDER BY and LIMIT belong to a branch of a set operation
    FORM_LIMITED_BRANCHES = 1 << 27,  // only the last branch gives them to the whole
    FORM_REQUIRED_ON = 1 << 28,       // a JOIN needs a condition
    FORM_KNOWN_PREDICATES = 1 << 29,  // that of IS, IN, LIKE and = is checked against the engine
    FORM_UNSURE_CONCAT = 1 << 30,     // that of || is undocumented or depends on a setting
} Form;

typedef struct {
    unsigned lexical; // LexicalTraits
    unsigned forms;
} Spelling;

const Spelling *spelling_of(const Dialect *dialect);
