#include "compiler/analysis/retries.h"

enum {
    DEEPEST_ADDRESS = 8
};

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

static bool is_negation(LLVMValueRef test)
{
    return ir_is(test, LLVMXor) && LLVMIsAConstantInt(LLVMGetOperand(test, 1)) &&
           !LLVMIsNull(LLVMGetOperand(test, 1));
}

/* Whether the test is of the swap's success. */
static bool tests_success(LLVMValueRef test, struct retry retry)
{
    if (is_negation(test))
        test = LLVMGetOperand(test, 0);
    if (!LLVMIsACmpInst(test))
        return is_result_of(test, retry.swap);
    LLVMValueRef x = without_casts(LLVMGetOperand(test, 0));
    LLVMValueRef y = without_casts(LLVMGetOperand(test, 1));
    return (x == retry.expected && is_result_of(y, retry.swap)) ||
           (y == retry.expected && is_result_of(x, retry.swap));
}

bool leaves_if_equal(struct shim_loop *loop)
{
    LLVMValueRef branch = LLVMGetBasicBlockTerminator(shim_loop_block(loop, 0));
    LLVMValueRef test = LLVMGetCondition(branch);
    bool is_negated = is_negation(test), means_equal;
    test = is_negated ? LLVMGetOperand(test, 0) : test;
    if (ir_is(test, LLVMICmp)) {
        means_equal = LLVMGetICmpPredicate(test) == LLVMIntEQ;
        if (!means_equal && LLVMGetICmpPredicate(test) != LLVMIntNE)
            return false;
    } else if (ir_is(test, LLVMFCmp)) {
        LLVMRealPredicate relation = LLVMGetFCmpPredicate(test);
        means_equal = relation == LLVMRealOEQ || relation == LLVMRealUEQ;
        if (!means_equal && relation != LLVMRealUNE && relation != LLVMRealONE)
            return false;
    } else {
        means_equal = true;
    }
    return !shim_loop_contains(loop, LLVMGetSuccessor(branch, means_equal == is_negated));
}

/* Before optimization, the source's `a[i]` is computed anew wherever it stands. */
static bool is_same_expression(LLVMValueRef x, LLVMValueRef y, unsigned depth)
{
    if (x == y)
        return true;
    if (!depth || !LLVMIsAInstruction(x) || !ir_is(y, LLVMGetInstructionOpcode(x)) ||
        LLVMTypeOf(x) != LLVMTypeOf(y) || LLVMGetNumOperands(x) != LLVMGetNumOperands(y) ||
        ir_is(x, LLVMPHI) || shim_may_write(x))
        return false;
    for (int i = 0; i < LLVMGetNumOperands(x); i++)
        if (!is_same_expression(LLVMGetOperand(x, i), LLVMGetOperand(y, i), depth - 1))
            return false;
    return true;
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
        is_result_of(found, swap) ||
        (ir_is(found, LLVMLoad) && !shim_loop_invariant(loop, found) &&
         is_same_expression(ir_address(found), LLVMGetOperand(swap, 0), DEEPEST_ADDRESS));
    return refreshed && tests_success(LLVMGetCondition(branch), retry) && leaves_if_equal(loop)
               ? retry
               : (struct retry){0};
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
