// Reads templates from standard input, each ended by a NUL, and prints a line of JSON for each: a
// list of its forms, with "text", or with "error" or "unsupported".
#include "files/json.h"
#include "support/templates.h"

#include <stdio.h>

int main(void) {
    char *text = NULL;
    size_t room = 0;
    for (ssize_t length; (length = getdelim(&text, &room, '\0', stdin)) > 0;) {
        Pool *pool = pool_new(1);
        Forms forms = templates_render(pool_worker(pool), (Text){text, (size_t)length - 1});
        Buffer line = {0};
        EACH (const Form, form, forms.forms) {
            buffer_format(&line, "%s{\"%s\":", line.length ? "," : "",
                          !form->stop                      ? "text"
                          : form->stop == STOP_UNSUPPORTED ? "unsupported"
                                                           : "error");
            json_add_string(&line,
                            form->stop ? text_of(form->fault->message) : object_text(form->value));
            buffer_add_char(&line, '}');
        }
        printf("[%s]\n", line.data);
        buffer_free(&line);
        pool_free(pool);
    }
    free(text);
    return 0;
}
