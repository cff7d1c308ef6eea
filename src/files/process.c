#include "files/process.h"

#include "base/vector.h"

#include <errno.h>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    CHUNK = 64 << 10,
    LONGEST_COMPLAINT = 400,
};

struct Process {
    pid_t id;
    int start_error;
    int streams[3]; // our ends of its standard input, output and error; -1 once closed
    Buffer name, input, output, errors;
    size_t sent, taken; // of `input` and of `output`
};

static void close_stream(int *stream) {
    if (*stream >= 0) {
        close(*stream);
        *stream = -1;
    }
}

// A hook is given GIT_DIR and its index relative to the top folder; under -C they would mislead.
static char **environment_for_git(Arena *arena) {
    VECTOR(char *) variables = {0};
    bool whole = getenv("GIT_WORK_TREE") != NULL;
    for (char **variable = environ; *variable; variable++) {
        Text text = text_of(*variable);
        if (!text_starts_with(text, "GIT_INDEX_FILE=") &&
            (whole || !text_starts_with(text, "GIT_DIR="))) {
            PUSH(arena, variables, *variable);
        }
    }
    PUSH(arena, variables, NULL);
    return variables.items;
}

static int spawn(Process *process, const char *const *words, const int *its_ends) {
    Arena arena = {0};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int i = 0; i < 3; i++) {
        posix_spawn_file_actions_adddup2(&actions, its_ends[i], i);
    }
    int error = posix_spawnp(&process->id, words[0], &actions, NULL, (char *const *)words,
                             environment_for_git(&arena));
    posix_spawn_file_actions_destroy(&actions);
    arena_free(&arena);
    return error;
}

Process *process_start(const char *const *words) {
    Process *process = checked_realloc(NULL, sizeof *process);
    *process = (Process){0};
    buffer_add_string(&process->name, words[0]);
    int its_ends[3];
    for (int i = 0; i < 3; i++) {
        // Unlike a pipe, a socket pair can be written to without the risk of SIGPIPE.
        int ends[2] = {-1, -1};
        if (!(i ? system_pipe(ends) : system_socket_pair(ends))) {
            process->start_error = errno;
        }
        process->streams[i] = ends[0];
        its_ends[i] = ends[1];
    }
    if (!process->start_error) {
        process->start_error = spawn(process, words, its_ends);
    }
    for (int i = 0; i < 3; i++) {
        close_stream(&its_ends[i]);
    }
    return process;
}

void process_send(Process *process, Text input) {
    buffer_add(&process->input, input);
}

static void receive(int *stream, Buffer *into) {
    char chunk[CHUNK];
    ssize_t count = read(*stream, chunk, sizeof chunk);
    if (count > 0) {
        buffer_add(into, (Text){chunk, (size_t)count});
    } else if (!count || errno != EINTR) {
        close_stream(stream);
    }
}

static void feed(Process *process) {
    ssize_t count = send(process->streams[0], process->input.data + process->sent,
                         process->input.length - process->sent, MSG_DONTWAIT | MSG_NOSIGNAL);
    if (count >= 0) {
        process->sent += (size_t)count;
    } else if (errno != EAGAIN && errno != EINTR) {
        close_stream(&process->streams[0]);
    }
}

// Waits until some stream can move, and moves it. False if it has nothing more to say.
static bool pump(Process *process) {
    if (process->streams[1] < 0 && process->streams[2] < 0) {
        return false;
    }
    if (process->taken) {
        process->output.length -= process->taken;
        memmove(process->output.data, process->output.data + process->taken,
                process->output.length + 1);
        process->taken = 0;
    }
    struct pollfd polls[] = {
        {process->sent < process->input.length ? process->streams[0] : -1, POLLOUT, 0},
        {process->streams[1], POLLIN, 0},
        {process->streams[2], POLLIN, 0},
    };
    if (poll(polls, COUNT_OF(polls), -1) < 0) {
        return errno == EINTR;
    }
    if (polls[0].revents) {
        feed(process);
    }
    if (polls[1].revents) {
        receive(&process->streams[1], &process->output);
    }
    if (polls[2].revents) {
        receive(&process->streams[2], &process->errors);
    }
    return true;
}

bool process_read_until(Process *process, char end, Text *text) {
    do {
        size_t left = process->output.length - process->taken;
        char *found = left ? memchr(process->output.data + process->taken, end, left) : NULL;
        if (found) {
            *found = '\0';
            text->data = process->output.data + process->taken;
            text->length = (size_t)(found - text->data);
            process->taken += text->length + 1;
            return true;
        }
    } while (pump(process));
    return false;
}

bool process_read(Process *process, char *into, size_t length) {
    for (size_t done = 0;;) {
        size_t count = process->output.length - process->taken;
        count = count < length - done ? count : length - done;
        if (into && count) {
            memcpy(into + done, process->output.data + process->taken, count);
        }
        process->taken += count;
        done += count;
        if (done == length || !pump(process)) {
            return done == length;
        }
    }
}

static const char *wait_for(Process *process, Arena *arena) {
    if (process->start_error) {
        return text_format(arena, "cannot run %s: %s", process->name.data,
                           strerror(process->start_error));
    }
    int status = 0;
    while (waitpid(process->id, &status, 0) < 0 && errno == EINTR) {
    }
    if (WIFEXITED(status) && !WEXITSTATUS(status)) {
        return NULL;
    }
    Text said = text_trim(buffer_text(&process->errors));
    if (text_starts_with(said, "fatal: ")) {
        said = (Text){said.data + strlen("fatal: "), said.length - strlen("fatal: ")};
    }
    return said.length ? text_excerpt(arena, said, LONGEST_COMPLAINT)
                       : text_format(arena, "%s failed", process->name.data);
}

static void drain(Process *process) {
    close_stream(&process->streams[0]);
    while (pump(process)) {
    }
}

const char *process_finish(Process *process, Arena *arena) {
    drain(process);
    close_stream(&process->streams[1]);
    close_stream(&process->streams[2]);
    const char *complaint = wait_for(process, arena);
    buffer_free(&process->name);
    buffer_free(&process->input);
    buffer_free(&process->output);
    buffer_free(&process->errors);
    free(process);
    return complaint;
}

Process *git_start(const char *folder, const char *const *arguments) {
    Arena arena = {0};
    VECTOR(const char *) words = {0};
    const char *const opening[] = {"git", "-C", folder, "-c", "core.fsmonitor=false"};
    for (size_t i = 0; i < COUNT_OF(opening); i++) {
        PUSH(&arena, words, opening[i]);
    }
    do {
        PUSH(&arena, words, *arguments);
    } while (*arguments++);
    Process *git = process_start(words.items);
    arena_free(&arena);
    return git;
}

const char *git_output(Arena *arena, const char *folder, const char *const *arguments,
                       const char **complaint) {
    Process *git = git_start(folder, arguments);
    drain(git);
    Text text = buffer_text(&git->output);
    text.length -= text_ends_with(text, "\n");
    const char *output = text_copy(arena, text);
    const char *failure = process_finish(git, arena);
    if (complaint) {
        *complaint = failure;
    }
    return failure ? NULL : output;
}
