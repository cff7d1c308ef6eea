// The project's own functions. One that changed is defined just before the first model that calls
// it, by when the tables that it reads are ready.
#include "lineage/mentions.h"
#include "plan/script.h"
#include "sql/scan.h"

enum {
    DEEPEST_CALL = 200,
};

typedef struct Function Function;
struct Function {
    Span definition;
    const Name *unknown; // its name, if the other side has no function of that name
    bool due, visited;
    Function *overload;
};

static uint64_t key_of(const ProjectFunction *function) {
    return word_last(name_text(function->name));
}

static uint64_t text_key(const Dialect *dialect, Span definition) {
    return sql_scan_hash(dialect, definition).low | 1;
}

static bool names_any(Span definition, const Map *words) {
    Text rest = span_text(definition);
    for (uint64_t word; (word = word_next(&rest));) {
        if (map_get(words, word)) {
            return true;
        }
    }
    return false;
}

void functions_find(Script *script, const Plan *plan, const Project *other) {
    Arena *arena = script->worker->arena;
    Map known = {0};
    Map replaced = {0};
    EACH (const ProjectFunction, function, other->functions) {
        if (function->definition.source) {
            *map_slot(arena, &known, text_key(other->dialect, function->definition)) = script;
            *map_slot(arena, &known, map_key(function->name)) = script;
        }
    }
    EACH (const PlanStep *const, step, plan->steps) {
        if (script->engine->binds_views && (*step)->kind < STEP_DRY_RUN) {
            *map_slot(arena, &replaced, word_last(name_text((*step)->model->name))) = script;
        }
    }
    for (uint32_t i = script->project->functions.count; i-- > 0;) {
        const ProjectFunction *function = &script->project->functions.items[i];
        if (function->definition.source) {
            void **slot = map_slot(arena, &script->functions, key_of(function));
            bool due = !map_get(&known, text_key(script->dialect, function->definition)) ||
                       names_any(function->definition, &replaced);
            bool is_new =
                !map_get(&known, map_key(function->name)) && !plan->options.allow_destructive;
            *slot = arena_copy(arena,
                               &(Function){function->definition, is_new ? function->name : NULL,
                                           due, false, *slot},
                               sizeof(Function));
        }
    }
}

// Unless its own statement says so, a new function takes the place of no other.
static void define_new(Script *script, const Name *name, const char *sql) {
    const char *form = script->engine->functions;
    if (!form) {
        EMIT(script, "CREATE{sql};\n", "sql", sql);
        return;
    }
    const char *query =
        form_fill(script->arena, form, BLANKS("name", sql_string(script, name->text)));
    script_begin(script);
    check_store(script, "function", query);
    EMIT(script, "CREATE OR REPLACE{sql};\n", "sql", sql);
    check_unchanged(script, "function", query,
                    text_format(script->arena,
                                "a function %s that the old project did not make would be lost "
                                "(--allow-destructive accepts that)",
                                name->text));
}

static void define(Script *script, const Function *function) {
    Span definition = function->definition;
    Pieces pieces = pieces_read(script->arena, script->dialect, definition);
    if (script->previewed || !pieces_among(pieces, 0, "create")) {
        script_refuse(script,
                      text_format(script->arena, "a function changes, which cannot be %s: %s",
                                  script->previewed ? "previewed" : "repeated",
                                  text_excerpt(script->arena, span_text(definition), 60)),
                      NULL);
        return;
    }
    Buffer sql = {0};
    for (uint32_t at = pieces_among(pieces, 1, "or") ? 3 : 1; at < pieces.count; at++) {
        if (at < 6 && pieces_among(pieces, at, "if") && pieces_among(pieces, at + 2, "exists")) {
            at += 2;
            continue;
        }
        buffer_add(&sql, pieces.items[at].before);
        buffer_add(&sql, pieces.items[at].text);
    }
    const char *rest = load_probe(script, buffer_finish(&sql, script->arena).data, NULL);
    if (function->unknown && !pieces_among(pieces, 1, "or temp temporary")) {
        define_new(script, function->unknown, rest);
    } else {
        EMIT(script, "CREATE OR REPLACE{sql};\n", "sql", rest);
    }
}

static void write_called(Script *script, Text sql, unsigned depth);

static void write_function(Script *script, Function *function, unsigned depth) {
    for (; function && !function->visited && depth < DEEPEST_CALL; function = function->overload) {
        function->visited = true;
        write_called(script, span_text(function->definition), depth + 1);
        if (function->due) {
            define(script, function);
        }
    }
}

static void write_called(Script *script, Text sql, unsigned depth) {
    for (uint64_t word; script->functions.count && (word = word_next(&sql));) {
        size_t at = 0;
        while (at < sql.length && (ascii_is_space(sql.data[at]) || strchr("\"`", sql.data[at]))) {
            at++;
        }
        if (at < sql.length && strchr("(/-", sql.data[at])) { // a comment may come first
            write_function(script, map_get(&script->functions, word), depth);
        }
    }
}

void functions_write_called(Script *script) {
    EACH (const Statement, statement, script->model->statements) {
        write_called(script, span_text(statement->text), 0);
    }
}

void functions_write_rest(Script *script) {
    EACH (const ProjectFunction, function, script->project->functions) {
        write_function(script, map_get(&script->functions, key_of(function)), 0);
    }
}

Sentences functions_due(Script *script) {
    Sentences names = {0};
    EACH (const ProjectFunction, function, script->project->functions) {
        const Function *each = map_get(&script->functions, key_of(function));
        while (each && !each->due) {
            each = each->overload;
        }
        if (each) {
            PUSH(script->arena, names, function->name->text);
        }
    }
    return names;
}
