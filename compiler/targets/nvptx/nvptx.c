/* The NVPTX target: spir64 IR to PTX text. */
#include "compiler/targets/nvptx/nvptx.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "compiler/analysis/builtin.h"
#include "compiler/llvm/filter.h"
#include "compiler/llvm/rewriting.h"
#include "compiler/llvm/versions.h"
#include "compiler/passes/optimize/optimize.h"
#include "compiler/passes/tune/tune.h"
#include "compiler/targets/generate.h"
#include "compiler/targets/gpu_arguments.h"
#include "compiler/targets/gpu_module.h"
#include "devices/cuda/dependent_launch.h"
#include "devices/cuda/entry.h"

static const char triple[] = "nvptx64-nvidia-cuda";

/* The processors, newest first, each with the PTX version to use unless the driver is older. */
static const struct processor {
    unsigned sm, ptx;
} processors[] = {
    {90, 78}, {89, 78}, {87, 75}, {86, 75}, {80, 75}, {75, 65}, {72, 65}, {70, 65},
    {62, 65}, {61, 65}, {60, 65}, {53, 65}, {52, 65}, {50, 65}, {37, 65}, {35, 65},
};

static LLVMValueRef read_register(struct unit *unit, enum query query, unsigned dim)
{
    char name[48];
    snprintf(name, sizeof name, "llvm.nvvm.read.ptx.sreg.%s.%c",
             query == QUERY_LOCAL_ID     ? "tid"
             : query == QUERY_LOCAL_SIZE ? "ntid"
                                         : "ctaid",
             "xyz"[dim]);
    return ir_call(unit->builder, name, LLVMInt32TypeInContext(unit->context), NULL, 0);
}

static LLVMValueRef answer(const struct grid_target *target, enum query query, unsigned dim)
{
    return gpu_answer(target, query, dim, read_register);
}

static void lower_synchronization(struct pass_state *state)
{
    LLVMTypeRef nothing = LLVMVoidTypeInContext(state->unit->context);
    FOR_EACH_INSTRUCTION (instruction, state->kernel) {
        struct builtin builtin = builtin_of(ir_callee(instruction));
        LLVMBuilderRef b = unit_before(state->unit, instruction);
        if (ir_is(instruction, LLVMFence)) {
            bool in_group = shim_is_single_thread_fence(instruction);
            ir_call(b, in_group ? "llvm.nvvm.membar.cta" : "llvm.nvvm.membar.gl", nothing, NULL, 0);
        } else if (builtin_among(&builtin, "barrier work_group_barrier wait_group_events")) {
            /* Only the form with a scope can order memory for other groups. */
            if (strstr(builtin.params, "memory_scope"))
                ir_call(b, "llvm.nvvm.membar.gl", nothing, NULL, 0);
            ir_call(b, "llvm.nvvm.barrier0", nothing, NULL, 0);
        } else {
            continue;
        }
        LLVMInstructionEraseFromParent(instruction);
    }
}

static bool shows_local_pointer_size(LLVMValueRef instruction)
{
    LLVMTypeRef type;
    switch (LLVMGetInstructionOpcode(instruction)) {
    case LLVMAlloca:
        type = LLVMGetAllocatedType(instruction);
        break;
    case LLVMGetElementPtr:
        type = LLVMGetGEPSourceElementType(instruction);
        break;
    case LLVMLoad:
        type = LLVMTypeOf(instruction);
        break;
    case LLVMStore:
        type = LLVMTypeOf(LLVMGetOperand(instruction, 0));
        break;
    case LLVMCall:
        return shim_assembly_text(instruction) && strchr(shim_assembly_text(instruction), '[');
    default:
        return false;
    }
    return ir_holds_pointer(type, 1 << SPACE_LOCAL);
}

/* The program was laid out with 64-bit pointers. Shorter ones must not show in memory, in inline
 * assembly, or in calls, for which LLVM declares the long ones. */
static bool may_shorten_pointers(const struct pass_state *state)
{
    FOR_EACH_FUNCTION (function, state->unit->module) {
        FOR_EACH_INSTRUCTION (instruction, function) {
            if (shows_local_pointer_size(instruction))
                return false;
        }
        if (function == state->kernel || LLVMIsDeclaration(function))
            continue;
        for (unsigned i = 0; i < LLVMCountParams(function); i++)
            if (ir_holds_pointer(LLVMTypeOf(LLVMGetParam(function, i)), 1 << SPACE_LOCAL))
                return false;
    }
    return true;
}

/* Returns 90 for sm_90, and 0 for a name of another form. */
static unsigned capability_of(const struct pass_state *state)
{
    const char *name = state->target->processor;
    return starts_with(name, "sm_") ? strtoul(name + strlen("sm_"), NULL, 10) : 0;
}

static void create_machine(struct pass_state *state)
{
    const struct processor *processor = processors;
    while (processor->sm > size_min(capability_of(state), VERSION_NEWEST_SM))
        if (++processor == processors + COUNT_OF(processors)) {
            unit_fail(state->unit, "processor '%s' is not supported", state->target->processor);
            return;
        }

    LLVMInitializeNVPTXTargetInfo();
    LLVMInitializeNVPTXTarget();
    LLVMInitializeNVPTXTargetMC();
    LLVMInitializeNVPTXAsmPrinter();
    char name[16], features[16];
    unsigned newest = state->target->code_version;
    snprintf(name, sizeof name, "sm_%u", processor->sm);
    snprintf(features, sizeof features, "+ptx%u",
             newest && newest < processor->ptx ? newest : processor->ptx);
    unit_set_option(state->unit, "nvptx-short-ptr", may_shorten_pointers(state) ? "1" : NULL);
    state->machine =
        LLVMCreateTargetMachine(LLVMGetTargetFromName("nvptx64"), triple, name, features,
                                LLVMCodeGenLevelAggressive, LLVMRelocDefault, LLVMCodeModelDefault);
    retarget_module(state->unit->module, state->machine);
}

/* Constant memory becomes global, since buffers are, and NVPTX's generic space is number 0. */
static void remap_address_spaces(struct pass_state *state)
{
    static const unsigned spaces[SPACE_COUNT] = {
        [SPACE_PRIVATE] = 0, [SPACE_GLOBAL] = 1,  [SPACE_CONSTANT] = 1,
        [SPACE_LOCAL] = 3,   [SPACE_GENERIC] = 0,
    };
    LLVMModuleRef module = state->unit->module;
    shim_remap_address_spaces(module, spaces, SPACE_COUNT);
    state->kernel = LLVMGetNamedFunction(module, TARGET_ENTRY);
    requalify_builtins(module, SPACE_CONSTANT, "U3AS1");
    requalify_builtins(module, SPACE_GENERIC, "");
}

static void annotate(const struct pass_state *state, const char *name, unsigned value)
{
    LLVMContextRef context = state->unit->context;
    LLVMValueRef parts[] = {state->kernel, ir_text(context, name), ir_int32(context, value)};
    LLVMAddNamedMetadataOperand(state->unit->module, "nvvm.annotations",
                                ir_node(context, parts, COUNT_OF(parts)));
}

static void annotate_kernel(struct pass_state *state)
{
    uint32_t group[3];
    annotate(state, "kernel", 1);
    if (grid_known_group(&state->grid, group)) {
        annotate(state, "reqntidx", group[0]);
        annotate(state, "reqntidy", group[1]);
        annotate(state, "reqntidz", group[2]);
    } else if (state->key->flags & KEY_FITS_ANY_GROUP) {
        annotate(state, "maxntidx", state->target->max_group_items);
        return; /* a limit on registers would override this one */
    }
    unsigned asked = state->settings.max_registers, tuned = state->tuning.registers;
    if (asked || tuned)
        annotate(state, "maxnreg", asked && tuned ? size_min(asked, tuned) : asked + tuned);
}

/* Unless it is given a limit, the assembler spares registers so that a compute unit can be full of
 * threads. A range that leaves every unit mostly empty does better with its loads far ahead. */
static void grant_registers(struct pass_state *state)
{
    const unsigned unit_registers = 1 << 16, most_registers = 255;
    uint32_t group[3];
    if (state->settings.max_registers || state->tuning.registers ||
        !grid_known_group(&state->grid, group))
        return;
    struct geometry geometry = tuning_geometry(&state->tuning, state->key->group);
    double blocks = 1;
    for (unsigned d = 0; d < 3; d++)
        blocks *=
            ceil((double)state->key->global[d] / (geometry.block[d] * (d ? 1 : geometry.merge)));
    double threads = ceil(blocks / state->target->compute_units) *
                     (double)size_align(product_of(group), state->capabilities->warp_size);
    if (threads * most_registers <= unit_registers)
        annotate(state, "maxnreg", most_registers);
}

static void lower_ids(struct pass_state *state)
{
    grid_lower(
        &(struct grid_target){answer, true, state->unit, &state->grid, state->kernel, false});
}

/* Without this, LLVM would choose ld.global.nc for all that it knows to be constant, even with
 * SPEC_READ_ONLY disabled. */
static void forget_invariance(struct pass_state *state)
{
    LLVMModuleRef module = state->unit->module;
    FOR_EACH_GLOBAL (variable, module) {
        if (ir_space(variable) == SPACE_GLOBAL)
            LLVMSetGlobalConstant(variable, false);
    }
    FOR_EACH_FUNCTION (function, module) {
        FOR_EACH_INSTRUCTION (instruction, function) {
            if (ir_is(instruction, LLVMLoad))
                ir_set_metadata(instruction, "invariant.load", NULL);
        }
    }
}

static enum atomic_addition addition_in(const struct pass_state *state, enum address_space space,
                                        unsigned bits)
{
    if (bits == 64)
        return capability_of(state) >= 60 ? ADDITION_EXACT : ADDITION_MISSING;
    /* Only the addition in global memory flushes. A generic pointer may lead to either. */
    bool agrees = space == (state->settings.flush_denormals ? SPACE_GLOBAL : SPACE_LOCAL);
    return agrees ? ADDITION_EXACT : ADDITION_DIFFERS;
}

static void use_atomic_additions(struct pass_state *state)
{
    replace_swap_additions(state, addition_in);
}

static void name_entry(const struct pass_state *state)
{
    char name[CUDA_ENTRY_SIZE];
    int length = (int)strnlen(state->name, CUDA_ENTRY_KERNEL_MAX);
    snprintf(name, sizeof name, CUDA_ENTRY_PREFIX "%d%.*s" CUDA_ENTRY_SUFFIX, length, length,
             state->name);
    for (char *letter = name; *letter; letter++)
        if (!isalnum((unsigned char)*letter))
            *letter = '_';
    ir_take_name(state->kernel, name);
}

static bool emit(struct pass_state *state, struct buffer *code)
{
    struct buffer ptx = {0}, early = {0};
    name_entry(state);
    bool made =
        generate_code(state->unit, state->machine, state->unit->module, LLVMAssemblyFile, &ptx);
    bool is_early = made && target_has_dependent_launch(state->target);
    if (is_early && !(made = nvptx_allow_early_start(buffer_text(&ptx), &early)))
        unit_fail(state->unit, "the PTX has no kernel");
    nvptx_work_around_text(buffer_text(is_early ? &early : &ptx), code);
    code->failed |= ptx.failed || early.failed;
    buffer_finish(&early);
    buffer_finish(&ptx);
    pass_dump(state, ".ptx", buffer_bytes(code));
    return made;
}

static bool assemble(struct unit *unit, const struct target *target, const char *path,
                     struct bytes code, struct buffer *native)
{
    const char *argv[] = {path,         "-arch", target->processor, "-o", "/dev/stdout",
                          "/dev/stdin", NULL};
    return filter_run(unit, "ptxas", argv, code, native);
}

static void repair_lines(struct pass_state *state)
{
    shim_repair_lines(state->unit->module);
}

static bool has_lop3(const struct pass_state *state)
{
    return capability_of(state) >= 50;
}

/* From here on, a warp's lanes are scheduled one by one. */
static bool schedules_lanes(const struct pass_state *state)
{
    return capability_of(state) >= 70;
}

static bool schedules_warps(const struct pass_state *state)
{
    return !schedules_lanes(state);
}

static bool lacks_halves(const struct pass_state *state)
{
    return capability_of(state) < 53;
}

static bool is_one_warp(const struct pass_state *state)
{
    return state->tuning.flags & TUNE_WARP;
}

static bool lacks_read_only(const struct pass_state *state)
{
    return !key_assumes(state->key, SPEC_READ_ONLY);
}

static const struct pass prepare_passes[] = {
    {"nvptx-substitute-half-functions", .run = nvptx_substitute_half_functions},
    {"gpu-native-functions", .run = gpu_substitute_native_functions, .when = has_relaxed_maths},
    {"nvptx-choose-approximations", .on_function = nvptx_choose_approximations},
    {"nvptx-keep-multiply-adds", .on_function = nvptx_keep_multiply_adds},
    {0},
};

static const struct pass lower_passes[] = {
    {"nvptx-reveal-waiting", .run = nvptx_reveal_waiting},
    {"nvptx-lighten-fences", .run = nvptx_lighten_fences, .when = schedules_lanes},
    {"gpu-lower-arguments", .run = gpu_lower_arguments},
    {"nvptx-lower-ids", .run = lower_ids},
    {"nvptx-lower-synchronization", .run = lower_synchronization},
    {"nvptx-remap-spaces", .run = remap_address_spaces},
    {"normalize-symbols", .run = normalize_symbols},
    {"nvptx-create-machine", .run = create_machine},
    {"nvptx-widen-half-fma", .on_function = nvptx_widen_half_fma, .when = lacks_halves},
    {"nvptx-link-builtins", .run = nvptx_link_builtins},
    {"nvptx-pass-descriptors", .run = nvptx_pass_descriptors},
    {"gpu-float-attributes", .run = gpu_set_float_attributes},
    {"nvptx-annotate", .run = annotate_kernel},
    {"nvptx-grant-registers", .run = grant_registers, .assumes = SPEC_BIT(SPEC_GLOBAL_SIZE)},
    {0},
};

static const struct pass optimize_passes[] = {
    {"nvptx-rejoin-after-retries", .run = nvptx_rejoin_after_retries, .when = schedules_lanes},
    {"nvptx-atomic-additions", .run = use_atomic_additions},
    {"nvptx-shuffle-rotating-tiles", .run = nvptx_shuffle_rotating_tiles},
    {"coarsening", .table = coarsening_passes, .when = is_coarsened},
    {"unroll-known-loops", .run = gpu_unroll_known_loops},
    {"unroll-array-loops", .run = gpu_unroll_array_loops},
    {"select-picks", .run = select_picks},
    {"threads", .table = thread_passes},
    {"nvptx-allow-reversal", .run = nvptx_allow_reversal},
    {0},
};

static const struct pass legalize_passes[] = {
    {"nvptx-hide-constants", .on_function = nvptx_hide_constants},
    {"nvptx-assume-usual-cases", .run = nvptx_assume_usual_cases, .when = is_optimized},
    {"nvptx-select-maths", .on_function = nvptx_select_maths},
    {"nvptx-work-around", .on_function = nvptx_work_around},
    {"nvptx-merge-logic", .run = nvptx_merge_logic, .when = has_lop3},
    {"nvptx-converge-at-barriers", .run = nvptx_converge_at_barriers, .when = schedules_warps},
    {"nvptx-narrow-barriers", .run = nvptx_narrow_barriers, .when = is_optimized},
    {"nvptx-warp-barriers", .run = nvptx_use_warp_barriers, .when = is_one_warp},
    {"nvptx-pin-resets", .run = nvptx_pin_resets, .assumes = SPEC_BIT(SPEC_NO_ALIAS)},
    {"nvptx-forget-invariance", .run = forget_invariance, .when = lacks_read_only},
    {"drop-dead-globals", .llvm = "globaldce"},
    {"nvptx-move-local-variables", .run = nvptx_move_local_variables},
    {"repair-lines", .run = repair_lines},
    {0},
};

const struct backend nvptx_backend = {
    .capabilities =
        {
            .is_gpu = true,
            .fuses_across_statements = true,
            .saturates_conversions = true,
            .image_library = "images-nvptx.bc",
            .barrier = "llvm.nvvm.barrier0",
            .warp_size = 32,
            .limits_registers = true,
            .rewritings = TUNE_OPTIMISTIC | TUNE_SHUFFLES,
            .unroll_budget = 600,
            .array_unroll_budget = 3000,
        },
    .prepare = prepare_passes,
    .lower = lower_passes,
    .optimize = optimize_passes,
    .legalize = legalize_passes,
    .emit = emit,
    .assemble = assemble,
};
