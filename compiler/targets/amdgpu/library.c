/* Built-in functions from ROCm's device libraries: opencl.bc has OpenCL's names, in terms of the
 * maths in ocml.bc and the helpers in ockl.bc.
 *
 * Division and square root are always correctly rounded, unless maths is relaxed. For a looser
 * bound LLVM picks the instructions by what it knows of the operands, and variants know more. */
#include <stdio.h>
#include <stdlib.h>

#include "compiler/passes/lower/lower.h"
#include "compiler/targets/amdgpu/amdgpu.h"
#include "compiler/targets/library.h"
#include "compiler/targets/opaque.h"

static bool is_half(LLVMValueRef value)
{
    return LLVMGetTypeKind(ir_element(LLVMTypeOf(value))) == LLVMHalfTypeKind;
}

/* A float has more than twice a half's precision, so a quotient or a root that is rounded to a
 * float and then to a half is correctly rounded. Other types stay as they are. */
static LLVMValueRef widen_half(LLVMBuilderRef b, LLVMValueRef x)
{
    return is_half(x) ? LLVMBuildFPExt(b, x, LLVMFloatTypeInContext(ir_context(x)), "") : x;
}

/* Before version 18, LLVM's own root is the bare instruction, whose doubles have 29 good bits. */
static void call_library_root(struct unit *unit, LLVMValueRef call)
{
    LLVMBuilderRef b = unit_before(unit, call);
    LLVMTypeRef type = LLVMTypeOf(call);
    char name[sizeof "__ocml_sqrt_f4294967295"];
    snprintf(name, sizeof name, "__ocml_sqrt_f%u", is_half(call) ? 32 : ir_element_bits(type));
    LLVMValueRef roots = LLVMGetPoison(type);
    for (unsigned i = 0; i < ir_lanes(type); i++) {
        LLVMValueRef x = widen_half(b, ir_lane(b, LLVMGetOperand(call, 0), i));
        LLVMValueRef root = ir_call(b, name, LLVMTypeOf(x), &x, 1);
        roots = ir_with_lane(b, roots, i, LLVMBuildFPCast(b, root, ir_element(type), ""));
    }
    shim_mark_pure(LLVMGetNamedFunction(unit->module, name));
    ir_replace(call, roots);
}

static void multiply_by_reciprocal(struct unit *unit, LLVMValueRef division)
{
    opaque_hide_operand(unit, division, 1);
    LLVMBuilderRef b = unit_before(unit, division);
    LLVMValueRef reciprocals = LLVMGetPoison(LLVMTypeOf(division));
    for (unsigned i = 0; i < ir_lanes(LLVMTypeOf(division)); i++) {
        LLVMValueRef y = ir_lane(b, LLVMGetOperand(division, 1), i);
        reciprocals = ir_with_lane(b, reciprocals, i, ir_intrinsic(b, "llvm.amdgcn.rcp", &y, 1));
    }
    ir_replace(division, LLVMBuildFMul(b, LLVMGetOperand(division, 0), reciprocals, ""));
}

void amdgpu_canonicalize_maths(struct pass_state *state, LLVMValueRef function)
{
    FOR_EACH_INSTRUCTION (instruction, function) {
        bool relaxed = state->settings.relaxed_maths && ir_is_single(LLVMTypeOf(instruction));
        bool is_root = ir_calls(instruction, "llvm.sqrt.");
        if (is_root && relaxed)
            opaque_hide_operand(state->unit, instruction, 0);
        else if (is_root)
            call_library_root(state->unit, instruction);
        else if (ir_is(instruction, LLVMFDiv) && relaxed)
            multiply_by_reciprocal(state->unit, instruction);
        else if (ir_is(instruction, LLVMFDiv))
            ir_set_metadata(instruction, "fpmath", NULL);
    }
}

/* The code generator would multiply by an approximate reciprocal. */
static void divide_as_floats(struct unit *unit, LLVMValueRef division)
{
    LLVMBuilderRef b = unit_before(unit, division);
    LLVMTypeRef type = LLVMTypeOf(division);
    LLVMValueRef quotients = LLVMGetPoison(type);
    for (unsigned i = 0; i < ir_lanes(type); i++) {
        LLVMValueRef x = widen_half(b, ir_lane(b, LLVMGetOperand(division, 0), i));
        LLVMValueRef y = widen_half(b, ir_lane(b, LLVMGetOperand(division, 1), i));
        quotients = ir_with_lane(
            b, quotients, i, LLVMBuildFPTrunc(b, LLVMBuildFDiv(b, x, y, ""), ir_element(type), ""));
    }
    ir_replace(division, quotients);
}

/* The code generator would also merge a product of floats with its conversion to a half. LLVM 19
 * adds a zero for that, which loses the sign of -0. */
void amdgpu_round_halves(struct pass_state *state, LLVMValueRef function)
{
    FOR_EACH_INSTRUCTION (instruction, function) {
        if (ir_is(instruction, LLVMFDiv) && is_half(instruction))
            divide_as_floats(state->unit, instruction);
        else if (ir_is(instruction, LLVMFPTrunc) && is_half(instruction))
            opaque_hide_operand(state->unit, instruction, 0);
    }
}

static bool is_approximate(LLVMValueRef instruction)
{
    static const char *const prefixes[] = {
        "llvm.sqrt.",       "llvm.exp",         "llvm.log",        "llvm.sin.",
        "llvm.cos.",        "llvm.pow.",        "llvm.amdgcn.rcp", "llvm.amdgcn.rsq",
        "llvm.amdgcn.sqrt", "llvm.amdgcn.exp2", "llvm.amdgcn.log", "llvm.amdgcn.sin.",
        "llvm.amdgcn.cos.",
    };
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (ir_calls(instruction, prefixes[i]))
            return LLVMTypeOf(instruction) == LLVMTypeOf(LLVMGetOperand(instruction, 0)) &&
                   !ir_is_integer(LLVMTypeOf(instruction));
    return false;
}

/* Library code is canonicalized like the program's, before inlining can fold any of it. */
static void adopt(struct pass_state *state, LLVMValueRef function)
{
    library_internalize(function, true);
    canonicalize_contraction(state, function);
    FOR_EACH_INSTRUCTION (instruction, function) {
        if (ir_is(instruction, LLVMCall) && !LLVMGetIntrinsicID(LLVMGetCalledValue(instruction)))
            LLVMRemoveCallSiteEnumAttribute(instruction, IR_FUNCTION,
                                            ir_attribute_kind("convergent"));
        bool divides = ir_is(instruction, LLVMFDiv);
        if (!divides && !is_approximate(instruction))
            continue;
        /* A division may have flags that allow a reciprocal. */
        ir_set_metadata(instruction, "fpmath", NULL);
        opaque_hide_operand(state->unit, instruction, divides);
    }
}

/* The libraries ask these variables how they are to behave. Newer ones ask fewer. */
static void define_controls(const struct pass_state *state)
{
    const struct amdgpu_toolchain *toolchain = state->toolchain;
    const struct {
        const char *name;
        unsigned value;
    } controls[] = {
        {"__oclc_ISA_version", toolchain->version},
        {"__oclc_ABI_version", 100 * state->target->code_version},
        {"__oclc_wavefrontsize64", toolchain->wave == 64},
        {"__oclc_daz_opt", state->settings.flush_denormals},
        {"__oclc_unsafe_math_opt", state->settings.relaxed_maths},
        {"__oclc_correctly_rounded_sqrt32", !state->settings.relaxed_maths},
        {"__oclc_finite_only_opt", false},
    };
    for (size_t i = 0; i < COUNT_OF(controls); i++) {
        LLVMValueRef variable = LLVMGetNamedGlobal(state->unit->module, controls[i].name);
        if (!variable)
            continue;
        LLVMSetInitializer(variable,
                           ir_integer(LLVMGlobalGetValueType(variable), controls[i].value));
        LLVMSetGlobalConstant(variable, true);
    }
}

/* Functions that have the same code are aliases of one, and LLVM does not inline through those. */
static void resolve_aliases(LLVMModuleRef module)
{
    for (LLVMValueRef alias = LLVMGetFirstGlobalAlias(module); alias;
         alias = LLVMGetNextGlobalAlias(alias)) {
        LLVMReplaceAllUsesWith(alias, LLVMAliasGetAliasee(alias));
        LLVMSetLinkage(alias, LLVMInternalLinkage);
    }
}

static bool link_libraries(struct pass_state *state)
{
    static const struct {
        const char *file, *prefix;
    } libraries[] = {{"opencl.bc", "_Z"}, {"ocml.bc", "__ocml_"}, {"ockl.bc", "__ockl_"}};
    const struct amdgpu_toolchain *toolchain = state->toolchain;
    struct unit *unit = state->unit;
    for (size_t i = 0; i < COUNT_OF(libraries) && !unit->failed; i++) {
        if (!library_find_missing(unit->module, libraries[i].prefix))
            continue;
        char *path = string_format("%s/%s", toolchain->libraries, libraries[i].file);
        library_link_file(unit, path);
        free(path);
    }
    resolve_aliases(unit->module);
    define_controls(state);
    return !unit->failed && library_check_complete(unit);
}

void amdgpu_link_builtins(struct pass_state *state)
{
    library_import(state, link_libraries, adopt);
}
