// Python models. The arguments of @model are turned into the header that a SQL model would have.
#include "project/sqlmesh/draft.h"
#include "project/sqlmesh/modules.h"
#include "project/sqlmesh/setting.h"

#define COMPUTED "@{" COMPUTED_IN_PYTHON "}"

enum {
    DEEPEST = 20,
    LONGEST_HEADER = 1 << 22,
};

typedef struct {
    Worker *worker;
    const Root *root;
    const CodeFile *file;
    const Definition *definition;
    const Dialect *dialect;
    Buffer header;
    bool reads_global; // a value within a function names nothing of that function's own
    bool lists_dependencies, computes_dependencies, returns_sql;
    Span at;
} PythonModel;

typedef VECTOR(PythonTokens) Items;

static Items split(Arena *arena, PythonTokens tokens, uint32_t open) {
    Items items = {0};
    for (uint32_t at = open; at == open || python_is(tokens, at, ",");) {
        uint32_t end = python_item_end(tokens, ++at);
        if (at < end) {
            PUSH(arena, items, python_slice(tokens, at, end));
        }
        at = end;
    }
    return items;
}

static bool is_literal(PythonTokens value) {
    for (uint32_t at = 0; at < value.count; at++) {
        const PythonToken *token = &value.items[at];
        bool named = token->kind == PYTHON_WORD && !ascii_is_digit(token->text.data[0]) &&
                     !word_is_among(token->text, "true false none dict") &&
                     !python_is(value, at + 1, "=");
        if (named || token->kind == PYTHON_FORMAT || word_is_among(token->text, "+ % *")) {
            return false;
        }
    }
    return true;
}

// Whether the value stands where the statement may have bound names of its own: anywhere but in the
// decorators that it starts with.
static bool is_bound_within(PythonTokens statement, PythonTokens value) {
    uint32_t body = 0;
    while (body < statement.count && !python_is(statement, body, "def")) {
        body++;
    }
    return value.items >= statement.items + body || !python_is(statement, 0, "@");
}

// The value as a literal, if the module's constants settle it. Else as it is written.
static PythonTokens constant_of(const PythonModel *model, PythonTokens value) {
    static const PythonHost host = {MODULES_HOST, NULL, NULL, NULL};
    static const Host no_names = {0};
    PythonTokens statement = model->definition->tokens;
    bool ours = value.items >= statement.items && value.items < statement.items + statement.count;
    if (!ours || is_literal(value) || (is_bound_within(statement, value) && !model->reads_global)) {
        return value;
    }
    Worker *worker = model->worker;
    Arena arena = {0};
    Render render = {worker, &arena, &no_names, NULL, .lenient = false};
    Modules modules = {&model->root->code, model->root->config.dotenv, VIEW_SYMBOLS, {0}};
    Python python = {&render, &host, &modules, .decides = false};
    CodeFile before = *model->file;
    before.tree = NULL;
    before.tokens.count = model->reads_global ? before.tokens.count
                                              : (uint32_t)(statement.items - before.tokens.items);
    const Py *expression = python_parse_expression(worker, &arena, before.source, value);
    Object result = expression
                        ? python_evaluate(&python, modules_import(&python, &before), expression)
                        : UNDEFINED;
    if (result.kind && !render.decided && !object_has_unknown(result)) {
        render_repr(&render, result);
        Text text = object_text(render_take(&render, 0));
        PythonTokens literal =
            python_read(worker->scratch, span_of(source_at(worker->scratch, text, (Span){0})));
        value = is_literal(literal) && !memchr(text.data, '\\', text.length) ? literal : value;
    }
    render_free(&render);
    arena_free(&arena);
    return value;
}

static bool is_string(PythonTokens value) {
    return value.count == 1 && value.items->kind == PYTHON_STRING;
}

// The index of the bracket that opens the whole of a list, a dict or a call; else the count.
static uint32_t opener_of(PythonTokens value) {
    uint32_t open = value.count > 1 && value.items->kind == PYTHON_WORD;
    if (open >= value.count || !word_is_among(value.items[open].text, open ? "(" : "( [ {") ||
        python_closer(value, open) != value.count - 1) {
        return value.count;
    }
    for (uint32_t at = open; at < value.count; at++) {
        if (python_is(value, at, "for") || python_is(value, at, "*")) {
            return value.count;
        }
    }
    return open;
}

// Splits `key=value` or `"key": value`. The key has no data if there is none.
static Text take_key(PythonTokens *item) {
    bool keyed = (python_is(*item, 1, "=") && item->items->kind == PYTHON_WORD) ||
                 (python_is(*item, 1, ":") && item->items->kind == PYTHON_STRING);
    Text key = keyed ? item->items->value : (Text){0};
    *item = python_slice(*item, keyed ? 2 : 0, item->count);
    return key;
}

typedef enum {
    AS_LITERAL, // a string is a string
    AS_SQL,     // a string holds SQL
} Reading;

// Returns false, having written something or other, if the value is computed.
static bool write_value(PythonModel *model, PythonTokens value, Reading reading,
                        const char *between, int depth) {
    Buffer *out = &model->header;
    value = constant_of(model, value);
    if (!value.count || depth > DEEPEST || out->length > LONGEST_HEADER) {
        return false;
    }
    if (value.count == 1) {
        Text text = value.items->value;
        if (is_string(value) && (reading == AS_LITERAL || !text.length)) {
            write_string_literal(out, model->dialect, text);
        } else {
            buffer_add(out, text);
        }
        return is_string(value) || ascii_is_digit(value.items->text.data[0]) ||
               word_is_among(value.items->text, "true false none");
    }
    uint32_t open = opener_of(value);
    if (open == value.count || (open && !word_is_among(value.items->text, "dict set tuple"))) {
        return false;
    }
    Items items = split(model->worker->scratch, value, open);
    bool literal = true;
    buffer_add_char(out, '(');
    EACH (PythonTokens, item, items) {
        Text key = take_key(item);
        if (key.data) {
            if (word_is_plain(key) || memchr(key.data, '"', key.length)) {
                buffer_add(out, key);
            } else {
                write_quoted_name(out, model->dialect, key);
            }
            buffer_add_string(out, between);
        }
        literal = literal && write_value(model, *item, reading, between, depth + 1);
        buffer_add_string(out, ", ");
    }
    buffer_add_char(out, ')');
    return literal;
}

static bool write_pair(PythonModel *model, Text key, PythonTokens value) {
    size_t start = model->header.length;
    bool is_sql = word_is_among(key, "columns depends_on partitioned_by clustered_by unique_key");
    buffer_format(&model->header, "%.*s ", TEXT_ARGS(key));
    bool literal =
        write_value(model, value, is_sql ? AS_SQL : AS_LITERAL, is_sql ? " " : " := ", 0);
    model->header.length = literal ? model->header.length : start;
    buffer_add_string(&model->header, literal ? ", " : " ");
    return literal;
}

// A kind is "FULL", ModelKindName.FULL, dict(name=..., ...) or a class such as FullKind(...).
static void write_kind(PythonModel *model, PythonTokens value) {
    value = constant_of(model, value);
    uint32_t open = opener_of(value);
    Items settings = open < value.count ? split(model->worker->scratch, value, open) : (Items){0};
    Text name =
        value.count ? value.items[open < value.count ? 0 : value.count - 1].value : text_of("");
    EACH (const PythonTokens, setting, settings) {
        name = text_is(setting->items->value, "name") ? setting->items[setting->count - 1].value
                                                      : name;
    }
    // What is not known to be replaced whole is taken to keep history.
    const char *kind = kind_named_like(name);
    buffer_format(&model->header, "kind %s (", kind ? kind : "INCREMENTAL_UNMANAGED");
    EACH (PythonTokens, setting, settings) {
        Text key = take_key(setting);
        if (key.data && !word_is_among(key, "name when_matched merge_filter")) {
            write_pair(model, key, *setting);
        }
    }
    buffer_add_string(&model->header, "), ");
}

static void write_name(PythonModel *model, PythonTokens value) {
    value = constant_of(model, value);
    Text text = value.count == 1 && value.items->kind != PYTHON_WORD ? value.items->value
                                                                     : text_of(COMPUTED);
    bool formats = value.count == 1 && value.items->kind == PYTHON_FORMAT;
    buffer_add_string(&model->header, "name ");
    for (size_t at = 0; at < text.length; at++) {
        const char *close =
            formats && text.data[at] == '{' ? memchr(text.data + at, '}', text.length - at) : NULL;
        buffer_add(&model->header, close ? text_of(COMPUTED) : (Text){text.data + at, 1});
        at = close ? (size_t)(close - text.data) : at;
    }
    buffer_add_string(&model->header, ", ");
}

static void write_argument(PythonModel *model, PythonTokens value, bool first) {
    Text key = take_key(&value);
    if (python_is(value, 0, "*")) { // any argument may be among these
        model->computes_dependencies = true;
        if (first) {
            write_name(model, (PythonTokens){0});
        }
    } else if (text_is(key, "name") || (first && !key.data)) {
        write_name(model, value);
    } else if (text_is(key, "kind")) {
        write_kind(model, value);
    } else if (text_is(key, "is_sql")) {
        model->returns_sql = !python_is(value, 0, "False");
    } else if (text_is(key, "depends_on")) {
        model->lists_dependencies = write_pair(model, key, value);
        model->computes_dependencies |= !model->lists_dependencies;
    } else if (word_is_among(
                   key, "columns blueprints enabled gateway cron cron_tz start end interval_unit "
                        "allow_partials owner description tags partitioned_by clustered_by")) {
        write_pair(model, key, value);
    }
}

// Whether a word of the value may be a parameter or a variable of the function that it is in.
static bool names_local(PythonTokens function, PythonTokens value) {
    EACH (const PythonToken, used, value) {
        Text rest =
            used->kind == PYTHON_WORD || used->kind == PYTHON_FORMAT ? used->value : (Text){0};
        for (Text word; rest.length && (word = word_take(&rest)).length;) {
            for (uint32_t at = 0, line = 0; at < function.count; at++) {
                line = function.items[at].indent >= 0 ? at : line;
                if (text_equal(function.items[at].text, word) && &function.items[at] != used &&
                    (at == line ||
                     word_is_among(function.items[line].text, "def for with import from") ||
                     python_is(function, at - 1, "for") || python_is(function, at - 1, "lambda") ||
                     word_is_among(function.items[at + (at + 1 < function.count)].text,
                                   "= : in ,"))) {
                    return true;
                }
            }
        }
    }
    return false;
}

// Without depends_on, SQLMesh takes the arguments of resolve_table for the model's parents.
static void find_dependencies(Draft *draft, const PythonModel *python) {
    const MacroScope *scope = &draft->scope;
    EACH (const Definition *, definition, draft->reach.definitions) {
        PythonTokens tokens = (*definition)->tokens;
        PythonModel within = {scope->worker, draft->root, (*definition)->file, *definition,
                              .at = {0}};
        for (uint32_t at = 1; at + 2 < tokens.count; at++) {
            bool resolves =
                python_is(tokens, at, "resolve_table") ||
                (python_is(tokens, at, "table") &&
                 word_is_among(tokens.items[at - (at > 1 ? 2 : 1)].text, "context ctx evaluator"));
            if (!resolves || !python_is(tokens, at - 1, ".") || !python_is(tokens, at + 1, "(")) {
                continue;
            }
            PythonTokens value = python_slice(tokens, at + 2, python_item_end(tokens, at + 2));
            take_key(&value);
            within.reads_global = !names_local(tokens, value);
            value = constant_of(&within, value);
            Pieces name = is_string(value)
                              ? pieces_of_text(scope->arena, scope->dialect, value.items->value, 0)
                              : (Pieces){0};
            uint32_t end = 0;
            TableName table = pieces_table(scope->worker, scope->dialect, name, &end, NULL);
            if (table.name && !memchr(value.items->value.data, '@', value.items->value.length)) {
                PUSH(scope->worker->arena, draft->model->dependencies,
                     (Dependency){table, *definition == python->definition &&
                                             !python->lists_dependencies});
            } else {
                draft->model->reads_anything |= !python->lists_dependencies;
            }
        }
    }
}

static bool has_unknown_variable(const Draft *draft) {
    VariableList read = reach_variables(&draft->reach, draft->scope.gateway);
    bool found = !hash_is_zero(draft->scope.gateway->unlisted);
    EACH (const Variable *, variable, read) {
        found |= setting_has_symbol((*variable)->value);
    }
    EACH (const Definition *const, definition, draft->reach.definitions) {
        found |= (*definition)->file->is_config;
    }
    return found;
}

static void read_body(Draft *draft, const void *context) {
    const PythonModel *python = context;
    Model *model = draft->model;
    model->opaque = NULL;
    draft_make_opaque(
        draft, (Diagnostic){SEVERITY_NOTE, "python-model", NULL, python->at, "it is a Python model",
                            python->returns_sql
                                ? EXACT_ROUTE
                                : "it stays opaque; for its exact parents and code, " EXACT_ROUTE});
    const Yaml *defaults = draft->root->config.defaults;
    statements_add_hooks(draft, STATEMENT_BEFORE, yaml_get(defaults, "pre_statements"));
    PUSH(draft->scope.worker->arena, model->statements,
         (Statement){.role = STATEMENT_QUERY, .text = python->definition->text});
    statements_add_hooks(draft, STATEMENT_AFTER, yaml_get(defaults, "post_statements"));
    draft_add_unrendered(draft, text_of(""));
    reach_add_definition(&draft->reach, python->definition);
    reach_finish(&draft->reach);
    find_dependencies(draft, python);
    const Reach *reach = &draft->reach;
    bool computes_sql =
        reach->table_from_code && (reach->builds_words || has_unknown_variable(draft));
    model->reads_anything |= python->computes_dependencies ||
                             (computes_sql && (python->returns_sql || !model->dependencies.count));
}

static void read_model(PythonModel *model, uint32_t open, Loaded *loaded) {
    Worker *worker = model->worker;
    PythonTokens tokens = model->definition->tokens;
    Items arguments = split(worker->scratch, tokens, open);
    model->at = (Span){model->file->source, tokens.items[open - 1].start, tokens.items[open].start};
    EACH (const PythonTokens, argument, arguments) {
        bool names_dialect = python_is(*argument, 0, "dialect") && argument->count == 3;
        const Dialect *named = names_dialect ? dialect_find(argument->items[2].value) : NULL;
        model->dialect = named && named->id != model->dialect->id ? named : model->dialect;
    }
    EACH (const PythonTokens, argument, arguments) {
        write_argument(model, *argument, argument == arguments.items);
    }
    Pieces header = pieces_of_text(worker->scratch, model->dialect, buffer_text(&model->header),
                                   model->at.start);
    buffer_free(&model->header);
    ModelFile file = {.source = model->file->source,
                      .dialect = model->dialect,
                      .has_header = true,
                      .header = pairs_read(worker, worker->scratch, header)};
    draft_models(worker, model->root, &file, LANGUAGE_PYTHON, read_body, model, loaded);
}

void python_models_read(Worker *worker, const Root *root, const File *file, Loaded *loaded) {
    const CodeFile *code = map_get(&root->code.by_file, map_key(file));
    Text alias = python_alias(code->tokens, "model");
    EACH (const Definition *const, definition, code->definitions) {
        PythonTokens tokens = (*definition)->tokens;
        for (uint32_t at = 0; (at = python_next_call(tokens, at, "model", alias)) < tokens.count;) {
            // Within a function, model(x) is more likely a statistical one.
            if (python_is(tokens, at - 2, "@") || python_is(tokens, at - 4, "@") ||
                python_is(tokens, python_closer(tokens, at) + 1, "(")) {
                PythonModel model = {worker,   root, code, *definition, root->config.dialect,
                                     .at = {0}};
                read_model(&model, at, loaded);
            }
        }
    }
}
