// A model in the making, and the root of the project that it belongs to.
#pragma once

#include "project/sqlmesh/jinja.h"
#include "project/sqlmesh/model_file.h"
#include "project/sqlmesh/reach.h"

typedef struct {
    const Project *project;
    Files *files;
    const char *prefix; // of every path that is shown
    Config config;
    Code code;
    Pairs defaults; // model_defaults, as if written in a header
    Map audits;     // by name, from audits/
    VECTOR(const Audit *) standalone_audits;
    Hash digest; // of all that a model's file is read in the light of
} Root;

// What one file gives. The other side of a diff may share it, so it does not change afterwards.
typedef struct {
    Hash root;
    Models models;
    Diagnostics diagnostics;
} Loaded;

typedef struct {
    const char *name;
    Storage storage;
    const char *defaults; // key=value, separated by spaces
} Kind;

typedef struct {
    const Root *root;
    const ModelFile *file;
    Loaded *loaded;
    Model *model;
    MacroScope scope;
    Pairs header; // expanded; the project's defaults first, and the kind's own settings last
    Pieces written_name;
    const Kind *kind;
    // What was not rendered. draft_finish ties the model to all that it may call and read.
    Reach reach;
    bool unrendered, unknown_text;
} Draft;

// Adds a model's statements once its header is read.
typedef void BodyReader(Draft *draft, const void *context);

// ---- draft.c

// Makes a model of `file` for each of its blueprints, or one if it has none.
void draft_models(Worker *worker, const Root *root, const ModelFile *file, Language language,
                  BodyReader *read_body, const void *context, Loaded *loaded);

// A draft with no header yet. It also serves for text that belongs to no model, such as before_all.
Draft draft_of_root(Worker *worker, const Root *root, const ModelFile *file, Loaded *loaded);

// ---- draft_parts.c

void draft_add_property(Draft *draft, const char *key, Text value, Effect effect, Span at);
void draft_make_opaque(Draft *draft, Diagnostic why);
// A string or a name without its quotes; anything else in its normal form.
Text header_value_text(const Draft *draft, Pieces value);
// The same for the last value of `key`. Has no data if there is none.
Text header_text(const Draft *draft, const char *key);

// ---- naming.c

void draft_read_name(Draft *draft);
// An opaque model for a file that says nothing of what it defines, which may be any table.
void draft_stand_in(Worker *worker, const Root *root, const File *file, Diagnostic why,
                    Loaded *loaded);

// ---- unrendered.c

// Expands `pieces`. If that is incomplete, what is left is added as unrendered.
Expansion draft_expand(Draft *draft, Pieces pieces);
// The model comes to depend on all that this SQL may call and read.
void draft_add_unrendered(Draft *draft, Text unrendered);
// The same, and `value` becomes a property, after `label`.
void draft_add_unrendered_value(Draft *draft, const char *key, Text label, Pieces value);
void draft_finish(Draft *draft);

// ---- kinds.c

// Sets the kind, and appends its settings to the header.
void draft_read_kind(Draft *draft);
// Whether the kind's name starts so.
bool draft_kind_is(const Draft *draft, const char *start);
void header_add_word(Draft *draft, Text key, Text word);

// ---- header.c and defaults.c. See properties.h for what they make.

void header_add_properties(Draft *draft);
Pairs defaults_read(Worker *worker, const Config *config);
void defaults_add_properties(Draft *draft);

// ---- columns.c

DeclaredColumn column_declare(Worker *worker, const Dialect *dialect, Text name, bool quoted,
                              Pieces type, Span at);
// `columns`, and those that the kind adds.
void columns_read(Draft *draft);

// ---- statements.c

void statements_read_body(Draft *draft, const void *unused);
void statements_add_hook(Draft *draft, StatementRole role, Part part);
// Adds the statements of a list in the config.
void statements_add_hooks(Draft *draft, StatementRole role, const Yaml *list);
// What the part's Jinja can give, if it has any. There is nothing, and `fault` is set, on failure.
JinjaForms statements_render_jinja(Draft *draft, Part part, Diagnostic *fault);
// The pieces of such a text.
Pieces statements_pieces(const MacroScope *scope, Span text);

// ---- repair.c

// The query without the slips that SQLMesh forgives: stray commas, `==`, `!`, a repeated WITH,
// a reserved word as a name.
Span repair_slips(Worker *worker, const Dialect *dialect, Span sql);
// The file with spaces for its {# comments #}, which SQLMesh allows anywhere.
const Source *repair_comments(Worker *worker, const Dialect *dialect, const Source *file);
// `sqlmesh format` writes casts as x::INT even in T-SQL, where :: means something else.
Span repair_casts(Worker *worker, const Dialect *dialect, Span sql);

// ---- audits.c

void audits_load(Worker *worker, Root *root, FileList files);
void audits_add(Draft *draft);
// The rendered query of an audit, or nowhere if it cannot be rendered.
Span audits_render(Draft *draft, const Audit *audit, Pairs arguments);

// ---- python_model.c, external.c

void python_models_read(Worker *worker, const Root *root, const File *file, Loaded *loaded);
void external_models_read(Worker *worker, const Root *root, const File *file, Loaded *loaded);
// Of the external models with one name, keeps the one that counts.
void external_models_settle(Worker *worker, Project *project);

// ---- seed.c

// Reads the CSV of each seed among `models`. Not for use inside a task.
void seeds_load(Worker *worker, const Root *root, Models models);

// ---- links.c

// Adds what one model's definition, or the config, means for other models.
void links_add(Worker *worker, Project *project, const Root *roots, size_t root_count);
