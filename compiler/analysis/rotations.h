/* Finds tiles that rotate through a warp. In each trip of such a loop a lane works on one of 32
 * elements of some local arrays, and then goes on to the next, as in
 *
 *     for (t = lane, j = 0; j < 32; j++, t = (t + 1) & 31) {
 *         tile[first + t].force += ...tile[first + t].position...;
 *         mem_fence(CLK_LOCAL_MEM_FENCE);
 *     }
 *
 * This sees only the form of the addresses. That `t` starts at the lane's number, and that `first`
 * is the same throughout the warp, is left for the caller to test. */
#pragma once

#include "compiler/llvm/ir.h"

enum {
    ROTATION_LANES = 32,
    MOST_ROTATING_WORDS = 24,
};

/* The elements of one array, at `base + index * stride`. */
struct rotating_array {
    LLVMValueRef base, index;
    uint32_t stride;
    uint32_t words, written; /* a bit for each 4 bytes of an element */
    uint32_t always_written; /* those that each trip stores */
    bool is_always_accessed; /* in each trip, which shows that the element exists */
};

struct rotation {
    struct shim_loop *loop;
    LLVMValueRef position; /* `t`, which is all that changes in the addresses */
    unsigned step;
    struct rotating_array arrays[MOST_ROTATING_WORDS];
    unsigned array_count;
};

/* The loop must be simplified. `is_fence` tells the calls by which the loop orders local memory;
 * it may have no other effect outside private memory and the rotating arrays. */
bool rotation_find(struct shim_analysis *analysis, struct shim_loop *loop,
                   bool (*is_fence)(LLVMValueRef instruction), struct rotation *rotation);
/* Returns the number of the array that a load or store accesses, or -1. Stores the offset of the
 * access in its element. */
int rotation_array_of(const struct rotation *rotation, LLVMValueRef access, uint32_t *offset);
/* Of a sum on the way from an index to the position, returns the operand that does not change. */
LLVMValueRef rotation_fixed_term(struct shim_loop *loop, LLVMValueRef sum);
/* Returns the next value on that way, or NULL. */
LLVMValueRef rotation_moving_term(struct shim_loop *loop, LLVMValueRef index);
