/* Turns one kernel into a member: a function that asks for nothing but its local and group ids, and
 * claims nothing about memory that would be false once other kernels run in the same work-item. */
#include <llvm-c/DebugInfo.h>

#include "compiler/analysis/fusible.h"
#include "compiler/fusion/fusion.h"
#include "compiler/passes/specialize/specialize.h"
#include "compiler/vectorize/grid_stride.h"
#include "compiler/workgroup/footprint.h"

const char *member_find_obstacle(const struct pass_state *state)
{
    struct summaries summaries = {0};
    const char *obstacle = fusible_find_obstacle(&summaries, state->kernel);
    summaries_finish(&summaries);
    return state->settings.unoptimized ? "it was built with -cl-opt-disable" : obstacle;
}

/* Arguments that have the same buffer become one, which then overlaps no other that matters. */
static void merge_buffers(const struct pass_state *state, const struct binding *bindings)
{
    for (unsigned i = 0; i < state->arg_count; i++) {
        LLVMValueRef param = LLVMGetParam(state->kernel, i);
        if (!footprint_is_buffer(param))
            continue;
        ir_add_attribute(state->kernel, i + 1, "noalias", 0);
        for (unsigned j = 0; j < i; j++) {
            LLVMValueRef earlier = LLVMGetParam(state->kernel, j);
            if (bindings[j].param == bindings[i].param && LLVMTypeOf(earlier) == LLVMTypeOf(param))
                LLVMReplaceAllUsesWith(param, earlier);
        }
    }
}

/* What `restrict` and types say about aliasing holds within one launch. */
static void forget_aliasing(LLVMModuleRef module)
{
    static const char *const kinds[] = {"alias.scope", "noalias", "tbaa", "tbaa.struct"};
    FOR_EACH_FUNCTION (function, module) {
        FOR_EACH_INSTRUCTION (instruction, function) {
            for (size_t i = 0; i < COUNT_OF(kinds); i++)
                ir_set_metadata(instruction, kinds[i], NULL);
            if (ir_calls(instruction, "llvm.experimental.noalias.scope.decl"))
                LLVMInstructionEraseFromParent(instruction);
        }
    }
}

/* In a grid-stride loop a work-item would do all its trips of one member before any of the next.
 * The flat kernel has a work-item for each trip. Returns false if their number is not known. */
static bool flatten(struct pass_state *state, uint64_t *global)
{
    flatten_grid_stride(state);
    LLVMValueRef counter = LLVMGetNamedFunction(state->unit->module, GRID_STRIDE_GROUPS);
    if (!counter)
        return true;
    pass_run_llvm(state, "function(instsimplify)");
    LLVMValueRef end = LLVMGetBasicBlockTerminator(LLVMGetEntryBasicBlock(counter));
    LLVMValueRef groups = LLVMIsAConstantInt(LLVMGetOperand(end, 0));
    LLVMDeleteFunction(counter);
    if (!groups || LLVMConstIntGetZExtValue(groups) > INT32_MAX / state->key->group[0])
        return false;
    *global = LLVMConstIntGetZExtValue(groups) * state->key->group[0];
    return true;
}

static LLVMValueRef ask_for_id(const struct grid_target *target, enum query query, unsigned dim)
{
    return grid_call(target->unit->builder, query, dim);
}

/* Sizes are those of the member's own launch, whatever range the fused kernel gets. */
static void answer_queries(struct pass_state *state)
{
    const struct variant_key *key = state->key;
    struct grid_facts grid;
    grid_init(&grid, 0);
    grid_fix_group(&grid, key->group);
    for (unsigned d = 0; d < 3; d++) {
        uint64_t groups = (key->global[d] + key->group[d] - 1) / key->group[d];
        grid.bounds[QUERY_DIMS][d] = (struct bounds){key->dims, key->dims};
        grid.bounds[QUERY_OFFSET][d] = (struct bounds){0, 0};
        grid.bounds[QUERY_GROUP_COUNT][d] = (struct bounds){groups, groups};
        grid.bounds[QUERY_GLOBAL_SIZE][d] = (struct bounds){key->global[d], key->global[d]};
        grid.bounds[QUERY_GLOBAL_ID][d].high = d < key->dims ? INT32_MAX : 0;
        grid.bounds[QUERY_GROUP_ID][d].high = d < key->dims ? INT32_MAX : 0;
    }
    grid_lower(&(struct grid_target){ask_for_id, state->capabilities->is_gpu, state->unit, &grid,
                                     state->kernel, false});
}

/* Keeps the names of different programs apart. */
static void hide_symbols(const struct pass_state *state)
{
    FOR_EACH_FUNCTION (function, state->unit->module) {
        if (!LLVMIsDeclaration(function) && function != state->kernel)
            LLVMSetLinkage(function, LLVMInternalLinkage);
    }
    FOR_EACH_GLOBAL (variable, state->unit->module) {
        if (!LLVMIsDeclaration(variable) && !starts_with(ir_name(variable), "llvm."))
            LLVMSetLinkage(variable, LLVMInternalLinkage);
    }
}

const char *member_make_ready(struct pass_state *state, struct member *member)
{
    if (state->hidden_pointers || state->hidden_constants)
        return "it has a pointer that traces to no argument";
    LLVMStripModuleDebugInfo(state->unit->module);
    forget_aliasing(state->unit->module);
    merge_buffers(state, member->job->bindings);
    fold_values(state);
    for (unsigned d = 0; d < 3; d++)
        member->global[d] = state->key->global[d];
    if (!flatten(state, &member->global[0]))
        return "the length of its loop over the range changes or is too great";
    answer_queries(state);
    hide_symbols(state);
    pass_run_llvm(state, "function(sroa,instsimplify,simplifycfg,instsimplify),globaldce");
    for (unsigned i = 0; i < state->arg_count; i++)
        if (member->job->bindings[i].param == UNBOUND &&
            LLVMGetFirstUse(LLVMGetParam(state->kernel, i)))
            return "it needs the address of a struct that is folded";
    return fusible_has_loop(state->kernel) ? "it has a loop" : NULL;
}
