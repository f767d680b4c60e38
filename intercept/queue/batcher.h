/* Decides which of a queue's launches are collected as a batch, and when that goes out.
 *
 * Launches are held back only while they follow a predicted sequence whose race asks for a plan.
 * The batch goes out by that plan with the sequence's last launch. It goes out early, launch by
 * launch, when anything else comes or needs it, or when the application has paused. */
#pragma once

#include "intercept/queue/command.h"

struct batcher {
    unsigned offered; /* constant: see plans_offered() */
    /* These may be read without the queue's lock. They are sequence numbers: of the open sequence's
     * first launch, or UINT64_MAX, and of the open batch's last, or 0. */
    _Atomic uint64_t first_open, last_collected;
    atomic_bool was_awaited; /* the application has waited for all that was submitted */
    struct batching *state;  /* NULL until a launch could be collected */
};

void batcher_init(cl_command_queue queue);
/* The queue is idle, and has no other user. */
void batcher_finish(cl_command_queue queue);

/* The rest need the queue's lock. */

enum admission {
    ADMIT_APART, /* it is no part of a sequence */
    ADMIT_AT_ONCE,
    ADMIT_TO_BATCH,
};

/* Precedes a command that the application enqueues, and flushes the batch unless the command may
 * join it or does nothing. Unless that gives ADMIT_APART, batcher_note() or batcher_cut() follows.
 */
enum admission batcher_admit(cl_command_queue queue, const struct command *command,
                             struct wait_list waits, cl_event event);
cl_int batcher_collect(cl_command_queue queue, const struct command *command,
                       struct wait_list waits, cl_event event);
/* The command has been submitted or collected. */
void batcher_note(cl_command_queue queue, const struct command *command);

/* Flushes the batch and ends the sequence. It precedes all other work on the queue's stream. */
void batcher_cut(cl_command_queue queue);
/* Flushes a batch to which nothing has been added for a while. */
void batcher_expire(cl_command_queue queue);
/* Reads the times of batches that have ended. */
void batcher_poll(cl_command_queue queue);
