/* Scalar optimization. Our pipelines are shorter than LLVM's -O3, and leave out what is wrong for
 * kernels: passes that take a `local` variable for one thread's own, or that infer attributes from
 * one work-item's view.
 *
 * `reassociate` is left out, because it drops the no-wrap flags that addresses
 * depend on. GVN's partial redundancy elimination is off, because it turns a uniform value into a
 * phi of two copies, which then looks divergent. */
#include "compiler/llvm/options.h"
#include "compiler/passes/optimize/optimize.h"
#include "compiler/passes/specialize/specialize.h"

enum {
    MANY_LOOPS = 16
};

void optimize_little(struct pass_state *state)
{
    if (key_assumes(state->key, SPEC_VECTORIZE))
        state->vectors.obstacle = "it was built with -cl-opt-disable";
    pass_run_llvm(state, "function(sroa,instsimplify,simplifycfg),globaldce");
}

/* LLVM's promotion of memory to registers stays off until keep-accumulators has had its turn. */
static void simplify(struct pass_state *state)
{
    llvm_options_allow_promotion(state->unit, false);
    pass_run_llvm(state, "function(sroa,early-cse<memssa>,sccp,simplifycfg,instcombine,"
                         "correlated-propagation,simplifycfg,"
                         "loop-mssa(loop-instsimplify,loop-simplifycfg,loop-rotate,licm,"
                         "simple-loop-unswitch),"
                         "simplifycfg,gvn<no-pre>,instcombine,loop-mssa(licm))");
}

/* For each loop, scalar evolution computes the exit values anew from all the loops before it, which
 * takes very long in a chain of many. A freeze costs nothing at run time, and ends that search. */
static void cut_chains_of_loops(struct pass_state *state)
{
    struct shim_analysis *analysis = shim_analysis_create(state->kernel);
    struct shim_loop *loop;
    for (size_t i = MANY_LOOPS; (loop = shim_loop_at(analysis, i)); i++) {
        LLVMBasicBlockRef exit = shim_loop_parent(loop) ? NULL : shim_loop_exit(loop, 0);
        LLVMValueRef first = exit ? LLVMGetFirstInstruction(exit) : NULL;
        LLVMValueRef body = exit ? ir_first_after_phis(exit) : NULL;
        for (LLVMValueRef phi = first; phi && ir_is(phi, LLVMPHI);
             phi = LLVMGetNextInstruction(phi)) {
            if (!ir_is_integer(LLVMTypeOf(phi)))
                continue;
            LLVMValueRef frozen = LLVMBuildFreeze(unit_before(state->unit, body), phi, "");
            LLVMReplaceAllUsesWith(phi, frozen);
            LLVMSetOperand(frozen, 0, phi);
        }
    }
    shim_analysis_destroy(analysis);
}

static bool has_extra_passes(const struct pass_state *state)
{
    return state->extra_passes && *state->extra_passes;
}

static void run_extra_passes(struct pass_state *state)
{
    unit_run_passes(state->unit, state->extra_passes, NULL);
}

/* Where the user has disabled SPEC_ACCUMULATE, LLVM must not do the same with the aliasing facts.
 */
static bool may_promote(const struct pass_state *state)
{
    return key_assumes(state->key, SPEC_ACCUMULATE) || !key_assumes(state->key, SPEC_NO_ALIAS);
}

static void allow_promotion(struct pass_state *state)
{
    llvm_options_allow_promotion(state->unit, true);
}

const struct pass scalar_passes[] = {
    {"simplify", .run = simplify},
    {"cut-loop-chains", .run = cut_chains_of_loops},
    {"extra-passes", .run = run_extra_passes, .when = has_extra_passes},
    {"keep-accumulators", .run = keep_accumulators, .assumes = SPEC_BIT(SPEC_ACCUMULATE)},
    {"allow-promotion", .run = allow_promotion, .when = may_promote},
    {0},
};
