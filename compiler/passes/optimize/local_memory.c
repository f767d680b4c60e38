/* On a CPU, one thread runs a whole group, and no other sees its local memory. These passes remove
 * what the source does to share that memory between threads. */
#include <stdlib.h>

#include "compiler/analysis/exchanges.h"
#include "compiler/analysis/scopes.h"
#include "compiler/analysis/waiting.h"
#include "compiler/llvm/rewriting.h"
#include "compiler/passes/optimize/optimize.h"

static bool drop_volatile(LLVMValueRef kernel)
{
    bool changed = false;
    FOR_EACH_INSTRUCTION (access, kernel) {
        if (ir_address(access) && ir_space(ir_address(access)) == SPACE_LOCAL &&
            ir_is_volatile(access)) {
            LLVMSetVolatile(access, false);
            changed = true;
        }
    }
    return changed;
}

/* Turns a compare-and-swap loop that adds to local memory into an atomic addition, and makes
 * volatile accesses to local memory plain.
 * Needs: a simplified kernel, whose barriers are not lowered yet.
 * Safe because without a race, `volatile` adds nothing to what barriers, fences and atomics order,
 * and those stay. It is kept where the program seems to count on a race: in code for warps, and
 * where a loop may be waiting. */
void relax_local_memory(struct pass_state *state)
{
    LLVMValueRef kernel = state->kernel;
    replace_swap_additions(state, adds_in_local_memory);
    bool waits = items_may_wait(kernel), exchanges = exchanges_without_barrier(kernel);
    bool relaxes = !waits && !exchanges && drop_volatile(kernel);
    if (relaxes) {
        bool *exclusive = allocate(LLVMCountParams(kernel), sizeof *exclusive);
        add_alias_scopes(state->unit, kernel, exclusive, "relaxed");
        free(exclusive);
        pass_run_llvm(state, "function(early-cse<memssa>,instcombine,loop-mssa(licm))");
    }
    pass_note_idiom(state, IDIOM_WAITING, waits);
    pass_note_idiom(state, IDIOM_WARP_CODE, exchanges);
    pass_note_idiom(state, IDIOM_VOLATILE_LOCAL, relaxes);
}

/* Turns atomic operations on local memory into loads and stores, and drops the fences that order
 * only the group.
 * Needs: the loops over the group's work-items, so that nothing later runs them in step.
 * Safe because the function is then one thread's sequential code, and because loops.c has marked no
 * loop of such a function as parallel. */
void lower_local_atomics(struct pass_state *state, LLVMValueRef function)
{
    FOR_EACH_INSTRUCTION (instruction, function) {
        if (ir_is(instruction, LLVMFence) && shim_is_single_thread_fence(instruction)) {
            LLVMInstructionEraseFromParent(instruction);
        } else if (ir_is_atomic_update(instruction) &&
                   ir_space(LLVMGetOperand(instruction, 0)) == SPACE_LOCAL) {
            shim_lower_atomic(instruction);
            pass_note_idiom(state, IDIOM_LOCAL_ATOMICS, true);
        }
    }
}
