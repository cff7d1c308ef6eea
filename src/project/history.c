// Loads a project at one commit after another.
#include "project/load_side.h"

struct History {
    Pool *pool;
    const LoadOptions *options;
    const Dialect *usual;
    Side home;   // the working tree
    Side anchor; // whose git processes serve all commits
    const Side *last;
    const Project *last_project;
};

History *history_open(Pool *pool, ProjectPlace place, const LoadOptions *options,
                      const Dialect *usual, Diagnostics *diagnostics) {
    History *history = NEW(pool_worker(pool)->arena, History);
    *history = (History){pool, options, usual,
                         .home = {.pool = pool, .place = place, .diagnostics = diagnostics}};
    history->anchor = history->home;
    history->anchor.place.revision = "HEAD";
    if (!side_open(&history->home, NULL) || !side_open(&history->anchor, NULL)) {
        history_close(history);
        return NULL;
    }
    return history;
}

void history_close(History *history) {
    if (history) {
        side_close(&history->anchor);
        side_close(&history->home);
    }
}

const Project *history_load(History *history, const char *commit, Diagnostics *diagnostics) {
    Side *side = NEW(pool_worker(history->pool)->arena, Side);
    *side = (Side){history->pool, history->home.place, diagnostics, .kin = &history->anchor};
    side->place.revision = commit;
    side->settings = history->home.settings;
    Project *project = NULL;
    if (side_open(side, history->last) && side_recognise(side, NULL)) {
        project = side_load_after(side, history->options, history->usual, history->last,
                                  history->last_project);
    }
    side_close(side);
    history->last = project ? side : history->last;
    history->last_project = project ? project : history->last_project;
    return project;
}

#define OWN(arena, vector)                                                                         \
    ((vector).items = arena_copy(arena, (vector).items, (vector).count * sizeof *(vector).items),  \
     (vector).capacity = 0)

// As deep as reconciling two projects changes them.
static Project *project_copy(Worker *worker, const Project *project) {
    Arena *arena = worker->arena;
    Project *copy = arena_copy(arena, project, sizeof *project);
    OWN(arena, copy->models);
    OWN(arena, copy->diagnostics);
    EACH (Model *, model, copy->models) {
        *model = arena_copy(arena, *model, sizeof **model);
        OWN(arena, (*model)->properties);
        OWN(arena, (*model)->statements);
        OWN(arena, (*model)->dependencies);
        OWN(arena, (*model)->other_tables);
    }
    project_finish(worker, copy);
    return copy;
}

ProjectPair history_pair(History *history, const Project *before, const Project *after) {
    Worker *worker = pool_worker(history->pool);
    Project *pair[] = {project_copy(worker, before), project_copy(worker, after)};
    projects_reconcile(history->pool, pair);
    return (ProjectPair){pair[0], pair[1], history->home.settings.trust_tests};
}
