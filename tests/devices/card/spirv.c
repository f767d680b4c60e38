/* Runs SPIR-V: validates it, translates it back to IR, and links the CPU's built-in functions.
 *
 * It is then compiled as AMD's kernels are. The engine, which takes most of a second for each
 * kernel, runs those that still lack a function, or all if that is demanded. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/checked.h"
#include "base/translator.h"
#include "compiler/analysis/describe.h"
#include "compiler/analysis/summary.h"
#include "compiler/llvm/filter.h"
#include "compiler/passes/lower/lower.h"
#include "compiler/targets/cpu/library.h"
#include "tests/devices/card/engine.h"
#include "tests/devices/card/jit.h"
#include "tests/devices/card/waves.h"

enum {
    /* A kernel that states neither its group nor its waves gets these, so that not every kernel
     * fits the largest group. */
    USUAL_WAVE = 4,
    USUAL_GROUP_LIMIT = 512,
};

enum {
    FLOAT16 = 9,
    INT64_ATOMICS = 12,
    SUBGROUP_DISPATCH = 58,
};

struct spirv_program {
    struct card_program base;
    struct jit jit; /* or else: */
    struct engine_kernel in_engine;
};

static const struct target target = {.fused_multiply_add = true, .vectors = {.bytes = 16}};

static bool has_capability(struct bytes code, uint32_t capability)
{
    const uint32_t instruction[] = {2 << 16 | 17, capability};
    return memmem(code.data, size_min(code.size, 256), instruction, sizeof instruction);
}

static bool translate(struct unit *unit, struct bytes code)
{
    char *translator = translator_path(TRANSLATOR_READER, 2);
    /* The validator knows of no OpenCL with the extensions for these. And for OpenCL 1.2, the
     * translator would make a sub-group's barrier one of the group. */
    bool has_waves = has_capability(code, SUBGROUP_DISPATCH);
    bool is_extended = has_capability(code, FLOAT16) || has_capability(code, INT64_ATOMICS);
    const char *rules = has_waves ? "spv1.3" : is_extended ? "spv1.2" : "opencl2.2";
    const char *names = has_waves ? "--spirv-target-env=CL2.0" : "--spirv-target-env=CL1.2";
    const char *validate[] = {SPIRV_VALIDATOR, "--target-env", rules, "-", NULL};
    const char *read[] = {translator, "-r", names, "/dev/stdin", "-o=-", NULL};
    struct buffer said = {0}, bitcode = {0};
    if (!translator)
        unit_fail(unit, "there is no translator from SPIR-V");
    else if (filter_run(unit, "spirv-val", validate, code, &said) &&
             filter_run(unit, "llvm-spirv", read, code, &bitcode))
        unit->module = unit_read(unit, buffer_bytes(&bitcode));
    buffer_finish(&said);
    buffer_finish(&bitcode);
    free(translator);
    return unit->module;
}

static void describe(LLVMValueRef function, struct card_kernel *kernel)
{
    LLVMModuleRef module = LLVMGetGlobalParent(function);
    LLVMTargetDataRef layout = LLVMGetModuleDataLayout(module);
    snprintf(kernel->name, sizeof kernel->name, "%s", ir_name(function));
    uint32_t width = describe_required_sub_group(function);
    kernel->walks_columns = LLVMGetNamedFunction(module, "_Z16get_sub_group_idv");
    kernel->wave_size = width ? width : USUAL_WAVE;
    kernel->max_group_items = describe_required_group(function, kernel->required_group) || width
                                  ? CARD_MAX_GROUP_ITEMS
                                  : USUAL_GROUP_LIMIT;
    FOR_EACH_GLOBAL(variable, module)
    {
        if (ir_space(variable) == SPACE_LOCAL)
            kernel->local_bytes += LLVMABISizeOfType(layout, LLVMGlobalGetValueType(variable));
    }
    for (unsigned i = 0; i < LLVMCountParams(function) && i < CARD_MAX_ARGS; i++) {
        LLVMValueRef param = LLVMGetParam(function, i);
        LLVMTypeRef by_value = ir_byval_type(function, i);
        struct card_arg *arg = &kernel->args[kernel->arg_count++];
        arg->kind = by_value || !ir_is_pointer(param) ? CARD_ARG_VALUE
                    : ir_space(param) == SPACE_LOCAL  ? CARD_ARG_LOCAL
                                                      : CARD_ARG_BUFFER;
        arg->size = LLVMABISizeOfType(layout, by_value ? by_value : LLVMTypeOf(param));
        arg->offset = size_align(kernel->arg_bytes, arg->size > 8 ? 128 : 8);
        kernel->arg_bytes = arg->offset + arg->size;
    }
}

/* PoCL tells `local` variables by their names. */
static void suit_pocl(struct unit *unit, const char *kernel)
{
    char *name = string_format("%s.local", kernel);
    FOR_EACH_GLOBAL(variable, unit->module)
    {
        if (ir_space(variable) == SPACE_LOCAL)
            ir_rename(variable, name);
    }
    free(name);
}

/* PoCL has no sub-groups. */
static bool needs_engine(LLVMModuleRef module)
{
    bool needed = engine_is_demanded();
    FOR_EACH_FUNCTION(function, module)
    {
        needed |= LLVMIsDeclaration(function) && LLVMGetFirstUse(function) &&
                  !LLVMGetIntrinsicID(function) && !waves_function(ir_name(function));
        if (strstr(ir_name(function), "sub_group"))
            return false;
    }
    return needed;
}

static bool link_builtins(struct unit *unit)
{
    static const struct capabilities capabilities;
    static const struct variant_key key;
    struct pass_state state = {
        .unit = unit, .target = &target, .capabilities = &capabilities, .key = &key, .name = ""};
    FOR_EACH_FUNCTION(function, unit->module)
    {
        lower_conversions(&state, function);
    }
    return passes_run(&state, cpu_builtin_prepare_passes) && passes_run(&state, cpu_builtin_passes);
}

static bool load(struct card_program *base, struct bytes code)
{
    struct spirv_program *program = (struct spirv_program *)base;
    struct unit *unit = &base->unit;
    if (!translate(unit, code))
        return false;
    FOR_EACH_FUNCTION(function, unit->module)
    {
        if (is_kernel(function))
            describe(function, &base->kernel);
        struct pass_state state = {.unit = unit, .target = &target, .kernel = function};
        lower_atomics(&state);
        lower_simple_builtins(&state, function);
    }
    if (engine_takes_spirv())
        return engine_load(&program->in_engine, base, code);
    if (!link_builtins(unit))
        return false;
    if (!needs_engine(unit->module))
        return jit_load(&program->jit, base, waves_function);
    suit_pocl(unit, base->kernel.name);
    struct buffer bitcode = {0};
    unit_write_bitcode(unit, &bitcode);
    bool loaded = engine_load(&program->in_engine, base, buffer_bytes(&bitcode));
    buffer_finish(&bitcode);
    return loaded;
}

static bool launch(struct card_program *base, const struct card_request *request, uint8_t *args)
{
    const struct spirv_program *program = (struct spirv_program *)base;
    return program->in_engine.kernel ? engine_launch(&program->in_engine, base, request, args)
                                     : jit_launch(&program->jit, base, request, args);
}

static void finish(struct card_program *base)
{
    struct spirv_program *program = (struct spirv_program *)base;
    jit_finish(&program->jit);
    engine_finish(&program->in_engine);
}

const struct program_kind spirv_kind = {sizeof(struct spirv_program), load, launch, finish};
