/* The object of cl_khr_command_buffer: a list of operations that is enqueued as a whole.
 *
 * Each operation takes the way of any other command, so a launch gets the best variant that holds
 * at the time of its replay, and replays are collected as batches like any sequence that repeats.
 * Operations run in the order of recording. That satisfies every sync point and barrier, because
 * those can only refer to earlier operations. */
#pragma once

#include "intercept/commands/operation.h"

struct _cl_command_buffer_khr {
    struct object base;

    /* Constant. */
    cl_command_queue queue; /* retained */
    struct properties properties;

    pthread_mutex_t lock; /* guards changes of what follows; no other is taken while it is held */
    atomic_bool is_finalized; /* from then on nothing changes, so replaying takes no lock */
    atomic_uint sync_points;  /* they are numbered from 1 */
    struct list entries;
};

/* Where an operation goes that is recorded, not enqueued. */
struct recording {
    struct _cl_command_buffer_khr *buffer;
    cl_uint *sync_point; /* gets the operation's; may be NULL */
};

cl_int command_buffer_create(cl_command_queue queue, const cl_properties *properties,
                             struct _cl_command_buffer_khr **out);

/* These two give CL_INVALID_OPERATION if the buffer has been finalized. */

/* Copies the operation, with a kernel's arguments as they are now, and retains its objects. */
cl_int command_buffer_record(const struct recording *recording, const struct operation *operation);
cl_int command_buffer_finalize(struct _cl_command_buffer_khr *buffer);

/* Replays a finalized buffer on a queue of its device. If an operation is refused, those before it
 * stay enqueued. */
cl_int command_buffer_enqueue(const struct enqueue *enqueue, struct _cl_command_buffer_khr *buffer);
