#include "tests/devices/card/jit.h"

#include <llvm/Config/llvm-config.h>
#include <stdlib.h>

#include "base/checked.h"
#include "tests/devices/card/meetings.h"
#include "tests/devices/card/waves.h"

static LLVMValueRef place_in_local_memory(struct jit *jit, LLVMValueRef pointer, size_t alignment,
                                          size_t size)
{
    size_t start = size_align(jit->fixed_local, size_max(alignment, 1));
    jit->fixed_local = start + size;
    LLVMTypeRef word = LLVMInt64TypeInContext(ir_context(pointer));
    return LLVMConstIntToPtr(ir_integer(word, (uintptr_t)waves_local_memory() + start),
                             LLVMTypeOf(pointer));
}

/* Places either the variables, or the dynamic memory that follows them. */
static void place_variables(struct jit *jit, LLVMModuleRef module, bool dynamic)
{
    FOR_EACH_GLOBAL(variable, module)
    {
        if (ir_space(variable) != SPACE_LOCAL || (bool)LLVMIsDeclaration(variable) != dynamic)
            continue;
        size_t size =
            LLVMABISizeOfType(LLVMGetModuleDataLayout(module), LLVMGlobalGetValueType(variable));
        LLVMReplaceAllUsesWith(
            variable, place_in_local_memory(jit, variable, LLVMGetAlignment(variable), size));
        LLVMDeleteGlobal(variable);
    }
}

static LLVMValueRef read_argument(struct jit *jit, struct card_program *program,
                                  LLVMValueRef kernel, unsigned index, LLVMValueRef args)
{
    static const char *const of_passing[] = {"byref", "byval", "signext", "zeroext"};
    LLVMBuilderRef b = program->unit.builder;
    const struct card_arg *arg = &program->kernel.args[index];
    LLVMValueRef param = LLVMGetParam(kernel, index), place = ir_byte_offset(b, args, arg->offset);
    for (size_t i = 0; i < COUNT_OF(of_passing); i++)
        ir_remove_attribute(kernel, index + 1, of_passing[i]);
    if (arg->kind == CARD_ARG_LOCAL)
        return place_in_local_memory(jit, param, 128, 0);
    return arg->kind == CARD_ARG_VALUE && ir_is_pointer(param)
               ? LLVMBuildPointerCast(b, place, LLVMTypeOf(param), "")
               : LLVMBuildLoad2(b, LLVMTypeOf(param), place, "");
}

static bool add_entry(struct jit *jit, struct card_program *program)
{
    struct unit *unit = &program->unit;
    unsigned count = program->kernel.arg_count;
    LLVMValueRef kernel = LLVMGetNamedFunction(unit->module, program->kernel.name);
    if (!kernel || LLVMCountParams(kernel) != count)
        return unit_fail(unit, "the kernel is not as it is described");

    LLVMTypeRef pointer = LLVMPointerTypeInContext(unit->context, 0);
    LLVMValueRef entry =
        LLVMAddFunction(unit->module, "enter",
                        LLVMFunctionType(LLVMVoidTypeInContext(unit->context), &pointer, 1, 0));
    LLVMPositionBuilderAtEnd(unit->builder,
                             LLVMAppendBasicBlockInContext(unit->context, entry, ""));
    LLVMValueRef *args = allocate(count, sizeof *args);
    for (unsigned i = 0; i < count; i++)
        args[i] = read_argument(jit, program, kernel, i, LLVMGetFirstParam(entry));
    ir_call_function(unit->builder, kernel, args, count);
    LLVMBuildRetVoid(unit->builder);
    free(args);
    return true;
}

/* This CPU would round to a float first. Rounding to a double first changes no result. */
static void fuse_halves_as_doubles(struct unit *unit, LLVMValueRef call)
{
    LLVMBuilderRef b = unit_before(unit, call);
    LLVMTypeRef type = LLVMTypeOf(call), wide = LLVMDoubleTypeInContext(unit->context);
    LLVMValueRef x[3];
    for (unsigned i = 0; i < COUNT_OF(x); i++)
        x[i] = LLVMBuildFPExt(b, LLVMGetOperand(call, i),
                              ir_is_vector(type) ? LLVMVectorType(wide, ir_lanes(type)) : wide, "");
    LLVMValueRef sum = LLVMBuildFAdd(b, LLVMBuildFMul(b, x[0], x[1], ""), x[2], "");
    ir_replace(call, LLVMBuildFPTrunc(b, sum, type, ""));
}

/* LLVM 19 narrows the median of floats that were halves. */
static void widen_median(struct unit *unit, LLVMValueRef call)
{
    LLVMBuilderRef b = unit_before(unit, call);
    LLVMValueRef x[3];
    for (unsigned i = 0; i < COUNT_OF(x); i++)
        x[i] =
            LLVMBuildFPExt(b, LLVMGetOperand(call, i), LLVMFloatTypeInContext(unit->context), "");
    LLVMValueRef median = ir_intrinsic(b, "llvm.amdgcn.fmed3", x, COUNT_OF(x));
    ir_replace(call, LLVMBuildFPTrunc(b, median, LLVMTypeOf(call), ""));
}

static bool retarget(struct unit *unit, LLVMValueRef function)
{
    static char *processor, *features;
    if (!processor) {
        processor = LLVMGetHostCPUName();
        features = LLVMGetHostCPUFeatures();
    }
    LLVMAddTargetDependentFunctionAttr(function, "target-cpu", processor);
    LLVMAddTargetDependentFunctionAttr(function, "target-features", features);
    LLVMSetFunctionCallConv(function, LLVMCCallConv);
    FOR_EACH_INSTRUCTION(instruction, function)
    {
        if (!ir_is(instruction, LLVMCall))
            continue;
        const char *text = shim_assembly_text(instruction);
        LLVMSetInstructionCallConv(instruction, LLVMCCallConv);
        if (text && *text)
            return unit_fail(unit, "the card cannot run assembly: %s", text);
        if (text || ir_calls(instruction, "llvm.canonicalize."))
            ir_replace(instruction, LLVMGetOperand(instruction, 0));
        else if (ir_calls(instruction, "llvm.fma.") &&
                 ir_element_bits(LLVMTypeOf(instruction)) == 16)
            fuse_halves_as_doubles(unit, instruction);
        else if (ir_calls(instruction, "llvm.amdgcn.fmed3.f16"))
            widen_median(unit, instruction);
    }
    return true;
}

static bool create_engine(struct jit *jit, struct unit *unit, LLVMModuleRef module)
{
    LLVMLinkInMCJIT();
    LLVMInitializeNativeTarget();
    LLVMInitializeNativeAsmPrinter();
    LLVMSetTarget(module, LLVM_HOST_TRIPLE);
    LLVMSetDataLayout(module, "");
    struct LLVMMCJITCompilerOptions settings;
    LLVMInitializeMCJITCompilerOptions(&settings, sizeof settings);
    char *message = NULL;
    return !LLVMCreateMCJITCompilerForModule(&jit->engine, module, &settings, sizeof settings,
                                             &message) ||
           unit_fail(unit, "%s", message);
}

bool jit_load(struct jit *jit, struct card_program *program, void *(*resolve)(const char *name))
{
    struct unit *unit = &program->unit;
    LLVMModuleRef module = unit->module;
    place_variables(jit, module, false);
    place_variables(jit, module, true);
    if (!add_entry(jit, program) ||
        !meetings_add(unit, LLVMGetNamedFunction(module, program->kernel.name)))
        return false;
    FOR_EACH_FUNCTION(function, module)
    {
        if (!LLVMIsDeclaration(function) && !retarget(unit, function))
            return false;
    }
    unit->module = NULL;
    if (!create_engine(jit, unit, module))
        return false;

    FOR_EACH_FUNCTION(function, module)
    {
        void *ours = LLVMIsDeclaration(function) ? resolve(ir_name(function)) : NULL;
        if (ours) {
            ir_rename(function, "hardware");
            LLVMAddGlobalMapping(jit->engine, function, ours);
        } else if (starts_with(ir_name(function), "llvm.amdgcn.") && LLVMGetFirstUse(function)) {
            return unit_fail(unit, "the card lacks %s", ir_name(function));
        }
    }
    jit->enter = (void (*)(uint8_t *))LLVMGetFunctionAddress(jit->engine, "enter");
    return !unit->failed;
}

bool jit_launch(const struct jit *jit, struct card_program *program,
                const struct card_request *request, uint8_t *args)
{
    return waves_run(jit->enter, args, request, jit->fixed_local + request->local_bytes,
                     &program->kernel) ||
           unit_fail(&program->unit, "a kernel wrote past the end of its local memory");
}

void jit_finish(struct jit *jit)
{
    if (jit->engine)
        LLVMDisposeExecutionEngine(jit->engine);
}
