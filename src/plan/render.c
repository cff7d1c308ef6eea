// Makes a model's SQL ready to run. It stays as it was written, but for tables that go by another
// name in the script, and variables.
#include "plan/script.h"
#include "project/sqlmesh/macros.h"
#include "sql/functions.h"

enum {
    DEEPEST_EMBEDDING = 50,
    MOST_EMBEDDED_BYTES = 64 << 20,
};

typedef struct {
    uint32_t start, end;
    const char *text;
} Edit;

typedef struct {
    Script *script;
    Rendering *rendering;
    const Model *model; // whose statement it is
    const Source *source;
    unsigned depth;
    NameList ctes; // the keys of those in scope
    VECTOR(Edit) edits;
} Rewriter;

static const char *rewrite(Rewriter *rewriter, Span statement, uint32_t from);

static const char *embedded_query(const Rewriter *rewriter, const Model *model) {
    Script *script = rewriter->script;
    const char *query = map_get(&script->inlined, map_key(model));
    if (!query && rewriter->depth < DEEPEST_EMBEDDING && !script->refused &&
        recipe_is_possible(script, model)) {
        EACH (const Statement, statement, model->statements) {
            if (statement->role == STATEMENT_QUERY) {
                Rewriter inner = {script, &(Rendering){0}, model, .depth = rewriter->depth + 1};
                query = text_format(script->worker->arena, "(\n%s\n)",
                                    rewrite(&inner, statement->text, statement->text.start));
            }
        }
        *map_slot(script->worker->arena, &script->inlined, map_key(model)) = (void *)query;
    }
    script->inlined_bytes += query ? strlen(query) : 0;
    if (!query || script->inlined_bytes > MOST_EMBEDDED_BYTES) {
        script_refuse(script, "its embedded models nest too deeply, or grow too large", NULL);
        return "";
    }
    return query;
}

// The preview or the stand-in that is read instead of the model, or NULL.
static const char *copy_in_place_of(Script *script, const Model *model) {
    const char *stand_in = map_get(&script->stand_ins, map_key(model->id));
    const PlanStep *step = script->previewed && !stand_in
                               ? map_get(&script->previewed->step_of, map_key(model))
                               : NULL;
    return step && step->kind < STEP_DRY_RUN ? sql_model(script, model, PREVIEW_SUFFIX).full
                                             : stand_in;
}

// query_table('t') would go on reading the table itself.
static void refuse_quoted_copies(const Rewriter *rewriter, const Node *call) {
    Script *script = rewriter->script;
    Text text = span_text((Span){rewriter->source, call->start, call->end});
    EACH (Model *const, model, script->project->models) {
        const Name *name = (*model)->table.name;
        if (name && *model != script->model && text_has_word(text, name->text) &&
            copy_in_place_of(script, *model)) {
            script_refuse(script,
                          text_format(script->arena,
                                      "%s takes %s in a string, so it cannot read a copy of it",
                                      call->name->text, (*model)->name->text),
                          "name the table in FROM");
        }
    }
}

// What stands for the table in the script, or NULL if it stays.
static const char *replacement(const Rewriter *rewriter, TableName name) {
    Script *script = rewriter->script;
    const Model *model =
        project_find_table(script->worker, script->arena, script->project, name).model;
    if (!model || model->storage == STORAGE_SOURCE) {
        return NULL;
    }
    for (uint32_t i = 0; !name.schema && i < rewriter->ctes.count; i++) {
        if (rewriter->ctes.items[i] == name.name) {
            return NULL;
        }
    }
    if (model->storage == STORAGE_INLINE) {
        return embedded_query(rewriter, model);
    }
    if (model == script->model && rewriter->rendering->target) {
        rewriter->rendering->read_itself = true;
        return rewriter->rendering->target;
    }
    const char *copy = copy_in_place_of(script, model);
    if (copy) {
        return copy;
    }
    // A bare query in staging/orders.sql is the table `orders`, but also answers to its path.
    bool by_path = !model->relation && name.schema != model->table.schema;
    return by_path ? sql_model(script, model, NULL).full : NULL;
}

static void replace_name(Rewriter *rewriter, Pieces pieces, uint32_t at, bool needs_alias) {
    Script *script = rewriter->script;
    uint32_t end = at;
    TableName name = pieces_table(script->worker, script->dialect, pieces, &end, NULL);
    const char *text = name.name ? replacement(rewriter, name) : NULL;
    if (!text) {
        return;
    }
    Text last = pieces.items[end - 1].text;
    if (needs_alias) {
        bool whole = memchr(last.data, '.', last.length) && script->dialect->path_unnests;
        text = whole ? text_format(script->arena, "%s AS %s", text,
                                   sql_identifier(script, name.name, name.name))
                     : text_format(script->arena, "%s AS %.*s", text, TEXT_ARGS(last));
    }
    const char *origin = rewriter->source->text.data;
    PUSH(script->arena, rewriter->edits,
         (Edit){(uint32_t)(pieces.items[at].text.data - origin),
                (uint32_t)(last.data + last.length - origin), text});
}

// `s.t.x` must become `t.x` once `s.t` is only an alias.
static void shorten_qualifiers(Rewriter *rewriter, const Node *list) {
    Script *script = rewriter->script;
    const Node *last = list->last;
    if (!last || last == list->first || last->kind != NODE_NAME || !last->name) {
        return;
    }
    TableName name = {0};
    EACH_CHILD (part, list) {
        const Name *key = part->name ? dialect_fold(script->worker, script->dialect->table_case,
                                                    part->name, part->flags & FLAG_QUOTED)
                                     : NULL;
        name = (TableName){name.schema, name.name, key};
    }
    if (list->first->start < last->start && replacement(rewriter, name)) {
        PUSH(script->arena, rewriter->edits, (Edit){list->first->start, last->start, ""});
    }
}

// SQLMesh reads x::INT in any dialect, and writes it as the engine does.
static void translate_cast(Rewriter *rewriter, const Node *cast) {
    Script *script = rewriter->script;
    const Node *value = cast->first;
    const Node *type = value ? value->next : NULL;
    if (!type || type->kind != NODE_TYPE || type->start < value->end) {
        return; // DATE '2024-01-01'
    }
    const Source *source = rewriter->source;
    Pieces between =
        pieces_read(script->arena, script->dialect, (Span){source, value->end, type->start});
    const char *spelled = sql_type(
        script, text_copy(script->arena, span_text((Span){source, type->start, type->end})), true);
    if (pieces_among(between, 0, "::")) {
        PUSH(script->arena, rewriter->edits, (Edit){value->start, value->start, "CAST("});
        PUSH(script->arena, rewriter->edits,
             (Edit){value->end, type->end, text_format(script->arena, " AS %s)", spelled)});
    } else {
        PUSH(script->arena, rewriter->edits, (Edit){type->start, type->end, spelled});
    }
}

static void visit(Rewriter *rewriter, const Node *node, const Node *parent);

static void visit_ctes(Rewriter *rewriter, const Node *with) {
    Script *script = rewriter->script;
    bool recursive = with->flags & FLAG_RECURSIVE;
    EACH_CHILD (cte, with) {
        const Node *alias = node_child(cte, NODE_ALIAS);
        if (!recursive) {
            visit(rewriter, cte, with);
        }
        if (alias && alias->name) {
            PUSH(script->arena, rewriter->ctes,
                 dialect_fold(script->worker, script->dialect->table_case, alias->name,
                              alias->flags & FLAG_QUOTED));
        }
        if (recursive) {
            visit(rewriter, cte, with);
        }
    }
}

static void visit(Rewriter *rewriter, const Node *node, const Node *parent) {
    Script *script = rewriter->script;
    if (node->kind == NODE_TABLE && !(node->flags & FLAG_FILE) && parent->kind != NODE_CREATE) {
        Pieces pieces = pieces_read(script->arena, script->dialect,
                                    (Span){rewriter->source, node->start, node->end});
        bool takes_alias = parent->kind != NODE_INSERT || node_child(parent, NODE_UNMODELLED);
        replace_name(rewriter, pieces, pieces.count > 1 && pieces_among(pieces, 0, "only"),
                     takes_alias && !node_child(node, NODE_ALIAS));
    } else if (node->kind == NODE_COLUMN ||
               (node->kind == NODE_LIST && parent->kind == NODE_STAR)) {
        shorten_qualifiers(rewriter, node);
    } else if (node->kind == NODE_CAST && !script->engine->casts_by_colons) {
        translate_cast(rewriter, node);
    } else if (node->kind == NODE_CALL &&
               function_find(script->dialect, node->name).traits & FUNCTION_NAMES_TABLES) {
        refuse_quoted_copies(rewriter, node);
    }
    uint32_t in_scope = rewriter->ctes.count;
    EACH_CHILD (child, node) {
        if (child->kind == NODE_WITH) {
            visit_ctes(rewriter, child);
        } else {
            visit(rewriter, child, node);
        }
    }
    rewriter->ctes.count = in_scope;
}

// Without a tree, a table is known by the word before it.
static void visit_words(Rewriter *rewriter, Span text) {
    Script *script = rewriter->script;
    Pieces pieces = pieces_read(script->arena, script->dialect, text);
    for (uint32_t at = 1; at < pieces.count; at++) {
        if (pieces_among(pieces, at - 1,
                         "table copy on into truncate exists update from join only vacuum")) {
            replace_name(rewriter, pieces, at, false);
        }
    }
    if (rewriter->edits.count && pieces_include(pieces, "select")) {
        script_refuse(script, "a table must be renamed in a query that is not understood",
                      "`lineage check` shows the syntax error");
    }
}

static int compare_edits(const void *left, const void *right) {
    const Edit *a = left;
    const Edit *b = right;
    return a->start != b->start ? (a->start > b->start) - (a->start < b->start)
                                : (a->end > b->end) - (a->end < b->end);
}

static const char *rewrite(Rewriter *rewriter, Span statement, uint32_t from) {
    Script *script = rewriter->script;
    const Node *tree = NULL;
    from -= statement.start;
    // What a loader keeps as a property, such as an index, is a command and has no tree.
    if (!syntax_find(script->syntax, script->arena, script->dialect, &statement, &tree)) {
        EACH (const Statement, own, rewriter->model->statements) {
            if (own->text.source == statement.source && own->text.start == statement.start) {
                script_refuse(script, "it reads a model that was not analysed", NULL);
            }
        }
    }
    from += statement.start;
    rewriter->source = statement.source;
    rewriter->rendering->tree = tree;
    if (tree && tree->kind != NODE_COMMAND) {
        visit(rewriter, tree, tree);
    } else {
        visit_words(rewriter, (Span){statement.source, from, statement.end});
    }
    SORT(rewriter->edits, compare_edits);
    Buffer out = {0};
    EACH (const Edit, edit, rewriter->edits) {
        if (edit->start >= from) {
            buffer_add(&out, span_text((Span){statement.source, from, edit->start}));
            buffer_add_string(&out, edit->text);
            from = edit->end;
        }
    }
    buffer_add(&out, span_text((Span){statement.source, from, statement.end}));
    return text_trim(buffer_finish(&out, script->arena)).data;
}

const char *render_tables(Script *script, Span statement, uint32_t from, Rendering *rendering) {
    return rewrite(&(Rewriter){.script = script, .rendering = rendering, .model = script->model},
                   statement, from);
}

// The end of a range is its last microsecond.
static const char *time_value(Script *script, const char *name, Range range) {
    Arena *arena = script->arena;
    bool is_end = text_starts_with(text_of(name), "end_");
    Moment moment = is_end ? range.end - 1 : name[0] == 's' ? range.start : script->now;
    static const char *const forms[][2] = {
        {"ds", "'{date}'"},
        {"date", "CAST('{date}' AS DATE)"},
        {"ts", "'{time}'"},
        {"tstz", "'{time}+00:00'"},
        {"dt", "CAST('{time}+00:00' AS {instant})"},
        {"dtntz", "CAST('{time}' AS {timestamp})"},
        {"epoch", "{seconds}.{micro}"},
        {"millis", "{millis}"},
        {"hour", "{hour}"},
    };
    size_t i = 0;
    while (strcmp(forms[i][0], strchr(name, '_') + 1) != 0) {
        i++;
    }
    const char *time =
        text_format(arena, "%s%s", moment_text(arena, moment), is_end ? ".999999" : "");
    return form_fill(
        arena, forms[i][1],
        BLANKS("date", moment_format(arena, moment, "%F"), "time", time, "instant",
               script->engine->instant_type, "timestamp", script->engine->timestamp_type, "seconds",
               text_format(arena, "%lld", (long long)moment), "micro", is_end ? "999999" : "0",
               "millis", text_format(arena, "%lld", (long long)moment * 1000 + (is_end ? 999 : 0)),
               "hour", text_format(arena, "%d", moment_fields(moment).tm_hour)));
}

// NULL for what is the engine's own, such as a stage.
static const char *variable_value(Script *script, Text written, const char *target, Range range) {
    const Name *name = intern(script->worker, (Text){written.data + 1, written.length - 1})->lower;
    if (is_time_variable(name_text(name))) {
        return time_value(script, name->text, range);
    }
    if (name_among(name, "this_env schemas views gateway default_catalog model_kind_name")) {
        script_refuse(script, text_format(script->arena, "only SQLMesh knows @%s", name->text),
                      NULL);
    }
    return name_is(name, "this_model")      ? target
           : name_is(name, "runtime_stage") ? "'evaluating'"
                                            : NULL;
}

const char *render_variables(Script *script, const char *sql, const char *target, Range range) {
    Source source = {.text = text_of(sql)};
    Span rest = span_of(&source);
    Buffer out = {0};
    size_t length = 0; // without semicolons at the end
    for (Piece piece; piece_next(script->dialect, &rest, &piece);) {
        bool is_variable = piece.kind == PIECE_VARIABLE && script->project->kind == PROJECT_SQLMESH;
        const char *value = is_variable ? variable_value(script, piece.text, target, range) : NULL;
        if (script->engine && !script->engine->casts_by_colons && text_is(piece.text, "::")) {
            script_refuse(script, "it has a :: outside its query, which BigQuery does not read",
                          "write CAST(... AS ...)");
        }
        buffer_add(&out, piece.before);
        buffer_add(&out, value ? text_of(value) : piece.text);
        length = text_is(piece.text, ";") ? length : out.length;
    }
    const char *text = text_copy(script->arena, (Text){buffer_text(&out).data, length});
    buffer_free(&out);
    return text;
}

const char *load_probe(Script *script, const char *query, const char *table) {
    Moment today = period_floor(period_find(text_of("day")), script->now);
    return render_variables(script, query, table, (Range){today - DAY, today});
}
