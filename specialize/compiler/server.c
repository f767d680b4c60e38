/* tailorcl-jit: does the jobs that arrive on its channel, until the application closes it and none
 * is left. It stores each result itself, so work for a run that has ended serves the next. */
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/record.h"
#include "cache/store.h"
#include "specialize/channel.h"
#include "specialize/compiler/compile.h"

enum {
    /* SIGALRM ends a job that hangs, and the library sees a dead compiler. */
    JOB_LIMIT_SECONDS = 600,
    /* Not the lowest priority: that would starve behind kernels that keep every core busy. */
    BACKGROUND_NICENESS = 5,
};

static void do_job(const struct job *job, struct buffer *result)
{
    uint64_t start = clock_now();
    alarm(JOB_LIMIT_SECONDS);
    bool ok = compile_job(job, result);
    alarm(0);
    record_put_number(result, RESULT_OK, ok);
    record_put_number(result, RESULT_TIME, clock_now() - start);
    if (ok && !result->failed && !record_get_number(buffer_bytes(result), RESULT_FLEETING))
        store_put(job->entry, buffer_bytes(result));
}

static void serve(const struct packet *packet)
{
    struct buffer request = {0}, result = {0};
    struct job job;
    if (file_read_fd(packet->job, &request) && job_decode(buffer_bytes(&request), &job)) {
        do_job(&job, &result);
        store_unclaim(job.entry, packet->claim);
        if (!result.failed)
            reply_send(packet->reply, buffer_bytes(&result));
        job_finish(&job);
    } else if (packet->claim >= 0) {
        close(packet->claim);
    }
    close(packet->job);
    close(packet->reply);
    buffer_finish(&request);
    buffer_finish(&result);
}

int main(int argc, char **argv)
{
    bool background = argc == 2 && strcmp(argv[1], "--background") == 0;
    bool foreground = argc == 2 && strcmp(argv[1], "--foreground") == 0;
    if ((!background && !foreground) || fcntl(CHANNEL_FD, F_SETFD, FD_CLOEXEC) != 0) {
        fputs("tailorcl-jit is TailorCL's compiler process; the library starts it.\n", stderr);
        return 2;
    }
    /* Stop being the application's child: it may wait for all of its children. */
    if (fork() > 0)
        _exit(0);
    if (background)
        setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + BACKGROUND_NICENESS);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});

    for (struct packet packet; channel_receive(CHANNEL_FD, &packet);)
        serve(&packet);
    compile_shutdown();
    _exit(0); /* the static destructors of LLVM and PoCL have nothing to save */
}
