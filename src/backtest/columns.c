// For a project with no history: each column in turn is rewritten in memory, and the result
// compared with the project as it is.
#include "backtest/trials.h"
#include "lineage/analysis.h"
#include "sql/parse.h"

// A column, in terms that hold for any loading of the project.
typedef struct {
    uint32_t model;
    uint32_t statement; // that selects it, or the count of them
    uint32_t start, end;
    const Output *column;
} Target;

typedef struct {
    Run run;
    VECTOR(Target) targets; // one for each trial
} Sweep;

typedef struct {
    Span at;
    const Node *item;
} ItemSearch;

static bool find_item(const Node *node, void *context) {
    ItemSearch *search = context;
    if (node->kind == NODE_ITEM && node->start == search->at.start && node->end == search->at.end &&
        (node->name || node->first->kind == NODE_COLUMN) && !node->first->next) {
        search->item = node;
    }
    return !search->item;
}

// Wraps the column's expression in COALESCE. False if no item of this statement spells it out.
static bool rewrite_item(Worker *worker, const Model *model, Statement *statement, Span at) {
    Diagnostics ignored = {0};
    const Node *tree = sql_parse(worker, worker->arena, model->dialect, statement->text, &ignored);
    ItemSearch search = {at, NULL};
    if (tree) {
        node_walk(tree, find_item, &search);
    }
    if (!search.item) {
        return false;
    }
    const Node *expression = search.item->first;
    Buffer sql = {0};
    buffer_add(&sql, span_text((Span){at.source, statement->text.start, expression->start}));
    buffer_format(&sql, " COALESCE(%.*s, NULL) ",
                  TEXT_ARGS(span_text((Span){at.source, expression->start, expression->end})));
    if (!search.item->name) {
        Text name = span_text(
            (Span){at.source, expression->last ? expression->last->end + 1 : expression->start,
                   expression->end});
        buffer_format(&sql, "AS %.*s ", TEXT_ARGS(name));
    }
    buffer_add(&sql, span_text((Span){at.source, expression->end, statement->text.end}));
    const Source *source =
        source_new(worker->arena, at.source->path, buffer_finish(&sql, worker->arena));
    statement->text = span_of(source);
    statement->tree = NULL;
    statement->digest = (Hash){0};
    return true;
}

// A column that comes through a star, or from a seed, changes as it is stored.
static void rewrite_stored(Worker *worker, Model *model, const Output *column) {
    Arena *arena = worker->arena;
    const Name *key = intern(worker, name_text(column->key));
    model->columns.items =
        arena_copy(arena, model->columns.items, model->columns.count * sizeof(DeclaredColumn));
    model->columns.capacity = 0;
    EACH (DeclaredColumn, declared, model->columns) {
        if (declared->key == key) {
            declared->content = hash_pair(declared->content, hash_number(1));
            return;
        }
    }
    model->columns_rule = model->columns.count ? model->columns_rule : COLUMNS_PARTIAL;
    PUSH(arena, model->columns,
         (DeclaredColumn){intern(worker, name_text(column->name)), key, .content = hash_number(1)});
}

static const Diff *try_rewrite(Pool *pool, const ProjectPair *pair, const Target *target) {
    const Project *project = pair->before;
    Worker *worker = pool_worker(pool);
    Arena *arena = worker->arena;
    Model *model = arena_copy(arena, project->models.items[target->model], sizeof *model);
    model->statements.items =
        arena_copy(arena, model->statements.items, model->statements.count * sizeof(Statement));
    Statement *statement = target->statement < model->statements.count
                               ? &model->statements.items[target->statement]
                               : NULL;
    if (!statement || !rewrite_item(worker, model, statement,
                                    (Span){statement->text.source, target->start, target->end})) {
        rewrite_stored(worker, model, target->column);
    }
    Project *changed = arena_copy(arena, project, sizeof *project);
    changed->models.items =
        arena_copy(arena, project->models.items, project->models.count * sizeof(Model *));
    changed->models.items[model->index] = model;
    project_finish(worker, changed);
    return diff_run(pool, project, changed, pair->trusts_tests);
}

static void sweep_share(Worker *worker, void *context, size_t index) {
    Sweep *sweep = context;
    const BacktestOptions *options = sweep->run.options;
    const Project *first = sweep->run.backtest->project;
    Pool *pool = pool_new(1);
    Diagnostics errors = {0};
    ProjectPair pair = project_load_as_pair(pool, options->place, options->load, &errors);
    const Project *project = pair.before;
    for (size_t at = index; at < sweep->targets.count; at += pool_jobs(sweep->run.pool)) {
        const Target *target = &sweep->targets.items[at];
        // Its files may have been edited meanwhile.
        bool same = project && project->models.count == first->models.count &&
                    hash_equal(project->models.items[target->model]->definition,
                               first->models.items[target->model]->definition);
        pool_enter_scope(pool);
        run_record(&sweep->run, worker->arena, &sweep->run.backtest->trials.items[at],
                   pool_worker(pool), same ? try_rewrite(pool, &pair, target) : NULL, &errors);
        pool_leave_scope(pool);
    }
    pool_free(pool);
}

static Target target_of(const Model *model, const Output *column) {
    Target target = {model->index, 0, column->at.start, column->at.end, column};
    for (; target.statement < model->statements.count; target.statement++) {
        Span text = model->statements.items[target.statement].text;
        if (text.source == column->at.source && text.start <= target.start &&
            target.end <= text.end) {
            break;
        }
    }
    return target;
}

const Backtest *backtest_columns(Pool *pool, const BacktestOptions *options,
                                 Diagnostics *diagnostics) {
    Arena *arena = pool_worker(pool)->arena;
    Sweep sweep = {0};
    if (!run_start(&sweep.run, pool, options, diagnostics)) {
        return NULL;
    }
    Backtest *backtest = sweep.run.backtest;
    const Analysis *analysis = analysis_run(pool, backtest->project, NULL);
    VECTOR(Target) all = {0};
    EACH (const Resolved *const, model, analysis->models) {
        EACH (const Output, column, (*model)->columns) {
            if (column->key && (*model)->status == STATUS_RESOLVED && !resolved_is_source(*model)) {
                PUSH(arena, all, target_of((*model)->model, column));
            }
        }
    }
    if (!all.count) {
        diagnose(arena, diagnostics, SEVERITY_ERROR, "no-columns", (Span){0},
                 "the project has no resolved model with named columns")
            ->hint = "see `lineage check`";
        return NULL;
    }
    backtest->columns = all.count;
    size_t count = all.count < options->most ? all.count : options->most;
    for (size_t i = 0; i < count; i++) {
        Target target = all.items[i * all.count / count];
        PUSH(arena, sweep.targets, target);
        PUSH(arena, backtest->trials,
             (BacktestTrial){.model = backtest->project->models.items[target.model]->name->text,
                             .column = target.column->name->text});
    }
    pool_run(pool, pool_jobs(pool), sweep_share, &sweep);
    return run_finish(&sweep.run, diagnostics);
}
