// Relations: what `ref`, `source` and `this` give.
#include "project/dbt/context.h"

enum {
    MOST_CANDIDATES = 8, // for a name that is not wholly known
};

static const char *const part_names[] = {"database", "schema", "identifier"};
static const Class relation_class;

const char *part_name(int part) {
    return part_names[part];
}

DbtRelation relation_at(const Manifest *manifest, const Object parts[PART_COUNT]) {
    DbtRelation relation = {.type = NONE, .omitted[PART_DATABASE] = manifest->adapter->no_database};
    for (int part = 0; part < PART_COUNT; part++) {
        relation.parts[part] = parts[part].length ? parts[part] : NONE;
        relation.parts[part].kind = parts[part].length ? OBJECT_STRING : OBJECT_NONE;
        relation.quoted[part] = manifest->quoted[part];
    }
    return relation;
}

Object relation_text(Arena *arena, const Manifest *manifest, const DbtRelation *relation) {
    const char *quotes = manifest->adapter->quotes;
    size_t room = 1;
    for (int part = 0; part < PART_COUNT; part++) {
        room += relation->parts[part].length + strlen("\"\".");
    }
    char *text = arena_take(arena, room);
    char *end = text;
    for (int part = 0; part < PART_COUNT; part++) {
        Text name = object_text(relation->parts[part]);
        if (name.length && !relation->omitted[part]) {
            end = mempcpy(end, ".", end > text ? 1 : 0);
            end = mempcpy(end, quotes, relation->quoted[part]);
            end = mempcpy(end, name.data, name.length);
            end = mempcpy(end, quotes + 1, relation->quoted[part]);
        }
    }
    *end = '\0';
    return object_string((Text){text, (size_t)(end - text)});
}

static Object wrap(Render *render, const DbtRelation *relation, Object text) {
    Native native = {.class = &relation_class, .data = relation, .identity = text};
    for (int part = 0; part < PART_COUNT; part++) {
        if (relation->omitted[part]) {
            PUSH(render->arena, native.unprinted, relation->parts[part]);
        }
    }
    if (object_is_given(relation->type)) {
        PUSH(render->arena, native.unprinted, relation->type);
    }
    return (Object){.kind = OBJECT_NATIVE,
                    .native = arena_copy(render->arena, &native, sizeof native)};
}

Object relation_object(Render *render, const DbtRelation *relation) {
    return wrap(render, arena_copy(render->arena, relation, sizeof *relation),
                relation_text(render->arena, context_of(render)->manifest, relation));
}

const DbtRelation *relation_of(Call *call, Object object) {
    const DbtRelation *relation = object_data(object, &relation_class);
    if (!relation) {
        render_fail(call->render, object.kind == OBJECT_NONE ? STOP_RAISED : STOP_UNSUPPORTED,
                    "%s takes a relation, not %s", call->name, object_type(object));
    }
    return relation;
}

Object quote_name(Render *render, Object name) {
    const Adapter *adapter = context_of(render)->manifest->adapter;
    const char *quotes = adapter->column_quotes ? adapter->column_quotes : adapter->quotes;
    size_t start = render->out.length;
    render_add(render, (Text){quotes, 1});
    render_print(render, name);
    render_add(render, (Text){quotes + 1, 1});
    return render_take(render, start);
}

// ---- Attributes and methods

static int part_named(const Name *name) {
    return name_among(name, "database project catalog") ? PART_DATABASE
           : name_among(name, "schema dataset")         ? PART_SCHEMA
           : name_among(name, "identifier name table")  ? PART_IDENTIFIER
                                                        : PART_COUNT;
}

static Object relation_contents(Render *render, Object self) {
    const DbtRelation *relation = self.native->data;
    Object contents = render_dict(render);
    Object metadata = render_dict(render);
    dict_set(render->arena, metadata, "type", object_word("BaseRelation"));
    dict_set(render->arena, contents, "metadata", metadata);
    for (int part = 0; part < PART_COUNT; part++) {
        dict_set(render->arena, contents, part_names[part], relation->parts[part]);
    }
    return contents;
}

static Object relation_attribute(Render *render, Object self, const Name *name) {
    const DbtRelation *relation = self.native->data;
    if (part_named(name) < PART_COUNT) {
        return relation->parts[part_named(name)];
    }
    if (name_among(name, "type path metadata")) {
        return name_is(name, "type")   ? relation->type
               : name_is(name, "path") ? relation_contents(render, self)
                                       : UNDEFINED;
    }
    if (name_among(name, "is_table is_view is_cte is_materialized_view")) {
        return object_bool(
            render_equal(render, relation->type, object_word(name->text + strlen("is_"))));
    }
    return render_derive(render, name->text, OPERANDS(self), 0);
}

static void set_part(Call *call, DbtRelation *relation, int part, Object value) {
    relation->parts[part] = object_is_given(value) ? render_string(call->render, value) : NONE;
}

// A source that is read under another name is still that source, if it is read under no other.
static Object derived_relation(Call *call, const DbtRelation *relation) {
    Render *render = call->render;
    Context *context = context_of(render);
    Object derived = relation_object(render, relation);
    const DbtNode *node = relation->node;
    if (node && node->type == DBT_SOURCE && context->phase == PHASE_RUN &&
        !object_equal(derived.native->identity, node->written)) {
        PUSH(render->arena, context->reads.read_as, object_string(name_text(node->model->id)));
        PUSH(render->arena, context->reads.read_as, derived.native->identity);
    }
    return derived;
}

static Object relation_change(Call *call) {
    Render *render = call->render;
    DbtRelation relation = *(const DbtRelation *)call->self.native->data;
    for (int part = 0; part < PART_COUNT; part++) {
        Object value = call->at[part];
        if (call->name[0] == 'r' && call->given >> part & 1) {
            set_part(call, &relation, part, value);
        } else if (call->name[0] == 'q' && object_is_given(value)) {
            relation.quoted[part] = render_truth(render, value);
        } else if (call->name[0] == 'i' && object_is_given(value)) {
            // Without its database a name means the target's, so nothing is gained by leaving out
            // what is not known anyway.
            relation.omitted[part] =
                !render_truth(render, value) &&
                !(part == PART_DATABASE && relation.node && relation.parts[part].symbolic &&
                  object_equal(relation.parts[part],
                               target_place(context_of(render), "database")) &&
                  !relation.omitted[part]);
        }
    }
    return derived_relation(call, &relation);
}

static Object relation_incorporate(Call *call) {
    DbtRelation relation = *(const DbtRelation *)call->self.native->data;
    for (int part = 0; part < PART_COUNT; part++) {
        Object value = dict_get(call->at[0], part_names[part]);
        if (value.kind) {
            set_part(call, &relation, part, value);
        }
    }
    relation.type = call->given & 2 ? call->at[1] : relation.type;
    return derived_relation(call, &relation);
}

static Object relation_render(Call *call) {
    context_of(call->render)->reads.renders = true;
    return call->self.native->identity;
}

static Object relation_without_identifier(Call *call) {
    DbtRelation relation = *(const DbtRelation *)call->self.native->data;
    relation.parts[PART_IDENTIFIER] = NONE;
    relation.node = NULL;
    return relation_object(call->render, &relation);
}

static Object relation_catalog(Call *call) {
    DbtRelation relation = *(const DbtRelation *)call->self.native->data;
    relation.parts[PART_SCHEMA] = object_word("INFORMATION_SCHEMA");
    set_part(call, &relation, PART_IDENTIFIER, call->at[0]);
    relation.quoted[PART_SCHEMA] = relation.quoted[PART_IDENTIFIER] = false;
    relation.node = NULL;
    return relation_object(call->render, &relation);
}

static const Builtin relation_methods[] = {
    {"render", "", relation_render, TAKES_UNKNOWN},
    {"include", "database schema identifier", relation_change, TAKES_UNKNOWN},
    {"quote", "database schema identifier", relation_change, TAKES_UNKNOWN},
    {"replace_path", "database schema identifier", relation_change, TAKES_UNKNOWN},
    {"incorporate", "path type", relation_incorporate, TAKES_UNKNOWN},
    {"without_identifier", "", relation_without_identifier, TAKES_UNKNOWN},
    {"information_schema", "view_name", relation_catalog, TAKES_UNKNOWN},
    {0},
};

static const Class relation_class = {"Relation", relation_methods, relation_attribute, NULL,
                                     relation_contents};

// ---- api.Relation

static Object create_relation(Call *call) {
    Context *context = context_of(call->render);
    DbtRelation relation = relation_at(context->manifest, (Object[PART_COUNT]){0});
    for (int part = 0; part < PART_COUNT; part++) {
        Object quoted = dict_get(arguments_get(&call->rest, "quote_policy"), part_names[part]);
        set_part(call, &relation, part, call->at[part]);
        relation.quoted[part] =
            object_is_given(quoted) ? render_truth(call->render, quoted) : relation.quoted[part];
    }
    relation.type = call->given & 8 ? call->at[3] : NONE;
    return relation_object(call->render, &relation);
}

static Object add_prefix(Call *call) {
    return render_format(call->render, EPHEMERAL_PREFIX "%.*s",
                         TEXT_ARGS(object_text(call->at[0])));
}

static Object unknown_member(Render *render, Object self, const Name *name) {
    return render_derive(render, name->text, OPERANDS(self), 0);
}

static Object api_member(Render *render, Object self, const Name *name) {
    static const Builtin functions[] = {
        {"create", "database schema identifier type *", create_relation, TAKES_UNKNOWN},
        {"add_ephemeral_prefix", "name", add_prefix, TAKES_UNKNOWN},
        {0},
    };
    static const Class relations = {"Relation", functions, unknown_member, NULL, NULL};
    (void)self;
    return name_is(name, "relation") ? object_native(render->arena, &relations, NULL, UNDEFINED)
           : name_is(name, "column") ? column_api(render)
                                     : UNDEFINED;
}

Object relation_api(Render *render) {
    static const Class api = {.name = "api", .attribute = api_member};
    return object_native(render->arena, &api, NULL, UNDEFINED);
}

// ---- References

Object relation_of_this(Context *context) {
    Render *render = &context->render;
    DbtNode *node = context->node;
    if (node && context->phase == PHASE_RUN && node->written.kind) {
        return wrap(render, &node->relation, node->written);
    }
    // dbt names a node only once it is parsed.
    Object parts[] = {target_place(context, "database"), target_place(context, "schema"),
                      object_string(node ? name_text(node->name) : text_of("this"))};
    DbtRelation relation = relation_at(context->manifest, parts);
    return relation_object(render, &relation);
}

// The name, once it is decided which of the nodes that it may be it is.
static Object decide_name(Context *context, Object name, const char *function) {
    Render *render = &context->render;
    Objects candidates = {0};
    context_ask(context, ASKS_ALL, (TableName){0});
    EACH (DbtNode *const, node, context->manifest->nodes) {
        Object own = object_string(name_text((*node)->name));
        if (((*node)->type == DBT_SOURCE) == (*function == 's') &&
            symbols_may_match(object_text(name), object_text(own))) {
            PUSH(render->arena, candidates, own);
        }
    }
    for (uint32_t i = 0; candidates.count <= MOST_CANDIDATES && i < candidates.count; i++) {
        if (render_equal(render, name, candidates.items[i])) {
            return candidates.items[i];
        }
    }
    context->reads.anything |= candidates.count > MOST_CANDIDATES;
    return render_fail(render, candidates.count > MOST_CANDIDATES ? STOP_UNSUPPORTED : STOP_RAISED,
                       "it is not known which node this %s names", function);
}

static Object fail_to_refer(Context *context, const DbtNode *disabled, const Object *parts) {
    Render *render = &context->render;
    bool is_source = object_is(parts[0], "source");
    bool versioned = object_is_given(parts[3]);
    render_fail(render, context->manifest->lacks_packages ? STOP_UNSUPPORTED : STOP_ERROR,
                "the %s %.*s%s%.*s%s%s %s",
                is_source                    ? "source"
                : object_is(parts[0], "ref") ? "model"
                                             : "function",
                TEXT_ARGS(object_text(parts[1])), parts[1].length ? "." : "",
                TEXT_ARGS(object_text(parts[2])), versioned ? ", version " : "",
                versioned ? object_name(render->worker, parts[3])->text : "",
                disabled ? "is disabled" : "does not exist");
    ((Diagnostic *)render->fault)->code = "removed-model";
    return UNDEFINED;
}

// A public model of another project is a table that this one does not declare.
static Object relation_elsewhere(Render *render, const Object *reference) {
    Object name = object_is_given(reference[3])
                      ? render_format(render, "%.*s_v%s", TEXT_ARGS(object_text(reference[2])),
                                      object_name(render->worker, reference[3])->text)
                      : reference[2];
    DbtRelation relation =
        relation_at(context_of(render)->manifest, (Object[]){NONE, reference[1], name});
    return relation_object(render, &relation);
}

// Whether it may be a table of a package that is not installed.
static bool may_be_missing(const Manifest *manifest, Worker *worker, const Object *reference) {
    return manifest->lacks_packages && !object_is(reference[0], "function") &&
           (object_is(reference[0], "source") || !reference[1].length ||
            !map_get(&manifest->packages_by_name, map_key(object_name(worker, reference[1]))));
}

static Object find_relation(Context *context, Object reference) {
    Render *render = &context->render;
    Object *parts = reference.list->items.items;
    parts[2] = parts[2].symbolic ? decide_name(context, parts[2], parts[0].data) : parts[2];
    if (object_has_unknown(reference) || render->stop) {
        context->reads.anything |= !render->stop;
        return render_fail(render, STOP_UNSUPPORTED, "it is not known which node this %s names",
                           parts[0].data);
    }
    context_ask(context, ASKS_NAME, (TableName){.name = reference_name(render->worker, reference)});
    DbtNode *node = nodes_resolve(context->manifest, render->worker, context->package, reference);
    for (uint32_t i = 0; !node && i < context->manifest->other_projects.count; i++) {
        if (object_is(parts[1], context->manifest->other_projects.items[i]->text)) {
            return relation_elsewhere(render, parts);
        }
    }
    if (!node && may_be_missing(context->manifest, render->worker, parts)) {
        PUSH(render->arena, context->reads.missing, reference);
        Object package = object_is(parts[0], "source") ? parts[1] : object_word("missing_package");
        return relation_elsewhere(render, (Object[]){parts[0], package, parts[2], parts[3]});
    }
    if (!node || node->disabled) {
        return fail_to_refer(context, node, parts);
    }
    while (node->rival &&
           !render_truth(render, choices_as_symbols(render, dict_get(node->config, "enabled")))) {
        node = node->rival;
    }
    if (context_first_sees(context, node)) {
        PUSH(render->arena, context->reads.parents, node);
    }
    return wrap(render, &node->relation, node->written);
}

Object relation_refer(Call *call) {
    Render *render = call->render;
    Context *context = context_of(render);
    Objects given = call->rest.positional;
    bool is_source = call->name[0] == 's';
    if (given.count < 1U + is_source || given.count > 2) {
        return render_fail(render, STOP_ERROR, "%s takes %s", call->name,
                           is_source ? "two names" : "one or two names");
    }
    Object version = arguments_get(&call->rest, "version");
    Object parts[] = {object_word(call->name), given.count > 1 ? given.items[0] : NONE,
                      given.items[given.count - 1],
                      object_is_given(version) ? version : arguments_get(&call->rest, "v")};
    Object reference = render_list(render, LIST_LIST);
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        list_add(render->arena, reference, render_known(render, parts[i]));
    }
    if (context->phase == PHASE_RUN) {
        return parts[2].length ? find_relation(context, reference)
                               : call_expected(call, "a name", parts[2]);
    }
    PUSH(render->arena, context->reads.references, reference);
    return relation_of_this(context);
}
