// Looking into JSON values, and writing them.
#include "files/json.h"

#include <utf8proc.h>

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

void json_add_string(Buffer *out, Text text) {
    buffer_add_char(out, '"');
    size_t plain = 0;
    for (size_t at = 0; at < text.length; at++) {
        unsigned char c = (unsigned char)text.data[at];
        if (c >= ' ' && c != '"' && c != '\\' && c < 0x7F) {
            continue;
        }
        utf8proc_int32_t code = 0;
        utf8proc_ssize_t length = utf8proc_iterate((const utf8proc_uint8_t *)text.data + at,
                                                   (utf8proc_ssize_t)(text.length - at), &code);
        if (length > 1) {
            at += (size_t)length - 1;
            continue;
        }
        buffer_add(out, (Text){text.data + plain, at - plain});
        plain = at + 1;
        if (c == '\n' || c == '"' || c == '\\') {
            buffer_add_string(out, c == '\n' ? "\\n" : c == '"' ? "\\\"" : "\\\\");
        } else {
            buffer_format(out, "\\u%04x", c < 0x80 ? c : 0xDC00U + c);
        }
    }
    if (plain < text.length) {
        buffer_add(out, (Text){text.data + plain, text.length - plain});
    }
    buffer_add_char(out, '"');
}

static int compare_keys(const void *left, const void *right) {
    return strcmp((*(const Json *const *)left)->key.data, (*(const Json *const *)right)->key.data);
}

static void add_members(Buffer *out, const Json *parent) {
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
    buffer_add_char(out, object ? '{' : '[');
    for (size_t i = 0; i < count; i++) {
        buffer_add_string(out, i ? "," : "");
        if (object) {
            json_add_string(out, members[i]->key);
            buffer_add_char(out, ':');
        }
        json_add_value(out, members[i]);
    }
    buffer_add_char(out, object ? '}' : ']');
    free(members);
}

void json_add_value(Buffer *out, const Json *value) {
    if (!value || value->kind == JSON_NULL) {
        buffer_add_string(out, "null");
    } else if (value->kind == JSON_STRING) {
        json_add_string(out, value->text);
    } else if (value->kind == JSON_ARRAY || value->kind == JSON_OBJECT) {
        add_members(out, value);
    } else {
        buffer_add(out, value->text);
    }
}
