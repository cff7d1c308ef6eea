// Databricks' metric views and Snowflake's semantic views. Their readers choose the grain, so each
// is read as a view over the rows of its tables, with a column for each dimension, fact and
// measure. That column is some function of the columns that its formula reads.
#pragma once

#include "project/assets.h"
#include "project/plain/cursor.h"

#define NO_TABLE UINT32_MAX

// SQL that computes a value or decides rows.
typedef struct {
    Span text;      // an expression, or nowhere
    Hash settings;  // of what else the definition says of it
    uint32_t table; // that its unqualified names are in, or NO_TABLE
    uint32_t place; // in the statement's source
    bool is_fact;   // a reader gets it for each row, and not once for each value
    bool reads_all; // what it reads is not known, as of a window measure
} Formula;

typedef struct {
    const Name *key;
    Text alias, source; // as SQL
    Formula join;
    const Name *source_key; // by which a formula may call it too, or NULL
} LogicalTable;

typedef struct {
    const Name *key;
    Text name; // as SQL
    Formula formula;
} SemanticField;

typedef struct {
    Worker *worker;
    const Dialect *dialect;
    VECTOR(LogicalTable) tables;
    VECTOR(SemanticField) fields;
    Formula filter;
    // Fields belong to tables, and hide their columns. Otherwise they belong to the view, a formula
    // sees those before it, and all tables but the first are looked up.
    bool fields_in_tables;
} SemanticModel;

// A copy of the text, as a source of its own in the scratch arena.
Span semantic_text(Worker *worker, Text text);

// Adds the query. False if a formula may read what that would not show.
bool semantic_add_query(const SemanticModel *model, Patchwork *text);

// Each adds the CREATE VIEW that the statement at the cursor stands for, or returns false. `rest`
// gets a hash of what that leaves out, but for descriptions.
bool metric_view_translate(Cursor cursor, Patchwork *text, Hash *rest);
bool semantic_view_translate(Cursor cursor, Patchwork *text, Hash *rest);
