/* Finds each built-in function in the first library that has it: ours, our bindings to libdevice,
 * libdevice, our corrections to libclc, libclc. A library is read only if something is still
 * missing, and then lazily. */
#include <stdlib.h>
#include <string.h>

#include "compiler/analysis/builtin.h"
#include "compiler/passes/lower/lower.h"
#include "compiler/targets/library.h"
#include "compiler/targets/nvptx/nvptx.h"

static bool link_data_file(struct unit *unit, const char *name)
{
    if (!library_find_missing(unit->module, "_Z"))
        return true;
    char *path = data_path(name);
    bool linked = library_link_file(unit, path);
    free(path);
    return linked;
}

/* libclc lacks the copies of 3-vectors, which are defined to be those of 4-vectors. */
static void widen_group_copies(LLVMModuleRef module)
{
    FOR_EACH_FUNCTION (function, module) {
        struct builtin builtin = builtin_of(function);
        const char *name = ir_name(function), *width = strstr(name, "Dv3_");
        if (!width || !builtin_among(&builtin, "async_work_group_*"))
            continue;
        struct buffer wider = {0};
        buffer_printf(&wider, "%.*sDv4_%s", (int)(width - name), name, width + strlen("Dv3_"));
        builtin_redirect(function, buffer_text(&wider));
        buffer_finish(&wider);
    }
}

/* Our corrections call the function that they replace by a name with a prefix. */
static void uncover_originals(LLVMModuleRef module)
{
    FOR_EACH_FUNCTION (function, module) {
        struct builtin builtin = builtin_of(function);
        if (!builtin_among(&builtin, "libclc_*"))
            continue;
        const char *name = builtin.name + strlen("libclc_");
        char *mangled = string_format("_Z%zu%s%s", strlen(name), name, builtin.params);
        LLVMValueRef correction = LLVMGetNamedFunction(module, mangled);
        if (correction)
            ir_rename(correction, "corrected");
        ir_rename(function, mangled);
        free(mangled);
    }
}

static bool link_libraries(struct pass_state *state)
{
    struct unit *unit = state->unit;
    const char *libdevice = state->target->library;
    widen_group_copies(unit->module);
    if (!link_data_file(unit, "nvptx.bc"))
        return false;
    if (libdevice && *libdevice &&
        (!link_data_file(unit, "nvptx-libdevice.bc") ||
         (library_find_missing(unit->module, "__nv_") && !library_link_file(unit, libdevice))))
        return false;
    if (!link_data_file(unit, "nvptx-maths.bc"))
        return false;
    uncover_originals(unit->module);
    if (!link_data_file(unit, "nvptx-libclc.bc"))
        return false;
    return library_check_complete(unit);
}

/* libdevice calls __nvvm_reflect() to learn the build options. */
static void answer_reflection(const struct pass_state *state, LLVMValueRef call)
{
    size_t size;
    LLVMValueRef string;
    shim_underlying_objects(LLVMGetOperand(call, 0), &string, 1);
    const char *question = LLVMGetAsString(LLVMGetInitializer(string), &size);
    unsigned answer = 0;
    if (strcmp(question, "__CUDA_FTZ") == 0)
        answer = state->settings.flush_denormals;
    else if (strcmp(question, "__CUDA_PREC_SQRT") == 0)
        answer = state->settings.exact_divide;
    ir_replace(call, ir_integer(LLVMTypeOf(call), answer));
}

/* The intrinsic rounds ties to even, but LLVM 15 and 16 would replace it with llvm.round. */
static void round_to_even(struct unit *unit, LLVMValueRef call)
{
    LLVMValueRef x = LLVMGetOperand(call, 0);
    ir_replace(call, ir_intrinsic(unit_before(unit, call), "llvm.rint", &x, 1));
}

/* Clang would make a branch of a choice that has weights, so our library calls a function. */
static void choose_with_weights(struct unit *unit, LLVMValueRef call)
{
    LLVMValueRef select = LLVMBuildSelect(unit_before(unit, call), LLVMGetOperand(call, 0),
                                          LLVMGetOperand(call, 1), LLVMGetOperand(call, 2), "");
    shim_mark_rarely_taken(select, 1);
    ir_replace(call, select);
}

/* libclc reads the bits of pi as vectors, from a table that it declares with no alignment, and that
 * ends within its last vector. */
static void align_table(struct unit *unit, LLVMValueRef load)
{
    LLVMValueRef table;
    unsigned alignment = LLVMGetAlignment(load);
    if (shim_underlying_objects(ir_address(load), &table, 1) != 1 ||
        !LLVMIsAGlobalVariable(table) || LLVMGetAlignment(table) >= alignment)
        return;
    LLVMSetAlignment(table, alignment);
    size_t size =
        LLVMABISizeOfType(LLVMGetModuleDataLayout(unit->module), LLVMGlobalGetValueType(table));
    if (LLVMIsDeclaration(table) || size % alignment == 0)
        return;
    LLVMTypeRef gap = LLVMArrayType(LLVMInt8TypeInContext(unit->context), -size % alignment);
    LLVMValueRef parts[] = {LLVMGetInitializer(table), LLVMConstNull(gap)};
    LLVMValueRef contents = LLVMConstStructInContext(unit->context, parts, COUNT_OF(parts), false);
    LLVMValueRef padded = LLVMAddGlobalInAddressSpace(unit->module, LLVMTypeOf(contents),
                                                      "padded_table", ir_space(table));
    LLVMSetInitializer(padded, contents);
    LLVMSetGlobalConstant(padded, LLVMIsGlobalConstant(table));
    LLVMSetAlignment(padded, alignment);
    LLVMReplaceAllUsesWith(table, padded);
}

/* Library code is canonicalized like the program's, before inlining can fold any of it. */
static void adopt(struct pass_state *state, LLVMValueRef function)
{
    bool of_libdevice = starts_with(ir_name(function), "__nv_");
    bool is_rare = starts_with(ir_name(function), "__internal_") &&
                   ir_attribute(function, IR_FUNCTION, "noinline");
    library_internalize(function, !is_rare);

    FOR_EACH_INSTRUCTION (instruction, function) {
        if (ir_calls(instruction, "__nvvm_reflect"))
            answer_reflection(state, instruction);
        else if (ir_calls(instruction, "llvm.nvvm.round."))
            round_to_even(state->unit, instruction);
        else if (ir_calls(instruction, "__usually_first"))
            choose_with_weights(state->unit, instruction);
        else if (ir_is(instruction, LLVMLoad))
            align_table(state->unit, instruction);
        else if (ir_is(instruction, LLVMCall))
            LLVMRemoveCallSiteEnumAttribute(instruction, IR_FUNCTION,
                                            ir_attribute_kind("convergent"));
    }
    if (!of_libdevice)
        define_float_to_integer(state, function);
    if (of_libdevice || is_rare)
        contract_everything(state->unit, function);
    canonicalize_contraction(state, function);
    /* libclc's error bounds leave no room for an approximate division or root. */
    if (strstr(ir_name(function), "half_divide"))
        nvptx_choose_approximations(state, function);
}

void nvptx_link_builtins(struct pass_state *state)
{
    if (library_find_missing(state->unit->module, "_Z"))
        library_import(state, link_libraries, adopt);
}
