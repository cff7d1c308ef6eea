#include "cli/cli.h"
#include "report/printer.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

static bool wants_color(const Invocation *invocation, int descriptor) {
    const char *when = invocation_value(invocation, "color");
    if (when && strcmp(when, "auto") != 0) {
        return strcmp(when, "always") == 0;
    }
    const char *no_color = getenv("NO_COLOR");
    const char *terminal = getenv("TERM");
    return isatty(descriptor) && !(no_color && *no_color) &&
           !(terminal && strcmp(terminal, "dumb") == 0);
}

static const LineageOptions *options_for(const Invocation *invocation, int descriptor) {
    lineage_options_set(invocation->options, "color",
                        wants_color(invocation, descriptor) ? "true" : "false");
    return invocation->options;
}

ExitStatus usage_error(Invocation *invocation, const char *format, ...) {
    Arena *arena = &invocation->arena;
    va_list arguments;
    va_start(arguments, format);
    Diagnostic error = {SEVERITY_ERROR, "usage", .message = text_vformat(arena, format, arguments)};
    va_end(arguments);
    const Command *command = invocation->command;
    error.hint = text_format(arena, "see `lineage %s%s--help`", command ? command->name : "",
                             command ? " " : "");
    Buffer text = {0};
    Printer printer = {.out = &text, .color = wants_color(invocation, STDERR_FILENO)};
    print_diagnostic(&printer, &error);
    (void)fputs(text.data, stderr);
    buffer_free(&text);
    return EXIT_TROUBLE;
}

ExitStatus output_text(Text text, ExitStatus status) {
    if (fwrite(text.data, 1, text.length, stdout) == text.length && fflush(stdout) == 0) {
        return status;
    }
    (void)fprintf(stderr, "error: cannot write to standard output: %s\n", strerror(errno));
    return EXIT_TROUBLE;
}

ExitStatus output_result(Invocation *invocation, LineageResult *result, ExitStatus status) {
    const char *format = invocation->format;
    if (lineage_result_failed(result)) {
        status = EXIT_TROUBLE;
    } else {
        const LineageOptions *options = options_for(invocation, STDOUT_FILENO);
        status = output_text(text_of(lineage_result_render(result, format, options)), status);
    }
    (void)fputs(lineage_result_remarks(result, format, options_for(invocation, STDERR_FILENO)),
                stderr);
    lineage_result_free(result);
    return status;
}
