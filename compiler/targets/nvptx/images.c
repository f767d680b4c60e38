/* Makes the kernel take its images' descriptors by value. Parameters are in the constant bank, from
 * where an instruction takes a texture object or a size without a load. The launch also needs no
 * copy of the descriptor on the device. See devices/cuda/descriptors.h.
 * Needs: a kernel whose arguments are lowered, and whose symbols have their final names.
 * Safe because nothing writes a descriptor, and its address serves only for loads. */
#include <stdlib.h>

#include "compiler/passes/lower/lower.h"
#include "compiler/targets/gpu_arguments.h"
#include "compiler/targets/nvptx/nvptx.h"
#include "devices/cuda/descriptors.h"
#include "devices/image_descriptor.h"

static bool is_only_loaded(LLVMValueRef pointer)
{
    FOR_EACH_USE (use, pointer) {
        LLVMValueRef user = LLVMGetUser(use);
        if (!ir_is(user, LLVMLoad) && !(ir_is(user, LLVMGetElementPtr) && is_only_loaded(user)))
            return false;
    }
    return true;
}

/* Returns a bound on the bytes of all parameters. */
static size_t parameter_bytes(LLVMValueRef kernel)
{
    LLVMTargetDataRef data = LLVMGetModuleDataLayout(LLVMGetGlobalParent(kernel));
    size_t total = 0;
    for (unsigned i = 0; i < LLVMCountParams(kernel); i++) {
        LLVMTypeRef type = ir_byval_type(kernel, i);
        size_t size =
            is_descriptor_param(kernel, i)
                ? sizeof(struct image_descriptor)
                : LLVMABISizeOfType(data, type ? type : LLVMTypeOf(LLVMGetParam(kernel, i)));
        total += 2 * size; /* padding is shorter than what it aligns */
    }
    return total;
}

/* The two pointers are in different address spaces, so all addresses are built anew. */
static void move_loads(struct unit *unit, LLVMValueRef from, LLVMValueRef to)
{
    FOR_EACH_USE (use, from) {
        LLVMValueRef user = LLVMGetUser(use);
        if (ir_is(user, LLVMLoad)) {
            LLVMSetOperand(user, 0, to);
            continue;
        }
        unsigned count = LLVMGetNumIndices(user);
        LLVMValueRef *indices = allocate(count, sizeof *indices);
        for (unsigned i = 0; i < count; i++)
            indices[i] = LLVMGetOperand(user, i + 1);
        move_loads(unit, user,
                   LLVMBuildInBoundsGEP2(unit_before(unit, user), LLVMGetGEPSourceElementType(user),
                                         to, indices, count, ""));
        LLVMInstructionEraseFromParent(user);
        free(indices);
    }
}

static void pass_by_value(struct pass_state *state)
{
    LLVMValueRef old = state->kernel;
    unsigned count = LLVMCountParams(old);
    LLVMTypeRef *types = allocate(count, sizeof *types);
    LLVMGetParamTypes(LLVMGlobalGetValueType(old), types);
    for (unsigned i = 0; i < count; i++)
        if (is_descriptor_param(old, i))
            types[i] = LLVMPointerTypeInContext(state->unit->context, SPACE_PRIVATE);
    state->kernel = ir_change_params(old, types, count);
    free(types);
    for (unsigned i = 0; i < count; i++) {
        if (!is_descriptor_param(old, i))
            continue;
        gpu_take_struct(state->kernel, i, sizeof(struct image_descriptor),
                        _Alignof(struct image_descriptor));
        move_loads(state->unit, LLVMGetParam(old, i), LLVMGetParam(state->kernel, i));
    }
    LLVMDeleteFunction(old);
}

void nvptx_pass_descriptors(struct pass_state *state)
{
    bool any = false,
         can = parameter_bytes(state->kernel) <= PARAMETER_BYTES - LAST_PARAMETER_BYTES;
    for (unsigned i = 0; i < state->arg_count; i++) {
        if (!is_descriptor_param(state->kernel, i))
            continue;
        any = true;
        can &= is_only_loaded(LLVMGetParam(state->kernel, i));
    }
    if (any && can)
        pass_by_value(state);
    else if (any)
        nvptx_add_note(state->unit, DESCRIPTOR_ADDRESSES_SYMBOL, 1);
}
