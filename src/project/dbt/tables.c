#include "project/dbt/tables.h"

#include "project/dbt/properties.h"
#include "project/dotted.h"

static uint64_t table_key(TableName table) {
    const Hash parts[] = {table.catalog ? table.catalog->hash : hash_number(0),
                          table.schema ? table.schema->hash : hash_number(0), table.name->hash};
    return hash_list(parts, COUNT_OF(parts)).low | 1;
}

// In whatever order.
static void add_to_digest(Tables *tables, Hash part) {
    tables->digest = (Hash){tables->digest.low + part.low, tables->digest.high + part.high};
}

bool tables_add(Arena *arena, Tables *tables, TableName table, const Model *model) {
    void **slot = map_slot(arena, &tables->models, table_key(table));
    if (!*slot) {
        *slot = (void *)model;
        add_to_digest(tables, hash_pair(model->id->hash, hash_number(table_key(table))));
    }
    tables->has_short_names |= table.schema && !table.catalog;
    return *slot == model;
}

void tables_add_models(Arena *arena, Tables *tables, const Models *models) {
    map_reserve(arena, &tables->models, models->count);
    // In the order in which project_find_table prefers them.
    for (int turn = 0; turn < 4; turn++) {
        for (uint32_t i = models->count; i--;) {
            const Model *model = models->items[i];
            bool due = (model->storage == STORAGE_SOURCE) == turn % 2;
            if (due && turn < 2 && model->table.name) {
                tables_add(arena, tables, model->table, model);
            }
            for (uint32_t other = 0; due && turn >= 2 && other < model->other_tables.count;
                 other++) {
                tables_add(arena, tables, model->other_tables.items[other], model);
            }
        }
    }
}

const Model *tables_find(const Tables *tables, TableName table) {
    return table.name ? map_get(&tables->models, table_key(table)) : NULL;
}

// Changes when a model moves, so that the views over it are made again.
static Hash place_of(const Model *model) {
    static const char *const keys[] = {"alias",         "schema",          "database",
                                       "target_schema", "target_database", PROPERTY_PLACE};
    Hash hash = hash_pair(model->id->hash, hash_number(model->storage == STORAGE_INLINE));
    if (model->storage == STORAGE_SOURCE) {
        return hash;
    }
    Span values[COUNT_OF(keys)] = {0};
    for (uint32_t at = model->properties.count; at--;) {
        const Property *property = &model->properties.items[at];
        for (size_t i = 0; i < COUNT_OF(keys); i++) {
            bool same = *property->key == *keys[i] && !strcmp(property->key, keys[i]);
            values[i] = same ? property->value : values[i];
        }
    }
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        hash = hash_pair(hash, hash_text(span_text(values[i])));
    }
    return hash;
}

void tables_fix_places(Arena *arena, Tables *tables) {
    map_reserve(arena, &tables->places, tables->models.count);
    for (uint32_t i = 0; i < tables->models.capacity; i++) {
        const Model *model = tables->models.entries[i].value;
        void **slot = model ? map_slot(arena, &tables->places, map_key(model)) : NULL;
        if (slot && !*slot) {
            Hash place = place_of(model);
            *slot = arena_copy(arena, &place, sizeof place);
            add_to_digest(tables, place);
        }
    }
}

bool tables_same_place(const Model *a, const Model *b) {
    return hash_equal(place_of(a), place_of(b));
}

typedef struct {
    Worker *worker;
    const Tables *tables;
    const Dialect *dialect;
    Map met;
    NameList named; // the ids of the models met
    const Source *source;
    Buffer lexemes;
    uint32_t end; // of the last lexeme added
} Digester;

static void add_bytes(Digester *digester, Text text) {
    uint32_t length = (uint32_t)text.length;
    buffer_add(&digester->lexemes, (Text){(const char *)&length, sizeof length});
    buffer_add(&digester->lexemes, text);
}

// Adds what stands at [start, end): `model` if there is one, else the text.
static void add_part(Digester *digester, uint32_t start, uint32_t end, const Model *model) {
    if (digester->dialect->unnamed == UNNAMED_VERBATIM) { // spacing may end up in a column's name
        add_bytes(digester, span_text((Span){digester->source, digester->end, start}));
    }
    const Hash *place = model ? map_get(&digester->tables->places, map_key(model)) : NULL;
    add_bytes(digester, place ? (Text){(const char *)place, sizeof *place}
                              : span_text((Span){digester->source, start, end}));
    digester->end = end;
}

// The model that the first `count` parts name.
static const Model *find_model(const Digester *digester, const Dotted *dotted, unsigned count) {
    bool possible = count == DOTTED_PARTS || (count == 2 && digester->tables->has_short_names) ||
                    (count == 1 && text_starts_with(lexeme_text(digester->source, dotted->parts[0]),
                                                    EPHEMERAL_PREFIX));
    return possible
               ? tables_find(digester->tables, dotted_table(digester->worker, digester->dialect,
                                                            digester->source, dotted, count))
               : NULL;
}

// dbt_utils.union_relations labels each row with the name of its table.
static void add_string(Digester *digester, Lexeme string) {
    Text text = lexeme_text(digester->source, string);
    const Model *model = NULL;
    if (text.data[0] == '\'' && memchr(text.data, '.', text.length)) {
        Text content = {text.data + 1, text.length - 2};
        content.data = text_copy(digester->worker->scratch, content);
        model = tables_find(digester->tables,
                            dotted_parse(digester->worker, digester->dialect, content));
    }
    if (model) {
        add_bytes(digester, text_of("'"));
    }
    add_part(digester, string.start, string.end, model);
}

// Adds the name that starts with `first`, and returns the lexeme after what was added.
static Lexeme add_name(Digester *digester, Span *rest, Lexeme first) {
    Lexeme next = first;
    Dotted dotted = dotted_read(digester->dialect, rest, &next);
    for (unsigned count = dotted.count; count; count--) {
        const Model *model = find_model(digester, &dotted, count);
        if (model) {
            void **met = map_slot(digester->worker->scratch, &digester->met, map_key(model));
            if (!*met) {
                *met = digester;
                PUSH(digester->worker->arena, digester->named, model->id);
            }
            rest->start = dotted.parts[count - 1].end;
            add_part(digester, first.start, rest->start, model);
            return sql_scan(digester->dialect, rest);
        }
    }
    // The dots are kept by taking the text whole.
    uint32_t end = dotted.parts[dotted.count - 1].end;
    add_part(digester, first.start, end, NULL);
    if (dotted.ends_with_dot) {
        add_bytes(digester, text_of("."));
    }
    return next;
}

static Hash digest(Digester *digester, Span rest) {
    digester->source = rest.source;
    digester->end = rest.start;
    for (Lexeme next = sql_scan(digester->dialect, &rest); next.kind != LEXEME_END;) {
        if (next.kind == LEXEME_WORD || next.kind == LEXEME_QUOTED) {
            next = add_name(digester, &rest, next);
            continue;
        }
        if (next.kind == LEXEME_STRING) {
            add_string(digester, next);
        } else {
            add_part(digester, next.start, next.end, NULL);
        }
        next = sql_scan(digester->dialect, &rest);
    }
    Hash hash = hash_text(buffer_text(&digester->lexemes));
    buffer_free(&digester->lexemes);
    return hash;
}

Hash tables_digest(Worker *worker, const Tables *tables, const Dialect *dialect, Span sql) {
    return digest(&(Digester){.worker = worker, .tables = tables, .dialect = dialect}, sql);
}

void tables_drop_named(Worker *worker, const Tables *tables, Model *model, NameList named) {
    Map is_named = {0};
    EACH (const Name *const, id, named) {
        *map_slot(worker->scratch, &is_named, map_key(*id)) = model;
    }
    Buffer ids = {0};
    uint32_t kept = 0;
    EACH (const Dependency, dependency, model->dependencies) {
        const Model *parent = tables_find(tables, dependency->table);
        if (model->opaque || !parent || !map_get(&is_named, map_key(parent->id))) {
            model->dependencies.items[kept++] = *dependency;
            buffer_format(&ids, "%s%s", ids.length ? ", " : "",
                          (parent ? parent->id : dependency->table.name)->text);
        }
    }
    model->dependencies.count = kept;
    property_remove(model, PROPERTY_DEPENDS_ON);
    if (kept) {
        property_add(worker->arena, model, PROPERTY_DEPENDS_ON, buffer_text(&ids), EFFECT_ROWS);
    }
    buffer_free(&ids);
}

NameList tables_settle(Worker *worker, const Tables *tables, Model *model) {
    Digester digester = {.worker = worker, .tables = tables, .dialect = model->dialect};
    EACH (Statement, statement, model->statements) {
        // What stands as it is written may be any text, in which every character counts.
        bool rendered = statement->text.source != model->at.source;
        if (statement->role == STATEMENT_BEFORE
                ? text_starts_with(span_text(statement->text), WHOLE_READ)
                : rendered && statement->role != STATEMENT_AFTER) {
            statement->digest = digest(&digester, statement->text);
        }
    }
    tables_drop_named(worker, tables, model, digester.named);
    return digester.named;
}
