/* Gives the kernel's sub-groups their size, and resolves what builtins/sub_groups.cl leaves open.
 * With one work-item in each, nothing remains of them. On a target with waves, larger ones are
 * those waves, and the kernel is bound to its groups. Elsewhere they exchange values in local
 * memory, and meet at barriers that only some of the group's work-items may reach. Needs: an
 * inlined kernel. Safe because the size is a function of the kernel alone, and because of the order
 * in which a CPU lets waiting work-items go on: see barrier_turn(). Turns follow the flow of the
 * code, with the blocks of a loop together, and each trip of a loop ends with a meeting. So
 * work-items that have parted catch up with each other before they meet anywhere later, as the
 * lanes of a GPU do. */
#include "compiler/analysis/builtin.h"
#include "compiler/analysis/describe.h"
#include "compiler/passes/lower/lower.h"
#include "compiler/workgroup/flow.h"
#include "compiler/workgroup/marks.h"

static bool calls(LLVMValueRef instruction, const char *name)
{
    struct builtin builtin = builtin_of(ir_callee(instruction));
    return builtin_is(&builtin, name);
}

/* Returns whether the kernel has any such call. */
static bool replace_calls(LLVMValueRef kernel, const char *name, LLVMValueRef value)
{
    bool any = false;
    FOR_EACH_INSTRUCTION (instruction, kernel) {
        if (calls(instruction, name)) {
            ir_replace(instruction, value);
            any = true;
        }
    }
    return any;
}

static LLVMValueRef first_call(LLVMValueRef kernel, const char *name)
{
    FOR_EACH_INSTRUCTION (instruction, kernel) {
        if (calls(instruction, name))
            return instruction;
    }
    return NULL;
}

static void end_trips_with_meetings(struct unit *unit, struct shim_analysis *analysis,
                                    LLVMValueRef meet)
{
    struct shim_loop *loop;
    for (size_t i = 0; (loop = shim_loop_at(analysis, i)); i++) {
        bool meets = false;
        FOR_EACH_USE (use, meet)
            meets |= shim_loop_contains(loop, LLVMGetInstructionParent(LLVMGetUser(use)));
        FOR_EACH_USE (use, LLVMBasicBlockAsValue(shim_loop_block(loop, 0))) {
            LLVMValueRef branch = LLVMGetUser(use);
            if (meets && shim_loop_contains(loop, LLVMGetInstructionParent(branch)))
                ir_call_function(unit_before(unit, branch), meet, NULL, 0);
        }
    }
}

static void give_turns(struct unit *unit, LLVMBasicBlockRef block, unsigned *turn)
{
    FOR_EACH_IN_BLOCK (instruction, block) {
        if (!calls(instruction, "tailorcl_meet"))
            continue;
        grid_build_barrier(unit_before(unit, instruction));
        barrier_set_turn(LLVMGetPreviousInstruction(instruction), (*turn)++);
        LLVMInstructionEraseFromParent(instruction);
    }
}

/* Code that jumps into a loop has no order of flow, so the order of its blocks must do. */
void lower_meetings(struct pass_state *state, LLVMValueRef meet)
{
    if (!restore_flow_form(state->unit))
        return;
    struct shim_analysis *analysis = shim_analysis_create(state->kernel);
    end_trips_with_meetings(state->unit, analysis, meet);
    shim_analysis_destroy(analysis);

    struct flow flow;
    unsigned turn = 0;
    bool is_ordered = !flow_init(&flow, state->kernel);
    for (unsigned i = 0; is_ordered && i < flow.count; i++)
        give_turns(state->unit, flow.blocks[i].block, &turn);
    FOR_EACH_BLOCK (block, state->kernel)
        give_turns(state->unit, block, &turn);
    flow_finish(&flow);
    state->grouping.cooperates = state->grouping.is_bound = true;
}

/* Keeps LLVM from changing which lanes reach an exchange together. Returns whether there is one. */
static bool keep_exchanges_convergent(LLVMValueRef kernel)
{
    bool any = false;
    FOR_EACH_INSTRUCTION (instruction, kernel) {
        if (builtin_of(ir_callee(instruction)).kind == BUILTIN_SUB_GROUP) {
            ir_add_attribute(ir_callee(instruction), IR_FUNCTION, "convergent", 0);
            any = true;
        }
    }
    return any;
}

void lower_sub_groups(struct pass_state *state)
{
    struct unit *unit = state->unit;
    uint32_t size = target_sub_group_size(state->target, describe_wanted_sub_group(state->kernel));
    bool has_waves = state->capabilities->has_waves && size > 1;
    if (has_waves && size == describe_required_sub_group(state->kernel))
        state->wave_size = size;
    if (!replace_calls(state->kernel, "tailorcl_lanes", ir_int32(unit->context, size)))
        return;
    replace_calls(state->kernel, "tailorcl_has_waves", ir_int32(unit->context, has_waves));
    if (has_waves)
        keep_exchanges_convergent(state->kernel);
    if (!unit_run_passes(unit, "function(sccp,instsimplify,simplifycfg,adce)", NULL))
        return;
    if (first_call(state->kernel, "tailorcl_mailboxes")) {
        replace_calls(state->kernel, "tailorcl_mailboxes",
                      add_local_slots(unit, state->target->max_group_items));
        state->grouping.has_local_memory = state->grouping.cooperates = true;
    }
    LLVMValueRef meeting = first_call(state->kernel, "tailorcl_meet");
    if (has_waves && keep_exchanges_convergent(state->kernel)) {
        state->wave_size = size;
        state->grouping.cooperates = state->grouping.is_bound = true;
    } else if (meeting) {
        lower_meetings(state, ir_callee(meeting));
    }
}

LLVMValueRef add_local_slots(struct unit *unit, unsigned count)
{
    LLVMTypeRef type = LLVMArrayType(LLVMInt64TypeInContext(unit->context), count);
    LLVMValueRef slots = LLVMAddGlobalInAddressSpace(unit->module, type, "slots", SPACE_LOCAL);
    LLVMSetInitializer(slots, LLVMGetUndef(type));
    LLVMSetLinkage(slots, LLVMInternalLinkage);
    LLVMSetAlignment(slots, sizeof(uint64_t));
    return slots;
}
