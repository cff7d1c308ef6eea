#include "project/sqlmesh/properties.h"
#include "project/sqlmesh/python.h"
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

// The keys of the properties that come from the config.
static NameList config_keys(Worker *worker, const Project *project) {
    NameList keys = {0};
    Map seen = {0};
    EACH (Model *const, model, project->models) {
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
    return keys;
}

// The next property that holds the code of a macro or a model, or NULL.
static Property *next_code(const Model *model, uint32_t *at) {
    while (*at < model->properties.count) {
        Property *property = &model->properties.items[(*at)++];
        if (text_is((Text){property->key, strcspn(property->key, " ")}, "code")) {
            return property;
        }
    }
    return NULL;
}

// Gives the old side the new one's Python, where a formatter may have made the one of the other.
static void take_format(Worker *worker, Model *before, const Model *after) {
    Arena *arena = worker->arena;
    before->properties.items =
        arena_copy(arena, before->properties.items, before->properties.count * sizeof(Property));
    before->statements.items =
        arena_copy(arena, before->statements.items, before->statements.count * sizeof(Statement));
    before->properties.capacity = before->statements.capacity = 0;
    uint32_t at[2] = {0, 0};
    for (Property *old, *new;
         (old = next_code(before, &at[0])) && (new = next_code(after, &at[1]));) {
        if (text_equal(span_text(old->value), span_text(new->value))) {
            continue;
        }
        if (!python_is_code(new->value) || !python_same_but_for_format(old->value, new->value)) {
            break;
        }
        EACH (Statement, statement, before->statements) {
            if (text_equal(span_text(statement->text), span_text(old->value))) {
                statement->text = new->value;
                statement->digest = (Hash){0};
            }
        }
        old->value = new->value;
    }
    project_rehash(before);
}

void sqlmesh_reconcile(Worker *worker, Project *before, Project *after) {
    if (before->kind != PROJECT_SQLMESH || after->kind != PROJECT_SQLMESH) {
        return;
    }
    Project *sides[] = {before, after};
    const NameList keys[] = {config_keys(worker, before), config_keys(worker, after)};
    for (int side = 0; side < 2; side++) {
        EACH (const Name *const, key, keys[side]) {
            // On the side that lacks a catalog nothing can have read from it.
            if (text_starts_with(name_text(*key), PROPERTY_CATALOG) &&
                !any_has(sides[!side], (*key)->text)) {
                drop(worker->arena, sides[side], (*key)->text);
            }
        }
    }
    EACH (Model *, model, before->models) {
        const Model *twin = project_find_id(after, (*model)->id);
        if (twin && !hash_equal(twin->definition, (*model)->definition) &&
            next_code(twin, &(uint32_t){0})) {
            take_format(worker, *model, twin);
        }
    }
    // This comes last, since it leaves the models' hashes as they are on both sides.
    EACH (const Name *const, key, keys[0]) {
        Span value = {0};
        if (all_share(before, (*key)->text, &value) && all_share(after, (*key)->text, &value)) {
            demote(before, (*key)->text);
            demote(after, (*key)->text);
        }
    }
}
