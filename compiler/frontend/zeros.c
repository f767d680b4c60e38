/* Starts private variables at zero. Kernels often leave a sum or a vector's last lane without a
 * value, and work because a register holds a harmless one. LLVM would fold any arithmetic on it to
 * NaN, or drop the store of the result, and more often in variants, whose loops are unrolled.
 * Needs: variables that are not promoted to registers yet.
 * Safe because such a variable may hold anything.
 *
 * The store costs nothing where the program gives a value of its own. Arrays are left alone, since
 * they may stay in memory, and so are pointers, whose origins a null would blur. */
#include "compiler/frontend/frontend.h"

static bool has_only_numbers(LLVMTypeRef type)
{
    if (LLVMGetTypeKind(type) != LLVMStructTypeKind)
        return ir_element_bits(type);
    for (unsigned i = 0; i < LLVMCountStructElementTypes(type); i++)
        if (!has_only_numbers(LLVMStructGetTypeAtIndex(type, i)))
            return false;
    return true;
}

void frontend_clear_variables(struct pass_state *state, LLVMValueRef function)
{
    LLVMBuilderRef b = unit_before(state->unit, ir_body_start(function));
    for (LLVMValueRef variable = ir_first_instruction(function); ir_is(variable, LLVMAlloca);
         variable = LLVMGetNextInstruction(variable)) {
        LLVMTypeRef type = LLVMGetAllocatedType(variable);
        if (has_only_numbers(type))
            LLVMSetAlignment(LLVMBuildStore(b, LLVMConstNull(type), variable),
                             LLVMGetAlignment(variable));
    }
}
