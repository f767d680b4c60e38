/* Events. Completion is noticed lazily: when somebody asks or waits, when later commands are
 * submitted, or by the queue's worker if a callback or a held command depends on it.
 *
 * Locks are taken in this order: context, queue, event, queue worker. */
#pragma once

#include "intercept/core/callback.h"
#include "intercept/core/context.h"

struct wait_list {
    cl_uint count;
    const cl_event *events;
};

/* Host work that belongs to a command, done just before its event ends. It runs exactly once, with
 * the queue's lock held, so it must not release objects. */
struct epilogue {
    /* `times` are the start and the end of a timed command that succeeded, else NULL. */
    void (*run)(struct epilogue *epilogue, cl_int status, const uint64_t *times);
    /* May be NULL. Precedes `run` if the command succeeded, with no lock held: it may wait for the
     * application, as writing to a full pipe does. Later events of the queue end after it. */
    void (*publish)(struct epilogue *epilogue);
    /* NULL unless the command is a launch that prints. Puts one of the queue's printf buffers among
     * the arguments, just before the launch is submitted and with the queue's lock held. */
    cl_int (*take_buffer)(struct epilogue *epilogue, struct launch_arg *args);
};

/* Subscribes a held command to one of the events that it waits for. */
struct listener {
    struct list link;
    cl_event event;         /* retained */
    cl_command_queue queue; /* to wake */
};

enum event_time {
    TIME_QUEUED,
    TIME_SUBMITTED,
    TIME_STARTED,
    TIME_ENDED,
};

struct _cl_event {
    struct object base;
    cl_context context;     /* retained by the queue, or else by the event */
    cl_command_queue queue; /* retained; NULL for a user event */
    cl_command_type type;
    bool timed;
    cl_event first_step; /* retained; see event_began_with() */

    /* Guarded by the queue's lock. The first four are constant once the status has left
     * CL_QUEUED, and `times` once it has reached CL_COMPLETE. */
    struct fence *fence;
    cl_event fence_owner; /* retained; NULL unless the fence is that of an earlier event */
    uint64_t sequence;
    /* At its submission, it or an earlier launch of the queue had printf output yet to write. */
    bool follows_output;
    uint64_t times[4];
    struct epilogue *epilogue;
    struct list in_flight;
    bool watched;
    uint64_t bits_in_batch; /* the launches of the queue's open batch whose failure it shares */

    pthread_mutex_t lock; /* guards the lists, and changes of the status */
    pthread_cond_t changed;
    _Atomic cl_int status; /* only ever falls */
    struct list callbacks, listeners;
};

/* NULL when out of memory. */
cl_event event_create(cl_command_queue queue, cl_command_type type, bool timed);
cl_event event_create_for_user(cl_context context);

/* For a command that is enqueued in several steps, the last of which has the application's event.
 * That event is then profiled from the start of the first step. Either may have steps of its own.
 * Must be called before the application sees the event. */
void event_began_with(cl_event event, cl_event first_step);
/* Returns one of the times of a complete, timed event. */
uint64_t event_time(cl_event event, enum event_time which);

/* Returns false, and changes nothing, if the event had already ended. */
bool event_set_status(cl_event event, cl_int status);
/* Sends out the batch that the event's launch may be in. No queue's lock may be held. */
void event_flush(cl_event event);
/* Both return the status, the second only once the event has ended. */
cl_int event_poll(cl_event event);
cl_int event_wait(cl_event event);

/* Says that the calling callback does the work of a command, which ends with the user event `end`.
 * NULL says that it no longer does. */
void event_ends_with_callback(cl_event end);
/* Takes the place of callback_before_waiting() before a wait for a held command, which may be held
 * behind the command that the calling callback runs. */
void event_before_waiting_for_held(void);

/* Adds a callback. Unless queue_watch() is called too, it runs only once something else notices the
 * event's new status. */
cl_int event_add_callback(cl_event event, cl_int status, event_function function, void *data);

void listener_attach(struct listener *listener, cl_event event, cl_command_queue queue);
/* Releases the event, so no queue's lock may be held. */
void listener_detach(struct listener *listener);
