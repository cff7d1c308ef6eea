#include "base/map.h"
#include "base/pool.h"
#include "base/source.h"
#include "base/suggest.h"

#include <criterion/criterion.h>

enum {
    TASKS = 20000,
    SPELLINGS = 500,
};

static void intern_numbered(Worker *worker, void *context, size_t index) {
    const Name **names = context;
    names[index] = intern_string(worker, text_format(worker->scratch, "N%zu", index % SPELLINGS));
}

Test(names, one_spelling_is_one_pointer_on_every_thread) {
    Pool *pool = pool_new(4);
    const Name **names = NEW_ARRAY(pool_worker(pool)->arena, const Name *, TASKS);
    pool_run(pool, TASKS, intern_numbered, names);
    size_t strays = 0;
    for (size_t i = 0; i < TASKS; i++) {
        strays += names[i] != names[i % SPELLINGS];
    }
    cr_expect_eq(strays, 0);
    cr_expect_neq(names[1], names[2]);
    cr_expect_eq(names[7]->lower, intern_string(pool_worker(pool), "n7"));
    cr_expect(name_among(names[7], "n77 n7"));
    cr_expect_not(name_among(names[7], "n77 n"));
    pool_free(pool);
}

Test(pool, a_scope_frees_its_memory_and_keeps_its_names) {
    Pool *pool = pool_new(4);
    Worker *worker = pool_worker(pool);
    const Name **names = NEW_ARRAY(worker->arena, const Name *, TASKS);
    for (int round = 0; round < 64; round++) {
        pool_enter_scope(pool);
        arena_zeroed(worker->arena, 1 << 20);
        pool_run(pool, SPELLINGS, intern_numbered, names);
        pool_leave_scope(pool);
    }
    cr_expect_lt(pool_size(pool), 8 << 20);
    cr_expect_str_eq(names[7]->text, "N7");
    pool_free(pool);
}

Test(map, keeps_every_key_as_it_grows) {
    Arena arena = {0};
    Map map = {0};
    char values[1000];
    for (size_t i = 0; i < sizeof values; i++) {
        *map_slot(&arena, &map, i + 1) = &values[i];
    }
    for (size_t i = 0; i < sizeof values; i++) {
        cr_assert_eq(map_get(&map, i + 1), &values[i]);
    }
    cr_expect_null(map_get(&map, 5000));
    arena_free(&arena);
}

Test(source, lines_end_in_any_way_and_columns_count_characters) {
    Arena arena = {0};
    const Source *source = source_new(&arena, "a.sql", text_of("one\r\ntwo\rthree\n\xC3\xA9 x"));
    Location location = span_locate((Span){source, 18, 19});
    cr_expect_eq(location.line, 4);
    cr_expect_eq(location.column, 3);
    cr_expect(text_equal(location.line_text, text_of("\xC3\xA9 x")));
    arena_free(&arena);
}

Test(source, places_in_a_long_line_are_found_from_marks) {
    Arena arena = {0};
    Buffer text = {0};
    buffer_add_string(&text, "one\r\n");
    for (int i = 0; i < 40000; i++) {
        buffer_add_string(&text, "\xC3\xA9");
    }
    const Source *source = source_new(&arena, "a.sql", buffer_finish(&text, &arena));
    for (uint32_t i = 0; i <= 40000; i += 125) {
        Location location = span_locate((Span){source, 5 + 2 * i, 5 + 2 * i});
        cr_assert(location.line == 2 && location.column == i + 1 && location.offset == 2 * i);
    }
    arena_free(&arena);
}

Test(source, a_rendered_place_leads_back_to_what_was_written) {
    Arena arena = {0};
    Source *rendered = source_new(&arena, "a.sql", text_of("SELECT 1000000, y"));
    rendered->origin = source_new(&arena, "a.sql", text_of("SELECT @x, y"));
    PUSH(&arena, rendered->segments, (SourceSegment){0, 0, true});
    PUSH(&arena, rendered->segments, (SourceSegment){7, 7, false});
    PUSH(&arena, rendered->segments, (SourceSegment){14, 9, true});
    cr_expect_eq(span_locate((Span){rendered, 11, 12}).column, 8);
    cr_expect_eq(span_locate((Span){rendered, 16, 17}).column, 12);
    arena_free(&arena);
}

Test(text, an_excerpt_is_one_line_of_whole_characters) {
    Arena arena = {0};
    cr_expect_str_eq(text_excerpt(&arena, text_of(" a\n   b "), 20), "a b");
    cr_expect_str_eq(text_excerpt(&arena, text_of("ab\xC3\xA9z"), 3), "ab...");
    arena_free(&arena);
}

Test(suggest, offers_the_nearest_word_or_none) {
    Suggestion near = {.typed = text_of("emial")};
    Suggestion far = {.typed = text_of("zip")};
    const char *const columns[] = {"id", "emails", "email"};
    for (size_t i = 0; i < COUNT_OF(columns); i++) {
        suggestion_offer(&near, columns[i]);
        suggestion_offer(&far, columns[i]);
    }
    cr_expect_str_eq(near.best, "email");
    cr_expect_null(far.best);
}
