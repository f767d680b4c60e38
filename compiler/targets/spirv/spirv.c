/* The SPIR-V target: specialized SPIR-V 1.2 for OpenCL, which the driver's compiler optimizes once
 * more and turns into machine code. The built-in functions are the driver's. A kernel whose
 * sub-groups exchange values needs SPIR-V 1.3. */
#include "compiler/targets/spirv/spirv.h"

#include <llvm/Config/llvm-config.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/translator.h"
#include "compiler/analysis/builtin.h"
#include "compiler/analysis/describe.h"
#include "compiler/llvm/machine.h"
#include "compiler/llvm/spirv.h"
#include "compiler/passes/lower/lower.h"
#include "compiler/passes/tune/tune.h"
#include "compiler/targets/generate.h"
#include "compiler/targets/gpu_arguments.h"
#include "compiler/targets/gpu_module.h"
#include "compiler/targets/opaque.h"
#include "protocol/spirv.h"

enum {
    WIDEST_SUB_GROUP = 32,
};

/* This placeholder stands for a work-item function until legalization. Its result has 32 bits, as a
 * GPU's ids do. */
static const char id_name[] = "tailorcl.id";

static bool check(struct unit *unit, const struct target *target)
{
    (void)target;
    char *path = translator_path(TRANSLATOR_WRITER, 2);
    bool found = path != NULL;
    free(path);
    return found || unit_fail(unit,
                              "code for this device needs SPIRV-LLVM-Translator: install "
                              "llvm-spirv-%d, then configure and build TailorCL again",
                              LLVM_VERSION_MAJOR);
}

/* Division and roots of doubles are exact. Most built-in functions are not, and the driver may
 * inline and fold any of them. */
static bool is_approximate(LLVMValueRef instruction)
{
    LLVMTypeRef type = LLVMTypeOf(instruction);
    if (ir_is(instruction, LLVMFDiv) || ir_calls(instruction, "llvm.sqrt."))
        return ir_element_bits(type) < 64;
    struct builtin builtin = builtin_of(ir_callee(instruction));
    return builtin.kind == BUILTIN_PLAIN && ir_element_bits(type) && !ir_is_integer(type) &&
           !builtin_among(&builtin, "convert_* vload* shuffle* clamp fdim fma fmax fmin fmod fract "
                                    "frexp ldexp logb max maxmag min minmag modf nan nextafter "
                                    "remainder remquo round sign step");
}

/* An operand that is constant at this stage is constant in all variants, and needs no hiding. */
static void hide_operands(struct pass_state *state, LLVMValueRef function)
{
    FOR_EACH_INSTRUCTION (instruction, function) {
        unsigned count = is_approximate(instruction) ? ir_input_count(instruction) : 0;
        for (unsigned i = 0; i < count; i++) {
            LLVMValueRef operand = LLVMGetOperand(instruction, i);
            if (!LLVMIsAConstant(operand) && !ir_is_pointer(operand))
                opaque_hide_operand(state->unit, instruction, i);
        }
    }
}

static void lower_scoped_barriers(struct pass_state *state, LLVMValueRef function)
{
    FOR_EACH_INSTRUCTION (instruction, function) {
        struct builtin builtin = builtin_of(ir_callee(instruction));
        if (!builtin_is(&builtin, "work_group_barrier"))
            continue;
        LLVMBuilderRef b = unit_before(state->unit, instruction);
        if (strstr(builtin.params, "memory_scope"))
            LLVMBuildFence(b, LLVMAtomicOrderingSequentiallyConsistent, false, "");
        grid_build_barrier(b);
        LLVMInstructionEraseFromParent(instruction);
    }
}

static LLVMValueRef read_hardware(struct unit *unit, enum query query, unsigned dim)
{
    LLVMValueRef args[] = {ir_int32(unit->context, query), ir_int32(unit->context, dim)};
    LLVMValueRef id = ir_call(unit->builder, id_name, LLVMTypeOf(args[0]), args, 2);
    shim_mark_pure(ir_callee(id));
    return id;
}

static LLVMValueRef answer(const struct grid_target *target, enum query query, unsigned dim)
{
    return gpu_answer(target, query, dim, read_hardware);
}

static bool has_local_argument(const struct pass_state *state)
{
    for (unsigned i = 0; i < state->arg_count; i++)
        if (describe_arg_kind(state->kernel, i) == ARG_LOCAL)
            return true;
    return false;
}

static void append_local_memory(struct pass_state *state)
{
    append_argument(state, SPACE_LOCAL, "long16*", "dynamic_local_memory");
    ir_add_attribute(state->kernel, LLVMCountParams(state->kernel), "align",
                     DYNAMIC_LOCAL_ALIGNMENT);
}

static void lower_ids(struct pass_state *state)
{
    grid_lower(
        &(struct grid_target){answer, true, state->unit, &state->grid, state->kernel, false});
}

static void rebase(struct unit *unit, LLVMValueRef instruction, LLVMValueRef variable,
                   LLVMValueRef memory)
{
    for (int i = 0; i < LLVMGetNumOperands(instruction); i++)
        if (LLVMGetOperand(instruction, i) == variable)
            LLVMSetOperand(instruction, i, memory);
    /* Constant offsets have become indices into the variable's array, whose length is 0. */
    if (ir_is(instruction, LLVMGetElementPtr) &&
        LLVMGetGEPSourceElementType(instruction) == LLVMGlobalGetValueType(variable)) {
        LLVMValueRef offset = LLVMGetOperand(instruction, LLVMGetNumOperands(instruction) - 1);
        ir_replace(instruction, LLVMBuildGEP2(unit_before(unit, instruction),
                                              LLVMInt8TypeInContext(unit->context),
                                              LLVMGetOperand(instruction, 0), &offset, 1, ""));
    }
}

/* SPIR-V has no variable of unknown size. A driver aligns a `local` argument for its type. */
static void bind_dynamic_memory(struct pass_state *state)
{
    struct unit *unit = state->unit;
    FOR_EACH_GLOBAL (variable, unit->module) {
        if (!LLVMIsDeclaration(variable) || ir_space(variable) != SPACE_LOCAL)
            continue;
        shim_expand_constant_users(variable);
        LLVMTypeRef aligned =
            LLVMVectorType(LLVMInt64TypeInContext(unit->context), DYNAMIC_LOCAL_ALIGNMENT / 8);
        LLVMValueRef memory =
            spirv_typed_pointer(unit_before(unit, ir_body_start(state->kernel)),
                                LLVMGetPreviousParam(LLVMGetLastParam(state->kernel)), aligned);
        FOR_EACH_INSTRUCTION (instruction, state->kernel)
            rebase(unit, instruction, variable, memory);
    }
}

static LLVMValueRef ask_driver(struct unit *unit, enum query query, LLVMValueRef dim)
{
    LLVMValueRef id = ir_call(unit->builder, grid_function(query),
                              LLVMInt64TypeInContext(unit->context), &dim, 1);
    shim_mark_pure(ir_callee(id));
    return LLVMBuildTrunc(unit->builder, id, LLVMTypeOf(dim), "");
}

static LLVMValueRef ask_about_wave(struct unit *unit, const char *name)
{
    LLVMValueRef id = ir_call(unit->builder, name, LLVMInt32TypeInContext(unit->context), NULL, 0);
    shim_mark_pure(ir_callee(id));
    return id;
}

static bool depends_on_waves(const struct pass_state *state)
{
    return state->wave_size && state->grouping.is_bound;
}

/* Our sub-groups are runs of consecutive local linear ids, but a driver may deal its own ids to the
 * lanes in any order. So a work-item takes its local id from its wave and its lane. */
static void number_by_lanes(struct pass_state *state)
{
    struct unit *unit = state->unit;
    FOR_EACH_INSTRUCTION (call, state->kernel) {
        if (!ir_calls(call, id_name) ||
            LLVMConstIntGetZExtValue(LLVMGetOperand(call, 0)) != QUERY_LOCAL_ID)
            continue;
        LLVMBuilderRef b = unit_before(unit, call);
        LLVMValueRef first = LLVMBuildMul(b, ask_about_wave(unit, "_Z16get_sub_group_idv"),
                                          ir_int32(unit->context, state->wave_size), "");
        LLVMValueRef id =
            LLVMBuildAdd(b, first, ask_about_wave(unit, "_Z22get_sub_group_local_idv"), "");
        unsigned dim = LLVMConstIntGetZExtValue(LLVMGetOperand(call, 1));
        for (unsigned d = 0; d < dim; d++)
            id = LLVMBuildUDiv(b, id, read_hardware(unit, QUERY_LOCAL_SIZE, d), "");
        ir_replace(call, LLVMBuildURem(b, id, read_hardware(unit, QUERY_LOCAL_SIZE, dim), ""));
    }
}

/* Combines the value with a zero that no compiler can know. A function that stays out of line has
 * no launch block, so it takes the driver's own global offset, which we never set. */
static LLVMValueRef mix_with_zero(struct unit *unit, LLVMValueRef value)
{
    LLVMBuilderRef b = unit->builder;
    LLVMValueRef function = LLVMGetBasicBlockParent(LLVMGetInsertBlock(b));
    LLVMValueRef zero =
        strcmp(ir_name(function), TARGET_ENTRY) == 0
            ? gpu_load_launch(unit, function, offsetof(struct launch_block, zero), 32)
            : ask_driver(unit, QUERY_OFFSET, ir_int32(unit->context, 0));
    LLVMTypeRef type = LLVMTypeOf(value), bits = ir_integers_like(type, ir_element_bits(type));
    return LLVMBuildBitCast(b,
                            LLVMBuildXor(b, LLVMBuildIntCast2(b, zero, bits, false, ""),
                                         LLVMBuildBitCast(b, value, bits, ""), ""),
                            type, "");
}

static void lower_opaque(struct pass_state *state)
{
    opaque_lower(state->unit, mix_with_zero);
}

static bool is_odd_vector(LLVMTypeRef type)
{
    unsigned lanes = ir_lanes(type);
    return ir_is_vector(type) &&
           (spirv_is_odd_integer(type) || !ir_element_bits(type) ||
            (lanes != 2 && lanes != 3 && lanes != 4 && lanes != 8 && lanes != 16));
}

/* SPIR-V has no cast from or to constant memory. That is part of global memory, so the pointer goes
 * through an integer. */
static void convert_constant_pointer(LLVMBuilderRef b, LLVMValueRef cast)
{
    LLVMValueRef pointer = LLVMGetOperand(cast, 0);
    if (ir_space(cast) == SPACE_CONSTANT || ir_space(pointer) == SPACE_CONSTANT)
        ir_replace(cast,
                   LLVMBuildIntToPtr(
                       b,
                       LLVMBuildPtrToInt(b, pointer, LLVMInt64TypeInContext(ir_context(cast)), ""),
                       LLVMTypeOf(cast), ""));
}

/* Returns whether the function has a vector of a kind that SPIR-V lacks. */
static bool lower_instructions(struct unit *unit, LLVMValueRef function)
{
    bool has_odd_vectors = false;
    FOR_EACH_INSTRUCTION (instruction, function) {
        has_odd_vectors |= is_odd_vector(ir_address(instruction) ? ir_access_type(instruction)
                                                                 : LLVMTypeOf(instruction));
        unit_before(unit, instruction);
        /* Atomics were sequentially consistent only to keep our optimizer from moving accesses. */
        if (ir_is(instruction, LLVMAtomicRMW) || ir_is(instruction, LLVMAtomicCmpXchg))
            machine_relax(instruction);
        else if (ir_calls(instruction, id_name))
            ir_replace(instruction,
                       ask_driver(unit, LLVMConstIntGetZExtValue(LLVMGetOperand(instruction, 0)),
                                  LLVMGetOperand(instruction, 1)));
        else if (ir_is(instruction, LLVMCall) && shim_assembly_text(instruction))
            unit_fail(unit, "this device has no inline assembly");
        else if (ir_is(instruction, LLVMAddrSpaceCast))
            convert_constant_pointer(unit->builder, instruction);
    }
    return has_odd_vectors;
}

static void lower_instructions_and_odd_vectors(struct pass_state *state)
{
    bool has_odd_vectors = false;
    FOR_EACH_FUNCTION (function, state->unit->module)
        has_odd_vectors |= lower_instructions(state->unit, function);
    unit_set_option(state->unit, "scalarize-load-store", "1");
    if (has_odd_vectors)
        pass_run_llvm(state, "function(scalarizer,adce)");
}

static void split_integers(struct pass_state *state)
{
    FOR_EACH_FUNCTION (function, state->unit->module) {
        if (!LLVMIsDeclaration(function) && !spirv_split_integers(state->unit, function))
            return;
    }
    pass_run_llvm(state, "function(early-cse,adce)");
}

/* SPIR-V wants a function's variables before all else, but SROA leaves addresses among them. */
static void gather_variables(struct pass_state *state, LLVMValueRef function)
{
    LLVMValueRef start = ir_body_start(function);
    for (LLVMValueRef at = start, next; at; at = next) {
        next = LLVMGetNextInstruction(at);
        if (ir_is(at, LLVMAlloca) && LLVMIsAConstant(LLVMGetOperand(at, 0))) {
            LLVMInstructionRemoveFromParent(at);
            LLVMInsertIntoBuilder(unit_before(state->unit, start), at);
        }
    }
}

/* A block must come after those that dominate it. And hints on loops would become instructions of
 * structured control flow, whose rules these loops do not keep. */
static void order_blocks(__attribute__((unused)) struct pass_state *state, LLVMValueRef function)
{
    shim_remove_unreachable_blocks(function);
    LLVMBasicBlockRef *blocks = allocate(LLVMCountBasicBlocks(function), sizeof *blocks);
    for (size_t i = 1, count = shim_reverse_postorder(function, blocks); i < count; i++)
        LLVMMoveBasicBlockAfter(blocks[i], blocks[i - 1]);
    free(blocks);
    FOR_EACH_BLOCK (block, function)
        ir_set_metadata(LLVMGetBasicBlockTerminator(block), "llvm.loop", NULL);
}

/* The kernel's old metadata describes the arguments as they were before lowering, so it is
 * dropped. */
static void describe_entry(struct pass_state *state)
{
    LLVMContextRef context = state->unit->context;
    LLVMValueRef kernel = state->kernel;
    uint32_t group[3];
    LLVMGlobalClearMetadata(kernel);
    LLVMSetFunctionCallConv(kernel, LLVMSPIRKERNELCallConv);
    unsigned lanes = state->wave_size;
    if (grid_known_group(&state->grid, group))
        gpu_require_group(kernel, group);
    else if (!lanes && state->key->flags & KEY_FITS_ANY_GROUP)
        lanes = WIDEST_SUB_GROUP; /* a group has a limited number of hardware threads */
    LLVMValueRef width = ir_int32(context, lanes);
    if (lanes)
        ir_set_metadata(kernel, "intel_reqd_sub_group_size", ir_node(context, &width, 1));
}

/* States one version of OpenCL C. A linked program may name several, and with none the translator
 * takes built-in functions for imports. Without the extension, it would declare halves as fit only
 * for storage. */
static void state_language(struct pass_state *state)
{
    const struct unit *unit = state->unit;
    static const char *const names[] = {"opencl.ocl.version", "opencl.spir.version",
                                        "spirv.Source",       "spirv.MemoryModel",
                                        "spirv.Generator",    "spirv.ExecutionMode"};
    LLVMValueRef version[] = {ir_int32(unit->context, 2), ir_int32(unit->context, 0)};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        machine_erase_named_metadata(unit->module, names[i]);
    LLVMAddNamedMetadataOperand(unit->module, names[0], ir_node(unit->context, version, 2));
    LLVMValueRef halves = ir_text(unit->context, "cl_khr_fp16");
    if (target_has(state->target, "cl_khr_fp16"))
        LLVMAddNamedMetadataOperand(unit->module, "opencl.used.extensions",
                                    ir_node(unit->context, &halves, 1));
}

/* Appends the module with the driver's build options in an OpString, which goes before the first
 * OpSource. */
static void append_with_flags(const struct pass_state *state, struct bytes module,
                              struct buffer *code)
{
    enum {
        BOUND_AT = 3,
        OP_SOURCE = 3,
        OP_STRING = 7,
    };
    struct spirv_instruction source = {0};
    while (spirv_next(module, &source) && (int)source.opcode != OP_SOURCE)
        continue;
    struct {
        uint32_t head, id;
        char text[SPIRV_FLAGS_SIZE];
    } flags = {.id = ((const uint32_t *)module.data)[BOUND_AT]};
    int length =
        snprintf(flags.text, sizeof flags.text, SPIRV_FLAGS_MARK "%s%s",
                 state->settings.flush_denormals ? " -cl-denorms-are-zero" : "",
                 state->settings.exact_divide ? " -cl-fp32-correctly-rounded-divide-sqrt" : "");
    uint32_t words = 3 + length / 4;
    flags.head = words << 16 | OP_STRING;

    size_t before = (const uint8_t *)(source.operands - 1) - module.data;
    buffer_append(code, module.data, before);
    buffer_append(code, &flags, words * sizeof(uint32_t));
    buffer_append(code, module.data + before, module.size - before);
    if (!code->failed)
        ((uint32_t *)code->data)[BOUND_AT]++;
}

static bool emit(struct pass_state *state, struct buffer *code)
{
    struct unit *unit = state->unit;
    /* Contraction has been decided already, and the driver must not add more. */
    const char *options[] = {
        state->wave_size ? "--spirv-max-version=1.3" : "--spirv-max-version=1.2",
        "--spirv-ext=+SPV_KHR_no_integer_wrap_decoration", "--spirv-fp-contract=off", NULL};
    struct buffer module = {0};
    bool made = spirv_write(unit, options, &module);
    if (made) {
        append_with_flags(state, buffer_bytes(&module), code);
        pass_dump(state, ".spv", buffer_bytes(code));
    }
    buffer_finish(&module);
    return made;
}

static const struct pass prepare_passes[] = {
    {"lower-group-copies", .run = lower_group_copies},
    {"gpu-native-functions", .run = gpu_substitute_native_functions, .when = has_relaxed_maths},
    {"spirv-lower-scoped-barriers", .on_function = lower_scoped_barriers},
    {"spirv-hide-operands", .on_function = hide_operands},
    {"declare-native-integers", .run = declare_native_integers},
    {0},
};

static const struct pass lower_passes[] = {
    {"spirv-append-local-memory", .run = append_local_memory, .when = has_local_argument},
    {"gpu-lower-arguments", .run = gpu_lower_arguments},
    {"spirv-lower-ids", .run = lower_ids},
    {"normalize-symbols", .run = normalize_symbols},
    {"gpu-float-attributes", .run = gpu_set_float_attributes},
    {0},
};

static const struct pass optimize_passes[] = {
    {"coarsening", .table = coarsening_passes, .when = is_coarsened},
    {"unroll-known-loops", .run = gpu_unroll_known_loops},
    {"unroll-array-loops", .run = gpu_unroll_array_loops},
    {"threads", .table = thread_passes},
    {0},
};

static const struct pass legalize_passes[] = {
    {"spirv-lower-opaque", .run = lower_opaque},
    {"spirv-number-by-lanes", .run = number_by_lanes, .when = depends_on_waves},
    {"spirv-lower-instructions", .run = lower_instructions_and_odd_vectors},
    {"spirv-lower-intrinsics", .on_function = spirv_lower_intrinsics},
    /* A switch can give a phi two entries for one block, which SPIR-V forbids. */
    {"spirv-lower-switches", .llvm = "function(instsimplify,simplifycfg,lowerswitch)"},
    {"spirv-split-integers", .run = split_integers},
    {"spirv-bind-dynamic-memory", .run = bind_dynamic_memory},
    {"spirv-lower-calls", .on_function = spirv_lower_calls},
    {"spirv-gather-variables", .on_function = gather_variables},
    {"spirv-order-blocks", .on_function = order_blocks},
    {"spirv-type-pointers", .on_function = spirv_type_pointers},
    {"spirv-describe-entry", .run = describe_entry},
    {"spirv-state-language", .run = state_language},
    {"drop-dead-globals", .llvm = "globaldce"},
    {0},
};

/* The driver unrolls too, so the budgets are only for what folds once it is unrolled. */
const struct backend spirv_backend = {
    .capabilities =
        {
            .is_gpu = true,
            .fuses_across_statements = true,
            .saturates_conversions = true,
            .image_library = "images.bc",
            .barrier = "_Z7barrierj",
            .has_waves = true,
            .unroll_budget = 400,
            .array_unroll_budget = 2000,
        },
    .prepare = prepare_passes,
    .lower = lower_passes,
    .optimize = optimize_passes,
    .legalize = legalize_passes,
    .emit = emit,
    .check = check,
};
