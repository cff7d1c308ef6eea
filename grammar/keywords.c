#include "grammar/keywords.h"

#define IN(dialect) (1 << DIALECT_##dialect)
#define IN_CREATE(dialects) ((dialects) << DIALECT_COUNT)

const Keyword KEYWORDS[] = {
    {.is_first = true},
#include "keyword_rows.h"
    {.is_first = true},
};

_Static_assert(COUNT_OF(KEYWORDS) < MEMO_NO_ROW && MEMO_WEAK_SHIFT + DIALECT_COUNT <= 32,
               "the memo has room");

static uint32_t first_row(const char *word) {
    uint32_t end = COUNT_OF(KEYWORDS) - 1;
    uint32_t low = 1;
    for (uint32_t high = end; low < high;) {
        uint32_t middle = (low + high) / 2;
        if (strcmp(KEYWORDS[middle].first, word) < 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low < end && strcmp(KEYWORDS[low].first, word) == 0 ? low : 0;
}

uint32_t keyword_look_up(const Name *name) {
    uint32_t first = first_row(name->lower->text);
    uint32_t memo = first ? first : MEMO_NO_ROW;
    EACH_KEYWORD (row, first) {
        if (row->terminal == TK_RESERVED) {
            memo |= row->dialects << MEMO_RESERVED_SHIFT;
        } else if (row->terminal == TK_WEAK) {
            memo |= row->dialects << MEMO_WEAK_SHIFT;
        }
    }
    // Every thread that gets here stores the same answer.
    atomic_store_explicit(&((Name *)name)->keyword_memo, memo, memory_order_relaxed);
    return memo;
}
