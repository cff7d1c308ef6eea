// What reading a commit and completing a working tree have in common.
#pragma once

#include "files/internal.h"
#include "files/process.h"

// The project's repository, or a submodule of it.
struct Repository {
    const char *top;    // its working tree, as an absolute path
    const char *commit; // an id
    Process *reader;    // started when first needed
    Repository *lender; // whose reader serves it, or NULL
    Repository *next;
};

// What an index has and its working tree lacks.
typedef struct {
    Repository *repository;
    const char *mode, *id;
    const char *path;       // from the root
    const char *inner_path; // within the repository
} Lack;

struct Revision {
    Arena *arena;
    Repository repository; // and the submodules after it
    const char *prefix;    // of the project within the repository
    size_t links;
    bool compared;
    Map checked_out;       // by path and object id
    const char *unwatched; // a file that git is told to take as unchanged, and that is not there
    VECTOR(Lack) lacks;    // of an index
    Map submodules;        // of an index: from a path to the commit that it records
};

// A folder being listed: the project's, or one that a link or a submodule leads to.
typedef struct Tree Tree;
struct Tree {
    Repository *repository;
    const char *id;
    const char *inner_path; // within the repository
    const char *path;       // within the project
    const Tree *outer;
};

static inline Revision *revision_of(const Files *files) {
    return files->revision ? files->revision : files->index;
}

static inline uint64_t text_key(Text text) {
    return hash_text(text).low | 1;
}

Entry *entry_of_lack(const Files *files, const Lack *lack);
// Whether the path lies in a folder that listings leave out.
bool path_is_passed_over(const Files *files, const char *path);
Repository *repository_add(Revision *revision, const char *top, const char *commit);
// Lists a submodule at the commit `id`, or notes that it is absent.
bool submodule_list(Files *files, Tree module, Diagnostics *diagnostics);
