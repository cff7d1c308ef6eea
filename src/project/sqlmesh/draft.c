// What every model goes through, whatever its language: blueprints, the header's macros, the name.
#include "project/sqlmesh/draft.h"

#include "project/sqlmesh/values.h"

// Without these the model is not known well enough to analyse.
#define SHAPING_KEYS "@ name kind columns depends_on gateway"
// These change no data, so a macro in them that cannot be expanded does no harm.
#define DESCRIBING_KEYS                                                                            \
    "audits signals description column_descriptions owner tags grain grains references grants "    \
    "virtual_properties"

enum {
    MOST_BLUEPRINTS = 50000,
};

static Text dialect_name(Worker *worker, const Root *root, const ModelFile *file) {
    const Pair *own = pairs_find(file->header, "dialect");
    return own && own->value.count ? piece_value(worker->scratch, file->dialect, own->value.items)
                                   : text_of(root->config.dialect_name);
}

Draft draft_of_root(Worker *worker, const Root *root, const ModelFile *file, Loaded *loaded) {
    Model *model = NEW(worker->arena, Model);
    model->dialect = file->dialect;
    model->at = span_of(file->source);
    size_t *work_left = NEW(worker->scratch, size_t);
    *work_left = macros_work_limit(file->source->text.length);
    return (Draft){.root = root,
                   .file = file,
                   .loaded = loaded,
                   .model = model,
                   .scope = {.worker = worker,
                             .arena = worker->scratch,
                             .file = file->source,
                             .dialect = file->dialect,
                             .dialect_name = dialect_name(worker, root, file),
                             .config = &root->config,
                             .gateway = root->config.gateways.items,
                             .code = &root->code,
                             .work_left = work_left},
                   .reach = {.worker = worker, .arena = worker->scratch, .code = &root->code}};
}

// Whether a symbol stands in the value other than to say where a table is.
static bool has_unknown(Pieces value) {
    for (uint32_t at = 0; at < value.count; at++) {
        if (text_has_symbol(value.items[at].text) && !pieces_have(value, at + 1, '.') &&
            !pieces_among(value, at - 1, "lookback batch_size batch_concurrency")) {
            return true;
        }
    }
    return false;
}

static Pieces expand_value(Draft *draft, const Pair *pair) {
    MacroScope *scope = &draft->scope;
    if (!pieces_have_macros(pair->value) && !name_is(pair->name, "@")) {
        return pair->value;
    }
    if (name_among(pair->name, DESCRIBING_KEYS)) {
        MacroScope apart = *scope;
        apart.reads = (MacroReads){0};
        return macros_expand(&apart, pair->value).forms.items[0].pieces;
    }
    Expansion expansion = draft_expand(draft, pair->value);
    bool shapes = name_among(pair->name, SHAPING_KEYS " blueprints");
    bool unknown = has_unknown(expansion.forms.items[0].pieces) &&
                   name_among(pair->name, "kind columns depends_on gateway partitioned_by");
    unknown |= name_is(pair->name, "blueprints") &&
               (expansion.forms.items[0].pieces.count == 1 ||
                object_traits(object_string(span_text(
                    pieces_render(scope->arena, scope->file, expansion.forms.items[0].pieces)))) &
                    SYMBOL_EACH);
    shapes |= unknown;
    if (!expansion.problem.code &&
        (name_is(pair->name, "@") || unknown || (shapes && expansion.forms.count > 1))) {
        expansion.problem = (Diagnostic){SEVERITY_WARNING,
                                         "header",
                                         NULL,
                                         pieces_span(scope->file, pair->value),
                                         "this part of the MODEL block is not understood",
                                         "write `key value`, or " EXACT_ROUTE};
    }
    if (expansion.problem.code || expansion.forms.count > 1) {
        EACH (const Outcome, form, expansion.forms) {
            draft_add_unrendered_value(
                draft, text_format(scope->worker->arena, "unrendered %s", pair->name->text),
                form->conditions, form->pieces);
        }
    }
    if (expansion.problem.code && shapes) {
        draft_make_opaque(draft, expansion.problem);
        draft->model->reads_anything |= name_is(pair->name, "depends_on");
        if (!name_is(pair->name, "name") &&
            !(name_is(pair->name, "kind") && pair->value.items->kind == PIECE_WORD)) {
            return (Pieces){0};
        }
    }
    return expansion.forms.items[0].pieces;
}

// What the setting may be with the environment as it is here. None of it may be shown.
static Expansion expand_here(const Draft *draft, Pairs written, const char *key) {
    const Pair *pair = pairs_find(written, key);
    MacroScope apart = draft->scope;
    apart.values = VALUES_HERE;
    apart.reads = (MacroReads){0};
    return pair ? macros_expand(&apart, pair->value) : (Expansion){0};
}

// `sqlmesh format` writes FALSE as (1 = 0) in T-SQL.
static bool is_disabled(const Draft *draft, Pairs written) {
    Expansion expansion = expand_here(draft, written, "enabled");
    bool disabled = expansion.forms.count;
    EACH (const Outcome, form, expansion.forms) {
        Value value = value_evaluate(draft->scope.arena, draft->scope.dialect, form->pieces);
        disabled &= value.kind == VALUE_STRING || value.kind == VALUE_COLUMN
                        ? word_is_among(value.text, "false 0 no off")
                        : value.kind > VALUE_NULL && !value_is_true(value);
    }
    return disabled;
}

static void choose_gateway(Draft *draft, Pairs written) {
    Expansion expansion = expand_here(draft, written, "gateway");
    Pieces value = expansion.forms.count ? expansion.forms.items[0].pieces : (Pieces){0};
    if (value.count) {
        Text name = piece_value(draft->scope.arena, draft->scope.dialect, value.items);
        const Gateway *gateway =
            config_gateway(&draft->root->config, intern(draft->scope.worker, name));
        draft->scope.gateway = gateway ? gateway : draft->scope.gateway;
    }
}

// False if the model is not enabled.
static bool expand_header(Draft *draft) {
    Pairs written = {0};
    EACH (const Pair, pair, draft->root->defaults) {
        // A SQL model without a kind is a view, whatever the default.
        if (!name_is(pair->name, "kind") || draft->model->language == LANGUAGE_PYTHON) {
            PUSH(draft->scope.arena, written, *pair);
        }
    }
    EACH (const Pair, pair, draft->file->header) {
        PUSH(draft->scope.arena, written, *pair);
    }
    choose_gateway(draft, written);
    if (is_disabled(draft, written)) {
        return false;
    }
    const Pair *name = pairs_find(written, "name");
    draft->written_name = name ? name->value : (Pieces){0};
    draft->scope.values = VALUES_USUAL;
    EACH (Pair, pair, written) {
        if (name_is(pair->name, "table_properties")) {
            pair->name = intern_string(draft->scope.worker, "physical_properties");
        }
        pair->value =
            name_among(pair->name, "blueprints enabled") ? pair->value : expand_value(draft, pair);
    }
    draft->scope.values = VALUES_SYMBOLS;
    draft->header = written;
    return true;
}

static void draft_model(Draft *draft, BodyReader *read_body, const void *context) {
    Model *model = draft->model;
    if (draft->file->fault.code) {
        draft_make_opaque(draft, draft->file->fault);
    }
    if (!expand_header(draft)) {
        return;
    }
    draft_read_name(draft);
    draft_read_kind(draft);
    header_add_properties(draft);
    columns_read(draft);
    draft->scope.definitions = draft->file->definitions;
    read_body(draft, context);
    audits_add(draft);
    draft_finish(draft);
    if (model->opaque) {
        ((Diagnostic *)model->opaque)->model = model->name;
    }
    PUSH(draft->scope.worker->arena, draft->loaded->models, model);
}

// Each item is the assignments of one blueprint. There is one without any if they are not known.
static PieceLists read_blueprints(Draft *draft) {
    Arena *arena = draft->scope.arena;
    const Pair *pair = pairs_find(draft->file->header, "blueprints");
    Pieces list = pair ? pair->value : (Pieces){0};
    // Macros in a written list are values, which may use the blueprint's other variables.
    bool computed =
        list.count && (!pieces_bracketed(list, "([") || list.items[1].kind == PIECE_VARIABLE);
    draft->scope.values = VALUES_USUAL;
    list = computed ? expand_value(draft, pair) : list;
    PieceLists items = pieces_split(arena, list);
    items = items.count == 1 ? pieces_items(arena, list) : items;
    if (items.count > MOST_BLUEPRINTS) {
        draft_make_opaque(draft, (Diagnostic){SEVERITY_WARNING, "macro-limit", NULL,
                                              pieces_span(draft->scope.file, list),
                                              "it has too many blueprints", EXACT_ROUTE});
        draft_add_unrendered_value(draft, "blueprints", text_of(""), list);
        items.count = 0;
    }
    if (!items.count) {
        PUSH(arena, items, (Pieces){0});
    }
    return items;
}

void draft_models(Worker *worker, const Root *root, const ModelFile *file, Language language,
                  BodyReader *read_body, const void *context, Loaded *loaded) {
    Draft first = draft_of_root(worker, root, file, loaded);
    first.model->language = language;
    PieceLists blueprints = read_blueprints(&first);
    first.scope.blueprint = pairs_of_assignments(&first.scope, blueprints.items[0]);
    if (blueprints.count == 1) {
        draft_model(&first, read_body, context);
        return;
    }
    Arena arena = {0};
    Worker own = *worker;
    own.scratch = &arena;
    EACH (const Pieces, blueprint, blueprints) {
        Draft draft = draft_of_root(&own, root, file, loaded);
        draft.model->language = language;
        draft.scope.work_left = first.scope.work_left;
        draft.scope.reads.assumed = first.scope.reads.assumed;
        draft.scope.reads.assumed.capacity = 0;
        draft.scope.blueprint = pairs_of_assignments(&draft.scope, *blueprint);
        draft_model(&draft, read_body, context);
        arena_reset(&arena);
    }
    arena_free(&arena);
}
