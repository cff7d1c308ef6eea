#include "project/snapshot/snapshot.h"

#include <criterion/criterion.h>
#include <stdio.h>

#define HEAD "{\"format\": \"lineage-snapshot\", \"format_version\": 1, "
// Written by the first release. It must never be edited.
#define FIXTURE TESTS_FOLDER "/fixtures/snapshot-v1.json"

static Pool *pool;
static Diagnostics diagnostics;

static void begin(void) {
    pool = pool_new(1);
}

static void end(void) {
    pool_free(pool);
}

TestSuite(snapshot, .init = begin, .fini = end);

static const Project *load(const char *json) {
    diagnostics.count = 0;
    return snapshot_load(pool, (JsonInput){"s.json", text_of(json)}, &diagnostics);
}

static const char *format(const Project *project) {
    Buffer json = {0};
    snapshot_format(project, &json);
    return buffer_finish(&json, pool_worker(pool)->arena).data;
}

static const char *fixture(void) {
    static char text[4096];
    FILE *file = fopen(FIXTURE, "rb");
    cr_assert(file && fread(text, 1, sizeof text - 1, file) && !fclose(file));
    return text;
}

static const char *on_one_line(const char *json) {
    Buffer line = {0};
    for (; *json; json++) {
        buffer_add(&line, (Text){json, *json != '\n'});
    }
    return buffer_finish(&line, pool_worker(pool)->arena).data;
}

Test(snapshot, version_1_opens_and_loses_nothing) {
    const Project *project = snapshot_load(pool, (JsonInput){.path = FIXTURE}, &diagnostics);
    cr_assert_not_null(project, "%s", diagnostics.items[0].message);
    cr_expect_str_eq(on_one_line(format(project)), on_one_line(fixture()));
    const Source *query = project->models.items[0]->statements.items[0].text.source;
    Location from = span_locate((Span){query, 28, 28});
    cr_expect_str_eq(from.path, "models/orders.sql");
    cr_expect_eq(from.line, 3);
    cr_expect_eq(from.column, 1);
}

Test(snapshot, what_is_left_out_has_a_default) {
    const Project *project = load(
        HEAD "\"dialect\": \"snowflake\", \"later\": [1], \"models\": [{\"name\": \"s.a\","
             "\"columns\": [{\"name\": \"id\"}], \"statements\": [{\"text\": \"SELECT 1 id\"}],"
             "\"properties\": [{\"key\": \"start\", \"value\": 2020}]}]}");
    cr_assert_not_null(project);
    const Model *model = project->models.items[0];
    cr_expect_str_eq(model->table.schema->text, "S");
    cr_expect_str_eq(model->columns.items[0].key->text, "ID");
    cr_expect_eq(model->storage, STORAGE_TABLE);
    cr_expect_eq(model->statements.items[0].role, STATEMENT_QUERY);
    cr_expect_eq(model->properties.items[0].effect, EFFECT_ROWS);
    cr_expect(hash_equal(load(format(project))->models.items[0]->definition, model->definition));
}

static void expect_refusal(const char *json, const char *message) {
    cr_assert_null(load(json), "%s", json);
    cr_assert_eq(diagnostics.count, 1);
    cr_expect_str_eq(diagnostics.items[0].message, message);
}

Test(snapshot, a_newer_version_is_refused_whatever_it_holds) {
    expect_refusal("{\"format\": \"lineage-snapshot\", \"models\": 7, \"format_version\": 2}",
                   "s.json is a snapshot of format version 2, which is newer than this lineage can "
                   "read (version 1)");
}

Test(snapshot, faults_are_named) {
    expect_refusal(HEAD "\"models\": [{\"name\": \"a\", \"storage\": \"heap\"}]}",
                   "s.json is not a valid snapshot: \"storage\" of model a must be one of table, "
                   "view, inline, incremental, history, source");
    expect_refusal(
        HEAD "\"texts\": [{\"text\": \"ab\"}], \"models\": [{\"name\": \"a\", \"at\": [0, 0, 3]}]}",
        "s.json is not a valid snapshot: \"at\" of model a has a number that is missing or out of "
        "range");
    expect_refusal(
        HEAD "\"texts\": [{\"origin\": 0}], \"models\": []}",
        "s.json is not a valid snapshot: \"origin\" has a number that is missing or out of range");
    expect_refusal(HEAD "\"model\": []}", "s.json is not a valid snapshot: \"models\" is missing");
    expect_refusal(HEAD "\n\"models\": [}",
                   "s.json:2:12: not valid JSON: unallowed token at this point in JSON text");
}

Test(snapshot, one_that_is_cut_short_never_opens) {
    char *json = text_copy(pool_worker(pool)->arena, text_trim(text_of(fixture())));
    for (size_t length = strlen(json); length--;) {
        json[length] = '\0';
        cr_assert_null(load(json), "%s", json);
    }
}

Test(snapshot, deep_nesting_is_refused) {
    char json[1000] = {0};
    memset(json, '[', sizeof json - 1);
    expect_refusal(json, "s.json:1:257: not valid JSON: it is nested too deeply");
}

Test(snapshot, is_recognised_by_its_format) {
    cr_expect(snapshot_recognise(text_of("\xEF\xBB\xBF" HEAD "\"models\": [{\"na")));
    cr_expect_not(snapshot_recognise(text_of("{\"format_version\": 1, \"models\": []}")));
    cr_expect_not(snapshot_recognise(text_of("{\"a\": {\"format\": \"lineage-snapshot\"}}")));
}
