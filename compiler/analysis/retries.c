#include "compiler/analysis/retries.h"

LLVMValueRef without_casts(LLVMValueRef value)
{
    while (ir_is(value, LLVMBitCast))
        value = LLVMGetOperand(value, 0);
    return value;
}

static bool is_result_of(LLVMValueRef value, LLVMValueRef swap)
{
    return ir_is(value, LLVMExtractValue) && LLVMGetOperand(value, 0) == swap;
}

/* Whether the test is of the swap's success. */
static bool tests_success(LLVMValueRef test, struct retry retry)
{
    if (ir_is(test, LLVMXor) && LLVMIsAConstant(LLVMGetOperand(test, 1)))
        test = LLVMGetOperand(test, 0);
    if (!LLVMIsACmpInst(test))
        return is_result_of(test, retry.swap);
    LLVMValueRef x = without_casts(LLVMGetOperand(test, 0));
    LLVMValueRef y = without_casts(LLVMGetOperand(test, 1));
    return (x == retry.expected && is_result_of(y, retry.swap)) ||
           (y == retry.expected && is_result_of(x, retry.swap));
}

struct retry retry_of(struct shim_loop *loop)
{
    LLVMBasicBlockRef block = shim_loop_block(loop, 0);
    LLVMValueRef swap = NULL, branch = LLVMGetBasicBlockTerminator(block);
    FOR_EACH_IN_BLOCK (instruction, block)
        swap = ir_is(instruction, LLVMAtomicCmpXchg) ? instruction : swap;
    if (!swap || shim_loop_block(loop, 1) || !ir_is(branch, LLVMBr) || !LLVMIsConditional(branch))
        return (struct retry){0};

    struct retry retry = {swap, without_casts(LLVMGetOperand(swap, 1))};
    LLVMValueRef found = retry.expected;
    if (ir_is(found, LLVMPHI) && LLVMGetInstructionParent(found) == block)
        found = without_casts(ir_incoming(found, block));
    bool refreshed =
        ir_is(found, LLVMLoad) ? !shim_loop_invariant(loop, found) : is_result_of(found, swap);
    return refreshed && tests_success(LLVMGetCondition(branch), retry) ? retry : (struct retry){0};
}

bool is_exchange(LLVMValueRef value)
{
    return ir_is(value, LLVMAtomicRMW) && LLVMGetAtomicRMWBinOp(value) == LLVMAtomicRMWBinOpXchg;
}

bool has_swap(LLVMValueRef function)
{
    FOR_EACH_INSTRUCTION (instruction, function) {
        if (ir_is(instruction, LLVMAtomicCmpXchg) || is_exchange(instruction))
            return true;
    }
    return false;
}
