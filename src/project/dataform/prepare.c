// From an action to a script, and the settings of its table.
#include "project/assets.h"
#include "project/dataform/actions.h"
#include "project/dataform/unevaluated.h"

#define DESCRIBING                                                                                 \
    "description columns tags assertions labels metadata hermetic reservation filename"
#define NAMING "type name schema dataset database project hasoutput"

static void add_settings(Worker *worker, const DataformAction *action, Object config,
                         Model *asset) {
    Span at =
        action->parts.config.source ? action->parts.config : (Span){action->file->source, 0, 0};
    bool expires = config_get(config, "partitionExpirationDays").kind;
    EACH_ENTRY (entry, config) {
        Text key = object_text(entry->key);
        const char *name = text_copy(worker->scratch, key);
        Effect effect =
            word_is_among(key, DESCRIBING) ? EFFECT_METADATA
            : word_is_among(key, "uniquekey updatepartitionfilter incrementalpredicates") ||
                    (expires && text_is(key, "partitionby"))
                ? EFFECT_KEY
            : word_is_among(key, "partitionby clusterby requirepartitionfilter materialized")
                ? EFFECT_LAYOUT
                : EFFECT_ROWS;
        if (text_is(key, "bigquery") && entry->value.kind == OBJECT_DICT) {
            add_settings(worker, action, entry->value, asset);
        } else if (word_is_among(key,
                                 "dependencies dependencytargets dependondependencyassertions")) {
            asset_set(worker, asset, PROPERTY_RUNS_AFTER, entry->value, EFFECT_METADATA, at);
        } else if (text_is(key, "protected")) {
            asset_set(worker, asset, "full_refresh",
                      object_bool(entry->value.kind == OBJECT_BOOL && !entry->value.integer),
                      EFFECT_METADATA, at);
        } else if (!word_is_among(key, NAMING)) {
            // A key that is not known may be any column.
            asset_set(worker, asset, name, entry->value, effect, at);
            if (effect == EFFECT_KEY && object_has_unknown(entry->value)) {
                asset_set(worker, asset, name, object_word("*"), effect, at);
            }
        }
    }
    if (config.symbolic || text_has_symbol(action->type)) {
        asset_set(worker, asset, "config", config.symbolic ? config : object_string(action->type),
                  EFFECT_ROWS, at);
        model_make_opaque(worker->arena, asset, SEVERITY_WARNING, "javascript", at,
                          "its config cannot be evaluated", NULL);
    }
}

static Model *asset_of(Worker *worker, const Dataform *dataform, const DataformAction *action) {
    const Text *parts = action->parts_of_name;
    Model *asset = asset_new(worker, dataform->dialect, parts[0], parts[1], parts[2]);
    if (!config_get(action->config, "database project").kind) {
        asset->name = asset_new(worker, dataform->dialect, text_of(""), parts[1], parts[2])->name;
    }
    bool is_view = word_is_among(action->type, "view assertion") &&
                   !config_get(action->config, "materialized").integer;
    asset->storage = is_view                                ? STORAGE_VIEW
                     : text_is(action->type, "incremental") ? STORAGE_INCREMENTAL
                     : text_is(action->type, "declaration") ? STORAGE_SOURCE
                                                            : STORAGE_TABLE;
    asset->columns_rule = asset->storage == STORAGE_SOURCE ? COLUMNS_PARTIAL : COLUMNS_BY_NAME;
    asset_set(worker, asset, PROPERTY_DEPLOYED_BY, object_word("Dataform"), EFFECT_METADATA,
              span_of(action->file->source));
    add_settings(worker, action, action->config, asset);
    return asset;
}

static void add_text(Render *render, const char *text, uint32_t place) {
    PUSH(render->arena, render->segments,
         (SourceSegment){(uint32_t)render->out.length, place, false});
    render_add(render, text_of(text));
}

static Object run(Render *render, const void *context) {
    Evaluation *evaluation = (Evaluation *)context;
    Js *js = &evaluation->js;
    const Sqlx *parts = &evaluation->action->parts;
    uint32_t end = (uint32_t)evaluation->action->file->source->text.length;
    JsScope *scope = js_scope_new(js);
    js->failed = false;
    EACH (const Span, script, parts->scripts) {
        js_run(js, scope, *script);
    }
    if (parts->before.source) {
        sqlx_render(js, scope, parts->before);
        add_text(render, "\n;", parts->before.end);
    }
    bool filtered = parts->incremental_where.source && action_is_incremental(evaluation).integer;
    add_text(render, filtered ? "SELECT * FROM (" : "", 0);
    EACH (const Span, piece, parts->query) {
        sqlx_render(js, scope, *piece);
    }
    if (filtered) {
        add_text(render, "\n) AS subquery WHERE ", parts->incremental_where.start);
        sqlx_render(js, scope, parts->incremental_where);
    }
    add_text(render, "\n;" QUERY_END_MARK, end);
    if (parts->after.source) {
        sqlx_render(js, scope, parts->after);
    }
    return render_take(render, 0);
}

// JavaScript that was not evaluated may name a table in any of its strings.
static void add_mentions(Worker *worker, const Evaluation *evaluation, const File *file,
                         Prepared *prepared) {
    Spans texts = evaluation->js.unknown;
    if (!evaluation->action) {
        PUSH(worker->scratch, texts, span_of(file->source));
    }
    for (uint32_t i = 0;
         texts.count && evaluation->action && i < evaluation->action->parts.scripts.count; i++) {
        PUSH(worker->scratch, texts, evaluation->action->parts.scripts.items[i]);
    }
    for (uint32_t i = 0; texts.count && i < evaluation->reached.count; i++) {
        PUSH(worker->scratch, texts, span_of(evaluation->reached.items[i]->source));
    }
    const DataformAction *action = evaluation->action;
    bool operates = action && (text_is(action->type, "operations") || action->parts.before.source ||
                               action->parts.after.source);
    EACH (const Span, text, texts) {
        operates |= !action && text_has_word(span_text(*text), "operate operations preops postops");
    }
    unevaluated_describe(worker, texts, operates, prepared);
}

static Model *generator_asset(Worker *worker, const Dataform *dataform, const File *file) {
    return asset_new(worker, dataform->dialect, text_of(""), text_of(""), text_of(file->path));
}

static bool may_publish(const File *file) {
    Text text = file->source->text;
    return text_has_word(text, "publish operate require") || !text_has_word(text, "declare");
}

static void prepare_sql(Worker *worker, const Dataform *dataform, const DataformAction *action,
                        Prepared *prepared) {
    Evaluation evaluation;
    evaluation_start(&evaluation, worker, dataform, action->file, action);
    Model *asset = asset_of(worker, dataform, action);
    Forms forms = forms_explore(&evaluation.js.render, run, &evaluation);
    const Form *failure = forms_failure(&forms);
    if (failure) {
        prepared->fault = failure->fault;
        prepared->reads_anything = true;
        prepared->unseen = hash_pair(evaluation.js.code, hash_text(action->file->source->text));
    } else {
        asset_add_forms(worker, &forms, action->file->source, prepared);
        add_mentions(worker, &evaluation, action->file, prepared);
    }
    EACH (File *const, generator, dataform->generators) {
        if (evaluation.misses && may_publish(*generator)) {
            PUSH(worker->arena, asset->side_inputs,
                 (SideInput){generator_asset(worker, dataform, *generator)->table,
                             "an action that JavaScript defines", true});
        }
    }
    asset->name = text_is(action->type, "operations") && !failure ? NULL : asset->name;
    PUSH(worker->scratch, prepared->assets, asset);
    render_free(&evaluation.js.render);
}

static void prepare_javascript(Worker *worker, const Dataform *dataform, const File *file,
                               Prepared *prepared) {
    Evaluation evaluation;
    evaluation_start(&evaluation, worker, dataform, file, NULL);
    prepared->unseen = evaluation.js.code;
    add_mentions(worker, &evaluation, file, prepared);
    EACH (Model *, asset, prepared->assets) {
        if ((*asset)->storage != STORAGE_SOURCE) {
            model_make_opaque(worker->arena, *asset, SEVERITY_NOTE, "javascript",
                              span_of(file->source), "it is defined in JavaScript",
                              "move it to a .sqlx file");
        }
    }
}

bool dataform_prepare(Worker *worker, const Dataform *dataform, const File *file,
                      Prepared *prepared) {
    const DataformActions *actions = map_get(&dataform->by_file, map_key(file));
    for (uint32_t i = 0; actions && i < actions->count; i++) {
        const DataformAction *action = actions->items[i];
        if (word_is_among(action->type, "declaration javascript")) {
            PUSH(worker->scratch, prepared->assets, asset_of(worker, dataform, action));
        } else if (!word_is_among(action->type, "test datapreparation notebook") && !i) {
            prepare_sql(worker, dataform, action, prepared);
        }
    }
    EACH (File *const, generator, dataform->generators) {
        if (*generator == file && may_publish(file)) {
            PUSH(worker->scratch, prepared->assets, generator_asset(worker, dataform, file));
        }
    }
    if (path_has_extension(file->path, ".js")) {
        prepare_javascript(worker, dataform, file, prepared);
    }
    return actions || prepared->assets.count;
}
