// What the parts that write SQL share. Strings that they return last until the script turns to
// another model.
#pragma once

#include "plan/engine.h"
#include "plan/plan.h"
#include "plan/traits.h"
#include "plan/writes.h"
#include "project/plain/cursor.h"
#include "project/sqlmesh/pieces.h"

typedef struct {
    Worker *worker;
    Arena *arena; // is `scratch`
    Arena scratch;
    const Project *project;
    const Project *other; // the other side of the plan
    const Syntax *syntax;
    const Dialect *dialect;
    const Engine *engine;
    const Plan *previewed; // a plan whose steps' models are read from their previews, or NULL
    Moment now;
    Buffer out;
    Diagnostics *refusals;
    const Model *model; // that is being written
    bool refused;       // that model is, so its further faults go unsaid
    bool adopts;        // it is the script of an adoption
    bool refills;       // the current model keeps its table, with all its parts
    bool undoes;        // it is a rollback
    bool in_transaction;
    const Name *catalog; // that the transaction writes
    Map inlined;         // the rendered query, by the address of a Model
    size_t inlined_bytes;
    Map stand_ins; // the table that is read instead, by the id of a Model; see replay.c
    Map functions; // see functions.c
} Script;

// ---- writer.c

// False, with a refusal, if no scripts are written for the project's dialect.
bool script_open(Script *script, Worker *worker, const Project *project, Diagnostics *refusals);
// Empty if anything was refused.
Text script_close(Script *script);
void script_turn_to(Script *script, const Model *model);

// `blanks` is names and values in turn, and ends with NULL. NULL if a blank has no value.
const char *form_fill(Arena *arena, const char *form, const char *const *blanks);
#define BLANKS(...) ((const char *const[]){__VA_ARGS__, NULL})
// Writes the form, unless it is NULL.
void script_add(Script *script, const char *form, const char *const *blanks);
#define EMIT(script, form, ...) script_add(script, form, BLANKS(__VA_ARGS__))
// A comment that no character of its text can end.
void script_comment(Script *script, const char *format, ...) PRINTF_LIKE(2, 3);
// `why` completes "the script cannot be written for MODEL: ". Returns false.
bool script_refuse(Script *script, const char *why, const char *hint);

// These do nothing if they are not needed.
void script_begin(Script *script);
void script_commit(Script *script);

// Quoted.
typedef struct {
    const char *full, *bare;
    const char *unquoted; // its last part
    TableName table;
    const Name *shown;
    const char *schema; // with its catalog; NULL if it has none
} SqlName;

const char *sql_string(Script *script, const char *value);
// As a string in PostgreSQL that stays easy to read.
const char *sql_dollar_quoted(Script *script, const char *value);
const char *sql_identifier(Script *script, const Name *spelled, const Name *key);
// The table's name, or with a `suffix` that of another beside it. `shown` helps with spelling.
SqlName sql_table(Script *script, TableName table, const Name *shown, const char *suffix);
SqlName sql_model(Script *script, const Model *model, const char *suffix);
// The same for a name that is at hand. The suffix that it has, if any, is replaced.
SqlName sql_beside(Script *script, SqlName name, const char *suffix);
// One of the engine's forms about a table, with further `blanks`.
const char *table_form(Script *script, const char *form, SqlName table, const char *const *blanks);
void script_add_form(Script *script, const char *form, SqlName table, const char *const *blanks);
void script_add_table(Script *script, const char *form, SqlName table);
// Writes a statement that a second run may find done, or whose object may be gone.
void script_add_once(Script *script, const char *sql);
// A type of a SQLMesh model as the engine spells it. A cast takes no length or precision there.
const char *sql_type(Script *script, const char *type, bool in_cast);
void script_create_schema(Script *script, const char *schema);
// Writes one of the engine's forms that take a table and one beside it.
void script_add_pair(Script *script, const char *form, const char *kind, SqlName table,
                     SqlName side);
// The column that `sql` names, or NULL if it is anything else.
const Output *sql_column(Script *script, const Resolved *model, const char *sql);
Pieces sql_pieces(Script *script, const char *sql);
// Without that keyword, and with `and_next` also without what follows it.
const char *sql_without(Script *script, const char *sql, const char *word, bool and_next);
const char *sql_join(Script *script, Sentences items, const char *separator);

enum {
    LONGEST_NAME = 63, // in bytes. PostgreSQL cuts longer ones, and a suffix must survive that
};

#define SIDE_SUFFIX "__lineage_new"
#define PREVIEW_SUFFIX "__preview"
#define TEMPORARY_TABLE "TEMPORARY TABLE"

// ---- obstacles.c

Cursor sql_cursor(Script *script, Span text);
bool sql_starts_with(Script *script, Span text, const char *words);
// The loader repeats a table's writes as statements before it if one of its states is read.
bool model_has_states(Script *script, const Model *model);
// Whether the model's SQL is all known. If not, refuses the script.
bool recipe_is_possible(Script *script, const Model *model);

// ---- render.c

typedef struct {
    const char *target; // stands for the model itself; NULL to leave its name as it is
    bool read_itself;   // set if that was used
    const Node *tree;   // set to the statement's, if it parses
} Rendering;

// The statement from the byte `from` on, with embedded models pasted in. Variables are left.
const char *render_tables(Script *script, Span statement, uint32_t from, Rendering *rendering);
// Gives the variables their values for a run over `range`.
const char *render_variables(Script *script, const char *sql, const char *target, Range range);
// The query as it would run for the last day.
const char *load_probe(Script *script, const char *query, const char *table);

// ---- recipe.c

// How a model is made, with its variables left.
typedef struct {
    const char *kind;       // TABLE, TRANSIENT TABLE, VIEW...
    const char *definition; // what follows its name: columns and options
    const char *query;      // or NULL
    bool declared;          // it is created empty, and filled after
    Sentences before, after;
} Recipe;

// For the current model, when that is built under the name `target`. False if it is refused.
bool recipe_read(Script *script, const Resolved *resolved, const char *target, Recipe *recipe);
// The same just for its rows: no indexes, no triggers, no hooks that write other tables.
bool recipe_read_bare(Script *script, const Resolved *resolved, const char *target, Recipe *recipe);
// The same kind, without reading the rest.
const char *recipe_kind(Script *script, const Model *model);

// How the current model declares its table, without its rows.
typedef struct {
    const char *creation;  // NULL if it has none. Unless `declared`, it ends with the AS
    bool declared;         // it lists its columns, and has no query
    bool defines;          // it has columns or options
    TableWrites additions; // that alter it, or add an index, a trigger or a policy
} Declaration;

// Under the name `target`. It refuses nothing.
Declaration recipe_declaration(Script *script, const char *target);
// Writes the statements that a table needs once it has its name: indexes, comments, and for a new
// one its owner. Grants are the step's.
void recipe_finish(Script *script, const char *table, bool is_new);

// ---- seeds.c

// A query that gives the current model's cells, or NULL if the script is refused.
const char *seed_query(Script *script);

// ---- load.c

// Writes the statements that put the step's rows into the table, with its hooks. With `create`
// they also make the table, or the view.
void load_rows(Script *script, const PlanStep *step, const Recipe *recipe, const char *table,
               bool create);
// Updates and adds to `table` the rows of `side`, by the model's key, in a transaction.
void load_merge(Script *script, const PlanStep *step, const char *table, const char *side);
// That the time column is within the range, which may end at INT64_MAX.
const char *load_time_condition(Script *script, const Resolved *model, Range range);
// The same for a table in which that column has the type, or an unknown one for NULL.
const char *load_time_condition_as(Script *script, const Resolved *model, const Name *type,
                                   Range range);
// NULL if it is not among the columns that are known.
const Output *load_time_column(Script *script, const Resolved *model);

// ---- audits.c

// Writes the current model's built-in audits, over the rows that meet `condition` unless NULL.
void audits_write(Script *script, const char *table, const char *condition);

// ---- checks.c

// Stops the script if the query has rows.
void check_none(Script *script, const char *query, const char *message);
// The same, and the message ends with the column `what`.
void check_none_naming(Script *script, const char *query, const char *message);
// The loss, and how the user allows it.
const char *check_leave(Script *script, const char *loss);
// The name of one of the session's own tables, for the current model.
const char *check_name(Script *script, const char *purpose);
// Keeps the query's rows in a table of the session, and returns its name.
const char *check_store(Script *script, const char *purpose, const char *query);
void check_forget(Script *script, const char *purpose);
// That the query still gives each `what` that was stored, which is then forgotten.
void check_unchanged(Script *script, const char *purpose, const char *query, const char *message);

// Makes the table for the digests of the rows that the current model's old definition gives.
const char *check_start_made(Script *script);
// A query of those digests, for the rows of a table that meet `condition` unless that is NULL.
const char *check_digests(Script *script, const RowCheck *check, const char *table,
                          const char *condition);
// Notes the rows that are about to be deleted. Returns what check_rows takes as `held`.
const char *check_hold(Script *script, const PlanStep *step, SqlName table, const char *condition);
// Does the step's RowCheck, for the rows `held` or else all of its table. The new rows are those
// of the table `loaded` that meet `condition`; either may be NULL.
void check_rows(Script *script, const PlanStep *step, const char *held, const char *loaded,
                const char *condition);
// That the table `others` has all rows of the table `rows`, in those columns.
void check_rows_within(Script *script, Columns columns, const char *rows, const char *others,
                       bool as_sets, const char *message);
// That the table has no column which the project does not know. `shape`, which may be NULL, is a
// table with the new columns.
void check_columns(Script *script, const PlanStep *step, SqlName table, const SqlName *shape);
// That such columns are empty where `condition` holds. `query` may be NULL too.
void check_column_values(Script *script, const PlanStep *step, SqlName table, const char *query,
                         const char *condition);
// That a cast to `there`, and `back` unless that is NULL, changes no value.
void check_cast(Script *script, const char *table, const char *column, const char *there,
                const char *back);
// That `side` has all columns and rows of a table which the old project does not know.
void check_same_rows(Script *script, SqlName table, SqlName side);
const char *check_lost_rows_message(Script *script);
const char *check_unknown_message(Script *script);
void check_not_managed(Script *script, SqlName table);

// ---- replay.c

void replay_write(Script *script, const Plan *plan);

// ---- parts.c. `own` is the model, of either side, whose parts go with the old table; or NULL.

// Has the server note the others, and those of `wanted` too, to move them at the switch.
void parts_note(Script *script, const Model *own, const Model *wanted, SqlName table, SqlName side);
// Notes the others for parts_check, which stops if the new table lacks one. False if not needed.
bool parts_hold(Script *script, const PlanStep *step, const Model *own, SqlName table);
void parts_check(Script *script, const PlanStep *step, SqlName table, const char *remedy);
// Makes an empty table with the model's constraints. True if the model declares its columns; else
// they are those of `shape`.
bool parts_declare(Script *script, const Model *model, SqlName table, SqlName shape);
// Stops if the table has others, or more than its `copy`, which may be NULL.
void parts_look_for(Script *script, const PlanStep *step, const Model *own, SqlName table,
                    const SqlName *copy);
// Stops if a new object like `successor`, or a view for NULL, would get readers that the table
// lacks.
void parts_check_readers(Script *script, SqlName table, const Model *successor, bool exactly);

// ---- replace.c

// Builds the step's model anew.
void replace_write(Script *script, const PlanStep *step);
// Puts the copy `kept` in the place of the step's old model.
void replace_restore(Script *script, const PlanStep *step, SqlName kept);
void replace_drop(Script *script, const Model *model, SqlName name);

// ---- functions.c

// Notes which functions of the script's project differ from those of `other`, or hold on to a
// table that the plan replaces.
void functions_find(Script *script, const Plan *plan, const Project *other);
// Defines those of them that the current model calls.
void functions_write_called(Script *script);
void functions_write_rest(Script *script);
// The names of those that are still to be defined, in lower case.
Sentences functions_due(Script *script);

// ---- frames.c

// The opening comment, and with `with_routines` what the forms of the engine call.
void script_write_head(Script *script, const char *title, bool with_routines);
void script_write_tail(Script *script, bool with_routines);
// Turns to the model. Then come the comments on its step, and script_begin_step.
void script_open_step(Script *script, const Model *model);
void script_begin_step(Script *script);
void script_close_step(Script *script);
// Ranges are in UTC, and so must the session be while it loads one.
void script_enter_utc(Script *script, const PlanStep *step);
void script_leave_utc(Script *script, const PlanStep *step);

// ---- in_place.c

SqlName step_destination(Script *script);
// Snowflake commits at any DDL, and BigQuery takes none in a transaction.
void step_refuse_ddl(Script *script, const Recipe *recipe);
// The model's query, to learn its columns from, unless that needs a hook to have run.
const char *step_probe(Script *script, const Recipe *recipe, SqlName table);
void step_truncate(Script *script, const PlanStep *step);

// ---- steps.c

// Whether it changes any row or column of an object that exists.
bool step_changes_data(const PlanStep *step);
// Alters the table `from` and replaces the step's range in it, or in a copy if `table` is another.
void step_write_in_place(Script *script, const PlanStep *step, SqlName from, SqlName table);
// Writes the step for the current model. `kept` is the suffix of a copy to keep, or NULL.
void step_write(Script *script, const PlanStep *step, const char *kept);
// Writes what undoes it, for the old model as the current one.
void step_write_rollback(Script *script, const PlanStep *step, const Resolved *old,
                         const char *kept);
