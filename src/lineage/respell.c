// Walks a statement to respell it, and knows the synonyms among calls and literals.
#include "lineage/respell.h"

typedef struct {
    const char *usual, *others;
    uint32_t arguments; // or 0 for any number
    unsigned dialects;
} Synonym;

static const Synonym synonyms[] = {
    {"coalesce", "ifnull", 2, ONLY(DUCKDB) | ONLY(SNOWFLAKE) | ONLY(BIGQUERY) | ONLY(DATABRICKS)},
    {"coalesce", "nvl", 2, ONLY(SNOWFLAKE) | ONLY(DATABRICKS) | ONLY(REDSHIFT)},
    {"substring", "substr", 0,
     ONLY(DUCKDB) | ONLY(SNOWFLAKE) | ONLY(BIGQUERY) | ONLY(DATABRICKS) | ONLY(TRINO)},
    {"ceil", "ceiling", 1, TESTED | ONLY(BIGQUERY) | ONLY(DATABRICKS) | ONLY(TRINO)},
    {"power", "pow", 2, TESTED | ONLY(SNOWFLAKE) | ONLY(BIGQUERY) | ONLY(DATABRICKS) | ONLY(TRINO)},
};

// The calls that are CASE WHEN first THEN second ELSE third END.
static const Synonym choices[] = {
    {"case", "if", 3, ONLY(DUCKDB) | ONLY(BIGQUERY) | ONLY(DATABRICKS) | ONLY(TRINO)},
    {"case", "iif", 3, ONLY(TSQL)},
};

void node_append(Resolver *resolver, Node *parent, const Node *child) {
    if (!child) {
        return;
    }
    Node *copy = arena_copy(resolver->arena, child, sizeof *child);
    copy->next = NULL;
    *(parent->last ? &parent->last->next : &parent->first) = copy;
    parent->last = copy;
}

Node *node_make(Resolver *resolver, NodeKind kind, const char *name, const Node *at,
                const Node *first, const Node *second) {
    Node *node = NEW(resolver->arena, Node);
    *node = (Node){.kind = (uint8_t)kind, .start = at->start, .end = at->end};
    node->name = name ? intern_string(resolver->worker, name) : NULL;
    node_append(resolver, node, first);
    node_append(resolver, node, second);
    return node;
}

static bool is_synonym(const Resolver *resolver, const Node *call, const Synonym *synonym) {
    return speaks(resolver, synonym->dialects) && name_among(call->name, synonym->others) &&
           (!synonym->arguments || node_child_count(call) == synonym->arguments) &&
           !side_routine(resolver->unit->side, intern_string(resolver->worker, synonym->usual));
}

static bool is_plain_string(const Node *node) {
    return node && node->kind == NODE_STRING && !node->first;
}

// DuckDB's s['a'] and struct_extract(s, 'a'), as (s).a. Other keys may be JSON paths or positions.
static const Node *respell_field(Resolver *resolver, const Node *node) {
    const Node *key = node->last;
    if (!speaks(resolver, ONLY(DUCKDB)) || node_child_count(node) != 2 || !is_plain_string(key) ||
        !key->name->length || ascii_is_digit(key->name->text[0])) {
        return node;
    }
    for (uint32_t i = 0; i < key->name->length; i++) {
        if (!ascii_is_word(key->name->text[i]) || key->name->text[i] == '$') {
            return node;
        }
    }
    return node_make(resolver, NODE_FIELD, key->name->text, node, node->first, NULL);
}

// SUBSTRING(s FROM a FOR b), and DuckDB's EXTRACT(DAY FROM d), as calls with commas.
static Node *without_keywords(Resolver *resolver, Node *call) {
    const Node *from = call->first ? call->first->next : NULL;
    if (!is_word(from, "from") || !from->next) {
        return call;
    }
    const Node *rest = from->next->next;
    if (speaks(resolver, TESTED) && name_is(call->name, "substring") &&
        (!rest || is_word(rest, "for"))) {
        Node *plain = node_make(resolver, NODE_CALL, "substring", call, call->first, from->next);
        node_append(resolver, plain, rest ? rest->next : NULL);
        return plain;
    }
    if (speaks(resolver, ONLY(DUCKDB)) && name_is(call->name, "extract") && !rest &&
        call->first->kind == NODE_WORD &&
        name_among(call->first->name, "year quarter month week day hour minute second") &&
        !side_routine(resolver->unit->side, intern_string(resolver->worker, "date_part"))) {
        const Node *part =
            node_make(resolver, NODE_STRING, call->first->name->text, call->first, NULL, NULL);
        return node_make(resolver, NODE_CALL, "date_part", call, part, from->next);
    }
    return call;
}

static const Node *respell_call(Resolver *resolver, Node *call) {
    call = without_keywords(resolver, call);
    for (const Synonym *row = synonyms; row < synonyms + COUNT_OF(synonyms); row++) {
        if (is_synonym(resolver, call, row)) {
            call->name = intern_string(resolver->worker, row->usual);
        }
    }
    for (const Synonym *row = choices; row < choices + COUNT_OF(choices); row++) {
        if (is_synonym(resolver, call, row)) {
            const Node *when =
                node_make(resolver, NODE_WHEN, NULL, call, call->first, call->first->next);
            const Node *other = node_make(resolver, NODE_ELSE, NULL, call, call->last, NULL);
            return respell_case(resolver, node_make(resolver, NODE_CASE, NULL, call, when, other));
        }
    }
    if (speaks(resolver, TESTED) && name_among(call->name, "date_trunc date_part") &&
        is_plain_string(call->first)) {
        call->first->name = call->first->name->lower;
    }
    return name_is(call->name, "struct_extract") ? respell_field(resolver, call)
                                                 : respell_aggregate(resolver, call);
}

// DATE '2020-01-31' is a cast of the string.
static const Node *respell_cast(Resolver *resolver, Node *cast) {
    // T-SQL's {d '2020-01-31'} is a datetime.
    if (name_is(cast->name, "literal") && !speaks(resolver, ONLY(TSQL)) &&
        is_plain_string(cast->first) && name_is(cast->last->name, "date") &&
        cast->first->name->length == strlen("2020-01-31") &&
        strspn(cast->first->name->text, "0123456789-") == cast->first->name->length) {
        cast->name = intern_string(resolver->worker, "cast");
    }
    return cast;
}

// DuckDB's INTERVAL '3 days' and INTERVAL '3' DAY, as INTERVAL 3 DAY.
static const Node *respell_interval(Resolver *resolver, const Node *interval) {
    const Node *amount = interval->first;
    uint32_t parts = node_child_count(interval);
    if (!speaks(resolver, ONLY(DUCKDB)) || parts > 2 ||
        !(is_plain_string(amount) || amount->kind == NODE_NUMBER)) {
        return interval;
    }
    const char *text = amount->name->lower->text;
    size_t digits = strspn(text, "0123456789");
    bool apart = parts == 2 && amount->next->kind == NODE_WORD && !text[digits];
    if (!digits || digits > 6 || !(apart || (parts == 1 && text[digits] == ' '))) {
        return interval;
    }
    Text unit = apart ? name_text(amount->next->name) : text_of(text + digits + 1);
    unit.length -= unit.length && unit.data[unit.length - 1] == 's';
    if (!word_is_among(unit, "year month week day hour minute second")) {
        return interval;
    }
    const char *number = text_copy(resolver->arena, (Text){text, digits});
    return node_make(
        resolver, NODE_SYNTAX, "interval", interval,
        node_make(resolver, NODE_NUMBER, number, amount, NULL, NULL),
        node_make(resolver, NODE_WORD, text_copy(resolver->arena, unit), amount, NULL, NULL));
}

// A built-in function that sees its arguments' values and not how they are written.
static bool is_plain_call(const Resolver *resolver, const Node *call) {
    unsigned traits = function_find(resolver->dialect, call->name).traits;
    return traits && !(traits & (FUNCTION_READS_NAMES | FUNCTION_CATCHES)) &&
           !(call->flags & FLAG_QUOTED) && !node_child(call, NODE_QUALIFIER) &&
           !side_routine(resolver->unit->side, call->name);
}

static bool has_grouping_sets(const Node *query) {
    while (node_child(query, NODE_QUERY)) {
        query = node_child(query, NODE_QUERY);
    }
    return node_child(node_child(node_child(query, NODE_SELECT), NODE_GROUP), NODE_GROUPING);
}

// Whether the spelling of what is inside it is sure to mean nothing.
static bool may_enter(const Resolver *resolver, const Node *node) {
    switch (node->kind) {
    case NODE_ITEM: // without an alias, its text is its name
        return node->name || !RULE(spelled_names);
    case NODE_SELECT: // a grouping set blanks what is written as its key is
        return !node_child(node_child(node, NODE_GROUP), NODE_GROUPING);
    case NODE_QUERY: // also in its ORDER BY
        return !node_child(node, NODE_ORDER) || !has_grouping_sets(node);
    case NODE_CALL:
        return is_plain_call(resolver, node);
    case NODE_CREATE:
    case NODE_INSERT:
    case NODE_WITH:
    case NODE_CTE:
    case NODE_SETS:
    case NODE_SET:
    case NODE_PIPE:
    case NODE_ITEMS:
    case NODE_FROM:
    case NODE_JOIN:
    case NODE_ON:
    case NODE_DERIVED:
    case NODE_NESTED:
    case NODE_WHERE:
    case NODE_GROUP:
    case NODE_HAVING:
    case NODE_QUALIFY:
    case NODE_WINDOW:
    case NODE_OVER:
    case NODE_PARTITION:
    case NODE_ORDER:
    case NODE_KEY:
    case NODE_FILTER:
    case NODE_EXISTS:
    case NODE_AND:
    case NODE_OR:
    case NODE_CHAIN:
    case NODE_OPERATION:
    case NODE_SYNTAX:
    case NODE_CASE:
    case NODE_WHEN:
    case NODE_ELSE:
    case NODE_CAST:
    case NODE_FIELD:
    case NODE_INDEX:
        return true;
    default:
        return false;
    }
}

const Node *tree_respelled(Resolver *resolver, const Node *node) {
    // COLUMNS(...) repeats the whole expression around it, so nothing can be moved past it.
    if (resolver->unit->picks_columns || !may_enter(resolver, node)) {
        return node;
    }
    Node *copy = arena_copy(resolver->arena, node, sizeof *node);
    copy->first = copy->last = NULL;
    EACH_CHILD (child, node) {
        node_append(resolver, copy, tree_respelled(resolver, child));
    }
    switch (node->kind) {
    case NODE_CALL:
        return respell_call(resolver, copy);
    case NODE_OVER:
        return respell_window(resolver, copy);
    case NODE_INDEX:
        return respell_field(resolver, copy);
    case NODE_CASE:
        return respell_case(resolver, copy);
    case NODE_CAST:
        return respell_cast(resolver, copy);
    case NODE_SYNTAX:
        return name_is(node->name, "interval") ? respell_interval(resolver, copy)
                                               : respell_predicate(resolver, copy);
    default:
        return copy;
    }
}
