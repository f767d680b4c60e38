/* Makes the same threads do several blocks in turn, so that fewer groups have to start.
 * Needs: all threads meet at each barrier. A thread that has returned is not waited for, but in the
 * merged loop it would go on to the barriers of the next block. Safe because blocks may run in any
 * order, and regroup() has put a barrier between them. */
#include <stdlib.h>

#include "compiler/passes/tune/dependence.h"
#include "compiler/passes/tune/tune.h"

LLVMValueRef repeat_blocks(LLVMBuilderRef b, const LLVMBasicBlockRef *blocks, size_t count,
                           unsigned times)
{
    LLVMBasicBlockRef before = LLVMGetInsertBlock(b), header = ir_new_block(b);
    LLVMBasicBlockRef latch = ir_new_block(b), done = ir_new_block(b);
    LLVMValueRef function = LLVMGetBasicBlockParent(before);
    LLVMTypeRef type = LLVMInt32TypeInContext(ir_context(function));
    LLVMBuildBr(b, header);
    LLVMPositionBuilderAtEnd(b, header);
    LLVMValueRef turn = LLVMBuildPhi(b, type, "");
    LLVMBuildBr(b, blocks[0]);
    LLVMPositionBuilderAtEnd(b, latch);
    LLVMValueRef next = LLVMBuildNSWAdd(b, turn, ir_integer(type, 1), "");
    shim_keep_rolled(LLVMBuildCondBr(
        b, LLVMBuildICmp(b, LLVMIntULT, next, ir_integer(type, times), ""), header, done));
    LLVMAddIncoming(turn, (LLVMValueRef[]){LLVMConstNull(type), next},
                    (LLVMBasicBlockRef[]){before, latch}, 2);
    LLVMPositionBuilderAtEnd(b, done);
    LLVMBuildRetVoid(b);

    for (size_t i = 0; i < count; i++) {
        FOR_EACH_IN_BLOCK (instruction, blocks[i]) {
            if (ir_is(instruction, LLVMAlloca)) {
                LLVMInstructionRemoveFromParent(instruction);
                LLVMPositionBuilderBefore(b, ir_first_instruction(function));
                LLVMInsertIntoBuilder(b, instruction);
            } else if (ir_is(instruction, LLVMRet)) {
                LLVMPositionBuilderBefore(b, instruction);
                LLVMBuildBr(b, latch);
                LLVMInstructionEraseFromParent(instruction);
            }
        }
    }
    return turn;
}

bool threads_meet_at_barriers(const struct pass_state *state, bool spare_guards)
{
    if (!state->grouping.cooperates)
        return true;
    struct dependence d;
    dependence_init(&d, state->kernel, SOURCES_OF_KIND(SOURCE_THREAD), spare_guards);
    bool together = dependence_keeps_together(&d, state->capabilities->barrier);
    dependence_finish(&d);
    return together;
}

void merge_blocks(struct pass_state *state, unsigned count)
{
    LLVMValueRef kernel = state->kernel;
    LLVMBasicBlockRef *blocks = allocate(LLVMCountBasicBlocks(kernel), sizeof *blocks);
    size_t block_count = shim_reverse_postorder(kernel, blocks);
    LLVMBuilderRef b = state->unit->builder;
    LLVMPositionBuilderAtEnd(b, LLVMInsertBasicBlockInContext(ir_context(kernel), blocks[0], ""));
    LLVMValueRef turn = repeat_blocks(b, blocks, block_count, count);
    FOR_EACH_INSTRUCTION (instruction, kernel) {
        if (source_of(instruction) & SOURCES_OF_KIND(SOURCE_TURN))
            ir_replace(instruction, turn);
    }
    free(blocks);
}
