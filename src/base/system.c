#include "base/system.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#ifdef __linux__
#include <sched.h>

unsigned system_core_count(void) {
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? (unsigned)CPU_COUNT(&cores) : 1;
}

void system_prefer_huge_pages(void *memory, size_t size) {
    (void)madvise(memory, size, MADV_HUGEPAGE);
}

int system_open_folder(const char *path) {
    return open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
}

bool system_pipe(int ends[2]) {
    return pipe2(ends, O_CLOEXEC) == 0;
}

bool system_socket_pair(int ends[2]) {
    return socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0;
}

#else

unsigned system_core_count(void) {
    long count = sysconf(_SC_NPROCESSORS_ONLN);
    return count > 0 ? (unsigned)count : 1;
}

void system_prefer_huge_pages(void *memory, size_t size) {
    (void)memory;
    (void)size;
}

int system_open_folder(const char *path) {
    return open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

static bool close_on_exec(const int ends[2]) {
    return fcntl(ends[0], F_SETFD, FD_CLOEXEC) == 0 && fcntl(ends[1], F_SETFD, FD_CLOEXEC) == 0;
}

bool system_pipe(int ends[2]) {
    return pipe(ends) == 0 && close_on_exec(ends);
}

// A large send waits here despite MSG_DONTWAIT, unless the socket itself does not block.
bool system_socket_pair(int ends[2]) {
    return socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0 && close_on_exec(ends) &&
           fcntl(ends[0], F_SETFL, O_NONBLOCK) == 0;
}

#endif
