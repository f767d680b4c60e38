/* Lets each launch choose whether its blocks run forwards or backwards. A block's id becomes its
 * distance from the launch's `first_group`, which is then the first or the last one.
 * Needs: an optimized kernel, whose range is one hardware grid.
 * Safe because groups may run in any order. A kernel that has any means of learning how far other
 * groups have come is left alone all the same, since NVIDIA's GPUs start blocks in order and
 * programs count on that. So is one whose blocks may take very different times: the program may
 * have put the long ones first. */
#include <string.h>

#include "compiler/analysis/scopes.h"
#include "compiler/passes/tune/dependence.h"
#include "compiler/targets/gpu_arguments.h"
#include "compiler/targets/nvptx/nvptx.h"

enum {
    RESIDENT_THREADS = 4096, /* that even the smallest card runs at once */
    FEW_TRIPS = 16,          /* as in a loop over a window, or in a maths function's slow path */
};

static const char id_prefix[] = "llvm.nvvm.read.ptx.sreg.ctaid.";

static bool may_hear_from_other_groups(LLVMValueRef instruction)
{
    if (ir_calls(instruction, "llvm.nvvm.membar.gl") || ir_calls(instruction, "llvm.nvvm.atomic."))
        return true;
    LLVMValueRef address =
        ir_is_atomic_update(instruction) ? LLVMGetOperand(instruction, 0) : ir_address(instruction);
    return address && ir_space(address) != SPACE_LOCAL && !ir_is_plain_access(instruction);
}

static bool touches_global(LLVMValueRef instruction, LLVMOpcode opcode)
{
    return ir_is(instruction, opcode) && ir_space(ir_address(instruction)) == SPACE_GLOBAL;
}

/* Whether a thread may read what another one writes, as when a buffer is shifted in place. That is
 * a race, but over a long distance it ends alike every time that the blocks start in order. */
static bool may_read_others_results(LLVMValueRef kernel)
{
    struct value_list written = {0};
    bool may = false;
    FOR_EACH_INSTRUCTION (instruction, kernel) {
        if (touches_global(instruction, LLVMStore))
            value_list_add(&written, ir_address(instruction));
    }
    FOR_EACH_INSTRUCTION (instruction, kernel) {
        if (!touches_global(instruction, LLVMLoad) ||
            value_list_has(&written, ir_address(instruction)))
            continue;
        for (size_t i = 0; !may && i < written.count; i++)
            may = may_share_object(ir_address(instruction), written.items[i]);
    }
    value_list_finish(&written);
    return may;
}

/* Whether every block goes through each loop as often as the others, or only a few times. */
static bool blocks_are_alike(struct pass_state *state)
{
    struct dependence d;
    pass_run_llvm(state, "function(mergereturn)");
    dependence_init(&d, state->kernel, SOURCES_OF_KIND(SOURCE_BLOCK), true);
    bool alike = !d.failed;
    struct shim_loop *loop;
    for (size_t i = 0; alike && (loop = shim_loop_at(d.analysis, i)); i++)
        alike = !region_around(&d, shim_loop_block(loop, 0)) ||
                shim_loop_most_trips(d.analysis, loop) - 1 < FEW_TRIPS;
    dependence_finish(&d);
    return alike;
}

/* An absolute difference would be shorter, but is not among the instructions that the hardware does
 * once for a whole warp. The mask keeps the id's bounds known. */
static void measure_from_first(struct pass_state *state, LLVMValueRef id)
{
    unsigned dim = ir_name(ir_callee(id))[strlen(id_prefix)] - 'x';
    LLVMBuilderRef b = unit_before(state->unit, id);
    size_t offset = offsetof(struct launch_block, first_group) + dim * sizeof(uint32_t);
    LLVMValueRef first = gpu_load_launch(state->unit, state->kernel, offset, 32);
    LLVMValueRef own = LLVMInstructionClone(id);
    LLVMInsertIntoBuilder(b, own);
    LLVMValueRef distance =
        LLVMBuildSelect(b, LLVMBuildIsNull(b, first, ""), own, LLVMBuildSub(b, first, own, ""), "");
    uint64_t mask = UINT64_MAX >> __builtin_clzll(state->grid.bounds[QUERY_GROUP_ID][dim].high | 1);
    ir_replace(id, LLVMBuildAnd(b, distance, ir_integer(LLVMTypeOf(id), mask), ""));
}

static bool may_be_large(const struct grid_facts *grid)
{
    double threads = 1;
    for (unsigned dim = 0; dim < 3; dim++)
        threads *= (double)grid->bounds[QUERY_GLOBAL_SIZE][dim].high;
    return threads > RESIDENT_THREADS;
}

void nvptx_allow_reversal(struct pass_state *state)
{
    if (!state->grid.in_one_piece || state->grouping.is_bound ||
        state->traits.flags & TRAIT_WAITS || !may_be_large(&state->grid))
        return;
    FOR_EACH_INSTRUCTION (instruction, state->kernel) {
        if (may_hear_from_other_groups(instruction))
            return;
    }
    if (may_read_others_results(state->kernel) || !blocks_are_alike(state))
        return;
    FOR_EACH_INSTRUCTION (instruction, state->kernel) {
        if (ir_calls(instruction, id_prefix))
            measure_from_first(state, instruction);
    }
    state->traits.flags |= TRAIT_REVERSES;
}
