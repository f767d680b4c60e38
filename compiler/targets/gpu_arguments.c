#include "compiler/targets/gpu_arguments.h"

#include <stdlib.h>

#include "compiler/analysis/describe.h"
#include "compiler/passes/tune/ids.h"

static LLVMValueRef add_dynamic_memory(struct unit *unit)
{
    LLVMTypeRef type = LLVMArrayType(LLVMInt8TypeInContext(unit->context), 0);
    LLVMValueRef memory =
        LLVMAddGlobalInAddressSpace(unit->module, type, "dynamic_local_memory", SPACE_LOCAL);
    LLVMSetAlignment(memory, DYNAMIC_LOCAL_ALIGNMENT);
    return memory;
}

static void replace_local_pointers(struct pass_state *state, LLVMValueRef old)
{
    struct unit *unit = state->unit;
    LLVMValueRef memory = NULL;
    size_t end = 0;
    LLVMBuilderRef b = unit_before(unit, ir_body_start(state->kernel));
    for (unsigned i = 0; i < state->arg_count; i++) {
        LLVMValueRef pointer = LLVMGetParam(old, i), offset = LLVMGetParam(state->kernel, i);
        if (LLVMTypeOf(pointer) == LLVMTypeOf(offset))
            continue;
        size_t alignment = ir_param_alignment(old, i);
        if (state->local_sizes_known) {
            size_t start = local_argument_offset(end, alignment);
            end = start + state->key->args[i].local_size;
            offset = ir_int32(unit->context, start);
        } else {
            /* This mask does not change the offset, but tells LLVM its alignment. */
            uint32_t mask = INT32_MAX & -local_argument_offset(1, alignment);
            offset = LLVMBuildAnd(b, offset, ir_int32(unit->context, mask), "");
        }
        if (!memory)
            memory = add_dynamic_memory(unit);
        LLVMReplaceAllUsesWith(pointer, LLVMBuildGEP2(b, LLVMInt8TypeInContext(unit->context),
                                                      memory, &offset, 1, ""));
    }
}

void gpu_take_struct(LLVMValueRef kernel, unsigned param, size_t size, size_t alignment)
{
    LLVMContextRef context = ir_context(kernel);
    LLVMTypeRef words = LLVMArrayType(LLVMInt64TypeInContext(context), size / 8);
    LLVMTypeRef type = LLVMStructTypeInContext(context, &words, 1, false);
    LLVMAddAttributeAtIndex(kernel, param + 1,
                            LLVMCreateTypeAttribute(context, ir_attribute_kind("byval"), type));
    ir_add_attribute(kernel, param + 1, "align", alignment);
}

void gpu_lower_arguments(struct pass_state *state)
{
    LLVMContextRef context = state->unit->context;
    LLVMValueRef old = state->kernel;
    unsigned count = LLVMCountParams(old);
    LLVMTypeRef *types = allocate(count + 1, sizeof *types);
    LLVMGetParamTypes(LLVMGlobalGetValueType(old), types);
    for (unsigned i = 0; i < state->arg_count; i++)
        if (describe_arg_kind(old, i) == ARG_LOCAL)
            types[i] = LLVMInt32TypeInContext(context);
    types[count] = LLVMPointerTypeInContext(context, SPACE_PRIVATE);
    state->kernel = ir_change_params(old, types, count + 1);
    free(types);

    gpu_take_struct(state->kernel, count, sizeof(struct launch_block),
                    _Alignof(struct launch_block));
    replace_local_pointers(state, old);
    LLVMDeleteFunction(old);
}

LLVMValueRef gpu_load_launch(struct unit *unit, LLVMValueRef kernel, size_t offset, unsigned bits)
{
    LLVMValueRef member = ir_byte_offset(unit->builder, LLVMGetLastParam(kernel), offset);
    return LLVMBuildLoad2(unit->builder, LLVMIntTypeInContext(unit->context, bits), member, "");
}

LLVMValueRef gpu_answer(const struct grid_target *target, enum query query, unsigned dim,
                        LLVMValueRef (*read_hardware)(struct unit *, enum query, unsigned dim))
{
    struct unit *unit = target->unit;
    struct bounds bounds = target->grid->bounds[query][dim];
    size_t offset;
    switch (query) {
    case QUERY_OFFSET:
        offset = offsetof(struct launch_block, offset) + dim * sizeof(uint64_t);
        return grid_bound(gpu_load_launch(unit, target->kernel, offset, 64), bounds);
    case QUERY_GROUP_COUNT:
        offset = offsetof(struct launch_block, groups) + dim * sizeof(uint32_t);
        return grid_bound(gpu_load_launch(unit, target->kernel, offset, 32), bounds);
    case QUERY_DIMS:
        offset = offsetof(struct launch_block, dims);
        return grid_bound(gpu_load_launch(unit, target->kernel, offset, 32), bounds);
    default:
        break;
    }

    LLVMValueRef value = grid_bound(read_hardware(unit, query, dim), bounds);
    if (query != QUERY_LOCAL_SIZE)
        source_tag(value, query == QUERY_LOCAL_ID ? SOURCE_THREAD : SOURCE_BLOCK, dim);
    if (query != QUERY_GROUP_ID || target->grid->in_one_piece)
        return value;
    offset = offsetof(struct launch_block, first_group) + dim * sizeof(uint32_t);
    return LLVMBuildNUWAdd(unit->builder, value, gpu_load_launch(unit, target->kernel, offset, 32),
                           "");
}
