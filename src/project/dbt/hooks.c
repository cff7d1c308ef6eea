// Hooks, which are judged by the statements that they render to.
#include "project/dbt/draft.h"
#include "project/dbt/properties.h"
#include "project/dbt/statements.h"
#include "project/dotted.h"
#include "sql/parse.h"

// Its own table goes by one name, whatever the target.
static Text with_own_table_named(const Draft *draft, Text sql) {
    Text own = object_text(draft->node->written);
    Buffer text = {0};
    for (const char *at; own.length && (at = memmem(sql.data, sql.length, own.data, own.length));) {
        size_t end = (size_t)(at - sql.data) + own.length;
        // In a string the name is data.
        bool whole = end == sql.length || !(ascii_is_word(sql.data[end]) || sql.data[end] == '\'');
        buffer_add(&text, (Text){sql.data, whole ? end - own.length : end});
        buffer_add_string(&text, whole ? THIS_MODEL : "");
        sql = (Text){sql.data + end, sql.length - end};
    }
    buffer_add(&text, sql);
    return buffer_finish(&text, draft->worker->scratch);
}

Effect hook_add_sql(Draft *draft, StatementRole role, const char *key, Text sql, Span at) {
    Worker *worker = draft->worker;
    DbtNode *node = draft->node;
    const Dialect *dialect = draft->manifest->dialect;
    Source *source = source_new(worker->scratch, NULL, with_own_table_named(draft, sql));
    Spans statements = sql_split(worker, worker->scratch, dialect, span_of(source));
    Effect most = EFFECT_METADATA;
    EACH (const Span, statement, statements) {
        Effect effect = statement_effect(worker, dialect, *statement);
        most = effect > most ? effect : most;
        if (effect == EFFECT_ROWS) {
            Span kept = draft_add_statement(draft, role, span_text(*statement), at, NULL)->text;
            PUSH(worker->arena, node->writes, kept);
        } else {
            model_add_property(worker->arena, node->model, key, span_text(*statement), effect, at);
        }
    }
    return most;
}

void draft_add_sent(Draft *draft, StatementRole role_of_writes) {
    Objects sent = draft->context->reads.statements;
    for (; draft->statements_seen < sent.count; draft->statements_seen++) {
        Text sql = object_text(sent.items[draft->statements_seen]);
        Span text = span_of(source_new(draft->worker->scratch, NULL,
                                       text_of(text_copy(draft->worker->scratch, sql))));
        if (statement_only_reads(draft->manifest->dialect, text)) {
            draft_add_statement(draft, STATEMENT_INPUT, sql, draft->node->model->at, NULL);
        } else {
            hook_add_sql(draft, role_of_writes, "statement", sql, draft->node->model->at);
        }
    }
}

static Object run_hook(Render *render, const void *text) {
    Template template = context_parse(context_of(render), *(const Text *)text, render->at);
    render->captures++;
    Object sql = template.term ? render_template(render, template) : UNDEFINED;
    render->captures--;
    return sql;
}

static void add_unrendered(Draft *draft, StatementRole role, Text text, Span at) {
    Span kept = draft_add_statement(draft, role, text, at, NULL)->text;
    PUSH(draft->worker->arena, draft->node->writes, kept);
    Diagnostics unwanted = {0};
    Reach reach = reach_of(draft->context,
                           template_parse(draft->worker, draft->worker->scratch, kept, &unwanted));
    draft_add_reach(draft, &reach, "macros in hooks");
    draft_read_parents(draft);
    EACH (const Name *const, name, reach.names) {
        const DbtNodes *named = map_get(&draft->manifest->by_word, map_key((*name)->lower));
        EACH (DbtNode *const, node, *named) {
            PUSH(draft->worker->scratch, draft->wholly_read, *node);
        }
    }
    draft->context->reads.statements.count = draft->statements_seen;
}

// Returns the most that it may change.
static Effect add_hook(Draft *draft, StatementRole role, const char *key, Object hook, Span at) {
    Context *context = draft->context;
    Effect most = EFFECT_METADATA;
    Objects values = hook.kind == OBJECT_LIST ? object_items(hook) : choice_values(&hook);
    if (hook.kind == OBJECT_LIST || hook.kind == OBJECT_NATIVE || hook.kind == OBJECT_DICT) {
        EACH (const Object, value, values) {
            Effect effect = add_hook(draft, role, key,
                                     hook.kind == OBJECT_DICT ? dict_get(hook, "sql") : *value, at);
            most = effect > most ? effect : most;
        }
        if (most == EFFECT_ROWS && !setting_may_hold(dict_get(hook, "transaction"), true)) {
            property_add_hash(draft->worker->arena, draft->node->model, // so in another order
                              "a hook outside the transaction", object_hash(dict_get(hook, "sql")),
                              most);
        }
        if (hook.kind == OBJECT_NATIVE) {
            model_add_property(draft->worker->arena, draft->node->model, key,
                               object_text(hook.native->identity), most, at);
        }
        return most;
    }
    Text text = text_trim(object_text(hook));
    if (!template_has_tags(text)) {
        return hook_add_sql(draft, role, key, text, at);
    }
    NameList doubts = context->reads.variables;
    context->render.at = at;
    context_forget_doubts(context);
    Forms forms = context_explore(context, run_hook, &text);
    if (forms_failure(&forms)) {
        add_unrendered(draft, role, text, at);
        return EFFECT_ROWS;
    }
    EACH (const Form, form, forms.forms) {
        Effect effect = hook_add_sql(draft, role, key, object_text(form->value), at);
        most = effect > most ? effect : most;
    }
    most = context->reads.statements.count > draft->statements_seen ? EFFECT_ROWS : most;
    draft_add_sent(draft, role);
    if (forms.forms.count > 1 || forms.forms.items->notes.visits) {
        property_add_hash(draft->worker->arena, draft->node->model,
                          text_format(draft->worker->arena, "when its %s runs", key),
                          forms.summary.symbol.hash, most);
        if (most == EFFECT_ROWS) {
            summary_add(&forms.summary, draft->hook_conditions);
            draft->hook_conditions = render_symbol(&context->render, forms.summary, 0);
        }
    }
    if (most == EFFECT_ROWS) {
        draft_doubt(draft, context->reads.variables);
    }
    context->reads.variables = doubts;
    return most;
}

void hooks_add(Draft *draft) {
    static const struct {
        const char *key;
        StatementRole role;
    } kinds[] = {{"pre-hook", STATEMENT_BEFORE},
                 {"sql_header", STATEMENT_BEFORE},
                 {"post-hook", STATEMENT_AFTER}};
    draft->context->in_hook = true;
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        Object hooks = dict_get(draft->node->config, kinds[i].key);
        if (object_is_given(hooks)) {
            draft->context->render.steps = 0;
            add_hook(draft, kinds[i].role, kinds[i].key, hooks,
                     node_setting_place(draft->node, kinds[i].key));
        }
    }
}

// ---- What hooks do to other tables

static void add_nodes_called(Worker *worker, const Manifest *manifest, Text word, DbtNodes *nodes) {
    const DbtNodes *called = map_get(&manifest->by_word, map_key(intern(worker, word)->lower));
    for (uint32_t i = 0; called && i < called->count; i++) {
        PUSH(worker->scratch, *nodes, called->items[i]);
    }
}

void nodes_named(Worker *worker, const Manifest *manifest, Text text, DbtNodes *nodes) {
    Text previous = {text.data, 0};
    for (Text word; (word = word_take(&text)).length; previous = word) {
        const char *between = previous.data + previous.length;
        if (text_is(previous, "from") || text_is(previous, "join") ||
            memchr(between, '.', (size_t)(word.data - between))) {
            add_nodes_called(worker, manifest, word, nodes);
        }
    }
}

// The name at the front of `text`: up to the first space that is not within a Jinja tag.
static Text first_name(Text text) {
    text = text_trim(text);
    size_t end = 0;
    for (int braces = 0; end < text.length && (braces > 0 || !ascii_is_space(text.data[end]));
         end++) {
        braces += (text.data[end] == '{') - (text.data[end] == '}');
    }
    return (Text){text.data, end};
}

// The nodes that follow UPDATE, INTO, TRUNCATE, TABLE or DELETE FROM. One of a run's results is
// any.
static DbtNodes nodes_written(Worker *worker, const Manifest *manifest, Text text) {
    DbtNodes nodes = {0};
    Text previous = {0};
    for (Text word; (word = word_take(&text)).length; previous = word) {
        if (word_is_among(word, "update into truncate table exists") ||
            (text_is(previous, "delete") && text_is(word, "from"))) {
            Text target = first_name((Text){text.data, text.length < 512 ? text.length : 512});
            const Model *exact = tables_find(
                &manifest->tables, dotted_parse(worker, manifest->dialect,
                                                text_of(text_copy(worker->scratch, target))));
            if (exact) {
                PUSH(worker->scratch, nodes, manifest_find(manifest, exact->id));
            }
            Symbol symbol = {0};
            bool each = symbol_find(target, &symbol).data && text_is(symbol.label, "results");
            for (uint32_t i = 0; each && i < manifest->nodes.count; i++) {
                if (manifest->nodes.items[i]->type != DBT_SOURCE) {
                    PUSH(worker->scratch, nodes, manifest->nodes.items[i]);
                }
            }
            for (Text part; !exact && (part = word_take(&target)).length;) {
                add_nodes_called(worker, manifest, part, &nodes);
            }
        }
    }
    return nodes;
}

// Adds to the sum that each of the nodes has of what writes to it, in whatever order. What is
// written may come from the writer's own table, and from all that it reads.
static void blame(Worker *worker, const DbtNodes *nodes, const DbtNode *writer, Hash digest) {
    EACH (DbtNode *, node, *nodes) {
        Model *model = (*node)->model;
        if (*node == writer) {
            continue;
        }
        (*node)->writers.low += digest.low;
        if (writer->model->table.name) {
            PUSH(worker->arena, model->dependencies, (Dependency){writer->model->table, false});
        }
        EACH (const Dependency, read, writer->model->dependencies) {
            PUSH(worker->arena, model->dependencies, (Dependency){read->table, false});
        }
    }
}

// Of all that the node's hooks do, but for the functions that they define: those count for their
// callers alone.
static Hash spread_writes(Manifest *manifest, const DbtNode *node) {
    Worker *worker = manifest->worker;
    Hash unrendered = {0};
    EACH (const Property, property, node->model->properties) {
        bool of_hooks = node->type == DBT_OPERATION || strstr(property->key, "hook");
        unrendered.low += of_hooks && property->effect == EFFECT_ROWS
                              ? hash_text(span_text(property->value)).low
                              : 0;
    }
    Hash all = {0};
    EACH (const Span, sql, node->writes) {
        const Name *function = function_created(worker, manifest->dialect, *sql);
        if (function) {
            PUSH(worker->arena, manifest->project->functions, (ProjectFunction){function, *sql, 0});
            continue;
        }
        Hash digest =
            hash_pair(template_has_tags(span_text(*sql)) ? hash_text(span_text(*sql))
                                                         : sql_scan_hash(manifest->dialect, *sql),
                      unrendered);
        DbtNodes written = nodes_written(worker, manifest, span_text(*sql));
        blame(worker,
              node->type == DBT_OPERATION && template_has_tags(span_text(*sql)) ? &node->parents
                                                                                : &(DbtNodes){0},
              node, digest);
        blame(worker, &written, node, digest);
        all = hash_pair(all, digest);
    }
    return all;
}

void operation_compile(Draft *draft) {
    draft->context->in_hook = true;
    add_hook(draft, STATEMENT_BEFORE, "hook", object_string(span_text(draft->node->model->at)),
             draft->node->model->at);
}

void hooks_spread(Manifest *manifest) {
    Arena *arena = manifest->worker->arena;
    Hash start = {0}; // an on-run-start hook may set up anything for any model
    EACH (DbtNode *, operation, manifest->operations) {
        Hash digest = spread_writes(manifest, *operation);
        if (!hash_is_zero(digest) && strstr((*operation)->name->text, "on-run-start")) {
            start = hash_pair(start, digest);
        }
    }
    EACH (DbtNode *, node, manifest->nodes) {
        if ((*node)->writes.count) {
            spread_writes(manifest, *node);
        }
    }
    EACH (DbtNode *, node, manifest->nodes) {
        Model *model = (*node)->model;
        property_add_hash(arena, model, "hooks that write to it", (*node)->writers, EFFECT_ROWS);
        if ((*node)->type != DBT_SOURCE) {
            property_add_hash(arena, model, "on-run-start", start, EFFECT_ROWS);
        }
    }
}
