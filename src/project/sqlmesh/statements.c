// A SQL model's query and the statements around it.
#include "project/sqlmesh/draft.h"
#include "project/templates.h"
#include "sql/parse.h"

JinjaForms statements_render_jinja(Draft *draft, Part part, Diagnostic *fault) {
    if (part.jinja && template_has_tags(span_text(part.text))) {
        return jinja_render(&draft->scope, part.text, fault);
    }
    JinjaForms only = {0};
    PUSH(draft->scope.arena, only, (JinjaForm){.text = part.text});
    return only;
}

Pieces statements_pieces(const MacroScope *scope, Span text) {
    Pieces pieces = pieces_read(scope->arena, scope->dialect, text);
    return text_has_symbol(span_text(text)) ? run_variables_restore(scope, pieces) : pieces;
}

static Statement *add_statement(Draft *draft, StatementRole role, Span text, Hash digest) {
    Model *model = draft->model;
    if (role <= STATEMENT_BRANCH && !model->opaque) {
        text = repair_casts(draft->scope.worker, draft->scope.dialect, text);
    }
    PUSH(draft->scope.worker->arena, model->statements,
         (Statement){.role = role, .text = text, .digest = digest});
    return &model->statements.items[model->statements.count - 1];
}

static void depend_on_jinja(Draft *draft, Span template) {
    draft_add_unrendered(draft, text_of(""));
    reach_add_jinja(&draft->reach, span_text(template));
}

static Hash digest_of(const Draft *draft, Pieces pieces) {
    return hash_text(pieces_normal_form(draft->scope.arena, draft->scope.dialect, pieces));
}

static void add_conditions(Draft *draft, const Outcome *form, Span at) {
    if (form->conditions.length) {
        draft_add_property(draft, "run-time condition", form->conditions, EFFECT_ROWS, at);
    }
}

// A Jinja block may end its last statement with a semicolon, and may hold several.
static PieceLists split_statements(const Draft *draft, Pieces pieces) {
    PieceLists statements = {0};
    for (uint32_t at = 0, start = 0; at <= pieces.count; at++) {
        if (at == pieces.count || pieces_have(pieces, at, ';')) {
            if (start < at) {
                PUSH(draft->scope.arena, statements, pieces_slice(pieces, start, at));
            }
            start = at + 1;
        }
    }
    return statements;
}

// Statements that set up a table without touching its rows.
static bool leaves_rows(Pieces pieces) {
    uint32_t kind = 1 + pieces_among(pieces, 1, "unique");
    return pieces_among(pieces, 0, "grant revoke comment analyze vacuum checkpoint") ||
           (pieces_among(pieces, 0, "create") && pieces_among(pieces, kind, "index schema")) ||
           (pieces_among(pieces, 0, "drop") && pieces_among(pieces, 1, "index"));
}

static void add_hook_form(Draft *draft, StatementRole role, const JinjaForm *block,
                          const Outcome *form, Span at) {
    const MacroScope *scope = &draft->scope;
    Arena *arena = scope->worker->arena;
    if (leaves_rows(form->pieces)) {
        Text sql = pieces_normal_form(scope->arena, scope->dialect, form->pieces);
        Text when =
            hash_is_zero(block->when) ? text_of("") : digest_text(scope->arena, block->when);
        model_add_property(
            arena, draft->model, role == STATEMENT_BEFORE ? "pre_statement" : "post_statement",
            text_of(text_format(scope->arena, "%s%s%.*s%s", sql.data,
                                form->conditions.length || when.length ? " when " : "",
                                TEXT_ARGS(form->conditions), when.data)),
            EFFECT_LAYOUT, at);
        return;
    }
    Hash digest = digest_of(draft, form->pieces);
    Statement *statement =
        add_statement(draft, role, pieces_render(arena, scope->file, form->pieces),
                      hash_is_zero(block->when) ? digest : hash_pair(digest, block->when));
    statement->condition = block->condition;
    add_conditions(draft, form, at);
}

static void add_hook_forms(Draft *draft, StatementRole role, const JinjaForm *block,
                           Pieces written) {
    Expansion expansion = draft_expand(draft, written);
    EACH (const Outcome, form, expansion.forms) {
        PieceLists statements = split_statements(draft, form->pieces);
        EACH (const Pieces, statement, statements) {
            add_hook_form(draft, role, block, &(Outcome){*statement, form->conditions},
                          pieces_span(draft->scope.file, written));
        }
    }
}

void statements_add_hook(Draft *draft, StatementRole role, Part part) {
    Diagnostic unwanted;
    JinjaForms blocks = statements_render_jinja(draft, part, &unwanted);
    if (!blocks.count) {
        add_statement(draft, role, part.text, (Hash){0});
        depend_on_jinja(draft, part.text);
    }
    EACH (const JinjaForm, block, blocks) {
        PieceLists statements =
            split_statements(draft, statements_pieces(&draft->scope, block->text));
        EACH (const Pieces, statement, statements) {
            add_hook_forms(draft, role, block, *statement);
        }
    }
}

static void add_hooks(Draft *draft, StatementRole role, Parts parts) {
    EACH (const Part, part, parts) {
        statements_add_hook(draft, role, *part);
    }
}

// A statement in the config may set up access: CREATE SECRET (..., SECRET '...').
static Text without_secrets(const Draft *draft, Text statement) {
    const MacroScope *scope = &draft->scope;
    if (!text_hints_at_secret(statement) || template_has_tags(statement)) {
        return statement;
    }
    Pieces pieces = pieces_of_text(scope->arena, scope->dialect, statement, 0);
    EACH (Piece, piece, pieces) {
        if (piece->kind == PIECE_STRING) {
            Text digest = digest_text(scope->arena, hash_text(piece->text));
            piece->text = text_of(text_format(scope->arena, "'%s'", digest.data));
        }
    }
    return span_text(pieces_render(scope->worker->arena, scope->file, pieces));
}

void statements_add_hooks(Draft *draft, StatementRole role, const Yaml *list) {
    Worker *worker = draft->scope.worker;
    // One that is not known stands for them all.
    for (uint32_t i = 0; list && i < (list->text.length ? 1 : list->items.count); i++) {
        Text statement = list->text.length ? list->text : list->items.items[i].value->text;
        // The config may hold credentials, so the text leads to the start of the draft's file.
        Source *source =
            source_new(worker->arena, draft->file->source->path, without_secrets(draft, statement));
        source->origin = draft->file->source;
        ModelFile parts = model_file_read(worker, draft->scope.arena, draft->scope.dialect, source);
        EACH (const Pieces, definition, parts.definitions) {
            draft->scope.definitions.capacity = 0;
            PUSH(draft->scope.arena, draft->scope.definitions, *definition);
        }
        add_hooks(draft, role, parts.before);
        if (parts.query.text.source) {
            statements_add_hook(draft, role, parts.query);
        }
        add_hooks(draft, role, parts.after);
    }
}

static void add_unrendered_query(Draft *draft, Span text, Diagnostic why) {
    draft_make_opaque(draft, why);
    add_statement(draft, STATEMENT_QUERY, text, (Hash){0});
    depend_on_jinja(draft, text);
}

static uint32_t count_macros(Text text) {
    uint32_t count = 0;
    Text before;
    Text written;
    for (Symbol symbol; symbol_take(&text, &before, &written, &symbol);) {
        count += text_starts_with(symbol.label, MACRO_LABEL);
    }
    return count;
}

static bool count_expression(const Node *node, void *count) {
    if (node->kind == NODE_COLUMN && !node->first) {
        *(uint32_t *)count += count_macros(name_text(node->name));
    }
    return true;
}

// Whether each symbol that stands in for a Python macro has become an expression.
static bool macros_are_expressions(const Draft *draft, const Expansion *expansion) {
    const MacroScope *scope = &draft->scope;
    EACH (const Outcome, form, expansion->forms) {
        Span sql = pieces_render(scope->arena, scope->file, form->pieces);
        sql = repair_casts(scope->worker, scope->dialect,
                           repair_slips(scope->worker, scope->dialect, sql));
        Diagnostics unwanted = {0};
        const Node *tree = sql_parse(scope->worker, scope->arena, scope->dialect, sql, &unwanted);
        uint32_t count = 0;
        if (tree) {
            node_walk(tree, count_expression, &count);
        }
        if (count != count_macros(span_text(sql)) ||
            symbols_place(scope->dialect, sql).misplaced.source) {
            return false;
        }
    }
    return true;
}

static Expansion expand_query(Draft *draft, Pieces written) {
    MacroScope *scope = &draft->scope;
    if (scope->code->python_macros.count) {
        uint32_t known = scope->reads.words.count;
        scope->query = written;
        Expansion expansion = macros_expand(scope, written);
        scope->query = (Pieces){0};
        if (!expansion.problem.code &&
            (known == scope->reads.words.count || macros_are_expressions(draft, &expansion))) {
            return expansion;
        }
        scope->reads.words.count = known;
    }
    return draft_expand(draft, written);
}

// Makes the model opaque if a symbol may be any SQL where it stands.
static void check_symbols(Draft *draft, Span sql) {
    const MacroScope *scope = &draft->scope;
    Placement placement = symbols_place(scope->dialect, sql);
    Diagnostics faults = {0};
    Symbol symbol;
    if (!symbol_find(span_text(placement.misplaced.source ? placement.misplaced : sql), &symbol)
             .data ||
        (!placement.misplaced.source &&
         (placement.plain ||
          sql_parse(scope->worker, scope->arena, scope->dialect, sql, &faults)))) {
        return;
    }
    const char *message =
        text_format(scope->worker->arena, "%.*s is not known, and may be any SQL here",
                    TEXT_ARGS(symbol.label));
    draft_make_opaque(
        draft, (Diagnostic){SEVERITY_WARNING, "unknown-sql", NULL,
                            faults.count ? faults.items->span : placement.misplaced, message,
                            "give the variable a value with --var NAME=VALUE, or " EXACT_ROUTE});
}

static void add_query_form(Draft *draft, const JinjaForm *block, Span sql, Hash digest,
                           Text conditions) {
    bool first = true;
    EACH (const Statement, statement, draft->model->statements) {
        first &= statement->role != STATEMENT_QUERY;
    }
    Statement *statement =
        add_statement(draft, first ? STATEMENT_QUERY : STATEMENT_BRANCH, sql, digest);
    statement->when = block->when;
    statement->condition = block->condition;
    statement->doubtful = block->condition || text_has_symbol(conditions);
    if (!draft->model->opaque) {
        check_symbols(draft, statement->text);
    }
}

static void add_block(Draft *draft, const JinjaForm *block) {
    MacroScope *scope = &draft->scope;
    Span text = repair_slips(scope->worker, scope->dialect, block->text);
    if (macros_absent(scope, span_text(text)) && !text_has_symbol(span_text(text))) {
        add_query_form(draft, block, text, (Hash){0}, (Text){0});
        return;
    }
    Pieces written = statements_pieces(scope, text);
    Expansion expansion = expand_query(draft, written);
    if (expansion.problem.code) {
        draft_make_opaque(draft, expansion.problem);
        // A macro that is the whole query, and whose code is not here, may read anything.
        draft->reach.table_from_code |=
            expansion.unknown_text && written.items->kind == PIECE_VARIABLE;
        draft->model->reads_anything |= strcmp(expansion.problem.code, "macro-limit") == 0;
    }
    EACH (const Outcome, form, expansion.forms) {
        Span sql = pieces_render(scope->worker->arena, scope->file, form->pieces);
        add_query_form(draft, block, repair_slips(scope->worker, scope->dialect, sql),
                       expansion.problem.code ? digest_of(draft, form->pieces) : (Hash){0},
                       form->conditions);
        add_conditions(draft, form, text);
    }
}

static void add_query(Draft *draft, Part query) {
    Diagnostic fault;
    JinjaForms blocks = statements_render_jinja(draft, query, &fault);
    if (!blocks.count) {
        add_unrendered_query(draft, query.text, fault);
    }
    EACH (const JinjaForm, block, blocks) {
        add_block(draft, block);
    }
}

void statements_read_body(Draft *draft, const void *unused) {
    (void)unused;
    ModelFile file = *draft->file;
    bool needs_query =
        draft->model->language == LANGUAGE_SQL && draft->model->storage != STORAGE_SOURCE;
    if (needs_query && !file.query.text.source && file.before.count == 1 &&
        span_text(file.before.items->text).data[0] == '@') {
        file.query = file.before.items[--file.before.count];
    }
    if (needs_query && !file.query.text.source && !file.fault.code) {
        file.fault = (Diagnostic){SEVERITY_ERROR,
                                  "model-file",
                                  NULL,
                                  file.before.count ? file.before.items[file.before.count - 1].text
                                                    : draft->model->at,
                                  "the model has no query",
                                  "add a SELECT after the MODEL block"};
    }
    const Yaml *defaults = draft->root->config.defaults;
    statements_add_hooks(draft, STATEMENT_BEFORE, yaml_get(defaults, "pre_statements"));
    add_hooks(draft, STATEMENT_BEFORE, file.before);
    if (file.fault.code) {
        add_unrendered_query(draft, draft->model->at, file.fault);
    } else if (needs_query) {
        add_query(draft, file.query);
    }
    statements_add_hooks(draft, STATEMENT_AFTER, yaml_get(defaults, "post_statements"));
    add_hooks(draft, STATEMENT_AFTER, file.after);
    EACH (const Part, part, file.on_virtual_update) {
        draft_add_property(draft, "on_virtual_update", span_text(part->text), EFFECT_METADATA,
                           part->text);
    }
}
