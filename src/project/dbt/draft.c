// What a query, a hook and compiled SQL all add to a model.
#include "project/dbt/draft.h"

#include "project/dbt/properties.h"

Statement *draft_add_statement(Draft *draft, StatementRole role, Text sql, Span at,
                               const Segments *segments) {
    Arena *arena = draft->worker->arena;
    Model *model = draft->node->model;
    Source *source = source_at(arena, sql, at);
    if (segments && segments->count) {
        source->segments.items =
            arena_copy(arena, segments->items, segments->count * sizeof *segments->items);
        source->segments.count = segments->count;
    }
    PUSH(arena, model->statements, (Statement){.role = role, .text = span_of(source)});
    return &model->statements.items[model->statements.count - 1];
}

void draft_read_parents(Draft *draft) {
    EACH (DbtNode *, parent, draft->node->parents) {
        PUSH(draft->worker->scratch, draft->wholly_read, *parent);
    }
}

void draft_doubt(Draft *draft, NameList variables) {
    EACH (const Name *, name, variables) {
        PUSH(draft->worker->scratch, draft->doubts, *name);
    }
}

static Hash node_described(const DbtNode *node, const Reach *reach) {
    static const char *const keys[] = {"meta",       "tags",  "description", "column_descriptions",
                                       PROPERTY_FQN, "labels"};
    Hash hash = {0};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        if (i < 2 ? reach->reads_meta : i < 4 ? reach->reads_columns : reach->reads_place) {
            hash = hash_pair(hash, hash_text(property_text(node->model, keys[i])));
        }
    }
    return hash;
}

void draft_add_reach(Draft *draft, const Reach *reach, const char *key) {
    Worker *worker = draft->worker;
    DbtNode *node = draft->node;
    Hash digest = draft->manifest->lacks_packages ? hash_pair(reach->digest, draft->manifest->pins)
                                                  : reach->digest;
    property_add_hash(worker->arena, node->model, key, digest, EFFECT_ROWS);
    if (reach->reads_meta || reach->reads_columns || reach->reads_place) {
        property_add_hash(worker->arena, node->model, "what a macro reads of its node",
                          node_described(node, reach), EFFECT_ROWS);
    }
    node->reads_graph |= reach->reads_graph;
    draft_doubt(draft, reach->variables);
    EACH (const Cause *const, cause, reach->causes) {
        if (context_first_sees(draft->context, *cause)) {
            context_add_cause(draft->context, *cause);
        }
    }
    EACH (const Package *const, package, reach->packages) {
        context_add_package(draft->context, *package);
    }
}

void draft_read_named(Draft *draft, const Reach *reach, const char *through) {
    EACH (const Name *const, name, reach->names) {
        const DbtNodes *named = map_get(&draft->manifest->by_word, map_key((*name)->lower));
        EACH (DbtNode *const, node, *named) {
            if (*node != draft->node) {
                PUSH(draft->worker->arena, draft->node->model->side_inputs,
                     (SideInput){(*node)->model->table, through, true});
            }
        }
    }
}

// A package's models are configured through variables, which may name the project's own tables.
void draft_add_missing(Draft *draft) {
    Worker *worker = draft->worker;
    Objects missing = draft->context->reads.missing;
    if (!missing.count) {
        return;
    }
    Reach reach = reach_of_missing(draft->context);
    draft_add_reach(draft, &reach, PROPERTY_MISSING_INPUTS);
    draft_read_named(draft, &reach, "a package that is not installed");
    Object names = dict_new(worker->scratch);
    EACH (const Object, reference, missing) {
        const Object *parts = reference->list->items.items;
        dict_put(worker->scratch, names,
                 object_is(parts[0], "source") ? render_format(&draft->context->render, "%.*s.%.*s",
                                                               TEXT_ARGS(object_text(parts[1])),
                                                               TEXT_ARGS(object_text(parts[2])))
                                               : parts[2],
                 NONE);
    }
    EACH_ENTRY (entry, names) {
        property_add(worker->arena, draft->node->model, PROPERTY_MISSING, object_text(entry->key),
                     EFFECT_METADATA);
    }
}
