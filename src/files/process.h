// Runs a program, without a shell. Its input is fed while its output is read, so neither blocks.
#pragma once

#include "base/text.h"

typedef struct Process Process;

// The list has the program and its arguments, and ends with NULL. If it cannot be started, the
// process has no output and process_finish tells why.
Process *process_start(const char *const *words);
// Starts `git -C folder arguments...`.
Process *git_start(const char *folder, const char *const *arguments);

// Queues more input. It is copied.
void process_send(Process *process, Text input);
// The output up to the next `end`, NUL-ended and without it, valid until the next call.
// False once the output is over.
bool process_read_until(Process *process, char end, Text *text);
// Reads exactly `length` bytes, and drops them if `into` is NULL.
bool process_read(Process *process, char *into, size_t length);

// Waits for the process and frees it. Returns NULL if it succeeded, else what it complained of.
const char *process_finish(Process *process, Arena *arena);

// Runs git to its end. Returns its output without the last line break, or NULL if it failed, and
// then sets `*complaint`, unless that is NULL.
const char *git_output(Arena *arena, const char *folder, const char *const *arguments,
                       const char **complaint);

#define GIT_ARGUMENTS(...) ((const char *const[]){__VA_ARGS__, NULL})
