#include "project/sqlmesh/links.h"

#include "project/sqlmesh/properties.h"

#include <fnmatch.h>
#include <stdio.h>

enum {
    LONGEST_SEARCH = 50 << 20,
    MOST_TABLES = 64, // that one whose name is not known may be, beyond which it may as well be any
    MOST_GUESSES = 1 << 20, // pairs of a model and one whose name is computed
};

static void depend(Links *links, Model *reader, const Model *model) {
    PUSH(links->worker->arena, reader->dependencies, (Dependency){model->table, false});
}

static bool may_read_pattern(Links *links, const Model *reader, const char *pattern) {
    const TableNames *named = &links->named[reader->index];
    if (reader->opaque && reader->language != LANGUAGE_SEED &&
        !(reader->language == LANGUAGE_PYTHON && named->count)) {
        return true;
    }
    EACH (const TableName, table, *named) {
        char name[512];
        (void)snprintf(name, sizeof name, "%s.%s", table->schema ? table->schema->lower->text : "",
                       table->name->lower->text);
        if (table->schema && fnmatch(pattern, name, 0) == 0 &&
            !links_models_of(links, *table).count) {
            return true;
        }
    }
    return false;
}

// Any table that no other model accounts for may be the model whose name is computed.
static void link_unnamed(Links *links, const Model *model, const char *pattern) {
    links_find_named(links);
    EACH (Model *, reader, links->project->models) {
        if ((*reader)->at.source != model->at.source && may_read_pattern(links, *reader, pattern)) {
            depend(links, *reader, model);
        }
    }
}

// Too many names are computed to try each against every model.
static void give_up_on_unnamed(Links *links) {
    links_find_named(links);
    EACH (Model *, reader, links->project->models) {
        if (may_read_pattern(links, *reader, "*")) {
            (*reader)->reads_anything = true;
            model_make_opaque(
                links->worker->arena, *reader, SEVERITY_WARNING, "computed-table", (*reader)->at,
                "it may read any of the many models whose names are not known", EXACT_ROUTE);
        }
    }
}

static void link_all_unnamed(Links *links) {
    Models unnamed = {0};
    EACH (Model *, model, links->project->models) {
        if (model_property(*model, PROPERTY_NAME_PATTERN)) {
            PUSH(links->worker->arena, unnamed, *model);
        }
    }
    if ((size_t)unnamed.count * links->project->models.count > MOST_GUESSES) {
        give_up_on_unnamed(links);
        return;
    }
    EACH (Model *, model, unnamed) {
        link_unnamed(links, *model,
                     span_text(model_property(*model, PROPERTY_NAME_PATTERN)->value).data);
    }
}

static bool is_model(const Links *links, TableName table) {
    EACH (Model *const, model, links->project->models) {
        for (uint32_t i = 0; i <= (*model)->other_tables.count; i++) {
            TableName own = i ? (*model)->other_tables.items[i - 1] : (*model)->table;
            if (own.name == table.name && own.schema == table.schema) {
                return true;
            }
        }
    }
    return false;
}

typedef struct {
    Model *const *models;
    bool *found;
} SymbolSearch;

static void find_symbols(Worker *worker, void *context, size_t index) {
    (void)worker;
    const SymbolSearch *search = context;
    EACH (const Statement, statement, search->models[index]->statements) {
        search->found[index] |= text_has_symbol(span_text(statement->text));
    }
}

// A table whose own name is not wholly known may be any model that fits it.
static void link_unknown_tables(Links *links, Model *model) {
    Arena *arena = links->worker->arena;
    links_find_named(links);
    EACH (const TableName, table, links->named[model->index]) {
        Models all = text_has_symbol(name_text(table->name)) && !is_model(links, *table)
                         ? links->project->models
                         : (Models){0};
        EACH (Model *, other, all) {
            TableName own = (*other)->table;
            // Without a schema, the symbol may have one in it.
            Text whole = !table->schema && own.schema
                             ? text_of(text_format(links->worker->scratch, "%s.%s",
                                                   own.schema->text, own.name->text))
                             : name_text(own.name);
            if (*other != model && model->side_inputs.count <= MOST_TABLES &&
                (tables_may_be_same(*table, own) ||
                 (!table->schema && symbols_may_match(name_text(table->name), whole)))) {
                PUSH(arena, model->side_inputs,
                     (SideInput){own, "a table whose name is not known", true});
            }
        }
    }
    if (model->side_inputs.count > MOST_TABLES) {
        model->side_inputs.count = 0;
        model->reads_anything = true;
    }
}

// A model on another gateway finds two-part names in that gateway's catalog.
static void link_own_catalog(Links *links, Model *model) {
    links_find_named(links);
    EACH (const TableName, table, links->named[model->index]) {
        Models found = table->catalog ? (Models){0} : links_models_of(links, *table);
        EACH (Model *, parent, found) {
            if (found.count > 1 && *parent != model &&
                (*parent)->table.catalog == model->table.catalog) {
                depend(links, model, *parent);
            }
        }
    }
}

static bool inherits_start(const Model *model) {
    return (model->storage == STORAGE_INCREMENTAL || model->storage == STORAGE_HISTORY) &&
           !model_property(model, "start");
}

typedef struct {
    Links *links;
    const Property **starts; // each model's own, by index
    Models *parents;
    const Model **visitor; // the model whose search came by last
    size_t steps;
} StartSearch;

static int compare_names(const void *left, const void *right) {
    return strcmp((*(const Name *const *)left)->text, (*(const Name *const *)right)->text);
}

static NameList starts_above(StartSearch *search, Model *model) {
    Worker *worker = search->links->worker;
    NameList starts = {0};
    Arena arena = {0};
    Models reached = {0};
    PUSH(&arena, reached, model);
    for (uint32_t i = 0; i < reached.count; i++) {
        EACH (Model *, parent, search->parents[reached.items[i]->index]) {
            uint32_t index = (*parent)->index;
            search->steps++;
            if (search->visitor[index] != model && search->starts[index]) {
                PUSH(worker->arena, starts,
                     intern(worker, span_text(search->starts[index]->value)));
            } else if (search->visitor[index] != model) {
                PUSH(&arena, reached, *parent);
            }
            search->visitor[index] = model;
        }
    }
    arena_free(&arena);
    return starts;
}

// Dates written year first are in order as text, and only the earliest counts.
static Text earliest(Arena *arena, NameList starts, bool *is_date) {
    SORT(starts, compare_names);
    Buffer all = {0};
    *is_date = true;
    EACH (const Name *, start, starts) {
        *is_date &= (*start)->length >= 10 && (*start)->text[4] == '-' && (*start)->text[7] == '-';
        if (start == starts.items || *start != start[-1]) {
            buffer_format(&all, "%s%s", all.length ? ", " : "", (*start)->text);
        }
    }
    Text text = buffer_finish(&all, arena);
    *is_date = starts.count && (*is_date || text.length == starts.items[0]->length);
    return *is_date ? name_text(starts.items[0]) : text;
}

// An incremental model without a start has the earliest of its parents'.
static void inherit_starts(Links *links) {
    Arena *arena = links->worker->arena;
    Models models = links->project->models;
    StartSearch search = {links, NEW_ARRAY(arena, const Property *, models.count),
                          NEW_ARRAY(arena, Models, models.count),
                          NEW_ARRAY(arena, const Model *, models.count), 0};
    NameList all = {0};
    for (uint32_t i = 0; i < models.count; i++) {
        search.starts[i] = model_property(models.items[i], "start");
        if (search.starts[i]) {
            PUSH(arena, all, intern(links->worker, span_text(search.starts[i]->value)));
        }
    }
    if (!all.count) {
        return;
    }
    links_find_named(links);
    Hash everything = {0}; // for a graph too large to search
    for (uint32_t i = 0; i < models.count; i++) {
        everything = search.starts[i]
                         ? hash_pair(everything, hash_text(span_text(models.items[i]->at)))
                         : everything;
        EACH (const TableName, table, links->named[i]) {
            Models found = links_models_of(links, *table);
            EACH (Model *, parent, found) {
                PUSH(arena, search.parents[i], *parent);
            }
        }
    }
    EACH (Model *, model, models) {
        bool is_date = false;
        Text start = !inherits_start(*model) ? text_of("")
                     : search.steps < LONGEST_SEARCH
                         ? earliest(arena, starts_above(&search, *model), &is_date)
                         : digest_text(arena, everything);
        if (start.length) {
            model_add_property(arena, *model, is_date ? "start" : "starts of its parents", start,
                               EFFECT_ROWS, (Span){0});
        }
    }
}

// A standalone audit is checked with the model that it reads, if it reads only one.
static void attach_audit(Links *links, const Root *root, const Audit *audit) {
    Worker *worker = links->worker;
    ModelFile file = {.source = audit->query.text.source, .dialect = root->config.dialect};
    Draft draft = draft_of_root(worker, root, &file, NULL);
    Span query = audits_render(&draft, audit, (Pairs){0});
    TableNames tables = {0};
    if (query.source) {
        tables_in_sql(worker, file.dialect, query, &tables);
    }
    Model *subject = NULL;
    EACH (const TableName, table, tables) {
        Models found = links_models_of(links, *table);
        if (table->schema && (found.count != 1 || (subject && subject != found.items[0]))) {
            return;
        }
        subject = table->schema ? found.items[0] : subject;
    }
    if (subject && subject->dialect == file.dialect) {
        PUSH(worker->arena, subject->statements,
             (Statement){.role = STATEMENT_AUDIT, .text = query});
    }
}

void links_add(Worker *worker, Project *project, const Root *roots, size_t root_count) {
    Links links = {.worker = worker, .project = project};
    link_all_unnamed(&links);
    SymbolSearch symbols = {project->models.items,
                            NEW_ARRAY(worker->arena, bool, project->models.count)};
    pool_run(worker->pool, project->models.count, find_symbols, &symbols);
    bool inherits = false;
    EACH (Model *, item, project->models) {
        Model *model = *item;
        if (model->table.catalog && model_property(model, "gateway")) {
            link_own_catalog(&links, model);
        }
        if (symbols.found[item - project->models.items]) {
            link_unknown_tables(&links, model);
        }
        inherits |= inherits_start(model);
    }
    if (inherits) {
        inherit_starts(&links);
    }
    links_spread_hooks(&links, roots, root_count);
    for (size_t i = 0; i < root_count; i++) {
        EACH (const Audit *const, audit, roots[i].standalone_audits) {
            attach_audit(&links, &roots[i], *audit);
        }
    }
}
