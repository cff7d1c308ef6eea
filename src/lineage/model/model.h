// From a model's statements, kind and hooks to its tree, and from the tree's fingerprints to what
// is kept of it. Private to src/lineage.
#pragma once

#include "lineage/bind/binder.h"
#include "lineage/fingerprint/fingerprint.h"
#include "project/plain/columns.h"

// ---- resolve.c

Tree tree_for(Worker *worker, Arena *arena, const Unit *unit);
Binder binder_for(Tree *tree, const Unit *unit);
// The model's whole tree. The binder's status tells whether it is worth anything.
const Query *bind_model(Binder *binder);

// ---- steps.c

const Node *statement_tree(Binder *binder, const Parsed *statement);
// Completes a step that reads no query around it.
const Query *model_step(Binder *binder, Query *query);
// A select without columns over the query, whose own are `range`.
Query *select_over(Binder *binder, const Query *query, Range *range);

// ---- inputs.c

const Type *type_declared(Binder *binder, const DeclaredColumn *declared);
// What the declaration does to a value, or zero.
Hash declaration_hash(Binder *binder, const DeclaredColumn *declared);
Column column_declared(Binder *binder, const DeclaredColumn *declared, const Expr *value);
// Of a source, a seed or an undeclared table.
const Query *query_of_source(Binder *binder);
// Adds all of each parent that may be read unseen, or of every parent.
void add_hidden_reads(Binder *binder, Expr *value, bool all);

// ---- statement.c, merge.c, forms.c

// What the model's statements give.
const Query *bind_statements(Binder *binder);
// The columns that a MERGE sets, over the rows that it leaves.
const Query *bind_merge(Binder *binder, const Node *node);
// The query that is any one of its forms. Not yet completed.
Query *forms_stacked(Binder *binder, const Queries *forms, Hash context);
// Adds the queries that its template ran.
void forms_add_inputs(Binder *binder, Expr *step);
// Reports the columns that only one of the query and the model's contract has.
void check_contract(Binder *binder, const Query *query);

// ---- changes.c, variables.c

// One column of a query that reads no query around it, as a value.
Expr *expr_column_of(Binder *binder, const Query *query, uint32_t index, Use use);
// The table after an UPDATE or a DELETE, whose `place` among the writes counts.
const Query *query_changed(Binder *binder, const Query *table, const Change *change, Hash place);
Filling filling_of(const Binder *binder, const DeclaredColumn *declared);
// Whether an INSERT without a list of columns gives it none of its values.
bool is_passed_over(const Binder *binder, const DeclaredColumn *declared);
// The table with the columns that it computes from the others.
const Query *query_with_computed(Binder *binder, const Query *table);
// Gives the variables their values, and sets the binder's `conditions`.
void variables_bind(Binder *binder);
// For the statements of that source.
void variables_enter(Binder *binder, const Source *script);

// ---- kind.c

// With what the model's kind, hooks and hidden reads do to it.
const Query *query_under_kind(Binder *binder, const Query *query);
// Reports the audits and checks that name columns which the model lacks.
void check_audits(Binder *binder, const Resolved *resolved);
// The same for one test. Only the status and the diagnostics tell.
void check_consumer(Binder *binder, const Resolved *resolved, const Consumer *consumer);

// ---- inferred.c

void typing_start(Binder *binder);
// Gives the column the typing of this declared type, or of a seed's if that is NULL.
void typing_declare(const Binder *binder, Column *column, const Name *type);
// Works out the typing of each column.
void typing_derive(Binder *binder, const Query *query);
// The same for a model's whole query, whose syntax is `node`.
void typing_derive_at_top(Binder *binder, const Query *query, const Node *node);
// The query as SQLMesh may cast it.
const Query *query_as_inferred(Binder *binder, const Query *query);

// ---- storage.c, store.c, constraints.c

// Whether the model is a table.
bool is_stored(const Unit *unit);

// A model as its readers find it.
typedef struct {
    Heading heading; // not finished
    Relation *relation;
    bool as_is;  // its rows and their order are those that its query gives
    Hash layout; // of what only its storage depends on
} Stored;

Stored storage_apply(Folder *folder, const Binder *binder, const Query *query,
                     const Relation *relation);
// Copies it out of the tree's arena.
void store_model(Folder *folder, Binder *binder, const Query *query, const Stored *stored,
                 Resolved *resolved);
// Adds the keys and the NOT NULL that the model declares, for its readers.
void constraints_apply(Binder *binder, Resolved *resolved);
