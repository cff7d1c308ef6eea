// Which macro a name means: by the search through packages, and by dispatch.
#include "project/dbt/context.h"

#include <assert.h>

extern const char cross_database_sql[], generic_tests_sql[];

#define DEFAULT_PREFIX "default__"

// A name without the adapter that it is for.
static const Name *dispatched_name(Worker *worker, const Name *name) {
    const char *after = strstr(name->text + 1, "__");
    if (text_starts_with(name_text(name), "materialization_")) {
        return intern(worker, (Text){name->text, (size_t)(strrchr(name->text, '_') - name->text)});
    }
    return after && after[2] ? intern_string(worker, after + 2) : name;
}

static void index_by(Manifest *manifest, const Name *name, DbtMacro *macro) {
    Arena *arena = manifest->worker->arena;
    void **slot = map_slot(arena, &manifest->by_suffix, map_key(name));
    DbtMacros *all = *slot = *slot ? *slot : NEW(arena, DbtMacros);
    PUSH(arena, *all, macro);
}

void macros_add(Manifest *manifest, Package *package, Template template) {
    Worker *worker = manifest->worker;
    const Name *name = template.term->name;
    DbtMacro *macro = NEW(worker->arena, DbtMacro);
    *macro = (DbtMacro){
        {template, NULL},
        {.class = &macro_class, .data = macro, .identity = object_string(name_text(name))},
        package,
        {0}};
    *map_slot(worker->arena, package ? &package->macros : &manifest->builtins, map_key(name)) =
        macro;
    index_by(manifest, name, macro);
    if (dispatched_name(worker, name) != name) {
        index_by(manifest, dispatched_name(worker, name), macro);
    }
    if (package) {
        PUSH(worker->arena, manifest->macros, macro);
    }
}

// Each default__NAME is reached through a NAME with the same parameters.
static void write_dispatcher(Buffer *out, Template template) {
    const char *name = template.term->name->text + strlen(DEFAULT_PREFIX);
    const Term *parameters = template.term->first;
    Text signature = span_text((Span){template.source, parameters->start, parameters->end});
    buffer_format(out, "{%% macro %s(%.*s) %%}{{ return(adapter.dispatch('%s', 'dbt')(", name,
                  TEXT_ARGS(parameters->first ? signature : text_of("")), name);
    EACH_TERM (parameter, parameters) {
        buffer_format(out, "%s, ", parameter->name->text);
    }
    buffer_add_string(out, ")) }}{% endmacro %}");
}

static void add_own(Manifest *manifest, Text text, Buffer *dispatchers) {
    Worker *worker = manifest->worker;
    Diagnostics errors = {0};
    Template all = template_parse_definitions(worker, worker->arena,
                                              source_new(worker->arena, NULL, text), &errors);
    assert(!errors.count);
    EACH_TERM (term, all.term) {
        macros_add(manifest, NULL, (Template){all.source, term});
        if (text_starts_with(name_text(term->name), DEFAULT_PREFIX)) {
            write_dispatcher(dispatchers, (Template){all.source, term});
        }
    }
}

static void describe_macro(Worker *worker, void *context, size_t index) {
    const Manifest *manifest = context;
    DbtMacro *macro = manifest->macros.items[index];
    Template template = macro->macro.template;
    bool own = macro->package == manifest->root;
    const char *what =
        text_format(worker->scratch, "macro `%s%s%s`", own ? "" : macro->package->name->text,
                    own ? "" : ".", template.term->name->text);
    macro->cause = (Cause){intern_string(worker, what),
                           NULL,
                           template_hash(template),
                           {template.source, template.term->start, template.term->end}};
}

void macros_finish(Manifest *manifest) {
    Buffer dispatchers = {0};
    add_own(manifest, text_of(cross_database_sql), &dispatchers);
    add_own(manifest, text_of(generic_tests_sql), &dispatchers);
    add_own(manifest, buffer_finish(&dispatchers, manifest->worker->arena), NULL);
    pool_run(manifest->pool, manifest->macros.count, describe_macro, manifest);
}

void macros_note_call(Render *render, const Macro *macro) {
    Context *context = context_of(render);
    const DbtMacro *own = (const DbtMacro *)macro;
    if (own->package && context_first_sees(context, own)) {
        context_add_cause(context, &own->cause);
        context_add_package(context, own->package);
    }
}

// ---- Looking up

const DbtMacro *macro_in(const Package *package, const Name *name) {
    return package ? map_get(&package->macros, map_key(name)) : NULL;
}

static Object own_macro(Context *context, const Name *name) {
    const DbtMacro *macro = map_get(&context->manifest->builtins, map_key(name));
    const Builtin *function = macro ? NULL : builtin_named(warehouse_functions, name_text(name));
    return macro      ? macro_object(macro)
           : function ? render_builtin(&context->render, function, UNDEFINED)
                      : UNDEFINED;
}

static Object package_macro(Render *render, Object self, const Name *name) {
    const Package *package = self.native->data;
    const DbtMacro *macro = macro_in(package, name);
    Object own = package ? UNDEFINED : own_macro(context_of(render), name);
    context_add_package(context_of(render), package);
    if (!macro && name_among(name, "keys values items")) {
        return render_fail(render, STOP_UNSUPPORTED, "a package's macros cannot be listed here");
    }
    if (!package && !own.kind && !render->lenient) {
        return render_fail(render, STOP_UNSUPPORTED, "dbt's macro %s is not one that lineage has",
                           name->text);
    }
    return macro ? macro_object(macro) : own.kind ? own : (Object){.missing = name};
}

static Object package_get(Call *call) {
    Object macro = render_item(call->render, call->self, call->at[0]);
    return macro.kind ? macro : call->given & 2 ? call->at[1] : NONE;
}

Object macros_look_up(Context *context, const Name *name) {
    static const Builtin methods[] = {{"get", "key default", package_get, 0}, {0}};
    static const Class package_class = {"package", methods, package_macro, NULL, NULL};
    const Manifest *manifest = context->manifest;
    const DbtMacro *macro = macro_in(context->package, name);
    macro = macro ? macro : macro_in(manifest->root, name);
    const Package *package = macro ? NULL : map_get(&manifest->packages_by_name, map_key(name));
    if ((package && package->macros.count) || (!macro && !strcmp(name->text, "dbt"))) {
        return object_module(context->render.arena, &package_class, package,
                             object_string(name_text(name)));
    }
    return macro ? macro_object(macro) : own_macro(context, name);
}

// A manifest does not hold the order that it was made with, which counts if packages compete.
static void doubt_order(Context *context, Object name) {
    Worker *worker = context->render.worker;
    const Manifest *manifest = context->manifest;
    const DbtMacros *all = manifest_is_json(manifest) && manifest->knowledge == VARIABLES_ASSUMED
                               ? map_get(&manifest->by_suffix, map_key(object_name(worker, name)))
                               : NULL;
    for (uint32_t i = 1; all && i < all->count; i++) {
        if (all->items[i]->package && all->items[i]->package != all->items[0]->package) {
            const Name *key = intern_string(worker, "dispatch");
            PUSH(context->render.arena, context->reads.variables, key);
            return;
        }
    }
}

// The packages in which a namespace's macro is sought.
static Objects search_order(Context *context, Object macro, Object namespace) {
    const Manifest *manifest = context->manifest;
    Objects rules = object_items(manifest->dispatch);
    EACH (const Object, rule, rules) {
        if (object_equal(dict_get(*rule, "macro_namespace"), namespace)) {
            doubt_order(context, macro);
            return object_items(dict_get(*rule, "search_order"));
        }
    }
    Objects order = {0};
    const Name *name = object_name(context->render.worker, namespace);
    if (name_is(name, "dbt") || map_get(&manifest->packages_by_name, map_key(name))) {
        PUSH(context->render.arena, order, object_string(name_text(manifest->root->name)));
        PUSH(context->render.arena, order, namespace);
    }
    return order;
}

// In one package, or wherever a bare name is sought if `package` is NULL.
static Object dispatch_within(Context *context, const Name *package, Text name) {
    Render *render = &context->render;
    const Adapter *adapter = context->manifest->adapter;
    const char *prefixes[] = {adapter->name, adapter->parent, "default"};
    const Package *owner =
        package ? map_get(&context->manifest->packages_by_name, map_key(package)) : NULL;
    context_add_package(context, owner);
    if (package && !owner && !name_is(package, "dbt") && context->manifest->lacks_packages &&
        !strchr(package->text, '-')) { // no package can be called so
        return render_fail(render, STOP_UNSUPPORTED, "%s is undefined", package->text);
    }
    for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
        size_t start = render->out.length;
        render_add(render, text_of(prefixes[i] ? prefixes[i] : ""));
        render_add(render, text_of("__"));
        render_add(render, name);
        const Name *full = intern(render->worker, object_text(render_take(render, start)));
        const DbtMacro *macro = macro_in(owner, full);
        Object found = macro                     ? macro_object(macro)
                       : !package                ? macros_look_up(context, full)
                       : name_is(package, "dbt") ? own_macro(context, full)
                                                 : UNDEFINED;
        const DbtMacro *own = object_data(found, &macro_class);
        bool doubtful = i == 1 && adapter->foreign && own && own->package;
        if (found.kind && prefixes[i] &&
            !(doubtful &&
              render_decide(render, render_input(render, "adapter_stands_alone", SYMBOL_NUMBER)))) {
            return found;
        }
    }
    return UNDEFINED;
}

Object macros_dispatch(Call *call) {
    Context *context = context_of(call->render);
    Text name = object_text(call->at[0]);
    if (object_has_unknown(call->at[0]) || object_has_unknown(call->at[1])) {
        return render_fail(call->render, STOP_UNSUPPORTED, "it is not known which macro is meant");
    }
    Objects order = object_is_given(call->at[1]) ? search_order(context, call->at[0], call->at[1])
                                                 : (Objects){0};
    Object found = order.count ? UNDEFINED : dispatch_within(context, NULL, name);
    for (uint32_t i = 0; i < order.count && !found.kind; i++) {
        if (object_has_unknown(order.items[i])) {
            return render_fail(call->render, STOP_UNSUPPORTED,
                               "the order of dispatch is not known");
        }
        found = dispatch_within(context, object_name(call->render->worker, order.items[i]), name);
    }
    // Many of dbt's own are written in C here, or not at all.
    found = found.kind || !object_is(call->at[1], "dbt")
                ? found
                : own_macro(context, intern(call->render->worker, name));
    if (!found.kind || (found.native->class == &macro_class &&
                        text_equal(object_text(found.native->identity), name))) {
        return render_fail(call->render, STOP_UNSUPPORTED,
                           "there is no macro %.*s for the adapter %s", TEXT_ARGS(name),
                           context->manifest->adapter->name);
    }
    return found;
}
