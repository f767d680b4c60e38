/* Submitting a batch by a plan. */
#pragma once

#include "devices/side_streams.h"
#include "intercept/queue/batch.h"

/* Returns the SPEC_BITs that plans for the device may have, or 0 if it has no use for batches. */
unsigned plans_offered(const struct device *device);
/* Returns those of them that can serve a sequence of that length, or 0. */
unsigned plans_for_length(unsigned offered, size_t length);

struct plan_outcome {
    unsigned applied;             /* as much of the plan as was carried out */
    unsigned not_ready, unsuited; /* SPEC_BITs, by their enum plan_result */
    bool was_built;               /* it took time that the next repeat will not need */
};

/* Submits all of the batch, as far as possible by the plan. `errors` gets that of each launch that
 * fails. `waits` has a bit for each earlier launch whose failure a launch shares. */
struct plan_outcome plan_submit(struct stream *stream, struct side_streams *sides, unsigned plan,
                                const struct batch *batch, void **rewriter_state,
                                const uint64_t *waits, cl_int *errors);

/* Submits one launch, or its fallback if the driver refuses it. `fence` may be NULL. */
cl_int launch_start(struct stream *stream, const struct launch *launch, struct fence *fence);
