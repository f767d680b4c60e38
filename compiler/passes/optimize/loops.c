/* Loop unrolling. LLVM's passes do the work, and these functions choose the loops and budgets. */
#include <stdio.h>

#include "compiler/analysis/scopes.h"
#include "compiler/passes/optimize/optimize.h"
#include "compiler/passes/specialize/specialize.h"

enum {
    MOST_BUDGETS = 4, /* a loop that several work-items share gets a budget for each, up to this */
    MOST_BOUNDED_TRIPS = 16,
    HALO_TRIPS = 3,
    HALO_BUDGET = 1500, /* instructions */
    SHORT_BODY = 25,    /* instructions */
};

static void set_number(struct pass_state *state, const char *option, unsigned number)
{
    char text[16];
    snprintf(text, sizeof text, "%u", number);
    unit_set_option(state->unit, option, text);
}

static bool has_loop(LLVMModuleRef module)
{
    bool found = false;
    FOR_EACH_FUNCTION (function, module) {
        if (found || LLVMIsDeclaration(function))
            continue;
        struct shim_analysis *analysis = shim_analysis_create(function);
        found = shim_loop_at(analysis, 0);
        shim_analysis_destroy(analysis);
    }
    return found;
}

/* A loop such as `for (i = local id; i < 512; i += group size)` has only a bound on its trips. Its
 * tests fold once it is unrolled that often. */
static void unroll_bounded_loops(struct pass_state *state)
{
    set_number(state, "unroll-max-upperbound", MOST_BOUNDED_TRIPS);
    if (state->capabilities->is_gpu)
        pass_run_llvm(state, "function(loop-unroll<O2;upperbound;no-partial;no-runtime;no-peeling>,"
                             "correlated-propagation,instsimplify,simplifycfg)");
}

void unroll_without_cleanup(struct pass_state *state, unsigned budget)
{
    set_number(state, "unroll-threshold", budget);
    pass_run_llvm(state, "function(loop(indvars,loop-deletion,loop-unroll-full),sroa,"
                         "early-cse<memssa>,simplifycfg)");
    unroll_bounded_loops(state);
}

void unroll_known_loops(struct pass_state *state, unsigned budget)
{
    struct geometry geometry = tuning_geometry(&state->tuning, state->key->group);
    set_number(state, "unroll-threshold",
               budget * size_min(product_of(geometry.items), MOST_BUDGETS));
    if (budget && has_loop(state->unit->module)) {
        pass_run_llvm(state, "function(sroa,loop(indvars,loop-deletion,loop-unroll-full),"
                             "sroa,early-cse<memssa>,instcombine,simplifycfg,"
                             "loop(indvars,loop-unroll-full))");
        unroll_bounded_loops(state);
    }
    fold_tables(state);
    pass_run_llvm(state, "function(sroa,memcpyopt,gvn<no-pre>,sccp,bdce,correlated-propagation,dse,"
                         "loop-mssa(licm),adce,simplifycfg,instcombine),globaldce");
}

static bool indexes_private_array(struct shim_loop *loop)
{
    LLVMBasicBlockRef block;
    for (size_t i = 0; (block = shim_loop_block(loop, i)); i++) {
        for (LLVMValueRef at = LLVMGetFirstInstruction(block); at;
             at = LLVMGetNextInstruction(at)) {
            LLVMValueRef address = ir_address(at), origins[MAX_ORIGINS];
            if (address && !shim_loop_invariant(loop, address) &&
                find_origins(address, origins) == 1 && LLVMIsAAllocaInst(origins[0]))
                return true;
        }
    }
    return false;
}

/* Returns whether any loop indexes a private array. An outer loop that does not is kept rolled,
 * because copies of its inner loops would only overflow the instruction cache. */
static bool single_out_array_loops(LLVMValueRef function)
{
    bool any = false;
    struct shim_analysis *analysis = shim_analysis_create(function);
    struct shim_loop *loop;
    for (size_t i = 0; (loop = shim_loop_at(analysis, i)); i++) {
        if (shim_loop_unrolling_is_decided(loop))
            continue;
        if (indexes_private_array(loop))
            any = true;
        else if (!shim_loop_is_innermost(loop))
            shim_loop_forbid_unrolling(loop);
    }
    shim_analysis_destroy(analysis);
    return any;
}

void unroll_array_loops(struct pass_state *state, unsigned budget)
{
    bool any = false;
    FOR_EACH_FUNCTION (function, state->unit->module)
        any |= !LLVMIsDeclaration(function) && single_out_array_loops(function);
    if (any)
        unroll_known_loops(state, budget);
}

static size_t size_of(struct shim_loop *loop)
{
    size_t size = 0;
    LLVMBasicBlockRef block;
    for (size_t i = 0; (block = shim_loop_block(loop, i)); i++) {
        FOR_EACH_IN_BLOCK (instruction, block)
            size++;
    }
    return size;
}

/* Asks for `count` copies of each innermost loop that has no pragma, and returns the size of the
 * largest, or 0 if there is none. A `count` of 0 asks for nothing. */
static size_t request_unrolling(LLVMValueRef function, unsigned count)
{
    size_t largest = 0;
    struct shim_analysis *analysis = shim_analysis_create(function);
    struct shim_loop *loop;
    for (size_t i = 0; (loop = shim_loop_at(analysis, i)); i++) {
        if (!shim_loop_is_innermost(loop) || shim_loop_unrolling_is_decided(loop))
            continue;
        largest = size_max(largest, size_of(loop));
        if (count == 1)
            shim_loop_forbid_unrolling(loop);
        else if (count)
            shim_loop_request_unrolling(loop, count);
    }
    shim_analysis_destroy(analysis);
    return largest;
}

size_t largest_loop_to_unroll(LLVMValueRef function)
{
    return request_unrolling(function, 0);
}

/* With a threshold of 0, LLVM would ignore the requests too. */
void unroll_requested_loops(struct pass_state *state)
{
    set_number(state, "unroll-threshold", 1);
    pass_run_llvm(state, "function(loop-unroll<O2;no-partial;no-runtime;no-peeling;no-upperbound>,"
                         "instsimplify,simplifycfg)");
}

void unroll_as_tuned(struct pass_state *state)
{
    if (!request_unrolling(state->kernel, state->tuning.unroll)) {
        state->tuning.unroll = 0;
        return;
    }
    state->traits.flags |= TRAIT_LOOP;
    if (state->tuning.unroll > 1)
        unroll_requested_loops(state);
}

/* A short loop of unknown length within another is often a window of 3, 5 or 7, which would run
 * wholly in the remainder of LLVM's 8 copies. NVIDIA's compiler makes 4. */
static void limit_inner_loops(LLVMValueRef function)
{
    struct shim_analysis *analysis = shim_analysis_create(function);
    struct shim_loop *loop;
    for (size_t i = 0; (loop = shim_loop_at(analysis, i)); i++) {
        unsigned trips = shim_loop_most_trips(analysis, loop);
        if (shim_loop_parent(loop) && !shim_loop_block(loop, 1) && size_of(loop) <= SHORT_BODY &&
            (!trips || trips > UINT16_MAX) && !shim_loop_unrolling_is_decided(loop))
            shim_loop_request_unrolling(loop, 4);
    }
    shim_analysis_destroy(analysis);
}

/* A loop that loads a tile with its halo makes two trips in a few work-items, and one in the rest.
 * What is hoisted out of it saves nothing, and takes the registers that its loads need. */
static void unroll_halo_loops(LLVMValueRef function)
{
    struct shim_analysis *analysis = shim_analysis_create(function);
    struct shim_loop *loop;
    for (size_t i = 0; (loop = shim_loop_at(analysis, i)); i++) {
        size_t trips = shim_loop_most_trips(analysis, loop);
        if (trips > 1 && trips <= HALO_TRIPS && shim_loop_is_innermost(loop) &&
            !shim_loop_unrolling_is_decided(loop) && trips * size_of(loop) <= HALO_BUDGET)
            shim_loop_request_unrolling(loop, trips);
    }
    shim_analysis_destroy(analysis);
}

void unroll_remaining_loops(struct pass_state *state)
{
    if (!request_unrolling(state->kernel, state->tuning.unroll))
        state->tuning.unroll = 0;
    if (!has_loop(state->unit->module))
        return;
    unroll_halo_loops(state->kernel);
    if (!state->tuning.merge)
        limit_inner_loops(state->kernel);
    struct geometry geometry = tuning_geometry(&state->tuning, state->key->group);
    set_number(state, "unroll-partial-threshold", product_of(geometry.items) > 1 ? 600 : 200);
    set_number(state, "unroll-max-count", 16);
    /* Addresses are strength-reduced first: in an unrolled loop, LLVM no longer sees that an index
     * does not wrap. That needs the machine's cost model, which for SPIR-V only the driver has. */
    if (state->machine && !(state->tuning.flags & TUNE_NARROW))
        pass_run_llvm(state, "function(loop(loop-reduce))");
    pass_run_llvm(state, "function(loop-unroll<O3;no-peeling>,early-cse<memssa>,"
                         "instcombine,simplifycfg,loop-mssa(licm))");
}
