// Looking into JSON values, and their canonical text.
#include "files/json.h"

#include "files/document.h"

const Json *json_get(const Json *object, const char *key) {
    size_t length = strlen(key);
    EACH_JSON (member, object) {
        if (member->key.length == length && memcmp(member->key.data, key, length) == 0) {
            return member->kind == JSON_NULL ? NULL : member;
        }
    }
    return NULL;
}

static Text kept(Arena *arena, Text text) {
    return (Text){text.length ? text_copy(arena, text) : "", text.length};
}

Json *json_prune(Arena *arena, const Json *value) {
    Json copy = {0};
    Json **last = &copy.first;
    EACH_JSON (member, value) {
        *last = json_prune(arena, member);
        last = *last ? &(*last)->next : last;
    }
    if (!value || (!copy.first && !value->text.length)) {
        return NULL;
    }
    copy.kind = value->kind;
    copy.key = kept(arena, value->key);
    copy.text = kept(arena, value->text);
    return arena_copy(arena, &copy, sizeof copy);
}

static int compare_keys(const void *left, const void *right) {
    return strcmp((*(const Json *const *)left)->key.data, (*(const Json *const *)right)->key.data);
}

static void write_value(Document *document, const Json *value);

static void write_members(Document *document, const Json *parent) {
    size_t count = 0;
    EACH_JSON (member, parent) {
        count++;
    }
    const Json **members = checked_realloc(NULL, (count + 1) * sizeof *members);
    count = 0;
    EACH_JSON (member, parent) {
        members[count++] = member;
    }
    bool object = parent->kind == JSON_OBJECT;
    if (object) {
        qsort(members, count, sizeof *members, compare_keys);
    }
    (object ? document_object : document_array)(document, NULL);
    for (size_t i = 0; i < count; i++) {
        if (object) {
            document_text(document, NULL, members[i]->key);
        }
        write_value(document, members[i]);
    }
    (object ? document_end_object : document_end_array)(document);
    free(members);
}

static void write_value(Document *document, const Json *value) {
    if (!value || value->kind == JSON_NULL) {
        document_string(document, NULL, NULL);
    } else if (value->kind == JSON_STRING) {
        document_text(document, NULL, value->text);
    } else if (value->kind < JSON_STRING) {
        document_literal(document, NULL, value->text);
    } else if (document->depth + 1 < YAJL_MAX_DEPTH) {
        write_members(document, value);
    } else { // one generator goes no deeper
        document_literal(document, NULL, text_of(""));
        json_add_value(document->out, value);
    }
}

void json_add_value(Buffer *out, const Json *value) {
    Document document;
    document_start(&document, out);
    document.canonical = document.keeps_bytes = true;
    write_value(&document, value);
    document_end(&document);
}

void json_add_string(Buffer *out, Text text) {
    json_add_value(out, &(Json){.kind = JSON_STRING, .text = text});
}
