/* A batch: launches that a queue has collected, to give to its device together. Each has been
 * resolved and has its variant, as if it had gone out at once. A plan is a way to submit a batch,
 * and is a set of SPEC_BITs: fusion rewrites the batch, and the others say how the result is
 * submitted. The empty plan submits launch after launch. */
#pragma once

#include "devices/device.h"
#include "specialize/variants/variant_set.h"

/* What a launch does with the memory of a buffer or image argument. */
struct arg_use {
    bool is_written;
    /* The application has released the buffer since, so only later launches of this batch can read
     * what it holds. A later argument at the same address may be a new buffer. */
    bool is_released;
    uint64_t owner; /* is greater for a later buffer at the same address; 0 if nothing is known */
};

struct batch_launch {
    /* Its values and the `struct device_mem` of its buffers are copies, so only addresses tell
     * whether two arguments are the same buffer. */
    struct launch launch;
    struct arg_use *uses; /* one for each argument */
    /* It may run beside launches that write nothing that it uses, and use nothing that it writes.
     * Otherwise `uses` need not be complete. */
    bool may_overlap;
    /* A bit for each collected launch whose work it does. If it is not one of them itself, and the
     * driver refuses it, they are submitted in its place. */
    uint64_t members;
    uint64_t usual_ns; /* 0 if unknown */

    /* Only collected launches need these. */
    struct variant_set *variants;
    const struct kernel_signature *signature;
    struct range enqueued; /* before its variant changed the range */
};

struct batch {
    size_t count;
    const struct batch_launch *launches[MAX_GRAPH_LAUNCHES];
};

enum plan_result {
    PLAN_APPLIED,
    PLAN_MISSED,    /* it does not hold for this repeat of the sequence, and may for the next */
    PLAN_NOT_READY, /* it is being prepared in the background */
    PLAN_UNSUITED,  /* it has nothing to offer this sequence */
};

/* A function from a batch to a shorter one that does the same. Both calls are made with the queue's
 * lock held, so they must not wait. */
struct rewriter {
    /* `*state` belongs to one sequence of one queue, and starts as NULL. The batches of a sequence
     * have the same kernels in the same order, but their ranges and arguments vary, and one may
     * lack some launches at the end. `out` counts only with PLAN_APPLIED. It may point to launches
     * of `batch`, and to others that last until the next call. */
    enum plan_result (*rewrite)(const struct batch *batch, void **state, struct batch *out);
    /* The device has passed all launches that came from the state, which is not NULL. */
    void (*forget)(void *state);
};

extern const struct rewriter fusion_rewriter;

/* Gives a bit for each earlier launch that a launch must directly follow. Returns whether any two
 * launches may run side by side. */
bool batch_order(const struct batch *batch, uint64_t after[MAX_GRAPH_LAUNCHES]);
