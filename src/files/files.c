#include "files/decode.h"
#include "files/internal.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

static Files *files_new(Pool *pool, const char *root, Files *other, Diagnostics *diagnostics) {
    Arena *arena = pool_worker(pool)->arena;
    Files *files = NEW(arena, Files);
    *files = (Files){.pool = pool, .root = text_copy(arena, text_of(root)), .other = other};
    files->folder = system_open_folder(root);
    if (files->folder < 0) {
        diagnose(arena, diagnostics, SEVERITY_ERROR, "unreadable", (Span){0}, "cannot open %s: %s",
                 root, strerror(errno));
        return NULL;
    }
    return files;
}

Files *files_attach(Pool *pool, const char *root, const char *revision, Files *other,
                    Diagnostics *diagnostics) {
    Files *files = files_new(pool, root, other, diagnostics);
    if (!files) {
        return NULL;
    }
    files->revision = revision ? revision_open(files, revision, diagnostics) : NULL;
    files->index = revision ? NULL : index_open(files);
    if (revision && !files->revision) {
        files_close(files);
        return NULL;
    }
    return files;
}

Files *files_attach_kin(Files *kin, const char *up, const char *commit, Files *other,
                        Diagnostics *diagnostics) {
    const char *root = *up ? path_join(pool_worker(kin->pool)->arena, kin->root, up) : kin->root;
    Revision *revision = kin->revision ? revision_open_kin(kin->revision, up, commit) : NULL;
    Files *files = revision ? files_new(kin->pool, root, other, diagnostics)
                            : files_attach(kin->pool, root, NULL, other, diagnostics);
    if (files) {
        files->revision = revision;
    }
    return files;
}

void files_exclude(Files *files, PathTest *excluded, const void *context) {
    files->excluded = excluded;
    files->excluded_context = context;
}

static int compare_paths(const void *left, const void *right) {
    return strcmp((*(File *const *)left)->path, (*(File *const *)right)->path);
}

bool files_scan(Files *files, Diagnostics *diagnostics) {
    if (files->scanned) {
        return true;
    }
    const char *top = "";
    if (!(files->revision
              ? revision_list(files, diagnostics)
              : disk_list(files, top, top, diagnostics) && index_list(files, diagnostics))) {
        return false;
    }
    FileList all = files->list;
    files->list.count = 0;
    EACH (File *, file, all) {
        if (!files_is_excluded(files, (*file)->path)) {
            files->list.items[files->list.count++] = *file;
        }
    }
    SORT(files->list, compare_paths);
    map_reserve(pool_worker(files->pool)->arena, &files->by_path, files->list.count);
    EACH (File *, file, files->list) {
        files_remember(files, *file);
    }
    files->scanned = true;
    return true;
}

Files *files_open(Pool *pool, const char *root, const char *revision, Diagnostics *diagnostics) {
    Files *files = files_attach(pool, root, revision, NULL, diagnostics);
    if (files && !files_scan(files, diagnostics)) {
        files_close(files);
        return NULL;
    }
    return files;
}

void files_close(Files *files) {
    if (files) {
        revision_close(files->revision);
        revision_close(files->index);
        close(files->folder);
    }
}

FileList files_list(const Files *files) {
    return (FileList){files->list.items, files->list.count, 0};
}

File *files_find(Files *files, const char *path) {
    Entry *entry = files_known(files, path);
    if (!entry) {
        path = text_copy(pool_worker(files->pool)->arena, text_of(path));
        entry = files->revision ? revision_find(files, path) : disk_find(files, path, path);
        entry = entry ? entry : index_find(files, path);
        if (entry) {
            files_remember(files, &entry->file);
        }
    }
    return entry ? &entry->file : NULL;
}

AbsentFolders files_absent(const Files *files) {
    return files->absent;
}

// Whether a listing has all that is at this path.
static bool is_listed(const Files *files, const char *path) {
    Arena *arena = pool_worker(files->pool)->arena;
    for (const char *name = path; *name; name += strcspn(name, "/"), name += *name == '/') {
        size_t length = strcspn(name, "/");
        const char *folder = text_format(arena, "%.*s/", (int)(name + length - path), path);
        if (folder_is_passed_over((Text){name, length}) || files_is_excluded(files, folder)) {
            return false;
        }
    }
    return files->scanned && !files_is_excluded(files, path);
}

static FileList listed_under(const Files *files, const char *path) {
    const char *folder = path_join(pool_worker(files->pool)->arena, path, "");
    uint32_t start = 0;
    for (uint32_t end = files->list.count; start < end;) {
        uint32_t middle = (start + end) / 2;
        bool before = strcmp(files->list.items[middle]->path, folder) < 0;
        start = before ? middle + 1 : start;
        end = before ? end : middle;
    }
    FileList under = {start < files->list.count ? files->list.items + start : NULL, 0, 0};
    while (start + under.count < files->list.count &&
           text_starts_with(text_of(under.items[under.count]->path), folder)) {
        under.count++;
    }
    return under;
}

FileList files_under(Files *files, const char *path) {
    Arena *arena = pool_worker(files->pool)->arena;
    bool listed = is_listed(files, path);
    Entry *known = files_known(files, path);
    File *file = known ? &known->file : listed || !*path ? NULL : files_find(files, path);
    if (file || listed) {
        return file ? (FileList){arena_copy(arena, &file, sizeof(File *)), 1, 0}
                    : listed_under(files, path);
    }
    FileList list = files->list;
    files->list = (FileList){0};
    if (files->revision) {
        revision_list_under(files, path);
    } else {
        disk_list(files, path, path, &(Diagnostics){0}); // there may be nothing
    }
    FileList under = files->list;
    files->list = list;
    SORT(under, compare_paths);
    EACH (File *, found, under) {
        known = files_known(files, (*found)->path);
        *found = known ? &known->file : *found;
        files_remember(files, *found);
    }
    return under;
}

static void adopt_twin(File *file, const File *twin) {
    file->twin = twin->memo || !twin->twin ? twin : twin->twin;
    file->source = twin->source;
    file->digest = twin->digest;
}

static const File *read_counterpart(const Files *files, const File *file) {
    const Entry *entry = files_known(files->other, file->path);
    return entry && entry->file.source ? &entry->file : NULL;
}

// The other side's file, if that is known to be equal without reading this one. Or NULL.
static const File *known_twin(const Files *files, const Entry *entry) {
    const Entry *other = (const Entry *)read_counterpart(files, &entry->file);
    bool same_place = other && !entry->repository == !other->repository &&
                      !strcmp(entry->location, other->location) &&
                      (entry->repository || !strcmp(files->root, files->other->root));
    return other && (entry->checked_out || same_place) ? &other->file : NULL;
}

typedef struct {
    Files *files;
    FileList list;
    FileTask *then;
    void *context;
} Reading;

static void read_file(Worker *worker, const Files *files, File *file) {
    Entry *entry = (Entry *)file;
    Text bytes = entry->bytes;
    if (!bytes.data && entry->special) {
        file->error = "it is not a regular file";
    } else if (bytes.length > LARGEST_TEXT_FILE) {
        file->error = too_large_message(worker->arena, LARGEST_TEXT_FILE);
    }
    if (file->error || (!bytes.data && !disk_read(worker, worker->scratch, files, entry,
                                                  LARGEST_TEXT_FILE, &bytes))) {
        return;
    }
    file->digest = hash_text(bytes);
    const File *counterpart = read_counterpart(files, file);
    if (counterpart && hash_equal(counterpart->digest, file->digest)) {
        adopt_twin(file, counterpart);
        return;
    }
    Text text = decode_text(worker->arena, bytes);
    file->error = decode_problem(text);
    file->source = file->error ? NULL : source_new(worker->arena, file->path, text);
}

static void read_task(Worker *worker, void *context, size_t index) {
    const Reading *reading = context;
    File *file = reading->list.items[index];
    if (!file->source && !file->error) {
        read_file(worker, reading->files, file);
    }
    if (reading->then) {
        reading->then(worker, reading->context, file);
    }
}

void files_read(Files *files, FileList wanted) {
    files_read_then(files, wanted, NULL, NULL);
}

void files_read_then(Files *files, FileList wanted, FileTask *then, void *context) {
    Arena arena = {0};
    Reading reading = {.files = files, .then = then, .context = context};
    FileList unread = {0};
    files->readings++;
    EACH (File *, item, wanted) {
        File *file = *item;
        Entry *entry = (Entry *)file;
        if (entry->queued == files->readings) {
            continue;
        }
        entry->queued = files->readings;
        bool done = file->source || file->error;
        const File *same = done ? NULL : known_twin(files, entry);
        if (same) {
            adopt_twin(file, same);
        } else if (!done) {
            PUSH(&arena, unread, file);
        }
        if (then || !(done || same)) {
            PUSH(&arena, reading.list, file);
        }
    }
    if (files->revision || files->index) {
        revision_fetch(files, unread, LARGEST_TEXT_FILE);
    }
    pool_run(files->pool, reading.list.count, read_task, &reading);
    arena_free(&arena);
}

void files_report(const Files *files, const File *file, Diagnostics *diagnostics) {
    Arena *arena = pool_worker(files->pool)->arena;
    diagnose(arena, diagnostics, SEVERITY_ERROR, "unreadable", (Span){0}, "cannot read %s%s: %s",
             path_join(arena, files->root, file->path),
             files->revision ? " as it was at the base" : "", file->error);
}

const Source *files_source(Files *files, File *file, Diagnostics *diagnostics) {
    files_read(files, (FileList){&file, 1, 0});
    if (!file->source) {
        files_report(files, file, diagnostics);
    }
    return file->source;
}

bool files_bytes(Files *files, File *file, Text *bytes) {
    Worker *worker = pool_worker(files->pool);
    Entry *entry = (Entry *)file;
    if (entry->checked_out && !entry->bytes.data) {
        // As checked out, a file has been through git's filters, as the other side's has.
        entry->repository = NULL;
        entry->location = file->path;
    }
    if (entry->repository) {
        revision_fetch(files, (FileList){&file, 1, 0}, LARGEST_RAW_FILE);
    } else if (!entry->bytes.data && !file->error) {
        disk_read(worker, worker->arena, files, entry, LARGEST_RAW_FILE, &entry->bytes);
    }
    *bytes = entry->bytes;
    return !file->error;
}

bool files_digest(Files *files, File *file, Hash *digest) {
    Entry *entry = (Entry *)file;
    Entry *same = entry->checked_out ? files_known(files->other, file->path) : NULL;
    if (same) {
        return files_digest(files->other, &same->file, digest);
    }
    const Entry *earlier = entry->repository ? files_known(files->other, file->path) : NULL;
    if (earlier && earlier->repository && !strcmp(earlier->location, entry->location)) {
        entry->content = earlier->content;
    }
    Text bytes;
    if (!hash_is_zero(entry->content) || entry->special) {
        *digest = entry->content;
        return true;
    }
    if (!entry->repository) {
        disk_digest(files, entry);
    } else if (files_bytes(files, file, &bytes)) {
        entry->content = bytes_digest(hash_number(1), bytes);
    }
    *digest = entry->content;
    return !hash_is_zero(*digest);
}

const char *files_disk_path(const Files *files, const File *file) {
    const Entry *entry = (const Entry *)file;
    return entry->repository || entry->special || file->error
               ? NULL
               : path_join(pool_worker(files->pool)->arena, files->root, entry->location);
}
