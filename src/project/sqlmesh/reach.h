// All that a text which is not rendered may call and read, judged by its words.
#pragma once

#include "project/sqlmesh/macros.h"

// Start from {worker, arena, code}.
typedef struct {
    Worker *worker;
    Arena *arena;
    const Code *code;

    Definitions definitions;
    Map words;            // in lower case
    bool any_variable;    // it computes a variable's name
    bool table_from_code; // some table's name is put in by code
    bool builds_words;    // the code may come up with a word that is written nowhere
    Map names, opened, taken;
    VECTOR(const CodeFile *) files;
    uint32_t definitions_done, files_done;
} Reach;

// SQL with macros in it.
void reach_add_sql(Reach *reach, Text sql);
// A template, any word of which may be code.
void reach_add_jinja(Reach *reach, Text template);
void reach_add_definition(Reach *reach, const Definition *definition);
// Every definition in the files under `folder`.
void reach_add_folder(Reach *reach, const char *folder);

// Follows names and imports until nothing is added, and puts `definitions` in order.
void reach_finish(Reach *reach);

// The variables that it may read, by name.
VariableList reach_variables(const Reach *reach, const Gateway *gateway);
// A digest of the environment variables that it may read. Zero if none of them is set.
Hash reach_environment(const Reach *reach, const Source *dotenv);

static inline bool reach_has_word(const Reach *reach, const Name *word) {
    return map_get(&reach->words, map_key(word->lower));
}
