// Finds the models that a change can reach, without parsing any.
//
// A model can only read what its words name. So a model is reached if it changed, or if one of its
// words is the last word of a reached model's or function's name. That finds too many and never
// too few; resolving sorts out the rest.
#include "base/sieve.h"
#include "diff/stages.h"
#include "lineage/mentions.h"
#include "sql/functions.h"
#include "sql/scan.h"

enum {
    MOST_TRACED = 1000, // models that only reformatting reaches, and that still get their edges
};

typedef enum {
    REACHED_NOT,
    REACHED_COSMETICALLY, // only by reformatting
    REACHED,
} Reached;

// A word that ends the name of a model or a function.
typedef struct {
    VECTOR(uint32_t) readers;
    Reached fired;
} Topic;

typedef VECTOR(Topic *) Topics;

// The new side's models, then its functions.
typedef struct {
    Topics mentions;
    const Model *twin; // on the old side
    bool edited;       // by more than formatting
    bool reformatted, reads_any;
    Reached reached;
} Reader;

typedef struct {
    const Project *project;
    Arena *arena;
    Map topics;
    Reader *readers;
    Topics pending;
    const Project *before;
    bool shortcuts;
    Sieve sieve; // of the topics, to spare most words the map
} Reach;

// With and without the underscore that word_next passes over.
static void let_through(Sieve *sieve, Text word) {
    char marked[SIEVE_WIDEST] = "_";
    size_t skipped = word.length > 1 && *word.data == '_';
    size_t length = word.length - skipped < SIEVE_WIDEST ? word.length - skipped : SIEVE_WIDEST - 1;
    memcpy(marked + 1, word.data + skipped, length);
    sieve_add(sieve, (Text){marked, length + 1});
    sieve_add(sieve, (Text){word.data + skipped, word.length - skipped});
}

static void name_topic(Reach *reach, const Dialect *dialect, const Name *name, Reached fire) {
    uint64_t word = word_last_in(dialect, name_text(name));
    let_through(&reach->sieve, word_ending(dialect, name_text(name)));
    void **slot = map_slot(reach->arena, &reach->topics, word);
    Topic *topic = *slot = *slot ? *slot : NEW(reach->arena, Topic);
    if (fire > topic->fired) {
        topic->fired = fire;
        PUSH(reach->arena, reach->pending, topic);
    }
}

static void name_topics(Reach *reach, const Model *model, Reached fire) {
    name_topic(reach, model->dialect, model->table.name ? model->table.name : model->name, fire);
    EACH (const TableName, table, model->other_tables) {
        name_topic(reach, model->dialect, table->name, fire);
    }
}

typedef struct {
    Worker *worker;
    const Reach *reach;
    const Dialect *dialect;
    Reader *reader;
} Scan;

static bool note_mention(Text rest, void *context) {
    const Scan *scan = context;
    Topic *topic = map_get(&scan->reach->topics, word_next(&rest));
    Topics *mentions = &scan->reader->mentions;
    if (topic && !(mentions->count && mentions->items[mentions->count - 1] == topic)) {
        PUSH(scan->worker->arena, *mentions, topic);
    }
    return true;
}

static void scan_text(Scan *scan, Span text) {
    const Sieve *sieve = &scan->reach->sieve;
    sieve_scan(sieve, span_text(text), note_mention, scan);
    sieve_scan(sieve, sql_unescaped(scan->worker->scratch, scan->dialect, text), note_mention,
               scan);
}

// BigQuery's `events_*` names tables without their last word.
static bool has_wildcard_table(Text text) {
    for (const char *at = text.data, *end = at + text.length;
         (at = memchr(at, '*', (size_t)(end - at))); at++) {
        if (at + 1 < end && (at[1] == '`' || (at > text.data && at[-1] == '_'))) {
            return true;
        }
    }
    return false;
}

static void scan_reader(Worker *worker, void *context, size_t index) {
    const Reach *reach = context;
    const Project *project = reach->project;
    Reader *reader = &reach->readers[index];
    Scan scan = {worker, reach, project->dialect, reader};
    if (index >= project->models.count) {
        scan_text(&scan, project->functions.items[index - project->models.count].definition);
        return;
    }
    const Model *model = project->models.items[index];
    if (reader->edited) {
        return;
    }
    scan.dialect = model->dialect;
    reader->reads_any = model->reads_anything;
    EACH (const Statement, statement, model->statements) {
        scan_text(&scan, statement->text);
        reader->reads_any |=
            model->dialect->path_unnests && has_wildcard_table(span_text(statement->text));
    }
    EACH (const Property, property, model->properties) {
        if (property->effect >= EFFECT_ROWS || strcmp(property->key, PROPERTY_FOLLOWED) == 0) {
            scan_text(&scan, property->value);
        }
    }
    EACH (const SideInput, input, model->side_inputs) {
        sieve_scan(&reach->sieve, name_text(input->table.name), note_mention, &scan);
    }
    EACH (const Dependency, dependency, model->dependencies) {
        sieve_scan(&reach->sieve, name_text(dependency->table.name), note_mention, &scan);
    }
}

static void fire_reader(Reach *reach, uint32_t index, Reached fire) {
    const Project *project = reach->project;
    if (fire <= reach->readers[index].reached) {
        return;
    }
    reach->readers[index].reached = fire;
    if (index < project->models.count) {
        name_topics(reach, project->models.items[index], fire);
    } else {
        name_topic(reach, NULL, project->functions.items[index - project->models.count].name, fire);
    }
}

static bool differs(const Model *before, const Model *after) {
    return !before || before->unknowable || after->unknowable ||
           !hash_equal(before->definition, after->definition) ||
           !hash_equal(before->metadata, after->metadata) ||
           before->table.name != after->table.name;
}

static void fire_changed_functions(Reach *reach, const Side *side) {
    EACH (const ProjectFunction, function, side->project->functions) {
        const Routine *own = side_routine(side, function->name);
        const Routine *other = side_routine(side->other, function->name);
        bool changed = own && (!other || !hash_equal(own->body, other->body));
        changed |= own && own->traits & FUNCTION_NAMES_TABLES && reach->pending.count;
        name_topic(reach, NULL, function->name, changed ? REACHED : REACHED_NOT);
    }
}

static void compare_task(Worker *worker, void *context, size_t index) {
    (void)worker;
    const Reach *reach = context;
    Reader *reader = &reach->readers[index];
    const Model *model = reach->project->models.items[index];
    reader->twin = project_find_id(reach->before, model->id);
    if (differs(reader->twin, model)) {
        reader->reformatted =
            reach->shortcuts && reader->twin && change_is_cosmetic(reader->twin, model);
        reader->edited = !reader->reformatted;
    }
}

// Marks what changed by itself. Returns false if nothing did.
static bool seed(Reach *reach, const Side *old_side, const Side *new_side) {
    const Project *before = old_side->project;
    const Project *after = new_side->project;
    bool moved = before->dialect->id != after->dialect->id ||
                 before->dialect->table_case != after->dialect->table_case ||
                 before->dialect->column_case != after->dialect->column_case ||
                 before->default_catalog != after->default_catalog ||
                 before->default_schema != after->default_schema || before->kind != after->kind;
    pool_run(new_side->graph->pool, after->models.count, compare_task, reach);
    for (uint32_t i = 0; i < after->models.count; i++) {
        const Reader *reader = &reach->readers[i];
        Reached fire = moved || reader->edited ? REACHED
                       : reader->reformatted   ? REACHED_COSMETICALLY
                                               : REACHED_NOT;
        fire_reader(reach, i, fire);
        if (fire && reader->twin) {
            name_topics(reach, reader->twin, fire);
        }
    }
    EACH (Model *const, model, before->models) {
        if (!project_find_id(after, (*model)->id)) {
            name_topics(reach, *model, REACHED);
        }
    }
    fire_changed_functions(reach, old_side);
    fire_changed_functions(reach, new_side);
    return reach->pending.count;
}

static void spread(Reach *reach, Pool *pool) {
    const Project *project = reach->project;
    uint32_t count = project->models.count + project->functions.count;
    Buffer calls = {0};
    unsigned dialects = 0;
    EACH (Model *const, model, project->models) {
        name_topics(reach, *model, REACHED_NOT);
        if (!(dialects & (1U << (*model)->dialect->id))) {
            dialects |= 1U << (*model)->dialect->id;
            function_list((*model)->dialect, FUNCTION_NAMES_TABLES, &calls);
        }
    }
    // A call that takes tables in strings may put their names together.
    Text rest = buffer_text(&calls);
    for (Text word; (word = word_take(&rest)).length;) {
        name_topic(reach, NULL, intern(pool_worker(pool), word), REACHED);
    }
    buffer_free(&calls);
    pool_run(pool, count, scan_reader, reach);
    const Topic *wordless = map_get(&reach->topics, WORD_NONE);
    for (uint32_t i = 0; i < count; i++) {
        if (reach->readers[i].reads_any || wordless) {
            fire_reader(reach, i, REACHED);
        }
        EACH (Topic *, topic, reach->readers[i].mentions) {
            PUSH(reach->arena, (*topic)->readers, i);
        }
    }
    while (reach->pending.count) {
        const Topic *topic = reach->pending.items[--reach->pending.count];
        EACH (const uint32_t, reader, topic->readers) {
            fire_reader(reach, *reader, topic->fired);
        }
    }
}

void reach_change(Side *old_side, Side *new_side, bool shortcuts) {
    Graph *graph = new_side->graph;
    const Project *project = new_side->project;
    Arena arena = {0};
    Reach reach = {
        .project = project, .arena = &arena, .before = old_side->project, .shortcuts = shortcuts};
    reach.sieve = sieve_new(&arena, 2 * (size_t)project->models.count, SIEVE_WIDEST);
    map_reserve(&arena, &reach.topics, project->models.count);
    reach.readers = NEW_ARRAY(&arena, Reader, project->models.count + project->functions.count);
    if (seed(&reach, old_side, new_side)) {
        spread(&reach, graph->pool);
    }
    uint32_t traced = 0;
    for (uint32_t i = 0; i < project->models.count; i++) {
        const Reader *reader = &reach.readers[i];
        Unit *unit = new_side->units[i];
        if (reader->reached) {
            unit->was = reader->reached == REACHED_COSMETICALLY ? reader->twin : NULL;
            unit->traced = !unit->was || traced++ < MOST_TRACED;
            unit->judged = true;
            graph_want(graph, unit);
        }
    }
    for (uint32_t i = 0; i < old_side->project->models.count; i++) {
        Unit *unit = old_side->units[i];
        const Model *model = project_find_id(project, unit->model->id);
        Unit *twin = model ? new_side->units[model->index] : NULL;
        if (twin && (!twin->wanted || twin->was)) {
            old_side->units[i] = twin;
            continue;
        }
        unit->twin = twin;
        unit->traced = !model || !hash_equal(model->definition, unit->model->definition);
        if (twin) {
            twin->twin = unit;
        }
        graph_want(graph, unit);
    }
    arena_free(&arena);
}
