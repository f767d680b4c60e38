#include "intercept/queue/event.h"

#include <stdlib.h>

#include "base/clock.h"
#include "intercept/queue/queue.h"

static void event_destroy(struct object *object)
{
    cl_event event = (cl_event)object;
    if (event->fence && !event->fence_owner)
        event->queue->driver->fence_destroy(event->fence);
    object_release(event->fence_owner);
    object_release(event->first_step);
    object_release(event->queue ? (void *)event->queue : event->context);
    free(event);
}

static cl_event event_new(cl_context context, cl_command_type type, cl_int status)
{
    cl_event event = malloc(sizeof *event);
    if (!event)
        return NULL;
    *event = (struct _cl_event){
        .context = context,
        .type = type,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
        .status = status,
    };
    object_init(&event->base, OBJECT_EVENT, event_destroy);
    list_init(&event->callbacks);
    list_init(&event->listeners);
    return event;
}

cl_event event_create(cl_command_queue queue, cl_command_type type, bool timed)
{
    cl_event event = event_new(queue->context, type, CL_QUEUED);
    if (event) {
        event->queue = object_retain(queue);
        event->timed = timed;
        event->times[TIME_QUEUED] = timed ? clock_now() : 0;
    }
    return event;
}

cl_event event_create_for_user(cl_context context)
{
    context->has_unseen_writes = true;
    cl_event event = event_new(context, CL_COMMAND_USER, CL_SUBMITTED);
    if (event)
        object_retain(context);
    return event;
}

void event_began_with(cl_event event, cl_event first_step)
{
    cl_event replaced = event->first_step;
    event->first_step = object_retain(first_step->first_step ? first_step->first_step : first_step);
    object_release(replaced);
}

uint64_t event_time(cl_event event, enum event_time which)
{
    return (event->first_step && which != TIME_ENDED ? event->first_step : event)->times[which];
}

/* Posts the callbacks that the status has reached, those for earlier stages first. */
static void post_callbacks(cl_event event)
{
    cl_int status = event->status;
    for (cl_int stage = CL_SUBMITTED; stage >= CL_COMPLETE && stage >= status; stage--) {
        LIST_FOR_EACH_SAFE (link, &event->callbacks) {
            struct callback *callback = CONTAINER_OF(link, struct callback, link);
            if (callback->status != stage)
                continue;
            list_remove(link);
            callback->status = status < 0 ? status : stage;
            callback_post(callback);
        }
    }
}

bool event_set_status(cl_event event, cl_int status)
{
    pthread_mutex_lock(&event->lock);
    bool open = event->status > CL_COMPLETE;
    if (open) {
        atomic_store_explicit(&event->status, status, memory_order_release);
        post_callbacks(event);
        LIST_FOR_EACH (link, &event->listeners)
            queue_worker_wake(CONTAINER_OF(link, struct listener, link)->queue);
        pthread_cond_broadcast(&event->changed);
    }
    pthread_mutex_unlock(&event->lock);
    return open;
}

/* The sequence ends even if the launch has gone out at once, or has ended. So it ends in the same
 * place whatever its plan. */
void event_flush(cl_event event)
{
    cl_command_queue queue = event->queue;
    if (queue && event->status != CL_QUEUED && event->sequence >= queue->batcher.first_open)
        queue_flush(queue);
}

cl_int event_poll(cl_event event)
{
    event_flush(event);
    if (event->queue && event->status == CL_SUBMITTED) {
        cl_int status = event->queue->driver->fence_poll(event->fence);
        if (status <= CL_COMPLETE)
            queue_retire(event->queue, event->sequence, status);
    }
    return event->status;
}

static _Thread_local cl_event command_end;

void event_ends_with_callback(cl_event end)
{
    command_end = end;
}

void event_before_waiting_for_held(void)
{
    /* A command cannot wait for its own end, so it counts as ended from here on. */
    if (command_end)
        event_set_status(command_end, CL_COMPLETE);
    callback_before_waiting();
}

/* Array libraries wait for old launches as they go, only to bound their lists of events. After a
 * wait for anything else, the device would be left without work. */
static void flush_before_waiting(cl_event event)
{
    cl_command_queue queue = event->queue;
    if (event->type == CL_COMMAND_NDRANGE_KERNEL)
        event_flush(event);
    else
        queue_flush(queue);
    if (event->sequence == queue->timeline.submitted)
        atomic_store_explicit(&queue->batcher.was_awaited, true, memory_order_relaxed);
}

cl_int event_wait(cl_event event)
{
    const cl_int on_host = event->queue ? CL_QUEUED : CL_SUBMITTED;
    if (event->status == on_host) {
        if (event->queue)
            event_before_waiting_for_held();
        else
            callback_before_waiting();
        pthread_mutex_lock(&event->lock);
        while (event->status == on_host)
            pthread_cond_wait(&event->changed, &event->lock);
        pthread_mutex_unlock(&event->lock);
    }
    if (event->queue)
        flush_before_waiting(event);
    if (event->queue && event->status == CL_SUBMITTED)
        queue_retire(event->queue, event->sequence,
                     event->queue->driver->fence_wait(event->fence, WAIT_URGENTLY));
    return event->status;
}

cl_int event_add_callback(cl_event event, cl_int status, event_function function, void *data)
{
    struct callback *callback = callbacks_prepare() ? malloc(sizeof *callback) : NULL;
    if (!callback)
        return CL_OUT_OF_HOST_MEMORY;
    *callback = (struct callback){
        .event = object_retain(event), .status = status, .function = function, .data = data};
    pthread_mutex_lock(&event->lock);
    list_append(&event->callbacks, &callback->link);
    post_callbacks(event);
    pthread_mutex_unlock(&event->lock);
    return CL_SUCCESS;
}

void listener_attach(struct listener *listener, cl_event event, cl_command_queue queue)
{
    listener->event = object_retain(event);
    listener->queue = queue;
    pthread_mutex_lock(&event->lock);
    list_append(&event->listeners, &listener->link);
    pthread_mutex_unlock(&event->lock);
}

void listener_detach(struct listener *listener)
{
    pthread_mutex_lock(&listener->event->lock);
    list_remove(&listener->link);
    pthread_mutex_unlock(&listener->event->lock);
    object_release(listener->event);
}
