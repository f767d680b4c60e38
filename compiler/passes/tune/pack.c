/* Packs several groups of a kernel whose work-items cooperate into one block, so that small groups
 * leave no lanes idle. Each group gets its own part of every local array, and regroup() gives it
 * its ids.
 * Needs: work-item functions that are not lowered yet, and the sizes of `local` arguments.
 * Safe because groups share no local memory and do not wait for each other. A barrier may then
 * hold up more than one group, provided that all of them come to it. If they may not, each group
 * must lie within a warp, whose barrier can name the lanes that it is for. */
#include "compiler/analysis/describe.h"
#include "compiler/llvm/rewriting.h"
#include "compiler/passes/tune/tune.h"

enum {
    BANK_BYTES = 4,
    ALL_BANKS_BYTES = 128,
    LEAST_ALIGNMENT = 16, /* Programs cast local arrays to vectors. */
};

/* A `local` variable or argument. */
struct local_array {
    LLVMValueRef pointer;
    size_t alignment;
    size_t stride; /* from one group's part to the next one's */
};

/* The groups in a warp mostly use the same offsets at once, so each part starts at the bank after
 * those that the work-items of the group before would take. */
static struct local_array describe(const struct pass_state *state, LLVMValueRef pointer,
                                   size_t size, size_t alignment)
{
    alignment = size_max(alignment, LEAST_ALIGNMENT);
    size_t skew = size_align((size_t)product_of(state->key->group) * BANK_BYTES, alignment);
    size_t stride = size_align(size, alignment);
    while (stride > skew && (stride - skew) % ALL_BANKS_BYTES)
        stride += alignment;
    return (struct local_array){pointer, alignment, stride};
}

/* Appends a struct local_array for each. Returns false if the size of one is unknown. */
static bool list_arrays(const struct pass_state *state, struct buffer *arrays)
{
    LLVMTargetDataRef data = LLVMGetModuleDataLayout(state->unit->module);
    FOR_EACH_GLOBAL (variable, state->unit->module) {
        if (ir_space(variable) != SPACE_LOCAL)
            continue;
        struct local_array array =
            describe(state, variable, LLVMABISizeOfType(data, LLVMGlobalGetValueType(variable)),
                     LLVMPreferredAlignmentOfGlobal(data, variable));
        buffer_append(arrays, &array, sizeof array);
    }
    for (unsigned i = 0; i < state->arg_count; i++) {
        LLVMValueRef param = LLVMGetParam(state->kernel, i);
        if (describe_arg_kind(state->kernel, i) != ARG_LOCAL)
            continue;
        if (!state->local_sizes_known)
            return false;
        struct local_array array = describe(state, param, state->key->args[i].local_size,
                                            ir_param_alignment(state->kernel, i));
        buffer_append(arrays, &array, sizeof array);
    }
    return !arrays->failed;
}

size_t packed_local_bytes(const struct pass_state *state)
{
    struct buffer listed = {0};
    size_t total = list_arrays(state, &listed) ? 0 : SIZE_MAX;
    const struct local_array *arrays = (const struct local_array *)listed.data;
    for (size_t i = 0; total != SIZE_MAX && i < listed.size / sizeof *arrays; i++)
        total += arrays[i].stride;
    buffer_finish(&listed);
    return total;
}

bool is_packed(const struct pass_state *state)
{
    return state->grouping.cooperates && state->tuning.block[0];
}

bool groups_lie_in_warps(const struct pass_state *state)
{
    const uint32_t *group = state->key->group;
    struct geometry geometry = tuning_geometry(&state->tuning, group);
    for (unsigned d = 0; d < last_dimension(group); d++)
        if (geometry.block[d] != group[d])
            return false;
    return product_of(geometry.items) == 1 &&
           state->capabilities->warp_size % product_of(group) == 0;
}

/* Builds the place of the work-item's group among those of its block, and stores their number. */
static LLVMValueRef build_place(const struct pass_state *state, LLVMBuilderRef b, size_t *count)
{
    LLVMTypeRef type = LLVMInt32TypeInContext(state->unit->context);
    LLVMValueRef place = LLVMConstNull(type);
    *count = 1;
    for (unsigned d = 0; d < 3; d++) {
        unsigned groups = state->tuning.block[d] / state->key->group[d];
        if (groups == 1)
            continue;
        LLVMValueRef id = LLVMBuildTrunc(b, grid_call(b, QUERY_GROUP_ID, d), type, "");
        id = LLVMBuildURem(b, id, ir_integer(type, groups), "");
        place = LLVMBuildNSWAdd(b, place, LLVMBuildNSWMul(b, id, ir_integer(type, *count), ""), "");
        *count *= groups;
    }
    return place;
}

void pack_local_memory(struct pass_state *state)
{
    struct unit *unit = state->unit;
    struct buffer listed = {0};
    if (!list_arrays(state, &listed))
        unit_fail(unit, "out of memory");
    const struct local_array *arrays = (const struct local_array *)listed.data;
    size_t count = unit->failed ? 0 : listed.size / sizeof *arrays, groups;
    for (size_t i = 0; i < count; i++)
        if (LLVMIsAGlobalVariable(arrays[i].pointer))
            shim_expand_after_allocas(arrays[i].pointer);

    LLVMBuilderRef b = unit_before(unit, ir_body_start(state->kernel));
    LLVMValueRef place = build_place(state, b, &groups);
    for (size_t i = 0; i < count; i++) {
        LLVMTypeRef part = LLVMArrayType(LLVMInt8TypeInContext(unit->context), arrays[i].stride);
        LLVMTypeRef type = LLVMArrayType(part, groups);
        LLVMValueRef all = LLVMAddGlobalInAddressSpace(unit->module, type, "packed", SPACE_LOCAL);
        LLVMSetInitializer(all, LLVMGetUndef(type));
        LLVMSetLinkage(all, LLVMInternalLinkage);
        LLVMSetAlignment(all, arrays[i].alignment);
        LLVMReplaceAllUsesWith(arrays[i].pointer,
                               LLVMBuildInBoundsGEP2(b, part, all, &place, 1, ""));
        if (LLVMIsAGlobalVariable(arrays[i].pointer))
            LLVMDeleteGlobal(arrays[i].pointer);
    }
    buffer_finish(&listed);
}

void pack_barriers(struct pass_state *state)
{
    if (threads_meet_at_barriers(state, true))
        return;
    if (groups_lie_in_warps(state)) {
        state->barrier_lanes = product_of(state->key->group);
        return;
    }
    /* No block at all would ask for the key's. */
    for (unsigned d = 0; d < 3; d++)
        state->tuning.block[d] = state->key->group[d];
    state->declined = "its groups may not come to the same barriers";
}
