/* A command, resolved for its queue's device. It borrows all that it points to, so a command that
 * can be submitted at once is never copied. */
#pragma once

#include "intercept/memory/memory.h"
#include "intercept/queue/event.h"

enum work {
    WORK_NONE,
    WORK_COPY,
    WORK_FILL,
    WORK_LAUNCH,
};

/* How a launch came by its variant. */
struct selection {
    struct variant_set *variants;
    const struct kernel_signature *signature;
    const struct range *enqueued; /* as it was before */
    const struct sample *sample;
};

struct command {
    cl_command_type type;
    enum work work;
    union {
        struct copy copy;
        struct fill fill;
        struct launch launch;
    };
    struct mem_use *uses;
    size_t use_count;
    bool has_unlisted_uses;            /* it is a launch that may reach any buffer by its address */
    cl_kernel kernel;                  /* keeps a launch's function loaded */
    const struct selection *selection; /* of a launch that is not held; else NULL */

    struct epilogue *epilogue; /* owned, and may be NULL */
    bool timed;                /* the epilogue wants the times */
    bool is_staged;            /* see host_copy_is_large(); queue_submit() sets it */
    bool waits_for_all;        /* for every earlier command of the queue */
    bool is_barrier;           /* every later command waits for it */
};

/* Whether the command may touch a shared allocation, which it need not list in `uses`. */
bool command_may_use(const struct command *command, cl_mem root);

/* Copies the arguments and their values to `*room`, which has launch_copy_size() bytes, and moves
 * that past them. */
void launch_copy_arguments(char **room, struct launch *launch);
size_t launch_copy_size(const struct launch *launch);

/* A command that waits on the host, with its own copy of all that it borrowed. */
struct held_command {
    struct list link;
    uint64_t number; /* in order of holding */
    struct command command;
    cl_event event; /* retained */
    struct wait_list waits;
    struct listener listeners[];
};

/* Copies the command. From now on any change of its events wakes the queue's worker. Returns NULL
 * when out of memory. */
struct held_command *held_create(const struct command *command, struct wait_list waits,
                                 cl_event event);
/* No queue's lock may be held. */
void held_destroy(struct held_command *held);
