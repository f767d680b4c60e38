/* A run of neighbouring launches, described as one launch of a fused kernel.
 *
 * The description has all that the kernel may assume: each member's code, range and control values,
 * which arguments are the same buffer, which stores are dead, and the key of the fused launch. The
 * same bytes make the compiler's job and guard each use. It has no address, so it holds again when
 * other buffers take the same roles. */
#pragma once

#include "protocol/job.h"
#include "specialize/fusion/repeat.h"

enum {
    MAX_FUSED_PARAMS = 160
};

/* Zero-initialized means empty. */
struct run {
    const struct repeated_launch *members;
    size_t count, dead_stores;
    struct buffer description;
    struct range range; /* the first member's */

    /* Of the fused kernel. Values point to the members'. */
    size_t param_count, param_bytes;
    struct launch_arg args[MAX_FUSED_PARAMS];
    struct arg_signature params[MAX_FUSED_PARAMS];

    struct buffer key; /* under construction */
};

/* Describes the longest run of at most `most` launches from `first` on that nothing visible here
 * keeps apart; the compiler has the last word. The arguments in `varying` are not folded. Returns
 * the run's length, which is 0 when out of memory. */
size_t run_describe(struct run *run, const struct repeat *repeat, size_t first, size_t most,
                    const uint64_t varying[LONGEST_REPEAT]);
void run_finish(struct run *run);

/* A job with the arrays that it points to. It also points into its run. */
struct run_job {
    struct job job;
    struct job_member members[MAX_FUSED];
    struct bytes inputs[MAX_FUSED];
    char name[96];
};

void run_make_job(const struct run *run, struct run_job *out);
