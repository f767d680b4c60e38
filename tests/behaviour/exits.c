/* A process ends promptly, whatever it was doing. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "tests/support/fixture.h"
#include "tests/support/scenario.h"

/* ---- From a signal's handler ---- */

static _Thread_local u32 unlocks_left;

/* Takes the place of the C library's function, to do what a handler would while a lock is held. */
__attribute__((visibility("default"))) int pthread_mutex_unlock(pthread_mutex_t *mutex)
{
    static int (*_Atomic real)(pthread_mutex_t *);
    if (unlocks_left && !--unlocks_left) {
        usleep(5000); /* lets other threads come to need the lock */
        exit(SCENARIO_PASSED);
    }
    if (!real)
        real = dlsym(RTLD_NEXT, "pthread_mutex_unlock");
    return real(mutex);
}

static void exit_within_a_launch(u32 unlock)
{
    cl_kernel k = compile(line_source(1), NULL);
    line(k, 3, 1);
    unlocks_left = unlock;
    for (u32 i = 0; i < unlock; i++)
        line(k, 3, 1);
    test_fail("the launches took no lock");
}

TEST(a_handler_may_exit_while_a_launch_holds_any_of_its_locks)
{
    for (u32 unlock = 1; unlock <= 24; unlock++)
        scenario_finish("TAILORCL_REPORT=report.json", exit_within_a_launch, unlock);
}

/* The queue's worker finds that the batch has stalled. */
static void exit_within_a_batch(u32 unlock)
{
    cl_kernel k = compile("kernel void k(global uint *p) { p[get_global_id(0)] += 1; }", NULL);
    set_buffer(k, 0, wiped(0));
    for (u32 i = 0; i < 320; i++) {
        enqueue(k, N, GROUP, NULL);
        if (i % 8 == 7)
            CL(clFinish(queue));
    }
    enqueue(k, N, GROUP, NULL);
    alarm(30);
    unlocks_left = unlock;
    for (u32 i = 0; i < unlock; i++)
        enqueue(k, N, GROUP, NULL);
    test_fail("the launches took no lock");
}

TEST(a_handler_may_exit_while_a_batch_is_being_collected)
{
    for (u32 unlock = 1; unlock <= 4; unlock++)
        scenario_finish("TAILORCL_PLAN=fusion", exit_within_a_batch, unlock);
}

/* ---- With a kernel that never ends ---- */

/* Meanwhile the released buffer has been idle for so long that it is to be freed. */
static void leave_a_kernel_running(u32 seconds)
{
    if (!device_is_cpu())
        test_skip("a GPU's driver may wait for its kernels");
    cl_kernel k = compile("kernel void k(volatile global uint *p) { while (*p) continue; }", NULL);
    cl_mem temporary = upload(buffer_with(0, 1, NULL), &(u32){0}, 1);
    cl_mem endless = upload(slot(0), &(u32){1}, 1);
    set_buffer(k, 0, temporary);
    enqueue(k, 1, 1, NULL);
    set_buffer(k, 0, endless);
    CL(clReleaseMemObject(temporary));
    enqueue(k, 1, 1, NULL);
    CL(clFlush(queue));
    sleep(seconds);
    alarm(30);
}

TEST(freeing_idle_memory_does_not_make_the_exit_wait_for_a_kernel)
{
    scenario_finish("", leave_a_kernel_running, 3);
}
