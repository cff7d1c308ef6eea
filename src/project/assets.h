// What the loaders share that take a model's settings from a header or a config, and not from SQL.
#pragma once

#include "base/map.h"
#include "files/files.h"
#include "project/plain/prepared.h"
#include "template/forms.h"

// A model called by these parts, each as if it were written without quotes. Any but the last may
// be empty.
Model *asset_new(Worker *worker, const Dialect *dialect, Text catalog, Text schema, Text name);
// The same from `a.b.c`.
Model *asset_of_dotted(Worker *worker, const Dialect *dialect, Text dotted);

// Adds a property, unless the value is none. The items of a list are joined by commas.
void asset_set(Worker *worker, Model *asset, const char *key, Object value, Effect effect, Span at);
void asset_add_column(Worker *worker, Model *asset, Text name, Text type, Span at);

// The files with that extension whose names are among the words of `code`, or of those so found.
FileList code_reaches(Worker *worker, FileList files, const char *extension, Text code);
Hash code_digest(FileList files);

// A text that is put together from pieces, each traced to its place in one source.
typedef struct {
    Arena *arena;
    const Source *origin;
    Buffer text;
    Segments segments;
} Patchwork;

void patchwork_copy(Patchwork *patchwork, uint32_t start, uint32_t end);
// Adds a text that stands for what is at `place`.
void patchwork_add(Patchwork *patchwork, Text text, uint32_t place);
// Adds the span as it is, whichever source it is in.
void patchwork_add_span(Patchwork *patchwork, Span span);
const Source *patchwork_finish(Patchwork *patchwork);

// Adds a variant for each form that is a text, traced to `origin`.
void asset_add_forms(Worker *worker, const Forms *forms, const Source *origin, Prepared *prepared);
