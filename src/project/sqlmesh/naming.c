// A model's name: written, inferred from its path, or not known.
#include "project/sqlmesh/draft.h"
#include "project/sqlmesh/properties.h"

// The last three parts of the path below models/, without the extension.
static Pieces inferred_name(const Draft *draft) {
    const char *path = draft->file->source->path + strlen(draft->root->prefix) + strlen("models/");
    const char *end = strrchr(path, '.');
    const char *start = end;
    for (int parts = 0; start > path && (start[-1] != '/' || ++parts < 3);) {
        start--;
    }
    Buffer name = {0};
    for (const char *part = start; part < end;) {
        const char *slash = memchr(part, '/', (size_t)(end - part));
        Text text = {part, (size_t)((slash ? slash : end) - part)};
        if (word_is_plain(text) || memchr(text.data, '.', text.length)) {
            buffer_add(&name, text);
        } else {
            write_quoted_name(&name, draft->scope.dialect, text);
        }
        buffer_add_string(&name, slash ? "." : "");
        part += text.length + 1;
    }
    return pieces_of_text(draft->scope.arena, draft->scope.dialect,
                          buffer_finish(&name, draft->scope.arena), 0);
}

// The schema and table of a name in which macros are left, with a * for each of them.
static Text name_pattern(Arena *arena, const Name *shown) {
    Buffer pattern = {0};
    for (const char *at = shown->lower->text; *at; at++) {
        buffer_add_char(&pattern, (char)(ascii_is_word(*at) || *at == '.' ? *at : '*'));
        if (*at == '@') {
            at += at[1] == '{' ? strcspn(at, "}") - !strchr(at, '}') : strcspn(at, ".") - 1;
        }
    }
    Text text = buffer_finish(&pattern, arena);
    const char *last = strrchr(text.data, '.');
    const char *earlier = last ? memrchr(text.data, '.', (size_t)(last - text.data)) : NULL;
    return earlier ? text_of(earlier + 1) : text;
}

static void name_by_file(Worker *worker, Model *model, const char *path, uint32_t ordinal,
                         Text pattern) {
    const Name *name = intern_string(
        worker, ordinal ? text_format(worker->scratch, "%s#%u", path, ordinal + 1) : path);
    model->name = model->name ? model->name : name;
    model->id = name;
    model->table = (TableName){.name = name};
    model_add_property(worker->arena, model, PROPERTY_NAME_PATTERN, pattern, EFFECT_ROWS,
                       (Span){0});
}

// A name that follows from the environment is shown as it is here. A query has it with symbols.
static void add_other_names(Draft *draft) {
    MacroScope *scope = &draft->scope;
    Model *model = draft->model;
    if (text_has_symbol(name_text(model->table.name))) {
        Buffer pattern = {0};
        Text rest = name_text(model->table.name->lower);
        buffer_add_string(&pattern, "*.");
        for (Text before, written; rest.length;) {
            bool more = symbol_take(&rest, &before, &written, NULL);
            buffer_format(&pattern, "%.*s%s", TEXT_ARGS(before), more ? "*" : "");
        }
        draft_add_property(draft, PROPERTY_NAME_PATTERN, buffer_finish(&pattern, scope->arena),
                           EFFECT_ROWS, (Span){0});
    }
    if (scope->reads.assumed.count && pieces_have_macros(draft->written_name)) {
        uint32_t at = 0;
        Pieces name = macros_expand(scope, draft->written_name).forms.items[0].pieces;
        TableName table = pieces_table(scope->worker, scope->dialect, name, &at, NULL);
        if (table.name &&
            (table.name != model->table.name || table.schema != model->table.schema)) {
            PUSH(scope->worker->arena, model->other_tables, table);
        }
    }
}

void draft_read_name(Draft *draft) {
    MacroScope *scope = &draft->scope;
    Worker *worker = scope->worker;
    Model *model = draft->model;
    const Pair *pair = pairs_find(draft->header, "name");
    Pieces written = pair && pair->value.count ? pair->value : inferred_name(draft);
    if (written.count == 1 && written.items->kind == PIECE_STRING) {
        written = pieces_of_text(scope->arena, scope->dialect, header_text(draft, "name"), 0);
    }
    Buffer shown = {0};
    uint32_t end = 0;
    model->table = pieces_table(worker, scope->dialect, written, &end, &shown);
    model->name = shown.length ? intern(worker, buffer_text(&shown)) : NULL;
    buffer_free(&shown);
    bool named = model->name && end == written.count && (pair || draft->root->config.infer_names);
    if (!named) {
        draft_make_opaque(
            draft,
            (Diagnostic){SEVERITY_ERROR, "model-name", NULL,
                         pair ? pieces_span(scope->file, pair->value) : (Span){scope->file, 0, 0},
                         pair ? "the model's name is not a table's name" : "the model has no name",
                         "start the file with MODEL (name schema.table); or set "
                         "model_naming.infer_names in the config"});
        model->name = NULL;
    }
    if (!named || pieces_have_macros(written)) {
        Text pattern =
            named && model->table.schema ? name_pattern(scope->arena, model->name) : text_of("*");
        model->name = model->table.schema ? model->name : NULL;
        name_by_file(worker, model, scope->file->path, draft->loaded->models.count, pattern);
        return;
    }
    const Name *catalog = scope->gateway->catalog;
    if (!model->table.catalog && catalog) {
        catalog = dialect_fold(worker, scope->dialect->table_case, catalog,
                               !word_is_plain(name_text(catalog)));
        model->table.catalog = catalog->lower == (draft->root->project->default_catalog
                                                      ? draft->root->project->default_catalog->lower
                                                      : NULL)
                                   ? NULL
                                   : catalog;
    }
    model->id = project_table_id(worker, draft->root->project, model->table);
    add_other_names(draft);
    model->relation =
        written.count == 3 && written.items[0].kind + written.items[2].kind == PIECE_WORD
            ? model->name->text
            : text_copy(worker->arena,
                        span_text(pieces_render(scope->arena, scope->file, written)));
}

void draft_stand_in(Worker *worker, const Root *root, const File *file, Diagnostic why,
                    Loaded *loaded) {
    Model *model = NEW(worker->arena, Model);
    name_by_file(worker, model, text_format(worker->scratch, "%s%s", root->prefix, file->path), 0,
                 text_of("*"));
    model_add_property(worker->arena, model, "content", digest_text(worker->scratch, file->digest),
                       EFFECT_ROWS, (Span){0});
    model->dialect = root->config.dialect;
    model->columns_rule = COLUMNS_PARTIAL;
    model->at = span_of(source_new(worker->arena, model->name->text, text_of("")));
    model->unknowable = hash_is_zero(file->digest);
    model->reads_anything = text_starts_with(text_of(file->path), "models/");
    model_make_opaque(worker->arena, model, why.severity, why.code,
                      why.span.source ? why.span : model->at, why.message, why.hint);
    PUSH(worker->arena, loaded->models, model);
}
