#include "compiler/analysis/waiting.h"

#include <string.h>

#include "compiler/analysis/builtin.h"
#include "compiler/analysis/retries.h"
#include "compiler/analysis/scopes.h"

/* Pairs of a write and a read that are compared for one loop. After that, each write is taken to
 * reach every read. */
enum {
    MOST_COMPARISONS = 200000
};

/* The instructions of a loop that may read memory, and that no write is known to reach yet. */
struct readers {
    struct value_list left;
    long comparisons;
};

static struct readers readers_of(struct shim_loop *loop)
{
    struct readers readers = {0};
    LLVMBasicBlockRef block;
    for (size_t i = 0; (block = shim_loop_block(loop, i)); i++) {
        FOR_EACH_IN_BLOCK (instruction, block) {
            if (!ir_is(instruction, LLVMStore) && shim_touches_memory(instruction))
                value_list_add(&readers.left, instruction);
        }
    }
    return readers;
}

/* Moves the readers that the writer may reach to the walk. */
static void reach_readers(struct readers *readers, struct shim_analysis *analysis,
                          LLVMValueRef writer, struct walk *walk,
                          bool (*reaches)(struct shim_analysis *analysis, LLVMValueRef reader,
                                          LLVMValueRef writer))
{
    size_t kept = 0;
    for (size_t i = 0; i < readers->left.count; i++) {
        LLVMValueRef reader = readers->left.items[i];
        if (++readers->comparisons > MOST_COMPARISONS || reaches(analysis, reader, writer))
            walk_add(walk, reader);
        else
            readers->left.items[kept++] = reader;
    }
    readers->left.count = kept;
}

static bool synchronizes(LLVMValueRef instruction)
{
    if (ir_is(instruction, LLVMCall) && shim_assembly_text(instruction))
        return shim_touches_memory(instruction) && strchr(shim_assembly_text(instruction), '[');
    if (LLVMIsAMemCpyInst(instruction))
        return ir_is_volatile(instruction) &&
               ir_space(LLVMGetOperand(instruction, 1)) != SPACE_PRIVATE;
    return ir_is_atomic_update(instruction) || ir_is(instruction, LLVMFence) ||
           (ir_is(instruction, LLVMLoad) && !ir_is_plain_access(instruction) &&
            ir_space(ir_address(instruction)) != SPACE_PRIVATE);
}

/* Whether a work-item may learn something from another group by the instruction. */
static bool spans_groups(LLVMValueRef instruction)
{
    if (!synchronizes(instruction))
        return false;
    if (ir_is(instruction, LLVMFence))
        return !shim_is_single_thread_fence(instruction);
    return ir_is(instruction, LLVMCall) ||
           (LLVMGetFirstUse(instruction) &&
            ir_space(LLVMGetOperand(instruction, 0)) != SPACE_LOCAL);
}

static bool has_barrier(struct shim_loop *loop)
{
    LLVMBasicBlockRef block;
    for (size_t i = 0; (block = shim_loop_block(loop, i)); i++) {
        FOR_EACH_IN_BLOCK (instruction, block) {
            if (builtin_of(ir_callee(instruction)).kind == BUILTIN_BARRIER)
                return true;
        }
    }
    return false;
}

/* ---- What a loop branches on ---- */

static bool may_read_back(struct shim_analysis *analysis, LLVMValueRef reader, LLVMValueRef writer)
{
    if (ir_is(reader, LLVMLoad))
        return shim_may_touch(analysis, writer, reader);
    return !ir_is(writer, LLVMStore) || shim_may_touch(analysis, reader, writer);
}

/* Follows what a work-item learns from others through one loop. */
struct learning {
    struct shim_analysis *analysis;
    struct shim_loop *loop;
    struct walk values;
    struct value_map writers; /* those that have been followed into memory */
    struct readers readers;
    struct value_list read_back; /* the instructions that may get it from there */
};

static void follow_through_memory(struct learning *learning, LLVMValueRef writer)
{
    if (!shim_may_write(writer) || ir_is(writer, LLVMLoad) ||
        value_map_get(&learning->writers, writer))
        return;
    value_map_put(&learning->writers, writer, writer);
    struct value_list *pending = &learning->values.pending;
    size_t known = pending->count;
    reach_readers(&learning->readers, learning->analysis, writer, &learning->values, may_read_back);
    for (size_t i = known; i < pending->count; i++)
        value_list_add(&learning->read_back, pending->items[i]);
}

/* Whether the values may decide a branch of the loop. After a fence, any load may have learnt
 * something. Without an analysis, memory is not followed. */
static bool controls(struct learning *learning)
{
    bool found = false;
    for (LLVMValueRef value; (value = walk_next(&learning->values));) {
        found |= LLVMIsATerminatorInst(value) || ir_is(value, LLVMFence) ||
                 (ir_is(value, LLVMStore) && ir_space(ir_address(value)) == SPACE_PRIVATE);
        if (learning->analysis && ir_is(value, LLVMCall))
            follow_through_memory(learning, value);
        FOR_EACH_USE (use, value) {
            if (shim_loop_invariant(learning->loop, LLVMGetUser(use)))
                continue;
            walk_add(&learning->values, LLVMGetUser(use));
            if (learning->analysis)
                follow_through_memory(learning, LLVMGetUser(use));
        }
    }
    walk_finish(&learning->values);
    value_map_finish(&learning->writers);
    return found;
}

/* Adds to `loads`, unless that is NULL, the plain loads by which the loop may learn to go on. */
static bool may_spin(struct shim_analysis *analysis, struct shim_loop *loop,
                     struct value_list *loads)
{
    struct learning learning = {.analysis = analysis, .loop = loop};
    LLVMBasicBlockRef block;
    for (size_t i = 0; (block = shim_loop_block(loop, i)); i++) {
        FOR_EACH_IN_BLOCK (instruction, block) {
            if (synchronizes(instruction))
                walk_add(&learning.values, instruction);
        }
    }
    if (!learning.values.seen.count || has_barrier(loop) || retry_of(loop).swap) {
        walk_finish(&learning.values);
        return false;
    }
    learning.readers = readers_of(loop);
    bool spins = controls(&learning);
    value_list_finish(&learning.readers.left);
    for (size_t i = 0; loads && i < learning.read_back.count; i++) {
        LLVMValueRef reader = learning.read_back.items[i];
        struct learning directly = {.loop = loop};
        walk_add(&directly.values, reader);
        if (controls(&directly) && ir_is(reader, LLVMLoad))
            value_list_add(loads, reader);
    }
    value_list_finish(&learning.read_back);
    return spins;
}

bool items_may_keep_step(LLVMValueRef kernel)
{
    bool found = false;
    struct shim_analysis *analysis = shim_analysis_create(kernel);
    struct shim_loop *loop;
    for (size_t i = 0; !found && (loop = shim_loop_at(analysis, i)); i++)
        found = may_spin(analysis, loop, NULL);
    FOR_EACH_INSTRUCTION (instruction, kernel) {
        if (found || !ir_is(instruction, LLVMLoad) || !synchronizes(instruction))
            continue;
        loop = shim_loop_of(analysis, LLVMGetInstructionParent(instruction));
        found = ir_space(ir_address(instruction)) == SPACE_LOCAL && !(loop && retry_of(loop).swap);
    }
    shim_analysis_destroy(analysis);
    return found;
}

void find_waiting_loads(LLVMValueRef kernel, struct value_list *loads)
{
    struct shim_analysis *analysis = shim_analysis_create(kernel);
    struct shim_loop *loop;
    for (size_t i = 0; (loop = shim_loop_at(analysis, i)); i++)
        may_spin(analysis, loop, loads);
    shim_analysis_destroy(analysis);
}

/* ---- What ends a loop ---- */

/* Follows what a work-item learns from others, through values, memory and branches, to the exits of
 * one loop. */
struct influence {
    struct shim_analysis *analysis;
    struct shim_loop *loop;
    struct value_list instructions; /* all of the loop's */
    struct readers readers;
    struct walk learnt;
    bool has_branched;
};

static bool leads_to(LLVMValueRef terminator, LLVMBasicBlockRef block)
{
    for (unsigned i = 0; i < LLVMGetNumSuccessors(terminator); i++)
        if (LLVMGetSuccessor(terminator, i) == block)
            return true;
    return false;
}

static bool may_leave(struct shim_loop *loop, LLVMValueRef instruction)
{
    for (unsigned i = LLVMIsATerminatorInst(instruction) ? LLVMGetNumSuccessors(instruction) : 0;
         i--;)
        if (!shim_loop_contains(loop, LLVMGetSuccessor(instruction, i)))
            return true;
    return false;
}

static bool runs_on_every_trip(const struct influence *influence, LLVMValueRef instruction)
{
    LLVMBasicBlockRef header = shim_loop_block(influence->loop, 0), latch;
    for (size_t i = 0; (latch = shim_loop_block(influence->loop, i)); i++)
        if (leads_to(LLVMGetBasicBlockTerminator(latch), header) &&
            !shim_block_dominates(influence->analysis, LLVMGetInstructionParent(instruction),
                                  latch))
            return false;
    return true;
}

/* Whether a phi has different values for different paths through the loop. */
static bool tells_paths_apart(struct shim_loop *loop, LLVMValueRef phi)
{
    LLVMValueRef only = NULL;
    for (unsigned i = 0; i < LLVMCountIncoming(phi); i++) {
        if (!shim_loop_contains(loop, LLVMGetIncomingBlock(phi, i)))
            continue;
        if (only && only != LLVMGetIncomingValue(phi, i))
            return true;
        only = LLVMGetIncomingValue(phi, i);
    }
    return LLVMGetInstructionParent(phi) != shim_loop_block(loop, 0);
}

/* A branch within the loop may decide which stores run, which exits are tested, and what phis
 * get. */
static void follow_branch(struct influence *influence)
{
    for (size_t i = 0; !influence->has_branched && i < influence->instructions.count; i++) {
        LLVMValueRef instruction = influence->instructions.items[i];
        if (shim_may_write(instruction) ||
            (ir_is(instruction, LLVMPHI) && tells_paths_apart(influence->loop, instruction)) ||
            (may_leave(influence->loop, instruction) &&
             !runs_on_every_trip(influence, instruction)))
            walk_add(&influence->learnt, instruction);
    }
    influence->has_branched = true;
}

/* After a fence or a call, a load may learn something from any memory that can change. */
static bool may_see(struct shim_analysis *analysis, LLVMValueRef reader, LLVMValueRef writer)
{
    (void)analysis;
    if (!ir_is(reader, LLVMLoad))
        return ir_is(reader, LLVMCall) && builtin_of(ir_callee(reader)).kind != BUILTIN_WORK_ITEM;
    if (ir_is(writer, LLVMStore) || ir_is_atomic_update(writer))
        return may_share_object(ir_address(reader),
                                LLVMGetOperand(writer, ir_is(writer, LLVMStore)));
    return ir_space(ir_address(reader)) != SPACE_CONSTANT;
}

static bool is_ended_by_others(struct shim_analysis *analysis, struct shim_loop *loop,
                               bool (*learns)(LLVMValueRef instruction))
{
    struct influence influence = {.analysis = analysis, .loop = loop, .readers = readers_of(loop)};
    LLVMBasicBlockRef block;
    for (size_t i = 0; (block = shim_loop_block(loop, i)); i++) {
        FOR_EACH_IN_BLOCK (instruction, block) {
            value_list_add(&influence.instructions, instruction);
            if (learns(instruction))
                walk_add(&influence.learnt, instruction);
        }
    }
    bool found = false;
    for (LLVMValueRef value; !found && (value = walk_next(&influence.learnt));) {
        found = may_leave(loop, value);
        if (LLVMIsATerminatorInst(value))
            follow_branch(&influence);
        else if (shim_may_write(value) && !ir_is(value, LLVMLoad))
            reach_readers(&influence.readers, analysis, value, &influence.learnt, may_see);
        FOR_EACH_USE (use, value) {
            if (!shim_loop_invariant(loop, LLVMGetUser(use)))
                walk_add(&influence.learnt, LLVMGetUser(use));
        }
    }
    walk_finish(&influence.learnt);
    value_list_finish(&influence.instructions);
    value_list_finish(&influence.readers.left);
    return found;
}

static bool has_wait(LLVMValueRef kernel, bool (*learns)(LLVMValueRef instruction))
{
    bool found = false;
    struct shim_analysis *analysis = shim_analysis_create(kernel);
    struct shim_loop *loop;
    for (size_t i = 0; !found && (loop = shim_loop_at(analysis, i)); i++)
        found = may_spin(analysis, loop, NULL) && is_ended_by_others(analysis, loop, learns);
    shim_analysis_destroy(analysis);
    return found;
}

bool items_may_wait(LLVMValueRef kernel)
{
    return has_wait(kernel, synchronizes);
}

/* ---- Signals in local memory ---- */

static bool changes_between_trips(struct shim_loop *loop, LLVMValueRef value)
{
    struct walk parts = {0};
    bool found = false;
    walk_add(&parts, value);
    for (LLVMValueRef part; !found && (part = walk_next(&parts));) {
        if (shim_loop_invariant(loop, part))
            continue;
        found = ir_is(part, LLVMPHI);
        for (unsigned i = 0; i < ir_input_count(part); i++)
            walk_add(&parts, LLVMGetOperand(part, i));
    }
    walk_finish(&parts);
    return found;
}

/* Whether the loop reads the same local memory again and again, and writes none. */
static bool polls_local_memory(struct shim_loop *loop)
{
    bool reads_again = false;
    LLVMBasicBlockRef block;
    for (size_t i = 0; (block = shim_loop_block(loop, i)); i++) {
        FOR_EACH_IN_BLOCK (access, block) {
            if (!ir_address(access) || ir_space(ir_address(access)) != SPACE_LOCAL)
                continue;
            if (ir_is(access, LLVMStore))
                return false;
            reads_again |= !changes_between_trips(loop, ir_address(access));
        }
    }
    return reads_again;
}

bool items_may_signal_locally(LLVMValueRef kernel)
{
    bool found = false;
    FOR_EACH_INSTRUCTION (instruction, kernel) {
        found |= ir_is_atomic_update(instruction) && LLVMGetFirstUse(instruction) &&
                 ir_space(LLVMGetOperand(instruction, 0)) == SPACE_LOCAL;
    }
    struct shim_analysis *analysis = shim_analysis_create(kernel);
    struct shim_loop *loop;
    for (size_t i = 0; !found && (loop = shim_loop_at(analysis, i)); i++)
        found = polls_local_memory(loop) && may_spin(analysis, loop, NULL) &&
                is_ended_by_others(analysis, loop, synchronizes);
    shim_analysis_destroy(analysis);
    return found;
}

/* ---- Groups ---- */

bool items_may_wait_for_groups(LLVMValueRef kernel)
{
    return has_wait(kernel, spans_groups);
}

bool groups_may_wait(LLVMValueRef kernel)
{
    bool found = false;
    struct shim_analysis *analysis = shim_analysis_create(kernel);
    FOR_EACH_INSTRUCTION (instruction, kernel) {
        if (found || !spans_groups(instruction))
            continue;
        for (struct shim_loop *loop = shim_loop_of(analysis, LLVMGetInstructionParent(instruction));
             loop; loop = shim_loop_parent(loop))
            found |= has_barrier(loop);
    }
    shim_analysis_destroy(analysis);
    return found;
}

/* ---- The order of global accesses ---- */

/* Atomic updates whose results are unused give the same in any order. */
static bool may_publish(LLVMValueRef instruction)
{
    if (ir_is(instruction, LLVMStore))
        return ir_space(ir_address(instruction)) != SPACE_PRIVATE &&
               ir_space(ir_address(instruction)) != SPACE_LOCAL;
    if (ir_is(instruction, LLVMAtomicRMW))
        return is_exchange(instruction);
    return shim_may_write(instruction) && !ir_is(instruction, LLVMFence) &&
           !ir_is(instruction, LLVMLoad) && !ir_calls(instruction, "llvm.lifetime.") &&
           !ir_calls(instruction, "llvm.assume");
}

bool global_order_may_show(LLVMValueRef kernel)
{
    bool found = false;
    struct walk earlier = {0};
    FOR_EACH_INSTRUCTION (instruction, kernel) {
        if (spans_groups(instruction) && ir_is(instruction, LLVMFence))
            walk_add(&earlier, instruction);
        else
            found |= spans_groups(instruction);
    }
    for (LLVMValueRef at; !found && (at = walk_next(&earlier));) {
        found = may_publish(at);
        ir_walk_on(&earlier, at, false);
    }
    walk_finish(&earlier);
    return found || items_may_wait_for_groups(kernel);
}
