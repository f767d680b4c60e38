#include "compiler/passes/tune/tune.h"

#include <string.h>

#include "compiler/passes/lower/lower.h"
#include "compiler/passes/optimize/optimize.h"

/* In instructions. */
enum {
    EARLY_UNROLL_BUDGET = 600,
    LARGEST_COARSENED = 40000,
};

static bool is_regrouped(const struct pass_state *state)
{
    return tuning_regroups(&state->tuning) || state->key->flags & KEY_PADDED;
}

const struct pass geometry_passes[] = {
    {"fit-tuning", .run = tuning_fit},
    {"pack-local-memory", .run = pack_local_memory, .when = is_packed},
    {"regroup", .run = regroup, .when = is_regrouped},
    {0},
};

/* Gives the kernel the form that the dependence analysis needs. */
static void tidy_flow(struct pass_state *state)
{
    shim_remove_unreachable_blocks(state->kernel);
    pass_run_llvm(state, "function(mergereturn,loop-simplify)");
}

static void clean_up(struct pass_state *state)
{
    unit_verify(state->unit, state->unit->module);
    pass_run_llvm(state, "function(sroa,instsimplify,early-cse<memssa>,instcombine,simplifycfg,"
                         "correlated-propagation,gvn<no-pre>,loop-mssa(licm),instcombine)");
}

bool is_coarsened(const struct pass_state *state)
{
    struct geometry geometry = tuning_geometry(&state->tuning, state->key->group);
    return product_of(geometry.items) > 1;
}

/* A short loop that ends at different trips for different work-items would make them diverge, so it
 * is unrolled first. Its copies are simplified only after coarsening: LLVM rewrites `min(y + 1, n)`
 * in a way that hides that it is the next work-item's `min(y, n)`. */
static void unroll_short_loops(struct pass_state *state)
{
    unroll_without_cleanup(state, EARLY_UNROLL_BUDGET);
    tidy_flow(state);
}

static void coarsen_as_tuned(struct pass_state *state)
{
    struct geometry geometry = tuning_geometry(&state->tuning, state->key->group);
    size_t size = 0;
    FOR_EACH_INSTRUCTION (instruction, state->kernel) {
        size++;
        if (ir_calls(instruction, "llvm.assume"))
            LLVMInstructionEraseFromParent(instruction);
    }
    if (size * product_of(geometry.items) <= LARGEST_COARSENED && coarsen(state, geometry.items)) {
        clean_up(state);
        return;
    }
    memset(state->tuning.items, 0, sizeof state->tuning.items);
    state->declined = "its work-items cannot share a thread";
}

const struct pass coarsening_passes[] = {
    {"unroll-short-loops", .run = unroll_short_loops},
    {"restore-additions", .run = restore_kernel_additions},
    {"coarsen", .run = coarsen_as_tuned},
    {0},
};

static void tidy_and_measure(struct pass_state *state)
{
    tidy_flow(state);
    measure_traits(state);
}

static bool is_merged(const struct pass_state *state)
{
    return state->tuning.merge;
}

static void merge_as_tuned(struct pass_state *state)
{
    if (state->traits.flags & TRAIT_MERGES) {
        merge_blocks(state, state->tuning.merge);
        clean_up(state);
        return;
    }
    state->tuning.merge = 0;
    state->declined = "its threads may not all meet at each barrier";
}

static bool is_narrowed(const struct pass_state *state)
{
    return state->tuning.flags & TUNE_NARROW;
}

static void raise_alignments(struct pass_state *state)
{
    shim_raise_alignments(state->kernel);
}

const struct pass thread_passes[] = {
    {"measure-traits", .run = tidy_and_measure},
    {"pack-barriers", .run = pack_barriers, .when = is_packed},
    {"merge-blocks", .run = merge_as_tuned, .when = is_merged},
    {"unroll-remaining-loops", .run = unroll_remaining_loops},
    {"narrow-addresses", .run = narrow_addresses, .when = is_narrowed},
    {"raise-alignments", .run = raise_alignments},
    {0},
};
