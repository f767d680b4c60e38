/* Command queues. Each has one stream. A command whose events the device can wait for is submitted
 * on the caller's thread; any other is held on the host, and submitted later by the queue's worker.
 * An out-of-order queue differs only in letting commands pass those that are held. Launches that
 * repeat may be collected, and go out together: see batcher.h. */
#pragma once

#include "devices/upload_ring.h"
#include "intercept/queue/batcher.h"

/* A thread that exists while the queue has work that no call of the application will drive. */
struct queue_worker {
    pthread_mutex_t lock;
    pthread_cond_t wake;
    bool running, woken;
    atomic_bool pinned;          /* keeps the thread alive while commands are held */
    atomic_bool watches_batches; /* it wakes now and then, to flush a batch that has stalled */
};

/* How far the device has got, as large copies have found out. */
struct checkpoint {
    uint64_t passed;
    struct fence *fence; /* may be NULL */
    uint64_t sequence;   /* of the command before the fence */
};

enum {
    MAX_PRINTF_BUFFERS = 16
};

/* A launch that prints has a buffer from its submission to its end. While all are taken, further
 * launches are held. */
struct printf_pool {
    struct device_mem *spares[MAX_PRINTF_BUFFERS];
    size_t spare_count, taken_count;
    size_t launch_count; /* of those that print and have not ended, held ones too */
};

struct _cl_command_queue {
    struct object base;

    /* Constant. */
    cl_context context;  /* retained */
    cl_device_id device; /* retained */
    unsigned slot;
    const struct driver *driver;
    struct stream *stream;
    cl_command_queue_properties flags;
    struct properties properties;

    struct timeline timeline;
    struct queue_worker worker;

    pthread_mutex_t lock; /* guards what follows, and is held while the stream is given work */
    pthread_cond_t held_changed;
    struct list held;    /* oldest first */
    uint64_t held_count; /* counts all that were ever held */
    size_t held_barriers;
    struct list in_flight;   /* submitted events, oldest first, each retained */
    cl_event probe;          /* the event in flight that submitting polls, or NULL */
    unsigned enqueued_count; /* decides when it does */
    uint64_t watched;        /* the queue worker waits for commands up to this one */
    uint64_t last_end;       /* of a timed command */
    /* The last command that may touch host memory, or wait for another queue's that does. */
    uint64_t last_seen_by_host;
    uint64_t last_unlisted_use; /* the last command that may use buffers that it does not list */
    uint64_t last_promised;     /* the last blocking write that returned before its end */
    struct batcher batcher;
    /* Of a launch in a batch, for the next clFinish or blocking command. It needs no lock. */
    _Atomic cl_int failure;
    struct upload_ring ring;
    struct checkpoint checkpoint;
    struct printf_pool printf_pool;
    bool publishing; /* a thread is running the oldest epilogue's `publish` */
    pthread_cond_t published;
};

cl_int queue_create(cl_context context, cl_device_id device, cl_command_queue_properties flags,
                    const cl_queue_properties *properties, cl_command_queue *out);
/* Called when the application releases its last reference, and again if commands follow that. They
 * then finish unattended. */
void queue_abandon(cl_command_queue queue);
/* Sends out the open batch. No queue's lock may be held. */
void queue_flush(cl_command_queue queue);
cl_int queue_finish(cl_command_queue queue);
/* Like queue_finish(), but does not wait for held commands that cannot use the shared allocation.
 * The application may not release those until this has returned. */
cl_int queue_finish_users(cl_command_queue queue, cl_mem root);

/* Takes over the command's epilogue, also when it fails. `event` may be NULL. */
cl_int queue_submit(cl_command_queue queue, struct command *command, struct wait_list waits,
                    bool blocking, cl_event *event);

static inline cl_int queue_take_failure(cl_command_queue queue)
{
    return queue->failure ? atomic_exchange(&queue->failure, CL_SUCCESS) : CL_SUCCESS;
}

/* What every clEnqueue function is given. */
struct enqueue {
    cl_command_queue queue;
    cl_command_type type;
    struct wait_list waits;
    cl_event *event;
    bool blocking;
    /* Set by the clCommand* functions. A request that has it never reaches a queue. */
    const struct recording *recording;
};

static inline cl_int enqueue_command(const struct enqueue *enqueue, struct command *command)
{
    command->type = enqueue->type;
    return queue_submit(enqueue->queue, command, enqueue->waits, enqueue->blocking, enqueue->event);
}

/* Submits the held commands that have become ready. */
void queue_pump(cl_command_queue queue);

/* Ends the events up to a sequence number, which the device has passed, with this status. */
void queue_retire(cl_command_queue queue, uint64_t sequence, cl_int status);
/* Like queue_retire() for commands that succeeded, but stops at an epilogue that may block. */
void queue_retire_promptly(cl_command_queue queue, uint64_t sequence);
/* Makes the queue's worker wait for the event, so that it ends without the application asking. No
 * queue's lock may be held. */
void queue_watch(cl_event event);

static inline bool queue_is_busy(cl_command_queue queue)
{
    return timeline_is_busy(&queue->timeline);
}

/* Whether a command that has no events and does not print might be held. Another thread may change
 * that at any time. */
static inline bool queue_may_hold(cl_command_queue queue)
{
    return queue->worker.pinned;
}

/* These two are the `mark` and the `when_idle` of struct timeline_functions. */
struct mark queue_mark(cl_command_queue queue);
bool queue_when_idle(cl_command_queue queue, event_function function, void *data);

/* Steps through the context's queues, from NULL to NULL. It keeps the current one alive. No queue's
 * lock may be held. */
cl_command_queue context_next_queue(cl_context context, cl_command_queue current);

void queue_worker_wake(cl_command_queue queue);
/* Keeps the thread until no command is held, so that waking it cannot fail. False if it cannot be
 * started. Called with the queue's lock held. */
bool queue_worker_pin(cl_command_queue queue);
/* Has the thread flush the open batch if it stalls. False if it cannot be started. Called with the
 * queue's lock held, after `last_collected` has been set. */
bool queue_worker_watch_batches(cl_command_queue queue);
