#include "plan/traits.h"

const char *model_setting(Arena *arena, const Model *model, const char *key) {
    const Property *property = model_property(model, key);
    return property ? text_copy(arena, span_text(property->value)) : NULL;
}

bool model_setting_is(const Model *model, const char *key, const char *words) {
    const Property *property = model_property(model, key);
    return property && word_is_among(span_text(property->value), words);
}

bool model_accumulates(const Model *model) {
    return model->storage == STORAGE_INCREMENTAL || model->storage == STORAGE_HISTORY;
}

bool model_loads_by_time(const Model *model) {
    return model->storage == STORAGE_INCREMENTAL && model_property(model, "time_column");
}

bool model_is_materialized_view(const Model *model) {
    const Property *kind = model_property(model, "table kind");
    Text words = kind ? span_text(kind->value) : text_of("");
    return model_setting_is(model, "materialized", "true materialized_view") ||
           memmem(words.data, words.length, "materialized", strlen("materialized"));
}

bool model_is_table(const Model *model) {
    return (model->storage == STORAGE_TABLE || model_accumulates(model)) &&
           !model_is_materialized_view(model);
}

bool model_has_rows(const Model *model) {
    return model_is_table(model) || model->storage == STORAGE_SOURCE;
}

const char *model_merge_key(Arena *arena, const Model *model) {
    const char *key = model_setting(arena, model, "unique_key");
    return key ? key : model_setting(arena, model, "grain");
}
