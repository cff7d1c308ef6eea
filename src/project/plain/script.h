// What each statement of one file does. This depends on the file alone, so it is worked out on
// any thread, and once for both sides of a diff.
#pragma once

#include "project/plain/assignment.h"
#include "project/plain/creation.h"
#include "project/plain/prepared.h"
#include "sql/parse.h"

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
    bool unmodelled;          // it may write any table that it names
    bool makes_synonym;       // another name for a table
    bool refreshes;           // it runs a materialized view's query again
    bool is_conditional;      // it is in a block, and may not run
    bool is_structure;        // the head or the end of a block, or a jump: IF, END, RETURN
    bool jumps;               // it decides whether the statements around it count: RETURN, ROLLBACK
    bool observes;            // what it does depends on how others went: @@ROWCOUNT, a handler
    const Assignment *assignment; // if it sets variables or tests a condition
    const Command *governs;       // the last statement whose running such a condition decides
    const Script *body;           // the statements that it runs when it is called, or NULL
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
    bool has_several;         // statements
    const Prepared *prepared; // NULL if the file is plain SQL that stands alone
    Hash arrangement;         // of the commands that only some variants have
    const Command *routine;   // whose body it is, or NULL
    uint32_t body_start;      // after the declarations of its parameters
    Hash head;                // of what that routine says outside its body
    bool has_local_tables;    // whose names the loader has qualified
    bool has_blocks, loops;
    bool is_understood; // nothing passes between its statements but by variables that are followed
};

// A statement of procedural SQL.
typedef struct {
    Span text;
    bool in_block;
    bool declares; // a variable, without a verb
} Fragment;

typedef VECTOR(Fragment) Fragments;

const Script *script_read(Worker *worker, const Dialect *dialect, const Source *source);
const Script *script_of_prepared(Worker *worker, const Dialect *dialect, const Prepared *prepared);

// The parts of those.

// Reads the statements of the script's source, each by itself.
void script_read_commands(Worker *worker, Script *script);
void script_read_fragments(Worker *worker, Script *script, Fragments fragments);
// `command` is where it is to stay.
void command_read(Worker *worker, const Script *script, Command *command, Span text);
// The query that the file stores, or NULL.
Command *script_find_query(Worker *worker, const Script *script);
// Makes it the creation of the file's table.
void script_store_query(Worker *worker, const Script *script, Command *query);
// Settles all else.
void script_finish(Worker *worker, Script *script);

// Adds the statements from the cursor on. `in_body` says that they are a routine's.
void blocks_split(Cursor cursor, bool in_body, Arena *arena, Fragments *fragments);
// Whether the statement opens a block.
bool blocks_start_at(Cursor cursor);
// False if it is ordinary SQL.
bool blocks_read_fragment(Cursor cursor, const Fragment *fragment, Command *command);
// Finds out whether the script loops, and is understood.
void blocks_weigh(Worker *worker, Script *script);

// Gives a body to a procedure, a task or a function that writes, if it is in SQL.
void routine_follow(Cursor cursor, Command *command);
// The parts of that. The body is `fragments`, and then the statements from `start` on.
Script *routine_script(Worker *worker, const Command *command, const Source *source,
                       Fragments fragments, uint32_t start);
// Leaves the body only the writes that its statements show.
void routine_settle(Worker *worker, Script *body);
void routine_adopt(Worker *worker, Command *command, Script *body);

// Reads a metric view or a semantic view, if all that its formulas read can be told.
bool flow_read_semantic(Cursor cursor, Command *command);
// Reads CREATE FLOW and APPLY CHANGES.
bool flow_read(Cursor cursor, Command *command);
// Takes the clause that fills a table off the end of its CREATE. The cursor follows the name.
void flow_take_from_table(Cursor *cursor, Command *command, Target own);

// Puts the tables that are written under USE or SET search_path in their schema.
void script_follow_path(Worker *worker, Script *script);

// Settles what depends on the other statements of the file.
void script_weigh_neighbours(Worker *worker, Script *script);

// False if a query, which is part of a Source, surely does nothing but give rows.
bool prefilter_finds_more(Text text);

bool command_is_unmodelled(Cursor cursor, const Command *command);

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
// Moves to the first of `words` that is outside brackets, if it is near and in the same statement.
bool writes_seek(Cursor *cursor, const char *words);
// If the target before the cursor is a CTE, or with `by_alias` a subquery, adds a change to each of
// its tables. Otherwise it returns false, and `name` is the table that the target stands for.
bool writes_add_behind(Cursor cursor, Command *command, Target *name, bool by_alias);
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
