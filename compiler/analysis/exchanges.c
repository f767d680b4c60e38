/* Looks for a path from a store to a load of the same local memory that passes no barrier, where
 * the load is volatile or the path has a fence.
 *
 * A load that comes before the store is no exchange: it gets the old value when work-items run in
 * step, which is all that code for warps can expect. Nor is a load after an atomic update, which
 * may come in any order among the work-items. */
#include "compiler/analysis/exchanges.h"

#include "compiler/analysis/builtin.h"
#include "compiler/analysis/scopes.h"

/* Returns the local memory that the instruction stores to, other than atomically, or NULL. */
static LLVMValueRef local_target(LLVMValueRef instruction)
{
    LLVMValueRef pointer = ir_is(instruction, LLVMStore)      ? ir_address(instruction)
                           : LLVMIsAMemIntrinsic(instruction) ? LLVMGetOperand(instruction, 0)
                                                              : NULL;
    return pointer && ir_space(pointer) == SPACE_LOCAL ? pointer : NULL;
}

/* Returns the local memory that the instruction loads from, or NULL. */
static LLVMValueRef local_source(LLVMValueRef instruction)
{
    LLVMValueRef pointer = ir_is(instruction, LLVMLoad)     ? ir_address(instruction)
                           : LLVMIsAMemCpyInst(instruction) ? LLVMGetOperand(instruction, 1)
                                                            : NULL;
    return pointer && ir_space(pointer) == SPACE_LOCAL ? pointer : NULL;
}

/* Addresses that come from data may be the same for several work-items by chance. */
static bool depends_on_data(LLVMValueRef address)
{
    struct walk parts = {0};
    bool found = false;
    walk_add(&parts, address);
    for (LLVMValueRef part; !found && (part = walk_next(&parts));) {
        if (!LLVMIsAInstruction(part))
            continue;
        found = shim_touches_memory(part) && builtin_of(ir_callee(part)).kind != BUILTIN_WORK_ITEM;
        for (unsigned i = 0; i < ir_input_count(part); i++)
            walk_add(&parts, LLVMGetOperand(part, i));
    }
    walk_finish(&parts);
    return found;
}

/* Whether each work-item that does the load also does the store, at the same address. If two of
 * them shared that address, their stores would race on a GPU too. */
static bool reads_its_own(struct shim_analysis *analysis, LLVMValueRef store, LLVMValueRef load)
{
    return local_target(store) == local_source(load) &&
           shim_block_dominates(analysis, LLVMGetInstructionParent(store),
                                LLVMGetInstructionParent(load)) &&
           !depends_on_data(local_source(load));
}

struct search {
    struct shim_analysis *analysis;
    LLVMValueRef store;
    struct walk starts[2]; /* where the paths go on: those without a fence, and those with one */
};

static bool receives(const struct search *search, LLVMValueRef instruction, bool fenced)
{
    LLVMValueRef source = local_source(instruction);
    return source && (fenced || ir_is_volatile(instruction)) &&
           may_share_object(source, local_target(search->store)) &&
           !reads_its_own(search->analysis, search->store, instruction);
}

/* Follows a path to the end of its block, or to a barrier or a fence. */
static bool follow(struct search *search, LLVMValueRef at, bool fenced)
{
    for (; !LLVMIsATerminatorInst(at); at = LLVMGetNextInstruction(at)) {
        if (builtin_of(ir_callee(at)).kind == BUILTIN_BARRIER)
            return false;
        if (receives(search, at, fenced))
            return true;
        if (ir_is(at, LLVMFence) && !fenced) {
            walk_add(&search->starts[true], LLVMGetNextInstruction(at));
            return false;
        }
    }
    for (unsigned i = 0; i < LLVMGetNumSuccessors(at); i++)
        walk_add(&search->starts[fenced], LLVMGetFirstInstruction(LLVMGetSuccessor(at, i)));
    return false;
}

static bool is_received(struct shim_analysis *analysis, LLVMValueRef store)
{
    struct search search = {.analysis = analysis, .store = store};
    bool found = false;
    walk_add(&search.starts[false], LLVMGetNextInstruction(store));
    for (unsigned fenced = 0; fenced < COUNT_OF(search.starts); fenced++) {
        for (LLVMValueRef start; !found && (start = walk_next(&search.starts[fenced]));)
            found = follow(&search, start, fenced);
        walk_finish(&search.starts[fenced]);
    }
    return found;
}

bool exchanges_without_barrier(LLVMValueRef kernel)
{
    bool has_means = false, found = false;
    FOR_EACH_INSTRUCTION (instruction, kernel) {
        has_means |= ir_is(instruction, LLVMFence) ||
                     (local_source(instruction) && ir_is_volatile(instruction));
    }
    if (!has_means)
        return false;
    struct shim_analysis *analysis = shim_analysis_create(kernel);
    FOR_EACH_INSTRUCTION (instruction, kernel)
        found = found || (local_target(instruction) && is_received(analysis, instruction));
    shim_analysis_destroy(analysis);
    return found;
}

bool listens_without_barrier(LLVMValueRef kernel)
{
    FOR_EACH_INSTRUCTION (instruction, kernel) {
        bool is_special_load = ir_is(instruction, LLVMLoad)
                                   ? !ir_is_plain_access(instruction) &&
                                         ir_space(ir_address(instruction)) != SPACE_PRIVATE
                                   : LLVMIsAMemCpyInst(instruction) && ir_is_volatile(instruction);
        if (is_special_load || ir_is(instruction, LLVMFence))
            return true;
    }
    return false;
}
