#include "sql/types.h"

#define PLAIN_TYPE(kind, width, ...)                                                               \
    { .family = FAMILY_##kind, .size = (width), __VA_ARGS__ }

const Type type_null = PLAIN_TYPE(NULL, 0, .flags = TYPE_LASTING);
const Type type_boolean = PLAIN_TYPE(BOOLEAN, 0, .flags = TYPE_LASTING);
const Type type_smallint = PLAIN_TYPE(INTEGER, SIZE_SMALLINT, .flags = TYPE_LASTING);
const Type type_int = PLAIN_TYPE(INTEGER, SIZE_INT, .flags = TYPE_LASTING);
const Type type_bigint = PLAIN_TYPE(INTEGER, SIZE_BIGINT, .flags = TYPE_LASTING);
const Type type_hugeint = PLAIN_TYPE(INTEGER, SIZE_HUGEINT, .flags = TYPE_LASTING);
const Type type_numeric =
    PLAIN_TYPE(DECIMAL, UNLIMITED, .scale = UNLIMITED / 2, .flags = TYPE_LASTING);
const Type type_real = PLAIN_TYPE(FLOAT, SIZE_REAL, .flags = TYPE_LASTING);
const Type type_double = PLAIN_TYPE(FLOAT, SIZE_DOUBLE, .flags = TYPE_LASTING);
const Type type_text = PLAIN_TYPE(TEXT, UNLIMITED, .flags = TYPE_LASTING | TYPE_BINARY);
const Type type_date = PLAIN_TYPE(DATE, 0, .flags = TYPE_LASTING);
const Type type_timestamp = PLAIN_TYPE(TIMESTAMP, 6, .flags = TYPE_LASTING);
const Type type_instant = PLAIN_TYPE(INSTANT, 6, .flags = TYPE_LASTING);
const Type type_interval = PLAIN_TYPE(INTERVAL, 6, .flags = TYPE_LASTING);
const Type type_uuid = PLAIN_TYPE(UUID, 0, .flags = TYPE_LASTING);

// ---- Reading

enum {
    DEEPEST_TYPE = 16,
    LARGEST_SIZE = 1 << 28,
};

typedef struct {
    const char *names; // with _ for a space
    struct {
        TypeFamily family;
        int32_t size, scale;
    } type;            // without arguments
    unsigned dialects; // or 0 for all
} TypeRow;

// The first row that fits counts.
static const TypeRow rows[] = {
    {"tinyint byteint smallint int integer bigint number numeric decimal",
     {FAMILY_DECIMAL, 38, 0},
     ONLY(SNOWFLAKE)},
    {"tinyint byteint smallint int integer bigint", {FAMILY_INTEGER, 19, 0}, ONLY(BIGQUERY)},
    {"numeric decimal", {FAMILY_DECIMAL, 38, 9}, ONLY(BIGQUERY)},
    {"bignumeric bigdecimal", {FAMILY_DECIMAL, 76, 38}, ONLY(BIGQUERY)},
    {"numeric decimal", {FAMILY_DECIMAL, 18, 3}, ONLY(DUCKDB)},
    {"numeric decimal", {FAMILY_DECIMAL, UNLIMITED, UNLIMITED / 2}, ONLY(POSTGRES)},
    {"numeric decimal", {FAMILY_DECIMAL, 38, 0}, ONLY(TRINO)},
    {"numeric decimal", {FAMILY_DECIMAL, 18, 0}, ONLY(REDSHIFT) | ONLY(TSQL)},
    {"int8", {FAMILY_INTEGER, 3, 0}, ONLY(CLICKHOUSE)},
    {"real float4", {FAMILY_FLOAT, 53, 0}, ONLY(SNOWFLAKE)},
    {"float", {FAMILY_FLOAT, 24, 0}, ONLY(DUCKDB) | ONLY(DATABRICKS) | ONLY(MYSQL)},
    {"timestamp", {FAMILY_INSTANT, 6, 0}, ONLY(BIGQUERY)},
    {"bool boolean", {FAMILY_BOOLEAN, 0, 0}, 0},
    {"tinyint int1", {FAMILY_INTEGER, 3, 0}, 0},
    {"signed", {FAMILY_INTEGER, 10, 0}, ONLY(DUCKDB)},
    {"smallint int2", {FAMILY_INTEGER, 5, 0}, 0},
    {"int integer int4", {FAMILY_INTEGER, 10, 0}, 0},
    {"bigint int8 int64", {FAMILY_INTEGER, 19, 0}, 0},
    {"hugeint", {FAMILY_INTEGER, 39, 0}, 0},
    {"numeric decimal", {FAMILY_DECIMAL, 10, 0}, 0},
    {"real float4", {FAMILY_FLOAT, 24, 0}, 0},
    {"float float8 float64 double double_precision", {FAMILY_FLOAT, 53, 0}, 0},
    {"text string varchar character_varying", {FAMILY_TEXT, UNLIMITED, 0}, 0},
    {"char bpchar character", {FAMILY_TEXT, UNLIMITED, 0}, ONLY(DUCKDB)},
    {"char character", {FAMILY_TEXT, 1, 0}, ONLY(POSTGRES)},
    {"bpchar", {FAMILY_TEXT, UNLIMITED, 0}, ONLY(POSTGRES)},
    {"uuid", {FAMILY_UUID, 0, 0}, 0},
    {"interval", {FAMILY_INTERVAL, 6, 0}, 0},
    {"date", {FAMILY_DATE, 0, 0}, 0},
    {"timestamp datetime timestamp_ntz timestamp_without_time_zone", {FAMILY_TIMESTAMP, 6, 0}, 0},
    {"timestamptz timestamp_tz timestamp_with_time_zone", {FAMILY_INSTANT, 6, 0}, 0},
};

static Type with_arguments(const Dialect *dialect, Type type, const char *text) {
    char *rest = NULL;
    long size = strtol(text, &rest, 10);
    rest += strspn(rest, " ");
    long scale = *rest == ',' ? strtol(rest + 1, &rest, 10) : 0;
    if (size < 0 || size > LARGEST_SIZE || scale < 0 || scale > size ||
        !text_is(text_trim(text_of(rest)), ")")) {
        return (Type){0};
    }
    bool ignored = type.family == FAMILY_TEXT && dialect->id == DIALECT_DUCKDB;
    type.size = ignored ? type.size : (int32_t)size;
    type.scale = (int32_t)scale;
    // FLOAT(10) and TIMESTAMP(3) each stand for one of a few types.
    type.flags |= type.family == FAMILY_TEXT || type.family == FAMILY_DECIMAL ? 0 : TYPE_BY_NAME;
    return type;
}

static Type read_scalar(const Dialect *dialect, const Name *name) {
    char words[64] = "";
    const char *text = name ? name->lower->text : "";
    size_t length = strcspn(text, "(");
    for (size_t i = 0; i < length && length < sizeof words; i++) {
        words[i] = (char)(text[i] == ' ' && i + 1 < length ? '_' : text[i]);
    }
    Text word = text_trim(text_of(words));
    for (const TypeRow *row = rows; row < rows + COUNT_OF(rows); row++) {
        if ((row->dialects && !dialect_among(dialect, row->dialects)) ||
            !word_is_among(word, row->names)) {
            continue;
        }
        Type type = {.family = row->type.family, .size = row->type.size, .scale = row->type.scale};
        if (!dialect_among(dialect, TESTED) && type.family >= FAMILY_FLOAT &&
            type.family != FAMILY_DATE) {
            type.flags |= TYPE_BY_NAME;
        } else if (dialect->id == DIALECT_POSTGRES && type.family == FAMILY_TEXT) {
            type.flags |= row->dialects ? TYPE_PADDED : text_is(word, "text") ? 0 : TYPE_VARYING;
        }
        return text[length] ? with_arguments(dialect, type, text + length + 1) : type;
    }
    return (Type){0};
}

static const Type *read_part(Worker *worker, const Dialect *dialect, Text text, int depth);

// `a INT, b STRUCT(c TEXT)`. Without fields if a name is quoted.
static Fields read_fields(Worker *worker, const Dialect *dialect, Text list, int depth) {
    Fields fields = {0};
    for (size_t at = 0; at < list.length; at++) {
        size_t start = at;
        for (int open = 0; at < list.length && (open || list.data[at] != ','); at++) {
            open += (strchr("(<", list.data[at]) != NULL) - (strchr(")>", list.data[at]) != NULL);
        }
        Text rest = text_trim((Text){list.data + start, at - start});
        if (!rest.length || !ascii_is_word(rest.data[0])) {
            return (Fields){0};
        }
        Field field = {.name = intern(worker, word_take(&rest))};
        field.key = dialect_fold(worker, dialect->column_case, field.name, false);
        field.name_hash = field.name->hash;
        rest = text_trim(rest);
        size_t colon = text_starts_with(rest, ":");
        if (rest.length == colon || strchr("<(", *rest.data)) { // it has only a type
            return (Fields){0};
        }
        field.type =
            read_part(worker, dialect, (Text){rest.data + colon, rest.length - colon}, depth + 1);
        PUSH(worker->names_arena, fields, field);
    }
    return fields;
}

static const Type *read_part(Worker *worker, const Dialect *dialect, Text text, int depth) {
    text = text_trim(text);
    const Name *name = intern(worker, text);
    const Type *known = atomic_load_explicit(&name->type_memo, memory_order_acquire);
    if (known && known->dialect == dialect->id) {
        return known;
    }
    Type type = read_scalar(dialect, name);
    bool nests = dialect_among(dialect, TESTED) && depth < DEEPEST_TYPE;
    bool angled = depth < DEEPEST_TYPE && text_ends_with(text, ">");
    if (angled && text_starts_with(name_text(name->lower), "array<")) {
        type = (Type){.family = FAMILY_ARRAY};
        size_t head = strlen("array<");
        type.element =
            read_part(worker, dialect, (Text){text.data + head, text.length - head - 1}, depth + 1);
    } else if (nests && text_ends_with(text, "[]")) {
        type = (Type){.family = FAMILY_ARRAY};
        type.element = read_part(worker, dialect, (Text){text.data, text.length - 2}, depth + 1);
    } else if (text_starts_with(name_text(name->lower), angled ? "struct<" : "struct(") &&
               (angled || (nests && text_ends_with(text, ")")))) {
        size_t head = strlen("struct(");
        type.fields =
            read_fields(worker, dialect, (Text){text.data + head, text.length - head - 1}, depth);
        type.family = type.fields.count ? FAMILY_STRUCT : FAMILY_OTHER;
    }
    type.name = name;
    type.dialect = (uint8_t)dialect->id;
    type.flags |= TYPE_LASTING;
    known = arena_copy(worker->names_arena, &type, sizeof type); // as long as its name has it
    // Threads that race here each store a true answer.
    atomic_store_explicit(&((Name *)name)->type_memo, known, memory_order_release);
    return known;
}

const Type *type_read(Worker *worker, const Dialect *dialect, const Name *name) {
    const Type *known = name ? atomic_load_explicit(&name->type_memo, memory_order_acquire) : NULL;
    return !name || (known && known->dialect == dialect->id)
               ? known
               : read_part(worker, dialect, name_text(name), 0);
}

const Type *type_copy(Arena *arena, Type type) {
    type.flags &= ~TYPE_LASTING;
    return arena_copy(arena, &type, sizeof type);
}

const Type *type_flagged(Arena *arena, const Type *type, unsigned set, unsigned clear) {
    if (!type || ((type->flags | set) & ~clear) == type->flags) {
        return type;
    }
    Type copy = *type;
    copy.flags = (uint8_t)((copy.flags | set) & ~clear);
    return type_copy(arena, copy);
}

const Type *type_keep(Worker *worker, const Type *type) {
    if (!type || type->flags & TYPE_LASTING) {
        return type;
    }
    Type *kept = arena_copy(worker->arena, type, sizeof *type);
    kept->flags |= TYPE_LASTING;
    kept->element = type_keep(worker, type->element);
    kept->fields = (Fields){0};
    EACH (const Field, field, type->fields) {
        Field copy = *field;
        copy.type = type_keep(worker, field->type);
        PUSH(worker->arena, kept->fields, copy);
    }
    return kept;
}

// ---- Showing

static const char *word_of(const Dialect *dialect, const Type *type) {
    bool google = dialect->id == DIALECT_BIGQUERY;
    bool postgres = dialect->id == DIALECT_POSTGRES;
    switch ((TypeFamily)type->family) {
    case FAMILY_BOOLEAN:
        return google ? "BOOL" : "BOOLEAN";
    case FAMILY_INTEGER:
        return type->size == SIZE_TINYINT    ? "TINYINT"
               : type->size == SIZE_SMALLINT ? "SMALLINT"
               : type->size == SIZE_INT      ? "INTEGER"
               : type->size == SIZE_HUGEINT  ? "HUGEINT"
               : google                      ? "INT64"
                                             : "BIGINT";
    case FAMILY_DECIMAL:
        return postgres || google ? "NUMERIC" : "DECIMAL";
    case FAMILY_FLOAT:
        return type->size == SIZE_REAL ? "REAL" : postgres ? "DOUBLE PRECISION" : "DOUBLE";
    case FAMILY_TEXT:
        return type->flags & TYPE_PADDED                 ? "BPCHAR"
               : type->flags & TYPE_VARYING || !postgres ? "VARCHAR"
                                                         : "TEXT";
    case FAMILY_DATE:
        return "DATE";
    case FAMILY_TIMESTAMP:
        return "TIMESTAMP";
    case FAMILY_INSTANT:
        return "TIMESTAMPTZ";
    case FAMILY_INTERVAL:
        return "INTERVAL";
    case FAMILY_UUID:
        return "UUID";
    default:
        return NULL;
    }
}

static bool show(Buffer *out, const Dialect *dialect, const Type *type) {
    if (!type || type->name) {
        buffer_add_string(out, type ? type->name->text : "");
        return type;
    }
    if (type->family == FAMILY_ARRAY) {
        bool known = dialect_among(dialect, TESTED) && show(out, dialect, type->element);
        buffer_add_string(out, "[]");
        return known;
    }
    if (type->family == FAMILY_STRUCT) {
        bool known = dialect->id == DIALECT_DUCKDB;
        EACH (const Field, field, type->fields) {
            buffer_add_string(out, field == type->fields.items ? "struct(" : ", ");
            known = known && field->name && !field->flags;
            buffer_format(out, "\"%s\" ", known ? field->name->text : "");
            known = known && !strchr(field->name->text, '"') && show(out, dialect, field->type);
        }
        buffer_add_char(out, ')');
        return known;
    }
    const char *word = word_of(dialect, type);
    for (const char *letter = word; letter && *letter; letter++) { // as declared types are kept
        buffer_add_char(out, ascii_lower(*letter));
    }
    if (type->family == FAMILY_DECIMAL && type->size != UNLIMITED) {
        buffer_format(out, "(%d, %d)", type->size, type->scale);
    } else if (type->family == FAMILY_TEXT && type->size != UNLIMITED) {
        buffer_format(out, "(%d)", type->size);
    }
    return word;
}

const Name *type_show(Worker *worker, const Dialect *dialect, const Type *type) {
    if (!type || type->name) {
        return type ? type->name : NULL;
    }
    Buffer text = {0};
    const Name *name = show(&text, dialect, type) ? intern(worker, buffer_text(&text)) : NULL;
    buffer_free(&text);
    return name;
}

// ---- Comparing

bool types_same(const Type *first, const Type *second) {
    if (!first || !second || first->family != second->family ||
        (first->flags | second->flags) & TYPE_VAGUE) {
        return false;
    }
    if (first->family == FAMILY_OTHER || (first->flags | second->flags) & TYPE_BY_NAME) {
        return first->name && first->name == second->name;
    }
    if (first->family == FAMILY_ARRAY) {
        return types_same(first->element, second->element);
    }
    return first->family != FAMILY_STRUCT && first->size == second->size &&
           first->scale == second->scale &&
           !((first->flags ^ second->flags) & (TYPE_VARYING | TYPE_PADDED));
}

Hash type_hash(const Type *type) {
    TypeFamily family = family_of(type);
    if (family == FAMILY_OTHER || family >= FAMILY_ARRAY || type->flags & TYPE_VAGUE ||
        (family == FAMILY_TEXT && !(type->flags & TYPE_BINARY))) {
        return hash_number(0);
    }
    if (type->flags & TYPE_BY_NAME) {
        return type->name->lower->hash;
    }
    return (Hash){(uint64_t)type->size << 32 | (uint32_t)type->scale,
                  (uint64_t)family << 8 | (type->flags & (TYPE_VARYING | TYPE_PADDED))};
}

bool type_is_exact(const Type *type) {
    TypeFamily family = family_of(type);
    return family == FAMILY_UUID || family == FAMILY_INTEGER || family == FAMILY_BOOLEAN ||
           family == FAMILY_DATE || (family == FAMILY_DECIMAL && type->size != UNLIMITED) ||
           (family == FAMILY_TEXT && (type->flags & (TYPE_BINARY | TYPE_PADDED)) == TYPE_BINARY) ||
           (family == FAMILY_TIMESTAMP && !(type->flags & (TYPE_BY_NAME | TYPE_VAGUE)));
}

bool types_compare_exactly(const Type *first, const Type *second) {
    return type_is_exact(first) && type_is_exact(second) && first->family == second->family &&
           (first->family != FAMILY_DECIMAL ||
            (first->size == second->size && first->scale == second->scale));
}

bool type_holds(const Type *wide, const Type *narrow) {
    if (family_of(wide) == FAMILY_FLOAT && family_of(narrow) == FAMILY_INTEGER) {
        return narrow->size * 10 <= wide->size * 3; // three digits need ten bits
    }
    bool related = family_of(wide) == family_of(narrow) ||
                   (family_of(wide) == FAMILY_DECIMAL && family_of(narrow) == FAMILY_INTEGER);
    return related && family_of(wide) != FAMILY_OTHER && wide->family < FAMILY_ARRAY &&
           wide->scale >= narrow->scale && !((wide->flags ^ narrow->flags) & TYPE_PADDED) &&
           wide->size - wide->scale >= narrow->size - narrow->scale;
}

TypeFamily type_family(const Dialect *dialect, const Name *type) {
    return (TypeFamily)read_scalar(dialect, type).family;
}

TypeRelation types_compare(const Dialect *dialect, const Name *first, const Name *second) {
    if (!first || !second) {
        return TYPES_UNKNOWN;
    }
    Type a = read_scalar(dialect, first);
    Type b = read_scalar(dialect, second);
    if (first->lower == second->lower || (type_holds(&a, &b) && type_holds(&b, &a))) {
        return TYPES_SAME;
    }
    return type_holds(&b, &a) ? TYPES_WIDER : type_holds(&a, &b) ? TYPES_NARROWER : TYPES_UNRELATED;
}

const Name *type_usual_name(Worker *worker, const Dialect *dialect, const Name *type) {
    static const struct {
        const char *usual, *others;
        unsigned dialects;
    } synonyms[] = {
        {"int", "integer", ~(ONLY(MYSQL) | ONLY(CLICKHOUSE))},
        {"int", "int4", ONLY(DUCKDB) | ONLY(POSTGRES) | ONLY(REDSHIFT)},
        {"bigint", "int8", ONLY(DUCKDB) | ONLY(POSTGRES) | ONLY(REDSHIFT)},
        {"smallint", "int2", ONLY(DUCKDB) | ONLY(POSTGRES) | ONLY(REDSHIFT)},
        {"boolean", "bool", ONLY(DUCKDB) | ONLY(POSTGRES) | ONLY(REDSHIFT) | ONLY(BIGQUERY)},
        {"decimal", "numeric",
         ONLY(DUCKDB) | ONLY(POSTGRES) | ONLY(REDSHIFT) | ONLY(BIGQUERY) | ONLY(SNOWFLAKE)},
        {"text", "varchar string", ONLY(DUCKDB) | ONLY(SNOWFLAKE)},
    };
    for (size_t i = 0; type && i < COUNT_OF(synonyms); i++) {
        if (dialect_among(dialect, synonyms[i].dialects) &&
            (name_is(type, synonyms[i].usual) || name_among(type, synonyms[i].others))) {
            return intern_string(worker, synonyms[i].usual);
        }
    }
    return type;
}
