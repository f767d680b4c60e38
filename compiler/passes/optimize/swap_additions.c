/* Turns a loop that adds a float or a double by compare-and-swap, or by two exchanges, into one
 * atomic addition.
 * Needs: a simplified kernel.
 * Safe because the addition does what a trip does when no other work-item interferes, and because a
 * trip that fails leaves no trace. The rest of that trip is copied, since later code may use its
 * values.
 *
 * Where the hardware's addition treats subnormals otherwise, it gets only addends of at least
 * 2^-100. Such an addend absorbs any subnormal, and no sum with it is subnormal. The loop stays for
 * the rest. */
#include <stdlib.h>

#include "compiler/analysis/retries.h"
#include "compiler/passes/optimize/optimize.h"

static const double least_safe_addend = 0x1p-100;

struct addition {
    LLVMBasicBlockRef before, body, after; /* the preheader, the loop's only block, and its exit */
    LLVMValueRef reader, writer;           /* these give the old value, and store the sum */
    LLVMValueRef sum, addend;
    bool is_guarded;
};

/* ---- Finding the loops ---- */

/* NVIDIA's fences are lowered to calls by now. */
static bool is_fence(LLVMValueRef instruction)
{
    return ir_is(instruction, LLVMFence) || ir_calls(instruction, "llvm.nvvm.membar.");
}

/* Returns the operand that the sum adds to the old value or subtracts from it, or NULL. */
static LLVMValueRef other_term(LLVMValueRef sum, LLVMValueRef old)
{
    if ((!ir_is(sum, LLVMFAdd) && !ir_is(sum, LLVMFSub)) || ir_is_vector(LLVMTypeOf(sum)))
        return NULL;
    if (without_casts(LLVMGetOperand(sum, 0)) == old)
        return LLVMGetOperand(sum, 1);
    bool commutes = ir_is(sum, LLVMFAdd) && without_casts(LLVMGetOperand(sum, 1)) == old;
    return commutes ? LLVMGetOperand(sum, 0) : NULL;
}

/* Whether the loop does nothing else to memory, and carries nothing else between trips. */
static bool only_adds(const struct addition *addition, LLVMValueRef carried)
{
    FOR_EACH_IN_BLOCK (instruction, addition->body) {
        if (instruction != addition->reader && instruction != addition->writer &&
            instruction != carried && !is_fence(instruction) &&
            (ir_is(instruction, LLVMPHI) || shim_touches_memory(instruction)))
            return false;
    }
    LLVMValueRef pointer = LLVMGetOperand(addition->writer, 0);
    return ir_is(addition->reader, LLVMPHI) || LLVMGetOperand(addition->reader, 0) == pointer;
}

/* do old = *p; while (compare_and_swap(p, old, old + x) != old); */
static bool match_swap(struct shim_loop *loop, struct addition *addition)
{
    struct retry retry = retry_of(loop);
    if (!retry.swap || shim_loop_invariant(loop, retry.expected))
        return false;
    addition->reader = retry.expected;
    addition->writer = retry.swap;
    addition->sum = without_casts(LLVMGetOperand(retry.swap, 2));
    addition->addend = other_term(addition->sum, retry.expected);
    return addition->addend && shim_loop_invariant(loop, addition->addend) &&
           only_adds(addition, NULL);
}

static bool is_zero(LLVMValueRef value)
{
    return LLVMIsAConstant(value) && LLVMIsNull(value);
}

/* do x = exchange(p, exchange(p, 0) + x); while (x != 0); */
static bool match_exchanges(struct addition *addition)
{
    LLVMValueRef test = LLVMGetCondition(LLVMGetBasicBlockTerminator(addition->body));
    if (!LLVMIsACmpInst(test) || !is_zero(LLVMGetOperand(test, 1)))
        return false;
    addition->reader = NULL;
    addition->writer = without_casts(LLVMGetOperand(test, 0));
    FOR_EACH_IN_BLOCK (instruction, addition->body) {
        if (is_exchange(instruction) && is_zero(LLVMGetOperand(instruction, 1)))
            addition->reader = instruction;
    }
    if (!addition->reader || !is_exchange(addition->writer))
        return false;
    addition->sum = without_casts(LLVMGetOperand(addition->writer, 1));
    LLVMValueRef rest = other_term(addition->sum, addition->reader);
    if (!rest || !ir_is(addition->sum, LLVMFAdd) || !ir_is(rest, LLVMPHI) ||
        LLVMGetInstructionParent(rest) != addition->body ||
        without_casts(ir_incoming(rest, addition->body)) != addition->writer)
        return false;
    addition->addend = ir_incoming(rest, addition->before);
    return only_adds(addition, rest);
}

static bool match(struct shim_loop *loop, struct addition *addition)
{
    *addition = (struct addition){.before = shim_loop_preheader(loop),
                                  .body = shim_loop_block(loop, 0),
                                  .after = shim_loop_exit(loop, 0)};
    return addition->before && addition->after && !shim_loop_block(loop, 1) &&
           ir_is(LLVMGetBasicBlockTerminator(addition->body), LLVMBr) && leaves_if_equal(loop) &&
           (match_swap(loop, addition) || match_exchanges(addition)) &&
           shim_loop_invariant(loop, LLVMGetOperand(addition->writer, 0));
}

/* ---- Replacing them ---- */

static LLVMValueRef copy_of(const struct value_map *copies, LLVMValueRef value)
{
    return value_map_get(copies, value) ? value_map_get(copies, value) : value;
}

/* Builds what the writer returns when no other work-item has interfered. */
static LLVMValueRef undisturbed_result(LLVMBuilderRef b, LLVMValueRef writer, LLVMValueRef old)
{
    LLVMValueRef result = LLVMConstNull(LLVMTypeOf(writer));
    if (is_exchange(writer))
        return result;
    old = LLVMBuildBitCast(b, old, LLVMTypeOf(LLVMGetOperand(writer, 1)), "");
    return LLVMBuildInsertValue(b, LLVMBuildInsertValue(b, result, old, 0, ""),
                                ir_integer(LLVMInt1TypeInContext(ir_context(old)), true), 1, "");
}

/* Ends the builder's block with a trip that has found `old` and succeeded. */
static void copy_last_trip(LLVMBuilderRef b, const struct addition *addition, LLVMValueRef old)
{
    struct value_map copies = {0};
    bool has_written = false;
    FOR_EACH_IN_BLOCK (instruction, addition->body) {
        LLVMValueRef copy = NULL;
        if (instruction == addition->reader) {
            copy = LLVMBuildBitCast(b, old, LLVMTypeOf(instruction), "");
        } else if (instruction == addition->writer) {
            copy = undisturbed_result(b, instruction, old);
            has_written = true;
        } else if (ir_is(instruction, LLVMPHI)) {
            copy = addition->addend;
        } else if (!LLVMIsATerminatorInst(instruction) && (has_written || !is_fence(instruction))) {
            copy = LLVMInstructionClone(instruction);
            for (unsigned i = 0; i < ir_input_count(copy); i++)
                LLVMSetOperand(copy, i, copy_of(&copies, LLVMGetOperand(copy, i)));
            LLVMInsertIntoBuilder(b, copy);
        }
        value_map_put(&copies, instruction, copy);
    }
    LLVMBasicBlockRef here = LLVMGetInsertBlock(b);
    LLVMBuildBr(b, addition->after);
    FOR_EACH_IN_BLOCK (phi, addition->after) {
        if (ir_is(phi, LLVMPHI))
            LLVMAddIncoming(
                phi, &(LLVMValueRef){copy_of(&copies, ir_incoming(phi, addition->body))}, &here, 1);
    }
    value_map_finish(&copies);
}

/* Any value that the memory has held will do as the loop's first guess, so the addition need not
 * wait for the program's load of one. */
static void replace_first_guess(LLVMBuilderRef b, const struct addition *addition,
                                LLVMValueRef seen)
{
    LLVMValueRef phi = addition->reader;
    if (!ir_is(phi, LLVMPHI))
        return;
    unsigned entry = LLVMGetIncomingBlock(phi, 0) == addition->body;
    LLVMValueRef guess = LLVMGetIncomingValue(phi, entry);
    LLVMSetOperand(phi, entry, LLVMBuildBitCast(b, seen, LLVMTypeOf(phi), ""));
    while (ir_is(guess, LLVMBitCast) && !LLVMGetFirstUse(guess)) {
        LLVMValueRef source = LLVMGetOperand(guess, 0);
        LLVMInstructionEraseFromParent(guess);
        guess = source;
    }
    if (ir_is(guess, LLVMLoad) && !LLVMGetFirstUse(guess) &&
        ir_address(guess) == LLVMGetOperand(addition->writer, 0))
        LLVMInstructionEraseFromParent(guess);
}

/* A small addend, such as 0, seldom changes the sum. A load that shows this saves the loop, which
 * would mostly lose against the other work-items' additions. */
static void build_probe(LLVMBuilderRef b, const struct addition *addition, LLVMValueRef addend,
                        LLVMValueRef old, LLVMBasicBlockRef loop)
{
    LLVMTypeRef type = LLVMTypeOf(addend), bits = ir_integers_like(type, ir_element_bits(type));
    LLVMValueRef seen = LLVMBuildLoad2(b, type, LLVMGetOperand(addition->writer, 0), "");
    LLVMSetVolatile(seen, true);
    replace_first_guess(b, addition, seen);
    LLVMValueRef sum = LLVMBuildBitCast(b, LLVMBuildFAdd(b, seen, addend, ""), bits, "");
    LLVMValueRef stays = LLVMBuildICmp(b, LLVMIntEQ, sum, LLVMBuildBitCast(b, seen, bits, ""), "");
    LLVMAddIncoming(old, &seen, &(LLVMBasicBlockRef){LLVMGetInsertBlock(b)}, 1);
    LLVMBuildCondBr(b, stays, LLVMGetInstructionParent(old), loop);
}

static void replace_loop(struct unit *unit, const struct addition *addition)
{
    LLVMBasicBlockRef loop = shim_split_block(LLVMGetBasicBlockTerminator(addition->before));
    LLVMInstructionEraseFromParent(LLVMGetBasicBlockTerminator(addition->before));
    LLVMBuilderRef b = unit->builder;
    LLVMPositionBuilderAtEnd(b, addition->before);
    for (LLVMValueRef at = LLVMGetFirstInstruction(addition->body); at != addition->writer;
         at = LLVMGetNextInstruction(at))
        if (is_fence(at))
            ir_copy(b, at, NULL);

    LLVMValueRef addend = addition->addend;
    if (ir_is(addition->sum, LLVMFSub))
        addend = LLVMBuildFNeg(b, addend, "");
    LLVMValueRef is_safe = ir_integer(LLVMInt1TypeInContext(unit->context), true);
    if (addition->is_guarded)
        is_safe = LLVMBuildFCmp(b, LLVMRealUGE, ir_intrinsic(b, "llvm.fabs", &addend, 1),
                                LLVMConstReal(LLVMTypeOf(addend), least_safe_addend), "");
    LLVMBasicBlockRef add = ir_new_block(b), probe = ir_new_block(b), done = ir_new_block(b);
    shim_mark_rarely_taken(LLVMBuildCondBr(b, is_safe, add, probe), 1);

    LLVMPositionBuilderAtEnd(b, done);
    LLVMValueRef old = LLVMBuildPhi(b, LLVMTypeOf(addend), "");
    copy_last_trip(b, addition, old);
    LLVMPositionBuilderAtEnd(b, add);
    LLVMValueRef found =
        LLVMBuildAtomicRMW(b, LLVMAtomicRMWBinOpFAdd, LLVMGetOperand(addition->writer, 0), addend,
                           LLVMAtomicOrderingSequentiallyConsistent, false);
    LLVMAddIncoming(old, &found, &add, 1);
    LLVMBuildBr(b, done);
    LLVMPositionBuilderAtEnd(b, probe);
    build_probe(b, addition, addend, old, loop);
}

void replace_swap_additions(struct pass_state *state, atomic_addition_query *ask)
{
    if (!has_swap(state->kernel))
        return;
    pass_run_llvm(state, "function(loop-simplify,lcssa)");
    struct addition *additions = allocate(LLVMCountBasicBlocks(state->kernel), sizeof *additions);
    size_t count = 0;
    struct shim_analysis *analysis = shim_analysis_create(state->kernel);
    struct shim_loop *loop;
    for (size_t i = 0; (loop = shim_loop_at(analysis, i)); i++) {
        struct addition *addition = &additions[count];
        if (!match(loop, addition)) {
            pass_note_idiom(state, IDIOM_OTHER_RETRY, retry_of(loop).swap);
            continue;
        }
        unsigned bits = ir_element_bits(LLVMTypeOf(addition->sum));
        enum atomic_addition kind =
            bits < 32 ? ADDITION_MISSING
                      : ask(state, ir_space(LLVMGetOperand(addition->writer, 0)), bits);
        addition->is_guarded = kind == ADDITION_DIFFERS;
        count += kind != ADDITION_MISSING;
        pass_note_idiom(state, IDIOM_NO_ATOMIC_ADDITION, kind == ADDITION_MISSING);
    }
    shim_analysis_destroy(analysis);
    for (size_t i = 0; i < count; i++)
        replace_loop(state->unit, &additions[i]);
    free(additions);
    pass_note_idiom(state, IDIOM_SWAP_ADDITION, count);
    pass_run_llvm(state, "function(simplifycfg,instcombine,simplifycfg)");
}

enum atomic_addition adds_in_local_memory(const struct pass_state *state, enum address_space space,
                                          unsigned bits)
{
    (void)state, (void)bits;
    return space == SPACE_LOCAL ? ADDITION_EXACT : ADDITION_MISSING;
}
