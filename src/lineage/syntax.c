#include "lineage/syntax.h"

#include "lineage/unit.h"
#include "sql/parse.h"

static uint64_t key_of(const Dialect *dialect, Span text) {
    return hash_pair(hash_number(dialect->id), hash_text(span_text(text))).low | 1;
}

static void add_rest(Worker *worker, Syntax *syntax, const Side *side, const Name *id) {
    const Model *model = side ? project_find_id(side->project, id) : NULL;
    for (uint32_t i = 0; model && model->language == LANGUAGE_SQL && i < model->statements.count;
         i++) {
        Span text = model->statements.items[i].text;
        void **slot = map_slot(worker->arena, &syntax->statements, key_of(model->dialect, text));
        if (!*slot) {
            Parsed parsed = {.text = text};
            parsed.tree = sql_parse(worker, worker->arena, model->dialect, text, &(Diagnostics){0});
            *slot = arena_copy(worker->arena, &parsed, sizeof parsed);
        }
    }
}

void syntax_add(Worker *worker, Syntax *syntax, const Side *side) {
    EACH (Unit *const, unit, side->graph->units) {
        EACH (Parsed, statement, (*unit)->statements) {
            if (statement->role < STATEMENT_INPUT && !(*unit)->model->opaque) {
                *map_slot(worker->arena, &syntax->statements,
                          key_of((*unit)->model->dialect, statement->text)) = statement;
            }
        }
    }
    EACH (Unit *const, unit, side->graph->units) {
        if ((*unit)->model) {
            add_rest(worker, syntax, side, (*unit)->model->id);
            add_rest(worker, syntax, side->other, (*unit)->model->id);
        }
    }
}

bool syntax_find(const Syntax *syntax, Arena *arena, const Dialect *dialect, Span *text,
                 const Node **tree) {
    const Parsed *found = map_get(&syntax->statements, key_of(dialect, *text));
    if (!found || !text_equal(span_text(found->text), span_text(*text))) {
        return false;
    }
    *text = found->text;
    *tree = found->packed.bytes ? tree_unpack(arena, found->packed) : found->tree;
    return true;
}
