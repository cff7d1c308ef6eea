// The kinds of model, and the settings that each has unless the header says otherwise.
#include "base/suggest.h"
#include "project/sqlmesh/draft.h"

#define OPEN_TO_CHANGE "forward_only=false disable_restatement=false"
#define SCD_DEFAULTS                                                                               \
    "forward_only=true disable_restatement=true valid_from_name=valid_from "                       \
    "valid_to_name=valid_to invalidate_hard_deletes=false"

static const Kind kinds[] = {
    {"VIEW", STORAGE_VIEW, ""},
    {"FULL", STORAGE_TABLE, ""},
    {"INCREMENTAL_BY_TIME_RANGE", STORAGE_INCREMENTAL, OPEN_TO_CHANGE},
    {"INCREMENTAL_BY_UNIQUE_KEY", STORAGE_INCREMENTAL, OPEN_TO_CHANGE},
    {"INCREMENTAL_BY_PARTITION", STORAGE_INCREMENTAL,
     "forward_only=true disable_restatement=false"},
    {"INCREMENTAL_UNMANAGED", STORAGE_HISTORY,
     "forward_only=true disable_restatement=true insert_overwrite=false"},
    {"SCD_TYPE_2_BY_TIME", STORAGE_HISTORY,
     SCD_DEFAULTS " updated_at_name=updated_at updated_at_as_valid_from=false"},
    {"SCD_TYPE_2_BY_COLUMN", STORAGE_HISTORY, SCD_DEFAULTS " execution_time_as_valid_from=false"},
    {"EMBEDDED", STORAGE_INLINE, ""},
    {"SEED", STORAGE_TABLE, ""},
    {"EXTERNAL", STORAGE_SOURCE, ""},
    {"MANAGED", STORAGE_TABLE, "disable_restatement=true"},
    {"CUSTOM", STORAGE_HISTORY, OPEN_TO_CHANGE},
    {"DBT_CUSTOM", STORAGE_HISTORY, OPEN_TO_CHANGE},
};

bool draft_kind_is(const Draft *draft, const char *start) {
    return text_starts_with(text_of(draft->kind->name), start);
}

void header_add_word(Draft *draft, Text key, Text word) {
    Piece piece = {.text = word, .kind = PIECE_WORD};
    Pieces value = {arena_copy(draft->scope.arena, &piece, sizeof piece), 1, 0};
    PUSH(draft->scope.arena, draft->header, (Pair){intern(draft->scope.worker, key), value, 0});
}

static const Kind *find_kind(Draft *draft, Pieces written) {
    Text name = piece_value(draft->scope.arena, draft->scope.dialect, written.items);
    name = text_is(name, "scd_type_2") ? text_of("scd_type_2_by_time") : name;
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (word_is_among(name, kinds[i].name)) {
            return &kinds[i];
        }
    }
    Suggestion near = {.typed = name};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        suggestion_offer(&near, kinds[i].name);
    }
    Arena *arena = draft->scope.worker->arena;
    draft_make_opaque(
        draft, (Diagnostic){SEVERITY_ERROR, "unknown-kind", NULL,
                            pieces_span(draft->file->source, written),
                            text_format(arena, "%.*s is not a kind of model", TEXT_ARGS(name)),
                            near.best ? text_format(arena, "did you mean %s?", near.best)
                                      : "use one of SQLMesh's kinds"});
    draft_add_unrendered(draft, draft->file->source->text);
    model_add_property(arena, draft->model, "kind as written", header_value_text(draft, written),
                       EFFECT_ROWS, (Span){0});
    return &kinds[COUNT_OF(kinds) - 1];
}

const char *kind_named_like(Text name) {
    name.length -= text_ends_with(name, "Kind") ? strlen("Kind") : 0;
    name = text_is(name, "scd_type_2") ? text_of("scd_type_2_by_time") : name;
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        const char *rest = kinds[i].name;
        size_t at = 0;
        for (; *rest && at < name.length; rest++) {
            if (ascii_upper(name.data[at]) != *rest && *rest != '_') {
                break;
            }
            at += ascii_upper(name.data[at]) == *rest;
        }
        if (!*rest && at == name.length) {
            return kinds[i].name;
        }
    }
    return NULL;
}

void draft_read_kind(Draft *draft) {
    const Pair *pair = pairs_find(draft->header, "kind");
    Pieces written = pair ? pair->value : (Pieces){0};
    draft->kind = written.count ? find_kind(draft, written)
                                : &kinds[draft->model->language == LANGUAGE_PYTHON];
    for (const char *at = draft->kind->defaults; *at; at += *at == ' ') {
        Text key = {at, strcspn(at, "=")};
        Text word = {at + key.length + 1, strcspn(at + key.length + 1, " ")};
        header_add_word(draft, key, word);
        at = word.data + word.length;
    }
    if (pieces_bracketed(pieces_from(written, 1), "(")) {
        Pairs settings = pairs_read(draft->scope.worker, draft->scope.arena,
                                    pieces_slice(written, 2, written.count - 1));
        EACH (Pair, setting, settings) {
            if (name_is(setting->name, "columns")) {
                setting->name = intern_string(draft->scope.worker, "watched_columns");
            }
            PUSH(draft->scope.arena, draft->header, *setting);
        }
    }
    bool materialized = text_is(header_text(draft, "materialized"), "true");
    draft->model->storage = materialized ? STORAGE_TABLE : draft->kind->storage;
    draft->scope.timeless = draft->kind <= &kinds[1];
    if (draft_kind_is(draft, "SEED")) {
        draft->model->language = LANGUAGE_SEED;
    }
}
