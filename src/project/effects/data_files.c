// What is behind a path: the repository's files there, and the statements that write it.
#include "project/effects/state.h"

#include <fnmatch.h>

typedef struct {
    Activity *activity;
    const Use *use;
} Writer;

typedef VECTOR(Writer *) Writers;

enum {
    // The keys of all writers, and of those that are not found by the name of a file.
    ALL_WRITERS = 1,
    LOOSE_WRITERS = 2,
};

static bool is_one_file(const Use *use) {
    return !strpbrk(use->name->text, "*?") && path_is_data(name_text(use->name));
}

// Each part of the path that ends as a file's name does; such a "file" may be a folder.
static const Name *next_file_name(Effects *effects, const char **rest) {
    while (**rest) {
        Text part = {*rest, strcspn(*rest, "/")};
        *rest += part.length + ((*rest)[part.length] == '/');
        if (path_is_data(part)) {
            return intern(effects->worker, part);
        }
    }
    return NULL;
}

bool files_is_first_alike(Effects *effects, const Activity *activity, const Use *use) {
    Text text = span_text(activity->text);
    if (!activity->is_loose || !activity->names.count || !text_is(word_take(&text), "attach")) {
        return true;
    }
    const char *script = span_origin(activity->text).source->path;
    const Hash parts[] = {hash_text(span_text(activity->text)), use->name->hash,
                          hash_number(use->writes),
                          hash_text(text_of(path_folder(&effects->arena, script ? script : "")))};
    return set_add(&effects->arena, &effects->given, hash_list(parts, COUNT_OF(parts)).low | 1);
}

void files_index_writer(Effects *effects, Activity *activity, const Use *use) {
    if (!files_is_first_alike(effects, activity, use)) {
        return;
    }
    Writer *writer = arena_copy(&effects->arena, &(Writer){activity, use}, sizeof(Writer));
    list_add(&effects->arena, &effects->writers, ALL_WRITERS, writer);
    const char *rest = is_one_file(use) ? use->name->text : "";
    if (!*rest) {
        list_add(&effects->arena, &effects->writers, LOOSE_WRITERS, writer);
    }
    for (const Name *name; (name = next_file_name(effects, &rest));) {
        list_add(&effects->arena, &effects->writers, map_key(name), writer);
    }
}

// Two scripts that attach a database under one name mean the same tables by it.
static bool are_alike(const Activity *a, const Activity *b) {
    return a == b || (a->names.count && b->names.count && !a->is_routine &&
                      a->names.items[0] == b->names.items[0]);
}

static void add_writers(Effects *effects, uint64_t key, const Activity *reader, const Use *use,
                        Activities *found) {
    const Writers *writers = map_get(&effects->writers, key);
    bool compares = writers && effects_may_spend(effects, writers->count);
    for (uint32_t i = 0; compares && i < writers->count; i++) {
        const Writer *writer = writers->items[i];
        if (!are_alike(writer->activity, reader) &&
            paths_may_meet(use->name->text, writer->use->name->text)) {
            PUSH(&effects->arena, *found, writer->activity);
        }
    }
}

Activities files_writers(Effects *effects, const Activity *reader, const Use *use) {
    Activities found = {0};
    const char *rest = is_one_file(use) ? use->name->text : "";
    add_writers(effects, *rest ? LOOSE_WRITERS : ALL_WRITERS, reader, use, &found);
    for (const Name *name; (name = next_file_name(effects, &rest));) {
        add_writers(effects, map_key(name), reader, use, &found);
    }
    return found;
}

// ---- The files of the repository

typedef struct {
    Hash digest;
    bool found, unreadable;
} Content;

// What a run of the project leaves behind, or what says how it is to be run.
static bool is_bystander(const char *path) {
    return word_is_among((Text){path, strcspn(path, "/")}, "target logs dbt_packages") ||
           path_has_extension(path, ".duckdb") || path_has_extension(path, ".db");
}

static void add_file(Content *content, const DataRoot *root, File *file, const char *path) {
    Hash digest = {0};
    // Git does not know what one that it ignores held at the base, so that is source data.
    content->unreadable |= !file->ignored && !files_digest(root->files, file, &digest);
    content->found |= !file->ignored;
    content->digest = file->ignored
                          ? content->digest
                          : hash_pair(content->digest, hash_pair(hash_text(text_of(path)), digest));
}

static bool matches(const char *pattern, const char *path) {
    if (!strcmp(pattern, "**")) { // nothing is known of it
        return path_is_data(text_of(path)) && !is_bystander(path);
    }
    if (!strstr(pattern, "**")) {
        return !fnmatch(pattern, path, FNM_PATHNAME | FNM_LEADING_DIR);
    }
    // `**/` may stand for no folder at all.
    char loose[2048];
    size_t length = 0;
    for (const char *at = pattern; *at && length + 1 < sizeof loose; at++) {
        if (!(*at == '/' && at - pattern >= 2 && at[-1] == '*' && at[-2] == '*')) {
            loose[length++] = *at;
        }
    }
    loose[length] = '\0';
    return !fnmatch(loose, path, FNM_LEADING_DIR) && !(*pattern == '*' && is_bystander(path));
}

// `pattern` starts from the root's folder.
static void add_matches(Effects *effects, Content *content, const DataRoot *root,
                        const char *pattern) {
    Arena *arena = &effects->arena;
    const char *start = path_normal(arena, root->folder);
    const char *whole = path_normal(arena, path_join(arena, start, pattern));
    size_t fixed = strcspn(whole, "*?");
    const char *slash = whole[fixed] ? memrchr(whole, '/', fixed) : whole + fixed;
    const char *folder = text_copy(arena, (Text){whole, slash ? (size_t)(slash - whole) : 0});
    size_t skipped = text_starts_with(text_of(whole), start) && *start ? strlen(start) + 1 : 0;
    // All that is around the project is not listed for a pattern that could be anything.
    if (skipped > strlen(whole) || (!skipped && text_ends_with(text_of(folder), ".."))) {
        return;
    }
    FileList files =
        effects_may_spend(effects, 0) ? files_under(root->files, folder) : (FileList){0};
    content->unreadable |= !effects_may_spend(effects, files.count);
    for (uint32_t i = 0; !content->unreadable && i < files.count; i++) {
        if (matches(whole + skipped, files.items[i]->path + skipped)) {
            add_file(content, root, files.items[i], files.items[i]->path + skipped);
        }
    }
}

// Where the folder that it is run from is not known, a file is taken by its name alone.
static void add_same_named(Effects *effects, Content *content, const char *pattern) {
    for (uint32_t i = 0; !effects->by_file_name.count && i < effects->roots.count; i++) {
        FileList all = files_list(effects->roots.items[i].files);
        EACH (File *, file, all) {
            list_add(&effects->arena, &effects->by_file_name,
                     map_key(intern_string(effects->worker, path_name((*file)->path))->lower),
                     *file);
        }
    }
    const FileList *named = map_get(
        &effects->by_file_name, map_key(intern_string(effects->worker, path_name(pattern))->lower));
    for (uint32_t i = 0; named && i < named->count; i++) {
        EACH (const DataRoot, root, effects->roots) {
            if (files_find(root->files, named->items[i]->path) == named->items[i]) {
                add_file(content, root, named->items[i], named->items[i]->path);
            }
        }
    }
}

// A relative path may start from the root or from any folder on the way to its script. Of an
// absolute one, any tail may be in the project, which is mounted or checked out somewhere.
static Content find_content(Effects *effects, const char *pattern, const char *script_folder) {
    Content content = {0};
    Arena *arena = &effects->arena;
    EACH (const DataRoot, root, effects->roots) {
        for (const char *folder = script_folder; *pattern != '/';
             folder = path_folder(arena, folder)) {
            add_matches(effects, &content, root, path_join(arena, folder, pattern));
            if (!strchr(folder, '/') && !strcmp(folder, ".")) {
                break;
            }
        }
        for (const char *tail = pattern; !content.found && (tail = strchr(tail, '/'));) {
            tail++;
            if (!text_starts_with(text_of(tail), "../") && strspn(tail, "*/") < strlen(tail)) {
                add_matches(effects, &content, root, tail);
            }
        }
    }
    if (!content.found && (*pattern == '/' || !strchr(pattern, '/'))) {
        add_same_named(effects, &content, pattern);
    }
    return content;
}

// The models of the project are built in it, so it is no input.
static bool is_warehouse(Effects *effects, const Activity *reader) {
    Models inside =
        reader->is_routine ? (Models){0} : effects_models_in(effects, reader->names.items[0]);
    EACH (Model *, user, inside) {
        if (model_is_built(*user)) {
            return true;
        }
    }
    return false;
}

bool files_add_content(Effects *effects, const Activity *reader, const Use *use, Inputs *inputs) {
    if (use->remote || !use->name->length || !effects->roots.count ||
        (reader->names.count && is_warehouse(effects, reader))) {
        return false;
    }
    const char *script = span_origin(reader->text).source->path;
    const char *folder = script && *script != '/' ? path_folder(&effects->arena, script) : ".";
    uint64_t key = hash_pair(use->name->hash, hash_text(text_of(folder))).low | 1;
    const Content *content = map_get(&effects->data, key);
    if (!content) {
        Content found = find_content(effects, use->name->text, folder);
        content = *map_slot(&effects->arena, &effects->data, key) =
            arena_copy(&effects->arena, &found, sizeof found);
    }
    inputs->digest = content->found ? hash_pair(inputs->digest, content->digest) : inputs->digest;
    inputs->unknowable |= content->unreadable;
    return content->found || content->unreadable;
}

Inputs files_all_content(Effects *effects) {
    Inputs inputs = {0};
    effects->data = (Map){0};
    EACH (Activity *, activity, effects->activities) {
        EACH (const Use, use, (*activity)->uses) {
            if (use->kind == USE_FILE && !use->writes) {
                files_add_content(effects, *activity, use, &inputs);
            }
        }
    }
    return inputs;
}
