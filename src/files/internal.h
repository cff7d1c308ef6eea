// What the two ways of getting files, from disk and from git, have in common.
#pragma once

#include "base/map.h"
#include "files/files.h"

enum {
    // Links to folders can multiply a listing without forming a loop.
    MOST_FOLDER_LINKS = 1000,
};

typedef struct Repository Repository;
typedef struct Revision Revision;

// Every File is the start of one of these.
typedef struct {
    File file;
    const char *location;   // on disk, from the root; or in git, the object's id
    Repository *repository; // NULL on disk
    bool special;           // a pipe, a socket or a device
    bool checked_out;       // git says that the working tree has this very content
    uint32_t queued;        // the last reading that it was asked for in
    Hash content;           // see files_digest; zero until it is asked for
    Text bytes;             // fetched, but not decoded yet
} Entry;

struct Files {
    Pool *pool;
    const char *root;
    int folder;         // the root on disk
    Revision *revision; // or NULL
    Revision *index;    // or NULL: for a working tree that lacks some of what git has
    AbsentFolders absent;
    Files *other;
    PathTest *excluded; // or NULL
    const void *excluded_context;
    bool scanned;
    uint32_t readings; // calls of files_read_then so far
    FileList list;
    Map by_path; // to Entry: what is listed or was found
};

Entry *entry_new(Arena *arena, const char *path, const char *location);
// NULL unless the file is listed or was found before.
Entry *files_known(const Files *files, const char *path);
void files_remember(Files *files, File *file);

bool files_is_excluded(const Files *files, const char *path);
// Whether a folder of that name is left out of listings.
bool folder_is_passed_over(Text name);
// A folder that holds a file of this name is a Python environment, and is left out too.
#define ENVIRONMENT_MARK "pyvenv.cfg"

// Adds to the list all that is below `location`, with paths that start at `path`.
bool disk_list(Files *files, const char *location, const char *path, Diagnostics *diagnostics);
Entry *disk_find(Files *files, const char *location, const char *path);
// The bytes, followed by a NUL, in `arena`. Sets the file's error and returns false on failure.
bool disk_read(Worker *worker, Arena *arena, const Files *files, Entry *entry, size_t limit,
               Text *bytes);

// Sets `content`, unless the file cannot be read.
void disk_digest(const Files *files, Entry *entry);
// Adds the bytes, a piece at a time.
Hash bytes_digest(Hash digest, Text bytes);
enum {
    DIGEST_PIECE = 1 << 20,
};

Revision *revision_open(Files *files, const char *name, Diagnostics *diagnostics);
// NULL if `up` leads out of the repository.
Revision *revision_open_kin(Revision *kin, const char *up, const char *commit);
void revision_close(Revision *revision);
bool revision_list(Files *files, Diagnostics *diagnostics);
Entry *revision_find(Files *files, const char *path);
// Adds to the list all that is below `path`.
void revision_list_under(Files *files, const char *path);
// Sets `bytes`, or the error, of each of these files that is in git.
void revision_fetch(Files *files, FileList wanted, size_t limit);

// NULL unless the working tree around the root has a sparse checkout or submodules.
Revision *index_open(Files *files);
// Adds to the list what git has and the working tree lacks.
bool index_list(Files *files, Diagnostics *diagnostics);
Entry *index_find(Files *files, const char *path);

const char *too_large_message(Arena *arena, size_t limit);
