/* Imports SPIR-V, and gives its IR the form that Clang gives source, so that later stages cannot
 * tell the two apart. */
#include "compiler/llvm/spirv.h"

#include <llvm-c/DebugInfo.h>
#include <string.h>

#include "compiler/analysis/builtin.h"
#include "compiler/analysis/describe.h"
#include "compiler/frontend/frontend.h"
#include "compiler/llvm/rewriting.h"

static bool has_option(const struct pass_state *state, const char *option)
{
    for (size_t i = 0; i < state->program.option_count; i++)
        if (strcmp(state->program.options[i], option) == 0)
            return true;
    return false;
}

/* Returns the fast-math flags that the module and the options allow. The translator adds this
 * metadata if no kernel has the execution mode ContractionOff. */
static unsigned licences_of(const struct pass_state *state, LLVMModuleRef module)
{
    static const char contracts[] = "opencl.enable.FP_CONTRACT";
    bool relaxed = has_option(state, "-cl-fast-relaxed-math");
    unsigned licences = 0;
    if (LLVMGetNamedMetadata(module, contracts, strlen(contracts)) ||
        has_option(state, "-cl-mad-enable"))
        licences |= SHIM_CONTRACT;
    if (relaxed || has_option(state, "-cl-unsafe-math-optimizations"))
        licences |= SHIM_CONTRACT | SHIM_UNSAFE | SHIM_UNSIGNED_ZEROS;
    if (relaxed || has_option(state, "-cl-finite-math-only"))
        licences |= SHIM_FINITE;
    if (has_option(state, "-cl-no-signed-zeros"))
        licences |= SHIM_UNSIGNED_ZEROS;
    return licences;
}

/* LLVM's frem would call the host's C library, and is inexact on GPUs. */
static void call_fmod(struct unit *unit, LLVMValueRef remainder)
{
    LLVMTypeRef type = LLVMTypeOf(remainder);
    const char *element = ir_element_bits(type) == 16 ? "Dh" : ir_is_single(type) ? "f" : "d";
    struct buffer name = {0};
    if (ir_is_vector(type))
        buffer_printf(&name, "_Z4fmodDv%u_%sS_", ir_lanes(type), element);
    else
        buffer_printf(&name, "_Z4fmod%s%s", element, element);
    LLVMValueRef args[] = {LLVMGetOperand(remainder, 0), LLVMGetOperand(remainder, 1)};
    LLVMValueRef call = ir_call(unit_before(unit, remainder), buffer_text(&name), type, args, 2);
    LLVMSetFunctionCallConv(ir_callee(call), LLVMSPIRFUNCCallConv);
    LLVMSetInstructionCallConv(call, LLVMSPIRFUNCCallConv);
    ir_replace(remainder, call);
    buffer_finish(&name);
}

static void canonicalize_maths(struct pass_state *state, LLVMValueRef function)
{
    struct unit *unit = state->unit;
    unsigned licences = licences_of(state, unit->module);
    bool exact = has_option(state, "-cl-fp32-correctly-rounded-divide-sqrt");
    LLVMValueRef ulps = LLVMConstReal(LLVMFloatTypeInContext(unit->context), 2.5);
    FOR_EACH_INSTRUCTION (instruction, function) {
        shim_grant(instruction, licences);
        if (ir_is(instruction, LLVMFRem))
            call_fmod(unit, instruction);
        else if (ir_is(instruction, LLVMFDiv) && ir_is_single(LLVMTypeOf(instruction)) && !exact)
            ir_set_metadata(instruction, "fpmath", ir_node(unit->context, &ulps, 1));
    }
}

/* An older translator writes typed pointers. Casts between those do nothing once they are read, but
 * would hide a struct's fields from the analyses. */
static void drop_casts(__attribute__((unused)) struct pass_state *state, LLVMValueRef function)
{
    FOR_EACH_INSTRUCTION (cast, function) {
        if (ir_is(cast, LLVMBitCast) && LLVMTypeOf(cast) == LLVMTypeOf(LLVMGetOperand(cast, 0)) &&
            LLVMGetOperand(cast, 0) != cast)
            ir_replace(cast, LLVMGetOperand(cast, 0));
    }
}

/* An id or a size is read as a vector of all three dimensions, of which most are not wanted. */
static void pick_dimensions(__attribute__((unused)) struct pass_state *state, LLVMValueRef function)
{
    FOR_EACH_INSTRUCTION (instruction, function) {
        if (!ir_is(instruction, LLVMExtractElement))
            continue;
        LLVMValueRef vector = LLVMGetOperand(instruction, 0);
        LLVMValueRef lane = LLVMIsAConstantInt(LLVMGetOperand(instruction, 1));
        while (lane && ir_is(vector, LLVMInsertElement) &&
               builtin_of(ir_callee(LLVMGetOperand(vector, 1))).kind == BUILTIN_WORK_ITEM &&
               LLVMIsAConstantInt(LLVMGetOperand(vector, 2))) {
            if (LLVMConstIntGetZExtValue(LLVMGetOperand(vector, 2)) ==
                LLVMConstIntGetZExtValue(lane)) {
                ir_replace(instruction, LLVMGetOperand(vector, 1));
                break;
            }
            vector = LLVMGetOperand(vector, 0);
        }
    }
}

/* Drops memory attributes and alias scopes. Whatever optimized the module inferred them from one
 * work-item's view, and our own passes add those that are true. */
static void forget_inferences(__attribute__((unused)) struct pass_state *state,
                              LLVMValueRef function)
{
    static const char *const of_function[] = {"readnone", "readonly", "memory"};
    for (size_t i = 0; i < COUNT_OF(of_function); i++) {
        ir_remove_attribute(function, IR_FUNCTION, of_function[i]);
        FOR_EACH_USE (use, function) {
            if (ir_callee(LLVMGetUser(use)) == function && ir_attribute_kind(of_function[i]))
                LLVMRemoveCallSiteEnumAttribute(LLVMGetUser(use), IR_FUNCTION,
                                                ir_attribute_kind(of_function[i]));
        }
    }
    FOR_EACH_INSTRUCTION (instruction, function) {
        ir_set_metadata(instruction, "alias.scope", NULL);
        ir_set_metadata(instruction, "noalias", NULL);
    }
}

void frontend_allow_uneven_groups(struct pass_state *state, LLVMValueRef function)
{
    bool is_refused = has_option(state, "-cl-uniform-work-group-size");
    if (is_kernel(function))
        LLVMAddTargetDependentFunctionAttr(function, "uniform-work-group-size",
                                           is_refused ? "true" : "false");
}

/* The type that a `local` argument points to is not known, and may be a long16. */
static void describe_like_clang(struct pass_state *state, LLVMValueRef kernel)
{
    if (!is_kernel(kernel))
        return;
    frontend_allow_uneven_groups(state, kernel);
    for (unsigned i = 0; i < LLVMCountParams(kernel); i++)
        if (describe_arg_kind(kernel, i) == ARG_LOCAL && !ir_attribute(kernel, i + 1, "align"))
            ir_add_attribute(kernel, i + 1, "align", 128);
}

/* A variable in SPIR-V has no alignment unless it asks for one. */
static void align_variables(struct pass_state *state)
{
    LLVMModuleRef module = state->unit->module;
    FOR_EACH_GLOBAL (variable, module) {
        if (!LLVMGetAlignment(variable))
            LLVMSetAlignment(variable, LLVMABIAlignmentOfType(LLVMGetModuleDataLayout(module),
                                                              LLVMGlobalGetValueType(variable)));
    }
}

/* SPIR-V has no memset, so one becomes a copy from an array of zeros. The translator makes that a
 * variable in private memory, which is not known to be constant, and which a GPU cannot have. */
static void restore_memsets(struct pass_state *state, LLVMValueRef function)
{
    FOR_EACH_INSTRUCTION (copy, function) {
        LLVMValueRef source = NULL;
        if (!LLVMIsAMemCpyInst(copy) ||
            shim_underlying_objects(LLVMGetOperand(copy, 1), &source, 1) != 1 ||
            !LLVMIsAGlobalVariable(source) || ir_space(source) != SPACE_PRIVATE ||
            !LLVMGetInitializer(source) || !LLVMIsNull(LLVMGetInitializer(source)))
            continue;
        LLVMAttributeRef alignment =
            LLVMGetCallSiteEnumAttribute(copy, 1, ir_attribute_kind("align"));
        LLVMBuildMemSet(unit_before(state->unit, copy), LLVMGetOperand(copy, 0),
                        LLVMConstNull(LLVMInt8TypeInContext(state->unit->context)),
                        LLVMGetOperand(copy, 2),
                        alignment ? LLVMGetEnumAttributeValue(alignment) : 1);
        LLVMInstructionEraseFromParent(copy);
    }
}

/* The translator makes a variable for OpCopyObject where that stands. Outside the first block, it
 * would take more of the stack each time. */
static void gather_variables(struct pass_state *state, LLVMValueRef function)
{
    LLVMBuilderRef b = unit_before(state->unit, ir_body_start(function));
    FOR_EACH_INSTRUCTION (instruction, function) {
        if (ir_is(instruction, LLVMAlloca) && LLVMIsAConstant(LLVMGetOperand(instruction, 0)) &&
            LLVMGetInstructionParent(instruction) != LLVMGetEntryBasicBlock(function)) {
            LLVMInstructionRemoveFromParent(instruction);
            LLVMInsertIntoBuilder(b, instruction);
        }
    }
}

/* The translator mangles the name of printf, and Clang does not. It has another name for one whose
 * format is not in constant memory. */
static void unmangle_printf(struct pass_state *state)
{
    FOR_EACH_FUNCTION (function, state->unit->module) {
        struct builtin builtin = builtin_of(function);
        if (builtin_among(&builtin, "printf __spirv_ocl_printf"))
            builtin_redirect(function, "printf");
    }
}

const struct pass import_passes[] = {
    {"import-align-variables", .run = align_variables},
    {"import-unmangle-printf", .run = unmangle_printf},
    {"import-drop-casts", .on_function = drop_casts},
    {"import-forget-inferences", .on_function = forget_inferences},
    {"import-restore-memsets", .on_function = restore_memsets},
    {"import-gather-variables", .on_function = gather_variables},
    {"import-maths", .on_function = canonicalize_maths},
    {"import-pick-dimensions", .on_function = pick_dimensions},
    {"import-describe-kernels", .on_function = describe_like_clang},
    {"import-drop-dead-code", .llvm = "function(adce)"},
    {0},
};

bool frontend_translate(struct pass_state *state, struct bytes spirv)
{
    static const char *const options[] = {"--spirv-gen-kernel-arg-name-md", NULL};
    struct unit *unit = state->unit;
    if (!frontend_check_spirv(state->target, unit, spirv))
        return false;
    struct buffer simple = {0};
    if (frontend_simplify_spirv(unit, spirv, &simple))
        unit->module = spirv_read(unit, buffer_bytes(&simple), options);
    buffer_finish(&simple);
    if (!unit->module && spirv_minor_version(spirv) > SPIRV_LATEST_MINOR)
        unit_fail(unit, "the module is SPIR-V 1.%u, and only up to 1.%d is supported in full",
                  spirv_minor_version(spirv), SPIRV_LATEST_MINOR);
    if (!unit->module || !unit_verify(unit, unit->module))
        return false;
    shim_make_handles_pointers(unit->module);
    LLVMStripModuleDebugInfo(unit->module);
    /* The translator spells the same layout differently, and linking would warn of that. */
    LLVMSetDataLayout(unit->module, SPIR_DATA_LAYOUT);
    return passes_run(state, import_passes);
}
