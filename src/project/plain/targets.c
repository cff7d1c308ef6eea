// The target of a write, and the tables behind one that is an alias, a subquery or a CTE:
//
//     UPDATE o SET ... FROM orders o
//     DELETE ranked FROM (SELECT ... FROM orders) ranked
//     WITH ranked AS (SELECT ... FROM orders) DELETE FROM ranked
#include "project/plain/script.h"

enum {
    // A clause that settles what a word means is looked for no further than this many items ahead.
    LOOKAHEAD = 400,
    MOST_QUERIES = 32, // that one target is followed through
};

#define NOT_TABLES "set values value row select with on or of from default to as"

void command_add_write(Worker *worker, Command *command, Target target, Action action) {
    if (!command->writes.capacity) { // most statements have one
        command->writes.items = NEW(worker->arena, Write);
        command->writes.capacity = 1;
    }
    PUSH(worker->arena, command->writes, (Write){target, action, command});
}

bool writes_take_table(Cursor *cursor, Target *target) {
    Cursor next = cursor_after(*cursor);
    return (!cursor_at(cursor, NOT_TABLES) || cursor_at(&next, ".")) &&
           cursor_take_target(cursor, target);
}

bool writes_add_table(Cursor *cursor, Command *command, Action action) {
    Target target;
    bool found = writes_take_table(cursor, &target);
    if (found) {
        command_add_write(cursor->worker, command, target, action);
    }
    return found;
}

bool writes_take_kind(Cursor *cursor) {
    while (
        cursor_take(cursor, "materialized external foreign temporary dynamic iceberg snapshot")) {
    }
    return cursor_take(cursor, "table view");
}

bool writes_seek(Cursor *cursor, const char *words) {
    for (size_t i = 0; i < LOOKAHEAD && !cursor_done(cursor) && !cursor_at(cursor, "; )"); i++) {
        if (cursor_at(cursor, words)) {
            return true;
        }
        cursor_skip(cursor);
    }
    return false;
}

// ---- Behind a target

typedef struct {
    Command *command;
    Cursor statement;
    uint32_t queries;
} Behind;

static bool at_name(const Cursor *cursor, const Target *name) {
    return cursor_at_name(cursor) && cursor_word(cursor) == name->shown->lower;
}

static bool may_enter(Behind *behind) {
    behind->command->unmodelled |= ++behind->queries > MOST_QUERIES;
    return behind->queries <= MOST_QUERIES;
}

// Moves into the body of the CTE of that name which ends before the cursor.
static bool enter_cte(const Behind *behind, Cursor *place, const Target *name) {
    Cursor cursor = behind->statement;
    bool writable = cursor.dialect->id == DIALECT_TSQL; // elsewhere the name is a table's
    for (bool more = writable && cursor_take(&cursor, "with"); more;
         more = cursor_take(&cursor, ",")) {
        bool named = at_name(&cursor, name);
        writes_seek(&cursor, "as");
        cursor_next(&cursor);
        Cursor body = cursor;
        cursor_skip(&cursor);
        if (cursor.current.start > place->current.start && !cursor_done(place)) {
            break;
        }
        if (named && cursor_take(&body, "(")) {
            *place = body;
            return true;
        }
    }
    return false;
}

// The cursor is within the query's parentheses. Any table of its FROM may be written.
static void add_tables_of(Behind *behind, Cursor cursor) {
    bool in_from = !cursor_at(&cursor, "select");
    if (!may_enter(behind)) {
        return;
    }
    for (bool first = true; !cursor_done(&cursor) && !cursor_at(&cursor, ")");
         cursor_skip(&cursor), first = false) {
        in_from = cursor_follows(&cursor, "from") ||
                  (in_from && !cursor_at(&cursor, "select where group order"));
        Cursor inner = cursor;
        Target table;
        if (!in_from || !(first || cursor_follows(&cursor, "from join apply ,"))) {
            continue;
        }
        bool nested = cursor_take(&inner, "(");
        if (!nested && !writes_take_table(&inner, &table)) {
            continue;
        }
        Cursor body = nested ? inner : cursor;
        if (nested || enter_cte(behind, &body, &table)) {
            add_tables_of(behind, body);
        } else {
            command_add_write(cursor.worker, behind->command, table, ACTION_CHANGE);
        }
    }
}

typedef enum {
    ALIAS_ABSENT,
    ALIAS_OF_TABLE,
    ALIAS_OF_QUERY,
} Aliased;

// Replaces an alias by its table, or moves into its subquery. `starts` says that a table stands at
// the cursor, as in a join in parentheses.
static Aliased find_alias(Behind *behind, Cursor *place, Target *name, bool starts) {
    Cursor cursor = *place;
    for (; starts || (writes_seek(&cursor, "from join apply using ,") && cursor_skip(&cursor));
         starts = false) {
        Cursor ahead = cursor;
        Cursor inner = cursor_after(cursor);
        Target table;
        bool nested = cursor_at(&ahead, "(") && cursor_skip(&ahead);
        if ((nested || writes_take_table(&ahead, &table)) &&
            (cursor_take(&ahead, "as"), at_name(&ahead, name))) {
            *place = nested ? inner : *place;
            *name = nested ? *name : table;
            return nested ? ALIAS_OF_QUERY : ALIAS_OF_TABLE;
        }
        Aliased within = nested && !cursor_at(&inner, "select with values") && may_enter(behind)
                             ? find_alias(behind, &inner, name, true)
                             : ALIAS_ABSENT;
        if (within) {
            *place = within == ALIAS_OF_QUERY ? inner : *place;
            return within;
        }
    }
    return ALIAS_ABSENT;
}

bool writes_add_behind(Cursor cursor, Command *command, Target *name, bool by_alias) {
    Behind behind = {command, cursor_over(cursor.worker, cursor.dialect, command->text), 0};
    uint32_t known = command->writes.count;
    if ((by_alias && find_alias(&behind, &cursor, name, false) == ALIAS_OF_QUERY) ||
        enter_cte(&behind, &cursor, name)) {
        add_tables_of(&behind, cursor);
    }
    return command->writes.count > known;
}
