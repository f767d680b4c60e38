/* Turns images into pointers to their descriptors and samplers into integers, and inlines the
 * target's image library.
 * Needs: an inlined kernel that has been summarized, and whose built-in functions are not lowered.
 * Safe because a descriptor never changes. The pointer to the pixels is loaded from it, and yet is
 * not hidden: the launch compares their range with the buffers', as for any other argument. */
#include <stdlib.h>
#include <string.h>

#include "compiler/analysis/builtin.h"
#include "compiler/analysis/describe.h"
#include "compiler/passes/lower/lower.h"
#include "devices/image_descriptor.h"

/* Each inlined pixel access adds some 150 instructions and a dozen blocks, since the format is
 * known only at run time. Beyond this many in a function, compiling would take seconds. */
enum {
    MOST_INLINED_ACCESSES = 32
};

static const char pixel_access_prefix[] = "__pixel_", descriptor_mark[] = "tailorcl.descriptor";

static void set_arg_text(LLVMValueRef kernel, const char *kind, unsigned param, const char *text)
{
    LLVMValueRef node = ir_metadata(kernel, kind);
    unsigned count = LLVMGetMDNodeNumOperands(node);
    LLVMValueRef *operands = allocate(count, sizeof *operands);
    LLVMGetMDNodeOperands(node, operands);
    operands[param] = ir_text(ir_context(kernel), text);
    ir_set_metadata(kernel, kind, ir_node(ir_context(kernel), operands, count));
    free(operands);
}

/* A driver that takes SPIR-V may know images and samplers by these names, and would pass its own
 * objects for them. */
static void rename_type(LLVMValueRef kernel, unsigned param, const char *type)
{
    set_arg_text(kernel, "kernel_arg_type", param, type);
    set_arg_text(kernel, "kernel_arg_base_type", param, type);
    set_arg_text(kernel, "kernel_arg_access_qual", param, "none");
}

static void lower_image_param(LLVMValueRef kernel, unsigned param)
{
    rename_type(kernel, param, "uint*");
    ir_add_attribute(kernel, param + 1, "noalias", 0);
    ir_add_attribute(kernel, param + 1, "readonly", 0);
    ir_add_attribute(kernel, param + 1, "align", _Alignof(struct image_descriptor));
    ir_add_attribute(kernel, param + 1, "dereferenceable", sizeof(struct image_descriptor));
    LLVMAddAttributeAtIndex(kernel, param + 1,
                            LLVMCreateStringAttribute(ir_context(kernel), descriptor_mark,
                                                      strlen(descriptor_mark), "", 0));
}

bool is_descriptor_param(LLVMValueRef kernel, unsigned param)
{
    return LLVMGetStringAttributeAtIndex(kernel, param + 1, descriptor_mark,
                                         strlen(descriptor_mark));
}

static void lower_sampler_param(struct pass_state *state, unsigned param)
{
    LLVMValueRef old = state->kernel, sampler = LLVMGetParam(old, param);
    unsigned count = LLVMCountParams(old);
    LLVMTypeRef *types = allocate(count, sizeof *types);
    LLVMGetParamTypes(LLVMGlobalGetValueType(old), types);
    types[param] = LLVMInt32TypeInContext(state->unit->context);
    state->kernel = ir_change_params(old, types, count);
    free(types);

    LLVMBuilderRef b = unit_before(state->unit, ir_body_start(state->kernel));
    LLVMReplaceAllUsesWith(
        sampler, LLVMBuildIntToPtr(b, LLVMGetParam(state->kernel, param), LLVMTypeOf(sampler), ""));
    LLVMDeleteFunction(old);
    rename_type(state->kernel, param, "uint");
}

static bool link_library(struct unit *unit, const char *name)
{
    char *path = data_path(name);
    LLVMModuleRef library = unit_read_library(unit, path);
    free(path);
    return library && (shim_link_needed(unit->module, library) ||
                       unit_fail(unit, "%s cannot be linked", name));
}

/* Clang takes every call for a possible barrier, which keeps loops from being unrolled. */
static void adopt(LLVMValueRef function)
{
    LLVMSetLinkage(function, LLVMInternalLinkage);
    ir_remove_attribute(function, IR_FUNCTION, "convergent");
    FOR_EACH_INSTRUCTION (instruction, function) {
        if (ir_is(instruction, LLVMCall))
            LLVMRemoveCallSiteEnumAttribute(instruction, IR_FUNCTION,
                                            ir_attribute_kind("convergent"));
    }
}

bool is_pixel_access(LLVMValueRef value)
{
    return ir_calls(value, pixel_access_prefix);
}

/* Marks pixel accesses to be inlined: all if they are few, or else those in loops if those are. */
static void choose_inlined_accesses(LLVMValueRef function)
{
    struct shim_analysis *analysis = shim_analysis_create(function);
    size_t all = 0, in_loops = 0;
    FOR_EACH_INSTRUCTION (call, function) {
        if (is_pixel_access(call)) {
            all++;
            in_loops += shim_loop_of(analysis, LLVMGetInstructionParent(call)) != NULL;
        }
    }
    LLVMAttributeRef always =
        LLVMCreateEnumAttribute(ir_context(function), ir_attribute_kind("alwaysinline"), 0);
    FOR_EACH_INSTRUCTION (call, function) {
        if (is_pixel_access(call) && (all <= MOST_INLINED_ACCESSES ||
                                      (in_loops <= MOST_INLINED_ACCESSES &&
                                       shim_loop_of(analysis, LLVMGetInstructionParent(call)))))
            LLVMAddCallSiteAttribute(call, IR_FUNCTION, always);
    }
    shim_analysis_destroy(analysis);
}

/* A constant sampler is a call that returns its bits. With the bits in its place, inlining leaves
 * out the filters that are not used. */
static void fold_samplers(struct unit *unit)
{
    LLVMValueRef initializer =
        LLVMGetNamedFunction(unit->module, "__translate_sampler_initializer");
    if (!initializer)
        return;
    FOR_EACH_USE (use, initializer) {
        LLVMValueRef call = LLVMGetUser(use);
        ir_replace(call, LLVMBuildIntToPtr(unit_before(unit, call), LLVMGetOperand(call, 0),
                                           LLVMTypeOf(call), ""));
    }
    LLVMDeleteFunction(initializer);
}

static bool inline_library(struct unit *unit, const char *name, const struct buffer *wanted)
{
    if (!link_library(unit, name))
        return false;
    for (size_t at = 0; at < wanted->size; at += strlen((char *)wanted->data + at) + 1) {
        LLVMValueRef function = LLVMGetNamedFunction(unit->module, (char *)wanted->data + at);
        if (LLVMIsDeclaration(function))
            return unit_fail(unit, "built-in function '%s' (%s) is not available on this device",
                             builtin_of(function).name, ir_name(function));
        adopt(function);
        ir_add_attribute(function, IR_FUNCTION, "alwaysinline", 0);
    }
    FOR_EACH_FUNCTION (function, unit->module) {
        if (starts_with(ir_name(function), pixel_access_prefix))
            adopt(function);
    }
    if (!unit_run_passes(unit, "always-inline,globaldce", NULL))
        return false;
    FOR_EACH_FUNCTION (function, unit->module) {
        if (!LLVMIsDeclaration(function))
            choose_inlined_accesses(function);
    }
    return unit_run_passes(unit, "always-inline,globaldce", NULL);
}

void lower_images(struct pass_state *state)
{
    for (unsigned i = 0; i < state->arg_count; i++) {
        enum arg_kind kind = describe_arg_kind(state->kernel, i);
        if (kind == ARG_IMAGE)
            lower_image_param(state->kernel, i);
        else if (kind == ARG_SAMPLER)
            lower_sampler_param(state, i);
    }

    fold_samplers(state->unit);

    /* The functions are listed by name, because linking replaces their declarations. */
    struct buffer wanted = {0};
    FOR_EACH_FUNCTION (function, state->unit->module) {
        if (builtin_of(function).kind == BUILTIN_IMAGE)
            buffer_append(&wanted, ir_name(function), strlen(ir_name(function)) + 1);
    }
    if (wanted.size)
        inline_library(state->unit, state->capabilities->image_library, &wanted);
    buffer_finish(&wanted);
}
