#include "plan/grants.h"

#include "plan/traits.h"
#include "project/sqlmesh/pieces.h"

typedef struct {
    Worker *worker;
    Arena *arena;
    const Project *project;
    const Dialect *dialect;
    const char *doubt; // about the statement at hand
    Grants grants;
} Reader;

Span hook_text(const Property *property, bool *conditional) {
    static const char *const stages[] = {" when (@runtime_stage = 'evaluating')",
                                         " when (@runtime_stage = 'creating')"};
    Span text = property->value;
    for (size_t i = 0; i < COUNT_OF(stages); i++) {
        text.end -= text_ends_with(span_text(text), stages[i]) ? strlen(stages[i]) : 0;
    }
    Text rest = span_text(text);
    *conditional = memmem(rest.data, rest.length, " when (", strlen(" when (")) ||
                   memmem(rest.data, rest.length, " when not ", strlen(" when not "));
    return text;
}

static const char *written(const Reader *reader, Pieces pieces) {
    Buffer out = {0};
    EACH (const Piece, piece, pieces) {
        buffer_add_string(&out, out.length && piece->before.length ? " " : "");
        buffer_add(&out, piece->text);
    }
    return buffer_finish(&out, reader->arena).data;
}

// With quotes or without, a name that means the same comes out the same.
static const Name *normal(const Reader *reader, Pieces pieces) {
    Buffer out = {0};
    EACH (const Piece, piece, pieces) {
        const Name *name =
            intern(reader->worker, piece_value(reader->arena, reader->dialect, piece));
        if (piece->kind <= PIECE_QUOTED) {
            const Name *folded =
                dialect_fold(reader->worker, reader->dialect->table_case, name->lower, false);
            name = piece->kind == PIECE_WORD || name == folded ? name->lower : name;
        }
        buffer_format(&out, "%s%s", out.length ? " " : "", name->text);
    }
    const Name *name = intern(reader->worker, buffer_text(&out));
    buffer_free(&out);
    return name;
}

// The first of `words` from `at` on that is outside brackets and no part of a name; else the count.
static uint32_t find(Pieces pieces, uint32_t at, const char *words) {
    while (at < pieces.count &&
           (!pieces_among(pieces, at, words) || pieces_have(pieces, at - 1, '.') ||
            pieces_have(pieces, at + 1, '.'))) {
        at = pieces_have(pieces, at, '(') ? pieces_closer(pieces, at) + 1 : at + 1;
    }
    return at < pieces.count ? at : pieces.count;
}

static void add(Reader *reader, Grant grant) {
    const Name *const parts[] = {grant.privilege, grant.column, grant.object, grant.grantee};
    Hash hash = hash_pair(hash_number(grant.key), hash_number(grant.revokes));
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        hash = hash_pair(hash, parts[i] ? parts[i]->hash : hash_number(0));
    }
    grant.key = hash.low | 1;
    grant.doubt = reader->doubt;
    PUSH(reader->arena, reader->grants, grant);
}

static void add_whole(Reader *reader, Pieces pieces, const char *doubt) {
    const char *before = reader->doubt;
    reader->doubt = doubt;
    add(reader, (Grant){.revokes = !pieces_include(pieces, "grant"),
                        .sql = written(reader, pieces),
                        .privilege = normal(reader, pieces)});
    reader->doubt = before;
}

// A statement, with a single one of each of its lists.
typedef struct {
    Grant grant;
    const char *option; // GRANT OPTION FOR
    const char *privilege, *object, *grantee;
    const char *ending; // WITH GRANT OPTION, CASCADE
} Wording;

static void add_worded(Reader *reader, Wording w) {
    Arena *arena = reader->arena;
    const char *on = w.object ? " ON " : "";
    const char *object = w.object ? w.object : "";
    w.grant.head = text_format(arena, "%s %s%s%s", w.grant.revokes ? "REVOKE" : "GRANT", w.option,
                               w.privilege, on);
    w.grant.tail = text_format(arena, " %s %s%s%s", w.grant.revokes ? "FROM" : "TO", w.grantee,
                               *w.ending ? " " : "", w.ending);
    w.grant.sql = text_format(arena, "%s%s%s", w.grant.head, object, w.grant.tail);
    if (!w.grant.revokes && !name_is(w.grant.privilege, "ownership")) {
        w.grant.undoing =
            text_format(arena, "REVOKE %s%s%s FROM %s", w.privilege, on, object, w.grantee);
    }
    add(reader, w.grant);
}

static void add_privileges(Reader *reader, Wording w, Pieces privileges) {
    PieceLists items = pieces_split(reader->arena, privileges);
    EACH (const Pieces, item, items) {
        uint32_t open = 0;
        while (open < item->count && !pieces_have(*item, open, '(')) {
            open++;
        }
        Pieces word = pieces_slice(*item, 0, open);
        w.grant.privilege =
            normal(reader, pieces_among(word, 0, "all") ? pieces_slice(word, 0, 1) : word);
        w.privilege = written(reader, word);
        PieceLists columns = pieces_items(reader->arena, pieces_from(*item, open));
        if (open == item->count) {
            add_worded(reader, w);
        }
        for (uint32_t i = 0; open < item->count && i < columns.count; i++) {
            Wording narrow = w;
            narrow.grant.column = normal(reader, columns.items[i]);
            narrow.privilege = text_format(reader->arena, "%s (%s)", w.privilege,
                                           written(reader, columns.items[i]));
            add_worded(reader, narrow);
        }
    }
}

// How many pieces come before the name that ends the item: TABLE, ALL TABLES IN SCHEMA, ROLE.
static uint32_t kind_length(Pieces item) {
    uint32_t at = 0;
    while (at + 1 < item.count && item.items[at].kind == PIECE_WORD &&
           item.items[at + 1].kind <= PIECE_STRING) {
        at++;
    }
    return at;
}

static void read_object(const Reader *reader, Pieces kind, Pieces name, Wording *w) {
    uint32_t end = 0;
    TableName table = pieces_table(reader->worker, reader->dialect, name, &end, NULL);
    bool is_table = table.name && end == name.count &&
                    (!kind.count || pieces_among(kind, kind.count - 1, "table view"));
    w->object = text_format(reader->arena, "%s%s%s", written(reader, kind), kind.count ? " " : "",
                            written(reader, name));
    w->grant.model =
        is_table ? project_find_table(reader->worker, reader->arena, reader->project, table).model
                 : NULL;
    w->grant.object =
        w->grant.model ? w->grant.model->id
        : is_table
            ? project_table_id(reader->worker, reader->project, table)
            : normal(reader, pieces_of_text(reader->arena, reader->dialect, text_of(w->object), 0));
    bool all = pieces_among(kind, 0, "all") && pieces_include(kind, "tables views");
    w->grant.schema = all ? table.name : NULL;
}

static void read_statement(Reader *reader, Pieces pieces) {
    Wording w = {.grant.revokes = pieces_among(pieces, 0, "revoke"), .option = ""};
    uint32_t first = 1;
    if (pieces_among(pieces, 2, "option") && pieces_among(pieces, 3, "for")) {
        first = 4;
        w.option = text_format(reader->arena, "%s ", written(reader, pieces_slice(pieces, 1, 4)));
    }
    uint32_t to = find(pieces, first, w.grant.revokes ? "from" : "to");
    uint32_t on = find(pieces_slice(pieces, 0, to), first, "on");
    uint32_t end = find(pieces, to + 2, "with granted cascade restrict copy revoke");
    if (to + 1 >= pieces.count || pieces_have_macros(pieces)) {
        add_whole(reader, pieces, "it is not understood");
        return;
    }
    w.ending = written(reader, pieces_from(pieces, end));
    w.grant.key = normal(reader, pieces_from(pieces, end))->hash.low + first;
    PieceLists objects = pieces_split(reader->arena, pieces_slice(pieces, on + 1, to));
    PieceLists grantees = pieces_split(reader->arena, pieces_slice(pieces, to + 1, end));
    Pieces kind =
        objects.count ? pieces_slice(*objects.items, 0, kind_length(*objects.items)) : (Pieces){0};
    for (uint32_t i = 0; i < objects.count || !i; i++) {
        if (objects.count) {
            read_object(reader, kind, pieces_from(objects.items[i], i ? 0 : kind.count), &w);
        }
        EACH (const Pieces, grantee, grantees) {
            bool titled = grantee->count > 1 && pieces_among(*grantee, 0, "role group");
            w.grantee = written(reader, *grantee);
            w.grant.grantee = normal(reader, pieces_from(*grantee, titled));
            add_privileges(reader, w, pieces_slice(pieces, first, on));
        }
    }
}

static Pieces pieces_of(const Reader *reader, const char *sql) {
    return pieces_of_text(reader->arena, reader->dialect, text_of(sql), 0);
}

// `model`, unless it is NULL, is what @this_model stands for.
static Pieces read_pieces(const Reader *reader, Span text, const Model *model) {
    Pieces pieces = pieces_read(reader->arena, reader->dialect, text);
    while (pieces.count && pieces_have(pieces, pieces.count - 1, ';')) {
        pieces.count--;
    }
    for (uint32_t at = 0; model && model->relation && at < pieces.count; at++) {
        if (pieces_among(pieces, at, "@this_model")) {
            pieces.items[at].text = text_of(model->relation);
        }
    }
    return pieces_of(reader, written(reader, pieces));
}

// SQLMesh's grants ('select' = ['analysts', 'finance'], 'insert' = 'loader')
static void read_setting(Reader *reader, const Model *model, Pieces setting) {
    Arena *arena = reader->arena;
    bool quotes = reader->dialect->id == DIALECT_BIGQUERY;
    PieceLists entries = pieces_split(arena, setting);
    EACH (const Pieces, entry, entries) {
        PieceLists grantees = pieces_items(arena, pieces_from(*entry, 2));
        EACH (const Pieces, grantee, grantees) {
            if (!pieces_have(*entry, 1, '=') || grantee->count != 1 || !model->relation) {
                add_whole(reader, *entry, "it is not understood");
                continue;
            }
            Text privilege = piece_value(arena, reader->dialect, entry->items);
            Text who = piece_value(arena, reader->dialect, grantee->items);
            Buffer sql = {0};
            buffer_add_string(&sql, "GRANT ");
            if (quotes) {
                write_quoted_name(&sql, reader->dialect, privilege);
            } else {
                buffer_add(&sql, privilege);
            }
            const char *kind = model_is_table(model) ? "TABLE " : "VIEW ";
            buffer_format(&sql, " ON %s%s TO ", reader->dialect->id == DIALECT_POSTGRES ? "" : kind,
                          model->relation);
            if (quotes) {
                write_string_literal(&sql, reader->dialect, who);
            } else if (word_is_plain(who) || text_starts_with(who, "\"")) {
                buffer_add(&sql, who);
            } else {
                write_quoted_name(&sql, reader->dialect, who);
            }
            Pieces pieces = pieces_of(reader, buffer_finish(&sql, arena).data);
            if (pieces_include(pieces, ";")) {
                add_whole(reader, *entry, "it is not understood");
            } else {
                read_statement(reader, pieces);
            }
        }
    }
}

static void read_property(Reader *reader, const Model *model, const Property *property) {
    Text key = text_of(property->key);
    bool is_virtual = text_is(key, "on_virtual_update");
    bool conditional = false;
    uint32_t known = reader->grants.count;
    if (text_is(key, "grants")) {
        read_setting(reader, model, read_pieces(reader, property->value, NULL));
    } else if (is_virtual || word_is_among(key, "pre_statement post_statement")) {
        Pieces pieces = read_pieces(reader, hook_text(property, &conditional), model);
        bool grants = pieces_among(pieces, 0, "grant revoke");
        if (grants && !conditional) {
            read_statement(reader, pieces);
        } else if (grants || is_virtual) {
            add_whole(reader, pieces, "only SQLMesh can run it");
        }
    }
    for (; known < reader->grants.count; known++) {
        Grant *grant = &reader->grants.items[known];
        grant->model = grant->object ? grant->model : model;
    }
}

// A snapshot of an earlier release has only those that belong to a model.
static void read_annotations(Reader *reader, const Model *model, Map *seen) {
    EACH (const Property, property, model->properties) {
        Text rest = span_text(property->at);
        if (strcmp(property->key, "annotation") != 0 ||
            !word_is_among(word_take(&rest), "grant revoke")) {
            continue;
        }
        void **slot = map_slot(reader->arena, seen, map_key(span_text(property->at).data));
        if (!*slot) {
            *slot = reader;
            read_statement(reader, read_pieces(reader, property->at, NULL));
        }
    }
}

static bool follows_path(const Reader *reader, Span statement, Map *known) {
    void **slot = map_slot(reader->arena, known, map_key(statement.source));
    if (!*slot) {
        Pieces pieces = pieces_read(reader->arena, reader->dialect, span_of(statement.source));
        bool found = false;
        for (uint32_t at = 0; at < pieces.count; at++) {
            found |= pieces_among(pieces, at, "search_path") ||
                     (pieces_among(pieces, at, "use") && (!at || pieces_have(pieces, at - 1, ';')));
        }
        *slot = found ? (void *)statement.source : known;
    }
    return *slot != known;
}

Grants grants_read(Worker *worker, const Project *project) {
    Reader reader = {worker, worker->arena, project, project->dialect, .doubt = NULL};
    Map seen = {0};
    EACH (Model *const, model, project->models) {
        if (project->kind == PROJECT_PLAIN && !project->access.count) {
            read_annotations(&reader, *model, &seen);
        }
        for (uint32_t i = 0; project->kind == PROJECT_SQLMESH && i < (*model)->properties.count;
             i++) {
            read_property(&reader, *model, &(*model)->properties.items[i]);
        }
    }
    EACH (const Span, statement, project->access) {
        reader.doubt = follows_path(&reader, *statement, &seen)
                           ? "its file decides by USE or search_path what it means"
                           : NULL;
        read_statement(&reader, read_pieces(&reader, *statement, NULL));
    }
    return reader.grants;
}
