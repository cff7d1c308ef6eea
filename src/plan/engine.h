// The SQL of each engine for which scripts are written, as forms with {blanks}. A form that is NULL
// is one that the engine does not have or does not need.
//
//     {table}, {side}            the table, and one beside it, quoted
//     {table_text}, {side_text}  the same as strings
//     {bare}, {bare_text}        the table's last part, quoted and as a string
//     {catalog}, {schema}        its qualifiers up to that one, with a dot; or empty
//     {catalog_text}, {schema_text}  those two as strings, or else the session's
//     {side_name}                the last part of the other, unquoted, as a string
//     {kind}                     TABLE, VIEW, TRANSIENT TABLE...
#pragma once

#include "sql/dialect.h"

enum {
    ON_TABLES = 1,
    ON_VIEWS = 2,
};

// How many of a kind of obstacle the project itself accounts for.
typedef enum {
    OWN_BY_WORDS,
    OWN_GRANTS, // and no fewer, since all of them are granted again
    OWN_MATERIALIZED_VIEWS,
} OwnCount;

// Something that hangs on an object and would not survive its replacement.
typedef struct {
    const char *what;
    const char *count;  // a query of how many {table} has, whose {kind} is TABLE or VIEW
    const char *before; // a statement that the query needs, or NULL
    unsigned kinds;
    OwnCount own;
    const char *words; // one of which a project's SQL has for each that it makes, or NULL
    bool protects;     // without it more could be read, so no flag lets it go
    bool cloned;       // a clone has it too
} Obstacle;

typedef struct {
    const char *title;
    const char *client;   // a command that runs a script, and stops at its first error
    bool one_transaction; // a transaction blocks no reader, so the script can be a single one
    bool atomic_steps;    // a transaction may hold DDL
    bool binds_views;     // a view follows a renamed table, and keeps it from being dropped
    bool materializes;    // it has materialized views
    bool partitions;      // a table's layout is part of its CREATE, and cannot be replaced
    bool casts_by_colons; // it has ::
    const char *text_type, *float_type;
    const char *instant_type, *timestamp_type; // with and without a time zone

    const char *const *prologue; // ends with NULL
    const char *epilogue;
    const char *begin;
    const char *fail;        // with {message} if {query} has rows
    const char *fail_naming; // the same, followed by the column `what` of one of them
    const char *values;      // a table of {rows} with {columns}
    const char *row;         // before the bracket of each. If it is not empty, columns have types
    const char *explain;     // checks {statement} without running it

    const char *attempt; // runs {statements}, a string, unless they are no longer valid
    const char *enter_utc, *leave_utc;
    const char *current_catalog, *current_schema;
    const char *create_schema;
    const char *temporary, *temporary_name; // makes {table} from {query}; for {name}

    // What the checks look at. The queries give a column `what`.
    const char *digest;      // of the row lineage_row
    const char *lock;        // keeps writers from {table}
    const char *columns;     // those of {table}
    const char *column_name; // {name} as the engine stores it, in lower case
    const char *filled; // those of the query {columns} that have values where {condition} holds
    const char *check_reach; // fails if deleting from {table} would change other tables
    const char *check_place; // fails if {table} is not where a CREATE would put it
    const char *bind_views;  // fails if a view that names one of {words}, a pattern, does not bind
    const char *managed;     // signs that SQLMesh keeps versions of {table}
    const char *expect;      // fails with {message} unless {table} is a {kind} or within {side}
    const char *stand_in;    // makes {table} from {side}, unless it exists
    const char *definition;  // that of the view {table}
    const char *functions;   // those of the functions called {name}
    const char *other_than;  // whatever is called {table}, unless it is a view of {query}

    // What hangs on a table. An engine moves it, compares it, or is asked first.
    const char *prepare;       // notes all but what the array {own} makes, and what {wanted} makes
    const char *parts;         // lists it
    const Obstacle *obstacles; // ends with an empty one
    const char *readers;       // the roles that may read {table}
    const char *close;         // lets only its owner read {table}
    const char *share;         // lets those read {side} who can read {table}
    const char *pending;       // names the {rows} that later steps replace
    const char *once;          // runs {statement}, a string, unless that is done or moot

    const char *create;     // up to the AS. {definition} is columns and options
    const char *cluster;    // by {columns}, after that
    const char *properties; // {list} of `name = value` as options, with {separator} between
    const char *separator;
    const char *clone;       // makes {side} a copy of {table}, which no more can read
    const char *keep;        // the same, unless {side} exists
    const char *inherit;     // lets a {side} that is about to be created have the grants of {table}
    const char *swap;        // puts {side} in the place of {table}
    const char *swap_rows;   // moves the rows of {side} into {table}, in the place of its own
    const char *install;     // as swap, if there may be no {table}
    const char *restore;     // as swap, for a kept copy; or what follows install for one
    const char *set_aside;   // as swap for a view that reads {table}, which stays as {kept_text}
    const char *rename;      // {table} to {side}, whose last part is {bare}
    const char *retype;      // a clause of ALTER TABLE: {column} to {type}
    const char *alter;       // runs such {changes}, a string, even if views stand in the way
    const char *add_untyped; // {column}, with the type that it has in {query}
    const char *replace_range; // {condition} with the rows of {query}, in one statement
} Engine;

// NULL if no scripts are written for the dialect.
const Engine *engine_find(const Dialect *dialect);

extern const Engine duckdb_engine, postgres_engine, snowflake_engine, bigquery_engine;
