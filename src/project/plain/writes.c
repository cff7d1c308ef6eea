// Finds the tables that a statement writes.
#include "project/plain/script.h"

enum {
    // After this many looks into one statement, each sees only so many bytes: brackets that never
    // close would otherwise make the search quadratic.
    FULL_LOOKS = 200,
    SHORT_LOOK = 512,
};

#define NESTING_WORDS                                                                              \
    "into create insert merge update delete truncate drop alter copy rename exec execute"
// Spark's methods that take a table's name.
#define FRAME_WRITERS                                                                              \
    "saveastable insertinto writeto totable createorreplacetempview createtempview"

static void skip_words(Cursor *cursor, const char *words) {
    while (cursor_take(cursor, words)) {
    }
}

static void skip_conditions(Cursor *cursor) {
    cursor_take_phrase(cursor, "if exists");
    cursor_take(cursor, "only");
}

static void skip_hints(Cursor *cursor) {
    skip_words(cursor, "low_priority high_priority delayed quick ignore");
    if (cursor_take_phrase(cursor, "top (")) {
        cursor_skip(cursor);
        skip_words(cursor, ") percent");
    }
}

static bool add_tables(Cursor *cursor, Command *command, Action action) {
    skip_conditions(cursor);
    bool found = writes_add_table(cursor, command, action);
    while (found && cursor_take(cursor, ",")) {
        skip_conditions(cursor);
        writes_add_table(cursor, command, action);
    }
    return found;
}

static void add_changed(Cursor cursor, Command *command, Target name) {
    if (!writes_add_behind(cursor, command, &name, true)) {
        command_add_write(cursor.worker, command, name, ACTION_CHANGE);
    }
}

// Only T-SQL fills a table through a CTE.
static bool add_filled(Cursor cursor, Command *command) {
    Target name;
    bool found = writes_take_table(&cursor, &name);
    if (found &&
        !(cursor.dialect->id == DIALECT_TSQL && writes_add_behind(cursor, command, &name, false))) {
        command_add_write(cursor.worker, command, name, ACTION_FILL);
    }
    return found;
}

// Whether every assignment after SET is to a column of `name`, and says so.
static bool assigns_only_to(Cursor cursor, const Name *name) {
    do {
        cursor_next(&cursor);
        if (!cursor_at_name(&cursor) || cursor_word(&cursor) != name) {
            return false;
        }
    } while (writes_seek(&cursor, ","));
    return true;
}

static bool read_update(Cursor cursor, Command *command) {
    skip_hints(&cursor);
    cursor_take(&cursor, "only");
    Target name;
    if (!writes_take_table(&cursor, &name)) {
        return false;
    }
    Cursor set = cursor;
    if (!writes_seek(&set, "set")) {
        return false;
    }
    add_changed(set, command, name);
    cursor_take(&cursor, "as");
    bool aliased = cursor_at_name(&cursor) && !cursor_at(&cursor, "join inner left right cross");
    if (!assigns_only_to(set, aliased ? cursor_word(&cursor) : name.table.name->lower)) {
        // MySQL may assign to any table of the join.
        while (writes_seek(&cursor, "join , set") && cursor_take(&cursor, "join ,")) {
            writes_add_table(&cursor, command, ACTION_CHANGE);
        }
    }
    return true;
}

static bool read_delete(Cursor cursor, Command *command) {
    skip_hints(&cursor);
    skip_words(&cursor, "from only");
    bool found = false;
    for (Target name; (!found || cursor_take(&cursor, ",")) && writes_take_table(&cursor, &name);) {
        add_changed(cursor, command, name);
        found = true;
    }
    return found;
}

static bool read_insert(Cursor cursor, Command *command) {
    skip_hints(&cursor);
    if (cursor_take(&cursor, "or")) {
        cursor_next(&cursor);
    }
    if (cursor_at(&cursor, "all first")) { // each INTO is found by writes_search
        return false;
    }
    skip_words(&cursor, "overwrite into");
    cursor_take(&cursor, "table");
    return !cursor_at(&cursor, "directory local function") && add_filled(cursor, command);
}

static bool read_merge(Cursor cursor, Command *command) {
    skip_hints(&cursor);
    cursor_take_phrase(&cursor, "with schema evolution");
    cursor_take(&cursor, "into");
    Cursor ahead = cursor;
    return writes_seek(&ahead, "using") && add_filled(cursor, command);
}

static bool read_truncate(Cursor cursor, Command *command) {
    cursor_take(&cursor, "table");
    return add_tables(&cursor, command, ACTION_RESET);
}

static bool read_drop(Cursor cursor, Command *command) {
    return writes_take_kind(&cursor) && add_tables(&cursor, command, ACTION_DROP);
}

static bool read_copy(Cursor cursor, Command *command) {
    cursor_take(&cursor, "into");
    Cursor ahead = cursor;
    return writes_seek(&ahead, "from to") && cursor_at(&ahead, "from") &&
           !cursor_at(&cursor, "from") && writes_add_table(&cursor, command, ACTION_RESET);
}

static bool read_load(Cursor cursor, Command *command) {
    if (!cursor_take(&cursor, "data") || !writes_seek(&cursor, "into overwrite")) {
        return false;
    }
    skip_words(&cursor, "overwrite into temp table");
    return writes_add_table(&cursor, command, ACTION_RESET);
}

static bool read_bulk(Cursor cursor, Command *command) {
    return cursor_take(&cursor, "insert") && writes_add_table(&cursor, command, ACTION_RESET);
}

static bool read_restore(Cursor cursor, Command *command) {
    return cursor_take(&cursor, "table") && writes_add_table(&cursor, command, ACTION_RESET);
}

static bool read_upkeep(Cursor cursor, Command *command) {
    skip_words(&cursor, "materialized view concurrently table full analyze verbose");
    return writes_add_table(&cursor, command, ACTION_NOTE);
}

// Moves rows about, and in ClickHouse merges them.
static bool read_optimize(Cursor cursor, Command *command) {
    bool merges = cursor_has_word(cursor, "final deduplicate");
    cursor_take(&cursor, "table");
    return writes_add_table(&cursor, command, merges ? ACTION_CHANGE : ACTION_LAYOUT);
}

static bool read_grant(Cursor cursor, Command *command) {
    if (!writes_seek(&cursor, "on") || !cursor_take(&cursor, "on")) {
        return false;
    }
    writes_take_kind(&cursor);
    Cursor ahead = cursor;
    Target name;
    return writes_take_table(&ahead, &name) && cursor_at(&ahead, "to from is ,") &&
           add_tables(&cursor, command, ACTION_NOTE);
}

static bool read_comment(Cursor cursor, Command *command) {
    Cursor ahead = cursor;
    Target column;
    if (!cursor_take_phrase(&ahead, "on column") || !writes_take_table(&ahead, &column)) {
        return read_grant(cursor, command);
    }
    column.table = (TableName){NULL, column.table.catalog, column.table.schema};
    if (column.table.name) {
        command_add_write(cursor.worker, command, column, ACTION_NOTE);
    }
    return column.table.name != NULL;
}

// CREATE INDEX, TRIGGER, RULE or POLICY ... ON t
static bool read_attachment(Cursor cursor, Command *command) {
    skip_words(&cursor, "or replace alter constraint clustered nonclustered columnstore search "
                        "row access security");
    Action action = cursor_at(&cursor, "index statistics")      ? ACTION_LAYOUT
                    : cursor_take_phrase(&cursor, "unique")     ? ACTION_RESET
                    : cursor_at(&cursor, "trigger policy rule") ? ACTION_CHANGE
                                                                : ACTION_NOTE;
    const char *before = cursor_at(&cursor, "rule") ? "to" : "on";
    if (action == ACTION_NOTE || !writes_seek(&cursor, before)) {
        return false;
    }
    cursor_next(&cursor);
    skip_words(&cursor, "only table");
    command->calls |= action == ACTION_CHANGE;
    return writes_add_table(&cursor, command, action);
}

// Redshift's ATTACH MASKING POLICY p ON t
static bool read_policy(Cursor cursor, Command *command) {
    if (!cursor_take(&cursor, "masking rls") || !cursor_take(&cursor, "policy") ||
        !writes_seek(&cursor, "on")) {
        return false;
    }
    cursor_next(&cursor);
    cursor_take(&cursor, "table");
    command->calls = true;
    return add_tables(&cursor, command, ACTION_CHANGE);
}

// Something that queries read as they do a table, and that shows the rows of another.
static bool read_stand_in(Cursor cursor, Command *command) {
    Cursor ahead = cursor;
    skip_words(&ahead, "or replace public lazy");
    if (!cursor_take(&ahead, cursor_follows(&cursor, "cache")
                                 ? "table"
                                 : "synonym stream dictionary model")) {
        return read_attachment(cursor, command);
    }
    command->makes_synonym = cursor_follows(&ahead, "synonym");
    cursor_take_phrase(&ahead, "if not exists");
    return writes_add_table(&ahead, command, ACTION_RESHAPE);
}

static const struct {
    const char *verbs;
    bool (*read)(Cursor after_verb, Command *command);
} readers[] = {
    {"insert", read_insert},
    {"merge", read_merge},
    {"update", read_update},
    {"delete", read_delete},
    {"truncate", read_truncate},
    {"drop", read_drop},
    {"alter rename exchange exec execute sp_rename", alterations_read},
    {"copy", read_copy},
    {"replace upsert", read_insert},
    {"create cache", read_stand_in},
    {"attach detach", read_policy},
    {"load", read_load},
    {"bulk", read_bulk},
    {"restore undrop", read_restore},
    {"optimize cluster", read_optimize},
    {"analyze vacuum refresh", read_upkeep},
    {"grant revoke deny", read_grant},
    {"comment", read_comment},
};

bool writes_read(Cursor cursor, Command *command) {
    for (size_t i = 0; i < COUNT_OF(readers); i++) {
        if (cursor_at(&cursor, readers[i].verbs)) {
            return readers[i].read(cursor_after(cursor), command);
        }
    }
    return false;
}

typedef struct {
    Command *command;
    bool procedural;
    size_t looks;
    bool inserts; // INSERT ALL INTO a ... INTO b
} Search;

bool writes_into(Cursor cursor, Target *target) {
    if (!cursor_take(&cursor, "into")) {
        return false;
    }
    // UNPIVOT t ON a, b INTO NAME month VALUE sales
    Cursor ahead = cursor;
    if (cursor_take(&ahead, "name") && (cursor_next(&ahead), cursor_at(&ahead, "value values"))) {
        return false;
    }
    skip_words(&cursor, "temp temporary unlogged table");
    return !cursor_at(&cursor, "outfile dumpfile function") && writes_take_table(&cursor, target);
}

static void read_into(Cursor cursor, const Search *search) {
    // In a procedure's SELECT ... INTO x, x is a variable, but in T-SQL.
    bool names_table = !search->procedural || cursor.dialect->id == DIALECT_TSQL ||
                       cursor_follows(&cursor, "replace all first then else") || search->inserts;
    Target target;
    if (names_table && writes_into(cursor, &target)) {
        command_add_write(cursor.worker, search->command, target, ACTION_RESHAPE);
    }
}

static void read_frame_write(Cursor cursor, Command *command) {
    cursor_take(&cursor, "(");
    cursor_take(&cursor, "f");
    if (cursor.current.kind == LEXEME_STRING) {
        Cursor name = cursor_inside(&cursor);
        while (cursor_at(&name, "{") && cursor_skip(&name) && cursor_take(&name, ".")) {
        }
        writes_add_table(&name, command, ACTION_RESHAPE);
    }
}

// WITH c AS (...) UPDATE c, within a string or a body that is not taken apart.
static void read_through_ctes(Cursor cursor, Command *command) {
    Command own = {.text = {cursor.rest.source, cursor.current.start, cursor.rest.end}};
    do {
        cursor_next(&cursor);
        cursor_skip(&cursor);
        if (cursor_at(&cursor, "(")) {
            cursor_skip(&cursor);
        }
    } while (cursor_take(&cursor, "as") && cursor_skip(&cursor) && cursor_at(&cursor, ","));
    if (cursor_at(&cursor, "insert update delete merge") && writes_read(cursor, &own)) {
        command->unmodelled |= own.unmodelled;
        EACH (const Write, write, own.writes) {
            command_add_write(cursor.worker, command, write->target, ACTION_RESHAPE);
        }
    }
}

static void search_word(const Cursor *place, void *context) {
    Search *search = context;
    Command *command = search->command;
    Cursor near = *place;
    const Cursor *cursor = &near;
    if (search->procedural && cursor_at(cursor, FRAME_WRITERS)) {
        read_frame_write(cursor_after(near), command);
    }
    bool has_ctes =
        search->procedural && cursor->dialect->id == DIALECT_TSQL && cursor_at(cursor, "with");
    if (!(has_ctes || cursor_at(cursor, NESTING_WORDS)) ||
        cursor_follows(cursor, ". , select distinct by on for of key or after before")) {
        return;
    }
    if (++search->looks > FULL_LOOKS && near.rest.end - near.rest.start > SHORT_LOOK) {
        near.rest.end = near.rest.start + SHORT_LOOK;
    }
    uint32_t known = command->writes.count;
    Cursor ahead = *cursor;
    Target target;
    if (has_ctes) {
        read_through_ctes(ahead, command);
    } else if (cursor_at(cursor, "into")) {
        read_into(ahead, search);
    } else if (creation_take_head(&ahead, NULL, &target)) {
        command_add_write(cursor->worker, command, target, ACTION_RESHAPE);
    } else if (!cursor_at(cursor, "create") &&
               (search->procedural || cursor_follows(cursor, "( ) ;"))) {
        // In MERGE ... THEN DELETE WHEN, what follows the verb is no table.
        cursor_next(&ahead);
        if (!cursor_at(&ahead, "when where output returning end option by")) {
            writes_read(near, command);
        }
    }
    for (; known < command->writes.count; known++) {
        Action *action = &command->writes.items[known].action;
        // A new index or constraint leaves the columns, and where their values come from.
        bool keeps = search->procedural && (*action == ACTION_RESET || *action > ACTION_RESHAPE) &&
                     cursor_at(cursor, "alter truncate");
        *action = keeps ? ACTION_CHANGE : ACTION_RESHAPE;
    }
}

void writes_search(Cursor cursor, Command *command, bool procedural) {
    Search search = {command, procedural, 0, cursor_at(&cursor, "insert")};
    uint32_t own = command->writes.count;
    cursor_walk(cursor, procedural, search_word, &search);
    // A table is found more than once, and the statement's own targets are found again.
    Map seen = {0};
    uint32_t kept = 0;
    for (uint32_t i = 0; i < command->writes.count; i++) {
        Write write = command->writes.items[i];
        void **slot = map_slot(cursor.worker->scratch, &seen, map_key(write.target.shown->lower));
        Write *first = *slot;
        if (i < own || !first) {
            *slot = &command->writes.items[kept];
            command->writes.items[kept++] = write;
        } else if (write.action == ACTION_RESHAPE &&
                   (first >= command->writes.items + own || command->kind != COMMAND_WRITE) &&
                   first->action == ACTION_CHANGE) {
            first->action = ACTION_RESHAPE;
        }
    }
    command->writes.count = kept;
}
