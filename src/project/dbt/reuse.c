#include "project/dbt/reuse.h"

#include "project/dbt/parse.h"

typedef struct {
    Question question;
    Hash answer;
} Answer;

// One round's work on a node. It does not change, so any number of sides may have it.
struct Attempt {
    VECTOR(Answer) answers;
    NameList causes;        // the `what` of each
    NameList awaited, read; // ids
    uint32_t properties_before;
    Model model; // with only the properties that were added
    Objects read_as;
    VECTOR(Span) writes;
    bool reads_graph;
};

// ---- Digests

static void add_hash(Hash *digest, Hash hash) {
    *digest = hash_pair(*digest, hash);
}

static void add_number(Hash *digest, uint64_t number) {
    add_hash(digest, hash_number(number));
}

static void add_string(Hash *digest, const char *string) {
    add_hash(digest, string ? hash_text(text_of(string)) : hash_number(0));
}

static void add_names(Hash *digest, const Name *const *names, size_t count) {
    add_number(digest, count);
    for (size_t i = 0; i < count; i++) {
        add_hash(digest, names[i] ? names[i]->hash : hash_number(0));
    }
}

// One that is too large to hash whole is like no other side's.
static void add_objects(Hash *digest, const Manifest *manifest, Objects objects) {
    Summary summary = {.symbol.hash = *digest};
    EACH (const Object, object, objects) {
        summary_add(&summary, *object);
    }
    *digest = summary.symbol.hash;
    add_number(digest, summary.too_large ? map_key(manifest) : 0);
}

static uint64_t bits_of(const bool *flags, size_t count) {
    uint64_t bits = 0;
    while (count--) {
        bits = bits << 1 | flags[count];
    }
    return bits;
}

#define BITS(...) bits_of((const bool[]){__VA_ARGS__}, sizeof((const bool[]){__VA_ARGS__}))

// All that can be seen of a node from another's template, but for its columns and through `graph`.
static Hash face_of(const Manifest *manifest, const DbtNode *node) {
    const Model *model = node->model;
    const DbtRelation *relation = &node->relation;
    const Name *names[] = {model->id,           model->name,          node->name,
                           node->package->name, node->materialized,   node->strategy,
                           node->event_time,    model->table.catalog, model->table.schema,
                           model->table.name};
    Hash face = node->rival ? face_of(manifest, node->rival) : hash_number(0);
    add_names(&face, names, COUNT_OF(names));
    add_hash(&face, (Hash){node->type, model->storage});
    add_hash(&face,
             (Hash){bits_of(relation->quoted, PART_COUNT), bits_of(relation->omitted, PART_COUNT)});
    add_number(&face, BITS(node->disabled, model->columns.count > 0, node->hides_place));
    add_objects(&face, manifest,
                OPERANDS(relation->parts[PART_DATABASE], relation->parts[PART_SCHEMA],
                         relation->parts[PART_IDENTIFIER], relation->type, node->written,
                         dict_get(node->config, "enabled"), dict_get(node->entry, "version"),
                         dict_get(node->entry, "latest_version"),
                         dict_get(node->entry, "source_name")));
    return face;
}

static Hash faces_of(const Manifest *manifest, const DbtNodes *nodes) {
    Hash faces = {0};
    for (uint32_t i = 0; nodes && i < nodes->count; i++) {
        const DbtNode *node = nodes->items[i];
        add_hash(&faces, hash_is_zero(node->face) ? face_of(manifest, node) : node->face);
    }
    return faces;
}

// All that a node's own template can see of it, but for places in files.
static void digest_node(Worker *worker, void *data, size_t index) {
    const Manifest *manifest = data;
    DbtNode *node = manifest->nodes.items[index];
    const Model *model = node->model;
    (void)worker;
    node->digest = node->face = face_of(manifest, node);
    if (node->type == DBT_SOURCE) {
        return;
    }
    add_objects(&node->digest, manifest, OPERANDS(node->entry, node->config));
    add_hash(&node->digest, node->file ? node->file->file->digest : hash_number(0));
    add_hash(&node->digest, node->patch ? node->patch->file->file->digest : hash_number(0));
    add_hash(&node->digest, hash_pair(hash_text(node->compiled), node->documentation.unread));
    add_hash(&node->digest, (Hash){model->language, model->properties.count});
    add_number(&node->digest, node->shows_results);
    add_names(&node->digest, node->doubts.items, node->doubts.count);
    add_number(&node->digest, BITS(node->compiled.data != NULL, node->plain_config, node->confirmed,
                                   model->opaque != NULL, model->fails, model->reads_anything));
    EACH (const Package *const, package, node->packages) {
        add_hash(&node->digest, (*package)->name->hash);
    }
}

static void add_package(Hash *digest, const Manifest *manifest, const Package *package) {
    const Source *settings = package->project ? package->project->at.source : NULL;
    add_hash(digest, package->name->hash);
    add_string(digest, settings ? settings->path : NULL);
    add_hash(digest, settings ? hash_text(settings->text) : hash_number(0));
    add_objects(digest, manifest, OPERANDS(package->vars));
    add_number(digest, BITS(package->installed, package == manifest->root));
    add_hash(digest, package->installed ? hash_pair(package->pin, package->content) : (Hash){0});
}

static Hash digest_settings(const Manifest *manifest) {
    Hash digest = hash_pair(manifest->flags, manifest->pins);
    add_string(&digest, manifest->adapter->name);
    add_string(&digest, manifest->options->target);
    add_hash(&digest, (Hash){manifest->knowledge, bits_of(manifest->quoted, PART_COUNT)});
    add_number(&digest,
               BITS(manifest_is_json(manifest),
                    manifest->faces_source && manifest_is_json(manifest), manifest->was_built,
                    manifest->lacks_packages, manifest->prefers_own_package));
    add_objects(&digest, manifest,
                OPERANDS(manifest->overrides, manifest->dispatch, manifest->learned,
                         manifest->learned_in_strings));
    add_names(&digest, manifest->other_projects.items, manifest->other_projects.count);
    EACH (const DbtTarget, target, manifest->targets) {
        add_names(&digest, &target->name, 1);
        add_objects(&digest, manifest,
                    OPERANDS(target->settings, target->environment, target->others));
    }
    EACH (Package *const, package, manifest->packages) {
        add_package(&digest, manifest, *package);
    }
    EACH (DbtMacro *const, macro, manifest->macros) {
        add_hash(&digest, (*macro)->cause.what->hash);
    }
    return digest;
}

static Hash answer_to(const Manifest *manifest, Question question) {
    const Name *name = question.table.name;
    Hash answer = {0};
    switch (question.kind) {
    case ASKS_NAME:
        return faces_of(manifest, map_get(&manifest->by_name, map_key(name)));
    case ASKS_WORD:
        return faces_of(manifest, map_get(&manifest->by_word, map_key(name)));
    case ASKS_TABLE:
        return hash_number(tables_find(&manifest->tables, question.table) != NULL);
    case ASKS_COLUMNS: {
        const DbtNode *node = manifest_find(manifest, name);
        if (node && node->described) {
            add_names(&answer, node->columns.items, node->columns.count);
        }
        return answer;
    }
    default:
        return manifest->faces;
    }
}

// ---- Comparing with the earlier side

bool spans_are_twins(Span a, Span b) {
    if (a.start != b.start || a.end != b.end || !a.source || !b.source || a.source == b.source) {
        return a.start == b.start && a.end == b.end && a.source == b.source;
    }
    Text texts[] = {a.source->text, b.source->text};
    return !a.source->origin && !b.source->origin && a.source->path && b.source->path &&
           !strcmp(a.source->path, b.source->path) && texts[0].length == texts[1].length &&
           (texts[0].data == texts[1].data || text_equal(texts[0], texts[1]));
}

Reuse reuse_start(Manifest *manifest, const Manifest *earlier) {
    Reuse reuse = {.manifest = manifest};
    // An attempt knows nodes by their ids, so no two may have the same.
    manifest->keeps_attempts &= manifest->by_id.count == manifest->nodes.count;
    if (!manifest->keeps_attempts) {
        return reuse;
    }
    pool_run(manifest->pool, manifest->nodes.count, digest_node, manifest);
    manifest->faces = faces_of(manifest, &manifest->nodes);
    manifest->settings = digest_settings(manifest);
    if (!earlier || !hash_equal(earlier->settings, manifest->settings) ||
        earlier->dialect != manifest->dialect) {
        return reuse;
    }
    reuse.earlier = earlier;
    for (uint32_t i = 0; i < manifest->macros.count; i++) {
        const Cause *own = &manifest->macros.items[i]->cause;
        if (!spans_are_twins(own->at, earlier->macros.items[i]->cause.at)) {
            *map_slot(manifest->worker->scratch, &reuse.edited, map_key(own->what)) = manifest;
        }
    }
    return reuse;
}

static bool is_twin(const Reuse *reuse, const DbtNode *node, const DbtNode *twin) {
    // A rendered text leads back to its model's own source, which must then be the very same.
    bool same = twin && !node->fault && !twin->fault && hash_equal(node->digest, twin->digest) &&
                node->model->at.source == twin->model->at.source &&
                spans_are_twins(node->model->at, twin->model->at) &&
                node->places.count == twin->places.count &&
                node->causes.count == twin->causes.count &&
                hash_equal(faces_of(reuse->manifest, &node->parents),
                           faces_of(reuse->earlier, &twin->parents));
    for (uint32_t i = 0; same && i < node->places.count; i++) {
        same = text_equal(node->places.items[i].key, twin->places.items[i].key) &&
               spans_are_twins(node->places.items[i].at, twin->places.items[i].at);
    }
    for (uint32_t i = 0; same && i < node->causes.count; i++) {
        const Cause *causes[] = {node->causes.items[i], twin->causes.items[i]};
        same = causes[0]->what == causes[1]->what &&
               hash_equal(causes[0]->digest, causes[1]->digest) &&
               spans_are_twins(causes[0]->at, causes[1]->at);
    }
    return same;
}

static bool still_holds(const Reuse *reuse, const Attempt *attempt) {
    EACH (const Name *const, what, attempt->causes) {
        if (map_get(&reuse->edited, map_key(*what))) {
            return false;
        }
    }
    EACH (const Answer, known, attempt->answers) {
        if (!hash_equal(known->answer, answer_to(reuse->manifest, known->question))) {
            return false;
        }
    }
    return true;
}

const Attempt *attempt_find(const Reuse *reuse, const DbtNode *node) {
    const DbtNode *twin = reuse->earlier ? manifest_find(reuse->earlier, node->model->id) : NULL;
    if (is_twin(reuse, node, twin)) {
        EACH (const Attempt *const, attempt, twin->attempts) {
            if (still_holds(reuse, *attempt)) {
                return *attempt;
            }
        }
    }
    return NULL;
}

// ---- Recording and repeating

// Later stages change a model's lists in place, so each has its own.
#define COPY(arena, to, from)                                                                      \
    ((to).items = arena_copy(arena, (from).items, (from).count * sizeof *(from).items),            \
     (to).count = (to).capacity = (from).count)

static void copy_result(Arena *arena, Model *to, const Model *from) {
    COPY(arena, to->statements, from->statements);
    COPY(arena, to->dependencies, from->dependencies);
    COPY(arena, to->side_inputs, from->side_inputs);
    to->causes = from->causes;
    to->causes.capacity = 0;
    to->opaque = from->opaque;
    to->fails = from->fails;
    to->reads_anything = from->reads_anything;
}

static NameList ids_of(Arena *arena, DbtNodes nodes) {
    NameList ids = {0};
    EACH (DbtNode *const, node, nodes) {
        PUSH(arena, ids, (*node)->model->id);
    }
    return ids;
}

static DbtNodes nodes_of(Arena *arena, const Manifest *manifest, NameList ids) {
    DbtNodes nodes = {0};
    EACH (const Name *const, id, ids) {
        PUSH(arena, nodes, manifest_find(manifest, *id));
    }
    return nodes;
}

const Attempt *attempt_record(const Context *context, uint32_t properties) {
    Arena *arena = context->render.worker->arena;
    const DbtNode *node = context->node;
    if (!context->manifest->keeps_attempts || context->reads.untracked) {
        return NULL;
    }
    Attempt *attempt = NEW(arena, Attempt);
    attempt->answers.items = NEW_ARRAY(arena, Answer, context->reads.questions.count);
    EACH (const Question, question, context->reads.questions) {
        attempt->answers.items[attempt->answers.count++] =
            (Answer){*question, answer_to(context->manifest, *question)};
    }
    attempt->causes.items = NEW_ARRAY(arena, const Name *, context->reads.causes.count);
    EACH (const Cause *const, cause, context->reads.causes) {
        attempt->causes.items[attempt->causes.count++] = (*cause)->what;
    }
    attempt->awaited = ids_of(arena, node->awaited);
    attempt->read = ids_of(arena, node->read);
    attempt->properties_before = properties;
    copy_result(arena, &attempt->model, node->model);
    for (uint32_t i = properties; i < node->model->properties.count; i++) {
        PUSH(arena, attempt->model.properties, node->model->properties.items[i]);
    }
    attempt->read_as = node->read_as;
    COPY(arena, attempt->writes, node->writes);
    attempt->reads_graph = node->reads_graph;
    return attempt;
}

void attempt_repeat(Worker *worker, const Manifest *manifest, DbtNode *node,
                    const Attempt *attempt) {
    Arena *arena = worker->arena;
    node->awaited = nodes_of(arena, manifest, attempt->awaited);
    node->read = nodes_of(arena, manifest, attempt->read);
    copy_result(arena, node->model, &attempt->model);
    node->model->properties.count = attempt->properties_before;
    EACH (const Property, property, attempt->model.properties) {
        PUSH(arena, node->model->properties, *property);
    }
    node->read_as = attempt->read_as;
    node->read_as.capacity = 0;
    COPY(arena, node->writes, attempt->writes);
    node->reads_graph = attempt->reads_graph;
}

static bool has_same_statements(const Model *a, const Model *b) {
    bool same = a->statements.count == b->statements.count;
    for (uint32_t i = 0; same && i < a->statements.count; i++) {
        const Statement *pair[] = {&a->statements.items[i], &b->statements.items[i]};
        same = pair[0]->role == pair[1]->role && pair[0]->text.source == pair[1]->text.source &&
               spans_are_twins(pair[0]->text, pair[1]->text);
    }
    return same;
}

void reuse_settle(Worker *worker, const Reuse *reuse, DbtNode *node) {
    const Tables *tables = &reuse->manifest->tables;
    const Tables *then = reuse->earlier ? &reuse->earlier->tables : NULL;
    const DbtNode *twin = then ? manifest_find(reuse->earlier, node->model->id) : NULL;
    Model *model = node->model;
    if (!twin || !hash_equal(tables->digest, then->digest) ||
        !has_same_statements(model, twin->model)) {
        node->named = tables_settle(worker, tables, model);
        return;
    }
    for (uint32_t i = 0; i < model->statements.count; i++) {
        model->statements.items[i].digest = twin->model->statements.items[i].digest;
    }
    node->named = twin->named;
    tables_drop_named(worker, tables, model, node->named);
}

// ---- The check

static void add_span(Hash *digest, Span span) {
    Location at = span_locate(span);
    add_hash(digest, hash_text(span_text(span)));
    add_string(digest, at.path);
    add_hash(digest, (Hash){at.line, at.column});
}

static void add_table(Hash *digest, TableName table) {
    add_names(digest, (const Name *[]){table.catalog, table.schema, table.name}, 3);
}

static Hash digest_result(const Attempt *attempt) {
    const Model *model = &attempt->model;
    Hash digest = {BITS(model->fails, model->reads_anything, attempt->reads_graph),
                   attempt->writes.count};
    add_names(&digest, attempt->awaited.items, attempt->awaited.count);
    add_names(&digest, attempt->read.items, attempt->read.count);
    add_objects(&digest, NULL, attempt->read_as);
    add_string(&digest, model->opaque ? model->opaque->message : NULL);
    EACH (const Statement, statement, model->statements) {
        add_span(&digest, statement->text);
        add_hash(&digest, hash_pair(statement->when, (Hash){statement->role, statement->doubtful}));
        add_string(&digest, statement->condition);
    }
    EACH (const Property, property, model->properties) {
        add_string(&digest, property->key);
        add_span(&digest, property->value);
        add_number(&digest, property->effect);
    }
    EACH (const Dependency, dependency, model->dependencies) {
        add_table(&digest, dependency->table);
    }
    EACH (const SideInput, input, model->side_inputs) {
        add_table(&digest, input->table);
    }
    EACH (const Cause *const, cause, model->causes) {
        add_hash(&digest, hash_pair((*cause)->what->hash, (*cause)->digest));
        add_span(&digest, (*cause)->at);
    }
    return digest;
}

bool attempts_agree(const Attempt *a, const Attempt *b) {
    return a && b && hash_equal(digest_result(a), digest_result(b));
}
