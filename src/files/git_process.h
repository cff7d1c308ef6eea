// Runs git, without a shell. Its input is fed while its output is read, so neither side blocks.
#pragma once

#include "base/text.h"

typedef struct GitProcess GitProcess;

// Starts `git -C folder arguments...`; the list ends with NULL. If git cannot be started, the
// process has no output and git_finish tells why.
GitProcess *git_start(const char *folder, const char *const *arguments);

// Queues more input. It is copied.
void git_send(GitProcess *git, Text input);
// The output up to the next `end`, NUL-ended and without it, valid until the next call.
// False once the output is over.
bool git_read_until(GitProcess *git, char end, Text *text);
// Reads exactly `length` bytes, and drops them if `into` is NULL.
bool git_read(GitProcess *git, char *into, size_t length);

// Waits for git and frees the process. Returns NULL if it succeeded, else what it complained of.
const char *git_finish(GitProcess *git, Arena *arena);

// Runs git to its end. Returns its output without the last line break, or NULL if it failed, and
// then sets `*complaint`, unless that is NULL.
const char *git_output(Arena *arena, const char *folder, const char *const *arguments,
                       const char **complaint);

#define GIT_ARGUMENTS(...) ((const char *const[]){__VA_ARGS__, NULL})
