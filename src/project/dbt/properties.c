#include "project/dbt/properties.h"

#include <stdio.h>

void property_add(Arena *arena, Model *model, const char *key, Text value, Effect effect) {
    model_add_property(arena, model, key, value, effect,
                       (Span){model->at.source, model->at.start, model->at.start});
}

void property_add_hash(Arena *arena, Model *model, const char *key, Hash hash, Effect effect) {
    char digits[17];
    if (!hash_is_zero(hash)) {
        (void)snprintf(digits, sizeof digits, "%016llx", (unsigned long long)hash.low);
        property_add(arena, model, key, text_of(digits), effect);
    }
}

void property_remove(Model *model, const char *key) {
    uint32_t kept = 0;
    EACH (Property, property, model->properties) {
        if (strcmp(property->key, key) != 0) {
            model->properties.items[kept++] = *property;
        }
    }
    model->properties.count = kept;
}

Text property_text(const Model *model, const char *key) {
    const Property *property = model_property(model, key);
    return span_text(property ? property->value : (Span){0});
}
