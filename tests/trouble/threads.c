/* Eight threads that build, launch and release at once. It is made for the sanitizers. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "tests/trouble/trouble.h"

enum {
    THREADS = 8,
    SOURCES = 2,
    LEAST_ROUNDS = 40,
};

/* `turns` bounds a loop, so its usual value is compiled in while the threads run. */
static const char source[] = SOURCE(kernel void k(global uint *out, uint turns, int speak) {
    uint i = get_global_id(0), sum = BASE;
    for (uint j = 0; j < turns; j++)
        sum += i;
    out[i] = sum;
    if (speak && !i)
        printf("%s", "");
});

static time_t deadline;
static cl_command_queue common_queue;
static cl_program common_program;
static atomic_uint callbacks_due, rounds_done;

static void CL_CALLBACK note_callback(cl_event event, cl_int status, void *unused)
{
    (void)event, (void)unused;
    EXPECT_EQUAL(status, CL_COMPLETE);
    callbacks_due--;
}

static cl_program choose_program(u64 *seed, u32 *base)
{
    *base = random_below(seed, SOURCES);
    if (*base == 0 && random_below(seed, 2)) {
        CL(clRetainProgram(common_program));
        return common_program;
    }
    cl_program program = build(program_from(source), text("-DBASE=%u", *base));
    if (random_below(seed, 4))
        return program;
    size_t size;
    unsigned char *binary = binary_of(program, &size);
    CL(clReleaseProgram(program));
    program = build(program_from_binary(binary, size), NULL);
    free(binary);
    return program;
}

/* Everything is released as early as may be, while its launch is still held or running. */
static void one_round(u64 *seed)
{
    u32 base, turns = random_below(seed, 8) ? 3 : 4;
    cl_program program = choose_program(seed, &base);
    cl_kernel k = kernel_in(program, "k");
    CL(clReleaseProgram(program));
    cl_command_queue own = CREATE(clCreateCommandQueue, context, device,
                                  random_below(seed, 2) ? CL_QUEUE_PROFILING_ENABLE : 0);
    cl_mem whole = buffer_with(0, SLOT_WORDS, NULL), part = sub_buffer(whole, 0, 0, 2 * N);
    cl_event gate = random_below(seed, 2) ? closed_gate() : NULL, done;
    size_t global = N << random_below(seed, 2), group = GROUP >> random_below(seed, 2);
    set_buffer(k, 0, part);
    SET(k, 1, turns);
    SET(k, 2, (int){(int)random_below(seed, 2)});
    CL(clEnqueueNDRangeKernel(random_below(seed, 2) ? own : common_queue, k, 1, NULL, &global,
                              &group, gate != NULL, gate ? &gate : NULL, &done));
    CL(clReleaseKernel(k));
    CL(clReleaseMemObject(part));
    callbacks_due++;
    CL(clSetEventCallback(done, CL_COMPLETE, note_callback, NULL));
    if (gate) {
        CL(clSetUserEventStatus(gate, CL_COMPLETE));
        CL(clReleaseEvent(gate));
    }
    queue = own;
    CL(clEnqueueBarrierWithWaitList(own, 1, &done, NULL));
    CL(clReleaseEvent(done));
    expect_line(whole, turns, base);
    CL(clReleaseMemObject(whole));
    CL(clReleaseCommandQueue(own));
}

static void *work(void *number)
{
    u64 seed = 1 + (uintptr_t)number;
    for (u32 round = 0; round < LEAST_ROUNDS || time(NULL) < deadline; round++, rounds_done++)
        one_round(&seed);
    return NULL;
}

static void work_together(u32 seconds)
{
    pthread_t threads[THREADS];
    common_program = build(program_from(source), "-DBASE=0");
    common_queue = queue;
    deadline = time(NULL) + seconds;
    for (uintptr_t i = 0; i < THREADS; i++)
        REQUIRE(pthread_create(&threads[i], NULL, work, (void *)i) == 0);
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    EVENTUALLY(callbacks_due == 0);
    printf("%u rounds\n", rounds_done);
}

TEST(threads_may_build_launch_and_release_at_once)
{
    struct report *report = scenario_run("", work_together, length_of(3, 60));
    EXPECT_COUNTER(report, "launches", THREADS * LEAST_ROUNDS, NO_LIMIT);
    EXPECT_COUNTER(report, "specialized_launches", 1, NO_LIMIT);
}
