/* Synchronization within a warp. */
#include <string.h>

#include "compiler/analysis/exchanges.h"
#include "compiler/analysis/retries.h"
#include "compiler/analysis/waiting.h"
#include "compiler/passes/lower/lower.h"
#include "compiler/targets/nvptx/nvptx.h"

/* This is inline assembly, because LLVM's intrinsic for a warp's barrier would let accesses move
 * across it. `operand` may be NULL. */
static LLVMValueRef build_statement(LLVMBuilderRef b, LLVMTypeRef result, const char *text,
                                    const char *constraints, LLVMValueRef operand)
{
    LLVMTypeRef operand_type = operand ? LLVMTypeOf(operand) : NULL;
    LLVMTypeRef type = LLVMFunctionType(result, &operand_type, operand != NULL, false);
    LLVMValueRef code =
        LLVMGetInlineAsm(type, (char *)text, strlen(text), (char *)constraints, strlen(constraints),
                         true, false, LLVMInlineAsmDialectATT, false);
    LLVMValueRef call = LLVMBuildCall2(b, type, code, &operand, operand != NULL, "");
    LLVMAddCallSiteAttribute(
        call, IR_FUNCTION,
        LLVMCreateEnumAttribute(LLVMGetTypeContext(result), ir_attribute_kind("convergent"), 0));
    return call;
}

/* Builds the set of the lanes that are here together. */
static LLVMValueRef build_members(struct unit *unit, LLVMValueRef before)
{
    return build_statement(unit_before(unit, before), LLVMInt32TypeInContext(unit->context),
                           "activemask.b32 $0;", "=r", NULL);
}

/* The barrier does not wait for threads that have returned, or that the group lacks. */
static void build_meeting(struct unit *unit, LLVMValueRef members, LLVMValueRef before)
{
    build_statement(unit_before(unit, before), LLVMVoidTypeInContext(unit->context),
                    "bar.warp.sync $0;", "r,~{memory}", members);
}

/* Builds the set of the aligned run of `count` lanes that this one is in. */
static LLVMValueRef build_run(struct unit *unit, unsigned count, LLVMValueRef before)
{
    LLVMBuilderRef b = unit_before(unit, before);
    LLVMValueRef lane = ir_call(b, "llvm.nvvm.read.ptx.sreg.laneid",
                                LLVMInt32TypeInContext(unit->context), NULL, 0);
    return LLVMBuildShl(b, ir_int32(unit->context, (1u << count) - 1),
                        LLVMBuildAnd(b, lane, ir_int32(unit->context, -count), ""), "");
}

void nvptx_use_warp_barriers(struct pass_state *state)
{
    unsigned lanes = state->barrier_lanes % state->capabilities->warp_size;
    LLVMValueRef run = lanes ? build_run(state->unit, lanes, ir_body_start(state->kernel)) : NULL;
    FOR_EACH_INSTRUCTION (instruction, state->kernel) {
        if (!ir_calls(instruction, state->capabilities->barrier))
            continue;
        if (run)
            build_meeting(state->unit, run, instruction);
        else
            build_statement(unit_before(state->unit, instruction), LLVMTypeOf(instruction),
                            "bar.warp.sync -1;", "~{memory}", NULL);
        LLVMInstructionEraseFromParent(instruction);
    }
}

/* Turns mem_fence(CLK_LOCAL_MEM_FENCE) into a meeting of the lanes that reach it together. A real
 * fence would wait for all of the warp's earlier accesses, and keep the assembler from using `red`
 * for any atomic operation of the kernel.
 * Needs: fences that are not lowered yet, and compute capability 7.0.
 * Safe because no compiler moves an access across the meeting, and the hardware does a warp's local
 * accesses in order. Only lanes that are present are named, so it cannot hang. Where warps seem to
 * signal to each other, PTX promises that order only with a fence, so it stays. */
void nvptx_lighten_local_fences(struct pass_state *state)
{
    struct value_list fences = {0};
    FOR_EACH_INSTRUCTION (instruction, state->kernel) {
        if (is_local_fence(instruction))
            value_list_add(&fences, instruction);
    }
    bool signals = fences.count && items_may_signal_locally(state->kernel);
    for (size_t i = 0; !signals && i < fences.count; i++) {
        build_meeting(state->unit, build_members(state->unit, fences.items[i]), fences.items[i]);
        LLVMInstructionEraseFromParent(fences.items[i]);
    }
    pass_note_idiom(state, signals ? IDIOM_LOCAL_SIGNALS : IDIOM_WARP_FENCE, fences.count);
    value_list_finish(&fences);
}

/* Barriers are lowered by now, so volatile local memory counts even where they order it. */
static bool counts_on_warps(LLVMValueRef kernel)
{
    FOR_EACH_INSTRUCTION (instruction, kernel) {
        const char *text = ir_is(instruction, LLVMCall) ? shim_assembly_text(instruction) : NULL;
        if (text && (strstr(text, "activemask") || strstr(text, ".sync")))
            return true;
    }
    return exchanges_without_barrier(kernel);
}

static LLVMValueRef first_after_phis(LLVMBasicBlockRef block)
{
    LLVMValueRef first = LLVMGetFirstInstruction(block);
    while (ir_is(first, LLVMPHI))
        first = LLVMGetNextInstruction(first);
    return first;
}

/* Lanes leave a compare-and-swap loop one by one, and the assembler may let the first run on. In a
 * kernel that counts on its warps, this makes those that entered together wait for each other.
 * Needs: a simplified kernel, and compute capability 7.0.
 * Safe because such a loop has one exit, and no lane needs another's help to reach it. */
void nvptx_rejoin_after_retries(struct pass_state *state)
{
    if (!has_swap(state->kernel) || !counts_on_warps(state->kernel))
        return;
    pass_run_llvm(state, "function(loop-simplify)");
    struct shim_analysis *analysis = shim_analysis_create(state->kernel);
    struct shim_loop *loop;
    for (size_t i = 0; (loop = shim_loop_at(analysis, i)); i++) {
        LLVMBasicBlockRef before = shim_loop_preheader(loop), after = shim_loop_exit(loop, 0);
        if (before && after && retry_of(loop).swap)
            build_meeting(state->unit,
                          build_members(state->unit, LLVMGetBasicBlockTerminator(before)),
                          first_after_phis(after));
    }
    shim_analysis_destroy(analysis);
}
