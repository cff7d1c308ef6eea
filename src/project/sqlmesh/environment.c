#include "project/sqlmesh/environment.h"

#include "project/templates.h"

#include <unistd.h>

enum {
    DEEPEST_REFERENCE = 3,
};

static Text unquote_dotenv(Text *rest, Text value) {
    if (value.length && (value.data[0] == '"' || value.data[0] == '\'')) {
        const char *end = rest->data + rest->length;
        const char *close = memchr(value.data + 1, value.data[0], (size_t)(end - value.data - 1));
        if (close) {
            *rest = close < rest->data ? *rest : (Text){close + 1, (size_t)(end - close - 1)};
            return (Text){value.data + 1, (size_t)(close - value.data - 1)};
        }
    }
    const char *comment = memmem(value.data, value.length, " #", 2);
    return comment ? text_trim((Text){value.data, (size_t)(comment - value.data)}) : value;
}

bool dotenv_next(Text *rest, Text *name, Text *value) {
    while (rest->length) {
        const char *newline = memchr(rest->data, '\n', rest->length);
        size_t length = newline ? (size_t)(newline - rest->data) + 1 : rest->length;
        Text line = text_trim((Text){rest->data, length});
        *rest = (Text){rest->data + length, rest->length - length};
        const char *equals = memchr(line.data, '=', line.length);
        if (equals && line.data[0] != '#') {
            const char *start = line.data + (text_starts_with(line, "export ") ? 7 : 0);
            *name = text_trim((Text){start, (size_t)(equals - start)});
            *value = text_trim((Text){equals + 1, (size_t)(line.data + line.length - equals - 1)});
            *value = unquote_dotenv(rest, *value);
            return true;
        }
    }
    return false;
}

Text environment_value(const Source *dotenv, Text name) {
    Text found = {0};
    Text rest = dotenv ? dotenv->text : found;
    for (Text own, value; dotenv_next(&rest, &own, &value);) {
        found = text_equal(own, name) ? value : found;
    }
    for (char **entry = environ; !found.data && name.length && *entry; entry++) {
        if (**entry == *name.data && !strncmp(*entry, name.data, name.length) &&
            strcspn(*entry, "=") == name.length && (*entry)[name.length]) {
            found = text_of(*entry + name.length + 1);
        }
    }
    return found;
}

// A value in .env may take in others: URL=${HOST}/db
static Hash digest_within(const Source *dotenv, Text name, int depth) {
    Text rest = environment_value(dotenv, name);
    Hash digest = rest.data ? secret_digest(name, rest) : hash_number(0);
    for (const char *at; dotenv && depth < DEEPEST_REFERENCE && rest.length &&
                         (at = memmem(rest.data, rest.length, "${", 2));) {
        rest = (Text){at + 2, (size_t)(rest.data + rest.length - at - 2)};
        digest = hash_pair(digest, digest_within(dotenv, word_take(&rest), depth + 1));
    }
    return digest;
}

Hash environment_digest(const Source *dotenv, Text name) {
    return digest_within(dotenv, name, 0);
}

Hash environment_digest_named(const Source *dotenv, Text text) {
    Hash all = {0};
    for (Text word; (word = word_take(&text)).length;) {
        Hash digest = word.length > 1 ? environment_digest(dotenv, word) : hash_number(0);
        all = hash_is_zero(digest) ? all : hash_pair(all, digest);
    }
    return all;
}

Object environment_object(Render *render, const Source *dotenv, View view, Text name,
                          Object otherwise) {
    Text value = view == VIEW_EMPTY ? (Text){0} : environment_value(dotenv, name);
    if (view != VIEW_SYMBOLS && (value.data || otherwise.kind)) {
        return value.data ? object_string(value) : otherwise;
    }
    // A default tells what kind of text is expected.
    bool has_default = object_is_given(otherwise);
    Text usual = has_default ? object_text(render_string(render, otherwise)) : (Text){0};
    unsigned kind = traits_of_text(render->arena, usual);
    const Hash parts[] = {hash_text(name),
                          value.data && !(has_default && text_equal(usual, value))
                              ? environment_digest(dotenv, name)
                              : hash_number(0),
                          has_default ? object_hash(otherwise) : hash_number(0)};
    Symbol symbol = {text_of(text_format(render->arena, "env_%.*s", TEXT_ARGS(name))),
                     hash_list(parts, COUNT_OF(parts)), SYMBOL_VARIABLE, 0};
    symbol.traits |= !value.data || traits_of_text(render->arena, value) == kind ? kind : 0;
    bool is_text = !otherwise.kind || otherwise.kind == OBJECT_STRING;
    return (is_text ? object_unknown_text : object_unknown)(render->arena, symbol);
}
