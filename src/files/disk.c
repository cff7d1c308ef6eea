// Lists folders, a level at a time on all threads, and reads a file with three system calls.
#include "files/internal.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    FIRST_READ = 64 << 10,
    SECTOR = 512,
};

typedef struct Folder Folder;
typedef VECTOR(Folder *) Folders;

struct Folder {
    const char *location, *path;
    const Folder *parent;
    bool linked;
    // Found by listing it.
    dev_t device;
    ino_t inode;
    FileList files;
    Folders folders;
    const char *error;
};

typedef struct {
    const Files *files;
    Folders level;
} Listing;

static const char *describe_errno(Arena *arena) {
    if (errno == ELOOP) {
        return "its symbolic links form a loop";
    }
    char *message = text_copy(arena, text_of(strerror(errno)));
    *message = ascii_lower(*message);
    return message;
}

// Learns what is behind a name. Returns NULL for a folder.
static Entry *examine(Arena *arena, int folder, const char *name, Entry *entry) {
    struct stat status;
    if (fstatat(folder, name, &status, 0) != 0) {
        entry->file.error =
            errno == ENOENT ? "it is a symbolic link to nothing" : describe_errno(arena);
        return entry;
    }
    entry->special = !S_ISREG(status.st_mode);
    return S_ISDIR(status.st_mode) ? NULL : entry;
}

static void add_item(Arena *arena, Folder *folder, int descriptor, const struct dirent *item) {
    const char *path = path_join(arena, folder->path, item->d_name);
    const char *location =
        folder->location == folder->path ? path : path_join(arena, folder->location, item->d_name);
    Entry *entry = item->d_type == DT_DIR ? NULL : entry_new(arena, path, location);
    if (entry && item->d_type != DT_REG) {
        entry = examine(arena, descriptor, item->d_name, entry);
    }
    if (entry) {
        PUSH(arena, folder->files, &entry->file);
    } else if (!folder_is_passed_over(text_of(item->d_name))) {
        Folder inner = {location, path, folder, .linked = item->d_type == DT_LNK};
        PUSH(arena, folder->folders, arena_copy(arena, &inner, sizeof inner));
    }
}

static bool is_own_ancestor(const Folder *folder) {
    for (const Folder *outer = folder->parent; outer; outer = outer->parent) {
        if (outer->device == folder->device && outer->inode == folder->inode) {
            return true;
        }
    }
    return false;
}

static void read_items(Arena *arena, Folder *folder, DIR *stream) {
    for (;;) {
        errno = 0;
        const struct dirent *item = readdir(stream);
        if (!item) {
            folder->error = errno ? describe_errno(arena) : NULL;
            return;
        }
        if (folder->parent && strcmp(item->d_name, ENVIRONMENT_MARK) == 0) {
            folder->files.count = folder->folders.count = 0;
            return;
        }
        add_item(arena, folder, dirfd(stream), item);
    }
}

static int compare_folders(const void *left, const void *right) {
    return strcmp((*(Folder *const *)left)->path, (*(Folder *const *)right)->path);
}

static void list_folder(Worker *worker, void *context, size_t index) {
    const Listing *listing = context;
    Folder *folder = listing->level.items[index];
    int descriptor = openat(listing->files->folder, *folder->location ? folder->location : ".",
                            O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    struct stat status;
    DIR *stream = descriptor >= 0 && fstat(descriptor, &status) == 0 ? fdopendir(descriptor) : NULL;
    if (!stream) {
        folder->error = describe_errno(worker->arena);
        if (descriptor >= 0) {
            close(descriptor);
        }
        return;
    }
    folder->device = status.st_dev;
    folder->inode = status.st_ino;
    if (is_own_ancestor(folder)) {
        folder->error = "its symbolic links form a loop";
    } else {
        read_items(worker->arena, folder, stream);
    }
    closedir(stream);
    SORT(folder->folders, compare_folders);
}

bool disk_list(Files *files, const char *location, const char *path, Diagnostics *diagnostics) {
    Arena *arena = pool_worker(files->pool)->arena;
    Folder root = {.location = location, .path = path};
    Listing listing = {.files = files};
    PUSH(arena, listing.level, &root);
    for (size_t links = 0; listing.level.count;) {
        pool_run(files->pool, listing.level.count, list_folder, &listing);
        Folders next = {0};
        EACH (Folder *, item, listing.level) {
            const Folder *folder = *item;
            links += folder->linked;
            if (folder->error || links > MOST_FOLDER_LINKS) {
                diagnose(arena, diagnostics, SEVERITY_ERROR, "unreadable", (Span){0},
                         "cannot list %s: %s", path_join(arena, files->root, folder->path),
                         folder->error ? folder->error : "too many symbolic links lead to folders");
                return false;
            }
            EACH (File *, file, folder->files) {
                PUSH(arena, files->list, *file);
            }
            EACH (Folder *, inner, folder->folders) {
                if (!files_is_excluded(files, path_join(arena, (*inner)->path, ""))) {
                    PUSH(arena, next, *inner);
                }
            }
        }
        listing.level = next;
    }
    return true;
}

Entry *disk_find(Files *files, const char *location, const char *path) {
    Arena *arena = pool_worker(files->pool)->arena;
    struct stat status;
    if (fstatat(files->folder, location, &status, AT_SYMLINK_NOFOLLOW) != 0 &&
        (errno == ENOENT || errno == ENOTDIR)) {
        return NULL;
    }
    return examine(arena, files->folder, location, entry_new(arena, path, location));
}

// Room for more than `length` bytes: for the whole file, if its size is known.
static size_t larger_size(int descriptor, size_t length) {
    struct stat status;
    bool sized = fstat(descriptor, &status) == 0 && (size_t)status.st_size >= length;
    return sized ? (size_t)status.st_size + 1 : length * 2;
}

// Returns the reason for a failure, or NULL.
static const char *read_all(Worker *worker, Arena *arena, int descriptor, bool regular,
                            size_t limit, Text *bytes) {
    char first[FIRST_READ];
    char *data = first;
    size_t length = 0;
    for (size_t room = sizeof first;;) {
        ssize_t count = read(descriptor, data + length, room - length);
        if (count < 0 && errno == EINTR) {
            continue;
        }
        if (count < 0) {
            return describe_errno(worker->arena);
        }
        length += (size_t)count;
        // A regular file comes up short only at its end, or, over a network, in whole blocks.
        if (length < room && (!count || (regular && count % SECTOR))) {
            break;
        }
        if (length == room) {
            room = larger_size(descriptor, length);
            if (room > limit + 1) {
                return too_large_message(worker->arena, limit);
            }
            data = memcpy(arena_take(arena, room), data, length);
        }
    }
    data[length] = '\0';
    *bytes = (Text){data == first ? arena_copy(arena, first, length + 1) : data, length};
    return NULL;
}

bool disk_read(Worker *worker, Arena *arena, const Files *files, Entry *entry, size_t limit,
               Text *bytes) {
    int descriptor = openat(files->folder, entry->location, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    if (descriptor < 0) {
        entry->file.error = describe_errno(worker->arena);
        return false;
    }
    entry->file.error = read_all(worker, arena, descriptor, !entry->special, limit, bytes);
    close(descriptor);
    return !entry->file.error;
}

void disk_digest(const Files *files, Entry *entry) {
    int descriptor = openat(files->folder, entry->location, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    FILE *stream = descriptor >= 0 ? fdopen(descriptor, "rb") : NULL;
    if (!stream) {
        return;
    }
    char *piece = checked_realloc(NULL, DIGEST_PIECE);
    Hash digest = hash_number(1);
    for (size_t length; (length = fread(piece, 1, DIGEST_PIECE, stream));) {
        digest = bytes_digest(digest, (Text){piece, length});
    }
    entry->content = ferror(stream) ? (Hash){0} : digest;
    free(piece);
    (void)fclose(stream);
}
