// What a template sees of nodes and of the target: `model`, `config`, `graph` and `target`.
#include "project/dbt/parse.h"

enum {
    USUAL_SETTINGS = 32,
};

// The settings that every config has in dbt, as Jinja.
static const char *const null_settings = "alias schema database unique_key incremental_strategy "
                                         "full_refresh group event_time batch_size begin";
static const char *const dict_settings = "meta persist_docs quoting column_types grants";
static const char *const list_settings = "tags packages";

static const char *const word_settings[][2] = {
    {"on_schema_change", "ignore"}, {"on_configuration_change", "apply"}, {"access", "protected"}};

// What dbt has on some kinds of node, and is not kept here.
static const char other_attributes[] =
    "refs sources metrics functions checksum contract constraints patch_path compiled "
    "compiled_code "
    "compiled_sql compiled_path build_path created_at unrendered_config docs doc_blocks "
    "extra_ctes primary_key time_spine root_path";
static const char source_attributes[] = "loader source_description source_meta loaded_at_field "
                                        "loaded_at_query freshness quoting external";
static const char test_attributes[] = "test_metadata attached_node column_name file_key_name";

// Each is a dict to dbt, and goes by both spellings.
static void add_hooks(Render *render, Object view, const char *key, const char *other_key) {
    Object hooks = render_list(render, LIST_LIST);
    Objects given = object_items(dict_get(view, key));
    EACH (const Object, item, given) {
        Object hook = item->kind == OBJECT_DICT ? *item : render_dict(render);
        if (item->kind != OBJECT_DICT) {
            dict_set(render->arena, hook, "sql", *item);
            dict_set(render->arena, hook, "transaction", object_bool(true));
        }
        list_add(render->arena, hooks, hook);
    }
    dict_set(render->arena, view, key, hooks);
    dict_set(render->arena, view, other_key, hooks);
}

static Object config_view(Render *render, const DbtNode *node) {
    static const char *const kinds[] = {"view", "snapshot", "function", "seed", "", "view", "test"};
    Object config = choices_as_symbols(render, node->config);
    Object view = render_dict(render);
    dict_reserve(render->arena, view, USUAL_SETTINGS);
    const char *const names[] = {null_settings, dict_settings, list_settings};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        Text rest = text_of(names[i]);
        for (Text key; (key = word_take(&rest)).length;) {
            dict_put(render->arena, view, object_string(key),
                     i == 0   ? NONE
                     : i == 1 ? render_dict(render)
                              : render_list(render, LIST_LIST));
        }
    }
    dict_set(render->arena, view, "enabled", object_bool(true));
    dict_set(render->arena, view, "materialized", object_word(kinds[node->type]));
    for (size_t i = 0; i < COUNT_OF(word_settings); i++) {
        dict_set(render->arena, view, word_settings[i][0], object_word(word_settings[i][1]));
    }
    Object contract = render_dict(render);
    dict_set(render->arena, contract, "enforced", object_bool(false));
    dict_set(render->arena, view, "contract", contract);
    EACH_ENTRY (entry, config) {
        dict_put(render->arena, view, entry->key, entry->value);
    }
    add_hooks(render, view, "pre-hook", "pre_hook");
    add_hooks(render, view, "post-hook", "post_hook");
    return view;
}

// A node's own is read often, so a run keeps it.
static Object config_of(Render *render, const DbtNode *node) {
    Context *context = context_of(render);
    if (node == context->node && !context->own_config.kind) {
        context->own_config = config_view(render, node);
    }
    return node == context->node ? context->own_config : config_view(render, node);
}

// ---- Nodes

static Object parents_of(Render *render, const DbtNode *node) {
    Object ids = render_list(render, LIST_LIST);
    EACH (DbtNode *const, parent, node->parents) {
        list_add(render->arena, ids, object_string(name_text((*parent)->model->id)));
    }
    Object depends_on = render_dict(render);
    dict_set(render->arena, depends_on, "nodes", ids);
    dict_set(
        render->arena, depends_on, "macros",
        render_derive(render, "macros", OPERANDS(object_string(span_text(node->model->at))), 0));
    return depends_on;
}

static Object documented(Render *render, const DbtNode *node, const char *key) {
    Object fields = node_documented(render->worker, context_of(render)->manifest, node);
    return fields.kind ? dict_get(fields, key)
                       : render_fail(render, STOP_UNSUPPORTED,
                                     "the manifest has changed while it was read");
}

// Each has all that dbt gives a column, whether or not that is written.
static Object columns_of(Render *render, const DbtNode *node) {
    Object columns = choices_as_symbols(render, documented(render, node, "columns"));
    EACH_ENTRY (entry, columns) {
        Object column = render_dict(render);
        Object config = render_dict(render);
        dict_set(render->arena, column, "description", object_word(""));
        dict_set(render->arena, column, "meta", render_dict(render));
        dict_set(render->arena, column, "data_type", NONE);
        dict_set(render->arena, column, "constraints", render_list(render, LIST_LIST));
        dict_set(render->arena, column, "quote", NONE);
        dict_set(render->arena, column, "tags", render_list(render, LIST_LIST));
        EACH_ENTRY (field, entry->value) {
            dict_put(render->arena, column, field->key, field->value);
        }
        dict_set(render->arena, config, "meta", dict_get(column, "meta"));
        dict_set(render->arena, config, "tags", dict_get(column, "tags"));
        dict_set(render->arena, column, "config", config);
        entry->value = column;
    }
    return columns.kind ? columns : render_dict(render);
}

static Summary entry_summary(const DbtNode *node) {
    Summary summary = {.symbol.hash = node->documentation.unread};
    summary_add(&summary, node->entry);
    return summary;
}

// It may follow from anything that the node's files say.
static Object other_attribute(Render *render, const DbtNode *node, const Name *name) {
    Summary summary = entry_summary(node);
    summary_add(&summary, node->config);
    Hash parts[] = {summary.symbol.hash, name->hash, hash_text(span_text(node->model->at)),
                    node->file ? node->file->file->digest : hash_number(0),
                    node->patch ? node->patch->file->file->digest : hash_number(0)};
    summary.symbol = (Symbol){name_text(name), hash_list(parts, COUNT_OF(parts)), 0, 0};
    return render_symbol(render, summary, 0);
}

static Object node_attribute(Render *render, Object self, const Name *name) {
    const DbtNode *node = self.native->data;
    bool named = node->written.kind && context_of(render)->phase == PHASE_RUN;
    if (name_among(name, "config tags meta group access")) {
        Object config = config_of(render, node);
        return name_is(name, "config") ? config : dict_get(config, name->text);
    }
    if (name_among(name, "database schema alias identifier relation_name") &&
        (named || node->type != DBT_SOURCE)) {
        Object relation =
            named ? relation_object(render, &node->relation) : relation_of_this(context_of(render));
        return name_is(name, "relation_name")
                   ? render_string(render, relation)
                   : render_attribute(render, relation,
                                      name_is(name, "alias") ? intern_string(render->worker, "name")
                                                             : name);
    }
    if (name_among(name, "depends_on raw_code raw_sql")) {
        return name_is(name, "depends_on") ? parents_of(render, node)
                                           : object_string(span_text(node->model->at));
    }
    if (name_among(name, "columns language")) {
        return name_is(name, "columns")
                   ? columns_of(render, node)
                   : object_word(node->model->language == LANGUAGE_PYTHON ? "python" : "sql");
    }
    Object value = name_is(name, "description") ? documented(render, node, name->text)
                                                : dict_get(node->entry, name->text);
    if (value.kind || name_among(name, "version latest_version deprecation_date batch")) {
        bool batched =
            name_is(name, "batch") && node->strategy && name_is(node->strategy, "microbatch");
        return value.kind ? choices_as_symbols(render, value)
               : batched  ? render_input(render, "batch", 0)
                          : NONE;
    }
    bool other = name_among(name, other_attributes) ||
                 (node->type == DBT_SOURCE && name_among(name, source_attributes)) ||
                 (node->type == DBT_TEST && name_among(name, test_attributes));
    return other                          ? other_attribute(render, node, name)
           : name_is(name, "description") ? object_word("")
                                          : UNDEFINED;
}

static Object node_get(Call *call) {
    Object value = render_item(call->render, call->self, call->at[0]);
    return value.kind ? value : call->given & 2 ? call->at[1] : NONE;
}

// Only `[]` and `in` come here, and the first goes on to the attributes.
static Object node_contents(Render *render, Object self) {
    const DbtNode *node = self.native->data;
    Object contents = render_dict(render);
    Text rest =
        text_of("name unique_id resource_type package_name config tags meta database schema alias");
    for (Text key; (key = word_take(&rest)).length;) {
        dict_put(render->arena, contents, object_string(key),
                 node_attribute(render, self, intern(render->worker, key)));
    }
    rest = text_of("columns description depends_on fqn raw_code"); // too dear to make each time
    for (Text key; (key = word_take(&rest)).length;) {
        dict_put(render->arena, contents, object_string(key), UNDEFINED);
    }
    EACH_ENTRY (entry, node->entry) {
        if (!dict_find(contents, entry->key) && !object_container(entry->value)) {
            dict_put(render->arena, contents, entry->key, choices_as_symbols(render, entry->value));
        }
    }
    return contents;
}

Object node_object(Render *render, const DbtNode *node) {
    static const Builtin methods[] = {{"get", "key default", node_get, TAKES_UNKNOWN}, {0}};
    static const Class class = {"node", methods, node_attribute, NULL, node_contents};
    return object_native(render->arena, &class, node, object_string(name_text(node->model->id)));
}

// ---- config

static Object config_call(Render *render, Object self, const Arguments *arguments) {
    Context *context = context_of(render);
    (void)self;
    if (context->phase != PHASE_PARSE) {
        return object_word("");
    }
    if (render->iteration ||
        (arguments->positional.count && arguments->positional.items[0].kind != OBJECT_DICT)) {
        return render_fail(render, STOP_UNSUPPORTED, "the settings given to config are not known");
    }
    context->config = context->config.kind ? context->config : dict_new(render->arena);
    context->config_at =
        render->at.source == context->node->template.source ? render->at : context->config_at;
    Object given = arguments->positional.count ? arguments->positional.items[0] : UNDEFINED;
    EACH_ENTRY (entry, given) {
        config_set(render->arena, context->config, object_text(entry->key), entry->value);
    }
    EACH (const Keyword, keyword, arguments->keywords) {
        config_set(render->arena, context->config, name_text(keyword->name), keyword->value);
    }
    return object_word("");
}

static Object config_get(Call *call) {
    Render *render = call->render;
    Context *context = context_of(render);
    if (context->phase != PHASE_RUN || !context->node) {
        return object_word("");
    }
    if (call->at[0].symbolic) {
        return render_fail(render, STOP_UNSUPPORTED, "the name of this setting is not known");
    }
    Object config = config_of(render, context->node);
    const Object *value =
        dict_find(call->name[0] == 'm' ? dict_get(config, "meta") : config, call->at[0]);
    if (!value && strstr(call->name, "require")) {
        return render_fail(render, STOP_ERROR, "the config has no %.*s",
                           TEXT_ARGS(object_text(call->at[0])));
    }
    return value ? *value : call->given & 2 ? call->at[1] : NONE;
}

static Object config_put(Call *call) {
    Arguments arguments = {0};
    PUSH(call->render->arena, arguments.keywords,
         (Keyword){object_name(call->render->worker, call->at[0]), call->at[1]});
    return config_call(call->render, call->self, &arguments);
}

static Object config_attribute(Render *render, Object self, const Name *name) {
    const DbtNode *node = context_of(render)->node;
    (void)self;
    return name_is(name, "model") && node ? node_object(render, node) : (Object){.missing = name};
}

Object config_object(Render *render) {
    static const Builtin methods[] = {
        {"get", "name default validator", config_get, TAKES_UNKNOWN},
        {"require", "name validator", config_get, TAKES_UNKNOWN},
        {"meta_get", "name default validator", config_get, TAKES_UNKNOWN},
        {"meta_require", "name validator", config_get, TAKES_UNKNOWN},
        {"set", "name value", config_put, TAKES_UNKNOWN},
        {"persist_relation_docs", "", call_unmodelled, TAKES_UNKNOWN},
        {"persist_column_docs", "", call_unmodelled, TAKES_UNKNOWN},
        {0},
    };
    static const Class class = {"config", methods, config_attribute, config_call, NULL};
    static const Native native = {.class = &class};
    (void)render;
    return (Object){.kind = OBJECT_NATIVE, .native = &native};
}

// ---- graph

static void add_to_graph(Render *render, Object dict, const DbtNode *node) {
    if (render_spend(render, 2)) {
        Object object = node_object(render, node);
        dict_put(render->arena, dict, object.native->identity, object);
    }
}

// graph.nodes or graph.sources. Most templates want one node, so the rest are listed only if need
// be.
static bool is_of_sources(Object part) {
    return part.native->data != NULL;
}

static Object part_contents(Render *render, Object self) {
    Context *context = context_of(render);
    const Manifest *manifest = context->manifest;
    bool sources = is_of_sources(self);
    if (context->graph[sources].kind) {
        return context->graph[sources];
    }
    Object nodes = render_dict(render);
    context->graph[sources] = render->trial || render->iteration ? UNDEFINED : nodes;
    uint32_t count = sources ? 0 : manifest->tests.count;
    EACH (DbtNode *const, node, manifest->nodes) {
        count += ((*node)->type == DBT_SOURCE) == sources;
    }
    dict_reserve(render->arena, nodes, count);
    EACH (DbtNode *const, node, manifest->nodes) {
        if (((*node)->type == DBT_SOURCE) == sources) {
            add_to_graph(render, nodes, *node);
        }
    }
    for (uint32_t i = 0; !sources && i < manifest->tests.count; i++) {
        add_to_graph(render, nodes, manifest->tests.items[i]);
    }
    return nodes;
}

static Object part_attribute(Render *render, Object self, const Name *name) {
    const Context *context = context_of(render);
    const DbtNode *node = manifest_find(context->manifest, name);
    bool sources = is_of_sources(self);
    return node && (node->type == DBT_SOURCE) == sources && !context->graph[sources].kind
               ? node_object(render, node)
               : render_attribute(render, part_contents(render, self), name);
}

static Object graph_attribute(Render *render, Object self, const Name *name) {
    static const Builtin methods[] = {{"get", "key default", node_get, TAKES_UNKNOWN}, {0}};
    static const Class part = {"dict", methods, part_attribute, NULL, part_contents};
    Context *context = context_of(render);
    (void)self;
    if (context->phase != PHASE_RUN) {
        return (Object){.missing = name};
    }
    // A hook or a test that reads it writes the whole project down, which is not worth following.
    if (context->in_hook || (context->node && context->node->type == DBT_TEST) ||
        !name_among(name, "nodes sources")) {
        return render_fail(render, STOP_UNSUPPORTED, "graph.%s is not followed here", name->text);
    }
    context->reads.asks = context->reads.untracked = true;
    return object_native(render->arena, &part, name_is(name, "sources") ? name : NULL, UNDEFINED);
}

Object graph_object(Render *render) {
    static const Builtin methods[] = {{"get", "key default", node_get, TAKES_UNKNOWN}, {0}};
    static const Class class = {"graph", methods, graph_attribute, NULL, NULL};
    return context_of(render)->phase == PHASE_RUN
               ? object_native(render->arena, &class, NULL, UNDEFINED)
               : render_dict(render);
}

static Hash add_node(Hash hash, const DbtNode *node) {
    Hash parts[] = {hash, entry_summary(node).symbol.hash, object_hash(node->config),
                    hash_text(span_text(node->model->at)), hash_text(object_text(node->written))};
    hash = hash_list(parts, COUNT_OF(parts));
    EACH (DbtNode *const, parent, node->parents) {
        hash = hash_pair(hash, (*parent)->model->id->hash);
    }
    return hash;
}

Hash graph_digest(const Manifest *manifest) {
    Hash hash = {0};
    EACH (DbtNode *const, node, manifest->nodes) {
        hash = add_node(hash, *node);
    }
    EACH (DbtNode *const, test, manifest->tests) {
        hash = add_node(hash, *test);
    }
    EACH (const DbtReader, reader, manifest->readers) {
        hash = hash_pair(hash, object_hash(reader->entry));
    }
    return hash;
}

// ---- target

static const char *usual_key(const char *key) {
    return word_is_among(text_of(key), "dbname project catalog") ? "database"
           : !strcmp(key, "dataset")                             ? "schema"
                                                                 : key;
}

static Object target_field(Context *context, const char *key, bool with_environment) {
    const Manifest *manifest = context->manifest;
    const char *chosen = context->target ? context->target->name->text : manifest->options->target;
    key = usual_key(key);
    if (!strcmp(key, "type") || (chosen && word_is_among(text_of(key), "name target_name"))) {
        return object_word(*key == 't' && key[1] == 'y' ? manifest->adapter->name : chosen);
    }
    key = strcmp(key, "target_name") ? key : "name";
    const DbtTarget *own = context->target ? context->target
                           : chosen        ? manifest->targets.items
                                           : NULL;
    Object value = own ? dict_get(own->settings, key) : UNDEFINED;
    if (value.kind && !object_has_unknown(value)) {
        return value;
    }
    const char *label = text_format(context->render.arena, "target_%s", key);
    Symbol symbol = {text_of(label), hash_text(text_of(label)), SYMBOL_WORD, 0};
    EACH (const DbtTarget, target, manifest->targets) {
        Object digest = with_environment ? dict_get(target->environment, key) : UNDEFINED;
        symbol.hash = digest.kind ? hash_pair(symbol.hash, object_hash(digest)) : symbol.hash;
        symbol.hash.low += (uint64_t)dict_get(target->others, key).integer;
    }
    if (word_is_among(text_of(key), "threads port")) {
        symbol.traits = SYMBOL_NUMBER;
        return object_unknown(context->render.arena, symbol);
    }
    return object_unknown_text(context->render.arena, symbol);
}

Object target_place(Context *context, const char *key) {
    return target_field(context, key, false);
}

// Adapters and profiles differ in which settings they have.
static bool may_be_unset(const Manifest *manifest, const char *key) {
    bool written = manifest->targets.count;
    EACH (const DbtTarget, target, manifest->targets) {
        written &= dict_get(target->others, key).kind || dict_get(target->settings, key).kind;
    }
    return !written && !word_is_among(text_of(usual_key(key)),
                                      "name target_name profile_name type database schema threads "
                                      "user host port account warehouse");
}

static Object target_attribute(Render *render, Object self, const Name *name) {
    Context *context = context_of(render);
    (void)self;
    if (context->manifest->adapter && may_be_unset(context->manifest, name->text) &&
        render_decide(render,
                      render_input(render, text_format(render->arena, "no_target_%s", name->text),
                                   SYMBOL_NUMBER))) {
        return (Object){.missing = name};
    }
    return context->manifest->adapter
               ? target_field(context, name->text, context->phase == PHASE_RUN)
               : UNDEFINED;
}

Object target_object(Render *render) {
    static const Builtin methods[] = {{"get", "key default", node_get, TAKES_UNKNOWN}, {0}};
    static const Class class = {"target", methods, target_attribute, NULL, NULL};
    static const Native native = {.class = &class};
    (void)render;
    return (Object){.kind = OBJECT_NATIVE, .native = &native};
}
