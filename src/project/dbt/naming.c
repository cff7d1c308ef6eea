// Where each node is built. The target is a symbol in these names, and so is a part that differs
// between targets in some other way.
#include "project/dbt/context.h"
#include "project/dbt/properties.h"
#include "project/dotted.h"

typedef struct {
    const DbtMacro *macro;
    Object custom;
} Naming;

static Object run_naming(Render *render, const void *data) {
    const Naming *naming = data;
    Object custom = object_is_given(naming->custom) ? naming->custom : NONE;
    // Each value that the setting may have is named as if it were the only one.
    Objects values = choice_values(&custom);
    uint32_t chosen = 0;
    while (
        chosen + 1 < values.count &&
        !render_decide(render, render_derive(render, "is", OPERANDS(custom, object_integer(chosen)),
                                             GIVES_NUMBER))) {
        chosen++;
    }
    Object own = values.items[chosen].kind ? values.items[chosen] : NONE;
    Object name = render_call(
        render, macro_object(naming->macro),
        &(Arguments){.positional = OPERANDS(own, node_object(render, context_of(render)->node))});
    return object_is_given(name)
               ? object_string(text_trim(object_text(render_string(render, name))))
               : NONE;
}

static void name_part(Context *context, DbtNode *node, int part) {
    static const char *const macros[] = {"generate_database_name", "generate_schema_name",
                                         "generate_alias_name"};
    static const char *const keys[][2] = {
        {"database", "target_database"}, {"schema", "target_schema"}, {"alias", ""}};
    Render *render = &context->render;
    Arena *arena = render->worker->arena;
    const Manifest *manifest = context->manifest;
    const Name *name = intern_string(render->worker, macros[part]);
    const DbtMacro *macro = macro_in(node->package, name) ? macro_in(node->package, name)
                                                          : macro_in(manifest->root, name);
    Naming naming = {macro ? macro : map_get(&manifest->builtins, map_key(name)),
                     dict_get(node->config, keys[part][0])};
    context->package = macro ? macro->package : manifest->root;
    Object fixed = node->type == DBT_SNAPSHOT
                       ? choices_as_symbols(render, dict_get(node->config, keys[part][1]))
                       : UNDEFINED;
    Forms forms = context_explore(context, run_naming, &naming);
    const char *label = part == PART_IDENTIFIER ? node->name->text : keys[part][0];
    Object value = fixed.length ? fixed : forms_value(render, &forms, label, GIVES_TEXT);
    if (!value.kind) { // whatever the macro makes of this node
        Summary summary = object_summary(node->config);
        summary.symbol = (Symbol){
            text_of(label),
            hash_pair(summary.symbol.hash, reach_of(context, naming.macro->macro.template).digest),
            0, 0};
        value = render_symbol(render, summary, GIVES_TEXT);
    }
    Symbol whole = {0};
    if (symbol_find(object_text(value), &whole).length == value.length &&
        !(whole.traits & SYMBOL_WORD) && value.length) {
        // It is one name, and with a table's own name in it.
        whole.traits = SYMBOL_WORD;
        whole.hash =
            part == PART_IDENTIFIER ? hash_pair(whole.hash, node->model->id->hash) : whole.hash;
        value = object_unknown_text(render->arena, whole);
    }
    node->relation.parts[part] = value.length ? object_copy(arena, value) : NONE;
    EACH (const Form, form, forms.forms) {
        if (form->value.length && !fixed.length && forms.forms.count > 1) {
            Object own = object_copy(arena, form->value);
            PUSH(arena, node->spellings[part], own);
        }
    }
}

static const Name *fold_part(Worker *worker, const Dialect *dialect, const DbtRelation *relation,
                             int part) {
    const Name *name = object_name(worker, relation->parts[part]);
    return name->length && !relation->omitted[part]
               ? dialect_fold(worker, dialect->table_case, name, relation->quoted[part])
               : NULL;
}

static TableName table_of(Worker *worker, const Manifest *manifest, const DbtRelation *relation,
                          Object text) {
    const Dialect *dialect = manifest->dialect;
    // A part may bring its own quotes.
    TableName table = dotted_parse(worker, dialect, object_text(text));
    return table.name ? table
                      : (TableName){fold_part(worker, dialect, relation, PART_DATABASE),
                                    fold_part(worker, dialect, relation, PART_SCHEMA),
                                    fold_part(worker, dialect, relation, PART_IDENTIFIER)};
}

static void add_other_table(Worker *worker, const Manifest *manifest, Model *model,
                            const DbtRelation *relation) {
    TableName table =
        table_of(worker, manifest, relation, relation_text(worker->scratch, manifest, relation));
    if (table.name && memcmp(&table, &model->table, sizeof table) != 0) {
        PUSH(worker->arena, model->other_tables, table);
    }
}

static Objects spellings_of(const DbtNode *node, int part) {
    return node->spellings[part].count ? node->spellings[part]
                                       : (Objects){(Object *)&node->relation.parts[part], 1, 0};
}

// SQL may have the name written out as it is in one target.
static void add_spellings(Worker *worker, const Manifest *manifest, DbtNode *node) {
    DbtRelation other = node->relation;
    Objects names = spellings_of(node, PART_IDENTIFIER);
    Objects schemas = spellings_of(node, PART_SCHEMA);
    for (uint32_t i = 0; i < names.count * schemas.count && node->model->storage != STORAGE_INLINE;
         i++) {
        other.parts[PART_IDENTIFIER] = names.items[i / schemas.count];
        other.parts[PART_SCHEMA] = schemas.items[i % schemas.count];
        if (!other.parts[PART_IDENTIFIER].symbolic && names.count * schemas.count > 1) {
            add_other_table(worker, manifest, node->model, &other);
        }
    }
    const Object *database = &node->relation.parts[PART_DATABASE];
    if (manifest->options->target && manifest->targets.count &&
        object_equal(*database, dict_get(manifest->targets.items->settings, "database"))) {
        other = node->relation;
        other.omitted[PART_DATABASE] = true;
        add_other_table(worker, manifest, node->model, &other);
    }
}

// The macros may have run with other variables than those that are assumed.
static void follow_manifest(const Manifest *manifest, DbtNode *node, int part) {
    const DbtRelation *real = &node->built_as;
    Objects spellings = spellings_of(node, part);
    bool agrees = !real->parts[part].length;
    EACH (const Object, spelling, spellings) {
        agrees |= spelling->length &&
                  symbols_may_match(object_text(*spelling), object_text(real->parts[part]));
    }
    // Only the name itself shows the value of a variable in it.
    agrees &= !(real->parts[part].length && manifest->knowledge == VARIABLES_UNKNOWN &&
                object_traits(node->relation.parts[part]) & SYMBOL_VARIABLE);
    if (!agrees && !node->hides_place) {
        node->relation.parts[part] = real->parts[part];
        node->spellings[part].count = 0;
    }
}

static void name_built_node(Worker *worker, const Manifest *manifest, DbtNode *node) {
    Context *context = context_new(worker, manifest, node->package, node, PHASE_NAMING);
    context->environment = ENVIRONMENT_NAME;
    DbtRelation *relation = &node->relation;
    *relation = relation_at(manifest, (Object[PART_COUNT]){0});
    for (int part = 0; part < PART_COUNT; part++) {
        bool compiled = node->built_as.type.kind;
        name_part(context, node, part);
        node->hides_place |= context->reads.environment;
        follow_manifest(manifest, node, part);
        relation->quoted[part] =
            setting_may_hold(dict_get(dict_get(node->config, "quoting"), part_name(part)),
                             compiled ? node->built_as.quoted[part] : relation->quoted[part]);
        relation->omitted[part] |= compiled && node->built_as.omitted[part];
    }
    if (context->reads.causes.count) {
        property_add(worker->arena, node->model, PROPERTY_PLACE,
                     object_text(relation_text(worker->arena, manifest, relation)), EFFECT_LAYOUT);
    }
    if (!relation->parts[PART_IDENTIFIER].length) {
        relation->parts[PART_IDENTIFIER] = object_string(name_text(node->name));
    }
    Text alias = object_text(relation->parts[PART_IDENTIFIER]);
    if (!context->reads.causes.count && !text_equal(alias, name_text(node->name)) &&
        !model_property(node->model, "alias")) {
        property_add(worker->arena, node->model, "alias", alias, EFFECT_LAYOUT);
    }
    if (node->model->storage == STORAGE_INLINE) {
        const char *name = text_format(worker->arena, EPHEMERAL_PREFIX "%s",
                                       relation->parts[PART_IDENTIFIER].data);
        *relation =
            (DbtRelation){.parts = {NONE, NONE, object_word(name)}, .type = object_word("cte")};
    }
    context_free(context);
}

// dbt-duckdb reads such a source from a file, whose name has fields in braces. Else undefined.
static Object file_of_source(Worker *worker, const DbtNode *node) {
    Object fields = dict_clone(worker->scratch, dict_get(node->config, "meta"));
    EACH_ENTRY (entry, node->config) {
        dict_put(worker->scratch, fields, entry->key, entry->value);
    }
    dict_set(worker->scratch, fields, "name", object_string(name_text(node->name)));
    for (int part = 0; part < PART_COUNT; part++) {
        dict_set(worker->scratch, fields, part_name(part), node->relation.parts[part]);
    }
    const char *rest = object_name(worker, dict_get(fields, "external_location"))->text;
    if (!*rest || object_is_given(dict_get(fields, "formatter")) ||
        object_is_given(dict_get(fields, "plugin"))) {
        return UNDEFINED;
    }
    Buffer out = {0};
    for (size_t length; *rest; rest += length) {
        bool doubled = strchr("{}", *rest) && rest[1] == *rest;
        bool is_field = *rest == '{' && !doubled && strchr(rest, '}');
        length = is_field ? strcspn(rest, "}") + 1 : 1U + doubled;
        buffer_add(
            &out, is_field ? name_text(object_name(
                                 worker, dict_get(fields, text_copy(worker->scratch,
                                                                    (Text){rest + 1, length - 2}))))
                           : (Text){rest, 1});
    }
    const char *place = buffer_finish(&out, worker->scratch).data;
    return object_word(
        text_format(worker->arena, strchr(place, '(') || *place == '\'' ? "%s" : "'%s'", place));
}

// With a target's own settings in place of its symbols.
static Text in_target(Arena *arena, Text text, const DbtTarget *target) {
    Buffer out = {0};
    Text before;
    Text written;
    for (Symbol symbol; symbol_take(&text, &before, &written, &symbol);) {
        bool of_target = text_starts_with(symbol.label, "target_") &&
                         hash_equal(symbol.hash, hash_text(symbol.label));
        Object value =
            of_target && target
                ? dict_get(target->settings, text_copy(arena, symbol.label) + strlen("target_"))
                : UNDEFINED;
        buffer_add(&out, before);
        buffer_add(&out, value.length ? object_text(value) : written);
    }
    buffer_add(&out, before);
    return buffer_finish(&out, arena);
}

// The name that it has in the profile's usual target, for people and for catalogs.
static void name_in_usual_target(Worker *worker, const Manifest *manifest, DbtNode *node) {
    DbtNode own = *node;
    Context *context = context_new(worker, manifest, node->package, &own, PHASE_NAMING);
    context->environment = ENVIRONMENT_NAME;
    context->target = manifest->usual;
    for (int part = 0; part < PART_COUNT; part++) {
        Object *name = &own.relation.parts[part];
        if (own.spellings[part].count) {
            own.spellings[part] = (Objects){0};
            name_part(context, &own, part);
        }
        *name = name->symbolic
                    ? object_string(in_target(worker->scratch, object_text(*name), manifest->usual))
                    : *name;
    }
    node->model->relation = relation_text(worker->arena, manifest, &own.relation).data;
    context_free(context);
}

static void name_node(Worker *worker, void *data, size_t index) {
    const Manifest *manifest = data;
    DbtNode *node = manifest->nodes.items[index];
    Model *model = node->model;
    model->dialect = manifest->dialect;
    config_read(worker, node);
    entry_read(worker, manifest, node);
    if (node->type != DBT_SOURCE) {
        name_built_node(worker, manifest, node);
    }
    node->relation.node = node;
    node->written = relation_text(worker->arena, manifest, &node->relation);
    // A manifest knows the real name, which is the one to show.
    bool real = node->built_as.parts[PART_IDENTIFIER].length && model->storage != STORAGE_INLINE &&
                !node->hides_place;
    const DbtRelation *shown = real ? &node->built_as : &node->relation;
    model->relation =
        real ? relation_text(worker->arena, manifest, shown).data : node->written.data;
    model->table = table_of(worker, manifest, &node->relation, node->written);
    if (real) {
        add_other_table(worker, manifest, model, shown);
    }
    add_spellings(worker, manifest, node);
    if (manifest->usual && !manifest_is_json(manifest) && model->storage != STORAGE_INLINE) {
        name_in_usual_target(worker, manifest, node);
    }
    Object file = node->type == DBT_SOURCE && manifest->adapter->dialect == DIALECT_DUCKDB
                      ? file_of_source(worker, node)
                      : UNDEFINED;
    node->written = file.kind ? file : node->written;
}

// ---- Sources that the project itself fills

static bool may_be_built_at(const Manifest *manifest, const DbtNode *node, const DbtRelation *place,
                            const DbtTarget *target) {
    Arena *arena = manifest->worker->scratch;
    for (int part = PART_IDENTIFIER;
         part >= (manifest->adapter->no_database ? PART_SCHEMA : PART_DATABASE); part--) {
        Text wanted = in_target(arena, object_text(place->parts[part]), target);
        Objects spellings = spellings_of(node, part);
        bool found = !wanted.length;
        EACH (const Object, spelling, spellings) {
            found = found || !spelling->length ||
                    symbols_may_match(wanted, in_target(arena, object_text(*spelling), target));
        }
        if (!found) {
            return false;
        }
    }
    return true;
}

static bool is_just_symbol(Text text) {
    return text.length && symbol_find(text, NULL).length == text.length;
}

typedef enum {
    FITS_NOT,
    FITS_BY_SYMBOLS,
    FITS,
} Fit;

// A `target` of NULL leaves its symbols as they are.
static Fit fit_in_target(Worker *worker, const DbtNode *node, TableName name,
                         const DbtTarget *target) {
    const Name *parts[] = {name.catalog, name.schema, name.name};
    Fit fit = FITS_BY_SYMBOLS;
    for (int part = PART_IDENTIFIER; part >= PART_DATABASE && parts[part]; part--) {
        Text wanted = name_text(parts[part]);
        Text own = object_text(node->relation.parts[part]);
        if (target) {
            wanted = in_target(worker->scratch, wanted, target);
            own = in_target(worker->scratch, own, target);
        }
        if (own.length && !symbols_may_match(wanted, own)) {
            return FITS_NOT;
        }
        bool same = wanted.length == own.length && !strncasecmp(wanted.data, own.data, own.length);
        fit = same || (!is_just_symbol(wanted) && !is_just_symbol(own)) ? FITS : fit;
    }
    return fit;
}

bool node_may_be_table(Worker *worker, const Manifest *manifest, const DbtNode *node,
                       TableName name, bool by_symbols) {
    Fit enough = by_symbols ? FITS_BY_SYMBOLS : FITS;
    Fit fit = node->type == DBT_SOURCE ? FITS_NOT : fit_in_target(worker, node, name, NULL);
    // What does not fit with any values for its symbols does not with a target's.
    for (uint32_t i = 0; fit && fit < enough && i < manifest->targets.count; i++) {
        if (fit_in_target(worker, node, name, &manifest->targets.items[i]) >= enough) {
            return true;
        }
    }
    return fit >= enough;
}

static bool was_built_at(const DbtNode *node, const DbtRelation *place) {
    bool same = place->parts[PART_IDENTIFIER].length;
    for (int part = 0; part < PART_COUNT; part++) {
        same = same && text_is(object_text(node->built_as.parts[part]),
                               object_text(place->parts[part]).data);
    }
    return same;
}

static bool is_always_at(const Manifest *manifest, const DbtNode *node, const DbtNode *source) {
    Arena *arena = manifest->worker->scratch;
    bool same = manifest->targets.count ||
                (!manifest->faces_source && was_built_at(node, &source->built_as));
    EACH (const DbtTarget, target, manifest->targets) {
        for (int part = manifest->adapter->no_database; part < PART_COUNT; part++) {
            same =
                same &&
                text_is(in_target(arena, object_text(node->relation.parts[part]), target),
                        in_target(arena, object_text(source->relation.parts[part]), target).data);
        }
    }
    return same && node->model->storage != STORAGE_INLINE;
}

static const DbtNodes *built_as_source(const Manifest *manifest, const DbtNode *source) {
    return map_get(
        &manifest->built_by_alias,
        map_key(object_name(manifest->worker, source->relation.parts[PART_IDENTIFIER])->lower));
}

// A source that is one model's table in every target is read as that model, column by column.
static void merge_source(const Manifest *manifest, DbtNode *source) {
    const DbtNodes *named = built_as_source(manifest, source);
    for (uint32_t i = 0; named && i < named->count; i++) {
        const DbtNode *node = named->items[i];
        if (is_always_at(manifest, node, source)) {
            source->relation = node->relation;
            source->relation.node = source;
            source->written = node->written;
            source->model->table = node->model->table;
            return;
        }
    }
}

// A source that is some model's table in one of the targets changes with that model.
static void link_source(Manifest *manifest, DbtNode *source) {
    Worker *worker = manifest->worker;
    const DbtNodes *named = built_as_source(manifest, source);
    const Model *owner = named ? tables_find(&manifest->tables, source->model->table) : NULL;
    for (uint32_t i = 0; named && i < named->count; i++) {
        DbtNode *node = named->items[i];
        bool possible =
            was_built_at(node, &source->built_as) ||
            (!manifest->targets.count && (!manifest_is_json(manifest) || manifest->faces_source) &&
             may_be_built_at(manifest, node, &source->relation, NULL));
        EACH (const DbtTarget, target, manifest->targets) {
            possible = possible || may_be_built_at(manifest, node, &source->relation, target);
        }
        if (possible && node->model != owner) {
            PUSH(worker->arena, source->model->dependencies,
                 (Dependency){node->model->table, false});
        }
    }
}

// A name is one model's. Readers then depend on all of each earlier rival, as they do not name it.
static void yield_table(const DbtNode *node) {
    TableName *table = &node->model->table;
    for (const DbtNode *rival = node->rival; rival; rival = rival->rival) {
        if (!memcmp(table, &rival->model->table, sizeof *table)) {
            table->name = node->model->id;
        }
    }
}

static void index_names(Manifest *manifest, DbtNode *node) {
    Worker *worker = manifest->worker;
    Objects names = spellings_of(node, PART_IDENTIFIER);
    nodes_index_under(worker->arena, &manifest->by_word, node->name->lower, node);
    nodes_index_under(worker->arena, &manifest->by_word,
                      object_name(worker, node->relation.parts[PART_IDENTIFIER])->lower, node);
    EACH (const Object, name, names) {
        if (node->type != DBT_SOURCE && !name->symbolic) {
            nodes_index_under(worker->arena, &manifest->built_by_alias,
                              object_name(worker, *name)->lower, node);
        }
    }
    PUSH(worker->arena, manifest->project->models, node->model);
}

void nodes_name(Manifest *manifest) {
    Arena *arena = manifest->worker->arena;
    pool_run(manifest->pool, manifest->nodes.count, name_node, manifest);
    EACH (DbtNode *, node, manifest->nodes) {
        yield_table(*node);
        index_names(manifest, *node);
    }
    EACH (DbtNode *, node, manifest->nodes) {
        if ((*node)->type == DBT_SOURCE) {
            merge_source(manifest, *node);
        }
    }
    tables_add_models(arena, &manifest->tables, &manifest->project->models);
    EACH (DbtNode *, node, manifest->nodes) {
        if ((*node)->type == DBT_SOURCE) {
            link_source(manifest, *node);
        }
    }
}
