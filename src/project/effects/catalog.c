// information_schema and its like show the project's own tables, so a change to those is a change
// to them.
#include "base/symbol.h"
#include "project/effects/state.h"

enum {
    LONGEST_CONDITION = 400, // in lexemes
    MOST_FOLLOWED = 64,
    FARTHEST_GUARD = 200, // in bytes
};

static bool has_catalog_prefix(Text word) {
    const char *bar = memchr(word.data, '_', word.length);
    return bar && word_is_among((Text){word.data, (size_t)(bar + 1 - word.data)}, CATALOG_PREFIXES);
}

// Logs of what was run, and how the server is set up, are source data.
static bool shows_tables(const Name *schema, const Name *table) {
    Text name = name_text(table);
    if (text_starts_with(name, "jobs") || text_starts_with(name, "dm_") ||
        text_starts_with(name, "sp_") || text_starts_with(name, "server_") ||
        text_starts_with(name, "database_") ||
        name_among(table, "configurations filegroups credentials messages time_zone_info") ||
        strstr(table->text, "history")) {
        return false;
    }
    return name_among(schema, "information_schema sys") ||
           name_among(table, "tables columns views parts parts_columns databases schemata "
                             "table_storage_metrics object_dependencies");
}

// IF NOT EXISTS (SELECT * FROM sys.tables WHERE name = 't') only makes a script safe to run twice.
static bool is_guard(const Place *place) {
    const char *at = cursor_text(&place->cursor).data;
    size_t length =
        place->cursor.current.start < FARTHEST_GUARD ? place->cursor.current.start : FARTHEST_GUARD;
    Text rest = {at - length, length};
    bool guard = false;
    for (Text word, previous = {0}; (word = word_take(&rest)).length;
         previous = text_is(word, "not") ? previous : word) {
        guard = (guard && !word_is_among(word, "then begin create insert update set")) ||
                (text_is(word, "exists") && word_is_among(previous, "if elsif elseif") &&
                 text_starts_with(text_trim(rest), "("));
    }
    return guard;
}

// A LIKE pattern with one symbol from its first wildcard to its last.
static Text without_wildcards(Arena *arena, Text pattern) {
    const char *text = text_copy(arena, pattern);
    size_t head = strcspn(text, "%_[\\");
    size_t tail = pattern.length;
    while (tail > head && !strchr("%_]\\", text[tail - 1])) {
        tail--;
    }
    char any[SYMBOL_SIZE];
    symbol_write((Symbol){.label = text_of("any")}, any);
    return head == pattern.length && !text_has_symbol(pattern) ? pattern
           : text_has_symbol(pattern)
               ? text_of(text_copy(arena, text_of(any)))
               : text_of(text_format(arena, "%.*s%s%s", (int)head, text, any, text + tail));
}

// `= 'a'`, `LIKE 'a%'` or `IN ('a', 'b')`, as a whole condition.
static NameList take_literals(Cursor *cursor) {
    NameList names = {0};
    bool listed = cursor_take_phrase(cursor, "in (");
    bool like = !listed && cursor_take(cursor, "like ilike");
    if (!listed && !like && !cursor_take(cursor, "=")) {
        return names;
    }
    for (bool more = true; more; more = listed && cursor_take(cursor, ",")) {
        if (cursor->current.kind != LEXEME_STRING) {
            return (NameList){0};
        }
        Span value = lexeme_value(cursor->worker->arena, cursor->dialect, cursor->rest.source,
                                  cursor->current);
        Text name =
            like ? without_wildcards(cursor->worker->arena, span_text(value)) : span_text(value);
        PUSH(cursor->worker->arena, names, intern(cursor->worker, name)->lower);
        if (memchr(span_text(value).data, '{', span_text(value).length)) {
            return (NameList){0};
        }
        cursor_next(cursor);
    }
    bool closed = !listed || cursor_take(cursor, ")");
    return closed && (cursor_done(cursor) || cursor_at(cursor, "and ) ; group order limit union"))
               ? names
               : (NameList){0};
}

// The cursor is after the catalog's table. If that is the only one of its query, a condition on a
// name says all that it is asked about.
static void narrow(Cursor cursor, Use *use, bool by_name) {
    for (int i = 0; i < 3 && (cursor_at(&cursor, "(") || cursor_at_name(&cursor)) &&
                    !cursor_at(&cursor, "where join");
         i++) {
        cursor_skip(&cursor);
    }
    if (!cursor_take(&cursor, "where")) {
        return;
    }
    Use found = *use;
    for (int i = 0; !cursor_done(&cursor) && !cursor_at(&cursor, ") ; group order limit union");
         i++) {
        if (cursor_at(&cursor, "or case between xor ||") || i == LONGEST_CONDITION) {
            return;
        }
        Cursor ahead = cursor;
        Target column;
        if (cursor_follows(&cursor, "where and") && cursor_take_target(&ahead, &column)) {
            const Name *name = column.table.name;
            Cursor operand = cursor_after(ahead);
            operand = cursor_at(&operand, "(") ? cursor_after(operand) : operand;
            NameList names = take_literals(&ahead);
            if (names.count &&
                (name_among(
                     name,
                     "table_name tablename relname table tbl_name view_name viewname table_id") ||
                 (by_name && name_is(name, "name")))) {
                found.tables = names;
            } else if (names.count && name_among(name, "table_schema schemaname schema_name")) {
                found.schemas = names;
                found.one_schema =
                    names.count == 1 &&
                    !memchr(cursor_text(&operand).data, '%', cursor_text(&operand).length) &&
                    !text_has_symbol(cursor_text(&operand));
            }
        }
        cursor_skip(&cursor);
    }
    *use = found;
}

static void note_string(const Cursor *cursor, void *context) {
    Use *use = context;
    Cursor next = cursor_after(*cursor);
    if (!cursor_at(&next, ".") || !text_has_symbol(cursor_text(cursor))) { // an unknown schema
        PUSH(cursor->worker->arena, use->tables, cursor_word(cursor));
    }
}

// get_ddl('view', 'v') is about the tables in its strings.
static void find_function(const Place *place, const Name *name, Cursor arguments) {
    Use *use = use_add(place, USE_CATALOG, name);
    bool literal = arguments.current.kind == LEXEME_STRING &&
                   !word_is_among(cursor_text(&arguments), "'schema' 'database'");
    for (; literal && !cursor_done(&arguments) && !cursor_at(&arguments, ")");
         cursor_next(&arguments)) {
        literal = !cursor_at(&arguments, "|| + (");
        if (arguments.current.kind == LEXEME_STRING) {
            cursor_walk(cursor_inside(&arguments), false, note_string, use);
        }
    }
    use->tables.count = literal ? use->tables.count : 0;
}

// The `d` of BigQuery's p.d.INFORMATION_SCHEMA.COLUMNS and d.__TABLES__, if that shows only the
// tables of d. A region and a project that stand there have a hyphen, or are not known to be a
// dataset.
static const Name *dataset_shown(const Place *place, const Target *target) {
    const Name *table = target->table.name->lower;
    bool bare = name_among(table, "__tables__ __partitions_summary__");
    if (!place->cursor.dialect->catalog_per_schema || place->activity->is_python ||
        !(bare || name_among(table, "tables table_options columns column_field_paths partitions "
                                    "views materialized_views table_constraints"))) {
        return NULL;
    }
    Text path = name_text(target->shown->lower);
    const char *dot = memrchr(path.data, '.', path.length);
    dot = dot && !bare ? memrchr(path.data, '.', (size_t)(dot - path.data)) : dot;
    const char *start = dot;
    while (start && start > path.data && ascii_is_word(start[-1])) {
        start--;
    }
    return start != dot && (start == path.data || start[-1] == '.')
               ? intern(place->cursor.worker, (Text){start, (size_t)(dot - start)})
               : NULL;
}

void catalog_find(const Place *place) {
    const Cursor *cursor = &place->cursor;
    Cursor next = cursor_after(*cursor);
    Text word = cursor_text(cursor);
    bool called = cursor_at(&next, "(");
    if (cursor_at(cursor, "show") && cursor_follows(cursor, "(") &&
        cursor_at(&next, "tables all")) {
        use_add(place, USE_CATALOG, intern_string(cursor->worker, "show tables"));
    }
    if (called && (cursor_at(cursor, CATALOG_FUNCTIONS) ||
                   (word.length > 7 && text_is((Text){word.data, 7}, "pragma_")))) {
        find_function(place, cursor_word(cursor), cursor_after(next));
        return;
    }
    Target target;
    next = *cursor;
    if (!cursor_follows(cursor, "from join , (") || !cursor_take_target(&next, &target)) {
        return;
    }
    // A quoted name may hold the dots itself, and BigQuery's may have four parts.
    Text rest = name_text(target.shown->lower);
    const Name *table = target.table.name->lower;
    bool found = name_among(table, CATALOG_TABLES) ||
                 (has_catalog_prefix(name_text(table)) && cursor_follows(cursor, "from join"));
    for (Text part; !found && (part = word_take(&rest)).length && rest.length;) {
        found = word_is_among(part, CATALOG_SCHEMAS) && *rest.data == '.' &&
                shows_tables(intern(cursor->worker, part), table) &&
                (text_is(part, "information_schema") || cursor_follows(cursor, "from join"));
    }
    Cursor arguments = next;
    if (found && cursor_take_phrase(&arguments, "( table_name =>")) { // Snowflake's table functions
        find_function(place, target.shown->lower, arguments);
    } else if (found && !is_guard(place)) {
        Use *use = use_add(place, USE_CATALOG, target.shown->lower);
        use->database = target.table.catalog;
        use->dataset = dataset_shown(place, &target);
        if (cursor_follows(cursor, "from")) {
            narrow(next, use,
                   name_among(table, "tables views objects sqlite_master sqlite_schema"));
        }
    }
}

static bool fits(NameList wanted, const Name *name) {
    EACH (const Name *const, one, wanted) {
        if (!name || symbols_may_match(name_text(*one), name_text(name))) {
            return true;
        }
    }
    return !wanted.count;
}

static bool is_at(const Use *use, TableName table) {
    return table.catalog && table.schema && table.catalog->lower == use->database->lower &&
           !text_has_symbol(name_text(table.schema)) && fits(use->schemas, table.schema);
}

// A database and schema that are written out, and that sources are declared in, are no target's.
static bool asks_about_sources(const Effects *effects, const Use *use) {
    bool found = false;
    for (uint32_t i = 0;
         use->database && use->one_schema && !found && i < effects->project->models.count; i++) {
        const Model *model = effects->project->models.items[i];
        found = model->storage == STORAGE_SOURCE && is_at(use, model->table);
    }
    return found;
}

static bool is_asked_about(Effects *effects, const Use *use, const Model *model, bool of_sources) {
    const Name *schema = model->table.schema;
    if (use->dataset && (model_is_temporary(model) ||
                         !fits((NameList){(const Name **)&use->dataset, 1, 0}, schema))) {
        return false;
    }
    return model->storage != STORAGE_INLINE && fits(use->schemas, schema) &&
           (!of_sources || !schema || !text_has_symbol(name_text(schema)) ||
            is_at(use, model_real_table(effects->worker, model)));
}

// The catalog shows how a table is defined, stored and described, and not only what it holds.
static Inputs inputs_of(Effects *effects, const Use *use) {
    Inputs inputs = {.anything = !use->tables.count && !use->schemas.count && !use->dataset};
    bool of_sources = asks_about_sources(effects, use);
    bool by_name = use->tables.count;
    EACH (const Name *const, table, use->tables) {
        by_name &= !text_has_symbol(name_text(*table));
    }
    for (uint32_t i = 0; !inputs.anything && i < (by_name ? use->tables.count : 1); i++) {
        Models models = by_name ? effects_models_named(effects, use->tables.items[i])
                                : effects->project->models;
        inputs.anything = !effects_may_spend(effects, models.count);
        EACH (Model *, model, models) {
            if ((by_name || fits(use->tables, (*model)->table.name)) &&
                is_asked_about(effects, use, *model, of_sources)) {
                const Hash parts[] = {inputs.digest, (*model)->id->hash, (*model)->definition,
                                      (*model)->metadata};
                inputs.digest = hash_list(parts, COUNT_OF(parts));
                PUSH(&effects->arena, inputs.parents, *model);
            }
        }
    }
    // To follow nearly every model would only slow each diff down.
    inputs.anything |= inputs.parents.count > MOST_FOLLOWED &&
                       inputs.parents.count > effects->project->models.count / 10 * 9;
    inputs_add_order(effects, &inputs, (Activities){0});
    return inputs;
}

void catalog_apply(Effects *effects) {
    EACH (Activity *, activity, effects->activities) {
        EACH (const Use, use, (*activity)->uses) {
            if (use->kind != USE_CATALOG || !effects_may_spend(effects, 0)) {
                continue;
            }
            const char *what =
                text_format(effects->worker->arena, "what %s shows", use->name->text);
            Inputs inputs = inputs_of(effects, use);
            Models readers = effects_affected(effects, *activity, false);
            EACH (Model *, reader, readers) {
                if (inputs.anything && effects_may_spend(effects, 1)) {
                    PUSH(&effects->arena, effects->pending,
                         (Pending){*reader, what, {0}, use->at, true});
                } else {
                    effects_give(effects, *reader, what, &inputs, use->at);
                }
            }
        }
    }
}
