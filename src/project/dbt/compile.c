// Compiles the nodes. One that asks for a parent's columns waits until the resolver can tell them.
#include "project/dbt/draft.h"
#include "project/dbt/properties.h"
#include "project/dbt/reuse.h"
#include "project/dotted.h"

#include <assert.h>

#ifdef NDEBUG
#define CHECKS_REUSE false
#else
#define CHECKS_REUSE true
#endif

typedef struct {
    Manifest *manifest;
    DbtNodes pending;
    Buildings buildings;
    Reuse reuse;
} Compiler;

// ---- One node

static void add_parents(Draft *draft) {
    Worker *worker = draft->worker;
    DbtNode *node = draft->node;
    DbtNodes *parents = &draft->context->reads.parents;
    EACH (DbtNode *, parent, node->parents) {
        if (context_first_sees(draft->context, *parent)) {
            PUSH(worker->scratch, *parents, *parent);
        }
    }
    nodes_sort(parents);
    EACH (DbtNode *, parent, *parents) {
        if (*parent == node) {
            continue;
        }
        PUSH(worker->arena, node->model->dependencies, (Dependency){(*parent)->model->table, true});
        PUSH(worker->arena, node->read, *parent);
        // A function is not read as a table is. Each batch filters its parents by their event time.
        bool batched = node->strategy && name_is(node->strategy, "microbatch") &&
                       (*parent)->event_time->length;
        Text rest = batched ? name_text((*parent)->event_time) : text_of("");
        if (batched && word_take(&rest).length == (*parent)->event_time->length) {
            const char *sql = text_format(worker->scratch, COLUMNS_READ "SELECT %s FROM %s",
                                          (*parent)->event_time->text, (*parent)->written.data);
            draft_add_statement(draft, STATEMENT_INPUT, text_of(sql),
                                node_setting_place(node, "incremental_strategy"), NULL);
        } else if (batched || (*parent)->type == DBT_FUNCTION) {
            PUSH(worker->scratch, draft->wholly_read, *parent);
        }
        if (batched) {
            const char *column = text_format(worker->scratch, "%s.%s", (*parent)->model->name->text,
                                             (*parent)->event_time->text);
            property_add(worker->arena, node->model, "event_time of a parent", text_of(column),
                         EFFECT_ROWS);
        }
    }
    // ref('p').render() lifts that filter, and prints as ref('p') does.
    if (node->strategy && name_is(node->strategy, "microbatch") && draft->context->reads.renders) {
        property_add_hash(worker->arena, node->model, "template with render()",
                          hash_pair(template_hash(node->template),
                                    reach_of(draft->context, node->template).digest),
                          EFFECT_ROWS);
    }
}

static void add_whole_read(Draft *draft) {
    Buffer sql = {0};
    nodes_sort(&draft->wholly_read);
    EACH (DbtNode *, read, draft->wholly_read) {
        if (*read != draft->node && (read == draft->wholly_read.items || read[-1] != *read)) {
            buffer_format(&sql, "%s%s", sql.length ? ", " : WHOLE_READ "SELECT * FROM ",
                          (*read)->written.data);
        }
    }
    if (sql.length) {
        draft_add_statement(draft, STATEMENT_BEFORE, buffer_text(&sql), draft->node->model->at,
                            NULL);
    }
    buffer_free(&sql);
}

static int compare_names(const void *left, const void *right) {
    return strcmp((*(const Name *const *)left)->text, (*(const Name *const *)right)->text);
}

static void add_doubts(Draft *draft) {
    draft_doubt(draft, draft->node->doubts);
    SORT(draft->doubts, compare_names);
    if (draft->doubts.count) {
        draft->context->reads.untracked = true;
        property_remove(draft->node->model, PROPERTY_VARIABLES);
        Hash digest = draft->manifest->digest;
        const char *value =
            text_format(draft->worker->scratch, "%016llx %s", (unsigned long long)digest.low,
                        draft->doubts.items[0]->text);
        property_add(draft->worker->arena, draft->node->model, PROPERTY_VARIABLES, text_of(value),
                     EFFECT_ROWS);
    }
}

static void add_reads(Draft *draft) {
    Arena *arena = draft->worker->arena;
    DbtNode *node = draft->node;
    Context *context = draft->context;
    Reads *reads = &context->reads;
    context_add_package(context, node->package);
    EACH (const Package *const, package, node->packages) {
        context_add_package(context, *package);
    }
    EACH (const Package *const, package, reads->packages) {
        const char *value = text_format(draft->worker->scratch, "%016llx %016llx",
                                        (unsigned long long)(*package)->pin.low,
                                        (unsigned long long)(*package)->content.low);
        property_add(arena, node->model,
                     text_format(arena, PROPERTY_PIN "%s", (*package)->name->text), text_of(value),
                     EFFECT_ROWS);
    }
    Map known = {0};
    for (uint32_t i = 0; i < reads->causes.count + node->causes.count; i++) {
        const Cause *cause = i < reads->causes.count ? reads->causes.items[i]
                                                     : node->causes.items[i - reads->causes.count];
        void **slot = map_slot(draft->worker->scratch, &known, map_key(cause->what));
        if (!*slot) {
            *slot = draft;
            PUSH(arena, node->model->causes, cause);
        }
    }
    EACH (const Object, part, reads->read_as) {
        Object own = object_copy(arena, *part);
        PUSH(arena, node->read_as, own);
    }
    if (node->package != draft->manifest->root) {
        property_add(arena, node->model, PROPERTY_PACKAGE, name_text(node->package->name),
                     EFFECT_METADATA);
    }
}

static const Attempt *compile_afresh(Worker *worker, const Compiler *compiler, DbtNode *node) {
    Model *model = node->model;
    Model before = *model;
    Draft draft = {.worker = worker, .manifest = compiler->manifest, .node = node};
    Context *context = draft.context =
        context_new(worker, compiler->manifest, node->package, node, PHASE_RUN);
    if (node->type == DBT_OPERATION) {
        operation_compile(&draft);
    } else {
        if (node->type != DBT_SEED) {
            query_add(&draft);
        }
        hooks_add(&draft);
    }
    node->awaited = (DbtNodes){0};
    EACH (DbtNode *, parent, context->reads.awaited) {
        PUSH(worker->arena, node->awaited, *parent);
    }
    if (node->awaited.count) {
        model->statements = before.statements;
        model->properties = before.properties;
        model->side_inputs = before.side_inputs;
        model->opaque = before.opaque;
        model->fails = before.fails;
        model->reads_anything = before.reads_anything;
        node->writes.count = 0;
    } else {
        add_parents(&draft);
        draft_add_missing(&draft);
        draft_add_building(&draft, &compiler->buildings);
        draft_add_asked_columns(&draft);
        add_whole_read(&draft);
        add_doubts(&draft);
        add_reads(&draft);
    }
    const Attempt *attempt = attempt_record(context, before.properties.count);
    context_free(context);
    return attempt;
}

static void compile_node(Worker *worker, void *data, size_t index) {
    const Compiler *compiler = data;
    DbtNode *node = compiler->pending.items[index];
    const Attempt *known = attempt_find(&compiler->reuse, node);
    const Attempt *own = !known || CHECKS_REUSE ? compile_afresh(worker, compiler, node) : NULL;
    if (known) {
        assert(attempts_agree(known, own));
        attempt_repeat(worker, compiler->manifest, node, known);
    }
    if (known || own) {
        PUSH(worker->arena, node->attempts, known ? known : own);
    }
}

// ---- Rounds

// Marks the nodes that are not compiled, and all below them.
static void mark_unready(const Manifest *manifest) {
    EACH (DbtNode *const, node, manifest->nodes) {
        (*node)->unready = (*node)->awaited.count > 0;
    }
    for (bool spreading = true; spreading;) {
        spreading = false;
        EACH (DbtNode *const, node, manifest->nodes) {
            for (uint32_t i = 0; !(*node)->unready && i < (*node)->read.count; i++) {
                spreading |= (*node)->unready = (*node)->read.items[i]->unready;
            }
        }
    }
}

// Asks for the columns of all that is awaited and ready. If nothing is, some nodes wait for one
// another, and theirs stay unknown.
static void describe_awaited(Compiler *compiler) {
    Manifest *manifest = compiler->manifest;
    Worker *worker = manifest->worker;
    DbtNodes ready = {0};
    Models models = {0};
    mark_unready(manifest);
    for (int desperate = 0; desperate < 2 && !ready.count; desperate++) {
        EACH (DbtNode *, node, compiler->pending) {
            EACH (DbtNode *, parent, (*node)->awaited) {
                if (!(*parent)->described && (desperate || !(*parent)->unready)) {
                    (*parent)->described = true;
                    PUSH(worker->scratch, ready, *parent);
                    PUSH(worker->scratch, models, (*parent)->model);
                }
            }
        }
    }
    ColumnNames *columns = NEW_ARRAY(worker->scratch, ColumnNames, ready.count);
    // Finishing would merge two models of one name, which must wait until both are compiled.
    Project partial = *manifest->project;
    partial.models = (Models){0};
    partial.diagnostics = (Diagnostics){0};
    EACH (DbtNode *, node, manifest->nodes) {
        if (manifest_find(manifest, (*node)->model->id) == *node) {
            PUSH(worker->scratch, partial.models, (*node)->model);
        }
    }
    project_finish(worker, &partial);
    // Only the names outlast the resolver's work.
    pool_enter_scope(manifest->pool);
    if (manifest->options->describe) {
        manifest->options->describe(manifest->pool, &partial, models, columns);
    }
    for (uint32_t i = 0; i < ready.count; i++) {
        columns[i].items = arena_copy(worker->scratch, columns[i].items,
                                      columns[i].count * sizeof *columns[i].items);
    }
    pool_leave_scope(manifest->pool);
    for (uint32_t i = 0; i < ready.count; i++) {
        ColumnNames *own = &ready.items[i]->columns;
        EACH (const Name *, name, columns[i]) {
            PUSH(worker->arena, *own, *name);
        }
        if (!own->count) {
            PUSH(worker->arena, *own, NULL);
        }
    }
}

static void run_rounds(Compiler *compiler) {
    for (DbtNodes waiting = {0}; compiler->pending.count;) {
        pool_run(compiler->manifest->pool, compiler->pending.count, compile_node, compiler);
        EACH (DbtNode *, node, compiler->pending) {
            if ((*node)->awaited.count) {
                PUSH(compiler->manifest->worker->scratch, waiting, *node);
            }
        }
        for (compiler->pending.count = 0; waiting.count && !compiler->pending.count;) {
            DbtNodes all = compiler->pending = waiting;
            describe_awaited(compiler);
            compiler->pending = waiting = (DbtNodes){0};
            EACH (DbtNode *, node, all) {
                bool waits = false;
                EACH (DbtNode *, parent, (*node)->awaited) {
                    waits |= !(*parent)->described;
                }
                PUSH(compiler->manifest->worker->scratch, *(waits ? &waiting : &compiler->pending),
                     *node);
            }
        }
    }
}

// ---- Afterwards

// A source that templates print under one other name, and no third, is that table.
static void adopt_other_names(Manifest *manifest) {
    Worker *worker = manifest->worker;
    Object names = dict_new(worker->scratch);
    EACH (DbtNode *, node, manifest->nodes) {
        for (uint32_t i = 0; i < (*node)->read_as.count; i += 2) {
            const Object *pair = &(*node)->read_as.items[i];
            const Object *known = dict_find(names, pair[0]);
            dict_put(worker->scratch, names, pair[0],
                     !known || object_equal(*known, pair[1]) ? pair[1] : NONE);
        }
    }
    EACH_ENTRY (entry, names) {
        Model *source = manifest_find(manifest, object_name(worker, entry->key))->model;
        TableName table = dotted_parse(worker, manifest->dialect, object_text(entry->value));
        if (table.name && tables_add(worker->arena, &manifest->tables, table, source)) {
            PUSH(worker->arena, source->other_tables, table);
            property_add(worker->arena, source, PROPERTY_READ_AS, object_text(entry->value),
                         EFFECT_ROWS);
        }
    }
}

static void settle_node(Worker *worker, void *data, size_t index) {
    const Compiler *compiler = data;
    const Manifest *manifest = compiler->manifest;
    DbtNode *node = manifest->nodes.items[index];
    if (node->type != DBT_SOURCE) {
        property_add_hash(worker->arena, node->model, "the project's graph",
                          node->reads_graph ? manifest->graph : hash_number(0), EFFECT_ROWS);
        property_add_hash(worker->arena, node->model, "a properties file that is not valid",
                          manifest->unreadable, EFFECT_ROWS);
        property_add_hash(worker->arena, node->model, PROPERTY_REQUESTS,
                          manifest->lacks_packages ? manifest->pins : hash_number(0),
                          EFFECT_METADATA);
        property_add_hash(worker->arena, node->model, "the project's flags or quoting",
                          manifest->flags, EFFECT_ROWS);
        if (manifest->profile.length) {
            property_add(worker->arena, node->model, PROPERTY_PROFILE, manifest->profile,
                         EFFECT_ROWS);
        }
        reuse_settle(worker, &compiler->reuse, node);
    }
}

void nodes_compile(Manifest *manifest, const Manifest *earlier) {
    Worker *worker = manifest->worker;
    Compiler compiler = {.manifest = manifest, .reuse = reuse_start(manifest, earlier)};
    EACH (DbtNode *, node, manifest->nodes) {
        if ((*node)->type != DBT_SOURCE) {
            PUSH(worker->scratch, compiler.pending, *node);
            buildings_add(&compiler.buildings, manifest, *node);
        }
    }
    EACH (DbtNode *, operation, manifest->operations) {
        (*operation)->model->dialect = manifest->dialect;
        PUSH(worker->scratch, compiler.pending, *operation);
    }
    tables_fix_places(worker->arena, &manifest->tables);
    run_rounds(&compiler);
    adopt_other_names(manifest);
    hooks_spread(manifest);
    EACH (DbtNode *, node, manifest->nodes) {
        manifest->graph = (*node)->reads_graph && hash_is_zero(manifest->graph)
                              ? graph_digest(manifest)
                              : manifest->graph;
    }
    pool_run(manifest->pool, manifest->nodes.count, settle_node, &compiler);
}
