#include "project/sqlmesh/python.h"

uint32_t python_next_call(PythonTokens tokens, uint32_t from, const char *function, Text alias) {
    for (uint32_t at = from; at + 1 < tokens.count; at++) {
        bool qualified = python_is(tokens, at - 1, ".");
        bool named =
            qualified ? python_is(tokens, at, function) &&
                            (python_is(tokens, at - 2, "sqlmesh") || python_is(tokens, at - 3, "@"))
                      : text_equal(tokens.items[at].text, alias);
        if (named && python_is(tokens, at + 1, "(") && !python_is(tokens, at - 1, "def")) {
            return at + 1;
        }
    }
    return tokens.count;
}

Text python_alias(PythonTokens file, const char *function) {
    for (uint32_t at = 0; at + 2 < file.count; at++) {
        if (python_is(file, at, function) && python_is(file, at + 1, "as")) {
            return file.items[at + 2].text;
        }
    }
    return text_of(function);
}
