#include "sql/functions.h"

#include "grammar/functions/table.h"

enum {
    TABLES_A_DIALECT = 3,
};

typedef struct {
    const FunctionGroup *tables[TABLES_A_DIALECT]; // the first that has a name decides
    const char *combinators;
} Catalog;

static const Catalog catalogs[DIALECT_COUNT] = {
    [DIALECT_DUCKDB] = {{functions_duckdb, functions_common}},
    [DIALECT_POSTGRES] = {{functions_postgres, functions_common}},
    [DIALECT_SNOWFLAKE] = {{functions_snowflake, functions_common}},
    [DIALECT_BIGQUERY] = {{functions_bigquery, functions_common}},
    [DIALECT_DATABRICKS] = {{functions_databricks, functions_common}},
    [DIALECT_REDSHIFT] = {{functions_redshift, functions_postgres, functions_common}},
    [DIALECT_TRINO] = {{functions_trino, functions_common}},
    [DIALECT_MYSQL] = {{functions_mysql, functions_common}},
    [DIALECT_TSQL] = {{functions_tsql, functions_common}},
    [DIALECT_CLICKHOUSE] = {{functions_clickhouse, functions_common}, clickhouse_combinators},
};

// Where a function stands in a catalog: its table, counted from 1, above its group.
typedef uint32_t Place;

// Name.function_memo has two halves, each with a dialect (counted from 1) above a Place, so that
// a project that mixes two dialects does not keep searching.
enum {
    NOWHERE = 0,
    GROUP_BITS = 10,
    PLACE_BITS = 12,
    HALF_BITS = 16,
};

static uint32_t low_bits(uint32_t value, unsigned count) {
    return value & ((1U << count) - 1);
}

static const FunctionGroup *group_at(const Catalog *catalog, Place place) {
    return &catalog->tables[(place >> GROUP_BITS) - 1][low_bits(place, GROUP_BITS)];
}

// As name_among, but for part of a name, and quick on a list of thousands.
static bool list_has(const char *list, Text word) {
    const char *end = list + strlen(list);
    for (const char *at = list; (at = memmem(at, (size_t)(end - at), word.data, word.length));
         at++) {
        if ((at == list || at[-1] == ' ') && (at + word.length == end || at[word.length] == ' ')) {
            return true;
        }
    }
    return false;
}

static bool is_one_word(Text text) {
    return text.length && !memchr(text.data, ' ', text.length);
}

static Place search_tables(const Catalog *catalog, Text name) {
    for (uint32_t table = 0; table < TABLES_A_DIALECT && catalog->tables[table]; table++) {
        for (uint32_t group = 0; catalog->tables[table][group].names; group++) {
            if (list_has(catalog->tables[table][group].names, name)) {
                return (table + 1) << GROUP_BITS | group;
            }
        }
    }
    return NOWHERE;
}

// The length of the combinator that `name` ends with, or 0.
static size_t last_combinator(const char *combinators, Text name) {
    for (const char *word = combinators; *word; word += *word == ' ') {
        size_t length = strcspn(word, " ");
        if (length < name.length && memcmp(name.data + name.length - length, word, length) == 0) {
            return length;
        }
        word += length;
    }
    return 0;
}

// sumArrayIf is of the same kind as sum.
static Place search_combined(const Catalog *catalog, Text name) {
    for (size_t length; (length = last_combinator(catalog->combinators, name));) {
        name.length -= length;
        Place place = search_tables(catalog, name);
        if (place != NOWHERE && group_at(catalog, place)->traits & FUNCTION_AGGREGATE) {
            return place;
        }
    }
    return NOWHERE;
}

static Place search(const Catalog *catalog, Text name) {
    enum {
        LONGEST_NAME = 128
    };
    if (!is_one_word(name) || name.length > LONGEST_NAME) {
        return NOWHERE;
    }
    Place place = search_tables(catalog, name);
    return place == NOWHERE && catalog->combinators ? search_combined(catalog, name) : place;
}

// Threads that race here each store a true answer, so it does not matter which one stays.
static Place recall_or_search(DialectId dialect, const Name *lower) {
    _Atomic uint32_t *memo = &((Name *)lower)->function_memo;
    uint32_t known = atomic_load_explicit(memo, memory_order_relaxed);
    uint32_t tag = (uint32_t)dialect + 1;
    for (uint32_t rest = known; rest; rest >>= HALF_BITS) {
        if (low_bits(rest, HALF_BITS) >> PLACE_BITS == tag) {
            return low_bits(rest, PLACE_BITS);
        }
    }
    Place place = search(&catalogs[dialect], name_text(lower));
    atomic_store_explicit(memo, known << HALF_BITS | tag << PLACE_BITS | place,
                          memory_order_relaxed);
    return place;
}

FunctionInfo function_find(const Dialect *dialect, const Name *name) {
    Place place = recall_or_search(dialect->id, name->lower);
    if (place == NOWHERE) {
        // A loader calls a scalar function by a number's symbol if it cannot tell its spelling.
        Symbol symbol = {0};
        symbol_find(name_text(name), &symbol);
        return (FunctionInfo){.traits = symbol.traits & SYMBOL_NUMBER ? FUNCTION_SCALAR : 0};
    }
    const FunctionGroup *group = group_at(&catalogs[dialect->id], place);
    return (FunctionInfo){group->traits, group->words, group->columns};
}

const FunctionMeaning *function_meaning(const Name *name) {
    _Atomic uint32_t *memo = &((Name *)name->lower)->meaning_memo;
    uint32_t row = atomic_load_explicit(memo, memory_order_relaxed); // counted from 1
    if (!row) {
        for (row = 1; function_meanings[row - 1].names &&
                      !name_among(name, function_meanings[row - 1].names);
             row++) {
        }
        atomic_store_explicit(memo, row, memory_order_relaxed);
    }
    return &function_meanings[row - 1];
}

static bool part_may_draw(Text part) {
    static const char *const stems[] = {"random", "randint", "urandom", "uuid",   "guid",
                                        "ulid",   "nanoid",  "encrypt", "shuffle"};
    bool found = word_is_among(part, "rand ai llm gpt openai prompt nextval newid cuid ksuid");
    for (size_t i = 0; i < COUNT_OF(stems); i++) {
        size_t length = strlen(stems[i]);
        found |= part.length >= length && text_is((Text){part.data, length}, stems[i]);
    }
    return found;
}

bool function_may_draw(Text space, Text name) {
    bool found = word_is_among(space, "cortex ai ml azure_ai azure_openai aws_bedrock google_ml");
    for (size_t start = 0, end = 1; end <= name.length && !found; end++) {
        // newUuid and new_uuid have the same parts.
        if (end == name.length || name.data[end] == '_' ||
            (name.data[end] != ascii_lower(name.data[end]) &&
             name.data[end - 1] != ascii_upper(name.data[end - 1]))) {
            found = part_may_draw((Text){name.data + start, end - start});
            start = end + (end < name.length && name.data[end] == '_');
        }
    }
    return found;
}

bool text_may_draw(Worker *worker, const Dialect *dialect, Text text) {
    Text previous = {text.data, 0};
    for (Text word; (word = word_take(&text)).length; previous = word) {
        unsigned traits = function_find(dialect, intern(worker, word)).traits;
        Text after = text_trim(text);
        bool qualified = previous.length && previous.data[previous.length] == '.';
        bool called = text_starts_with(after, "(") || text_is(previous, "import");
        if (traits & FUNCTION_GENERATOR || (text_is(previous, "next") && text_is(word, "value")) ||
            (!traits && called && function_may_draw(qualified ? previous : (Text){0}, word))) {
            return true;
        }
    }
    return false;
}

void function_list(const Dialect *dialect, FunctionTrait trait, Buffer *names) {
    const Catalog *catalog = &catalogs[dialect->id];
    for (uint32_t table = 0; table < TABLES_A_DIALECT && catalog->tables[table]; table++) {
        for (const FunctionGroup *group = catalog->tables[table]; group->names; group++) {
            if (group->traits & trait) {
                buffer_format(names, "%s ", group->names);
            }
        }
    }
}

bool function_is_word(const Dialect *dialect, const Name *name) {
    // No engine gives one of these words another meaning where a word may stand.
    (void)dialect;
    return is_one_word(name_text(name)) && list_has(function_words, name_text(name->lower));
}
