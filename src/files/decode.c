#include "files/decode.h"

#include <iconv.h>
#include <utf8proc.h>

enum {
    MARK = 0xE01EF,
    NO_BREAK_SPACE = 0xA0,
    NUL_STAND_IN = 0x7F,
    HEAD_SIZE = 32,
};

#define UTF8_BOM "\xEF\xBB\xBF"
// A stray no-break space must stay spacing between tokens, so it is marked with more spacing.
#define DECODED_SPACE "\xC2\xA0" UTF8_BOM

static bool starts_as_utf16(Text bytes) {
    return text_starts_with(bytes, "\xFF\xFE") || text_starts_with(bytes, "\xFE\xFF");
}

bool decode_is_needed(Text bytes) {
    return text_starts_with(bytes, UTF8_BOM) || starts_as_utf16(bytes);
}

// False if the bytes are not the UTF-16 that their mark says.
static bool from_utf16(Arena *arena, Text bytes, Text *text) {
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)converter == -1) {
        return false;
    }
    size_t room = bytes.length / 2 * 3;
    char *start = arena_take(arena, room);
    char *in = (char *)bytes.data;
    char *out = start;
    bool whole = iconv(converter, &in, &bytes.length, &out, &room) == 0;
    iconv_close(converter);
    *text = (Text){start, (size_t)(out - start)};
    return whole;
}

static void add_stray_byte(Buffer *out, uint8_t byte) {
    if (byte == NO_BREAK_SPACE) {
        buffer_add_string(out, DECODED_SPACE);
        return;
    }
    utf8proc_uint8_t encoded[4];
    size_t length = (size_t)utf8proc_encode_char(byte ? byte : NUL_STAND_IN, encoded);
    buffer_add(out, (Text){(const char *)encoded, length});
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

// In any wider encoding, the first few characters hold several NUL bytes.
const char *decode_problem(Text decoded) {
    size_t nuls = 0;
    for (size_t at = 0; at < decoded.length && at < HEAD_SIZE; at++) {
        nuls += decoded.data[at] == NUL_STAND_IN;
    }
    return nuls < 2 ? NULL
                    : "its encoding is neither UTF-8 nor UTF-16 with a byte-order mark: "
                      "save it as UTF-8";
}

Text decode_text(Arena *arena, Text bytes) {
    Text converted;
    if (starts_as_utf16(bytes) && from_utf16(arena, bytes, &converted)) {
        bytes = converted;
    } else if (text_starts_with(bytes, UTF8_BOM)) {
        bytes = (Text){bytes.data + strlen(UTF8_BOM), bytes.length - strlen(UTF8_BOM)};
    }
    if (clean_length(bytes) == bytes.length) {
        return (Text){text_copy(arena, bytes), bytes.length};
    }
    Buffer out = {0};
    while (bytes.length) {
        size_t length = clean_length(bytes);
        buffer_add(&out, (Text){bytes.data, length});
        if (length < bytes.length) {
            add_stray_byte(&out, (uint8_t)bytes.data[length++]);
        }
        bytes = (Text){bytes.data + length, bytes.length - length};
    }
    return buffer_finish(&out, arena);
}
