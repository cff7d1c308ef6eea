#include "report/dbt.h"

#include "project/dbt/properties.h"

static const Model *model_of(const Resolved *resolved) {
    return resolved ? resolved->model : NULL;
}

static bool is_materialized_view(const Model *model) {
    return text_is(property_text(model, PROPERTY_MATERIALIZED), "materialized_view");
}

// Whether dbt must run the model, given the set of earlier changes that it runs or pastes anew.
static bool must_run(const ModelChange *change, const Map *running) {
    const Model *model = model_of(change->after);
    if (!model || change->source) {
        return false;
    }
    bool runs = change->rebuild || change->redefine ||
                (model->storage == STORAGE_INLINE && change->change == CHANGE_DIRECT);
    // Replacing a table drops the views over it on some engines, and a deferred view would go on
    // reading the old table on all.
    if (model->storage == STORAGE_VIEW || model->storage == STORAGE_INLINE ||
        is_materialized_view(model)) {
        EACH (const ModelChange *, parent, change->parents) {
            runs |= map_get(running, map_key(*parent)) != NULL;
        }
    }
    return runs;
}

// Whether the character means nothing to a shell or to dbt. Bytes beyond ASCII do not.
static bool is_plain(char c) {
    return ascii_is_word(c) || c == '.' || c == '-' || c == '/' || c & 0x80;
}

static bool all_plain(Text text) {
    while (text.length && is_plain(text.data[text.length - 1])) {
        text.length--;
    }
    return !text.length;
}

// dbt has no escapes, so any other character becomes a wildcard.
static void add_pattern(Buffer *out, Text text) {
    for (size_t at = 0; at < text.length; at++) {
        buffer_add_char(out, (char)(is_plain(text.data[at]) ? text.data[at] : '?'));
    }
}

static uint64_t text_key(Text text) {
    return hash_text(text).low | 1;
}

// The set of all that comes before a dot in some model's fqn.
static Map list_folders(Arena *arena, const Project *project) {
    Map folders = {0};
    EACH (Model *, model, project->models) {
        Text fqn = property_text(*model, PROPERTY_FQN);
        for (size_t at = 0; at < fqn.length; at++) {
            if (fqn.data[at] == '.') {
                *map_slot(arena, &folders, text_key((Text){fqn.data, at})) = *model;
            }
        }
    }
    return folders;
}

// An fqn also matches all that is in a folder of the same name.
static void add_file(Buffer *out, const Model *model) {
    const char *path = model->at.source ? model->at.source->path : NULL;
    const char *slash = path ? strrchr(path, '/') : NULL;
    if (slash && all_plain(text_of(path))) {
        bool own = !model_property(model, PROPERTY_PACKAGE); // path: knows only the root project
        buffer_format(out, ",%s:%s", own ? "path" : "file", own ? path : slash + 1);
    }
}

static void add_selector(Buffer *out, const Model *model, const Map *folders) {
    // A unique id is <type>.<package>.<name>.
    const char *package = model->id->text + strcspn(model->id->text, ".");
    const char *name = *package ? strchr(package + 1, '.') : NULL;
    Text fqn = property_text(model, PROPERTY_FQN);
    buffer_add_string(out, "fqn:");
    if (fqn.length && all_plain(fqn)) {
        buffer_add(out, fqn);
    } else {
        add_pattern(out, name ? text_of(name + 1) : name_text(model->name));
    }
    if (name && fqn.length) {
        buffer_add_string(out, ",resource_type:");
        add_pattern(out, (Text){model->id->text, (size_t)(package - model->id->text)});
    }
    if (map_get(folders, text_key(fqn))) {
        add_file(out, model);
    }
}

static void add_test(Buffer *out, size_t start, const Consumer *test) {
    bool is_unit = test->selector && !strcmp(test->selector, "unit_test");
    buffer_format(out, "%s%s:", out->length > start ? " " : "", is_unit ? "unit_test" : "fqn");
    add_pattern(out, name_text(test->name));
    buffer_add_string(out, is_unit ? "" : ",resource_type:test");
}

void report_dbt_selector(const Diff *diff, Buffer *out) {
    Arena arena = {0};
    Map folders = list_folders(&arena, diff->after);
    Map running = {0};
    size_t start = out->length;
    EACH (const ModelChange *, change, diff->models) {
        if (!must_run(*change, &running)) {
            continue;
        }
        *map_slot(&arena, &running, map_key(*change)) = (void *)*change;
        if ((*change)->after->model->storage != STORAGE_INLINE) {
            buffer_add_string(out, out->length > start ? " " : "");
            add_selector(out, (*change)->after->model, &folders);
        }
    }
    EACH (const Consumer *const, test, diff->tests) {
        add_test(out, start, *test);
    }
    EACH (const Failure, failure, diff->failures) {
        add_test(out, start, failure->consumer);
    }
    buffer_add_string(out, out->length > start ? "\n" : "tag:lineage_nothing_to_build\n");
    arena_free(&arena);
}

// `dbt seed` empties and refills the table that is there.
static bool keeps_seed_columns(const Model *before, const Model *after) {
    bool same =
        after->columns.count && before->columns.count == after->columns.count &&
        after->columns_rule != COLUMNS_PARTIAL &&
        text_equal(property_text(before, "column_types"), property_text(after, "column_types"));
    for (uint32_t i = 0; same && i < after->columns.count; i++) {
        same = before->columns.items[i].key == after->columns.items[i].key &&
               before->columns.items[i].type == after->columns.items[i].type;
    }
    return same;
}

bool dbt_needs_full_refresh(const Diff *diff, const ModelChange *change) {
    const Model *before = model_of(change->before);
    const Model *after = model_of(change->after);
    if (diff->after->kind != PROJECT_DBT || !before || !after || change->source ||
        (!change->rebuild && !change->redefine)) {
        return false;
    }
    if (after->language == LANGUAGE_SEED) {
        return !keeps_seed_columns(before, after);
    }
    return after->storage == STORAGE_INCREMENTAL || is_materialized_view(after) ||
           text_is(property_text(after, "kind"), "managed");
}

const char *dbt_refresh_obstacle(const Diff *diff, const ModelChange *change) {
    const Model *after = model_of(change->after);
    if (diff->after->kind == PROJECT_DBT && change->rebuild && change->before && after &&
        after->storage == STORAGE_HISTORY) {
        return "dbt never rebuilds a snapshot, so its history stays as it was";
    }
    return dbt_needs_full_refresh(diff, change) &&
                   text_is(property_text(after, "full_refresh"), "false")
               ? "its config has `full_refresh: false`, which overrides --full-refresh"
               : NULL;
}
