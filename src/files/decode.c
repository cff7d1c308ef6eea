#include "files/decode.h"

#include <utf8proc.h>

enum {
    MARK = 0xE01EF,
    NO_BREAK_SPACE = 0xA0,
    NUL_STAND_IN = 0x7F,
    REPLACEMENT = 0xFFFD,
};

// A stray no-break space must stay spacing between tokens, so it is marked with more spacing.
#define DECODED_SPACE "\xC2\xA0\xEF\xBB\xBF"

typedef struct {
    size_t mark_length, unit;
    bool big_endian;
} Encoding;

// The bytes 0x80 to 0x9F. The five that have no letter take places in the private use area.
static const uint16_t windows_1252[] = {
    0x20AC, 0xF781, 0x201A, 0x0192, 0x201E, 0x2026, 0x2020, 0x2021, 0x02C6, 0x2030, 0x0160,
    0x2039, 0x0152, 0xF78D, 0x017D, 0xF78F, 0xF790, 0x2018, 0x2019, 0x201C, 0x201D, 0x2022,
    0x2013, 0x2014, 0x02DC, 0x2122, 0x0161, 0x203A, 0x0153, 0xF79D, 0x017E, 0x0178,
};

static Encoding encoding_of(Text bytes) {
    static const struct {
        const char *mark;
        Encoding encoding;
    } marks[] = {
        {"\xEF\xBB\xBF", {3, 1, false}}, {"\xFF\xFE\0\0", {4, 4, false}},
        {"\0\0\xFE\xFF", {4, 4, true}},  {"\xFF\xFE", {2, 2, false}},
        {"\xFE\xFF", {2, 2, true}},
    };
    for (size_t i = 0; i < COUNT_OF(marks); i++) {
        size_t length = marks[i].encoding.mark_length;
        if (bytes.length >= length && memcmp(bytes.data, marks[i].mark, length) == 0) {
            return marks[i].encoding;
        }
    }
    // Without a mark, UTF-16 shows by two ASCII characters at the start.
    const char *at = bytes.data;
    if (bytes.length >= 4 && !at[0] != !at[1] && !at[0] == !at[2] && !at[1] == !at[3]) {
        return (Encoding){0, 2, !at[0]};
    }
    return (Encoding){0, 1, false};
}

bool decode_is_needed(Text bytes) {
    Encoding encoding = encoding_of(bytes);
    return encoding.mark_length || encoding.unit > 1;
}

static void add_character(Buffer *out, int32_t character) {
    utf8proc_uint8_t encoded[4];
    size_t length = (size_t)utf8proc_encode_char(character, encoded);
    buffer_add(out, (Text){(const char *)encoded, length});
}

static void add_stray_byte(Buffer *out, uint8_t byte) {
    if (byte == NO_BREAK_SPACE) {
        buffer_add_string(out, DECODED_SPACE);
        return;
    }
    add_character(out, !byte                          ? NUL_STAND_IN
                       : byte >= 0x80 && byte <= 0x9F ? windows_1252[byte - 0x80]
                                                      : byte);
    buffer_add_string(out, DECODE_MARK);
}

// How many bytes at the start can stay as they are: UTF-8 that no stray byte is decoded to.
static size_t clean_length(Text text) {
    const uint64_t ones = 0x0101010101010101;
    size_t at = 0;
    while (at < text.length) {
        uint64_t words[2];
        if (text.length - at >= sizeof words) {
            memcpy(words, text.data + at, sizeof words);
            if (!((words[0] | (words[0] - ones) | words[1] | (words[1] - ones)) & ones << 7)) {
                at += sizeof words;
                continue;
            }
        }
        int32_t character;
        utf8proc_ssize_t length =
            utf8proc_iterate((const utf8proc_uint8_t *)text.data + at,
                             (utf8proc_ssize_t)(text.length - at), &character);
        if (length < 0 || !character || character == MARK ||
            text_starts_with((Text){text.data + at, text.length - at}, DECODED_SPACE)) {
            break;
        }
        at += (size_t)length;
    }
    return at;
}

static void decode_narrow(Buffer *out, Text rest) {
    while (rest.length) {
        size_t length = clean_length(rest);
        buffer_add(out, (Text){rest.data, length});
        if (length < rest.length) {
            add_stray_byte(out, (uint8_t)rest.data[length++]);
        }
        rest = (Text){rest.data + length, rest.length - length};
    }
}

static uint32_t unit_at(Text bytes, size_t at, Encoding encoding) {
    uint32_t unit = 0;
    for (size_t i = 0; i < encoding.unit && at + encoding.unit <= bytes.length; i++) {
        unit =
            unit << 8 | (uint8_t)bytes.data[at + (encoding.big_endian ? i : encoding.unit - 1 - i)];
    }
    return unit;
}

static void decode_wide(Buffer *out, Text bytes, Encoding encoding) {
    size_t at = 0;
    for (; at + encoding.unit <= bytes.length; at += encoding.unit) {
        uint32_t character = unit_at(bytes, at, encoding);
        uint32_t next = encoding.unit == 2 ? unit_at(bytes, at + 2, encoding) : 0;
        if (character >> 10 == 0xD800 >> 10 && next >> 10 == 0xDC00 >> 10) {
            character = 0x10000 + ((character & 0x3FF) << 10 | (next & 0x3FF));
            at += 2;
        }
        if (!character) {
            add_stray_byte(out, 0);
        } else if (character != MARK && utf8proc_codepoint_valid((int32_t)character)) {
            add_character(out, (int32_t)character);
        } else {
            add_character(out, REPLACEMENT);
            buffer_format(out, DECODE_MARK "%08X", character);
        }
    }
    for (; at < bytes.length; at++) {
        add_stray_byte(out, (uint8_t)bytes.data[at]);
    }
}

Text decode_text(Arena *arena, Text bytes) {
    Encoding encoding = encoding_of(bytes);
    bytes = (Text){bytes.data + encoding.mark_length, bytes.length - encoding.mark_length};
    if (encoding.unit == 1 && clean_length(bytes) == bytes.length) {
        return (Text){text_copy(arena, bytes), bytes.length};
    }
    Buffer out = {0};
    if (encoding.unit == 1) {
        decode_narrow(&out, bytes);
    } else {
        decode_wide(&out, bytes, encoding);
    }
    return buffer_finish(&out, arena);
}
