#include "intercept/commands/command_buffer.h"

#include <stdlib.h>
#include <string.h>

#include "base/status.h"
#include "intercept/program/kernel.h"

enum {
    LEAST_OWN_BATCH = 8
};

/* An operation that owns what it points to. The kernel of a launch is a clone. */
struct entry {
    struct list link;
    struct operation operation;
    cl_kernel original; /* retained; the application's kernel, if it is a launch */
    uint8_t pattern[];
};

static struct entry *entry_at(struct list *link)
{
    return CONTAINER_OF(link, struct entry, link);
}

static void visit_memory(const struct operation *operation, void (*visit)(void *mem))
{
    if (operation->kind != OPERATION_LAUNCH) {
        visit(operation->from.mem);
        visit(operation->to.mem);
        return;
    }
    cl_kernel kernel = operation->kernel;
    for (cl_uint i = 0; i < kernel->declared_args; i++) {
        enum arg_kind kind = kernel->signature->args[i].kind;
        if (kind == ARG_BUFFER || kind == ARG_IMAGE)
            visit(kernel->args[i].mem);
    }
}

static void retain(void *mem)
{
    object_retain(mem);
}

static cl_int entry_create(const struct operation *operation, struct entry **out)
{
    bool is_launch = operation->kind == OPERATION_LAUNCH;
    size_t pattern_size = is_launch ? 0 : operation->pattern.size;
    struct entry *entry = calloc(1, sizeof *entry + pattern_size);
    if (!entry)
        return CL_OUT_OF_HOST_MEMORY;
    entry->operation = *operation;
    if (pattern_size)
        entry->operation.pattern.data =
            memcpy(entry->pattern, operation->pattern.data, pattern_size);
    if (is_launch) {
        cl_int err = kernel_clone(operation->kernel, &entry->operation.kernel);
        if (err) {
            free(entry);
            return err;
        }
        entry->original = object_retain(operation->kernel);
    }
    visit_memory(&entry->operation, retain);
    *out = entry;
    return CL_SUCCESS;
}

static void entry_destroy(struct entry *entry)
{
    visit_memory(&entry->operation, object_release);
    if (entry->original)
        object_release(entry->operation.kernel);
    object_release(entry->original);
    free(entry);
}

/* Replays that have not ended need nothing of the buffer: like all commands, theirs keep their
 * memory and code by themselves. */
static void command_buffer_destroy(struct object *object)
{
    struct _cl_command_buffer_khr *buffer = (struct _cl_command_buffer_khr *)object;
    LIST_FOR_EACH_SAFE (link, &buffer->entries)
        entry_destroy(entry_at(link));
    object_release(buffer->queue);
    free(buffer->properties.words);
    free(buffer);
}

cl_int command_buffer_create(cl_command_queue queue, const cl_properties *properties,
                             struct _cl_command_buffer_khr **out)
{
    struct _cl_command_buffer_khr *buffer = calloc(1, sizeof *buffer);
    if (!buffer || properties_copy(&buffer->properties, properties)) {
        free(buffer);
        return CL_OUT_OF_HOST_MEMORY;
    }
    object_init(&buffer->base, OBJECT_COMMAND_BUFFER, command_buffer_destroy);
    pthread_mutex_init(&buffer->lock, NULL);
    list_init(&buffer->entries);
    buffer->queue = object_retain(queue);
    *out = buffer;
    return CL_SUCCESS;
}

/* ---- Recording ---- */

/* Called with the lock held. `entry` is NULL for an operation that only needs a sync point. */
static cl_int append(const struct recording *recording, struct entry *entry)
{
    struct _cl_command_buffer_khr *buffer = recording->buffer;
    if (buffer->is_finalized)
        return reject(CL_INVALID_OPERATION, "the command buffer has been finalized");
    if (buffer->sync_points == CL_UINT_MAX)
        return reject(CL_OUT_OF_RESOURCES, "the command buffer has run out of sync points");
    if (entry)
        list_append(&buffer->entries, &entry->link);
    buffer->sync_points++;
    if (recording->sync_point)
        *recording->sync_point = buffer->sync_points;
    return CL_SUCCESS;
}

cl_int command_buffer_record(const struct recording *recording, const struct operation *operation)
{
    struct entry *entry = NULL;
    if (operation->kind != OPERATION_NONE)
        TRY(entry_create(operation, &entry));
    pthread_mutex_lock(&recording->buffer->lock);
    cl_int err = append(recording, entry);
    pthread_mutex_unlock(&recording->buffer->lock);
    if (err && entry)
        entry_destroy(entry);
    return err;
}

cl_int command_buffer_finalize(struct _cl_command_buffer_khr *buffer)
{
    pthread_mutex_lock(&buffer->lock);
    bool was_finalized = atomic_exchange(&buffer->is_finalized, true);
    pthread_mutex_unlock(&buffer->lock);
    return was_finalized ? reject(CL_INVALID_OPERATION, "the command buffer has been finalized")
                         : CL_SUCCESS;
}

/* ---- Replaying ---- */

static cl_int entry_enqueue(const struct enqueue *step, const struct entry *entry)
{
    TRY(operation_enqueue(step, &entry->operation));
    if (entry->original)
        entry->original->latest_variant = entry->operation.kernel->latest_variant;
    return CL_SUCCESS;
}

/* A launch that prints may be held for a printf buffer. */
static bool entry_may_be_held(cl_command_queue queue, const struct entry *entry)
{
    return queue_may_hold(queue) ||
           (entry->original && entry->original->parts[queue->slot].signature->prints);
}

/* A command that has reached the stream precedes all later ones, and so needs no event. One that is
 * held may be passed in a queue that is out of order, or may yet fail. So the next one waits for
 * it, and fails with it. `first` and `last` get the events of those steps, if they have any. */
static cl_int enqueue_entries(const struct enqueue *enqueue, struct list *entries, cl_event *first,
                              cl_event *last)
{
    cl_command_queue queue = enqueue->queue;
    bool is_profiled = enqueue->event && queue->flags & CL_QUEUE_PROFILING_ENABLE;
    struct enqueue step = *enqueue;
    LIST_FOR_EACH (link, entries) {
        bool is_first = link == entries->next, is_last = link == entries->previous;
        bool needs_event = is_last ? enqueue->event != NULL
                                   : step.waits.count || entry_may_be_held(queue, entry_at(link)) ||
                                         (is_first && is_profiled);
        cl_event ended = NULL;
        step.event = needs_event ? &ended : NULL;
        TRY(entry_enqueue(&step, entry_at(link)));
        if (is_first && is_profiled)
            *first = object_retain(ended);
        object_release(*last);
        *last = ended;
        cl_int status = ended ? ended->status : CL_SUBMITTED;
        step.waits = (struct wait_list){status == CL_QUEUED || status < 0, last};
    }
    return CL_SUCCESS;
}

cl_int command_buffer_enqueue(const struct enqueue *enqueue, struct _cl_command_buffer_khr *buffer)
{
    cl_event first = NULL, last = NULL;
    /* A short buffer does better in one batch with its neighbours. */
    bool is_own_batch = buffer->sync_points >= LEAST_OWN_BATCH;
    if (is_own_batch)
        queue_flush(enqueue->queue);
    cl_int err = list_empty(&buffer->entries)
                     ? enqueue_command(enqueue, &(struct command){0})
                     : enqueue_entries(enqueue, &buffer->entries, &first, &last);
    if (is_own_batch)
        queue_flush(enqueue->queue);
    if (!err && last) {
        if (first && first != last)
            event_began_with(last, first);
        *enqueue->event = object_retain(last);
    }
    object_release(first);
    object_release(last);
    /* The buffer may have kept a queue that the application has released, and will never finish. */
    if (!enqueue->queue->base.user_references)
        queue_abandon(enqueue->queue);
    return err;
}
