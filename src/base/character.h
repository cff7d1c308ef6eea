// One character of text that a user wrote, and whether it may be shown as it is.
#pragma once

#include "base/text.h"

#include <utf8proc.h>

typedef struct {
    uint32_t code;   // the code point, or the byte if it is invalid
    uint32_t length; // in bytes
    uint32_t width;  // in a terminal's cells
    bool invalid;    // not UTF-8
    bool unsafe;     // invalid, or able to move the cursor or reorder the text around it
} Character;

static inline Character character_at(Text text, size_t at) {
    const utf8proc_uint8_t *bytes = (const utf8proc_uint8_t *)text.data + at;
    if (*bytes < 0x80) {
        return (Character){*bytes, 1, 1, false, *bytes < ' ' || *bytes == 0x7F};
    }
    utf8proc_int32_t code = 0;
    utf8proc_ssize_t length = utf8proc_iterate(bytes, (utf8proc_ssize_t)(text.length - at), &code);
    if (length < 1) {
        return (Character){*bytes, 1, 1, true, true};
    }
    bool unsafe =
        code < 0xA0 || (code >= 0x2028 && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
    return (Character){(uint32_t)code, (uint32_t)length, (uint32_t)utf8proc_charwidth(code), false,
                       unsafe};
}
