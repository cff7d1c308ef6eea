// Jinja in plain SQL, as Airflow, Bruin and hand-made tools render it. A name that the files do not
// define is a symbol.
#include "project/assets.h"
#include "project/plain/layouts/layout.h"
#include "project/templates.h"
#include "sql/scan.h"
#include "template/builtins.h"

enum {
    DEEPEST_INCLUDE = 8,
    MOST_INCLUDES = 256,
};

typedef struct {
    const Layout *layout;
    Object names;
    Map unknown; // the names that were looked up in vain
    Template template;
    VECTOR(const Term *) macros; // of other files, which it has called
    FileList included;
    Buffer mentioned;
    bool calls_unknown;
} Context;

// ---- Telling a template from SQL

static bool parses(Worker *worker, Span text) {
    return template_parse(worker, worker->scratch, text, &(Diagnostics){0}).term;
}

typedef struct {
    bool in_code, elsewhere; // in a comment, or across the quotes of a string
} Tags;

static void find_tags(Worker *worker, const Dialect *dialect, Span rest, Tags *tags) {
    const Source *source = rest.source;
    uint32_t end = rest.end;
    for (uint32_t done = rest.start; !tags->in_code;) {
        Lexeme lexeme = sql_scan(dialect, &rest);
        Span gap = {source, done, lexeme.kind == LEXEME_END ? end : lexeme.start};
        tags->elsewhere |= template_has_tags(span_text(gap));
        if (lexeme.kind == LEXEME_END) {
            return;
        }
        done = lexeme.end;
        Text text = lexeme_text(source, lexeme);
        if (lexeme.kind != LEXEME_STRING) {
            text.length += lexeme.end < end;
            bool *where = lexeme.kind == LEXEME_QUOTED ? &tags->elsewhere : &tags->in_code;
            *where |= template_has_tags(text);
        } else if (*text.data == '$' && template_has_tags(text)) { // a routine's body
            Tags inner = {0};
            find_tags(worker, dialect, lexeme_value(worker->scratch, dialect, source, lexeme),
                      &inner);
            tags->elsewhere |= inner.in_code || inner.elsewhere;
        } else if (template_has_tags(text)) {
            tags->elsewhere |= !parses(worker, (Span){source, lexeme.start, lexeme.end});
        }
    }
}

// A tag within one string is left there. Equal tags give equal strings, and '{{1,2}}' is an array.
bool jinja_is_template(Worker *worker, const Dialect *dialect, const Source *source) {
    Tags tags = {0};
    if (template_has_tags(source->text)) {
        find_tags(worker, dialect, span_of(source), &tags);
    }
    return tags.in_code || (tags.elsewhere && parses(worker, span_of(source)));
}

// ---- Other files

void jinja_collect_macros(Worker *worker, Layout *layout, const File *file) {
    if (!template_has_tags(file->source->text) || !strstr(file->source->text.data, "endmacro")) {
        return;
    }
    Arena *arena = worker->arena;
    Template all = template_parse(worker, arena, span_of(file->source), &(Diagnostics){0});
    layout->macro_files = hash_pair(layout->macro_files, hash_text(file->source->text));
    if (!all.term) {
        layout->macro_rest = hash_pair(layout->macro_rest, hash_text(file->source->text));
        return;
    }
    EACH_TERM (term, all.term) {
        if (term->kind == TERM_MACRO) {
            Macro *macro = arena_copy(arena, &(Macro){{all.source, term}, NULL}, sizeof(Macro));
            void **slot = map_slot(arena, &layout->macros, map_key(term->name));
            *slot = *slot ? (void *)layout : macro;
        } else if (term->kind != TERM_TEXT && term->kind != TERM_PRINT) {
            layout->macro_rest =
                hash_pair(layout->macro_rest, template_hash((Template){all.source, term}));
        }
    }
}

static Object look_up(Render *render, const Name *name);

static Object member_of_module(Render *render, Object self, const Name *name) {
    (void)self;
    return look_up(render, name);
}

static Term *add_term(Render *render, Term *parent, TermKind kind, const Name *name) {
    Term *term = NEW(render->arena, Term);
    *term = (Term){.kind = kind, .start = parent->start, .end = parent->end, .name = name};
    *(parent->last ? &parent->last->next : &parent->first) = term;
    return parent->last = term;
}

// The one file whose path ends so, or else the one that is beside the template.
static File *find_included(const Context *context, Text path) {
    File *found = NULL;
    uint32_t count = 0;
    Text folder = folder_of(text_of(context->template.source->path));
    EACH (File *const, file, context->layout->files) {
        Text own = text_of((*file)->path);
        size_t start = own.length - path.length;
        if (own.length >= path.length && text_equal((Text){own.data + start, path.length}, path) &&
            (!start || own.data[start - 1] == '/')) {
            if (text_equal((Text){own.data, start ? start - 1 : 0}, folder)) {
                return *file;
            }
            found = *file;
            count++;
        }
    }
    return count == 1 ? found : NULL;
}

static void place_at(Term *term, const Term *tag) {
    term->start = tag->start;
    term->end = tag->end;
    for (Term *child = term->first; child; child = child->next) {
        place_at(child, tag);
    }
}

static void link_loads(Render *render, const Source *source, Term *term, unsigned depth);

static void link_include(Render *render, Term *tag, Text path, unsigned depth) {
    Context *context = render->context;
    File *file = depth < DEEPEST_INCLUDE && context->included.count < MOST_INCLUDES
                     ? find_included(context, path)
                     : NULL;
    Term *block = file ? (Term *)template_parse(render->worker, render->arena,
                                                span_of(file->source), &(Diagnostics){0})
                             .term
                       : NULL;
    if (block) {
        PUSH(render->arena, context->included, file);
        link_loads(render, file->source, block, depth + 1);
        place_at(block, tag);
        tag->kind = TERM_PRINT;
        Term *capture = add_term(render, tag, TERM_CAPTURE, NULL);
        capture->first = capture->last = block;
    }
}

// Every macro is in sight already, so an import only gives it another name.
static void link_import(Render *render, Term *tag, Text rest) {
    static const Class module = {"module", NULL, member_of_module, NULL, NULL};
    tag->kind = TERM_BLOCK;
    Term *set = NULL;
    bool of_module = !text_is(word_take(&rest), "import");
    for (Text word; (word = word_take(&rest)).length && !word_is_among(word, "with without");) {
        if (set && text_is(word, "as")) {
            set->first->name = intern(render->worker, word_take(&rest));
            continue;
        }
        const Name *name = intern(render->worker, word);
        set = add_term(render, tag, TERM_SET, NULL);
        add_term(render, set, TERM_NAME, name);
        Term *value = add_term(render, set, of_module ? TERM_CONSTANT : TERM_NAME, name);
        value->constant = object_module(render->arena, &module, NULL, UNDEFINED);
    }
}

// The evaluator opens no file, so what a tag loads is put in its place.
static void link_loads(Render *render, const Source *source, Term *term, unsigned depth) {
    if (term->kind != TERM_LOAD) {
        for (Term *child = term->first; child; child = child->next) {
            link_loads(render, source, child, depth);
        }
        return;
    }
    const char *start = source->text.data + term->start;
    Text rest = text_of(text_copy(render->arena, (Text){start, strcspn(start + 2, "%") + 2}));
    Text verb = word_take(&rest);
    rest = text_trim(rest);
    const char *close = rest.length && strchr("'\"", *rest.data)
                            ? memchr(rest.data + 1, *rest.data, rest.length - 1)
                            : NULL;
    if (!close || strchr(close, '~')) {
        return;
    }
    if (text_is(verb, "include")) {
        link_include(render, term, (Text){rest.data + 1, (size_t)(close - rest.data - 1)}, depth);
    } else if (!text_is(verb, "extends")) {
        link_import(render, term, text_of(close));
    }
}

// ---- What a template can name

static Object call_ref(Call *call) {
    return render_string(call->render, call->at[call->given & 2 ? 1 : 0]);
}

static Object call_source(Call *call) {
    return render_format(call->render, "%.*s.%.*s",
                         TEXT_ARGS(object_text(render_string(call->render, call->at[0]))),
                         TEXT_ARGS(object_text(render_string(call->render, call->at[1]))));
}

static Object call_config(Call *call) {
    Summary summary = {0};
    summary_add_arguments(&summary, &call->rest);
    render_note(call->render, render_symbol(call->render, summary, 0));
    return object_word("");
}

// A default tells what kind of text is expected.
static Object setting_symbol(Call *call, const char *prefix) {
    Render *render = call->render;
    Text name = object_text(render_string(render, call->at[0]));
    Text usual = object_is_given(call->at[1]) ? object_text(render_string(render, call->at[1]))
                                              : text_of("");
    Symbol symbol = {text_of(text_format(render->arena, "%s_%.*s", prefix, TEXT_ARGS(name))),
                     hash_pair(hash_text(name), hash_text(usual)),
                     SYMBOL_VARIABLE | traits_of_text(render->arena, usual), 0};
    symbol.hash = hash_pair(symbol.hash, hash_text(symbol.label));
    const char *value = strcmp(prefix, "env") ? NULL : getenv(text_copy(render->arena, name));
    if (value && !text_equal(usual, text_of(value))) {
        symbol.hash = hash_pair(symbol.hash, secret_digest(name, text_of(value)));
        symbol.traits &= SYMBOL_VARIABLE | traits_of_text(render->arena, text_of(value));
    }
    return object_unknown(render->arena, symbol);
}

static Object call_env_var(Call *call) {
    return setting_symbol(call, "env");
}

static Object call_var(Render *render, Object self, const Arguments *arguments) {
    (void)self;
    const Context *context = render->context;
    Objects given = arguments->positional;
    Call call = {.render = render};
    call.at[0] = given.count ? given.items[0] : NONE;
    call.at[1] = given.count > 1 ? given.items[1] : arguments_get(arguments, "default");
    const Object *value = dict_find(context->layout->variables, call.at[0]);
    return value ? render_copy(render, *value) : setting_symbol(&call, "var");
}

// Airflow's var.value.x
static Object member_of_var(Render *render, Object self, const Name *name) {
    (void)self;
    return render_attribute(render, render_input(render, "var", 0), name);
}

static Object look_up(Render *render, const Name *name) {
    static const Builtin functions[] = {{"ref", "package name *", call_ref, TAKES_UNKNOWN},
                                        {"source", "schema name", call_source, TAKES_UNKNOWN},
                                        {"config", "*", call_config, TAKES_UNKNOWN},
                                        {"env_var", "name default", call_env_var, 0},
                                        {0}};
    static const Class var = {"var", NULL, member_of_var, call_var, NULL};
    Context *context = render->context;
    const Layout *layout = context->layout;
    Object key = object_string(name_text(name));
    const Object *value = dict_find(context->names, key);
    value = value ? value : dict_find(layout->variables, key);
    const void *macro = map_get(&layout->macros, map_key(name));
    const Builtin *function = builtin_named(functions, name_text(name));
    if (macro == layout) {
        return render_fail(render, STOP_UNSUPPORTED, "several files have a macro called %s",
                           name->text);
    }
    if (value || macro) {
        return value ? render_copy(render, *value)
                     : object_native(render->arena, &macro_class, macro, key);
    }
    if (function || name_is(name, "var")) {
        return function ? render_builtin(render, function, UNDEFINED)
                        : object_native(render->arena, &var, NULL, key);
    }
    if (builtin_named(global_functions, name_text(name))) {
        return UNDEFINED;
    }
    *map_slot(render->arena, &context->unknown, map_key(name)) = context;
    Symbol symbol = {name_text(name), hash_pair(name->hash, layout->macro_rest), 0, 0};
    return object_unknown(render->arena, symbol);
}

static void note_macro(Render *render, const Macro *macro) {
    Context *context = render->context;
    EACH (const Term *const, known, context->macros) {
        if (*known == macro->template.term) {
            return;
        }
    }
    PUSH(render->arena, context->macros, macro->template.term);
}

// ---- Rendering

static void note_term(const Term *term, void *data) {
    Context *context = data;
    const Term *callee = term->kind == TERM_CALL && term->first->next ? term->first : NULL;
    while (callee && callee->kind == TERM_ATTRIBUTE) {
        callee = callee->first;
    }
    context->calls_unknown |=
        callee && callee->kind == TERM_NAME && map_get(&context->unknown, map_key(callee->name));
    if (term->kind == TERM_CONSTANT) {
        buffer_format(&context->mentioned, "%.*s ", TEXT_ARGS(object_text(term->constant)));
    }
}

// A function that is not known may write SQL over the tables that it is given.
static void find_mentioned(Worker *worker, Context *context, Prepared *prepared) {
    term_walk(context->template.term, note_term, context);
    EACH (const Term *const, macro, context->macros) {
        term_walk(*macro, note_term, context);
    }
    if (context->calls_unknown) {
        prepared->mentioned = span_of(
            source_at(worker->arena, buffer_text(&context->mentioned), span_of(prepared->file)));
    }
    buffer_free(&context->mentioned);
}

static Object run(Render *render, const void *template) {
    return render_template(render, *(const Template *)template);
}

static void add_outline(Render *render, const Term *term, Patchwork *text) {
    if (term->kind == TERM_TEXT) {
        patchwork_add(text, object_text(term->constant), term->start);
    } else if (term->kind == TERM_PRINT && term->first->kind != TERM_CAPTURE) {
        patchwork_add(text, object_text(render_input(render, "value", 0)), term->start);
    } else {
        for (const Term *child = term->first; child && term->kind != TERM_MACRO;
             child = child->next) {
            add_outline(render, child, text);
        }
    }
}

// What cannot be evaluated still shows which tables it makes: all its arms, with a symbol for each
// value.
static void add_unrendered(Render *render, Diagnostic why, Prepared *prepared) {
    const Context *context = render->context;
    const Layout *layout = context->layout;
    Arena *arena = render->worker->arena;
    const Source *source = context->template.source;
    why.severity = SEVERITY_WARNING;
    why.code = "template";
    prepared->fault = arena_copy(arena, &why, sizeof why);
    prepared->reads_anything = true;
    const Hash parts[] = {
        prepared->unseen,
        hash_text(source->text),
        layout->macro_files,
        object_hash(context->names),
        object_hash(layout->variables),
        code_digest(code_reaches(render->worker, layout->files, ".sql",
                                 text_has_word(source->text, "include extends") ? source->text
                                                                                : text_of("")))};
    prepared->unseen = hash_list(parts, COUNT_OF(parts));
    if (context->template.term) {
        Patchwork text = {arena, source, {0}, {0}};
        add_outline(render, context->template.term, &text);
        source = patchwork_finish(&text);
    }
    PUSH(render->arena, prepared->variants, (Variant){.source = source});
}

void jinja_prepare(Worker *worker, const Layout *layout, const Source *source, Object names,
                   Prepared *prepared) {
    static const Host host = {look_up, NULL, note_macro, NULL, NULL};
    Context context = {.layout = layout, .names = names};
    Render render = {worker, worker->scratch, &host, &context,
                     .memory_before = worker->scratch->reserved};
    Diagnostics errors = {0};
    context.template = template_parse(worker, render.arena, span_of(source), &errors);
    context.template.source = source;
    Forms forms = {0};
    if (context.template.term) {
        link_loads(&render, source, (Term *)context.template.term, 0);
        forms = forms_explore(&render, run, &context.template);
    }
    const Form *failure = errors.count ? NULL : forms_failure(&forms);
    if (errors.count || failure) {
        add_unrendered(&render, failure ? *failure->fault : *errors.items, prepared);
    } else {
        asset_add_forms(worker, &forms, source, prepared);
        find_mentioned(worker, &context, prepared);
    }
    render_free(&render);
}
