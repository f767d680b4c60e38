/* Lets signed hashes and generators of random numbers wrap. The language leaves their overflow
 * undefined, but other compilers seldom know enough to notice. Once ids and arguments are known not
 * to be negative, LLVM would take `(id * 1103515245 + 12345) & 0x7fffffff` to need no mask.
 * Needs: an inlined kernel, before anything knows the ranges of values.
 * Safe because wrapping is one of the things that an overflow may do.
 *
 * A product that is part of an address is left alone: it cannot overflow in a kernel that works,
 * and loops and vectors gain from knowing that. */
#include "compiler/passes/lower/lower.h"

enum {
    LEAST_LARGE_FACTOR = 1000
};

/* Returns the magnitude of a product's constant factor, unless that is a power of two; else 0. */
static uint64_t mixing_factor(LLVMValueRef instruction)
{
    for (unsigned i = 0; i < 2 && ir_is(instruction, LLVMMul); i++) {
        LLVMValueRef constant = LLVMIsAConstantInt(LLVMGetOperand(instruction, i));
        int64_t factor = constant ? LLVMConstIntGetSExtValue(constant) : 0;
        uint64_t magnitude = factor < 0 ? -(uint64_t)factor : (uint64_t)factor;
        if (magnitude & (magnitude - 1))
            return magnitude;
    }
    return 0;
}

/* Whether an operand that has overflowed makes the result overflow too. */
static bool passes_overflow_on(LLVMValueRef instruction)
{
    switch (LLVMGetInstructionOpcode(instruction)) {
    case LLVMAdd:
    case LLVMSub:
    case LLVMMul:
    case LLVMShl:
    case LLVMSExt:
    case LLVMZExt:
    case LLVMTrunc:
    case LLVMSelect:
    case LLVMPHI:
        return true;
    default:
        return false;
    }
}

/* A small factor overflows if a loop applies it again and again, as in `h = h * 31 + c`. */
static void wrap_if_hash(LLVMValueRef product, bool is_large)
{
    struct walk walk = {0};
    struct value_list results = {0};
    bool is_address = false, recurs = false;
    walk_add(&walk, product);
    for (LLVMValueRef value; !is_address && (value = walk_next(&walk));) {
        value_list_add(&results, value);
        FOR_EACH_USE (use, value) {
            LLVMValueRef user = LLVMGetUser(use);
            is_address |= ir_is(user, LLVMGetElementPtr);
            recurs |= user == product;
            if (passes_overflow_on(user))
                walk_add(&walk, user);
        }
    }
    for (size_t i = 0; !is_address && (is_large || recurs) && i < results.count; i++)
        shim_drop_poison_flags(results.items[i]);
    value_list_finish(&results);
    walk_finish(&walk);
}

void let_hashes_wrap(__attribute__((unused)) struct pass_state *state, LLVMValueRef function)
{
    FOR_EACH_INSTRUCTION (instruction, function) {
        uint64_t factor = mixing_factor(instruction);
        if (factor)
            wrap_if_hash(instruction, factor >= LEAST_LARGE_FACTOR);
    }
}
