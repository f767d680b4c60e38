/* Decides once which products are fused with a sum, and forbids any later fusing.
 * Needs: IR in which Clang has flagged the operations that FP_CONTRACT allows to fuse, and that no
 * fact of the key has touched.
 * Safe because llvm.fma, and a multiplication and an addition without that flag, each have one
 * result, whether they are folded or executed. llvm.fmuladd and the flag do not. */
#include "compiler/analysis/builtin.h"
#include "compiler/passes/lower/lower.h"

enum licence {
    FLAGGED_ONLY, /* but not what may be reassociated, which has yet to be */
    RELAXED,      /* what may be reassociated */
    EVERYTHING,
};

static bool may_fuse(LLVMValueRef value, enum licence licence)
{
    return licence == EVERYTHING ||
           (shim_may_contract(value) && shim_may_reassociate(value) == (licence == RELAXED));
}

static bool is_sum(LLVMValueRef value)
{
    return ir_is(value, LLVMFAdd) || ir_is(value, LLVMFSub);
}

/* Whether fusing does away with the value. Relaxed maths may repeat a product in several sums. */
static bool goes_away(LLVMValueRef value, enum licence licence)
{
    bool only_in_sums = licence == RELAXED;
    FOR_EACH_USE (use, value)
        only_in_sums &= is_sum(LLVMGetUser(use));
    return only_in_sums || ir_has_one_use(value);
}

static void erase_if_unused(LLVMValueRef value)
{
    if (!LLVMGetFirstUse(value))
        LLVMInstructionEraseFromParent(value);
}

/* Fuses the sum with its operand on that side, if that is a product or a negated one. */
static bool fuse_side(struct unit *unit, LLVMValueRef sum, unsigned side, const char *intrinsic,
                      enum licence licence)
{
    LLVMValueRef term = LLVMGetOperand(sum, side), addend = LLVMGetOperand(sum, !side);
    bool negated = ir_is(term, LLVMFNeg);
    LLVMValueRef product = negated ? LLVMGetOperand(term, 0) : term;
    if (!ir_is(product, LLVMFMul) || !may_fuse(product, licence) || !goes_away(product, licence) ||
        !goes_away(term, licence))
        return false;

    LLVMBuilderRef b = unit_before(unit, sum);
    LLVMValueRef args[] = {LLVMGetOperand(product, 0), LLVMGetOperand(product, 1), addend};
    if (negated != (ir_is(sum, LLVMFSub) && side == 1))
        args[0] = LLVMBuildFNeg(b, args[0], "");
    if (ir_is(sum, LLVMFSub) && side == 0)
        args[2] = LLVMBuildFNeg(b, addend, "");
    LLVMValueRef fused = ir_intrinsic(b, intrinsic, args, 3);
    shim_copy_fast_math(fused, sum);
    ir_replace(sum, fused);
    if (negated)
        erase_if_unused(term);
    erase_if_unused(product);
    return true;
}

static void fuse(struct unit *unit, LLVMValueRef function, const char *intrinsic,
                 enum licence licence)
{
    /* The sums are listed first, because fusing erases instructions anywhere in the function. */
    struct value_list sums = {0};
    FOR_EACH_INSTRUCTION (instruction, function) {
        if (is_sum(instruction) && may_fuse(instruction, licence))
            value_list_add(&sums, instruction);
    }
    for (size_t i = 0; i < sums.count; i++)
        if (!fuse_side(unit, sums.items[i], 0, intrinsic, licence))
            fuse_side(unit, sums.items[i], 1, intrinsic, licence);
    value_list_finish(&sums);
}

/* Before SROA, values pass between statements through memory, so only expressions are fused. */
void mark_expression_contractions(struct pass_state *state, LLVMValueRef function)
{
    fuse(state->unit, function, "llvm.fmuladd", FLAGGED_ONLY);
}

void contract_everything(struct unit *unit, LLVMValueRef function)
{
    fuse(unit, function, "llvm.fma", EVERYTHING);
}

/* A sum that an atomic operation swaps into memory may become the hardware's atomic addition, which
 * cannot be fused. */
static bool is_swapped_in(LLVMValueRef sum)
{
    FOR_EACH_USE (use, sum) {
        LLVMValueRef user = LLVMGetUser(use);
        struct builtin builtin = builtin_of(ir_callee(user));
        if (builtin_among(&builtin, "atomic_cmpxchg atom_cmpxchg atomic_compare_exchange* "
                                    "atomic_xchg atom_xchg atomic_exchange*") ||
            (ir_is(user, LLVMBitCast) && is_swapped_in(user)))
            return true;
    }
    return false;
}

static LLVMValueRef decide(const struct pass_state *state, LLVMValueRef call)
{
    LLVMBuilderRef b = unit_before(state->unit, call);
    LLVMValueRef args[] = {LLVMGetOperand(call, 0), LLVMGetOperand(call, 1),
                           LLVMGetOperand(call, 2)};
    LLVMValueRef result;
    if (state->target->fused_multiply_add && !is_swapped_in(call))
        result = ir_intrinsic(b, "llvm.fma", args, 3);
    else
        result = LLVMBuildFAdd(b, LLVMBuildFMul(b, args[0], args[1], ""), args[2], "");
    shim_copy_fast_math(result, call);
    shim_forbid_contraction(result);
    return result;
}

void canonicalize_contraction(struct pass_state *state, LLVMValueRef function)
{
    if (state->capabilities->fuses_across_statements)
        fuse(state->unit, function, "llvm.fmuladd", FLAGGED_ONLY);
    fuse(state->unit, function, "llvm.fmuladd", RELAXED);
    FOR_EACH_INSTRUCTION (instruction, function) {
        if (ir_calls(instruction, "llvm.fmuladd."))
            ir_replace(instruction, decide(state, instruction));
        else
            shim_forbid_contraction(instruction);
    }
}
