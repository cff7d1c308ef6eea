// All that differs between Linux and macOS.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

// The cores that this process may use.
unsigned system_core_count(void);

// Asks for large pages, where the system has them.
void system_prefer_huge_pages(void *memory, size_t size);

// Opens a folder so that paths can start from it. Like all below, no child inherits it.
int system_open_folder(const char *path);

bool system_pipe(int ends[2]);
// Unlike a pipe, it can be written to with MSG_NOSIGNAL.
bool system_socket_pair(int ends[2]);

#ifdef __APPLE__
#include <crt_externs.h>

#define environ (*_NSGetEnviron())
#define st_mtim st_mtimespec
#define st_ctim st_ctimespec

static inline void *mempcpy(void *to, const void *from, size_t size) {
    return (char *)memcpy(to, from, size) + size;
}

static inline void *memrchr(const void *memory, int byte, size_t size) {
    while (size--) {
        if (((const unsigned char *)memory)[size] == (unsigned char)byte) {
            return (char *)memory + size;
        }
    }
    return NULL;
}
#else
extern char **environ; // NOLINT(readability-redundant-declaration)
#endif
