// Finds the commit that a working tree is compared with.
#include "files/git.h"

#include "files/files.h"
#include "files/process.h"

#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    Arena *arena;
    const char *folder;
    bool shallow;
    Diagnostics *diagnostics;
} Search;

typedef VECTOR(const char *) Strings;

static const char *ask(const Search *search, const char *const *arguments) {
    return git_output(search->arena, search->folder, arguments, NULL);
}

const char *git_commit_id(Arena *arena, const char *folder, const char *revision) {
    if (*revision == '-' || *revision == '^') { // git would take it for an option or a range
        return NULL;
    }
    const char *commit = text_format(arena, "%s^{commit}", revision);
    return git_output(arena, folder, GIT_ARGUMENTS("rev-parse", "--verify", "--quiet", commit),
                      NULL);
}

static const char *fail(const Search *search, const char *message, const char *hint) {
    diagnose(search->arena, search->diagnostics, SEVERITY_ERROR, "git", (Span){0}, "%s", message)
        ->hint = hint;
    return NULL;
}

static const char *without_prefix(const char *name, const char *prefix) {
    size_t length = strlen(prefix);
    return strncmp(name, prefix, length) == 0 ? name + length : name;
}

static const char *fetch_hint(const Search *search, const char *branch) {
    branch = without_prefix(branch, "origin/");
    return text_format(search->arena,
                       "fetch it with `git fetch %sorigin %s:refs/remotes/origin/%s`; in GitHub "
                       "Actions, give actions/checkout `fetch-depth: 0`",
                       search->shallow ? "--unshallow " : "", branch, branch);
}

// Each branch that may be the main one, as "name target", where only a HEAD has a target.
static Strings list_candidates(const Search *search) {
    const char *lines =
        ask(search,
            GIT_ARGUMENTS("for-each-ref", "--format=%(refname) %(symref)", "refs/heads/main",
                          "refs/heads/master", "refs/heads/trunk", "refs/remotes/*/HEAD",
                          "refs/remotes/*/main", "refs/remotes/*/master", "refs/remotes/*/trunk"));
    Strings candidates = {0};
    for (const char *line = lines; line && *line;) {
        size_t length = strcspn(line, "\n");
        PUSH(search->arena, candidates, text_copy(search->arena, (Text){line, length}));
        line += length + (line[length] != '\0');
    }
    return candidates;
}

static const char *find_candidate(Strings candidates, const char *start, const char *end) {
    EACH (const char *, candidate, candidates) {
        Text name = {*candidate, strcspn(*candidate, " ")};
        if (text_starts_with(name, start) && text_ends_with(name, end)) {
            return *candidate;
        }
    }
    return NULL;
}

static const char *branch_of(const Search *search, const char *candidate) {
    const char *space = strchr(candidate, ' ');
    return space[1] ? space + 1
                    : text_copy(search->arena, (Text){candidate, (size_t)(space - candidate)});
}

// The remote's copy comes first: it is what has been deployed. Commits that are only on the local
// main branch are then part of the change, which can add rebuilds but cannot hide any.
static const char *main_branch(const Search *search) {
    static const char *const places[] = {"refs/remotes/origin/", "refs/heads/", "refs/remotes/"};
    static const char *const names[] = {"/main", "/master", "/trunk", "/HEAD"};
    Strings candidates = list_candidates(search);
    const char *found = find_candidate(candidates, places[0], "/HEAD");
    for (size_t name = 0; name < COUNT_OF(names); name++) {
        for (size_t place = 0; place < COUNT_OF(places) && !found; place++) {
            found = find_candidate(candidates, places[place], names[name]);
        }
    }
    return found ? branch_of(search, found) : NULL;
}

static const char *short_name(const char *branch) {
    return without_prefix(without_prefix(branch, "refs/heads/"), "refs/remotes/");
}

static const char *named_commit(const Search *search, const char *base) {
    const char *commit = git_commit_id(search->arena, search->folder, base);
    if (!commit) { // a CI checkout has the remote's branches and no local ones
        const char *remote = text_format(search->arena, "refs/remotes/origin/%s", base);
        commit = git_commit_id(search->arena, search->folder, remote);
    }
    if (commit) {
        return commit;
    }
    return fail(search,
                text_format(search->arena, "this %s has no branch or commit called %s",
                            search->shallow ? "shallow clone" : "repository", base),
                *base == '-' ? NULL : fetch_hint(search, base));
}

static const char *fail_to_meet(const Search *search, const char *branch) {
    if (!git_commit_id(search->arena, search->folder, "HEAD")) {
        return fail(search, "this branch has no commit yet", "commit first, or give two folders");
    }
    const char *message =
        text_format(search->arena, "HEAD and %s have no commit in common%s", short_name(branch),
                    search->shallow ? " in this shallow clone" : "");
    return fail(search, message,
                search->shallow ? "fetch the history with `git fetch --unshallow`; in GitHub "
                                  "Actions, give actions/checkout `fetch-depth: 0`"
                                : "name another branch with --base");
}

const char *git_merge_base(Worker *worker, const char *path, const char *base, const char **tip,
                           Diagnostics *diagnostics) {
    Arena *arena = worker->arena;
    struct stat status;
    bool is_folder = stat(path, &status) == 0 && S_ISDIR(status.st_mode);
    Search search = {arena, is_folder ? path : path_folder(arena, path), false, diagnostics};
    const char *complaint;
    const char *shallow = git_output(
        arena, search.folder, GIT_ARGUMENTS("rev-parse", "--is-shallow-repository"), &complaint);
    if (!shallow) {
        return fail(&search, text_format(arena, "cannot compare %s with git: %s", path, complaint),
                    "to compare without git, give two projects: lineage diff OLD NEW");
    }
    search.shallow = strcmp(shallow, "true") == 0;
    const char *branch = base ? base : main_branch(&search);
    if (!branch) {
        return fail(
            &search,
            search.shallow ? "this shallow clone has no main branch to compare with"
                           : "this repository has no main branch to compare with",
            text_format(arena, "name the branch with --base, or %s", fetch_hint(&search, "main")));
    }
    *tip = base ? named_commit(&search, base) : branch;
    if (!*tip) {
        return NULL;
    }
    const char *commit = ask(&search, GIT_ARGUMENTS("merge-base", "HEAD", *tip));
    return commit ? commit : fail_to_meet(&search, branch);
}

static const char *real_path(Arena *arena, const char *path) {
    char *real = realpath(path, NULL);
    const char *copy = real ? text_copy(arena, text_of(real)) : NULL;
    free(real);
    return copy;
}

const char *git_top(Arena *arena, const char *path, const char **inner) {
    const char *real = real_path(arena, path);
    const char *folder = real ? NULL : real_path(arena, path_folder(arena, path));
    real = folder ? path_join(arena, folder, path_name(path)) : real;
    for (size_t end = real ? strlen(real) + 1 : 0; end-- > 0;) {
        if ((real[end] == '/' || !real[end]) &&
            !access(text_format(arena, "%.*s/.git", (int)end, real), F_OK)) {
            *inner = real + end + (real[end] != '\0');
            return end ? text_copy(arena, (Text){real, end}) : "/";
        }
    }
    return NULL;
}

const char *git_path_from_top(Arena *arena, const char *path) {
    const char *inner = NULL;
    return git_top(arena, path, &inner) ? inner : without_prefix(path, "./");
}

const char *git_sole_folder_with(Arena *arena, const char *folder, const char *name) {
    const char *pattern = text_format(arena, ":(glob)**/%s", name);
    Process *git = git_start(folder, GIT_ARGUMENTS("ls-files", "-z", "--", pattern));
    VECTOR(const char *) all = {0};
    const char *shortest = NULL;
    for (Text path; process_read_until(git, '\0', &path);) {
        const char *own = text_copy(arena, (Text){path.data, path.length - strlen(name)});
        shortest = !shortest || strlen(own) < strlen(shortest) ? own : shortest;
        PUSH(arena, all, own);
    }
    process_finish(git, arena);
    EACH (const char *, other, all) {
        if (!text_starts_with(text_of(*other), shortest)) {
            return NULL;
        }
    }
    return shortest && *shortest ? text_copy(arena, (Text){shortest, strlen(shortest) - 1}) : NULL;
}

bool git_tracks(Arena *arena, const char *folder, const char *name) {
    const char *pattern = text_format(arena, ":(glob)**/%s", name);
    const char *found = git_output(arena, folder, GIT_ARGUMENTS("ls-files", "--", pattern), NULL);
    return found && *found;
}

const char *git_origin(Arena *arena, const char *folder) {
    return git_output(arena, folder, GIT_ARGUMENTS("config", "remote.origin.url"), NULL);
}

bool git_history(Arena *arena, const char *folder, const char *const *paths, size_t path_count,
                 uint32_t most, Commits *commits, Diagnostics *diagnostics) {
    const char *const opening[] = {"--literal-pathspecs",
                                   "rev-list",
                                   "--first-parent",
                                   "--format=%cs %s",
                                   text_format(arena, "--max-count=%u", most),
                                   "HEAD",
                                   "--"};
    Strings arguments = {0};
    for (size_t i = 0; i < COUNT_OF(opening) + path_count; i++) {
        PUSH(arena, arguments, i < COUNT_OF(opening) ? opening[i] : paths[i - COUNT_OF(opening)]);
    }
    PUSH(arena, arguments, NULL);
    Process *git = git_start(folder, arguments.items);
    for (Text line; process_read_until(git, '\n', &line);) {
        Commit commit = {text_copy(arena, text_of(without_prefix(line.data, "commit "))), "", ""};
        if (process_read_until(git, '\n', &line)) {
            size_t length = strcspn(line.data, " ");
            commit.date = text_copy(arena, (Text){line.data, length});
            commit.subject = text_copy(arena, text_trim(text_of(line.data + length)));
        }
        PUSH(arena, *commits, commit);
    }
    const char *complaint = process_finish(git, arena);
    if (complaint) {
        diagnose(arena, diagnostics, SEVERITY_ERROR, "git", (Span){0},
                 "cannot read the history of %s: %s", folder, complaint);
    }
    return !complaint;
}

bool git_is_shallow(Arena *arena, const char *folder) {
    const char *answer =
        git_output(arena, folder, GIT_ARGUMENTS("rev-parse", "--is-shallow-repository"), NULL);
    return answer && !strcmp(answer, "true");
}

Text git_scripts_outside(Arena *arena, const char *folder) {
    Process *git =
        git_start(folder, GIT_ARGUMENTS("ls-files", "-z", "--cached", "--others",
                                        "--exclude-standard", "--", ":(top,icase)*.sql"));
    Buffer paths = {0};
    for (Text path; process_read_until(git, '\0', &path);) {
        if (text_starts_with(path, "../")) {
            buffer_add(&paths, (Text){path.data, path.length + 1});
        }
    }
    process_finish(git, arena);
    return buffer_finish(&paths, arena);
}
