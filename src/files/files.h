// The files below a project's root, from a folder or from a git revision.
#pragma once

#include "base/diagnostic.h"
#include "base/pool.h"

enum {
    LARGEST_TEXT_FILE = 256 << 20,
    LARGEST_RAW_FILE = 2047 << 20,
};

typedef struct File File;
struct File {
    const char *path; // from the root, with forward slashes
    // Set by files_read: one of these two.
    const Source *source; // decoded to UTF-8, without a byte-order mark
    const char *error;    // why it cannot be read
    Hash digest;          // of the bytes; after an error, of its id if it is in git, or else zero
    // The same file on the other side of a diff, if that was read first and is equal. The two
    // then have one Source.
    const File *twin;
    const void *memo; // for a loader to leave what it made of the file, and find it in `twin`
    // Git ignores it. A checkout would leave it in place, so the revision is given it too.
    bool ignored;
};

typedef VECTOR(File *) FileList;
typedef struct Files Files;

// Opens `root`, as it is on disk if `revision` is NULL, and lists nothing yet. `other` is NULL, or
// the other side of a diff, which must stay open as long. Returns NULL with an error on failure.
Files *files_attach(Pool *pool, const char *root, const char *revision, Files *other,
                    Diagnostics *diagnostics);
// The same for the root of `kin`, or with `up` such as "../.." a folder above it, at the commit
// with that id or else as `kin` has it. They share a git process, so `kin` must stay open as long.
Files *files_attach_kin(Files *kin, const char *up, const char *commit, Files *other,
                        Diagnostics *diagnostics);
// Leaves out of the listing the files for which `excluded` is true, and the folders, whose paths
// it is given with a slash at the end. It is called on any thread. Call this before files_scan.
typedef bool PathTest(const void *context, const char *path);
void files_exclude(Files *files, PathTest *excluded, const void *context);
// Lists the files, if that is not done yet. Hidden folders and installed packages are passed over,
// and links are followed. Returns false with an error if any part cannot be listed.
bool files_scan(Files *files, Diagnostics *diagnostics);
// files_attach, then files_scan.
Files *files_open(Pool *pool, const char *root, const char *revision, Diagnostics *diagnostics);
// The Files that were handed out live on with the pool. Takes NULL.
void files_close(Files *files);

// All that is listed, sorted by path.
FileList files_list(const Files *files);

// The file at `path`, which may lead out of the root through "..", or NULL if there is none.
// Not for use inside a task.
File *files_find(Files *files, const char *path);

// The file at `path`, or all that are below it, whether they are listed or not. Not for use inside
// a task.
FileList files_under(Files *files, const char *path);

#define SUBMODULE_HINT "run `git submodule update --init --recursive`"

// A submodule whose files are nowhere to be had.
typedef struct {
    const char *path, *commit;
} AbsentFolder;

typedef VECTOR(AbsentFolder) AbsentFolders;

// Those that files_scan came upon.
AbsentFolders files_absent(const Files *files);

// Reads those of the files that are not read yet, on all threads. Not for use inside a task.
void files_read(Files *files, FileList wanted);
// The same, and calls `then` once for each file, on the thread that has just read it.
typedef void FileTask(Worker *worker, void *context, File *file);
void files_read_then(Files *files, FileList wanted, FileTask *then, void *context);
// Reads one file. Returns NULL, with an error in `diagnostics`, if it cannot be read.
const Source *files_source(Files *files, File *file, Diagnostics *diagnostics);

// The file's bytes, not decoded, which live as long as the pool. This also reads a pipe, and
// files_read then decodes what came out. Sets `file->error` and returns false on failure.
bool files_bytes(Files *files, File *file, Text *bytes);
// A hash of the bytes of a file of any size, which are not kept. False if it cannot be read.
bool files_digest(Files *files, File *file, Hash *digest);
// Where the file can be opened and streamed, or NULL if it is not a regular file on disk.
const char *files_disk_path(const Files *files, const File *file);

// Adds the error that tells why the file cannot be read.
void files_report(const Files *files, const File *file, Diagnostics *diagnostics);

// `folder`/`path`, or just `path` if it is absolute or the folder is "" or ".".
const char *path_join(Arena *arena, const char *folder, const char *path);
// The path without "." and, but for those that lead it out of its folder, "..".
const char *path_normal(Arena *arena, const char *path);
// What follows the last slash.
const char *path_name(const char *path);
// What precedes the last slash, or ".".
const char *path_folder(Arena *arena, const char *path);
// Whether the path ends with `extension`, such as ".sql", in any case.
bool path_has_extension(const char *path, const char *extension);
