// The nodes of a project, and which of them a reference means.
#include "project/dbt/values.h"

#include "project/dbt/manifest.h"
#include "project/dbt/properties.h"

enum {
    USUAL_FIELDS = 8, // of an entry
};

Package *manifest_package(Manifest *manifest, const Name *name) {
    Arena *arena = manifest->worker->arena;
    void **slot = map_slot(arena, &manifest->packages_by_name, map_key(name));
    if (!*slot) {
        *slot = arena_copy(arena, &(Package){.name = name}, sizeof(Package));
        PUSH(arena, manifest->packages, *slot);
    }
    return *slot;
}

const char *node_type_name(DbtNodeType type) {
    static const char *const names[] = {"model",  "snapshot",  "function", "seed",
                                        "source", "operation", "test"};
    return names[type];
}

DbtNode *node_new(Worker *worker, DbtNodeType type, const Package *package, const Name *name,
                  const char *local, Span at) {
    Arena *arena = worker->arena;
    DbtNode *node = NEW(arena, DbtNode);
    Model *model = NEW(arena, Model);
    *node = (DbtNode){type, model, name, package, dict_new(arena), .config = dict_new(arena)};
    model->id = intern_string(worker, text_format(worker->scratch, "%s.%s.%s", node_type_name(type),
                                                  package->name->text, local));
    model->name = intern_string(worker, local);
    model->at = at;
    model->language = type == DBT_SEED ? LANGUAGE_SEED : LANGUAGE_SQL;
    dict_reserve(arena, node->entry, USUAL_FIELDS);
    dict_set(arena, node->entry, "name", object_string(name_text(name)));
    dict_set(arena, node->entry, "unique_id", object_string(name_text(model->id)));
    dict_set(arena, node->entry, "resource_type", object_word(node_type_name(type)));
    dict_set(arena, node->entry, "package_name", object_string(name_text(package->name)));
    return node;
}

void nodes_add_once(Arena *arena, DbtNodes *nodes, DbtNode *node) {
    EACH (DbtNode *, known, *nodes) {
        if (*known == node) {
            return;
        }
    }
    PUSH(arena, *nodes, node);
}

void nodes_index_under(Arena *arena, Map *index, const Name *name, DbtNode *node) {
    void **slot = map_slot(arena, index, map_key(name));
    DbtNodes *nodes = *slot = *slot ? *slot : NEW(arena, DbtNodes);
    if (!nodes->count || nodes->items[nodes->count - 1] != node) {
        PUSH(arena, *nodes, node);
    }
}

// ---- References

static bool is_version(Worker *worker, const DbtNode *node, Object wanted) {
    Object own = dict_get(node->entry, "version");
    wanted = object_is_given(wanted) ? wanted : dict_get(node->entry, "latest_version");
    return object_is_given(own) ? object_name(worker, own) == object_name(worker, wanted)
                                : !object_is_given(wanted);
}

const Name *reference_name(Worker *worker, Object reference) {
    const Object *parts = reference.list->items.items;
    return object_is(parts[0], "source")
               ? intern_string(worker, text_format(worker->scratch, "%.*s.%.*s",
                                                   TEXT_ARGS(object_text(parts[1])),
                                                   TEXT_ARGS(object_text(parts[2]))))
               : object_name(worker, parts[2]);
}

DbtNode *nodes_resolve(const Manifest *manifest, Worker *worker, const Package *package,
                       Object reference) {
    const Object *parts = reference.list->items.items;
    bool is_source = object_is(parts[0], "source");
    const Name *name = reference_name(worker, reference);
    const Name *within =
        !is_source && object_is_given(parts[1]) ? object_name(worker, parts[1]) : NULL;
    const DbtNodes *named = map_get(&manifest->by_name, map_key(name));
    DbtNode *best = NULL;
    int best_rank = 0;
    for (uint32_t i = 0; named && i < named->count; i++) {
        DbtNode *node = named->items[i];
        int rank = (node->disabled ? 0 : 4) +
                   (node->package == manifest->root ? 3 - manifest->prefers_own_package
                    : node->package == package      ? 2 + manifest->prefers_own_package
                                                    : 1);
        if ((node->type == DBT_SOURCE && dict_get(node->entry, "source_name").kind) == is_source &&
            (node->type == DBT_FUNCTION) == object_is(parts[0], "function") &&
            (!within || node->package->name == within) && is_version(worker, node, parts[3]) &&
            rank > best_rank) {
            best = node;
            best_rank = rank;
        }
    }
    return best;
}

// With its rivals.
static void add_parent(Worker *worker, DbtNode *node, DbtNode *parent) {
    for (; parent && !parent->disabled && parent != node; parent = parent->rival) {
        nodes_add_once(worker->arena, &node->parents, parent);
    }
}

static void find_parents(Worker *worker, const Manifest *manifest, DbtNode *node) {
    EACH (const Name *const, id, node->parent_ids) {
        if (manifest_find(manifest, *id) && manifest_find(manifest, *id) != node) {
            nodes_add_once(worker->arena, &node->parents, manifest_find(manifest, *id));
        }
    }
    EACH (const Object, reference, node->references) {
        DbtNode *parent = nodes_resolve(manifest, worker, node->package, *reference);
        // Where a target disables it, the name means another package's node.
        const DbtNodes *others = parent && object_has_unknown(dict_get(parent->config, "enabled"))
                                     ? map_get(&manifest->by_name, map_key(parent->name))
                                     : NULL;
        for (uint32_t i = 0; others && i < others->count; i++) {
            if (others->items[i]->package != parent->package && parent->type != DBT_SOURCE) {
                add_parent(worker, node, others->items[i]);
            }
        }
        add_parent(worker, node, parent);
    }
}

static void find_parents_task(Worker *worker, void *context, size_t index) {
    const Manifest *manifest = context;
    size_t tests = manifest->nodes.count + manifest->operations.count;
    find_parents(worker, manifest,
                 index < manifest->nodes.count ? manifest->nodes.items[index]
                 : index < tests ? manifest->operations.items[index - manifest->nodes.count]
                                 : manifest->tests.items[index - tests]);
}

// ---- Indexing

static int compare_nodes(const void *left, const void *right) {
    const Model *a = (*(DbtNode *const *)left)->model;
    const Model *b = (*(DbtNode *const *)right)->model;
    int order = strcmp(a->id->text, b->id->text);
    order = order ? order : strcmp(a->at.source->path, b->at.source->path);
    return order ? order : (a->at.start > b->at.start) - (a->at.start < b->at.start);
}

void nodes_sort(DbtNodes *nodes) {
    SORT(*nodes, compare_nodes);
}

// Models of one name are told apart by their package, and failing that by their whole id.
static void make_names_unique(Manifest *manifest, bool last_resort) {
    Arena *arena = manifest->worker->scratch;
    Map owners = {0};
    Map shared = {0};
    map_reserve(arena, &owners, manifest->nodes.count);
    EACH (DbtNode *, node, manifest->nodes) {
        const Model *model = (*node)->model;
        void **owner = map_slot(arena, &owners, map_key(model->name));
        if (*owner && *owner != model->id) {
            *map_slot(arena, &shared, map_key(model->name)) = manifest;
        }
        *owner = (void *)model->id;
    }
    EACH (DbtNode *, node, manifest->nodes) {
        Model *model = (*node)->model;
        if (map_get(&shared, map_key(model->name))) {
            model->name = last_resort
                              ? model->id
                              : intern_string(manifest->worker, strchr(model->id->text, '.') + 1);
        }
    }
}

// Two files may have one name if no target enables both.
static void add_rival(Manifest *manifest, DbtNode *first, DbtNode *node) {
    unsigned number = 2;
    for (; first->rival; first = first->rival) {
        number++;
    }
    first->rival = node;
    // Their readers name one table, so which of them fills it is a matter of its rows.
    for (int own = 0; own < 2; own++) {
        const DbtNode *each = own ? node : first;
        property_add_hash(manifest->worker->arena, each->model, "which file of its name is enabled",
                          object_hash(dict_get(each->config, "enabled")), EFFECT_ROWS);
    }
    node->model->id =
        intern_string(manifest->worker, text_format(manifest->worker->scratch, "%s.%u",
                                                    node->model->id->text, number));
    node->model->name =
        intern_string(manifest->worker, text_format(manifest->worker->scratch, "%s.%u",
                                                    node->model->name->text, number));
}

void nodes_index(Manifest *manifest) {
    Arena *arena = manifest->worker->arena;
    nodes_sort(&manifest->nodes);
    DbtNodes all = manifest->nodes;
    manifest->nodes.count = 0;
    map_reserve(arena, &manifest->by_id, all.count);
    map_reserve(arena, &manifest->by_name, all.count);
    EACH (DbtNode *, item, all) {
        DbtNode *node = *item;
        DbtNode *first = node->disabled ? NULL : manifest_find(manifest, node->model->id);
        if (first && object_has_unknown(dict_get(first->config, "enabled"))) {
            add_rival(manifest, first, node);
        } else {
            bool by_both = node->type == DBT_SOURCE && dict_get(node->entry, "source_name").kind;
            nodes_index_under(arena, &manifest->by_name, by_both ? node->model->name : node->name,
                              node);
        }
        if (!node->disabled) {
            manifest->nodes.items[manifest->nodes.count++] = node;
            *map_slot(arena, &manifest->by_id, map_key(node->model->id)) = node;
        }
    }
    make_names_unique(manifest, false);
    make_names_unique(manifest, true);
    pool_run(manifest->pool,
             manifest->nodes.count + manifest->operations.count + manifest->tests.count,
             find_parents_task, manifest);
}
