#include "support/folder.h"

#include "lineage/analysis.h"

#include <criterion/criterion.h>
#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>

static const char *const dbt_files[][2] = {
    {"dbt_project.yml", "name: shop\nprofile: shop\nmodels: {+materialized: table}\n"},
    {"profiles.yml", "shop:\n  target: dev\n  outputs:\n"
                     "    dev: {type: duckdb, path: db.duckdb, schema: dev}\n"
                     "    prod: {type: duckdb, path: db.duckdb, schema: prod}\n"},
    {"models/sources.yml", "sources: [{name: raw, tables: [{name: events}, {name: users}]}]\n"},
};

const char *folder_new(Arena *arena) {
    const char *parent = getenv("TMPDIR");
    char *folder = text_format(arena, "%s/lineage-XXXXXX", parent ? parent : "/tmp");
    cr_assert(mkdtemp(folder));
    setenv("SQLMESH_HOME", text_format(arena, "%s/no-home", folder), 1);
    return folder;
}

static void write_file(Arena *arena, const char *folder, Text name, Text content,
                       ProjectKind kind) {
    const char *form = memchr(name.data, '.', name.length) ? "%s/%.*s"
                       : kind == PROJECT_SQLMESH           ? "%s/models/s/%.*s.sql"
                       : kind == PROJECT_DBT               ? "%s/models/%.*s.sql"
                                                           : "%s/%.*s.sql";
    char *path = text_format(arena, form, folder, TEXT_ARGS(name));
    for (char *slash = path + strlen(folder) + 1; (slash = strchr(slash, '/')); *slash++ = '/') {
        *slash = '\0';
        mkdir(path, 0700);
    }
    FILE *file = fopen(path, "w");
    cr_assert(file && fwrite(content.data, 1, content.length, file) == content.length);
    cr_assert(fclose(file) == 0);
}

void folder_write(Arena *arena, const char *folder, Text files, ProjectKind kind) {
    const char *text = text_format(arena, "\n%.*s", TEXT_ARGS(files));
    if (kind == PROJECT_SQLMESH && !strstr(text, ">>> config.")) {
        write_file(arena, folder, text_of("config.yaml"),
                   text_of("model_defaults: {dialect: duckdb}"), kind);
    }
    for (size_t i = 0; kind == PROJECT_DBT && i < COUNT_OF(dbt_files); i++) {
        write_file(arena, folder, text_of(dbt_files[i][0]), text_of(dbt_files[i][1]), kind);
    }
    for (Text name = text_of("models/m.sql"); name.data;) {
        const char *next = strstr(text, "\n>>> ");
        Text content = {text + 1, next ? (size_t)(next - text) : strlen(text) - (*text != '\0')};
        if (content.length) {
            write_file(arena, folder, name, content, kind);
        }
        name = next ? (Text){next + strlen("\n>>> "), strcspn(next + strlen("\n>>> "), " \n")}
                    : (Text){0};
        text = next ? name.data + name.length : text;
    }
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

void folder_remove(const char *folder) {
    cr_assert(nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS) == 0);
}

LoadOptions options_of(Arena *arena, const char *settings) {
    const char *gateway = settings ? strstr(settings, "--gateway ") : NULL;
    const char *variable = settings ? strstr(settings, "--var ") : NULL;
    const char *dialect = settings ? strstr(settings, "--dialect ") : NULL;
    const char *target = settings ? strstr(settings, "--target ") : NULL;
    LoadOptions options = {.describe = analysis_find_columns};
    if (target) {
        target += strlen("--target ");
        options.target = text_copy(arena, (Text){target, strcspn(target, " ")});
    }
    if (dialect) {
        dialect += strlen("--dialect ");
        options.dialect = dialect_find((Text){dialect, strcspn(dialect, " ")});
        cr_assert(options.dialect, "%s", settings);
    }
    if (gateway) {
        gateway += strlen("--gateway ");
        options.gateway = text_copy(arena, (Text){gateway, strcspn(gateway, " ")});
    }
    if (variable) {
        variable += strlen("--var ");
        options.variables = arena_copy(arena, &variable, sizeof variable);
        options.variable_count = 1;
    }
    return options;
}

static Text apply_edits(Arena *arena, Text files, const char *edits) {
    const char *text = text_copy(arena, files);
    for (const char *line = edits; *line; line += strspn(line, "\n")) {
        const char *arrow = strstr(line, " =>");
        const char *old = text_copy(arena, (Text){line, (size_t)(arrow - line)});
        const char *found = strstr(text, old);
        cr_assert(found, "the case has no `%s`", old);
        Text replacement = text_trim((Text){arrow + 3, strcspn(arrow + 3, "\n")});
        text = text_format(arena, "%.*s%.*s%s", (int)(found - text), text, TEXT_ARGS(replacement),
                           found + strlen(old));
        line = arrow + strcspn(arrow, "\n");
    }
    return text_of(text);
}

const Diff *folder_diff(Pool *pool, const TextCase *text_case, ProjectKind kind) {
    Arena *arena = pool_worker(pool)->arena;
    const char *divider = strstr(text_case->input, "~~~\n");
    Text files = {text_case->input, (size_t)(divider - text_case->input)};
    const char *folders[] = {folder_new(arena), folder_new(arena)};
    folder_write(arena, folders[0], files, kind);
    folder_write(arena, folders[1], apply_edits(arena, files, divider + strlen("~~~\n")), kind);
    LoadOptions options = options_of(arena, text_case->settings);
    ProjectPair pair = {0};
    Diagnostics diagnostics = {0};
    bool loaded =
        project_load_pair(pool, (ProjectPlace){&folders[0], 1, NULL},
                          (ProjectPlace){&folders[1], 1, NULL}, &options, &pair, &diagnostics);
    folder_remove(folders[0]);
    folder_remove(folders[1]);
    cr_assert(loaded, "%s", text_case->title);
    return diff_run(pool, pair.before, pair.after, pair.trusts_tests);
}
