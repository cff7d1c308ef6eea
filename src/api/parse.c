#include "sql/parse.h"
#include "api/api.h"
#include "files/decode.h"
#include "project/sqlmesh/model_file.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum {
    // Decoding can make a text six times as long, and a Source holds less than 4 GiB.
    LARGEST_FILE = 512 << 20,
};

typedef struct {
    ParsedFile *files;
    const Dialect *dialect;
    bool keep_trees;
} Parsing;

static bool is_standard_input(const ParsedFile *file) {
    return strcmp(file->path, "-") == 0;
}

// Reads to the end, so that pipes work too. Returns 0 or an errno.
static int read_all(int descriptor, Buffer *bytes) {
    char block[1 << 16];
    for (ssize_t length; (length = read(descriptor, block, sizeof block)) != 0;) {
        if (length < 0 && errno != EINTR) {
            return errno;
        }
        buffer_add(bytes, (Text){block, length < 0 ? 0 : (size_t)length});
        if (bytes->length > LARGEST_FILE) {
            return EFBIG;
        }
    }
    return 0;
}

static const Source *read_source(Arena *arena, ParsedFile *file) {
    int descriptor =
        is_standard_input(file) ? STDIN_FILENO : open(file->path, O_RDONLY | O_CLOEXEC);
    Buffer bytes = {0};
    int error = descriptor < 0 ? errno : read_all(descriptor, &bytes);
    if (descriptor >= 0 && !is_standard_input(file)) {
        close(descriptor);
    }
    Text text = decode_text(arena, buffer_text(&bytes));
    const char *problem = error ? strerror(error) : decode_problem(text);
    if (problem) {
        diagnose(arena, &file->diagnostics, SEVERITY_ERROR, "unreadable", (Span){0},
                 "cannot read %s: %s", file->path, problem)
            ->hint = error == EISDIR ? "name its files, or use `lineage check` on a project" : NULL;
    }
    const Source *source = problem ? NULL : source_new(arena, file->path, text);
    buffer_free(&bytes);
    return source;
}

static void parse_file(Worker *worker, const Parsing *parsing, ParsedFile *file) {
    const Source *source = read_source(worker->arena, file);
    file->unreadable = !source;
    if (!source) {
        return;
    }
    Spans statements = sql_split(worker, worker->scratch, parsing->dialect, span_of(source));
    bool is_sqlmesh_model = statements.count && model_file_has_header(source);
    if (is_sqlmesh_model) { // its header is not SQL
        statements.items++;
        statements.count--;
    }
    file->statement_count = statements.count;
    Arena nodes = {0};
    EACH (const Span, statement, statements) {
        const Node *tree =
            sql_parse(worker, &nodes, parsing->dialect, *statement, &file->diagnostics);
        if (tree && parsing->keep_trees) {
            Buffer printed = {0};
            node_print(&printed, tree);
            PUSH(worker->arena, file->trees, buffer_finish(&printed, worker->arena).data);
        }
        arena_reset(&nodes);
    }
    arena_free(&nodes);
    EACH (Diagnostic, error, file->diagnostics) {
        if (is_sqlmesh_model && !error->hint) {
            error->hint = "`lineage check` renders macros first, and `lineage parse` does not";
        }
    }
}

static void parse_named_file(Worker *worker, void *context, size_t index) {
    const Parsing *parsing = context;
    if (!is_standard_input(&parsing->files[index])) {
        parse_file(worker, parsing, &parsing->files[index]);
    }
}

LineageResult *lineage_parse(const char *const *files, const LineageOptions *options) {
    LineageResult *result = result_new("parse", options);
    Report *report = &result->report;
    Worker *worker = report->worker;
    for (; files && *files; files++) {
        PUSH(worker->arena, report->files, (ParsedFile){.path = result_string(result, *files)});
    }
    Parsing parsing = {report->files.items, options_dialect(options),
                       options_or_defaults(options)->tree};
    pool_run(result->pool, report->files.count, parse_named_file, &parsing);
    EACH (ParsedFile, file, report->files) {
        if (is_standard_input(file)) {
            parse_file(worker, &parsing, file);
        }
        diagnostics_append(worker->arena, &report->diagnostics, &file->diagnostics);
    }
    result->failed = false;
    return result;
}
