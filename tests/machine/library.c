/* The mock machine, as the library sees it. */
#include <spawn.h>
#include <stdatomic.h>
#include <string.h>

#include "base/bytes.h"
#include "base/clock.h"
#include "base/processors.h"
#include "base/thread.h"
#include "devices/cuda/driver.h"
#include "specialize/client/client.h"
#include "specialize/variants/plan_race.h"
#include "specialize/variants/table.h"
#include "tests/machine/machine.h"

MOCKED(client_await);
MOCKED(cuda_launch_graph);
MOCKED(plan_race_timed);
MOCKED(posix_spawn);
MOCKED(process_time_used);
MOCKED(thread_start);
MOCKED(variant_set_select);
MOCKED(variant_set_timed);

/* ---- Times ---- */

void __wrap_variant_set_timed(struct variant_set *set, const struct sample *sample,
                              uint64_t duration_ns)
{
    uint64_t us = sample->variant->folded || sample->variant->key->flags & KEY_PRIVATE
                      ? mock_number("MOCK_FOLDED_US")
                      : 0;
    if (!us)
        us = mock_number("MOCK_LAUNCH_US");
    bool is_mocked = us && duration_ns && set->device->info.class == DEVICE_CPU;
    __real_variant_set_timed(set, sample, is_mocked ? 1000 * us : duration_ns);
}

void __wrap_plan_race_timed(const struct turn *turn, uint64_t span_ns)
{
    char *times = getenv("MOCK_SPANS_US");
    int index = turn->plan & SPEC_BIT(SPEC_BRANCHES) ? 2 : turn->plan != 0;
    for (int i = 0; times && span_ns && i <= index; i++)
        span_ns = 1000 * strtoull(times + (i > 0), &times, 10);
    __real_plan_race_timed(turn, span_ns);
}

/* Building a graph takes no time, so that none is postponed. A build may lack the driver. */
#pragma weak __real_cuda_launch_graph
enum graph_result __wrap_cuda_launch_graph(struct stream *stream, const struct graph *wanted)
{
    struct cuda_graphs *graphs = &cuda_device(stream->device)->graphs;
    pthread_mutex_lock(&graphs->lock);
    graphs->build_ns = 0;
    pthread_mutex_unlock(&graphs->lock);
    return __real_cuda_launch_graph(stream, wanted);
}

/* This decides how much may be compiled after the application's exit. */
uint64_t __wrap_process_time_used(void)
{
    return 1000000000;
}

int __wrap_posix_spawn(pid_t *child, const char *path, const posix_spawn_file_actions_t *files,
                       const posix_spawnattr_t *attributes, char *const argv[],
                       char *const environment[])
{
    char *program = string_format("%s%s", path, getenv("MOCK_COMPILE_MS") ? "-mock" : "");
    int error = __real_posix_spawn(child, program, files, attributes, argv, environment);
    free(program);
    return error;
}

/* ---- Background work ---- */

/* Threads that fetch, load or unload variants, and those of them that wait for the compiler. */
static atomic_int fetching, compiling;
static _Thread_local bool is_fetching;

struct fetch_thread {
    void *(*body)(void *);
    void *argument;
};

static void *run_counted(void *argument)
{
    struct fetch_thread thread = *(struct fetch_thread *)argument;
    free(argument);
    is_fetching = true;
    thread.body(thread.argument);
    fetching--;
    return NULL;
}

bool __wrap_thread_start(const char *name, void *(*body)(void *), void *argument)
{
    if (strcmp(name, "tailorcl-fetch") != 0)
        return __real_thread_start(name, body, argument);
    struct fetch_thread *thread = malloc(sizeof *thread);
    if (!thread)
        abort();
    *thread = (struct fetch_thread){body, argument};
    fetching++;
    if (!__real_thread_start(name, run_counted, thread))
        abort();
    return true;
}

bool __wrap_client_await(struct ticket *ticket, struct buffer *result)
{
    compiling += is_fetching;
    bool answered = __real_client_await(ticket, result);
    compiling -= is_fetching;
    return answered;
}

cl_int __wrap_variant_set_select(struct variant_set *set, struct launch *launch,
                                 struct sample *sample)
{
    const char *awaited = getenv("MOCK_AWAIT");
    while (awaited && fetching > (strcmp(awaited, "loads") == 0 ? compiling : 0))
        clock_sleep(1000000);
    return __real_variant_set_select(set, launch, sample);
}
