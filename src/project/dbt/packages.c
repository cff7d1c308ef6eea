// Which packages a project asks for. Git does not have them, so what asks for one stands for it.
#include "project/dbt/context.h"

// The last part of `dbt-labs/dbt_utils` or of a repository's address, as a name. Or empty.
static const char *name_of_request(Arena *arena, Object request) {
    static const char *const keys[] = {"name", "subdirectory", "package", "git", "private"};
    Text text = text_of("");
    for (size_t i = 0; i < COUNT_OF(keys) && !text.length; i++) {
        text = object_text(dict_get(request, keys[i]));
    }
    text.length -= text_ends_with(text, ".git") ? strlen(".git") : 0;
    char *name = text_copy(arena, text);
    for (char *at = name; *at; at++) {
        *at = (char)(*at == '-' ? '_' : ascii_lower(*at));
    }
    return path_name(name);
}

static bool is_called(const Package *package, const char *name) {
    return name_is(package->name, name) || (text_starts_with(text_of(name), "dbt_") &&
                                            name_is(package->name, name + strlen("dbt_")));
}

void packages_pin(Manifest *manifest, Objects requests, Objects indirect) {
    Worker *worker = manifest->worker;
    Map missing = {0};
    bool surely_missing = false; // a repository need not be called as its package is
    EACH (const Object, request, requests) {
        const char *name = name_of_request(worker->scratch, *request);
        Object terms = dict_clone(worker->scratch, *request);
        dict_remove(terms, object_word("name")); // which only newer locks have
        Hash hash = object_hash(terms);
        bool found = dict_get(*request, "local").kind;
        EACH (Package *, package, manifest->packages) {
            (*package)->pin =
                is_called(*package, name) ? hash_pair((*package)->pin, hash) : (*package)->pin;
            found |= is_called(*package, name);
        }
        manifest->pins = hash_pair(manifest->pins, hash);
        surely_missing |= !found && dict_get(*request, "package").kind;
        if (!found) {
            *map_slot(worker->scratch, &missing, map_key(intern_string(worker, name))) = manifest;
        }
    }
    // One that nothing asks for by its name may come with any other.
    uint32_t strays = 0;
    EACH (Package *, package, manifest->packages) {
        if (hash_is_zero((*package)->pin) && *package != manifest->root) {
            (*package)->pin = manifest->pins;
            bool accounted_for = !(*package)->installed;
            EACH (const Object, request, indirect) {
                accounted_for |= is_called(*package, name_of_request(worker->scratch, *request));
            }
            strays += !accounted_for;
        }
    }
    manifest->lacks_packages = surely_missing || missing.count > strays;
    if (manifest->lacks_packages) {
        diagnose(worker->arena, &manifest->project->diagnostics, SEVERITY_WARNING,
                 "packages-missing", (Span){0},
                 "run `dbt deps`: some packages are not installed, so the models that call "
                 "their macros are opaque");
    }
}
