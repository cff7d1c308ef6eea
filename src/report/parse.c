#include "files/document.h"
#include "report/printer.h"

static void write_trees(Printer *printer, const ParsedFile *file) {
    EACH (const char *const, tree, file->trees) {
        print_line(printer, INK_PLAIN, "%s", *tree);
    }
}

void report_parse_text(const Report *report, Buffer *out) {
    Printer printer = printer_for(report, out);
    size_t statements = 0;
    size_t errors = 0;
    uint32_t readable = 0;
    bool has_trees = false;
    EACH (const ParsedFile, file, report->files) {
        if (file->trees.count && report->files.count > 1) {
            print_line(&printer, INK_BOLD, "%s:", file->path);
        }
        write_trees(&printer, file);
        has_trees |= file->trees.count > 0;
        readable += !file->unreadable;
        statements += file->statement_count;
        errors += file->unreadable ? 0 : file->diagnostics.count;
    }
    if (has_trees || !readable) {
        return;
    }
    print_format(&printer, INK_BOLD, "%zu statement%s in %u file%s, ", statements,
                 plural(statements), readable, plural(readable));
    if (errors) {
        print_line(&printer, INK_RED, "%zu with a syntax error", errors);
    } else {
        print_line(&printer, INK_GREEN, "all valid");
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
