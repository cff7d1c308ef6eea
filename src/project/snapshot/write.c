// Puts a snapshot on disk: written beside its place, then renamed into it.
#include "project/snapshot/snapshot.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

// These return 0 or an errno.

static int write_and_close(int file, Text text, bool durable) {
    int error = 0;
    while (text.length && !error) {
        ssize_t written = write(file, text.data, text.length);
        if (written >= 0) {
            text = (Text){text.data + written, text.length - (size_t)written};
        } else if (errno != EINTR) {
            error = errno;
        }
    }
    if (!error && durable && fsync(file) && errno != EINVAL) {
        error = errno;
    }
    return close(file) && !error ? errno : error;
}

static int replace_file(Arena *arena, const char *path, const struct stat *old, Text text) {
    const char *slash = strrchr(path, '/');
    int folder_length = slash ? (int)(slash + 1 - path) : 0;
    const char *draft = NULL;
    int file = -1;
    for (unsigned attempt = 0; file < 0; attempt++) {
        draft = text_format(arena, "%.*s.lineage-%d-%u", folder_length, path, getpid(), attempt);
        file = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (file < 0 && errno != EEXIST) {
            return errno;
        }
    }
    if (old) {
        (void)fchmod(file, old->st_mode & 0777);
    }
    int error = write_and_close(file, text, true);
    if (!error && rename(draft, path)) {
        error = errno;
    }
    if (error) {
        unlink(draft);
    }
    return error;
}

static int write_file(Arena *arena, const char *path, Text text) {
    struct stat old;
    if (stat(path, &old)) {
        return replace_file(arena, path, NULL, text);
    }
    if (!S_ISREG(old.st_mode)) { // a pipe or a device must not be renamed over
        int file = open(path, O_WRONLY | O_CLOEXEC);
        return file < 0 ? errno : write_and_close(file, text, false);
    }
    char *target = realpath(path, NULL); // nor a symbolic link
    int error = target ? replace_file(arena, target, &old, text) : errno;
    free(target);
    return error;
}

bool snapshot_write(Worker *worker, const Project *project, const char *path,
                    Diagnostics *diagnostics) {
    Buffer text = {0};
    snapshot_format(project, &text);
    int error = write_file(worker->arena, path, buffer_text(&text));
    buffer_free(&text);
    if (error) {
        diagnose(worker->arena, diagnostics, SEVERITY_ERROR, "unwritable", (Span){0},
                 "cannot write %s: %s", path, strerror(error));
    }
    return !error;
}
