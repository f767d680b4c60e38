#include "intercept/queue/host_copy.h"

#include "base/clock.h"
#include "base/status.h"
#include "devices/copy.h"
#include "devices/fence.h"
#include "devices/stager.h"

enum {
    /* The stager occupies the caller. Drivers take a smaller upload without waiting for earlier
     * commands, which is worth more to a caller that does not block. */
    STAGED_ASYNCHRONOUS_UPLOAD_MIN = 4 << 20,
};

/* ---- Large copies ---- */

bool host_copy_is_large(cl_context context, const struct command *command, bool blocking)
{
    const struct copy *copy = &command->copy;
    if (command->work != WORK_COPY || !context->stager || (copy->from.mem && copy->to.mem))
        return false;
    const struct copy_end *host = copy->from.mem ? &copy->to : &copy->from;
    size_t least = blocking || copy->from.mem ? STAGED_COPY_MIN : STAGED_ASYNCHRONOUS_UPLOAD_MIN;
    return copy_size(copy) > least &&
           !pool_has_pinned(context->pool, (char *)host->host + host->offset);
}

/* Returns the sequence number of the last command that the copy must follow, or UINT64_MAX if it
 * must follow all that is in the stream. Kernels may reach shared virtual memory unannounced. */
static uint64_t last_dependency(cl_command_queue queue, cl_mem root)
{
    struct milestone use = mem_last_use(root);
    if (root->shared || (use.queue != NO_QUEUE && use.queue != queue->timeline.id))
        return UINT64_MAX;
    return size_max(use.queue == NO_QUEUE ? 0 : use.sequence,
                    size_max(queue->last_seen_by_host, queue->last_unlisted_use));
}

/* Launches have no fences. So a copy that passes some leaves a checkpoint behind them, which lets
 * the next copy wait for those alone. That keeps two buffers that take turns overlapping. */
static cl_int await_sequence(cl_command_queue queue, uint64_t sequence)
{
    struct checkpoint *checkpoint = &queue->checkpoint;
    checkpoint->passed = size_max(checkpoint->passed, queue->timeline.retired);
    if (sequence > size_max(checkpoint->passed, checkpoint->sequence)) {
        TRY(queue->driver->stream_finish(queue->stream));
        checkpoint->passed = queue->timeline.submitted;
    }
    if (checkpoint->fence && (sequence > checkpoint->passed ||
                              queue->driver->fence_poll(checkpoint->fence) == CL_COMPLETE)) {
        uint64_t reached = checkpoint->sequence;
        checkpoint->sequence = 0;
        TRY(fence_drain(&checkpoint->fence));
        checkpoint->passed = size_max(checkpoint->passed, reached);
    }
    if (!checkpoint->fence && checkpoint->passed < queue->timeline.submitted &&
        !fence_mark(queue->stream, &checkpoint->fence))
        checkpoint->sequence = queue->timeline.submitted;
    return CL_SUCCESS;
}

cl_int host_copy_stage(cl_command_queue queue, const struct command *command, bool has_waits,
                       cl_event event)
{
    /* The profile of an in-order queue shows no overlap. */
    bool timed = event && event->timed;
    TRY(await_sequence(queue, timed || has_waits
                                  ? UINT64_MAX
                                  : last_dependency(queue, command->uses[0].mem->root)));
    uint64_t start = clock_now();
    TRY(stager_copy(queue->context->stager, &command->copy));
    if (timed) {
        event->times[TIME_STARTED] = start;
        event->times[TIME_ENDED] = clock_now();
    }
    return CL_SUCCESS;
}

/* ---- Small copies ---- */

/* Called with the queue's lock held. */
static bool submit_to_ring(cl_command_queue queue, const struct copy *upload)
{
    if (!upload_ring_submit(&queue->ring, queue->stream, upload))
        return false;
    queue->timeline.submitted++;
    return true;
}

/* When a blocking write returns, it and all earlier commands count as complete. They may still be
 * running if the application has no way to tell: no event, no host memory and no other queue. */
static bool upload_without_waiting(cl_command_queue queue, const struct command *command)
{
    cl_mem root = command->uses[0].mem->root;
    pthread_mutex_lock(&queue->lock);
    batcher_cut(queue);
    bool submitted = queue->context->queue_count == 1 && !root->shared &&
                     list_empty(&queue->held) && list_empty(&queue->in_flight) &&
                     queue->last_seen_by_host <= queue->timeline.retired &&
                     submit_to_ring(queue, &command->copy);
    if (submitted) {
        queue->last_promised = queue->timeline.submitted;
        mem_note_use(root, (struct milestone){queue->timeline.id, queue->timeline.submitted});
    }
    pthread_mutex_unlock(&queue->lock);
    return submitted;
}

/* A driver that is given ordinary memory spins until the copy has ended, with the queue locked. */
static cl_int download_via_block(const struct enqueue *enqueue, struct command *command)
{
    const struct mem_request request = {.size = STAGED_COPY_MIN, .host_visible = true};
    const struct copy download = command->copy;
    struct pool *pool = enqueue->queue->context->pool;
    struct block *block;
    if (pool_take(pool, &request, false, &block))
        return enqueue_command(enqueue, command);
    command->copy = copy_via(&download, block->mem->host);
    cl_int err = enqueue_command(enqueue, command);
    if (!err)
        copy_unpack(&download, block->mem->host, COPY_CACHED);
    pool_give_back(pool, block, (struct milestone){NO_QUEUE, 0});
    return err;
}

cl_int host_copy_enqueue(const struct enqueue *enqueue, struct command *command)
{
    const struct copy *copy = &command->copy;
    if (!enqueue->blocking || !enqueue->queue->context->stager || copy_size(copy) > STAGED_COPY_MIN)
        return enqueue_command(enqueue, command);
    if (!copy->to.mem)
        return download_via_block(enqueue, command);
    if (!copy->from.mem && !enqueue->event && !enqueue->waits.count &&
        upload_without_waiting(enqueue->queue, command))
        return CL_SUCCESS;
    return enqueue_command(enqueue, command);
}

uint64_t host_copy_upload(cl_command_queue queue, const struct copy *upload)
{
    pthread_mutex_lock(&queue->lock);
    batcher_cut(queue);
    bool submitted = queue->base.user_references && submit_to_ring(queue, upload);
    uint64_t sequence = submitted ? queue->timeline.submitted : 0;
    pthread_mutex_unlock(&queue->lock);
    return sequence;
}
