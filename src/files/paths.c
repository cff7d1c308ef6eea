// Paths as text.
#include "files/files.h"

const char *path_join(Arena *arena, const char *folder, const char *path) {
    if (!*folder || strcmp(folder, ".") == 0 || *path == '/') {
        return text_copy(arena, text_of(path));
    }
    size_t length = strlen(folder);
    length -= folder[length - 1] == '/';
    size_t rest = strlen(path) + 1;
    char *joined = arena_take(arena, length + 1 + rest);
    char *end = mempcpy(joined, folder, length);
    *end++ = '/';
    memcpy(end, path, rest);
    return joined;
}

const char *path_normal(Arena *arena, const char *path) {
    char *normal = arena_zeroed(arena, strlen(path) + 2);
    size_t length = 0;
    for (const char *rest = path; *rest;) {
        Text name = {rest, strcspn(rest, "/")};
        rest += name.length + (rest[name.length] != '\0');
        if (text_is(name, "..") && length && !text_ends_with((Text){normal, length}, "/..")) {
            length = (size_t)(strrchr(normal, '/') - normal);
        } else if (name.length && !text_is(name, ".")) {
            normal[length++] = '/';
            memcpy(normal + length, name.data, name.length);
            length += name.length;
        }
        normal[length] = '\0';
    }
    return normal + (length > 0 && *path != '/');
}

const char *path_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *path_folder(Arena *arena, const char *path) {
    size_t length = (size_t)(path_name(path) - path);
    return length ? text_copy(arena, (Text){path, length > 1 ? length - 1 : 1}) : ".";
}

bool path_has_extension(const char *path, const char *extension) {
    const char *dot = strrchr(path, '.');
    return dot && text_is(text_of(dot), extension);
}
