/* Holds the launches of a queue's open batch, and their events, until they go out.
 *
 * To the rest of the library a collected launch has been submitted: it has its sequence number, so
 * the memory and code that it uses stay, and its event is CL_SUBMITTED. Whoever would use that
 * event's fence must first call event_flush(). All untimed events of a batch share one fence. */
#pragma once

#include "intercept/queue/command.h"
#include "intercept/queue/plans.h"

struct collected {
    struct batch_launch base;
    cl_event event;      /* retained; may be NULL */
    struct list markers; /* the events of those that follow it, each retained */
    struct buffer room;  /* for what `base` points to */
    /* For each argument: the pool's block, or NULL, and how often that had been given back. */
    struct ownership {
        const struct block *block;
        uint64_t releases;
    } * owners;
};

/* Starts as zeros. */
struct collector {
    struct batch batch;
    struct collected launches[MAX_GRAPH_LAUNCHES];
    uint64_t waits[MAX_GRAPH_LAUNCHES]; /* as plan_submit() takes them */
    cl_event fence_owner;               /* the first untimed event */
    struct side_streams sides;
};

/* These need the queue's lock. */

/* Copies a launch, or adds a marker with an untimed event to a batch that is not empty. The events
 * that it waits for are all of this queue. Its own gets a fence. */
cl_int collector_add(struct collector *collector, const struct command *command,
                     struct wait_list waits, cl_event event);
/* Submits the batch, and empties it. Launches whose times the application can still ask for go out
 * one by one, as do all that follow them. */
struct plan_outcome collector_submit(struct collector *collector, cl_command_queue queue,
                                     unsigned plan, void **rewriter_state);
void collector_finish(struct collector *collector);
