// Finds the dialect that a project's lineage.yaml must name, so that CI reads it as its author
// does.
#include "files/files.h"
#include "files/git.h"
#include "init/init.h"
#include "project/dbt/adapters.h"

typedef struct {
    const Dialect *dialect; // NULL if the project cannot be loaded
    ProjectKind kind;
    bool lacks_dialect; // and that is why
    long score;         // resolved models, less errors
} Trial;

// In a pool of its own, so that the trials do not add up in memory.
static Trial try_dialect(const Worker *worker, const char *root, LoadOptions options,
                         const Dialect *dialect) {
    options.dialect = dialect;
    options.dialect_name = dialect ? dialect->name : NULL;
    Pool *pool = pool_new(pool_jobs(worker->pool));
    Diagnostics errors = {0};
    const Project *project = project_load(pool, (ProjectPlace){&root, 1, NULL}, &options, &errors);
    Trial trial = {0};
    EACH (const Diagnostic, error, errors) {
        trial.lacks_dialect |= strcmp(error->code, "no-dialect") == 0;
    }
    if (project) {
        trial = (Trial){project->dialect, project->kind, false, 0};
        const Analysis *analysis = analysis_without_edges(pool, project);
        EACH (const Resolved *const, model, analysis->models) {
            trial.score += !resolved_is_source(*model) && (*model)->status == STATUS_RESOLVED;
        }
        EACH (const Diagnostic, diagnostic, analysis->diagnostics) {
            trial.score -= diagnostic->severity == SEVERITY_ERROR;
        }
    }
    pool_free(pool);
    return trial;
}

// What the project's other tools are set to, in its folder or at the top of its repository.
static DialectChoice ask_other_tools(Worker *worker, const char *root) {
    static const struct {
        const char *file, *key;
    } clues[] = {
        {".sqlfluff", "dialect"}, {"requirements.txt", "dbt"},   {"pyproject.toml", "dbt"},
        {"Pipfile", "dbt"},       {"pyproject.toml", "dialect"},
    };
    const char *inner = "";
    const char *folders[] = {root, git_top(worker->arena, root, &inner)};
    DialectChoice choice = {0};
    for (size_t i = 0; i < COUNT_OF(folders) && folders[i] && !choice.name; i++) {
        Files *files = files_attach(worker->pool, folders[i], NULL, NULL, &(Diagnostics){0});
        for (size_t j = 0; j < COUNT_OF(clues) && !choice.name; j++) {
            const Adapter *adapter = adapter_named_in(
                files, files ? files_find(files, clues[j].file) : NULL, clues[j].key);
            if (adapter && dialect_find(text_of(adapter->name))) {
                choice = (DialectChoice){adapter->name,
                                         text_format(worker->arena, "going by %s", clues[j].file)};
            }
        }
        files_close(files);
    }
    return choice;
}

// Picks the dialect that reads the most. A wrong one can cause a wrong skip, so a tie is not
// broken.
static bool try_all(Worker *worker, const char *root, const LoadOptions *options, Trial own,
                    DialectChoice *choice, Diagnostics *diagnostics) {
    NameList best = {0};
    long most = 0;
    for (DialectId id = 0; id < DIALECT_COUNT; id++) {
        Trial trial = try_dialect(worker, root, *options, dialect_get(id));
        if (trial.dialect && (!best.count || trial.score >= most)) {
            best.count = trial.score > most ? 0 : best.count;
            most = trial.score;
            PUSH(worker->arena, best, intern_string(worker, dialect_get(id)->name));
        }
    }
    if (!best.count || (own.dialect && own.score >= most)) {
        return true;
    }
    if (best.count == 1) {
        *choice = (DialectChoice){best.items[0]->text, "which reads more of it than any other"};
        return true;
    }
    Buffer names = {0};
    EACH (const Name *const, name, best) {
        buffer_format(&names, "%s%s", names.length ? ", " : "", (*name)->text);
    }
    diagnose(worker->arena, diagnostics, SEVERITY_ERROR, "no-dialect", (Span){0},
             "the files do not tell which warehouse they are for; they fit %s", names.data)
        ->hint = "run `lineage init --dialect NAME`";
    buffer_free(&names);
    return false;
}

bool init_choose_dialect(Worker *worker, const char *root, bool is_dbt, const LoadOptions *options,
                         DialectChoice *choice, Diagnostics *diagnostics) {
    if (options->dialect) {
        *choice = (DialectChoice){options->dialect_name, "as you said"};
        return true;
    }
    Trial own = try_dialect(worker, root, *options, NULL);
    if (own.dialect && is_dbt) {
        const char *inner = "";
        const char *top = git_top(worker->arena, root, &inner);
        if (top && !git_tracks(worker->arena, top, "profiles.yml")) {
            *choice = (DialectChoice){own.dialect->name, "going by files that git does not have"};
        }
        return true;
    }
    bool is_open = own.dialect ? own.kind == PROJECT_PLAIN && own.dialect->id == DIALECT_DUCKDB
                               : own.lacks_dialect;
    *choice = is_open ? ask_other_tools(worker, root) : *choice;
    return !is_open || choice->name || try_all(worker, root, options, own, choice, diagnostics);
}
