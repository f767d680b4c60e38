/* Synchronization within a warp. */
#include <string.h>

#include "compiler/analysis/exchanges.h"
#include "compiler/analysis/retries.h"
#include "compiler/analysis/waiting.h"
#include "compiler/passes/lower/lower.h"
#include "compiler/targets/nvptx/nvptx.h"

static const char members_text[] = "activemask.b32 $0;", meeting_text[] = "bar.warp.sync $0;";

/* These are inline assembly, because LLVM's intrinsic for a warp's barrier would let accesses move
 * across it. The operands are words. */
static LLVMValueRef build_statement(LLVMBuilderRef b, LLVMTypeRef result, const char *text,
                                    const char *constraints, LLVMValueRef *operands, unsigned count)
{
    LLVMContextRef context = LLVMGetTypeContext(result);
    LLVMTypeRef word = LLVMInt32TypeInContext(context);
    LLVMTypeRef type = LLVMFunctionType(result, (LLVMTypeRef[]){word, word, word}, count, false);
    LLVMValueRef code =
        LLVMGetInlineAsm(type, (char *)text, strlen(text), (char *)constraints, strlen(constraints),
                         true, false, LLVMInlineAsmDialectATT, false);
    LLVMValueRef call = LLVMBuildCall2(b, type, code, operands, count, "");
    LLVMAddCallSiteAttribute(call, IR_FUNCTION,
                             LLVMCreateEnumAttribute(context, ir_attribute_kind("convergent"), 0));
    return call;
}

LLVMValueRef nvptx_build_members(LLVMBuilderRef b, LLVMContextRef context)
{
    return build_statement(b, LLVMInt32TypeInContext(context), members_text, "=r", NULL, 0);
}

void nvptx_build_meeting(LLVMBuilderRef b, LLVMValueRef members)
{
    build_statement(b, LLVMVoidTypeInContext(ir_context(members)), meeting_text, "r,~{memory}",
                    &members, 1);
}

LLVMValueRef nvptx_build_shuffle(LLVMBuilderRef b, LLVMValueRef word, LLVMValueRef lane,
                                 LLVMValueRef members)
{
    return build_statement(b, LLVMTypeOf(word), "shfl.sync.idx.b32 $0, $1, $2, 31, $3;", "=r,r,r,r",
                           (LLVMValueRef[]){word, lane, members}, 3);
}

LLVMValueRef nvptx_build_ballot(LLVMBuilderRef b, LLVMValueRef vote, LLVMValueRef members)
{
    LLVMValueRef operands[] = {LLVMBuildZExt(b, vote, LLVMTypeOf(members), ""), members};
    return build_statement(
        b, LLVMTypeOf(members),
        "{ .reg .pred p; setp.ne.u32 p, $1, 0; vote.sync.ballot.b32 $0, p, $2; }", "=r,r,r",
        operands, COUNT_OF(operands));
}

static bool is_statement(LLVMValueRef value, const char *text)
{
    const char *own = ir_is(value, LLVMCall) ? shim_assembly_text(value) : NULL;
    return own && strcmp(own, text) == 0;
}

bool nvptx_is_part_of_meeting(LLVMValueRef value)
{
    if (is_statement(value, meeting_text))
        value = LLVMGetOperand(value, 0);
    return is_statement(value, members_text) && ir_has_one_use(value) &&
           is_statement(LLVMGetUser(LLVMGetFirstUse(value)), meeting_text);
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
            nvptx_build_meeting(unit_before(state->unit, instruction), run);
        else
            build_statement(unit_before(state->unit, instruction), LLVMTypeOf(instruction),
                            "bar.warp.sync -1;", "~{memory}", NULL, 0);
        LLVMInstructionEraseFromParent(instruction);
    }
}

/* Turns OpenCL 1's mem_fence() into a meeting of the lanes that reach it together, if it is for
 * local memory, or if no other group can tell. A real fence would wait for all of the warp's
 * earlier accesses, and keep the assembler from using `red` for any atomic operation of the kernel.
 * One for global memory would also empty the first-level cache. Needs: fences that are not lowered
 * yet, and compute capability 7.0. Safe because no compiler moves an access across the meeting, and
 * the hardware does a warp's local accesses in order. Only lanes that are present are named, so it
 * cannot hang. Where warps seem to signal to each other, PTX promises that order only with a fence,
 * so it stays. */
void nvptx_lighten_fences(struct pass_state *state)
{
    struct value_list fences = {0};
    bool has_global = false;
    FOR_EACH_INSTRUCTION (instruction, state->kernel) {
        if (is_plain_fence(instruction)) {
            value_list_add(&fences, instruction);
            has_global |= !shim_is_single_thread_fence(instruction);
        }
    }
    bool signals = fences.count && items_may_signal_locally(state->kernel);
    bool is_unseen = has_global && !signals && !global_order_may_show(state->kernel);
    for (size_t i = 0; i < fences.count; i++) {
        bool is_local = shim_is_single_thread_fence(fences.items[i]);
        pass_note_idiom(state, signals ? IDIOM_LOCAL_SIGNALS : IDIOM_WARP_FENCE, is_local);
        if (signals || (!is_local && !is_unseen))
            continue;
        LLVMBuilderRef b = unit_before(state->unit, fences.items[i]);
        nvptx_build_meeting(b, nvptx_build_members(b, state->unit->context));
        LLVMInstructionEraseFromParent(fences.items[i]);
    }
    pass_note_idiom(state, IDIOM_UNSEEN_FENCE, is_unseen);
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
        if (!before || !after || !retry_of(loop).swap)
            continue;
        LLVMValueRef members = nvptx_build_members(
            unit_before(state->unit, LLVMGetBasicBlockTerminator(before)), state->unit->context);
        nvptx_build_meeting(unit_before(state->unit, ir_first_after_phis(after)), members);
    }
    shim_analysis_destroy(analysis);
}
