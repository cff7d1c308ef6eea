#include "files/git_process.h"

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

struct GitProcess {
    pid_t id;
    int start_error;
    int streams[3]; // our ends of its standard input, output and error; -1 once closed
    Buffer input, output, errors;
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

static int spawn(GitProcess *git, const char *folder, const char *const *arguments,
                 const int *its_ends) {
    Arena arena = {0};
    VECTOR(const char *) words = {0};
    const char *const opening[] = {"git", "-C", folder, "-c", "core.fsmonitor=false"};
    for (size_t i = 0; i < COUNT_OF(opening); i++) {
        PUSH(&arena, words, opening[i]);
    }
    do {
        PUSH(&arena, words, *arguments);
    } while (*arguments++);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int i = 0; i < 3; i++) {
        posix_spawn_file_actions_adddup2(&actions, its_ends[i], i);
    }
    int error = posix_spawnp(&git->id, "git", &actions, NULL, (char *const *)words.items,
                             environment_for_git(&arena));
    posix_spawn_file_actions_destroy(&actions);
    arena_free(&arena);
    return error;
}

GitProcess *git_start(const char *folder, const char *const *arguments) {
    GitProcess *git = checked_realloc(NULL, sizeof *git);
    *git = (GitProcess){0};
    int its_ends[3];
    for (int i = 0; i < 3; i++) {
        // Unlike a pipe, a socket pair can be written to without the risk of SIGPIPE.
        int ends[2] = {-1, -1};
        if (!(i ? system_pipe(ends) : system_socket_pair(ends))) {
            git->start_error = errno;
        }
        git->streams[i] = ends[0];
        its_ends[i] = ends[1];
    }
    if (!git->start_error) {
        git->start_error = spawn(git, folder, arguments, its_ends);
    }
    for (int i = 0; i < 3; i++) {
        close_stream(&its_ends[i]);
    }
    return git;
}

void git_send(GitProcess *git, Text input) {
    buffer_add(&git->input, input);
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

static void feed(GitProcess *git) {
    ssize_t count = send(git->streams[0], git->input.data + git->sent,
                         git->input.length - git->sent, MSG_DONTWAIT | MSG_NOSIGNAL);
    if (count >= 0) {
        git->sent += (size_t)count;
    } else if (errno != EAGAIN && errno != EINTR) {
        close_stream(&git->streams[0]);
    }
}

// Waits until some stream can move, and moves it. False if git has nothing more to say.
static bool pump(GitProcess *git) {
    if (git->streams[1] < 0 && git->streams[2] < 0) {
        return false;
    }
    if (git->taken) {
        git->output.length -= git->taken;
        memmove(git->output.data, git->output.data + git->taken, git->output.length + 1);
        git->taken = 0;
    }
    struct pollfd polls[] = {
        {git->sent < git->input.length ? git->streams[0] : -1, POLLOUT, 0},
        {git->streams[1], POLLIN, 0},
        {git->streams[2], POLLIN, 0},
    };
    if (poll(polls, COUNT_OF(polls), -1) < 0) {
        return errno == EINTR;
    }
    if (polls[0].revents) {
        feed(git);
    }
    if (polls[1].revents) {
        receive(&git->streams[1], &git->output);
    }
    if (polls[2].revents) {
        receive(&git->streams[2], &git->errors);
    }
    return true;
}

bool git_read_until(GitProcess *git, char end, Text *text) {
    do {
        size_t left = git->output.length - git->taken;
        char *found = left ? memchr(git->output.data + git->taken, end, left) : NULL;
        if (found) {
            *found = '\0';
            text->data = git->output.data + git->taken;
            text->length = (size_t)(found - text->data);
            git->taken += text->length + 1;
            return true;
        }
    } while (pump(git));
    return false;
}

bool git_read(GitProcess *git, char *into, size_t length) {
    for (size_t done = 0;;) {
        size_t count = git->output.length - git->taken;
        count = count < length - done ? count : length - done;
        if (into && count) {
            memcpy(into + done, git->output.data + git->taken, count);
        }
        git->taken += count;
        done += count;
        if (done == length || !pump(git)) {
            return done == length;
        }
    }
}

static const char *wait_for(GitProcess *git, Arena *arena) {
    if (git->start_error) {
        return text_format(arena, "cannot run git: %s", strerror(git->start_error));
    }
    int status = 0;
    while (waitpid(git->id, &status, 0) < 0 && errno == EINTR) {
    }
    if (WIFEXITED(status) && !WEXITSTATUS(status)) {
        return NULL;
    }
    Text said = text_trim(buffer_text(&git->errors));
    if (text_starts_with(said, "fatal: ")) {
        said = (Text){said.data + strlen("fatal: "), said.length - strlen("fatal: ")};
    }
    return said.length ? text_excerpt(arena, said, LONGEST_COMPLAINT) : "git failed";
}

static void drain(GitProcess *git) {
    close_stream(&git->streams[0]);
    while (pump(git)) {
    }
}

const char *git_finish(GitProcess *git, Arena *arena) {
    drain(git);
    close_stream(&git->streams[1]);
    close_stream(&git->streams[2]);
    const char *complaint = wait_for(git, arena);
    buffer_free(&git->input);
    buffer_free(&git->output);
    buffer_free(&git->errors);
    free(git);
    return complaint;
}

const char *git_output(Arena *arena, const char *folder, const char *const *arguments,
                       const char **complaint) {
    GitProcess *git = git_start(folder, arguments);
    drain(git);
    Text text = buffer_text(&git->output);
    text.length -= text_ends_with(text, "\n");
    const char *output = text_copy(arena, text);
    const char *failure = git_finish(git, arena);
    if (complaint) {
        *complaint = failure;
    }
    return failure ? NULL : output;
}
