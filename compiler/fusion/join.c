/* Builds the fused kernel from the members' code. Their instructions are moved, not copied, so the
 * list of accesses stays valid. */
#include <stdlib.h>

#include "base/checked.h"
#include "compiler/fusion/fusion.h"
#include "compiler/workgroup/footprint.h"

/* The first argument that is bound to a parameter, which gives it its type. */
struct origin {
    LLVMValueRef function;
    unsigned index;
};

static unsigned count_params(const struct fusion *fusion)
{
    unsigned count = 0;
    for (const struct member *m = fusion->members; m < fusion->members + fusion->count; m++)
        for (unsigned i = 0; i < LLVMCountParams(m->function); i++)
            if (m->job->bindings[i].param != UNBOUND)
                count = size_max(count, m->job->bindings[i].param + 1u);
    return count;
}

static bool find_origins_of_params(const struct fusion *fusion, struct origin *origins,
                                   LLVMTypeRef *types, unsigned count)
{
    for (const struct member *m = fusion->members; m < fusion->members + fusion->count; m++) {
        for (unsigned i = 0; i < LLVMCountParams(m->function); i++) {
            LLVMValueRef param = LLVMGetParam(m->function, i);
            unsigned bound = m->job->bindings[i].param;
            if (bound == UNBOUND)
                continue;
            if (!types[bound]) {
                origins[bound] = (struct origin){m->function, i};
                types[bound] = LLVMTypeOf(param);
            } else if (types[bound] != LLVMTypeOf(param) || !footprint_is_buffer(param)) {
                return false;
            }
        }
    }
    for (unsigned i = 0; i < count; i++)
        if (!types[i])
            return false;
    return true;
}

static void describe_param(LLVMValueRef kernel, unsigned index, struct origin origin)
{
    static const char *const kinds[] = {"kernel_arg_addr_space", "kernel_arg_access_qual",
                                        "kernel_arg_type", "kernel_arg_base_type"};
    static const char *const blank_kinds[] = {"kernel_arg_type_qual", "kernel_arg_name"};
    static const char *const attributes[] = {"byval", "align", "signext", "zeroext"};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        LLVMValueRef node = ir_metadata(origin.function, kinds[i]);
        if (node && origin.index < LLVMGetMDNodeNumOperands(node)) {
            LLVMValueRef item = LLVMGetOperand(node, origin.index);
            ir_extend_metadata(kernel, kinds[i], &item, 1);
        }
    }
    LLVMValueRef blank = ir_text(ir_context(kernel), "");
    for (size_t i = 0; i < COUNT_OF(blank_kinds); i++)
        ir_extend_metadata(kernel, blank_kinds[i], &blank, 1);
    for (size_t i = 0; i < COUNT_OF(attributes); i++) {
        LLVMAttributeRef attribute = ir_attribute(origin.function, origin.index + 1, attributes[i]);
        if (attribute)
            LLVMAddAttributeAtIndex(kernel, index + 1, attribute);
    }
}

static LLVMValueRef declare_kernel(const struct fusion *fusion, const char *name)
{
    struct unit *unit = fusion->unit;
    unsigned count = count_params(fusion);
    struct origin *origins = allocate(count, sizeof *origins);
    LLVMTypeRef *types = allocate(count, sizeof *types);
    LLVMValueRef kernel = NULL;
    if (find_origins_of_params(fusion, origins, types, count)) {
        LLVMTypeRef nothing = LLVMVoidTypeInContext(unit->context);
        kernel =
            LLVMAddFunction(unit->module, name, LLVMFunctionType(nothing, types, count, false));
        LLVMSetFunctionCallConv(kernel, LLVMSPIRKERNELCallConv);
        ir_add_attribute(kernel, IR_FUNCTION, "nounwind", 0);
        for (unsigned i = 0; i < count; i++)
            describe_param(kernel, i, origins[i]);
    } else {
        unit_fail(unit, "the bindings do not suit the kernels' arguments");
    }
    free(types);
    free(origins);
    return kernel;
}

/* Builds the test of whether the member's own launch has this work-item. */
static LLVMValueRef build_guard(const struct fusion *fusion, const struct member *member)
{
    LLVMBuilderRef b = fusion->unit->builder;
    LLVMValueRef inside = ir_integer(LLVMInt1TypeInContext(fusion->unit->context), 1);
    for (unsigned d = 0; d < 3; d++) {
        if (member->global[d] == fusion->global[d])
            continue;
        LLVMValueRef id = grid_call(b, QUERY_GLOBAL_ID, d);
        LLVMValueRef size = ir_integer(LLVMTypeOf(id), member->global[d]);
        inside = LLVMBuildAnd(b, LLVMBuildICmp(b, LLVMIntULT, id, size, ""), inside, "");
    }
    return inside;
}

/* Continues the builder's block with the member's code, and leaves the builder after that. */
static void append_member(const struct fusion *fusion, LLVMValueRef kernel,
                          const struct member *member)
{
    LLVMBuilderRef b = fusion->unit->builder;
    LLVMValueRef function = member->function;
    LLVMBasicBlockRef entry = LLVMGetEntryBasicBlock(function), next = ir_new_block(b);
    LLVMBuildCondBr(b, build_guard(fusion, member), entry, next);
    for (unsigned i = 0; i < LLVMCountParams(function); i++)
        if (member->job->bindings[i].param != UNBOUND)
            LLVMReplaceAllUsesWith(LLVMGetParam(function, i),
                                   LLVMGetParam(kernel, member->job->bindings[i].param));

    FOR_EACH_IN_BLOCK (instruction, entry) {
        if (!ir_is(instruction, LLVMAlloca))
            continue;
        LLVMInstructionRemoveFromParent(instruction);
        LLVMInsertIntoBuilder(unit_before(fusion->unit, ir_first_instruction(kernel)), instruction);
    }
    FOR_EACH_BLOCK (block, function) {
        LLVMValueRef end = LLVMGetBasicBlockTerminator(block);
        LLVMRemoveBasicBlockFromParent(block);
        LLVMAppendExistingBasicBlock(kernel, block);
        if (ir_is(end, LLVMRet)) {
            LLVMBuildBr(unit_before(fusion->unit, end), next);
            LLVMInstructionEraseFromParent(end);
        }
    }
    LLVMDeleteFunction(function);
    LLVMMoveBasicBlockAfter(next, LLVMGetLastBasicBlock(kernel));
    LLVMPositionBuilderAtEnd(b, next);
}

LLVMValueRef fusion_join(struct fusion *fusion, const char *name)
{
    struct unit *unit = fusion->unit;
    LLVMValueRef kernel = declare_kernel(fusion, name);
    if (!kernel)
        return NULL;
    LLVMPositionBuilderAtEnd(unit->builder,
                             LLVMAppendBasicBlockInContext(unit->context, kernel, ""));
    for (unsigned i = 0; i < fusion->count; i++)
        append_member(fusion, kernel, &fusion->members[i]);
    LLVMBuildRetVoid(unit->builder);
    return kernel;
}
