// What each statement of one file does. This depends on the file alone, so it is worked out on
// any thread, and once for both sides of a diff.
#pragma once

#include "project/plain/cursor.h"
#include "project/plain/prepared.h"

// What a statement does to a table.
typedef enum {
    ACTION_CREATE,
    ACTION_FILL,    // gives it rows: INSERT, MERGE
    ACTION_CHANGE,  // changes rows by what it reads: UPDATE, DELETE
    ACTION_RESET,   // changes rows, and reads no table: TRUNCATE, COPY, a new constraint
    ACTION_DROP,    // or renames it away
    ACTION_RESHAPE, // anything, columns too: ALTER, a write within a procedure
    ACTION_LAYOUT,  // CREATE INDEX
    ACTION_NOTE,    // COMMENT, GRANT
} Action;

typedef enum {
    COMMAND_WRITE,      // does nothing but write its targets
    COMMAND_QUERY,      // a query that nothing stores
    COMMAND_ROUTINE,    // defines a function, a macro or a procedure
    COMMAND_DEFINITION, // defines something else that is used by name: a type, a sequence
    COMMAND_HARMLESS,   // changes no data: BEGIN, CREATE SCHEMA
    COMMAND_SETTING,    // may change what any later statement gives: SET, USE, CALL
    COMMAND_UNKNOWN,    // does not start as any statement does
} CommandKind;

typedef struct Command Command;
typedef struct Script Script;

typedef struct {
    Target target;
    Action action;
    const Command *command;
} Write;

// What a CREATE TABLE or CREATE VIEW says besides its query.
typedef struct {
    Storage storage;
    bool has_query, temporary, replaces, if_absent;
    bool computes;       // the table works out some values itself: generated columns, sequences
    bool copies;         // its columns come from another table: LIKE, CLONE, a view without a query
    bool reads_anything; // as in Model
    bool hides_columns;  // it has some that are not in `columns`
    bool is_branch;      // it is another variant's form of the statement before it
    const Model *asset;  // what the file's layout says of the table, or NULL
    Target container;    // the table that it is a partition of, if `shown` is set
    DeclaredColumns columns;
    VECTOR(Property) properties;
    const Diagnostic *fault; // why it cannot be read
} Creation;

struct Command {
    CommandKind kind;
    Span text;
    Hash digest; // of the text
    const Script *script;
    VECTOR(Write) writes;
    Creation *creation;       // for its ACTION_CREATE
    const Name *name;         // what it defines or sets, in lower case
    const Name *new_name;     // that it gives to that, in lower case, or NULL
    const Name *used_catalog; // of DuckDB's USE catalog.schema, or NULL
    const Name *left_schema;  // the schema in use before it, which in DuckDB may be a catalog
    const Name *may_reshape;  // the `a` of sp_rename 'a.b', which is a table or else a schema
    bool implicit;            // what it defines is used without being named: an operator, a cast
    bool reads;               // a setting or a definition that may read tables
    bool calls;               // it runs a procedure or a block
    bool collides;            // what it inserts depends on the table's keys or partitions
    bool refreshes;           // it runs a materialized view's query again
    // If only some variants of its file have it: as in Statement.
    Hash when;
    const char *condition;
    const Command *path; // the USE or SET search_path that decides what its names mean, or NULL
};

struct Script {
    const Source *source;
    const Dialect *dialect;
    VECTOR(Command) commands;
    const Diagnostic *flaw; // why the file's statements cannot be told apart, or NULL
    Diagnostics diagnostics;
    bool has_model_header;
    const Prepared *prepared; // NULL if the file is plain SQL that stands alone
    Hash arrangement;         // of the commands that only some variants have
};

const Script *script_read(Worker *worker, const Dialect *dialect, const Source *source);
const Script *script_of_prepared(Worker *worker, const Dialect *dialect, const Prepared *prepared);

// The parts of those.

// Reads the statements of the script's source, each by itself.
void script_read_commands(Worker *worker, Script *script);
// `command` is where it is to stay.
void command_read(Worker *worker, const Script *script, Command *command, Span text);
// The query that the file stores, or NULL.
Command *script_find_query(Worker *worker, const Script *script);
// Makes it the creation of the file's table.
void script_store_query(Worker *worker, const Script *script, Command *query);
// Settles all else.
void script_finish(Worker *worker, Script *script);

// Puts the tables that are written under USE or SET search_path in their schema.
void script_follow_path(Worker *worker, Script *script);

// Settles what depends on the other statements of the file.
void script_weigh_neighbours(Worker *worker, Script *script);

// False if a query, which is part of a Source, surely does nothing but give rows.
bool glance_finds_more(Text text);

// Adds what the statement at the cursor writes, if it is one that names its target.
bool writes_read(Cursor cursor, Command *command);
// Adds what is written anywhere else in the statement.
void writes_search(Cursor cursor, Command *command, bool procedural);
// The table after the INTO at the cursor, if a table is what follows it.
bool writes_into(Cursor cursor, Target *target);
void command_add_write(Worker *worker, Command *command, Target target, Action action);

// Takes the name of a table, and not a word that only stands where one could.
bool writes_take_table(Cursor *cursor, Target *target);
bool writes_add_table(Cursor *cursor, Command *command, Action action);
// Takes TABLE or VIEW, with the words before it.
bool writes_take_kind(Cursor *cursor);
// As writes_read, after a verb that alters or renames.
bool alterations_read(Cursor cursor, Command *command);

// Reads CREATE TABLE or CREATE VIEW up to the name. `creation` may be NULL.
bool creation_take_head(Cursor *cursor, Creation *creation, Target *target);
// Reads what follows the name into the command's Creation.
void creation_read_rest(Cursor cursor, Command *command);
// Reads the options that follow a query: WITH NO DATA.
void creation_read_tail(Cursor cursor, Creation *creation);
