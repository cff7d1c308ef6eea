// From the forms of a node's template to the statements of its model.
#include "project/dbt/draft.h"
#include "project/dbt/properties.h"
#include "sql/parse.h"
#include "sql/scan.h"

enum {
    MOST_GUESSES = 64, // at a table, beyond which it may as well be any
};

// ---- What cannot be rendered

static void add_as_written(Draft *draft, Diagnostic why) {
    Arena *arena = draft->worker->arena;
    Model *model = draft->node->model;
    PUSH(arena, model->statements, (Statement){.role = STATEMENT_QUERY, .text = model->at});
    model_make_opaque(arena, model, why.severity, why.code, why.span.source ? why.span : model->at,
                      why.message, why.hint);
}

static void add_unrendered(Draft *draft, Diagnostic why, bool fails) {
    DbtNode *node = draft->node;
    Model *model = node->model;
    const Manifest *manifest = draft->manifest;
    bool is_syntax = !strcmp(why.code, "template-syntax");
    model->fails = fails && !manifest_is_json(manifest) && (is_syntax || !manifest->lacks_packages);
    why.severity = model->fails ? SEVERITY_ERROR : SEVERITY_WARNING;
    if (manifest->lacks_packages && !is_syntax) {
        why = (Diagnostic){SEVERITY_NOTE, "packages-missing", NULL,
                           why.span,      why.message,        "run `dbt deps`"};
    }
    add_as_written(draft, why);
    Reach reach = reach_of(draft->context, node->template);
    draft_add_reach(draft, &reach, "the macros and variables that it may read");
    Buffer names = {0};
    EACH (const Name *const, name, reach.names) {
        buffer_format(&names, "%s%s", names.length ? " " : "", (*name)->text);
    }
    if (names.length) {
        property_add(draft->worker->arena, model, "the nodes that its macros may name",
                     buffer_text(&names), EFFECT_ROWS);
    }
    buffer_free(&names);
    // dbt finds every ref in the first pass, so if that was whole there is no other.
    bool untold =
        draft->context->reads.anything || (node->fault && !is_syntax && reach.computes_references);
    model->reads_anything |= untold && !manifest_is_json(manifest);
    draft->context->reads.statements.count = draft->statements_seen;
}

// ---- Forms

static bool is_decision(const Decision *decision, const char *label) {
    Symbol symbol;
    symbol_find(object_text(decision->condition), &symbol);
    return text_is(symbol.label, label) && hash_equal(symbol.hash, hash_text(symbol.label));
}

// Whether it takes more than the kind of run for the form to be the query.
static bool is_doubtful(const Form *form) {
    EACH (const Decisions, path, form->paths) {
        bool by_run = true;
        EACH (const Decision, decision, *path) {
            by_run &= is_decision(decision, FULL_REFRESH) ||
                      is_decision(decision, INCREMENTAL_RUN) || is_decision(decision, THIS_EXISTS);
        }
        if (by_run) {
            return false;
        }
    }
    return form->paths.count;
}

// The two forms of is_incremental() are known by their order.
static bool is_usual_pair(const Forms *forms) {
    const Form *second = forms->forms.count == 2 ? &forms->forms.items[1] : NULL;
    return second && !forms->forms.items[0].stop && !second->stop && second->paths.count == 1 &&
           second->paths.items->count == 1 &&
           is_decision(second->paths.items->items, INCREMENTAL_RUN);
}

static void refuse_placement(Draft *draft, Span misplaced) {
    Symbol symbol;
    symbol_find(span_text(misplaced), &symbol);
    Arena *arena = draft->worker->arena;
    bool is_variable = text_starts_with(symbol.label, "var_");
    model_make_opaque(
        arena, draft->node->model, SEVERITY_WARNING, "unknown-sql", misplaced,
        text_format(arena, "%.*s is not known, and may be any SQL here", TEXT_ARGS(symbol.label)),
        is_variable ? "give it a value with --var, or a default" : NULL);
}

// The resolver takes such a symbol for the columns that it follows from.
static void add_column_input(Draft *draft, Summary columns) {
    if (columns.symbol.traits & SYMBOL_COLUMNS) {
        Symbol symbol = {
            text_of("columns"), {0}, SYMBOL_COLUMNS | SYMBOL_NUMBER, columns.symbol.column};
        Text sql = object_text(object_unknown(draft->worker->scratch, symbol));
        draft_add_statement(
            draft, STATEMENT_INPUT,
            text_of(text_format(draft->worker->scratch, COLUMNS_READ "SELECT %s", sql.data)),
            draft->node->model->at, NULL);
    }
}

void draft_add_asked_columns(Draft *draft) {
    Summary columns = {0};
    EACH (const Statement, statement, draft->node->model->statements) {
        Text text = span_text(statement->text);
        if (draft->context->reads.asks && statement->role != STATEMENT_QUERY &&
            statement->role != STATEMENT_BRANCH && !text_starts_with(text, COLUMNS_READ)) {
            summary_add(&columns, object_string(text));
        }
    }
    summary_add(&columns, draft->hook_conditions);
    add_column_input(draft, columns);
}

// Whether there is more to go by than that the name fits: sources are declared in its schema, or it
// comes from the catalog, and the query of that is followed to the models that it may list.
static bool is_accounted_for(const Draft *draft, TableName name) {
    bool found = false;
    EACH (const Object, sent, draft->context->reads.statements) {
        found |= text_has_word(object_text(*sent), "information_schema");
    }
    EACH (DbtNode *const, node, draft->manifest->nodes) {
        found |= (*node)->type == DBT_SOURCE && (*node)->model->table.schema == name.schema;
    }
    return name.schema && found;
}

// A table whose name is not wholly known may be any node's that fits it.
static bool guess_table(const Node *node, void *context) {
    Draft *draft = context;
    Model *model = draft->node->model;
    TableName name = node->kind == NODE_TABLE && text_has_symbol(name_text(node->name))
                         ? table_name_of(draft->worker, model->dialect, node)
                         : (TableName){0};
    if (!name.name) {
        return true;
    }
    context_ask(draft->context, ASKS_TABLE, name);
    if (tables_find(&draft->manifest->tables, name)) {
        return true;
    }
    context_ask(draft->context, ASKS_ALL, (TableName){0});
    bool by_symbols = !is_accounted_for(draft, name);
    EACH (DbtNode *const, other, draft->manifest->nodes) {
        if (*other != draft->node && (*other)->model->storage != STORAGE_INLINE &&
            node_may_be_table(draft->worker, draft->manifest, *other, name, by_symbols)) {
            PUSH(draft->worker->arena, model->side_inputs,
                 (SideInput){(*other)->model->table, "a table whose name is not known", true});
        }
    }
    return true;
}

// Whether the text ends with all of the name under which the node prints.
static bool ends_with_node(Text text, const DbtNode *node) {
    Text name = object_text(node->written);
    if (text.length <= name.length || !name.length ||
        memcmp(text.data + text.length - name.length, name.data, name.length) != 0) {
        return false;
    }
    text.length -= name.length;
    return ascii_is_space(text.data[text.length - 1]) && !text_ends_with(text_trim(text), ".");
}

// Where a macro names tables after the target, each ref ends with a symbol. That takes no guess.
static bool names_only_nodes(const Draft *draft, Span sql, const Placement *placement) {
    bool known = placement->name_count <= MOST_NAME_ENDS;
    for (uint32_t i = 0; known && i < placement->name_count; i++) {
        Text before = span_text((Span){sql.source, sql.start, placement->name_ends[i]});
        known = ends_with_node(before, draft->node);
        EACH (DbtNode *const, parent, draft->context->reads.parents) {
            known = known || ((*parent)->type != DBT_SOURCE && ends_with_node(before, *parent));
        }
    }
    return known;
}

static void guess_tables(Draft *draft, Span sql) {
    Diagnostics unwanted = {0};
    Model *model = draft->node->model;
    const Node *tree =
        sql_parse(draft->worker, draft->worker->scratch, model->dialect, sql, &unwanted);
    if (tree) {
        node_walk(tree, guess_table, draft);
    }
    if (model->side_inputs.count > MOST_GUESSES) {
        model->side_inputs.count = 0;
        model->reads_anything = true;
    }
}

// Zero unless `part` is `whole` with some lexemes left out. Else a hash of those.
static Hash lexemes_left_out(const Dialect *dialect, Span whole, Span part, uint32_t *count) {
    Hash missing = hash_number(1);
    Lexeme wanted = sql_scan(dialect, &part);
    for (Lexeme next; (next = sql_scan(dialect, &whole)).kind != LEXEME_END;) {
        if (text_equal(lexeme_text(whole.source, next), lexeme_text(part.source, wanted))) {
            wanted = sql_scan(dialect, &part);
        } else {
            missing = hash_pair(missing, hash_text(lexeme_text(whole.source, next)));
            ++*count;
        }
    }
    return wanted.kind == LEXEME_END ? missing : hash_number(0);
}

// A list that may be empty leaves a hole in the SQL, as in `select from t`. Such a form cannot run,
// and names nothing that the full one does not.
static void drop_hollow_forms(Draft *draft) {
    Worker *worker = draft->worker;
    Model *model = draft->node->model;
    uint32_t count = model->statements.count;
    Statement *all = arena_copy(worker->scratch, model->statements.items, count * sizeof *all);
    bool *parses = NEW_ARRAY(worker->scratch, bool, count);
    for (uint32_t i = 0; i < count; i++) {
        Diagnostics unwanted = {0};
        parses[i] = sql_parse(worker, worker->scratch, model->dialect, all[i].text, &unwanted);
    }
    Hash dropped = {0};
    model->statements.count = 0;
    for (uint32_t i = 0; i < count; i++) {
        Hash missing = {0};
        size_t nearest = SIZE_MAX;
        for (uint32_t other = 0; !parses[i] && all[i].doubtful && other < count; other++) {
            uint32_t left_out = 0;
            Hash hash = parses[other] ? lexemes_left_out(model->dialect, all[other].text,
                                                         all[i].text, &left_out)
                                      : hash_number(0);
            if (!hash_is_zero(hash) && left_out < nearest) {
                missing = hash;
                nearest = left_out;
            }
        }
        if (hash_is_zero(missing)) {
            all[i].role = model->statements.count ? STATEMENT_BRANCH : STATEMENT_QUERY;
            model->statements.items[model->statements.count++] = all[i];
        } else {
            dropped = hash_pair(dropped, hash_pair(all[i].when, missing));
        }
    }
    property_add_hash(worker->arena, model, "what its template gives for an empty list", dropped,
                      EFFECT_ROWS);
}

static void add_forms(Draft *draft, const Forms *forms) {
    Model *model = draft->node->model;
    Summary columns = {0};
    EACH (const Form, form, forms->forms) {
        EACH (const Decisions, path, form->paths) {
            EACH (const Decision, decision, *path) {
                summary_add(&columns, decision->condition);
            }
        }
        if (form->stop) {
            continue;
        }
        Statement *statement =
            draft_add_statement(draft, model->statements.count ? STATEMENT_BRANCH : STATEMENT_QUERY,
                                object_text(form->value), model->at, &form->segments);
        statement->doubtful = is_doubtful(form);
        statement->condition = form_in_words(draft->worker, form);
        Hash when = is_usual_pair(forms) ? hash_number(0) : form->when;
        statement->when = form->notes.visits ? hash_pair(when, form->notes.symbol.hash) : when;
        Placement placement = symbols_place(model->dialect, statement->text);
        if (placement.misplaced.source) {
            refuse_placement(draft, placement.misplaced);
        }
        if (!names_only_nodes(draft, statement->text, &placement)) {
            guess_tables(draft, statement->text);
        }
        const Summary *parts[] = {&placement.columns, &form->notes};
        for (size_t i = 0; i < COUNT_OF(parts); i++) {
            summary_add(&columns, parts[i]->unknown
                                      ? object_unknown(draft->worker->scratch, parts[i]->symbol)
                                      : NONE);
        }
    }
    if (model->statements.count > 1 &&
        (draft->context->reads.lists || draft->context->reads.statements.count)) {
        drop_hollow_forms(draft);
    }
    add_column_input(draft, columns);
}

// Whether dbt is sure to fail too.
static bool is_certain(const Context *context, const Forms *forms, const Form *failure) {
    bool always = true;
    EACH (const Form, form, forms->forms) {
        always &= form->stop != STOP_NONE;
    }
    bool on_firm_ground =
        !context->reads.asks && !context->reads.statements.count && !context->reads.defaults;
    return failure->stop != STOP_UNSUPPORTED && (always || !is_doubtful(failure)) &&
           (on_firm_ground || !strcmp(failure->fault->code, "removed-model"));
}

void query_add(Draft *draft) {
    DbtNode *node = draft->node;
    Model *model = node->model;
    if (model->language == LANGUAGE_PYTHON) {
        add_as_written(
            draft, (Diagnostic){
                       SEVERITY_NOTE, "python", NULL, model->at, "it is a Python model",
                       "nothing to do: it is rebuilt when its code or any of its parents changes"});
        return;
    }
    Forms forms = {0};
    if (node->template.term) {
        forms = context_render(draft->context, node->template);
    } else {
        PUSH(draft->worker->scratch, forms.forms, (Form){.stop = STOP_ERROR, .fault = node->fault});
    }
    if (draft->context->reads.awaited.count ||
        (manifest_is_json(draft->manifest) && compiled_overrules(draft, &forms))) {
        return;
    }
    const Form *failure = forms_failure(&forms);
    if (failure || node->fault) {
        add_unrendered(draft, failure ? *failure->fault : *node->fault,
                       failure ? is_certain(draft->context, &forms, failure) : node->fails);
        return;
    }
    add_forms(draft, &forms);
    if (draft->context->render.hides_query) {
        Reach reach = reach_of(draft->context, node->template);
        draft_read_named(draft, &reach, "SQL that its template changes in a way that is not known");
    }
    draft_add_sent(draft, STATEMENT_BEFORE);
    if (node->type == DBT_FUNCTION) {
        model_make_opaque(draft->worker->arena, model, SEVERITY_NOTE, "function", model->at,
                          "it is a function",
                          "nothing to do: the models that call it are rebuilt when it changes");
    }
}
