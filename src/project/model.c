#include "project/project.h"

const Property *model_property(const Model *model, const char *key) {
    EACH (const Property, property, model->properties) {
        if (*property->key == *key && strcmp(property->key, key) == 0) {
            return property;
        }
    }
    return NULL;
}

bool model_is_temporary(const Model *model) {
    const Property *kind = model_property(model, "table kind");
    return kind && text_has_word(span_text(kind->value), "temp temporary volatile") &&
           !text_has_word(span_text(kind->value), "global");
}

bool model_may_see(const Model *reader, const Model *table) {
    return reader->language != LANGUAGE_PYTHON || !model_is_temporary(table);
}

bool model_has_as_python(const Model *model, Span text) {
    if (!text.source || !text.source->path || !text_ends_with(text_of(text.source->path), ".py")) {
        return false;
    }
    // The SQL that such a file gives is placed there too.
    bool found = false;
    EACH (const Statement, statement, model->statements) {
        found |= statement->text.source == text.source && statement->role == STATEMENT_QUERY &&
                 model->language == LANGUAGE_PYTHON;
    }
    EACH (const Property, property, model->properties) {
        found |= property->value.source == text.source &&
                 text_starts_with(text_of(property->key), "code");
    }
    return found;
}

void model_add_property(Arena *arena, Model *model, const char *key, Text value, Effect effect,
                        Span at) {
    PUSH(arena, model->properties,
         (Property){key, span_of(source_at(arena, value, at)), effect, at});
}

void model_make_opaque(Arena *arena, Model *model, Severity severity, const char *code, Span at,
                       const char *message, const char *hint) {
    if (!model->opaque) {
        Diagnostic why = {severity, code, model->name, at, message, hint};
        model->opaque = arena_copy(arena, &why, sizeof why);
    }
}

const char *language_name(Language language) {
    static const char *const names[] = {"sql", "python", "seed"};
    return names[language];
}

const char *storage_name(Storage storage) {
    static const char *const names[] = {"table",       "view",    "inline",
                                        "incremental", "history", "source"};
    return names[storage];
}

TableName table_name_of(Worker *worker, const Dialect *dialect, const Node *table) {
    TableName name = {0};
    for (const Node *part = table->first; part && part->kind == NODE_NAME; part = part->next) {
        const Name *key =
            part->name && part->name->length
                ? dialect_fold(worker, dialect->table_case, part->name, part->flags & FLAG_QUOTED)
                : NULL;
        // A fourth part names a linked server, which makes it another catalog.
        name.catalog =
            name.catalog && name.schema
                ? intern_string(worker, text_format(worker->scratch, "%s.%s", name.catalog->text,
                                                    name.schema->text))
                : name.schema;
        name.schema = key;
    }
    name.name = table->flags & FLAG_FILE ? table->name
                                         : dialect_fold(worker, dialect->table_case, table->name,
                                                        table->flags & FLAG_QUOTED);
    return name;
}
