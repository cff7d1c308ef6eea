// Each rule proves its own example, and docs/rewrites.md lists the rules as they are.
// LINEAGE_REFRESH=1 rewrites that list.
#include "lineage/rules/rules.h"
#include "diff/diff.h"
#include "lineage/analysis.h"
#include "project/load.h"

#include <criterion/criterion.h>
#include <stdio.h>

#define TABLES                                                                                     \
    "CREATE TABLE t (id INT PRIMARY KEY, a INT, b INT, s TEXT, r STRUCT(x INT));\n"                \
    "CREATE TABLE u (k INT, c INT);\n"
#define CATALOGUE "## The rules\n"

static const Project *project_of(Pool *pool, const char *query) {
    const char *sql = text_format(pool_worker(pool)->arena, TABLES "CREATE TABLE q AS %s;", query);
    return project_from_sql(pool, "project.sql", text_of(sql), dialect_get(DIALECT_DUCKDB));
}

static bool applies_to(Pool *pool, const Rule *rule, const char *query) {
    const Analysis *analysis = analysis_run(pool, project_of(pool, query), NULL);
    bool applies = false;
    EACH (const Resolved *const, model, analysis->models) {
        applies |= text_has_word(text_of(analysis_show_tree(pool_worker(pool), analysis, *model)),
                                 rule->name);
    }
    return applies;
}

Test(engine, each_rule_proves_its_example) {
    for (const Rule *rule = rules; rule->name; rule++) {
        Pool *pool = pool_new(1);
        const Diff *diff =
            diff_run(pool, project_of(pool, rule->before), project_of(pool, rule->after), false);
        cr_expect(diff->skipped == 1 && !diff->rebuilt, "%s: the example is rebuilt", rule->name);
        cr_expect(applies_to(pool, rule, rule->before) || applies_to(pool, rule, rule->after),
                  "%s: the example does not use it", rule->name);
        pool_free(pool);
    }
}

static void write_catalogue(Buffer *out) {
    buffer_add_string(out, CATALOGUE "\nThis list is made from `src/lineage/rules/table.c`. The "
                                     "examples are DuckDB's, over these tables:\n\n```sql\n" TABLES
                                     "```\n");
    for (const Rule *rule = rules; rule->name; rule++) {
        buffer_format(out, "\n### `%s`\n\n```sql\n%s\n%s\n```\n\n%s", rule->name, rule->before,
                      rule->after, rule->precondition);
        buffer_add_string(
            out, rule->level == LEVEL_REORDERING ? " Not where the order of rows is read." : "");
        if (rule->guard) {
            buffer_format(out, " Guard: `%s`.", rule->guard);
        }
        buffer_add_char(out, '\n');
    }
}

Test(engine, the_docs_list_the_rules) {
    FILE *file =
        fopen(TESTS_FOLDER "/../docs/rewrites.md", getenv("LINEAGE_REFRESH") ? "r+b" : "rb");
    char *page = NULL;
    size_t room = 0;
    cr_assert(file && getdelim(&page, &room, '\0', file) > 0);
    const char *listed = strstr(page, CATALOGUE);
    cr_assert_not_null(listed);
    Buffer catalogue = {0};
    write_catalogue(&catalogue);
    if (getenv("LINEAGE_REFRESH")) {
        file = freopen(TESTS_FOLDER "/../docs/rewrites.md", "wb", file);
        cr_assert(file && fprintf(file, "%.*s%s", (int)(listed - page), page, catalogue.data) > 0);
    } else {
        cr_expect(!strcmp(listed, catalogue.data),
                  "docs/rewrites.md is out of date: LINEAGE_REFRESH=1 ./dev test");
    }
    cr_expect(!fclose(file));
    buffer_free(&catalogue);
    free(page);
}
