// Hooks are still Jinja in a manifest, so they count by their text and the macros that they reach.
#include "project/dbt/properties.h"
#include "project/dbt/statements.h"

// Whether the text is one statement that starts with one of the `verbs`.
static bool starts_with_verb(Worker *worker, Text text, const char *verbs) {
    const char *semicolon = memchr(text.data, ';', text.length);
    if (!text.length || !ascii_is_word(text.data[0]) || memmem(text.data, text.length, "{%", 2) ||
        (semicolon && semicolon != text.data + text.length - 1)) {
        return false;
    }
    const Name *word = intern(worker, word_take(&text));
    while (name_among(word, "create unique")) {
        word = intern(worker, word_take(&text));
    }
    return name_among(word, verbs);
}

static bool changes_no_data(Worker *worker, Text text) {
    return starts_with_verb(worker, text, "grant revoke analyze vacuum comment schema");
}

static Calls calls_of(Worker *worker, Text text) {
    Calls calls = {0};
    Template template = jinja_split(worker->scratch, text);
    calls_add_template(worker, worker->scratch, &calls, &template);
    return calls;
}

static void add_hook(Draft *draft, const Hook *hook) {
    Worker *worker = draft->worker;
    Model *model = draft->node->model;
    const Macros *macros = &draft->manifest->macros;
    bool makes_index = starts_with_verb(worker, hook->text, "index");
    if (makes_index || changes_no_data(worker, hook->text)) {
        property_add(worker->arena, model, hook->key, hook->text,
                     makes_index ? EFFECT_LAYOUT : EFFECT_METADATA);
        return;
    }
    Source *source = source_new(worker->arena, model->at.source->path, hook->text);
    source->origin = model->at.source;
    Text raw = span_text(model->at);
    const char *written = memmem(raw.data, raw.length, hook->text.data, hook->text.length);
    PUSH(worker->arena, source->segments,
         (SourceSegment){0, written ? (uint32_t)(written - raw.data) : 0, written != NULL});
    PUSH(worker->arena, model->statements,
         (Statement){.role = hook->role, .text = span_of(source)});
    Calls calls = calls_of(worker, hook->text);
    unsigned uses = macros_uses(macros, &calls);
    property_add_hash(worker->arena, model, "macros in hooks",
                      macros_digest(worker->scratch, macros, &calls), EFFECT_ROWS);
    draft->reads_variables |= (uses & USES_VARIABLES) != 0;
    if (uses & USES_NODE) {
        property_add_hash(worker->arena, model, "what a hook reads of its node",
                          draft->node->described, EFFECT_ROWS);
    }
    if (uses & USES_REFS) {
        draft_read_parents(draft);
    }
}

void hooks_add(Draft *draft) {
    EACH (const Hook, hook, draft->node->hooks) {
        add_hook(draft, hook);
    }
}

static void add_nodes_called(Worker *worker, const Manifest *manifest, Text word, DbtNodes *nodes) {
    const DbtNodes *called = map_get(&manifest->by_word, map_key(intern(worker, word)->lower));
    for (uint32_t i = 0; called && i < called->count; i++) {
        PUSH(worker->scratch, *nodes, called->items[i]);
    }
}

void nodes_named(Worker *worker, const Manifest *manifest, Text text, DbtNodes *nodes) {
    Text previous = {text.data, 0};
    for (Text word; (word = word_take(&text)).length; previous = word) {
        const char *between = previous.data + previous.length;
        if (text_is(previous, "from") || text_is(previous, "join") ||
            memchr(between, '.', (size_t)(word.data - between))) {
            add_nodes_called(worker, manifest, word, nodes);
        }
    }
}

// The name at the front of `text`: up to the first space that is not within a Jinja tag.
static Text first_name(Text text) {
    text = text_trim(text);
    size_t end = 0;
    for (int braces = 0; end < text.length && (braces > 0 || !ascii_is_space(text.data[end]));
         end++) {
        braces += (text.data[end] == '{') - (text.data[end] == '}');
    }
    return (Text){text.data, end};
}

// The nodes that follow UPDATE, INTO, TRUNCATE, TABLE or DELETE FROM.
static DbtNodes nodes_written(Worker *worker, const Manifest *manifest, Text text) {
    DbtNodes nodes = {0};
    Text previous = {0};
    for (Text word; (word = word_take(&text)).length; previous = word) {
        if (name_among(intern(worker, word), "update into truncate table") ||
            (text_is(previous, "delete") && text_is(word, "from"))) {
            Text target = first_name((Text){text.data, text.length < 512 ? text.length : 512});
            for (Text part; (part = word_take(&target)).length;) {
                add_nodes_called(worker, manifest, part, &nodes);
            }
        }
    }
    return nodes;
}

static Hash digest_of(Worker *worker, const Manifest *manifest, Text text) {
    Calls calls = calls_of(worker, text);
    return hash_pair(hash_text(text), macros_digest(worker->scratch, &manifest->macros, &calls));
}

// Adds to the sum that each of the nodes has of what writes to it, in whatever order.
static void blame(const DbtNodes *nodes, const DbtNode *writer, Hash digest) {
    EACH (DbtNode *, node, *nodes) {
        (*node)->writers.low += *node == writer ? 0 : digest.low;
    }
}

// Returns the digest of an on-run-start hook, which may set up anything for any model.
static Hash spread_operation(Worker *worker, const Manifest *manifest, const DbtNode *operation) {
    Text text = text_trim(span_text(operation->model->at));
    if (changes_no_data(worker, text)) {
        return (Hash){0};
    }
    Hash digest = digest_of(worker, manifest, text);
    if (calls_of(worker, text).uses & USES_VARIABLES) {
        digest =
            hash_pair(digest, hash_text(text_of(operation->compiled.data ? operation->compiled.data
                                                                         : manifest->variables)));
    }
    DbtNodes written = nodes_written(worker, manifest, text);
    EACH (const Name *, id, operation->parent_ids) {
        if (manifest_find(manifest, *id)) {
            PUSH(worker->scratch, written, manifest_find(manifest, *id));
        }
    }
    blame(&written, operation, digest);
    return strstr(operation->model->id->text, "on-run-end")
               ? (Hash){0}
               : hash_pair(digest, operation->model->id->hash);
}

void hooks_spread(Worker *worker, const Manifest *manifest) {
    Hash start = {0};
    EACH (DbtNode *, operation, manifest->operations) {
        start.low += spread_operation(worker, manifest, *operation).low;
    }
    EACH (DbtNode *, node, manifest->nodes) {
        EACH (const Hook, hook, (*node)->hooks) {
            DbtNodes written = nodes_written(worker, manifest, hook->text);
            if (written.count && !changes_no_data(worker, hook->text)) {
                blame(&written, *node, digest_of(worker, manifest, hook->text));
            }
        }
    }
    EACH (DbtNode *, node, manifest->nodes) {
        Model *model = (*node)->model;
        property_add_hash(worker->arena, model, "hooks that write to it", (*node)->writers,
                          EFFECT_ROWS);
        if ((*node)->type != DBT_SOURCE) {
            property_add_hash(worker->arena, model, "on-run-start", start, EFFECT_ROWS);
        }
    }
}
