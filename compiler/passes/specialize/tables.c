/* TUNE_TABLES: turns loads at constant offsets of a small buffer into the constants in the key.
 * Other loads still read the buffer. Without tables in the key, it only notes which would pay.
 * Needs: a canonicalized kernel. It runs again after unrolling, which makes more offsets constant.
 * Safe because a launch selects this variant only while the buffer is known to hold those bytes,
 * which it is not if any kernel may have written it. A kernel that might see a flag which the host
 * sets while it runs is left alone. */
#include <string.h>

#include "compiler/analysis/exchanges.h"
#include "compiler/passes/specialize/specialize.h"

enum {
    TELLING_LOADS = 3,
    NOTED_ARGUMENTS = 32,
};

static unsigned count_fixed_loads(LLVMValueRef pointer, int64_t offset)
{
    unsigned count = 0;
    FOR_EACH_USE (use, pointer) {
        LLVMValueRef user = LLVMGetUser(use);
        int64_t step;
        if (ir_is(user, LLVMLoad))
            count += offset >= 0 && offset < MAX_TABLE_BYTES;
        else if (ir_is(user, LLVMGetElementPtr) && shim_constant_offset(user, &step))
            count += count_fixed_loads(user, offset + step);
    }
    return count;
}

void fold_tables(struct pass_state *state)
{
    uint8_t mask[MAX_TABLE_BYTES];
    memset(mask, 0xff, sizeof mask);
    state->listens = state->listens || listens_without_barrier(state->kernel);
    for (unsigned i = 0; i < state->arg_count && !state->listens; i++) {
        LLVMValueRef param = LLVMGetParam(state->kernel, i);
        struct bytes table = key_table(state->key, i);
        if (!ir_is_pointer(param) || ir_byval_type(state->kernel, i))
            continue;
        if (table.size)
            fold_known_memory(state->unit, param, table.data, mask, table.size);
        else if (i < NOTED_ARGUMENTS && count_fixed_loads(param, 0) >= TELLING_LOADS)
            state->traits.tables |= 1u << i;
    }
}
