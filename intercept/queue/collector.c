#include "intercept/queue/collector.h"

#include <string.h>

#include "base/clock.h"
#include "base/status.h"
#include "intercept/queue/queue.h"

/* A sub-buffer's handle goes with its object, and the pool changes the size of a block's. So
 * buffers get copies in `mems`. Arguments without a use are pointers to anywhere, and variables. */
static void note_memory(struct collected *kept, const struct command *command,
                        struct device_mem *mems)
{
    const struct mem_use *use = command->uses, *end = use + command->use_count;
    for (size_t i = 0; i < command->launch.arg_count; i++) {
        struct launch_arg *arg = &kept->base.launch.args[i];
        bool has_memory = (arg->kind == ARG_BUFFER || arg->kind == ARG_IMAGE) && arg->mem;
        bool has_use = has_memory && use < end && use->mem->handles[0] == arg->mem;
        const struct block *block = has_use ? use->mem->root->block : NULL;
        kept->owners[i] = (struct ownership){block, block ? block->releases : 0};
        kept->base.uses[i] = (struct arg_use){.is_written = has_use ? use->writes : has_memory,
                                              .owner = kept->owners[i].releases};
        use += has_use;
        if (has_memory && arg->kind == ARG_BUFFER) {
            mems[i] = *arg->mem;
            arg->mem = &mems[i];
        }
    }
}

static cl_int keep(struct collected *kept, const struct command *command, size_t index)
{
    const struct selection *selection = command->selection;
    size_t count = command->launch.arg_count;
    buffer_truncate(&kept->room, 0);
    char *room =
        buffer_extend(&kept->room, launch_copy_size(&command->launch) +
                                       count * (sizeof(struct device_mem) + sizeof *kept->owners +
                                                sizeof *kept->base.uses));
    if (!room)
        return CL_OUT_OF_HOST_MEMORY;
    kept->base = (struct batch_launch){.launch = command->launch,
                                       .may_overlap = selection->sample->may_overlap,
                                       .members = launch_bit(index),
                                       .usual_ns = selection->sample->usual_ns,
                                       .variants = selection->variants,
                                       .signature = selection->signature,
                                       .enqueued = *selection->enqueued};
    launch_copy_arguments(&room, &kept->base.launch);
    struct device_mem *mems = (struct device_mem *)room;
    kept->owners = (struct ownership *)(mems + count);
    kept->base.uses = (struct arg_use *)(kept->owners + count);
    note_memory(kept, command, mems);
    return CL_SUCCESS;
}

static cl_int give_fence(struct collector *collector, cl_event event)
{
    cl_command_queue queue = event->queue;
    if (!event->timed && collector->fence_owner) {
        event->fence_owner = object_retain(collector->fence_owner);
        event->fence = collector->fence_owner->fence;
        return CL_SUCCESS;
    }
    TRY(queue->driver->fence_create(queue->stream, event->timed, &event->fence));
    if (!event->timed)
        collector->fence_owner = event;
    return CL_SUCCESS;
}

cl_int collector_add(struct collector *collector, const struct command *command,
                     struct wait_list waits, cl_event event)
{
    size_t index = collector->batch.count;
    uint64_t awaited = 0;
    for (cl_uint i = 0; i < waits.count; i++)
        awaited |= waits.events[i]->bits_in_batch;
    if (command->work == WORK_NONE) {
        TRY(give_fence(collector, event));
        event->bits_in_batch = awaited;
        list_append(&collector->launches[index - 1].markers,
                    &((cl_event)object_retain(event))->in_flight);
        return CL_SUCCESS;
    }
    struct collected *kept = &collector->launches[index];
    TRY(keep(kept, command, index));
    if (event) {
        TRY(give_fence(collector, event));
        event->bits_in_batch = launch_bit(index);
    }
    kept->event = object_retain(event);
    list_init(&kept->markers);
    collector->waits[index] = awaited;
    collector->batch.launches[collector->batch.count++] = &kept->base;
    return CL_SUCCESS;
}

/* ---- Submitting ---- */

static void note_releases(struct collected *kept)
{
    for (size_t i = 0; i < kept->base.launch.arg_count; i++)
        kept->base.uses[i].is_released =
            kept->owners[i].block && kept->owners[i].block->releases != kept->owners[i].releases;
}

/* Once the batch has the only reference to an event, nobody can get another. */
static bool needs_times(cl_event event)
{
    return event && event->timed && event->base.references > 1;
}

static cl_int error_of_waiting(uint64_t awaited, const cl_int *errors)
{
    for (; awaited; awaited &= awaited - 1)
        if (errors[__builtin_ctzll(awaited)])
            return CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
    return CL_SUCCESS;
}

static cl_int submit_alone(const struct collector *collector, cl_command_queue queue, size_t index,
                           const cl_int *errors)
{
    const struct collected *kept = &collector->launches[index];
    TRY(error_of_waiting(collector->waits[index], errors));
    bool is_timed = kept->event && kept->event->timed;
    if (is_timed)
        kept->event->times[TIME_SUBMITTED] = clock_now();
    return launch_start(queue->stream, &kept->base.launch, is_timed ? kept->event->fence : NULL);
}

/* Alone, a launch would have failed its enqueue. The application may never look at its event, so
 * the queue keeps the failure too. */
static void hand_over(cl_command_queue queue, cl_event event, bool has_fence, cl_int err)
{
    if (err && err != CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)
        queue->failure = err;
    if (!event)
        return;
    event->bits_in_batch = 0;
    if (has_fence && !err) {
        list_append(&queue->in_flight, &event->in_flight);
        return;
    }
    if (event->epilogue)
        event->epilogue->run(event->epilogue, err, NULL);
    if (err)
        event_set_status(event, err);
    object_release(event); /* not the queue's last reference: the caller or the worker has one */
}

struct plan_outcome collector_submit(struct collector *collector, cl_command_queue queue,
                                     unsigned plan, void **rewriter_state)
{
    struct batch *batch = &collector->batch;
    size_t count = batch->count;
    cl_int errors[MAX_GRAPH_LAUNCHES] = {0};
    batch->count = 0;
    while (batch->count < count && !needs_times(collector->launches[batch->count].event))
        batch->count++;
    /* A launch that goes out after the plan's may read any buffer. */
    for (size_t i = 0; plan & SPEC_BIT(SPEC_FUSION) && batch->count == count && i < count; i++)
        note_releases(&collector->launches[i]);

    struct plan_outcome outcome = {.unsuited = plan};
    if (batch->count)
        outcome = plan_submit(queue->stream, &collector->sides, plan, batch, rewriter_state,
                              collector->waits, errors);
    for (size_t i = batch->count; i < count; i++)
        errors[i] = submit_alone(collector, queue, i, errors);
    cl_event owner = object_retain(collector->fence_owner);
    cl_int fence_error = owner ? queue->driver->marker(queue->stream, owner->fence) : CL_SUCCESS;

    for (size_t i = 0; i < count; i++) {
        cl_event event = collector->launches[i].event;
        bool shares_fence = event && !event->timed;
        hand_over(queue, event, shares_fence || i >= batch->count,
                  errors[i] || !shares_fence ? errors[i] : fence_error);
        LIST_FOR_EACH_SAFE (link, &collector->launches[i].markers) {
            cl_event marker = CONTAINER_OF(link, struct _cl_event, in_flight);
            cl_int err = error_of_waiting(marker->bits_in_batch, errors);
            hand_over(queue, marker, true, err ? err : fence_error);
        }
    }
    /* If all that share it have failed, nothing keeps the fence until it has been passed. */
    if (owner && !fence_error && owner->status < 0)
        queue->driver->fence_wait(owner->fence, WAIT_URGENTLY);
    object_release(owner);
    batch->count = 0;
    collector->fence_owner = NULL;
    return outcome;
}

void collector_finish(struct collector *collector)
{
    side_streams_finish(&collector->sides);
    for (size_t i = 0; i < COUNT_OF(collector->launches); i++)
        buffer_finish(&collector->launches[i].room);
}
