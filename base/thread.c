#include "base/thread.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"

bool thread_start(const char *name, void *(*body)(void *), void *argument)
{
    sigset_t all, before;
    pthread_t thread;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    bool started = pthread_create(&thread, NULL, body, argument) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (started) {
        pthread_setname_np(thread, name);
        pthread_detach(thread);
    }
    return started;
}

sigset_t signals_hold(void)
{
    sigset_t blocked, before;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGSEGV);
    sigdelset(&blocked, SIGBUS);
    pthread_sigmask(SIG_BLOCK, &blocked, &before);
    return before;
}

void signals_resume(const sigset_t *before)
{
    pthread_sigmask(SIG_SETMASK, before, NULL);
}

bool condition_wait_until(pthread_cond_t *condition, pthread_mutex_t *lock, uint64_t deadline)
{
    struct timespec until = clock_timespec(deadline);
    return pthread_cond_clockwait(condition, lock, CLOCK_MONOTONIC, &until) == 0;
}

bool process_is_fork;

static void note_fork(void)
{
    process_is_fork = true;
}

void process_watch_forks(void)
{
    pthread_atfork(NULL, NULL, note_fork);
}

/* How glibc runs the destructors of thread_local objects, which exit() does before all else. */
extern int __cxa_thread_atexit_impl(void (*destructor)(void *), void *object, void *library);
extern void *__dso_handle;

static void call_function(void *function)
{
    ((void (*)(void))function)();
}

void process_before_exit(void (*function)(void))
{
    static _Thread_local bool seen;
    static atomic_flag has_handler = ATOMIC_FLAG_INIT;
    if (!atomic_flag_test_and_set(&has_handler))
        atexit(function);
    if (!seen && gettid() == getpid())
        __cxa_thread_atexit_impl(call_function, (void *)function, &__dso_handle);
    seen = true;
}
