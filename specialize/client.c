#include "specialize/client.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/checked.h"
#include "base/file.h"
#include "base/log.h"
#include "base/options.h"
#include "base/self.h"
#include "specialize/channel.h"

enum {
    MAX_COMPILERS = 4 /* for each urgency */
};

struct compiler {
    int channel; /* 0 when there is no process */
    unsigned jobs;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* guards `compilers` */
static struct compiler compilers[2][MAX_COMPILERS];

/* Kept from the compiler: our own settings, which it gets resolved, and tools meant for the
 * application, such as profilers. */
static bool is_withheld(const char *variable)
{
    return strncmp(variable, "TAILORCL_", 9) == 0 || strncmp(variable, "LD_PRELOAD=", 11) == 0;
}

static int spawn_with(const char *path, enum urgency urgency, int channel, char **environment)
{
    posix_spawn_file_actions_t files;
    posix_spawnattr_t attributes;
    sigset_t none, all;
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);

    /* Whoever reads the application's output must see it end with the application. */
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, channel, CHANNEL_FD);
    posix_spawn_file_actions_addclosefrom_np(&files, CHANNEL_FD + 1);
    posix_spawn_file_actions_addchdir_np(&files, "/");
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fd != STDERR_FILENO || options()->log < LOG_LEVEL_DEBUG)
            posix_spawn_file_actions_addopen(&files, fd, "/dev/null", O_RDWR, 0);

    pid_t pid;
    char *argv[] = {(char *)path, urgency == URGENT ? "--foreground" : "--background", NULL};
    int error = posix_spawn(&pid, path, &files, &attributes, argv, environment);
    posix_spawn_file_actions_destroy(&files);
    posix_spawnattr_destroy(&attributes);
    /* The child ends as soon as it has forked the real compiler. The application may reap it
     * first; nothing depends on its status. */
    if (!error)
        TEMP_FAILURE_RETRY(waitpid(pid, NULL, 0));
    return error;
}

static int spawn(const char *path, enum urgency urgency, int channel)
{
    const struct options *set = options();
    char *settings[] = {
        string_format("TAILORCL_CACHE_DIR=%s", set->cache_dir ? set->cache_dir : "/dev/null"),
        string_format("TAILORCL_CACHE_SIZE=%" PRIu64, set->cache_size),
        string_format("TAILORCL_LOG=%s", log_level_names[set->log]),
    };
    struct buffer environment = {0};
    for (size_t i = 0; i < COUNT_OF(settings); i++)
        environment.failed |= !settings[i];
    buffer_append(&environment, settings, sizeof settings);
    for (char **variable = environ; variable && *variable; variable++)
        if (!is_withheld(*variable))
            buffer_append(&environment, variable, sizeof *variable);
    buffer_append(&environment, &(char *){NULL}, sizeof(char *));

    int error =
        environment.failed ? ENOMEM : spawn_with(path, urgency, channel, (char **)environment.data);
    buffer_finish(&environment);
    for (size_t i = 0; i < COUNT_OF(settings); i++)
        free(settings[i]);
    return error;
}

static bool socket_pair(int type, int ends[2])
{
    if (socketpair(AF_UNIX, type | SOCK_CLOEXEC, 0, ends) != 0)
        return false;
    ends[0] = fd_above_stdio(ends[0]);
    ends[1] = fd_above_stdio(ends[1]);
    return true;
}

static bool compiler_start(struct compiler *compiler, enum urgency urgency)
{
    int ends[2];
    char *path = self_path(1, TAILORCL_LIBEXEC "/tailorcl-jit");
    if (!path || !socket_pair(SOCK_SEQPACKET, ends)) {
        free(path);
        return false;
    }
    int error = spawn(path, urgency, ends[1]);
    close(ends[1]);
    if (error) {
        log_error("cannot start %s: %s", path, strerror(error));
        close(ends[0]);
    }
    compiler->channel = error ? 0 : ends[0];
    free(path);
    return !error;
}

/* Background compiles leave most cores to the application. */
static size_t compiler_limit(enum urgency urgency)
{
    cpu_set_t set;
    size_t cores = sched_getaffinity(0, sizeof set, &set) == 0 ? (size_t)CPU_COUNT(&set) : 1;
    return size_max(1, size_min(urgency == URGENT ? cores : cores / 4, MAX_COMPILERS));
}

static struct compiler *least_busy(enum urgency urgency)
{
    struct compiler *best = &compilers[urgency][0];
    for (size_t i = 1, limit = compiler_limit(urgency); i < limit; i++)
        if (compilers[urgency][i].jobs < best->jobs)
            best = &compilers[urgency][i];
    return best;
}

/* Returns a descriptor of the channel that stays valid without the lock, or -1. */
static int take_channel(enum urgency urgency, struct compiler **taken)
{
    char byte;
    pthread_mutex_lock(&lock);
    struct compiler *compiler = *taken = least_busy(urgency);
    compiler->jobs++;
    /* A compiler never writes to its channel, so anything but "try again" means that it is gone. */
    if (compiler->channel &&
        (recv(compiler->channel, &byte, 1, MSG_PEEK | MSG_DONTWAIT) >= 0 || errno != EAGAIN)) {
        close(compiler->channel);
        compiler->channel = 0;
    }
    int channel = compiler->channel || compiler_start(compiler, urgency)
                      ? fcntl(compiler->channel, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)
                      : -1;
    pthread_mutex_unlock(&lock);
    return channel;
}

static void ticket_end(struct ticket *ticket)
{
    close(ticket->reply);
    pthread_mutex_lock(&lock);
    ticket->compiler->jobs--;
    pthread_mutex_unlock(&lock);
}

bool client_submit(struct bytes job, int claim, enum urgency urgency, struct ticket *ticket)
{
    int ends[2], file = fd_above_stdio(memfd_create("tailorcl-job", MFD_CLOEXEC));
    if (file < 0)
        return false;
    bool sent = false;
    if (file_write_fd(file, job) && socket_pair(SOCK_STREAM, ends)) {
        int channel = take_channel(urgency, &ticket->compiler);
        if (channel >= 0) {
            sent = channel_send(channel, &(struct packet){file, ends[1], claim});
            close(channel);
        }
        close(ends[1]);
        ticket->reply = ends[0];
        if (!sent)
            ticket_end(ticket);
    }
    close(file);
    return sent;
}

bool client_await(struct ticket *ticket, struct buffer *result)
{
    bool answered = reply_receive(ticket->reply, result);
    ticket_end(ticket);
    return answered;
}
