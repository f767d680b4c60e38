/* Keeps a store that resets a shared word ahead of the work that follows it.
 *
 * Programs let one work-item clear a sum or a flag, and all of them update it after a long loop.
 * That is a race, which the store wins since the first block starts first. But the assembler may
 * sink a store past loads that it knows to be read-only, and so to just before the updates. It
 * moves no store past a meeting of the warp.
 * Needs: an optimized kernel.
 * Safe because only the lanes that are present meet. */
#include "compiler/analysis/scopes.h"
#include "compiler/analysis/summary.h"
#include "compiler/targets/nvptx/nvptx.h"

static bool is_global_store(LLVMValueRef instruction)
{
    return ir_is(instruction, LLVMStore) && ir_space(ir_address(instruction)) == SPACE_GLOBAL;
}

/* Whether it is the same for all work-items. */
static bool is_fixed_address(LLVMValueRef address)
{
    int64_t offset;
    while (ir_is(address, LLVMGetElementPtr) && shim_constant_offset(address, &offset))
        address = LLVMGetOperand(address, 0);
    return !LLVMIsAInstruction(address);
}

static bool leads_into(LLVMValueRef address, LLVMValueRef buffer)
{
    LLVMValueRef origins[MAX_ORIGINS];
    size_t count = find_origins(address, origins);
    while (count && origins[count - 1] != buffer)
        count--;
    return count;
}

/* Whether it writes a word of the buffer that other work-items may write too. */
static bool is_update_of(LLVMValueRef instruction, LLVMValueRef buffer)
{
    if (ir_is_atomic_update(instruction))
        return leads_into(LLVMGetOperand(instruction, 0), buffer);
    return is_global_store(instruction) && is_fixed_address(ir_address(instruction)) &&
           leads_into(ir_address(instruction), buffer);
}

/* Maps each block to the last store in it that loads and then an update of the buffer may follow.
 */
static void find_resets(LLVMValueRef kernel, LLVMValueRef buffer, struct value_map *resets)
{
    struct walk before_update = {0}, before_load = {0};
    FOR_EACH_INSTRUCTION (instruction, kernel) {
        if (is_update_of(instruction, buffer))
            ir_walk_on(&before_update, instruction, false);
    }
    for (LLVMValueRef at; (at = walk_next(&before_update)); ir_walk_on(&before_update, at, false))
        if (ir_is(at, LLVMLoad) && ir_space(ir_address(at)) == SPACE_GLOBAL)
            walk_add(&before_load, at);
    for (LLVMValueRef at; (at = walk_next(&before_load));)
        ir_walk_on(&before_load, at, false);
    FOR_EACH_INSTRUCTION (store, kernel) {
        if (is_global_store(store) && value_map_get(&before_load.seen, store) &&
            leads_into(ir_address(store), buffer))
            value_map_put(resets, LLVMBasicBlockAsValue(LLVMGetInstructionParent(store)), store);
    }
    walk_finish(&before_update);
    walk_finish(&before_load);
}

void nvptx_pin_resets(struct pass_state *state)
{
    for (unsigned i = 0; i < LLVMCountParams(state->kernel); i++) {
        LLVMValueRef buffer = LLVMGetParam(state->kernel, i);
        if (!ir_is_pointer(buffer) || ir_space(buffer) != SPACE_GLOBAL ||
            !pointer_is_written(buffer))
            continue;
        struct value_map resets = {0};
        find_resets(state->kernel, buffer, &resets);
        FOR_EACH_BLOCK (block, state->kernel) {
            LLVMValueRef store = value_map_get(&resets, LLVMBasicBlockAsValue(block));
            if (!store)
                continue;
            LLVMBuilderRef b = unit_before(state->unit, LLVMGetNextInstruction(store));
            nvptx_build_meeting(b, nvptx_build_members(b, state->unit->context));
        }
        value_map_finish(&resets);
    }
}
