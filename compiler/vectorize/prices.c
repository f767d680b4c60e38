#include "compiler/vectorize/prices.h"

#include <math.h>

#include "compiler/analysis/builtin.h"
#include "compiler/passes/optimize/optimize.h"
#include "compiler/workgroup/marks.h"

static unsigned bits_of(LLVMTypeRef type)
{
    /* Vectors of addresses are mostly offsets of 32 bits. */
    return ir_element_bits(type) ? ir_element_bits(type) : 32;
}

double registers_for(const struct vector_unit *processor, LLVMTypeRef type, unsigned count)
{
    unsigned bits = bits_of(type) == 1 ? 32 : bits_of(type);
    return ceil((double)bits * ir_lanes(type) * count / 8 / processor->bytes);
}

static bool divides_reals(LLVMValueRef instruction)
{
    return ir_is(instruction, LLVMFDiv) || ir_calls(instruction, "llvm.sqrt.");
}

static bool is_free(LLVMValueRef instruction, unsigned count)
{
    if (ir_is(instruction, LLVMPHI) || ir_is(instruction, LLVMBitCast) ||
        ir_is(instruction, LLVMFreeze) || ir_is(instruction, LLVMAlloca) || mark_of(instruction) ||
        builtin_of(ir_callee(instruction)).kind == BUILTIN_WORK_ITEM)
        return true;
    return count == 1 && (ir_is(instruction, LLVMTrunc) || ir_is(instruction, LLVMZExt) ||
                          ir_is(instruction, LLVMGetElementPtr));
}

double price_of_operation(const struct vector_unit *processor, LLVMValueRef instruction,
                          unsigned count)
{
    LLVMTypeRef type = LLVMTypeOf(instruction);
    if (LLVMIsACmpInst(instruction))
        type = LLVMTypeOf(LLVMGetOperand(instruction, 0));
    double elements = (double)count * ir_lanes(type),
           registers = registers_for(processor, type, count);
    bool wide = bits_of(type) > 32, scalar = elements == 1;
    if (is_free(instruction, count))
        return 0;
    if (ir_is_atomic_update(instruction)) /* those on local memory become plain operations */
        return (ir_space(LLVMGetOperand(instruction, 0)) == SPACE_LOCAL ? 2 : 20) +
               (count > 1 ? registers * log2(count) : 0);
    if (ir_is(instruction, LLVMFence) && shim_is_single_thread_fence(instruction))
        return 0;
    if (is_pick(instruction)) /* goes through memory */
        return 2;
    if (divides_reals(instruction))
        return fmax(4, elements * (wide ? 2 : 0.8));
    if (ir_divides_integers(instruction) && LLVMIsAConstant(LLVMGetOperand(instruction, 1)))
        return wide ? 2.5 * elements : (scalar ? 2 : 4) * registers;
    if (ir_divides_integers(instruction))
        return elements * (wide ? 20 : count > 1 ? 2 : 7);
    if (ir_is(instruction, LLVMMul))
        return registers * (wide && !scalar ? 2 : 1);
    if (ir_callee(instruction) && !LLVMGetIntrinsicID(ir_callee(instruction)))
        return 10;
    return scalar && ir_is_integer(type) ? 0.3 : 0.5 * registers;
}

double price_of_access(const struct vector_unit *processor, LLVMValueRef access)
{
    return registers_for(processor, ir_access_type(access), 1) *
           (ir_is(access, LLVMStore) ? 1 : 0.5);
}

static double price_of_piece(const struct bundle *bundle, struct pattern pattern,
                             struct piece piece, double registers, unsigned lanes)
{
    double members = piece.end - piece.first;
    if (pattern.kind == PATTERN_DENSE) {
        double step = (double)pattern.stride / (double)bundle->size;
        return registers * (step + members * (step - 1));
    }
    double each = (bundle->stores ? 1.25 : 0.75) + (pattern.kind == PATTERN_SCATTERED ? 0.5 : 0);
    return lanes * each + (piece.width > 1 ? registers * piece.width * piece.width / 2 : 0);
}

double price_of_bundle(const struct vector_unit *processor, const struct bundle *bundle,
                       struct pattern pattern, unsigned lanes, bool masked)
{
    double registers = registers_for(processor, ir_access_type(bundle->leader->access), lanes);
    double price = pattern.guessed ? 2 * registers + 0.1 * lanes * bundle->count : 0;
    if (masked)
        price += (processor->predicated ? 0.25 : 1) * registers * bundle->count;
    if (pattern.kind <= PATTERN_ADJACENT)
        return price + registers * (pattern.stride < 0 ? 2 : 1);
    for (struct piece piece = {0}; bundle_next_piece(bundle, pattern, &piece);)
        price += price_of_piece(bundle, pattern, piece, registers, lanes);
    return price;
}

double latency_of(LLVMValueRef instruction)
{
    if (is_free(instruction, 1))
        return 0;
    if (divides_reals(instruction) || ir_divides_integers(instruction))
        return 15;
    if (ir_is(instruction, LLVMLoad))
        return 6;
    bool slow = !ir_is_integer(LLVMTypeOf(instruction)) || ir_is(instruction, LLVMMul) ||
                ir_is(instruction, LLVMFCmp);
    return slow && !ir_is(instruction, LLVMSelect) ? 4 : 1;
}
