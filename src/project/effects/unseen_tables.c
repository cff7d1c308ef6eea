// SQL that is put together at run time, syntax that we do not know, and calls of procedures that
// the project does not define. Each depends on every table that it may name, and changes every
// table that it may write.
#include "project/effects/unseen.h"

#define SQL_VERBS                                                                                  \
    "select insert update delete merge truncate create alter drop copy grant revoke comment "      \
    "analyze vacuum refresh reindex set reset use call exec dbcc backup show"
#define HARMLESS_PROCEDURES                                                                        \
    "sp_addextendedproperty sp_updateextendedproperty sp_dropextendedproperty sp_addrolemember "   \
    "sp_droprolemember sp_updatestats sp_recompile sp_configure sp_who sp_spaceused "              \
    "sp_getapplock "                                                                               \
    "sp_releaseapplock xp_logevent sp_help sp_helptext checkpoint force_checkpoint start_ui "      \
    "enable_logging load_aws_credentials system$wait system$send_email system$log "                \
    "alter_view_properties"

enum {
    BYTES_FOR_A_STEP = 256,
    MOST_CALLS_APART = 8,
};

typedef struct {
    Effects *effects;
    const Activity *activity;
    Map seen;
    Models targets; // that it may write
    Models readers; // of a table outside the project that it may write
    bool computes;  // it does more than drop or empty them
} Writing;

static void add_all(Writing *writing, Models *list, Models models) {
    EACH (Model *, model, models) {
        if (effects_may_spend(writing->effects, 2) &&
            set_add(&writing->effects->arena, &writing->seen,
                    map_key(*model) + (list == &writing->readers))) {
            PUSH(&writing->effects->arena, *list, *model);
        }
    }
}

// Whether a word after FROM, JOIN, a dot or a comma starts so. A whole name is not that of a
// schema.
static bool may_read(const Model *model, Pattern pattern) {
    const Name *start = pattern.start;
    EACH (const Statement, statement, model->statements) {
        Text rest = span_text(statement->text);
        bool past_select_list = !text_has_word(rest, "select") || model->language != LANGUAGE_SQL;
        for (Text word, previous = {rest.data, 0}; (word = word_take(&rest)).length;
             previous = word) {
            const char *gap = previous.data + previous.length;
            past_select_list |= word_is_among(previous, "from join using update");
            if (word.length >= start->length && !(pattern.whole && text_starts_with(rest, ".")) &&
                text_is((Text){word.data, start->length}, start->text) &&
                (word_is_among(previous, "from join using table") ||
                 memchr(gap, '.', (size_t)(word.data - gap)) ||
                 (past_select_list && memchr(gap, ',', (size_t)(word.data - gap))))) {
                return true;
            }
        }
    }
    return false;
}

static void add_pattern(Writing *writing, Pattern pattern) {
    Effects *effects = writing->effects;
    if (!set_add(&effects->arena, &writing->seen, map_key(pattern.start) + pattern.whole)) {
        return;
    }
    if (pattern.whole) {
        Models named = effects_models_named(effects, pattern.start);
        add_all(writing, &writing->targets, named);
        Models users = named.count || !pattern.start->length
                           ? (Models){0}
                           : effects_users(effects, (NameList){&pattern.start, 1, 0}, false);
        EACH (Model *, user, users) {
            add_all(writing, &writing->readers,
                    !effects_may_spend(effects, span_text((*user)->at).length) ||
                            may_read(*user, pattern)
                        ? (Models){user, 1, 0}
                        : (Models){0});
        }
        return;
    }
    Models all = effects_may_spend(effects, effects->project->models.count)
                     ? effects->project->models
                     : (Models){0};
    EACH (Model *, model, all) {
        const Name *name = (*model)->table.name;
        if (name && text_starts_with(name_text(name->lower), pattern.start->text)) {
            add_all(writing, &writing->targets, (Models){model, 1, 0});
        } else if (effects_may_spend(effects, span_text((*model)->at).length / BYTES_FOR_A_STEP) &&
                   may_read(*model, pattern)) {
            add_all(writing, &writing->readers, (Models){model, 1, 0});
        }
    }
}

// Adds what follows each word that leads to a target. With `whole`, also those that are named in
// full. Returns whether it has a verb of SQL besides the one that runs it.
static bool add_targets(Writing *writing, Text rest, bool whole) {
    bool has_verb = false;
    bool drops = false;
    const char *start = rest.data;
    for (Text word, previous = {0}; (word = word_take(&rest)).length; previous = word) {
        const char *before = word.data;
        while (before > start && ascii_is_space(before[-1])) {
            before--;
        }
        bool opens_string = before > start && strchr("'\"`$", before[-1]);
        has_verb |= word_is_among(word, SQL_VERBS) &&
                    (opens_string || !word_is_among(word, "select set create exec call"));
        drops = word_is_among(word, "drop truncate") || (drops && !word_is_among(word, SQL_VERBS));
        bool leads = word_is_among(word, "update into insert delete truncate table view merge copy")
                         ? !word_is_among(previous, "for do on key or before after returns of")
                         : text_is(word, "to") && text_is(previous, "rename");
        if (!leads || !rest.length || !ascii_is_space(*rest.data)) {
            continue;
        }
        Pattern pattern = pattern_read(writing->effects->worker, rest);
        bool changes_owner =
            text_has_word((Text){rest.data, rest.length < 48 ? rest.length : 48}, "owner");
        if (!changes_owner && (!pattern.whole || whole || pattern.qualifier_unknown)) {
            add_pattern(writing, pattern);
            writing->computes |= !drops;
        }
    }
    return has_verb;
}

static void give(Writing *writing, const char *what, const Inputs *inputs, Span at) {
    Effects *effects = writing->effects;
    EACH (Model *, target, writing->targets) {
        effects_give(effects, *target, what, inputs, at);
        // It may compute any of the table's columns from any other.
        if (writing->computes && !model_property(*target, "columns that it may read")) {
            model_add_property(effects->worker->arena, *target, "columns that it may read",
                               text_of("*"), EFFECT_KEY, span_origin(at));
        }
    }
    // When a view is read decides what it shows.
    NameList views = {0};
    EACH (Model *, reader, writing->readers) {
        if ((*reader)->storage == STORAGE_VIEW && effects->project->kind == PROJECT_PLAIN &&
            writing->readers.count + writing->targets.count < effects->project->models.count) {
            PUSH(&effects->arena, views, (*reader)->table.name);
        }
    }
    add_all(writing, &writing->readers,
            views.count ? effects_users(effects, views, true) : (Models){0});
    EACH (Model *, reader, writing->readers) {
        effects_give(effects, *reader, what, inputs, at);
    }
}

// What a routine does depends on who calls it, and with what.
static Activities with_callers(Effects *effects, Activity *activity, Inputs *of_queries) {
    Activities all = {0};
    Map seen = {0};
    set_add(&effects->arena, &seen, map_key(activity));
    PUSH(&effects->arena, all, activity);
    for (uint32_t i = 0; i < all.count; i++) {
        Mentions mentions = all.items[i]->is_routine
                                ? effects_mentions(effects, all.items[i]->names.items[0])
                                : (Mentions){0};
        of_queries->anything |= !effects_may_spend(effects, mentions.count);
        for (uint32_t at = 0; !of_queries->anything && at < mentions.count; at++) {
            const Mention *mention = &mentions.items[at];
            if (mention->model) {
                PUSH(&effects->arena, of_queries->parents, mention->model);
            } else if (set_add(&effects->arena, &seen, map_key(mention->activity))) {
                PUSH(&effects->arena, all, mention->activity);
            }
        }
    }
    return all;
}

static void apply_code(Effects *effects, Activity *activity, const Use *execute) {
    Writing writing = {.effects = effects, .activity = activity};
    Inputs of_queries = {0};
    Activities statements = with_callers(effects, activity, &of_queries);
    // Its SQL may come from a variable, or from an argument.
    Activities sources =
        execute ? effects_closure(effects, statements) : (Activities){&activity, 1, 0};
    bool has_verb =
        statement_has_open_target(cursor_over(effects->worker, activity->dialect, activity->text));
    EACH (Activity *, source, sources) {
        if (*source == activity || !(*source)->is_routine) {
            // Plain SQL has already found the tables that a statement names in full.
            bool whole = effects->project->kind != PROJECT_PLAIN || (*source)->is_strings ||
                         (*source != activity && !(*source)->owners.count);
            has_verb |= add_targets(&writing, span_text((*source)->text), whole);
            has_verb |= add_targets(
                &writing, sql_unescaped(&effects->arena, activity->dialect, (*source)->text),
                whole);
        }
    }
    if (execute && !has_verb) {
        add_pattern(&writing, (Pattern){intern_string(effects->worker, ""), false, false});
        writing.computes = of_queries.anything = true;
    }
    if (!writing.targets.count && !writing.readers.count) {
        return;
    }
    Inputs inputs = effects_inputs(effects, statements, false);
    inputs.anything = writing.computes && (inputs.anything || of_queries.anything);
    EACH (Model *, caller, of_queries.parents) {
        PUSH(&effects->arena, inputs.parents, *caller);
    }
    inputs.parents.count = writing.computes ? inputs.parents.count : 0;
    const char *what = activity->is_routine
                           ? text_format(effects->worker->arena, "statement that %s runs",
                                         activity->names.items[0]->text)
                       : execute ? "statement that is put together at run time"
                                 : "statement in a block";
    give(&writing, what, &inputs, execute ? execute->at : activity->text);
}

static void note_argument(const Cursor *cursor, void *context) {
    Writing *writing = context;
    const Name *word = cursor_word(cursor);
    Models owners = writing->activity->owners;
    Models named =
        name_among(word, "this this_model") ? owners : effects_models_named(writing->effects, word);
    // A hook that spells out its own schema and table does not mean those of that name elsewhere.
    Text text = span_text(writing->activity->text);
    const TableName *own = owners.count == 1 ? &owners.items[0]->table : NULL;
    bool is_own = own && own->schema && own->name->lower == word &&
                  text_has_word(text, own->schema->lower->text);
    EACH (Model *, model, named) {
        const Name *schema = (*model)->table.schema;
        if (!is_own || !schema || text_has_word(text, schema->lower->text)) {
            add_all(writing, &writing->targets, (Models){model, 1, 0});
        }
    }
}

static void note_outside_table(const Cursor *cursor, void *context) {
    add_pattern(context, (Pattern){cursor_word(cursor), true, false});
}

bool procedure_is_harmless(const Name *name) {
    return name_among(name, HARMLESS_PROCEDURES);
}

static bool is_defined(const Effects *effects, const Name *procedure) {
    if (map_get(&effects->definitions, map_key(procedure))) {
        return true;
    }
    EACH (const ProjectFunction, function, effects->project->functions) {
        if (function->traits && function->name == procedure) {
            return true;
        }
    }
    return procedure_is_harmless(procedure) ||
           (effects->project->kind == PROJECT_PLAIN && name_is(procedure, "sp_rename"));
}

// A call that may write any table.
typedef struct {
    const Use *use;
    Hash digest;
} OpenCall;

typedef VECTOR(OpenCall) OpenCalls;

static void apply_open_calls(Effects *effects, OpenCalls calls) {
    Inputs inputs = {0};
    for (uint32_t i = 0; i < calls.count; i++) {
        const Use *use = calls.items[i].use;
        bool apart = calls.count <= MOST_CALLS_APART;
        inputs.digest = hash_pair(apart ? (Hash){0} : inputs.digest, calls.items[i].digest);
        if (apart || i + 1 == calls.count) {
            const char *what =
                text_format(effects->worker->arena, "statement that calls %s",
                            apart ? use->name->text : "a procedure from outside the project");
            give(&(Writing){.effects = effects, .readers = effects->project->models}, what, &inputs,
                 use->at);
        }
    }
}

// A procedure from outside the project may write the tables that its arguments name, or else any.
static void apply_call(Effects *effects, Activity *activity, const Use *use, OpenCalls *open) {
    Writing writing = {.effects = effects, .activity = activity};
    Span rest = {use->at.source, use->at.end,
                 use->at.source == activity->text.source ? activity->text.end
                                                         : (uint32_t)use->at.source->text.length};
    Cursor cursor = cursor_over(effects->worker, activity->dialect, rest);
    cursor_take_target(&cursor, &(Target){0});
    Cursor end = cursor;
    cursor_seek(&end, "; end exec execute go");
    cursor.rest.end = cursor.rest.start > end.current.start ? cursor.rest.start : end.current.start;
    cursor_walk(cursor, true, note_argument, &writing);
    writing.computes = writing.targets.count;
    for (Cursor ahead = cursor; writing.computes && !cursor_done(&ahead); cursor_next(&ahead)) {
        if (ahead.current.kind == LEXEME_STRING) {
            cursor_walk(cursor_inside(&ahead), false, note_outside_table, &writing);
        }
    }
    Inputs inputs = {.digest = sql_scan_hash(activity->dialect,
                                             (Span){rest.source, rest.start, cursor.rest.end})};
    if (writing.computes) {
        inputs = effects_inputs(effects, (Activities){&activity, 1, 0}, false);
    } else if (!activity->global) {
        PUSH(&effects->arena, *open, (OpenCall){use, inputs.digest});
    }
    give(&writing, text_format(effects->worker->arena, "statement that calls %s", use->name->text),
         &inputs, use->at);
}

static void apply_reads(Effects *effects, const Activity *activity, const Use *use) {
    Inputs inputs = {0};
    inputs_add_tables(effects, &inputs, use);
    Models readers = effects_affected(effects, activity, false);
    EACH (Model *, reader, readers) {
        if (inputs.anything) {
            (*reader)->reads_anything = true;
            effects_touch(effects, *reader);
        } else {
            effects_give(effects, *reader,
                         text_format(effects->worker->arena, "a table whose name starts with %s",
                                     use->name->text),
                         &inputs, use->at);
        }
    }
}

// Any name may be that of a table which it writes, but one within a SELECT, and one after FROM or
// USING once it has named a table that it is known to write.
static void add_written_names(Writing *writing, Cursor cursor) {
    uint32_t depth = 0;
    uint32_t query_depth = UINT32_MAX;
    bool has_target = false;
    const char *sources = cursor_has_word(cursor, "delete") ? "select using" : "select from using";
    bool leads = false; // words that we do not know may stand between INTO and its table
    while (!cursor_done(&cursor)) {
        bool read = depth >= query_depth;
        query_depth =
            !read && cursor_at(&cursor, has_target ? sources : "select") ? depth : query_depth;
        Cursor ahead = cursor;
        Target name;
        if (cursor.current.kind == LEXEME_STRING && !read) {
            cursor_walk(cursor_inside(&cursor), false, note_outside_table, writing);
        } else if (cursor_at_name(&cursor) && cursor_take_target(&ahead, &name)) {
            leads = cursor_follows(&cursor, "into update") ||
                    (leads && !cursor_at(&cursor, "from select set using"));
            EACH (Model *, owner, writing->activity->owners) {
                has_target |= (*owner)->table.name == name.table.name;
            }
            if (!read || leads) {
                add_pattern(writing, (Pattern){name.table.name->lower, true, false});
            }
            cursor = ahead;
            continue;
        }
        leads = false;
        depth += cursor_at(&cursor, "(");
        depth -= depth && cursor_at(&cursor, ")");
        query_depth = depth < query_depth ? UINT32_MAX : query_depth;
        cursor_next(&cursor);
    }
}

static void apply_unmodelled(Effects *effects, Activity *activity) {
    Writing writing = {.effects = effects, .activity = activity, .computes = true};
    EACH (const Use, use, activity->uses) {
        if (use->kind == USE_FILE && use->writes) { // so that is where its rows go
            return;
        }
    }
    EACH (Model *, owner, activity->owners) {
        set_add(&effects->arena, &writing.seen, map_key(*owner) + 1);
        if ((*owner)->opaque) { // it depends on all that the statement names already
            set_add(&effects->arena, &writing.seen, map_key(*owner));
        }
    }
    add_written_names(&writing, cursor_over(effects->worker, activity->dialect, activity->text));
    // What is written to a view lands in its tables.
    for (uint32_t i = 0; i < writing.targets.count; i++) {
        const Model *view = writing.targets.items[i];
        EACH (const Statement, statement, view->statements) {
            if (view->storage == STORAGE_VIEW) {
                cursor_walk(cursor_over(effects->worker, view->dialect, statement->text), false,
                            note_argument, &writing);
            }
        }
    }
    if (writing.targets.count || writing.readers.count) {
        Inputs of_queries = {0};
        Activity *whole =
            activity->context && activity->context->is_routine ? activity->context : activity;
        Inputs inputs = effects_inputs(effects, with_callers(effects, whole, &of_queries), false);
        inputs.anything |= of_queries.anything;
        EACH (Model *, caller, of_queries.parents) {
            PUSH(&effects->arena, inputs.parents, *caller);
        }
        give(&writing, "statement that is not understood", &inputs, activity->text);
    }
}

void unseen_apply(Effects *effects) {
    OpenCalls open = {0};
    for (uint32_t i = 0; i < effects->activities.count && effects_may_spend(effects, 0); i++) {
        Activity *activity = effects->activities.items[i];
        const Use *execute = NULL;
        EACH (const Use, use, activity->uses) {
            execute = use->kind == USE_EXECUTE ? use : execute;
            if (use->kind == USE_TABLES) {
                apply_reads(effects, activity, use);
            } else if (use->kind == USE_CALL && !is_defined(effects, use->name)) {
                apply_call(effects, activity, use, &open);
            }
        }
        if (activity->is_unmodelled) {
            apply_unmodelled(effects, activity);
        }
        if (execute || (activity->has_body && effects->project->kind != PROJECT_PLAIN)) {
            apply_code(effects, activity, execute);
        }
    }
    apply_open_calls(effects, open);
}
