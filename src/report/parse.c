#include "files/document.h"
#include "report/pen.h"

static void write_trees(Pen *pen, const ParsedFile *file) {
    EACH (const char *const, tree, file->trees) {
        pen_line(pen, INK_PLAIN, "%s", *tree);
    }
}

void report_parse_text(const Report *report, Buffer *out) {
    Pen pen = pen_for(report, out);
    size_t statements = 0;
    size_t errors = 0;
    uint32_t readable = 0;
    bool has_trees = false;
    EACH (const ParsedFile, file, report->files) {
        if (file->trees.count && report->files.count > 1) {
            pen_line(&pen, INK_BOLD, "%s:", file->path);
        }
        write_trees(&pen, file);
        has_trees |= file->trees.count > 0;
        readable += !file->unreadable;
        statements += file->statement_count;
        errors += file->unreadable ? 0 : file->diagnostics.count;
    }
    if (has_trees || !readable) {
        return;
    }
    pen_format(&pen, INK_BOLD, "%zu statement%s in %u file%s, ", statements, plural(statements),
               readable, plural(readable));
    if (errors) {
        pen_line(&pen, INK_RED, "%zu with a syntax error", errors);
    } else {
        pen_line(&pen, INK_GREEN, "all valid");
    }
}

void report_parse_json(const Report *report, Buffer *out) {
    Document document;
    document_open_report(&document, out);
    document_array(&document, "files");
    EACH (const ParsedFile, file, report->files) {
        document_object(&document, NULL);
        document_string(&document, "file", file->path);
        document_bool(&document, "ok", !diagnostics_have_error(&file->diagnostics));
        document_number(&document, "statements", file->statement_count);
        if (file->trees.count) {
            document_array(&document, "trees");
            EACH (const char *const, tree, file->trees) {
                document_string(&document, NULL, *tree);
            }
            document_end_array(&document);
        }
        document_end_object(&document);
    }
    document_end_array(&document);
    document_close_report(&document, &report->diagnostics);
}
