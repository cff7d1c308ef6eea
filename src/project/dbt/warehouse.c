// What a template asks of the warehouse. The resolver answers for columns, and the rest is symbols.
#include "project/dbt/context.h"
#include "project/dbt/statements.h"
#include "sql/scan.h"

// ---- Which kind of run this is

static bool may_be_incremental(Context *context) {
    return context->phase == PHASE_RUN && context->node &&
           context->node->model->storage == STORAGE_INCREMENTAL;
}

static bool decide(Context *context, const char *label) {
    return render_decide(&context->render, render_input(&context->render, label, SYMBOL_NUMBER));
}

// An incremental run is one in which the table exists and is not refreshed in full.
static bool run_is_incremental(Context *context) {
    return may_be_incremental(context) && decide(context, INCREMENTAL_RUN);
}

bool run_is_full_refresh(Context *context) {
    return !run_is_incremental(context) &&
           ((may_be_incremental(context) && context->exists) || decide(context, FULL_REFRESH));
}

static bool this_exists(Context *context) {
    return context->exists = run_is_incremental(context) || decide(context, THIS_EXISTS);
}

static Object is_incremental(Call *call) {
    Context *context = context_of(call->render);
    // A materialization of the project's own is not incremental to dbt, unless it is called so.
    bool named_so = context->node && context->node->materialized &&
                    (name_is(context->node->materialized, "incremental") ||
                     text_has_symbol(name_text(context->node->materialized)));
    return object_bool(named_so && run_is_incremental(context));
}

static Object should_full_refresh(Call *call) {
    Context *context = context_of(call->render);
    Object set = context->node ? choices_as_symbols(call->render,
                                                    dict_get(context->node->config, "full_refresh"))
                               : NONE;
    return object_is_given(set)
               ? set
               : object_bool(context->phase == PHASE_RUN && run_is_full_refresh(context));
}

// ---- Queries

static Object run_statement(Context *context, Object sql) {
    Render *render = &context->render;
    sql = render_string(render, sql);
    bool known = false;
    EACH (const Object, earlier, context->reads.statements) {
        known |= object_equal(*earlier, sql);
    }
    if (!known && render_spend(render, context->reads.statements.count + sql.length / 8)) {
        PUSH(render->arena, context->reads.statements, sql);
    }
    Source *source =
        source_new(render->arena, NULL, text_of(text_copy(render->arena, object_text(sql))));
    Summary summary = object_summary(sql);
    summary.symbol.label = text_of("query_result");
    summary.symbol.hash = sql_scan_hash(context->manifest->dialect, span_of(source));
    summary.symbol.traits &= SYMBOL_EACH;
    summary.has_query = false; // what it reads is followed
    Object result = render_symbol(render, summary, 0);
    // Whether, and under which decisions, something is written is part of what the template means.
    if (!statement_only_reads(context->manifest->dialect, span_of(source))) {
        render_note(render, result);
    }
    return result;
}

static Object run_query(Call *call) {
    Context *context = context_of(call->render);
    return context->phase == PHASE_RUN ? run_statement(context, call->at[0]) : UNDEFINED;
}

static Object adapter_execute(Call *call) {
    Object result = render_list(call->render, LIST_TUPLE);
    Object table = run_query(call);
    list_add(call->render->arena, result,
             render_derive(call->render, "response", OPERANDS(table), 0));
    list_add(call->render->arena, result, table);
    return result;
}

static Object statement(Call *call) {
    Render *render = call->render;
    Context *context = context_of(render);
    if (context->phase != PHASE_RUN) {
        return object_word("");
    }
    Object table = run_statement(
        context, render_call(render, arguments_get(&call->rest, "caller"), &(Arguments){0}));
    Object result = render_dict(render);
    dict_set(render->arena, result, "table", table);
    dict_set(render->arena, result, "data",
             render_derive(render, "item", OPERANDS(table, object_word("rows")), 0));
    dict_set(render->arena, result, "response",
             render_derive(render, "response", OPERANDS(table), 0));
    context->results = context->results.kind ? context->results : dict_new(render->arena);
    dict_put(render->arena, context->results, render_string(render, call->at[0]), result);
    return object_word("");
}

static Object load_result(Call *call) {
    const Object *result =
        dict_find(context_of(call->render)->results, render_string(call->render, call->at[0]));
    return result ? *result : NONE;
}

static Object set_header(Call *call) {
    Render *render = call->render;
    Arguments arguments = {0};
    PUSH(render->arena, arguments.keywords,
         (Keyword){intern_string(render->worker, "sql_header"),
                   render_call(render, arguments_get(&call->rest, "caller"),
                               &(Arguments){.positional = {0}})});
    return render_call(render, config_object(render), &arguments);
}

// ---- Relations

// The node that is built as, or declares, the relation's table.
static DbtNode *node_at(Context *context, const DbtRelation *relation) {
    Worker *worker = context->render.worker;
    const Name *word = object_name(worker, relation->parts[PART_IDENTIFIER])->lower;
    const DbtNodes *named = map_get(&context->manifest->by_word, map_key(word));
    context_ask(context, ASKS_WORD, (TableName){.name = word});
    DbtNode *found = NULL;
    for (uint32_t i = 0; named && i < named->count; i++) {
        DbtNode *node = named->items[i];
        bool same = true;
        for (int part = 0; part < PART_COUNT; part++) {
            same &= object_name(worker, relation->parts[part])->lower ==
                        object_name(worker, node->relation.parts[part])->lower ||
                    (part == PART_DATABASE && context->manifest->adapter->no_database);
        }
        found = same && (!found || found->type == DBT_SOURCE) ? node : found;
    }
    return found;
}

// By the first pass, which gives every run the same answer.
static bool is_parent(const Context *context, const DbtNode *node) {
    for (uint32_t i = 0; context->node && i < context->node->parents.count; i++) {
        if (context->node->parents.items[i] == node) {
            return true;
        }
    }
    return false;
}

static Object existing(Call *call, DbtRelation relation) {
    Render *render = call->render;
    Context *context = context_of(render);
    if (context->phase != PHASE_RUN) {
        return NONE;
    }
    const DbtNode *own = context->node;
    DbtNode *node = own && object_equal(relation_text(render->arena, context->manifest, &relation),
                                        own->written)
                        ? context->node
                        : node_at(context, &relation);
    relation.node = node;
    Object text = relation_object(render, node ? &node->relation : &relation);
    bool built = node && node->type != DBT_SOURCE;
    context->reads.asks = true;
    // dbt builds a model's parents before it, and a catalog lists what exists. The rest may be
    // there or not.
    if (node && node == own ? !this_exists(context)
        : node && (built ? is_parent(context, node) : node->model->columns.count > 0)
            ? node->model->storage == STORAGE_INLINE
            : render_decide(render,
                            render_derive(render, "is missing", OPERANDS(text, object_bool(built)),
                                          GIVES_NUMBER))) {
        return NONE;
    }
    relation = node ? node->relation : relation;
    relation.type =
        built ? object_word(name_among(node->materialized, "view materialized_view dynamic_table")
                                ? node->materialized->text
                                : "table")
              : render_derive(render, "type", OPERANDS(text), GIVES_TEXT);
    return relation_object(render, &relation);
}

static Object get_relation(Call *call) {
    Object parts[PART_COUNT];
    for (int part = 0; part < PART_COUNT; part++) {
        parts[part] =
            object_is_given(call->at[part]) ? render_string(call->render, call->at[part]) : NONE;
    }
    return existing(call, relation_at(context_of(call->render)->manifest, parts));
}

static Object load_relation(Call *call) {
    const DbtRelation *relation =
        context_of(call->render)->phase == PHASE_RUN ? relation_of(call, call->at[0]) : NULL;
    return relation ? existing(call, *relation) : NONE;
}

// ---- Columns

static const Class column_class;

static Object column_new(Render *render, Object name, Object type) {
    Object both = render_list(render, LIST_TUPLE);
    list_add(render->arena, both, name);
    list_add(render->arena, both, type);
    return object_native(render->arena, &column_class, both.list->items.items, both);
}

static Object column_attribute(Render *render, Object self, const Name *name) {
    const Object *parts = self.native->data;
    if (name_among(name, "name column quoted")) {
        return name_is(name, "quoted") ? quote_name(render, parts[0]) : parts[0];
    }
    if (name_among(name, "data_type dtype")) {
        return parts[1];
    }
    return render_derive(
        render, name->text, OPERANDS(parts[1]),
        name_among(name, "char_size numeric_precision numeric_scale") ? GIVES_NUMBER : 0);
}

static Object ask_type(Call *call) {
    return render_derive(call->render, call->name,
                         OPERANDS(((const Object *)call->self.native->data)[1]), GIVES_NUMBER);
}

static const Builtin column_methods[] = {
    {"is_string", "", ask_type, TAKES_UNKNOWN},
    {"is_number", "", ask_type, TAKES_UNKNOWN},
    {"is_numeric", "", ask_type, TAKES_UNKNOWN},
    {"is_integer", "", ask_type, TAKES_UNKNOWN},
    {"is_float", "", ask_type, TAKES_UNKNOWN},
    {"string_size", "", ask_type, TAKES_UNKNOWN},
    {0},
};

static const Class column_class = {"Column", column_methods, column_attribute, NULL, NULL};

static Object as_word(Render *render, Object text) {
    Summary summary = object_summary(text);
    summary.symbol.traits |= SYMBOL_WORD;
    return render_symbol(render, summary, GIVES_TEXT);
}

Object columns_merge(Render *render, Object condition, Object then, Object otherwise) {
    const Object *a = object_data(then, &column_class);
    const Object *b = object_data(otherwise, &column_class);
    return a && b && object_equal(a[0], b[0]) && a[1].symbolic && b[1].symbolic
               ? column_new(render, a[0],
                            as_word(render, render_derive(render, "either",
                                                          OPERANDS(a[1], b[1], condition), 0)))
               : UNDEFINED;
}

// `table` tells whose they are.
static Object column_list(Render *render, Object table, ColumnNames names) {
    Object columns = render_list(render, LIST_LIST);
    Symbol whose = object_summary(table).symbol;
    EACH (const Name *const, name, names) {
        Symbol symbol = {text_of(*name ? "type" : "column"),
                         hash_pair(whose.hash, *name ? (*name)->lower->hash : hash_number(0)),
                         SYMBOL_COLUMNS | SYMBOL_WORD | (whose.traits & SYMBOL_EACH),
                         *name ? symbol_column(name_text((*name)->lower)) : SYMBOL_UNNAMED_COLUMNS};
        Object own = *name ? object_string(name_text(*name)) : UNDEFINED;
        if (!*name) {
            columns.list->base.unsure = render_derive(
                render, "len", OPERANDS(object_unknown(render->arena, symbol)), GIVES_NUMBER);
            symbol.traits |= SYMBOL_EACH;
            own = object_unknown_text(render->arena, symbol);
            symbol = (Symbol){text_of("type"), hash_pair(symbol.hash, hash_number(1)),
                              symbol.traits, symbol.column};
        }
        list_add(render->arena, columns,
                 column_new(render, own, object_unknown_text(render->arena, symbol)));
    }
    render_spend(render, names.count * 4);
    return columns;
}

static Object unnamed_columns(Render *render, Object table) {
    const Name *none = NULL;
    return column_list(render, table, (ColumnNames){&none, 1, 0});
}

static Object get_columns(Call *call) {
    Render *render = call->render;
    Context *context = context_of(render);
    const DbtRelation *relation =
        context->phase == PHASE_RUN ? relation_of(call, call->at[0]) : NULL;
    if (!relation) {
        return render_list(render, LIST_LIST);
    }
    context->reads.asks = context->reads.lists = true;
    DbtNode *node = node_at(context, relation);
    node = node || !relation->node || relation->node->model->storage != STORAGE_INLINE
               ? node
               : relation->node;
    if (!node) { // it may still be a model, which the resolver can tell
        run_statement(context,
                      render_format(render, "select * from %s", call->at[0].native->identity.data));
    }
    if (!node || node == context->node) {
        return unnamed_columns(render, call->at[0]);
    }
    if (context_first_sees(context, node)) {
        PUSH(render->arena, context->reads.parents, node);
    }
    context_ask(context, ASKS_COLUMNS, (TableName){.name = node->model->id});
    if (!node->described) {
        // The template is run on, to find all that it waits for.
        nodes_add_once(render->arena, &context->reads.awaited, node);
        return render_list(render, LIST_LIST);
    }
    return column_list(render, object_string(name_text(node->model->id)),
                       node->model->storage == STORAGE_INLINE ? (ColumnNames){0} : node->columns);
}

static Object get_columns_of_query(Call *call) {
    Render *render = call->render;
    Object result = run_query(call);
    return !result.kind ? render_list(render, LIST_LIST)
                        : render_derive(render, call->name, OPERANDS(result), 0);
}

static Object translate_type(Call *call) {
    const Name *wanted = object_name(call->render->worker, call->at[0])->lower;
    for (const char *rest = context_of(call->render)->manifest->adapter->type_labels; *rest;
         rest += *rest == ' ') {
        Text label = {rest, strcspn(rest, ":")};
        Text type = {rest + label.length + 1, strcspn(rest, " ") - label.length - 1};
        if (text_is(label, wanted->text)) {
            return object_string(type);
        }
        rest = type.data + type.length;
    }
    return call->at[0];
}

static Object sized_type(Call *call) {
    Render *render = call->render;
    Text parts[3];
    for (int i = 0; i < 3; i++) {
        parts[i] = object_text(render_string(render, call->at[i]));
    }
    if (call->name[0] == 's') {
        return render_format(render, "character varying(%.*s)", TEXT_ARGS(parts[0]));
    }
    bool bare = !object_is_given(call->at[1]) || !object_is_given(call->at[2]) ||
                context_of(render)->manifest->dialect->id == DIALECT_BIGQUERY;
    return bare ? call->at[0]
                : render_format(render, "%.*s(%.*s,%.*s)", TEXT_ARGS(parts[0]), TEXT_ARGS(parts[1]),
                                TEXT_ARGS(parts[2]));
}

static Object create_column(Call *call) {
    Object name = render_string(call->render, call->at[0]);
    call->at[0] = call->at[1];
    return column_new(call->render, name, translate_type(call));
}

static Object plain_column(Call *call) {
    bool sized = call->rest.positional.count || call->rest.keywords.count;
    return column_new(call->render, render_string(call->render, call->at[0]),
                      sized ? call_unknown(call, GIVES_TEXT) : call->at[1]);
}

static Object construct_column(Render *render, Object self, const Arguments *arguments) {
    static const Builtin construct = {"Column", "column dtype *", plain_column, TAKES_UNKNOWN};
    return builtin_call(render, &construct, self, arguments);
}

static Object unsupported_member(Render *render, Object self, const Name *name) {
    return render->lenient ? UNDEFINED
                           : render_fail(render, STOP_UNSUPPORTED, "%s.%s is not known to lineage",
                                         self.native->class->name, name->text);
}

Object column_api(Render *render) {
    static const Builtin functions[] = {
        {"translate_type", "dtype", translate_type, TAKES_UNKNOWN},
        {"numeric_type", "dtype precision scale", sized_type, TAKES_UNKNOWN},
        {"string_type", "size", sized_type, TAKES_UNKNOWN},
        {"create", "name label_or_dtype", create_column, TAKES_UNKNOWN},
        {"from_description", "name raw_data_type", create_column, TAKES_UNKNOWN},
        {0},
    };
    static const Class class = {"Column", functions, unsupported_member, construct_column, NULL};
    return object_native(render->arena, &class, NULL, UNDEFINED);
}

// ---- The adapter

static Object quote(Call *call) {
    const Manifest *manifest = context_of(call->render)->manifest;
    bool as_it_is =
        call->given & 2 && !manifest->quoted[object_is(call->at[1], "database") ? PART_DATABASE
                                             : object_is(call->at[1], "schema") ? PART_SCHEMA
                                                                                : PART_IDENTIFIER];
    return as_it_is ? call->at[0] : quote_name(call->render, call->at[0]);
}

static Object adapter_type(Call *call) {
    return object_word(context_of(call->render)->manifest->adapter->name);
}

static Object ask_catalog(Call *call) {
    Render *render = call->render;
    bool lists = call->name[0] == 'l';
    if (context_of(render)->phase != PHASE_RUN) {
        return lists ? render_list(render, LIST_LIST) : object_bool(false);
    }
    Summary summary = object_summary(call_unknown(call, 0));
    summary.symbol.label = text_of(call->name);
    context_of(render)->reads.asks = context_of(render)->reads.lists = true;
    return render_symbol(render, summary, lists ? 0 : GIVES_NUMBER);
}

static Object do_nothing(Call *call) {
    (void)call;
    return NONE;
}

static Object adapter_member(Render *render, Object self, const Name *name) {
    if (name_among(name, "relation column")) {
        return render_attribute(render, relation_api(render), name);
    }
    return name_among(name, "behavior config")
               ? render_input(render, text_format(render->arena, "adapter_%s", name->text), 0)
               : unsupported_member(render, self, name);
}

Object adapter_object(Render *render) {
    static const Builtin methods[] = {
        {"dispatch", "macro_name macro_namespace packages", macros_dispatch, TAKES_UNKNOWN},
        {"quote", "identifier", quote, TAKES_UNKNOWN},
        {"quote_as_configured", "identifier quote_key", quote, TAKES_UNKNOWN},
        {"get_relation", "database schema identifier *", get_relation, TAKES_UNKNOWN},
        {"get_columns_in_relation", "relation", get_columns, TAKES_UNKNOWN},
        {"get_column_schema_from_query", "sql", get_columns_of_query, TAKES_UNKNOWN},
        {"execute", "sql *", adapter_execute, TAKES_UNKNOWN},
        {"type", "", adapter_type, TAKES_UNKNOWN},
        {"check_schema_exists", "*", ask_catalog, TAKES_UNKNOWN},
        {"list_schemas", "*", ask_catalog, TAKES_UNKNOWN},
        {"commit", "", do_nothing, TAKES_UNKNOWN},
        {"create_schema", "relation", do_nothing, TAKES_UNKNOWN},
        {0},
    };
    static const Class class = {"adapter", methods, adapter_member, NULL, NULL};
    static const Native native = {.class = &class};
    (void)render;
    return (Object){.kind = OBJECT_NATIVE, .native = &native};
}

static Object wrap_hook(Call *call) {
    Object hook = render_dict(call->render);
    dict_set(call->render->arena, hook, "sql", call->at[0]);
    dict_set(call->render->arena, hook, "transaction", object_bool(call->name[0] == 'i'));
    return hook;
}

const Builtin warehouse_functions[] = {
    {"is_incremental", "", is_incremental, TAKES_UNKNOWN},
    {"should_full_refresh", "", should_full_refresh, TAKES_UNKNOWN},
    {"run_query", "sql", run_query, TAKES_UNKNOWN},
    {"statement", "name *", statement, TAKES_UNKNOWN},
    {"load_result", "name", load_result, TAKES_UNKNOWN},
    {"load_relation", "relation", load_relation, TAKES_UNKNOWN},
    {"load_cached_relation", "relation", load_relation, TAKES_UNKNOWN},
    {"get_columns_in_relation", "relation", get_columns, TAKES_UNKNOWN},
    {"get_columns_in_query", "select_sql", get_columns_of_query, TAKES_UNKNOWN},
    {"set_sql_header", "config *", set_header, TAKES_UNKNOWN},
    {"before_begin", "sql", wrap_hook, TAKES_UNKNOWN},
    {"after_commit", "sql", wrap_hook, TAKES_UNKNOWN},
    {"in_transaction", "sql", wrap_hook, TAKES_UNKNOWN},
    {0},
};
