/* Turns a barrier into one for each warp where only the first warp has work on either side, as in
 * the last steps of a reduction. The other warps then run on, often to their end.
 * Needs: optimization is over, so that such steps are unrolled.
 * Safe because the first barrier after another warp's access stays, and so does the last one before
 * it. The rest order only the first warp's accesses among themselves. */
#include "compiler/analysis/scopes.h"
#include "compiler/targets/nvptx/nvptx.h"

enum {
    DEEPEST_CONDITION = 4
};

struct search {
    const struct pass_state *state;
    struct shim_analysis *analysis;
};

static bool is_thread_number(LLVMValueRef value)
{
    while (ir_is(value, LLVMZExt) || ir_is(value, LLVMSExt) || ir_is(value, LLVMFreeze))
        value = LLVMGetOperand(value, 0);
    return ir_calls(value, "llvm.nvvm.read.ptx.sreg.tid.x");
}

/* Whether the condition has that outcome only in the first warp. */
static bool singles_out(LLVMValueRef condition, bool outcome, unsigned warp, unsigned depth)
{
    if (ir_is(condition, LLVMICmp)) {
        LLVMValueRef bound = LLVMIsAConstantInt(LLVMGetOperand(condition, 1));
        if (!bound || !is_thread_number(LLVMGetOperand(condition, 0)))
            return false;
        LLVMIntPredicate relation = LLVMGetICmpPredicate(condition);
        uint64_t number = LLVMConstIntGetZExtValue(bound);
        if (outcome)
            return (relation == LLVMIntULT && number <= warp) ||
                   (relation == LLVMIntEQ && number < warp);
        return (relation == LLVMIntUGT || relation == LLVMIntNE) && number < warp;
    }
    bool is_conjunction = ir_is(condition, LLVMAnd) || (ir_is(condition, LLVMSelect) &&
                                                        LLVMIsNull(LLVMGetOperand(condition, 2)));
    return outcome && is_conjunction && depth < DEEPEST_CONDITION &&
           (singles_out(LLVMGetOperand(condition, 0), true, warp, depth + 1) ||
            singles_out(LLVMGetOperand(condition, 1), true, warp, depth + 1));
}

static bool is_for_first_warp(const struct search *search, LLVMBasicBlockRef block)
{
    for (; block; block = shim_immediate_dominator(search->analysis, block)) {
        LLVMValueRef label = LLVMBasicBlockAsValue(block);
        LLVMValueRef branch = ir_has_one_use(label) ? LLVMGetUser(LLVMGetFirstUse(label)) : NULL;
        if (branch && ir_is(branch, LLVMBr) && LLVMIsConditional(branch) &&
            singles_out(LLVMGetCondition(branch), LLVMGetSuccessor(branch, 0) == block,
                        search->state->capabilities->warp_size, 0))
            return true;
    }
    return false;
}

static bool may_touch_shared_memory(LLVMValueRef instruction)
{
    LLVMValueRef address = ir_address(instruction), origins[MAX_ORIGINS];
    if (address && ir_space(address) == SPACE_PRIVATE && find_origins(address, origins) == 1)
        return !LLVMIsAAllocaInst(origins[0]) && !LLVMIsAArgument(origins[0]);
    return shim_touches_memory(instruction) && !ir_calls(instruction, "llvm.lifetime.") &&
           !ir_calls(instruction, "llvm.assume");
}

/* Whether another warp may access memory between the barrier and the next in that direction. */
static bool concerns_other_warps(const struct search *search, LLVMValueRef barrier, bool forwards)
{
    struct walk walk = {0};
    bool found = false;
    ir_walk_on(&walk, barrier, forwards);
    for (LLVMValueRef at; !found && (at = walk_next(&walk));) {
        if (ir_calls(at, search->state->capabilities->barrier))
            continue;
        found =
            may_touch_shared_memory(at) && !is_for_first_warp(search, LLVMGetInstructionParent(at));
        ir_walk_on(&walk, at, forwards);
    }
    walk_finish(&walk);
    return found;
}

void nvptx_narrow_barriers(struct pass_state *state)
{
    uint32_t group[3];
    if (!state->has_barrier || state->tuning.flags & TUNE_WARP ||
        !grid_known_group(&state->grid, group) || group[1] * group[2] > 1)
        return;
    struct search search = {state, shim_analysis_create(state->kernel)};
    struct value_list narrow = {0};
    FOR_EACH_INSTRUCTION (instruction, state->kernel) {
        if (ir_calls(instruction, state->capabilities->barrier) &&
            !concerns_other_warps(&search, instruction, false) &&
            !concerns_other_warps(&search, instruction, true))
            value_list_add(&narrow, instruction);
    }
    shim_analysis_destroy(search.analysis);
    for (size_t i = 0; i < narrow.count; i++) {
        nvptx_build_meeting(unit_before(state->unit, narrow.items[i]),
                            ir_int32(state->unit->context, UINT32_MAX));
        LLVMInstructionEraseFromParent(narrow.items[i]);
    }
    pass_note_idiom(state, IDIOM_WARP_BARRIER, narrow.count);
    value_list_finish(&narrow);
}
