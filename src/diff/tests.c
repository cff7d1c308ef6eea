// The tests that a change adds or edits, and those that it breaks.
#include "diff/stages.h"

static uint64_t test_key(const Consumer *test, Hash digest) {
    return hash_pair(hash_pair(test->name->hash,
                               hash_text(text_of(test->selector ? test->selector : "fqn"))),
                     digest)
               .low |
           1;
}

static bool first_time(Arena *arena, Map *set, uint64_t key) {
    void **slot = map_slot(arena, set, key);
    bool first = !*slot;
    *slot = set;
    return first;
}

// The index past the last model stands for the tests that read none.
static Consumers consumers_at(const Project *project, uint32_t index) {
    return index < project->models.count ? project->models.items[index]->consumers
                                         : project->consumers;
}

void tests_find_edited(Diff *diff, const Side *new_side) {
    Arena *arena = pool_worker(new_side->graph->pool)->arena;
    Map known = {0};
    Map listed = {0};
    for (uint32_t i = 0; i <= diff->before->models.count; i++) {
        EACH (const Consumer, test, consumers_at(diff->before, i)) {
            first_time(arena, &known, test_key(test, test->digest));
        }
    }
    diff->tests.count = 0;
    for (uint32_t i = 0; i <= diff->after->models.count; i++) {
        EACH (const Consumer, test, consumers_at(diff->after, i)) {
            // Without a digest, only its name is known.
            if (!test->selector || map_get(&known, test_key(test, test->digest)) ||
                map_get(&known, test_key(test, (Hash){0}))) {
                continue;
            }
            if (first_time(arena, &listed, test_key(test, (Hash){0}))) {
                PUSH(arena, diff->tests, test);
            }
            if (i < diff->after->models.count && test->query.source) {
                new_side->units[i]->tested = true;
                graph_want(new_side->graph, new_side->units[i]);
            }
        }
    }
}

static bool is_news(const Diff *diff, const Unit *unit, const Consumer *test) {
    EACH (const Consumer *const, edited, diff->tests) {
        if ((*edited)->name == test->name) {
            return true;
        }
    }
    for (uint32_t i = 0; unit->twin && i < unit->twin->resolved->failures.count; i++) {
        if (unit->twin->resolved->failures.items[i].consumer->name == test->name) {
            return false;
        }
    }
    return unit->twin && unit->twin->resolved->status == STATUS_RESOLVED &&
           !unit->twin->resolved->open;
}

void tests_find_broken(Diff *diff, const Graph *graph) {
    Arena *arena = pool_worker(graph->pool)->arena;
    Map listed = {0};
    EACH (Unit *const, unit, graph->units) {
        for (uint32_t i = 0; (*unit)->side->is_new && i < (*unit)->resolved->failures.count; i++) {
            Failure failure = (*unit)->resolved->failures.items[i];
            if (is_news(diff, *unit, failure.consumer) &&
                first_time(arena, &listed, test_key(failure.consumer, (Hash){0}))) {
                failure.why.severity = SEVERITY_ERROR;
                PUSH(arena, diff->failures, failure);
                PUSH(arena, diff->diagnostics, failure.why);
            }
        }
    }
}
