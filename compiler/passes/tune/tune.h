/* The passes that carry out a tuning. docs/tuning.md describes them. */
#pragma once

#include "compiler/passes/pass.h"

enum {
    MOST_ITEMS = 64 /* the work-items that one thread may do */
};

/* Fixes the shape of the hardware's groups. Needs: work-item functions that are not lowered yet. */
extern const struct pass geometry_passes[];
/* A GPU's passes: the first table comes before full unrolling, and the second after it. If the
 * kernel cannot be coarsened or merged after all, they take that out of the state's tuning and
 * decline, and the compilation starts again. */
extern const struct pass coarsening_passes[], thread_passes[];
bool is_coarsened(const struct pass_state *state);

/* The rest is for those tables. */

/* Reduces the state's tuning to what the kernel and the target allow, and sets the traits that are
 * known by now. */
void tuning_fit(struct pass_state *state);
void regroup(struct pass_state *state);
/* Returns false if the kernel cannot be coarsened. */
bool coarsen(struct pass_state *state, const uint32_t items[3]);
void measure_traits(struct pass_state *state);
/* With `spare_guards`, threads that return before they have done anything do not count. */
bool threads_meet_at_barriers(const struct pass_state *state, bool spare_guards);
void merge_blocks(struct pass_state *state, unsigned count);
/* Ends the builder's block with a loop around `blocks`, which lead from the first to a return.
 * Returns the loop's counter. */
LLVMValueRef repeat_blocks(LLVMBuilderRef b, const LLVMBasicBlockRef *blocks, size_t count,
                           unsigned times);
void narrow_addresses(struct pass_state *state);

/* Whether a block holds several groups that have barriers or local memory. */
bool is_packed(const struct pass_state *state);
/* Whether each group of a block is a run of lanes in one warp. */
bool groups_lie_in_warps(const struct pass_state *state);
/* Returns the local memory that a block needs for each of its groups, or SIZE_MAX if unknown. */
size_t packed_local_bytes(const struct pass_state *state);
void pack_local_memory(struct pass_state *state);
void pack_barriers(struct pass_state *state);
