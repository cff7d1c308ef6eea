// Forms, comments, names and transactions: the pieces that scripts are made of.
#include "explain/target.h"
#include "plan/script.h"

enum {
    LARGEST_SCRIPT = 256 << 20,
};

bool script_open(Script *script, Worker *worker, const Project *project, Diagnostics *refusals) {
    *script = (Script){.worker = worker,
                       .arena = &script->scratch,
                       .project = project,
                       .other = project,
                       .dialect = project->dialect,
                       .engine = engine_find(project->dialect),
                       .refusals = refusals};
    if (project->kind == PROJECT_DBT) {
        diagnose(worker->arena, refusals, SEVERITY_ERROR, "no-script", (Span){0},
                 "no script is written for a dbt project, whose tables only dbt can build")
            ->hint = "`lineage diff --format dbt` prints a selector for `dbt build`";
    } else if (!script->engine) {
        diagnose(worker->arena, refusals, SEVERITY_ERROR, "no-script", (Span){0},
                 "no script is written for %s, only for duckdb, postgres, snowflake and bigquery",
                 project->dialect->name)
            ->hint = "--format text and --format json give the steps";
    }
    return script->engine && project->kind != PROJECT_DBT;
}

Text script_close(Script *script) {
    arena_free(&script->scratch);
    if (script->refusals->count) {
        buffer_free(&script->out);
        return text_of("");
    }
    return buffer_finish(&script->out, script->worker->arena);
}

void script_turn_to(Script *script, const Model *model) {
    arena_reset(&script->scratch);
    script->model = model;
    script->refused = script->refills = false;
}

bool script_refuse(Script *script, const char *why, const char *hint) {
    const Model *model = script->model;
    if (!script->refused) {
        Diagnostic *error =
            diagnose(script->worker->arena, script->refusals, SEVERITY_ERROR, "no-script",
                     model ? model->at : (Span){0}, "the script cannot be written%s%s: %s",
                     model ? " for " : "", model ? model->name->text : "", why);
        error->model = model ? model->name : NULL;
        error->hint = hint;
    }
    script->refused = true;
    return false;
}

static bool fill(Buffer *out, const char *form, const char *const *blanks) {
    for (const char *open; (open = strchr(form, '{'));) {
        Text name = {open + 1, strcspn(open + 1, "}")};
        const char *const *blank = blanks;
        while (*blank && !text_equal(name, text_of(*blank))) {
            blank += 2;
        }
        if (!*blank || !blank[1]) {
            return false;
        }
        buffer_add(out, (Text){form, (size_t)(open - form)});
        buffer_add_string(out, blank[1]);
        form = name.data + name.length + 1;
    }
    buffer_add_string(out, form);
    return true;
}

const char *form_fill(Arena *arena, const char *form, const char *const *blanks) {
    Buffer out = {0};
    bool filled = fill(&out, form, blanks);
    const char *text = buffer_finish(&out, arena).data;
    return filled ? text : NULL;
}

void script_add(Script *script, const char *form, const char *const *blanks) {
    if (script->out.length > LARGEST_SCRIPT) {
        script_refuse(script, "it would be larger than 256 MiB", "use larger batches");
    } else if (form && !fill(&script->out, form, blanks)) {
        script_refuse(script, "part of its SQL is not known", NULL);
    }
}

void script_comment(Script *script, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *text = text_vformat(script->arena, format, arguments);
    va_end(arguments);
    buffer_add_string(&script->out, "-- ");
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        // Also the C1 controls, and Unicode's separators of lines and paragraphs.
        bool wide = (at[0] == 0xc2 && at[1] >= 0x80 && at[1] < 0xa0) ||
                    (at[0] == 0xe2 && at[1] == 0x80 && (at[2] == 0xa8 || at[2] == 0xa9));
        buffer_add_char(&script->out, (char)(wide || *at < ' ' || *at == 0x7f ? '?' : *at));
        at += !wide ? 0 : *at == 0xc2 ? 1 : 2;
    }
    buffer_add_char(&script->out, '\n');
}

void script_begin(Script *script) {
    if (!script->in_transaction) {
        buffer_add_string(&script->out, script->engine->begin);
    }
    script->in_transaction = true;
}

void script_commit(Script *script) {
    if (script->in_transaction) {
        buffer_add_string(&script->out, "COMMIT;\n");
    }
    script->in_transaction = false;
}

const char *sql_string(Script *script, const char *value) {
    Buffer out = {0};
    write_string_literal(&out, script->dialect, text_of(value));
    return buffer_finish(&out, script->arena).data;
}

const char *sql_dollar_quoted(Script *script, const char *value) {
    const char *tag = "$sql$";
    for (unsigned i = 1; strstr(value, tag); i++) {
        tag = text_format(script->arena, "$sql%u$", i);
    }
    return text_format(script->arena, "%s\n%.*s\n%s", tag, TEXT_ARGS(text_trim(text_of(value))),
                       tag);
}

static const char *quote(Script *script, Text name) {
    Buffer out = {0};
    write_quoted_name(&out, script->dialect, name);
    return buffer_finish(&out, script->arena).data;
}

const char *sql_identifier(Script *script, const Name *spelled, const Name *key) {
    return quote(script,
                 name_text(script->dialect->column_case == CASE_INSENSITIVE ? spelled : key));
}

static Text with_suffix(Arena *arena, const Name *key, Text name, const char *suffix) {
    if (name.length + strlen(suffix) <= LONGEST_NAME) {
        return text_of(text_format(arena, "%.*s%s", TEXT_ARGS(name), suffix));
    }
    name.length = LONGEST_NAME - strlen(suffix) - sizeof "12345678";
    while (name.length && (name.data[name.length] & 0xc0) == 0x80) {
        name.length--;
    }
    return text_of(
        text_format(arena, "%.*s_%08x%s", TEXT_ARGS(name), (unsigned)key->hash.low, suffix));
}

SqlName sql_table(Script *script, TableName table, const Name *shown, const char *suffix) {
    Arena *arena = script->arena;
    Text name = name_text(table.name);
    if (script->dialect->table_case == CASE_INSENSITIVE &&
        text_ends_with(name_text(shown->lower), table.name->text)) {
        name.data = shown->text + shown->length - name.length;
    }
    if (suffix) {
        char *folded = text_copy(arena, text_of(suffix));
        for (char *at = folded; *at && script->dialect->table_case == CASE_UPPER_UNQUOTED; at++) {
            *at = ascii_upper(*at);
        }
        name = with_suffix(arena, table.name, name, folded);
    }
    SqlName sql = {.bare = quote(script, name),
                   .unquoted = text_copy(arena, name),
                   .table = table,
                   .shown = shown};
    sql.schema = table.schema ? quote(script, name_text(table.schema)) : table.catalog ? "" : NULL;
    if (table.catalog) {
        sql.schema =
            text_format(arena, "%s.%s", quote(script, name_text(table.catalog)), sql.schema);
    }
    sql.full = sql.schema ? text_format(arena, "%s.%s", sql.schema, sql.bare) : sql.bare;
    return sql;
}

SqlName sql_model(Script *script, const Model *model, const char *suffix) {
    TableName table = model->table;
    table.schema = table.schema ? table.schema : script->project->default_schema;
    table.name = table.name ? table.name : model->name;
    return sql_table(script, table, model->name, suffix);
}

SqlName sql_beside(Script *script, SqlName name, const char *suffix) {
    return sql_table(script, name.table, name.shown, suffix);
}

const char *table_form(Script *script, const char *form, SqlName table, const char *const *blanks) {
    Arena *arena = script->arena;
    const Engine *engine = script->engine;
    const Name *catalog = table.table.catalog;
    const Name *schema = table.table.schema;
    const char *const *own = BLANKS(
        "table", table.full, "table_text", sql_string(script, table.full), "bare", table.bare,
        "bare_text", sql_string(script, table.unquoted), "catalog",
        catalog ? text_format(arena, "%s.", quote(script, name_text(catalog))) : "", "schema",
        table.schema ? text_format(arena, "%s.", table.schema) : "", "catalog_text",
        catalog ? sql_string(script, catalog->text) : engine->current_catalog, "schema_text",
        schema && schema->length ? sql_string(script, schema->text) : engine->current_schema);
    Sentences all = {0};
    for (int i = 0; i < 2; i++) {
        for (const char *const *blank = i ? own : blanks; *blank; blank += 2) {
            PUSH(arena, all, blank[0]);
            PUSH(arena, all, blank[1]);
        }
    }
    PUSH(arena, all, NULL);
    return form_fill(arena, form, all.items);
}

void script_add_form(Script *script, const char *form, SqlName table, const char *const *blanks) {
    if (form) {
        EMIT(script, "{sql}", "sql", table_form(script, form, table, blanks));
    }
}

void script_add_table(Script *script, const char *form, SqlName table) {
    script_add_form(script, form, table, BLANKS(NULL));
}

void script_add_once(Script *script, const char *sql) {
    const char *form = script->engine->once;
    EMIT(script, form ? form : "{statement};\n", "statement", form ? sql_string(script, sql) : sql);
}

const char *sql_type(Script *script, const char *type, bool in_cast) {
    static const char *const spellings[][2] = {
        {"text varchar nvarchar char character nchar uuid", "STRING"},
        {"double float real float4 float8", "FLOAT64"},
        {"timestamptz", "TIMESTAMP"},
        {"timestampntz timestamp_ntz", "DATETIME"},
        {"binary varbinary blob", "BYTES"},
        {"int2 int4 int8 long", "INT64"},
    };
    if (script->dialect->id != DIALECT_BIGQUERY || script->project->kind != PROJECT_SQLMESH) {
        return type;
    }
    Pieces pieces = sql_pieces(script, type);
    Buffer out = {0};
    for (uint32_t at = 0; at < pieces.count; at++) {
        Text word = pieces.items[at].text;
        bool is_field = at + 1 < pieces.count && pieces.items[at + 1].kind == PIECE_WORD &&
                        !pieces_among(pieces, at + 1, "precision varying");
        for (size_t i = 0; !is_field && i < COUNT_OF(spellings); i++) {
            word = word_is_among(word, spellings[i][0]) ? text_of(spellings[i][1]) : word;
        }
        if (in_cast && pieces_have(pieces, at, '(')) {
            at = pieces_closer(pieces, at);
        } else if (!pieces_among(pieces, at, "precision varying") || is_field) {
            buffer_add(&out, pieces.items[at].before);
            buffer_add(&out, word);
        }
    }
    return buffer_finish(&out, script->arena).data;
}

void script_create_schema(Script *script, const char *schema) {
    EMIT(script, script->engine->create_schema, "name", schema, "name_text",
         sql_string(script, schema));
}

void script_add_pair(Script *script, const char *form, const char *kind, SqlName table,
                     SqlName side) {
    script_add_form(script, form, table,
                    BLANKS("side", side.full, "kind", kind, "side_name",
                           sql_string(script, side.unquoted), "side_text",
                           sql_string(script, side.full)));
}

Pieces sql_pieces(Script *script, const char *sql) {
    return pieces_of_text(script->arena, script->dialect, text_of(sql), 0);
}

const char *sql_without(Script *script, const char *sql, const char *word, bool and_next) {
    Pieces pieces = sql_pieces(script, sql);
    Buffer out = {0};
    for (uint32_t at = 0; at < pieces.count; at++) {
        buffer_add(&out, pieces.items[at].before);
        if (pieces_among(pieces, at, word)) {
            at += and_next;
        } else {
            buffer_add(&out, pieces.items[at].text);
        }
    }
    return buffer_finish(&out, script->arena).data;
}

const char *sql_join(Script *script, Sentences items, const char *separator) {
    Buffer out = {0};
    for (uint32_t i = 0; i < items.count; i++) {
        buffer_format(&out, "%s%s", i ? separator : "", items.items[i]);
    }
    return buffer_finish(&out, script->arena).data;
}

const Output *sql_column(Script *script, const Resolved *model, const char *sql) {
    Pieces pieces = sql_pieces(script, sql);
    if (pieces.count != 1 || pieces.items->kind > PIECE_QUOTED) {
        return NULL;
    }
    Text name = piece_value(script->arena, script->dialect, pieces.items);
    return outputs_find(model->columns.items, model->columns.count, intern(script->worker, name));
}
