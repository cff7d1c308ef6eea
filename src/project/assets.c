#include "project/assets.h"

#include "project/templates.h"

#include <inttypes.h>

Model *asset_new(Worker *worker, const Dialect *dialect, Text catalog, Text schema, Text name) {
    Model *asset = NEW(worker->arena, Model);
    asset->dialect = dialect;
    const Text parts[] = {catalog, schema, name};
    const Name **keys[] = {&asset->table.catalog, &asset->table.schema, &asset->table.name};
    Buffer shown = {0};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (parts[i].length || i + 1 == COUNT_OF(parts)) {
            *keys[i] = dialect_fold(worker, dialect->table_case, intern(worker, parts[i]), false);
            buffer_format(&shown, "%s%.*s", shown.length ? "." : "", TEXT_ARGS(parts[i]));
        }
    }
    asset->name = intern(worker, buffer_text(&shown));
    buffer_free(&shown);
    return asset;
}

Model *asset_of_dotted(Worker *worker, const Dialect *dialect, Text dotted) {
    Text parts[3] = {{"", 0}, {"", 0}, {"", 0}};
    for (size_t i = COUNT_OF(parts); i-- && dotted.length;) {
        const char *dot = i ? memrchr(dotted.data, '.', dotted.length) : NULL;
        size_t start = dot ? (size_t)(dot + 1 - dotted.data) : 0;
        parts[i] = (Text){dotted.data + start, dotted.length - start};
        dotted.length = start ? start - 1 : 0;
    }
    return asset_new(worker, dialect, parts[0], parts[1], parts[2]);
}

static void add_value(Buffer *out, Object value, bool inner) {
    const char *separator = "";
    bool is_container = object_container(value);
    buffer_add_string(out, inner && is_container ? "(" : "");
    Objects items = object_items(value);
    EACH (const Object, item, items) {
        buffer_add_string(out, separator);
        add_value(out, *item, true);
        separator = ", ";
    }
    EACH_ENTRY (entry, value) {
        buffer_format(out, "%s%.*s = ", separator, TEXT_ARGS(object_text(entry->key)));
        add_value(out, entry->value, true);
        separator = ", ";
    }
    if (value.kind == OBJECT_BOOL) {
        buffer_add_string(out, value.integer ? "true" : "false");
    } else if (value.kind == OBJECT_INTEGER) {
        buffer_format(out, "%" PRId64, value.integer);
    } else if (value.kind == OBJECT_FLOAT) {
        buffer_format(out, "%.17g", value.real);
    }
    buffer_add(out, object_text(value));
    buffer_add_string(out, inner && is_container ? ")" : "");
}

void asset_set(Worker *worker, Model *asset, const char *key, Object value, Effect effect,
               Span at) {
    Buffer text = {0};
    add_value(&text, value, false);
    if (text.length) {
        model_add_property(worker->arena, asset, text_copy(worker->arena, text_of(key)),
                           buffer_text(&text), effect, at);
    }
    buffer_free(&text);
}

void asset_add_column(Worker *worker, Model *asset, Text name, Text type, Span at) {
    DeclaredColumn column = {.name = intern(worker, name), .at = at};
    column.key = dialect_fold(worker, asset->dialect->column_case, column.name, false);
    column.type = type.length ? intern(worker, type)->lower : NULL;
    PUSH(worker->arena, asset->columns, column);
}

// A package is known by its folder.
static Text module_name(const char *path) {
    const char *name = path_name(path);
    Text stem = {name, strcspn(name, ".")};
    if (word_is_among(stem, "__init__ index") && name > path) {
        const char *slash = memrchr(path, '/', (size_t)(name - 1 - path));
        const char *folder = slash ? slash + 1 : path;
        stem = (Text){folder, (size_t)(name - 1 - folder)};
    }
    return word_take(&stem);
}

FileList code_reaches(Worker *worker, FileList files, const char *extension, Text code) {
    Map words = {0};
    Map taken = {0};
    FileList reached = {0};
    for (uint32_t next = 0;; code = reached.items[next++]->source->text) {
        for (Text word; (word = word_take(&code)).length;) {
            *map_slot(worker->scratch, &words, map_key(intern(worker, word))) = &words;
        }
        EACH (File *const, file, files) {
            if (path_has_extension((*file)->path, extension) && !map_get(&taken, map_key(*file)) &&
                map_get(&words, map_key(intern(worker, module_name((*file)->path))))) {
                *map_slot(worker->scratch, &taken, map_key(*file)) = &taken;
                PUSH(worker->scratch, reached, *file);
            }
        }
        if (next == reached.count) {
            return reached;
        }
    }
}

Hash code_digest(FileList files) {
    Hash digest = {0};
    EACH (File *const, file, files) {
        const Hash parts[] = {digest, hash_text(text_of((*file)->path)),
                              hash_text((*file)->source->text)};
        digest = hash_list(parts, COUNT_OF(parts));
    }
    return digest;
}

static void add_piece(Patchwork *patchwork, Text text, uint32_t place, bool verbatim) {
    PUSH(patchwork->arena, patchwork->segments,
         (SourceSegment){(uint32_t)patchwork->text.length, place, verbatim});
    buffer_add(&patchwork->text, text);
}

void patchwork_copy(Patchwork *patchwork, uint32_t start, uint32_t end) {
    add_piece(patchwork, span_text((Span){patchwork->origin, start, end}), start, true);
}

void patchwork_add(Patchwork *patchwork, Text text, uint32_t place) {
    add_piece(patchwork, text, place, false);
}

void patchwork_add_span(Patchwork *patchwork, Span span) {
    const Source *source = span.source;
    if (source == patchwork->origin) {
        patchwork_copy(patchwork, span.start, span.end);
        return;
    }
    uint32_t at = span.start;
    for (uint32_t i = 0; source->origin && i < source->segments.count && at < span.end; i++) {
        SourceSegment segment = source->segments.items[i];
        uint32_t end = i + 1 < source->segments.count ? source->segments.items[i + 1].offset
                                                      : (uint32_t)source->text.length;
        end = end < span.end ? end : span.end;
        if (end <= at) {
            continue;
        }
        Span piece = {source, at, end};
        Span before = {source->origin, segment.origin_offset + (at - segment.offset), 0};
        before.end = before.start + (end - at);
        if (segment.verbatim && before.end <= source->origin->text.length &&
            text_equal(span_text(before), span_text(piece))) {
            patchwork_add_span(patchwork, before);
        } else {
            patchwork_add(patchwork, span_text(piece),
                          span_traced_to(piece, patchwork->origin).start);
        }
        at = end;
    }
    if (at < span.end) {
        patchwork_add(patchwork, span_text((Span){source, at, span.end}), 0);
    }
}

const Source *patchwork_finish(Patchwork *patchwork) {
    Source *source = source_new(patchwork->arena, patchwork->origin->path,
                                buffer_finish(&patchwork->text, patchwork->arena));
    source->origin = patchwork->origin;
    source->segments.items = patchwork->segments.items;
    source->segments.count = patchwork->segments.count;
    return source;
}

static const Source *source_of_form(Arena *arena, const Form *form, const Source *origin) {
    Source *source = source_at(arena, object_text(form->value), span_of(origin));
    if (form->segments.count) {
        source->segments.items = arena_copy(arena, form->segments.items,
                                            form->segments.count * sizeof *form->segments.items);
        source->segments.count = form->segments.count;
    }
    return source;
}

void asset_add_forms(Worker *worker, const Forms *forms, const Source *origin, Prepared *prepared) {
    EACH (const Form, form, forms->forms) {
        if (!form->stop) {
            PUSH(worker->scratch, prepared->variants,
                 (Variant){source_of_form(worker->arena, form, origin), form->when,
                           form_in_words(worker, form)});
        }
        if (form->notes.visits) {
            prepared->unseen =
                hash_pair(hash_pair(prepared->unseen, form->when), form->notes.symbol.hash);
        }
    }
}
