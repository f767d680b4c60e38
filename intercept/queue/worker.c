/* A queue's worker submits held commands once their events allow it, and waits for watched
 * commands: those that print, or that a callback or a held command depends on. A queue that needs
 * neither never starts the thread, unless it collects batches: the worker also flushes one that the
 * application has stopped adding to. */
#include "base/clock.h"
#include "base/log.h"
#include "base/thread.h"
#include "intercept/queue/queue.h"
#include "specialize/variants/shutdown_guard.h"

enum {
    LINGER_NS = 200000000,
    STALL_NS = 500000, /* a batch goes out after one to two times this without a new launch */
    IDLE_CHECKS = 200, /* without a batch, after which the worker stops looking */
};

/* Returns the oldest event in flight, retained, or NULL if no watched event is in flight. */
static cl_event next_to_await(cl_command_queue queue)
{
    cl_event event = NULL;
    pthread_mutex_lock(&queue->lock);
    if (queue->watched > queue->timeline.retired && !list_empty(&queue->in_flight))
        event = object_retain(CONTAINER_OF(queue->in_flight.next, struct _cl_event, in_flight));
    pthread_mutex_unlock(&queue->lock);
    return event;
}

/* The lock's holder may never let go: a signal's handler may be ending the process from there, and
 * the exit waits for the guard. Any other holder is soon gone, and the worker looks again. */
static void flush_if_stalled(cl_command_queue queue, uint64_t last_collected)
{
    if (!shutdown_guard_enter())
        return;
    if (pthread_mutex_trylock(&queue->lock) == 0) {
        if (queue->batcher.last_collected == last_collected)
            batcher_expire(queue);
        pthread_mutex_unlock(&queue->lock);
    }
    shutdown_guard_leave();
}

/* Looks at the queue's batches until it is woken, or there have been none for a while. It takes the
 * queue's lock only for one that has stalled, so the application does not feel it. Called with the
 * worker's lock held. */
static void watch_batches(cl_command_queue queue)
{
    uint64_t seen = 0;
    struct queue_worker *worker = &queue->worker;
    for (unsigned idle = 0; worker->watches_batches && !worker->woken;) {
        if (condition_wait_until(&worker->wake, &worker->lock, clock_now() + STALL_NS) &&
            queue->base.user_references)
            continue;
        uint64_t last = queue->batcher.last_collected;
        if (last && last == seen) {
            pthread_mutex_unlock(&worker->lock);
            flush_if_stalled(queue, last);
            pthread_mutex_lock(&worker->lock);
        }
        seen = last;
        idle = last ? 0 : idle + 1;
        if (idle == IDLE_CHECKS || !queue->base.user_references) {
            /* A thread that collects a launch does these two in the opposite order. */
            worker->watches_batches = false;
            if (queue->batcher.last_collected)
                worker->watches_batches = true;
            idle = 0;
        }
    }
}

/* Sleeps until the worker is woken. Returns false when the thread is to end. */
static bool await_waking(cl_command_queue queue)
{
    struct queue_worker *worker = &queue->worker;
    pthread_mutex_lock(&worker->lock);
    watch_batches(queue);
    uint64_t deadline = clock_now() + LINGER_NS;
    while (!worker->woken && queue->base.user_references &&
           condition_wait_until(&worker->wake, &worker->lock, deadline))
        continue;
    while (!worker->woken && worker->pinned)
        pthread_cond_wait(&worker->wake, &worker->lock);
    bool woken = worker->running = worker->woken;
    worker->woken = false;
    pthread_mutex_unlock(&worker->lock);
    return woken;
}

static void *serve(void *argument)
{
    cl_command_queue queue = argument;
    while (await_waking(queue)) {
        queue_pump(queue);
        /* A command that becomes ready during this wait could not have started before its end. */
        for (cl_event event; (event = next_to_await(queue)); queue_pump(queue)) {
            queue_retire(queue, event->sequence,
                         queue->driver->fence_wait(event->fence, WAIT_PATIENTLY));
            object_release(event);
        }
    }
    object_release(queue);
    return NULL;
}

/* Called with the queue worker's lock held. */
static bool ensure_running(cl_command_queue queue)
{
    struct queue_worker *worker = &queue->worker;
    if (!worker->running &&
        !(worker->running = thread_start("tailorcl-queue", serve, object_retain(queue))))
        queue->base.references--; /* not the last reference: the caller has one */
    return worker->running;
}

void queue_worker_wake(cl_command_queue queue)
{
    struct queue_worker *worker = &queue->worker;
    pthread_mutex_lock(&worker->lock);
    worker->woken = true;
    if (ensure_running(queue))
        pthread_cond_signal(&worker->wake);
    else
        log_error(
            "cannot start a thread; the end of a command is noticed only when it is asked for");
    pthread_mutex_unlock(&worker->lock);
}

bool queue_worker_pin(cl_command_queue queue)
{
    struct queue_worker *worker = &queue->worker;
    if (worker->pinned)
        return true;
    pthread_mutex_lock(&worker->lock);
    bool running = ensure_running(queue);
    worker->pinned = running;
    pthread_mutex_unlock(&worker->lock);
    return running;
}

bool queue_worker_watch_batches(cl_command_queue queue)
{
    struct queue_worker *worker = &queue->worker;
    if (worker->watches_batches)
        return true;
    pthread_mutex_lock(&worker->lock);
    bool running = worker->woken = ensure_running(queue);
    worker->watches_batches = running;
    pthread_cond_signal(&worker->wake);
    pthread_mutex_unlock(&worker->lock);
    return running;
}
