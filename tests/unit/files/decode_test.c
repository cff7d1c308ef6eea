#include "files/decode.h"

#include "base/hash.h"

#include <criterion/criterion.h>
#include <utf8proc.h>

#define BYTES(literal) ((Text){literal, sizeof(literal) - 1})

static void expect_decoded(Text bytes, const char *expected) {
    Arena arena = {0};
    cr_expect_str_eq(decode_text(&arena, bytes).data, expected);
    arena_free(&arena);
}

Test(decode, marks_are_dropped) {
    expect_decoded(BYTES("\xEF\xBB\xBFx é"), "x é");
    expect_decoded(BYTES("\xFF\xFEx\0\xE9\0\x3D\xD8\x00\xDE"), "xé😀");
    expect_decoded(BYTES("\xFE\xFF\0x\0\xE9"), "xé");
    expect_decoded(BYTES("\xFF\xFE"), "");
}

Test(decode, stray_bytes_stay_readable) {
    expect_decoded(BYTES("caf\xE9 \x80"), "café" DECODE_MARK " \xC2\x80" DECODE_MARK);
    expect_decoded(BYTES("xyz\0w"), "xyz" DECODED_NUL "w");
}

// Every string of up to four pieces, among them what stray bytes are decoded to.
Test(decode, different_bytes_never_become_the_same_text) {
    const Text pieces[] = {
        BYTES("x"),        BYTES("\xE9"),         BYTES("é"),    BYTES(DECODE_MARK),
        BYTES("\0"),       BYTES("\x7F"),         BYTES("\xA0"), BYTES("\x81"),
        BYTES("\xC2\xA0"), BYTES("\xEF\xBB\xBF"), BYTES("\x80"), BYTES("€"),
    };
    const size_t kinds = COUNT_OF(pieces);
    Arena arena = {0};
    Hashes inputs = {0};
    Hashes outputs = {0};
    for (size_t number = 0; number < kinds * kinds * kinds * kinds; number++) {
        Buffer bytes = {0};
        buffer_add_string(&bytes, "select '");
        for (size_t digits = number; digits; digits /= kinds) {
            buffer_add(&bytes, pieces[digits % kinds]);
        }
        Text text = decode_text(&arena, buffer_text(&bytes));
        cr_assert_eq(strlen(text.data), text.length);
        cr_assert_geq(utf8proc_decompose((const uint8_t *)text.data, 0, NULL, 0, UTF8PROC_NULLTERM),
                      0);
        PUSH(&arena, inputs, hash_text(buffer_text(&bytes)));
        PUSH(&arena, outputs, hash_text(text));
        buffer_free(&bytes);
    }
    hashes_make_set(&inputs);
    hashes_make_set(&outputs);
    cr_expect_eq(outputs.count, inputs.count);
    arena_free(&arena);
}
