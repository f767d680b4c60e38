/* The CPU target: machine code for whole groups, on the processor that the compiler runs on. */
#include "compiler/targets/cpu/cpu.h"

#include "base/log.h"
#include "compiler/analysis/waiting.h"
#include "compiler/passes/lower/lower.h"
#include "compiler/passes/optimize/optimize.h"
#include "compiler/targets/cpu/library.h"
#include "compiler/targets/generate.h"
#include "compiler/vectorize/grid_stride.h"
#include "compiler/vectorize/vectorize.h"
#include "compiler/workgroup/flow.h"
#include "compiler/workgroup/loops.h"
#include "compiler/workgroup/marks.h"

/* In instructions. LLVM vectorizes across work-items only where no loop is left within them. */
enum {
    UNROLL_BUDGET = 800
};

static LLVMValueRef answer(const struct grid_target *target, enum query query, unsigned dim)
{
    return grid_bound(grid_call(target->unit->builder, query, dim),
                      target->grid->bounds[query][dim]);
}

/* Leaves only the queries that a struct cpu_call or the loops over work-items can answer. */
static void lower_ids(struct pass_state *state)
{
    grid_lower(
        &(struct grid_target){answer, false, state->unit, &state->grid, state->kernel, false});
}

static bool is_scalar(const struct pass_state *state)
{
    return !state->group_function;
}

/* Unrolled, the addresses of a loop would be hoisted over barriers, and kept for each work-item. */
static void unroll_work_item(struct pass_state *state)
{
    uint32_t group[3];
    bool is_alone = grid_known_group(&state->grid, group) && product_of(group) == 1;
    state->tuning.lanes = state->tuning.rows = 0;
    state->tuning.flags &= ~TUNE_COLUMNS;
    unroll_known_loops(state, state->has_barrier && !is_alone ? 0 : UNROLL_BUDGET);
}

/* The driver runs the groups of such a kernel side by side, however short its launches have been.
 */
static void note_waiting(struct pass_state *state)
{
    state->cpu_needs.may_wait =
        state->communicates && (items_may_wait(state->kernel) || groups_may_wait(state->kernel));
}

static void loop_over_work_items(struct pass_state *state)
{
    struct loop_plan plan = {state->unit, .tile = {0, 1, 1, 1}};
    for (unsigned dim = 0; dim < 3; dim++) {
        struct bounds size = state->grid.bounds[QUERY_LOCAL_SIZE][dim];
        plan.group[dim] = size.low == size.high ? size.low : 0;
    }
    if (!state->has_barrier || product_of(plan.group) == 1 || restore_flow_form(state->unit))
        loop_over_group(&plan, state->kernel);
}

static bool is_vectorized(const struct pass_state *state)
{
    return !is_scalar(state);
}

static void replace_by_vectors(struct pass_state *state)
{
    LLVMDeleteFunction(state->kernel);
    state->kernel = state->group_function;
    ir_rename(state->kernel, TARGET_ENTRY);
    pass_run_llvm(state, "globaldce");
}

/* Each work-item's code is optimized already. What is left is what the loops around it have
 * brought: values that all trips share, and counters that are indices. */
static void optimize_loops(struct pass_state *state)
{
    pass_run_llvm(state, "function(early-cse<memssa>,instcombine,simplifycfg,"
                         "loop-mssa(licm,simple-loop-unswitch),loop(indvars,loop-deletion),"
                         "gvn<no-pre>,dse,vector-combine,instcombine,adce,simplifycfg,"
                         "loop-mssa(licm))");
}

static bool is_optimized_scalar(const struct pass_state *state)
{
    return is_optimized(state) && is_scalar(state);
}

static bool opens_scope(struct shim_loop *loop)
{
    LLVMBasicBlockRef block;
    for (size_t i = 0; (block = shim_loop_block(loop, i)); i++) {
        FOR_EACH_IN_BLOCK (instruction, block) {
            if (mark_of(instruction) == MARK_SCOPE)
                return true;
        }
    }
    return false;
}

/* The `restrict` of a function that was inlined into a loop holds for one trip. LLVM 15's loop
 * vectorizer takes it to hold between trips too. */
static void forget_scopes_of_trips(LLVMValueRef function)
{
    struct shim_analysis *analysis = shim_analysis_create(function);
    struct shim_loop *loop;
    for (size_t i = 0; (loop = shim_loop_at(analysis, i)); i++) {
        if (!shim_loop_is_innermost(loop) || !opens_scope(loop))
            continue;
        LLVMBasicBlockRef block;
        for (size_t j = 0; (block = shim_loop_block(loop, j)); j++) {
            FOR_EACH_IN_BLOCK (instruction, block)
                ir_set_metadata(instruction, "noalias", NULL);
        }
    }
    shim_analysis_destroy(analysis);
}

/* LLVM's vectorizers take what ours has left, such as the generic kernel. Without fast-math flags
 * they keep the bits, unless a pragma may reorder a sum. A loop that is marked as parallel has no
 * dependences on record, not even within one trip, so its strided accesses must not be reordered
 * into interleaved groups. */
static void vectorize_with_llvm(struct pass_state *state)
{
    FOR_EACH_FUNCTION (function, state->unit->module) {
        if (!LLVMIsDeclaration(function))
            forget_scopes_of_trips(function);
    }
    unit_set_option(state->unit, "enable-interleaved-mem-accesses", "0");
    unit_set_option(state->unit, "hints-allow-reordering", "0");
    pass_run_llvm(state, "function(loop-vectorize,instcombine,simplifycfg,slp-vectorizer,"
                         "vector-combine,instcombine,loop-mssa(licm))");
}

/* To convert a vector of integers, the x86 code generator may first extend it. In LLVM 15 and 16 it
 * moves that into the loads of a choice but leaves the mask narrow, and then aborts. It does not
 * look through a `freeze`. */
static void hide_converted_choices(struct pass_state *state, LLVMValueRef function)
{
    FOR_EACH_INSTRUCTION (conversion, function) {
        if (!ir_is(conversion, LLVMUIToFP) && !ir_is(conversion, LLVMSIToFP))
            continue;
        LLVMValueRef choice = LLVMGetOperand(conversion, 0);
        if (ir_is(choice, LLVMSelect) && ir_is_vector(LLVMTypeOf(choice)))
            LLVMSetOperand(conversion, 0,
                           LLVMBuildFreeze(unit_before(state->unit, conversion), choice, ""));
    }
}

/* LLVM's loop strength reduction can take ten times as long as all other work when there are
 * hundreds of loops. Without a group size, each barrier brings three. */
static void limit_strength_reduction(struct pass_state *state)
{
    enum {
        MOST_LOOPS = 100
    };
    if (key_assumes(state->key, SPEC_GROUP_SIZE))
        return;
    struct shim_analysis *analysis = shim_analysis_create(state->kernel);
    if (shim_loop_at(analysis, MOST_LOOPS)) {
        log_debug("the kernel has too many loops for strength reduction");
        unit_set_option(state->unit, "disable-lsr", "1");
    }
    shim_analysis_destroy(analysis);
}

static const struct pass prepare_passes[] = {
    {"cpu-prepare-builtins", .table = cpu_builtin_prepare_passes},
    {"declare-native-integers", .run = declare_native_integers},
    {0},
};

static const struct pass lower_passes[] = {
    {"flatten-grid-stride", .run = flatten_grid_stride,
     .assumes = REGROUPING_SPECS | SPEC_BIT(SPEC_VECTORIZE)},
    {"cpu-lower-ids", .run = lower_ids},
    {"cpu-builtins", .table = cpu_builtin_passes},
    {0},
};

static const struct pass optimize_passes[] = {
    {"cpu-find-footprint", .run = cpu_find_footprint},
    {"relax-local-memory", .run = relax_local_memory},
    {"vectorize", .run = vectorize, .table = vectorize_passes, .assumes = SPEC_BIT(SPEC_VECTORIZE)},
    {"vectorize-loops", .run = vectorize_loops, .when = is_scalar,
     .assumes = SPEC_BIT(SPEC_VECTORIZE)},
    {"unroll-work-item", .run = unroll_work_item, .when = is_scalar},
    {"unroll-as-tuned", .run = unroll_as_tuned, .when = is_scalar},
    {"restore-additions", .run = restore_kernel_additions, .when = is_scalar},
    {0},
};

static const struct pass legalize_passes[] = {
    {"cpu-note-waiting", .run = note_waiting},
    {"loop-over-work-items", .run = loop_over_work_items, .when = is_scalar},
    {"cpu-replace-by-vectors", .run = replace_by_vectors, .when = is_vectorized},
    {"lower-local-atomics", .on_function = lower_local_atomics, .when = is_optimized},
    {"cpu-loop-over-groups", .run = cpu_loop_over_groups},
    {"normalize-symbols", .run = normalize_symbols},
    {"cpu-create-machine", .run = cpu_create_machine},
    {"cpu-optimize-loops", .run = optimize_loops, .when = is_optimized},
    {"cpu-vectorize-with-llvm", .run = vectorize_with_llvm, .when = is_optimized_scalar},
    {"cpu-hide-converted-choices", .on_function = hide_converted_choices},
    {"cpu-limit-strength-reduction", .run = limit_strength_reduction},
    {"cpu-place-in-scratch", .run = cpu_place_in_scratch},
    {"cpu-build-entry", .run = cpu_build_entry},
    {0},
};

const struct backend cpu_backend = {
    .capabilities = {.is_gpu = false, .image_library = "images-cpu.bc"},
    .prepare = prepare_passes,
    .lower = lower_passes,
    .optimize = optimize_passes,
    .legalize = legalize_passes,
    .emit = cpu_emit,
};
