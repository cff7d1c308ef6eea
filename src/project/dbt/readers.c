// Unit tests, exposures, semantic models and metrics, as consumers of the nodes that they read.
// Their entries have much the same shape in a properties file and in a manifest.
#include "files/csv.h"
#include "project/dbt/parse.h"

enum {
    DEEPEST_METRIC = 20, // metrics are made of metrics
};

void readers_find(Manifest *manifest, const DbtFile *file) {
    static const char *const sections[] = {"unit_tests", "exposures", "semantic_models", "metrics",
                                           "models"};
    Arena *arena = manifest->worker->arena;
    for (size_t i = 0; i < COUNT_OF(sections); i++) {
        const Yaml *section = yaml_get(file->parsing->yaml, sections[i]);
        for (uint32_t k = 0; section && k < section->items.count; k++) {
            const Yaml *entry = section->items.items[k].value;
            // A model may be its own semantic model.
            if (*sections[i] != 'm' || sections[i][1] != 'o' || yaml_get(entry, "metrics") ||
                yaml_get(entry, "semantic_model")) {
                PUSH(arena, manifest->readers,
                     (DbtReader){sections[i],
                                 file->package,
                                 object_of_yaml(arena, entry),
                                 {entry->at.source, entry->at.start, entry->at.start}});
            }
        }
    }
}

static Object run_reference(Render *render, const void *text) {
    Template template = context_parse(context_of(render), *(const Text *)text, render->at);
    return template.term ? render_native(render, template) : UNDEFINED;
}

// The node that a text such as `ref('orders')` names, or NULL.
static DbtNode *node_named(const Manifest *manifest, const DbtReader *reader, Object text,
                           DbtNode *self) {
    Worker *worker = manifest->worker;
    Context *context = context_new(worker, manifest, reader->package, self, PHASE_RUN);
    Text call = text_of(text_format(worker->scratch,
                                    template_has_tags(object_text(text)) ? "%.*s" : "{{ %.*s }}",
                                    TEXT_ARGS(object_text(text))));
    context->render.at = reader->at;
    context_explore(context, run_reference, &call);
    context_free(context);
    return context->reads.parents.count                    ? context->reads.parents.items[0]
           : text_is(text_trim(object_text(text)), "this") ? self
                                                           : NULL;
}

static DbtNode *model_named(const Manifest *manifest, const DbtReader *reader, Object name) {
    return node_named(manifest, reader,
                      object_word(text_format(manifest->worker->scratch, "ref('%.*s')",
                                              TEXT_ARGS(object_text(name)))),
                      NULL);
}

static Consumer consumer_of(const Manifest *manifest, const DbtReader *reader, const char *kind) {
    return (Consumer){.kind = kind,
                      .name = object_name(manifest->worker, dict_get(reader->entry, "name")),
                      .at = reader->at};
}

static void attach(const Manifest *manifest, DbtNode *node, Consumer consumer) {
    if (node) {
        PUSH(manifest->worker->arena, node->model->consumers, consumer);
    }
}

// ---- Unit tests

static Text fixture_text(const Manifest *manifest, Object name) {
    EACH (const DbtFile, file, manifest->files) {
        const char *own = path_name(file->path);
        if (file->kind == FILE_FIXTURE &&
            text_equal((Text){own, strlen(own) - strlen(".csv")}, object_text(name))) {
            return file->parsing->source->text;
        }
    }
    return text_of("");
}

// The rows of a fixture as a dict of its columns, each with a hash of its cells.
static Object fixture_columns(const Manifest *manifest, Object fixture) {
    Arena *arena = manifest->worker->scratch;
    Object rows = dict_get(fixture, "rows");
    Object columns = dict_new(arena);
    Text text = rows.kind == OBJECT_STRING ? object_text(rows)
                : rows.kind == OBJECT_LIST ? text_of("")
                                           : fixture_text(manifest, dict_get(fixture, "fixture"));
    if (object_is(dict_get(fixture, "format"), "sql")) {
        dict_put(arena, columns, NONE, object_string(text_trim(text)));
        return columns;
    }
    Csv csv = csv_read(
        arena, source_new(arena, NULL, text_of(text_copy(arena, text_trim(text)))),
        (CsvFormat){.delimiter = ',', .quote = '"', .double_quote = true, .keep_cells = true});
    EACH (const CsvColumn, column, csv.columns) {
        Object cells = list_new(arena, LIST_LIST);
        EACH (const Text, cell, column->cells) {
            list_add(arena, cells, object_string(*cell));
        }
        dict_put(arena, columns, object_string(text_trim(column->name)), cells);
    }
    EACH (const Object, row, object_items(rows)) {
        EACH_ENTRY (cell, *row) {
            if (!dict_find(columns, cell->key)) {
                dict_put(arena, columns, cell->key, list_new(arena, LIST_LIST));
            }
            list_add(arena, *dict_find(columns, cell->key),
                     object_string(name_text(object_name(manifest->worker, cell->value))));
        }
    }
    return columns;
}

// dbt refuses a fixture that names a column which the table lacks.
static void attach_fixture(const Manifest *manifest, DbtNode *node, Consumer consumer,
                           Object columns) {
    Buffer sql = {0};
    EACH_ENTRY (column, columns) {
        Text rest = object_text(column->key);
        if (rest.length && !ascii_is_digit(*rest.data) &&
            word_take(&rest).length == column->key.length) {
            buffer_format(&sql, "%s given.%.*s", sql.length ? "," : "select",
                          TEXT_ARGS(object_text(column->key)));
        }
    }
    if (node && sql.length) {
        buffer_format(&sql, " from %s as given", node->written.data);
        consumer.query =
            span_of(source_at(manifest->worker->arena, buffer_text(&sql), consumer.at));
    }
    buffer_free(&sql);
    attach(manifest, node, consumer);
}

static void add_unit_test(const Manifest *manifest, const DbtReader *reader) {
    Arena *arena = manifest->worker->scratch;
    DbtNode *model = model_named(manifest, reader, dict_get(reader->entry, "model"));
    Objects given = object_items(dict_get(reader->entry, "given"));
    Object *columns = NEW_ARRAY(arena, Object, given.count + 1);
    Buffer overrides = {0};
    const Json *pruned =
        json_prune(arena, json_of_object(arena, dict_get(reader->entry, "overrides")));
    if (pruned) {
        json_add_value(&overrides, pruned);
    }
    Summary summary = object_summary(object_string(buffer_finish(&overrides, arena)));
    for (uint32_t i = 0; i <= given.count; i++) {
        columns[i] = fixture_columns(manifest, i < given.count ? given.items[i]
                                                               : dict_get(reader->entry, "expect"));
        summary_add(&summary, columns[i]);
    }
    Consumer consumer = consumer_of(manifest, reader, "test");
    consumer.digest = summary.symbol.hash;
    consumer.selector = "unit_test";
    for (uint32_t i = 0; model && i <= given.count; i++) {
        attach_fixture(manifest,
                       i < given.count
                           ? node_named(manifest, reader, dict_get(given.items[i], "input"), model)
                           : model,
                       consumer, columns[i]);
    }
}

// ---- The semantic layer

// Adds the words of an element's `expr`, or else of its name.
static void add_columns(const Manifest *manifest, Object element, NameList *columns) {
    Worker *worker = manifest->worker;
    Object expression = dict_get(element, "expr");
    Text rest = name_text(
        object_name(worker, object_is_given(expression) ? expression : dict_get(element, "name")));
    for (Text word; (word = word_take(&rest)).length;) {
        const Name *key =
            dialect_fold(worker, manifest->dialect->column_case, intern(worker, word), false);
        PUSH(worker->arena, *columns, key);
    }
}

static bool is_in(const DbtReader *reader, const char *section) {
    return !strcmp(reader->section, section);
}

// Every word in the entry but for its prose, and every part of a name such as order__placed_at.
static void add_words(Worker *worker, Object value, Map *words) {
    EACH (const Object, item, object_items(value)) {
        add_words(worker, *item, words);
    }
    EACH_ENTRY (entry, value) {
        if (!word_is_among(object_text(entry->key), "description label meta type")) {
            add_words(worker, entry->value, words);
        }
    }
    Text rest = object_text(value);
    for (Text word; (word = word_take(&rest)).length;) {
        *map_slot(worker->scratch, words, map_key(intern(worker, word))) = worker;
        for (const char *split; (split = memmem(word.data, word.length, "__", 2));) {
            *map_slot(worker->scratch, words,
                      map_key(intern(worker, (Text){word.data, (size_t)(split - word.data)}))) =
                worker;
            word = (Text){split + 2, word.length - (size_t)(split + 2 - word.data)};
            *map_slot(worker->scratch, words, map_key(intern(worker, word))) = worker;
        }
    }
}

static bool is_named(const Manifest *manifest, const Map *words, Object element) {
    return map_get(words, map_key(object_name(manifest->worker, dict_get(element, "name"))));
}

// Attaches the consumer to each semantic model's node, with the columns of the elements that
// `words` name, or of all if that is NULL.
static void attach_elements(const Manifest *manifest, const DbtReader *model, DbtNode *node,
                            const Map *words, Consumer consumer) {
    static const char *const kinds[] = {"measures", "metrics", "dimensions", "entities", "columns"};
    bool measured = false;
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        EACH (const Object, element, object_items(dict_get(model->entry, kinds[i]))) {
            bool is_time = object_is(dict_get(*element, "type"), "time") ||
                           object_is_given(dict_get(*element, "granularity"));
            if (!words || is_named(manifest, words, *element) || (measured && is_time)) {
                add_columns(manifest, *element, &consumer.columns);
                measured |= i < 2;
            }
        }
    }
    attach(manifest, consumer.columns.count ? node : NULL, consumer);
}

static void attach_metric(const Manifest *manifest, DbtNode *const *nodes, Map *words,
                          Consumer consumer) {
    Worker *worker = manifest->worker;
    for (uint32_t round = 0, known = 0; round < DEEPEST_METRIC && known != words->count; round++) {
        known = words->count;
        EACH (const DbtReader, other, manifest->readers) {
            if (is_in(other, "metrics") && is_named(manifest, words, other->entry)) {
                add_words(worker, other->entry, words);
            }
        }
    }
    for (uint32_t i = 0; i < manifest->readers.count; i++) {
        if (nodes[i]) {
            attach_elements(manifest, &manifest->readers.items[i], nodes[i], words, consumer);
        }
    }
}

static void add_metric(const Manifest *manifest, DbtNode *const *nodes, const DbtReader *reader) {
    Map words = {0};
    add_words(manifest->worker, reader->entry, &words);
    attach_metric(manifest, nodes, &words, consumer_of(manifest, reader, "metric"));
}

static void add_exposure(const Manifest *manifest, DbtNode *const *nodes, const DbtReader *reader) {
    Worker *worker = manifest->worker;
    Consumer consumer = consumer_of(manifest, reader, "exposure");
    Object owner = dict_get(reader->entry, "owner");
    Object email = dict_get(owner, "email");
    Text name = object_text(dict_get(owner, "name"));
    Text address = object_text(email.kind == OBJECT_LIST && object_items(email).count
                                   ? *object_items(email).items
                                   : email);
    consumer.owner =
        name.length || address.length
            ? text_format(worker->arena, "%.*s%s%.*s", TEXT_ARGS(name),
                          name.length && address.length ? ", " : "", TEXT_ARGS(address))
            : NULL;
    Object depends_on = dict_get(reader->entry, "depends_on");
    Objects parents =
        object_items(depends_on.kind == OBJECT_DICT ? dict_get(depends_on, "nodes") : depends_on);
    Map words = {0};
    EACH (const Object, parent, parents) {
        if (text_starts_with(text_trim(object_text(*parent)), "metric")) {
            add_words(worker, *parent, &words);
        } else {
            attach(manifest,
                   depends_on.kind == OBJECT_DICT
                       ? manifest_find(manifest, object_name(worker, *parent))
                       : node_named(manifest, reader, *parent, NULL),
                   consumer);
        }
    }
    if (words.count) {
        attach_metric(manifest, nodes, &words, consumer);
    }
}

void readers_add(Manifest *manifest) {
    DbtNode **nodes = NEW_ARRAY(manifest->worker->scratch, DbtNode *, manifest->readers.count);
    for (uint32_t i = 0; i < manifest->readers.count; i++) {
        const DbtReader *reader = &manifest->readers.items[i];
        nodes[i] = is_in(reader, "semantic_models")
                       ? node_named(manifest, reader, dict_get(reader->entry, "model"), NULL)
                   : is_in(reader, "models")
                       ? model_named(manifest, reader, dict_get(reader->entry, "name"))
                       : NULL;
    }
    for (uint32_t i = 0; i < manifest->readers.count; i++) {
        const DbtReader *reader = &manifest->readers.items[i];
        if (!setting_may_hold(dict_get(dict_get(reader->entry, "config"), "enabled"), true)) {
            continue;
        }
        if (nodes[i]) {
            attach_elements(manifest, reader, nodes[i], NULL,
                            consumer_of(manifest, reader, "semantic model"));
        }
        EACH (const Object, metric, object_items(dict_get(reader->entry, "metrics"))) {
            if (nodes[i]) {
                add_metric(manifest, nodes, &(DbtReader){.entry = *metric, .at = reader->at});
            }
        }
        if (is_in(reader, "unit_tests")) {
            add_unit_test(manifest, reader);
        } else if (is_in(reader, "metrics") || is_in(reader, "exposures")) {
            (is_in(reader, "metrics") ? add_metric : add_exposure)(manifest, nodes, reader);
        }
    }
}
