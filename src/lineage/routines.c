// The functions that a project defines or declares. A call includes the bodies that it can reach.
#include "lineage/mentions.h"
#include "lineage/unit.h"
#include "sql/functions.h"
#include "sql/scan.h"

enum {
    // A function that reaches more definitions is taken to reach all, which are read only once.
    MOST_FOLLOWED = 200,
};

const Routine *side_routine(const Side *side, const Name *name) {
    return side->routines.count ? map_get(&side->routines, map_key(name->lower)) : NULL;
}

static Routine *routine_for(Worker *worker, Side *side, const Name *name) {
    void **slot = map_slot(worker->arena, &side->routines, map_key(name));
    *slot = *slot ? *slot : NEW(worker->arena, Routine);
    return *slot;
}

typedef struct {
    unsigned traits; // of all the functions that the bodies call
    bool unknown;    // they call one that we do not know
} Calls;

// Words that a parenthesis may follow without being called.
#define KEYWORDS                                                                                   \
    "as in and or not is case when then else between like select from where on by return exists"

// `rest` follows a word, which may be quoted.
static bool is_called(Text rest) {
    size_t at = 0;
    while (at < rest.length && (ascii_is_space(rest.data[at]) || strchr("\"`]", rest.data[at]))) {
        at++;
    }
    return at < rest.length && rest.data[at] == '(';
}

static bool precedes_comment(Text rest) {
    while (rest.length && ascii_is_space(rest.data[0])) {
        rest = (Text){rest.data + 1, rest.length - 1};
    }
    return text_starts_with(rest, "--") || text_starts_with(rest, "/*");
}

// EXECUTE AS only says whose rights the function has.
static bool runs_string(const Name *word, Text rest) {
    return name_is(word, "execute") && !word_is_among(word_take(&rest), "as");
}

static bool has_foreign_code(Text definition) {
    for (Text word, previous = {0}; (word = word_take(&definition)).length; previous = word) {
        if (text_is(previous, "language")) {
            return !word_is_among(word, "sql plpgsql");
        }
    }
    return false;
}

// A function that a service computes may answer differently each time, as may one that says so.
static bool may_draw(Worker *worker, const Dialect *dialect, Text definition) {
    Text rest = definition;
    for (Text word, previous = {0}; (word = word_take(&rest)).length; previous = word) {
        if ((text_is(previous, "external") && text_is(word, "function")) ||
            (text_is(previous, "remote") && text_is(word, "with")) ||
            (text_is(previous, "not") && text_is(word, "deterministic")) ||
            (text_is(word, "volatile") && has_foreign_code(definition))) {
            return true;
        }
    }
    // Its own name tells nothing.
    const char *body = memchr(definition.data, '(', definition.length);
    size_t head = body ? (size_t)(body - definition.data) : 0;
    return text_may_draw(worker, dialect, (Text){definition.data + head, definition.length - head});
}

// Only a plain expression is known to be scalar: CREATE AGGREGATE and RETURNS SETOF are not.
static void read_body(Worker *worker, const Side *side, Routine *routine, Span body, Map *seen,
                      Calls *calls) {
    const Dialect *dialect = side->project->dialect;
    Text rest = span_text(body);
    calls->traits |= may_draw(worker, dialect, rest) ? FUNCTION_GENERATOR : 0;
    bool named = false; // past the function's own name and parameters
    for (Text word; (word = word_take(&rest)).length;) {
        const Name *name = intern(worker, word)->lower;
        Routine *callee = map_get(&side->routines, map_key(name));
        void **slot = callee ? map_slot(worker->scratch, seen, map_key(callee)) : NULL;
        if (slot && !*slot) {
            *slot = callee;
            EACH (const Span, definition, callee->own) {
                PUSH(worker->arena, routine->definitions, *definition);
            }
        }
        bool called = is_called(rest);
        unsigned traits = function_find(dialect, name).traits;
        calls->traits |= called || traits & FUNCTION_BARE || precedes_comment(rest) ? traits : 0;
        calls->traits |= name_is(name, "over") ? FUNCTION_HOLDS_WINDOW : 0;
        // A DuckDB macro's subquery may capture the names in its arguments.
        calls->traits |=
            dialect->method_calls && name_among(name, "select from") ? FUNCTION_READS_NAMES : 0;
        calls->traits |= runs_string(name, rest) ? FUNCTION_NAMES_TABLES : 0;
        calls->unknown |= name_among(name, "aggregate setof table language") ||
                          (called && named && !callee && !traits && !name_among(name, KEYWORDS));
        named |= called;
    }
}

// `all` owns every definition, and is completed when it is first needed.
static void complete_routine(Worker *worker, const Side *side, Routine *routine, Routine *all) {
    Map seen = {0};
    Calls calls = {0};
    Hashes bodies = {0};
    *map_slot(worker->scratch, &seen, map_key(routine)) = routine;
    EACH (const Span, definition, routine->own) {
        PUSH(worker->arena, routine->definitions, *definition);
    }
    for (uint32_t i = 0; i < routine->definitions.count; i++) {
        if (i == routine->own.count + MOST_FOLLOWED && routine != all) {
            if (!all->definitions.count) {
                complete_routine(worker, side, all, all);
            }
            routine->definitions = all->definitions;
            PUSH(worker->scratch, bodies, all->body);
            calls = (Calls){all->traits, true};
            break;
        }
        Span body = routine->definitions.items[i];
        // In the order of their definitions: a later one may replace an earlier one.
        PUSH(worker->scratch, bodies, sql_scan_hash(side->project->dialect, body));
        read_body(worker, side, routine, body, &seen, &calls);
    }
    routine->body = bodies.count ? hash_list(bodies.items, bodies.count) : hash_number(0);
    unsigned passed_on = FUNCTION_GENERATOR | FUNCTION_CLOCK | FUNCTION_NAMES_TABLES |
                         FUNCTION_READS_NAMES | FUNCTION_HOLDS_WINDOW;
    bool scalar =
        !calls.unknown && !(calls.traits & (FUNCTION_AGGREGATE | FUNCTION_WINDOW | FUNCTION_ROWS));
    routine->traits |= calls.traits & passed_on;
    if (!routine->declared) {
        routine->traits |= scalar ? FUNCTION_SCALAR : FUNCTION_UNSURE;
    }
}

bool side_may_draw(Worker *worker, const Side *side, const Dialect *dialect, Span text) {
    Text rest = span_text(text);
    for (uint64_t word; side->routines_by_word.count && (word = word_next(&rest));) {
        const Routine *routine = map_get(&side->routines_by_word, word);
        if (routine && routine->traits & FUNCTION_GENERATOR) {
            return true;
        }
    }
    return text_may_draw(worker, dialect, span_text(text)) ||
           text_may_draw(worker, dialect, sql_unescaped(worker->scratch, dialect, text));
}

static bool find_column(const Node *node, void *context) {
    *(bool *)context |= node->kind == NODE_COLUMN || node->kind == NODE_STAR;
    return node->kind != NODE_QUERY;
}

const TableFunction *call_as_table(const Side *side, const Node *call) {
    bool alone = call->kind == NODE_CALL &&
                 !(call->next && (call->next->kind == NODE_CALL || call->next->kind == NODE_LIST ||
                                  call->next->kind == NODE_ORDINALITY));
    const Routine *routine = alone ? side_routine(side, call->name) : NULL;
    const TableFunction *function = routine ? routine->table : NULL;
    const Node *qualifier = node_child(call, NODE_QUALIFIER);
    if (!function || (qualifier && function->schema &&
                      qualifier->last->name->lower != function->schema->lower)) {
        return NULL;
    }
    // A macro's tables may capture the names in its arguments.
    bool has_names = false;
    for (const Node *argument = call->first; argument && side->project->dialect->method_calls;
         argument = argument->next) {
        node_walk(argument, find_column, &has_names);
    }
    return has_names ? NULL : function;
}

// Not one with several definitions, nor one that calls itself.
static void find_table_function(Worker *worker, const Side *side, const ProjectFunction *function,
                                Routine *routine) {
    bool simple = !routine->declared && !(routine->traits & FUNCTION_NAMES_TABLES) &&
                  routine->definitions.count < MOST_FOLLOWED &&
                  (routine->own.count == 1 ||
                   (routine->own.count == 2 && !routine->own.items[1].source->path));
    uint32_t mentions = 0;
    for (uint32_t i = 0; simple && i < routine->definitions.count; i++) {
        Text rest = span_text(routine->definitions.items[i]);
        for (Text word; (word = word_take(&rest)).length;) {
            mentions += text_is(word, function->name->text) && is_called(rest);
        }
    }
    if (simple && mentions == 1) {
        routine->table = table_function_read(worker, side->project->dialect, function->definition);
    }
}

void side_index_routines(Side *side) {
    Worker *worker = pool_worker(side->graph->pool);
    // What the user has declared is a fact about a function, and as true before the change.
    const Project *latest = side->other && !side->is_new ? side->other->project : side->project;
    EACH (const ProjectFunction, function, latest->functions) {
        if (function->traits) {
            Routine *routine = routine_for(worker, side, function->name);
            routine->traits = function->traits;
            routine->declared = true;
            *map_slot(worker->arena, &side->routines_by_word,
                      word_last(name_text(function->name))) = routine;
        }
    }
    Routine all = {0};
    EACH (const ProjectFunction, function, side->project->functions) {
        if (function->definition.source) {
            Routine *routine = routine_for(worker, side, function->name);
            Text unescaped =
                sql_unescaped(worker->arena, side->project->dialect, function->definition);
            const Span texts[] = {
                function->definition,
                unescaped.length ? span_of(source_new(worker->arena, NULL, unescaped)) : (Span){0}};
            for (size_t i = 0; i < COUNT_OF(texts) && texts[i].source; i++) {
                PUSH(worker->arena, all.own, texts[i]);
                PUSH(worker->arena, routine->own, texts[i]);
            }
            *map_slot(worker->arena, &side->routines_by_word,
                      word_last(name_text(function->name))) = routine;
        }
    }
    EACH (const ProjectFunction, function, side->project->functions) {
        Routine *routine = map_get(&side->routines, map_key(function->name));
        if (routine && routine->own.count && !routine->definitions.count) {
            complete_routine(worker, side, routine, &all);
            side->all_routines = hash_pair(side->all_routines, routine->body);
            find_table_function(worker, side, function, routine);
        }
    }
}
