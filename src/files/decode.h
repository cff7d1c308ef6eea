// From the bytes of a file, as people save them, to UTF-8.
#pragma once

#include "base/text.h"

// Follows each character that stands in for a byte which was not UTF-8. It keeps different bytes
// from becoming the same text. It is U+E01EF, an invisible variation selector.
#define DECODE_MARK "\xF3\xA0\x87\xAF"
// What a NUL byte becomes: a character that SQL allows only in strings and comments.
#define DECODED_NUL "\x7F" DECODE_MARK

// Reads UTF-8, UTF-16 or UTF-32, and takes a byte that fits none as Windows-1252. The result is
// NUL-ended, has no other NUL and no byte-order mark, and is allocated in `arena`.
Text decode_text(Arena *arena, Text bytes);

// Whether the bytes start with a byte-order mark or are otherwise seen to be UTF-16.
bool decode_is_needed(Text bytes);
