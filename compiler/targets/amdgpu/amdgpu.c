/* The AMDGPU target: spir64 IR to a code object that HIP loads. */
#include "compiler/targets/amdgpu/amdgpu.h"

#include <stdio.h>
#include <stdlib.h>

#include "compiler/llvm/filter.h"
#include "compiler/llvm/versions.h"
#include "compiler/passes/lower/lower.h"
#include "compiler/passes/optimize/optimize.h"
#include "compiler/passes/tune/tune.h"
#include "compiler/targets/generate.h"
#include "compiler/targets/gpu_arguments.h"
#include "compiler/targets/gpu_module.h"
#include "compiler/targets/opaque.h"

enum {
    /* Generic code is made for groups up to this size, which have a wave for each SIMD unit and so
     * leave it all registers. */
    USUAL_GROUP_LIMIT = 256,
    GROUP_SIZE_IN_DISPATCH_PACKET = 4, /* three 16-bit numbers */
};

static bool check(struct unit *unit, const struct target *target)
{
    struct amdgpu_toolchain toolchain;
    bool complete = amdgpu_toolchain_init(&toolchain, unit, target);
    amdgpu_toolchain_finish(&toolchain);
    return complete;
}

static bool takes_struct(LLVMValueRef function)
{
    for (unsigned i = 0; i < LLVMCountParams(function); i++)
        if (ir_byval_type(function, i))
            return true;
    return false;
}

/* A call cannot pass a struct through a flat pointer. */
static void inline_struct_takers(struct pass_state *state)
{
    FOR_EACH_FUNCTION (function, state->unit->module) {
        if (!LLVMIsDeclaration(function) && function != state->kernel && takes_struct(function)) {
            ir_remove_attribute(function, IR_FUNCTION, "noinline");
            ir_add_attribute(function, IR_FUNCTION, "alwaysinline", 0);
        }
    }
    pass_run_llvm(state, "always-inline,globaldce");
}

static LLVMValueRef read_hardware(struct unit *unit, enum query query, unsigned dim)
{
    LLVMBuilderRef b = unit->builder;
    if (query != QUERY_LOCAL_SIZE) {
        char name[32];
        snprintf(name, sizeof name, "llvm.amdgcn.work%s.id.%c",
                 query == QUERY_LOCAL_ID ? "item" : "group", "xyz"[dim]);
        return ir_call(b, name, LLVMInt32TypeInContext(unit->context), NULL, 0);
    }
    LLVMValueRef packet =
        ir_call(b, "llvm.amdgcn.dispatch.ptr",
                LLVMPointerTypeInContext(unit->context, AMDGPU_CONSTANT), NULL, 0);
    LLVMValueRef size =
        LLVMBuildLoad2(b, LLVMInt16TypeInContext(unit->context),
                       ir_byte_offset(b, packet, GROUP_SIZE_IN_DISPATCH_PACKET + 2 * dim), "");
    ir_set_metadata(size, "invariant.load", ir_node(unit->context, NULL, 0));
    return size;
}

static LLVMValueRef answer(const struct grid_target *target, enum query query, unsigned dim)
{
    return gpu_answer(target, query, dim, read_hardware);
}

/* The size decides how many registers each wave may have, and whether barriers are needed. */
static void state_group_size(struct pass_state *state)
{
    uint32_t group[3], least = 1, most = state->target->max_group_items;
    /* The kernel's metadata describes the arguments as they were before lowering, and would be
     * passed on to the runtime. */
    LLVMGlobalClearMetadata(state->kernel);
    if (grid_known_group(&state->grid, group)) {
        least = most = group[0] * group[1] * group[2];
        gpu_require_group(state->kernel, group);
    } else if (!(state->key->flags & KEY_FITS_ANY_GROUP)) {
        most = size_min(most, USUAL_GROUP_LIMIT);
    }
    char range[24];
    snprintf(range, sizeof range, "%u,%u", least, most);
    FOR_EACH_FUNCTION (function, state->unit->module) {
        if (!LLVMIsDeclaration(function))
            LLVMAddTargetDependentFunctionAttr(function, "amdgpu-flat-work-group-size", range);
    }
}

static void state_processor(struct pass_state *state)
{
    const struct amdgpu_toolchain *toolchain = state->toolchain;
    FOR_EACH_FUNCTION (function, state->unit->module) {
        if (LLVMIsDeclaration(function))
            continue;
        LLVMAddTargetDependentFunctionAttr(function, "target-cpu", toolchain->processor);
        LLVMAddTargetDependentFunctionAttr(function, "target-features", toolchain->features);
        LLVMAddTargetDependentFunctionAttr(function, "uniform-work-group-size", "true");
    }
    if (state->tuning.registers) {
        char limit[8];
        snprintf(limit, sizeof limit, "%u", state->tuning.registers);
        LLVMAddTargetDependentFunctionAttr(state->kernel, "amdgpu-num-vgpr", limit);
    }
    LLVMSetFunctionCallConv(state->kernel, LLVMAMDGPUKERNELCallConv);
    LLVMSetVisibility(state->kernel, LLVMProtectedVisibility);
}

/* This is one pass because the IR is not valid between its steps. */
static void place_memory(struct pass_state *state)
{
    amdgpu_remap_pointers(state);
    state->machine = amdgpu_machine_create(state->toolchain, state->target, state->unit);
    amdgpu_place_variables(state);
}

static void lower_ids(struct pass_state *state)
{
    grid_lower(
        &(struct grid_target){answer, true, state->unit, &state->grid, state->kernel, false});
}

static LLVMValueRef pass_through_register(struct unit *unit, LLVMValueRef value)
{
    return amdgpu_pass_through_register(unit, value, false);
}

static void lower_opaque(struct pass_state *state)
{
    opaque_lower(state->unit, pass_through_register);
}

/* The code generator splits a load into words and keeps the range of the whole, which crashes LLVM
 * 15. Tested by the hazard range_wide_ids. */
static void forget_ranges_of_loads(struct pass_state *state)
{
    FOR_EACH_INSTRUCTION (instruction, state->kernel) {
        if (ir_is(instruction, LLVMLoad))
            ir_set_metadata(instruction, "range", NULL);
    }
}

/* As with Clang's -fembed-bitcode, the object keeps the IR that it was made from, in a section
 * that is not loaded. */
static void embed_ir(struct unit *unit)
{
    struct buffer bitcode = {0};
    unit_write_bitcode(unit, &bitcode);
    LLVMValueRef contents =
        LLVMConstStringInContext(unit->context, buffer_text(&bitcode), bitcode.size, true);
    LLVMValueRef variable =
        LLVMAddGlobalInAddressSpace(unit->module, LLVMTypeOf(contents), "ir", AMDGPU_GLOBAL);
    LLVMSetInitializer(variable, contents);
    LLVMSetGlobalConstant(variable, true);
    LLVMSetVisibility(variable, LLVMHiddenVisibility);
    LLVMSetSection(variable, ".llvmbc");
    buffer_finish(&bitcode);
}

static void dump_assembly(struct pass_state *state)
{
    if (!pass_dumps(state))
        return;
    struct buffer text = {0};
    LLVMModuleRef copy = LLVMCloneModule(state->unit->module);
    if (amdgpu_generate(state->unit, state->machine, copy, LLVMAssemblyFile, &text))
        pass_dump(state, ".s", buffer_bytes(&text));
    LLVMDisposeModule(copy);
    buffer_finish(&text);
}

static bool emit(struct pass_state *state, struct buffer *code)
{
    const struct amdgpu_toolchain *toolchain = state->toolchain;
    struct unit *unit = state->unit;
    dump_assembly(state);
    embed_ir(unit);

    const char *link[] = {toolchain->linker,
                          "-shared",
                          "--no-undefined",
                          "--threads=1",
                          "/dev/stdin",
                          "-o",
                          "-",
                          NULL};
    struct buffer object = {0};
    bool made = amdgpu_generate(unit, state->machine, unit->module, LLVMObjectFile, &object) &&
                filter_run(unit, "ld.lld", link, buffer_bytes(&object), code);
    buffer_finish(&object);
    if (made)
        pass_dump(state, ".hsaco", buffer_bytes(code));
    return made;
}

static void start(struct pass_state *state)
{
    state->toolchain = allocate(1, sizeof(struct amdgpu_toolchain));
    amdgpu_toolchain_init(state->toolchain, state->unit, state->target);
}

static void finish(struct pass_state *state)
{
    if (state->toolchain)
        amdgpu_toolchain_finish(state->toolchain);
    free(state->toolchain);
}

static const struct pass prepare_passes[] = {
    {"lower-group-copies", .run = lower_group_copies},
    {"gpu-native-functions", .run = gpu_substitute_native_functions, .when = has_relaxed_maths},
    {"amdgpu-canonicalize-maths", .on_function = amdgpu_canonicalize_maths},
    {"amdgpu-inline-struct-takers", .run = inline_struct_takers},
    {0},
};

static const struct pass lower_passes[] = {
    {"gpu-lower-arguments", .run = gpu_lower_arguments},
    {"normalize-symbols", .run = normalize_symbols},
    {"amdgpu-place-memory", .run = place_memory},
    {"amdgpu-lower-ids", .run = lower_ids},
    {"amdgpu-lower-synchronization", .run = amdgpu_lower_synchronization},
    {"amdgpu-lower-waves", .run = amdgpu_lower_waves},
    {"amdgpu-link-builtins", .run = amdgpu_link_builtins},
    {"gpu-float-attributes", .run = gpu_set_float_attributes},
    {"amdgpu-state-group-size", .run = state_group_size},
    {"amdgpu-state-processor", .run = state_processor},
    {"amdgpu-narrow-pointers", .llvm = "function(sroa,infer-address-spaces)"},
    {0},
};

/* The additions to global memory are wrong in memory that the host shares. */
static void use_atomic_additions(struct pass_state *state)
{
    replace_swap_additions(state, adds_in_local_memory);
}

static const struct pass optimize_passes[] = {
    {"amdgpu-atomic-additions", .run = use_atomic_additions},
    {"coarsening", .table = coarsening_passes, .when = is_coarsened},
    {"unroll-known-loops", .run = gpu_unroll_known_loops},
    {"unroll-array-loops", .run = gpu_unroll_array_loops},
    {"select-picks", .run = select_picks},
    {"amdgpu-narrow-pointers", .llvm = "function(sroa,infer-address-spaces)"},
    {"threads", .table = thread_passes},
    {0},
};

static const struct pass legalize_passes[] = {
    {"amdgpu-round-halves", .on_function = amdgpu_round_halves},
    {"amdgpu-lower-opaque", .run = lower_opaque},
    {"amdgpu-relax-atomics", .run = amdgpu_relax_atomics},
    {"amdgpu-forget-load-ranges", .run = forget_ranges_of_loads},
    {"amdgpu-drop-unused", .llvm = "globaldce" VERSION_AMDGPU_ATTRIBUTOR},
    {0},
};

const struct backend amdgpu_backend = {
    .capabilities =
        {
            .is_gpu = true,
            .fuses_across_statements = true,
            .saturates_conversions = true,
            .image_library = "images.bc",
            .barrier = "llvm.amdgcn.s.barrier",
            .has_waves = true,
            .limits_registers = true,
            .unroll_budget = 600,
            .array_unroll_budget = 3000,
        },
    .prepare = prepare_passes,
    .lower = lower_passes,
    .optimize = optimize_passes,
    .legalize = legalize_passes,
    .emit = emit,
    .check = check,
    .start = start,
    .finish = finish,
};
