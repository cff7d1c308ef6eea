// Tries each commit against the one before. A thread takes a stretch of the history, so that it
// loads each commit once, and only what differs from the last.
#include "backtest/trials.h"
#include "files/files.h"
#include "files/git.h"

#include <sys/stat.h>

enum {
    // What is loaded is never freed, so a thread starts afresh once its pool has grown to this.
    LARGEST_POOL = 192 << 20,
    SHORTEST_STRETCH = 16,
    STRETCHES_FOR_A_THREAD = 4,
};

typedef struct {
    Run run;
    const Dialect *dialect; // of the working tree
    Commits commits;        // one more than there are trials
    size_t stretches;
} Replay;

// Tries the commits from `start` on, until `end` or until its pool is full. Returns how far it got.
static size_t replay_part(Replay *replay, Arena *arena, size_t start, size_t end) {
    const BacktestOptions *options = replay->run.options;
    Pool *pool = pool_new(1);
    Diagnostics errors[2] = {0}; // of the older commit, and of the newer
    History *history =
        history_open(pool, options->place, options->load, replay->dialect, &errors[1]);
    const Project *after =
        history ? history_load(history, replay->commits.items[start].id, &errors[1]) : NULL;
    size_t at = start;
    for (; at < end && (at == start || pool_size(pool) < LARGEST_POOL); at++) {
        errors[0] = (Diagnostics){0};
        const Project *before =
            history ? history_load(history, replay->commits.items[at + 1].id, &errors[0]) : NULL;
        const Diff *diff = NULL;
        pool_enter_scope(pool);
        if (before && after) {
            ProjectPair pair = history_pair(history, before, after);
            diff = diff_run(pool, pair.before, pair.after, pair.trusts_tests);
        }
        BacktestTrial *trial = &replay->run.backtest->trials.items[at];
        run_record(&replay->run, arena, trial, pool_worker(pool), diff, &errors[!after]);
        pool_leave_scope(pool);
        trial->failure =
            after && !before ? text_format(arena, "before it: %s", trial->failure) : trial->failure;
        after = before;
        errors[1] = errors[0];
    }
    history_close(history);
    pool_free(pool);
    return at;
}

static void replay_stretch(Worker *worker, void *context, size_t index) {
    Replay *replay = context;
    size_t count = replay->run.backtest->trials.count;
    size_t end = count * (index + 1) / replay->stretches;
    for (size_t at = count * index / replay->stretches; at < end;) {
        at = replay_part(replay, worker->arena, at, end);
    }
}

typedef VECTOR(const char *) Paths;

// Adds the outermost folder of a file that lies outside the project's own.
static void add_if_outside(Arena *arena, Paths *paths, const char *root, Span at) {
    const char *path = at.source ? span_origin(at).source->path : NULL;
    if (!path || !text_starts_with(text_of(path), "../")) {
        return;
    }
    size_t up = strspn(path, "./");
    const char *inner;
    const char *folder = text_copy(arena, (Text){path, up + strcspn(path + up, "/")});
    EACH (const char *, known, *paths) {
        if (!strcmp(*known, folder)) {
            return;
        }
    }
    if (git_top(arena, path_join(arena, root, folder), &inner)) {
        PUSH(arena, *paths, folder);
    }
}

// From the project's root: all the places whose commits may change it.
static Paths paths_of(Arena *arena, ProjectPlace place, const Project *project) {
    Paths paths = {0};
    struct stat status;
    bool is_file = stat(place.paths[0], &status) == 0 && !S_ISDIR(status.st_mode) &&
                   project->kind == PROJECT_PLAIN;
    for (size_t i = 0; i < place.path_count; i++) {
        PUSH(arena, paths,
             place.path_count > 1 ? place.paths[i]
             : is_file            ? path_name(place.paths[0])
                                  : ".");
    }
    EACH (Model *const, model, project->models) {
        add_if_outside(arena, &paths, project->root, (*model)->at);
        EACH (const Cause *const, cause, (*model)->causes) {
            add_if_outside(arena, &paths, project->root, (*cause)->at);
        }
    }
    return paths;
}

static bool list_commits(Replay *replay, const Project *project, Diagnostics *diagnostics) {
    Arena *arena = pool_worker(replay->run.pool)->arena;
    const BacktestOptions *options = replay->run.options;
    Paths paths = paths_of(arena, options->place, project);
    if (!git_history(arena, project->root, paths.items, paths.count, options->most + 1,
                     &replay->commits, diagnostics)) {
        diagnostics->items[diagnostics->count - 1].hint =
            "for a project without a history, pass --columns";
        return false;
    }
    bool cut = replay->commits.count <= options->most && git_is_shallow(arena, project->root);
    if (replay->commits.count < 2) {
        diagnose(arena, diagnostics, SEVERITY_ERROR, "no-history", (Span){0},
                 "no commit has changed %s since it was added", project->root)
            ->hint =
            cut ? "run `git fetch --unshallow`" : "pass --columns to try each of its columns";
    } else if (cut) {
        diagnose(arena, diagnostics, SEVERITY_WARNING, "shallow", (Span){0},
                 "the clone is shallow, so its history ends early")
            ->hint = "run `git fetch --unshallow`";
    }
    return replay->commits.count > 1;
}

const Backtest *backtest_history(Pool *pool, const BacktestOptions *options,
                                 Diagnostics *diagnostics) {
    Replay replay = {0};
    if (!run_start(&replay.run, pool, options, diagnostics) ||
        !list_commits(&replay, replay.run.backtest->project, diagnostics)) {
        return NULL;
    }
    Backtest *backtest = replay.run.backtest;
    replay.dialect = backtest->project->dialect;
    for (const Commit *commit = replay.commits.items;
         commit + 1 < replay.commits.items + replay.commits.count; commit++) {
        PUSH(pool_worker(pool)->arena, backtest->trials,
             (BacktestTrial){
                 .commit = commit->id, .date = commit->date, .subject = commit->subject});
    }
    size_t most = (size_t)pool_jobs(pool) * STRETCHES_FOR_A_THREAD;
    replay.stretches = (backtest->trials.count + SHORTEST_STRETCH - 1) / SHORTEST_STRETCH;
    replay.stretches = replay.stretches < most ? replay.stretches : most;
    pool_run(pool, replay.stretches, replay_stretch, &replay);
    return run_finish(&replay.run, diagnostics);
}
