// lineage: which tables of a SQL project a change affects, in which columns, and why.
//
//     const char *old_project[] = {"production.json", NULL}, *new_project[] = {".", NULL};
//     LineageResult *result = lineage_diff(old_project, new_project, NULL);
//     if (lineage_result_failed(result)) {
//         fputs(lineage_result_remarks(result, "text", NULL), stderr);
//     }
//     const LineageVerdict *verdict;
//     for (size_t i = 0; (verdict = lineage_result_verdict(result, i)); i++) {
//         printf("%s %s\n", verdict->rebuild ? "rebuild" : "skip", verdict->name);
//     }
//     lineage_result_free(result);
//
// Strings are UTF-8 and end with a NUL. Arguments are copied: none needs to outlive its call.
// Whatever a result hands out belongs to it and lives until it is freed. Later releases may add
// fields at the end of the structs below, so read them only through the pointers handed out.
//
// The library prints nothing and has no global state; it ends the process only if memory runs out.
// Any number of threads may use it, each result on one thread at a time.
#ifndef LINEAGE_H
#define LINEAGE_H

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

// Such as "0.1.0".
const char *lineage_version(void);

// ---- Options. Wherever options are taken, NULL means the defaults.

typedef struct LineageOptions LineageOptions;

LineageOptions *lineage_options_new(void);
void lineage_options_free(LineageOptions *options);

// Returns NULL, or why the name or the value is refused; that text belongs to the options.
// A switch takes "true" or "false".
//
//     dialect     the SQL dialect of a project that names none; the default is duckdb
//     gateway     the SQLMesh gateway whose settings apply
//     target      the dbt target whose branches apply; by default all do
//     var         NAME=VALUE, a project variable; each call adds one
//     exact       a switch: the project's own SQLMesh renders it, which runs its code
//     no-exact    a switch: no code is run, whatever lineage.yaml says
//     jobs        the number of threads; the default, 0, is one for each core
//     downstream  a switch: explain follows what a column feeds, not where it comes from
//     depth       the number of hops after which explain stops; the default, 0, is no limit
//     commits     how many commits a backtest replays; the default is 100
//     columns     a switch: a backtest rewrites each column in turn, and reads no history
//     sample      how many columns it tries at most; the default is 2000
//     costs       the path of dbt's run_results.json, or of a CSV of model and cost, for a backtest
//     leaves      a switch: unused does not take the models that nothing reads as used
//     workflow    github or gitlab: init also writes the workflow for that host
//     tree        a switch: parse keeps each syntax tree, and explain the relational tree
//     namespace   read when rendering: the namespace of datasets in the format openlineage
//     all         a switch, read when rendering: text folds nothing away
//     color       a switch, read when rendering: text is coloured for a terminal
//
// The flags that shape a `lineage plan` or a `lineage adopt` are options too, without their
// leading dashes, such as "strategy" and "keep-old". Each call with "restate" or
// "allow-destructive-model" adds one.
const char *lineage_options_set(LineageOptions *options, const char *name, const char *value);

// A backtest calls `progress` after each commit or column: on any thread, but never on two at once.
typedef void LineageProgress(void *context, size_t done, size_t total);
void lineage_options_on_progress(LineageOptions *options, LineageProgress *progress, void *context);

// ---- Commands. Each returns a result, never NULL, which the caller frees.
//
// A project is given as a list of paths that ends with NULL. It has one entry (a folder, a .sql
// file, a dbt manifest or a snapshot) unless it is a SQLMesh project with several roots.

typedef struct LineageResult LineageResult;

LineageResult *lineage_diff(const char *const *old_project, const char *const *new_project,
                            const LineageOptions *options);

// Compares the working tree with its merge base with the revision `base`, or with the main branch
// if that is NULL. Runs `git`, and checks nothing out.
LineageResult *lineage_diff_git(const char *const *project, const char *base,
                                const LineageOptions *options);

// Compares two plain SQL scripts that are in memory.
LineageResult *lineage_diff_sql(const char *old_sql, const char *new_sql,
                                const LineageOptions *options);

// Compare as lineage_diff and lineage_diff_git do, and plan the rollout. The result also has the
// verdicts and counts of the diff. `old_project` may be NULL, for a restatement alone.
LineageResult *lineage_plan(const char *const *old_project, const char *const *new_project,
                            const LineageOptions *options);
LineageResult *lineage_plan_git(const char *const *project, const char *base,
                                const LineageOptions *options);

// Plans how `model` takes over the existing `table`, whose columns the file `schema_path` lists.
LineageResult *lineage_adopt(const char *const *project, const char *model, const char *table,
                             const char *schema_path, const LineageOptions *options);

// Traces `target`, which is MODEL or MODEL.COLUMN.
LineageResult *lineage_explain(const char *const *project, const char *target,
                               const LineageOptions *options);

// Evaluates the templates of a list of models that ends with NULL, or of all if it is empty or
// NULL.
LineageResult *lineage_render(const char *const *project, const char *const *models,
                              const LineageOptions *options);

// Replays the project's git history, and totals what would have been rebuilt and skipped.
LineageResult *lineage_backtest(const char *const *project, const LineageOptions *options);

// Finds the columns and models that nothing reads.
LineageResult *lineage_unused(const char *const *project, const LineageOptions *options);

// Writes the lineage.yaml that the project needs, if any, and resolves every model. It overwrites
// nothing.
LineageResult *lineage_init(const char *const *project, const LineageOptions *options);

// Resolves every model.
LineageResult *lineage_check(const char *const *project, const LineageOptions *options);

// Checks the syntax of a list of files that ends with NULL. "-" is standard input.
LineageResult *lineage_parse(const char *const *files, const LineageOptions *options);

// Saves the project's rendered models at `path`, atomically. If `path` is NULL nothing is written,
// and rendering the result gives the snapshot.
LineageResult *lineage_snapshot(const char *const *project, const char *path,
                                const LineageOptions *options);

// ---- Results

// Accepts NULL.
void lineage_result_free(LineageResult *result);

// Whether there is no answer, because an input could not be read or a name was not found. The
// diagnostics say why. A broken model or a syntax error is an answer, not a failure.
bool lineage_result_failed(const LineageResult *result);

typedef enum {
    LINEAGE_COUNT_ERRORS,          // diagnostics that are errors
    LINEAGE_COUNT_BROKEN,          // diff, check: models that name what does not exist;
                                   // diff: also the tests that now do
    LINEAGE_COUNT_OPAQUE,          // diff, check: models that could not be analysed
    LINEAGE_COUNT_REBUILT,         // diff
    LINEAGE_COUNT_SKIPPED,         // diff
    LINEAGE_COUNT_BREAKING,        // diff: models that are BREAKING or INDIRECT_BREAKING
    LINEAGE_COUNT_TABLE_LEVEL,     // diff: models that a tool that sees only tables would rebuild
    LINEAGE_COUNT_UNREADABLE,      // parse: files that could not be read
    LINEAGE_COUNT_REFUSALS,        // plan, adopt: reasons why there are no steps
    LINEAGE_COUNT_SCRIPT_REFUSALS, // plan, adopt: reasons why there are steps but no script
    // diff: BROKEN and BREAKING, without what lineage.yaml accepts. The gates go by these.
    LINEAGE_COUNT_UNACCEPTED_BROKEN,
    LINEAGE_COUNT_UNACCEPTED_BREAKING,
} LineageCount;

// Zero for a count that the command does not have. A diff counts among the models that it lists.
size_t lineage_result_count(const LineageResult *result, LineageCount count);

// The functions that take an index return NULL past the end.

typedef struct {
    const char *severity; // "error", "warning" or "note"
    const char *code;     // stable, such as "syntax"
    const char *message;
    const char *hint;      // the remedy, or NULL
    const char *model;     // or NULL
    const char *file;      // relative to the project, or NULL
    unsigned line, column; // from 1; columns count characters
} LineageDiagnostic;

const LineageDiagnostic *lineage_result_diagnostic(LineageResult *result, size_t index);

// The words are those of `lineage diff --format json`.
typedef struct {
    const char *name;
    const char *change;   // "added", "removed", "direct", "indirect" or "metadata"
    const char *category; // such as "INDIRECT_BREAKING"; NULL for a removed model
    const char *status;   // "resolved", "opaque" or "broken"
    bool rebuild;
    bool redefine; // the data stays, but the definition must be deployed again
    bool rows_dirty;
} LineageVerdict;

// The models of a diff that changed or have a changed ancestor, parents first.
const LineageVerdict *lineage_result_verdict(LineageResult *result, size_t index);

typedef struct {
    const char *name;
    const char *status; // "clean", "dirty", "added" or "removed"
} LineageColumn;

const LineageColumn *lineage_verdict_column(const LineageVerdict *verdict, size_t index);

typedef struct {
    const char *message;
    const char *column; // that it is about, or NULL
    const char *file;   // relative to the project, or NULL
    unsigned line;
} LineageReason;

const LineageReason *lineage_verdict_reason(const LineageVerdict *verdict, size_t index);

// ---- Rendering

// The formats of a command such as "diff". The first is the default; all have "text" and "json".
const char *lineage_format_name(const char *command, size_t index);

// The result as the command line prints it on standard output. NULL if the command has no such
// format. A failed result is empty, except that "json" gives a document with its diagnostics.
const char *lineage_result_render(LineageResult *result, const char *format,
                                  const LineageOptions *options);

// As text, the diagnostics that the format leaves out, and all those of a failed result: what the
// command line prints on standard error. Never NULL.
const char *lineage_result_remarks(LineageResult *result, const char *format,
                                   const LineageOptions *options);

#ifdef __cplusplus
}
#endif

#endif
