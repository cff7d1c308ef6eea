// The two sides of a diff may differ in more than the change between them: in the target, in what a
// manifest leaves in doubt, in the catalog and the packages at hand. This evens that out.
#include "base/symbol.h"
#include "project/dbt/manifest.h"
#include "project/dbt/properties.h"

enum {
    BEFORE,
    AFTER,
};

typedef struct {
    Model *sides[2];
} Pair;

typedef struct {
    Worker *worker;
    Arena arena;
    Project *projects[2];
    Tables tables[2];
    TableName targets[2]; // without a name
    bool names_clash;     // some table of one side is another model's on the other
    Map pins[2];          // the key of each PROPERTY_PIN to its value
    Map old_names;        // to the models of the old side
    VECTOR(Pair) pairs;
} Reconciler;

// Where models are built that have no database or schema of their own.
static TableName find_target(Worker *worker, const Project *project) {
    TableName target = {0};
    for (uint32_t i = 0; i < project->models.count && !(target.catalog && target.schema); i++) {
        const Model *model = project->models.items[i];
        TableName table = model_real_table(worker, model);
        if (model->storage == STORAGE_SOURCE || model->storage == STORAGE_HISTORY ||
            !table.schema) {
            continue;
        }
        if (!target.catalog && !model_property(model, "database")) {
            target.catalog = table.catalog;
        }
        Text schema = name_text(table.schema);
        Text custom = property_text(model, "schema");
        size_t suffix = custom.length ? custom.length + 1 : 0;
        if (!target.schema && suffix < schema.length) {
            target.schema = intern(worker, (Text){schema.data, schema.length - suffix});
        }
    }
    return target;
}

static void share_name(Reconciler *reconciler, Model *model, int side, TableName other) {
    const Model *here = tables_find(&reconciler->tables[side], other);
    const Model *there = tables_find(&reconciler->tables[!side], other);
    if (other.name && !here) {
        tables_add(&reconciler->arena, &reconciler->tables[side], other, model);
        PUSH(reconciler->worker->arena, model->other_tables, other);
    }
    // A source and the seed that fills it share their table on both sides.
    reconciler->names_clash |= here && here != model && (!there || here->id != there->id);
}

// Under --defer, and where a name is written out, one side's SQL has the other side's names.
static void share_names(Reconciler *reconciler, Pair pair) {
    const char *relations[] = {pair.sides[BEFORE]->relation, pair.sides[AFTER]->relation};
    bool same = relations[BEFORE] && relations[AFTER] &&
                !strcmp(relations[BEFORE], relations[AFTER]) &&
                !memcmp(&pair.sides[BEFORE]->table, &pair.sides[AFTER]->table, sizeof(TableName));
    for (int side = BEFORE;
         side <= AFTER && !same && tables_same_place(pair.sides[BEFORE], pair.sides[AFTER]);
         side++) {
        share_name(reconciler, pair.sides[side], side, pair.sides[!side]->table);
        share_name(reconciler, pair.sides[side], side,
                   model_real_table(reconciler->worker, pair.sides[!side]));
    }
}

static bool same_property(Pair pair, const char *key) {
    Text value = property_text(pair.sides[BEFORE], key);
    return value.length && text_equal(value, property_text(pair.sides[AFTER], key));
}

static bool on_both(Pair pair, const char *key) {
    return model_property(pair.sides[BEFORE], key) && model_property(pair.sides[AFTER], key);
}

static void remove_from_both(Pair pair, const char *key) {
    property_remove(pair.sides[BEFORE], key);
    property_remove(pair.sides[AFTER], key);
}

static void remove_if_alone(Pair pair, const char *key) {
    if (!on_both(pair, key)) {
        remove_from_both(pair, key);
    }
}

// Whether each name is its side's target followed by the same suffix.
static bool follows_target(const Name *const *names, const Name *const *targets) {
    for (int side = BEFORE; side <= AFTER; side++) {
        if (!names[side] || !targets[side] ||
            !text_starts_with(name_text(names[side]), targets[side]->text)) {
            return false;
        }
    }
    const char *suffix = names[BEFORE]->text + targets[BEFORE]->length;
    return (!*suffix || *suffix == '_') &&
           strcmp(suffix, names[AFTER]->text + targets[AFTER]->length) == 0;
}

// A source that moves with the target is the same source. Any other move is a change.
static void reconcile_part(Pair pair, const char *key, const char *written_key, bool follows) {
    const char *written = property_text(pair.sides[BEFORE], written_key).data;
    bool as_written = same_property(pair, written_key);
    if (as_written ? strstr(written, "target.") && (follows || !strstr(written, "var"))
                   : follows && !on_both(pair, written_key)) {
        remove_from_both(pair, key);
    }
    remove_if_alone(pair, written_key);
}

static void reconcile_source(const Reconciler *reconciler, Pair pair) {
    const TableName *targets = reconciler->targets;
    TableName tables[] = {model_real_table(reconciler->worker, pair.sides[BEFORE]),
                          model_real_table(reconciler->worker, pair.sides[AFTER])};
    const Name *catalogs[] = {tables[BEFORE].catalog, tables[AFTER].catalog,
                              targets[BEFORE].catalog, targets[AFTER].catalog};
    const Name *schemas[] = {tables[BEFORE].schema, tables[AFTER].schema, targets[BEFORE].schema,
                             targets[AFTER].schema};
    reconcile_part(pair, "database", "unrendered_database", follows_target(catalogs, catalogs + 2));
    reconcile_part(pair, "schema", "unrendered_schema", follows_target(schemas, schemas + 2));
}

static bool is_complete(const Model *model) {
    return model->columns.count && model->columns_rule != COLUMNS_PARTIAL;
}

// A catalog that is missing or stale on one side must not look like a change, or break a model.
static void share_source_columns(Pair pair) {
    Model *old_model = pair.sides[BEFORE];
    Model *new_model = pair.sides[AFTER];
    if ((is_complete(old_model) && is_complete(new_model)) ||
        !(old_model->columns.count + new_model->columns.count)) {
        return;
    }
    bool trusted = is_complete(new_model) && !old_model->columns.count;
    old_model->columns = old_model->columns.count ? old_model->columns : new_model->columns;
    new_model->columns = new_model->columns.count ? new_model->columns : old_model->columns;
    old_model->columns_rule = new_model->columns_rule = trusted ? COLUMNS_BY_NAME : COLUMNS_PARTIAL;
}

// A catalog shows a seed as it was last loaded, which may be before its file was edited.
static void share_seed_columns(Pair pair) {
    const Model *known =
        model_property(pair.sides[AFTER], PROPERTY_ROW_COUNT) || !pair.sides[BEFORE]->columns.count
            ? pair.sides[AFTER]
            : pair.sides[BEFORE];
    for (int side = BEFORE; side <= AFTER && !on_both(pair, PROPERTY_CONTENT); side++) {
        if (same_property(pair, PROPERTY_CHECKSUM)) {
            pair.sides[side]->columns = known->columns;
            pair.sides[side]->columns_rule = known->columns_rule;
        } else if (!model_property(pair.sides[side], PROPERTY_ROW_COUNT)) {
            pair.sides[side]->columns_rule = COLUMNS_PARTIAL;
        }
    }
}

void columns_share(Model *old_model, Model *new_model) {
    Pair pair = {{old_model, new_model}};
    if (old_model->storage == STORAGE_SOURCE && new_model->storage == STORAGE_SOURCE) {
        share_source_columns(pair);
    } else if (old_model->language == LANGUAGE_SEED && new_model->language == LANGUAGE_SEED) {
        share_seed_columns(pair);
    }
}

static void reconcile_seed(Pair pair) {
    bool by_column = on_both(pair, PROPERTY_TYPED_CONTENT);
    for (int side = BEFORE; side <= AFTER && by_column; side++) {
        EACH (Property, property, pair.sides[side]->properties) {
            property->effect =
                strcmp(property->key, "column_types") != 0 ? property->effect : EFFECT_METADATA;
        }
    }
    remove_from_both(pair, PROPERTY_TYPED_CONTENT);
    if (on_both(pair, PROPERTY_CONTENT)) {
        // Equal files under different checksums are not the files that dbt saw.
        if (!same_property(pair, PROPERTY_CONTENT) || !on_both(pair, PROPERTY_CHECKSUM)) {
            remove_from_both(pair, PROPERTY_CHECKSUM);
        }
        return;
    }
    remove_from_both(pair, PROPERTY_CONTENT);
    remove_from_both(pair, PROPERTY_ROW_COUNT);
}

// ---- What takes the whole project to know

static void find_pins(Reconciler *reconciler, int side) {
    EACH (Model *, model, reconciler->projects[side]->models) {
        EACH (const Property, property, (*model)->properties) {
            if (text_starts_with(text_of(property->key), PROPERTY_PIN)) {
                *map_slot(&reconciler->arena, &reconciler->pins[side],
                          map_key(intern_string(reconciler->worker, property->key))) =
                    (void *)span_text(property->value).data;
            }
        }
    }
}

// Whether one of the sides may have been rendered with another version than it asks for.
static bool is_wrong_version(const Reconciler *reconciler, const char *key) {
    const char *before =
        map_get(&reconciler->pins[BEFORE], map_key(intern_string(reconciler->worker, key)));
    const char *after =
        map_get(&reconciler->pins[AFTER], map_key(intern_string(reconciler->worker, key)));
    size_t length = before ? strcspn(before, " ") : 0;
    return before && strspn(before, "0") < length &&
           (!after || (strncmp(before, after, length) != 0 && strlen(after) > length &&
                       !strcmp(before + length, after + length)));
}

static void reconcile_pins(const Reconciler *reconciler, Model *model) {
    uint32_t kept = 0;
    EACH (const Property, property, model->properties) {
        if (!text_starts_with(text_of(property->key), PROPERTY_PIN) ||
            is_wrong_version(reconciler, property->key)) {
            model->properties.items[kept++] = *property;
        }
    }
    model->properties.count = kept;
}

// Whether a target that both have is set up otherwise.
static bool profiles_differ(Text before, Text after) {
    for (const char *line = before.data; *line;
         line += strcspn(line, "\n") + (strchr(line, '\n') != NULL)) {
        size_t length = strcspn(line, "\n");
        const char *space = memrchr(line, ' ', length);
        for (const char *other = after.data; space && *other;
             other += strcspn(other, "\n") + (strchr(other, '\n') != NULL)) {
            if (!strncmp(line, other, (size_t)(space - line) + 1) &&
                strncmp(line, other, length) != 0) {
                return true;
            }
        }
    }
    return false;
}

// ---- Each pair

static bool is_in_doubt(Pair pair) {
    return !text_equal(property_text(pair.sides[BEFORE], PROPERTY_VARIABLES),
                       property_text(pair.sides[AFTER], PROPERTY_VARIABLES));
}

static void note_doubts(const Reconciler *reconciler) {
    uint32_t count = 0;
    EACH (const Pair, pair, reconciler->pairs) {
        count += is_in_doubt(*pair);
    }
    if (count) {
        diagnose(reconciler->worker->arena, &reconciler->projects[AFTER]->diagnostics,
                 SEVERITY_WARNING, "unknown-variables", (Span){0},
                 "a manifest does not hold the values of variables, so %u of the models count as "
                 "changed",
                 count)
            ->hint = "compare with the project's folder, a git revision or a snapshot, which have "
                     "dbt_project.yml";
    }
}

// dbt has macros that are not written here, but not one that the project itself had.
static void note_lost_macro(const Model *old_model, Model *new_model) {
    const Diagnostic *why = new_model->opaque;
    const char *name =
        why && !strcmp(why->code, "unknown-macro") ? strrchr(why->message, ' ') + 1 : NULL;
    for (uint32_t i = 0; name && i < old_model->causes.count; i++) {
        Text what = name_text(old_model->causes.items[i]->what);
        if (text_starts_with(what, "macro `") &&
            text_equal((Text){what.data + strlen("macro `"), what.length - strlen("macro ``")},
                       text_of(name))) {
            new_model->fails = true;
        }
    }
}

// Under the same packages, a model that was the project's own has not become one of theirs.
static void note_lost_model(const Reconciler *reconciler, Pair pair) {
    Worker *worker = reconciler->worker;
    Model *model = pair.sides[AFTER];
    EACH (const Property, property, model->properties) {
        const Model *lost =
            strcmp(property->key, PROPERTY_MISSING) != 0 || !same_property(pair, PROPERTY_REQUESTS)
                ? NULL
                : map_get(&reconciler->old_names,
                          map_key(intern(worker, span_text(property->value))));
        if (lost) {
            model_make_opaque(worker->arena, model, SEVERITY_ERROR, "removed-model", model->at,
                              text_format(worker->arena, "the %s %s does not exist",
                                          lost->storage == STORAGE_SOURCE ? "source" : "model",
                                          lost->name->text),
                              NULL);
            model->fails = true;
        }
    }
    remove_from_both(pair, PROPERTY_REQUESTS);
}

static void reconcile_properties(Reconciler *reconciler, Pair pair) {
    Model *old_model = pair.sides[BEFORE];
    Model *new_model = pair.sides[AFTER];
    remove_if_alone(pair, PROPERTY_SET);
    columns_share(old_model, new_model);
    if (old_model->storage == STORAGE_SOURCE && new_model->storage == STORAGE_SOURCE) {
        reconcile_source(reconciler, pair);
        return;
    }
    if (old_model->language == LANGUAGE_SEED && new_model->language == LANGUAGE_SEED) {
        reconcile_seed(pair);
    }
    if (same_property(pair, PROPERTY_MANIFEST)) { // both sides are one and the same file
        old_model->unknowable = new_model->unknowable = false;
    }
    if (!memcmp(&old_model->table, &new_model->table, sizeof(TableName))) {
        remove_from_both(pair, PROPERTY_PLACE);
        remove_from_both(pair, "alias");
    }
    if (!profiles_differ(property_text(old_model, PROPERTY_PROFILE),
                         property_text(new_model, PROPERTY_PROFILE))) {
        remove_from_both(pair, PROPERTY_PROFILE);
    }
    remove_if_alone(pair, PROPERTY_PRINTED);
    reconcile_pins(reconciler, old_model);
    reconcile_pins(reconciler, new_model);
    note_lost_macro(old_model, new_model);
    note_lost_model(reconciler, pair);
}

static bool same_statements(const Model *a, const Model *b) {
    bool same = a->statements.count == b->statements.count;
    for (uint32_t i = 0; same && i < a->statements.count; i++) {
        const Statement *left = &a->statements.items[i];
        const Statement *right = &b->statements.items[i];
        same = left->role == right->role && hash_equal(left->digest, right->digest) &&
               hash_equal(left->when, right->when);
    }
    return same;
}

static void reconcile_statements(Worker *worker, void *context, size_t index) {
    const Reconciler *reconciler = context;
    Pair pair = reconciler->pairs.items[index];
    Model *old_model = pair.sides[BEFORE];
    Model *new_model = pair.sides[AFTER];
    if (!hash_equal(old_model->definition, new_model->definition)) {
        tables_settle(worker, &reconciler->tables[BEFORE], old_model);
        tables_settle(worker, &reconciler->tables[AFTER], new_model);
    }
    // One template then gives both sides one text, in which even strings name the same target.
    if (!reconciler->names_clash &&
        text_equal(span_text(old_model->at), span_text(new_model->at)) &&
        same_statements(old_model, new_model)) {
        for (uint32_t i = 0; i < old_model->statements.count; i++) {
            old_model->statements.items[i] = new_model->statements.items[i];
        }
    }
}

void dbt_reconcile(Pool *pool, Project *old_project, Project *new_project) {
    if (old_project->kind != PROJECT_DBT || new_project->kind != PROJECT_DBT) {
        return;
    }
    Reconciler reconciler = {.worker = pool_worker(pool), .projects = {old_project, new_project}};
    for (int side = BEFORE; side <= AFTER; side++) {
        tables_add_models(&reconciler.arena, &reconciler.tables[side],
                          &reconciler.projects[side]->models);
        find_pins(&reconciler, side);
        reconciler.targets[side] = find_target(reconciler.worker, reconciler.projects[side]);
    }
    EACH (Model *, model, old_project->models) {
        *map_slot(&reconciler.arena, &reconciler.old_names, map_key((*model)->name)) = *model;
    }
    EACH (Model *, model, new_project->models) {
        const Model *before = project_find_id(old_project, (*model)->id);
        if (before) {
            PUSH(&reconciler.arena, reconciler.pairs,
                 (Pair){{old_project->models.items[before->index], *model}});
        }
    }
    EACH (const Pair, pair, reconciler.pairs) {
        share_names(&reconciler, *pair);
        reconcile_properties(&reconciler, *pair);
    }
    note_doubts(&reconciler);
    tables_fix_places(&reconciler.arena, &reconciler.tables[BEFORE]);
    tables_fix_places(&reconciler.arena, &reconciler.tables[AFTER]);
    pool_run(pool, reconciler.pairs.count, reconcile_statements, &reconciler);
    project_finish(reconciler.worker, old_project);
    project_finish(reconciler.worker, new_project);
    arena_free(&reconciler.arena);
}
