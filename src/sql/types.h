// Types: how they are read from their names, compared and shown. NULL is the unknown type, which
// every function here takes.
#pragma once

#include "base/source.h"
#include "sql/dialect.h"

typedef enum {
    FAMILY_OTHER, // known by its name alone
    FAMILY_BOOLEAN,
    FAMILY_INTEGER,
    FAMILY_DECIMAL,
    FAMILY_FLOAT,
    FAMILY_TEXT,
    FAMILY_DATE,
    FAMILY_TIMESTAMP, // without a zone
    FAMILY_INSTANT,   // with one
    FAMILY_INTERVAL,
    FAMILY_UUID,
    FAMILY_NULL, // of a bare NULL
    FAMILY_ARRAY,
    FAMILY_STRUCT,
} TypeFamily;

typedef enum {
    TYPE_BINARY = 1 << 0,  // text that equals only the same bytes: it has no collation of its own
    TYPE_VARYING = 1 << 1, // PostgreSQL's VARCHAR, which is not TEXT
    TYPE_PADDED = 1 << 2,  // its CHAR
    TYPE_VAGUE = 1 << 3,   // from a catalog, which may have left out its size
    TYPE_BY_NAME = 1 << 4, // the engine may tell it from another of this family and size
    TYPE_BUILT = 1 << 5,   // a struct that the project builds, and so is followed field by field
    TYPE_LASTING = 1 << 6, // it lives as long as the pool
} TypeFlag;

enum {
    UNLIMITED = INT32_MAX,
    // The sizes of integers, in digits, and of floats, in bits.
    SIZE_TINYINT = 3,
    SIZE_SMALLINT = 5,
    SIZE_INT = 10,
    SIZE_BIGINT = 19,
    SIZE_HUGEINT = 39,
    SIZE_REAL = 24,
    SIZE_DOUBLE = 53,
};

typedef struct {
    const Name *name, *key; // both NULL if it has no name
    const Type *type;
    Hash name_hash; // of the name as the engine stores it
    unsigned flags; // of the column that it was made from
    Span at;
} Field;

typedef VECTOR(Field) Fields;

struct Type {
    uint8_t family;      // TypeFamily
    uint8_t flags;       // TypeFlag
    uint8_t dialect;     // that read `name`
    int32_t size;        // digits, characters or bits; of a built struct, its fields at all depths
    int32_t scale;       // the digits after the point
    const Name *name;    // as it was declared or cast to; else NULL
    const Type *element; // of an array
    Fields fields;       // of a struct
};

// In the sizes that these names have everywhere. The text has no collation.
extern const Type type_null, type_boolean, type_smallint, type_int, type_bigint, type_hugeint,
    type_numeric, type_real, type_double, type_text, type_date, type_timestamp, type_instant,
    type_interval, type_uuid;

// Quick when asked again, on any thread.
const Type *type_read(Worker *worker, const Dialect *dialect, const Name *name);
const Type *type_copy(Arena *arena, Type type);
const Type *type_flagged(Arena *arena, const Type *type, unsigned set, unsigned clear);
// The same in memory that lasts.
const Type *type_keep(Worker *worker, const Type *type);
// As it was written, or else as the dialect writes it. NULL unless it is known in all its parts.
const Name *type_show(Worker *worker, const Dialect *dialect, const Type *type);

static inline TypeFamily family_of(const Type *type) {
    return type ? (TypeFamily)type->family : FAMILY_OTHER;
}

// As it was declared or cast to, or NULL.
static inline const Name *type_spelling(const Type *type) {
    return type ? type->name : NULL;
}

static inline bool type_is_number(const Type *type) {
    return family_of(type) >= FAMILY_INTEGER && family_of(type) <= FAMILY_FLOAT;
}

// The struct that the project builds, which is this type or that of its elements. Or NULL.
static inline const Type *type_built(const Type *type) {
    type = family_of(type) == FAMILY_ARRAY ? type->element : type;
    return type && type->flags & TYPE_BUILT ? type : NULL;
}

// Whether they are surely one type, collations apart.
bool types_same(const Type *first, const Type *second);
// Zero unless the type is known with its size and its collation. Then it stands for the type.
Hash type_hash(const Type *type);
// Whether values that are equal are also alike. 1.0 and 1.00 are not, and text may have a collation
// under which 'a' equals 'A'.
bool type_is_exact(const Type *type);
// Whether both are exact, and `=` between them loses nothing of either.
bool types_compare_exactly(const Type *first, const Type *second);
// Whether `wide` has every value of `narrow`.
bool type_holds(const Type *wide, const Type *narrow);

// ---- By their names

typedef enum {
    TYPES_SAME,
    TYPES_WIDER,    // the second holds every value of the first
    TYPES_NARROWER, // the other way round
    TYPES_UNRELATED,
    TYPES_UNKNOWN, // one is NULL
} TypeRelation;

// An array or a struct is FAMILY_OTHER here.
TypeFamily type_family(const Dialect *dialect, const Name *type);
TypeRelation types_compare(const Dialect *dialect, const Name *first, const Name *second);
// One spelling for the names that the engine takes for one type: `int` for INTEGER.
const Name *type_usual_name(Worker *worker, const Dialect *dialect, const Name *type);
