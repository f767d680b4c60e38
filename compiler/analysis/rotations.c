#include "compiler/analysis/rotations.h"

#include "compiler/analysis/scopes.h"
#include "compiler/llvm/rewriting.h"

enum {
    WORD = 4,
    LARGEST_ELEMENT = 32 * WORD,
};

/* ---- The position ---- */

LLVMValueRef rotation_fixed_term(struct shim_loop *loop, LLVMValueRef sum)
{
    for (unsigned i = 0; i < 2 && (ir_is(sum, LLVMAdd) || ir_is(sum, LLVMOr)); i++)
        if (shim_loop_invariant(loop, LLVMGetOperand(sum, i)))
            return LLVMGetOperand(sum, i);
    return NULL;
}

LLVMValueRef rotation_moving_term(struct shim_loop *loop, LLVMValueRef index)
{
    LLVMValueRef fixed = rotation_fixed_term(loop, index);
    if (fixed)
        return LLVMGetOperand(index, LLVMGetOperand(index, 0) == fixed);
    return ir_is(index, LLVMZExt) || ir_is(index, LLVMSExt) ? LLVMGetOperand(index, 0) : NULL;
}

/* If the value is `x & 31`, returns x. */
static LLVMValueRef before_wrapping(LLVMValueRef value)
{
    LLVMValueRef mask = ir_is(value, LLVMAnd) ? LLVMIsAConstantInt(LLVMGetOperand(value, 1)) : NULL;
    return mask && LLVMConstIntGetZExtValue(mask) == ROTATION_LANES - 1 ? LLVMGetOperand(value, 0)
                                                                        : NULL;
}

/* Returns what a phi of the loop's header gets for the next trip. NULL for any other value. */
static LLVMValueRef next_of(struct shim_loop *loop, LLVMValueRef phi)
{
    if (!ir_is(phi, LLVMPHI) || LLVMGetInstructionParent(phi) != shim_loop_block(loop, 0))
        return NULL;
    return LLVMGetIncomingValue(phi, !shim_loop_contains(loop, LLVMGetIncomingBlock(phi, 0)));
}

/* If `next` is the counter plus a constant, returns that modulo 32. Otherwise returns 0. */
static unsigned increment_of(LLVMValueRef next, LLVMValueRef counter)
{
    if (!next || !ir_is(next, LLVMAdd) || LLVMGetOperand(next, 0) != counter ||
        !LLVMIsAConstantInt(LLVMGetOperand(next, 1)))
        return 0;
    return LLVMConstIntGetZExtValue(LLVMGetOperand(next, 1)) % ROTATION_LANES;
}

/* Knows `t = (t + step) & 31`, with the mask in either trip, and `(start + counter) & 31`. Returns
 * 0 for anything else. */
static unsigned step_of(struct shim_loop *loop, LLVMValueRef position)
{
    LLVMValueRef next = next_of(loop, position), counter = before_wrapping(position);
    if (next)
        return increment_of(before_wrapping(next), position);
    if (counter && increment_of(next_of(loop, counter), position))
        return increment_of(next_of(loop, counter), position);
    while (counter && !ir_is(counter, LLVMOr) && rotation_moving_term(loop, counter))
        counter = rotation_moving_term(loop, counter);
    return counter ? increment_of(next_of(loop, counter), counter) : 0;
}

/* ---- The arrays ---- */

/* Describes an address as that of an element plus `offset`. False if it has another form. */
static bool split_address(struct shim_loop *loop, LLVMValueRef address,
                          struct rotating_array *array, int64_t *offset)
{
    uint64_t stride = 0;
    unsigned variables = 0;
    for (*offset = 0; !stride; address = LLVMGetOperand(address, 0)) {
        int64_t part;
        if (!LLVMIsAGetElementPtrInst(address) || shim_loop_invariant(loop, address))
            return false;
        shim_offset_pattern(address, &part, &stride);
        *offset += part;
        for (int i = 1; i < LLVMGetNumOperands(address); i++) {
            if (!LLVMIsAConstant(LLVMGetOperand(address, i))) {
                array->index = LLVMGetOperand(address, i);
                variables++;
            }
        }
    }
    array->base = address;
    array->stride = stride;
    return variables == 1 && shim_loop_invariant(loop, address) && stride % WORD == 0 &&
           stride <= LARGEST_ELEMENT && *offset >= 0 && *offset % WORD == 0;
}

static int find_array(const struct rotation *rotation, const struct rotating_array *wanted)
{
    for (unsigned i = 0; i < rotation->array_count; i++) {
        const struct rotating_array *array = &rotation->arrays[i];
        if (array->base == wanted->base && array->index == wanted->index &&
            array->stride == wanted->stride)
            return (int)i;
    }
    return -1;
}

/* Returns the words of its element that an access covers, or 0 unless it covers whole ones. */
static uint32_t words_of(struct shim_loop *loop, LLVMValueRef access, struct rotating_array *array)
{
    int64_t offset;
    if (!ir_address(access) || ir_space(ir_address(access)) != SPACE_LOCAL ||
        !split_address(loop, ir_address(access), array, &offset))
        return 0;
    LLVMTypeRef type = ir_access_type(access);
    uint64_t size = (uint64_t)ir_lanes(type) * ir_element_bits(type) / 8;
    if (!size || size % WORD || LLVMGetAlignment(access) < WORD || offset + size > array->stride)
        return 0;
    return (uint32_t)(((UINT64_C(1) << size / WORD) - 1) << offset / WORD);
}

int rotation_array_of(const struct rotation *rotation, LLVMValueRef access, uint32_t *offset)
{
    struct rotating_array array = {0};
    uint32_t words = words_of(rotation->loop, access, &array);
    *offset = words ? __builtin_ctz(words) * WORD : 0;
    return words ? find_array(rotation, &array) : -1;
}

static void note_access(struct shim_analysis *analysis, struct rotation *rotation,
                        LLVMValueRef access)
{
    struct rotating_array array = {0};
    uint32_t words = words_of(rotation->loop, access, &array);
    LLVMValueRef position = array.index;
    while (words && rotation_moving_term(rotation->loop, position))
        position = rotation_moving_term(rotation->loop, position);
    if (!words || shim_loop_invariant(rotation->loop, position) ||
        !step_of(rotation->loop, position) ||
        (rotation->position && position != rotation->position))
        return;
    int number = find_array(rotation, &array);
    if (number < 0 && rotation->array_count == COUNT_OF(rotation->arrays))
        return;
    if (number < 0)
        rotation->arrays[number = (int)rotation->array_count++] = array;
    rotation->position = position;
    struct rotating_array *known = &rotation->arrays[number];
    known->words |= words;
    known->written |= ir_is(access, LLVMStore) ? words : 0;
    LLVMValueRef counter = LLVMGetFirstInstruction(shim_loop_block(rotation->loop, 0));
    LLVMBasicBlockRef latch = LLVMGetIncomingBlock(
        counter, !shim_loop_contains(rotation->loop, LLVMGetIncomingBlock(counter, 0)));
    if (shim_block_dominates(analysis, LLVMGetInstructionParent(access), latch)) {
        known->is_always_accessed = true;
        known->always_written |= ir_is(access, LLVMStore) ? words : 0;
    }
}

/* ---- The loop ---- */

/* Whether the instruction still does the same when the arrays' elements are kept elsewhere. */
static bool leaves_arrays_alone(const struct rotation *rotation, LLVMValueRef instruction)
{
    LLVMValueRef address = ir_address(instruction), origins[MAX_ORIGINS];
    if (!address)
        return !shim_touches_memory(instruction) &&
               (!ir_is(instruction, LLVMCall) || ir_callee(instruction));
    if (ir_space(address) == SPACE_GLOBAL)
        return ir_is(instruction, LLVMLoad) && ir_is_plain_access(instruction);
    if (ir_space(address) != SPACE_LOCAL)
        return find_origins(address, origins) == 1 &&
               (LLVMIsAAllocaInst(origins[0]) || LLVMIsAArgument(origins[0]));
    uint32_t offset;
    int own = rotation_array_of(rotation, instruction, &offset);
    for (int i = 0; i < (int)rotation->array_count; i++)
        if (i != own && rotation->arrays[i].written &&
            may_share_object(address, rotation->arrays[i].base))
            return false;
    return own >= 0 || ir_is(instruction, LLVMLoad);
}

/* Whether the loop is left only at the end of a trip. */
static bool has_whole_trips(struct shim_loop *loop)
{
    unsigned exits = 0;
    bool ends_trip = false;
    LLVMBasicBlockRef block;
    for (size_t i = 0; (block = shim_loop_block(loop, i)); i++) {
        LLVMValueRef end = LLVMGetBasicBlockTerminator(block);
        for (unsigned s = 0; s < LLVMGetNumSuccessors(end); s++) {
            if (shim_loop_contains(loop, LLVMGetSuccessor(end, s)))
                continue;
            exits++;
            ends_trip = ir_is(end, LLVMBr) && LLVMGetSuccessor(end, !s) == shim_loop_block(loop, 0);
        }
    }
    return exits == 1 && ends_trip;
}

bool rotation_find(struct shim_analysis *analysis, struct shim_loop *loop,
                   bool (*is_fence)(LLVMValueRef instruction), struct rotation *rotation)
{
    *rotation = (struct rotation){.loop = loop};
    if (!shim_loop_is_innermost(loop) || !shim_loop_preheader(loop) || !has_whole_trips(loop))
        return false;
    LLVMBasicBlockRef block;
    for (size_t i = 0; (block = shim_loop_block(loop, i)); i++) {
        FOR_EACH_IN_BLOCK (instruction, block)
            note_access(analysis, rotation, instruction);
    }
    unsigned words = 0, written = 0;
    for (unsigned i = 0; i < rotation->array_count; i++) {
        const struct rotating_array *array = &rotation->arrays[i];
        if (!array->is_always_accessed &&
            (!LLVMIsAGlobalVariable(array->base) || LLVMIsDeclaration(array->base)))
            return false;
        words += __builtin_popcount(array->words);
        written |= array->written;
    }
    if (!written || words > MOST_ROTATING_WORDS)
        return false;
    for (size_t i = 0; (block = shim_loop_block(loop, i)); i++) {
        FOR_EACH_IN_BLOCK (instruction, block) {
            if (!is_fence(instruction) && !leaves_arrays_alone(rotation, instruction))
                return false;
        }
    }
    rotation->step = step_of(loop, rotation->position);
    return shim_loop_is_counted(analysis, loop);
}
