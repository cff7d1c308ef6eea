// The query that a semantic model stands for.
#include "project/plain/semantic/semantic.h"
#include "sql/functions.h"
#include "sql/parse.h"

enum {
    MOST_FIELDS = 1000,
    LONGEST_SHOWN = 200, // of the formulas behind a column, in bytes
};

// What one column or condition reads.
typedef struct {
    const SemanticModel *model;
    Buffer arguments; // each after a comma
    Buffer formulas;
    bool *included; // for each field
    VECTOR(const SemanticField *) pending;
    const SemanticField *field; // whose formula is at hand, or NULL
    const Formula *formula;
    bool reads_all, refused;
} Reading;

Span semantic_text(Worker *worker, Text text) {
    return span_of(source_new(worker->scratch, NULL, text_of(text_copy(worker->scratch, text))));
}

static const Name *key_of(const SemanticModel *model, const Node *node) {
    return dialect_fold(model->worker, model->dialect->column_case, node->name,
                        node->flags & FLAG_QUOTED);
}

static Text text_between(const Formula *formula, uint32_t start, uint32_t end) {
    return span_text((Span){formula->text.source, start, end});
}

static const LogicalTable *table_called(const SemanticModel *model, const Node *name) {
    const LogicalTable *by_source = NULL;
    EACH (const LogicalTable, table, model->tables) {
        if (table->key == key_of(model, name)) {
            return table;
        }
        by_source = table->source_key == key_of(model, name) ? table : by_source;
    }
    return by_source;
}

// A column as its table and the path within that.
typedef struct {
    uint32_t table;
    bool qualified;
    const Name *key; // of the path's first name
    Text path;
} Reference;

// A table that is joined to another is named after it: customer.nation.name
static Reference reference_of(const SemanticModel *model, const Formula *formula,
                              const Node *column) {
    Reference reference = {.table = formula->table};
    const Node *part = column->first;
    for (const LogicalTable *table; part && (table = table_called(model, part));
         part = part->next) {
        reference.table = (uint32_t)(table - model->tables.items);
        reference.qualified = true;
    }
    reference.key = key_of(model, part ? part : column);
    Cursor cursor = cursor_over(model->worker, model->dialect,
                                (Span){formula->text.source, column->start, column->end});
    while (cursor_take(&cursor, "(")) {
    }
    for (const Node *passed = column->first; passed != part; passed = passed->next) {
        cursor_next(&cursor);
        cursor_next(&cursor);
    }
    uint32_t start = cursor.current.start;
    do {
        cursor_next(&cursor);
    } while (cursor_take(&cursor, "."));
    reference.path = span_text(cursor_taken(&cursor, start));
    return reference;
}

static void include(Reading *reading, const SemanticField *field) {
    const SemanticModel *model = reading->model;
    if (!reading->included[field - model->fields.items]) {
        reading->included[field - model->fields.items] = true;
        PUSH(model->worker->scratch, reading->pending, field);
    }
}

// Whether the name may mean a field other than the one at hand.
static const SemanticField *field_meant(const Reading *reading, Reference reference) {
    const SemanticModel *model = reading->model;
    EACH (const SemanticField, field, model->fields) {
        bool seen = model->fields_in_tables
                        ? field != reading->field && field->formula.table == reference.table
                        : !reference.qualified && (!reading->field || field < reading->field);
        if (seen && field->key == reference.key) {
            return field;
        }
    }
    return NULL;
}

static const Node *parse_formula(const SemanticModel *model, const Formula *formula) {
    return formula->text.source
               ? sql_parse_expression(model->worker, model->worker->scratch, model->dialect,
                                      formula->text, &(Diagnostics){0})
               : NULL;
}

static bool is_its_column(const SemanticModel *model, const SemanticField *field) {
    const Node *tree = parse_formula(model, &field->formula);
    return tree && tree->kind == NODE_COLUMN && !tree->first && key_of(model, tree) == field->key;
}

// Beside a metric view's joins, a name without a table is its own table's if that has it, and else
// any other's.
static const char *column_as_sql(const SemanticModel *model, Reference reference) {
    Text alias = model->tables.items[reference.table].alias;
    return reference.qualified || model->fields_in_tables || model->tables.count == 1
               ? text_format(model->worker->scratch, "%.*s.%.*s", TEXT_ARGS(alias),
                             TEXT_ARGS(reference.path))
               : text_format(model->worker->scratch, "(SELECT %.*s FROM (SELECT %.*s.*))",
                             TEXT_ARGS(reference.path), TEXT_ARGS(alias));
}

static void read_column(Reading *reading, const Node *column) {
    const SemanticModel *model = reading->model;
    Reference reference = reference_of(model, reading->formula, column);
    const SemanticField *field = field_meant(reading, reference);
    if (field) {
        include(reading, field);
    }
    if (reference.table == NO_TABLE) {
        reading->refused |= !field;
        return;
    }
    if (!field && !column->first &&
        function_find(model->dialect, column->name).traits & FUNCTION_BARE) {
        buffer_format(&reading->arguments, ", %.*s", TEXT_ARGS(reference.path));
    } else if (!field) {
        buffer_format(&reading->arguments, ", %s", column_as_sql(model, reference));
    } else if (!model->fields_in_tables && !is_its_column(model, field)) {
        // The table may have a column of that name too. A name in a select list is either.
        bool either = reading->field && model->tables.count == 1;
        if (either) {
            buffer_format(&reading->arguments, ", %.*s", TEXT_ARGS(reference.path));
        }
        for (uint32_t i = 0; !either && i < model->tables.count; i++) {
            buffer_format(&reading->arguments, ", %.*s.*", TEXT_ARGS(model->tables.items[i].alias));
        }
    }
}

static bool read_node(const Node *node, void *context);

// A call is kept if it says more than its name: its body, a draw or the time.
static void read_call(Reading *reading, const Node *call) {
    const Dialect *dialect = reading->model->dialect;
    FunctionInfo info = function_find(dialect, call->name);
    const Node *qualifier = node_child(call, NODE_QUALIFIER);
    reading->refused |= info.traits & FUNCTION_NAMES_TABLES;
    if (qualifier || !info.traits || info.traits & (FUNCTION_GENERATOR | FUNCTION_CLOCK)) {
        Text written = text_between(reading->formula, call->start, call->end);
        size_t start = strspn(written.data, "( ");
        size_t length = strcspn(written.data + start, "()");
        length = start + length < written.length ? length : written.length - start;
        buffer_format(&reading->arguments, ", %.*s()", (int)length, written.data + start);
    }
    const SemanticField *measure =
        name_is(call->name, "measure") && call->first && call->first->kind == NODE_COLUMN
            ? field_meant(reading, reference_of(reading->model, reading->formula, call->first))
            : NULL;
    if (measure && call->first == call->last) {
        include(reading, measure);
        return;
    }
    uint32_t position = 0;
    EACH_CHILD (argument, call) {
        bool is_word = position < 32 && info.word_arguments & (1U << position) &&
                       argument->kind == NODE_COLUMN && !argument->first &&
                       function_is_word(dialect, argument->name);
        bool counts_rows = argument->kind == NODE_STAR && !argument->first &&
                           name_is(call->name, "count") && !(call->flags & FLAG_DISTINCT);
        reading->reads_all |= is_word && position; // there it may be a column
        if (!is_word && !counts_rows) {
            node_walk(argument, read_node, reading);
        }
        position++;
    }
}

static bool read_node(const Node *node, void *context) {
    Reading *reading = context;
    reading->refused |= node->kind == NODE_QUERY || node->kind == NODE_PARAMETER ||
                        node->kind == NODE_LAMBDA || node->kind == NODE_UNMODELLED;
    reading->reads_all |=
        node->kind == NODE_STAR || node->kind == NODE_POSITION || node->kind == NODE_OVER;
    if (node->kind == NODE_COLUMN) {
        read_column(reading, node);
    } else if (node->kind == NODE_CALL) {
        read_call(reading, node);
    }
    return node->kind != NODE_COLUMN && node->kind != NODE_CALL;
}

static void add_digest(Buffer *out, Hash digest) {
    buffer_format(out, " #%016llx%016llx", (unsigned long long)digest.high,
                  (unsigned long long)digest.low);
}

// What tells it from another formula: its table, whose rows count(*) counts, and its lexemes.
static void describe(Reading *reading, const Formula *formula) {
    const SemanticModel *model = reading->model;
    Buffer *out = &reading->formulas;
    buffer_add_string(out, out->length ? "; " : "");
    if (model->fields_in_tables && formula->table != NO_TABLE) {
        buffer_format(out, "%s%s: ", formula->is_fact ? "fact of " : "",
                      model->tables.items[formula->table].key->text);
    }
    if (formula->text.source) {
        for (Cursor cursor = cursor_over(model->worker, model->dialect, formula->text);
             !cursor_done(&cursor); cursor_next(&cursor)) {
            bool spaced = cursor.previous.end && cursor.previous.end < cursor.current.start;
            buffer_format(out, "%s%.*s", spaced ? " " : "", TEXT_ARGS(cursor_text(&cursor)));
        }
    }
    if (!hash_is_zero(formula->settings)) {
        add_digest(out, formula->settings);
    }
}

static void read_formula(Reading *reading, const Formula *formula) {
    const Node *tree = parse_formula(reading->model, formula);
    describe(reading, formula);
    reading->formula = formula;
    reading->reads_all |= formula->reads_all;
    reading->refused |= formula->text.source && !tree;
    if (tree) {
        node_walk(tree, read_node, reading);
    }
}

// Takes in the fields that are pending, and those that they name.
static void read_fields(Reading *reading) {
    const SemanticModel *model = reading->model;
    for (uint32_t i = 0; i < reading->pending.count; i++) {
        reading->field = reading->pending.items[i];
        read_formula(reading, &reading->field->formula);
        for (uint32_t at = 0; reading->reads_all && at < model->fields.count; at++) {
            include(reading, &model->fields.items[at]);
        }
    }
}

static Reading reading_new(const SemanticModel *model) {
    return (Reading){model,
                     .included = NEW_ARRAY(model->worker->scratch, bool, model->fields.count)};
}

// Adds a call that stands for all that has been read. False if that is not all that there is.
static bool add_call(Reading *reading, Patchwork *text, uint32_t place) {
    const SemanticModel *model = reading->model;
    read_fields(reading);
    for (uint32_t i = 0; reading->reads_all && i < model->tables.count; i++) {
        buffer_format(&reading->arguments, ", %.*s.*", TEXT_ARGS(model->tables.items[i].alias));
    }
    Text formulas = buffer_text(&reading->formulas);
    Buffer call = {0};
    buffer_add_string(&call, "hash('");
    for (size_t i = 0; i < formulas.length && formulas.length <= LONGEST_SHOWN; i++) {
        buffer_format(&call, strchr("'\\", formulas.data[i]) ? "\\%c" : "%c", formulas.data[i]);
    }
    if (formulas.length > LONGEST_SHOWN) {
        add_digest(&call, hash_text(formulas));
    }
    buffer_format(&call, "'%.*s%s)", TEXT_ARGS(buffer_text(&reading->arguments)),
                  reading->reads_all ? ", count(*) OVER ()" : "");
    patchwork_add(text, buffer_text(&call), place);
    buffer_free(&call);
    buffer_free(&reading->formulas);
    buffer_free(&reading->arguments);
    return !reading->refused;
}

static bool add_condition(const SemanticModel *model, const Formula *formula, const char *lead,
                          Patchwork *text) {
    Reading reading = reading_new(model);
    read_formula(&reading, formula);
    patchwork_add(text, text_of(lead), formula->place);
    bool added = add_call(&reading, text, formula->place);
    patchwork_add(text, text_of(" = 0"), formula->place);
    return added && !reading.reads_all;
}

// A field that only gives a column another name is that column.
static bool add_plain_field(Reading *reading, Patchwork *text) {
    const SemanticModel *model = reading->model;
    const SemanticField *field = reading->field = reading->pending.items[0];
    const Node *tree = parse_formula(model, &field->formula);
    if (reading->pending.count > 1 || !tree || tree->kind != NODE_COLUMN ||
        !hash_is_zero(field->formula.settings) || field->formula.is_fact ||
        function_find(model->dialect, tree->name).traits & FUNCTION_BARE) {
        return false;
    }
    Reference reference = reference_of(model, &field->formula, tree);
    if (reference.table == NO_TABLE || field_meant(reading, reference) ||
        (model->fields_in_tables && reference.table != field->formula.table)) {
        return false;
    }
    patchwork_add(text, text_of(column_as_sql(model, reference)), field->formula.place);
    return true;
}

// One column stands for all the fields of a name. Where a reader may put a table's name before a
// field's, that name is a column too, which stands for all its fields.
static bool add_column(const SemanticModel *model, const Name *key, Text name, Map *added,
                       Patchwork *text) {
    Reading reading = reading_new(model);
    bool is_table = false;
    EACH (const SemanticField, field, model->fields) {
        bool within = model->fields_in_tables && field->formula.table != NO_TABLE &&
                      model->tables.items[field->formula.table].key == key;
        is_table |= within;
        if (field->key == key || within) {
            include(&reading, field);
        }
    }
    if (!reading.pending.count || map_get(added, map_key(key))) {
        return true;
    }
    uint32_t place = reading.pending.items[0]->formula.place;
    patchwork_add(text, text_of(added->count ? ", " : " AS SELECT "), place);
    *map_slot(model->worker->scratch, added, map_key(key)) = added;
    bool complete =
        (!is_table && add_plain_field(&reading, text)) || add_call(&reading, text, place);
    patchwork_add(text, text_of(" AS "), place);
    patchwork_add(text, name, place);
    return complete;
}

bool semantic_add_query(const SemanticModel *model, Patchwork *text) {
    bool complete = model->fields.count && model->fields.count <= MOST_FIELDS;
    Map added = {0};
    EACH (const SemanticField, field, model->fields) {
        complete = complete && add_column(model, field->key, field->name, &added, text);
    }
    EACH (const LogicalTable, table, model->tables) {
        complete = complete && add_column(model, table->key, table->alias, &added, text);
    }
    EACH (const LogicalTable, table, model->tables) {
        bool first = table == model->tables.items;
        const char *lead = first ? "FROM" : model->fields_in_tables ? "FULL JOIN" : "LEFT JOIN";
        const char *source = text_format(model->worker->scratch, " %s %.*s AS %.*s", lead,
                                         TEXT_ARGS(table->source), TEXT_ARGS(table->alias));
        patchwork_add(text, text_of(source), table->join.place);
        complete = complete && (first || add_condition(model, &table->join, " ON ", text));
    }
    return complete &&
           (!model->filter.text.source || add_condition(model, &model->filter, " WHERE ", text));
}
