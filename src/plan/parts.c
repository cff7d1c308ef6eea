// What hangs on a table: indexes, constraints, triggers, policies, grants and the like. Those that
// the old project made go with its definition. All others are kept, or the script stops.
#include "plan/planner.h"
#include "plan/script.h"

// The statements by which the other side of the plan gives `model` its parts, under that name.
static Declaration declaration_of(Script *script, const Model *model, const char *table) {
    const Project *project = script->project;
    const Model *current = script->model;
    script->project = model == current ? project : script->other;
    script->model = model;
    Declaration declaration = recipe_declaration(script, table);
    script->project = project;
    script->model = current;
    return declaration;
}

// ---- Where the server moves them

static const char *as_array(Script *script, const Model *model, SqlName table) {
    Declaration declaration = model ? declaration_of(script, model, table.full) : (Declaration){0};
    if (!declaration.creation || (!declaration.defines && !declaration.additions.count)) {
        return "NULL";
    }
    Sentences items = {0};
    PUSH(script->arena, items, sql_string(script, declaration.creation));
    EACH (const TableWrite, addition, declaration.additions) {
        PUSH(script->arena, items,
             sql_string(script, text_copy(script->arena, span_text(addition->text))));
    }
    return text_format(script->arena, "ARRAY[\n  %s]", sql_join(script, items, ",\n  "));
}

void parts_note(Script *script, const Model *own, const Model *wanted, SqlName table,
                SqlName side) {
    script_add_form(script, script->engine->prepare, table,
                    BLANKS("side_text", sql_string(script, side.full), "is_new",
                           own ? "false" : "true", "own", as_array(script, own, table), "wanted",
                           as_array(script, wanted, table)));
}

// ---- Where they can only be compared, within the transaction

// The names of the indexes and triggers that the model makes, and the texts of its comments.
static const char *own_names(Script *script, const Model *model, Declaration declaration) {
    Sentences names = {0};
    EACH (const TableWrite, addition, declaration.additions) {
        Pieces pieces = pieces_read(script->arena, script->dialect, addition->text);
        uint32_t at = 0;
        while (at < pieces.count && !pieces_among(pieces, at++, "index trigger")) {
        }
        at += pieces_among(pieces, at, "if") ? 3 : 0;
        if (addition->kind != WRITE_ALTER && at < pieces.count) {
            PUSH(script->arena, names,
                 text_copy(script->arena,
                           piece_value(script->arena, script->dialect, &pieces.items[at])));
        }
    }
    EACH (const Property, property, model->properties) {
        bool is_plain = strcmp(property->key, "annotation") == 0;
        Span text = is_plain ? property->at : property->value;
        if (text.source && (is_plain || text_ends_with(text_of(property->key), "_statement"))) {
            Pieces pieces = pieces_read(script->arena, script->dialect, text);
            if (pieces_among(pieces, 0, "comment")) {
                Text value =
                    piece_value(script->arena, script->dialect, &pieces.items[pieces.count - 1]);
                PUSH(script->arena, names, text_copy(script->arena, value));
            }
        }
    }
    EACH (const char *, name, names) {
        *name = text_format(script->arena, "lower(%s)", sql_string(script, *name));
    }
    return names.count ? text_format(script->arena, " WHERE name = '' OR lower(name) NOT IN (%s)",
                                     sql_join(script, names, ", "))
                       : "";
}

static bool declare_alike(Script *script, Declaration a, Declaration b) {
    Sentences texts[2] = {{0}, {0}};
    for (int i = 0; i < 2; i++) {
        const Declaration *declaration = i ? &b : &a;
        PUSH(script->arena, texts[i], declaration->defines ? declaration->creation : "");
        EACH (const TableWrite, addition, declaration->additions) {
            if (addition->kind == WRITE_ALTER) {
                PUSH(script->arena, texts[i], text_copy(script->arena, span_text(addition->text)));
            }
        }
    }
    return !strcmp(sql_join(script, texts[0], ";"), sql_join(script, texts[1], ";"));
}

static bool adds_rule(Script *script, const TableWrite *addition) {
    Pieces pieces = pieces_read(script->arena, script->dialect, addition->text);
    for (uint32_t at = 0; addition->kind == WRITE_ALTER && at < pieces.count; at++) {
        if (pieces_among(pieces, at, "add set drop") &&
            pieces_among(pieces, at + 1, "constraint primary unique check not default")) {
            return true;
        }
    }
    return false;
}

bool parts_declare(Script *script, const Model *model, SqlName table, SqlName shape) {
    Declaration declaration = declaration_of(script, model, table.full);
    bool reshapes = !declaration.creation;
    EACH (const TableWrite, addition, declaration.additions) {
        reshapes |= addition->kind == WRITE_ALTER && !adds_rule(script, addition);
    }
    if (reshapes && !declaration.declared) {
        declaration.creation = text_format(script->arena, "CREATE TABLE %s AS", table.full);
    }
    EMIT(script, declaration.declared ? "{sql};\n" : "{sql} SELECT * FROM {shape} LIMIT 0;\n",
         "sql", declaration.creation, "shape", shape.full);
    EACH (const TableWrite, addition, declaration.additions) {
        if (addition->kind == WRITE_ALTER &&
            (declaration.declared || adds_rule(script, addition))) {
            EMIT(script, "{sql};\n", "sql", text_copy(script->arena, span_text(addition->text)));
        }
    }
    return declaration.declared;
}

bool parts_hold(Script *script, const PlanStep *step, const Model *own, SqlName table) {
    const char *form = script->engine->parts;
    if (!form || script->previewed) {
        return false;
    }
    const char *parts = table_form(script, form, table, BLANKS(NULL));
    SqlName replica = sql_beside(script, table, "__lineage_old");
    Declaration old = own ? declaration_of(script, own, replica.full) : (Declaration){0};
    parts = own ? text_format(script->arena, "%s%s", parts, own_names(script, own, old)) : parts;
    bool differs = own && model_is_table(own) &&
                   !declare_alike(script, old, declaration_of(script, step->model, replica.full));
    if (differs) {
        parts_declare(script, own, replica, table);
        parts = text_format(script->arena, "%s\nEXCEPT %s", parts,
                            table_form(script, form, replica, BLANKS(NULL)));
    }
    check_store(script, "parts", parts);
    script_add_table(script, differs ? "DROP TABLE {table};\n" : NULL, replica);
    return true;
}

void parts_check(Script *script, const PlanStep *step, SqlName table, const char *remedy) {
    const char *lost =
        text_format(script->arena, "SELECT what FROM %s EXCEPT %s", check_name(script, "parts"),
                    table_form(script, script->engine->parts, table, BLANKS(NULL)));
    if (step->may_lose) {
        EMIT(script, "SELECT {name} || what AS lost FROM ({query}) AS parts;\n", "name",
             sql_string(script, text_format(script->arena, "%s: ", step->model->name->text)),
             "query", lost);
    } else {
        check_none_naming(
            script, lost,
            check_leave(
                script,
                text_format(script->arena,
                            "what the project did not make would be lost with the old table, so %s",
                            remedy)));
    }
    check_forget(script, "parts");
}

// ---- Where they must be looked for first

static unsigned count_word(Script *script, Span text, const char *word) {
    Pieces pieces = text.source ? pieces_read(script->arena, script->dialect, text) : (Pieces){0};
    unsigned count = 0;
    for (uint32_t at = 0; at < pieces.count && !pieces_among(pieces, at, "select"); at++) {
        count += pieces_among(pieces, at, word) && !pieces_among(pieces, 0, "drop");
    }
    return count;
}

// How many such parts the model's own statements give it.
static unsigned count_own(Script *script, const Model *model, SqlName table, const char *word) {
    Declaration declaration = declaration_of(script, model, table.full);
    Source creation = {.text = text_of(declaration.creation ? declaration.creation : "")};
    unsigned count = count_word(script, span_of(&creation), word) +
                     (model_property(model, "clustered_by") && !strcmp(word, "cluster"));
    EACH (const TableWrite, addition, declaration.additions) {
        count += count_word(script, addition->text, word);
    }
    return count;
}

void parts_look_for(Script *script, const PlanStep *step, const Model *own, SqlName table,
                    const SqlName *copy) {
    bool is_table = !own || model_is_table(own) || own->storage == STORAGE_SOURCE;
    bool stays = script->previewed || script->adopts; // and only its rows go elsewhere
    for (const Obstacle *obstacle = script->engine->obstacles; obstacle && obstacle->count;
         obstacle++) {
        if (!(obstacle->kinds & (is_table ? ON_TABLES : ON_VIEWS)) ||
            (stays && !obstacle->protects)) {
            continue;
        }
        if (step->may_lose && !obstacle->protects) {
            script_comment(script, "take care: if it has %s, that is lost", obstacle->what);
            continue;
        }
        const char *const *blanks = BLANKS("kind", is_table ? "TABLE" : "VIEW");
        bool is_grants = obstacle->own == OWN_GRANTS;
        unsigned made = is_grants                                 ? step->kept_grants
                        : obstacle->own == OWN_MATERIALIZED_VIEWS ? step->materialized_readers
                        : own && obstacle->words ? count_own(script, own, table, obstacle->words)
                                                 : 0;
        const char *allowed = copy && obstacle->cloned
                                  ? table_form(script, obstacle->count, *copy, blanks)
                                  : text_format(script->arena, "%u", made);
        const char *message = text_format(script->arena, "it has %s, which a new %s would not have",
                                          obstacle->what, is_table ? "table" : "view");
        script_add_table(script, obstacle->before, table);
        check_none(script,
                   text_format(script->arena,
                               "SELECT n FROM (SELECT (%s) AS n) AS parts WHERE n %s (%s)",
                               table_form(script, obstacle->count, table, blanks),
                               is_grants ? "<>" : ">", allowed),
                   obstacle->protects ? message : check_leave(script, message));
    }
}

void parts_check_readers(Script *script, SqlName table, const Model *successor, bool exactly) {
    const char *form = script->engine->readers;
    if (!form) {
        return;
    }
    SqlName empty = sql_model(script, script->model, "__lineage_probe");
    const char *kind = successor && model_is_table(successor) ? "TABLE" : "VIEW";
    const char *now = table_form(script, form, table, BLANKS(NULL));
    const char *then = table_form(script, form, empty, BLANKS(NULL));
    EMIT(script, "CREATE OR REPLACE {kind} {table} AS SELECT 1 AS n;\n", "kind", kind, "table",
         empty.full);
    const char *readers = check_store(script, "readers", then);
    EMIT(script, "DROP {kind} {table};\n", "kind", kind, "table", empty.full);
    check_none_naming(script,
                      text_format(script->arena, "SELECT what FROM %s EXCEPT %s", readers, now),
                      "a future grant would let a role read it that cannot now");
    if (exactly) {
        check_none_naming(script,
                          text_format(script->arena, "%s EXCEPT SELECT what FROM %s", now, readers),
                          check_leave(script, "a role would lose its grant"));
    }
}
