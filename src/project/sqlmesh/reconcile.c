#include "project/sqlmesh/properties.h"
#include "project/sqlmesh/sqlmesh.h"

// Whether every model that is built has the property, with one value; `*value` is that or nowhere.
static bool all_share(const Project *project, const char *key, Span *value) {
    EACH (Model *const, model, project->models) {
        if ((*model)->storage == STORAGE_SOURCE) {
            continue;
        }
        const Property *property = model_property(*model, key);
        if (!property ||
            (value->source && !text_equal(span_text(*value), span_text(property->value)))) {
            return false;
        }
        *value = property->value;
    }
    return true;
}

static void demote(Project *project, const char *key) {
    EACH (Model *, model, project->models) {
        Property *property = (Property *)model_property(*model, key);
        if (property) {
            property->effect = EFFECT_LAYOUT;
        }
    }
}

static bool any_has(const Project *project, const char *key) {
    EACH (Model *const, model, project->models) {
        if (model_property(*model, key)) {
            return true;
        }
    }
    return false;
}

static void drop(Arena *arena, Project *project, const char *key) {
    EACH (Model *, item, project->models) {
        Model *model = *item;
        const Property *dropped = model_property(model, key);
        const Property *all = model->properties.items;
        uint32_t count = model->properties.count;
        if (dropped) {
            model->properties.count = model->properties.capacity = 0;
            for (const Property *property = all; property < all + count; property++) {
                if (property != dropped) {
                    PUSH(arena, model->properties, *property);
                }
            }
            project_rehash(model);
        }
    }
}

static void reconcile_property(Arena *arena, Project *project, Project *other, const char *key) {
    Span value = {0};
    // On the side that lacks a catalog nothing can have read from it.
    if (text_starts_with(text_of(key), PROPERTY_CATALOG) && !any_has(other, key)) {
        drop(arena, project, key);
    } else if (all_share(project, key, &value) && all_share(other, key, &value)) {
        demote(project, key);
        demote(other, key);
    }
}

static void reconcile_side(Worker *worker, Project *project, Project *other) {
    NameList keys = {0};
    Map seen = {0};
    EACH (Model *, model, project->models) {
        EACH (const Property, property, (*model)->properties) {
            Text key = text_of(property->key);
            bool of_config = text_starts_with(key, PROPERTY_CATALOG) ||
                             text_is(key, PROPERTY_CONNECTION) || text_starts_with(key, "config.");
            void **slot = of_config ? map_slot(worker->arena, &seen, hash_text(key).low | 1) : NULL;
            if (slot && !*slot) {
                *slot = &seen;
                PUSH(worker->arena, keys, intern(worker, key));
            }
        }
    }
    EACH (const Name *, key, keys) {
        reconcile_property(worker->arena, project, other, (*key)->text);
    }
}

void sqlmesh_reconcile(Worker *worker, Project *before, Project *after) {
    if (before->kind == PROJECT_SQLMESH && after->kind == PROJECT_SQLMESH) {
        reconcile_side(worker, before, after);
        reconcile_side(worker, after, before);
    }
}
