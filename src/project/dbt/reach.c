// What code may do, judged by the names and strings in it. Macros of one name count as one,
// whatever their package or adapter, since dispatch may pick any of them.
#include "project/dbt/context.h"

typedef struct {
    Context *context;
    Reach reach;
    Map seen;
    VECTOR(Template) pending;
    Hashes parts;
    bool any_variable, any_macro;
    int loose_packages; // how often one is named without saying which of its macros is meant
    bool partial;       // it may call into a package that is not at hand
} Search;

static bool first_time(Search *search, const void *thing) {
    void **slot = map_slot(search->context->render.arena, &search->seen, map_key(thing));
    bool first = !*slot;
    *slot = search;
    return first;
}

static void add_macro(Search *search, const DbtMacro *macro) {
    Arena *arena = search->context->render.arena;
    if (!first_time(search, macro)) {
        return;
    }
    PUSH(arena, search->pending, macro->macro.template);
    if (macro->package) {
        search->reach.has_macros = true;
        PUSH(arena, search->parts, hash_pair(macro->cause.what->hash, macro->cause.digest));
        PUSH(arena, search->reach.causes, &macro->cause);
        if (macro->package->installed && first_time(search, macro->package)) {
            PUSH(arena, search->reach.packages, macro->package);
        }
    }
}

static void add_text(Search *search, Text text);

// The strings in a variable's value may be templates, or name nodes.
static void add_value(Search *search, Object value) {
    if (value.kind == OBJECT_STRING) {
        add_text(search, object_text(value));
    }
    EACH (const Object, item, object_items(value)) {
        add_value(search, *item);
    }
    EACH_ENTRY (entry, value) {
        add_value(search, entry->value);
    }
}

static void add_name(Search *search, const Name *name) {
    Context *context = search->context;
    Reach *reach = &search->reach;
    if (!first_time(search, name)) {
        return;
    }
    const DbtMacros *macros = map_get(&context->manifest->by_suffix, map_key(name));
    for (uint32_t i = 0; macros && i < macros->count; i++) {
        add_macro(search, macros->items[i]);
    }
    if (map_get(&context->manifest->by_word, map_key(name->lower))) {
        PUSH(context->render.arena, reach->names, name);
    }
    reach->reads_graph |= name_is(name, "graph");
    reach->reads_meta |= name_among(name, "meta meta_get meta_require tags");
    reach->reads_columns |= name_among(name, "description");
    reach->reads_run |= name_among(
        name, "is_incremental should_full_refresh full_refresh get_relation load_relation");
    reach->reads_warehouse |=
        name_among(name, "run_query statement get_columns_in_relation get_columns_in_query "
                         "get_column_schema_from_query get_relation load_relation");
    reach->reads_place |= name_among(name, "labels fqn original_file_path");
    search->any_macro |= name_is(name, "context");
    if (name_is(name, "target")) {
        PUSH(context->render.arena, search->parts, context->manifest->targets_digest);
    }
}

static void add_text(Search *search, Text text) {
    Context *context = search->context;
    if (template_has_tags(text) && first_time(search, intern(context->render.worker, text))) {
        Diagnostics unwanted = {0};
        Arena *arena = context->render.arena;
        Source *source = source_new(arena, NULL, text_of(text_copy(arena, text)));
        Template template =
            template_parse(context->render.worker, arena, span_of(source), &unwanted);
        if (template.term) {
            PUSH(arena, search->pending, template);
        }
    }
    for (Text word; (word = word_take(&text)).length;) {
        const Name *name = intern(context->render.worker, word);
        if (map_get(&context->manifest->by_word, map_key(name->lower)) &&
            first_time(search, &name->length)) {
            PUSH(context->render.arena, search->reach.names, name);
        }
    }
}

static void add_variable(Search *search, Text name) {
    Context *context = search->context;
    Span at = {0};
    Object value = variable_find(context->manifest, context->package, name, &at);
    PUSH(context->render.arena, search->parts, hash_pair(hash_text(name), object_hash(value)));
    add_value(search, value);
    // One that only hands on an environment variable is an input, as that is.
    bool is_setting = value.kind && !(template_has_tags(object_text(value)) &&
                                      text_has_word(object_text(value), "env_var"));
    if (context->manifest->knowledge == VARIABLES_UNKNOWN ||
        (context->manifest->knowledge == VARIABLES_ASSUMED && is_setting)) {
        const Name *key = intern(context->render.worker, name);
        PUSH(context->render.arena, search->reach.variables, key);
    }
}

static void add_environment(Search *search, const Term *name) {
    Arena *arena = search->context->render.arena;
    search->reach.reads_environment = true;
    for (char **setting = environ; *setting; setting++) {
        Text key = {*setting, strcspn(*setting, "=")};
        // One whose name is computed is most likely among those that are set aside for dbt.
        if (name ? text_equal(key, object_text(name->constant)) : text_starts_with(key, "DBT_")) {
            PUSH(arena, search->parts, secret_digest(key, text_of(*setting + key.length)));
        }
    }
}

// dbt's function, and not a relation's method.
static bool is_render(const Term *callee) {
    return callee->kind == TERM_NAME && name_is(callee->name, "render");
}

static void add_call(Search *search, const Term *call) {
    const Name *callee = call->first->name;
    const Term *argument = call->first->next;
    if (name_is(callee, "dispatch") && first_time(search, &search->context->manifest->dispatch)) {
        PUSH(search->context->render.arena, search->parts,
             object_hash(search->context->manifest->dispatch));
    }
    argument = argument && argument->kind == TERM_CONSTANT ? argument : NULL;
    if (name_among(callee, "var has_var") && argument) {
        add_variable(search, object_text(argument->constant));
    } else if (name_is(callee, "env_var")) {
        add_environment(search, argument);
    } else if (name_is(callee, "dispatch") && argument) {
        add_name(search, intern(search->context->render.worker, object_text(argument->constant)));
    } else {
        search->any_variable |= name_among(callee, "var has_var");
        search->any_macro |= name_is(callee, "dispatch") || (!argument && is_render(call->first));
        search->reach.reads_meta |= !argument && name_among(callee, "get require") &&
                                    call->first->first && call->first->first->name &&
                                    name_is(call->first->first->name, "config");
        search->reach.computes_references |=
            name_among(callee, "ref source") && (!argument || call->last->kind != TERM_CONSTANT);
    }
}

// As far as its name tells. A query's result has `columns` too.
static bool is_node(const Term *term) {
    return !term->name || strstr(term->name->text, "model") || strstr(term->name->text, "node");
}

static bool is_package(const Search *search, const Term *term) {
    return term->kind == TERM_NAME &&
           map_get(&search->context->manifest->packages_by_name, map_key(term->name));
}

// package['name'] is a macro, as package.name is.
static void add_index(Search *search, const Term *index) {
    bool constant = index->last->kind == TERM_CONSTANT;
    if (constant && is_package(search, index->first)) {
        search->loose_packages--;
        add_name(search,
                 intern(search->context->render.worker, object_text(index->last->constant)));
    }
    search->reach.reads_meta |= !constant && index->first->name &&
                                (is_node(index->first) || name_is(index->first->name, "config"));
}

static void visit(const Term *term, void *context) {
    Search *search = context;
    if (term->flags & TERM_UNPARSED) {
        search->any_variable = search->any_macro = true;
    } else if (term->kind == TERM_CALL && term->first->name) {
        add_call(search, term);
    } else if (term->kind == TERM_NAME || term->kind == TERM_ATTRIBUTE) {
        add_name(search, term->name);
        search->loose_packages += is_package(search, term);
        search->loose_packages -= term->kind == TERM_ATTRIBUTE && !name_is(term->name, "get") &&
                                  is_package(search, term->first);
        search->reach.reads_place |=
            term->kind == TERM_ATTRIBUTE && name_is(term->name, "path") && is_node(term->first);
        search->reach.reads_columns |=
            term->kind == TERM_ATTRIBUTE && name_is(term->name, "columns") && is_node(term->first);
    } else if (term->kind == TERM_SET) { // under another name, var may be asked for any
        search->any_variable |= term->last->kind == TERM_NAME && name_is(term->last->name, "var");
    } else if (term->kind == TERM_INDEX) {
        add_index(search, term);
    } else if (term->kind == TERM_CONSTANT || term->kind == TERM_TEXT) {
        search->reach.reads_place |= object_is(term->constant, "labels");
        add_text(search, object_text(term->constant));
        search->reach.reads_meta |=
            object_is(term->constant, "meta") || object_is(term->constant, "tags");
        search->reach.reads_columns |=
            object_is(term->constant, "columns") || object_is(term->constant, "description");
    }
}

static void add_all_variables(Search *search) {
    const Context *context = search->context;
    Object all[] = {context->manifest->overrides, context->manifest->root->vars,
                    context->package->vars};
    for (size_t i = 0; i < COUNT_OF(all); i++) {
        PUSH(context->render.arena, search->parts, object_hash(all[i]));
        add_value(search, all[i]);
    }
    if (context->manifest->knowledge != VARIABLES_KNOWN) {
        const Name *any = intern_string(context->render.worker, "whose name is computed");
        PUSH(context->render.arena, search->reach.variables, any);
    }
}

static Reach finish(Search *search) {
    const Manifest *manifest = search->context->manifest;
    // A package that is not at hand may read any variable, and dispatch to any macro.
    search->any_variable |= search->partial;
    bool variables_added = false;
    for (bool macros_added = false; search->pending.count ||
                                    search->any_variable != variables_added ||
                                    (search->any_macro || search->partial) != macros_added;) {
        if (search->pending.count) {
            term_walk(search->pending.items[--search->pending.count].term, visit, search);
            search->any_macro |= search->loose_packages > 0;
        } else if (search->any_variable != variables_added) {
            variables_added = true;
            add_all_variables(search);
        } else {
            macros_added = true;
            EACH (DbtMacro *const, macro, manifest->macros) {
                if (search->any_macro ||
                    (!(*macro)->package->installed &&
                     strstr((*macro)->macro.template.term->name->text, "__"))) {
                    add_macro(search, *macro);
                }
            }
        }
    }
    hashes_make_set(&search->parts);
    search->reach.digest =
        search->parts.count ? hash_list(search->parts.items, search->parts.count) : hash_number(0);
    return search->reach;
}

Reach reach_of(Context *context, Template template) {
    context->reads.untracked = true;
    Search search = {.context = context,
                     .any_macro = !template.term,
                     .any_variable = !template.term,
                     .partial = context->manifest->lacks_packages};
    if (template.term) {
        PUSH(context->render.arena, search.pending, template);
    }
    search.reach.reads_meta = search.reach.reads_columns = search.partial;
    return finish(&search);
}

Reach reach_of_missing(Context *context) {
    context->reads.untracked = true;
    return finish(&(Search){.context = context, .partial = true});
}

Reach reach_of_text(Context *context, Text text) {
    context->reads.untracked = true;
    Search search = {.context = context};
    add_text(&search, text);
    return finish(&search);
}

static void add_overrides(Search *search, const char *names, bool of_any_package) {
    const Context *context = search->context;
    Text rest = text_of(names);
    for (Text word; (word = word_take(&rest)).length;) {
        const DbtMacros *macros =
            map_get(&context->manifest->by_suffix, map_key(intern(context->render.worker, word)));
        for (uint32_t i = 0; macros && i < macros->count; i++) {
            const Package *package = macros->items[i]->package;
            if (package && (of_any_package || package == context->package ||
                            package == context->manifest->root)) {
                add_macro(search, macros->items[i]);
            }
        }
    }
}

Reach reach_of_overrides(Context *context, const char *names, const char *builtins) {
    Search search = {.context = context};
    bool redirected = false;
    EACH (const Object, rule, object_items(context->manifest->dispatch)) {
        redirected |= object_is(dict_get(*rule, "macro_namespace"), "dbt");
    }
    add_overrides(&search, names, true);
    add_overrides(&search, builtins, redirected);
    return search.pending.count ? finish(&search) : search.reach;
}
