#include "project/project.h"

#include "base/symbol.h"
#include "project/dotted.h"
#include "project/plain/cursor.h"

#include <utf8proc.h>

// The models whose table names are the same but for case and qualifiers.
typedef struct SameName SameName;
struct SameName {
    TableName table;
    const Model *model;
    SameName *next;
};

const Name *name_without_case(Worker *worker, const Name *name) {
    // Below U+00C0, where the marks of a symbol are, only the micro sign folds.
    bool ascii = true;
    for (uint32_t i = 0; i < name->length; i++) {
        ascii &= (uint8_t)name->text[i] < 0xC3 && (uint8_t)name->text[i] != 0xB5;
    }
    utf8proc_uint8_t *folded = NULL;
    utf8proc_ssize_t length = ascii ? -1
                                    : utf8proc_map((const utf8proc_uint8_t *)name->text,
                                                   name->length, &folded, UTF8PROC_CASEFOLD);
    if (length < 0) {
        return name->lower;
    }
    name = intern(worker, (Text){(const char *)folded, (size_t)length});
    free(folded);
    return name;
}

TableName model_real_table(Worker *worker, const Model *model) {
    TableName table =
        dotted_parse(worker, model->dialect, text_of(model->relation ? model->relation : ""));
    return table.name ? table : model->table;
}

TableName project_qualify(Worker *worker, const Project *project, TableName name) {
    const Dialect *dialect = project->dialect;
    name.catalog = name.catalog ? name.catalog : project->default_catalog;
    name.schema = name.schema ? name.schema : project->default_schema;
    if (!name.schema && dialect->default_schema) {
        name.schema = dialect_fold(worker, dialect->table_case,
                                   intern_string(worker, dialect->default_schema), false);
    }
    return name;
}

const Name *project_table_id(Worker *worker, const Project *project, TableName name) {
    TableName defaults = project_qualify(worker, project, (TableName){0});
    bool own_catalog = name.catalog && name.catalog != defaults.catalog;
    bool own_schema = name.schema && name.schema != defaults.schema;
    const Name *parts[] = {own_catalog ? name.catalog : NULL, own_schema ? name.schema : NULL,
                           name.name};
    Buffer id = {0};
    for (size_t i = own_catalog ? 0 : own_schema ? 1 : 2; i < COUNT_OF(parts); i++) {
        for (uint32_t at = 0; parts[i] && at < parts[i]->length; at++) {
            char c = parts[i]->text[at];
            if (c == '.' || c == '\\') { // "a.b" is not a.b
                buffer_add_char(&id, '\\');
            }
            buffer_add_char(&id, c);
        }
        buffer_add_string(&id, i < 2 ? "." : "");
    }
    const Name *interned = intern(worker, buffer_text(&id));
    buffer_free(&id);
    return interned;
}

static bool may_be_same(Worker *worker, const Name *a, const Name *b) {
    return !a || !b || name_without_case(worker, a) == name_without_case(worker, b) ||
           symbols_may_match(name_text(a), name_text(b));
}

bool model_reads_table(Worker *worker, const Model *model, TableName table) {
    EACH (const Statement, statement, model->statements) {
        Cursor cursor = cursor_over(worker, model->dialect, statement->text);
        for (Target named; !cursor_done(&cursor); cursor_next(&cursor)) {
            Cursor ahead = cursor;
            if (cursor_follows(&cursor, "from join using , (") &&
                cursor_take_target(&ahead, &named) && named.table.name == table.name &&
                named.table.schema == table.schema) {
                return true;
            }
        }
    }
    return false;
}

static bool is_in_main(const Project *project, TableName name) {
    return !name.catalog &&
           (!name.schema ||
            (project->default_schema ? name.schema == project->default_schema
                                     : name_is(name.schema, project->dialect->default_schema)));
}

// In DuckDB, if the database is called x, x.t is in the schema in use.
static bool may_start_with_database(const Project *project, TableName name, TableName other) {
    return project->dialect->short_catalogs && !project->default_catalog && !name.catalog &&
           !is_in_main(project, name) && (is_in_main(project, other) || project->leaves_defaults);
}

bool project_may_complete(Worker *worker, const Project *project, TableName a, TableName b) {
    TableName given = project->leaves_defaults
                          ? (TableName){0}
                          : (TableName){project->default_catalog, project->default_schema, NULL};
    return (may_be_same(worker, a.schema ? a.schema : given.schema,
                        b.schema ? b.schema : given.schema) &&
            may_be_same(worker, a.catalog ? a.catalog : given.catalog,
                        b.catalog ? b.catalog : given.catalog)) ||
           may_start_with_database(project, a, b) || may_start_with_database(project, b, a);
}

// Whether the first of the name's two parts may be no schema, so that it also leads to `other`.
static bool has_loose_qualifier(const Project *project, TableName name, TableName other) {
    const Dialect *dialect = project->dialect;
    if (!name.schema || name.catalog) {
        return false;
    }
    if (dialect->temporary_schemas && name_among(name.schema, dialect->temporary_schemas)) {
        return !other.schema ||
               (dialect->default_schema && name_is(other.schema, dialect->default_schema));
    }
    return dialect->short_catalogs &&
           (name.schema == other.catalog || name.schema == project->default_catalog ||
            name_is(name.schema, "memory"));
}

bool project_may_alias(const Project *project, TableName a, TableName b) {
    return has_loose_qualifier(project, a, b) || has_loose_qualifier(project, b, a);
}

// Whether `written` could reach `table` under some search path or case setting.
static bool may_reach(Worker *worker, TableName written, TableName table) {
    return may_be_same(worker, written.catalog, table.catalog) &&
           may_be_same(worker, written.schema, table.schema);
}

TableMatch project_find_table(Worker *worker, Arena *arena, const Project *project,
                              TableName name) {
    TableMatch match = {0};
    const SameName *first =
        map_get(&project->by_table, map_key(name_without_case(worker, name.name)));
    // orders$partitions and orders$20240131 show a side of the table orders.
    const char *dollar = first ? NULL : strrchr(name.name->text, '$');
    if (dollar && dollar > name.name->text) {
        name.name = intern(worker, (Text){name.name->text, (size_t)(dollar - name.name->text)});
        match = project_find_table(worker, arena, project, name);
        if (match.model) {
            PUSH(arena, match.possible, match.model);
        }
        match.model = NULL;
        return match;
    }
    TableName full = first ? project_qualify(worker, project, name) : name;
    for (const SameName *other = first; other; other = other->next) {
        if (other->table.name == full.name && other->table.schema == full.schema &&
            other->table.catalog == full.catalog) {
            match.model = other->model;
            return match;
        }
    }
    // A default that the project states leaves no room for doubt.
    TableName written = {full.catalog, name.schema ? name.schema : project->default_schema,
                         name.name};
    written.catalog = name.catalog || project->kind == PROJECT_PLAIN ? written.catalog : NULL;
    for (const SameName *other = first; other; other = other->next) {
        TableName own = other->model->table;
        bool plain = project->kind == PROJECT_PLAIN;
        bool listed = false; // under another of its names
        for (uint32_t i = 0; other->model->other_tables.count && i < match.possible.count; i++) {
            listed |= match.possible.items[i] == other->model;
        }
        if (listed) {
            continue;
        }
        // raw.users is not the model `users` that selects from it.
        if (project_may_alias(project, name, own) ||
            (may_reach(worker, written, other->table) &&
             (other->table.schema || !name.schema || !plain)) ||
            (plain && project_may_complete(worker, project, name, own) &&
             !model_reads_table(worker, other->model, name))) {
            PUSH(arena, match.possible, other->model);
        }
    }
    return match;
}

const Model *project_find_id(const Project *project, const Name *id) {
    return map_get(&project->by_id, map_key(id));
}

static Hash fold_name(Hash hash, const Name *name) {
    return hash_pair(hash, name ? name->hash : hash_number(0));
}

static Hash fold_columns(Hash hash, const DeclaredColumns *columns) {
    EACH (const DeclaredColumn, column, *columns) {
        const Hash parts[] = {hash, column->name->hash, column->key->hash,
                              column->type ? column->type->hash : hash_number(0), column->content};
        hash = hash_list(parts, COUNT_OF(parts));
    }
    return hash_pair(hash, hash_number(columns->count));
}

void project_rehash(Model *model) {
    const Hash traits[] = {
        hash_number(model->language),       hash_number(model->storage),
        hash_number(model->dialect->id),    hash_number(model->columns_rule),
        hash_number(model->opaque != NULL), hash_number(model->reads_anything),
    };
    Hash definition = hash_list(traits, COUNT_OF(traits));
    Hash metadata = {0};
    EACH (const Property, property, model->properties) {
        // Whether batch_size changes data turns on the query.
        bool data = (property->effect != EFFECT_METADATA && property->effect != EFFECT_CHECK) ||
                    (model->storage == STORAGE_INCREMENTAL && !strcmp(property->key, "batch_size"));
        Hash *into = data ? &definition : &metadata;
        const Hash parts[] = {*into, hash_number(property->effect),
                              hash_text(text_of(property->key)),
                              hash_text(span_text(property->value))};
        *into = hash_list(parts, COUNT_OF(parts));
    }
    definition = fold_columns(fold_columns(definition, &model->columns), &model->added_columns);
    EACH (const SideInput, input, model->side_inputs) {
        definition = fold_name(fold_name(definition, input->table.schema), input->table.name);
    }
    model->setting = hash_pair(definition, metadata);
    EACH (Statement, statement, model->statements) {
        if (hash_is_zero(statement->digest)) {
            statement->digest = hash_text(span_text(statement->text));
        }
        Hash *into = statement->role == STATEMENT_AUDIT ? &metadata : &definition;
        *into = hash_pair(hash_pair(*into, hash_number(statement->role)), statement->digest);
        *into = hash_is_zero(statement->when) ? *into : hash_pair(*into, statement->when);
    }
    EACH (const Dependency, dependency, model->dependencies) {
        model->setting = fold_name(model->setting, dependency->table.name);
    }
    model->definition = definition;
    model->metadata = hash_pair(metadata, hash_text(span_text(model->at)));
}

static void hash_model(Worker *worker, void *context, size_t index) {
    (void)worker;
    project_rehash(((Project *)context)->models.items[index]);
}

static int compare_models(const void *left, const void *right) {
    const Model *a = *(Model *const *)left;
    const Model *b = *(Model *const *)right;
    int order = strcmp(a->name->text, b->name->text);
    return order ? order : (a->index > b->index) - (a->index < b->index);
}

// Either definition may be the one that counts, so `kept` comes to cover both.
static void absorb_duplicate(Arena *arena, Project *project, Model *kept, const Model *other) {
    Location first = span_locate(kept->at);
    Diagnostic *error = diagnose(arena, &project->diagnostics, SEVERITY_ERROR, "duplicate-model",
                                 other->at, "%s is defined twice; the other definition is at %s:%u",
                                 other->name->text, first.path ? first.path : "?", first.line);
    error->model = kept->name;
    error->hint = "rename or remove one of them";
    model_make_opaque(arena, kept, SEVERITY_NOTE, error->code, kept->at, "it is defined twice",
                      error->hint);
    EACH (const Statement, statement, other->statements) {
        PUSH(arena, kept->statements, *statement);
    }
    EACH (const Property, property, other->properties) {
        PUSH(arena, kept->properties, *property);
    }
    EACH (const Dependency, dependency, other->dependencies) {
        PUSH(arena, kept->dependencies, *dependency);
    }
    EACH (const SideInput, input, other->side_inputs) {
        PUSH(arena, kept->side_inputs, *input);
    }
    Hash columns = fold_columns(hash_number(other->storage), &other->columns);
    const char *digest = text_format(arena, "%016llx", (unsigned long long)columns.low);
    model_add_property(arena, kept, "other definition", text_of(digest), EFFECT_ROWS, other->at);
    kept->columns_rule = COLUMNS_PARTIAL;
    kept->storage = kept->storage == STORAGE_SOURCE ? other->storage : kept->storage;
    kept->unknowable |= other->unknowable;
    kept->reads_anything |= other->reads_anything;
}

static void index_table(Worker *worker, Project *project, const Model *model, TableName table) {
    void **slot =
        map_slot(worker->arena, &project->by_table, map_key(name_without_case(worker, table.name)));
    SameName same_name = {project_qualify(worker, project, table), model, *slot};
    *slot = arena_copy(worker->arena, &same_name, sizeof same_name);
}

// A table with too long a name also answers to what the engine keeps of it.
static void add_cut_name(Worker *worker, Model *model) {
    TableName cut = model->table;
    Text kept = cut.name ? dialect_cut(model->dialect, name_text(cut.name)) : (Text){0};
    if (!cut.name || kept.length == cut.name->length) {
        return;
    }
    cut.name = intern(worker, kept);
    EACH (const TableName, other, model->other_tables) {
        if (other->name == cut.name) {
            return;
        }
    }
    model->other_tables.capacity = 0; // the other side may share the list
    PUSH(worker->arena, model->other_tables, cut);
}

void project_finish(Worker *worker, Project *project) {
    Models *models = &project->models;
    for (uint32_t i = 0; i < models->count; i++) {
        models->items[i]->index = i;
    }
    SORT(*models, compare_models);
    project->by_id = project->by_table = (Map){0};
    map_reserve(worker->arena, &project->by_id, models->count);
    map_reserve(worker->arena, &project->by_table, models->count);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < models->count; i++) {
        Model *model = models->items[i];
        model->id = model->id ? model->id : project_table_id(worker, project, model->table);
        void **slot = map_slot(worker->arena, &project->by_id, map_key(model->id));
        if (*slot) {
            absorb_duplicate(worker->arena, project, *slot, model);
            continue;
        }
        *slot = model;
        model->index = kept;
        add_cut_name(worker, model);
        // The lists may be shared with the other side's copy of the model: never grow them in
        // place.
        model->statements.capacity = model->properties.capacity = model->dependencies.capacity = 0;
        model->side_inputs.capacity = 0;
        models->items[kept++] = model;
    }
    models->count = kept;
    // Later entries are found first: a model beats a source of its name, and both beat other names.
    for (int sources = 1; sources >= 0; sources--) {
        EACH (Model *, model, *models) {
            for (uint32_t i = 0; ((*model)->storage == STORAGE_SOURCE) == sources &&
                                 i < (*model)->other_tables.count;
                 i++) {
                index_table(worker, project, *model, (*model)->other_tables.items[i]);
            }
        }
    }
    for (int sources = 1; sources >= 0; sources--) {
        EACH (Model *, model, *models) {
            if ((*model)->table.name && ((*model)->storage == STORAGE_SOURCE) == sources) {
                index_table(worker, project, *model, (*model)->table);
            }
        }
    }
    pool_run(worker->pool, models->count, hash_model, project);
}
