/* Keeps a warp whole at barriers, on cards before compute capability 7.0. There a barrier counts
 * warps, so one that comes in two parts counts twice. The parts join again at the post-dominator of
 * the branch that split them, and LLVM may move that past a barrier: in
 * `if (id == 0) { if (n) ...; } if (n) barrier();` it sends the first lane straight to the barrier.
 * In structured control flow, all lanes that are bound for a block enter it together.
 * Needs: optimization is over, or it would thread the branches again.
 * Safe because each lane runs the same instructions as before. */
#include "compiler/passes/tune/tune.h"
#include "compiler/targets/nvptx/nvptx.h"

/* LLVM structures only what has a single exit. */
static void return_where_unreachable(struct pass_state *state)
{
    FOR_EACH_INSTRUCTION (instruction, state->kernel) {
        if (!ir_is(instruction, LLVMUnreachable))
            continue;
        LLVMBuildRetVoid(unit_before(state->unit, instruction));
        LLVMInstructionEraseFromParent(instruction);
    }
}

void nvptx_converge_at_barriers(struct pass_state *state)
{
    if (!state->has_barrier)
        return;
    return_where_unreachable(state);
    pass_run_llvm(state, "function(mergereturn)");
    if (!threads_meet_at_barriers(state, true))
        pass_run_llvm(state, "function(lowerswitch,fix-irreducible,unify-loop-exits,"
                             "structurizecfg)");
}
