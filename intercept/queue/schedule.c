/* Submitting commands, and holding those that must wait for something that the device cannot. */
#include "base/clock.h"
#include "base/status.h"
#include "intercept/queue/host_copy.h"
#include "intercept/queue/plans.h"

/* After this many commands, submitting polls one event. That keeps ended events from piling up in
 * an application that never waits. */
enum {
    COMMANDS_PER_POLL = 32
};

enum readiness {
    READY,
    MUST_WAIT,
    DOOMED, /* an event that it waits for has failed */
};

static bool same_backend(cl_command_queue queue, cl_event event)
{
    return event->queue && event->queue->stream->device == queue->stream->device;
}

/* Whether the queue's stream can wait for an event, which must have been submitted. It cannot wait
 * for the host to write another queue's printf output. */
static bool stream_can_await(cl_command_queue queue, cl_event event)
{
    return same_backend(queue, event) && (event->queue == queue || !event->follows_output);
}

static enum readiness readiness_of(cl_command_queue queue, struct wait_list waits)
{
    enum readiness readiness = READY;
    for (cl_uint i = 0; i < waits.count; i++) {
        cl_int status = waits.events[i]->status;
        if (status < 0)
            return DOOMED;
        if (status != CL_COMPLETE &&
            !(status == CL_SUBMITTED && stream_can_await(queue, waits.events[i])))
            readiness = MUST_WAIT;
    }
    return readiness;
}

static bool is_in_order(cl_command_queue queue)
{
    return !(queue->flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
}

static bool prints(const struct command *command)
{
    return command->epilogue && command->epilogue->take_buffer;
}

/* Whether a launch must wait for an earlier one to give back its printf buffer. If nothing else
 * holds it, it is held as a barrier, so that it keeps the place that it would have in the stream.
 * That cannot deadlock, because it waits only for commands that have been submitted. */
static bool lacks_buffer(cl_command_queue queue, const struct command *command)
{
    return prints(command) && !queue->printf_pool.spare_count && queue->printf_pool.taken_count;
}

static cl_int prepare(cl_command_queue queue, const struct command *command, struct wait_list waits)
{
    for (cl_uint i = 0; i < waits.count; i++) {
        cl_event event = waits.events[i];
        if (event->queue != queue && event->status == CL_SUBMITTED)
            TRY(queue->driver->stream_wait(queue->stream, event->fence));
    }
    if (queue->context->backend_count > 1)
        for (size_t i = 0; i < command->use_count; i++)
            TRY(mem_acquire(&command->uses[i], queue->slot));
    return CL_SUCCESS;
}

static cl_int start_work(cl_command_queue queue, const struct command *command, struct fence *fence)
{
    switch (command->is_staged ? WORK_NONE : command->work) {
    case WORK_COPY:
        return queue->driver->copy(queue->stream, &command->copy, fence);
    case WORK_FILL:
        return queue->driver->fill(queue->stream, &command->fill, fence);
    case WORK_LAUNCH:
        return launch_start(queue->stream, &command->launch, fence);
    default:
        return fence ? queue->driver->marker(queue->stream, fence) : CL_SUCCESS;
    }
}

/* Whether the host could tell that the command is still running, other than by its event. */
static bool is_seen_by_host(const struct command *command)
{
    if (command->work == WORK_COPY)
        return !command->is_staged && !(command->copy.from.mem && command->copy.to.mem);
    return command->work == WORK_NONE && command->use_count; /* it may be a map */
}

static void note_uses(cl_command_queue queue, const struct command *command, struct wait_list waits,
                      uint64_t sequence)
{
    for (size_t i = 0; i < command->use_count; i++)
        mem_note_use(command->uses[i].mem->root, (struct milestone){queue->timeline.id, sequence});
    if (waits.count || is_seen_by_host(command) || queue->context->shares_with_host)
        queue->last_seen_by_host = sequence;
    if (command->has_unlisted_uses)
        queue->last_unlisted_use = sequence;
}

static uint64_t number_command(cl_command_queue queue, const struct command *command,
                               struct wait_list waits, cl_event event)
{
    uint64_t sequence = queue->timeline.submitted + 1;
    if (queue->context->pool)
        note_uses(queue, command, waits, sequence);
    atomic_store_explicit(&queue->timeline.submitted, sequence, memory_order_release);
    if (event) {
        event->sequence = sequence;
        event->follows_output = queue->printf_pool.taken_count > 0;
        event->epilogue = command->epilogue;
        event_set_status(event, CL_SUBMITTED);
    }
    return sequence;
}

/* Gives a ready command to the device. Called with the lock held; `event` may be NULL. */
static cl_int issue(cl_command_queue queue, const struct command *command, struct wait_list waits,
                    cl_event event)
{
    TRY(prepare(queue, command, waits));
    if (prints(command))
        TRY(command->epilogue->take_buffer(command->epilogue, command->launch.args));
    if (event) {
        TRY(queue->driver->fence_create(queue->stream, event->timed, &event->fence));
        event->times[TIME_SUBMITTED] = event->timed ? clock_now() : 0;
    }
    if (command->is_staged)
        TRY(host_copy_stage(queue, command, waits.count > 0, event));
    TRY(start_work(queue, command, event ? event->fence : NULL));
    uint64_t sequence = number_command(queue, command, waits, event);
    if (!event)
        return CL_SUCCESS;
    list_append(&queue->in_flight, &((cl_event)object_retain(event))->in_flight);
    if (event->watched)
        queue->watched = size_max(queue->watched, sequence);
    return CL_SUCCESS;
}

static cl_int issue_or_collect(cl_command_queue queue, const struct command *command,
                               struct wait_list waits, cl_event event, enum admission admission)
{
    if (admission == ADMIT_TO_BATCH) {
        TRY(batcher_collect(queue, command, waits, event));
        number_command(queue, command, waits, event);
    } else {
        TRY(issue(queue, command, waits, event));
    }
    if (admission != ADMIT_APART)
        batcher_note(queue, command);
    return CL_SUCCESS;
}

static void cancel(const struct command *command, cl_event event, cl_int status)
{
    if (command->epilogue)
        command->epilogue->run(command->epilogue, status, NULL);
    if (event)
        event_set_status(event, status);
}

static cl_int hold(cl_command_queue queue, const struct command *command, struct wait_list waits,
                   cl_event *event)
{
    if (command->work == WORK_LAUNCH && queue->driver->launch_check &&
        !command->launch.fallback.function)
        TRY(queue->driver->launch_check(&command->launch));
    if (!*event && !(*event = event_create(queue, command->type, false)))
        return CL_OUT_OF_HOST_MEMORY;
    if (!queue_worker_pin(queue))
        return reject(CL_OUT_OF_HOST_MEMORY,
                      "no thread can be started to submit the command later");
    struct held_command *held = held_create(command, waits, *event);
    if (!held) {
        queue_worker_wake(queue); /* to be unpinned */
        return CL_OUT_OF_HOST_MEMORY;
    }
    held->number = queue->held_count++;
    queue->held_barriers += command->is_barrier;
    list_append(&queue->held, &held->link);
    /* An event may have changed before the command began to listen. And it is the worker that frees
     * printf buffers. */
    if ((waits.count && readiness_of(queue, waits) != MUST_WAIT) || lacks_buffer(queue, command))
        queue_worker_wake(queue);
    return CL_SUCCESS;
}

/* Returns the sequence number to retire up to, or 0. */
static uint64_t poll_probe(cl_command_queue queue)
{
    if (++queue->enqueued_count % COMMANDS_PER_POLL || list_empty(&queue->in_flight))
        return 0;
    cl_event probe = queue->probe;
    bool ended = probe && queue->driver->fence_poll(probe->fence) == CL_COMPLETE;
    if (!probe || ended)
        queue->probe = CONTAINER_OF(queue->in_flight.previous, struct _cl_event, in_flight);
    return ended ? probe->sequence : 0;
}

/* Watches the events whose end a held command has to hear of. For one that is itself held on the
 * same back end, that is known only at its submission, so queue_pump() decides. */
static void watch_waits(cl_command_queue queue, struct wait_list waits)
{
    for (cl_uint i = 0; i < waits.count; i++) {
        cl_event event = waits.events[i];
        if (!same_backend(queue, event) ||
            (event->status == CL_SUBMITTED && !stream_can_await(queue, event)))
            queue_watch(event);
    }
}

static cl_int place(cl_command_queue queue, struct command *command, struct wait_list waits,
                    cl_event *event)
{
    cl_int err = CL_SUCCESS;
    pthread_mutex_lock(&queue->lock);
    bool behind = !list_empty(&queue->held) &&
                  (is_in_order(queue) || command->waits_for_all || queue->held_barriers);
    enum admission admission = batcher_admit(queue, command, waits, *event);
    enum readiness readiness = behind ? MUST_WAIT : readiness_of(queue, waits);
    if (readiness == READY && lacks_buffer(queue, command)) {
        command->is_barrier = true;
        readiness = MUST_WAIT;
    }
    if (readiness == READY)
        err = issue_or_collect(queue, command, waits, *event, admission);
    if (err || readiness != READY)
        batcher_cut(queue);
    if (readiness == MUST_WAIT)
        err = hold(queue, command, waits, event);
    if (err || readiness == DOOMED)
        cancel(command, *event, err ? err : CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    uint64_t ended = poll_probe(queue);
    pthread_mutex_unlock(&queue->lock);

    if (ended)
        queue_retire_promptly(queue, ended);
    if (readiness == MUST_WAIT)
        watch_waits(queue, waits);
    return err;
}

/* Makes the stream wait for what another queue still does with the memory of a new object. */
static void follow_earlier_owner(cl_command_queue queue, cl_mem root)
{
    struct fence *handover = mem_handover(root, queue->timeline.id);
    if (!handover)
        return;
    pthread_mutex_lock(&queue->lock);
    cl_int err = queue->driver->stream_wait(queue->stream, handover);
    pthread_mutex_unlock(&queue->lock);
    if (err)
        queue->driver->fence_wait(handover, WAIT_URGENTLY);
}

cl_int queue_submit(cl_command_queue queue, struct command *command, struct wait_list waits,
                    bool blocking, cl_event *event_out)
{
    cl_event event = NULL;
    if (event_out || blocking || command->epilogue) {
        bool profiled = event_out && queue->flags & CL_QUEUE_PROFILING_ENABLE;
        if (!(event = event_create(queue, command->type, profiled || command->timed))) {
            pthread_mutex_lock(&queue->lock);
            cancel(command, NULL, CL_OUT_OF_HOST_MEMORY);
            pthread_mutex_unlock(&queue->lock);
            return CL_OUT_OF_HOST_MEMORY;
        }
    }
    for (size_t i = 0; i < command->use_count; i++)
        follow_earlier_owner(queue, command->uses[i].mem->root);
    for (cl_uint i = 0; i < waits.count; i++)
        if (waits.events[i]->queue != queue)
            event_flush(waits.events[i]);
    command->is_staged = host_copy_is_large(queue->context, command, blocking);
    cl_int err = place(queue, command, waits, &event);
    if (!err && blocking && ((err = event_wait(event)) || (err = queue_take_failure(queue))))
        log_rejection(__func__, err, "a blocking command failed");
    if (!err && event_out)
        *event_out = object_hand_out(event);
    else
        object_release(event);
    return err;
}

void queue_pump(cl_command_queue queue)
{
    struct list done;
    list_init(&done);
    pthread_mutex_lock(&queue->lock);
    LIST_FOR_EACH_SAFE (link, &queue->held) {
        struct held_command *held = CONTAINER_OF(link, struct held_command, link);
        bool behind = held->command.waits_for_all && link != queue->held.next;
        enum readiness readiness = behind ? MUST_WAIT : readiness_of(queue, held->waits);
        if (readiness == READY && lacks_buffer(queue, &held->command)) {
            queue->held_barriers += !held->command.is_barrier;
            held->command.is_barrier = true;
            break;
        }
        if (readiness == MUST_WAIT) {
            if (is_in_order(queue) || held->command.is_barrier)
                break;
            continue;
        }
        batcher_cut(queue);
        /* A command of another queue may be waiting for it: see watch_waits(). */
        held->event->watched |= queue->printf_pool.taken_count > 0;
        cl_int err = readiness == READY ? issue(queue, &held->command, held->waits, held->event)
                                        : CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
        if (err)
            cancel(&held->command, held->event, err);
        queue->held_barriers -= held->command.is_barrier;
        list_remove(link);
        list_append(&done, link);
    }
    queue->worker.pinned = !list_empty(&queue->held);
    if (!list_empty(&done))
        pthread_cond_broadcast(&queue->held_changed);
    pthread_mutex_unlock(&queue->lock);
    LIST_FOR_EACH_SAFE (link, &done)
        held_destroy(CONTAINER_OF(link, struct held_command, link));
}

static const struct command marker = {.type = CL_COMMAND_MARKER};

/* If no event can be made, it waits for the commands. */
struct mark queue_mark(cl_command_queue queue)
{
    pthread_mutex_lock(&queue->lock);
    batcher_cut(queue);
    bool busy = queue_is_busy(queue);
    cl_event event = busy ? event_create(queue, marker.type, false) : NULL;
    bool marked = event && !issue(queue, &marker, (struct wait_list){0}, event);
    pthread_mutex_unlock(&queue->lock);
    if (marked)
        return (struct mark){event->fence, event};
    if (busy)
        queue->driver->stream_finish(queue->stream);
    object_release(event);
    return (struct mark){0};
}

bool queue_when_idle(cl_command_queue queue, event_function function, void *data)
{
    pthread_mutex_lock(&queue->lock);
    batcher_cut(queue);
    /* A busy queue has a reference besides the event's, so releasing the event cannot destroy
     * it. */
    cl_event event =
        queue_is_busy(queue) && queue->base.kind ? event_create(queue, marker.type, false) : NULL;
    bool arranged = event && !(function && event_add_callback(event, CL_COMPLETE, function, data));
    if (arranged) {
        event->watched = true;
        cl_int err = issue(queue, &marker, (struct wait_list){0}, event);
        if (err) {
            queue->driver->stream_finish(queue->stream);
            event_set_status(event, err);
        }
        queue_worker_wake(queue);
    }
    object_release(event);
    pthread_mutex_unlock(&queue->lock);
    return arranged;
}
