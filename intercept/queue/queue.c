/* The life of a queue, and the end of its commands. */
#include "intercept/queue/queue.h"

#include <stdlib.h>

#include "base/status.h"
#include "devices/fence.h"
#include "intercept/queue/host_copy.h"
#include "specialize/report/trace.h"

static void queue_destroy(struct object *object)
{
    cl_command_queue queue = (cl_command_queue)object;
    /* The queue is normally idle by now, unless queue_abandon() ran out of memory. */
    if (queue_is_busy(queue))
        queue->driver->stream_finish(queue->stream);
    queue->timeline.retired = queue->timeline.submitted;
    pthread_mutex_lock(&queue->context->lock);
    list_remove(&queue->timeline.in_context);
    queue->context->queue_count--;
    pthread_mutex_unlock(&queue->context->lock);

    batcher_finish(queue);
    fence_drain(&queue->checkpoint.fence);
    upload_ring_finish(&queue->ring);
    for (size_t i = 0; i < queue->printf_pool.spare_count; i++)
        queue->driver->mem_destroy(queue->printf_pool.spares[i]);
    if (queue->stream)
        queue->driver->stream_destroy(queue->stream);
    object_release(queue->device);
    object_release(queue->context);
    free(queue->properties.words);
    free(queue);
}

/* A new queue could tell that a blocking write has returned early. Only a context's one queue lets
 * them, so it is the first. */
static void join_context(cl_command_queue queue)
{
    cl_context context = queue->context;
    pthread_mutex_lock(&context->lock);
    queue->timeline.id = ++context->last_queue_id;
    list_append(&context->timelines, &queue->timeline.in_context);
    if (++context->queue_count == 2) {
        cl_command_queue first = timeline_at(context->timelines.next)->queue;
        pthread_mutex_lock(&first->lock);
        if (first->last_promised > first->timeline.retired)
            first->driver->stream_finish(first->stream);
        pthread_mutex_unlock(&first->lock);
    }
    pthread_mutex_unlock(&context->lock);
}

void queue_flush(cl_command_queue queue)
{
    if (queue->batcher.first_open == UINT64_MAX)
        return;
    pthread_mutex_lock(&queue->lock);
    batcher_cut(queue);
    pthread_mutex_unlock(&queue->lock);
}

static void drain(cl_command_queue queue)
{
    queue_flush(queue);
    queue->driver->stream_finish(queue->stream);
}

static const struct timeline_functions timeline_functions = {
    .drain = drain, .when_idle = queue_when_idle, .mark = queue_mark, .upload = host_copy_upload};

cl_int queue_create(cl_context context, cl_device_id device, cl_command_queue_properties flags,
                    const cl_queue_properties *properties, cl_command_queue *out)
{
    cl_command_queue queue = malloc(sizeof *queue);
    if (!queue)
        return CL_OUT_OF_HOST_MEMORY;
    *queue = (struct _cl_command_queue){
        .context = object_retain(context),
        .device = object_retain(device),
        .slot = context_slot(context, device),
        .driver = device->backend->driver,
        .flags = flags,
        .timeline = {.functions = &timeline_functions, .queue = queue},
        .worker = {.lock = PTHREAD_MUTEX_INITIALIZER, .wake = PTHREAD_COND_INITIALIZER},
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .held_changed = PTHREAD_COND_INITIALIZER,
        .published = PTHREAD_COND_INITIALIZER,
    };
    object_init(&queue->base, OBJECT_QUEUE, queue_destroy);
    list_init(&queue->held);
    list_init(&queue->in_flight);
    batcher_init(queue);
    join_context(queue);

    cl_int err = properties_copy(&queue->properties, properties);
    if (!err)
        err = queue->driver->stream_create(device->backend, device->partition, &queue->stream);
    if (err) {
        object_release(queue);
        return err;
    }
    queue->stream->is_profiled = queue->flags & CL_QUEUE_PROFILING_ENABLE;
    *out = queue;
    return CL_SUCCESS;
}

void queue_abandon(cl_command_queue queue)
{
    pthread_mutex_lock(&queue->lock);
    batcher_cut(queue);
    queue->watched = UINT64_MAX;
    pthread_mutex_unlock(&queue->lock);
    queue_when_idle(queue, NULL, NULL);

    /* An idle queue worker would keep the queue, and so its context, a little longer. */
    pthread_mutex_lock(&queue->worker.lock);
    pthread_cond_signal(&queue->worker.wake);
    pthread_mutex_unlock(&queue->worker.lock);
}

void queue_watch(cl_event event)
{
    cl_command_queue queue = event->queue;
    event_flush(event);
    if (!queue || event->status <= CL_COMPLETE)
        return;
    pthread_mutex_lock(&queue->lock);
    event->watched = true;
    if (event->status == CL_SUBMITTED) {
        queue->watched = size_max(queue->watched, event->sequence);
        queue_worker_wake(queue);
    }
    pthread_mutex_unlock(&queue->lock);
}

/* A device's clock maps to the host's only roughly. So the interval is shifted, if need be, to
 * start after the command's submission and after the end of the previous command. */
static cl_int read_times(cl_command_queue queue, cl_event event)
{
    uint64_t device[2] = {event->times[TIME_STARTED], event->times[TIME_ENDED]};
    bool dated = queue->flags & CL_QUEUE_PROFILING_ENABLE || trace_is_on();
    /* A staged copy has been timed by the host. */
    cl_int err = device[1] ? CL_SUCCESS : queue->driver->fence_times(event->fence, dated, device);
    if (err)
        return err;
    uint64_t start = size_max(device[0], size_max(event->times[TIME_SUBMITTED], queue->last_end));
    event->times[TIME_STARTED] = start;
    event->times[TIME_ENDED] = queue->last_end = start + (device[1] - device[0]);
    return CL_SUCCESS;
}

static void end_event(cl_command_queue queue, cl_event event, cl_int status)
{
    if (!status && event->timed)
        status = read_times(queue, event);
    if (event->epilogue)
        event->epilogue->run(event->epilogue, status,
                             !status && event->timed ? &event->times[TIME_STARTED] : NULL);
    event_set_status(event, status);
}

/* Runs an epilogue's `publish` with the queue's lock released, or waits for the thread that is
 * running one. Until it returns, no other thread ends that event or a later one. */
static void publish(cl_command_queue queue, struct epilogue *epilogue)
{
    if (queue->publishing) {
        pthread_cond_wait(&queue->published, &queue->lock);
        return;
    }
    queue->publishing = true;
    pthread_mutex_unlock(&queue->lock);
    epilogue->publish(epilogue);
    pthread_mutex_lock(&queue->lock);
    epilogue->publish = NULL;
    queue->publishing = false;
    pthread_cond_broadcast(&queue->published);
}

static void note_retired(cl_command_queue queue, uint64_t sequence)
{
    if (sequence > queue->timeline.retired)
        queue->timeline.retired = sequence;
    if (queue->probe && queue->probe->sequence <= sequence)
        queue->probe = NULL;
}

static void retire(cl_command_queue queue, uint64_t sequence, cl_int status, bool may_wait)
{
    struct list ended;
    list_init(&ended);
    pthread_mutex_lock(&queue->lock);
    while (!list_empty(&queue->in_flight)) {
        cl_event event = CONTAINER_OF(queue->in_flight.next, struct _cl_event, in_flight);
        if (event->sequence > sequence)
            break;
        if (!queue->publishing && (status || !event->epilogue || !event->epilogue->publish)) {
            list_append(&ended, list_take_first(&queue->in_flight));
            note_retired(queue, event->sequence);
            end_event(queue, event, status);
        } else if (may_wait) {
            publish(queue, event->epilogue);
        } else {
            sequence = event->sequence - 1;
        }
    }
    note_retired(queue, sequence);
    batcher_poll(queue);
    pthread_mutex_unlock(&queue->lock);
    LIST_FOR_EACH_SAFE (link, &ended)
        object_release(CONTAINER_OF(link, struct _cl_event, in_flight));
}

void queue_retire(cl_command_queue queue, uint64_t sequence, cl_int status)
{
    retire(queue, sequence, status, true);
}

void queue_retire_promptly(cl_command_queue queue, uint64_t sequence)
{
    retire(queue, sequence, CL_COMPLETE, false);
}

/* With a root, only the commands that may use it count. */
static bool holds_any_before(cl_command_queue queue, uint64_t number, cl_mem root)
{
    LIST_FOR_EACH (link, &queue->held) {
        const struct held_command *held = CONTAINER_OF(link, struct held_command, link);
        if (held->number >= number)
            break;
        if (!root || command_may_use(&held->command, root))
            return true;
    }
    return false;
}

cl_int queue_finish_users(cl_command_queue queue, cl_mem root)
{
    pthread_mutex_lock(&queue->lock);
    uint64_t count = queue->held_count;
    if (holds_any_before(queue, count, root)) {
        pthread_mutex_unlock(&queue->lock);
        event_before_waiting_for_held();
        pthread_mutex_lock(&queue->lock);
    }
    while (holds_any_before(queue, count, root))
        pthread_cond_wait(&queue->held_changed, &queue->lock);
    batcher_cut(queue);
    atomic_store_explicit(&queue->batcher.was_awaited, true, memory_order_relaxed);
    uint64_t sequence = queue->timeline.submitted;
    bool busy = queue_is_busy(queue);
    pthread_mutex_unlock(&queue->lock);
    if (!busy)
        return CL_SUCCESS;
    cl_int err = queue->driver->stream_finish(queue->stream);
    queue_retire(queue, sequence, err);
    return err;
}

cl_int queue_finish(cl_command_queue queue)
{
    TRY(queue_finish_users(queue, NULL));
    return queue_take_failure(queue);
}

cl_command_queue context_next_queue(cl_context context, cl_command_queue current)
{
    cl_command_queue next = NULL;
    pthread_mutex_lock(&context->lock);
    for (struct list *link = current ? current->timeline.in_context.next : context->timelines.next;
         !next && link != &context->timelines; link = link->next) {
        cl_command_queue queue = timeline_at(link)->queue;
        if (object_try_retain(queue))
            next = queue;
    }
    pthread_mutex_unlock(&context->lock);
    object_release(current);
    return next;
}
