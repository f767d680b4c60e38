/* Sub-groups as AMD's wavefronts. The hardware fills those in the order of local linear ids, and
 * runs their active lanes in step. */
#include <string.h>

#include "compiler/analysis/builtin.h"
#include "compiler/targets/amdgpu/amdgpu.h"

LLVMValueRef amdgpu_pass_through_register(struct unit *unit, LLVMValueRef value, bool is_pinned)
{
    char text[] = "", constraints[] = "=v,0";
    LLVMTypeRef scalar = LLVMTypeOf(value), type = LLVMFunctionType(scalar, &scalar, 1, false);
    LLVMValueRef code = LLVMGetInlineAsm(type, text, 0, constraints, strlen(constraints), is_pinned,
                                         false, LLVMInlineAsmDialectATT, false);
    LLVMValueRef call = LLVMBuildCall2(unit->builder, type, code, &value, 1, "");
    if (is_pinned)
        LLVMAddCallSiteAttribute(
            call, IR_FUNCTION,
            LLVMCreateEnumAttribute(unit->context, ir_attribute_kind("convergent"), 0));
    else
        shim_mark_pure_call(call);
    return call;
}

/* The instruction names a lane by the address of its word. */
static LLVMValueRef build_shuffle(struct unit *unit, LLVMValueRef word, LLVMValueRef lane)
{
    LLVMValueRef args[] = {LLVMBuildShl(unit->builder, lane, ir_int32(unit->context, 2), ""), word};
    return ir_call(unit->builder, "llvm.amdgcn.ds.bpermute", LLVMTypeOf(word), args, 2);
}

/* LLVM takes two ballots of one value for equal, even where other lanes are active (llvm-project
 * bug 62477). So each gets a value of its own. */
static LLVMValueRef build_ballot(const struct pass_state *state, LLVMValueRef vote)
{
    struct unit *unit = state->unit;
    LLVMBuilderRef b = unit->builder;
    LLVMTypeRef lanes = LLVMIntTypeInContext(unit->context, state->target->wave_sizes);
    vote = LLVMBuildIsNotNull(b, amdgpu_pass_through_register(unit, vote, true), "");
    return LLVMBuildZExtOrBitCast(
        b, ir_overloaded_intrinsic(b, "llvm.amdgcn.ballot", &lanes, 1, &vote, 1),
        LLVMInt64TypeInContext(unit->context), "");
}

void amdgpu_lower_waves(struct pass_state *state)
{
    struct unit *unit = state->unit;
    FOR_EACH_INSTRUCTION (call, state->kernel) {
        struct builtin builtin = builtin_of(ir_callee(call));
        if (builtin.kind != BUILTIN_SUB_GROUP)
            continue;
        unit_before(unit, call);
        if (builtin_is(&builtin, "tailorcl_shuffle")) {
            ir_replace(call, build_shuffle(unit, LLVMGetOperand(call, 0), LLVMGetOperand(call, 1)));
        } else if (builtin_is(&builtin, "tailorcl_ballot")) {
            ir_replace(call, build_ballot(state, LLVMGetOperand(call, 0)));
        } else {
            amdgpu_build_barrier(unit, "llvm.amdgcn.wave.barrier", "wavefront");
            LLVMInstructionEraseFromParent(call);
        }
    }
}
