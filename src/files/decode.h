// From the bytes of a file, as people save them, to UTF-8.
#pragma once

#include "base/text.h"

// Follows each character that stands in for a byte which was not UTF-8. It keeps different bytes
// from becoming the same text. It is U+E01EF, an invisible variation selector.
#define DECODE_MARK "\xF3\xA0\x87\xAF"
// What a NUL byte becomes: a character that SQL allows only in strings and comments.
#define DECODED_NUL "\x7F" DECODE_MARK

// Reads UTF-8, or UTF-16 with its byte-order mark. A stray byte is kept, as the character of its
// number and DECODE_MARK. The result is NUL-ended, has no other NUL and no byte-order mark, and is
// allocated in `arena`.
Text decode_text(Arena *arena, Text bytes);

// Why the result is no text at all, as with UTF-32, or NULL.
const char *decode_problem(Text decoded);

// Whether the bytes start with a byte-order mark.
bool decode_is_needed(Text bytes);
