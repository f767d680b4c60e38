/* The linker sends each call of NAME to __wrap_NAME. tests.cmake takes the names from this file. */
#include "tests/trouble/fault_point.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <spawn.h>
#include <sqlite3.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

__attribute__((visibility("default"))) struct fault_point fault_point;

static unsigned long armed_kind, nth;
static bool lasting;

__attribute__((constructor(101))) static void arm(void)
{
    char *rest = getenv("FAULT_POINT");
    if (!rest)
        return;
    armed_kind = strtoul(rest, &rest, 10);
    nth = strtoul(rest + 1, &rest, 10);
    lasting = *rest == '+';
    fault_point.armed = true;
}

bool fault_strikes(enum fault_kind kind)
{
    unsigned number = ++fault_point.calls[kind];
    if (!fault_point.armed || kind != armed_kind || (lasting ? number < nth : number != nth))
        return false;
    if (!atomic_exchange(&fault_point.fired, true))
        close(creat("fired", 0600));
    errno = kind == FAULT_ALLOCATION ? ENOMEM : kind == FAULT_FILE ? EIO : EMFILE;
    return true;
}

#define DECLARE(type, name, parameters) type __real_##name parameters, __wrap_##name parameters

#define WRAP(name, kind, type, failure, parameters, arguments)            \
    DECLARE(type, name, parameters);                                      \
    type __wrap_##name parameters                                         \
    {                                                                     \
        return fault_strikes(kind) ? (failure) : __real_##name arguments; \
    }

typedef void *pointer;
typedef void *(*thread_body)(void *);

/* clang-format off */
WRAP(malloc, FAULT_ALLOCATION, pointer, NULL, (size_t a), (a))
WRAP(calloc, FAULT_ALLOCATION, pointer, NULL, (size_t a, size_t b), (a, b))
WRAP(realloc, FAULT_ALLOCATION, pointer, NULL, (void *a, size_t b), (a, b))
WRAP(aligned_alloc, FAULT_ALLOCATION, pointer, NULL, (size_t a, size_t b), (a, b))
WRAP(strdup, FAULT_ALLOCATION, pointer, NULL, (const char *a), (a))
WRAP(strndup, FAULT_ALLOCATION, pointer, NULL, (const char *a, size_t b), (a, b))
WRAP(realpath, FAULT_ALLOCATION, pointer, NULL, (const char *a, char *b), (a, b))
WRAP(getcwd, FAULT_ALLOCATION, pointer, NULL, (char *a, size_t b), (a, b))
WRAP(tsearch, FAULT_ALLOCATION, pointer, NULL, (const void *a, void **b, __compar_fn_t c), (a, b, c))
WRAP(vasprintf, FAULT_ALLOCATION, int, -1, (char **a, const char *b, va_list c), (a, b, c))
WRAP(pthread_create, FAULT_ALLOCATION, int, EAGAIN,
     (pthread_t *a, const pthread_attr_t *b, thread_body c, void *d), (a, b, c, d))

WRAP(open, FAULT_FILE, int, -1, (const char *a, int b, mode_t c), (a, b, c))
WRAP(pread, FAULT_FILE, ssize_t, -1, (int a, void *b, size_t c, off_t d), (a, b, c, d))
WRAP(pwrite, FAULT_FILE, ssize_t, -1, (int a, const void *b, size_t c, off_t d), (a, b, c, d))
WRAP(stat, FAULT_FILE, int, -1, (const char *a, struct stat *b), (a, b))
WRAP(mkdir, FAULT_FILE, int, -1, (const char *a, mode_t b), (a, b))
WRAP(mkostemp, FAULT_FILE, int, -1, (char *a, int b), (a, b))
WRAP(rename, FAULT_FILE, int, -1, (const char *a, const char *b), (a, b))
WRAP(unlink, FAULT_FILE, int, -1, (const char *a), (a))
WRAP(flock, FAULT_FILE, int, -1, (int a, int b), (a, b))
WRAP(sqlite3_open_v2, FAULT_FILE, int, SQLITE_IOERR,
     (const char *a, sqlite3 **b, int c, const char *d), (a, b, c, d))
WRAP(sqlite3_exec, FAULT_FILE, int, SQLITE_IOERR,
     (sqlite3 *a, const char *b, sqlite3_callback c, void *d, char **e), (a, b, c, d, e))
WRAP(sqlite3_step, FAULT_FILE, int, SQLITE_IOERR, (sqlite3_stmt *a), (a))

WRAP(posix_spawn, FAULT_SPAWN, int, EAGAIN,
     (pid_t *a, const char *b, const posix_spawn_file_actions_t *c, const posix_spawnattr_t *d,
      char *const *e, char *const *f), (a, b, c, d, e, f))
WRAP(socketpair, FAULT_SPAWN, int, -1, (int a, int b, int c, int *d), (a, b, c, d))
WRAP(memfd_create, FAULT_SPAWN, int, -1, (const char *a, unsigned b), (a, b))
WRAP(sendmsg, FAULT_SPAWN, ssize_t, -1, (int a, const struct msghdr *b, int c), (a, b, c))
WRAP(recv, FAULT_SPAWN, ssize_t, -1, (int a, void *b, size_t c, int d), (a, b, c, d))

/* A file without a name is a job on its way to the compiler. */
static enum fault_kind kind_of(int fd)
{
    struct stat info;
    return fstat(fd, &info) == 0 && !info.st_nlink ? FAULT_SPAWN : FAULT_FILE;
}

WRAP(write, kind_of(a), ssize_t, -1, (int a, const void *b, size_t c), (a, b, c))
/* clang-format on */
